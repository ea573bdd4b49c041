"""Views of a conditioning experiment."""

import numpy as np

from cogsim.data.domains.trials.conditioning import OUTCOME, Trials
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Band, Bars, Figure, Line, Mark, Matrix, Points, Text, padded_limits
from cogsim.figures.marks import ColourScale
from cogsim.models.conditioning.rethinking import Rethinking
from cogsim.models.drawing.shared_views import MAX_DOTTED, counting_axis, line_segments, named_axis, reference_line

MOST_CAUSES = MOST_IN_KEY = 12
RAREST = 0.02  # a cause is shown if it has this chance on some trial


def layered(place: int, count: int) -> float:
    """A line's width. They often coincide, and the later lie on top."""
    return 1.4 + 1.6 * min(count - 1 - place, 2)


def responses(scene: Scene) -> Figure:
    """A line joins the trials of one group that have the same cues, within a phase."""
    trials, seen = scene.algorithm.trials, scene.state.seen
    expected, marks, ends = scene.algorithm.predictions(scene.state), list[Mark](), set[float]()
    y = Axis("expected outcome", padded_limits(np.r_[expected, 0, 1], 0.06))
    for group, (name, whole) in enumerate(zip(trials.groups, trials.rows, strict=True)):
        rows = whole[whole < seen]
        ends |= set((np.flatnonzero(np.diff(trials.phase[whole])) + 1.5).tolist())
        x, tested = np.arange(len(rows)) + 1.0, np.isnan(trials.y[rows])
        kinds = np.unique(np.c_[trials.phase[rows], np.nan_to_num(trials.x[rows])], axis=0, return_inverse=True)[1]
        paths = [np.r_[np.flatnonzero(kinds == kind), -1] for kind in np.unique(kinds)]
        path = np.concatenate([np.empty(0, int), *paths])
        width = layered(group, len(trials.groups))
        marks.append(Line(np.r_[x, np.nan][path], np.r_[expected[rows], np.nan][path], width, tone=group, label=name))
        size = width + 2 if len(whole) <= MAX_DOTTED else 1.5
        marks.append(Points(x[~tested], expected[rows[~tested]], items=rows[~tested], size=size, tone=group))
        marks.append(Points(x[tested], expected[rows[tested]], items=rows[tested], size=8, hollow=True, tone=group))
        here = np.isin(rows, scene.items)
        marks.append(Points(x[here], expected[rows[here]], size=13, hollow=True, tone="focus"))
    if np.isnan(trials.y).any():
        marks.append(Points(np.empty(0), np.empty(0), size=8, hollow=True, label="test"))
    phases = [reference_line((end, end), y.limits, "faint") for end in sorted(ends)]
    across = counting_axis("trial", max(map(len, trials.rows)))
    return Figure("Response by trial", across, y, [*phases, *marks], scene.caption, names=trials.names)


def tests(scene: Scene) -> Figure:
    trials, expected = scene.algorithm.trials, scene.algorithm.predictions(scene.state)
    rows, marks = np.flatnonzero(np.isnan(trials.y)), list[Mark]()
    for group in range(len(trials.groups)):
        places = np.flatnonzero((trials.group[rows] == group) & (rows < len(expected)))
        heights = expected[rows[places]]
        marks.append(Bars(places, heights, tone=group))
        marks.append(Text(places, np.maximum(heights, 0), [f"{h:.2f}" for h in heights], "above", max_size=(1.0, 1.0)))
    alone = np.bincount(trials.group[rows], minlength=1).max() == 1 and len(trials.groups) > 1
    names = [[trials.groups[trials.group[row]], trials.trial_types[row] * (not alone)] for row in rows]
    x = named_axis("test", [": ".join(filter(None, name)) for name in names])
    shown = np.r_[expected[rows[rows < len(expected)]], 0, 1]
    y = Axis("expected outcome", (1.08 * shown.min(), shown.max() + 0.15 * np.ptp(shown)))
    return Figure("Tests", x, y, marks, scene.caption)


def end_to_end(trials: Trials, y: tuple[float, float]) -> tuple[np.ndarray, Axis, list[Mark]]:
    """With the groups one after another: where each begins, the axis, and the lines between them."""
    starts = np.cumsum([0, *map(len, trials.rows)])
    borders: list[Mark] = [Line(*line_segments(starts[1:-1] + 0.5, y[0], starts[1:-1] + 0.5, y[1]), tone="muted")]
    x = counting_axis("trial", starts[-1])
    if len(trials.groups) == 1:
        return starts, x, borders
    ticks = list(zip((starts[:-1] + starts[1:] + 1) / 2, trials.groups, strict=True))
    return starts, Axis("trials, group after group", (0.5, x.limits[1]), ticks), borders


