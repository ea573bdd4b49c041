"""Learning a kernel's hyperparameters: the peak of evidence × prior, on all the data.

Each positive one has a normal prior on its log, centred on its 'auto' value. The mean's is normal, in units of y.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from cogsim import compiled, progress
from cogsim.errors import InputError
from cogsim.models.functions.posterior import Prior
from cogsim.models.functions.settings import Settings
from cogsim.parts.hyperparameters import REACH

SPREAD = 2.0
NUDGE = 1e-5  # for the kernel's derivatives, by central differences
MEAN, NOISE = 0, 1
CLIMBS = 2
MOST_UNAIDED, PILOT_POINTS = 600, 300  # with more points, peaks are first found on a sample of them


class Objective:
    """Minus the log posterior, as a function of the learnt entries' distances from their first values."""

    def __init__(self, settings: Settings, rows: np.ndarray | slice = slice(None)) -> None:
        self.settings, self.entries = settings, np.flatnonzero(settings.learnt)
        self.x, self.y = settings.x[rows], settings.y[rows]
        self._room = np.zeros((len(self.y), len(self.y)))
        # Without the units of y, the optimiser's tolerances would depend on them.
        self.log_unit = len(self.y) * np.log(settings.y_size)

    def values(self, position: np.ndarray) -> np.ndarray:
        shift = np.zeros(len(self.settings.first))
        shift[self.entries] = position
        values = self.settings.first * np.exp(shift)
        values[MEAN] = self.settings.first[MEAN] + shift[MEAN] * self.settings.y_size
        return values

    def __call__(self, position: np.ndarray, slope: bool = True) -> tuple[float, np.ndarray]:
        progress.report("Learning the hyperparameters")
        x, prior = self.x, Prior(self.settings, self.values(position))
        posterior = prior.given(x, self.y, self._room)
        gradient = position / SPREAD**2
        loss = position @ gradient / 2 - posterior.log_evidence - self.log_unit
        if not slope:
            return loss, gradient
        weights, inverse = (
            compiled.runtime.lapack.solve(posterior.root, posterior.white.copy(), transposed=True),
            self._room,
        )
        compiled.runtime.lapack.invert(inverse)
        for place, entry in enumerate(self.entries):
            if entry == MEAN:
                gradient[place] -= weights.sum() * self.settings.y_size
                continue
            nudge = NUDGE * np.eye(len(position))[place]
            above, below = (Prior(self.settings, self.values(position + side * nudge)) for side in (1, -1))
            change = (above.variance - below.variance) * (weights @ weights - np.trace(inverse)) / 2
            if entry != NOISE:
                change += compiled.priors.gp_covariance.evidence_change(
                    above.factors, below.factors, x, weights, inverse, np.empty((4, len(x)))
                )
            gradient[place] -= change / (2 * NUDGE)
        return loss, gradient

    def grid(self, lengths: Sequence[float], noises: Sequence[float]) -> list[np.ndarray]:
        """The evidence often has two peaks, 'wiggly and exact' and 'smooth and noisy', so both are tried."""
        of_length, of_noise = (self.settings.named(name)[self.entries] for name in ("lengthscale", "noise"))
        return list(np.unique([a * of_length + b * of_noise for a, b in product(lengths, noises)], axis=0))

    def ranked(self, positions: list[np.ndarray]) -> list[np.ndarray]:
        return sorted(positions, key=lambda position: self(position, slope=False)[0])

    def climb(self, start: np.ndarray, widths: np.ndarray | None = None) -> tuple[float, np.ndarray]:
        """Told the peak's widths, it stops within a fiftieth of them."""
        from scipy.optimize import minimize

        unit, options = (np.ones(len(start)), {}) if widths is None else (widths, {"gtol": 0.02})

        def scaled(position: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient = self(position * unit)
            return loss, gradient * unit

        bounds = np.outer(REACH * SPREAD / unit, [-1, 1])
        peak = minimize(scaled, start / unit, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return peak.fun, peak.x * unit

    def peaks(self) -> list[tuple[float, np.ndarray]]:
        starts = self.ranked(self.grid((0.0, -1.2, -2.4, -3.6, -4.8, 1.2), (0.0, -2.0, 1.3)))
        return [self.climb(start) for start in starts[:CLIMBS]]

    def curvatures(self, position: np.ndarray) -> np.ndarray:
        slope, steps = self(position)[1], 1e-3 * np.eye(len(position))
        return np.array([(self(position + step)[1] - slope) @ step / (step @ step) for step in steps])


def learn(settings: Settings) -> np.ndarray:
    if not settings.learnt.any() or not len(settings.y):
        return settings.first.copy()
    objective = Objective(settings)
    peaks = objective.peaks() if len(settings.y) <= MOST_UNAIDED else [after_pilot(objective)]
    loss, position = min(peaks, key=lambda peak: peak[0])
    if not np.isfinite(loss):
        raise InputError("The kernel's hyperparameters could not be learnt. Give them numbers.", "kernel")
    return objective.values(position)


def after_pilot(objective: Objective) -> tuple[float, np.ndarray]:
    """A sample cannot see the finest wiggles, so short lengthscales compete with its peaks on all the points."""
    points = len(objective.y)
    pilot = Objective(objective.settings, np.random.default_rng(0).choice(points, PILOT_POINTS, replace=False))
    start = objective.ranked([*(peak for _, peak in pilot.peaks()), *objective.grid((-3.6, -4.8), (0.0, -2.0))])[0]
    # Every point tells as much again about the noise, but little more about the function's shape.
    more = (points / PILOT_POINTS) ** np.where(objective.entries == NOISE, 1.0, 0.3)
    return objective.climb(start, np.fmax(more * pilot.curvatures(start), 1.0) ** -0.5)


def at_the_edge(settings: Settings, values: np.ndarray) -> list[str]:
    """The names of those that the prior's cut-off stopped."""
    names = []
    for each in settings.listed:
        if each.name != "mean" and settings.learnt[each.entries].any():
            distance = np.abs(np.log(values[each.entries] / settings.first[each.entries]))
            names += [each.name] * bool((distance > 0.99 * REACH * SPREAD).any())
    return names
