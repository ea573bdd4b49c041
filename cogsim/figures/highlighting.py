"""Highlights that can be added to any figure, to show the selected items or what differs from another run's figure."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cogsim.figures.figure import Axis, Figure
from cogsim.figures.marks import Bars, Line, Mark, Matrix, Points, Shapes, boxes

MAX_MARKED_CELLS = 3000  # beyond this many, only an evenly spaced subset is marked
MIN_DIFFERENCE = 0.1  # the fraction of a matrix's colour scale by which a cell must differ to be marked
DIFFERS_LABEL = "differs"
OTHER_RUN_LABEL = "the other run"


def with_selection(figure: Figure, items: np.ndarray) -> Figure:
    """Return the figure with highlights on whatever stands for these rows of the data."""
    if not len(items):
        return figure
    added = [each for mark in figure.marks for each in selection_marks(mark, items) if not each.empty]
    return replace(figure, marks=[*figure.marks, *added]) if added else figure


def selection_marks(mark: Mark, items: np.ndarray) -> Iterator[Mark]:
    """Yield the highlights for these rows of the data in one element of a figure.

    Points get rings. Shapes, and the rows and columns of a matrix, get a tint.
    """
    if isinstance(mark, Points) and mark.items is not None and mark.tone != "focus":
        chosen = np.isin(mark.items, items)
        for size in (9, 11):
            yield Points(mark.x[chosen], mark.y[chosen], size=mark.size + size, hollow=True, tone="alert")
    elif isinstance(mark, Shapes) and mark.items is not None:
        yield Shapes(mark.outlines[np.isin(mark.items, items)], 0.15, tone="alert")
    elif isinstance(mark, Matrix):
        left, right, first, last = mark.edges
        if mark.row_items is not None:
            edges = np.linspace(first, last, len(mark.row_items) + 1)
            chosen_cells = np.isin(mark.row_items, items)
            yield Shapes(boxes(left, edges[:-1][chosen_cells], right, edges[1:][chosen_cells]), 0.15, tone="alert")
        if mark.column_items is not None:
            edges = np.linspace(left, right, len(mark.column_items) + 1)
            chosen_cells = np.isin(mark.column_items, items)
            yield Shapes(boxes(edges[:-1][chosen_cells], first, edges[1:][chosen_cells], last), 0.15, tone="alert")


def with_differences(figure: Figure, other: Figure) -> Figure:
    """Return the figure with highlights that show how it differs from `other`, the same kind of plot of another run.

    Items that are clustered differently are ringed, matrix cells with different values are dotted, and the other
    figure's curves and bars are drawn in outline. Figures whose axes have different labels are not compared.
    """
    if (figure.x.label, figure.y.label) != (other.x.label, other.y.label):
        return figure
    added = [
        each for each in (*mark_regrouped_items(figure, other), *mark_changed_cells(figure, other)) if not each.empty
    ]
    overlays = list(overlay_other_curves(figure, other))
    added += [replace(each, label=OTHER_RUN_LABEL if index == 0 else "") for index, each in enumerate(overlays)]
    x, y = (shared_axis(figure.x, other.x), shared_axis(figure.y, other.y)) if overlays else (figure.x, figure.y)
    return replace(figure, x=x, y=y, marks=[*figure.marks, *added])


def with_items_renumbered(figure: Figure, rows: np.ndarray) -> Figure:
    """Return a copy of the figure in which whatever stood for row i of the data stands for row `rows[i]`."""

    def renamed(mark: Mark) -> Mark:
        fields = {name: getattr(mark, name, None) for name in ("items", "row_items", "column_items")}
        return replace(mark, **{name: rows[items] for name, items in fields.items() if items is not None})

    return replace(figure, marks=list(map(renamed, figure.marks)))


def shared_axis(ours: Axis, theirs: Axis) -> Axis:
    """Return an axis that covers the ranges of both, so that two figures can be compared by eye.

    An axis of names, or one that is reversed, is returned unchanged.
    """
    if ours.has_names or theirs.has_names or ours.limits[0] > ours.limits[1]:
        return ours
    ticks = None if ours.ticks is None or theirs.ticks is None else sorted({*ours.ticks, *theirs.ticks})
    return Axis(ours.label, (min(ours.limits[0], theirs.limits[0]), max(ours.limits[1], theirs.limits[1])), ticks)


def clustered_points(figure: Figure) -> list[Points]:
    """Return the figure's sets of points that stand for items and are coloured by cluster."""
    return [
        mark for mark in figure.marks if isinstance(mark, Points) and mark.items is not None and mark.groups is not None
    ]


