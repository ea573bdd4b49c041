"""One chain of a run, which calls the algorithm to go forward and replays its history to go back."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from time import perf_counter, thread_time
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.analysis.blas import on_one_thread
from cogsim.engine import tempering
from cogsim.engine.decision import Decision
from cogsim.engine.history import Checkpoint, HeatedReplicas, History, Intervention, Position
from cogsim.engine.protocol import UNLIMITED, Algorithm, Request

MAX_BYTES_PER_CALL = 8 * 2**20  # bytes of draws that one call of an algorithm may return
CALL_SECONDS = 0.05  # the longest that a call should take, and so the time between checkpoints and chances to cancel
NEARLY_WHOLE_SWEEP = 0.9  # is rounded up to a whole sweep, which takes one call where part of a sweep may take two
MIN_HEATED_DECISIONS_PER_CALL = 4096  # for a replica, since a replay may begin with an exchange, at an unknown speed
REPLAY_STRIDE = 2**16  # a replay leaves a checkpoint after about this many decisions


@dataclass
class CurrentState:
    """The part of a chain that changes in place: the algorithm's working state and the random generator."""

    state: Any  # the `State` of the chain's algorithm
    rng: np.random.Generator
    explain: Callable[[], Decision | None] | None = None  # describes the decision that led to this state
    replicas: HeatedReplicas | None = None
    replica_states: list[Any] | None = None  # their working states, which are not built until an exchange needs them


