"""The priors of fitted parameters, and the standard scores in which posteriors are sampled.

A parameter's *standard score* is the z at which the standard normal distribution has the same quantile as the parameter
has in its prior. So every prior is a standard normal in z, which has no bounds. A group's distribution is another
normal in z.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cogsim.engine.response_rules import ResponseRule
from cogsim.errors import InputError, quoted_list, unknown_name_error
from cogsim.fitting.search_space import SearchSpace, uses_log_scale

# Each family of prior, with the names of its arguments.
FAMILIES = {
    "uniform": (),
    "log-uniform": (),
    "normal": ("mean", "sd"),
    "lognormal": ("mean of the log", "sd of the log"),
    "beta": ("a", "b"),
    "gamma": ("shape", "rate"),
}
PRIOR_PATTERN = re.compile(r"\s*([a-z-]+)\s*(?:\((.*)\))?\s*", re.IGNORECASE)
MIN_MASS = 1e-6  # the least of a prior's probability that must lie within its parameter's bounds
EXTREME_QUANTILE = 1e-15
MIN_NOISE = 1e-3  # as a share of the responses' standard deviation


@dataclass(frozen=True)
class Prior:
    """A distribution from one of the `FAMILIES`, cut off at a parameter's bounds."""

    family: str
    arguments: tuple[float, ...]
    low: float
    high: float

    @classmethod
    def parse(cls, text: str, parameter: str, low: float, high: float) -> "Prior":
        """Return the prior written like "beta(2, 5)", for a parameter with these bounds, or raise InputError."""
        match = PRIOR_PATTERN.fullmatch(text)
        if not match:
            raise InputError(f"Write the prior of {parameter} like 'beta(2, 5)' or 'uniform', not '{text}'.")
        family = match[1].lower()
        if family not in FAMILIES:
            raise unknown_name_error(f"prior for {parameter}", family, FAMILIES)
        try:
            arguments = tuple(float(part) for part in (match[2] or "").split(",") if part.strip())
        except ValueError:
            arguments = (math.nan,)
        names = FAMILIES[family]
        if len(arguments) != len(names) or not all(map(math.isfinite, arguments)):
            wanted = f"the numbers {quoted_list(names)}" if names else "no numbers, as it spans the bounds"
            raise InputError(f"The prior of {parameter} is '{text}', but {family} takes {wanted}.")
        if any(value <= 0 for name, value in zip(names, arguments, strict=True) if not name.startswith("mean")):
            raise InputError(f"The prior of {parameter} is '{text}', but only a mean may be 0 or less.")
        if not names and not (math.isfinite(high - low) and (family == "uniform" or low > 0)):
            raise InputError(f"{parameter} lies between {low:g} and {high:g}, so its prior cannot be {family}.")
        prior = cls(family, arguments, low, high)
        if prior.mass < MIN_MASS:
            raise InputError(f"The prior of {parameter}, '{text}', lies outside its bounds of {low:g} and {high:g}.")
        return prior

    def __str__(self) -> str:
        numbers = f"({', '.join(f'{each:g}' for each in self.arguments)})" if self.arguments else ""
        if math.isfinite(self.high):
            return f"{self.family}{numbers} from {self.low:g} to {self.high:g}"
        return f"{self.family}{numbers}" + (f" above {self.low:g}" if math.isfinite(self.low) else "")

    def _probability_below(self, value: float) -> float:
        """Return the probability of a lower value, under the whole distribution before it is cut off."""
        from scipy import special

        if self.family == "uniform":
            return (value - self.low) / (self.high - self.low)
        if self.family == "log-uniform":
            return math.log(value / self.low) / math.log(self.high / self.low)
        first, second = self.arguments
        if self.family == "normal":
            return float(special.ndtr((value - first) / second))
        if value <= 0:
            return 0.0
        if self.family == "lognormal":
            return float(special.ndtr((math.log(value) - first) / second))
        if self.family == "beta":
            return float(special.betainc(first, second, min(value, 1)))
        return float(special.gammainc(first, second * value))

    def _quantile(self, probability: np.ndarray) -> Any:
        """Return the values that have these probabilities below them. This undoes `_probability_below`."""
        from scipy import special

        if self.family == "uniform":
            return self.low + probability * (self.high - self.low)
        if self.family == "log-uniform":
            return self.low * np.exp(probability * math.log(self.high / self.low))
        first, second = self.arguments
        if self.family == "normal":
            return first + second * special.ndtri(probability)
        if self.family == "lognormal":
            return np.exp(first + second * special.ndtri(probability))
        if self.family == "beta":
            return special.betaincinv(first, second, probability)
        return special.gammaincinv(first, probability) / second

    @cached_property
    def _below_bounds(self) -> float:
        return self._probability_below(self.low)

    @cached_property
    def mass(self) -> float:
        """How much of the whole distribution's probability lies within the bounds."""
        return self._probability_below(self.high) - self._below_bounds

    def values_at(self, scores: np.ndarray) -> np.ndarray:
        """Return the parameter's value at each of these standard scores."""
        from scipy.special import ndtr

        probability = self._below_bounds + self.mass * ndtr(scores)
        values = self._quantile(np.minimum(np.maximum(probability, EXTREME_QUANTILE), 1 - EXTREME_QUANTILE))
        return np.asarray(np.minimum(np.maximum(values, self.low), self.high))

    def score_at(self, value: float) -> float:
        """Return the standard score of one of the parameter's values, which is infinite at a bound."""
        from scipy.special import ndtri

        within = min(max(value, self.low), self.high)
        return float(ndtri(min(max((self._probability_below(within) - self._below_bounds) / self.mass, 0), 1)))


@dataclass(frozen=True)
class ResponseScale:
    """The sizes of a study's responses, from which the default priors of a rule for ratings are set."""

    size: float  # the root mean square of all the responses
    spread: float  # their standard deviation

    def default_priors(self, rule: ResponseRule) -> dict[str, str]:
        """Return the priors of a rule's parameters, in round numbers. They are wide enough for any sound model."""
        if rule.form != "linear":
            slope = f"lognormal({1.5 - math.log(rule.predicted_size):.1f}, 1.5)"
            return {"lapse": "uniform", "exponent": "lognormal(0, 1)", "slope": slope, "bias": "normal(0, 5)"}
        return {
            "intercept": f"normal(0, {2 * self.size:.1g})",
            "slope": f"normal(0, {5 * self.size / rule.predicted_size:.1g})",
            "noise": f"lognormal({math.log(self.spread / 2):.1f}, 1.5)",
        }


def default_prior(low: float, high: float) -> str:
    """Return a model's parameter's default prior, which is even between its bounds, by the log if the search is."""
    return "log-uniform" if uses_log_scale(low, high) else "uniform"


def priors_of_model(space: SearchSpace, stated: Mapping[str, str]) -> list[Prior]:
    """Return the prior of each of a model's free numbers: the one `stated` for its parameter, or the default."""
    priors = []
    for each in space.free:
        text = stated.get(each.parameter, default_prior(each.low, each.high))
        priors.append(Prior.parse(text, each.parameter, each.low, each.high))
    return priors


def priors_of_rule(rule: ResponseRule, stated: Mapping[str, str], scale: ResponseScale) -> list[Prior]:
    """Return the prior of each free parameter of a response rule."""
    defaults = scale.default_priors(rule)
    bounds = rule.free | (
        {"noise": (float(f"{MIN_NOISE * scale.spread:.1g}"), math.inf)} if "noise" in rule.free else {}
    )
    return [Prior.parse(stated.get(name, defaults[name]), name, *bounds[name]) for name in rule.free]
