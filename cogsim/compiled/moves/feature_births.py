"""Metropolis-Hastings on blocks of Z, for features whose marks (images, weights, places) cannot all be summed out.

A likelihood `lift`s the marks of the features involved. `log_columns` then gives p(marks) p(X | Z, marks) / q(marks),
for the marks as they are or, once Z has changed, for fresh ones that it draws from q. It `settle`s on one or the other.
"""

import math
from typing import Any

import numpy as np

from cogsim.compiled.priors.ibp import BIRTH
from cogsim.compiled.runtime.decision_record import DecisionRecord, random_index
from cogsim.compiled.runtime.jit import subroutine

NONE_TO_DELETE = -1


@subroutine
def try_flipping(
    state: Any,
    rows: np.ndarray,
    flipped: np.ndarray,
    involved: np.ndarray,
    log_proposal: float,
    record: DecisionRecord,
    rng: np.random.Generator,
) -> bool:
    own, likelihood, alpha, log_prior, log_fit = state.own, state.likelihood, state.prior.alpha, 0.0, 0.0
    likelihood.lift(own, involved)
    for changed in range(2):
        if changed:
            own.flip_block(rows, flipped)
        log_prior = state.sharing.log_intensities(own, flipped, alpha) - log_prior
        log_fit = likelihood.log_columns(own, involved, changed == 1, rng) - log_fit
    accepted = record.accept(log_prior, log_fit, log_proposal, rng)
    if not accepted:
        own.flip_block(rows, flipped)
    likelihood.settle(own, involved, accepted, rng)
    return accepted


@subroutine
def birth_or_death(state: Any, rows: np.ndarray, record: DecisionRecord, rng: np.random.Generator) -> bool:
    """Propose one more feature that just these rows own, or one fewer. Returns whether Z changed."""
    had, birth = state.own.owned_by_just(rows, state.slots), rng.random() < 0.5
    k = state.own.lowest_free() if birth else state.slots[random_index(had, rng)] if had else NONE_TO_DELETE
    record.step.options = 0
    record.step.move = BIRTH
    record.step.item = rows[0]
    record.step.second_item = rows[-1]
    record.step.feature = k
    record.step.is_birth = int(birth)
    if k == NONE_TO_DELETE:
        return False
    state.slots[0] = k
    column = state.slots[:1]
    return try_flipping(state, rows, column, column, -math.log(had + 1) if birth else math.log(had), record, rng)
