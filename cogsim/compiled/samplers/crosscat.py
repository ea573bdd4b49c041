"""Sampling CrossCat (Shafto, Kemp, Mansinghka & Tenenbaum 2011), in which each view of the columns is a mixture.

One partition, v, divides the columns into views. Each view has its own partition of the rows into clusters, z:

    p(X, v, z) = P(v) · ∏ over views [ P(the view's z) · ∏ over its columns and clusters p(the cells there) ]

A sweep makes the moves of mixture_gibbs.py in each view (`move_within_view`), gives each column a view (`move_column`),
proposes to split or merge views (`split_or_merge_views`), and then resamples any hyperparameters that are learnt.
models/structures/crosscat_sampler.py builds the state and explains each decision.

The clusters' statistics are kept for only one view at a time, which is loaded into shared arrays when its turn comes.
Those have a slot for as many clusters as there are rows, which costs nothing while their memory is untouched. So only
the number of slots for views ever has to grow.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.clusters import Clusters, ColumnSubsets
from cogsim.compiled.moves.slice_sampling import SliceSampler, resample_hyperparameter
from cogsim.compiled.moves.split_merge import (
    AT_RANDOM,
    NO_CLUSTER,
    allocate_item,
    free_slot,
    list_members,
    record_proposal,
)
from cogsim.compiled.priors import partition
from cogsim.compiled.priors.ordered_partitions import OrderedPartition
from cogsim.compiled.priors.partition import ExchangeablePrior, count_clusters
from cogsim.compiled.runtime.decision_record import Cursor, DecisionRecord, shuffle
from cogsim.compiled.runtime.elementary import exp, log
from cogsim.compiled.runtime.fast_logs import log_add, quick_log
from cogsim.compiled.runtime.jit import entry_point, hot, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import clear, copy
from cogsim.compiled.runtime.sweep_loop import (
    COUNT_TRACE,
    FIRST_HYPERPARAMETER_TRACE,
    LIKELIHOOD,
    LOG_JOINT_TRACE,
    run_sweeps,
)
from cogsim.compiled.samplers import mixture_gibbs
from cogsim.compiled.samplers.mixture_gibbs import REASSIGN, SPLIT_MERGE, MixtureState

MOVE_COLUMN, SPLIT_MERGE_VIEWS, LEARN = range(2, 5)  # the moves of a sweep that follow the mixture's two
ROW_PRIOR, COLUMN_PRIOR = LIKELIHOOD + 1, LIKELIHOOD + 2  # the other terms of the log joint
NO_VIEW = -1
# The rows of CrossCatState.column_lists: all the columns that a move is about, and the two sides of a split or merge.
ALL_COLUMNS, LEFT_COLUMNS, RIGHT_COLUMNS = range(3)
# The rows of CrossCatState.proposed_partitions: for the left or the merged view, and for the right view of a split.
KEPT_VIEW, NEW_VIEW = range(2)
# The share of proposals to split or merge views in which the left side's rows are allocated again, as well as the
# right's. Such a proposal costs five times as much.
SHARE_REALLOCATING_BOTH = 0.25


@with_methods
class CrossCatState(NamedTuple):
    """A partition of the columns into views, and a partition of the rows in each view, with their priors and the data.

    It is a `ChainState`, and runtime/sweep_loop.py says what the methods of one do.
    """

    column_views: np.ndarray  # each column's view. A view's id is its slot
    row_partitions: np.ndarray  # views × items: each item's cluster; 0 where a view is not in use
    view_sizes: np.ndarray  # the number of columns in each view
    row_prior: ExchangeablePrior  # of the partition of the rows, in each view
    column_prior: ExchangeablePrior  # of the partition of the columns into views
    column_subsets: ColumnSubsets  # the data, from which any set of columns can be loaded into the shared arrays
    slice_sampler: SliceSampler
    cursor: Cursor
    proposals_per_view: int  # how many splits or merges of clusters a sweep proposes in each view
    loaded_view: np.ndarray  # one value: the view whose statistics are in the shared arrays, or NO_VIEW
    affinity: np.ndarray  # columns × columns: how strongly two are related. It only guides proposals to split a view
    order: OrderedPartition  # always `NoOrder`. This and the next five are fields of the loaded view's MixtureState
    top: np.ndarray
    log_priors: np.ndarray
    cached_for: np.ndarray
    members: np.ndarray
    sides: np.ndarray
    column_lists: np.ndarray  # scratch from here on: three lists of columns
    proposed_partitions: np.ndarray  # two partitions of the rows
    log_weights: np.ndarray  # for one row, the log of prior × likelihood in each cluster

    def fill_caches(self) -> None:
        """Count each view's columns, and tell the cursor how many decisions a sweep makes within the views."""
        clear(self.view_sizes)
        for view in self.column_views:
            self.view_sizes[view] += 1
        views = count_clusters(self.view_sizes)
        self.cursor.plan[REASSIGN] = views * self.row_partitions.shape[1]
        self.cursor.plan[SPLIT_MERGE] = views * self.proposals_per_view

    @hot
    def has_room(self) -> bool:
        """Return whether the arrays have room for one more view (group of columns): whether the last is unused.

        Only a move of columns can fill it, and after such a move no view's statistics are held. So none are lost when
        the arrays are enlarged.
        """
        return not self.view_sizes[-1]

    @hot
    def decide(self, move: int, index: int, record: DecisionRecord, rng: np.random.Generator) -> int:
        if move <= SPLIT_MERGE:
            move_within_view(self, move, index, record, rng)
            return 1
        self.loaded_view[0] = NO_VIEW  # the other moves overwrite the shared arrays
        if move == MOVE_COLUMN:
            move_column(self, index, record, rng)
        elif move == SPLIT_MERGE_VIEWS:
            split_or_merge_views(self, record, rng)
        else:
            resample_hyperparameter(self, index, move, record, rng)
        return 1

    def list_columns(self, view: int) -> int:
        """Write the view's columns at the start of `column_lists[ALL_COLUMNS]`, and return how many there are."""
        count = 0
        for column in range(len(self.column_views)):
            if self.column_views[column] == view:
                self.column_lists[ALL_COLUMNS, count] = column
                count += 1
        return count

    def log_joint_term(self, term: int) -> float:
        """Return the term of the log joint that `term` names.

        That is the log prior of the partition of columns into views, or else the sum over views of the log prior of
        their partitions of the rows, or of their log likelihoods.
        """
        if term == COLUMN_PRIOR:
            return partition.log_probability(self.column_prior, self.view_sizes)
        cluster_sizes = self.column_subsets.memory.sizes
        total = 0.0
        for view in range(len(self.view_sizes)):
            if not self.view_sizes[view]:
                continue
            if term == ROW_PRIOR:
                clear(cluster_sizes)
                for k in self.row_partitions[view]:
                    cluster_sizes[k] += 1
                total += partition.log_probability(self.row_prior, cluster_sizes)
            else:
                column_count = self.list_columns(view)
                clusters = self.column_subsets.load(self.column_lists[ALL_COLUMNS][:column_count])
                total += clusters.log_likelihood_of(self.row_partitions[view]) + clusters.total_log_constant()
        return total

    def close_sweep(self, trace: np.ndarray, draws: tuple[np.ndarray, np.ndarray], sweep: int) -> None:
        """Record a finished sweep: each column's view and each view's partition of the rows go into `draws`.

        The trace gets the number of views, the log joint, and then the hyperparameters.
        """
        drawn_views, drawn_partitions = draws
        self.loaded_view[0] = NO_VIEW
        self.fill_caches()
        copy(drawn_views[sweep], self.column_views)
        for view in range(len(self.view_sizes)):
            if self.view_sizes[view]:
                copy(drawn_partitions[sweep, view], self.row_partitions[view])
                trace[COUNT_TRACE] += 1
        for term in range(LIKELIHOOD, COLUMN_PRIOR + 1):
            trace[LOG_JOINT_TRACE] += self.log_joint_term(term)
        self.slice_sampler.write_values(trace[FIRST_HYPERPARAMETER_TRACE:])


