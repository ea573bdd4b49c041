"""Graphs whose nodes have names, and their conversion to and from tables.

A graph's table has a row for each edge, and a row for each node that has a position on screen or has no edge.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.domains import relations, trees, tuples
from cogsim.data.domains.choices import normalise_name
from cogsim.data.table import Table
from cogsim.errors import InputError, quoted_list

MAX_NODES = 1000
MIN_EDGE_LENGTH = 1e-9  # the longest edge allowed is one over this
# Pairs of headings for the two ends of an edge
FOOD_WEB_HEADINGS = ("prey", "predator")
DEFAULT_END_HEADINGS = ("from", "to")
END_HEADINGS = (FOOD_WEB_HEADINGS, ("node a", "node b"), ("parent", "child"), *sorted(relations.LINK_END_HEADINGS))
LENGTH_HEADING = re.compile(r"\b(len|dist|weight)")  # matches the heading of the edges' lengths
# The names of latent nodes, which join other nodes but stand for no object
JUNCTION_NAME = re.compile(r"[Jj]unction\s\d+")
CLUSTER_NAME = re.compile(r"c\d+")


@dataclass(frozen=True, eq=False)
class Graph:
    """A graph with named nodes and edges of given lengths. Each edit returns a new graph."""

    names: tuple[str, ...]
    edges: np.ndarray  # edges × 2: the indices of the nodes that each edge joins
    lengths: np.ndarray
    positions: np.ndarray  # nodes × 2: where each node is drawn, or NaN to have it placed automatically
    food_web: bool = False  # True if the edges run from prey to predator
    source: str = "your graph"
    notes: tuple[str, ...] = ()  # for the user, on how the table was read
    unused: tuple[str, ...] = ()  # the headings of the table's columns that were not used

    @cached_property
    def is_object(self) -> np.ndarray:
        """For each node, True if it stands for an object, and False if it is a latent junction.

        Junctions are the nodes named like 'junction 1'. If there are none, they are those named like 'c1', unless every
        node is named so.
        """
        for pattern in (JUNCTION_NAME, CLUSTER_NAME):
            is_object = np.array([not pattern.fullmatch(name) for name in self.names], bool)
            if not is_object.all() and (is_object.any() or pattern is JUNCTION_NAME):
                return is_object
        return np.ones(len(self.names), bool)

    def node(self, name: str) -> int | None:
        """Return the index of the node with this name, or None.

        Failing an exact match, case is ignored, and underscores and full stops count as spaces.
        """
        return self._nodes.get(name, self._nodes.get(normalise_name(name)))

    @cached_property
    def _nodes(self) -> dict[str, int]:
        """Each node's index, by its exact name and by its name in lower case with underscores and full
        stops as spaces.
        """
        return {spelling(name): index for spelling in (normalise_name, str) for index, name in enumerate(self.names)}

    def with_node(self, name: str, position: Sequence[float]) -> Self:
        return replace(self, names=(*self.names, name), positions=np.vstack([self.positions, position]))

    def without_node(self, node: int) -> Self:
        rest = self.with_edges(np.flatnonzero((self.edges != node).all(1)))
        names = self.names[:node] + self.names[node + 1 :]
        positions = np.delete(self.positions, node, 0)
        return replace(rest, names=names, positions=positions, edges=rest.edges - (rest.edges > node))

    def with_edges(self, kept: np.ndarray) -> Self:
        """Return the graph with only the edges whose indices are in `kept`."""
        return replace(self, edges=self.edges[kept], lengths=self.lengths[kept])

    def with_edge(self, first: int, second: int, length: float) -> Self:
        """Return the graph with an edge between these two nodes, in place of any edge that already joined them."""
        rest = self.with_edges(np.flatnonzero(~np.isin(self.edges, (first, second)).all(1)))
        return replace(rest, edges=np.vstack([rest.edges, (first, second)]), lengths=np.r_[rest.lengths, length])

    def edge_list(self) -> list[list[str | float]]:
        """Return each edge as a list of its first node's name, its second node's name and its length."""
        pairs = zip(self.edges.tolist(), self.lengths.tolist(), strict=True)
        return [[self.names[first], self.names[second], length] for (first, second), length in pairs]

    def as_table(self) -> Table:
        """Return the graph as a table that `graph_in` can read: a row for each node, and then one for each edge."""
        count = len(self.names)
        ends = FOOD_WEB_HEADINGS if self.food_web else DEFAULT_END_HEADINGS
        cells = np.full((count + len(self.edges), 5), np.nan)
        cells[:count, 0] = np.arange(count)
        cells[:count, 3:] = self.positions
        cells[count:, :2] = self.edges
        cells[count:, 2] = self.lengths
        columns = (*(Column(end, "categorical", levels=self.names) for end in ends), *map(Column, ("length", "x", "y")))
        return Table(cells, columns, source=self.source)


def graph_without_positions(
    names: Sequence[str], edges: np.ndarray, lengths: np.ndarray, source: str = "your graph"
) -> Graph:
    """Return a graph whose nodes have no positions yet, so that they are laid out automatically."""
    return Graph(tuple(names), edges.reshape(-1, 2), lengths, np.full((len(names), 2), np.nan), source=source)


def junction_names(count: int) -> list[str]:
    """Return names for this many latent nodes: 'junction 1', 'junction 2' and so on."""
    return [f"junction {number + 1}" for number in range(count)]


def headed_end_columns(table: Table) -> tuple[int, int] | None:
    """Return the indices of the two columns that are headed as an edge's ends, such as 'from' and 'to', or None."""
    headings = [normalise_name(name) for name in table.column_names]
    return next(
        ((headings.index(a), headings.index(b)) for a, b in END_HEADINGS if a in headings and b in headings), None
    )


