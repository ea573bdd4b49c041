"""Laying out and drawing graphs.

A layout is an array of positions, nodes × 2, and `edges` is always an array of pairs of node numbers. In a `Graph`,
the things are the named nodes, such as species, and the junctions are the other nodes, such as the forks of a tree.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from cogsim.data.domains.graphs import Graph
from cogsim.figures import Axis, Line, Mark, Points, Shapes, Text
from cogsim.figures.short_names import shortened_distinctly
from cogsim.models.drawing.shared_views import line_segments

ASPECT = 1.5  # a usual pane's width over its height, which is allowed for in the shape of arrowheads
AXES = Axis("", (-0.16, 1.42)), Axis("", (-0.07, 1.12))  # the unit square, with margins for names
MAX_LABELLED_EDGES = 20  # a graph with more edges than this does not show their lengths
STRESS_ROUNDS = 60
MAX_LEAVES_IN_ONE_COLUMN = 16  # a tree with more leaves than this has them on both sides of the page


def neighbours_of(edges: np.ndarray, nodes: int) -> list[list[int]]:
    """Return the list of each node's neighbours, ignoring the direction of the edges."""
    found: list[list[int]] = [[] for _ in range(nodes)]
    for first, second in edges.tolist():
        found[first].append(second)
        found[second].append(first)
    return found


def depth_first_parents(neighbours: list[list[int]], root: int, barred: int = -1) -> dict[int, int]:
    """Search a graph depth first from `root`, and return each node's parent, in the order that the nodes are reached.

    `barred` is treated as the root's parent, so in a tree the search covers only the root's side of that edge.
    """
    parents: dict[int, int] = {}
    stack = [(root, barred)]
    while stack:
        node, parent = stack.pop()
        if node not in parents:
            parents[node] = parent
            stack += [(each, node) for each in reversed(neighbours[node]) if each != parent]
    return parents


def path_lengths(edges: np.ndarray, nodes: int) -> np.ndarray:
    """Return the number of edges on the shortest path between every two nodes, which is infinite if there is none."""
    from scipy.sparse.csgraph import shortest_path

    adjacency = np.zeros((nodes, nodes))
    adjacency[tuple(edges.T)] = 1
    return np.asarray(shortest_path(adjacency, directed=False, unweighted=True))


def dendrogram_layout(edges: np.ndarray, nodes: int) -> np.ndarray:
    """Return positions for a tree's nodes, with its centre on the left and its leaves on the right, one to a row."""
    root = int(path_lengths(edges, nodes).max(1).argmin())
    neighbours = neighbours_of(edges, nodes)
    parents = depth_first_parents(neighbours, root)
    leaves = [node for node in parents if len(neighbours[node]) <= 1]
    positions = np.zeros((nodes, 2))
    positions[leaves, 1] = -np.arange(len(leaves))
    for node in reversed(parents):
        if node not in leaves:
            children = positions[[each for each in neighbours[node] if each != parents[node]]]
            positions[node] = children[:, 0].min() - 1, (children[:, 1].min() + children[:, 1].max()) / 2
    return positions


def layered_layout(graph: Graph) -> np.ndarray:
    """Return positions for a directed graph, with each node above all that lead to it and near its neighbours.

    Alternate levels are shifted sideways, so that an edge that skips a level does not pass through a node.
    """
    from scipy.optimize import isotonic_regression

    positions = np.zeros((len(graph.names), 2))
    lower, upper = graph.edges.T
    for _ in graph.names:
        np.maximum.at(positions[:, 1], upper, positions[lower, 1] + 1)
    # Each node moves towards the mean x of the nodes below it, and then of all its neighbours, keeping 1 from the next.
    for sources, targets in ((lower, upper), (np.r_[lower, upper], np.r_[upper, lower])):
        for level in np.unique(positions[:, 1]):
            row = np.flatnonzero(positions[:, 1] == level)
            wanted = np.array([positions[sources[targets == i], 0].sum() / max((targets == i).sum(), 1) for i in row])
            order = np.argsort(wanted, kind="stable")
            spacing = np.arange(len(row))
            positions[row[order], 0] = isotonic_regression(wanted[order] - spacing).x + spacing
    positions[:, 0] += positions[:, 1] % 2 * 0.2
    return positions


def stress_layout(edges: np.ndarray, nodes: int) -> np.ndarray:
    """Return positions whose distances on the page match the lengths of paths in the graph, the short ones best.

    They start from classical multidimensional scaling, and are improved by stress majorisation.
    """
    wanted = path_lengths(edges, nodes)
    wanted[np.isinf(wanted)] = wanted[np.isfinite(wanted)].max() + 1
    centring = np.eye(nodes) - 1 / nodes
    eigenvalues, eigenvectors = np.linalg.eigh(-centring @ wanted**2 @ centring / 2)
    angles = np.arange(nodes) * 2.4
    jitter = 0.1 * np.column_stack([np.cos(angles), np.sin(angles)])  # separates nodes that would start together
    positions = (eigenvectors * np.sqrt(np.abs(eigenvalues)))[:, [-1, -min(2, nodes)]] + jitter
    weights = (wanted > 0) / np.maximum(wanted, 1) ** 2
    inverse_laplacian = np.linalg.pinv(np.diag(weights.sum(1)) - weights, hermitian=True)
    for _ in range(STRESS_ROUNDS):
        push = weights * wanted / np.maximum(np.linalg.norm(positions[:, None] - positions, axis=2), 1e-9)
        positions = inverse_laplacian @ (push.sum(1)[:, None] * positions - push @ positions)
    return np.asarray(positions)


