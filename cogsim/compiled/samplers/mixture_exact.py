"""Exact sums over all the partitions of a few items, by dynamic programming over their subsets.

A subset is a bit mask, with item i as bit i. A block is a subset that forms one cluster. Z(S) is the sum, over the
partitions of the subset S, of the product of their blocks' weights:

    Z(S) = Σ w(B) Z(S ∖ B), over the blocks B that hold S's first item,   w(B) = W(B) p(the items in B)

W is the prior's factor for a cluster, which is Γ(|B|) under the CRP. Z is also broken down by the number of blocks, so
the prior's other factor, which holds α, can be applied afterwards. models/clusters/exact_posterior.py does that.

In each loop below, `others` is S without its first item, and `rest = (rest - 1) & others` steps through the subsets of
`others`. `rest` is then S ∖ B, and `subset ^ rest` is the block B.
"""

import numpy as np

from cogsim.compiled.likelihoods.clusters import Clusters
from cogsim.compiled.priors.ordered_partitions import alpha_of, log_block_factor, log_normaliser
from cogsim.compiled.priors.partition import ExchangeablePrior, OrderedPrior
from cogsim.compiled.runtime.elementary import exp, log
from cogsim.compiled.runtime.jit import entry_point


@entry_point
def weigh_blocks(
    prior: ExchangeablePrior,
    ordered_prior: OrderedPrior,
    is_ordered: bool,
    clusters: Clusters,
    log_w: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Fill `log_w` with the log weight of each subset as one cluster, for the bit masks from `start` up to `stop`.

    The weight is the prior's factor for that cluster, times the marginal likelihood of its items. `is_ordered` says
    which of the two priors is in use.
    """
    for block in range(start, stop):
        clusters.empty_cluster(0)
        log_constant = 0.0
        for item in range(len(clusters.log_constants)):
            if block >> item & 1:
                clusters.add_or_remove(item, 0, 1)
                log_constant += clusters.log_constants[item]
        log_factor = log_block_factor(ordered_prior, block) if is_ordered else prior.log_size_factor(clusters.sizes[0])
        log_w[block] = log_factor + clusters.log_marginal(0) + log_constant


@entry_point
def fill_log_count_factors(
    prior: ExchangeablePrior,
    ordered_prior: OrderedPrior,
    is_ordered: bool,
    alpha: np.ndarray,
    alphas: np.ndarray,
    out: np.ndarray,
) -> None:
    """Set out[a, K] to log V(K, N), the factor of a partition's prior that is not any one cluster's, for K = 1 … N.

    Row a has it for α = `alphas[a]`. That is written into the one value of `alpha`, from which the priors read α.
    """
    items = out.shape[1] - 1
    for row in range(len(out)):
        alpha[0] = alphas[row]
        log_denominators = log_normaliser(ordered_prior, items) if is_ordered else 0.0
        for clusters in range(1, items + 1):
            if is_ordered:
                out[row, clusters] = clusters * log(alpha_of(ordered_prior)) - log_denominators
            else:
                out[row, clusters] = prior.log_count_factor(clusters, items)


@entry_point
def sum_over_partitions(
    log_w: np.ndarray, log_z: np.ndarray, fraction_by_count: np.ndarray, start: int, stop: int
) -> None:
    """Compute Z(S), the total weight of all the partitions of S, for each bit mask S from `start` up to `stop`.

        Z(S) = Σ w(B) Z(S ∖ B), over the blocks B that hold S's first item

    Its log goes in `log_z[S]`, and `fraction_by_count[S, k]` is set to the fraction of it that comes from partitions
    into k blocks. All the masks below `start` must have been done.
    """
    for subset in range(start, stop):
        others = subset & (subset - 1)
        max_blocks = 0  # the mask's length in bits, which is at least its number of items
        while subset >> max_blocks:
            max_blocks += 1
        log_largest = log_w[subset]  # the terms are divided by the largest, so that they do not underflow
        rest = others
        while rest:
            log_largest = max(log_largest, log_w[subset ^ rest] + log_z[rest])
            rest = (rest - 1) & others
        fractions = fraction_by_count[subset]
        total = fractions[1] = exp(log_w[subset] - log_largest)
        rest = others
        while rest:
            term = exp(log_w[subset ^ rest] + log_z[rest] - log_largest)
            fractions_of_rest = fraction_by_count[rest]
            total += term
            for k in range(1, max_blocks):
                fractions[k + 1] += term * fractions_of_rest[k]
            rest = (rest - 1) & others
        for k in range(len(fractions)):
            fractions[k] /= total
        log_z[subset] = log_largest + log(total)


@entry_point
def find_best_partitions(block_scores: np.ndarray, best_total: np.ndarray, first_block: np.ndarray) -> None:
    """For every subset of the items, find the partition whose blocks have the highest total score.

    All three arrays are indexed by bit mask. `best_total` is filled with that score, and `first_block` with the block
    of that partition that holds the subset's first item.
    """
    for subset in range(1, len(block_scores)):
        others = rest = subset & (subset - 1)
        best_total[subset] = block_scores[subset]
        first_block[subset] = subset
        while rest:
            total = block_scores[subset ^ rest] + best_total[rest]
            if total > best_total[subset]:
                best_total[subset] = total
                first_block[subset] = subset ^ rest
            rest = (rest - 1) & others


@entry_point
def draw_partitions(
    log_w: np.ndarray,
    log_z: np.ndarray,
    fraction_by_count: np.ndarray,
    cluster_counts: np.ndarray,
    uniforms: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill row r of `out` with a partition from the exact posterior, given that it has `cluster_counts[r]` blocks.

    The blocks are drawn one at a time, each holding the first item that is left, and each using one of the uniform
    random numbers in `uniforms[r]`. The first three arrays are those of `sum_over_partitions`.
    """
    for row in range(len(out)):
        subset = (1 << out.shape[1]) - 1  # the items that have no cluster yet
        for cluster in range(cluster_counts[row]):
            blocks = cluster_counts[row] - cluster  # still to be drawn, counting this one
            others = rest = subset & (subset - 1)
            threshold = uniforms[row, cluster] * fraction_by_count[subset, blocks]
            left_over = 0
            while rest and blocks > 1 and threshold >= 0:
                probability = exp(log_w[subset ^ rest] + log_z[rest] - log_z[subset])
                probability *= fraction_by_count[rest, blocks - 1]
                if probability > 0:
                    threshold -= probability
                    left_over = rest
                rest = (rest - 1) & others
            for item in range(out.shape[1]):
                if (subset ^ left_over) >> item & 1:
                    out[row, item] = cluster
            subset = left_over
