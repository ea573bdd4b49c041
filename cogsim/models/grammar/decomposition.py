"""A matrix as a product of factors plus noise. A factor may be decomposed in its turn."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cogsim.models.grammar.predictive import Part

Places = np.ndarray | None  # of rows in the data, where they are the data's
Predictive = Callable[[Places], list[Part]]  # of rows at these places, but for the noise


class Plain(NamedTuple):
    """A factor that no rule has rewritten."""

    letter: str
    cells: np.ndarray

    @property
    def turned(self) -> "Plain":
        return Plain(self.letter, self.cells.T)


class Decomposition(NamedTuple):
    cells: np.ndarray
    noise: float
    mean: np.ndarray
    rows: Predictive
    columns: Predictive
    factors: tuple["Plain | Decomposition", ...] = ()

    @property
    def turned(self) -> "Decomposition":
        factors = tuple(factor.turned for factor in self.factors[::-1])
        return Decomposition(self.cells.T, self.noise, self.mean.T, self.columns, self.rows, factors)

    @property
    def components(self) -> list[int]:
        """Of each rule but a walk, the outer first."""
        if not self.factors or any(isinstance(each, Plain) and each.letter == "C" for each in self.factors):
            return []
        inner = [count for each in self.factors if isinstance(each, Decomposition) for count in each.components]
        return [self.factors[0].cells.shape[1], *inner]

    @property
    def row_order(self) -> np.ndarray:
        """By their cluster or features, if they have any."""
        left = self.factors[0] if self.factors else Plain("G", self.cells)
        if isinstance(left, Decomposition):
            return left.row_order
        return np.lexsort(-left.cells.T[::-1]) if left.letter in "MB" else np.arange(len(self.cells))
