"""Tidy tables (a row for each observation, and a column for each variable), held as columns or as rows."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

Tidy = dict[str, list[Any]]  # a list for each column
Rows = Sequence[Mapping[str, Any]]


def tidy(rows: Iterable[Mapping[str, Any]]) -> Tidy:
    """Turn rows, each a dict, into a dict of columns. A row that lacks a column has None there."""
    all_rows = list(rows)
    headings = dict.fromkeys(name for row in all_rows for name in row)
    return {name: [row.get(name) for row in all_rows] for name in headings}


def stacked(parts: Sequence[Tidy]) -> Tidy:
    """Join tables end to end. The rows of a table that lacks a column have None there."""
    joined: Tidy = {heading: [] for part in parts for heading in part}
    for part in parts:
        lacking = [None] * len(next(iter(part.values())))
        for heading, cells in joined.items():
            cells += part.get(heading, lacking)
    return joined


def rows_of(table: Tidy) -> list[dict[str, Any]]:
    """Turn a dict of columns into a list of rows, each a dict."""
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


def group_rows(rows: Rows, *columns: str) -> dict[Any, Rows]:
    """Group rows by their value in one column, or by the tuple of their values in several, in order of appearance."""
    groups: dict[Any, Any] = defaultdict(list)
    for row in rows:
        key = tuple(row[name] for name in columns) if len(columns) > 1 else row[columns[0]]
        groups[key].append(row)
    return groups


def columns_of(rows: Rows, *names: str) -> np.ndarray:
    """Return the named columns of these rows as floats, in an array of columns × rows."""
    return np.array([[row[name] for row in rows] for name in names], dtype=float)
