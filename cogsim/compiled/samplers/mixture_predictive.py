"""The chance of further rows, called queries, under a mixture: Σₖ P(cluster k) · p(row | cluster k).

The queries follow the data in the clusters' cells. Each kernel adds its terms to `out`, which holds logs.
"""

import math

import numpy as np

from cogsim.compiled.likelihoods.clusters import Clusters
from cogsim.compiled.priors import crp
from cogsim.compiled.runtime.fast_logs import log_add
from cogsim.compiled.runtime.jit import kernel, part


@part
def add_cluster(clusters: Clusters, k: int, log_chance: float, first: int, out: np.ndarray) -> None:
    for query in range(len(out)):
        out[query] = log_add(out[query], log_chance + clusters.log_fit(first + query, k))


@kernel
def from_partitions(
    clusters: Clusters, draws: np.ndarray, values: np.ndarray, log_shares: np.ndarray, first: int, out: np.ndarray
) -> None:
    """Each draw has its own row of hyperparameters, with α last."""
    for draw in range(len(draws)):
        for index in range(len(clusters.prior)):
            clusters.prior[index] = values[draw, index]
        top = clusters.rebuild(draws[draw])
        for k in range(top + 1):
            if clusters.sizes[k] or k == top:
                log_seat = crp.log_seat(clusters.sizes[k], draws.shape[1], values[draw, -1])
                add_cluster(clusters, k, log_shares[draw] + log_seat, first, out)


@kernel
def from_blocks(clusters: Clusters, log_chances: np.ndarray, first: int, out: np.ndarray) -> None:
    """log_chances[B] is that of the next row's joining exactly the items in the bit mask B, which may be empty."""
    for block in range(len(log_chances)):
        if log_chances[block] > -math.inf:
            clusters.renew(0, 1)
            item = 0
            while block >> item:
                if block >> item & 1:
                    clusters.admit(item, 0)
                item += 1
            add_cluster(clusters, 0, log_chances[block], first, out)
