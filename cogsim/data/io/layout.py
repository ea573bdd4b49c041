"""Finding the table among the lines of a text file or a sheet: titles, notes, empty rows and header rows."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from cogsim.data import limits
from cogsim.data.cells import MISSING, is_missing, is_number, is_word, to_number
from cogsim.data.io.grid import NAME_HEADINGS, Grid
from cogsim.data.io.report import ROWS_SHOWN, ReadReport
from cogsim.errors import InputError, plural

FLIPS = {"h", "t", "head", "tail", "heads", "tails"}  # the first of a column of these is no heading, even if unique
MOST_TITLE_LINES = 60
MOST_GUESSED_HEADER_ROWS = 4
ROWS_SAMPLED, COLUMNS_SAMPLED = 30, 500  # the first rows, and as many again from further down


class Line(NamedTuple):
    number: int  # from 1
    cells: list[str]  # stripped

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def grid_of(lines: Sequence[Line], report: ReadReport) -> Grid:
    report.takes("skip", "header")
    report.above = [line.cells for line in lines[:ROWS_SHOWN]]
    skip = report.options.skip
    filled = [line for line in lines if any(line.cells) and line.number > (skip or 0)]
    if not filled:
        raise InputError(f"{report.source} is empty{f' below line {skip}' if skip else ''}.")
    filled = without_comments(filled)
    titles = filled[: count_titles(filled)] if skip is None else []
    for line in [line for line in titles if any(map(is_number, line.filled))][:1]:
        report.doubts.append(f"Line {line.number} has numbers, but was skipped as part of a title (option skip).")
    table = without_notes(filled[len(titles) :], report)
    above = [line for line in lines[: table[0].number] if line.number < table[0].number]
    report.found["skip"] = above[-1].number if above else 0
    cells = rectangle(table, report.source)
    count = count_header_rows(cells, report) if report.options.header is None else report.options.header
    report.found["header"] = count
    if titles and not count and table[0].number == titles[-1].number + 1 and len(titles[-1].cells) > 1:
        report.doubts.append(f"Line {titles[-1].number} was skipped as a title, but could be an item (option skip).")
    report.above = [*([" ".join(line.filled)] for line in above if any(line.cells)), *cells[:count].tolist()]
    below = [line for line in lines if line.number > table[min(count, len(table)) - 1].number] if count else lines
    body = with_empty_items(cells[count:], below, table, report)
    if not len(body):
        raise InputError(f"{report.source} has no rows of data below its header.")
    return Grid(body, joined_headings(cells[:count]))


def without_comments(lines: list[Line]) -> list[Line]:
    """Those that open the file with #. NumPy writes its header as one."""
    count = next((index for index, line in enumerate(lines) if not line.cells[0].startswith("#")), 0)
    if not count:
        return lines
    (number, cells), first = lines[count - 1], lines[count]
    cells = (
        cells[1:] if cells[0] == "#" and len(cells) > len(first.cells) else [cells[0].removeprefix("# "), *cells[1:]]
    )
    if all(len(line.cells) == len(first.cells) and line.cells[0][1:2] not in ("", " ") for line in lines[:count]):
        return lines  # names such as #1, or #N/A
    heads = len(cells) == len(first.cells) and (cells[0] == "#" or any(map(is_number, first.cells)))
    return [Line(number, cells)] * heads + lines[count:]


def count_titles(lines: Sequence[Line]) -> int:
    """Lines of description above a row of headings, then any lone phrases."""
    head = lines[:MOST_TITLE_LINES]
    count = next((index for index in range(1, len(head) - 1) if follows_titles(head, index)), 0)
    if any(len(line.filled) > 1 for line in head[count:]):
        while is_lone_phrase(head[count], head[count + 1 : count + 2]):
            count += 1
    return count


def follows_titles(lines: Sequence[Line], index: int) -> bool:
    before, line, after = lines[:index], lines[index], lines[index + 1]
    if any(map(is_number, line.filled)) or not all(is_word(title.filled[0]) for title in before):
        return False
    gap = line.number > before[-1].number + 1
    above_numbers = any(is_word(a) and is_number(b) for a, b in zip(line.cells, after.cells, strict=False))
    narrower = all(len(title.filled) < len(line.filled) for title in before)
    # A heading that spans several columns leaves blanks, and is no title.
    unbroken = all(len(t.filled) == 1 or t.cells[: len(t.filled)] == t.filled for t in before)
    if gap:
        return narrower or (above_numbers and index == 1)
    return narrower and unbroken and above_numbers


