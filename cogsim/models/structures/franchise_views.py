"""The hierarchical DP's views: its restaurants, the dishes that they share, and the topics."""

import numpy as np

from cogsim.analysis.partitions import largest
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, Shapes, Text, Tone
from cogsim.figures.marks import boxes
from cogsim.models.clusters import category_map
from cogsim.models.structures.hdp import Franchised, SharedTopics
from cogsim.models.structures.topics import tallied, word_lists
from cogsim.models.views import count_figure, focus_rings, frames, listed_axis

MOST_RESTAURANTS, MOST_COMPARED = 12, 200
MENU = "the shared menu"


def restaurants(scene: Scene) -> Figure:
    """A bar for each, cut into its tables and coloured by dish. In the menu, tables are the customers."""
    algorithm: Franchised = scene.algorithm
    dishes, tables = scene.state.record.assignment, scene.state.record.franchise.table_of
    first = (
        int(algorithm.groups[min(algorithm.turn_of(scene.near).start, len(dishes) - 1)])
        // MOST_RESTAURANTS
        * MOST_RESTAURANTS
    )
    groups = range(first, min(first + MOST_RESTAURANTS, len(algorithm.group_names)))
    _, heads, sizes = np.unique(tables, return_index=True, return_counts=True)
    here, servings = tables[list(scene.decision.features if scene.decision else ())], np.bincount(dishes[heads])
    bars = [(np.flatnonzero(servings), servings[servings > 0], np.zeros(np.count_nonzero(servings), bool))]
    for group in groups:
        own = np.flatnonzero(algorithm.groups[heads] == group)
        own = own[np.argsort(dishes[heads[own]], kind="stable")]
        bars.append((dishes[heads[own]], sizes[own], np.isin(tables[heads[own]], here)))
    marks: list[Mark] = []
    for row, (ids, counts, current) in enumerate(bars):
        edges = np.r_[0, np.cumsum(counts)] / max(counts.sum(), 1)
        left, right, wide = edges[:-1], edges[1:], np.diff(edges) > 0.025 * (0.5 + np.char.str_len(counts.astype(str)))
        marks += [
            Shapes(boxes(left[ids == k], row - 0.38, right[ids == k], row + 0.38), 0.6, False, tone=k)
            for k in np.unique(ids).tolist()
        ]
        marks += [
            Line(*frames(left, np.array(row - 0.38), right, np.array(row + 0.38)), tone="paper"),
            Line(*frames(left[current], np.array(row - 0.38), right[current], np.array(row + 0.38)), 2, tone="focus"),
            Text((left + right)[wide] / 2, np.full(wide.sum(), row), list(map(str, counts[wide])), room=(0.07, 0.7)),
        ]
    names, total = [MENU, *(algorithm.group_names[group] for group in groups)], len(algorithm.group_names)
    some = f" ({first + 1}–{groups[-1] + 1} of {total:,})" * (total > len(groups))
    x = Axis("share of customers, table by table", (0, 1))
    return Figure("Franchise", x, listed_axis(algorithm.group_noun + some, names, True), marks, scene.caption)


def sharing(scene: Scene) -> Figure:
    algorithm: Franchised = scene.algorithm
    ids = algorithm.parts(scene.state)
    eaten = algorithm.eaten(scene.state.record.assignment, ids.max() + 1)[:, ids]
    order = np.argsort(eaten.argmax(1), kind="stable") if len(eaten) > MOST_RESTAURANTS else np.arange(len(eaten))
    shares, rows = (eaten / np.maximum(eaten.sum(1, keepdims=True), 1))[order], len(order)
    items = order if isinstance(algorithm, SharedTopics) else None
    marks = [
        Matrix(shares, row_items=items, label="share of the group"),
        Matrix(ids[None].astype(float), "ids", extent=(-0.5, len(ids) - 0.5, -0.5 - 0.06 * rows, -0.5 - 0.015 * rows)),
    ]
    y = listed_axis(algorithm.group_noun, [algorithm.group_names[at] for at in order], True, 0.06 * rows)
    x = listed_axis(algorithm.part, [str(k + 1) for k in ids])
    return Figure("Sharing", x, y, marks, scene.caption, names=algorithm.data.row_names)


def topics(scene: Scene) -> Figure:
    dishes, corpus = scene.state.record.assignment, scene.algorithm.corpus
    tallies, sizes = tallied(corpus, dishes, dishes.max() + 1), np.bincount(dishes)
    order = largest(sizes).tolist()
    lists: dict[str, tuple[np.ndarray, Tone]] = {f"topic {k + 1} ({sizes[k]:,})": (tallies[k], k) for k in order}
    return word_lists(corpus, lists, "Topics", scene.caption)


def clusters(scene: Scene) -> Figure:
    """The items coloured by cluster, each with its category's initial."""
    task = scene.algorithm.task
    flat, items = category_map.page_for(task), np.arange(len(task.trials))
    initials = [name[:1] for name in task.names]
    initials = initials if len(set(initials)) == len(initials) else [name[:4] for name in task.names]
    marks: list[Mark] = [
        Points(flat.x, flat.y, scene.state.record.assignment.copy(), items, 7 if len(items) <= MOST_COMPARED else 3)
    ]
    if len(items) <= MOST_COMPARED:
        above = flat.y + 0.015 * np.ptp(flat.axes[1].limits)
        marks.append(Text(flat.x, above, [initials[group] for group in scene.algorithm.groups], "above", tone="muted"))
    marks += focus_rings(scene, flat.x, flat.y)
    return Figure("Shared clusters", *flat.axes, marks, scene.caption, names=task.trials.row_names, canvas=flat.canvas)


def count(scene: Scene) -> Figure:
    return count_figure(scene, scene.algorithm.counted, len(scene.algorithm.parts(scene.state)))
