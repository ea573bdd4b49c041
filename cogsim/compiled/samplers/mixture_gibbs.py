"""Collapsed Gibbs sampling of a Dirichlet-process mixture (Neal 2000, algorithm 3), with split-merge."""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.clusters import UNSEATED, Clusters
from cogsim.compiled.moves.slice_sampling import Hyperparameters, learn
from cogsim.compiled.moves.split_merge import AT_RANDOM, deal, free_slot, list_members
from cogsim.compiled.priors import crp
from cogsim.compiled.runtime.decision_record import NEGLIGIBLE, Cursor, Tape, shuffle
from cogsim.compiled.runtime.jit import hot, inner, kernel, part, with_methods
from cogsim.compiled.runtime.linear_algebra import clear
from cogsim.compiled.runtime.sweep_loop import sweep_on

RESEAT, SPLIT_MERGE, LEARN = range(3)
ALPHA = 4  # after the likelihood's hyperparameters
SPARE = 3  # slots above the top that a split-merge proposal works in


@with_methods
class Restaurant(NamedTuple):
    assignment: np.ndarray  # a cluster's slot is its id: the lowest that was free at its birth
    clusters: Clusters
    hyper: Hyperparameters
    cursor: Cursor
    top: np.ndarray  # one value: this slot is empty, and those above it are scratch
    log_seats: np.ndarray  # the prior of joining a cluster, by its size, once it has been needed under this α
    members: np.ndarray  # scratch, as is the next
    sides: np.ndarray

    def fill_caches(self) -> None:
        if self.top[0] == 0:
            rebuild(self)

    @hot
    def has_room(self) -> bool:
        return bool(self.top[0] + SPARE <= len(self.clusters.sizes))

    @hot
    def decide(self, move: int, index: int, tape: Tape, rng: np.random.Generator) -> int:
        if move == RESEAT:
            reseat(self, index, tape, rng)
        elif move == SPLIT_MERGE:
            split_or_merge(self, tape, rng)
        else:
            learn(self, index, move, tape, rng)
        return 1

    def log_fit_of(self, index: int) -> float:
        """Learning comes last in a sweep, so the rebuild that follows brings the predictions up to date."""
        if index == ALPHA:
            return crp.log_partition(self.clusters.sizes, self.hyper.values[ALPHA])
        return self.clusters.log_likelihood()

    def close_sweep(self, trace: np.ndarray, draws: tuple[np.ndarray], sweep: int) -> None:
        rebuild(self)
        record(self, trace, draws[0][sweep])


@kernel
def advance(state: Restaurant, tape: Tape, draws: tuple[np.ndarray], rng: np.random.Generator) -> None:
    sweep_on(state, tape, draws, rng)


@part
def rebuild(state: Restaurant) -> None:
    clear(state.log_seats)
    state.top[0] = state.clusters.rebuild(state.assignment)


@part
def record(state: Restaurant, trace: np.ndarray, draw: np.ndarray) -> None:
    """The trace is the number of clusters, the log joint, then the hyperparameters."""
    clusters = state.clusters
    log_joint = crp.log_partition(clusters.sizes, state.hyper.values[ALPHA]) + clusters.log_likelihood()
    for item in range(len(draw)):
        draw[item] = state.assignment[item]
        log_joint += clusters.log_unit[item]
    for size in clusters.sizes:
        trace[0] += size > 0
    trace[1] = log_joint
    state.hyper.write_values(trace[2:])


