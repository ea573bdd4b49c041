"""Finding what lies under the mouse pointer in a figure, for hovering, clicking and dragging.

`pointer` is the pointer's position in the axes' units, and `pixel` is the size of one pixel along each axis.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cogsim.figures.figure import Axis, Figure
from cogsim.figures.marks import Band, Bars, Line, Matrix, Points, Shapes

XY = tuple[float, float]
HOVER_RADIUS = 9.0  # pixels
DROP_RADIUS = 30.0  # pixels


def pixel_distances(mark: Points, pointer: XY, pixel: XY) -> np.ndarray:
    """Return the distance in pixels from the pointer to each of the points."""
    return np.asarray(np.hypot((mark.x - pointer[0]) / pixel[0], (mark.y - pointer[1]) / pixel[1]))


def nearest_point_field(figure: Figure, pointer: XY, pixel: XY, field: Callable[[Points], Sequence[Any]]) -> Any:
    """Return what is attached to the point under the pointer, such as its hover text or its action on a click.

    `field` takes a set of points and returns a list with an entry for each. The result is None if no point that has an
    entry is near enough.
    """
    for mark in figure.marks:
        if isinstance(mark, Points) and (entries := field(mark)):
            distance = pixel_distances(mark, pointer, pixel)
            if distance.min() <= HOVER_RADIUS:
                return entries[int(distance.argmin())]
    return None


def items_near(figure: Figure, pointer: XY, pixel: XY, radius: float = HOVER_RADIUS) -> list[int]:
    """Return the items whose points lie within `radius` pixels of the pointer, nearest first."""
    found: dict[int, float] = {}
    for mark in figure.marks:
        if isinstance(mark, Points) and mark.items is not None:
            distance = pixel_distances(mark, pointer, pixel)
            found.update(zip(mark.items[distance <= radius].tolist(), distance[distance <= radius], strict=True))
    return sorted(found, key=found.__getitem__)


def item_at(figure: Figure, pointer: XY, pixel: XY) -> int | None:
    """Return the item whose point, shape or row of a matrix is under the pointer, or None."""
    if nearby := items_near(figure, pointer, pixel):
        return nearby[0]
    for mark in figure.marks:
        if isinstance(mark, Shapes) and mark.items is not None and (inside := shapes_at(mark, pointer)).any():
            return int(mark.items[inside][0])
        if isinstance(mark, Matrix) and mark.row_items is not None and (cell := cell_at(mark, pointer)):
            return int(mark.row_items[cell[0]])
    return None


def edit_at(figure: Figure, pointer: XY, pixel: XY) -> Callable[[Any], Any] | None:
    """Return the function that a click here applies to the table of stimuli, or None if a click changes nothing."""
    edit: Callable[[Any], Any] | None = nearest_point_field(figure, pointer, pixel, lambda points: points.edits)
    return edit


def feature_at(figure: Figure, pointer: XY) -> int | None:
    """Return the id of the feature whose column of a matrix is under the pointer, or None."""
    for mark in figure.marks:
        if isinstance(mark, Matrix) and mark.column_features is not None and (cell := cell_at(mark, pointer)):
            return int(mark.column_features[cell[1]])
    return None


def cluster_near(figure: Figure, pointer: XY, pixel: XY, dragged_item: int) -> int | None:
    """Return the cluster that a dragged item would be dropped into, or None if the pointer is in open space.

    That is the cluster whose shape is under the pointer, or else the cluster of the nearest other item.
    """
    nearest = items_near(figure, pointer, pixel, DROP_RADIUS)
    for mark in figure.marks:
        if isinstance(mark, Shapes) and isinstance(mark.tone, int) and shapes_at(mark, pointer).any():
            return mark.tone
    for item in (item for item in nearest if item != dragged_item):
        for mark in figure.marks:
            if isinstance(mark, Points) and mark.groups is not None and mark.items is not None and item in mark.items:
                return int(mark.groups[mark.items == item][0])
    return None


def shapes_at(shapes: Shapes, pointer: XY) -> np.ndarray:
    """Return a mask of the shapes whose bounding boxes contain the pointer."""
    return np.asarray(((shapes.outlines.min(1) <= pointer) & (pointer <= shapes.outlines.max(1))).all(1))


def cell_at(matrix: Matrix, pointer: XY) -> tuple[int, int] | None:
    """Return the row and column of the matrix's cell under the pointer, or None if it is outside the matrix."""
    left, right, first, last = matrix.edges
    rows, columns = matrix.values.shape[:2]
    if not (left <= pointer[0] < right and first <= pointer[1] < last):
        return None
    return int((pointer[1] - first) / (last - first) * rows), int((pointer[0] - left) / (right - left) * columns)


