"""Learning hyperparameters by slice sampling (Neal 2003), on the log scale or, for a probability, the logit."""

import math
from typing import Any, NamedTuple

import numpy as np

from cogsim.compiled.runtime.decision_record import CHOSEN, EXTRA, GO, OPTIONS, STAY, Tape
from cogsim.compiled.runtime.jit import part, with_methods

GAMMA, LOG_NORMAL, LOGIT_NORMAL = range(3)
WIDTH = 4.0  # of the first bracket, which only ever shrinks
LEVEL, LOW, HIGH, ORIGIN = range(4)


@with_methods
class Hyperparameters(NamedTuple):
    values: np.ndarray
    learnt: np.ndarray  # indices into the values
    family: np.ndarray
    centre: np.ndarray  # these three on the log or logit scale
    spread: np.ndarray
    reach: np.ndarray  # the prior is zero further than this from its centre
    bracket: np.ndarray

    def position(self, index: int) -> float:
        value = self.values[index]
        return math.log(value / (1 - value) if self.family[index] == LOGIT_NORMAL else value)

    def log_density(self, index: int) -> float:
        """The prior density of the position, up to a constant."""
        position = self.position(index)
        if self.family[index] == GAMMA:
            return float(position - self.values[index])
        distance = position - self.centre[index]
        return -0.5 * (distance / self.spread[index]) ** 2 if abs(distance) <= self.reach[index] else -math.inf

    def open_slice(self, index: int, log_fit: float, tape: Tape, rng: np.random.Generator) -> None:
        if not math.isfinite(log_fit):
            raise FloatingPointError("the fit is not finite")
        self.write_row(STAY, index, log_fit, tape)
        self.bracket[LEVEL] = self.log_density(index) + log_fit + math.log(1 - rng.random())
        self.bracket[ORIGIN] = self.position(index)
        self.bracket[LOW] = self.bracket[ORIGIN] - WIDTH * rng.random()
        self.bracket[HIGH] = self.bracket[LOW] + WIDTH
        self.propose(index, rng)

    def on_slice(self, index: int, log_fit: float, tape: Tape, rng: np.random.Generator) -> bool:
        """Keep the value on trial, or shrink the bracket and put another on trial."""
        if self.log_density(index) + log_fit >= self.bracket[LEVEL] or self.bracket[HIGH] - self.bracket[LOW] < 1e-12:
            self.write_row(GO, index, log_fit, tape)
            tape.last[OPTIONS] = 2
            tape.last[CHOSEN] = GO
            return True
        position = self.position(index)
        self.bracket[LOW if position < self.bracket[ORIGIN] else HIGH] = position
        self.propose(index, rng)
        return False

    def propose(self, index: int, rng: np.random.Generator) -> None:
        odds = math.exp(self.bracket[LOW] + (self.bracket[HIGH] - self.bracket[LOW]) * rng.random())
        self.values[index] = odds / (1 + odds) if self.family[index] == LOGIT_NORMAL else odds

    def write_row(self, option: int, index: int, log_fit: float, tape: Tape) -> None:
        tape.offer(option, index, self.log_density(index), log_fit)
        tape.table[option, EXTRA] = self.values[index]

    def write_values(self, trace: np.ndarray) -> None:
        for index, value in enumerate(self.values):
            trace[index] = value


@part
def learn(state: Any, which: int, move: int, tape: Tape, rng: np.random.Generator) -> None:
    """Redraw one of the learnt ones. The state has `hyper`, and `log_fit_of(index)` for the terms that it enters."""
    index = state.hyper.learnt[which]
    tape.note(move, index, 0, 0, 0)
    state.hyper.open_slice(index, state.log_fit_of(index), tape, rng)
    while not state.hyper.on_slice(index, state.log_fit_of(index), tape, rng):
        pass
