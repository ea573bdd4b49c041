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
        """How many of the table's columns this likelihood covers, such as all the categorical ones. It may be 0."""

    def clear_statistics(self, k: int) -> None:
        """Reset cluster k's sufficient statistics to those of an empty cluster."""

    def copy_statistics(self, k: int, to: int) -> None:
        """Copy cluster k's sufficient statistics, and its predictive distribution, to the cluster numbered `to`."""

    def add_or_remove(self, item: int, k: int, sign: int) -> None:
        """Add the item's cells to cluster k's statistics (+1), or take them away (-1)."""

    def refresh_predictive(self, k: int) -> None:
        """Work out cluster k's posterior predictive distribution, from its statistics as they now are."""

    def log_predictive(self, item: int, k: int, with_imputed: bool) -> float:
        """log p(the item's cells | cluster k's items). `with_imputed` includes the values sampled for missing cells."""

    def log_marginal(self, k: int) -> float:
        """The marginal likelihood, log p(the cells of cluster k's items)."""


Likelihood = TypeVar("Likelihood", bound=ColumnLikelihood)


class ColumnStore(Protocol[Likelihood]):
    """A table's columns of one kind, kept one by one so that CrossCat can cluster rows by any subset."""

    def arrange(self, memory: Likelihood, columns: np.ndarray) -> Likelihood:
        """Return a likelihood for those of `columns` that this store holds. It reuses the arrays of `memory`.

        `memory` is a likelihood with room for all the store's columns. `load_cells` then copies the data in.
        """

    def load_cells(self, arranged: Likelihood, columns: np.ndarray, log_constants: np.ndarray) -> None:
        """Copy these columns' data into `arranged`, the likelihood that `arrange` returned for them.

        Add to each row's `log_constants` any part of its log likelihood that is the same in every cluster.
        """
