"""The mixture's views of its partition."""

from dataclasses import replace

import numpy as np

from cogsim.analysis.partitions import evenly_spaced
from cogsim.engine.protocol import Scene
from cogsim.engine.summary import cached_on_summary
from cogsim.figures import Figure, Line, Mark, Matrix, Points, Shapes
from cogsim.figures.marks import boxes
from cogsim.models.clusters.partition import Partitioner
from cogsim.models.drawing.shared_views import (
    box_outlines,
    count_figure,
    id_strip,
    line_segments,
    named_axis,
    summary_caption,
)

MOST_COMPARED = 400  # items in the co-assignment view


def count(scene: Scene) -> Figure:
    algorithm: Partitioner = scene.algorithm
    current = (
        None
        if algorithm.one_pass
        else int(np.count_nonzero(np.bincount(algorithm.partition_on_show(scene).assignment)))
    )
    return count_figure(scene, "clusters", current)


def coassignment(scene: Scene) -> Figure:
    return cached_on_summary(scene.summary, coassignment, lambda: shared_clusters(scene))


def shared_clusters(scene: Scene) -> Figure:
    algorithm: Partitioner = scene.algorithm
    if scene.summary is not None and not algorithm.one_pass:
        seated = scene.summary.sample.draws["assignment"][0, -1]
    else:
        seated = algorithm.partition_on_show(scene).assignment
    items = np.sort(evenly_spaced(np.argsort(seated, kind="stable"), MOST_COMPARED))  # each cluster has its share
    shared, partition = algorithm.together(scene, items)
    order = np.argsort(partition, kind="stable")
    items, names = items[order], [algorithm.data.row_names[item] for item in items[order]]
    cells = Matrix(shared[np.ix_(order, order)], row_items=items, column_items=items, label="P(same cluster)")
    some = f" ({len(items)} of {len(seated):,})" if len(items) < len(seated) else ""
    x = named_axis("item, in the same order", names)
    if len(names) > 16 and max(map(len, names)) > 4:  # they would take the room, and the rows have them
        x = replace(x, ticks=[])
    y = named_axis(f"item{some}", names, downward=True)
    return Figure("Co-assignment", x, y, [cells], summary_caption(scene), names=algorithm.data.row_names)


def rescaled(values: np.ndarray) -> tuple[np.ndarray, str]:
    """Each column from 0 to 1, and the words for its key."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    shades = (values - low) / np.where(high > low, high - low, 1.0)
    return shades, "value" if np.array_equal(shades, values, equal_nan=True) else "value, rescaled"


def matrix(scene: Scene) -> Figure:
    """The data, one row an item, sorted by cluster. Those still to come are pale, and in their order."""
    algorithm: Partitioner = scene.algorithm
    data, partition = algorithm.data, algorithm.partition_on_show(scene)
    ids, width = np.sort(partition.assignment), len(data.columns)
    items = np.r_[np.argsort(partition.assignment, kind="stable"), len(ids) : len(data)]
    readings, strip = data.values[items], 0.05 * width
    shades, key = rescaled(readings)
    borders = np.flatnonzero(np.diff(ids)) + 0.5
    rows = np.flatnonzero(np.isin(items, scene.items))
    marks: list[Mark] = [
        Matrix(shades, row_items=items, hover_values=readings, label=key),
        id_strip(ids, strip),
        Line(*line_segments(-0.5 - strip, borders, width - 0.5, borders)),
        Line(*box_outlines(-0.5, rows - 0.5, width - 0.5, rows + 0.5), width=2, tone="focus"),
    ]
    if to_come := len(ids) < len(data):
        marks.insert(1, Shapes(boxes(-0.5, len(ids) - 0.5, width - 0.5, len(data) - 0.5), 0.75, False, tone="paper"))
    gaps = np.argwhere(np.isnan(shades))
    if len(gaps) > 0 and len(items) <= MOST_COMPARED:  # beyond that, the rings would hide the rows
        marks.append(Points(gaps[:, 1], gaps[:, 0], size=3, hollow=True, tone="muted", label="missing"))
    x = named_axis("column", data.column_names, before=strip)
    y = named_axis("item" + " (pale: to come)" * to_come, [data.row_names[item] for item in items], downward=True)
    return Figure("Data by cluster", x, y, marks, partition.caption, names=data.row_names)
