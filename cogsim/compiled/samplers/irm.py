"""Collapsed Gibbs sampling of the infinite relational model (Kemp, Tenenbaum, Griffiths, Yamada & Ueda 2006).

The entities of each type, such as people or terms, have a partition. A block of a relation is the set of cells that one
cluster on each axis picks out, and likelihoods/relation_cells.py gives its marginal likelihood:

    p(relations, partitions) = ∏ over types P(the type's partition) · ∏ over blocks p(the block's cells)

A sweep reassigns each entity (`reassign`), proposes some splits or merges in each type, and then resamples any
hyperparameters that are learnt. models/structures/irm_sampler.py builds the state and explains each decision.

To score an entity, it is given a temporary cluster of its own, and its cells are totalled in that cluster's blocks.
Putting it in cluster k then adds those totals to the matching blocks of cluster k. This works for any number of axes,
and for a relation that has the same type on several of them.
"""

from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.relation_cells import BlockLikelihood
from cogsim.compiled.moves import split_merge
from cogsim.compiled.moves.slice_sampling import SliceSampler, resample_hyperparameter
from cogsim.compiled.moves.split_merge import NO_CLUSTER, free_slot
from cogsim.compiled.priors import partition
from cogsim.compiled.priors.partition import ExchangeablePrior, count_clusters
from cogsim.compiled.runtime.decision_record import Cursor, DecisionRecord
from cogsim.compiled.runtime.jit import entry_point, hot, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import copy
from cogsim.compiled.runtime.sweep_loop import COUNT_TRACE, FIRST_HYPERPARAMETER_TRACE, LOG_JOINT_TRACE, run_sweeps
from cogsim.compiled.samplers.mixture_gibbs import PARTITION_PRIOR, REASSIGN, SPLIT_MERGE

# These two stand in place of an entity's cluster. The cells of a removed entity are in no block's statistics. Along an
# axis of a relation's blocks, the two come before cluster 0, so cluster k is at position k - REMOVED.
REMOVED, TEMPORARY = -2, -1
# The statistics of some cells are packed into one integer, so that one addition updates both: their number is in this
# many low bits, and the sum of their values is in the bits above.
CELL_BITS = 25
MEMBER_TYPE, MEMBER_BLOCK_COUNT = range(2)  # the entries of IRMState.current_member
# The columns of Blocks.entity_blocks. If the entity joins cluster k, then the packed statistics CELLS are added to the
# block BLOCK + k · STRIDE, which belongs to the relation RELATION.
BLOCK, STRIDE, CELLS, RELATION = range(4)


class PackedRelations(NamedTuple):
    """The cells of all the relations, in flat arrays.

    Entities are numbered type after type, and axes relation after relation. Each axis has its own copy of its
    relation's cells, transposed so that the axis comes first, which puts each entity's cells next to one another.
    The arrays named `first_…` have one more entry at the end, which is the total.
    """

    first_entity: np.ndarray  # of each type
    first_axis: np.ndarray  # of each relation
    axis_types: np.ndarray  # the type of entity along each axis
    first_cell: np.ndarray  # where each axis's copy begins in `cells`
    # Each cell's packed statistics. They are 0 if it is missing. They are also 0 if an earlier axis has the same entity
    # as this copy's axis, so that a cell on the diagonal is counted once.
    cells: np.ndarray
    prior_means: np.ndarray  # for each relation of counts, the prior mean of a block's rate; 0 for a binary relation
    log_entity_constants: np.ndarray  # for each entity, -Σ log x! over its counts x, which the likelihood leaves out
    log_constant: float  # the same sum over all the counts


