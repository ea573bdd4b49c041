"""The base class for greedy searches, which make one slow decision at a time and cannot tell how many remain."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

import numpy as np

from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Algorithm, Progress, Request
from cogsim.models.base.one_pass import OnePassState

State = TypeVar("State", bound=OnePassState)


class SearchStep(NamedTuple):
    """The outcome of one step of a greedy search."""

    decision: Decision
    traces: Mapping[str, float]  # each trace's value after the step
    is_last: bool  # whether the search is now finished


class GreedySearch(Algorithm[State]):
    """The base class for a greedy search, which runs once to its end. `state.seen` counts its steps, not data rows."""

    one_pass = slow_steps = True
    random = False
    state_label = "Search"

    @abstractmethod
    def search_step(self, state: State) -> SearchStep:
        """Take one step of the search, changing the state in place. `state.choose` is any option the user forced."""

    @property
    def length(self) -> None:
        return None

    def advance(self, state: State, rng: np.random.Generator, request: Request) -> Progress:
        state.seen += 1
        state.forced_option = request.choose
        decision, traces, last = self.search_step(state)
        values = {name: np.array([value]) for name, value in traces.items()}
        return Progress(1, int(last), 0 if last else state.seen, values, {}, lambda: decision)
