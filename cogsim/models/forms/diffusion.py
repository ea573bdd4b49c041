"""Features that vary smoothly over a graph (Kemp & Tenenbaum 2008).

The precision is the graph's Laplacian, with weights 1 / length, plus 1 / σ² for each object. With Σ the objects' block
of its inverse, m features of scatter C have log likelihood −(m / 2) [n log 2π + log det Σ + tr(Σ⁻¹ C)].
Lengths and 1 / σ are exponential, and are integrated out by Laplace's method in log space.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cogsim.models.forms.evidence import Batch, Evidence, Fit, Vicinity, as_new, batches
from cogsim.models.forms.shapes import Form, Shape

LOG_TWO_PI = math.log(2 * math.pi)
MOST_STEPS, LONGEST_STEP, SETTLED = 100, 1.5, 1e-5  # of Newton's method; the last in nats
MOST_POOLS = 8  # patterns of missing cells that screening keeps apart
HOPE, SLACK = 3.0, 1.0  # a fit is given up if this many times its expected gain, and these nats, would not do


class Scatter(NamedTuple):
    """Features in groups, by which objects they were observed for."""

    observed: np.ndarray  # groups × objects
    counts: np.ndarray
    products: np.ndarray  # groups × objects × objects: the mean over the group; 0 where unobserved


def incidence(edges: np.ndarray, nodes: int) -> np.ndarray:
    """Nodes × edges."""
    return np.asarray((np.eye(nodes)[edges[:, 0]] - np.eye(nodes)[edges[:, 1]]).T)


def all_edges(shape: Shape) -> np.ndarray:
    """The objects come first, among both edges and nodes."""
    objects = len(shape.owner)
    return np.concatenate([np.column_stack([np.arange(objects), objects + shape.owner]), objects + shape.edges])


def inverse(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """With the log determinant, of one that is positive definite."""
    from scipy.linalg import lapack

    factor, failed = lapack.dpotrf(matrix, lower=True)
    if failed:
        raise np.linalg.LinAlgError
    root = lapack.dtrtri(factor, lower=True)[0]
    return root.T @ root, 2 * float(np.log(factor.diagonal()).sum())


class Field:
    """One graph with given lengths. Its ties are its edges and, last, one from each object to 0."""

    def __init__(self, evidence: "Diffusion", ties: np.ndarray, values: np.ndarray) -> None:
        (observed, self.counts, self.products), n = evidence.scatter, len(evidence.unlike)
        self.ties, self.values, self.mean, self.objects = ties, values, evidence.mean, n
        self.weights = np.concatenate([np.exp(values[:-1]), np.full(n, math.exp(-2 * values[-1]))])
        self.covariance = inverse((ties * self.weights) @ ties.T)[0]
        blocks = [inverse(self.covariance[:n, :n] * mask + rest) for mask, rest in evidence.masks]
        self.precisions = np.array([block for block, _ in blocks]) * evidence.masks[:, 0]
        terms = (
            observed.sum(1) * LOG_TWO_PI + [log for _, log in blocks] + (self.precisions * self.products).sum((1, 2))
        )
        self.likelihood = -0.5 * float(self.counts @ terms)
        self.log_prior = float(log_length_prior(values, self.mean).sum())
        self.joint = self.likelihood + self.log_prior

    def slopes(self) -> tuple[np.ndarray, np.ndarray]:
        """The gradient of the log joint in the values, and minus its Hessian."""
        spread = self.covariance @ self.ties
        effects = spread[: self.objects]  # ∂Σ/∂w = −u uᵀ for each tie's column u
        excess, curvature = np.zeros((2, *(len(self.weights),) * 2))
        for count, precision, products in zip(self.counts, self.precisions, self.products, strict=True):
            pulled = precision @ effects
            expected, seen = effects.T @ pulled, pulled.T @ (products @ pulled)
            excess += count * (expected - seen)
            curvature += count * expected * (seen - expected / 2)
        first, curvature = self.weights * excess.diagonal() / 2, curvature + (self.ties.T @ spread) * excess
        curvature *= np.outer(self.weights, self.weights)
        curvature.flat[:: len(first) + 1] -= first
        starts, scale = np.arange(len(self.values)), np.append(np.ones(len(self.values) - 1), -2.0)  # 1/σ² = e⁻²ᵛ
        curvature = np.add.reduceat(np.add.reduceat(curvature, starts), starts, 1) * np.outer(scale, scale)
        pull = np.exp(-self.values) / self.mean
        return np.add.reduceat(first, starts) * scale + pull - 1, curvature + np.diag(pull)

    def moments(self, counts: np.ndarray) -> np.ndarray:
        """Of all objects and nodes: the mean product of a feature's values, given what was observed of so many."""
        change = np.tensordot(counts, self.precisions @ self.products @ self.precisions - self.precisions, 1)
        through = self.covariance[: self.objects]
        return np.asarray(self.covariance + through.T @ change @ through / counts.sum())


