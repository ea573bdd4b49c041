"""Drawing a simulation's measures (the results recorded from its learners) as curves and heat maps.

Each mean is a *point*, and its *factors* are what tell it from the others: its condition, its model, the varied
parameters, and its row and column in the measure. The factors that vary decide what goes along x, what gets a curve of
its own, and what gets a figure of its own.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from cogsim.analysis.uncertainty import Interval, mean_interval
from cogsim.data.domains.trials.conditioning import Trials
from cogsim.engine.params import as_text
from cogsim.figures import Axis, Band, Figure, Line, Mark, Matrix, Text, integer_ticks, padded_limits
from cogsim.fitting.measures import Measurement
from cogsim.models.drawing.shared_views import named_axis
from cogsim.studies.plots import curve_with_band, dodged_positions, points_with_error_bars, y_axis_for
from cogsim.studies.results import numbered_names
from cogsim.studies.study import Cell

MAX_SERIES = 9  # in one figure
MAX_FIGURES = 24  # for one measure
MAX_ENTRIES = 2000  # a measure with more entries than this is not drawn
MAX_ROWS_AS_SERIES = 4  # a measure with more rows than this has its rows along x, rather than a varied parameter
ROW, COLUMN, GROUP = " row", " column", " group"  # names of factors; the space keeps them apart from parameters
NON_PARAMETER_FACTORS = ("condition", "model", ROW, COLUMN, GROUP)
Factors = Mapping[str, Any]


class SweepPoint(NamedTuple):
    """One number to plot from a simulation: its mean and 95% interval over learners, and the factors that identify it.

    The factors are its condition, its model, the varied parameters, and its row and column in the result.
    """

    factors: Factors
    estimate: Interval
    test: str = ""  # the name of the test, if the entry is a test trial of a conditioning design


def draw_sweep_figures(cells: Sequence[tuple[Cell, Mapping[str, Measurement]]], caption: str) -> dict[str, Figure]:
    """Return the figures of every result that a simulation recorded, each named after its result and numbered.

    `cells` pairs each combination of condition, model and parameters with its learners' results. The test trials of a
    conditioning design come first, in figures of their own.
    """
    figures: dict[str, Figure] = {}
    for measure in dict.fromkeys(name for _, measures in cells for name in measures):
        measured_cells = [(cell, measures[measure]) for cell, measures in cells if measure in measures]
        if not 0 < max(measurement.values[0].size for _, measurement in measured_cells) <= MAX_ENTRIES:
            continue
        points = [point for cell, measurement in measured_cells for point in points_of(cell, measurement)]
        tests = [
            SweepPoint({**point.factors, ROW: "", GROUP: point.test}, point.estimate) for point in points if point.test
        ]
        factor_labels = parameter_labels([cell for cell, _ in measured_cells]) | {
            ROW: measured_cells[0][1].along or "entry",
            COLUMN: "column",
            GROUP: "test",
        }
        y_label = measure.replace("learning_curve", "error").replace("_", " ")
        stem = file_name_of(measure)
        for name, title, shown in ((f"{stem}-at-test", f"{measure} at test", tests), (stem, measure, points)):
            if not shown:
                continue
            for fixed, figure in islice(draw_measure(shown, y_label, factor_labels), MAX_FIGURES):
                figures[f"{name}-{len(figures) + 1}"] = replace(
                    figure, title=figure_title(title, fixed), caption=caption
                )
    return figures


def file_name_of(measure: str) -> str:
    """Return the first word of a result's name, in lower case, which begins the names of its figures' files."""
    return re.split(r"\W", measure.lower(), flags=re.ASCII)[0] or "measure"


def possible_figure_names(measures: Sequence[str]) -> list[str]:
    """Return every name that a figure might be given, in a simulation that records the results with these names."""
    stems = [stem for key in map(file_name_of, measures) for stem in (key, f"{key}-at-test")]
    return [name for stem in dict.fromkeys(stems) for name in numbered_names(stem, MAX_FIGURES * len(stems))]


def parameter_labels(cells: Sequence[Cell]) -> dict[str, str]:
    """Return an axis label for each varied parameter. One that the models label differently gets its bare name."""
    labels = defaultdict(set)
    for cell in cells:
        for name in cell.changes:
            control = cell.base.params.specs()[name].control
            labels[name].add(f"{control.label} {control.symbol}".strip())
    return {name: texts.pop() if len(texts) == 1 else name for name, texts in labels.items()}


def draw_measure(
    points: Sequence[SweepPoint], y_label: str, factor_labels: Mapping[str, str]
) -> Iterable[tuple[str, Figure]]:
    """Return the figures of one result's means, each paired with a description of the settings that it holds fixed.

    Two or more varied parameters give heat maps, unless the result has many rows. Anything else gives curves.
    """
    factors = varying_factors(points)
    parameters = [name for name in factors if name not in NON_PARAMETER_FACTORS]
    has_rows_along_x = len(levels(points, ROW)) > MAX_ROWS_AS_SERIES or (not parameters and ROW in factors)
    if len(parameters) > 1 and not has_rows_along_x:
        by_figure = group_points(points, [name for name in factors if name not in parameters[:2]])
        return ((fixed, heat_map(part, parameters[:2], factor_labels, y_label)) for fixed, part in by_figure.items())
    x_factor = ROW if has_rows_along_x else [*parameters, *factors, "model"][0]
    return draw_curve_figures(points, x_factor, factor_labels.get(x_factor, x_factor), y_label)


def draw_curve_figures(
    points: Sequence[SweepPoint], x_factor: str, x_label: str, y_label: str
) -> Iterable[tuple[str, Figure]]:
    """Return figures of the means against `x_factor`, each paired with a description of what it holds fixed.

    The other factors that vary (such as model, condition or a parameter) get separate curves, as far as those fit. The
    rest get separate figures, which share colours and a y axis.
    """
    others = sorted((name for name in varying_factors(points) if name != x_factor), key=lambda name: name == GROUP)
    # The first `count` of them get figures. If an experiment has groups, they alone get curves.
    min_count = len(others) - 1 if GROUP in others else 0
    count = next(n for n in range(min_count, len(others) + 1) if len(group_points(points, others[n:])) <= MAX_SERIES)
    figure_factors, curve_factors = others[:count], others[count:]
    by_figure = group_points(points, figure_factors)
    all_series = list(group_points(points, curve_factors))
    default_values = next(filter(None, (levels(part, x_factor) for part in by_figure.values())))
    plots = {
        fixed: draw_curves(
            group_points(part, curve_factors), all_series, x_factor, levels(part, x_factor) or default_values, x_label
        )
        for fixed, part in islice(by_figure.items(), MAX_FIGURES)
    }
    y_axis = y_axis_for(y_label, [mark for _, marks in plots.values() for mark in marks])
    return ((fixed, Figure("", x_axis, y_axis, marks)) for fixed, (x_axis, marks) in plots.items())


def figure_title(measure: str, fixed: str) -> str:
    """Return a figure's title: the name of the plotted result, and in brackets any settings that it holds `fixed`."""
    title = f"{measure[0].upper()}{measure[1:]}".replace("_", " ")
    return f"{title} ({fixed})" if fixed else title


