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
from cogsim.analysis.log_weights import log_sum_exp, normalise_log_weights

# The grid of log(a / the prior mean of a). The posterior is smooth in log a and vanishes at both ends, so the trapezium
# rule is exact.
LOG_A_GRID, GRID_SPACING = np.linspace(-40, 14, 2701, retstep=True)
UNIT_POLYNOMIAL = np.zeros(1)  # the polynomial 1, whose only coefficient has a log of 0
NEGLIGIBLE_NATS = 45.0  # a term whose log is this far below the largest is dropped


def multiply_polynomials(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the product of two polynomials. Each is an array of log coefficients, with the constant term first."""
    progress.report()
    short, long = sorted((first, second), key=len)
    product = np.full(len(first) + len(second) - 1, -np.inf)
    for power in np.flatnonzero(short > -np.inf):
        terms = product[power : power + len(long)]
        np.logaddexp(terms, short[power] + long, out=terms)
    return product


def multiply_by_rising_factorial(polynomial: np.ndarray, count: int) -> np.ndarray:
    """Return a polynomial in x, held as log coefficients, multiplied by x (x + 1) … (x + count − 1)."""
    for step in range(count):
        log_step = np.log(step) if step else -np.inf
        times_x = np.r_[-np.inf, polynomial]
        times_step = np.r_[polynomial + log_step, -np.inf]
        polynomial = np.logaddexp(times_x, times_step)
    return polynomial


class ConcentrationAndTables(NamedTuple):
    """The joint posterior over the concentration a and the total number of tables M, on a grid.

    Tables are those of the Chinese restaurant franchise. The grid keeps only values whose probability is not
    negligible.
    """

    a: np.ndarray
    tables: np.ndarray  # the values of M
    probabilities: np.ndarray  # values of a × values of M
    log_evidence: float


@dataclass(frozen=True, eq=False)
class OverhypothesisPosterior:
    """The posterior over what bags are like, after some bags of marbles have been seen.

    Each bag's proportions of colours are Dirichlet(a · b). The concentration a says how mixed a bag is, and b holds the
    overall proportions of the colours.
    """

    prior_mean: float  # the mean of the exponential prior on a
    evenness: float  # the c of the Dirichlet(c) prior on b
    polynomials: tuple[np.ndarray, ...]  # each colour's factor fₖ of the likelihood
    bag_sizes: tuple[int, ...] = ()

    def with_bag(self, counts: list[int]) -> "OverhypothesisPosterior":
        """Return the posterior after one more bag, from which `counts` marbles of each colour were drawn."""
        polynomials = tuple(
            multiply_by_rising_factorial(polynomial, count)
            for polynomial, count in zip(self.polynomials, counts, strict=True)
        )
        return OverhypothesisPosterior(self.prior_mean, self.evenness, polynomials, (*self.bag_sizes, sum(counts)))

    @cached_property
    def table_weights(self) -> list[np.ndarray]:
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
    def cumulative_table_weights(self) -> list[np.ndarray]:
        """A list whose entry k holds the log weights of the first k colours having 0, 1, 2… tables in total."""
        return list(accumulate(self.table_weights, multiply_polynomials, initial=UNIT_POLYNOMIAL))

    @cached_property
    def joint_posterior(self) -> ConcentrationAndTables:
        """The joint posterior over the concentration a and the total number of tables M, with the log evidence.

            p(a, M | bags) ∝ p(a) · a^M · ∏ᵢ Γ(a) / Γ(a + nᵢ) · w(M) · Γ(K c) / Γ(K c + M)

        Bag i has nᵢ marbles, there are K colours, and w(M) is the weight of M tables among all the colours.
        """
        from scipy.special import gammaln

        a = self.prior_mean * np.exp(LOG_A_GRID)
        tables = np.arange(len(self.cumulative_table_weights[-1]))
        prior_total = len(self.polynomials) * self.evenness
        table_terms = self.cumulative_table_weights[-1] + gammaln(prior_total) - gammaln(prior_total + tables)
        a_terms = LOG_A_GRID - np.exp(LOG_A_GRID) + np.log(GRID_SPACING)
        for size, bag_count in zip(*np.unique(self.bag_sizes, return_counts=True), strict=True):
            a_terms = a_terms + bag_count * (gammaln(a) - gammaln(a + size))

        def log_joint_at(rows: np.ndarray) -> np.ndarray:
            return np.asarray(np.outer(np.log(a[rows]), tables) + a_terms[rows, None] + table_terms)

        # Find where the mass lies from every tenth value of a, and then use the full grid there.
        coarse = np.arange(0, len(a), 10)
        log_marginal = log_sum_exp(log_joint_at(coarse), 1)
        low, high = coarse[log_marginal > log_marginal.max() - NEGLIGIBLE_NATS][[0, -1]]
        rows = np.arange(max(low - 10, 0), min(high + 11, len(a)))
        log_joint = log_joint_at(rows)
        kept = log_joint.max(0) > log_joint.max() - NEGLIGIBLE_NATS
        log_evidence = float(log_sum_exp(log_joint[:, kept]))
        return ConcentrationAndTables(a[rows], tables[kept], np.exp(log_joint[:, kept] - log_evidence), log_evidence)

    @cached_property
    def moments_of_b(self) -> tuple[np.ndarray, np.ndarray]:
        """E[bₖ | M] and E[bₖ² | M], where bₖ is the overall proportion of colour k and M is the number of tables.

        Each of the two arrays is values of M × colours.
        """
        tables = self.joint_posterior.tables
        prior_total = len(self.polynomials) * self.evenness
        later_colours = list(accumulate(self.table_weights[:0:-1], multiply_polynomials, initial=UNIT_POLYNOMIAL))[::-1]
        moments = np.empty((2, len(tables), len(later_colours)))
        for colour, weights in enumerate(self.table_weights):
            others = multiply_polynomials(self.cumulative_table_weights[colour], later_colours[colour])
            for moment in (0, 1):
                weights = weights + np.log(np.arange(len(weights)) + self.evenness + moment)
                moments[moment, :, colour] = np.exp(
                    multiply_polynomials(weights, others)[tables] - self.cumulative_table_weights[-1][tables]
                )
        total = (tables + prior_total)[:, None]
        return moments[0] / total, moments[1] / total / (total + 1)

    def predict_next_marble(self, counts: np.ndarray) -> np.ndarray:
        """Return the probability of each colour for the next marble from each bag, as bags × colours.

            P(colour k) = E[(nₖ + a bₖ) / (n + a)]

        The expectation is over the posterior of a and b. A row of `counts` holds the nₖ of a bag, and sums to n. It
        must be a bag that this posterior has seen, or all zeros for a new bag.
        """
        a, _, probabilities, _ = self.joint_posterior
        reciprocals = 1 / (counts.sum(1, keepdims=True) + a)
        return np.asarray(
            counts * (reciprocals @ probabilities.sum(1))[:, None]
            + (reciprocals * a) @ probabilities @ self.moments_of_b[0]
        )

    def predict_second_matches_first(self) -> np.ndarray:
        """Return, for each colour k, the probability that a new bag's second marble is k, given that its first was.

        P(second is k | first is k) = E[bₖ (1 + a bₖ) / (1 + a)] / E[bₖ]
        """
        a, _, probabilities, _ = self.joint_posterior
        mean_b, mean_b_squared = self.moments_of_b
        both_marbles = 1 / (1 + a) @ probabilities @ mean_b + a / (1 + a) @ probabilities @ mean_b_squared
        return np.asarray(both_marbles / (probabilities.sum(0) @ mean_b))

    def sample_a_and_b(self, rng: np.random.Generator) -> tuple[float, np.ndarray]:
        """Draw the concentration a and the overall proportions of the colours b from their posterior.

        It draws a, then the total number of tables, then each colour's tables, and finally b given those.
        """
        a, tables, probabilities, _ = self.joint_posterior
        row = rng.choice(len(a), p=probabilities.sum(1))
        remaining = rng.choice(tables, p=probabilities[row] / probabilities[row].sum())
        table_counts = []
        for weights, earlier in zip(self.table_weights[::-1], self.cumulative_table_weights[-2::-1], strict=True):
            options = np.arange(max(0, remaining - len(earlier) + 1), min(remaining + 1, len(weights)))
            table_counts.append(
                rng.choice(options, p=normalise_log_weights(weights[options] + earlier[remaining - options]))
            )
            remaining -= table_counts[-1]
        return a[row] * np.exp(GRID_SPACING * (rng.random() - 0.5)), rng.dirichlet(
            np.add(table_counts[::-1], self.evenness)
        )
