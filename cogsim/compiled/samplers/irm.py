"""The infinite relational model: a CRP for each type, and the cells of each relation pooled in blocks.

An entity is taken in hand by giving it a cluster of its own, IN_HAND, and gathering its cells into that cluster's
blocks. Seating it is pouring those into another's, which holds for any arity and for a type that meets itself.
"""

from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.relation_cells import Pooled
from cogsim.compiled.moves import split_merge
from cogsim.compiled.moves.slice_sampling import SliceSampler, resample_hyperparameter
from cogsim.compiled.moves.split_merge import NO_CLUSTER, free_slot
from cogsim.compiled.priors import partition
from cogsim.compiled.priors.partition import ExchangeablePrior, count_clusters
from cogsim.compiled.runtime.decision_record import Cursor, DecisionRecord
from cogsim.compiled.runtime.jit import entry_point, hot, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import copy
from cogsim.compiled.runtime.sweep_loop import COUNT_TRACE, FIRST_HYPERPARAMETER_TRACE, LOG_JOINT_TRACE, sweep_on
from cogsim.compiled.samplers.mixture_gibbs import PARTITION_PRIOR, REASSIGN, SPLIT_MERGE

AWAY, IN_HAND = -2, -1  # in place of a cluster. The cells of an entity that is away count for nothing
CELL_BITS = 25  # one integer holds a number of cells in these, and their sum above them
KIND, COUNT = range(2)
BLOCK, STRIDE, CELLS, RELATION = range(4)  # a row of the hand: the block and its stride are for cluster 0


class Relations(NamedTuple):
    """Each relation has several axes, and each axis a copy of the cells in which it comes first."""

    first_entity: np.ndarray  # of each type, and one more
    first_axis: np.ndarray  # of each relation, and one more
    types: np.ndarray  # of each axis
    first_cell: np.ndarray  # of each axis, and one more
    cells: np.ndarray  # 0 if missing, or if an earlier axis has the same entity there
    means: np.ndarray  # of each relation's prior; 0 if it is binary
    log_unit: np.ndarray  # of each entity: the factorials of its counts
    log_constant: float  # those of all counts


