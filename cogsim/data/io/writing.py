"""CSV that spreadsheets open as it is meant, and that cogsim reads back."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from cogsim.data.table import Table
from cogsim.files import AnyPath, replacing

# Apostrophes are included so that a name which begins with one comes back with it.
FORMULA = re.compile(r"'*[\s=+@＝＋＠－-]")


def inert(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running a text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def revived(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def write_csv(path: AnyPath, rows: Iterable[Sequence[Any]]) -> None:
    # The byte-order mark makes Excel read UTF-8. Quotes keep a name whole where it splits on semicolons.
    with replacing(path) as file, file.open("w", newline="", encoding="utf-8-sig") as stream:
        csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC).writerows([inert(cell) for cell in row] for row in rows)


def write_table(path: AnyPath, table: Table) -> None:
    """Missing cells are NA, since an empty row would be taken for padding."""

    def cells(values: np.ndarray) -> list[Any]:
        return [
            "NA" if value != value else column.levels[int(value)] if column.levels else value
            for value, column in zip(values.tolist(), table.columns, strict=True)
        ]

    rows = ([name, *cells(values)] for name, values in zip(table.row_names, table.values, strict=True))
    write_csv(path, [["name", *table.column_names], *rows])
