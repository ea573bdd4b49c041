"""Rows to predict at, brought into line with the data."""

from collections.abc import Sequence

import numpy as np

from cogsim.data.table import Column, Table
from cogsim.errors import InputError


def matched(test: Table, data: Table, columns: Sequence[int], notes: list[str]) -> Table:
    """The test rows' values for these columns of the data: by name or, failing that, in order."""
    wanted = [data.columns[index].name for index in columns]
    if test.reading.get("row_names") in ([name] for name in wanted):  # a few texts, all different, pass for names
        test = with_names_as_column(test, test.reading["row_names"][0])
    if set(wanted) <= set(test.column_names) and len(set(wanted)) == len(wanted):
        found = [test.column_names.index(name) for name in wanted]
    elif len(test.columns) == len(wanted):
        found = list(range(len(wanted)))
        notes.append(f"The test columns have other names, and were taken in order as {', '.join(wanted)}.")
    else:
        raise InputError(f"The test rows need the columns {', '.join(wanted)}; {test.source} has other ones.")
    values = np.empty((len(test), len(found)))
    for place, (theirs, ours) in enumerate(zip(found, columns, strict=True)):
        values[:, place] = recoded(test, theirs, data, ours)
    return Table(values, tuple(data.columns[index] for index in columns), test.names, source=test.source)


def with_names_as_column(test: Table, heading: str) -> Table:
    levels, codes = np.unique(test.names, return_inverse=True)
    test = test.with_new_column(Column(heading, discrete=True, levels=tuple(levels.tolist())))
    return test.with_cells(slice(None), -1, codes)


def recoded(test: Table, theirs: int, data: Table, ours: int) -> np.ndarray:
    """Each table numbers its own texts."""
    column, values = data.columns[ours], test.values[:, theirs]
    if not (column.levels or test.columns[theirs].levels):
        return values
    known = {column.text(level): level for level in data.levels(ours)} if column.levels else {}
    coded = np.full(len(test), np.nan)
    for row in np.flatnonzero(~np.isnan(values)).tolist():
        if (text := test.text(row, theirs)) not in known:
            lacking = "the data have no such level" if column.levels else "the data have numbers there"
            raise InputError(f"{test.cell_name(row, theirs)} holds '{text}', but {lacking}.")
        coded[row] = known[text]
    return coded
