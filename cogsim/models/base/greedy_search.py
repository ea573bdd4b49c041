"""What greedy searches share: they make one slow decision at a time, and cannot tell how many there will be."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

import numpy as np

from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Algorithm, Progress, Request
from cogsim.models.base.one_pass import Seen

State = TypeVar("State", bound=Seen)


class Tried(NamedTuple):
    decision: Decision
    traces: Mapping[str, float]
    last: bool


class Search(Algorithm[State]):
    """`state.seen` counts its decisions."""

    one_pass = slow_steps = True
    random, standing = False, "Search"

    @abstractmethod
    def try_next(self, state: State) -> Tried: ...

    @property
    def length(self) -> None:
        return None

    def advance(self, state: State, rng: np.random.Generator, request: Request) -> Progress:
        state.seen, state.choose = state.seen + 1, request.choose
        decision, traces, last = self.try_next(state)
        values = {name: np.array([value]) for name, value in traces.items()}
        return Progress(1, int(last), 0 if last else state.seen, values, {}, lambda: decision)
