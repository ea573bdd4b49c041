"""Setting the same view of several runs side by side, laying them over one another, or showing their differences."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from cogsim.figures.figure import Axis, Figure, on_shared_axes
from cogsim.figures.marks import Band, Bars, Line, Mark, Matrix, Points, Shapes, Text, Tone

MAX_OVERLAID_BANDS = 3


def first_matrix(figure: Figure) -> Matrix | None:
    return next((mark for mark in figure.marks if isinstance(mark, Matrix)), None)


def with_items_renumbered(figure: Figure, rows: np.ndarray) -> Figure:
    """Return a copy of the figure in which whatever stood for row i of the data stands for row `rows[i]`."""

    def renamed(mark: Mark) -> Mark:
        fields = {name: getattr(mark, name, None) for name in ("items", "row_items", "column_items")}
        return replace(mark, **{name: rows[items] for name, items in fields.items() if items is not None})

    names = [figure.names[row] for row in np.argsort(rows)] if len(figure.names) == len(rows) else figure.names
    return replace(figure, marks=list(map(renamed, figure.marks)), names=names)


def clustered_points(figure: Figure) -> list[Points]:
    """Return the figure's sets of points that stand for items and are coloured by cluster."""
    return [
        mark for mark in figure.marks if isinstance(mark, Points) and mark.items is not None and mark.groups is not None
    ]


def colours_of_items(figure: Figure) -> tuple[np.ndarray, np.ndarray]:
    """Return the items that the figure colours by their clusters, as points or in a strip, and the cluster of each."""
    items, groups = [np.empty(0, int)], [np.empty(0, int)]
    for points in clustered_points(figure):
        items.append(np.asarray(points.items))
        groups.append(np.asarray(points.groups))
    matrix = first_matrix(figure)
    for strip in figure.marks:
        is_strip = isinstance(strip, Matrix) and strip.scale == "ids" and strip.values.shape[1:] == (1,)
        if is_strip and isinstance(strip, Matrix) and matrix and matrix.row_items is not None:
            ids = strip.values[: len(matrix.row_items), 0]
            items.append(matrix.row_items[: len(ids)][~np.isnan(ids)])
            groups.append(ids[~np.isnan(ids)].astype(int))
    return np.concatenate(items), np.concatenate(groups)


def matching_colours(figure: Figure, reference: Figure) -> dict[int, int]:
    """Return for each cluster of a figure the id whose colour it should take: that of the reference's likest cluster.

    Clusters are paired so that the most items agree. One that is left over takes an id that the reference does not use.
    """
    from scipy.optimize import linear_sum_assignment

    (items, groups), (their_items, their_groups) = colours_of_items(figure), colours_of_items(reference)
    if not (len(items) and len(their_items)):
        return {}
    ours = theirs = np.arange(len(items))
    if not np.array_equal(items, their_items):
        _, ours, theirs = np.intersect1d(items, their_items, return_indices=True)
    shape = groups.max() + 1, their_groups.max() + 1
    overlap = np.bincount(groups[ours] * shape[1] + their_groups[theirs], minlength=shape[0] * shape[1]).reshape(shape)
    pairs = zip(*linear_sum_assignment(overlap, maximize=True), strict=True)
    colours = {int(own): int(partner) for own, partner in pairs if overlap[own, partner]}
    taken = set(their_groups.tolist())
    unused = (each for each in range(sum(overlap.shape)) if each not in taken)
    return colours | {own: next(unused) for own in sorted(set(groups.tolist())) if own not in colours}


def recoloured(figure: Figure, colours: Mapping[int, int]) -> Figure:
    """Return the figure with each cluster in the colour of the id that `colours` gives it."""
    if all(own == new for own, new in colours.items()):
        return figure
    lookup = np.array([colours.get(own, own) for own in range(max(colours) + 1)])

    def changed(mark: Mark) -> Mark:
        if isinstance(mark, Points) and mark.groups is not None:
            return replace(mark, groups=lookup[mark.groups.clip(max=len(lookup) - 1)])
        if isinstance(mark, Matrix) and mark.scale == "ids":
            ids = np.nan_to_num(mark.values).astype(int).clip(max=len(lookup) - 1)
            return replace(mark, values=np.where(np.isnan(mark.values), np.nan, lookup[ids]))
        return mark if isinstance(mark.tone, str) else replace(mark, tone=colours.get(mark.tone, mark.tone))

    return replace(figure, marks=list(map(changed, figure.marks)))


def on_shared_scales(figures: Sequence[Figure]) -> list[Figure]:
    """Return the figures with the same limits on their axes of numbers, and on their colour scales."""
    keys = [figure.colour_key for figure in figures]
    shared = on_shared_axes(figures)
    if not all(keys) or len({(key.label, key.scale) for key in keys if key}) > 1:
        return shared
    limits = min(key.limits[0] for key in keys if key), max(key.limits[1] for key in keys if key)
    return [
        replace(figure, marks=[replace(key, limits=limits) if key and mark is key else mark for mark in figure.marks])
        for figure, key in zip(shared, keys, strict=True)
    ]


