"""Metropolis-Hastings moves on whole features, which escape from modes that changing one cell at a time cannot leave.

Each move flips a block of the feature matrix Z, some rows by some columns, and is undone by flipping it again. It is
about one feature, and involves up to two others, which are called its *partners*.

- Extract: some of the rows that own all of 0, 1 or 2 partners give them up, and take a new feature instead.
- Dissolve, its reverse: a feature is deleted, and its owners, which must have none of the partners, take those instead.
- Detach: some of the rows that own either of 1 or 2 partners also take a new feature, which can take over part of them.
- Absorb, its reverse: a feature is deleted, and the partners that its owners have make up for it.
- Exchange: a feature's owners flip their ownership of one partner, which turns "has A" into "lacks A".

The columns of Z are a Poisson process (priors/feature_priors.py), so the first four are birth and death moves.
"""

import numpy as np

from cogsim.compiled.moves.feature_births import propose_flip
from cogsim.compiled.moves.feature_protocols import NO_FEATURE, FeatureMoveState
from cogsim.compiled.priors.ibp import RECOMBINE, Ownership
from cogsim.compiled.runtime.decision_record import DecisionRecord, random_index, shuffle
from cogsim.compiled.runtime.elementary import lgamma, log
from cogsim.compiled.runtime.jit import subroutine

MOVE_KINDS = 5
EXTRACT, DISSOLVE, EXCHANGE, DETACH, ABSORB = range(MOVE_KINDS)
MAX_PARTNERS = 2


@subroutine
def recombine(state: FeatureMoveState, record: DecisionRecord, rng: np.random.Generator) -> None:
    """Draw one of the five moves on whole features, with its features and rows, and accept or reject it.

    Nothing changes if there are too few features for the move, or if their owners do not allow it.
    """
    ownership, slots, items = state.ownership, state.slots, state.items
    kind = random_index(MOVE_KINDS, rng)
    features = ownership.list_features(slots)
    is_birth = kind in (EXTRACT, DETACH)
    partners_stay = kind in (DETACH, ABSORB)  # their columns of Z are not flipped
    if kind == EXCHANGE:
        partners = 1
    else:
        min_partners = 1 if partners_stay else 0
        partners = min_partners + random_index(MAX_PARTNERS + 1 - min_partners, rng)

    # The feature that the move is about is put in slots[0], and its partners after it.
    if is_birth:
        slots[features] = slots[0]
        slots[0] = ownership.lowest_free_slot()
        features += 1
    record.step.options = 0
    record.step.move = RECOMBINE
    record.step.kind = kind
    record.step.feature = NO_FEATURE
    record.step.second_feature = NO_FEATURE
    record.step.third_feature = NO_FEATURE
    if partners >= features:
        return
    if is_birth:
        shuffle(slots[1:], features - 1, partners, rng)
    else:
        shuffle(slots, features, partners + 1, rng)
    record.step.feature = slots[0]
    if partners >= 1:
        record.step.second_feature = slots[1]
    if partners >= 2:
        record.step.third_feature = slots[2]

    involved = slots[: partners + 1]
    row_count, log_proposal = choose_rows(ownership, kind, involved, features, items, rng)
    if row_count:
        start = 1 if kind == EXCHANGE else 0
        stop = 1 if partners_stay else len(involved)
        propose_flip(state, items[:row_count], involved[start:stop], involved, log_proposal, record, rng)


@subroutine
def choose_rows(
    ownership: Ownership, kind: int, involved: np.ndarray, features: int, items: np.ndarray, rng: np.random.Generator
) -> tuple[int, float]:
    """Choose the rows of Z that a move on whole features will flip, and write them at the start of `items`.

    `involved` is the feature that the move is about, followed by its partners. `features` is the number of features,
    including any that the move creates or deletes.

    Returns the number of rows, which is 0 if the move cannot be made, and the log of the proposal ratio,
    P(proposing the reverse) / P(proposing this). The partners are as likely to be drawn either way, so they cancel.
    """
    is_birth = kind in (EXTRACT, DETACH)
    partners_stay = kind in (DETACH, ABSORB)
    # A row is eligible for a new feature if it owns all the partners or, when the partners stay, any of them.
    # The candidates are the eligible rows for a birth, and otherwise the feature's owners.
    candidates, eligible_candidates, eligible_others = 0, 0, 0
    overlap = 0  # the number of partners that a candidate owns, summed over the candidates
    for item in range(len(ownership.z)):
        partners_owned = 0
        for k in involved[1:]:
            partners_owned += ownership.z[item, k]
        is_eligible = partners_owned > 0 if partners_stay else partners_owned == len(involved) - 1
        is_candidate = is_eligible if is_birth else ownership.z[item, involved[0]] == 1
        if is_candidate:
            items[candidates] = item
            candidates += 1
            overlap += partners_owned
            if is_eligible:
                eligible_candidates += 1
        elif is_eligible:
            eligible_others += 1

    if kind == EXCHANGE:
        if overlap == candidates == ownership.owner_counts[involved[1]]:  # the partner would vanish, with no way back
            return 0, 0.0
        return candidates, 0.0
    if not is_birth:
        is_reversible = overlap == 0 if kind == DISSOLVE else eligible_candidates == candidates
        if not is_reversible:
            return 0, 0.0
        return candidates, log_subset_probability(eligible_others + candidates, candidates) + log(features)
    if candidates == 0:
        return 0, 0.0
    size = 1 + random_index(candidates, rng)
    shuffle(items, candidates, size, rng)
    if kind == EXTRACT:
        for k in involved[1:]:
            if ownership.owner_counts[k] == size:  # the partner would lose all its owners
                return 0, 0.0
    return size, -log_subset_probability(candidates, size) - log(features)


@subroutine
def log_subset_probability(pool: int, size: int) -> float:
    """log P(one given subset of this size), if a size is drawn uniformly from 1 to `pool`, and then a subset of it."""
    return lgamma(size + 1) + lgamma(pool - size + 1) - lgamma(pool + 1) - log(pool)
