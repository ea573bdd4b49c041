"""The posterior over the overhypothesis (a, b), given bags of marbles (Kemp, Perfors & Tenenbaum 2007).

    θᵢ ~ Dirichlet(a · b),   a ~ Exponential,   b ~ Dirichlet(c)

Here θᵢ holds the proportions of the colours in bag i, from which nᵢ marbles are drawn. With every θᵢ integrated out,
the likelihood is ∏ᵢ Γ(a) / Γ(a + nᵢ) · ∏ₖ fₖ(a bₖ). The fₖ of colour k is a product of rising factorials, and so a
polynomial. Therefore b integrates out exactly, term by term, and only a is left to quadrature. A term's power mₖ is the
number of tables that serve colour k in a Chinese restaurant franchise, and M is the total of the mₖ.

A polynomial is held as an array of the logs of its coefficients, with the constant term first.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from cogsim import progress
from cogsim.analysis.logs import log_sum, normalised

# The grid of log(a / the prior mean of a). The posterior is smooth in log a and vanishes at both ends, so the trapezium
# rule is exact.
LOGS, SPACING = np.linspace(-40, 14, 2701, retstep=True)
ONE = np.zeros(1)  # the polynomial 1, whose only coefficient has a log of 0
NEGLIGIBLE = 45.0  # a term whose log is this far below the largest is dropped


def times(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the product of two polynomials. Each is an array of log coefficients, with the constant term first."""
    progress.report()
    short, long = sorted((first, second), key=len)
    product = np.full(len(first) + len(second) - 1, -np.inf)
    for power in np.flatnonzero(short > -np.inf):
        terms = product[power : power + len(long)]
        np.logaddexp(terms, short[power] + long, out=terms)
    return product


def risen(polynomial: np.ndarray, count: int) -> np.ndarray:
    """Return a polynomial in x, held as log coefficients, multiplied by x (x + 1) … (x + count − 1)."""
    for step in range(count):
        log_step = np.log(step) if step else -np.inf
        times_x = np.r_[-np.inf, polynomial]
        times_step = np.r_[polynomial + log_step, -np.inf]
        polynomial = np.logaddexp(times_x, times_step)
    return polynomial


class Joint(NamedTuple):
    """The joint posterior over the concentration a and the total number of tables M, on a grid.

    Tables are those of the Chinese restaurant franchise. The grid keeps only values whose probability is not
    negligible.
    """

    a: np.ndarray
    tables: np.ndarray  # the values of M
    chances: np.ndarray  # values of a × values of M
    log_evidence: float


