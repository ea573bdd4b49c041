"""The interface through which the search for a structural form scores graphs, whatever kind of data it has.

A graph's score is log P(graph, data | form). `feature_likelihood.py` implements the interface for features and
similarities, and `relation_likelihood.py` implements it for relations.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cogsim import progress
from cogsim.models.forms.structural_forms import ClusterGraph, StructuralForm

SCORE_TERMS = (
    "likelihood",
    "length prior",
    "Laplace term",
    "structure prior",
)  # the terms that sum to a graph's log score
MAX_BATCH_CELLS = 10**6  # roughly how many matrix cells one batch of graphs may need


class FittedGraph(NamedTuple):
    """A graph, with its most probable edge lengths and the terms of its log score."""

    graph: ClusterGraph
    score_terms: np.ndarray  # the terms of the log score, in the order of `SCORE_TERMS`
    # log(1 / length) for each object's edge, then for each edge between nodes, and last log σ.
    log_parameters: np.ndarray
    directed: bool = False  # for a relation: whether its links run one way only
    within_clusters: bool = False  # for a relation: whether it also holds between members of the same cluster

    @property
    def score(self) -> float:
        """The graph's log score, log P(graph, data | form)."""
        return float(self.score_terms.sum())

    @property
    def lengths(self) -> np.ndarray:
        """The lengths of the edges that join each object to its node, followed by those of the edges between nodes."""
        return np.exp(-self.log_parameters[:-1])

    @property
    def sigma(self) -> float:
        return float(np.exp(self.log_parameters[-1]))


class GraphBatch(NamedTuple):
    """Graphs with equal numbers of nodes and of edges, whose arrays are stacked so that they can be scored together."""

    indices: list[int]  # each graph's index in the list that the batch was taken from
    assignments: np.ndarray  # this and the next two are the fields of `ClusterGraph`, with a first axis for the graphs
    edges: np.ndarray
    origin: np.ndarray


class GraphScorer(ABC):
    """One data set, prepared for scoring graphs. `cost` is what each cluster subtracts from a graph's log prior."""

    # objects × objects: how much each pair differs in the data, which is used to propose splits.
    dissimilarity: np.ndarray

    def __init__(self, cost: float) -> None:
        self.cost = cost

    @abstractmethod
    def local_scorer(self, form: StructuralForm, fit: FittedGraph | None) -> "LocalScorer":
        """Return a scorer for graphs of this form that are small changes to `fit`, or for any graph if that is None."""


class LocalScorer(ABC):
    """Scores candidate graphs that are small changes to one fitted graph, either quickly or by fitting them in full."""

    # The distances between all the fitted graph's objects and nodes (objects first), or None if the data give none.
    distances: np.ndarray | None = None
    exact = False  # whether the quick scores are the same as the full ones

    @abstractmethod
    def quick_scores(self, graphs: Sequence[ClusterGraph]) -> np.ndarray:
        """Return an approximate log score for each graph, which is used to choose the few that are worth fitting."""

    @abstractmethod
    def fit_graph(self, graph: ClusterGraph, needed: float = -np.inf) -> FittedGraph:
        """Fit and score a graph in full. Fitting may stop early once the log score clearly cannot reach `needed`."""

    def fit_best(self, graphs: Sequence[ClusterGraph]) -> FittedGraph:
        """Choose the graph with the highest approximate score, and return it with its edge lengths and score fitted."""
        return self.fit_graph(graphs[int(self.quick_scores(graphs).argmax())])


def graph_batches(graphs: Sequence[ClusterGraph]) -> Iterator[GraphBatch]:
    """Group graphs by their numbers of nodes and edges, and yield each group in batches that fit in memory."""
    indices_by_size = defaultdict(list)
    for index, graph in enumerate(graphs):
        indices_by_size[graph.nodes, len(graph.edges)].append(index)
    for (nodes, _), indices in indices_by_size.items():
        batch_size = 1 + MAX_BATCH_CELLS // (nodes * (nodes + len(graphs[0].assignments)))
        for start in range(0, len(indices), batch_size):
            progress.report()
            chosen = indices[start : start + batch_size]
            yield GraphBatch(
                chosen,
                np.array([graphs[index].assignments for index in chosen]),
                np.array([graphs[index].edges for index in chosen]),
                np.array([graphs[index].origin for index in chosen]),
            )


def reset_origin(graph: ClusterGraph) -> ClusterGraph:
    """Return the graph with `origin[i]` set to i for every node i.

    `origin` says which node of the last fitted graph each node came from, so that edge lengths can be guessed after a
    change. Resetting it makes this graph the one that later changes refer to.
    """
    return graph._replace(origin=np.arange(graph.nodes))
