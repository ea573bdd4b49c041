"""The chance of further rows, called queries, under a mixture: Σₖ P(cluster k) · p(row | cluster k).

The queries follow the data in the clusters' cells. Each kernel adds its terms to `out`, which holds logs.
"""

import math

import numpy as np

from cogsim.compiled.likelihoods.clusters import Clusters
from cogsim.compiled.priors import partition
from cogsim.compiled.priors.partition import ExchangeablePrior, count_clusters
from cogsim.compiled.runtime.fast_logs import log_add
from cogsim.compiled.runtime.jit import entry_point, subroutine
from cogsim.compiled.runtime.linear_algebra import copy


@subroutine
def add_cluster(clusters: Clusters, k: int, log_chance: float, first: int, out: np.ndarray) -> None:
    for query in range(len(out)):
        out[query] = log_add(out[query], log_chance + clusters.log_predictive_of_observed(first + query, k))


@entry_point
def add_partitions(
    prior: ExchangeablePrior,
    clusters: Clusters,
    values: np.ndarray,
    partitions: np.ndarray,
    drawn_values: np.ndarray,
    log_weights: np.ndarray,
    first: int,
    out: np.ndarray,
) -> None:
    """Add the predictions of these partitions, each with its weight, for the queries from row `first` on.

    `prior` and `clusters` read their hyperparameters from `values`, to which each row of `drawn_values` is copied.
    """
    for draw in range(len(partitions)):
        copy(values, drawn_values[draw])
        top = clusters.rebuild(partitions[draw])
        in_use = count_clusters(clusters.sizes[:top])
        for k in range(top + 1):
            if clusters.sizes[k] or k == top:
                log_prior = partition.log_predictive(prior, clusters.sizes[k], partitions.shape[1], in_use)
                add_cluster(clusters, k, log_weights[draw] + log_prior, first, out)


@entry_point
def from_blocks(clusters: Clusters, log_chances: np.ndarray, first: int, out: np.ndarray) -> None:
    """log_chances[B] is that of the next row's joining exactly the items in the bit mask B, which may be empty."""
    for block in range(len(log_chances)):
        if log_chances[block] > -math.inf:
            clusters.reset_to_prior(0, 1)
            item = 0
            while block >> item:
                if block >> item & 1:
                    clusters.add_item(item, 0)
                item += 1
            add_cluster(clusters, 0, log_chances[block], first, out)
