"""The likelihood of continuous columns that are independent within a cluster."""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.runtime.elementary import lgamma, log, square
from cogsim.compiled.runtime.fast_logs import MAX_PRODUCT, multiply_product, quick_log
from cogsim.compiled.runtime.jit import hot, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import as_matrix

LOG_PI = math.log(math.pi)
# What is kept of one column in one cluster: n, x̄ and S, and then μ and κ / (Ψ (κ + 1)) for the predictive.
STATISTICS = np.dtype(
    (np.record, [(name, float) for name in ("n", "average", "scatter", "centre", "precision")]), align=True
)


@with_methods
class NormalInvChiSquared(NamedTuple):
    """Each column is Gaussian in each cluster, with variance σ² ~ Inv-χ²(ν₀, σ₀²) and mean ~ Normal(μ₀, σ² / κ₀).

    After n items with mean x̄ and sum of squared deviations S,

        κ = κ₀ + n,   ν = ν₀ + n,   μ = (κ₀ μ₀ + n x̄) / κ,   Ψ = ν₀ σ₀² + S + (κ₀ n / κ)(x̄ − μ₀)²,

    and the next item is Student's t with ν degrees of freedom, centre μ and squared scale Ψ (κ + 1) / (κ ν).

    Source: Anderson (1991). It is a `ColumnLikelihood`. A missing cell leaves its column's statistics alone. x̄ and S
    are updated by Welford's method, which stays accurate far from zero.
    """

    hyperparameters: np.ndarray  # one record: kappa0, nu0, and sigma0_factor, which multiplies every column's `sigma0`
    column_count: int
    x: np.ndarray  # items × columns; NaN is missing
    mu0: np.ndarray  # of each column, as is the next
    sigma0: np.ndarray
    statistics: np.ndarray  # clusters × columns, of type STATISTICS
    missing_counts: np.ndarray  # how many of each cluster's cells are missing
    log_normalisers: np.ndarray  # of each cluster's predictive density, if none of its cells is missing
    log_t_constants: np.ndarray  # `log_t_constant` for each n, or 0 until it is needed under the present ν₀

    def clear_statistics(self, k: int) -> None:
        for d in range(self.column_count):
            column = self.statistics[k, d]
            column.n = column.average = column.scatter = 0.0
        self.missing_counts[k] = 0

    @hot
    def copy_statistics(self, k: int, to: int) -> None:
        for d in range(self.column_count):
            self.statistics[to, d] = self.statistics[k, d]
        self.missing_counts[to] = self.missing_counts[k]
        self.log_normalisers[to] = self.log_normalisers[k]

    @hot
    def add_or_remove(self, item: int, k: int, sign: int) -> None:
        for d in range(self.column_count):
            x, column = self.x[item, d], self.statistics[k, d]
            if math.isnan(x):
                self.missing_counts[k] += sign
                continue
            n, deviation = column.n + sign, x - column.average
            average = column.average + sign * deviation / n if n else 0.0
            scatter = max(column.scatter + sign * deviation * (x - average), 0.0) if n > 1 else 0.0
            column.n, column.average, column.scatter = n, average, scatter

    @hot
    def posterior_scatter(self, k: int, d: int) -> float:
        """The posterior sum of squares of column d in cluster k, Ψ = ν₀ σ₀² + S + (κ₀ n / κ)(x̄ − μ₀)².

        The cluster's n values have the mean x̄ and the sum of squared deviations S, and κ = κ₀ + n.
        """
        column, prior = self.statistics[k, d], self.hyperparameters[0]
        shift = prior.kappa0 * column.n * (1 / (prior.kappa0 + column.n)) * square(column.average - self.mu0[d])
        return float(prior.nu0 * square(prior.sigma0_factor * self.sigma0[d]) + column.scatter + shift)

    @hot
    def cached_log_t_constant(self, n: float) -> float:
        if not self.log_t_constants[int(n)]:
            self.log_t_constants[int(n)] = log_t_constant(self.hyperparameters[0].nu0 + n, 1.0)
        return float(self.log_t_constants[int(n)])

    @hot
    def refresh_predictive(self, k: int) -> None:
        kappa0 = self.hyperparameters[0].kappa0
        logs, product = self.column_count * 2 * self.cached_log_t_constant(self.statistics[k, 0].n), 1.0
        for d in range(self.column_count):
            column = self.statistics[k, d]
            kappa = kappa0 + column.n
            centre = (kappa0 * self.mu0[d] + column.n * column.average) * (1 / kappa)
            column.centre, column.precision = centre, kappa / (self.posterior_scatter(k, d) * (kappa + 1))
            logs, product = multiply_product(logs, product, column.precision)
        self.log_normalisers[k] = (logs + quick_log(product)) / 2

    @hot
    def log_predictive(self, item: int, k: int, with_imputed: bool) -> float:
        """log p(the item's continuous cells | cluster k's items), with a Student's t factor for each observed cell."""
        nu0, product = self.hyperparameters[0].nu0, 1.0
        for d in range(self.column_count):
            column = self.statistics[k, d]
            product *= 1 + column.precision * square(self.x[item, d] - column.centre)
        # With no missing cell, every column has the same ν, and one log serves them all. A missing cell gives NaN.
        if product < MAX_PRODUCT and not self.missing_counts[k]:
            return float(self.log_normalisers[k] - (nu0 + self.statistics[k, 0].n + 1) / 2 * quick_log(product))
        total, logs, product = 0.0, 0.0, 1.0
        for d in range(self.column_count):
            x, column = self.x[item, d], self.statistics[k, d]
            if not math.isnan(x):
                power = (nu0 + column.n + 1) / 2
                log_base = log(1 + column.precision * square(x - column.centre))
                total += self.cached_log_t_constant(column.n) - power * log_base
                logs, product = multiply_product(logs, product, column.precision)
        return total + (logs + quick_log(product)) / 2

    def log_marginal(self, k: int) -> float:
        """The log marginal likelihood of cluster k's continuous cells, which has this factor for each column:

            Γ(ν/2) / Γ(ν₀/2) · √(κ₀ / κ) · (ν₀ σ₀²)^(ν₀/2) / (Ψ^(ν/2) π^(n/2))

        After n values, ν = ν₀ + n, κ = κ₀ + n, and Ψ is the posterior sum of squares.
        """
        prior = self.hyperparameters[0]
        kappa0, nu0, factor = prior.kappa0, prior.nu0, prior.sigma0_factor
        total, n, constant = 0.0, 0.0, 0.0
        for d in range(self.column_count):
            if self.statistics[k, d].n != n:  # only missing cells make the columns' n differ
                n = self.statistics[k, d].n
                constant = log_t_constant(nu0, n) + 0.5 * log(kappa0 / (kappa0 + n))
            if n:
                total += constant + nu0 / 2 * quick_log(nu0 * square(factor * self.sigma0[d]))
                total -= (nu0 + n) / 2 * quick_log(self.posterior_scatter(k, d))
        return total


