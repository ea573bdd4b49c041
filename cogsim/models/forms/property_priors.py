"""Two priors on which things in a graph have a property (Kemp & Tenenbaum 2009), and their posteriors given premises.

A graph's things are its named nodes, such as species. Its other nodes are junctions, such as the forks of a tree.
"""

from collections.abc import Mapping
from functools import cache, cached_property
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np

from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.data.domains.graphs import Graph
from cogsim.errors import InputError
from cogsim.models.forms.feature_likelihood import incidence_matrix

LOG2_POINTS = 14  # integrals are averages over 2 to this power of quasi-random points
MAX_ENUMERATED = 18  # transmission over a graph with more nodes than this is sampled instead of enumerated
Premises = Mapping[int, bool]  # for each thing that a premise mentions, by its index: whether it has the property


class PropertyPosterior(NamedTuple):
    """The probabilities that things have a property, given an argument's premises."""

    probabilities: np.ndarray  # the probability that each thing has it
    probability_of_all: float  # the probability that all of them have it


@cache
def sobol_points(dimensions: int) -> np.ndarray:
    """Return quasi-random points in the unit cube, as dimensions × points. They are fixed, so no seed affects them."""
    from scipy.stats import qmc

    return np.ascontiguousarray(
        qmc.Sobol(max(dimensions, 1), seed=0).random_base2(LOG2_POINTS).clip(1e-12, 1 - 1e-12).T
    )


class DiffusionPrior:
    """The diffusion prior (Kemp & Tenenbaum 2009): y ~ N(0, (Δ + I / σ²)⁻¹), and thing i has the property if yᵢ > 0.

    Δ is the Laplacian of `graph` with weights 1 / length, and I has a 1 for each thing but not for junctions. This is
    the Gaussian of `feature_likelihood.py`. The larger `sigma` is, the more all things tend to agree.
    """

    exact = False

    def __init__(self, graph: Graph, sigma: float) -> None:
        self.graph = graph
        self.sigma = sigma

    @cached_property
    def covariance(self) -> np.ndarray:
        """The prior covariance of the latent values at the graph's named nodes, with the others integrated out."""
        graph = self.graph
        things = graph.is_object
        distinct = np.unique(np.sort(graph.edges), axis=0, return_index=True)[1]  # an edge may be listed both ways
        signed_edges = incidence_matrix(graph.edges[distinct], len(graph.names))
        laplacian = (signed_edges / graph.lengths[distinct]) @ signed_edges.T
        cross = laplacian[things][:, ~things]
        # A pseudo-inverse is needed because junctions that are connected to no thing make their block singular.
        reduced = laplacian[things][:, things] - cross @ np.linalg.pinv(laplacian[~things][:, ~things]) @ cross.T
        eigenvalues, eigenvectors = np.linalg.eigh(reduced)
        return np.asarray(eigenvectors / (np.maximum(eigenvalues, 0) + self.sigma**-2) @ eigenvectors.T)

    def posterior(self, premises: Premises) -> PropertyPosterior:
        """Return the probability that each thing has the property, and that all do, given the premises.

        These are ratios of Gaussian orthant probabilities, which are integrated by Genz's method: each value in turn is
        drawn on the side of 0 that is required of it, and the draw is weighted by that side's probability.
        """
        from scipy.special import log_ndtr, ndtr, ndtri_exp

        count = len(self.covariance)
        given = len(premises)
        all_positive = all(premises.values())
        order = [*sorted(premises), *(thing for thing in range(count) if thing not in premises)]
        cholesky = np.linalg.qr(matrix_square_root(self.covariance[np.ix_(order, order)])).R.T
        cholesky *= np.where(cholesky.diagonal() < 0, -1, 1)

        points = sobol_points(count)
        normals = np.zeros_like(points)
        log_weights = np.zeros((count + 1, points.shape[1]))  # row i has each point's weight after i values are drawn
        # The things beyond the premises are drawn, above 0, only to find the probability that all have the property.
        for i, thing in enumerate(order if all_positive else order[:given]):
            side = 1 if premises.get(thing, True) else -1
            log_side = log_ndtr(side * (cholesky[i, :i] @ normals[:i]) / max(cholesky[i, i], 1e-12))
            normals[i] = -side * ndtri_exp(np.log(points[i]) + log_side)
            log_weights[i + 1] = log_weights[i] + log_side

        weights = normalise_log_weights(log_weights[given])
        rest = cholesky[given:]
        deviations = np.maximum(np.linalg.norm(rest[:, given:], axis=1, keepdims=True), 1e-12)
        probabilities = np.zeros(count)
        probabilities[order[:given]] = [premises[thing] for thing in order[:given]]
        probabilities[order[given:]] = ndtr(rest[:, :given] @ normals[:given] / deviations) @ weights
        of_all = weights @ np.exp(log_weights[count] - log_weights[given]) if all_positive else 0.0
        return PropertyPosterior(probabilities.clip(0, 1), min(float(of_all), 1.0))


