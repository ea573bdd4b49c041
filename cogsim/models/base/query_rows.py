"""Rows to predict at, brought into line with the data."""

import re
from collections.abc import Sequence

import numpy as np

from cogsim.data.table import Table
from cogsim.errors import InputError, listed

UNHEADED = re.compile(r"column \d+")


def matched(test: Table, data: Table, columns: Sequence[int], notes: list[str]) -> Table:
    """The test rows' values for these columns of the data: by name or, if they share no heading, in order."""
    wanted = [data.columns[index].name for index in columns]
    if test.names_heading in wanted:
        test = test.with_names_as_column()
    theirs = {name.casefold(): index for index, name in enumerate(test.column_names)}
    theirs |= {name: index for index, name in enumerate(test.column_names)}
    found = [theirs.get(name, theirs.get(name.casefold(), -1)) for name in wanted]
    if -1 in found or len(set(found)) < len(found):
        shared = [name for name in data.column_names if name.casefold() in theirs and not UNHEADED.fullmatch(name)]
        if shared or len(test.columns) != len(wanted):
            raise InputError(
                f"The test rows need the columns {', '.join(wanted)}; {test.source} has {listed(test.column_names)}."
            )
        found = list(range(len(wanted)))
        notes.append(f"The test columns have other names, and were taken in order as {', '.join(wanted)}.")
    values = np.empty((len(test), len(found)))
    for place, (index, ours) in enumerate(zip(found, columns, strict=True)):
        values[:, place] = recoded(test, index, data, ours)
    return Table(values, tuple(data.columns[index] for index in columns), test.names, source=test.source)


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
