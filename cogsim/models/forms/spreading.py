"""How a property spreads over a graph's things (Kemp & Tenenbaum 2009), and so what some premises imply."""

from collections.abc import Mapping
from functools import cache, cached_property
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np

from cogsim.analysis.logs import normalised
from cogsim.data.domains.graphs import Graph
from cogsim.errors import InputError
from cogsim.models.forms.diffusion import incidence

POINTS_POWER, MOST_ENUMERATED = 14, 18
Premises = Mapping[int, bool]  # whether each of some things has the property


class Implied(NamedTuple):
    chances: np.ndarray  # that each thing has it
    everything: float  # that all do


@cache
def even_points(dimensions: int) -> np.ndarray:
    """Dimensions × points, in the unit cube. They are always the same, so no seed matters."""
    from scipy.stats import qmc

    return np.ascontiguousarray(
        qmc.Sobol(max(dimensions, 1), seed=0).random_base2(POINTS_POWER).clip(1e-12, 1 - 1e-12).T
    )


class Smooth:
    """A thing has the property where a Gaussian over the graph is above 0. Its precision is that of `diffusion.py`."""

    exact = False

    def __init__(self, graph: Graph, sigma: float) -> None:
        self.graph, self.sigma = graph, sigma

    @cached_property
    def covariance(self) -> np.ndarray:
        graph = self.graph
        once = np.unique(np.sort(graph.edges), axis=0, return_index=True)[1]
        ties = incidence(graph.edges[once], len(graph.names))
        laplacian, things = (ties / graph.lengths[once]) @ ties.T, graph.things
        through = laplacian[things][:, ~things]  # junctions that reach no thing make their block singular
        reduced = laplacian[things][:, things] - through @ np.linalg.pinv(laplacian[~things][:, ~things]) @ through.T
        sizes, axes = np.linalg.eigh(reduced)
        return np.asarray(axes / (np.maximum(sizes, 0) + self.sigma**-2) @ axes.T)

    def implied(self, premises: Premises) -> Implied:
        """Genz's method: each value in turn is drawn on its side of 0, and weighted by that side's chance."""
        from scipy.special import log_ndtr, ndtr, ndtri_exp

        count, given = len(self.covariance), len(premises)
        order = [*sorted(premises), *(thing for thing in range(count) if thing not in premises)]
        root = np.linalg.qr(square_root(self.covariance[np.ix_(order, order)])).R.T
        root *= np.where(root.diagonal() < 0, -1, 1)
        points, chances = even_points(count), np.zeros(count)
        normals, logs = np.zeros_like(points), np.zeros((count + 1, points.shape[1]))
        for at, thing in enumerate(order[: count if all(premises.values()) else given]):
            side = 1 if premises.get(thing, True) else -1
            log_side = log_ndtr(side * (root[at, :at] @ normals[:at]) / max(root[at, at], 1e-12))
            normals[at], logs[at + 1] = -side * ndtri_exp(np.log(points[at]) + log_side), logs[at] + log_side
        weights, rest = normalised(logs[given]), root[given:]
        spreads = np.maximum(np.linalg.norm(rest[:, given:], axis=1, keepdims=True), 1e-12)
        chances[order] = (
            *(premises[thing] for thing in order[:given]),
            *ndtr(rest[:, :given] @ normals[:given] / spreads) @ weights,
        )
        everything = weights @ np.exp(logs[count] - logs[given]) if all(premises.values()) else 0.0
        return Implied(chances.clip(0, 1), min(float(everything), 1.0))


def square_root(matrix: np.ndarray) -> np.ndarray:
    """Where things are all but one, Cholesky's method would fail."""
    sizes, axes = np.linalg.eigh(matrix)
    return np.asarray(np.sqrt(np.maximum(sizes, 0))[:, None] * axes.T)


class Transmitted:
    """It arises anywhere with chance b, and passes along each arrow with chance t: P = 1 − (1 − b)(1 − t)^sources."""

    def __init__(self, graph: Graph, background: float, transmission: float) -> None:
        self.things, self.exact = np.flatnonzero(graph.things), len(graph.names) <= MOST_ENUMERATED
        self.log_spared = np.log1p(-background), np.log1p(-transmission)
        self.sources = {node: graph.edges[graph.edges[:, 1] == node, 0].tolist() for node in range(len(graph.names))}
        try:
            self.order = list(TopologicalSorter(self.sources).static_order())
        except CycleError as error:
            loop = " → ".join(graph.names[node] for node in error.args[1])
            raise InputError(f"The arrows of {graph.source} go round in a circle: {loop}. Remove one.") from None

    def implied(self, premises: Premises) -> Implied:
        """Every state of a small web, or else states drawn from the bottom up, weighted by the premises' chance."""
        known = {int(self.things[thing]): has for thing, has in premises.items()}
        has, log_weights = self.states(known)
        chances = (has @ normalised(log_weights))[self.things].clip(0, 1)
        if not all(known.values()):
            return Implied(chances, 0.0)
        log_all = self.states(dict.fromkeys(self.things.tolist(), True))[1]
        odds = np.logaddexp.reduce(log_all) - np.logaddexp.reduce(log_weights)
        return Implied(chances, min(float(np.exp(odds)), 1.0))

    def states(self, known: Premises) -> tuple[np.ndarray, np.ndarray]:
        """Nodes × states, and their log weights."""
        free = {node: at for at, node in enumerate(node for node in self.order if node not in known)}
        count = 2 ** (len(free) if self.exact else POINTS_POWER)
        has, logs = np.zeros((len(self.order), count), bool), np.zeros(count)
        for node in self.order:
            log_lacks = self.log_spared[0] + self.log_spared[1] * has[self.sources[node]].sum(0)
            if node in known or self.exact:
                has[node] = known[node] if node in known else np.arange(count) >> free[node] & 1
                logs += np.where(has[node], np.log(-np.expm1(log_lacks)), log_lacks)
            else:
                has[node] = even_points(len(self.order))[free[node]] > np.exp(log_lacks)
        return has, logs
