"""The Pitman-Yor process, under which the number of clusters grows as a power of the number of items."""

from typing import Any, NamedTuple

import numpy as np

from cogsim.compiled.priors.partition import draw_by_size
from cogsim.compiled.runtime.elementary import lgamma, log
from cogsim.compiled.runtime.jit import hot, with_methods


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
        draw_by_size(self, assignment, rng)
