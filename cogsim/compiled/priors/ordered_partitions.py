"""The probability of a whole partition under an `OrderedPrior`, for algorithms that do not take the items in order.

An item's *own weight* is the sum of its links to the earlier items of its cluster, or α if it is the cluster's first:

    P(partition) = ∏ᵢ (item i's own weight) / (α + all its links to earlier items)

The denominators are the same for every partition, and the numerators fall into a factor for each cluster. Moving an
item changes the own weights of all the later items of two clusters, so Gibbs sampling cannot treat it as the last item.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.priors.partition import OrderedPrior
from cogsim.compiled.runtime.elementary import log
from cogsim.compiled.runtime.fast_logs import log_add, quick_log
from cogsim.compiled.runtime.jit import entry_point, inlined, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import clear


@inlined
def alpha_of(prior: OrderedPrior) -> float:
    return float(prior.weight_of_new_cluster(0, 0))


@subroutine
def links_within_cluster(prior: OrderedPrior, assignment: np.ndarray, item: int, left_out: int) -> float:
    """The sum of an item's links to the earlier items of its cluster, apart from the item `left_out`."""
    total = 0.0
    for earlier in range(item):
        if assignment[earlier] == assignment[item] and earlier != left_out:
            total += prior.link_weight(earlier, item)
    return total


@subroutine
def log_normaliser(prior: OrderedPrior, items: int) -> float:
    """The log of the product of the denominators of the first `items` items."""
    total = 0.0
    for item in range(items):
        total += log(prior.total_weight(item, 0))
    return total


@subroutine
def log_block_factor(prior: OrderedPrior, block: int) -> float:
    """The log of the product of the own weights of a cluster's items after its first. `block` is their bit mask."""
    total, item = 0.0, 0
    while block >> item:
        if block >> item & 1 and block & ((1 << item) - 1):
            weight = 0.0
            for earlier in range(item):
                if block >> earlier & 1:
                    weight += prior.link_weight(earlier, item)
            total += log(weight)
        item += 1
    return total


@entry_point
def draw_in_order(prior: OrderedPrior, assignment: np.ndarray, rng: np.random.Generator) -> None:
    """Fill `assignment` with a partition from the prior. Each item links to an earlier one, or opens a cluster."""
    clusters = 0
    for item in range(len(assignment)):
        remaining = rng.random() * prior.total_weight(item, clusters) - alpha_of(prior)
        earlier = item
        while remaining >= 0 and earlier > 0:
            earlier -= 1
            remaining -= prior.link_weight(earlier, item)
        if earlier < item:
            assignment[item] = assignment[earlier]
        else:
            assignment[item] = clusters
            clusters += 1


@with_methods
class OrderedPartition(NamedTuple):
    """What a Gibbs sampler needs of an `OrderedPrior`. Each step takes time in proportion to the number of items."""

    is_in_use: bool  # if not, the sampler's prior is exchangeable, and the arrays are empty
    ordered_prior: OrderedPrior
    links_within: np.ndarray  # a cache of each item's `links_within_cluster`, which is 0 for a cluster's first item
    links: np.ndarray  # scratch: the link between the item that is being reassigned and each other item
    log_cluster_priors: np.ndarray  # scratch for each slot, as is the next
    links_to_earlier: np.ndarray

    def recount_links(self, assignment: np.ndarray) -> None:
        for item in range(len(assignment)):
            self.links_within[item] = links_within_cluster(self.ordered_prior, assignment, item, -1)

    def log_prior_of_partition(self, assignment: np.ndarray) -> float:
        """log P(partition), at the present hyperparameters. It uses no cache, so those can be changing."""
        total, alpha = 0.0, alpha_of(self.ordered_prior)
        for item in range(len(assignment)):
            own, every = 0.0, 0.0
            for earlier in range(item):
                link = self.ordered_prior.link_weight(earlier, item)
                every += link
                own += link if assignment[earlier] == assignment[item] else 0.0
            total += log((own if own else alpha) / (every + alpha))
        return total

    def weigh_clusters(self, assignment: np.ndarray, item: int, sizes: np.ndarray) -> None:
        """Take the item out of its cluster, and put log P(its cluster is k | all the others) in `log_cluster_priors`.

        `sizes` has each cluster's number of other items, and its last entry stands for a new cluster. The probability
        is in proportion to the item's own weight there, times the growth in the own weights of the later items there.
        """
        prior, alpha, old = self.ordered_prior, alpha_of(self.ordered_prior), assignment[item]
        log_priors = self.log_cluster_priors[: len(sizes)]
        clear(log_priors)
        clear(self.links_to_earlier[: len(sizes)])
        for earlier in range(item):
            self.links_to_earlier[assignment[earlier]] += prior.link_weight(earlier, item)
        has_passed_next_member = False
        for later in range(item + 1, len(assignment)):
            link = self.links[later] = prior.link_weight(item, later)
            if assignment[later] == old:
                if has_passed_next_member:  # whose link is at least as strong, so that no digits are lost
                    self.links_within[later] -= link
                else:
                    self.links_within[later] = links_within_cluster(prior, assignment, later, item)
                    has_passed_next_member = True
            within = self.links_within[later]
            log_priors[assignment[later]] += quick_log((within + link) / (within if within else alpha))
        log_total = -math.inf
        for k in range(len(sizes)):
            if sizes[k] or k == len(sizes) - 1:
                log_priors[k] += log(self.links_to_earlier[k] if self.links_to_earlier[k] else alpha)
                log_total = log_add(log_total, log_priors[k])
        for k in range(len(sizes)):
            log_priors[k] -= log_total

    def join_cluster(self, assignment: np.ndarray, item: int, k: int) -> None:
        """Put the item that `weigh_clusters` took out into cluster k. `assignment` is only read."""
        self.links_within[item] = self.links_to_earlier[k]
        for later in range(item + 1, len(assignment)):
            if assignment[later] == k:
                self.links_within[later] += self.links[later]

    def log_odds_of_sides(self, members: np.ndarray, sides: np.ndarray) -> float:
        """The log prior odds that these items are in two clusters, by their `sides` of 0 and 1, against in one."""
        total, alpha = 0.0, alpha_of(self.ordered_prior)
        for index, item in enumerate(members):
            if_split, if_merged = 0.0, 0.0
            for other_index, other in enumerate(members):
                if other < item:
                    link = self.ordered_prior.link_weight(other, item)
                    if_merged += link
                    if_split += link if sides[other_index] == sides[index] else 0.0
            total += log((if_split if if_split else alpha) / (if_merged if if_merged else alpha))
        return total


def with_empty_caches(prior: OrderedPrior, is_in_use: bool, items: int, capacity: int) -> OrderedPartition:
    """Return what a Gibbs sampler needs of the prior, for this many items and with room for `capacity` clusters."""
    if not is_in_use:
        items = capacity = 0
    return OrderedPartition(is_in_use, prior, np.zeros(items), np.zeros(items), np.zeros(capacity), np.zeros(capacity))


@with_methods
class NoOrder(NamedTuple):
    """Stands in for `OrderedPartition` in a model that takes only exchangeable priors, and saves compiling it."""

    is_in_use: bool
    log_cluster_priors: np.ndarray

    def recount_links(self, assignment: np.ndarray) -> None:
        pass

    def weigh_clusters(self, assignment: np.ndarray, item: int, sizes: np.ndarray) -> None:
        pass

    def join_cluster(self, assignment: np.ndarray, item: int, k: int) -> None:
        pass

    def log_odds_of_sides(self, members: np.ndarray, sides: np.ndarray) -> float:
        return 0.0
