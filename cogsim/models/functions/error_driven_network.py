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
from cogsim.models.base.one_pass import OnePassState, TracesAndDecision
from cogsim.models.functions.display import DisplayLearner
from cogsim.models.functions.training_points import predict_sequentially

UNIT_POSITIONS = np.linspace(
    0, 1, 101
)  # where the units lie on the unit square: along x for inputs, and along y for outputs
MAX_GAMMA = 1e5  # on the unit square; a narrower unit could miss an x altogether
Gamma = Annotated[
    Positive | Auto,
    Control("specificity", "How fast a unit's activity falls with x. 'auto' suits the range of x.", "γ", "around"),
]
ROWS_IN_DECISION = 5


@dataclass
class FunctionNetworkState(OnePassState):
    """The state of a function-learning network: the number of rows seen, and the weights learnt from them."""

    weights: np.ndarray  # input units × output units; each trial replaces this array, and never changes it in place


class ErrorDrivenNetwork(DisplayLearner[FunctionNetworkState]):
    """The base of ALM and POLE: a network that maps x to output units, and learns from its error on each trial.

    A subclass defines the error at its output units, and how their activations become a response.
    """

    state_label = "The network"
    method = "The weights were updated from the error on each trial."
    output_count: int
    default_gamma: float  # the γ that 'auto' stands for, on the unit square

    def __init__(self, data: Table, inputs: Inputs, params: Any) -> None:
        super().__init__(data, inputs, params)
        self.gamma = self.default_gamma if params.gamma == "auto" else params.gamma * self.width**2
        if self.gamma > MAX_GAMMA:
            raise InputError(f"For this range of x, gamma can be at most {MAX_GAMMA / self.width**2:.3g}.", "gamma")
        self.traces = {"error": "size of the error"}

    @abstractmethod
    def error_signal(self, weights: np.ndarray, point: int) -> np.ndarray:
        """Return the error at each output unit, when a network with these weights is shown training point `point`."""

    @abstractmethod
    def response_distribution(
        self, weights: np.ndarray, x: np.ndarray, trained_count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the possible responses to each x and their probabilities, both as points × responses.

        Both x and the responses are scaled so that the participant's display runs from 0 to 1. `trained_count` is the
        number of training points seen.
        """

    @abstractmethod
    def explain_update(self, weights: np.ndarray, point: int, outcome: str, **fields: Any) -> Decision:
        """Return the explanation shown to the user, with a table of how training point `point` updates `weights`.

        `outcome` is the sentence that sums the trial up, and `fields` holds the other fields of the `Decision`.
        """

    def input_activations(self, x: np.ndarray) -> np.ndarray:
        """Return the activation aᵢ ∝ exp(−γ (x − xᵢ)²) of each input unit i, as points × units.

        Each row is scaled to length 1, so that the learning rate means the same for any γ.
        """
        log_activations = -self.gamma * (x - UNIT_POSITIONS) ** 2
        activations = np.exp(log_activations - log_activations.max(1, keepdims=True))
        return activations / np.linalg.norm(activations, axis=1, keepdims=True)

    def delta_rule_update(self, weights: np.ndarray, point: int) -> np.ndarray:
        """Return the weights after training on point `point`, by the delta rule: Δwᵢⱼ = rate · aᵢ · errorⱼ.

        aᵢ is the activation of input unit i, and errorⱼ is the error signal at output unit j.
        """
        progress.report("Training", point, len(self.y))
        return weights + self.params.rate * np.outer(
            self.input_activations(self.unit_x[[point]]), self.error_signal(weights, point)
        )

    def restore(self, latent_state: Arrays) -> FunctionNetworkState:
        state = FunctionNetworkState(
            self.rows_seen_in(latent_state),
            np.zeros((len(UNIT_POSITIONS), self.output_count)),
        )
        for point in range(self.training_points_in(state.seen)):
            state.weights = self.delta_rule_update(state.weights, point)
        return state

    def predict(self, weights: np.ndarray, trained_count: int, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean and standard deviation of the network's response at each point, in the data's units.

        `weights` are those after `trained_count` training points.
        """
        responses, probabilities = self.response_distribution(weights, self.to_unit_x(points), trained_count)
        mean = (responses * probabilities).sum(1)
        return self.from_unit_y(mean), self.height * np.sqrt(((responses - mean[:, None]) ** 2 * probabilities).sum(1))

    def binned_response_probabilities(self, weights: np.ndarray, trained_count: int, points: np.ndarray) -> np.ndarray:
        """Return the probability of each response y at each input x in `points`, as points × 103 bins.

        Responses are rounded to 101 evenly spaced values across the model's range of y. The first and last bins hold
        those below and above that range. `weights` are those after `trained_count` training points.
        """
        responses, probabilities = self.response_distribution(weights, self.to_unit_x(points), trained_count)
        levels = 1 + np.clip(
            np.nan_to_num(responses) * (len(UNIT_POSITIONS) - 1), -1, len(UNIT_POSITIONS)
        ).round().astype(int)
        return np.array(
            [
                np.bincount(bins, masses, len(UNIT_POSITIONS) + 2)
                for bins, masses in zip(levels, probabilities, strict=True)
            ]
        )

    def observe_rows(self, state: FunctionNetworkState, first: int, rng: np.random.Generator) -> TracesAndDecision:
        errors = np.full(state.seen - first, np.nan)  # it stays NaN for a row that is not trained on
        before = state.weights
        for point in range(self.training_points_in(first), self.training_points_in(state.seen)):
            before = state.weights
            state.weights = self.delta_rule_update(before, point)
            errors[self.training_rows[point] - first] = abs(self._mean_response(before, point, point) - self.y[point])
        return {"error": errors}, partial(self._explain, before, state.weights, state.seen - 1)

    def _mean_response(self, weights: np.ndarray, trained_count: int, point: int) -> float:
        """Return the mean response to the x of training point `point`, after `trained_count` points of training."""
        means, _ = self.predict(weights, trained_count, self.x[[point]])
        return means[0]

    def _explain(self, before: np.ndarray, after: np.ndarray, row: int) -> Decision:
        """Describe the trial in `row`, given the weights before and after it."""
        if row not in self.training_rows:
            return self.explain_skipped_row(row)
        point = self.training_points_in(row)
        was = self._mean_response(before, point, point)
        now = self._mean_response(after, point + 1, point)
        outcome = f"Its mean answer was {was:.4g} and y was {self.y[point]:.4g}. It would now answer {now:.4g}."
        return self.explain_update(
            before, point, outcome, subject=self.decision_subject(row), chosen=None, items=(row,)
        )

    def resolved_params(self, state: FunctionNetworkState) -> dict[str, Any]:
        return super().resolved_params(state) | {"gamma": self.gamma / self.width**2}

    def summarise(self, state: FunctionNetworkState, sample: Sample) -> Mapping[str, Result]:
        tested = self.results_at_test_rows(partial(self.predict, state.weights, self.training_points_in(state.seen)))
        return tested | self.responses_before_feedback(state.seen, self.mean_after_first_points)

    def mean_after_first_points(self, x: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Return the mean response at each `x[i]`, after training on only the first `counts[i]` points."""
        stages = accumulate(
            range(len(self.y)), self.delta_rule_update, initial=np.zeros((len(UNIT_POSITIONS), self.output_count))
        )
        return predict_sequentially(
            (partial(self.predict, weights, seen) for seen, weights in enumerate(stages)), x, counts
        )
