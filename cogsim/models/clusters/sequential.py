"""The mixture as a learner that places each item once: local MAP, or a particle filter."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cogsim import compiled, progress
from cogsim.analysis import partitions
from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Inputs, Scene
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, plural
from cogsim.models.base import decisions
from cogsim.models.base.markov_chain import checked, extremes_refused
from cogsim.models.base.one_pass import OnePass, OnePassState, TracesAndDecision
from cogsim.models.clusters.labels import Task
from cogsim.models.clusters.params import MixtureParams
from cogsim.models.clusters.partition import Partition, together_in
from cogsim.parts.column_likelihoods import EncodedRows
from cogsim.parts.hyperparameters import HyperparameterValues
from cogsim.parts.partition_priors import DeclaredPrior, prior_of
from cogsim.parts.table_likelihood import TableLikelihood

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord

MOST_NUMBERS = 2 * 10**8  # in the particles' partitions and statistics
SPARE_ROOM = 4  # slots a particle, beyond those in use
FEWEST_SLOTS = 24  # over all particles, as a lone one would spend longer on growing than on learning
WORK_A_CALL = 2**18  # particles × items, between chances to cancel
LOCAL_MAP = "Each item was placed once, in its most probable cluster (local MAP; Anderson, 1991)."
FILTERED = "Items were placed in order by a particle filter with {} (Sanborn, Griffiths & Navarro, 2010)."


@dataclass
class Filter(OnePassState):
    swarm: Any
    blank: bool = True  # its caches are


class Stimuli:
    """What does not depend on the order of the trials."""

    def __init__(self, data: Table, params: MixtureParams) -> None:
        self.likelihood = TableLikelihood(data, params)
        self.likelihood.check_for_algorithm_without_sampling(params.algorithm, params)
        self.notes = self.likelihood.notes()
        self.given = np.full(len(data), -1) if data.label is None else data.codes(data.label)[0].astype(np.int64)
        self.cells: EncodedRows | None = None  # made when a kernel first needs them


shared_stimuli = lru_cache(maxsize=1)(Stimuli)  # by a study's thousand learners, who differ only in order


class SequentialMixture(OnePass[Filter]):
    component_noun = "cluster"
    source_rows: np.ndarray

    def __init__(self, data: Table, inputs: Inputs, params: MixtureParams, prior: DeclaredPrior | None = None) -> None:
        super().__init__(data, inputs, params)
        self.task, self.params = Task(data, inputs, params, self.notes), params
        self.prior = prior or prior_of(params)
        self.data, self.source_rows = self.task.trials, self.task.presented
        unordered = params.model_copy(update={"shuffle": 0})
        self._stimuli = (shared_stimuli if self.task.reordered else Stimuli)(data, unordered)
        self.values = HyperparameterValues((*self._stimuli.likelihood.hyperparameters, *self.prior.hyperparameters))
        self.greedy = params.algorithm == "local-map"
        self.random, self.particles = not self.greedy, 1 if self.greedy else params.particles
        self.state_label = "Local MAP" if self.greedy else plural(self.particles, "particle")
        self.events = ("birth",) * (self.particles == 1)
        self.method = LOCAL_MAP if self.greedy else FILTERED.format(self.state_label)
        self.notes += self._stimuli.notes
        self.traces = {"clusters": "number of clusters", "log_evidence": "log evidence"}
        self.dimensions = {"assignment": ("item",)}
        self._check_room(SPARE_ROOM)

    @cached_property
    def cells(self) -> EncodedRows:
        """Each trial, and then each trial with each label."""
        stimuli, levels = self._stimuli, len(self.task.levels)
        if stimuli.cells is None:
            stimuli.cells = stimuli.likelihood.encode(self.task.with_each_label(stimuli.likelihood.data.values))
        queries = self.task.items + self.source_rows[:, None] * levels + np.arange(levels)
        return stimuli.cells.rows(np.concatenate([self.source_rows, queries.ravel()]))

    @cached_property
    def likelihood(self) -> TableLikelihood:
        return TableLikelihood(self.data, self.params) if self.task.reordered else self._stimuli.likelihood

    def _check_room(self, room: int) -> None:
        columns = len(self.data.columns)
        each = columns * (2 * columns if self._stimuli.likelihood.gaussian.correlated else 6)
        if self.particles * (len(self.data) + room * each) > MOST_NUMBERS:
            raise InputError(f"{self.particles:,} particles would not fit in memory here. Use fewer.", "particles")

    def start(self, rng: np.random.Generator) -> Arrays:
        return {
            "seen": np.array(0),
            "assignment": np.zeros((self.particles, 0), dtype=np.int32),
            "shares": np.full(self.particles, 1 / self.particles),
            "parents": np.arange(self.particles),
            "log_predictives": np.zeros(0),
            "log_queries": np.zeros((0, len(self.task.levels))),
        }

    def restore(self, core: Arrays) -> Filter:
        seen, count, levels, items = self.rows_seen_in(core), self.particles, len(self.task.levels), len(self.data)
        placed = checked(core, "assignment", (count, seen), 0, seen)
        if seen:
            opened = np.diff(np.maximum.accumulate(placed, axis=1), prepend=-1)
            checked({"assignment": opened}, "assignment", (count, seen), 0, 1)
        room = max(2 * int(placed.max(initial=0)) + SPARE_ROOM, FEWEST_SLOTS // count)
        self._check_room(room)
        assignment, log_queries = np.zeros((count, items), dtype=np.int32), np.zeros((items, levels))
        assignment[:, :seen], log_predictives = placed, np.zeros(items)
        log_predictives[:seen] = checked(core, "log_predictives", (seen,), -np.inf, np.inf)
        log_queries[:seen] = checked(core, "log_queries", (seen, levels), -np.inf, np.inf)
        swarm = compiled.samplers.mixture_particles.Swarm(
            self.prior.compiled_for_items_in_order(self.values),
            self.greedy,
            assignment,
            checked(core, "shares", (count,), 0, 1).astype(float),
            checked(core, "parents", (count,), 0, count - 1).astype(np.int64),
            log_predictives,
            log_queries,
            self._stimuli.given[self.source_rows],
            np.zeros(count, dtype=np.int64),
            np.zeros((count, room)),
            self._stimuli.likelihood.empty_clusters(self.cells, self.values, count * room),
        )
        return Filter(seen, swarm)

    def latent_state(self, state: Filter) -> Arrays:
        return self._core_at(state.swarm, state.seen)

    def _core_at(self, swarm: Any, seen: int) -> Arrays:
        return {
            "seen": np.array(seen),
            "assignment": swarm.assignment[:, :seen].copy(),
            "shares": swarm.shares.copy(),
            "parents": swarm.parents.copy(),
            "log_predictives": swarm.log_predictives[:seen].copy(),
            "log_queries": swarm.log_queries[:seen].copy(),
        }

    def observe_rows(self, state: Filter, first: int, rng: np.random.Generator) -> TracesAndDecision:
        done, clusters = first, []
        while done < state.seen:
            progress.report("Placing items", done, len(self.data))
            wanted = min(state.seen - done, 1 + WORK_A_CALL // self.particles)
            record = compiled.runtime.decision_record.blank_record(
                wanted, wanted, state.forced_option, state.swarm.fits.shape[1], 1
            )
            with extremes_refused():
                compiled.samplers.mixture_particles.take_in(state.swarm, done, state.blank, record, rng)
            made = int(record.made[compiled.runtime.decision_record.DECISIONS])
            done, state.blank = done + made, made < wanted
            clusters.append(record.traces[:made, 0])
            if state.blank:  # rebuilt in the same order, so when this happens makes no difference
                state.swarm = self.restore(self._core_at(state.swarm, done)).swarm
        swarm = state.swarm
        traces = {"clusters": np.concatenate(clusters), "log_evidence": swarm.log_predictives[:done].cumsum()[first:]}
        queries = swarm.log_queries[done - 1].copy()
        if self.particles == 1:
            return traces, partial(self._explain_choice, done - 1, record, queries)
        last = swarm.shares.copy(), swarm.parents.copy(), swarm.log_predictives[done - 1]
        return traces, partial(self._explain_resampling, done - 1, *last, queries)

    def responses(self, state: Filter) -> np.ndarray:
        return normalise_log_weights(state.swarm.log_queries[: state.seen])

    def _explain_choice(self, item: int, record: "DecisionRecord", log_queries: np.ndarray) -> Decision:
        said = self.task.said(item, normalise_log_weights(log_queries))
        step, name = decisions.step_info(record), self.data.item(item)
        options, chosen = step.options, step.chosen
        columns, table = decisions.bayes_table(*record.table[:options, :2].T)
        did = f"{'opened' if chosen == options - 1 else 'joined'} {self.component_noun} {chosen + 1}"
        chance = f". That had a chance of {decisions.percent(table[chosen, 2])}."
        why = ", its best option." if self.greedy and record.forced < 0 else chance
        return Decision(
            f"Place {name}",
            (*(f"{self.component_noun} {k + 1}" for k in range(options - 1)), "new"),
            columns,
            table,
            chosen,
            f"It {did}{why}{said}",
            legend=f"{decisions.bayes_rule(table)} The choice is never revised.",
            log_probabilities=record.table[:options, compiled.runtime.decision_record.CHANCE],
            groups=(*range(options - 1), None),
            items=(item,),
        )

    def _explain_resampling(
        self, item: int, shares: np.ndarray, parents: np.ndarray, log_predictive: float, log_queries: np.ndarray
    ) -> Decision:
        said = self.task.said(item, normalise_log_weights(log_queries))
        return decisions.resampled(
            f"Place {self.data.item(item)}",
            shares,
            parents,
            log_predictive,
            f"each copy drew its own {self.component_noun} for it.{said}",
            legend=f"Fit: the chance that a particle gave it, Σ prior × fit over its "
            f"{self.component_noun}s and a new one. "
            "With one particle, its choices can be forced.",
            items=(item,),
        )

    def component_ids(self, state: Filter, item: int | None = None) -> np.ndarray:
        placed = state.swarm.assignment[0, : state.seen]
        return np.unique(placed if item is None else placed[item : item + 1])

    def posterior_predictive(self, state: Filter, sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
        while True:
            yield self.likelihood.replicate(rng.choice(state.swarm.assignment), self.values, rng)

    def resolved_params(self, state: Filter) -> dict[str, Any]:
        return self.likelihood.resolved(self.values)

    def summarise(self, state: Filter, sample: Sample) -> Mapping[str, Result]:
        core, items, responses = self.latent_state(state), ("item", self.data.row_names), self.responses(state)
        draws = core["assignment"]
        return {
            "coassignment": Result(lambda: partitions.coassignment(draws), items, items, pairwise=True),
            "k_posterior": Result(lambda: partitions.count_posterior(draws.max(1, initial=-1) + 1), ("clusters", 0)),
            "partition": Result(lambda: partitions.point_estimate(draws), items),
            **({} if self.greedy else {"log_evidence": Result(lambda: float(core["log_predictives"].sum()))}),
            **self.task.test_results(partial(self.predict, draws)),
            **self.task.trial_results(state.seen, lambda: responses),
        }

    def predict(self, draws: np.ndarray, queries: np.ndarray) -> np.ndarray:
        found, copies = np.unique(draws, axis=0, return_counts=True)
        values = {name: np.full(len(found), value) for name, value in self.values.items()}
        return self.likelihood.log_predictive(queries, self.prior, found, values, copies)

    def log_joint(self, scene: Scene, queries: np.ndarray) -> np.ndarray:
        return self.predict(self.partitions(scene), queries)

    def exact_draws(self, state: Filter, rng: np.random.Generator, count: int) -> Arrays:
        drawn = state.swarm.assignment[rng.permutation(np.arange(max(count, self.particles)))[:count] % self.particles]
        return {"clusters": drawn[:, : state.seen].max(1, initial=-1) + 1, "assignment": drawn[:, : state.seen]}

    def partitions(self, scene: Scene) -> np.ndarray:
        return np.asarray(scene.state.swarm.assignment[:, : scene.state.seen])

    def partition_on_show(self, scene: Scene) -> Partition:
        caption = scene.caption if self.particles == 1 else f"The first of {scene.caption}"
        assignment = self.partitions(scene)[0].astype(np.int64)
        return Partition(assignment, caption, self.prior.compiled(self.values), self.values)

    def together(self, scene: Scene, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return together_in(self.partitions(scene)[:, items])
