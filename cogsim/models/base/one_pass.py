"""What all algorithms share that take in the rows once, one a decision, and are then finished."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import numpy as np

from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Algorithm, Progress, Request
from cogsim.engine.series import Arrays
from cogsim.models.base.markov_chain import checked

Taken = tuple[Arrays, Callable[[], Decision]]  # a value of each trace for each row, and the last row's decision


@dataclass
class Seen:
    seen: int  # rows
    choose: int | None = field(default=None, kw_only=True)  # the option that the row under way is forced to take


State = TypeVar("State", bound=Seen)


class OnePass(Algorithm[State]):
    one_pass, random = True, False
    noun = "item"

    @abstractmethod
    def take_in(self, state: State, first: int, rng: np.random.Generator) -> Taken:
        """The rows from `first` up to `state.seen`."""

    def start(self, rng: np.random.Generator) -> Arrays:
        return {"seen": np.array(0)}

    def core(self, state: State) -> Arrays:
        return {"seen": np.array(state.seen)}

    def seen_in(self, core: Arrays) -> int:
        return int(checked(core, "seen", (), 0, len(self.data)))

    def advance(self, state: State, rng: np.random.Generator, request: Request) -> Progress:
        first, last = state.seen, min(state.seen + request.decisions, len(self.data))
        state.seen, state.choose, finished = last, request.choose, last == len(self.data)
        traces, explain = self.take_in(state, first, rng)
        return Progress(last - first, int(finished), 0 if finished else last, traces, {}, explain)

    def next_up(self, state: State) -> str:
        return f"{state.seen:,} of {len(self.data):,} {self.noun}s taken in"


class Determined(OnePass[Seen]):
    """All that it knows follows from how many rows it has seen."""

    @abstractmethod
    def measures(self, first: int, last: int) -> Arrays:
        """The traces after each of these rows."""

    @abstractmethod
    def explain(self, row: int) -> Decision: ...

    def restore(self, core: Arrays) -> Seen:
        return Seen(self.seen_in(core))

    def take_in(self, state: Seen, first: int, rng: np.random.Generator) -> Taken:
        return self.measures(first, state.seen), partial(self.explain, state.seen - 1)
