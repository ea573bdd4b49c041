"""The figures of fits, of parameter and model recovery, and of model comparisons."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cogsim.errors import plural
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, Text, padded_limits
from cogsim.models.drawing.shared_views import named_axis, reference_line
from cogsim.studies.fits.fit_tables import CRITERION_LABELS
from cogsim.studies.plots import curve_with_band, dodged_positions, points_with_error_bars, y_axis_for
from cogsim.studies.tidy import Rows, Tidy, columns_of, group_rows, rows_of


def draw_fit_figures(tables: Mapping[str, Tidy], participant_labels: Mapping[str, str]) -> dict[str, Figure]:
    """Return a fit's figures by name: the predictive check, the comparison by each criterion, and the fitted values."""
    figures = {}
    if checks := rows_of(tables["checks"]):
        figures["check"] = draw_predictive_check(checks)
    for criterion, rows in group_rows(rows_of(tables.get("comparison", {})), "criterion").items():
        better = "higher" if criterion == "held_out" else "lower"
        figures[criterion] = draw_differences(rows, [row["model"] for row in rows], CRITERION_LABELS[criterion], better)
    model_parameters = [row for row in rows_of(tables["parameters"]) if row["of"] == "model"]
    for number, ((model, name), rows) in enumerate(group_rows(model_parameters, "model", "parameter").items(), 1):
        marks = [Points(np.arange(len(rows)), columns_of(rows, "value")[0], size=6, tone="accent")]
        x = named_axis("participant", [participant_labels[row["participant"]] for row in rows])
        figures[f"parameter-{number}"] = Figure(
            f"Fitted {parameter_label(name)}, {model}",
            x,
            y_axis_for(parameter_label(name), marks),
            marks,
            "Maximum likelihood",
        )
    return figures


def draw_predictive_check(rows: Rows) -> Figure:
    """Draw people's mean response to each item or tenth of the trials, with each fitted model's mean and 95% interval.

    `rows` are those of a fit's table "checks". Bins that form a sequence get curves, and others get error bars.
    """
    bins = list(group_rows(rows, "bin"))
    by_model = group_rows(rows, "model")
    is_sequence = all(name.isdecimal() and str(int(name)) == name for name in bins) and rows[0]["along"] != "row"
    if is_sequence:
        bins.sort(key=int)

    def x_positions(series_rows: Rows, series: int) -> np.ndarray:
        indices = [bins.index(row["bin"]) for row in series_rows]
        return (
            np.array(indices, float) if is_sequence else dodged_positions(len(bins), series, len(by_model) + 1)[indices]
        )

    marks: list[Mark] = []
    draw = curve_with_band if is_sequence else points_with_error_bars
    for index, (model, model_rows) in enumerate(by_model.items()):
        model_rows = sorted(model_rows, key=lambda row: bins.index(row["bin"]))
        expected, low, high = columns_of(model_rows, "expected", "low", "high")
        marks += draw(x_positions(model_rows, index + 1), expected, low, high, index, model)
    people = max(by_model.values(), key=len)
    marks.append(Points(x_positions(people, 0), columns_of(people, "observed")[0], size=7, label="responses"))
    caption = "Intervals hold 95% of the means that the fitted models give"
    return Figure(
        "Predictive check", named_axis(rows[0]["along"], bins), y_axis_for(rows[0]["score"], marks), marks, caption
    )


def draw_differences(rows: Rows, names: list[str], score: str, better: str, condition: str = "") -> Figure:
    """Draw each model's difference from the best in some `score`, with a horizontal bar of one standard error.

    `names` labels the rows, and `better` is the word for the caption: "higher" or "lower".
    """
    gap, error = columns_of(rows, "difference", "difference_se")
    y = named_axis("model", names, downward=True)
    vertical = points_with_error_bars(np.arange(len(rows)), gap, gap - error, gap + error, "accent")
    horizontal = [replace(mark, x=mark.y, y=mark.x) for mark in vertical if isinstance(mark, Line | Points)]
    marks = [reference_line((0, 0), y.limits), *horizontal]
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
    """Draw the confusion matrix: how many of each model's simulated participants each model fits best by BIC."""
    models = list(group_rows(rows, "generated_by"))
    counts = np.reshape(columns_of(rows, "bic"), (len(models), -1))
    row, column = np.indices(counts.shape).reshape(2, -1)
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    marks: list[Mark] = [Matrix(shares, "wash"), Text(column, row, [f"{n:.0f}" for n in counts.ravel()])]
    x = named_axis("best by BIC", list(group_rows(rows, "model")))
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