@inner
def reseat(state: Restaurant, item: int, tape: Tape, rng: np.random.Generator) -> None:
    """P(zᵢ = k | the rest) ∝ mₖ · p(xᵢ | cluster k), with α in place of mₖ for a new cluster."""
    clusters, old, top, options = state.clusters, state.assignment[item], state.top[0], 0
    aside = top + 1  # most items stay, and copying their cluster back is quicker than seating them again
    if old != UNSEATED:
        clusters.copy_slot(old, aside)
        clusters.seat(item, old, -1)
        clusters.refresh(old)
    for k in range(top + 1):  # the last is empty, and stands for a new cluster
        size = clusters.sizes[k]
        if size or k == top:
            if not state.log_seats[size]:
                state.log_seats[size] = crp.log_seat(size, len(state.assignment) - 1, state.hyper.values[ALPHA])
            tape.offer(options, k, state.log_seats[size], clusters.log_predictive(item, k, False))
            options += 1
    tape.ids[options - 1] = free_slot(clusters.sizes) if old == UNSEATED or clusters.sizes[old] else old
    new = tape.ids[tape.choose(options, rng)]
    tape.note(RESEAT, item, old, 0, 0)
    if new == old and not len(clusters.joint.mu0):
        clusters.copy_slot(aside, old)
        clusters.sizes[old] += 1
        return
    if len(clusters.joint.mu0):
        clusters.joint.impute(item, new, clusters.prior, rng)
    clusters.seat(item, new, 1)
    clusters.refresh(new)
    state.assignment[item] = new
    if new == top:
        state.top[0] += 1
        clusters.renew(top + 1, 1)


@part
def split_or_merge(state: Restaurant, tape: Tape, rng: np.random.Generator) -> None:
    """Dahl's (2003) sequentially allocated move. Two items are drawn: together they propose a split, apart a merge."""
    clusters, assignment, members = state.clusters, state.assignment, state.members
    count = list_members(assignment, members, rng)
    first, second = assignment[members[0]], assignment[members[1]]
    splitting, spare, log_allocation = first == second, state.top[0], 0.0
    clusters.renew(spare, SPARE)
    if splitting:
        log_allocation = allocate(state, count, spare, rng)
        left, right, both = spare, spare + 1, first
    else:
        left, right, both = first, second, spare + 2
        for item in members[:count]:
            clusters.seat(item, both, 1)
    log_prior = crp.log_split(clusters.sizes[left], clusters.sizes[right], state.hyper.values[ALPHA])
    log_fit = clusters.log_marginal(left) + clusters.log_marginal(right) - clusters.log_marginal(both)
    larger = int(clusters.sizes[right] > clusters.sizes[left])  # the side that keeps its id
    if not splitting and not hopeless(-log_prior, -log_fit):
        log_allocation = allocate(state, count, spare, rng)
    clusters.renew(spare, 1)
    clear(clusters.sizes[spare:])

    sign = 1.0 if splitting else -1.0
    kept = second if larger else first
    other = free_slot(clusters.sizes) if splitting else first + second - kept
    tape.note(SPLIT_MERGE, members[0], members[1], kept, other if splitting else -1 - other)
    if tape.accept(sign * log_prior, sign * log_fit, -sign * log_allocation, rng):
        for place in range(count):
            assignment[members[place]] = other if splitting and state.sides[place] != larger else kept
        rebuild(state)


@part
def hopeless(log_prior: float, log_fit: float) -> bool:
    """Of a merge. The deal could only make it worse, so the deal is not worked out."""
    return log_prior + log_fit <= -NEGLIGIBLE


@part
def allocate(state: Restaurant, count: int, left: int, rng: np.random.Generator) -> float:
    """Deal the members out to two spare slots, and return the log probability of the deal.

    For a split the deal is random. For a merge it is the one that gives the two clusters as they are.
    """
    clusters, log_allocation = state.clusters, 0.0
    first, second = state.assignment[state.members[0]], state.assignment[state.members[1]]
    shuffle(state.members[2:], count - 2, count - 2, rng)
    for place in range(count):
        item, side = state.members[place], place
        if place >= 2:
            log_odds = math.log(clusters.sizes[left + 1] / clusters.sizes[left])
            log_odds += clusters.log_predictive(item, left + 1, True) - clusters.log_predictive(item, left, True)
            side, log_chance = deal(
                log_odds, AT_RANDOM if first == second else int(state.assignment[item] == second), rng
            )
            log_allocation += log_chance
        state.sides[place] = side
        clusters.seat(item, left + side, 1)
        clusters.refresh(left + side)
    return log_allocation
