"""The chapter's Box 1, by simulation: each estimator on many samples from a known density.

∫ E(estimate − truth)² = ∫ (E estimate − truth)² + ∫ Var estimate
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
from cogsim.models.clusters.density_estimates import DensityParams, gaussians, silverman

SIZES = (5, 15, 50, 150, 500)
REPEATS, SWEEPS, DRAWS = 24, 60, 16
GRID = np.linspace(-8, 8, 81)
TRUTHS = {  # means, standard deviations and weights
    "two-bumps": np.array([[-2.0, 1.5], [0.6, 1.0], [0.4, 0.6]]),
    "one-bump": np.array([[0.0], [1.5], [1.0]]),
}
ESTIMATORS = ("gaussian", "kernel", "mixture")


def errors_at(model: Model, params: DensityParams, size: int, widening: float = 1.0) -> np.ndarray:
    """estimators × (squared bias, variance). The kernel's bandwidth is Silverman's times `widening`."""
    means, sds, weights = TRUTHS[params.truth]
    estimates = np.array([estimated(model, params, size, repeat) for repeat in range(REPEATS)])
    for estimate, points in zip(estimates, (drawn(params.truth, size, n) for n in range(REPEATS)), strict=True):
        estimate[ESTIMATORS.index("kernel")] = gaussians(GRID, points, widening * silverman(points))
    variance, spacing = estimates.var(0, ddof=1), GRID[1] - GRID[0]
    # The mean of so few estimates still has some of their variance in it.
    bias = (estimates.mean(0) - gaussians(GRID, means, sds, weights)) ** 2 - variance / REPEATS
    return np.column_stack([np.maximum(bias.sum(1), 0), variance.sum(1)]) * spacing


def drawn(truth: str, size: int, repeat: int) -> np.ndarray:
    (means, sds, weights), rng = TRUTHS[truth], np.random.default_rng([size, repeat])
    bumps = rng.choice(len(means), size, p=weights)
    return np.asarray(rng.normal(means[bumps], sds[bumps]))


@lru_cache(maxsize=4 * len(SIZES) * REPEATS)
def estimated(model: Model, params: DensityParams, size: int, repeat: int) -> np.ndarray:
    """Kept one by one, so that a view that gives way to a command loses nothing."""
    progress.report("Simulating bias and variance", SIZES.index(size) * REPEATS + repeat, len(SIZES) * REPEATS)
    data, test = (Table(x[:, None], (Column("x"),)) for x in (drawn(params.truth, size, repeat), GRID))
    run = Run(Setup(model, data, params, {"test": test}, seed=repeat, chains=1))
    run.chain.run_to(sweep=SWEEPS)
    summary = summary_if_any(run.chains, max_draws=DRAWS)
    assert summary is not None
    return np.array([summary[name] for name in ESTIMATORS])
