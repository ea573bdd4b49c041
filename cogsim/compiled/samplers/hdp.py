"""Collapsed Gibbs sampling of the hierarchical Dirichlet process (Teh, Jordan, Beal & Blei 2006).

The sampler works in the Chinese restaurant franchise, which priors/chinese_restaurant_franchise.py describes. Either
the restaurants are categories, the customers items and the dishes `Clusters`, or the restaurants are documents, the
customers tokens and the dishes `Topics`.

A sweep gives each customer a dish and a table (`reassign`), gives each table a dish (`choose_dish_for_table`), and then
resamples any hyperparameters that are learnt. models/structures/hdp_sampler.py builds the state and explains each
decision.
"""

from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.clusters import Clusters
from cogsim.compiled.likelihoods.topics import Topics
from cogsim.compiled.moves.slice_sampling import SliceSampler, resample_hyperparameter
from cogsim.compiled.moves.split_merge import free_slot
from cogsim.compiled.priors import partition
from cogsim.compiled.priors.chinese_restaurant_franchise import NONE, TABLES_IN_USE, Franchise
from cogsim.compiled.priors.crp import CRP, UNCOUNTED
from cogsim.compiled.priors.partition import count_clusters
from cogsim.compiled.runtime.decision_record import INDEX, Cursor, DecisionRecord
from cogsim.compiled.runtime.fast_logs import quick_log
from cogsim.compiled.runtime.jit import entry_point, hot, inlined, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import copy
from cogsim.compiled.runtime.sweep_loop import (
    COUNT_TRACE,
    FIRST_HYPERPARAMETER_TRACE,
    LIKELIHOOD,
    LOG_JOINT_TRACE,
    run_sweeps,
)

REASSIGN, CHOOSE_DISH, LEARN = range(3)  # the moves of a sweep
TABLE_PRIOR, DISH_PRIOR = LIKELIHOOD + 1, LIKELIHOOD + 2  # the other terms of the log joint
IS_UP_TO_DATE = -1  # the extra entry at the end of HDPState.next_at_table, which says whether its lists still hold


@with_methods
class HDPState(NamedTuple):
    """Each customer's dish and table in a Chinese restaurant franchise, with the priors and the dishes' statistics.

    It is a `ChainState`, and runtime/sweep_loop.py says what the methods of one do.
    """

    assignment: np.ndarray  # each customer's dish. A dish's id is its slot
    groups: np.ndarray  # each customer's restaurant
    franchise: Franchise
    table_prior: CRP  # divides each restaurant's customers among its tables, with concentration α
    dish_prior: CRP  # divides all the tables among the dishes, with concentration γ
    dishes: Clusters | Topics
    log_constant: float  # what `dishes.log_likelihood` leaves out, which is the same in every state
    slice_sampler: SliceSampler
    cursor: Cursor
    top: np.ndarray  # one value: this slot for a dish is empty, and those above it are not in use
    next_at_table: np.ndarray  # for each customer, the next at its table, or NONE; then the entry IS_UP_TO_DATE
    first_at_table: np.ndarray  # each table's first customer

    def fill_caches(self) -> None:
        if self.top[0] == 0:
            self.rebuild_franchise()

    def rebuild_franchise(self) -> float:
        """Recount the dishes and the franchise, and return the log prior of how the customers sit at their tables."""
        self.top[0] = self.dishes.rebuild(self.assignment)
        self.franchise.reset_franchise_counts()
        total = 0.0
        for customer, dish in enumerate(self.assignment):
            total += self.franchise.recount_customer(customer, self.groups[customer], dish, self.table_prior)
        return total

    @hot
    def has_room(self) -> bool:
        return bool(self.top[0] + 2 <= len(self.dishes.sizes))

    @hot
    def decide(self, move: int, index: int, record: DecisionRecord, rng: np.random.Generator) -> int:
        if move == REASSIGN:
            reassign(self, index, record, rng)
        elif move == CHOOSE_DISH:
            return choose_dish_for_table(self, index, record, rng)
        else:
            resample_hyperparameter(self, index, move, record, rng)
        return 1

    def log_joint_term(self, term: int) -> float:
        """Return one term of the log joint. That of TABLE_PRIOR leaves out what does not depend on α."""
        if term == TABLE_PRIOR:
            return self.franchise.log_alpha_factor(self.table_prior)
        if term == DISH_PRIOR:
            return partition.log_probability(self.dish_prior, self.franchise.tables_per_dish)
        return float(self.dishes.log_likelihood())

    def close_sweep(self, trace: np.ndarray, draws: tuple[np.ndarray, np.ndarray], sweep: int) -> None:
        """Record a finished sweep: each customer's dish and each dish's number of tables go into `draws`.

        The trace gets the number of dishes, the log joint, and then the hyperparameters.
        """
        drawn_dishes, drawn_table_counts = draws
        tables_per_dish = self.franchise.tables_per_dish
        log_prior = self.rebuild_franchise() + partition.log_probability(self.dish_prior, tables_per_dish)
        copy(drawn_dishes[sweep], self.assignment)
        copy(drawn_table_counts[sweep], tables_per_dish)
        trace[COUNT_TRACE] = count_clusters(tables_per_dish)
        trace[LOG_JOINT_TRACE] = log_prior + self.dishes.log_likelihood() + self.log_constant
        self.slice_sampler.write_values(trace[FIRST_HYPERPARAMETER_TRACE:])

    def keep_top_slot_empty(self, dish: int) -> None:
        """Keep an empty dish, numbered `top`, to stand for a new one. If `dish` has just taken it, prepare the next."""
        if dish == self.top[0]:
            self.top[0] += 1
            self.dishes.reset_to_prior(dish + 1, 1)


