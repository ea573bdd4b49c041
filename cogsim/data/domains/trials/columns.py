"""The columns of a table of trials while their roles are being worked out, and the doubts that arise."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from cogsim.data.columns import Role, kind_and_role
from cogsim.data.domains.trials.structure import TrialStructure
from cogsim.data.headings import CUE_NAMES, bare
from cogsim.data.table import Table

# What the learner does. With "items", the stimuli are elsewhere, and a row holds only a response to one.
Task = Literal["conditioning", "categories", "functions", "flips", "items"]
LONE_ROLES: tuple[Role, ...] = ("response", "label", "outcome", "item")  # that only one column can have
LEARNER_ROLES: tuple[Role, ...] = ("participant", "condition")
UNUSED_KINDS = ("identifier", "time", "text")  # unless they are given a role

# A hint fills in a suggestion, or prompts a question. It never settles a role.
HINTS: dict[Role, re.Pattern[str]] = {
    "ignore": re.compile(r"\b(rt|time|latency|confidence|acc|accuracy|corr|correct)$|^rt\b"),
    "label": re.compile(r"cat$|^cat|\b(feedback|label|category)\b|^corr"),
    "participant": re.compile(r"^(sub|subj|subject|participant)\b|^id$"),
    "response": re.compile(r"\b(resp|response|choice|rating|answer|keys?|cr)$"),
    "outcome": re.compile(r"shock|reinf|reward|outcome"),
}


class Doubt(NamedTuple):
    heading: str
    reason: str  # completes a sentence that begins with the heading
    suggestion: str  # a role, and perhaps a kind
    option: str = ""  # "split" or "sort", where the suggestion is also to list it under that option


@dataclass(frozen=True)
class Assignment:
    table: Table  # in which every column has a role
    doubts: Sequence[Doubt]
    lacking: Sequence[Role]  # that are needed, and for which no column can be suggested

    @property
    def is_settled(self) -> bool:
        return not self.doubts and not self.lacking

    def suggested(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The options of reading, with every suggestion taken up."""
        columns = dict(options.get("columns", {}))
        for doubt in self.doubts:
            said = columns.get(doubt.heading, "")
            words = [*(said.split() if isinstance(said, str) else said), *doubt.suggestion.split()]
            columns[doubt.heading] = " ".join(dict.fromkeys(words))
        suggested = {**options, "columns": columns}
        for doubt in [doubt for doubt in self.doubts if doubt.option]:
            suggested[doubt.option] = [*suggested.get(doubt.option, ()), doubt.heading]
        return suggested


class TrialColumns:
    """A column is known by its place in the table. One that is in doubt takes the role that is suggested for it."""

    def __init__(self, table: Table, task: Task, all_stimuli_named: bool) -> None:
        self.task = task
        # A first column that only passed for the rows' names, as one headed 'ID' does, may have a role.
        names_are_open = table.names_heading and table.names_heading not in table.reading.get("columns", {})
        self.table = table.with_names_as_column() if names_are_open else table
        self.names_column = len(table.columns) if len(self.table.columns) > len(table.columns) else None
        self.headings, self.bare_headings = self.table.column_names, list(map(bare, self.table.column_names))
        self.declared = [index for index, column in enumerate(self.table.columns) if column.role]
        self.structure = TrialStructure(self.table, self.having(*LEARNER_ROLES))
        self.doubts: list[Doubt] = []
        self.lacking: list[Role] = []
        # These are no stimuli, but nobody has said what they are, and one of them may tell learners apart.
        self.set_aside = {
            index for index in self.having("") if all_stimuli_named or task == "items" or self._is_no_stimulus(index)
        }

    def _is_no_stimulus(self, index: int) -> bool:
        kind = self.table.columns[index].kind
        if self.task == "conditioning" and (kind == "text" or self.bare_headings[index] in (*CUE_NAMES, "context")):
            return False
        return kind in UNUSED_KINDS or index == self.names_column

    def having(self, *roles: Role) -> list[int]:
        return self.table.columns_with(*roles)

    @property
    def undecided(self) -> list[int]:
        return self.having("")

    @property
    def candidates(self) -> list[int]:
        """Those that will be taken for stimuli, unless there is a sign against it."""
        return [index for index in self.undecided if index not in self.set_aside]

    @property
    def stimuli(self) -> list[int]:
        """Those that have that role, and the candidates for it."""
        return sorted([*self.having("stimulus"), *self.candidates])

    def share_missing(self, index: int) -> float:
        return float(np.isnan(self.table.values[:, index]).mean())

    def hinted(self, role: Role) -> list[int]:
        return [index for index in self.undecided if hinted_role(self.headings[index]) == role]

    def give(self, role: Role, *columns: int) -> None:
        if columns:
            self.table = self.table.with_roles(dict.fromkeys(columns, role))
        if columns and role in LEARNER_ROLES:
            self.structure = TrialStructure(self.table, self.having(*LEARNER_ROLES))

    def doubt(self, index: int, reason: str, suggestion: str, option: str = "") -> None:
        kind, role = kind_and_role(suggestion)
        self.doubts.append(Doubt(self.headings[index], reason, suggestion, option))
        if kind:
            self.table = self.table.with_column(
                index, replace(self.table.columns[index], kind=kind, kind_is_declared=True)
            )
        self.give(role, index)


def hinted_role(heading: str) -> Role:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", heading).casefold().strip()
    return next((role for role, pattern in HINTS.items() if pattern.search(words)), "")


def texts_of(table: Table, column: int) -> set[str]:
    values = table.values[:, column]
    return {table.columns[column].text(value) for value in np.unique(values[~np.isnan(values)])}