def points_of(cell: Cell, measurement: Measurement) -> Iterator[SweepPoint]:
    """Yield the mean over learners, with its interval, of each entry of a result in one combination of settings.

    Of two columns that sum to 1, the second is omitted.
    """
    estimates = mean_interval(measurement.values)
    labels = {name: tuple(value) if isinstance(value, list) else value for name, value in cell.labels.items()}
    complementary = len(measurement.columns) == 2 and np.allclose(estimates.mean.sum(1), 1)
    column_names = measurement.columns[:1] if complementary else measurement.columns
    for row, (factors, test) in enumerate(row_factors(cell, measurement)):
        for column, column_name in enumerate(column_names):
            estimate = Interval(*(field[row, column] for field in estimates))
            yield SweepPoint(labels | factors | {COLUMN: column_name}, estimate, test)


def row_factors(cell: Cell, measurement: Measurement) -> list[tuple[dict[str, Any], str]]:
    """Return, for each row of a simulated result, the labels that identify it and, for a test trial, its name (or "").

    The trials of a conditioning design are identified by their group, and their number within it.
    """
    if cell.base.kind != "trials" or measurement.along != "trial" or len(measurement.rows) != len(cell.base.data):
        return [({ROW: row}, "") for row in measurement.rows]
    trials = Trials(cell.base.data)
    by_row = {}
    for group, rows in zip(trials.groups, trials.rows, strict=True):
        tests = {row: trials.trial_types[row] for row in rows.tolist() if np.isnan(trials.y[row])}
        for number, row in enumerate(rows.tolist(), 1):
            name = name_of_test(tests[row], number, group, list(tests.values())) if row in tests else ""
            by_row[row] = {ROW: number, GROUP: group}, name
    return [by_row[row] for row in sorted(by_row)]


