"""Models of conditioning that learn one associative weight for each cue.

With cues x, weights w and outcome y, each expects the outcome w · x, and then learns from the prediction error:

    w ← w + gain · (y − w · x)

They differ in the gain. Each model is a class with the methods of `AssociativeRule`, and has an entry point that runs
it through an experiment. Stepping and fitting both call that entry point. Its arguments are always these:

- `x` is trials × cues, and `y` is each trial's outcome, which is NaN on a test trial.
- `rows` lists the trials group after group, and `starts` says where each group begins in that list, and the last ends.
- `state` is scratch space with a column for each cue. Its first rows are named below.
- `courses` is trials × rows of the state × cues, and receives those rows after each trial. If it is empty, nothing is
  recorded, and a set of values under which learning diverges has NaN for all its predictions.
- `values` has a row for each set of the parameters' values, and `predictions`, which is sets × trials × 1, receives
  the outcome that was expected on each trial.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np

from cogsim.compiled.runtime.elementary import square
from cogsim.compiled.runtime.jit import entry_point, hot, inlined, subroutine, with_methods

WEIGHTS, GAINS = range(2)  # the rows of every model's state
VARIANCES, COVARIANCE_WITH_OUTCOME, COVARIANCE = range(2, 5)  # the Kalman filter's. The last begins a square matrix

DIVERGENCE_RATIO = 10  # learning has diverged if a prediction is more than this many times the largest outcome


class AssociativeRule(Protocol):
    """How one model changes its state, at one set of values of its parameters."""

    def set_initial_state(self, state: np.ndarray) -> None:
        """Put the state as it is before a group's first trial."""

    def learn_from_outcome(self, state: np.ndarray, x: np.ndarray, y: float, expected: float) -> None:
        """Update the state after a trial with cues `x`, on which the outcome was `y` and `expected` was predicted."""

    def pass_test_trial(self, state: np.ndarray) -> None:
        """Update the state after a trial whose outcome is not seen."""

    def has_diverged(self, x: np.ndarray, y: np.ndarray, rows: np.ndarray, predictions: np.ndarray) -> bool:
        """Whether the weights swung ever wider over one group's trials, which are in these `rows`."""


@inlined
def expected_outcome(weights: np.ndarray, x: np.ndarray) -> float:
    """Return w · x, the sum of the cues' weights, each multiplied by the cue's strength."""
    total = 0.0
    for cue in range(len(x)):
        total += weights[cue] * x[cue]
    return total


@inlined
def rescorla_wagner_update(weight: float, gain: float, error: float) -> float:
    """Return a cue's weight after one trial, by the delta rule:  w + gain · error.

    Source: Rescorla & Wagner (1972). In their model the error is y − w · x, and the gain is η x, where η is the
    learning rate. The Kalman filter updates its mean by the same rule, with the Kalman gain.
    """
    return weight + gain * error


@inlined
def fill_row(state: np.ndarray, row: int, value: float) -> None:
    for cue in range(state.shape[1]):
        state[row, cue] = value


@inlined
def update_weights_at_one_rate(state: np.ndarray, x: np.ndarray, rate: float, error: float) -> None:
    """Update every weight by the delta rule, with the gain η x."""
    for cue in range(len(x)):
        gain = rate * x[cue]
        state[GAINS, cue] = gain
        state[WEIGHTS, cue] = rescorla_wagner_update(state[WEIGHTS, cue], gain, error)


@with_methods
class RescorlaWagnerRule(NamedTuple):
    """The Rescorla-Wagner rule:  w ← w + η x (y − w · x),  where η is the `rate`, or the `extinction_rate`."""

    rate: float
    extinction_rate: float  # takes the place of `rate` when the error is negative
    initial_weight: float
    limit_of_stability: float  # below this rate, no trial of the experiment overshoots

    def set_initial_state(self, state: np.ndarray) -> None:
        fill_row(state, WEIGHTS, self.initial_weight)

    @hot
    def learn_from_outcome(self, state: np.ndarray, x: np.ndarray, y: float, expected: float) -> None:
        error = y - expected
        if self.extinction_rate == self.rate:  # this case is a quarter faster for not waiting on the error's sign
            update_weights_at_one_rate(state, x, self.rate, error)
        else:
            update_weights_at_one_rate(state, x, self.extinction_rate if error < 0 else self.rate, error)

    @hot
    def pass_test_trial(self, state: np.ndarray) -> None:
        fill_row(state, GAINS, 0.0)

    def has_diverged(self, x: np.ndarray, y: np.ndarray, rows: np.ndarray, predictions: np.ndarray) -> bool:
        """Learning diverges if a trial that overshoots is repeated, or if the predictions run away.

        Overshooting alone is not enough, since with continuous cues a few extreme trials may overshoot while the
        weights still converge.
        """
        rate = max(self.rate, self.extinction_rate)
        if rate < self.limit_of_stability:
            return False
        runs_away = prediction_over_outcome(x, y, rows, predictions, self.initial_weight) > DIVERGENCE_RATIO
        return runs_away or overshooting_trial_is_repeated(rate, x, y, rows)


