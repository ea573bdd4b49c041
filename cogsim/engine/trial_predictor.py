"""A learner's prediction on every trial as a pure function of its parameters, which is what makes a fit fast."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class TrialPredictor:
    """Gives what a deterministic learner expects before each trial's feedback, at any values of its parameters.

    It calls the compiled code that stepping uses, and builds no `Run`.

    `parameters` names the parameters that can be varied in this way, with their present values. A parameter that has a
    number for each column is an array. A *row of values* is all these numbers laid end to end, in this order.

    `predict(values, predictions)` takes rows of values, as an array of sets × numbers, and fills `predictions`, which
    is sets × trials × options. Both are C-contiguous arrays of floats. Each set's predictions are those of the result
    that a finished run marks as `foreseen`, with its rows and columns. If the model would refuse a set, such as an
    unstable learning rate, all its predictions are NaN. One predictor must not be called from two threads at once.
    """

    parameters: Mapping[str, float | np.ndarray]
    predict: Callable[[np.ndarray, np.ndarray], None]

    @property
    def values(self) -> np.ndarray:
        """The row of the parameters' present values."""
        return np.hstack(list(self.parameters.values())).astype(float)

    def places_of(self, name: str) -> range:
        """Return where in a row of values this parameter's numbers lie."""
        sizes = [np.size(value) for value in self.parameters.values()]
        index = list(self.parameters).index(name)
        return range(sum(sizes[:index]), sum(sizes[: index + 1]))
