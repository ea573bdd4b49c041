"""Which columns go together: correlation, a rough measure to guide proposals, and an order to show them in."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cogsim.analysis.partitions import largest

MOST_LEVELS = 4  # of a column, after which the rarer ones are left out


def alike_together(shared: np.ndarray) -> np.ndarray:
    """The leaves of an average-linkage tree, from the chance that each pair is together."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    apart = np.maximum(1 - shared[np.triu_indices(len(shared), 1)], 0)
    return np.asarray(leaves_list(linkage(apart, "average"))) if len(apart) else np.arange(len(shared))


def affinities(values: np.ndarray, discrete: Sequence[bool]) -> np.ndarray:
    """1, plus the square of however far n·r² is beyond chance, at the pair of levels or quartiles where it is most."""
    marks = np.zeros((MOST_LEVELS, *values.shape), dtype=np.float32)
    for index, cells in enumerate(values.T):
        if (seen := ~np.isnan(cells)).any():
            own = (
                cells[seen]
                if discrete[index]
                else np.searchsorted(np.quantile(cells[seen], (0.25, 0.5, 0.75)), cells[seen])
            )
            levels, counts = np.unique(own, return_counts=True)
            for place, level in enumerate(levels[largest(counts, min(MOST_LEVELS, len(levels) - 1))]):
                marks[place, seen, index] = ((own == level) - np.mean(own == level)) / np.std(own == level)
    used = [each for each in marks if each.any()]
    strongest = np.zeros((values.shape[1],) * 2)
    for first in used:
        for second in used:
            strongest = np.maximum(strongest, (first.T @ second) ** 2 / len(values))
    # Whole numbers, so that another machine's rounding hardly ever changes a run.
    return 1 + np.floor(np.maximum(strongest - np.log(len(values)), 0) + 0.382) ** 2


def correlation(first: Any, second: Any) -> float:
    """Pearson's, over the pairs that are whole. Undefined for fewer than three, or if either does not vary."""
    both = np.array([first, second], float)
    both = both[:, ~np.isnan(both).any(0)]
    varying = both.shape[1] > 2 and (np.ptp(both, axis=1) > 1e-12 * np.abs(both).max(1)).all()
    return float(np.corrcoef(both)[0, 1]) if varying else np.nan
