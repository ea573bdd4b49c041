"""Parsing cells: whether a cell is a number, a word or missing, and what kind of column a set of cells makes.

Here a "word" is any cell that is neither a number nor a spelling of a missing value.
"""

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

MISSING_SPELLINGS = {"", "na", "n/a", "nan", "-nan", "null", "#n/a", "#null!", "?", ".", "<na>", "undefined"}
BOOLEAN_DIGITS = {"true": "1", "false": "0"}
NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|inf|Inf|Infinity)")
# A number with a unit or other formatting (12%, $3, 1'234.5, 40 ms) must not be mistaken for a category's name.
DIGITS = r"(\d{1,3}([.,' \u00a0\u202f]\d{2,3})*[.,' \u00a0\u202f]\d{3}|\d+)([.,]\d*)?"
FORMATTED_NUMBER = re.compile(rf"[(+−-]?[$€£]?\s?[+−-]?{DIGITS}\s?[%$€£°]?\)?|[+−-]?(\d+ |\d*\.\d+ ?)[^\W\d]{{1,3}}")
ZERO_PADDED = re.compile(r"0\d+")
NUMERIC_IDENTIFIER = re.compile(r"^(0\d+|\d{16,})$", re.MULTILINE)  # digits that a float would not preserve
UNSAVED_FORMULA = "=(no saved value)"  # stands for a workbook's formula whose value was not saved
MAX_SAMPLED_CELLS = 200


def is_missing(text: str) -> bool:
    return text.lower() in MISSING_SPELLINGS or text == "None"  # but "none" may well be a level


def to_number(text: str) -> float | None:
    """Return the number that a cell's text spells: NaN if the cell is missing, and None if it is a word.

    The texts "true" and "false" count as 1 and 0.
    """
    if is_missing(text):
        return math.nan
    text = BOOLEAN_DIGITS.get(text.lower(), text).replace("−", "-")
    return float(text) if NUMBER.fullmatch(text) else None


def is_word(text: str) -> bool:
    """Return whether a cell's text is neither a number nor a spelling of a missing value."""
    return to_number(text) is None


def is_number(text: str) -> bool:
    return not (is_missing(text) or is_word(text))


def to_text(value: Any) -> str:
    """Return a cell of a workbook, an array or a data frame as the text that a CSV file would hold,
    losing no digits.
    """
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    if value is None:
        return ""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return unicodedata.normalize("NFC", text).strip()


def to_texts(values: np.ndarray) -> np.ndarray:
    return np.array([to_text(value) for value in values.flat], dtype=object).reshape(values.shape)


def as_texts(cells: np.ndarray) -> np.ndarray:
    """Return an array of cells as text. Numbers are converted, and an array that is already text is
    returned as it is.
    """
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
    """Parse one column's cells, and return its description and its values (numbers, or indices into its levels).

    `cells` are numbers or stripped text. `kind` (such as "count") and `role` (such as "response") are what the user
    declared, if anything, and `missing` adds to the usual spellings of a missing value. A cell that does not fit the
    column raises an InputError, which names the file by `source` and the row by `place_of`.
    """

    def refuse(row: int, fault: str) -> NoReturn:
        raise InputError(f"In {source}, {place_of(row)} of column '{heading}' {fault}")

    is_identifier = kind == "identifier" or (not kind and role in IDENTIFYING_ROLES)
    values = numbers_in(cells, missing)
    if values is None or kind == "text" or (is_identifier and not keeps_spelling(cells, values)):
        texts = texts_in(cells, missing)
        if UNSAVED_FORMULA in texts:
            advice = "Open the workbook in a spreadsheet, recalculate it and save it, or declare the column 'ignore'."
            refuse(texts.index(UNSAVED_FORMULA), f"is a formula with no saved value. {advice}")
        if kind in NUMERIC_KINDS or not (kind or is_identifier or role == "label" or are_mostly_words(texts)):
            row = next(row for row, text in enumerate(texts) if is_word(text))
            refuse(
                row,
                f"holds '{texts[row][:80]}', which is not a plain number. Correct the cell, "
                f"{'' if row else 'raise header if it is a heading, '}list it as missing, "
                "or declare the column 'categorical' or 'ignore'.",
            )
        levels = tuple(sorted(set(texts) - {""}))
        level_indices = {level: index for index, level in enumerate(levels)}
        values = np.array([level_indices.get(text, math.nan) for text in texts], dtype=float)
        return Column.of(heading, values, levels, kind, role), values
    infinite_rows = np.flatnonzero(np.isinf(values))
    if len(infinite_rows):
        row = infinite_rows[0]
        refuse(row, f"is infinite. Give a number or, if it stands for a missing value, read with missing={cells[row]}.")
    if kind == "count":
        invalid_rows = np.flatnonzero((values < 0) | (values % 1 > 0))
        if len(invalid_rows):
            row = invalid_rows[0]
            refuse(row, f"holds {to_text(cells[row])}, but a count is a whole number from 0.")
    return Column.of(heading, values, (), kind, role), values


def numbers_in(cells: np.ndarray, missing: Collection[str]) -> np.ndarray | None:
    """Return the cells as floats, or None if any is a word. Missing cells, and those listed in
    `missing`, become NaN.
    """
    values = plain_numbers(cells)
    if values is None:
        meanings = {cell: math.nan if cell in missing else to_number(cell) for cell in set(cells)}
        if None in meanings.values():
            return None
        values = np.array([meanings[cell] for cell in cells], dtype=float)
    values[np.isin(values, numeric_missing_codes(missing))] = np.nan
    return values


