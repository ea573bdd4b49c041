"""Upgrades the tables saved by cogsim 0.1.0, in projects (format 2) and in the recipes embedded in figures (format 1).

That version guessed each column's role (stimulus, response, …) and did not save it. The same guesses are made here as
such a file is opened, and are then kept as if the user had declared them. These rules are frozen: they describe saved
files, and must not change when the rest of cogsim does.
"""

import hashlib
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.data.columns import Column, Kind, Role, categorical_if
from cogsim.data.domains import choices, similarities
from cogsim.data.domains.trials.structure import TrialStructure
from cogsim.data.table import Table
from cogsim.errors import InputError

LEARNER_HEADINGS = ("group", "subject", "participant", "animal")
COMPOUND_HEADINGS = ("cue", "cues", "cs", "stimulus", "stimuli")
NON_CUE_HEADINGS = ("phase", "outcome", "trial", "block", "session")


def with_number_suffixes(*names: str) -> tuple[str, ...]:
    """Return each name alone and with each suffix that marks a number, as in "subject", "subjectid" and "subjectnr"."""
    return tuple(name + end for end in ("", "id", "index", "number", "num", "nr", "no", "n") for name in names)


CORRECT_ANSWER_HEADINGS = tuple(f"correct{end}" for end in ("category", "cat", "label", "answer", "response"))
FEEDBACK_HEADINGS = ("feedback", "corrans", "cresp", *CORRECT_ANSWER_HEADINGS)
USUAL_HEADINGS: dict[Role, tuple[str, ...]] = {  # each in order of preference
    "response": ("response",),
    "participant": (
        *with_number_suffixes("participant", "subject", "subj", "animal"),
        "participantname",
        "subjectname",
        "id",
    ),
    "condition": ("condition",),
    "item": (*with_number_suffixes("item", "stimulus", "stim"), "itemname", "stimulusname"),
    "label": ("label", "category", "class", "categoryname", *FEEDBACK_HEADINGS),
}
# Headings of what an experiment records besides the response, such as reaction times, accuracy and loop counters.
RECORDED_MEASURE_HEADING = re.compile(
    r"\b(?:rt(?:s|ms|sec|\d+)?|latency|(?:reaction|response|resp) ?times?|timestamp|elapsed|confidence|accuracy)\b"
    r"|\b(?:correct|corr|cresp|acc|this (?:rep |trial )?(?:n|index))$"
)


def legacy_column_fields(discrete: bool, purpose: str) -> dict[str, Any]:
    """Translate what version 0.1.0 saved about a column into keyword arguments of `Column`.

    `discrete` says whether the column is categorical, and `purpose` what it is for, such as "label".
    """
    return {"kind": categorical_if(discrete), "role": purpose, "kind_is_declared": False}


def legacy_digest(table: Table) -> str:
    """Return a table's SHA-256 as version 0.1.0 computed it, from the cells alone, without headings or row names."""
    cells = np.where(np.isnan(table.values), np.inf, table.values + 0.0)
    return hashlib.sha256(repr(cells.shape).encode() + cells.astype("<f8").tobytes()).hexdigest()


def upgrade_stimuli(table: Table, kind: str) -> Table:
    """Return a table of stimuli saved by version 0.1.0, with that version's guesses about how to read it made explicit.

    `kind` is what the model takes. For "trials" (of conditioning) the guesses are what each column is for. For "cells"
    (a matrix) the guess is whether a square table or a list of pairs holds features, similarities or relations.
    """
    if kind == "trials":
        return upgrade_conditioning_trials(table)
    table = replace(table, reading={key: each for key, each in table.reading.items() if key != "stacked_along"})
    if kind == "cells" and (len(table) == len(table.columns) or similarities.is_pair_list(table)):
        with suppress(InputError):  # version 0.1.0 could not have run a model on such a table either
            return replace(table, reading=table.reading | {"taken_as": guess_square_table_meaning(table)})
    return table


def guess_square_table_meaning(table: Table) -> str:
    """Return what version 0.1.0 took a square table or a list of pairs for: "features", "similarities"
    or "relations".
    """
    if similarities.is_pair_list(table):
        return "similarities" if similarities.lists_similarities(table) else "relations"
    is_symmetric = len(table) > 1 and np.array_equal(table.values, table.values.T, equal_nan=True)
    if any(column.levels for column in table.columns) or not (choices.rows_match_columns(table) or is_symmetric):
        return "features"
    cells = similarities.as_square_table(table).values
    diagonal_is_largest = cells.diagonal().min() > 0 and not (cells > cells.diagonal()).any()
    has_fractions = ((cells % 1 > 0) | (cells < 0)).any()
    if has_fractions or (diagonal_is_largest and not np.nan_to_num(cells - cells.T).any()):
        return "similarities"
    return "relations"


