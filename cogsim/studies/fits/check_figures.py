"""The figures of a fit's predictive check, whole and split by the user's columns."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby

import numpy as np

from cogsim.data.cells import natural_order
from cogsim.figures import Axis, Figure, Line, Mark, Points, padded_limits
from cogsim.figures.marks import error_bars
from cogsim.fitting.predictive_checks import TENTHS, TRIAL_BINS
from cogsim.models.drawing.shared_views import curve, named_axis, reference_line
from cogsim.studies.plots import curve_with_band, dodged_positions, points_with_error_bars, y_axis_for
from cogsim.studies.tidy import Rows, Tidy, columns_of, group_rows

CALIBRATION_BINS = 10
MIN_RESPONSES_IN_BIN = 5
MAX_LARGE_POINTS = 20  # with more bins than this, people's means are drawn smaller


def draw_checks(checks: Rows) -> dict[str, Figure]:
    """Return the figures by name, from the rows of a fit's table "checks"."""
    figures = {}
    if whole := [row for row in checks if not row.get("split")]:
        figures["check"] = draw_predictive_check(whole)
    parts = group_rows([row for row in checks if row.get("split")], "split")
    for number, split in enumerate(sorted(parts, key=natural_order), 1):
        figures[f"split-check-{number}"] = replace(draw_predictive_check(parts[split]), title=f"Check: {split}")
    return figures | with_shared_y_axis({name: each for name, each in figures.items() if name != "check"})


def with_shared_y_axis(figures: Mapping[str, Figure]) -> dict[str, Figure]:
    """Return the figures with the same limits on their y axes, so that they can be compared by eye."""
    limits = [limit for figure in figures.values() for limit in figure.y.limits]
    return {name: replace(each, y=replace(each.y, limits=(min(limits), max(limits)))) for name, each in figures.items()}


def draw_predictive_check(rows: Rows) -> Figure:
    """Draw people's mean response to each item or tenth of the trials, with each fitted model's mean and 95% interval.

    `rows` are those of a fit's table "checks". Bins that form a sequence get curves, and others get error bars.
    """
    by_model = group_rows(rows, "model")
    places, x_axis = places_of_bins(rows)
    marks: list[Mark] = []
    for index, (model, model_rows) in enumerate(by_model.items()):
        if places is None:
            x = dodged_bins(rows, model_rows, index + 1, len(by_model) + 1)
            expected, low, high = columns_of(model_rows, "expected", "low", "high")
            marks += points_with_error_bars(x, expected, low, high, index, model)
            continue
        in_order = sorted(model_rows, key=lambda row: places[row["bin"]])
        by_condition = groupby(in_order, key=lambda row: row["bin"].rpartition(": ")[0])
        for number, (_, of_condition) in enumerate(by_condition):
            curve_rows = list(of_condition)
            x = np.array([places[row["bin"]] for row in curve_rows], float)
            expected, low, high = columns_of(curve_rows, "expected", "low", "high")
            band = curve_with_band(x, expected, low, high, index, model)
            # The legend lists only the model's first curve.
            marks += [replace(mark, label="", layer=mark.layer or mark.label) for mark in band] if number else band
    people = max(by_model.values(), key=len)
    if places is None:
        x = dodged_bins(rows, people, 0, len(by_model) + 1)
    else:
        x = np.array([places[row["bin"]] for row in people], float)
    size = 6 if len(people) <= MAX_LARGE_POINTS else 4
    marks.append(Points(x, columns_of(people, "observed")[0], size=size, label="responses"))
    caption = "Intervals hold 95% of the means that the fitted models give"
    return Figure("Predictive check", x_axis, y_axis_for(rows[0]["score"], marks), marks, caption)


def places_of_bins(rows: Rows) -> tuple[dict[str, int] | None, Axis]:
    """Return each bin's place on the x axis of a predictive check, or None if they form no sequence, and that axis.

    Tenths of the trials in several conditions are set side by side, with a gap between conditions.
    """
    bins, along = list(group_rows(rows, "bin")), rows[0]["along"]
    if along != "row" and all(name.isdecimal() and str(int(name)) == name for name in bins):
        bins.sort(key=int)
        if along == TENTHS:  # some tenths may have no responses
            return {name: int(name) - 1 for name in bins}, named_axis(
                along, [str(each + 1) for each in range(TRIAL_BINS)]
            )
        return {name: place for place, name in enumerate(bins)}, named_axis(along, bins)
    if along != TENTHS:
        return None, named_axis(along, bins)
    parts = {name: name.rpartition(": ") for name in bins}
    conditions, width = sorted({condition for condition, _, _ in parts.values()}, key=natural_order), TRIAL_BINS + 1
    places = {name: width * conditions.index(condition) + int(tenth) for name, (condition, _, tenth) in parts.items()}
    ticks = [(width * (index + 0.5), condition) for index, condition in enumerate(conditions)]
    return places, Axis("condition, in tenths of its trials", (0, width * len(conditions)), ticks)


def dodged_bins(all_rows: Rows, rows: Rows, series: int, series_count: int) -> np.ndarray:
    """Return the x positions of one series' `rows` of a predictive check, moved aside from those of the others."""
    bins = list(group_rows(all_rows, "bin"))
    return np.asarray(dodged_positions(len(bins), series, series_count)[[bins.index(row["bin"]) for row in rows]])


def draw_calibration(trials: Tidy, score: str) -> Figure:
    """Draw what people did against what each model expected of them, in bins of the expectation, with 95% intervals.

    Unlike a mean over trials, this shows a misfit even where the design makes every mean alike. `trials` is a fit's
    table of that name, and `score` says what a response is scored as.
    """
    models = np.array(trials["model"])
    expected, residuals = np.array(trials["expected_response"], float), np.array(trials["residual"], float)
    marks: list[Mark] = []
    for index, model in enumerate(dict.fromkeys(trials["model"])):
        rows = np.flatnonzero((models == model) & np.isfinite(residuals))
        in_order = rows[expected[rows].argsort(kind="stable")]
        bins = np.array_split(in_order, min(CALIBRATION_BINS, max(len(rows) // MIN_RESPONSES_IN_BIN, 1)))
        x = np.array([expected[each].mean() for each in bins])
        y = x + [residuals[each].mean() for each in bins]
        margin = np.array([1.96 * residuals[each].std() / np.sqrt(len(each)) for each in bins])
        marks += [error_bars(x, y - margin, y + margin, index), *curve(x, y, index, model)]
    limits = padded_limits(np.concatenate([np.r_[mark.x, mark.y] for mark in marks if isinstance(mark, Line)]))
    caption = "A model that fits lies on the dashed line. Bars are 95% intervals"
    x_axis, y_axis = Axis(f"expected {score}", limits), Axis(f"observed {score}", limits)
    return Figure("Observed against expected", x_axis, y_axis, [reference_line(limits, limits), *marks], caption)
