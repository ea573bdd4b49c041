"""Gibbs sampling of feature ownership, under any prior of sharing.py and for any likelihood.

A likelihood is `Senses`, `Stage` or `Choices`. Its *marks* are what it keeps of each feature, such as an image.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from cogsim.kernels.hyperparameters import Hyperparameters, learn
from cogsim.kernels.ibp import ALPHA, CELL, LEARN, MARKS, RECOMBINE, RESEAT, REVISE, ROWS, Ownership
from cogsim.kernels.jit import inner, kernel, part, with_methods
from cogsim.kernels.sharing import Sharing
from cogsim.kernels.tape import DECISIONS, INDEX, MOVE, SWEEPS, Cursor, Tape, below, shuffle
from cogsim.kernels.triangular import copy

CLOSED = -1


@with_methods
class Buffet(NamedTuple):
    own: Ownership
    sharing: Sharing
    likelihood: Any
    hyper: Hyperparameters
    cursor: Cursor
    has_marks: bool  # to redraw
    order: np.ndarray  # the features that the open row has yet to decide on, the next one last
    pending: np.ndarray  # one value: how many those are, or CLOSED
    built: np.ndarray  # one value: whether the caches are filled
    slots: np.ndarray  # scratch from here on
    items: np.ndarray

    def log_fit_of(self, index: int) -> float:
        if index == ALPHA:
            return self.sharing.log_ownership(self.own, self.slots, self.hyper.values[ALPHA])
        return float(self.likelihood.log_marks(self.own) + self.likelihood.log_data(self.own))


@kernel
def advance(state: Buffet, tape: Tape, draws: tuple[Any, ...], rng: np.random.Generator) -> None:
    """Returns early, between decisions, when it needs more slots. On entry the caches may be blank."""
    own, cursor, likelihood = state.own, state.cursor, state.likelihood
    if not state.built[0]:
        rebuild(state)
    while tape.running() and own.top[0] < len(own.owners):
        cursor.skip_done_moves()
        move, index, done = cursor.at[MOVE], cursor.at[INDEX], 1
        if move == ROWS:
            if state.pending[0] == CLOSED:
                open_row(state, index, rng)
            if state.pending[0]:
                decide_cell(state, index, tape, rng)
                done = 0
            else:
                state.items[0] = index
                if not likelihood.end_row(state, state.items[:1], tape, rng):
                    return
                state.pending[0] = CLOSED
                cursor.plan[MARKS] = own.in_use(state.slots) if state.has_marks else 0
        elif move == MARKS:  # of a feature drawn at random, again to avoid order of birth
            k = state.slots[below(own.in_use(state.slots), rng)]
            tape.note(MARKS, k, own.owners[k], 0, 0)
            likelihood.redraw(own, k, tape, rng)
        elif move == RECOMBINE:
            likelihood.rearrange(state, tape, rng)
        elif move == LEARN:
            learn(state, index, move, tape, rng)
        elif move == REVISE:
            likelihood.revise(state, index, tape, rng)
        elif move == RESEAT:
            state.sharing.reseat(own, index, state.hyper.values[ALPHA], tape, rng)
        else:
            tape.note(move, 0, 0, 0, 0)
        tape.made[DECISIONS] += 1
        if cursor.move_on(done):
            rebuild(state)
            record(state, tape.traces[tape.made[SWEEPS]], draws, tape.made[SWEEPS])
            tape.made[SWEEPS] += 1


@part
def rebuild(state: Buffet) -> None:
    state.own.recount()
    state.likelihood.start_over(state.own)
    state.cursor.plan[MARKS] = state.own.in_use(state.slots) if state.has_marks else 0
    if state.pending[0] != CLOSED:
        state.likelihood.open_row(state.own, state.cursor.at[INDEX])
    state.built[0] = True


@part
def record(state: Buffet, trace: np.ndarray, draws: tuple[Any, ...], sweep: int) -> None:
    """The trace is the number of features, the log joint, then the hyperparameters."""
    own, (ownership, assignment, marks) = state.own, draws
    trace[0] = own.in_use(state.slots)
    trace[1] = state.sharing.log_grouping()
    for index in range(2):
        trace[1] += state.log_fit_of(index)
    state.hyper.write_values(trace[2:])
    for item in range(len(own.z)):
        for k in range(own.top[0]):
            ownership[sweep, item, k] = own.z[item, k]
    copy(assignment[sweep], state.sharing.assignment)
    state.likelihood.copy_marks(marks, sweep)


@inner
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


@inner
def decide_cell(state: Buffet, item: int, tape: Tape, rng: np.random.Generator) -> None:
    """P(zᵢₖ = 1 | the rest) ∝ (mₖ / N) · p(xᵢ | …) under the plain prior, where mₖ counts the other owners."""
    own, singles = state.own, 0
    for k in range(own.top[0]):
        singles += own.alone(item, k)
    state.pending[0] -= 1
    k = state.order[state.pending[0]]
    owned, share = 1 if own.z[item, k] else 0, state.sharing.share(own, item, k)
    for option in range(2):
        log_fit = state.likelihood.log_row(own, item, k, float(option - owned), singles)
        tape.offer(option, k, math.log(share if option else 1 - share), log_fit)
    tape.note(CELL, item, k, owned, own.owners[k] - owned)
    state.likelihood.set_cell(own, item, k, float(tape.choose(2, rng) - owned), rng)
