"""MATLAB files. A struct's fields are variables with dotted names, and a cell array becomes text."""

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
from cogsim.data.io.formats.arrays import Variable, check_shape, read_variables
from cogsim.data.io.grid import Grid
from cogsim.data.io.report import ReadReport, parsing
from cogsim.data.table import Table
from cogsim.errors import plural

SUFFIXES = (".mat",)
NUMERIC = {"double", "single", "logical", "sparse", *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64))}
HEADER_BYTES, COMPRESSED = 128, 15  # in version 5
OBJECT = "None"  # SciPy's name for a variable whose layout is not published

Named = Iterator[tuple[str, Variable]]


def read_file(path: Path, report: ReadReport) -> Grid | Table:
    import h5py

    with path.open("rb") as stream, parsing(report.source, "a MATLAB file", "Save it with the option -v7."):
        if not h5py.is_hdf5(path):
            return read_variables(dict(version_5(stream, report)), report, from_matlab=True)
        with h5py.File(path, locking=False) as file:  # many network drives refuse a lock
            named = [each for name in file if name[0] != "#" for each in version_7_3(name, file[name], report.source)]
            return read_variables(dict(named), report, from_matlab=True)


def numbers(shape: tuple[int, ...], load: Callable[[], Any]) -> Variable:
    """MATLAB has no vectors, and stacks images along the last axis, after any three colours."""
    vector, stack = len(shape) == 2 and 1 in shape, len(shape) == 3 or (len(shape) == 4 and shape[2] == 3)

    def arranged() -> np.ndarray:
        array = load()
        array = array.toarray() if hasattr(array, "toarray") else array
        return np.asarray(array.ravel() if vector else np.moveaxis(array, -1, 0) if stack else array)

    return Variable((math.prod(shape),) if vector else (shape[-1], *shape[:-1]) if stack else shape, False, arranged)


def texts(name: str, cells: np.ndarray) -> Named:
    """A cell array, if each cell holds at most one number or text."""
    if all(isinstance(cell, np.ndarray) and cell.size <= 1 and cell.dtype.kind in "biufU" for cell in cells.flat):
        flat = np.array([to_text(cell.item()) if cell.size else "" for cell in cells.flat], dtype=object)
        yield name, Variable.of(flat if sum(side > 1 for side in cells.shape) <= 1 else flat.reshape(cells.shape))


def records(name: str, fields: Mapping[str, np.ndarray]) -> Named:
    """An array of structs, as trials are often kept: one row each."""
    columns = {field: each.load() for key, cells in fields.items() for field, each in texts(key, cells.ravel())}
    if columns:
        rows = np.rec.fromarrays(list(columns.values()), dtype=[(field, object) for field in columns])
        yield name, Variable((len(rows), len(columns)), False, lambda: np.asarray(rows))


def version_5(file: IO[bytes], report: ReadReport) -> Named:
    """A struct or a cell array is loaded whole, so a very large one is loaded only if the user names it."""
    from scipy.io import loadmat

    def load(part: IO[bytes], name: str) -> Any:
        return loadmat(part, variable_names=[name], spmatrix=False)[name]

    named = {each.strip().partition(".")[0] for each in (report.options.variable or "").split(",")}
    for part, listing in listed_parts(file, report):
        for (name, shape, kind), size in zip(listing, unpacked_sizes(part), strict=False):
            if kind in NUMERIC and name != "__function_workspace__":  # where the contents of objects are kept
                yield name, numbers(shape, partial(load, part, name))
            elif kind in ("cell", "char", "struct"):
                check_shape(shape, f"'{name}' in {report.source}")
                if size <= limits.MOST_LOADED_WHOLE or name in named:
                    yield from unpacked(name, load(part, name))
                elif named == {""}:
                    way_out = f"Save what is wanted by itself, or name it, as with variable={name}.data."
                    limits.check_bytes(f"'{name}' in {report.source}", size, limits.MOST_LOADED_WHOLE, way_out)


