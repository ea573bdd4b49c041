"""Figures of a conditioning experiment: its design, the learners' responses, and their weights or hidden causes."""

from typing import Any

import numpy as np

from cogsim.data.domains.trials.conditioning import OUTCOME, Trials
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Band, Bars, Figure, Line, Mark, Matrix, Points, Text, padded_limits
from cogsim.figures.marks import ColourScale
from cogsim.models.conditioning.associative import AssociativeLearner
from cogsim.models.conditioning.cause_learners import CauseLearner
from cogsim.models.conditioning.experiment import ConditioningExperiment, ConditioningLearner, ExperimentState
from cogsim.models.conditioning.per_trial_mcmc import PerTrialMCMC
from cogsim.models.drawing.shared_views import MAX_DOTTED, counting_axis, line_segments, named_axis, reference_line

MAX_CAUSES_SHOWN = 12
MAX_CUES_IN_KEY = 12
MAX_WAITS_SHOWN = 24
MIN_CAUSE_PROBABILITY = 0.02  # causes are shown as far as the last one that reaches this probability on some trial

AnyExperimentScene = Scene[ConditioningExperiment[ConditioningLearner[Any]], ExperimentState]
AssociativeScene = Scene[ConditioningExperiment[AssociativeLearner], ExperimentState]


def overlapping_line_width(index: int, count: int) -> float:
    """Return the width of line number `index` of `count`. Later lines are thinner, so lines that coincide all show."""
    return 1.4 + 1.6 * min(count - 1 - index, 2)


def responses_figure(scene: AnyExperimentScene) -> Figure:
    """Draw each group's learning curves, which show the outcome that was expected on each trial."""
    return curves_figure(scene, "Response by trial", "expected outcome", scene.algorithm.predictions(scene.state))


def curves_figure(scene: AnyExperimentScene, title: str, label: str, expected: np.ndarray) -> Figure:
    """Draw each group's curve of a quantity that has a value, in `expected`, for each trial so far.

    A line joins those of a group's trials that are in the same phase and have the same cues. Tests are hollow points.
    """
    trials = scene.algorithm.trials
    x_axis = counting_axis("trial", max(map(len, trials.rows)))
    y_axis = Axis(label, padded_limits(np.r_[expected, 0, 1], 0.06))
    phase_ends: set[float] = set()
    for rows in trials.rows:
        phase_ends.update((np.flatnonzero(np.diff(trials.phase[rows])) + 1.5).tolist())
    marks: list[Mark] = [reference_line((end, end), y_axis.limits, "faint") for end in sorted(phase_ends)]
    for group in range(len(trials.groups)):
        marks += learning_curves(trials, group, expected, scene.items)
    if np.isnan(trials.y).any():
        marks.append(Points(np.empty(0), np.empty(0), size=8, hollow=True, label="test"))
    return Figure(title, x_axis, y_axis, marks, scene.caption, names=trials.names)


def learning_curves(trials: Trials, group: int, expected: np.ndarray, highlighted_rows: np.ndarray) -> list[Mark]:
    """Return the lines and points that show one group's expected outcomes, with a ring on any highlighted trial.

    `expected` has a value for each trial that has been seen so far, in any group.
    """
    all_rows = trials.rows[group]
    rows = all_rows[all_rows < len(expected)]
    x = np.arange(len(rows)) + 1.0
    y = expected[rows]
    phase_and_cues = np.c_[trials.phase[rows], np.nan_to_num(trials.x[rows])]
    curve_of_trial = np.unique(phase_and_cues, axis=0, return_inverse=True)[1]
    # Each curve ends with the index -1, which picks the NaN that is appended below, and so breaks the line.
    curves = [np.r_[np.flatnonzero(curve_of_trial == curve), -1] for curve in np.unique(curve_of_trial)]
    path = np.concatenate([np.empty(0, int), *curves])
    width = overlapping_line_width(group, len(trials.groups))
    size = width + 2 if len(all_rows) <= MAX_DOTTED else 1.5
    is_test = np.isnan(trials.y[rows])
    is_highlighted = np.isin(rows, highlighted_rows)
    return [
        Line(np.r_[x, np.nan][path], np.r_[y, np.nan][path], width, tone=group, label=trials.groups[group]),
        Points(x[~is_test], y[~is_test], items=rows[~is_test], size=size, tone=group),
        Points(x[is_test], y[is_test], items=rows[is_test], size=8, hollow=True, tone=group),
        Points(x[is_highlighted], y[is_highlighted], size=13, hollow=True, tone="focus"),
    ]


