"""The Rescorla-Wagner model and the Kalman filter, which both learn one associative weight for each cue.

With cues x, weights w and outcome y, both expect the outcome w · x, and then learn from the prediction error:

    w ← w + gain · (y − w · x)

They differ only in the gain. `rescorla_wagner_update` is this equation, `RescorlaWagner.gains` and `kalman_gain` are
the two gains, and `kalman_covariance_update` is the rest of the Kalman filter.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from decimal import ROUND_DOWN, Context
from functools import cached_property

import numpy as np

from cogsim import progress
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Params
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError
from cogsim.models.base.one_pass import OnePassState, StatelessOnePass
from cogsim.models.conditioning.params import KalmanParams, RescorlaWagnerParams

DIVERGENCE_RATIO = 10  # learning has diverged if a prediction is more than this many times the largest outcome
MAX_MAGNITUDE = 1e150  # a weight, gain or standard deviation that reaches this is taken to have overflowed


def rescorla_wagner_update(weights: np.ndarray, gain: np.ndarray, x: np.ndarray, y: float) -> np.ndarray:
    """Return the weights after one trial, by the delta rule:  w + gain · (y − w · x).

    Source: Rescorla & Wagner (1972). `x` holds each cue's strength and `y` is the outcome. In their model the gain is
    η x, where η is the learning rate. The Kalman filter updates its mean by the same rule, with the Kalman gain.
    """
    prediction_error = y - weights @ x
    return weights + gain * prediction_error


def kalman_gain(covariance: np.ndarray, x: np.ndarray, noise_variance: float) -> np.ndarray:
    """Return the Kalman gain  k = Σx / (xᵀΣx + r),  which is each cue's learning rate on this trial.

    Source: Dayan & Kakade (2001). Σ is the `covariance` of the weights, `x` holds each cue's strength, and r is the
    `noise_variance` of the outcome.
    """
    return covariance @ x / (x @ covariance @ x + noise_variance)


def kalman_covariance_update(
    covariance: np.ndarray, gain: np.ndarray, x: np.ndarray, noise_variance: float
) -> np.ndarray:
    """Return the covariance of the weights after an outcome has been seen:  Σ − k xᵀΣ,  where k is the Kalman gain.

    It is computed in Joseph's form, (I − k xᵀ) Σ (I − k xᵀ)ᵀ + r k kᵀ, which rounding cannot make indefinite. `x` holds
    each cue's strength, and r is the `noise_variance` of the outcome.
    """
    shrinkage = np.eye(len(x)) - np.outer(gain, x)
    return shrinkage @ covariance @ shrinkage.T + noise_variance * np.outer(gain, gain)


class AssociativeLearner(StatelessOnePass):
    """A learner that moves each cue's weight by a gain times the prediction error. A subclass supplies the gains.

    Its data are one group's trials, with a column for each cue and a last column for the outcome, which is NaN on a
    test trial. Learning is deterministic, so the weights for all the trials are computed at once.
    """

    reported_time_courses: tuple[str, ...] = ("weights",)  # which of the `time_courses` are among the model's results
    method = "The weights were updated after each trial, from zero."
    gain_legend: str  # a sentence that tells the user how the gain is computed
    parameter_to_lower: str  # the parameter that the user is told to lower if the weights overflow

    def __init__(self, data: Table, params: Params) -> None:
        super().__init__(data, {}, params)
        self.x = data.values[:, :-1]  # trials × cues
        self.y = data.values[:, -1]  # each trial's outcome

    @abstractmethod
    def gains(self) -> Arrays:
        """Return each cue's gain on each trial, under the key 'gains', with any other time course that the model has.

        These can be computed before the weights, because they do not depend on the values of the outcomes.
        """

    @cached_property
    def time_courses(self) -> Arrays:
        """The time course of learning: the arrays that `gains` returns, and the 'weights'. Each has a column per cue.

        'weights' has one row for before the first trial, and then one for after each trial.
        """
        weights = np.zeros((len(self.x) + 1, self.x.shape[1]))
        with np.errstate(all="ignore"):
            courses = self.gains() | {"weights": weights}
            for trial, (x, y, gain) in enumerate(zip(self.x, self.y, courses["gains"], strict=True)):
                if np.isnan(y):  # a test trial teaches nothing
                    weights[trial + 1] = weights[trial]
                else:
                    weights[trial + 1] = rescorla_wagner_update(weights[trial], gain, x, y)
        if not all((np.abs(course) < MAX_MAGNITUDE).all() for course in courses.values()):
            raise InputError(
                f"The weights grow without bound. Lower {self.parameter_to_lower}, or scale the cues.",
                self.parameter_to_lower,
            )
        return courses

    def expected_outcomes(self, state: OnePassState) -> np.ndarray:
        """Return w · x for each trial so far, using the weights as they were before that trial's outcome."""
        return np.asarray((self.time_courses["weights"][: state.seen] * self.x[: state.seen]).sum(1))

    def traces_for_rows(self, first: int, last: int) -> Arrays:
        return {}

    def explain(self, row: int) -> Decision:
        before, after = self.time_courses["weights"][row : row + 2]
        gain = self.time_courses["gains"][row]
        y = self.y[row]
        expected = before @ self.x[row]
        cues = np.flatnonzero((self.x[row] != 0) | (gain != 0))
        result = "A test teaches nothing." if np.isnan(y) else f"It was {y:g}, so the error was {y - expected:.3g}."
        return Decision(
            f"Take in {self.data.item(row)}",
            tuple(self.data.column_names[cue] for cue in cues),
            ("weight", "gain", "after"),
            np.column_stack([before, gain, after])[cues],
            None,
            f"The expected outcome was {expected:.3g}. {result}",
            legend="The expectation sums the weights of the cues present. Each moves by gain × error. "
            + self.gain_legend,
            groups=tuple(cues.tolist()),
            equation=""
            if np.isnan(y)
            else f"after = weight + gain × error\nerror = {y:g} − {expected:.3g} = {y - expected:.3g}",
            bars=("weight", "gain", "after"),
        )

    def summarise(self, state: OnePassState, sample: Sample) -> Mapping[str, Result]:
        return {}  # `ConditioningExperiment` gathers the results of all the groups


