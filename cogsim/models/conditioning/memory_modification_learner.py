"""The learner of the memory-modification model. memory_modification.py states the model."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cogsim import progress
from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.data.domains.times import times_of_rows
from cogsim.data.table import Table
from cogsim.engine.decision import Decision, percent
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, plural
from cogsim.models.base import decisions
from cogsim.models.base.one_pass import OnePassState, StatelessOnePass
from cogsim.models.conditioning.associative import MAX_MAGNITUDE
from cogsim.models.conditioning.params import MemoryModificationParams
from cogsim.parts.partition_priors import TemporalProcess


class TrialRecord(NamedTuple):
    """What the learner did on one trial. Each array has an entry for each cause so far, and for any new one."""

    log_prior: np.ndarray
    log_fit: np.ndarray  # of the cues and of any outcome, at the last update
    expected: float  # the outcome that was expected, from the cues alone
    updates: int  # how many times the weights were updated before the next trial
    cause: int
    earlier_causes: int

    @property
    def posterior(self) -> np.ndarray:
        return normalise_log_weights(self.log_prior + self.log_fit)


def log_normal_density(x: np.ndarray | float, mean: np.ndarray, variance: np.ndarray | float) -> np.ndarray:
    return np.asarray(-0.5 * ((x - mean) ** 2 / variance + np.log(2 * np.pi * variance)))


class MemoryModificationLearner(StatelessOnePass):
    """A learner that has a set of associative weights for each hidden cause, and infers the cause from time and cues.

    Its data are one group's trials: any column of time, a column for each cue, and the outcome, which is NaN on a test.
    Learning is deterministic, so all the trials are computed at once.
    """

    method = (
        "After each outcome, the posterior over causes and the causes' weights were updated in turn, once for each "
        "unit of time before the next trial up to a limit, and the trial was then given to its most probable cause."
    )

    def __init__(self, data: Table, params: MemoryModificationParams) -> None:
        super().__init__(data, {}, params)
        self.params = params
        self.times = times_of_rows(data)[:-1]
        cues = [index for index, column in enumerate(data.columns[:-1]) if column.modelled_as != "time"]
        self.x, self.y = data.values[:, cues], data.values[:, -1]

    def log_prior_of_causes(self, trial: int, earlier_causes: np.ndarray) -> np.ndarray:
        """Return the temporal CRP's log prior on this trial's cause, given the causes of the earlier trials."""
        weights = np.bincount(earlier_causes, (self.times[trial] - self.times[:trial]) ** -self.params.decay)
        if len(weights) < self.params.causes:
            weights = np.r_[weights, self.params.alpha]
        return np.asarray(np.log(weights / weights.sum()))

    def log_fit_of_cues(self, trial: int, sizes: np.ndarray, cue_sums: np.ndarray) -> np.ndarray:
        """Return each cause's log likelihood of this trial's cues, given its number of trials and its sums of cues."""
        variance = self.params.cue_variance
        counts = sizes[:, None] + variance
        return np.asarray(log_normal_density(self.x[trial], cue_sums / counts, variance + variance / counts).sum(1))

    def updates_after(self, trial: int) -> int:
        """Return how many updates there is time for before the next trial. A test has no outcome to learn from."""
        if np.isnan(self.y[trial]):
            return 0
        if trial == len(self.y) - 1:
            return 1
        return min(self.params.iterations, math.floor(self.times[trial + 1] - self.times[trial] + 0.5))

    def count_unlearnt_trials(self) -> int:
        """Return how many trials have an outcome, but no time for an update before the next trial."""
        return sum(not self.updates_after(trial) for trial in np.flatnonzero(~np.isnan(self.y)).tolist())

    @cached_property
    def records(self) -> list[TrialRecord]:
        """What happened on each trial."""
        params, slots = self.params, min(self.params.causes, len(self.y))
        sizes, cue_sums, weights = np.zeros(slots), *np.zeros((2, slots, self.x.shape[1]))
        causes, records = np.zeros(len(self.y), int), []
        for trial, (x, y) in enumerate(zip(self.x, self.y, strict=True)):
            progress.report("Learning", trial, len(self.y))
            log_prior = self.log_prior_of_causes(trial, causes[:trial])
            possible = slice(len(log_prior))
            with np.errstate(all="ignore"):
                log_fit = of_cues = self.log_fit_of_cues(trial, sizes[possible], cue_sums[possible])
                expected = float(normalise_log_weights(log_prior + of_cues) @ (weights[possible] @ x))
                updates = self.updates_after(trial)
                for _ in range(updates):
                    predictions = weights[possible] @ x
                    log_fit = of_cues + log_normal_density(y, predictions, params.outcome_variance)
                    posterior = normalise_log_weights(log_prior + log_fit)
                    weights[possible] += params.rate * np.outer(posterior * (y - predictions), x)
            if not (np.abs(weights) < MAX_MAGNITUDE).all() or not np.isfinite(expected):
                raise InputError("The weights grow without bound. Lower rate, or scale the cues.", "rate")
            cause = causes[trial] = int(np.argmax(log_prior + log_fit))
            records.append(TrialRecord(log_prior, log_fit, expected, updates, cause, int(np.count_nonzero(sizes))))
            sizes[cause] += 1
            cue_sums[cause] += x
        return records

    def expected_outcomes(self, state: OnePassState) -> np.ndarray:
        """Return the outcome that was expected on each trial so far, averaged over causes by prior × the cues' fit."""
        return np.array([record.expected for record in self.records[: state.seen]])

    def response_to(self, expected: np.ndarray) -> np.ndarray:
        """Return the conditioned response, Φ((expected − θ) / λ), to each of these expected outcomes."""
        z_scores = (expected - self.params.threshold) / self.params.threshold_sd
        return np.array([math.erfc(-z / math.sqrt(2)) / 2 for z in z_scores.tolist()])

    def causes_by_trial(self, state: OnePassState) -> np.ndarray:
        """Return causes × trials: the posterior probability of each cause, after each trial's last update."""
        records = self.records[: state.seen]
        probabilities = np.zeros((max((len(each.log_prior) for each in records), default=0), len(records)))
        for trial, record in enumerate(records):
            probabilities[: len(record.log_prior), trial] = record.posterior
        return probabilities

    def latent_values(self, state: OnePassState) -> Mapping[str, np.ndarray]:
        records = self.records[: state.seen]
        return {
            "causes": np.array([each.earlier_causes for each in records]),
            "p_new_cause_after_feedback": np.array([each.posterior[each.earlier_causes :].sum() for each in records]),
        }

    def traces_for_rows(self, first: int, last: int) -> Arrays:
        return {}

    def explain(self, row: int) -> Decision:
        record = self.records[row]
        old_causes = range(record.earlier_causes)
        has_new = len(record.log_prior) > record.earlier_causes
        columns, table = decisions.bayes_table(record.log_prior, record.log_fit)
        (response,) = self.response_to(np.array([record.expected]))
        learnt = (
            "A test changes no weight"
            if np.isnan(self.y[row])
            else f"There was time for {plural(record.updates, 'update')}"
        )
        action = "went to" if record.cause in old_causes else "opened"
        return Decision(
            f"Explain {self.data.item(row)}",
            (*(f"cause {k + 1}" for k in old_causes), *(["new"] if has_new else [])),
            columns,
            table,
            record.cause,
            f"The expected outcome was {record.expected:.3g}, so the response was {percent(response)}. {learnt}, and "
            f"the trial {action} cause {record.cause + 1}.",
            legend=f"Prior: a cause weighs {TemporalProcess.weights}. "
            "Likelihood: of the cues, and of the outcome under that cause's weights. Each cause's weights learn in "
            "proportion to its posterior.",
        )

    def summarise(self, state: OnePassState, sample: Sample) -> Mapping[str, Result]:
        return {}  # `ConditioningExperiment` gathers the results of all the groups
