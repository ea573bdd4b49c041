"""A kernel's hyperparameters as one vector, each entry held, scaled to the data or learnt."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cogsim import compiled
from cogsim.data.scaling import centre_and_spread, root_mean_square
from cogsim.engine.params import as_text, compact, per_column
from cogsim.errors import InputError
from cogsim.models.functions.expression import ARGUMENTS, parse
from cogsim.models.functions.params import ProcessParams

PER_INPUT = ("lengthscale", "period", "centre")
WHOLE_MODEL = -1
AUTO_NOISE = 0.2


@dataclass(frozen=True)
class Setting:
    factor: int
    name: str
    entries: slice
    inherited: bool


class Settings:
    def __init__(self, params: ProcessParams, x: np.ndarray, y: np.ndarray) -> None:
        self.params, self.factors, self.x, self.y = params, parse(params.expression), x, y
        self.listed: list[Setting] = []
        self.first = np.empty(0)  # held or automatic values; learning starts from them, and its prior centres on them
        self.learnt = np.empty(0, dtype=bool)
        self._add(WHOLE_MODEL, "mean", params.mean, centre_and_spread(y[:, None])[0][0])
        self.y_size = float(root_mean_square(y[:, None] - self.first[0])[0]) or abs(self.first[0]) or 1.0
        if not 1e-100 < self.y_size < 1e100:
            raise InputError(f"y strays from the mean by around {self.y_size:.0e}. Rescale it to be nearer 1.")
        self._add(WHOLE_MODEL, "noise", params.noise, AUTO_NOISE * self.y_size)
        sizes = [self._add_factor(index) for index in range(len(self.factors))]
        term = np.cumsum([0, *(factor.ends_term for factor in self.factors)])
        for index, factor in enumerate(self.factors):
            size = np.prod([size for other, size in enumerate(sizes) if term[other] == term[index]])
            self._add(index, "amplitude", params.changed(factor.given).amplitude, self.y_size / (size or 1.0))

    def _add_factor(self, index: int) -> float:
        """All but its amplitude. Returns its typical standard deviation at an amplitude of 1."""
        factor, (middle, spread) = self.factors[index], centre_and_spread(self.x)
        own, names = self.params.changed(factor.given), ARGUMENTS[factor.name]
        if "lengthscale" in names:
            self._add(index, "lengthscale", own.lengthscale, 1.0 if factor.name == "periodic" else spread)
            if "period" in names:
                guess = [strongest_period(x, self.y) for x in self.x.T] if isinstance(own.period, str) else 1.0
                self._add(index, "period", own.period, guess)
            if "alpha" in names:
                self._add(index, "alpha", own.alpha, 1.0)
            return 1.0
        squares = float(np.sum(root_mean_square(self.x - self._add(index, "centre", own.centre, middle)) ** 2))
        offset = self._add(index, "offset", own.offset, squares or 1.0)[0]
        with np.errstate(over="ignore"):
            return float((offset + squares) ** ((own.degree if "degree" in names else 1) / 2))

    def _add(self, factor: int, name: str, given: Any, automatic: Any) -> np.ndarray:
        count = self.x.shape[1] if name in PER_INPUT else 1
        values = per_column(name, automatic if isinstance(given, str) else given, count)
        inherited = factor == WHOLE_MODEL or name in self.factors[factor].inherited
        self.listed.append(Setting(factor, name, slice(len(self.first), len(self.first) + count), inherited))
        self.first, self.learnt = np.r_[self.first, values], np.r_[self.learnt, [given == "learn"] * count]
        return values

    def named(self, name: str) -> np.ndarray:
        """Which entries are settings of this name."""
        return np.concatenate([[each.name == name] * len(self.first[each.entries]) for each in self.listed])

    def covariance(self, values: np.ndarray) -> "compiled.priors.gp_covariance.Factors":
        module, count, inputs = compiled.priors.gp_covariance, len(self.factors), self.x.shape[1]
        kinds = {"rbf": module.RBF, "matern": module.MATERN, "periodic": module.PERIODIC}
        kinds["rational-quadratic"] = module.RATIONAL_QUADRATIC
        (amplitude, shape, offset), (lengthscale, location) = np.ones((3, count)), np.ones((2, count, inputs))
        homes = {"amplitude": amplitude[:, None], "alpha": shape[:, None], "offset": offset[:, None]}
        homes |= {"lengthscale": lengthscale, "period": location, "centre": location}
        for index, factor in enumerate(self.factors):
            for name in {"nu", "degree"}.intersection(ARGUMENTS[factor.name]):
                shape[index] = float(factor.given.get(name, getattr(self.params, name)))
        for each in self.listed:
            if each.factor != WHOLE_MODEL:
                homes[each.name][each.factor] = values[each.entries]
        kind = np.array([kinds.get(factor.name, module.POLYNOMIAL) for factor in self.factors], dtype=np.int64)
        ends = np.array([factor.ends_term for factor in self.factors])
        return module.Factors(kind, ends, amplitude, shape, offset, lengthscale, location)

    def by_parameter(self, values: np.ndarray) -> dict[str, Any]:
        """The value behind each parameter that is 'auto' or 'learn', where the factors that take it agree."""
        found: dict[str, set[Any]] = {}
        for each in self.listed:
            if each.inherited and isinstance(getattr(self.params, each.name), str):
                found.setdefault(each.name, set()).add(compact(values[each.entries]))
        return {name: options.pop() for name, options in found.items() if len(options) == 1}

    def written_out(self, values: np.ndarray, digits: int = 17) -> str:
        """The kernel with every argument in place, which gives the same answers when typed back in."""
        text = ""
        for index, factor in enumerate(self.factors):
            given = {each.name: compact(values[each.entries]) for each in self.listed if each.factor == index}
            arguments = []
            for name in ARGUMENTS[factor.name]:
                value = given.get(name, factor.given.get(name, getattr(self.params, name)))
                arguments.append(f"{name}={as_text(value, digits)}")
            text += f"{factor.name}({', '.join(arguments)}) {'+' if factor.ends_term else '*'} "
        return text.removesuffix(" + ")


def strongest_period(x: np.ndarray, y: np.ndarray) -> float:
    """The peak of the periodogram of y, less its linear trend."""
    distinct = np.unique(x)
    if len(distinct) < 4:
        return float(np.ptp(distinct)) if len(distinct) > 1 else 1.0
    along = (x - distinct[0]) / np.ptp(distinct)
    wiggle = y - np.polyval(np.polyfit(along, y, 1), along)
    cycles = np.arange(1, min(len(distinct) / 2, 500), 0.1)
    power = [abs(wiggle @ np.exp(2j * np.pi * count * along)) for count in cycles]
    return float(np.ptp(distinct) / cycles[np.argmax(power)])
