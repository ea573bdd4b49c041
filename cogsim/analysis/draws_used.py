"""Averaging a costly result over only some of the draws, in such a way that a figure's caption can say how many."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from cogsim.analysis.partitions import evenly_spaced

_counts: ContextVar[list[int] | None] = ContextVar("counts of draws", default=None)


def draws_to_average(draws: np.ndarray, limit: int) -> np.ndarray:
    """Return at most `limit` of the draws, evenly spaced, and report how many those are."""
    report([min(limit, len(draws))])
    return evenly_spaced(draws, limit)


def report(counts: Iterable[int]) -> None:
    if (collected := _counts.get()) is not None:
        collected.extend(counts)


@contextmanager
def collecting() -> Iterator[list[int]]:
    """Yield a list that gets the counts which are reported within the `with` block."""
    counts: list[int] = []
    token = _counts.set(counts)
    try:
        yield counts
    finally:
        _counts.reset(token)
