"""Axes, plot elements such as curves and bars, and small figures that the plots of several models use."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cogsim.engine.model_parts import ModelParts
from cogsim.engine.protocol import Algorithm, ModelView, Scene
from cogsim.figures import (
    Axis,
    Bars,
    Figure,
    Line,
    Mark,
    Matrix,
    Points,
    Shapes,
    Text,
    Tone,
    integer_ticks,
    named_ticks,
    padded_limits,
)
from cogsim.figures.marks import boxes
from cogsim.figures.short_names import shortened

MAX_DOTTED = 40  # a curve with more points than this is drawn without dots
MAX_NAMED = 20  # a scatter plot with more names or distinct points than this does not name its points
NAME_HEIGHT = 0.072  # the height of a point's name, as a fraction of the axis
LETTER_WIDTH = 0.028  # the width of one letter of a point's name, as a fraction of the axis
NO_DRAWS = "no posterior yet"


def count_figure(scene: Scene[Algorithm[Any], object], noun: str, current: int | None) -> Figure:
    """Draw the posterior on the number of clusters or features, with a dashed line at the current sample's number.

    `noun` is the plural of what is counted. `current` is None for an algorithm that has no current sample.
    """
    marks: list[Mark] = []
    shown = [] if current is None else [current]  # the numbers that the axis must include
    top = 1.0
    if scene.summary:
        posterior = scene.summary["k_posterior"]
        counts = np.flatnonzero(posterior > 1e-4)
        marks.append(Bars(counts, posterior[counts], tone="accent", label="" if current is None else "posterior"))
        shown += [counts[0], counts[-1]]
        top = 1.08 * posterior.max()
    if current is not None:
        meaning = f"The dashed line is the number of {noun} in the latest sample of one chain."
        marks.append(
            Line(np.full(2, current), np.array([0, top]), dashed=True, label="current sample", meaning=meaning)
        )
    x = counting_axis(f"number of {noun}", max(shown) + 2, max(0, min(shown) - 2))
    return Figure(f"Number of {noun}", x, Axis("probability", (0, top)), marks, summary_caption(scene))


def diagram_view(parts: ModelParts) -> ModelView:
    """Return the view of the plate diagram of a model that is built from these parts."""
    return ModelView(
        "diagram", "Plate diagram", lambda scene: parts.diagram(scene.algorithm.params, scene.algorithm.data)
    )


def grouped_bars(series: Mapping[str, Any], tones: Sequence[Tone] = ()) -> list[Mark]:
    """Return bars for several labelled series of heights, standing side by side in groups at x = 0, 1, 2 and so on."""
    width = 0.8 / max(len(series), 1)
    marks: list[Mark] = []
    for index, (label, heights) in enumerate(series.items()):
        places, tone = np.arange(len(heights)), tones[index] if tones else index
        x = places - 0.4 + width * (index + 0.5)
        marks.append(Bars(x, np.asarray(heights, float), width, places, tone=tone, label=label))
    return marks


def curve(x: ArrayLike, y: ArrayLike, tone: Tone, label: str = "", dashed: bool = False) -> list[Mark]:
    """Return a line through these points, with a dot on each if there are few of them."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    marks: list[Mark] = [Line(x, y, 1.0 if dashed else 1.6, dashed, tone=tone, label=label)]
    if len(x) <= MAX_DOTTED:
        marks.append(Points(x, y, size=4, tone=tone, hollow=dashed, layer=label))
    return marks


def reference_line(x: tuple[float, float], y: tuple[float, float], tone: Tone = "muted", label: str = "") -> Line:
    """Return a dashed straight line from (x[0], y[0]) to (x[1], y[1]), such as to mark the level of chance."""
    return Line(np.array(x, float), np.array(y, float), dashed=True, tone=tone, label=label)


def counting_axis(label: str, last: int, first: int = 1) -> Axis:
    """Return an axis from `first` to `last` with ticks at whole numbers, such as for trials or counts."""
    margin = max(0.5, 0.02 * (last - first))
    return Axis(label, (first - margin, max(last, first) + margin), integer_ticks(first, last))


