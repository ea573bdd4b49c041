"""The error signal and response rules of ALM and EXAM, which associate each x with a y.

Source: DeLosh, Busemeyer & McDaniel (1997).
"""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.engine.decision import Decision
from cogsim.engine.params import Control, Params
from cogsim.models.functions.display import DisplayParams
from cogsim.models.functions.error_driven_network import ROWS_IN_DECISION, UNIT_POSITIONS, ErrorDrivenNetwork, Gamma


class AlmLearningParams(Params):
    """The parameters of ALM's learning, and the choice between the ALM and EXAM response rules."""

    response: Annotated[
        Literal["alm", "exam"],
        Control("response", "'alm' is the outputs' mean. 'exam' recalls trained cues, and extends their slopes."),
    ] = "alm"
    gamma: Gamma = "auto"
    rate: Annotated[
        float, Field(gt=0, le=1), Control("learning rate", "The share of an error that is removed.", "α", (0.01, 1))
    ] = 0.2


class AlmParams(DisplayParams, AlmLearningParams):
    """All the parameters of ALM and EXAM: those of the network, and those of the experiment."""


class AlmNetwork(ErrorDrivenNetwork):
    """The associative learning model (ALM): a network from input units along x to output units along y."""

    name = "alm"
    output_count = len(UNIT_POSITIONS)
    default_gamma = 300.0

    def feedback(self, point: int) -> np.ndarray:
        """Return each output unit's target, fⱼ = exp(−γ (y − yⱼ)²), where y is the correct answer at training point
        `point`.
        """
        return np.exp(-self.gamma * (self.unit_y[point] - UNIT_POSITIONS) ** 2)

    def error_signal(self, weights: np.ndarray, point: int) -> np.ndarray:
        """Return the error fⱼ − oⱼ at each output unit: its feedback, minus its activation oⱼ = Σᵢ wᵢⱼ aᵢ."""
        return self.feedback(point) - self.input_activations(self.unit_x[[point]])[0] @ weights

    def alm_response_probabilities(self, weights: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Return ALM's probability of answering with each output unit, P(yⱼ | x) = oⱼ / Σ o, as points × units.

        An activation oⱼ below 0 counts as 0. If no unit is above 0, they are all equally probable.
        """
        outputs = np.maximum(self.input_activations(x) @ weights, 0)
        outputs[outputs.sum(1) == 0] = 1.0
        return outputs / outputs.sum(1, keepdims=True)

    def response_distribution(
        self, weights: np.ndarray, x: np.ndarray, trained_count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        cues = np.unique(self.unit_x[:trained_count])
        if self.params.response == "alm" or len(cues) < 2:  # EXAM needs two cues for a slope
            return np.tile(UNIT_POSITIONS, (len(x), 1)), self.alm_response_probabilities(weights, x)
        return self.exam_responses(weights, x, cues)

    def exam_responses(self, weights: np.ndarray, x: np.ndarray, cues: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return EXAM's possible responses to each x and their probabilities, both as points × cues.

            y = m(c) + (m(c₊) − m(c₋)) / (c₊ − c₋) · (x − c),   with P(c | x) ∝ exp(−γ (x − c)²)

        `cues` holds the trained values of x in order. c is the cue that is recalled, c₋ and c₊ are its neighbours, and
        m is ALM's mean response (DeLosh, Busemeyer & McDaniel 1997). An end cue stands in for its missing neighbour.
        """
        recalled = self.alm_response_probabilities(weights, cues[:, None]) @ UNIT_POSITIONS
        index = np.arange(len(cues))
        left = np.maximum(index - 1, 0)
        right = np.minimum(index + 1, len(cues) - 1)
        slopes = (recalled[right] - recalled[left]) / (cues[right] - cues[left])
        return recalled + slopes * (x - cues), normalise_log_weights(-self.gamma * (x - cues) ** 2)

    def explain_update(self, weights: np.ndarray, point: int, outcome: str, **fields: Any) -> Decision:
        feedback = self.feedback(point)
        error = self.error_signal(weights, point)
        # The table lists every third output unit around the correct answer.
        units = np.unique(
            np.clip(
                feedback.argmax() + 3 * (np.arange(ROWS_IN_DECISION) - ROWS_IN_DECISION // 2),
                0,
                len(UNIT_POSITIONS) - 1,
            )
        )
        return Decision(
            options=tuple(f"y = {self.from_unit_y(UNIT_POSITIONS[unit]):.4g}" for unit in units),
            columns=("output", "feedback", "change"),
            table=np.column_stack([feedback - error, feedback, self.params.rate * error])[units],
            outcome=outcome,
            bars=("output", "feedback", "change"),
            legend="Some output units near the right answer. Change = α (feedback − output), shared among the inputs.",
            **fields,
        )
