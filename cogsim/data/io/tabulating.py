"""From cells under headings to a table: its rows, its row names, and each column's kind and role."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cogsim import progress
from cogsim.data import limits
from cogsim.data.cells import (
    PADDED,
    as_texts,
    could_be_codes,
    is_number,
    is_word,
    parse_column,
    to_texts,
)
from cogsim.data.columns import ROLES, Column, Kind, Role, kind_and_role
from cogsim.data.headings import IDENTIFYING, PARTICIPANT, bare
from cogsim.data.io import recoding, summary_rows
from cogsim.data.io.grid import Grid
from cogsim.data.io.report import ROWS_SHOWN, Excerpt, ReadReport
from cogsim.data.io.shareable_options import shareable_options, with_texts_for_places
from cogsim.data.io.writing import revived
from cogsim.data.table import Table
from cogsim.errors import InputError, unknown

OPTIONS = ("footer", "transpose", "missing", "columns", "keep", "drop", "codes", "split", "sort")
LEFT_OUT = ("name", "ignore")
FRACTION = re.compile(r"-?\d*\.\d+")
NUMBERING = re.compile(r"(subj|subject|participant|item|trial)[ _.]?(id|n|nr|no|num|number|index)?|.+[ _.]id")
MISSING_CODES = (-9999, -999, -99, -9, 99, 999, 9999)
STRUCK_OUT = {"-", "--", "---", "–", "—", "x", "X", "×", "*", "/"}
TAKEN_AS_MEASUREMENT = "was taken as a measurement"
FEWEST_FOR_FREE_TEXT = 10  # rows


class Declared(NamedTuple):
    kind: Kind | None = None
    role: Role = ""


def table_of(grid: Grid, report: ReadReport) -> Table:
    report.takes(*OPTIONS)
    options, in_file = report.options, grid.labels
    if options.transpose:
        in_file = [in_file[0], *(label for label in in_file if options.columns.get(label, "name") in LEFT_OUT)]
        grid = transposed(grid, report)
    limits.check_columns(report.source, grid.cells.shape[1])
    options = report.options = with_texts_for_places(options, grid)
    report.found |= {"transpose": False} | {
        name: each for name, each in options.as_written().items() if name in OPTIONS
    }
    origin = replace(report.origin, options={**report.origin.options, **shareable_options(report, grid)})
    shown = Excerpt(grid.cells, grid.labels, grid.names, ROLES, grid.lines)
    report.excerpts.append(shown)
    check_headings([*options.keep, *options.drop, *options.codes, *options.split, *options.sort], grid.labels, report)
    shown.kept = recoding.rows_wanted(grid, report)
    if grid.parts is None:  # each of several files or sheets has lost its own footer already
        shown.kept &= summary_rows.rows_of_data(grid, report)
    if not shown.kept.any():
        raise InputError(f"With these rows left out, none of {report.source} is left.")
    grid = recoding.with_codes_mapped(grid if shown.kept.all() else grid.with_rows(shown.kept), report)
    grid, parts = recoding.with_columns_split(recoding.in_order(grid, report), report)
    check_headings(list(options.columns), [*grid.labels, *parts, *in_file], report)
    declared = declarations(grid, options.columns, parts)
    columns, values = typed_columns(with_diagonal_missing(grid, declared), declared, parts, report)
    names = row_names(grid, declared)
    naming = [grid.labels[index] for index, each in enumerate(declared) if each.role == "name"]
    if naming and naming[0] not in options.columns and any(map(FRACTION.fullmatch, names[:ROWS_SHOWN])):
        report.doubts.append(f"Column '{naming[0]}' has fractions, but was taken as names for its heading.")
    report.found["row_names"] = naming or bool(names)
    ignored = [label for label in in_file if options.transpose and options.columns.get(label) == "ignore"]
    ignored += [grid.labels[index] for index, each in enumerate(declared) if each.role == "ignore"]
    if ignored:
        report.found["ignored"] = ignored
    names = tuple(name or str(row + 1) for row, name in enumerate(names))
    return Table(values, columns, names, source=report.source, reading=report.reading(), origin=origin)


def check_headings(named: Sequence[str], known: Sequence[str], report: ReadReport) -> None:
    strangers = sorted(set(named) - set(known))
    if strangers and not report.lenient:
        raise unknown("column", strangers[0], known)


def declarations(grid: Grid, given: Mapping[str, str], parts: Mapping[str, Sequence[str]]) -> list[Declared]:
    """What the user says of each column, or of the one that it was split from, and else what the file says."""
    whole = {part: heading for heading, own in parts.items() for part in own}
    declared = []
    for label in grid.labels:
        sayings = (given.get(label), given.get(whole.get(label, label)), grid.declared.get(label))
        found = [kind_and_role(words) for words in sayings if words]
        kinds, roles = [kind for kind, _ in found if kind], [role for _, role in found if role]
        declared.append(Declared(kinds[0] if kinds else None, roles[0] if roles else ""))
    if not grid.names and not any(each.role == "name" for each in declared):
        naming = grid.column_of_names()
        if naming is not None and declared[naming] == Declared() and grid.labels[naming] not in whole:
            declared[naming] = Declared(role="name")
    return declared


def row_names(grid: Grid, declared: Sequence[Declared]) -> Sequence[str]:
    naming = [as_texts(grid.cells[:, index]) for index, each in enumerate(declared) if each.role == "name"]
    return [" ".join(map(revived, filter(None, parts))) for parts in zip(*naming, strict=True)] or grid.names


def typed_columns(
    grid: Grid, declared: Sequence[Declared], parts: Mapping[str, Sequence[str]], report: ReadReport
) -> tuple[tuple[Column, ...], np.ndarray]:
    """Every column is tried before any fault is raised, so that a preview can show them all."""
    shown, columns = report.excerpts[-1], list[Column]()
    places = {heading: index for index, heading in enumerate(shown.headings)}
    places |= {part: places[heading] for heading, own in parts.items() for part in own}
    values = np.empty((grid.cells.shape[1], len(grid.cells)))
    for index, place in enumerate(map(places.__getitem__, grid.labels)):
        progress.report("Reading columns", index, len(grid.labels))
        shown.roles[place] = declared[index].role
        if declared[index].role in LEFT_OUT:
            continue
        try:
            column, cells = typed_column(grid, index, declared[index], report)
        except InputError as problem:
            shown.problems[place] = str(problem)
            continue
        values[len(columns)] = cells
        shown.kinds[place], shown.missing[place] = column.kind, int(np.isnan(cells).sum())
        columns.append(replace(column, levels=tuple(map(revived, column.levels))) if column.levels else column)
    for message in shown.problems.values():
        raise InputError(message)
    if not columns:
        raise InputError(f"{report.source} has no columns of data, only names and ignored columns.")
    return tuple(columns), values[: len(columns)].T


def typed_column(grid: Grid, index: int, declared: Declared, report: ReadReport) -> tuple[Column, np.ndarray]:
    label, cells, missing = grid.labels[index], grid.cells[:, index], report.options.missing

    def parsed(kind: Kind | None, role: Role) -> tuple[Column, np.ndarray]:
        return parse_column(label, cells, report.source, kind, role, missing, place_of)

    def place_of(row: int) -> str:
        return grid.place_of(row) + ("" if grid.parts is None else f" of {grid.parts[row]},")

    if declared == Declared() and bare(label) in PARTICIPANT:  # numbers that name people are never measurements
        column, values = parsed(None, "participant")
        is_text = column.levels and all(map(is_word, column.levels))
        return replace(column, kind="categorical" if is_text else "identifier", role=""), values
    try:
        column, values = parsed(*declared)
    except InputError as problem:
        if declared != Declared() or not report.wants_responses:
            raise
        # Much of a table of responses is never used. If this column is, its fault is raised then.
        report.found.setdefault("unreadable", {})[label] = str(problem)
        return Column(label), np.full(len(cells), np.nan)
    if column.kind != "identifier" and not column.levels and could_be_codes(cells, values):
        if declared == Declared() and bare(label) in IDENTIFYING:
            column, values = parsed(None, "participant")
            return replace(column, role=""), values
        report.found["codes_read_as_numbers"] = [*report.found.get("codes_read_as_numbers", ()), label]
    if not declared.kind and declared.role in ("", "stimulus", "outcome", "response"):
        report.doubts += doubts_about(column, cells, values[~np.isnan(values)])
    return column, values


def with_diagonal_missing(grid: Grid, declared: Sequence[Declared]) -> Grid:
    """A square table of numbers often has a dash where an item meets itself."""
    columns = [index for index, each in enumerate(declared) if each.role not in LEFT_OUT]
    if grid.cells.dtype != object or not 1 < len(columns) == len(grid.cells):
        return grid
    cells, diagonal = grid.cells.copy(), (np.arange(len(columns)), columns)
    marks = set(cells[diagonal])
    cells[diagonal] = ""
    struck = len(marks) == 1 and marks <= STRUCK_OUT and any(map(is_number, cells[[0, -1]][:, columns].flat))
    return replace(grid, cells=cells) if struck else grid


def transposed(grid: Grid, report: ReadReport) -> Grid:
    """The file's headings become row names, and its column of names becomes the headings."""
    declared = declarations(grid, report.options.columns, {})
    roles = {index: each.role if each.role in LEFT_OUT else "item" for index, each in enumerate(declared)}
    items = [index for index, role in roles.items() if role == "item"]
    report.excerpts.append(
        Excerpt(grid.cells, grid.labels, grid.names, ("item", *LEFT_OUT), grid.lines, roles=dict(roles))
    )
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
    return Grid(grid.cells[:, items].T, row_names(grid, declared), names, "row")


