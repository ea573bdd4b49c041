"""Trees in Newick's notation, as tables: a row for each leaf, and a column for each edge.

A cell is the edge's length if the leaf lies under it, and otherwise 0.
"""

from pathlib import Path

import numpy as np

from cogsim.data import limits
from cogsim.data.columns import Column
from cogsim.data.io.decoding import text_in
from cogsim.data.io.report import ReadReport, parsing
from cogsim.data.table import Table
from cogsim.errors import InputError

SUFFIXES = (".nwk", ".newick", ".tre", ".tree")
WAY_OUT = "Put a name with spaces in single quotes, and export a NEXUS file as Newick."
DEPTH_SLACK = 2e-3  # thirds are written as .333


def read_file(path: Path, report: ReadReport) -> Table:
    import newick

    text = text_in(path, report)
    with parsing(report.source, "a tree in Newick's notation", WAY_OUT):
        roots = [root for root in newick.loads(text.strip(), strip_comments=True) if root.name or root.descendants]
        edges = [(node.length, node.get_leaves()) for root in roots for node in root.walk() if node.length]
    if len(roots) != 1:
        raise InputError(f"{report.source} holds {len(roots)} trees. Give one.")
    if not edges:
        raise InputError(f"The edges in {report.source} have no lengths. Write them as in ((a:0.5,b:0.5):0.5,c:1);")
    leaves = {id(leaf): leaf.unquoted_name or "" for leaf in roots[0].get_leaves()}
    limits.check_cells(report.source, len(leaves), len(edges))
    values, rows = np.zeros((len(leaves), len(edges))), {leaf: row for row, leaf in enumerate(leaves)}
    for edge, (length, under) in enumerate(edges):
        values[[rows[id(leaf)] for leaf in under], edge] = length
    columns = tuple(Column(f"edge {edge + 1}") for edge in range(len(edges)))
    return Table(values, columns, tuple(leaves.values()), source=report.source, reading=report.reading())


def is_tree(table: Table) -> bool:
    return bool(table.names) and table.column_names == tuple(f"edge {at + 1}" for at in range(len(table.columns)))


def nodes_of(tree: Table, level: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """Each node's parent and the length of the edge up to it: the leaves first, and children before parents.

    The root is the node after the last. `level` demands that every leaf be at depth 1.
    """
    cells = np.nan_to_num(tree.numbers("a tree"))
    under, lengths = cells.T != 0, cells.max(0, initial=0)
    if not np.array_equal(cells, under.T * lengths):
        raise InputError(f"{tree.source} is not a tree with edges of positive length. Give a Newick file (.nwk).")
    for leaf in np.flatnonzero(level & (np.abs(cells.sum(1) - 1) > DEPTH_SLACK))[:1]:
        raise InputError(
            f"In {tree.source}, '{tree.row_names[leaf]}' is at depth {cells[leaf].sum():.4g}. Every leaf must be at 1."
        )
    order = [edge for edge in np.argsort(under.sum(1), kind="stable") if under[edge].any()]
    top, nodes = np.arange(len(tree)), len(tree) + len(order)  # the highest node so far over each leaf
    parents = np.full(nodes, nodes)
    for node, edge in enumerate(order, len(tree)):
        if np.isin(top[~under[edge]], top[under[edge]]).any():
            raise InputError(f"The columns of {tree.source} are not nested, as a tree's edges are.")
        parents[top[under[edge]]], top[under[edge]] = node, node
    return parents, np.r_[np.zeros(len(tree)), lengths[order]]
