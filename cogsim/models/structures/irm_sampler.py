"""The Markov chain of the infinite relational model: its start, its compiled state, its results and its explanations.

irm.py states the model, and compiled/samplers/irm.py makes the moves.
"""

import math
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from cogsim import compiled, progress
from cogsim.analysis import partitions
from cogsim.analysis.draws_used import draws_to_average
from cogsim.analysis.relabelling import relabel_to_match
from cogsim.data.domains import relations, tuples
from cogsim.data.domains.relations import Relation
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import scalar_or_tuple
from cogsim.engine.protocol import Coordinates, Inputs, Scene, Structure
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, plural, quoted_list
from cogsim.models.base import decisions, partition_decisions
from cogsim.models.base.carrying_over import earlier_indices, with_ids_below
from cogsim.models.base.markov_chain import MIN_CAPACITY, Sampler, SamplerState, checked_array, decisions_until
from cogsim.models.base.partition_results import coassignment_and_partition
from cogsim.models.base.structures import coassignment_in
from cogsim.models.clusters.partition import Partition, SampledPartitionsMixin
from cogsim.models.structures.params import IRMParams
from cogsim.parts.hyperparameters import Hyperparameter
from cogsim.parts.partition_priors import notes_on_prior, prior_of

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord
    from cogsim.compiled.samplers.irm import Blocks, IRMState, PackedRelations

ChainState = SamplerState["IRMState"]

# The limit on the sum of a relation's counts, which shares an integer with the number of cells.
MAX_TOTAL_COUNT = 10**11
MAX_BLOCKS = 50_000_000  # the limit on the blocks that memory is set aside for, in all the relations together
MAX_PREDICTED_CELLS = 4 * 10**7  # the limit on cells × draws, beyond which predictions use only some of the draws
MIN_DRAWS = 40  # that predictions use, however large the relation
CELLS_PER_BATCH = 10**6  # the cells × draws that are predicted at a time
# The settings of the pilot run, which finds a start for relations that have three axes or more.
PILOT_SWEEPS = 6
PILOT_PROPOSALS = 60  # split-merge proposals for each type in each sweep
PILOT_BETA = 0.1
MAX_PILOT_CLUSTERS = 50  # the limit on the clusters that each type begins with


def schema_of(data: Table, inputs: Inputs, params: IRMParams) -> relations.Schema:
    """Read the stimuli and any further tables as relations, and work out the types of entity that they relate."""
    return relations.schema_of((data, *inputs.values()), params.same_type, params.absent)


