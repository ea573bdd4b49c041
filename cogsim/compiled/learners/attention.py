"""Models of conditioning in which each cue has an associability α, a factor in its learning rate that is learnt.

Mackintosh's learner attends to the cues that predict well, and Pearce and Hall's to those followed by surprise.
Both are an `AssociativeRule`. associative.py has the loop over trials, and describes the entry points' arguments.
"""

from typing import NamedTuple

import numpy as np

from cogsim.compiled.learners.associative import (
    DIVERGENCE_RATIO,
    GAINS,
    WEIGHTS,
    fill_row,
    prediction_over_outcome,
    rescorla_wagner_update,
    run_experiment,
)
from cogsim.compiled.runtime.jit import entry_point, hot, inlined, with_methods

ASSOCIABILITIES = 2  # the row of the state that these models add
MIN_ASSOCIABILITY, MAX_ASSOCIABILITY = 0.1, 1.0  # in Mackintosh's model


@inlined
def mackintosh_associability(
    associability: float, attention_rate: float, own_error: float, error_of_others: float
) -> float:
    """Return a cue's associability after a trial:  α + θ (|the other cues' error| − |its own|),  kept from 0.1 to 1.

    Source: Mackintosh (1975), as made exact by Le Pelley et al. (2016). θ is the `attention_rate`.
    """
    changed = associability + attention_rate * (abs(error_of_others) - abs(own_error))
    return min(max(changed, MIN_ASSOCIABILITY), MAX_ASSOCIABILITY)


@inlined
def pearce_hall_associability(associability: float, attention_rate: float, error: float) -> float:
    """Return a cue's associability after a trial:  (1 − θ) α + θ |error|,  which is a running mean of surprise.

    Source: Pearce, Kaye & Hall (1982). θ is the `attention_rate`, which is 1 in Pearce & Hall (1980).
    """
    return (1 - attention_rate) * associability + attention_rate * abs(error)


@with_methods
class MackintoshRule(NamedTuple):
    """Each cue that is present learns from its own error:  w ← w + η α x (y − w x),  where η is the `rate`."""

    rate: float
    attention_rate: float
    associability: float  # of every cue, before the first trial
    initial_weight: float
    outcome_scale: float  # errors are divided by this before they change an associability

    def set_initial_state(self, state: np.ndarray) -> None:
        fill_row(state, WEIGHTS, self.initial_weight)
        fill_row(state, ASSOCIABILITIES, self.associability)

    @hot
    def learn_from_outcome(self, state: np.ndarray, x: np.ndarray, y: float, expected: float) -> None:
        for cue in range(len(x)):
            weight, associability = state[WEIGHTS, cue], state[ASSOCIABILITIES, cue]
            state[GAINS, cue] = self.rate * associability * x[cue]
            if x[cue] != 0:
                own_prediction = weight * x[cue]
                own_error = y - own_prediction
                error_of_others = y - (expected - own_prediction)
                state[WEIGHTS, cue] = rescorla_wagner_update(weight, state[GAINS, cue], own_error)
                state[ASSOCIABILITIES, cue] = mackintosh_associability(
                    associability,
                    self.attention_rate,
                    own_error / self.outcome_scale,
                    error_of_others / self.outcome_scale,
                )

    @hot
    def pass_test_trial(self, state: np.ndarray) -> None:
        fill_row(state, GAINS, 0.0)

    def has_diverged(self, x: np.ndarray, y: np.ndarray, rows: np.ndarray, predictions: np.ndarray) -> bool:
        """Each cue may come to predict the whole outcome, so the limit on a prediction grows with their number."""
        limit = DIVERGENCE_RATIO * int(x.shape[1])
        return prediction_over_outcome(x, y, rows, predictions, self.initial_weight) > limit


@with_methods
class PearceHallRule(NamedTuple):
    """The hybrid form, in which the cues share one error:  w ← w + η α x (y − w · x),  where η is the `rate`."""

    rate: float
    attention_rate: float
    associability: float  # of every cue, before the first trial
    initial_weight: float
    outcome_scale: float  # errors are divided by this before they change an associability

    def set_initial_state(self, state: np.ndarray) -> None:
        fill_row(state, WEIGHTS, self.initial_weight)
        fill_row(state, ASSOCIABILITIES, self.associability)

    @hot
    def learn_from_outcome(self, state: np.ndarray, x: np.ndarray, y: float, expected: float) -> None:
        error = y - expected
        for cue in range(len(x)):
            associability = state[ASSOCIABILITIES, cue]
            state[GAINS, cue] = self.rate * associability * x[cue]
            if x[cue] != 0:
                state[WEIGHTS, cue] = rescorla_wagner_update(state[WEIGHTS, cue], state[GAINS, cue], error)
                state[ASSOCIABILITIES, cue] = pearce_hall_associability(
                    associability, self.attention_rate, error / self.outcome_scale
                )

    @hot
    def pass_test_trial(self, state: np.ndarray) -> None:
        fill_row(state, GAINS, 0.0)

    def has_diverged(self, x: np.ndarray, y: np.ndarray, rows: np.ndarray, predictions: np.ndarray) -> bool:
        return prediction_over_outcome(x, y, rows, predictions, self.initial_weight) > DIVERGENCE_RATIO


@entry_point
def mackintosh(
    x: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    state: np.ndarray,
    courses: np.ndarray,
    values: np.ndarray,
    predictions: np.ndarray,
) -> None:
    """Run Mackintosh's model. A row of `values` holds the fields of `MackintoshRule`, in their order."""
    for each in range(len(values)):
        rule = MackintoshRule(values[each, 0], values[each, 1], values[each, 2], values[each, 3], values[each, 4])
        run_experiment(rule, x, y, rows, starts, state, courses, predictions[each])


@entry_point
def pearce_hall(
    x: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    state: np.ndarray,
    courses: np.ndarray,
    values: np.ndarray,
    predictions: np.ndarray,
) -> None:
    """Run the Pearce-Hall model. A row of `values` holds the fields of `PearceHallRule`, in their order."""
    for each in range(len(values)):
        rule = PearceHallRule(values[each, 0], values[each, 1], values[each, 2], values[each, 3], values[each, 4])
        run_experiment(rule, x, y, rows, starts, state, courses, predictions[each])
