"""What the likelihood of a kind of column provides to a model that clusters rows.

The likelihoods are conjugate, so a cluster's parameters are summed out and only its sufficient statistics are kept.
One object serves all the columns of its kind, and all the clusters. Each cluster lives in a numbered slot, `k`, and an
empty slot predicts as the prior does. clusters.py joins the kinds, and parts/column_likelihoods.py prepares their data.
"""

from typing import Protocol, TypeVar

import numpy as np


class ColumnLikelihood(Protocol):
    @property
    def column_count(self) -> int:
        """How many of the table's columns are of this kind. It may be 0."""

    def clear_statistics(self, k: int) -> None:
        """Give cluster k the statistics of no items."""

    def copy_statistics(self, k: int, to: int) -> None:
        """Copy cluster k's statistics, and its predictive distribution, to another slot."""

    def add_or_remove(self, item: int, k: int, sign: int) -> None:
        """Add the item's cells to cluster k's statistics (+1), or take them away (-1)."""

    def refresh_predictive(self, k: int) -> None:
        """Work out cluster k's posterior predictive distribution, from its statistics as they now are."""

    def log_predictive(self, item: int, k: int, with_imputed: bool) -> float:
        """log p(the item's cells | cluster k's items). `with_imputed` counts missing cells that have been sampled."""

    def log_marginal(self, k: int) -> float:
        """The marginal likelihood, log p(the cells of cluster k's items)."""


Likelihood = TypeVar("Likelihood", bound=ColumnLikelihood)


class ColumnStore(Protocol[Likelihood]):
    """The data of one kind, kept column by column, for CrossCat, which clusters the rows by any subset of columns."""

    def arrange(self, memory: Likelihood, columns: np.ndarray) -> Likelihood:
        """A likelihood of those of these columns that are of this kind. It reuses the arrays of `memory`."""

    def load_cells(self, arranged: Likelihood, columns: np.ndarray, log_jacobians: np.ndarray) -> None:
        """Copy the columns' cells into what `arrange` gave, and add any change of units to each row's log Jacobian."""
