"""The exact posterior over the partitions of a few items, as read from sums over their subsets.

    p(data) = Σ over partitions P(partition) · ∏ over its clusters p(the cluster's items)

There are far fewer subsets of the items than partitions, so the sum is built up over subsets, by the recursion in
cogsim/compiled/samplers/mixture_exact.py. A subset is a bit mask, with item i as bit i, and a *block* is a subset that
forms one cluster. Every prior is a factor for each block, times a factor V for the numbers of blocks and of items.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from cogsim import compiled, progress
from cogsim.analysis import partitions
from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.parts.hyperparameters import HyperparameterValues
from cogsim.parts.partition_priors import DeclaredPrior

SUBSETS_PER_CALL = 2**13  # how many are summed between opportunities for the user to cancel


class SubsetSums:
    """For each subset of the items, a sum over the partitions of that subset, under one family of prior.

    The arrays are indexed by bit mask. The subsets of the first n items are the first 2ⁿ entries, so observing another
    item only fills in further entries.
    """

    def __init__(self, prior: DeclaredPrior, items: int) -> None:
        self.prior = prior
        self.log_w = np.zeros(2**items)  # the subset's log weight as one cluster: the prior's factor × its likelihood
        self.log_z = np.zeros(2**items)  # the log of the sum, over its partitions, of the product of their weights
        # subsets × numbers of clusters: the fraction of that sum from partitions with so many.
        self.fraction_by_count = np.zeros((2**items, items + 1))
        self.fraction_by_count[0, 0] = 1.0  # the empty subset has one partition, into no clusters
        self.subsets_done = 1  # how many subsets have been filled in, counting the empty one

    def fill(self, clusters: "compiled.likelihoods.clusters.Clusters", items: int) -> None:
        """Fill in the sums for every subset of the first `items` items. `clusters` is their likelihood."""
        exact, prior = compiled.samplers.mixture_exact, self.prior
        while self.subsets_done < 2**items:
            progress.report("Summing over partitions", self.subsets_done, 2**items)
            start, stop = self.subsets_done, min(self.subsets_done + SUBSETS_PER_CALL, 2**items)
            exact.weigh_blocks(
                prior.compiled(), prior.compiled_if_ordered(), not prior.exchangeable, clusters, self.log_w, start, stop
            )
            exact.sum_over_partitions(self.log_w, self.log_z, self.fraction_by_count, start, stop)
            self.subsets_done = stop


@lru_cache(maxsize=256)
def log_count_factors(prior: DeclaredPrior, items: int, alpha_power: int = 0) -> np.ndarray:
    """Return log E[α^alpha_power V(K, items)], for K = 0 … items, where V is the prior's factor for K clusters.

    α is fixed or, if it is learnt, is integrated out. An `alpha_power` of 1 serves to compute α's posterior mean.
    """
    values = HyperparameterValues(prior.hyperparameters)
    learnt = [each for each in prior.hyperparameters if each.learnt]
    if learnt:  # by the trapezium rule in log α, which converges exponentially for so smooth a function
        log_alphas, spacing = np.linspace(-45, 6, 1021, retstep=True)
        alphas = np.exp(log_alphas)
        log_mass = (1 + alpha_power) * log_alphas - alphas + np.log(spacing)
        alpha = values.array_of_one_value(*learnt)
    else:  # a prior that has no α leaves its mean at that of Gamma(1, 1), which is 1
        alphas, log_mass, alpha = np.zeros(1), np.zeros(1), np.zeros(1)
    log_factors = np.full((len(alphas), items + 1), -np.inf if items else 0.0)
    compiled.samplers.mixture_exact.fill_log_count_factors(
        prior.compiled(values), prior.compiled_if_ordered(values), not prior.exchangeable, alpha, alphas, log_factors
    )
    return np.asarray(np.logaddexp.reduce(log_factors + log_mass[:, None], axis=0))


@dataclass(frozen=True)
class PartitionPosterior:
    """The exact posterior over the partitions of the first `items` items.

    `by_family` has the sums under each family of prior that is possible. They are equally likely beforehand.
    """

    by_family: Sequence[SubsetSums]
    items: int

    def _log_joints(self, alpha_power: int) -> np.ndarray:
        """Return log p(data, family, K clusters) as families × K, with the prior multiplied by α to this power."""
        all_items = 2**self.items - 1
        with np.errstate(divide="ignore"):
            given_family = [
                sums.log_z[all_items]
                + np.log(sums.fraction_by_count[all_items, : self.items + 1])
                + log_count_factors(sums.prior, self.items, alpha_power)
                for sums in self.by_family
            ]
        return np.array(given_family) - np.log(len(self.by_family))

    @cached_property
    def log_evidence(self) -> float:
        """The log marginal likelihood of the items, summed over all their partitions."""
        return float(np.logaddexp.reduce(self._log_joints(0), axis=None)) if self.items else 0.0

    @cached_property
    def _probabilities(self) -> np.ndarray:
        """The posterior probability of each family of prior with each number of clusters."""
        log_joints = self._log_joints(0)
        return normalise_log_weights(log_joints.ravel()).reshape(log_joints.shape)

    @property
    def count_probabilities(self) -> np.ndarray:
        """The posterior probability that there are 0, 1, 2, … clusters."""
        return np.asarray(self._probabilities.sum(0))

    @property
    def family_probabilities(self) -> np.ndarray:
        return np.asarray(self._probabilities.sum(1))

    @property
    def mean_alpha(self) -> float:
        """The posterior mean of the concentration α, if it is learnt."""
        return float(np.exp(np.logaddexp.reduce(self._log_joints(1), axis=None) - self.log_evidence))

    def log_probability_of_blocks(self, blocks: np.ndarray) -> np.ndarray:
        """Return the log posterior probability that each of these subsets, given as bit masks, is exactly a cluster."""
        by_family = [self._log_sum_with_blocks(sums, blocks, self.items) for sums in self.by_family]
        return np.asarray(np.logaddexp.reduce(by_family, axis=0))

    def _log_sum_with_blocks(self, sums: SubsetSums, blocks: np.ndarray, prior_items: int) -> np.ndarray:
        """For each subset in `blocks`, return log Σ p(family, partition, data) / p(data), for the family of `sums`.

        The sum is over those partitions in which the subset, a bit mask, is exactly one cluster. The prior is the one
        for `prior_items` items, which is one more than there are when the next item is being predicted.
        """
        other_items = (2**self.items - 1) ^ blocks
        log_factors = log_count_factors(sums.prior, prior_items)[1:]  # the block itself is one more cluster
        with np.errstate(divide="ignore"):
            log_fractions = np.log(sums.fraction_by_count[other_items, :prior_items])
            log_mean_factor = np.logaddexp.reduce(log_fractions + log_factors, axis=1) - np.log(len(self.by_family))
        return np.asarray(sums.log_w[blocks] + sums.log_z[other_items] + log_mean_factor - self.log_evidence)

    @cached_property
    def log_joining(self) -> np.ndarray:
        """For each subset, the log probability that one more item, not yet seen, would join a cluster of just those.

        The empty subset stands for a new cluster.
        """
        blocks = np.arange(2**self.items)
        by_family = []
        for sums in self.by_family:
            if sums.prior.exchangeable:
                weights = sums.prior.compiled().weight_of_old_cluster(np.bitwise_count(blocks).astype(float))
            else:
                prior = sums.prior.compiled_if_ordered()
                weights = self.membership @ [prior.link_weight(earlier, self.items) for earlier in range(self.items)]
            weights[0] = 1.0  # a new cluster's weight is in the prior's factor for the number of clusters
            by_family.append(self._log_sum_with_blocks(sums, blocks, self.items + 1) + np.log(weights))
        return np.asarray(np.logaddexp.reduce(by_family, axis=0))

    def draws(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Return `count` independent partitions from the posterior, with clusters numbered by first appearance."""
        drawn_cells = rng.choice(self._probabilities.size, count, p=self._probabilities.ravel())
        families, cluster_counts = np.divmod(drawn_cells, self.items + 1)
        uniforms = rng.random((count, self.items))
        drawn = np.zeros(uniforms.shape, dtype=np.int32)
        for family, sums in enumerate(self.by_family):
            rows = families == family
            of_family = drawn[rows]
            compiled.samplers.mixture_exact.draw_partitions(
                sums.log_w, sums.log_z, sums.fraction_by_count, cluster_counts[rows], uniforms[rows], of_family
            )
            drawn[rows] = of_family
        return drawn

    def log_probability(self, partition: np.ndarray) -> float:
        """Return the log posterior probability of one partition, which is given as each item's cluster."""
        blocks = np.bincount(partition, 2.0 ** np.arange(self.items)).astype(int)  # each cluster's bit mask
        blocks = blocks[blocks > 0]
        given_family = [
            sums.log_w[blocks].sum() + log_count_factors(sums.prior, self.items)[len(blocks)] for sums in self.by_family
        ]
        return float(np.logaddexp.reduce(given_family) - np.log(len(given_family)) - self.log_evidence)

    @cached_property
    def membership(self) -> np.ndarray:
        """A matrix of subsets × items, which has 1 where the item is in the subset and 0 elsewhere."""
        return (np.arange(2**self.items)[:, None] >> np.arange(self.items) & 1).astype(float)

    @cached_property
    def coassignment(self) -> np.ndarray:
        """A matrix of items × items, with the posterior probability that the two are in the same cluster."""
        if not self.items:
            return np.empty((0, 0))
        block_probabilities = np.exp(self.log_probability_of_blocks(np.arange(1, 2**self.items)))
        together = np.minimum((self.membership[1:].T * block_probabilities) @ self.membership[1:], 1.0)
        np.fill_diagonal(together, 1.0)
        return np.maximum(together, together.T)

    @cached_property
    def partition(self) -> np.ndarray:
        """The partition with the least expected Binder loss, which counts the pairs put wrongly together or apart.

        It maximises the sum of P(same cluster) − ½ over the pairs of items that it puts together.
        """
        block_scores = (self.membership @ (self.coassignment - 0.5) * self.membership).sum(1)
        first_block = np.zeros(len(block_scores), dtype=np.int64)
        compiled.samplers.mixture_exact.find_best_partitions(block_scores, np.zeros(len(block_scores)), first_block)
        assignment = np.zeros(self.items, dtype=np.int64)
        remaining = len(block_scores) - 1  # the mask of the items that have no cluster yet, which also serves as an id
        while remaining:
            assignment[self.membership[first_block[remaining]] > 0] = remaining
            remaining ^= first_block[remaining]
        return partitions.relabel_by_first_appearance(assignment)
