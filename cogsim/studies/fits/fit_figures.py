"""The figures of fits, of parameter and model recovery, and of model comparisons."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cogsim.engine.response_rules import RULES, ChoiceRule
from cogsim.errors import plural
from cogsim.figures import Axis, Band, Figure, Line, Mark, Matrix, Points, Text, padded_limits
from cogsim.figures.figure import integer_ticks
from cogsim.fitting.search_space import uses_log_scale
from cogsim.fitting.settings import Method
from cogsim.models.drawing.shared_views import named_axis, reference_line
from cogsim.studies.declaration import Declaration
from cogsim.studies.fits.check_figures import draw_calibration, draw_checks
from cogsim.studies.fits.fit_comparison import CRITERIA, leading_criterion
from cogsim.studies.plots import dodged_positions, points_with_error_bars, y_axis_for
from cogsim.studies.tidy import Rows, Tidy, columns_of, group_rows, rows_of

ESTIMATE_CAPTIONS = {
    "ml": "Maximum likelihood, with 95% profile intervals",
    "bayes": "Posterior medians, with 95% intervals",
    "hierarchical": "Posterior medians, with 95% intervals",
}
MAX_BASELINE_DISTANCE = 6  # the baseline is drawn if it is within this many times the spread of the models' differences
MAX_NAMED_PARTICIPANTS = 25  # on an axis where they are only numbered, more than this get a tick every so often


def draw_fit_figures(
    tables: Mapping[str, Tidy], participant_labels: Mapping[str, str], declared: Declaration
) -> dict[str, Figure]:
    """Return a fit's figures by name: the predictive checks, the comparisons, and the fitted values."""
    figures = draw_checks(rows_of(tables["checks"]))
    if tables.get("trials"):
        is_choice = isinstance(RULES[tables["fits"]["rule"][0]], ChoiceRule)
        figures["calibration"] = draw_calibration(tables["trials"], "share of choices" if is_choice else "response")
    baseline = group_rows(rows_of(tables.get("baseline", {})), "criterion")
    for criterion, rows in group_rows(rows_of(tables.get("comparison", {})), "criterion").items():
        figures[criterion] = draw_comparison(rows, baseline.get(criterion, ()), criterion)
    if selection := rows_of(tables.get("selection", {})):
        figures["selection"] = draw_selection(selection)
    group = group_rows([row for row in rows_of(tables.get("group", {})) if row["of"] == "model"], "model", "parameter")
    model_parameters = [row for row in rows_of(tables["parameters"]) if row["of"] == "model"]
    for number, (key, rows) in enumerate(group_rows(model_parameters, "model", "parameter").items(), 1):
        labels = [participant_labels[row["participant"]] for row in rows]
        figures[f"parameter-{number}"] = draw_estimates(rows, labels, group.get(key, ()), declared.method)
    return figures


def draw_estimates(rows: Rows, labels: list[str], group: Rows, method: Method) -> Figure:
    """Draw each participant's estimate of one parameter with its interval, over the `group`'s median if there is one.

    The axis is logarithmic if the estimates span a wide range.
    """
    name = parameter_label(rows[0]["parameter"])
    estimates = columns_of(rows, "value", "low", "high")
    is_log = estimates.min() > 0 and uses_log_scale(estimates[0].min(), estimates[0].max())
    scaled = np.log10 if is_log else np.asarray
    x = named_axis("participant", labels)
    if len(labels) > MAX_NAMED_PARTICIPANTS and labels == [str(number + 1) for number in range(len(labels))]:
        x = replace(x, ticks=[(place - 1, text) for place, text in integer_ticks(1, len(labels))])
    marks: list[Mark] = []
    for row in group:
        median, low, high = (np.full(2, scaled(row[key])) for key in ("median", "median_low", "median_high"))
        marks += [
            Band(np.array(x.limits), low, high, tone="muted"),
            reference_line(x.limits, tuple(median), label="group's median"),
        ]
    values, lows, highs = scaled(estimates)
    marks += points_with_error_bars(np.arange(len(rows)), values, lows, highs, "accent")
    y = y_axis_for(name, marks)
    if is_log:
        multiples = (1, 3) if y.limits[1] - y.limits[0] < 4 else (1,)
        round_values = [
            multiple * 10.0**power
            for power in range(int(y.limits[0]) - 1, int(y.limits[1]) + 1)
            for multiple in multiples
        ]
        y = replace(
            y,
            ticks=[
                (np.log10(each), f"{each:g}") for each in round_values if y.limits[0] <= np.log10(each) <= y.limits[1]
            ],
        )
    return Figure(f"Fitted {name}, {rows[0]['model']}", x, y, marks, ESTIMATE_CAPTIONS[method])


