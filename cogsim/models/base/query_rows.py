"""Matching a table of test rows, at which a model is to make predictions, to the columns and codes of its data."""

import re
from collections.abc import Sequence

import numpy as np

from cogsim.data.table import Table
from cogsim.errors import InputError, quoted_list

DEFAULT_HEADING = re.compile(r"column \d+")  # the name that a column gets when its file has no headings


def match_test_columns(test: Table, data: Table, columns: Sequence[int], notes: list[str]) -> Table:
    """Return the test rows as a table that has just these columns of the data, coded as the data code them.

    Columns are matched by name. If the two tables share no heading they are matched in order, and `notes` is told so.
    """
    wanted = [data.columns[index].name for index in columns]
    if test.names_heading in wanted:
        test = test.with_names_as_column()
    index_of = {name.casefold(): index for index, name in enumerate(test.column_names)}
    index_of |= {name: index for index, name in enumerate(test.column_names)}  # an exact match takes precedence
    found = [index_of.get(name, index_of.get(name.casefold(), -1)) for name in wanted]
    if -1 in found or len(set(found)) < len(found):
        shared = [
            name for name in data.column_names if name.casefold() in index_of and not DEFAULT_HEADING.fullmatch(name)
        ]
        if shared or len(test.columns) != len(wanted):
            raise InputError(
                f"The test rows need the columns {', '.join(wanted)}; {test.source} has "
                f"{quoted_list(test.column_names)}."
            )
        found = list(range(len(wanted)))
        notes.append(f"The test columns have other names, and were taken in order as {', '.join(wanted)}.")
    values = np.empty((len(test), len(found)))
    for index, (test_column, data_column) in enumerate(zip(found, columns, strict=True)):
        values[:, index] = recode_column(test, test_column, data, data_column)
    return Table(values, tuple(data.columns[index] for index in columns), test.names, source=test.source)


def recode_column(test: Table, test_column: int, data: Table, data_column: int) -> np.ndarray:
    """Return a column of the test rows, with each text given the number that the data use for the same text.

    This is needed because each table numbers its own texts. InputError is raised for a text that the data lack.
    """
    column = data.columns[data_column]
    values = test.values[:, test_column]
    if not (column.levels or test.columns[test_column].levels):
        return values
    known = {column.text(level): level for level in data.levels(data_column)} if column.levels else {}
    coded = np.full(len(test), np.nan)
    for row in np.flatnonzero(~np.isnan(values)).tolist():
        if (text := test.text(row, test_column)) not in known:
            reason = "the data have no such level" if column.levels else "the data have numbers there"
            raise InputError(f"{test.cell_name(row, test_column)} holds '{text}', but {reason}.")
        coded[row] = known[text]
    return coded
