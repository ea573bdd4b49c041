"""Collapsed Gibbs sampling of a mixture (Neal 2000, algorithm 3), with split-merge moves (Dahl 2003).

A sweep reassigns each item (`reassign`), proposes some splits or merges (`split_or_merge`), and then resamples any
hyperparameters that are learnt. models/clusters/gibbs.py builds the state and explains each decision.
"""

from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.clusters import UNASSIGNED, Clusters
from cogsim.compiled.moves.slice_sampling import SliceSampler, resample_hyperparameter
from cogsim.compiled.moves.split_merge import AT_RANDOM, allocate_item, free_slot, list_members, record_proposal
from cogsim.compiled.priors import partition
from cogsim.compiled.priors.ordered_partitions import OrderedPartition
from cogsim.compiled.priors.partition import ExchangeablePrior, count_clusters
from cogsim.compiled.runtime.decision_record import NEGLIGIBLE, Cursor, DecisionRecord, shuffle
from cogsim.compiled.runtime.elementary import log
from cogsim.compiled.runtime.jit import entry_point, hot, inlined, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import clear
from cogsim.compiled.runtime.sweep_loop import (
    COUNT_TRACE,
    FIRST_HYPERPARAMETER_TRACE,
    LIKELIHOOD,
    LOG_JOINT_TRACE,
    run_sweeps,
)

REASSIGN, SPLIT_MERGE, LEARN = range(3)  # the moves of a sweep
PARTITION_PRIOR = LIKELIHOOD + 1  # the other term of the log joint
SPARE_SLOTS = 3  # above the clusters in use, for a split-merge proposal to work in


@with_methods
class MixtureState(NamedTuple):
    """A partition of the items, with its prior and its clusters' statistics."""

    assignment: np.ndarray  # each item's cluster. A cluster's id is its slot: the lowest that was free at its birth
    prior: ExchangeablePrior  # if `order` is in use, this is the CRP, and only guides split-merge proposals
    order: OrderedPartition  # the prior, if it is not exchangeable
    clusters: Clusters
    slice_sampler: SliceSampler
    cursor: Cursor
    top: np.ndarray  # one value: this slot is empty, and those above it are scratch
    log_priors: np.ndarray  # a cache of the log prior of joining a cluster, by the cluster's size
    cached_for: np.ndarray  # for each of those, 1 + the number of clusters that it holds for, or 0
    members: np.ndarray  # scratch for a split-merge proposal, as is the next
    sides: np.ndarray

    def fill_caches(self) -> None:
        if self.top[0] == 0:
            rebuild(self)

    @hot
    def has_room(self) -> bool:
        return bool(self.top[0] + SPARE_SLOTS <= len(self.clusters.sizes))

    @hot
    def decide(self, move: int, index: int, record: DecisionRecord, rng: np.random.Generator) -> int:
        if move == REASSIGN:
            reassign(self, index, record, rng)
        elif move == SPLIT_MERGE:
            split_or_merge(self, record, rng)
        else:  # it comes last in a sweep, so the rebuild that follows brings the predictions up to date
            resample_hyperparameter(self, index, move, record, rng)
        return 1

    def log_joint_term(self, term: int) -> float:
        if term != PARTITION_PRIOR:
            return self.clusters.log_likelihood()
        if self.order.is_in_use:
            return self.order.log_prior_of_partition(self.assignment)
        return partition.log_probability(self.prior, self.clusters.sizes)

    def close_sweep(self, trace: np.ndarray, draws: tuple[np.ndarray], sweep: int) -> None:
        rebuild(self)
        record_sweep(self, trace, draws[0][sweep])


@entry_point
def advance(state: MixtureState, record: DecisionRecord, draws: tuple[np.ndarray], rng: np.random.Generator) -> None:
    """Run the sampler for as many steps or sweeps as `record` asks for, saving each sweep's partition in `draws`."""
    run_sweeps(state, record, draws, rng)


