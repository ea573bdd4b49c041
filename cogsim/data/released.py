"""Tables in projects of format 2 and recipes of format 1, whose roles cogsim 0.1.0 guessed and did not save.

Those guesses are made once more here, as the file is opened, and are then kept as if the user had declared them.
The rules are frozen: they describe saved files, and must not follow the product as it changes.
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

LEARNERS = ("group", "subject", "participant", "animal")
COMPOUNDS = ("cue", "cues", "cs", "stimulus", "stimuli")
NO_CUES = ("phase", "outcome", "trial", "block", "session")


def numbered(*names: str) -> tuple[str, ...]:
    return tuple(name + end for end in ("", "id", "index", "number", "num", "nr", "no", "n") for name in names)


CORRECT = tuple(f"correct{end}" for end in ("category", "cat", "label", "answer", "response"))
ANSWERS = ("feedback", "corrans", "cresp", *CORRECT)
USUAL: dict[Role, tuple[str, ...]] = {  # each in order of preference
    "response": ("response",),
    "participant": (*numbered("participant", "subject", "subj", "animal"), "participantname", "subjectname", "id"),
    "condition": ("condition",),
    "item": (*numbered("item", "stimulus", "stim"), "itemname", "stimulusname"),
    "label": ("label", "category", "class", "categoryname", *ANSWERS),
}
RECORDS = re.compile(
    r"\b(?:rt(?:s|ms|sec|\d+)?|latency|(?:reaction|response|resp) ?times?|timestamp|elapsed|confidence|accuracy)\b"
    r"|\b(?:correct|corr|cresp|acc|this (?:rep |trial )?(?:n|index))$"
)


def kind_and_role_from(discrete: bool, purpose: str) -> dict[str, Any]:
    return {"kind": categorical_if(discrete), "role": purpose, "kind_is_declared": False}


def digest_as_released(table: Table) -> str:
    """Of the cells alone."""
    cells = np.where(np.isnan(table.values), np.inf, table.values + 0.0)
    return hashlib.sha256(repr(cells.shape).encode() + cells.astype("<f8").tobytes()).hexdigest()


def stimuli_as_released(table: Table, kind: str) -> Table:
    """`kind` is that of the model's stimuli."""
    if kind == "trials":
        return trials_as_released(table)
    table = replace(table, reading={key: each for key, each in table.reading.items() if key != "stacked_along"})
    if kind == "cells" and (len(table) == len(table.columns) or similarities.is_pair_list(table)):
        with suppress(InputError):  # then no run could be started on it
            return replace(table, reading=table.reading | {"taken_as": square_as_released(table)})
    return table


def square_as_released(table: Table) -> str:
    if similarities.is_pair_list(table):
        return "similarities" if similarities.lists_similarities(table) else "relations"
    is_symmetric = len(table) > 1 and np.array_equal(table.values, table.values.T, equal_nan=True)
    if any(column.levels for column in table.columns) or not (choices.is_pairs(table) or is_symmetric):
        return "features"
    cells = similarities.squared(table).values
    topped = cells.diagonal().min() > 0 and not (cells > cells.diagonal()).any()
    has_fractions = ((cells % 1 > 0) | (cells < 0)).any()
    return "similarities" if has_fractions or (topped and not np.nan_to_num(cells - cells.T).any()) else "relations"


def trials_as_released(table: Table) -> Table:
    if table.names_heading.strip().lower() in (*LEARNERS, *COMPOUNDS, "context"):
        table = table.with_names_as_column()
    headings, outcomes = [name.strip().lower() for name in table.column_names], table.columns_with("outcome")
    for name in ("outcome", "us", "reward"):
        outcomes = outcomes or [index for index, heading in enumerate(headings) if heading == name]
    columns = []
    for index, (heading, column) in enumerate(zip(headings, table.columns, strict=True)):
        if index in outcomes or heading in (*LEARNERS, *NO_CUES):
            role: Role = "outcome" if index in outcomes else "participant" if heading in LEARNERS else "ignore"
            columns.append(replace(column, role=role, kind_is_declared=True))
        else:
            columns.append(cue_as_released(column, heading, set(table.levels(index)) <= {0, 1}))
    names_are_declared = {"columns": {table.names_heading: "name"}} if table.names_heading else {}
    return replace(table, columns=tuple(columns), reading=table.reading | names_are_declared)


