"""The mixture of finite mixtures: there are finitely many components, but how many is unknown."""

import math
from typing import Any, NamedTuple

import numpy as np

from cogsim.compiled.priors.pitman_yor import draw_pitman_yor
from cogsim.compiled.runtime.elementary import exp, lgamma, log, log1p
from cogsim.compiled.runtime.jit import hot, with_methods

NEGLIGIBLE_LOG_RATIO = 45.0  # once the terms have fallen this far below the largest, all the rest are lost in rounding
# A weight of a new cluster that has been worked out, with everything that it depends on.
KNOWN_WEIGHT = np.dtype(
    (np.record, [(name, float) for name in ("items", "clusters", "components", "gamma", "weight")]), align=True
)
MAX_KNOWN_WEIGHTS = 2**16
PLACES_PER_ITEM = 61  # in the table of known weights. So many numbers of clusters can be told apart without a clash


@with_methods
class FiniteMixtures(NamedTuple):
    """There are k components, with a geometric prior p(k) on 1, 2, …, and their weights are Dirichlet(γ, …, γ). Then

        P(partition of N items into K clusters) = V(K, N) · ∏ₖ Γ(nₖ + γ) / Γ(1 + γ)
        V(K, N) = γ^K Σₖ p(k) · k! / (k − K)! · Γ(γ k) / Γ(γ k + N),   summed over k from K up

    So a cluster of size nₖ has the weight nₖ + γ, and after n items a new one has V(K + 1, n + 1) / V(K, n + 1).

    It is an `ExchangeablePrior`. `hyperparameters` has `components`, the mean of p(k), and `gamma`, which is γ. Source:
    Miller & Harrison (2018), whose V lacks the factor γ^K.
    """

    hyperparameters: np.record
    known_weights: np.ndarray  # a cache, of type KNOWN_WEIGHT, since each weight takes two infinite sums

    @hot
    def weight_of_old_cluster(self, size: Any) -> Any:
        return size + self.hyperparameters.gamma

    @hot
    def weight_in_order(self, size: int, cluster: int, assignment: np.ndarray, item: int) -> float:
        return float(size + self.hyperparameters.gamma)

    def weight_of_new_cluster(self, items: int, clusters: int) -> float:
        if not items:
            return 1.0
        components, gamma = self.hyperparameters.components, self.hyperparameters.gamma
        known = self.known_weights[(PLACES_PER_ITEM * items + clusters) % len(self.known_weights)]
        if known.items != items or known.clusters != clusters or known.components != components or known.gamma != gamma:
            log_ratio = self.log_count_factor(clusters + 1, items + 1) - self.log_count_factor(clusters, items + 1)
            known.weight = max(exp(log_ratio), 1e-280)
            known.items, known.clusters, known.components, known.gamma = items, clusters, components, gamma
        return float(known.weight)

    @hot
    def total_weight(self, items: int, clusters: int) -> float:
        return float(items + self.hyperparameters.gamma * clusters + self.weight_of_new_cluster(items, clusters))

    def log_size_factor(self, size: int) -> float:
        gamma = self.hyperparameters.gamma
        return lgamma(size + gamma) - lgamma(1 + gamma)

    def log_count_factor(self, clusters: int, items: int) -> float:
        """log V(K, N). The terms of its sum rise to a single peak and then fall, so it can stop when they are tiny."""
        mean, gamma = self.hyperparameters.components, self.hyperparameters.gamma
        log_one_more = log1p(-1 / mean)  # log p(k + 1) / p(k)
        log_labellings = lgamma(clusters + 1)  # log k! / (k − K)!
        log_largest, total, k = -math.inf, 0.0, clusters  # `total` is the sum so far, divided by its largest term
        while True:
            log_term = (k - 1) * log_one_more + log_labellings + lgamma(gamma * k) - lgamma(gamma * k + items)
            if log_term > log_largest:
                total = total * exp(log_largest - log_term) + 1
                log_largest = log_term
            elif log_term > log_largest - NEGLIGIBLE_LOG_RATIO:
                total += exp(log_term - log_largest)
            else:
                return clusters * log(gamma) - log(mean) + log_largest + log(total)
            k += 1
            log_labellings += log(k / (k - clusters))

    def log_split_odds(self, first: int, second: int, items: int, clusters: int) -> float:
        of_sizes = self.log_size_factor(first) + self.log_size_factor(second) - self.log_size_factor(first + second)
        return of_sizes + log(self.weight_of_new_cluster(items - 1, clusters))

    def draw(self, assignment: np.ndarray, rng: np.random.Generator) -> None:
        """Draw the number of components, k. Given k, the weights are Pitman-Yor's with α = γ k and d = −γ."""
        mean, gamma = self.hyperparameters.components, self.hyperparameters.gamma
        components = 1 + int(log1p(-rng.random()) / log1p(-1 / mean))
        draw_pitman_yor(gamma * components, -gamma, assignment, rng)


def with_empty_cache(hyperparameters: np.record, is_in_use: bool) -> FiniteMixtures:
    return FiniteMixtures(hyperparameters, np.zeros(MAX_KNOWN_WEIGHTS if is_in_use else 1, KNOWN_WEIGHT))
