"""The gate and the error signal of POLE, which learns which of a fixed set of lines to trust at each x.

Source: a construction after Kalish, Lewandowsky & Kruschke (2004).
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.engine.decision import Decision
from cogsim.engine.params import Control, Params
from cogsim.engine.summary import Result, Sample
from cogsim.models.functions.display import DisplayParams
from cogsim.models.functions.error_driven_network import (
    ROWS_IN_DECISION,
    UNIT_POSITIONS,
    ErrorDrivenNetwork,
    FunctionNetworkState,
    Gamma,
)


class PoleLearningParams(Params):
    """The parameters of POLE's gate: its initial bias, and how it learns."""

    gamma: Gamma = "auto"
    rate: Annotated[
        float, Field(gt=0, le=100), Control("learning rate", "How far a trial moves the gate.", "η", (0.1, 20))
    ] = 3.0
    tolerance: Annotated[
        float,
        Field(ge=1e-3, le=10),
        Control("tolerance", "The error that a line is forgiven, as a share of y's range.", "σ", (0.005, 0.5)),
    ] = 0.03
    bias: Annotated[
        float,
        Field(ge=0, le=100),
        Control("bias to y = x", "How much the gate begins by favouring the rising line.", "ω", (0, 10), log=False),
    ] = 1.0


class PoleParams(DisplayParams, PoleLearningParams):
    """All the parameters of POLE: those of the gate, and those of the experiment."""


class PoleNetwork(ErrorDrivenNetwork):
    """The population of linear experts (POLE): a network whose output units gate 961 fixed lines.

    Each row of `lines` is one expert, given by its heights at the left and right ends of the display.
    """

    name = "pole"
    default_gamma = 20.0
    lines = np.stack(np.meshgrid(*[np.linspace(-1, 2, 31)] * 2), axis=-1).reshape(-1, 2)
    output_count = len(lines)

    @cached_property
    def biases(self) -> np.ndarray:
        """Each expert's initial log weight in the gate, −ω dₖ, where dₖ is its distance from the line y = x."""
        return -self.params.bias * np.linalg.norm(self.lines - (0, 1), axis=1)

    def expert_predictions(self, x: np.ndarray) -> np.ndarray:
        """Return the y that each expert's line gives at each x, as points × experts, on the unit square."""
        return self.lines[:, 0] * (1 - x) + self.lines[:, 1] * x

    def response_distribution(
        self, weights: np.ndarray, x: np.ndarray, trained_count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each expert's answer at each x, and the gate's probability of choosing it (both points × experts).

        P(k | x) ∝ exp(biasₖ + Σᵢ wᵢₖ aᵢ),   where aᵢ is the activation of input unit i
        """
        return self.expert_predictions(x), normalise_log_weights(self.biases + self.input_activations(x) @ weights)

    def assign_credit(self, weights: np.ndarray, point: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each expert's gate probability P(k | x), its answer, and its credit, on training point `point`.

        The credit is the gate's probability once the expert's error is counted:

            creditₖ ∝ P(k | x) exp(−errorₖ² / (2 σ²)),   where σ is the tolerance
        """
        x = self.unit_x[[point]]
        log_gate = self.biases + self.input_activations(x)[0] @ weights
        predictions = self.expert_predictions(x)[0]
        log_likelihoods = -0.5 * ((predictions - self.unit_y[point]) / self.params.tolerance) ** 2
        return normalise_log_weights(log_gate), predictions, normalise_log_weights(log_gate + log_likelihoods)

    def error_signal(self, weights: np.ndarray, point: int) -> np.ndarray:
        """Return each expert's credit minus its gate probability, divided by the largest credit or gate probability.

        An expert is one fixed line. Its gate probability is P(expert | x), and its credit is that probability updated
        by how near the line came to the correct y. The division lets learning start even while the gate is spread
        thinly over hundreds of experts.
        """
        gate, _, credit = self.assign_credit(weights, point)
        return (credit - gate) / np.maximum(credit, gate).max()

    def explain_update(self, weights: np.ndarray, point: int, outcome: str, **fields: Any) -> Decision:
        gate, predictions, credit = self.assign_credit(weights, point)
        best = np.argsort(-np.maximum(gate, credit), kind="stable")[:ROWS_IN_DECISION]
        return Decision(
            # Adding 0 turns −0.0 into 0.0, so that it is printed without a sign.
            options=tuple("{:.3g} → {:.3g}".format(*self.from_unit_y(self.lines[line]).round(12) + 0) for line in best),
            columns=("gate", "answer", "credit"),
            table=np.column_stack([gate, self.from_unit_y(predictions), credit])[best],
            outcome=outcome,
            legend=f"The leading lines out of {self.output_count}, named by their heights at the display's ends. "
            "Credit ∝ gate × exp(−error² ÷ 2σ²). Near this x, the gate moves toward the credit.",
            **fields,
        )

    def summarise(self, state: FunctionNetworkState, sample: Sample) -> Mapping[str, Result]:
        weights = state.weights
        levels = ["below", *(f"{self.from_unit_y(level):.6g}" for level in UNIT_POSITIONS), "above"]
        answers = Result(
            lambda: self.binned_response_probabilities(weights, 0, self.test), ("row", self.test_names), ("P", levels)
        )
        return {**super().summarise(state, sample), "answers": answers}
