"""The likelihood of a table's continuous columns.

Its arithmetic is in compiled/likelihoods/normal_inv_chi_squared.py and normal_inv_wishart.py.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cogsim import compiled
from cogsim.data.scaling import centre_and_spread
from cogsim.data.table import Table
from cogsim.engine.params import per_column, scalar_or_tuple
from cogsim.errors import InputError, quoted_list
from cogsim.parts.column_priors import ColumnPriors, Moments, SumInCluster, constant_columns, indices_among
from cogsim.parts.gaussian_prior_scores import USUAL_KAPPA0, USUAL_NU0, GaussianPrior
from cogsim.parts.gaussian_prior_search import MAX_CORRELATED_COLUMNS, PriorEstimator
from cogsim.parts.hyperparameters import Hyperparameter

MAX_CORRELATED = 500  # columns; each decision costs their cube
MAX_SCALE_RATIO = 1e60  # of a prior's scale to its column's; beyond it, squares overflow


class GaussianColumns:
    """Within a cluster a column is Gaussian, with variance σ² ~ Inv-χ²(ν₀, σ₀²) and mean ~ Normal(μ₀, σ² / κ₀).

    That is Anderson's (1991) prior. Unless the covariance is 'diagonal', a normal-inverse-Wishart takes its place. The
    columns are standardised, and μ₀ and σ₀ with them, so that no answer depends on their units. `estimator` gives the
    values of any parameters that are set to 'estimate'.
    """

    def __init__(self, data: Table, priors: ColumnPriors, estimator: PriorEstimator) -> None:
        self.data, self.priors = data, priors
        self.columns = [index for index, column in enumerate(data.columns) if column.modelled_as == "continuous"]
        self.centre, self.unit = centre_and_spread(data.values[:, self.columns])
        self.x = (data.values[:, self.columns] - self.centre) / self.unit
        self.has_cells = ~np.isnan(self.x).all(1)  # of each row
        # `observed`, `left_out`, `used` and `varies` each mark some of `columns`.
        # A constant column has no spread to set σ₀ from.
        self.observed = ~np.isnan(self.x).all(0)
        is_constant = constant_columns(data)[self.columns]
        self.left_out = is_constant & isinstance(priors.sigma0, str)
        self.used = self.observed & ~self.left_out
        varies = ~is_constant & (np.fmax.reduce(self.x) > np.fmin.reduce(self.x))
        self.mu0 = self._standardised("mu0", priors.mu0, self.centre, 0.0)
        sigma0 = self._standardised("sigma0", priors.sigma0, 0.0, 1.0)
        self.estimated = self._estimate(estimator, varies)
        if priors.sigma0 == "estimate":
            sigma0[varies] = self.estimated.sigma0
        self.covariance = self.estimated.covariance
        # One factor scales every column's σ₀. It is what is learnt, and learning goes on from where it was held.
        factor = float(np.exp(np.log(sigma0).mean())) if len(sigma0) else 1.0
        self.sigma0 = sigma0 / factor
        self.correlated = bool(self.covariance != "diagonal" and self.used.sum() > 1)
        self.correlations = self._expected_correlations(varies)
        # This looks at all observed columns, used or not, so that a change of σ₀ keeps the shape of the latent state.
        has_missing_cells = self.observed.sum() > 1 and np.isnan(self.x[:, self.observed]).any()
        self.samples_missing_cells = self.covariance != "diagonal" and bool(has_missing_cells)
        # A row with none of these cells can be summed out. One with only some of them needs a Markov chain.
        self.needs_sampling = self.samples_missing_cells and bool(
            np.isnan(self.x[self.has_cells][:, self.observed]).any()
        )
        self.sigma0_factor = Hyperparameter(
            "sigma0_factor", "σ₀ ÷ auto", "learn" if priors.sigma0 == "learn" else factor, 1.0
        )
        self.hyperparameters: tuple[Hyperparameter, ...] = (
            Hyperparameter("kappa0", "κ₀", self._setting("kappa0", USUAL_KAPPA0), USUAL_KAPPA0),
            Hyperparameter("nu0", "ν₀", self._setting("nu0", USUAL_NU0), USUAL_NU0),
            self.sigma0_factor,
        )

    @property
    def estimated_names(self) -> list[str]:
        """The parameters whose values are estimated from the data."""
        names = [name for name in ("sigma0", "covariance") if getattr(self.priors, name) == "estimate"]
        if "sigma0" in names:  # the estimates of ν₀ and κ₀ suit only the estimate of σ₀
            names += [name for name in ("nu0", "kappa0") if getattr(self.priors, name) == "auto"]
        return names

    def _estimate(self, estimator: PriorEstimator, varies: np.ndarray) -> GaussianPrior:
        """Estimate the prior from the columns that vary. If there are none, or no need, return the usual prior."""
        covariance = self.priors.covariance
        if varies.any() and (self.estimated_names or covariance == "similar"):
            return estimator(self.x[self.has_cells][:, varies], covariance)
        return GaussianPrior(np.ones(varies.sum()), covariance="diagonal" if covariance == "estimate" else covariance)

    def _setting(self, name: str, usual: float) -> Any:
        """Return the setting of ν₀ or κ₀, with its estimate or else its `usual` value in place of 'auto'."""
        if name in self.estimated_names:
            return getattr(self.estimated, name)
        setting = getattr(self.priors, name)
        return usual if setting == "auto" else setting

    def _expected_correlations(self, varies: np.ndarray) -> np.ndarray:
        """Return the correlations that the prior expects among the columns that are used, or none if independent."""
        if not self.correlated:
            return np.eye(0)
        limit = MAX_CORRELATED_COLUMNS if self.covariance == "similar" else MAX_CORRELATED
        count = varies.sum() if self.covariance == "similar" else self.used.sum()
        if count > limit:
            raise InputError(
                f"covariance={self.covariance} takes up to {limit} columns, not {count:,}. Use diagonal.", "covariance"
            )
        correlations = np.eye(len(self.columns))
        if self.estimated.correlations is not None:
            correlations[np.ix_(varies, varies)] = self.estimated.correlations
        return correlations[np.ix_(self.used, self.used)]

    def _standardised(self, name: str, setting: Any, origin: np.ndarray | float, automatic: float) -> np.ndarray:
        """Convert a parameter of the prior from the data's units to each column's standardised units.

        `origin` is subtracted first. If `setting` is a word, such as 'auto', every column gets the value `automatic`.
        """
        if isinstance(setting, str):
            return np.full(len(self.columns), automatic)
        with np.errstate(over="ignore"):
            scaled = (per_column(name, setting, len(self.columns)) - origin) / self.unit
        if (np.abs(scaled) > MAX_SCALE_RATIO).any() or (automatic and (scaled < 1 / MAX_SCALE_RATIO).any()):
            raise InputError(f"{name} is out of all scale with the data. Give it in the data's units, or 'auto'.", name)
        return scaled

    def encode(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        """Return the modelled continuous columns, standardised, and each row's log Jacobian for that change of units.

        `table` has the data, followed by any rows to be predicted.
        """
        further = (table.values[len(self.x) :, self.columns] - self.centre) / self.unit
        x = np.array(np.vstack([self.x, further])[:, self.used], order="C")
        # Imputed cells stay in standardised units, since no result is a density of them.
        return x, -(~np.isnan(x) * np.log(self.unit[self.used])).sum(1)

    def store(self, table: Table) -> "compiled.likelihoods.normal_inv_chi_squared.ContinuousStore":
        return compiled.likelihoods.normal_inv_chi_squared.ContinuousStore(
            indices_among(np.compress(self.used, self.columns).tolist(), table),
            np.array(self.encode(table)[0].T, order="C"),
            self.mu0[self.used],
            self.sigma0[self.used],
            -np.log(self.unit[self.used]),
        )

    def with_imputed(self, sampled: np.ndarray | None = None) -> np.ndarray:
        """Return the standardised continuous columns, with missing cells filled from `sampled` or else with the mean.

        `sampled` is a sampler's copy of the cells, and is used only under full covariance. Wholly missing columns are
        dropped.
        """
        cells = np.nan_to_num(self.x)
        if sampled is not None and self.correlated:
            cells[:, self.used] = sampled
        return cells[:, self.observed]

    def replicate(
        self,
        cells: np.ndarray,
        members: np.ndarray,
        given: np.ndarray,
        values: Mapping[str, Any],
        rng: np.random.Generator,
    ) -> None:
        used = np.flatnonzero(self.used)
        for together in [used] if self.correlated else used[:, None]:
            x, sigma0 = self.x[np.ix_(given, together)], values["sigma0_factor"] * self.sigma0[together]
            expected = np.outer(sigma0, sigma0) * (self.correlations if self.correlated else 1.0)
            drawn = replicate_gaussian(
                x, len(members), self.mu0[together], values["kappa0"], values["nu0"], expected, rng
            )
            columns = np.take(self.columns, together)
            cells[np.ix_(members, columns)] = self.centre[together] + self.unit[together] * drawn

    def imputed_headings(self, column: int) -> list[str]:
        return [self.data.columns[column].name]

    def impute(self, column: int, summed: SumInCluster, draws: Mapping[str, np.ndarray]) -> list[Moments]:
        """Return each row's posterior mean and standard deviation in this column, to estimate its missing cells.

        A missing cell is a mixture of Student's t, one for each draw. With ν ≤ 2 degrees of freedom its variance is
        infinite.
        """
        kappa0, nu0, factor = (draws[each.name][:, None] for each in self.hyperparameters)
        index = self.columns.index(column)
        x = self.x[:, index] - self.mu0[index]
        sizes, sums, squares = summed(np.ones(len(x))), summed(x), summed(x**2)
        kappa, nu_less_two = kappa0 + sizes, nu0 + sizes - 2
        scatter = nu0 * (factor * self.sigma0[index]) ** 2 + np.maximum(squares - sums**2 / kappa, 0)
        infinite = np.full(nu_less_two.shape, np.inf)
        within_draws = np.divide(scatter * (1 + 1 / kappa), nu_less_two, out=infinite, where=nu_less_two > 0)
        variance = np.where(self.used[index], within_draws.mean(0) + (sums / kappa).var(0), 0)
        means, deviations = self.data.values[:, column].copy(), np.zeros(len(x))
        means[np.isnan(x)] = self.centre[index] + self.unit[index] * (self.mu0[index] + (sums / kappa).mean(0))
        deviations[np.isnan(x)] = self.unit[index] * np.sqrt(variance)
        return [(means, deviations)]

    def resolved(self, values: Mapping[str, float]) -> dict[str, Any]:
        found: dict[str, Any] = {
            name: values[name] for name in ("nu0", "kappa0") if getattr(self.priors, name) == "auto"
        }
        if self.priors.covariance == "estimate":
            found["covariance"] = self.covariance
        if self.columns and isinstance(self.priors.mu0, str):
            found["mu0"] = scalar_or_tuple(self.centre)
        # If a column is left out, σ₀ is not reported, since giving these numbers back would bring that column in.
        if self.columns and isinstance(self.priors.sigma0, str) and not self.left_out.any():
            found["sigma0"] = scalar_or_tuple(values["sigma0_factor"] * self.sigma0 * self.unit)
        return found

    def notes(self) -> list[str]:
        notes = []
        automatic = [name for name in ("mu0", "sigma0") if getattr(self.priors, name) in ("auto", "learn")]
        if self.columns and automatic:
            notes.append(f"Each column's own mean and spread set its prior ({', '.join(automatic)}).")
        if self.columns and self.estimated_names:
            notes.append(
                f"The prior on the clusters' size and shape ({', '.join(self.estimated_names)}) was estimated from a "
                "rough clustering of these data, and stays fixed."
            )
        if self.estimated.ignores_correlations:
            notes.append(
                "The columns are correlated within clusters, which is ignored, so a cluster may be cut into pieces. "
                "With missing cells, only gibbs with no label and no test rows can allow for it."
            )
        if names := [self.data.columns[column].name for column in np.compress(self.left_out, self.columns)]:
            notes.append(
                f"Left out, having no spread to set sigma0 from: {quoted_list(names)}. Give sigma0 to keep them."
            )
        return notes


def replicate_gaussian(
    x: np.ndarray,
    count: int,
    mu0: np.ndarray,
    kappa0: float,
    nu0: float,
    expected: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return `count` new rows from a Gaussian that is drawn from the posterior given x's complete rows.

    `expected` is the covariance matrix that the prior expects, which is σ₀² for one column.
    """
    from scipy.stats import invwishart

    observed, size = x[~np.isnan(x).any(1)] - mu0, len(mu0)
    kappa, total = kappa0 + len(observed), observed.sum(0)
    scatter = nu0 * expected + observed.T @ observed - np.outer(total, total) / kappa
    if size == 1:  # the same distribution, drawn far more quickly
        root = np.sqrt(scatter / rng.chisquare(nu0 + len(observed)))
    else:
        root = np.linalg.cholesky(invwishart.rvs(nu0 + size - 1 + len(observed), scatter, random_state=rng))
    centre = mu0 + total / kappa + root @ rng.standard_normal(size) / np.sqrt(kappa)
    return np.asarray(centre + rng.standard_normal((count, size)) @ root.T)
