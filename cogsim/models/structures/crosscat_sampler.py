"""The Markov chain of CrossCat: its start, its compiled state, its results and its explanations.

crosscat.py states the model, and compiled/samplers/crosscat.py makes the moves.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from cogsim import compiled, progress
from cogsim.analysis import partitions
from cogsim.analysis.dependence import column_affinities
from cogsim.analysis.log_weights import log_sum_exp
from cogsim.analysis.relabelling import matching_cluster_ids, moved_to, relabel_to_match
from cogsim.data.columns import ModelledKind
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Coordinates, Inputs, Structure
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError
from cogsim.models.base import decisions, partition_decisions
from cogsim.models.base.carrying_over import earlier_indices, with_ids_below
from cogsim.models.base.markov_chain import MIN_CAPACITY, Sampler, SamplerState, checked_array, decisions_until
from cogsim.models.base.partition_results import k_posterior
from cogsim.models.base.structures import coassignment_in, pairs_of
from cogsim.models.clusters.category_task import CategoryTask
from cogsim.models.structures.crosscat_imputation import CrossCatImputer
from cogsim.models.structures.params import CrossCatParams
from cogsim.parts.column_kinds import as_modelled
from cogsim.parts.column_likelihoods import EncodedRows
from cogsim.parts.gaussian_prior_search import estimate_prior_column_by_column
from cogsim.parts.partition_priors import ChineseRestaurantProcess, concentration, notes_on_prior, prior_of
from cogsim.parts.table_likelihood import TableLikelihood

if TYPE_CHECKING:
    from cogsim.compiled.priors.ordered_partitions import OrderedPartition
    from cogsim.compiled.runtime.decision_record import DecisionRecord
    from cogsim.compiled.samplers.crosscat import CrossCatState

ChainState = SamplerState["CrossCatState"]

COLUMN_KINDS: tuple[ModelledKind, ...] = ("categorical", "count", "continuous")
MAX_COLUMNS = 5000
MAX_ROWS_TIMES_LEVELS = 10**8  # the limit on rows × levels, where the levels are summed over all the columns
MAX_ROWS_WITHOUT_PILOT = 100  # a table with more rows than this starts from a pilot run on some of its rows
ROWS_PER_PILOT_ROW = 2.5  # the table has this many times as many rows as its pilot
MAX_PILOT_ROWS = 1000  # rows
PILOT_REASSIGNMENTS = 10_000  # how many times a pilot reassigns a row in each view, over all its sweeps
COLUMNS_PER_VIEW_MOVE = 8  # with `view_moves="auto"`
PILOT_PROPOSALS = 8  # the pilot's setting of `split_merge`
CELLS_PER_CALL = 10**7  # the cells × draws of one compiled call for predictions; the user can cancel only between calls
COLUMN_LEGEND = (
    "Prior: the view's share of the other columns, or αᵥ's. Likelihood: how well its clusters account for this column. "
    "A new view's clusters are drawn from the prior."
)


class CrossCatSampler(Sampler["CrossCatState"]):
    """Collapsed Gibbs sampling of CrossCat's views, and of the partition of the rows in each view.

    A sweep reassigns each row within each view, as in a mixture (Neal 2000, algorithm 3), and proposes splits or merges
    of clusters. It then reassigns each column d (his algorithm 8, where a new view's partition comes from the prior),

        P(column d is in view v | the rest) ∝ P(v | the other columns' views) · p(column d | the partition of view v),

    and proposes splits or merges of whole views.

    `data` is the table, and `inputs` may hold test rows. The latent state has each column's view under "column_views",
    and each row's cluster in each view under "partitions", as views × rows.
    """

    component_noun = "view"
    events = ("birth", "death", "split")
    caches_rebuild_exactly = True
    method = (
        "Rows were sampled by collapsed Gibbs sampling (Neal, 2000, algorithm 3) and columns by his algorithm 8, with "
        "any split-merge proposals, for clusters and for views, allocated sequentially."
    )

    def __init__(self, data: Table, inputs: Inputs, params: CrossCatParams) -> None:
        data = as_modelled(data, params, COLUMN_KINDS)
        super().__init__(data, inputs, params)
        check_size(data)
        self.params = params
        self.task = CategoryTask(data, inputs, None, self.notes)
        self.likelihood = TableLikelihood(data, params, estimate_prior_column_by_column)
        self.notes += self.likelihood.notes() + notes_on_prior(params)
        self.row_prior = prior_of(params)
        self.column_prior = ChineseRestaurantProcess(concentration("alpha_views", "αᵥ", params.alpha_views))
        prior_hyperparameters = *self.row_prior.hyperparameters, *self.column_prior.hyperparameters
        self.declare_traces("views", (*self.likelihood.hyperparameters, *prior_hyperparameters))
        self.ranges = {**self.ranges, "column_views": (0, np.inf), "partitions": (0, len(data))}
        self.dimensions = {"column_views": ("column",), "partitions": ("view", "item")}
        self.draw_bytes = 4 * (len(data.columns) + MIN_CAPACITY * len(data))
        self.view_moves = (
            max(1, len(data.columns) // COLUMNS_PER_VIEW_MOVE) if params.view_moves == "auto" else params.view_moves
        )
        self.sweep_work = len(data) * (
            1500
            + 12 * self.likelihood.work_per_prediction
            + 120 * len(data.columns)
            + 700 * params.split_merge * self.view_moves
        )

    def coordinates(self) -> Coordinates:
        return {**super().coordinates(), "column": self.data.column_names}

    @cached_property
    def affinity(self) -> np.ndarray:
        """A rough measure of the dependence between each pair of columns, from their correlation in the data.

        It only guides proposals to split or merge CrossCat's views, which are groups of columns.
        """
        return column_affinities(self.data.values, [column.is_categorical for column in self.data.columns])

    @cached_property
    def imputer(self) -> CrossCatImputer:
        return CrossCatImputer(self.likelihood)

    @cached_property
    def column_stores(self) -> tuple[Any, ...]:
        """The table's cells, in one `ColumnStore` for each kind of column, from which a view's columns are loaded."""
        return self.likelihood.stores()

    def start(self, rng: np.random.Generator) -> Arrays:
        """Start from a draw from the prior or, if the table has many rows, from a pilot run on fewer of them.

        With many rows, views seldom split or merge, so a chain would be slow to find them.
        """
        if len(self.data) > MAX_ROWS_WITHOUT_PILOT:
            return self._start_from_pilot(rng)
        views = self.column_prior.draw(len(self.data.columns), rng)
        row_partitions = np.array([self.row_prior.draw(len(self.data), rng) for _ in range(views.max() + 1)])
        return {"column_views": views, "partitions": row_partitions, **self.initial_cursor_and_values()}

    def _start_from_pilot(self, rng: np.random.Generator) -> Arrays:
        """Return a latent state to start from, found by a pilot run on a random subset of the rows.

        The pilot may itself start from a smaller pilot. One sweep of the whole table then assigns the other rows.
        """
        pilot_size = min(int(len(self.data) / ROWS_PER_PILOT_ROW), MAX_PILOT_ROWS)
        pilot_rows = np.sort(rng.choice(len(self.data), pilot_size, replace=False))
        pilot_params = self.params.model_copy(update={"split_merge": PILOT_PROPOSALS, "view_moves": 1})
        pilot = CrossCatSampler(self.data.with_rows(pilot_rows), {}, pilot_params)
        pilot.affinity = self.affinity
        found = pilot.run_pilot(pilot.restore(pilot.start(rng)), PILOT_REASSIGNMENTS // pilot_size, rng)

        used_views, views = np.unique(found["column_views"], return_inverse=True)
        row_partitions = np.full((len(used_views), len(self.data)), compiled.likelihoods.clusters.UNASSIGNED)
        row_partitions[:, pilot_rows] = found["partitions"][used_views]
        latent_state = {"column_views": views, "partitions": row_partitions, **self.initial_cursor_and_values()}
        capacity = self.capacity_for(len(used_views))
        return self.run_pilot(SamplerState(self.build_compiled_state(latent_state, capacity), capacity), 1, rng)

    def variables_after_edit(self, earlier: Self, latent_state: Arrays, earlier_rows: np.ndarray) -> Arrays:
        views = latent_state["column_views"][earlier_indices(self.data.column_names, earlier.data.column_names)]
        row_partitions = latent_state["partitions"][: views.max() + 1, earlier_rows]
        return {
            "column_views": views,
            "partitions": np.array([with_ids_below(partition, len(self.data)) for partition in row_partitions]),
        }

    def slots_used(self, latent_state: Arrays) -> int:
        used = len(checked_array(latent_state, "partitions", (None, len(self.data)), 0, len(self.data)))
        checked_array(latent_state, "column_views", (len(self.data.columns),), 0, used - 1)
        return used

    def build_compiled_state(self, latent_state: Arrays, capacity: int) -> "CrossCatState":
        return self._build_compiled_state(latent_state, capacity, self.likelihood.encoded, self.column_stores)

    def _build_compiled_state(
        self, latent_state: Arrays, capacity: int, rows: EncodedRows, stores: tuple[Any, ...]
    ) -> "CrossCatState":
        """Build the arrays that the compiled sampler works on, with room for `capacity` views (groups of columns).

        `rows` and `stores` hold the same cells, by row and by column: those of the data, and then of any test rows.
        """
        items, columns = self.data.values.shape
        values = self.values_in_latent_state(latent_state)
        slice_sampler = values.slice_sampler(
            {
                compiled.samplers.crosscat.ROW_PRIOR: self.row_prior.hyperparameters,
                compiled.samplers.crosscat.COLUMN_PRIOR: self.column_prior.hyperparameters,
            }
        )
        cluster_slots = items + 2 + compiled.samplers.mixture_gibbs.SPARE_SLOTS
        overwritable = EncodedRows(*(array.copy() for array in rows))  # each view in turn loads its columns into these
        memory = self.likelihood.empty_clusters(overwritable, values, cluster_slots, may_correlate=False)
        row_partitions = np.zeros((capacity, items), dtype=np.int64)
        row_partitions[: len(latent_state["partitions"])] = latent_state["partitions"]
        view_proposals = self.params.split_merge * self.view_moves if columns > 1 else 0
        # The numbers of the first two moves depend on the number of views, so the compiled code fills them in.
        cursor = self.restore_cursor(latent_state, 0, 0, columns, view_proposals, len(slice_sampler.learnt))
        integer_zeros = partial(np.zeros, dtype=np.int64)
        return compiled.samplers.crosscat.CrossCatState(
            column_views=latent_state["column_views"].astype(np.int64),
            row_partitions=row_partitions,
            view_sizes=integer_zeros(capacity),
            row_prior=self.row_prior.compiled(values),
            column_prior=self.column_prior.compiled(values),
            column_subsets=compiled.likelihoods.clusters.ColumnSubsets(memory, *stores),
            slice_sampler=slice_sampler,
            cursor=cursor,
            proposals_per_view=self.params.split_merge if items > 1 else 0,
            loaded_view=np.full(1, compiled.samplers.crosscat.NO_VIEW),
            affinity=self.affinity,
            order=cast("OrderedPartition", compiled.priors.ordered_partitions.NoOrder(False, np.zeros(0))),
            top=integer_zeros(1),
            log_priors=np.zeros(items + 1),
            cached_for=integer_zeros(items + 1),
            members=integer_zeros(items),
            sides=integer_zeros(cluster_slots),
            column_lists=integer_zeros((3, columns)),
            proposed_partitions=integer_zeros((2, items)),
            log_weights=np.zeros(cluster_slots),
        )

    def max_options(self, state: ChainState) -> int:
        return max(state.capacity, len(self.data) + 1)

    def latent_variables(self, compiled_state: "CrossCatState") -> Arrays:
        row_partitions = compiled_state.row_partitions[: compiled_state.column_views.max() + 1]
        return {
            "column_views": compiled_state.column_views.astype(np.int32),
            "partitions": row_partitions.astype(np.int32),
        }

    def advance_compiled(self, state: ChainState, record: "DecisionRecord", rng: np.random.Generator) -> Arrays:
        views = np.empty((record.sweeps, len(self.data.columns)), dtype=np.int32)
        row_partitions = np.zeros((record.sweeps, state.capacity, len(self.data)), dtype=np.int32)
        compiled.samplers.crosscat.advance(state.compiled, record, (views, row_partitions), rng)
        sweeps = record.made[compiled.runtime.decision_record.SWEEPS]
        views = views[:sweeps].copy()
        return {"column_views": views, "partitions": row_partitions[:sweeps, : views.max(initial=0) + 1].copy()}

    def renumbered(self, latent_state: Arrays, reference: Arrays) -> Arrays:
        new_ids = matching_cluster_ids(latent_state["column_views"], reference["column_views"])
        views = new_ids[latent_state["column_views"]]
        row_partitions = moved_to(latent_state["partitions"], new_ids, views.max() + 1)
        for view in np.intersect1d(views, reference["column_views"]):
            row_partitions[view] = relabel_to_match(row_partitions[view], reference["partitions"][view])
        return latent_state | {"column_views": views, "partitions": row_partitions}

    def structures(self, draws: Arrays) -> Mapping[str, Structure]:
        first, second = pairs_of(len(self.data))
        # Each pair of rows is looked at in the view of one column, and the columns take turns.
        views = draws["column_views"][..., np.arange(len(first)) % len(self.data.columns)]
        chain, draw = np.indices((*views.shape[:2], 1), sparse=True)[:2]
        together = draws["partitions"][chain, draw, views, first] == draws["partitions"][chain, draw, views, second]
        return {
            "dependence": coassignment_in(draws["column_views"], "dependence of columns"),
            "coassignment": Structure("co-assignment of rows", together),
        }

    def describe_next_decision(self, state: ChainState) -> str:
        _, move, index = state.compiled.cursor.at.tolist()
        if move == compiled.samplers.mixture_gibbs.REASSIGN:
            views = self.component_ids(state)
            views_done, item = divmod(index, len(self.data))
            if views_done < len(views):
                return f"view {views[views_done] + 1}, item {item + 1:,} of {len(self.data):,}"
        if move == compiled.samplers.crosscat.MOVE_COLUMN:
            return f"column {index + 1:,} of {len(self.data.columns):,}"
        return "hyperparameters" if move == compiled.samplers.crosscat.LEARN else "split or merge"

    def rows_of_option(self, state: ChainState, component: int, within: int) -> np.ndarray:
        return np.flatnonzero(state.compiled.row_partitions[within] == component)

    def component_ids(self, state: ChainState, item: int | None = None) -> np.ndarray:
        return np.unique(state.compiled.column_views)

    def decisions_to_skip(self, state: ChainState, event: str, item: int) -> int:
        _, move, index = state.compiled.cursor.at.tolist()
        if move != compiled.samplers.mixture_gibbs.REASSIGN:
            return 0
        next_turn = index + (item - index) % len(self.data)  # the item has a turn in each view
        if event == "item" and next_turn < state.compiled.cursor.plan[move]:
            return decisions_until(state, next_turn)
        return decisions_until(state, -1)

    def resolved_params(self, state: ChainState) -> dict[str, Any]:
        return self.likelihood.resolved(self.values(state), self.learnt_values(state)) | {"view_moves": self.view_moves}

    def posterior_predictive(self, state: ChainState, sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
        for draw in sample.random_draws(rng):
            cells = self.data.values.copy()
            for view in np.unique(draw["column_views"]):
                in_view = draw["column_views"] == view
                cells[:, in_view] = self.likelihood.replicate(draw["partitions"][view], draw, rng)[:, in_view]
            yield cells

    def _pooled_draws(self, sample: Sample) -> tuple[np.ndarray, np.ndarray, Arrays]:
        """Return all chains' draws: each column's view, each view's partition of the rows, and all arrays by name."""
        draws = sample.all_pooled()
        return draws["column_views"], draws["partitions"], draws

    def predict(self, sample: Sample, queries: np.ndarray) -> np.ndarray:
        """Return log p(row | the data) for each new row in `queries`, with the probability averaged over the draws."""
        views, row_partitions, draws = self._pooled_draws(sample)
        values = self.values_in_draws(draws)
        latent_state = {"column_views": views[0], "partitions": row_partitions[0], **self.initial_cursor_and_values()}
        compiled_state = self._build_compiled_state(
            latent_state, row_partitions.shape[1], self.likelihood.encode(queries), self.likelihood.stores(queries)
        )
        log_total = np.full(len(queries), -np.inf)
        batch_size = 1 + CELLS_PER_CALL // (self.data.values.size + 8 * queries.size)
        for start in range(0, len(views), batch_size):
            progress.report("Predicting", start, len(views))
            batch = slice(start, start + batch_size)
            log_predictives = np.zeros((len(views[batch]), len(queries)))
            compiled.samplers.crosscat.predict(
                compiled_state,
                views[batch].astype(np.int64),
                row_partitions[batch].astype(np.int64),
                values[batch].copy(),
                log_predictives,
            )
            log_total = np.logaddexp(log_total, log_sum_exp(log_predictives, 0))
        return log_total - np.log(len(views))

    def summarise(self, state: ChainState, sample: Sample) -> Mapping[str, Result]:
        columns = "column", self.data.column_names
        items = "item", self.data.row_names
        best_views = cache(lambda: partitions.point_estimate(sample.pooled("column_views")))
        results = {
            "dependence": Result(
                lambda: partitions.coassignment(sample.pooled("column_views")), columns, columns, True
            ),
            **k_posterior(sample, "views"),
            "column_partition": Result(best_views, columns),
            "row_partitions": Result(lambda: best_row_partitions(sample, best_views()), items, ("view", 0)),
        }
        if self.imputer.columns:
            moments = cache(lambda: self.imputer.posterior_moments(*self._pooled_draws(sample)))
            headings = "column", self.imputer.headings
            results["imputed"] = Result(lambda: moments()[0], items, headings)
            results["imputed_sd"] = Result(lambda: moments()[1], items, headings)
        return results | self.learnt_means(sample) | self.task.test_results(partial(self.predict, sample))

    def explain(self, record: "DecisionRecord") -> Decision:
        """Describe the sampler's last step for the user, such as moving a row to a cluster or a column to a view.

        In the result, `items` are the rows concerned, and `features` are the columns.
        """
        step = decisions.step_info(record)
        first, second = step.item, step.second_item
        where = f" in view {step.within + 1}"
        if step.move == compiled.samplers.mixture_gibbs.REASSIGN:
            legend = partition_decisions.reassignment_legend(self.row_prior)
            return partition_decisions.explain_reassignment(
                record, self.data.item(first), legend, where=where, items=(first,), within=step.within
            )
        if step.move == compiled.samplers.mixture_gibbs.SPLIT_MERGE:
            return partition_decisions.explain_split_merge(
                record, where=where, may_skip_allocation=True, items=(first, second)
            )
        if step.move == compiled.samplers.crosscat.MOVE_COLUMN:
            name = f"the column '{self.data.columns[first].name}'"
            return partition_decisions.explain_reassignment(
                record, name, COLUMN_LEGEND, "view", coloured=False, features=(first,)
            )
        if step.move == compiled.samplers.crosscat.SPLIT_MERGE_VIEWS:
            decision = partition_decisions.explain_split_merge(record, "view", features=(first, second))
            return replace(
                decision, legend=f"{decision.legend} The likelihood is an estimate, from assigning the rows afresh."
            )
        if step.move == compiled.samplers.crosscat.LEARN:
            return decisions.explain_slice_sampling(record, self.hyperparameters[step.hyperparameter])
        return decisions.explain_sweep_cut_short()


def check_size(data: Table) -> None:
    """Raise an `InputError` if the table has too many columns for CrossCat, or if its statistics would be too large."""
    levels = sum(
        len(data.levels(index)) + 1 if column.is_categorical else 5  # a continuous column keeps five numbers
        for index, column in enumerate(data.columns[:MAX_COLUMNS])
    )
    if len(data.columns) > MAX_COLUMNS or len(data) * levels > MAX_ROWS_TIMES_LEVELS:
        raise InputError(
            f"crosscat takes {MAX_COLUMNS:,} columns, and {MAX_ROWS_TIMES_LEVELS:,} rows × levels. {data.source} has "
            f"{len(data.columns):,} and {len(data) * levels:,}. Ignore some columns, such as those of free text."
        )


def best_row_partitions(sample: Sample, column_partition: np.ndarray) -> np.ndarray:
    """Return a point estimate of the partition of the rows for each view of `column_partition`, as items × views.

    A view is a group of columns. Views differ from draw to draw, so each draw contributes the partition that one of the
    view's columns had in it, with the columns taken in turn. The estimate is found by minimising the expected variation
    of information from those partitions.
    """
    views = sample.pooled("column_views")
    row_partitions = sample.pooled("partitions")
    draws = partitions.evenly_spaced(np.arange(len(views)), partitions.MAX_REFERENCE_DRAWS)
    estimates = []
    for view in range(column_partition.max() + 1):
        columns = np.resize(np.flatnonzero(column_partition == view), len(draws))
        estimates.append(partitions.point_estimate(row_partitions[draws, views[draws, columns]]))
    return np.column_stack(estimates)
