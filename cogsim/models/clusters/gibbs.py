"""The mixture, by collapsed Gibbs sampling with split-merge."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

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
from cogsim.models.base.markov_chain import Held, Sampler, checked, decisions_until
from cogsim.models.base.partition_results import k_posterior
from cogsim.models.clusters.labels import Task
from cogsim.models.clusters.params import MixtureParams
from cogsim.models.clusters.partition import Seated, Seating
from cogsim.parts import hyperparameters
from cogsim.parts.column_likelihoods import Likelihood
from cogsim.parts.hyperparameters import Hyper
from cogsim.parts.posterior_predictive import replica

MOST_FROM_PRIOR = 2000  # items
PILOT_ITEMS, PILOT_SWEEPS, PILOT_PROPOSALS = 1000, 12, 10
PILOT_NARROWING = 5


class GibbsMixture(Sampler, Seated):
    part, by_hand, events = "cluster", "move", ("birth", "death", "split")
    method = (
        "Partitions were sampled by collapsed Gibbs sampling (Neal, 2000, algorithm 3), with any split-merge "
        "proposals allocated sequentially (Dahl, 2003)."
    )

    def __init__(self, data: Table, inputs: Inputs, params: MixtureParams) -> None:
        super().__init__(data, inputs, params)
        self.task = Task(data, inputs, params, self.notes)
        self.data = data = self.task.trials
        self.likelihood, self.params, self.presented = Likelihood(data, params), params, self.task.presented
        if self.likelihood.needs_filling and inputs:
            raise InputError(
                "With missing cells, covariance=full cannot predict test rows. Use diagonal.", "covariance"
            )
        self.notes += self.likelihood.notes()
        self.alpha = Hyper("alpha", "α", params.alpha, 1.0, "gamma")
        self.watch("clusters", (*self.likelihood.hypers, self.alpha))
        self.dimensions = {"assignment": ("item",)}
        self.draw_bytes = 4 * len(data)

    def start(self, rng: np.random.Generator) -> Arrays:
        """A draw from the prior, so that chains begin far apart. Among many items a chain would be slow to leave it."""
        if len(self.data) > MOST_FROM_PRIOR:
            return self._after_pilot(rng)
        assignment = np.zeros(len(self.data), dtype=np.int32)
        compiled.priors.crp.draw_partition(assignment, self.alpha.first_value, rng)
        return self._first_core(assignment)

    def _first_core(self, assignment: np.ndarray) -> Arrays:
        filled = {"filled": self.likelihood.filled()} if self.likelihood.needs_filling else {}
        return {"assignment": assignment, **filled, **self.at_the_start()}

    def _after_pilot(self, rng: np.random.Generator) -> Arrays:
        """Find the clusters among a few items chosen at random, and then seat the others one by one."""
        few = np.sort(rng.choice(len(self.data), PILOT_ITEMS, replace=False))
        params = self.params.model_copy(update={"split_merge": PILOT_PROPOSALS, "blocks": 1, "shuffle": 0})
        pilot = GibbsMixture(self.data.with_rows(few), {}, params)
        # Among few items a wide σ₀ lumps clusters together, and splitting is harder than merging.
        narrow = {
            "sigma0_factor": self.hypers[compiled.likelihoods.normal_inv_chi_squared.SIGMA0].first_value
            / PILOT_NARROWING
        }
        pilot.hypers = [replace(hyper, setting=narrow.get(hyper.name, hyper.setting)) for hyper in pilot.hypers]
        assignment = np.full(len(self.data), compiled.likelihoods.clusters.UNSEATED, dtype=np.int32)
        found = pilot.swept(pilot.restore(pilot.start(rng)), PILOT_SWEEPS, rng)["assignment"]
        assignment[few] = partitions.without_gaps(found)
        capacity = self.capacity_for(int(assignment.max()) + 1)
        state = Held(self.allocate(self._first_core(assignment), capacity), capacity)
        core = self.swept(state, 1, rng)
        # The clusters that will last get the lowest ids, or their colours would repeat.
        return core | {"assignment": partitions.by_size(core["assignment"])}

    def slots_used(self, core: Arrays) -> int:
        return int(checked(core, "assignment", (len(self.data),), 0, len(self.data)).max()) + 1

    def allocate(self, core: Arrays, capacity: int) -> Any:
        hyper, items = hyperparameters.for_kernels(self.hypers, core), len(self.data)
        clusters = compiled.likelihoods.clusters.empty_clusters(self.likelihood.cells, hyper.values, capacity)
        if self.likelihood.needs_filling and self.likelihood.correlated:
            observed = self.likelihood.observed
            filled = checked(core, "filled", (items, int(observed.sum())), -np.inf, np.inf)
            clusters.joint.x[:] = filled[:, self.likelihood.used[observed]]
        cursor = self.cursor_in(core, items, self.params.split_merge if items > 1 else 0, len(hyper.learnt))
        top, (members, sides) = np.zeros(1, dtype=np.int64), np.zeros((2, items), dtype=np.int64)
        assignment = core["assignment"].astype(np.int64)
        return compiled.samplers.mixture_gibbs.Restaurant(
            assignment, clusters, hyper, cursor, top, np.zeros(items + 1), members, sides
        )

    def structure(self, record: Any) -> Arrays:
        filled = {"filled": self.likelihood.filled(record.clusters.joint.x)} if self.likelihood.needs_filling else {}
        return {"assignment": record.assignment.astype(np.int32), **filled}

    def call_kernel(
        self, state: Held, tape: "compiled.runtime.decision_record.Tape", rng: np.random.Generator
    ) -> Arrays:
        assignments = np.empty((tape.sweeps, len(self.data)), dtype=np.int32)
        compiled.samplers.mixture_gibbs.advance(state.record, tape, (assignments,), rng)
        return {"assignment": assignments[: tape.made[compiled.runtime.decision_record.SWEEPS]].copy()}

    def next_up(self, state: Held) -> str:
        _, move, index = state.record.cursor.at
        if move == compiled.samplers.mixture_gibbs.RESEAT:
            return f"item {index + 1:,} of {len(self.data):,}"
        return "split or merge" if move == compiled.samplers.mixture_gibbs.SPLIT_MERGE else "hyperparameters"

    def parts(self, state: Held, item: int | None = None) -> np.ndarray:
        assignment = state.record.assignment
        return np.flatnonzero(np.bincount(assignment if item is None else assignment[[item]]))

    def altered(self, state: Held, item: int, part: int) -> Arrays:
        core = self.core(state)
        core["assignment"][item] = part
        return core

    def decisions_before(self, state: Held, event: str, item: int) -> int:
        if state.record.cursor.at[1] != compiled.samplers.mixture_gibbs.RESEAT or event not in ("item", "split"):
            return 0
        return decisions_until(state, item if event == "item" else -1)

    def replicas(self, state: Held, sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
        for draw in sample.at_random(rng):
            yield replica(self.likelihood, draw["assignment"], self.values_in(draw), rng)

    def resolved(self, state: Held) -> dict[str, Any]:
        return self.likelihood.resolved_with(self.learnt_now(state), self.values(state))

    def summarise(self, state: Held, sample: Sample) -> Mapping[str, Result]:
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
        return self.likelihood.predict(queries, sample.pooled("assignment"), self.values_in(sample.all_pooled()))

    def log_joint(self, scene: Scene, queries: np.ndarray) -> np.ndarray:
        assert scene.summary is not None
        return self.predict(scene.summary.sample, queries)

    def seating(self, scene: Scene) -> Seating:
        record = scene.state.record
        filled = record.clusters.joint.x if self.likelihood.needs_filling else None
        alpha = self.values(scene.state)["alpha"]
        return Seating(record.assignment.copy(), alpha, record.hyper.values.copy(), scene.caption, filled)

    def explain(self, tape: "compiled.runtime.decision_record.Tape") -> Decision:
        move, _, _, (first, second, *_) = decisions.facts(tape)
        if move == compiled.samplers.mixture_gibbs.RESEAT:
            return partition_decisions.reseated(tape, self.data.item(first), items=(first,))
        if move == compiled.samplers.mixture_gibbs.SPLIT_MERGE:
            return partition_decisions.regrouped(tape, skips_hopeless=True, items=(first, second))
        if move == compiled.samplers.mixture_gibbs.LEARN:
            return decisions.redrawn(tape, self.hypers[first])
        return decisions.sweep_cut_short()