def is_graph(table: Table) -> bool:
    """True if the table is a tree, or has headings for the two ends of an edge, such as 'from' and 'to'."""
    return trees.is_tree(table) or headed_end_columns(tuples.with_row_names_restored(table)) is not None


@lru_cache(maxsize=4)
def graph_in(table: Table) -> Graph:
    """Read a graph from a table that lists its edges, or from a tree's table.

    A row that names only one node adds that node without an edge, at the position in the columns x and y, if any.
    """
    if trees.is_tree(table):
        return graph_from_tree(table)
    table = tuples.with_row_names_restored(table)
    headings = list(map(normalise_name, table.column_names))
    ends = end_columns(table)
    pairs = [[table.text(row, end) for end in ends] for row in range(len(table))]
    names = tuple(dict.fromkeys(name for pair in pairs for name in pair if name))
    nodes = {name: index for index, name in enumerate(names)}
    if len(nodes) > MAX_NODES:
        raise InputError(f"{table.source} has {len(nodes):,} nodes, and a graph may have {MAX_NODES:,}.")
    titles = [table.column_names[end] for end in ends]
    if nodes.keys() & titles:
        raise InputError(f"The first line of {table.source} looks like an edge. Put the headings from and to above it.")
    row_lengths, length_columns = lengths_in(table, ends)
    unused = tuple(
        name
        for index, name in enumerate(table.column_names)
        if index not in (*ends, *length_columns) and headings[index] not in ("x", "y", "edge")
    )
    notes = []
    if not headed_end_columns(table):
        notes.append(f"The edges of {table.source} were taken to run from '{titles[0]}' to '{titles[1]}'.")
    if unused:
        advice = "" if length_columns else " Lengths go under 'length'."
        notes.append(f"Of {table.source}, not used: {quoted_list(unused, 5)}.{advice}")
    positions = node_positions(table, pairs, nodes)
    edges, lengths = distinct_edges(table.source, pairs, row_lengths, nodes)
    is_food_web = (headings[ends[0]], headings[ends[1]]) == FOOD_WEB_HEADINGS
    return Graph(names, edges, lengths, positions, is_food_web, table.source, tuple(notes), unused)


def end_columns(table: Table) -> tuple[int, int]:
    """Return the two columns that name each edge's ends: those headed so, or else the only two columns of text."""
    if ends := headed_end_columns(table):
        return ends
    text_columns = [index for index, column in enumerate(table.columns) if column.levels]
    if len(text_columns) != 2:
        raise InputError(
            f"A graph lists its edges under 'from', 'to' and perhaps 'length', but {table.source} has "
            f"{quoted_list(table.column_names)}."
        )
    return text_columns[0], text_columns[1]


