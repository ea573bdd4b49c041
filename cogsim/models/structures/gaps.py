"""What a table's missing cells are expected to hold under CrossCat, where each column has its view's partition."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from cogsim import progress
from cogsim.analysis.partitions import evenly_spaced
from cogsim.data.table import Table
from cogsim.parts.table_likelihood import TableLikelihood

CELLS_PREDICTED, MIN_DRAWS = 2 * 10**7, 40  # the first is cells × draws


def partly_missing(data: Table) -> list[int]:
    """The columns that have both missing cells and observed ones."""
    missing = np.isnan(data.values)
    return list(map(int, np.flatnonzero(missing.any(0) & ~missing.all(0))))


class Gaps:
    """A continuous column gives its mean, a column of 0 and 1 its P(1), and any other the probability of each level."""

    def __init__(self, likelihood: TableLikelihood) -> None:
        self.likelihood = likelihood
        self.columns = partly_missing(likelihood.data)
        self.headings: list[str] = []
        self.sources: list[int] = []  # the column that each heading is of
        for column in self.columns:
            headings = likelihood.kind_of(column).imputed_headings(column)
            self.headings += headings
            self.sources += [column] * len(headings)

    def expected(self, views: np.ndarray, partitions: np.ndarray, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """The means and the standard deviations, each items × headings, from draws of the views and hyperparameters."""
        data, moments = self.likelihood.data, []
        kept = evenly_spaced(np.arange(len(views)), max(MIN_DRAWS, CELLS_PREDICTED // (len(data) * len(self.columns))))
        draws = {each.name: values[each.name][kept] for each in self.likelihood.hyperparameters}
        for done, column in enumerate(self.columns):
            progress.report("Predicting", done, len(self.columns))
            clusters = partitions[kept, views[kept, column]].astype(np.int64)
            summed = partial(sum_in_cluster, clusters, ~np.isnan(data.values[:, column]))
            moments += self.likelihood.kind_of(column).impute(column, summed, draws)
        return np.transpose(moments, (1, 2, 0))


def sum_in_cluster(clusters: np.ndarray, is_observed: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Draws × missing cells: the sum of `numbers` over the observed rows that share the missing cell's cluster."""
    slots = clusters.max() + 1
    labels = clusters + slots * np.arange(len(clusters))[:, None]
    sums = np.bincount(labels[:, is_observed].ravel(), np.tile(numbers[is_observed], len(labels)), slots * len(labels))
    return sums[labels[:, ~is_observed]]
