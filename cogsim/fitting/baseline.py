"""The baseline that a fit's models are set beside: a participant who learns nothing, and responds alike on every trial.

For choices, each option has a constant probability. For ratings, there is a constant mean and Gaussian noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cogsim.engine.response_rules import RULES, ResponseRule
from cogsim.fitting.compiled_predictions import PredictionFunction
from cogsim.fitting.search_space import FreeNumber, SearchSpace


@dataclass(frozen=True)
class Baseline:
    """Predicts `response_count` responses that are choices among `option_count` options or, if that is 0, ratings."""

    response_count: int
    option_count: int

    @property
    def space(self) -> SearchSpace:
        """For each option but the last, the probability of choosing it if no earlier one is chosen."""
        return SearchSpace([FreeNumber(f"option {number}", 0, 1) for number in range(1, self.option_count)])

    @property
    def rule(self) -> ResponseRule:
        return RULES["matching"] if self.option_count else RULES["linear"].holding({"slope": 0.0}, "linear")

    def prediction_function(self, sets: int) -> PredictionFunction:
        predictions = np.zeros((sets, self.response_count, self.option_count or 1))
        by_option = predictions.T

        def predict(numbers: Sequence[Any]) -> np.ndarray:
            remaining = 1.0
            for option, share in enumerate(numbers):
                by_option[option] = remaining * share
                remaining = remaining * (1 - share)
            by_option[-1] = remaining
            return predictions

        return predict

    def predict(self, values: dict[str, Any]) -> np.ndarray:
        return np.array(self.prediction_function(1)(self.space.numbers_in(values))[0])
