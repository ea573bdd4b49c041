"""Fitting a structure of the matrix grammar, from the outside in.

The structure's outermost rule is fitted to the matrix, and then each inner rule is fitted to a factor of the rule
around it. An outer rule's fit does not depend on the inner rules, so it is computed once and shared by all the
structures that begin with that rule.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from cogsim.models.grammar import discrete_factors
from cogsim.models.grammar.decomposition import Decomposition, LeafFactor, RowIndices, RowPredictive
from cogsim.models.grammar.predictive import PredictiveComponent, zero_mean_gaussian
from cogsim.models.grammar.structures import MatrixProduct, Structure, transposed

STEP_TO_NOISE_RATIOS = np.geomspace(1e-6, 1e4, 81)  # the values tried for a walk's step variance ÷ the noise variance
IMPUTATION_ROUNDS = 4


class StructureFitter:
    """Fits structures of the grammar, such as MG + G, to one matrix, and caches the fit of each outermost rule.

    The matrix may be the data or a factor of them. `rows` and `columns` say where its rows and columns lie in the full
    data, or are None for an axis of latent dimensions, clusters or features. `max_components` limits the dimensions,
    clusters or features in any one factor.
    """

    def __init__(self, cells: np.ndarray, rows: RowIndices, columns: RowIndices, max_components: int) -> None:
        self.cells = cells
        self.rows = rows
        self.columns = columns
        self.max_components = max_components
        self._outer_fits: dict[str, LowRankRule | DiscreteFactorRule | RandomWalkRule] = {}

    @cached_property
    def transpose(self) -> "StructureFitter":
        """The fitter of the transposed matrix, by which a rule on the columns is fitted as a rule on the rows."""
        return StructureFitter(self.cells.T, self.columns, self.rows, self.max_components)

    def fit(self, structure: Structure) -> Decomposition:
        """Return the decomposition of this matrix that has the given structure."""
        if isinstance(structure, str):
            cells = np.nan_to_num(self.cells)
            rows, columns = self.cells.shape
            noise = max(
                np.square(cells).sum() / max(np.isfinite(self.cells).sum(), 1),
                discrete_factors.min_noise_variance(cells),
            )
            return Decomposition(cells, noise, 0 * cells, zero_predictive(columns), zero_predictive(rows))
        if structure.right in ("M", "B", "C"):
            return self.transpose.fit(transposed(structure)).transpose
        letter = structure.left if isinstance(structure.left, str) else "G"
        if letter not in self._outer_fits:
            self._outer_fits[letter] = self._fit_outer_rule(letter)
        return self._outer_fits[letter].fit(structure)

    def _fit_outer_rule(self, letter: str) -> "LowRankRule | DiscreteFactorRule | RandomWalkRule":
        """Fit the single rule whose left factor is `letter`: low rank (G), clusters (M), features (B) or a walk (C).

        Missing cells are filled in from the previous fit, for a few rounds. Filled cells have no noise, so the observed
        cells' residuals are scaled up to keep the total noise the same.
        """
        observed = ~np.isnan(self.cells)

        def fit_with_imputed(mean: np.ndarray) -> LowRankRule | DiscreteFactorRule | RandomWalkRule:
            cells = mean + np.nan_to_num(self.cells - mean) / max(observed.mean(), 1e-3) ** 0.5
            if letter in "MB":
                return DiscreteFactorRule(self, cells, letter)
            return RandomWalkRule(self, cells) if letter == "C" else LowRankRule(self, cells)

        mean = np.zeros(self.cells.shape)
        if not observed.all():
            if (
                letter in "MB"
            ):  # start from a low-rank fit, since poor clusters found from zeros would confirm themselves
                mean = self.fit(MatrixProduct("G", "G")).mean
            for _ in range(IMPUTATION_ROUNDS - 1):
                mean = fit_with_imputed(mean).fit(MatrixProduct(letter, "G")).mean
        return fit_with_imputed(mean)


class FittedGaussianFactor(NamedTuple):
    """A Gaussian factor after its own inner structure has been fitted.

    It has a row for each row of the matrix that it is a factor of, or for each column if it is the right-hand factor.
    """

    values: np.ndarray  # the factor's posterior mean
    predict_rows: RowPredictive
    decomposition: LeafFactor | Decomposition  # the factor as it appears in the decomposition of the whole matrix


class NoisyFactorEstimate:
    """A noisy estimate `cells` of a Gaussian factor, to which an inner structure can be fitted.

    Each row has estimation error with the covariance `error_covariance`. That error is kept apart from the factor's own
    noise. `row_indices` says where the rows lie in the full data, or is None if they are latent.
    """

    def __init__(
        self, cells: np.ndarray, error_covariance: np.ndarray, row_indices: RowIndices, max_components: int
    ) -> None:
        self.cells = cells
        self.error_covariance = error_covariance
        self.fitter = StructureFitter(cells, row_indices, None, max_components)

    def fit(self, structure: Structure) -> FittedGaussianFactor:
        """Fit `structure` to the factor, and shrink the estimate toward that fit according to the estimate's error.

            values = mean + (estimate − mean) (S + E)⁻¹ S

        S is the covariance of the factor's own noise about the fitted mean, and E is that of the estimation error.
        """
        cells = self.cells
        errors = self.error_covariance
        if structure == "G":
            inner = None
            mean = 0 * cells
            predict_rows = zero_predictive(len(errors))
            own_noise = np.diag(np.maximum(np.square(cells).mean(0) - errors.diagonal(), 0.01 * errors.diagonal()))
        else:
            inner = self.fitter.fit(structure)
            mean = inner.mean
            predict_rows = inner.predict_rows
            error_variance = errors.diagonal().mean()
            own_noise = max(inner.noise_variance - error_variance, 0.01 * error_variance) * np.eye(len(errors))
        values = mean + (cells - mean) @ np.linalg.pinv(own_noise + errors, hermitian=True) @ own_noise

        def predict_noisy_rows(indices: RowIndices) -> list[PredictiveComponent]:
            return [component.with_added_covariance(own_noise) for component in predict_rows(indices)]

        return FittedGaussianFactor(values, predict_noisy_rows, inner or LeafFactor("G", values))


class LowRankRule:
    """The low-rank rule G → GG + G, fitted by keeping the singular values that stand out of the noise."""

    def __init__(self, fitter: StructureFitter, cells: np.ndarray) -> None:
        left, singular_values, right, self.noise = discrete_factors.spectrum(cells, fitter.max_components)
        self.cells = cells
        # For the left factor and then the right: its estimate, the other side's singular vectors, and the variance
        # per cell of the signal that those vectors miss.
        self.sides: list[tuple[NoisyFactorEstimate, np.ndarray, float]] = []
        for vectors, other_vectors, indices in ((left, right, fitter.rows), (right.T, left.T, fitter.columns)):
            along, rest = held_out_variances(singular_values, self.noise, len(vectors), other_vectors.shape[1])
            estimate = NoisyFactorEstimate(
                vectors * np.sqrt(len(vectors) * along),
                rest * np.eye(len(singular_values)),
                indices,
                fitter.max_components,
            )
            self.sides.append((estimate, other_vectors, rest - self.noise))

    def fit(self, structure: MatrixProduct) -> Decomposition:
        """Fit the inner structures of the two factors, and return the whole decomposition."""
        left, mean, rows = self._fit_side(0, structure.left)
        right, _, columns = self._fit_side(1, transposed(structure.right))
        return Decomposition(self.cells, self.noise, mean, rows, columns, (left, right.transpose))

    def _fit_side(
        self, side: int, structure: Structure
    ) -> tuple[LeafFactor | Decomposition, np.ndarray, RowPredictive]:
        """Fit `structure` to the left factor (`side` 0), or to the transposed right factor (`side` 1).

        Returns the fitted factor, its product with the other side's singular vectors, and the predictive distribution
        of new rows of that product.
        """
        estimate, vectors, missed_variance = self.sides[side]
        factor = estimate.fit(structure)
        extra = missed_variance * np.eye(vectors.shape[1])
        return (
            factor.decomposition,
            factor.values @ vectors,
            lambda indices: [
                component.times_matrix(vectors).with_added_covariance(extra)
                for component in factor.predict_rows(indices)
            ],
        )


class DiscreteFactorRule:
    """The rule G → MG + G, which clusters the rows, or G → BG + G, which gives them binary features.

    `letter` is "M" or "B". The discrete factor is found first, and the Gaussian factor is then fitted by least squares.
    """

    def __init__(self, fitter: StructureFitter, cells: np.ndarray, letter: str) -> None:
        find = discrete_factors.find_clusters if letter == "M" else discrete_factors.find_binary_features
        points = discrete_factors.reduce_to_signal(cells, fitter.max_components, fitter.columns is None)
        memberships = find(cells, points, fitter.max_components)
        values, self.noise, errors = discrete_factors.least_squares_fit(memberships, cells)
        self.cells = cells
        self.left = LeafFactor(letter, memberships)
        self.right = NoisyFactorEstimate(values.T, errors, fitter.columns, fitter.max_components)

    def fit(self, structure: MatrixProduct) -> Decomposition:
        """Fit the inner structure of the Gaussian factor, and return the whole decomposition.

        Of n rows, suppose that nₖ have cluster or feature k. For a new row,

            P(cluster k) = nₖ / (n + 1),   P(a new cluster) = 1 / (n + 1),   P(feature k) = (nₖ + 1) / (n + 2)
        """
        factor = self.right.fit(transposed(structure.right))
        memberships = self.left.cells
        values = factor.values.T
        counts = memberships.sum(0)
        row_count, column_count = self.cells.shape
        # This is the estimation error of the cluster means, or feature values, that a new row is made from.
        uncertainty = self.noise * len(counts) / row_count * np.eye(column_count)
        if self.left.letter == "B":
            components = [PredictiveComponent("some", (counts + 1) / (row_count + 2), values, uncertainty)]
        else:
            new_cluster = zero_mean_gaussian(np.square(values).mean() * np.eye(column_count), 1 / (row_count + 1))
            components = [PredictiveComponent("one", counts / (row_count + 1), values, uncertainty), new_cluster]
        return Decomposition(
            self.cells,
            self.noise,
            memberships @ values,
            lambda _: components,
            lambda indices: [component.times_matrix(memberships.T) for component in factor.predict_rows(indices)],
            (self.left, factor.decomposition.transpose),
        )


class RandomWalkRule:
    """The rule G → CG + G: each column is a random walk down the rows, observed with noise.

    The walk starts either one step from 0, or almost anywhere. That choice and the size of the steps are made by
    maximising the evidence.
    """

    def __init__(self, fitter: StructureFitter, cells: np.ndarray) -> None:
        assert fitter.rows is not None
        self.cells = cells
        self.row_indices = fitter.rows
        fits = []
        for start in (1, self.row_indices.max() + 1):  # the variance of the walk at row 0, in steps
            eigenvalues, eigenvectors = np.linalg.eigh(np.minimum.outer(self.row_indices, self.row_indices) + start)
            # For each ratio, these are the data's variances along the eigenvectors, divided by the noise variance.
            variances = 1 + np.outer(STEP_TO_NOISE_RATIOS, eigenvalues)
            mean_squares = np.square(eigenvectors.T @ cells).mean(1)
            noises = np.maximum((mean_squares / variances).mean(1), discrete_factors.min_noise_variance(cells))
            costs = np.log(noises) + np.log(variances).mean(1)  # −2 × the log evidence per cell, up to a constant
            best = costs.argmin()
            precision = eigenvectors / variances[best] @ eigenvectors.T
            fits.append((costs[best], start, STEP_TO_NOISE_RATIOS[best], noises[best], precision))
        _, self.start, self.step_to_noise_ratio, self.noise, self.precision = min(fits, key=lambda fit: fit[0])

    def fit(self, structure: MatrixProduct) -> Decomposition:
        """Return the decomposition whose mean is the walk's posterior mean. A walk has no inner structure to fit."""
        covariance = self._walk_covariance(self.row_indices)
        mean = covariance @ self.precision @ self.cells
        factors = LeafFactor("C", np.tri(len(mean))), LeafFactor("G", np.diff(mean, axis=0, prepend=0))
        return Decomposition(
            self.cells,
            self.noise,
            mean,
            self._predict_rows,
            lambda _: [zero_mean_gaussian(self.noise * covariance)],
            factors,
        )

    def _walk_covariance(self, indices: np.ndarray) -> np.ndarray:
        """Return the walk's covariance between the rows at `indices` and the fitted rows, divided by the noise
        variance.
        """
        return np.asarray(self.step_to_noise_ratio * (np.minimum.outer(indices, self.row_indices) + self.start))

    def _predict_rows(self, indices: RowIndices) -> list[PredictiveComponent]:
        """Return the predictive distribution of new rows at `indices`, by Gaussian process regression on the fitted
        rows.

        Each new row has its own mean, but they all share the average of their predictive variances.
        """
        assert indices is not None
        covariance = self._walk_covariance(indices)
        weights = covariance @ self.precision
        variance = max(
            self.noise * np.mean(self.step_to_noise_ratio * (indices + self.start) - (weights * covariance).sum(1)), 0
        )
        return [
            PredictiveComponent(
                "its own", np.ones(len(indices)), weights @ self.cells, variance * np.eye(self.cells.shape[1])
            )
        ]