def upgrade_conditioning_trials(table: Table) -> Table:
    """Return a table of conditioning trials with each column marked as stimulus, outcome and so on, as
    0.1.0 guessed.
    """
    if table.names_heading.strip().lower() in (*LEARNER_HEADINGS, *COMPOUND_HEADINGS, "context"):
        table = table.with_names_as_column()
    headings = [name.strip().lower() for name in table.column_names]
    outcomes = table.columns_with("outcome")
    for name in ("outcome", "us", "reward"):
        outcomes = outcomes or [index for index, heading in enumerate(headings) if heading == name]
    columns = []
    for index, (heading, column) in enumerate(zip(headings, table.columns, strict=True)):
        if index in outcomes:
            columns.append(replace(column, role="outcome", kind_is_declared=True))
        elif heading in LEARNER_HEADINGS:
            columns.append(replace(column, role="participant", kind_is_declared=True))
        elif heading in NON_CUE_HEADINGS:
            columns.append(replace(column, role="ignore", kind_is_declared=True))
        else:
            columns.append(upgrade_cue_column(column, heading, set(table.levels(index)) <= {0, 1}))
    names_are_declared = {"columns": {table.names_heading: "name"}} if table.names_heading else {}
    return replace(table, columns=tuple(columns), reading=table.reading | names_are_declared)


def upgrade_cue_column(column: Column, heading: str, is_presence: bool) -> Column:
    """Return a column of cues with the kind that version 0.1.0 took it to have.

    Text under a heading such as "cue" was a compound such as AB, and other text was a category. Numbers were cue
    strengths, except that those under "context" were categories unless `is_presence` says that all are 0 or 1.
    """
    if column.levels:
        kind: Kind = "text" if heading in COMPOUND_HEADINGS else "categorical"
    else:
        kind = categorical_if(heading == "context" and not is_presence)
    return replace(column, role="stimulus", kind=kind, kind_is_declared=True)


def heading_words(heading: str) -> str:
    """Return a heading as lower-case words with spaces between, so that "respTime_ms" becomes "resp time ms"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", heading).casefold().strip()


def upgrade_responses(table: Table, declared: Mapping[str, Any], own_trials: bool, task: str) -> Table:
    """Return the columns of a table of responses that version 0.1.0 used, each with the role that it guessed.

    `declared` is the [responses] section of the study. `own_trials` says whether this table also holds the trials that
    each participant saw, and `task` is their kind, such as "conditioning", "categories" or "functions".
    """
    table = table.with_names_as_column() if table.names_heading else table
    compact = [heading_words(heading).replace(" ", "") for heading in table.column_names]
    folded = [heading.strip().casefold() for heading in table.column_names]
    roles: dict[Role, int] = {}
    for role, usual in USUAL_HEADINGS.items():
        if declared[role]:
            roles[role] = folded.index(declared[role].casefold())
        elif found := [name for name in usual if name in compact]:
            roles[role] = compact.index(found[0])
    if table.label is not None and not declared["label"]:
        roles["label"] = table.label
    label = [roles.pop("label")] if "label" in roles else []
    if own_trials:
        named = [folded.index(name.casefold()) for name in declared["stimuli"]]
        stimuli = [index for index in named or guess_stimulus_columns(table, roles, label, task) if index not in label]
        roles.pop("item", None)
        shown = upgrade_presented_trials(table.with_columns([*stimuli, *label]), bool(label), task)
    else:
        shown = table.with_columns([])
    others = table.with_columns(list(roles.values())).with_roles(dict(enumerate(roles)))
    cells = np.hstack([others.values, shown.values])
    columns = (*others.columns, *shown.columns)
    used = Table(cells, columns, source=table.source, origin=table.origin)
    structure = TrialStructure(used)
    learners = others.columns_with("participant", "condition")
    groups = [index for index in used.columns_with("condition") if index >= len(others.columns)]
    return used.without_columns([index for index in groups if structure.determines(learners, index)])


def guess_stimulus_columns(table: Table, roles: Mapping[Role, int], label: Sequence[int], task: str) -> list[int]:
    """Return the indices of the columns that version 0.1.0 took as the stimuli, if a study did not name them.

    They are the columns with no other role, apart from counters, feedback and measures such as reaction time. Outside
    conditioning, it also dropped columns that describe the participant, and one that only names the item.
    """
    structure = TrialStructure(table)
    records = (*FEEDBACK_HEADINGS, *with_number_suffixes("session", "block", "trial"))
    taken = [*label, *(index for role, index in roles.items() if role != "item")]
    words = {index: heading_words(heading) for index, heading in enumerate(table.column_names) if index not in taken}
    rest = [
        index
        for index, each in words.items()
        if each.replace(" ", "") not in records and not RECORDED_MEASURE_HEADING.search(each)
    ]
    if task == "conditioning":
        return rest
    if label and "participant" in roles:
        personal = [
            at for at in rest if structure.determines([roles["participant"]], at) and structure.count_distinct([at]) > 1
        ]
        rest = [index for index in rest if index not in personal] or rest
    item = roles.get("item")
    features = [index for index in (rest[:-1] if task == "functions" and not label else rest) if index != item]
    if item is not None and features and (table.columns[item].levels or structure.determines(features, item)):
        return [index for index in rest if index != item]
    return rest


def upgrade_presented_trials(trials: Table, has_label: bool, task: str) -> Table:
    """Return the columns that were shown to participants, marked as stimulus or feedback as 0.1.0 did for this task.

    If `has_label` is true, the last column is the label.
    """
    if has_label:
        trials = trials.with_column(len(trials.columns) - 1, trials.columns[-1].as_label())
    if task == "conditioning":
        trials = upgrade_conditioning_trials(replace(trials, names=(), reading={}))
        return trials.with_roles(dict.fromkeys(trials.columns_with("participant"), "condition"))
    trials = trials.with_inferred_label() if task == "categories" else trials
    return trials.with_roles(dict.fromkeys(trials.columns_with(""), "stimulus"))
