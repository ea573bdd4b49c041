"""Reading arrays, from NumPy files and from any file of named variables, such as MATLAB's or R's.

One variable is chosen as the data, and the others are searched for the names of its rows and columns.
"""

import math
import re
import zipfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from cogsim.data import limits
from cogsim.data.cells import to_texts
from cogsim.data.io.formats import images
from cogsim.data.io.formats.data_frames import MAX_EXACT_INTEGER, grid_of_frame, is_frame
from cogsim.data.io.grid import CellGrid
from cogsim.data.io.layout import SourceLine, grid_of_lines
from cogsim.data.io.report import ReadReport, translating_parse_errors
from cogsim.data.table import Table
from cogsim.errors import InputError, Question, quoted_list, unknown_name_error

SUFFIXES = (".npy", ".npz")
# A list of texts whose variable is named like this probably holds the names of the columns, or of the rows.
COLUMN_NAMES_HINT = re.compile("col|feat|var|head|attr|dim", re.IGNORECASE)
ROW_NAMES_HINT = re.compile("name|row|item|obj|stim|ids?$", re.IGNORECASE)


class FileVariable(NamedTuple):
    """An array or data frame in a file. Its shape is known beforehand, so it can be checked before it is loaded."""

    shape: tuple[int, ...]
    is_text: bool
    load: Callable[[], Any]  # returns an array or a data frame

    @classmethod
    def of(cls, array: np.ndarray) -> "FileVariable":
        return cls(array.shape, array.dtype.kind in "OSU", lambda: array)

    @property
    def is_list(self) -> bool:
        """Whether the variable is a vector, in that at most one of its axes is longer than 1."""
        return sum(side > 1 for side in self.shape) <= 1

    def checked_load(self, source: str) -> Any:
        """Load the variable, or raise an InputError that calls it `source` if it is too large."""
        check_shape(self.shape, source)
        return self.load()


def check_shape(shape: Sequence[int], source: str) -> None:
    """Raise an InputError if an array of this shape has too many rows or cells."""
    limits.check_cells(source, shape[0] if shape else 1, math.prod(shape[1:]))


def read_file(path: Path, report: ReadReport) -> CellGrid | Table:
    with path.open("rb"), translating_parse_errors(report.source, "NumPy arrays"):
        if path.suffix.lower() == ".npy":
            array = npy_variable(lambda: path.open("rb"), report.source).checked_load(report.source)
            return read_array(array, report)
        with zipfile.ZipFile(path) as archive:
            members = [name for name in archive.namelist() if name.endswith(".npy")]
            variables = {name[:-4]: npy_variable(partial(archive.open, name), report.source) for name in members}
            return read_variables(variables, report)


def npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    """Read the header of an open .npy file, and return the array's shape and dtype."""
    old = np.lib.format.read_magic(file) == (1, 0)
    shape, _, kind = (np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0)(file)
    return shape, kind


def npy_variable(opened: Callable[[], AbstractContextManager[IO[bytes]]], source: str) -> FileVariable:
    """Return a `FileVariable` that loads a .npy array on demand, reading only its header now.

    Calling `opened` opens the file.
    """
    with opened() as file:
        shape, kind = npy_header(file)

    def load() -> np.ndarray:
        if kind.hasobject:
            raise InputError(f"{source} holds pickled objects, which could run code. Save numbers or strings.")
        limits.check_bytes(source, math.prod(shape) * kind.itemsize, limits.MAX_BYTES, "Save a part of it.")
        with opened() as file:
            return np.lib.format.read_array(file, allow_pickle=False)

    return FileVariable(shape, kind.kind in "OSU", load)


