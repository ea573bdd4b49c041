"""Metropolis-Hastings moves on whole features, for the modes that single cells cannot leave.

Each flips a block of Z, some rows by some columns, and is undone by flipping it again.

- Extract: some of the rows that own all of 0, 1 or 2 *hosts* give them up for a new feature.
- Dissolve, its reverse: a feature's owners, who have none of the hosts, take them in its place.
- Detach: some of the rows that own either of 1 or 2 hosts take a new feature too, which can take over part of them.
- Absorb, its reverse: a feature is deleted, and its owners' hosts make up for it.
- Exchange: a feature's owners flip their ownership of another, which turns "has A" into "lacks A".

The columns of Z are a Poisson process (sharing.py), so these are birth and death moves.
"""

import math
from typing import Any

import numpy as np

from cogsim.compiled.moves.feature_births import try_flipping
from cogsim.compiled.priors.ibp import RECOMBINE, Ownership
from cogsim.compiled.runtime.decision_record import DecisionRecord, random_index, shuffle
from cogsim.compiled.runtime.jit import subroutine

EXTRACT, DISSOLVE, EXCHANGE, DETACH, ABSORB = range(5)
MOST_HOSTS = 2
NOBODY = -1


@subroutine
def recombine(state: Any, record: DecisionRecord, rng: np.random.Generator) -> None:
    """On the way, slots[0] becomes the feature that the move is about, and the hosts follow it."""
    own, slots, items = state.own, state.slots, state.items
    kind, features = random_index(5, rng), own.in_use(slots)
    birth, hosts_stay = kind in (EXTRACT, DETACH), kind >= DETACH
    hosts = 1 if kind == EXCHANGE else hosts_stay + random_index(MOST_HOSTS + 1 - hosts_stay, rng)
    if birth:
        slots[features] = slots[0]
        slots[0] = own.lowest_free()
        features += 1
    record.step.options = 0
    record.step.move = RECOMBINE
    record.step.kind = kind
    record.step.feature = NOBODY
    record.step.second_feature = NOBODY
    record.step.third_feature = NOBODY
    if hosts >= features:
        return
    if birth:
        shuffle(slots[1:], features - 1, hosts, rng)
    else:
        shuffle(slots, features, hosts + 1, rng)
    record.step.move = RECOMBINE
    record.step.kind = kind
    record.step.feature = slots[0]
    record.step.second_feature = slots[1] if hosts else NOBODY
    record.step.third_feature = slots[2] if hosts > 1 else NOBODY

    involved = slots[: hosts + 1]
    count, log_proposal = choose_rows(own, kind, involved, features, items, rng)
    if count:
        flipped = involved[int(kind == EXCHANGE) : 1 if hosts_stay else len(involved)]
        try_flipping(state, items[:count], flipped, involved, log_proposal, record, rng)


@subroutine
def choose_rows(
    own: Ownership, kind: int, involved: np.ndarray, features: int, items: np.ndarray, rng: np.random.Generator
) -> tuple[int, float]:
    """List the rows to flip. Returns how many (0 if the move cannot be made) and log q(back) − log q(forth).

    `features` counts the one that is born or deleted. Hosts are as likely either way, and cancel.
    """
    count, hosting, overlap, hosted = 0, 0, 0, 0
    for item in range(len(own.z)):
        held = 0
        for k in involved[1:]:
            held += own.z[item, k]
        in_pool = held > 0 if kind >= DETACH else held == len(involved) - 1
        if in_pool if kind in (EXTRACT, DETACH) else own.z[item, involved[0]] == 1:
            items[count] = item
            count += 1
            overlap += held
            hosted += in_pool
        elif in_pool:
            hosting += 1
    if kind == EXCHANGE:
        identical = overlap == count == own.owners[involved[1]]  # the other would vanish, with no way back
        return 0 if identical else count, 0.0
    if kind in (DISSOLVE, ABSORB):
        undoable = overlap == 0 if kind == DISSOLVE else hosted == count
        return count if undoable else 0, log_subset(hosting + count, count) + math.log(features)
    if count == 0:
        return 0, 0.0
    size = 1 + random_index(count, rng)
    shuffle(items, count, size, rng)
    for k in involved[1:]:
        if own.owners[k] == size and kind == EXTRACT:
            return 0, 0.0
    return size, -log_subset(count, size) - math.log(features)


@subroutine
def log_subset(pool: int, size: int) -> float:
    """A size that is uniform from 1 up, then any subset of that size."""
    return math.lgamma(size + 1) + math.lgamma(pool - size + 1) - math.lgamma(pool + 1) - math.log(pool)
