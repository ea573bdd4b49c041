"""Laying out and drawing any graph, in a unit square."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from cogsim.data.domains.graphs import Graph
from cogsim.figures import Axis, Line, Mark, Points, Shapes, Text
from cogsim.figures.short_names import shortened_apart
from cogsim.models.drawing.shared_views import segments

ASPECT = 1.5  # of a usual pane, for the shape of arrowheads
AXES = Axis("", (-0.16, 1.42)), Axis("", (-0.07, 1.12))
MOST_MEASURED = 20  # edges that show their lengths
STRESS_ROUNDS, ONE_COLUMN = 60, 16  # the latter, the most leaves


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
    """Each node above all that lead to it, and near its neighbours. Levels zigzag, for edges that skip one."""
    from scipy.optimize import isotonic_regression

    places, (lower, upper) = np.zeros((len(graph.names), 2)), graph.edges.T
    for _ in graph.names:
        np.maximum.at(places[:, 1], upper, places[lower, 1] + 1)
    for pulling, pulled in ((lower, upper), (np.r_[lower, upper], np.r_[upper, lower])):
        for level in np.unique(places[:, 1]):
            own = np.flatnonzero(places[:, 1] == level)
            pull = np.array([places[pulling[pulled == at], 0].sum() / max((pulled == at).sum(), 1) for at in own])
            order, apart = np.argsort(pull, kind="stable"), np.arange(len(own))
            places[own[order], 0] = isotonic_regression(pull[order] - apart).x + apart
    places[:, 0] += places[:, 1] % 2 * 0.2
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


def down_the_page(rows: int) -> np.ndarray:
    return 1 - (np.arange(rows) + 0.5) / rows


def round_the_page(count: int) -> np.ndarray:
    """Clockwise about x = 0, at even heights on each side, so that names can stand beside them."""
    right, left = (count + 1) // 2, count // 2
    y = np.r_[down_the_page(right), down_the_page(left)[::-1]]
    return np.column_stack([np.sqrt(y * (1 - y)) * np.repeat([1, -1], [right, left]), y])


def two_sided(edges: np.ndarray, nodes: int, leaves: np.ndarray) -> np.ndarray:
    """The leaves round the outside, in their order, and each other node among its neighbours."""
    places, inner, pull = np.zeros((nodes, 2)), np.delete(np.arange(nodes), leaves), np.zeros((nodes, nodes))
    around = round_the_page(len(leaves))
    places[leaves] = np.column_stack(
        [0.63 + 0.3 * around[:, 0] + 0.17 * np.sign(around[:, 0]), 1.12 * around[:, 1] - 0.04]
    )
    pull[tuple(edges.T)] = np.where(np.isin(edges, leaves).any(1), 1.0, 2.0)
    pull += pull.T
    places[inner] = np.linalg.solve((np.diag(pull.sum(1)) - pull)[np.ix_(inner, inner)], pull[inner] @ places)
    places[inner, 0] = 0.63 + 0.7 * (places[inner, 0] - 0.63)
    return places


def in_unit_square(places: np.ndarray) -> np.ndarray:
    extent = np.ptp(places, axis=0)
    return np.where(extent > 1e-9, (places - places.min(0)) / np.maximum(extent, 1e-9), 0.5)


@lru_cache(maxsize=4)
def laid_out(graph: Graph) -> np.ndarray:
    """Where it says; or a food web in layers, things that hang from junctions in columns, and others by distance."""
    nodes, edges = len(graph.names), np.unique(np.sort(graph.edges), axis=0)
    if not np.isnan(graph.places).any():
        within = all(
            ((low <= own) & (own <= high)).all()
            for own, (low, high) in zip(graph.places.T, (a.limits for a in AXES), strict=True)
        )
        return graph.places if within else in_unit_square(graph.places)
    if graph.food_web:
        return in_unit_square(layers(graph))
    neighbours, things = neighbours_of(edges, nodes), np.flatnonzero(graph.things)
    reached = descent(neighbours, int(hops(edges, nodes)[0].argmax()))  # from an end, so that a chain is in order
    hanging = len(reached) == nodes > len(things) > 1 and all(len(neighbours[at]) == 1 for at in things)
    if not hanging:
        return in_unit_square(stress_layout(edges, nodes))
    if len(edges) == nodes - 1:
        leaves = np.array([node for node in reached if graph.things[node]])
        return (
            in_unit_square(dendrogram(edges, nodes)) if len(leaves) <= ONE_COLUMN else two_sided(edges, nodes, leaves)
        )
    places = stress_layout(edges, nodes) @ (1, 1j)
    return two_sided(
        edges, nodes, things[np.argsort(np.angle(places[[neighbours[at][0] for at in things]]), kind="stable")]
    )


def dots(places: np.ndarray, **style: Any) -> Points:
    return Points(places[:, 0], places[:, 1], **style)


def path(places: np.ndarray, **style: Any) -> Line:
    return Line(places[:, 0], places[:, 1], **style)


def links(places: np.ndarray, edges: np.ndarray, directed: bool, scale: Sequence[float] = (1.0, 1.0)) -> list[Mark]:
    """`scale` is the size of the drawing in its axes' units."""
    starts, ends = places[edges[:, 0]], places[edges[:, 1]]
    marks: list[Mark] = [Line(*segments(*starts.T, *ends.T), width=1.3, tone="muted")]
    if directed:
        unit = np.divide(scale, (ASPECT, 1))
        along = (ends - starts) / unit @ (1, 1j)
        corners = np.outer(along / np.maximum(np.abs(along), 1e-9), (0.022, -0.018 + 0.016j, -0.018 - 0.016j))
        heads = (0.45 * starts + 0.55 * ends)[:, None] + np.stack([corners.real, corners.imag], 2) * unit
        marks.append(Shapes(heads, tone="muted"))
    return marks


