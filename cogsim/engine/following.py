"""A run that differs from another in one thing, and keeps pace with it through all its changes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import NamedTuple

from cogsim import progress
from cogsim.engine.chain_set import ChainSet
from cogsim.engine.edits import edit_stimuli
from cogsim.engine.history import Position, Segment
from cogsim.engine.playback import STRETCH_SECONDS, sweep_briefly
from cogsim.engine.retracing import go_along
from cogsim.engine.setup import Setup

DEFAULT_SWEEPS = 1000  # how long a Markov chain is run, in place of a one-pass run that has finished
MAX_SWEEPS_MADE_AGAIN = 50  # after going back, a follower goes forward by more than this from a checkpoint

Variation = Callable[[Setup], Setup]  # gives the follower's set-up for each of the leader's


class Progress(NamedTuple):
    """How far a run has got, in terms that apply to any algorithm. A one-pass run counts as one sweep."""

    sweep: int = 0
    step: int = 0

    @classmethod
    def at(cls, position: Position, one_pass: bool = False) -> "Progress":
        if one_pass:
            return cls(1, 0) if position.sweep else cls(0, position.decisions)
        return cls(position.sweep, position.step)


@dataclass
class Stage:
    """What the follower did during one segment of the leader's history."""

    leaders_setup: Setup
    start: Progress
    setup: Setup  # the follower's own
    chains: ChainSet  # they never go back, so that they can be gone along without computing anything again
    reached: Progress


class Follower:
    """Chains that go wherever a leading run goes, with its edits and changes of parameters, but a varied set-up.

    The result is that of a run which had the varied set-up from its start. Choices that the user forced, and items that
    they moved by hand, are not repeated, since they belong to the leader's own state. A follower that is given a
    `history` of its own, as a branch is, retraces that and takes no changes from the leader.
    """

    def __init__(self, vary: Variation = lambda setup: setup, history: Sequence[Segment] = ()) -> None:
        self._vary = vary
        self._stages: list[Stage] = []
        self._has_own_history = bool(history)
        self._one_pass_under: tuple[object, bool] = None, False  # the leader's parameters, and whether it then is
        self.chains: ChainSet | None = None  # where the follower stands; None until it has started
        self._standing: tuple[Stage, Progress] | None = None
        if history:
            setup = history[-1].setup
            chains = ChainSet(setup, history)
            reached = Progress.at(chains.position, chains.algorithm.one_pass)
            self._stages = [Stage(setup, Progress(), setup, chains, reached)]

    def copy(self) -> "Follower":
        """Return a follower that has done all that this one has, and goes on independently of it."""
        other = Follower(self._vary)
        other._has_own_history = self._has_own_history
        other._stages = [replace(stage, chains=stage.chains.copy()) for stage in self._stages]
        return other

    def follow(self, leader: ChainSet, seconds: float = math.inf) -> bool:
        """Go to where the leader is, and return True. After `seconds`, stop on the way and return False."""
        deadline = perf_counter() + seconds
        target = Progress.at(leader.position, leader.algorithm.one_pass)
        stage = self._stages[0] if self._has_own_history else self._present_stage(leader, deadline)
        if stage is None:
            return False
        if stage.chains.algorithm.one_pass:
            target = min(target, Progress(1, 0))
        elif leader.shown_chain.finished:
            target = max(stage.reached, Progress(DEFAULT_SWEEPS, 0))
        if not self._go_to(stage, target, deadline, leader.shown):
            return False
        assert self.chains is not None
        if not self._has_own_history and (for_display := stage.setup.params.differences(self.chains.setup.params)):
            self.chains.change_parameters(for_display)
        if self.chains.setup.burn != leader.setup.burn:
            self.chains.setup = replace(self.chains.setup, burn=leader.setup.burn)
        return True

    def _present_stage(self, leader: ChainSet, deadline: float) -> Stage | None:
        """Make each of the leader's changes that the follower has yet to make. Return None if time runs out first."""
        segments = leader.segments
        if len(segments) > 1 and self._is_one_pass(leader.setup):  # it is replayed under the latest set-up alone
            segments = segments[-1:]
        for index, segment in enumerate(segments):
            start = Progress.at(segment.chains[leader.shown].start) if index else Progress()
            if index < len(self._stages) and self._still_applies(self._stages[index], segment.setup, start):
                continue
            del self._stages[index:]
            setup = self._vary(segment.setup)
            if index == 0:
                chains = ChainSet(setup)
            elif self._go_to(self._stages[-1], start, deadline, leader.shown):
                assert self.chains is not None
                chains = self.chains.copy()
                chains.change_parameters(setup.params.differences(chains.setup.params))
                if segment.edit:
                    keep_estimates = segment.setup.estimated_from is not None
                    edit_stimuli(chains, setup.data, setup.inputs, segment.edit.earlier_rows, keep_estimates)
            else:
                return None
            reached = start if chains.position.decisions else Progress()  # an edit may have restarted it
            self._stages.append(Stage(segment.setup, start, setup, chains, reached))
        return self._stages[len(segments) - 1]

    def _is_one_pass(self, leaders_setup: Setup) -> bool:
        if self._one_pass_under[0] != leaders_setup.params:
            self._one_pass_under = leaders_setup.params, self._vary(leaders_setup).algorithm().one_pass
        return self._one_pass_under[1]

    def _still_applies(self, stage: Stage, leaders_setup: Setup, start: Progress) -> bool:
        """Return whether a stage fits a segment of the leader's history that has this set-up and start."""
        if stage.start != start:
            return False
        if stage.leaders_setup is not leaders_setup:
            setup, earlier = self._vary(leaders_setup), stage.setup
            if (setup.seed, setup.chains) != (earlier.seed, earlier.chains) or not setup.has_same_posterior_as(earlier):
                return False
            stage.leaders_setup, stage.setup = leaders_setup, setup
        return True

    def _go_to(self, stage: Stage, target: Progress, deadline: float, shown: int) -> bool:
        """Put `chains` at this point of a stage, or as near to it as there is time for. Return whether it is there."""
        shown = min(shown, len(stage.chains) - 1)
        if shown != stage.chains.shown:  # each chain has its own place within the sweep
            stage.chains.shown = shown
            stage.reached = Progress.at(stage.chains.position)
        if target >= stage.reached:
            self.chains = stage.chains
            self._standing = None
            stage.reached = advance(stage.chains, stage.reached, target, deadline)
            return stage.reached == target
        if self.chains and self._standing and self._standing[0] is stage and self.chains.shown == shown:
            standing = self._standing[1]
            is_near = standing <= target and target.sweep - standing.sweep <= MAX_SWEEPS_MADE_AGAIN
            if standing == target or (is_near and not self._has_own_history):
                self._standing = stage, advance(self.chains, standing, target, math.inf)
                return True
        chains, line = stage.chains.copy(), stage.chains.segments
        if not chains.algorithm.one_pass:
            go_along(chains, line, sweep=target.sweep)
        if chains.algorithm.one_pass or target.step or target.sweep == stage.start.sweep:
            before_this_sweep = 0 if chains.algorithm.one_pass else chains.position.decisions
            go_along(chains, line, decisions=before_this_sweep + target.step)
            if not chains.algorithm.one_pass and chains.position.sweep > target.sweep:  # its sweep had fewer steps
                go_along(chains, line, sweep=target.sweep + 1)
        self.chains, self._standing = chains, (stage, target)
        return True


