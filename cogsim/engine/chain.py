"""One chain: a state and a generator that move through a history."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from time import perf_counter, thread_time
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.analysis.blas import on_one_thread
from cogsim.engine.decision import Decision
from cogsim.engine.history import Checkpoint, History, Intervention, Place
from cogsim.engine.protocol import UNLIMITED, Algorithm, Request

LONGEST_CALL = 8 * 2**20  # bytes of draws that one call of an algorithm may return
CALL_SECONDS = 0.05  # at most, between checkpoints, and between chances to cancel
NEARLY_WHOLE = 0.9  # of a sweep; a whole one takes one call, and a part may take two
REPLAY_STRIDE = 2**16  # about this many decisions between a replay's checkpoints


@dataclass
class Live:
    state: Any
    rng: np.random.Generator
    explain: Callable[[], Decision | None] | None = None


class Chain:
    """The history is the truth. The live state is rebuilt from it by replay whenever it is missing."""

    def __init__(self, algorithm: Algorithm[Any], history: History) -> None:
        self.algorithm = algorithm
        self.history = history
        self._live: Live | None = None
        # The most decisions and sweeps of a call. They follow the clock, so that even one slow sweep can be cancelled.
        self._pace, self._sweeps = 256, 1

    @classmethod
    def opening(cls, algorithm: Algorithm[Any], checkpoint: Checkpoint, *interventions: Intervention) -> "Chain":
        return cls(algorithm, replace(History.opening(checkpoint), interventions=interventions))

    @classmethod
    @on_one_thread()
    def seeded(cls, algorithm: Algorithm[Any], seed: np.random.SeedSequence) -> "Chain":
        rng = np.random.Generator(np.random.PCG64(seed))
        core = algorithm.start(rng)
        return cls.opening(algorithm, Checkpoint(Place(), core, rng.bit_generator.state))

    @property
    def place(self) -> Place:
        return self.history.end

    @property
    def finished(self) -> bool:
        return self.algorithm.one_pass and self.place.sweep > 0

    @property
    def live(self) -> Live:
        if self._live is None:
            replayed, saved = self.rewound(self.place.decisions), self.history.saved
            if saved and not saved.same_as(replayed.checkpoint()):
                self.history, self._live = self.history.anchored_at(saved), self._restored(saved)
            else:
                self._live = replayed.live
        return self._live

    @property
    @on_one_thread()
    def decision(self) -> Decision | None:
        made = self.live.explain() if self.live.explain else None
        forced = made and self.place.decisions - 1 in self.history.forced
        return replace(made, outcome=f"Forced. {made.outcome}") if made and forced else made

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.place, self.algorithm.core(self.live.state), self.live.rng.bit_generator.state)

    def to_save(self) -> History:
        return self.history if self.history.saved else replace(self.history, saved=self.checkpoint())

    def ticks(self, place: Place) -> int:
        """How far a place is along this chain's series."""
        start = self.history.start
        return place.decisions - start.decisions if self.algorithm.one_pass else place.sweep - start.sweep

    @on_one_thread()
    def reach(self, decisions: int = UNLIMITED, sweep: int = UNLIMITED) -> None:
        """Go forward until this many decisions, or sweeps, have been made since the run began."""
        longest = max(1, LONGEST_CALL // (self.algorithm.draw_bytes + 1024))
        forced = self.history.forced
        while self.place.decisions < decisions and self.place.sweep < sweep and not self.finished:
            progress.report()
            began, worked, before = perf_counter(), thread_time(), self.place
            left = min(decisions - before.decisions, self._pace)
            if before.decisions in forced:
                self._advance(Request(1, 1, forced[before.decisions]))
            elif self.algorithm.one_pass:
                stop = min([decisions, *(at for at in forced if at > before.decisions)])
                self._advance(Request(1 if self.algorithm.slow_steps else stop - before.decisions, 1))
            else:
                # A sweep under way is finished by itself, as only the end of one can be a checkpoint.
                self._advance(Request(left, 1 if before.step else min(self._sweeps, sweep - before.sweep, longest)))
                # Sharing a core is little reason for shorter calls.
                self._keep_pace(before, max(thread_time() - worked, (perf_counter() - began) / 4))

    def go_on(self, sweeps: float, last: int) -> None:
        """By about this many sweeps, or this much of one, but not past the last."""
        if sweeps >= NEARLY_WHOLE or not self.place.sweep:
            self.reach(sweep=min(last, self.place.sweep + max(1, round(sweeps))))
        else:
            self.reach(self.place.decisions + math.ceil(sweeps * self.place.decisions / self.place.sweep), last)

    def _keep_pace(self, before: Place, seconds: float) -> None:
        """Ask for half the sweeps that would fit, so that a call ends with a sweep, and so at a checkpoint."""
        made, sweeps = self.place.decisions - before.decisions, self.place.sweep - before.sweep
        self._pace = max(1, min(8 * self._pace, int(made * CALL_SECONDS / seconds)))
        if sweeps and not before.step:
            self._sweeps = max(1, sweeps * self._pace // made // 2)

    def rewound(self, decisions: int = UNLIMITED, sweep: int = UNLIMITED) -> "Chain":
        """A copy that stopped at the earlier of two places: the nearest checkpoint, then replay."""
        checkpoint = self.history.checkpoint_before(decisions, sweep)
        cut = self.history.cut_at(checkpoint, self.ticks(checkpoint.place))
        chain = Chain(self.algorithm, cut)
        chain._live = self._restored(checkpoint)
        if checkpoint.place.sweep == sweep:  # there is nothing to replay, unless the last decision is asked for
            chain._live.explain = cache(lambda: Chain(self.algorithm, cut).decision)
        stride = 1 + REPLAY_STRIDE * self.place.sweep // max(self.place.decisions, 1)
        while chain.place.decisions < decisions and chain.place.sweep < sweep and not chain.finished:
            chain.reach(decisions, min(sweep, chain.place.sweep + stride))
        if self.algorithm.one_pass:  # a forced choice goes with its decision
            made = tuple(each for each in cut.interventions if each.at < chain.place.decisions)
            chain.history = replace(chain.history, interventions=made)
        return chain

    @on_one_thread()
    def _restored(self, checkpoint: Checkpoint) -> Live:
        return Live(self.algorithm.restore(checkpoint.core), checkpoint.rng())

    def _advance(self, request: Request) -> None:
        live, before = self.live, self.history
        self._live = None  # stays so if the algorithm fails or is cancelled half-way
        made = self.algorithm.advance(live.state, live.rng, request)
        end = Place(before.end.decisions + made.decisions, before.end.sweep + made.sweeps, made.step)
        first = self.ticks(before.end) + 1
        history = replace(
            before,
            end=end,
            traces=before.traces.extended(first, made.traces),
            draws=before.draws.extended(first, made.draws and made.draws | made.traces),
            saved=None,
        )
        if end.step == 0 or self.algorithm.slow_steps:
            core = self.algorithm.core(live.state)
            history = history.with_checkpoint(Checkpoint(end, core, live.rng.bit_generator.state))
        self.history, self._live = history, Live(live.state, live.rng, made.explain)
