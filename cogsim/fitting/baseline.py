"""The baseline that a fit's models are set beside: a participant who learns nothing, and responds alike on every trial.

For choices, each option has a constant probability. For ratings, there is a constant mean and Gaussian noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cogsim.engine.response_rules import RULES, ResponseRule
from cogsim.fitting.compiled_predictions import PredictionFunction
from cogsim.fitting.likelihood import ResponseLikelihood
from cogsim.fitting.search_space import FreeNumber, SearchSpace


@dataclass(frozen=True)
class Baseline:
    """Predicts choices among some options or, if there are none, ratings."""

    options: Sequence[int]  # their indices, from the most chosen to the least, so that their names do not matter
    response_count: int = 0
    is_compiled = False  # its likelihood has one peak, so a dense scan would be wasted

    @classmethod
    def for_answers(cls, answers: np.ndarray, option_count: int) -> "Baseline":
        counts = np.bincount(answers.astype(int), minlength=option_count) if option_count else np.empty(0)
        return cls(np.argsort(-counts, kind="stable").tolist())

    def likelihood_of(self, answers: np.ndarray) -> ResponseLikelihood:
        return ResponseLikelihood(replace(self, response_count=len(answers)), answers)

    @property
    def space(self) -> SearchSpace:
        """For each option but the last, the probability of choosing it if no earlier one is chosen."""
        return SearchSpace([FreeNumber(name, 0, 1) for name in self.priors])

    @property
    def priors(self) -> dict[str, str]:
        """The priors of those probabilities, under which every way to share out the choices is equally likely."""
        return {f"option {number}": f"beta(1, {len(self.options) - number})" for number in range(1, len(self.options))}

    @property
    def rule(self) -> ResponseRule:
        return RULES["matching"] if self.options else RULES["linear"].holding({"slope": 0.0}, "linear")

    def prediction_function(self, sets: int) -> PredictionFunction:
        predictions = np.zeros((sets, self.response_count, len(self.options) or 1))
        by_option = predictions.T

        def predict(numbers: Sequence[Any]) -> np.ndarray:
            remaining = 1.0
            for option, share in zip(self.options, [*numbers, 1.0], strict=False):
                by_option[option] = remaining * share
                remaining = remaining * (1 - share)
            return predictions

        return predict

    def predict(self, values: dict[str, Any]) -> np.ndarray:
        return np.array(self.prediction_function(1)(self.space.numbers_in(values))[0])
