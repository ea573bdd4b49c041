"""The posterior over the weights in Bayesian linear regression (Williams 1998; Rasmussen & Williams 2006).

    f(x) = m + Σ bⱼ φⱼ(x),   b ~ N(0, Σ),   cov[b | y] = (Σ⁻¹ + ΦᵀΦ / σ²)⁻¹,   E[b | y] = cov[b | y] Φᵀ (y − m) / σ²

Here φⱼ are the basis functions, Φᵢⱼ = φⱼ(xᵢ) is the design matrix, m is the prior mean and σ² is the noise variance.
The posterior precision is kept as its triangular square root, which stays accurate when the basis functions are nearly
redundant.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from cogsim import progress
from cogsim.data.table import Table
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.figures import padded_limits
from cogsim.models.functions.basis_functions import BASES, Basis
from cogsim.models.functions.gp_inference import GaussianProcessRegression, GaussianProcessState
from cogsim.models.functions.gp_params import RegressionParams
from cogsim.models.functions.gp_posterior import FunctionPosterior, GaussianProcessPrior
from cogsim.models.functions.training_points import predict_sequentially


@dataclass
class WeightPosterior(FunctionPosterior):
    """The Gaussian posterior over the weights b of a regression f(x) = m + Σ bⱼ φⱼ(x) on basis functions φⱼ.

    Internally each weight is divided by its prior standard deviation, so that the prior precision is the identity.
    """

    prior: GaussianProcessPrior
    basis: Basis
    precision_factor: np.ndarray  # a triangular R, where Rᵀ R is the precision, with R · mean as an extra last column
    standardised_errors: np.ndarray
    predictive_sds: np.ndarray

    @classmethod
    def from_prior(cls, prior: GaussianProcessPrior, basis: Basis) -> "WeightPosterior":
        """Return the distribution over the weights before any point has been seen."""
        return cls(prior, basis, np.eye(len(basis.prior_sds), len(basis.prior_sds) + 1), np.empty(0), np.empty(0))

    def covariance_root_of(self, features: np.ndarray) -> np.ndarray:
        """Return a matrix A such that A Aᵀ is the posterior covariance of `features` @ b, where b is the weights.

        Each row of `features` is one linear function of the weights, such as the basis functions' values at some x. A
        is the features, scaled by the weights' prior standard deviations, times R⁻¹, where Rᵀ R is the precision.
        """
        from scipy.linalg import solve_triangular

        return solve_triangular(
            self.precision_factor[:, :-1], (features * self.basis.prior_sds).T, trans="T", check_finite=False
        ).T

    def with_point(self, features: np.ndarray, y: float) -> "WeightPosterior":
        """Return the posterior after one more point, whose output is `y` and whose basis functions equal `features`.

        The point adds φ φᵀ / σ² to the precision. That is done by appending a row to the precision's triangular root,
        and making the result triangular again by a QR decomposition.
        """
        covariance_root = self.covariance_root_of(features[None])[0]
        centred_y = y - self.prior.mean
        predictive_sd = np.sqrt(covariance_root @ covariance_root + self.prior.noise_variance)
        error = (centred_y - covariance_root @ self.precision_factor[:, -1]) / predictive_sd
        new_row = np.r_[features * self.basis.prior_sds, centred_y] / np.sqrt(self.prior.noise_variance)
        factor = np.asarray(np.linalg.qr(np.vstack([self.precision_factor, new_row]), mode="r"))[:-1]
        return WeightPosterior(
            self.prior,
            self.basis,
            factor,
            np.r_[self.standardised_errors, error],
            np.r_[self.predictive_sds, predictive_sd],
        )

    def posterior_mean_and_covariance_root(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the posterior mean of the regression weights b, and a matrix A such that A Aᵀ is their covariance.

            cov[b | y] = (Σ⁻¹ + ΦᵀΦ / σ²)⁻¹
            E[b | y] = cov[b | y] Φᵀ (y − m) / σ² = (σ² Σ⁻¹ + ΦᵀΦ)⁻¹ Φᵀ (y − m)

        Σ is the weights' prior covariance, Φ is the design matrix, σ² is the noise variance, and m is the prior mean of
        the function (Williams 1998).
        """
        covariance_root = self.covariance_root_of(np.eye(len(self.precision_factor)))
        return covariance_root @ self.precision_factor[:, -1], covariance_root

    def predictive_mean_and_sd(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the regression's predictive mean and standard deviation at each point, without the noise.

            mean = m + φ(x)ᵀ E[b | y],   variance = φ(x)ᵀ cov[b | y] φ(x)

        φ(x) holds the basis functions' values at the point, b is the weights, and m is the prior mean.
        """
        covariance_root = self.covariance_root_of(self.basis.design_matrix(points))
        return self.prior.mean + covariance_root @ self.precision_factor[:, -1], np.linalg.norm(covariance_root, axis=1)

    def sample_functions(self, points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        drawn = self.precision_factor[:, -1] + rng.standard_normal((count, len(self.precision_factor)))
        return self.prior.mean + drawn @ self.covariance_root_of(self.basis.design_matrix(points)).T


@dataclass
class RegressionState(GaussianProcessState):
    """The state of a regression run: that of the matching Gaussian process, and the posterior over the weights."""

    weights: WeightPosterior | None = None  # a cache, which is brought up to date when the posterior is needed


class BayesianLinearRegression(GaussianProcessRegression):
    """Bayesian linear regression on a basis, one point at a time.

    It extends the Gaussian process algorithm, from which it takes its hyperparameters, but predicts from the weights.
    """

    name = "regression"
    one_input = True

    def __init__(self, data: Table, inputs: Inputs, params: RegressionParams) -> None:
        super().__init__(data, inputs, params)
        self.domain = padded_limits(data.values[:, self.input_columns[0]], 0.2)
        if params.basis in ("radial", "eigen") and ((self.test < self.domain[0]) | (self.test > self.domain[1])).any():
            self.notes.append("Some test rows lie beyond the basis. There it is surer than the Gaussian process is.")
        if self.hyperparameters.is_learnt.any() and params.basis != "polynomial":
            self.notes.append("The hyperparameters were learnt for the Gaussian process that this basis approaches.")

    def restore(self, latent_state: Arrays) -> RegressionState:
        return RegressionState(**vars(super().restore(latent_state)))

    def before_any_data(self, state: GaussianProcessState) -> WeightPosterior:
        return WeightPosterior.from_prior(
            state.prior, BASES[self.params.basis](state.prior, self.params.size, self.domain)
        )

    def posterior(self, state: GaussianProcessState) -> WeightPosterior:
        """Return the posterior over the weights given the points seen, and cache it in the state."""
        assert isinstance(state, RegressionState)
        weights = state.weights or self.before_any_data(state)
        for point in range(len(weights.standardised_errors), self.training_points_in(state.seen)):
            progress.report("Taking in points", point, len(self.y))
            weights = weights.with_point(weights.basis.design_matrix(self.x[[point]])[0], self.y[point])
        state.weights = weights
        return weights

    def mean_after_first_points(self, posterior: FunctionPosterior, x: np.ndarray, counts: np.ndarray) -> np.ndarray:
        assert isinstance(posterior, WeightPosterior)
        points = zip(posterior.basis.design_matrix(self.x), self.y, strict=True)
        initial = WeightPosterior.from_prior(posterior.prior, posterior.basis)
        stages = accumulate(points, lambda weights, point: weights.with_point(*point), initial=initial)
        return predict_sequentially((weights.predictive_mean_and_sd for weights in stages), x, counts)

    def matching_gaussian_process(self, state: GaussianProcessState) -> FunctionPosterior:
        """Return the posterior of the Gaussian process whose kernel this basis matches, given the same points."""
        return super().posterior(state)

    def summarise(self, state: GaussianProcessState, sample: Sample) -> Mapping[str, Result]:
        weights = self.posterior(state)
        mean, covariance_root = weights.posterior_mean_and_covariance_root()
        names = ("basis function", weights.basis.names)
        return {
            **super().summarise(state, sample),
            "weights": Result(lambda: mean, names),
            "weights_covariance": Result(lambda: covariance_root @ covariance_root.T, names, names),
            "prior_variances": Result(lambda: weights.basis.prior_sds**2, names),
        }