@entry_point
def advance(
    state: HDPState, record: DecisionRecord, draws: tuple[np.ndarray, np.ndarray], rng: np.random.Generator
) -> None:
    """Run the sampler for as many steps or sweeps as `record` asks for.

    After each sweep, each customer's dish (its cluster or topic) and each dish's number of tables go into `draws`.
    """
    run_sweeps(state, record, draws, rng)


@inlined
def reassign(state: HDPState, customer: int, record: DecisionRecord, rng: np.random.Generator) -> None:
    """The Gibbs step for one customer of restaurant j. It draws the customer's dish, and then its table.

        P(dish k | the rest) ∝ (nⱼₖ + α βₖ) · p(the customer's data | the other customers of dish k)

    Here nⱼₖ counts the restaurant's other customers of the dish, and βₖ = mₖ / (m + γ) is the dish's share of all m
    tables, with γ in place of mₖ for a new dish. The customer then joins a table that has the dish, in proportion to
    the table's size, or opens a new one in proportion to α βₖ.
    """
    franchise, dishes = state.franchise, state.dishes
    table_prior, dish_prior = state.table_prior, state.dish_prior
    restaurant = state.groups[customer]
    old = state.assignment[customer]
    top = state.top[0]
    franchise.remove_customer(customer)
    dishes.add_or_remove(customer, old, -1)
    dishes.refresh_predictive(old)

    alpha = table_prior.weight_of_new_cluster(UNCOUNTED, UNCOUNTED)
    weight_per_table = alpha / dish_prior.total_weight(franchise.counters[TABLES_IN_USE], UNCOUNTED)  # α / (m + γ)
    normaliser = 1 / table_prior.total_weight(franchise.restaurant_sizes[restaurant], UNCOUNTED)  # 1 / (nⱼ + α)
    options = 0
    for k in range(top + 1):  # the last is empty, and stands for a new dish
        if franchise.tables_per_dish[k] or k == top:
            tables = franchise.tables_per_dish[k] if k < top else dish_prior.weight_of_new_cluster(UNCOUNTED, UNCOUNTED)
            log_prior = quick_log((franchise.customers_eating(restaurant, k) + weight_per_table * tables) * normaliser)
            record.offer(options, k, log_prior, record.likelihood_power * dishes.log_predictive(customer, k, False))
            options += 1
    record.ids[options - 1] = free_slot(dishes.sizes) if dishes.sizes[old] else old
    new = record.ids[record.choose(options, rng)]
    state.assignment[customer] = new

    eating = franchise.customers_eating(restaurant, new)
    uniform = rng.random() * (eating + weight_per_table * franchise.tables_per_dish[new])
    franchise.add_customer(customer, restaurant, new, int(uniform) if uniform < eating else NONE)
    dishes.add_or_remove(customer, new, 1)
    dishes.refresh_predictive(new)
    state.keep_top_slot_empty(new)
    state.next_at_table[IS_UP_TO_DATE] = False
    record.step.move = REASSIGN
    record.step.item = customer
    record.step.previous = old
    record.step.opened_table = int(uniform >= eating)


