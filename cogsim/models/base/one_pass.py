"""Base classes for one-pass algorithms, which observe the rows in order, one at each step, and are then finished."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import numpy as np

from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Algorithm, Progress, Request
from cogsim.engine.series import Arrays
from cogsim.models.base.markov_chain import checked_array

# What observing some rows returns: each trace's value after each row, and a function that explains the last row.
TracesAndDecision = tuple[Arrays, Callable[[], Decision]]


@dataclass
class OnePassState:
    """The state that every one-pass algorithm has, which is how far it has got. Subclasses add what has been learnt."""

    seen: int  # how many rows have been observed
    # The option that the user has forced on this decision.
    forced_option: int | None = field(default=None, kw_only=True)


State = TypeVar("State", bound=OnePassState)


class OnePass(Algorithm[State]):
    """An algorithm that observes each row once, in order, as a learner does in a sequence of trials."""

    one_pass = True
    random = False
    noun = "item"  # what a row is called

    @abstractmethod
    def observe_rows(self, state: State, first: int, rng: np.random.Generator) -> TracesAndDecision:
        """Update the state with the rows from `first` up to but not including `state.seen`, which is already advanced.

        Return each trace's value after each of those rows, and a function that gives the last row's `Decision`.
        """

    def start(self, rng: np.random.Generator) -> Arrays:
        return {"seen": np.array(0)}

    def latent_state(self, state: State) -> Arrays:
        return {"seen": np.array(state.seen)}

    def rows_seen_in(self, latent_state: Arrays) -> int:
        """Return how many rows a saved latent state has observed, after checking that the data have that many."""
        return int(checked_array(latent_state, "seen", (), 0, len(self.data)))

    def advance(self, state: State, rng: np.random.Generator, request: Request) -> Progress:
        first = state.seen
        last = min(first + request.decisions, len(self.data))
        finished = last == len(self.data)
        state.seen = last
        state.forced_option = request.choose
        traces, explain = self.observe_rows(state, first, rng)
        return Progress(last - first, int(finished), 0 if finished else last, traces, {}, explain)

    def describe_next_decision(self, state: State) -> str:
        return f"{state.seen:,} of {len(self.data):,} {self.noun}s taken in"


class StatelessOnePass(OnePass[OnePassState]):
    """A one-pass algorithm whose only state is the number of rows seen, since all else can be computed from that."""

    @abstractmethod
    def traces_for_rows(self, first: int, last: int) -> Arrays:
        """Return each trace's value after each of the rows from `first` up to but not including `last`."""

    @abstractmethod
    def explain(self, row: int) -> Decision:
        """Return the table and sentences that show the user what observing this row did."""

    def restore(self, latent_state: Arrays) -> OnePassState:
        return OnePassState(self.rows_seen_in(latent_state))

    def observe_rows(self, state: OnePassState, first: int, rng: np.random.Generator) -> TracesAndDecision:
        return self.traces_for_rows(first, state.seen), partial(self.explain, state.seen - 1)
