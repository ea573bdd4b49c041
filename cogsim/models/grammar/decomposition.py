"""The result of fitting a structure: a matrix as a product of factors plus noise. A factor may itself be decomposed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cogsim.models.grammar.predictive import PredictiveComponent

# Where a matrix's rows (or columns) lie in the full data. It is None if they are latent, as clusters are.
RowIndices = np.ndarray | None
# A function that returns the predictive distribution of new rows at the given indices, leaving out the noise.
RowPredictive = Callable[[RowIndices], list[PredictiveComponent]]


class LeafFactor(NamedTuple):
    """A fitted factor of a matrix that is not decomposed further.

    `letter` is its kind: G (Gaussian), M (cluster assignments), B (binary features) or C (a cumulative sum).
    """

    letter: str
    cells: np.ndarray

    @property
    def transpose(self) -> "LeafFactor":
        return LeafFactor(self.letter, self.cells.T)


class Decomposition(NamedTuple):
    """A fitted structure: the matrix `cells` is `mean` plus Gaussian noise, where `mean` is the fit of the `factors`.

    `predict_rows` and `predict_columns` give the predictive distributions of new rows and new columns. The structure G,
    which is all noise, has no factors.
    """

    cells: np.ndarray
    noise_variance: float
    mean: np.ndarray
    predict_rows: RowPredictive
    predict_columns: RowPredictive
    factors: tuple["LeafFactor | Decomposition", ...] = ()

    @property
    def transpose(self) -> "Decomposition":
        """The same decomposition for the transposed matrix."""
        factors = tuple(factor.transpose for factor in self.factors[::-1])
        return Decomposition(
            self.cells.T, self.noise_variance, self.mean.T, self.predict_columns, self.predict_rows, factors
        )

    @property
    def component_counts(self) -> list[int]:
        """The number of latent dimensions, clusters or features in each matrix product, the outermost product first.

        A random walk adds no entry.
        """
        if not self.factors or any(isinstance(factor, LeafFactor) and factor.letter == "C" for factor in self.factors):
            return []
        inner = [
            count for factor in self.factors if isinstance(factor, Decomposition) for count in factor.component_counts
        ]
        return [self.factors[0].cells.shape[1], *inner]

    @property
    def row_order(self) -> np.ndarray:
        """The row indices, sorted by cluster or by binary features if the rows have any, and otherwise in order."""
        left = self.factors[0] if self.factors else LeafFactor("G", self.cells)
        if isinstance(left, Decomposition):
            return left.row_order
        return np.lexsort(-left.cells.T[::-1]) if left.letter in "MB" else np.arange(len(self.cells))
