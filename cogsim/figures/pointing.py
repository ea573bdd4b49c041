"""Marks that are laid over any figure: round the selected items, and on what differs from another figure."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cogsim.figures.figure import Axis, Figure
from cogsim.figures.marks import Bars, Line, Mark, Matrix, Points, Shapes, boxes

MOST_MARKED = 3000  # cells
NOTICEABLE = 0.1  # of a matrix's scale
DIFFERS, OTHER = "differs", "the other run"


def with_selection(figure: Figure, items: np.ndarray) -> Figure:
    added = [each for mark in figure.marks if len(items) for each in around(mark, items) if not each.empty]
    return replace(figure, marks=[*figure.marks, *added]) if added else figure


def around(mark: Mark, items: np.ndarray) -> Iterator[Mark]:
    if isinstance(mark, Points) and mark.items is not None and mark.tone != "focus":
        chosen = np.isin(mark.items, items)
        for size in (9, 11):
            yield Points(mark.x[chosen], mark.y[chosen], size=mark.size + size, hollow=True, tone="alert")
    elif isinstance(mark, Shapes) and mark.items is not None:
        yield Shapes(mark.outlines[np.isin(mark.items, items)], 0.15, tone="alert")
    elif isinstance(mark, Matrix):
        left, right, first, last = mark.edges
        if mark.row_items is not None:
            edges, at = np.linspace(first, last, len(mark.row_items) + 1), np.isin(mark.row_items, items)
            yield Shapes(boxes(left, edges[:-1][at], right, edges[1:][at]), 0.15, tone="alert")
        if mark.column_items is not None:
            edges, at = np.linspace(left, right, len(mark.column_items) + 1), np.isin(mark.column_items, items)
            yield Shapes(boxes(edges[:-1][at], first, edges[1:][at], last), 0.15, tone="alert")


def with_differences(figure: Figure, other: Figure) -> Figure:
    """Items in other company and cells of another value are marked, and the other's curves and bars are outlined."""
    if (figure.x.label, figure.y.label) != (other.x.label, other.y.label):
        return figure
    added = [each for each in (*regrouped(figure, other), *changed(figure, other)) if not each.empty]
    ghosts = list(outlines(figure, other))
    added += [replace(each, label=OTHER * (index == 0)) for index, each in enumerate(ghosts)]
    x, y = (joint(figure.x, other.x), joint(figure.y, other.y)) if ghosts else (figure.x, figure.y)
    return replace(figure, x=x, y=y, marks=[*figure.marks, *added])


def renumbered(figure: Figure, rows: np.ndarray) -> Figure:
    """With item i called rows[i]."""

    def renamed(mark: Mark) -> Mark:
        fields = {name: getattr(mark, name, None) for name in ("items", "row_items", "column_items")}
        return replace(mark, **{name: rows[items] for name, items in fields.items() if items is not None})

    return replace(figure, marks=list(map(renamed, figure.marks)))


def joint(ours: Axis, theirs: Axis) -> Axis:
    """The same for both, so that heights can be compared."""
    if ours.named or theirs.named or ours.limits[0] > ours.limits[1]:
        return ours
    ticks = None if ours.ticks is None or theirs.ticks is None else sorted({*ours.ticks, *theirs.ticks})
    return Axis(ours.label, (min(ours.limits[0], theirs.limits[0]), max(ours.limits[1], theirs.limits[1])), ticks)


def grouped(figure: Figure) -> list[Points]:
    return [m for m in figure.marks if isinstance(m, Points) and m.items is not None and m.groups is not None]


def regrouped(figure: Figure, other: Figure) -> Iterator[Mark]:
    """Clusters are paired so that the most items agree, as their ids need not."""
    from scipy.optimize import linear_sum_assignment

    if not (grouped(figure) and grouped(other)):
        return
    (items, groups, x, y), (their_items, their_groups, _, _) = (
        [np.concatenate([getattr(mark, field) for mark in grouped(each)]) for field in ("items", "groups", "x", "y")]
        for each in (figure, other)
    )
    _, ours, theirs = np.intersect1d(items, their_items, return_indices=True)
    pairs, overlap = (
        (groups[ours], their_groups[theirs]),
        np.zeros((groups.max(initial=0) + 1, their_groups.max(initial=0) + 1)),
    )
    np.add.at(overlap, pairs, 1)
    paired = np.zeros(overlap.shape, dtype=bool)
    paired[linear_sum_assignment(overlap, maximize=True)] = True
    apart = ours[~paired[pairs]]
    size, label = grouped(figure)[0].size + 8, f"{len(apart):,} grouped otherwise"
    yield Points(x[apart], y[apart], size=size, hollow=True, tone="alert", label=label)


