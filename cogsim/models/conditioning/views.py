"""Views of a conditioning experiment."""

import numpy as np

from cogsim.data.trials import OUTCOME, Trials
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Band, Bars, Figure, Line, Mark, Matrix, Points, Text, padded
from cogsim.models.conditioning.rethinking import Rethinking
from cogsim.models.views import counting_axis, listed_axis, rule

MOST_CAUSES, MOST_DOTTED = 12, 120
RAREST = 0.02  # a cause is shown if it has this chance on some trial


def response_axis(values: np.ndarray) -> Axis:
    return Axis("expected outcome", padded(np.r_[values, 0.0, 1.0], 0.06))


def layered(place: int, count: int) -> float:
    """A line's width. They often coincide, and the later lie on top."""
    return 1.4 + 1.6 * min(count - 1 - place, 2)


def responses(scene: Scene) -> Figure:
    """A line joins the trials of one group that have the same cues, within a phase."""
    trials, seen = scene.algorithm.trials, scene.state.seen
    expected, marks, ends = scene.algorithm.predictions(scene.state), list[Mark](), set[float]()
    y = response_axis(expected)
    for group, (name, whole) in enumerate(zip(trials.groups, trials.rows, strict=True)):
        rows = whole[whole < seen]
        ends |= set((np.flatnonzero(np.diff(trials.phase[whole])) + 1.5).tolist())
        x, tested = np.arange(len(rows)) + 1.0, np.isnan(trials.y[rows])
        kinds = np.unique(
            np.column_stack([trials.phase[rows], np.nan_to_num(trials.x[rows])]), axis=0, return_inverse=True
        )
        paths = [np.r_[np.flatnonzero(kinds[1] == kind), -1] for kind in range(len(kinds[0]))]
        path = np.concatenate([np.empty(0, int), *paths])
        width = layered(group, len(trials.groups))
        marks.append(Line(np.r_[x, np.nan][path], np.r_[expected[rows], np.nan][path], width, tone=group, label=name))
        size = 3.5 if len(whole) <= MOST_DOTTED else 1.5
        marks.append(Points(x[~tested], expected[rows[~tested]], items=rows[~tested], size=size, tone=group))
        marks.append(Points(x[tested], expected[rows[tested]], items=rows[tested], size=8, hollow=True, tone=group))
        here = np.isin(rows, scene.items)
        marks.append(Points(x[here], expected[rows[here]], size=13, hollow=True, tone="focus"))
    if np.isnan(trials.y).any():
        marks.append(Points(np.empty(0), np.empty(0), size=8, hollow=True, label="test"))
    phases = [rule((end, end), y.limits, "faint") for end in sorted(ends)]
    across = counting_axis("trial", max(map(len, trials.rows)))
    return Figure("Response by trial", across, y, [*phases, *marks], scene.caption, names=trials.names)


def tests(scene: Scene) -> Figure:
    trials, expected = scene.algorithm.trials, scene.algorithm.predictions(scene.state)
    rows, marks = np.flatnonzero(np.isnan(trials.y)), list[Mark]()
    for group in range(len(trials.groups)):
        places = np.flatnonzero((trials.group[rows] == group) & (rows < len(expected)))
        heights = expected[rows[places]]
        marks.append(Bars(places, heights, tone=group))
        marks.append(Text(places, np.maximum(heights, 0), [f"{h:.2f}" for h in heights], "above", room=(1.0, 1.0)))
    alone = np.bincount(trials.group[rows], minlength=1).max() == 1 and len(trials.groups) > 1
    names = [[trials.groups[trials.group[row]], trials.kinds[row] * (not alone)] for row in rows]
    x = listed_axis("test", [": ".join(filter(None, name)) for name in names])
    low, high = response_axis(expected[rows[rows < len(expected)]]).limits
    low = low if (expected[rows[rows < len(expected)]] < 0).any() else 0.0
    return Figure("Tests", x, Axis("expected outcome", (low, high + 0.1 * (high - low))), marks, scene.caption)


