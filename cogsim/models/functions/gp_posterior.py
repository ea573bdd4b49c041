"""The Gaussian process prior, and its posterior given training points (Rasmussen & Williams 2006).

    predictive mean = m + k*ᵀ (K + σ² I)⁻¹ (y − m)
    predictive covariance = k** − k*ᵀ (K + σ² I)⁻¹ k*
    log evidence = −½ (y − m)ᵀ (K + σ² I)⁻¹ (y − m) − ½ log det(K + σ² I) − (n / 2) log 2π

Here m is the prior mean, σ² is the noise variance, and K is the kernel matrix of the n training inputs. k* holds the
kernel between the training inputs and the new ones, and k** holds it among the new ones. All three formulas are
computed from the Cholesky factor L, where L Lᵀ = K + σ² I.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from cogsim import compiled, progress
from cogsim.errors import InputError
from cogsim.models.functions.kernel_expression import KernelFactor
from cogsim.models.functions.kernel_hyperparameters import KernelHyperparameters

BATCH_CELLS = 2**23  # the most kernel values that are held at once while predicting
# For stability, the noise variance is at least this × the number of points × the largest prior variance.
MIN_RELATIVE_NOISE_VARIANCE = 1e-13


def compiled_factors(factors: Sequence[KernelFactor], input_count: int) -> "compiled.priors.gp_covariance.Factors":
    """Return the arrays from which the compiled code evaluates a kernel whose factors give all their arguments."""
    module = compiled.priors.gp_covariance
    kind_codes = {
        "rbf": module.RBF,
        "matern": module.MATERN,
        "periodic": module.PERIODIC,
        "rational-quadratic": module.RATIONAL_QUADRATIC,
    }
    amplitude, shape, offset = np.ones((3, len(factors)))
    lengthscale, location = np.ones((2, len(factors), input_count))
    destinations = {
        "amplitude": amplitude,
        "alpha": shape,
        "nu": shape,
        "degree": shape,
        "offset": offset,
        "lengthscale": lengthscale,
        "period": location,
        "centre": location,
    }
    for index, factor in enumerate(factors):
        for name, value in factor.arguments.items():
            destinations[name][index] = np.asarray(value, dtype=float)
    kind = np.array([kind_codes.get(factor.name, module.POLYNOMIAL) for factor in factors], dtype=np.int64)
    ends_term = np.array([factor.ends_term for factor in factors], dtype=bool)
    return module.Factors(kind, ends_term, amplitude, shape, offset, lengthscale, location)


class GaussianProcessPrior:
    """A Gaussian process prior with Gaussian noise: f ~ GP(m, k), and y ~ N(f(x), σ²) (Rasmussen & Williams 2006).

    `factors` make up the kernel k, and give all their arguments. `x` holds the training inputs, which decide how small
    the noise may be.
    """

    def __init__(self, factors: Sequence[KernelFactor], mean: float, noise_sd: float, x: np.ndarray) -> None:
        self.factors = compiled_factors(factors, x.shape[1])
        self.mean = mean
        self.noise_sd = noise_sd
        with np.errstate(over="ignore"):
            largest = self.kernel_diagonal(x).max(initial=0)
            requested_variance = np.float64(self.noise_sd) ** 2
        if not np.isfinite(largest + requested_variance):
            raise InputError("The kernel overflows on these data. Use smaller values, or 'auto'.", "kernel")
        # The jitter is fixed here, not raised when a factorisation fails, so that stepping and sweeping agree.
        self.noise_variance = float(max(requested_variance, MIN_RELATIVE_NOISE_VARIANCE * len(x) * largest, 1e-300))
        self.jitter = self.noise_variance - float(requested_variance)

    @classmethod
    def from_vector(cls, hyperparameters: KernelHyperparameters, values: np.ndarray) -> Self:
        """Return the prior for a vector that holds m, then σ, and then the rest as `hyperparameters` lays them out."""
        return cls(hyperparameters.factors_with(values), float(values[0]), float(values[1]), hyperparameters.x)

    def kernel_matrix(self, rows: np.ndarray, columns: np.ndarray | None = None) -> np.ndarray:
        """Return the kernel (covariance) matrix Kᵢⱼ = k(rows[i], columns[j]), without noise.

        Both arguments are points × inputs, and `columns` defaults to `rows`. The default is the radial basis function:

            k(x, x′) = θ₁² exp(−(x − x′)² / (2 ℓ²)),   with amplitude θ₁ and lengthscale ℓ (the chapter's θ₂ is √2 ℓ)

        Every kernel is evaluated in cogsim/compiled/priors/gp_covariance.py, which lists their formulas.
        """
        others = rows if columns is None else columns
        out = np.empty((len(rows), len(others)))
        compiled.priors.gp_covariance.fill_matrix(self.factors, rows, others, False, out, np.empty((2, len(others))))
        return out

    def kernel_lower_triangle(self, points: np.ndarray) -> np.ndarray:
        """Return the kernel matrix of the points with zeros above its diagonal, which takes half as long to compute."""
        out = np.zeros((len(points), len(points)))
        compiled.priors.gp_covariance.fill_matrix(self.factors, points, points, True, out, np.empty((2, len(points))))
        return out

    def kernel_diagonal(self, points: np.ndarray) -> np.ndarray:
        """Return k(x, x), the prior variance of the function, at each point."""
        out = np.empty(len(points))
        compiled.priors.gp_covariance.fill_diagonal(self.factors, points, out, np.empty((2, 1)))
        return out

    def condition_on(
        self, x: np.ndarray, y: np.ndarray, buffer: np.ndarray | None = None
    ) -> "GaussianProcessPosterior":
        """Return the posterior given outputs `y` at inputs `x`, by finding the Cholesky factor L of K + σ² I.

        If a `buffer` is supplied, L is built in its first rows and columns. It must be zero above its diagonal.
        """
        buffer = np.zeros((len(x), len(x))) if buffer is None else buffer
        compiled.priors.gp_covariance.fill_matrix(self.factors, x, x, True, buffer, np.empty((2, len(x))))
        return self.condition_with_matrix(x, y, buffer[: len(x), : len(x)])

    def condition_with_matrix(self, x: np.ndarray, y: np.ndarray, lower: np.ndarray) -> "GaussianProcessPosterior":
        """Return the posterior as `condition_on` does, given the lower triangle of K, which is overwritten with L."""
        cholesky = lower
        cholesky[np.diag_indices(len(x))] += self.noise_variance
        if not compiled.runtime.lapack.factorise_cholesky(cholesky):
            raise InputError("The kernel matrix is singular for these data. Raise noise.", "noise")
        return GaussianProcessPosterior(
            self, x, cholesky, compiled.runtime.lapack.solve_triangular(cholesky, y - self.mean)
        )

    def extend_cholesky(self, x: np.ndarray, y: float, cholesky: np.ndarray, standardised_errors: np.ndarray) -> None:
        """Add one training point, in place, to the Cholesky factor L of K + σ² I and to the errors L⁻¹ (y − m).

        The new point is the last row of `x`, and `y` is its output. The entries for the earlier points must be filled.
        """
        n = len(x) - 1
        row = cholesky[n, : n + 1]
        row[:] = self.kernel_matrix(x[n:], x)[0]
        whitened = compiled.runtime.lapack.solve_triangular(cholesky[:n, :n], row[:n])
        row[n] = np.sqrt(max(row[n] - whitened @ whitened, 0.0) + self.noise_variance)
        standardised_errors[n] = (y - self.mean - whitened @ standardised_errors[:n]) / row[n]


class FunctionPosterior(ABC):
    """A Gaussian distribution over functions, given some training points.

    A Gaussian process posterior and a posterior over regression weights both provide this interface.
    """

    prior: GaussianProcessPrior
    predictive_sds: np.ndarray  # the standard deviation of each training point's y, given the points before it
    standardised_errors: np.ndarray  # each point's prediction error, divided by that standard deviation

    @abstractmethod
    def predictive_mean_and_sd(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the predictive mean and standard deviation of the function at each point, without the noise."""

    @abstractmethod
    def sample_functions(self, points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw `count` functions, and return their values as draws × points.

        With the same seed, the draws change only a little as training points are added.
        """

    @property
    def log_predictives(self) -> np.ndarray:
        """The log density of each training point's y, given the points before it."""
        return -0.5 * (self.standardised_errors**2 + np.log(2 * np.pi)) - np.log(self.predictive_sds)

    @property
    def log_evidence(self) -> float:
        """The log marginal likelihood of the training points: log p(y | x) = Σᵢ log p(yᵢ | the earlier points)."""
        return float(self.log_predictives.sum())


@dataclass
class GaussianProcessPosterior(FunctionPosterior):
    """A Gaussian process conditioned on noisy outputs y at the training inputs `x`.

    K is the kernel matrix of those inputs, σ² is the noise variance, and m is the prior mean.
    """

    prior: GaussianProcessPrior
    x: np.ndarray
    cholesky: np.ndarray  # L, where L Lᵀ = K + σ² I
    standardised_errors: np.ndarray  # L⁻¹ (y − m)

    def __post_init__(self) -> None:
        self.predictive_sds = np.diagonal(self.cholesky)

    def after_first(self, count: int) -> "GaussianProcessPosterior":
        """Return the posterior given only the first `count` training points."""
        return GaussianProcessPosterior(
            self.prior, self.x[:count], self.cholesky[:count, :count], self.standardised_errors[:count]
        )

    def predictive_mean_and_sd(
        self, points: np.ndarray, counts: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the Gaussian process's predictive mean and standard deviation at each point, without the noise.

            mean = m + k*ᵀ (K + σ² I)⁻¹ (y − m)
            variance = k** − k*ᵀ (K + σ² I)⁻¹ k*

        K is the kernel matrix of the training inputs, k* holds their covariances with the point, and k** is its prior
        variance (Rasmussen & Williams 2006). With `counts`, point i is predicted from only the first `counts[i]`
        training points.
        """
        mean = np.full(len(points), self.prior.mean)
        variance = self.prior.kernel_diagonal(points)
        batch_size = 1 + BATCH_CELLS // max(len(self.x), 1)
        for start in range(0, len(points), batch_size):
            progress.report()
            batch = slice(start, start + batch_size)
            # Each row is L⁻¹ k* for one point.
            whitened = compiled.runtime.lapack.solve_triangular(
                self.cholesky, self.prior.kernel_matrix(points[batch], self.x)
            )
            if counts is not None:
                whitened = np.where(np.arange(len(self.x)) < counts[batch, None], whitened, 0.0)
            mean[batch] += whitened @ self.standardised_errors
            variance[batch] -= np.einsum("ij,ij->i", whitened, whitened)
        return mean, np.sqrt(np.maximum(variance, 0))

    def sample_functions(self, points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw `count` functions from the posterior, and return their values as draws × points.

        It uses the symmetric square root of the covariance, because that root changes least as points are added.
        """
        normals = rng.standard_normal((count, len(points)))
        whitened = compiled.runtime.lapack.solve_triangular(self.cholesky, self.prior.kernel_matrix(points, self.x)).T
        eigenvalues, eigenvectors = np.linalg.eigh(self.prior.kernel_matrix(points) - whitened.T @ whitened)
        mean = self.prior.mean + self.standardised_errors @ whitened
        return mean + normals @ (eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))) @ eigenvectors.T
