"""What ALM and POLE share: a layer of Gaussian input units, and weights that are learnt from the error on each trial.

aᵢ ∝ exp(−γ (x − xᵢ)²)   is the activation of the input unit at xᵢ
Δwᵢⱼ = rate · aᵢ · errorⱼ   is the change in its weight to output unit j
"""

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

UNITS = np.linspace(0, 1, 101)  # where the units lie on the unit square: along x for inputs, and along y for outputs
LARGEST_GAMMA = 1e5  # on the unit square; a narrower unit could miss an x altogether
Gamma = Annotated[
    Positive | Auto,
    Control("specificity", "How fast a unit's activity falls with x. 'auto' suits the range of x.", "γ", "around"),
]
LISTED = 5


@dataclass
class Trained(Seen):
    """The state of a function-learning network: the number of rows seen, and the weights learnt from them."""

    weights: np.ndarray  # input units × output units; each trial replaces this array, and never changes it in place


class Network(OnDisplay[Trained]):
    """The base of ALM and POLE: a network that maps x to output units, and learns from its error on each trial.

    A subclass defines the error at its output units, and how their activations become a response.
    """

    standing = "The network"
    method = "The weights were updated from the error on each trial."
    outputs: int
    usual_gamma: float  # the γ that 'auto' stands for, on the unit square

    def __init__(self, data: Table, inputs: Inputs, params: Any) -> None:
        super().__init__(data, inputs, params)
        self.gamma = self.usual_gamma if params.gamma == "auto" else params.gamma * self.width**2
        if self.gamma > LARGEST_GAMMA:
            raise InputError(f"For this range of x, gamma can be at most {LARGEST_GAMMA / self.width**2:.3g}.", "gamma")
        self.traces = {"error": "size of the error"}

    @abstractmethod
    def signal(self, weights: np.ndarray, point: int) -> np.ndarray:
        """Return the error at each output unit, when a network with these weights is shown training point `point`."""

    @abstractmethod
    def answers(self, weights: np.ndarray, x: np.ndarray, trained_count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the possible responses to each x and their probabilities, both as points × responses.

        Both x and the responses are on the unit square. `trained_count` is the number of training points seen.
        """

    @abstractmethod
    def arithmetic(self, weights: np.ndarray, point: int, outcome: str, **fields: Any) -> Decision:
        """Return the decision that tabulates the update to `weights` on training point `point`.

        `outcome` is the sentence that sums the trial up, and `fields` holds the decision's other fields.
        """

    def activity(self, x: np.ndarray) -> np.ndarray:
        """Return the activation aᵢ ∝ exp(−γ (x − xᵢ)²) of each input unit i, as points × units.

        Each row is scaled to length 1, so that the learning rate means the same for any γ.
        """
        log_activations = -self.gamma * (x - UNITS) ** 2
        activations = np.exp(log_activations - log_activations.max(1, keepdims=True))
        return activations / np.linalg.norm(activations, axis=1, keepdims=True)

    def learnt(self, weights: np.ndarray, point: int) -> np.ndarray:
        """Return the weights after training on point `point`, by the delta rule: Δwᵢⱼ = rate · aᵢ · errorⱼ.

        aᵢ is the activation of input unit i, and errorⱼ is the error signal at output unit j.
        """
        progress.report("Training", point, len(self.y))
        return weights + self.params.rate * np.outer(self.activity(self.unit_x[[point]]), self.signal(weights, point))

    def restore(self, core: Arrays) -> Trained:
        state = Trained(self.seen_in(core), np.zeros((len(UNITS), self.outputs)))
        for point in range(self.points_in(state.seen)):
            state.weights = self.learnt(state.weights, point)
        return state

    def predict(self, weights: np.ndarray, trained_count: int, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean and standard deviation of the network's response at each point, in the data's units.

        `weights` are those after `trained_count` training points.
        """
        responses, probabilities = self.answers(weights, self.across(points), trained_count)
        mean = (responses * probabilities).sum(1)
        return self.as_y(mean), self.height * np.sqrt(((responses - mean[:, None]) ** 2 * probabilities).sum(1))

    def by_level(self, weights: np.ndarray, trained_count: int, points: np.ndarray) -> np.ndarray:
        """Return the distribution of the network's response at each point, as points × 103 bins.

        The bins are: below the display, each of 101 evenly spaced heights on it, and above it.
        """
        responses, probabilities = self.answers(weights, self.across(points), trained_count)
        levels = 1 + np.clip(np.nan_to_num(responses) * (len(UNITS) - 1), -1, len(UNITS)).round().astype(int)
        return np.array(
            [np.bincount(bins, masses, len(UNITS) + 2) for bins, masses in zip(levels, probabilities, strict=True)]
        )

    def take_in(self, state: Trained, first: int, rng: np.random.Generator) -> Taken:
        errors = np.full(state.seen - first, np.nan)  # it stays NaN for a row that is not trained on
        before = state.weights
        for point in range(self.points_in(first), self.points_in(state.seen)):
            before = state.weights
            state.weights = self.learnt(before, point)
            errors[self.rows[point] - first] = abs(self._mean_response(before, point, point) - self.y[point])
        return {"error": errors}, partial(self._explain, before, state.weights, state.seen - 1)

    def _mean_response(self, weights: np.ndarray, trained_count: int, point: int) -> float:
        """Return the mean response to the x of training point `point`, after `trained_count` points of training."""
        means, _ = self.predict(weights, trained_count, self.x[[point]])
        return means[0]

    def _explain(self, before: np.ndarray, after: np.ndarray, row: int) -> Decision:
        """Describe the trial in `row`, given the weights before and after it."""
        if row not in self.rows:
            return self.passed_over(row)
        point = self.points_in(row)
        was = self._mean_response(before, point, point)
        now = self._mean_response(after, point + 1, point)
        outcome = f"Its mean answer was {was:.4g} and y was {self.y[point]:.4g}. It would now answer {now:.4g}."
        return self.arithmetic(before, point, outcome, subject=self.subject(row), chosen=None, items=(row,))

    def resolved(self, state: Trained) -> dict[str, Any]:
        return super().resolved(state) | {"gamma": self.gamma / self.width**2}

    def summarise(self, state: Trained, sample: Sample) -> Mapping[str, Result]:
        tested = self.at_test_rows(partial(self.predict, state.weights, self.points_in(state.seen)))
        return tested | self.before_feedback(state.seen, self.forecast)

    def forecast(self, x: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Return the mean response at each `x[i]`, after training on only the first `counts[i]` points."""
        stages = accumulate(range(len(self.y)), self.learnt, initial=np.zeros((len(UNITS), self.outputs)))
        return in_stages((partial(self.predict, weights, seen) for seen, weights in enumerate(stages)), x, counts)
