"""The file formats that labs use give the same table as a clean CSV file, and whatever is left out is reported."""

import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import rdata
import xlwt
from PIL import Image, ImageDraw

import cogsim
from cogsim.data.resizing import resized
from tests.data.strategies import contents

FRAME = pd.DataFrame(
    {"subject": ["007", "007", "7", "7"], "size": [1.5, None, 3.25, 4], "response": ["left", "right", None, "left"]}
)
RECORDS = json.loads(FRAME.to_json(orient="records"))
FOR_R = FRAME.astype({"subject": "category", "response": "category"}).set_axis(pd.RangeIndex(1, 5))
CODED = FRAME.assign(response=[1, 2, 9, 1])
LABELS = {"variable_value_labels": {"response": {1: "left", 2: "right"}}}
SAVERS = {
    "a.sav": lambda path: pyreadstat.write_sav(CODED, path, missing_ranges={"response": [9]}, **LABELS),
    "a.dta": lambda path: pyreadstat.write_dta(CODED.replace({"response": {9: np.nan}}), path, **LABELS),
    "a.rds": lambda path: rdata.write_rds(path, FOR_R),
    "a.RData": lambda path: rdata.write_rda(path, {"n": np.array([4]), "trials": FOR_R}),
    "a.parquet": lambda path: FRAME.to_parquet(path),
    "a.json": lambda path: path.write_text(json.dumps([{k: v for k, v in each.items() if v} for each in RECORDS])),
    "within.json": lambda path: path.write_text(json.dumps({"trials": RECORDS}, indent=2)),
    "a.jsonl": lambda path: path.write_text("\n".join(map(json.dumps, RECORDS))),
}


def read(tmp_path, text, **options):
    (tmp_path / "clean.csv").write_text(text, "utf-8")
    return cogsim.read(tmp_path / "clean.csv", **options)


@pytest.mark.parametrize("name", SAVERS)
def test_a_packages_file_reads_as_the_csv_does_and_a_damaged_one_is_refused(tmp_path, name):
    SAVERS[name](path := tmp_path / name)
    assert contents(cogsim.read(path)) == contents(read(tmp_path, FRAME.to_csv(index=False)))
    path.write_bytes(path.read_bytes()[:70])
    with pytest.raises(cogsim.InputError, match=name):
        cogsim.read(path)


def test_a_scale_keeps_its_numbers_if_only_its_ends_are_labelled_or_it_is_declared_so(tmp_path):
    labels = {"ends": {1: "never", 3: "always"}, "all": {1: "low", 2: "middle", 3: "high"}}
    pyreadstat.write_sav(
        pd.DataFrame({"ends": [1, 2, 3, 3], "all": [3, 2, 1, 1]}), tmp_path / "a.sav", variable_value_labels=labels
    )
    table = cogsim.read(tmp_path / "a.sav")
    assert [table.text(0, 0), table.text(0, 1)] == ["1", "high"] and "'1 = never'" in table.doubts()[0]
    assert cogsim.read(tmp_path / "a.sav", columns={"all": "continuous"}).values[:, 1].tolist() == [3, 2, 1, 1]


def test_long_whole_numbers_in_a_frame_stay_apart(tmp_path):
    pd.DataFrame({"who": [20250301101500001, 20250301101500002], "x": [0.5, 1.5]}).to_parquet(tmp_path / "a.parquet")
    levels = cogsim.read(tmp_path / "a.parquet", columns={"who": "identifier"}).columns[0].levels
    assert levels == ("20250301101500001", "20250301101500002")


ITEMS = "name,a,b\np,1.25,7.5\nq,2.75,3.25\nr,4.5,6.25\ns,0.5,1.75\n"


@pytest.mark.parametrize(
    ("text", "left_out"),
    [
        (ITEMS + "Mean,2.25,4.69\nSD,1.77,2.65\n", {"summary rows": "lines 6–7"}),
        (ITEMS + "\nTotal,9,18.75\n", {"empty": "line 6", "summary rows": "line 7"}),
        (ITEMS + "END OF FILE,,\n", {"below the table": "line 6"}),
        (ITEMS + "FIN\n", {"below the table": "line 6"}),
        ("# by R\nPilot\n\n" + ITEMS.replace("\nq", "\n\nq"), {"above the table": "lines 1–2", "empty": "line 6"}),
    ],
)
def test_every_line_that_is_left_out_is_named(tmp_path, text, left_out):
    table = read(tmp_path, text)
    assert contents(table) == contents(read(tmp_path, ITEMS)) and table.reading["left_out"] == left_out
    assert all(lines in table.doubts()[-1] for lines in left_out.values())