def read_variables(
    variables: Mapping[str, FileVariable], report: ReadReport, from_matlab: bool = False
) -> CellGrid | Table:
    """Read the data from a file's named variables, taking the names of rows and columns from its lists of texts.

    The option `variable` chooses one variable, or several to put side by side. In MATLAB files, infinite cells are
    taken as missing.
    """
    report.accept_options("variable")
    filled = {name: each for name, each in variables.items() if math.prod(each.shape)}
    data = {
        name: each for name, each in filled.items() if math.prod(each.shape) > 1 and not (each.is_text and each.is_list)
    }
    lengths = {math.prod(each.shape) for each in data.values()}
    joinable = len(data) > 1 and len(lengths) == 1 and all(each.is_list for each in data.values())
    report.choices = [",".join(data), *data] if joinable else list(data or filled)
    chosen = chosen_names(data or filled, variables, report)
    report.found["variable"] = ",".join(chosen)
    arrays = [variables[name].checked_load(f"'{name}' in {report.source}") for name in chosen]
    if any(map(is_frame, arrays)):
        if len(arrays) > 1:
            raise InputError("Only vectors and matrices can be read side by side.")
        return grid_of_frame(arrays[0], report.source)
    array, headings = (arrays[0], ()) if len(arrays) == 1 else side_by_side(dict(zip(chosen, arrays, strict=True)))
    if not array.ndim:
        array = array.reshape(1)
    lists = {name: each for name, each in filled.items() if each.is_text and each.is_list and name not in chosen}
    names, headings = names_and_headings(array, headings, lists, report)
    if array.ndim == 3:
        report.found["stacked_along"] = 2 if from_matlab else 0
    if array.ndim == 1 and not array.dtype.names:
        headings = (chosen[0],)
    if from_matlab and array.dtype.kind == "f" and np.isinf(array).any():
        report.doubts.append(f"{np.isinf(array).sum():,} infinite cells were taken as missing.")
        array = np.where(np.isinf(array), np.nan, array)
    return read_array(array, report, headings, names)


def names_and_headings(
    array: np.ndarray, headings: Sequence[str], lists: Mapping[str, FileVariable], report: ReadReport
) -> tuple[Sequence[str], Sequence[str]]:
    """Return the row names and the column headings for an array, chosen from the file's `lists` of texts.

    Any `headings` that are given are kept. For an array with three axes, the names along the last two go into `report`.
    """
    square = array.ndim == 2 and array.shape[0] == array.shape[1]
    row_lists = {name: each for name, each in lists.items() if not (square and COLUMN_NAMES_HINT.search(name))}
    names = names_from(row_lists, len(array), report)
    if array.ndim == 2 and not headings:
        lists = {name: each for name, each in lists.items() if not square or COLUMN_NAMES_HINT.search(name)}
        headings = names_from(lists, array.shape[1], report, "column")
    if array.ndim == 3:
        report.found["axis_names"] = [names_from(lists, size, report, "axis") for size in array.shape[1:]]
    return names, headings


def chosen_names(
    data: Mapping[str, FileVariable], variables: Mapping[str, FileVariable], report: ReadReport
) -> list[str]:
    """Return the names of the variables to read: those in the option `variable`, or else the only table in `data`.

    `data` holds those of the file's `variables` that could be data. If several could be meant, a Question is raised.
    """
    if wanted := report.options.variable:
        names = [wanted] if wanted in variables else [name.strip() for name in wanted.split(",")]
        if absent := [name for name in names if name not in variables]:
            raise unknown_name_error(f"variable of numbers or text in {report.source}", absent[0], variables)
        return names
    if not data:
        raise InputError(
            f"{report.source} holds no array of numbers or text. A MATLAB table must be saved with writetable."
        )
    tables = [name for name, each in data.items() if not each.is_list] or list(data)
    if len(tables) > 1:
        raise Question(
            f"{report.source} holds {quoted_list(list(data))}. Say which is the variable to read, "
            f"or join them by commas."
        )
    if others := [name for name in data if name != tables[0]]:
        report.doubts.append(f"'{tables[0]}' was read. There is also {quoted_list(others)} (option variable).")
    return tables


