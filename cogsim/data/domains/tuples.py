"""Tables in long form, in which each row names a tuple of things and may give a count or a value for it."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.table import Table, categorical_column
from cogsim.errors import InputError

MAX_COUNT = 10**9
MAX_AXES = 8  # a table with more columns than this is more likely a matrix than a list of tuples
VALUE_HEADINGS = {"value", "count", "weight", "link", "n", "frequency", "freq"}  # headings for the tuples' values


def heading_stem(column: Column) -> str:
    """Return the column's heading in lower case, without an ending like those of 'doc_id' and 'node2'."""
    return re.sub(r"([\s_.]?id|[\s_.]?\d)$", "", column.name.casefold())


def notes_if_maybe_list(data: Table, advice: str) -> list[str]:
    """Return a note if a table that was read as a matrix might be a list of numbered things, or else an empty list.

    It might be if it has 2 to 4 columns, and each of the first two has a number above 1. The note ends with `advice`.
    """
    if 2 <= len(data.columns) <= 4 and (data.values[:, :2] > 1).any(0).all():
        return [f"{data.source} was read as a matrix of counts. If it lists things by number, {advice}."]
    return []


def in_long_form(data: Table) -> Table:
    """Return a list of tuples with the columns that name things first, and any column headed as their values last."""
    data = with_row_names_restored(data)
    holds_values = [not column.levels and column.name.casefold() in VALUE_HEADINGS for column in data.columns]
    return data.with_columns(np.argsort(holds_values, kind="stable")) if sum(holds_values[:-1]) == 1 else data


def with_row_names_restored(data: Table) -> Table:
    """Return the table with its row names turned back into a first column, as a list of tuples needs them.

    A list's first column may have been mistaken for row names when the file was read. Row names that merely number or
    identify the rows are not turned back, and a column 'id' that differs on every row is dropped.
    """
    id_columns = [
        index
        for index, each in enumerate(data.columns)
        if each.name.casefold() == "id" and len(each.levels) == len(data)
    ]
    if id_columns and len(data.columns) > 2 and not data.names:
        data = data.without_columns(id_columns)
    numbering = [tuple(str(row + first) for row in range(len(data))) for first in (0, 1)]
    names_are_ids = data.names_heading.casefold() == "id" and sum(bool(column.levels) for column in data.columns) > 1
    if not data.names or data.names in numbering or names_are_ids or len(data.columns) > MAX_AXES:
        return data
    column, codes = categorical_column(data.names_heading or "name", data.names)
    return replace(data, values=np.column_stack([codes, data.values]), columns=(column, *data.columns), names=())


def names_and_codes(data: Table, column: int) -> tuple[tuple[str, ...], np.ndarray]:
    """Return the distinct names in a column, in order of first appearance, and each row's index among them."""
    empty_rows = np.flatnonzero(np.isnan(data.values[:, column]))
    if len(empty_rows):
        raise InputError(f"{data.cell_name(empty_rows[0], column)} is empty, but it must name something.")
    _, first, codes = np.unique(data.values[:, column], return_index=True, return_inverse=True)
    return tuple(data.text(row, column) for row in np.sort(first)), np.argsort(np.argsort(first))[codes]


def counts_in(data: Table, columns: list[int] | slice, wanted_by: str) -> np.ndarray:
    """Return the cells of these columns, after checking that each is a whole number of 0 or more, or is missing.

    `wanted_by` says what needs the counts, such as "a relation", for the error message.
    """
    table = data.without_columns(np.delete(np.arange(len(data.columns)), columns).tolist())
    counts = table.numbers(wanted_by)
    table.refuse_cells((counts < 0) | (counts % 1 > 0) | (counts > MAX_COUNT), "it must be 0, 1 or a larger count")
    return counts


def to_dense_array(
    data: Table, codes: Sequence[np.ndarray], shape: tuple[int, ...], values: np.ndarray | None, unlisted: float
) -> np.ndarray:
    """Turn a list of tuples into an array of this shape, in which `codes[axis][row]` is a row's index along an axis.

    A listed cell holds its row's value or, if `values` is None, the number of rows that list it. Every other cell holds
    `unlisted`. A tuple that is listed twice with different values is refused.
    """
    flat_indices = np.ravel_multi_index(tuple(codes), shape)
    if values is None:
        values = np.bincount(flat_indices)[flat_indices]
    cells = np.full(shape, unlisted)
    cells.flat[flat_indices] = values
    conflicting_rows = np.flatnonzero(np.nan_to_num(cells.flat[flat_indices] - values))
    if len(conflicting_rows):
        names = ", ".join(data.text(conflicting_rows[0], column) for column in range(len(shape)))
        raise InputError(f"{data.source} lists ({names}) more than once, with different values. Keep one.")
    return cells
