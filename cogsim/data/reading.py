"""One way in for every file, folder, array and data frame."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cogsim.data import cells, delimited, images
from cogsim.data.table import Column, Table, from_images
from cogsim.errors import InputError
from cogsim.files import AnyPath

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dat")
SUFFIXES = (*TEXT_SUFFIXES, ".npy", *images.SUFFIXES)


def read(
    path: AnyPath, *, header: bool | None = None, transpose: bool = False, columns: Mapping[str, str] | None = None
) -> Table:
    """Read a CSV file, a `.npy` array, an image or a folder of images.

    `header` says whether the first row holds headings (guessed by default), `transpose` that the items
    are the file's columns, and `columns` gives roles by heading.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    try:
        if path.is_dir() or suffix in images.SUFFIXES:
            if header is not None or transpose or columns:
                raise InputError(f"The options header, transpose and columns are for tables, not for {path.name}.")
            path.stat()
            return images.read_folder(path) if path.is_dir() else images.read_images([path], path.name)
        if suffix == ".npy":
            array = read_array(path)
            return from_array(array.T if transpose else array, path.name, columns)
        if suffix not in (*TEXT_SUFFIXES, ""):
            raise InputError(f"cogsim cannot read {path.name}. It reads CSV, .npy, images and folders of images.")
        rows, reading = delimited.read_grid(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    if transpose:
        rows = [list(column) for column in zip(*rows, strict=True)]
    return cells.table_from_cells(rows, path.name, header, columns, reading | {"transpose": transpose})


def read_array(path: Path) -> np.ndarray:
    try:
        with path.open("rb") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except ValueError as error:
        raise InputError(f"{path.name} is not a NumPy array of numbers: {error}.") from error


def from_array(array: np.ndarray, source: str, roles: Mapping[str, str] | None = None) -> Table:
    """A vector is one column, a matrix a table, and three dimensions a stack of images."""
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2, 3) or not array.size:
        raise InputError(
            f"{source} has the shape {array.shape} and holds {array.dtype}. cogsim needs real numbers, "
            f"as items × columns or images × height × width."
        )
    if array.ndim == 3:
        return from_images(array, source=source)
    values = array.reshape(len(array), -1).astype(float)
    headings = [f"column {index + 1}" for index in range(values.shape[1])]
    given = cells.checked_roles(roles, headings)
    columns = [Column.of(heading, given.get(index), values[:, index]) for index, heading in enumerate(headings)]
    table = Table(values, tuple(columns), source=source)
    for index in [index for index, role in given.items() if role == "name"]:
        table = replace(table, names=tuple(table.text(row, index) for row in range(len(table))))
    return table.without_columns([index for index, role in given.items() if role in ("name", "ignore")])


def from_frame(frame: Any) -> Table:
    """A pandas DataFrame, typed as its CSV file would be; its index names the rows."""
    headings = [str(heading) for heading in frame.columns]
    text = frame.astype(object).where(frame.notna(), "").map(lambda cell: str(cell).strip()).to_numpy().tolist()
    roles = {str(name): "categorical" for name, kind in frame.dtypes.items() if kind.name == "category"}
    table = cells.table_from_cells([headings, *text], "the data frame", header=True, roles=roles)
    if table.names or list(frame.index) == list(range(len(frame))):
        return table
    return replace(table, names=tuple(map(str, frame.index)))


def as_table(data: Any) -> Table:
    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike):
        return read(data)
    if hasattr(data, "to_frame"):
        data = data.to_frame()
    if hasattr(data, "dtypes"):
        return from_frame(data)
    try:
        array = np.ma.filled(data.astype(float), np.nan) if np.ma.isMaskedArray(data) else np.asarray(data)
    except ValueError as error:
        raise InputError(f"The data are not a rectangular array: {error}") from error
    return from_array(array, "the array")
