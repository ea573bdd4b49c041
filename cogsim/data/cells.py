"""What a cell holds, and what kind of column its cells make."""

import math
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.data.table import Column, Table
from cogsim.errors import InputError

MISSING = {"", "na", "n/a", "nan", "-nan", "null", "#n/a", "#null!", "?", ".", "<na>", "undefined"}
TRUTH = {"true": "1", "false": "0"}
NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|inf|Inf|Infinity)")
# A number that is dressed up (12%, $3, 1'234.5, 40 ms) must not pass for a category's name.
DIGITS = r"(\d{1,3}([.,' \u00a0\u202f]\d{2,3})*[.,' \u00a0\u202f]\d{3}|\d+)([.,]\d*)?"
DRESSED_NUMBER = re.compile(rf"[(+−-]?[$€£]?\s?[+−-]?{DIGITS}\s?[%$€£°]?\)?|[+−-]?(\d+ |\d*\.\d+ ?)[^\W\d]{{1,3}}")


def is_missing(text: str) -> bool:
    return text.lower() in MISSING or text == "None"  # but "none" may well be a level


def to_number(text: str) -> float | None:
    """NaN for a missing cell, None for a word."""
    if is_missing(text):
        return math.nan
    text = TRUTH.get(text.lower(), text).replace("−", "-")
    return float(text) if NUMBER.fullmatch(text) else None


def is_word(text: str) -> bool:
    return to_number(text) is None


def is_number(text: str) -> bool:
    return not (is_missing(text) or is_word(text))


def to_text(value: Any) -> str:
    """A cell of a workbook, an array or a data frame as it would stand in a CSV file, with every digit."""
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    if value is None:
        return ""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return unicodedata.normalize("NFC", text).strip()


def to_texts(values: np.ndarray) -> np.ndarray:
    return np.array([to_text(value) for value in values.flat], dtype=object).reshape(values.shape)


def parse_column(
    name: str, cells: np.ndarray, role: str | None, source: str, missing: Collection[str] = ()
) -> tuple[Column, np.ndarray]:
    """`cells` are numbers or stripped text. `missing` adds to the usual spellings."""
    codes, values = numeric_codes(missing), plain_numbers(cells)
    if values is None:
        meanings = {cell: math.nan if cell in missing else to_number(cell) for cell in set(cells)}
        if None in meanings.values():
            absent = {cell for cell, number in meanings.items() if number != number or number in codes}
            return parse_words(name, ["" if cell in absent else cell for cell in cells], role, source)
        values = np.array([meanings[cell] for cell in cells], dtype=float)
    for code in codes:
        values[values == code] = np.nan
    for row in np.flatnonzero(np.isinf(values))[:1]:
        raise InputError(
            f"In {source}, row {row + 1} of column '{name}' is infinite. Give a number or, if it stands for "
            f"a missing value, read with missing={cells[row]}."
        )
    return Column.of(name, role, values), values


def numeric_codes(missing: Collection[str]) -> list[float]:
    """Those of the spellings that are numbers, and so stand for missing however the number is written."""
    return [number for text in missing if (number := to_number(text.replace(",", "."))) is not None]


def plain_numbers(cells: np.ndarray) -> np.ndarray | None:
    """The quick way, for a column that `float` reads as `to_number` would."""
    with suppress(ValueError):
        values = cells.astype(float)
        if cells.dtype != object or "_" not in "".join(cells):
            return values
    return None


def parse_words(name: str, cells: Sequence[str], role: str | None, source: str) -> tuple[Column, np.ndarray]:
    levels = tuple(sorted(set(cells) - {""}))
    numeric = {level for level in levels if DRESSED_NUMBER.fullmatch(level) or NUMBER.fullmatch(level)}
    mostly_numbers = 2 * sum(cell in numeric for cell in cells) >= sum(map(bool, cells))
    if role == "continuous" or (role not in ("categorical", "label") and mostly_numbers):
        row = next(row for row, cell in enumerate(cells) if is_word(cell))
        raise InputError(
            f"In {source}, row {row + 1} of column '{name}' holds '{cells[row][:80]}', which is not a plain number. "
            f"Correct the cell, {'' if row else 'raise header if it is a heading, '}"
            "or give the column the role 'categorical' or 'ignore'."
        )
    index = {level: code for code, level in enumerate(levels)}
    values = np.array([index.get(cell, math.nan) for cell in cells], dtype=float)
    return Column.of(name, role, values, levels), values


def retyped(table: Table, column: int, edits: Mapping[int, str], role: str | None = None) -> Table:
    """The table after typing into some cells of one column, or giving it another role."""
    old = table.columns[column]
    cells = written(table, column)
    cells[list(edits)] = [text.strip() for text in edits.values()]
    if role is None and not old.levels and any(is_word(cells[row]) for row in edits):
        role = "categorical" if np.isnan(table.values[:, column]).all() else "continuous"  # a word there is a slip
    new, values = parse_column(old.name, cells, role or old.role, table.source)
    return table.with_column(column, replace(new, span=old.span)).with_cells(slice(None), column, values)


def written(table: Table, column: int) -> np.ndarray:
    """A column as text, from which it can be read again."""
    values, levels = table.values[:, column], table.columns[column].levels
    if not levels:
        return to_texts(values)
    return np.array([*levels, ""], dtype=object)[np.nan_to_num(values, nan=-1).astype(int)]
