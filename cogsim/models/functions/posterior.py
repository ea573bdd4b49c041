"""A Gaussian process conditioned on points.

mean = m + k*ᵀ (K + σ² I)⁻¹ (y − m),   covariance = k** − k*ᵀ (K + σ² I)⁻¹ k*
log evidence = −½ (y − m)ᵀ (K + σ² I)⁻¹ (y − m) − ½ log det(K + σ² I) − (n / 2) log 2π
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from cogsim import compiled, progress
from cogsim.errors import InputError
from cogsim.models.functions.settings import Settings

BATCH_CELLS = 2**23
SMALLEST_NOISE = 1e-13  # variance, for each point, as a share of the largest prior variance


class Prior:
    def __init__(self, settings: Settings, values: np.ndarray) -> None:
        self.factors, self.mean, self.noise = settings.covariance(values), float(values[0]), float(values[1])
        with np.errstate(over="ignore"):
            largest, noise = self.variances(settings.x).max(initial=0), np.float64(self.noise) ** 2
        if not np.isfinite(largest + noise):
            raise InputError("The kernel overflows on these data. Use smaller values, or 'auto'.", "kernel")
        # Fixed beforehand rather than raised on failure, so that stepping and sweeping use the same.
        self.variance = float(max(noise, SMALLEST_NOISE * len(settings.x) * largest, 1e-300))
        self.jitter = self.variance - float(noise)

    def between(self, rows: np.ndarray, columns: np.ndarray | None = None) -> np.ndarray:
        others = rows if columns is None else columns
        out = np.empty((len(rows), len(others)))
        compiled.priors.gp_covariance.fill_matrix(self.factors, rows, others, False, out, np.empty((2, len(others))))
        return out

    def variances(self, points: np.ndarray) -> np.ndarray:
        out = np.empty(len(points))
        compiled.priors.gp_covariance.fill_diagonal(self.factors, points, out, np.empty((2, 1)))
        return out

    def given(self, x: np.ndarray, y: np.ndarray, room: np.ndarray | None = None) -> "Posterior":
        """The factor is made in the first rows and columns of `room`, which is zero above its diagonal."""
        room = np.zeros((len(x), len(x))) if room is None else room
        compiled.priors.gp_covariance.fill_matrix(self.factors, x, x, True, room, np.empty((2, len(x))))
        root = room[: len(x), : len(x)]
        root[np.diag_indices(len(x))] += self.variance
        if not compiled.runtime.lapack.factor(root):
            raise InputError("The kernel matrix is singular for these data. Raise noise.", "noise")
        return Posterior(self, x, root, compiled.runtime.lapack.solve(root, y - self.mean))

    def extend(self, x: np.ndarray, y: float, root: np.ndarray, white: np.ndarray) -> None:
        """Fill in the row of L, and the entry of L⁻¹ (y − m), that belong to the last of these points."""
        n = len(x) - 1
        row = root[n, : n + 1]
        row[:] = self.between(x[n:], x)[0]
        reach = compiled.runtime.lapack.solve(root[:n, :n], row[:n])
        row[n] = np.sqrt(max(row[n] - reach @ reach, 0.0) + self.variance)
        white[n] = (y - self.mean - reach @ white[:n]) / row[n]


class Belief(ABC):
    """A Gaussian over functions, after some points."""

    prior: Prior
    scales: np.ndarray  # the sd of each point's y, given those before it
    white: np.ndarray  # and its error, in those units

    @abstractmethod
    def at(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The function's mean and standard deviation, without noise."""

    @abstractmethod
    def functions(self, points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draws × points. The same seed gives similar draws as points arrive."""

    @property
    def log_predictives(self) -> np.ndarray:
        """Of each point, given those before it."""
        return -0.5 * (self.white**2 + np.log(2 * np.pi)) - np.log(self.scales)

    @property
    def log_evidence(self) -> float:
        return float(self.log_predictives.sum())


@dataclass
class Posterior(Belief):
    prior: Prior
    x: np.ndarray
    root: np.ndarray  # L, where L Lᵀ = K + σ² I
    white: np.ndarray  # L⁻¹ (y − m)

    def __post_init__(self) -> None:
        self.scales = np.diagonal(self.root)

    def after(self, count: int) -> "Posterior":
        """As it was after only the first points."""
        return Posterior(self.prior, self.x[:count], self.root[:count, :count], self.white[:count])

    def at(self, points: np.ndarray, counts: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """With `counts`, each point is predicted from only so many of the first."""
        mean, variance = np.full(len(points), self.prior.mean), self.prior.variances(points)
        size = 1 + BATCH_CELLS // max(len(self.x), 1)
        for start in range(0, len(points), size):
            progress.report()
            batch = slice(start, start + size)
            reach = compiled.runtime.lapack.solve(self.root, self.prior.between(points[batch], self.x))
            if counts is not None:
                reach = np.where(np.arange(len(self.x)) < counts[batch, None], reach, 0.0)
            mean[batch] += reach @ self.white
            variance[batch] -= np.einsum("ij,ij->i", reach, reach)
        return mean, np.sqrt(np.maximum(variance, 0))

    def functions(self, points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """By the symmetric square root, which changes least."""
        normals = rng.standard_normal((count, len(points)))
        reach = compiled.runtime.lapack.solve(self.root, self.prior.between(points, self.x)).T
        scales, axes = np.linalg.eigh(self.prior.between(points) - reach.T @ reach)
        return self.prior.mean + self.white @ reach + normals @ (axes * np.sqrt(np.maximum(scales, 0))) @ axes.T
