"""The priors over partitions, by seating the items one at a time. None of this uses cogsim's arithmetic."""

import math
from functools import cache

import numpy as np
from scipy import stats
from scipy.special import logsumexp

from tests.models.reference.mixture import log_block, partitions

FAMILIES = ("crp", "pitman-yor", "finite")
MAX_COMPONENTS = 2000  # beyond which the geometric priors in the tests have no mass to speak of


def log_in_order(labels, weight_of_old, weight_of_new):
    """Return the log of the product of each item's share, given functions of the item and the earlier labels."""
    total = 0.0
    for item in range(1, len(labels)):
        earlier = labels[:item]
        weights = {k: weight_of_old(k, earlier) for k in set(earlier)}
        new = weight_of_new(len(weights))
        chosen = weights.get(labels[item], new)
        total = total + np.log(chosen / (sum(weights.values()) + new))
    return total


@cache
def log_prior(labels, prior, alpha=1.0, discount=0.5, components=10.0, gamma=1.0, stickiness=10.0, decay=1.0, times=()):
    """Return the log probability of a partition, which is a tuple of each item's cluster."""
    if prior == "learn":
        each = [log_prior(labels, family, alpha, discount, components, gamma) for family in FAMILIES]
        return logsumexp(each) - math.log(len(each))
    if prior == "finite":  # for each number of components, the unused ones weigh γ each
        counts = np.arange(len(set(labels)), MAX_COMPONENTS)
        given = log_in_order(labels, lambda k, z: z.count(k) + gamma, lambda used: (counts - used) * gamma)
        return logsumexp(given + stats.geom.logpmf(counts, 1 / components))
    times = times or range(len(labels))
    weight_of_old = {
        "crp": lambda k, z: z.count(k),
        "pitman-yor": lambda k, z: z.count(k) - discount,
        "sticky": lambda k, z: z.count(k) + stickiness * (z[-1] == k),
        "temporal": lambda k, z: sum((times[len(z)] - times[j]) ** -decay for j, each in enumerate(z) if each == k),
    }[prior]
    return log_in_order(labels, weight_of_old, lambda used: alpha + (discount * used if prior == "pitman-yor" else 0))


@cache
def log_block_once(data, rows, of_columns):
    return log_block(data, rows, **dict(of_columns))


def log_joint(labels, data, of_prior, of_columns):
    """Return log p(the data's first rows, their partition `labels`). Any column of time gives the times."""
    times = [tuple(data.values[:, index]) for index, column in enumerate(data.columns) if column.kind == "time"]
    blocks = [tuple(np.flatnonzero(np.equal(labels, k)).tolist()) for k in set(labels)]
    log_fit = sum(log_block_once(data, rows, tuple(of_columns.items())) for rows in blocks)
    return log_prior(labels, times=times[0] if times else (), **of_prior) + log_fit


def log_joints(data, of_prior, of_columns):
    """Return log p(data, partition) for every partition of the data's rows."""
    return {labels: log_joint(labels, data, of_prior, of_columns) for labels in partitions(len(data))}
