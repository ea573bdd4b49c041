"""Learning a Gaussian process's hyperparameters, by maximising evidence × prior on all the training points.

Each positive hyperparameter has a normal prior on its log, centred on its 'auto' value. The function's mean has a
normal prior, in units of the spread of y. The priors are cut off a few standard deviations from their centres.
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
NUDGE = 1e-5  # the step of the central differences that give the kernel's derivatives
# Where the prior mean and the noise lie in the vector of hyperparameters.
MEAN = 0
NOISE = 1
CLIMBS = 2  # how many of the best starting positions the optimiser is run from
MOST_UNAIDED = 600  # with more points than this, the optima are first found on a pilot sample of them
PILOT_POINTS = 300


class Objective:
    """The loss that learning minimises: −log(evidence × prior) of a Gaussian process's hyperparameters.

    Its argument, a *position*, has an entry for each learnt hyperparameter: the log of its ratio to its initial value.
    For the prior mean, the entry is the difference from the initial value, in units of the spread of y. `rows` selects
    the training points to use.
    """

    def __init__(self, hyperparameters: Settings, rows: np.ndarray | slice = slice(None)) -> None:
        self.settings = hyperparameters
        self.entries = np.flatnonzero(hyperparameters.learnt)
        self.x = hyperparameters.x[rows]
        self.y = hyperparameters.y[rows]
        self._room = np.zeros((len(self.y), len(self.y)))
        # This term removes the units of y from the loss, or the optimiser's tolerances would depend on them.
        self.log_unit = len(self.y) * np.log(hyperparameters.y_size)

    def values(self, position: np.ndarray) -> np.ndarray:
        """Return the full vector of hyperparameters at a position of the optimiser."""
        shift = np.zeros(len(self.settings.first))
        shift[self.entries] = position
        values = self.settings.first * np.exp(shift)
        values[MEAN] = self.settings.first[MEAN] + shift[MEAN] * self.settings.y_size
        return values

    def __call__(self, position: np.ndarray, with_gradient: bool = True) -> tuple[float, np.ndarray]:
        """Return the loss at `position`, and its gradient. Without `with_gradient`, the gradient is only the prior's.

        With C = K + σ² I and w = C⁻¹ (y − m), the log evidence has the derivative ½ tr((w wᵀ − C⁻¹) ∂C).
        """
        progress.report("Learning the hyperparameters")
        x = self.x
        posterior = Prior(self.settings, self.values(position)).given(x, self.y, self._room)
        gradient = position / SPREAD**2
        loss = position @ gradient / 2 - posterior.log_evidence - self.log_unit
        if not with_gradient:
            return loss, gradient
        weights = compiled.runtime.lapack.solve(posterior.root, posterior.white.copy(), transposed=True)
        inverse = self._room  # it holds the Cholesky factor, which the next line turns into C⁻¹
        compiled.runtime.lapack.invert(inverse)
        for index, entry in enumerate(self.entries):
            if entry == MEAN:
                gradient[index] -= weights.sum() * self.settings.y_size
                continue
            step = NUDGE * np.eye(len(position))[index]
            above, below = (Prior(self.settings, self.values(position + sign * step)) for sign in (1, -1))
            change = (above.variance - below.variance) * (weights @ weights - np.trace(inverse)) / 2
            if entry != NOISE:
                change += compiled.priors.gp_covariance.evidence_change(
                    above.factors, below.factors, x, weights, inverse, np.empty((4, len(x)))
                )
            gradient[index] -= change / (2 * NUDGE)
        return loss, gradient

    def grid(self, lengthscale_shifts: Sequence[float], noise_shifts: Sequence[float]) -> list[np.ndarray]:
        """Return a starting position for each pairing of a shift in the log lengthscales with one in the log noise.

        The evidence often has two peaks, a wiggly function with little noise and a smooth one with much noise, so the
        search needs starts near both.
        """
        is_lengthscale, is_noise = (self.settings.named(name)[self.entries] for name in ("lengthscale", "noise"))
        return list(
            np.unique([a * is_lengthscale + b * is_noise for a, b in product(lengthscale_shifts, noise_shifts)], axis=0)
        )

    def ranked(self, positions: list[np.ndarray]) -> list[np.ndarray]:
        return sorted(positions, key=lambda position: self(position, with_gradient=False)[0])

    def climb(self, start: np.ndarray, widths: np.ndarray | None = None) -> tuple[float, np.ndarray]:
        """Minimise the loss by L-BFGS-B from `start`, and return the lowest loss and its position.

        `widths` estimates the posterior's standard deviation along each entry. If it is given, the search stops once
        it is within a fiftieth of those widths from the optimum.
        """
        from scipy.optimize import minimize

        unit = np.ones(len(start)) if widths is None else widths
        options = {} if widths is None else {"gtol": 0.02}

        def scaled(position: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient = self(position * unit)
            return loss, gradient * unit

        bounds = np.outer(REACH * SPREAD / unit, [-1, 1])
        optimum = minimize(scaled, start / unit, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return optimum.fun, optimum.x * unit

    def peaks(self) -> list[tuple[float, np.ndarray]]:
        """Run the optimiser from the best few points of a grid, and return the loss and position that each reaches."""
        starts = self.ranked(self.grid((0.0, -1.2, -2.4, -3.6, -4.8, 1.2), (0.0, -2.0, 1.3)))
        return [self.climb(start) for start in starts[:CLIMBS]]

    def curvatures(self, position: np.ndarray) -> np.ndarray:
        """Return the loss's second derivative along each entry of `position`, by finite differences of its gradient."""
        gradient = self(position)[1]
        steps = 1e-3 * np.eye(len(position))
        return np.array([(self(position + step)[1] - gradient) @ step / (step @ step) for step in steps])


