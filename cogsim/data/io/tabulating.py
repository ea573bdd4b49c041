"""Turning a grid of raw cells into a `Table`: choosing its rows, naming them, and parsing each column."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cogsim import progress
from cogsim.data import limits
from cogsim.data.cells import ZERO_PADDED, as_texts, could_be_identifiers, is_number, is_word, parse_column, to_texts
from cogsim.data.columns import ROLES, Column, Kind, Role, kind_and_role
from cogsim.data.headings import IDENTIFIER_HEADINGS, PARTICIPANT_HEADINGS, normalised_heading
from cogsim.data.io import recoding, summary_rows
from cogsim.data.io.grid import CellGrid
from cogsim.data.io.report import ROWS_SHOWN, ReadReport, TablePreview
from cogsim.data.io.shareable_options import shareable_options, with_references_resolved
from cogsim.data.io.writing import unescape_formula
from cogsim.data.table import Table
from cogsim.errors import InputError, unknown_name_error

OPTIONS = ("footer", "transpose", "missing", "columns", "keep", "drop", "codes", "split", "sort")
NON_DATA_ROLES = ("name", "ignore")
FRACTION = re.compile(r"-?\d*\.\d+")
NUMBERING_HEADING = re.compile(r"(subj|subject|participant|item|trial)[ _.]?(id|n|nr|no|num|number|index)?|.+[ _.]id")
MISSING_CODES = (-9999, -999, -99, -9, 99, 999, 9999)
DIAGONAL_PLACEHOLDERS = {"-", "--", "---", "–", "—", "x", "X", "×", "*", "/"}
TAKEN_AS_MEASUREMENT = "was taken as a measurement"
MIN_ROWS_FOR_FREE_TEXT = 10  # with fewer rows, a column whose texts mostly differ raises no warning


class ColumnDeclaration(NamedTuple):
    """A column's kind of value ("count") and role ("response"), as the user or file declared. Either may be absent."""

    kind: Kind | None = None
    role: Role = ""


def table_of(grid: CellGrid, report: ReadReport) -> Table:
    """Make the final table from a grid of raw cells, applying the options in `report` and noting any guesses there."""
    report.accept_options(*OPTIONS)
    options = report.options
    file_headings = grid.unique_headings
    if options.transpose:
        non_data = [label for label in file_headings if options.columns.get(label, "name") in NON_DATA_ROLES]
        file_headings = [file_headings[0], *non_data]
        grid = transposed(grid, report)
    limits.check_columns(report.source, grid.cells.shape[1])
    options = report.options = with_references_resolved(options, grid)
    report.found["transpose"] = False
    report.found |= {name: value for name, value in options.as_written().items() if name in OPTIONS}
    origin = replace(report.origin, options={**report.origin.options, **shareable_options(report, grid)})
    preview = TablePreview(grid.cells, grid.unique_headings, grid.names, ROLES, grid.lines)
    report.excerpts.append(preview)
    check_headings(
        [*options.keep, *options.drop, *options.codes, *options.split, *options.sort], grid.unique_headings, report
    )

    grid = with_rows_selected(grid, preview, report)
    grid = recoding.with_codes_mapped(grid, report)
    grid = recoding.with_rows_sorted(grid, report)
    grid, parts = recoding.with_columns_split(grid, report)

    check_headings(list(options.columns), [*grid.unique_headings, *parts, *file_headings], report)
    declared = declarations(grid, options.columns, parts)
    columns, values = parse_columns(with_diagonal_missing(grid, declared), declared, parts, report)
    names = row_names(grid, declared)
    report_non_data_columns(grid, declared, names, file_headings, report)
    names = tuple(name or str(row + 1) for row, name in enumerate(names))
    return Table(values, columns, names, source=report.source, reading=report.reading(), origin=origin)


