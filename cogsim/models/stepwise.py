"""An algorithm in plain Python, for a model from another package. Its state is its core, so the four laws come free."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Algorithm, Inputs, Progress, Request
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample

CURSOR = "rows decided"  # in a core
Choose = Callable[[ArrayLike], int]


class Stepwise(Algorithm[Arrays]):
    """One decision for each row in turn. That is a sweep of a Markov chain or, with `one_pass`, the whole run.

    A state is a dict of numeric arrays, whose names and shapes never change.
    """

    noun = "item"

    def __init__(self, data: Table, inputs: Inputs, params: Any) -> None:
        super().__init__(data, inputs, params)
        self.params, self.unit = params, self.noun
        first = self.restore(self.start(np.random.default_rng(0)))
        self.traces = {name: name.replace("_", " ") for name in self.measure(first)}
        kept = {} if self.one_pass else {name: array for name, array in first.items() if name != CURSOR}
        self.dimensions = {name: tuple(f"{name}_{axis}" for axis in range(array.ndim)) for name, array in kept.items()}
        self.draw_bytes = sum(array.nbytes for array in kept.values())

    @abstractmethod
    def begin(self, rng: np.random.Generator) -> Mapping[str, ArrayLike]:
        """The first state."""

    @abstractmethod
    def decide(self, state: Arrays, row: int, choose: Choose, rng: np.random.Generator) -> Decision:
        """Change the state in place. `choose(weights)` draws an option, unless the user has forced one."""

    @abstractmethod
    def measure(self, state: Arrays) -> Mapping[str, float]:
        """One value of each trace."""

    @abstractmethod
    def results(self, draws: Arrays) -> Mapping[str, Result]:
        """From the states after burn-in, stacked along a first axis. A one-pass run has only its present state."""

    def start(self, rng: np.random.Generator) -> Arrays:
        return {**{name: np.array(value) for name, value in self.begin(rng).items()}, CURSOR: np.array(0)}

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
                measured.append({name: float(value) for name, value in self.measure(state).items()})
            if ended and not self.one_pass:
                draws.append({name: np.array(state[name]) for name in self.dimensions})
        traces = {name: np.array([each[name] for each in measured]) for name in self.traces}
        stacked = {name: np.stack([each[name] for each in draws]) for name in self.dimensions if draws}
        return Progress(made, sweeps, 0 if ended else row + 1, traces, stacked, lambda: last)

    def _decided(self, state: Arrays, row: int, forced: int | None, rng: np.random.Generator) -> Decision:
        offered: list[np.ndarray] = []

        def choose(weights: ArrayLike) -> int:
            offered.append(chances := np.asarray(weights, dtype=float) / np.sum(weights))
            drawn = int(rng.choice(len(chances), p=chances))
            return drawn if forced is None or offered[1:] else forced

        decision = self.decide(state, row, choose, rng)
        with np.errstate(divide="ignore"):
            return replace(decision, log_chances=np.log(offered[0]) if offered else None, items=(row,))

    def summarise(self, state: Arrays, sample: Sample) -> Mapping[str, Result]:
        if self.one_pass:
            return self.results({name: array[None] for name, array in self.core(state).items()})
        return self.results({name: sample.pooled(name) for name in self.dimensions})

    def next_up(self, state: Arrays) -> str:
        done, rows = int(state[CURSOR]), len(self.data)
        return (
            f"{done:,} of {rows:,} {self.noun}s taken in" if self.one_pass else f"{self.noun} {done + 1:,} of {rows:,}"
        )