@inlined
def reassign(state: MixtureState, item: int, record: DecisionRecord, rng: np.random.Generator) -> None:
    """The Gibbs step. It draws one item's cluster, given the clusters of all the others.

        P(zᵢ = k | z₋ᵢ, x) ∝ P(zᵢ = k | z₋ᵢ) · p(xᵢ | the other items in cluster k)

    Under the CRP, the first factor is in proportion to the cluster's size, or to α for a new cluster. If the prior is
    not exchangeable, it also depends on how the choice changes the probabilities of the later items' clusters.
    """
    clusters, old, top = state.clusters, state.assignment[item], state.top[0]
    backup = top + 1  # most items stay where they are, and to copy their cluster back is quicker than to add them again
    if old != UNASSIGNED:
        clusters.copy_statistics(old, backup)
        clusters.add_or_remove(item, old, -1)
        clusters.refresh_predictive(old)
    in_use, others, options = count_clusters(clusters.sizes[:top]), len(state.assignment) - 1, 0
    is_ordered = state.order.is_in_use
    if is_ordered:
        state.order.weigh_clusters(state.assignment, item, clusters.sizes[: top + 1])
    for k in range(top + 1):  # the last is empty, and stands for a new cluster
        size = clusters.sizes[k]
        if size or k == top:
            if state.cached_for[size] != in_use + 1:
                if is_ordered:  # which cannot be cached by size
                    state.log_priors[size] = state.order.log_cluster_priors[k]
                else:
                    state.log_priors[size] = partition.log_predictive(state.prior, size, others, in_use)
                    state.cached_for[size] = in_use + 1
            log_fit = record.likelihood_power * clusters.log_predictive(item, k, False)
            record.offer(options, k, state.log_priors[size], log_fit)
            options += 1
    was_alone = old != UNASSIGNED and not clusters.sizes[old]
    record.ids[options - 1] = old if was_alone else free_slot(clusters.sizes)
    new = record.ids[record.choose(options, rng)]
    record.step.move, record.step.item, record.step.previous = REASSIGN, item, old
    if is_ordered:
        state.order.join_cluster(state.assignment, item, new)
    if clusters.correlated.column_count:
        clusters.correlated.impute(item, new, rng)
    elif new == old:
        clusters.copy_statistics(backup, old)
        clusters.sizes[old] += 1
        return
    clusters.add_or_remove(item, new, 1)
    clusters.refresh_predictive(new)
    state.assignment[item] = new
    if new == top:
        state.top[0] += 1
        clusters.reset_to_prior(top + 1, 1)


@subroutine
def split_or_merge(state: MixtureState, record: DecisionRecord, rng: np.random.Generator) -> None:
    """Draw two items. Propose to split their cluster if they share one, and otherwise to merge their clusters.

    The proposed clusters are built in spare slots, so the present ones are untouched unless it is accepted.
    """
    clusters, assignment, members = state.clusters, state.assignment, state.members
    count = list_members(assignment, members, rng)
    first, second = assignment[members[0]], assignment[members[1]]
    is_split, spare, log_allocation = first == second, state.top[0], 0.0
    clusters_if_merged = count_clusters(clusters.sizes[:spare])
    clusters.reset_to_prior(spare, SPARE_SLOTS)
    if is_split:
        log_allocation = allocate_sequentially(state, count, spare, record.likelihood_power, rng)
        left, right, both = spare, spare + 1, first
    else:
        clusters_if_merged -= 1
        left, right, both = first, second, spare + 2
        for index, item in enumerate(members[:count]):
            clusters.add_or_remove(item, both, 1)
            state.sides[index] = assignment[item] == second
    # These two are of the split against the merge, whichever is proposed.
    if state.order.is_in_use:
        log_prior = state.order.log_odds_of_sides(members[:count], state.sides)
    else:
        left_size, right_size = clusters.sizes[left], clusters.sizes[right]
        log_prior = state.prior.log_split_odds(left_size, right_size, len(assignment), clusters_if_merged)
    log_fit = clusters.log_marginal(left) + clusters.log_marginal(right) - clusters.log_marginal(both)
    log_fit *= record.likelihood_power
    larger_side = int(clusters.sizes[right] > clusters.sizes[left])  # it keeps its id
    if not is_split and not is_certain_to_be_rejected(-log_prior, -log_fit):
        log_allocation = allocate_sequentially(state, count, spare, record.likelihood_power, rng)
    clusters.reset_to_prior(spare, 1)
    clear(clusters.sizes[spare:])

    sign = 1.0 if is_split else -1.0
    kept = second if larger_side else first
    other = free_slot(clusters.sizes) if is_split else first + second - kept
    record_proposal(record, SPLIT_MERGE, members, is_split, kept, other)
    if record.accept(sign * log_prior, sign * log_fit, -sign * log_allocation, rng):
        for index in range(count):
            assignment[members[index]] = other if is_split and state.sides[index] != larger_side else kept
        rebuild(state)


