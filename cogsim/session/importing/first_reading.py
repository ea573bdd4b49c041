"""The first reading of a file: what it seems to hold, and what was chosen for the last one like it. No Qt."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from cogsim.data import headings
from cogsim.data.cells import as_texts
from cogsim.data.domains.relations import tuples_of_stack
from cogsim.data.domains.trials.columns import Task, hinted_role
from cogsim.data.domains.trials.conditioning import is_design
from cogsim.data.domains.trials.structure import TrialStructure
from cogsim.data.headings import bare
from cogsim.data.io.grid import Grid
from cogsim.data.io.recoding import spellings_of
from cogsim.data.io.report import ReadReport
from cogsim.data.reading import Source
from cogsim.data.table import Table
from cogsim.session.importing.attempt import COLUMN_OPTIONS, Attempt, Holds, attempt

Remembered = Mapping[str, Mapping[str, Any]]  # by `key_of` a table's headings: its `name`, `holds` and `options`
MOST_COLUMNS_OF_TRIALS = 200


def first_look(
    source: Source,
    given: Mapping[str, Any],
    remembered: Remembered,
    *,
    wants_text: bool = False,
    wants_trials: bool = False,
    wants_responses: bool = False,
) -> Attempt:
    first = attempt(source, given, "categories" if wants_responses else "stimuli", wants_text)
    if first.cells is None or len(first.cells.grid.labels) > MOST_COLUMNS_OF_TRIALS:
        return first
    grid, holds = first.cells.grid, first.holds
    if wants_responses or (not wants_text and is_responses(grid.labels, first.table, wants_trials)):
        holds = task_suggested(grid.labels)
        if holds == "conditioning" and not (wants_responses or may_have_responses(grid.labels, first.table)):
            holds = "trials"
    elif wants_trials or (first.table is not None and is_design(first.table)):
        holds = "trials"
    earlier = remembered.get(key_of(grid.labels))
    if earlier and (not wants_responses or earlier["holds"] not in ("stimuli", "trials")):
        options = {**given, **still_applying(earlier["options"], grid)}
        recalled = attempt(source, options, earlier["holds"], wants_text, first.cells)
        return replace(recalled, recalled_from=earlier["name"])
    return first if holds == first.holds else attempt(source, given, holds, wants_text, first.cells)


def is_responses(labels: Sequence[str], table: Table | None = None, wants_trials: bool = False) -> bool:
    """Whether it looks like a record of what people did. A lone 'response' may be a function's y."""
    listed = headings.IN_CONDITIONING | headings.IN_OTHER_TRIALS
    roles = {listed.get(bare(label)) for label in labels}
    if "response" in roles:
        return bool(roles & {"participant", "ignore", "label", "outcome"}) or has_counter_that_restarts(table)
    has_response = "response" in map(hinted_role, labels)
    if has_response and ("participant" in roles or "trial" in map(bare, labels)):
        return True
    return (has_response or not wants_trials) and has_counter_that_restarts(table)


def may_have_responses(labels: Sequence[str], table: Table | None) -> bool:
    """Of conditioning trials: a column that is headed so, or one that could be ratings."""
    if table is None or "response" in map(hinted_role, labels):
        return True
    structure = TrialStructure(table)
    return any(
        structure.count([index]) > 4 and not (structure.counts_up(index) or structure.has_long_stretches(index))
        for index in range(len(table.columns))
    )


def as_relation(first: Attempt) -> Attempt:
    """An array with three axes, for a model of relations. What was doubted of it as images is beside the point."""
    if first.table is None or "stacked_along" not in first.table.reading:
        return first
    return replace(first, table=tuples_of_stack(first.table), report=ReadReport(first.source.name))


def has_counter_that_restarts(table: Table | None) -> bool:
    if table is None or table.image_shape:
        return False
    structure = TrialStructure(table)
    counters = (index for index in range(len(table.columns)) if structure.is_whole_numbers(index))
    return any(
        (steps := structure.steps(index)).size > 20 and (steps == 1).mean() > 0.8 and (steps < 0).any()
        for index in counters
    )


def task_suggested(labels: Sequence[str]) -> Task:
    roles = {headings.IN_OTHER_TRIALS.get(bare(label)) or headings.IN_CONDITIONING.get(bare(label)) for label in labels}
    roles = roles if roles & {"label", "outcome"} else set(map(hinted_role, labels))
    return "conditioning" if "outcome" in roles and "label" not in roles else "categories"


def key_of(labels: Sequence[str]) -> str:
    return hashlib.sha256(json.dumps(sorted(labels)).encode()).hexdigest()[:16]


def to_remember(settled: Attempt) -> dict[str, dict[str, Any]]:
    """Nothing for a file that has no headings, as any other of its width would then pass for its like."""
    if settled.cells is None or not settled.cells.grid.headings:
        return {}
    options = {
        name: value for name, value in settled.options.items() if name in (*COLUMN_OPTIONS, "transpose") and value
    }
    holds: Holds = settled.holds
    entry = {"name": settled.source.name, "holds": holds, "options": options}
    return {key_of(settled.cells.grid.labels): entry if options else {}}


def still_applying(options: Mapping[str, Any], grid: Grid) -> dict[str, Any]:
    """The next file may have other participants, and no practice trials."""
    applying = dict(options)
    for name in options.keys() & {"keep", "drop", "codes"}:
        applying[name] = {}
        for heading, values in options[name].items():
            texts = set(as_texts(grid.cells[:, grid.labels.index(heading)])) if heading in grid.labels else set()
            if present := [value for value in values if spellings_of(value, texts)]:
                applying[name][heading] = {code: values[code] for code in present} if name == "codes" else present
    return applying
