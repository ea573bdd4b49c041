"""A simulation's measures as curves and heat maps. What goes along x follows from what was varied."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from cogsim.analysis.uncertainty import Interval, interval
from cogsim.data.domains.trials.conditioning import Trials
from cogsim.engine.params import as_text
from cogsim.figures import Axis, Band, Figure, Line, Mark, Matrix, Text, padded, whole_ticks
from cogsim.fitting.measures import Reading
from cogsim.models.drawing.shared_views import listed_axis
from cogsim.studies.plots import dodged, fitting_all, with_band, with_whiskers
from cogsim.studies.results import numbered
from cogsim.studies.study import Cell

MOST_SERIES, MOST_FIGURES = 9, 24  # in a figure, and of a measure
MOST_ENTRIES = 2000  # of a measure that is drawn
FEW = 4  # entries of a measure, which are then drawn against a parameter rather than against each other
ROW, COLUMN, GROUP = " row", " column", " group"  # as factors, with names that no parameter has
NO_PARAMETERS = ("condition", "model", ROW, COLUMN, GROUP)
Factors = Mapping[str, Any]


class Point(NamedTuple):
    factors: Factors
    found: Interval
    test: str = ""  # its name, if it is a test trial's


def figures_of(cells: Sequence[tuple[Cell, Mapping[str, Reading]]], caption: str) -> dict[str, Figure]:
    """Those of one measure have one name, and a number. A design's tests come first, in figures of their own."""
    figures: dict[str, Figure] = {}
    for measure in dict.fromkeys(name for _, found in cells for name in found):
        own = [(cell, found[measure]) for cell, found in cells if measure in found]
        if not 0 < max(reading.values[0].size for _, reading in own) <= MOST_ENTRIES:
            continue
        points = [point for cell, reading in own for point in points_of(cell, reading)]
        tests = [Point({**point.factors, ROW: "", GROUP: point.test}, point.found) for point in points if point.test]
        called = names_of([cell for cell, _ in own]) | {
            ROW: own[0][1].along or "entry",
            COLUMN: "column",
            GROUP: "test",
        }
        y = measure.replace("learning_curve", "error").replace("_", " ")
        key = file_name_of(measure)
        for name, title, some in ((f"{key}-at-test", f"{measure} at test", tests), (key, measure, points)):
            for part, figure in islice(drawn(some, y, called) if some else (), MOST_FIGURES):
                figures[f"{name}-{len(figures) + 1}"] = replace(figure, title=titled(title, part), caption=caption)
    return figures


def file_name_of(measure: str) -> str:
    return re.split(r"\W", measure.lower(), flags=re.ASCII)[0] or "measure"


def possible_figure_names(measures: Sequence[str]) -> list[str]:
    stems = [stem for key in map(file_name_of, measures) for stem in (key, f"{key}-at-test")]
    return [name for stem in dict.fromkeys(stems) for name in numbered(stem, MOST_FIGURES * len(stems))]


def names_of(cells: Sequence[Cell]) -> dict[str, str]:
    """Of the varied parameters. One that means another thing in each model goes by its name alone."""
    found = defaultdict(set)
    for cell in cells:
        for name in cell.changes:
            control = cell.base.params.specs()[name].control
            found[name].add(f"{control.label} {control.symbol}".strip())
    return {name: words.pop() if len(words) == 1 else name for name, words in found.items()}


def drawn(points: Sequence[Point], y: str, called: Mapping[str, str]) -> Iterable[tuple[str, Figure]]:
    """Each figure, with the values that it holds fixed. Curves share their colours and their scale."""
    changing = varying(points)
    varied = [name for name in changing if name not in NO_PARAMETERS]
    many_rows = len(levels(points, ROW)) > FEW or (not varied and ROW in changing)
    if len(varied) > 1 and not many_rows:
        maps = split(points, [name for name in changing if name not in varied[:2]])
        return ((part, heat_map(some, varied[:2], called, y)) for part, some in maps.items())
    x = ROW if many_rows else next(iter([*varied, *changing, "model"]))
    others = sorted((name for name in changing if name != x), key=lambda name: name == GROUP)
    least = len(others) - 1 if GROUP in others else 0  # an experiment's groups are what its figure contrasts
    count = next(n for n in range(least, len(others) + 1) if len(split(points, others[n:])) <= MOST_SERIES)
    parts, tones = split(points, others[:count]), list(split(points, others[count:]))
    usual = next(filter(None, (levels(some, x) for some in parts.values())))
    plots = {
        part: curves(split(some, others[count:]), tones, x, levels(some, x) or usual, called.get(x, x))
        for part, some in islice(parts.items(), MOST_FIGURES)
    }
    scale = fitting_all(y, [mark for _, marks in plots.values() for mark in marks])
    return ((part, Figure("", axis, scale, marks)) for part, (axis, marks) in plots.items())


def titled(measure: str, part: str) -> str:
    return f"{measure[0].upper()}{measure[1:]}".replace("_", " ") + f" ({part})" * bool(part)


