"""Gibbs sampling of feature ownership under the Indian buffet process, for any likelihood."""

import math
from typing import NamedTuple

import numpy as np

from cogsim.kernels.hyperparameters import Hyperparameters, learn
from cogsim.kernels.ibp import Ownership
from cogsim.kernels.jit import kernel, part, with_methods
from cogsim.kernels.linear_gaussian import LinearGaussian
from cogsim.kernels.noisy_or import NoisyOr
from cogsim.kernels.recombination import recombine
from cogsim.kernels.tape import CHANCE, DECISIONS, INDEX, MOVE, NEGLIGIBLE, SWEEPS, Cursor, Tape, below, shuffle

ROWS, IMAGES, RECOMBINE, LEARN = range(4)  # the sweep's plan
CELL, SINGLES = 5, 6  # the two kinds of decision within a row
ALPHA = 0
CLOSED = -1


@with_methods
class Buffet(NamedTuple):
    own: Ownership
    likelihood: LinearGaussian | NoisyOr
    hyper: Hyperparameters
    cursor: Cursor
    order: np.ndarray  # the features that the open row has yet to decide on, the next one last
    pending: np.ndarray  # one value: how many those are, or CLOSED
    built: np.ndarray  # one value: whether the caches are filled
    slots: np.ndarray  # scratch from here on
    items: np.ndarray

    def log_fit_of(self, index: int) -> float:
        if index == ALPHA:
            return self.own.log_ownership(self.hyper.values[ALPHA])
        return self.likelihood.log_images(self.own) + self.likelihood.log_data(self.own)


@kernel
def advance(state: Buffet, tape: Tape, draws: tuple[np.ndarray, np.ndarray], rng: np.random.Generator) -> None:
    """Returns early, between decisions, when it needs more slots. On entry the caches may be blank."""
    own, cursor = state.own, state.cursor
    if not state.built[0]:
        rebuild(state)
    cursor.skip_done_moves()
    while tape.running() and own.top[0] < len(own.owners):
        move, index, done = cursor.at[MOVE], cursor.at[INDEX], 1
        if move == ROWS:
            if state.pending[0] == CLOSED:
                open_row(state, index, rng)
            if state.pending[0]:
                decide_cell(state, index, tape, rng)
                done = 0
            elif not replace_singles(state, index, tape, rng):
                return
        elif move == IMAGES:
            redraw_image(state, tape, rng)
        elif move == RECOMBINE:
            recombine(own, state.likelihood, state.hyper.values[ALPHA], state.slots, state.items, move, tape, rng)
        elif move == LEARN:
            learn(state, index, move, tape, rng)
        else:
            tape.note(move, 0, 0, 0, 0)
        tape.made[DECISIONS] += 1
        if cursor.move_on(done):
            rebuild(state)
            sweep = tape.made[SWEEPS]
            record(state, tape.traces[sweep], draws[0][sweep], draws[1][sweep])
            tape.made[SWEEPS] += 1


@part
def rebuild(state: Buffet) -> None:
    state.own.recount()
    state.likelihood.start_over(state.own)
    state.cursor.plan[IMAGES] = state.likelihood.images_to_draw(state.own.in_use(state.slots))
    if state.pending[0] != CLOSED:
        state.likelihood.open_row(state.own, state.cursor.at[INDEX])
    state.built[0] = True


@part
def record(state: Buffet, trace: np.ndarray, ownership: np.ndarray, images: np.ndarray) -> None:
    """The trace is the number of features, the log joint, then the hyperparameters."""
    own, likelihood = state.own, state.likelihood
    trace[0] = own.in_use(state.slots)
    trace[1] = own.log_ownership(state.hyper.values[ALPHA]) + likelihood.log_images(own) + likelihood.log_data(own)
    state.hyper.write_values(trace[2:])
    for item in range(len(own.z)):
        for k in range(own.top[0]):
            ownership[item, k] = own.z[item, k]
    likelihood.copy_images(images)


@part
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


@part
def list_singles(state: Buffet, item: int) -> int:
    """Put the features that only this row owns in `slots`, and count them."""
    count = 0
    for k in range(state.own.top[0]):
        if state.own.alone(item, k):
            state.slots[count] = k
            count += 1
    return count


@part
def decide_cell(state: Buffet, item: int, tape: Tape, rng: np.random.Generator) -> None:
    """P(zᵢₖ = 1 | the rest) ∝ (mₖ / N) · p(xᵢ | …), where mₖ counts the other owners."""
    own, singles = state.own, list_singles(state, item)
    state.pending[0] -= 1
    k = state.order[state.pending[0]]
    owned = 1 if own.z[item, k] else 0
    share = (own.owners[k] - owned) / len(own.z)
    for option in range(2):
        log_fit = state.likelihood.log_row(own, item, k, float(option - owned), singles)
        tape.offer(option, k, math.log(share if option else 1 - share), log_fit)
    tape.note(CELL, item, k, owned, own.owners[k] - owned)
    if tape.choose(2, rng) != owned:
        state.likelihood.shift_row(own, item, k, 1.0 - 2 * owned)
        own.toggle(item, k)


@part
def replace_singles(state: Buffet, item: int, tape: Tape, rng: np.random.Generator) -> bool:
    """Draw how many features are this row's alone, under a Poisson(α / N) prior. They replace those it had.

    Returns False, having changed nothing, if there are too few free slots for every count worth weighing.
    """
    own, likelihood = state.own, state.likelihood
    features, had = own.in_use(state.slots), list_singles(state, item)
    rate, best, count = state.hyper.values[ALPHA] / len(own.z), -math.inf, 0
    log_prior = -rate
    likelihood.prepare_singles(own, item)
    while True:
        if features - had + count >= len(own.owners):
            return False
        tape.offer(count, count, log_prior, likelihood.log_singles(own, item, count))
        best = max(best, tape.table[count, CHANCE])
        if count > rate and not tape.table[count, CHANCE] > best - NEGLIGIBLE:
            break
        count += 1
        log_prior += math.log(rate / count)
    count = tape.choose(count + 1, rng)
    tape.note(SINGLES, item, had, 0, 0)
    for place in range(had):
        likelihood.shift_row(own, item, state.slots[place], -1.0)
        own.toggle(item, state.slots[place])
    for place in range(count):
        k = state.slots[place] if place < had else own.lowest_free()
        own.toggle(item, k)
        likelihood.introduce(own, item, k, count - place - 1, rng)
    likelihood.close_row(own, item)
    state.pending[0] = CLOSED
    state.cursor.plan[IMAGES] = likelihood.images_to_draw(features - had + count)
    return True


@part
def redraw_image(state: Buffet, tape: Tape, rng: np.random.Generator) -> None:
    """Given Z, a feature's pixels are independent. The feature is drawn at random, again to avoid order of birth."""
    own, likelihood = state.own, state.likelihood
    index = below(own.in_use(state.slots), rng)
    column = state.slots[index : index + 1]
    tape.note(IMAGES, column[0], own.owners[column[0]], 0, 0)
    tape.offer(0, 0, likelihood.log_images(own), likelihood.log_data(own))
    likelihood.lift(own, column)
    likelihood.settle(own, column, True, rng)
    tape.offer(1, 1, likelihood.log_images(own), likelihood.log_data(own))