def dot_size(graph: Graph) -> float:
    return float(np.clip(280 / max(graph.things.sum(), 1), 5, 12))


def skeleton(graph: Graph, places: np.ndarray, directed: bool, suffixes: Sequence[str] = ()) -> list[Mark]:
    """The edges, lengths, junctions and names. A name stands on the side that has room, clear of any edge there."""
    things, marks = np.flatnonzero(graph.things), links(places, graph.edges, directed)
    neighbours, ends, (x, y) = neighbours_of(graph.edges, len(places)), suffixes or [""] * len(things), places[things].T
    ways = [places[neighbours[at]] - places[at] for at in things]
    hangs_left = np.array([not directed and len(way) == 1 and way[0, 0] > 0 for way in ways], bool)
    on_left = (x > 1.03) | ((x > 0.22) & (x < 0.63) & hangs_left)
    sides = np.where(on_left, -1, 1)
    across = [way[side * way[:, 0] > np.abs(way[:, 1]), 1] for side, way in zip(sides, ways, strict=True)]
    dodges = np.array([-1 if (rises > 1e-6).any() else int(len(rises) > 0) for rises in across])
    names = shortened_apart(graph.names, 14)
    texts = np.array([names[at] + end for at, end in zip(things, ends, strict=True)], object)
    beside = np.column_stack([x - 0.02 * sides * np.abs(dodges), y + 0.05 * dodges])
    rows = max(on_left.sum(), (~on_left).sum(), 12)
    if len(graph.edges) <= MOST_MEASURED and len(set(graph.lengths)) > 1 and not directed:
        marks.append(edge_lengths(graph, places))
    return [
        *marks,
        dots(places[~graph.things], size=4, tone="muted"),
        *either_side(beside, texts, on_left, (0.37, 1.1 / rows)),
    ]


def edge_lengths(graph: Graph, places: np.ndarray) -> Text:
    """Each to the left of its edge or, if that is level, under it. So a fork's stand outside its wide end."""
    starts, ends = (places @ (1, 1j))[graph.edges.T]
    normals = 1j * (ends - starts) / np.maximum(np.abs(ends - starts), 1e-9)
    middles = (starts + ends) / 2 + 0.1 * (ends - starts) * np.sign(normals.imag.round(1)) * (normals.real != 0)
    at = middles - (0.05 * normals.real + 0.033j * normals.imag) * np.sign(normals.real + 0.01 * normals.imag)
    return Text(at.real, at.imag, [f"{length:.2g}" for length in graph.lengths], room=(0.08, 0.045), tone="muted")


def either_side(places: np.ndarray, texts: np.ndarray, on_left: np.ndarray, room: tuple[float, float]) -> list[Text]:
    """In one size of type."""
    longest, marks = max(map(len, texts), default=1), []
    for own, left in ((on_left, True), (~on_left, False)):
        width = room[0] * max(map(len, texts[own]), default=1) / longest
        marks.append(
            Text(places[own, 0], places[own, 1], texts[own].tolist(), "left" if left else "right", (width, room[1]))
        )
    return marks
