"""The mixture as a learner that assigns each item once, in order: Anderson's local MAP, and the particle filter.

This module builds the learner's state, explains its decisions and summarises its particles. The arithmetic of both
algorithms is in cogsim/compiled/samplers/mixture_particles.py.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cogsim import compiled, progress
from cogsim.analysis import partitions
from cogsim.analysis.log_weights import log_sum_exp, normalise_log_weights
from cogsim.data.table import Table
from cogsim.engine.decision import Decision, describe_tie
from cogsim.engine.protocol import Inputs, Scene
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.engine.trial_predictor import TrialPredictor
from cogsim.errors import InputError, plural
from cogsim.models.base import decisions
from cogsim.models.base.markov_chain import checked_array, overflow_as_input_error
from cogsim.models.base.one_pass import OnePass, OnePassState, TracesAndDecision
from cogsim.models.clusters.category_task import CategoryTask
from cogsim.models.clusters.encoded_stimuli import EncodedStimuli, shared_stimuli
from cogsim.models.clusters.local_map_predictor import local_map_predictor
from cogsim.models.clusters.params import MixtureParams
from cogsim.models.clusters.partition import Partition, coassignment_in_draws, places_of_queries, prior_for_task
from cogsim.parts.column_kinds import as_modelled
from cogsim.parts.column_likelihoods import EncodedRows
from cogsim.parts.hyperparameters import HyperparameterValues
from cogsim.parts.partition_priors import DeclaredPrior
from cogsim.parts.table_likelihood import NO_PLACES, TableLikelihood

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord
    from cogsim.compiled.samplers.mixture_particles import FilterHistory, Particles

MAX_NUMBERS_IN_MEMORY = 2 * 10**8  # the most that all the particles' partitions and statistics may hold
SPARE_SLOTS = 4  # how many slots for clusters each particle has at least, beyond those that it uses
MIN_TOTAL_SLOTS = 24  # over all the particles. With fewer, a single particle would take longer to grow than to learn
ASSIGNMENTS_PER_CALL = 2**18  # particles × items, between opportunities for the user to cancel
BELIEFS_PER_ITEM = 3  # the columns of `FilterHistory.cluster_beliefs`
NOT_RECORDED = -1.0  # in place of any of them
LOCAL_MAP_METHOD = "Each item was placed once, in its most probable cluster (local MAP; Anderson, 1991)."
PARTICLE_FILTER_METHOD = "Items were placed in order by a particle filter with {} (Sanborn, Griffiths & Navarro, 2010)."


@dataclass
class SequentialMixtureState(OnePassState):
    """The state of local MAP or of the particle filter: how many items it has seen, and each particle's partition."""

    particles: "Particles"
    history: "FilterHistory"
    family_beliefs: np.ndarray  # items × families: P(the family of prior | the items up to this), if that is learnt
    caches_are_blank: bool = True  # whether the compiled code has yet to compute the clusters' statistics


