"""Editing the stimuli of a run that is under way, while keeping the state of the items that remain."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.data import matching
from cogsim.data.matching import NEW
from cogsim.data.table import Table
from cogsim.engine.chain import Chain
from cogsim.engine.chain_set import ChainSet
from cogsim.engine.history import Edit, Segment
from cogsim.engine.interventions import force_next_choice
from cogsim.engine.protocol import Algorithm, Inputs
from cogsim.engine.setup import Setup, checked_integer
from cogsim.errors import InputError


def edit_stimuli(
    chains: ChainSet,
    data: Table,
    inputs: Inputs | None = None,
    earlier_rows: Sequence[int] | np.ndarray | None = None,
    keep_estimates: bool = False,
) -> None:
    """Give a run other stimuli and, unless `inputs` is None, other further inputs. If it raises, nothing has changed.

    `earlier_rows` has, for each row of `data`, the row that it had before or NEW. By default rows are matched by name,
    or else by position. With `keep_estimates`, a prior that was estimated from the stimuli is not estimated again.
    """
    present = chains.setup
    setup = replace(present, data=data, inputs=present.inputs if inputs is None else inputs, estimated_from=None)
    if earlier_rows is None:
        rows = matching.rows_by_name_or_position(setup.data, present.data)
    else:
        rows = checked_rows(earlier_rows, setup.data, present.data)
    *earlier, last = chains.segments
    if changes_nothing(setup, rows, present):
        return
    if chains.algorithm.one_pass:
        go_on_from_first_change(chains, setup)
    elif last.is_empty and not earlier:
        chains.restart(setup)
    elif last.edit and not last.has_moved:
        # Nothing has happened since the last edit, so the two become one, as they do while a point is dragged.
        through_both = np.where(rows == NEW, NEW, last.edit.earlier_rows[rows])
        if changes_nothing(setup, through_both, earlier[-1].setup) and setup.params == earlier[-1].params:
            chains.resume(earlier)
        else:
            carry_states_over(chains, ChainSet(present, earlier, chains.shown), setup, through_both, keep_estimates)
    else:
        carry_states_over(chains, chains, setup, rows, keep_estimates)


def changes_nothing(edited: Setup, earlier_rows: np.ndarray, earlier: Setup) -> bool:
    return np.array_equal(earlier_rows, np.arange(len(earlier.data))) and edited.has_same_posterior_as(earlier)


def checked_rows(earlier_rows: Sequence[int] | np.ndarray, data: Table, earlier: Table) -> np.ndarray:
    """Return the rows that the user says the items had before an edit, or raise InputError if they cannot have."""
    rows = np.array([checked_integer("rows", row, NEW, len(earlier) - 1) for row in earlier_rows], dtype=int)
    if len(rows) != len(data):
        raise InputError(f"rows needs a number for each of the {len(data):,} rows, and has {len(rows):,}.", "rows")
    return rows


def go_on_from_first_change(chains: ChainSet, setup: Setup) -> None:
    """Repeat a one-pass run on the new stimuli, with its forced choices, up to the first observation that changed."""
    repeated = ChainSet(setup)
    old, new = chains.algorithm, repeated.algorithm
    if new.length == len(new.data) and old.length == len(old.data):  # each decision is about one row
        stop = min(chains.position.decisions, matching.first_changed_row(new.data, old.data))
        for at, option in chains.shown_chain.history.forced_choices.items():
            if at < stop:
                repeated.forward(at - repeated.position.decisions)
                with suppress(InputError):  # a prior that is scaled to the stimuli may have taken the option away
                    force_next_choice(repeated, option)
        repeated.forward(stop - repeated.position.decisions)
    chains.resume(repeated.segments, repeated, setup.burn)


def carry_states_over(
    chains: ChainSet, before: ChainSet, setup: Setup, earlier_rows: np.ndarray, keep_estimates: bool
) -> None:
    """Make `chains` go on from where those `before` the edit stand, on the stimuli of `setup`.

    That begins a new segment, so no earlier draw counts towards the new posterior. If no item remains, or the algorithm
    cannot use its old state, the run restarts.
    """
    last_estimated = before.setup.estimated_from or before.setup.data
    edited = replace(setup, estimated_from=last_estimated if keep_estimates else None, burn=None)
    algorithm = edited.algorithm()
    if algorithm.reason_to_refuse:
        raise algorithm.reason_to_refuse
    items = earlier_items(algorithm, edited.data, before.algorithm, earlier_rows)
    if (items == NEW).all():
        chains.restart(setup)
        return
    items = matching.with_likest_for_new_rows(items, algorithm.data)
    carried = []
    for chain in before:
        checkpoint = chain.checkpoint()
        latent_state = algorithm.after_edit(before.algorithm, checkpoint.latent_state, items)
        if latent_state is None:
            chains.restart(setup)
            return
        # Heated replicas begin afresh, as they do after a change of parameters.
        carried.append(Chain.starting_at(algorithm, replace(checkpoint, latent_state=latent_state, replicas=None)))
    description = matching.describe_edit(edited.data, last_estimated)
    if not keep_estimates:
        old, new = before.resolved_params(), algorithm.resolved_params(carried[before.shown].current.state)
        changed = [name for name, value in setup.params if value == "estimate" and old.get(name) != new.get(name)]
        if changed:
            description += f", which changed the estimate of {' and '.join(changed)}"
    edit = Edit(earlier_rows, description)
    segment = Segment(edited, tuple(chain.history for chain in carried), edit)
    chains.resume([*before.segments_to_keep(), segment], carried)


def earlier_items(
    algorithm: Algorithm[Any], stimuli: Table, earlier: Algorithm[Any], earlier_rows: np.ndarray
) -> np.ndarray:
    """Return for each row of the algorithm's own data the row of the earlier algorithm's, or NEW.

    Those need not be the rows of the `stimuli`, which may be repeated, shuffled or gathered into a matrix.
    """
    if not set(algorithm.data.names) <= set(
        stimuli.row_names
    ):  # the items are named in the cells, as in a list of pairs
        return matching.rows_by_name_or_position(algorithm.data, earlier.data)
    return matching.matched(earlier_rows[algorithm.stimulus_rows].tolist(), earlier.stimulus_rows.tolist())
