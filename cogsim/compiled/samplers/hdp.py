"""Gibbs sampling of groups that share clusters. The dishes are `Clusters` of items, or `Topics` of words."""

from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.clusters import Clusters
from cogsim.compiled.likelihoods.topics import Topics
from cogsim.compiled.moves.slice_sampling import LIKELIHOOD, SliceSampler, resample_hyperparameter
from cogsim.compiled.moves.split_merge import free_slot
from cogsim.compiled.priors import partition
from cogsim.compiled.priors.chinese_restaurant_franchise import NONE, OPEN, Franchise
from cogsim.compiled.priors.crp import CRP, UNCOUNTED
from cogsim.compiled.runtime.decision_record import Cursor, DecisionRecord
from cogsim.compiled.runtime.fast_logs import quick_log
from cogsim.compiled.runtime.jit import entry_point, hot, inlined, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import copy
from cogsim.compiled.runtime.sweep_loop import COUNT_TRACE, FIRST_HYPERPARAMETER_TRACE, LOG_JOINT_TRACE, sweep_on

RESEAT, REORDER, LEARN = range(3)
TABLE_PRIOR, DISH_PRIOR = LIKELIHOOD + 1, LIKELIHOOD + 2  # the other terms of the log joint


@with_methods
class Shared(NamedTuple):
    assignment: np.ndarray  # each customer's dish, whose slot is its id
    groups: np.ndarray  # each customer's restaurant
    franchise: Franchise
    table_prior: CRP  # of the customers of each restaurant among its tables, with concentration α
    dish_prior: CRP  # of all the tables among the dishes, with concentration γ
    dishes: Clusters | Topics
    log_constant: float  # of the likelihood
    slice_sampler: SliceSampler
    cursor: Cursor
    top: np.ndarray  # one value: this slot is empty, and those above it are not in use
    neighbours: np.ndarray  # each customer's next at its table; the last value says whether they are up to date
    heads: np.ndarray  # each table's first customer

    def fill_caches(self) -> None:
        if self.top[0] == 0:
            self.reopen()

    def reopen(self) -> float:
        """Rebuild, and return the log prior of the seats."""
        self.top[0], total = self.dishes.rebuild(self.assignment), 0.0
        self.franchise.close_all()
        for customer, dish in enumerate(self.assignment):
            total += self.franchise.resume(customer, self.groups[customer], dish, self.table_prior)
        return total

    @hot
    def has_room(self) -> bool:
        return bool(self.top[0] + 2 <= len(self.dishes.sizes))

    @hot
    def decide(self, move: int, index: int, record: DecisionRecord, rng: np.random.Generator) -> int:
        if move == RESEAT:
            reseat(self, index, record, rng)
        elif move == REORDER:
            return reorder(self, index, record, rng)
        else:
            resample_hyperparameter(self, index, move, record, rng)
        return 1

    def log_joint_term(self, term: int) -> float:
        if term == TABLE_PRIOR:
            return self.franchise.log_seating(self.table_prior)
        if term == DISH_PRIOR:
            return partition.log_probability(self.dish_prior, self.franchise.servings)
        return float(self.dishes.log_likelihood())

    def close_sweep(self, trace: np.ndarray, draws: tuple[np.ndarray, np.ndarray], sweep: int) -> None:
        """The trace is the number of dishes, the log joint, then the hyperparameters."""
        log_prior = self.reopen() + partition.log_probability(self.dish_prior, self.franchise.servings)
        copy(draws[0][sweep], self.assignment)
        copy(draws[1][sweep], self.franchise.servings)
        for servings in self.franchise.servings:
            trace[COUNT_TRACE] += servings > 0
        trace[LOG_JOINT_TRACE] = log_prior + self.dishes.log_likelihood() + self.log_constant
        self.slice_sampler.write_values(trace[FIRST_HYPERPARAMETER_TRACE:])

    def open_dish(self, dish: int) -> None:
        if dish == self.top[0]:
            self.top[0] += 1
            self.dishes.reset_to_prior(dish + 1, 1)


@entry_point
def advance(
    state: Shared, record: DecisionRecord, draws: tuple[np.ndarray, np.ndarray], rng: np.random.Generator
) -> None:
    sweep_on(state, record, draws, rng)


