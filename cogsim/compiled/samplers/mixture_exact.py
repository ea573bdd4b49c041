"""Exact sums over all partitions, by way of subsets. A subset is a bit mask, with item i as bit i.

    Z(S) = Σ w(B) Z(S ∖ B), over the blocks B that hold S's first item,   w(B) = W(|B|) p(x_B)

W is the prior's factor for a cluster's size, which is Γ(|B|) under the CRP. Z is kept apart by the number of blocks, so
the prior's other factor, which holds α, can be applied afterwards.
"""

import math

import numpy as np

from cogsim.compiled.likelihoods.clusters import Clusters
from cogsim.compiled.priors.partition import ExchangeablePrior
from cogsim.compiled.runtime.jit import entry_point


@entry_point
def weigh_blocks(prior: ExchangeablePrior, clusters: Clusters, log_w: np.ndarray, start: int, stop: int) -> None:
    for block in range(start, stop):
        clusters.empty_cluster(0)
        log_unit = 0.0
        for item in range(len(clusters.log_jacobians)):
            if block >> item & 1:
                clusters.add_or_remove(item, 0, 1)
                log_unit += clusters.log_jacobians[item]
        log_w[block] = prior.log_size_factor(clusters.sizes[0]) + clusters.log_marginal(0) + log_unit


@entry_point
def sum_partitions(log_w: np.ndarray, log_z: np.ndarray, shares: np.ndarray, start: int, stop: int) -> None:
    """shares[S, k] is the part of Z(S) that comes from partitions into k blocks. Smaller masks must be done."""
    for subset in range(start, stop):
        others, size = subset & (subset - 1), 0
        while subset >> size:
            size += 1
        largest, rest = log_w[subset], others
        while rest:
            largest = max(largest, log_w[subset ^ rest] + log_z[rest])
            rest = (rest - 1) & others
        row, rest = shares[subset], others
        total = row[1] = math.exp(log_w[subset] - largest)
        while rest:
            term, smaller = math.exp(log_w[subset ^ rest] + log_z[rest] - largest), shares[rest]
            total += term
            for k in range(1, size):
                row[k + 1] += term * smaller[k]
            rest = (rest - 1) & others
        for k in range(len(row)):
            row[k] /= total
        log_z[subset] = largest + math.log(total)


@entry_point
def best_blocks(score: np.ndarray, best: np.ndarray, block: np.ndarray) -> None:
    """For each subset, the first block of its partition with the highest total score."""
    for subset in range(1, len(score)):
        others = rest = subset & (subset - 1)
        best[subset], block[subset] = score[subset], subset
        while rest:
            if score[subset ^ rest] + best[rest] > best[subset]:
                best[subset], block[subset] = score[subset ^ rest] + best[rest], subset ^ rest
            rest = (rest - 1) & others


@entry_point
def draw_partitions(
    log_w: np.ndarray, log_z: np.ndarray, shares: np.ndarray, counts: np.ndarray, marks: np.ndarray, out: np.ndarray
) -> None:
    """Row r of `out` becomes a partition into counts[r] blocks, drawn with the uniform numbers marks[r]."""
    for row in range(len(out)):
        subset = (1 << out.shape[1]) - 1
        for label in range(counts[row]):
            blocks, others = counts[row] - label, subset & (subset - 1)
            mark, rest, left = marks[row, label] * shares[subset, blocks], others, 0
            while rest and blocks > 1 and mark >= 0:
                share = math.exp(log_w[subset ^ rest] + log_z[rest] - log_z[subset]) * shares[rest, blocks - 1]
                if share > 0:
                    mark, left = mark - share, rest
                rest = (rest - 1) & others
            for item in range(out.shape[1]):
                if (subset ^ left) >> item & 1:
                    out[row, item] = label
            subset = left
