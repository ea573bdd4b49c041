"""Finding what a sheet's values do not show: hidden rows and columns, merged cells, and formulas with no saved value.

The library that reads the values does not report these for every format, so they are looked up in the file itself.
"""

import io
import re
import zipfile
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from xml.etree import ElementTree

from cogsim.data import limits

CellIndex = tuple[int, int]  # a row and a column, each counted from 0
ADDRESS = re.compile(r"([A-Z]+)(\d+)")
WORTH_PARSING = re.compile(rb"""hidden=["'](1|true)|<(\w+:)?f[ >/]""")
ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
ODS_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


@dataclass
class SheetMetadata:
    """A sheet's hidden rows and columns, formulas with no saved value, and merged cells. All indices count from 0."""

    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    unsaved_formulas: list[CellIndex] = field(default_factory=list)
    merged: list[tuple[CellIndex, CellIndex]] = field(default_factory=list)  # each merged block's first and last cell


def read_sheet_metadata(path: Path, sheet: str) -> SheetMetadata:
    """Return the metadata of the named sheet in an .xls, .xlsx or .ods workbook."""
    if not zipfile.is_zipfile(path):
        return xls_metadata(path, sheet)
    with zipfile.ZipFile(path) as archive:
        return ods_metadata(archive, sheet) if "content.xml" in archive.namelist() else xlsx_metadata(archive, sheet)


def xls_metadata(path: Path, name: str) -> SheetMetadata:
    """Return the hidden rows and columns of the named sheet in an .xls workbook."""
    import xlrd

    with xlrd.open_workbook(path, logfile=io.StringIO(), formatting_info=True, on_demand=True) as book:
        sheet = book.sheet_by_name(name)
        rows, columns = (
            {at for at, each in part.items() if each.hidden} for part in (sheet.rowinfo_map, sheet.colinfo_map)
        )
    return SheetMetadata(rows, columns)


def xlsx_metadata(archive: zipfile.ZipFile, name: str) -> SheetMetadata:
    """Return the hidden rows and columns, and the formulas with no saved value, of a sheet in an .xlsx workbook."""
    marks = SheetMetadata()
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    entry = next(each for each in book.findall(".//{*}sheet") if each.get("name") == name)
    key = next(value for attribute, value in entry.items() if attribute.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    content = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    if not WORTH_PARSING.search(content):
        return marks
    sheet = ElementTree.fromstring(content)
    saved: dict[CellIndex, str] = {}  # the saved value of each formula
    for columns in filter(is_hidden, sheet.findall("{*}cols/{*}col")):
        marks.hidden_columns.update(range(int(columns.attrib["min"]) - 1, min(int(columns.attrib["max"]), 2**14)))
    row = -1
    for element in sheet.findall("{*}sheetData/{*}row"):
        row = int(element.get("r", row + 2)) - 1
        column = -1
        if is_hidden(element):
            marks.hidden_rows.add(row)
        for cell in element:
            column = parse_cell_address(cell.attrib["r"])[1] if "r" in cell.attrib else column + 1
            if cell.find("{*}f") is not None and cell.get("t") != "str":  # a formula for text may rightly give ""
                saved[row, column] = cell.findtext("{*}v") or ""
    # XlsxWriter, which pandas uses, saves 0 for every formula and asks the spreadsheet to work them out.
    all_zero = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None and set(saved.values()) == {"0"}
    marks.unsaved_formulas = [place for place, value in saved.items() if all_zero or not value]
    return marks


def is_hidden(element: ElementTree.Element) -> bool:
    return element.get("hidden") in ("1", "true")


def parse_cell_address(address: str) -> CellIndex:
    """Return the row and column, counted from 0, of a spreadsheet address: (2, 1) for "B3"."""
    letters, digits = ADDRESS.findall(address)[0]
    return int(digits) - 1, reduce(lambda number, letter: 26 * number + ord(letter) - 64, letters, 0) - 1


def ods_metadata(archive: zipfile.ZipFile, name: str) -> SheetMetadata:
    """Return the hidden rows and columns, merged cells and formulas with no saved value of a sheet in an .ods file."""
    marks = SheetMetadata()
    tables = ElementTree.fromstring(archive.read("content.xml")).iter(f"{ODS_TABLE}table")
    table = next(each for each in tables if each.get(f"{ODS_TABLE}name") == name)

    def count(element: ElementTree.Element, attribute: str) -> int:
        return min(int(element.get(f"{ODS_TABLE}number-{attribute}", 1)), limits.MAX_ROWS)

    def is_visible(element: ElementTree.Element) -> bool:
        return element.get(f"{ODS_TABLE}visibility", "visible") == "visible"

    row = column = 0
    for element in table.iter(f"{ODS_TABLE}table-column"):
        first, column = column, column + count(element, "columns-repeated")
        if not is_visible(element):
            marks.hidden_columns.update(range(first, min(column, limits.MAX_ROWS)))
    for element in table.iter(f"{ODS_TABLE}table-row"):
        column = 0
        for cell in element:
            last = row + count(cell, "rows-spanned") - 1, column + count(cell, "columns-spanned") - 1
            if last != (row, column):
                marks.merged.append(((row, column), last))
            if f"{ODS_TABLE}formula" in cell.attrib and ODS_TYPE not in cell.attrib and not len(cell):
                marks.unsaved_formulas.append((row, column))
            column += count(cell, "columns-repeated")
        first, row = row, row + count(element, "rows-repeated")
        if not is_visible(element):
            marks.hidden_rows.update(range(first, min(row, limits.MAX_ROWS)))
    return marks
