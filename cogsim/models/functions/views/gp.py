"""The views of the Gaussian process model."""

import numpy as np

from cogsim import progress
from cogsim.analysis.partitions import evenly_spaced
from cogsim.engine.protocol import Scene
from cogsim.errors import InputError
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, padded_limits
from cogsim.figures.view_options import limited
from cogsim.models.drawing.shared_views import box_outlines, named_axis
from cogsim.models.functions.gp_inference import GaussianProcessRegression, GaussianProcessState
from cogsim.models.functions.gp_posterior import GaussianProcessPrior
from cogsim.models.functions.views.shared import (
    credible_band,
    figure_along_first_input,
    input_axis,
    input_grid,
    joined_curves,
    marks_with_data,
    mean_and_band_figure,
    points_with_leading_inputs,
)

FUNCTIONS_DRAWN = 4
MAX_POINTS_IN_MATRIX = 400


def function_figure(scene: Scene[GaussianProcessRegression, GaussianProcessState]) -> Figure:
    """Plot the posterior mean with its 95% band, as in the chapter's Fig. 9.5.

    With several inputs, it shades the mean over the first two instead.
    """
    process = scene.algorithm
    if len(process.input_columns) > 1:
        return surface_figure(scene)
    return mean_and_band_figure(scene, process.posterior(scene.state).predictive_mean_and_sd)


def surface_figure(scene: Scene[GaussianProcessRegression, GaussianProcessState]) -> Figure:
    """Shade the posterior mean over the first two inputs, with any other inputs held at their means."""
    process = scene.algorithm
    x = limited(input_axis(process, 0), scene.options.x_limits)
    y = limited(input_axis(process, 1), scene.options.y_limits)
    cells = 48
    centres = x.centres(cells), y.centres(cells)
    points = points_with_leading_inputs(process, *(coordinate.ravel() for coordinate in np.meshgrid(*centres)))
    mean, _ = process.posterior(scene.state).predictive_mean_and_sd(points)
    key = f"mean of {process.data.columns[process.output_column].name}"
    shades = Matrix(mean.reshape(cells, cells), "wash", padded_limits(process.y), (*x.limits, *y.limits), label=key)
    caption = scene.caption
    if len(process.input_columns) > 2:
        caption += "; other inputs at their means"
    marks = marks_with_data(scene, process.input_columns[1], [shades], [])
    return Figure("Mean over two inputs", x, y, marks, caption, names=process.data.row_names)


def draws_figure(scene: Scene[GaussianProcessRegression, GaussianProcessState]) -> Figure:
    """Plot a few functions drawn from the prior, and a few drawn from the posterior."""
    process = scene.algorithm
    grid = input_grid(scene, 160 if len(process.y) <= 100 else 400)
    # The view has its own random generator, because showing a figure must not advance the run's.
    prior, posterior = (
        distribution.sample_functions(
            points_with_leading_inputs(process, grid), FUNCTIONS_DRAWN, np.random.default_rng(0)
        )
        for distribution in (process.before_any_data(scene.state), process.posterior(scene.state))
    )
    marks: list[Mark] = [
        Line(*joined_curves(grid, prior), dashed=True, tone="muted", label="prior"),
        Line(*joined_curves(grid, posterior), tone="accent", label="posterior"),
    ]
    if len(process.input_columns) > 1:
        marks.insert(
            0,
            credible_band(
                grid, *process.posterior(scene.state).predictive_mean_and_sd(points_with_leading_inputs(process, grid))
            ),
        )
    return figure_along_first_input(scene, "Prior and posterior draws", marks, np.r_[prior.ravel(), posterior.ravel()])


def kernel_matrix_figure(scene: Scene[GaussianProcessRegression, GaussianProcessState]) -> Figure:
    """Show the kernel matrix: the prior covariance between the training points, sorted by their first input."""
    process = scene.algorithm
    order = evenly_spaced(np.argsort(process.x[:, 0], kind="stable"), MAX_POINTS_IN_MATRIX)
    items = process.training_rows[order]
    covariance = scene.state.prior.kernel_matrix(process.x[order])
    largest = float(np.abs(covariance).max(initial=0)) or 1.0
    has_negative = bool((covariance < 0).any())
    limits = (-largest if has_negative else 0.0, largest)
    highlighted = np.flatnonzero(np.isin(items, scene.items))
    marks: list[Mark] = [
        Matrix(covariance, "signed" if has_negative else "amount", limits, None, items, items, label="covariance"),
        Line(*box_outlines(-0.5, highlighted - 0.5, len(items) - 0.5, highlighted + 0.5), width=2, tone="focus"),
    ]
    names = [process.data.row_names[item] for item in items]
    x = named_axis(f"point, in order of {process.data.columns[process.input_columns[0]].name}", names)
    subset_note = f" ({len(items)} of {len(process.y):,})" if len(items) < len(process.y) else ""
    y = named_axis(f"point{subset_note}", names, downward=True)
    return Figure("Kernel matrix", x, y, marks, "Prior covariance, without noise", names=process.data.row_names)


def evidence_figure(scene: Scene[GaussianProcessRegression, GaussianProcessState]) -> Figure:
    """Plot the log evidence against the lengthscale or, if the kernel has none, against the amplitude."""
    process = scene.algorithm
    hyperparameters = process.hyperparameters
    values = scene.state.hyperparameter_values
    count = process.training_points_in(scene.state.seen)
    name = "lengthscale" if hyperparameters.mask_of("lengthscale").any() else "amplitude"
    varied = hyperparameters.mask_of(name)
    powers = np.linspace(-1.5, 1.5, 49 if count <= 150 else 13)
    curve = np.full(len(powers), np.nan)
    for index, power in enumerate(powers):
        progress.report("Weighing the evidence", index, len(powers))
        try:
            prior = GaussianProcessPrior.from_vector(hyperparameters, np.where(varied, values * 10**power, values))
            curve[index] = prior.condition_on(process.x[:count], process.y[:count]).log_evidence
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
        "Evidence", x, Axis("log evidence", padded_limits(np.array([floor, best, current]), 0.1)), marks, scene.caption
    )
