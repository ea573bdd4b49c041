"""The model of overhypotheses, and its views."""

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Band, Figure, Line, Mark, Shapes
from cogsim.figures.marks import boxes
from cogsim.models.concepts.marbles import LOGS, SPACING
from cogsim.models.drawing.shared_views import frames, grouped_bars, item_areas, listed_axis, page_of

ROOM = 16  # bags


def bags(scene: Scene) -> Figure:
    """A bar for each, cut by the chance of its next marble, and under it the marbles that were drawn."""
    assert scene.summary is not None
    model, (rows, which), marks = scene.algorithm, page_of(scene, ROOM), list[Mark]()
    seen, counts = rows[rows < scene.state.seen], model.counts[rows]
    for shares, top, bottom, opacity in (
        (scene.summary["predictions"][seen], -0.42, 0.16, 1.0),
        (counts / np.maximum(counts.sum(1, keepdims=True), 1), 0.2, 0.38, 0.45),
    ):
        ends, y = shares.cumsum(1), np.arange(len(shares))
        for colour, name in enumerate(model.data.column_names):
            outlines = boxes(ends[:, colour] - shares[:, colour], y + top, ends[:, colour], y + bottom)
            marks.append(Shapes(outlines, opacity, False, tone=colour, label=name * (top < 0 and colour < 9)))
    at = np.arange(len(rows))
    marks += [
        Line(*frames(0 * at, at - 0.42, 0 * at + 1, at + 0.38), tone="faint"),
        item_areas(rows, 0, at - 0.5, 1, at + 0.5),
    ]
    names = [f"{model.data.row_names[row]} ({total:,})" for row, total in zip(rows, counts.sum(1), strict=True)]
    x, y_axis = Axis("next marble, and under it those drawn", (0, 1)), listed_axis(f"bag (marbles){which}", names, True)
    return Figure("Bags", x, y_axis, marks, scene.caption, names=model.data.row_names)


def new_bag(scene: Scene) -> Figure:
    assert scene.summary is not None
    model = scene.algorithm
    series = {
        "the first marble": scene.summary["new_bag"],
        "a second like it": scene.summary["after_one"],
        "a second like it, had no bag been seen": model.prior.same_again(),
    }
    marks = grouped_bars(series, ("muted", "accent", "faint"))
    return Figure(
        "A new bag",
        listed_axis("colour", model.data.column_names),
        Axis("probability", (0, 1.02)),
        marks,
        scene.caption,
    )


def uniformity(scene: Scene) -> Figure:
    a, _, chances, _ = scene.state.bags.joint
    x, heights, per_decade = np.log10(a), chances.sum(1) * np.log(10) / SPACING, np.log(10)
    prior_x = np.log10(scene.algorithm.params.mean) + LOGS / per_decade
    low, high = (round(np.log10(scene.algorithm.params.mean)) + side for side in (-3, 2))
    high = max(high, int(x[heights > 0.01 * heights.max()].max()) + 1)
    marks = [
        Band(x, 0 * heights, heights, tone="accent"),
        Line(x, heights, 2, tone="accent", label="posterior"),
        Line(prior_x, per_decade * np.exp(LOGS - np.exp(LOGS)), dashed=True, tone="muted", label="prior"),
    ]
    axis = Axis(
        "a: from one colour a bag, to bags all alike",
        (low - 0.3, high + 0.3),
        [(at, f"{10.0**at:g}") for at in range(low, high + 1)],
    )
    return Figure(
        "What bags are like",
        axis,
        Axis("density of log₁₀ a", (0, 1.08 * max(heights.max(), 0.85))),
        marks,
        scene.caption,
    )