@pytest.mark.parametrize(
    "rows", ["Mittelwert,2.25,4.688\nStreuung,1.77,2.65\n", "Mean,9.5,9.5\nSD,1,1\n", ",2.25,4.6875\n,1,2\n"]
)
def test_what_may_be_a_summary_is_asked_about(tmp_path, rows):
    with pytest.raises(cogsim.InputError, match="footer=2"):
        read(tmp_path, ITEMS + rows)
    assert [len(read(tmp_path, ITEMS + rows, footer=count)) for count in (0, 2)] == [6, 4]


def test_a_row_of_means_above_the_foot_is_asked_about(tmp_path):
    text = ITEMS.replace("\np,", "\nMean,2.25,4.69\np,")
    with pytest.raises(cogsim.InputError, match="'Mean' in line 2"):
        read(tmp_path, text)
    assert contents(read(tmp_path, text, drop={"name": "Mean"})) == contents(read(tmp_path, ITEMS))


def test_items_that_only_look_like_a_footer_stay(tmp_path):
    assert len(read(tmp_path, ITEMS + "SD,3.5,2.5\n")) == len(read(tmp_path, ITEMS + "Max,0.5,0.25\n")) == 5
    assert (
        len(read(tmp_path, "name,x\nnone,0\nsome,1\nfew,0\nall,1\n"))
        == len(read(tmp_path, "s,x\nND,1\nMN,4\nIA,6\nSD,2\n"))
        == 4
    )
    assert len(read(tmp_path, "cue,outcome\nA,1\nA,1\nB,\n")) == 3
    assert len(read(tmp_path, "x\n0\n99.25\n99.25\n")) == 3  # the last is the sum of the others, but also a repeat
    assert len(read(tmp_path, "from,to,length\na,b,1\nb,c,2\nd,,\n")) == 3


SHEET = [["who", "x", "secret", "y"], ["a", 1.5, 7, 2.5], [None, 400, 8, 3.5], [None, 2.5, 9, 4.5], ["b", 3.5, 9, 0.5]]


def xlsx(path):
    book = openpyxl.Workbook()
    for row in SHEET:
        book.active.append(row)
    book.active.merge_cells("A2:A4")
    book.active.row_dimensions[3].hidden = book.active.column_dimensions["C"].hidden = True
    book.save(path)


def xls(path):
    sheet = (book := xlwt.Workbook()).add_sheet("data", cell_overwrite_ok=True)
    for row, cells in enumerate(SHEET):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    sheet.write_merge(1, 3, 0, 0, "a")
    sheet.row(2).hidden = sheet.col(2).hidden = True
    book.save(str(path))


def ods(path):
    def cell(value):
        if value is None:
            return "<table:covered-table-cell/>"
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        span = ' table:number-rows-spanned="3"' if value == "a" else ""
        return f"<table:table-cell office:value-type={kind}{span}><text:p>{value}</text:p></table:table-cell>"

    hidden = ' table:visibility="collapse"'
    rows = [
        f"<table:table-row{hidden if at == 2 else ''}>{''.join(map(cell, row))}</table:table-row>"
        for at, row in enumerate(SHEET)
    ]
    columns = f'<table:table-column table:number-columns-repeated="2"/><table:table-column{hidden}/>'
    spaces = " ".join(
        f'xmlns:{each}="urn:oasis:names:tc:opendocument:xmlns:{each}:1.0"' for each in ("office", "table", "text")
    )
    table = f'<table:table table:name="data">{columns}{"".join(rows)}</table:table>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        body = f"<office:body><office:spreadsheet>{table}</office:spreadsheet></office:body>"
        archive.writestr("content.xml", f"<office:document-content {spaces}>{body}</office:document-content>")


@pytest.mark.parametrize("save", [xlsx, xls, ods])
def test_merged_cells_are_filled_down_and_hidden_ones_are_asked_about(tmp_path, save):
    save(path := tmp_path / f"a.{save.__name__}")
    with pytest.raises(cogsim.InputError, match=r"hidden rows \(3\) and columns \('secret'\)"):
        cogsim.read(path)
    shown = cogsim.read(path, hidden=False)
    assert contents(shown) == contents(read(tmp_path, "who,x,y\na,1.5,2.5\na,2.5,4.5\nb,3.5,0.5\n"))
    assert shown.reading["left_out"] == {"hidden": "line 3, column 'secret'"}
    assert cogsim.read(path, hidden=True).values[1].tolist() == [0, 400, 8, 3.5]