def tests_figure(scene: AnyExperimentScene) -> Figure:
    """Draw the outcome that was expected on each test trial."""
    return bars_figure(scene, "expected outcome", scene.algorithm.predictions(scene.state))


def bars_figure(scene: AnyExperimentScene, label: str, expected: np.ndarray) -> Figure:
    """Draw a bar, in its group's colour, for the value in `expected` of each test trial that has been reached."""
    trials = scene.algorithm.trials
    rows = np.flatnonzero(np.isnan(trials.y))
    is_reached = rows < len(expected)
    marks: list[Mark] = []
    for group in range(len(trials.groups)):
        x = np.flatnonzero((trials.group[rows] == group) & is_reached)
        heights = expected[rows[x]]
        marks.append(Bars(x, heights, tone=group))
        marks.append(Text(x, np.maximum(heights, 0), [f"{h:.2f}" for h in heights], "above", max_size=(1.0, 1.0)))
    x_axis = named_axis("test", names_of_tests(trials, rows))
    shown = np.r_[expected[rows[is_reached]], 0, 1]
    y_axis = Axis(label, (1.08 * shown.min(), shown.max() + 0.15 * np.ptp(shown)))
    return Figure("Tests", x_axis, y_axis, marks, scene.caption)


def names_of_tests(trials: Trials, rows: np.ndarray) -> list[str]:
    """Name the test trials in these rows by group and cues, as in 'control: B', or by group alone if that is enough."""
    group_names = [trials.groups[trials.group[row]] for row in rows]
    most_tests_in_a_group = np.bincount(trials.group[rows], minlength=1).max()
    if most_tests_in_a_group == 1 and len(trials.groups) > 1:
        return group_names
    return [
        ": ".join(filter(None, [group_name, trials.trial_types[row]]))
        for group_name, row in zip(group_names, rows, strict=True)
    ]


def lay_out_groups(trials: Trials, y_limits: tuple[float, float]) -> tuple[np.ndarray, Axis, list[Mark]]:
    """Lay the groups' trials along one x axis, group after group.

    Return the number of trials before each group (and, last, the total), the axis, and the lines between the groups.
    """
    starts = np.cumsum([0, *map(len, trials.rows)])
    between = starts[1:-1] + 0.5
    lengths = ", ".join(map(str, np.diff(starts)))
    meaning = f"Vertical lines divide the groups, whose numbers of trials are {lengths}." if len(between) else ""
    borders: list[Mark] = [
        Line(*line_segments(between, y_limits[0], between, y_limits[1]), tone="muted", meaning=meaning)
    ]
    x_axis = counting_axis("trial", starts[-1])
    if len(trials.groups) == 1:
        return starts, x_axis, borders
    ticks = list(zip((starts[:-1] + starts[1:] + 1) / 2, trials.groups, strict=True))
    return starts, Axis("trials, group after group", (0.5, x_axis.limits[1]), ticks), borders


def weights_figure(scene: AssociativeScene) -> Figure:
    """Draw each cue's weight over the trials, group after group. The Kalman filter's have bands of ± 1 sd."""
    return cue_courses_figure(scene, "Weights", "weight", "weights")


def associability_figure(scene: AssociativeScene) -> Figure:
    """Draw each cue's associability over the trials, group after group."""
    return cue_courses_figure(scene, "Associability", "associability", "associability")


