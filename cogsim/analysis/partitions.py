"""Summaries of sampled partitions. `draws` is draws × items, with any non-negative labels."""

import numpy as np

from cogsim import compiled, progress

MOST_JUDGES, FEWEST_JUDGES = 400, 10  # draws that the expected loss is averaged over
MOST_OVERLAPS = 2**22  # cells in their contingency tables, which leaves fewer judges where there are many clusters
MOST_CANDIDATES = 40


def count_posterior(counts: np.ndarray) -> np.ndarray:
    """P(K = k), from k = 0."""
    return np.bincount(counts.astype(int).ravel()) / counts.size


def by_first_appearance(labels: np.ndarray) -> np.ndarray:
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def by_size(labels: np.ndarray) -> np.ndarray:
    """Renumbered from the largest cluster."""
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable")).astype(np.int32)[labels]


def largest(sizes: np.ndarray, most: int | None = None) -> np.ndarray:
    """The places of those that are not 0, from the largest. Ties keep their order."""
    return np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)][:most]


def without_gaps(labels: np.ndarray) -> np.ndarray:
    return (np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - 1)[labels]


def adjusted_rand(first: np.ndarray, second: np.ndarray) -> float:
    """Agreement on which pairs are together: 1 for the same partition, and 0 on average for unrelated ones."""
    overlaps = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(overlaps, (first, second), 1)
    both, rows, columns, everything = (
        float((n * (n - 1)).sum()) for n in (overlaps, overlaps.sum(1), overlaps.sum(0), overlaps.sum())
    )
    chance = rows * columns / everything if everything else 0.0
    return (both - chance) / room if (room := (rows + columns) / 2 - chance) else 1.0


def coassignment(draws: np.ndarray) -> np.ndarray:
    """P(items i and j share a cluster)."""
    items = draws.shape[1]
    together = np.zeros((items, items), dtype=np.int32)
    batch = 1 + 10**8 // max(items, 1) ** 2
    for start in range(0, len(draws), batch):
        progress.report("Counting shared clusters", start, len(draws))
        compiled.partition_loss.count_together(np.array(draws[start : start + batch], np.int32, order="C"), together)
    return together / len(draws)


def point_estimate(draws: np.ndarray) -> np.ndarray:
    """A partition of least expected variation of information: the best of some draws, then improved item by item."""
    if len(draws) == 1 or not draws.size:
        return by_first_appearance(draws[0])
    judges = np.array([without_gaps(draw) for draw in spread(draws, MOST_JUDGES)], dtype=np.int32)
    items, labels = judges.shape[1], int(judges.max()) + 1
    room = min(items, labels + 8)
    judges = spread(judges, max(FEWEST_JUDGES, MOST_OVERLAPS // (labels * room)))
    by_item = np.ascontiguousarray(judges.T)
    sizes = np.arange(items + 2)
    gains = np.diff(sizes * np.log(np.maximum(sizes, 1)))  # of n log n, from n to n + 1

    def search(start: np.ndarray, passes: int) -> tuple[float, np.ndarray]:
        progress.report("Finding the best partition")
        partition = start.copy()
        overlap = np.zeros((len(judges), labels, room), dtype=np.int32)
        scratch = np.zeros(room, dtype=np.int32), np.zeros(room)
        return compiled.partition_loss.descend(by_item, partition, passes, gains, overlap, *scratch), partition

    candidates = [*spread(judges, MOST_CANDIDATES), np.zeros(items, dtype=np.int32)]
    best = min(candidates, key=lambda candidate: search(candidate, 0)[0])
    return by_first_appearance(search(best, 50)[1])


def spread(draws: np.ndarray, most: int) -> np.ndarray:
    return draws[np.linspace(0, len(draws) - 1, min(most, len(draws))).round().astype(int)]


def counts(draws: np.ndarray) -> np.ndarray:
    """The number of clusters in each."""
    return np.asarray(1 + np.count_nonzero(np.diff(np.sort(draws)), axis=1))
