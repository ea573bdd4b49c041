"""A Chinese restaurant process that favours the cluster of the previous item."""

from typing import Any, NamedTuple

import numpy as np

from cogsim.compiled.runtime.jit import hot, with_methods


@with_methods
class StickyCRP(NamedTuple):
    """After n items, a cluster of size nₖ has the weight nₖ, plus s if it holds the last item. A new one has α.

    The weights add up to n + α + s. The order of the items matters, so this is a `PartitionPrior` but is not
    exchangeable. `hyperparameters` has `alpha`, which is α, and `stickiness`, which is s.
    """

    hyperparameters: np.record

    @hot
    def weight_in_order(self, size: int, cluster: int, assignment: np.ndarray, item: int) -> float:
        if assignment[item - 1] == cluster:
            return float(size + self.hyperparameters.stickiness)
        return float(size)

    @hot
    def weight_of_new_cluster(self, items: Any, clusters: Any) -> Any:
        return self.hyperparameters.alpha

    @hot
    def total_weight(self, items: Any, clusters: Any) -> Any:
        stickiness = self.hyperparameters.stickiness if items else 0.0
        return items + self.hyperparameters.alpha + stickiness
