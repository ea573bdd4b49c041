"""From cells under headings to a typed table: transposition, row names and roles."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cogsim import progress
from cogsim.data import limits
from cogsim.data.cells import DRESSED_NUMBER, is_number, is_word, parse_column, to_texts
from cogsim.data.io.options import ROLES
from cogsim.data.io.report import ROWS_SHOWN, Excerpt, ReadReport
from cogsim.data.io.writing import revived
from cogsim.data.table import Column, Table
from cogsim.errors import InputError, unknown

NAME_HEADINGS = {"", "name", "names", "id", "rownames", "row.names", "index", "unnamed: 0"}
LEFT_OUT = ("name", "ignore")
ITEM = "item"  # what every other column of a transposed file is
PADDED, FRACTION = re.compile(r"0\d+"), re.compile(r"-?\d*\.\d+")
NUMBERING = re.compile(r"(subj|subject|participant|item|trial)[ _.]?(id|n|nr|no|num|number|index)?|.+[ _.]id")
MISSING_CODES = (-9999, -999, -99, -9, 99, 999, 9999)
STRUCK_OUT = {"-", "--", "---", "–", "—", "x", "X", "×", "*", "/"}
FEWEST_FOR_FREE_TEXT = 10  # rows


@dataclass(frozen=True, eq=False)
class Grid:
    cells: np.ndarray  # rows × columns, of numbers or of stripped text
    headings: Sequence[str] = ()
    names: Sequence[str] = ()  # of the rows, where they came apart from the cells
    noun: str = "column"

    @cached_property
    def labels(self) -> list[str]:
        """Headings by which each column can be told from the others."""
        headings = self.headings or [""] * self.cells.shape[1]
        labels = [revived(heading) or f"{self.noun} {index + 1}" for index, heading in enumerate(headings)]
        taken, seen = set(labels), Counter[str]()
        for index, label in enumerate(labels):
            seen[label] += 1
            if seen[label] > 1:
                while f"{label} ({seen[label]})" in taken:
                    seen[label] += 1
                labels[index] = f"{label} ({seen[label]})"
        return labels

    def roles(self, given: Mapping[str, str]) -> dict[int, str]:
        roles = {index: given[label] for index, label in enumerate(self.labels) if label in given}
        if not self.names and "name" not in roles.values() and 0 not in roles and self._first_names_rows():
            roles[0] = "name"
        return roles

    def row_names(self, roles: Mapping[int, str]) -> Sequence[str]:
        naming = [to_texts(self.cells[:, index]) for index, role in sorted(roles.items()) if role == "name"]
        return [" ".join(map(revived, filter(None, parts))) for parts in zip(*naming, strict=True)] or self.names

    def excerpt(self, offered: Sequence[str], roles: Mapping[int, str]) -> Excerpt:
        return Excerpt(self.cells[:ROWS_SHOWN], self.labels, self.names[:ROWS_SHOWN], offered, dict(roles))

    def _first_names_rows(self) -> bool:
        if self.cells.shape[1] == 1:
            return False
        first = self.cells[:, 0]
        if self.headings and self.headings[0].lower() in NAME_HEADINGS:
            return True
        if first.dtype != object or any(is_number(cell) or DRESSED_NUMBER.fullmatch(cell) for cell in first):
            return False
        return len(set(first)) == len(first) and 2 * sum(map(is_word, first)) > len(first)


def table_of(grid: Grid, report: ReadReport) -> Table:
    report.takes("transpose", "missing", "columns")
    options, source, known = report.options, report.source, grid.labels
    report.found |= {"transpose": options.transpose} | ({"missing": list(options.missing)} if options.missing else {})
    if options.transpose:
        known = [known[0], *(label for label in known if options.columns.get(label, "name") in LEFT_OUT)]
        grid = transposed(grid, report)
    limits.check_columns(source, grid.cells.shape[1])
    strangers = sorted(options.columns.keys() - {*known, *grid.labels})
    if strangers and not report.lenient:
        raise unknown("column", strangers[0], [*grid.labels, *known])
    roles = grid.roles(options.columns)
    grid = with_diagonal_missing(grid, roles)
    report.excerpts.append(excerpt := grid.excerpt(ROLES, roles))
    columns: list[Column] = []
    values = np.empty((grid.cells.shape[1], len(grid.cells)))
    for index, label in enumerate(grid.labels):
        progress.report("Reading columns", index, len(grid.labels))
        if roles.get(index) not in LEFT_OUT:
            try:
                column, cells = parse_column(label, grid.cells[:, index], roles.get(index), source, options.missing)
            except InputError as problem:
                excerpt.problems[index] = str(problem)  # go on, so that a preview can show them all
                continue
            values[len(columns)] = cells
            excerpt.roles[index], excerpt.missing[index] = column.role, int(np.isnan(cells).sum())
            if index not in roles:
                report.doubts += doubts_about(column, grid.cells[:, index], cells[~np.isnan(cells)])
            columns.append(Column(label, column.discrete, column.purpose, tuple(map(revived, column.levels))))
    for message in excerpt.problems.values():
        raise InputError(message)
    if not columns:
        raise InputError(f"{source} has no columns of data, only names and ignored columns.")
    names = tuple(name or str(row + 1) for row, name in enumerate(grid.row_names(roles)))
    by_heading = roles.get(0) == "name" and grid.labels[0] not in options.columns
    if by_heading and any(map(FRACTION.fullmatch, names[:ROWS_SHOWN])):
        report.doubts.append(f"Column '{grid.labels[0]}' has fractions, but was taken as names for its heading.")
    naming = [grid.labels[index] for index in sorted(roles) if roles[index] == "name"]
    report.found["row_names"] = naming or bool(names)
    if ignored := [label for label, role in options.columns.items() if role == "ignore" and label not in strangers]:
        report.found["ignored"] = ignored
    return Table(values[: len(columns)].T, tuple(columns), names, source=source, reading=report.reading())


def with_diagonal_missing(grid: Grid, roles: Mapping[int, str]) -> Grid:
    """A square table of numbers often has a dash where an item meets itself."""
    columns = [index for index in range(grid.cells.shape[1]) if roles.get(index) not in LEFT_OUT]
    if grid.cells.dtype != object or not 1 < len(columns) == len(grid.cells):
        return grid
    cells, diagonal = grid.cells.copy(), (np.arange(len(columns)), columns)
    marks = set(cells[diagonal])
    cells[diagonal] = ""
    struck = len(marks) == 1 and marks <= STRUCK_OUT and any(map(is_number, cells[0, columns]))
    return replace(grid, cells=cells) if struck else grid


def transposed(grid: Grid, report: ReadReport) -> Grid:
    """The file's headings become row names, and its column of names becomes the headings."""
    roles = {index: role for index, role in grid.roles(report.options.columns).items() if role in LEFT_OUT}
    items = [index for index in range(grid.cells.shape[1]) if index not in roles]
    report.excerpts.append(grid.excerpt((ITEM, *LEFT_OUT), dict.fromkeys(items, ITEM) | roles))
    if not items:
        raise InputError(f"{report.source} has no columns left to be the items.")
    first, last = (to_texts(grid.cells[:ROWS_SHOWN, index]) for index in (items[0], items[-1]))
    if all(map(is_word, first)) and 2 * sum(map(is_number, last)) > len(last):
        problem = report.excerpts[0].problems[items[0]] = (
            f"In {report.source}, column '{grid.labels[items[0]]}' holds words where the other items have numbers. "
            f"Give it the role 'name' or 'ignore'."
        )
        raise InputError(problem)
    names = [revived(grid.headings[index]) for index in items] if grid.headings else ()
    return Grid(grid.cells[:, items].T, grid.row_names(roles), names, "row")


