"""A first look at a table of responses, for the form to show. No Qt."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from cogsim import models
from cogsim.data.reading import as_table
from cogsim.errors import InputError, plural, validated
from cogsim.studies.declaration import Responses
from cogsim.studies.response_columns import ResponseColumns
from cogsim.studies.sheets import read_responses
from cogsim.studies.suggesting import responders


class Glance(NamedTuple):
    headings: list[str]
    found: Mapping[str, str] = {}  # the heading that each role has if none is chosen; 'stimuli' has several
    size: str = ""
    learners: Mapping[str, dict[str, Any]] = {}  # those that suit it


def glance_at(fields: Mapping[str, Any]) -> Glance:
    """Whatever is amiss with the columns is told when the study is run, as the form may yet mend it."""
    declared = validated(Responses, fields, "the responses")
    table = read_responses(declared.data, declared) if isinstance(declared.data, Path) else as_table(declared.data)
    headings, learners = [*filter(None, [table.names_heading]), *table.column_names], responders(table, declared)
    with suppress(InputError):
        columns = ResponseColumns(table, declared, [*map(models.find, learners)], bool(learners))
        names, label = columns.table.column_names, columns.roles.get("label")
        found = {role: names[index] for role, index in columns.roles.items()}
        found["stimuli"] = ", ".join(names[index] for index in columns.stimuli if index != label)
        size = f"{plural(len(set(columns.texts('participant'))), 'participant')}, {plural(len(table), 'row')}"
        return Glance(headings, found, size, learners)
    return Glance(headings)