def log_axis(label: str, values: ArrayLike) -> Axis:
    """Return a logarithmic axis with a tick at each of these values. To plot a value on it, use its natural log."""
    return Axis(label, padded_limits(np.log(values)), [(np.log(value), f"{value:g}") for value in np.ravel(values)])


def height_axis(label: str, top: float) -> Axis:
    """Return an axis up to `top` that starts just below 0, so that a point at 0 is not cut in half."""
    return Axis(label, (-0.025 * top, top))


def probability_axis(label: str, top: float) -> Axis:
    """Return an axis of probability from 0 to `top`. Any part of it beyond 1 is room for text, and has no ticks."""
    return Axis(label, (0, top), [(k / 5, f"{k / 5:g}") for k in range(6)] if top > 1 else None)


def summary_caption(scene: Scene[object, object]) -> str:
    """Return the caption for a view of the posterior, which says so if no draws have been kept yet."""
    return scene.summary.caption if scene.summary else f"{scene.caption}; {NO_DRAWS}"


def focus_rings(
    scene: Scene[Algorithm[Any], object], x: np.ndarray, y: np.ndarray, size: float = 13, leftward: ArrayLike = False
) -> list[Mark]:
    """Return rings and names to draw on the items that the algorithm's last step concerned, such as one it reassigned.

    `x` and `y` are the positions of all the items. `leftward` says, for all items or for each, whether the name goes on
    the left of the ring.
    """
    items = scene.items
    names = scene.algorithm.data.row_names
    marks: list[Mark] = [Points(x[items], y[items], items=items, size=size, hollow=True, tone="focus")]
    for item, left in zip(items, np.broadcast_to(leftward, len(x))[items], strict=True):
        name = shortened(names[item], 14, names)
        marks.append(Text(x[[item]], y[[item]], [name], "left" if left else "right", has_background=True, tone="focus"))
    return marks


def named_points(
    scene: Scene[Algorithm[Any], object], x: np.ndarray, y: np.ndarray, axes: tuple[Axis, Axis]
) -> list[Mark]:
    """Return rings for the items of the algorithm's last step in a scatter plot, and the others' names if few.

    `x` and `y` are the positions of all the items. Items that lie close together share one block of text.
    """
    names = scene.algorithm.data.names
    spans = np.ptp([axis.limits for axis in axes], axis=1)
    leftward = x > axes[0].limits[0] + 0.65 * spans[0]
    marks = focus_rings(scene, x, y, leftward=leftward)
    if not names or len(set(names)) > MAX_NAMED or len(np.unique(np.c_[x, y], axis=0)) > MAX_NAMED:
        return marks
    near_x, line_height = NAME_HEIGHT * spans
    for group in groups_of_neighbours(x, y, near_x, line_height):
        if np.isin(group, scene.items).any():  # the ring's own name would be in the way
            continue
        words = dict.fromkeys(shortened(names[item], 12, names).replace(" ", "\N{NO-BREAK SPACE}") for item in group)
        lines = textwrap.wrap(", ".join(words), 13, max_lines=3, placeholder=" …", break_on_hyphens=False)
        left = leftward[group[0]]
        heights = y[group].mean() - line_height * (np.arange(len(lines)) - (len(lines) - 1) / 2)
        edge = np.full(len(lines), x[group].min() if left else x[group].max())
        room = LETTER_WIDTH * spans[0] * max(map(len, lines), default=1), line_height
        marks.insert(0, Text(edge, heights, lines, "left" if left else "right", room, tone="muted", layer="names"))
    return marks


def groups_of_neighbours(x: np.ndarray, y: np.ndarray, near_x: float, near_y: float) -> Iterator[np.ndarray]:
    """Yield the indices of groups of points that lie close together, from the top down. Points at NaN are left out.

    A group starts at the highest point that remains. It takes in the points below whose x is within `near_x` of that
    one's, and ends at the first vertical gap of more than `near_y`.
    """
    remaining = np.argsort(-y, kind="stable")
    remaining = remaining[~np.isnan(x + y)[remaining]]
    while len(remaining):
        highest = remaining[0]
        close = np.abs(x[remaining] - x[highest]) <= near_x
        drops = -np.diff(y[remaining[close]], prepend=y[highest])
        close[close] = np.cumsum(drops > near_y) == 0
        yield remaining[close]
        remaining = remaining[~close]


