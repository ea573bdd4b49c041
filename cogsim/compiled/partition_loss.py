"""The inner loops of analysis/partitions.py, which summarises sampled partitions.

They count how often each pair of items shares a cluster, and search for the one partition that has the least expected
variation of information from the samples.
"""

import numpy as np

from cogsim.compiled.runtime.jit import entry_point, subroutine


@entry_point
def count_coassignments(draws: np.ndarray, together: np.ndarray) -> None:
    """Add to `together[i, j]` the number of the sampled partitions (draws × items) in which i and j share a cluster."""
    for i in range(draws.shape[1]):
        row = together[i]
        for index in range(len(draws)):
            draw = draws[index]
            cluster = draw[i]
            for j in range(len(row)):
                row[j] += draw[j] == cluster  # with no `if`, for speed


@subroutine
def add_or_remove_item(drawn_clusters: np.ndarray, k: int, sign: int, overlap: np.ndarray, sizes: np.ndarray) -> None:
    """Add an item to cluster k of the partition that summarises the sampled ones (+1), or take it away (-1).

    It updates that partition's cluster `sizes`, and `overlap`, the counts of items that its clusters share with the
    sampled clusters. `drawn_clusters` has the item's cluster in each sampled partition.
    """
    sizes[k] += sign
    for draw in range(len(drawn_clusters)):
        overlap[draw, drawn_clusters[draw], k] += sign


@subroutine
def cost_of_adding(
    drawn_clusters: np.ndarray, k: int, gains: np.ndarray, overlap: np.ndarray, sizes: np.ndarray
) -> float:
    """Return the rise in expected loss if an item joined cluster k of the partition that summarises the sampled ones.

    The loss is the variation of information. `drawn_clusters` has the item's cluster in each sampled partition.
    `minimise_expected_loss` explains the rest.
    """
    overlap_gain = 0.0
    for draw in range(len(drawn_clusters)):
        overlap_gain += gains[overlap[draw, drawn_clusters[draw], k]]
    return float(gains[sizes[k]] - 2 * overlap_gain / len(drawn_clusters))


@entry_point
def minimise_expected_loss(
    drawn_clusters: np.ndarray,
    partition: np.ndarray,
    passes: int,
    gains: np.ndarray,
    overlap: np.ndarray,
    sizes: np.ndarray,
    costs: np.ndarray,
) -> float:
    """Improve the estimate `partition` in place by moving one item at a time, and return its expected loss.

    The loss is the variation of information from a sampled partition. Up to constants, its mean over the draws is

        Σₖ f(sizeₖ) − 2 E Σₖₗ f(overlapₖₗ),   f(n) = n log n,

    where overlapₖₗ counts the items that are in the estimate's cluster k and the draw's cluster l. The search ends
    after `passes` passes over the items, or sooner if a pass moves none.

    `drawn_clusters` is items × draws, and `gains[n]` is f(n + 1) − f(n). The last three arrays are scratch space, of
    which `overlap` (draws × their clusters × the estimate's clusters) and `sizes` must start at zero.
    """
    loss = 0.0
    for item in range(len(partition)):
        k = partition[item]
        loss += cost_of_adding(drawn_clusters[item], k, gains, overlap, sizes)
        add_or_remove_item(drawn_clusters[item], k, 1, overlap, sizes)
    for _ in range(passes):
        moved = False
        for item in range(len(partition)):
            old = new = partition[item]
            add_or_remove_item(drawn_clusters[item], old, -1, overlap, sizes)
            for k in range(len(sizes)):
                costs[k] = cost_of_adding(drawn_clusters[item], k, gains, overlap, sizes) if sizes[k] else 0.0
            for k in range(len(sizes)):
                if costs[k] < costs[new] - 1e-9:
                    new = k
            add_or_remove_item(drawn_clusters[item], new, 1, overlap, sizes)
            partition[item] = new
            loss += costs[new] - costs[old]
            if new != old:
                moved = True
        if not moved:
            break
    return loss
