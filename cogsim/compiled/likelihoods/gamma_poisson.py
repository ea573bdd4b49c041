"""The likelihood of columns of counts."""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.runtime.elementary import lgamma, log, log1p
from cogsim.compiled.runtime.jit import with_methods
from cogsim.compiled.runtime.linear_algebra import as_matrix

# What is kept of one column in one cluster: n and S, and then two terms of the log predictive probability.
COUNT_STATISTICS = np.dtype(
    (np.record, [(name, float) for name in ("n", "total", "log_constant", "log_per_count")]), align=True
)


@with_methods
class GammaPoisson(NamedTuple):
    """Each column is Poisson in each cluster, with a rate λ ~ Gamma(shape a, mean m), whose inverse scale is b = a / m.

    After n items whose counts sum to S, λ ~ Gamma(a + S, b + n), and the next count is negative binomial:

        P(x) = Γ(a + S + x) / (Γ(a + S) x!) · ((b + n) / (b + n + 1))^(a + S) · (b + n + 1)^−x

    It is a `ColumnLikelihood`. The factor 1 / x! is the same in every cluster, so it is left to the rows' constants in
    `Clusters`. A missing cell leaves its column's statistics alone. No method is inlined, since most tables have no
    counts, and their samplers then compile sooner.
    """

    hyperparameters: np.ndarray  # one record: count_shape, which is a
    column_count: int
    x: np.ndarray  # items × columns; NaN is missing
    prior_mean: np.ndarray  # m, of each column
    statistics: np.ndarray  # clusters × columns, of type COUNT_STATISTICS

    def clear_statistics(self, k: int) -> None:
        for d in range(self.column_count):
            self.statistics[k, d].n = 0.0
            self.statistics[k, d].total = 0.0

    def copy_statistics(self, k: int, to: int) -> None:
        for d in range(self.column_count):
            self.statistics[to, d] = self.statistics[k, d]

    def add_or_remove(self, item: int, k: int, sign: int) -> None:
        for d in range(self.column_count):
            if not math.isnan(self.x[item, d]):
                self.statistics[k, d].n += sign
                self.statistics[k, d].total += sign * self.x[item, d]

    def refresh_predictive(self, k: int) -> None:
        prior_shape = self.hyperparameters[0].count_shape
        for d in range(self.column_count):
            column = self.statistics[k, d]
            shape, inverse_scale = prior_shape + column.total, prior_shape / self.prior_mean[d] + column.n
            column.log_constant = -shape * log1p(1 / inverse_scale) - lgamma(shape)
            column.log_per_count = -log1p(inverse_scale)

    def log_predictive(self, item: int, k: int, with_imputed: bool) -> float:
        prior_shape, total = self.hyperparameters[0].count_shape, 0.0
        for d in range(self.column_count):
            x, column = self.x[item, d], self.statistics[k, d]
            if not math.isnan(x):
                total += lgamma(prior_shape + column.total + x) + column.log_constant + x * column.log_per_count
        return total

    def log_marginal(self, k: int) -> float:
        """The log of the product over the columns of  Γ(a + S) / Γ(a) · bᵃ / (b + n)^(a + S)."""
        shape, total = self.hyperparameters[0].count_shape, 0.0
        for d in range(self.column_count):
            column, inverse_scale = self.statistics[k, d], shape / self.prior_mean[d]
            total += lgamma(shape + column.total) - lgamma(shape)
            total -= shape * log1p(column.n / inverse_scale) + column.total * log(inverse_scale + column.n)
        return total


@with_methods
class CountStore(NamedTuple):
    """A table's columns of counts, kept one by one so that CrossCat can load any subset. It is a `ColumnStore`."""

    index_of: np.ndarray  # for each column of the table, its index among those of counts, or -1
    x: np.ndarray  # columns × items
    prior_mean: np.ndarray

    def arrange(self, memory: GammaPoisson, columns: np.ndarray) -> GammaPoisson:
        column_count = 0
        for column in columns:
            if self.index_of[column] >= 0:
                column_count += 1
        return GammaPoisson(
            memory.hyperparameters,
            column_count,
            as_matrix(memory.x, len(memory.x), column_count)[0],
            memory.prior_mean[:column_count],
            as_matrix(memory.statistics, len(memory.statistics), column_count)[0],
        )

    def load_cells(self, arranged: GammaPoisson, columns: np.ndarray, log_constants: np.ndarray) -> None:
        loaded = 0
        for column in columns:
            index = self.index_of[column]
            if index >= 0:
                arranged.prior_mean[loaded] = self.prior_mean[index]
                for item, x in enumerate(self.x[index]):
                    arranged.x[item, loaded] = x
                    log_constants[item] -= 0.0 if math.isnan(x) else lgamma(x + 1)
                loaded += 1


def with_empty_clusters(
    hyperparameters: np.ndarray, x: np.ndarray, prior_mean: np.ndarray, capacity: int
) -> GammaPoisson:
    """Return the Gamma-Poisson likelihood of the counts `x`, with `capacity` clusters, all empty."""
    statistics = np.zeros((capacity, len(prior_mean)), dtype=COUNT_STATISTICS)
    return GammaPoisson(hyperparameters, len(prior_mean), np.ascontiguousarray(x), prior_mean.copy(), statistics)
