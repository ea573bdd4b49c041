"""Reading MATLAB files. A struct's fields become variables with dotted names, and a cell array becomes text."""

import io
import math
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import IO, Any

import numpy as np

from cogsim.data import limits
from cogsim.data.cells import to_text
from cogsim.data.io.formats.arrays import FileVariable, check_shape, read_variables
from cogsim.data.io.grid import CellGrid
from cogsim.data.io.report import ReadReport, translating_parse_errors
from cogsim.data.table import Table
from cogsim.errors import plural

SUFFIXES = (".mat",)
NUMERIC_CLASSES = {
    "double",
    "single",
    "logical",
    "sparse",
    *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)),
}
HEADER_BYTES = 128  # at the start of a file of version 5
COMPRESSED = 15  # the type code of a compressed variable in such a file
OBJECT = "None"  # SciPy's name for a variable whose layout is not published

NamedVariables = Iterator[tuple[str, FileVariable]]


def read_file(path: Path, report: ReadReport) -> CellGrid | Table:
    import h5py

    with (
        path.open("rb") as stream,
        translating_parse_errors(report.source, "a MATLAB file", "Save it with the option -v7."),
    ):
        if not h5py.is_hdf5(path):
            return read_variables(dict(variables_in_version_5(stream, report)), report, from_matlab=True)
        with h5py.File(path, locking=False) as file:  # many network drives refuse a lock
            named = [
                each
                for name in file
                if name[0] != "#"
                for each in variables_in_version_7_3(name, file[name], report.source)
            ]
            return read_variables(dict(named), report, from_matlab=True)


def numeric_variable(shape: tuple[int, ...], load: Callable[[], Any]) -> FileVariable:
    """Return a variable for a numeric MATLAB array of this shape, which `load` loads, with its axes in cogsim's order.

    MATLAB stores a vector as a matrix of one row or column, which is flattened. It stacks images along the last axis,
    after any three colours, and that axis is moved to the front.
    """
    is_vector = len(shape) == 2 and 1 in shape
    is_stack = len(shape) == 3 or (len(shape) == 4 and shape[2] == 3)

    def load_rearranged() -> np.ndarray:
        array = load()
        if hasattr(array, "toarray"):
            array = array.toarray()
        if is_vector:
            array = array.ravel()
        elif is_stack:
            array = np.moveaxis(array, -1, 0)
        return np.asarray(array)

    if is_vector:
        shape = (math.prod(shape),)
    elif is_stack:
        shape = (shape[-1], *shape[:-1])
    return FileVariable(shape, False, load_rearranged)


def cell_array_variable(name: str, cells: np.ndarray) -> NamedVariables:
    """Yield a MATLAB cell array as a named variable of text, or nothing if a cell holds more than one
    number or text.
    """
    if all(isinstance(cell, np.ndarray) and cell.size <= 1 and cell.dtype.kind in "biufU" for cell in cells.flat):
        flat = np.array([to_text(cell.item()) if cell.size else "" for cell in cells.flat], dtype=object)
        yield name, FileVariable.of(flat if sum(side > 1 for side in cells.shape) <= 1 else flat.reshape(cells.shape))


def struct_array_variable(name: str, fields: Mapping[str, np.ndarray]) -> NamedVariables:
    """Yield a MATLAB array of structs, as trials are often kept, as a named table with one row for each struct.

    `fields` holds each field's cells. A field that has more than one number or text in a cell is left out.
    """
    columns = {
        field: each.load() for key, cells in fields.items() for field, each in cell_array_variable(key, cells.ravel())
    }
    if columns:
        rows = np.rec.fromarrays(list(columns.values()), dtype=[(field, object) for field in columns])
        yield name, FileVariable((len(rows), len(columns)), False, lambda: np.asarray(rows))


def variables_in_version_5(file: IO[bytes], report: ReadReport) -> NamedVariables:
    """Yield the name and variable of each array in a MATLAB file that is older than version 7.3.

    A struct or a cell array can only be loaded whole, so a very large one is loaded only if the user names it.
    """
    from scipy.io import loadmat

    def load(part: IO[bytes], name: str) -> Any:
        return loadmat(part, variable_names=[name], spmatrix=False)[name]

    named = {each.strip().partition(".")[0] for each in (report.options.variable or "").split(",")}
    for part, listing in listed_parts(file, report):
        for (name, shape, kind), size in zip(listing, unpacked_sizes(part), strict=False):
            if kind in NUMERIC_CLASSES and name != "__function_workspace__":  # where the contents of objects are kept
                yield name, numeric_variable(shape, partial(load, part, name))
            elif kind in ("cell", "char", "struct"):
                check_shape(shape, f"'{name}' in {report.source}")
                if size <= limits.MAX_BYTES_LOADED_WHOLE or name in named:
                    yield from variables_in_value(name, load(part, name))
                elif named == {""}:
                    advice = f"Save what is wanted by itself, or name it, as with variable={name}.data."
                    limits.check_bytes(f"'{name}' in {report.source}", size, limits.MAX_BYTES_LOADED_WHOLE, advice)


