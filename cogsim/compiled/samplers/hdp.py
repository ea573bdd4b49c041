"""Gibbs sampling of groups that share clusters. The dishes are `Clusters` of items, or `Topics` of words."""

from typing import Any, NamedTuple

import numpy as np

from cogsim.compiled.moves.slice_sampling import Hyperparameters, learn
from cogsim.compiled.moves.split_merge import free_slot
from cogsim.compiled.priors import crp
from cogsim.compiled.priors.chinese_restaurant_franchise import NONE, OPEN, Franchise
from cogsim.compiled.runtime.decision_record import Cursor, Tape
from cogsim.compiled.runtime.fast_logs import quick_log
from cogsim.compiled.runtime.jit import hot, inner, kernel, part, with_methods
from cogsim.compiled.runtime.linear_algebra import copy
from cogsim.compiled.runtime.sweep_loop import sweep_on

RESEAT, REORDER, LEARN = range(3)
ALPHA, GAMMA = -2, -1  # after the likelihood's hyperparameters


@with_methods
class Shared(NamedTuple):
    assignment: np.ndarray  # each customer's dish, whose slot is its id
    groups: np.ndarray  # each customer's restaurant
    franchise: Franchise
    dishes: Any
    log_constant: float  # of the likelihood
    hyper: Hyperparameters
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
            total += self.franchise.resume(customer, self.groups[customer], dish, self.hyper.values[ALPHA])
        return total

    @hot
    def has_room(self) -> bool:
        return bool(self.top[0] + 2 <= len(self.dishes.sizes))

    @hot
    def decide(self, move: int, index: int, tape: Tape, rng: np.random.Generator) -> int:
        if move == RESEAT:
            reseat(self, index, tape, rng)
        elif move == REORDER:
            return reorder(self, index, tape, rng)
        else:
            learn(self, index, move, tape, rng)
        return 1

    def log_fit_of(self, index: int) -> float:
        values = self.hyper.values
        if index == len(values) + ALPHA:
            return self.franchise.log_seating(values[ALPHA])
        if index == len(values) + GAMMA:
            return crp.log_partition(self.franchise.servings, values[GAMMA])
        return float(self.dishes.log_likelihood())

    def close_sweep(self, trace: np.ndarray, draws: tuple[np.ndarray, np.ndarray], sweep: int) -> None:
        """The trace is the number of dishes, the log joint, then the hyperparameters."""
        log_prior = self.reopen() + crp.log_partition(self.franchise.servings, self.hyper.values[GAMMA])
        copy(draws[0][sweep], self.assignment)
        copy(draws[1][sweep], self.franchise.servings)
        for servings in self.franchise.servings:
            trace[0] += servings > 0
        trace[1] = log_prior + self.dishes.log_likelihood() + self.log_constant
        self.hyper.write_values(trace[2:])

    def open_dish(self, dish: int) -> None:
        if dish == self.top[0]:
            self.top[0] += 1
            self.dishes.renew(dish + 1, 1)


@kernel
def advance(state: Shared, tape: Tape, draws: tuple[np.ndarray, np.ndarray], rng: np.random.Generator) -> None:
    sweep_on(state, tape, draws, rng)


@inner
def reseat(state: Shared, customer: int, tape: Tape, rng: np.random.Generator) -> None:
    """P(dish k | the rest) ∝ (nⱼₖ + α βₖ) · p(x | dish k), and then a table by its share of that sum."""
    franchise, dishes, top, options = state.franchise, state.dishes, state.top[0], 0
    group, old, alpha = state.groups[customer], state.assignment[customer], state.hyper.values[ALPHA]
    franchise.leave(customer)
    dishes.seat(customer, old, -1)
    dishes.refresh(old)
    per_table = alpha / (franchise.books[OPEN] + state.hyper.values[GAMMA])
    share = 1 / (franchise.guests[group] + alpha)
    for k in range(top + 1):
        if franchise.servings[k] or k == top:
            tables = franchise.servings[k] if k < top else state.hyper.values[GAMMA]
            log_prior = quick_log((franchise.eating(group, k) + per_table * tables) * share)
            tape.offer(options, k, log_prior, dishes.log_predictive(customer, k, False))
            options += 1
    tape.ids[options - 1] = free_slot(dishes.sizes) if dishes.sizes[old] else old
    new = state.assignment[customer] = tape.ids[tape.choose(options, rng)]
    eating = franchise.eating(group, new)
    mark = rng.random() * (eating + per_table * franchise.servings[new])
    franchise.join(customer, group, new, int(mark) if mark < eating else NONE)
    dishes.seat(customer, new, 1)
    dishes.refresh(new)
    state.open_dish(new)
    state.neighbours[-1] = False
    tape.note(RESEAT, customer, old, int(mark >= eating), 0)


@part
def reorder(state: Shared, first: int, tape: Tape, rng: np.random.Generator) -> int:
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
            log_prior = crp.log_seat(franchise.servings[k], franchise.books[OPEN], state.hyper.values[GAMMA])
            if state.neighbours[first] == NONE:
                log_fit = dishes.log_predictive(first, k, False)
            else:
                log_fit = serve(state, first, k, 1)
                serve(state, first, k, -1)
            tape.offer(options, k, log_prior, log_fit)
            options += 1
    tape.ids[options - 1] = free_slot(dishes.sizes) if dishes.sizes[old] else old
    new = tape.ids[tape.choose(options, rng)]
    franchise.set_table(table, state.groups[first], new)
    serve(state, first, new, 1)
    state.open_dish(new)
    tape.note(REORDER, first, old, franchise.tables[table].diners, 0)
    following = first + 1
    while following < len(state.assignment) and state.heads[franchise.table_of[following]] != following:
        following += 1
    return int(max(following - state.cursor.at[-1], 1))


@part
def serve(state: Shared, customer: int, k: int, sign: int) -> float:
    """Add a table's customers to a dish, and return their log chance; or take them from it."""
    dishes, total = state.dishes, 0.0
    while customer != NONE:
        if sign > 0:
            total += dishes.log_predictive(customer, k, False)
        dishes.seat(customer, k, sign)
        state.assignment[customer], customer = k, state.neighbours[customer]
        if sign > 0 or customer == NONE:
            dishes.refresh(k)
    return total


@part
def list_neighbours(state: Shared) -> None:
    for table in range(len(state.heads)):
        state.heads[table] = NONE
    for customer in range(len(state.assignment) - 1, -1, -1):
        table = state.franchise.table_of[customer]
        state.neighbours[customer], state.heads[table] = state.heads[table], customer
    state.neighbours[-1] = True


@kernel
def log_fits(dishes: Any, assignment: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """out[draw, k, query] = log p(query | dish k), for the rows that follow the data. An empty dish is the prior."""
    for draw in range(len(out)):
        copy(dishes.prior, values[draw])
        top = dishes.rebuild(assignment[draw])
        for k in range(out.shape[1]):
            for query in range(out.shape[2]):
                out[draw, k, query] = dishes.log_fit(assignment.shape[1] + query, min(k, top))
