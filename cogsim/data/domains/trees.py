"""Reads trees in Newick notation, and stores them as tables with a row for each leaf and a column for each edge.

A cell holds the edge's length if the leaf lies under that edge, and otherwise 0.
"""

from pathlib import Path

import numpy as np

from cogsim.data import limits
from cogsim.data.columns import Column
from cogsim.data.io.decoding import read_decoded
from cogsim.data.io.report import ReadReport, translating_parse_errors
from cogsim.data.table import Table
from cogsim.errors import InputError

SUFFIXES = (".nwk", ".newick", ".tre", ".tree")
PARSING_ADVICE = "Put a name with spaces in single quotes, and export a NEXUS file as Newick."
DEPTH_TOLERANCE = 2e-3  # how far a leaf's depth may be from 1, since a third may be written as .333


def read_file(path: Path, report: ReadReport) -> Table:
    """Read a Newick file that holds one tree, and return it as a table of leaves × edges."""
    import newick

    text = read_decoded(path, report)
    with translating_parse_errors(report.source, "a tree in Newick's notation", PARSING_ADVICE):
        roots = [root for root in newick.loads(text.strip(), strip_comments=True) if root.name or root.descendants]
        edges = [(node.length, node.get_leaves()) for root in roots for node in root.walk() if node.length]
    if len(roots) != 1:
        raise InputError(f"{report.source} holds {len(roots)} trees. Give one.")
    if not edges:
        raise InputError(f"The edges in {report.source} have no lengths. Write them as in ((a:0.5,b:0.5):0.5,c:1);")
    leaves = {id(leaf): leaf.unquoted_name or "" for leaf in roots[0].get_leaves()}
    limits.check_cells(report.source, len(leaves), len(edges))
    values = np.zeros((len(leaves), len(edges)))
    rows = {leaf: row for row, leaf in enumerate(leaves)}
    for edge, (length, under) in enumerate(edges):
        values[[rows[id(leaf)] for leaf in under], edge] = length
    columns = tuple(Column(f"edge {edge + 1}") for edge in range(len(edges)))
    return Table(values, columns, tuple(leaves.values()), source=report.source, reading=report.reading())


def is_tree(table: Table) -> bool:
    """True if the table is laid out as a tree, with named rows and the columns 'edge 1', 'edge 2' and so on."""
    return bool(table.names) and table.column_names == tuple(f"edge {index + 1}" for index in range(len(table.columns)))


def parents_and_lengths(tree: Table, require_unit_depth: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """Return the parent of each node of a tree, and the length of the edge from each node up to its parent.

    The leaves come first, and children come before their parents. Each leaf hangs by an edge of length 0 from the node
    at the lower end of its own edge. The root is not listed, and its index is the length of the arrays. With
    `require_unit_depth`, every leaf must be at depth 1.
    """
    cells = np.nan_to_num(tree.numbers("a tree"))
    under = cells.T != 0  # edges × leaves: whether the leaf lies under the edge
    lengths = cells.max(0, initial=0)
    if not np.array_equal(cells, under.T * lengths):
        raise InputError(f"{tree.source} is not a tree with edges of positive length. Give a Newick file (.nwk).")
    at_wrong_depth = np.flatnonzero(np.abs(cells.sum(1) - 1) > DEPTH_TOLERANCE)
    if require_unit_depth and len(at_wrong_depth):
        leaf = at_wrong_depth[0]
        raise InputError(
            f"In {tree.source}, '{tree.row_names[leaf]}' is at depth {cells[leaf].sum():.4g}. Every leaf must be at 1."
        )
    order = [edge for edge in np.argsort(under.sum(1), kind="stable") if under[edge].any()]
    top = np.arange(len(tree))  # the highest node so far over each leaf
    node_count = len(tree) + len(order)
    parents = np.full(node_count, node_count)
    for node, edge in enumerate(order, len(tree)):
        if np.isin(top[~under[edge]], top[under[edge]]).any():
            raise InputError(f"The columns of {tree.source} are not nested, as a tree's edges are.")
        parents[top[under[edge]]] = node
        top[under[edge]] = node
    return parents, np.r_[np.zeros(len(tree)), lengths[order]]
