"""The likelihoods of all of a table's columns, joined in the form that the compiled samplers take.

The arithmetic that a sampler repeats is in compiled/likelihoods/. Each kind of column has a `ColumnKind` here,
which prepares its data and its hyperparameters, and does what is done once: replicating data, and predicting missing
cells. To add a kind, write those two classes, and give it a place in `Clusters` and in `AllColumns`.
"""

from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from cogsim import compiled
from cogsim.data.table import Table
from cogsim.errors import InputError
from cogsim.parts.categorical_columns import CategoricalColumns
from cogsim.parts.column_priors import ColumnKind, ColumnPriors
from cogsim.parts.count_columns import CountColumns
from cogsim.parts.gaussian_columns import GaussianColumns
from cogsim.parts.gaussian_prior_search import PriorEstimator
from cogsim.parts.hyperparameters import HyperparameterValues

if TYPE_CHECKING:
    from cogsim.compiled.likelihoods.clusters import Clusters
    from cogsim.compiled.likelihoods.normal_inv_wishart import NormalInvWishart


class EncodedRows(NamedTuple):
    """Rows of a table in the form that the compiled likelihoods take."""

    codes: np.ndarray  # of the categorical cells
    prior_counts: np.ndarray  # of each code
    x: np.ndarray  # the continuous cells, standardised
    counts: np.ndarray
    log_constants: np.ndarray  # the part of each row's log likelihood that is the same in every cluster

    def rows(self, kept: np.ndarray) -> "EncodedRows":
        codes, x, counts = (cells.take(kept, 0) for cells in (self.codes, self.x, self.counts))
        return EncodedRows(codes, self.prior_counts, x, counts, self.log_constants[kept])


class AllColumns:
    """The likelihoods of a table's columns of each kind, from which it builds the compiled `Clusters`."""

    def __init__(self, data: Table, priors: ColumnPriors, estimator: PriorEstimator) -> None:
        self.data, self.priors = data, priors
        self.gaussian, self.categorical = GaussianColumns(data, priors, estimator), CategoricalColumns(data, priors)
        self.counts = CountColumns(data, priors)
        self.kinds: tuple[ColumnKind, ...] = (self.categorical, self.counts, self.gaussian)
        self.modelled = sorted(column for kind in self.kinds for column in kind.columns)  # all but any time
        if data.columns and not self.modelled:
            raise InputError(f"{data.source} has only a column of time. Give the items a column to be clustered by.")

    def followed_by(self, queries: np.ndarray | None) -> Table:
        """Return the data's table with `queries`, any further rows whose probability is wanted, added at the end."""
        if queries is None or not len(queries):
            return self.data
        return Table(np.vstack([self.data.values, queries]), self.data.columns)

    def encode(self, queries: np.ndarray | None = None) -> EncodedRows:
        table = self.followed_by(queries)
        (x, log_jacobians), (counts, of_counts) = self.gaussian.encode(table), self.counts.encode(table)
        return EncodedRows(*self.categorical.encode(table), x, counts, log_jacobians + of_counts)

    def empty_clusters(
        self, rows: EncodedRows, values: HyperparameterValues, capacity: int, may_correlate: bool = True
    ) -> "Clusters":
        """Return the compiled likelihood of these rows, with `capacity` clusters that are all empty.

        `values` has the hyperparameters. `may_correlate=False` saves compiling the code for full covariance.
        """
        likelihoods, gaussian = compiled.likelihoods, self.gaussian
        of_categorical = values.array_of_one_record(self.categorical.hyperparameters)
        of_gaussian = values.array_of_one_record(gaussian.hyperparameters)
        values_of_counts = values if self.counts.columns else HyperparameterValues([self.counts.shape])
        of_counts = values_of_counts.array_of_one_record([self.counts.shape])
        every_column: tuple[np.ndarray, np.ndarray, np.ndarray] = (
            rows.x,
            gaussian.mu0[gaussian.used],
            gaussian.sigma0[gaussian.used],
        )
        no_column: tuple[np.ndarray, np.ndarray, np.ndarray] = np.empty((len(rows.x), 0)), np.empty(0), np.empty(0)
        independent = no_column if gaussian.correlated else every_column
        correlated = every_column if gaussian.correlated else no_column
        return likelihoods.clusters.Clusters(
            rows.log_constants,
            np.zeros(capacity, dtype=np.int64),
            likelihoods.dirichlet_categorical.with_empty_clusters(
                of_categorical, rows.codes, rows.prior_counts, capacity
            ),
            likelihoods.gamma_poisson.with_empty_clusters(of_counts, rows.counts, self.counts.prior_mean, capacity),
            likelihoods.normal_inv_chi_squared.with_empty_clusters(of_gaussian, *independent, capacity),
            likelihoods.normal_inv_wishart.with_empty_clusters(
                of_gaussian, *correlated, gaussian.correlations, capacity
            )
            if may_correlate
            else cast("NormalInvWishart", likelihoods.normal_inv_wishart.NoCorrelatedColumns()),
        )

    def stores(self, queries: np.ndarray | None = None) -> tuple[Any, ...]:
        """Return the columns of each kind, in the form in which CrossCat loads subsets of them.

        Each is a `ColumnStore` for `ColumnSubsets`. Any `queries`, rows to be predicted, follow the data.
        """
        table = self.followed_by(queries)
        return self.categorical.store(table), self.counts.store(table), self.gaussian.store(table)
