"""Reading arrays from NumPy and MATLAB files."""

import h5py
import numpy as np
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array

import cogsim

CELLS = np.array([[1.5, 2], [3, np.nan], [5, 6]])
NAMES, HEADINGS = ("ant", "bée", "猫"), ("size", "angle")


def save_version_7_3(path, variables):
    """Save variables as MATLAB 7.3 does: HDF5 with transposed arrays, UTF-16 text, and cells as references."""

    def store(group, name, value):
        if isinstance(value, dict):
            node, kind = group.create_group(name), "struct"
            for field, each in value.items():
                store(node, field, each)
        elif isinstance(value, str):
            node, kind = (
                group.create_dataset(name, data=np.frombuffer(value.encode("utf-16-le"), "<u2")[:, None]),
                "char",
            )
        elif value.dtype == object:
            cells = group.file.require_group("#refs#")
            references = [[store(cells, str(len(cells)), each).ref] for each in value]
            node, kind = group.create_dataset(name, data=references, dtype=h5py.ref_dtype), "cell"
        else:
            node, kind = group.create_dataset(name, data=np.atleast_2d(value).T), "double"
        node.attrs["MATLAB_class"] = np.bytes_(kind)
        return node

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            store(file, name, value)


def save_npz(path, variables):
    np.savez(path, **{name: np.array(value.tolist()) for name, value in variables.items()})


MATLAB = [("a.mat", savemat), ("a.mat", save_version_7_3)]
SAVERS = pytest.mark.parametrize(("file", "save"), [*MATLAB, ("a.npz", save_npz)])


@SAVERS
def test_the_one_matrix_is_read_with_its_names(tmp_path, file, save):
    lists = {"labels": np.array(NAMES, object), "features": np.array(HEADINGS, object)}
    save(tmp_path / file, {"n": np.array([3.0]), "data": CELLS, **lists})
    table = cogsim.read(tmp_path / file)
    np.testing.assert_array_equal(table.values, CELLS)
    assert (table.names, table.column_names, table.doubts()) == (NAMES, HEADINGS, [])
    turned = cogsim.read(tmp_path / file, transpose=True)
    assert (turned.names, turned.column_names) == (HEADINGS, NAMES)


@SAVERS
def test_of_several_variables_one_or_more_must_be_chosen(tmp_path, file, save):
    save(tmp_path / file, {"a": CELLS, "b": CELLS.T, "y": np.array([7.0, 8, 9])})
    for variable, named in ((None, "'a', 'b' and 'y'"), ("c", "called 'c'"), ("b,y", "same number of rows")):
        with pytest.raises(cogsim.InputError, match=named):
            cogsim.read(tmp_path / file, variable=variable)
    both = cogsim.read(tmp_path / file, variable="a, y")
    np.testing.assert_array_equal(both.values, np.c_[CELLS, [7, 8, 9]])
    assert both.column_names == ("a 1", "a 2", "y")


@pytest.mark.parametrize(("file", "save"), MATLAB)
def test_matlab_has_structs_infinite_gaps_and_images_on_the_last_axis(tmp_path, file, save):
    stack = np.arange(24.0).reshape(2, 3, 4)
    save(tmp_path / file, {"s": {"cells": np.nan_to_num(CELLS, nan=np.inf), "deep": {"faces": stack}}})
    table = cogsim.read(tmp_path / file, variable="s.cells")
    np.testing.assert_array_equal(table.values, CELLS)
    assert "taken as missing" in table.doubts()[0]
    faces = cogsim.read(tmp_path / file, variable="s.deep.faces")
    assert faces.image_shape == (2, 3) and faces.values[1].tolist() == stack[:, :, 1].ravel().tolist()


def test_sparse_matrices_cell_tables_and_arrays_of_structs(tmp_path):
    trials = np.array([(0.5, "left"), (0.75, "right")], dtype=[("rt", object), ("key", object)])
    raw = np.array([["rt", "key"], [0.5, "left"], [0.75, "right"]], dtype=object)
    savemat(tmp_path / "a.mat", {"links": csc_array(np.eye(3)), "trials": trials, "raw": raw})
    np.save(tmp_path / "a.npy", trials.astype([("rt", float), ("key", "S5")]))
    assert cogsim.read(tmp_path / "a.mat", variable="links").values.tolist() == np.eye(3).tolist()
    for file, variable in (("a.mat", "trials"), ("a.mat", "raw"), ("a.npy", None)):
        table = cogsim.read(tmp_path / file, variable=variable)
        assert (table.column_names, table.columns[1].levels) == (("rt", "key"), ("left", "right"))
        assert table.values.tolist() == [[0.5, 0], [0.75, 1]]


def test_a_pickle_is_never_loaded(tmp_path):
    np.savez(tmp_path / "a.npz", data=CELLS, names=np.array(NAMES, dtype=object))
    table = cogsim.read(tmp_path / "a.npz")
    assert not table.names and "pickled" in table.doubts()[0]


@pytest.mark.parametrize(("file", "save"), MATLAB)
@pytest.mark.parametrize("count", [2, 3])
def test_matlab_stacks_colour_images_along_the_last_axis(tmp_path, file, save, count):
    images = np.random.default_rng(0).random((count, 4, 5, 3))
    save(tmp_path / file, {"x": np.stack(images, -1)})
    table = cogsim.read(tmp_path / file)
    np.testing.assert_array_equal(table.as_pictures(table.values), images)
