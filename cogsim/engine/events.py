"""Running until something happens."""

import math
from collections.abc import Callable
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from cogsim import progress
from cogsim.engine.setup import whole
from cogsim.errors import InputError, unknown

if TYPE_CHECKING:
    from cogsim.engine.run import Run

MOST_SWEEPS = 1000


def await_event(run: "Run", event: str, value: Any, sweeps: int) -> bool:
    algorithm, first = run.algorithm, run.place.sweep
    if event == "sweep":
        run.sweep(max(0, whole("the sweep", value) - first))
        return bool(run.place.sweep == value)
    if event == "item":
        rows = np.flatnonzero(algorithm.stimulus_rows == whole("the item", value, 0, algorithm.stimulus_rows.max()))
        happens, sweeps = turn_of(run, rows.tolist()), min(sweeps, 2)
    elif event in algorithm.events:
        happens = split_in(run) if event == "split" else birth_or_death(run, event)
    elif event in algorithm.traces:
        if not isinstance(value, Real) or not math.isfinite(value):
            raise InputError(f"Give a number for {event} to cross, not '{value}'.")
        happens = crossing(run, event, float(value))
    else:
        raise unknown("event or trace of this run", event, ["item", "sweep", *algorithm.events, *algorithm.traces])
    while not run.finished and run.place.sweep < first + sweeps:
        progress.report("Waiting for the event", run.place.sweep - first, sweeps)
        if happens():
            return True
    return False


# Each of these gives a function that goes a little further, and says whether the event happened there.


def turn_of(run: "Run", rows: list[int]) -> Callable[[], bool]:
    def happens() -> bool:
        run.forward(1 + min(run.algorithm.decisions_before(run.chain.live.state, "item", row) for row in rows))
        items = run.decision.items if run.decision else ()
        return len(items) == 1 and items[0] in rows

    return happens


def split_in(run: "Run") -> Callable[[], bool]:
    def happens() -> bool:
        run.forward(1 + run.algorithm.decisions_before(run.chain.live.state, "split", 0))
        return bool(run.decision and run.decision.split)

    return happens


def birth_or_death(run: "Run", event: str) -> Callable[[], bool]:
    def happens() -> bool:
        before = set(run.algorithm.parts(run.chain.live.state).tolist())
        run.forward(1)
        after = set(run.algorithm.parts(run.chain.live.state).tolist())
        return bool(after - before if event == "birth" else before - after)

    return happens


def crossing(run: "Run", trace: str, value: float) -> Callable[[], bool]:
    """To reach the value is to cross it, from either side. To stay on it is not."""

    def latest() -> float:
        blocks = [block for leg in run.legs for block in leg.chains[run.shown].traces.blocks[-1:]]
        return float(blocks[-1].arrays[trace][-1]) if blocks else math.nan

    def happens() -> bool:
        before = latest()
        run.step() if run.algorithm.one_pass else run.sweep()
        return before < value <= latest() or before > value >= latest()

    return happens
