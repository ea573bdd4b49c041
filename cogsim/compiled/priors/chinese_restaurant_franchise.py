"""The hierarchical Dirichlet process, as the Chinese restaurant franchise (Teh, Jordan, Beal & Blei 2006).

Each group of data is a restaurant, and each observation is a customer at one of its tables. Each table has one dish
(a cluster, a topic or a word) from a menu that all the restaurants share. In restaurant j, the next customer eats dish
k, by joining a table that has it or by opening a new one, with probability

    (nⱼₖ + α βₖ) / (nⱼ + α),   where   βₖ = (mₖ + γ Hₖ) / (m + γ)

is the probability that a new table gets dish k. Here nⱼₖ counts the restaurant's customers who eat the dish, mₖ counts
its tables in all the restaurants, and H is the base measure.

This module keeps those counts. samplers/hdp.py and likelihoods/lexicons.py compute the probabilities from them.
"""

from typing import NamedTuple

import numpy as np

from cogsim.compiled.priors import partition
from cogsim.compiled.priors.crp import CRP, UNCOUNTED
from cogsim.compiled.runtime.elementary import log
from cogsim.compiled.runtime.jit import hot, subroutine, with_methods

NONE = -1  # in place of the index of a table, a pair or a customer. It also ends a linked list
# A table's record: the pair that it belongs to, its number of customers, and the next table in its linked list.
TABLE = np.dtype((np.record, [(name, np.int32) for name in ("pair", "customers", "next")]), align=True)
# The record of a pair of a restaurant and a dish: nⱼₖ, the first of its tables, and the next pair in its linked list.
PAIR = np.dtype(
    (np.record, [(name, np.int32) for name in ("restaurant", "dish", "customers", "first_table", "next")]), align=True
)
FIRST_FREE_TABLE, FIRST_FREE_PAIR, TABLES_IN_USE = range(3)  # the entries of Franchise.counters


