"""The mixture, by collapsed Gibbs sampling with split-merge."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cogsim import compiled
from cogsim.analysis import partitions
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Inputs, Scene
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError
from cogsim.models.base import decisions, partition_decisions
from cogsim.models.base.markov_chain import Sampler, SamplerState, checked, decisions_until
from cogsim.models.base.partition_results import k_posterior
from cogsim.models.clusters.labels import Task
from cogsim.models.clusters.params import MixtureParams
from cogsim.models.clusters.partition import Partition, Seated
from cogsim.parts.partition_priors import prior_of
from cogsim.parts.table_likelihood import TableLikelihood

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord

MOST_FROM_PRIOR = 2000  # items
PILOT_ITEMS, PILOT_SWEEPS, PILOT_PROPOSALS = 1000, 12, 10
PILOT_NARROWING = 5


class GibbsMixture(Sampler, Seated):
    component_noun, manual_edit, events = "cluster", "move", ("birth", "death", "split")
    method = (
        "Partitions were sampled by collapsed Gibbs sampling (Neal, 2000, algorithm 3), with any split-merge "
        "proposals allocated sequentially (Dahl, 2003)."
    )

    def __init__(self, data: Table, inputs: Inputs, params: MixtureParams) -> None:
        super().__init__(data, inputs, params)
        self.task = Task(data, inputs, params, self.notes)
        self.data = data = self.task.trials
        self.likelihood, self.params, self.source_rows = TableLikelihood(data, params), params, self.task.presented
        if self.likelihood.gaussian.samples_missing_cells and inputs:
            raise InputError(
                "With missing cells, covariance=full cannot predict test rows. Use diagonal.", "covariance"
            )
        self.notes += self.likelihood.notes()
        self.prior = prior_of(params)
        self.watch("clusters", (*self.likelihood.hyperparameters, *self.prior.hyperparameters))
        self.dimensions = {"assignment": ("item",)}
        self.draw_bytes = 4 * len(data)

    def start(self, rng: np.random.Generator) -> Arrays:
        """A draw from the prior, so that chains begin far apart. Among many items a chain would be slow to leave it."""
        if len(self.data) > MOST_FROM_PRIOR:
            return self._after_pilot(rng)
        return self._first_core(self.prior.draw(len(self.data), rng))

    def _first_core(self, assignment: np.ndarray) -> Arrays:
        filled = (
            {"filled": self.likelihood.gaussian.with_imputed()}
            if self.likelihood.gaussian.samples_missing_cells
            else {}
        )
        return {"assignment": assignment, **filled, **self.at_the_start()}

    def _after_pilot(self, rng: np.random.Generator) -> Arrays:
        """Find the clusters among a few items chosen at random, and then seat the others one by one."""
        few = np.sort(rng.choice(len(self.data), PILOT_ITEMS, replace=False))
        params = self.params.model_copy(update={"split_merge": PILOT_PROPOSALS, "blocks": 1, "shuffle": 0})
        pilot = GibbsMixture(self.data.with_rows(few), {}, params)
        # Among few items a wide σ₀ lumps clusters together, and splitting is harder than merging.
        width = self.likelihood.gaussian.sigma0_factor
        narrow = replace(width, setting=width.first_value / PILOT_NARROWING)
        pilot.hyperparameters = [narrow if each.name == width.name else each for each in pilot.hyperparameters]
        assignment = np.full(len(self.data), compiled.likelihoods.clusters.UNASSIGNED, dtype=np.int32)
        found = pilot.swept(pilot.restore(pilot.start(rng)), PILOT_SWEEPS, rng)["assignment"]
        assignment[few] = partitions.relabel_consecutively(found)
        capacity = self.capacity_for(int(assignment.max()) + 1)
        state = SamplerState(self.allocate(self._first_core(assignment), capacity), capacity)
        core = self.swept(state, 1, rng)
        # The clusters that will last get the lowest ids, or their colours would repeat.
        return core | {"assignment": partitions.relabel_by_size(core["assignment"])}

    def slots_used(self, core: Arrays) -> int:
        return int(checked(core, "assignment", (len(self.data),), 0, len(self.data)).max()) + 1

    def allocate(self, core: Arrays, capacity: int) -> Any:
        module, values, items = compiled.samplers.mixture_gibbs, self.values_for(core), len(self.data)
        slice_sampler = values.slice_sampler({module.PARTITION_PRIOR: self.prior.hyperparameters})
        clusters = self.likelihood.empty_clusters(self.likelihood.encoded, values, capacity)
        if self.likelihood.gaussian.samples_missing_cells and self.likelihood.gaussian.correlated:
            observed = self.likelihood.gaussian.observed
            filled = checked(core, "filled", (items, int(observed.sum())), -np.inf, np.inf)
            clusters.correlated.x[:] = filled[:, self.likelihood.gaussian.used[observed]]
        return module.MixtureState(
            core["assignment"].astype(np.int64),
            self.prior.compiled(values),
            clusters,
            slice_sampler,
            self.cursor_in(core, items, self.params.split_merge if items > 1 else 0, len(slice_sampler.learnt)),
            top=np.zeros(1, dtype=np.int64),
            log_priors=np.zeros(items + 1),
            cached_for=np.zeros(items + 1, dtype=np.int64),
            members=np.zeros(items, dtype=np.int64),
            sides=np.zeros(items, dtype=np.int64),
        )

    def structure(self, compiled_state: Any) -> Arrays:
        filled = (
            {"filled": self.likelihood.gaussian.with_imputed(compiled_state.clusters.correlated.x)}
            if self.likelihood.gaussian.samples_missing_cells
            else {}
        )
        return {"assignment": compiled_state.assignment.astype(np.int32), **filled}

    def call_kernel(self, state: SamplerState, record: "DecisionRecord", rng: np.random.Generator) -> Arrays:
        assignments = np.empty((record.sweeps, len(self.data)), dtype=np.int32)
        compiled.samplers.mixture_gibbs.advance(state.compiled, record, (assignments,), rng)
        return {"assignment": assignments[: record.made[compiled.runtime.decision_record.SWEEPS]].copy()}

    def describe_next_decision(self, state: SamplerState) -> str:
        _, move, index = state.compiled.cursor.at
        if move == compiled.samplers.mixture_gibbs.REASSIGN:
            return f"item {index + 1:,} of {len(self.data):,}"
        return "split or merge" if move == compiled.samplers.mixture_gibbs.SPLIT_MERGE else "hyperparameters"

    def component_ids(self, state: SamplerState, item: int | None = None) -> np.ndarray:
        assignment = state.compiled.assignment
        return np.flatnonzero(np.bincount(assignment if item is None else assignment[[item]]))

    def after_manual_edit(self, state: SamplerState, item: int, part: int) -> Arrays:
        core = self.latent_state(state)
        core["assignment"][item] = part
        return core

    def decisions_to_skip(self, state: SamplerState, event: str, item: int) -> int:
        if state.compiled.cursor.at[1] != compiled.samplers.mixture_gibbs.REASSIGN or event not in ("item", "split"):
            return 0
        return decisions_until(state, item if event == "item" else -1)

    def posterior_predictive(
        self, state: SamplerState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        for draw in sample.random_draws(rng):
            yield self.likelihood.replicate(draw["assignment"], draw, rng)

    def resolved_params(self, state: SamplerState) -> dict[str, Any]:
        return self.likelihood.resolved(self.values(state), self.learnt_now(state))

    def summarise(self, state: SamplerState, sample: Sample) -> Mapping[str, Result]:
        items = ("item", self.data.row_names)
        return {
            "coassignment": Result(lambda: partitions.coassignment(sample.pooled("assignment")), items, items, True),
            **k_posterior(sample, "clusters"),
            "partition": Result(lambda: partitions.point_estimate(sample.pooled("assignment")), items),
            **self.learnt_means(sample),
            **self.task.test_results(partial(self.predict, sample)),
            **self.task.order(),
        }

    def predict(self, sample: Sample, queries: np.ndarray) -> np.ndarray:
        return self.likelihood.log_predictive(queries, self.prior, sample.pooled("assignment"), sample.all_pooled())

    def log_joint(self, scene: Scene, queries: np.ndarray) -> np.ndarray:
        assert scene.summary is not None
        return self.predict(scene.summary.sample, queries)

    def partition_on_show(self, scene: Scene) -> Partition:
        compiled_state = scene.state.compiled
        filled = compiled_state.clusters.correlated.x if self.likelihood.gaussian.samples_missing_cells else None
        values = self.values(scene.state)
        return Partition(compiled_state.assignment.copy(), scene.caption, self.prior.compiled(values), values, filled)

    def explain(self, record: "DecisionRecord") -> Decision:
        step, module = decisions.step_info(record), compiled.samplers.mixture_gibbs
        if step.move == module.REASSIGN:
            return partition_decisions.reseated(record, self.data.item(step.item), items=(step.item,))
        if step.move == module.SPLIT_MERGE:
            return partition_decisions.regrouped(record, skips_hopeless=True, items=(step.item, step.second_item))
        if step.move == module.LEARN:
            return decisions.redrawn(record, self.hyperparameters[step.hyperparameter])
        return decisions.sweep_cut_short()
