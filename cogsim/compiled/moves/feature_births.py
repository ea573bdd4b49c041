"""Metropolis-Hastings proposals that flip a block of the feature matrix Z, such as the birth or death of a feature.

They also serve features whose parameters θ (images, weights or placements) cannot all be summed out. The likelihood
then proposes new parameters, from a distribution q, together with the new Z. A proposal is accepted with probability

    min(1, prior ratio of Z · ratio of p(θ) p(X | Z, θ) / q(θ) · P(proposing the reverse) / P(proposing this)).
"""

import numpy as np

from cogsim.compiled.moves.feature_protocols import NO_FEATURE, FeatureMoveState
from cogsim.compiled.priors.ibp import BIRTH_OR_DEATH
from cogsim.compiled.runtime.decision_record import DecisionRecord, random_index
from cogsim.compiled.runtime.elementary import log
from cogsim.compiled.runtime.jit import subroutine


@subroutine
def propose_flip(
    state: FeatureMoveState,
    rows: np.ndarray,
    flipped: np.ndarray,
    involved: np.ndarray,
    log_proposal: float,
    record: DecisionRecord,
    rng: np.random.Generator,
) -> bool:
    """Propose to flip the cells of Z in these rows and the `flipped` columns, and return whether it was accepted.

    `involved` lists the features whose parameters may change, which include those that are flipped. `log_proposal` is
    log P(proposing the reverse) − log P(proposing this), for the choice of the block.
    """
    ownership, likelihood, alpha = state.ownership, state.likelihood, state.hyperparameters.alpha
    likelihood.begin_proposal(ownership, involved)
    log_prior_before = state.feature_prior.log_intensities(ownership, flipped, alpha)
    log_fit_before = likelihood.log_proposal_weight(ownership, involved, False, rng)
    ownership.flip_block(rows, flipped)
    log_prior_after = state.feature_prior.log_intensities(ownership, flipped, alpha)
    log_fit_after = likelihood.log_proposal_weight(ownership, involved, True, rng)
    accepted = record.accept(log_prior_after - log_prior_before, log_fit_after - log_fit_before, log_proposal, rng)
    if not accepted:
        ownership.flip_block(rows, flipped)
    likelihood.end_proposal(ownership, involved, accepted, rng)
    return accepted


@subroutine
def begin_birth_or_death(state: FeatureMoveState, move: int, record: DecisionRecord, rng: np.random.Generator) -> int:
    """Toss a coin between adding a feature and deleting one, and note in `record` which it is, and which feature.

    The other features are listed in `state.slots`, and their number is returned.
    """
    others = state.ownership.list_features(state.slots)
    record.step.move = move
    record.step.options = 0
    record.step.is_birth = int(rng.random() < 0.5)
    record.step.feature = state.ownership.lowest_free_slot() if record.step.is_birth else NO_FEATURE
    if others and not record.step.is_birth:
        others -= 1
        index = random_index(others + 1, rng)
        record.step.feature = state.slots[index]
        state.slots[index] = state.slots[others]
    return others


@subroutine
def birth_or_death(state: FeatureMoveState, rows: np.ndarray, record: DecisionRecord, rng: np.random.Generator) -> bool:
    """Propose to add a feature that just these rows own or, as often, to delete one. Return whether Z changed."""
    existing = state.ownership.list_owned_only_by(rows, state.slots)
    is_birth = rng.random() < 0.5
    if is_birth:
        k = state.ownership.lowest_free_slot()
    elif existing:
        k = state.slots[random_index(existing, rng)]
    else:
        k = NO_FEATURE
    record.step.options = 0
    record.step.move = BIRTH_OR_DEATH
    record.step.item = rows[0]
    record.step.second_item = rows[-1]
    record.step.feature = k
    record.step.is_birth = int(is_birth)
    if k == NO_FEATURE:
        return False
    state.slots[0] = k
    column = state.slots[:1]
    log_proposal = -log(existing + 1) if is_birth else log(existing)
    return propose_flip(state, rows, column, column, log_proposal, record, rng)
