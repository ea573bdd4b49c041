"""Simulating a learner: one run of a model, with its own seed and its own order of the stimuli."""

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

MAX_LEARNERS = 10**6  # each of a study's seeds owns this many learners' seeds, so that no two share a learner
MAX_PERMUTED_ROWS = 8  # the most rows for which every order can be simulated
UNORDERED_STIMULI = (
    "pairs",
    "relations",
    "documents",
    "utterances",
    "none",
)  # kinds of stimuli whose rows are not trials
BATCH_SIZE = 20  # how many quick learners are simulated together
QUICK_LEARNER_SECONDS = 0.01  # a learner counts as quick if it takes less than this many seconds


class SimulatedLearner(NamedTuple):
    """One simulated learner: its finished run, and which stimulus it met on each trial."""

    run: Run
    # For each row of the run's data, the row of the design that it shows. None if results are to stay in trial order.
    design_rows: np.ndarray | None

    @property
    def in_trial_order(self) -> "SimulatedLearner":
        """The same learner, with its results left in the order of its trials rather than sorted by item."""
        return SimulatedLearner(self.run, None)

    @property
    def trial_prediction_name(self) -> str:
        """The name of the result that holds what was expected before each trial's feedback, or "" if there is none."""
        return next((key for key, result in self.run.unchecked_summary.results.items() if result.foreseen), "")


@dataclass(frozen=True)
class LearnerSimulator:
    """Runs a model as a series of numbered learners, each with its own seed and its own order of the stimuli.

    A *design* is the set-up (model, stimuli and parameters) that the learners share. Learner n has the same seed and
    order in every design, so that the results of two designs differ only because the designs do.

    `orders` is "given" (keep the rows' order), "shuffled" (a random order for each learner) or "all" (learner n gets
    the nth permutation). `sweeps` is the length of each Markov chain.
    """

    orders: str = "given"
    sweeps: int = 400
    seed: int = 1

    def setup(self, design: Setup, learner: int) -> tuple[Setup, np.ndarray | None]:
        """Return the set-up of one learner, counting from 1, and the row of `design` behind each row of its data.

        `design` is the model, stimuli and parameters that all the learners share. The rows are None for shuffled
        conditioning trials, whose results stay in the order of the trials.
        """
        seed = (self.seed - 1) * MAX_LEARNERS + learner
        setup = replace(design, seed=seed)
        rows = np.arange(len(design.data))
        if self.orders == "given":
            return setup, rows
        if design.kind in UNORDERED_STIMULI or (self.orders == "all" and design.kind == "trials"):
            raise InputError(f"{design.model.name} cannot be given orders = '{self.orders}'.")
        if self.orders == "all":
            rows = nth_order(len(rows), learner - 1)
        elif order_seed := design.params.spec_for("seeds order"):  # the model shuffles the rows itself
            return replace(setup, params=design.params.model_copy(update={order_seed.name: seed})), rows
        elif design.model.stimuli == "trials":
            trials = Trials(design.data)  # this assigns the columns' roles, which shuffled rows would no longer reveal
            return replace(setup, data=trials.data.with_rows(shuffle_within_phases(trials, seed))), None
        else:
            rows = np.random.PCG64(seed).random_raw(len(rows)).argsort()
        return replace(setup, data=design.data.with_row_names.with_rows(rows)), rows

    def simulate_learner(self, design: Setup, learner: int) -> SimulatedLearner:
        """Run the learner with this number, from 1, to the end of the stimuli in `design`, and return it."""
        return next(self.simulate_learners(design, range(learner, learner + 1)))

    def simulate_learners(self, design: Setup, learners: range) -> Iterator[SimulatedLearner]:
        """Run each of these numbered learners to the end of the stimuli in `design`, and yield them in order.

        Quick learners are taken in batches, in which all are initialised and then all are run. That keeps each stage's
        code in the processor's cache.
        """
        batch_size = 1
        while learners:
            began = perf_counter()
            batch = [self.setup(design, learner) for learner in learners[:batch_size]]
            runs = [Run(setup) for setup, _ in batch]
            for stage in (
                lambda run: run.chain.current,
                lambda run: run.sweep(self.sweeps),
            ):  # build the state, then run
                for run in runs:
                    stage(run)
            learners = learners[batch_size:]
            batch_size = BATCH_SIZE if perf_counter() - began < QUICK_LEARNER_SECONDS * batch_size else 1
            for run, (_, rows) in zip(runs, batch, strict=True):
                yield SimulatedLearner(
                    run, rows[run.algorithm.stimulus_rows] if rows is not None and len(rows) else None
                )


def count_of_orders(rows: int) -> int:
    """Return how many orders this many rows can be put in. Raise InputError if there are too many to simulate."""
    if rows > MAX_PERMUTED_ROWS:
        raise InputError(f"orders = 'all' takes up to {MAX_PERMUTED_ROWS} rows, not {rows:,}. Use 'shuffled'.")
    return math.factorial(rows)


def nth_order(rows: int, number: int) -> np.ndarray:
    """Return the permutation of `range(rows)` that has this number in lexicographic order, counting from 0."""
    unused = list(range(rows))
    number %= count_of_orders(rows)
    return np.array([unused.pop(number // math.factorial(n - 1) % n) for n in range(rows, 0, -1)])


def shuffle_within_phases(trials: Trials, seed: int) -> np.ndarray:
    """Return a random order of conditioning trials that keeps each in its group and phase. Test trials do not move."""
    changes = (np.diff(trials.group) != 0) | (np.diff(trials.phase) != 0) | np.isnan(trials.y[1:] + trials.y[:-1])
    return np.lexsort((np.random.PCG64(seed).random_raw(len(trials.y)), np.r_[0, changes.cumsum()]))
