"""Bayesian linear regression on a basis, in the space of its weights.

    f(x) = m + Σ bⱼ φⱼ(x),   b ~ N(0, Σ),   cov[b | y] = (Σ⁻¹ + ΦᵀΦ / σ²)⁻¹,   E[b | y] = cov[b | y] Φᵀ (y − m) / σ²

The precision is kept as its triangular root, which stays accurate where a basis is nearly redundant.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from cogsim import progress
from cogsim.data.table import Table
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.figures import padded
from cogsim.models.functions.bases import BASES, Basis
from cogsim.models.functions.gp_inference import ExactProcess, Fit
from cogsim.models.functions.params import RegressionParams
from cogsim.models.functions.points import in_stages
from cogsim.models.functions.posterior import Belief, Prior


@dataclass
class Weights(Belief):
    """Inside, each weight is in units of its prior standard deviation."""

    prior: Prior
    basis: Basis
    root: np.ndarray  # [R | R · mean], where Rᵀ R is the precision
    white: np.ndarray
    scales: np.ndarray

    @classmethod
    def unseen(cls, prior: Prior, basis: Basis) -> "Weights":
        return cls(prior, basis, np.eye(len(basis.sds), len(basis.sds) + 1), np.empty(0), np.empty(0))

    def reach(self, rows: np.ndarray) -> np.ndarray:
        """Linear functions of the weights, as rows · R⁻¹: their covariance is this times its transpose."""
        from scipy.linalg import solve_triangular

        return solve_triangular(self.root[:, :-1], (rows * self.basis.sds).T, trans="T", check_finite=False).T

    def with_point(self, features: np.ndarray, y: float) -> "Weights":
        reach, residual = self.reach(features[None])[0], y - self.prior.mean
        scale, row = np.sqrt(reach @ reach + self.prior.variance), np.r_[features * self.basis.sds, residual]
        root = np.asarray(np.linalg.qr(np.vstack([self.root, row / np.sqrt(self.prior.variance)]), mode="r"))[:-1]
        white = (residual - reach @ self.root[:, -1]) / scale
        return replace(self, root=root, white=np.r_[self.white, white], scales=np.r_[self.scales, scale])

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The weights' mean, and a root of their covariance."""
        reach = self.reach(np.eye(len(self.root)))
        return reach @ self.root[:, -1], reach

    def at(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        reach = self.reach(self.basis.at(points))
        return self.prior.mean + reach @ self.root[:, -1], np.linalg.norm(reach, axis=1)

    def functions(self, points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        drawn = self.root[:, -1] + rng.standard_normal((count, len(self.root)))
        return self.prior.mean + drawn @ self.reach(self.basis.at(points)).T


@dataclass
class Regressed(Fit):
    weights: Weights | None = None  # a cache


class Regression(ExactProcess):
    name, one_input = "regression", True

    def __init__(self, data: Table, inputs: Inputs, params: RegressionParams) -> None:
        super().__init__(data, inputs, params)
        self.domain = padded(data.values[:, self.inputs[0]], 0.2)
        if params.basis in ("radial", "eigen") and ((self.test < self.domain[0]) | (self.test > self.domain[1])).any():
            self.notes.append("Some test rows lie beyond the basis. There it is surer than the Gaussian process is.")
        if self.settings.learnt.any() and params.basis != "polynomial":
            self.notes.append("The hyperparameters were learnt for the Gaussian process that this basis approaches.")

    def restore(self, core: Arrays) -> Regressed:
        return Regressed(**vars(super().restore(core)))

    def before(self, state: Fit) -> Weights:
        return Weights.unseen(state.prior, BASES[self.params.basis](state.prior, self.params.size, self.domain))

    def posterior(self, state: Fit) -> Weights:
        assert isinstance(state, Regressed)
        weights = state.weights or self.before(state)
        for point in range(len(weights.white), self.points_in(state.seen)):
            progress.report("Taking in points", point, len(self.y))
            weights = weights.with_point(weights.basis.at(self.x[[point]])[0], self.y[point])
        state.weights = weights
        return weights

    def forecast(self, posterior: Belief, x: np.ndarray, counts: np.ndarray) -> np.ndarray:
        assert isinstance(posterior, Weights)
        points = zip(posterior.basis.at(self.x), self.y, strict=True)
        first = Weights.unseen(posterior.prior, posterior.basis)
        stages = accumulate(points, lambda weights, point: weights.with_point(*point), initial=first)
        return in_stages((weights.at for weights in stages), x, counts)

    def process(self, state: Fit) -> Belief:
        """The Gaussian process with the matching kernel, on the same points."""
        return super().posterior(state)

    def summarise(self, state: Fit, sample: Sample) -> Mapping[str, Result]:
        weights = self.posterior(state)
        (mean, reach), names = weights.moments(), ("basis function", weights.basis.names)
        return {
            **super().summarise(state, sample),
            "weights": Result(lambda: mean, names),
            "weights_covariance": Result(lambda: reach @ reach.T, names, names),
            "prior_variances": Result(lambda: weights.basis.sds**2, names),
        }