def side_by_side(arrays: Mapping[str, np.ndarray]) -> tuple[np.ndarray, Sequence[str]]:
    """Join named vectors and matrices with the same number of rows into one matrix, and return it with its headings."""
    if any(array.ndim not in (1, 2) or array.dtype.names for array in arrays.values()):
        raise InputError("Only vectors and matrices can be read side by side.")
    if len({len(array) for array in arrays.values()}) > 1:
        lengths = ", ".join(f"'{name}' has {len(array):,}" for name, array in arrays.items())
        raise InputError(f"Variables that are read side by side need the same number of rows, but {lengths}.")
    headings = [
        name if array.ndim == 1 else f"{name} {index + 1}"
        for name, array in arrays.items()
        for index in range(array[0].size if array.ndim == 2 else 1)
    ]
    text = any(array.dtype.kind in "OSU" for array in arrays.values())
    return np.column_stack([to_texts(array) if text else array for array in arrays.values()]), headings


def names_from(lists: Mapping[str, FileVariable], count: int, report: ReadReport, axis: str = "row") -> Sequence[str]:
    """Return the one of the file's `lists` of texts that best names `count` rows or columns, or () if none fits.

    It must have that length. A list whose texts repeat is more likely a category, so it is used only if its variable is
    called something like "names". Lists that are so called are preferred.
    """
    hint = COLUMN_NAMES_HINT if axis == "column" else ROW_NAMES_HINT
    fitting = {}
    for name in sorted(lists, key=lambda name: (not hint.search(name), not hint.match(name))):
        if math.prod(lists[name].shape) == count > 1:
            try:
                texts = to_texts(lists[name].checked_load(report.source).ravel()).tolist()
            except InputError as problem:
                report.doubts.append(f"'{name}' could not be used for names. {problem}")
                continue
            if len(set(texts)) == count or hint.search(name):
                fitting[name] = texts
    if not fitting:
        return ()
    best = next(iter(fitting))
    report.found[f"{axis}_names_from"] = best
    doubt = f"Names were taken from '{best}', of {quoted_list(list(fitting))}."
    if len(set(map(tuple, fitting.values()))) > 1 and doubt not in report.doubts:
        report.doubts.append(doubt)
    return list(fitting[best])


def read_array(
    array: np.ndarray, report: ReadReport, headings: Sequence[str] = (), names: Sequence[str] = ()
) -> CellGrid | Table:
    """Read a vector as one column, a matrix as a table, and an array with three axes as a stack of images.

    A stack may have a fourth axis for its three colours.
    """
    source, kind = report.source, array.dtype.kind
    check_shape(array.shape, source)
    if array.dtype.names and array.ndim == 1 and array.size and not any(array[f].ndim > 1 for f in array.dtype.names):
        cells = np.column_stack([to_texts(array[field]) for field in array.dtype.names])
        return CellGrid(cells, array.dtype.names, names)
    is_colour_stack = array.ndim == 4 and array.shape[3] == 3
    axes = 3 if is_colour_stack else array.ndim
    if kind not in "biufOSU" or axes not in ((1, 2) if kind in "OSU" else (1, 2, 3)) or not array.size:
        raise InputError(
            f"{source} has the shape {array.shape} and holds {array.dtype}. cogsim needs real numbers, "
            f"as items × columns or images × height × width, and × 3 for colour."
        )
    if axes == 3:
        if array.ndim == 3:
            report.found.setdefault("stacked_along", 0)
        return images.table_of_stack(array, names, report)
    cells = array.reshape(len(array), -1)
    if kind in "iu" and np.abs(cells.astype(float)).max() >= MAX_EXACT_INTEGER:
        return CellGrid(to_texts(cells), headings, names)
    if kind in "biuf":
        return CellGrid(cells.astype(float, order="F"), headings, names)
    if headings or names or array.ndim == 1 or not any(isinstance(cell, str | bytes) for cell in cells.flat):
        return CellGrid(to_texts(cells), headings, names)
    lines = [SourceLine(number, row) for number, row in enumerate(to_texts(cells).tolist(), 1)]
    return grid_of_lines(lines, report)