@dataclass(frozen=True, eq=False)
class Bags:
    """The posterior over what bags are like, after some bags of marbles have been seen.

    Each bag's proportions of colours are Dirichlet(a · b). The concentration a says how mixed a bag is, and b holds the
    overall proportions of the colours.
    """

    mean: float  # the mean of the exponential prior on a
    evenness: float  # the c of the Dirichlet(c) prior on b
    polynomials: tuple[np.ndarray, ...]  # each colour's factor fₖ of the likelihood
    sizes: tuple[int, ...] = ()

    def with_bag(self, counts: list[int]) -> "Bags":
        """Return the posterior after one more bag, from which `counts` marbles of each colour were drawn."""
        polynomials = tuple(
            risen(polynomial, count) for polynomial, count in zip(self.polynomials, counts, strict=True)
        )
        return Bags(self.mean, self.evenness, polynomials, (*self.sizes, sum(counts)))

    @cached_property
    def by_colour(self) -> list[np.ndarray]:
        """For each colour, the log weight of its being served at m = 0, 1, 2… tables of the restaurant franchise.

        The weight is the coefficient of power m in the colour's polynomial, times Γ(m + c) / Γ(c), which is that
        colour's factor of the integral over b ~ Dirichlet(c).
        """
        from scipy.special import gammaln

        return [
            coefficients + gammaln(np.arange(len(coefficients)) + self.evenness) - gammaln(self.evenness)
            for coefficients in self.polynomials
        ]

    @cached_property
    def up_to(self) -> list[np.ndarray]:
        """A list whose entry k holds the log weights of the first k colours having 0, 1, 2… tables in total."""
        return list(accumulate(self.by_colour, times, initial=ONE))

    @cached_property
    def joint(self) -> Joint:
        """The joint posterior over the concentration a and the total number of tables M, with the log evidence.

            p(a, M | bags) ∝ p(a) · a^M · ∏ᵢ Γ(a) / Γ(a + nᵢ) · w(M) · Γ(K c) / Γ(K c + M)

        Bag i has nᵢ marbles, there are K colours, and w(M) is the weight of M tables among all the colours.
        """
        from scipy.special import gammaln

        a = self.mean * np.exp(LOGS)
        tables = np.arange(len(self.up_to[-1]))
        prior_total = len(self.polynomials) * self.evenness
        table_terms = self.up_to[-1] + gammaln(prior_total) - gammaln(prior_total + tables)
        a_terms = LOGS - np.exp(LOGS) + np.log(SPACING)
        for size, bag_count in zip(*np.unique(self.sizes, return_counts=True), strict=True):
            a_terms = a_terms + bag_count * (gammaln(a) - gammaln(a + size))

        def log_joint_at(rows: np.ndarray) -> np.ndarray:
            return np.asarray(np.outer(np.log(a[rows]), tables) + a_terms[rows, None] + table_terms)

        # Find where the mass lies from every tenth value of a, and then use the full grid there.
        coarse = np.arange(0, len(a), 10)
        log_marginal = log_sum(log_joint_at(coarse), 1)
        low, high = coarse[log_marginal > log_marginal.max() - NEGLIGIBLE][[0, -1]]
        rows = np.arange(max(low - 10, 0), min(high + 11, len(a)))
        log_joint = log_joint_at(rows)
        kept = log_joint.max(0) > log_joint.max() - NEGLIGIBLE
        log_evidence = float(log_sum(log_joint[:, kept]))
        return Joint(a[rows], tables[kept], np.exp(log_joint[:, kept] - log_evidence), log_evidence)

    @cached_property
    def shares(self) -> tuple[np.ndarray, np.ndarray]:
        """E[bₖ | M] and E[bₖ² | M], where bₖ is the overall proportion of colour k and M is the number of tables.

        Each of the two arrays is values of M × colours.
        """
        tables = self.joint.tables
        prior_total = len(self.polynomials) * self.evenness
        later_colours = list(accumulate(self.by_colour[:0:-1], times, initial=ONE))[::-1]
        moments = np.empty((2, len(tables), len(later_colours)))
        for colour, weights in enumerate(self.by_colour):
            others = times(self.up_to[colour], later_colours[colour])
            for moment in (0, 1):
                weights = weights + np.log(np.arange(len(weights)) + self.evenness + moment)
                moments[moment, :, colour] = np.exp(times(weights, others)[tables] - self.up_to[-1][tables])
        total = (tables + prior_total)[:, None]
        return moments[0] / total, moments[1] / total / (total + 1)

    def next_marble(self, counts: np.ndarray) -> np.ndarray:
        """Return the probability of each colour for the next marble from each bag, as bags × colours.

            P(colour k) = E[(nₖ + a bₖ) / (n + a)]

        The expectation is over the posterior of a and b. A row of `counts` holds the nₖ of a bag, and sums to n. It
        must be a bag that this posterior has seen, or all zeros for a new bag.
        """
        a, _, probabilities, _ = self.joint
        reciprocals = 1 / (counts.sum(1, keepdims=True) + a)
        return np.asarray(
            counts * (reciprocals @ probabilities.sum(1))[:, None] + (reciprocals * a) @ probabilities @ self.shares[0]
        )

    def same_again(self) -> np.ndarray:
        """Return, for each colour k, the probability that a new bag's second marble is k, given that its first was.

        P(second is k | first is k) = E[bₖ (1 + a bₖ) / (1 + a)] / E[bₖ]
        """
        a, _, probabilities, _ = self.joint
        mean_b, mean_b_squared = self.shares
        both_marbles = 1 / (1 + a) @ probabilities @ mean_b + a / (1 + a) @ probabilities @ mean_b_squared
        return np.asarray(both_marbles / (probabilities.sum(0) @ mean_b))

    def drawn(self, rng: np.random.Generator) -> tuple[float, np.ndarray]:
        """Draw the concentration a and the overall proportions of the colours b from their posterior.

        It draws a, then the total number of tables, then each colour's tables, and finally b given those.
        """
        a, tables, probabilities, _ = self.joint
        row = rng.choice(len(a), p=probabilities.sum(1))
        remaining = rng.choice(tables, p=probabilities[row] / probabilities[row].sum())
        table_counts = []
        for weights, earlier in zip(self.by_colour[::-1], self.up_to[-2::-1], strict=True):
            options = np.arange(max(0, remaining - len(earlier) + 1), min(remaining + 1, len(weights)))
            table_counts.append(rng.choice(options, p=normalised(weights[options] + earlier[remaining - options])))
            remaining -= table_counts[-1]
        return a[row] * np.exp(SPACING * (rng.random() - 0.5)), rng.dirichlet(np.add(table_counts[::-1], self.evenness))