@with_methods
class Blocks(NamedTuple):
    """The partition of each type, and the sufficient statistics of the blocks that they divide the relations into.

    The blocks of all the relations are in one flat array. One entity at a time is the current one: `collect_cells`
    lists its cells by block in `entity_blocks`, and other methods then score them, or add them to a cluster.
    """

    relations: PackedRelations
    assignment: np.ndarray  # the cluster of every entity, type after type
    sizes: np.ndarray  # types × clusters: the number of entities
    first_block: np.ndarray  # of each relation, and then the total
    strides: np.ndarray  # for each axis, how far apart the blocks of consecutive clusters are
    statistics: np.ndarray  # of each block, packed
    likelihood: BlockLikelihood
    entity_statistics: np.ndarray  # scratch: like `statistics`, for the current entity's cells. It is left all 0
    entity_blocks: np.ndarray  # scratch: a row for each block in which the current entity has cells

    def collect_cells(self, entity: int, entity_type: int) -> int:
        """Make this entity the current one: list its cells by block in `entity_blocks`, and return the number of rows.

        The entity's cluster becomes TEMPORARY. The blocks' statistics and the clusters' sizes are not changed.
        """
        relations = self.relations
        self.assignment[entity] = TEMPORARY
        block_count = 0
        for relation in range(len(relations.prior_means)):
            for axis in range(relations.first_axis[relation], relations.first_axis[relation + 1]):
                if relations.axis_types[axis] == entity_type:
                    index_in_type = entity - relations.first_entity[entity_type]
                    end = self.total_cells_by_block(index_in_type, relation, axis, block_count)
                    block_count = self.complete_entity_blocks(relation, block_count, end)
        return block_count

    def total_cells_by_block(self, index_in_type: int, relation: int, axis: int, block_count: int) -> int:
        """Add up by block, in `entity_statistics`, the cells that have the current entity on this axis of a relation.

        Each block that gets a cell is appended to `entity_blocks`, after the `block_count` rows that are there already.
        Returns the new number of rows.
        """
        relations, entity_statistics, entity_blocks = self.relations, self.entity_statistics, self.entity_blocks
        first_entity, axis_types = relations.first_entity, relations.axis_types
        first_axis, last_axis = relations.first_axis[relation], relations.first_axis[relation + 1] - 1
        # The entity's cells are stored in lines that run along the last of the other axes, the inner axis.
        inner_axis = last_axis if axis != last_axis else last_axis - 1
        inner_type = axis_types[inner_axis]
        inner_clusters = self.assignment[first_entity[inner_type] : first_entity[inner_type + 1]]
        inner_stride = self.strides[inner_axis]
        entity_count = first_entity[axis_types[axis] + 1] - first_entity[axis_types[axis]]
        cells_per_entity = (relations.first_cell[axis + 1] - relations.first_cell[axis]) // entity_count
        first_cell = relations.first_cell[axis] + index_in_type * cells_per_entity
        for line in range(cells_per_entity // len(inner_clusters)):
            # Find the block that this line's cells have in cluster 0 of the inner axis.
            base = self.first_block[relation] + (TEMPORARY - REMOVED) * self.strides[axis] - REMOVED * inner_stride
            rest = line
            for outer_axis in range(inner_axis - 1, first_axis - 1, -1):
                if outer_axis != axis:
                    start, end = first_entity[axis_types[outer_axis]], first_entity[axis_types[outer_axis] + 1]
                    base += (self.assignment[start + rest % (end - start)] - REMOVED) * self.strides[outer_axis]
                    rest //= end - start
            cells = relations.cells[first_cell + line * len(inner_clusters) :]
            for other in range(len(inner_clusters)):  # unsigned indices spare numba its test for a negative one
                cell = cells[np.uint64(other)]
                block = np.uint64(base + inner_clusters[np.uint64(other)] * inner_stride)
                if cell and not entity_statistics[block]:
                    entity_blocks[block_count, BLOCK] = block
                    block_count += 1
                entity_statistics[block] += cell
        return block_count

    def complete_entity_blocks(self, relation: int, start: int, end: int) -> int:
        """Fill in the rows from `start` to `end` of `entity_blocks`, which `total_cells_by_block` has just appended.

        Each row gets its statistics, and the block and stride that say where they go for any cluster of the current
        entity. A row whose cells involve a removed entity is dropped. Returns the number of rows that there then are.
        """
        block_count = start
        for row in range(start, end):
            block = self.entity_blocks[row, BLOCK]
            rest = block - self.first_block[relation]
            stride = 0  # the sum of the strides of the axes that the current entity is on
            involves_removed = False
            for axis in range(self.relations.first_axis[relation], self.relations.first_axis[relation + 1]):
                position = rest // self.strides[axis]
                rest -= position * self.strides[axis]
                cluster = position + REMOVED
                if cluster == REMOVED:
                    involves_removed = True
                if cluster == TEMPORARY:
                    stride += self.strides[axis]
            if not involves_removed:
                self.entity_blocks[block_count, BLOCK] = block - TEMPORARY * stride
                self.entity_blocks[block_count, STRIDE] = stride
                self.entity_blocks[block_count, CELLS] = self.entity_statistics[block]
                self.entity_blocks[block_count, RELATION] = relation
                block_count += 1
            self.entity_statistics[block] = 0
        return block_count

    def add_or_remove_cells(self, block_count: int, k: int, sign: int) -> None:
        """Add the current entity's cells to the statistics of cluster k's blocks (+1), or take them away (-1).

        `block_count` is the number of blocks that they are in, as `collect_cells` returned it.
        """
        for row in self.entity_blocks[:block_count]:
            self.statistics[row[BLOCK] + k * row[STRIDE]] += sign * row[CELLS]

    @hot
    def log_marginal_of_block(self, packed: int, relation: int) -> float:
        """Return the log marginal likelihood of a relation's block: the cells that one cluster per axis picks out.

        The integer `packed` holds the number of cells in its low bits, and their sum in its high bits.
        """
        cells, total = packed & (2**CELL_BITS - 1), packed >> CELL_BITS
        return self.likelihood.log_marginal_of_cells(cells, total, self.relations.prior_means[relation])

    def log_predictive_of_entity(self, block_count: int, k: int) -> float:
        """Return log p(the current entity's cells | it is in cluster k, and the other cells of their blocks).

        The cells are in the first `block_count` rows of `entity_blocks`. Several rows may fall in the same block, so
        each is added before the next is scored, and all are taken away again at the end.
        """
        total = 0.0
        for row in self.entity_blocks[:block_count]:
            block = row[BLOCK] + k * row[STRIDE]
            total -= self.log_marginal_of_block(self.statistics[block], row[RELATION])
            self.statistics[block] += row[CELLS]
            total += self.log_marginal_of_block(self.statistics[block], row[RELATION])
        self.add_or_remove_cells(block_count, k, -1)
        return total

    def remove_entity(self, entity: int, entity_type: int) -> int:
        """Take an entity out of its cluster and make it the current one. Returns how many blocks its cells are in."""
        k = self.assignment[entity]
        block_count = self.collect_cells(entity, entity_type)
        self.add_or_remove_cells(block_count, k, -1)
        self.sizes[entity_type, k] -= 1
        self.assignment[entity] = REMOVED
        return block_count

    def add_entity(self, entity: int, entity_type: int, block_count: int, k: int) -> None:
        """Put the current entity into cluster k. `block_count` is what `collect_cells` or `remove_entity` returned."""
        self.add_or_remove_cells(block_count, k, 1)
        self.sizes[entity_type, k] += 1
        self.assignment[entity] = k

    def log_likelihood(self) -> float:
        """Return log p(all the relations | the partitions), which is a sum over the blocks that have any cells."""
        total = self.relations.log_constant
        for relation in range(len(self.relations.prior_means)):
            for packed in self.statistics[self.first_block[relation] : self.first_block[relation + 1]]:
                if packed:
                    total += self.log_marginal_of_block(packed, relation)
        return total


@with_methods
class IRMState(NamedTuple):
    """The partitions and blocks of an infinite relational model, with its prior and hyperparameters.

    It is a `ChainState` (runtime/sweep_loop.py) and a `MovesOneItemAtATime` (moves/split_merge.py). Those protocols
    say what its methods do.
    """

    blocks: Blocks
    prior: ExchangeablePrior  # of the partition of each type
    hyperparameters: np.record  # those of the likelihood: beta and shape_parameter
    slice_sampler: SliceSampler
    cursor: Cursor
    is_counted: np.ndarray  # one value: whether the blocks' statistics have been counted
    splittable_types: np.ndarray  # the types that have two entities or more
    members: np.ndarray  # scratch from here on. This and `sides` are for a split-merge proposal
    saved_assignment: np.ndarray  # a copy of the assignment, for use while that is being changed
    sides: np.ndarray
    current_member: np.ndarray  # in a split-merge proposal, the current entity's type and its number of blocks

    def fill_caches(self) -> None:
        """Pass the hyperparameters to the likelihood and, on the first call, count the blocks' statistics.

        The statistics are whole numbers, which gather no rounding error, so they never have to be counted again.
        """
        blocks, first_entity = self.blocks, self.blocks.relations.first_entity
        blocks.likelihood.set_block_priors(self.hyperparameters.beta, self.hyperparameters.shape_parameter)
        if not self.is_counted[0]:
            for entity in range(len(self.saved_assignment)):
                self.saved_assignment[entity] = blocks.assignment[entity]
                blocks.assignment[entity] = REMOVED
            for entity_type in range(len(blocks.sizes)):
                for entity in range(first_entity[entity_type], first_entity[entity_type + 1]):
                    block_count = blocks.collect_cells(entity, entity_type)
                    blocks.add_entity(entity, entity_type, block_count, self.saved_assignment[entity])
            self.is_counted[0] = 1

    @hot
    def has_room(self) -> bool:
        """Return whether the arrays have room for a new cluster of every type of entity: each last one is empty."""
        entities_in_last_slots = 0
        for sizes in self.blocks.sizes:
            entities_in_last_slots += sizes[-1]
        return not entities_in_last_slots

    @hot
    def decide(self, move: int, index: int, record: DecisionRecord, rng: np.random.Generator) -> int:
        if move == REASSIGN:
            reassign(self.blocks, index, self.prior, record, rng)
        elif move == SPLIT_MERGE:  # the proposals take the types in rotation
            self.split_or_merge(self.splittable_types[index % len(self.splittable_types)], record, rng)
        else:
            resample_hyperparameter(self, index, move, record, rng)
        return 1

    def split_or_merge(self, entity_type: int, record: DecisionRecord, rng: np.random.Generator) -> None:
        """Propose to split a cluster of this type or to merge two, and accept or reject the proposal."""
        first_entity = self.blocks.relations.first_entity
        start, end = first_entity[entity_type], first_entity[entity_type + 1]
        self.current_member[MEMBER_TYPE] = entity_type
        record.step.within = entity_type
        assignment = self.saved_assignment[start:end]
        copy(assignment, self.blocks.assignment[start:end])
        sizes = self.blocks.sizes[entity_type]
        split_merge.split_or_merge(self, assignment, sizes, self.prior, SPLIT_MERGE, record, rng)

    def take_member(self, member: int, k: int) -> None:
        blocks, entity_type = self.blocks, self.current_member[MEMBER_TYPE]
        entity = blocks.relations.first_entity[entity_type] + member
        if k == NO_CLUSTER:
            self.current_member[MEMBER_BLOCK_COUNT] = blocks.collect_cells(entity, entity_type)
        else:
            self.current_member[MEMBER_BLOCK_COUNT] = blocks.remove_entity(entity, entity_type)

    def log_predictive_of_member(self, k: int) -> float:
        return self.blocks.log_predictive_of_entity(self.current_member[MEMBER_BLOCK_COUNT], k)

    def assign_member(self, member: int, k: int) -> None:
        entity_type = self.current_member[MEMBER_TYPE]
        entity = self.blocks.relations.first_entity[entity_type] + member
        self.blocks.add_entity(entity, entity_type, self.current_member[MEMBER_BLOCK_COUNT], k)

    def log_joint_term(self, term: int) -> float:
        """Return the log prior of all the partitions, or else the log likelihood under the present hyperparameters."""
        if term != PARTITION_PRIOR:
            self.blocks.likelihood.set_block_priors(self.hyperparameters.beta, self.hyperparameters.shape_parameter)
            return self.blocks.log_likelihood()
        total = 0.0
        for sizes in self.blocks.sizes:
            total += partition.log_probability(self.prior, sizes)
        return total

    def close_sweep(self, trace: np.ndarray, draws: tuple[np.ndarray], sweep: int) -> None:
        """Record a finished sweep: every entity's cluster goes into `draws`.

        The trace gets the number of clusters of all the types together, the log joint, and then the hyperparameters.
        """
        (drawn_assignments,) = draws
        copy(drawn_assignments[sweep], self.blocks.assignment)
        for sizes in self.blocks.sizes:
            trace[COUNT_TRACE] += count_clusters(sizes)
        trace[LOG_JOINT_TRACE] = self.log_joint_term(PARTITION_PRIOR) + self.blocks.log_likelihood()
        self.slice_sampler.write_values(trace[FIRST_HYPERPARAMETER_TRACE:])


@entry_point
def advance(state: IRMState, record: DecisionRecord, draws: tuple[np.ndarray], rng: np.random.Generator) -> None:
    """Run the sampler for as many steps or sweeps as `record` asks for, saving each sweep's clusters in `draws`."""
    run_sweeps(state, record, draws, rng)


@subroutine
def reassign(
    blocks: Blocks, entity: int, prior: ExchangeablePrior, record: DecisionRecord, rng: np.random.Generator
) -> None:
    """The Gibbs step. It draws the cluster of one entity, i, given the clusters of all the others.

        P(zᵢ = k | the rest) ∝ P(zᵢ = k | z₋ᵢ) · p(the cells that i takes part in | the other cells of their blocks)

    Under the CRP, the first factor is in proportion to the cluster's size, or to α for a new cluster.
    """
    first_entity = blocks.relations.first_entity
    entity_type = 0
    while entity >= first_entity[entity_type + 1]:
        entity_type += 1
    old = blocks.assignment[entity]
    sizes = blocks.sizes[entity_type]
    others = first_entity[entity_type + 1] - first_entity[entity_type] - 1
    block_count = blocks.remove_entity(entity, entity_type)
    empty_cluster = free_slot(sizes) if sizes[old] else old
    in_use = count_clusters(sizes)
    options = 0
    for slot in range(len(sizes) + 1):  # the clusters in use, and last the new one
        is_new = slot == len(sizes)
        k = empty_cluster if is_new else slot
        if sizes[k] or is_new:
            log_fit = blocks.log_predictive_of_entity(block_count, k) + blocks.relations.log_entity_constants[entity]
            log_prior = partition.log_predictive(prior, sizes[k], others, in_use)
            record.offer(options, k, log_prior, record.likelihood_power * log_fit)
            options += 1
    new = record.ids[record.choose(options, rng)]
    blocks.add_entity(entity, entity_type, block_count, new)
    record.step.move = REASSIGN
    record.step.item = entity - first_entity[entity_type]
    record.step.previous = old
    record.step.within = entity_type
