"""Views of a partition and its posterior: the number of clusters, co-assignment, and the data sorted by cluster."""

from dataclasses import replace

import numpy as np

from cogsim.analysis.partitions import evenly_spaced
from cogsim.engine.protocol import Scene
from cogsim.engine.summary import cached_on_summary
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, Shapes, padded_limits
from cogsim.figures.marks import boxes
from cogsim.models.clusters.partition import InfersPartitions
from cogsim.models.clusters.views.scenes import MixtureScene
from cogsim.models.drawing.shared_views import (
    box_outlines,
    count_figure,
    counting_axis,
    id_strip,
    line_segments,
    named_axis,
    summary_caption,
)

MAX_COMPARED = 400  # the most items in the co-assignment view
SORTING, ORDERS = "Sort the items", ("by cluster", "as in the data", "by name")


def sorted_rows(scene: Scene[InfersPartitions, object], items: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Return the order that the user wants for these items, which are in the data's order and in these clusters."""
    chosen = scene.options.chosen(SORTING, ORDERS)
    if chosen == "by cluster":
        return np.argsort(clusters, kind="stable")
    names = scene.algorithm.data.names
    if chosen == "by name" and names:
        return np.argsort([names[item].casefold() for item in items], kind="stable")
    return np.arange(len(items))


def cluster_count(scene: MixtureScene) -> Figure:
    """Draw the posterior on the number of clusters and, for a Markov chain, mark the number that it has now."""
    if scene.algorithm.one_pass:
        return count_figure(scene, "clusters", None)
    assignment = scene.algorithm.partition_to_draw(scene).assignment
    return count_figure(scene, "clusters", int(np.count_nonzero(np.bincount(assignment))))


def clusters_in_order(scene: MixtureScene) -> Figure:
    """Draw each item's cluster against its place in the data or, if there is a column of time, against its time."""
    partition, data = scene.algorithm.partition_to_draw(scene), scene.algorithm.data
    clusters, heights = np.unique(partition.assignment, return_inverse=True)
    items = np.arange(len(heights))
    x, x_axis = items + 1.0, counting_axis("item, in the data's order", len(data))
    if len(times := scene.algorithm.prior.times[:-1]):
        x, x_axis = (times - times[0])[items], Axis("time since the first item", padded_limits(times - times[0]))
    marks: list[Mark] = [
        Line(x, heights.astype(float), 0.7, tone="faint"),
        Points(x, heights.astype(float), partition.assignment, items, 6 if len(data) <= 150 else 3),
    ]
    y_axis = named_axis("cluster", [str(cluster + 1) for cluster in clusters] or ["1"], downward=True)
    return Figure("Clusters in order", x_axis, y_axis, marks, partition.caption, names=data.row_names)


def coassignment(scene: Scene[InfersPartitions, object]) -> Figure:
    """Draw the posterior probability that each pair of items shares a cluster, redrawing only for new results."""
    return cached_on_summary(
        scene.summary, (coassignment, scene.options.chosen(SORTING, ORDERS)), lambda: draw_coassignment(scene)
    )


def draw_coassignment(scene: Scene[InfersPartitions, object]) -> Figure:
    """Draw the matrix of P(two items share a cluster), usually sorted by a point estimate of the partition.

    If there are too many items, it shows a subset in which each cluster is represented in proportion to its size.
    """
    algorithm = scene.algorithm
    if scene.summary is not None and not algorithm.one_pass:
        assignment = scene.summary.sample.draws["assignment"][0, -1]
    else:
        assignment = algorithm.partition_to_draw(scene).assignment
    items = np.sort(evenly_spaced(np.argsort(assignment, kind="stable"), MAX_COMPARED))
    probabilities, partition = algorithm.coassignment_of(scene, items)
    order = sorted_rows(scene, items, partition)
    items = items[order]
    names = [algorithm.data.row_names[item] for item in items]
    cells = Matrix(probabilities[np.ix_(order, order)], row_items=items, column_items=items, label="P(same cluster)")
    x = named_axis("item, in the same order", names)
    if len(names) > 16:  # the names would crowd the figure, and the rows show them anyway
        x = replace(x, ticks=[])
    subset_note = f" ({len(items)} of {len(assignment):,})" if len(items) < len(assignment) else ""
    order_note = ", by cluster" if scene.options.chosen(SORTING, ORDERS) == "by cluster" else ""
    y = named_axis(f"item{subset_note}{order_note}", names, downward=True)
    return Figure(
        "Co-assignment",
        x,
        y,
        [cells],
        summary_caption(scene),
        names=algorithm.data.row_names,
        choices={SORTING: ORDERS},
    )


def rescale_columns(values: np.ndarray) -> tuple[np.ndarray, str]:
    """Return the values with each column rescaled to run from 0 to 1, and a label for the colour key that says so."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    shades = (values - low) / np.where(high > low, high - low, 1.0)
    return shades, "value" if np.array_equal(shades, values, equal_nan=True) else "value, rescaled"


def data_by_cluster(scene: MixtureScene) -> Figure:
    """Draw the data as a matrix with a row for each item, usually sorted by cluster.

    Any items that a learner has not yet seen come last, in their own order, and are pale.
    """
    data = scene.algorithm.data.with_columns(scene.algorithm.likelihood.modelled)
    partition = scene.algorithm.partition_to_draw(scene)
    seen, width = len(partition.assignment), len(data.columns)
    order = sorted_rows(scene, np.arange(seen), partition.assignment)
    items = np.r_[order, seen : len(data)]
    cluster_of_row = partition.assignment[order]
    values = data.values[items]
    shades, key_label = rescale_columns(values)
    strip_width = 0.05 * width
    borders = np.flatnonzero(np.diff(cluster_of_row)) + 0.5
    focus_rows = np.flatnonzero(np.isin(items, scene.items))
    marks: list[Mark] = [
        Matrix(shades, row_items=items, hover_values=values, label=key_label),
        id_strip(cluster_of_row, strip_width),
        Line(*line_segments(-0.5 - strip_width, borders, width - 0.5, borders), layer="lines between clusters"),
        Line(*box_outlines(-0.5, focus_rows - 0.5, width - 0.5, focus_rows + 0.5), width=2, tone="focus"),
    ]
    y_label = "item"
    if seen < len(data):
        marks.insert(1, Shapes(boxes(-0.5, seen - 0.5, width - 0.5, len(data) - 0.5), 0.75, False, tone="paper"))
        y_label = "item (pale: to come)"
    missing = np.argwhere(np.isnan(shades))
    if len(missing) > 0 and len(items) <= MAX_COMPARED:  # with more items, the rings would hide the rows
        marks.append(Points(missing[:, 1], missing[:, 0], size=3, hollow=True, tone="muted", label="missing"))
    x = named_axis("column", data.column_names, before=strip_width)
    y = named_axis(y_label, [data.row_names[item] for item in items], downward=True)
    return Figure("Data by cluster", x, y, marks, partition.caption, names=data.row_names, choices={SORTING: ORDERS})
