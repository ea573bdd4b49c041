"""The infinite relational model's view of its clusters as a graph, whose edges are the dense blocks."""

import numpy as np

from cogsim.analysis.partitions import indices_of_largest
from cogsim.figures import Axis, Figure, Line, Mark, Shapes, Text, Tone
from cogsim.figures.marks import discs
from cogsim.figures.short_names import shortened
from cogsim.models.drawing.strips_and_labels import labels_mark
from cogsim.models.structures.irm_sampler import IRMSampler
from cogsim.models.structures.views.irm import IRMScene, block_means

MAX_NODES = 16  # clusters of each type; the largest are drawn
MAX_LAYERS = 4  # a layer is the set of edges for one cluster on each of a relation's later axes
MAX_LABELLED_EDGES = 6  # edges are labelled with their blocks' means only if there are no more than this
MAX_LABEL_LETTERS = 18  # the room for the names that are written beside a cluster


def members_label(algorithm: IRMSampler, type_index: int, is_member: np.ndarray) -> str:
    """Name one or two of a cluster's members and count the rest, as in 'Ann, Bob +3'."""
    all_names = algorithm.entity_types[type_index].names
    names = [all_names[entity] for entity in np.flatnonzero(is_member)]
    two_fit = len("".join(names[:2])) <= MAX_LABEL_LETTERS  # one name in full is better than two that are cut short
    named = names[:2] if two_fit else names[:1]
    shown = ", ".join(shortened(name, MAX_LABEL_LETTERS, all_names) for name in named)
    return shown if names == named else f"{shown} +{len(names) - len(named)}"


def cluster_graph(scene: IRMScene) -> Figure:
    """Draw the clusters as nodes, with an edge between two of them if their block of the first relation is dense.

    If the relation has more than two axes, each cluster on the later axes gives a layer of edges in its own colour, and
    the layers with the most edges are drawn.
    """
    algorithm = scene.algorithm
    relation = algorithm.schema.relations[0]
    row_type, column_type, *later_types = relation.types
    partitions = algorithm.current_partitions(scene.state)
    sizes = [np.bincount(partition) for partition in partitions]
    shown_ids = [np.sort(indices_of_largest(each, MAX_NODES)) for each in sizes]
    radius = min(0.17, 0.95 / max(len(shown_ids[row_type]), len(shown_ids[column_type])))
    is_directed = row_type == column_type
    sides = {row_type: None} if is_directed else {row_type: 0, column_type: 1}
    positions = {type_index: node_positions(len(shown_ids[type_index]), side) for type_index, side in sides.items()}

    means = block_means(scene)[1][np.ix_(*(shown_ids[type_index] for type_index in relation.types))]
    layers = np.moveaxis(means.reshape(*means.shape[:2], -1), 2, 0)
    threshold = 0.5 if relation.binary and means.max() > 0.5 else float(f"{means.max() / 2:.2g}")
    edge_counts = (layers >= threshold).sum((1, 2))
    shown_layers = np.sort(np.argsort(-edge_counts, kind="stable")[:MAX_LAYERS])

    def layer_label(layer: int) -> str:
        """Return the legend's label for one colour of edges, in a relation that has more than two axes.

        Each colour stands for one cluster on each further axis, and the label names some members of those clusters.
        """
        if not later_types:
            return ""
        return "; ".join(
            members_label(algorithm, type_index, partitions[type_index] == shown_ids[type_index][index])
            for type_index, index in zip(later_types, np.unravel_index(layer, means.shape[2:]), strict=True)
        )

    def layer_tone(layer: int, lane: int) -> Tone:
        if not later_types:
            return "muted"
        if len(later_types) > 1:
            return lane
        return int(shown_ids[later_types[0]][layer])

    marks: list[Mark] = []
    for lane, layer in enumerate(shown_layers.tolist()):
        tone = layer_tone(layer, lane)
        pairs = np.argwhere(layers[layer] >= threshold)
        for number, (first, second) in enumerate(pairs):
            mean = layers[layer, first, second]
            start, end = positions[row_type][first], positions[column_type][second]
            path, arrowhead, middle = edge_geometry(start, end, radius, lane, is_directed)
            label = layer_label(layer) if number == 0 else ""  # so that the legend lists each layer once
            marks.append(Line(path[:, 0], path[:, 1], 2 * mean / means.max(), tone=tone, label=label))
            marks.append(Shapes(arrowhead, tone=tone))
            if len(pairs) <= MAX_LABELLED_EDGES and is_directed and not later_types:
                marks.append(Text(middle[:1], middle[1:], [f"{mean:.2g}"], max_size=(0.4, 0.13), has_background=True))
    marks += node_marks(algorithm, partitions, shown_ids, positions, radius)

    caption = f"{scene.caption}; {'P(link)' if relation.binary else 'expected count'} ≥ {threshold:g}"
    hides_clusters = any(len(shown_ids[each]) < np.count_nonzero(sizes[each]) for each in relation.types)
    if hides_clusters or len(layers) > len(shown_layers):
        caption += "; in part"
    return Figure("Graph of clusters", Axis("", (-2.6, 2.6)), Axis("", (-1.4, 1.4)), marks, caption, square=True)


