"""The figures of fits, of parameter and model recovery, and of model comparisons."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cogsim.errors import plural
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, Text, padded
from cogsim.models.drawing.shared_views import listed_axis, rule
from cogsim.studies.fits.fit_tables import CALLED
from cogsim.studies.plots import dodged, fitting_all, with_band, with_whiskers
from cogsim.studies.tidy import Rows, Tidy, columns_of, grouped, rows_of


def figures_of(tables: Mapping[str, Tidy], participant_labels: Mapping[str, str]) -> dict[str, Figure]:
    """Return a fit's figures by name: the predictive check, the comparison by each criterion, and the fitted values."""
    figures = {}
    if checks := rows_of(tables["checks"]):
        figures["check"] = check(checks)
    for criterion, rows in grouped(rows_of(tables.get("comparison", {})), "criterion").items():
        better = "higher" if criterion == "held_out" else "lower"
        figures[criterion] = differences(rows, [row["model"] for row in rows], CALLED[criterion], better)
    model_parameters = [row for row in rows_of(tables["parameters"]) if row["of"] == "model"]
    for number, ((model, name), rows) in enumerate(grouped(model_parameters, "model", "parameter").items(), 1):
        marks = [Points(np.arange(len(rows)), columns_of(rows, "value")[0], size=6, tone="accent")]
        x = listed_axis("participant", [participant_labels[row["participant"]] for row in rows])
        figures[f"parameter-{number}"] = Figure(
            f"Fitted {in_words(name)}, {model}", x, fitting_all(in_words(name), marks), marks, "Maximum likelihood"
        )
    return figures


def check(rows: Rows) -> Figure:
    """Draw people's mean response in each bin, with the mean and 95% interval that each fitted model gives there.

    `rows` are those of a fit's table "checks". Bins that form a sequence get curves, and others get error bars.
    """
    bins = list(grouped(rows, "bin"))
    by_model = grouped(rows, "model")
    is_sequence = all(name.isdecimal() and str(int(name)) == name for name in bins) and rows[0]["along"] != "row"
    if is_sequence:
        bins.sort(key=int)

    def x_positions(series_rows: Rows, series: int) -> np.ndarray:
        indices = [bins.index(row["bin"]) for row in series_rows]
        return np.array(indices, float) if is_sequence else dodged(len(bins), series, len(by_model) + 1)[indices]

    marks: list[Mark] = []
    draw = with_band if is_sequence else with_whiskers
    for index, (model, model_rows) in enumerate(by_model.items()):
        model_rows = sorted(model_rows, key=lambda row: bins.index(row["bin"]))
        expected, low, high = columns_of(model_rows, "expected", "low", "high")
        marks += draw(x_positions(model_rows, index + 1), expected, low, high, index, model)
    people = max(by_model.values(), key=len)
    marks.append(Points(x_positions(people, 0), columns_of(people, "observed")[0], size=7, label="responses"))
    caption = "With 95% of the means that the fitted models give"
    return Figure(
        "Predictive check", listed_axis(rows[0]["along"], bins), fitting_all(rows[0]["score"], marks), marks, caption
    )


def differences(rows: Rows, names: list[str], score: str, better: str, condition: str = "") -> Figure:
    """Draw each model's difference from the best in some `score`, with a horizontal bar of one standard error.

    `names` labels the rows, and `better` is the word for the caption: "higher" or "lower".
    """
    gap, error = columns_of(rows, "difference", "difference_se")
    y = listed_axis("model", names, downward=True)
    vertical = with_whiskers(np.arange(len(rows)), gap, gap - error, gap + error, "accent")
    horizontal = [replace(mark, x=mark.y, y=mark.x) for mark in vertical if isinstance(mark, Line | Points)]
    marks = [rule((0, 0), y.limits), *horizontal]
    x = Axis(f"{score}, less the best", padded(np.r_[0, gap, gap - error, gap + error]))
    return Figure(f"Compared by {score}{of(condition)}", x, y, marks, f"With one standard error; {better} is better")


def of(condition: str) -> str:
    """Return " (condition)" to end a title with, or "" if the condition has no name."""
    return f" ({condition})" if condition else ""


def in_words(parameter: str) -> str:
    return parameter.replace("_", " ")


def recovered(rows: Rows, r: float, log: bool) -> Figure:
    """Draw a parameter's fitted values against its true ones, on log axes if `log`. `r` is their correlation."""
    true, fitted = columns_of(rows, "true", "fitted")
    name = in_words(rows[0]["parameter"])
    title = f"Recovery of {name}, {rows[0]['model']}"
    if log:
        true, fitted = np.log10(true), np.log10(fitted)
        name = f"log₁₀ {name}"
    limits = padded(np.r_[true, fitted])
    marks = [rule(limits, limits), Points(true, fitted, size=6, tone="accent")]
    caption = f"{plural(len(rows), 'simulated participant')}; r = {r:.3f}"
    return Figure(title, Axis(f"true {name}", limits), Axis(f"fitted {name}", limits), marks, caption)


def confusion(rows: Rows) -> Figure:
    """Draw the confusion matrix: how many of each model's simulated participants each model fits best by BIC."""
    models = list(grouped(rows, "generated_by"))
    counts = np.reshape(columns_of(rows, "bic"), (len(models), -1))
    row, column = np.indices(counts.shape).reshape(2, -1)
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    marks: list[Mark] = [Matrix(shares, "wash"), Text(column, row, [f"{n:.0f}" for n in counts.ravel()])]
    x = listed_axis("best by BIC", list(grouped(rows, "model")))
    y = listed_axis("generated by", models, downward=True)
    return Figure("Model recovery", x, y, marks, "Simulated participants")


def tail_chances(rows: Rows, condition: str) -> Figure:
    """Draw the posterior predictive p-value of each statistic. Rows with the same label in "called" share a colour."""
    statistics = list(grouped(rows, "statistic"))
    by_cell = grouped(rows, "called")
    x = Axis("P(replica above the data)", (-0.04, 1.04))
    y = listed_axis("statistic", statistics, downward=True)
    marks: list[Mark] = [rule((level, level), y.limits) for level in (0.025, 0.975)]
    for index, (name, cell_rows) in enumerate(by_cell.items()):
        present = [statistics.index(row["statistic"]) for row in cell_rows]
        heights = dodged(len(statistics), index, len(by_cell))[present]
        marks.append(Points(columns_of(cell_rows, "p")[0], heights, size=6, tone=index, label=name))
    return Figure(f"Posterior predictive checks{of(condition)}", x, y, marks, "Beyond the dashed lines is a miss")
