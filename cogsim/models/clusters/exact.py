"""Exact inference in the mixture, for a few items, by summing over every partition of them.

This module takes in the items, explains each and summarises the results. The sums are in exact_posterior.py.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from cogsim import compiled, progress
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
from cogsim.models.clusters.exact_posterior import PartitionPosterior, SubsetSums
from cogsim.models.clusters.params import MixtureParams
from cogsim.models.clusters.partition import Partition, places_of_queries, prior_for_task
from cogsim.parts.column_kinds import as_modelled
from cogsim.parts.hyperparameters import HyperparameterValues
from cogsim.parts.table_likelihood import TableLikelihood

MAX_EXACT_ITEMS = 18  # each further item triples the time


@dataclass
class ExactState(OnePassState):
    """The state of the exact algorithm: how many items it has seen, and a cache of sums over their partitions."""

    by_family: list[SubsetSums]  # under each family of prior that is possible


class ExactMixture(OnePass[ExactState]):
    """The mixture's exact posterior, summed over all partitions and updated as each item is observed.

    It takes only a few items, since each one triples the time. `inputs` may hold "test" rows to predict.
    """

    component_noun = "cluster"
    method = "The posterior was summed exactly over all partitions."

    def __init__(self, data: Table, inputs: Inputs, params: MixtureParams) -> None:
        data = as_modelled(data, params)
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
        self.params = params
        self.likelihood = TableLikelihood(trials, params)
        self.likelihood.check_for_algorithm_without_sampling("exact", params, may_learn="alpha")
        self.prior = prior_for_task(self.task, params, self.notes)
        self.places = places_of_queries(self.task, self.prior)
        self.values = HyperparameterValues(self.likelihood.hyperparameters)
        self._responses: dict[int, np.ndarray] = {}  # a cache, by trial
        self.notes += self.likelihood.notes()
        self.traces = {"log_evidence": "log evidence", "clusters": "expected number of clusters"}
        self.traces |= self.prior.family_traces
        self.dimensions = {"assignment": ("item",)}

    def restore(self, latent_state: Arrays) -> ExactState:
        by_family = [SubsetSums(family, len(self.data)) for family in self.prior.families]
        return ExactState(self.rows_seen_in(latent_state), by_family)

    def posterior(self, state: ExactState, items: int) -> PartitionPosterior:
        """Return the posterior over the partitions of the first `items` items, filling in any sums that it needs."""
        for sums in state.by_family:
            if sums.subsets_done < 2**items:
                sums.fill(self.likelihood.empty_clusters(self.likelihood.encoded, self.values, 1), items)
        return PartitionPosterior(state.by_family, items)

    def predict(self, posterior: PartitionPosterior, queries: np.ndarray) -> np.ndarray:
        """Return log p(query | the items seen) for each new row: the ratio of the evidence with and without it."""
        return self._predict_in_blocks(posterior.log_joining, queries)

    def predict_in_places(self, posterior: PartitionPosterior, queries: np.ndarray) -> np.ndarray:
        """Return log p(query | all the items), where each query is the content of the empty row that is its place."""
        blocks = np.arange(2**posterior.items)
        log_blocks, log_totals = posterior.log_probability_of_blocks(blocks), np.empty(len(queries))
        for place in np.unique(self.places):
            log_joining = np.where(blocks >> place & 1, log_blocks, -np.inf)
            log_totals[self.places == place] = self._predict_in_blocks(log_joining, queries[self.places == place])
        return log_totals

    def _predict_in_blocks(self, log_joining: np.ndarray, queries: np.ndarray) -> np.ndarray:
        """Return each query's log probability, given that of its being with exactly each subset of the items."""
        clusters = self.likelihood.empty_clusters(self.likelihood.encode(queries), self.values, 1)
        log_totals = np.full(len(queries), -np.inf)
        compiled.samplers.mixture_predictive.add_exact_predictions(clusters, log_joining, len(self.data), log_totals)
        return log_totals

    def response(self, by_family: Sequence[SubsetSums], row: int) -> np.ndarray:
        """Return the probability of each label for this trial, given its features and all the trials before it."""
        if row not in self._responses:
            progress.report()
            queries = self.task.with_each_label(self.data.values[[row]])
            log_joints = self.predict(PartitionPosterior(by_family, row), queries) if len(queries) else np.empty(0)
            self._responses[row] = normalise_log_weights(log_joints)
        return self._responses[row]

    def responses(self, state: ExactState) -> np.ndarray:
        """Return trials × categories: for each trial so far, the probability of each label before it was shown."""
        self.posterior(state, state.seen)  # this fills in the sums
        by_trial = [self.response(state.by_family, row) for row in range(state.seen)]
        return np.reshape(by_trial, (state.seen, len(self.task.levels)))

    def observe_rows(self, state: ExactState, first: int, rng: np.random.Generator) -> TracesAndDecision:
        self.posterior(state, state.seen)  # this fills in the sums
        posteriors = [PartitionPosterior(state.by_family, items) for items in range(first, state.seen + 1)]
        traces = {
            "log_evidence": np.array([each.log_evidence for each in posteriors[1:]]),
            "clusters": np.array(
                [each.count_probabilities @ np.arange(len(each.count_probabilities)) for each in posteriors[1:]]
            ),
        }
        for family, name in enumerate(self.prior.family_traces):
            traces[name] = np.array([each.family_probabilities[family] for each in posteriors[1:]])
        return traces, partial(self._explain, posteriors[-2], posteriors[-1])

    def _explain(self, before: PartitionPosterior, after: PartitionPosterior) -> Decision:
        """Explain the observation of one item, given the posteriors just before and after it.

        The table has the prior, likelihood and posterior of its joining any old cluster, and of its opening a new one.
        These are recovered from the two posteriors by Bayes' rule.
        """
        item = before.items
        log_predictive = after.log_evidence - before.log_evidence
        log_fit_new = after.by_family[0].log_w[2**item]  # the prior's factor for a cluster of one item is 1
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
            + self.task.describe_response(item, self.response(after.by_family, item)),
            legend=f"{self.prior.legend(self.component_noun)} Each row sums over every partition of the earlier items.",
            items=(item,),
        )

    def family_beliefs(self, state: ExactState) -> np.ndarray:
        """Return the probability of each family of prior after 0, 1, 2… of the items so far."""
        return np.array([self.posterior(state, items).family_probabilities for items in range(state.seen + 1)])

    def resolved_params(self, state: ExactState) -> dict[str, Any]:
        return self.likelihood.resolved(self.values)

    def summarise(self, state: ExactState, sample: Sample) -> Mapping[str, Result]:
        posterior = self.posterior(state, state.seen)
        items = ("item", self.data.row_names)
        results = {
            "coassignment": Result(lambda: posterior.coassignment, items, items, pairwise=True),
            "k_posterior": Result(lambda: posterior.count_probabilities, ("clusters", 0)),
            "partition": Result(lambda: posterior.partition, items),
            "log_evidence": Result(lambda: posterior.log_evidence),
        }
        if any(each.name == "alpha" and each.learnt for each in self.prior.hyperparameters):
            results["alpha"] = Result(lambda: posterior.mean_alpha)
        results |= self.prior.family_results(lambda: posterior.family_probabilities)
        is_in_places = len(self.places) and state.seen == len(self.data)
        results |= self.task.test_results(partial(self.predict_in_places if is_in_places else self.predict, posterior))
        state_now = replace(state)  # a copy, since the responses are computed later, when `seen` may have moved on
        return results | self.task.trial_results(partial(self.responses, state_now))

    def posterior_predictive(self, state: ExactState, sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
        posterior = self.posterior(state, state.seen)
        while True:
            yield self.likelihood.replicate(posterior.draws(rng, 1)[0], self.values, rng)

    def describe_hyperpriors(self) -> list[str]:
        return [each.prior for each in self.prior.hyperparameters if each.learnt]

    def exact_draws(self, state: ExactState, rng: np.random.Generator, count: int) -> Arrays:
        drawn = self.posterior(state, state.seen).draws(rng, count)
        return {"clusters": drawn.max(1, initial=-1) + 1, "assignment": drawn}

    def predict_in_scene(self, scene: Scene[object, ExactState], queries: np.ndarray) -> np.ndarray:
        """Return log p(query | the items seen) for each new row. `scene` is the run at the moment being drawn."""
        return self.predict(self.posterior(scene.state, scene.state.seen), queries)

    def partition_to_draw(self, scene: Scene[object, ExactState]) -> Partition:
        """Return the partition of least expected Binder loss, to plot, with any learnt α at its posterior mean."""
        assert scene.summary is not None
        hyperparameters = self.prior.hyperparameters
        means = HyperparameterValues(
            hyperparameters, [scene.summary.get(each.name, each.first_value) for each in hyperparameters]
        )
        return Partition(scene.summary["partition"], f"Best partition. {scene.caption}", self.prior, means, self.values)

    def coassignment_of(self, scene: Scene[object, ExactState], items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return P(same cluster) for each pair of these items, and their clusters in the best partition.

        The best partition is the one with the least expected Binder loss.
        """
        assert scene.summary is not None
        return scene.summary["coassignment"][np.ix_(items, items)], scene.summary["partition"][items]