def cue_courses_figure(scene: AssociativeScene, title: str, label: str, course: str) -> Figure:
    """Draw a line for each cue of the learners' time course of this name, with bands if it has standard deviations."""
    experiment = scene.algorithm
    sd_course = f"{course}_sd"
    has_bands = sd_course in experiment.learners[0].time_courses
    extremes = [
        learner.time_courses[course] + side * learner.time_courses.get(sd_course, 0)
        for learner in experiment.learners
        for side in (-1, 1)
    ]
    y_axis = Axis(label, padded_limits(np.r_[np.concatenate(extremes).ravel(), 0, 1], 0.05))
    starts, x_axis, borders = lay_out_groups(experiment.trials, y_axis.limits)
    marks: list[Mark] = []
    for learner, state, start in zip(experiment.learners, scene.state.learner_states, starts, strict=False):
        if not state.seen:
            continue
        x = start + np.r_[0.5, 1 : state.seen + 1]
        cues_of_group = np.flatnonzero(learner.x.any(0)).tolist()
        for index, cue in enumerate(cues_of_group):
            mean = learner.time_courses[course][: state.seen + 1, cue]
            marks.append(
                Line(x, mean, overlapping_line_width(index, len(cues_of_group)), tone=experiment.cue_tone(cue))
            )
            if has_bands:
                sd = learner.time_courses[sd_course][: state.seen + 1, cue]
                meaning = "Bands reach one posterior standard deviation either side of each weight."
                marks.insert(0, Band(x, mean - sd, mean + sd, tone=experiment.cue_tone(cue), meaning=meaning))
    meaning = "Each colour is a cue. Lines differ in width only so that those which coincide can all be seen."
    key = [
        Line(np.empty(0), np.empty(0), 1.4, tone=experiment.cue_tone(cue), label=name, meaning=meaning)
        for cue, name in enumerate(experiment.trials.cues[:MAX_CUES_IN_KEY])
    ]
    caption = f"{scene.caption}; bands are ± 1 sd" if has_bands else scene.caption
    return Figure(title, x_axis, y_axis, [*marks, *borders, *key], caption)


def causes_figure(scene: Scene[ConditioningExperiment[CauseLearner[Any]], ExperimentState]) -> Figure:
    """Draw a heat map of the probability of each hidden cause on each trial, with rings on the causes of the tests.

    A learner that runs a Markov chain keeps only its last sample, so its map shows the causes in that sample.
    """
    trials = scene.algorithm.trials
    learners = scene.algorithm.learners
    by_group = [
        learner.causes_by_trial(state) for learner, state in zip(learners, scene.state.learner_states, strict=True)
    ]
    count = max(
        int(np.flatnonzero(each.max(1, initial=0) >= MIN_CAUSE_PROBABILITY).max(initial=0)) + 1 for each in by_group
    )
    shown = min(count, MAX_CAUSES_SHOWN)
    if isinstance(learners[0], PerTrialMCMC):
        y_label = "cause that acts"
        scale_label = ""
        ring_label = "a test's cause"
        caption = f"One sample. {scene.caption}"
    else:
        y_label = "cause"
        scale_label = "P(cause)"
        ring_label = "a test's likeliest cause"
        caption = scene.caption
    if count > MAX_CAUSES_SHOWN:
        y_label += f" (the first {MAX_CAUSES_SHOWN})"
    y_axis = named_axis(y_label, [str(k + 1) for k in range(shown)], downward=True)
    starts, x_axis, borders = lay_out_groups(trials, y_axis.limits)
    cells = np.full((shown, starts[-1]), np.nan)
    for probabilities, start in zip(by_group, starts, strict=False):
        cells[:, start : start + probabilities.shape[1]] = np.pad(probabilities, ((0, shown), (0, 0)))[:shown]
    is_likeliest = (cells == cells.max(0)) & (cells > 0)
    marks = [trial_heat_map(trials, cells, scale_label), *borders, *rings_on_tests(trials, is_likeliest, ring_label)]
    return Figure("Causes by trial", x_axis, y_axis, marks, caption, names=trials.names)


