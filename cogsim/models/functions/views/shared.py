"""Axes, plot elements and figures that the views of all the function-learning models share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.data.scaling import centre_and_spread
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Band, Figure, Line, Mark, Points, padded_limits
from cogsim.figures.marks import Tone
from cogsim.figures.view_options import limited
from cogsim.models.base.one_pass import OnePassState
from cogsim.models.drawing.shared_views import line_segments
from cogsim.models.functions.training_points import FunctionAlgorithm, FunctionPredictor

BAND_SDS = 1.959964  # 95% of a Gaussian lies within this many standard deviations of its mean
HELD_OUT_TONE = 5  # a colour that neither the kinds of function nor POLE's leading lines use


def input_axis(learner: FunctionAlgorithm[Any], index: int = 0) -> Axis:
    """Return the axis for the learner's input number `index`, wide enough for both the data and the test rows."""
    column = learner.data.columns[learner.input_columns[index]]
    values = np.r_[learner.data.values[:, learner.input_columns[index]], learner.test[:, index]]
    return Axis(
        column.name,
        padded_limits(values, 0.2 if len(learner.input_columns) == 1 else 0.08, column.span or learner.axis_limits[0]),
    )


def output_axis(learner: FunctionAlgorithm[Any], heights: np.ndarray) -> Axis:
    """Return the axis for y. Its limits follow the data alone, so that it stays still while points are taken in.

    The plotted `heights` set the limits only if the data have fewer than two values of y, and no range is fixed.
    """
    column = learner.data.columns[learner.output_column]
    y = learner.data.values[:, learner.output_column]
    span = column.span or learner.axis_limits[1]
    return Axis(column.name, padded_limits(y if np.isfinite(y).sum() > 1 or span else heights, 0.35, span))


def input_grid(scene: Scene[FunctionAlgorithm[Any], object], count: int = 200) -> np.ndarray:
    """Return `count` evenly spaced values across the axis of the first input, wherever the user has moved that."""
    return np.linspace(*(scene.options.x_limits or input_axis(scene.algorithm).limits), count)


def points_with_leading_inputs(learner: FunctionAlgorithm[Any], *leading: np.ndarray) -> np.ndarray:
    """Return points to predict at (points × inputs), which vary only in the first inputs.

    Each array in `leading` gives the values of one of those inputs. Any others are held at their training means.
    """
    points = np.tile(centre_and_spread(learner.x)[0], (len(leading[0]), 1))
    points[:, : len(leading)] = np.column_stack(leading)
    return points


def joined_curves(grid: np.ndarray, curves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the x and y of a single line that draws every row of `curves` over `grid`, with NaN between the curves."""
    return np.tile(np.r_[grid, np.nan], len(curves)), np.pad(curves, ((0, 0), (0, 1)), constant_values=np.nan).ravel()


def credible_band(grid: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> Band:
    """Return a shaded band over the central 95% of a Gaussian with this mean and standard deviation at each x."""
    meaning = "The band is the posterior mean ± 1.96 standard deviations (95%) of the function, without the noise."
    return Band(grid, mean - BAND_SDS * sd, mean + BAND_SDS * sd, tone="accent", label="95% band", meaning=meaning)


def marks_with_data(
    scene: Scene[FunctionAlgorithm[Any], OnePassState], y_column: int, background: list[Mark], fit: list[Mark]
) -> list[Mark]:
    """Return the plot elements of `background` and `fit`, and the data points, in the order in which to draw them.

    The points plot the data's column `y_column` against the first input. A few points are drawn over the fit. Many
    would hide it, so they are drawn paler and under it.
    """
    learner = scene.algorithm
    x = learner.data.values[:, learner.input_columns[0]]
    y = learner.data.values[:, y_column]
    seen, waiting = np.split(learner.training_rows, [learner.points_learnt_from(scene.state)])
    waiting = waiting[
        ~np.isin(learner.source_rows[waiting], learner.source_rows[seen])
    ]  # omits repeats of seen stimuli
    few = len(learner.stimuli) <= 100
    seen_tone: Tone = "ink" if few else "muted"
    waiting_tone: Tone = "muted" if few else "faint"
    if len(learner.stimuli) <= 40:
        size = 6.0
    elif few:
        size = 4.0
    else:
        size = 2.0
    groups: list[tuple[np.ndarray, Tone, bool, str]] = [
        (learner.held_out_rows, HELD_OUT_TONE, few, "held out"),
        (waiting, waiting_tone, few, "not yet taken in"),
        (seen, seen_tone, False, "data"),
    ]
    points: list[Mark] = [
        Points(x[rows], y[rows], None, rows, size, hollow, tone=tone, label=label)
        for rows, tone, hollow, label in groups
        if len(rows)
    ]
    # The last decision's point gets a ring but no name, since a name would hide its neighbours.
    ring = Points(x[scene.items], y[scene.items], items=scene.items, size=13, hollow=True, tone="focus")
    if few:
        return [*background, *fit, *points, ring]
    lines = [mark for mark in fit if isinstance(mark, Line) and not mark.dashed]
    halos = [replace(line, width=line.width + 2, tone="paper", label="") for line in lines]
    return [*background, *points, *halos, *fit, ring]


def training_range_marks(learner: FunctionAlgorithm[Any], x: Axis, y: Axis) -> list[Mark]:
    """Return vertical lines at the two ends of the training range, or no marks if the range has no limits."""
    if np.isinf(learner.training_range()).all():
        return []
    ends = np.clip(learner.training_range(), *x.limits)
    return [Line(*line_segments(ends, y.limits[0], ends, y.limits[1]), tone="muted", label="training range")]


def figure_along_first_input(
    scene: Scene[FunctionAlgorithm[Any], OnePassState], title: str, marks: list[Mark], heights: np.ndarray
) -> Figure:
    """Return a figure of the lines and bands in `marks`, with the first input on one axis and y on the other.

    With a single input, the data and the training range are added. With several, they are not, and the y axis is fitted
    to `heights`, which are the values of y that `marks` reach.
    """
    learner = scene.algorithm
    x = limited(input_axis(learner), scene.options.x_limits)
    y = limited(output_axis(learner, heights), scene.options.y_limits)
    if len(learner.input_columns) > 1:
        return Figure(
            title, x, Axis(y.label, padded_limits(heights)), marks, f"{scene.caption}; other inputs at their means"
        )
    marks = marks_with_data(scene, learner.output_column, training_range_marks(learner, x, y), marks)
    canvas = learner.input_columns[0], learner.output_column
    return Figure(title, x, y, marks, scene.caption, names=learner.data.row_names, canvas=canvas)


def mean_and_band_figure(
    scene: Scene[FunctionAlgorithm[Any], OnePassState],
    predict: FunctionPredictor,
    others: Sequence[Mark] = (),
    points: int = 0,
) -> Figure:
    """Return a figure of the mean and 95% band that `predict` gives along the first input, with any `others` on top.

    The curves have this many `points`, or by default a number that suits the data.
    """
    learner = scene.algorithm
    grid = input_grid(scene, points or int(np.clip(2 * len(learner.stimuli), 300, 1200)))
    mean, sd = predict(points_with_leading_inputs(learner, grid))
    interval = credible_band(grid, mean, sd)
    line = Line(grid, mean, 2 if len(learner.y) <= 100 else 1.5, tone="accent", label="mean")
    return figure_along_first_input(
        scene, "Mean and band", [interval, line, *others], np.r_[interval.low, interval.high, learner.y]
    )
