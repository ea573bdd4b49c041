"""The mixture's exact posterior, one item at a time, by summing over subsets."""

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
from cogsim.models.clusters.labels import Task
from cogsim.models.clusters.params import MixtureParams
from cogsim.models.clusters.partition import Partition
from cogsim.parts.hyperparameters import HyperparameterValues
from cogsim.parts.partition_priors import DeclaredPrior, prior_of
from cogsim.parts.table_likelihood import TableLikelihood

MOST_ITEMS = 18  # each further item triples the time
SUBSETS_AT_ONCE = 2**13


@dataclass
class Sums(OnePassState):
    """Indexed by subset. Those of the first n items come first, so taking in an item only appends."""

    log_w: np.ndarray
    log_z: np.ndarray
    shares: np.ndarray
    done: int = 1


@dataclass(frozen=True)
class Posterior:
    """Over the partitions of the first `items` items."""

    sums: Sums
    items: int
    prior: DeclaredPrior

    def _log_total(self, power: int) -> np.ndarray:
        everything = 2**self.items - 1
        with np.errstate(divide="ignore"):
            log_shares = np.log(self.sums.shares[everything, : self.items + 1])
        return self.sums.log_z[everything] + log_shares + self.prior.log_count_factors(self.items, power)

    @cached_property
    def log_evidence(self) -> float:
        return float(np.logaddexp.reduce(self._log_total(0))) if self.items else 0.0

    @cached_property
    def counts(self) -> np.ndarray:
        return np.exp(self._log_total(0) - np.logaddexp.reduce(self._log_total(0)))

    @property
    def mean_alpha(self) -> float:
        return float(np.exp(np.logaddexp.reduce(self._log_total(1)) - self.log_evidence))

    def log_block(self, blocks: np.ndarray) -> np.ndarray:
        """log P(exactly these items are a cluster)."""
        return self._log_apart(blocks, self.items)

    def _log_apart(self, blocks: np.ndarray, customers: int) -> np.ndarray:
        """The sum over partitions that have the block, under the prior for so many customers, over the evidence."""
        rest, weights = (2**self.items - 1) ^ blocks, self.prior.log_count_factors(customers)[1:]
        with np.errstate(divide="ignore"):
            log_rest = np.logaddexp.reduce(np.log(self.sums.shares[rest, :customers]) + weights, axis=1)
        return self.sums.log_w[blocks] + self.sums.log_z[rest] + log_rest - self.log_evidence

    @cached_property
    def log_joining(self) -> np.ndarray:
        """For each subset, log P(one more item would join exactly these). The empty one is a new cluster."""
        blocks = np.arange(2**self.items)
        weights = self.prior.compiled().weight_of_old_cluster(np.bitwise_count(blocks).astype(float))
        weights[0] = 1.0  # a new cluster's weight is in the factor for the number of clusters
        return np.asarray(self._log_apart(blocks, self.items + 1) + np.log(weights))

    def draws(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Partitions, numbered by first appearance."""
        counts, sums = rng.choice(self.items + 1, count, p=self.counts), self.sums
        drawn = np.zeros((count, self.items), dtype=np.int32)
        compiled.samplers.mixture_exact.draw_partitions(
            sums.log_w, sums.log_z, sums.shares, counts, rng.random(drawn.shape), drawn
        )
        return drawn

    def log_chance(self, partition: np.ndarray) -> float:
        blocks = np.bincount(partition, 2.0 ** np.arange(self.items)).astype(int)
        blocks = blocks[blocks > 0]
        return float(
            self.sums.log_w[blocks].sum() + self.prior.log_count_factors(self.items)[len(blocks)] - self.log_evidence
        )

    @cached_property
    def members(self) -> np.ndarray:
        """subsets × items."""
        return (np.arange(2**self.items)[:, None] >> np.arange(self.items) & 1).astype(float)

    @cached_property
    def coassignment(self) -> np.ndarray:
        if not self.items:
            return np.empty((0, 0))
        chances = np.exp(self.log_block(np.arange(1, 2**self.items)))
        together = np.minimum((self.members[1:].T * chances) @ self.members[1:], 1.0)
        np.fill_diagonal(together, 1.0)
        return np.maximum(together, together.T)

    @cached_property
    def partition(self) -> np.ndarray:
        """Of least expected Binder loss: each pair put together scores its co-assignment less a half."""
        score = (self.members @ (self.coassignment - 0.5) * self.members).sum(1)
        block = np.zeros(len(score), dtype=np.int64)
        compiled.samplers.mixture_exact.best_blocks(score, np.zeros(len(score)), block)
        labels, left = np.zeros(self.items, dtype=np.int64), len(score) - 1
        while left:
            labels[self.members[block[left]] > 0] = left
            left ^= block[left]
        return partitions.relabel_by_first_appearance(labels)


class ExactMixture(OnePass[Sums]):
    component_noun, method = "cluster", "The posterior was summed exactly over all partitions."

    def __init__(self, data: Table, inputs: Inputs, params: MixtureParams) -> None:
        super().__init__(data, inputs, params)
        self.task = Task(data, inputs, params, self.notes)
        self.data = data = self.task.trials
        self.source_rows = self.task.presented
        if len(data) > MOST_ITEMS:
            raise InputError(
                f"algorithm=exact takes up to {MOST_ITEMS} items, and there are {len(data):,}. Use gibbs or particle.",
                "algorithm",
            )
        self.likelihood, self.alpha = TableLikelihood(data, params), params.alpha
        self.likelihood.check_for_algorithm_without_sampling("exact", params, may_learn="alpha")
        self.prior, self.values = prior_of(params), HyperparameterValues(self.likelihood.hyperparameters)
        self._responses: dict[int, np.ndarray] = {}
        self.notes += self.likelihood.notes()
        self.traces = {"log_evidence": "log evidence", "clusters": "expected number of clusters"}
        self.dimensions = {"assignment": ("item",)}

    def restore(self, core: Arrays) -> Sums:
        items = len(self.data)
        shares = np.zeros((2**items, items + 1))
        shares[0, 0] = 1.0
        return Sums(self.rows_seen_in(core), np.zeros(2**items), np.zeros(2**items), shares)

    def posterior(self, state: Sums, items: int) -> Posterior:
        while state.done < 2**items:
            progress.report("Summing over partitions", state.done, 2**items)
            stop = min(state.done + SUBSETS_AT_ONCE, 2**items)
            clusters = self.likelihood.empty_clusters(self.likelihood.encoded, self.values, 1)
            compiled.samplers.mixture_exact.weigh_blocks(self.prior.compiled(), clusters, state.log_w, state.done, stop)
            compiled.samplers.mixture_exact.sum_partitions(state.log_w, state.log_z, state.shares, state.done, stop)
            state.done = stop
        return Posterior(state, items, self.prior)

    def predict(self, posterior: Posterior, queries: np.ndarray) -> np.ndarray:
        """The log chance of each further row: the evidence with it, over the evidence without."""
        clusters = self.likelihood.empty_clusters(self.likelihood.encode(queries), self.values, 1)
        out = np.full(len(queries), -np.inf)
        compiled.samplers.mixture_predictive.from_blocks(clusters, posterior.log_joining, len(self.data), out)
        return out

    def response(self, sums: Sums, row: int) -> np.ndarray:
        if row not in self._responses:
            progress.report()
            queries = self.task.with_each_label(self.data.values[[row]])
            found = self.predict(Posterior(sums, row, self.prior), queries) if len(queries) else np.empty(0)
            self._responses[row] = normalise_log_weights(found)
        return self._responses[row]

    def responses(self, state: Sums) -> np.ndarray:
        self.posterior(state, state.seen)
        return np.reshape([self.response(state, row) for row in range(state.seen)], (state.seen, len(self.task.levels)))

    def observe_rows(self, state: Sums, first: int, rng: np.random.Generator) -> TracesAndDecision:
        last = state.seen
        self.posterior(state, last)
        before, *after = (Posterior(state, items, self.prior) for items in range(first, last + 1))
        traces = {
            "log_evidence": np.array([each.log_evidence for each in after]),
            "clusters": np.array([each.counts @ np.arange(len(each.counts)) for each in after]),
        }
        previous = [before, *after][-2]
        return traces, lambda: self._explain(previous, after[-1])

    def _explain(self, before: Posterior, after: Posterior) -> Decision:
        item = before.items
        name, log_predictive = self.data.item(item), after.log_evidence - before.log_evidence
        log_fit_new = after.sums.log_w[2**item]
        log_new = float(after.log_block(np.array([2**item]))[0])
        log_prior_new = min(log_new + log_predictive - log_fit_new, 0.0)
        log_prior, log_fit = np.array([log_prior_new]), np.array([log_fit_new])
        if item:
            log_old = np.logaddexp.reduce(after.log_block(np.arange(2**item + 1, 2 ** (item + 1))))
            log_prior_old = np.log(-np.expm1(log_prior_new))
            log_prior, log_fit = (
                np.r_[log_prior_old, log_prior],
                np.r_[log_old + log_predictive - log_prior_old, log_fit],
            )
        columns, table = decisions.bayes_table(log_prior, log_fit)
        return Decision(
            f"Take in {name}",
            (f"an old {self.component_noun}", f"a new {self.component_noun}")[-len(table) :],
            columns,
            table,
            None,
            f"No choice is made. The log evidence changed by {log_predictive:.3g}, to {after.log_evidence:.4g}."
            + self.task.said(item, self.response(after.sums, item)),
            legend=f"{decisions.bayes_rule(table)} Each row sums over every partition of the earlier items.",
            items=(item,),
        )

    def resolved_params(self, state: Sums) -> dict[str, Any]:
        return self.likelihood.resolved(self.values)

    def summarise(self, state: Sums, sample: Sample) -> Mapping[str, Result]:
        posterior, items = self.posterior(state, state.seen), ("item", self.data.row_names)
        return {
            "coassignment": Result(lambda: posterior.coassignment, items, items, pairwise=True),
            "k_posterior": Result(lambda: posterior.counts, ("clusters", 0)),
            "partition": Result(lambda: posterior.partition, items),
            "log_evidence": Result(lambda: posterior.log_evidence),
            **({"alpha": Result(lambda: posterior.mean_alpha)} if self.alpha == "learn" else {}),
            **self.task.test_results(partial(self.predict, posterior)),
            **self.task.trial_results(state.seen, partial(self.responses, replace(state))),
        }

    def posterior_predictive(self, state: Sums, sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
        posterior = self.posterior(state, state.seen)
        while True:
            yield self.likelihood.replicate(posterior.draws(rng, 1)[0], self.values, rng)

    def describe_hyperpriors(self) -> list[str]:
        return [each.prior for each in self.prior.hyperparameters if each.learnt]

    def exact_draws(self, state: Sums, rng: np.random.Generator, count: int) -> Arrays:
        drawn = self.posterior(state, state.seen).draws(rng, count)
        return {"clusters": drawn.max(1, initial=-1) + 1, "assignment": drawn}

    def log_joint(self, scene: Scene, queries: np.ndarray) -> np.ndarray:
        return self.predict(self.posterior(scene.state, scene.state.seen), queries)

    def partition_on_show(self, scene: Scene) -> Partition:
        assert scene.summary is not None
        hyperparameters = self.prior.hyperparameters
        means = [scene.summary[each.name] if each.learnt else each.first_value for each in hyperparameters]
        prior = self.prior.compiled(HyperparameterValues(hyperparameters, means))
        return Partition(scene.summary["partition"], f"Best partition. {scene.caption}", prior, self.values)

    def together(self, scene: Scene, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        assert scene.summary is not None
        return scene.summary["coassignment"][np.ix_(items, items)], scene.summary["partition"][items]