def doubts_about(column: Column, cells: np.ndarray, values: np.ndarray) -> list[str]:
    """About a column whose kind was inferred. `values` leaves out those that are missing."""
    head = cells[:ROWS_SHOWN].tolist() if cells.dtype == object else []
    is_quantity = not column.is_categorical
    if len(values) >= FEWEST_FOR_FREE_TEXT and len(column.levels) > 0.8 * len(values):
        doubt = f"has {len(column.levels):,} different texts, each taken as a category"
    elif sum(is_number(level.strip("[]")) for level in column.levels) > 1:
        doubt = "holds numbers among its texts, all taken as categories"
    elif column.levels and "None" in head:
        doubt = "has None, which was taken as missing. If it is a category, rename it (option codes)"
    elif is_quantity and (code := next(filter(PADDED.fullmatch, head), None)):
        doubt = f"has codes such as {code}, taken as quantities. If each digit is a feature, split the column"
    elif is_quantity and not column.role and NUMBERING.fullmatch(column.name.lower()) and not (values % 1).any():
        doubt = f"{TAKEN_AS_MEASUREMENT}. If it only numbers the rows, give it the role 'name' or 'ignore'"
    elif is_quantity and (lone := likely_missing_code(values)):
        doubt = f"has {lone}, far from its other values. If that is a code, list it as missing"
    else:
        return []
    return [f"Column '{column.name}' {doubt}."]


def doubts_apart_from(doubts: Sequence[str], headings: Sequence[str]) -> list[str]:
    """Without those about these columns."""
    return [doubt for doubt in doubts if not any(f"Column '{heading}'" in doubt for heading in headings)]


def likely_missing_code(values: np.ndarray) -> int:
    """0 if there is none. `values` leaves out those that are known to be missing."""
    return next((code for code in MISSING_CODES if stands_apart(code, values)), 0)


def stands_apart(code: int, values: np.ndarray) -> bool:
    if code not in values:
        return False
    others = values[values != code]
    return len(others) > 1 and bool(code < 0 <= others.min() or np.abs(others).max() < abs(code) / 3)
