"""CrossCat: a CRP over columns, whose every table is a mixture over the rows.

A view is the mixture's own `Restaurant`, laid out on a shared bench when its turn comes. The bench has a slot for
every row, and pages that no cluster touches cost nothing, so only the number of views ever grows.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.clusters import Clusters, ColumnSubsets
from cogsim.compiled.moves.slice_sampling import LIKELIHOOD, SliceSampler, resample_hyperparameter
from cogsim.compiled.moves.split_merge import AT_RANDOM, allocate_item, free_slot, list_members, record_proposal
from cogsim.compiled.priors import partition
from cogsim.compiled.priors.partition import ExchangeablePrior, count_clusters
from cogsim.compiled.runtime.decision_record import Cursor, DecisionRecord, shuffle
from cogsim.compiled.runtime.fast_logs import log_add, quick_log
from cogsim.compiled.runtime.jit import entry_point, hot, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import clear, copy
from cogsim.compiled.runtime.sweep_loop import COUNT_TRACE, FIRST_HYPERPARAMETER_TRACE, LOG_JOINT_TRACE, sweep_on
from cogsim.compiled.samplers import mixture_gibbs
from cogsim.compiled.samplers.mixture_gibbs import REASSIGN, SPLIT_MERGE, MixtureState

MOVE_COLUMN, REGROUP, LEARN = range(2, 5)  # after the mixture's two moves
ROW_PRIOR, COLUMN_PRIOR = LIKELIHOOD + 1, LIKELIHOOD + 2  # the other terms of the log joint
NO_VIEW = -1
AFRESH = 0.25  # the share of proposals for views that seat both sides, which costs five times as much


@with_methods
class Crossed(NamedTuple):
    views: np.ndarray  # of each column; a view's slot is its id
    partitions: np.ndarray  # views × items; 0 where a view is not in use
    widths: np.ndarray  # the number of columns in each view
    row_prior: ExchangeablePrior  # of the partition of the rows, in each view
    column_prior: ExchangeablePrior  # of the partition of the columns into views
    table: ColumnSubsets
    slice_sampler: SliceSampler
    cursor: Cursor
    proposals: int  # to split or merge clusters, in each view
    loaded: np.ndarray  # one value: the view whose restaurant is on the bench
    affinity: np.ndarray  # columns × columns: guides the deal of a view's columns, and nothing else
    top: np.ndarray  # these five are those of MixtureState
    log_priors: np.ndarray
    cached_for: np.ndarray
    members: np.ndarray
    sides: np.ndarray
    listed: np.ndarray  # scratch from here on: three lists of columns
    trial: np.ndarray  # two partitions
    chances: np.ndarray

    def fill_caches(self) -> None:
        clear(self.widths)
        for view in self.views:
            self.widths[view] += 1
        views = 0
        for width in self.widths:
            views += width > 0
        self.cursor.plan[REASSIGN] = views * self.partitions.shape[1]
        self.cursor.plan[SPLIT_MERGE] = views * self.proposals

    @hot
    def has_room(self) -> bool:
        """Slots grow only while no restaurant is on the bench, as they fill only then."""
        return not self.widths[-1]

    @hot
    def decide(self, move: int, index: int, record: DecisionRecord, rng: np.random.Generator) -> int:
        if move <= SPLIT_MERGE:
            within_view(self, move, index, record, rng)
            return 1
        self.loaded[0] = NO_VIEW
        if move == MOVE_COLUMN:
            move_column(self, index, record, rng)
        elif move == REGROUP:
            split_or_merge_views(self, record, rng)
        else:
            resample_hyperparameter(self, index, move, record, rng)
        return 1

    def list_columns(self, view: int) -> int:
        """Into the first list. Returns how many."""
        count = 0
        for column in range(len(self.views)):
            if self.views[column] == view:
                self.listed[0, count] = column
                count += 1
        return count

    def log_joint_term(self, term: int) -> float:
        if term == COLUMN_PRIOR:
            return partition.log_probability(self.column_prior, self.widths)
        total, sizes = 0.0, self.table.memory.sizes
        for view in range(len(self.widths)):
            if self.widths[view] and term == ROW_PRIOR:
                clear(sizes)
                for k in self.partitions[view]:
                    sizes[k] += 1
                total += partition.log_probability(self.row_prior, sizes)
            elif self.widths[view]:
                clusters = self.table.load(self.listed[0][: self.list_columns(view)])
                total += clusters.log_likelihood_of(self.partitions[view]) + clusters.log_jacobian()
        return total

    def close_sweep(self, trace: np.ndarray, draws: tuple[np.ndarray, np.ndarray], sweep: int) -> None:
        """The trace is the number of views, the log joint, then the hyperparameters."""
        self.loaded[0] = NO_VIEW
        self.fill_caches()
        copy(draws[0][sweep], self.views)
        for view in range(len(self.widths)):
            if self.widths[view]:
                copy(draws[1][sweep, view], self.partitions[view])
                trace[COUNT_TRACE] += 1
        for term in range(LIKELIHOOD, COLUMN_PRIOR + 1):
            trace[LOG_JOINT_TRACE] += self.log_joint_term(term)
        self.slice_sampler.write_values(trace[FIRST_HYPERPARAMETER_TRACE:])


@entry_point
def advance(
    state: Crossed, record: DecisionRecord, draws: tuple[np.ndarray, np.ndarray], rng: np.random.Generator
) -> None:
    sweep_on(state, record, draws, rng)


@subroutine
def within_view(state: Crossed, move: int, index: int, record: DecisionRecord, rng: np.random.Generator) -> None:
    """One of the mixture's moves. Laying out a view costs more than a reseating, so those that follow go with it."""
    each = state.partitions.shape[1] if move == REASSIGN else state.proposals
    view, passed = -1, -1
    while passed < index // each:
        view += 1
        passed += state.widths[view] > 0
    columns, fresh = state.listed[0][: state.list_columns(view)], state.loaded[0] != view
    clusters = state.table.load(columns) if fresh else state.table.clusters_for(columns)
    restaurant = MixtureState(
        state.partitions[view],
        state.row_prior,
        clusters,
        state.slice_sampler,
        state.cursor,
        state.top,
        state.log_priors,
        state.cached_for,
        state.members,
        state.sides,
    )
    if fresh:
        mixture_gibbs.rebuild(restaurant)
    state.loaded[0], record.step.within = view, view
    if move == SPLIT_MERGE:
        mixture_gibbs.split_or_merge(restaurant, record, rng)
        return
    for item in range(index % each, each):
        mixture_gibbs.reassign(restaurant, item, record, rng)
        if item == each - 1 or record.is_last():
            break
        record.count_in(1, state.cursor)


