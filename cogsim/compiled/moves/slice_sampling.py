"""Learning hyperparameters by slice sampling (Neal 2003).

A hyperparameter is sampled on the log scale or, if it is a probability, on the logit scale. A random level is drawn
under the posterior density at its present value. Values are then drawn from an interval around that value, which
shrinks after each miss, until one has a density above the level.

A hyperparameter that is a choice, such as the family of the prior over partitions, is drawn by Gibbs sampling instead.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np

from cogsim.compiled.runtime.decision_record import CURRENT, EXTRA, PROPOSED, DecisionRecord
from cogsim.compiled.runtime.elementary import exp, log, square
from cogsim.compiled.runtime.jit import subroutine, with_methods
from cogsim.compiled.runtime.sweep_loop import LIKELIHOOD

GAMMA, LOG_NORMAL, LOGIT_NORMAL, UNIFORM_CHOICE = range(4)  # the families of prior
FIRST_WIDTH = 4.0  # of the interval, which only ever shrinks
LEVEL, LOW, HIGH, ORIGIN = range(4)  # the entries of SliceSampler.interval


@with_methods
class SliceSampler(NamedTuple):
    """All of a model's hyperparameters, with their priors. Each array but `learnt` has an entry for each.

    The model's priors and likelihoods read the same memory as `values`, but by name (parts/hyperparameters.py).
    """

    values: np.ndarray
    learnt: np.ndarray  # the indices of those that are sampled
    terms: np.ndarray  # which term of the log joint each one enters
    family: np.ndarray
    centre: np.ndarray  # this and the next two are on the log or logit scale
    spread: np.ndarray
    cut_off: np.ndarray  # the prior is zero further than this from its centre
    option_counts: np.ndarray  # of a choice, whose values are 0, 1, 2 and so on
    interval: np.ndarray  # scratch: the level, the interval's ends, and where the value stood

    def unconstrained(self, index: int) -> float:
        """The hyperparameter's value on the scale on which it is sampled: its log or, for a probability, its logit."""
        value = self.values[index]
        return log(value / (1 - value) if self.family[index] == LOGIT_NORMAL else value)

    def log_prior_density(self, index: int) -> float:
        """The log prior density of the hyperparameter's log or logit, up to a constant."""
        position = self.unconstrained(index)
        if self.family[index] == GAMMA:
            return float(position - self.values[index])
        distance = position - self.centre[index]
        return -0.5 * square(distance / self.spread[index]) if abs(distance) <= self.cut_off[index] else -math.inf

    def begin_slice(self, index: int, log_fit: float, record: DecisionRecord, rng: np.random.Generator) -> None:
        """Start slice sampling one hyperparameter: draw the slice's height and an interval, and propose a first value.

        `log_fit` is the term of the log joint that depends on the hyperparameter, at its present value.
        """
        if not math.isfinite(log_fit):
            raise FloatingPointError("the fit is not finite")
        self.record_value(CURRENT, index, log_fit, record)
        self.interval[LEVEL] = self.log_prior_density(index) + log_fit + log(1 - rng.random())
        self.interval[ORIGIN] = self.unconstrained(index)
        self.interval[LOW] = self.interval[ORIGIN] - FIRST_WIDTH * rng.random()
        self.interval[HIGH] = self.interval[LOW] + FIRST_WIDTH
        self.propose(index, rng)

    def accept_or_shrink(self, index: int, log_fit: float, record: DecisionRecord, rng: np.random.Generator) -> bool:
        """Return True if the proposed value is inside the slice. Otherwise shrink the interval and propose another.

        `log_fit` is the term of the log joint that depends on the hyperparameter, at the proposed value.
        """
        is_above_level = self.log_prior_density(index) + log_fit >= self.interval[LEVEL]
        if is_above_level or self.interval[HIGH] - self.interval[LOW] < 1e-12:
            self.record_value(PROPOSED, index, log_fit, record)
            record.step.options = 2
            record.step.chosen = PROPOSED
            return True
        position = self.unconstrained(index)
        self.interval[LOW if position < self.interval[ORIGIN] else HIGH] = position
        self.propose(index, rng)
        return False

    def propose(self, index: int, rng: np.random.Generator) -> None:
        """Propose a value by drawing the hyperparameter's log or logit uniformly from the slice sampler's interval."""
        odds = exp(self.interval[LOW] + (self.interval[HIGH] - self.interval[LOW]) * rng.random())
        self.values[index] = odds / (1 + odds) if self.family[index] == LOGIT_NORMAL else odds

    def record_value(self, option: int, index: int, log_fit: float, record: DecisionRecord) -> None:
        """Write a hyperparameter's value, log prior and log likelihood in the table that explains the step to the user.

        `option` is the table's row: CURRENT for the value before the step, or PROPOSED for the value after it.
        """
        record.offer(option, index, self.log_prior_density(index), log_fit)
        record.table[option, EXTRA] = self.values[index]

    def write_values(self, trace: np.ndarray) -> None:
        for index, value in enumerate(self.values):
            trace[index] = value


class HasHyperparameters(Protocol):
    """The state of a sampler that can learn its hyperparameters."""

    @property
    def slice_sampler(self) -> SliceSampler: ...

    def log_joint_term(self, term: int) -> float:
        """One term of the log joint, such as the likelihood or a prior, at the present hyperparameters."""


@subroutine
def resample_hyperparameter(
    state: HasHyperparameters, which: int, move: int, record: DecisionRecord, rng: np.random.Generator
) -> None:
    """Slice sample one hyperparameter, given everything else. `which` is its index among those that are learnt."""
    sampler = state.slice_sampler
    index = sampler.learnt[which]
    record.step.move, record.step.hyperparameter = move, index
    term = sampler.terms[index]
    power = record.likelihood_power if term == LIKELIHOOD else 1.0
    if sampler.family[index] == UNIFORM_CHOICE:
        options = sampler.option_counts[index]
        for option in range(options):
            sampler.values[index] = option
            record.offer(option, option, -log(options), power * state.log_joint_term(term))
        sampler.values[index] = record.choose(options, rng)
        return
    sampler.begin_slice(index, power * state.log_joint_term(term), record, rng)
    while not sampler.accept_or_shrink(index, power * state.log_joint_term(term), record, rng):
        pass
