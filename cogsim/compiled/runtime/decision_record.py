"""What every sampler shares: its place in the sweep, making a choice, and the record of that choice."""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.runtime.fast_logs import quick_exp
from cogsim.compiled.runtime.jit import hot, part, with_methods

STEP, MOVE, INDEX = range(3)  # Cursor.at
DECISIONS, SWEEPS = range(2)  # Tape.made
LAST_MOVE, OPTIONS, CHOSEN, WITHIN, FACTS = range(5)  # Tape.last. WITHIN is the type or view, if there are several
PRIOR, FIT, EXTRA, CHANCE = range(4)  # Tape.table, all logs but for a hyperparameter's value in EXTRA
NEGLIGIBLE = 40.0  # log units below the best option: far beneath a double's resolution
STAY, GO = range(2)  # the options of a Metropolis-Hastings proposal


@part
def below(count: int, rng: np.random.Generator) -> int:
    """Uniform on 0 .. count - 1. `rng.integers` would allocate."""
    return int(rng.random() * count)


@part
def shuffle(values: np.ndarray, count: int, chosen: int, rng: np.random.Generator) -> None:
    """Bring a random `chosen` of the first `count` values to the front, in random order."""
    for place in range(chosen):
        other = place + below(count - place, rng)
        values[place], values[other] = values[other], values[place]


@with_methods
class Cursor(NamedTuple):
    """A sweep is a list of moves, each made `plan[move]` times."""

    at: np.ndarray
    plan: np.ndarray

    def skip_done_moves(self) -> None:
        while self.at[MOVE] < len(self.plan) and self.at[INDEX] >= self.plan[self.at[MOVE]]:
            self.at[MOVE] += 1
            self.at[INDEX] = 0

    @hot
    def move_on(self, indices: int) -> bool:
        """Count a decision, and say whether it ended the sweep."""
        self.at[STEP] += 1
        self.at[INDEX] += indices
        self.skip_done_moves()
        if self.at[MOVE] < len(self.plan):
            return False
        self.at[STEP] = self.at[MOVE] = self.at[INDEX] = 0
        return True


@with_methods
class Tape(NamedTuple):
    """One call's limits and output. Every decision does its arithmetic in `table`, so explaining it is free."""

    decisions: int
    sweeps: int
    forced: int  # -1 to leave it to chance
    made: np.ndarray
    last: np.ndarray
    ids: np.ndarray  # what each option stands for
    table: np.ndarray  # options × 4
    weights: np.ndarray
    traces: np.ndarray  # sweeps × traces

    @hot
    def running(self) -> bool:
        return bool(self.made[DECISIONS] < self.decisions and self.made[SWEEPS] < self.sweeps)

    @hot
    def note(self, move: int, first: int, second: int, third: int, fourth: int) -> None:
        """Say which move the table belongs to, and what it was about."""
        self.last[LAST_MOVE] = move
        self.last[FACTS] = first
        self.last[FACTS + 1] = second
        self.last[FACTS + 2] = third
        self.last[FACTS + 3] = fourth

    @hot
    def offer(self, option: int, identity: int, log_prior: float, log_fit: float) -> None:
        self.ids[option] = identity
        self.table[option, PRIOR] = log_prior
        self.table[option, FIT] = log_fit
        self.table[option, CHANCE] = log_prior + log_fit

    @hot
    def choose(self, options: int, rng: np.random.Generator) -> int:
        """Draw one of the options offered, in proportion to prior × fit."""
        best, total = -math.inf, 0.0
        for option in range(options):
            best = max(best, self.table[option, CHANCE])
        for option in range(options):
            behind = best - self.table[option, CHANCE]
            if not behind > NEGLIGIBLE:
                total += quick_exp(-behind) if behind >= 0 else math.nan
            self.weights[option] = total
        return self.pick(options, rng)

    @hot
    def pick(self, options: int, rng: np.random.Generator) -> int:
        """Draw an option, from the running totals in `weights`."""
        total = self.weights[options - 1] if options else 0.0
        if not 0 < total < math.inf:
            raise FloatingPointError("no option has a finite weight")
        chosen, mark = 0, rng.random() * total
        for option in range(options - 1):
            chosen += self.weights[option] <= mark
        if 0 <= self.forced < options:
            chosen = self.forced
        self.last[OPTIONS] = options
        self.last[CHOSEN] = chosen
        return chosen

    @hot
    def either(self, log_odds: float, rng: np.random.Generator) -> int:
        """As `choose` for two options, from the odds of the second."""
        if math.isnan(log_odds):
            raise FloatingPointError("no option has a finite weight")
        lesser = quick_exp(-min(abs(log_odds), NEGLIGIBLE))
        chosen = int((rng.random() * (1 + lesser) < lesser) != (log_odds > 0))
        if 0 <= self.forced < 2:
            chosen = self.forced
        self.last[OPTIONS] = 2
        self.last[CHOSEN] = chosen
        return chosen

    @hot
    def is_last(self) -> bool:
        """Whether the decision in hand is the last that was asked for."""
        return bool(self.made[DECISIONS] + 1 == self.decisions)

    @hot
    def count_in(self, decisions: int, cursor: Cursor) -> None:
        """For a move that makes several in one go: all but the last, which the sweep's loop counts."""
        self.made[DECISIONS] += decisions
        cursor.at[STEP] += decisions
        cursor.at[INDEX] += decisions

    def accept(self, log_prior: float, log_fit: float, log_proposal: float, rng: np.random.Generator) -> bool:
        """Metropolis-Hastings, from three log ratios of the proposed state to this one."""
        log_chance = min(log_prior + log_fit + log_proposal, 0.0)
        self.offer(STAY, 0, 0.0, 0.0)
        self.offer(GO, 1, log_prior, log_fit)
        self.table[STAY, EXTRA] = 0.0
        self.table[GO, EXTRA] = log_proposal
        self.table[STAY, CHANCE] = math.log(-math.expm1(log_chance)) if log_chance < 0 else -math.inf
        self.table[GO, CHANCE] = log_chance
        return self.choose(2, rng) == GO


def blank_tape(decisions: int, sweeps: int, forced: int | None, options: int, traces: int) -> Tape:
    return Tape(
        decisions,
        sweeps,
        -1 if forced is None else forced,
        np.zeros(2, dtype=np.int64),
        np.zeros(FACTS + 4, dtype=np.int64),
        np.zeros(options, dtype=np.int64),
        np.zeros((options, 4)),
        np.zeros(options),
        np.zeros((sweeps, traces)),
    )
