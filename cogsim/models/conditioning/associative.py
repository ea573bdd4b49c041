"""The Rescorla-Wagner model and the Kalman filter, which both learn one associative weight for each cue.

With cues x, weights w and outcome y, both expect the outcome w · x, and then learn from the prediction error:

    w ← w + gain · (y − w · x)

They differ only in the gain. The equations are in compiled/learners/associative.py. The classes here call that code,
for stepping and for fitting alike, and explain what it did. attention.py has two more learners with the same base.
"""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from decimal import ROUND_DOWN, Context
from functools import cached_property, partial

import numpy as np

from cogsim import compiled
from cogsim.data.domains.trials.conditioning import Trials
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Params
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.engine.trial_predictor import TrialPredictor
from cogsim.errors import InputError
from cogsim.models.base.one_pass import OnePassState, StatelessOnePass
from cogsim.models.conditioning.params import KalmanParams, RescorlaWagnerParams

MAX_MAGNITUDE = 1e150  # a weight, gain or standard deviation that reaches this is taken to have overflowed
RECORDED_ROWS = 3  # how many rows of the compiled state are recorded: the weights, the gains and one of the model's own


class AssociativeLearner(StatelessOnePass):
    """A learner that moves each cue's weight by a gain times the prediction error. A subclass names its compiled code.

    Its data are one group's trials, with a column for each cue and a last column for the outcome, which is NaN on a
    test trial. Learning is deterministic, so the weights for all the trials are computed at once.
    """

    reported_time_courses: tuple[str, ...] = ("weights",)  # which of the `time_courses` are among the model's results
    method = "The weights were updated after each trial."
    gain_legend: str  # a sentence that tells the user how the gain is computed
    parameter_to_lower: str  # the parameter that the user is told to lower if the weights overflow

    def __init__(self, data: Table, params: Params, initial_weight: float) -> None:
        super().__init__(data, {}, params)
        self.initial_weight = initial_weight
        self.x = data.values[:, :-1]  # trials × cues
        self.y = data.values[:, -1]  # each trial's outcome

    @property
    @abstractmethod
    def parameters(self) -> dict[str, float]:
        """The parameters' values by name, in the order in which the compiled code takes them."""

    @abstractmethod
    def compiled_learner(self, x: np.ndarray, y: np.ndarray) -> Callable[..., None]:
        """Return the model's entry point, given any arguments of its own for an experiment with these trials."""

    @property
    def values_in_force(self) -> dict[str, float]:
        """The numbers that the learner uses for any parameters that the user set to a word, such as 'same'."""
        return {}

    def divergence_error(self, trials: Trials) -> InputError | None:
        """Return an error if learning diverges in any group of an experiment, of which this learner has one."""
        return None

    def diverges_on(self, trials: Trials) -> bool:
        """Whether the weights swing ever wider in any group of this experiment."""
        return bool(np.isnan(predictions_of(self.predictor(trials.x, trials.y, trials.rows), len(trials.y))).any())

    @property
    def rows_of_state(self) -> int:
        """How many rows the compiled code needs in its state."""
        return RECORDED_ROWS

    def own_time_courses(self, recorded: np.ndarray) -> Arrays:
        """Return the model's time courses other than the weights and gains, from its state after each trial."""
        return {}

    def own_latent_values(self) -> Arrays:
        """Return what the model holds for each cue before each trial, other than its weight, as trials × cues."""
        return {}

    def predictor(
        self, x: np.ndarray, y: np.ndarray, groups: Sequence[np.ndarray], courses: np.ndarray | None = None
    ) -> TrialPredictor:
        """Return this model's predictor for trials with cues `x` and outcomes `y`, which need not be this learner's.

        `groups` has the rows of each group, which starts afresh. If `courses` is given, the state is recorded in it.
        """
        predict = partial(
            self.compiled_learner(x, y),
            np.array(x, order="C"),
            np.array(y),
            np.concatenate(groups).astype(np.uint64),  # unsigned, which spares a test for negative indices
            np.cumsum([0, *map(len, groups)]),
            np.zeros((self.rows_of_state, x.shape[1])),
            np.empty((0, 0, 0)) if courses is None else courses,
        )
        return TrialPredictor(self.parameters, predict)

    @cached_property
    def time_courses(self) -> Arrays:
        """The time course of learning: the 'predictions', 'gains' and 'weights', and any that the model adds.

        All but the predictions have a column for each cue. The predictions and gains have a row for each trial. The
        others have one row for before the first trial, and then one for after each trial.
        """
        recorded = np.empty((len(self.x), RECORDED_ROWS, self.x.shape[1]))
        predictor = self.predictor(self.x, self.y, [np.arange(len(self.y))], recorded)
        courses = {
            "predictions": predictions_of(predictor, len(self.y)),
            "gains": recorded[:, compiled.learners.associative.GAINS],
            "weights": starting_from(self.initial_weight, recorded[:, compiled.learners.associative.WEIGHTS]),
            **self.own_time_courses(recorded),
        }
        if not all((np.abs(course) < MAX_MAGNITUDE).all() for course in courses.values()):
            raise InputError(
                f"The weights grow without bound. Lower {self.parameter_to_lower}, or scale the cues.",
                self.parameter_to_lower,
            )
        return courses

    def values_by_cue(self) -> Arrays:
        """Return what the learner holds for each cue on each trial, by name, as trials × cues.

        Each is as it was before the trial's outcome, except that the gain is the one that this outcome is learnt with.
        """
        courses = self.time_courses
        return {"weight": courses["weights"][:-1], "gain": courses["gains"], **self.own_latent_values()}

    def expected_outcomes(self, state: OnePassState) -> np.ndarray:
        """Return w · x for each trial so far, using the weights as they were before that trial's outcome."""
        return self.time_courses["predictions"][: state.seen]

    def traces_for_rows(self, first: int, last: int) -> Arrays:
        return {}

    def explain(self, row: int) -> Decision:
        y, expected = self.y[row], self.time_courses["predictions"][row]
        cues = np.flatnonzero((self.x[row] != 0) | (self.time_courses["gains"][row] != 0))
        columns = self.columns_of_decision(row)
        result = "A test teaches nothing." if np.isnan(y) else self.describe_outcome(row)
        return Decision(
            f"Take in {self.data.item(row)}",
            tuple(self.data.column_names[cue] for cue in cues),
            tuple(columns),
            np.column_stack(list(columns.values()))[cues],
            None,
            f"The expected outcome was {expected:.3g}. {result}",
            legend="The expectation sums the weights of the cues present. Each moves by gain × error. "
            + self.gain_legend,
            groups=tuple(cues.tolist()),
            equation="" if np.isnan(y) else self.equation(row),
            bars=tuple(columns),
        )

    def columns_of_decision(self, row: int) -> Arrays:
        """Return the numbers that explain one trial, each with an entry for every cue, by their headings."""
        before, after = self.time_courses["weights"][row : row + 2]
        return {"weight": before, "gain": self.time_courses["gains"][row], "after": after}

    def describe_outcome(self, row: int) -> str:
        """Return a sentence on the outcome of a trial that had one, which follows one on what was expected."""
        return f"It was {self.y[row]:g}, so the error was {self.y[row] - self.time_courses['predictions'][row]:.3g}."

    def equation(self, row: int) -> str:
        """Return the arithmetic of a trial that had an outcome, in a few short lines."""
        y, expected = self.y[row], self.time_courses["predictions"][row]
        return f"after = weight + gain × error\nerror = {y:g} − {expected:.3g} = {y - expected:.3g}"

    def summarise(self, state: OnePassState, sample: Sample) -> Mapping[str, Result]:
        return {}  # `ConditioningExperiment` gathers the results of all the groups


