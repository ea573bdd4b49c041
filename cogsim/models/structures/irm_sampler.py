"""The infinite relational model (Kemp, Tenenbaum, Griffiths, Yamada & Ueda 2006)."""

import math
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from cogsim import compiled, progress
from cogsim.analysis import partitions
from cogsim.data.domains import relations, tuples
from cogsim.data.domains.relations import Relation
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import scalar_or_tuple
from cogsim.engine.protocol import Coordinates, Inputs, Scene
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, plural, quoted_list
from cogsim.models.base import decisions, partition_decisions
from cogsim.models.base.markov_chain import SMALLEST_CAPACITY, Sampler, SamplerState, checked, decisions_until
from cogsim.models.base.partition_results import grouping
from cogsim.models.clusters.partition import Partition, Seated
from cogsim.models.structures.params import RelationalParams
from cogsim.parts.hyperparameters import Hyperparameter
from cogsim.parts.partition_priors import prior_of

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord

MOST_TOTAL = 10**11  # of a relation's counts, which share an integer with the number of cells
MOST_BLOCKS = 50_000_000  # that there is room for, in all relations
CELLS_PREDICTED, FEWEST_DRAWS, BATCH = 4 * 10**7, 40, 10**6  # cells × draws
PILOT_SWEEPS, PILOT_PROPOSALS, PILOT_BETA, MOST_APART = 6, 60, 0.1, 50
LEGEND = "Prior: the cluster's share of the others, or α's. Fit: how well its blocks predict this one's cells."


def schema_of(data: Table, inputs: Inputs, params: RelationalParams) -> relations.Schema:
    return relations.schema_of((data, *inputs.values()), params.same_type, params.absent)


