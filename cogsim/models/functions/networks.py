"""Networks that learn a function from their errors. Input unit i answers x with exp(−γ (x − xᵢ)²)."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Annotated, Any

import numpy as np

from cogsim import progress
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Auto, Control, Positive
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError
from cogsim.models.base.one_pass import Seen, Taken
from cogsim.models.functions.frame import OnDisplay
from cogsim.models.functions.points import in_stages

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

    def by_level(self, weights: np.ndarray, seen: int, points: np.ndarray) -> np.ndarray:
        """points × 103: the chance of an answer below the display, at each of its levels, and above it."""
        values, chances = self.answers(weights, self.across(points), seen)
        levels = 1 + np.clip(np.nan_to_num(values) * (len(UNITS) - 1), -1, len(UNITS)).round().astype(int)
        return np.array([np.bincount(at, share, len(UNITS) + 2) for at, share in zip(levels, chances, strict=True)])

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
