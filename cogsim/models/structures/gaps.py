"""What a table's missing cells are expected to hold, where each column may have a partition of its own."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.analysis.partitions import spread
from cogsim.data.table import Table
from cogsim.parts.column_likelihoods import Likelihood

CELLS_PREDICTED, FEWEST_DRAWS = 2 * 10**7, 40  # cells × draws


def partly_missing(data: Table) -> list[int]:
    """The columns that have gaps, and something to fill them from."""
    missing = np.isnan(data.values)
    return list(map(int, np.flatnonzero(missing.any(0) & ~missing.all(0))))


class Gaps:
    """A continuous column gives its mean, a column of 0 and 1 its P(1), and any other the chance of each level."""

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood, data = likelihood, likelihood.data
        self.columns = partly_missing(data)
        self.headings, self.sources, self.levels = list[str](), list[int](), dict[int, list[float]]()
        for index in self.columns:
            column, named = data.columns[index], [data.columns[index].name]
            if column.is_categorical:
                self.levels[index] = data.levels(index)
                if column.levels or self.levels[index] != [0, 1]:
                    named = [f"{column.name} = {column.text(level)}" for level in self.levels[index]]
            self.headings += named
            self.sources += [index] * len(named)

    def expected(self, views: np.ndarray, partitions: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The mean and the standard deviation × items × headings. Cells that were seen are as they were seen."""
        data, found = self.likelihood.data, []
        draws = spread(np.arange(len(views)), max(FEWEST_DRAWS, CELLS_PREDICTED // (len(data) * len(self.columns))))
        for done, index in enumerate(self.columns):
            progress.report("Predicting", done, len(self.columns))
            cells, labels = data.values[:, index], partitions[draws, views[draws, index]].astype(np.int64)
            seen, prior = ~np.isnan(cells), values[draws].T[..., None]
            summed = partial(sums_beside, labels, seen)
            if index in self.levels:
                levels, sizes = self.levels[index], summed(np.ones(len(cells)))
                for level in levels[1:] if self.sources.count(index) < len(levels) else levels:
                    own = 1.0 * (cells == level)
                    own[~seen] = ((summed(own) + prior[0]) / (sizes + len(levels) * prior[0])).mean(0)
                    found.append((own, np.sqrt(own * (1 - own))))
            else:
                found.append((means := cells.copy(), deviations := np.zeros(len(cells))))
                means[~seen], deviations[~seen] = self._moments(index, summed, *prior[1:4])
        return np.transpose(found, (1, 2, 0))

    def _moments(
        self, index: int, summed: Callable[[np.ndarray], np.ndarray], kappa0: Any, nu0: Any, factor: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of a mixture of Student's t, one for each draw. With ν of 2 or less, its variance is infinite."""
        likelihood, at = self.likelihood, self.likelihood.continuous.index(index)
        x, unit = likelihood.x[:, at] - likelihood.mu0[at], likelihood.unit[at]
        sizes, sums, squares = summed(np.ones(len(x))), summed(x), summed(x**2)
        kappa, spare = kappa0 + sizes, nu0 + sizes - 2
        scatter = nu0 * (factor * likelihood.sigma0[at]) ** 2 + np.maximum(squares - sums**2 / kappa, 0)
        within = np.divide(scatter * (1 + 1 / kappa), spare, out=np.full(spare.shape, np.inf), where=spare > 0)
        variance = np.where(likelihood.used[at], within.mean(0) + (sums / kappa).var(0), 0)
        return likelihood.centre[at] + unit * (likelihood.mu0[at] + (sums / kappa).mean(0)), unit * np.sqrt(variance)


def sums_beside(labels: np.ndarray, seen: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Draws × missing cells: the sum of the cells that were seen in the same cluster."""
    labels = labels + (slots := labels.max() + 1) * np.arange(len(labels))[:, None]
    sums = np.bincount(labels[:, seen].ravel(), np.tile(cells[seen], len(labels)), slots * len(labels))
    return sums[labels[:, ~seen]]
