"""The likelihood of a set of responses, as a function of the parameters of a model and of its response rule.

Maximum likelihood, intervals, posteriors, group models and recovery are all built on it.
"""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from cogsim import compiled
from cogsim.engine.response_rules import ResponseRule
from cogsim.fitting.compiled_predictions import PredictionFunction
from cogsim.fitting.optimiser import Cost
from cogsim.fitting.search_space import Point, SearchSpace

# Takes each of the model's free numbers as an array over sets, and the rule's numbers as sets × 3. It fills its last
# argument with each set's log likelihood.
LikelihoodFunction = Callable[[Sequence[Any], np.ndarray, np.ndarray], None]


class ResponsePredictor(Protocol):
    """Whatever predicts each of some responses from its free parameters: a model, or the baseline."""

    @property
    def space(self) -> SearchSpace: ...

    @property
    def rule(self) -> ResponseRule: ...

    @property
    def is_compiled(self) -> bool:
        """Whether its predictions are quick enough for a thorough search."""

    def prediction_function(self, sets: int) -> PredictionFunction:
        """Return a function that predicts every response, for so many sets of values at once."""

    def predict(self, values: dict[str, Any]) -> np.ndarray:
        """Return the prediction of every response at these parameters. Raise InputError if the model refuses them."""


class ResponseLikelihood:
    """The likelihood of the `answers` of one participant, or of a group that is fitted as one."""

    def __init__(self, predictor: ResponsePredictor, answers: np.ndarray) -> None:
        self.predictor = predictor
        self.space = predictor.space
        self.rule = predictor.rule
        self.answers = np.array(answers, dtype=float)
        self.rule_bounds = self.rule.bounds_for(self.answers)
        self._predict_one_set = predictor.prediction_function(1)

    def predictions_at(self, numbers: Sequence[float]) -> np.ndarray:
        """Return the prediction of every response, as responses × options, at these values of the free numbers."""
        return np.array(self._predict_one_set(numbers)[0])

    def function(self, sets: int) -> LikelihoodFunction:
        """Return a function that gives the log likelihood at so many sets of values at once."""
        predict, form, answers = self.predictor.prediction_function(sets), self.rule.form_number, self.answers
        sum_log_likelihoods = compiled.response_rules.sum_log_likelihoods

        def log_likelihoods(numbers: Sequence[Any], rule_numbers: np.ndarray, totals: np.ndarray) -> None:
            sum_log_likelihoods(form, predict(numbers), answers, rule_numbers, totals)

        return log_likelihoods

    def cost_function(
        self, answers: np.ndarray, rule_bounds: np.ndarray, rule_numbers: np.ndarray | None = None
    ) -> Cost:
        """Return minus the log likelihood as a function of the model's parameters alone, given as a point.

        At each point the response rule's parameters are set to their best values within `rule_bounds`, which needs no
        further run of the model. They are left in `rule_numbers`, and the next fit of the rule starts from there.
        `answers` has NaN in place of any that are held out.
        """
        predict, numbers_at, form = self._predict_one_set, self.space.numbers_at, self.rule.form_number
        fit_rule = compiled.response_rules.fit_rule
        numbers = self.rule.as_numbers({}) if rule_numbers is None else rule_numbers

        def cost(point: Point) -> float:
            return -fit_rule(form, predict(numbers_at(point)), answers, numbers, rule_bounds)

        return cost