def is_lone_phrase(line: Line, following: Sequence[Line]) -> bool:
    """Unless it is the only heading of a column beside unheaded row names."""
    if len(line.filled) != 1 or not is_word(line.filled[0]) or not following:
        return False
    below = following[0]
    if len(below.filled) == 2 and not all(map(is_word, below.filled)):
        return bool(line.cells[0]) and (len(line.cells) > 1 or below.number > line.number + 1)
    return True


def without_notes(lines: Sequence[Line], report: ReadReport) -> Sequence[Line]:
    """Notes are lone phrases at the foot, set apart by an empty line."""
    start = len(lines)
    while start > 2 and len(lines[start - 1].filled) == 1 and is_word(lines[start - 1].filled[0]):
        start -= 1
    for index in range(start, len(lines)):
        if len(lines[start - 1].filled) > 1 and lines[index].number > lines[index - 1].number + 1:
            note = lines[index]
            report.doubts.append(f"From line {note.number} on ('{note.filled[0][:40]}') was left out as a note.")
            return lines[:index]
    return lines


def rectangle(lines: Sequence[Line], source: str) -> np.ndarray:
    """Columns with neither a heading nor a value are dropped."""
    first, rest = lines[0].cells, lines[1:]
    if rest and all(len(line.cells) == len(first) + 1 for line in rest) and names_from_r(rest):
        first = ["", *first]
    width, used = len(first), max(index for index, cell in enumerate(first) if cell) + 1
    limits.check_cells(source, len(lines) - 1, used - 1)
    rows = [first]
    for number, cells in rest:
        if len(cells) < used or any(cells[width:]):
            raise InputError(
                f"Line {number} of {source} has {plural(len(cells), 'cell')}, but line {lines[0].number} has {width}. "
                f"Give every line the same number, or say which is the separator or how many lines to skip."
            )
        rows.append(cells if len(cells) == width else [*cells, *[""] * width][:width])
    table = np.array(rows, dtype=object)
    return table[:, [index for index in range(width) if any(table[:, index])]]


def names_from_r(lines: Sequence[Line]) -> bool:
    """R's write.table gives the row names no heading. A trailing separator also adds a cell."""
    names = [line.cells[0] for line in lines]
    distinct = len(set(names)) == len(names) and all(names)
    numbered = all(name.isdecimal() for name in names)
    return distinct and any(line.cells[-1] for line in lines) and (numbered or not any(map(is_number, names)))


