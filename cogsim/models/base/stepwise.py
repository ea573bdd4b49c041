"""A model from another package, in plain Python. Its state is its core, so the four laws come free."""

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
from cogsim.engine.protocol import Algorithm, Inputs, Progress, Request
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError

CURSOR = "rows decided"  # in a core
Choose = Callable[[ArrayLike], int]


class Stepwise(ABC):
    """One decision for each row in turn. That is a sweep of a Markov chain or, with `one_pass`, the whole run.

    A state is a dict of numeric arrays, whose names, shapes and types never change.
    """

    one_pass, random = False, True
    noun, method = "item", ""

    def __init__(self, data: Table, params: Any) -> None:
        self.data, self.params = data, params

    @abstractmethod
    def begin(self, rng: np.random.Generator) -> Mapping[str, ArrayLike]:
        """The first state."""

    @abstractmethod
    def decide(self, state: Arrays, row: int, choose: Choose, rng: np.random.Generator) -> Decision:
        """Change the state in place. `choose(weights)` draws one of the options, unless the user has forced one."""

    @abstractmethod
    def measure(self, state: Arrays) -> Mapping[str, float]:
        """One value of each trace."""

    @abstractmethod
    def results(self, draws: Arrays) -> Mapping[str, Result]:
        """From the states after burn-in, stacked along a first axis. A one-pass run has only its present state."""


class Stepped(Algorithm[Arrays]):
    """The protocol, on behalf of a `Stepwise`, which so inherits no name that a later release might add."""

    def __init__(self, kind: type[Stepwise], data: Table, inputs: Inputs, params: Any) -> None:
        super().__init__(data, inputs, params)
        self._name = kind.__name__
        with self._blaming("__init__"):
            own = self.own = kind(data, params)
        self.one_pass, self.random, self.unit, self.method = own.one_pass, own.random, own.noun, own.method
        first = self.start(np.random.default_rng(0))
        self._forms = {name: (array.shape, array.dtype) for name, array in first.items()}
        self.traces = {name: name.replace("_", " ") for name in self._measured(first)}
        kept = {} if self.one_pass else {name: array for name, array in first.items() if name != CURSOR}
        self.dimensions = {name: tuple(f"{name}_{axis}" for axis in range(array.ndim)) for name, array in kept.items()}
        self.draw_bytes = sum(array.nbytes for array in kept.values())

    @contextmanager
    def _blaming(self, method: str) -> Iterator[None]:
        """Its faults are refusals, so that they stop no other model, and say where they arose."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename != __file__]
            where = f" ({Path(frames[0].filename).name}, line {frames[0].lineno})" if frames else ""
            raise InputError(f"{self._name}.{method} failed{where}: {type(error).__name__}: {error}") from error

    def start(self, rng: np.random.Generator) -> Arrays:
        with self._blaming("begin"):
            state = {name: np.array(value) for name, value in self.own.begin(rng).items()}
            expect(state and all(a.dtype.kind in "biuf" for a in state.values()), "it must give arrays of numbers")
        return {**state, CURSOR: np.array(0)}

    def restore(self, core: Arrays) -> Arrays:
        return {name: np.array(value) for name, value in core.items()}

    def core(self, state: Arrays) -> Arrays:
        return self.restore(state)

    def advance(self, state: Arrays, rng: np.random.Generator, request: Request) -> Progress:
        measured, draws, made, sweeps = [], [], 0, 0
        while made < request.decisions and sweeps < request.sweeps:
            row = int(state[CURSOR])
            last, made = self._decided(state, row, request.choose, rng), made + 1
            ended = row + 1 == len(self.data)
            state[CURSOR][...], sweeps = 0 if ended and not self.one_pass else row + 1, sweeps + ended
            if ended or self.one_pass:
                measured.append(self._measured(state))
            if ended and not self.one_pass:
                draws.append(self.core(state))
        traces = {name: np.array([each[name] for each in measured]) for name in self.traces}
        stacked = {name: np.stack([each[name] for each in draws]) for name in self.dimensions if draws}
        return Progress(made, sweeps, 0 if ended else row + 1, traces, stacked, lambda: last)

    def _decided(self, state: Arrays, row: int, forced: int | None, rng: np.random.Generator) -> Decision:
        offered: list[np.ndarray] = []

        def choose(weights: ArrayLike) -> int:
            given = np.asarray(weights, dtype=float)
            expect(given.min() >= 0 and 0 < given.sum() < np.inf, "choose takes weights of 0 or more, not their logs")
            expect(not offered, "choose is for the decision's own options, once; draw the rest from rng")
            offered.append(given / given.sum())
            drawn = int(rng.choice(len(given), p=offered[0]))
            return drawn if forced is None else forced

        with self._blaming("decide"):
            decision = self.own.decide(state, row, choose, rng)
            expect(isinstance(decision, Decision), "it must return a Decision")
            table = np.asarray(decision.table, dtype=float).reshape(len(decision.options), len(decision.columns))
            expect(all(len(each) == len(table) for each in offered), "choose needs one weight for each option")
            state.update({name: np.asarray(value) for name, value in state.items()})
            forms = {name: (array.shape, array.dtype) for name, array in state.items()}
            expect(forms == self._forms, "the state must keep its names, shapes and types")
        with np.errstate(divide="ignore"):
            return replace(decision, table=table, log_chances=np.log(offered[0]) if offered else None, items=(row,))

    def _measured(self, state: Arrays) -> dict[str, float]:
        with self._blaming("measure"):
            measured = {name: float(value) for name, value in self.own.measure(state).items()}
            expect(measured, "it must give one trace at least")
        return measured

    def summarise(self, state: Arrays, sample: Sample) -> Mapping[str, Result]:
        draws = {name: array[None] for name, array in self.core(state).items()} if self.one_pass else {}
        with self._blaming("results"):
            results = self.own.results(draws | {name: sample.pooled(name) for name in self.dimensions})
            expect(all(callable(each.compute) for each in results.values()), "a Result takes a function, not a value")
        seen = int(state[CURSOR])
        return {key: so_far(each, seen) if each.foreseen else each for key, each in results.items()}

    def next_up(self, state: Arrays) -> str:
        done, rows = int(state[CURSOR]), len(self.data)
        if self.one_pass:
            return f"{done:,} of {rows:,} {self.unit}s taken in"
        return f"{self.unit} {done + 1:,} of {rows:,}"


def expect(holds: Any, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def so_far(result: Result, seen: int) -> Result:
    """Less the rows of the trials that are yet to come."""
    return replace(result, compute=lambda: np.asarray(result.compute())[:seen])
