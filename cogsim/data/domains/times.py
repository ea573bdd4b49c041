"""When each row of a table happened, for the models in which the time between items matters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cogsim.data.table import Table
from cogsim.errors import InputError, quoted_list
from cogsim.silencing import ignoring_warnings

MIN_GAP, MAX_SPAN = 1e-12, 1e15  # beyond these, a power of the time between two items could overflow
DAYS_IN_A_YEAR = 365.2425


def only_time_column(table: Table, columns: Sequence[int]) -> int | None:
    """Return the index of the table's one column of time, given all that it has, or None if it has none."""
    if len(columns) > 1:
        names = quoted_list([table.column_names[index] for index in columns])
        raise InputError(f"{table.source} has several columns of time: {names}. Declare all but one 'ignore'.")
    return columns[0] if columns else None


def times_in(table: Table, column: int) -> np.ndarray:
    """Return a column of times as numbers. Dates such as 2024-03-01 or 2024-03-01 14:30 are counted in days."""
    values, levels = table.values[:, column], table.columns[column].levels
    if len(empty := np.flatnonzero(np.isnan(values))):
        raise InputError(f"{table.cell_name(empty[0], column)} is empty. Give the time of every row.")
    if not levels:
        return values
    days = np.empty(len(levels))
    for level in np.unique(values).astype(int).tolist():
        try:
            with ignoring_warnings():  # that a time zone is converted to universal time
                days[level] = np.datetime64(levels[level].replace("/", "-"), "ms").astype(np.int64) / 86_400_000
        except ValueError:
            cell = table.cell_name(int(np.argmax(values == level)), column)
            raise InputError(
                f"{cell} holds '{levels[level]}', but a time must be a number, or a date such as 2024-03-01 14:30."
            ) from None
    return days[values.astype(int)]


def with_time_as_input(table: Table, column: int) -> Table:
    """Return the table with this column of time as a continuous input. Dates become years, such as 2024.16."""
    described = table.columns[column]
    if described.levels:
        table = table.with_cells(slice(None), column, 1970 + times_in(table, column) / DAYS_IN_A_YEAR)
    return table.with_column(column, replace(described, kind="continuous", levels=()))


def check_increasing(times: np.ndarray, table: Table, column: int, rows: np.ndarray) -> None:
    """Raise InputError unless each of the `times`, which are those of these `rows` of the table, is after the last."""
    if len(wrong := np.flatnonzero(np.diff(times) < MIN_GAP)):
        earlier, row = rows[wrong[0] : wrong[0] + 2]
        raise InputError(
            f"{table.cell_name(row, column)} holds {table.text(row, column)}, which is not later than the "
            f"{table.text(earlier, column)} before it. Put the rows in order of time, with no two at the same time."
        )
    if len(times) and times[-1] - times[0] > MAX_SPAN:
        raise InputError(f"The times in '{table.column_names[column]}' are too far apart. Use a larger unit.")


def times_of_rows(table: Table) -> np.ndarray:
    """Return the time of each row, and then of one more, which is taken to come after the median gap.

    With no column of time, a row's time is its number.
    """
    column = only_time_column(table, [index for index, each in enumerate(table.columns) if each.modelled_as == "time"])
    if column is None:
        return np.arange(len(table) + 1.0)
    times = times_in(table, column)
    check_increasing(times, table, column, np.arange(len(table)))
    gap = np.median(np.diff(times)) if len(times) > 1 else 1.0
    return np.r_[times, times[-1] + gap]
