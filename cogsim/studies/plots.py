"""Pieces of figure that studies and replications share."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.figures import Axis, Band, Figure, Line, Mark, Points, Tone, padded
from cogsim.models.drawing.shared_views import curve, grouped_bars, listed_axis


def side_by_side(
    title: str, x: str, names: Sequence[str], y: str, series: Mapping[str, Any], caption: str, theirs: bool = True
) -> Figure:
    """With `theirs`, the first series is people's or a paper's, and is grey."""
    tones: list[Tone] = ["muted"] * theirs
    marks: list[Mark] = grouped_bars(series, [*tones, *range(len(series))])
    if len(marks) == 1:  # the title says whose it is
        marks = [replace(marks[0], label="")]
    top = 1.08 * np.nanmax(np.array(list(series.values()), float))
    return Figure(title, listed_axis(x, list(names)), Axis(y, (0, top)), marks, caption)


def with_whiskers(x: np.ndarray, y: Any, low: Any, high: Any, tone: Tone, label: str = "") -> list[Mark]:
    whiskers = Line(np.repeat(x, 3), np.column_stack([low, high, np.full(len(x), np.nan)]).ravel(), tone=tone)
    return [whiskers, Points(x, np.asarray(y, float), size=6, tone=tone, label=label)]


def with_band(x: np.ndarray, y: np.ndarray, low: np.ndarray, high: np.ndarray, tone: Tone, label: str) -> list[Mark]:
    known = np.isfinite(low + high)
    return [Band(x[known], low[known], high[known], tone=tone), *curve(x, y, tone, label)]


def dodged(count: int, index: int, among: int) -> np.ndarray:
    """Places about 0, 1, 2… for one of several series."""
    return np.arange(count) + (index - (among - 1) / 2) * min(0.18, 0.7 / among)


def fitting_all(label: str, marks: Sequence[Mark]) -> Axis:
    heights = [getattr(mark, name) for mark in marks for name in ("y", "low", "high") if hasattr(mark, name)]
    return Axis(label, padded(np.concatenate([np.empty(0), *heights])))
