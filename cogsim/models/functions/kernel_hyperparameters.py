"""The hyperparameters of a Gaussian process, laid out as one vector.

Each entry is either a number that the user gave, a value scaled to the data ('auto'), or a value to learn ('learn').
The kernels' formulas, which use these values, are computed in compiled/priors/gp_covariance.py.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cogsim.data.scaling import centre_and_spread, root_mean_square
from cogsim.engine.params import per_column, scalar_or_tuple
from cogsim.errors import InputError
from cogsim.models.functions.gp_params import GaussianProcessParams
from cogsim.models.functions.kernel_expression import KERNEL_ARGUMENTS, KernelFactor, parse_kernel, write_kernel

ONE_PER_INPUT = ("lengthscale", "period", "centre")  # these have a value for each input column
NO_FACTOR = -1  # the factor index of the prior mean and the noise, which belong to no factor of the kernel
AUTO_NOISE_FRACTION = 0.2  # the automatic noise, as a fraction of the spread of y


@dataclass(frozen=True)
class HyperparameterSlot:
    """Where one hyperparameter, such as one kernel's lengthscale, lies in the vector of all the hyperparameters."""

    factor: int  # the index of the kernel factor that it belongs to, or NO_FACTOR
    name: str
    entries: slice
    inherited: bool  # True if it comes from the model's parameter, and not from an argument in the kernel expression


class KernelHyperparameters:
    """The layout and the initial values of a Gaussian process's hyperparameters, for training points `x` and `y`.

    The vector holds the prior mean, the noise's standard deviation, each kernel factor's hyperparameters other than its
    amplitude, and finally the amplitudes. A method that takes `values` expects a vector with that layout.
    """

    def __init__(self, params: GaussianProcessParams, x: np.ndarray, y: np.ndarray) -> None:
        self.params = params
        self.factors = parse_kernel(params.expression)
        self.x = x
        self.y = y
        self.slots: list[HyperparameterSlot] = []
        # These are the given or automatic values. Learning starts from them, and its prior is centred on them.
        self.initial_values = np.empty(0)
        self.is_learnt = np.empty(0, dtype=bool)
        self._add(NO_FACTOR, "mean", params.mean, centre_and_spread(y[:, None])[0][0])
        self.y_scale = (
            float(root_mean_square(y[:, None] - self.initial_values[0])[0]) or abs(self.initial_values[0]) or 1.0
        )
        if not 1e-100 < self.y_scale < 1e100:
            raise InputError(f"y strays from the mean by around {self.y_scale:.0e}. Rescale it to be nearer 1.")
        self._add(NO_FACTOR, "noise", params.noise, AUTO_NOISE_FRACTION * self.y_scale)
        # An automatic amplitude makes the standard deviation of its whole product match the spread of y.
        factor_sds = [self._add_factor(index) for index in range(len(self.factors))]
        term_of = np.cumsum([0, *(factor.ends_term for factor in self.factors)])
        for index, factor in enumerate(self.factors):
            term_sd = np.prod([sd for other, sd in enumerate(factor_sds) if term_of[other] == term_of[index]])
            self._add(index, "amplitude", params.changed(factor.arguments).amplitude, self.y_scale / (term_sd or 1.0))

    def _add_factor(self, index: int) -> float:
        """Append the hyperparameters of one kernel factor, all but its amplitude.

        Returns the typical prior standard deviation that the factor would have with an amplitude of 1.
        """
        factor = self.factors[index]
        x_mean, x_spread = centre_and_spread(self.x)
        params = self.params.changed(factor.arguments)
        names = KERNEL_ARGUMENTS[factor.name]
        if "lengthscale" in names:
            self._add(index, "lengthscale", params.lengthscale, 1.0 if factor.name == "periodic" else x_spread)
            if "period" in names:
                guess = [strongest_period(x, self.y) for x in self.x.T] if isinstance(params.period, str) else 1.0
                self._add(index, "period", params.period, guess)
            if "alpha" in names:
                self._add(index, "alpha", params.alpha, 1.0)
            return 1.0
        # The kernels without a lengthscale are the linear and the polynomial.
        centre = self._add(index, "centre", params.centre, x_mean)
        mean_square = float(np.sum(root_mean_square(self.x - centre) ** 2))
        offset = self._add(index, "offset", params.offset, mean_square or 1.0)[0]
        degree = params.degree if "degree" in names else 1
        with np.errstate(over="ignore"):
            return float((offset + mean_square) ** (degree / 2))

    def _add(self, factor: int, name: str, given: Any, automatic: Any) -> np.ndarray:
        """Append one hyperparameter to the vector, and return its initial values.

        `given` is the user's setting. If it is 'auto' or 'learn', the initial value is `automatic`.
        """
        count = self.x.shape[1] if name in ONE_PER_INPUT else 1
        values = per_column(name, automatic if isinstance(given, str) else given, count)
        inherited = factor == NO_FACTOR or name in self.factors[factor].inherited_arguments
        self.slots.append(
            HyperparameterSlot(
                factor, name, slice(len(self.initial_values), len(self.initial_values) + count), inherited
            )
        )
        self.initial_values = np.r_[self.initial_values, values]
        self.is_learnt = np.r_[self.is_learnt, np.full(count, given == "learn")]
        return values

    def mask_of(self, name: str) -> np.ndarray:
        """Return a boolean mask of the vector's entries that hold the hyperparameter `name`, in any kernel factor."""
        return np.concatenate([[slot.name == name] * len(self.initial_values[slot.entries]) for slot in self.slots])

    def factors_with(self, values: np.ndarray) -> list[KernelFactor]:
        """Return the kernel's factors with every argument filled in, from the vector `values` if it is there."""
        factors = []
        for index, factor in enumerate(self.factors):
            from_vector = {
                slot.name: scalar_or_tuple(values[slot.entries]) for slot in self.slots if slot.factor == index
            }
            arguments = {
                name: from_vector.get(name, factor.arguments.get(name, getattr(self.params, name)))
                for name in KERNEL_ARGUMENTS[factor.name]
            }
            factors.append(KernelFactor(factor.name, arguments, factor.ends_term))
        return factors

    def resolved_parameters(self, values: np.ndarray) -> dict[str, Any]:
        """Return, by name, the number in `values` that stands for each parameter set to 'auto' or 'learn'.

        A parameter is left out if the kernel factors that use it have different values for it.
        """
        candidates: dict[str, set[Any]] = {}
        for slot in self.slots:
            if slot.inherited and isinstance(getattr(self.params, slot.name), str):
                candidates.setdefault(slot.name, set()).add(scalar_or_tuple(values[slot.entries]))
        return {name: options.pop() for name, options in candidates.items() if len(options) == 1}

    def full_expression(self, values: np.ndarray, digits: int = 17) -> str:
        """Return the kernel expression with every argument filled in. Typed back in, it gives the same answers."""
        return write_kernel(self.factors_with(values), digits)


def strongest_period(x: np.ndarray, y: np.ndarray) -> float:
    """Return the period at which the periodogram of y peaks, after the linear trend in x is subtracted."""
    distinct = np.unique(x)
    if len(distinct) < 4:
        return float(np.ptp(distinct)) if len(distinct) > 1 else 1.0
    unit_x = (x - distinct[0]) / np.ptp(distinct)
    detrended = y - np.polyval(np.polyfit(unit_x, y, 1), unit_x)
    cycles = np.arange(1, min(len(distinct) / 2, 500), 0.1)
    power = [abs(detrended @ np.exp(2j * np.pi * count * unit_x)) for count in cycles]
    return float(np.ptp(distinct) / cycles[np.argmax(power)])
