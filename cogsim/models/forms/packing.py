"""Converting a fitted graph to and from the two plain arrays in which a checkpoint saves it."""

import numpy as np

from cogsim.engine.series import Arrays
from cogsim.models.base.markov_chain import checked
from cogsim.models.forms.evidence import PARTS, Fit
from cogsim.models.forms.shapes import Shape


def packed(name: str, fit: Fit | None) -> Arrays:
    """Return a fitted graph as two arrays, which are both empty if `fit` is None.

    '<name> graph' holds whole numbers: the numbers of nodes and of rows, the two flags of a relation, each object's
    node, and the edges. '<name> values' holds the terms of the score, followed by the log parameters.
    """
    integers = np.empty(0)
    reals = np.empty(0)
    if fit:
        header = [fit.shape.nodes, fit.shape.rows, fit.directed, fit.within]
        integers = np.r_[header, fit.shape.owner, fit.shape.edges.ravel()]
        reals = np.r_[fit.parts, fit.values]
    return {f"{name} graph": integers.astype(np.int64), f"{name} values": reals}


def unpacked(arrays: Arrays, name: str, objects: int) -> Fit | None:
    """Rebuild the fitted graph that `graph_to_arrays` saved under this name, or return None if it saved none.

    The arrays' sizes and ranges are checked, since they may come from a damaged file.
    """
    if not arrays[f"{name} graph"].size:
        return None
    integers = checked(arrays, f"{name} graph", (None,), 0, objects**2).astype(int)
    nodes, rows, directed, within = integers[:4].tolist()
    assignments = integers[4 : 4 + objects]
    edge_ends = integers[4 + objects :]
    checked({"nodes": integers[4:]}, "nodes", (None,), 0, nodes - 1)
    reals = checked(arrays, f"{name} values", (len(PARTS) + objects + len(edge_ends) // 2 + 1,), -1e300, 1e300)
    graph = Shape(assignments, edge_ends.reshape(-1, 2), np.arange(nodes), rows)
    return Fit(graph, reals[: len(PARTS)].copy(), reals[len(PARTS) :].copy(), bool(directed), bool(within))
