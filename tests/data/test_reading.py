import numpy as np
import pandas as pd
import pytest
from PIL import Image

import cogsim
from cogsim.data.cells import retyped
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
    assert [(c.name, c.role) for c in table.columns] == [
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
    assert (table.columns[0].role, table.codes(0)[1]) == (role, levels)


def test_binary_stays_categorical_as_an_outcome_as_truth_values_and_as_pixels(tmp_path):
    table = read(tmp_path, "a,b\nTRUE,0\nFALSE,1\n", columns={"b": "outcome"})
    assert table.values.tolist() == [[1, 0], [0, 1]]
    assert [(column.role, column.discrete) for column in table.columns] == [("categorical", True), ("outcome", True)]
    assert as_table(np.eye(2)[None]).columns[0].discrete


def test_likely_slips_are_kept_and_mentioned(tmp_path):
    total, levels = read(tmp_path, "name,kind\na,red\nb,RED\nTotal,\n").doubts()
    assert "'Total'" in total and "'RED' and 'red'" in levels
    assert read(tmp_path, "x\n12.7\n−8.8\n−4.5\n").values.ravel().tolist() == [12.7, -8.8, -4.5]


def test_options_override_guesses(tmp_path):
    assert read(tmp_path, "1,2\n3,4.5\n").values.shape == (2, 2)
    assert read(tmp_path, "1,2\n3,4.5\n", header=True).column_names == ("1", "2")
    turned = read(
        tmp_path, "id,a,b,c\nx,1,2,3\ny,4,5,6\nz,7,8,9\n", transpose=True, columns={"y": "ignore", "z": "label"}
    )
    assert (turned.names, turned.column_names, turned.columns[1].role) == (("a", "b", "c"), ("x", "z"), "label")


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("", "data.csv is empty"),
        ("x,y\n", "no rows"),
        ("x,y\n1,2\n3,oops\n5,6\n", "row 2 of column 'y' holds 'oops'"),
        ("x,y\n1,12%\n3,15%\n", "'12%'"),
        ("x\n12.7 ms\n3 ms\n", "'12.7 ms'"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "Line 3"),
        ("x,y\n1,2\n3,inf\n", "infinite"),
        ('x,y\n1,"1,234"\n3,"2,500"\n', "decimals or thousands"),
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
    assert np.isnan(as_table(np.ma.masked_equal([1, 9, 3], 9)).values[1, 0])


def test_a_folder_of_images_of_any_kind_is_grey_and_in_natural_order(tmp_path):
    Image.new("1", (3, 2), 1).save(tmp_path / "1.png")
    Image.new("RGB", (3, 2), (51, 51, 51)).convert("P").save(tmp_path / "2.PNG")
    Image.fromarray(np.full((2, 3), 26214, dtype=np.uint16)).save(tmp_path / "10.png")
    Image.new("RGBA", (3, 2), (0, 0, 0, 0)).save(tmp_path / "11.png")
    (tmp_path / "._1.png").write_text("left by macOS")
    table = cogsim.read(tmp_path)
    assert (table.names, table.image_shape) == (("1", "2", "10", "11"), (2, 3))
    np.testing.assert_allclose(table.values[:, 0], [1, 0.2, 0.4, 1])
    Image.new("L", (4, 4)).save(tmp_path / "12.png")
    with pytest.raises(cogsim.InputError, match=r"12\.png is 4 × 4 pixels, but 1\.png is 3 × 2"):
        cogsim.read(tmp_path)


def test_typing_in_a_cell(tmp_path):
    table = read(tmp_path, CLEAN).with_cells(0, 0, 1 / 3)
    assert retyped(table, 0, {1: " 7 "}).values[:, 0].tolist() == [1 / 3, 7, 3.75]
    assert [retyped(table, 2, {0: "amber"}).text(row, 2) for row in range(3)] == ["amber", "blue", "red"]
    with pytest.raises(cogsim.InputError, match="'big'"):
        retyped(table, 0, {1: "big"})
    with pytest.raises(cogsim.InputError, match="'banana'"):
        retyped(read(tmp_path, "x\n0\n1\n1\n"), 0, {1: "banana"})
