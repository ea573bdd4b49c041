"""Passing people's responses between the import dialog, where the user says what each column is, and a study's form."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cogsim.data.columns import Role, kind_and_role
from cogsim.data.domains.trials.columns import Task
from cogsim.data.domains.trials.roles import assign_roles
from cogsim.data.headings import normalised_heading
from cogsim.data.io.formats.inline_tables import to_inline_table
from cogsim.data.reading import DataSource
from cogsim.data.table import Table
from cogsim.errors import validated
from cogsim.fitting.response_columns import MAX_SPLITS, ResponseColumns, columns_declared, keep_used_columns
from cogsim.session.importing.attempt import ReadAttempt, try_reading
from cogsim.session.importing.first_reading import guess_task, looks_like_responses
from cogsim.studies.declaration import Responses
from cogsim.studies.fits.suggested_models import models_for_responses


class ResponsesOverview(NamedTuple):
    """What a study's form shows about a table of responses: a summary of it, and the models that could be fitted."""

    summary: str = ""  # what the models will be given, in words
    learners: Mapping[str, dict[str, Any]] = {}  # the models that suit the table, as a study would declare them
    split_headings: Sequence[str] = ()  # of the columns that the predictive check could be split by


def holds_responses(table: Table) -> bool:
    """Return whether a table has a column headed 'response', and its other headings suggest a record of trials."""
    return "response" in map(normalised_heading, table.column_names) and looks_like_responses(
        [table.names_heading, *table.column_names]
    )


def overview_of_responses(accepted: ReadAttempt) -> ResponsesOverview:
    """Return the summary of a table of responses that has been read, with the models that could be fitted to it."""
    assert accepted.assigned is not None and accepted.holds not in ("stimuli", "trials")
    task: Task = accepted.holds
    learners = models_for_responses(ResponseColumns(keep_used_columns(accepted.assigned, task)), task)
    return ResponsesOverview(accepted.summary, learners, headings_to_split_by(accepted))


def headings_to_split_by(accepted: ReadAttempt) -> list[str]:
    """Return the headings of the columns that have a few values each, by which a predictive check could be split.

    Ignored columns count if the study will read the file itself, and so can go back for them.
    """
    table = accepted.assigned
    assert table is not None
    counts = {column.name: len(table.levels(index)) for index, column in enumerate(table.columns)}
    unsuitable: tuple[Role, ...] = ("response", "participant")
    if len(accepted.source.paths) != 1:
        unsuitable += ("ignore",)
    elif accepted.cells:
        grid = accepted.cells.grid
        dropped = table.reading.get("ignored", ())
        counts |= {
            name: len(set(cells.tolist()))
            for name, cells in zip(grid.unique_headings, grid.cells.T, strict=True)
            if name in dropped
        }
    left_out = [table.column_names[index] for index in table.columns_with(*unsuitable)]
    suitable = [heading for heading, count in counts.items() if 1 < count <= MAX_SPLITS and heading not in left_out]
    stimuli = [table.column_names[index] for index in table.columns_with("stimulus")]
    return sorted(suitable, key=lambda heading: heading in stimuli)  # which may be many, and so come last


def responses_section(accepted: ReadAttempt) -> dict[str, Any]:
    """Return the `responses` section of a study's file, for a table of responses that has been read.

    It gives the file and the options for reading it. If the table did not come from exactly one file, it gives the
    cells of the columns that are used instead.
    """
    assert accepted.assigned is not None
    if len(accepted.source.paths) != 1:
        used = accepted.assigned.without_columns(accepted.assigned.columns_with("ignore"))
        return {"data": to_inline_table(used, float("nan")) | {"names": [], "names_heading": ""}}
    options = {name: value for name, value in accepted.options.items() if value or value in (0, False)}
    return {"data": accepted.source.paths[0], "read": options}


def read_study_responses(fields: Mapping[str, Any], task: Task | None) -> ReadAttempt:
    """Read the table that a study's `responses` section names, so that the import dialog can show its columns.

    Keys of the section that say what a column is for, such as `participant`, are turned into import options. If `task`
    is None, it is guessed from the headings.
    """
    declared = validated(Responses, fields, "the responses")
    source = DataSource([declared.data]) if isinstance(declared.data, Path) else DataSource.of(declared.data)
    first = try_reading(source, declared.read, task or "categories")
    if first.cells is None:
        return first
    labels = first.cells.grid.unique_headings
    task = task or guess_task(labels)
    columns = columns_declared(declared, labels, task)
    given = declared.read | {"columns": columns}
    if declared.stimuli and (table := try_reading(source, given, task, cells=first.cells).table) is not None:
        # When the stimulus columns are listed, any other column that has no role is to be ignored.
        assigned = assign_roles(table, task, True, True).table
        ignored = [assigned.column_names[index] for index in assigned.columns_with("ignore")]
        given["columns"] |= {name: "ignore" for name in ignored if not kind_and_role(columns.get(name, ""))[1]}
    return try_reading(source, given, task, cells=first.cells)
