"""CrossCat: a CRP over columns, whose every table is a mixture over the rows.

A view is the mixture's own `Restaurant`, laid out on a shared bench when its turn comes. The bench has a slot for
every row, and pages that no cluster touches cost nothing, so only the number of views ever grows.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.clusters import Clusters
from cogsim.compiled.likelihoods.dirichlet_categorical import Categorical
from cogsim.compiled.likelihoods.normal_inv_chi_squared import Diagonal
from cogsim.compiled.moves.slice_sampling import Hyperparameters, learn
from cogsim.compiled.moves.split_merge import AT_RANDOM, deal, free_slot, list_members
from cogsim.compiled.priors import crp
from cogsim.compiled.runtime.decision_record import WITHIN, Cursor, Tape, shuffle
from cogsim.compiled.runtime.fast_logs import log_add, quick_log
from cogsim.compiled.runtime.jit import hot, kernel, part, with_methods
from cogsim.compiled.runtime.linear_algebra import clear, copy
from cogsim.compiled.runtime.sweep_loop import sweep_on
from cogsim.compiled.samplers import mixture_gibbs
from cogsim.compiled.samplers.mixture_gibbs import ALPHA, RESEAT, SPLIT_MERGE, Restaurant

MOVE_COLUMN, REGROUP, LEARN = range(2, 5)  # after the mixture's two moves
ALPHA_VIEWS = ALPHA + 1
NO_VIEW = -1
AFRESH = 0.25  # the share of proposals for views that seat both sides, which costs five times as much


@with_methods
class Bench(NamedTuple):
    """The data by column, and room for the statistics of any set of columns."""

    whole: Clusters  # of all columns; its arrays are the room
    discrete_at: np.ndarray  # each column's place among the categorical ones, or -1
    continuous_at: np.ndarray
    first_level: np.ndarray  # of each categorical column, and one more
    codes: np.ndarray  # columns × items: the level or, if missing, the number of levels
    x: np.ndarray  # columns × items
    mu0: np.ndarray
    sigma0: np.ndarray
    log_units: np.ndarray  # of each continuous column

    def laid_out(self, columns: np.ndarray) -> Clusters:
        """Clusters over just these columns. Their statistics are yet to be built."""
        whole, levels, discrete, continuous = self.whole, 0, 0, 0
        for column in columns:
            continuous += self.continuous_at[column] >= 0
            at = self.discrete_at[column]
            if at >= 0:
                discrete, levels = discrete + 1, levels + self.first_level[at + 1] - self.first_level[at]
        room, spare, items, slots = whole.discrete, whole.separate, len(whole.log_unit), len(whole.sizes)
        categorical = Categorical(
            corner(room.codes, items, discrete)[0],
            room.blank[:discrete],
            room.mass[: levels + discrete],
            corner(room.tallies, slots, levels + discrete)[0],
            corner(room.weights, slots, levels + discrete)[0],
            room.log_seen,
            room.risings,
        )
        diagonal = Diagonal(
            corner(spare.x, items, continuous)[0],
            spare.mu0[:continuous],
            spare.sigma0[:continuous],
            corner(spare.columns, slots, continuous)[0],
            spare.gaps,
            spare.constant,
            spare.t_constants,
        )
        return Clusters(whole.prior, whole.log_unit, whole.sizes, categorical, diagonal, whole.joint)

    def load(self, columns: np.ndarray) -> Clusters:
        """The same, with their cells copied in."""
        clusters, first, place, other = self.laid_out(columns), 0, 0, 0
        categorical, diagonal = clusters.discrete, clusters.separate
        clear(clusters.log_unit)
        for column in columns:
            at = self.discrete_at[column]
            if at >= 0:
                levels = self.first_level[at + 1] - self.first_level[at]
                blank = len(categorical.mass) - len(categorical.blank) + place
                categorical.blank[place], categorical.mass[blank] = blank, levels
                for level in range(levels):
                    categorical.mass[first + level] = 1.0
                for item, code in enumerate(self.codes[at]):
                    categorical.codes[item, place] = first + code if code < levels else blank
                first, place = first + levels, place + 1
            at = self.continuous_at[column]
            if at >= 0:
                diagonal.mu0[other], diagonal.sigma0[other] = self.mu0[at], self.sigma0[at]
                for item, x in enumerate(self.x[at]):
                    diagonal.x[item, other] = x
                    clusters.log_unit[item] += 0.0 if math.isnan(x) else self.log_units[at]
                other += 1
        return clusters


@part
def corner(room: np.ndarray, rows: int, columns: int) -> tuple[np.ndarray]:
    """The start of the room, as a matrix. With no reference counts, numba returns a view only inside a tuple."""
    return (room.reshape(room.size)[: rows * columns].reshape(rows, columns),)


@with_methods
class Crossed(NamedTuple):
    views: np.ndarray  # of each column; a view's slot is its id
    partitions: np.ndarray  # views × items; 0 where a view is not in use
    widths: np.ndarray  # the number of columns in each view
    bench: Bench
    hyper: Hyperparameters
    cursor: Cursor
    proposals: int  # to split or merge clusters, in each view
    loaded: np.ndarray  # one value: the view whose restaurant is on the bench
    affinity: np.ndarray  # columns × columns: guides the deal of a view's columns, and nothing else
    top: np.ndarray  # these four are the restaurant's
    log_seats: np.ndarray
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
        self.cursor.plan[RESEAT] = views * self.partitions.shape[1]
        self.cursor.plan[SPLIT_MERGE] = views * self.proposals

    @hot
    def has_room(self) -> bool:
        """Slots grow only while no restaurant is on the bench, as they fill only then."""
        return not self.widths[-1]

    @hot
    def decide(self, move: int, index: int, tape: Tape, rng: np.random.Generator) -> int:
        if move <= SPLIT_MERGE:
            within_view(self, move, index, tape, rng)
            return 1
        self.loaded[0] = NO_VIEW
        if move == MOVE_COLUMN:
            move_column(self, index, tape, rng)
        elif move == REGROUP:
            split_or_merge_views(self, tape, rng)
        else:
            learn(self, index, move, tape, rng)
        return 1

    def list_columns(self, view: int) -> int:
        """Into the first list. Returns how many."""
        count = 0
        for column in range(len(self.views)):
            if self.views[column] == view:
                self.listed[0, count] = column
                count += 1
        return count

    def log_fit_of(self, index: int) -> float:
        if index == ALPHA_VIEWS:
            return crp.log_partition(self.widths, self.hyper.values[ALPHA_VIEWS])
        total, sizes = 0.0, self.bench.whole.sizes
        for view in range(len(self.widths)):
            if self.widths[view] and index == ALPHA:
                clear(sizes)
                for k in self.partitions[view]:
                    sizes[k] += 1
                total += crp.log_partition(sizes, self.hyper.values[ALPHA])
            elif self.widths[view]:
                clusters = self.bench.load(self.listed[0][: self.list_columns(view)])
                total += log_cells(clusters, self.partitions[view]) + log_jacobian(clusters)
        return total

    def close_sweep(self, trace: np.ndarray, draws: tuple[np.ndarray, np.ndarray], sweep: int) -> None:
        """The trace is the number of views, the log joint, then the hyperparameters."""
        self.loaded[0] = NO_VIEW
        self.fill_caches()
        copy(draws[0][sweep], self.views)
        for view in range(len(self.widths)):
            if self.widths[view]:
                copy(draws[1][sweep, view], self.partitions[view])
                trace[0] += 1
        for index in range(ALPHA - 1, ALPHA_VIEWS + 1):  # the cells, the rows' partitions and the columns'
            trace[1] += self.log_fit_of(index)
        self.hyper.write_values(trace[2:])


@kernel
def advance(state: Crossed, tape: Tape, draws: tuple[np.ndarray, np.ndarray], rng: np.random.Generator) -> None:
    sweep_on(state, tape, draws, rng)


@part
def within_view(state: Crossed, move: int, index: int, tape: Tape, rng: np.random.Generator) -> None:
    """One of the mixture's moves. Laying out a view costs more than a reseating, so those that follow go with it."""
    each = state.partitions.shape[1] if move == RESEAT else state.proposals
    view, passed = -1, -1
    while passed < index // each:
        view += 1
        passed += state.widths[view] > 0
    columns, fresh = state.listed[0][: state.list_columns(view)], state.loaded[0] != view
    clusters = state.bench.load(columns) if fresh else state.bench.laid_out(columns)
    restaurant = Restaurant(
        state.partitions[view], clusters, state.hyper, state.cursor, state.top, state.log_seats, state.members,
        state.sides,
    )  # fmt: skip
    if fresh:
        mixture_gibbs.rebuild(restaurant)
    state.loaded[0], tape.last[WITHIN] = view, view
    if move == SPLIT_MERGE:
        mixture_gibbs.split_or_merge(restaurant, tape, rng)
        return
    for item in range(index % each, each):
        mixture_gibbs.reseat(restaurant, item, tape, rng)
        if item == each - 1 or tape.is_last():
            break
        tape.count_in(1, state.cursor)


