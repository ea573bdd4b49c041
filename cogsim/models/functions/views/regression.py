"""Regression's views: the same posterior over weights and over functions."""

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Bars, Figure, Line, Mark, Points, Shapes, padded
from cogsim.figures.marks import boxes, discs
from cogsim.models.drawing.shared_views import listed_axis
from cogsim.models.functions.regression_posterior import Regression
from cogsim.models.functions.views.shared import BAND, grid_of, input_axis, mean_and_band, strands

ELLIPSE = 2.447747  # standard deviations that hold 95% in two dimensions
MOST_CURVES, MOST_NAMED = 40, 5
PROCESS_TONE = 6  # past those of the named basis functions, and of points that are held out


def function(scene: Scene) -> Figure:
    regression: Regression = scene.algorithm
    grid, kernel = grid_of(regression), regression.params.expression
    process = regression.process(scene.state).at(grid[:, None])[0]
    beside = Line(
        grid, process, 1.5, dashed=True, tone=PROCESS_TONE, label=f"GP, {kernel if len(kernel) < 16 else 'in full'}"
    )
    return mean_and_band(scene, regression.posterior(scene.state).at, [beside])


def weights(scene: Scene) -> Figure:
    posterior = scene.algorithm.posterior(scene.state)
    (mean, reach), before = posterior.moments(), BAND * posterior.basis.sds
    at, after = np.arange(len(mean)), BAND * np.linalg.norm(reach, axis=1)
    marks: list[Mark] = [
        Shapes(boxes(at - 0.35, -before, at + 0.35, before), 0.2, False, tone="muted", label="prior, 95%"),
        Shapes(boxes(at - 0.2, mean - after, at + 0.2, mean + after), 0.5, tone="accent", label="posterior, 95%"),
        Points(at, mean, size=5 if len(at) < 30 else 3, label="mean"),
    ]
    y = Axis("weight", padded(np.r_[before, -before, mean]))
    return Figure("Weights", listed_axis("basis function", list(posterior.basis.names)), y, marks, scene.caption)


def pair(scene: Scene) -> Figure:
    """The two weights with the most prior variance, or the middle two if all are alike."""
    posterior = scene.algorithm.posterior(scene.state)
    (mean, reach), sds, names = posterior.moments(), posterior.basis.sds, posterior.basis.names
    two = np.resize(np.sort(np.lexsort([np.abs(np.arange(len(sds)) - len(sds) / 2), -sds])[:2]), 2)
    scales, axes = np.linalg.eigh(reach[two] @ reach[two].T)
    circle = discs(np.zeros(1), np.zeros(1), ELLIPSE)
    before, after = circle * sds[two], mean[two] + circle * np.sqrt(np.maximum(scales, 0)) @ axes.T
    marks: list[Mark] = [
        Shapes(before, 0.15, tone="muted", label="prior, 95%"),
        Shapes(after, 0.5, tone="accent", label="posterior, 95%"),
        Points(mean[two[:1]], mean[two[1:]], size=3),
    ]
    x, y = (Axis(f"weight: {names[k]}", padded(np.r_[before[0, :, i], mean[k]])) for i, k in enumerate(two))
    return Figure("Two weights", x, y, marks, scene.caption)


def basis(scene: Scene) -> Figure:
    regression: Regression = scene.algorithm
    found, grid = regression.posterior(scene.state).basis, grid_of(regression)
    curves = (found.at(grid[:, None]) * found.sds).T
    every = -(-len(curves) // MOST_CURVES) if regression.params.basis == "radial" else 1
    shown = range(0, len(curves), every)[: MOST_CURVES if regression.params.basis == "radial" else MOST_NAMED]
    if regression.params.basis == "radial":
        marks = [Line(*strands(grid, curves[shown]), 1.5, tone="accent")]
    else:
        marks = [Line(grid, curves[k], 1.5, tone=k, label=found.names[k]) for k in shown]
    caption = "Each is scaled by its weight's prior sd" + f"; {len(shown)} of {len(curves)}" * (
        len(shown) < len(curves)
    )
    title = "Eigenfunctions" if regression.params.basis == "eigen" else "Basis functions"
    return Figure(title, input_axis(regression), Axis("value", padded(curves[shown])), marks, caption)


def spectrum(scene: Scene) -> Figure:
    found = scene.algorithm.posterior(scene.state).basis
    variances, eigen = found.sds**2, scene.algorithm.params.basis == "eigen"
    x = listed_axis("basis function", list(found.names))
    y = Axis("eigenvalue" if eigen else "variance", (0, 1.08 * variances.max() or 1))
    bars = Bars(np.arange(len(variances)), variances, tone="accent")
    return Figure(
        "Prior variances", x, y, [bars], "The kernel's eigenvalues" if eigen else "Of each weight, before any data"
    )
