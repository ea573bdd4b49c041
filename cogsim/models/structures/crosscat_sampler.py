"""CrossCat (Shafto, Kemp, Mansinghka & Tenenbaum 2011): the columns fall into views, each with its own mixture."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cogsim import compiled, progress
from cogsim.analysis import partitions
from cogsim.analysis.dependence import column_affinities
from cogsim.analysis.log_weights import log_sum_exp
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Coordinates, Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError
from cogsim.models.base import decisions, partition_decisions
from cogsim.models.base.markov_chain import SMALLEST_CAPACITY, Sampler, SamplerState, checked, decisions_until
from cogsim.models.base.partition_results import k_posterior
from cogsim.models.clusters.labels import Task
from cogsim.models.structures.gaps import Gaps
from cogsim.models.structures.params import CrossParams
from cogsim.parts.column_likelihoods import EncodedRows
from cogsim.parts.partition_priors import ChineseRestaurantProcess, concentration, prior_of
from cogsim.parts.table_likelihood import TableLikelihood

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord

MOST_COLUMNS, MOST_TALLIES = 5000, 10**8  # the latter is rows × levels
MOST_FROM_PRIOR, PILOT_SHRINKING, LARGEST_PILOT = 100, 2.5, 1000  # rows
PILOT_ROWS, PILOT_PROPOSALS = 10_000, 8  # the rows that a pilot reseats in each view, over all its sweeps
CELLS_A_CALL = 10**7  # between chances to cancel
COLUMN_LEGEND = (
    "Prior: the view's share of the other columns, or αᵥ's. Fit: how well its clusters account for this column. "
    "A new view's clusters are drawn from the prior."
)


class CrossCat(Sampler):
    component_noun, events, exact_caches = "view", ("birth", "death", "split"), True
    method = (
        "Rows were sampled by collapsed Gibbs sampling (Neal, 2000, algorithm 3) and columns by his algorithm 8, with "
        "any split-merge proposals, for clusters and for views, allocated sequentially."
    )

    def __init__(self, data: Table, inputs: Inputs, params: CrossParams) -> None:
        super().__init__(data, inputs, params)
        levels = sum(
            len(data.levels(at)) + 1 if c.is_categorical else 5 for at, c in enumerate(data.columns[:MOST_COLUMNS])
        )
        if len(data.columns) > MOST_COLUMNS or len(data) * levels > MOST_TALLIES:
            raise InputError(
                f"crosscat takes {MOST_COLUMNS:,} columns, and {MOST_TALLIES:,} rows × levels. {data.source} has "
                f"{len(data.columns):,} and {len(data) * levels:,}. Ignore some columns, such as those of free text."
            )
        self.task, self.params = Task(data, inputs, None, self.notes), params
        self.likelihood = TableLikelihood(data, params)
        self.notes += self.likelihood.notes()
        self.row_prior = prior_of(params)
        self.column_prior = ChineseRestaurantProcess(concentration("alpha_views", "αᵥ", params.alpha_views))
        of_priors = *self.row_prior.hyperparameters, *self.column_prior.hyperparameters
        self.watch("views", (*self.likelihood.hyperparameters, *of_priors))
        self.ranges = {**self.ranges, "column_views": (0, np.inf), "partitions": (0, len(data))}
        self.dimensions = {"column_views": ("column",), "partitions": ("view", "item")}
        self.draw_bytes = 4 * (len(data.columns) + SMALLEST_CAPACITY * len(data))

    def coordinates(self) -> Coordinates:
        return {**super().coordinates(), "column": self.data.column_names}

    @cached_property
    def affinity(self) -> np.ndarray:
        return column_affinities(self.data.values, [column.is_categorical for column in self.data.columns])

    @cached_property
    def gaps(self) -> Gaps:
        return Gaps(self.likelihood)

    @cached_property
    def stores(self) -> tuple[Any, ...]:
        return self.likelihood.stores()

    def start(self, rng: np.random.Generator) -> Arrays:
        """A draw from the prior. Among many rows views seldom part or fuse, so they are first found among fewer."""
        if len(self.data) > MOST_FROM_PRIOR:
            return self._after_pilot(rng)
        views = self.column_prior.draw(len(self.data.columns), rng)
        seated = np.array([self.row_prior.draw(len(self.data), rng) for _ in range(views.max() + 1)])
        return {"column_views": views, "partitions": seated, **self.at_the_start()}

    def _after_pilot(self, rng: np.random.Generator) -> Arrays:
        few = np.sort(
            rng.choice(len(self.data), min(int(len(self.data) / PILOT_SHRINKING), LARGEST_PILOT), replace=False)
        )
        pilot = CrossCat(self.data.with_rows(few), {}, self.params.model_copy(update={"split_merge": PILOT_PROPOSALS}))
        pilot.affinity = self.affinity
        found = pilot.swept(pilot.restore(pilot.start(rng)), PILOT_ROWS // len(few), rng)
        used, views = np.unique(found["column_views"], return_inverse=True)
        seated = np.full((len(used), len(self.data)), compiled.likelihoods.clusters.UNASSIGNED)
        seated[:, few], capacity = found["partitions"][used], self.capacity_for(len(used))
        core = {"column_views": views, "partitions": seated, **self.at_the_start()}
        return self.swept(SamplerState(self.allocate(core, capacity), capacity), 1, rng)

    def slots_used(self, core: Arrays) -> int:
        used = len(checked(core, "partitions", (None, len(self.data)), 0, len(self.data)))
        checked(core, "column_views", (len(self.data.columns),), 0, used - 1)
        return used

    def allocate(self, core: Arrays, capacity: int) -> Any:
        return self._state(core, capacity, self.likelihood.encoded, self.stores)

    def _state(self, core: Arrays, capacity: int, rows: EncodedRows, stores: tuple[Any, ...]) -> Any:
        module, values = compiled.samplers.crosscat, self.values_for(core)
        items, columns = self.data.values.shape
        slice_sampler = values.slice_sampler(
            {module.ROW_PRIOR: self.row_prior.hyperparameters, module.COLUMN_PRIOR: self.column_prior.hyperparameters}
        )
        slots = items + 2 + compiled.samplers.mixture_gibbs.SPARE_SLOTS
        overwritable = EncodedRows(*(array.copy() for array in rows))
        memory = self.likelihood.empty_clusters(overwritable, values, slots, may_correlate=False)
        seated, proposals = np.zeros((capacity, items), dtype=np.int64), self.params.split_merge
        seated[: len(core["partitions"])] = core["partitions"]
        whole = partial(np.zeros, dtype=np.int64)
        return module.Crossed(
            views=core["column_views"].astype(np.int64),
            partitions=seated,
            widths=whole(capacity),
            row_prior=self.row_prior.compiled(values),
            column_prior=self.column_prior.compiled(values),
            table=compiled.likelihoods.clusters.ColumnSubsets(memory, *stores),
            slice_sampler=slice_sampler,
            cursor=self.cursor_in(core, 0, 0, columns, proposals if columns > 1 else 0, len(slice_sampler.learnt)),
            proposals=proposals if items > 1 else 0,
            loaded=np.full(1, module.NO_VIEW),
            affinity=self.affinity,
            top=whole(1),
            log_priors=np.zeros(items + 1),
            cached_for=whole(items + 1),
            members=whole(items),
            sides=whole(slots),
            listed=whole((3, columns)),
            trial=whole((2, items)),
            chances=np.zeros(slots),
        )

    def most_options(self, state: SamplerState) -> int:
        return max(state.capacity, len(self.data) + 1)

    def structure(self, compiled_state: Any) -> Arrays:
        seated = compiled_state.partitions[: compiled_state.views.max() + 1]
        return {"column_views": compiled_state.views.astype(np.int32), "partitions": seated.astype(np.int32)}

    def call_kernel(self, state: SamplerState, record: "DecisionRecord", rng: np.random.Generator) -> Arrays:
        views = np.empty((record.sweeps, len(self.data.columns)), dtype=np.int32)
        seated = np.zeros((record.sweeps, state.capacity, len(self.data)), dtype=np.int32)
        compiled.samplers.crosscat.advance(state.compiled, record, (views, seated), rng)
        views = views[: record.made[compiled.runtime.decision_record.SWEEPS]].copy()
        return {"column_views": views, "partitions": seated[: len(views), : views.max(initial=0) + 1].copy()}

    def describe_next_decision(self, state: SamplerState) -> str:
        (_, move, index), module = state.compiled.cursor.at.tolist(), compiled.samplers.crosscat
        if move == compiled.samplers.mixture_gibbs.REASSIGN and index // len(self.data) < len(
            views := self.component_ids(state)
        ):
            return (
                f"view {views[index // len(self.data)] + 1}, item {index % len(self.data) + 1:,} of {len(self.data):,}"
            )
        if move == module.MOVE_COLUMN:
            return f"column {index + 1:,} of {len(self.data.columns):,}"
        return "hyperparameters" if move == module.LEARN else "split or merge"

    def component_ids(self, state: SamplerState, item: int | None = None) -> np.ndarray:
        return np.unique(state.compiled.views)

    def decisions_to_skip(self, state: SamplerState, event: str, item: int) -> int:
        _, move, index = state.compiled.cursor.at.tolist()
        if move != compiled.samplers.mixture_gibbs.REASSIGN:
            return 0
        turn = index + (item - index) % len(self.data)
        return decisions_until(state, turn if event == "item" and turn < state.compiled.cursor.plan[move] else -1)

    def resolved_params(self, state: SamplerState) -> dict[str, Any]:
        return self.likelihood.resolved(self.values(state), self.learnt_now(state))

    def posterior_predictive(
        self, state: SamplerState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        for draw in sample.random_draws(rng):
            cells = self.data.values.copy()
            for view in np.unique(draw["column_views"]):
                own = draw["column_views"] == view
                cells[:, own] = self.likelihood.replicate(draw["partitions"][view], draw, rng)[:, own]
            yield cells

    def _drawn(self, sample: Sample) -> tuple[np.ndarray, np.ndarray, Arrays]:
        draws = sample.all_pooled()
        return draws["column_views"], draws["partitions"], draws

    def predict(self, sample: Sample, queries: np.ndarray) -> np.ndarray:
        """The log chance of each further row."""
        views, seated, draws = self._drawn(sample)
        values, core = self.values_in(draws), {"column_views": views[0], "partitions": seated[0], **self.at_the_start()}
        state = self._state(core, seated.shape[1], self.likelihood.encode(queries), self.likelihood.stores(queries))
        out = np.full(len(queries), -np.inf)
        each = 1 + CELLS_A_CALL // (self.data.values.size + 8 * queries.size)
        for start in range(0, len(views), each):
            progress.report("Predicting", start, len(views))
            some = slice(start, start + each)
            drawn = views[some].astype(np.int64), seated[some].astype(np.int64), values[some].copy()
            compiled.samplers.crosscat.predict(state, *drawn, own := np.zeros((len(drawn[0]), len(queries))))
            out = np.logaddexp(out, log_sum_exp(own, 0))
        return out - np.log(len(views))

    def summarise(self, state: SamplerState, sample: Sample) -> Mapping[str, Result]:
        columns, items = ("column", self.data.column_names), ("item", self.data.row_names)
        best = cache(lambda: partitions.point_estimate(sample.pooled("column_views")))
        results = {
            "dependence": Result(
                lambda: partitions.coassignment(sample.pooled("column_views")), columns, columns, True
            ),
            **k_posterior(sample, "views"),
            "column_partition": Result(best, columns),
            "row_partitions": Result(lambda: best_within(sample, best()), items, ("view", 0)),
        }
        if self.gaps.columns:
            moments, headings = cache(lambda: self.gaps.expected(*self._drawn(sample))), ("column", self.gaps.headings)
            results["imputed"] = Result(lambda: moments()[0], items, headings)
            results["imputed_sd"] = Result(lambda: moments()[1], items, headings)
        return results | self.learnt_means(sample) | self.task.test_results(partial(self.predict, sample))

    def explain(self, record: "DecisionRecord") -> Decision:
        step, module = decisions.step_info(record), compiled.samplers.crosscat
        move, first, second, where = step.move, step.item, step.second_item, f" in view {step.within + 1}"
        if move == compiled.samplers.mixture_gibbs.REASSIGN:
            return partition_decisions.reseated(record, self.data.item(first), where=where, items=(first,))
        if move == compiled.samplers.mixture_gibbs.SPLIT_MERGE:
            return partition_decisions.regrouped(record, where=where, skips_hopeless=True, items=(first, second))
        if move == module.MOVE_COLUMN:
            name = f"the column '{self.data.columns[first].name}'"
            return partition_decisions.reseated(
                record, name, "view", legend=COLUMN_LEGEND, coloured=False, features=(first,)
            )
        if move == module.REGROUP:
            made = partition_decisions.regrouped(record, "view", features=(first, second))
            return replace(made, legend=f"{made.legend} The fit is an estimate, from seating the rows afresh.")
        return (
            decisions.redrawn(record, self.hyperparameters[step.hyperparameter])
            if move == module.LEARN
            else decisions.sweep_cut_short()
        )


def best_within(sample: Sample, column_partition: np.ndarray) -> np.ndarray:
    """Items × views: each view's best partition, among those that its columns have had."""
    views, seated, found = sample.pooled("column_views"), sample.pooled("partitions"), []
    draws = partitions.evenly_spaced(np.arange(len(views)), partitions.MAX_REFERENCE_DRAWS)
    for view in range(column_partition.max() + 1):
        columns = np.resize(np.flatnonzero(column_partition == view), len(draws))
        found.append(partitions.point_estimate(seated[draws, views[draws, columns]]))
    return np.column_stack(found)
