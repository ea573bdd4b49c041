"""The record of where a chain has been: its checkpoints, traces, draws and interventions.

All of it is immutable, so branches of a run can share it, and a step that fails cannot spoil it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from cogsim.engine.params import Params
from cogsim.engine.series import Arrays, Series
from cogsim.engine.setup import Setup

CHECKPOINT_BUDGET = 16 * 2**20  # bytes for each chain
MAX_CHECKPOINTS = 64
MIN_CHECKPOINTS = 8
ARRAY_OVERHEAD = 256  # bytes that Python spends on an array
EARLIER_SEGMENTS_BUDGET = 64 * 2**20  # bytes for each chain, over all the segments before the present one


class Position(NamedTuple):
    """How far a chain has got since the start of the run."""

    decisions: int = 0  # decisions made in all
    sweep: int = 0  # sweeps completed
    step: int = 0  # decisions made in the sweep that is under way


class Intervention(NamedTuple):
    """Something that the user did to a chain by hand.

    The verb 'choose' forces the next decision to take an option. 'move' and 'flip' alter the state before that
    decision, by moving an item to a cluster or by flipping whether it has a feature.
    """

    at: int  # the number of decisions that were made before it
    verb: str
    arguments: tuple[int, ...]  # the option, or the item and the cluster or feature
    said: str  # its description in the run's log


@dataclass(frozen=True, eq=False)
class HeatedReplicas:
    """The replicas that a chain keeps for parallel tempering (tempering.py), as they stood after its last exchange."""

    latent_states: tuple[Arrays, ...]  # from the coolest to the hottest
    steps: np.ndarray  # for each, the log of the ratio of its temperature to the next lower one
    exchanges: int  # how many rounds of exchanges there have been


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """All that is needed to resume a chain exactly: its position, its latent state and its random generator's state."""

    position: Position
    latent_state: Arrays
    rng_state: Mapping[str, Any]
    # True if replaying from earlier checkpoints does not lead to this one, because it was saved by another version of
    # cogsim or on another machine.
    is_anchor: bool = False
    replicas: HeatedReplicas | None = None  # None until the chain's first exchange under its present parameters

    @property
    def all_latent_states(self) -> tuple[Arrays, ...]:
        """The chain's own latent state, followed by those of any heated replicas."""
        return (self.latent_state, *(self.replicas.latent_states if self.replicas else ()))

    @property
    def size(self) -> int:
        """The memory that the latent states take, in bytes."""
        return sum(array.nbytes + ARRAY_OVERHEAD for each in self.all_latent_states for array in each.values())

    def rng(self) -> np.random.Generator:
        """Return a new random generator in the state that was saved."""
        bits = np.random.PCG64(0)
        bits.state = self.rng_state  # type: ignore[assignment]
        return np.random.Generator(bits)

    def same_as(self, other: "Checkpoint") -> bool:
        """Return whether both have exactly the same position, generator state and latent state."""
        if (
            self.position != other.position
            or self.rng_state != other.rng_state
            or self.latent_state.keys() != other.latent_state.keys()
        ):
            return False
        return all(
            np.array_equal(array, other.latent_state[name], equal_nan=True) for name, array in self.latent_state.items()
        )