@pytest.mark.parametrize("saved", [b"<v />", b"<v>0</v>"])
def test_a_formula_with_no_saved_value_is_refused_unless_its_column_is_ignored(tmp_path, saved):
    book = openpyxl.Workbook()
    for row in (["x", "twice"], [1.5, "=A2*2"], [2.5, "=A3*2"]):
        book.active.append(row)
    book.save(tmp_path / "first.xlsx")
    with zipfile.ZipFile(tmp_path / "first.xlsx") as first, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as changed:
        for name in first.namelist():
            changed.writestr(name, first.read(name).replace(b"<v />", saved))
    with pytest.raises(cogsim.InputError, match="line 2 of column 'twice' is a formula with no saved value"):
        cogsim.read(tmp_path / "a.xlsx")
    assert cogsim.read(tmp_path / "a.xlsx", columns={"twice": "ignore"}).values.tolist() == [[1.5], [2.5]]


def test_kinds_and_roles_are_declared_and_only_stimuli_reach_a_model(tmp_path):
    text = "x,name,subject,errors,when,said\n1.5,p,101,0,3.5,so so\n2.5,q,102,1,4.5,fine\n4,r,103,1,7,fine\n"
    table = read(tmp_path, text, columns={"errors": "count", "when": "time", "said": ["text", "response"]})
    assert [column.kind for column in table.columns] == ["continuous", "identifier", "count", "time", "text"]
    given = cogsim.start("mixture", table).setup.data
    assert (given.names, given.column_names) == (("p", "q", "r"), ("x", "errors", "when"))
    assert cogsim.start("crosscat", table).setup.data.column_names == ("x", "errors")  # it has no use for time
    assert not given.columns[1].is_categorical and "subject (identifier)" in given.doubts()[-1]
    for declared, cause in (
        ("count", "a count is a whole number"),
        ("label outcome", "cannot be both"),
        ("kount", "'count'"),
    ):
        with pytest.raises(cogsim.InputError, match=cause):
            read(tmp_path, text, columns={"x": declared})


@pytest.mark.parametrize(
    ("cells", "features"),
    [("011 100", ["011", "100"]), ("11 100", ["011", "100"]), ("ab cb", ["ab", "cb"]), ("r_l g_l", ["rl", "gl"])],
)
def test_a_column_is_split_into_features(tmp_path, cells, features):
    table = read(tmp_path, "\n".join(["s", *cells.split()]), split="s", header=True)
    assert ["".join(table.text(row, at) for at in range(len(table.columns))) for row in range(2)] == features
    with pytest.raises(cogsim.InputError, match="'12' has 2 features, but '123' in line 3 has 3"):
        read(tmp_path, "s\n12\n123\n", split="s")


def test_a_tiff_whose_white_is_zero_reads_alike_at_8_and_16_bits(tmp_path):
    for name, stored in (
        ("8.tif", np.array([[0, 255, 51]], np.uint8)),
        ("16.tif", np.array([[0, 65535, 13107]], np.uint16)),
    ):
        Image.fromarray(stored).save(tmp_path / name)
        black_is_zero = b"\x06\x01\x03\x00\x01\x00\x00\x00\x01"  # the tag, its type and count, and its value
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes().replace(black_is_zero, black_is_zero[:-1] + b"\0"))
        np.testing.assert_allclose(cogsim.read(tmp_path / name).values, [[1, 0, 0.8]])


@pytest.mark.parametrize("invert", [False, True])
def test_a_thin_stroke_survives_a_smaller_size_and_a_solid_shape_does_not_grow(tmp_path, invert):
    image = Image.new("L", (104, 104), 255)
    ImageDraw.Draw(image).line([(0, 45), (103, 45)], 0, 2)
    image.save(tmp_path / "a.png")
    ink = cogsim.read(tmp_path / "a.png", size=8, threshold=0.5, invert=invert).values.reshape(8, 8) == invert
    assert ink.sum(1).tolist() == [0, 0, 0, 8, 0, 0, 0, 0]
    square = np.zeros((32, 32))
    square[7:25, 7:25] = 1
    assert resized(square, (8, 8), binary=True).sum() == 16
    beside_a_block = np.zeros((64, 64))
    beside_a_block[:24, :24] = beside_a_block[50] = 1
    assert resized(beside_a_block, (8, 8), binary=True).sum(1).tolist() == [3, 3, 3, 0, 0, 0, 8, 0]


def test_real_files_of_these_kinds(real_data):
    beside_strings = cogsim.read(real_data / "awkward" / "v7_matrix_beside_strings.mat")
    assert sorted(beside_strings.values.ravel()) == list(range(12)) and "3 variables" in beside_strings.doubts()[-1]
    drawings = cogsim.read(real_data / "images" / "omniglot", size=8, threshold=0.5).values
    assert len(drawings) == 300 and np.ptp(drawings, axis=1).all()
