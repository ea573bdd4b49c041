"""Reading text tables and data frames, with each of the reading options."""

import gc
import inspect
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import cogsim
from cogsim.data.cells import with_column_edited
from cogsim.data.io.formats.clipboard import as_clipboard_text, pasted_into
from cogsim.data.io.options import ReadOptions
from cogsim.data.reading import as_table

CLEAN = "name,size,angle,kind\nÉlan,-1.5,0.25,red\nb,2,,blue\nc,3.75,1,red\n"
VALUES = [[-1.5, 0.25, 1], [2, np.nan, 0], [3.75, 1, 1]]
SAVED_AS = {
    "clean": CLEAN.encode(),
    "byte-order mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "a typeset minus and a combining accent": CLEAN.replace("-", "−").replace("É", "E\u0301").encode(),
    "old Mac line ends": CLEAN.replace("\n", "\r").encode(),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows, semicolons, decimal commas": CLEAN.replace(",", ";").replace(".", ",").encode("cp1252"),
    "title and empty rows": ("Pilot study,,,\n\n" + CLEAN.replace("\nb", "\n,,,\nb") + "\n\n").encode(),
    "title with a comma": ("Stimuli, pilot study\n\n" + CLEAN).encode(),
    "trailing separators and spaces": CLEAN.replace(",", " , ").replace("\n", ",\n").encode(),
    "a block of details above": ("Subject,12\nDate,today\n\n" + CLEAN).encode(),
    "comments above": ("# made by R\n# pilot, second try\n" + CLEAN).encode(),
    "Excel's sep= line": ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
    "notes below": (CLEAN + ",,,\nSizes are in cm,,,\n").encode(),
    "empty columns": "".join(f",,{line.replace(',', ',,', 1)}\n" for line in CLEAN.splitlines()).encode(),
    "a row of units": CLEAN.replace("kind\n", "kind\n,cm,rad,\n").encode(),
    "SPSS": CLEAN.replace(",,", ", ,").replace(",", "\t").encode("utf-8-sig"),
    "jsPsych": "\r\n".join(",".join(f'"{c or "null"}"' for c in row.split(",")) for row in CLEAN.split()).encode(),
    "R's write.table, with spaces": CLEAN.replace("name,", "").replace(",,", ",NA,").replace(",", " ").encode(),
    "R's write.csv": CLEAN.replace("name", '""').replace(",,", ",NA,").encode(),
    "R's write.table": CLEAN.replace("name,", "").replace(",", "\t").encode(),
}


def read(tmp_path, content, **options):
    path = tmp_path / "data.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return cogsim.read(path, **options)


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, content):
    table = read(tmp_path, content)
    np.testing.assert_array_equal(table.values, VALUES)
    assert table.names == ("Élan", "b", "c")
    assert [(c.name, c.role_or_kind) for c in table.columns] == [
        ("size", "continuous"),
        ("angle", "continuous"),
        ("kind", "categorical"),
    ]


@pytest.mark.parametrize(
    ("cells", "role", "levels"),
    [("1 2 1", "categorical", 2), ("1 1 1", "categorical", 2), ("a b a", "categorical", 2), ("1 2 3", "continuous", 3)],
)
def test_roles_are_guessed(tmp_path, cells, role, levels):
    table = read(tmp_path, "\n".join(["x", *cells.split()]))
    assert (table.columns[0].role_or_kind, table.codes(0)[1]) == (role, levels)


def test_binary_stays_categorical_as_an_outcome_as_truth_values_and_as_pixels(tmp_path):
    table = read(tmp_path, "a,b\nTRUE,0\nFALSE,1\n", columns={"b": "outcome"})
    assert table.values.tolist() == [[1, 0], [0, 1]]
    assert [(column.role_or_kind, column.is_categorical) for column in table.columns] == [
        ("categorical", True),
        ("outcome", True),
    ]
    assert as_table(np.eye(2)[None]).columns[0].is_categorical


def test_likely_slips_are_kept_and_mentioned(tmp_path):
    (levels,) = read(tmp_path, "name,kind\na,red\nb,RED\n").doubts()
    assert "'RED' and 'red'" in levels
    assert read(tmp_path, "x\n12.7\n−8.8\n−4.5\n").values.ravel().tolist() == [12.7, -8.8, -4.5]


