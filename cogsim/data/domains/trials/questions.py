"""Builds the error that asks what unclear columns are for (stimulus, response, …), with answers to paste in."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from cogsim.data.domains.trials.columns import RoleAssignment
from cogsim.data.table import Table
from cogsim.errors import Question, quoted_list

HEADING_PLACEHOLDER = "ITS HEADING"  # a placeholder in a suggested answer, for a column that only the user can name


class ColumnsInDoubt(Question):
    """Raised when the user must say what some columns of a table of trials are for.

    The full message has lines to paste as an answer. The window asks in its own way, and shows only the short message
    `brief`.
    """

    def __init__(self, message: str, brief: str = "", answers: Sequence[str] = ()) -> None:
        super().__init__(message, answers=answers)
        self.brief = brief or message


def table_or_question(assignment: RoleAssignment, study_options: Mapping[str, Any] | None = None) -> Table:
    """Return the table with each column's role (stimulus, response, …), or raise `ColumnsInDoubt` to ask the user.

    It is raised if any role is unclear or missing. If the table belongs to a study, `study_options` are the options for
    reading it in the study's file, which the suggested answer extends.
    """
    if assignment.is_settled:
        return assignment.table
    source = assignment.table.source
    problems = [
        f"{source} needs a column that is called '{role}', or has that role." for role in assignment.missing_roles
    ]
    if assignment.doubts:
        headings = [doubt.heading for doubt in assignment.doubts]
        problems.append(f"In {source}, it is not clear what to make of {quoted_list(headings)}.")
    reasons = [f"  '{doubt.heading}' {doubt.reason}." for doubt in assignment.doubts]
    answer = answer_lines(assignment, study_options)
    roles = "A column can be a participant, condition, stimulus, label, outcome or response, or be ignored ('ignore')."
    suggestions = [] if assignment.missing_roles else [doubt.suggestion for doubt in assignment.doubts]
    raise ColumnsInDoubt("\n".join([*problems, *reasons, *answer, roles]), " ".join(problems), suggestions)


def answer_lines(assignment: RoleAssignment, study_options: Mapping[str, Any] | None) -> list[str]:
    """Return lines that the user can paste to accept the suggestions of what each unclear column is for.

    For a table in a study they are in TOML. Otherwise they are given for the command line and for Python as well.
    """
    options = assignment.with_suggestions(study_options or {})
    options["columns"] |= {f"{HEADING_PLACEHOLDER} ({role})": role for role in assignment.missing_roles}
    if study_options is not None:
        return [
            "Check these suggestions, and make this the table's 'read' in the study:",
            f"  read = {inline_toml(options)}",
        ]
    flags = [f"--column {shlex.quote(f'{name}={words}')}" for name, words in options["columns"].items()]
    flags += [f"--read {shlex.quote(f'sort={name}')}" for name in options.get("sort", ())]
    return [
        "Check these suggestions, and add them to the command, to cogsim.read, or to the study:",
        f"  {' '.join(flags)}",
        "  " + ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in options.items()),
        f"  read = {inline_toml(options)}",
    ]


def inline_toml(value: Any) -> str:
    """Write a value as TOML on one line, which tomli-w cannot do. Texts, numbers and lists are written as in JSON."""
    if isinstance(value, Mapping):
        keys = (key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else inline_toml(key) for key in map(str, value))
        return (
            "{ "
            + ", ".join(f"{key} = {inline_toml(each)}" for key, each in zip(keys, value.values(), strict=True))
            + " }"
        )
    return json.dumps("" if value is None else value, ensure_ascii=False, default=list)
