"""What every prior over partitions provides, and the probabilities that follow from that.

A prior places the items one at a time. When n items are in K clusters, the next one joins

    cluster k       with probability   weight_of_old_cluster / total_weight,
    a new cluster   with probability   weight_of_new_cluster / total_weight.

Every weight must be above 0. Each prior is a NamedTuple with the methods of `ExchangeablePrior` or `OrderedPrior`,
in a file of its own in this folder. parts/partition_priors.py lists the priors and gives them their parameters.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np

from cogsim.compiled.runtime.elementary import log
from cogsim.compiled.runtime.jit import entry_point, hot, inlined, subroutine, with_methods


class PartitionPrior(Protocol):
    """Any prior over partitions. This is all that an algorithm needs if it takes the items in order."""

    def weight_in_order(self, size: int, cluster: int, assignment: np.ndarray, item: int) -> float:
        """The unnormalised prior probability that `item` joins the existing `cluster`, which has `size` earlier items.

        In the CRP it is `size`. A prior that depends on the items' order, such as the sticky CRP, also reads the
        earlier items' clusters from `assignment[:item]`. Dividing by `total_weight` gives the probability.
        """

    def weight_of_new_cluster(self, items: int, clusters: int) -> float:
        """The unnormalised prior probability that the next item opens a new cluster.

        So far, this many items are in this many clusters. In the CRP it is α.
        """

    def total_weight(self, items: int, clusters: int) -> float:
        """The normaliser of the prior on the next item's cluster, when this many items are in this many clusters.

        It is the sum of the weights of the existing clusters and a new one. In the CRP it is `items` + α.
        """


class OrderedPrior(PartitionPrior, Protocol):
    """A prior under which a cluster's weight is the sum of the new item's links to the earlier items in it.

    A new cluster has the constant weight α. This is the sequential distance-dependent CRP (Blei & Frazier 2011). It is
    not exchangeable, and ordered_partitions.py has what Gibbs sampling and the exact sum then need.
    """

    def link_weight(self, earlier: int, later: int) -> float:
        """What an item adds to its cluster's weight for a later item. It must not grow with their distance."""


class ExchangeablePrior(PartitionPrior, Protocol):
    """A prior under which the order of the items makes no difference, so that any item can be treated as the last.

    The probability of a partition of N items into K clusters, of sizes n₁, n₂, …, is then  V(K, N) · ∏ₖ W(nₖ).
    W(1) is 1, and the weights must agree with it, so that `weight_of_old_cluster(n)` is W(n + 1) / W(n).
    """

    def weight_of_old_cluster(self, size: Any) -> Any:
        """The unnormalised prior probability that an item joins an existing cluster of this size.

        In the CRP it is `size`. Uncompiled callers may pass an array of sizes.
        """

    def log_size_factor(self, size: int) -> float:
        """log W(size): one cluster's factor in the prior probability of a partition. In the CRP, W is Γ(size)."""

    def log_count_factor(self, clusters: int, items: int) -> float:
        """log V(K, N): the factor of a partition's prior that depends only on its numbers of clusters, K, and items, N.

        In the CRP, V is α^K Γ(α) / Γ(α + N).
        """

    def log_split_odds(self, first: int, second: int, items: int, clusters: int) -> float:
        """The log prior odds of two clusters, of the sizes `first` and `second`, against one that holds both.

        The whole partition has this many `items`, and this many `clusters` when the two are merged.
        """

    def draw(self, assignment: np.ndarray, rng: np.random.Generator) -> None:
        """Fill `assignment` with a partition drawn from the prior, its clusters numbered by first appearance."""


@subroutine
def log_predictive(prior: ExchangeablePrior, size: int, others: int, clusters: int) -> float:
    """log P(an item joins a cluster of this size), when the `others` are in this many clusters. Size 0 is a new one."""
    weight = prior.weight_of_old_cluster(size) if size else prior.weight_of_new_cluster(others, clusters)
    return log(weight / prior.total_weight(others, clusters))


