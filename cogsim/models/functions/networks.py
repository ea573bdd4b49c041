"""Networks that learn a function from their errors. Input unit i answers x with exp(−γ (x − xᵢ)²)."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from cogsim import progress
from cogsim.analysis.logs import normalised
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Auto, Control, Params, Positive
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError
from cogsim.models.functions.frame import DisplayParams, OnDisplay
from cogsim.models.functions.points import in_stages
from cogsim.models.one_pass import Seen, Taken

UNITS = np.linspace(0, 1, 101)  # across the display, and up it
LARGEST_GAMMA = 1e5  # on the unit square; a narrower unit could miss an x altogether
Gamma = Annotated[
    Positive | Auto,
    Control("specificity", "How fast a unit's activity falls with x. 'auto' suits the range of x.", "γ", "around"),
]
LISTED = 5  # rows in a decision


@dataclass
class Trained(Seen):
    weights: np.ndarray  # inputs × outputs; a cache that is replaced, never written to


class Network(OnDisplay[Trained]):
    standing, method = "The network", "The weights were updated from the error on each trial."
    outputs: int
    usual_gamma: float  # on the unit square

    def __init__(self, data: Table, inputs: Inputs, params: Any) -> None:
        super().__init__(data, inputs, params)
        self.gamma = self.usual_gamma if params.gamma == "auto" else params.gamma * self.width**2
        if self.gamma > LARGEST_GAMMA:
            raise InputError(f"For this range of x, gamma can be at most {LARGEST_GAMMA / self.width**2:.3g}.", "gamma")
        self.traces = {"error": "size of the error"}

    @abstractmethod
    def signal(self, weights: np.ndarray, point: int) -> np.ndarray:
        """The error at each output unit."""

    @abstractmethod
    def answers(self, weights: np.ndarray, x: np.ndarray, seen: int) -> tuple[np.ndarray, np.ndarray]:
        """For each x, the possible answers and their chances, on the unit square."""

    @abstractmethod
    def arithmetic(self, weights: np.ndarray, point: int, outcome: str, **more: Any) -> Decision: ...

    def activity(self, x: np.ndarray) -> np.ndarray:
        """Scaled to length 1, so that the learning rate means the same for any γ."""
        logs = -self.gamma * (x - UNITS) ** 2
        activity = np.exp(logs - logs.max(1, keepdims=True))
        return activity / np.linalg.norm(activity, axis=1, keepdims=True)

    def learnt(self, weights: np.ndarray, point: int) -> np.ndarray:
        progress.report("Training", point, len(self.y))
        return weights + self.params.rate * np.outer(self.activity(self.unit_x[[point]]), self.signal(weights, point))

    def restore(self, core: Arrays) -> Trained:
        state = Trained(self.seen_in(core), np.zeros((len(UNITS), self.outputs)))
        for point in range(self.points_in(state.seen)):
            state.weights = self.learnt(state.weights, point)
        return state

    def predict(self, weights: np.ndarray, seen: int, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, chances = self.answers(weights, self.across(points), seen)
        mean = (values * chances).sum(1)
        return self.as_y(mean), self.height * np.sqrt(((values - mean[:, None]) ** 2 * chances).sum(1))

    def take_in(self, state: Trained, first: int, rng: np.random.Generator) -> Taken:
        errors, before, points = np.full(state.seen - first, np.nan), state.weights, range(len(self.y))
        for point in points[self.points_in(first) : self.points_in(state.seen)]:
            before, state.weights = state.weights, self.learnt(state.weights, point)
            errors[self.rows[point] - first] = abs(self.predict(before, point, self.x[[point]])[0][0] - self.y[point])
        return {"error": errors}, partial(self._explain, before, state.weights, state.seen - 1)

    def _explain(self, before: np.ndarray, after: np.ndarray, row: int) -> Decision:
        if row not in self.rows:
            return self.passed_over(row)
        point = self.points_in(row)
        was, now = (self.predict(each, point + n, self.x[[point]])[0][0] for n, each in enumerate((before, after)))
        outcome = f"Its mean answer was {was:.4g} and y was {self.y[point]:.4g}. It would now answer {now:.4g}."
        return self.arithmetic(before, point, outcome, subject=self.subject(row), chosen=None, items=(row,))

    def resolved(self, state: Trained) -> dict[str, Any]:
        return super().resolved(state) | {"gamma": self.gamma / self.width**2}

    def summarise(self, state: Trained, sample: Sample) -> Mapping[str, Result]:
        tested = self.at_test_rows(partial(self.predict, state.weights, self.points_in(state.seen)))
        return tested | self.before_feedback(state.seen, self.forecast)

    def forecast(self, x: np.ndarray, counts: np.ndarray) -> np.ndarray:
        stages = accumulate(range(len(self.y)), self.learnt, initial=np.zeros((len(UNITS), self.outputs)))
        return in_stages((partial(self.predict, weights, seen) for seen, weights in enumerate(stages)), x, counts)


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
    """ALM and EXAM (DeLosh, Busemeyer & McDaniel 1997)."""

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
    """POLE (Kalish, Lewandowsky & Kruschke 2004): a bank of lines, each known by its heights at the display's ends."""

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
        answers = Result(lambda: spread_of(self, weights, 0, self.test), ("row", self.test_names), ("P", levels))
        return {**super().summarise(state, sample), "answers": answers}


def spread_of(network: Network, weights: np.ndarray, seen: int, points: np.ndarray) -> np.ndarray:
    """points × 103: the chance of an answer below the display, at each of its levels, and above it."""
    values, chances = network.answers(weights, network.across(points), seen)
    levels = 1 + np.clip(np.nan_to_num(values) * (len(UNITS) - 1), -1, len(UNITS)).round().astype(int)
    return np.array([np.bincount(at, share, len(UNITS) + 2) for at, share in zip(levels, chances, strict=True)])
