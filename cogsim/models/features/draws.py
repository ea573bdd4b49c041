"""Draws of ownership, with whatever marks their features carry."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.analysis.partitions import evenly_spaced
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result

BATCH_CELLS = 2**22


def slots_up_to_last(used: np.ndarray) -> int:
    return int(np.flatnonzero(used).max(initial=-1)) + 1


def picked(draws: Arrays, index: Any) -> Arrays:
    return {name: array[index] for name, array in draws.items()}


def some_of(draws: Arrays, most: int, task: str) -> Iterator[Arrays]:
    """Evenly spaced, and one at a time."""
    chosen = evenly_spaced(np.arange(len(draws["ownership"])), most)
    for done, index in enumerate(chosen):
        progress.report(task, done, len(chosen))
        yield picked(draws, index)


def in_use(draw: Arrays, marks: Any) -> tuple[np.ndarray, Arrays]:
    """The ids of a draw's features, and the draw with only those."""
    ids = np.flatnonzero(draw["ownership"].any(0))
    return ids, draw | {"ownership": draw["ownership"][:, ids]} | {name: draw[name][ids] for name in marks}


def left_ordered(draw: Arrays, marks: Any) -> Arrays:
    """With its features in an order that no labelling affects."""
    draw = in_use(draw, marks)[1]
    order = np.lexsort(1 - draw["ownership"][::-1]) if draw["ownership"].size else np.arange(0)
    return draw | {"ownership": draw["ownership"][:, order]} | {name: draw[name][order] for name in marks}


def best_of(draws: Arrays, marks: Any) -> Arrays:
    """Of pooled draws, the one with the highest log joint."""
    return left_ordered(picked(draws, np.argmax(draws["log_joint"])), marks)


def batches(draws: Arrays, pixels: int, task: str) -> Iterator[Arrays]:
    count, items, slots = draws["ownership"].shape
    size = 1 + BATCH_CELLS // ((1 + items + slots) * (1 + pixels + slots))
    for start in range(0, count, size):
        progress.report(task, start, count)
        yield picked(draws, slice(start, start + size))


def ownership_results(
    draws: Callable[[], Arrays], best: Callable[[], Arrays], items: Any, part: str = "feature"
) -> dict[str, Result]:
    def shared() -> np.ndarray:
        """E[Z Zᵀ]."""
        columns = (
            np.hstack(list(b["ownership"])).astype(float) for b in batches(draws(), 0, f"Counting shared {part}s")
        )
        return np.asarray(sum(each @ each.T for each in columns)) / len(draws()["ownership"])

    return {
        "shared_features": Result(shared, items, items, pairwise=True),
        "ownership": Result(lambda: best()["ownership"].astype(int), items, (part, 1)),
    }
