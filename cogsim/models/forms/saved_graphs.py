"""Converting a fitted graph to and from the two plain arrays in which a checkpoint saves it."""

import numpy as np

from cogsim.engine.series import Arrays
from cogsim.models.base.markov_chain import checked_array
from cogsim.models.forms.scoring import SCORE_TERMS, FittedGraph
from cogsim.models.forms.structural_forms import ClusterGraph


def graph_to_arrays(name: str, fit: FittedGraph | None) -> Arrays:
    """Return a fitted graph as two arrays for saving, which are both empty if `fit` is None.

    '<name> graph' holds whole numbers: the number of nodes, the number of rows if it is a grid, whether a relation is
    directed, whether it holds within clusters, each object's node, and the edges. '<name> values' holds the terms of
    the log score, then log(1 / length) for each edge, and then log σ.
    """
    integers = np.empty(0)
    reals = np.empty(0)
    if fit:
        header = [fit.graph.nodes, fit.graph.rows, fit.directed, fit.within_clusters]
        integers = np.r_[header, fit.graph.assignments, fit.graph.edges.ravel()]
        reals = np.r_[fit.score_terms, fit.log_parameters]
    return {f"{name} graph": integers.astype(np.int64), f"{name} values": reals}


def graph_from_arrays(arrays: Arrays, name: str, objects: int) -> FittedGraph | None:
    """Rebuild the fitted graph that `graph_to_arrays` saved under this name, or return None if it saved none.

    The arrays' sizes and ranges are checked, since they may come from a damaged file.
    """
    if not arrays[f"{name} graph"].size:
        return None
    integers = checked_array(arrays, f"{name} graph", (None,), 0, objects**2).astype(int)
    nodes, rows, directed, within = integers[:4].tolist()
    assignments = integers[4 : 4 + objects]
    edge_ends = integers[4 + objects :]
    checked_array({"nodes": integers[4:]}, "nodes", (None,), 0, nodes - 1)
    reals = checked_array(
        arrays, f"{name} values", (len(SCORE_TERMS) + objects + len(edge_ends) // 2 + 1,), -1e300, 1e300
    )
    graph = ClusterGraph(assignments, edge_ends.reshape(-1, 2), np.arange(nodes), rows)
    return FittedGraph(
        graph, reals[: len(SCORE_TERMS)].copy(), reals[len(SCORE_TERMS) :].copy(), bool(directed), bool(within)
    )
