"""The hierarchical Dirichlet process's views: each group's tables, and the clusters or topics that the groups share."""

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
from cogsim.models.structures.hdp_sampler import ChainState, HDPClusterSampler, HDPSampler, HDPTopicSampler

GROUPS_PER_PAGE = 12  # groups on a page
MAX_LABELLED_ITEMS = 200  # the limit on the items that are labelled; with more items than this, the points are smaller
MENU_LABEL = "the menu's tables"
LETTER_SIZE = (0.03, 0.055)  # a letter's width and height, as fractions of the axes


def franchise(scene: Scene[HDPSampler, ChainState]) -> Figure:
    """Draw the Chinese restaurant franchise, with a bar for each group that is cut into tables and coloured by dish.

    The top bar is the menu that all the groups share, in which each dish's segment counts the tables that have it.
    """
    algorithm = scene.algorithm
    dishes = scene.state.compiled.assignment
    tables = scene.state.compiled.franchise.table_of
    group_count = len(algorithm.group_names)
    customer_in_view = min(algorithm.customers_of_row(scene.row_in_view).start, len(dishes) - 1)
    first = int(algorithm.groups[customer_in_view]) // GROUPS_PER_PAGE * GROUPS_PER_PAGE
    groups = range(first, min(first + GROUPS_PER_PAGE, group_count))

    _, first_customers, table_sizes = np.unique(tables, return_index=True, return_counts=True)
    table_dishes = dishes[first_customers]
    decided_customers = list(scene.decision.features) if scene.decision else []
    is_decided = np.isin(tables[first_customers], tables[decided_customers])
    tables_per_dish = np.bincount(table_dishes)
    menu = np.flatnonzero(tables_per_dish)
    marks = segmented_bar(0, menu, tables_per_dish[menu], np.zeros(len(menu), bool))
    for row, group in enumerate(groups, 1):
        its_tables = np.flatnonzero(algorithm.groups[first_customers] == group)
        its_tables = its_tables[np.argsort(table_dishes[its_tables], kind="stable")]
        marks += segmented_bar(row, table_dishes[its_tables], table_sizes[its_tables], is_decided[its_tables])

    y_title = algorithm.group_noun
    if group_count > len(groups):
        y_title += f" ({first + 1}–{groups[-1] + 1} of {group_count:,})"
    x_axis = Axis("share of customers, table by table", (0, 1))
    y_axis = named_axis(y_title, [MENU_LABEL, *(algorithm.group_names[group] for group in groups)], True)
    return Figure("Franchise", x_axis, y_axis, marks, f"{scene.caption}; colours are {algorithm.count_name}")


def segmented_bar(row: int, dishes: np.ndarray, counts: np.ndarray, is_framed: np.ndarray) -> list[Mark]:
    """Return the shapes and texts of a bar of length 1 at height `row`, cut into parts in proportion to `counts`.

    Each part has the colour of its cluster or topic in `dishes`, and its count written on it if there is room. The
    parts for which `is_framed` is true are outlined.
    """
    edges = np.r_[0, np.cumsum(counts)] / max(counts.sum(), 1)
    left, right = edges[:-1], edges[1:]
    top, bottom = row - 0.38, row + 0.38
    has_room = np.diff(edges) > 0.025 * (0.5 + np.char.str_len(counts.astype(str)))
    texts = list(map(str, counts[has_room]))
    return [
        *(
            Shapes(boxes(left[dishes == k], top, right[dishes == k], bottom), 0.6, False, tone=k)
            for k in np.unique(dishes).tolist()
        ),
        Line(*box_outlines(left, top, right, bottom), tone="paper"),
        Line(*box_outlines(left[is_framed], top, right[is_framed], bottom), 2, tone="focus"),
        Text((left + right)[has_room] / 2, np.full(len(texts), row), texts, max_size=(0.07, 0.7)),
    ]


