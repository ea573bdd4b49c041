"""Summaries of sampled partitions.

A partition is an array with a cluster label, any whole number from 0, for each item. `draws` is an array of partitions,
draws × items.
"""

import numpy as np

from cogsim import compiled, progress

# `point_estimate` averages its loss over a subset of the draws, the reference draws, with a contingency table for each.
MAX_REFERENCE_DRAWS = 400
MIN_REFERENCE_DRAWS = 10
MAX_CONTINGENCY_CELLS = 2**22  # in all those tables, so there are fewer reference draws when there are many clusters
MAX_CANDIDATES = 40  # draws that are tried as the starting point of its search


def count_posterior(counts: np.ndarray) -> np.ndarray:
    """Return P(K = k) for k = 0, 1, 2…, estimated from sampled values of a count K, such as the number of clusters."""
    return np.bincount(counts.astype(int).ravel()) / counts.size


def relabel_by_first_appearance(labels: np.ndarray) -> np.ndarray:
    """Renumber the clusters 0, 1, 2… in order of first appearance, so that equal partitions have equal labels."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def relabel_by_size(labels: np.ndarray) -> np.ndarray:
    """Renumber the clusters 0, 1, 2… from the largest to the smallest, and return each item's new label."""
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable")).astype(np.int32)[labels]


def indices_of_largest(sizes: np.ndarray, limit: int | None = None) -> np.ndarray:
    """Return the indices of the non-zero sizes, largest first, and at most `limit` of them. Ties keep their order."""
    return np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)][:limit]


def relabel_consecutively(labels: np.ndarray) -> np.ndarray:
    """Renumber the clusters 0, 1, 2… in their present order, so that no label is left unused."""
    return (np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - 1)[labels]


def adjusted_rand(first: np.ndarray, second: np.ndarray) -> float:
    """Return the adjusted Rand index, which measures how far two partitions agree on which pairs share a cluster.

    It is 1 for identical partitions, and 0 on average for unrelated ones.
    """
    contingency = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(contingency, (first, second), 1)
    pairs_in_both, pairs_in_first, pairs_in_second, all_pairs = (
        float((n * (n - 1)).sum()) for n in (contingency, contingency.sum(1), contingency.sum(0), contingency.sum())
    )
    expected = pairs_in_first * pairs_in_second / all_pairs if all_pairs else 0.0
    max_excess = (pairs_in_first + pairs_in_second) / 2 - expected
    return (pairs_in_both - expected) / max_excess if max_excess else 1.0


def coassignment(draws: np.ndarray) -> np.ndarray:
    """Return the items × items matrix of P(items i and j share a cluster), estimated from sampled partitions."""
    items = draws.shape[1]
    together = np.zeros((items, items), dtype=np.int32)
    batch = 1 + 10**8 // max(items, 1) ** 2
    for start in range(0, len(draws), batch):
        progress.report("Counting shared clusters", start, len(draws))
        compiled.partition_loss.count_coassignments(
            np.array(draws[start : start + batch], np.int32, order="C"), together
        )
    return together / len(draws)


def point_estimate(draws: np.ndarray) -> np.ndarray:
    """Return one partition that summarises the sampled ones, by minimising the expected variation of information.

    The search starts from the best of some of the draws and the partition with a single cluster. It then moves one item
    at a time while that lowers the loss, so it may end at a local minimum.
    """
    if len(draws) == 1 or not draws.size:
        return relabel_by_first_appearance(draws[0])
    reference_draws = np.array(
        [relabel_consecutively(draw) for draw in evenly_spaced(draws, MAX_REFERENCE_DRAWS)], dtype=np.int32
    )
    items = reference_draws.shape[1]
    label_count = int(reference_draws.max()) + 1
    max_clusters = min(items, label_count + 8)
    reference_draws = evenly_spaced(
        reference_draws, max(MIN_REFERENCE_DRAWS, MAX_CONTINGENCY_CELLS // (label_count * max_clusters))
    )
    by_item = np.ascontiguousarray(reference_draws.T)
    sizes = np.arange(items + 2)
    gains = np.diff(sizes * np.log(np.maximum(sizes, 1)))  # the increase in n log n from n to n + 1

    def search(start: np.ndarray, passes: int) -> tuple[float, np.ndarray]:
        """Improve `start` by up to `passes` passes over the items, and return the expected loss and the partition."""
        progress.report("Finding the best partition")
        partition = start.copy()
        contingency = np.zeros((len(reference_draws), label_count, max_clusters), dtype=np.int32)
        scratch = np.zeros(max_clusters, dtype=np.int32), np.zeros(max_clusters)
        return compiled.partition_loss.minimise_expected_loss(
            by_item, partition, passes, gains, contingency, *scratch
        ), partition

    candidates = [*evenly_spaced(reference_draws, MAX_CANDIDATES), np.zeros(items, dtype=np.int32)]
    best = min(candidates, key=lambda candidate: search(candidate, 0)[0])
    return relabel_by_first_appearance(search(best, 50)[1])


def evenly_spaced(draws: np.ndarray, limit: int) -> np.ndarray:
    """Return at most `limit` of the draws, evenly spaced from the first to the last."""
    return draws[np.linspace(0, len(draws) - 1, min(limit, len(draws))).round().astype(int)]


def count_clusters(draws: np.ndarray) -> np.ndarray:
    """Return the number of clusters in each sampled partition. `draws` is draws × items."""
    return np.asarray(1 + np.count_nonzero(np.diff(np.sort(draws)), axis=1))