def count_header_rows(cells: np.ndarray, report: ReadReport) -> int:
    rows = np.r_[: min(ROWS_SAMPLED, len(cells)), ROWS_SAMPLED : len(cells) : 1 + len(cells) // ROWS_SAMPLED]
    sample = cells[rows, :COLUMNS_SAMPLED]
    if not has_header(list(sample[0]), sample[1:], report):
        return 0
    count = 1
    while count < min(MOST_GUESSED_HEADER_ROWS, len(sample) - 1):
        row, numeric = sample[count], numeric_columns(sample[count + 1 :])
        words = [cell for cell in row[numeric] if is_word(cell)]
        grouped = len(set(sample[0, numeric])) < numeric.sum()
        if any(map(is_number, row)) or len(words) < 2 or not (grouped or 2 * len(set(words)) > len(words)):
            break
        count += 1
    if count > 1:
        count += count < len(sample) - 1 and bool(sample[count, 0]) and not any(sample[count, 1:])  # pandas' index name
        report.doubts.append(f"The first {count} rows were taken as headings (option header).")
    return count


def numeric_columns(rows: np.ndarray) -> np.ndarray:
    """Those with more numbers than words, so that a stray word does not sway a guess."""
    return np.array([sum(map(is_number, column)) > sum(map(is_word, column)) for column in rows.T], dtype=bool)


def has_header(first: list[str], below: np.ndarray, report: ReadReport) -> bool:
    numeric, numbers = numeric_columns(below), [cell for cell in first if is_number(cell)]
    words_above_numbers = any(is_word(cell) for cell, kind in zip(first, numeric, strict=True) if kind)
    if len(first) == 1 and first[0].lower() in FLIPS and {cell.lower() for cell in below.flat} <= FLIPS | MISSING:
        return False
    if not numbers:
        recurs = any(is_word(cell) and cell in column for cell, column in zip(first, below.T, strict=True))
        gaps = any(cell and is_missing(cell) for cell in first)
        named = bool(first[0]) and first[0].lower() in NAME_HEADINGS and first[0] not in below[:, :1]
        header = words_above_numbers or named or (any(map(is_word, first)) and not (recurs or gaps))
        repeats = any(2 * len(set(column)) <= len(column) for column in below.T)  # so a first row of data would recur
        plain = words_above_numbers or (header and (repeats or first[0].lower() in NAME_HEADINGS))
        if not plain and not numeric.any() and any(map(is_word, below.flat)):
            report.doubts.append(first_row_doubt(header))
        return header
    corner = first[0].lower() in NAME_HEADINGS and len(first) > 1
    values = [to_number(cell) or 0.0 for cell in (numbers[1:] if corner and is_number(first[0]) else numbers)]
    steps = set(np.diff(values))
    series = len(steps) <= 1 and all(step > 0 for step in steps) and all(value.is_integer() for value in values)
    rows_named = len(below) > 0 and ((not numeric[0] and all(below[:, 0])) or list(first[1:]) == list(below[:, 0]))
    if corner and (first[0] or (series and values[0] in (0, 1)) or rows_named):
        return True
    # pandas heads unnamed columns 0, 1, 2, and people head them with years or doses.
    whole_row = len(numbers) >= len(first) - 1 and series and len(below) > 0
    unlike = whole_row and is_unlike(
        values, [column for cell, column in zip(first, below.T, strict=True) if is_number(cell)]
    )
    header = words_above_numbers or (unlike and len(values) > 2 and (values[0] == 0 or is_word(first[0])))
    if header or (whole_row and (len(values) > 2 or (unlike and values == list(range(len(values)))))):
        report.doubts.append(first_row_doubt(header))
    return header


def is_unlike(series: Sequence[float], below: Sequence[np.ndarray]) -> bool:
    """Whether every column has fractions, or no cell reaches the last number, or none is a first number's 0."""
    columns = [[to_number(cell) or 0.0 for cell in column if is_number(cell)] for column in below]
    cells = [value for column in columns for value in column]
    beyond = bool(cells) and (max(cells) < series[-1] or (series[0] == 0 < min(cells) and len(cells) > 20))
    return beyond or all(any(value % 1 for value in column) for column in columns)


def first_row_doubt(header: bool) -> str:
    taken, other = ("headings", "data") if header else ("data", "headings")
    return f"The first row was taken as {taken}, but could be {other} (option header)."


def with_empty_items(body: np.ndarray, below: Sequence[Line], table: Sequence[Line], report: ReadReport) -> np.ndarray:
    """Empty rows are padding, unless they are all that there is, or the table has one column to be empty in."""
    alone = len(table[0].cells) == 1
    empty = [line.number for line in below if line.cells and line.number > table[0].number and not any(line.cells)]
    if empty and (alone or not len(body)):
        numbers = [line.number for line in table[len(table) - len(body) :]]
        return np.insert(body, np.searchsorted(numbers, empty), "", axis=0)
    first = table[len(table) - len(body)].number if len(body) else 0
    if inside := sum(first < line.number < table[-1].number and not any(line.cells) for line in below):
        report.found["empty_rows_dropped"] = inside
        if alone:
            report.doubts.append(f"{plural(inside, 'empty line')} dropped. Write NA for a missing value.")
    return body


def joined_headings(rows: np.ndarray) -> tuple[str, ...]:
    """Each column's topmost heading or, where those repeat or span columns, all of its headings."""
    if not len(rows):
        return ()
    topmost = [next(filter(None, column), "") for column in rows.T]
    if len(rows) > 1 and 2 * len(set(rows[0])) <= rows.shape[1] + 2 and len(set(rows[0])) < rows.shape[1]:
        spread: list[list[str]] = [list(accumulate(row, lambda last, cell: cell or last)) for row in rows[:-1]]
        topmost = [" ".join(filter(None, column)) for column in zip(*spread, rows[-1], strict=True)]
    return ("", *topmost[1:]) if len(rows) > 2 and not any(rows[-1, 1:]) else tuple(topmost)  # pandas' index