def listed_parts(file: IO[bytes], report: ReadReport) -> list[tuple[IO[bytes], list[Any]]]:
    """Return a MATLAB file as streams that SciPy can read, each with the name, shape and class of its variables.

    Normally the whole file is one stream. SciPy cannot list a file that holds a string, a table or a date, so such a
    file is split into one stream for each variable, and those objects are left out.
    """
    from scipy.io import whosmat
    from scipy.io.matlab import varmats_from_mat

    with suppress(TypeError):
        listing = whosmat(file)
        if all(name != OBJECT for name, _, _ in listing):
            return [(file, listing)]
    limits.check_bytes(report.source, file.seek(0, io.SEEK_END), limits.MAX_BYTES, "Save a part of it.")
    parts = varmats_from_mat(file)
    if objects := sum(name == OBJECT for name, _ in parts):
        report.leave_out_part("MATLAB's strings, tables and dates cannot be read", plural(objects, "variable"))
    return [(part, whosmat(part)) for name, part in parts if name != OBJECT]


def unpacked_sizes(file: IO[bytes]) -> Iterable[int]:
    """Return the uncompressed size in bytes of each variable in a MATLAB file, without loading any.

    Each variable begins with a tag that gives its type and size. A compressed one has another such tag inside.
    """
    from scipy.io.matlab import matfile_version

    if matfile_version(file)[0] == 0:  # MATLAB's version 4, which has no structs and no compression
        return repeat(0)
    file.seek(HEADER_BYTES - 2)
    tag = struct.Struct("<II" if file.read(2) == b"IM" else ">II")  # the header's last two bytes give the byte order
    sizes = []
    while len(start := file.read(tag.size)) == tag.size:
        kind, size = tag.unpack(start)
        offset = file.tell()
        inner = zlib.decompressobj().decompress(file.read(1024), tag.size) if kind == COMPRESSED else start
        sizes.append(tag.unpack(inner)[1])
        file.seek(offset + size)
    return sizes


def variables_in_value(name: str, value: Any) -> NamedVariables:
    """Yield the named variables in a struct, cell array or array that SciPy has loaded, descending into its fields."""
    if fields := value.dtype.names:
        if type(value) is not np.ndarray:  # an object, such as a table, whose layout is not published
            return
        if value.size != 1:
            yield from struct_array_variable(name, {field: value[field] for field in fields})
            return
        for field in fields:
            yield from variables_in_value(f"{name}.{field}", value[field].item())
    elif value.dtype.kind == "O":
        yield from cell_array_variable(name, value)
    else:
        yield name, FileVariable.of(value) if value.dtype.kind == "U" else numeric_variable(value.shape, lambda: value)


def variables_in_version_7_3(name: str, node: Any, source: str) -> NamedVariables:
    """Yield the named variables under one node of a MATLAB 7.3 file, which is HDF5 with every array transposed."""
    kind = class_of(node)
    if "MATLAB_sparse" in node.attrs:
        shape = int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1
        yield name, numeric_variable(shape, partial(sparse_to_dense, node, shape))
    elif "MATLAB_empty" in node.attrs:
        return
    elif kind == "struct" and all(class_of(field) for field in node.values()):
        for field in node:
            yield from variables_in_version_7_3(f"{name}.{field}", node[field], source)
    elif kind == "struct":
        yield from struct_array_variable(name, {field: dereference_cells(node[field], source) for field in node})
    elif kind == "cell":
        yield from cell_array_variable(name, dereference_cells(node, source))
    elif kind == "char":
        yield name, FileVariable(node.shape[:0:-1], True, partial(decode_strings, node))
    elif kind in NUMERIC_CLASSES and not node.dtype.names:  # complex numbers have fields
        yield name, numeric_variable(node.shape[::-1], lambda: node[()].T)


def class_of(node: Any) -> str:
    """Return the MATLAB class of an HDF5 node, such as "double" or "struct", or "" if it has none."""
    return to_text(node.attrs.get("MATLAB_class"))


def decode_strings(node: Any) -> np.ndarray:
    """Return the rows of a MATLAB character array, stored in an HDF5 node as UTF-16, as an array of strings."""
    return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in node[()].T])


def sparse_to_dense(node: Any, shape: tuple[int, int]) -> np.ndarray:
    """Return a MATLAB sparse matrix, stored in an HDF5 node by compressed columns, as a dense array."""
    dense = np.zeros(shape)
    if "data" in node:
        dense[node["ir"][()], np.repeat(np.arange(shape[1]), np.diff(node["jc"][()].astype(int)))] = node["data"][()]
    return dense


def dereference_cells(references: Any, source: str) -> np.ndarray:
    """Load the cells of a MATLAB 7.3 cell array, which HDF5 stores as references, in the form that SciPy would give.

    Loading stops at the first cell that is not empty, text or a single number. It and the remaining cells are None.
    """
    check_shape(references.shape, source)
    cells = np.empty(references.shape[::-1], dtype=object)
    for index, reference in np.ndenumerate(references[()].T):
        node = references.file[reference]
        if "MATLAB_empty" in node.attrs:
            cells[index] = np.empty(0)
        elif class_of(node) == "char":
            cells[index] = decode_strings(node)
        elif class_of(node) in NUMERIC_CLASSES and getattr(node, "size", 0) == 1:
            cells[index] = node[()]
        else:
            break
    return cells