@with_methods
class Franchise(NamedTuple):
    """Which table each customer of a Chinese restaurant franchise sits at, and the counts that follow from that.

    There may be millions of restaurants and of dishes, so the counts are not a matrix. Each (restaurant, dish) pair
    that has a table has a record instead, which is found in a hash table. Compiled code cannot allocate, so the
    records that are not in use wait in linked lists.
    """

    table_of: np.ndarray  # each customer's table, or NONE. With each customer's dish, this is the latent state
    tables: np.ndarray  # of type TABLE. Each is in its pair's list, or else in the list of free tables
    pairs: np.ndarray  # of type PAIR. Each is in its bucket's list, or else in the list of free pairs
    buckets: np.ndarray  # the hash table: the first pair in each bucket. Its length is a power of 2
    counters: np.ndarray  # the first free table, the first free pair, and the number of tables in use, m
    restaurant_sizes: np.ndarray  # each restaurant's number of customers, nⱼ
    tables_per_dish: np.ndarray  # each dish's number of tables, mₖ

    @hot
    def bucket_of(self, restaurant: int, dish: int) -> int:
        """Return the bucket of the hash table that this restaurant and dish belong in."""
        first, second = np.int64(restaurant), np.int64(dish)  # a record holds them in 32 bits
        hashed = int((first * 2654435761 + second * 2246822519 + (first ^ second) * 40503) >> 7)
        return hashed & (len(self.buckets) - 1)

    @hot
    def find_pair(self, restaurant: int, dish: int) -> int:
        """Return the index of the counts for this restaurant and dish, or NONE if no table there has it."""
        pair = self.buckets[self.bucket_of(restaurant, dish)]
        while pair != NONE and (self.pairs[pair].restaurant != restaurant or self.pairs[pair].dish != dish):
            pair = self.pairs[pair].next
        return int(pair)

    @hot
    def customers_eating(self, restaurant: int, dish: int) -> int:
        """Return nⱼₖ, the number of customers in this restaurant who eat this dish."""
        pair = self.find_pair(restaurant, dish) if self.tables_per_dish[dish] else NONE
        return 0 if pair == NONE else int(self.pairs[pair].customers)

    def set_dish(self, table: int, restaurant: int, dish: int) -> None:
        """Give this dish to a table that has none. Any customers who are at the table are counted as eating it."""
        pair = self.find_pair(restaurant, dish)
        if pair == NONE:  # it is the restaurant's first table with this dish, so take a free record
            pair = self.counters[FIRST_FREE_PAIR]
            bucket = self.bucket_of(restaurant, dish)
            new = self.pairs[pair]
            self.counters[FIRST_FREE_PAIR] = new.next
            new.restaurant, new.dish = restaurant, dish
            new.customers = 0
            new.first_table = NONE
            new.next = self.buckets[bucket]
            self.buckets[bucket] = pair
        self.tables[table].pair = pair
        self.tables[table].next = self.pairs[pair].first_table
        self.pairs[pair].first_table = table
        self.pairs[pair].customers += self.tables[table].customers
        self.tables_per_dish[dish] += 1
        self.counters[TABLES_IN_USE] += 1

    def clear_dish(self, table: int) -> None:
        """Take a table's dish away. Any customers stay at the table, but are no longer counted as eating the dish."""
        pair = self.tables[table].pair
        entry = self.pairs[pair]
        entry.customers -= self.tables[table].customers
        self.tables_per_dish[entry.dish] -= 1
        self.counters[TABLES_IN_USE] -= 1
        entry.first_table = unlink(self.tables, entry.first_table, table)
        if entry.first_table == NONE:  # it was the restaurant's last table with this dish, so free the record
            bucket = self.bucket_of(entry.restaurant, entry.dish)
            self.buckets[bucket] = unlink(self.pairs, self.buckets[bucket], pair)
            entry.next = self.counters[FIRST_FREE_PAIR]
            self.counters[FIRST_FREE_PAIR] = pair

    @hot
    def count_customer(self, table: int, sign: int) -> None:
        """Count one more customer (+1) or one fewer (-1) at this table, at its dish and in its restaurant."""
        entry = self.pairs[self.tables[table].pair]
        self.tables[table].customers += sign
        entry.customers += sign
        self.restaurant_sizes[entry.restaurant] += sign

    def remove_customer(self, customer: int) -> None:
        """Take a customer away from its table, and free the table if that leaves it empty."""
        table = self.table_of[customer]
        self.table_of[customer] = NONE
        self.count_customer(table, -1)
        if not self.tables[table].customers:
            self.clear_dish(table)
            self.tables[table].next = self.counters[FIRST_FREE_TABLE]
            self.counters[FIRST_FREE_TABLE] = table

    def add_customer(self, customer: int, restaurant: int, dish: int, beside: int) -> None:
        """Put a customer at a table that has this dish in this restaurant, or at a new one if `beside` is NONE.

        Otherwise `beside` picks, counting from 0, one of the customers who eat the dish there, whose table is joined.
        A uniform draw of `beside` therefore chooses a table in proportion to its size.
        """
        if beside == NONE:
            table = self.counters[FIRST_FREE_TABLE]
            self.counters[FIRST_FREE_TABLE] = self.tables[table].next
            self.set_dish(table, restaurant, dish)
        else:
            table = self.pairs[self.find_pair(restaurant, dish)].first_table
            while beside >= self.tables[table].customers:
                beside -= self.tables[table].customers
                table = self.tables[table].next
        self.table_of[customer] = table
        self.count_customer(table, 1)

    def reset_franchise_counts(self) -> None:
        """Set every count to zero, but remember each customer's table.

        To rebuild the franchise, call this and then `recount_customer` for each customer. The order of the linked
        lists then depends on the latent state alone, so a restored chain makes the same choices as the original.
        """
        for index in range(len(self.tables)):
            table, entry = self.tables[index], self.pairs[index]
            self.restaurant_sizes[entry.restaurant] = 0
            self.tables_per_dish[entry.dish] = 0
            table.customers = table.pair = 0
            entry.next = index + 1
        for bucket in range(len(self.buckets)):
            self.buckets[bucket] = NONE
        for occupied in self.table_of:
            if occupied != NONE:
                self.tables[occupied].pair = NONE  # this mark keeps it out of the list of free tables, below
        self.counters[FIRST_FREE_TABLE] = NONE
        self.counters[FIRST_FREE_PAIR] = 0
        self.counters[TABLES_IN_USE] = 0
        for index in range(len(self.tables) - 1, -1, -1):
            if self.tables[index].pair != NONE:
                self.tables[index].next = self.counters[FIRST_FREE_TABLE]
                self.counters[FIRST_FREE_TABLE] = index

    def recount_customer(self, customer: int, restaurant: int, dish: int, prior: CRP) -> float:
        """Count a customer back in at the table that it had before `reset_franchise_counts`.

        Returns the log probability under the CRP that it chooses that table, given the customers who have been counted
        so far. If it opens the table, the probability of the table's dish is not included.
        """
        table = self.table_of[customer]
        table_size = self.tables[table].customers
        log_prior = partition.log_predictive(prior, table_size, self.restaurant_sizes[restaurant], UNCOUNTED)
        if not table_size:
            self.set_dish(table, restaurant, dish)
        self.count_customer(table, 1)
        return log_prior

    def log_alpha_factor(self, prior: CRP) -> float:
        """Return the log of α^m ∏ⱼ Γ(α) / Γ(α + nⱼ), the factor of the tables' prior that depends on α."""
        total = self.counters[TABLES_IN_USE] * log(prior.weight_of_new_cluster(UNCOUNTED, UNCOUNTED))
        for customers in self.restaurant_sizes:
            total += prior.log_count_factor(0, customers)
        return float(total)


@subroutine
def unlink(records: np.ndarray, first: int, unwanted: int) -> int:
    """Take a record out of the linked list that begins at `first`, and return where the list then begins."""
    if first == unwanted:
        return int(records[first].next)
    before = first
    while records[before].next != unwanted:
        before = records[before].next
    records[before].next = records[unwanted].next
    return first


def empty_franchise(table_of: np.ndarray, restaurants: int, dishes: int) -> Franchise:
    """Return a franchise whose customers have these tables, but have yet to be counted.

    Compiled code fills in the counts, with `reset_franchise_counts` and then `recount_customer`.
    """
    customers = len(table_of)
    return Franchise(
        table_of=table_of.astype(np.int32),
        tables=np.zeros(customers, dtype=TABLE),
        pairs=np.zeros(customers, dtype=PAIR),
        buckets=np.zeros(2 ** customers.bit_length(), dtype=np.int32),
        counters=np.zeros(3, dtype=np.int64),
        restaurant_sizes=np.zeros(restaurants, dtype=np.int32),
        tables_per_dish=np.zeros(dishes, dtype=np.int32),
    )