def name_of_test(kind: str, trial: int, group: str, group_tests: Sequence[str]) -> str:
    """Return a short name for a test trial of a conditioning design, which tells it from the others.

    `kind` is the trial's type, and `group_tests` lists the type of every test trial in its group.
    """
    if group and len(group_tests) == 1:
        return group
    name = f"{group}: {kind}" if group else kind
    return f"{name} (trial {trial})" if group_tests.count(kind) > 1 else name


def levels(points: Sequence[SweepPoint], factor: str) -> list[Any]:
    """Return the distinct values of a factor (such as the model or a parameter) among these points, in order."""
    return list(dict.fromkeys(point.factors[factor] for point in points if factor in point.factors))


def varying_factors(points: Sequence[SweepPoint]) -> list[str]:
    """Return the names of the factors (such as the model or a parameter) that differ among these plotted means."""
    return [
        name for name in dict.fromkeys(n for point in points for n in point.factors) if len(levels(points, name)) > 1
    ]


def group_points(points: Sequence[SweepPoint], factors: Sequence[str]) -> dict[str, list[SweepPoint]]:
    """Group points by their values of these factors. Each group's key describes it, as in "Kalman, alpha = 0.1"."""
    groups = defaultdict(list)
    for point in points:
        values = [(name, as_text(point.factors[name], 6)) for name in factors if name in point.factors]
        groups[
            ", ".join(text if name in NON_PARAMETER_FACTORS else f"{name} = {text}" for name, text in values)
        ].append(point)
    return groups


def draw_curves(
    series: Mapping[str, Sequence[SweepPoint]],
    all_series: Sequence[str],
    factor: str,
    values: Sequence[Any],
    label: str,
) -> tuple[Axis, list[Mark]]:
    """Return one figure's x axis and the shapes to draw, with a curve for each series against the `values` of `factor`.

    A series' place in `all_series` decides its colour. A series in which the factor was not varied is drawn as a
    horizontal line with no points, since none was computed.
    """
    marks: list[Mark] = []
    any_is_varied = any(factor in points[0].factors for points in series.values())
    is_numeric = all(isinstance(value, Real) for value in values) and len(values) > 1
    if is_numeric:
        values = sorted(values)
        axis, positions = numeric_axis(label, np.array(values), factor != ROW)
    else:
        axis, positions = categorical_axis(label, values)
    for index, (name, points) in enumerate(series.items()):
        by_value = {}
        for point in points:
            point_values = [point.factors[factor]] if factor in point.factors else values
            by_value.update(dict.fromkeys(point_values, point.estimate))
        present = [place for place, value in enumerate(values) if value in by_value]
        mean, _, low, high, _ = np.array([by_value[values[place]] for place in present], float).T
        tone = all_series.index(name)
        is_varied = factor in points[0].factors
        if any_is_varied and not is_varied:
            name += f" ({factor} not varied)"
        if not is_varied and len(values) > 1:
            marks += horizontal_band(axis.limits, points[0].estimate, tone, name)
        elif is_numeric or len(values) > 16:
            marks += curve_with_band(positions[present], mean, low, high, tone, name)
        else:
            marks += points_with_error_bars(
                dodged_positions(len(values), index, len(series))[present], mean, low, high, tone, name
            )
    if not any_is_varied and len(values) > 1:
        axis = replace(axis, label=f"{label}: not varied here")
    return axis, marks


