"""One sheet of an Excel or OpenDocument workbook."""

import re
import zipfile
from functools import reduce
from pathlib import Path
from typing import Any

from cogsim.data import limits
from cogsim.data.cells import to_text
from cogsim.data.io.grid import table_of
from cogsim.data.io.layout import Line, grid_of
from cogsim.data.io.report import ROWS_SHOWN, ReadReport, parsing
from cogsim.data.table import Table
from cogsim.errors import InputError, listed, unknown

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
WAY_OUT = "Copy the table to a new workbook, or save it as CSV."
NO_WORKBOOK = "Save it again from a spreadsheet, with no password. If it is really text, name it .csv."
DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
CELL_WITH_VALUE = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')


def read_file(path: Path, report: ReadReport) -> Table:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    report.takes("sheet")
    with path.open("rb") as file, parsing(report.source, "a workbook", NO_WORKBOOK):
        check_size(path, report.source)
        with CalamineWorkbook.from_filelike(file) as book:
            sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            report.choices = [sheet.name for sheet in sheets]
            if report.options.sheet is None:
                shown = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
                heads = {name: book.get_sheet_by_name(name).to_python(nrows=ROWS_SHOWN) for name in shown}
                used = sorted(filter(heads.get, shown), key=lambda name: is_prose(heads[name])) or report.choices[:1]
                if used[1:]:
                    report.doubts.append(
                        f"Sheet '{used[0]}' was read. There is also {listed(used[1:])} (option sheet)."
                    )
            else:
                used = [named_sheet(report.options.sheet, report)]
            sheet, report.found["sheet"] = book.get_sheet_by_name(used[0]), used[0]
            limits.check_cells(report.source, sheet.height - 1, sheet.width - 1, WAY_OUT)
            rows, first = sheet.to_python(), (sheet.start or (0, 0))[0] + 1
    lines = [Line(number, list(map(to_text, row))) for number, row in enumerate(rows, first)]
    return table_of(grid_of(lines, report), report)


def is_prose(rows: list[list[Any]]) -> bool:
    """A cover sheet has at most one row with a number in it."""
    return sum(any(isinstance(cell, int | float) for cell in row) for row in rows) < 2


def named_sheet(wanted: str, report: ReadReport) -> str:
    if wanted in report.choices:
        return wanted
    if not wanted.isdecimal():
        raise unknown(f"sheet in {report.source}", wanted, report.choices)
    if not 1 <= int(wanted) <= len(report.choices):
        raise InputError(f"{report.source} has no sheet {wanted}. Counting from 1, it has {listed(report.choices)}.")
    return report.choices[int(wanted) - 1]


def check_size(path: Path, source: str) -> None:
    """A sheet is loaded out to its furthest cell, so one stray value can ask for gigabytes."""
    limits.check_bytes(source, path.stat().st_size, limits.MOST_BYTES, WAY_OUT)
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_bytes(f"Unpacked, {source}", unpacked, limits.MOST_BYTES, WAY_OUT)
        for name in [name for name in archive.namelist() if name.startswith("xl/worksheets/sheet")]:
            with archive.open(name) as sheet:
                start = sheet.read(4096)
                rows, columns = extent(DIMENSION.findall(start))
                if rows * columns > limits.MOST_CELLS:  # which counts empty cells that are only formatted
                    rows, columns = extent(CELL_WITH_VALUE.findall(start + sheet.read()))
                    limits.check_cells(f"A sheet of {source}", rows, columns, WAY_OUT)


def extent(addresses: list[tuple[bytes, bytes]]) -> tuple[int, int]:
    letters = {column for column, _ in addresses}
    columns = [reduce(lambda number, letter: 26 * number + letter - 64, column, 0) for column in letters]
    return max((int(row) for _, row in addresses), default=0), max(columns, default=0)
