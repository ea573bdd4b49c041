"""A table of responses, between the screen of columns and the study's form. No Qt."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from cogsim.data.columns import kind_and_role
from cogsim.data.domains.trials.columns import Task
from cogsim.data.domains.trials.roles import assign_roles
from cogsim.data.headings import bare
from cogsim.data.io.formats.inline_tables import written_out
from cogsim.data.reading import Source
from cogsim.data.table import Table
from cogsim.errors import validated
from cogsim.fitting.response_columns import ResponseColumns, columns_declared, in_use
from cogsim.session.importing.attempt import Attempt, attempt
from cogsim.session.importing.first_reading import is_responses, task_suggested
from cogsim.studies.declaration import Responses
from cogsim.studies.fits.suggested_models import responders


class Glance(NamedTuple):
    summary: str = ""  # what the models will be given
    learners: Mapping[str, dict[str, Any]] = {}  # those that suit it


def holds_responses(table: Table) -> bool:
    return "response" in map(bare, table.column_names) and is_responses([table.names_heading, *table.column_names])


def glance_at(settled: Attempt) -> Glance:
    assert settled.assigned is not None and settled.holds not in ("stimuli", "trials")
    task: Task = settled.holds
    return Glance(settled.summary, responders(ResponseColumns(in_use(settled.assigned, task)), task))


def responses_in(settled: Attempt) -> dict[str, Any]:
    """As a study gives them: a file and how to read it or, if they have no one file, the cells that are used."""
    assert settled.assigned is not None
    if len(settled.source.paths) != 1:
        used = settled.assigned.without_columns(settled.assigned.columns_with("ignore"))
        return {"data": written_out(used, float("nan")) | {"names": [], "names_heading": ""}}
    options = {name: value for name, value in settled.options.items() if value or value in (0, False)}
    return {"data": settled.source.paths[0], "read": options}


def attempt_on(fields: Mapping[str, Any], task: Task | None) -> Attempt:
    """The study's responses for the screen of columns, with what its own keys say of them among the options."""
    declared = validated(Responses, fields, "the responses")
    source = Source([declared.data]) if isinstance(declared.data, Path) else Source.of(declared.data)
    first = attempt(source, declared.read, task or "categories")
    if first.cells is None:
        return first
    labels = first.cells.grid.labels
    task = task or task_suggested(labels)
    columns = columns_declared(declared, labels, task)
    given = declared.read | {"columns": columns}
    if declared.stimuli and (table := attempt(source, given, task, cells=first.cells).table) is not None:
        assigned = assign_roles(table, task, True, True).table  # a list of stimuli leaves out all the others
        unused = [assigned.column_names[index] for index in assigned.columns_with("ignore")]
        given["columns"] |= {name: "ignore" for name in unused if not kind_and_role(columns.get(name, ""))[1]}
    return attempt(source, given, task, cells=first.cells)