@entry_point
def advance(
    state: CrossCatState, record: DecisionRecord, draws: tuple[np.ndarray, np.ndarray], rng: np.random.Generator
) -> None:
    """Run the CrossCat sampler for as many steps or sweeps as `record` asks for.

    After each sweep, each column's view and each view's partition of the rows are copied into `draws`.
    """
    run_sweeps(state, record, draws, rng)


@subroutine
def move_within_view(
    state: CrossCatState, move: int, index: int, record: DecisionRecord, rng: np.random.Generator
) -> None:
    """Make one of the mixture's moves within a view: reassign a row, or propose to split or merge clusters.

    `index` counts the move's decisions through all the views in turn. Setting up a view costs more than reassigning a
    row, so the view's later rows are reassigned in the same call, for as many decisions as `record` asks for.
    """
    per_view = state.row_partitions.shape[1] if move == REASSIGN else state.proposals_per_view
    view, rank = -1, -1  # a view's rank is its position among those in use
    while rank < index // per_view:
        view += 1
        if state.view_sizes[view] > 0:
            rank += 1
    column_count = state.list_columns(view)
    columns = state.column_lists[ALL_COLUMNS][:column_count]
    must_load = state.loaded_view[0] != view
    clusters = state.column_subsets.load(columns) if must_load else state.column_subsets.clusters_for(columns)
    mixture = MixtureState(
        assignment=state.row_partitions[view],
        prior=state.row_prior,
        order=state.order,
        clusters=clusters,
        slice_sampler=state.slice_sampler,
        cursor=state.cursor,
        top=state.top,
        log_priors=state.log_priors,
        cached_for=state.cached_for,
        members=state.members,
        sides=state.sides,
    )
    if must_load:
        mixture_gibbs.rebuild(mixture)
    state.loaded_view[0] = view
    record.step.within = view
    if move == SPLIT_MERGE:
        mixture_gibbs.split_or_merge(mixture, record, rng)
        return
    for item in range(index % per_view, per_view):
        mixture_gibbs.reassign(mixture, item, record, rng)
        if item == per_view - 1 or record.is_last_decision():
            break
        record.count_extra_decisions(1, state.cursor)