def node_positions(table: Table, pairs: list[list[str]], nodes: dict[str, int]) -> np.ndarray:
    """Return each node's x and y, from the rows that name only that node, or NaN where none is given.

    `pairs` holds the two names in each row of the table, and `nodes` gives each name's index.
    """
    headings = list(map(normalise_name, table.column_names))
    given = table.with_columns([headings.index(axis) for axis in "xy" if axis in headings]).numbers("a place")
    positions = np.full((len(nodes), 2), np.nan)
    if given.shape[1] == 2:
        for row, (first, second) in enumerate(pairs):
            if (first or second) and not is_edge(first, second):
                positions[nodes[first or second]] = given[row]
    return positions


def distinct_edges(
    source: str, pairs: list[list[str]], row_lengths: np.ndarray, nodes: dict[str, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the edges that a table lists, as pairs of node indices without repeats, and their lengths.

    `pairs` holds the two names in each row of the table, and `nodes` gives each name's index.
    """
    lengths: dict[tuple[int, int], float] = {}
    for (first, second), length in zip(pairs, row_lengths, strict=True):
        if not is_edge(first, second):
            continue
        if np.isnan(length):
            raise InputError(f"In {source}, the edge from '{first}' to '{second}' has no length. Give one.")
        edge = nodes[first], nodes[second]
        if lengths.setdefault(edge, length) != length or lengths.get(edge[::-1], length) != length:
            raise InputError(f"{source} joins '{first}' and '{second}' twice, with different lengths.")
    return np.array(list(lengths), int).reshape(-1, 2), np.array(list(lengths.values()))


def is_edge(first: str, second: str) -> bool:
    """True if a row with these two names describes an edge: both are given, and they differ."""
    return bool(first and second) and first != second


def lengths_in(table: Table, ends: tuple[int, int]) -> tuple[np.ndarray, list[int]]:
    """Return the length of the edge in each row, and a list of the column that it came from, if there is one.

    `ends` are the columns that name the nodes. A column of weights gives lengths of 1 / weight. With no column of
    lengths or weights, every edge has length 1.
    """
    headings = list(map(normalise_name, table.column_names))
    named = [index for index, heading in enumerate(headings) if index not in ends and LENGTH_HEADING.search(heading)]
    unnamed = [index for index, heading in enumerate(headings) if index not in ends and heading.startswith("column ")]
    if not named and not unnamed:
        return np.ones(len(table)), []
    column = (named or unnamed)[0]
    values = table.with_columns([column]).numbers("a length")[:, 0]
    out_of_range = np.flatnonzero((values < MIN_EDGE_LENGTH) | (values > 1 / MIN_EDGE_LENGTH))
    if len(out_of_range):
        row = out_of_range[0]
        raise InputError(f"{table.cell_name(row, column)} holds {values[row]:g}. Give from 1e-9 to 1e9.")
    lengths = 1 / values if "weight" in headings[column] else values
    return lengths, [column]


def graph_from_tree(table: Table) -> Graph:
    """Convert a tree's table to a graph, whose nodes are the tree's leaves and then a junction for each inner node."""
    parents, lengths = trees.parents_and_lengths(table, require_unit_depth=False)
    leaves = len(table)
    if (np.bincount(parents)[parents[:leaves]] > 1).any():
        raise InputError(f"In {table.source}, every leaf needs an edge of positive length.")
    # Each leaf hangs by an edge of length 0 from the node at the lower end of its own edge, so the two are merged.
    node_of = np.arange(len(parents) + 1)
    node_of[parents[:leaves]] = np.arange(leaves)
    _, edges = np.unique(np.column_stack([node_of[parents], node_of[:-1]])[leaves:], return_inverse=True)
    return graph_without_positions(
        [*table.row_names, *junction_names(edges.max() + 1 - leaves)], edges, lengths[leaves:], table.source
    )


def blank_graph() -> Graph:
    return graph_without_positions((), np.empty((0, 2), int), np.empty(0))


def starting_graph() -> Graph:
    """Return the graph that a new drawing starts from, which has a single node."""
    return blank_graph().with_node("thing 1", (0.2, 0.1))
