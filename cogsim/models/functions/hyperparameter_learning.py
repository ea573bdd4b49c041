"""Learning a Gaussian process's hyperparameters, by maximising evidence × prior on all the training points.

Each positive hyperparameter has a normal prior on its log, centred on its 'auto' value. The function's mean has a
normal prior, in units of the spread of y. The priors are cut off a few standard deviations from their centres.
"""

from itertools import compress
from typing import NamedTuple

import numpy as np

from cogsim import compiled, progress
from cogsim.data.scaling import centre_and_spread
from cogsim.errors import InputError
from cogsim.models.functions.gp_posterior import GaussianProcessPrior
from cogsim.models.functions.kernel_hyperparameters import KernelHyperparameters
from cogsim.parts.hyperparameters import REACH

PRIOR_SD = 2.0
LIMIT = REACH * PRIOR_SD  # how far the log of a hyperparameter may move from its initial value
# The logs that are scanned, relative to the initial values: of the lengthscales, and of the amplitude and the noise.
LENGTHSCALE_GRID = np.arange(-4.8, 2.5, 0.6)
SCALE_GRID = np.linspace(-LIMIT, LIMIT, 57)
ROUNDING_ERROR = 1e-13  # an eigenvalue is uncertain by this fraction of the largest
DIFFERENCE_STEP = 1e-5  # the step of the central differences that give the kernel's derivatives
# Where the prior mean and the noise lie in the vector of hyperparameters.
MEAN_ENTRY = 0
NOISE_ENTRY = 1
OPTIMISER_STARTS = 3  # how many of the best starting positions the optimiser is run from
MAX_POINTS_WITHOUT_PILOT = 600  # with more points than this, the optima are first found on a pilot sample of them
PILOT_POINTS = 300
PILOT_PATCHES = 10  # a second sample of that size is made of this many patches of neighbouring points


class Candidate(NamedTuple):
    """A position in the search for hyperparameters, and its loss. `HyperparameterObjective` explains both."""

    loss: float
    position: np.ndarray


