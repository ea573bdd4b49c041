"""The score of a graph, given features that vary smoothly over it (Kemp & Tenenbaum 2008).

Each feature is a zero-mean Gaussian over the graph's objects and nodes. Its precision is the graph's Laplacian, with
weights 1 / length, plus 1 / σ² for each object. Let Σ be the objects' block of the inverse of that precision. Then m
features of n objects, whose mean outer product is C, have the log likelihood

    −(m / 2) [n log 2π + log det Σ + tr(Σ⁻¹ C)].

The lengths and 1 / σ have exponential priors, and are integrated out by Laplace's method in log space. Throughout,
`log_parameters` holds log(1 / length) for each edge, followed by log σ.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cogsim.models.forms.scoring import FittedGraph, GraphBatch, GraphScorer, LocalScorer, graph_batches, reset_origin
from cogsim.models.forms.structural_forms import ClusterGraph, StructuralForm

LOG_TWO_PI = math.log(2 * math.pi)
MAX_NEWTON_STEPS = 100
MAX_STEP_SIZE = 1.5  # the most that one Newton step may change any log parameter
TOLERANCE = 1e-5  # in nats: Newton's method stops when it expects to gain less than this
MAX_POOLS = 8  # how many patterns of missing cells the quick scores keep apart
# A fit is abandoned if it would fall short of the score that is needed even with this multiple of the gain that
# Newton's method expects, plus this many nats.
GAIN_MULTIPLE = 3.0
GAIN_MARGIN = 1.0


class ScatterMatrices(NamedTuple):
    """The features' sufficient statistics. Features that were observed for the same objects form one group."""

    observed: np.ndarray  # groups × objects: whether the group's features were observed for the object
    counts: np.ndarray  # the number of features in each group
    products: np.ndarray  # groups × objects × objects: the mean of x xᵀ over the group's features; 0 where unobserved


def incidence_matrix(edges: np.ndarray, nodes: int) -> np.ndarray:
    """Return the nodes × edges incidence matrix, in which each edge has 1 at its first node and −1 at its second."""
    return np.asarray((np.eye(nodes)[edges[:, 0]] - np.eye(nodes)[edges[:, 1]]).T)


def all_edges(graph: ClusterGraph) -> np.ndarray:
    """Return the edges that join each object to its cluster's node, followed by the edges between nodes.

    In the result the objects are numbered first, so node k of the graph has the number `objects + k`.
    """
    objects = len(graph.assignments)
    return np.concatenate([np.column_stack([np.arange(objects), objects + graph.assignments]), objects + graph.edges])