class InfiniteRelational(Sampler, Seated):
    """The items are the things of the first type. The draws have those of the other types in one row."""

    component_noun, manual_edit, events, exact_caches = "cluster", "move", ("birth", "death", "split"), True
    method = (
        "Partitions were sampled by collapsed Gibbs sampling, with any split-merge proposals allocated sequentially "
        "(Dahl, 2003)."
    )

    def __init__(self, data: Table, inputs: Inputs, params: RelationalParams) -> None:
        super().__init__(data, inputs, params)
        self.schema = schema = schema_of(data, inputs, params)
        self.params, self.kinds, first = params, schema.kinds, schema.relations[0]
        self.bounds = np.cumsum([0, *(len(kind.names) for kind in self.kinds)])
        self.coloured = first.types[2] if len(first.types) == 3 else 0  # the one type whose clusters have colours
        self.keys = ["predictions", *(f"{key.replace(' ', '_')}_predictions" for key in inputs)]
        self.data = schema.as_matrix(first)
        if first.is_list:
            self.source_rows = first_mentions(tuples.in_long_form(data), self.kinds[0].names)
        elif len(self.data) > len(data):  # a further relation has brought more rows
            self.source_rows = np.minimum(np.arange(len(self.data)), len(data) - 1)
        for relation in (each for each in schema.relations if np.nansum(each.cells) > MOST_TOTAL):
            raise InputError(f"The counts in {relation.source} add up to more than {MOST_TOTAL:,}.")
        self._room_for_blocks(SMALLEST_CAPACITY)
        self.means = np.array([self._mean_of(relation) for relation in schema.relations])
        self.notes += schema.notes
        self.notes += [
            f"{r.source} has values above 1, so it is modelled as counts." for r in schema.relations if not r.binary
        ]
        if missing := sum(int(np.isnan(relation.cells).sum()) for relation in schema.relations):
            self.notes.append(f"{plural(missing, 'missing cell')}: summed out.")
        self.slices = {name.strip().casefold() for name in params.slices.split(",")} - {""}
        sliced = {kind for relation in schema.relations for kind in relation.types[2:]}
        if unknown := self.slices - {name.casefold() for kind in sliced for name in self.kinds[kind].names}:
            self.notes += [f"No slice is called {quoted_list(sorted(unknown))}."] if sliced else []
        self.prior = prior_of(params)
        self.beta = Hyperparameter("beta", "β", params.beta, 0.3, spread=1.5)
        self.shape = Hyperparameter("shape", "shape", params.shape, 1.0, argument="shape_parameter")
        self.watch("clusters", (self.beta, self.shape, *self.prior.hyperparameters))
        self.traces = {**self.traces, "clusters": "clusters of all types" if self.kinds[1:] else "number of clusters"}
        self.ranges = {**self.ranges, "others": (0, np.inf)}
        self.dimensions = {"assignment": ("item",), "others": ("other",)}
        self.draw_bytes = 4 * int(self.bounds[-1])

    def coordinates(self) -> Coordinates:
        others = [f"{kind.title}: {name}" for kind in self.kinds[1:] for name in kind.names]
        return {"item": self.kinds[0].names, "other": others}

    def _mean_of(self, relation: Relation) -> float:
        if relation.binary:
            return 0.0
        return float(np.nanmean(relation.cells)) if self.params.mean == "auto" else self.params.mean

    @cached_property
    def packed(self) -> "compiled.samplers.irm.Relations":
        from scipy.special import gammaln

        copies, log_unit, log_constant = [], np.zeros(self.bounds[-1]), 0.0
        for relation in self.schema.relations:
            counts = np.nan_to_num(relation.cells).astype(np.int64)
            cells = ~np.isnan(relation.cells) + (counts << compiled.samplers.irm.CELL_BITS)
            log_constant -= 0.0 if relation.binary else gammaln(counts + 1).sum()
            places = np.indices(cells.shape, sparse=True)
            for axis, kind in enumerate(relation.types):
                own = cells
                for earlier in (at for at in range(axis) if relation.types[at] == kind):
                    own = own * (places[earlier] != places[axis])
                copies.append(np.moveaxis(own, axis, 0).reshape(cells.shape[axis], -1))
                if not relation.binary:
                    factorials = gammaln((copies[-1] >> compiled.samplers.irm.CELL_BITS) + 1)
                    log_unit[self.bounds[kind] : self.bounds[kind + 1]] -= factorials.sum(1)
        types = [relation.types for relation in self.schema.relations]
        return compiled.samplers.irm.Relations(
            self.bounds,
            np.cumsum([0, *map(len, types)]),
            np.concatenate(types),
            np.cumsum([0, *(each.size for each in copies)]),
            np.concatenate([each.ravel() for each in copies]),
            self.means,
            log_unit,
            float(log_constant),
        )

    def start(self, rng: np.random.Generator) -> Arrays:
        """A draw from the prior, unless a relation has three axes. Coarse clusters on two would hide the third's."""
        assignment = np.zeros(self.bounds[-1], dtype=np.int32)
        if any(relation.cells.ndim > 2 for relation in self.schema.relations):
            return self._after_pilot(assignment, rng)
        for own in self.by_type(assignment):
            own[:] = self.prior.draw(len(own), rng)
        return {**self._apart(assignment), **self.at_the_start()}

    def _after_pilot(self, assignment: np.ndarray, rng: np.random.Generator) -> Arrays:
        """It begins with nearly everything apart, and under a small β, which is slow to fuse clusters."""
        for own in self.by_type(assignment):
            own[:] = rng.permutation(len(own)) % MOST_APART
        pilot = copy(self)
        pilot.params = self.params.model_copy(update={"split_merge": PILOT_PROPOSALS})
        pilot.hyperparameters = (replace(self.beta, setting=PILOT_BETA), self.shape, *self.prior.hyperparameters)
        state = pilot.restore({**self._apart(assignment), **self.at_the_start()})
        assignment = self._joined(pilot.swept(state, PILOT_SWEEPS, rng))
        for own in self.by_type(assignment):
            own[:] = partitions.relabel_by_size(own)
        return {**self._apart(assignment), **self.at_the_start()}

    def by_type(self, assignment: np.ndarray) -> list[np.ndarray]:
        return [assignment[..., start:end] for start, end in pairwise(self.bounds)]

    def _apart(self, assignment: np.ndarray) -> Arrays:
        rows, others = np.split(assignment.astype(np.int32), self.bounds[1:2], axis=-1)
        return {"assignment": rows.copy(), "others": others.copy()}

    def _joined(self, core: Arrays) -> np.ndarray:
        sizes = {"assignment": self.bounds[1], "others": self.bounds[-1] - self.bounds[1]}
        whole = np.concatenate([checked(core, name, (size,), 0, np.inf) for name, size in sizes.items()])
        for own in self.by_type(whole):
            checked({"assignment": own}, "assignment", (None,), 0, len(own))
        return whole.astype(np.int64)

    def slots_used(self, core: Arrays) -> int:
        return int(self._joined(core).max()) + 1

    def _room_for_blocks(self, capacity: int) -> list[list[int]]:
        """The slots along each axis of each relation."""
        slots = np.minimum(np.diff(self.bounds) + 1, capacity)
        shapes = [slots[list(relation.types)].tolist() for relation in self.schema.relations]
        if sum(math.prod(each + 2 for each in shape) for shape in shapes) > MOST_BLOCKS:
            raise InputError(
                f"With {max(map(len, shapes))} axes, the clusters of {self.data.source} would make more than "
                f"{MOST_BLOCKS:,} blocks. Ignore some columns or, if it is a matrix, write its cells as numbers."
            )
        return shapes

    def allocate(self, core: Arrays, capacity: int) -> Any:
        module, packed, counts = compiled.samplers.irm, self.packed, np.diff(self.bounds)
        shapes = [[slots - module.AWAY for slots in shape] for shape in self._room_for_blocks(capacity)]
        strides = np.array([math.prod(shape[axis + 1 :]) for shape in shapes for axis in range(len(shape))])
        first_block = np.cumsum([0, *map(math.prod, shapes)])
        pools, gathered = np.zeros((2, first_block[-1]), dtype=np.int64)
        in_hand = int(np.bincount(packed.types, np.diff(packed.first_cell) // counts[packed.types]).max())
        largest = max(int(max(each.cells.size, np.nansum(each.cells))) for each in self.schema.relations)
        blocks = module.Blocks(
            packed,
            self._joined(core),
            np.zeros((len(counts), capacity), dtype=np.int64),
            first_block,
            strides,
            pools,
            compiled.likelihoods.relation_cells.pooled(largest),
            gathered,
            np.zeros((in_hand, 4), dtype=np.int64),
        )
        values, divisible = self.values_for(core), np.flatnonzero(counts > 1)
        slice_sampler = values.slice_sampler(
            {compiled.samplers.mixture_gibbs.PARTITION_PRIOR: self.prior.hyperparameters}
        )
        prior, of_likelihood = self.prior.compiled(values), values.record_of((self.beta, self.shape))
        cursor = self.cursor_in(core, counts.sum(), self.params.split_merge * len(divisible), len(slice_sampler.learnt))
        scratch = *np.zeros((3, counts.sum()), dtype=np.int64), np.zeros(2, dtype=np.int64)
        return module.Relational(
            blocks, prior, of_likelihood, slice_sampler, cursor, np.zeros(1, np.int64), divisible, *scratch
        )

    def structure(self, compiled_state: Any) -> Arrays:
        return self._apart(compiled_state.blocks.assignment)

    def call_kernel(self, state: SamplerState, record: "DecisionRecord", rng: np.random.Generator) -> Arrays:
        assignments = np.empty((record.sweeps, self.bounds[-1]), dtype=np.int32)
        compiled.samplers.irm.advance(state.compiled, record, (assignments,), rng)
        return self._apart(assignments[: record.made[compiled.runtime.decision_record.SWEEPS]])

    def describe_next_decision(self, state: SamplerState) -> str:
        _, move, index = state.compiled.cursor.at
        if move == compiled.samplers.mixture_gibbs.REASSIGN:
            kind = np.searchsorted(self.bounds, index, "right") - 1
            return f"{self.kinds[kind].title} {index - self.bounds[kind] + 1:,} of {len(self.kinds[kind].names):,}"
        return "split or merge" if move == compiled.samplers.mixture_gibbs.SPLIT_MERGE else "hyperparameters"

    def current(self, state: SamplerState) -> list[np.ndarray]:
        return self.by_type(state.compiled.blocks.assignment.copy())

    def component_ids(self, state: SamplerState, item: int | None = None) -> np.ndarray:
        return np.unique(self.current(state)[0][slice(None) if item is None else [item]])

    def after_manual_edit(self, state: SamplerState, item: int, part: int) -> Arrays:
        core = self.latent_state(state)
        core["assignment"][item] = part
        return core

    def decisions_to_skip(self, state: SamplerState, event: str, item: int) -> int:
        reseating = state.compiled.cursor.at[1] == compiled.samplers.mixture_gibbs.REASSIGN
        return (
            decisions_until(state, item if event == "item" else -1) if reseating and event in ("item", "split") else 0
        )

    def resolved_params(self, state: SamplerState) -> dict[str, Any]:
        first, counted = self.schema.relations[0], self.means[self.means > 0]
        found: dict[str, Any] = {"same_type": first.types[0] == first.types[1]}
        if first.is_list and not self.keys[1:]:
            found["absent"] = "zero" if first.unlisted == 0 else "missing"
        return self.learnt_now(state) | found | ({"mean": scalar_or_tuple(counted)} if len(counted) == 1 else {})

    def block_posterior(
        self, index: int, assignments: np.ndarray, beta: np.ndarray, shape: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each draw: each cell's block, and two arrays by block whose ratio is its posterior mean."""
        relation, own = self.schema.relations[index], self.by_type(assignments)
        blocks, sizes = np.arange(len(assignments)), [len(assignments)]
        for axis, kind in enumerate(relation.types):
            sizes.append(int(own[kind].max()) + 1)
            blocks = blocks[..., None] * sizes[-1] + own[kind].reshape(len(assignments), *(1,) * axis, -1)
        cells, total = (
            np.bincount(blocks.ravel(), np.broadcast_to(each, blocks.shape).ravel(), math.prod(sizes)).reshape(sizes)
            for each in (~np.isnan(relation.cells), np.nan_to_num(relation.cells))
        )
        beta, shape = (each.reshape(-1, *(1,) * len(relation.types)) for each in (beta, shape))
        if relation.binary:
            return blocks, total + beta, cells + 2 * beta
        return blocks, total + shape, cells + shape / self.means[index]

    def predicted(self, sample: Sample, index: int) -> np.ndarray:
        """The posterior mean of each cell's block. A large relation makes do with fewer draws."""
        cells, assignments = self.schema.relations[index].cells, self.assignments(sample)
        kept = partitions.evenly_spaced(np.arange(len(assignments)), max(FEWEST_DRAWS, CELLS_PREDICTED // cells.size))
        total, each = np.zeros(cells.shape), 1 + BATCH // cells.size
        beta, shape = sample.pooled("beta"), sample.pooled("shape")
        for start in range(0, len(kept), each):
            progress.report("Predicting", start, len(kept))
            some = kept[start : start + each]
            blocks, above, below = self.block_posterior(index, assignments[some], beta[some], shape[some])
            total += (above / below).ravel()[blocks].sum(0)
        return total.reshape(len(cells), -1) / len(kept)

    def assignments(self, sample: Sample) -> np.ndarray:
        return np.hstack([sample.pooled("assignment"), sample.pooled("others")])

    def posterior_predictive(
        self, state: SamplerState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        for draw in sample.random_draws(rng):
            whole = np.r_[draw["assignment"], draw["others"]][None]
            blocks, above, below = self.block_posterior(0, whole, np.array(draw["beta"]), np.array(draw["shape"]))
            if self.means[0]:
                made = rng.poisson(rng.gamma(above, 1 / below).ravel()[blocks])
            else:
                made = rng.binomial(1, rng.beta(above, below - above).ravel()[blocks])
            yield made.reshape(len(self.data), -1).astype(float)

    def summarise(self, state: SamplerState, sample: Sample) -> Mapping[str, Result]:
        @cache
        def drawn(kind: int) -> np.ndarray:
            return self.by_type(self.assignments(sample))[kind]

        results: dict[str, Result] = {}
        column = self.schema.relations[0].types[1]
        keys = {"row": 0, "column": column} | {f"type_{k + 1}": k for k in range(column + 1, len(self.kinds))}
        for key, kind in keys.items():
            axis = self.kinds[kind].title, self.kinds[kind].names
            results |= grouping(partial(drawn, kind), axis, f"{key}_")
            results[f"{key}_names"] = Result(partial(list, axis[1]), axis)
        results["k_posterior"] = Result(
            lambda: partitions.count_posterior(partitions.count_clusters(drawn(0))), ("clusters", 0)
        )
        for index, (key, relation) in enumerate(zip(self.keys, self.schema.relations, strict=True)):
            rows, columns = self.kinds[relation.types[0]], ("column", self.schema.headings(relation))
            results[key] = Result(partial(self.predicted, sample, index), (rows.title, rows.names), columns, True)
        return results | self.learnt_means(sample)

    def partition_on_show(self, scene: Scene) -> Partition:
        return Partition(self.current(scene.state)[0], scene.caption, self.prior.compiled(self.values(scene.state)))

    def explain(self, record: "DecisionRecord") -> Decision:
        step = decisions.step_info(record)
        move, first, second = step.move, step.item, step.second_item
        if move == compiled.samplers.mixture_gibbs.LEARN:
            return decisions.redrawn(record, self.hyperparameters[step.hyperparameter])
        if move > compiled.samplers.mixture_gibbs.LEARN:
            return decisions.sweep_cut_short()
        index = step.within
        kind, concerned = (
            self.kinds[index],
            (first,) if move == compiled.samplers.mixture_gibbs.REASSIGN else (first, second),
        )
        noun = f"{kind.title} cluster" if self.kinds[1:] else "cluster"
        places = tuple(int(self.bounds[index]) + at for at in concerned)  # among the things of all types
        about: dict[str, Any] = {"items": concerned if index == 0 else (), "features": places}
        if move == compiled.samplers.mixture_gibbs.SPLIT_MERGE:
            return partition_decisions.regrouped(record, noun, **about)
        name = kind.names[first]
        if name.isdigit():
            name = f"{kind.title} {name}"
        elif self.kinds[1:]:
            name = f"{name} ({kind.title})"
        return partition_decisions.reseated(record, name, legend=LEGEND, coloured=index == self.coloured, **about)


def first_mentions(data: Table, names: tuple[str, ...]) -> np.ndarray:
    """The row of a list in which each thing first stands."""
    rows: dict[str, int] = {}
    for column in range(2):
        own, codes = tuples.names_and_codes(data, column)
        rows = dict(zip(own, np.unique(codes, return_index=True)[1].tolist(), strict=True)) | rows
    return np.array([rows.get(name, 0) for name in names])
