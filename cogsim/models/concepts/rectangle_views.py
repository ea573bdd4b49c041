"""The rectangle model, and its views. They show the first two dimensions, with any others inside the examples."""

from functools import lru_cache

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, padded
from cogsim.models.concepts.rectangle_posterior import Rectangles
from cogsim.models.concepts.sides import RectangleParams, Side, extent
from cogsim.models.drawing.shared_views import curve, focus_rings, frames, height_axis

GRID, SAMPLES = 160, 40
COUNTS, RANGES = (2, 3, 4, 6, 10, 50), (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)  # as in the paper's experiment
TONES, DRAWS_TONE, EXAMPLES_TONE = (0, 1, 2, 3, 7, 8), 4, 5


def axis_of(model: Rectangles, dimension: int) -> Axis:
    if dimension >= len(model.data.columns):
        return Axis("", (-1, 1))
    column = model.data.columns[dimension]
    return Axis(column.name, padded(model.x[:, dimension], 0.8, column.span))


def on_the_page(scene: Scene, title: str, under: list[Mark]) -> Figure:
    model: Rectangles = scene.algorithm
    seen, plane, rows = scene.state.seen, model.x.shape[1] > 1, np.arange(len(model.x))
    x, y = model.x[:, 0], model.x[:, 1] if plane else np.zeros(len(rows))
    marks = [*under, Line(*outlines(model.low[[seen]], model.high[[seen]]), dashed=True, label="MIN rule")]
    marks.append(Points(x[:seen], y[:seen], items=rows[:seen], size=7, tone=EXAMPLES_TONE))
    if seen < len(rows):
        marks.append(Points(x[seen:], y[seen:], items=rows[seen:], size=7, hollow=True, tone="muted", label="to come"))
    caption = "No posterior yet: too few examples" if any(side.too_few for side in model.sides(seen)) else scene.caption
    axes, canvas = (axis_of(model, 0), axis_of(model, 1)), (0, 1 if plane else None)
    return Figure(title, *axes, marks + focus_rings(scene, x, y), caption, names=model.data.row_names, canvas=canvas)


def outlines(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In one dimension, boxes of different heights."""
    if low.shape[1] > 1:
        return frames(low[:, 0], low[:, 1], high[:, 0], high[:, 1])
    heights = np.linspace(0.2, 0.9, len(low))
    return frames(low[:, 0], -heights, high[:, 0], heights)


def surface(scene: Scene) -> Figure:
    model: Rectangles = scene.algorithm
    seen, axes = scene.state.seen, (axis_of(model, 0), axis_of(model, 1))
    x, y = (axis.centres(GRID) for axis in axes)
    down = model.covers(seen, 1, y) if axes[1].label else np.ones(GRID)
    chances = np.outer(down, model.covers(seen, 0, x))
    marks: list[Mark] = [Matrix(chances, "wash", extent=(*axes[0].limits, *axes[1].limits), label="P(in the concept)")]
    if not np.isnan(chances).any():
        marks.append(Line(*half_contour(model, seen), 2, tone="accent", label="P = .5"))
    return on_the_page(scene, "Generalisation", marks)


def half_contour(model: Rectangles, seen: int) -> tuple[np.ndarray, np.ndarray]:
    """The four corners are mirror images."""
    sides, low, high = model.sides(seen)[:2], model.low[seen], model.high[seen]
    out = [extent([side]) * np.linspace(0, 1, 40) for side in sides]
    if len(sides) == 1:
        return np.repeat([low[0] - out[0][-1], np.nan, high[0] + out[0][-1]], 2), np.tile([-1.0, 1.0], 3)
    x = out[0]
    y = np.interp(-0.5 / sides[0].covers(x), -sides[1].covers(out[1]), out[1])
    across = np.r_[high[0] + x, high[0] + x[::-1], low[0] - x, low[0] - x[::-1], high[0]]
    return across, np.r_[high[1] + y, low[1] - y[::-1], low[1] - y, high[1] + y[::-1], high[1] + y[0]]


def sampled(scene: Scene) -> Figure:
    drawn = scene.algorithm.exact_draws(scene.state, np.random.default_rng(0), SAMPLES)
    lines = Line(*outlines(drawn["low"], drawn["high"]), tone=DRAWS_TONE, label=f"{SAMPLES} draws from the posterior")
    return on_the_page(scene, "Sampled hypotheses", [lines])


@lru_cache(maxsize=8)
def extent_table(params: RectangleParams, unit: float) -> np.ndarray:
    """Counts × ranges, for examples with the same range on two dimensions."""
    dimensions = 2 if params.boundary == "corner" else 1
    return np.array([[extent([Side(params, n, unit * r)] * dimensions) for r in RANGES] for n in COUNTS])


def extents(scene: Scene) -> Figure:
    model: Rectangles = scene.algorithm
    params, seen, widest = model.params, scene.state.seen, max(side.range for side in model.sides(len(model.x)))
    unit = 1.0 if widest == 0 or RANGES[1] <= widest <= RANGES[-1] else 2.0 ** np.ceil(np.log2(widest / RANGES[-1]))
    table, ranges, marks = extent_table(params, unit), unit * np.array(RANGES), list[Mark]()
    for count, tone, heights in zip(COUNTS, TONES, table, strict=True):
        if not np.isnan(heights).all():
            marks += curve(ranges, heights, tone, f"n = {count}")
    own = np.array([side.range for side in model.sides(seen)]), model.extents(seen)
    marks.append(Points(*own, size=9, hollow=True, tone=EXAMPLES_TONE, label="these examples"))
    top = 1.08 * np.fmax.reduce(np.r_[table.ravel(), own[1]])
    x, y = Axis("range of the examples", (0, 1.05 * ranges[-1])), height_axis("extent beyond them", top)
    caption = f"Where P = .5, at the {params.boundary}, under the {params.prior} prior"
    return Figure("Extent against range", x, y, marks, caption)
