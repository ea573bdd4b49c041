"""Selecting and summarising draws from the posterior of a feature model.

A draw maps names to arrays. "ownership" is the binary matrix Z, of items × slots, in which a slot that no item owns is
empty. Each of the features' parameters, such as "images", has the slots as its first axis. In `draws`, every array has
one more axis before these, which runs over the draws.
"""

from collections.abc import Callable, Collection, Iterator

import numpy as np

from cogsim import progress
from cogsim.analysis.draws_used import draws_to_average
from cogsim.engine.series import Arrays
from cogsim.engine.summary import AxisLabels, Result

BATCH_CELLS = 2**22  # roughly the most numbers that are worked on at once


def slots_needed(is_used: np.ndarray) -> int:
    """Return how many columns of the feature matrix Z there are up to and including the last one that is in use."""
    return int(np.flatnonzero(is_used).max(initial=-1)) + 1


def select_draws(draws: Arrays, index: int | np.integer | slice | np.ndarray) -> Arrays:
    """Index every array by its first axis. One number gives one draw, and a slice or an array gives several."""
    return {name: array[index] for name, array in draws.items()}


def evenly_spaced_draws(draws: Arrays, max_draws: int, task: str) -> Iterator[Arrays]:
    """Yield up to `max_draws` evenly spaced draws, one at a time, and report progress under the name `task`."""
    chosen = draws_to_average(np.arange(len(draws["ownership"])), max_draws)
    for done, index in enumerate(chosen):
        progress.report(task, done, len(chosen))
        yield select_draws(draws, index)


def with_features(draw: Arrays, feature_parameters: Collection[str], slots: np.ndarray) -> Arrays:
    """Return the draw with only the features whose columns of Z are `slots`, in that order.

    The same features are selected from each array that `feature_parameters` names, such as their images.
    """
    return draw | {"ownership": draw["ownership"][:, slots]} | {name: draw[name][slots] for name in feature_parameters}


def features_in_use(draw: Arrays, feature_parameters: Collection[str]) -> tuple[np.ndarray, Arrays]:
    """Return the ids of the features that have an owner, and the draw with only those features.

    `feature_parameters` names the draw's arrays, other than Z, that have an entry for each feature.
    """
    ids = np.flatnonzero(draw["ownership"].any(0))
    return ids, with_features(draw, feature_parameters, ids)


def left_ordered(draw: Arrays, feature_parameters: Collection[str]) -> Arrays:
    """Return the draw with Z's empty columns dropped, in left-ordered form, which does not depend on features' ids.

    Each column of Z is read as a binary number, with the first item as its highest digit, and the largest comes first.
    """
    _, draw = features_in_use(draw, feature_parameters)
    order = np.lexsort(1 - draw["ownership"][::-1]) if draw["ownership"].size else np.arange(0)
    return with_features(draw, feature_parameters, order)


def best_draw(draws: Arrays, feature_parameters: Collection[str]) -> Arrays:
    """Return the draw that has the highest log joint probability, with its features in left-ordered form."""
    return left_ordered(select_draws(draws, np.argmax(draws["log_joint"])), feature_parameters)


def batches(draws: Arrays, pixels: int, task: str) -> Iterator[Arrays]:
    """Yield the draws in batches that fit in memory, and report progress under the name `task`.

    `pixels` is how many numbers the caller computes for each item or feature of a draw.
    """
    count, items, slots = draws["ownership"].shape
    size = 1 + BATCH_CELLS // ((1 + items + slots) * (1 + pixels + slots))
    for start in range(0, count, size):
        progress.report(task, start, count)
        yield select_draws(draws, slice(start, start + size))


def ownership_results(
    draws: Callable[[], Arrays], best: Callable[[], Arrays], items: AxisLabels, feature_noun: str = "feature"
) -> dict[str, Result]:
    """Return two results: the mean number of features that each pair of items share, and the best draw's matrix Z.

    `draws` returns all the draws, and `best` the one with the highest log joint probability. They are called only when
    a result is asked for.
    """

    def mean_shared_features() -> np.ndarray:
        """Return the posterior mean of Z Zᵀ."""
        in_batches = batches(draws(), 0, f"Counting shared {feature_noun}s")
        side_by_side = (np.hstack(list(batch["ownership"])).astype(float) for batch in in_batches)
        return np.asarray(sum(z @ z.T for z in side_by_side)) / len(draws()["ownership"])

    return {
        "shared_features": Result(mean_shared_features, items, items, pairwise=True),
        "ownership": Result(lambda: best()["ownership"].astype(int), items, (feature_noun, 1)),
    }
