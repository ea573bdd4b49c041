"""Graphs over named things, as tables: a row for each edge, and one for each node that has a place or no edge."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.domains import relations, trees, tuples
from cogsim.data.domains.choices import plainly
from cogsim.data.table import Table
from cogsim.errors import InputError, listed

MOST_NODES, SHORTEST = 1000, 1e-9
FOOD_WEB, PLAIN = ("prey", "predator"), ("from", "to")
ENDS = (FOOD_WEB, ("node a", "node b"), ("parent", "child"), *sorted(relations.ENDS))  # headings
LENGTH = re.compile(r"\b(len|dist|weight)")  # in a heading
JUNCTION, CLUSTER = re.compile(r"[Jj]unction\s\d+"), re.compile(r"c\d+")


@dataclass(frozen=True, eq=False)
class Graph:
    names: tuple[str, ...]
    edges: np.ndarray  # edges × 2
    lengths: np.ndarray
    places: np.ndarray  # nodes × 2; NaN where it is left to the layout
    food_web: bool = False  # its edges run from prey to predator
    source: str = "your graph"
    notes: tuple[str, ...] = ()  # on its reading
    unused: tuple[str, ...] = ()  # the headings in its table that say nothing of it

    @cached_property
    def things(self) -> np.ndarray:
        """Whether each node is a thing, rather than a junction: 'junction 1' or, failing any such, 'c1'."""
        for pattern in (JUNCTION, CLUSTER):
            named = np.array([not pattern.fullmatch(name) for name in self.names], bool)
            if not named.all() and (named.any() or pattern is JUNCTION):
                return named
        return np.ones(len(self.names), bool)

    def node(self, name: str) -> int | None:
        return self._nodes.get(name, self._nodes.get(plainly(name)))

    @cached_property
    def _nodes(self) -> dict[str, int]:
        return {spelt(name): at for spelt in (plainly, str) for at, name in enumerate(self.names)}

    def with_node(self, name: str, place: Sequence[float]) -> Self:
        return replace(self, names=(*self.names, name), places=np.vstack([self.places, place]))

    def without_node(self, node: int) -> Self:
        rest = self.with_edges(np.flatnonzero((self.edges != node).all(1)))
        names, places = self.names[:node] + self.names[node + 1 :], np.delete(self.places, node, 0)
        return replace(rest, names=names, places=places, edges=rest.edges - (rest.edges > node))

    def with_edges(self, kept: np.ndarray) -> Self:
        return replace(self, edges=self.edges[kept], lengths=self.lengths[kept])

    def with_edge(self, first: int, second: int, length: float) -> Self:
        """In place of any that joined them."""
        rest = self.with_edges(np.flatnonzero(~np.isin(self.edges, (first, second)).all(1)))
        return replace(rest, edges=np.vstack([rest.edges, (first, second)]), lengths=np.r_[rest.lengths, length])

    def listing(self) -> list[list[str | float]]:
        pairs = zip(self.edges.tolist(), self.lengths.tolist(), strict=True)
        return [[self.names[first], self.names[second], length] for (first, second), length in pairs]

    def as_table(self) -> Table:
        count, ends = len(self.names), FOOD_WEB if self.food_web else PLAIN
        cells = np.full((count + len(self.edges), 5), np.nan)
        cells[:count, 0], cells[:count, 3:] = np.arange(count), self.places
        cells[count:, :2], cells[count:, 2] = self.edges, self.lengths
        columns = (*(Column(end, "categorical", levels=self.names) for end in ends), *map(Column, ("length", "x", "y")))
        return Table(cells, columns, source=self.source)


def unplaced(names: Sequence[str], edges: np.ndarray, lengths: np.ndarray, source: str = "your graph") -> Graph:
    return Graph(tuple(names), edges.reshape(-1, 2), lengths, np.full((len(names), 2), np.nan), source=source)


def junctions(count: int) -> list[str]:
    return [f"junction {number + 1}" for number in range(count)]


def headed_ends(table: Table) -> tuple[int, int] | None:
    headings = [plainly(name) for name in table.column_names]
    return next(((headings.index(a), headings.index(b)) for a, b in ENDS if a in headings and b in headings), None)


def is_graph(table: Table) -> bool:
    return trees.is_tree(table) or headed_ends(tuples.with_names_listed(table)) is not None


@lru_cache(maxsize=4)
def graph_in(table: Table) -> Graph:
    if trees.is_tree(table):
        return of_a_tree(table)
    table = tuples.with_names_listed(table)
    headings, texts = list(map(plainly, table.column_names)), [at for at, c in enumerate(table.columns) if c.levels]
    if not (ends := headed_ends(table) or (len(texts) == 2 and (texts[0], texts[1]))):
        raise InputError(
            f"A graph lists its edges under 'from', 'to' and perhaps 'length', but {table.source} has "
            f"{listed(table.column_names)}."
        )
    pairs = [[table.text(row, end) for end in ends] for row in range(len(table))]
    nodes = {name: at for at, name in enumerate(filter(None, dict.fromkeys(name for pair in pairs for name in pair)))}
    if len(nodes) > MOST_NODES:
        raise InputError(f"{table.source} has {len(nodes):,} nodes, and a graph may have {MOST_NODES:,}.")
    places, joined = np.full((len(nodes), 2), np.nan), dict[tuple[int, int], float]()
    titles = [table.column_names[end] for end in ends]
    if nodes.keys() & titles:
        raise InputError(f"The first line of {table.source} looks like an edge. Put the headings from and to above it.")
    (lengths, used), food_web = lengths_in(table, ends), (headings[ends[0]], headings[ends[1]]) == FOOD_WEB
    unused = [
        name
        for at, name in enumerate(table.column_names)
        if at not in (*ends, *used) and headings[at] not in ("x", "y", "edge")
    ]
    notes = []
    if not headed_ends(table):
        notes.append(f"The edges of {table.source} were taken to run from '{titles[0]}' to '{titles[1]}'.")
    if unused:
        notes.append(f"Of {table.source}, not used: {listed(unused, 5)}." + " Lengths go under 'length'." * (not used))
    given = table.with_columns([headings.index(axis) for axis in "xy" if axis in headings]).numbers("a place")
    for row, (first, second) in enumerate(pairs):
        if first and second and first != second:
            if np.isnan(lengths[row]):
                raise InputError(f"In {table.source}, the edge from '{first}' to '{second}' has no length. Give one.")
            edge = nodes[first], nodes[second]
            if {joined.setdefault(edge, lengths[row]), joined.get(edge[::-1], lengths[row])} != {lengths[row]}:
                raise InputError(f"{table.source} joins '{first}' and '{second}' twice, with different lengths.")
        elif (first or second) and given.shape[1] == 2:
            places[nodes[first or second]] = given[row]
    edges = np.array(list(joined), int).reshape(-1, 2)
    lengths = np.array(list(joined.values()))
    return Graph(tuple(nodes), edges, lengths, places, food_web, table.source, tuple(notes), tuple(unused))


def lengths_in(table: Table, ends: tuple[int, int]) -> tuple[np.ndarray, list[int]]:
    """With their column. A weight is one over a length. With neither, every edge is 1 long."""
    headings = list(map(plainly, table.column_names))
    named = [at for at, heading in enumerate(headings) if at not in ends and LENGTH.search(heading)]
    others = [at for at, heading in enumerate(headings) if at not in ends and heading.startswith("column ")]
    for column in (named or others)[:1]:
        values = table.with_columns([column]).numbers("a length")[:, 0]
        for row in np.flatnonzero((values < SHORTEST) | (values > 1 / SHORTEST))[:1]:
            raise InputError(f"{table.cell_name(row, column)} holds {values[row]:g}. Give from 1e-9 to 1e9.")
        return 1 / values if "weight" in headings[column] else values, [column]
    return np.ones(len(table)), []


def of_a_tree(table: Table) -> Graph:
    """A leaf takes the place of the node at the foot of its own edge."""
    parents, lengths = trees.nodes_of(table, level=False)
    leaves, node_of = len(table), np.arange(len(parents) + 1)
    if (np.bincount(parents)[parents[:leaves]] > 1).any():
        raise InputError(f"In {table.source}, every leaf needs an edge of positive length.")
    node_of[parents[:leaves]] = np.arange(leaves)
    _, edges = np.unique(np.column_stack([node_of[parents], node_of[:-1]])[leaves:], return_inverse=True)
    return unplaced([*table.row_names, *junctions(edges.max() + 1 - leaves)], edges, lengths[leaves:], table.source)


def blank_graph() -> Graph:
    return unplaced((), np.empty((0, 2), int), np.empty(0))


def first_graph() -> Graph:
    """To begin a drawing with."""
    return blank_graph().with_node("thing 1", (0.2, 0.1))
