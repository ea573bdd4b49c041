"""Writing CSV files that spreadsheets open correctly, and that cogsim reads back unchanged."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.table import Table
from cogsim.files import AnyPath, replacing

# Leading apostrophes match too, so that a text which already has them is escaped again and read back unchanged.
FORMULA_START = re.compile(r"'*[\s=+@＝＋＠－-]")


def escape_formula(cell: Any) -> Any:
    """Put an apostrophe before a text that a spreadsheet would run as a formula. Any other cell is
    returned unchanged.
    """
    return f"'{cell}" if isinstance(cell, str) and FORMULA_START.match(cell) else cell


def unescape_formula(text: str) -> str:
    """Remove the apostrophe that `escape_formula` puts before a text such as =A1."""
    return text[1:] if text.startswith("'") and FORMULA_START.match(text) else text


def write_csv(path: AnyPath, rows: Iterable[Sequence[Any]]) -> None:
    # The byte-order mark makes Excel read UTF-8. Quotes keep a name whole where it splits on semicolons.
    with replacing(path) as file, file.open("w", newline="", encoding="utf-8-sig") as stream:
        csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC).writerows(
            [escape_formula(cell) for cell in row] for row in rows
        )


def write_table(path: AnyPath, table: Table) -> None:
    """Write a table as CSV, with the row names in the first column.

    Missing cells are written as NA, because a row of empty cells would be skipped when the file is read back.
    """

    def cell(value: float, column: Column) -> str | float:
        if math.isnan(value):
            return "NA"
        return column.levels[int(value)] if column.levels else value

    def cells(values: np.ndarray) -> list[str | float]:
        return [cell(value, column) for value, column in zip(values.tolist(), table.columns, strict=True)]

    rows = ([name, *cells(values)] for name, values in zip(table.row_names, table.values, strict=True))
    write_csv(path, [["name", *table.column_names], *rows])
