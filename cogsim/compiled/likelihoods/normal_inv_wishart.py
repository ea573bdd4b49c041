"""The likelihood of continuous columns that may be correlated within a cluster."""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.normal_inv_chi_squared import log_t_constant
from cogsim.compiled.runtime.elementary import log, sqrt, square
from cogsim.compiled.runtime.jit import with_methods
from cogsim.compiled.runtime.linear_algebra import cholesky, clear

NO_ITEM = -1  # for `sort_columns`: as if for an item that has every cell


@with_methods
class NormalInvWishart(NamedTuple):
    """A cluster is a Gaussian in D columns, with Σ ~ Inv-Wishart(ν₀ + D − 1, ν₀ σ₀² R) and mean ~ Normal(μ₀, Σ / κ₀).

    R has the correlations that are expected within a cluster, and is the identity matrix under `covariance=full`.
    After n items with mean x̄ and scatter matrix S about it,

        κ = κ₀ + n,   ν = ν₀ + n,   μ = (κ₀ μ₀ + n x̄) / κ,   Ψ = ν₀ σ₀² R + S + (κ₀ n / κ)(x̄ − μ₀)(x̄ − μ₀)ᵀ,

    and the next item is a multivariate t with ν degrees of freedom, centre μ and scale matrix Ψ (κ + 1) / (κ ν).
    Each column alone then has the distribution that it has under `NormalInvChiSquared`.

    It is a `ColumnLikelihood`. Missing cells cannot be summed out of these statistics, so they are sampled (`impute`).
    An item that has none of these cells is left out of the statistics instead, which sums them out.
    """

    hyperparameters: np.ndarray  # one record: kappa0, nu0, and sigma0_factor, which multiplies every column's `sigma0`
    column_count: int
    x: np.ndarray  # items × columns, with the missing cells imputed
    missing: np.ndarray  # items × columns
    is_empty: np.ndarray  # whether each item has every cell missing
    mu0: np.ndarray  # of each column, as is the next
    sigma0: np.ndarray
    correlations: np.ndarray  # R
    log_correlation_determinant: float
    smallest_correlation_eigenvalue: float
    n: np.ndarray  # of each cluster
    mean: np.ndarray  # clusters × columns: x̄
    scatter: np.ndarray  # clusters × columns × columns: S
    centre: np.ndarray  # μ
    root: np.ndarray  # the Cholesky factor of Ψ (κ + 1) / κ
    log_normalisers: np.ndarray  # of each cluster's predictive density
    order: np.ndarray  # scratch, as are the rest: the columns, with those first that an item has
    reordered_root: np.ndarray  # a Cholesky factor with the columns in that order
    deviations: np.ndarray

    def clear_statistics(self, k: int) -> None:
        self.n[k] = 0
        clear(self.mean[k])
        clear(self.scatter[k])

    def copy_statistics(self, k: int, to: int) -> None:
        self.n[to], self.log_normalisers[to] = self.n[k], self.log_normalisers[k]
        for d in range(self.column_count):
            self.mean[to, d], self.centre[to, d] = self.mean[k, d], self.centre[k, d]
            for e in range(self.column_count):
                self.scatter[to, d, e], self.root[to, d, e] = self.scatter[k, d, e], self.root[k, d, e]

    def add_or_remove(self, item: int, k: int, sign: int) -> None:
        if self.is_empty[item]:
            return
        n = self.n[k] + sign
        self.n[k] = n
        for d in range(self.column_count):
            self.deviations[d] = self.x[item, d] - self.mean[k, d]
            self.mean[k, d] += sign * self.deviations[d] / max(n, 1)
        weight = sign * (n - sign) / max(n, 1)
        for d in range(self.column_count):
            for e in range(self.column_count):
                self.scatter[k, d, e] += weight * self.deviations[d] * self.deviations[e]

    def factorise(self, k: int, multiple: float, root: np.ndarray) -> float:
        """Put in `root` the Cholesky factor L of `multiple` × cluster k's posterior scatter matrix Ψ; return log det L.

        The data's columns are taken in the order that `self.order` lists them.
        """
        prior, smallest_pivot = self.hyperparameters[0], math.inf
        shrinkage = prior.kappa0 * self.n[k] / (prior.kappa0 + self.n[k])
        for i, d in enumerate(self.order):
            for j in range(i + 1):
                e = self.order[j]
                shift = shrinkage * (self.mean[k, d] - self.mu0[d]) * (self.mean[k, e] - self.mu0[e])
                widths = (prior.sigma0_factor * self.sigma0[d]) * (prior.sigma0_factor * self.sigma0[e])
                prior_scatter = multiple * prior.nu0 * widths * self.correlations[d, e]
                root[i, j] = multiple * (self.scatter[k, d, e] + shift) + prior_scatter
                if i == j:
                    smallest_pivot = min(smallest_pivot, prior_scatter)
        return cholesky(root, len(self.order), smallest_pivot * self.smallest_correlation_eigenvalue)

    def sort_columns(self, item: int) -> int:
        """List the columns in `self.order`, with the item's observed ones first, and return how many those are."""
        observed, end = 0, len(self.order)
        for d in range(len(self.order)):
            if item != NO_ITEM and self.missing[item, d]:
                end -= 1
                self.order[end] = d
            else:
                self.order[observed] = d
                observed += 1
        return observed

    def refresh_predictive(self, k: int) -> None:
        prior, n = self.hyperparameters[0], self.n[k]
        kappa = prior.kappa0 + n
        for d in range(self.sort_columns(NO_ITEM)):
            self.centre[k, d] = (prior.kappa0 * self.mu0[d] + n * self.mean[k, d]) / kappa
        log_determinant = self.factorise(k, (kappa + 1) / kappa, self.root[k])
        self.log_normalisers[k] = log_t_constant(prior.nu0 + n, float(len(self.order))) - log_determinant

    def squared_distance(self, item: int, k: int, root: np.ndarray, count: int) -> float:
        """The item's squared Mahalanobis distance from cluster k's centre μ, in the first `count` columns of `order`.

        `root` is the Cholesky factor L of the scale matrix. It leaves L⁻¹ (x − μ) in `deviations`.
        """
        total = 0.0
        for i in range(count):
            rest = self.x[item, self.order[i]] - self.centre[k, self.order[i]]
            for j in range(i):
                rest -= root[i, j] * self.deviations[j]
            self.deviations[i] = rest / root[i, i]
            total += square(self.deviations[i])
        return total

    def log_predictive(self, item: int, k: int, with_imputed: bool) -> float:
        """The log multivariate t density of the item's observed cells or, `with_imputed`, of all its cells."""
        if self.is_empty[item]:
            return 0.0
        count, nu = self.sort_columns(NO_ITEM if with_imputed else item), self.hyperparameters[0].nu0 + self.n[k]
        if count == len(self.order):
            distance = self.squared_distance(item, k, self.root[k], count)
            return float(self.log_normalisers[k] - (nu + count) / 2 * log(1 + distance))
        self.factorise(k, 1 + 1 / (self.hyperparameters[0].kappa0 + self.n[k]), self.reordered_root)
        log_normaliser = log_t_constant(nu, float(count))
        for i in range(count):
            log_normaliser -= log(self.reordered_root[i, i])
        distance = self.squared_distance(item, k, self.reordered_root, count)
        return float(log_normaliser - (nu + count) / 2 * log(1 + distance))

    def impute(self, item: int, k: int, rng: np.random.Generator) -> None:
        """Draw the item's missing cells, given its other cells and cluster k. The item must not be in any cluster."""
        count = self.sort_columns(item)
        if count == len(self.order):
            return
        self.factorise(k, 1 + 1 / (self.hyperparameters[0].kappa0 + self.n[k]), self.reordered_root)
        chi_squared = 2 * rng.standard_gamma((self.hyperparameters[0].nu0 + self.n[k] + count) / 2)
        scale = sqrt((1 + self.squared_distance(item, k, self.reordered_root, count)) / chi_squared)
        for i in range(count, len(self.order)):
            self.deviations[i] = scale * rng.standard_normal()
            value = self.centre[k, self.order[i]]
            for j in range(i + 1):
                value += self.reordered_root[i, j] * self.deviations[j]
            self.x[item, self.order[i]] = value

    def log_marginal(self, k: int) -> float:
        prior, columns, n = self.hyperparameters[0], self.sort_columns(NO_ITEM), self.n[k]
        kappa0, nu0 = prior.kappa0, prior.nu0
        total = -(nu0 + columns - 1 + n) * self.factorise(k, 1.0, self.reordered_root)
        for d in range(columns):
            total += log_t_constant(nu0 + d, n) + 0.5 * log(kappa0 / (kappa0 + n))
            total += (nu0 + columns - 1) / 2 * log(nu0 * square(prior.sigma0_factor * self.sigma0[d]))
        return float(total + (nu0 + columns - 1) / 2 * self.log_correlation_determinant)