def listed_parts(file: IO[bytes], report: ReadReport) -> list[tuple[IO[bytes], list[Any]]]:
    """SciPy cannot list a file that has a string, a table or a date in it. Each variable of that is then a part."""
    from scipy.io import whosmat
    from scipy.io.matlab import varmats_from_mat

    with suppress(TypeError):
        listing = whosmat(file)
        if all(name != OBJECT for name, _, _ in listing):
            return [(file, listing)]
    limits.check_bytes(report.source, file.seek(0, io.SEEK_END), limits.MOST_BYTES, "Save a part of it.")
    parts = varmats_from_mat(file)
    if objects := sum(name == OBJECT for name, _ in parts):
        report.leave_out_part("MATLAB's strings, tables and dates cannot be read", plural(objects, "variable"))
    return [(part, whosmat(part)) for name, part in parts if name != OBJECT]


def unpacked_sizes(file: IO[bytes]) -> Iterable[int]:
    """In bytes. Each variable begins with its type and its size, and so does what a compressed one unpacks to."""
    from scipy.io.matlab import matfile_version

    if matfile_version(file)[0] == 0:  # which has no structs, and no compression
        return repeat(0)
    file.seek(HEADER_BYTES - 2)
    tag, sizes = struct.Struct("<II" if file.read(2) == b"IM" else ">II"), []
    while len(start := file.read(tag.size)) == tag.size:
        (kind, size), place = tag.unpack(start), file.tell()
        inner = zlib.decompressobj().decompress(file.read(1024), tag.size) if kind == COMPRESSED else start
        sizes.append(tag.unpack(inner)[1])
        file.seek(place + size)
    return sizes


def unpacked(name: str, value: Any) -> Named:
    if fields := value.dtype.names:
        if type(value) is not np.ndarray:  # an object, such as a table, whose layout is not published
            return
        if value.size != 1:
            yield from records(name, {field: value[field] for field in fields})
            return
        for field in fields:
            yield from unpacked(f"{name}.{field}", value[field].item())
    elif value.dtype.kind == "O":
        yield from texts(name, value)
    else:
        yield name, Variable.of(value) if value.dtype.kind == "U" else numbers(value.shape, lambda: value)


def version_7_3(name: str, node: Any, source: str) -> Named:
    """HDF5, with every array stored transposed."""
    kind = class_of(node)
    if "MATLAB_sparse" in node.attrs:
        shape = int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1
        yield name, numbers(shape, partial(sparse, node, shape))
    elif "MATLAB_empty" in node.attrs:
        return
    elif kind == "struct" and all(class_of(field) for field in node.values()):
        for field in node:
            yield from version_7_3(f"{name}.{field}", node[field], source)
    elif kind == "struct":
        yield from records(name, {field: followed(node[field], source) for field in node})
    elif kind == "cell":
        yield from texts(name, followed(node, source))
    elif kind == "char":
        yield name, Variable(node.shape[:0:-1], True, partial(strings, node))
    elif kind in NUMERIC and not node.dtype.names:  # complex numbers have fields
        yield name, numbers(node.shape[::-1], lambda: node[()].T)


def class_of(node: Any) -> str:
    return to_text(node.attrs.get("MATLAB_class"))


def strings(node: Any) -> np.ndarray:
    return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in node[()].T])


def sparse(node: Any, shape: tuple[int, int]) -> np.ndarray:
    dense = np.zeros(shape)
    if "data" in node:
        dense[node["ir"][()], np.repeat(np.arange(shape[1]), np.diff(node["jc"][()].astype(int)))] = node["data"][()]
    return dense


def followed(references: Any, source: str) -> np.ndarray:
    """The contents of cells, as version 5 gives them. None stands for what is too large for a table's cell."""
    check_shape(references.shape, source)
    cells = np.empty(references.shape[::-1], dtype=object)
    for index, reference in np.ndenumerate(references[()].T):
        node = references.file[reference]
        if "MATLAB_empty" in node.attrs:
            cells[index] = np.empty(0)
        elif class_of(node) == "char":
            cells[index] = strings(node)
        elif class_of(node) in NUMERIC and getattr(node, "size", 0) == 1:
            cells[index] = node[()]
        else:
            break
    return cells