@inlined
def reseat(state: Shared, customer: int, record: DecisionRecord, rng: np.random.Generator) -> None:
    """P(dish k | the rest) ∝ (nⱼₖ + α βₖ) · p(x | dish k), and then a table by its share of that sum."""
    franchise, dishes, top, options = state.franchise, state.dishes, state.top[0], 0
    group, old = state.groups[customer], state.assignment[customer]
    table_prior, dish_prior = state.table_prior, state.dish_prior
    franchise.leave(customer)
    dishes.add_or_remove(customer, old, -1)
    dishes.refresh_predictive(old)
    per_table = table_prior.weight_of_new_cluster(UNCOUNTED) / dish_prior.total_weight(franchise.books[OPEN], UNCOUNTED)
    share = 1 / table_prior.total_weight(franchise.guests[group], UNCOUNTED)
    for k in range(top + 1):
        if franchise.servings[k] or k == top:
            tables = franchise.servings[k] if k < top else dish_prior.weight_of_new_cluster(UNCOUNTED)
            log_prior = quick_log((franchise.eating(group, k) + per_table * tables) * share)
            record.offer(options, k, log_prior, dishes.log_predictive(customer, k, False))
            options += 1
    record.ids[options - 1] = free_slot(dishes.sizes) if dishes.sizes[old] else old
    new = state.assignment[customer] = record.ids[record.choose(options, rng)]
    eating = franchise.eating(group, new)
    mark = rng.random() * (eating + per_table * franchise.servings[new])
    franchise.join(customer, group, new, int(mark) if mark < eating else NONE)
    dishes.add_or_remove(customer, new, 1)
    dishes.refresh_predictive(new)
    state.open_dish(new)
    state.neighbours[-1] = False
    record.step.move = RESEAT
    record.step.item = customer
    record.step.previous = old
    record.step.opened_table = int(mark >= eating)


@subroutine
def reorder(state: Shared, first: int, record: DecisionRecord, rng: np.random.Generator) -> int:
    """A whole table chooses its dish: P(k) ∝ mₖ · p(its customers | dish k). Returns how far off the next is."""
    franchise, dishes, top, options = state.franchise, state.dishes, state.top[0], 0
    if not state.neighbours[-1]:
        list_neighbours(state)
    table, old = franchise.table_of[first], state.assignment[first]
    first = state.heads[table]
    franchise.clear_table(table)
    serve(state, first, old, -1)
    for k in range(top + 1):
        if franchise.servings[k] or k == top:
            log_prior = partition.log_predictive(
                state.dish_prior, franchise.servings[k], franchise.books[OPEN], UNCOUNTED
            )
            if state.neighbours[first] == NONE:
                log_fit = dishes.log_predictive(first, k, False)
            else:
                log_fit = serve(state, first, k, 1)
                serve(state, first, k, -1)
            record.offer(options, k, log_prior, log_fit)
            options += 1
    record.ids[options - 1] = free_slot(dishes.sizes) if dishes.sizes[old] else old
    new = record.ids[record.choose(options, rng)]
    franchise.set_table(table, state.groups[first], new)
    serve(state, first, new, 1)
    state.open_dish(new)
    record.step.move = REORDER
    record.step.item = first
    record.step.previous = old
    record.step.count = franchise.tables[table].diners
    following = first + 1
    while following < len(state.assignment) and state.heads[franchise.table_of[following]] != following:
        following += 1
    return int(max(following - state.cursor.at[-1], 1))


@subroutine
def serve(state: Shared, customer: int, k: int, sign: int) -> float:
    """Add a table's customers to a dish, and return their log chance; or take them from it."""
    dishes, total = state.dishes, 0.0
    while customer != NONE:
        if sign > 0:
            total += dishes.log_predictive(customer, k, False)
        dishes.add_or_remove(customer, k, sign)
        state.assignment[customer], customer = k, state.neighbours[customer]
        if sign > 0 or customer == NONE:
            dishes.refresh_predictive(k)
    return total


@subroutine
def list_neighbours(state: Shared) -> None:
    for table in range(len(state.heads)):
        state.heads[table] = NONE
    for customer in range(len(state.assignment) - 1, -1, -1):
        table = state.franchise.table_of[customer]
        state.neighbours[customer], state.heads[table] = state.heads[table], customer
    state.neighbours[-1] = True


@entry_point
def log_fits(
    dishes: Clusters, values: np.ndarray, assignment: np.ndarray, drawn_values: np.ndarray, out: np.ndarray
) -> None:
    """out[draw, k, query] = log p(query | dish k), for the rows that follow the data. An empty dish is the prior."""
    for draw in range(len(out)):
        copy(values, drawn_values[draw])  # which `dishes` reads its hyperparameters from
        top = dishes.rebuild(assignment[draw])
        for k in range(out.shape[1]):
            for query in range(out.shape[2]):
                out[draw, k, query] = dishes.log_predictive_of_observed(assignment.shape[1] + query, min(k, top))
