"""The error signal and response rules of ALM and EXAM, which associate each x with a y.

Source: DeLosh, Busemeyer & McDaniel (1997).
"""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from cogsim.analysis.logs import normalised
from cogsim.engine.decision import Decision
from cogsim.engine.params import Control, Params
from cogsim.models.functions.frame import DisplayParams
from cogsim.models.functions.networks import LISTED, UNITS, Gamma, Network


class AssociativeRules(Params):
    """The parameters of ALM's learning, and the choice between the ALM and EXAM response rules."""

    response: Annotated[
        Literal["alm", "exam"],
        Control("response", "'alm' is the outputs' mean. 'exam' recalls trained cues, and extends their slopes."),
    ] = "alm"
    gamma: Gamma = "auto"
    rate: Annotated[
        float, Field(gt=0, le=1), Control("learning rate", "The share of an error that is removed.", "α", (0.01, 1))
    ] = 0.2


class AssociativeParams(DisplayParams, AssociativeRules):
    """All the parameters of ALM and EXAM: those of the network, and those of the experiment."""


class Associative(Network):
    """The associative learning model (ALM): a network from input units along x to output units along y."""

    name = "alm"
    outputs = len(UNITS)
    usual_gamma = 300.0

    def feedback(self, point: int) -> np.ndarray:
        """Return each output unit's target, fⱼ = exp(−γ (y − yⱼ)²), where y is the correct answer at training point
        `point`.
        """
        return np.exp(-self.gamma * (self.unit_y[point] - UNITS) ** 2)

    def signal(self, weights: np.ndarray, point: int) -> np.ndarray:
        """Return the error fⱼ − oⱼ at each output unit: its feedback, minus its activation oⱼ = Σᵢ wᵢⱼ aᵢ."""
        return self.feedback(point) - self.activity(self.unit_x[[point]])[0] @ weights

    def shares(self, weights: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Return ALM's probability of answering with each output unit, P(yⱼ | x) = oⱼ / Σ o, as points × units.

        An activation oⱼ below 0 counts as 0. If no unit is above 0, they are all equally probable.
        """
        outputs = np.maximum(self.activity(x) @ weights, 0)
        outputs[outputs.sum(1) == 0] = 1.0
        return outputs / outputs.sum(1, keepdims=True)

    def answers(self, weights: np.ndarray, x: np.ndarray, trained_count: int) -> tuple[np.ndarray, np.ndarray]:
        cues = np.unique(self.unit_x[:trained_count])
        if self.params.response == "alm" or len(cues) < 2:  # EXAM needs two cues for a slope
            return np.tile(UNITS, (len(x), 1)), self.shares(weights, x)
        return self.exam_responses(weights, x, cues)

    def exam_responses(self, weights: np.ndarray, x: np.ndarray, cues: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return EXAM's possible responses to each x and their probabilities, both as points × cues.

            y = m(c) + (m(c₊) − m(c₋)) / (c₊ − c₋) · (x − c),   with P(c | x) ∝ exp(−γ (x − c)²)

        `cues` holds the trained values of x in order. c is the cue that is recalled, c₋ and c₊ are its neighbours, and
        m is ALM's mean response (DeLosh, Busemeyer & McDaniel 1997). An end cue stands in for its missing neighbour.
        """
        recalled = self.shares(weights, cues[:, None]) @ UNITS
        index = np.arange(len(cues))
        left = np.maximum(index - 1, 0)
        right = np.minimum(index + 1, len(cues) - 1)
        slopes = (recalled[right] - recalled[left]) / (cues[right] - cues[left])
        return recalled + slopes * (x - cues), normalised(-self.gamma * (x - cues) ** 2)

    def arithmetic(self, weights: np.ndarray, point: int, outcome: str, **fields: Any) -> Decision:
        feedback = self.feedback(point)
        error = self.signal(weights, point)
        # The table lists every third output unit around the correct answer.
        units = np.unique(np.clip(feedback.argmax() + 3 * (np.arange(LISTED) - LISTED // 2), 0, len(UNITS) - 1))
        return Decision(
            options=tuple(f"y = {self.as_y(UNITS[unit]):.4g}" for unit in units),
            columns=("output", "feedback", "change"),
            table=np.column_stack([feedback - error, feedback, self.params.rate * error])[units],
            outcome=outcome,
            legend="Some output units near the right answer. Change = α (feedback − output), shared among the inputs.",
            **fields,
        )