@subroutine
def is_certain_to_be_rejected(log_prior: float, log_fit: float) -> bool:
    """True if a merge's log prior and likelihood ratios are so low that it will be rejected in any case.

    The probability of proposing the reverse split, which is costly, then need not be computed.
    """
    return log_prior + log_fit <= -NEGLIGIBLE


@subroutine
def allocate_sequentially(state: MixtureState, count: int, left: int, power: float, rng: np.random.Generator) -> float:
    """Divide a split-merge proposal's items between two spare clusters, and return the log probability of doing so.

    The items are the first `count` of `state.members`, and the clusters are `left` and `left + 1`. For a split, each
    item in turn is drawn by prior × likelihood ^ `power`. For a merge, they are divided as they are now.
    """
    clusters, log_allocation = state.clusters, 0.0
    first, second = state.assignment[state.members[0]], state.assignment[state.members[1]]
    shuffle(state.members[2:], count - 2, count - 2, rng)
    for index in range(count):
        item, side = state.members[index], index  # the two anchors go to sides 0 and 1
        if index >= 2:
            left_weight = state.prior.weight_of_old_cluster(clusters.sizes[left])
            log_odds = log(state.prior.weight_of_old_cluster(clusters.sizes[left + 1]) / left_weight)
            log_fit = clusters.log_predictive(item, left + 1, True) - clusters.log_predictive(item, left, True)
            log_odds += power * log_fit
            wanted = AT_RANDOM if first == second else int(state.assignment[item] == second)
            side, log_probability = allocate_item(log_odds, wanted, rng)
            log_allocation += log_probability
        state.sides[index] = side
        clusters.add_or_remove(item, left + side, 1)
        clusters.refresh_predictive(left + side)
    return log_allocation


@subroutine
def rebuild(state: MixtureState) -> None:
    """Recount the clusters' statistics from each item's cluster, and clear the cached priors and constants."""
    clear(state.cached_for)
    state.top[0] = state.clusters.rebuild(state.assignment)
    if state.order.is_in_use:
        state.order.recount_links(state.assignment)


@subroutine
def record_sweep(state: MixtureState, trace: np.ndarray, draw: np.ndarray) -> None:
    """Copy the assignment into `draw`, and the number of clusters, log joint and hyperparameters into `trace`."""
    clusters = state.clusters
    log_joint = state.log_joint_term(PARTITION_PRIOR) + clusters.log_likelihood()
    for item in range(len(draw)):
        draw[item] = state.assignment[item]
        log_joint += clusters.log_constants[item]
    trace[COUNT_TRACE] = count_clusters(clusters.sizes)
    trace[LOG_JOINT_TRACE] = log_joint
    state.slice_sampler.write_values(trace[FIRST_HYPERPARAMETER_TRACE:])
