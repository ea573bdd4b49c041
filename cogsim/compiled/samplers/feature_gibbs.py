"""Gibbs sampling of feature ownership, under any prior of sharing.py and for any likelihood.

A likelihood is `Senses`, `Stage` or `Choices`. Its *marks* are what it keeps of each feature, such as an image.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from cogsim.compiled.moves.slice_sampling import LIKELIHOOD, SliceSampler, resample_hyperparameter
from cogsim.compiled.priors.feature_priors import Sharing
from cogsim.compiled.priors.ibp import CELL, LEARN, MARKS, RECOMBINE, REVISE, ROWS, Ownership
from cogsim.compiled.runtime.decision_record import INDEX, Cursor, DecisionRecord, random_index, shuffle
from cogsim.compiled.runtime.jit import entry_point, hot, inlined, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import copy
from cogsim.compiled.runtime.sweep_loop import (
    COUNT_TRACE,
    FIRST_HYPERPARAMETER_TRACE,
    LOG_JOINT_TRACE,
    NO_ROOM,
    sweep_on,
)

CLOSED = -1
FEATURE_PRIOR = LIKELIHOOD + 1  # the other term of the log joint


@with_methods
class Buffet(NamedTuple):
    own: Ownership
    prior: np.record  # alpha: the expected number of features of an item
    sharing: Sharing
    likelihood: Any
    slice_sampler: SliceSampler
    cursor: Cursor
    has_marks: bool  # to redraw
    order: np.ndarray  # the features that the open row has yet to decide on, the next one last
    pending: np.ndarray  # one value: how many those are, or CLOSED
    built: np.ndarray  # one value: whether the caches are filled
    slots: np.ndarray  # scratch from here on
    items: np.ndarray

    def log_joint_term(self, term: int) -> float:
        if term == FEATURE_PRIOR:
            return self.sharing.log_ownership(self.own, self.slots, self.prior.alpha)
        return float(self.likelihood.log_marks(self.own) + self.likelihood.log_data(self.own))

    def fill_caches(self) -> None:
        if not self.built[0]:
            rebuild(self)

    @hot
    def has_room(self) -> bool:
        return bool(self.own.top[0] < len(self.own.owners))

    @hot
    def decide(self, move: int, index: int, record: DecisionRecord, rng: np.random.Generator) -> int:
        own, likelihood = self.own, self.likelihood
        if move == ROWS:
            if self.pending[0] == CLOSED:
                open_row(self, index, rng)
            if self.pending[0]:
                decide_cell(self, index, record, rng)
                return 0
            self.items[0] = index
            if not likelihood.end_row(self, self.items[:1], record, rng):
                return NO_ROOM
            self.pending[0] = CLOSED
            self.cursor.plan[MARKS] = own.in_use(self.slots) if self.has_marks else 0
        elif move == MARKS:  # of a feature drawn at random, again to avoid order of birth
            k = self.slots[random_index(own.in_use(self.slots), rng)]
            record.step.move = MARKS
            record.step.feature = k
            record.step.count = own.owners[k]
            likelihood.redraw(own, k, record, rng)
        elif move == RECOMBINE:
            likelihood.rearrange(self, record, rng)
        elif move == LEARN:
            resample_hyperparameter(self, index, move, record, rng)
        elif move == REVISE:
            likelihood.revise(self, index, record, rng)
        else:
            self.sharing.reseat(own, index, self.prior.alpha, record, rng)
        return 1

    def close_sweep(self, trace: np.ndarray, draws: tuple[Any, ...], sweep: int) -> None:
        rebuild(self)
        record_sweep(self, trace, draws, sweep)


@entry_point
def advance(state: Buffet, record: DecisionRecord, draws: tuple[Any, ...], rng: np.random.Generator) -> None:
    sweep_on(state, record, draws, rng)


@subroutine
def rebuild(state: Buffet) -> None:
    state.own.recount()
    state.likelihood.start_over(state.own)
    state.cursor.plan[MARKS] = state.own.in_use(state.slots) if state.has_marks else 0
    if state.pending[0] != CLOSED:
        state.likelihood.open_row(state.own, state.cursor.at[INDEX])
    state.built[0] = True


@subroutine
def record_sweep(state: Buffet, trace: np.ndarray, draws: tuple[Any, ...], sweep: int) -> None:
    """The trace is the number of features, the log joint, then the hyperparameters."""
    own, (ownership, assignment, marks) = state.own, draws
    trace[COUNT_TRACE] = own.in_use(state.slots)
    trace[LOG_JOINT_TRACE] = state.sharing.log_grouping()
    for term in (FEATURE_PRIOR, LIKELIHOOD):
        trace[LOG_JOINT_TRACE] += state.log_joint_term(term)
    state.slice_sampler.write_values(trace[FIRST_HYPERPARAMETER_TRACE:])
    for item in range(len(own.z)):
        for k in range(own.top[0]):
            ownership[sweep, item, k] = own.z[item, k]
    copy(assignment[sweep], state.sharing.assignment)
    state.likelihood.copy_marks(marks, sweep)


@inlined
def open_row(state: Buffet, item: int, rng: np.random.Generator) -> None:
    """The features that others own are visited in random order: their order of birth would bias the chain."""
    own, shared = state.own, 0
    for k in range(own.top[0]):
        if own.owners[k] > own.z[item, k]:
            state.order[shared] = k
            shared += 1
    shuffle(state.order, shared, shared, rng)
    state.pending[0] = shared
    state.likelihood.open_row(own, item)


@inlined
def decide_cell(state: Buffet, item: int, record: DecisionRecord, rng: np.random.Generator) -> None:
    """P(zᵢₖ = 1 | the rest) ∝ (mₖ / N) · p(xᵢ | …) under the plain prior, where mₖ counts the other owners."""
    own, singles = state.own, 0
    for k in range(own.top[0]):
        singles += own.alone(item, k)
    state.pending[0] -= 1
    k = state.order[state.pending[0]]
    owned, share = 1 if own.z[item, k] else 0, state.sharing.share(own, item, k)
    for option in range(2):
        log_fit = state.likelihood.log_row(own, item, k, float(option - owned), singles)
        record.offer(option, k, math.log(share if option else 1 - share), log_fit)
    record.step.move = CELL
    record.step.item = item
    record.step.feature = k
    record.step.previous = owned
    record.step.count = own.owners[k] - owned
    state.likelihood.set_cell(own, item, k, float(record.choose(2, rng) - owned), rng)
