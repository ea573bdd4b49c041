"""From a grid of text cells to a typed table: headings, row names, missing cells and roles."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.data.table import Column, Table
from cogsim.errors import InputError, unknown

MISSING = {"", "na", "n/a", "nan", "null", "#n/a", "?", ".", "<na>"}
TRUTH = {"true": "1", "false": "0"}
NAME_HEADINGS = {"", "name", "names", "id", "rownames", "row.names", "index", "unnamed: 0"}
ROLES = ("name", "label", "continuous", "categorical", "outcome", "ignore")
NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|inf|Inf|Infinity)")
# A number that is dressed up (12%, $3, 1,234.5, 40 ms) must not pass for a category's name.
DRESSED_NUMBER = re.compile(
    r"[(+-]?[$€£]?\s?[+-]?\d[\d.,' \u00a0\u202f]*\s?[%$€£°]?\)?|[+-]?(\d+ |\d*\.\d+ ?)[^\W\d]{1,3}"
)


def is_missing(text: str) -> bool:
    return text.lower() in MISSING or text == "None"  # but "none" may well be a level


def to_number(text: str) -> float | None:
    """NaN for a missing cell, None for a word."""
    if is_missing(text):
        return math.nan
    text = TRUTH.get(text.lower(), text).replace("−", "-")
    return float(text) if NUMBER.fullmatch(text) else None


def has_header(rows: Sequence[Sequence[str]]) -> bool:
    """A first row is a header unless it holds numbers, with words only above other words."""
    first = [to_number(cell) for cell in rows[0]]
    if not any(value is not None and not math.isnan(value) for value in first):
        return True
    counting = [[str(start + step) for step in range(len(first) - 1)] for start in (0, 1)]
    if not rows[0][0] and len(first) > 2 and list(rows[0][1:]) in counting:
        return True  # numbered columns beside an index, as pandas writes them
    if rows[0][0] and rows[0][0].lower() in NAME_HEADINGS:
        return True
    return any(
        value is None and all(to_number(row[index]) is not None for row in rows[1:20])
        for index, value in enumerate(first)
    )


def table_from_cells(
    rows: Sequence[Sequence[str]],
    source: str,
    header: bool | None = None,
    roles: Mapping[str, str] | None = None,
    reading: Mapping[str, Any] | None = None,
) -> Table:
    """`rows` is rectangular, and its cells are stripped."""
    if header is None:
        header = bool(rows) and has_header(rows)
    body = rows[1:] if header else rows
    if not body:
        raise InputError(f"{source} has no rows of data.")
    headings = list(rows[0]) if header else [f"column {index + 1}" for index in range(len(rows[0]))]
    texts = list(zip(*body, strict=True))
    given = checked_roles(roles, headings)
    if "name" not in given.values() and 0 not in given and names_rows(headings[0], texts):
        given[0] = "name"
    names: tuple[str, ...] = ()
    parsed = []
    for index, (heading, cells) in enumerate(zip(headings, texts, strict=True)):
        if given.get(index) == "name":
            names = tuple(cell or str(row + 1) for row, cell in enumerate(cells))
        elif given.get(index) != "ignore":
            parsed.append(parse_column(heading or f"column {index + 1}", cells, given.get(index), source))
    if not parsed:
        raise InputError(f"{source} has no columns of data.")
    columns, values = zip(*parsed, strict=True)
    understood = {**(reading or {}), "header": header, "row_names": bool(names)}
    return Table(np.column_stack(values), columns, names, source=source, reading=understood)


def checked_roles(roles: Mapping[str, str] | None, headings: Sequence[str]) -> dict[int, str]:
    for name, role in (roles or {}).items():
        if name not in headings:
            raise unknown("column", name, headings)
        if role not in ROLES:
            raise unknown("role for a column", role, ROLES)
    return {headings.index(name): role for name, role in (roles or {}).items()}


def names_rows(heading: str, texts: Sequence[Sequence[str]]) -> bool:
    if len(texts) == 1:
        return False
    first = texts[0]
    all_words = all(to_number(cell) is None and not DRESSED_NUMBER.fullmatch(cell) for cell in first)
    return heading.lower() in NAME_HEADINGS or (all_words and len(set(first)) == len(first))


def parse_column(name: str, cells: Sequence[str], role: str | None, source: str) -> tuple[Column, np.ndarray]:
    numbers = [to_number(cell) for cell in cells]
    words = [row for row, number in enumerate(numbers) if number is None]
    if not words:
        values = np.array(numbers, dtype=float)
        return Column.of(name, role, values), values
    numeric = sum(bool(DRESSED_NUMBER.fullmatch(cell) or NUMBER.fullmatch(cell)) for cell in cells)
    filled = sum(not is_missing(cell) for cell in cells)
    if role == "continuous" or (role not in ("categorical", "label") and 2 * numeric >= filled):
        raise InputError(
            f"In {source}, row {words[0] + 1} of column '{name}' holds '{cells[words[0]]}', which is not a plain "
            f"number. Correct the cell, or give the column the role 'categorical' or 'ignore'."
        )
    levels = tuple(sorted({cell for cell in cells if not is_missing(cell)}))
    index = {level: code for code, level in enumerate(levels)}
    values = np.array([index.get(cell, math.nan) for cell in cells], dtype=float)
    return Column.of(name, role, values, levels), values


def retyped(table: Table, column: int, edits: Mapping[int, str], role: str | None = None) -> Table:
    """The table after typing into some cells of one column, or giving it another role."""
    old = table.columns[column]
    cells = [edits[row].strip() if row in edits else table.text(row, column) for row in range(len(table))]
    empty = np.isnan(table.values[:, column]).all()
    first_word = role is None and not old.levels and any(to_number(cell) is None for cell in cells)
    role = (
        ("categorical" if empty else "continuous") if first_word else role or old.role
    )  # a word among numbers is a slip
    new, values = parse_column(old.name, cells, role, table.source)
    if not (old.levels or new.levels):  # untouched numbers keep the digits that their text drops
        values = np.where([row in edits for row in range(len(table))], values, table.values[:, column])
    return table.with_column(column, replace(new, span=old.span)).with_cells(slice(None), column, values)
