"""Running until an event happens, such as the birth of a cluster or a trace's crossing of a value.

Each `..._watcher` here returns a function that runs the chain a little further, and says whether the event then
happened.
"""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.engine.chain_set import ChainSet
from cogsim.engine.playback import run_sweeps
from cogsim.engine.protocol import Algorithm
from cogsim.engine.series import Arrays
from cogsim.engine.setup import checked_integer
from cogsim.errors import InputError, unknown_name_error

MAX_SWEEPS = 1000
# An item that has no turn in a whole sweep will never have one, and to look for a change after each decision is slow.
SHORTER_WAITS = {"item": 2, "change": 100}


def events_of(algorithm: Algorithm[Any]) -> tuple[str, ...]:
    """Return the events of this algorithm that need no value, with any exchange between a chain and its replicas."""
    return (*algorithm.events, "exchange") if algorithm.temperatures > 1 else algorithm.events


def run_until_event(chains: ChainSet, event: str, value: Any, max_sweeps: int) -> bool:
    """Run until the event happens in the shown chain, for at most `max_sweeps` sweeps, and return whether it did.

    `Run.until` lists the events, and what `value` means for each.
    """
    algorithm = chains.algorithm
    first_sweep = chains.position.sweep
    if event == "sweep":
        run_sweeps(chains, max(0, checked_integer("the sweep", value) - first_sweep))
        return bool(chains.position.sweep == value)
    if event == "item":
        stimulus = checked_integer("the item", value, 0, algorithm.stimulus_rows.max())
        rows = np.flatnonzero(algorithm.stimulus_rows == stimulus)
        advance_and_check = item_watcher(chains, rows.tolist())
    elif event == "change":
        advance_and_check = change_watcher(chains)
    elif event == "exchange" and algorithm.temperatures > 1:
        wait = chains.shown_chain.next_exchange - first_sweep
        run_sweeps(chains, min(wait, max_sweeps))
        if wait < max_sweeps:
            chains.forward(1)
        return wait < max_sweeps
    elif event in algorithm.events:
        advance_and_check = split_watcher(chains) if event == "split" else birth_or_death_watcher(chains, event)
    elif event in algorithm.traces:
        if not isinstance(value, Real) or not math.isfinite(value):
            raise InputError(f"Give a number for {event} to cross, not '{value}'.")
        advance_and_check = crossing_watcher(chains, event, float(value))
    else:
        known = ["settled", "change", "item", "sweep", *events_of(algorithm), *algorithm.traces]
        raise unknown_name_error("event or trace of this run", event, known)
    max_sweeps = min(max_sweeps, SHORTER_WAITS.get(event, max_sweeps))
    while not chains.shown_chain.finished and chains.position.sweep < first_sweep + max_sweeps:
        progress.report("Waiting for the event", chains.position.sweep - first_sweep, max_sweeps)
        if advance_and_check():
            return True
    return False


def item_watcher(chains: ChainSet, rows: list[int]) -> Callable[[], bool]:
    """Return a function that runs a little further, and says whether its last step was about one of these data rows."""

    def happens() -> bool:
        state = chains.shown_chain.current.state
        chains.forward(1 + min(chains.algorithm.decisions_to_skip(state, "item", row) for row in rows))
        items = chains.shown_chain.decision.items if chains.shown_chain.decision else ()
        return len(items) == 1 and items[0] in rows

    return happens


def change_watcher(chains: ChainSet) -> Callable[[], bool]:
    """Return a function that makes one decision, and says whether it changed any latent variable.

    A proposal that was rejected is no change, even if the sampler rescaled something before making it.
    """

    def variables() -> Arrays:
        latent_state = chains.algorithm.latent_state(chains.shown_chain.current.state)
        return {name: values for name, values in latent_state.items() if name not in chains.algorithm.auxiliary_arrays}

    latest = variables()

    def happens() -> bool:
        nonlocal latest
        chains.forward(1)
        before, latest = latest, variables()
        if all(np.array_equal(values, before[name], equal_nan=True) for name, values in latest.items()):
            return False
        decision = chains.shown_chain.decision
        return not (decision and decision.is_rejected_proposal)

    return happens


def split_watcher(chains: ChainSet) -> Callable[[], bool]:
    """Return a function that runs a little further, and says whether the last decision split a cluster."""

    def happens() -> bool:
        chains.forward(1 + chains.algorithm.decisions_to_skip(chains.shown_chain.current.state, "split", 0))
        return bool(chains.shown_chain.decision and chains.shown_chain.decision.split)

    return happens


def birth_or_death_watcher(chains: ChainSet, event: str) -> Callable[[], bool]:
    """Return a function that makes one decision, and says whether a cluster or feature was born, or died, in it."""

    def happens() -> bool:
        before = set(chains.algorithm.component_ids(chains.shown_chain.current.state).tolist())
        chains.forward(1)
        after = set(chains.algorithm.component_ids(chains.shown_chain.current.state).tolist())
        return bool(after - before if event == "birth" else before - after)

    return happens


def crossing_watcher(chains: ChainSet, trace: str, value: float) -> Callable[[], bool]:
    """Return a function that runs to the trace's next value, and says whether the trace crossed `value`.

    Reaching the value from either side counts as crossing it. Staying on it does not.
    """

    def latest() -> float:
        for segment in reversed(chains.segments):
            if blocks := segment.chains[chains.shown].traces.blocks:
                return float(blocks[-1].arrays.get(trace, [math.nan])[-1])
        return math.nan

    def happens() -> bool:
        before = latest()
        if chains.algorithm.one_pass:
            chains.forward(1)
        else:
            run_sweeps(chains, 1)
        return before < value <= latest() or before > value >= latest()

    return happens
