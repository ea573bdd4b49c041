"""Response rules, which turn what a model predicts into the likelihood of what a participant did.

Their arithmetic is in compiled/response_rules.py. Throughout, `predicted` is responses × options. For a choice, a
single column stands for two options and predicts the second, and each answer is the index of the option chosen.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from typing import Self

import numpy as np

from cogsim import compiled
from cogsim.errors import InputError, unknown_name_error

RuleValues = Mapping[str, float]  # a response rule's parameters, by name
VALUE_COUNT = 3  # compiled code takes every rule's values as this many numbers
# The parameters of each form of rule that compiled code has, in its order, with their bounds in a fit.
BOUNDS_BY_FORM: dict[str, dict[str, tuple[float, float]]] = {
    "lapse": {"lapse": (0, 1)},
    "luce": {"exponent": (0, 30)},
    "logistic": {"slope": (0, 50), "bias": (-50, 50)},
    "linear": {"intercept": (-inf, inf), "slope": (-inf, inf), "noise": (0, inf)},
}
MIN_RELATIVE_NOISE = 1e-9  # of the largest rating, so that a perfect fit still has a finite likelihood


@dataclass(frozen=True)
class ResponseRule(ABC):
    """A response rule: its form, its own parameters, and any of those that the user holds."""

    form: str  # a key of BOUNDS_BY_FORM
    description: str  # for the methods paragraph, after "Given a model's prediction p, "
    defaults: RuleValues  # its own parameters, with their values for simulated participants
    fixed: RuleValues = field(default_factory=dict)  # the other parameters of its form, which it has no choice about
    held: RuleValues = field(default_factory=dict)
    predicted_size: float = 1.0  # how large the predictions get, which the logistic rule's slope must allow for

    @abstractmethod
    def expected(self, predicted: np.ndarray, values: RuleValues) -> np.ndarray:
        """Return each option's probability, as responses × options, or the mean rating, as responses × 1."""

    @abstractmethod
    def log_likelihoods(self, predicted: np.ndarray, answers: np.ndarray, values: RuleValues) -> np.ndarray:
        """Return the log probability, or log density, of each answer."""

    @abstractmethod
    def simulate(
        self, predicted: np.ndarray, values: RuleValues, rng: np.random.Generator, sets: int = 1
    ) -> np.ndarray:
        """Draw an answer for each row of predictions, so many times over, and return them as sets × responses."""

    @abstractmethod
    def in_standard_errors(self, predicted: np.ndarray, values: RuleValues) -> np.ndarray:
        """Return the expected responses on a scale whose unit is the standard error of a single response."""

    @property
    def form_number(self) -> int:
        """The number by which compiled code knows the rule's form."""
        return compiled.response_rules.FORMS.index(self.form)

    @cached_property
    def free(self) -> dict[str, tuple[float, float]]:
        """The bounds of each of the rule's parameters that is fitted, by name."""
        bounds = BOUNDS_BY_FORM[self.form]
        if self.form == "logistic" and self.predicted_size < 1:
            bounds = bounds | {"slope": (0, bounds["slope"][1] / self.predicted_size)}
        return {name: bounds[name] for name in self.defaults if name not in self.held}

    def place_of(self, name: str) -> int:
        """Return where one of the rule's parameters lies among the numbers that compiled code takes."""
        return list(BOUNDS_BY_FORM[self.form]).index(name)

    def check_values(self, values: RuleValues, rule_name: str) -> None:
        """Raise InputError unless these are parameters of the rule, and their values are possible."""
        for name, value in values.items():
            if name not in self.defaults:
                raise unknown_name_error(f"parameter of the rule '{rule_name}'", name, self.defaults)
            if name == "noise" and value <= 0:
                raise InputError(f"The response rule's noise must be above 0, not {value:g}.")
            if name == "lapse" and not 0 <= value <= 1:
                raise InputError(f"The response rule's lapse must be from 0 to 1, not {value:g}.")

    def holding(self, values: RuleValues, rule_name: str) -> Self:
        """Return the rule with these of its parameters held, and no longer fitted."""
        self.check_values(values, rule_name)
        return replace(self, held=values)

    def as_numbers(self, values: RuleValues) -> np.ndarray:
        """Return the rule's values as compiled code takes them. Any not given are held, or at their default."""
        numbers = np.zeros(VALUE_COUNT)
        for name, value in {**self.fixed, **self.defaults, **self.held, **values}.items():
            numbers[self.place_of(name)] = value
        return numbers

    def by_name(self, numbers: np.ndarray) -> dict[str, float]:
        """Return the rule's own parameters, held or not, from the numbers that compiled code has."""
        return {name: float(numbers[self.place_of(name)]) for name in self.defaults}

    def bounds_for(self, answers: np.ndarray) -> np.ndarray:
        """Return the lowest and highest of each number that compiled code takes. They are equal if it is not fitted."""
        bounds = np.repeat(self.as_numbers({})[:, None], 2, axis=1)
        for name, limits in self.free.items():
            bounds[self.place_of(name)] = limits
        if "noise" in self.free:
            bounds[self.place_of("noise"), 0] = MIN_RELATIVE_NOISE * (float(np.nanmax(np.abs(answers))) or 1.0)
        return bounds

    def fit(self, predicted: np.ndarray, answers: np.ndarray) -> dict[str, float]:
        """Return the maximum-likelihood values of the rule's own parameters, given the model's predictions.

        The likelihood may level off before a bound, as when a participant never slips. So a parameter is moved to its
        bound if the likelihood is as high there. Answers of NaN are not counted.
        """
        one_set, answers = np.array([predicted], dtype=float), np.asarray(answers, dtype=float)
        numbers = self.as_numbers({})
        compiled.response_rules.fit_rule(self.form_number, one_set, answers, numbers, self.bounds_for(answers))
        best = self.by_name(numbers)
        bounded = {name: limits for name, limits in self.free.items() if limits[1] < inf}
        candidates = [*(best | {name: float(bound)} for name in bounded for bound in bounded[name]), best]
        totals = np.empty(len(candidates))
        sets, values = one_set.repeat(len(totals), axis=0), np.array(list(map(self.as_numbers, candidates)))
        compiled.response_rules.sum_log_likelihoods(self.form_number, sets, answers, values, totals)
        return candidates[int(totals.argmax())]


