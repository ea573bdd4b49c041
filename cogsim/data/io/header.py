"""How many of a table's first rows are headings, and what they call each column."""

from itertools import accumulate

import numpy as np

from cogsim.data.cells import MISSING, is_missing, is_number, is_word, to_number
from cogsim.data.headings import NAMES
from cogsim.data.io.report import ReadReport
from cogsim.errors import Question

FLIPS = {"h", "t", "head", "tail", "heads", "tails"}  # the first of a column of these is no heading, even if unique
MOST_HEADER_ROWS = 4  # unless the user says that there are more
ROWS_SAMPLED, COLUMNS_SAMPLED = 30, 500  # the first rows, and as many again from further down


def count_header_rows(cells: np.ndarray, report: ReadReport) -> int:
    rows = np.r_[: min(ROWS_SAMPLED, len(cells)), ROWS_SAMPLED : len(cells) : 1 + len(cells) // ROWS_SAMPLED]
    sample = cells[rows, :COLUMNS_SAMPLED]
    if not has_header(sample[0], sample[1:], report):
        return 0
    count = 1
    while count < min(MOST_HEADER_ROWS, len(sample) - 1) and continues_header(sample, count):
        count += 1
    if count > 1:
        if count < len(sample) - 1 and sample[count, 0] and not any(sample[count, 1:]):  # pandas' name for the index
            count += 1
        report.doubts.append(f"The first {count} rows were taken as headings (option header).")
    return count


def continues_header(sample: np.ndarray, row: int) -> bool:
    """Whether it too has words above numbers, as a row of units or of subheadings does."""
    numeric = numeric_columns(sample[row + 1 :])
    words = [cell for cell in sample[row, numeric] if is_word(cell)]
    under_groups = len(set(sample[0, numeric])) < numeric.sum()
    return (
        not any(map(is_number, sample[row])) and len(words) > 1 and (under_groups or 2 * len(set(words)) > len(words))
    )


def numeric_columns(rows: np.ndarray) -> np.ndarray:
    """Those with more numbers than words, so that a stray word does not sway a guess."""
    return np.array([sum(map(is_number, column)) > sum(map(is_word, column)) for column in rows.T], dtype=bool)


def has_header(first: np.ndarray, below: np.ndarray, report: ReadReport) -> bool:
    """The first row is headings if it has words above numbers, or begins with the heading of a column of names."""
    if any(map(is_word, first[numeric_columns(below)])) or (first[0] and first[0].lower() in NAMES):
        return True
    if any(map(is_number, first)):
        return has_numbered_headings(first, below, report)
    return has_headings_above_words(first, below, report)


def has_headings_above_words(first: np.ndarray, below: np.ndarray, report: ReadReport) -> bool:
    """A heading does not recur in its own column, as a level would."""
    if {cell.lower() for cell in (*first, *below.flat)} <= FLIPS | MISSING and len(first) == 1:
        return False
    recurs = any(is_word(cell) and cell in column for cell, column in zip(first, below.T, strict=True))
    header = any(map(is_word, first)) and not recurs and not any(map(is_missing, filter(None, first)))
    levels_repeat = any(2 * len(set(column)) <= len(column) for column in below.T)
    if not (header and levels_repeat) and not numeric_columns(below).any() and any(map(is_word, below.flat)):
        report.doubts.append(first_row_doubt(header))
    return header


def has_numbered_headings(first: np.ndarray, below: np.ndarray, report: ReadReport) -> bool:
    """pandas heads its columns 0, 1, 2, and people head them with years or doses."""
    numbers = np.array([to_number(cell) for cell in first if is_number(cell)])
    is_series = len(numbers) >= len(first) - 1 and is_evenly_rising(numbers)
    if not first[0] and len(below):  # the corner above row names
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
    steps = np.diff(numbers)
    return (
        bool(np.isfinite(numbers).all()) and not (numbers % 1).any() and bool((steps > 0).all()) and len(set(steps)) < 2
    )


def first_row_doubt(is_header: bool) -> str:
    taken, other = ("headings", "data") if is_header else ("data", "headings")
    return f"The first row was taken as {taken}, but could be {other} (option header)."


def joined_headings(rows: np.ndarray) -> tuple[str, ...]:
    """Each column's topmost heading or, where those repeat or span columns, all of its headings."""
    if not len(rows):
        return ()
    topmost = [next(filter(None, column), "") for column in rows.T]
    if len(rows) > 1 and 2 * len(set(rows[0])) <= rows.shape[1] + 2 and len(set(rows[0])) < rows.shape[1]:
        spread: list[list[str]] = [list(accumulate(row, lambda last, cell: cell or last)) for row in rows[:-1]]
        topmost = [" ".join(dict.fromkeys(filter(None, column))) for column in zip(*spread, rows[-1], strict=True)]
    return ("", *topmost[1:]) if len(rows) > 2 and not any(rows[-1, 1:]) else tuple(topmost)  # pandas' index