@subroutine
def log_probability(prior: ExchangeablePrior, sizes: np.ndarray) -> float:
    """The log prior probability of a partition whose clusters have these sizes. Sizes of 0 are skipped."""
    total, clusters, items = 0.0, 0, 0
    for size in sizes:
        if size:
            total += prior.log_size_factor(size)
            clusters += 1
            items += size
    return total + prior.log_count_factor(clusters, items)


@inlined
def count_clusters(sizes: np.ndarray) -> int:
    """The number of clusters that have any items, which is the number of `sizes` that are not 0."""
    clusters = 0
    for size in sizes:
        if size:
            clusters += 1
    return clusters


@entry_point
def draw_partition(prior: ExchangeablePrior, assignment: np.ndarray, rng: np.random.Generator) -> None:
    """Fill `assignment` with a partition drawn from the prior. It lets Python call `prior.draw` at compiled speed."""
    prior.draw(assignment, rng)


@entry_point
def fill_chances_of_new_cluster(prior: PartitionPrior, items: int, out: np.ndarray) -> None:
    """Set out[K] to the probability that the next item opens a cluster, if this many items are in K clusters."""
    for clusters in range(min(items, 1), min(items + 1, len(out))):
        out[clusters] = prior.weight_of_new_cluster(items, clusters) / prior.total_weight(items, clusters)


class AnyPrior(ExchangeablePrior, OrderedPrior, Protocol):
    """Tells the type checker that `EitherPrior` can stand for a prior of either kind."""


@with_methods
class EitherPrior(NamedTuple):
    """A prior over partitions that holds two priors, and passes every call to the one that is selected.

    The second may be an `EitherPrior` in its turn. numba compiles a sampler again for each type of its state. With
    every prior inside one type, it compiles once.
    """

    selected: np.ndarray  # one value: the number of the prior in use. It changes if the family of prior is learnt
    number_of_first: int
    first: AnyPrior  # these two need only the methods that the algorithm calls
    second: AnyPrior

    @hot
    def link_weight(self, earlier: int, later: int) -> float:
        if self.selected[0] == self.number_of_first:
            return self.first.link_weight(earlier, later)
        return self.second.link_weight(earlier, later)

    @hot
    def weight_in_order(self, size: int, cluster: int, assignment: np.ndarray, item: int) -> float:
        if self.selected[0] == self.number_of_first:
            return self.first.weight_in_order(size, cluster, assignment, item)
        return self.second.weight_in_order(size, cluster, assignment, item)

    @hot
    def weight_of_old_cluster(self, size: Any) -> Any:
        if self.selected[0] == self.number_of_first:
            return self.first.weight_of_old_cluster(size)
        return self.second.weight_of_old_cluster(size)

    @hot
    def weight_of_new_cluster(self, items: int, clusters: int) -> float:
        if self.selected[0] == self.number_of_first:
            return self.first.weight_of_new_cluster(items, clusters)
        return self.second.weight_of_new_cluster(items, clusters)

    @hot
    def total_weight(self, items: int, clusters: int) -> float:
        if self.selected[0] == self.number_of_first:
            return self.first.total_weight(items, clusters)
        return self.second.total_weight(items, clusters)

    def log_size_factor(self, size: int) -> float:
        if self.selected[0] == self.number_of_first:
            return self.first.log_size_factor(size)
        return self.second.log_size_factor(size)

    def log_count_factor(self, clusters: int, items: int) -> float:
        if self.selected[0] == self.number_of_first:
            return self.first.log_count_factor(clusters, items)
        return self.second.log_count_factor(clusters, items)

    def log_split_odds(self, first: int, second: int, items: int, clusters: int) -> float:
        if self.selected[0] == self.number_of_first:
            return self.first.log_split_odds(first, second, items, clusters)
        return self.second.log_split_odds(first, second, items, clusters)

    def draw(self, assignment: np.ndarray, rng: np.random.Generator) -> None:
        if self.selected[0] == self.number_of_first:
            self.first.draw(assignment, rng)
        else:
            self.second.draw(assignment, rng)
