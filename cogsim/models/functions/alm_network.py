"""ALM and EXAM, which associate each x with a y (DeLosh, Busemeyer & McDaniel 1997)."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from cogsim.analysis.logs import normalised
from cogsim.engine.decision import Decision
from cogsim.engine.params import Control, Params
from cogsim.models.functions.frame import DisplayParams
from cogsim.models.functions.networks import LISTED, UNITS, Gamma, Network


class AssociativeRules(Params):
    response: Annotated[
        Literal["alm", "exam"],
        Control("response", "'alm' is the outputs' mean. 'exam' recalls trained cues, and extends their slopes."),
    ] = "alm"
    gamma: Gamma = "auto"
    rate: Annotated[
        float, Field(gt=0, le=1), Control("learning rate", "The share of an error that is removed.", "α", (0.01, 1))
    ] = 0.2


class AssociativeParams(DisplayParams, AssociativeRules):
    pass


class Associative(Network):
    name, outputs, usual_gamma = "alm", len(UNITS), 300.0

    def feedback(self, point: int) -> np.ndarray:
        return np.exp(-self.gamma * (self.unit_y[point] - UNITS) ** 2)

    def signal(self, weights: np.ndarray, point: int) -> np.ndarray:
        return self.feedback(point) - self.activity(self.unit_x[[point]])[0] @ weights

    def shares(self, weights: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Of the output units. One that is below 0 is silent, and if all are, they are equal."""
        outputs = np.maximum(self.activity(x) @ weights, 0)
        outputs += outputs.sum(1, keepdims=True) == 0
        return outputs / outputs.sum(1, keepdims=True)

    def answers(self, weights: np.ndarray, x: np.ndarray, seen: int) -> tuple[np.ndarray, np.ndarray]:
        cues = np.unique(self.unit_x[:seen])
        if self.params.response == "alm" or len(cues) < 2:
            return np.tile(UNITS, (len(x), 1)), self.shares(weights, x)
        recalled, index = self.shares(weights, cues[:, None]) @ UNITS, np.arange(len(cues))
        left, right = np.maximum(index - 1, 0), np.minimum(index + 1, len(cues) - 1)
        slopes = (recalled[right] - recalled[left]) / (cues[right] - cues[left])
        return recalled + slopes * (x - cues), normalised(-self.gamma * (x - cues) ** 2)

    def arithmetic(self, weights: np.ndarray, point: int, outcome: str, **more: Any) -> Decision:
        feedback, error = self.feedback(point), self.signal(weights, point)
        units = np.unique(np.clip(feedback.argmax() + 3 * (np.arange(LISTED) - LISTED // 2), 0, len(UNITS) - 1))
        return Decision(
            options=tuple(f"y = {self.as_y(UNITS[unit]):.4g}" for unit in units),
            columns=("output", "feedback", "change"),
            table=np.column_stack([feedback - error, feedback, self.params.rate * error])[units],
            outcome=outcome,
            legend="Some output units near the right answer. Change = α (feedback − output), shared among the inputs.",
            **more,
        )
