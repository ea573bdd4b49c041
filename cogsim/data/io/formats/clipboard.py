"""Copying and pasting blocks of cells as the tab-separated text that spreadsheets use."""

import csv
import io
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cogsim.data import limits
from cogsim.data.cells import column_as_text, with_column_edited
from cogsim.data.columns import Column
from cogsim.data.io.formats import delimited
from cogsim.data.io.report import ReadReport
from cogsim.data.io.writing import escape_formula, unescape_formula
from cogsim.data.origin import CLIPBOARD
from cogsim.data.table import Table

SOURCE = "the pasted table"


def as_clipboard_text(table: Table, rows: Sequence[int], columns: Sequence[int]) -> str:
    """Return the cells in these rows and columns as tab-separated text, for pasting into a spreadsheet."""
    texts = [
        [
            escape_formula(cell) if table.columns[column].levels else cell
            for cell in column_as_text(table, column)[list(rows)]
        ]
        for column in columns
    ]
    stream = io.StringIO()
    csv.writer(stream, delimiter="\t", lineterminator="\n").writerows(zip(*texts, strict=True))
    return stream.getvalue()


def pasted_into(table: Table, text: str, top: int, left: int) -> Table:
    """Return the table with tab-separated `text` pasted in, its first cell at row `top` and column `left`.

    The table grows to hold the block. It then counts as private, and so is not embedded in exported figures by default,
    since the text may have come from anywhere.
    """
    lines = delimited.lines_of(text.removesuffix("\n").removesuffix("\r"), ReadReport(SOURCE), ("\t",))
    block = [line.cells or [""] for line in lines]
    width = max(map(len, block))
    rows = max(len(table), top + len(block))
    columns = max(len(table.columns), left + width)
    limits.check_cells(f"With {SOURCE}, the table", rows, columns)
    table = table.with_new_rows(np.full((rows - len(table), len(table.columns)), np.nan))
    while len(table.columns) < columns:
        table = table.with_new_column(Column(f"column {len(table.columns) + 1}"))
    for place in range(width):
        edits = {top + row: unescape_formula(cells[place]) for row, cells in enumerate(block) if place < len(cells)}
        table = with_column_edited(table, left + place, edits)
    return table if table.origin.is_private else replace(table, origin=CLIPBOARD)
