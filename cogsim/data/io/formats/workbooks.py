"""Reading Excel and OpenDocument workbooks: one sheet, or several that have the same headings."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from cogsim.data import limits
from cogsim.data.cells import UNSAVED_FORMULA, is_number, to_text
from cogsim.data.headings import normalised_heading
from cogsim.data.io.formats.sheet_metadata import SheetMetadata, read_sheet_metadata
from cogsim.data.io.formats.sheet_sizes import STRAY_CELL_ADVICE, check_size
from cogsim.data.io.grid import CellGrid
from cogsim.data.io.layout import MAX_TITLE_LINES, SourceLine, grid_of_lines
from cogsim.data.io.report import ROWS_SHOWN, ReadReport, format_ranges, translating_parse_errors
from cogsim.data.io.stacking import participant_column, report_for_part, stacked
from cogsim.errors import InputError, Question, quoted_list, unknown_name_error

MAX_HIDDEN_ROWS_LISTED = 30  # in one message
SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
UNREADABLE_ADVICE = "Save it again from a spreadsheet, with no password. If it is really text, name it .csv."


def read_file(path: Path, report: ReadReport) -> CellGrid:
    """Read the sheet that the option `sheet` names, or by default the first visible one that holds data.

    If that option is a pattern such as "p*", or is absent and participants' responses are being read, the sheets with
    the same headings are stacked into one grid.
    """
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    report.accept_options("sheet")
    with path.open("rb") as file, translating_parse_errors(report.source, "a workbook", UNREADABLE_ADVICE):
        check_size(path, report.source)
        with CalamineWorkbook.from_filelike(file) as book:
            sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            report.choices = [sheet.name for sheet in sheets]
            wanted = report.options.sheet
            if wanted is None and not report.wants_responses:
                shown = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
                names = [first_with_numbers(book, shown, report)]
            elif wanted is None or "*" in wanted:  # a sheet's name cannot hold *, so this is a pattern
                names = sheets_alike(book, wanted or "*", report)
            else:
                names = [named_sheet(wanted, report)]
            if len(names) == 1:
                report.found["sheet"] = names[0]
                return grid_of_sheet(path, book, names[0], report)
            report.found["sheet"] = wanted or "*"
            grids = {}
            for name in names:
                with report_for_part(report, name, f"sheet '{name}' of {report.source}") as part:
                    grids[name] = grid_of_sheet(path, book, name, part)
    if wanted is None:
        check_one_participant_each(grids, report)
    return stacked(grids, "sheet", report)


def rows_of(sheet: Any, report: ReadReport, max_rows: int | None = None) -> list[list[Any]]:
    """Return a sheet's rows as lists of values. A date or duration that is out of range raises an InputError."""
    try:
        return list(sheet.to_python(nrows=max_rows))
    except BaseException as error:
        if type(error).__name__ != "PanicException" or not re.search("Time|Date|Duration", str(error)):
            raise
        raise InputError(
            f"In sheet '{sheet.name}' of {report.source}, a cell that is formatted as a duration or a date holds too "
            "large a number. Give its column the format General, and save the workbook again."
        ) from error


def first_with_numbers(book: Any, shown: Sequence[str], report: ReadReport) -> str:
    """Return the name of the first of the visible sheets `shown` that holds numbers, or else the first not empty."""
    heads = {name: rows_of(book.get_sheet_by_name(name), report, ROWS_SHOWN) for name in shown}
    used = sorted(filter(heads.get, shown), key=lambda name: is_prose(heads[name])) or report.choices[:1]
    if used[1:]:
        report.doubts.append(f"Sheet '{used[0]}' was read. There is also {quoted_list(used[1:])} (option sheet).")
    return used[0]


def sheets_alike(book: Any, pattern: str, report: ReadReport) -> list[str]:
    """Return the names of the sheets that match `pattern` and have at least half of the workbook's main headings.

    The main headings are those with the most cells under them, so a cover sheet or a list of ages is left out. Sheets
    are chosen before they are parsed, so that one with an error is refused rather than silently skipped.
    """
    sheets = {name: book.get_sheet_by_name(name) for name in report.choices if fnmatchcase(name, pattern)}
    if not sheets:
        raise unknown_name_error(f"sheet in {report.source}", pattern, report.choices)
    words = {name: words_by_row(rows_of(sheet, report, MAX_TITLE_LINES)) for name, sheet in sheets.items()}
    rows_under = Counter[frozenset[str]]()
    for name, rows in words.items():
        rows_under[max(rows, key=len)] += sheets[name].height
    headings = max(rows_under, key=lambda each: len(each) * rows_under[each])
    alike = [name for name, rows in words.items() if any(2 * len(row & headings) >= len(headings) for row in rows)]
    if others := [name for name, sheet in sheets.items() if name not in alike and sheet.height]:
        report.leave_out_part("other headings", f"sheet {quoted_list(others, len(others))}")
    return alike


def words_by_row(rows: list[list[Any]]) -> list[frozenset[str]]:
    """Return the set of texts in each row, normalised as headings. A sheet with no rows gives one empty set."""
    return [
        frozenset(normalised_heading(cell) for cell in row if isinstance(cell, str) and cell.strip())
        for row in rows or [[]]
    ]


