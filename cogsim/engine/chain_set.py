"""The chains of a run, which are kept at the same sweep, and the earlier segments of their history."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.engine.chain import Chain
from cogsim.engine.history import Place, Segment, within_budget
from cogsim.engine.protocol import UNLIMITED, Algorithm
from cogsim.engine.setup import Setup
from cogsim.engine.summary import Summary


class ChainSet:
    """All chains are within the same sweep, except while `playback.py` lets the window watch them.

    Single decisions, forwards and backwards, are made by the chain on show. The others follow a sweep at a time.
    """

    seconds_per_sweep: float | None  # as last measured. It decides how work is divided, which cannot change a result
    summaries: dict[Hashable, Summary]  # the latest summary, kept until the draws change

    def __init__(
        self, setup: Setup, segments: Sequence[Segment] = (), shown: int = 0, *, as_saved: bool = False
    ) -> None:
        """With no segments, the chains start afresh. `as_saved` allows parameters that the model now objects to."""
        self.shown = shown
        if segments:
            setup = replace(setup, params=segments[-1].params)
            self._become(setup, segments[:-1], resumed_chains(setup.algorithm(), segments[-1]))
        else:
            self._become(setup, (), seeded_chains(setup, setup.algorithm(), as_saved))

    def __len__(self) -> int:
        return len(self._chains)

    def __iter__(self) -> Iterator[Chain]:
        return iter(self._chains)

    def __getitem__(self, index: int) -> Chain:
        return self._chains[index]

    @property
    def on_show(self) -> Chain:
        return self._chains[self.shown]

    @property
    def algorithm(self) -> Algorithm[Any]:
        return self.on_show.algorithm

    @property
    def place(self) -> Place:
        return self.on_show.place

    @property
    def segments(self) -> tuple[Segment, ...]:
        """A new segment begins at each change of parameters and at each intervention."""
        return (*self._earlier, Segment(self.setup.params, tuple(chain.history for chain in self)))

    def forward(self, decisions: int) -> None:
        """Make this many decisions in the chain on show."""
        with self.staying_together():
            self.on_show.reach(self.place.decisions + decisions)
        self.bring_all_to(self.place.sweep)

    def bring_all_to(self, sweep: int) -> None:
        """Run each chain that is behind up to the end of this sweep."""
        behind = [chain for chain in self if chain.place.sweep < sweep]
        with self.staying_together():
            progress.side_by_side([partial(chain.reach, sweep=sweep) for chain in behind])

    @contextmanager
    def staying_together(self) -> Iterator[None]:
        """If a chain fails, or Ctrl-C is pressed, the chains that got ahead go back to the hindmost."""
        try:
            yield
        except BaseException:
            last = min(chain.place.sweep for chain in self)
            with progress.watching(lambda *_: None):  # this part cannot be cancelled
                self._chains = [chain.rewound(sweep=last) if chain.place.sweep > last else chain for chain in self]
            raise

    def change_parameters(self, changes: Mapping[str, Any]) -> None:
        """Keep the state and begin a new segment, unless a parameter calls for a restart."""
        setup = self.setup.changed(changes)
        controls = [setup.params.specs()[name].control for name in setup.params.differences(self.setup.params)]
        if not controls:
            return
        algorithm, segment = setup.algorithm(), self.segments[-1]
        keeps_state = all(control.live for control in controls)
        if not keeps_state or algorithm.one_pass or (segment.untouched and not self._earlier):
            chains = seeded_chains(setup, algorithm)
            if keeps_state:
                chains[0].reach(self.place.decisions)
            self._become(setup, (), chains)
        elif not any(control.sampled_under for control in controls):
            self._become(setup, self._earlier, resumed_chains(algorithm, segment))
        elif not segment.untouched:
            self.begin_segment(setup, [Chain.opening(algorithm, chain.checkpoint()) for chain in self])
        elif self._earlier[-1].params == setup.params:  # it was changed back before any decision was made
            self._become(setup, self._earlier[:-1], resumed_chains(algorithm, self._earlier[-1]))
        else:
            self._become(setup, self._earlier, resumed_chains(algorithm, segment))

    def begin_segment(self, setup: Setup, chains: Sequence[Chain]) -> None:
        """Any burn-in that the user chose is dropped, since it was chosen for the draws of the last segment."""
        self._become(replace(setup, burn=None), within_budget(self.segments), chains)

    def go_back_to(self, position: int) -> None:
        """Go back to the end of this sweep or, in a one-pass run, to this number of observations."""
        if self.algorithm.one_pass:
            self.rewind(decisions=min(position, self.place.decisions))
        else:
            self.rewind(sweep=min(position, self.place.sweep))

    def rewind(self, decisions: int = UNLIMITED, sweep: int = UNLIMITED) -> None:
        """Take the chain on show back to a place, and the others to the start of that place's sweep."""
        earlier = list(self.segments)
        while len(earlier) > 1 and earlier[-1].undone_by(self.shown, decisions, sweep):
            earlier.pop()
        segment = earlier.pop()
        is_same_segment = len(earlier) == len(self._earlier)
        setup = replace(self.setup, params=segment.params)
        algorithm = self.algorithm if segment.params == self.setup.params else setup.algorithm()
        chains = list(self) if is_same_segment else resumed_chains(algorithm, segment)
        shown = chains[self.shown] = chains[self.shown].rewound(decisions, sweep)

        def follow(index: int) -> None:
            chains[index] = chains[index].rewound(sweep=shown.place.sweep)

        others = [index for index in range(len(chains)) if index != self.shown]
        ahead = [index for index in others if chains[index].place.sweep > shown.place.sweep or sweep != UNLIMITED]
        progress.side_by_side([partial(follow, index) for index in ahead])
        has_same_draws = is_same_segment and shown.place.sweep == self.place.sweep and not algorithm.one_pass
        summaries = self.summaries if has_same_draws else {}
        self._become(setup, earlier, chains)
        self.summaries = summaries
        self.bring_all_to(self.place.sweep)  # a stretch that is sampled afresh may end in a later sweep
        if self._earlier and any(chain.history.forced and chain.place == chain.history.start for chain in self):
            # Another chain is now back before the choice that was forced on it, so that segment is undone too.
            here = self.place.decisions
            self._become(self.setup, self._earlier[:-1], resumed_chains(algorithm, self._earlier[-1]))
            self.forward(here - self.place.decisions)

    def _become(self, setup: Setup, earlier: Sequence[Segment], chains: Sequence[Chain]) -> None:
        self.setup, self._earlier, self._chains = setup, tuple(earlier), list(chains)
        self.shown = min(self.shown, len(chains) - 1)
        self.summaries = {}
        self.seconds_per_sweep = None


def seeded_chains(setup: Setup, algorithm: Algorithm[Any], as_saved: bool = False) -> list[Chain]:
    if algorithm.objection and not as_saved:
        raise algorithm.objection
    seeds = np.random.SeedSequence(setup.seed).spawn(1 if algorithm.one_pass else setup.chains)
    return [Chain.seeded(algorithm, seed) for seed in seeds]


def resumed_chains(algorithm: Algorithm[Any], segment: Segment) -> list[Chain]:
    return [Chain(algorithm, history) for history in segment.chains]
