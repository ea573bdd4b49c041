"""What a cell holds, and what kind of column its cells make."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from cogsim.data.columns import IDENTIFYING_ROLES, NUMERIC_KINDS, Column, Kind, Role, categorical_if, kind_and_role
from cogsim.data.table import Table
from cogsim.errors import InputError

MISSING = {"", "na", "n/a", "nan", "-nan", "null", "#n/a", "#null!", "?", ".", "<na>", "undefined"}
TRUTH = {"true": "1", "false": "0"}
NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|inf|Inf|Infinity)")
# A number that is dressed up (12%, $3, 1'234.5, 40 ms) must not pass for a category's name.
DIGITS = r"(\d{1,3}([.,' \u00a0\u202f]\d{2,3})*[.,' \u00a0\u202f]\d{3}|\d+)([.,]\d*)?"
DRESSED_NUMBER = re.compile(rf"[(+−-]?[$€£]?\s?[+−-]?{DIGITS}\s?[%$€£°]?\)?|[+−-]?(\d+ |\d*\.\d+ ?)[^\W\d]{{1,3}}")
PADDED = re.compile(r"0\d+")
CODE = re.compile(r"^(0\d+|\d{16,})$", re.MULTILINE)
UNSAVED_FORMULA = "=(no saved value)"  # what a workbook's reader puts in such a cell
MOST_SAMPLED = 200  # cells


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


def as_texts(cells: np.ndarray) -> np.ndarray:
    """Cells that are either all numbers or all text, as text."""
    return cells if cells.dtype == object else to_texts(cells)


def parse_column(
    heading: str,
    cells: np.ndarray,
    source: str,
    kind: Kind | None = None,
    role: Role = "",
    missing: Collection[str] = (),
    place_of: Callable[[int], str] = lambda row: f"row {row + 1}",
) -> tuple[Column, np.ndarray]:
    """`cells` are numbers or stripped text. `missing` adds to the usual spellings."""

    def refuse(row: int, fault: str) -> NoReturn:
        raise InputError(f"In {source}, {place_of(row)} of column '{heading}' {fault}")

    is_identifier = kind == "identifier" or (not kind and role in IDENTIFYING_ROLES)
    values = numbers_in(cells, missing)
    if values is None or kind == "text" or (is_identifier and not keeps_spelling(cells, values)):
        texts = texts_in(cells, missing)
        if UNSAVED_FORMULA in texts:
            way_out = "Open the workbook in a spreadsheet, recalculate it and save it, or declare the column 'ignore'."
            refuse(texts.index(UNSAVED_FORMULA), f"is a formula with no saved value. {way_out}")
        if kind in NUMERIC_KINDS or not (kind or is_identifier or role == "label" or are_mostly_words(texts)):
            row = next(row for row, text in enumerate(texts) if is_word(text))
            refuse(
                row,
                f"holds '{texts[row][:80]}', which is not a plain number. Correct the cell, "
                f"{'' if row else 'raise header if it is a heading, '}list it as missing, "
                "or declare the column 'categorical' or 'ignore'.",
            )
        levels = tuple(sorted(set(texts) - {""}))
        places = {level: place for place, level in enumerate(levels)}
        values = np.array([places.get(text, math.nan) for text in texts], dtype=float)
        return Column.of(heading, values, levels, kind, role), values
    for row in np.flatnonzero(np.isinf(values))[:1]:
        refuse(row, f"is infinite. Give a number or, if it stands for a missing value, read with missing={cells[row]}.")
    if kind == "count":
        for row in np.flatnonzero((values < 0) | (values % 1 > 0))[:1]:
            refuse(row, f"holds {to_text(cells[row])}, but a count is a whole number from 0.")
    return Column.of(heading, values, (), kind, role), values


def numbers_in(cells: np.ndarray, missing: Collection[str]) -> np.ndarray | None:
    """None if any cell is a word."""
    values = plain_numbers(cells)
    if values is None:
        meanings = {cell: math.nan if cell in missing else to_number(cell) for cell in set(cells)}
        if None in meanings.values():
            return None
        values = np.array([meanings[cell] for cell in cells], dtype=float)
    values[np.isin(values, numeric_codes(missing))] = np.nan
    return values


def texts_in(cells: np.ndarray, missing: Collection[str]) -> list[str]:
    """With every spelling of a missing value made empty."""
    texts, codes = as_texts(cells).tolist(), numeric_codes(missing)
    absent = {text for text in set(texts) if text in missing or is_missing(text) or to_number(text) in codes}
    return ["" if text in absent else text for text in texts]


def are_mostly_words(texts: Sequence[str]) -> bool:
    numeric = {text for text in set(texts) if DRESSED_NUMBER.fullmatch(text) or NUMBER.fullmatch(text)}
    return 2 * sum(text in numeric for text in texts) < sum(map(bool, texts))


def keeps_spelling(cells: np.ndarray, values: np.ndarray) -> bool:
    """Whether each number would be shown as it was typed. That is not so for 007, 3.10, or 17 digits."""
    known = ~np.isnan(values)
    return all(f"{to_number(text):.15g}" == text for text in set(as_texts(cells[known])))


def could_be_codes(cells: np.ndarray, values: np.ndarray) -> bool:
    """Whether, as numbers, the cells lose leading zeros or what tells two of them apart."""
    if cells.dtype != object:
        return False
    first = set(cells[:MOST_SAMPLED])
    if CODE.search("\n".join(first)):
        return True
    known = ~np.isnan(values)
    repeats = 2 * len(first) <= len(cells[:MOST_SAMPLED])  # as names do, and measurements do not
    return repeats and len(set(cells[known])) > len(np.unique(values[known]))


def digits_were_lost(heading: str, source: str) -> str:
    return (
        f"Column '{heading}' of {source} was read as numbers, which do not keep names such as 007 or 3.10. "
        f"Read the file again with that column declared 'participant'."
    )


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


def retyped(table: Table, column: int, edits: Mapping[int, str], declared: str = "") -> Table:
    """The table after typing into some cells of one column, or declaring another kind or role for it."""
    old = table.columns[column]
    cells = written(table, column)
    cells[list(edits)] = [text.strip() for text in edits.values()]
    kind: Kind | None = old.kind
    role = old.role
    if declared:
        kind, role = kind_and_role(declared)
    elif not old.levels and any(is_word(cells[row]) for row in edits):  # among numbers, a word is a slip
        kind = categorical_if(bool(np.isnan(table.values[:, column]).all()))
    elif role in ("label", "outcome") and not old.kind_is_declared:
        kind = None
    new, values = parse_column(old.name, cells, table.source, kind, role)
    new = replace(new, span=old.span, kind_is_declared=new.kind_is_declared if declared else old.kind_is_declared)
    return table.with_column(column, new).with_cells(slice(None), column, values)


def coded_as_text(table: Table, column: int) -> Table:
    """With a column's numbers made into levels."""
    old, values = table.columns[column], table.values[:, column]
    numbers = np.unique(values[~np.isnan(values)])
    places = np.where(np.isnan(values), np.nan, np.searchsorted(numbers, values))
    new = replace(old, kind="categorical", levels=tuple(map(old.text, numbers)), kind_is_declared=True)
    return table.with_column(column, new).with_cells(slice(None), column, places)


def written(table: Table, column: int) -> np.ndarray:
    """A column as text, from which it can be read again."""
    values, levels = table.values[:, column], table.columns[column].levels
    if not levels:
        return to_texts(values)
    return np.array([*levels, ""], dtype=object)[np.nan_to_num(values, nan=-1).astype(int)]
