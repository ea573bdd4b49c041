"""The bias-variance trade-off, found by applying each density estimator to samples from a known density.

An estimate's expected squared error, integrated over x, is its squared bias plus its variance:

    ∫ E(estimate − truth)² = ∫ (E estimate − truth)² + ∫ Var estimate

Source: Austerweil, Gershman, Tenenbaum & Griffiths (2015), Box 1.
"""

from functools import lru_cache

import numpy as np

from cogsim import progress
from cogsim.data.columns import Column
from cogsim.data.table import Table
from cogsim.engine.posterior import summary_if_any
from cogsim.engine.protocol import Model
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup
from cogsim.models.clusters.density_estimates import DensityParams, gaussian_mixture_density, silverman_bandwidth

SIZES = (5, 15, 50, 150, 500)  # the numbers of points in a sample
REPEATS = 24  # how many samples are drawn at each size
SWEEPS = 60  # the length of the mixture's chain on each sample
DRAWS = 16  # how many of that chain's draws its estimate averages over
GRID = np.linspace(-8, 8, 81)  # the values of x at which the densities are compared
TRUTHS = {  # each true density is a mixture of Gaussians, given by their means, standard deviations and weights
    "two-bumps": np.array([[-2.0, 1.5], [0.6, 1.0], [0.4, 0.6]]),
    "one-bump": np.array([[0.0], [1.5], [1.0]]),
}
ESTIMATORS = ("gaussian", "kernel", "mixture")
ERROR_TERMS = ("squared bias", "variance")


def bias_and_variance(model: Model, params: DensityParams, size: int, bandwidth_factor: float = 1.0) -> np.ndarray:
    """Return each estimator's integrated squared bias and variance on samples of `size` points, as estimators × 2.

        squared bias = ∫ (E estimate − truth)²,   variance = ∫ Var estimate

    `model` is the density model, and `params.truth` names the true density. The kernel's bandwidth is Silverman's times
    `bandwidth_factor`.
    """
    means, sds, weights = TRUTHS[params.truth]
    estimates = np.array([estimates_from_sample(model, params, size, repeat) for repeat in range(REPEATS)])
    for repeat in range(REPEATS):  # the cached estimates used the automatic bandwidth, so the kernel's is redone
        points = simulated_sample(params.truth, size, repeat)
        estimates[repeat, ESTIMATORS.index("kernel")] = gaussian_mixture_density(
            GRID, points, bandwidth_factor * silverman_bandwidth(points)
        )
    variance = estimates.var(0, ddof=1)
    # The mean of so few estimates still has some of their variance in it, which is taken out.
    squared_bias = (estimates.mean(0) - gaussian_mixture_density(GRID, means, sds, weights)) ** 2 - variance / REPEATS
    spacing = GRID[1] - GRID[0]
    return np.column_stack([np.maximum(squared_bias.sum(1), 0), variance.sum(1)]) * spacing


def simulated_sample(truth: str, size: int, repeat: int) -> np.ndarray:
    """Return `size` points from the true density of this name. The random seed depends on `size` and `repeat`."""
    means, sds, weights = TRUTHS[truth]
    rng = np.random.default_rng([size, repeat])
    components = rng.choice(len(means), size, p=weights)
    return np.asarray(rng.normal(means[components], sds[components]))


@lru_cache(maxsize=4 * len(SIZES) * REPEATS)
def estimates_from_sample(model: Model, params: DensityParams, size: int, repeat: int) -> np.ndarray:
    """Return the Gaussian, kernel and mixture estimates of a density from one simulated sample of `size` points.

    The result is estimators × a fixed grid of x. Each sample's estimates are cached separately, so that no work is lost
    if the user interrupts the simulation.
    """
    progress.report("Simulating bias and variance", SIZES.index(size) * REPEATS + repeat, len(SIZES) * REPEATS)
    data = Table(simulated_sample(params.truth, size, repeat)[:, None], (Column("x"),))
    test = Table(GRID[:, None], (Column("x"),))
    run = Run(Setup(model, data, params, {"test": test}, seed=repeat, chains=1))
    run.chain.run_to(sweep=SWEEPS)
    summary = summary_if_any(run.chains, max_draws=DRAWS)
    assert summary is not None
    return np.array([summary[name] for name in ESTIMATORS])
