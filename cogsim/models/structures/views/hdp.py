"""The hierarchical DP's views: its restaurants, the dishes that they share, and the topics."""

import numpy as np

from cogsim.analysis.partitions import indices_of_largest
from cogsim.engine.protocol import Scene
from cogsim.errors import plural
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, Shapes, Text
from cogsim.figures.marks import boxes
from cogsim.figures.short_names import shortened_distinctly
from cogsim.models.clusters.views import category_map
from cogsim.models.drawing.shared_views import box_outlines, count_figure, focus_rings, named_axis
from cogsim.models.drawing.topics import WordList, topic_word_counts, word_lists_figure
from cogsim.models.structures.hdp_sampler import Franchised, SharedTopics

MOST_RESTAURANTS, MOST_COMPARED = 12, 200
MENU = "the menu's tables"
CROWDED = (0.03, 0.055)  # of the axes: a letter's width and height


def restaurants(scene: Scene) -> Figure:
    """A bar for each, cut into its tables and coloured by dish. In the menu, tables are the customers."""
    algorithm: Franchised = scene.algorithm
    dishes, tables = scene.state.compiled.assignment, scene.state.compiled.franchise.table_of
    in_sight = int(algorithm.groups[min(algorithm.turn_of(scene.row_in_view).start, len(dishes) - 1)])
    first = in_sight // MOST_RESTAURANTS * MOST_RESTAURANTS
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
            Line(*box_outlines(left, row - 0.38, right, row + 0.38), tone="paper"),
            Line(*box_outlines(left[current], row - 0.38, right[current], row + 0.38), 2, tone="focus"),
            Text(
                (left + right)[wide] / 2, np.full(wide.sum(), row), list(map(str, counts[wide])), max_size=(0.07, 0.7)
            ),
        ]
    names, total = [MENU, *(algorithm.group_names[group] for group in groups)], len(algorithm.group_names)
    some = f" ({first + 1}–{groups[-1] + 1} of {total:,})" * (total > len(groups))
    x = Axis("share of customers, table by table", (0, 1))
    y = named_axis(algorithm.group_noun + some, names, True)
    return Figure("Franchise", x, y, marks, f"{scene.caption}; colours are {algorithm.counted}")


def sharing(scene: Scene) -> Figure:
    algorithm: Franchised = scene.algorithm
    ids = algorithm.component_ids(scene.state)
    eaten = algorithm.eaten(scene.state.compiled.assignment, ids.max() + 1)[:, ids]
    order = np.argsort(eaten.argmax(1), kind="stable") if len(eaten) > MOST_RESTAURANTS else np.arange(len(eaten))
    shares, rows = (eaten / np.maximum(eaten.sum(1, keepdims=True), 1))[order], len(order)
    items = order if isinstance(algorithm, SharedTopics) else None
    marks = [
        Matrix(shares, row_items=items, label=f"share of the {algorithm.group_noun}"),
        Matrix(ids[None].astype(float), "ids", extent=(-0.5, len(ids) - 0.5, -0.5 - 0.06 * rows, -0.5 - 0.015 * rows)),
    ]
    y = named_axis(algorithm.group_noun, [algorithm.group_names[at] for at in order], True, 0.06 * rows)
    x = named_axis(algorithm.component_noun, [str(k + 1) for k in ids])
    return Figure("Sharing", x, y, marks, scene.caption, names=algorithm.data.row_names)


def topics(scene: Scene) -> Figure:
    dishes, corpus = scene.state.compiled.assignment, scene.algorithm.corpus
    tallies, sizes = topic_word_counts(corpus, dishes, dishes.max() + 1), np.bincount(dishes)
    lists = [
        WordList(f"topic {k + 1}", plural(sizes[k], corpus.noun), tallies[k], k)
        for k in indices_of_largest(sizes).tolist()
    ]
    return word_lists_figure(corpus, lists, "Topics", scene.caption)


def clusters(scene: Scene) -> Figure:
    """The items coloured by cluster, with their categories' initials where there is room."""
    task = scene.algorithm.task
    flat, items = category_map.page_for(task), np.arange(len(task.trials))
    initials, groups = [name[:1] for name in task.names], scene.algorithm.groups
    initials = initials if len(set(initials)) == len(initials) else shortened_distinctly(task.names, 12)
    marks: list[Mark] = [
        Points(flat.x, flat.y, scene.state.compiled.assignment.copy(), items, 7 if len(items) <= MOST_COMPARED else 3)
    ]
    spans = np.array([np.ptp(axis.limits) for axis in flat.axes])
    room = spans * CROWDED * (max(map(len, initials)), 1)
    rarest_first = np.argsort(np.bincount(groups)[groups], kind="stable")[:MOST_COMPARED]
    places = np.column_stack([flat.x, flat.y]) / room
    uncovered = [not (np.abs(places - places[at] - (0, 1.1)) < 0.75).all(1).any() for at in rarest_first]
    named = clear_of_each_other(places, rarest_first[uncovered])
    above = flat.y[named] + 0.015 * spans[1]
    marks += [
        Text(flat.x[named], above, [initials[k] for k in groups[named]], "above"),
        *focus_rings(scene, flat.x, flat.y),
    ]
    caption = f"{scene.caption}; labels are categories"
    return Figure("Shared clusters", *flat.axes, marks, caption, names=task.trials.row_names, canvas=flat.canvas)


def clear_of_each_other(places: np.ndarray, order: np.ndarray) -> list[int]:
    """Each in turn is kept, unless it is within 1 of an earlier one on both axes."""
    kept: list[int] = []
    for at in order.tolist():
        if not (np.abs(places[kept] - places[at]) < 1).all(1).any():
            kept.append(at)
    return kept


def count(scene: Scene) -> Figure:
    return count_figure(scene, scene.algorithm.counted, len(scene.algorithm.component_ids(scene.state)))
