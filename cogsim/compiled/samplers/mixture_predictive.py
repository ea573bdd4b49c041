"""The mixture's posterior predictive probability of further rows, which are called queries.

    p(query | data) = Σ over partitions P(partition | data) · Σₖ P(z = k | partition) · p(query | cluster k's items)

The inner sum includes a new cluster. If a query has a label c, this is the joint probability P(x, c) of Anderson's
(1991) rational model, and dividing it by its sum over the labels gives P(c | x).

The cells of the queries follow those of the data in `clusters`, from row `first_query` on. Each function adds its terms
to `log_totals`, which holds the log of the sum so far for each query.
"""

import math

import numpy as np

from cogsim.compiled.likelihoods.clusters import Clusters
from cogsim.compiled.priors.ordered_partitions import OrderedPartition
from cogsim.compiled.priors.partition import PartitionPrior, count_clusters
from cogsim.compiled.runtime.elementary import log
from cogsim.compiled.runtime.fast_logs import log_add
from cogsim.compiled.runtime.jit import entry_point, subroutine
from cogsim.compiled.runtime.linear_algebra import copy


@subroutine
def add_cluster_predictions(
    clusters: Clusters, k: int, log_weight: float, first_query: int, log_totals: np.ndarray
) -> None:
    """Add one cluster's term, weight · p(query | cluster k's items), to each query's predictive probability."""
    for query in range(len(log_totals)):
        log_fit = clusters.log_predictive_of_observed(first_query + query, k)
        log_totals[query] = log_add(log_totals[query], log_weight + log_fit)


@entry_point
def add_partition_predictions(
    prior: PartitionPrior,
    clusters: Clusters,
    values: np.ndarray,
    partitions: np.ndarray,
    drawn_values: np.ndarray,
    log_weights: np.ndarray,
    first_query: int,
    log_totals: np.ndarray,
) -> None:
    """Add each sampled partition's term to the predictive probability of each query, whose log is in `log_totals`.

        term = the partition's weight · Σₖ P(z = k | partition) · p(query | cluster k's items)

    `partitions` and `drawn_values` have a row for each draw. `prior` and `clusters` read their hyperparameters from
    `values`, to which each row of `drawn_values` is copied in turn. A query comes after all the items.
    """
    items = partitions.shape[1]
    for draw in range(len(partitions)):
        copy(values, drawn_values[draw])
        top = clusters.rebuild(partitions[draw])
        in_use = count_clusters(clusters.sizes[:top])
        for k in range(top + 1):  # the last is empty, and stands for a new cluster
            if clusters.sizes[k] or k == top:
                if k == top:
                    weight = prior.weight_of_new_cluster(items, in_use)
                else:
                    weight = prior.weight_in_order(clusters.sizes[k], k, partitions[draw], items)
                log_prior = log(weight / prior.total_weight(items, in_use))
                add_cluster_predictions(clusters, k, log_weights[draw] + log_prior, first_query, log_totals)


@entry_point
def add_predictions_in_places(
    order: OrderedPartition,
    places: np.ndarray,
    clusters: Clusters,
    values: np.ndarray,
    partitions: np.ndarray,
    drawn_values: np.ndarray,
    log_weights: np.ndarray,
    first_query: int,
    log_totals: np.ndarray,
) -> None:
    """Do as `add_partition_predictions` does, for queries that are the contents of the empty rows at `places`.

    The cluster that a partition gives an empty row was drawn from the prior alone, and may be far from the query. So it
    is summed out, with the weights P(the row's cluster is k | the clusters of all the other rows).
    """
    for draw in range(len(partitions)):
        copy(values, drawn_values[draw])
        assignment = partitions[draw]
        top = clusters.rebuild(assignment)
        order.recount_links(assignment)
        for query, place in enumerate(places):
            own = assignment[place]
            clusters.sizes[own] -= 1  # an empty row adds nothing else to its cluster's statistics
            order.weigh_clusters(assignment, place, clusters.sizes[: top + 1])
            for k in range(top + 1):  # the last is empty, and stands for a new cluster
                if clusters.sizes[k] or k == top:
                    log_weight = log_weights[draw] + order.log_cluster_priors[k]
                    add_cluster_predictions(clusters, k, log_weight, first_query + query, log_totals[query : query + 1])
            clusters.sizes[own] += 1
            order.join_cluster(assignment, place, own)


@entry_point
def add_exact_predictions(
    clusters: Clusters, log_joining: np.ndarray, first_query: int, log_totals: np.ndarray
) -> None:
    """Add each query's exact predictive probability, Σ P(it joins B) · p(query | B) over subsets B, to `log_totals`.

    B is a bit mask of items. `log_joining[B]` is the log probability that one more row would join a cluster of exactly
    those items, and the empty subset stands for a new cluster.
    """
    for block in range(len(log_joining)):
        if log_joining[block] > -math.inf:
            clusters.reset_to_prior(0, 1)
            item = 0
            while block >> item:
                if block >> item & 1:
                    clusters.add_item(item, 0)
                item += 1
            add_cluster_predictions(clusters, 0, log_joining[block], first_query, log_totals)
