"""Pieces of figure that several models use."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cogsim.engine.protocol import Scene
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
    named_ticks,
    padded,
    whole_ticks,
)
from cogsim.figures.marks import boxes
from cogsim.figures.short_names import shortened

MOST_DOTTED, MOST_NAMED = 40, 20
CLOSE, LETTER = 0.072, 0.028  # of an axis: the height of a point's name, and the width of a letter in it
NO_DRAWS = "no posterior yet"


def count_figure(scene: Scene, noun: str, current: int | None) -> Figure:
    """The posterior on the number of clusters or features, with the current sample's marked apart."""
    marks: list[Mark] = []
    shown, top = [] if current is None else [current], 1.0
    if scene.summary:
        posterior = scene.summary["k_posterior"]
        counts = np.flatnonzero(posterior > 1e-4)
        marks.append(Bars(counts, posterior[counts], tone="accent", label="posterior" * (current is not None)))
        shown, top = [*shown, counts[0], counts[-1]], 1.08 * posterior.max()
    if current is not None:
        marks.append(Line(np.array([current, current]), np.array([0, top]), dashed=True, label="current sample"))
    x = counting_axis(f"number of {noun}", max(shown) + 2, max(0, min(shown) - 2))
    return Figure(f"Number of {noun}", x, Axis("probability", (0, top)), marks, summary_caption(scene))


def grouped_bars(series: Mapping[str, Any], tones: Sequence[Tone] = ()) -> list[Mark]:
    """Side by side about 0, 1, 2…"""
    width, marks = 0.8 / max(len(series), 1), list[Mark]()
    for index, (label, heights) in enumerate(series.items()):
        x = np.arange(len(heights)) - 0.4 + width * (index + 0.5)
        marks.append(Bars(x, np.asarray(heights, float), width, tone=tones[index] if tones else index, label=label))
    return marks


