"""A simulation's measures as curves and heat maps. What goes along x follows from what was varied."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from cogsim.analysis.uncertainty import Interval, interval
from cogsim.engine.params import as_text
from cogsim.figures import Axis, Figure, Mark, Matrix, Text, padded, whole_ticks
from cogsim.models.views import listed_axis
from cogsim.studies.learners import Reading
from cogsim.studies.plots import dodged, fitting_all, with_band, with_whiskers
from cogsim.studies.study import Cell

MOST_SERIES, MOST_FIGURES = 9, 24  # in a figure, and of a measure
MOST_ENTRIES = 2000  # of a measure that is drawn
FEW = 4  # entries of a measure, which are then drawn against a parameter rather than against each other
ROW, COLUMN = " row", " column"  # as factors, with names that no parameter has
Factors = Mapping[str, Any]


class Point(NamedTuple):
    factors: Factors
    found: Interval


def figures_of(cells: Sequence[tuple[Cell, Mapping[str, Reading]]], caption: str) -> dict[str, Figure]:
    figures: dict[str, Figure] = {}
    for measure in dict.fromkeys(name for _, found in cells for name in found):
        own = [(cell, found[measure]) for cell, found in cells if measure in found]
        if 0 < max(reading.values[0].size for _, reading in own) <= MOST_ENTRIES:
            for figure in list(drawn(measure, own, caption))[:MOST_FIGURES]:
                figures[f"{re.split('[^a-z_0-9]', measure)[0]}-{len(figures) + 1}"] = figure
    return figures


def drawn(measure: str, cells: Sequence[tuple[Cell, Reading]], caption: str) -> Iterator[Figure]:
    points = [point for cell, reading in cells for point in points_of(cell, reading)]
    varied = [name for name in varying(points) if name not in ("condition", "model", ROW, COLUMN)]
    specs = {name: spec for cell, _ in cells for name, spec in cell.base.params.specs().items()}
    called = {name: f"{specs[name].control.label} {specs[name].control.symbol}".strip() for name in varied}
    called |= {ROW: cells[0][1].along or "entry", "condition": "condition", "model": "model"}
    many_rows = len(levels(points, ROW)) > FEW or (not varied and ROW in varying(points))
    x = ROW if many_rows else next(iter([*varied, *varying(points), "model"]))
    if len(varied) > 1 and not many_rows:
        for name, some in split(points, [each for each in varying(points) if each not in varied[:2]]).items():
            yield replace(heat_map(some, varied[:2], called, measure, caption), title=titled(measure, name))
        return
    others = [name for name in varying(points) if name != x]
    count = next(n for n in range(len(others) + 1) if len(split(points, others[n:])) <= MOST_SERIES)
    for name, some in split(points, others[:count]).items():
        axis, marks = curves(split(some, others[count:]), x, called.get(x, "column"))
        yield Figure(titled(measure, name), axis, fitting_all(measure.replace("_", " "), marks), marks, caption)


def titled(measure: str, part: str) -> str:
    return f"{measure[0].upper()}{measure[1:]}".replace("_", " ") + f" ({part})" * bool(part)


def points_of(cell: Cell, reading: Reading) -> Iterator[Point]:
    """Of two columns that sum to 1, the first says it all."""
    found, labels = (
        interval(reading.values),
        {k: tuple(v) if isinstance(v, list) else v for k, v in cell.labels.items()},
    )
    complementary = len(reading.columns) == 2 and np.allclose(found.mean.sum(1), 1)
    for down, row in enumerate(reading.rows):
        for across, column in enumerate(reading.columns[:1] if complementary else reading.columns):
            yield Point(labels | {ROW: row, COLUMN: column}, Interval(*(each[down, across] for each in found)))


def levels(points: Sequence[Point], factor: str) -> list[Any]:
    return list(dict.fromkeys(point.factors[factor] for point in points if factor in point.factors))


def varying(points: Sequence[Point]) -> list[str]:
    return [
        name for name in dict.fromkeys(n for point in points for n in point.factors) if len(levels(points, name)) > 1
    ]


def split(points: Sequence[Point], factors: Sequence[str]) -> dict[str, list[Point]]:
    """By these factors' values, in words."""
    groups = defaultdict(list)
    for point in points:
        values = [(name, as_text(point.factors[name], 6)) for name in factors if name in point.factors]
        plain = ("condition", "model", ROW, COLUMN)
        groups[", ".join(text if name in plain else f"{name} = {text}" for name, text in values)].append(point)
    return groups


def curves(series: Mapping[str, Sequence[Point]], factor: str, label: str) -> tuple[Axis, list[Mark]]:
    """A model that lacks the parameter is a level line."""
    values, marks = levels([point for some in series.values() for point in some], factor), list[Mark]()
    numeric = all(isinstance(value, Real) for value in values) and len(values) > 1
    values = sorted(values) if numeric else values
    axis, places = number_line(label, np.array(values), factor != ROW) if numeric else named_line(label, values)
    for index, (name, points) in enumerate(series.items()):
        by_value = {
            value: p.found for p in points for value in ([p.factors[factor]] if factor in p.factors else values)
        }
        at = [place for place, value in enumerate(values) if value in by_value]
        mean, _, low, high, _ = np.array([by_value[values[place]] for place in at], float).T
        if numeric or len(values) > 16:
            marks += with_band(places[at], mean, low, high, index, name)
        else:
            marks += with_whiskers(dodged(len(values), index, len(series))[at], mean, low, high, index, name)
    return axis, marks


def number_line(label: str, values: np.ndarray, may_be_log: bool) -> tuple[Axis, np.ndarray]:
    if may_be_log and values[0] > 0 and values[-1] / values[0] >= 20 and np.ptp(np.diff(values)) > 1e-6 * values[-1]:
        ticks = [(float(np.log(value)), f"{value:.3g}") for value in values]
        return Axis(f"{label} (log scale)", padded(np.log(values), 0.04), ticks), np.log(values)
    counted = whole_ticks(int(values[0]), int(values[-1])) if values.dtype.kind == "i" else None
    return Axis(label, padded(values.astype(float), 0.04), counted), values.astype(float)


def named_line(label: str, values: Sequence[Any]) -> tuple[Axis, np.ndarray]:
    return listed_axis(label, [as_text(value, 3) for value in values]), np.arange(len(values), dtype=float)


def heat_map(
    points: Sequence[Point], factors: Sequence[str], called: Mapping[str, str], key: str, caption: str
) -> Figure:
    across, down = (levels(points, name) or [""] for name in factors)
    mean, reach = np.full((2, len(down), len(across)), np.nan)
    for point in points:
        at = down.index(point.factors.get(factors[1], "")), across.index(point.factors.get(factors[0], ""))
        mean[at], reach[at] = point.found.mean, point.found.high - point.found.mean
    row, column = np.nonzero(np.isfinite(mean))
    means = [f"{value:.3g}" for value in mean[row, column]]
    reaches = [f"± {value:.2g}" * bool(np.isfinite(value)) for value in reach[row, column]]
    marks: list[Mark] = [
        Matrix(mean, "wash", padded(mean.ravel(), 1e-9), label=key.replace("_", " ")),
        Text(column, row + 0.15, means, room=(0.95, 0.35)),
        Text(column, row - 0.2, reaches, room=(0.95, 0.28), tone="muted"),
    ]
    return Figure(
        "", named_line(called[factors[0]], across)[0], named_line(called[factors[1]], down)[0], marks, caption
    )
