"""The tables that the run of one participant in one condition takes from the table of everyone's responses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cogsim.data.columns import Role
from cogsim.data.table import Table, categorical_column
from cogsim.fitting.response_columns import ResponseColumns
from cogsim.fitting.responses import Session, sessions_in


def responses_in(session: Session, whole_table: Table) -> Table:
    """Return a session's responses, with any items and condition, but not the participant's name.

    `whole_table` is the table of everyone's responses, which gives the headings.
    """
    assert session.answers is not None
    table = session.answers
    described: dict[Role, Sequence[str]] = {"item": session.items or (), "condition": [session.condition] * len(table)}
    for role, texts in described.items():
        if headings := [whole_table.column_names[index] for index in whole_table.columns_with(role)]:
            column, codes = categorical_column(" and ".join(headings), texts)
            table = table.with_new_column(replace(column, role=role)).with_cells(slice(None), -1, codes)
    return table


def tables_of_sessions(whole_table: Table) -> Iterator[Table]:
    """Yield each session's responses and own trials, among which a figure's withheld tables can be sought."""
    for session in sessions_in(ResponseColumns(whole_table), [])[0]:
        yield responses_in(session, whole_table)
        if session.stimuli is not None:
            yield session.stimuli
