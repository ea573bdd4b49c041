"""The eight structural forms (Kemp & Tenenbaum 2008), and how each one's graphs are counted, split and rearranged.

The forms are partition, chain, order, ring, hierarchy, tree, grid and cylinder. A graph S of k clusters has the prior
P(S | F) ∝ θ (1 − θ)ᵏ, which is normalised over all the graphs that its form F allows for the given objects.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from cogsim.analysis.log_weights import log_sum_exp
from cogsim.models.drawing.networks import depth_first_parents, neighbours_of

LOG_TWO = math.log(2)


class ClusterGraph(NamedTuple):
    """A graph whose nodes are clusters of objects. A node may be empty, as the forks of a tree are."""

    assignments: np.ndarray  # the node that each object belongs to
    edges: np.ndarray  # edges × 2: the pairs of nodes that are joined
    origin: np.ndarray  # for each node, the node of the last fitted graph that it came from; used to guess edge lengths
    rows: int = 1  # the number of rows of a lattice, whose nodes are numbered row by row

    @property
    def nodes(self) -> int:
        """The number of nodes, including the empty ones."""
        return len(self.origin)

    @property
    def sizes(self) -> np.ndarray:
        """The number of objects at each node."""
        return np.bincount(self.assignments, minlength=self.nodes)

    @property
    def clusters(self) -> int:
        """The number of nodes that hold at least one object."""
        return len(set(self.assignments.tolist()))

    @property
    def neighbours(self) -> list[list[int]]:
        return neighbours_of(self.edges, self.nodes)

    def renumbered(self, order: np.ndarray) -> "ClusterGraph":
        """Return the graph with old node `order[i]` as node i. A node that is left out must have no object or edge."""
        new_numbers = np.zeros(self.nodes, int)
        new_numbers[order] = np.arange(len(order))
        return ClusterGraph(new_numbers[self.assignments], new_numbers[self.edges], self.origin[order], self.rows)

    def with_new_node(self, node: int, moved: np.ndarray) -> "ClusterGraph":
        """Return the graph with a new last node, which takes the `moved` objects from `node` and has no edges yet."""
        return self._replace(
            assignments=np.where(moved, self.nodes, self.assignments), origin=np.append(self.origin, node)
        )

    def with_edges(self, *edges: tuple[int, int]) -> "ClusterGraph":
        return self._replace(edges=np.concatenate([self.edges, edges]))

    def contracted(self, node: int, into: int) -> "ClusterGraph":
        """Return the graph without the empty `node`, whose other edges pass to its neighbour `into`."""
        edges = np.where(self.edges == node, into, self.edges)
        kept = self._replace(edges=edges[edges[:, 0] != edges[:, 1]])
        return kept.renumbered(np.delete(np.arange(self.nodes), node))


def one_cluster(objects: int) -> ClusterGraph:
    """Return the graph that every search starts from, in which a single node holds all the objects."""
    return ClusterGraph(np.zeros(objects, int), np.empty((0, 2), int), np.zeros(1, int))


@cache
def log_stirling_numbers(objects: int) -> np.ndarray:
    """Return the log number of ways to partition the objects into 0, 1, 2… clusters (Stirling's second kind)."""
    logs = np.zeros(1)
    for count in range(1, objects + 1):
        logs = np.r_[-np.inf, np.logaddexp(logs, np.r_[logs[1:] + np.log(np.arange(1, count)), -np.inf])]
    return logs


@dataclass(frozen=True)
class StructuralForm(ABC):
    """A family of graphs, such as rings or trees, with a prior over them and the moves by which they are searched."""

    name: str
    directions: tuple[bool, ...] = (False,)  # the values that `directed` may take when the data are a relation

    def log_prior(self, graph: ClusterGraph, cost: float, directed: bool = False) -> float:
        """Return log P(graph | form) = −cost × k − log Z, for a graph of size k (Kemp & Tenenbaum 2008).

        `cost` is −log(1 − θ), and Z sums exp(−cost × k) over all the form's graphs. With `directed`, graphs that differ
        only in the direction of their edges are counted separately.
        """
        return -cost * self.size(graph) - log_prior_normaliser(self, len(graph.assignments), cost, directed)

    def size(self, graph: ClusterGraph) -> int:
        """Return the graph's size k, the number of nodes that count in its prior P(graph | form) ∝ θ (1 − θ)ᵏ."""
        return graph.nodes

    def log_graph_counts(self, objects: int, directed: bool) -> tuple[np.ndarray, np.ndarray]:
        """Return the sizes that this form's graphs can have for so many objects, and the log number of each size."""
        sizes = np.arange(1, objects + 1)
        return sizes, log_stirling_numbers(objects)[1:] + [self.log_arrangements(k, directed) for k in sizes.tolist()]

    def log_arrangements(self, k: int, directed: bool) -> float:
        """Return the log number of ways to arrange k given clusters into a graph of this form."""
        return 0.0

    def links(self, graph: ClusterGraph, directed: bool) -> np.ndarray:
        """Return a nodes × nodes mask of the pairs of clusters between which the graph expects a relation to hold."""
        linked = np.zeros((graph.nodes, graph.nodes), bool)
        linked[tuple(graph.edges.T)] = True
        return linked if directed else linked | linked.T

    def allowed_nodes(self, graph: ClusterGraph) -> np.ndarray:
        """Return the nodes that this form allows to hold objects."""
        return np.arange(graph.nodes)

    @abstractmethod
    def splits(self, graph: ClusterGraph, node: int, moved: np.ndarray) -> Iterator[tuple[str, ClusterGraph]]:
        """Yield each graph of this form in which the `moved` objects have left `node` for a node of their own.

        Each is yielded as (kind of split, graph), where the kind is, for example, which axis of a grid was split. The
        search keeps the best split of every kind.
        """

    @abstractmethod
    def pruned(self, graph: ClusterGraph) -> ClusterGraph:
        """Return the graph without those empty nodes that this form does not need."""

    @abstractmethod
    def interpretations(self, graph: ClusterGraph) -> Iterator[ClusterGraph]:
        """Yield each way to number a graph's nodes so that it is a graph of this form. There may be none."""

    def rearrangements(self, graph: ClusterGraph, nearest: np.ndarray, reach: int) -> Iterator[ClusterGraph]:
        """Yield graphs of this form that connect the same clusters in a slightly different way.

        Row i of `nearest` lists the nodes by their distance from node i, and only the nearest `reach` need be tried.
        """
        return iter(())


@cache
def log_prior_normaliser(form: StructuralForm, objects: int, cost: float, directed: bool) -> float:
    """Return the log of the prior's normalising constant, which sums exp(−cost × size) over all the form's graphs."""
    sizes, log_counts = form.log_graph_counts(objects, directed)
    return float(log_sum_exp(log_counts - cost * sizes))


class PartitionForm(StructuralForm):
    """The form whose graphs are just clusters, with no edges between them."""

    def splits(self, graph: ClusterGraph, node: int, moved: np.ndarray) -> Iterator[tuple[str, ClusterGraph]]:
        yield "", graph.with_new_node(node, moved)

    def pruned(self, graph: ClusterGraph) -> ClusterGraph:
        return graph.renumbered(np.flatnonzero(graph.sizes))

    def interpretations(self, graph: ClusterGraph) -> Iterator[ClusterGraph]:
        if not len(graph.edges):
            yield graph


class HierarchyForm(StructuralForm):
    """The form whose graphs are trees with objects at every node. Node 0 is the root."""

    def log_arrangements(self, k: int, directed: bool) -> float:
        """Return the log number of trees on k clusters, which is kᵏ⁻², or kᵏ⁻¹ if the choice of root matters."""
        exponent = k - 1 if directed else k - 2
        return exponent * math.log(k)

    def links(self, graph: ClusterGraph, directed: bool) -> np.ndarray:
        downward = [(parent, node) for node, parent in depth_first_parents(graph.neighbours, 0).items() if node != 0]
        return super().links(graph._replace(edges=np.array(downward, int).reshape(-1, 2)), directed)

    def splits(self, graph: ClusterGraph, node: int, moved: np.ndarray) -> Iterator[tuple[str, ClusterGraph]]:
        """Yield the graphs in which the `moved` objects form a new leaf of `node`, or a node on one of its edges."""
        enlarged = graph.with_new_node(node, moved)
        new = graph.nodes
        yield "", enlarged.with_edges((node, new))
        for edge, end in np.argwhere(graph.edges == node):
            edges = graph.edges.copy()
            edges[edge, end] = new
            yield "", enlarged._replace(edges=edges).with_edges((node, new))

    def pruned(self, graph: ClusterGraph) -> ClusterGraph:
        for node in np.flatnonzero(graph.sizes == 0)[::-1].tolist():
            graph = graph.contracted(node, graph.neighbours[node][0])
        return graph

    def interpretations(self, graph: ClusterGraph) -> Iterator[ClusterGraph]:
        if is_tree(graph) and graph.sizes.all():
            for root in range(graph.nodes):
                yield graph.renumbered(np.roll(np.arange(graph.nodes), -root))

    def rearrangements(self, graph: ClusterGraph, nearest: np.ndarray, reach: int) -> Iterator[ClusterGraph]:
        """Yield the hierarchies made by choosing another root, moving one end of an edge, or swapping two clusters."""
        yield from self.interpretations(graph)
        neighbours = graph.neighbours
        for edge, end in np.ndindex(graph.edges.shape):
            cut, kept = graph.edges[edge, [end, 1 - end]].tolist()
            cut_off = depth_first_parents(neighbours, cut, kept)
            for other in [each for each in nearest[kept].tolist() if each in cut_off and each != cut][:reach]:
                edges = graph.edges.copy()
                edges[edge, end] = other
                yield graph._replace(edges=edges)
        yield from node_swaps(graph, nearest, reach)


class TreeForm(StructuralForm):
    """The form whose graphs are unrooted binary trees, with objects only at the leaves."""

    def size(self, graph: ClusterGraph) -> int:
        """Return the number of the tree's leaves, since the prior penalises each leaf but not the internal nodes."""
        return graph.nodes // 2 + 1

    def log_arrangements(self, k: int, directed: bool) -> float:
        """Return the log number of unrooted binary trees with k leaves, which is 1 × 3 × … × (2k − 5)."""
        return float(np.log(np.arange(1, 2 * k - 4, 2)).sum())

    def allowed_nodes(self, graph: ClusterGraph) -> np.ndarray:
        return np.flatnonzero(np.bincount(graph.edges.ravel(), minlength=graph.nodes) <= 1)

    def splits(self, graph: ClusterGraph, node: int, moved: np.ndarray) -> Iterator[tuple[str, ClusterGraph]]:
        """Yield the one tree in which the leaf `node` becomes a fork, with a leaf for each part of its objects."""
        new = graph.nodes
        split = graph.with_new_node(node, moved).with_edges((node, new))
        if graph.nodes > 1:  # the first split gives two leaves, which need no fork
            split = split.with_new_node(node, split.assignments == node).with_edges((node, new + 1))
        yield "", split

    def pruned(self, graph: ClusterGraph) -> ClusterGraph:
        while len(empty_leaves := np.setdiff1d(self.allowed_nodes(graph), graph.assignments)):
            graph = graph.contracted(empty_leaves[0], graph.neighbours[empty_leaves[0]][0])
            for node, adjacent in enumerate(graph.neighbours):
                if len(adjacent) == 2:  # the leaf's fork now has only two branches
                    graph = graph.contracted(node, adjacent[0])
        return graph

    def interpretations(self, graph: ClusterGraph) -> Iterator[ClusterGraph]:
        only_leaves_and_forks = all(
            len(adjacent) <= 1 if size else len(adjacent) == 3
            for size, adjacent in zip(graph.sizes, graph.neighbours, strict=True)
        )
        if is_tree(graph) and only_leaves_and_forks:
            yield graph

    def rearrangements(self, graph: ClusterGraph, nearest: np.ndarray, reach: int) -> Iterator[ClusterGraph]:
        """Yield the trees made by cutting off a branch, with its fork, and grafting it onto another edge."""
        neighbours = graph.neighbours
        pairs = graph.edges.tolist()
        for fork, branch in [(a, b) for a in range(graph.nodes) for b in neighbours[a] if len(neighbours[a]) == 3]:
            rest = depth_first_parents(neighbours, fork, branch)
            untouched = [pair for pair in pairs if fork not in pair]
            bypass = [each for each in neighbours[fork] if each != branch]  # the edge that replaces the fork
            for host in [each for each in nearest[branch].tolist() if each in rest and each != fork][:reach]:
                origin = graph.origin.copy()
                origin[fork] = host
                for edge in untouched:
                    if host in edge:
                        others = [other for other in untouched if other is not edge]
                        edges = [*others, bypass, [fork, edge[0]], [fork, edge[1]], [fork, branch]]
                        yield ClusterGraph(graph.assignments, np.array(edges), origin)


def is_tree(graph: ClusterGraph) -> bool:
    """Return whether the graph is connected and has no cycle."""
    return len(depth_first_parents(graph.neighbours, 0)) == graph.nodes == len(graph.edges) + 1


def node_swaps(graph: ClusterGraph, nearest: np.ndarray, reach: int) -> Iterator[ClusterGraph]:
    """Yield the graphs in which a node has exchanged its objects with one of the `reach` nodes nearest to it."""
    for pair in {(min(a, b), max(a, b)) for a in range(graph.nodes) for b in nearest[a, 1 : 1 + reach].tolist()}:
        order = np.arange(graph.nodes)
        order[[*pair]] = pair[::-1]
        yield graph.renumbered(order)._replace(edges=graph.edges)


@cache
def lattice_edges(rows: int, columns: int, closed: bool) -> np.ndarray:
    """Return the edges of a grid whose nodes are numbered row by row. With `closed`, each row is joined into a ring."""
    cells = np.arange(rows * columns).reshape(rows, columns)
    wrapped = np.column_stack([cells, cells[:, :1]]) if closed and columns > 2 else cells
    along_rows = wrapped[:, :-1], wrapped[:, 1:]
    along_columns = cells[:-1], cells[1:]
    return np.concatenate([np.column_stack([a.ravel(), b.ravel()]) for a, b in (along_rows, along_columns)])


@dataclass(frozen=True)
class LatticeForm(StructuralForm):
    """The forms whose nodes lie in rows and columns: a chain or a ring has one row, and a grid or a cylinder has more.

    A node may be empty, but a whole row or column may not.
    """

    closed: bool = False  # whether each row is joined into a ring
    axes: tuple[int, ...] = (1,)  # the axes along which it can grow: 0 adds rows, and 1 adds columns
    open_form: str = ""  # for a closed form, the name of the one whose rows are not joined

    def log_arrangements(self, k: int, directed: bool) -> float:
        """Return the log number of chains, k!, or of rings, (k − 1)!, on k clusters, halved if reversal is ignored."""
        orderable = k - 1 if self.closed else k
        log_orders = math.lgamma(orderable + 1)
        if not directed and orderable > 1:
            return log_orders - LOG_TWO
        return log_orders

    def log_graph_counts(self, objects: int, directed: bool) -> tuple[np.ndarray, np.ndarray]:
        sizes, along = super().log_graph_counts(objects, directed)
        if len(self.axes) == 1:
            return sizes, along
        across = FORMS["chain"].log_graph_counts(objects, False)[1]
        both = across[:, None] + along
        if not self.closed:  # a grid and its transpose are the same grid, and are counted once
            both = np.where(sizes[:, None] < sizes, both, -np.inf)
            np.fill_diagonal(both, along + np.logaddexp(along, 0) - LOG_TWO)
        return np.outer(sizes, sizes), both

    def links(self, graph: ClusterGraph, directed: bool) -> np.ndarray:
        is_ring_of_two = self.closed and graph.nodes == 2  # in which each cluster leads to the other
        return super().links(graph, directed and not is_ring_of_two)

    def arrange(self, graph: ClusterGraph, cells: np.ndarray) -> ClusterGraph:
        """Return the lattice that has old node `cells[r, c]` at row r and column c, with new edges to match."""
        new_numbers = np.zeros(graph.nodes, int)
        new_numbers[cells.ravel()] = np.arange(cells.size)
        edges = lattice_edges(*cells.shape, self.closed)
        return ClusterGraph(new_numbers[graph.assignments], edges, graph.origin[cells.ravel()], len(cells))

    def closings(self, open_graph: ClusterGraph) -> list[ClusterGraph]:
        """Return the graphs of this closed form that result from joining the ends of a chain, or a grid's sides."""
        cells = np.arange(open_graph.nodes).reshape(open_graph.rows, -1)
        layouts = [cells, cells.T] if len(self.axes) > 1 else [cells]
        return [self.arrange(open_graph, layout) for layout in layouts]

    def splits(self, graph: ClusterGraph, node: int, moved: np.ndarray) -> Iterator[tuple[str, ClusterGraph]]:
        """Yield the lattices in which the `moved` objects go beside `node`, to a new row or column or an empty node."""
        cells = np.arange(graph.nodes).reshape(graph.rows, -1)
        for axis in self.axes:
            index = divmod(node, cells.shape[1])[axis]
            line = cells.take([index], axis).ravel()  # the node's row or column
            copies = graph.nodes + np.arange(len(line))
            assignments = np.where(moved, copies[line == node], graph.assignments)
            doubled = graph._replace(assignments=assignments, origin=np.r_[graph.origin, line])
            for side in (0, 1):
                yield f"axis {axis}", self.arrange(doubled, np.insert(cells, index + side, copies, axis))
        for neighbour in graph.neighbours[node]:
            if neighbour not in graph.assignments:
                yield "empty", graph._replace(assignments=np.where(moved, neighbour, graph.assignments))

    def pruned(self, graph: ClusterGraph) -> ClusterGraph:
        used = graph.sizes.reshape(graph.rows, -1) > 0
        return self.arrange(graph, np.arange(graph.nodes).reshape(used.shape)[np.ix_(used.any(1), used.any(0))])

    def interpretations(self, graph: ClusterGraph) -> Iterator[ClusterGraph]:
        neighbours = list(map(set, graph.neighbours))

        def completions(placed: list[int], lattice: ClusterGraph) -> Iterator[list[int]]:
            """Yield each way to give the lattice's remaining cells a node, so that its edges match the graph's."""
            if len(placed) == graph.nodes:
                yield placed
                return
            adjacent_cells = lattice.neighbours[len(placed)]
            candidates = set(range(graph.nodes)).difference(placed)
            for cell in adjacent_cells:
                if cell < len(placed):
                    candidates &= neighbours[placed[cell]]
            for node in sorted(candidates):
                if len(neighbours[node]) == len(adjacent_cells):
                    yield from completions([*placed, node], lattice)

        max_rows = graph.nodes if len(self.axes) > 1 else 1
        for rows in range(1, max_rows + 1):
            edges = lattice_edges(rows, graph.nodes // rows, self.closed)
            if graph.nodes % rows or len(edges) != len(graph.edges):
                continue
            for cells in completions([], graph._replace(edges=edges)):
                candidate = self.arrange(graph, np.reshape(cells, (rows, -1)))
                if self.pruned(candidate).nodes == candidate.nodes:
                    yield candidate

    def rearrangements(self, graph: ClusterGraph, nearest: np.ndarray, reach: int) -> Iterator[ClusterGraph]:
        """Yield the lattices made by reversing a stretch of rows or columns, moving one, or swapping two nodes."""
        cells = np.arange(graph.nodes).reshape(graph.rows, -1)
        for axis in self.axes:
            lines = list(range(cells.shape[axis]))
            for first, last in combinations(range(len(lines) + 1), 2):
                yield self.arrange(graph, cells.take([*lines[:first], *lines[first:last][::-1], *lines[last:]], axis))
            for old, new in permutations(lines, 2):
                rest = lines[:old] + lines[old + 1 :]
                yield self.arrange(graph, cells.take([*rest[:new], old, *rest[new:]], axis))
        yield from map(self.pruned, node_swaps(graph, nearest, reach))


class OrderForm(LatticeForm):
    """The form of a ranking, in which each cluster is linked to all later ones. For features it is a directed chain."""

    def log_arrangements(self, k: int, directed: bool) -> float:
        return super().log_arrangements(k, directed=True)

    def links(self, graph: ClusterGraph, directed: bool) -> np.ndarray:
        return np.triu(np.ones((graph.nodes, graph.nodes), bool), 1)


UNDIRECTED_OR_DIRECTED = (False, True)  # a relation's links may be undirected or directed
FORMS: dict[str, StructuralForm] = {
    form.name: form
    for form in (
        PartitionForm("partition"),
        LatticeForm("chain", UNDIRECTED_OR_DIRECTED),
        OrderForm("order", (True,)),
        LatticeForm("ring", UNDIRECTED_OR_DIRECTED, closed=True, open_form="chain"),
        HierarchyForm("hierarchy", UNDIRECTED_OR_DIRECTED),
        TreeForm("tree"),
        LatticeForm("grid", axes=(0, 1)),
        LatticeForm("cylinder", closed=True, axes=(0, 1), open_form="grid"),
    )
}