def inverse_and_log_determinant(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """Return a matrix's inverse and its log determinant. Raise LinAlgError if it is not positive definite."""
    from scipy.linalg import lapack

    factor, failed = lapack.dpotrf(matrix, lower=True)
    if failed:
        raise np.linalg.LinAlgError
    inverse_factor = lapack.dtrtri(factor, lower=True)[0]
    return inverse_factor.T @ inverse_factor, 2 * float(np.log(factor.diagonal()).sum())


class GaussianField:
    """The Gaussian prior on a feature's values over one graph, and the log probability of the data's features under it.

    Each feature takes a value at every node, and nodes that are near each other tend to have similar values. The
    objects are the observed nodes, and the clusters' nodes are hidden. The edge lengths and σ are fixed by
    `log_parameters`.

    The values have mean 0 and precision B diag(w) Bᵀ, where B is `incidence` and has a row for each node. Each edge has
    a column of B, with 1 at one of its ends, −1 at the other and 0 elsewhere, and its weight w is 1 / length. Each
    object then has a column with a single 1, in its own row, and the weight 1 / σ², which keeps its value near 0.
    """

    def __init__(self, scorer: "FeatureScorer", incidence: np.ndarray, log_parameters: np.ndarray) -> None:
        observed, self.counts, self.products = scorer.scatter
        n = len(scorer.dissimilarity)
        self.objects = n
        self.incidence = incidence
        self.log_parameters = log_parameters
        self.mean_length = scorer.mean_length
        self.weights = np.concatenate([np.exp(log_parameters[:-1]), np.full(n, math.exp(-2 * log_parameters[-1]))])
        self.covariance = inverse_and_log_determinant((incidence * self.weights) @ incidence.T)[0]

        # Each group of features has its own Σ⁻¹, over only the objects for which it was observed.
        inverses = [
            inverse_and_log_determinant(self.covariance[:n, :n] * mask + padding) for mask, padding in scorer.masks
        ]
        self.precisions = np.array([precision for precision, _ in inverses]) * scorer.masks[:, 0]
        log_determinants = [log_determinant for _, log_determinant in inverses]
        traces = (self.precisions * self.products).sum((1, 2))
        self.log_likelihood = -0.5 * float(self.counts @ (observed.sum(1) * LOG_TWO_PI + log_determinants + traces))
        self.log_prior = float(log_length_prior(log_parameters, self.mean_length).sum())
        self.log_joint = self.log_likelihood + self.log_prior

    def gradient_and_curvature(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the gradient and the negative Hessian of log p(features, v), with respect to the log parameters v.

        v holds log(1 / length) for each edge, followed by log σ.
        """
        responses = self.covariance @ self.incidence
        effects = responses[: self.objects]  # ∂Σ/∂w = −u uᵀ, where u is this matrix's column for the weight w
        excess, curvature = np.zeros((2, len(self.weights), len(self.weights)))
        for count, precision, products in zip(self.counts, self.precisions, self.products, strict=True):
            solved = precision @ effects
            expected = effects.T @ solved
            observed = solved.T @ (products @ solved)
            excess += count * (expected - observed)
            curvature += count * expected * (observed - expected / 2)

        # The likelihood's derivatives in the log of each weight.
        gradient = self.weights * excess.diagonal() / 2
        curvature = curvature + (self.incidence.T @ responses) * excess
        curvature *= np.outer(self.weights, self.weights)
        curvature.flat[:: len(gradient) + 1] -= gradient

        # All the objects share the weight 1/σ² = exp(−2 log σ), so their entries are summed and multiplied by −2.
        starts = np.arange(len(self.log_parameters))
        scale = np.append(np.ones(len(self.log_parameters) - 1), -2.0)
        curvature = np.add.reduceat(np.add.reduceat(curvature, starts), starts, 1) * np.outer(scale, scale)

        prior_term = np.exp(-self.log_parameters) / self.mean_length
        return np.add.reduceat(gradient, starts) * scale + prior_term - 1, curvature + np.diag(prior_term)

    def second_moments(self, counts: np.ndarray) -> np.ndarray:
        """Return E[x xᵀ | what was observed], where x is a feature's value at every object and node.

        Features that were observed for the same objects form a group. The expectation is averaged over the groups, with
        `counts` as their weights.
        """
        change = np.tensordot(counts, self.precisions @ self.products @ self.precisions - self.precisions, 1)
        cross_covariance = self.covariance[: self.objects]
        return np.asarray(self.covariance + cross_covariance.T @ change @ cross_covariance / counts.sum())


def log_length_prior(log_weights: np.ndarray, mean: float) -> np.ndarray:
    """Return log p(v) = −log mean − v − e⁻ᵛ / mean for each v = log(1 / length), where lengths are exponential."""
    return np.asarray(-math.log(mean) - log_weights - np.exp(-log_weights) / mean)


def squared_distances(products: np.ndarray) -> np.ndarray:
    """Return the squared distances Cᵢᵢ + Cⱼⱼ − 2 Cᵢⱼ between points whose matrix of inner products is C."""
    return np.asarray(np.maximum(products.diagonal()[:, None] + products.diagonal() - 2 * products, 0))


class FeatureScorer(GraphScorer):
    """Scores graphs by how smoothly features vary over them. Similarities are treated as the features' covariance.

    `cost` is what each cluster subtracts from a graph's log prior, and `mean_length` is the mean of the exponential
    prior on each edge's length and on 1 / σ.
    """

    def __init__(self, scatter: ScatterMatrices, cost: float, mean_length: float) -> None:
        super().__init__(cost)
        self.scatter = scatter
        self.mean_length = mean_length
        observed = scatter.observed
        both = observed[:, :, None] & observed[:, None]
        # For each group: the pairs of objects that were observed, and a diagonal of 1s for the other objects, which
        # keeps the masked covariance invertible without changing its determinant.
        self.masks = np.stack([both, np.eye(observed.shape[1]) * ~both], 1)
        distances = np.tensordot(scatter.counts, both * [squared_distances(each) for each in scatter.products], 1)
        shared = np.tensordot(scatter.counts, both, 1)  # how many features were observed for both objects of a pair
        self.dissimilarity = np.where(
            shared > 0, distances / np.maximum(shared, 1e-9), distances.sum() / max(shared.sum(), 1)
        )

    @cached_property
    def pools(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The features, merged into a few pools by their pattern of missing cells, to keep approximate scores cheap.

        Features with the same missing cells form a group. Each pool is a mask of objects, and the number of features
        that it takes from each group. A rare group joins the smallest common set of objects that includes its own.
        """
        observed, counts, _ = self.scatter
        commonest = np.argsort(-counts, kind="stable")[:MAX_POOLS]
        common = commonest[counts[commonest] > counts.sum() / 50]
        sets = np.vstack([observed[common], np.ones(observed.shape[1], bool)])
        pool_of_group = np.where((observed[:, None] <= sets).all(2), sets.sum(1), np.inf).argmin(1)
        return [(sets[pool], np.where(pool_of_group == pool, counts, 0)) for pool in np.unique(pool_of_group)]

    def local_scorer(self, form: StructuralForm, fit: FittedGraph | None) -> LocalScorer:
        return LocalFeatureScorer(self, form, fit)

    def incidence_of(self, graph: ClusterGraph) -> np.ndarray:
        """Return the matrix B for which B diag(w) Bᵀ is the precision of a feature's values at the objects and nodes.

        Each edge has a column with 1 and −1 at its two ends, whose weight w is 1 / length. Each object then has a
        column with a single 1, whose weight is 1 / σ².
        """
        nodes = len(graph.assignments) + graph.nodes
        return np.hstack([incidence_matrix(all_edges(graph), nodes), np.eye(nodes, len(graph.assignments))])

    def fit_lengths(
        self, form: StructuralForm, graph: ClusterGraph, start: np.ndarray, needed: float = -np.inf
    ) -> FittedGraph:
        """Find a graph's most probable edge lengths and σ by Newton's method, and score it by Laplace's method.

        The score is log P(data | v) + log p(v) + (d log 2π − log det H) / 2 + log P(graph | form), where v is the mode
        of the d log parameters, and H is the negative Hessian there. The search for v begins at `start`, and stops
        early if the score clearly cannot reach `needed`.
        """
        ties = self.incidence_of(graph)
        structure_prior = form.log_prior(graph, self.cost)
        field = GaussianField(self, ties, start)
        for _ in range(MAX_NEWTON_STEPS):
            gradient, curvature = field.gradient_and_curvature()
            inverse_curvature, log_determinant, is_concave = invert_curvature(curvature)
            laplace_term = (len(start) * LOG_TWO_PI - log_determinant) / 2
            terms = np.array([field.log_likelihood, field.log_prior, laplace_term, structure_prior])
            fit = FittedGraph(reset_origin(graph), terms, field.log_parameters)
            step = inverse_curvature @ gradient
            gain = gradient @ step / 2
            if gain < TOLERANCE or (is_concave and fit.score + GAIN_MULTIPLE * gain + GAIN_MARGIN < needed):
                break
            higher = self.line_search(field, step * min(1, MAX_STEP_SIZE / np.abs(step).max()))
            if higher is None:
                break
            field = higher
        return fit

    def line_search(self, field: GaussianField, step: np.ndarray) -> GaussianField | None:
        """Shorten a step in the graph's log edge weights and log σ until it raises their log joint with the features.

        Return the Gaussian over the graph at the new values, or None if no step that was tried is an improvement.
        """
        for fraction in 0.4 ** np.arange(12):
            try:
                candidate = GaussianField(self, field.incidence, field.log_parameters + fraction * step)
            except np.linalg.LinAlgError:
                continue
            if candidate.log_joint > field.log_joint:
                return candidate
        return None


def invert_curvature(curvature: np.ndarray) -> tuple[np.ndarray, float, bool]:
    """Return a negative Hessian's inverse, its log determinant, and whether it was positive definite.

    If it was not, its eigenvalues are first made positive and at least 0.1, so that a Newton step still goes uphill.
    """
    try:
        return *inverse_and_log_determinant(curvature), True
    except np.linalg.LinAlgError:
        eigenvalues, eigenvectors = np.linalg.eigh(curvature)
        eigenvalues = np.maximum(np.abs(eigenvalues), 0.1)
        return (eigenvectors / eigenvalues) @ eigenvectors.T, np.log(eigenvalues).sum(), False


class LocalFeatureScorer(LocalScorer):
    """Scores small changes to a graph that has been fitted to features, by guessing their edge lengths from its own.

    An edge that the fitted graph also has keeps its length. The length of a new edge is the expected squared
    difference between a feature's values at its two ends.
    """

    def __init__(self, scorer: FeatureScorer, form: StructuralForm, fit: FittedGraph | None) -> None:
        self.scorer = scorer
        self.form = form
        self.fit = fit
        self.objects = len(scorer.dissimilarity)
        if fit:
            n = self.objects
            field = GaussianField(scorer, scorer.incidence_of(fit.graph), fit.log_parameters)
            self.distances = squared_distances(field.second_moments(scorer.scatter.counts))
            self.pools = [
                (observed, counts.sum(), field.second_moments(counts)[:n, :n]) for observed, counts in scorer.pools
            ]

    @cached_property
    def guessed_log_weights(self) -> np.ndarray:
        """A guess at log(1 / length) for an edge between any two of the fitted graph's objects and nodes."""
        assert self.fit and self.distances is not None
        guesses = -np.log(np.maximum(self.distances, 1e-9))
        # The diagonal is for the edge between the halves of a split.
        np.fill_diagonal(guesses, np.median(self.fit.log_parameters[:-1]) + 1)
        first, second = all_edges(self.fit.graph).T
        guesses[first, second] = guesses[second, first] = self.fit.log_parameters[:-1]
        return guesses

    def guess_log_parameters(self, assignments: np.ndarray, edges: np.ndarray, origin: np.ndarray) -> np.ndarray:
        """Guess log(1 / length) for each edge, and log σ, for several graphs that differ a little from the fitted one.

        The graphs' arrays are stacked along axis 0, and the result has a row for each graph. With no fitted graph to
        guess from, every length and 1 / σ is set to its prior mean.
        """
        if not self.fit:
            return np.full((len(assignments), self.objects + edges.shape[1] + 1), -math.log(self.scorer.mean_length))
        rows = np.arange(len(assignments))[:, None]
        origin = origin + self.objects
        object_edges = self.guessed_log_weights[np.arange(self.objects), origin[rows, assignments]]
        node_edges = self.guessed_log_weights[origin[rows, edges[..., 0]], origin[rows, edges[..., 1]]]
        return np.hstack([object_edges, node_edges, np.full((len(assignments), 1), self.fit.log_parameters[-1])])

    def fit_graph(self, graph: ClusterGraph, needed: float = -np.inf) -> FittedGraph:
        start = self.guess_log_parameters(graph.assignments[None], graph.edges[None], graph.origin[None])[0]
        return self.scorer.fit_lengths(self.form, graph, start, needed)

    def quick_scores(self, graphs: Sequence[ClusterGraph]) -> np.ndarray:
        """Return each graph's log score, up to a constant, at its guessed edge lengths and without refitting them.

        Cells that are missing in a rare pattern are replaced by their expectation under the fitted graph.
        """
        scores = np.array([self.form.log_prior(graph, self.scorer.cost) for graph in graphs])
        if self.fit:
            laplace_term_per_parameter = self.fit.score_terms[2] / len(self.fit.log_parameters)
            for batch in graph_batches(graphs):
                guessed = self.guess_log_parameters(batch.assignments, batch.edges, batch.origin)
                length_terms = (log_length_prior(guessed, self.scorer.mean_length) + laplace_term_per_parameter).sum(1)
                scores[batch.indices] += self.log_likelihoods(batch, guessed) + length_terms
        return scores

    def log_likelihoods(self, batch: GraphBatch, log_parameters: np.ndarray) -> np.ndarray:
        """Return the features' log likelihood under each graph in the batch, up to a constant that all graphs share.

        Each object is joined to just one node, so only the nodes' block of the precision has to be inverted.
        """
        count, k = batch.origin.shape
        n = self.objects
        rows = np.arange(len(log_parameters))[:, None]
        object_weights = np.exp(log_parameters[:, :n])
        sigma_weight = math.exp(-2 * log_parameters[0, -1])  # 1 / σ²
        object_precisions = object_weights + sigma_weight
        node_to_node = np.zeros((count, k, k))
        node_to_node[rows, batch.edges[..., 0], batch.edges[..., 1]] = np.exp(log_parameters[:, n:-1])
        node_to_node += node_to_node.transpose(0, 2, 1)
        node_to_object = np.zeros((count, k, n))
        node_to_object[rows, batch.assignments, np.arange(n)] = object_weights

        def node_precision(observed: np.ndarray) -> np.ndarray:
            """Return the precision of a feature's values at the nodes, given its values for the `observed` objects.

            Any other object is integrated out. With an edge of weight w, it adds 1 / (1 / w + σ²) to its node's
            precision.
            """
            to_objects = (node_to_object * np.where(observed, 1, sigma_weight / object_precisions)[:, None]).sum(2)
            return np.asarray((to_objects + node_to_node.sum(2))[..., None] * np.eye(k) - node_to_node)

        total = np.zeros(count)
        prior_log_determinant = np.linalg.slogdet(node_precision(np.zeros(n, bool)))[1]
        for observed, features, products in self.pools:
            given = node_precision(observed)
            coupling = node_to_object * observed
            log_determinant = np.log(object_precisions) @ observed + prior_log_determinant - np.linalg.slogdet(given)[1]
            explained = (np.linalg.solve(given, coupling) * (coupling @ products)).sum((1, 2))
            total += features / 2 * (log_determinant - object_precisions @ (products.diagonal() * observed) + explained)
        return total
