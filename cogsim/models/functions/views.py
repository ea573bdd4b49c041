"""The Gaussian process's views."""

from dataclasses import replace

import numpy as np

from cogsim import progress
from cogsim.analysis.partitions import spread
from cogsim.data.scaling import centre_and_spread
from cogsim.engine.protocol import Scene
from cogsim.errors import InputError
from cogsim.figures import Axis, Band, Figure, Line, Mark, Matrix, Points, padded
from cogsim.figures.marks import Tone
from cogsim.models.functions.exact import ExactProcess
from cogsim.models.functions.posterior import Prior
from cogsim.models.views import focus_rings, frames, listed_axis

BAND = 1.959964  # standard deviations either side that hold 95%
DRAWS = 4
MOST_IN_MATRIX = 400


def input_axis(process: ExactProcess, index: int) -> Axis:
    column = process.data.columns[process.inputs[index]]
    values = np.r_[process.data.values[:, process.inputs[index]], process.test[:, index]]
    return Axis(column.name, padded(values, 0.2 if len(process.inputs) == 1 else 0.08, column.span))


def points_at(process: ExactProcess, *leading: np.ndarray) -> np.ndarray:
    """These values of the first inputs, with any others at their means."""
    points = np.tile(centre_and_spread(process.x)[0], (len(leading[0]), 1))
    points[:, : len(leading)] = np.column_stack(leading)
    return points


def with_data(scene: Scene, vertical: int, beneath: list[Mark], fit: list[Mark]) -> list[Mark]:
    """A crowd of points goes under the fit, and paler, or it would hide it."""
    process: ExactProcess = scene.algorithm
    x, y = process.data.values[:, process.inputs[0]], process.data.values[:, vertical]
    seen, waiting = np.split(process.rows, [process.points_in(scene.state.seen)])
    few = len(x) <= 100
    tones: tuple[Tone, Tone] = ("ink", "muted") if few else ("muted", "faint")
    size, (tone, paler) = 6.0 if few else 2.0, tones
    points: list[Mark] = [Points(x[seen], y[seen], items=seen, size=size, tone=tone, label="data" if len(seen) else "")]
    if len(waiting):
        points.insert(0, Points(x[waiting], y[waiting], None, waiting, size, few, tone=paler, label="not yet taken in"))
    lines = [mark for mark in fit if isinstance(mark, Line) and not mark.dashed]
    halos: list[Mark] = [replace(line, width=line.width + 2, tone="paper", label="") for line in lines]
    return beneath + (fit + points if few else points + halos + fit) + focus_rings(scene, x, y)


def along_first_input(scene: Scene, title: str, marks: list[Mark], heights: np.ndarray) -> Figure:
    process: ExactProcess = scene.algorithm
    column, x = process.data.columns[process.output], input_axis(process, 0)
    if len(process.inputs) > 1:
        caption = f"{scene.caption}; other inputs at their means"
        return Figure(title, x, Axis(column.name, padded(heights)), marks, caption)
    # The limits follow the data alone, so that the axes stand still while points are taken in.
    y = Axis(column.name, padded(process.y if len(process.y) > 1 or column.span else heights, 0.35, column.span))
    marks, canvas = with_data(scene, process.output, [], marks), (process.inputs[0], process.output)
    return Figure(title, x, y, marks, scene.caption, names=process.data.row_names, canvas=canvas)


def function(scene: Scene) -> Figure:
    """The chapter's Fig. 9.5 or, with several inputs, the mean over the first two."""
    process: ExactProcess = scene.algorithm
    if len(process.inputs) > 1:
        return surface(scene)
    grid = np.linspace(*input_axis(process, 0).limits, int(np.clip(2 * len(process.y), 300, 1200)))
    mean, sd = process.posterior(scene.state).at(points_at(process, grid))
    band = Band(grid, mean - BAND * sd, mean + BAND * sd, tone="accent", label="95% band")
    marks = [band, Line(grid, mean, width=2 if len(process.y) <= 100 else 1.5, tone="accent", label="mean")]
    return along_first_input(scene, "Mean and band", marks, np.r_[band.low, band.high, process.y])


def surface(scene: Scene) -> Figure:
    process: ExactProcess = scene.algorithm
    x, y, cells = input_axis(process, 0), input_axis(process, 1), 48
    centres = (np.linspace(*axis.limits, 2 * cells + 1)[1::2] for axis in (x, y))
    mean, _ = process.posterior(scene.state).at(points_at(process, *(a.ravel() for a in np.meshgrid(*centres))))
    key = f"mean of {process.data.columns[process.output].name}"
    shades = Matrix(mean.reshape(cells, cells), "signed", padded(process.y), (*x.limits, *y.limits), label=key)
    caption = scene.caption + ("; other inputs at their means" if len(process.inputs) > 2 else "")
    marks = with_data(scene, process.inputs[1], [shades], [])
    return Figure("Mean over two inputs", x, y, marks, caption, names=process.data.row_names)


def draws(scene: Scene) -> Figure:
    process: ExactProcess = scene.algorithm
    grid = np.linspace(*input_axis(process, 0).limits, 160 if len(process.y) <= 100 else 400)
    normals = np.random.default_rng(0).standard_normal((DRAWS, len(grid)))  # not the run's: drawing must not move it
    before = scene.state.prior.given(process.x[:0], process.y[:0])
    prior, posterior = (
        p.functions(points_at(process, grid), normals) for p in (before, process.posterior(scene.state))
    )
    x, lifts = np.tile(np.r_[grid, np.nan], DRAWS), np.full((DRAWS, 1), np.nan)
    marks: list[Mark] = [
        Line(x, np.hstack([prior, lifts]).ravel(), dashed=True, tone="muted", label="prior"),
        Line(x, np.hstack([posterior, lifts]).ravel(), tone="accent", label="posterior"),
    ]
    if len(process.inputs) > 1:
        mean, sd = process.posterior(scene.state).at(points_at(process, grid))
        marks.insert(0, Band(grid, mean - BAND * sd, mean + BAND * sd, tone="accent", label="95% band"))
    return along_first_input(scene, "Prior and posterior draws", marks, np.r_[prior.ravel(), posterior.ravel()])


def kernel(scene: Scene) -> Figure:
    process: ExactProcess = scene.algorithm
    order = spread(np.argsort(process.x[:, 0], kind="stable"), MOST_IN_MATRIX)
    items, covariance = process.rows[order], scene.state.prior.between(process.x[order])
    largest, negative = float(np.abs(covariance).max(initial=0)) or 1.0, bool((covariance < 0).any())
    limits, here = (-largest if negative else 0.0, largest), np.flatnonzero(np.isin(items, scene.items))
    marks: list[Mark] = [
        Matrix(covariance, "signed" if negative else "amount", limits, None, items, items, label="covariance"),
        Line(*frames(np.array(-0.5), here - 0.5, np.array(len(items) - 0.5), here + 0.5), width=2, tone="focus"),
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
    x = Axis(f"{name} (log scale)" if varied.sum() == 1 else f"every {name} × (log scale)", (-1.5, 1.5), ticks)
    floor = min(now, max(np.fmin.reduce(curve), best - 15 - 2 * count))  # far below the peak it plunges
    marks: list[Mark] = [
        Line(powers, curve, width=2, tone="accent"),
        Points(np.zeros(1), np.array([now]), size=7, label=f"as set: {now:.2f}"),
    ]
    return Figure("Evidence", x, Axis("log evidence", padded(np.array([floor, best, now]), 0.1)), marks, scene.caption)