@part
def log_cells(clusters: Clusters, partition: np.ndarray) -> float:
    """log p(the cells on the bench | the partition), in standardised units."""
    top, total = 0, 0.0
    for item in range(len(partition)):
        top = max(top, partition[item] + 1)
    for k in range(top):
        clusters.vacate(k)
    if len(clusters.discrete.mass):
        clusters.discrete.tally_all(partition, top)
    if len(clusters.separate.mu0):
        for item, k in enumerate(partition):
            clusters.separate.tally(item, k, 1)
    for k in range(top):
        total += clusters.log_marginal(k)
    return total


@part
def log_jacobian(clusters: Clusters) -> float:
    total = 0.0
    if len(clusters.separate.mu0):
        for log_unit in clusters.log_unit:
            total += log_unit
    return total


@part
def move_column(state: Crossed, column: int, tape: Tape, rng: np.random.Generator) -> None:
    """Neal's algorithm 8: a new view's partition is drawn from the prior, or is the column's own if it was alone."""
    old, widths, options = state.views[column], state.widths, 0
    widths[old] -= 1
    fresh = free_slot(widths) if widths[old] else old
    if fresh != old:
        crp.seat_at_random(state.partitions[fresh], state.hyper.values[ALPHA], rng)
    state.listed[0, 0] = column
    clusters = state.bench.load(state.listed[0][:1])
    log_unit = log_jacobian(clusters)
    for slot in range(len(widths) + 1):
        view = slot if slot < len(widths) else fresh
        if widths[view] or slot == len(widths):
            log_prior = crp.log_seat(widths[view], len(state.views) - 1, state.hyper.values[ALPHA_VIEWS])
            tape.offer(options, view, log_prior, log_cells(clusters, state.partitions[view]) + log_unit)
            options += 1
    new = state.views[column] = tape.ids[tape.choose(options, rng)]
    widths[new] += 1
    if new != fresh:
        clear(state.partitions[fresh])
    tape.note(MOVE_COLUMN, column, old, 0, 0)