def weights(scene: Scene) -> Figure:
    trials, learners, marks = scene.algorithm.trials, scene.algorithm.learners, list[Mark]()
    everything = [
        each.courses["weights"] + side * each.courses.get("weights_sd", 0) for each in learners for side in (-1, 1)
    ]
    y = Axis("weight", padded_limits(np.r_[np.concatenate(everything).ravel(), 0, 1], 0.05))
    (starts, x, borders), tone = end_to_end(trials, y.limits), scene.algorithm.cue_tone
    for learner, own, start in zip(learners, scene.state.states, starts, strict=False):
        along, mean = start + np.r_[0.5, 1 : own.seen + 1], learner.courses["weights"][: own.seen + 1]
        met = np.flatnonzero(learner.x.any(0)).tolist() if own.seen else []
        for place, cue in enumerate(met):
            marks.append(Line(along, mean[:, cue], layered(place, len(met)), tone=tone(cue)))
            if "weights_sd" in learner.courses:
                sd = learner.courses["weights_sd"][: own.seen + 1, cue]
                marks.insert(0, Band(along, mean[:, cue] - sd, mean[:, cue] + sd, tone=tone(cue)))
    key = [
        Line(np.empty(0), np.empty(0), 1.4, tone=tone(cue), label=name)
        for cue, name in enumerate(trials.cues[:MOST_IN_KEY])
    ]
    caption = scene.caption + "; bands are ± 1 sd" * ("weights_sd" in learners[0].courses)
    return Figure("Weights", x, y, [*marks, *borders, *key], caption)


def causes(scene: Scene) -> Figure:
    trials, learners = scene.algorithm.trials, scene.algorithm.learners
    found = [each.causes(own) for each, own in zip(learners, scene.state.states, strict=True)]
    count = max(int(np.flatnonzero(each.max(1, initial=0) >= RAREST).max(initial=0)) + 1 for each in found)
    some = f" (the first {MOST_CAUSES})" if count > MOST_CAUSES else ""
    sampled = isinstance(learners[0], Rethinking)
    y = named_axis(
        f"cause{' that acts' * sampled}{some}", [str(k + 1) for k in range(min(count, MOST_CAUSES))], downward=True
    )
    starts, x, borders = end_to_end(trials, y.limits)
    cells = np.full((min(count, MOST_CAUSES), starts[-1]), np.nan)
    for each, start in zip(found, starts, strict=False):
        cells[:, start : start + each.shape[1]] = np.pad(each, ((0, len(cells)), (0, 0)))[: len(cells)]
    marks = [by_trial(trials, cells, "" if sampled else "P(cause)"), *borders]
    marks += ringed_tests(
        trials, (cells == cells.max(0)) & (cells > 0), f"a test's {'cause' if sampled else 'likeliest cause'}"
    )
    caption = f"One sample. {scene.caption}" if sampled else scene.caption
    return Figure("Causes by trial", x, y, marks, caption, names=trials.names)


def design(scene: Scene) -> Figure:
    trials = scene.algorithm.trials
    order, y = np.concatenate(trials.rows), named_axis("event", [*trials.cues, OUTCOME], True, before=0.2)
    cells, (_, x, borders) = np.column_stack([trials.x, trials.y])[order].T, end_to_end(trials, y.limits)
    between, here = np.arange(1, len(cells)) - 0.5, np.flatnonzero(np.isin(order, scene.items))
    hidden = np.isnan(cells) & (np.arange(len(cells)) == len(trials.cues))[:, None]
    marks = [
        by_trial(trials, cells, "" if np.isin(np.nan_to_num(cells), (0, 1)).all() else "strength"),
        Line(*line_segments(0.5, between, len(order) + 0.5, between), 2, tone="paper"),
        *borders,
        *ringed_tests(trials, hidden, "test: its outcome is hidden"),
        Points(here + 1.0, np.full(len(here), -0.6), size=4, tone="focus", label="this trial" * bool(len(here))),
    ]
    return Figure("Design", x, y, marks, "Filled where the event is present", names=trials.names)


def ringed_tests(trials: Trials, marked: np.ndarray, label: str) -> list[Mark]:
    """In their groups' colours. `marked` is rows × trials, group after group."""
    order = np.concatenate(trials.rows)
    row, trial = np.nonzero(marked & np.isnan(trials.y[order]))
    key = Points(np.empty(0), np.empty(0), size=8, hollow=True, label=label * bool(len(row)))
    return [
        Points(trial + 1.0, row, size=8, tone="paper"),
        Points(trial + 1.0, row, trials.group[order[trial]], size=8, hollow=True),
        key,
    ]


def by_trial(trials: Trials, cells: np.ndarray, label: str) -> Matrix:
    extent, top = (
        (0.5, cells.shape[1] + 0.5, -0.5, len(cells) - 0.5),
        float(np.fmax.reduce(np.abs(cells).ravel(), initial=1)),
    )
    scale: ColourScale = "signed" if (cells < 0).any() else "amount"
    limits = (-top if scale == "signed" else 0.0, top)
    return Matrix(cells, scale, limits, extent, column_items=np.concatenate(trials.rows), label=label)
