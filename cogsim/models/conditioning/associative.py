"""Learners of one weight a cue. The expected outcome is w · x, and w moves by gain × error."""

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
from cogsim.models.conditioning.params import DeltaParams, KalmanParams

RUNAWAY = 10  # a prediction so many times the largest outcome


class Associative(StatelessOnePass):
    reported: tuple[str, ...] = ("weights",)
    method = "The weights were updated after each trial, from zero."
    gain_is: str
    culprit: str  # the parameter to blame if the weights explode

    def __init__(self, data: Table, params: Params) -> None:
        super().__init__(data, {}, params)
        self.x, self.y = data.values[:, :-1], data.values[:, -1]

    @abstractmethod
    def gains(self) -> Arrays:
        """'gains' on each trial, and any other course. None depends on what the outcomes were."""

    @cached_property
    def courses(self) -> Arrays:
        """'weights' has a row for before the first trial, and one for after each."""
        weights = np.zeros((len(self.x) + 1, self.x.shape[1]))
        with np.errstate(all="ignore"):
            courses = self.gains() | {"weights": weights}
            for trial, (x, y, gain) in enumerate(zip(self.x, self.y, courses["gains"], strict=True)):
                weights[trial + 1] = weights[trial] + (0.0 if np.isnan(y) else gain * (y - weights[trial] @ x))
        if not all((np.abs(course) < 1e150).all() for course in courses.values()):
            raise InputError(f"The weights grow without bound. Lower {self.culprit}, or scale the cues.", self.culprit)
        return courses

    def expectations(self, state: OnePassState) -> np.ndarray:
        return np.asarray((self.courses["weights"][: state.seen] * self.x[: state.seen]).sum(1))

    def traces_for_rows(self, first: int, last: int) -> Arrays:
        return {}

    def explain(self, row: int) -> Decision:
        (before, after), gain, y = self.courses["weights"][row : row + 2], self.courses["gains"][row], self.y[row]
        expected, cues = before @ self.x[row], np.flatnonzero((self.x[row] != 0) | (gain != 0))
        result = "A test teaches nothing." if np.isnan(y) else f"It was {y:g}, so the error was {y - expected:.3g}."
        return Decision(
            f"Take in {self.data.item(row)}",
            tuple(self.data.column_names[cue] for cue in cues),
            ("weight", "gain", "after"),
            np.column_stack([before, gain, after])[cues],
            None,
            f"The expected outcome was {expected:.3g}. {result}",
            legend=f"The expectation sums the weights of the cues present. Each moves by gain × error. {self.gain_is}",
            groups=tuple(cues.tolist()),
        )

    def summarise(self, state: OnePassState, sample: Sample) -> Mapping[str, Result]:
        return {}


class RescorlaWagner(Associative):
    gain_is, culprit = "The gain is the rate × the cue.", "rate"

    def __init__(self, data: Table, params: DeltaParams) -> None:
        super().__init__(data, params)
        self.rate = params.rate

    @property
    def limit_of_stability(self) -> float:
        """A trial multiplies its own error by 1 − η Σx². Below this rate, that shrinks the error on every trial."""
        strongest = np.square(self.x[~np.isnan(self.y)]).sum(1).max(initial=0)
        return float(2 / strongest) if strongest else np.inf

    @property
    def diverges(self) -> bool:
        """Whether a trial that overshoots is repeated, or the predictions do run away.

        With continuous cues a few extreme trials may overshoot, and the weights converge all the same.
        """
        if self.rate < self.limit_of_stability:
            return False
        cues, outcomes = self.x[~np.isnan(self.y)], self.y[~np.isnan(self.y)]
        overshooting = cues[self.rate * np.square(cues).sum(1) > 2]
        if len(np.unique(overshooting, axis=0)) < len(overshooting):
            return True
        try:
            predictions = (self.courses["weights"][:-1] * self.x).sum(1)[~np.isnan(self.y)]
        except InputError:
            return True
        return bool(np.abs(predictions).max() > RUNAWAY * np.abs(outcomes).max())

    def gains(self) -> Arrays:
        return {"gains": self.rate * self.x * ~np.isnan(self.y)[:, None]}


def objection_to_rate(learners: Sequence[RescorlaWagner]) -> InputError | None:
    """One rate serves all the groups of a design."""
    if not any(learner.diverges for learner in learners):
        return None
    rate, largest = learners[0].rate, min(learner.limit_of_stability for learner in learners)
    rounded_down = Context(prec=3, rounding=ROUND_DOWN).create_decimal(repr(largest)).normalize()
    return InputError(
        f"rate = {rate:g} cannot be used: learning would overshoot, and the weights swing ever wider. The largest rate "
        f"that is stable for this design is just below {float(rounded_down):g}: that is 2 ÷ {2 / largest:.3g}, the "
        "greatest sum of squared cues on one trial. A context counts as a cue.",
        "rate",
    )


class Kalman(Associative):
    reported = ("weights", "weights_sd")
    gain_is, culprit = "The gain is Σx ÷ (xᵀΣx + noise), so an absent cue can have one.", "prior_variance"

    def __init__(self, data: Table, params: KalmanParams) -> None:
        super().__init__(data, params)
        self.params = params

    def gains(self) -> Arrays:
        identity, noise = np.eye(self.x.shape[1]), self.params.noise_variance
        covariance, gains = self.params.prior_variance * identity, np.zeros(self.x.shape)
        variances = [np.diag(covariance)]
        for trial, x in enumerate(self.x):
            progress.report()
            if not np.isnan(self.y[trial]):
                gain = gains[trial] = covariance @ x / (x @ covariance @ x + noise)
                kept = identity - np.outer(gain, x)  # Joseph's form, which rounding cannot make indefinite
                covariance = kept @ covariance @ kept.T + noise * np.outer(gain, gain)
            variances.append(np.diag(covariance).copy())
            covariance = covariance + self.params.diffusion * identity
        return {"gains": gains, "weights_sd": np.sqrt(np.maximum(variances, 0))}
