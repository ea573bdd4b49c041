"""The score of a graph, given a relation that holds mostly between the clusters that it links (Kemp & Tenenbaum 2008).

The pairs of objects are pooled into blocks, one for each ordered pair of clusters. A relation of 0s and 1s has a
beta-Bernoulli likelihood in each block, and a relation of counts has a Dirichlet-multinomial likelihood over the
blocks. Either is averaged over a grid of hyperparameters in which linked blocks expect at least as much as the others.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from cogsim.analysis.log_weights import log_sum_exp
from cogsim.models.forms.scoring import FittedGraph, GraphScorer, LocalScorer, graph_batches, reset_origin
from cogsim.models.forms.structural_forms import ClusterGraph, StructuralForm

# The grid of hyperparameters: the mean of a block's prior, and its strength in imagined observations.
MEANS = np.arange(0.05, 1, 0.1)
STRENGTHS = 2.0 ** np.arange(-4, 6)


class RelationScorer(GraphScorer):
    """Scores graphs by how well their links between clusters explain a relation between objects.

    `cells` is the relation, objects × objects, with NaN where it is missing. Its diagonal is not used. `cost` is what
    each cluster subtracts from a graph's log prior.
    """

    def __init__(self, cells: np.ndarray, cost: float) -> None:
        super().__init__(cost)
        self.observed = (~np.isnan(cells) & ~np.eye(len(cells), dtype=bool)).astype(float)
        self.cells = np.nan_to_num(cells) * self.observed
        self.binary = not (self.cells > 1).any()
        profiles = np.sqrt(np.hstack([self.cells, self.cells.T]))  # each object's outgoing and incoming cells
        self.dissimilarity = np.square(profiles[:, None] - profiles).sum(2)

    def local_scorer(self, form: StructuralForm, fit: FittedGraph | None) -> LocalScorer:
        return LocalRelationScorer(self, form)

    def log_likelihoods(self, totals: np.ndarray, pairs: np.ndarray, linked: np.ndarray) -> np.ndarray:
        """Return the relation's log marginal likelihood under each variant of each graph, as graphs × variants.

        A graph's variants differ in whether its links are directed, and in whether the relation holds within clusters.
        A block is an ordered pair of clusters. `totals` and `pairs` are graphs × blocks, and hold the sum of a block's
        cells and how many of them were observed. `linked` is graphs × variants × blocks, and says which blocks each
        variant of a graph links.

        The likelihood is averaged over a grid of the prior's mean and strength. For 0s and 1s, a block contributes B(a
        + total, b + pairs − total) / B(a, b), where a = mean × strength and b = (1 − mean) × strength. For counts, a
        block's Dirichlet weight is pairs × strength × mean if it is linked, and has 1 − mean in place of the mean if it
        is not.
        """
        from scipy.sparse import csr_array
        from scipy.special import betaln, gammaln

        # Many blocks have the same total and size, so the terms are computed once for each distinct combination.
        width = int(pairs.max()) + 1
        distinct, which = np.unique((totals * width + pairs).astype(np.int64), return_inverse=True)
        which = which.reshape(totals.shape)
        total, size = np.divmod(distinct[:, None, None], width)

        def sum_over_blocks(terms: np.ndarray, where: np.ndarray) -> np.ndarray:
            """Sum the log likelihood `terms` over the blocks (ordered pairs of clusters) that `where` selects.

            The result is graphs × variants of a graph × the prior's means × the prior's strengths.
            """
            columns = np.broadcast_to(which[:, None], where.shape)[where]
            row_starts = np.r_[0, where.sum(2).cumsum()]
            chosen = csr_array((np.ones(len(columns)), columns, row_starts), (len(row_starts) - 1, len(distinct)))
            return np.asarray(chosen @ terms.reshape(len(distinct), -1)).reshape(*where.shape[:2], *terms.shape[1:])

        if self.binary:
            a = np.outer(MEANS, STRENGTHS)
            b = np.outer(1 - MEANS, STRENGTHS)
            terms = betaln(a + total, b + size - total) - betaln(a, b)
            on_links = log_sum_exp(sum_over_blocks(terms, linked), 3) - np.log(len(STRENGTHS))
            off_links = log_sum_exp(sum_over_blocks(terms, ~linked), 3) - np.log(len(STRENGTHS))
            higher, lower = np.tril_indices(len(MEANS))  # the linked blocks' mean is at least that of the others
            return np.asarray(log_sum_exp(on_links[..., higher] + off_links[..., lower], 2) - np.log(len(higher)))

        logs = np.zeros(1)
        total_weight = np.zeros(1)
        for means, where in ((MEANS[MEANS > 0.5], linked), (1 - MEANS[MEANS > 0.5], ~linked)):
            weight_per_pair = np.outer(means, STRENGTHS)
            weights = np.maximum(size, 1) * weight_per_pair
            terms = gammaln(weights + total) - gammaln(weights) - total * np.log(np.maximum(size, 1))
            logs = logs + sum_over_blocks(terms, where)
            total_weight = total_weight + (where * pairs[:, None]).sum(2)[..., None, None] * weight_per_pair
        logs = (logs + gammaln(total_weight) - gammaln(total_weight + self.cells.sum())).reshape(*linked.shape[:2], -1)
        return np.asarray(log_sum_exp(logs, 2) - np.log(logs.shape[2]))


class LocalRelationScorer(LocalScorer):
    """Scores graphs of one form against a relation. There are no edge lengths to fit, so its quick scores are exact.

    A graph gets the score of its best variant. The variants differ in whether links run one way or both, and in
    whether the relation also holds within a cluster.
    """

    exact = True

    def __init__(self, scorer: RelationScorer, form: StructuralForm) -> None:
        self.scorer = scorer
        self.form = form
        self.variants = list(product(form.directions, (False, True)))  # each is (directed, within clusters)

    def score_variants(self, graphs: Sequence[ClusterGraph]) -> np.ndarray:
        """Return the log likelihood and the log prior of every variant of every graph, as 2 × graphs × variants.

        A graph's variants differ in whether its links are directed, and in whether the relation holds within clusters.
        """
        found = np.empty((2, len(graphs), len(self.variants)))
        for indices, assignments, edges, origin in graph_batches(graphs):
            members = np.eye(origin.shape[1])[assignments]  # graphs × objects × nodes
            totals, pairs = (
                (members.transpose(0, 2, 1) @ cells @ members).reshape(len(indices), -1)
                for cells in (self.scorer.cells, self.scorer.observed)
            )
            keys = [each.tobytes() for each in edges]
            by_edges = {}  # graphs with the same edges have the same links and priors
            for index, key in zip(indices, keys, strict=True):
                if key not in by_edges:
                    by_edges[key] = self._links_and_log_priors(graphs[index])
            linked = np.array([by_edges[key][0] for key in keys])
            log_priors = np.array([by_edges[key][1] for key in keys])
            found[:, indices] = self.scorer.log_likelihoods(totals, pairs, linked), log_priors
        return found

    def _links_and_log_priors(self, graph: ClusterGraph) -> tuple[list[np.ndarray], list[float]]:
        """Return, for each variant of a graph, a flat mask of the pairs of nodes that it links, and its log prior.

        The variants differ in whether links are directed, and in whether each cluster is linked to itself.
        """
        between = {directed: self.form.links(graph, directed) for directed in self.form.directions}
        diagonal = np.eye(graph.nodes, dtype=bool)
        linked, log_priors = [], []
        for directed, within in self.variants:
            mask = between[directed] | diagonal if within else between[directed]
            linked.append(mask.ravel())
            log_priors.append(self.form.log_prior(graph, self.scorer.cost, directed))
        return linked, log_priors

    def quick_scores(self, graphs: Sequence[ClusterGraph]) -> np.ndarray:
        return np.asarray(self.score_variants(graphs).sum(0).max(1))

    def fit_graph(self, graph: ClusterGraph, needed: float = -np.inf) -> FittedGraph:
        log_likelihoods, log_priors = self.score_variants([graph])[:, 0]
        best = int((log_likelihoods + log_priors).argmax())
        terms = np.array([log_likelihoods[best], 0, 0, log_priors[best]])
        unit_lengths = np.zeros(len(graph.assignments) + len(graph.edges) + 1)  # as logs
        return FittedGraph(reset_origin(graph), terms, unit_lengths, *self.variants[best])
