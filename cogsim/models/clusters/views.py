"""The mixture's views of its partition."""

import numpy as np

from cogsim.analysis.partitions import largest, spread
from cogsim.engine.protocol import Scene
from cogsim.engine.summary import once_for
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, Shapes, Text
from cogsim.figures.marks import discs
from cogsim.models.clusters.seating import Partitioner
from cogsim.models.views import count_figure, focus_rings, frames, grid, listed_axis, summary_caption

MOST_NAMED = 12  # customers in the restaurant
MOST_COMPARED = 400  # items in the co-assignment view
MOST_TABLES, MOST_GUESTS = 35, 200  # more guests than this would not be told apart
TABLE_RADIUS, SEAT_RADIUS, ROW_HEIGHT = 0.22, 0.31, 1.25


def count(scene: Scene) -> Figure:
    algorithm: Partitioner = scene.algorithm
    current = None if algorithm.one_pass else int(np.count_nonzero(np.bincount(algorithm.seating(scene).assignment)))
    return count_figure(scene, "clusters", current)


def coassignment(scene: Scene) -> Figure:
    return once_for(scene.summary, coassignment, lambda: shared_clusters(scene))


def shared_clusters(scene: Scene) -> Figure:
    algorithm: Partitioner = scene.algorithm
    if scene.summary is not None and not algorithm.one_pass:
        seated = scene.summary.sample.draws["assignment"][0, -1]
    else:
        seated = algorithm.seating(scene).assignment
    items = np.sort(spread(np.argsort(seated, kind="stable"), MOST_COMPARED))  # each cluster has its share
    shared, partition = algorithm.together(scene, items)
    order = np.argsort(partition, kind="stable")
    items, names = items[order], [algorithm.data.row_names[item] for item in items[order]]
    cells = Matrix(shared[np.ix_(order, order)], row_items=items, column_items=items, label="P(same cluster)")
    some = f" ({len(items)} of {len(seated):,})" if len(items) < len(seated) else ""
    x = listed_axis(
        "item, in the same order", names if max(map(len, names), default=0) <= 4 or len(names) <= 16 else []
    )
    x = Axis(x.label, (-0.5, max(len(names), 1) - 0.5), x.ticks)
    y = listed_axis(f"item{some}", names, downward=True)
    return Figure("Co-assignment", x, y, [cells], summary_caption(scene), names=algorithm.data.row_names)