def curve_at(figure: Figure, pointer: XY, pixel: XY) -> Line | None:
    """Return the curve, which is a line that runs from left to right, that is under the pointer and nearest to it."""
    distances = {
        mark: abs(np.interp(pointer[0], mark.x, mark.y, np.nan, np.nan) - pointer[1]) / pixel[1]
        for mark in figure.marks
        if isinstance(mark, Line) and figure.y.label and len(mark.x) > 1 and (np.diff(mark.x) > 0).all()
    }
    near = [mark for mark, distance in distances.items() if distance <= HOVER_RADIUS]
    return min(near, key=distances.__getitem__, default=None)


def hover_text(figure: Figure, pointer: XY, pixel: XY) -> str:
    """Return the text to show on hovering here, about a point, cell, bar, band or line, or else ''."""
    if own_text := nearest_point_field(figure, pointer, pixel, lambda points: points.hover_texts):
        return str(own_text)
    if nearby := items_near(figure, pointer, pixel):
        return describe_item(figure, nearby[0])
    x, y = pointer
    for mark in figure.marks:
        if (
            isinstance(mark, Matrix)
            and mark.scale not in ("ids", "colour")
            and (text := describe_cell(figure, mark, pointer))
        ):
            return text
        if isinstance(mark, Bars) and (bars := np.flatnonzero(np.abs(mark.x - x) <= mark.width / 1.6)).size:
            at = mark.x[bars[0]]
            whose = f" ({mark.label})" if len(figure.legend) > 1 else ""
            name = dict(figure.x.ticks or ()).get(round(at), f"{at:g}")
            return f"{figure.x.label} {name}: {figure.y.label} {mark.heights[bars[0]]:.3g}{whose}"
        if isinstance(mark, Band) and mark.label and mark.x[0] <= x <= mark.x[-1]:
            low, high = np.interp(x, mark.x, mark.low), np.interp(x, mark.x, mark.high)
            return f"{figure.x.label} {x:.4g}: {(low + high) / 2:.4g}, {mark.label} {low:.4g} to {high:.4g}"
    if curve := curve_at(figure, pointer, pixel):
        return f"{curve.label or figure.y.label} {np.interp(x, curve.x, curve.y):.4g}"
    return f"{figure.x.label} {x:.4g}, {figure.y.label} {y:.4g}" if figure.canvas else ""


def describe_item(figure: Figure, item: int) -> str:
    """Describe an item that is drawn as a point, by its name, its cluster and its coordinates."""
    mark = next(m for m in figure.marks if isinstance(m, Points) and m.items is not None and item in m.items)
    index = int(np.flatnonzero(mark.items == item)[0])
    facts = [f"cluster {mark.groups[index] + 1}"] if mark.groups is not None else []
    for axis, values, column in zip((figure.x, figure.y), (mark.x, mark.y), figure.canvas or (None, None), strict=True):
        if column is not None:
            facts.append(f"{axis.label} {values[index]:.4g}")
    if not facts and figure.y.label and figure.y.ticks is None:
        facts = [f"{figure.y.label} {mark.y[index]:.4g}"]
    name = figure.names[item]
    if name.isdigit():
        name = f"item {name}"
    return f"{name}: {', '.join(facts)}".removesuffix(": ")


def describe_cell(figure: Figure, matrix: Matrix, pointer: XY) -> str:
    """Describe the matrix's cell under the pointer by its row, column and value. Returns '' outside the matrix."""
    if not (cell := cell_at(matrix, pointer)):
        return ""
    row, column = cell
    value = (matrix.values if matrix.hover_values is None else matrix.hover_values)[row, column]
    if not figure.x.label:
        return "" if np.isnan(value) else f"{matrix.label or 'value'} {value:.4g}"
    names = [
        figure.names[items[index]] if items is not None else describe_coordinate(axis, at)
        for items, index, axis, at in (
            (matrix.row_items, row, figure.y, pointer[1]),
            (matrix.column_items, column, figure.x, pointer[0]),
        )
    ]
    return f"{', '.join(names)}: {'missing' if np.isnan(value) else format(float(value), '.4g')}"


def describe_coordinate(axis: Axis, at: float) -> str:
    """Return the label of the tick at this coordinate or, if there is none, the axis's label and the number."""
    if not axis.ticks:
        return f"{axis.label} {at:.4g}"
    return dict(axis.ticks).get(round(at), f"{axis.label} {round(at)}")
