"""A few sums of each result, which are saved with a figure so that a rebuilt figure can be checked against them."""

import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.engine.protocol import Algorithm
from cogsim.engine.storage.project import ProjectEntry
from cogsim.engine.summary import Summary
from cogsim.errors import InputError

CURRENT_SAMPLE_PREFIX = "current "  # begins the key of each array of the shown chain's current state
SUMS_IN_FORMAT_1 = 6  # recipes of format 1 have only the first six of the seven sums
ResultSums = dict[str, list[float]]  # the sums of each result, by the result's name


def result_sums_of(entry: ProjectEntry, algorithm: Algorithm[Any], summary: Summary | None) -> ResultSums:
    """Reduce each of a run's results to a few sums, against which a rebuilt run can be checked.

    Each latent variable in the displayed chain's current state is included too.
    """
    sums: ResultSums = {}
    if checkpoint := entry.segments[-1].chains[entry.shown].final_state:
        for name in algorithm.dimensions:
            if name in checkpoint.latent_state:
                sums[CURRENT_SAMPLE_PREFIX + name] = sums_of(checkpoint.latent_state[name])
    if summary:
        for key, result in summary.results.items():
            progress.report("Noting the results")
            with suppress(InputError):  # not every result exists at every point of a run
                if not result.is_too_large:
                    sums[key] = sums_of(summary[key])
    return sums


def sums_of(value: Any) -> list[float]:
    """Reduce a result of any shape to seven sums, which almost any change to the result would alter.

    They are the count of its numbers, the count of those that are not finite, Σ|xᵢ|, and four projections Σ xᵢ cos φᵢ,
    with φᵢ = i, √2 i, √5 i and i². A smooth curve nearly cancels in the first three projections, which is why the
    fourth has a rising frequency.
    """
    numbers = flattened(value)
    finite = np.isfinite(numbers)
    known = numbers[finite]
    indices = np.flatnonzero(finite) + 1
    phases = (indices * 1.0, indices * 2**0.5, indices * 5**0.5, np.square(indices, dtype=float))
    projections = (float(known @ np.cos(phase)) for phase in phases)
    return [len(numbers), len(numbers) - len(known), float(np.abs(known).sum()), *projections]


def flattened(value: Any) -> np.ndarray:
    """Return all the numbers in a nested value as one flat array. Each string is replaced by a checksum."""
    if isinstance(value, str):
        return np.array([zlib.crc32(value.encode(errors="replace")) % 1009], float)
    if isinstance(value, Mapping | list | tuple):
        parts = value.values() if isinstance(value, Mapping) else value
        return np.concatenate([np.empty(0), *map(flattened, parts)])
    return np.asarray(value, dtype=float).ravel()
