"""Property-based tests of reading: saved tables read back the same, and bad input is refused cleanly."""

import csv
import io

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.io import savemat

import cogsim
from cogsim.data.cells import column_as_text
from cogsim.data.io.writing import write_table
from tests.data.strategies import contents, tables
from tests.data.test_arrays import save_version_7_3


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@given(tables())
def test_a_table_that_is_written_reads_back_the_same_and_holds_no_formula(folder, table):
    write_table(folder / "a.csv", table)
    assert contents(cogsim.read(folder / "a.csv")) == contents(table)
    with (folder / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        texts = [
            cell for row in csv.reader(file, quoting=csv.QUOTE_NONNUMERIC) for cell in row if isinstance(cell, str)
        ]
    assert not any(text.startswith(("=", "+", "-", "@")) for text in texts)


@settings(max_examples=300)
@given(
    tables(st.integers(-5000, 5000).map(lambda number: number / 4)),
    st.sampled_from([",", ";", "\t"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["", "NA", "#N/A", "null"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([[], [["Pilot study"], []]]),
)
def test_however_a_table_is_saved_it_reads_the_same(folder, table, separator, end, encoding, missing, quoting, title):
    columns = [
        [
            cell.replace(".", ",") if separator == ";" and not column.levels else cell
            for cell in column_as_text(table, index)
        ]
        for index, column in enumerate(table.columns)
    ]
    rows = [
        [name, *(cell or missing for cell in cells)] for name, *cells in zip(table.row_names, *columns, strict=True)
    ]
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, quoting=quoting).writerows([*title, ["name", *table.column_names], *rows])
    if "'" not in stream.getvalue():  # which is read as a spreadsheet reads it
        (folder / "a.csv").write_bytes(stream.getvalue().replace("\r\n", end).encode(encoding))
        assert contents(cogsim.read(folder / "a.csv")) == contents(table)


@settings(max_examples=400)
@given(st.text('ab1,;.\t\n" NA-', max_size=40), st.sampled_from([{}, {"transpose": True}, {"header": 2}, {"skip": 1}]))
def test_any_text_is_a_table_or_a_refusal(folder, text, options):
    (folder / "a.csv").write_text(text, "utf-8")
    try:
        assert cogsim.read(folder / "a.csv", **options).values.size
    except cogsim.InputError as error:
        assert "a.csv" in str(error)


def test_a_last_row_whose_name_has_a_line_break_is_not_taken_for_a_note(folder):
    (folder / "a.csv").write_text('name,colour\nant,red\ncow,brown\n"big\nbee",\n')
    assert cogsim.read(folder / "a.csv").names == ("ant", "cow", "big\nbee")


def workbook(path):
    book = openpyxl.Workbook()
    book.active.append([1.5, 2.5])
    book.save(path)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.xlsx", workbook),
        ("a.npy", lambda path: np.save(path, np.eye(3))),
        ("a.npz", lambda path: np.savez_compressed(path, x=np.eye(3))),
        ("a.mat", lambda path: savemat(path, {"x": np.eye(3)}, do_compression=True)),
        ("b.mat", lambda path: save_version_7_3(path, {"x": np.eye(3)})),
        ("a.png", lambda path: Image.effect_mandelbrot((40, 40), (-2, -1, 1, 1), 50).save(path)),
    ],
)
def test_a_file_that_is_cut_short_is_refused_by_name(tmp_path, name, make):
    make(path := tmp_path / name)
    whole = path.read_bytes()
    assert cogsim.read(path).values.size
    for share in (0, 0.05, 0.3, 0.6, 0.9):
        path.write_bytes(whole[: int(share * len(whole))])
        with pytest.raises(cogsim.InputError, match=name):
            cogsim.read(path)
