"""What every compiled sampler shares: its place in the sweep, making a choice, and the record of that choice."""

import math
from dataclasses import dataclass, fields
from typing import NamedTuple, cast

import numpy as np

from cogsim.compiled.runtime.fast_logs import quick_exp
from cogsim.compiled.runtime.jit import hot, subroutine, with_methods

STEP, MOVE, INDEX = range(3)  # the entries of Cursor.at
DECISIONS, SWEEPS = range(2)  # the entries of DecisionRecord.made
# The columns of DecisionRecord.table: an option's log prior, its log likelihood, anything else that the move wants to
# show (a log proposal ratio, or a hyperparameter's value), and the log of the weight by which it is drawn.
PRIOR, FIT, EXTRA, CHANCE = range(4)
NEGLIGIBLE = 40.0  # an option this many log units below the best is far beneath a double's resolution
STAY, GO = range(2)  # the options of a Metropolis-Hastings proposal


@dataclass
class StepInfo:
    """The facts of the last decision, from which Python words its explanation. A move sets only those that it has."""

    move: int  # one of its sampler's constants, such as REASSIGN
    options: int  # how many there were
    chosen: int  # the index of the one that was taken
    item: int  # what the decision was about: a row, a column, a token or a category
    second_item: int  # the other anchor of a split-merge proposal, or the other owner of a proposed feature
    previous: int  # what the item had before: its cluster, its level, or whether it had the feature or the boundary
    cluster: int  # the cluster that keeps its id in a split or a merge, or the node that a path now leads to
    second_cluster: int  # the cluster that a split would open or a merge would close
    is_split: int
    within: int  # the type of thing, or the view, whose partition was sampled
    level: int  # in a tree
    hyperparameter: int  # its index
    feature: int
    second_feature: int  # this and the next are -1 if the move involves fewer
    third_feature: int
    is_birth: int
    kind: int  # of recombination of features
    term: int  # of a rule
    count: int  # of the feature's other owners, or of tables or their customers
    opened_table: int
    first_symbol: int  # of the stretch of speech around a boundary, which is after `boundary`
    boundary: int
    last_symbol: int


STEP_INFO = np.dtype((np.record, [(field.name, np.int64) for field in fields(StepInfo)]), align=True)


@subroutine
def random_index(count: int, rng: np.random.Generator) -> int:
    """Uniform on 0 .. count - 1. `rng.integers` would allocate."""
    return int(rng.random() * count)


@subroutine
def shuffle(values: np.ndarray, count: int, chosen: int, rng: np.random.Generator) -> None:
    """Bring a random `chosen` of the first `count` values to the front, in random order."""
    for place in range(chosen):
        other = place + random_index(count - place, rng)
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
class DecisionRecord(NamedTuple):
    """One call's limits and output. Every decision does its arithmetic in `table`, so explaining it is free."""

    decisions: int
    sweeps: int
    forced: int  # -1 to leave it to chance
    made: np.ndarray
    step: StepInfo  # in compiled code, a NumPy record with the same fields
    ids: np.ndarray  # what each option stands for
    table: np.ndarray  # options × 4
    weights: np.ndarray
    traces: np.ndarray  # sweeps × traces

    @hot
    def running(self) -> bool:
        return bool(self.made[DECISIONS] < self.decisions and self.made[SWEEPS] < self.sweeps)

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
        self.step.options = options
        self.step.chosen = chosen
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
        self.step.options = 2
        self.step.chosen = chosen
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


def blank_record(decisions: int, sweeps: int, forced: int | None, options: int, traces: int) -> DecisionRecord:
    return DecisionRecord(
        decisions,
        sweeps,
        -1 if forced is None else forced,
        np.zeros(2, dtype=np.int64),
        np.zeros(1, STEP_INFO)[0],
        np.zeros(options, dtype=np.int64),
        np.zeros((options, 4)),
        np.zeros(options),
        np.zeros((sweeps, traces)),
    )


def read_step(record: DecisionRecord) -> StepInfo:
    """A copy of the facts of the last decision, as Python's own numbers."""
    return StepInfo(*cast(np.record, record.step).tolist())