def test_a_cell_with_both_marks_settles_the_others(tmp_path):
    assert read(tmp_path, "x;y\n0,5;1.200\n2;1.004,25\n").values.tolist() == [[0.5, 1200], [2, 1004.25]]


def test_options_override_guesses(tmp_path):
    assert read(tmp_path, "1,2\n3,4.5\n").values.shape == (2, 2)
    assert read(tmp_path, "1,2\n3,4.5\n", header=True).column_names == ("1", "2")
    turned = read(
        tmp_path, "id,a,b,c\nx,1,2,3\ny,4,5,6\nz,7,8,9\n", transpose=True, columns={"y": "ignore", "z": "label"}
    )
    assert (turned.names, turned.column_names, turned.columns[1].role_or_kind) == (("a", "b", "c"), ("x", "z"), "label")


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("", "data.csv is empty"),
        ("x,y\n", "no rows"),
        ("x,y\n1,2\n3,oops\n5,6\n", "line 3 of column 'y' holds 'oops'"),
        ("x,y\n1,12%\n3,15%\n", "'12%'"),
        ("x\n12.7 ms\n3 ms\n", "'12.7 ms'"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "Line 3"),
        ("x,y\n1,2\n3,inf\n", "infinite"),
        ('x,y\n1,"1,234"\n3,"2,500"\n', "decimals or thousands"),
        ('x,y\n1,2\n3,"4\n5,6\n', "Line 3 .* quotation mark"),
        ("x;y\n1,5;2.25\n3;4\n", "both '2.25' and '1,5'"),
        ("x;y\n1,5;2.250\n3;4\n", "'2.250' could be for decimals or thousands"),
        ("animal,1,2,3\ncat,5,2,7\n", "header=true or header=false"),
        ("0,1,2\n3,4,5\n", "header=true or header=false"),
        ("name,kind\na,red\nb,blue\nTotal,\n", "'Total' may summarise.*footer=1"),
        ("x,y\n1,1_000\n2,3\n", "'1_000'"),
        (b"PK\x03\x04\x00\x00\xff\x81\x00\x9d", "data.csv"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, named):
    with pytest.raises(cogsim.InputError, match=named):
        read(tmp_path, content)


def test_arrays_and_frames(tmp_path):
    np.save(tmp_path / "stack.npy", np.arange(24).reshape(2, 3, 4))
    assert cogsim.read(tmp_path / "stack.npy").image_shape == (3, 4)
    np.save(tmp_path / "objects.npy", np.array([{}], dtype=object))
    with pytest.raises(cogsim.InputError, match=r"objects\.npy"):
        cogsim.read(tmp_path / "objects.npy")
    frame = pd.DataFrame(
        {"size": [-1.5, 2, 3.75], "angle": [0.25, None, 1], "kind": ["red", "blue", "red"]}, list("abc")
    )
    np.testing.assert_array_equal(as_table(frame).values, VALUES)
    assert as_table(frame).names == ("a", "b", "c")
    assert as_table(pd.DataFrame({"hue": list("rgb"), "x": 0.5}, list("abc"))).names == ("a", "b", "c")
    assert np.isnan(as_table(np.genfromtxt(["x,y", "1,", "2,3"], delimiter=",", names=True, usemask=True)).values[0, 1])
    assert np.isnan(as_table(np.ma.masked_equal([1, 9, 3], 9)).values[1, 0])


@pytest.mark.parametrize("spelling", ["", "NA", "N/A", "NaN", "null", "None", "#N/A", "#NULL!", "?", ".", " "])
def test_the_usual_spellings_of_missing(tmp_path, spelling):
    table = read(tmp_path, f"x,kind\n1.5,a\n{spelling},b\n2.5,{spelling}\n4,a\n")
    np.testing.assert_array_equal(table.values, [[1.5, 0], [np.nan, 1], [2.5, np.nan], [4, 0]])


