"""Guessing how many of a table's first rows are headings, and combining them into one heading for each column."""

from itertools import accumulate

import numpy as np

from cogsim.data.cells import MISSING_SPELLINGS, is_missing, is_number, is_word, to_number
from cogsim.data.headings import ROW_NAME_HEADINGS
from cogsim.data.io.report import ReadReport
from cogsim.errors import Question

COIN_FLIPS = {"h", "t", "head", "tail", "heads", "tails"}  # a lone column of these has no heading
MAX_HEADER_ROWS = 4  # unless the user says that there are more
ROWS_SAMPLED = 30  # the guess looks at this many first rows, and at as many again from further down
COLUMNS_SAMPLED = 500


def count_header_rows(cells: np.ndarray, report: ReadReport) -> int:
    """Guess how many of the first rows of `cells` are headings. Doubtful guesses are noted in `report`."""
    rows = np.r_[: min(ROWS_SAMPLED, len(cells)), ROWS_SAMPLED : len(cells) : 1 + len(cells) // ROWS_SAMPLED]
    sample = cells[rows, :COLUMNS_SAMPLED]
    if not has_header(sample[0], sample[1:], report):
        return 0
    count = 1
    while count < min(MAX_HEADER_ROWS, len(sample) - 1) and continues_header(sample, count):
        count += 1
    if count > 1:
        if (
            count < len(sample) - 1 and sample[count, 0] and not any(sample[count, 1:])
        ):  # pandas puts the index's name here
            count += 1
        report.doubts.append(f"The first {count} rows were taken as headings (option header).")
    return count


def continues_header(sample: np.ndarray, row: int) -> bool:
    """Return whether this row is a further row of headings, such as units, because it too has words above numbers."""
    numeric = numeric_columns(sample[row + 1 :])
    words = [cell for cell in sample[row, numeric] if is_word(cell)]
    under_groups = len(set(sample[0, numeric])) < numeric.sum()
    return (
        not any(map(is_number, sample[row])) and len(words) > 1 and (under_groups or 2 * len(set(words)) > len(words))
    )


def numeric_columns(rows: np.ndarray) -> np.ndarray:
    """Return a mask of the columns that have more numbers than words, so that one stray word does not hide a column."""
    return np.array([sum(map(is_number, column)) > sum(map(is_word, column)) for column in rows.T], dtype=bool)


def has_header(first: np.ndarray, below: np.ndarray, report: ReadReport) -> bool:
    """Guess whether the `first` row is headings, given a sample of the rows `below` it.

    It is if it has words above columns of numbers, or begins with a heading such as "name". Otherwise the guess depends
    on whether it holds any numbers.
    """
    if any(map(is_word, first[numeric_columns(below)])) or (first[0] and first[0].lower() in ROW_NAME_HEADINGS):
        return True
    if any(map(is_number, first)):
        return has_numbered_headings(first, below, report)
    return has_headings_above_words(first, below, report)


def has_headings_above_words(first: np.ndarray, below: np.ndarray, report: ReadReport) -> bool:
    """Guess whether a first row without numbers is headings, when the cells below it are text too.

    It is taken as data if one of its cells recurs in the same column, as a category would and a heading would not, or
    spells a missing value.
    """
    if {cell.lower() for cell in (*first, *below.flat)} <= COIN_FLIPS | MISSING_SPELLINGS and len(first) == 1:
        return False
    recurs = any(is_word(cell) and cell in column for cell, column in zip(first, below.T, strict=True))
    header = any(map(is_word, first)) and not recurs and not any(map(is_missing, filter(None, first)))
    levels_repeat = any(2 * len(set(column)) <= len(column) for column in below.T)
    if not (header and levels_repeat) and not numeric_columns(below).any() and any(map(is_word, below.flat)):
        report.doubts.append(first_row_doubt(header))
    return header


def has_numbered_headings(first: np.ndarray, below: np.ndarray, report: ReadReport) -> bool:
    """Guess whether a first row that holds numbers is headings, or raise a Question if that cannot be told.

    pandas heads its columns 0, 1, 2, and people head them with years or doses, so the main sign is an evenly rising
    series that is unlike the rows below.
    """
    numbers = np.array([to_number(cell) for cell in first if is_number(cell)])
    is_series = len(numbers) >= len(first) - 1 and is_evenly_rising(numbers)
    if not first[0] and len(below):  # an empty corner suggests that the first column holds row names
        rows_are_named = all(map(is_word, below[:, 0])) or list(first[1:]) == list(below[:, 0])
        if rows_are_named or (is_series and numbers[0] in (0, 1)):
            return True
    if not is_series or not len(below):
        return False
    counts_from_zero = numbers.tolist() == list(range(len(first)))
    cells = np.array([list(map(to_number, row)) for row in below[:, list(map(is_number, first))]], dtype=float)
    is_unlike_the_rest = bool((np.floor(cells) < cells).any(0).all() or not (cells >= numbers[-1]).any())
    if len(numbers) > 2 and (counts_from_zero or is_word(first[0])):
        if not is_unlike_the_rest:
            raise Question(
                f"The first row of {report.source} ({', '.join(first[:3])}, …) could be headings or data. "
                "Read it with header=true or header=false.",
                "header",
            )
        report.doubts.append(first_row_doubt(True))
        return True
    if len(numbers) > 2 or (counts_from_zero and is_unlike_the_rest):
        report.doubts.append(first_row_doubt(False))
    return False


def is_evenly_rising(numbers: np.ndarray) -> bool:
    """Return whether these are whole numbers that increase in equal steps."""
    steps = np.diff(numbers)
    return (
        bool(np.isfinite(numbers).all()) and not (numbers % 1).any() and bool((steps > 0).all()) and len(set(steps)) < 2
    )


def first_row_doubt(is_header: bool) -> str:
    """Return the warning that the first row was taken as headings, or as data, and might be the other."""
    taken, other = ("headings", "data") if is_header else ("data", "headings")
    return f"The first row was taken as {taken}, but could be {other} (option header)."


def joined_headings(rows: np.ndarray) -> tuple[str, ...]:
    """Combine the rows of a header into one heading for each column.

    That is normally the column's topmost heading. If the top row's headings repeat or span several columns, all of a
    column's headings are joined with spaces.
    """
    if not len(rows):
        return ()
    topmost = [next(filter(None, column), "") for column in rows.T]
    if len(rows) > 1 and 2 * len(set(rows[0])) <= rows.shape[1] + 2 and len(set(rows[0])) < rows.shape[1]:
        spread: list[list[str]] = [list(accumulate(row, lambda last, cell: cell or last)) for row in rows[:-1]]
        topmost = [" ".join(dict.fromkeys(filter(None, column))) for column in zip(*spread, rows[-1], strict=True)]
    if len(rows) > 2 and not any(rows[-1, 1:]):  # pandas wrote this header, and the first column is its index
        return ("", *topmost[1:])
    return tuple(topmost)
