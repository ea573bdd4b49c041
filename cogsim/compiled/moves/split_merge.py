"""Split-merge moves with sequential allocation (Dahl 2003), which let a sampler move many items at once.

Two items, the anchors, are drawn. If they share a cluster, it is proposed to split it: each of its other items in turn
joins one anchor or the other, by its predictive probability. If they do not, it is proposed to merge their clusters.
Metropolis-Hastings accepts or rejects the proposal.
"""

from typing import Protocol

import numpy as np

from cogsim.compiled.priors.partition import ExchangeablePrior, count_clusters
from cogsim.compiled.runtime.decision_record import DecisionRecord, random_index, shuffle
from cogsim.compiled.runtime.elementary import exp, log, log1p
from cogsim.compiled.runtime.jit import inlined, subroutine

AT_RANDOM = -1  # in place of the side that an item must go to
NO_CLUSTER = -1


@subroutine
def list_members(assignment: np.ndarray, members: np.ndarray, rng: np.random.Generator) -> int:
    """Draw two items for a split-merge proposal, and list them in `members`, then the other items of their clusters.

    Returns how many items are listed.
    """
    members[0] = random_index(len(assignment), rng)
    members[1] = (members[0] + 1 + random_index(len(assignment) - 1, rng)) % len(assignment)
    first, second, count = assignment[members[0]], assignment[members[1]], 2
    for item in range(len(assignment)):
        if item != members[0] and item != members[1] and (assignment[item] == first or assignment[item] == second):
            members[count] = item
            count += 1
    return count


@inlined
def allocate_item(log_odds: float, side: int, rng: np.random.Generator) -> tuple[int, float]:
    """Send an item to half 0 or 1 of a split cluster, given the log odds of 1. Return the half and its log probability.

    A split passes AT_RANDOM as `side`. A merge needs the probability of the reverse split, and passes the item's side.
    """
    if side == AT_RANDOM:
        side = int(rng.random() * (1 + exp(-log_odds)) < 1)
    against = -log_odds if side else log_odds
    return side, -(max(against, 0.0) + log1p(exp(-abs(against))))


@inlined
def free_slot(sizes: np.ndarray) -> int:
    """The lowest cluster number that is not in use, which is the index of the first 0 in `sizes`."""
    k = 0
    while sizes[k]:
        k += 1
    return k


@inlined
def record_proposal(
    record: DecisionRecord, move: int, anchors: np.ndarray, is_split: bool, kept: int, other: int
) -> None:
    """Note a split-merge proposal in `record`, so that it can be explained to the user.

    `anchors` begins with the two items that were drawn. The cluster `kept` keeps its id, and `other` is the one that a
    split would create or a merge would remove.
    """
    step = record.step
    step.move, step.item, step.second_item = move, anchors[0], anchors[1]
    step.is_split, step.cluster, step.second_cluster = is_split, kept, other


class MovesOneItemAtATime(Protocol):
    """The state of a sampler that `split_or_merge` can work on."""

    @property
    def members(self) -> np.ndarray:
        """Scratch space for listing the items of the cluster to be split, or of the two to be merged."""

    @property
    def sides(self) -> np.ndarray:
        """Scratch space for the cluster that a split or merge proposes for each item in `members`."""

    def take_member(self, member: int, k: int) -> None:
        """Take an item out of cluster k, unless k is NO_CLUSTER, and get ready to score it."""

    def log_predictive_of_member(self, k: int) -> float:
        """log p(the item that was last given to `take_member` | cluster k's items)."""

    def assign_member(self, member: int, k: int) -> None:
        """Put `member`, the item that was last given to `take_member`, into cluster k."""


@subroutine
def split_or_merge(
    state: MovesOneItemAtATime,
    assignment: np.ndarray,
    sizes: np.ndarray,
    prior: ExchangeablePrior,
    move: int,
    record: DecisionRecord,
    rng: np.random.Generator,
) -> None:
    """Propose a split or a merge, for a likelihood that cannot hold the present and the proposed clusters at once.

    The items leave their clusters one by one, and then join the proposed ones one by one, so that the chain rule
    gives the likelihood of both arrangements. The state keeps `sizes` up to date. `assignment` is only read.
    """
    members, count = state.members, list_members(assignment, state.members, rng)
    shuffle(members[2:], count - 2, count - 2, rng)
    first, second = assignment[members[0]], assignment[members[1]]
    is_split, clusters = first == second, count_clusters(sizes)
    kept = first if sizes[first] >= sizes[second] else second
    log_prior, log_fit, log_allocation = 0.0, 0.0, 0.0
    power = record.likelihood_power
    if is_split:
        second = free_slot(sizes)
    else:
        log_prior = -prior.log_split_odds(sizes[first], sizes[second], len(assignment), clusters - 1)
    for turn in range(2 * count):
        is_leaving = turn < count
        index = count - 1 - turn if is_leaving else turn - count
        state.take_member(members[index], assignment[members[index]] if is_leaving else NO_CLUSTER)
        if is_leaving == is_split:  # the arrangement in which they are all one cluster
            k, log_predictive = kept, power * state.log_predictive_of_member(kept)
        else:
            side = index
            left, right = power * state.log_predictive_of_member(first), power * state.log_predictive_of_member(second)
            if index >= 2:
                wanted = AT_RANDOM if is_split else int(assignment[members[index]] == second)
                prior_odds = prior.weight_of_old_cluster(sizes[second]) / prior.weight_of_old_cluster(sizes[first])
                side, log_probability = allocate_item(log(prior_odds) + right - left, wanted, rng)
                log_allocation += log_probability
            k = second if side else first
            log_predictive = right if side else left
        log_fit += -log_predictive if is_leaving else log_predictive
        if not is_leaving:
            state.sides[index] = k
            state.assign_member(members[index], k)
    if is_split:
        log_prior = prior.log_split_odds(sizes[first], sizes[second], len(assignment), clusters)
    record_proposal(record, move, members, is_split, kept, second if is_split else first + second - kept)
    if not record.accept(log_prior, log_fit, -log_allocation if is_split else log_allocation, rng):
        for index in range(count):
            if state.sides[index] != assignment[members[index]]:
                state.take_member(members[index], state.sides[index])
                state.assign_member(members[index], assignment[members[index]])