@pytest.mark.parametrize(
    ("content", "options", "values"),
    [
        ("x\n1,5\n2,25\n3,75\n", {}, [[1.5], [2.25], [3.75]]),
        ("x\n10,5\n2,25\n7\n", {}, [[10.5], [2.25], [7]]),
        ('x\n1.5\n""\n3\n\n', {}, [[1.5], [np.nan], [3]]),
        ("a b\n1,5 2,5\n3,5 4,5\n", {}, [[1.5, 2.5], [3.5, 4.5]]),
        ("Results\nx y\n1 2\n3 4\n9 2\n", {}, [[1, 2], [3, 4], [9, 2]]),
        ("reaction time\n1.5\n2.5\n", {}, [[1.5], [2.5]]),
        ("size, cm;mass, g\n1,5;2,5\n3,5;4,5\n5,5;1,5\n", {}, [[1.5, 2.5], [3.5, 4.5], [5.5, 1.5]]),
        ("x,y\n,\n,\n", {}, [[np.nan] * 2] * 2),
        ("x,y\n1.5,\n3,\n", {}, [[1.5, np.nan], [3, np.nan]]),
        ("NA,NA\n1.5,2\n", {}, [[np.nan] * 2, [1.5, 2]]),
        ("0,1,2\n0.5,1.5,2.5\n", {}, [[0.5, 1.5, 2.5]]),
        ("1,2,3\n4,5,6\n", {}, [[1, 2, 3], [4, 5, 6]]),
        ("0,1,2\n3,4,5\n", {"header": False}, [[0, 1, 2], [3, 4, 5]]),
        ("0,1,2\n1,0,1\n0,0,1\n", {}, [[1, 0, 1], [0, 0, 1]]),
        (",0\n0,1.5\n1,2.5\n", {}, [[1.5], [2.5]]),
        (",1990,2000\nUK,1.5,2\nUS,3,4\n", {}, [[1.5, 2], [3, 4]]),
        ("red,big\nblue,big\nred,wee\n", {}, [[1, 0], [0, 0], [1, 1]]),
        ("# x y\n  1.5e+00   -2\n  3.0e+00    4\n", {}, [[1.5, -2], [3, 4]]),
        ("sep=;\nx\n1.5\n  \n3\n", {}, [[1.5], [3]]),
        ("species,2019,2020,2021\ncat,.2,.3,.4\n", {}, [[0.2, 0.3, 0.4]]),
        ("0,1,2\n" + "1,7,3\n" * 7, {"header": True}, [[1, 7, 3]] * 7),
        ('"x" "y"\n"3" 1.5 2\n"1" 2.5 3\n', {}, [[1.5, 2], [2.5, 3]]),
        ("subj cond rt\n1 easy 512\n2 hard 600\n", {}, [[1, 0, 512], [2, 1, 600]]),
        ('rt,pick\n512.5,"1,2"\n3,"2,3"\n', {"columns": {"pick": "ignore"}}, [[512.5], [3]]),
        ("x;y\n-99,5;1,5\n", {"missing": ["-99,5"]}, [[np.nan, 1.5]]),
        ("x,y\n1,2.5\n".encode("utf-8-sig"), {"encoding": "utf-8-sig"}, [[1, 2.5]]),
        (",rt,rt\ncond,easy,hard\nsubject,,\n1,1.5,2.5\n2,3,4\n", {}, [[1.5, 2.5], [3, 4]]),
        ("#,x\n1,1.5\n2,3\n3,4\n", {}, [[1, 1.5], [2, 3], [3, 4]]),
        ("#N/A,1.5\n2.5,3\n", {}, [[np.nan, 1.5], [2.5, 3]]),
        ("animal\npolar bear\nbrown bear\n", {}, [[1], [0]]),
        ('x,y\n"1,234.5",2\n"2,000",3.5\n', {}, [[1234.5, 2], [2000, 3.5]]),
        ("x;y\n1.234,5;2\n7;3,5\n", {}, [[1234.5, 2], [7, 3.5]]),
        ('x,y\n"1,234",2\n', {"decimal": ","}, [[1.234, 2]]),
        ('x,y\n"1,234",2\n', {"decimal": "."}, [[1234, 2]]),
        ("x,y\n-99.0,Inf\n1.5,skip\n2,3\n", {"missing": "-99, Inf, skip"}, [[np.nan] * 2, [1.5, np.nan], [2, 3]]),
        ("7,8\n9\nx:y\n1.5:2\n", {"skip": 2, "separator": ":"}, [[1.5, 2]]),
        ("name;kind\nLee, A;a,b\nbo;A,\nbo;c\n", {}, [[1], [0], [2]]),
        ("x,\ty\n1,\t2.5\n3,\t4\n", {}, [[1, 2.5], [3, 4]]),
        ('x,"a;b"\n1.5,"c;d"\n2,"c;e"\n', {}, [[1.5, 0], [2, 1]]),
        ("x,1,2,3\ny,4,5,6.5\n", {"transpose": True, "header": False}, [[1, 4], [2, 5], [3, 6.5]]),
    ],
)
def test_unusual_tables(tmp_path, content, options, values):
    np.testing.assert_array_equal(read(tmp_path, content, **options).values, values)