def row_centres(rows: int) -> np.ndarray:
    """Return the y of the middle of each of so many equal rows that fill the unit square, from the top."""
    return 1 - (np.arange(rows) + 0.5) / rows


def circle_layout(count: int) -> np.ndarray:
    """Return positions clockwise round a circle of diameter 1 that is centred on (0, 0.5).

    Those on each side are evenly spaced in height, so that a name can stand beside each.
    """
    on_right = (count + 1) // 2
    on_left = count // 2
    y = np.r_[row_centres(on_right), row_centres(on_left)[::-1]]
    return np.column_stack([np.sqrt(y * (1 - y)) * np.repeat([1, -1], [on_right, on_left]), y])


def two_sided_layout(edges: np.ndarray, nodes: int, leaves: np.ndarray) -> np.ndarray:
    """Return positions with the `leaves` in order round the outside, and every other node among its neighbours."""
    positions = np.zeros((nodes, 2))
    x, y = circle_layout(len(leaves)).T
    positions[leaves] = np.column_stack([0.63 + 0.3 * x + 0.17 * np.sign(x), 1.12 * y - 0.04])
    weights = np.zeros((nodes, nodes))
    weights[tuple(edges.T)] = np.where(np.isin(edges, leaves).any(1), 1.0, 2.0)
    weights += weights.T
    laplacian = np.diag(weights.sum(1)) - weights
    inner = np.delete(np.arange(nodes), leaves)
    positions[inner] = np.linalg.solve(laplacian[np.ix_(inner, inner)], weights[inner] @ positions)
    positions[inner, 0] = 0.63 + 0.7 * (positions[inner, 0] - 0.63)
    return positions


def in_unit_square(positions: np.ndarray) -> np.ndarray:
    """Rescale positions so that each coordinate runs from 0 to 1. One that does not vary becomes 0.5."""
    extent = np.ptp(positions, axis=0)
    return np.where(extent > 1e-9, (positions - positions.min(0)) / np.maximum(extent, 1e-9), 0.5)


@lru_cache(maxsize=4)
def node_positions(graph: Graph) -> np.ndarray:
    """Return a position for each of a graph's nodes, using the graph's own positions if it has them.

    Otherwise a food web is drawn in layers, a graph whose named nodes are all leaves has them in one or two columns,
    and any other graph is placed by the lengths of its paths.
    """
    if not np.isnan(graph.positions).any():
        lows, highs = np.transpose([axis.limits for axis in AXES])
        is_within_axes = ((lows <= graph.positions) & (graph.positions <= highs)).all()
        return graph.positions if is_within_axes else in_unit_square(graph.positions)
    if graph.food_web:
        return in_unit_square(layered_layout(graph))

    nodes = len(graph.names)
    edges = np.unique(np.sort(graph.edges), axis=0)
    neighbours = neighbours_of(edges, nodes)
    things = np.flatnonzero(graph.is_object)
    # The walk starts from an end, so that a chain is in order.
    reached = depth_first_parents(neighbours, int(path_lengths(edges, nodes)[0].argmax()))
    is_connected = len(reached) == nodes
    things_are_leaves = 1 < len(things) < nodes and all(len(neighbours[thing]) == 1 for thing in things)
    if not (is_connected and things_are_leaves):
        return in_unit_square(stress_layout(edges, nodes))
    if len(edges) == nodes - 1:  # it is a tree
        leaves = np.array([node for node in reached if graph.is_object[node]])
        if len(leaves) <= MAX_LEAVES_IN_ONE_COLUMN:
            return in_unit_square(dendrogram_layout(edges, nodes))
        return two_sided_layout(edges, nodes, leaves)
    as_complex = stress_layout(edges, nodes) @ (1, 1j)
    angles = np.angle(as_complex[[neighbours[thing][0] for thing in things]])  # of each thing's junction
    return two_sided_layout(edges, nodes, things[np.argsort(angles, kind="stable")])


def dots_at(positions: np.ndarray, **style: Any) -> Points:
    """Return dots to draw at these positions, given as an array whose rows are (x, y)."""
    return Points(positions[:, 0], positions[:, 1], **style)


def line_through(positions: np.ndarray, **style: Any) -> Line:
    """Return a line to draw through these positions, given as an array whose rows are (x, y)."""
    return Line(positions[:, 0], positions[:, 1], **style)