@subroutine
def move_column(state: CrossCatState, column: int, record: DecisionRecord, rng: np.random.Generator) -> None:
    """The Gibbs step for one column. It draws the column's view, by Neal's (2000) algorithm 8.

        P(view v | the rest) ∝ P(v | the other columns' views) · p(the column's cells | v's partition of the rows)

    One new view is among the options. Its partition is drawn from the prior or, if the column was alone in its view,
    is the one that the column had.
    """
    view_sizes = state.view_sizes
    old = state.column_views[column]
    view_sizes[old] -= 1
    empty_view = free_slot(view_sizes) if view_sizes[old] else old
    if empty_view != old:
        state.row_prior.draw(state.row_partitions[empty_view], rng)
    state.column_lists[ALL_COLUMNS, 0] = column
    clusters = state.column_subsets.load(state.column_lists[ALL_COLUMNS][:1])
    log_constant = clusters.total_log_constant()
    views_in_use = count_clusters(view_sizes)
    other_columns = len(state.column_views) - 1
    options = 0
    for slot in range(len(view_sizes) + 1):  # the views in use, and last the new one
        is_new = slot == len(view_sizes)
        view = empty_view if is_new else slot
        if view_sizes[view] or is_new:
            log_prior = partition.log_predictive(state.column_prior, view_sizes[view], other_columns, views_in_use)
            log_fit = clusters.log_likelihood_of(state.row_partitions[view]) + log_constant
            record.offer(options, view, log_prior, record.likelihood_power * log_fit)
            options += 1
    new = record.ids[record.choose(options, rng)]
    state.column_views[column] = new
    view_sizes[new] += 1
    if new != empty_view:
        clear(state.row_partitions[empty_view])
    record.step.move = MOVE_COLUMN
    record.step.item = column
    record.step.previous = old