def changed(figure: Figure, other: Figure) -> Iterator[Mark]:
    ours, theirs = (next((m for m in each.marks if isinstance(m, Matrix)), None) for each in (figure, other))
    if ours is None or theirs is None or ours.scale == "ids":
        return
    values, others = (each.values if each.readings is None else each.readings for each in (ours, theirs))
    keys = ((ours.row_items, theirs.row_items), (ours.column_items, theirs.column_items))
    for axis, ((own, their), specs) in enumerate(zip(keys, ((figure.y, other.y), (figure.x, other.x)), strict=True)):
        if own is not None and their is not None:  # what the other lacks is 0 there
            places = {key: place for place, key in enumerate(their.tolist())}
            padded = np.insert(others, others.shape[axis], 0, axis)
            others = padded.take([places.get(key, -1) for key in own.tolist()], axis)
        elif not (ours.tiles or lined_up(*specs) or pictured(figure) == pictured(other) != []):
            return
    others = retiled(values, ours.tiles, [others[tile] for tile in theirs.tiles]) if ours.tiles else others
    if values.shape != others.shape or ours.values.shape[:2] != values.shape[:2]:
        return
    gaps = np.abs(values.astype(float) - others).reshape(*values.shape[:2], -1 if values.size else 1).max(2)
    rows, columns = np.nonzero(gaps > NOTICEABLE * abs(ours.limits[1] - ours.limits[0]))
    (left, right, first, last), every = ours.edges, 1 + len(rows) // MOST_MARKED
    x = left + (columns[::every] + 0.5) * (right - left) / max(values.shape[1], 1)
    y = first + (rows[::every] + 0.5) * (last - first) / max(values.shape[0], 1)
    yield Points(x, y, size=5 if max(values.shape) <= 40 else 2, tone="alert", label=DIFFERS)


def pictured(figure: Figure) -> list[list[int]]:
    """The items that have areas of their own, in their order."""
    return [mark.items.tolist() for mark in figure.marks if isinstance(mark, Shapes) and mark.items is not None]


def lined_up(ours: Axis, theirs: Axis) -> bool:
    """Whether a place on it is known to mean the same in both."""
    marked = ours.ticks is None or len(ours.ticks) > 0
    return bool(ours.label) and marked and (ours.limits, ours.ticks) == (theirs.limits, theirs.ticks)


def retiled(values: np.ndarray, tiles: Sequence[tuple[slice, slice]], theirs: Sequence[np.ndarray]) -> np.ndarray:
    """The other's tiles, each in the place of the most like it, as ids need not agree. One with no partner meets 0."""
    from scipy.optimize import linear_sum_assignment

    if any(each.shape != values[tiles[0]].shape for each in theirs):
        return values
    found, partners = np.zeros(values.shape), [*theirs, *[np.zeros(values[tiles[0]].shape)] * len(tiles)]
    costs = [[np.nansum(np.abs(values[tile].astype(float) - each)) for each in partners] for tile in tiles]
    for own, partner in zip(*linear_sum_assignment(costs), strict=True):
        found[tiles[own]] = partners[partner]
    return found


def outlines(figure: Figure, other: Figure) -> Iterator[Mark]:
    """Of a plot of numbers: the other's labelled curves and bars, where this one has none the same."""
    if not figure.y.label or any(isinstance(mark, Matrix) for mark in figure.marks) or grouped(figure):
        return
    own = [heights(mark) for mark in figure.marks if isinstance(mark, Line | Bars)]
    for mark in other.marks:
        plotted = isinstance(mark, Bars) or (isinstance(mark, Line) and mark.width > 1 and mark.tone != "focus")
        if plotted and isinstance(mark, Line | Bars) and not any(same(heights(mark), each) for each in own):
            if isinstance(mark, Line):
                yield Line(mark.x, mark.y, dashed=True, tone="alert")
            else:
                ends = np.add.outer(mark.x, [-mark.width / 2, mark.width / 2, np.nan]).ravel()
                yield Line(ends, np.repeat(mark.heights, 3), 2, tone="alert")


def heights(mark: Line | Bars) -> np.ndarray:
    return np.array([mark.x, mark.y if isinstance(mark, Line) else mark.heights], dtype=float)


def same(ours: np.ndarray, theirs: np.ndarray) -> bool:
    return ours.shape == theirs.shape and np.allclose(ours, theirs, 1e-6, 0, equal_nan=True)