def with_rows_selected(grid: CellGrid, preview: TablePreview, report: ReadReport) -> CellGrid:
    """Return the grid without rows of means or totals, and without those that the options `keep` and `drop` exclude.

    Which rows were kept is recorded in `preview`, for the import dialog.
    """
    preview.kept = recoding.wanted_row_mask(grid, report)
    if grid.parts is None:  # when several files or sheets are stacked, each one's footer has been removed already
        preview.kept &= summary_rows.data_row_mask(grid, report)
    if not preview.kept.any():
        raise InputError(f"With these rows left out, none of {report.source} is left.")
    return grid if preview.kept.all() else grid.with_rows(preview.kept)


def report_non_data_columns(
    grid: CellGrid,
    declared: Sequence[ColumnDeclaration],
    names: Sequence[str],
    file_headings: Sequence[str],
    report: ReadReport,
) -> None:
    """Record in `report` which columns gave the row `names`, and which were ignored.

    `file_headings` are headings from before any transposition, which the user may also have chosen to ignore.
    """
    options = report.options
    naming = [grid.unique_headings[index] for index, each in enumerate(declared) if each.role == "name"]
    if naming and naming[0] not in options.columns and any(map(FRACTION.fullmatch, names[:ROWS_SHOWN])):
        report.doubts.append(f"Column '{naming[0]}' has fractions, but was taken as names for its heading.")
    report.found["row_names"] = naming or bool(names)
    ignored = [label for label in file_headings if options.transpose and options.columns.get(label) == "ignore"]
    ignored += [grid.unique_headings[index] for index, each in enumerate(declared) if each.role == "ignore"]
    if ignored:
        report.found["ignored"] = ignored


def check_headings(named: Sequence[str], known: Sequence[str], report: ReadReport) -> None:
    """Raise an InputError if the options have `named` a column that is not `known`, unless `report.lenient`
    allows it.
    """
    absent = sorted(set(named) - set(known))
    if absent and not report.lenient:
        raise unknown_name_error("column", absent[0], dict.fromkeys(known))


def declarations(
    grid: CellGrid, given: Mapping[str, str], parts: Mapping[str, Sequence[str]]
) -> list[ColumnDeclaration]:
    """Return the kind of value (such as "count") and the role (such as "response") declared for each column.

    What the user has `given` for a column comes first, then what was given for the column that it was split from
    (`parts` maps that heading to the new ones), and then what the file itself declares. If nothing names the rows, a
    column that looks like names gets the role "name".
    """
    split_from = {part: heading for heading, own in parts.items() for part in own}
    declared = []
    for label in grid.unique_headings:
        candidates = (given.get(label), given.get(split_from.get(label, label)), grid.declared.get(label))
        parsed = [kind_and_role(words) for words in candidates if words]
        kinds = [kind for kind, _ in parsed if kind]
        roles = [role for _, role in parsed if role]
        declared.append(ColumnDeclaration(kinds[0] if kinds else None, roles[0] if roles else ""))
    if not grid.names and not any(each.role == "name" for each in declared):
        naming = grid.column_of_names()
        if (
            naming is not None
            and declared[naming] == ColumnDeclaration()
            and grid.unique_headings[naming] not in split_from
        ):
            declared[naming] = ColumnDeclaration(role="name")
    return declared


def row_names(grid: CellGrid, declared: Sequence[ColumnDeclaration]) -> Sequence[str]:
    """Return each row's name: its cells in the columns declared to hold names, joined, or else the grid's own names."""
    naming = [as_texts(grid.cells[:, index]) for index, each in enumerate(declared) if each.role == "name"]
    return [" ".join(map(unescape_formula, filter(None, parts))) for parts in zip(*naming, strict=True)] or grid.names


