"""The options for reading a file, in a form that an exported figure can embed without revealing the file's contents.

An option such as drop = { participant = ["Ann"] } quotes a cell. The shareable form replaces that text by a reference
to the row and column of a cell that holds it.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from cogsim.data.cells import as_texts, to_text
from cogsim.data.io.grid import CellGrid
from cogsim.data.io.options import ReadOptions
from cogsim.data.io.recoding import spellings_of
from cogsim.data.io.report import ReadReport

CELL_REFERENCE = re.compile(r"\0cell (\d+),(\d+)")  # the user's own text never begins with a null character
ONLY_A_SUFFIX = re.compile(r"\*(\.\w+)?")


def shareable_options(report: ReadReport, grid: CellGrid | None = None) -> dict[str, Any]:
    """Return the options that were given for a reading, without anything that could reveal the file's contents.

    Texts of cells in `grid` become references to cells, and a sheet's name becomes its number. A pattern of file names
    is dropped unless it is only a suffix, such as *.csv.
    """
    options = report.options if grid is None else with_cell_references(report.options, grid)
    shareable = options.as_written()
    if options.sheet and options.sheet in report.choices:
        shareable["sheet"] = list(report.choices).index(options.sheet) + 1
    if options.files and not ONLY_A_SUFFIX.fullmatch(options.files):
        del shareable["files"]
    if report.found.get("lines"):  # saved because this guess may have depended on the model that was open
        shareable["lines"] = True
    return shareable


def with_cell_references(options: ReadOptions, grid: CellGrid) -> ReadOptions:
    """Return the options for reading a file with each quoted cell's text replaced by that cell's position, for privacy.

    Cells are quoted by `keep` and `drop`, which choose rows, and by `codes`, which says what values mean.
    """
    options = with_only_codes_that_occur(options, grid)
    wanted = {text for values in (*options.keep.values(), *options.drop.values()) for text in values}
    wanted |= {text for meanings in options.codes.values() for pair in meanings.items() for text in pair}
    wanted -= {""}
    references: dict[str, str] = {}
    named = [
        at for at, label in enumerate(grid.unique_headings) if label in (*options.keep, *options.drop, *options.codes)
    ]
    # The meaning that is given to a code may be the text of a cell in any column.
    others = range(len(grid.unique_headings)) if options.codes and grid.cells.dtype == object else ()
    for column in dict.fromkeys([*named, *others]):
        cells = as_texts(grid.cells[:, column])
        for text in wanted.intersection(cells) - references.keys():
            references[text] = f"\0cell {np.argmax(cells == text)},{column}"
    return with_values_changed(options, lambda text: references.get(text, text))


def with_only_codes_that_occur(options: ReadOptions, grid: CellGrid) -> ReadOptions:
    """Return the options for reading a file, without those entries of `codes` (value → meaning) that match no cell.

    One list of codes may serve many files, and so may name people who are not in this one.
    """
    codes = dict(options.codes)
    for heading in codes.keys() & set(grid.unique_headings):
        texts = set(as_texts(grid.cells[:, grid.unique_headings.index(heading)]))
        codes[heading] = {code: meaning for code, meaning in codes[heading].items() if spellings_of(code, texts)}
    return options.model_copy(update={"codes": codes})


def with_references_resolved(options: ReadOptions, grid: CellGrid) -> ReadOptions:
    """Return the options for reading a file, with cells' positions replaced by their texts in `grid`.

    This undoes `with_cell_references`, which hides those texts for privacy.
    """

    def text_at(value: str) -> str:
        place = CELL_REFERENCE.fullmatch(value)
        if place and int(place[1]) < len(grid.cells) and int(place[2]) < grid.cells.shape[1]:
            return to_text(grid.cells[int(place[1]), int(place[2])])
        return value

    return with_values_changed(options, text_at)


def with_values_changed(options: ReadOptions, change: Callable[[str], str]) -> ReadOptions:
    """Return the options for reading a file, with `change` applied to every cell value that they quote.

    Those are the values that choose rows in `keep` and `drop`, and each value and its meaning in `codes`.
    """
    keep, drop = (
        {heading: tuple(map(change, values)) for heading, values in rows.items()}
        for rows in (options.keep, options.drop)
    )
    codes = {
        heading: {change(code): change(meaning) for code, meaning in meanings.items()}
        for heading, meanings in options.codes.items()
    }
    return options.model_copy(update={"keep": keep, "drop": drop, "codes": codes})