@subroutine
def move_column(state: Crossed, column: int, record: DecisionRecord, rng: np.random.Generator) -> None:
    """Neal's algorithm 8: a new view's partition is drawn from the prior, or is the column's own if it was alone."""
    old, widths, options = state.views[column], state.widths, 0
    widths[old] -= 1
    fresh = free_slot(widths) if widths[old] else old
    if fresh != old:
        state.row_prior.draw(state.partitions[fresh], rng)
    state.listed[0, 0] = column
    clusters = state.table.load(state.listed[0][:1])
    log_unit, in_use = clusters.log_jacobian(), count_clusters(widths)
    for slot in range(len(widths) + 1):
        view = slot if slot < len(widths) else fresh
        if widths[view] or slot == len(widths):
            log_prior = partition.log_predictive(state.column_prior, widths[view], len(state.views) - 1, in_use)
            record.offer(options, view, log_prior, clusters.log_likelihood_of(state.partitions[view]) + log_unit)
            options += 1
    new = state.views[column] = record.ids[record.choose(options, rng)]
    widths[new] += 1
    if new != fresh:
        clear(state.partitions[fresh])
    record.step.move = MOVE_COLUMN
    record.step.item = column
    record.step.previous = old


@subroutine
def split_or_merge_views(state: Crossed, record: DecisionRecord, rng: np.random.Generator) -> None:
    """Columns are dealt by their affinity, and a proposed view seats the rows in turn, in one random order.

    Usually the left side keeps its partition. Sometimes it is seated afresh too, which alone can part a view
    that has crossed two systems of categories, and so fits each column of both.
    """
    views, members, items = state.views, state.listed[0], state.partitions.shape[1]
    count = list_members(views, members, rng)
    shuffle(members[2:], count - 2, count - 2, rng)
    first, second = views[members[0]], views[members[1]]
    splitting, left, right, log_deal = first == second, 1, 1, 0.0
    state.listed[1, 0], state.listed[2, 0] = members[0], members[1]
    for column in members[2:count]:
        log_odds = math.log(pull(state.affinity[column], state.listed[2][:right]))
        log_odds -= math.log(pull(state.affinity[column], state.listed[1][:left]))
        side, log_chance = allocate_item(log_odds, AT_RANDOM if splitting else int(views[column] == second), rng)
        state.listed[1 + side, right if side else left] = column
        left, right, log_deal = left + 1 - side, right + side, log_deal + log_chance
    for item in range(items):
        state.members[item] = item
    shuffle(state.members, items, items, rng)
    afresh, log_fit = rng.random() < AFRESH, 0.0  # of two views against one
    for which in range(0 if afresh else 2, 3):  # both together, the left and the right
        clusters, given = (
            state.table.load(state.listed[which][: (count, left, right)[which]]),
            (which == 0) == splitting,
        )
        assignment = state.partitions[second if which == 2 else first] if given else state.trial[which // 2]
        log_evidence = seat_in_turn(state, clusters, assignment, given, rng)
        log_fit += log_evidence if which else -log_evidence
        if not afresh:
            log_fit -= clusters.log_likelihood_of(state.partitions[first]) + clusters.log_jacobian()
    sign, other = (1.0, free_slot(state.widths)) if splitting else (-1.0, second)
    record_proposal(record, REGROUP, members, splitting, first, other)
    views_if_merged = count_clusters(state.widths) - (0 if splitting else 1)
    log_prior = state.column_prior.log_split_odds(left, right, views_if_merged)
    if record.accept(sign * log_prior, sign * log_fit, -sign * log_deal, rng):
        for column in state.listed[2][:right]:
            views[column] = other if splitting else first
        if afresh:
            copy(state.partitions[first], state.trial[0])
        clear(state.partitions[other])
        if splitting:
            copy(state.partitions[other], state.trial[1])
        state.fill_caches()


@subroutine
def pull(affinity: np.ndarray, columns: np.ndarray) -> float:
    total = 0.0
    for column in columns:
        total += affinity[column]
    return total


@subroutine
def seat_in_turn(
    state: Crossed, clusters: Clusters, assignment: np.ndarray, given: bool, rng: np.random.Generator
) -> float:
    """The log of prior × fit ÷ the chance of seating the rows just so, which estimates the columns' evidence.

    The seats are drawn into `partition`, unless they are `given` there.
    """
    prior, chances, slots, opened, total = state.row_prior, state.chances, state.sides, 0, 0.0
    for k in range(len(slots)):
        slots[k] = NO_VIEW  # for each given cluster, its slot here
    clusters.forget_cached_terms()
    clusters.reset_to_prior(0, 1)
    for seated, item in enumerate(state.members):
        log_sum = -math.inf
        for k in range(opened + 1):
            weight = (
                prior.weight_of_old_cluster(clusters.sizes[k]) if k < opened else prior.weight_of_new_cluster(opened)
            )
            chances[k] = quick_log(weight) + clusters.log_predictive(item, k, False)
            log_sum = log_add(log_sum, chances[k])
        total += log_sum - quick_log(prior.total_weight(seated, opened))
        if given:
            if slots[assignment[item]] == NO_VIEW:
                slots[assignment[item]] = opened
            k = slots[assignment[item]]
        else:
            k, mark = 0, rng.random() - math.exp(chances[0] - log_sum)
            while k < opened and mark >= 0:
                k += 1
                mark -= math.exp(chances[k] - log_sum)
            assignment[item] = k
        clusters.add_item(item, k)
        if k == opened:
            opened += 1
            clusters.reset_to_prior(opened, 1)
    return total


@entry_point
def predict(state: Crossed, views: np.ndarray, partitions: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """Add to out[draw] the log chance of each further row on the bench, which is a product over views."""
    for draw in range(len(views)):
        copy(state.slice_sampler.values, values[draw])
        copy(state.views, views[draw])
        for view in range(partitions.shape[1]):
            predict_within(state, view, partitions[draw, view], out[draw])


@subroutine
def predict_within(state: Crossed, view: int, assignment: np.ndarray, out: np.ndarray) -> None:
    width = state.list_columns(view)
    if width:
        clusters = state.table.load(state.listed[0][:width])
        top = clusters.rebuild(assignment)
        in_use = count_clusters(clusters.sizes[:top])
        for query in range(len(out)):
            log_chance = -math.inf
            for k in range(top + 1):
                if clusters.sizes[k] or k == top:
                    log_seat = partition.log_predictive(state.row_prior, clusters.sizes[k], len(assignment), in_use)
                    log_chance = log_add(
                        log_chance, log_seat + clusters.log_predictive_of_observed(len(assignment) + query, k)
                    )
            out[query] += log_chance
