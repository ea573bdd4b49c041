"""The views of the overhypotheses model."""

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Band, Figure, Line, Mark, Shapes
from cogsim.figures.marks import boxes
from cogsim.models.concepts.overhypotheses_integration import GRID_SPACING, LOG_A_GRID
from cogsim.models.concepts.overhypotheses_posterior import OverhypothesesLearner, OverhypothesesState
from cogsim.models.drawing.shared_views import box_outlines, grouped_bars, item_areas, named_axis, page_of_rows

BAGS_PER_PAGE = 16
MAX_COLOURS_IN_LEGEND = 9


def bags_figure(scene: Scene[OverhypothesesLearner, OverhypothesesState]) -> Figure:
    """Plot two stacked bars for each bag: the predicted colour of its next marble, and the marbles drawn from it."""
    assert scene.summary is not None
    model = scene.algorithm
    rows, page_note = page_of_rows(scene, BAGS_PER_PAGE)
    marks: list[Mark] = []
    seen = rows[rows < scene.state.seen]
    counts = model.counts[rows]
    for proportions, top, bottom, opacity, in_legend in (
        (scene.summary["predictions"][seen], -0.42, 0.16, 1.0, True),
        (counts / np.maximum(counts.sum(1, keepdims=True), 1), 0.2, 0.38, 0.45, False),
    ):
        ends = proportions.cumsum(1)
        y = np.arange(len(proportions))
        for colour, name in enumerate(model.data.column_names):
            outlines = boxes(ends[:, colour] - proportions[:, colour], y + top, ends[:, colour], y + bottom)
            label = name if in_legend and colour < MAX_COLOURS_IN_LEGEND else ""
            marks.append(Shapes(outlines, opacity, False, tone=colour, label=label))
    positions = np.arange(len(rows))
    marks += [
        Line(*box_outlines(0 * positions, positions - 0.42, 0 * positions + 1, positions + 0.38), tone="faint"),
        item_areas(rows, 0, positions - 0.5, 1, positions + 0.5),
    ]
    names = [f"{model.data.row_names[row]} ({total:,})" for row, total in zip(rows, counts.sum(1), strict=True)]
    x_axis = Axis("next marble, and under it those drawn", (0, 1))
    y_axis = named_axis(f"bag (marbles){page_note}", names, True)
    return Figure("Bags", x_axis, y_axis, marks, scene.caption, names=model.data.row_names)


def new_bag_figure(scene: Scene[OverhypothesesLearner, OverhypothesesState]) -> Figure:
    """Plot, for a new bag, the probability of each colour for its first marble and of a second that matches it."""
    assert scene.summary is not None
    model = scene.algorithm
    series = {
        "the first marble": scene.summary["new_bag"],
        "a second like it": scene.summary["after_one"],
        "a second like it, had no bag been seen": model.prior.predict_second_matches_first(),
    }
    marks = grouped_bars(series, ("muted", "accent", "faint"))
    return Figure(
        "A new bag",
        named_axis("colour", model.data.column_names),
        Axis("probability", (0, 1.02)),
        marks,
        scene.caption,
    )


def concentration_figure(scene: Scene[OverhypothesesLearner, OverhypothesesState]) -> Figure:
    """Plot the prior and posterior densities of log₁₀ a, where the concentration a says how mixed a bag is."""
    a, _, probabilities, _ = scene.state.posterior.joint_posterior
    x = np.log10(a)
    density = probabilities.sum(1) * np.log(10) / GRID_SPACING
    per_decade = np.log(10)
    prior_x = np.log10(scene.algorithm.params.mean) + LOG_A_GRID / per_decade
    low, high = (round(np.log10(scene.algorithm.params.mean)) + offset for offset in (-3, 2))
    high = max(high, int(x[density > 0.01 * density.max()].max()) + 1)
    marks = [
        Band(x, 0 * density, density, tone="accent", meaning="The shaded area is the posterior density."),
        Line(x, density, 2, tone="accent", label="posterior"),
        Line(prior_x, per_decade * np.exp(LOG_A_GRID - np.exp(LOG_A_GRID)), dashed=True, tone="muted", label="prior"),
    ]
    axis = Axis(
        "a: from one colour a bag, to bags all alike",
        (low - 0.3, high + 0.3),
        [(power, f"{10.0**power:g}") for power in range(low, high + 1)],
    )
    return Figure(
        "What bags are like",
        axis,
        Axis("density of log₁₀ a", (0, 1.08 * max(density.max(), 0.85))),
        marks,
        scene.caption,
    )