def design_figure(scene: AnyExperimentScene) -> Figure:
    """Draw the experiment's design as a grid that shows which cues, and whether the outcome, occur on each trial."""
    trials = scene.algorithm.trials
    order = np.concatenate(trials.rows)
    cells = np.column_stack([trials.x, trials.y])[order].T  # events × trials
    y_axis = named_axis("event", [*trials.cues, OUTCOME], downward=True, before=0.2)
    _, x_axis, borders = lay_out_groups(trials, y_axis.limits)
    between_rows = np.arange(1, len(cells)) - 0.5
    current = np.flatnonzero(np.isin(order, scene.items))
    is_outcome_row = np.arange(len(cells)) == len(trials.cues)
    is_binary = np.isin(np.nan_to_num(cells), (0, 1)).all()
    marks = [
        trial_heat_map(trials, cells, "" if is_binary else "strength"),
        Line(*line_segments(0.5, between_rows, len(order) + 0.5, between_rows), 2, tone="paper"),
        *borders,
        *rings_on_tests(trials, np.isnan(cells) & is_outcome_row[:, None], "test: its outcome is hidden"),
        Points(
            current + 1.0, np.full(len(current), -0.6), size=4, tone="focus", label="this trial" if len(current) else ""
        ),
    ]
    caption = "A cell is filled where the cue or outcome is present"
    if waits := marks_of_waits(scene.algorithm.times, trials, y_axis.limits):
        caption += ". Numbers are waits"
    return Figure("Design", x_axis, y_axis, marks + waits, caption, names=trials.names)


def marks_of_waits(times: np.ndarray | None, trials: Trials, y_limits: tuple[float, float]) -> list[Mark]:
    """Return a line and a number at each gap between trials that is not the usual one, unless there are very many."""
    if times is None or len(trials.y) == len(trials.groups):
        return []
    gaps = np.concatenate([np.r_[np.nan, np.diff(times[rows])] for rows in trials.rows])
    unusual = np.flatnonzero(~np.isnan(gaps) & ~np.isclose(gaps, np.nanmedian(gaps)))
    if not 0 < len(unusual) <= MAX_WAITS_SHOWN:
        return []
    x, heights = unusual + 0.5, np.interp(0.15 + 0.25 * (np.arange(len(unusual)) % 3), (0, 1), y_limits)
    return [
        Line(*line_segments(x, y_limits[0], x, y_limits[1]), dashed=True, tone="alert", layer="waits"),
        Text(x, heights, [f"{gap:.4g}" for gap in gaps[unusual]], has_background=True, tone="alert", layer="waits"),
    ]


def rings_on_tests(trials: Trials, marked: np.ndarray, label: str) -> list[Mark]:
    """Return a ring, in its group's colour, for each cell of a heat map that is true in `marked` and on a test trial.

    `marked` is the heat map's rows × trials, with the trials group after group. `label` names the rings in the legend.
    """
    order = np.concatenate(trials.rows)
    row, trial = np.nonzero(marked & np.isnan(trials.y[order]))
    key = Points(np.empty(0), np.empty(0), size=8, hollow=True, label=label if len(row) else "")
    return [
        Points(trial + 1.0, row, size=8, tone="paper"),
        Points(trial + 1.0, row, trials.group[order[trial]], size=8, hollow=True),
        key,
    ]


def trial_heat_map(trials: Trials, cells: np.ndarray, label: str) -> Matrix:
    """Return a heat map of `cells`, which has a column for each trial, group after group. `label` names its scale."""
    extent = (0.5, cells.shape[1] + 0.5, -0.5, len(cells) - 0.5)
    top = float(np.fmax.reduce(np.abs(cells).ravel(), initial=1))
    scale: ColourScale = "signed" if (cells < 0).any() else "amount"
    limits = (-top if scale == "signed" else 0.0, top)
    return Matrix(cells, scale, limits, extent, column_items=np.concatenate(trials.rows), label=label)
