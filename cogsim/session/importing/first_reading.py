"""The first reading of a file, which guesses what it holds and reuses the choices made for the last file like it."""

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
from cogsim.data.headings import normalised_heading
from cogsim.data.io.grid import CellGrid
from cogsim.data.io.recoding import spellings_of
from cogsim.data.io.report import ReadReport
from cogsim.data.reading import DataSource
from cogsim.data.table import Table
from cogsim.session.importing.attempt import COLUMN_OPTIONS, ReadAttempt, TableContents, try_reading

# The `name`, `holds` and `options` of each file that was imported earlier, under the `headings_key` of its headings.
RememberedImports = Mapping[str, Mapping[str, Any]]
MAX_COLUMNS_OF_TRIALS = 200  # no guess is made about a wider table


def read_and_guess(
    source: DataSource,
    given: Mapping[str, Any],
    remembered: RememberedImports,
    *,
    wants_text: bool = False,
    wants_trials: bool = False,
    wants_responses: bool = False,
) -> ReadAttempt:
    """Read a new file or pasted text, and guess whether it holds stimuli, conditioning trials or people's responses.

    If an earlier file with the same headings is `remembered`, the choices made for that one are used instead. The
    `wants_` flags say what the model or study that is open expects, and sway the guess.
    """
    first = try_reading(source, given, "categories" if wants_responses else "stimuli", wants_text)
    if first.cells is None or len(first.cells.grid.unique_headings) > MAX_COLUMNS_OF_TRIALS:
        return first
    grid = first.cells.grid
    holds = first.holds
    if wants_responses or (not wants_text and looks_like_responses(grid.unique_headings, first.table, wants_trials)):
        holds = guess_task(grid.unique_headings)
        if holds == "conditioning" and not (wants_responses or may_have_responses(grid.unique_headings, first.table)):
            holds = "trials"
    elif wants_trials or (first.table is not None and is_design(first.table)):
        holds = "trials"
    earlier = remembered.get(headings_key(grid.unique_headings))
    if earlier and (not wants_responses or earlier["holds"] not in ("stimuli", "trials")):
        options = {**given, **applicable_options(earlier["options"], grid)}
        recalled = try_reading(source, options, earlier["holds"], wants_text, first.cells)
        return replace(recalled, recalled_from=earlier["name"])
    return first if holds == first.holds else try_reading(source, given, holds, wants_text, first.cells)


def looks_like_responses(labels: Sequence[str], table: Table | None = None, wants_trials: bool = False) -> bool:
    """Return whether a table with these headings looks like a record of people's responses.

    A column headed 'response' is not enough alone, since it may be a function's y. There must be another sign, such as
    a column of participants, or a trial counter that restarts.
    """
    role_of_heading = headings.ROLES_IN_CONDITIONING | headings.ROLES_IN_OTHER_TRIALS
    roles = {role_of_heading.get(normalised_heading(label)) for label in labels}
    if "response" in roles:
        return bool(roles & {"participant", "ignore", "label", "outcome"}) or has_counter_that_restarts(table)
    has_response = "response" in map(hinted_role, labels)
    if has_response and ("participant" in roles or "trial" in map(normalised_heading, labels)):
        return True
    return (has_response or not wants_trials) and has_counter_that_restarts(table)


def may_have_responses(labels: Sequence[str], table: Table | None) -> bool:
    """Return whether a table of conditioning trials may also hold people's responses.

    It may if a heading suggests so, or if some column other than the outcome has over four values and is neither a
    counter nor made of long constant stretches, and so could be ratings.
    """
    if table is None or "response" in map(hinted_role, labels):
        return True
    structure = TrialStructure(table)
    return any(
        structure.count_distinct([index]) > 4
        and not (structure.counts_up(index) or structure.has_long_stretches(index))
        for index, heading in enumerate(table.column_names)
        if headings.ROLES_IN_CONDITIONING.get(normalised_heading(heading)) != "outcome"
    )


def as_relation(first: ReadAttempt) -> ReadAttempt:
    """Reinterpret an array with three axes, which was read as a stack of images, as a three-place relation.

    The table then lists the relation's tuples, and the warnings from reading it as images are dropped. If `first` is
    the result of reading anything else, it is returned as it is.
    """
    if first.table is None or "stacked_along" not in first.table.reading:
        return first
    return replace(first, table=tuples_of_stack(first.table), report=ReadReport(first.source.name))


def has_counter_that_restarts(table: Table | None) -> bool:
    """Return whether some column mostly counts up by 1 but sometimes falls, as trial numbers do between people."""
    if table is None or table.image_shape:
        return False
    structure = TrialStructure(table)
    for index in range(len(table.columns)):
        if structure.is_whole_numbers(index):
            steps = structure.steps(index)
            if steps.size > 20 and (steps == 1).mean() > 0.8 and (steps < 0).any():
                return True
    return False


def guess_task(labels: Sequence[str]) -> Task:
    """Guess the experiment's task from a table's column headings, `labels`.

    It is 'conditioning' if there is a column of outcomes but none of category labels, and otherwise 'categories'.
    """
    roles = {
        headings.ROLES_IN_OTHER_TRIALS.get(normalised_heading(label))
        or headings.ROLES_IN_CONDITIONING.get(normalised_heading(label))
        for label in labels
    }
    if not roles & {"label", "outcome"}:
        roles = set(map(hinted_role, labels))
    return "conditioning" if "outcome" in roles and "label" not in roles else "categories"


def headings_key(labels: Sequence[str]) -> str:
    """Return a short hash of a table's headings, in any order, by which files with the same columns are recognised."""
    return hashlib.sha256(json.dumps(sorted(labels)).encode()).hexdigest()[:16]


def choices_to_remember(accepted: ReadAttempt) -> dict[str, dict[str, Any]]:
    """Return the choices about columns in an accepted import, keyed by its headings, for use on the next such file.

    If no choice was made the entry is empty, and so cancels an earlier one. A file with no headings gets no entry,
    since any other file of the same width would be mistaken for one like it.
    """
    if accepted.cells is None or not accepted.cells.grid.headings:
        return {}
    options = {
        name: value for name, value in accepted.options.items() if name in (*COLUMN_OPTIONS, "transpose") and value
    }
    holds: TableContents = accepted.holds
    entry = {"name": accepted.source.name, "holds": holds, "options": options}
    return {headings_key(accepted.cells.grid.unique_headings): entry if options else {}}


def applicable_options(options: Mapping[str, Any], grid: CellGrid) -> dict[str, Any]:
    """Return an earlier file's options, without the values to keep, drop or recode that do not occur in this grid.

    The new file may have other participants, for example, or no practice trials.
    """
    applying = dict(options)
    for name in options.keys() & {"keep", "drop", "codes"}:
        applying[name] = {}
        for heading, values in options[name].items():
            texts = (
                set(as_texts(grid.cells[:, grid.unique_headings.index(heading)]))
                if heading in grid.unique_headings
                else set()
            )
            if present := [value for value in values if spellings_of(value, texts)]:
                applying[name][heading] = {code: values[code] for code in present} if name == "codes" else present
    return applying
