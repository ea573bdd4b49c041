"""Finding the table among the lines of a text file or a sheet: titles, notes, closing lines and empty rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cogsim.data import limits
from cogsim.data.cells import is_number, is_word
from cogsim.data.io.grid import Grid
from cogsim.data.io.header import count_header_rows, joined_headings
from cogsim.data.io.report import ROWS_SHOWN, ReadReport
from cogsim.errors import InputError, plural

MOST_TITLE_LINES = 60


class Line(NamedTuple):
    number: int  # from 1
    cells: list[str]  # stripped

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def grid_of(lines: Sequence[Line], report: ReadReport) -> Grid:
    report.takes("skip", "header")
    report.above = [line.cells for line in lines[:ROWS_SHOWN]]
    table, titles = below_titles(lines, report)
    above = [line for line in lines[: table[0].number] if line.number < table[0].number]
    report.found["skip"] = above[-1].number if above else 0
    above = [line for line in above if any(line.cells)]
    report.leave_out("above the table", [line.number for line in above])
    if report.options.footer is None:
        table = without_closing_lines(table, report)
    cells = rectangle(table, report.source, report.options.footer or 0)
    count = count_header_rows(cells, report) if report.options.header is None else report.options.header
    report.found["header"] = count
    if titles and not count and table[0].number == titles[-1].number + 1 and len(titles[-1].cells) > 1:
        report.doubts.append(f"Line {titles[-1].number} was skipped as a title, but could be an item (option skip).")
    report.above = [*([" ".join(line.filled)] for line in above), *cells[:count].tolist()]
    last_heading = table[:count][-1].number if count else table[0].number
    empty = [line for line in lines if line.number > last_heading and not any(line.cells)]
    items, body = with_empty_items(table[count:], empty, report), cells[count:]
    if not items:
        raise InputError(f"{report.source} has no rows of data below its header.")
    if len(items) > len(body):
        body = np.full((len(items), cells.shape[1]), "", dtype=object)
        body[[any(line.cells) for line in items]] = cells[count:]
    return Grid(body, joined_headings(cells[:count]), lines=np.array([line.number for line in items]))


def below_titles(lines: Sequence[Line], report: ReadReport) -> tuple[Sequence[Line], Sequence[Line]]:
    """The lines of the table that are not empty, and the titles that were found above it."""
    skip = report.options.skip
    filled = [line for line in lines if any(line.cells) and line.number > (skip or 0)]
    if not filled:
        raise InputError(f"{report.source} is empty{f' below line {skip}' if skip else ''}.")
    uncommented = without_comments(filled)
    titles = uncommented[: count_titles(uncommented)] if skip is None else []
    for line in [line for line in titles if any(map(is_number, line.filled))][:1]:
        report.doubts.append(f"Line {line.number} has numbers, but was skipped as part of a title (option skip).")
    return uncommented[len(titles) :], titles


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


def without_closing_lines(lines: Sequence[Line], report: ReadReport) -> Sequence[Line]:
    """Lone phrases at the foot: notes that an empty line sets apart, or a line such as END OF FILE."""
    start = len(lines)
    while start > 2 and len(lines[start - 1].filled) == 1 and is_word(lines[start - 1].filled[0]):
        start -= 1
    if len(lines[start - 1].filled) == 1:
        return lines
    for index in range(start, len(lines)):
        if lines[index].number > lines[index - 1].number + 1 or cannot_be_an_item(lines[index], lines[1:start]):
            report.leave_out("below the table", [line.number for line in lines[index:]])
            return lines[:index]
    return lines


def cannot_be_an_item(line: Line, items: Sequence[Line]) -> bool:
    """Of a line with one phrase. A last trial with only its cue, or a node with no edge, looks much the same."""
    phrase = line.filled[0]
    place = line.cells.index(phrase)
    column = [item.cells[place] for item in items if place < len(item.cells)]
    if phrase in column:
        return False
    fewest_filled = min(len(item.filled) for item in items)
    is_short = len(line.cells) < len(items[-1].cells) and len(phrase) > 2
    return is_short or not any(map(is_word, column)) or fewest_filled > (2 if " " in phrase else 3)


def rectangle(lines: Sequence[Line], source: str, footer: int) -> np.ndarray:
    """Columns with neither a heading nor a value are dropped. The lines of the footer may be short."""
    first_of_footer = lines[-footer:][0].number if footer else lines[-1].number + 1
    first, rest = lines[0].cells, lines[1:]
    if rest and all(len(line.cells) == len(first) + 1 for line in rest) and names_from_r(rest):
        first = ["", *first]
    width, used = len(first), max(index for index, cell in enumerate(first) if cell) + 1
    limits.check_cells(source, len(lines) - 1, used - 1)
    rows = [first]
    for number, cells in rest:
        if (len(cells) < used and number < first_of_footer) or any(cells[width:]):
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


def with_empty_items(body: Sequence[Line], empty: Sequence[Line], report: ReadReport) -> list[Line]:
    """Empty rows are padding, unless they are all that there is, or the table has one column to be empty in."""
    has_one_column = bool(body) and len(body[0].cells) == 1
    items = [line for line in empty if line.cells and (has_one_column or not body)]
    if items:
        return sorted([*body, *items])
    inside = [line.number for line in empty if body and body[0].number < line.number < body[-1].number]
    report.leave_out("empty", inside)
    if inside and has_one_column:
        report.doubts.append(f"{plural(len(inside), 'empty line')} dropped. Write NA for a missing value.")
    return list(body)
