"""The regression model's views, which show one posterior both over the weights and over functions."""

import math

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Bars, Figure, Line, Mark, Points, Shapes, padded_limits
from cogsim.figures.marks import boxes, discs
from cogsim.models.drawing.shared_views import named_axis
from cogsim.models.functions.regression_posterior import BayesianLinearRegression, RegressionState
from cogsim.models.functions.views.shared import BAND_SDS, input_axis, input_grid, joined_curves, mean_and_band_figure

ELLIPSE_SDS = 2.447747  # the radius, in standard deviations, that holds 95% of a two-dimensional Gaussian
MAX_CURVES = 40
MAX_NAMED_CURVES = 5
PROCESS_TONE = 6  # a colour that neither the named basis functions nor the held-out points use


def function_figure(scene: Scene[BayesianLinearRegression, RegressionState]) -> Figure:
    """Plot the regression's mean and 95% band, with the mean of the matching Gaussian process as a dashed line."""
    regression = scene.algorithm
    grid = input_grid(scene)
    kernel = regression.params.expression
    process_mean = regression.matching_gaussian_process(scene.state).predictive_mean_and_sd(grid[:, None])[0]
    process_line = Line(
        grid,
        process_mean,
        1.5,
        dashed=True,
        tone=PROCESS_TONE,
        label=f"GP, {kernel if len(kernel) < 16 else 'in full'}",
    )
    return mean_and_band_figure(scene, regression.posterior(scene.state).predictive_mean_and_sd, [process_line])


def weights_figure(scene: Scene[BayesianLinearRegression, RegressionState]) -> Figure:
    """Plot the prior and posterior 95% intervals of each weight, and its posterior mean."""
    posterior = scene.algorithm.posterior(scene.state)
    mean, covariance_root = posterior.posterior_mean_and_covariance_root()
    prior_margin = BAND_SDS * posterior.basis.prior_sds
    positions = np.arange(len(mean))
    posterior_margin = BAND_SDS * np.linalg.norm(covariance_root, axis=1)
    marks: list[Mark] = [
        Shapes(
            boxes(positions - 0.35, -prior_margin, positions + 0.35, prior_margin),
            0.2,
            False,
            tone="muted",
            label="prior, 95%",
        ),
        Shapes(
            boxes(positions - 0.2, mean - posterior_margin, positions + 0.2, mean + posterior_margin),
            0.5,
            tone="accent",
            label="posterior, 95%",
        ),
        Points(positions, mean, size=5 if len(positions) < 30 else 3, label="mean"),
    ]
    y = Axis("weight", padded_limits(np.r_[prior_margin, -prior_margin, mean]))
    return Figure("Weights", named_axis("basis function", list(posterior.basis.names)), y, marks, scene.caption)


def two_weights_figure(scene: Scene[BayesianLinearRegression, RegressionState]) -> Figure:
    """Plot the prior and posterior 95% ellipses of two weights.

    It shows the two weights with the most prior variance, or the middle two if all the variances are equal.
    """
    posterior = scene.algorithm.posterior(scene.state)
    mean, covariance_root = posterior.posterior_mean_and_covariance_root()
    sds = posterior.basis.prior_sds
    names = posterior.basis.names
    distance_from_middle = np.abs(np.arange(len(sds)) - len(sds) / 2)
    ranked = np.lexsort([distance_from_middle, -sds])
    two = np.resize(np.sort(ranked[:2]), 2)  # a basis of one function is plotted against itself
    eigenvalues, eigenvectors = np.linalg.eigh(covariance_root[two] @ covariance_root[two].T)
    circle = discs(np.zeros(1), np.zeros(1), ELLIPSE_SDS)
    prior_ellipse = circle * sds[two]
    posterior_ellipse = mean[two] + circle * np.sqrt(np.maximum(eigenvalues, 0)) @ eigenvectors.T
    marks: list[Mark] = [
        Shapes(prior_ellipse, 0.15, tone="muted", label="prior, 95%"),
        Shapes(posterior_ellipse, 0.5, tone="accent", label="posterior, 95%"),
        Points(mean[two[:1]], mean[two[1:]], size=3),
    ]
    x, y = (
        Axis(f"weight: {names[int(weight)]}", padded_limits(np.r_[prior_ellipse[0, :, axis], mean[weight]]))
        for axis, weight in enumerate(two)
    )
    return Figure("Two weights", x, y, marks, scene.caption)


def basis_figure(scene: Scene[BayesianLinearRegression, RegressionState]) -> Figure:
    """Plot the basis functions, each scaled by the prior standard deviation of its weight."""
    regression = scene.algorithm
    functions = regression.posterior(scene.state).basis
    grid = input_grid(scene)
    curves = (functions.design_matrix(grid[:, None]) * functions.prior_sds).T
    if regression.params.basis == "radial":
        stride = math.ceil(len(curves) / MAX_CURVES)
        shown = range(0, len(curves), stride)
        marks = [Line(*joined_curves(grid, curves[shown]), 1.5, tone="accent")]
    else:
        shown = range(min(len(curves), MAX_NAMED_CURVES))
        marks = [Line(grid, curves[k], 1.5, tone=k, label=functions.names[k]) for k in shown]
    caption = "Each is scaled by its weight's prior sd"
    if len(shown) < len(curves):
        caption += f"; {len(shown)} of {len(curves)}"
    title = "Eigenfunctions" if regression.params.basis == "eigen" else "Basis functions"
    return Figure(title, input_axis(regression), Axis("value", padded_limits(curves[shown])), marks, caption)


def prior_variances_figure(scene: Scene[BayesianLinearRegression, RegressionState]) -> Figure:
    """Plot the prior variance of each weight. For a basis of eigenfunctions, these are the kernel's eigenvalues."""
    functions = scene.algorithm.posterior(scene.state).basis
    variances = functions.prior_sds**2
    is_eigenbasis = scene.algorithm.params.basis == "eigen"
    x = named_axis("basis function", list(functions.names))
    y = Axis("eigenvalue" if is_eigenbasis else "variance", (0, 1.08 * variances.max() or 1))
    bars = Bars(np.arange(len(variances)), variances, tone="accent")
    return Figure(
        "Prior variances",
        x,
        y,
        [bars],
        "The kernel's eigenvalues" if is_eigenbasis else "Each weight's variance before any data",
    )