def rescaled(values: np.ndarray) -> np.ndarray:
    """Each column from 0 to 1."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return np.asarray((values - low) / np.where(high > low, high - low, 1.0))


def matrix(scene: Scene) -> Figure:
    """The data, one row an item, sorted by cluster."""
    algorithm: Partitioner = scene.algorithm
    data, seating = algorithm.data, algorithm.seating(scene)
    items, width = np.argsort(seating.assignment, kind="stable"), len(data.columns)
    shades, strip, ids = rescaled(data.values)[items], 0.05 * width, seating.assignment[items]
    borders = np.flatnonzero(np.diff(ids)) + 0.5
    rows = np.flatnonzero(np.isin(items, scene.items))
    marks: list[Mark] = [
        Matrix(shades, row_items=items, readings=data.values[items], label="rescaled"),
        Matrix(ids[:, None].astype(float), "ids", extent=(-0.5 - strip, -0.5 - strip / 4, -0.5, len(items) - 0.5)),
        Line(np.tile([-0.5 - strip, width - 0.5, np.nan], len(borders)), np.repeat(borders, 3)),
        Line(*frames(np.array(-0.5), rows - 0.5, np.array(width - 0.5), rows + 0.5), width=2, tone="focus"),
    ]
    gaps = np.argwhere(np.isnan(shades))
    if len(gaps) > 0 and len(items) <= MOST_COMPARED:  # beyond that, the rings would hide the rows
        marks.append(Points(gaps[:, 1], gaps[:, 0], size=3, hollow=True, tone="muted", label="missing"))
    x = listed_axis("column", data.column_names, before=strip)
    y = listed_axis("item", [data.row_names[item] for item in items], downward=True)
    return Figure("Data by cluster", x, y, marks, seating.caption, names=data.row_names)


def restaurant(scene: Scene) -> Figure:
    """Customers round their tables, and the chance that the next one sits at each (the chapter's Fig. 9.2)."""
    algorithm: Partitioner = scene.algorithm
    seating, names = algorithm.seating(scene), algorithm.data.row_names
    sizes = np.bincount(seating.assignment)
    tables = np.sort(largest(sizes, MOST_TABLES))
    column, row, columns, rows = grid(len(tables) + 1, 1 / ROW_HEIGHT, 2.0)
    left, top = column.astype(float), -ROW_HEIGHT * row
    x, y = np.full((2, len(names)), np.nan)
    marks: list[Mark] = []
    for place, k in enumerate(tables.tolist()):
        guests = np.flatnonzero(seating.assignment == k)
        guests = np.union1d(guests[:MOST_GUESTS], np.intersect1d(guests, scene.items))
        angle, radius = seats(len(guests))
        x[guests], y[guests] = left[place] + radius * np.sin(angle), top[place] + radius * np.cos(angle)
        marks.append(Shapes(discs(left[[place]], top[[place]], TABLE_RADIUS), opacity=0.22, tone=k))
    empty = discs(left[-1:], top[-1:], TABLE_RADIUS)[0]
    seated = np.flatnonzero(~np.isnan(x))
    chances = np.r_[sizes[tables], seating.alpha] / (sizes.sum() + seating.alpha)
    if seating.chances is not None:
        chances = np.r_[seating.chances[tables], max(1 - seating.chances[np.flatnonzero(sizes)].sum(), 0)]
    titles = [*(f"cluster {k + 1}" for k in tables), "new"]
    dot = float(np.clip(75 / max(columns, 1.5 * rows) / np.sqrt(sizes.max(initial=1) + 12), 2, 7))
    marks += [
        Line(np.r_[empty[:, 0], empty[0, 0]], np.r_[empty[:, 1], empty[0, 1]], dashed=True, tone="muted"),
        Points(x[seated], y[seated], seating.assignment[seated], seated, dot),
        Text(left, top, [*map(str, sizes[tables]), "α" if seating.chances is None else ""], room=(0.4, 0.3)),
        Text(left, top - 0.54, titles, room=(0.98, 0.19)),
        Text(
            left,
            top - 0.72,
            [f"next: {chance:{'.2f' if chance >= 0.01 else '.1g'}}" for chance in chances],
            room=(0.98, 0.17),
            tone="muted",
        ),
        *focus_rings(scene, x, y, dot + 5, leftward=x < np.round(x)),
    ]
    if len(names) <= MOST_NAMED and max(map(len, names)) <= 3:
        guests = np.setdiff1d(seated, scene.items)
        middle = np.round(x[guests]), ROW_HEIGHT * np.round(y[guests] / ROW_HEIGHT)
        outside = [centre + 1.35 * (place[guests] - centre) for centre, place in zip(middle, (x, y), strict=True)]
        marks.append(Text(outside[0], outside[1], [names[guest] for guest in guests], room=(0.25, 0.13), tone="muted"))
    hidden = np.count_nonzero(sizes) - len(tables)
    caption = f"{seating.caption}; {hidden} smaller tables not shown" if hidden else seating.caption
    across, down = Axis("", (-0.55, columns - 0.45)), Axis("", (-ROW_HEIGHT * (rows - 1) - 0.85, 0.5))
    return Figure("Restaurant", across, down, marks, caption, square=True, names=names, live=True)


def seats(guests: int) -> tuple[np.ndarray, np.ndarray]:
    """Angles and radii: one ring while it has room, then a sunflower's packing."""
    order = np.arange(guests)
    if guests <= 20:
        return 2 * np.pi * order / guests, np.full(guests, SEAT_RADIUS)
    return 2.399963 * order, TABLE_RADIUS + 0.05 + 0.15 * order / guests
