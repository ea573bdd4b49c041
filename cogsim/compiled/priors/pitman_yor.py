"""The Pitman-Yor process, under which the number of clusters grows as a power of the number of items."""

from typing import Any, NamedTuple

import numpy as np

from cogsim.compiled.runtime.elementary import lgamma, log
from cogsim.compiled.runtime.jit import hot, subroutine, with_methods


@with_methods
class PitmanYor(NamedTuple):
    """When n items are in K clusters, one of size nₖ has the weight nₖ − d, and a new one has α + d K. This gives

        P(partition of N items into K clusters) = ∏ⱼ (α + j d) · Γ(α + 1) / Γ(α + N) · ∏ₖ Γ(nₖ − d) / Γ(1 − d)

    where j runs from 1 to K − 1. It is an `ExchangeablePrior`, and is the CRP if d = 0. `hyperparameters` has `alpha`,
    which is above −d, and `discount`, which is d. Source: Pitman & Yor (1997).
    """

    hyperparameters: np.record

    @hot
    def weight_of_old_cluster(self, size: Any) -> Any:
        return size - self.hyperparameters.discount

    @hot
    def weight_in_order(self, size: int, cluster: int, assignment: np.ndarray, item: int) -> float:
        return float(size - self.hyperparameters.discount)

    @hot
    def weight_of_new_cluster(self, items: int, clusters: int) -> float:
        if not items:  # the first item is sure to open a cluster, even if α is 0 or negative
            return 1.0
        return float(self.hyperparameters.alpha + self.hyperparameters.discount * clusters)

    @hot
    def total_weight(self, items: int, clusters: int) -> float:
        return float(items + self.hyperparameters.alpha) if items else 1.0

    def log_size_factor(self, size: int) -> float:
        discount = self.hyperparameters.discount
        return lgamma(size - discount) - lgamma(1 - discount)

    def log_count_factor(self, clusters: int, items: int) -> float:
        alpha = self.hyperparameters.alpha
        total = lgamma(alpha + 1) - lgamma(alpha + items)
        for earlier in range(1, clusters):
            total += log(alpha + earlier * self.hyperparameters.discount)
        return total

    def log_split_odds(self, first: int, second: int, items: int, clusters: int) -> float:
        of_sizes = self.log_size_factor(first) + self.log_size_factor(second) - self.log_size_factor(first + second)
        return of_sizes + log(self.weight_of_new_cluster(items - 1, clusters))

    def draw(self, assignment: np.ndarray, rng: np.random.Generator) -> None:
        draw_pitman_yor(self.hyperparameters.alpha, self.hyperparameters.discount, assignment, rng)


@subroutine
def draw_pitman_yor(alpha: float, discount: float, assignment: np.ndarray, rng: np.random.Generator) -> None:
    """Fill `assignment` with a partition that is drawn from the process, one item at a time.

    A cluster's first item gives it the weight 1 − d, and each later one adds 1. So an item joins the cluster of a
    random item that is not a first, or joins a random cluster, or opens a new one. Until the end, the first item of
    cluster k is marked by −1 − k.
    """
    clusters, of_first_item = 0, 1 - discount
    for item in range(len(assignment)):
        uniform = rng.random() * (item + alpha if item else 1.0) - (item - clusters)
        if uniform < 0:
            assignment[item] = -1
            while assignment[item] < 0:
                assignment[item] = assignment[int(rng.random() * item)]
        elif uniform < clusters * of_first_item:
            assignment[item] = min(int(uniform / of_first_item), clusters - 1)
        else:
            assignment[item] = -1 - clusters
            clusters += 1
    for item in range(len(assignment)):
        if assignment[item] < 0:
            assignment[item] = -1 - assignment[item]
