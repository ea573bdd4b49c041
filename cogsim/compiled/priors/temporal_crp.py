"""A Chinese restaurant process in which an item counts for less, the longer ago it came."""

from typing import NamedTuple

import numpy as np

from cogsim.compiled.runtime.elementary import raised
from cogsim.compiled.runtime.jit import hot, with_methods

ITEM, DECAY, TOTAL = range(3)  # the entries of `TemporalCRP.links_are_for`


@with_methods
class TemporalCRP(NamedTuple):
    """For an item at time t, a cluster has the weight Σ (t − tⱼ)^−g over its earlier items j. A new one has α.

    It is an `OrderedPrior`, and is the CRP if g = 0. `hyperparameters` has `alpha`, which is α, and `decay`, which is
    g. Sources: Zhu, Ghahramani & Lafferty (2005); Gershman, Monfils, Norman & Niv (2017).
    """

    hyperparameters: np.record
    times: np.ndarray  # of each item and of one more, strictly increasing
    links: np.ndarray  # a cache of one item's `link_weight` to each earlier one, which all the particles need
    links_are_for: np.ndarray  # that ITEM, the DECAY that they had, and their TOTAL

    @hot
    def link_weight(self, earlier: int, later: int) -> float:
        return raised(self.times[later] - self.times[earlier], -self.hyperparameters.decay)

    def cache_links_of(self, item: int) -> None:
        if self.links_are_for[ITEM] != item or self.links_are_for[DECAY] != self.hyperparameters.decay:
            total = 0.0
            for earlier in range(item):
                self.links[earlier] = self.link_weight(earlier, item)
                total += self.links[earlier]
            self.links_are_for[ITEM] = item
            self.links_are_for[DECAY] = self.hyperparameters.decay
            self.links_are_for[TOTAL] = total

    def weight_in_order(self, size: int, cluster: int, assignment: np.ndarray, item: int) -> float:
        self.cache_links_of(item)
        weight = 0.0
        for earlier in range(item):
            weight += self.links[earlier] if assignment[earlier] == cluster else 0.0
        return float(weight)

    @hot
    def weight_of_new_cluster(self, items: int, clusters: int) -> float:
        return float(self.hyperparameters.alpha)

    def total_weight(self, items: int, clusters: int) -> float:
        self.cache_links_of(items)
        return float(self.links_are_for[TOTAL] + self.hyperparameters.alpha)


def with_empty_cache(hyperparameters: np.record, times: np.ndarray) -> TemporalCRP:
    return TemporalCRP(hyperparameters, np.array(times, float), np.zeros(len(times)), np.zeros(3))
