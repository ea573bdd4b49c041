"""The views of the Gaussian process model."""

import numpy as np

from cogsim import progress
from cogsim.analysis.partitions import spread
from cogsim.engine.protocol import Scene
from cogsim.errors import InputError
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, padded
from cogsim.models.drawing.shared_views import frames, listed_axis
from cogsim.models.functions.gp_inference import ExactProcess, Fit
from cogsim.models.functions.posterior import Prior
from cogsim.models.functions.views.shared import (
    along_first_input,
    band,
    grid_of,
    input_axis,
    mean_and_band,
    points_at,
    strands,
    with_data,
)

DRAWS = 4
MOST_IN_MATRIX = 400


def function(scene: Scene[ExactProcess, Fit]) -> Figure:
    """Plot the posterior mean with its 95% band, as in the chapter's Fig. 9.5.

    With several inputs, it shades the mean over the first two instead.
    """
    process = scene.algorithm
    if len(process.inputs) > 1:
        return surface(scene)
    return mean_and_band(scene, process.posterior(scene.state).at)


def surface(scene: Scene[ExactProcess, Fit]) -> Figure:
    """Shade the posterior mean over the first two inputs, with any other inputs held at their means."""
    process = scene.algorithm
    x = input_axis(process, 0)
    y = input_axis(process, 1)
    cells = 48
    centres = x.centres(cells), y.centres(cells)
    points = points_at(process, *(coordinate.ravel() for coordinate in np.meshgrid(*centres)))
    mean, _ = process.posterior(scene.state).at(points)
    key = f"mean of {process.data.columns[process.output].name}"
    shades = Matrix(mean.reshape(cells, cells), "wash", padded(process.y), (*x.limits, *y.limits), label=key)
    caption = scene.caption
    if len(process.inputs) > 2:
        caption += "; other inputs at their means"
    marks = with_data(scene, process.inputs[1], [shades], [])
    return Figure("Mean over two inputs", x, y, marks, caption, names=process.data.row_names)


def draws(scene: Scene[ExactProcess, Fit]) -> Figure:
    """Plot a few functions drawn from the prior, and a few drawn from the posterior."""
    process = scene.algorithm
    grid = grid_of(process, 160 if len(process.y) <= 100 else 400)
    # The view has its own random generator, because showing a figure must not advance the run's.
    prior, posterior = (
        distribution.functions(points_at(process, grid), DRAWS, np.random.default_rng(0))
        for distribution in (process.before(scene.state), process.posterior(scene.state))
    )
    marks: list[Mark] = [
        Line(*strands(grid, prior), dashed=True, tone="muted", label="prior"),
        Line(*strands(grid, posterior), tone="accent", label="posterior"),
    ]
    if len(process.inputs) > 1:
        marks.insert(0, band(grid, *process.posterior(scene.state).at(points_at(process, grid))))
    return along_first_input(scene, "Prior and posterior draws", marks, np.r_[prior.ravel(), posterior.ravel()])


def kernel(scene: Scene[ExactProcess, Fit]) -> Figure:
    """Show the kernel matrix: the prior covariance between the training points, sorted by their first input."""
    process = scene.algorithm
    order = spread(np.argsort(process.x[:, 0], kind="stable"), MOST_IN_MATRIX)
    items = process.rows[order]
    covariance = scene.state.prior.between(process.x[order])
    largest = float(np.abs(covariance).max(initial=0)) or 1.0
    has_negative = bool((covariance < 0).any())
    limits = (-largest if has_negative else 0.0, largest)
    highlighted = np.flatnonzero(np.isin(items, scene.items))
    marks: list[Mark] = [
        Matrix(covariance, "signed" if has_negative else "amount", limits, None, items, items, label="covariance"),
        Line(*frames(-0.5, highlighted - 0.5, len(items) - 0.5, highlighted + 0.5), width=2, tone="focus"),
    ]
    names = [process.data.row_names[item] for item in items]
    x = listed_axis(f"point, in order of {process.data.columns[process.inputs[0]].name}", names)
    subset_note = f" ({len(items)} of {len(process.y):,})" if len(items) < len(process.y) else ""
    y = listed_axis(f"point{subset_note}", names, downward=True)
    return Figure("Kernel matrix", x, y, marks, "Prior covariance, without noise", names=process.data.row_names)


def evidence(scene: Scene[ExactProcess, Fit]) -> Figure:
    """Plot the log evidence against the lengthscale or, if the kernel has none, against the amplitude."""
    process = scene.algorithm
    hyperparameters = process.settings
    values = scene.state.values
    count = process.points_in(scene.state.seen)
    name = "lengthscale" if hyperparameters.named("lengthscale").any() else "amplitude"
    varied = hyperparameters.named(name)
    powers = np.linspace(-1.5, 1.5, 49 if count <= 150 else 13)
    curve = np.full(len(powers), np.nan)
    for index, power in enumerate(powers):
        progress.report("Weighing the evidence", index, len(powers))
        try:
            prior = Prior(hyperparameters, np.where(varied, values * 10**power, values))
            curve[index] = prior.given(process.x[:count], process.y[:count]).log_evidence
        except InputError:  # this value is too extreme to compute, so the curve has a break here
            continue
    current = process.posterior(scene.state).log_evidence
    best = np.fmax.reduce(curve)
    unit = float(values[varied][0]) if varied.sum() == 1 else 1.0
    ticks = [(power, f"{unit * 10**power:.2g}") for power in (-1.0, 0.0, 1.0)]
    x = Axis(f"{name} (log scale)" if varied.sum() == 1 else f"factor on every {name} (log scale)", (-1.5, 1.5), ticks)
    # The evidence falls steeply far from its peak, so the axis is cut off below.
    floor = min(current, max(np.fmin.reduce(curve), best - 15 - 2 * count))
    marks: list[Mark] = [
        Line(powers, curve, width=2, tone="accent"),
        Points(np.zeros(1), np.array([current]), size=7, label=f"as set: {current:.2f}"),
    ]
    return Figure(
        "Evidence", x, Axis("log evidence", padded(np.array([floor, best, current]), 0.1)), marks, scene.caption
    )
