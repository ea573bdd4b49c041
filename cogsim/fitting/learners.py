"""One simulated learner: its seed, and the order in which it meets the stimuli."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from time import perf_counter
from typing import NamedTuple

import numpy as np

from cogsim.data.domains.trials.conditioning import Trials
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.studies.declaration import MOST_LEARNERS

MOST_PERMUTED = 8  # rows
UNORDERED = ("pairs", "relations", "documents", "utterances", "none")  # their rows are not trials
CLASS, QUICK = 20, 0.01  # learners who are taught together, if each takes under this many seconds


class Learnt(NamedTuple):
    run: Run
    stimuli: np.ndarray | None  # the row of the design's data behind each of the run's, where results go by item

    @property
    def by_trial(self) -> "Learnt":
        return Learnt(self.run, None)

    @property
    def foreseen(self) -> str:
        """The result that says what was expected before each trial's feedback, if there is one."""
        return next((key for key, result in self.run.summary().results.items() if result.foreseen), "")


@dataclass(frozen=True)
class Schooling:
    """Learner n has the same seed and order in every cell, so that cells differ by their parameters alone."""

    orders: str = "given"
    sweeps: int = 400
    seed: int = 1

    def setup(self, design: Setup, learner: int) -> tuple[Setup, np.ndarray | None]:
        """With the order that the rows were put in, unless results go by trial. Learners count from 1."""
        number = (self.seed - 1) * MOST_LEARNERS + learner
        setup, rows = replace(design, seed=number), np.arange(len(design.data))
        if self.orders == "given":
            return setup, rows
        if design.kind in UNORDERED or (self.orders == "all" and design.kind == "trials"):
            raise InputError(f"{design.model.name} cannot be given orders = '{self.orders}'.")
        if self.orders == "all":
            rows = nth_order(len(rows), learner - 1)
        elif "shuffle" in design.params.specs():
            return replace(setup, params=design.params.model_copy(update={"shuffle": number})), rows
        elif design.model.stimuli == "trials":
            trials = Trials(design.data)  # whose table has its roles, which shuffled rows would no longer show
            return replace(setup, data=trials.data.with_rows(within_phases(trials, number))), None
        else:
            rows = np.random.PCG64(number).random_raw(len(rows)).argsort()
        return replace(setup, data=design.data.named.with_rows(rows)), rows

    def taught(self, design: Setup, learner: int) -> Learnt:
        return next(self.all_taught(design, range(learner, learner + 1)))

    def all_taught(self, design: Setup, learners: range) -> Iterator[Learnt]:
        """Quick ones go through each stage as a class, which keeps its code in the processor's cache."""
        size = 1
        while learners:
            began, ordered = perf_counter(), [self.setup(design, learner) for learner in learners[:size]]
            runs = [Run(setup) for setup, _ in ordered]
            for stage in (lambda run: run.chain.live, lambda run: run.sweep(self.sweeps)):
                for run in runs:
                    stage(run)
            learners, size = learners[size:], CLASS if perf_counter() - began < QUICK * size else 1
            for run, (_, rows) in zip(runs, ordered, strict=True):
                yield Learnt(run, rows[run.algorithm.stimulus_rows] if rows is not None and len(rows) else None)


def count_of_orders(rows: int) -> int:
    if rows > MOST_PERMUTED:
        raise InputError(f"orders = 'all' takes up to {MOST_PERMUTED} rows, not {rows:,}. Use 'shuffled'.")
    return math.factorial(rows)


def nth_order(rows: int, number: int) -> np.ndarray:
    left, number = list(range(rows)), number % count_of_orders(rows)
    return np.array([left.pop(number // math.factorial(n - 1) % n) for n in range(rows, 0, -1)])


def within_phases(trials: Trials, seed: int) -> np.ndarray:
    """Tests stay where they are."""
    changes = (np.diff(trials.group) != 0) | (np.diff(trials.phase) != 0) | np.isnan(trials.y[1:] + trials.y[:-1])
    return np.lexsort((np.random.PCG64(seed).random_raw(len(trials.y)), np.r_[0, changes.cumsum()]))
