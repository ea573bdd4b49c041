"""The Indian buffet process.

P(Z) = α^K / ∏ₕ Kₕ! · exp(−α H_N) · ∏ₖ (N − mₖ)! (mₖ − 1)! / N!
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.runtime.jit import hot, subroutine, with_methods

ROWS, MARKS, RECOMBINE, LEARN, REVISE, RESEAT = range(6)  # a sweep's plan
CELL, SINGLES, BIRTH, SWAP = range(7, 11)  # with those, the kinds of decision


@subroutine
def log_column(owners: int, items: int) -> float:
    return math.lgamma(items - owners + 1) + math.lgamma(owners) - math.lgamma(items + 1)


@with_methods
class Ownership(NamedTuple):
    """A feature's slot is its id: the lowest that was free at its birth."""

    z: np.ndarray  # items × slots
    owners: np.ndarray  # of each slot
    top: np.ndarray  # one value: no slot from here on is in use

    def recount(self) -> None:
        self.top[0] = 0
        for k in range(len(self.owners)):
            self.owners[k] = 0
        for item in range(len(self.z)):
            for k in range(len(self.owners)):
                self.owners[k] += self.z[item, k]
        for k in range(len(self.owners)):
            if self.owners[k]:
                self.top[0] = k + 1

    @hot
    def toggle(self, item: int, k: int) -> None:
        self.owners[k] += -1 if self.z[item, k] else 1
        self.z[item, k] ^= 1
        self.top[0] = max(self.top[0], k + 1)

    def in_use(self, slots: np.ndarray) -> int:
        """List the features in `slots`, and count them."""
        count = 0
        for k in range(self.top[0]):
            if self.owners[k]:
                slots[count] = k
                count += 1
        return count

    def lowest_free(self) -> int:
        k = 0
        while self.owners[k]:
            k += 1
        return k

    @hot
    def alone(self, item: int, k: int) -> bool:
        """Whether this item is the feature's only owner."""
        return bool(self.z[item, k] == 1 and self.owners[k] == 1)

    def owned_by_just(self, rows: np.ndarray, slots: np.ndarray) -> int:
        """List in `slots` the features that these rows own and no other does, and count them."""
        count = 0
        for k in range(self.top[0]):
            held = 0
            for item in rows:
                held += self.z[item, k]
            if held == len(rows) == self.owners[k]:
                slots[count] = k
                count += 1
        return count

    def copies_up_to(self, k: int) -> int:
        """Of column k, itself included. Over all k these multiply to ∏ₕ Kₕ!."""
        copies = 1
        for earlier in range(k):
            item = 0 if self.owners[earlier] == self.owners[k] else -1
            while 0 <= item < len(self.z) and self.z[item, k] == self.z[item, earlier]:
                item += 1
            copies += item == len(self.z)
        return copies

    def flip_block(self, rows: np.ndarray, columns: np.ndarray) -> None:
        for item in rows:
            for k in columns:
                self.toggle(item, k)


def ownership(z: np.ndarray) -> Ownership:
    return Ownership(z, np.zeros(z.shape[1], dtype=np.int64), np.zeros(1, dtype=np.int64))


def draw_ownership(items: int, alpha: float, rng: np.random.Generator) -> np.ndarray:
    """Customer n is the first to take Poisson(α / n) dishes; later ones take such a dish at a Beta(1, n) rate."""
    first = np.repeat(np.arange(items), rng.poisson(alpha / np.arange(1, items + 1)))
    customers = np.arange(items)[:, None]
    follows = rng.random((items, len(first))) < rng.beta(1, first + 1)
    return ((customers == first) | (customers > first) & follows).astype(np.uint8)
