"""One way in for every file, folder, pasted text, array and data frame."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cogsim.data.domains import design, trees
from cogsim.data.io import arrays, delimited, frames, images, lines, literal, matlab, workbooks
from cogsim.data.io.decoding import text_in
from cogsim.data.io.grid import Grid, table_of
from cogsim.data.io.options import Options
from cogsim.data.io.report import ReadReport
from cogsim.data.table import Table
from cogsim.errors import InputError
from cogsim.files import AnyPath, printable

READERS: dict[str, Callable[[Path, ReadReport], Table]] = {
    suffix: kind.read_file for kind in (workbooks, matlab, arrays, design, trees) for suffix in kind.SUFFIXES
}
SUFFIXES = (*delimited.SUFFIXES, *READERS, *images.SUFFIXES)


@dataclass(frozen=True)
class Source:
    """One file or folder, several image files, or pasted text."""

    paths: Sequence[Path] = ()
    text: str = ""

    @property
    def name(self) -> str:
        if len(self.paths) != 1:
            return f"{len(self.paths)} images" if self.paths else "the pasted table"
        return printable(self.paths[0].name or self.paths[0].resolve().name)


def read(
    path: AnyPath,
    *,
    sheet: str | int | None = None,
    variable: str | None = None,
    encoding: str | None = None,
    lines: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    skip: int | None = None,
    header: int | None = None,
    transpose: bool = False,
    missing: str | float | Sequence[str | float] = (),
    columns: Mapping[str, str] | None = None,
    size: int | tuple[int, int] | None = None,
    invert: bool = False,
    threshold: float | None = None,
    colour: bool = False,
    folders: bool = False,
) -> Table:
    """Read a text table, a workbook, a MATLAB or NumPy file, an image or a folder of images.

    Whatever is None is guessed. With `lines`, the file is running text, one document or utterance a line.
    `skip` counts lines above the table and `header` rows of headings, both as the
    file has them. `transpose` says that the items are its columns, `columns` gives roles by heading, and `missing`
    adds to the usual spellings. Images are inverted, resized to `size` (width, height), then thresholded. They
    are grey unless `colour` is set, and with `folders` each is labelled by the folder that it is in.
    """
    options = {name: value for name, value in locals().items() if name != "path"}
    return read_path(path, options)


def read_path(path: AnyPath, options: Mapping[str, Any], wants_text: bool = False) -> Table:
    source = Source([Path(path)])
    return read_source(source, ReadReport(source.name, Options.parse(options), wants_text=wants_text))


def read_characters(text: str, report: ReadReport, as_grid: Callable[[str, ReadReport], Grid], plain: bool) -> Table:
    report.takes("lines")
    if lines.is_running_text(text, report, plain):
        return lines.read_text(text, report)
    return table_of(as_grid(text, report), report)


def read_source(source: Source, report: ReadReport) -> Table:
    if not source.paths:
        return read_characters(source.text, report, delimited.read_pasted, True)
    path, suffix = source.paths[0], source.paths[0].suffix.lower()
    try:
        if len(source.paths) == 1 and path.is_dir():
            return images.read_files(images.files_in(path), report)
        others = [each for each in source.paths if each.suffix.lower() not in images.SUFFIXES]
        if not others:
            return images.read_files(source.paths, report)
        if len(source.paths) > 1:
            raise InputError(
                f"Several files can be opened together only if all are images, and {printable(others[0].name)} is not. "
                "Open such files one by one."
            )
        if suffix in READERS:
            return READERS[suffix](path, report)
        if suffix in (*delimited.SUFFIXES, ""):
            return read_characters(text_in(path, report), report, delimited.read_text, suffix in (".txt", ""))
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or path}: {error.strerror or error}.") from error
    raise InputError(
        f"cogsim cannot read {report.source} as data. It reads CSV and other text tables, workbooks, .mat, .npy, .npz "
        f"and images. Export it as one of those."
    )


def as_table(data: Any, wants_text: bool = False) -> Table:
    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike):
        return read_path(data, {}, wants_text)
    if wants_text and isinstance(data, list | tuple) and all(isinstance(line, str) for line in data):
        return lines.from_lines([" ".join(lines.lines_in(line)) for line in data], "the texts")
    if isinstance(data, Mapping):
        return literal.from_written(data)
    return frames.table_in(data)
