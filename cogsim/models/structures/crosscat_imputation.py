"""Predicting a table's missing cells under CrossCat, where each column is clustered by the partition of its view."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from cogsim import progress
from cogsim.analysis.draws_used import draws_to_average
from cogsim.data.table import Table
from cogsim.parts.table_likelihood import TableLikelihood

MAX_PREDICTED_CELLS = 2 * 10**7  # the limit on cells × draws, beyond which only some of the draws are used
MIN_DRAWS = 40  # that are used, however large the table


def partly_missing_columns(data: Table) -> list[int]:
    """Return the indices of the columns that have both missing cells and observed ones."""
    missing = np.isnan(data.values)
    return list(map(int, np.flatnonzero(missing.any(0) & ~missing.all(0))))


class CrossCatImputer:
    """Predicts each missing cell of a table from the observed cells of the same column and cluster.

    The predictions form a table with its own `headings`. A continuous column has one heading, for its value. A column
    of 0s and 1s has one, for the probability of a 1. Any other column has one for the probability of each level.
    """

    def __init__(self, likelihood: TableLikelihood) -> None:
        self.likelihood = likelihood
        self.columns = partly_missing_columns(likelihood.data)
        self.headings: list[str] = []
        self.heading_columns: list[int] = []  # for each heading, the column of the data that it belongs to
        for column in self.columns:
            headings = likelihood.kind_of(column).imputed_headings(column)
            self.headings += headings
            self.heading_columns += [column] * len(headings)

    def posterior_moments(
        self, views: np.ndarray, partitions: np.ndarray, values: Mapping[str, np.ndarray]
    ) -> np.ndarray:
        """Return the posterior means and standard deviations of the cells, as two arrays of items × headings.

        The arguments are draws from the posterior: `views` is draws × columns, `partitions` is draws × views × items,
        and `values` has each hyperparameter's value in each draw.
        """
        data = self.likelihood.data
        max_draws = max(MIN_DRAWS, MAX_PREDICTED_CELLS // (len(data) * len(self.columns)))
        kept = draws_to_average(np.arange(len(views)), max_draws)
        draws = {each.name: values[each.name][kept] for each in self.likelihood.hyperparameters}
        moments = []
        for done, column in enumerate(self.columns):
            progress.report("Predicting", done, len(self.columns))
            clusters = partitions[kept, views[kept, column]].astype(np.int64)
            summed = partial(sum_in_cluster, clusters, ~np.isnan(data.values[:, column]))
            moments += self.likelihood.kind_of(column).impute(column, summed, draws)
        return np.transpose(moments, (1, 2, 0))


def sum_in_cluster(clusters: np.ndarray, is_observed: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """For each row whose cell is missing, sum `numbers` over the observed rows that are in the same cluster.

    `clusters` is draws × rows, and the other two have an entry for each row. The result is draws × missing cells.
    """
    slots = clusters.max() + 1
    labels = clusters + slots * np.arange(len(clusters))[:, None]  # no two draws share a label
    sums = np.bincount(labels[:, is_observed].ravel(), np.tile(numbers[is_observed], len(labels)), slots * len(labels))
    return sums[labels[:, ~is_observed]]
