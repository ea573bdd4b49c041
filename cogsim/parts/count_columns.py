"""The likelihood of a table's columns of counts. compiled/likelihoods/gamma_poisson.py has its arithmetic."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cogsim import compiled
from cogsim.data.table import Table
from cogsim.engine.params import per_column, scalar_or_tuple
from cogsim.errors import InputError
from cogsim.parts.column_kinds import reason_against_kind
from cogsim.parts.column_priors import ColumnPriors, Moments, SumInCluster, indices_among
from cogsim.parts.hyperparameters import Hyperparameter

MAX_RATE = 1e15  # of a simulated cluster. NumPy cannot draw counts at much higher rates


class CountColumns:
    """Within a cluster a column is Poisson, with a rate that is Gamma with shape `count_shape` and mean `count_mean`.

    It is a `ColumnKind`.
    """

    def __init__(self, data: Table, priors: ColumnPriors) -> None:
        self.data, self.priors = data, priors
        self.columns = [index for index, column in enumerate(data.columns) if column.modelled_as == "count"]
        for column in self.columns:
            if reason := reason_against_kind(data, column, "count"):
                raise InputError(reason)
        self.shape = Hyperparameter("count_shape", "a", priors.count_shape, 1.0, spread=1.5)
        # A table with no counts has no record of the shape in its runs.
        self.hyperparameters: tuple[Hyperparameter, ...] = (self.shape,) if self.columns else ()
        cells = data.values[:, self.columns]
        if isinstance(priors.count_mean, str) or not self.columns:
            # A column with only zeros is treated as if it had half a count, since the mean must be above 0.
            self.prior_mean = np.maximum(np.nansum(cells, 0), 0.5) / np.maximum((~np.isnan(cells)).sum(0), 1)
        else:
            self.prior_mean = per_column("count_mean", priors.count_mean, len(self.columns))

    def encode(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        """Return the counts of `table`, which has the data and any rows to predict, and each row's −Σ log x!."""
        x = np.array(table.values[:, self.columns], order="C")
        if not self.columns:
            return x, np.zeros(len(x))
        from scipy.special import gammaln

        return x, -np.nansum(gammaln(x + 1), 1)

    def store(self, table: Table) -> "compiled.likelihoods.gamma_poisson.CountStore":
        cells = np.array(table.values[:, self.columns].T, order="C")
        return compiled.likelihoods.gamma_poisson.CountStore(indices_among(self.columns, table), cells, self.prior_mean)

    def posterior_of_rate(self, column: int, given: np.ndarray, prior_shape: float) -> tuple[float, float]:
        """Return the shape and the inverse scale of the Gamma posterior on a cluster's rate, `given` its rows."""
        cells = self.data.values[given, column]
        prior_inverse_scale = prior_shape / self.prior_mean[self.columns.index(column)]
        return prior_shape + np.nansum(cells), prior_inverse_scale + np.count_nonzero(~np.isnan(cells))

    def predictive(self, column: int, given: np.ndarray, values: Mapping[str, Any], x: np.ndarray) -> np.ndarray:
        """Return the negative binomial probability of each of the counts `x` in a cluster, `given` its rows."""
        from scipy.special import gammaln

        shape, inverse_scale = self.posterior_of_rate(column, given, values[self.shape.name])
        log_ways = gammaln(shape + x) - gammaln(shape) - gammaln(x + 1)
        return np.asarray(np.exp(log_ways - shape * np.log1p(1 / inverse_scale) - x * np.log1p(inverse_scale)))

    def replicate(
        self,
        cells: np.ndarray,
        members: np.ndarray,
        given: np.ndarray,
        values: Mapping[str, Any],
        rng: np.random.Generator,
    ) -> None:
        for column in self.columns:
            shape, inverse_scale = self.posterior_of_rate(column, given, values[self.shape.name])
            cells[members, column] = rng.poisson(min(rng.gamma(shape) / inverse_scale, MAX_RATE), len(members))

    def imputed_headings(self, column: int) -> list[str]:
        return [self.data.columns[column].name]

    def impute(self, column: int, summed: SumInCluster, draws: Mapping[str, np.ndarray]) -> list[Moments]:
        cells, prior_shape = self.data.values[:, column], draws[self.shape.name][:, None]
        inverse_scale = prior_shape / self.prior_mean[self.columns.index(column)] + summed(np.ones(len(cells)))
        expected = (prior_shape + summed(cells)) / inverse_scale
        means, deviations = cells.copy(), np.zeros(len(cells))
        means[np.isnan(cells)] = expected.mean(0)
        deviations[np.isnan(cells)] = np.sqrt((expected * (1 + 1 / inverse_scale)).mean(0) + expected.var(0))
        return [(means, deviations)]

    def resolved(self, values: Mapping[str, float]) -> dict[str, Any]:
        is_automatic = self.columns and self.priors.count_mean == "auto"
        return {"count_mean": scalar_or_tuple(self.prior_mean)} if is_automatic else {}

    def notes(self) -> list[str]:
        if self.columns and self.priors.count_mean == "auto":
            return ["In a column of counts, the column's own mean sets the prior (count_mean)."]
        return []