def predictions_of(predictor: TrialPredictor, trial_count: int) -> np.ndarray:
    """Return the outcome that is expected on each trial, at the present values of the predictor's parameters."""
    predictions = np.empty((1, trial_count, 1))
    predictor.predict(predictor.values[None], predictions)
    return predictions[0, :, 0]


def starting_from(initial: float, after_each_trial: np.ndarray) -> np.ndarray:
    """Return a time course of trials × cues with a first row added, in which every cue has the `initial` value."""
    return np.vstack([np.full(after_each_trial.shape[1], initial), after_each_trial])


def limit_of_stability(x: np.ndarray, y: np.ndarray) -> float:
    """Return the learning rate below which every trial's update by the delta rule shrinks that trial's error.

    An update multiplies the error by 1 − η Σx², so the limit is 2 / Σx² for the trial with the strongest cues.
    """
    strongest = np.square(x[~np.isnan(y)]).sum(1).max(initial=0)
    return float(2 / strongest) if strongest else np.inf


class RescorlaWagner(AssociativeLearner):
    """The Rescorla-Wagner learner:  w ← w + η x (y − w · x).

    Source: Rescorla & Wagner (1972). w holds the cues' weights, x their strengths and y the outcome. `params.rate` is
    the learning rate η, unless the error is negative and `params.extinction_rate` is a number.
    """

    gain_legend = "The gain is the rate × the cue."
    parameter_to_lower = "rate"

    def __init__(self, data: Table, params: RescorlaWagnerParams) -> None:
        super().__init__(data, params, params.initial_weight)
        self.rate = params.rate
        self.extinction_rate = None if params.extinction_rate == "same" else params.extinction_rate
        if self.extinction_rate is not None:
            self.gain_legend += " When the error is negative, the rate is the extinction rate."

    @property
    def parameters(self) -> dict[str, float]:
        """An extinction rate that is the same as the rate is NaN, so that it follows the rate when that is varied."""
        extinction_rate = np.nan if self.extinction_rate is None else self.extinction_rate
        return {"rate": self.rate, "extinction_rate": extinction_rate, "initial_weight": self.initial_weight}

    @property
    def values_in_force(self) -> dict[str, float]:
        return {"extinction_rate": self.rate} if self.extinction_rate is None else {}

    def compiled_learner(self, x: np.ndarray, y: np.ndarray) -> Callable[..., None]:
        return partial(compiled.learners.associative.rescorla_wagner, limit_of_stability(x, y))

    def divergence_error(self, trials: Trials) -> InputError | None:
        """The error names the higher of the two rates, and the largest value of it that is stable in every group."""
        rate = max(self.rate, self.extinction_rate or 0)
        largest = limit_of_stability(trials.x, trials.y)
        if rate < largest or not self.diverges_on(trials):
            return None
        name = "rate" if rate == self.rate else "extinction_rate"
        rounded_down = Context(prec=3, rounding=ROUND_DOWN).create_decimal(repr(largest)).normalize()
        return InputError(
            f"{name} = {rate:g} cannot be used: learning would overshoot, and the weights swing ever wider. The "
            f"largest rate that is stable for this design is just below {float(rounded_down):g}: that is "
            f"2 ÷ {2 / largest:.3g}, the greatest sum of squared cues on one trial. A context counts as a cue.",
            name,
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
        super().__init__(data, params, params.initial_weight)
        self.params = params

    @property
    def parameters(self) -> dict[str, float]:
        return {name: getattr(self.params, name) for name in compiled.learners.associative.KalmanRule._fields}

    def compiled_learner(self, x: np.ndarray, y: np.ndarray) -> Callable[..., None]:
        return compiled.learners.associative.kalman_filter

    @property
    def rows_of_state(self) -> int:
        return compiled.learners.associative.COVARIANCE + int(self.x.shape[1])

    def own_time_courses(self, recorded: np.ndarray) -> Arrays:
        """Return the weights' standard deviations. After a trial, they are as before its diffusion is added."""
        variances = starting_from(self.params.prior_variance, recorded[:, compiled.learners.associative.VARIANCES])
        return {"weights_sd": np.sqrt(np.maximum(variances, 0))}

    def own_latent_values(self) -> Arrays:
        """Return the weights' standard deviations as each trial begins, which include the diffusion since the last."""
        variances = np.square(self.time_courses["weights_sd"][:-1])
        variances[1:] += self.params.diffusion
        return {"weight_sd": np.sqrt(variances)}
