"""Learning a kernel's hyperparameters: the peak of evidence × prior, on all the data.

Each positive one has a normal prior on its log, centred on its 'auto' value. The mean's is normal, in units of y.
"""

from itertools import product

import numpy as np

from cogsim import progress
from cogsim.errors import InputError
from cogsim.models.functions.posterior import Prior, whitened
from cogsim.models.functions.settings import Settings
from cogsim.models.hyperparameters import REACH

SPREAD = 2.0
NUDGE = 1e-5  # for the kernel's derivatives, by central differences
MEAN, NOISE = 0, 1
CLIMBS = 2


class Objective:
    """Minus the log posterior, as a function of the learnt entries' distances from their first values."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.entries = settings, np.flatnonzero(settings.learnt)
        # Without the units of y, the optimiser's tolerances would depend on them.
        self.log_unit = len(settings.y) * np.log(settings.y_size)

    def values(self, position: np.ndarray) -> np.ndarray:
        shift = np.zeros(len(self.settings.first))
        shift[self.entries] = position
        values = self.settings.first * np.exp(shift)
        values[MEAN] = self.settings.first[MEAN] + shift[MEAN] * self.settings.y_size
        return values

    def __call__(self, position: np.ndarray, slope: bool = True) -> tuple[float, np.ndarray]:
        progress.report("Learning the hyperparameters")
        x, prior = self.settings.x, Prior(self.settings, self.values(position))
        posterior = prior.given(x, self.settings.y)
        gradient = position / SPREAD**2
        loss = position @ gradient / 2 - posterior.log_evidence - self.log_unit
        if not slope:
            return loss, gradient
        inverse_root = whitened(posterior.root, np.eye(len(x)))
        weights = posterior.white @ inverse_root
        pull = (np.outer(weights, weights) - inverse_root.T @ inverse_root) / 2  # ∂ log evidence / ∂ K
        for place, entry in enumerate(self.entries):
            if entry == MEAN:
                gradient[place] -= weights.sum() * self.settings.y_size
                continue
            nudge = NUDGE * np.eye(len(position))[place]
            above, below = (Prior(self.settings, self.values(position + side * nudge)) for side in (1, -1))
            change = (above.variance - below.variance) * np.trace(pull)
            if entry != NOISE:
                change += np.vdot(pull, above.between(x) - below.between(x))
            gradient[place] -= change / (2 * NUDGE)
        return loss, gradient

    def starts(self) -> list[np.ndarray]:
        """The evidence often has two peaks, 'wiggly and exact' and 'smooth and noisy': begin near each."""
        lengths, noise = (self.settings.named(name)[self.entries] for name in ("lengthscale", "noise"))
        grid = product((0.0, -1.2, -2.4, -3.6, -4.8, 1.2), (0.0, -2.0, 1.3))
        distinct = np.unique([length * lengths + level * noise for length, level in grid], axis=0)
        return sorted(distinct, key=lambda start: self(start, slope=False)[0])[:CLIMBS]


def learn(settings: Settings) -> np.ndarray:
    if not settings.learnt.any() or not len(settings.y):
        return settings.first.copy()
    from scipy.optimize import minimize

    objective = Objective(settings)
    bounds = [(-REACH * SPREAD, REACH * SPREAD)] * len(objective.entries)
    peaks = [minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds) for start in objective.starts()]
    best = min(peaks, key=lambda peak: peak.fun)
    if not np.isfinite(best.fun):
        raise InputError("The kernel's hyperparameters could not be learnt. Give them numbers.", "kernel")
    return objective.values(best.x)


def at_the_edge(settings: Settings, values: np.ndarray) -> list[str]:
    """The names of those that the prior's cut-off stopped."""
    names = []
    for each in settings.listed:
        if each.name != "mean" and settings.learnt[each.entries].any():
            distance = np.abs(np.log(values[each.entries] / settings.first[each.entries]))
            names += [each.name] * bool((distance > 0.99 * REACH * SPREAD).any())
    return names