def points_of(cell: Cell, reading: Reading) -> Iterator[Point]:
    """Of two columns that sum to 1, the first says it all."""
    found = interval(reading.values)
    labels = {name: tuple(value) if isinstance(value, list) else value for name, value in cell.labels.items()}
    complementary = len(reading.columns) == 2 and np.allclose(found.mean.sum(1), 1)
    for down, (place, test) in enumerate(places_of(cell, reading)):
        for across, column in enumerate(reading.columns[:1] if complementary else reading.columns):
            yield Point(labels | place | {COLUMN: column}, Interval(*(each[down, across] for each in found)), test)


def places_of(cell: Cell, reading: Reading) -> list[tuple[dict[str, Any], str]]:
    """Each row's factors, and its name if it is a test. A design's trials are numbered within their groups."""
    if cell.base.kind != "trials" or reading.along != "trial" or len(reading.rows) != len(cell.base.data):
        return [({ROW: row}, "") for row in reading.rows]
    trials, places = Trials(cell.base.data), {}
    for group, rows in zip(trials.groups, trials.rows, strict=True):
        tests = {row: trials.kinds[row] for row in rows.tolist() if np.isnan(trials.y[row])}
        for number, row in enumerate(rows.tolist(), 1):
            kind = tests.get(row, "") + f" (trial {number})" * (list(tests.values()).count(tests.get(row, "")) > 1)
            name = group if group and len(tests) == 1 else f"{group}: " * bool(group) + kind
            places[row] = {ROW: number, GROUP: group}, name * (row in tests)
    return [places[row] for row in sorted(places)]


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
        groups[", ".join(text if name in NO_PARAMETERS else f"{name} = {text}" for name, text in values)].append(point)
    return groups


def curves(
    series: Mapping[str, Sequence[Point]], tones: Sequence[str], factor: str, values: Sequence[Any], label: str
) -> tuple[Axis, list[Mark]]:
    """A model in which the parameter was not varied is a level line, with no points, as none was computed."""
    marks, some_vary = list[Mark](), any(factor in points[0].factors for points in series.values())
    numeric = all(isinstance(value, Real) for value in values) and len(values) > 1
    values = sorted(values) if numeric else values
    axis, places = number_line(label, np.array(values), factor != ROW) if numeric else named_line(label, values)
    for index, (name, points) in enumerate(series.items()):
        by_value = {
            value: p.found for p in points for value in ([p.factors[factor]] if factor in p.factors else values)
        }
        at = [place for place, value in enumerate(values) if value in by_value]
        mean, _, low, high, _ = np.array([by_value[values[place]] for place in at], float).T
        tone = tones.index(name)
        name += f" ({factor} not varied)" * (some_vary and factor not in points[0].factors)
        if factor not in points[0].factors and len(values) > 1:
            marks += level_band(axis.limits, points[0].found, tone, name)
        elif numeric or len(values) > 16:
            marks += with_band(places[at], mean, low, high, tone, name)
        else:
            marks += with_whiskers(dodged(len(values), index, len(series))[at], mean, low, high, tone, name)
    return axis if some_vary or len(values) < 2 else replace(axis, label=f"{label}: not varied here"), marks


def level_band(limits: tuple[float, float], found: Interval, tone: int, label: str) -> list[Mark]:
    x, mean, low, high = np.array(limits), *(np.full(2, each, float) for each in (found.mean, found.low, found.high))
    known = np.isfinite(low + high)
    return [Band(x[known], low[known], high[known], tone=tone), Line(x, mean, 1.6, True, tone=tone, label=label)]


def number_line(label: str, values: np.ndarray, may_be_log: bool) -> tuple[Axis, np.ndarray]:
    if may_be_log and values[0] > 0 and values[-1] / values[0] >= 20 and np.ptp(np.diff(values)) > 1e-6 * values[-1]:
        ticks = [(float(np.log(value)), f"{value:.3g}") for value in values]
        return Axis(f"{label} (log scale)", padded(np.log(values), 0.04), ticks), np.log(values)
    counted = whole_ticks(int(values[0]), int(values[-1])) if values.dtype.kind == "i" else None
    return Axis(label, padded(values.astype(float), 0.04), counted), values.astype(float)


def named_line(label: str, values: Sequence[Any]) -> tuple[Axis, np.ndarray]:
    return listed_axis(label, [as_text(value, 3) for value in values]), np.arange(len(values), dtype=float)


def heat_map(points: Sequence[Point], factors: Sequence[str], called: Mapping[str, str], label: str) -> Figure:
    across, down = (levels(points, name) or [""] for name in factors)
    mean, reach = np.full((2, len(down), len(across)), np.nan)
    for point in points:
        at = down.index(point.factors.get(factors[1], "")), across.index(point.factors.get(factors[0], ""))
        mean[at], reach[at] = point.found.mean, point.found.high - point.found.mean
    row, column = np.nonzero(np.isfinite(mean))
    means = [f"{value:.3g}" for value in mean[row, column]]
    reaches = [f"± {value:.2g}" * bool(np.isfinite(value)) for value in reach[row, column]]
    marks: list[Mark] = [
        Matrix(mean, "wash", padded(mean.ravel(), 1e-9), label=label),
        Text(column, row + 0.15, means, room=(0.95, 0.35)),
        Text(column, row - 0.2, reaches, room=(0.95, 0.28), tone="muted"),
    ]
    return Figure("", named_line(called[factors[0]], across)[0], named_line(called[factors[1]], down)[0], marks)
