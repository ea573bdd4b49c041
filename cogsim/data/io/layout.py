"""Finding the table among the lines of a text file or a sheet, apart from titles, notes and empty lines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cogsim.data import limits
from cogsim.data.cells import is_number, is_word
from cogsim.data.io.grid import CellGrid
from cogsim.data.io.header import count_header_rows, joined_headings
from cogsim.data.io.report import ROWS_SHOWN, ReadReport
from cogsim.errors import InputError, plural

MAX_TITLE_LINES = 60


class SourceLine(NamedTuple):
    """One line of a text file, or one row of a sheet, split into cells."""

    number: int  # counted from 1
    cells: list[str]  # without surrounding white space
    line_breaks: int = 0  # inside its quoted cells, in a text file. Its number is then that of its last line

    def is_set_apart_from(self, earlier: "SourceLine") -> bool:
        """Return whether any line, such as an empty one, lies between an earlier line and this."""
        return self.number - self.line_breaks > earlier.number + 1

    @property
    def filled(self) -> list[str]:
        """The cells of this line that are not empty."""
        return [cell for cell in self.cells if cell]


def grid_of_lines(lines: Sequence[SourceLine], report: ReadReport) -> CellGrid:
    """Find the table among the lines of a file or sheet, and return its cells and headings.

    Titles above it, notes below it and empty lines are left out, and recorded in `report`.
    """
    report.accept_options("skip", "header")
    report.above = [line.cells for line in lines[:ROWS_SHOWN]]
    table, titles = split_off_titles(lines, report)
    above = [line for line in lines[: table[0].number] if line.number < table[0].number]
    report.found["skip"] = above[-1].number if above else 0
    above = [line for line in above if any(line.cells)]
    report.leave_out("above the table", [line.number for line in above])
    if report.options.footer is None:
        table = without_closing_lines(table, report)
    cells = as_rectangle(table, report.source, report.options.footer or 0)
    header_rows = count_header_rows(cells, report) if report.options.header is None else report.options.header
    report.found["header"] = header_rows
    if titles and not header_rows and not table[0].is_set_apart_from(titles[-1]) and len(titles[-1].cells) > 1:
        report.doubts.append(f"Line {titles[-1].number} was skipped as a title, but could be an item (option skip).")
    report.above = [*([" ".join(line.filled)] for line in above), *cells[:header_rows].tolist()]
    last_heading = table[:header_rows][-1].number if header_rows else table[0].number
    empty = [line for line in lines if line.number > last_heading and not any(line.cells)]
    items = with_empty_items(table[header_rows:], empty, report)
    body = cells[header_rows:]
    if not items:
        raise InputError(f"{report.source} has no rows of data below its header.")
    if len(items) > len(body):
        body = np.full((len(items), cells.shape[1]), "", dtype=object)
        body[[any(line.cells) for line in items]] = cells[header_rows:]
    return CellGrid(body, joined_headings(cells[:header_rows]), lines=np.array([line.number for line in items]))


def split_off_titles(
    lines: Sequence[SourceLine], report: ReadReport
) -> tuple[Sequence[SourceLine], Sequence[SourceLine]]:
    """Return the non-empty lines of the table, and the lines above it that were taken as titles.

    If the option `skip` is given, that many lines are dropped and no titles are looked for.
    """
    skip = report.options.skip
    filled = [line for line in lines if any(line.cells) and line.number > (skip or 0)]
    if not filled:
        raise InputError(f"{report.source} is empty{f' below line {skip}' if skip else ''}.")
    uncommented = without_comments(filled)
    titles = uncommented[: count_titles(uncommented)] if skip is None else []
    numeric = [line.number for line in titles if any(map(is_number, line.filled))]
    if numeric:
        report.doubts.append(f"Line {numeric[0]} has numbers, but was skipped as part of a title (option skip).")
    return uncommented[len(titles) :], titles


def without_comments(lines: list[SourceLine]) -> list[SourceLine]:
    """Return the lines without the comments, beginning with #, at the top of the file.

    The last comment is kept if it looks like a row of headings, since NumPy writes its header that way.
    """
    count = next((index for index, line in enumerate(lines) if not line.cells[0].startswith("#")), 0)
    if not count:
        return lines
    first = lines[count]
    if all(len(line.cells) == len(first.cells) and line.cells[0][1:2] not in ("", " ") for line in lines[:count]):
        return lines  # these are not comments, but rows that begin with a cell such as #1 or #N/A
    cells = lines[count - 1].cells
    if cells[0] == "#" and len(cells) > len(first.cells):
        cells = cells[1:]
    else:
        cells = [cells[0].removeprefix("# "), *cells[1:]]
    is_header = len(cells) == len(first.cells) and (cells[0] == "#" or any(map(is_number, first.cells)))
    if is_header:
        return [lines[count - 1]._replace(cells=cells), *lines[count:]]
    return lines[count:]


def count_titles(lines: Sequence[SourceLine]) -> int:
    """Return how many of a file's first lines are titles above the table, rather than its headings or data.

    They are any descriptions above a row that looks like headings, and then any lines with a single cell of text.
    """
    head = lines[:MAX_TITLE_LINES]
    count = next((index for index in range(1, len(head) - 1) if follows_titles(head, index)), 0)
    if any(len(line.filled) > 1 for line in head[count:]):
        while is_lone_phrase(head[count], head[count + 1 : count + 2]):
            count += 1
    return count


def follows_titles(lines: Sequence[SourceLine], index: int) -> bool:
    """Return whether the line at `index` looks like a row of headings, and all the lines before it like titles."""
    before, line, after = lines[:index], lines[index], lines[index + 1]
    if any(map(is_number, line.filled)) or not all(is_word(title.filled[0]) for title in before):
        return False
    gap = line.is_set_apart_from(before[-1])
    above_numbers = any(is_word(a) and is_number(b) for a, b in zip(line.cells, after.cells, strict=False))
    narrower = all(len(title.filled) < len(line.filled) for title in before)
    # A line with blanks between its cells holds headings that span several columns, and so is not a title.
    unbroken = all(len(title.filled) == 1 or title.cells[: len(title.filled)] == title.filled for title in before)
    if gap:
        return narrower or (above_numbers and index == 1)
    return narrower and unbroken and above_numbers


def is_lone_phrase(line: SourceLine, following: Sequence[SourceLine]) -> bool:
    """Return whether a line is a title that consists of one cell of text. `following` holds the next line, if any.

    The heading of a table's only column of data, beside row names that have no heading, does not count.
    """
    if len(line.filled) != 1 or not is_word(line.filled[0]) or not following:
        return False
    below = following[0]
    if len(below.filled) == 2 and not all(map(is_word, below.filled)):
        return bool(line.cells[0]) and (len(line.cells) > 1 or below.is_set_apart_from(line))
    return True


def without_closing_lines(lines: Sequence[SourceLine], report: ReadReport) -> Sequence[SourceLine]:
    """Return the lines without any one-cell notes below the table, and record those in `report`.

    A note is set apart by an empty line, or else cannot be a row of data, as with END OF FILE.
    """
    start = len(lines)
    while start > 2 and len(lines[start - 1].filled) == 1 and is_word(lines[start - 1].filled[0]):
        start -= 1
    if len(lines[start - 1].filled) == 1:
        return lines
    for index in range(start, len(lines)):
        if lines[index].is_set_apart_from(lines[index - 1]) or cannot_be_an_item(lines[index], lines[1:start]):
            report.leave_out("below the table", [line.number for line in lines[index:]])
            return lines[:index]
    return lines


def cannot_be_an_item(line: SourceLine, items: Sequence[SourceLine]) -> bool:
    """Return whether a closing line with one cell of text is too unlike the rows `items` to be data.

    The test is cautious, because a last trial with only its cue, or a node with no edge, looks much like a note.
    """
    phrase = line.filled[0]
    place = line.cells.index(phrase)
    column = [item.cells[place] for item in items if place < len(item.cells)]
    if phrase in column:
        return False
    fewest_filled = min(len(item.filled) for item in items)
    is_short = len(line.cells) < len(items[-1].cells) and len(phrase) > 2
    return is_short or not any(map(is_word, column)) or fewest_filled > (2 if " " in phrase else 3)


def as_rectangle(lines: Sequence[SourceLine], source: str, footer: int) -> np.ndarray:
    """Return the lines' cells as a 2-D array of text, or raise an InputError if a line has too few or too many.

    The last `footer` lines may be short. Columns with neither a heading nor a value are dropped.
    """
    first_of_footer = lines[-footer:][0].number if footer else lines[-1].number + 1
    first, rest = lines[0].cells, lines[1:]
    if rest and all(len(line.cells) == len(first) + 1 for line in rest) and start_with_row_names(rest):
        first = ["", *first]
    width = len(first)
    used = max(index for index, cell in enumerate(first) if cell) + 1  # the width without any empty cells at the end
    limits.check_cells(source, len(lines) - 1, used - 1)
    rows = [first]
    for number, cells, _ in rest:
        if (len(cells) < used and number < first_of_footer) or any(cells[width:]):
            raise InputError(
                f"Line {number} of {source} has {plural(len(cells), 'cell')}, but line {lines[0].number} has {width}. "
                f"Give every line the same number, or say which is the separator or how many lines to skip."
            )
        rows.append(cells if len(cells) == width else [*cells, *[""] * width][:width])
    table = np.array(rows, dtype=object)
    return table[:, [index for index in range(width) if any(table[:, index])]]


def start_with_row_names(lines: Sequence[SourceLine]) -> bool:
    """Return whether lines that have one more cell than the header begin with a row name, as R's write.table does.

    The other cause of an extra cell is a separator at the end of each line.
    """
    names = [line.cells[0] for line in lines]
    distinct = len(set(names)) == len(names) and all(names)
    numbered = all(name.isdecimal() for name in names)
    return distinct and any(line.cells[-1] for line in lines) and (numbered or not any(map(is_number, names)))


def with_empty_items(body: Sequence[SourceLine], empty: Sequence[SourceLine], report: ReadReport) -> list[SourceLine]:
    """Return the rows of data, `body`, together with those `empty` lines that stand for items with missing values.

    Empty lines are normally padding, and are left out. One that has cells counts as an item if the table has only one
    column, or has no other rows.
    """
    has_one_column = bool(body) and len(body[0].cells) == 1
    items = [line for line in empty if line.cells and (has_one_column or not body)]
    if items:
        return sorted([*body, *items])
    inside = [line.number for line in empty if body and body[0].number < line.number < body[-1].number]
    report.leave_out("empty", inside)
    if inside and has_one_column:
        report.doubts.append(f"{plural(len(inside), 'empty line')} dropped. Write NA for a missing value.")
    return list(body)
