"""Draws of ownership, with whatever marks their features carry."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result

BATCH_CELLS = 2**22


def slots_up_to_last(used: np.ndarray) -> int:
    return int(np.flatnonzero(used).max(initial=-1)) + 1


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
    best = np.argmax(draws["log_joint"])
    return left_ordered({name: array[best] for name, array in draws.items()}, marks)


def batches(draws: Arrays, pixels: int, task: str) -> Iterator[Arrays]:
    count, items, slots = draws["ownership"].shape
    size = 1 + BATCH_CELLS // ((1 + items + slots) * (1 + pixels + slots))
    for start in range(0, count, size):
        progress.report(task, start, count)
        yield {name: array[start : start + size] for name, array in draws.items()}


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