@dataclass(frozen=True, eq=False)
class History:
    """The checkpoints, traces and draws of one chain during one segment: a stretch of a run with fixed parameters.

    Its traces and draws are numbered from the start of the segment.
    """

    # the first is the start, and the others are at the ends of sweeps or slow steps
    checkpoints: tuple[Checkpoint, ...]
    end: Position
    traces: Series
    draws: Series
    interventions: tuple[Intervention, ...] = ()  # a Markov chain has at most one, at the start
    final_state: Checkpoint | None = None  # the state at the end, in a history that was saved or is about to be

    @classmethod
    def starting_at(cls, checkpoint: Checkpoint) -> Self:
        """Return an empty history that begins at the checkpoint."""
        return cls((checkpoint,), checkpoint.position, Series(), Series())

    @property
    def start(self) -> Position:
        return self.checkpoints[0].position

    @property
    def forced_choices(self) -> dict[int, int]:
        """The option that the user forced at each step where they chose one, keyed by the number of steps before it."""
        return {each.at: each.arguments[0] for each in self.interventions if each.verb == "choose"}

    @cached_property
    def size(self) -> int:
        """The memory that the traces, draws and checkpoints take, in bytes."""
        return self.traces.size + self.draws.size + sum(checkpoint.size for checkpoint in self.checkpoints)

    def halved(self) -> Self:
        """Return a copy with about half as many checkpoints, traces and draws."""
        return replace(self.with_fewer_checkpoints(), traces=self.traces.halved(), draws=self.draws.halved())

    def with_fewer_checkpoints(self) -> Self:
        """Return a copy without every second checkpoint.

        The first and the last are kept, and so are any that replay could not remake.
        """
        last = len(self.checkpoints) - 1
        kept = tuple(
            each for index, each in enumerate(self.checkpoints) if index % 2 == 0 or index == last or each.is_anchor
        )
        return replace(self, checkpoints=kept)

    def checkpoint_before(self, decisions: int, sweep: int) -> Checkpoint:
        """Return the checkpoint to replay from, to reach this many decisions or the end of this sweep if sooner.

        It lies strictly before the last decision, so that the replay makes that decision and can explain it. An anchor
        (a state saved by another version or machine) may lie right after that decision, since no replay leads to it.
        """
        for checkpoint in reversed(self.checkpoints):
            position = checkpoint.position
            latest_allowed = decisions if checkpoint.is_anchor else decisions - 1
            if position.decisions <= latest_allowed and (position.sweep, position.step) <= (sweep, 0):
                return checkpoint
        return self.checkpoints[0]

    def anchored_at(self, checkpoint: Checkpoint) -> Self:
        """Return a copy with the checkpoint added as an anchor: a saved state that replay does not lead to.

        That happens when the state was saved by another version of cogsim, or on another machine.
        """
        return replace(self, checkpoints=(*self.checkpoints, replace(checkpoint, is_anchor=True)))

    def cut_at(self, checkpoint: Checkpoint, last_record: int) -> Self:
        """Return a copy that ends at one of its checkpoints, with the traces and draws up to number `last_record`."""
        return replace(
            self,
            checkpoints=self.checkpoints[: self.checkpoints.index(checkpoint) + 1],
            end=checkpoint.position,
            traces=self.traces.until(last_record),
            draws=self.draws.until(last_record),
            final_state=None,
        )

    def with_checkpoint(self, checkpoint: Checkpoint) -> Self:
        """Return a copy with the checkpoint added, and with an earlier one dropped if there are then too many."""
        kept = (*self.checkpoints, checkpoint)
        capacity = min(max(CHECKPOINT_BUDGET // checkpoint.size, MIN_CHECKPOINTS), MAX_CHECKPOINTS)
        if len(kept) > capacity:
            # Drop the one that leaves the smallest gap for its age, so that the recent past stays quick to reach.
            decisions = np.array([each.position.decisions for each in kept])
            relative_gaps = (decisions[2:] - decisions[:-2]) / (decisions[-1] - decisions[:-2])
            anchor_penalties = [1 if each.is_anchor else 0 for each in kept[1:-1]]  # no relative gap is above 1
            dropped = 1 + int(np.argmin(relative_gaps + anchor_penalties))
            kept = kept[:dropped] + kept[dropped + 1 :]
        return replace(self, checkpoints=kept)


class Edit(NamedTuple):
    """A change of the stimuli, across which the chains kept their states."""

    earlier_rows: np.ndarray  # for each row of the new stimuli, the row that it had before, or -1 if it was added
    said: str  # its description in the run's log


@dataclass(frozen=True, eq=False)
class Segment:
    """A stretch of a run with one set of stimuli and parameters, and the history of each chain during it.

    In a Markov chain, a new segment begins when the user changes a parameter, edits the stimuli or intervenes by hand.
    """

    setup: Setup
    chains: tuple[History, ...]
    edit: Edit | None = None  # the edit that began it, if one did

    @property
    def params(self) -> Params:
        return self.setup.params

    @property
    def has_moved(self) -> bool:
        """Whether any chain has made a step, or been altered by hand, in this stretch of the run."""
        return any(chain.end != chain.start or chain.interventions for chain in self.chains)

    @property
    def is_empty(self) -> bool:
        """Whether it holds nothing but, perhaps, a change of parameters."""
        return not (self.has_moved or self.edit)

    def is_undone_by(self, shown: int, decisions: int, sweep: int) -> bool:
        """Return whether rewinding the run discards the whole of this stretch of its history.

        The run goes back until chain number `shown` has made `decisions` decisions, or to the end of `sweep`. Going
        back exactly to the stretch's start keeps the change that began it, unless that was a choice that the user
        forced, which is undone together with its decision.
        """

        def earliest_kept(history: History) -> Position:
            start = history.start
            return Position(start.decisions + 1, start.sweep, start.step + 1) if history.forced_choices else start

        limits = [earliest_kept(history) for history in self.chains]
        return decisions < limits[shown].decisions or any((sweep, 0) < (each.sweep, each.step) for each in limits)


def thinned_to_budget(past: Sequence[Segment]) -> list[Segment]:
    """Thin the draws and checkpoints from before a run's latest change until they fit in their memory budget.

    `past` has a segment for each stretch between changes, and the largest are thinned first. The last is left whole, so
    that undoing the latest change loses nothing.
    """
    segments = list(past)
    if len(segments) > 1:
        segments[-2] = replace(segments[-2], chains=tuple(map(_with_minimum_checkpoints, segments[-2].chains)))
    sizes = [max(history.size for history in segment.chains) for segment in segments[:-1]]
    while sum(sizes) > EARLIER_SEGMENTS_BUDGET:
        largest = int(np.argmax(sizes))
        halved = tuple(history.halved() for history in segments[largest].chains)
        segments[largest] = replace(segments[largest], chains=halved)
        size = max(history.size for history in halved)
        sizes[largest] = size if size < sizes[largest] else 0  # a segment that cannot shrink is no longer counted
    return segments


def _with_minimum_checkpoints(history: History) -> History:
    """Thin a history's checkpoints towards `MIN_CHECKPOINTS`, keeping any that replay could not remake."""
    for _ in range(MAX_CHECKPOINTS // MIN_CHECKPOINTS):
        if len(history.checkpoints) > MIN_CHECKPOINTS:
            history = history.with_fewer_checkpoints()
    return history
