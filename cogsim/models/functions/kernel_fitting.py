"""Fitting the parameters of a kernel that is built from parts, by maximising the evidence, and scoring it by BIC.

    BIC = −2 log evidence + (the effective number of parameters) log n

All of this is done on standardised x and y, so that nothing depends on their units. A search fits hundreds of kernels,
which is too many for the optimiser of hyperparameter_learning.py. This one also uses the curvature of the evidence, and
so needs only a few iterations.
"""

from copy import copy
from dataclasses import replace
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from cogsim import compiled, progress
from cogsim.models.functions.gp_posterior import GaussianProcessPosterior, GaussianProcessPrior
from cogsim.models.functions.kernel_grammar import (
    BaseKernel,
    Kernel,
    Product,
    as_factors,
    base_kernels,
    parameter_count,
    with_each_base,
)

MIN_NOISE = 1e-3  # as a fraction of the standard deviation of y
MIN_REPEATS = 2  # how many periods the range of x must hold
DIFFERENCE_STEP = 1e-6  # the step of the finite differences that give a base kernel's derivatives
MAX_STEP = 2.0  # the furthest that a parameter moves in one iteration, in the units of `ParameterRange.step`
FIRST_DAMPING = 0.3  # what is added to the curvature at first. It rises after a step that fails, and otherwise falls
MAX_DAMPING = 1e4
MATRICES_KEPT = 16  # how many base kernels' matrices are cached
MIN_GAIN = 0.02  # a fit has converged once an iteration raises the log evidence by less than this


class KernelFit(NamedTuple):
    """A kernel with values for its parameters and for the noise, and the log evidence for them."""

    kernel: Kernel
    noise_sd: float
    log_evidence: float


class ParameterRange(NamedTuple):
    """The values that a parameter may take, and how the optimiser moves it."""

    low: float
    high: float
    step: float = 1.0  # a change that alters the function appreciably
    is_log: bool = True  # whether changes are made to its log

    def moved(self, value: float, steps: float) -> float:
        return float(value * np.exp(steps * self.step) if self.is_log else value + steps * self.step)

    def clipped(self, value: float) -> float:
        return min(max(value, self.low), self.high)


NOISE_RANGE = ParameterRange(MIN_NOISE, 10.0)