def node_marks(
    algorithm: IRMSampler,
    partitions: list[np.ndarray],
    shown_ids: list[np.ndarray],
    positions: dict[int, np.ndarray],
    radius: float,
) -> list[Mark]:
    """Return a numbered disc for each cluster that is shown, with the names of some of its members beside it.

    `partitions`, `shown_ids` and `positions` are each indexed by the type of entity.
    """
    axes = len(algorithm.schema.relations[0].types)
    marks: list[Mark] = []
    numbers = []
    names = []
    for type_index, centres in positions.items():
        is_coloured = type_index == algorithm.coloured_type and axes <= 3
        for k, (x, y) in zip(shown_ids[type_index].tolist(), centres, strict=True):
            disc = discs(np.array([x]), np.array([y]), radius)
            marks += [Shapes(disc, tone="paper"), Shapes(disc, 0.45, tone=k if is_coloured else "faint")]
            numbers.append((x, y, str(k + 1)))
            outside = x + np.sign(x + 1e-9) * (radius + 0.72)
            names.append((outside, y, members_label(algorithm, type_index, partitions[type_index] == k)))
    marks.append(labels_mark(numbers, max_size=(max(2 * radius, 0.22), max(1.6 * radius, 0.15))))
    marks.append(labels_mark(names, max_size=(1.4, max(1.8 * radius, 0.15))))
    return marks


def node_positions(count: int, side: int | None) -> np.ndarray:
    """Return x and y for this many nodes: round a circle if `side` is None, or else down the left (0) or right (1)."""
    steps = (np.arange(count) + 0.5) / count
    if side is not None:
        return np.column_stack([np.full(count, 2.0 * side - 1), 1.25 - 2.5 * steps])
    if count % 2:  # turn the circle a little, since a node on the centre line would have no side for its names
        steps = steps + 0.25 / count
    angles = 2 * np.pi * steps
    return np.column_stack([np.sin(angles), np.cos(angles)])


def edge_geometry(
    start: np.ndarray, end: np.ndarray, radius: float, lane: int, directed: bool
) -> tuple[np.ndarray, ...]:
    """Return the path of an edge between two nodes, its arrowhead (which may be empty) and a position for its label.

    `start` and `end` are the nodes' centres, and an edge from a node to itself is a loop. Edges with different `lane`
    numbers are shifted apart, so that they do not overlap.
    """
    no_arrowhead = np.empty((0, 3, 2))
    if np.array_equal(start, end):
        outward = np.array([0, np.sign(start[1] + 1e-9) * radius])
        centre = start + 1.2 * outward
        path = discs(centre[:1], centre[1:], (0.7 + 0.1 * lane) * radius)[0, [*range(32), 0]]
        return path, no_arrowhead, start + 2.6 * outward
    along = (end - start) / np.hypot(*(end - start))
    sideways = np.array([along[1], -along[0]])
    shift = 0.15 * lane
    if directed:
        shift += 0.3  # to keep clear of an edge in the opposite direction
    path = np.array([start + radius * along, end - radius * along]) + shift * radius * sideways
    label_position = 0.7 * path[0] + 0.3 * path[1]
    if not directed:
        return path, no_arrowhead, label_position
    arrowhead = np.vstack([path[1:], path[1] - 0.75 * radius * along + np.outer((-0.3, 0.3), radius * sideways)])
    return path, arrowhead[None], label_position
