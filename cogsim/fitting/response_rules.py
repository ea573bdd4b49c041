"""Response rules, which turn what a model predicts into the likelihood of what a participant did."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from cogsim.analysis.log_weights import log_sum_exp

MIN_PROBABILITY = 1e-9  # the lowest probability of any choice, so that one slip cannot rule a model out
LOG_MIN_PROBABILITY = float(np.log(MIN_PROBABILITY))
RuleValues = Mapping[str, float]  # a response rule's parameters, by name


@dataclass(frozen=True)
class ChoiceRule:
    """A response rule for choices: log P(option j is chosen on trial t) = log_probabilities(predicted, **values)[t, j].

    `predicted` is responses × options, and each answer is the index of the option that was chosen. If `predicted` has a
    single column, the choice is between two options and the column predicts option 1. `bounds` gives the range within
    which each of the rule's parameters is fitted, and `defaults` its value for simulated participants.
    """

    log_probabilities: Callable[..., np.ndarray]
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    defaults: RuleValues = field(default_factory=dict)

    def log_likelihoods(self, predicted: np.ndarray, answers: np.ndarray, values: RuleValues) -> np.ndarray:
        """Return the log probability of each answer, which is never below log(MIN_PROBABILITY)."""
        return np.maximum(self._log_likelihoods_without_floor(predicted, answers, values), LOG_MIN_PROBABILITY)

    def fit(self, predicted: np.ndarray, answers: np.ndarray) -> dict[str, float]:
        """Return the maximum-likelihood values of the rule's own parameters, given the model's predictions.

        Each rule's log likelihood has a single peak. The floor at MIN_PROBABILITY adds plateaus on which an optimiser
        would stop, so the peak is found without it. Answers that then lie below the floor cost the same however
        unlikely they are, so they are set aside and the peak is found again. Last, a parameter is moved to a bound if
        the likelihood is as high there.
        """
        if not self.bounds:
            return {}
        counted = np.ones(len(answers), dtype=bool)
        while True:
            best = self._peak_without_floor(predicted[counted], answers[counted])
            above_floor = self._log_likelihoods_without_floor(predicted, answers, best) > LOG_MIN_PROBABILITY
            if above_floor[counted].all() or not above_floor[counted].any():
                break
            counted &= above_floor
        at_bounds = [best | {name: float(bound)} for name, limits in self.bounds.items() for bound in limits]
        return max([*at_bounds, best], key=lambda values: self.log_likelihoods(predicted, answers, values).sum())

    def names_at_bound(self, values: RuleValues) -> list[str]:
        """Return the names of the parameters whose fitted `values` lie on one of their bounds."""
        return [name for name, limits in self.bounds.items() if values[name] in limits]

    def simulate(self, predicted: np.ndarray, values: RuleValues, rng: np.random.Generator) -> np.ndarray:
        """Draw a choice for each row of predictions, and return the indices of the chosen options."""
        cumulative = np.exp(self.log_probabilities(predicted, **values)).cumsum(1)[:, :-1]
        return np.asarray((cumulative <= rng.random((len(cumulative), 1))).sum(1), dtype=float)

    def _log_likelihoods_without_floor(
        self, predicted: np.ndarray, answers: np.ndarray, values: RuleValues
    ) -> np.ndarray:
        return self.log_probabilities(predicted, **values)[np.arange(len(answers)), answers.astype(int)]

    def _peak_without_floor(self, predicted: np.ndarray, answers: np.ndarray) -> dict[str, float]:
        """Return the values that maximise the likelihood of the answers, with no floor under their probabilities."""
        from scipy.optimize import minimize, minimize_scalar

        def named(point: np.ndarray) -> dict[str, float]:
            return dict(zip(self.bounds, np.atleast_1d(point).tolist(), strict=True))

        def cost(point: np.ndarray) -> float:
            return -float(self._log_likelihoods_without_floor(predicted, answers, named(point)).sum())

        limits = list(self.bounds.values())
        if len(limits) == 1:
            return named(minimize_scalar(cost, bounds=limits[0], method="bounded").x)
        options = {"ftol": 1e-12}  # the default stops short where the slope and the bias must grow together
        return named(minimize(cost, np.zeros(len(limits)), method="L-BFGS-B", bounds=limits, options=options).x)


def option_probabilities(predicted: np.ndarray) -> np.ndarray:
    """Return the prediction pⱼ for each option j, clipped to lie between 0 and 1.

    `predicted` is responses × options. A single column p stands for two options, with probabilities 1 − p and p.
    """
    clipped = predicted.clip(0, 1)
    return clipped if clipped.shape[1] > 1 else np.hstack([1 - clipped, clipped])


def log_softmax(strengths: np.ndarray) -> np.ndarray:
    """Return the log probabilities of options that are chosen in proportion to exp(strength), a row for each choice."""
    return np.asarray(strengths - log_sum_exp(strengths, 1)[:, None])


def matching(predicted: np.ndarray) -> np.ndarray:
    """Return log P(j) under probability matching: P(j) = pⱼ, the prediction for option j."""
    return matching_with_lapses(predicted, 0.0)


def matching_with_lapses(predicted: np.ndarray, lapse: float) -> np.ndarray:
    """Return log P(j) under probability matching with lapses: P(j) = (1 − lapse) pⱼ + lapse / n, for n options.

    `lapse` is the probability that the participant guesses.
    """
    matched = option_probabilities(predicted)
    with np.errstate(divide="ignore"):
        return np.log((1 - lapse) * matched + lapse / matched.shape[1])


def luce(predicted: np.ndarray, exponent: float) -> np.ndarray:
    """Return log P(j) under Luce's choice rule: P(j) ∝ pⱼ ^ exponent, where pⱼ is the prediction for option j.

    An exponent of 0 is guessing, 1 is probability matching, and a large one nearly always picks the likeliest option.
    """
    return log_softmax(exponent * np.log(np.maximum(option_probabilities(predicted), MIN_PROBABILITY)))


def logistic(predicted: np.ndarray, slope: float, bias: float) -> np.ndarray:
    """Return log P(j) under the logistic (softmax) rule: P(j) ∝ exp(slope · pⱼ), plus `bias` for the last option.

    A single column of predictions p gives P(option 1) = 1 / (1 + exp(−slope · p − bias)).
    """
    strengths = slope * (predicted if predicted.shape[1] > 1 else np.hstack([0 * predicted, predicted]))
    strengths[:, -1] += bias
    return log_softmax(strengths)


@dataclass(frozen=True)
class RatingRule:
    """A response rule for ratings and other numbers: answer ~ Normal(intercept + slope · prediction, noise²).

    `defaults` names the rule's parameters, with their values for simulated participants. If it has no slope and
    intercept, they are fixed at 1 and 0.
    """

    defaults: RuleValues

    def means(self, predicted: np.ndarray, values: RuleValues) -> np.ndarray:
        """Return the expected answer for each prediction."""
        return values.get("intercept", 0.0) + values.get("slope", 1.0) * predicted[:, 0]

    def log_likelihoods(self, predicted: np.ndarray, answers: np.ndarray, values: RuleValues) -> np.ndarray:
        """Return the Gaussian log density of each answer."""
        errors = (answers - self.means(predicted, values)) / values["noise"]
        return np.asarray(-0.5 * errors**2 - np.log(values["noise"] * np.sqrt(2 * np.pi)))

    def fit(self, predicted: np.ndarray, answers: np.ndarray) -> dict[str, float]:
        """Return the rule's maximum-likelihood parameters: the least-squares line, if free, and the noise's sd."""
        line = {}
        if "slope" in self.defaults:
            centred = predicted[:, 0] - predicted.mean()
            slope = float(centred @ answers / (centred @ centred)) if centred.any() else 0.0
            line = {"intercept": float(answers.mean() - slope * predicted.mean()), "slope": slope}
        noise = float(np.sqrt(np.mean((answers - self.means(predicted, line)) ** 2)))
        scale = float(np.abs(answers).max()) or 1.0
        return line | {
            "noise": max(noise, MIN_PROBABILITY * scale)
        }  # a perfect fit must still have a finite likelihood

    def simulate(self, predicted: np.ndarray, values: RuleValues, rng: np.random.Generator) -> np.ndarray:
        """Draw a noisy answer for each prediction."""
        return rng.normal(self.means(predicted, values), values["noise"])


ResponseRule = ChoiceRule | RatingRule
RULES: dict[str, ResponseRule] = {
    "matching": ChoiceRule(matching),
    "lapse": ChoiceRule(matching_with_lapses, {"lapse": (0, 1)}, {"lapse": 0.02}),
    "luce": ChoiceRule(luce, {"exponent": (0, 30)}, {"exponent": 1.0}),
    "logistic": ChoiceRule(logistic, {"slope": (0, 50), "bias": (-50, 50)}, {"slope": 5.0, "bias": -2.5}),
    "identity": RatingRule({"noise": 0.1}),
    "linear": RatingRule({"intercept": 0.0, "slope": 1.0, "noise": 0.1}),
}
# How the methods paragraph describes each rule.
RULE_DESCRIPTIONS = {
    "matching": "each response was chosen with probability p",
    "lapse": "each of n responses was chosen with probability (1 − lapse) p + lapse / n",
    "luce": "each response was chosen in proportion to p to an exponent",
    "logistic": "each response was chosen in proportion to exp(slope · p), with a bias to the last",
    "identity": "a response was p plus Gaussian noise",
    "linear": "a response was intercept + slope · p, plus Gaussian noise",
}


def responses_follow_predictions(values: RuleValues) -> bool:
    """Return whether a response rule with these fitted values makes the responses rise with the predictions at all."""
    return values.get("slope", 1) > 0 and min(values.get("exponent", 1), 1 - values.get("lapse", 0)) > 0.01