class ChoiceRule(ResponseRule):
    """A response rule for choices, which gives the probability of each option."""

    def expected(self, predicted: np.ndarray, values: RuleValues) -> np.ndarray:
        probabilities = np.empty((len(predicted), max(predicted.shape[1], 2)))
        compiled.response_rules.choice_probabilities(
            self.form_number, np.array(predicted, dtype=float, order="C"), self.as_numbers(values), probabilities
        )
        return probabilities

    def log_likelihoods(self, predicted: np.ndarray, answers: np.ndarray, values: RuleValues) -> np.ndarray:
        chosen = self.expected(predicted, values)[np.arange(len(answers)), answers.astype(int)]
        return np.asarray(np.log(np.maximum(chosen, compiled.response_rules.MIN_PROBABILITY)))

    def simulate(
        self, predicted: np.ndarray, values: RuleValues, rng: np.random.Generator, sets: int = 1
    ) -> np.ndarray:
        draws = rng.random((sets, len(predicted)))
        chosen = np.zeros(draws.shape)
        for cumulative in self.expected(predicted, values).cumsum(1).T[:-1]:
            chosen += cumulative <= draws
        return chosen

    def in_standard_errors(self, predicted: np.ndarray, values: RuleValues) -> np.ndarray:
        return np.asarray(2 * np.sqrt(self.expected(predicted, values)).ravel())


class RatingRule(ResponseRule):
    """A response rule for ratings and other numbers: answer ~ Normal(intercept + slope · prediction, noise²)."""

    def expected(self, predicted: np.ndarray, values: RuleValues) -> np.ndarray:
        intercept, slope, _ = self.as_numbers(values)
        return np.asarray(intercept + slope * predicted)

    def log_likelihoods(self, predicted: np.ndarray, answers: np.ndarray, values: RuleValues) -> np.ndarray:
        errors = (answers - self.expected(predicted, values)[:, 0]) / values["noise"]
        return np.asarray(-0.5 * errors**2 - np.log(values["noise"] * np.sqrt(2 * np.pi)))

    def simulate(
        self, predicted: np.ndarray, values: RuleValues, rng: np.random.Generator, sets: int = 1
    ) -> np.ndarray:
        answers = rng.standard_normal((sets, len(predicted)))
        answers *= values["noise"]
        answers += self.expected(predicted, values)[:, 0]
        return answers

    def in_standard_errors(self, predicted: np.ndarray, values: RuleValues) -> np.ndarray:
        return np.asarray(self.expected(predicted, values).ravel() / values["noise"])


RULES: dict[str, ResponseRule] = {
    "matching": ChoiceRule("lapse", "each response was chosen with probability p", {}, {"lapse": 0.0}),
    "lapse": ChoiceRule(
        "lapse", "each of n responses was chosen with probability (1 − lapse) p + lapse / n", {"lapse": 0.02}
    ),
    "luce": ChoiceRule("luce", "each response was chosen in proportion to p to an exponent", {"exponent": 1.0}),
    "logistic": ChoiceRule(
        "logistic",
        "each response was chosen in proportion to exp(slope · p), with a bias to the last",
        {"slope": 5.0, "bias": -2.5},
    ),
    "identity": RatingRule(
        "linear", "a response was p plus Gaussian noise", {"noise": 0.1}, {"intercept": 0.0, "slope": 1.0}
    ),
    "linear": RatingRule(
        "linear",
        "a response was intercept + slope · p, plus Gaussian noise",
        {"intercept": 0.0, "slope": 1.0, "noise": 0.1},
    ),
}


def responses_follow_predictions(values: RuleValues) -> bool:
    """Return whether a response rule with these fitted values makes the responses depend on the predictions at all."""
    return values.get("slope", 1) != 0 and min(values.get("exponent", 1), 1 - values.get("lapse", 0)) > 0.01