def cue_as_released(column: Column, heading: str, is_presence: bool) -> Column:
    """Texts under some headings were compounds. Numbers were always strengths, unless they were contexts."""
    if column.levels:
        kind: Kind = "text" if heading in COMPOUNDS else "categorical"
    else:
        kind = categorical_if(heading == "context" and not is_presence)
    return replace(column, role="stimulus", kind=kind, kind_is_declared=True)


def words_of(heading: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", heading).casefold().strip()


def responses_as_released(table: Table, declared: Mapping[str, Any], own_trials: bool, task: str) -> Table:
    """`declared` is the study's [responses]. The table comes back with only the columns that were used."""
    table = table.with_names_as_column() if table.names_heading else table
    bare = [words_of(heading).replace(" ", "") for heading in table.column_names]
    folded = [heading.strip().casefold() for heading in table.column_names]
    roles: dict[Role, int] = {}
    for role, usual in USUAL.items():
        if declared[role]:
            roles[role] = folded.index(declared[role].casefold())
        elif found := [name for name in usual if name in bare]:
            roles[role] = bare.index(found[0])
    if table.label is not None and not declared["label"]:
        roles["label"] = table.label
    label = [roles.pop("label")] if "label" in roles else []
    if own_trials:
        named = [folded.index(name.casefold()) for name in declared["stimuli"]]
        stimuli = [index for index in named or rest_as_released(table, roles, label, task) if index not in label]
        roles.pop("item", None)
        shown = shown_as_released(table.with_columns([*stimuli, *label]), bool(label), task)
    else:
        shown = table.with_columns([])
    others = table.with_columns(list(roles.values())).with_roles(dict(enumerate(roles)))
    cells, columns = np.hstack([others.values, shown.values]), (*others.columns, *shown.columns)
    used = Table(cells, columns, source=table.source, origin=table.origin)
    structure, learners = TrialStructure(used), others.columns_with("participant", "condition")
    groups = [index for index in used.columns_with("condition") if index >= len(others.columns)]
    return used.without_columns([index for index in groups if structure.determines(learners, index)])


def rest_as_released(table: Table, roles: Mapping[Role, int], label: Sequence[int], task: str) -> list[int]:
    structure, records = TrialStructure(table), (*ANSWERS, *numbered("session", "block", "trial"))
    taken = [*label, *(index for role, index in roles.items() if role != "item")]
    words = {index: words_of(heading) for index, heading in enumerate(table.column_names) if index not in taken}
    rest = [index for index, each in words.items() if each.replace(" ", "") not in records and not RECORDS.search(each)]
    if task == "conditioning":
        return rest
    if label and "participant" in roles:
        personal = [at for at in rest if structure.determines([roles["participant"]], at) and structure.count([at]) > 1]
        rest = [index for index in rest if index not in personal] or rest
    item = roles.get("item")
    features = [index for index in (rest[:-1] if task == "functions" and not label else rest) if index != item]
    if item is not None and features and (table.columns[item].levels or structure.determines(features, item)):
        return [index for index in rest if index != item]
    return rest


def shown_as_released(trials: Table, has_label: bool, task: str) -> Table:
    if has_label:
        trials = trials.with_column(len(trials.columns) - 1, trials.columns[-1].as_label())
    if task == "conditioning":
        trials = trials_as_released(replace(trials, names=(), reading={}))
        return trials.with_roles(dict.fromkeys(trials.columns_with("participant"), "condition"))
    trials = trials.labelled() if task == "categories" else trials
    return trials.with_roles(dict.fromkeys(trials.columns_with(""), "stimulus"))
