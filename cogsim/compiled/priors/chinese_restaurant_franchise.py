"""The hierarchical Dirichlet process, as the Chinese restaurant franchise (Teh, Jordan, Beal & Blei 2006).

In restaurant j a customer eats dish k with probability (nⱼₖ + α βₖ) / (nⱼ + α): by joining a table that has it, or by
opening one. A new table orders it with probability βₖ = (mₖ + γ Hₖ) / (m + γ), where mₖ counts tables.
There may be millions of restaurants and dishes, so each pair that is in use has a record, found by hashing.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.priors import partition
from cogsim.compiled.priors.crp import CRP, UNCOUNTED
from cogsim.compiled.runtime.jit import hot, subroutine, with_methods

NONE = -1
TABLE = np.dtype((np.record, [(name, np.int32) for name in ("order", "diners", "next")]), align=True)
ORDER = np.dtype(
    (np.record, [(name, np.int32) for name in ("restaurant", "dish", "diners", "first", "next")]), align=True
)
FREE_TABLE, FREE_ORDER, OPEN = range(3)  # Franchise.books


@with_methods
class Franchise(NamedTuple):
    table_of: np.ndarray  # each customer's, or NONE. With what each one eats, this is the core
    tables: np.ndarray  # each is in its order's list, or else in the list of those that are free
    orders: np.ndarray  # a dish in a restaurant; each is in its bucket's list, or else free
    buckets: np.ndarray
    books: np.ndarray  # the first free table and order, and the number of tables that are open
    guests: np.ndarray  # of each restaurant
    servings: np.ndarray  # the tables of each dish

    @hot
    def bucket_of(self, restaurant: int, dish: int) -> int:
        return int((restaurant * 2654435761 + dish * 2246822519 + (restaurant ^ dish) * 40503) >> 7) & (
            len(self.buckets) - 1
        )

    @hot
    def order_of(self, restaurant: int, dish: int) -> int:
        order = self.buckets[self.bucket_of(restaurant, dish)]
        while order != NONE and (self.orders[order].restaurant != restaurant or self.orders[order].dish != dish):
            order = self.orders[order].next
        return int(order)

    @hot
    def eating(self, restaurant: int, dish: int) -> int:
        order = self.order_of(restaurant, dish) if self.servings[dish] else NONE
        return 0 if order == NONE else int(self.orders[order].diners)

    def set_table(self, table: int, restaurant: int, dish: int) -> None:
        """It may already have diners."""
        order = self.order_of(restaurant, dish)
        if order == NONE:
            order, bucket = self.books[FREE_ORDER], self.bucket_of(restaurant, dish)
            new = self.orders[order]
            self.books[FREE_ORDER] = new.next
            new.restaurant, new.dish, new.diners, new.first, new.next = restaurant, dish, 0, NONE, self.buckets[bucket]
            self.buckets[bucket] = order
        self.tables[table].order, self.tables[table].next = order, self.orders[order].first
        self.orders[order].first = table
        self.orders[order].diners += self.tables[table].diners
        self.servings[dish] += 1
        self.books[OPEN] += 1

    def clear_table(self, table: int) -> None:
        """Its dish goes, and any diners stay."""
        order = self.tables[table].order
        own = self.orders[order]
        own.diners -= self.tables[table].diners
        self.servings[own.dish] -= 1
        self.books[OPEN] -= 1
        own.first = unlinked(self.tables, own.first, table)
        if own.first == NONE:
            bucket = self.bucket_of(own.restaurant, own.dish)
            self.buckets[bucket] = unlinked(self.orders, self.buckets[bucket], order)
            own.next, self.books[FREE_ORDER] = self.books[FREE_ORDER], order

    @hot
    def add_diner(self, table: int, sign: int) -> None:
        order = self.orders[self.tables[table].order]
        self.tables[table].diners += sign
        order.diners += sign
        self.guests[order.restaurant] += sign

    def leave(self, customer: int) -> None:
        table, self.table_of[customer] = self.table_of[customer], NONE
        self.add_diner(table, -1)
        if not self.tables[table].diners:
            self.clear_table(table)
            self.tables[table].next, self.books[FREE_TABLE] = self.books[FREE_TABLE], table

    def join(self, customer: int, restaurant: int, dish: int, beside: int) -> None:
        """Beside that one of the dish's diners here, counting from 0 or, with NONE, at a new table."""
        if beside == NONE:
            table = self.books[FREE_TABLE]
            self.books[FREE_TABLE] = self.tables[table].next
            self.set_table(table, restaurant, dish)
        else:
            table = self.orders[self.order_of(restaurant, dish)].first
            while beside >= self.tables[table].diners:
                beside, table = beside - self.tables[table].diners, self.tables[table].next
        self.table_of[customer] = table
        self.add_diner(table, 1)

    def close_all(self) -> None:
        """To rebuild: this, then `resume` for each customer. The lists' order then follows from the core alone."""
        for place in range(len(self.tables)):
            table, order = self.tables[place], self.orders[place]
            self.guests[order.restaurant] = self.servings[order.dish] = table.diners = table.order = 0
            order.next = place + 1
        for bucket in range(len(self.buckets)):
            self.buckets[bucket] = NONE
        for taken in self.table_of:
            if taken != NONE:
                self.tables[taken].order = NONE
        self.books[FREE_TABLE], self.books[FREE_ORDER], self.books[OPEN] = NONE, 0, 0
        for place in range(len(self.tables) - 1, -1, -1):
            if self.tables[place].order != NONE:
                self.tables[place].next, self.books[FREE_TABLE] = self.books[FREE_TABLE], place

    def resume(self, customer: int, restaurant: int, dish: int, prior: CRP) -> float:
        """Returns the log chance of its seat, after those before it. A new table's dish is not counted."""
        table = self.table_of[customer]
        log_seat = partition.log_predictive(prior, self.tables[table].diners, self.guests[restaurant], UNCOUNTED)
        if not self.tables[table].diners:
            self.set_table(table, restaurant, dish)
        self.add_diner(table, 1)
        return log_seat

    def log_seating(self, prior: CRP) -> float:
        """The part of the prior that depends on α."""
        total = self.books[OPEN] * math.log(prior.weight_of_new_cluster(UNCOUNTED))
        for guests in self.guests:
            total += prior.log_count_factor(0, guests)
        return float(total)


@subroutine
def unlinked(records: np.ndarray, first: int, unwanted: int) -> int:
    """Take a record out of the list that begins at `first`, and return where the list then begins."""
    if first == unwanted:
        return int(records[first].next)
    before = first
    while records[before].next != unwanted:
        before = records[before].next
    records[before].next = records[unwanted].next
    return first


def empty_franchise(table_of: np.ndarray, restaurants: int, dishes: int) -> Franchise:
    customers = len(table_of)
    return Franchise(
        table_of.astype(np.int32),
        np.zeros(customers, dtype=TABLE),
        np.zeros(customers, dtype=ORDER),
        np.zeros(2 ** customers.bit_length(), dtype=np.int32),
        np.zeros(3, dtype=np.int64),
        np.zeros(restaurants, dtype=np.int32),
        np.zeros(dishes, dtype=np.int32),
    )