@subroutine
def log_t_constant(nu: float, dimensions: float) -> float:
    """The part of the log normaliser of Student's t density that does not depend on its scale."""
    return lgamma((nu + dimensions) / 2) - lgamma(nu / 2) - dimensions / 2 * LOG_PI


@with_methods
class ContinuousStore(NamedTuple):
    """A table's continuous columns, kept one by one so that CrossCat can load any subset. It is a `ColumnStore`."""

    index_of: np.ndarray  # for each column of the table, its index among the continuous ones, or -1
    x: np.ndarray  # columns × items
    mu0: np.ndarray  # of each continuous column, as are the next two
    sigma0: np.ndarray
    log_jacobian_of: np.ndarray  # one cell

    def arrange(self, memory: NormalInvChiSquared, columns: np.ndarray) -> NormalInvChiSquared:
        column_count = 0
        for column in columns:
            if self.index_of[column] >= 0:
                column_count += 1
        return NormalInvChiSquared(
            memory.hyperparameters,
            column_count,
            as_matrix(memory.x, len(memory.x), column_count)[0],
            memory.mu0[:column_count],
            memory.sigma0[:column_count],
            as_matrix(memory.statistics, len(memory.statistics), column_count)[0],
            memory.missing_counts,
            memory.log_normalisers,
            memory.log_t_constants,
        )

    def load_cells(self, arranged: NormalInvChiSquared, columns: np.ndarray, log_constants: np.ndarray) -> None:
        loaded = 0
        for column in columns:
            index = self.index_of[column]
            if index >= 0:
                arranged.mu0[loaded], arranged.sigma0[loaded] = self.mu0[index], self.sigma0[index]
                for item, x in enumerate(self.x[index]):
                    arranged.x[item, loaded] = x
                    log_constants[item] += 0.0 if math.isnan(x) else self.log_jacobian_of[index]
                loaded += 1


def with_empty_clusters(
    hyperparameters: np.ndarray, x: np.ndarray, mu0: np.ndarray, sigma0: np.ndarray, capacity: int
) -> NormalInvChiSquared:
    """Return the normal-inverse-χ² likelihood of the continuous data `x`, with `capacity` clusters, all empty."""
    return NormalInvChiSquared(
        hyperparameters,
        len(mu0),
        np.ascontiguousarray(x),
        mu0,
        sigma0,
        statistics=np.zeros((capacity, len(mu0)), dtype=STATISTICS),
        missing_counts=np.zeros(capacity),
        log_normalisers=np.zeros(capacity),
        log_t_constants=np.zeros(len(x) + 1),
    )
