"""The entry point for reading any file, folder, pasted text, array or data frame into a `Table`.

Reading has two stages. `load_cells` picks the reader for the format, which returns a `CellGrid` of raw cells.
`finish_table` then applies the user's options, and gives each column its kind and role.
"""

import gc
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.data.cells import column_as_text, lost_digits_message, to_texts
from cogsim.data.domains import trees
from cogsim.data.domains.trials import design_notation
from cogsim.data.io.decoding import read_decoded
from cogsim.data.io.formats import (
    arrays,
    data_frames,
    delimited,
    images,
    inline_tables,
    json_records,
    matlab,
    running_text,
    statistics_packages,
    workbooks,
)
from cogsim.data.io.grid import CellGrid
from cogsim.data.io.options import ReadOptions
from cogsim.data.io.report import ReadReport
from cogsim.data.io.shareable_options import shareable_options
from cogsim.data.io.stacking import report_for_part, stacked
from cogsim.data.io.tabulating import table_of
from cogsim.data.origin import CLIPBOARD, Origin
from cogsim.data.table import Table
from cogsim.errors import InputError, Question, quoted_list
from cogsim.files import printable_name
from cogsim.output_folder import MANIFEST_NAME, files_written_in

READERS: dict[str, Callable[[Path, ReadReport], CellGrid | Table]] = statistics_packages.READERS | {
    suffix: module.read_file
    for module in (workbooks, json_records, matlab, arrays, design_notation, trees)
    for suffix in module.SUFFIXES
}
TABLE_SUFFIXES = (
    *delimited.SUFFIXES,
    *(each for each in READERS if each not in (*design_notation.SUFFIXES, *trees.SUFFIXES)),
)
SUFFIXES = (*delimited.SUFFIXES, *READERS, *images.SUFFIXES)


@dataclass(frozen=True, eq=False)
class DataSource:
    """Something to read a table from: one file or folder, several files, pasted text, or data in memory."""

    paths: Sequence[Path] = ()
    text: str = ""
    data: Any = None  # a Table, a data frame or an array

    @classmethod
    def of(cls, data: Any) -> "DataSource":
        """Return the source for a path, an inline table (a mapping), a `Table`, a data frame or an array."""
        if isinstance(data, str | os.PathLike):
            return cls([Path(data)])
        return cls(data=inline_tables.from_inline_table(data) if isinstance(data, Mapping) else data)

    @property
    def name(self) -> str:
        """What messages call this source, such as the file's name or "the pasted table"."""
        if isinstance(self.data, Table):
            return self.data.source
        if self.data is not None:
            return "the data frame" if data_frames.is_frame(self.data) else "the array"
        if len(self.paths) != 1:
            return f"{len(self.paths)} files" if self.paths else "the pasted table"
        return printable_name(self.paths[0].name or self.paths[0].resolve().name)


def read(
    path: Any,
    *,
    files: str | None = None,
    sheet: str | int | None = None,
    hidden: bool | None = None,
    variable: str | None = None,
    encoding: str | None = None,
    lines: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    skip: int | None = None,
    header: int | None = None,
    footer: int | None = None,
    transpose: bool = False,
    missing: str | float | Sequence[str | float] = (),
    columns: Mapping[str, str | Sequence[str]] | None = None,
    keep: Mapping[str, Any] | None = None,
    drop: Mapping[str, Any] | None = None,
    codes: Mapping[str, Mapping[Any, Any]] | None = None,
    split: str | Sequence[str] = (),
    sort: str | Sequence[str] = (),
    size: int | tuple[int, int] | None = None,
    invert: bool = False,
    threshold: float | None = None,
    colour: bool = False,
    folders: bool = False,
) -> Table:
    """Read a file, a folder, a data frame or an array as a table. docs/formats.md describes each option.

    `columns` declares kinds and roles by heading. `keep` and `drop` choose rows by their values, `codes` says what a
    column's values mean, and `split` makes a feature of each character of a column such as 011. `sort` puts the
    rows in the order of some columns.
    """
    options = {name: value for name, value in locals().items() if name != "path"}
    return as_table(path, options)