def parse_columns(
    grid: CellGrid, declared: Sequence[ColumnDeclaration], parts: Mapping[str, Sequence[str]], report: ReadReport
) -> tuple[tuple[Column, ...], np.ndarray]:
    """Parse every column of data, and return their descriptions and their values as rows × columns.

    All columns are tried before the first error is raised, so that the preview can show every problem.
    """
    preview = report.excerpts[-1]
    columns: list[Column] = []
    # Each column's index in the preview, where the parts of a split column are still one.
    places = {heading: index for index, heading in enumerate(preview.headings)}
    places |= {part: places[heading] for heading, own in parts.items() for part in own}
    values = np.empty((grid.cells.shape[1], len(grid.cells)))
    for index, place in enumerate(map(places.__getitem__, grid.unique_headings)):
        progress.report("Reading columns", index, len(grid.unique_headings))
        preview.roles[place] = declared[index].role
        if declared[index].role in NON_DATA_ROLES:
            continue
        try:
            column, cells = parse_grid_column(grid, index, declared[index], report)
        except InputError as problem:
            preview.problems[place] = str(problem)
            continue
        values[len(columns)] = cells
        preview.kinds[place] = column.kind
        preview.missing[place] = int(np.isnan(cells).sum())
        columns.append(replace(column, levels=tuple(map(unescape_formula, column.levels))) if column.levels else column)
    if preview.problems:
        raise InputError(next(iter(preview.problems.values())))
    if not columns:
        raise InputError(f"{report.source} has no columns of data, only names and ignored columns.")
    return tuple(columns), values[: len(columns)].T


def parse_grid_column(
    grid: CellGrid, index: int, declared: ColumnDeclaration, report: ReadReport
) -> tuple[Column, np.ndarray]:
    """Parse one column of the grid, and return its description and its values. Any warnings are added to `report`."""
    label = grid.unique_headings[index]
    cells = grid.cells[:, index]

    def parsed(kind: Kind | None, role: Role) -> tuple[Column, np.ndarray]:
        return parse_column(label, cells, report.source, kind, role, report.options.missing, place_of)

    def place_of(row: int) -> str:
        return grid.place_of(row) + ("" if grid.parts is None else f" of {grid.parts[row]},")

    if (
        declared == ColumnDeclaration() and normalised_heading(label) in PARTICIPANT_HEADINGS
    ):  # numbers that name people are never measurements
        column, values = parsed(None, "participant")
        is_text = column.levels and all(map(is_word, column.levels))
        return replace(column, kind="categorical" if is_text else "identifier", role=""), values
    try:
        column, values = parsed(*declared)
    except InputError as problem:
        if declared != ColumnDeclaration() or not report.wants_responses:
            raise
        # Many columns of a table of responses are never used, so the error is put off until this one is needed.
        report.found.setdefault("unreadable", {})[label] = str(problem)
        return Column(label), np.full(len(cells), np.nan)
    if column.kind != "identifier" and not column.levels and could_be_identifiers(cells, values):
        if declared == ColumnDeclaration() and normalised_heading(label) in IDENTIFIER_HEADINGS:
            column, values = parsed(None, "participant")
            return replace(column, role=""), values
        report.found["codes_read_as_numbers"] = [*report.found.get("codes_read_as_numbers", ()), label]
    if not declared.kind and declared.role in ("", "stimulus", "outcome", "response"):
        report.doubts += doubts_about(column, cells, values[~np.isnan(values)])
    return column, values


def with_diagonal_missing(grid: CellGrid, declared: Sequence[ColumnDeclaration]) -> CellGrid:
    """Return a square table of numbers with its diagonal made missing, if that holds only a placeholder such as "-".

    People often write one where an item would be compared with itself. Any other grid is returned unchanged.
    """
    columns = [index for index, each in enumerate(declared) if each.role not in NON_DATA_ROLES]
    if grid.cells.dtype != object or not 1 < len(columns) == len(grid.cells):
        return grid
    cells = grid.cells.copy()
    diagonal = (np.arange(len(columns)), columns)
    marks = set(cells[diagonal])
    cells[diagonal] = ""
    is_blanked = (
        len(marks) == 1 and marks <= DIAGONAL_PLACEHOLDERS and any(map(is_number, cells[[0, -1]][:, columns].flat))
    )
    return replace(grid, cells=cells) if is_blanked else grid


