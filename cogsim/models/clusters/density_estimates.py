"""Three estimates of a density from the same points: one Gaussian, a kernel density estimate, and the CRP mixture."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal, Self

import numpy as np

from cogsim.data.scaling import centre_and_spread
from cogsim.data.table import Table
from cogsim.engine.params import Auto, Control, Positive, Temperatures
from cogsim.engine.protocol import Inputs
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError
from cogsim.models.clusters.gibbs import GibbsMixture, GibbsMixtureState
from cogsim.models.clusters.params import ClusterWidth, CountMean, CountShape, MixtureParams
from cogsim.parts.gaussian_prior_scores import GaussianPrior
from cogsim.parts.partition_prior_params import AnyPriorParams

# The most pairs of a point and a Gaussian that are evaluated together, which limits the memory used.
CELLS_PER_BATCH = 2**22


class DensityParams(AnyPriorParams):
    """The mixture's prior, the kernel's bandwidth, and the true density for simulating bias and variance."""

    bandwidth: Annotated[
        Positive | Auto,
        Control(
            "bandwidth",
            "The sd of each point's kernel. 'auto' is Silverman's rule.",
            "h",
            "around",
            sampled_under=False,
        ),
    ] = "auto"
    count_shape: CountShape = 1.0
    count_mean: CountMean = "auto"
    sigma0: ClusterWidth = "estimate"
    truth: Annotated[
        Literal["two-bumps", "one-bump"],
        Control(
            "truth", "The density that the view of bias and variance draws its own samples from.", sampled_under=False
        ),
    ] = "two-bumps"
    temperatures: Temperatures = "auto"

    @classmethod
    def as_in_first_release(cls, saved: Mapping[str, Any], data: Table) -> dict[str, Any]:
        return super().as_in_first_release({"sigma0": "learn", **saved}, data)


def gaussian_mixture_density(
    x: np.ndarray, means: np.ndarray, sd: float | np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Return the density of a mixture of Gaussians at each x:  Σₖ weightₖ · N(x | meanₖ, sdₖ²).

    `sd` is one standard deviation for all the Gaussians, or one for each. With no `weights`, they count equally.
    """
    batch_size = 1 + CELLS_PER_BATCH // len(means)
    batches = []
    for start in range(0, len(x), batch_size):
        with np.errstate(over="ignore"):
            z = (x[start : start + batch_size, None] - means) / sd
            densities = np.exp(-0.5 * z**2) / sd / np.sqrt(2 * np.pi)
        batches.append(np.average(densities, axis=1, weights=weights))
    return np.concatenate(batches)


def silverman_bandwidth(points: np.ndarray) -> float:
    """Return the bandwidth that Silverman's rule gives for n points:  h = 0.9 · min(sd, IQR / 1.34) · n^(−1/5).

    If their interquartile range (IQR) is 0, the standard deviation alone is used.
    """
    _, (sd,) = centre_and_spread(points[:, None])
    interquartile_range = float(np.subtract(*np.percentile(points, [75, 25])))
    sd_from_quartiles = interquartile_range / 1.34 or sd
    return float(0.9 * min(sd, sd_from_quartiles) * len(points) ** -0.2)


class DensityEstimates(GibbsMixture):
    """Estimates the density of one column of numbers in three ways: by one Gaussian, by kernels, and by the mixture.

    Only the mixture needs inference, so this is the mixture's Gibbs sampler, with the other two estimates added.
    """

    def __init__(self, data: Table, inputs: Inputs, params: DensityParams, prior: GaussianPrior | None = None) -> None:
        columns = [index for index, column in enumerate(data.columns) if column.modelled_as != "time"]
        if len(columns) != 1:
            raise InputError(f"density takes one column, and {data.source} has {len(columns)}. Ignore the others.")
        (self.column,) = columns
        cells = data.with_columns(columns).numbers("density")
        self.points = cells[~np.isnan(cells)]
        self.density_params = params  # `self.params` are those of the mixture
        if len(np.unique(self.points)) < 2:
            raise InputError("density needs at least two different values.")
        self.has_counts = data.columns[self.column].kind == "count"
        numeric = replace(data.columns[self.column], kind="count" if self.has_counts else "continuous", role="")
        shared = {name: value for name, value in params if name in MixtureParams.model_fields}
        super().__init__(
            data.with_column(self.column, numeric),
            inputs,
            MixtureParams(covariance="diagonal", split_merge=1, **shared),
            prior,
        )
        self.mean, self.sd = (float(each[0]) for each in centre_and_spread(cells))
        self.bandwidth = silverman_bandwidth(self.points) if params.bandwidth == "auto" else float(params.bandwidth)

    def with_same_estimates(self, data: Table, inputs: Inputs) -> Self:
        return type(self)(data, inputs, self.density_params, self.likelihood.gaussian.estimated)

    def gaussian_density(self, x: np.ndarray) -> np.ndarray:
        """Return the parametric estimate at each x: the density of one Gaussian with the points' mean and sd."""
        return gaussian_mixture_density(x, np.array([self.mean]), self.sd)

    def kernel_density(self, x: np.ndarray) -> np.ndarray:
        """Return the kernel density estimate at each x:  p(x) = (1/n) Σᵢ N(x | xᵢ, h²),  with bandwidth h."""
        return gaussian_mixture_density(x, self.points, self.bandwidth)

    def mixture_density(self, sample: Sample, x: np.ndarray) -> np.ndarray:
        """Return the mixture's posterior predictive density at each x, averaged over the sampled partitions.

        The probability of a count is spread evenly over the numbers that round to it.
        """
        queries = np.full((len(x), len(self.data.columns)), np.nan)
        queries[:, self.column] = np.round(x).clip(0) if self.has_counts else x
        densities = np.exp(self.predict(sample, queries))
        if self.has_counts:
            densities[x < -0.5] = 0.0
        return np.where(np.isnan(x), np.nan, densities)

    def resolved_params(self, state: GibbsMixtureState) -> dict[str, Any]:
        of_mixture = {
            name: value for name, value in super().resolved_params(state).items() if name in dict(self.density_params)
        }
        return of_mixture | {"bandwidth": self.bandwidth}

    def summarise(self, state: GibbsMixtureState, sample: Sample) -> Mapping[str, Result]:
        """Return the three densities at any test values, or else at the data, and some of the mixture's results."""
        if len(self.task.test):
            x, names = self.task.test[:, self.column], self.task.test_names
        else:
            x, names = self.data.values[:, self.column], self.data.row_names
        estimates: dict[str, Callable[[np.ndarray], np.ndarray]] = {
            "gaussian": self.gaussian_density,
            "kernel": self.kernel_density,
            "mixture": partial(self.mixture_density, sample),
        }
        results = {name: Result(partial(estimate, x), ("row", names)) for name, estimate in estimates.items()}
        of_mixture = super().summarise(state, sample)
        kept = {key: of_mixture[key] for key in ("k_posterior", "log_predictive") if key in of_mixture}
        return results | kept | self.learnt_means(sample)
