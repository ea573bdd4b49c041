"""The signs that a column of a table of trials may not be the stimulus that it would be taken for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from cogsim.data.columns import Role
from cogsim.data.domains.cues import PRESENCE, cues_in
from cogsim.data.domains.trial_structure import TrialStructure
from cogsim.data.headings import CUE_NAMES, bare
from cogsim.data.table import Table

# A hint fills in a suggestion, or prompts a question. It never settles a role.
HINTS: dict[Role, re.Pattern[str]] = {
    "ignore": re.compile(r"\b(rt|time|latency|confidence|acc|accuracy|corr|correct)$|^rt\b"),
    "label": re.compile(r"cat$|^cat|\b(feedback|label|category)\b|^corr"),
    "participant": re.compile(r"^(sub|part)|^id$"),
    "response": re.compile(r"\b(resp|response|choice|rating|answer|keys?|cr)$"),
    "outcome": re.compile(r"shock|reinf|reward|outcome"),
}


class Doubt(NamedTuple):
    heading: str
    reason: str  # completes a sentence that begins with the heading
    suggestion: str  # a role, and perhaps a kind
    split: bool = False  # whether the suggestion is also to split it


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
        split = [*options.get("split", ()), *(doubt.heading for doubt in self.doubts if doubt.split)]
        return {**options, "columns": columns} | ({"split": split} if split else {})


class SoFar(NamedTuple):
    """A table with the roles that are known so far."""

    table: Table
    structure: TrialStructure
    of_cues: bool
    of_function: bool


def hinted_role(heading: str) -> Role:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", heading).casefold().strip()
    return next((role for role, pattern in HINTS.items() if pattern.search(words)), "")


def is_presence(table: Table, column: int) -> bool:
    """Whether it holds only 1 and 0, or yes and no."""
    if levels := table.columns[column].levels:
        return all(level.lower() in PRESENCE for level in levels)
    return set(table.levels(column)) <= {0, 1}


def of_records(so_far: SoFar, candidates: Sequence[int]) -> dict[int, str]:
    """Why some of the candidates may be records of how a trial went. At least one column is left to show."""
    found = {index: reason for index in candidates if (reason := as_a_record(so_far, index))}
    needed = 2 if so_far.of_function else 1
    others = so_far.table.columns_with("stimulus", "item")
    if so_far.of_function:
        others += so_far.table.columns_with("outcome")
    return found if len(candidates) + len(others) > needed else {}


def as_a_record(so_far: SoFar, index: int) -> str:
    table, structure, column = so_far.table, so_far.structure, so_far.table.columns[index]
    if column.name in table.reading.get("unreadable", {}):
        return f"cannot be read. {table.reading['unreadable'][column.name].removesuffix('.')}"
    if structure.counts_up(index):
        return "counts up from trial to trial, so it may be a counter or a clock"
    if structure.is_constant_for_each_learner(index):
        is_odd = so_far.of_cues and not is_presence(table, index)
        return "never changes for a learner, so it may be no cue" if is_odd else ""
    for response in table.columns_with("response"):
        called, learners = table.column_names[response], structure.learner_columns
        if structure.is_function_of(index, [*learners, response]) and not structure.has_many_values(response):
            return f"is a function of the response '{called}'"
        if not column.levels and not table.columns[response].levels and structure.follows_linearly(index, response):
            return f"is a function of the response '{called}'"
        for feedback in table.columns_with("label", "outcome"):
            is_score = structure.is_function_of(index, [response, feedback]) and not structure.has_many_values(response)
            if is_score and not structure.determines([feedback], index):
                return f"is a function of the response '{called}' and the feedback, as accuracy is"
    for label in table.columns_with("label"):
        if column.levels and column.levels == table.columns[label].levels and structure.determines([label], index):
            return f"repeats the label '{table.column_names[label]}'"
    return "is headed as a record of how the trial went" if hinted_role(column.name) == "ignore" else ""


def of_stimuli(so_far: SoFar, candidates: Sequence[int]) -> dict[int, str]:
    """Why some of the candidates do not behave as the features of a set of stimuli would."""
    table, structure = so_far.table, so_far.structure
    stimuli, items = [*table.columns_with("stimulus"), *candidates], table.columns_with("item")
    if items and structure.mostly_repeat(items) and not so_far.of_function:
        loose = [index for index in candidates if not structure.determines([*structure.learner_columns, *items], index)]
        return dict.fromkeys(loose, f"has several values for one '{table.column_names[items[0]]}'")
    if len(stimuli) + sum(not table.columns[index].levels for index in items) < 2:
        return {}
    found = {}
    for index in candidates:
        others = [other for other in stimuli if other != index]
        is_fixed = structure.mostly_repeat(stimuli) and structure.determines(others, index)
        if structure.has_many_values(index) and not is_fixed:
            found[index] = "has many values, with which the stimuli seldom repeat. It may be a clock or a reaction time"
    stimuli = [index for index in stimuli if index not in found]
    for index in [index for index in candidates if index not in found]:
        others = [other for other in stimuli if other != index]
        if reason := "" if not others else beside_the_others(so_far, index, others):
            found[index] = reason
            stimuli.remove(index)
    return found


def beside_the_others(so_far: SoFar, index: int, others: Sequence[int]) -> str:
    table, structure = so_far.table, so_far.structure
    column, count = table.columns[index], structure.count([index])
    if count >= 4 and structure.determines([index], others[0]) and structure.count([index, *others]) == count:
        numbers = table.levels(index) if structure.is_whole_numbers(index) else []
        is_numbering = bool(numbers) and numbers[0] in (0, 1) and numbers[-1] - numbers[0] == len(numbers) - 1
        if structure.count(others) == count and (column.levels or is_numbering) and not so_far.of_cues:
            return "has one value for each stimulus, so it may only name them"
    others_are_balanced = (
        structure.count(others) >= 4 and structure.mostly_repeat(others) and structure.is_balanced(others)
    )
    is_cue = so_far.of_cues and is_presence(table, index)
    if others_are_balanced and not is_cue and not structure.is_balanced([*others, index]):
        return "varies at random where the other columns make a balanced design, so it may be no stimulus"
    return ""


def of_kind(so_far: SoFar, index: int, role_is_declared: bool) -> tuple[str, str, bool] | None:
    """A doubt about what a stimulus's cells mean, the kind to suggest, and whether to suggest splitting it."""
    table, structure, column = so_far.table, so_far.structure, so_far.table.columns[index]
    if column.kind_is_declared:
        return None
    if not so_far.of_cues:
        if not so_far.of_function and structure.is_digits_of_features(index):
            return (
                "has codes whose digits may each be a feature. If it is one measurement, say 'continuous'",
                "stimulus",
                True,
            )
        return None
    if bare(column.name) == "context":
        return None
    names_cues = bare(column.name) in CUE_NAMES
    if column.levels:
        compounds = [
            level for level in column.levels if len(parts := cues_in(level)) > 1 and {*parts} & {*column.levels}
        ]
        if compounds and not names_cues:
            return (
                f"has '{compounds[0]}', which may be a compound (text) or a cue of its own (categorical)",
                "text stimulus",
                False,
            )
        return None
    if is_presence(table, index):
        is_alone = table.columns_with("stimulus") == [index] and not role_is_declared and len(column.name) > 1
        if structure.count([index]) > 1 and 0 in table.values[:, index] and (names_cues or is_alone):
            return (
                "holds 0 and 1, which may be two cues (categorical) or one that comes and goes (continuous)",
                "categorical stimulus",
                False,
            )
    elif structure.is_whole_numbers(index):
        return (
            "holds whole numbers, which may name cues (categorical) or be strengths (continuous)",
            "categorical stimulus",
            False,
        )
    return None