def zero_predictive(column_count: int) -> RowPredictive:
    """Return the predictive distribution for a matrix that is pure noise: apart from the noise, a new row is all 0."""
    return lambda _: [zero_mean_gaussian(np.zeros((column_count, column_count)))]


def held_out_variances(
    singular_values: np.ndarray, noise_variance: float, row_count: int, column_count: int
) -> tuple[np.ndarray, float]:
    """Return a new row's variance along each fitted singular vector, and its variance in any other direction.

    The fitted rows overstate the first and understate the second, because the vectors were fitted to them. The
    correction is from Paul (2007). With γ = columns / rows, for a component whose true strength is ℓ times the noise,

        its apparent variance, in units of the noise = (1 + ℓ)(1 + γ / ℓ)
        the squared cosine between its fitted and true vectors = (1 − γ / ℓ²) / (1 + γ / ℓ)
    """
    aspect_ratio = column_count / row_count
    excess = np.maximum(singular_values**2 / (row_count * noise_variance) - 1 - aspect_ratio, 2 * aspect_ratio**0.5)
    strength = (excess + np.sqrt(np.maximum(excess**2 - 4 * aspect_ratio, 0))) / 2
    captured = np.maximum(strength - aspect_ratio / strength, 0) / (1 + aspect_ratio / strength)
    missed = (strength - captured)[captured > 1e-9].sum() / max(column_count - len(singular_values), 1)
    return noise_variance * (1 + np.maximum(captured, missed)), noise_variance * (1 + missed)