@pytest.mark.parametrize(
    ("content", "doubt"),
    [
        ("x;y\n1,234;2,500\n", "mark decimals"),
        ("1,2,3\n5,2,7\n", "first row was taken as data"),
        ("0\n1.5\n2.5\n", "first row was taken as data"),
        ("ann,,\nbob,1.5,2.5\ncy,3.5,1\n", "could be an item"),
        ('name,pos\na,"3,4"\nb,"10,2"\n', "mark decimals"),
        ("rt\n1.5\n\n2.5\n", "1 empty line dropped"),
        ("ID,MT\n1.25,2.5\n2.31,3.5\n", "has fractions"),
        ("dose\nNone\nLow\nLow\nHigh\n", "has None"),
        ("code\n0011\n0101\n1000\n", "codes such as 0011"),
        ("rt\n[0.5]\n[0.7]\n", "numbers among its texts"),
        ("rt\n410\n-99\n385\n", "has -99"),
        ("z\n-1.5\n999\n0.5\n", "has 999"),
        ("item_id,rt\n101,0.5\n102,0.7\n103,0.6\n", "taken as a measurement"),
        ("x,y\nms,deg\n1,2\n3,4\n", "first 2 rows"),
        ("0,1,2\n0.5,1.5,2.5\n", "first row was taken as headings"),
        ("name,x\nкот,1\nb,2\n".encode("cp1251"), "Windows-1252"),
        ("x,y\n1,2\n3,4\n\nthe end\n", "line 5 (below the table)"),
    ],
)
def test_a_guess_that_could_be_wrong_is_told(tmp_path, content, doubt):
    assert doubt in " ".join(read(tmp_path, content).doubts())
    assert not read(tmp_path, CLEAN).doubts()


def test_headings_and_names(tmp_path):
    assert read(tmp_path, "name,red\napple,red\n").names == ("apple",)
    assert read(tmp_path, ",rt,,hit,\n,m,sd,m,sd\na,1,2,3,4\n").column_names == ("rt m", "rt sd", "hit m", "hit sd")
    assert read(tmp_path, "x,x,,x (2)\n1,2,3,4\n").column_names == ("x", "x (3)", "column 3", "x (2)")
    assert read(tmp_path, "land,x\nNA,1\nUK,2\nUS,3\n").names == ("NA", "UK", "US")
    assert read(tmp_path, "s,t,x\na,1,2\na,2,3\n", columns={"s": "name", "t": "name"}).names == ("a 1", "a 2")
    assert read(tmp_path, "name,x\nкот,1\n".encode("cp1251"), encoding="windows-1251").names == ("кот",)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"sheet": "a"}, "sheet does not apply to data.csv"),
        ({"size": 8}, "size does not apply"),
        ({"header": -1}, "header must be"),
        ({"header": 9}, "no rows"),
        ({"skip": 9}, "below line 9"),
        ({"encoding": "rot13"}, "encoding must be"),
        ({"encoding": "ascii"}, "not text in ascii"),
        ({"separator": "::"}, "separator must be"),
        ({"transpose": True, "columns": {"angle": "label"}}, "no column called 'angle'"),
    ],
)
def test_a_bad_option_is_refused_by_name(tmp_path, options, named):
    with pytest.raises(cogsim.InputError, match=named):
        read(tmp_path, CLEAN, **options)


def test_read_takes_every_option():
    assert set(inspect.signature(cogsim.read).parameters) == {"path", *ReadOptions.model_fields}


