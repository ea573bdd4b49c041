"""Response rules: from what a model predicts to the likelihood of what a participant did."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from cogsim.analysis.logs import normalised

FLOOR = 1e-9  # the least chance of any choice, so that one slip cannot rule a model out
Values = Mapping[str, float]


@dataclass(frozen=True)
class ChoiceRule:
    """Predictions are responses × options, and an answer is an option's place. A lone column is option 1 of two."""

    chances: Callable[..., np.ndarray]
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    usual: Values = field(default_factory=dict)

    def log_likelihoods(self, predicted: np.ndarray, answers: np.ndarray, values: Values) -> np.ndarray:
        chosen = self.chances(predicted, **values)[np.arange(len(answers)), answers.astype(int)]
        return np.log(np.maximum(chosen, FLOOR))

    def fitted(self, predicted: np.ndarray, answers: np.ndarray) -> dict[str, float]:
        from scipy.optimize import minimize, minimize_scalar

        def cost(point: np.ndarray) -> float:
            values = dict(zip(self.bounds, np.atleast_1d(point), strict=True))
            return -float(self.log_likelihoods(predicted, answers, values).sum())

        limits = list(self.bounds.values())
        if len(limits) == 1:
            best = minimize_scalar(cost, bounds=limits[0], method="bounded").x
        else:
            best = minimize(cost, np.zeros(len(limits)), method="L-BFGS-B", bounds=limits).x if limits else []
        return dict(zip(self.bounds, np.atleast_1d(best).tolist(), strict=True))

    def simulated(self, predicted: np.ndarray, values: Values, rng: np.random.Generator) -> np.ndarray:
        totals = self.chances(predicted, **values).cumsum(1)[:, :-1]
        return np.asarray((totals <= rng.random((len(totals), 1))).sum(1), dtype=float)


def matching(predicted: np.ndarray) -> np.ndarray:
    chances = predicted.clip(0, 1)
    return chances if chances.shape[1] > 1 else np.hstack([1 - chances, chances])


def lapsing(predicted: np.ndarray, lapse: float) -> np.ndarray:
    chances = matching(predicted)
    return (1 - lapse) * chances + lapse / chances.shape[1]


def luce(predicted: np.ndarray, exponent: float) -> np.ndarray:
    return normalised(exponent * np.log(np.maximum(matching(predicted), FLOOR)))


def logistic(predicted: np.ndarray, slope: float, bias: float) -> np.ndarray:
    """The bias is toward the last option."""
    strengths = slope * (predicted if predicted.shape[1] > 1 else np.hstack([0 * predicted, predicted]))
    strengths[:, -1] += bias
    return normalised(strengths)


@dataclass(frozen=True)
class ScaleRule:
    """answer = intercept + slope · prediction + Gaussian noise, with the line free or else the identity."""

    usual: Values

    def means(self, predicted: np.ndarray, values: Values) -> np.ndarray:
        return values.get("intercept", 0.0) + values.get("slope", 1.0) * predicted[:, 0]

    def log_likelihoods(self, predicted: np.ndarray, answers: np.ndarray, values: Values) -> np.ndarray:
        errors = (answers - self.means(predicted, values)) / values["noise"]
        return np.asarray(-0.5 * errors**2 - np.log(values["noise"] * np.sqrt(2 * np.pi)))

    def fitted(self, predicted: np.ndarray, answers: np.ndarray) -> dict[str, float]:
        line = {}
        if "slope" in self.usual:
            centred = predicted[:, 0] - predicted.mean()
            slope = float(centred @ answers / (centred @ centred)) if centred.any() else 0.0
            line = {"intercept": float(answers.mean() - slope * predicted.mean()), "slope": slope}
        noise = float(np.sqrt(np.mean((answers - self.means(predicted, line)) ** 2)))
        return line | {"noise": max(noise, FLOOR * (float(np.abs(answers).max()) or 1.0))}

    def simulated(self, predicted: np.ndarray, values: Values, rng: np.random.Generator) -> np.ndarray:
        return rng.normal(self.means(predicted, values), values["noise"])


Rule = ChoiceRule | ScaleRule
RULES: dict[str, Rule] = {
    "matching": ChoiceRule(matching),
    "lapse": ChoiceRule(lapsing, {"lapse": (0, 1)}, {"lapse": 0.02}),
    "luce": ChoiceRule(luce, {"exponent": (0, 30)}, {"exponent": 1.0}),
    "logistic": ChoiceRule(logistic, {"slope": (0, 50), "bias": (-50, 50)}, {"slope": 5.0, "bias": -2.5}),
    "identity": ScaleRule({"noise": 0.1}),
    "linear": ScaleRule({"intercept": 0.0, "slope": 1.0, "noise": 0.1}),
}
IN_WORDS = {
    "matching": "each response was chosen with probability p",
    "lapse": "each of n responses was chosen with probability (1 − lapse) p + lapse / n",
    "luce": "each response was chosen in proportion to p to an exponent",
    "logistic": "each response was chosen in proportion to exp(slope · p), with a bias to the last",
    "identity": "a response was p plus Gaussian noise",
    "linear": "a response was intercept + slope · p, plus Gaussian noise",
}


def follows(values: Values) -> bool:
    """Whether, under a rule's fitted values, the responses rise with the predictions at all."""
    return values.get("slope", 1) > 0 and min(values.get("exponent", 1), 1 - values.get("lapse", 0)) > 0.01