def in_one_order(figures: Sequence[Figure]) -> list[Figure]:
    """Return matrices of items × items with their items in the order of the first, so that their cells correspond."""
    first, *others = figures
    matrix = first_matrix(first)
    if matrix is None or matrix.column_items is None or any(len(figure.marks) > 1 for figure in figures):
        return list(figures)
    ordered = [first]
    for figure in others:
        cells = cells_in_order_of(first, figure)
        own = first_matrix(figure)
        if own is None or cells is None or np.isnan(cells).any():  # it shows other items
            ordered.append(figure)
        else:
            reordered = replace(own, values=cells, row_items=matrix.row_items, column_items=matrix.column_items)
            ordered.append(replace(figure, x=first.x, y=first.y, marks=[reordered]))
    return ordered


def is_distribution(figure: Figure) -> bool:
    """Return whether a figure is one set of bars, such as the posterior over the number of clusters."""
    return sum(isinstance(mark, Bars) for mark in figure.marks) == 1 and can_be_overlaid([figure])


def can_be_overlaid(figures: Sequence[Figure]) -> bool:
    """Return whether these are figures of curves or bars, with the same quantities on their axes."""
    if len({(each.x.label, each.y.label, each.x.has_names and tuple(each.x.ticks or ())) for each in figures}) != 1:
        return False
    return all(each.y.label and not (first_matrix(each) or clustered_points(each)) for each in figures) and any(
        isinstance(mark, Line | Bars) for each in figures for mark in each.marks
    )


def overlaid(figures: Mapping[str, Figure]) -> Figure:
    """Return one figure with the curves, bands and bars of each run in a colour of its own. The keys name the runs.

    Whatever all the figures have in common, such as the data, is drawn once. Thin dashed lines that differ, such as one
    at the current sample, are left out. So are the bands of more than a few runs, whose colours would mix to mud.
    """
    shared = on_shared_axes(list(figures.values()))
    first = shared[0]

    def is_common(mark: Mark) -> bool:
        is_result = isinstance(mark, Bars | Band) or (isinstance(mark, Line) and mark.width > 1)
        return not is_result and all(any(is_same_mark(mark, each) for each in figure.marks) for figure in shared)

    own = [[mark for mark in figure.marks if not is_common(mark) and is_worth_overlaying(mark)] for figure in shared]
    if sum(isinstance(mark, Band) for marks in own for mark in marks) > MAX_OVERLAID_BANDS:
        own = [[mark for mark in marks if not isinstance(mark, Band)] for marks in own]
    bar_count = sum(isinstance(mark, Bars) for marks in own for mark in marks)
    bars_placed = 0
    tones: dict[tuple[str, Tone], int] = {}
    marks: list[Mark] = []
    for run, marks_of_run in zip(figures, own, strict=True):
        series = {mark.tone: mark.label for mark in reversed(marks_of_run) if isinstance(mark, Line | Bars)}
        for mark in marks_of_run:
            has_several = len(series) > 1 and mark.tone in series
            key: tuple[str, Tone] = run, mark.tone if has_several else next(iter(series), "ink")
            is_first = key not in tones or not any(each.tone == tones[key] and each.label for each in marks)
            label = ""
            if is_first and isinstance(mark, Line | Bars):
                label = f"{run}: {series[mark.tone]}" if has_several and series[mark.tone] else run
            mark = replace(mark, tone=tones.setdefault(key, len(tones)), label=label, layer=mark.layer or mark.label)
            if isinstance(mark, Bars):
                mark = beside_other_bars(mark, bars_placed, bar_count)
                bars_placed += 1
            marks.append(mark)
    marks.sort(key=lambda mark: not isinstance(mark, Band))
    common = [mark for mark in first.marks if is_common(mark)]
    under = [mark for mark in common if not isinstance(mark, Points | Text)]
    return replace(first, marks=[*under, *marks, *(mark for mark in common if mark not in under)])


def is_worth_overlaying(mark: Mark) -> bool:
    if isinstance(mark, Line):
        return not mark.dashed
    return isinstance(mark, Bars | Band) or (isinstance(mark, Points) and mark.tone != "focus")


def beside_other_bars(bars: Bars, place: int, count: int) -> Bars:
    """Return the bars narrowed and moved to this place among `count` sets, which share the room around each x."""
    if np.allclose(bars.x, bars.x.round()) or bars.width >= 0.8:
        width, centres = bars.width / count, bars.x
    else:  # they already stand in groups around whole numbers
        width, centres = 0.8 / count, bars.x.round()
    return replace(bars, x=centres + width * (place - (count - 1) / 2), width=width, places=centres)


