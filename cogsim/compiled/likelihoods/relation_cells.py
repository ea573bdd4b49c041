"""The likelihood of a block of cells in the infinite relational model (samplers/irm.py).

The cells of a block share one parameter, which is summed out: a probability if the relation is binary
(`BetaBernoulli`), or a rate if it holds counts (`GammaPoisson`). Either marginal likelihood depends only on the number
of cells and on their sum.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.runtime.elementary import lgamma, log, log1p
from cogsim.compiled.runtime.jit import hot, with_methods

MAX_CACHED_VALUES = 2**17  # in each `RisingFactorials`


@with_methods
class RisingFactorials(NamedTuple):
    """The rising factorials b (b + 1) … (b + n − 1) = Γ(b + n) / Γ(b) of one number b, with their logs cached by n."""

    start: np.ndarray  # one value: b
    cached_logs: np.ndarray  # by n; NaN until it has been needed under the present b

    def set_start(self, start: float) -> None:
        """Set b, the first factor of the rising factorials b (b + 1) …, and empty their cache if b has changed."""
        if start != self.start[0]:
            self.start[0] = start
            for n in range(len(self.cached_logs)):
                self.cached_logs[n] = math.nan

    @hot
    def log_rising_factorial(self, n: int) -> float:
        """Return log Γ(b + n) − log Γ(b), from the cache if it is there."""
        if n < len(self.cached_logs) and not math.isnan(self.cached_logs[n]):
            return float(self.cached_logs[n])
        value = lgamma(self.start[0] + n) - lgamma(self.start[0])
        if n < len(self.cached_logs):
            self.cached_logs[n] = value
        return value


@with_methods
class BetaBernoulli(NamedTuple):
    """Binary cells that share a probability θ ~ Beta(β, β) of being 1. For a block with n₁ ones and n₀ zeros,

        p(cells) = B(n₁ + β, n₀ + β) / B(β, β) = Γ(β + n₁) / Γ(β) · Γ(β + n₀) / Γ(β) · Γ(2β) / Γ(2β + n₁ + n₀).

    Source: Kemp, Tenenbaum, Griffiths, Yamada & Ueda (2006). The two fields hold the rising factorials of β and of 2β.
    """

    of_beta: RisingFactorials
    of_twice_beta: RisingFactorials

    @hot
    def log_marginal_of_binary_cells(self, cells: int, ones: int) -> float:
        """Return the log marginal likelihood of a block that has this many cells, of which this many are 1."""
        return (
            self.of_beta.log_rising_factorial(ones)
            + self.of_beta.log_rising_factorial(cells - ones)
            - self.of_twice_beta.log_rising_factorial(cells)
        )


@with_methods
class GammaPoisson(NamedTuple):
    """Counts that share a Poisson rate λ ~ Gamma(shape a, rate b). For a block of n counts xᵢ whose sum is s,

        p(cells) = Γ(a + s) / Γ(a) · (1 + n / b)^(−a) · (b + n)^(−s) / ∏ᵢ xᵢ!.

    The prior is given by its shape and its mean, so b = a / mean. The field holds the rising factorials of a.
    """

    of_shape: RisingFactorials

    @hot
    def log_marginal_of_count_cells(self, cells: int, total: int, prior_mean: float) -> float:
        """Return the log marginal likelihood of a block that has this many cells, whose counts add up to `total`.

        It leaves out the factorials of the counts, which are the same under every partition.
        """
        shape = self.of_shape.start[0]
        rate = shape / prior_mean
        log_rising = self.of_shape.log_rising_factorial(total)
        return log_rising - shape * log1p(cells / rate) - total * log(rate + cells)


@with_methods
class BlockLikelihood(NamedTuple):
    """The likelihoods of both kinds of relation, since one data set may have binary relations and counts."""

    beta_bernoulli: BetaBernoulli
    gamma_poisson: GammaPoisson

    def set_block_priors(self, beta: float, shape: float) -> None:
        """Set β for the beta prior of binary relations, and the shape for the gamma prior of counts."""
        self.beta_bernoulli.of_beta.set_start(beta)
        self.beta_bernoulli.of_twice_beta.set_start(2 * beta)
        self.gamma_poisson.of_shape.set_start(shape)

    @hot
    def log_marginal_of_cells(self, cells: int, total: int, prior_mean: float) -> float:
        """Return the log marginal likelihood of a block that has this many cells, whose values add up to `total`.

        `prior_mean` is the prior mean of the rate in a relation of counts. It is 0 to say that the relation is binary.
        """
        if not prior_mean:
            return self.beta_bernoulli.log_marginal_of_binary_cells(cells, total)
        return self.gamma_poisson.log_marginal_of_count_cells(cells, total, prior_mean)


def block_likelihood(largest: int) -> BlockLikelihood:
    """Return a likelihood with caches for blocks whose number of cells, and whose sum, are at most `largest`.

    Its `set_block_priors` must be called before it is used.
    """
    size = min(largest + 1, MAX_CACHED_VALUES)

    def empty_cache() -> RisingFactorials:
        return RisingFactorials(start=np.zeros(1), cached_logs=np.zeros(size))

    return BlockLikelihood(
        beta_bernoulli=BetaBernoulli(of_beta=empty_cache(), of_twice_beta=empty_cache()),
        gamma_poisson=GammaPoisson(of_shape=empty_cache()),
    )