@subroutine
def choose_dish_for_table(state: HDPState, customer: int, record: DecisionRecord, rng: np.random.Generator) -> int:
    """The Gibbs step for the table that this customer sits at. It draws one dish for all the table's customers.

        P(dish k | the rest) ∝ mₖ · p(the data of the table's customers | the other customers of dish k)

    Here mₖ counts the dish's other tables, with γ in its place for a new dish. A sweep visits each table at its first
    customer, so this returns how far the cursor must move to reach the next table's first customer.
    """
    franchise, dishes = state.franchise, state.dishes
    top = state.top[0]
    if not state.next_at_table[IS_UP_TO_DATE]:
        list_customers_by_table(state)
    table = franchise.table_of[customer]
    old = state.assignment[customer]
    first = state.first_at_table[table]
    franchise.clear_dish(table)
    add_or_remove_table(state, first, old, -1)

    other_tables = franchise.counters[TABLES_IN_USE]
    options = 0
    for k in range(top + 1):  # the last is empty, and stands for a new dish
        if franchise.tables_per_dish[k] or k == top:
            log_prior = partition.log_predictive(
                state.dish_prior, franchise.tables_per_dish[k], other_tables, UNCOUNTED
            )
            if state.next_at_table[first] == NONE:  # a customer who is alone can be scored without being added
                log_fit = dishes.log_predictive(first, k, False)
            else:
                log_fit = add_or_remove_table(state, first, k, 1)
                add_or_remove_table(state, first, k, -1)
            record.offer(options, k, log_prior, record.likelihood_power * log_fit)
            options += 1
    record.ids[options - 1] = free_slot(dishes.sizes) if dishes.sizes[old] else old
    new = record.ids[record.choose(options, rng)]

    franchise.set_dish(table, state.groups[first], new)
    add_or_remove_table(state, first, new, 1)
    state.keep_top_slot_empty(new)
    record.step.move = CHOOSE_DISH
    record.step.item = first
    record.step.previous = old
    record.step.count = franchise.tables[table].customers

    following = first + 1
    while following < len(state.assignment) and state.first_at_table[franchise.table_of[following]] != following:
        following += 1
    return int(max(following - state.cursor.at[INDEX], 1))


@subroutine
def add_or_remove_table(state: HDPState, first_customer: int, k: int, sign: int) -> float:
    """Add all of a table's customers to dish k's statistics (+1), or take them away (-1).

    When they are added, it returns log p(their data | the dish's other customers), by the chain rule. Otherwise it
    returns 0. Either way, their `assignment` is set to k.
    """
    dishes = state.dishes
    customer = first_customer
    total = 0.0
    while customer != NONE:
        if sign > 0:
            total += dishes.log_predictive(customer, k, False)
        dishes.add_or_remove(customer, k, sign)
        state.assignment[customer] = k
        customer = state.next_at_table[customer]
        if sign > 0 or customer == NONE:  # when they are taken away, one refresh at the end is enough
            dishes.refresh_predictive(k)
    return total


@subroutine
def list_customers_by_table(state: HDPState) -> None:
    """Link each table's customers into a list, in increasing order, in `first_at_table` and `next_at_table`."""
    for table in range(len(state.first_at_table)):
        state.first_at_table[table] = NONE
    for customer in range(len(state.assignment) - 1, -1, -1):
        table = state.franchise.table_of[customer]
        state.next_at_table[customer] = state.first_at_table[table]
        state.first_at_table[table] = customer
    state.next_at_table[IS_UP_TO_DATE] = True


@entry_point
def log_predictives_by_dish(
    dishes: Clusters, values: np.ndarray, assignments: np.ndarray, drawn_values: np.ndarray, out: np.ndarray
) -> None:
    """Set out[draw, k, query] to log p(the query row | dish k), for each draw from the posterior.

    The query rows follow the data's rows in `dishes`. A draw is one row of `assignments`, with the hyperparameters in
    the same row of `drawn_values`. Those are copied into `values`, the array that `dishes` reads its own from. A dish
    that is empty in a draw predicts as the prior does.
    """
    first_query = assignments.shape[1]
    for draw in range(len(out)):
        copy(values, drawn_values[draw])
        top = dishes.rebuild(assignments[draw])
        for k in range(out.shape[1]):
            for query in range(out.shape[2]):
                out[draw, k, query] = dishes.log_predictive_of_observed(first_query + query, min(k, top))
