"""Categorical columns, each under a symmetric Dirichlet prior.

P(x = level | cluster) = (count + β) / (seen + levels · β)

A cluster's tallies are its count of each level of each column, then how many cells of each column it has seen.
A missing cell's code points at the latter, so that its factor is 1 with no special case.
"""

from typing import NamedTuple

import numpy as np

from cogsim.kernels.jit import hot, with_methods
from cogsim.kernels.logs import quick_log, times, times_rising
from cogsim.kernels.triangular import clear

GROUP = 8  # factors that are multiplied before the range is checked


@with_methods
class Categorical(NamedTuple):
    codes: np.ndarray  # items × columns: an index into the tallies
    mass: np.ndarray  # the βs that each tally starts with: 1 for a count, and the number of levels for a column
    tallies: np.ndarray  # clusters × tallies
    weights: np.ndarray  # the tallies with their βs
    log_seen: np.ndarray  # of each cluster: the log of all its denominators

    def empty(self, k: int) -> None:
        clear(self.tallies[k])

    @hot
    def duplicate(self, k: int, to: int) -> None:
        for code in range(len(self.mass)):
            self.tallies[to, code] = self.tallies[k, code]
        for code in range(len(self.mass)):
            self.weights[to, code] = self.weights[k, code]
        self.log_seen[to] = self.log_seen[k]

    @hot
    def tally(self, item: int, k: int, sign: int) -> None:
        codes, tallies = self.codes[item], self.tallies[k]
        counts = len(tallies) - len(codes)
        seen = tallies[counts:]
        for column in range(len(codes)):
            seen[column] += sign
        for code in codes:
            tallies[code] += sign if code < counts else -sign

    @hot
    def total_up(self, k: int, beta: float) -> None:
        for code in range(len(self.mass)):
            self.weights[k, code] = self.tallies[k, code] + self.mass[code] * beta
        logs, product = 0.0, 1.0
        for seen in self.weights[k][len(self.mass) - self.codes.shape[1] :]:
            logs, product = times(logs, product, seen)
        self.log_seen[k] = logs + quick_log(product)

    @hot
    def log_chance(self, item: int, k: int) -> float:
        codes, weights, logs, product = self.codes[item], self.weights[k], -self.log_seen[k], 1.0
        groups = len(codes) // GROUP
        for group in range(groups):
            factors = 1.0
            for place in range(GROUP):
                factors *= weights[codes[np.uint64(GROUP * group + place)]]  # unsigned, so not checked for wrapping
            logs, product = times(logs, product, factors)
        for code in codes[GROUP * groups :]:
            logs, product = times(logs, product, weights[code])
        return float(logs + quick_log(product))

    def log_counts(self, k: int, beta: float) -> float:
        """The marginal likelihood of the cluster's cells."""
        counts = len(self.mass) - self.codes.shape[1]
        return self.log_rising(k, beta, 0, counts) - self.log_rising(k, beta, counts, len(self.mass))

    def log_rising(self, k: int, beta: float, first: int, end: int) -> float:
        """Σ log Γ(tally + its βs) / Γ(its βs), over these tallies."""
        logs, product = 0.0, 1.0
        for code in range(first, end):
            logs, product = times_rising(logs, product, self.mass[code] * beta, self.tallies[k, code])
        return logs + quick_log(product)


def coded(columns: list[tuple[np.ndarray, int]], items: int) -> tuple[np.ndarray, np.ndarray]:
    """The codes and the mass, from each column's levels (-1 where missing) and their number."""
    levels = [count for _, count in columns]
    codes, firsts = np.empty((len(columns), items), dtype=np.uint32), np.cumsum([0, *levels])
    for column, (level, _) in enumerate(columns):
        codes[column] = np.where(level < 0, firsts[-1] + column, firsts[column] + level)
    return np.array(codes.T, order="C"), np.r_[np.ones(firsts[-1]), levels]


def categorical(codes: np.ndarray, mass: np.ndarray, capacity: int) -> Categorical:
    tallies, weights = np.zeros((2, capacity, len(mass)))
    return Categorical(codes, mass, tallies, weights, np.zeros(capacity))