def loss_of(candidate: Candidate) -> float:
    return candidate.loss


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
        posterior = GaussianProcessPrior.from_vector(
            self.hyperparameters, self.hyperparameters_at(position)
        ).condition_on(x, self.y, self._buffer)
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
                GaussianProcessPrior.from_vector(self.hyperparameters, self.hyperparameters_at(position + sign * step))
                for sign in (1, -1)
            )
            change = (above.noise_variance - below.noise_variance) * (weights @ weights - np.trace(inverse)) / 2
            if entry != NOISE_ENTRY:
                change += compiled.priors.gp_covariance.log_evidence_change(
                    above.factors, below.factors, x, weights, inverse, np.empty((4, len(x)))
                )
            gradient[index] -= change / (2 * DIFFERENCE_STEP)
        return loss, gradient

    def mask_of(self, name: str) -> np.ndarray:
        """Return a boolean mask of the entries of a position that hold the hyperparameter `name`."""
        return self.hyperparameters.mask_of(name)[self.entries]

    def with_best_amplitude_and_noise(self, position: np.ndarray) -> Candidate:
        """Return `position` with the amplitude and the noise that suit its other entries best, on a grid.

        Scaling all the amplitudes by a, the eigenvalues λ of K become a² λ, and those of K + σ² I become a² λ + σ². So
        one eigendecomposition gives the evidence for every a and σ. Whichever is not learnt keeps its value.
        """
        progress.report("Learning the hyperparameters")
        is_amplitude, is_noise = self.mask_of("amplitude"), self.mask_of("noise")
        can_scale_kernel = is_amplitude.sum() == self.hyperparameters.mask_of("amplitude").sum()
        prior = GaussianProcessPrior.from_vector(self.hyperparameters, self.hyperparameters_at(position))
        eigenvalues, eigenvectors = np.linalg.eigh(prior.kernel_matrix(self.x))
        squared_errors = ((self.y - prior.mean) @ eigenvectors) ** 2
        candidates = []
        for log_scale in SCALE_GRID - position[is_amplitude].mean() if can_scale_kernel else [0.0]:
            noise_shifts = SCALE_GRID - position[is_noise] if is_noise.any() else np.zeros(1)
            positions = position + log_scale * is_amplitude + np.outer(noise_shifts, is_noise)
            signal = np.exp(2 * log_scale) * np.maximum(eigenvalues, 0)
            noise = np.maximum(prior.noise_variance * np.exp(2 * noise_shifts), ROUNDING_ERROR * signal.max())
            variances = signal + noise[:, None]
            log_evidence = -0.5 * (squared_errors / variances + np.log(2 * np.pi * variances)).sum(1)
            losses = (positions**2).sum(1) / (2 * PRIOR_SD**2) - log_evidence - self.log_unit
            candidates.append(Candidate(losses.min(), positions[losses.argmin()].clip(-LIMIT, LIMIT)))
        return min(candidates, key=loss_of)

    def scan_lengthscales(self, position: np.ndarray, which: np.ndarray) -> list[Candidate]:
        """Try each value on a grid for the lengthscales in the mask `which`, and return the local minima of the loss.

        The evidence often has several peaks, such as a wiggly function with little noise and a smooth one with much
        noise. Each lengthscale is judged at its own best amplitude and noise, or a narrow peak would be overlooked.
        """
        grid = LENGTHSCALE_GRID if which.any() else [0.0]
        scan = [self.with_best_amplitude_and_noise(np.where(which, shift, position)) for shift in grid]
        losses = np.r_[np.inf, [candidate.loss for candidate in scan], np.inf]
        return list(compress(scan, (losses[1:-1] <= losses[:-2]) & (losses[1:-1] <= losses[2:])))

    def minimise_from(self, start: np.ndarray, widths: np.ndarray | None = None) -> Candidate:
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

        bounds = np.outer(LIMIT / unit, [-1, 1])
        optimum = minimize(scaled, start / unit, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return Candidate(optimum.fun, optimum.x * unit)

    def local_optima(self) -> list[Candidate]:
        """Return the optima that are reached from the best few starts that scans of the lengthscales give.

        The lengthscales are first scanned together. If there are several, each is then scanned alone, since one input
        or one term of the kernel may vary much faster than the others.
        """
        is_lengthscale = self.mask_of("lengthscale")
        optima = self.minimise_from_best(self.scan_lengthscales(np.zeros(len(self.entries)), is_lengthscale))
        if is_lengthscale.sum() > 1:
            best = min(optima, key=loss_of).position
            masks = np.eye(len(best), dtype=bool)[is_lengthscale]
            optima += self.minimise_from_best([start for mask in masks for start in self.scan_lengthscales(best, mask)])
        return optima

    def minimise_from_best(self, starts: list[Candidate]) -> list[Candidate]:
        return [self.minimise_from(start.position) for start in sorted(starts, key=loss_of)[:OPTIMISER_STARTS]]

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
    loss, position = min(optima, key=loss_of)
    if not np.isfinite(loss):
        raise InputError("The kernel's hyperparameters could not be learnt. Give them numbers.", "kernel")
    return objective.hyperparameters_at(position)


def minimise_after_pilot(objective: HyperparameterObjective) -> Candidate:
    """Minimise the loss on a large data set, starting from fits to two samples. Return the loss and position.

    A random sample shows the function's broad shape, and patches of neighbouring points show its finest wiggles.
    The starts that the two suggest are compared on all the points, and the optimiser is run from the best.
    """
    point_count = len(objective.y)
    random_rows = np.random.default_rng(0).choice(point_count, PILOT_POINTS, replace=False)
    pilot = HyperparameterObjective(objective.hyperparameters, random_rows)
    patches = HyperparameterObjective(objective.hyperparameters, rows_near(objective.x, random_rows[:PILOT_PATCHES]))
    fine_scan = patches.scan_lengthscales(np.zeros(len(patches.entries)), patches.mask_of("lengthscale"))
    starts = [candidate.position for candidate in pilot.local_optima() + fine_scan]
    start = min(starts, key=lambda position: objective(position, with_gradient=False)[0])
    # Information about the noise grows in proportion to the number of points, but about the kernel far more slowly.
    information_ratio = (point_count / PILOT_POINTS) ** np.where(objective.entries == NOISE_ENTRY, 1.0, 0.3)
    return objective.minimise_from(start, np.fmax(information_ratio * pilot.curvatures(start), 1.0) ** -0.5)


def rows_near(x: np.ndarray, centre_rows: np.ndarray) -> np.ndarray:
    """Return at most PILOT_POINTS rows of `x`: equally many nearest neighbours of each of the `centre_rows`."""
    standardised = x / centre_and_spread(x)[1]
    distances = np.linalg.norm(standardised - standardised[centre_rows, None], axis=2)
    return np.unique(np.argsort(distances, axis=1, kind="stable")[:, : PILOT_POINTS // len(centre_rows)])


def names_at_prior_limit(hyperparameters: KernelHyperparameters, values: np.ndarray) -> list[str]:
    """Return the names of the learnt hyperparameters whose `values` lie where their prior is cut off."""
    names = []
    for slot in hyperparameters.slots:
        if slot.name != "mean" and hyperparameters.is_learnt[slot.entries].any():
            distance = np.abs(np.log(values[slot.entries] / hyperparameters.initial_values[slot.entries]))
            if (distance > 0.99 * LIMIT).any():
                names.append(slot.name)
    return names