def doubts_about(column: Column, cells: np.ndarray, values: np.ndarray) -> list[str]:
    """About a column whose role was guessed. `values` leaves out those that are missing."""
    head = cells[:ROWS_SHOWN].tolist() if cells.dtype == object else []
    if len(values) >= FEWEST_FOR_FREE_TEXT and len(column.levels) > 0.8 * len(values):
        doubt = f"has {len(column.levels):,} different texts, each taken as a category"
    elif sum(is_number(level.strip("[]")) for level in column.levels) > 1:
        doubt = "holds numbers among its texts, all taken as categories"
    elif column.levels and "None" in head:
        doubt = "has None, which was taken as missing. Spell it none if it is a category"
    elif not column.discrete and (code := next(filter(PADDED.fullmatch, head), None)):
        doubt = f"has codes such as {code}, taken as quantities"
    elif not column.discrete and NUMBERING.fullmatch(column.name.lower()) and not (values % 1).any():
        doubt = "was taken as a measurement. If it only numbers the rows, give it the role 'name' or 'ignore'"
    elif not column.discrete and (lone := next((each for each in MISSING_CODES if stands_apart(each, values)), 0)):
        doubt = f"has {lone}, far from its other values. If that is a code, list it as missing"
    else:
        return []
    return [f"Column '{column.name}' {doubt}."]


def stands_apart(code: int, values: np.ndarray) -> bool:
    if code not in values:
        return False
    others = values[values != code]
    return len(others) > 1 and bool(code < 0 <= others.min() or np.abs(others).max() < abs(code) / 3)
