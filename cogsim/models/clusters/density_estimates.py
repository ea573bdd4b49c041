"""Three estimates of a density from the same points: one Gaussian, a kernel on each point, and the mixture."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np

from cogsim.data.scaling import centre_and_spread
from cogsim.data.table import Table
from cogsim.engine.params import Auto, Control, Params, Positive
from cogsim.engine.protocol import Inputs
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError
from cogsim.models.base.markov_chain import SamplerState
from cogsim.models.clusters.gibbs import GibbsMixture
from cogsim.models.clusters.params import Concentration, MixtureParams, Width

CELLS_AT_ONCE = 2**22


class DensityParams(Params):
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
    alpha: Concentration = 1.0
    sigma0: Width = "learn"
    truth: Annotated[
        Literal["two-bumps", "one-bump"],
        Control(
            "truth", "The density that the view of bias and variance draws its own samples from.", sampled_under=False
        ),
    ] = "two-bumps"


def gaussians(at: np.ndarray, centres: np.ndarray, sd: Any, weights: Any = None) -> np.ndarray:
    """The density of their mixture."""
    size, found = 1 + CELLS_AT_ONCE // len(centres), []
    for start in range(0, len(at), size):
        with np.errstate(over="ignore"):
            each = np.exp(-0.5 * ((at[start : start + size, None] - centres) / sd) ** 2) / sd / np.sqrt(2 * np.pi)
        found.append(np.average(each, axis=1, weights=weights))
    return np.concatenate(found)


def silverman(points: np.ndarray) -> float:
    sd = float(centre_and_spread(points[:, None])[1][0])
    quartiles = float(np.subtract(*np.percentile(points, [75, 25]))) / 1.34 or sd
    return float(0.9 * min(sd, quartiles) * len(points) ** -0.2)


class Densities(GibbsMixture):
    def __init__(self, data: Table, inputs: Inputs, params: DensityParams) -> None:
        if len(data.columns) != 1:
            raise InputError(f"density takes one column, and {data.source} has {len(data.columns)}. Ignore the others.")
        cells = data.numbers("density")
        self.points, self.own = cells[~np.isnan(cells)], params
        if len(np.unique(self.points)) < 2:
            raise InputError("density needs at least two different values.")
        continuous = data.with_column(0, replace(data.columns[0], kind="continuous", role=""))
        super().__init__(continuous, inputs, MixtureParams(alpha=params.alpha, sigma0=params.sigma0))
        self.mean, self.sd = (float(each[0]) for each in centre_and_spread(cells))
        self.bandwidth = silverman(self.points) if params.bandwidth == "auto" else float(params.bandwidth)

    def gaussian(self, at: np.ndarray) -> np.ndarray:
        return gaussians(at, np.array([self.mean]), self.sd)

    def kernel(self, at: np.ndarray) -> np.ndarray:
        return gaussians(at, self.points, self.bandwidth)

    def mixture(self, sample: Sample, at: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(at), np.nan, np.exp(self.predict(sample, at[:, None])))

    def resolved_params(self, state: SamplerState) -> dict[str, Any]:
        found = {name: value for name, value in super().resolved_params(state).items() if name in dict(self.own)}
        return found | {"bandwidth": self.bandwidth}

    def summarise(self, state: SamplerState, sample: Sample) -> Mapping[str, Result]:
        tested = len(self.task.test) > 0
        at = (self.task.test if tested else self.data.values)[:, 0]
        rows = ("row", self.task.test_names if tested else self.data.row_names)
        estimates: dict[str, Any] = {
            "gaussian": self.gaussian,
            "kernel": self.kernel,
            "mixture": partial(self.mixture, sample),
        }
        results = {name: Result(partial(estimate, at), rows) for name, estimate in estimates.items()}
        mixture = super().summarise(state, sample)
        shared = {key: mixture[key] for key in ("k_posterior", "log_predictive") if key in mixture}
        return results | shared | self.learnt_means(sample)
