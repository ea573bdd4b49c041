"""The rectangle model's views. They show the first two dimensions, and take any others to lie within the examples."""

from functools import lru_cache

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, padded_limits
from cogsim.models.base.one_pass import OnePassState
from cogsim.models.concepts.rectangle_posterior import RectangleLearner
from cogsim.models.concepts.rectangle_sides import RectangleParams, SidePosterior, generalisation_extent
from cogsim.models.drawing.shared_views import box_outlines, curve, focus_rings, height_axis

GRID_CELLS = 160
SAMPLED_RECTANGLES = 40
# The numbers of examples, and their ranges, in the experiment of Tenenbaum (1999).
EXAMPLE_COUNTS = (2, 3, 4, 6, 10, 50)
EXAMPLE_RANGES = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
COUNT_TONES = (0, 1, 2, 3, 7, 8)
DRAWS_TONE = 4
EXAMPLES_TONE = 5


def dimension_axis(scene: Scene[RectangleLearner, OnePassState], dimension: int) -> Axis:
    """Return the axis for one dimension of the examples, or a blank axis if they do not have that dimension."""
    model = scene.algorithm
    if dimension >= len(model.data.columns):
        return Axis("", (-1, 1))
    column = model.data.columns[dimension]
    chosen = scene.options.y_limits if dimension else scene.options.x_limits
    return Axis(column.name, chosen or padded_limits(model.x[:, dimension], 0.8, column.span))


def figure_with_examples(scene: Scene[RectangleLearner, OnePassState], title: str, background: list[Mark]) -> Figure:
    """Return a figure of the examples and the smallest rectangle around them (the MIN rule), over `background`."""
    model = scene.algorithm
    seen = scene.state.seen
    has_second_dimension = model.x.shape[1] > 1
    rows = np.arange(len(model.x))
    x = model.x[:, 0]
    y = model.x[:, 1] if has_second_dimension else np.zeros(len(rows))
    marks = [
        *background,
        Line(*rectangle_outlines(model.low[[seen]], model.high[[seen]]), dashed=True, label="MIN rule"),
    ]
    marks.append(Points(x[:seen], y[:seen], items=rows[:seen], size=7, tone=EXAMPLES_TONE, label="examples"))
    if seen < len(rows):
        marks.append(Points(x[seen:], y[seen:], items=rows[seen:], size=7, hollow=True, tone="muted", label="to come"))
    caption = (
        "No posterior yet: too few examples"
        if any(side.too_few_examples for side in model.sides(seen))
        else scene.caption
    )
    axes = (dimension_axis(scene, 0), dimension_axis(scene, 1))
    canvas = (0, 1 if has_second_dimension else None)
    return Figure(title, *axes, marks + focus_rings(scene, x, y), caption, names=model.data.row_names, canvas=canvas)