@subroutine
def split_or_merge_views(state: CrossCatState, record: DecisionRecord, rng: np.random.Generator) -> None:
    """Draw two columns. Propose to split their view if they share one, and otherwise to merge their views.

    The first column's side is called the left, and the second's the right. A proposed view gets its partition of the
    rows by sequential allocation, and Metropolis-Hastings accepts or rejects the whole proposal.

    Usually the left side keeps its partition. Sometimes its rows are allocated again too. Only that can split a view
    whose clusters are the crossing of two systems of categories, and which therefore fits the columns of both.
    """
    column_views, columns = state.column_views, state.column_lists[ALL_COLUMNS]
    count = list_members(column_views, columns, rng)
    shuffle(columns[2:], count - 2, count - 2, rng)
    first, second = column_views[columns[0]], column_views[columns[1]]
    is_split = first == second
    left_count, right_count, log_allocation = allocate_columns(state, count, first, second, rng)

    items = state.row_partitions.shape[1]
    for item in range(items):
        state.members[item] = item
    shuffle(state.members, items, items, rng)  # every view in this proposal allocates the rows in this one order
    reallocate_both = rng.random() < SHARE_REALLOCATING_BOTH
    list_lengths = count, left_count, right_count
    # This and the log prior are of the split against the merge, whichever is proposed.
    log_fit = log_fit_of_two_views(state, list_lengths, first, second, reallocate_both, record.likelihood_power, rng)
    views_if_merged = count_clusters(state.view_sizes)
    if is_split:
        sign = 1.0
        other = free_slot(state.view_sizes)
    else:
        sign = -1.0
        other = second
        views_if_merged -= 1
    log_prior = state.column_prior.log_split_odds(left_count, right_count, len(state.column_views), views_if_merged)

    record_proposal(record, SPLIT_MERGE_VIEWS, columns, is_split, first, other)
    if record.accept(sign * log_prior, sign * log_fit, -sign * log_allocation, rng):
        for column in state.column_lists[RIGHT_COLUMNS][:right_count]:
            column_views[column] = other if is_split else first
        if reallocate_both:
            copy(state.row_partitions[first], state.proposed_partitions[KEPT_VIEW])
        clear(state.row_partitions[other])
        if is_split:
            copy(state.row_partitions[other], state.proposed_partitions[NEW_VIEW])
        state.fill_caches()


@subroutine
def allocate_columns(
    state: CrossCatState, count: int, first_view: int, second_view: int, rng: np.random.Generator
) -> tuple[int, int, float]:
    """Share the first `count` of the listed columns between the left and the right side of a split-merge proposal.

    The first two are the anchors, one on each side. Each other column joins a side with a probability in proportion to
    its total affinity with the columns there. For a split the side is drawn, and for a merge it is the column's
    present view. Returns the numbers of columns on the left and on the right, and the allocation's log probability.
    """
    columns = state.column_lists[ALL_COLUMNS]
    left, right = state.column_lists[LEFT_COLUMNS], state.column_lists[RIGHT_COLUMNS]
    left[0], right[0] = columns[0], columns[1]
    left_count, right_count = 1, 1
    log_allocation = 0.0
    for column in columns[2:count]:
        log_odds = log(total_affinity(state.affinity[column], right[:right_count]))
        log_odds -= log(total_affinity(state.affinity[column], left[:left_count]))
        wanted = AT_RANDOM if first_view == second_view else int(state.column_views[column] == second_view)
        goes_right, log_probability = allocate_item(log_odds, wanted, rng)
        if goes_right:
            right[right_count] = column
            right_count += 1
        else:
            left[left_count] = column
            left_count += 1
        log_allocation += log_probability
    return left_count, right_count, log_allocation


@subroutine
def total_affinity(affinity: np.ndarray, columns: np.ndarray) -> float:
    """Return how strongly one column is related to these `columns` in total, which guides proposals to split a view.

    `affinity` is that column's row of the matrix of how strongly each two columns are related.
    """
    total = 0.0
    for column in columns:
        total += affinity[column]
    return total


@subroutine
def log_fit_of_two_views(
    state: CrossCatState,
    list_lengths: tuple[int, int, int],
    first_view: int,
    second_view: int,
    reallocate_both: bool,
    power: float,
    rng: np.random.Generator,
) -> float:
    """Estimate the log odds that the data give to the left and right columns being in two views, against one.

    With `reallocate_both`, it compares estimates of the marginal likelihoods of the left columns, the right columns
    and all of them together. Otherwise the left columns keep their partition and cancel out, and the right columns'
    estimate is compared with their likelihood under that partition. `list_lengths` has the lengths of the three
    `column_lists`. The partitions of the views that do not yet exist are drawn into `proposed_partitions`. Every
    likelihood is raised to `power`.
    """
    is_split = first_view == second_view
    log_fit = 0.0
    for which in range(ALL_COLUMNS if reallocate_both else RIGHT_COLUMNS, RIGHT_COLUMNS + 1):
        clusters = state.column_subsets.load(state.column_lists[which][: list_lengths[which]])
        view_exists = is_split if which == ALL_COLUMNS else not is_split
        if view_exists:
            assignment = state.row_partitions[second_view if which == RIGHT_COLUMNS else first_view]
        else:
            assignment = state.proposed_partitions[NEW_VIEW if which == RIGHT_COLUMNS else KEPT_VIEW]
        log_evidence = allocate_rows(state, clusters, assignment, view_exists, power, rng)
        log_fit += -log_evidence if which == ALL_COLUMNS else log_evidence
        if not reallocate_both:
            log_fit -= power * (
                clusters.log_likelihood_of(state.row_partitions[first_view]) + clusters.total_log_constant()
            )
    return log_fit


