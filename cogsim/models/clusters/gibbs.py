"""Inference in the mixture by collapsed Gibbs sampling (Neal 2000, algorithm 3) with split-merge moves (Dahl 2003).

This module builds a chain's state, explains its decisions and summarises its draws. The moves themselves are in
cogsim/compiled/samplers/mixture_gibbs.py.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from cogsim import compiled
from cogsim.analysis import partitions
from cogsim.analysis.relabelling import relabel_to_match
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Inputs, Scene, Structure
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError
from cogsim.models.base import decisions, partition_decisions
from cogsim.models.base.carrying_over import with_ids_below
from cogsim.models.base.markov_chain import Sampler, SamplerState, checked_array, decisions_until
from cogsim.models.base.partition_results import k_posterior
from cogsim.models.base.structures import coassignment_in
from cogsim.models.clusters.category_task import CategoryTask
from cogsim.models.clusters.params import MixtureParams
from cogsim.models.clusters.partition import Partition, SampledPartitionsMixin, places_of_queries, prior_for_task
from cogsim.parts.column_kinds import as_modelled
from cogsim.parts.gaussian_prior_scores import GaussianPrior
from cogsim.parts.gaussian_prior_search import estimate_prior, estimate_prior_without_imputing
from cogsim.parts.table_likelihood import NO_PLACES, TableLikelihood

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord
    from cogsim.compiled.samplers.mixture_gibbs import MixtureState

MAX_ITEMS_WITHOUT_PILOT = 2000  # with more items than this, a chain starts from a pilot run instead of from the prior
# With `split_merge="auto"`. One item at a time, two large clusters that overlap take very long to change their sizes.
ITEMS_PER_PROPOSAL, MAX_AUTOMATIC_PROPOSALS = 100, 30
MAX_AUTOMATIC_PROPOSALS_IF_ORDERED = 3  # under a prior that is not exchangeable, each looks at every pair of items
PILOT_ITEMS = 1000
PILOT_SWEEPS = 12
PILOT_PROPOSALS = 10  # split-merge proposals in each sweep of the pilot run
PILOT_NARROWING = 5  # the pilot run divides σ₀ by this, unless σ₀ is estimated

GibbsMixtureState = SamplerState["MixtureState"]


class GibbsMixture(Sampler["MixtureState"], SampledPartitionsMixin):
    """A Markov chain over the mixture's partitions, which reassigns one item at a time given all the others.

        P(zᵢ = k | z₋ᵢ, x) ∝ P(zᵢ = k | z₋ᵢ) · p(xᵢ | the other items in cluster k)

    Each sweep also proposes to split or merge clusters, and resamples any hyperparameters that are learnt. Sources:
    Neal (2000), algorithm 3; Dahl (2003). `inputs` may hold "test" rows, for which it then gives predictions.
    """

    auxiliary_arrays = ("cursor", "filled")
    component_noun = "cluster"
    manual_edit = "move"
    events = ("birth", "death", "split")
    method = (
        "Partitions were sampled by collapsed Gibbs sampling (Neal, 2000, algorithm 3), with any split-merge "
        "proposals allocated sequentially (Dahl, 2003)."
    )

    def __init__(self, data: Table, inputs: Inputs, params: MixtureParams, prior: GaussianPrior | None = None) -> None:
        """`prior` is one that was estimated already: from all the items for a pilot run, or before an edit."""
        data = as_modelled(data, params)
        super().__init__(data, inputs, params)
        self.params = params
        self.task = CategoryTask(data, inputs, params, self.notes)
        self.data = self.task.trials
        self.source_rows = self.task.presented
        makes_predictions = bool(inputs) or data.label is not None  # which cannot use sampled cells
        estimate = estimate_prior_without_imputing if makes_predictions else estimate_prior

        def estimator(x: np.ndarray, covariance: str) -> GaussianPrior:
            is_given = prior is not None and len(prior.sigma0) == x.shape[1]  # a column may not vary in the pilot
            return prior if prior and is_given else estimate(x, covariance)

        self.likelihood = TableLikelihood(self.data, params, estimator)
        if self.likelihood.gaussian.needs_sampling and inputs:
            raise InputError(
                f"With missing cells, covariance={params.covariance} cannot predict test rows. Use diagonal.",
                "covariance",
            )
        is_imputing = self.likelihood.gaussian.needs_sampling and self.likelihood.gaussian.correlated
        if is_imputing and params.temperatures not in (1, "auto"):
            raise InputError(
                "A chain that samples missing cells cannot be heated, since they would have no distribution. "
                "Set temperatures=1, or covariance=diagonal.",
                "temperatures",
            )
        self.is_prone_to_sticking = self.likelihood.has_many_columns and not is_imputing
        self.prior = prior_for_task(self.task, params, self.notes)
        self.places = places_of_queries(self.task, self.prior)
        most_proposals = MAX_AUTOMATIC_PROPOSALS if self.prior.exchangeable else MAX_AUTOMATIC_PROPOSALS_IF_ORDERED
        automatic_proposals = min(max(len(self.data) // ITEMS_PER_PROPOSAL, 1), most_proposals)
        self.split_merge_proposals = automatic_proposals if params.split_merge == "auto" else params.split_merge
        self.sweep_work = len(self.data) * (9 + self.split_merge_proposals / 4) * self.likelihood.work_per_prediction
        self.sweep_work += self.prior.work_per_pair * len(self.data) ** 2
        self.notes += self.likelihood.notes()
        self.declare_traces("clusters", (*self.likelihood.hyperparameters, *self.prior.hyperparameters))
        self.dimensions = {"assignment": ("item",)}
        self.draw_bytes = 4 * len(self.data)

    def start(self, rng: np.random.Generator) -> Arrays:
        """Return a latent state whose partition is drawn from the prior, so that chains begin far apart.

        With many items a chain would be slow to leave such a partition, so it starts from a short pilot run instead.
        """
        if len(self.data) > MAX_ITEMS_WITHOUT_PILOT:
            return self._start_from_pilot_run(rng)
        return self._initial_latent_state(self.prior.draw(len(self.data), rng))

    def _initial_latent_state(self, assignment: np.ndarray) -> Arrays:
        """Return a new chain's latent state, with this partition and with any imputed cells at their column's mean."""
        latent_state = {"assignment": assignment}
        if self.likelihood.gaussian.samples_missing_cells:
            latent_state["filled"] = self.likelihood.gaussian.with_imputed()
        return {**latent_state, **self.initial_cursor_and_values()}

    def _start_from_pilot_run(self, rng: np.random.Generator) -> Arrays:
        """Return a start for large data, by clustering a random subset of the items and then assigning the rest."""
        if not self.prior.exchangeable:  # such a prior needs every item to have a cluster
            params = self.params.changed({"prior": "crp", "blocks": 1, "shuffle": 0})  # `data` has the trials already
            under_crp = GibbsMixture(self.data, {}, params, self.likelihood.gaussian.estimated)
            return self.initial_cursor_and_values() | under_crp.start(rng)
        subset = np.sort(rng.choice(len(self.data), PILOT_ITEMS, replace=False))
        params = self.params.model_copy(update={"split_merge": PILOT_PROPOSALS, "blocks": 1, "shuffle": 0})
        pilot = GibbsMixture(self.data.with_rows(subset), {}, params, self.likelihood.gaussian.estimated)
        if params.sigma0 != "estimate":
            # With few items a wide σ₀ lumps clusters together, and it is harder to split them later than to merge them.
            width = self.likelihood.gaussian.sigma0_factor
            narrow = replace(width, setting=width.first_value / PILOT_NARROWING)
            pilot.hyperparameters = [narrow if each.name == width.name else each for each in pilot.hyperparameters]
        pilot_assignment = pilot.run_pilot(pilot.restore(pilot.start(rng)), PILOT_SWEEPS, rng)["assignment"]

        assignment = np.full(len(self.data), compiled.likelihoods.clusters.UNASSIGNED, dtype=np.int32)
        assignment[subset] = partitions.relabel_consecutively(pilot_assignment)
        capacity = self.capacity_for(int(assignment.max()) + 1)
        state = SamplerState(self.build_compiled_state(self._initial_latent_state(assignment), capacity), capacity)
        latent_state = self.run_pilot(state, 1, rng)
        # The largest clusters are the ones that will last. They get the lowest ids, so that their colours all differ.
        return latent_state | {"assignment": partitions.relabel_by_size(latent_state["assignment"])}

    def variables_after_edit(self, earlier: Self, latent_state: Arrays, earlier_rows: np.ndarray) -> Arrays:
        return self._initial_latent_state(with_ids_below(latent_state["assignment"][earlier_rows], len(self.data)))

    def with_same_estimates(self, data: Table, inputs: Inputs) -> Self:
        return type(self)(data, inputs, self.params, self.likelihood.gaussian.estimated)

    def slots_used(self, latent_state: Arrays) -> int:
        return int(checked_array(latent_state, "assignment", (len(self.data),), 0, len(self.data)).max()) + 1

    def build_compiled_state(self, latent_state: Arrays, capacity: int) -> "MixtureState":
        module = compiled.samplers.mixture_gibbs
        item_count = len(self.data)
        values = self.values_in_latent_state(latent_state)
        slice_sampler = values.slice_sampler({module.PARTITION_PRIOR: self.prior.hyperparameters})
        clusters = self.likelihood.empty_clusters(self.likelihood.encoded, values, capacity)
        gaussian = self.likelihood.gaussian
        if gaussian.samples_missing_cells and gaussian.correlated:
            imputed = checked_array(latent_state, "filled", (item_count, int(gaussian.observed.sum())), -np.inf, np.inf)
            clusters.correlated.x[:] = imputed[:, gaussian.used[gaussian.observed]]
        split_merge_proposals = self.split_merge_proposals if item_count > 1 else 0
        return module.MixtureState(
            assignment=latent_state["assignment"].astype(np.int64),
            prior=self.prior.compiled(values),
            order=compiled.priors.ordered_partitions.with_empty_caches(
                self.prior.compiled_if_ordered(values), not self.prior.exchangeable, item_count, capacity
            ),
            clusters=clusters,
            slice_sampler=slice_sampler,
            cursor=self.restore_cursor(latent_state, item_count, split_merge_proposals, len(slice_sampler.learnt)),
            top=np.zeros(1, dtype=np.int64),
            log_priors=np.zeros(item_count + 1),
            cached_for=np.zeros(item_count + 1, dtype=np.int64),
            members=np.zeros(item_count, dtype=np.int64),
            sides=np.zeros(item_count, dtype=np.int64),
        )

    def latent_variables(self, compiled_state: "MixtureState") -> Arrays:
        variables: Arrays = {"assignment": compiled_state.assignment.astype(np.int32)}
        if self.likelihood.gaussian.samples_missing_cells:
            variables["filled"] = self.likelihood.gaussian.with_imputed(compiled_state.clusters.correlated.x)
        return variables

    def advance_compiled(self, state: GibbsMixtureState, record: "DecisionRecord", rng: np.random.Generator) -> Arrays:
        assignments = np.empty((record.sweeps, len(self.data)), dtype=np.int32)
        compiled.samplers.mixture_gibbs.advance(state.compiled, record, (assignments,), rng)
        return {"assignment": assignments[: record.made[compiled.runtime.decision_record.SWEEPS]].copy()}

    def renumbered(self, latent_state: Arrays, reference: Arrays) -> Arrays:
        return latent_state | {"assignment": relabel_to_match(latent_state["assignment"], reference["assignment"])}

    def structures(self, draws: Arrays) -> Mapping[str, Structure]:
        return {"coassignment": coassignment_in(draws["assignment"])}

    def describe_next_decision(self, state: GibbsMixtureState) -> str:
        _, move, index = state.compiled.cursor.at
        if move == compiled.samplers.mixture_gibbs.REASSIGN:
            return f"item {index + 1:,} of {len(self.data):,}"
        return "split or merge" if move == compiled.samplers.mixture_gibbs.SPLIT_MERGE else "hyperparameters"

    def rows_of_option(self, state: GibbsMixtureState, component: int, within: int) -> np.ndarray:
        return np.flatnonzero(state.compiled.assignment == component)

    def component_ids(self, state: GibbsMixtureState, item: int | None = None) -> np.ndarray:
        assignment = state.compiled.assignment
        return np.flatnonzero(np.bincount(assignment if item is None else assignment[[item]]))

    def after_manual_edit(self, state: GibbsMixtureState, item: int, component: int) -> Arrays:
        latent_state = self.latent_state(state)
        latent_state["assignment"][item] = component
        return latent_state

    def decisions_to_skip(self, state: GibbsMixtureState, event: str, item: int) -> int:
        _, move, _ = state.compiled.cursor.at
        if move != compiled.samplers.mixture_gibbs.REASSIGN or event not in ("item", "split"):
            return 0
        return decisions_until(state, item if event == "item" else -1)

    def posterior_predictive(
        self, state: GibbsMixtureState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        for draw in sample.random_draws(rng):
            yield self.likelihood.replicate(draw["assignment"], draw, rng)

    def resolved_params(self, state: GibbsMixtureState) -> dict[str, Any]:
        resolved = self.likelihood.resolved(self.values(state), self.learnt_values(state))
        return resolved | {"split_merge": self.split_merge_proposals}

    def summarise(self, state: GibbsMixtureState, sample: Sample) -> Mapping[str, Result]:
        items = ("item", self.data.row_names)
        draws = partial(sample.pooled, "assignment")
        return {
            "coassignment": Result(lambda: partitions.coassignment(draws()), items, items, pairwise=True),
            **k_posterior(sample, "clusters"),
            "partition": Result(lambda: partitions.point_estimate(draws()), items),
            **self.learnt_means(sample),
            **self.task.test_results(partial(self.predict, sample, places=self.places)),
            **self.task.order_results(),
        }

    def predict(self, sample: Sample, queries: np.ndarray, places: np.ndarray = NO_PLACES) -> np.ndarray:
        """Return log p(query | the data) for each further row in `queries`, averaging over the sampled partitions."""
        draws = sample.all_pooled()
        return self.likelihood.log_predictive(queries, self.prior, draws["assignment"], draws, places=places)

    def predict_in_scene(self, scene: Scene[object, GibbsMixtureState], queries: np.ndarray) -> np.ndarray:
        """Return log p(query | the data) for each new row, from the draws kept so far by the run being plotted."""
        assert scene.summary is not None
        return self.predict(scene.summary.sample, queries)

    def partition_to_draw(self, scene: Scene[object, GibbsMixtureState]) -> Partition:
        compiled_state = scene.state.compiled
        imputed = compiled_state.clusters.correlated.x if self.likelihood.gaussian.samples_missing_cells else None
        values = self.values(scene.state)
        return Partition(compiled_state.assignment.copy(), scene.caption, self.prior, values, values, imputed)

    def explain(self, record: "DecisionRecord") -> Decision:
        module = compiled.samplers.mixture_gibbs
        step = decisions.step_info(record)
        if step.move == module.REASSIGN:
            legend = partition_decisions.reassignment_legend(self.prior)
            return partition_decisions.explain_reassignment(
                record, self.data.item(step.item), legend, items=(step.item,)
            )
        if step.move == module.SPLIT_MERGE:
            return partition_decisions.explain_split_merge(
                record, may_skip_allocation=True, items=(step.item, step.second_item)
            )
        if step.move == module.LEARN:
            return decisions.explain_slice_sampling(record, self.hyperparameters[step.hyperparameter])
        return decisions.explain_sweep_cut_short()
