"""Learning a Gaussian process's hyperparameters, by maximising evidence × prior on all the training points.

Each positive hyperparameter has a normal prior on its log, centred on its 'auto' value. The function's mean has a
normal prior, in units of the spread of y. The priors are cut off a few standard deviations from their centres.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from cogsim import compiled, progress
from cogsim.errors import InputError
from cogsim.models.functions.gp_posterior import GaussianProcessPrior
from cogsim.models.functions.kernel_hyperparameters import KernelHyperparameters
from cogsim.parts.hyperparameters import REACH

PRIOR_SD = 2.0
DIFFERENCE_STEP = 1e-5  # the step of the central differences that give the kernel's derivatives
# Where the prior mean and the noise lie in the vector of hyperparameters.
MEAN_ENTRY = 0
NOISE_ENTRY = 1
OPTIMISER_STARTS = 2  # how many of the best starting positions the optimiser is run from
MAX_POINTS_WITHOUT_PILOT = 600  # with more points than this, the optima are first found on a pilot sample of them
PILOT_POINTS = 300


class HyperparameterObjective:
    """The loss that learning minimises: −log(evidence × prior) of a Gaussian process's hyperparameters.

    Its argument, a *position*, has an entry for each learnt hyperparameter: the log of its ratio to its initial value.
    For the prior mean, the entry is the difference from the initial value, in units of the spread of y. `rows` selects
    the training points to use.
    """

    def __init__(self, hyperparameters: KernelHyperparameters, rows: np.ndarray | slice = slice(None)) -> None:
        self.hyperparameters = hyperparameters
        self.entries = np.flatnonzero(hyperparameters.is_learnt)
        self.x = hyperparameters.x[rows]
        self.y = hyperparameters.y[rows]
        self._buffer = np.zeros((len(self.y), len(self.y)))
        # This term removes the units of y from the loss, or the optimiser's tolerances would depend on them.
        self.log_unit = len(self.y) * np.log(hyperparameters.y_scale)

    def hyperparameters_at(self, position: np.ndarray) -> np.ndarray:
        """Return all the hyperparameters, given the optimiser's `position`: the learnt ones' shifts from
        their start.
        """
        shift = np.zeros(len(self.hyperparameters.initial_values))
        shift[self.entries] = position
        values = self.hyperparameters.initial_values * np.exp(shift)
        values[MEAN_ENTRY] = (
            self.hyperparameters.initial_values[MEAN_ENTRY] + shift[MEAN_ENTRY] * self.hyperparameters.y_scale
        )
        return values

    def __call__(self, position: np.ndarray, with_gradient: bool = True) -> tuple[float, np.ndarray]:
        """Return −log(evidence × prior) and its gradient, with the learnt hyperparameters shifted by `position`.

        Without `with_gradient`, the gradient is only the prior's. With C = K + σ² I and w = C⁻¹ (y − m), the log
        evidence has the derivative ½ tr((w wᵀ − C⁻¹) ∂C).
        """
        progress.report("Learning the hyperparameters")
        x = self.x
        posterior = GaussianProcessPrior(self.hyperparameters, self.hyperparameters_at(position)).condition_on(
            x, self.y, self._buffer
        )
        gradient = position / PRIOR_SD**2
        loss = position @ gradient / 2 - posterior.log_evidence - self.log_unit
        if not with_gradient:
            return loss, gradient
        weights = compiled.runtime.lapack.solve_triangular(
            posterior.cholesky, posterior.standardised_errors.copy(), transposed=True
        )
        inverse = self._buffer  # it holds the Cholesky factor, which the next line turns into C⁻¹
        compiled.runtime.lapack.invert_from_cholesky(inverse)
        for index, entry in enumerate(self.entries):
            if entry == MEAN_ENTRY:
                gradient[index] -= weights.sum() * self.hyperparameters.y_scale
                continue
            step = DIFFERENCE_STEP * np.eye(len(position))[index]
            above, below = (
                GaussianProcessPrior(self.hyperparameters, self.hyperparameters_at(position + sign * step))
                for sign in (1, -1)
            )
            change = (above.noise_variance - below.noise_variance) * (weights @ weights - np.trace(inverse)) / 2
            if entry != NOISE_ENTRY:
                change += compiled.priors.gp_covariance.log_evidence_change(
                    above.factors, below.factors, x, weights, inverse, np.empty((4, len(x)))
                )
            gradient[index] -= change / (2 * DIFFERENCE_STEP)
        return loss, gradient

    def starting_grid(self, lengthscale_shifts: Sequence[float], noise_shifts: Sequence[float]) -> list[np.ndarray]:
        """Return a starting position for each pairing of a shift in the log lengthscales with one in the log noise.

        The evidence often has two peaks, a wiggly function with little noise and a smooth one with much noise, so the
        search needs starts near both.
        """
        is_lengthscale, is_noise = (
            self.hyperparameters.mask_of(name)[self.entries] for name in ("lengthscale", "noise")
        )
        return list(
            np.unique([a * is_lengthscale + b * is_noise for a, b in product(lengthscale_shifts, noise_shifts)], axis=0)
        )

    def sorted_by_loss(self, positions: list[np.ndarray]) -> list[np.ndarray]:
        return sorted(positions, key=lambda position: self(position, with_gradient=False)[0])

    def minimise_from(self, start: np.ndarray, widths: np.ndarray | None = None) -> tuple[float, np.ndarray]:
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

        bounds = np.outer(REACH * PRIOR_SD / unit, [-1, 1])
        optimum = minimize(scaled, start / unit, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return optimum.fun, optimum.x * unit

    def local_optima(self) -> list[tuple[float, np.ndarray]]:
        """Run the optimiser from the best few points of a grid, and return the loss and position that each reaches."""
        starts = self.sorted_by_loss(self.starting_grid((0.0, -1.2, -2.4, -3.6, -4.8, 1.2), (0.0, -2.0, 1.3)))
        return [self.minimise_from(start) for start in starts[:OPTIMISER_STARTS]]

    def curvatures(self, position: np.ndarray) -> np.ndarray:
        """Return the second derivative of −log(evidence × prior) along each learnt hyperparameter, at `position`.

        It is found by finite differences of the gradient.
        """
        gradient = self(position)[1]
        steps = 1e-3 * np.eye(len(position))
        return np.array([(self(position + step)[1] - gradient) @ step / (step @ step) for step in steps])


def learn_hyperparameters(hyperparameters: KernelHyperparameters) -> np.ndarray:
    """Return the vector of hyperparameters, with those set to 'learn' at the maximum of evidence × prior."""
    if not hyperparameters.is_learnt.any() or not len(hyperparameters.y):
        return hyperparameters.initial_values.copy()
    objective = HyperparameterObjective(hyperparameters)
    optima = (
        objective.local_optima()
        if len(hyperparameters.y) <= MAX_POINTS_WITHOUT_PILOT
        else [minimise_after_pilot(objective)]
    )
    loss, position = min(optima, key=lambda optimum: optimum[0])
    if not np.isfinite(loss):
        raise InputError("The kernel's hyperparameters could not be learnt. Give them numbers.", "kernel")
    return objective.hyperparameters_at(position)


def minimise_after_pilot(objective: HyperparameterObjective) -> tuple[float, np.ndarray]:
    """Minimise the loss on a large data set, starting from a fit to a random sample. Return the loss and position.

    A sample cannot show the function's finest wiggles, so starts with short lengthscales are compared with the
    sample's optima, on all the points. The optimiser is then run from the best of them.
    """
    point_count = len(objective.y)
    pilot = HyperparameterObjective(
        objective.hyperparameters, np.random.default_rng(0).choice(point_count, PILOT_POINTS, replace=False)
    )
    starts = [position for _, position in pilot.local_optima()] + objective.starting_grid((-3.6, -4.8), (0.0, -2.0))
    start = objective.sorted_by_loss(starts)[0]
    # Information about the noise grows in proportion to the number of points, but about the kernel far more slowly.
    information_ratio = (point_count / PILOT_POINTS) ** np.where(objective.entries == NOISE_ENTRY, 1.0, 0.3)
    return objective.minimise_from(start, np.fmax(information_ratio * pilot.curvatures(start), 1.0) ** -0.5)


def names_at_prior_limit(hyperparameters: KernelHyperparameters, values: np.ndarray) -> list[str]:
    """Return the names of the learnt hyperparameters whose `values` lie where their prior is cut off."""
    names = []
    for slot in hyperparameters.slots:
        if slot.name != "mean" and hyperparameters.is_learnt[slot.entries].any():
            distance = np.abs(np.log(values[slot.entries] / hyperparameters.initial_values[slot.entries]))
            if (distance > 0.99 * REACH * PRIOR_SD).any():
                names.append(slot.name)
    return names
