"""Categorical columns, each under a symmetric Dirichlet prior.

P(x = level | cluster) = (count + β) / (seen + levels · β)
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.kernels.jit import hot, with_methods
from cogsim.kernels.triangular import clear


@with_methods
class Categorical(NamedTuple):
    codes: np.ndarray  # items × columns: an index into all columns' levels end to end, or -1 if missing
    levels: np.ndarray  # of each column
    counts: np.ndarray  # clusters × all levels
    seen: np.ndarray  # clusters × columns

    def empty(self, k: int) -> None:
        clear(self.counts[k])
        clear(self.seen[k])

    @hot
    def tally(self, item: int, k: int, sign: int) -> None:
        for column in range(len(self.levels)):
            code = self.codes[item, column]
            if code >= 0:
                self.counts[k, code] += sign
                self.seen[k, column] += sign

    @hot
    def log_chance(self, item: int, k: int, beta: float) -> float:
        total, above, beneath = 0.0, 1.0, 1.0
        for column in range(len(self.levels)):
            code = self.codes[item, column]
            if code >= 0:
                above *= self.counts[k, code] + beta
                beneath *= self.seen[k, column] + self.levels[column] * beta
            # Multiplying is cheaper than taking logs, and 16 factors cannot overflow.
            if column % 16 == 15 or column == len(self.levels) - 1:
                total += math.log(above / beneath)
                above, beneath = 1.0, 1.0
        return total

    def log_counts(self, k: int, beta: float) -> float:
        """The marginal likelihood of the cluster's cells."""
        total, unused = 0.0, math.lgamma(beta)
        for count in self.counts[k]:
            if count:
                total += math.lgamma(count + beta) - unused
        for column in range(len(self.levels)):
            mass = self.levels[column] * beta
            total += math.lgamma(mass) - math.lgamma(mass + self.seen[k, column])
        return total


def categorical(codes: np.ndarray, levels: np.ndarray, capacity: int) -> Categorical:
    return Categorical(codes, levels, np.zeros((capacity, int(levels.sum()))), np.zeros((capacity, len(levels))))
