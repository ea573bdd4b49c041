"""The Chinese restaurant process (CRP), which is the prior over partitions of a Dirichlet process."""

from typing import Any, NamedTuple

import numpy as np

from cogsim.compiled.priors.partition import log_predictive
from cogsim.compiled.runtime.elementary import lgamma, log
from cogsim.compiled.runtime.jit import hot, subroutine, with_methods

# The CRP's weight of a new cluster does not depend on the numbers of items and clusters. A model that is defined by the
# CRP, such as the hierarchical Dirichlet process, passes this in place of counting them.
UNCOUNTED = 0


@with_methods
class CRP(NamedTuple):
    """The CRP prior. If mₖ of the earlier items are in cluster k, then for item n,

        P(zₙ = k | earlier z) = mₖ / (n − 1 + α),   P(zₙ is new | earlier z) = α / (n − 1 + α)

    With mₖ as the clusters' final sizes, this gives

        P(partition of N items into K clusters) = α^K Γ(α) / Γ(α + N) · ∏ₖ Γ(mₖ)

    In the methods, `size` is mₖ, and the `items` of `total_weight` is n − 1. It is an `ExchangeablePrior`, and
    `hyperparameters.alpha` is the concentration α.

    Source: Aldous (1985). Anderson's (1991) coupling probability is c = 1 / (1 + α).
    """

    hyperparameters: np.record

    @hot
    def weight_of_old_cluster(self, size: Any) -> Any:
        return size

    @hot
    def weight_in_order(self, size: int, cluster: int, assignment: np.ndarray, item: int) -> float:
        return float(size)

    @hot
    def weight_of_new_cluster(self, items: Any, clusters: Any) -> Any:
        return self.hyperparameters.alpha

    @hot
    def total_weight(self, items: Any, clusters: Any) -> Any:
        return items + self.hyperparameters.alpha

    def log_size_factor(self, size: int) -> float:
        return lgamma(size)

    def log_count_factor(self, clusters: int, items: int) -> float:
        alpha = self.hyperparameters.alpha
        return clusters * log(alpha) + lgamma(alpha) - lgamma(alpha + items)

    def log_split_odds(self, first: int, second: int, items: int, clusters: int) -> float:
        alpha = self.hyperparameters.alpha
        return log(alpha) + lgamma(first) + lgamma(second) - lgamma(first + second)

    def log_predictive_block(self, size: int, others: int, block: int) -> float:
        """log P(the next `block` items all join a cluster of this size), after `others` items. Size 0 is a new one."""
        if block == 1:
            return log_predictive(self, size, others, UNCOUNTED)
        alpha = self.hyperparameters.alpha
        log_weights = lgamma(size + block) - lgamma(size) if size else log(alpha) + lgamma(block)
        return log_weights + lgamma(others + alpha) - lgamma(others + alpha + block)

    def draw(self, assignment: np.ndarray, rng: np.random.Generator) -> None:
        """Fill `assignment` with a partition that is drawn from the CRP, one item at a time.

        An item that opens no new cluster joins that of a random earlier item, which picks clusters in proportion to
        size.
        """
        clusters = 0
        for item in range(len(assignment)):
            uniform = rng.random() * self.total_weight(item, clusters)
            if uniform < item:
                assignment[item] = assignment[int(uniform)]
            else:
                assignment[item] = clusters
                clusters += 1


@subroutine
def draw_table_count(customers: int, alpha: float, rng: np.random.Generator) -> int:
    """Draw the number of tables that this many customers occupy, in a CRP with concentration `alpha`."""
    tables = min(customers, 1)
    for earlier in range(1, customers):
        if rng.random() * (alpha + earlier) < alpha:
            tables += 1
    return int(tables)
