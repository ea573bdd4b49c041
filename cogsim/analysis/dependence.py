"""Dependence between columns: their correlation, a rough measure to guide proposals, and an order for display."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cogsim.analysis.partitions import indices_of_largest

MAX_LEVELS = 4  # `column_affinities` uses only this many of a column's commonest levels


def dendrogram_order(probability_together: np.ndarray) -> np.ndarray:
    """Return an order of the items in which those that tend to share a group are adjacent.

    `probability_together[i, j]` is the probability that i and j are in the same group. The order is that of the leaves
    of an average-linkage tree on 1 − that probability.
    """
    from scipy.cluster.hierarchy import leaves_list, linkage

    distances = np.maximum(1 - probability_together[np.triu_indices(len(probability_together), 1)], 0)
    return (
        np.asarray(leaves_list(linkage(distances, "average")))
        if len(distances)
        else np.arange(len(probability_together))
    )


def column_affinities(values: np.ndarray, discrete: Sequence[bool]) -> np.ndarray:
    """Return a rough measure, of 1 or more, of how strongly each pair of columns depend on each other.

        affinity = 1 + max(n·r² − log n, 0)², with the excess rounded to a whole number

    `values` has n rows. r is the strongest correlation between an indicator for a level of one column and an indicator
    for a level of the other, and log n allows for chance. A column that is not `discrete` is cut into quartiles.
    """
    indicators = np.zeros((MAX_LEVELS, *values.shape), dtype=np.float32)  # standardised, and 0 for a missing cell
    for index, cells in enumerate(values.T):
        observed = ~np.isnan(cells)
        if not observed.any():
            continue
        codes = cells[observed]
        if not discrete[index]:
            codes = np.searchsorted(np.quantile(codes, (0.25, 0.5, 0.75)), codes)
        levels, counts = np.unique(codes, return_counts=True)
        for rank, level in enumerate(levels[indices_of_largest(counts, min(MAX_LEVELS, len(levels) - 1))]):
            has_level = codes == level
            indicators[rank, observed, index] = (has_level - np.mean(has_level)) / np.std(has_level)
    used = [each for each in indicators if each.any()]
    strongest = np.zeros((values.shape[1],) * 2)
    for first in used:
        for second in used:
            strongest = np.maximum(strongest, (first.T @ second) ** 2 / len(values))
    # The result is made of whole numbers, so that another machine's rounding hardly ever changes a run.
    return 1 + np.floor(np.maximum(strongest - np.log(len(values)), 0) + 0.382) ** 2


def correlation(first: ArrayLike, second: ArrayLike) -> float:
    """Return Pearson's correlation of two sequences, over the pairs in which neither value is NaN.

    The result is NaN if there are fewer than three such pairs, or if either sequence is constant.
    """
    both = np.array([first, second], float)
    both = both[:, ~np.isnan(both).any(0)]
    varying = both.shape[1] > 2 and (np.ptp(both, axis=1) > 1e-12 * np.abs(both).max(1)).all()
    return float(np.corrcoef(both)[0, 1]) if varying else np.nan