@subroutine
def allocate_rows(
    state: CrossCatState,
    clusters: Clusters,
    assignment: np.ndarray,
    is_given: bool,
    power: float,
    rng: np.random.Generator,
) -> float:
    """Allocate the rows to clusters one at a time, and return an estimate of the columns' log marginal likelihood.

    The rows come in the order of `state.members`. Each one's cluster is drawn from its posterior, given the rows before
    it, and is written into `assignment`. If `is_given`, it is read from there instead. The estimate is the importance
    weight, prior × likelihood ÷ the probability of this allocation, which is ∏ᵢ p(row i | the rows allocated so far).
    """
    prior, log_weights = state.row_prior, state.log_weights
    slot_of = state.sides  # for each cluster of a given assignment, the slot that it takes here
    for k in range(len(slot_of)):
        slot_of[k] = NO_CLUSTER
    clusters.forget_cached_terms()
    clusters.reset_to_prior(0, 1)
    in_use = 0  # the number of clusters so far. The slot after them is empty, and stands for a new one
    log_evidence = 0.0
    for earlier_rows, item in enumerate(state.members):
        log_sum = -math.inf
        for k in range(in_use + 1):
            if k < in_use:
                weight = float(prior.weight_of_old_cluster(clusters.sizes[k]))
            else:
                weight = prior.weight_of_new_cluster(earlier_rows, in_use)
            log_weights[k] = quick_log(weight) + power * clusters.log_predictive(item, k, False)
            log_sum = log_add(log_sum, log_weights[k])
        log_evidence += log_sum - quick_log(prior.total_weight(earlier_rows, in_use))
        if is_given:
            if slot_of[assignment[item]] == NO_CLUSTER:
                slot_of[assignment[item]] = in_use
            k = slot_of[assignment[item]]
        else:  # take the first cluster at which the cumulative probability passes a uniform draw
            k = 0
            remaining = rng.random() - exp(log_weights[0] - log_sum)
            while k < in_use and remaining >= 0:
                k += 1
                remaining -= exp(log_weights[k] - log_sum)
            assignment[item] = k
        clusters.add_item(item, k)
        if k == in_use:
            in_use += 1
            clusters.reset_to_prior(in_use, 1)
    return log_evidence


@entry_point
def predict(
    state: CrossCatState,
    drawn_views: np.ndarray,
    drawn_partitions: np.ndarray,
    drawn_values: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add log p(the query row | the draw) to out[draw, query], for each draw from the posterior.

    A draw consists of the columns' views, the views' partitions of the rows, and the hyperparameters' values. The query
    rows follow the data's rows in `state`, whose own views and hyperparameters are overwritten. A row's probability is
    the product of its probabilities in the views.
    """
    for draw in range(len(drawn_views)):
        copy(state.slice_sampler.values, drawn_values[draw])
        copy(state.column_views, drawn_views[draw])
        for view in range(drawn_partitions.shape[1]):
            predict_within_view(state, view, drawn_partitions[draw, view], out[draw])


@subroutine
def predict_within_view(state: CrossCatState, view: int, assignment: np.ndarray, out: np.ndarray) -> None:
    """Add to out[query] the log probability of the query row's cells in this view, whose partition is `assignment`.

    The probability is Σₖ P(cluster k) · p(the cells | cluster k), over the view's clusters and a new one.
    """
    column_count = state.list_columns(view)
    if not column_count:
        return
    clusters = state.column_subsets.load(state.column_lists[ALL_COLUMNS][:column_count])
    top = clusters.rebuild(assignment)
    in_use = count_clusters(clusters.sizes[:top])
    items = len(assignment)
    for query in range(len(out)):
        log_sum = -math.inf
        for k in range(top + 1):  # the last is empty, and stands for a new cluster
            if clusters.sizes[k] or k == top:
                log_prior = partition.log_predictive(state.row_prior, clusters.sizes[k], items, in_use)
                log_sum = log_add(log_sum, log_prior + clusters.log_predictive_of_observed(items + query, k))
        out[query] += log_sum
