"""Tables in long form, where a row names some things and may say how many."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.table import Table, coded_texts
from cogsim.errors import InputError

LARGEST_COUNT = 10**9
MOST_AXES = 8  # that a table is guessed to have; any wider one is more likely a matrix
VALUES = {"value", "count", "weight", "link", "n", "frequency", "freq"}  # headings


def stem(column: Column) -> str:
    """Its heading, without the ending of 'doc_id' or 'node2'."""
    return re.sub(r"([\s_.]?id|[\s_.]?\d)$", "", column.name.casefold())


def could_be_listed(data: Table, way_out: str) -> list[str]:
    """A note on a matrix that is so narrow, and has such large numbers, that they may be the names of things."""
    narrow = 2 <= len(data.columns) <= 4 and (data.values[:, :2] > 1).any(0).all()
    return [f"{data.source} was read as a matrix of counts. If it lists things by number, {way_out}."] * bool(narrow)


def in_long_form(data: Table) -> Table:
    """The columns that name things, and last any that is headed as their values."""
    data = with_names_listed(data)
    valued = [not column.levels and column.name.casefold() in VALUES for column in data.columns]
    return data.with_columns(np.argsort(valued, kind="stable")) if sum(valued[:-1]) == 1 else data


def with_names_listed(data: Table) -> Table:
    """A first column that passed for the rows' names is put back, and any that only identifies them goes."""
    keys = [at for at, c in enumerate(data.columns) if c.name.casefold() == "id" and len(c.levels) == len(data)]
    data = data.without_columns(keys) if keys and len(data.columns) > 2 and not data.names else data
    numbering = [tuple(str(row + first) for row in range(len(data))) for first in (0, 1)]
    identifies = data.names_heading.casefold() == "id" and sum(bool(column.levels) for column in data.columns) > 1
    if not data.names or data.names in numbering or identifies or len(data.columns) > MOST_AXES:
        return data
    column, codes = coded_texts(data.names_heading or "name", data.names)
    return replace(data, values=np.column_stack([codes, data.values]), columns=(column, *data.columns), names=())


def named_codes(data: Table, column: int) -> tuple[tuple[str, ...], np.ndarray]:
    """The things that a column names, by first appearance, and each row's place among them."""
    for row in np.flatnonzero(np.isnan(data.values[:, column]))[:1]:
        raise InputError(f"{data.cell_name(row, column)} is empty, but it must name something.")
    _, first, codes = np.unique(data.values[:, column], return_index=True, return_inverse=True)
    return tuple(data.text(row, column) for row in np.sort(first)), np.argsort(np.argsort(first))[codes]


def counts_in(data: Table, columns: Any, wanted_by: str) -> np.ndarray:
    """Whole numbers from 0, or NaN."""
    table = data.without_columns(np.delete(np.arange(len(data.columns)), columns).tolist())
    counts = table.numbers(wanted_by)
    table.refuse((counts < 0) | (counts % 1 > 0) | (counts > LARGEST_COUNT), "it must be 0, 1 or a larger count")
    return counts


def spread_out(
    data: Table, codes: Sequence[np.ndarray], shape: tuple[int, ...], values: np.ndarray | None, unlisted: float
) -> np.ndarray:
    """An array with each row's value at the place that its codes give. Without values, repeats are counted."""
    places, cells = np.ravel_multi_index(tuple(codes), shape), np.full(shape, unlisted)
    values = np.bincount(places)[places] if values is None else values
    cells.flat[places] = values
    for row in np.flatnonzero(np.nan_to_num(cells.flat[places] - values))[:1]:
        said = ", ".join(data.text(row, column) for column in range(len(shape)))
        raise InputError(f"{data.source} lists ({said}) more than once, with different values. Keep one.")
    return cells
