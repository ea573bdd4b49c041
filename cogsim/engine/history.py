"""Where a chain has been. All of it is immutable, so a copy costs nothing and a failure spoils nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from cogsim.engine.params import Params
from cogsim.engine.series import Arrays, Series

CHECKPOINT_BUDGET = 16 * 2**20  # bytes a chain
MOST_CHECKPOINTS = 64
FEWEST_CHECKPOINTS = 8
OVERHEAD = 256  # bytes that Python spends on an array
PAST_BUDGET = 64 * 2**20  # bytes a chain, for all the legs before the present one


class Place(NamedTuple):
    decisions: int = 0  # since the start
    sweep: int = 0  # completed
    step: int = 0  # decisions into the next


class Intervention(NamedTuple):
    """Something done by hand. 'choose' forces the next decision; 'move' and 'flip' alter the state before it."""

    at: int  # decisions made before it
    verb: str
    arguments: tuple[int, ...]
    said: str


@dataclass(frozen=True, eq=False)
class Checkpoint:
    place: Place
    core: Arrays
    generator: Mapping[str, Any]
    anchor: bool = False  # replay does not lead here: it was saved by another version, or on another machine

    @property
    def size(self) -> int:
        return sum(array.nbytes + OVERHEAD for array in self.core.values())

    def rng(self) -> np.random.Generator:
        bits = np.random.PCG64(0)
        bits.state = self.generator  # type: ignore[assignment]
        return np.random.Generator(bits)

    def same_as(self, other: "Checkpoint") -> bool:
        return (self.place, self.generator, self.core.keys()) == (
            other.place,
            other.generator,
            other.core.keys(),
        ) and all(np.array_equal(array, other.core[name], equal_nan=True) for name, array in self.core.items())


@dataclass(frozen=True, eq=False)
class History:
    """One chain under one set of parameters. Its series count from its own start."""

    checkpoints: tuple[Checkpoint, ...]  # the start, then ends of sweeps
    end: Place
    traces: Series
    draws: Series
    interventions: tuple[Intervention, ...] = ()  # in a Markov chain at most one, at the start
    saved: Checkpoint | None = None  # the state at the end, if it came from a file

    @classmethod
    def opening(cls, checkpoint: Checkpoint) -> Self:
        return cls((checkpoint,), checkpoint.place, Series(), Series())

    @property
    def start(self) -> Place:
        return self.checkpoints[0].place

    @property
    def forced(self) -> dict[int, int]:
        """Options, by the number of decisions before them."""
        return {each.at: each.arguments[0] for each in self.interventions if each.verb == "choose"}

    @property
    def size(self) -> int:
        return self.traces.size + self.draws.size + sum(checkpoint.size for checkpoint in self.checkpoints)

    def halved(self) -> Self:
        return replace(self.with_fewer_checkpoints(), traces=self.traces.halved(), draws=self.draws.halved())

    def with_fewer_checkpoints(self) -> Self:
        last = len(self.checkpoints) - 1
        kept = tuple(
            each for index, each in enumerate(self.checkpoints) if not index % 2 or index == last or each.anchor
        )
        return replace(self, checkpoints=kept)

    def checkpoint_before(self, decisions: int, sweep: int) -> Checkpoint:
        """Strictly before a decision, unless it is an anchor, so that replay makes the last one and can explain it."""
        for checkpoint in reversed(self.checkpoints):
            place = checkpoint.place
            if place.decisions < decisions + checkpoint.anchor and (place.sweep, place.step) <= (sweep, 0):
                return checkpoint
        return self.checkpoints[0]

    def anchored_at(self, checkpoint: Checkpoint) -> Self:
        return replace(self, checkpoints=(*self.checkpoints, replace(checkpoint, anchor=True)))

    def cut_at(self, checkpoint: Checkpoint, ticks: int) -> Self:
        return replace(
            self,
            checkpoints=self.checkpoints[: self.checkpoints.index(checkpoint) + 1],
            end=checkpoint.place,
            traces=self.traces.until(ticks),
            draws=self.draws.until(ticks),
            saved=None,
        )

    def with_checkpoint(self, checkpoint: Checkpoint) -> Self:
        kept = (*self.checkpoints, checkpoint)
        if len(kept) > min(max(CHECKPOINT_BUDGET // checkpoint.size, FEWEST_CHECKPOINTS), MOST_CHECKPOINTS):
            # Drop the one that leaves the smallest gap for its age: the recent past stays quick to reach.
            at = np.array([each.place.decisions for each in kept])
            gaps = (at[2:] - at[:-2]) / (at[-1] - at[:-2]) + [each.anchor for each in kept[1:-1]]
            spare = 1 + int(np.argmin(gaps))
            kept = kept[:spare] + kept[spare + 1 :]
        return replace(self, checkpoints=kept)


@dataclass(frozen=True, eq=False)
class Segment:
    """A stretch of a run. In a Markov chain, each live change or intervention begins a new one."""

    params: Params
    chains: tuple[History, ...]

    @property
    def untouched(self) -> bool:
        return all(chain.end == chain.start and not chain.interventions for chain in self.chains)

    def undone_by(self, shown: int, decisions: int, sweep: int) -> bool:
        """Whether going back to a decision of one chain, or to the end of a sweep, passes this leg's start.

        A change stands at its own place. A forced choice goes with the decision that it forced.
        """
        own = self.chains[shown]
        return decisions < own.start.decisions + bool(own.forced) or any(
            (sweep, 0) < (chain.start.sweep, chain.start.step + bool(chain.forced)) for chain in self.chains
        )


def within_budget(past: Sequence[Segment]) -> list[Segment]:
    """Thin the largest legs until all fit. The last is spared, so that undoing a change loses nothing."""
    legs = list(past)
    for _ in range(MOST_CHECKPOINTS // FEWEST_CHECKPOINTS if legs[1:] else 0):
        chains = [c.with_fewer_checkpoints() if len(c.checkpoints) > FEWEST_CHECKPOINTS else c for c in legs[-2].chains]
        legs[-2] = replace(legs[-2], chains=tuple(chains))
    sizes = [max(chain.size for chain in leg.chains) for leg in legs[:-1]]
    while sum(sizes) > PAST_BUDGET:
        index = int(np.argmax(sizes))
        legs[index] = replace(legs[index], chains=tuple(chain.halved() for chain in legs[index].chains))
        size = max(chain.size for chain in legs[index].chains)
        sizes[index] = size if size < sizes[index] else 0  # it can give no more
    return legs