def mark_regrouped_items(figure: Figure, other: Figure) -> Iterator[Mark]:
    """Yield a set of rings around the items that the two figures put in different clusters.

    The two runs need not give a cluster the same id, so clusters are first paired so that the most items agree.
    """
    from scipy.optimize import linear_sum_assignment

    if not (clustered_points(figure) and clustered_points(other)):
        return

    def gathered(source: Figure, field: str) -> np.ndarray:
        return np.concatenate([getattr(mark, field) for mark in clustered_points(source)])

    groups, their_groups = gathered(figure, "groups"), gathered(other, "groups")
    _, ours, theirs = np.intersect1d(gathered(figure, "items"), gathered(other, "items"), return_indices=True)
    cluster_pairs = (groups[ours], their_groups[theirs])
    overlap = np.zeros((groups.max(initial=0) + 1, their_groups.max(initial=0) + 1))
    np.add.at(overlap, cluster_pairs, 1)
    is_paired = np.zeros(overlap.shape, dtype=bool)
    is_paired[linear_sum_assignment(overlap, maximize=True)] = True
    moved = ours[~is_paired[cluster_pairs]]
    x, y = gathered(figure, "x")[moved], gathered(figure, "y")[moved]
    size = clustered_points(figure)[0].size + 8
    yield Points(x, y, size=size, hollow=True, tone="alert", label=f"{len(moved):,} grouped otherwise")


def mark_changed_cells(figure: Figure, other: Figure) -> Iterator[Mark]:
    """Yield a set of dots on the cells in which the first matrices of the two figures differ noticeably.

    Nothing is yielded if the cells of one cannot be matched with those of the other.
    """
    ours, theirs = first_matrix(figure), first_matrix(other)
    if ours is None or theirs is None or ours.scale == "ids":
        return
    values, their_values = (each.values if each.hover_values is None else each.hover_values for each in (ours, theirs))
    has_same_shapes = bool(items_with_shapes(figure)) and items_with_shapes(figure) == items_with_shapes(other)
    for dimension, our_items, their_items, our_axis, their_axis in (
        (0, ours.row_items, theirs.row_items, figure.y, other.y),
        (1, ours.column_items, theirs.column_items, figure.x, other.x),
    ):
        if our_items is not None and their_items is not None:
            their_values = in_item_order(their_values, dimension, their_items, our_items)
        elif not (ours.tiles or axes_correspond(our_axis, their_axis) or has_same_shapes):
            return
    if ours.tiles:
        their_values = matched_tiles(values, ours.tiles, [their_values[tile] for tile in theirs.tiles])
    if values.shape != their_values.shape or ours.values.shape[:2] != values.shape[:2]:
        return
    by_channel = np.abs(values.astype(float) - their_values).reshape(*values.shape[:2], -1 if values.size else 1)
    rows, columns = np.nonzero(by_channel.max(2) > MIN_DIFFERENCE * abs(ours.limits[1] - ours.limits[0]))
    left, right, first, last = ours.edges
    stride = 1 + len(rows) // MAX_MARKED_CELLS
    x = left + (columns[::stride] + 0.5) * (right - left) / max(values.shape[1], 1)
    y = first + (rows[::stride] + 0.5) * (last - first) / max(values.shape[0], 1)
    yield Points(x, y, size=5 if max(values.shape) <= 40 else 2, tone="alert", label=DIFFERS_LABEL)


