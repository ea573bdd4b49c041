"""Bags of marbles (Kemp, Perfors & Tenenbaum 2007): θᵢ ~ Dirichlet(a·b), a ~ Exponential, b ~ Dirichlet(c).

The bags' likelihood is ∏ᵢ Γ(a) / Γ(a + nᵢ) · ∏ₖ fₖ(a bₖ), where fₖ is a product of rising factorials: a polynomial.
So b integrates out exactly, term by term. The powers mₖ are the tables of a Chinese restaurant franchise, and
only a is left to quadrature.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from cogsim import progress
from cogsim.analysis.logs import log_sum, normalised

# Of a over its prior mean. The posterior is smooth in log a and dies at both ends, so the trapezium rule is exact.
LOGS, SPACING = np.linspace(-40, 14, 2701, retstep=True)
ONE = np.zeros(1)  # as a polynomial, whose coefficients are all held as logs
NEGLIGIBLE = 45.0  # nats


def times(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    progress.report()
    short, long = sorted((first, second), key=len)
    product = np.full(len(first) + len(second) - 1, -np.inf)
    for power in np.flatnonzero(short > -np.inf):
        terms = product[power : power + len(long)]
        np.logaddexp(terms, short[power] + long, out=terms)
    return product


def risen(polynomial: np.ndarray, count: int) -> np.ndarray:
    """Times x (x + 1) … (x + count − 1)."""
    for step in range(count):
        polynomial = np.logaddexp(
            np.r_[-np.inf, polynomial], np.r_[polynomial + (np.log(step) if step else -np.inf), -np.inf]
        )
    return polynomial


class Joint(NamedTuple):
    """The posterior on the values of a, and the numbers M of tables, that are not negligible."""

    a: np.ndarray
    tables: np.ndarray
    chances: np.ndarray  # a × M
    log_evidence: float


@dataclass(frozen=True, eq=False)
class Bags:
    """The posterior after some bags."""

    mean: float  # of a, beforehand
    evenness: float  # c
    polynomials: tuple[np.ndarray, ...]  # for each colour
    sizes: tuple[int, ...] = ()

    def with_bag(self, counts: list[int]) -> "Bags":
        polynomials = tuple(risen(each, count) for each, count in zip(self.polynomials, counts, strict=True))
        return Bags(self.mean, self.evenness, polynomials, (*self.sizes, sum(counts)))

    @cached_property
    def by_colour(self) -> list[np.ndarray]:
        """The weight of mₖ tables, with bₖ's share of the Dirichlet integral."""
        from scipy.special import gammaln

        return [own + gammaln(np.arange(len(own)) + self.evenness) - gammaln(self.evenness) for own in self.polynomials]

    @cached_property
    def up_to(self) -> list[np.ndarray]:
        """The weight of so many tables among the first 0, 1, 2… colours."""
        return list(accumulate(self.by_colour, times, initial=ONE))

    @cached_property
    def joint(self) -> Joint:
        from scipy.special import gammaln

        a, tables, mass = (
            self.mean * np.exp(LOGS),
            np.arange(len(self.up_to[-1])),
            len(self.polynomials) * self.evenness,
        )
        of_tables = self.up_to[-1] + gammaln(mass) - gammaln(mass + tables)
        of_a = LOGS - np.exp(LOGS) + np.log(SPACING)
        for size, bags in zip(*np.unique(self.sizes, return_counts=True), strict=True):
            of_a = of_a + bags * (gammaln(a) - gammaln(a + size))

        def logs(rows: np.ndarray) -> np.ndarray:
            return np.asarray(np.outer(np.log(a[rows]), tables) + of_a[rows, None] + of_tables)

        coarse = np.arange(0, len(a), 10)
        heights = log_sum(logs(coarse), 1)
        low, high = coarse[heights > heights.max() - NEGLIGIBLE][[0, -1]]
        found = logs(rows := np.arange(max(low - 10, 0), min(high + 11, len(a))))
        used = found.max(0) > found.max() - NEGLIGIBLE
        total = float(log_sum(found[:, used]))
        return Joint(a[rows], tables[used], np.exp(found[:, used] - total), total)

    @cached_property
    def shares(self) -> tuple[np.ndarray, np.ndarray]:
        """E[bₖ | M] and E[bₖ² | M], each as M × colours."""
        tables, mass = self.joint.tables, len(self.polynomials) * self.evenness
        after = list(accumulate(self.by_colour[:0:-1], times, initial=ONE))[::-1]
        found = np.empty((2, len(tables), len(after)))
        for colour, own in enumerate(self.by_colour):
            others = times(self.up_to[colour], after[colour])
            for moment in (0, 1):
                own = own + np.log(np.arange(len(own)) + self.evenness + moment)
                found[moment, :, colour] = np.exp(times(own, others)[tables] - self.up_to[-1][tables])
        whole = (tables + mass)[:, None]
        return found[0] / whole, found[1] / whole / (whole + 1)

    def next_marble(self, counts: np.ndarray) -> np.ndarray:
        """Bags × colours, for bags among those seen, or empty ones: E[(nₖ + a bₖ) / (n + a)]."""
        a, _, chances, _ = self.joint
        over = 1 / (counts.sum(1, keepdims=True) + a)
        return np.asarray(counts * (over @ chances.sum(1))[:, None] + (over * a) @ chances @ self.shares[0])

    def same_again(self) -> np.ndarray:
        """For each colour: after one such marble from a new bag, the chance that the next is alike."""
        (a, _, chances, _), (first, second) = self.joint, self.shares
        return np.asarray((1 / (1 + a) @ chances @ first + a / (1 + a) @ chances @ second) / (chances.sum(0) @ first))

    def drawn(self, rng: np.random.Generator) -> tuple[float, np.ndarray]:
        """a and b."""
        a, tables, chances, _ = self.joint
        row = rng.choice(len(a), p=chances.sum(1))
        left, counts = rng.choice(tables, p=chances[row] / chances[row].sum()), []
        for own, earlier in zip(self.by_colour[::-1], self.up_to[-2::-1], strict=True):
            options = np.arange(max(0, left - len(earlier) + 1), min(left + 1, len(own)))
            counts.append(rng.choice(options, p=normalised(own[options] + earlier[left - options])))
            left -= counts[-1]
        return a[row] * np.exp(SPACING * (rng.random() - 0.5)), rng.dirichlet(np.add(counts[::-1], self.evenness))