def advance(chains: ChainSet, reached: Progress, target: Progress, deadline: float) -> Progress:
    """Run chains forward from `reached` to `target`, or until the deadline has passed. Return how far they got."""
    if chains.algorithm.one_pass:
        is_slow = chains.algorithm.slow_steps or chains.algorithm.length is None
        goal = math.inf if target.sweep else target.step
        while not chains.shown_chain.finished and chains.position.decisions < goal:
            if is_slow or not target.sweep:
                chains.forward(1 if is_slow else target.step - chains.position.decisions)
            else:
                chains.bring_all_to(1)
            if perf_counter() > deadline and not chains.shown_chain.finished:
                return Progress(0, chains.position.decisions)
        return target
    while chains.position.sweep < target.sweep:
        progress.report("Bringing the other runs along", chains.position.sweep, target.sweep)
        seconds = min(deadline - perf_counter(), STRETCH_SECONDS)
        sweep_briefly(chains, target.sweep - chains.position.sweep, seconds=seconds)
        if perf_counter() > deadline and chains.position.sweep < target.sweep:
            return Progress.at(chains.position)
    if target != reached and chains.position.sweep == target.sweep and chains.position.step < target.step:
        with chains.rewinding_on_failure():  # its sweep may have fewer steps than the leader's
            chains.shown_chain.run_to(chains.position.decisions + target.step - chains.position.step, target.sweep + 1)
        chains.bring_all_to(chains.position.sweep)
    return target