def first_matrix(figure: Figure) -> Matrix | None:
    return next((mark for mark in figure.marks if isinstance(mark, Matrix)), None)


def in_item_order(values: np.ndarray, axis: int, items: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Reorder one axis of `values`, which has an entry for each of `items`, to have one for each of `wanted`.

    A wanted item that is not among `items` gets zeros.
    """
    index_of = {item: index for index, item in enumerate(items.tolist())}
    with_zeros_last = np.insert(values, values.shape[axis], 0, axis)
    return with_zeros_last.take([index_of.get(item, -1) for item in wanted.tolist()], axis)


def items_with_shapes(figure: Figure) -> list[list[int]]:
    """For each set of shapes that stand for rows of the data, such as the frames of images, list those rows."""
    return [mark.items.tolist() for mark in figure.marks if isinstance(mark, Shapes) and mark.items is not None]


def axes_correspond(ours: Axis, theirs: Axis) -> bool:
    """Return whether a position is known to mean the same on both axes: they have equal limits and visible ticks."""
    has_ticks = ours.ticks is None or len(ours.ticks) > 0
    return bool(ours.label) and has_ticks and (ours.limits, ours.ticks) == (theirs.limits, theirs.ticks)


def matched_tiles(values: np.ndarray, tiles: Sequence[tuple[slice, slice]], theirs: Sequence[np.ndarray]) -> np.ndarray:
    """Return another run's tiles, `theirs`, arranged to line up with the most similar tiles of the matrix `values`.

    A tile is an area of a matrix, such as one feature's image, and `tiles` says where each lies in `values`. Two runs
    may find the same features in a different order, so tiles are paired to make the total difference least. A tile with
    no partner gets zeros. If the tiles differ in shape, `values` itself is returned.
    """
    from scipy.optimize import linear_sum_assignment

    if any(each.shape != values[tiles[0]].shape for each in theirs):
        return values
    matched = np.zeros(values.shape)
    blank = np.zeros(values[tiles[0]].shape)
    partners = [*theirs, *(blank for _ in tiles)]
    costs = [[np.nansum(np.abs(values[tile].astype(float) - each)) for each in partners] for tile in tiles]
    for own, partner in zip(*linear_sum_assignment(costs), strict=True):
        matched[tiles[own]] = partners[partner]
    return matched


def overlay_other_curves(figure: Figure, other: Figure) -> Iterator[Mark]:
    """Yield the other figure's main curves as dashed lines, and the tops of its bars, to be drawn over this figure.

    Any that this figure also has are skipped. Nothing is yielded for a figure of a matrix or of clustered points.
    """
    if not figure.y.label or first_matrix(figure) or clustered_points(figure):
        return
    own = [coordinates_of(mark) for mark in figure.marks if isinstance(mark, Line | Bars)]

    def is_new(mark: Line | Bars) -> bool:
        return not any(nearly_equal(coordinates_of(mark), each) for each in own)

    for mark in other.marks:
        if isinstance(mark, Line) and mark.width > 1 and mark.tone != "focus" and is_new(mark):
            yield Line(mark.x, mark.y, dashed=True, tone="alert")
        elif isinstance(mark, Bars) and is_new(mark):
            ends = np.add.outer(mark.x, [-mark.width / 2, mark.width / 2, np.nan]).ravel()
            yield Line(ends, np.repeat(mark.heights, 3), 2, tone="alert")


def coordinates_of(mark: Line | Bars) -> np.ndarray:
    """Return the x and y of a line's points, or of the tops of bars, as the two rows of an array."""
    return np.array([mark.x, mark.y if isinstance(mark, Line) else mark.heights], dtype=float)


def nearly_equal(ours: np.ndarray, theirs: np.ndarray) -> bool:
    return ours.shape == theirs.shape and np.allclose(ours, theirs, 1e-6, 0, equal_nan=True)
