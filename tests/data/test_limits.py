"""Data that are too large are refused before they are loaded, with a message that gives the size and advice."""

import gzip
import json
import re
import tracemalloc
import zipfile

import h5py
import numpy as np
import openpyxl
import pandas
import pytest
import rdata
from PIL import Image
from scipy.io import savemat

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


def stray_cell_with_no_dimension(path):
    stray_cell(path.with_name("whole.xlsx"))
    with zipfile.ZipFile(path.with_name("whole.xlsx")) as whole, zipfile.ZipFile(path, "w") as stripped:
        for name in whole.namelist():
            stripped.writestr(name, re.sub(rb"<dimension[^>]*>", b"", whole.read(name)))


NUMBER = '<table:table-cell office:value-type="float" office:value="1"{}/>'


def ods(*rows):
    """Return a function that writes an .ods file. Each of `rows` is a number of repetitions and the XML
    of its cells.
    """
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table")
    )
    table = "".join(f'<table:table-row table:number-rows-repeated="{n}">{cells}</table:table-row>' for n, cells in rows)
    sheet = f'<office:spreadsheet><table:table table:name="one">{table}</table:table></office:spreadsheet>'

    def make(path):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest/>")
            content = f"<office:document-content {spaces}><office:body>{sheet}</office:body></office:document-content>"
            archive.writestr("content.xml", content)

    return make


def empty(columns):
    return f'<table:table-cell table:number-columns-repeated="{columns}"/>'


def aligned_text(path):
    path.write_bytes((b"  1" * 1000 + b"\n") * 26_000)


def records(path):
    path.write_bytes(b"[" + b'{"x":1},' * 2_100_000 + b'{"x":1}]')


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
        ("a.xlsx", stray_cell_with_no_dimension, r"1,000,000 × 60 cells"),
        (
            "a.ods",
            ods((1, NUMBER.format("")), (999_998, empty(51)), (1, empty(50) + NUMBER.format(""))),
            "000 × 51 cells",
        ),
        ("a.ods", ods((30_000, NUMBER.format(' table:number-columns-repeated="1000"'))), r"30,000 × 1,000 cells"),
        ("a.txt", aligned_text, r"× 1,000 cells"),
        ("a.json", records, r"2,100,001 × 1 cells"),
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


def test_empty_cells_after_the_last_value_do_not_count(tmp_path):
    ods((3, 2 * NUMBER.format("") + empty(1022)), (1_048_000, empty(1024)))(tmp_path / "a.ods")
    assert cogsim.read(tmp_path / "a.ods", header=False).values.shape == (3, 2)


def test_an_r_file_is_not_unpacked_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES_LOADED_WHOLE", 10**6)
    (tmp_path / "a.rds").write_bytes(gzip.compress(bytes(10**7)))
    with pytest.raises(cogsim.InputError, match=r"Unpacked, a\.rds holds over 1 MB"):
        cogsim.read(tmp_path / "a.rds")


def test_a_large_matlab_struct_is_loaded_only_if_it_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES_LOADED_WHOLE", 10**6)
    savemat(tmp_path / "a.mat", {"s": {"eeg": np.zeros((300, 1000)), "trials": np.eye(3)}}, do_compression=True)
    with pytest.raises(cogsim.InputError, match=r"'s' in a\.mat holds 2 MB.*variable=s"):
        cogsim.read(tmp_path / "a.mat")
    assert cogsim.read(tmp_path / "a.mat", variable="s.trials").values.shape == (3, 3)


def test_an_r_table_with_too_many_rows_is_refused_but_a_matrix_with_as_many_cells_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    rdata.write_rda(tmp_path / "long.rda", {"trials": pandas.DataFrame({"x": np.zeros(101)})})
    rdata.write_rda(tmp_path / "square.rda", {"first": np.eye(2), "second": np.eye(20)})
    with pytest.raises(cogsim.InputError, match="R file has 101 × 1 cells"):
        cogsim.read(tmp_path / "long.rda")
    assert cogsim.read(tmp_path / "square.rda", variable="second").values.shape == (20, 20)


def test_json_on_one_line_is_judged_by_its_records(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 1000)
    (tmp_path / "a.json").write_text(json.dumps([{"x": row, "y": 0.5, "z": 2.5} for row in range(900)]))
    assert cogsim.read(tmp_path / "a.json").values.shape == (900, 3)


def test_separators_within_quotes_are_not_cells(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 10_000)
    (tmp_path / "a.csv").write_text("x,log\n" + f'1.5,"{"a," * 1500}"\n' * 2000, "utf-8")
    assert cogsim.read(tmp_path / "a.csv").values.shape == (2000, 2)


def test_a_large_photograph_can_be_read_smaller(tmp_path):
    image(4000, 3000)(tmp_path / "a.png")
    assert cogsim.read(tmp_path / "a.png", size="8x6").image_shape == (6, 8)


def test_too_large_a_project_is_neither_opened_nor_written(tmp_path, monkeypatch):
    path, run = tmp_path / "a.cogsim", cogsim.start("mixture", np.zeros((200_000, 1)), chains=1)
    run.save(path)
    monkeypatch.setattr("cogsim.engine.storage.archive.MAX_BYTES", 10**6)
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