def rectangle_outlines(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the x and y of a line that outlines rectangles, whose corners are the rows of `low` and `high`.

    In one dimension they are intervals, which are drawn as boxes of different heights so that they can be told apart.
    """
    if low.shape[1] > 1:
        return box_outlines(low[:, 0], low[:, 1], high[:, 0], high[:, 1])
    heights = np.linspace(0.2, 0.9, len(low))
    return box_outlines(low[:, 0], -heights, high[:, 0], heights)


def generalisation_figure(scene: Scene[RectangleLearner, OnePassState]) -> Figure:
    """Shade the plane by the probability of being in the concept, and draw the contour where it is .5."""
    model = scene.algorithm
    seen = scene.state.seen
    axes = (dimension_axis(scene, 0), dimension_axis(scene, 1))
    x, y = (axis.centres(GRID_CELLS) for axis in axes)
    along_y = model.generalisation_along(seen, 1, y) if axes[1].label else np.ones(GRID_CELLS)
    probabilities = np.outer(along_y, model.generalisation_along(seen, 0, x))
    marks: list[Mark] = [
        Matrix(probabilities, "wash", extent=(*axes[0].limits, *axes[1].limits), label="P(in the concept)")
    ]
    if not np.isnan(probabilities).any():
        marks.append(Line(*half_probability_contour(model, seen), 2, tone="accent", label="P = 0.5"))
    return figure_with_examples(scene, "Generalisation", marks)


def half_probability_contour(model: RectangleLearner, seen: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the x and y of the contour on which the probability of being in the concept is .5.

    The contour is computed around one corner of the examples, and mirrored to the other three.
    """
    sides = model.sides(seen)[:2]
    low = model.low[seen]
    high = model.high[seen]
    distances = [generalisation_extent([side]) * np.linspace(0, 1, 40) for side in sides]
    if len(sides) == 1:
        return np.repeat([low[0] - distances[0][-1], np.nan, high[0] + distances[0][-1]], 2), np.tile([-1.0, 1.0], 3)
    x = distances[0]
    y = np.interp(
        -0.5 / sides[0].generalisation_probability(x), -sides[1].generalisation_probability(distances[1]), distances[1]
    )
    contour_x = np.r_[high[0] + x, high[0] + x[::-1], low[0] - x, low[0] - x[::-1], high[0]]
    return contour_x, np.r_[high[1] + y, low[1] - y[::-1], low[1] - y, high[1] + y[::-1], high[1] + y[0]]


def sampled_hypotheses_figure(scene: Scene[RectangleLearner, OnePassState]) -> Figure:
    """Plot rectangles drawn from the posterior, with the examples."""
    drawn = scene.algorithm.exact_draws(scene.state, np.random.default_rng(0), SAMPLED_RECTANGLES)
    lines = Line(
        *rectangle_outlines(drawn["low"], drawn["high"]),
        tone=DRAWS_TONE,
        label=f"{SAMPLED_RECTANGLES} draws from the posterior",
    )
    return figure_with_examples(scene, "Sampled hypotheses", [lines])


@lru_cache(maxsize=8)
def extent_table(params: RectangleParams, unit: float) -> np.ndarray:
    """Return the distance beyond the examples at which generalisation falls to .5, as numbers of examples × ranges.

    The examples' ranges are `EXAMPLE_RANGES` times `unit`. If `params.boundary` is "corner", the distance is taken
    along two dimensions at once, on which the examples have the same range. Otherwise it is along one.
    """
    dimensions = 2 if params.boundary == "corner" else 1
    return np.array(
        [
            [generalisation_extent([SidePosterior(params, n, unit * r)] * dimensions) for r in EXAMPLE_RANGES]
            for n in EXAMPLE_COUNTS
        ]
    )


def extent_figure(scene: Scene[RectangleLearner, OnePassState]) -> Figure:
    """Plot how far generalisation extends against the examples' range, with a curve for each number of examples."""
    model = scene.algorithm
    params = model.params
    seen = scene.state.seen
    widest = max(side.range for side in model.sides(len(model.x)))
    unit = 1.0
    if widest != 0 and not EXAMPLE_RANGES[1] <= widest <= EXAMPLE_RANGES[-1]:
        # The plotted ranges are rescaled by a power of two, so that they include the data's.
        unit = 2.0 ** np.ceil(np.log2(widest / EXAMPLE_RANGES[-1]))
    table = extent_table(params, unit)
    ranges = unit * np.array(EXAMPLE_RANGES)
    marks: list[Mark] = []
    for count, tone, heights in zip(EXAMPLE_COUNTS, COUNT_TONES, table, strict=True):
        if not np.isnan(heights).all():
            marks += curve(ranges, heights, tone, f"n = {count}")
    current_ranges = np.array([side.range for side in model.sides(seen)])
    current_extents = model.extents(seen)
    marks.append(
        Points(current_ranges, current_extents, size=9, hollow=True, tone=EXAMPLES_TONE, label="these examples")
    )
    top = 1.08 * np.fmax.reduce(np.r_[table.ravel(), current_extents])
    x = Axis("range of the examples", (0, 1.05 * ranges[-1]))
    y = height_axis("extent beyond them", top)
    caption = f"Where P = 0.5, at the {params.boundary}, under the {params.prior} prior"
    return Figure("Extent against range", x, y, marks, caption)