@with_methods
class Blocks(NamedTuple):
    relations: Relations
    assignment: np.ndarray  # of every entity, type after type
    sizes: np.ndarray  # types × clusters
    first_block: np.ndarray  # of each relation, and one more
    strides: np.ndarray  # of each axis
    pools: np.ndarray  # the cells of each block
    likelihood: Pooled
    gathered: np.ndarray  # scratch, as is the next
    hand: np.ndarray

    def take_up(self, entity: int, kind: int) -> int:
        """Fill the hand with the entity's cells, by block, and return the number of blocks. The pools stay."""
        relations, count = self.relations, 0
        self.assignment[entity] = IN_HAND
        for relation in range(len(relations.means)):
            for axis in range(relations.first_axis[relation], relations.first_axis[relation + 1]):
                if relations.types[axis] == kind:
                    end = self.gather(entity - relations.first_entity[kind], relation, axis, count)
                    count = self.sort_hand(relation, count, end)
        return count

    def gather(self, row: int, relation: int, axis: int, count: int) -> int:
        relations, gathered, hand = self.relations, self.gathered, self.hand
        first, last, bounds = relations.first_axis[relation], relations.first_axis[relation + 1], relations.first_entity
        fastest = last - 1 if axis != last - 1 else last - 2
        others = self.assignment[bounds[relations.types[fastest]] : bounds[relations.types[fastest] + 1]]
        entities = bounds[relations.types[axis] + 1] - bounds[relations.types[axis]]
        own = (relations.first_cell[axis + 1] - relations.first_cell[axis]) // entities
        stride = self.strides[fastest]
        for line in range(own // len(others)):
            base, rest = self.first_block[relation] + (IN_HAND - AWAY) * self.strides[axis] - AWAY * stride, line
            for slower in range(fastest - 1, first - 1, -1):
                if slower != axis:
                    start, end = bounds[relations.types[slower]], bounds[relations.types[slower] + 1]
                    base += (self.assignment[start + rest % (end - start)] - AWAY) * self.strides[slower]
                    rest //= end - start
            cells = relations.cells[relations.first_cell[axis] + row * own + line * len(others) :]
            for other in range(len(others)):
                cell, block = cells[np.uint64(other)], np.uint64(base + others[np.uint64(other)] * stride)
                if cell and not gathered[block]:
                    hand[count, BLOCK] = block
                    count += 1
                gathered[block] += cell
        return count

    def sort_hand(self, relation: int, count: int, end: int) -> int:
        """Drop the blocks of entities that are away, and work out where the others would be poured."""
        for place in range(count, end):
            block, stride, present = self.hand[place, BLOCK], 0, True
            rest = block - self.first_block[relation]
            for axis in range(self.relations.first_axis[relation], self.relations.first_axis[relation + 1]):
                slot = rest // self.strides[axis]
                rest -= slot * self.strides[axis]
                present &= slot != 0
                stride += self.strides[axis] * (slot == IN_HAND - AWAY)
            if present:
                self.hand[count, BLOCK], self.hand[count, STRIDE] = block - IN_HAND * stride, stride
                self.hand[count, CELLS], self.hand[count, RELATION] = self.gathered[block], relation
                count += 1
            self.gathered[block] = 0
        return count

    def pour(self, count: int, k: int, sign: int) -> None:
        for held in self.hand[:count]:
            self.pools[held[BLOCK] + k * held[STRIDE]] += sign * held[CELLS]

    @hot
    def log_block(self, pool: int, relation: int) -> float:
        return self.likelihood.log_pool(pool & (2**CELL_BITS - 1), pool >> CELL_BITS, self.relations.means[relation])

    def log_hand(self, count: int, k: int) -> float:
        """log p(the cells in hand | cluster k). They go in turn, as several may land in one block."""
        total = 0.0
        for held in self.hand[:count]:
            block = held[BLOCK] + k * held[STRIDE]
            total -= self.log_block(self.pools[block], held[RELATION])
            self.pools[block] += held[CELLS]
            total += self.log_block(self.pools[block], held[RELATION])
        self.pour(count, k, -1)
        return total

    def lift_out(self, entity: int, kind: int) -> int:
        """Out of its cluster, and into the hand."""
        k = self.assignment[entity]
        count = self.take_up(entity, kind)
        self.pour(count, k, -1)
        self.sizes[kind, k] -= 1
        self.assignment[entity] = AWAY
        return count

    def put_down(self, entity: int, kind: int, count: int, k: int) -> None:
        self.pour(count, k, 1)
        self.sizes[kind, k] += 1
        self.assignment[entity] = k

    def log_likelihood(self) -> float:
        total = self.relations.log_constant
        for relation in range(len(self.relations.means)):
            for pool in self.pools[self.first_block[relation] : self.first_block[relation + 1]]:
                if pool:
                    total += self.log_block(pool, relation)
        return total


@with_methods
class Relational(NamedTuple):
    blocks: Blocks
    prior: ExchangeablePrior  # of the partition of each type
    hyperparameters: np.record  # of the likelihood: beta and shape_parameter
    slice_sampler: SliceSampler
    cursor: Cursor
    built: np.ndarray  # one value. The pools are whole numbers, so they are never rebuilt
    divisible: np.ndarray  # the types that have two entities or more
    members: np.ndarray  # scratch from here on
    before: np.ndarray
    sides: np.ndarray
    held: np.ndarray  # the type of the member in hand, and its number of blocks

    def fill_caches(self) -> None:
        blocks, bounds = self.blocks, self.blocks.relations.first_entity
        blocks.likelihood.use_prior(self.hyperparameters.beta, self.hyperparameters.shape_parameter)
        if not self.built[0]:
            for entity in range(len(self.before)):
                self.before[entity], blocks.assignment[entity] = blocks.assignment[entity], AWAY
            for kind in range(len(blocks.sizes)):
                for entity in range(bounds[kind], bounds[kind + 1]):
                    blocks.put_down(entity, kind, blocks.take_up(entity, kind), self.before[entity])
            self.built[0] = 1

    @hot
    def has_room(self) -> bool:
        """A birth takes the lowest free slot, so there is one while the last is free."""
        taken = 0
        for sizes in self.blocks.sizes:
            taken += sizes[-1]
        return not taken

    @hot
    def decide(self, move: int, index: int, record: DecisionRecord, rng: np.random.Generator) -> int:
        if move == REASSIGN:
            reseat(self.blocks, index, self.prior, record, rng)
        elif move == SPLIT_MERGE:
            self.split_or_merge(self.divisible[index % len(self.divisible)], record, rng)
        else:
            resample_hyperparameter(self, index, move, record, rng)
        return 1

    def split_or_merge(self, kind: int, record: DecisionRecord, rng: np.random.Generator) -> None:
        start, end = self.blocks.relations.first_entity[kind], self.blocks.relations.first_entity[kind + 1]
        self.held[KIND] = record.step.within = kind
        copy(self.before[start:end], self.blocks.assignment[start:end])
        split_merge.split_or_merge(
            self, self.before[start:end], self.blocks.sizes[kind], self.prior, SPLIT_MERGE, record, rng
        )

    def take_member(self, member: int, k: int) -> None:
        blocks, kind = self.blocks, self.held[KIND]
        entity = blocks.relations.first_entity[kind] + member
        self.held[COUNT] = blocks.take_up(entity, kind) if k == NO_CLUSTER else blocks.lift_out(entity, kind)

    def log_predictive_of_member(self, k: int) -> float:
        return self.blocks.log_hand(self.held[COUNT], k)

    def assign_member(self, member: int, k: int) -> None:
        kind = self.held[KIND]
        self.blocks.put_down(self.blocks.relations.first_entity[kind] + member, kind, self.held[COUNT], k)

    def log_joint_term(self, term: int) -> float:
        if term != PARTITION_PRIOR:
            self.blocks.likelihood.use_prior(self.hyperparameters.beta, self.hyperparameters.shape_parameter)
            return self.blocks.log_likelihood()
        total = 0.0
        for sizes in self.blocks.sizes:
            total += partition.log_probability(self.prior, sizes)
        return total

    def close_sweep(self, trace: np.ndarray, draws: tuple[np.ndarray], sweep: int) -> None:
        """The trace is the number of clusters of all types, the log joint, then the hyperparameters."""
        copy(draws[0][sweep], self.blocks.assignment)
        for size in self.blocks.sizes.flat:
            trace[COUNT_TRACE] += size > 0
        trace[LOG_JOINT_TRACE] = self.log_joint_term(PARTITION_PRIOR) + self.blocks.log_likelihood()
        self.slice_sampler.write_values(trace[FIRST_HYPERPARAMETER_TRACE:])


@entry_point
def advance(state: Relational, record: DecisionRecord, draws: tuple[np.ndarray], rng: np.random.Generator) -> None:
    sweep_on(state, record, draws, rng)


@subroutine
def reseat(
    blocks: Blocks, entity: int, prior: ExchangeablePrior, record: DecisionRecord, rng: np.random.Generator
) -> None:
    """P(zᵢ = k | the rest) ∝ mₖ · p(the cells that i takes part in | the other cells of their blocks)."""
    bounds, kind, options = blocks.relations.first_entity, 0, 0
    while entity >= bounds[kind + 1]:
        kind += 1
    old, sizes, others = blocks.assignment[entity], blocks.sizes[kind], bounds[kind + 1] - bounds[kind] - 1
    count = blocks.lift_out(entity, kind)
    fresh = free_slot(sizes) if sizes[old] else old
    in_use = count_clusters(sizes)
    for slot in range(len(sizes) + 1):
        k = slot if slot < len(sizes) else fresh
        if sizes[k] or slot == len(sizes):
            log_fit = blocks.log_hand(count, k) + blocks.relations.log_unit[entity]
            record.offer(options, k, partition.log_predictive(prior, sizes[k], others, in_use), log_fit)
            options += 1
    blocks.put_down(entity, kind, count, record.ids[record.choose(options, rng)])
    record.step.move = REASSIGN
    record.step.item = entity - bounds[kind]
    record.step.previous = old
    record.step.within = kind
