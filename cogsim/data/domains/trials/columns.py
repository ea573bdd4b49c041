"""The working state while each column of a table of trials is given a role, such as stimulus or response.

A doubt is a question for the user about a column whose role is unclear, with a suggested answer. A learner is one
sequence of trials: one participant in one condition.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from cogsim.data.columns import Role, kind_and_role
from cogsim.data.domains.trials.structure import TrialStructure
from cogsim.data.headings import CUE_HEADINGS, normalised_heading
from cogsim.data.table import Table

# The learner's task. With "items", the stimuli are in another table, and each row holds only a response to one of them.
Task = Literal["conditioning", "categories", "functions", "flips", "items"]
SINGLE_COLUMN_ROLES: tuple[Role, ...] = (
    "response",
    "label",
    "outcome",
    "item",
)  # only one column can have each of these
LEARNER_ROLES: tuple[Role, ...] = ("participant", "condition")  # these tell one learner from another
UNUSED_KINDS = ("identifier", "time", "text")  # columns of these kinds are not used unless they are given a role

# A heading that matches one of these hints at a role. That fills in a suggestion or prompts a question, and no more.
HEADING_HINTS: dict[Role, re.Pattern[str]] = {
    "ignore": re.compile(r"\b(rt|time|latency|confidence|acc|accuracy|corr|correct)$|^rt\b"),
    "label": re.compile(r"cat$|^cat|\b(feedback|label|category)\b|^corr"),
    "participant": re.compile(r"^(sub|subj|subject|participant)\b|^id$"),
    "response": re.compile(r"\b(resp|response|choice|rating|answer|keys?|cr)$"),
    "outcome": re.compile(r"shock|reinf|reward|outcome"),
}


class Doubt(NamedTuple):
    """A question for the user about what a column is for (stimulus, response, …), with its reason and a suggestion."""

    heading: str
    reason: str  # completes a sentence that begins with the heading
    suggestion: str  # a role, and perhaps a kind
    option: str = ""  # "split" or "sort", if the suggestion is also to list the column under that reading option


@dataclass(frozen=True)
class RoleAssignment:
    """A table of trials with each column's role (stimulus, response, …), and whatever the user must still confirm."""

    table: Table  # every column has a role, which for a column in doubt is the suggested one
    doubts: Sequence[Doubt]
    missing_roles: Sequence[Role]  # the roles that are needed, but for which no column can be suggested

    @property
    def is_settled(self) -> bool:
        """True if there is nothing to ask the user: every column's purpose is clear, and no required column
        is missing.
        """
        return not self.doubts and not self.missing_roles

    def with_suggestions(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Return a copy of the options for reading the file, in which each unclear column is declared as
        was suggested.
        """
        columns = dict(options.get("columns", {}))
        for doubt in self.doubts:
            declared = columns.get(doubt.heading, "")
            words = [*(declared.split() if isinstance(declared, str) else declared), *doubt.suggestion.split()]
            columns[doubt.heading] = " ".join(dict.fromkeys(words))
        suggested = {**options, "columns": columns}
        for doubt in self.doubts:
            if doubt.option:
                suggested[doubt.option] = [*suggested.get(doubt.option, ()), doubt.heading]
        return suggested


class TrialColumns:
    """The columns of a table of trials while their roles (stimulus, response, …) are being worked out.

    Methods take columns by index. A column that the user will be asked about takes its suggested role at once, so that
    later checks build on the suggestion. `all_stimuli_named` says that the user has declared every stimulus, so that no
    other column can be one.
    """

    def __init__(self, table: Table, task: Task, all_stimuli_named: bool) -> None:
        self.task = task
        # A first column that was merely guessed to hold the rows' names, such as one headed 'ID', may have a role.
        names_were_guessed = table.names_heading and table.names_heading not in table.reading.get("columns", {})
        self.table = table.with_names_as_column() if names_were_guessed else table
        self.names_column = len(table.columns) if len(self.table.columns) > len(table.columns) else None
        self.headings = self.table.column_names
        self.bare_headings = list(map(normalised_heading, self.headings))
        self.declared = [index for index, column in enumerate(self.table.columns) if column.role]
        self.structure = TrialStructure(self.table, self.with_role(*LEARNER_ROLES))
        self.doubts: list[Doubt] = []
        self.missing_roles: list[Role] = []
        # These columns have no role yet and cannot be stimuli, but one of them may still tell learners apart.
        self.non_stimuli = {
            index
            for index in self.with_role("")
            if all_stimuli_named or task == "items" or self._cannot_be_stimulus(index)
        }

    def _cannot_be_stimulus(self, index: int) -> bool:
        """True if the column holds identifiers, times, free text or the rows' names, and so is not taken as a stimulus.

        In conditioning, text and columns headed as cues or contexts are exceptions, since they may name the cues.
        """
        kind = self.table.columns[index].kind
        if self.task == "conditioning" and (kind == "text" or self.bare_headings[index] in (*CUE_HEADINGS, "context")):
            return False
        return kind in UNUSED_KINDS or index == self.names_column

    def with_role(self, *roles: Role) -> list[int]:
        """Return the indices of the columns that have any of these roles, such as "stimulus" or "response"."""
        return self.table.columns_with(*roles)

    @property
    def undecided(self) -> list[int]:
        """The indices of the columns that have not yet been given a role, such as stimulus or response."""
        return self.with_role("")

    @property
    def candidates(self) -> list[int]:
        """The indices of the columns whose purpose is undecided, and which will be taken as stimuli unless
        ruled out.
        """
        return [index for index in self.undecided if index not in self.non_stimuli]

    @property
    def stimuli(self) -> list[int]:
        """The indices of the columns that are known to describe the stimuli, or are undecided and still might."""
        return sorted([*self.with_role("stimulus"), *self.candidates])

    def fraction_missing(self, index: int) -> float:
        return float(np.isnan(self.table.values[:, index]).mean())

    def hinted(self, role: Role) -> list[int]:
        """Return the indices of the undecided columns whose headings suggest `role`, as 'key_resp' suggests
        'response'.
        """
        return [index for index in self.undecided if hinted_role(self.headings[index]) == role]

    def assign(self, role: Role, *columns: int) -> None:
        """Give a role, such as "stimulus", to the columns with these indices.

        If the role is participant or condition, the rows are divided afresh into one sequence of trials for each
        participant in each condition.
        """
        if columns:
            self.table = self.table.with_roles(dict.fromkeys(columns, role))
        if columns and role in LEARNER_ROLES:
            self.structure = TrialStructure(self.table, self.with_role(*LEARNER_ROLES))

    def add_doubt(self, index: int, reason: str, suggestion: str, option: str = "") -> None:
        """Record a question for the user about what a column is for, and assume the suggested answer meanwhile.

        `suggestion` is a role ("ignore"), a kind of value ("categorical") or both. `option` names any option for
        reading the file, such as "sort", that should also be applied to the column.
        """
        kind, role = kind_and_role(suggestion)
        self.doubts.append(Doubt(self.headings[index], reason, suggestion, option))
        if kind:
            self.table = self.table.with_column(
                index, replace(self.table.columns[index], kind=kind, kind_is_declared=True)
            )
        self.assign(role, index)


def hinted_role(heading: str) -> Role:
    """Return the role that a heading hints at, such as 'response' for 'key_resp', or "" if it hints at none."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", heading).casefold().strip()
    return next((role for role, pattern in HEADING_HINTS.items() if pattern.search(words)), "")


def distinct_texts(table: Table, column: int) -> set[str]:
    """Return the distinct values in a column as texts, leaving out missing cells."""
    values = table.values[:, column]
    return {table.columns[column].text(value) for value in np.unique(values[~np.isnan(values)])}
