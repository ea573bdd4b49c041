"""Bar charts, error bars and bands, which the figures of studies and of replications share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.figures import Axis, Band, Figure, Mark, Points, Tone, padded_limits
from cogsim.figures.marks import error_bars
from cogsim.models.drawing.shared_views import curve, grouped_bars, named_axis


def grouped_bar_chart(
    title: str,
    x_label: str,
    names: Sequence[str],
    y_label: str,
    series: Mapping[str, Any],
    caption: str,
    first_is_reference: bool = True,
) -> Figure:
    """Return a bar chart with a group of bars for each of `names`, and in each group a bar for each series.

    With `first_is_reference`, the first series is people's data or a paper's numbers, and is drawn in grey.
    """
    reference_tones: list[Tone] = ["muted"] if first_is_reference else []
    marks: list[Mark] = grouped_bars(series, [*reference_tones, *range(len(series))])
    if len(marks) == 1:  # a single series needs no legend, as the title says what it is
        marks = [replace(marks[0], label="")]
    top = 1.08 * np.nanmax(np.array(list(series.values()), float))
    return Figure(title, named_axis(x_label, list(names)), Axis(y_label, (0, top)), marks, caption)


def points_with_error_bars(x: np.ndarray, y: Any, low: Any, high: Any, tone: Tone, label: str = "") -> list[Mark]:
    """Return the shapes that draw points at (x, y) in the colour `tone`, with error bars from `low` to `high`."""
    return [error_bars(x, low, high, tone), Points(x, np.asarray(y, float), size=6, tone=tone, label=label)]


def curve_with_band(
    x: np.ndarray, y: np.ndarray, low: np.ndarray, high: np.ndarray, tone: Tone, label: str
) -> list[Mark]:
    """Return the shapes that draw a curve in the colour `tone`, shaded from `low` to `high` where those are finite."""
    known = np.isfinite(low + high)
    return [Band(x[known], low[known], high[known], tone=tone), *curve(x, y, tone, label)]


def dodged_positions(count: int, index: int, among: int) -> np.ndarray:
    """Return `count` positions near 0, 1, 2… for series `index`, shifted so that `among` series do not overlap."""
    return np.arange(count) + (index - (among - 1) / 2) * min(0.18, 0.7 / among)


def y_axis_for(label: str, marks: Sequence[Mark]) -> Axis:
    """Return a y axis whose limits take in all these plotted points and lines (`marks`), with their error bands."""
    heights = [getattr(mark, name) for mark in marks for name in ("y", "low", "high") if hasattr(mark, name)]
    return Axis(label, padded_limits(np.concatenate([np.empty(0), *heights])))
