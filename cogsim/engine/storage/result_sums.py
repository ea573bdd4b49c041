"""A few sums of each result, which a recipe records so that a figure that is made again can be checked against it."""

import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.engine.protocol import Algorithm
from cogsim.engine.storage.project import Entry
from cogsim.engine.summary import Summary
from cogsim.errors import InputError

SAMPLE_ON_SHOW = "current "  # begins the key of each of its arrays
SUMS_IN_FORMAT_1 = 6  # the first six of today's
Sketches = dict[str, list[float]]


def sketches_of(entry: Entry, algorithm: Algorithm[Any], summary: Summary | None) -> Sketches:
    """Of every result, and of the sample on show."""
    state = entry.legs[-1].chains[entry.shown].saved
    drawn = [name for name in algorithm.dimensions if state and name in state.core]
    found = {SAMPLE_ON_SHOW + name: sketch(state.core[name]) for name in drawn if state}
    for key, result in summary.results.items() if summary else ():
        progress.report("Noting the results")
        with suppress(InputError):  # not every result exists at every point of a run
            if summary and not result.large:
                found[key] = sketch(summary[key])
    return found


def sketch(value: Any) -> list[float]:
    """A few sums that almost any change would move: the count, the gaps, the size, and four projections.

    The first three projections are on waves, which a smooth curve cancels. The fourth is on one of rising frequency.
    """
    numbers = flattened(value)
    finite = np.isfinite(numbers)
    known, places = numbers[finite], np.flatnonzero(finite) + 1
    phases = (places * 1.0, places * 2**0.5, places * 5**0.5, np.square(places, dtype=float))
    projections = (float(known @ np.cos(phase)) for phase in phases)
    return [len(numbers), len(numbers) - len(known), float(np.abs(known).sum()), *projections]


def flattened(value: Any) -> np.ndarray:
    if isinstance(value, str):
        return np.array([zlib.crc32(value.encode(errors="replace")) % 1009], float)
    if isinstance(value, Mapping | list | tuple):
        parts = value.values() if isinstance(value, Mapping) else value
        return np.concatenate([np.empty(0), *map(flattened, parts)])
    return np.asarray(value, dtype=float).ravel()
