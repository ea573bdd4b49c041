"""Exact inference in the mixture, for a few items, by summing over every partition of them.

    p(data) = Σ over partitions P(partition) · ∏ over its clusters p(the cluster's items)

There are far fewer subsets of the items than partitions, so the sum is built up over subsets, by the recursion in
cogsim/compiled/samplers/mixture_exact.py. A subset is a bit mask, with item i as bit i, and a *block* is a subset that
forms one cluster.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from cogsim import compiled, progress
from cogsim.analysis import partitions
from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Inputs, Scene
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError
from cogsim.models.base import decisions
from cogsim.models.base.one_pass import OnePass, OnePassState, TracesAndDecision
from cogsim.models.clusters.category_task import CategoryTask
from cogsim.models.clusters.params import MixtureParams
from cogsim.models.clusters.partition import Partition
from cogsim.parts.hyperparameters import HyperparameterValues
from cogsim.parts.partition_priors import DeclaredPrior, prior_of
from cogsim.parts.table_likelihood import TableLikelihood

MAX_EXACT_ITEMS = 18  # each further item triples the time
SUBSETS_PER_CALL = 2**13  # how many are summed between opportunities for the user to cancel


@dataclass
class SubsetSums(OnePassState):
    """The state of the exact algorithm: for each subset of the items, a sum over the partitions of that subset.

    The arrays are indexed by bit mask. The subsets of the first n items are the first 2ⁿ entries, so observing another
    item only fills in further entries.
    """

    log_w: np.ndarray  # the subset's log weight as one cluster: the prior's factor for its size, times its likelihood
    log_z: np.ndarray  # the log of the sum, over the subset's partitions, of the product of their clusters' weights
    # subsets × numbers of clusters: the fraction of that sum from partitions with so many.
    fraction_by_count: np.ndarray
    subsets_done: int = 1  # how many subsets have been filled in, counting the empty one


@dataclass(frozen=True)
class PartitionPosterior:
    """The exact posterior over the partitions of the first `items` items, as read from sums over their subsets."""

    sums: SubsetSums
    items: int
    prior: DeclaredPrior

    def _log_joint_by_count(self, alpha_power: int) -> np.ndarray:
        """Return log p(data, K clusters) for each K from 0 up, with the prior multiplied by α to this power."""
        all_items = 2**self.items - 1
        with np.errstate(divide="ignore"):
            log_fractions = np.log(self.sums.fraction_by_count[all_items, : self.items + 1])
        return self.sums.log_z[all_items] + log_fractions + self.prior.log_count_factors(self.items, alpha_power)

    @cached_property
    def log_evidence(self) -> float:
        """The log marginal likelihood of the items, summed over all their partitions."""
        return float(np.logaddexp.reduce(self._log_joint_by_count(0))) if self.items else 0.0

    @cached_property
    def count_probabilities(self) -> np.ndarray:
        """The posterior probability that there are 0, 1, 2, … clusters."""
        log_joint = self._log_joint_by_count(0)
        return np.exp(log_joint - np.logaddexp.reduce(log_joint))

    @property
    def mean_alpha(self) -> float:
        """The posterior mean of the concentration α."""
        return float(np.exp(np.logaddexp.reduce(self._log_joint_by_count(1)) - self.log_evidence))

    def log_probability_of_blocks(self, blocks: np.ndarray) -> np.ndarray:
        """Return the log posterior probability that each of these subsets, given as bit masks, is exactly a cluster."""
        return self._log_sum_with_blocks(blocks, self.items)

    def _log_sum_with_blocks(self, blocks: np.ndarray, prior_items: int) -> np.ndarray:
        """For each subset of items in `blocks`, return log Σ p(partition, data) / p(data) over the partitions with it.

        The sum is over those partitions in which the subset, a bit mask, is exactly one cluster. The prior is the one
        for `prior_items` items, which is one more than there are when the next item is being predicted.
        """
        other_items = (2**self.items - 1) ^ blocks
        log_count_factors = self.prior.log_count_factors(prior_items)[1:]  # the block itself is one more cluster
        with np.errstate(divide="ignore"):
            log_fractions = np.log(self.sums.fraction_by_count[other_items, :prior_items])
            log_mean_factor = np.logaddexp.reduce(log_fractions + log_count_factors, axis=1)
        return self.sums.log_w[blocks] + self.sums.log_z[other_items] + log_mean_factor - self.log_evidence

    @cached_property
    def log_joining(self) -> np.ndarray:
        """For each subset, the log probability that one more item, not yet seen, would join a cluster of just those.

        The empty subset stands for a new cluster.
        """
        blocks = np.arange(2**self.items)
        prior = self.prior.compiled()
        weights = prior.weight_of_old_cluster(np.bitwise_count(blocks).astype(float))
        # The rest of a new cluster's weight is in the prior's factor for the number of clusters.
        weights[0] = np.exp(prior.log_size_factor(1))
        return np.asarray(self._log_sum_with_blocks(blocks, self.items + 1) + np.log(weights))

    def draws(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Return `count` independent partitions from the posterior, with clusters numbered by first appearance."""
        cluster_counts = rng.choice(self.items + 1, count, p=self.count_probabilities)
        drawn = np.zeros((count, self.items), dtype=np.int32)
        compiled.samplers.mixture_exact.draw_partitions(
            self.sums.log_w,
            self.sums.log_z,
            self.sums.fraction_by_count,
            cluster_counts,
            rng.random(drawn.shape),
            drawn,
        )
        return drawn

    def log_probability(self, partition: np.ndarray) -> float:
        """Return the log posterior probability of one partition, which is given as each item's cluster."""
        blocks = np.bincount(partition, 2.0 ** np.arange(self.items)).astype(int)  # each cluster's bit mask
        blocks = blocks[blocks > 0]
        log_joint = self.sums.log_w[blocks].sum() + self.prior.log_count_factors(self.items)[len(blocks)]
        return float(log_joint - self.log_evidence)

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


