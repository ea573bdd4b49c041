"""Splitting a new feature off several others, and merging one into several (after Meeds et al. 2007).

A split draws some features, its *partners*. It makes a new feature that is owned by every item that owns any of them,
and moves part of what they have in common to it: pixels of their images, or some of their weight. A merge is the
reverse. It deletes a feature whose owners are just those of its partners, and each partner takes over what it had.

Each item keeps what it had in all, so the likelihood changes little, and the prior can choose between the two ways of
dividing things up. Heating the likelihood cannot do that, because what holds a needless feature in place is the prior.
"""

import numpy as np

from cogsim.compiled.moves.feature_births import begin_birth_or_death
from cogsim.compiled.moves.feature_protocols import NO_FEATURE, DivisibleParameters, FeatureMoveState
from cogsim.compiled.priors.ibp import SPLIT_MERGE, Ownership
from cogsim.compiled.runtime.decision_record import DecisionRecord, shuffle
from cogsim.compiled.runtime.elementary import lgamma, log
from cogsim.compiled.runtime.jit import subroutine

CHANCE_OF_FURTHER_PARTNER = 0.6


@subroutine
def split_or_merge_by_dividing(
    state: FeatureMoveState, parameters: DivisibleParameters, record: DecisionRecord, rng: np.random.Generator
) -> None:
    """Propose to split a feature off some partners or, as often, to merge one into them. Accept or reject that."""
    ownership, likelihood, slots, rows = state.ownership, state.likelihood, state.slots, state.items
    others = begin_birth_or_death(state, SPLIT_MERGE, record, rng)
    k, is_split = record.step.feature, record.step.is_birth == 1
    partner_count = 1
    while rng.random() < CHANCE_OF_FURTHER_PARTNER:
        partner_count += 1
    candidates = others if is_split or k == NO_FEATURE else list_nested(ownership, k, slots, others)
    if partner_count > candidates:
        return
    shuffle(slots, candidates, partner_count, rng)
    partners = slots[:partner_count]
    row_count = list_owners_of_any(ownership, partners, rows)
    if not is_split and row_count != ownership.owner_counts[k]:
        return
    record.step.second_feature = partners[0]
    record.step.count = partner_count

    slots[others] = k
    column = slots[others : others + 1]
    log_prior = state.feature_prior.log_intensities(ownership, column, state.hyperparameters.alpha)
    log_prior = -log_prior - likelihood.log_parameter_prior(ownership)
    log_fit = -likelihood.log_data_likelihood(ownership)
    log_division = parameters.divide_parameters(k, partners, is_split, rng)
    ownership.flip_block(rows[:row_count], column)
    likelihood.rebuild_from_ownership(ownership)
    log_prior += state.feature_prior.log_intensities(ownership, column, state.hyperparameters.alpha)
    log_prior += likelihood.log_parameter_prior(ownership)
    log_fit += likelihood.log_data_likelihood(ownership)

    if is_split:
        candidates = list_nested(ownership, k, slots, others)
    # This is log [P(proposing the merge) / P(proposing the split)], whichever of them was proposed.
    log_merge_odds = log_binomial(others, partner_count) - log_binomial(candidates, partner_count)
    log_merge_odds -= log(others + 1) + log_division
    if not record.accept(log_prior, log_fit, log_merge_odds if is_split else -log_merge_odds, rng):
        ownership.flip_block(rows[:row_count], column)
        parameters.undo_division()
        likelihood.rebuild_from_ownership(ownership)


@subroutine
def list_nested(ownership: Ownership, k: int, slots: np.ndarray, count: int) -> int:
    """Among the first `count` of `slots`, move to the front the features whose owners all own k. Return how many."""
    nested = 0
    for index in range(count):
        other = slots[index]
        item = 0
        while item < len(ownership.z) and ownership.z[item, other] <= ownership.z[item, k]:
            item += 1
        if item == len(ownership.z):
            slots[index], slots[nested] = slots[nested], other
            nested += 1
    return nested


@subroutine
def list_owners_of_any(ownership: Ownership, features: np.ndarray, rows: np.ndarray) -> int:
    """Write at the start of `rows` the items that own any of these features, and return how many there are."""
    count = 0
    for item in range(len(ownership.z)):
        for k in features:
            if ownership.z[item, k]:
                rows[count] = item
                count += 1
                break
    return count


@subroutine
def log_binomial(count: int, chosen: int) -> float:
    """The log of the number of ways to choose `chosen` things from `count`."""
    return lgamma(count + 1) - lgamma(chosen + 1) - lgamma(count - chosen + 1)