def curve(x: Any, y: Any, tone: Tone, label: str = "", dashed: bool = False) -> list[Mark]:
    """A line through points, which are marked while there are few."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    dots = [Points(x, y, size=4, tone=tone, hollow=dashed)] if len(x) <= MOST_DOTTED else []
    return [Line(x, y, 1.0 if dashed else 1.6, dashed, tone=tone, label=label), *dots]


def rule(x: tuple[float, float], y: tuple[float, float], tone: Tone = "muted", label: str = "") -> Line:
    return Line(np.array(x, float), np.array(y, float), dashed=True, tone=tone, label=label)


def counting_axis(label: str, last: int, first: int = 1) -> Axis:
    room = max(0.5, 0.02 * (last - first))
    return Axis(label, (first - room, max(last, first) + room), whole_ticks(first, last))


def log_axis(label: str, values: ArrayLike) -> Axis:
    """Marks lie at the natural logs."""
    return Axis(label, padded(np.log(values)), [(np.log(value), f"{value:g}") for value in np.ravel(values)])


def height_axis(label: str, top: float) -> Axis:
    """From just under 0, so that a point there is whole."""
    return Axis(label, (-0.025 * top, top))


def chance_axis(label: str, top: float) -> Axis:
    """Room beyond 1 is for text, and has no ticks."""
    return Axis(label, (0, top), [(k / 5, f"{k / 5:g}") for k in range(6)] if top > 1 else None)


def summary_caption(scene: Scene) -> str:
    return scene.summary.caption if scene.summary else f"{scene.caption}; {NO_DRAWS}"


def focus_rings(scene: Scene, x: np.ndarray, y: np.ndarray, size: float = 13, leftward: Any = False) -> list[Mark]:
    """Ring and name the items of the last decision. x, y and `leftward` (the name's side) are for every item."""
    items, names = scene.items, scene.algorithm.data.row_names
    marks: list[Mark] = [Points(x[items], y[items], items=items, size=size, hollow=True, tone="focus")]
    for item, left in zip(items, np.broadcast_to(leftward, len(x))[items], strict=True):
        name = shortened(names[item], 14, names)
        marks.append(Text(x[[item]], y[[item]], [name], "left" if left else "right", backed=True, tone="focus"))
    return marks


def named_points(scene: Scene, x: np.ndarray, y: np.ndarray, axes: tuple[Axis, Axis]) -> list[Mark]:
    """The focus rings and, for a few items that have names, those. Neighbours are named together, from the top."""
    names, spans = scene.algorithm.data.names, np.ptp([axis.limits for axis in axes], axis=1)
    leftward, near = x > axes[0].limits[0] + 0.65 * spans[0], CLOSE * spans
    marks = focus_rings(scene, x, y, leftward=leftward)
    if not names or len(set(names)) > MOST_NAMED or len(np.unique(np.c_[x, y], axis=0)) > MOST_NAMED:
        return marks
    waiting = np.argsort(0 * x - y, kind="stable")[: np.count_nonzero(~np.isnan(x + y))]  # NaN sorts last
    while len(waiting):
        close = np.abs(x[waiting] - x[waiting[0]]) <= near[0]
        close[close] = np.cumsum(-np.diff(y[waiting[close]], prepend=y[waiting[0]]) > near[1]) == 0  # down to a gap
        here, waiting = waiting[close], waiting[~close]
        if not np.isin(here, scene.items).any():  # or the ring's own name is in the way
            own = dict.fromkeys(shortened(names[item], 12, names).replace(" ", "\N{NO-BREAK SPACE}") for item in here)
            lines = textwrap.wrap(", ".join(own), 13, max_lines=3, placeholder=" …", break_on_hyphens=False)
            left, heights = leftward[here[0]], y[here].mean() - near[1] * (np.arange(len(lines)) - (len(lines) - 1) / 2)
            edge = np.full(len(lines), x[here].min() if left else x[here].max())
            room = LETTER * spans[0] * max(map(len, lines), default=1), near[1]
            marks.insert(0, Text(edge, heights, lines, "left" if left else "right", room, tone="muted"))
    return marks


def id_strip(ids: np.ndarray, width: float) -> Matrix:
    """Each row's colour, before the first column of a matrix."""
    return Matrix(ids[:, None].astype(float), "ids", extent=(-0.5 - width, -0.5 - width / 4, -0.5, len(ids) - 0.5))


def segments(x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The x and y of a line that goes from each start to its end."""
    ends = np.stack(np.broadcast_arrays(*np.atleast_1d(x0, x1, np.nan, y0, y1, np.nan)), axis=1)
    return ends[:, :3].ravel(), ends[:, 3:].ravel()


def frames(left: ArrayLike, bottom: ArrayLike, right: ArrayLike, top: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The x and y of a line that goes round each box."""
    corners = boxes(left, bottom, right, top)
    path = np.concatenate([corners, corners[:, :1], np.full_like(corners[:, :1], np.nan, dtype=float)], axis=1)
    return path[..., 0].ravel(), path[..., 1].ravel()


def item_areas(items: np.ndarray, left: Any, bottom: Any, right: Any, top: Any) -> Shapes:
    """Unseen boxes, by which whatever is drawn in them is known as an item."""
    return Shapes(boxes(left, bottom, right, top), 0.0, False, items)


def listed_axis(label: str, names: list[str] | tuple[str, ...], downward: bool = False, before: float = 0) -> Axis:
    """One unit for each name, with room for a strip before the first."""
    limits = (-0.5 - before, max(len(names), 1) - 0.5)
    return Axis(label, limits[::-1] if downward else limits, named_ticks(names))


def grid(count: int, cell_aspect: float, pane_aspect: float) -> tuple[np.ndarray, np.ndarray, int, int]:
    """The column and row of each cell, and the numbers of columns and rows, to fill a pane best."""
    count = max(count, 1)
    columns = min(range(1, count + 1), key=lambda n: max(n * cell_aspect / pane_aspect, math.ceil(count / n)))
    row, column = np.divmod(np.arange(count), columns)
    return column, row, columns, int(row[-1]) + 1


def page_of(scene: Scene, size: int) -> tuple[np.ndarray, str]:
    """As many rows as there is room for, the current one among them, and words to say which."""
    count = len(scene.algorithm.data)
    first = min(scene.near, count - 1) // size * size
    rows = np.arange(first, min(first + size, count))
    return rows, "" if count <= size else f" ({first + 1}–{rows[-1] + 1} of {count:,})"


def labelled_bars(
    values: np.ndarray, texts: Sequence[str], items: np.ndarray | None = None, beyond: bool = False
) -> list[Mark]:
    """Lying down, one a row. Each has its text on it or, with `beyond`, after its end. NaN has no bar."""
    rows, ends = np.arange(len(values)), np.nan_to_num(values)
    marks: list[Mark] = [
        Shapes(boxes(0 * ends, rows - 0.4, ends, rows + 0.4), 1.0 if beyond else 0.3, False, tone="accent"),
        Text(ends * beyond, rows, texts, "right", room=(0.95 * max(ends.max(initial=0), 1), 0.9)),
    ]
    return marks if items is None else [*marks, item_areas(items, 0 * ends, rows - 0.45, 1, rows + 0.45)]