def check_one_participant_each(grids: Mapping[str, CellGrid], report: ReadReport) -> None:
    """Raise a Question if any of the sheets holds several participants, since stacking them might then be wrong.

    Such sheets may be the groups of an experiment, or a raw and a cleaned copy of the same data.
    """
    for name, grid in grids.items():
        column = participant_column(grid, report)
        if column is not None and len(set(filter(None, grid.cells[:, column]))) > 1:
            raise Question(
                f"The sheets {quoted_list(list(grids))} of {report.source} have the same headings, and '{name}' holds "
                f'several participants. Read it with sheet="{name}" for that one, or with sheet="*" for all together.',
                "sheet",
            )


def grid_of_sheet(path: Path, book: Any, name: str, report: ReadReport) -> CellGrid:
    """Read the named sheet of an open workbook as a grid, allowing for merged cells and hidden rows and columns."""
    sheet = book.get_sheet_by_name(name)
    marks = read_sheet_metadata(path, name)
    top, left = sheet.start or (0, 0)
    corners = [(top, left), sheet.end or (0, 0), *marks.unsaved_formulas]
    first, last = np.min(corners, axis=0), np.max(corners, axis=0)
    limits.check_cells(report.source, int(last[0] - first[0]), int(last[1] - first[1]), STRAY_CELL_ADVICE)
    cells = np.full(last - first + 1, "", dtype=object)
    for row, values in enumerate(rows_of(sheet, report), top - first[0]):
        cells[row, left - first[1] :][: len(values)] = list(map(to_text, values))
    for place in marks.unsaved_formulas:
        cells[tuple(place - first)] = UNSAVED_FORMULA
    for start, end in sheet.merged_cell_ranges or marks.merged:
        if (start >= first).all():
            (row, column), (last_row, last_column) = start - first, end - first
            fill_merged(cells[row : last_row + 1, column : last_column + 1])
    lines = [SourceLine(number, row) for number, row in enumerate(cells.tolist(), int(first[0]) + 1)]
    return grid_of_lines(without_hidden(lines, int(first[1]), marks, report), report)


def fill_merged(block: np.ndarray) -> None:
    """Copy the first cell of a merged block into the rest of the block, in place.

    Text is copied only down the first column, since text that spans columns is a title or a heading.
    """
    if not block.size:
        return
    if is_number(block[0, 0]):
        block[:, :] = block[0, 0]
    else:
        block[:, 0] = block[0, 0]


def without_hidden(lines: list[SourceLine], left: int, marks: SheetMetadata, report: ReadReport) -> list[SourceLine]:
    """Return a sheet's lines without its hidden rows and columns, or with them if the option `hidden` is true.

    If any hold data and that option is not given, a Question is raised: people hide what they mean to exclude, but also
    what is merely in the way. `left` is the column of the sheet at which the lines begin.
    """
    rows = [line.number for line in lines if line.number - 1 in marks.hidden_rows and any(line.cells)]
    places = [at for at in range(len(lines[0].cells)) if at + left in marks.hidden_columns]
    columns = {at: top for at in places if (top := next((line.cells[at] for line in lines if line.cells[at]), ""))}
    if rows or columns or report.options.hidden is not None:
        report.accept_options("hidden")
    if not (rows or columns) or report.options.hidden:
        return lines
    if report.options.hidden is None:
        hidden = [f"rows ({format_ranges(rows[:MAX_HIDDEN_ROWS_LISTED])})"] if rows else []
        hidden += [f"columns ({quoted_list(list(columns.values()))})"] if columns else []
        report.above = [line.cells for line in lines[:ROWS_SHOWN]]
        raise Question(
            f"There are hidden {' and '.join(hidden)} in {report.source}. "
            "Read it with hidden=false to leave them out, or with hidden=true to include them.",
            "hidden",
        )
    report.leave_out("hidden", rows)
    if columns:
        report.leave_out_part("hidden", f"column {quoted_list(list(columns.values()), len(columns))}")
    shown = (line for line in lines if line.number - 1 not in marks.hidden_rows)
    return [line._replace(cells=[cell for at, cell in enumerate(line.cells) if at not in columns]) for line in shown]


def is_prose(rows: list[list[Any]]) -> bool:
    """Return whether a sheet looks like a cover sheet rather than data, having at most one row with a number in it."""
    return sum(any(isinstance(cell, int | float) for cell in row) for row in rows) < 2


def named_sheet(wanted: str, report: ReadReport) -> str:
    """Return the name of the sheet that the user means by `wanted`, which is its name or its number from 1."""
    if wanted in report.choices:
        return wanted
    if not wanted.isdecimal():
        raise unknown_name_error(f"sheet in {report.source}", wanted, report.choices)
    if not 1 <= int(wanted) <= len(report.choices):
        raise InputError(
            f"{report.source} has no sheet {wanted}. Counting from 1, it has {quoted_list(report.choices)}."
        )
    return report.choices[int(wanted) - 1]
