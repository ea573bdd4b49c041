"""A prior that cogsim lacks, written against its interface: the mixture of finite mixtures (Miller & Harrison 2018).

The number of components is uniform on 1 … MAX_COMPONENTS, and their weights are Dirichlet(γ, …, γ), with the model's
`alpha` as γ. Unlike the CRP's, a new cluster's weight depends on the numbers of items and of clusters, and a cluster of
one item has a factor other than 1.
"""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
import pytest

from cogsim.compiled.runtime.disk_cache import DiskCache
from cogsim.compiled.runtime.jit import with_methods
from cogsim.parts import partition_priors

MAX_COMPONENTS = 30


@with_methods
class FiniteMixturesForTests(NamedTuple):
    hyperparameters: np.record

    def weight_of_old_cluster(self, size):
        return size + self.hyperparameters.alpha

    def weight_in_order(self, size, cluster, assignment, item):
        return self.weight_of_old_cluster(size)

    def weight_of_new_cluster(self, items, clusters):
        log_ratio = self.log_count_factor(clusters + 1, items + 1) - self.log_count_factor(clusters, items + 1)
        return self.hyperparameters.alpha * math.exp(log_ratio)

    def total_weight(self, items, clusters):
        return items + self.hyperparameters.alpha * clusters + self.weight_of_new_cluster(items, clusters)

    def log_size_factor(self, size):
        return math.lgamma(size + self.hyperparameters.alpha) - math.lgamma(self.hyperparameters.alpha)

    def log_count_factor(self, clusters, items):
        gamma, total = self.hyperparameters.alpha, 0.0
        for components in range(max(clusters, 1), MAX_COMPONENTS + 1):
            log_labellings = math.lgamma(components + 1) - math.lgamma(components - clusters + 1)
            log_rising = math.lgamma(gamma * components + items) - math.lgamma(gamma * components)
            total += math.exp(log_labellings - log_rising)
        return math.log(total / MAX_COMPONENTS)

    def log_split_odds(self, first, second, items, clusters):
        sizes = self.log_size_factor(first) + self.log_size_factor(second) - self.log_size_factor(first + second)
        return sizes + self.log_count_factor(clusters + 1, items) - self.log_count_factor(clusters, items)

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


class DeclaredFiniteMixtures(partition_priors.DeclaredPrior):
    exchangeable, arguments = True, ("alpha",)

    @staticmethod
    def compiled_class():
        return FiniteMixturesForTests


def finite_mixtures_of(params):
    return DeclaredFiniteMixtures(partition_priors.concentration("alpha", "α", params.alpha))


@pytest.fixture
def finite_mixtures(monkeypatch):
    """Every model that can take any exchangeable prior gets this one. What is compiled for it is not kept."""
    monkeypatch.setattr(partition_priors, "PRIORS", [*partition_priors.PRIORS, DeclaredFiniteMixtures])
    monkeypatch.setattr(partition_priors.prior_of, "__code__", finite_mixtures_from_anywhere.__code__)
    monkeypatch.setattr(DiskCache, "save_overload", lambda *_: None)


def finite_mixtures_from_anywhere(params):
    """The models have imported `prior_of` by name, so its code is exchanged for this, which needs no global names."""
    from tests.parts.finite_mixtures import finite_mixtures_of

    return finite_mixtures_of(params)


def probability_in_order(partition, per_cluster, of_new_cluster, total):
    """The product of each item's probability, given those before it. It uses none of the class's arithmetic."""
    sizes, probability = Counter(), 1.0
    for item, cluster in enumerate(partition):
        weight = sizes[cluster] + per_cluster if cluster in sizes else of_new_cluster(len(sizes))
        probability *= weight / (item + total)
        sizes[cluster] += 1
    return probability


def log_crp_probability(partition, alpha):
    return math.log(probability_in_order(partition, 0, lambda _: alpha, alpha))


def log_ratio_to_crp(partition, alpha):
    def given_components(count):
        return probability_in_order(partition, alpha, lambda in_use: max(count - in_use, 0) * alpha, count * alpha)

    mixed = np.mean([given_components(count) for count in range(1, MAX_COMPONENTS + 1)])
    return math.log(mixed) - log_crp_probability(partition, alpha)
