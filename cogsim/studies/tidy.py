"""Tidy tables, as columns or as rows."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

Tidy = dict[str, list[Any]]  # a list for each column
Rows = Sequence[Mapping[str, Any]]


def tidy(rows: Iterable[Mapping[str, Any]]) -> Tidy:
    """A row that lacks a column has None there."""
    listed = list(rows)
    return {name: [row.get(name) for row in listed] for name in dict.fromkeys(name for row in listed for name in row)}


def rows_of(table: Tidy) -> list[dict[str, Any]]:
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


def grouped(rows: Rows, *columns: str) -> dict[Any, Rows]:
    groups: dict[Any, Any] = defaultdict(list)
    for row in rows:
        groups[tuple(row[name] for name in columns) if columns[1:] else row[columns[0]]].append(row)
    return groups


def columns_of(rows: Rows, *names: str) -> np.ndarray:
    return np.array([[row[name] for row in rows] for name in names], dtype=float)
