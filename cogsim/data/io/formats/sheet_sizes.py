"""Checking how far the values in a workbook's sheets extend, without loading them.

A sheet is loaded out to its furthest cell, so one stray value can require gigabytes of memory.
"""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from cogsim.data import limits
from cogsim.data.io.formats.sheet_metadata import parse_cell_address

TOO_LARGE_ADVICE = "Copy the table to a new workbook, or save it as CSV."
STRAY_CELL_ADVICE = "If the table is smaller, a stray cell lies far from it. Copy the table alone to a new workbook."
CHUNK_BYTES = 2**22
XLSX_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
XLSX_CELL = rb"""c (?:[^>]*? )??r=["']%s["'][^>]*(?<!/)>"""  # matches a cell that is not empty
XLSX_COLUMN = re.compile(XLSX_CELL % rb"([A-Z]+)\d+")
XLSX_ROW = re.compile(XLSX_CELL % rb"[A-Z]+(\d+)")
ODS_ROW = b"<table:table-row"
ODS_VALUE = (b"office:value-type", b"table:formula")
ROWS_REPEATED = re.compile(rb"""[^>]*number-rows-repeated=["'](\d+)""")
COLUMNS_REPEATED = re.compile(rb"""number-columns-repeated=["'](\d+)""")


def check_size(path: Path, source: str) -> None:
    """Raise an InputError if a workbook has too many bytes, packed or unpacked, or a sheet has too many cells.

    The sheets of an .xls file are not checked, because that format has too few rows and columns to exceed the limits.
    """
    limits.check_bytes(source, path.stat().st_size, limits.MAX_BYTES, TOO_LARGE_ADVICE)
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_bytes(f"Unpacked, {source}", unpacked, limits.MAX_BYTES, TOO_LARGE_ADVICE)
        for name in [name for name in archive.namelist() if name == "content.xml" or XLSX_SHEET.fullmatch(name)]:
            with archive.open(name) as xml:
                for rows, columns in ods_extents(xml) if name == "content.xml" else xlsx_extents(xml):
                    limits.check_cells(f"A sheet of {source}", rows, columns, STRAY_CELL_ADVICE)


def pieces_of(xml: IO[bytes], boundary: bytes) -> Iterator[bytes]:
    """Yield a stream in large pieces, cut just before an occurrence of `boundary`, so that no XML tag is split."""
    rest = b""
    while chunk := xml.read(CHUNK_BYTES):
        piece, found, after = (rest + chunk).rpartition(boundary)
        rest = found + after
        yield piece
    yield rest


def xlsx_extents(xml: IO[bytes]) -> Iterator[tuple[int, int]]:
    """Scan an .xlsx sheet's XML, and yield the numbers of rows and columns that its values have reached so far.

    The size that a sheet declares is no use: it counts cells that are only formatted, and may be absent or wrong.
    """
    rows = columns = 0
    for piece in pieces_of(xml, b"<"):
        if letters := set(XLSX_COLUMN.findall(piece)):
            columns = max(columns, *(parse_cell_address(f"{each.decode()}1")[1] + 1 for each in letters))
            last_rows = XLSX_ROW.findall(piece, max(len(piece) - 2**12, 0)) or XLSX_ROW.findall(piece)
            rows = max(rows, *map(int, last_rows))
            yield rows, columns


def ods_extents(xml: IO[bytes]) -> Iterator[tuple[int, int]]:
    """Scan an .ods file's XML, and yield the numbers of rows and columns that the current sheet has reached so far.

    A row or a cell may say that it is repeated many times. Empty ones after the last value do not count.
    """
    rows = columns = 0
    for piece in pieces_of(xml, ODS_ROW):
        for row in piece.split(ODS_ROW)[1:]:
            repeated = ROWS_REPEATED.match(row)
            rows += int(repeated[1]) if repeated else 1
            if (last_value := max(map(row.rfind, ODS_VALUE))) >= 0:
                used = row[: row.index(b">", last_value)]
                cells = used.count(b"<table:table-cell") + used.count(b"<table:covered-table-cell")
                columns = max(columns, cells + sum(int(count) - 1 for count in COLUMNS_REPEATED.findall(used)))
                yield rows, columns
            if b"</table:table>" in row:
                rows = columns = 0