def transposed(grid: CellGrid, report: ReadReport) -> CellGrid:
    """Swap the grid's rows and columns. Its headings become row names, and its column of names becomes the headings."""
    declared = declarations(grid, report.options.columns, {})
    roles = {index: each.role if each.role in NON_DATA_ROLES else "item" for index, each in enumerate(declared)}
    items = [index for index, role in roles.items() if role == "item"]
    report.excerpts.append(
        TablePreview(
            grid.cells, grid.unique_headings, grid.names, ("item", *NON_DATA_ROLES), grid.lines, roles=dict(roles)
        )
    )
    if not items:
        raise InputError(f"{report.source} has no columns left to be the items.")
    first, last = (to_texts(grid.cells[:ROWS_SHOWN, index]) for index in (items[0], items[-1]))
    if all(map(is_word, first)) and 2 * sum(map(is_number, last)) > len(last):
        problem = report.excerpts[0].problems[items[0]] = (
            f"In {report.source}, column '{grid.unique_headings[items[0]]}' holds words where the "
            f"other items have numbers. "
            f"Give it the role 'name' or 'ignore'."
        )
        raise InputError(problem)
    names = [unescape_formula(grid.headings[index]) for index in items] if grid.headings else ()
    return CellGrid(grid.cells[:, items].T, row_names(grid, declared), names, "row")


def doubts_about(column: Column, cells: np.ndarray, values: np.ndarray) -> list[str]:
    """Return a warning if a column may have been misread, such as codes taken for amounts, as a list of at most one.

    `cells` are the column's raw cells, and `values` are its parsed values without the missing ones.
    """
    head = cells[:ROWS_SHOWN].tolist() if cells.dtype == object else []
    is_quantity = not column.is_categorical
    if len(values) >= MIN_ROWS_FOR_FREE_TEXT and len(column.levels) > 0.8 * len(values):
        doubt = f"has {len(column.levels):,} different texts, each taken as a category"
    elif sum(is_number(level.strip("[]")) for level in column.levels) > 1:
        doubt = "holds numbers among its texts, all taken as categories"
    elif column.levels and "None" in head:
        doubt = "has None, which was taken as missing. If it is a category, rename it (option codes)"
    elif is_quantity and (code := next(filter(ZERO_PADDED.fullmatch, head), None)):
        doubt = f"has codes such as {code}, taken as quantities. If each digit is a feature, split the column"
    elif (
        is_quantity and not column.role and NUMBERING_HEADING.fullmatch(column.name.lower()) and not (values % 1).any()
    ):
        doubt = f"{TAKEN_AS_MEASUREMENT}. If it only numbers the rows, give it the role 'name' or 'ignore'"
    elif is_quantity and (lone := likely_missing_code(values)):
        doubt = f"has {lone}, far from its other values. If that is a code, list it as missing"
    else:
        return []
    return [f"Column '{column.name}' {doubt}."]


def doubts_apart_from(doubts: Sequence[str], headings: Sequence[str]) -> list[str]:
    """Return the warnings in `doubts` that are not about any of the columns with these headings."""
    return [doubt for doubt in doubts if not any(f"Column '{heading}'" in doubt for heading in headings)]


def likely_missing_code(values: np.ndarray) -> int:
    """Return a number such as -99 or 999 that seems to stand for "missing" in a column, or 0 if there is none.

    `values` must not include the cells that are already known to be missing.
    """
    return next((code for code in MISSING_CODES if stands_apart(code, values)), 0)


def stands_apart(code: int, values: np.ndarray) -> bool:
    """Return whether `code` occurs in `values` as an outlier: the only negative value, or over three
    times any other.
    """
    if code not in values:
        return False
    others = values[values != code]
    return len(others) > 1 and bool(code < 0 <= others.min() or np.abs(others).max() < abs(code) / 3)
