"""Laying out and drawing any graph, in a unit square."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from cogsim.data.graphs import Graph
from cogsim.figures import Axis, Line, Mark, Points, Shapes, Text
from cogsim.figures.figure import shortened

ASPECT = 1.5  # of a usual pane, for the shape of arrowheads
AXES = Axis("", (-0.16, 1.42)), Axis("", (-0.07, 1.12))
STRESS_ROUNDS = 60


def neighbours_of(edges: np.ndarray, nodes: int) -> list[list[int]]:
    found: list[list[int]] = [[] for _ in range(nodes)]
    for first, second in edges.tolist():
        found[first].append(second)
        found[second].append(first)
    return found


def descent(neighbours: list[list[int]], root: int, barred: int = -1) -> dict[int, int]:
    """Each node that can be reached, depth first, with the one that it was reached from."""
    parents, waiting = dict[int, int](), [(root, barred)]
    while waiting:
        node, parent = waiting.pop()
        if node not in parents:
            parents[node] = parent
            waiting += [(each, node) for each in reversed(neighbours[node]) if each != parent]
    return parents


def hops(edges: np.ndarray, nodes: int) -> np.ndarray:
    """Between every two nodes."""
    from scipy.sparse.csgraph import shortest_path

    joined = np.zeros((nodes, nodes))
    joined[tuple(edges.T)] = 1
    return np.asarray(shortest_path(joined, directed=False, unweighted=True))


def dendrogram(edges: np.ndarray, nodes: int) -> np.ndarray:
    """A tree from its centre, on the left, to its leaves, which have a row each."""
    root = int(hops(edges, nodes).max(1).argmin())
    neighbours, places = neighbours_of(edges, nodes), np.zeros((nodes, 2))
    parents = descent(neighbours, root)
    leaves = [node for node in parents if len(neighbours[node]) <= 1]
    places[leaves, 1] = -np.arange(len(leaves))
    for node in (node for node in reversed(parents) if node not in leaves):
        children = places[[each for each in neighbours[node] if each != parents[node]]]
        places[node] = children[:, 0].min() - 1, (children[:, 1].min() + children[:, 1].max()) / 2
    return places


def layers(graph: Graph) -> np.ndarray:
    """Each node above all that lead to it, and near them."""
    places, (lower, upper) = np.zeros((len(graph.names), 2)), graph.edges.T
    for _ in graph.names:
        np.maximum.at(places[:, 1], upper, places[lower, 1] + 1)
    for level in np.unique(places[:, 1]):
        own = np.flatnonzero(places[:, 1] == level)
        pull = [places[lower[upper == node], 0].sum() / max((upper == node).sum(), 1) for node in own]
        places[own[np.argsort(pull, kind="stable")], 0] = (np.arange(len(own)) + 0.35 + level % 2 * 0.3) / len(own)
    return places


def stress_layout(edges: np.ndarray, nodes: int) -> np.ndarray:
    """Distances on the page follow those in the graph, the short ones most closely."""
    wanted = hops(edges, nodes)
    wanted[np.isinf(wanted)] = wanted[np.isfinite(wanted)].max() + 1
    centring = np.eye(nodes) - 1 / nodes
    sizes, axes = np.linalg.eigh(-centring @ wanted**2 @ centring / 2)
    turns = np.arange(nodes) * 2.4  # parts nodes that would start at one place
    places = (axes * np.sqrt(np.abs(sizes)))[:, [-1, -min(2, nodes)]] + 0.1 * np.column_stack(
        [np.cos(turns), np.sin(turns)]
    )
    weights = (wanted > 0) / np.maximum(wanted, 1) ** 2
    spreading = np.linalg.pinv(np.diag(weights.sum(1)) - weights, hermitian=True)
    for _ in range(STRESS_ROUNDS):
        push = weights * wanted / np.maximum(np.linalg.norm(places[:, None] - places, axis=2), 1e-9)
        places = spreading @ (push.sum(1)[:, None] * places - push @ places)
    return np.asarray(places)


def in_unit_square(places: np.ndarray) -> np.ndarray:
    extent = np.ptp(places, axis=0)
    return np.where(extent > 1e-9, (places - places.min(0)) / np.maximum(extent, 1e-9), 0.5)


@lru_cache(maxsize=4)
def laid_out(graph: Graph) -> np.ndarray:
    """Where it says; or else a food web in layers, a tree by its leaves, and any other by its distances."""
    nodes, edges = len(graph.names), np.unique(np.sort(graph.edges), axis=0)
    if not np.isnan(graph.places).any():
        within = all(
            ((low <= own) & (own <= high)).all()
            for own, (low, high) in zip(graph.places.T, (a.limits for a in AXES), strict=True)
        )
        return graph.places if within else in_unit_square(graph.places)
    if graph.food_web:
        return in_unit_square(layers(graph))
    neighbours = neighbours_of(edges, nodes)
    if len(descent(neighbours, 0)) == nodes == len(edges) + 1 and all(
        len(neighbours[at]) == 1 for at in np.flatnonzero(graph.things)
    ):
        return in_unit_square(dendrogram(edges, nodes))
    return in_unit_square(stress_layout(edges, nodes))


def dots(places: np.ndarray, **style: Any) -> Points:
    return Points(places[:, 0], places[:, 1], **style)


def path(places: np.ndarray, **style: Any) -> Line:
    return Line(places[:, 0], places[:, 1], **style)


def links(places: np.ndarray, edges: np.ndarray, directed: bool, scale: Sequence[float] = (1.0, 1.0)) -> list[Mark]:
    """`scale` is the size of the drawing in its axes' units."""
    starts, ends = places[edges[:, 0]], places[edges[:, 1]]
    marks: list[Mark] = [path(np.stack([starts, ends, np.nan * ends], 1).reshape(-1, 2), width=1.3, tone="muted")]
    if directed:
        unit = np.divide(scale, (ASPECT, 1))
        along = (ends - starts) / unit @ (1, 1j)
        corners = np.outer(along / np.maximum(np.abs(along), 1e-9), (0.022, -0.018 + 0.016j, -0.018 - 0.016j))
        heads = (0.45 * starts + 0.55 * ends)[:, None] + np.stack([corners.real, corners.imag], 2) * unit
        marks.append(Shapes(heads, tone="muted"))
    return marks


def dot_size(graph: Graph) -> float:
    return float(np.clip(170 / max(graph.things.sum(), 1), 5, 12))


def skeleton(graph: Graph, places: np.ndarray, directed: bool, suffixes: Sequence[str] = ()) -> list[Mark]:
    """The edges, junctions and names. A name goes to the right, and is raised where an edge does too."""
    things, marks = np.flatnonzero(graph.things), links(places, graph.edges, directed)
    neighbours, ends = neighbours_of(graph.edges, len(places)), dict(zip(things.tolist(), suffixes, strict=False))
    marks.append(dots(places[~graph.things], size=4, tone="muted"))
    ways = [places[neighbours[at]] - places[at] for at in things]
    blocked = np.array([(way[:, 0] > np.abs(way[:, 1])).any() for way in ways], bool)
    height = (
        1.1 / max(len(things), 12) if (places[things, 0] == 1).all() else 0.09 * min(1, 4 / max(len(things), 1) ** 0.5)
    )
    x, y = places[things, 0] - 0.02 * blocked, places[things, 1] + 0.05 * blocked
    texts = [shortened(graph.names[at], 14) + ends.get(at, "") for at in things.tolist()]
    marks.append(Text(x, y, texts, "right", room=(0.37, height)))
    return marks
