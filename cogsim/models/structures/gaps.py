"""What a table's missing cells are expected to hold, where each column may have a partition of its own."""

import numpy as np

from cogsim import progress
from cogsim.analysis.partitions import spread
from cogsim.models.clusters.likelihood import Likelihood

CELLS_PREDICTED, FEWEST_DRAWS = 2 * 10**7, 40  # cells × draws


class Gaps:
    """A continuous column gives its mean, a column of 0 and 1 its P(1), and any other the chance of each level."""

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood, data = likelihood, likelihood.data
        self.columns = np.flatnonzero(np.isnan(data.values).any(0) & ~np.isnan(data.values).all(0)).tolist()
        self.headings, self.sources, self.levels = list[str](), list[int](), dict[int, list[float]]()
        for index in self.columns:
            column, named = data.columns[index], [data.columns[index].name]
            if column.discrete:
                self.levels[index] = data.levels(index)
                if column.levels or self.levels[index] != [0, 1]:
                    named = [f"{column.name} = {column.text(level)}" for level in self.levels[index]]
            self.headings += named
            self.sources += [index] * len(named)

    def expected(self, views: np.ndarray, partitions: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Items × headings. Cells that were seen are as they were seen."""
        data, found = self.likelihood.data, []
        draws = spread(np.arange(len(views)), max(FEWEST_DRAWS, CELLS_PREDICTED // (len(data) * len(self.columns))))
        for done, index in enumerate(self.columns):
            progress.report("Predicting", done, len(self.columns))
            cells, labels = data.values[:, index], partitions[draws, views[draws, index]].astype(np.int64)
            seen, beta, kappa0 = ~np.isnan(cells), values[draws, :1], values[draws, 1:2]
            labels += (slots := labels.max() + 1) * np.arange(len(draws))[:, None]
            members, wanted = labels[:, seen].ravel(), labels[:, ~seen]
            sizes = np.bincount(members, minlength=slots * len(draws))[wanted]
            if index in self.levels:
                levels = self.levels[index]
                shown = levels[1:] if self.sources.count(index) < len(levels) else levels
                kinds = [(1.0 * (cells == level), beta, len(levels) * beta) for level in shown]
            else:
                at = self.likelihood.continuous.index(index)
                centre = self.likelihood.centre[at] + self.likelihood.unit[at] * self.likelihood.mu0[at]
                kinds = [(cells.copy(), kappa0 * centre, kappa0)]
            for own, imagined, weight in kinds:
                sums = np.bincount(members, np.tile(own[seen], len(draws)), slots * len(draws))[wanted]
                own[~seen] = ((sums + imagined) / (sizes + weight)).mean(0)
                found.append(own)
        return np.column_stack(found)