def edge_marks(
    positions: np.ndarray, edges: np.ndarray, directed: bool, scale: Sequence[float] = (1.0, 1.0)
) -> list[Mark]:
    """Return the lines that draw a graph's edges, with an arrowhead near the middle of each if it is `directed`.

    `scale` is the drawing's width and height in the units of its axes, and sets the size of the arrowheads.
    """
    starts, ends = positions[edges[:, 0]], positions[edges[:, 1]]
    marks: list[Mark] = [Line(*line_segments(*starts.T, *ends.T), width=1.3, tone="muted")]
    if directed:
        unit = np.divide(scale, (ASPECT, 1))
        along = (ends - starts) / unit @ (1, 1j)  # as complex numbers, so that multiplying by one rotates a triangle
        corners = np.outer(along / np.maximum(np.abs(along), 1e-9), (0.022, -0.018 + 0.016j, -0.018 - 0.016j))
        heads = (0.45 * starts + 0.55 * ends)[:, None] + np.stack([corners.real, corners.imag], 2) * unit
        marks.append(Shapes(heads, tone="muted"))
    return marks


def dot_size(graph: Graph) -> float:
    """Return the size in points of the dot for each of a graph's named nodes, which is smaller when there are many."""
    return float(np.clip(280 / max(graph.is_object.sum(), 1), 5, 12))


def graph_marks(graph: Graph, positions: np.ndarray, directed: bool, suffixes: Sequence[str] = ()) -> list[Mark]:
    """Return a drawing of a graph's edges, their lengths, its unnamed nodes, and the names of its other nodes.

    The caller draws the dots of the named nodes. `suffixes`, if given, has some text to add to each name.
    """
    marks = edge_marks(positions, graph.edges, directed)
    if len(graph.edges) <= MAX_LABELLED_EDGES and len(set(graph.lengths)) > 1 and not directed:
        marks.append(edge_length_labels(graph, positions))
    marks.append(dots_at(positions[~graph.is_object], size=4, tone="muted"))
    return [*marks, *name_labels(graph, positions, directed, suffixes)]


def name_labels(graph: Graph, positions: np.ndarray, directed: bool, suffixes: Sequence[str]) -> list[Text]:
    """Return texts that put each named node's name and suffix on the side that has room, clear of any edge there."""
    things = np.flatnonzero(graph.is_object)
    x, y = positions[things].T
    neighbours = neighbours_of(graph.edges, len(positions))
    to_neighbours = [positions[neighbours[thing]] - positions[thing] for thing in things]
    is_left_leaf = np.array([not directed and len(each) == 1 and each[0, 0] > 0 for each in to_neighbours], bool)
    on_left = (x > 1.03) | ((x > 0.22) & (x < 0.63) & is_left_leaf)
    sides = np.where(on_left, -1, 1)

    shifts = np.zeros(len(things), int)  # 1 moves a name up, and −1 down
    for index, (side, vectors) in enumerate(zip(sides, to_neighbours, strict=True)):
        rises = vectors[side * vectors[:, 0] > np.abs(vectors[:, 1]), 1]  # of the edges that would cross the name
        if len(rises):
            shifts[index] = -1 if (rises > 1e-6).any() else 1

    names = shortened_distinctly(graph.names, 14)
    suffixes = suffixes or [""] * len(things)
    texts = np.array([names[thing] + suffix for thing, suffix in zip(things, suffixes, strict=True)], object)
    text_positions = np.column_stack([x - 0.02 * sides * np.abs(shifts), y + 0.05 * shifts])
    rows = max(on_left.sum(), (~on_left).sum(), 12)
    return left_and_right_labels(text_positions, texts, on_left, (0.37, 1.1 / rows))


def edge_length_labels(graph: Graph, positions: np.ndarray) -> Text:
    """Return texts that put each edge's length to the left of the edge or, if the edge is level, under it.

    A sloping edge's label is moved towards its right-hand end, where the branches of a fork are further apart.
    """
    starts, ends = (positions @ (1, 1j))[graph.edges.T]  # as complex numbers
    normals = 1j * (ends - starts) / np.maximum(np.abs(ends - starts), 1e-9)
    is_sloping = normals.real != 0
    middles = (starts + ends) / 2 + 0.1 * (ends - starts) * np.sign(normals.imag.round(1)) * is_sloping
    at = middles - (0.05 * normals.real + 0.033j * normals.imag) * np.sign(normals.real + 0.01 * normals.imag)
    return Text(at.real, at.imag, [f"{length:.2g}" for length in graph.lengths], max_size=(0.08, 0.045), tone="muted")


def left_and_right_labels(
    positions: np.ndarray, texts: np.ndarray, on_left: np.ndarray, room: tuple[float, float]
) -> list[Text]:
    """Return two sets of labels to draw: those that go to the left of their positions, and those to the right.

    `room` is the width and height for the longest text of all, so that both sets have the same font size.
    """
    longest = max(map(len, texts), default=1)
    marks = []
    for chosen, is_left in ((on_left, True), (~on_left, False)):
        width = room[0] * max(map(len, texts[chosen]), default=1) / longest
        x, y = positions[chosen].T
        marks.append(Text(x, y, texts[chosen].tolist(), "left" if is_left else "right", (width, room[1])))
    return marks