@subroutine
def prediction_over_outcome(
    x: np.ndarray, y: np.ndarray, rows: np.ndarray, predictions: np.ndarray, initial_weight: float
) -> float:
    """Return the size of the largest prediction in these rows, divided by that of the largest outcome.

    What the initial weights would predict counts as an outcome. Test trials are left out.
    """
    largest_outcome = largest_prediction = 0.0
    for row in rows:
        if not math.isnan(y[row]):
            initial_prediction = 0.0
            for strength in x[row]:
                initial_prediction += abs(initial_weight * strength)
            largest_outcome = max(largest_outcome, abs(y[row]), initial_prediction)
            largest_prediction = max(largest_prediction, abs(predictions[row, 0]))
    return largest_prediction / largest_outcome if largest_outcome else 0.0


@subroutine
def overshooting_trial_is_repeated(rate: float, x: np.ndarray, y: np.ndarray, rows: np.ndarray) -> bool:
    """Whether two of these trials have the same cues, and an update by the delta rule makes their error larger.

    An update multiplies the trial's own error by 1 − η Σx².
    """
    for place, row in enumerate(rows):
        sum_of_squares = 0.0
        for strength in x[row]:
            sum_of_squares += square(strength)
        if rate * sum_of_squares > 2 and not math.isnan(y[row]):
            for later in rows[place + 1 :]:
                if not math.isnan(y[later]) and are_same_cues(x[row], x[later]):
                    return True
    return False


@inlined
def are_same_cues(first: np.ndarray, second: np.ndarray) -> bool:
    cue = 0
    while cue < len(first) and first[cue] == second[cue]:
        cue += 1
    return cue == len(first)


@inlined
def kalman_gain(state: np.ndarray, x: np.ndarray, noise_variance: float) -> None:
    """Put into the state the Kalman gain  k = Σx / (xᵀΣx + r),  which is each cue's learning rate on this trial.

    Source: Dayan & Kakade (2001). Σ is the covariance of the weights, `x` holds each cue's strength, and r is the
    `noise_variance` of the outcome. Σx, which is each weight's covariance with the outcome, is kept in the state too.
    """
    outcome_variance = noise_variance
    for cue in range(len(x)):
        with_outcome = 0.0
        for other in range(len(x)):
            with_outcome += x[other] * state[COVARIANCE + other, cue]
        state[COVARIANCE_WITH_OUTCOME, cue] = with_outcome
        outcome_variance += x[cue] * with_outcome
    for cue in range(len(x)):
        state[GAINS, cue] = state[COVARIANCE_WITH_OUTCOME, cue] / outcome_variance


@inlined
def kalman_covariance_update(state: np.ndarray, x: np.ndarray, noise_variance: float) -> None:
    """Update the covariance of the weights after an outcome has been seen:  Σ ← Σ − k xᵀΣ,  where k is the Kalman gain.

    It is computed in Joseph's form, (I − k xᵀ) Σ (I − k xᵀ)ᵀ + r k kᵀ, which withstands rounding. That is
    A + (r k − A x) kᵀ, where A = Σ − k xᵀΣ. `x` holds each cue's strength, and r is the outcome's `noise_variance`.
    """
    for cue in range(len(x)):
        row, gain = state[COVARIANCE + cue], state[GAINS, cue]
        correction = noise_variance * gain
        for other in range(len(x)):
            row[other] -= gain * state[COVARIANCE_WITH_OUTCOME, other]
            correction -= row[other] * x[other]
        for other in range(len(x)):
            row[other] += correction * state[GAINS, other]


