"""POLE, a gate over a fixed bank of lines (Kalish, Lewandowsky & Kruschke 2004)."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from cogsim.analysis.logs import normalised
from cogsim.engine.decision import Decision
from cogsim.engine.params import Control, Params
from cogsim.engine.summary import Result, Sample
from cogsim.models.functions.frame import DisplayParams
from cogsim.models.functions.networks import LISTED, UNITS, Gamma, Network, Trained


class ExpertRules(Params):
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


class ExpertParams(DisplayParams, ExpertRules):
    pass


class Experts(Network):
    """Each line is known by its heights at the display's ends."""

    name, usual_gamma = "pole", 20.0
    lines = np.stack(np.meshgrid(*[np.linspace(-1, 2, 31)] * 2), axis=-1).reshape(-1, 2)
    outputs = len(lines)

    @cached_property
    def biases(self) -> np.ndarray:
        return -self.params.bias * np.linalg.norm(self.lines - (0, 1), axis=1)

    def heights(self, x: np.ndarray) -> np.ndarray:
        return self.lines[:, 0] * (1 - x) + self.lines[:, 1] * x

    def answers(self, weights: np.ndarray, x: np.ndarray, seen: int) -> tuple[np.ndarray, np.ndarray]:
        return self.heights(x), normalised(self.biases + self.activity(x) @ weights)

    def credit(self, weights: np.ndarray, point: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each line's share of the gate, its answer, and its share once its error is counted."""
        x = self.unit_x[[point]]
        logs, heights = self.biases + self.activity(x)[0] @ weights, self.heights(x)[0]
        fits = -0.5 * ((heights - self.unit_y[point]) / self.params.tolerance) ** 2
        return normalised(logs), heights, normalised(logs + fits)

    def signal(self, weights: np.ndarray, point: int) -> np.ndarray:
        gate, _, credit = self.credit(weights, point)
        return (credit - gate) / np.maximum(credit, gate).max()

    def arithmetic(self, weights: np.ndarray, point: int, outcome: str, **more: Any) -> Decision:
        gate, heights, credit = self.credit(weights, point)
        best = np.argsort(-np.maximum(gate, credit), kind="stable")[:LISTED]
        return Decision(
            options=tuple("{:.3g} → {:.3g}".format(*self.as_y(self.lines[line]).round(12) + 0) for line in best),
            columns=("gate", "answer", "credit"),
            table=np.column_stack([gate, self.as_y(heights), credit])[best],
            outcome=outcome,
            legend=f"The chief of {self.outputs} lines, by their heights at the display's ends. Credit ∝ gate × "
            "exp(−error² ÷ 2σ²). Near this x, the gate moves toward the credit.",
            **more,
        )

    def summarise(self, state: Trained, sample: Sample) -> Mapping[str, Result]:
        weights, levels = state.weights, ["below", *(f"{self.as_y(level):.6g}" for level in UNITS), "above"]
        answers = Result(lambda: self.by_level(weights, 0, self.test), ("row", self.test_names), ("P", levels))
        return {**super().summarise(state, sample), "answers": answers}