class RescorlaWagner(AssociativeLearner):
    """The Rescorla-Wagner learner:  w ← w + η x (y − w · x).

    Source: Rescorla & Wagner (1972). w holds the cues' weights, x their strengths and y the outcome. `params.rate` is
    the learning rate η.
    """

    gain_legend = "The gain is the rate × the cue."
    parameter_to_lower = "rate"

    def __init__(self, data: Table, params: RescorlaWagnerParams) -> None:
        super().__init__(data, params)
        self.rate = params.rate

    def gains(self) -> Arrays:
        """Return the gain η x for each trial and cue, under the key 'gains'. It is 0 on a test trial."""
        has_outcome = ~np.isnan(self.y)
        return {"gains": self.rate * self.x * has_outcome[:, None]}

    @property
    def limit_of_stability(self) -> float:
        """The learning rate below which every trial's update shrinks that trial's prediction error.

        An update multiplies the error by 1 − η Σx², so the limit is 2 / Σx² for the trial with the strongest cues.
        """
        strongest = np.square(self.x[~np.isnan(self.y)]).sum(1).max(initial=0)
        return float(2 / strongest) if strongest else np.inf

    @property
    def diverges(self) -> bool:
        """Whether the learning rate is so high that the weights swing ever wider on these trials.

        A trial overshoots if its update makes its own error larger. Learning diverges if such a trial is repeated, or
        if the predictions become far larger than the outcomes. Overshooting alone is not enough, since with continuous
        cues a few extreme trials may overshoot while the weights still converge.
        """
        if self.rate < self.limit_of_stability:
            return False
        has_outcome = ~np.isnan(self.y)
        cues = self.x[has_outcome]
        overshooting = cues[self.rate * np.square(cues).sum(1) > 2]
        if len(np.unique(overshooting, axis=0)) < len(overshooting):
            return True
        try:
            predictions = (self.time_courses["weights"][:-1] * self.x).sum(1)[has_outcome]
        except InputError:  # the weights overflowed
            return True
        return bool(np.abs(predictions).max() > DIVERGENCE_RATIO * np.abs(self.y[has_outcome]).max())


def unstable_rate_error(learners: Sequence[RescorlaWagner]) -> InputError | None:
    """Return an error if learning diverges in any group of an experiment, and otherwise None.

    The groups share one learning rate, so the error names the largest rate that is stable for all of them.
    """
    if not any(learner.diverges for learner in learners):
        return None
    rate = learners[0].rate
    largest = min(learner.limit_of_stability for learner in learners)
    rounded_down = Context(prec=3, rounding=ROUND_DOWN).create_decimal(repr(largest)).normalize()
    return InputError(
        f"rate = {rate:g} cannot be used: learning would overshoot, and the weights swing ever wider. The largest rate "
        f"that is stable for this design is just below {float(rounded_down):g}: that is 2 ÷ {2 / largest:.3g}, the "
        "greatest sum of squared cues on one trial. A context counts as a cue.",
        "rate",
    )


class KalmanFilter(AssociativeLearner):
    """The Kalman filter, which keeps a Gaussian posterior over the cues' weights, with mean w and covariance Σ.

        k = Σx / (xᵀΣx + r),   w ← w + k (y − w · x),   Σ ← Σ − k xᵀΣ + q I

    Source: Dayan & Kakade (2001). x holds the cues' strengths and y is the outcome. In `params`, r is `noise_variance`,
    q is `diffusion`, and Σ starts at `prior_variance` times I.
    """

    reported_time_courses = ("weights", "weights_sd")
    gain_legend = "The gain is Σx ÷ (xᵀΣx + noise), so an absent cue can have one."
    parameter_to_lower = "prior_variance"

    def __init__(self, data: Table, params: KalmanParams) -> None:
        super().__init__(data, params)
        self.params = params

    def gains(self) -> Arrays:
        """Return the Kalman gain for each trial and cue ('gains'), and the weights' standard deviations ('weights_sd').

        The standard deviations are for before the first trial and then after each trial, before its diffusion is added.
        """
        identity = np.eye(self.x.shape[1])
        covariance = self.params.prior_variance * identity
        gains = np.zeros(self.x.shape)
        variances = [np.diag(covariance)]
        for trial, x in enumerate(self.x):
            progress.report()
            if not np.isnan(self.y[trial]):
                gain = kalman_gain(covariance, x, self.params.noise_variance)
                covariance = kalman_covariance_update(covariance, gain, x, self.params.noise_variance)
                gains[trial] = gain
            variances.append(np.diag(covariance).copy())
            covariance = covariance + self.params.diffusion * identity
        return {"gains": gains, "weights_sd": np.sqrt(np.maximum(variances, 0))}
