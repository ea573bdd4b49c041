"""Asking about the columns of a table of trials, with the lines that a user can paste to answer."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from cogsim.data.domains.trials.columns import Assignment
from cogsim.data.table import Table
from cogsim.errors import Question, listed

HEADING = "ITS HEADING"  # stands for the column that only the user can name


class ColumnsInDoubt(Question):
    """The window has a screen for answering, so it shows only `brief`."""

    def __init__(self, message: str, brief: str = "", answers: Sequence[str] = ()) -> None:
        super().__init__(message, answers=answers)
        self.brief = brief or message


def settled(assignment: Assignment, study_options: Mapping[str, Any] | None = None) -> Table:
    """The table with its roles, or a refusal. `study_options` is the 'read' of a study, if the table is in one."""
    if assignment.is_settled:
        return assignment.table
    table, asked = assignment.table, [doubt.heading for doubt in assignment.doubts]
    lacks = [f"{table.source} needs a column that is called '{role}', or has that role." for role in assignment.lacking]
    unclear = [f"In {table.source}, it is not clear what to make of {listed(asked)}."] if asked else []
    reasons = [f"  '{doubt.heading}' {doubt.reason}." for doubt in assignment.doubts]
    options = assignment.suggested(study_options or {})
    options["columns"] |= {f"{HEADING} ({role})": role for role in assignment.lacking}
    if study_options is not None:
        answer = [
            "Check these suggestions, and make this the table's 'read' in the study:",
            f"  read = {toml(options)}",
        ]
    else:
        flags = [f"--column {shlex.quote(f'{name}={words}')}" for name, words in options["columns"].items()]
        flags += [f"--read {shlex.quote(f'sort={name}')}" for name in options.get("sort", ())]
        answer = [
            "Check these suggestions, and add them to the command, to cogsim.read, or to the study:",
            f"  {' '.join(flags)}",
            "  " + ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in options.items()),
            f"  read = {toml(options)}",
        ]
    others = "A column can be a participant, condition, stimulus, label, outcome or response, or be ignored ('ignore')."
    suggestions = [] if lacks else [doubt.suggestion for doubt in assignment.doubts]
    raise ColumnsInDoubt(
        "\n".join([*lacks, *unclear, *reasons, *answer, others]), " ".join([*lacks, *unclear]), suggestions
    )


def toml(value: Any) -> str:
    """On one line, which tomli-w does not offer. TOML writes a text or a number as JSON does."""
    if isinstance(value, Mapping):
        keys = (key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else toml(key) for key in map(str, value))
        return "{ " + ", ".join(f"{key} = {toml(each)}" for key, each in zip(keys, value.values(), strict=True)) + " }"
    return json.dumps("" if value is None else value, ensure_ascii=False, default=list)