def id_strip(ids: np.ndarray, width: float) -> Matrix:
    """Return a strip to the left of a matrix that colours each row by its id, such as the id of its cluster."""
    return Matrix(ids[:, None].astype(float), "ids", extent=(-0.5 - width, -0.5 - width / 4, -0.5, len(ids) - 0.5))


def line_segments(x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the x and y of one `Line` that draws a segment from each (x0, y0) to its (x1, y1), with NaN between."""
    ends = np.stack(np.broadcast_arrays(*np.atleast_1d(x0, x1, np.nan, y0, y1, np.nan)), axis=1)
    return ends[:, :3].ravel(), ends[:, 3:].ravel()


def box_outlines(left: ArrayLike, bottom: ArrayLike, right: ArrayLike, top: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the x and y of one `Line` that draws the outline of each of these boxes, with NaN between them."""
    corners = boxes(left, bottom, right, top)
    path = np.concatenate([corners, corners[:, :1], np.full_like(corners[:, :1], np.nan, dtype=float)], axis=1)
    return path[..., 0].ravel(), path[..., 1].ravel()


def item_areas(items: np.ndarray, left: ArrayLike, bottom: ArrayLike, right: ArrayLike, top: ArrayLike) -> Shapes:
    """Return an invisible box for each item, so that hovering or clicking on what is drawn there picks that item."""
    return Shapes(boxes(left, bottom, right, top), 0.0, False, items)


def named_axis(label: str, names: list[str] | tuple[str, ...], downward: bool = False, before: float = 0) -> Axis:
    """Return an axis with a named tick at each of 0, 1, 2 and so on, and `before` units of room ahead of the first."""
    limits = (-0.5 - before, max(len(names), 1) - 0.5)
    return Axis(label, limits[::-1] if downward else limits, named_ticks(names))


def best_grid(count: int, cell_aspect: float, pane_aspect: float) -> tuple[np.ndarray, np.ndarray, int, int]:
    """Arrange so many cells in the grid that lets them be largest in a pane. An aspect is a width over a height.

    Return each cell's column, each cell's row, the number of columns and the number of rows.
    """
    count = max(count, 1)
    columns = min(range(1, count + 1), key=lambda n: max(n * cell_aspect / pane_aspect, math.ceil(count / n)))
    row, column = np.divmod(np.arange(count), columns)
    return column, row, columns, int(row[-1]) + 1


def page_of_rows(scene: Scene[Algorithm[Any], object], size: int) -> tuple[np.ndarray, str]:
    """Divide the data's rows into pages of `size`, and return the rows of the page that has `scene.row_in_view`.

    A note for the caption is returned too, such as ' (11–20 of 36)'. It is empty if all the rows fit on one page.
    """
    count = len(scene.algorithm.data)
    first = min(scene.row_in_view, count - 1) // size * size
    rows = np.arange(first, min(first + size, count))
    return rows, "" if count <= size else f" ({first + 1}–{rows[-1] + 1} of {count:,})"


def labelled_bars(
    values: np.ndarray, texts: Sequence[str], items: np.ndarray | None = None, beyond: bool = False
) -> list[Mark]:
    """Return a horizontal bar for each value, with its text written on it or, with `beyond`, after its end.

    A value of NaN has its text but no bar. If `items` gives a row of the data for each bar, the bars can be selected.
    """
    rows = np.arange(len(values))
    ends = np.nan_to_num(values)
    starts = 0 * ends
    marks: list[Mark] = [
        Shapes(boxes(starts, rows - 0.4, ends, rows + 0.4), 1.0 if beyond else 0.3, False, tone="accent"),
        Text(ends if beyond else starts, rows, texts, "right", max_size=(0.95 * max(ends.max(initial=0), 1), 0.9)),
    ]
    if items is not None:
        marks.append(item_areas(items, starts, rows - 0.45, 1, rows + 0.45))
    return marks
