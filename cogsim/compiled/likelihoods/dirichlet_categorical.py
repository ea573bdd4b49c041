"""Categorical columns, each under a symmetric Dirichlet prior.

P(x = level | cluster) = (count + β) / (seen + levels · β)

A cluster's tallies are its count of each level of each column, then how many cells of each column it has seen.
A missing cell's code points at the latter, so that its factor is 1 with no special case.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.runtime.fast_logs import quick_log, times
from cogsim.compiled.runtime.jit import hot, inner, part, with_methods
from cogsim.compiled.runtime.linear_algebra import clear

GROUP = 8  # factors that are multiplied before the range is checked
TABULATED = 25  # rising factorials; beyond these, two calls of lgamma are quicker


@inner
def log_product(weights: np.ndarray, codes: np.ndarray) -> float:
    groups, logs, product = len(codes) // GROUP, 0.0, 1.0
    for group in range(groups):
        factors = 1.0
        for place in range(GROUP):
            factors *= weights[codes[np.uint64(GROUP * group + place)]]  # unsigned, so not checked for wrapping
        logs, product = times(logs, product, factors)
    for code in codes[GROUP * groups :]:
        logs, product = times(logs, product, weights[code])
    return logs + quick_log(product)


@part
def log_risings(tallies: np.ndarray, mass: np.ndarray, beta: float, table: np.ndarray) -> float:
    """Σ log Γ(n + b) / Γ(b), for each tally n and its βs, b. Neighbours with the same b share a table of small n."""
    total, b, known = 0.0, 0.0, 0
    for code in range(len(tallies)):
        if mass[code] * beta != b:
            b, known = mass[code] * beta, 0
        n = int(tallies[code])
        while known < n < len(table):
            table[known + 1] = table[known] + quick_log(b + known)
            known += 1
        total += table[n] if n < len(table) else math.lgamma(b + n) - math.lgamma(b)
    return total


@with_methods
class Categorical(NamedTuple):
    codes: np.ndarray  # items × columns: an index into the tallies
    blank: np.ndarray  # the codes of an item with every cell missing
    mass: np.ndarray  # the βs that each tally starts with: usually 1 for a count, and their sum for a column
    tallies: np.ndarray  # clusters × tallies
    weights: np.ndarray  # the tallies with their βs
    log_seen: np.ndarray  # of each cluster: the log of all its denominators
    risings: np.ndarray  # scratch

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
        for column in range(len(codes)):
            if codes[column] != self.blank[column]:
                tallies[codes[column]] += sign
                tallies[self.blank[column]] += sign

    def tally_all(self, partition: np.ndarray, top: int) -> None:
        """Into empty clusters. Missing cells are counted as seen at first, and taken off at the end."""
        for column in range(len(self.blank)):
            for item in range(len(partition)):
                self.tallies[np.uint64(partition[item]), self.codes[item, column]] += 1
        for tallies in self.tallies[:top]:
            size = 0.0
            for tally in tallies:
                size += tally
            for blank in self.blank:
                tallies[blank] = size / len(self.blank) - tallies[blank]

    @hot
    def total_up(self, k: int, beta: float) -> None:
        for code in range(len(self.mass)):
            self.weights[k, code] = self.tallies[k, code] + self.mass[code] * beta
        self.log_seen[k] = log_product(self.weights[k], self.blank)

    @hot
    def log_chance(self, item: int, k: int) -> float:
        return float(log_product(self.weights[k], self.codes[item]) - self.log_seen[k])

    def log_counts(self, k: int, beta: float) -> float:
        """The marginal likelihood of the cluster's cells."""
        counts = len(self.mass) - len(self.blank)
        levels = log_risings(self.tallies[k][:counts], self.mass[:counts], beta, self.risings)
        return levels - log_risings(self.tallies[k][counts:], self.mass[counts:], beta, self.risings)


def coded(columns: list[tuple[np.ndarray, int]], scales: list[float], items: int) -> tuple[np.ndarray, np.ndarray]:
    """The codes and the mass, from each column's levels (-1 where missing), their number, and its β ÷ the usual."""
    levels = [count for _, count in columns]
    codes, firsts = np.empty((len(columns), items), dtype=np.uint32), np.cumsum([0, *levels])
    for column, (level, _) in enumerate(columns):
        codes[column] = np.where(level < 0, firsts[-1] + column, firsts[column] + level)
    return np.array(codes.T, order="C"), np.concatenate([np.repeat(scales, levels), np.multiply(scales, levels)])


def categorical(codes: np.ndarray, mass: np.ndarray, capacity: int) -> Categorical:
    tallies, weights = np.zeros((2, capacity, len(mass)))
    blank = np.arange(len(mass) - codes.shape[1], len(mass), dtype=codes.dtype)
    return Categorical(codes, blank, mass, tallies, weights, np.zeros(capacity), np.zeros(TABULATED))
