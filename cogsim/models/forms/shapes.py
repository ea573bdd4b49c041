"""The eight forms: how each one's graphs are counted, split and rearranged.

P(S | F) ∝ θ (1 − θ)ᵏ for a graph of k clusters, over all the graphs that the form allows for these objects.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from cogsim.analysis.logs import log_sum
from cogsim.models.drawing.networks import descent, neighbours_of

LOG_TWO = math.log(2)


class Shape(NamedTuple):
    owner: np.ndarray  # each object's node
    edges: np.ndarray  # between nodes; edges × 2
    origin: np.ndarray  # for each node, the one that it comes from in the graph that this was made of
    rows: int = 1  # of a lattice, whose nodes are numbered row by row

    @property
    def nodes(self) -> int:
        return len(self.origin)

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.owner, minlength=self.nodes)

    @property
    def clusters(self) -> int:
        return len(set(self.owner.tolist()))

    @property
    def neighbours(self) -> list[list[int]]:
        return neighbours_of(self.edges, self.nodes)

    def renumbered(self, order: np.ndarray) -> "Shape":
        """Node i is the one that was order[i]. Any that is left out has no object and no edge."""
        places = np.zeros(self.nodes, int)
        places[order] = np.arange(len(order))
        return Shape(places[self.owner], places[self.edges], self.origin[order], self.rows)

    def budded(self, node: int, moved: np.ndarray) -> "Shape":
        """With a copy of the node, as yet unjoined, which takes these objects."""
        return self._replace(owner=np.where(moved, self.nodes, self.owner), origin=np.append(self.origin, node))

    def joined(self, *edges: tuple[int, int]) -> "Shape":
        return self._replace(edges=np.concatenate([self.edges, edges]))

    def contracted(self, node: int, into: int) -> "Shape":
        edges = np.where(self.edges == node, into, self.edges)
        kept = self._replace(edges=edges[edges[:, 0] != edges[:, 1]])
        return kept.renumbered(np.delete(np.arange(self.nodes), node))


def one_cluster(objects: int) -> Shape:
    return Shape(np.zeros(objects, int), np.empty((0, 2), int), np.zeros(1, int))


@cache
def log_stirling(objects: int) -> np.ndarray:
    """The number of partitions into 0, 1, 2… clusters."""
    logs = np.zeros(1)
    for count in range(1, objects + 1):
        logs = np.r_[-np.inf, np.logaddexp(logs, np.r_[logs[1:] + np.log(np.arange(1, count)), -np.inf])]
    return logs


@dataclass(frozen=True)
class Form(ABC):
    name: str
    directions: tuple[bool, ...] = (False,)  # whether the links of a relation may run one way

    def log_prior(self, shape: Shape, cost: float, directed: bool = False) -> float:
        return -cost * self.size(shape) - log_total(self, len(shape.owner), cost, directed)

    def size(self, shape: Shape) -> int:
        return shape.nodes

    def log_counts(self, objects: int, directed: bool) -> tuple[np.ndarray, np.ndarray]:
        """The sizes that its graphs come in, and how many there are of each."""
        sizes = np.arange(1, objects + 1)
        return sizes, log_stirling(objects)[1:] + [self.log_ways(k, directed) for k in sizes.tolist()]

    def log_ways(self, k: int, directed: bool) -> float:
        """To arrange k clusters."""
        return 0.0

    def links(self, shape: Shape, directed: bool) -> np.ndarray:
        """Nodes × nodes: where a relation is expected to hold."""
        linked = np.zeros((shape.nodes,) * 2, bool)
        linked[tuple(shape.edges.T)] = True
        return linked if directed else linked | linked.T

    def homes(self, shape: Shape) -> np.ndarray:
        """The nodes that may hold objects."""
        return np.arange(shape.nodes)

    @abstractmethod
    def splits(self, shape: Shape, node: int, moved: np.ndarray) -> Iterator[tuple[str, Shape]]:
        """Each way to part these objects from the rest of their node, with the name of its kind."""

    @abstractmethod
    def pruned(self, shape: Shape) -> Shape:
        """Without what has been left empty."""

    @abstractmethod
    def readings(self, shape: Shape) -> Iterator[Shape]:
        """The ways, if any, to take some graph as one of this form."""

    def rearrangements(self, shape: Shape, nearest: np.ndarray, reach: int) -> Iterator[Shape]:
        """Graphs of the same clusters. `nearest` ranks the nodes for each, of which only `reach` need be tried."""
        return iter(())


@cache
def log_total(form: Form, objects: int, cost: float, directed: bool) -> float:
    sizes, log_counts = form.log_counts(objects, directed)
    return float(log_sum(log_counts - cost * sizes))


class Partition(Form):
    def splits(self, shape: Shape, node: int, moved: np.ndarray) -> Iterator[tuple[str, Shape]]:
        yield "", shape.budded(node, moved)

    def pruned(self, shape: Shape) -> Shape:
        return shape.renumbered(np.flatnonzero(shape.sizes))

    def readings(self, shape: Shape) -> Iterator[Shape]:
        return iter([shape] * (not len(shape.edges)))


class Hierarchy(Form):
    """A tree with objects at every node. Node 0 is its root."""

    def log_ways(self, k: int, directed: bool) -> float:
        return (k - 2 + directed) * math.log(k)

    def links(self, shape: Shape, directed: bool) -> np.ndarray:
        downward = [(parent, node) for node, parent in descent(shape.neighbours, 0).items() if node]
        return super().links(shape._replace(edges=np.array(downward, int).reshape(-1, 2)), directed)

    def splits(self, shape: Shape, node: int, moved: np.ndarray) -> Iterator[tuple[str, Shape]]:
        """The new node is a leaf, or comes between the old one and a neighbour."""
        budded, new = shape.budded(node, moved), shape.nodes
        yield "", budded.joined((node, new))
        for edge, end in np.argwhere(shape.edges == node):
            edges = shape.edges.copy()
            edges[edge, end] = new
            yield "", budded._replace(edges=edges).joined((node, new))

    def pruned(self, shape: Shape) -> Shape:
        for node in np.flatnonzero(shape.sizes == 0)[::-1].tolist():
            shape = shape.contracted(node, shape.neighbours[node][0])
        return shape

    def readings(self, shape: Shape) -> Iterator[Shape]:
        for root in range(shape.nodes if is_tree(shape) and shape.sizes.all() else 0):
            yield shape.renumbered(np.roll(np.arange(shape.nodes), -root))

    def rearrangements(self, shape: Shape, nearest: np.ndarray, reach: int) -> Iterator[Shape]:
        """Choose another root, cut an edge and join the halves elsewhere, or let two nodes change places."""
        yield from self.readings(shape)
        neighbours = shape.neighbours
        for edge, end in np.ndindex(shape.edges.shape):
            cut, kept = shape.edges[edge, [end, 1 - end]].tolist()
            side = descent(neighbours, cut, kept)
            for other in [each for each in nearest[kept].tolist() if each in side and each != cut][:reach]:
                edges = shape.edges.copy()
                edges[edge, end] = other
                yield shape._replace(edges=edges)
        yield from swaps(shape, nearest, reach)


class Tree(Form):
    """Unrooted and binary, with objects only at the leaves."""

    def size(self, shape: Shape) -> int:
        return shape.nodes // 2 + 1

    def log_ways(self, k: int, directed: bool) -> float:
        return float(np.log(np.arange(1, 2 * k - 4, 2)).sum())

    def homes(self, shape: Shape) -> np.ndarray:
        return np.flatnonzero(np.bincount(shape.edges.ravel(), minlength=shape.nodes) <= 1)

    def splits(self, shape: Shape, node: int, moved: np.ndarray) -> Iterator[tuple[str, Shape]]:
        new, first = shape.nodes, shape.budded(node, moved).joined((node, shape.nodes))
        yield "", first if new == 1 else first.budded(node, first.owner == node).joined((node, new + 1))

    def pruned(self, shape: Shape) -> Shape:
        while len(bare := np.setdiff1d(self.homes(shape), shape.owner)):
            shape = shape.contracted(bare[0], shape.neighbours[bare[0]][0])
            for node, pair in [each for each in enumerate(shape.neighbours) if len(each[1]) == 2]:
                shape = shape.contracted(node, pair[0])
        return shape

    def readings(self, shape: Shape) -> Iterator[Shape]:
        fits = all(
            len(own) <= 1 if size else len(own) == 3 for size, own in zip(shape.sizes, shape.neighbours, strict=True)
        )
        return iter([shape] * (is_tree(shape) and fits))

    def rearrangements(self, shape: Shape, nearest: np.ndarray, reach: int) -> Iterator[Shape]:
        """Prune a branch, with the fork that it hangs from, and graft it into another edge."""
        neighbours, pairs = shape.neighbours, shape.edges.tolist()
        for fork, branch in [(a, b) for a in range(shape.nodes) for b in neighbours[a] if len(neighbours[a]) == 3]:
            rest = descent(neighbours, fork, branch)
            healed = [pair for pair in pairs if fork not in pair]
            for host in [each for each in nearest[branch].tolist() if each in rest and each != fork][:reach]:
                origin = shape.origin.copy()
                origin[fork] = host
                for edge in (edge for edge in healed if host in edge):
                    grafted = [[each for each in neighbours[fork] if each != branch], *([fork, end] for end in edge)]
                    edges = [*(other for other in healed if other is not edge), *grafted, [fork, branch]]
                    yield Shape(shape.owner, np.array(edges), origin)


def is_tree(shape: Shape) -> bool:
    return len(descent(shape.neighbours, 0)) == shape.nodes == len(shape.edges) + 1


def swaps(shape: Shape, nearest: np.ndarray, reach: int) -> Iterator[Shape]:
    for pair in {(min(a, b), max(a, b)) for a in range(shape.nodes) for b in nearest[a, 1 : 1 + reach].tolist()}:
        order = np.arange(shape.nodes)
        order[[*pair]] = pair[::-1]
        yield shape.renumbered(order)._replace(edges=shape.edges)


@cache
def lattice_edges(rows: int, columns: int, closed: bool) -> np.ndarray:
    cells = np.arange(rows * columns).reshape(rows, columns)
    around = np.column_stack([cells, cells[:, : int(closed and columns > 2)]])
    pairs = (around[:, :-1], around[:, 1:]), (cells[:-1], cells[1:])
    return np.concatenate([np.column_stack([first.ravel(), second.ravel()]) for first, second in pairs])


@dataclass(frozen=True)
class Lattice(Form):
    """A chain or a ring of columns and, with two axes, a chain of rows. Cells may be empty, but no whole line."""

    closed: bool = False
    axes: tuple[int, ...] = (1,)

    def log_ways(self, k: int, directed: bool) -> float:
        mirrored = not directed and k > 1 + self.closed
        return math.lgamma(k + 1 - self.closed) - LOG_TWO * mirrored

    def log_counts(self, objects: int, directed: bool) -> tuple[np.ndarray, np.ndarray]:
        sizes, along = super().log_counts(objects, directed)
        if len(self.axes) == 1:
            return sizes, along
        across = FORMS["chain"].log_counts(objects, False)[1]
        both = across[:, None] + along
        if not self.closed:  # turned on its side, a grid is the same grid
            both = np.where(sizes[:, None] < sizes, both, -np.inf)
            np.fill_diagonal(both, along + np.logaddexp(along, 0) - LOG_TWO)
        return np.outer(sizes, sizes), both

    def links(self, shape: Shape, directed: bool) -> np.ndarray:
        return super().links(shape, directed and not (self.closed and shape.nodes == 2))

    def laid(self, shape: Shape, cells: np.ndarray) -> Shape:
        """With its nodes where `cells` has them."""
        places = np.zeros(shape.nodes, int)
        places[cells.ravel()] = np.arange(cells.size)
        edges = lattice_edges(*cells.shape, self.closed)
        return Shape(places[shape.owner], edges, shape.origin[cells.ravel()], len(cells))

    def splits(self, shape: Shape, node: int, moved: np.ndarray) -> Iterator[tuple[str, Shape]]:
        """The node's whole row or column is doubled, or the objects move to an empty cell next door."""
        cells = np.arange(shape.nodes).reshape(shape.rows, -1)
        for axis in self.axes:
            at = divmod(node, cells.shape[1])[axis]
            line = cells.take([at], axis).ravel()
            copies = shape.nodes + np.arange(len(line))
            owner = np.where(moved, copies[line == node], shape.owner)
            doubled = shape._replace(owner=owner, origin=np.r_[shape.origin, line])
            for side in (0, 1):
                yield f"axis {axis}", self.laid(doubled, np.insert(cells, at + side, copies, axis))
        for empty in (each for each in shape.neighbours[node] if each not in shape.owner):
            yield "empty", shape._replace(owner=np.where(moved, empty, shape.owner))

    def pruned(self, shape: Shape) -> Shape:
        used = shape.sizes.reshape(shape.rows, -1) > 0
        return self.laid(shape, np.arange(shape.nodes).reshape(used.shape)[np.ix_(used.any(1), used.any(0))])

    def readings(self, shape: Shape) -> Iterator[Shape]:
        neighbours = list(map(set, shape.neighbours))

        def filled(cells: list[int], wanted: Shape) -> Iterator[list[int]]:
            if len(cells) == shape.nodes:
                yield cells
                return
            own = wanted.neighbours[len(cells)]
            free = (
                set(range(shape.nodes))
                .difference(cells)
                .intersection(*(neighbours[cells[a]] for a in own if a < len(cells)))
            )
            for node in sorted(each for each in free if len(neighbours[each]) == len(own)):
                yield from filled([*cells, node], wanted)

        for rows in range(1, 1 + (shape.nodes if len(self.axes) > 1 else 1)):
            edges = lattice_edges(rows, shape.nodes // rows, self.closed)
            if not shape.nodes % rows and len(edges) == len(shape.edges):
                laid = (
                    self.laid(shape, np.reshape(cells, (rows, -1))) for cells in filled([], shape._replace(edges=edges))
                )
                yield from (each for each in laid if self.pruned(each).nodes == each.nodes)

    def rearrangements(self, shape: Shape, nearest: np.ndarray, reach: int) -> Iterator[Shape]:
        """Turn a run of lines round, move one line, or let two cells change places."""
        cells = np.arange(shape.nodes).reshape(shape.rows, -1)
        for axis in self.axes:
            lines = list(range(cells.shape[axis]))
            for first, last in combinations(range(len(lines) + 1), 2):
                yield self.laid(shape, cells.take([*lines[:first], *lines[first:last][::-1], *lines[last:]], axis))
            for old, new in permutations(lines, 2):
                rest = lines[:old] + lines[old + 1 :]
                yield self.laid(shape, cells.take([*rest[:new], old, *rest[new:]], axis))
        yield from map(self.pruned, swaps(shape, nearest, reach))


class Order(Lattice):
    """Each cluster is linked to all that follow it. To features it is a chain with a direction."""

    def log_ways(self, k: int, directed: bool) -> float:
        return super().log_ways(k, True)

    def links(self, shape: Shape, directed: bool) -> np.ndarray:
        return np.triu(np.ones((shape.nodes,) * 2, bool), 1)


EITHER = (False, True)
FORMS: dict[str, Form] = {
    form.name: form
    for form in (
        Partition("partition"),
        Lattice("chain", EITHER),
        Order("order", (True,)),
        Lattice("ring", EITHER, closed=True),
        Hierarchy("hierarchy", EITHER),
        Tree("tree"),
        Lattice("grid", axes=(0, 1)),
        Lattice("cylinder", closed=True, axes=(0, 1)),
    )
}
