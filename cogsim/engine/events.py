"""Running until something happens."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.engine.chain_set import ChainSet
from cogsim.engine.playback import run_sweeps
from cogsim.engine.setup import whole
from cogsim.errors import InputError, unknown

MOST_SWEEPS = 1000


def await_event(chains: ChainSet, event: str, value: Any, sweeps: int) -> bool:
    algorithm, first = chains.algorithm, chains.place.sweep
    if event == "sweep":
        run_sweeps(chains, max(0, whole("the sweep", value) - first))
        return bool(chains.place.sweep == value)
    if event == "item":
        rows = np.flatnonzero(algorithm.stimulus_rows == whole("the item", value, 0, algorithm.stimulus_rows.max()))
        happens, sweeps = turn_of(chains, rows.tolist()), min(sweeps, 2)
    elif event in algorithm.events:
        happens = split_in(chains) if event == "split" else birth_or_death(chains, event)
    elif event in algorithm.traces:
        if not isinstance(value, Real) or not math.isfinite(value):
            raise InputError(f"Give a number for {event} to cross, not '{value}'.")
        happens = crossing(chains, event, float(value))
    else:
        raise unknown("event or trace of this run", event, ["item", "sweep", *algorithm.events, *algorithm.traces])
    while not chains.on_show.finished and chains.place.sweep < first + sweeps:
        progress.report("Waiting for the event", chains.place.sweep - first, sweeps)
        if happens():
            return True
    return False


# Each of these gives a function that goes a little further, and says whether the event happened there.


def turn_of(chains: ChainSet, rows: list[int]) -> Callable[[], bool]:
    def happens() -> bool:
        chains.forward(
            1 + min(chains.algorithm.decisions_before(chains.on_show.live.state, "item", row) for row in rows)
        )
        items = chains.on_show.decision.items if chains.on_show.decision else ()
        return len(items) == 1 and items[0] in rows

    return happens


def split_in(chains: ChainSet) -> Callable[[], bool]:
    def happens() -> bool:
        chains.forward(1 + chains.algorithm.decisions_before(chains.on_show.live.state, "split", 0))
        return bool(chains.on_show.decision and chains.on_show.decision.split)

    return happens


def birth_or_death(chains: ChainSet, event: str) -> Callable[[], bool]:
    def happens() -> bool:
        before = set(chains.algorithm.parts(chains.on_show.live.state).tolist())
        chains.forward(1)
        after = set(chains.algorithm.parts(chains.on_show.live.state).tolist())
        return bool(after - before if event == "birth" else before - after)

    return happens


def crossing(chains: ChainSet, trace: str, value: float) -> Callable[[], bool]:
    """To reach the value is to cross it, from either side. To stay on it is not."""

    def latest() -> float:
        blocks = [block for segment in chains.segments for block in segment.chains[chains.shown].traces.blocks[-1:]]
        return float(blocks[-1].arrays[trace][-1]) if blocks else math.nan

    def happens() -> bool:
        before = latest()
        if chains.algorithm.one_pass:
            chains.forward(1)
        else:
            run_sweeps(chains, 1)
        return before < value <= latest() or before > value >= latest()

    return happens
