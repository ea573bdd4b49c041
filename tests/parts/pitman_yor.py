"""A prior that cogsim lacks, written against its interface. Its weights depend on the number of clusters."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
import pytest

from cogsim.compiled.runtime.disk_cache import DiskCache
from cogsim.compiled.runtime.jit import with_methods
from cogsim.parts import partition_priors
from cogsim.parts.hyperparameters import Hyperparameter

DISCOUNT = 0.6


@with_methods
class PitmanYorForTests(NamedTuple):
    hyperparameters: np.record

    def weight_of_old_cluster(self, size):
        return size - self.hyperparameters.discount

    def weight_in_order(self, size, cluster, assignment, item):
        return self.weight_of_old_cluster(size)

    def weight_of_new_cluster(self, clusters):
        return self.hyperparameters.alpha + self.hyperparameters.discount * clusters

    def total_weight(self, items, clusters):
        return items + self.hyperparameters.alpha

    def log_size_factor(self, size):
        return math.lgamma(size - self.hyperparameters.discount) - math.lgamma(1 - self.hyperparameters.discount)

    def log_count_factor(self, clusters, items):
        total = math.lgamma(self.hyperparameters.alpha) - math.lgamma(self.hyperparameters.alpha + items)
        for earlier in range(clusters):
            total += math.log(self.weight_of_new_cluster(earlier))
        return total

    def log_split_odds(self, first, second, clusters):
        sizes = self.log_size_factor(first) + self.log_size_factor(second) - self.log_size_factor(first + second)
        return math.log(self.weight_of_new_cluster(clusters)) + sizes

    def draw(self, assignment, rng):
        clusters = 0
        for item in range(len(assignment)):
            uniform, assignment[item] = rng.random() * self.total_weight(item, clusters), clusters
            for cluster in range(clusters):
                size = 0
                for earlier in assignment[:item]:
                    size += earlier == cluster
                uniform -= self.weight_of_old_cluster(size)
                if uniform < 0:
                    assignment[item] = cluster
                    break
            clusters = max(clusters, assignment[item] + 1)


class DeclaredPitmanYor(partition_priors.DeclaredPrior):
    exchangeable, arguments = True, ("alpha", "discount")

    @staticmethod
    def compiled_class():
        return PitmanYorForTests


def pitman_yor_of(params):
    discount = Hyperparameter("discount", "d", DISCOUNT, 0.5, "logit-normal")
    return DeclaredPitmanYor(partition_priors.concentration("alpha", "α", params.alpha), discount)


@pytest.fixture
def pitman_yor(monkeypatch):
    """Every model that can take any exchangeable prior gets this one. What is compiled for it is not kept."""
    monkeypatch.setattr(partition_priors, "PRIORS", [*partition_priors.PRIORS, DeclaredPitmanYor])
    monkeypatch.setattr(partition_priors.prior_of, "__code__", pitman_yor_from_anywhere.__code__)
    monkeypatch.setattr(DiskCache, "save_overload", lambda *_: None)


def pitman_yor_from_anywhere(params):
    """The models have imported `prior_of` by name, so its code is exchanged for this, which needs no global names."""
    from tests.parts.pitman_yor import pitman_yor_of

    return pitman_yor_of(params)


def log_probability_in_order(partition, alpha, discount):
    """Item by item, with none of the class's arithmetic."""
    sizes, total = Counter(), 0.0
    for item, cluster in enumerate(partition):
        weight = sizes[cluster] - discount if cluster in sizes else alpha + discount * len(sizes)
        total += math.log(weight / (item + alpha))
        sizes[cluster] += 1
    return total


def log_ratio_to_crp(partition, alpha):
    return log_probability_in_order(partition, alpha, DISCOUNT) - log_probability_in_order(partition, alpha, 0.0)
