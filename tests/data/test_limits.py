"""Too much is refused before it is loaded, naming the size and the way out."""

import json
import tracemalloc
import zipfile

import h5py
import numpy as np
import openpyxl
import pytest
from PIL import Image

import cogsim
from cogsim.data import limits


def wide_text(path):
    path.write_bytes((b"1," * 999 + b"1\n") * 26_000)


def long_text(path):
    path.write_bytes(b"1\n" * 2_100_000)


def stray_cell(path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["BH1000000"] = 1
    workbook.save(path)


def array_header(file):
    np.lib.format.write_array_header_1_0(file, {"shape": (10**6, 10**5), "descr": "<f8", "fortran_order": False})


def npy(path):
    with path.open("wb") as file:
        array_header(file)


def npz(path):
    with zipfile.ZipFile(path, "w") as archive, archive.open("x.npy", "w") as file:
        array_header(file)


def mat(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", (10**5, 10**6), float, chunks=True).attrs["MATLAB_class"] = "double"


def image(width, height):
    return lambda path: Image.new("1", (width, height)).save(path)


def folder(path):
    path.mkdir()
    for index in range(101):
        image(500, 500)(path / f"{index}.png")


@pytest.mark.parametrize(
    ("name", "make", "named"),
    [
        ("a.csv", wide_text, r"26,000 × 1,000 cells.*Save a part"),
        ("a.csv", long_text, r"2,100,000 × 1 cells"),
        ("a.xlsx", stray_cell, r"1,000,000 × 60 cells.*Copy the table"),
        ("a.npy", npy, r"1,000,000 × 100,000 cells"),
        ("a.npz", npz, r"1,000,000 × 100,000 cells"),
        ("a.mat", mat, r"1,000,000 × 100,000 cells"),
        ("a.png", image(600, 600), r"600 × 600 pixels.*smaller size"),
        ("a.png", image(9000, 9000), r"9,000 × 9,000 pixels.*Shrink"),
        ("a.png", image(20_000, 10_000), r"over .* pixels.*Shrink"),
        ("faces", folder, r"101 images of 500 × 500.*smaller size"),
    ],
)
def test_too_large_a_file(tmp_path, name, make, named):
    make(tmp_path / name)
    tracemalloc.start()
    try:
        with pytest.raises(cogsim.InputError, match=named):
            cogsim.read(tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_separators_within_quotes_are_not_cells(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_CELLS", 10_000)
    (tmp_path / "a.csv").write_text("x,log\n" + f'1.5,"{"a," * 1500}"\n' * 2000, "utf-8")
    assert cogsim.read(tmp_path / "a.csv").values.shape == (2000, 2)


def test_a_large_photograph_can_be_read_smaller(tmp_path):
    image(4000, 3000)(tmp_path / "a.png")
    assert cogsim.read(tmp_path / "a.png", size="8x6").image_shape == (6, 8)


def test_too_large_a_project_is_neither_opened_nor_written(tmp_path, monkeypatch):
    path, run = tmp_path / "a.cogsim", cogsim.start("mixture", np.zeros((200_000, 1)), chains=1)
    run.save(path)
    monkeypatch.setattr("cogsim.engine.archive.MOST_BYTES", 10**6)
    for attempt in (cogsim.load, run.save):
        with pytest.raises(cogsim.InputError, match=r"a\.cogsim.*holds 3 MB, and cogsim takes 1 MB"):
            attempt(path)


def test_an_array_that_claims_more_than_it_holds_is_damage(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.cogsim", "w") as archive:
        archive.writestr("project.json", json.dumps({"format_version": 1, "runs": {"$array": "x"}}))
        with archive.open("x", "w") as file:
            array_header(file)
    with pytest.raises(cogsim.InputError, match="damaged"):
        cogsim.load(tmp_path / "a.cogsim")


@pytest.mark.parametrize(
    ("model", "rows", "params", "named"),
    [
        ("mixture", 19, {"algorithm": "exact"}, "18 items.* 19.*gibbs"),
        ("gp", 10_001, {}, "10,000 points.*10,001.*sample"),
    ],
)
def test_too_many_items_for_an_exact_answer(model, rows, params, named):
    with pytest.raises(cogsim.InputError, match=named):
        cogsim.start(model, np.zeros((rows, 2)), **params)