class IRMSampler(Sampler["IRMState"], SampledPartitionsMixin):
    """Collapsed Gibbs sampling of the infinite relational model, with split-merge moves (Dahl 2003).

    A sweep reassigns each entity i of each type, given the clusters of all the others:

        P(zᵢ = k | z₋ᵢ, R) ∝ P(zᵢ = k | z₋ᵢ) · p(the cells that involve i | the other cells of their blocks)

    `data` is the first relation, and `inputs` holds any others. The entities of the first type count as the run's
    items, and a draw has their clusters under "assignment". It has those of all the other types, one type after
    another, under "others".
    """

    component_noun = "cluster"
    manual_edit = "move"
    events = ("birth", "death", "split")
    caches_rebuild_exactly = True
    method = (
        "Partitions were sampled by collapsed Gibbs sampling, with any split-merge proposals allocated sequentially "
        "(Dahl, 2003)."
    )

    def __init__(self, data: Table, inputs: Inputs, params: IRMParams) -> None:
        super().__init__(data, inputs, params)
        self.params = params
        self.schema = schema_of(data, inputs, params)
        self.entity_types = self.schema.kinds
        first = self.schema.relations[0]
        # Entities are numbered one type after another. This holds each type's first number, and then the total.
        self.type_starts = np.cumsum([0, *(len(entity_type.names) for entity_type in self.entity_types)])
        self.coloured_type = first.types[2] if len(first.types) == 3 else 0  # the one type whose clusters have colours
        self.prediction_keys = [
            "predictions",
            *(f"{key.replace(' ', '_')}_predictions" for key in inputs),
        ]  # for each relation
        self.data = self.schema.as_matrix(first)
        if first.is_list:
            self.source_rows = rows_of_first_mention(tuples.in_long_form(data), self.entity_types[0].names)
        elif len(self.data) > len(data):  # a further relation names entities that the first has no rows for
            self.source_rows = np.minimum(np.arange(len(self.data)), len(data) - 1)
        self._check_size()
        self.prior_means = np.array([self._prior_mean_of(relation) for relation in self.schema.relations])
        self.requested_slices = {name.strip().casefold() for name in params.slices.split(",")} - {""}
        self.notes += self._notes_on_relations() + notes_on_prior(params)

        self.prior = prior_of(params)
        self.beta = Hyperparameter("beta", "β", params.beta, 0.3, spread=1.5)
        self.shape = Hyperparameter("shape", "shape", params.shape, 1.0, argument="shape_parameter")
        self.declare_traces("clusters", (self.beta, self.shape, *self.prior.hyperparameters))
        count_label = "clusters of all types" if len(self.entity_types) > 1 else "number of clusters"
        self.traces = {**self.traces, "clusters": count_label}
        self.ranges = {**self.ranges, "others": (0, np.inf)}
        self.dimensions = {"assignment": ("item",), "others": ("other",)}
        self.draw_bytes = 4 * int(self.type_starts[-1])
        cell_visits = sum(relation.cells.size * relation.cells.ndim for relation in self.schema.relations)
        most_axes = max(relation.cells.ndim for relation in self.schema.relations)
        self.sweep_work = 10 * cell_visits + 100 * 5**most_axes * int(self.type_starts[-1])

    def _check_size(self) -> None:
        """Raise an `InputError` if the relations' counts are too large, or if their blocks would be too many."""
        for relation in self.schema.relations:
            if np.nansum(relation.cells) > MAX_TOTAL_COUNT:
                raise InputError(f"The counts in {relation.source} add up to more than {MAX_TOTAL_COUNT:,}.")
        self._slots_per_axis(MIN_CAPACITY)

    def _notes_on_relations(self) -> list[str]:
        """Return notes for the user on how the relations were read, and on any requested slice that does not exist.

        A slice is the matrix for one entity on a relation's third or later axis, which the user can ask to have drawn.
        """
        notes = list(self.schema.notes)
        for relation in self.schema.relations:
            if not relation.binary:
                notes.append(f"{relation.source} has values above 1, so it is modelled as counts.")
        if missing := sum(int(np.isnan(relation.cells).sum()) for relation in self.schema.relations):
            notes.append(f"{plural(missing, 'missing cell')}: summed out.")
        sliced_types = {type_index for relation in self.schema.relations for type_index in relation.types[2:]}
        slice_names = {name.casefold() for type_index in sliced_types for name in self.entity_types[type_index].names}
        unknown = self.requested_slices - slice_names
        if unknown and sliced_types:
            notes.append(f"No slice is called {quoted_list(sorted(unknown))}.")
        return notes

    def coordinates(self) -> Coordinates:
        others = [f"{entity_type.title}: {name}" for entity_type in self.entity_types[1:] for name in entity_type.names]
        return {"item": self.entity_types[0].names, "other": others}

    def _prior_mean_of(self, relation: Relation) -> float:
        """Return the prior mean of a cell in a relation of counts, or 0 to mark a binary relation."""
        if relation.binary:
            return 0.0
        return float(np.nanmean(relation.cells)) if self.params.mean == "auto" else self.params.mean

    @cached_property
    def packed_relations(self) -> "PackedRelations":
        """The cells of all the relations, in the flat arrays that the compiled sampler reads.

        A relation is copied once for each of its axes, with that axis first, so that an entity's cells are adjacent.
        Each cell is one integer, whose low bits hold 1 if it is observed and whose high bits hold its value. Adding
        such integers therefore both counts a block's cells and sums them.
        """
        from scipy.special import gammaln

        cell_bits = compiled.samplers.irm.CELL_BITS
        copies = []
        # A Poisson likelihood has the constant factor 1 / count!. These sum its log for each entity, and for all cells.
        entity_log_constants = np.zeros(self.type_starts[-1])
        log_constant = 0.0
        for relation in self.schema.relations:
            counts = np.nan_to_num(relation.cells).astype(np.int64)
            cells = ~np.isnan(relation.cells) + (counts << cell_bits)
            if not relation.binary:
                log_constant -= gammaln(counts + 1).sum()
            for axis, type_index in enumerate(relation.types):
                copies.append(cells_by_entity(cells, relation.types, axis))
                if not relation.binary:
                    log_factorials = gammaln((copies[-1] >> cell_bits) + 1)
                    entity_log_constants[self.type_starts[type_index] : self.type_starts[type_index + 1]] -= (
                        log_factorials.sum(1)
                    )
        types = [relation.types for relation in self.schema.relations]
        return compiled.samplers.irm.PackedRelations(
            first_entity=self.type_starts,
            first_axis=np.cumsum([0, *map(len, types)]),
            axis_types=np.concatenate(types),
            first_cell=np.cumsum([0, *(each.size for each in copies)]),
            cells=np.concatenate([each.ravel() for each in copies]),
            prior_means=self.prior_means,
            log_entity_constants=entity_log_constants,
            log_constant=float(log_constant),
        )

    def start(self, rng: np.random.Generator) -> Arrays:
        """Start from a draw from the prior or, if a relation has three axes or more, from a pilot run.

        The prior's clusters are coarse, and coarse clusters on two axes would hide the structure of the third.
        """
        assignment = np.zeros(self.type_starts[-1], dtype=np.int32)
        if any(relation.cells.ndim > 2 for relation in self.schema.relations):
            return self._start_from_pilot(assignment, rng)
        for partition in self.split_by_type(assignment):
            partition[:] = self.prior.draw(len(partition), rng)
        return {**self._as_latent_arrays(assignment), **self.initial_cursor_and_values()}

    def _start_from_pilot(self, assignment: np.ndarray, rng: np.random.Generator) -> Arrays:
        """Return a latent state to start from, found by a short pilot run. `assignment` is overwritten.

        The pilot begins with nearly every entity in a cluster of its own, and holds β small, under which clusters are
        slow to merge.
        """
        for partition in self.split_by_type(assignment):
            partition[:] = rng.permutation(len(partition)) % MAX_PILOT_CLUSTERS
        pilot = copy(self)
        pilot.params = self.params.model_copy(update={"split_merge": PILOT_PROPOSALS})
        pilot.hyperparameters = (replace(self.beta, setting=PILOT_BETA), self.shape, *self.prior.hyperparameters)
        state = pilot.restore({**self._as_latent_arrays(assignment), **self.initial_cursor_and_values()})
        assignment = self._whole_assignment(pilot.run_pilot(state, PILOT_SWEEPS, rng))
        for partition in self.split_by_type(assignment):
            partition[:] = partitions.relabel_by_size(partition)
        return {**self._as_latent_arrays(assignment), **self.initial_cursor_and_values()}

    def split_by_type(self, assignment: np.ndarray) -> list[np.ndarray]:
        """Split an array whose last axis runs over all the entities into one part for each type, without copying."""
        return [assignment[..., start:end] for start, end in pairwise(self.type_starts)]

    def _as_latent_arrays(self, assignment: np.ndarray) -> Arrays:
        """Split the clusters of all the entities into "assignment", for the first type, and "others", for the rest."""
        first_type, others = np.split(assignment.astype(np.int32), self.type_starts[1:2], axis=-1)
        return {"assignment": first_type.copy(), "others": others.copy()}

    def _whole_assignment(self, latent_state: Arrays) -> np.ndarray:
        """Return the clusters of all the entities in one array, after checking that the latent state fits the data."""
        sizes = {"assignment": self.type_starts[1], "others": self.type_starts[-1] - self.type_starts[1]}
        assignment = np.concatenate(
            [checked_array(latent_state, name, (size,), 0, np.inf) for name, size in sizes.items()]
        )
        for partition in self.split_by_type(assignment):
            checked_array({"assignment": partition}, "assignment", (None,), 0, len(partition))
        return assignment.astype(np.int64)

    def variables_after_edit(self, earlier: Self, latent_state: Arrays, earlier_rows: np.ndarray) -> Arrays | None:
        if len(self.entity_types) != len(earlier.entity_types):
            return None
        further_types = zip(self.entity_types[1:], earlier.entity_types[1:], strict=True)
        entities = [earlier_rows, *(earlier_indices(ours.names, theirs.names) for ours, theirs in further_types)]
        partitions = earlier.split_by_type(earlier._whole_assignment(latent_state))
        kept = [
            with_ids_below(partition[each], len(each)) for partition, each in zip(partitions, entities, strict=True)
        ]
        return self._as_latent_arrays(np.concatenate(kept))

    def slots_used(self, latent_state: Arrays) -> int:
        return int(self._whole_assignment(latent_state).max()) + 1

    def _slots_per_axis(self, capacity: int) -> list[list[int]]:
        """Return how many clusters each axis of each relation needs room for, if no type has more than `capacity`.

        It raises an `InputError` if those would make too many blocks to keep in memory.
        """
        slots = np.minimum(np.diff(self.type_starts) + 1, capacity)
        shapes = [slots[list(relation.types)].tolist() for relation in self.schema.relations]
        if sum(math.prod(each + 2 for each in shape) for shape in shapes) > MAX_BLOCKS:  # see `_empty_blocks`
            raise InputError(
                f"With {max(map(len, shapes))} axes, the clusters of {self.data.source} would make more than "
                f"{MAX_BLOCKS:,} blocks. Ignore some columns or, if it is a matrix, write its cells as numbers."
            )
        return shapes

    def _empty_blocks(self, latent_state: Arrays, capacity: int) -> "Blocks":
        """Return the compiled sampler's arrays for the blocks, where a block is one cluster on each axis of a relation.

        The entities' clusters are copied in. The blocks' counts are left at 0 for the compiled code to fill in.
        """
        packed = self.packed_relations
        entity_counts = np.diff(self.type_starts)
        # Each axis has two further slots, with negative ids, for entities that are being reassigned.
        shapes = [
            [slots - compiled.samplers.irm.REMOVED for slots in shape] for shape in self._slots_per_axis(capacity)
        ]
        first_block = np.cumsum([0, *map(math.prod, shapes)])
        cells_per_entity_by_axis = np.diff(packed.first_cell) // entity_counts[packed.axis_types]
        max_cells_per_entity = int(np.bincount(packed.axis_types, cells_per_entity_by_axis).max())
        largest_total = max(int(max(each.cells.size, np.nansum(each.cells))) for each in self.schema.relations)
        return compiled.samplers.irm.Blocks(
            relations=packed,
            assignment=self._whole_assignment(latent_state),
            sizes=np.zeros((len(entity_counts), capacity), dtype=np.int64),
            first_block=first_block,
            strides=np.array([math.prod(shape[axis + 1 :]) for shape in shapes for axis in range(len(shape))]),
            statistics=np.zeros(first_block[-1], dtype=np.int64),
            likelihood=compiled.likelihoods.relation_cells.block_likelihood(largest_total),
            entity_statistics=np.zeros(first_block[-1], dtype=np.int64),
            entity_blocks=np.zeros((max_cells_per_entity, 4), dtype=np.int64),
        )

    def build_compiled_state(self, latent_state: Arrays, capacity: int) -> "IRMState":
        blocks = self._empty_blocks(latent_state, capacity)
        values = self.values_in_latent_state(latent_state)
        slice_sampler = values.slice_sampler(
            {compiled.samplers.mixture_gibbs.PARTITION_PRIOR: self.prior.hyperparameters}
        )
        entities = int(self.type_starts[-1])
        splittable_types = np.flatnonzero(np.diff(self.type_starts) > 1)
        proposals = self.params.split_merge * len(splittable_types)
        return compiled.samplers.irm.IRMState(
            blocks=blocks,
            prior=self.prior.compiled(values),
            hyperparameters=values.record_of((self.beta, self.shape)),
            slice_sampler=slice_sampler,
            cursor=self.restore_cursor(latent_state, entities, proposals, len(slice_sampler.learnt)),
            is_counted=np.zeros(1, dtype=np.int64),
            splittable_types=splittable_types,
            members=np.zeros(entities, dtype=np.int64),
            saved_assignment=np.zeros(entities, dtype=np.int64),
            sides=np.zeros(entities, dtype=np.int64),
            current_member=np.zeros(2, dtype=np.int64),
        )

    def latent_variables(self, compiled_state: "IRMState") -> Arrays:
        return self._as_latent_arrays(compiled_state.blocks.assignment)

    def advance_compiled(self, state: ChainState, record: "DecisionRecord", rng: np.random.Generator) -> Arrays:
        assignments = np.empty((record.sweeps, self.type_starts[-1]), dtype=np.int32)
        compiled.samplers.irm.advance(state.compiled, record, (assignments,), rng)
        return self._as_latent_arrays(assignments[: record.made[compiled.runtime.decision_record.SWEEPS]])

    def renumbered(self, latent_state: Arrays, reference: Arrays) -> Arrays:
        own, others = (self.split_by_type(self._whole_assignment(each)) for each in (latent_state, reference))
        return latent_state | self._as_latent_arrays(np.concatenate(list(map(relabel_to_match, own, others))))

    def structures(self, draws: Arrays) -> Mapping[str, Structure]:
        by_type = self.split_by_type(np.concatenate([draws["assignment"], draws["others"]], axis=-1))
        together = np.concatenate([coassignment_in(labels).values for labels in by_type], axis=-1)
        return {"coassignment": Structure("co-assignment", together)}

    def describe_next_decision(self, state: ChainState) -> str:
        _, move, index = state.compiled.cursor.at
        if move == compiled.samplers.mixture_gibbs.REASSIGN:
            type_index = np.searchsorted(self.type_starts, index, "right") - 1
            entity_type = self.entity_types[type_index]
            return f"{entity_type.title} {index - self.type_starts[type_index] + 1:,} of {len(entity_type.names):,}"
        return "split or merge" if move == compiled.samplers.mixture_gibbs.SPLIT_MERGE else "hyperparameters"

    def current_partitions(self, state: ChainState) -> list[np.ndarray]:
        """Return a copy of the partition that each type of entity has in this state."""
        return self.split_by_type(state.compiled.blocks.assignment.copy())

    def rows_of_option(self, state: ChainState, component: int, within: int) -> np.ndarray:
        is_of_rows = within == 0
        return np.flatnonzero((self.current_partitions(state)[0] == component) & is_of_rows)

    def component_ids(self, state: ChainState, item: int | None = None) -> np.ndarray:
        partition = self.current_partitions(state)[0]
        return np.unique(partition if item is None else partition[[item]])

    def after_manual_edit(self, state: ChainState, item: int, component: int) -> Arrays:
        latent_state = self.latent_state(state)
        latent_state["assignment"][item] = component
        return latent_state

    def decisions_to_skip(self, state: ChainState, event: str, item: int) -> int:
        _, move, _ = state.compiled.cursor.at
        if move == compiled.samplers.mixture_gibbs.REASSIGN and event in ("item", "split"):
            return decisions_until(state, item if event == "item" else -1)
        return 0

    def resolved_params(self, state: ChainState) -> dict[str, Any]:
        first = self.schema.relations[0]
        resolved: dict[str, Any] = {**self.learnt_values(state), "same_type": first.types[0] == first.types[1]}
        if first.is_list and len(self.prediction_keys) == 1:
            resolved["absent"] = "zero" if first.unlisted == 0 else "missing"
        means_of_counts = self.prior_means[self.prior_means > 0]
        if len(means_of_counts) == 1:
            resolved["mean"] = scalar_or_tuple(means_of_counts)
        return resolved

    def block_posterior(
        self, index: int, assignments: np.ndarray, beta: np.ndarray, shape: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the posterior of each block's link probability or rate, in the relation with this index.

        `assignments` is draws × entities, and `beta` and `shape` have a value for each draw. The result is three
        arrays. The first gives each cell's block in each draw, as a flat index into the other two. Those are the
        numerator and the denominator of each block's posterior mean, which for n observed cells that sum to s is

            (s + β) / (n + 2β) for links,   (s + shape) / (n + shape / prior mean) for counts.
        """
        relation = self.schema.relations[index]
        partitions_by_type = self.split_by_type(assignments)
        draws = len(assignments)
        blocks = np.arange(draws)
        grid = [draws]  # the number of draws, and then the number of clusters on each axis
        for axis, type_index in enumerate(relation.types):
            clusters = partitions_by_type[type_index]
            grid.append(int(clusters.max()) + 1)
            along_this_axis = np.expand_dims(clusters, tuple(range(1, axis + 1)))
            blocks = blocks[..., None] * grid[-1] + along_this_axis

        def sum_by_block(cells: np.ndarray) -> np.ndarray:
            in_every_draw = np.broadcast_to(cells, blocks.shape)
            return np.bincount(blocks.ravel(), in_every_draw.ravel(), math.prod(grid)).reshape(grid)

        observed = sum_by_block(~np.isnan(relation.cells))
        total = sum_by_block(np.nan_to_num(relation.cells))
        beta, shape = (each.reshape(-1, *(1,) * len(relation.types)) for each in (beta, shape))
        if relation.binary:
            return blocks, total + beta, observed + 2 * beta
        return blocks, total + shape, observed + shape / self.prior_means[index]

    def predict_cells(self, sample: Sample, index: int) -> np.ndarray:
        """Return the posterior probability of a link, or the expected count, for each cell of relation number `index`.

        It is the posterior mean of the cell's block, averaged over the draws, of which a large relation uses only some.
        The result is a matrix with a row for each entity on the relation's first axis.
        """
        cells = self.schema.relations[index].cells
        assignments = self.pooled_assignments(sample)
        beta, shape = sample.pooled("beta"), sample.pooled("shape")
        kept = draws_to_average(np.arange(len(assignments)), max(MIN_DRAWS, MAX_PREDICTED_CELLS // cells.size))
        batch_size = 1 + CELLS_PER_BATCH // cells.size
        total = np.zeros(cells.shape)
        for start in range(0, len(kept), batch_size):
            progress.report("Predicting", start, len(kept))
            batch = kept[start : start + batch_size]
            blocks, numerator, denominator = self.block_posterior(index, assignments[batch], beta[batch], shape[batch])
            total += (numerator / denominator).ravel()[blocks].sum(0)
        return total.reshape(len(cells), -1) / len(kept)

    def pooled_assignments(self, sample: Sample) -> np.ndarray:
        """Return the cluster of every entity of every type in each draw, as draws × entities."""
        return np.hstack([sample.pooled("assignment"), sample.pooled("others")])

    def posterior_predictive(self, state: ChainState, sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Yield replications of the first relation, each from link probabilities or rates drawn for its blocks."""
        for draw in sample.random_draws(rng):
            assignment = np.r_[draw["assignment"], draw["others"]][None]
            beta, shape = np.array(draw["beta"]), np.array(draw["shape"])
            blocks, numerator, denominator = self.block_posterior(0, assignment, beta, shape)
            if self.prior_means[0]:
                cells = rng.poisson(rng.gamma(numerator, 1 / denominator).ravel()[blocks])
            else:
                cells = rng.binomial(1, rng.beta(numerator, denominator - numerator).ravel()[blocks])
            yield cells.reshape(len(self.data), -1).astype(float)

    def summarise(self, state: ChainState, sample: Sample) -> Mapping[str, Result]:
        @cache
        def partitions_of(type_index: int) -> np.ndarray:
            return self.split_by_type(self.pooled_assignments(sample))[type_index]

        column_type = self.schema.relations[0].types[1]
        types_by_key = {"row": 0, "column": column_type}
        for type_index in range(column_type + 1, len(self.entity_types)):
            types_by_key[f"type_{type_index + 1}"] = type_index

        results: dict[str, Result] = {}
        for key, type_index in types_by_key.items():
            entity_type = self.entity_types[type_index]
            axis = entity_type.title, entity_type.names
            results |= coassignment_and_partition(partial(partitions_of, type_index), axis, f"{key}_")
            results[f"{key}_names"] = Result(partial(list, entity_type.names), axis)
        results["k_posterior"] = Result(
            lambda: partitions.count_posterior(partitions.count_clusters(partitions_of(0))), ("clusters", 0)
        )
        for index, (key, relation) in enumerate(zip(self.prediction_keys, self.schema.relations, strict=True)):
            row_type = self.entity_types[relation.types[0]]
            rows = row_type.title, row_type.names
            columns = "column", self.schema.headings(relation)
            results[key] = Result(partial(self.predict_cells, sample, index), rows, columns, True)
        return results | self.learnt_means(sample)

    def partition_to_draw(self, scene: Scene[Self, ChainState]) -> Partition:
        return Partition(self.current_partitions(scene.state)[0], scene.caption, self.prior, self.values(scene.state))

    def explain(self, record: "DecisionRecord") -> Decision:
        """Describe the sampler's last step for the user, such as reassigning an entity or splitting a cluster.

        In the result, `features` are the entities concerned, numbered among those of all types.
        """
        step = decisions.step_info(record)
        if step.move == compiled.samplers.mixture_gibbs.LEARN:
            return decisions.explain_slice_sampling(record, self.hyperparameters[step.hyperparameter])
        if step.move > compiled.samplers.mixture_gibbs.LEARN:
            return decisions.explain_sweep_cut_short()

        type_index = step.within
        entity_type = self.entity_types[type_index]
        has_several_types = len(self.entity_types) > 1
        is_split_merge = step.move == compiled.samplers.mixture_gibbs.SPLIT_MERGE
        concerned = (step.item, step.second_item) if is_split_merge else (step.item,)
        items = concerned if type_index == 0 else ()
        entities = tuple(int(self.type_starts[type_index]) + member for member in concerned)
        if is_split_merge:
            noun = f"{entity_type.title} cluster" if has_several_types else "cluster"
            return partition_decisions.explain_split_merge(record, noun, items=items, features=entities)
        name = entity_type.names[step.item]
        if name.isdigit():
            name = f"{entity_type.title} {name}"
        elif has_several_types:
            name = f"{name} ({entity_type.title})"
        return partition_decisions.explain_reassignment(
            record,
            name,
            partition_decisions.reassignment_legend(self.prior, "how well its blocks predict this one's cells"),
            coloured=type_index == self.coloured_type,
            items=items,
            features=entities,
            within=type_index,
        )


def cells_by_entity(cells: np.ndarray, types: tuple[int, ...], axis: int) -> np.ndarray:
    """Return a relation's cells as a matrix with a row for each entity on this axis. `types` has each axis's type.

    A cell that has the same entity on an earlier axis is set to 0, so that no entity counts one cell twice.
    """
    indices = np.indices(cells.shape, sparse=True)
    for earlier in range(axis):
        if types[earlier] == types[axis]:
            cells = np.where(indices[earlier] == indices[axis], 0, cells)
    return np.moveaxis(cells, axis, 0).reshape(cells.shape[axis], -1)


def rows_of_first_mention(data: Table, names: tuple[str, ...]) -> np.ndarray:
    """For each name, return the first row of a list of tuples that has it in the first column, or else in the second.

    A name that is in neither column gets row 0.
    """
    rows: dict[str, int] = {}
    for column in range(2):
        column_names, codes = tuples.names_and_codes(data, column)
        first_rows = np.unique(codes, return_index=True)[1].tolist()
        rows = dict(zip(column_names, first_rows, strict=True)) | rows
    return np.array([rows.get(name, 0) for name in names])
