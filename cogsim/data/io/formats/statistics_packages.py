"""Reading the files of statistics packages: SPSS, Stata, R and Parquet."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, cast

import numpy as np

from cogsim import progress
from cogsim.data import limits
from cogsim.data.cells import to_text
from cogsim.data.columns import NUMERIC_KINDS, kind_and_role
from cogsim.data.io.formats import arrays, data_frames
from cogsim.data.io.formats.arrays import FileVariable
from cogsim.data.io.grid import CellGrid
from cogsim.data.io.report import ReadReport, translating_parse_errors
from cogsim.data.table import Table
from cogsim.errors import InputError, quoted_list
from cogsim.silencing import ignoring_warnings


def read_spss_or_stata(path: Path, report: ReadReport) -> CellGrid:
    """Read an SPSS or Stata file as a grid, using its value labels and its own declarations of missing values."""
    import pyreadstat

    is_stata = path.suffix.lower() == ".dta"
    read: Any = pyreadstat.read_dta if is_stata else pyreadstat.read_sav
    report.accept_options("encoding")
    with (
        path.open("rb") as file,
        translating_parse_errors(report.source, "a Stata file" if is_stata else "an SPSS file"),
    ):
        about = read(file, metadataonly=True, encoding=report.options.encoding)[1]
        limits.check_cells(report.source, about.number_rows or 0, about.number_columns)
        file.seek(0)
        frame = read(file, encoding=report.options.encoding)[0]
    report.found["encoding"] = (report.options.encoding or about.file_encoding or "utf-8").lower()
    grid = data_frames.grid_of_frame(frame.astype(dict.fromkeys(about.variable_value_labels, object)), report.source)
    for heading, labels in about.variable_value_labels.items():
        column = grid.cells[:, list(frame.columns).index(heading)]
        texts = {to_text(code): to_text(text) for code, text in labels.items()}
        apply_value_labels(column, to_text(heading), texts, about.variable_measure.get(heading) == "ordinal", report)
    return replace(grid, depends_on_columns=bool(about.variable_value_labels))


def apply_value_labels(
    column: np.ndarray, heading: str, labels: Mapping[str, str], is_ordinal: bool, report: ReadReport
) -> None:
    """Replace a column's numeric codes, in place, by the labels that an SPSS or Stata file gives them.

    Unless the user has declared otherwise, that is done only if every code has a label and the column is not an ordinal
    scale. So a rating scale that is labelled only at its ends stays numeric.
    """
    kind, role = kind_and_role(report.options.columns.get(heading, ""))
    codes = set(column) - {""}
    if kind in NUMERIC_KINDS or (role == "outcome" and codes <= {"0", "1"}) or not codes & labels.keys():
        return
    if is_ordinal and len(codes) > 2 and not kind and role != "label":
        report.doubts.append(
            f"Column '{heading}' is ordinal, and was read as numbers. Declare it categorical for its labels."
        )
        return
    if kind == "categorical" or codes <= labels.keys():
        column[:] = [labels.get(code, code) for code in column]
        if len(codes) > 2 and not (kind or role):
            report.doubts.append(f"Column '{heading}' was read as categories. If it is a scale, declare it continuous.")
        return
    labelled = [f"{code} = {labels[code]}" for code in labels if code in codes]
    report.doubts.append(f"Column '{heading}' was read as numbers, as only {quoted_list(labelled, 4)} have labels.")


def read_r(path: Path, report: ReadReport) -> CellGrid | Table:
    progress.report("Reading the R file")
    with path.open("rb") as file, translating_parse_errors(report.source, "an R file"):
        content = decompress_r_file(file, report.source)
        saved = r_objects(content, path.stem if path.suffix.lower() == ".rds" else None)
        variables = {name: each for key, value in saved.items() for name, each in r_variables(str(key), value).items()}
        return arrays.read_variables(variables, report)


def decompress_r_file(file: IO[bytes], source: str) -> bytes:
    """Return an R file's decompressed bytes, or raise an InputError as soon as they exceed the limit.

    The rdata library would decompress a file of any size.
    """
    unpacker = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}.get(file.read(2))
    file.seek(0)
    stream = cast(Any, unpacker)(file) if unpacker else file
    content = io.BytesIO()
    while chunk := stream.read(2**22):
        content.write(chunk)
        if content.tell() > limits.MAX_BYTES_LOADED_WHOLE:
            raise InputError(
                f"Unpacked, {source} holds over {limits.MAX_BYTES_LOADED_WHOLE / 1e6:.0f} MB, which "
                f"is the most that cogsim "
                "takes of an R file. Save the one table that is wanted, or a part of it."
            )
    return content.getvalue()


@lru_cache(maxsize=1)
def r_objects(content: bytes, lone_name: str | None) -> Mapping[Any, Any]:
    """Parse the bytes of an R file, and return its objects by name.

    An .rds file holds one unnamed object, which is called `lone_name`. For an .rda file, `lone_name` is None. The last
    result is cached, since a file of 100,000 trials takes seconds, and is read again for each run of a study.
    """
    import rdata

    classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "factor": r_factor, "ordered": r_factor}
    # rdata warns of every class that it does not know, such as a tibble's, and then reads the data frame within.
    with ignoring_warnings():
        parsed = rdata.parser.parse_data(content, extension=".rda" if lone_name is None else ".rds")
        check_r_sizes(parsed.object)
        saved = rdata.conversion.convert(parsed, constructor_dict=classes)
    return dict(saved) if lone_name is None else {lone_name: saved}


def check_r_sizes(root: Any) -> None:
    """Raise an InputError if any array in a parsed R file is too large.

    This is checked before the file is converted to data frames, which takes far longer than parsing it.
    """
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.info.type.name in ("LIST", "VEC"):
            waiting += node.value
        elif isinstance(node.value, np.ndarray | list):
            arrays.check_shape(r_dimensions(node) or (len(node.value),), "A variable in the R file")


def r_dimensions(node: Any) -> list[int]:
    """Return the dimensions (the "dim" attribute) of a parsed R object, or [] for a plain vector.

    R stores an object's attributes as a linked list of pairs, each tagged with a symbol.
    """
    pair = node.attributes
    while pair is not None and pair.info.type.name == "LIST":
        if (pair.tag.referenced_object or pair.tag).value.value == b"dim":
            return list(pair.value[0].value.tolist())
        pair = pair.value[1]
    return []


def r_factor(codes: np.ndarray, attributes: Mapping[str, Any]) -> Any:
    """Convert an R factor, whose codes count from 1, to a pandas Categorical, taking code 0 as missing.

    The rdata library writes a missing value as code 0, and would itself read that back as the last level.
    """
    import pandas

    return pandas.Categorical.from_codes(np.ma.filled(codes, 0).clip(0) - 1, attributes["levels"])


def r_variables(name: str, value: Any) -> dict[str, FileVariable]:
    """Return the tables and arrays within an R object, by name. The parts of a list get dotted names.

    Anything else, such as a function, is left out.
    """
    import pandas

    if isinstance(value, Mapping):
        return {
            key: each for part, inner in value.items() for key, each in r_variables(f"{name}.{part}", inner).items()
        }
    if hasattr(value, "to_pandas") and value.ndim == 2:  # a matrix with names
        value = value.to_pandas().rename_axis(index=None, columns=None)
    if isinstance(value, pandas.DataFrame):
        if data_frames.index_texts(value.index) == [str(row + 1) for row in range(len(value))]:  # R's usual row names
            value = value.reset_index(drop=True)
        return {name: FileVariable(value.shape, False, lambda: value)}
    if np.ma.isMaskedArray(value) and value.dtype.kind in "biuf":
        value = np.ma.filled(value.astype(float), np.nan)
    return {name: FileVariable.of(np.asarray(value))} if hasattr(value, "shape") else {}


def read_parquet(path: Path, report: ReadReport) -> CellGrid:
    from pyarrow import parquet

    with path.open("rb") as file, translating_parse_errors(report.source, "a Parquet file"):
        stored = parquet.ParquetFile(file)
        limits.check_cells(report.source, stored.metadata.num_rows, stored.metadata.num_columns)
        frame = stored.read().to_pandas(integer_object_nulls=True)
    return data_frames.grid_of_frame(frame, report.source)


READERS: dict[str, Callable[[Path, ReadReport], CellGrid | Table]] = {
    **dict.fromkeys((".sav", ".zsav", ".dta"), read_spss_or_stata),
    **dict.fromkeys((".rds", ".rda", ".rdata"), read_r),
    ".parquet": read_parquet,
}
