"""The regression model's views, which show one posterior both over the weights and over functions."""

import math

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Bars, Figure, Line, Mark, Points, Shapes, padded
from cogsim.figures.marks import boxes, discs
from cogsim.models.drawing.shared_views import listed_axis
from cogsim.models.functions.regression_posterior import Regressed, Regression
from cogsim.models.functions.views.shared import BAND, grid_of, input_axis, mean_and_band, strands

ELLIPSE = 2.447747  # the radius, in standard deviations, that holds 95% of a two-dimensional Gaussian
MOST_CURVES = 40
MOST_NAMED = 5
PROCESS_TONE = 6  # a colour that neither the named basis functions nor the held-out points use


def function(scene: Scene[Regression, Regressed]) -> Figure:
    """Plot the regression's mean and 95% band, with the mean of the matching Gaussian process as a dashed line."""
    regression = scene.algorithm
    grid = grid_of(regression)
    kernel = regression.params.expression
    process_mean = regression.process(scene.state).at(grid[:, None])[0]
    process_line = Line(
        grid,
        process_mean,
        1.5,
        dashed=True,
        tone=PROCESS_TONE,
        label=f"GP, {kernel if len(kernel) < 16 else 'in full'}",
    )
    return mean_and_band(scene, regression.posterior(scene.state).at, [process_line])


def weights(scene: Scene[Regression, Regressed]) -> Figure:
    """Plot the prior and posterior 95% intervals of each weight, and its posterior mean."""
    posterior = scene.algorithm.posterior(scene.state)
    mean, covariance_root = posterior.moments()
    prior_margin = BAND * posterior.basis.sds
    positions = np.arange(len(mean))
    posterior_margin = BAND * np.linalg.norm(covariance_root, axis=1)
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
    y = Axis("weight", padded(np.r_[prior_margin, -prior_margin, mean]))
    return Figure("Weights", listed_axis("basis function", list(posterior.basis.names)), y, marks, scene.caption)


def pair(scene: Scene[Regression, Regressed]) -> Figure:
    """Plot the prior and posterior 95% ellipses of two weights.

    It shows the two weights with the most prior variance, or the middle two if all the variances are equal.
    """
    posterior = scene.algorithm.posterior(scene.state)
    mean, covariance_root = posterior.moments()
    sds = posterior.basis.sds
    names = posterior.basis.names
    distance_from_middle = np.abs(np.arange(len(sds)) - len(sds) / 2)
    ranked = np.lexsort([distance_from_middle, -sds])
    two = np.resize(np.sort(ranked[:2]), 2)  # a basis of one function is plotted against itself
    eigenvalues, eigenvectors = np.linalg.eigh(covariance_root[two] @ covariance_root[two].T)
    circle = discs(np.zeros(1), np.zeros(1), ELLIPSE)
    prior_ellipse = circle * sds[two]
    posterior_ellipse = mean[two] + circle * np.sqrt(np.maximum(eigenvalues, 0)) @ eigenvectors.T
    marks: list[Mark] = [
        Shapes(prior_ellipse, 0.15, tone="muted", label="prior, 95%"),
        Shapes(posterior_ellipse, 0.5, tone="accent", label="posterior, 95%"),
        Points(mean[two[:1]], mean[two[1:]], size=3),
    ]
    x, y = (
        Axis(f"weight: {names[int(weight)]}", padded(np.r_[prior_ellipse[0, :, axis], mean[weight]]))
        for axis, weight in enumerate(two)
    )
    return Figure("Two weights", x, y, marks, scene.caption)


def basis(scene: Scene[Regression, Regressed]) -> Figure:
    """Plot the basis functions, each scaled by the prior standard deviation of its weight."""
    regression = scene.algorithm
    functions = regression.posterior(scene.state).basis
    grid = grid_of(regression)
    curves = (functions.at(grid[:, None]) * functions.sds).T
    if regression.params.basis == "radial":
        stride = math.ceil(len(curves) / MOST_CURVES)
        shown = range(0, len(curves), stride)
        marks = [Line(*strands(grid, curves[shown]), 1.5, tone="accent")]
    else:
        shown = range(min(len(curves), MOST_NAMED))
        marks = [Line(grid, curves[k], 1.5, tone=k, label=functions.names[k]) for k in shown]
    caption = "Each is scaled by its weight's prior sd"
    if len(shown) < len(curves):
        caption += f"; {len(shown)} of {len(curves)}"
    title = "Eigenfunctions" if regression.params.basis == "eigen" else "Basis functions"
    return Figure(title, input_axis(regression), Axis("value", padded(curves[shown])), marks, caption)


def spectrum(scene: Scene[Regression, Regressed]) -> Figure:
    """Plot the prior variance of each weight. For a basis of eigenfunctions, these are the kernel's eigenvalues."""
    functions = scene.algorithm.posterior(scene.state).basis
    variances = functions.sds**2
    is_eigenbasis = scene.algorithm.params.basis == "eigen"
    x = listed_axis("basis function", list(functions.names))
    y = Axis("eigenvalue" if is_eigenbasis else "variance", (0, 1.08 * variances.max() or 1))
    bars = Bars(np.arange(len(variances)), variances, tone="accent")
    return Figure(
        "Prior variances",
        x,
        y,
        [bars],
        "The kernel's eigenvalues" if is_eigenbasis else "Each weight's variance before any data",
    )