class SequentialMixture(OnePass[SequentialMixtureState]):
    """The mixture as a learner that assigns each item to a cluster when it arrives, and never reassigns it.

        P(zₙ = k | xₙ, earlier z) ∝ P(zₙ = k | earlier z) · p(xₙ | cluster k's items)

    With `params.algorithm` "local-map" it keeps one partition, and takes the most probable k (Anderson 1991). With
    "particle" it keeps several, resamples them by how well they predict xₙ, and draws k for each (Sanborn, Griffiths &
    Navarro 2010).
    """

    component_noun = "cluster"
    source_rows: np.ndarray

    def __init__(self, data: Table, inputs: Inputs, params: MixtureParams) -> None:
        data = as_modelled(data, params)
        super().__init__(data, inputs, params)
        self.params = params
        self.task = CategoryTask(data, inputs, params, self.notes)
        self.prior = prior_for_task(self.task, params, self.notes)
        self.data = self.task.trials
        self.source_rows = self.task.presented
        unshuffled = params.model_copy(update={"shuffle": 0})
        self.stimuli = shared_stimuli(data, unshuffled) if self.task.is_reordered else EncodedStimuli(data, unshuffled)
        self.values = HyperparameterValues((*self.stimuli.likelihood.hyperparameters, *self.prior.hyperparameters))
        self.places = places_of_queries(self.task, self.prior)
        self.is_local_map = params.algorithm == "local-map"
        self.random = not self.is_local_map
        if self.is_local_map:
            self.particle_count = 1
            self.state_label = "Local MAP"
            self.method = LOCAL_MAP_METHOD
        else:
            self.particle_count = params.particles
            self.state_label = plural(self.particle_count, "particle")
            self.method = PARTICLE_FILTER_METHOD.format(self.state_label)
        self.events = ("birth",) if self.particle_count == 1 else ()
        self.notes += self.stimuli.notes
        self.traces = {"clusters": "number of clusters", "log_evidence": "log evidence", **self.prior.family_traces}
        self.dimensions = {"assignment": ("item",)}
        self._check_memory(SPARE_SLOTS)

    @cached_property
    def cells(self) -> EncodedRows:
        """The rows that the compiled code scores: every trial, followed by every trial with its label missing."""
        return self.stimuli.cells_of_trials(self.source_rows)

    @cached_property
    def likelihood(self) -> TableLikelihood:
        """The likelihood of the trials in the order that they are shown, for predictions and views."""
        return TableLikelihood(self.data, self.params) if self.task.is_reordered else self.stimuli.likelihood

    def _check_memory(self, slots: int) -> None:
        """Raise InputError if the particles would take too much memory when each has room for this many clusters."""
        columns = len(self.data.columns)
        numbers_per_slot = columns * (2 * columns if self.stimuli.likelihood.gaussian.correlated else 6)
        if self.particle_count * (len(self.data) + slots * numbers_per_slot) > MAX_NUMBERS_IN_MEMORY:
            raise InputError(f"{self.particle_count:,} particles would not fit in memory here. Use fewer.", "particles")

    def start(self, rng: np.random.Generator) -> Arrays:
        return {
            "seen": np.array(0),
            "assignment": np.zeros((self.particle_count, 0), dtype=np.int32),
            "shares": np.full(self.particle_count, 1 / self.particle_count),
            "parents": np.arange(self.particle_count),
            "log_predictives": np.zeros(0),
            "log_queries": np.zeros((0, len(self.task.levels))),
            "cluster_beliefs": np.zeros((0, BELIEFS_PER_ITEM)),
        } | ({"family_beliefs": np.zeros((0, len(self.prior.families)))} if self.prior.family_traces else {})

    def restore(self, latent_state: Arrays) -> SequentialMixtureState:
        seen = self.rows_seen_in(latent_state)
        count = self.particle_count
        item_count, level_count = len(self.data), len(self.task.levels)
        assigned = checked_array(latent_state, "assignment", (count, seen), 0, seen)
        if seen:  # clusters must be numbered by first appearance, so the highest id can rise by only 1 at each item
            rises = np.diff(np.maximum.accumulate(assigned, axis=1), prepend=-1)
            checked_array({"assignment": rises}, "assignment", (count, seen), 0, 1)
        slots = max(2 * int(assigned.max(initial=0)) + SPARE_SLOTS, MIN_TOTAL_SLOTS // count)
        particles = self.empty_particles(self.prior, self.values, slots)
        particles.assignment[:, :seen] = assigned

        history = compiled.samplers.mixture_particles.FilterHistory(
            weights=checked_array(latent_state, "shares", (count,), 0, 1).astype(float),
            ancestors=checked_array(latent_state, "parents", (count,), 0, count - 1).astype(np.int64),
            log_predictives=np.zeros(item_count),
            log_predictives_by_label=np.zeros((item_count, level_count)),
            cluster_beliefs=np.full((item_count, BELIEFS_PER_ITEM), NOT_RECORDED),
        )
        history.log_predictives[:seen] = checked_array(latent_state, "log_predictives", (seen,), -np.inf, np.inf)
        history.log_predictives_by_label[:seen] = checked_array(
            latent_state, "log_queries", (seen, level_count), -np.inf, np.inf
        )
        if "cluster_beliefs" in latent_state:  # release 0.1.0 did not save them
            history.cluster_beliefs[:seen] = checked_array(
                latent_state, "cluster_beliefs", (seen, BELIEFS_PER_ITEM), NOT_RECORDED, np.inf
            )
        beliefs = np.zeros((item_count, len(self.prior.family_traces)))
        if self.prior.family_traces:
            beliefs[:seen] = checked_array(latent_state, "family_beliefs", (seen, beliefs.shape[1]), 0, 2)
        return SequentialMixtureState(seen, particles, history, beliefs)

    def empty_particles(self, prior: DeclaredPrior, values: HyperparameterValues, slots: int) -> "Particles":
        """Return particles with no items and blank caches, each with this many slots. They read from `values`."""
        self._check_memory(slots)
        count = self.particle_count
        return compiled.samplers.mixture_particles.Particles(
            prior=prior.compiled_for_items_in_order(values),
            is_local_map=self.is_local_map,
            assignment=np.zeros((count, len(self.data)), dtype=np.int32),
            item_labels=self.stimuli.item_labels[self.source_rows],
            label_codes=self.stimuli.label_codes,
            cluster_counts=np.zeros(count, dtype=np.int64),
            family_probabilities=np.zeros((count, len(prior.family_traces))),
            cluster_weights=np.zeros((count, slots)),
            label_weights=np.zeros(len(self.task.levels)),
            clusters=self.stimuli.likelihood.empty_clusters(self.cells, values, count * slots),
        )

    def latent_state(self, state: SequentialMixtureState) -> Arrays:
        return self._latent_state_at(state, state.seen)

    def _latent_state_at(self, state: SequentialMixtureState, seen: int) -> Arrays:
        """Return the latent state of particles that have seen this many items.

        Saved runs know the particles' weights as "shares", and their ancestors as "parents".
        """
        particles, history = state.particles, state.history
        return {
            **({"family_beliefs": state.family_beliefs[:seen].copy()} if self.prior.family_traces else {}),
            "seen": np.array(seen),
            "assignment": particles.assignment[:, :seen].copy(),
            "shares": history.weights.copy(),
            "parents": history.ancestors.copy(),
            "log_predictives": history.log_predictives[:seen].copy(),
            "log_queries": history.log_predictives_by_label[:seen].copy(),
            "cluster_beliefs": history.cluster_beliefs[:seen].copy(),
        }

    def observe_rows(self, state: SequentialMixtureState, first: int, rng: np.random.Generator) -> TracesAndDecision:
        done = first
        mean_cluster_counts = []
        while done < state.seen:
            progress.report("Placing items", done, len(self.data))
            wanted = min(state.seen - done, 1 + ASSIGNMENTS_PER_CALL // self.particle_count)
            if self.particle_count > 1:  # resampling loses the hypotheses that the last item's explanation shows
                wanted = max(1, min(wanted, state.seen - done - 1))
                if done == state.seen - 1:
                    hypotheses = state.particles.assignment[:, None, :done].copy()
            record = compiled.runtime.decision_record.blank_record(
                decisions=wanted,
                sweeps=wanted,
                forced=state.forced_option,
                options=state.particles.cluster_weights.shape[1],
                traces=1 + len(self.prior.family_traces),
            )
            with overflow_as_input_error():
                compiled.samplers.mixture_particles.filter_items(
                    state.particles, state.history, done, state.caches_are_blank, record, rng
                )
            made = int(record.made[compiled.runtime.decision_record.DECISIONS])
            state.family_beliefs[done : done + made] = record.traces[:made, 1:]
            done += made
            mean_cluster_counts.append(record.traces[:made, 0])
            state.caches_are_blank = False
            if made < wanted:
                # A particle has run out of slots. The statistics will be rebuilt in the order that they were first
                # counted, so the results do not depend on when this happens.
                state.caches_are_blank = True
                state.particles = self.restore(self._latent_state_at(state, done)).particles

        history = state.history
        traces = {
            "clusters": np.concatenate(mean_cluster_counts),
            "log_evidence": history.log_predictives[:done].cumsum()[first:],
            **dict(zip(self.prior.family_traces, state.family_beliefs[first:done].T.copy(), strict=True)),
        }
        last = done - 1
        log_by_label = history.log_predictives_by_label[last].copy()
        if self.particle_count == 1:
            return traces, partial(self._explain_choice, last, record, log_by_label)
        weights, ancestors = history.weights.copy(), history.ancestors.copy()
        log_predictive = history.log_predictives[last]
        return traces, partial(
            self._explain_resampling, last, hypotheses, weights, ancestors, log_predictive, log_by_label
        )

    def responses(self, state: SequentialMixtureState) -> np.ndarray:
        """Return trials × categories: for each trial so far, the probability of each label before it was shown."""
        return normalise_log_weights(state.history.log_predictives_by_label[: state.seen])

    def trial_predictor(self) -> TrialPredictor | None:
        return local_map_predictor(self) if self.is_local_map and self.task.levels else None

    def latent_values(self, state: SequentialMixtureState) -> Mapping[str, np.ndarray]:
        """Return the number of clusters before each item, the probability that it has a new one, and its surprise.

        A surprise is −log p, in nats: of the item's features given the earlier items, and of its label given all those.
        The particle filter's values are over the particles that it had at the time.
        """
        history, noun = state.history, self.component_noun
        beliefs = history.cluster_beliefs[: state.seen]
        cluster_count, new_given_features, new_given_label = np.where(beliefs == NOT_RECORDED, np.nan, beliefs).T
        log_item = history.log_predictives[: state.seen]
        values = {f"{noun}s": cluster_count, f"p_new_{noun}": new_given_features}
        if not self.task.levels:
            return values | {"stimulus_surprise": -log_item}
        log_features = log_sum_exp(history.log_predictives_by_label[: state.seen], axis=1)
        has_feedback = state.particles.item_labels[: state.seen] >= 0
        return values | {
            "stimulus_surprise": -log_features,
            f"p_new_{noun}_after_feedback": new_given_label,
            "feedback_surprise": np.where(has_feedback, log_features - log_item, np.nan),
        }

    def _explain_choice(self, item: int, record: "DecisionRecord", log_by_label: np.ndarray) -> Decision:
        """Explain which cluster a single particle chose for the item, with each one's prior, likelihood and posterior.

        `log_by_label` has the log probability of the item with each label, which gives the learner's response.
        """
        response = self.task.describe_response(item, normalise_log_weights(log_by_label))
        step = decisions.step_info(record)
        options, chosen = step.options, step.chosen
        log_prior, log_fit, _, log_weight = record.table[:options].T
        columns, table = decisions.bayes_table(log_prior, log_fit)
        action = f"{'opened' if chosen == options - 1 else 'joined'} {self.component_noun} {chosen + 1}"
        names = (*(f"{self.component_noun} {k + 1}" for k in range(options - 1)), "new")
        tie = describe_tie(names, table[:, 2], chosen)
        if not self.is_local_map or record.forced >= 0:
            outcome = (
                f"It {action}. {decisions.describe_draw(names, table[:, 2], chosen, is_forced=record.forced >= 0)}"
            )
        elif tie:
            outcome = f"It {action}.{tie} The oldest takes a tie."
        else:
            outcome = f"It {action}, its best option."
        return Decision(
            f"Place {self.data.item(item)}",
            names,
            columns,
            table,
            chosen,
            outcome + response,
            legend=f"{self.prior.legend(self.component_noun)} Likelihood: how well its items predict this one. The "
            "choice is never revised.",
            log_probabilities=log_weight,
            groups=(*range(options - 1), None),
            items=(item,),
        )

    def _explain_resampling(
        self,
        item: int,
        hypotheses: np.ndarray,
        weights: np.ndarray,
        ancestors: np.ndarray,
        log_predictive: float,
        log_by_label: np.ndarray,
    ) -> Decision:
        """Explain how the particles were weighted by their predictions of the item, and then resampled.

        `log_by_label` has the log probability of the item with each label, which gives the learner's response.
        """
        response = self.task.describe_response(item, normalise_log_weights(log_by_label))
        return decisions.explain_resampling(
            f"Place {self.data.item(item)}",
            hypotheses,
            weights,
            ancestors,
            log_predictive,
            f"each copy drew its own {self.component_noun} for it.{response}",
            legend=f"Likelihood: the chance of this item, summed over its {self.component_noun}s and a new one.",
            items=(item,),
        )

    def component_ids(self, state: SequentialMixtureState, item: int | None = None) -> np.ndarray:
        assignment = state.particles.assignment[0, : state.seen]
        return np.unique(assignment if item is None else assignment[item : item + 1])

    def rows_of_option(self, state: SequentialMixtureState, component: int, within: int) -> np.ndarray:
        return np.flatnonzero(state.particles.assignment[0, : state.seen] == component)

    def posterior_predictive(
        self, state: SequentialMixtureState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        while True:
            yield self.likelihood.replicate(rng.choice(state.particles.assignment), self.values, rng)

    def resolved_params(self, state: SequentialMixtureState) -> dict[str, Any]:
        return self.likelihood.resolved(self.values)

    def summarise(self, state: SequentialMixtureState, sample: Sample) -> Mapping[str, Result]:
        latent_state = self.latent_state(state)
        draws = latent_state["assignment"]  # particles × items
        responses = self.responses(state)
        items = ("item", self.data.row_names)
        results = {
            "coassignment": Result(lambda: partitions.coassignment(draws), items, items, pairwise=True),
            "k_posterior": Result(lambda: partitions.count_posterior(draws.max(1, initial=-1) + 1), ("clusters", 0)),
            "partition": Result(lambda: partitions.point_estimate(draws), items),
        }
        if not self.is_local_map:
            results["log_evidence"] = Result(lambda: float(latent_state["log_predictives"].sum()))
        beliefs = self.family_beliefs(state)
        results |= self.prior.family_results(lambda: beliefs[-1])
        places = self.places if state.seen == len(self.data) else NO_PLACES
        results |= self.task.test_results(partial(self.predict, draws, places=places))
        return results | self.task.trial_results(lambda: responses)

    def family_beliefs(self, state: SequentialMixtureState) -> np.ndarray:
        """Return the probability of each family of prior after 0, 1, 2… of the items so far, if that is learnt."""
        beforehand = np.full(len(self.prior.family_traces), 1 / len(self.prior.families))
        return np.vstack([beforehand, state.family_beliefs[: state.seen]])

    def predict(self, draws: np.ndarray, queries: np.ndarray, places: np.ndarray = NO_PLACES) -> np.ndarray:
        """Return log p(query | the items so far) for each further row, averaged over the partitions in `draws`."""
        distinct, copies = np.unique(draws, axis=0, return_counts=True)
        values = {name: np.full(len(distinct), value) for name, value in self.values.items()}
        if len(self.prior.families) > 1:  # each partition is taken once with each family, by that one's probability
            beliefs = [self.prior.family_probabilities(np.bincount(each)) for each in distinct]
            families = len(self.prior.families)
            values = {name: np.repeat(each, families) for name, each in values.items()}
            values["prior"] = np.tile(np.arange(families, dtype=float), len(distinct))
            distinct, copies = np.repeat(distinct, families, axis=0), (copies[:, None] * beliefs).ravel().clip(1e-300)
        return self.likelihood.log_predictive(queries, self.prior, distinct, values, copies, places)

    def predict_in_scene(self, scene: Scene[object, SequentialMixtureState], queries: np.ndarray) -> np.ndarray:
        """Return log p(query | the items so far) for each new row, averaged over the particles being plotted."""
        return self.predict(self.partitions(scene), queries)

    def exact_draws(self, state: SequentialMixtureState, rng: np.random.Generator, count: int) -> Arrays:
        """Return the partitions of `count` particles in random order, repeating the particles if there are too few."""
        chosen = rng.permutation(np.arange(max(count, self.particle_count)))[:count] % self.particle_count
        drawn = state.particles.assignment[chosen][:, : state.seen]
        return {"clusters": drawn.max(1, initial=-1) + 1, "assignment": drawn}

    def partitions(self, scene: Scene[object, SequentialMixtureState]) -> np.ndarray:
        """Return each particle's partition of the items so far, as particles × items."""
        return scene.state.particles.assignment[:, : scene.state.seen]

    def partition_to_draw(self, scene: Scene[object, SequentialMixtureState]) -> Partition:
        """Return the first particle's partition, for a view to draw."""
        caption = scene.caption if self.particle_count == 1 else f"The first of {scene.caption}"
        assignment = self.partitions(scene)[0].astype(np.int64)
        return Partition(assignment, caption, self.prior, None, self.values)

    def coassignment_of(
        self, scene: Scene[object, SequentialMixtureState], items: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the share of particles that cluster each pair of these items together, and one summary partition.

        That partition is chosen to minimise the expected variation of information.
        """
        return coassignment_in_draws(self.partitions(scene)[:, items])
