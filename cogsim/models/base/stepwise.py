"""`Stepwise`, the base class for a model that another package writes in plain Python, and its adapter to the engine.

Such a model's whole state is a dict of arrays, which is exactly what a checkpoint saves. So stepping back, saving and
replaying work without any effort by its author. docs/adding-a-model.md has an example.
"""

import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Params
from cogsim.engine.protocol import Algorithm, Inputs, Progress, Request
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError

CURSOR = "rows decided"  # the key under which the state records how far the present sweep has got
Choose = Callable[[ArrayLike], int]


class Stepwise(ABC):
    """The base class for a plug-in model, which makes one decision for each row of the data in turn.

    A pass over the rows is one sweep of a Markov chain or, with `one_pass`, the whole run. A state is a dict of
    numeric arrays, whose names, shapes and types never change.
    """

    one_pass = False  # whether it is a learner that meets each row once, instead of a Markov chain
    random = True  # whether its results depend on the seed
    noun = "item"  # what a row is called
    method = ""  # a sentence that describes the inference, for a paper's methods

    def __init__(self, data: Table, params: Any) -> None:
        self.data = data
        self.params = params

    @abstractmethod
    def begin(self, rng: np.random.Generator) -> Mapping[str, ArrayLike]:
        """Return the initial state, as a dict of numeric arrays. Any randomness must come from `rng`."""

    @abstractmethod
    def decide(self, state: Arrays, row: int, choose: Choose, rng: np.random.Generator) -> Decision:
        """Make the decision for this row, change the state in place, and return a `Decision` that explains it.

        `choose(weights)` returns the index of an option, drawn in proportion to the weights unless the user has forced
        one. It may be called at most once, and any other randomness must come from `rng`.
        """

    @abstractmethod
    def measure(self, state: Arrays) -> Mapping[str, float]:
        """Return the value in this state of each trace, which is a named number that is plotted as the run goes on."""

    @abstractmethod
    def results(self, draws: Arrays) -> Mapping[str, Result]:
        """Return the model's results by name, from `draws`, which are the states after burn-in stacked along axis 0.

        In a one-pass run, the only draw is the present state.
        """