class KernelFitter:
    """Fits kernels to the standardised points `x` (points × 1) and `y`, whose usual distance apart is `spacing`."""

    def __init__(self, x: np.ndarray, y: np.ndarray, spacing: float) -> None:
        self.x = x
        self.y = y
        self.spacing = spacing
        self.span = max(float(np.ptp(x)) if len(x) else 0.0, spacing)
        # On evenly spaced x, a period of less than twice the spacing cannot be told from a longer one.
        self.shortest_period = 2 * spacing
        self.longest_period = self.span / MIN_REPEATS
        # The candidates of one round share most of their base kernels, and computing these takes most of the time.
        self.base_matrix = lru_cache(MATRICES_KEPT)(lambda base: self.prior(base).kernel_lower_triangle(x))

    def bic(self, fit: KernelFit) -> float:
        """Return the Bayesian information criterion, which is lower for a better kernel."""
        count = parameter_count(fit.kernel) + 2  # the noise and the prior mean
        return float(-2 * fit.log_evidence + count * np.log(max(len(self.y), 1)))

    def range_of(self, base: BaseKernel, name: str) -> ParameterRange:
        """Return the range of one of a base kernel's parameters."""
        if name == "period":
            # A change in the period shifts the last cycle the most, and by more when there are more cycles.
            step = 0.25 * base.parameters["period"] / self.span
            return ParameterRange(self.shortest_period, self.longest_period, step)
        if name == "lengthscale" and base.name == "Per":  # this one has no units
            return ParameterRange(0.1, 10.0)
        return {
            "amplitude": ParameterRange(1e-5, 1e3),
            "lengthscale": ParameterRange(self.spacing / 2, 100 * self.span),
            "alpha": ParameterRange(0.01, 100.0),
            "offset": ParameterRange(1e-3, 1e4, 2.0),
            "centre": ParameterRange(-10 * self.span, 10 * self.span, 0.5, is_log=False),
        }[name]

    def prior(self, kernel: Kernel, noise_sd: float = 0.0) -> GaussianProcessPrior:
        return GaussianProcessPrior(as_factors(kernel), 0.0, noise_sd, self.x)

    def posterior(self, kernel: Kernel, noise_sd: float) -> GaussianProcessPosterior:
        progress.report()
        prior = self.prior(kernel, noise_sd)
        return with_best_mean(prior.condition_with_matrix(self.x, self.y, self.covariance(kernel)))

    def covariance(self, kernel: Kernel) -> np.ndarray:
        """Return the lower triangle of the kernel matrix, in a new array."""
        if isinstance(kernel, BaseKernel):
            return np.asarray(kernel.parameters["amplitude"] ** 2 * self.base_matrix(kernel.changed({"amplitude": 1})))
        if not kernel.operands:
            return np.zeros((len(self.y), len(self.y)))
        operation = np.multiply if isinstance(kernel, Product) else np.add
        matrix = self.covariance(kernel.operands[0])
        for operand in kernel.operands[1:]:
            operation(matrix, self.covariance(operand), out=matrix)
        return matrix

    def maximise_evidence(self, start: KernelFit, iterations: int) -> KernelFit:
        """Raise the evidence by at most so many of Newton's steps, damped as in the Levenberg–Marquardt method."""
        kernel = start.kernel
        posterior = self.posterior(kernel, start.noise_sd)
        damping = FIRST_DAMPING
        for _ in range(iterations):
            gradient, curvature = self.gradient_and_curvature(kernel, posterior)
            # A parameter that is pushing against an end of its range stays there.
            is_free = [
                value < each.high if slope > 0 else value > each.low
                for (value, each), slope in zip(self.parameters(kernel, posterior), gradient, strict=True)
            ]
            while damping < MAX_DAMPING:
                steps = np.zeros(len(gradient))
                damped = (curvature + damping * np.eye(len(gradient)))[np.ix_(is_free, is_free)]
                steps[is_free] = np.linalg.solve(damped, gradient[is_free])
                new_kernel, new_posterior = self.after_steps(kernel, posterior, steps)
                gain = new_posterior.log_evidence - posterior.log_evidence
                if gain >= 0:
                    break
                damping = max(8 * damping, FIRST_DAMPING)
            else:
                break
            # At the top of a parabola this ratio is ½. Far from the optimum the curvature is often overestimated.
            if gain > 0.6 * gradient @ steps:
                further = self.after_steps(kernel, posterior, 2.5 * steps)
                if further[1].log_evidence > new_posterior.log_evidence:
                    new_kernel, new_posterior = further
            kernel, posterior = new_kernel, new_posterior
            damping /= 3
            if gain < MIN_GAIN:
                break
        return KernelFit(kernel, posterior.prior.noise_sd, posterior.log_evidence)

    def parameters(self, kernel: Kernel, posterior: GaussianProcessPosterior) -> list[tuple[float, ParameterRange]]:
        """Return the value and the range of each of the kernel's parameters, and then of the noise."""
        of_kernel = [
            (value, self.range_of(base, name))
            for base in base_kernels(kernel)
            for name, value in base.parameters.items()
        ]
        return [*of_kernel, (posterior.prior.noise_sd, NOISE_RANGE)]

    def after_steps(
        self, kernel: Kernel, posterior: GaussianProcessPosterior, steps: np.ndarray
    ) -> tuple[Kernel, GaussianProcessPosterior]:
        """Return the kernel and the posterior after each parameter has moved by its number of `steps`."""
        steps = steps / max(1.0, np.abs(steps).max() / MAX_STEP)
        *values, noise_sd = (
            each.clipped(each.moved(value, step))
            for (value, each), step in zip(self.parameters(kernel, posterior), steps, strict=True)
        )
        moved = with_values(kernel, values)
        return moved, self.posterior(moved, noise_sd)

    def gradient_and_curvature(
        self, kernel: Kernel, posterior: GaussianProcessPosterior
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the gradient of the log evidence, and an estimate of minus its second derivatives.

        Both have an entry for each of the kernel's parameters and then one for the noise, in the units of their
        `ParameterRange.step`. With C = K + σ² I and w = C⁻¹ (y − m),

            gradientᵢ = ½ wᵀ ∂ᵢC w − ½ tr(C⁻¹ ∂ᵢC),     curvatureᵢⱼ = ½ (∂ᵢC w)ᵀ C⁻¹ (∂ⱼC w)

        The second is known as the average information, and costs almost nothing more than the first.
        """
        lapack = compiled.runtime.lapack
        weights = lapack.solve_triangular(posterior.cholesky, posterior.standardised_errors.copy(), transposed=True)
        inverse = posterior.cholesky.copy()
        lapack.invert_from_cholesky(inverse)
        products, traces = [], []
        for lower in self.covariance_and_derivatives(kernel)[1]:  # each is the lower triangle of a symmetric matrix
            products.append(lower @ weights + weights @ lower - lower.diagonal() * weights)
            traces.append(2 * np.vdot(inverse, lower) - inverse.diagonal() @ lower.diagonal())
        noise_derivative = 2 * posterior.prior.noise_variance
        products.append(noise_derivative * weights)
        traces.append(noise_derivative * np.trace(inverse))
        gradient = (np.array(products) @ weights - np.array(traces)) / 2
        whitened = lapack.solve_triangular(posterior.cholesky, np.array(products))
        return gradient, whitened @ whitened.T / 2

    def covariance_and_derivatives(self, kernel: Kernel) -> tuple[np.ndarray, list[np.ndarray]]:
        """Return the lower triangles of the kernel matrix and of its derivative by each parameter."""
        if isinstance(kernel, BaseKernel):
            matrix = self.covariance(kernel)
            derivatives = [2 * matrix]  # the matrix is proportional to the square of the amplitude
            for name, value in list(kernel.parameters.items())[1:]:
                nearby = kernel.changed({name: self.range_of(kernel, name).moved(value, DIFFERENCE_STEP)})
                derivative = self.prior(nearby).kernel_lower_triangle(self.x)
                derivative -= matrix
                derivative *= 1 / DIFFERENCE_STEP
                derivatives.append(derivative)
            return matrix, derivatives
        matrices, by_operand = zip(*map(self.covariance_and_derivatives, kernel.operands), strict=True)
        if isinstance(kernel, Product):
            for index, derivatives in enumerate(by_operand):
                others = reduce(np.multiply, matrices[:index] + matrices[index + 1 :])
                for derivative in derivatives:
                    derivative *= others
        whole = reduce(np.multiply if isinstance(kernel, Product) else np.add, matrices)
        return whole, [derivative for derivatives in by_operand for derivative in derivatives]


def with_best_mean(posterior: GaussianProcessPosterior) -> GaussianProcessPosterior:
    """Return the posterior under the constant prior mean that maximises the evidence, by generalised least squares.

    The mean of y would not do. It differs from this by a constant, which the search would add a kernel to explain.
    """
    if not len(posterior.x):
        return posterior
    ones = compiled.runtime.lapack.solve_triangular(posterior.cholesky, np.ones(len(posterior.x)))
    shift = float(ones @ posterior.standardised_errors / (ones @ ones))
    prior = copy(posterior.prior)
    prior.mean += shift
    return replace(posterior, prior=prior, standardised_errors=posterior.standardised_errors - shift * ones)


def with_values(kernel: Kernel, values: list[float]) -> Kernel:
    """Return the kernel with these values for all its parameters, in the order in which they are written."""
    remaining = iter(values)
    return with_each_base(kernel, lambda base: BaseKernel(base.name, tuple(next(remaining) for _ in base.values)))