def matrix_square_root(matrix: np.ndarray) -> np.ndarray:
    """Return a matrix R with RᵀR = `matrix`. Unlike Cholesky's method, this works when `matrix` is nearly singular."""
    eigenvalues, eigenvectors = np.linalg.eigh(matrix)
    return np.asarray(np.sqrt(np.maximum(eigenvalues, 0))[:, None] * eigenvectors.T)


class TransmissionPrior:
    """The transmission prior (Kemp & Tenenbaum 2009): P(a node has the property) = 1 − (1 − b)(1 − t)ᵏ.

    The property arises by itself with probability b, `background`, and passes along each arrow of `graph` with
    probability t, `transmission`. k is the number of arrows into the node from nodes that have the property. The arrows
    must not form a cycle.
    """

    def __init__(self, graph: Graph, background: float, transmission: float) -> None:
        self.things = np.flatnonzero(graph.is_object)
        self.exact = len(graph.names) <= MAX_ENUMERATED
        self.log_no_background = np.log1p(-background)
        self.log_no_transmission = np.log1p(-transmission)
        self.sources = {node: graph.edges[graph.edges[:, 1] == node, 0].tolist() for node in range(len(graph.names))}
        try:
            self.order = list(TopologicalSorter(self.sources).static_order())
        except CycleError as error:
            loop = " → ".join(graph.names[node] for node in error.args[1])
            raise InputError(f"The arrows of {graph.source} go round in a circle: {loop}. Remove one.") from None

    def posterior(self, premises: Premises) -> PropertyPosterior:
        """Return the probability that each thing has the property, and that all do, given the premises.

        They are found by enumeration in a small graph, and by likelihood weighting in a large one.
        """
        known = {int(self.things[thing]): has for thing, has in premises.items()}
        has, log_weights = self.weighted_states(known)
        probabilities = (has @ normalise_log_weights(log_weights))[self.things].clip(0, 1)
        if not all(known.values()):
            return PropertyPosterior(probabilities, 0.0)
        log_weights_of_all = self.weighted_states(dict.fromkeys(self.things.tolist(), True))[1]
        log_ratio = np.logaddexp.reduce(log_weights_of_all) - np.logaddexp.reduce(log_weights)
        return PropertyPosterior(probabilities, min(float(np.exp(log_ratio)), 1.0))

    def weighted_states(self, known: Premises) -> tuple[np.ndarray, np.ndarray]:
        """Return states of the graph that agree with the `known` nodes, as nodes × states, and their log weights.

        A state says which nodes have the property. A small graph's states are all listed, each weighted by its
        probability. A large graph's are sampled along the arrows, and weighted by the probability of the known nodes.
        """
        unknown = [node for node in self.order if node not in known]
        index_of = {node: index for index, node in enumerate(unknown)}
        count = 2 ** (len(unknown) if self.exact else LOG2_POINTS)
        has = np.zeros((len(self.order), count), bool)
        log_weights = np.zeros(count)
        for node in self.order:
            log_lacks = self.log_no_background + self.log_no_transmission * has[self.sources[node]].sum(0)
            if node in known or self.exact:
                # In an enumeration, an unknown node's value is one bit of the state's number.
                has[node] = known[node] if node in known else (np.arange(count) >> index_of[node]) & 1
                log_weights += np.where(has[node], np.log(-np.expm1(log_lacks)), log_lacks)
            else:
                has[node] = sobol_points(len(self.order))[index_of[node]] > np.exp(log_lacks)
        return has, log_weights