class StepwiseAdapter(Algorithm[Arrays]):
    """Runs a plug-in's `Stepwise` model as an `Algorithm`, and checks what each of its methods returns.

    The model is wrapped, not derived from `Algorithm`, so that names added in later releases cannot clash with its own.
    """

    def __init__(self, model_class: type[Stepwise], data: Table, inputs: Inputs, params: Params) -> None:
        super().__init__(data, inputs, params)
        self._name = model_class.__name__
        with self._reporting_errors("__init__"):
            self.model = model_class(data, params)
        self.one_pass = self.model.one_pass
        self.random = self.model.random
        self.unit = self.model.noun
        self.method = self.model.method
        first = self.start(np.random.default_rng(0))
        self._state_layout = {name: (array.shape, array.dtype) for name, array in first.items()}
        self.traces = {name: name.replace("_", " ") for name in self._measure(first)}
        kept = {} if self.one_pass else {name: array for name, array in first.items() if name != CURSOR}
        self.dimensions = {name: tuple(f"{name}_{axis}" for axis in range(array.ndim)) for name, array in kept.items()}
        self.draw_bytes = sum(array.nbytes for array in kept.values())

    @contextmanager
    def _reporting_errors(self, method: str) -> Iterator[None]:
        """Turn any exception from the plug-in's `method` into an InputError that names its file and line.

        A faulty plug-in is then reported as bad input is, and does not stop any other model.
        """
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename != __file__]
            where = f" ({Path(frames[0].filename).name}, line {frames[0].lineno})" if frames else ""
            raise InputError(f"{self._name}.{method} failed{where}: {type(error).__name__}: {error}") from error

    def start(self, rng: np.random.Generator) -> Arrays:
        with self._reporting_errors("begin"):
            state = {name: np.array(value) for name, value in self.model.begin(rng).items()}
            expect(state and all(a.dtype.kind in "biuf" for a in state.values()), "it must give arrays of numbers")
        return {**state, CURSOR: np.array(0)}

    def restore(self, latent_state: Arrays) -> Arrays:
        return {name: np.array(value) for name, value in latent_state.items()}

    def latent_state(self, state: Arrays) -> Arrays:
        return self.restore(state)

    def advance(self, state: Arrays, rng: np.random.Generator, request: Request) -> Progress:
        measured, draws = [], []
        decisions = sweeps = 0
        while decisions < request.decisions and sweeps < request.sweeps:
            row = int(state[CURSOR])
            last_decision = self._decide(state, row, request.choose, rng)
            decisions += 1
            sweep_ended = row + 1 == len(self.data)
            if sweep_ended:
                sweeps += 1
            state[CURSOR][...] = row + 1
            if self.one_pass:
                measured.append(self._measure(state))
            elif sweep_ended:
                state[CURSOR][...] = 0
                measured.append(self._measure(state))
                draws.append(self.latent_state(state))
        traces = {name: np.array([each[name] for each in measured]) for name in self.traces}
        stacked = {name: np.stack([each[name] for each in draws]) for name in self.dimensions} if draws else {}
        return Progress(decisions, sweeps, 0 if sweep_ended else row + 1, traces, stacked, lambda: last_decision)

    def _decide(self, state: Arrays, row: int, forced: int | None, rng: np.random.Generator) -> Decision:
        """Have the plug-in make its decision for one row, and check it. `forced` is any option that the user chose."""
        offered: list[np.ndarray] = []  # the options' probabilities, once `choose` has been called

        def choose(weights: ArrayLike) -> int:
            given = np.asarray(weights, dtype=float)
            expect(given.min() >= 0 and 0 < given.sum() < np.inf, "choose takes weights of 0 or more, not their logs")
            expect(not offered, "choose is for the decision's own options, once; draw the rest from rng")
            offered.append(given / given.sum())
            drawn = int(rng.choice(len(given), p=offered[0]))  # even if forced, so that `rng` moves on as usual
            return drawn if forced is None else forced

        with self._reporting_errors("decide"):
            decision = self.model.decide(state, row, choose, rng)
            expect(isinstance(decision, Decision), "it must return a Decision")
            table = np.asarray(decision.table, dtype=float).reshape(len(decision.options), len(decision.columns))
            expect(all(len(each) == len(table) for each in offered), "choose needs one weight for each option")
            state.update({name: np.asarray(value) for name, value in state.items()})
            layout = {name: (array.shape, array.dtype) for name, array in state.items()}
            expect(layout == self._state_layout, "the state must keep its names, shapes and types")
        with np.errstate(divide="ignore"):
            return replace(
                decision, table=table, log_probabilities=np.log(offered[0]) if offered else None, items=(row,)
            )

    def _measure(self, state: Arrays) -> dict[str, float]:
        with self._reporting_errors("measure"):
            measured = {name: float(value) for name, value in self.model.measure(state).items()}
            expect(measured, "it must give one trace at least")
        return measured

    def summarise(self, state: Arrays, sample: Sample) -> Mapping[str, Result]:
        draws = {name: array[None] for name, array in self.latent_state(state).items()} if self.one_pass else {}
        with self._reporting_errors("results"):
            results = self.model.results(draws | {name: sample.pooled(name) for name in self.dimensions})
            expect(all(callable(each.compute) for each in results.values()), "a Result takes a function, not a value")
        seen = int(state[CURSOR])
        return {key: up_to_trial(each, seen) if each.foreseen else each for key, each in results.items()}

    def describe_next_decision(self, state: Arrays) -> str:
        done = int(state[CURSOR])
        rows = len(self.data)
        if self.one_pass:
            return f"{done:,} of {rows:,} {self.unit}s taken in"
        return f"{self.unit} {done + 1:,} of {rows:,}"


def expect(condition: object, message: str) -> None:
    """Raise ValueError with this message unless the condition is true."""
    if not condition:
        raise ValueError(message)


def up_to_trial(result: Result, seen: int) -> Result:
    """Return a result that has a row for each trial, cut down to the `seen` trials that have happened so far."""
    return replace(result, compute=lambda: np.asarray(result.compute())[:seen])