def draw_comparison(rows: Rows, baseline: Rows, criterion: str) -> Figure:
    """Draw each model's difference from the best by one criterion, and the baseline's.

    If the baseline is so far behind that the models could not be told apart beside it, the caption gives its place.
    """
    label, sign = CRITERIA[criterion]
    names, better = [row["model"] for row in rows], "lower" if sign > 0 else "higher"
    figure = draw_differences(rows, names, label, better)
    if not baseline:
        return figure
    best = max(baseline, key=lambda row: row["gain"])
    if best["gain"] > MAX_BASELINE_DISTANCE * abs(figure.x.limits[1] - figure.x.limits[0]):
        return replace(figure, caption=f"{figure.caption}. No learning is at {sign * best['gain']:,.0f}")
    of_baseline = {"difference": sign * best["gain"], "difference_se": best["gain_se"]}
    return draw_differences([*rows, of_baseline], [*names, "no learning"], label, better)


def draw_selection(rows: Rows) -> Figure:
    """Draw how common each model is among people, with 95% intervals, beside its protected exceedance probability."""
    names = [f"{row['model']} ({row['protected_exceedance']:.2f})" for row in rows]
    y = named_axis("model", names, downward=True)
    equal = 1 / len(rows)
    marks = [
        reference_line((equal, equal), y.limits),
        *horizontal_intervals(*columns_of(rows, "frequency", "low", "high")),
    ]
    caption = "With 95% intervals; protected exceedance probabilities in brackets"
    return Figure("How common each model is", Axis("share of people", (-0.02, 1.02)), y, marks, caption)


def horizontal_intervals(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> list[Mark]:
    """Return the shapes that draw a point for each value, at heights 0, 1, 2…, with a bar from `low` to `high`."""
    vertical = points_with_error_bars(np.arange(len(values)), values, low, high, "accent")
    return [replace(mark, x=mark.y, y=mark.x) for mark in vertical if isinstance(mark, Line | Points)]


def draw_differences(rows: Rows, names: list[str], score: str, better: str, condition: str = "") -> Figure:
    """Draw each model's difference from the best in some `score`, with a horizontal bar of one standard error.

    `names` labels the rows, and `better` is the word for the caption: "higher" or "lower".
    """
    gap, error = columns_of(rows, "difference", "difference_se")
    y = named_axis("model", names, downward=True)
    marks = [reference_line((0, 0), y.limits), *horizontal_intervals(gap, gap - error, gap + error)]
    x = Axis(f"{score}, less the best", padded_limits(np.r_[0, gap, gap - error, gap + error]))
    return Figure(
        f"Compared by {score}{condition_suffix(condition)}", x, y, marks, f"With one standard error; {better} is better"
    )


def condition_suffix(condition: str) -> str:
    """Return " (condition)" to end a title with, or "" if the condition has no name."""
    return f" ({condition})" if condition else ""


def parameter_label(parameter: str) -> str:
    return parameter.replace("_", " ")


def draw_parameter_recovery(rows: Rows, r: float, log: bool) -> Figure:
    """Draw a parameter's fitted values against its true ones, on log axes if `log`. `r` is their correlation."""
    true, fitted = columns_of(rows, "true", "fitted")
    name = parameter_label(rows[0]["parameter"])
    title = f"Recovery of {name}, {rows[0]['model']}"
    if log:
        true, fitted = np.log10(true), np.log10(fitted)
        name = f"log₁₀ {name}"
    limits = padded_limits(np.r_[true, fitted])
    marks = [reference_line(limits, limits), Points(true, fitted, size=6, tone="accent")]
    caption = f"{plural(len(rows), 'simulated participant')}; r = {r:.3f}"
    return Figure(title, Axis(f"true {name}", limits), Axis(f"fitted {name}", limits), marks, caption)


def draw_confusion_matrix(rows: Rows) -> Figure:
    """Draw the confusion matrix: how many of each model's simulated participants each model fits best.

    That is by the log evidence where there is one, and otherwise by BIC.
    """
    criterion = leading_criterion(rows[0])
    models = list(group_rows(rows, "generated_by"))
    counts = np.reshape(columns_of(rows, criterion), (len(models), -1))
    row, column = np.indices(counts.shape).reshape(2, -1)
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    marks: list[Mark] = [Matrix(shares, "wash"), Text(column, row, [f"{n:.0f}" for n in counts.ravel()])]
    x = named_axis(f"best by {CRITERIA[criterion].label}", list(group_rows(rows, "model")))
    y = named_axis("generated by", models, downward=True)
    return Figure("Model recovery", x, y, marks, "Simulated participants")


def draw_predictive_p_values(rows: Rows, condition: str) -> Figure:
    """Draw the posterior predictive p-value of each statistic. Rows with the same label in "called" share a colour."""
    statistics = list(group_rows(rows, "statistic"))
    by_cell = group_rows(rows, "called")
    x = Axis("P(replica above the data)", (-0.04, 1.04))
    y = named_axis("statistic", statistics, downward=True)
    marks: list[Mark] = [reference_line((level, level), y.limits) for level in (0.025, 0.975)]
    for index, (name, cell_rows) in enumerate(by_cell.items()):
        present = [statistics.index(row["statistic"]) for row in cell_rows]
        heights = dodged_positions(len(statistics), index, len(by_cell))[present]
        marks.append(Points(columns_of(cell_rows, "p")[0], heights, size=6, tone=index, label=name))
    return Figure(
        f"Posterior predictive checks{condition_suffix(condition)}", x, y, marks, "Beyond the dashed lines is a miss"
    )
