"""Pieces of figure for any learner of functions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.data.scaling import centre_and_spread
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Band, Figure, Line, Mark, Points, padded
from cogsim.figures.marks import Tone
from cogsim.models.drawing.shared_views import segments
from cogsim.models.functions.points import FromPoints, Predict

BAND = 1.959964  # standard deviations either side that hold 95%
HELD_OUT_TONE = 5  # past those of the kinds of function, and of the chief lines


def input_axis(learner: FromPoints[Any], index: int = 0) -> Axis:
    column = learner.data.columns[learner.inputs[index]]
    values = np.r_[learner.data.values[:, learner.inputs[index]], learner.test[:, index]]
    return Axis(column.name, padded(values, 0.2 if len(learner.inputs) == 1 else 0.08, column.span or learner.spans[0]))


def output_axis(learner: FromPoints[Any], heights: np.ndarray) -> Axis:
    """The limits follow the data alone, so that the axes stand still while points are taken in."""
    column, y = learner.data.columns[learner.output], learner.data.values[:, learner.output]
    span = column.span or learner.spans[1]
    return Axis(column.name, padded(y if np.isfinite(y).sum() > 1 or span else heights, 0.35, span))


def grid_of(learner: FromPoints[Any], count: int = 200) -> np.ndarray:
    return np.linspace(*input_axis(learner).limits, count)


def points_at(learner: FromPoints[Any], *leading: np.ndarray) -> np.ndarray:
    """These values of the first inputs, with any others at their means."""
    points = np.tile(centre_and_spread(learner.x)[0], (len(leading[0]), 1))
    points[:, : len(leading)] = np.column_stack(leading)
    return points


def strands(grid: np.ndarray, curves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The x and y of one line that draws them all."""
    return np.tile(np.r_[grid, np.nan], len(curves)), np.pad(curves, ((0, 0), (0, 1)), constant_values=np.nan).ravel()


def band(grid: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> Band:
    return Band(grid, mean - BAND * sd, mean + BAND * sd, tone="accent", label="95% band")


def with_data(scene: Scene, vertical: int, beneath: list[Mark], fit: list[Mark]) -> list[Mark]:
    """A crowd of points goes under the fit, and paler, or it would hide it."""
    learner: FromPoints[Any] = scene.algorithm
    x, y = learner.data.values[:, learner.inputs[0]], learner.data.values[:, vertical]
    seen, waiting = np.split(learner.rows, [learner.points_in(scene.state.seen)])
    waiting = waiting[~np.isin(learner.presented[waiting], learner.presented[seen])]
    few = len(learner.stimuli) <= 100
    tones: tuple[Tone, Tone] = ("ink", "muted") if few else ("muted", "faint")
    size, (tone, paler) = 6.0 if len(learner.stimuli) <= 40 else 4.0 if few else 2.0, tones
    groups: list[tuple[np.ndarray, Tone, bool, str]] = [
        (learner.held_out, HELD_OUT_TONE, few, "held out"),
        (waiting, paler, few, "not yet taken in"),
        (seen, tone, False, "data"),
    ]
    points: list[Mark] = [
        Points(x[rows], y[rows], None, rows, size, hollow, tone=shade, label=label)
        for rows, shade, hollow, label in groups
        if len(rows)
    ]
    lines = [mark for mark in fit if isinstance(mark, Line) and not mark.dashed]
    halos: list[Mark] = [replace(line, width=line.width + 2, tone="paper", label="") for line in lines]
    ring = Points(x[scene.items], y[scene.items], items=scene.items, size=13, hollow=True, tone="focus")
    return [*beneath, *(fit + points if few else points + halos + fit), ring]  # a name would hide its neighbours


def training_range(learner: FromPoints[Any], x: Axis, y: Axis) -> list[Mark]:
    if np.isinf(learner.training_range()).all():
        return []
    ends = np.clip(learner.training_range(), *x.limits)
    return [Line(*segments(ends, y.limits[0], ends, y.limits[1]), tone="muted", label="training range")]


def along_first_input(scene: Scene, title: str, marks: list[Mark], heights: np.ndarray) -> Figure:
    learner: FromPoints[Any] = scene.algorithm
    x, y = input_axis(learner), output_axis(learner, heights)
    if len(learner.inputs) > 1:
        return Figure(title, x, Axis(y.label, padded(heights)), marks, f"{scene.caption}; other inputs at their means")
    marks = with_data(scene, learner.output, training_range(learner, x, y), marks)
    canvas = learner.inputs[0], learner.output
    return Figure(title, x, y, marks, scene.caption, names=learner.data.row_names, canvas=canvas)


def mean_and_band(scene: Scene, predict: Predict, others: Sequence[Mark] = ()) -> Figure:
    learner: FromPoints[Any] = scene.algorithm
    grid = grid_of(learner, int(np.clip(2 * len(learner.stimuli), 300, 1200)))
    mean, sd = predict(points_at(learner, grid))
    spread = band(grid, mean, sd)
    line = Line(grid, mean, 2 if len(learner.y) <= 100 else 1.5, tone="accent", label="mean")
    return along_first_input(scene, "Mean and band", [spread, line, *others], np.r_[spread.low, spread.high, learner.y])