def end_to_end(trials: Trials, y: tuple[float, float]) -> tuple[np.ndarray, Axis, list[Mark]]:
    """With the groups one after another: where each begins, the axis, and the lines between them."""
    starts = np.cumsum([0, *map(len, trials.rows)])
    borders: list[Mark] = [Line(np.array([at, at]) + 0.5, np.array(y), tone="muted") for at in starts[1:-1]]
    if len(trials.groups) == 1:
        return starts, counting_axis("trial", starts[-1]), borders
    ticks = list(zip((starts[:-1] + starts[1:] + 1) / 2, trials.groups, strict=True))
    return starts, Axis("trials, group after group", (0.5, starts[-1] + 0.5), ticks), borders


def weights(scene: Scene) -> Figure:
    trials, learners, marks = scene.algorithm.trials, scene.algorithm.learners, list[Mark]()
    everything = [
        each.courses["weights"] + side * each.courses.get("weights_sd", 0) for each in learners for side in (-1, 1)
    ]
    y = Axis("weight", padded(np.r_[np.concatenate(everything).ravel(), 0, 1], 0.05))
    starts, x, borders = end_to_end(trials, y.limits)
    for learner, own, start in zip(learners, scene.state.states, starts, strict=False):
        along, mean = start + np.r_[0.5, 1 : own.seen + 1], learner.courses["weights"][: own.seen + 1]
        met = np.flatnonzero(learner.x.any(0)).tolist() if own.seen else []
        for place, cue in enumerate(met):
            marks.append(Line(along, mean[:, cue], layered(place, len(met)), tone=cue))
            if "weights_sd" in learner.courses:
                sd = learner.courses["weights_sd"][: own.seen + 1, cue]
                marks.insert(0, Band(along, mean[:, cue] - sd, mean[:, cue] + sd, tone=cue))
    key = [
        Line(np.empty(0), np.empty(0), 1.4, tone=cue, label=name) for cue, name in enumerate(trials.cues[:MOST_CAUSES])
    ]
    caption = scene.caption + "; bands are ± 1 sd" * ("weights_sd" in learners[0].courses)
    return Figure("Weights", x, y, [*marks, *borders, *key], caption)


def causes(scene: Scene) -> Figure:
    trials, learners = scene.algorithm.trials, scene.algorithm.learners
    found = [each.causes(own) for each, own in zip(learners, scene.state.states, strict=True)]
    count = max(int(np.flatnonzero(each.max(1, initial=0) >= RAREST).max(initial=0)) + 1 for each in found)
    some = f" (the first {MOST_CAUSES})" if count > MOST_CAUSES else ""
    y = listed_axis(f"cause{some}", [str(k + 1) for k in range(min(count, MOST_CAUSES))], downward=True)
    starts, x, borders = end_to_end(trials, y.limits)
    cells = np.full((min(count, MOST_CAUSES), starts[-1]), np.nan)
    for each, start in zip(found, starts, strict=False):
        cells[:, start : start + each.shape[1]] = np.pad(each, ((0, len(cells)), (0, 0)))[: len(cells)]
    sampled = isinstance(learners[0], Rethinking)
    matrix = by_trial(trials, cells, "acts" if sampled else "P(cause)")
    caption = f"{'One sample. ' * sampled}{scene.caption}"
    return Figure("Causes by trial", x, y, [matrix, *borders], caption, names=trials.names)


def design(scene: Scene) -> Figure:
    trials = scene.algorithm.trials
    order, y = np.concatenate(trials.rows), listed_axis("event", [*trials.cues, OUTCOME], downward=True)
    _, x, marks = end_to_end(trials, y.limits)
    marks.insert(0, by_trial(trials, np.column_stack([trials.x, trials.y])[order].T, ""))
    marks += [
        Line(np.array([at, at]) + 1.0, np.array(y.limits), 2, tone=1)
        for at in np.flatnonzero(np.isin(order, scene.items))
    ]
    return Figure("Design", x, y, marks, "What is present on each trial; a test hides its outcome", names=trials.names)


def by_trial(trials: Trials, cells: np.ndarray, label: str) -> Matrix:
    extent, top = (0.5, cells.shape[1] + 0.5, -0.5, len(cells) - 0.5), float(np.fmax.reduce(cells.ravel(), initial=1))
    return Matrix(cells, limits=(0, top), extent=extent, column_items=np.concatenate(trials.rows), label=label)
