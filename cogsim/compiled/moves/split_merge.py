"""What every split-merge proposal shares: two anchors, and a deal of the others between them (Dahl 2003)."""

import math
from typing import Any

import numpy as np

from cogsim.compiled.priors import crp
from cogsim.compiled.runtime.decision_record import Tape, below, shuffle
from cogsim.compiled.runtime.jit import inner, part

AT_RANDOM = NOWHERE = -1


@part
def list_members(assignment: np.ndarray, members: np.ndarray, rng: np.random.Generator) -> int:
    """Two items drawn at random, and then the others that sit with either. Returns how many in all."""
    members[0] = below(len(assignment), rng)
    members[1] = (members[0] + 1 + below(len(assignment) - 1, rng)) % len(assignment)
    first, second, count = assignment[members[0]], assignment[members[1]], 2
    for item in range(len(assignment)):
        if item != members[0] and item != members[1] and (assignment[item] == first or assignment[item] == second):
            members[count] = item
            count += 1
    return count


@inner
def deal(log_odds: float, side: int, rng: np.random.Generator) -> tuple[int, float]:
    """A side, 0 or 1, and its log chance. A split deals AT_RANDOM; a merge asks for the side that the item is on."""
    if side == AT_RANDOM:
        side = int(rng.random() * (1 + math.exp(-log_odds)) < 1)
    against = -log_odds if side else log_odds
    return side, -(max(against, 0.0) + math.log1p(math.exp(-abs(against))))


@inner
def free_slot(sizes: np.ndarray) -> int:
    k = 0
    while sizes[k]:
        k += 1
    return k


@part
def regroup(
    state: Any, tables: np.ndarray, sizes: np.ndarray, alpha: float, move: int, tape: Tape, rng: np.random.Generator
) -> None:
    """A split or a merge, where a customer cannot be at two tables at once, as it can among a mixture's spare slots.

    The members leave in turn and come back in turn, and the chain rule gives the fit of both arrangements. The state
    keeps `sizes` as it takes a member in hand from a table or NOWHERE, scores it, and seats it. `tables` is only read.
    """
    members, count = state.members, list_members(tables, state.members, rng)
    shuffle(members[2:], count - 2, count - 2, rng)
    first, second = tables[members[0]], tables[members[1]]
    splitting, kept = first == second, first if sizes[first] >= sizes[second] else second
    log_prior = 0.0 if splitting else -crp.log_split(sizes[first], sizes[second], alpha)
    second, log_fit, log_deal = free_slot(sizes) if splitting else second, 0.0, 0.0
    for turn in range(2 * count):
        leaving = turn < count
        place = count - 1 - turn if leaving else turn - count
        state.take_member(members[place], tables[members[place]] if leaving else NOWHERE)
        if leaving == splitting:  # all at one table
            k, log_own = kept, state.log_member(kept)
        else:
            side, left, right = place, state.log_member(first), state.log_member(second)
            if place >= 2:
                wanted = AT_RANDOM if splitting else int(tables[members[place]] == second)
                side, log_chance = deal(math.log(sizes[second] / sizes[first]) + right - left, wanted, rng)
                log_deal += log_chance
            k, log_own = second if side else first, right if side else left
        log_fit += -log_own if leaving else log_own
        if not leaving:
            state.sides[place] = k
            state.seat_member(members[place], k)
    if splitting:
        log_prior = crp.log_split(sizes[first], sizes[second], alpha)
    tape.note(move, members[0], members[1], kept, second if splitting else -1 - (first + second - kept))
    if not tape.accept(log_prior, log_fit, -log_deal if splitting else log_deal, rng):
        for place in range(count):
            if state.sides[place] != tables[members[place]]:
                state.take_member(members[place], state.sides[place])
                state.seat_member(members[place], tables[members[place]])