class Chain:
    """One sequence of states of an algorithm, with a random generator of its own.

    The history is the authoritative record. Whenever the current state is missing, as after opening a file or after a
    failed step, it is rebuilt by replaying from the nearest checkpoint.
    """

    def __init__(self, algorithm: Algorithm[Any], history: History) -> None:
        self.algorithm = algorithm
        self.history = history
        self._current: CurrentState | None = None
        # The limits of one call of the algorithm follow its speed, so that even a single slow sweep can be cancelled.
        self._decisions_per_call = 256
        self._sweeps_per_call = 1

    @classmethod
    def starting_at(cls, algorithm: Algorithm[Any], checkpoint: Checkpoint, *interventions: Intervention) -> "Chain":
        """Return a chain whose history begins at the checkpoint, with any interventions that were made there."""
        return cls(algorithm, replace(History.starting_at(checkpoint), interventions=interventions))

    @classmethod
    @on_one_thread()
    def seeded(cls, algorithm: Algorithm[Any], seed: np.random.SeedSequence) -> "Chain":
        """Return a new chain at the algorithm's starting state, which is drawn with this seed."""
        rng = np.random.Generator(np.random.PCG64(seed))
        latent_state = algorithm.start(rng)
        return cls.starting_at(algorithm, Checkpoint(Position(), latent_state, rng.bit_generator.state))

    @property
    def position(self) -> Position:
        return self.history.end

    @property
    def finished(self) -> bool:
        """Whether a one-pass algorithm has reached its end. A Markov chain is never finished."""
        return self.algorithm.one_pass and self.position.sweep > 0

    @property
    def current(self) -> CurrentState:
        """The working state and generator at the chain's position, rebuilt by replay if they are missing.

        If the replay does not arrive at the state that a file saved, the saved state is used. It is added to the
        history as an anchor, which is a checkpoint that replay does not lead to.
        """
        if self._current is None:
            replayed = self.rewound(self.position.decisions)
            saved = self.history.final_state
            if saved and not saved.same_as(replayed.checkpoint()):
                restored = self._restored(saved)
                self.history = self.history.anchored_at(saved)
                self._current = restored
            else:
                self._current = replayed.current
        return self._current

    @property
    @on_one_thread()
    def decision(self) -> Decision | None:
        """The explanation of the decision that led to the current state, or None if there is none."""
        decision = self.current.explain() if self.current.explain else None
        if decision and self.position.decisions - 1 in self.history.forced_choices:
            return replace(decision, outcome=f"Forced. {decision.outcome}")
        return decision

    def checkpoint(self) -> Checkpoint:
        """Return a checkpoint of the current state."""
        return self._checkpoint_of(self.current, self.position)

    def _checkpoint_of(self, current: CurrentState, position: Position) -> Checkpoint:
        latent_state = self.algorithm.latent_state(current.state)
        return Checkpoint(position, latent_state, current.rng.bit_generator.state, replicas=current.replicas)

    @property
    def next_exchange(self) -> int:
        """The number of sweeps after which the chain next exchanges states with its heated replicas, if it has any.

        The exchange is the first decision of the sweep that follows. There is none while the chain is being annealed.
        """
        if self.algorithm.temperatures == 1:
            return UNLIMITED
        first = self.history.checkpoints[0]
        after_warm_up = first.position.sweep + self.algorithm.warm_up_sweeps(first.latent_state)
        earliest = max(1, after_warm_up, self.position.sweep + 1 if self.position.step else self.position.sweep)
        interval = tempering.sweeps_between_exchanges(self.algorithm)
        return math.ceil(earliest / interval) * interval

    def describe_next_decision(self) -> str:
        """Say what the next decision is about, such as 'item 17 of 18'."""
        if self.position.sweep == self.next_exchange:
            return "exchange with a heated replica"
        return self.algorithm.describe_next_decision(self.current.state)

    def history_to_save(self) -> History:
        """Return the history with the current state attached, as a project file keeps it."""
        return self.history if self.history.final_state else replace(self.history, final_state=self.checkpoint())

    def record_number(self, position: Position) -> int:
        """Return the number that the traces and draws at this position have in the chain's history.

        That is the number of sweeps since the history began or, for a one-pass algorithm, the number of decisions.
        """
        start = self.history.start
        return position.decisions - start.decisions if self.algorithm.one_pass else position.sweep - start.sweep

    @on_one_thread()
    def run_to(self, decisions: int = UNLIMITED, sweep: int = UNLIMITED) -> None:
        """Go forward until this many decisions or this many sweeps have been made since the run began."""
        sweeps_that_fit = max(1, MAX_BYTES_PER_CALL // (self.algorithm.draw_bytes + 1024))
        forced = self.history.forced_choices
        while self.position.decisions < decisions and self.position.sweep < sweep and not self.finished:
            progress.report()
            before = self.position
            next_exchange = self.next_exchange
            if before.sweep == next_exchange:
                per_call = max(self._decisions_per_call, MIN_HEATED_DECISIONS_PER_CALL)
                self._exchange(Request(per_call, 1, forced.get(before.decisions), earlier_sweeps=before.sweep))
            elif before.decisions in forced:
                self._advance(Request(1, 1, forced[before.decisions], earlier_sweeps=before.sweep))
            elif self.algorithm.one_pass:
                stop = min([decisions, *(at for at in forced if at > before.decisions)])
                self._advance(Request(1 if self.algorithm.slow_steps else stop - before.decisions, 1))
            else:
                max_decisions = min(decisions - before.decisions, self._decisions_per_call)
                # A sweep that is under way gets a call to itself, as only the end of a sweep can be a checkpoint.
                sweeps_left = min(sweep, next_exchange) - before.sweep
                max_sweeps = 1 if before.step else min(self._sweeps_per_call, sweeps_left, sweeps_that_fit)
                wall_start, cpu_start = perf_counter(), thread_time()
                self._advance(Request(max_decisions, max_sweeps, earlier_sweeps=before.sweep))
                # Time spent waiting for a shared processor is little reason for shorter calls, so it is discounted.
                self._adjust_call_length(before, max(thread_time() - cpu_start, (perf_counter() - wall_start) / 4))

    def run_about(self, sweeps: float, last_sweep: int) -> None:
        """Go forward by about this many sweeps, or this fraction of one, but not past the end of `last_sweep`."""
        if sweeps >= NEARLY_WHOLE_SWEEP or not self.position.sweep:
            self.run_to(sweep=min(last_sweep, self.position.sweep + max(1, round(sweeps))))
        else:
            self.run_to(
                self.position.decisions + math.ceil(sweeps * self.position.decisions / self.position.sweep), last_sweep
            )

    def _adjust_call_length(self, before: Position, seconds: float) -> None:
        """Limit the decisions and sweeps in the algorithm's next call, so that it takes at most about `CALL_SECONDS`.

        The speed is taken from the last call, which began at `before` and took `seconds`. The limit on sweeps is half
        of what would fit, so that a call ends with a sweep, and so at a checkpoint.
        """
        decisions = self.position.decisions - before.decisions
        sweeps = self.position.sweep - before.sweep
        self._decisions_per_call = max(1, min(8 * self._decisions_per_call, int(decisions * CALL_SECONDS / seconds)))
        if sweeps and not before.step:
            self._sweeps_per_call = max(1, sweeps * self._decisions_per_call // decisions // 2)

    def rewound(self, decisions: int = UNLIMITED, sweep: int = UNLIMITED) -> "Chain":
        """Return a copy of the chain as it was after this many decisions or sweeps, whichever came first.

        The copy is made by restoring the nearest earlier checkpoint and replaying from there.
        """
        checkpoint = self.history.checkpoint_before(decisions, sweep)
        truncated = self.history.cut_at(checkpoint, self.record_number(checkpoint.position))
        chain = Chain(self.algorithm, truncated)
        chain._current = self._restored(checkpoint)
        if checkpoint.position.sweep == sweep:  # there is nothing to replay, unless the last decision is asked for
            chain._current.explain = cache(lambda: Chain(self.algorithm, truncated).decision)
        stride = 1 + REPLAY_STRIDE * self.position.sweep // max(self.position.decisions, 1)
        while chain.position.decisions < decisions and chain.position.sweep < sweep and not chain.finished:
            chain.run_to(decisions, min(sweep, chain.position.sweep + stride))
        if self.algorithm.one_pass:  # a forced choice is undone together with its decision
            interventions = tuple(each for each in truncated.interventions if each.at < chain.position.decisions)
            chain.history = replace(chain.history, interventions=interventions)
        return chain

    @on_one_thread()
    def _restored(self, checkpoint: Checkpoint) -> CurrentState:
        state = self.algorithm.restore(checkpoint.latent_state)
        return CurrentState(state, checkpoint.rng(), replicas=checkpoint.replicas)

    def _exchange(self, turn: Request) -> None:
        """Make the decision that runs the heated replicas and exchanges states with them, and add it to the history."""
        current = self.current
        self._current = None  # as in `_advance`
        replicas = current.replicas or tempering.copies_of(self.algorithm, current.state)
        replica_states = current.replica_states or tempering.restored(self.algorithm, replicas)
        done = tempering.exchange(self.algorithm, [current.state, *replica_states], replicas, current.rng, turn)
        end = Position(self.position.decisions + 1, self.position.sweep, step=1)
        state, *replica_states = done.states
        self.history, self._current = (
            replace(self.history, end=end, final_state=None),
            CurrentState(state, current.rng, lambda: done.decision, done.replicas, replica_states),
        )

    def _advance(self, request: Request) -> None:
        """Call the algorithm once, and add what it did to the history."""
        current = self.current
        before = self.history
        self._current = None  # it stays None, and so will be rebuilt, if the algorithm fails or is cancelled half-way
        done = self.algorithm.advance(current.state, current.rng, request)
        step = done.step
        if not done.sweeps and not self.algorithm.one_pass:  # its own count leaves out any exchange of states
            step = before.end.step + done.decisions
        end = Position(before.end.decisions + done.decisions, before.end.sweep + done.sweeps, step)
        first_record = self.record_number(before.end) + 1
        draws_with_traces = done.draws | done.traces if done.draws else {}
        history = replace(
            before,
            end=end,
            traces=before.traces.extended(first_record, done.traces),
            draws=before.draws.extended(first_record, draws_with_traces),
            final_state=None,
        )
        if end.step == 0 or self.algorithm.slow_steps:
            history = history.with_checkpoint(self._checkpoint_of(current, end))
        # These are set together, so that Ctrl-C is unlikely to fall between them.
        self.history, self._current = history, replace(current, explain=done.explain)