def sharing(scene: Scene[HDPSampler, ChainState]) -> Figure:
    """Draw a matrix of the share of each category or document that is in each cluster or topic, in the current state.

    If there are many groups, they are sorted by their commonest cluster or topic.
    """
    algorithm = scene.algorithm
    ids = algorithm.component_ids(scene.state)
    counts = algorithm.customer_counts(scene.state.compiled.assignment, ids.max() + 1)[:, ids]
    rows = len(counts)
    order = np.argsort(counts.argmax(1), kind="stable") if rows > GROUPS_PER_PAGE else np.arange(rows)
    shares = (counts / np.maximum(counts.sum(1, keepdims=True), 1))[order]
    items = order if isinstance(algorithm, HDPTopicSampler) else None
    marks = [
        Matrix(shares, row_items=items, label=f"share of the {algorithm.group_noun}"),
        Matrix(ids[None].astype(float), "ids", extent=(-0.5, len(ids) - 0.5, -0.5 - 0.06 * rows, -0.5 - 0.015 * rows)),
    ]
    x_axis = named_axis(algorithm.component_noun, [str(k + 1) for k in ids])
    y_axis = named_axis(algorithm.group_noun, [algorithm.group_names[group] for group in order], True, 0.06 * rows)
    return Figure("Sharing", x_axis, y_axis, marks, scene.caption, names=algorithm.data.row_names)


def topics(scene: Scene[HDPTopicSampler, ChainState]) -> Figure:
    """Draw the commonest words of each topic in the current state, the largest topic first."""
    corpus = scene.algorithm.corpus
    token_topics = scene.state.compiled.assignment
    word_counts = topic_word_counts(corpus, token_topics, token_topics.max() + 1)
    sizes = np.bincount(token_topics)
    lists = [
        WordList(f"topic {k + 1}", plural(sizes[k], corpus.noun), word_counts[k], k)
        for k in indices_of_largest(sizes).tolist()
    ]
    return word_lists_figure(corpus, lists, "Topics", scene.caption)


def clusters(scene: Scene[HDPClusterSampler, ChainState]) -> Figure:
    """Draw the items as points coloured by cluster, with the initials of their categories where there is room."""
    task = scene.algorithm.task
    categories = scene.algorithm.groups
    plane = category_map.layout_of_task(task)
    items = np.arange(len(task.trials))
    initials = [name[:1] for name in task.names]
    labels = initials if len(set(initials)) == len(initials) else shortened_distinctly(task.names, 12)

    # An item is labelled if its label would cover no point and no other label. Rare categories have the first claim.
    spans = np.array([np.ptp(axis.limits) for axis in plane.axes])
    label_size = spans * LETTER_SIZE * (max(map(len, labels)), 1)
    positions = np.column_stack([plane.x, plane.y]) / label_size
    rarest_first = np.argsort(np.bincount(categories)[categories], kind="stable")[:MAX_LABELLED_ITEMS]
    is_clear_above = [not (np.abs(positions - positions[item] - (0, 1.1)) < 0.75).all(1).any() for item in rarest_first]
    labelled = well_separated_points(positions, rarest_first[is_clear_above])

    point_size = 7 if len(items) <= MAX_LABELLED_ITEMS else 3
    label_y = plane.y[labelled] + 0.015 * spans[1]
    marks: list[Mark] = [
        Points(plane.x, plane.y, scene.state.compiled.assignment.copy(), items, point_size),
        Text(plane.x[labelled], label_y, [labels[category] for category in categories[labelled]], "above"),
        *focus_rings(scene, plane.x, plane.y),
    ]
    caption = f"{scene.caption}; labels are categories"
    return Figure("Shared clusters", *plane.axes, marks, caption, names=task.trials.row_names, canvas=plane.canvas)


def well_separated_points(positions: np.ndarray, order: np.ndarray) -> list[int]:
    """Return the indices of some points that are far enough apart to be labelled.

    The points in `order` are taken in turn, and each is kept unless it is within 1 on both axes of one that was kept.
    """
    kept: list[int] = []
    for point in order.tolist():
        if not (np.abs(positions[kept] - positions[point]) < 1).all(1).any():
            kept.append(point)
    return kept


def number_of_components(scene: Scene[HDPSampler, ChainState]) -> Figure:
    """Draw the posterior distribution of the number of clusters or topics."""
    return count_figure(scene, scene.algorithm.count_name, len(scene.algorithm.component_ids(scene.state)))