class ExactMixture(OnePass[SubsetSums]):
    """The mixture's exact posterior, summed over all partitions and updated as each item is observed.

    It takes only a few items, since each one triples the time. `inputs` may hold "test" rows to predict.
    """

    component_noun = "cluster"
    method = "The posterior was summed exactly over all partitions."

    def __init__(self, data: Table, inputs: Inputs, params: MixtureParams) -> None:
        super().__init__(data, inputs, params)
        self.task = CategoryTask(data, inputs, params, self.notes)
        self.data = trials = self.task.trials
        self.source_rows = self.task.presented
        if len(trials) > MAX_EXACT_ITEMS:
            raise InputError(
                f"algorithm=exact takes up to {MAX_EXACT_ITEMS} items, and there are {len(trials):,}. "
                "Use gibbs or particle.",
                "algorithm",
            )
        self.alpha = params.alpha
        self.likelihood = TableLikelihood(trials, params)
        self.likelihood.check_for_algorithm_without_sampling("exact", params, may_learn="alpha")
        self.prior = prior_of(params)
        self.values = HyperparameterValues(self.likelihood.hyperparameters)
        self._responses: dict[int, np.ndarray] = {}  # a cache, by trial
        self.notes += self.likelihood.notes()
        self.traces = {"log_evidence": "log evidence", "clusters": "expected number of clusters"}
        self.dimensions = {"assignment": ("item",)}

    def restore(self, latent_state: Arrays) -> SubsetSums:
        subset_count = 2 ** len(self.data)
        fraction_by_count = np.zeros((subset_count, len(self.data) + 1))
        fraction_by_count[0, 0] = 1.0  # the empty subset has one partition, into no clusters
        return SubsetSums(
            seen=self.rows_seen_in(latent_state),
            log_w=np.zeros(subset_count),
            log_z=np.zeros(subset_count),
            fraction_by_count=fraction_by_count,
        )

    def posterior(self, state: SubsetSums, items: int) -> PartitionPosterior:
        """Return the posterior over the partitions of the first `items` items, filling in any sums that it needs."""
        while state.subsets_done < 2**items:
            progress.report("Summing over partitions", state.subsets_done, 2**items)
            stop = min(state.subsets_done + SUBSETS_PER_CALL, 2**items)
            clusters = self.likelihood.empty_clusters(self.likelihood.encoded, self.values, 1)
            compiled.samplers.mixture_exact.weigh_blocks(
                self.prior.compiled(), clusters, state.log_w, state.subsets_done, stop
            )
            compiled.samplers.mixture_exact.sum_over_partitions(
                state.log_w, state.log_z, state.fraction_by_count, state.subsets_done, stop
            )
            state.subsets_done = stop
        return PartitionPosterior(state, items, self.prior)

    def predict(self, posterior: PartitionPosterior, queries: np.ndarray) -> np.ndarray:
        """Return log p(query | the items seen) for each new row: the ratio of the evidence with and without it."""
        clusters = self.likelihood.empty_clusters(self.likelihood.encode(queries), self.values, 1)
        log_totals = np.full(len(queries), -np.inf)
        compiled.samplers.mixture_predictive.add_exact_predictions(
            clusters, posterior.log_joining, len(self.data), log_totals
        )
        return log_totals

    def response(self, sums: SubsetSums, row: int) -> np.ndarray:
        """Return the probability of each label for this trial, given its features and all the trials before it."""
        if row not in self._responses:
            progress.report()
            queries = self.task.with_each_label(self.data.values[[row]])
            log_joints = (
                self.predict(PartitionPosterior(sums, row, self.prior), queries) if len(queries) else np.empty(0)
            )
            self._responses[row] = normalise_log_weights(log_joints)
        return self._responses[row]

    def responses(self, state: SubsetSums) -> np.ndarray:
        """Return trials × categories: for each trial so far, the probability of each label before it was shown."""
        self.posterior(state, state.seen)  # this fills in the sums
        return np.reshape([self.response(state, row) for row in range(state.seen)], (state.seen, len(self.task.levels)))

    def observe_rows(self, state: SubsetSums, first: int, rng: np.random.Generator) -> TracesAndDecision:
        self.posterior(state, state.seen)  # this fills in the sums
        posteriors = [PartitionPosterior(state, items, self.prior) for items in range(first, state.seen + 1)]
        traces = {
            "log_evidence": np.array([each.log_evidence for each in posteriors[1:]]),
            "clusters": np.array(
                [each.count_probabilities @ np.arange(len(each.count_probabilities)) for each in posteriors[1:]]
            ),
        }
        return traces, partial(self._explain, posteriors[-2], posteriors[-1])

    def _explain(self, before: PartitionPosterior, after: PartitionPosterior) -> Decision:
        """Explain the observation of one item, given the posteriors just before and after it.

        The table has the prior, likelihood and posterior of its joining any old cluster, and of its opening a new one.
        These are recovered from the two posteriors by Bayes' rule.
        """
        item = before.items
        log_predictive = after.log_evidence - before.log_evidence
        log_fit_new = after.sums.log_w[2**item]
        log_posterior_new = float(after.log_probability_of_blocks(np.array([2**item]))[0])
        log_prior_new = min(log_posterior_new + log_predictive - log_fit_new, 0.0)
        rows = {f"a new {self.component_noun}": (log_prior_new, log_fit_new)}
        if item > 0:
            blocks_with_earlier_items = np.arange(2**item + 1, 2 ** (item + 1))
            log_posterior_old = np.logaddexp.reduce(after.log_probability_of_blocks(blocks_with_earlier_items))
            log_prior_old = np.log(-np.expm1(log_prior_new))
            log_fit_old = log_posterior_old + log_predictive - log_prior_old
            rows = {f"an old {self.component_noun}": (log_prior_old, log_fit_old), **rows}
        log_prior, log_fit = map(np.array, zip(*rows.values(), strict=True))
        columns, table = decisions.bayes_table(log_prior, log_fit)
        return Decision(
            f"Take in {self.data.item(item)}",
            tuple(rows),
            columns,
            table,
            None,
            f"No choice is made. The log evidence changed by {log_predictive:.3g}, to {after.log_evidence:.4g}."
            + self.task.describe_response(item, self.response(after.sums, item)),
            legend="Each row sums over every partition of the earlier items.",
            items=(item,),
        )

    def resolved_params(self, state: SubsetSums) -> dict[str, Any]:
        return self.likelihood.resolved(self.values)

    def summarise(self, state: SubsetSums, sample: Sample) -> Mapping[str, Result]:
        posterior = self.posterior(state, state.seen)
        items = ("item", self.data.row_names)
        results = {
            "coassignment": Result(lambda: posterior.coassignment, items, items, pairwise=True),
            "k_posterior": Result(lambda: posterior.count_probabilities, ("clusters", 0)),
            "partition": Result(lambda: posterior.partition, items),
            "log_evidence": Result(lambda: posterior.log_evidence),
        }
        if self.alpha == "learn":
            results["alpha"] = Result(lambda: posterior.mean_alpha)
        results |= self.task.test_results(partial(self.predict, posterior))
        state_now = replace(state)  # a copy, since the responses are computed later, when `seen` may have moved on
        return results | self.task.trial_results(partial(self.responses, state_now))

    def posterior_predictive(self, state: SubsetSums, sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
        posterior = self.posterior(state, state.seen)
        while True:
            yield self.likelihood.replicate(posterior.draws(rng, 1)[0], self.values, rng)

    def describe_hyperpriors(self) -> list[str]:
        return [each.prior for each in self.prior.hyperparameters if each.learnt]

    def exact_draws(self, state: SubsetSums, rng: np.random.Generator, count: int) -> Arrays:
        drawn = self.posterior(state, state.seen).draws(rng, count)
        return {"clusters": drawn.max(1, initial=-1) + 1, "assignment": drawn}

    def predict_in_scene(self, scene: Scene[object, SubsetSums], queries: np.ndarray) -> np.ndarray:
        """Return log p(query | the items seen) for each new row. `scene` is the run at the moment being drawn."""
        return self.predict(self.posterior(scene.state, scene.state.seen), queries)

    def partition_to_draw(self, scene: Scene[object, SubsetSums]) -> Partition:
        """Return the partition of least expected Binder loss, to plot, with any learnt α at its posterior mean."""
        assert scene.summary is not None
        hyperparameters = self.prior.hyperparameters
        means = [scene.summary[each.name] if each.learnt else each.first_value for each in hyperparameters]
        prior = self.prior.compiled(HyperparameterValues(hyperparameters, means))
        return Partition(scene.summary["partition"], f"Best partition. {scene.caption}", prior, self.values)

    def coassignment_of(self, scene: Scene[object, SubsetSums], items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return P(same cluster) for each pair of these items, and their clusters in the best partition.

        The best partition is the one with the least expected Binder loss.
        """
        assert scene.summary is not None
        return scene.summary["coassignment"][np.ix_(items, items)], scene.summary["partition"][items]