def log_length_prior(values: np.ndarray, mean: float) -> np.ndarray:
    return np.asarray(-math.log(mean) - values - np.exp(-values) / mean)


def squared_distances(products: np.ndarray) -> np.ndarray:
    return np.asarray(np.maximum(products.diagonal()[:, None] + products.diagonal() - 2 * products, 0))


class Diffusion(Evidence):
    def __init__(self, scatter: Scatter, cost: float, mean: float) -> None:
        super().__init__(cost)
        self.scatter, self.mean, observed = scatter, mean, scatter.observed
        both = observed[:, :, None] & observed[:, None]
        self.masks = np.stack([both, np.eye(observed.shape[1]) * ~both], 1)  # a block, and what pads it
        gaps = np.tensordot(scatter.counts, both * [squared_distances(each) for each in scatter.products], 1)
        shared = np.tensordot(scatter.counts, both, 1)
        self.unlike = np.where(shared > 0, gaps / np.maximum(shared, 1e-9), gaps.sum() / max(shared.sum(), 1))

    @cached_property
    def pools(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Some objects, and each group's count. A rare group joins the smallest common one that covers it."""
        observed, counts, _ = self.scatter
        common = np.argsort(-counts, kind="stable")[:MOST_POOLS]
        sets = np.vstack([observed[common[counts[common] > counts.sum() / 50]], np.ones(observed.shape[1], bool)])
        joined = np.where((observed[:, None] <= sets).all(2), sets.sum(1), np.inf).argmin(1)
        return [(sets[at], counts * (joined == at)) for at in np.unique(joined)]

    def around(self, form: Form, fit: Fit | None) -> Vicinity:
        return Nearby(self, form, fit)

    def ties_of(self, shape: Shape) -> np.ndarray:
        nodes = len(shape.owner) + shape.nodes
        return np.hstack([incidence(all_edges(shape), nodes), np.eye(nodes, len(shape.owner))])

    def fitted(self, form: Form, shape: Shape, values: np.ndarray, needed: float = -np.inf) -> Fit:
        """By Newton's method, from these values."""
        ties, prior = self.ties_of(shape), form.log_prior(shape, self.cost)
        field = Field(self, ties, values)
        for _ in range(MOST_STEPS):
            gradient, curvature = field.slopes()
            try:
                (spread, log_determinant), peaked = inverse(curvature), True
            except np.linalg.LinAlgError:
                sizes, axes = np.linalg.eigh(curvature)
                sizes, peaked = np.maximum(np.abs(sizes), 0.1), False
                spread, log_determinant = (axes / sizes) @ axes.T, np.log(sizes).sum()
            parts = np.array(
                [field.likelihood, field.log_prior, (len(values) * LOG_TWO_PI - log_determinant) / 2, prior]
            )
            fit, step = Fit(as_new(shape), parts, field.values), spread @ gradient
            gain = gradient @ step / 2
            if gain < SETTLED or (peaked and fit.score + HOPE * gain + SLACK < needed):
                break
            if (higher := self.uphill(field, step * min(1, LONGEST_STEP / np.abs(step).max()))) is None:
                break
            field = higher
        return fit

    def uphill(self, field: Field, step: np.ndarray) -> Field | None:
        for share in 0.4 ** np.arange(12):
            try:
                if (tried := Field(self, field.ties, field.values + share * step)).joint > field.joint:
                    return tried
            except np.linalg.LinAlgError:
                continue
        return None


class Nearby(Vicinity):
    """Edges keep their lengths. A new one is as long as its ends are expected to differ, in mean square."""

    def __init__(self, evidence: Diffusion, form: Form, fit: Fit | None) -> None:
        self.evidence, self.form, self.fit, self.objects = evidence, form, fit, len(evidence.unlike)
        if fit:
            field, n = Field(evidence, evidence.ties_of(fit.shape), fit.values), self.objects
            self.apart = squared_distances(field.moments(evidence.scatter.counts))
            self.pools = [(seen, counts.sum(), field.moments(counts)[:n, :n]) for seen, counts in evidence.pools]

    @cached_property
    def guesses(self) -> np.ndarray:
        """Log weights, between any two of the objects and nodes."""
        assert self.fit and self.apart is not None
        guesses, (first, second) = -np.log(np.maximum(self.apart, 1e-9)), all_edges(self.fit.shape).T
        np.fill_diagonal(guesses, np.median(self.fit.values[:-1]) + 1)  # from a node to its copy
        guesses[first, second] = guesses[second, first] = self.fit.values[:-1]
        return guesses

    def values_for(self, owner: np.ndarray, edges: np.ndarray, origin: np.ndarray) -> np.ndarray:
        """For a batch."""
        if not self.fit:
            return np.full((len(owner), self.objects + edges.shape[1] + 1), -math.log(self.evidence.mean))
        each, origin = np.arange(len(owner))[:, None], origin + self.objects
        hanging = self.guesses[np.arange(self.objects), origin[each, owner]]
        joining = self.guesses[origin[each, edges[..., 0]], origin[each, edges[..., 1]]]
        return np.hstack([hanging, joining, np.full((len(owner), 1), self.fit.values[-1])])

    def fitted(self, shape: Shape, needed: float = -np.inf) -> Fit:
        values = self.values_for(shape.owner[None], shape.edges[None], shape.origin[None])[0]
        return self.evidence.fitted(self.form, shape, values, needed)

    def screened(self, shapes: Sequence[Shape]) -> np.ndarray:
        """Without refitting, and with a rare group's gaps at their expectation."""
        scores = np.array([self.form.log_prior(shape, self.evidence.cost) for shape in shapes])
        if self.fit:
            each_value = self.fit.parts[2] / len(self.fit.values)  # of the Laplace term
            for batch in batches(shapes):
                values = self.values_for(batch.owner, batch.edges, batch.origin)
                lengths = (log_length_prior(values, self.evidence.mean) + each_value).sum(1)
                scores[batch.places] += self.log_likelihoods(batch, values) + lengths
        return scores

    def log_likelihoods(self, batch: Batch, values: np.ndarray) -> np.ndarray:
        """Less a constant. Only the nodes' block of the precision need be inverted."""
        (count, k), n, each = batch.origin.shape, self.objects, np.arange(len(values))[:, None]
        own, anchor = np.exp(values[:, :n]), math.exp(-2 * values[0, -1])
        between, hung = np.zeros((count, k, k)), np.zeros((count, k, n))
        between[each, batch.edges[..., 0], batch.edges[..., 1]] = np.exp(values[:, n:-1])
        between += between.transpose(0, 2, 1)
        hung[each, batch.owner, np.arange(n)] = own

        def precision(seen: np.ndarray) -> np.ndarray:
            """Of the nodes, given these objects. Any other ties its node to 0, through its edge and 1/σ² in series."""
            ties = (hung * np.where(seen, 1, anchor / (own + anchor))[:, None]).sum(2)
            return np.asarray((ties + between.sum(2))[..., None] * np.eye(k) - between)

        total, unseen = np.zeros(count), np.linalg.slogdet(precision(np.zeros(n, bool)))[1]
        for seen, features, products in self.pools:
            nodes, pull = precision(seen), hung * seen
            log_determinant = np.log(own + anchor) @ seen + unseen - np.linalg.slogdet(nodes)[1]
            explained = (np.linalg.solve(nodes, pull) * (pull @ products)).sum((1, 2))
            total += features / 2 * (log_determinant - (own + anchor) @ (products.diagonal() * seen) + explained)
        return total
