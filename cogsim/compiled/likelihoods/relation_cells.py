"""The conjugate likelihoods of counts, which are all ratios of rising factorials Γ(b + n) / Γ(b).

`Pooled` scores a block of cells at once, and `Topics` is one categorical column with very many levels.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.runtime.jit import hot, with_methods

MOST_REMEMBERED = 2**17


@with_methods
class Rising(NamedTuple):
    origin: np.ndarray  # one value: b
    remembered: np.ndarray  # by n; NaN until it has been needed under this b

    def rise_from(self, origin: float) -> None:
        if origin != self.origin[0]:
            self.origin[0] = origin
            for n in range(len(self.remembered)):
                self.remembered[n] = math.nan

    @hot
    def log_risen(self, n: int) -> float:
        if n < len(self.remembered) and not math.isnan(self.remembered[n]):
            return float(self.remembered[n])
        value = math.lgamma(self.origin[0] + n) - math.lgamma(self.origin[0])
        if n < len(self.remembered):
            self.remembered[n] = value
        return value


@with_methods
class Pooled(NamedTuple):
    """Cells that share a Beta(β, β) chance of being 1, or a Poisson rate under Gamma(shape, shape / mean)."""

    each: Rising
    both: Rising
    events: Rising

    def use_prior(self, beta: float, shape: float) -> None:
        self.each.rise_from(beta)
        self.both.rise_from(2 * beta)
        self.events.rise_from(shape)

    @hot
    def log_pool(self, cells: int, total: int, mean: float) -> float:
        """Binary cells have no `mean`. That of counts leaves out their factorials, which no partition changes."""
        if not mean:
            return self.each.log_risen(total) + self.each.log_risen(cells - total) - self.both.log_risen(cells)
        shape = self.events.origin[0]
        rate = shape / mean
        return self.events.log_risen(total) - shape * math.log1p(cells / rate) - total * math.log(rate + cells)


def pooled(largest: int) -> Pooled:
    size = min(largest + 1, MOST_REMEMBERED)
    return Pooled(*(Rising(np.zeros(1), np.zeros(size)) for _ in range(3)))