def is_same_mark(ours: Mark, theirs: Mark) -> bool:
    """Return whether two marks draw the same thing."""
    if type(ours) is not type(theirs) or (ours.tone, ours.label) != (theirs.tone, theirs.label):
        return False
    arrays = [(value, getattr(theirs, name)) for name, value in vars(ours).items() if isinstance(value, np.ndarray)]
    return all(np.array_equal(one, other, equal_nan=True) for one, other in arrays)


def can_be_subtracted(figures: Sequence[Figure]) -> bool:
    """Return whether the differences of the other figures from the first can be shown."""
    return len(figures) > 1 and all(difference(other, figures[0], "") for other in figures[1:])


def difference(figure: Figure, reference: Figure, reference_name: str) -> Figure | None:
    """Return a figure of how one run differs from a reference, or None if the two figures cannot be compared.

    A matrix becomes its cells less the reference's, in the reference's order. In a plot of clusters, the items that are
    grouped otherwise get rings. Its colours must have been matched to the reference's.
    """
    if clustered_points(figure) and clustered_points(reference) and not first_matrix(figure):
        return replace(figure, marks=[*figure.marks, *rings_on_regrouped_items(figure, reference, reference_name)])
    ours, cells = first_matrix(reference), cells_in_order_of(reference, figure)
    if ours is None or cells is None or ours.scale == "regions":
        return None
    values = cells - values_of(ours)
    reach = float(np.nanmax(np.abs(values), initial=0)) or 1.0
    label = f"{ours.label or 'value'}, less that of {reference_name}"
    changed = replace(ours, values=values, scale="signed", limits=(-reach, reach), label=label, hover_values=None)
    kept = [mark for mark in reference.marks if isinstance(mark, Points | Shapes) and mark.tone != "focus"]
    return replace(reference, marks=[changed, *kept], caption=figure.caption, draggable=False)


def rings_on_regrouped_items(figure: Figure, reference: Figure, reference_name: str) -> Iterator[Mark]:
    cluster_in_reference = dict(zip(*(each.tolist() for each in colours_of_items(reference)), strict=True))
    for index, points in enumerate(clustered_points(figure)):
        assert points.items is not None and points.groups is not None
        pairs = zip(points.items.tolist(), points.groups.tolist(), strict=True)
        moved = np.array([cluster_in_reference.get(item, group) != group for item, group in pairs], dtype=bool)
        label = "" if index else f"grouped otherwise than in {reference_name}"
        yield Points(points.x[moved], points.y[moved], size=points.size + 8, hollow=True, tone="alert", label=label)


def values_of(matrix: Matrix) -> np.ndarray:
    return (matrix.values if matrix.hover_values is None else matrix.hover_values).astype(float)


def cells_in_order_of(figure: Figure, other: Figure) -> np.ndarray | None:
    """Return the cells of the other figure's matrix, lined up with this one's, or None if they do not correspond."""
    ours, theirs = first_matrix(figure), first_matrix(other)
    if ours is None or theirs is None or ours.scale in ("ids", "colour"):
        return None
    values, their_values = values_of(ours), values_of(theirs)
    has_same_shapes = bool(items_with_shapes(figure)) and items_with_shapes(figure) == items_with_shapes(other)
    for dimension, our_items, their_items, our_axis, their_axis in (
        (0, ours.row_items, theirs.row_items, figure.y, other.y),
        (1, ours.column_items, theirs.column_items, figure.x, other.x),
    ):
        if our_items is not None and their_items is not None:
            their_values = in_item_order(their_values, dimension, their_items, our_items)
        elif not (ours.tiles or axes_correspond(our_axis, their_axis) or has_same_shapes):
            return None
    if ours.tiles:
        if any(their_values[tile].shape != values[ours.tiles[0]].shape for tile in theirs.tiles):
            return None
        their_values = matched_tiles(values, ours.tiles, [their_values[tile] for tile in theirs.tiles])
    return their_values if values.shape == their_values.shape == ours.values.shape else None


def in_item_order(values: np.ndarray, axis: int, items: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Reorder one axis of `values`, which has an entry for each of `items`, to have one for each of `wanted`.

    A wanted item that is not among `items` gets NaN, which is drawn blank.
    """
    index_of = {item: index for index, item in enumerate(items.tolist())}
    with_blank_last = np.insert(values, values.shape[axis], np.nan, axis)
    return with_blank_last.take([index_of.get(item, -1) for item in wanted.tolist()], axis)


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
    no partner gets zeros.
    """
    from scipy.optimize import linear_sum_assignment

    matched = np.zeros(values.shape)
    blank = np.zeros(values[tiles[0]].shape)
    partners = [*theirs, *(blank for _ in tiles)]
    costs = [[np.nansum(np.abs(values[tile].astype(float) - each)) for each in partners] for tile in tiles]
    for own, partner in zip(*linear_sum_assignment(costs), strict=True):
        matched[tiles[own]] = partners[partner]
    return matched
