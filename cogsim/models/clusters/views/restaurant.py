"""Customers round their tables, and the chance that the next one sits at each (the chapter's Fig. 9.2)."""

import numpy as np

from cogsim.analysis.partitions import indices_of_largest
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Points, Shapes, Text
from cogsim.figures.marks import discs
from cogsim.models.clusters.partition import Partition
from cogsim.models.drawing.shared_views import best_grid, focus_rings

MOST_NAMED, MOST_NAMED_AT_A_TABLE, LONGEST_NAMED = 16, 12, 5  # customers, and letters
MOST_TABLES, MOST_GUESTS = 35, 200  # more guests than this would not be told apart
TABLE_RADIUS, SEAT_RADIUS = 0.22, 0.31
LETTER = 0.09  # the width of one in a customer's name


def restaurant(scene: Scene) -> Figure:
    partition: Partition = scene.algorithm.partition_on_show(scene)
    names, sizes = scene.algorithm.data.row_names, np.bincount(partition.assignment)
    tables, letters = np.sort(indices_of_largest(sizes, MOST_TABLES)), max(map(len, names[:MOST_NAMED]))
    named = len(names) <= MOST_NAMED and letters <= LONGEST_NAMED
    width, reach = (1.05 + 2 * LETTER * letters, 0.63) if named else (1.0, 0.46)  # of a table with its customers
    height = 2 * reach + 0.4
    column, row, columns, rows = best_grid(len(tables) + 1, width / height, 1.8)
    left, top = width * column, -height * row
    x, y, angles = np.full((3, len(names)), np.nan)
    marks: list[Mark] = []
    for place, k in enumerate(tables.tolist()):
        guests = np.flatnonzero(partition.assignment == k)
        guests = np.union1d(guests[:MOST_GUESTS], np.intersect1d(guests, scene.items))
        angle, radius = seats(len(guests))
        x[guests], y[guests] = left[place] + radius * np.sin(angle), top[place] + radius * np.cos(angle)
        angles[guests] = angle
        marks.append(Shapes(discs(left[[place]], top[[place]], TABLE_RADIUS), opacity=0.22, tone=k))
    empty, seated = discs(left[-1:], top[-1:], TABLE_RADIUS)[0], np.flatnonzero(~np.isnan(x))
    chances = [
        f"next: {chance:{'.2f' if chance >= 0.01 else '.1g'}}" for chance in partition.probability_of_joining(tables)
    ]
    dot = float(np.clip(75 / max(width * columns, 1.2 * height * rows) / np.sqrt(sizes.max(initial=1) + 12), 2, 7))
    marks += [
        Line(np.r_[empty[:, 0], empty[0, 0]], np.r_[empty[:, 1], empty[0, 1]], dashed=True, tone="muted"),
        Points(x[seated], y[seated], partition.assignment[seated], seated, dot),
        Text(left, top, [*map(str, sizes[tables]), "α" if partition.chances is None else ""], max_size=(0.4, 0.3)),
        Text(left, top - reach - 0.06, [*(f"cluster {k + 1}" for k in tables), "new"], max_size=(0.98 * width, 0.19)),
        Text(left, top - reach - 0.24, chances, max_size=(0.98 * width, 0.17), tone="muted"),
    ]
    rings = focus_rings(scene, x, y, dot + 5, leftward=np.sin(angles) < -1e-9)
    if named:
        seated = seated[sizes[partition.assignment[seated]] <= MOST_NAMED_AT_A_TABLE]
        aside = (0.09 + LETTER * letters / 2) * np.clip(1.5 * np.sin(angles[seated]), -1, 1)
        at = x[seated] + aside, y[seated] + 0.17 * np.cos(angles[seated])
        texts, room = [names[guest] for guest in seated], (LETTER * letters, 0.16)
        rings = [rings[0], Text(*at, texts, max_size=room, tone="muted")]
    hidden = np.count_nonzero(sizes) - len(tables)
    caption = f"{partition.caption}; {hidden} smaller tables not shown" if hidden else partition.caption
    across = Axis("", (-width / 2 - 0.05, width * (columns - 0.5) + 0.05))
    down = Axis("", (top[-1] - reach - 0.37, reach + 0.02))
    return Figure("Restaurant", across, down, marks + rings, caption, square=True, names=names, draggable=True)


def seats(guests: int) -> tuple[np.ndarray, np.ndarray]:
    """Angles and radii: one ring while it has room, then a sunflower's packing."""
    order = np.arange(guests)
    if guests <= 20:
        return 2 * np.pi * order / guests, np.full(guests, SEAT_RADIUS)
    return 2.399963 * order, TABLE_RADIUS + 0.05 + 0.15 * order / guests