@part
def split_or_merge_views(state: Crossed, tape: Tape, rng: np.random.Generator) -> None:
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
        side, log_chance = deal(log_odds, AT_RANDOM if splitting else int(views[column] == second), rng)
        state.listed[1 + side, right if side else left] = column
        left, right, log_deal = left + 1 - side, right + side, log_deal + log_chance
    for item in range(items):
        state.members[item] = item
    shuffle(state.members, items, items, rng)
    afresh, log_fit = rng.random() < AFRESH, 0.0  # of two views against one
    for which in range(0 if afresh else 2, 3):  # both together, the left and the right
        clusters, given = (
            state.bench.load(state.listed[which][: (count, left, right)[which]]),
            (which == 0) == splitting,
        )
        partition = state.partitions[second if which == 2 else first] if given else state.trial[which // 2]
        log_evidence = seat_in_turn(state, clusters, partition, given, rng)
        log_fit += log_evidence if which else -log_evidence
        if not afresh:
            log_fit -= log_cells(clusters, state.partitions[first]) + log_jacobian(clusters)
    sign, other = (1.0, free_slot(state.widths)) if splitting else (-1.0, second)
    tape.note(REGROUP, members[0], members[1], first, other if splitting else -1 - other)
    log_prior = crp.log_split(left, right, state.hyper.values[ALPHA_VIEWS])
    if tape.accept(sign * log_prior, sign * log_fit, -sign * log_deal, rng):
        for column in state.listed[2][:right]:
            views[column] = other if splitting else first
        if afresh:
            copy(state.partitions[first], state.trial[0])
        clear(state.partitions[other])
        if splitting:
            copy(state.partitions[other], state.trial[1])
        state.fill_caches()


@part
def pull(affinity: np.ndarray, columns: np.ndarray) -> float:
    total = 0.0
    for column in columns:
        total += affinity[column]
    return total


@part
def seat_in_turn(
    state: Crossed, clusters: Clusters, partition: np.ndarray, given: bool, rng: np.random.Generator
) -> float:
    """The log of prior × fit ÷ the chance of seating the rows just so, which estimates the columns' evidence.

    The seats are drawn into `partition`, unless they are `given` there.
    """
    alpha, chances, slots, opened, total = state.hyper.values[ALPHA], state.chances, state.sides, 0, 0.0
    for k in range(len(slots)):
        slots[k] = NO_VIEW  # for each given cluster, its slot here
    clear(clusters.separate.t_constants)
    clusters.renew(0, 1)
    for seated, item in enumerate(state.members):
        log_sum = -math.inf
        for k in range(opened + 1):
            chances[k] = quick_log(clusters.sizes[k] if k < opened else alpha) + clusters.log_predictive(item, k, False)
            log_sum = log_add(log_sum, chances[k])
        total += log_sum - quick_log(seated + alpha)
        if given:
            if slots[partition[item]] == NO_VIEW:
                slots[partition[item]] = opened
            k = slots[partition[item]]
        else:
            k, mark = 0, rng.random() - math.exp(chances[0] - log_sum)
            while k < opened and mark >= 0:
                k += 1
                mark -= math.exp(chances[k] - log_sum)
            partition[item] = k
        clusters.admit(item, k)
        if k == opened:
            opened += 1
            clusters.renew(opened, 1)
    return total


@kernel
def predict(state: Crossed, views: np.ndarray, partitions: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """Add to out[draw] the log chance of each further row on the bench, which is a product over views."""
    for draw in range(len(views)):
        copy(state.hyper.values, values[draw])
        copy(state.views, views[draw])
        for view in range(partitions.shape[1]):
            predict_within(state, view, partitions[draw, view], out[draw])


@part
def predict_within(state: Crossed, view: int, partition: np.ndarray, out: np.ndarray) -> None:
    width = state.list_columns(view)
    if width:
        clusters = state.bench.load(state.listed[0][:width])
        top = clusters.rebuild(partition)
        for query in range(len(out)):
            log_chance = -math.inf
            for k in range(top + 1):
                if clusters.sizes[k] or k == top:
                    log_seat = crp.log_seat(clusters.sizes[k], len(partition), state.hyper.values[ALPHA])
                    log_chance = log_add(log_chance, log_seat + clusters.log_fit(len(partition) + query, k))
            out[query] += log_chance