def learn(hyperparameters: Settings) -> np.ndarray:
    """Return the vector of hyperparameters, with those set to 'learn' at the maximum of evidence × prior."""
    if not hyperparameters.learnt.any() or not len(hyperparameters.y):
        return hyperparameters.first.copy()
    objective = Objective(hyperparameters)
    optima = objective.peaks() if len(hyperparameters.y) <= MOST_UNAIDED else [after_pilot(objective)]
    loss, position = min(optima, key=lambda optimum: optimum[0])
    if not np.isfinite(loss):
        raise InputError("The kernel's hyperparameters could not be learnt. Give them numbers.", "kernel")
    return objective.values(position)


def after_pilot(objective: Objective) -> tuple[float, np.ndarray]:
    """Minimise the loss on a large data set, starting from a fit to a random sample. Return the loss and position.

    A sample cannot show the function's finest wiggles, so starts with short lengthscales are compared with the
    sample's optima, on all the points. The optimiser is then run from the best of them.
    """
    point_count = len(objective.y)
    pilot = Objective(objective.settings, np.random.default_rng(0).choice(point_count, PILOT_POINTS, replace=False))
    starts = [position for _, position in pilot.peaks()] + objective.grid((-3.6, -4.8), (0.0, -2.0))
    start = objective.ranked(starts)[0]
    # Information about the noise grows in proportion to the number of points, but about the kernel far more slowly.
    information_ratio = (point_count / PILOT_POINTS) ** np.where(objective.entries == NOISE, 1.0, 0.3)
    return objective.climb(start, np.fmax(information_ratio * pilot.curvatures(start), 1.0) ** -0.5)


def at_the_edge(hyperparameters: Settings, values: np.ndarray) -> list[str]:
    """Return the names of the learnt hyperparameters whose `values` lie where their prior is cut off."""
    names = []
    for slot in hyperparameters.listed:
        if slot.name != "mean" and hyperparameters.learnt[slot.entries].any():
            distance = np.abs(np.log(values[slot.entries] / hyperparameters.first[slot.entries]))
            if (distance > 0.99 * REACH * SPREAD).any():
                names.append(slot.name)
    return names