@inlined
def kalman_diffusion(state: np.ndarray, diffusion: float) -> None:
    """Keep the weights' variances as they are after a trial, and then let the weights drift:  Σ ← Σ + q I."""
    for cue in range(state.shape[1]):
        state[VARIANCES, cue] = state[COVARIANCE + cue, cue]
        state[COVARIANCE + cue, cue] += diffusion


@with_methods
class KalmanRule(NamedTuple):
    """The Kalman filter:  k = Σx / (xᵀΣx + r),   w ← w + k (y − w · x),   Σ ← Σ − k xᵀΣ + q I."""

    prior_variance: float
    noise_variance: float
    diffusion: float
    initial_weight: float  # the mean of the prior

    def set_initial_state(self, state: np.ndarray) -> None:
        fill_row(state, WEIGHTS, self.initial_weight)
        for cue in range(state.shape[1]):
            fill_row(state, COVARIANCE + cue, 0.0)
            state[COVARIANCE + cue, cue] = self.prior_variance

    @hot
    def learn_from_outcome(self, state: np.ndarray, x: np.ndarray, y: float, expected: float) -> None:
        kalman_gain(state, x, self.noise_variance)
        for cue in range(len(x)):
            state[WEIGHTS, cue] = rescorla_wagner_update(state[WEIGHTS, cue], state[GAINS, cue], y - expected)
        kalman_covariance_update(state, x, self.noise_variance)
        kalman_diffusion(state, self.diffusion)

    @hot
    def pass_test_trial(self, state: np.ndarray) -> None:
        fill_row(state, GAINS, 0.0)
        kalman_diffusion(state, self.diffusion)

    def has_diverged(self, x: np.ndarray, y: np.ndarray, rows: np.ndarray, predictions: np.ndarray) -> bool:
        return False  # the Kalman gain never overshoots


@subroutine
def run_experiment(
    rule: AssociativeRule,
    x: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    state: np.ndarray,
    courses: np.ndarray,
    predictions: np.ndarray,
) -> None:
    """Take each group through its trials from the initial state, and fill `predictions`, which is trials × 1."""
    is_recording = len(courses) > 0
    for group in range(len(starts) - 1):
        own_rows = rows[starts[group] : starts[group + 1]]
        rule.set_initial_state(state)
        for row in own_rows:
            expected = expected_outcome(state[WEIGHTS], x[row])
            predictions[row, 0] = expected
            if math.isnan(y[row]):
                rule.pass_test_trial(state)
            else:
                rule.learn_from_outcome(state, x[row], y[row], expected)
            if is_recording:
                record_state(state, courses[row])
        if not is_recording and (has_overflowed(state) or rule.has_diverged(x, y, own_rows, predictions)):
            for row in rows:
                predictions[row, 0] = math.nan
            return


@subroutine
def record_state(state: np.ndarray, record: np.ndarray) -> None:
    for row in range(len(record)):
        for cue in range(state.shape[1]):
            record[row, cue] = state[row, cue]


@inlined
def has_overflowed(state: np.ndarray) -> bool:
    total = 0.0
    for weight in state[WEIGHTS]:
        total += square(weight)
    return not math.isfinite(total)


@entry_point
def rescorla_wagner(
    limit_of_stability: float,
    x: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    state: np.ndarray,
    courses: np.ndarray,
    values: np.ndarray,
    predictions: np.ndarray,
) -> None:
    """Run the Rescorla-Wagner model.

    A row of `values` holds the rate, the extinction rate (NaN for the same as the rate) and the initial weight.
    """
    for each in range(len(values)):
        rate = values[each, 0]
        extinction_rate = rate if math.isnan(values[each, 1]) else values[each, 1]
        rule = RescorlaWagnerRule(rate, extinction_rate, values[each, 2], limit_of_stability)
        run_experiment(rule, x, y, rows, starts, state, courses, predictions[each])


@entry_point
def kalman_filter(
    x: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    state: np.ndarray,
    courses: np.ndarray,
    values: np.ndarray,
    predictions: np.ndarray,
) -> None:
    """Run the Kalman filter. A row of `values` holds the fields of `KalmanRule`, in their order."""
    for each in range(len(values)):
        rule = KalmanRule(values[each, 0], values[each, 1], values[each, 2], values[each, 3])
        run_experiment(rule, x, y, rows, starts, state, courses, predictions[each])