def horizontal_band(limits: tuple[float, float], estimate: Interval, tone: int, label: str) -> list[Mark]:
    """Return a dashed horizontal line at a mean, with its interval shaded, across the x `limits` in colour `tone`."""
    x = np.array(limits)
    mean, low, high = (np.full(2, value, float) for value in (estimate.mean, estimate.low, estimate.high))
    known = np.isfinite(low + high)
    return [Band(x[known], low[known], high[known], tone=tone), Line(x, mean, 1.6, True, tone=tone, label=label)]


def numeric_axis(label: str, values: np.ndarray, may_be_log: bool) -> tuple[Axis, np.ndarray]:
    """Return an axis for these sorted numbers, and the position of each on it.

    With `may_be_log`, the scale is logarithmic if the numbers are unevenly spaced and span a factor of 20 or more.
    """
    if may_be_log and values[0] > 0 and values[-1] / values[0] >= 20 and np.ptp(np.diff(values)) > 1e-6 * values[-1]:
        ticks = [(float(np.log(value)), f"{value:.3g}") for value in values]
        return Axis(f"{label} (log scale)", padded_limits(np.log(values), 0.04), ticks), np.log(values)
    whole_numbers = integer_ticks(int(values[0]), int(values[-1])) if values.dtype.kind == "i" else None
    return Axis(label, padded_limits(values.astype(float), 0.04), whole_numbers), values.astype(float)


def categorical_axis(label: str, values: Sequence[Any]) -> tuple[Axis, np.ndarray]:
    """Return an axis that lists these values at 0, 1, 2 and so on, and those positions."""
    return named_axis(label, [as_text(value, 3) for value in values]), np.arange(len(values), dtype=float)


def heat_map(
    points: Sequence[SweepPoint], factors: Sequence[str], factor_labels: Mapping[str, str], label: str
) -> Figure:
    """Return a heat map of the means over two factors, x then y. Each square gives its mean ± its 95% margin."""
    x_factor, y_factor = factors
    x_values, y_values = (levels(points, name) or [""] for name in factors)
    mean, margin = np.full((2, len(y_values), len(x_values)), np.nan)
    for point in points:
        square = y_values.index(point.factors.get(y_factor, "")), x_values.index(point.factors.get(x_factor, ""))
        mean[square] = point.estimate.mean
        margin[square] = point.estimate.high - point.estimate.mean
    row, column = np.nonzero(np.isfinite(mean))
    mean_texts = [f"{value:.3g}" for value in mean[row, column]]
    margin_texts = [f"± {value:.2g}" if np.isfinite(value) else "" for value in margin[row, column]]
    marks: list[Mark] = [
        Matrix(mean, "wash", padded_limits(mean.ravel(), 1e-9), label=label),
        Text(column, row + 0.15, mean_texts, max_size=(0.95, 0.35)),
        Text(column, row - 0.2, margin_texts, max_size=(0.95, 0.28), tone="muted"),
    ]
    x_axis, _ = categorical_axis(factor_labels[x_factor], x_values)
    y_axis, _ = categorical_axis(factor_labels[y_factor], y_values)
    return Figure("", x_axis, y_axis, marks)
