"""The Gaussian process's views."""

import numpy as np

from cogsim import progress
from cogsim.analysis.partitions import spread
from cogsim.engine.protocol import Scene
from cogsim.errors import InputError
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, padded
from cogsim.models.drawing.shared_views import frames, listed_axis
from cogsim.models.functions.gp_inference import ExactProcess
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


def function(scene: Scene) -> Figure:
    """The chapter's Fig. 9.5 or, with several inputs, the mean over the first two."""
    process: ExactProcess = scene.algorithm
    if len(process.inputs) > 1:
        return surface(scene)
    return mean_and_band(scene, process.posterior(scene.state).at)


def surface(scene: Scene) -> Figure:
    process: ExactProcess = scene.algorithm
    x, y, cells = input_axis(process, 0), input_axis(process, 1), 48
    centres = x.centres(cells), y.centres(cells)
    mean, _ = process.posterior(scene.state).at(points_at(process, *(a.ravel() for a in np.meshgrid(*centres))))
    key = f"mean of {process.data.columns[process.output].name}"
    shades = Matrix(mean.reshape(cells, cells), "wash", padded(process.y), (*x.limits, *y.limits), label=key)
    caption = scene.caption + ("; other inputs at their means" if len(process.inputs) > 2 else "")
    marks = with_data(scene, process.inputs[1], [shades], [])
    return Figure("Mean over two inputs", x, y, marks, caption, names=process.data.row_names)


def draws(scene: Scene) -> Figure:
    process: ExactProcess = scene.algorithm
    grid = grid_of(process, 160 if len(process.y) <= 100 else 400)
    prior, posterior = (  # not the run's generator: drawing must not move it
        belief.functions(points_at(process, grid), DRAWS, np.random.default_rng(0))
        for belief in (process.before(scene.state), process.posterior(scene.state))
    )
    marks: list[Mark] = [
        Line(*strands(grid, prior), dashed=True, tone="muted", label="prior"),
        Line(*strands(grid, posterior), tone="accent", label="posterior"),
    ]
    if len(process.inputs) > 1:
        marks.insert(0, band(grid, *process.posterior(scene.state).at(points_at(process, grid))))
    return along_first_input(scene, "Prior and posterior draws", marks, np.r_[prior.ravel(), posterior.ravel()])


def kernel(scene: Scene) -> Figure:
    process: ExactProcess = scene.algorithm
    order = spread(np.argsort(process.x[:, 0], kind="stable"), MOST_IN_MATRIX)
    items, covariance = process.rows[order], scene.state.prior.between(process.x[order])
    largest, negative = float(np.abs(covariance).max(initial=0)) or 1.0, bool((covariance < 0).any())
    limits, here = (-largest if negative else 0.0, largest), np.flatnonzero(np.isin(items, scene.items))
    marks: list[Mark] = [
        Matrix(covariance, "signed" if negative else "amount", limits, None, items, items, label="covariance"),
        Line(*frames(-0.5, here - 0.5, len(items) - 0.5, here + 0.5), width=2, tone="focus"),
    ]
    names = [process.data.row_names[item] for item in items]
    x = listed_axis(f"point, in order of {process.data.columns[process.inputs[0]].name}", names)
    some = f" ({len(items)} of {len(process.y):,})" if len(items) < len(process.y) else ""
    y = listed_axis(f"point{some}", names, downward=True)
    return Figure("Kernel matrix", x, y, marks, "Prior covariance, without noise", names=process.data.row_names)


def evidence(scene: Scene) -> Figure:
    """What the evidence would be with other lengthscales or, if the kernel has none, other amplitudes."""
    process: ExactProcess = scene.algorithm
    settings, values, count = process.settings, scene.state.values, process.points_in(scene.state.seen)
    name = "lengthscale" if settings.named("lengthscale").any() else "amplitude"
    varied = settings.named(name)
    powers = np.linspace(-1.5, 1.5, 49 if count <= 150 else 13)
    curve = np.full(len(powers), np.nan)
    for index, power in enumerate(powers):
        progress.report("Weighing the evidence", index, len(powers))
        try:
            prior = Prior(settings, np.where(varied, values * 10**power, values))
            curve[index] = prior.given(process.x[:count], process.y[:count]).log_evidence
        except InputError:  # too extreme to compute: a gap in the curve
            continue
    now, best = process.posterior(scene.state).log_evidence, np.fmax.reduce(curve)
    unit = float(values[varied][0]) if varied.sum() == 1 else 1.0
    ticks = [(power, f"{unit * 10**power:.2g}") for power in (-1.0, 0.0, 1.0)]
    x = Axis(f"{name} (log scale)" if varied.sum() == 1 else f"factor on every {name} (log scale)", (-1.5, 1.5), ticks)
    floor = min(now, max(np.fmin.reduce(curve), best - 15 - 2 * count))  # far below the peak it plunges
    marks: list[Mark] = [
        Line(powers, curve, width=2, tone="accent"),
        Points(np.zeros(1), np.array([now]), size=7, label=f"as set: {now:.2f}"),
    ]
    return Figure("Evidence", x, Axis("log evidence", padded(np.array([floor, best, now]), 0.1)), marks, scene.caption)