def test_a_block_is_pasted_and_copied(tmp_path):
    table = pasted_into(read(tmp_path, CLEAN), "0,5\t=A1\tnew\r\n7\tred\t\r\n", 2, 1)
    assert (len(table), table.column_names[3:]) == (4, ("column 4",))
    assert as_clipboard_text(table, [2, 3], [0, 1, 2, 3]) == "3.75\t0.5\t'=A1\tnew\n\t7\tred\t\n"


def test_typing_in_a_cell(tmp_path):
    table = read(tmp_path, CLEAN).with_cells(0, 0, 1 / 3)
    assert with_column_edited(table, 0, {1: " 7 "}).values[:, 0].tolist() == [1 / 3, 7, 3.75]
    assert [with_column_edited(table, 2, {0: "amber"}).text(row, 2) for row in range(3)] == ["amber", "blue", "red"]
    with pytest.raises(cogsim.InputError, match="'big'"):
        with_column_edited(table, 0, {1: "big"})
    with pytest.raises(cogsim.InputError, match="'banana'"):
        with_column_edited(read(tmp_path, "x\n0\n1\n1\n"), 0, {1: "banana"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("heading", ["°C", "±", "€", "½", "<meta charset=koi8-r>é"])
def test_a_short_file_of_symbols_keeps_them(tmp_path, heading, encoding):
    assert read(tmp_path, f"{heading}\n1\n".encode(encoding)).column_names == (heading,)


def test_a_heading_may_begin_as_a_binary_format_does(tmp_path):
    assert read(tmp_path, "BMI,âge\n21.5,30\n").column_names == ("BMI", "âge")


def test_one_accent_far_down_settles_the_encoding(tmp_path):
    table = read(tmp_path, ("x,kind\n" + f"1.5,{'a' * 300}\n" * 1000 + "2,é\n").encode("cp1252"))
    assert table.text(1000, 1) == "é"


def test_a_design_and_a_tree_as_other_systems_save_them(tmp_path):
    (tmp_path / "a.design").write_bytes("5 lumie\u0300re+\r\n".encode("utf-8-sig"))
    assert "lumière" in cogsim.read(tmp_path / "a.design").column_names
    (tmp_path / "a.design").write_bytes(b"# to do\r\n")
    with pytest.raises(cogsim.InputError, match="no trials"):
        cogsim.read(tmp_path / "a.design")
    (tmp_path / "a.nwk").write_bytes("[&R] ((e\u0301:.5,\r\n'b c':[&r=1].5):.5,d:1);\r\n[end]\r\n".encode("utf-16"))
    tree = cogsim.read(tmp_path / "a.nwk")
    assert (tree.names, tree.values.sum(1).tolist()) == (("é", "b c", "d"), [1, 1, 1])


def test_frames_with_several_levels_and_other_things_in_memory():
    trials = pd.DataFrame({"who": ["a", "a", "b"], "block": [1, 2, 1], "rt": [1.5, 2, 3]})
    table = as_table(trials.groupby(["who", "block"]).agg({"rt": ["mean", "max"]}))
    assert (table.names, table.column_names) == (("a 1", "a 2", "b 1"), ("rt mean", "rt max"))
    assert as_table(pd.Series(["é", "e\u0301", "b"])).columns[0].levels == ("b", "é")
    assert as_table(csr_array([[0, 2.5]])).values.tolist() == [[0, 2.5]]
    with pytest.raises(cogsim.InputError, match="to_pandas"):
        as_table(SimpleNamespace(columns=["x"], dtypes=[float]))


def test_options_match_the_file_however_their_accents_are_stored(tmp_path):
    table = read(tmp_path, "é,x\n1,néant\n2,3.5\n", columns={"e\u0301": "ignore"}, missing="ne\u0301ant")
    np.testing.assert_array_equal(table.values, [[np.nan], [3.5]])


@pytest.mark.parametrize("was_enabled", [True, False])
def test_reading_leaves_the_garbage_collector_as_it_was_even_if_it_fails(tmp_path, was_enabled):
    if not was_enabled:  # as in the window, where only one thread may collect
        gc.disable()
    try:
        with pytest.raises(cogsim.InputError):
            cogsim.read(tmp_path / "absent.csv")
        assert gc.isenabled() == was_enabled
    finally:
        gc.enable()