def texts_in(cells: np.ndarray, missing: Collection[str]) -> list[str]:
    """Return the cells as text. Missing cells, and those listed in `missing`, become empty strings."""
    texts, codes = as_texts(cells).tolist(), numeric_missing_codes(missing)
    absent = {text for text in set(texts) if text in missing or is_missing(text) or to_number(text) in codes}
    return ["" if text in absent else text for text in texts]


def are_mostly_words(texts: Sequence[str]) -> bool:
    """Return whether fewer than half of the non-empty texts are numbers, counting formatted ones such as 12%."""
    numeric = {text for text in set(texts) if FORMATTED_NUMBER.fullmatch(text) or NUMBER.fullmatch(text)}
    return 2 * sum(text in numeric for text in texts) < sum(map(bool, texts))


def keeps_spelling(cells: np.ndarray, values: np.ndarray) -> bool:
    """Return whether every cell, parsed as a number, would be displayed exactly as it was typed.

    That is not so for 007, for 3.10, or for a number of 17 digits. `values` are the parsed cells.
    """
    known = ~np.isnan(values)
    return all(f"{to_number(text):.15g}" == text for text in set(as_texts(cells[known])))


def could_be_identifiers(cells: np.ndarray, values: np.ndarray) -> bool:
    """Return whether a column of digits looks like identifiers that parsing them into `values` has damaged.

    That is so if they have leading zeros or 16 digits or more, or if they repeat and two spellings, such as 3.1 and
    3.10, have become the same number.
    """
    if cells.dtype != object:
        return False
    sample = cells[:MAX_SAMPLED_CELLS]
    distinct = set(sample)
    if NUMERIC_IDENTIFIER.search("\n".join(distinct)):
        return True
    known = ~np.isnan(values)
    repeats = 2 * len(distinct) <= len(sample)  # identifiers repeat, whereas measurements rarely do
    return repeats and len(set(cells[known])) > len(np.unique(values[known]))


def lost_digits_message(heading: str, source: str) -> str:
    """Return the error message for a column that is wanted as participants' names, but was already read as numbers."""
    return (
        f"Column '{heading}' of {source} was read as numbers, which do not keep names such as 007 or 3.10. "
        f"Read the file again with that column declared 'participant'."
    )


def numeric_missing_codes(missing: Collection[str]) -> list[float]:
    """Return the numbers among the user's spellings of a missing value, so that -99 also matches a cell of -99.0."""
    return [number for text in missing if (number := to_number(text.replace(",", "."))) is not None]


def plain_numbers(cells: np.ndarray) -> np.ndarray | None:
    """Convert the cells to floats in one fast step, or return None if they need parsing one by one with `to_number`."""
    with suppress(ValueError):
        values = cells.astype(float)
        if cells.dtype != object or "_" not in "".join(cells):  # Python would read 1_000 as a number
            return values
    return None


def with_column_edited(table: Table, column: int, edits: Mapping[int, str], declared: str = "") -> Table:
    """Return the table with one column parsed again, after the user has typed into it or declared what it is.

    `edits` maps rows to their new text. `declared` is a kind of value ("count"), a role in the experiment ("label"), or
    one of each with a space between.
    """
    old = table.columns[column]
    cells = column_as_text(table, column)
    cells[list(edits)] = [text.strip() for text in edits.values()]
    kind: Kind | None = old.kind
    role = old.role
    if declared:
        kind, role = kind_and_role(declared)
    elif not old.levels and any(is_word(cells[row]) for row in edits):
        # A word typed among numbers is refused as a mistake, unless the column is still empty.
        kind = categorical_if(bool(np.isnan(table.values[:, column]).all()))
    elif role in ("label", "outcome") and not old.kind_is_declared:
        kind = None
    new, values = parse_column(old.name, cells, table.source, kind, role)
    new = replace(new, span=old.span, kind_is_declared=new.kind_is_declared if declared else old.kind_is_declared)
    return table.with_column(column, new).with_cells(slice(None), column, values)


def with_numbers_as_levels(table: Table, column: int) -> Table:
    """Return the table with a numeric column made categorical, each of its distinct numbers becoming a named level."""
    old, values = table.columns[column], table.values[:, column]
    numbers = np.unique(values[~np.isnan(values)])
    level_indices = np.where(np.isnan(values), np.nan, np.searchsorted(numbers, values))
    new = replace(old, kind="categorical", levels=tuple(map(old.text, numbers)), kind_is_declared=True)
    return table.with_column(column, new).with_cells(slice(None), column, level_indices)


def column_as_text(table: Table, column: int) -> np.ndarray:
    """Return a column's cells as text that parses back to the same values. Missing cells are empty strings."""
    values, levels = table.values[:, column], table.columns[column].levels
    if not levels:
        return to_texts(values)
    return np.array([*levels, ""], dtype=object)[np.nan_to_num(values, nan=-1).astype(int)]


def natural_order(text: str) -> tuple[list[str | int], str]:
    """Return a key for sorting texts that compares digits as numbers, so that "block 2" comes before "block 10"."""
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"(\d+)", text.lower()))], text
