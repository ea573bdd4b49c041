"""What lies at a place in a figure. `pixel` is the size of one pixel along each axis."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cogsim.figures.figure import Axis, Figure
from cogsim.figures.marks import Band, Bars, Line, Matrix, Points, Shapes

Pair = tuple[float, float]
NEAR, WITHIN_REACH = 9.0, 30.0  # pixels


def distances(mark: Points, place: Pair, pixel: Pair) -> np.ndarray:
    return np.asarray(np.hypot((mark.x - place[0]) / pixel[0], (mark.y - place[1]) / pixel[1]))


def point_at(figure: Figure, place: Pair, pixel: Pair, field: str) -> Any:
    """What the nearest point has in this field of its mark. None if no point near enough has it."""
    for mark in figure.marks:
        if isinstance(mark, Points) and getattr(mark, field) and (away := distances(mark, place, pixel)).min() <= NEAR:
            return getattr(mark, field)[int(away.argmin())]
    return None


def items_near(figure: Figure, place: Pair, pixel: Pair, radius: float = NEAR) -> list[int]:
    """Nearest first."""
    found: dict[int, float] = {}
    for mark in figure.marks:
        if isinstance(mark, Points) and mark.items is not None:
            distance = distances(mark, place, pixel)
            found.update(zip(mark.items[distance <= radius].tolist(), distance[distance <= radius], strict=True))
    return sorted(found, key=found.__getitem__)


def item_at(figure: Figure, place: Pair, pixel: Pair) -> int | None:
    """A point's, a picture's or a matrix row's."""
    for item in items_near(figure, place, pixel):
        return item
    for mark in figure.marks:
        if isinstance(mark, Shapes) and mark.items is not None and (inside := shapes_at(mark, place)).any():
            return int(mark.items[inside][0])
        if isinstance(mark, Matrix) and mark.row_items is not None and (cell := cell_at(mark, place)):
            return int(mark.row_items[cell[0]])
    return None


def edit_at(figure: Figure, place: Pair, pixel: Pair) -> Callable[[Any], Any] | None:
    edit: Callable[[Any], Any] | None = point_at(figure, place, pixel, "edits")
    return edit


def part_at(figure: Figure, place: Pair) -> int | None:
    """The feature of a matrix's column."""
    for mark in figure.marks:
        if isinstance(mark, Matrix) and mark.column_parts is not None and (cell := cell_at(mark, place)):
            return int(mark.column_parts[cell[1]])
    return None


def group_near(figure: Figure, place: Pair, pixel: Pair, but: int) -> int | None:
    """The cluster whose shape is here, or whose item is nearest. None in open space."""
    nearest = items_near(figure, place, pixel, WITHIN_REACH)
    for mark in figure.marks:
        if isinstance(mark, Shapes) and isinstance(mark.tone, int) and shapes_at(mark, place).any():
            return mark.tone
    for item in (item for item in nearest if item != but):
        for mark in figure.marks:
            if isinstance(mark, Points) and mark.groups is not None and mark.items is not None and item in mark.items:
                return int(mark.groups[mark.items == item][0])
    return None


def shapes_at(shapes: Shapes, place: Pair) -> np.ndarray:
    """By their bounding boxes."""
    return np.asarray(((shapes.outlines.min(1) <= place) & (place <= shapes.outlines.max(1))).all(1))


def cell_at(matrix: Matrix, place: Pair) -> tuple[int, int] | None:
    (left, right, first, last), (rows, columns) = matrix.edges, matrix.values.shape[:2]
    if not (left <= place[0] < right and first <= place[1] < last):
        return None
    return int((place[1] - first) / (last - first) * rows), int((place[0] - left) / (right - left) * columns)


def describe(figure: Figure, place: Pair, pixel: Pair) -> str:
    if about := point_at(figure, place, pixel, "about"):
        return str(about)
    for item in items_near(figure, place, pixel)[:1]:
        return describe_item(figure, item)
    x, y = place
    for mark in figure.marks:
        if (
            isinstance(mark, Matrix)
            and mark.scale not in ("ids", "colour")
            and (said := describe_cell(figure, mark, place))
        ):
            return said
        if isinstance(mark, Bars) and (bars := np.flatnonzero(np.abs(mark.x - x) <= mark.width / 1.6)).size:
            at, whose = mark.x[bars[0]], f" ({mark.label})" * (len(figure.legend) > 1)
            name = dict(figure.x.ticks or ()).get(round(at), f"{at:g}")
            return f"{figure.x.label} {name}: {figure.y.label} {mark.heights[bars[0]]:.3g}{whose}"
        if isinstance(mark, Band) and mark.label and mark.x[0] <= x <= mark.x[-1]:
            low, high = np.interp(x, mark.x, mark.low), np.interp(x, mark.x, mark.high)
            return f"{figure.x.label} {x:.4g}: {(low + high) / 2:.4g}, {mark.label} {low:.4g} to {high:.4g}"
    for mark in figure.marks:
        if isinstance(mark, Line) and figure.y.label and len(mark.x) > 1 and (np.diff(mark.x) > 0).all():
            height = np.interp(x, mark.x, mark.y)
            if abs(height - y) <= NEAR * pixel[1]:
                return f"{mark.label or figure.y.label} {height:.4g}"
    return f"{figure.x.label} {x:.4g}, {figure.y.label} {y:.4g}" if figure.canvas else ""


def describe_item(figure: Figure, item: int) -> str:
    mark = next(m for m in figure.marks if isinstance(m, Points) and m.items is not None and item in m.items)
    index = int(np.flatnonzero(mark.items == item)[0])
    facts = [f"cluster {mark.groups[index] + 1}"] if mark.groups is not None else []
    for axis, values, column in zip((figure.x, figure.y), (mark.x, mark.y), figure.canvas or (None, None), strict=True):
        facts += [f"{axis.label} {values[index]:.4g}"] * (column is not None)
    if not facts and figure.y.label and figure.y.ticks is None:
        facts = [f"{figure.y.label} {mark.y[index]:.4g}"]
    name = figure.names[item]
    return f"{'item ' * name.isdigit()}{name}: {', '.join(facts)}".removesuffix(": ")


def describe_cell(figure: Figure, matrix: Matrix, place: Pair) -> str:
    if not (cell := cell_at(matrix, place)):
        return ""
    row, column = cell
    value = (matrix.values if matrix.readings is None else matrix.readings)[row, column]
    if not figure.x.label:
        return "" if np.isnan(value) else f"{matrix.label or 'value'} {value:.4g}"
    names = [
        figure.names[items[index]] if items is not None else name_at(axis, at)
        for items, index, axis, at in (
            (matrix.row_items, row, figure.y, place[1]),
            (matrix.column_items, column, figure.x, place[0]),
        )
    ]
    return f"{', '.join(names)}: {'missing' if np.isnan(value) else format(float(value), '.4g')}"


def name_at(axis: Axis, at: float) -> str:
    if not axis.ticks:
        return f"{axis.label} {at:.4g}"
    return dict(axis.ticks).get(round(at), f"{axis.label} {round(at)}")
