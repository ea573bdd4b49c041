"""Selects the columns of a table that describe the stimuli, which are the only ones that a model is given."""

from dataclasses import replace
from functools import lru_cache

from cogsim.data.columns import SHOWN_ROLES, Column
from cogsim.data.domains import relations, similarities
from cogsim.data.domains.times import with_time_as_input
from cogsim.data.domains.trials.columns import UNUSED_KINDS
from cogsim.data.io.tabulating import TAKEN_AS_MEASUREMENT
from cogsim.data.table import Table
from cogsim.errors import quoted_list

# Models of these kinds of stimuli are given the whole table, and choose their own columns.
KINDS_USING_EVERY_COLUMN = ("trials", "relations", "pairs", "arguments", "documents", "utterances")


def describes_stimuli(column: Column) -> bool:
    return column.role in SHOWN_ROLES or not (column.role or column.kind in UNUSED_KINDS)


def time_as_only_input(table: Table) -> int | None:
    """Return the index of the column of time in a series, which has only a time and then a value. Otherwise, None."""
    times = [
        index for index, column in enumerate(table.columns) if column.kind == "time" and column.role in ("", "stimulus")
    ]
    others = [index for index, column in enumerate(table.columns) if describes_stimuli(column) and index not in times]
    return times[0] if len(times) == len(others) == 1 and times[0] < others[0] else None


@lru_cache(maxsize=4)
def stimuli_in(table: Table, kind: str, learns_functions: bool, keeps_time: bool = False) -> Table:
    """Return the table without the columns that describe no stimulus, such as a participant's number.

    `kind` is the kind of stimuli that the model takes. For a model that learns functions, the response serves as the
    outcome if there is none, and a time as the input. `keeps_time` is for a model that can use a column of time. If
    nothing needs to change, the same object is returned.
    """
    if kind == "relations" and table.image_shape and "stacked_along" in table.reading:
        return relations.tuples_of_stack(table)
    if kind == "trials" and any(TAKEN_AS_MEASUREMENT in doubt for doubt in table.reading.get("doubts", ())):
        # The warning does not apply: in a table of trials, such a column is left out or asked about.
        doubts = [doubt for doubt in table.reading["doubts"] if TAKEN_AS_MEASUREMENT not in doubt]
        return replace(table, reading=table.reading | {"doubts": doubts})
    if kind in KINDS_USING_EVERY_COLUMN:
        return table
    if learns_functions and table.columns_with("response") and not table.columns_with("outcome"):
        table = table.with_roles({table.columns_with("response")[0]: "outcome"})
    if learns_functions and (time := time_as_only_input(table)) is not None:
        table = with_time_as_input(table, time)
    unused = [
        index
        for index, column in enumerate(table.columns)
        if not describes_stimuli(column) and not (keeps_time and column.modelled_as == "time")
    ]
    if not unused or (kind == "cells" and similarities.is_pair_list(table)):
        return table
    described = [f"{table.columns[index].name} ({table.columns[index].role_or_kind})" for index in unused]
    kept = replace(table.without_columns(unused), image_shape=table.image_shape)
    return kept.with_doubt(f"Not given to the model: {quoted_list(described)}.")