def as_table(data: Any, options: Mapping[str, Any] | None = None, wants_text: bool = False) -> Table:
    """Read anything that `read` accepts as a table, with the options given as a mapping.

    A `Table` with no options is returned as it is. `wants_text` says that the model takes running text, so a list of
    strings is read as one document each, and a plain text file is more readily taken for prose.
    """
    if wants_text and isinstance(data, list | tuple) and all(isinstance(line, str) for line in data):
        data = running_text.from_lines([" ".join(running_text.lines_in(line)) for line in data], "the texts")
    source = DataSource.of(data)
    report = ReadReport(source.name, ReadOptions.parse(options or {}), wants_text=wants_text)
    if isinstance(source.data, Table) and not report.options.given:
        return source.data
    return finish_table(load_cells(source, report), report)


def finish_table(cells: CellGrid | Table, report: ReadReport) -> Table:
    """Turn the raw cells from `load_cells` into a `Table`, recording where it came from and the options for
    reading it.
    """
    if isinstance(cells, CellGrid):
        return table_of(cells, report)
    return replace(cells, origin=replace(report.origin, options=shareable_options(report)))


@contextmanager
def without_collecting_garbage() -> Iterator[None]:
    """Pause Python's garbage collector, which would double the time to read a long file by going through its lines."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@without_collecting_garbage()
def load_cells(source: DataSource, report: ReadReport) -> CellGrid | Table:
    """Load the raw cells of a source, which is the slow stage of reading, noting what was found in `report`.

    Data that are not cells under headings, such as images or a tree, are returned as a `Table` straight away.
    """
    if source.data is not None:
        report.origin = source.data.origin if isinstance(source.data, Table) else Origin("array")
        return cells_in_memory(source.data, report)
    if not source.paths:
        report.origin = CLIPBOARD
        return cells_in_text(source.text, report, delimited.read_pasted, may_be_prose=True)
    try:
        is_folder = len(source.paths) == 1 and source.paths[0].is_dir()
        files = files_in_folder(source.paths[0], report) if is_folder else source.paths
        report.origin = origin_of(source.paths if is_folder and not report.options.files else files, files)
        return cells_in_files(files, report) if is_folder or len(files) > 1 else cells_in_file(files[0], report)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or source.paths[0]}: {error.strerror or error}.") from error


def origin_of(paths: Sequence[Path], files: Sequence[Path]) -> Origin:
    """Return the origin of a table that was read from `files`. `paths` is what the user chose, perhaps their folder."""
    size = sum(file.stat().st_size for file in files)
    return Origin("file", {}, size, len(files), tuple(map(Path.absolute, paths)), tuple(map(Path.absolute, files)))


def cells_in_text(
    text: str, report: ReadReport, as_grid: Callable[[str, ReadReport], CellGrid], may_be_prose: bool
) -> CellGrid | Table:
    """Read text as one document a line if it is running text, and otherwise as a table, by calling `as_grid`.

    Unless `may_be_prose` is true, the text counts as running text only if the user says so.
    """
    report.accept_options("lines")
    if running_text.is_running_text(text, report, may_be_prose):
        return running_text.read_text(text, report)
    return as_grid(text, report)


def cells_in_file(path: Path, report: ReadReport) -> CellGrid | Table:
    """Load one file with the reader that its suffix calls for."""
    suffix = path.suffix.lower()
    if suffix in images.SUFFIXES:
        return images.read_files([path], report)
    if suffix in READERS:
        return READERS[suffix](path, report)
    if suffix in (*delimited.SUFFIXES, ""):
        return cells_in_text(read_decoded(path, report), report, delimited.read_text, suffix in (".txt", ""))
    raise InputError(
        f"cogsim cannot read {report.source} as data. It reads CSV and other text tables, workbooks, JSON, Parquet, "
        "the files of SPSS, Stata, R, MATLAB and NumPy, and images. Export it as one of those."
    )


def files_in_folder(folder: Path, report: ReadReport) -> list[Path]:
    """Return the files to read from a folder: its images or, if it has none, its tables.

    Tables are preferred if `report` says that participants' responses are being read. Subfolders are searched too.
    Hidden files are skipped, and so are results that cogsim wrote there.
    """
    report.accept_options("files")
    results = {each.parent / name for each in folder.rglob(MANIFEST_NAME) for name in files_written_in(each.parent)}
    relative = {file: file.relative_to(folder) for file in folder.rglob("*") if not (file.is_dir() or file in results)}
    visible = [file for file, path in relative.items() if not any(part.startswith((".", "~$")) for part in path.parts)]
    pattern = report.options.files or "*"
    chosen = [file for file in visible if fnmatch(file.name, pattern) or fnmatch(relative[file].as_posix(), pattern)]
    pictures = [file for file in chosen if file.suffix.lower() in images.SUFFIXES]
    tables = [file for file in chosen if file.suffix.lower() in TABLE_SUFFIXES]
    if pictures and not (report.wants_responses and tables):
        return pictures
    if not tables:
        matching = f" that match {pattern}" if report.options.files else ""
        raise InputError(f"The folder {folder} holds no images or tables{matching}.")
    if len(suffixes := sorted({file.suffix.lower() for file in tables})) > 1:
        raise Question(
            f"The folder {report.source} holds files that end in {quoted_list(suffixes)}. "
            f'Say which are the data, as with files="*{suffixes[0]}".',
            "files",
        )
    if others := sorted(printable_name(relative[file].as_posix()) for file in {*chosen} - {*tables}):
        report.leave_out_part("not tables", quoted_list(others, len(others)))
    return tables


def cells_in_files(paths: Sequence[Path], report: ReadReport) -> CellGrid | Table:
    """Load several images, or several tables with the same headings, as one data set.

    An error in any one file stops the whole reading.
    """
    if all(path.suffix.lower() in images.SUFFIXES for path in paths):
        return images.read_files(paths, report)
    paths = sorted((path.absolute() for path in paths), key=images.file_order)
    grids: dict[str, CellGrid] = {}
    for name, path in zip(images.short_names(paths), paths, strict=True):
        progress.report("Reading files", len(grids), len(paths))
        with report_for_part(report, name, printable_name(path.name)) as part:
            if not isinstance(cells := cells_in_file(path, part), CellGrid):
                raise InputError(
                    f"Several files can be opened together only if all are images or all are tables, "
                    f"and {part.source} is no table. Open such files one by one."
                )
        grids[name] = cells
    return stacked(grids, "file", report)


def cells_in_memory(data: Any, report: ReadReport) -> CellGrid | Table:
    """Load the cells of a `Table`, a pandas data frame, or a dense, sparse or masked array."""
    if isinstance(data, Table):
        return grid_of_table(data, report)
    if data_frames.is_frame(data):
        return data_frames.grid_of_frame(data, report.source)
    if hasattr(data, "columns"):  # as an array it would lose its headings
        raise InputError("Of data frames, cogsim takes those of pandas. Convert this one, as with to_pandas().")
    if hasattr(data, "toarray"):
        arrays.check_shape(data.shape, report.source)
        data = data.toarray()
    if np.ma.isMaskedArray(data) and data.dtype.names:
        return CellGrid(to_texts(np.array(data.tolist(), object)), data.dtype.names)
    try:
        array = np.ma.filled(data.astype(float), np.nan) if np.ma.isMaskedArray(data) else np.asarray(data)
    except ValueError as error:
        raise InputError(f"The data are not a rectangular array: {error}") from error
    return arrays.read_array(array, report)


def grid_of_table(table: Table, report: ReadReport) -> CellGrid:
    """Turn a table back into raw cells, so that it can be read again with further options.

    What was declared about its columns, such as "count" or "label", is kept. The warnings of its first reading are
    copied into `report`.
    """
    if table.names_heading and table.names_heading not in table.reading.get("columns", {}):
        table = replace(table.with_names_as_column(), names=())
    for heading in set(table.reading.get("codes_read_as_numbers", ())):
        if "participant" in report.options.columns.get(heading, ""):
            raise InputError(lost_digits_message(heading, table.source))
    report.doubts += table.reading.get("doubts", ())
    report.left_out |= table.reading.get("left_out", {})
    report.found |= {key: table.reading[key] for key in table.reading.keys() & {"ignored", "codes_read_as_numbers"}}
    declared = {}
    for column in table.columns:
        is_inferred = not column.kind_is_declared and column.kind in ("categorical", "continuous")
        declared[column.name] = f"{'' if is_inferred else column.kind} {column.role}"
    cells = np.column_stack([column_as_text(table, index) for index in range(len(table.columns))])
    return CellGrid(cells, table.column_names, table.names, declared=declared)