@with_methods
class NoCorrelatedColumns(NamedTuple):
    """Stands in for `NormalInvWishart` in a model that never uses it, which saves compiling it."""

    column_count: int = 0

    def clear_statistics(self, k: int) -> None:
        pass

    def copy_statistics(self, k: int, to: int) -> None:
        pass

    def add_or_remove(self, item: int, k: int, sign: int) -> None:
        pass

    def refresh_predictive(self, k: int) -> None:
        pass

    def log_predictive(self, item: int, k: int, with_imputed: bool) -> float:
        return 0.0

    def impute(self, item: int, k: int, rng: np.random.Generator) -> None:
        pass

    def log_marginal(self, k: int) -> float:
        return 0.0


def with_empty_clusters(
    hyperparameters: np.ndarray,
    x: np.ndarray,
    mu0: np.ndarray,
    sigma0: np.ndarray,
    correlations: np.ndarray,
    capacity: int,
) -> NormalInvWishart:
    """Return the normal-inverse-Wishart likelihood of the continuous data `x`, with `capacity` clusters, all empty.

    The sampled values of missing cells start at 0.
    """
    columns, missing = len(mu0), np.isnan(x)
    eigenvalues = np.linalg.eigvalsh(correlations)
    return NormalInvWishart(
        hyperparameters,
        columns,
        np.where(missing, 0.0, x),
        missing,
        missing.all(1),
        mu0,
        sigma0,
        np.ascontiguousarray(correlations),
        log_correlation_determinant=float(np.log(eigenvalues).sum()),
        smallest_correlation_eigenvalue=float(eigenvalues.min(initial=1.0)),
        n=np.zeros(capacity),
        mean=np.zeros((capacity, columns)),
        scatter=np.zeros((capacity, columns, columns)),
        centre=np.zeros((capacity, columns)),
        root=np.zeros((capacity, columns, columns)),
        log_normalisers=np.zeros(capacity),
        order=np.arange(columns, dtype=np.int64),
        reordered_root=np.zeros((columns, columns)),
        deviations=np.zeros(columns),
    )
