"""A Chinese restaurant process that favours the cluster of the previous item."""

from typing import NamedTuple

import numpy as np

from cogsim.compiled.runtime.jit import hot, with_methods


@with_methods
class StickyCRP(NamedTuple):
    """After n items, a cluster of size nₖ has the weight nₖ, plus s if it holds the last item. A new one has α.

    The weights add up to n + α + s. The order of the items matters, so this is an `OrderedPrior`.
    `hyperparameters` has `alpha`, which is α, and `stickiness`, which is s.
    """

    hyperparameters: np.record

    @hot
    def link_weight(self, earlier: int, later: int) -> float:
        return float(1 + self.hyperparameters.stickiness) if later == earlier + 1 else 1.0

    @hot
    def weight_in_order(self, size: int, cluster: int, assignment: np.ndarray, item: int) -> float:
        if assignment[item - 1] == cluster:
            return float(size + self.hyperparameters.stickiness)
        return float(size)

    @hot
    def weight_of_new_cluster(self, items: int, clusters: int) -> float:
        return float(self.hyperparameters.alpha)

    @hot
    def total_weight(self, items: int, clusters: int) -> float:
        stickiness = self.hyperparameters.stickiness if items else 0.0
        return float(items + self.hyperparameters.alpha + stickiness)
