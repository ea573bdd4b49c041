"""The chains of a run, which are kept at the same sweep, and their history across changes of parameters."""

import copy
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.engine.chain import Chain
from cogsim.engine.history import Edit, Position, Segment, thinned_to_budget
from cogsim.engine.protocol import UNLIMITED, Algorithm
from cogsim.engine.setup import Setup
from cogsim.engine.summary import Summary

MIN_WORK_FOR_A_THREAD = 1e6  # about a millisecond; for less, starting a thread costs more than it saves


class ChainSet:
    """All the chains of a run, with its set-up and its history, which is divided into segments at each change.

    One chain is shown to the user. It is the one that makes single decisions (steps of inference), forwards and
    backwards, and the others follow it a whole sweep at a time. All are thus within the same sweep, except while the
    window is animating the run (see playback.py).
    """

    setup: Setup
    _earlier_segments: tuple[Segment, ...]
    _edit: Edit | None  # the edit that began the present segment, if one did
    seconds_per_sweep: float | None  # as last measured; it decides how work is divided, and cannot change a result
    summaries: dict[tuple[Hashable, int | None], Summary]  # the latest, kept until the draws change
    diagnosed: dict[Hashable, Any]  # the latest `Convergence`, kept likewise

    def __init__(
        self, setup: Setup, segments: Sequence[Segment] = (), shown: int = 0, *, as_saved: bool = False
    ) -> None:
        """Resume the chains at the end of the history in `segments` or, if there is none, start from the set-up's seed.

        `shown` is the index of the chain that the user sees. `as_saved` starts the run even if the algorithm has a
        `reason_to_refuse` (its results would be meaningless), so that a run that was once saved can be made again.
        """
        self.shown = shown
        self._chains: list[Chain] = []
        if segments:
            self.resume(segments, burn=setup.burn)
        else:
            self.restart(setup, as_saved)

    def copy(self) -> "ChainSet":
        """Return chains with the same past, which go on independently of these."""
        other = copy.copy(self)
        other.resume(self.segments, burn=self.setup.burn)
        other.seconds_per_sweep = self.seconds_per_sweep
        return other

    def __len__(self) -> int:
        return len(self._chains)

    def __iter__(self) -> Iterator[Chain]:
        return iter(self._chains)

    def __getitem__(self, index: int) -> Chain:
        return self._chains[index]

    @property
    def shown_chain(self) -> Chain:
        return self._chains[self.shown]

    @property
    def algorithm(self) -> Algorithm[Any]:
        return self.shown_chain.algorithm

    @property
    def position(self) -> Position:
        return self.shown_chain.position

    def resolved_params(self) -> dict[str, Any]:
        """Return the values, in the shown chain, of the parameters that the user set to 'auto' or 'learn'."""
        resolved = self.algorithm.resolved_params(self.shown_chain.current.state)
        if getattr(self.setup.params, "temperatures", None) == "auto":
            return resolved | {"temperatures": self.algorithm.temperatures}
        return resolved

    @property
    def segments(self) -> tuple[Segment, ...]:
        """The run's history, oldest first, as stretches divided at each change that the user made."""
        return (*self._earlier_segments, Segment(self.setup, tuple(chain.history for chain in self), self._edit))

    def forward(self, decisions: int) -> None:
        """Make this many steps of inference in the displayed chain, and bring the others up to its last whole sweep."""
        with self.rewinding_on_failure():
            self.shown_chain.run_to(self.position.decisions + decisions)
        self.bring_all_to(self.position.sweep)

    def bring_all_to(self, sweep: int) -> None:
        """Run each chain that is behind up to the end of this sweep."""
        behind = [chain for chain in self if chain.position.sweep < sweep]
        work = self.algorithm.sweep_work * self.algorithm.temperatures
        with self.rewinding_on_failure():
            if all((sweep - chain.position.sweep) * work < MIN_WORK_FOR_A_THREAD for chain in behind):
                for chain in behind:
                    chain.run_to(sweep=sweep)
            else:
                progress.run_in_parallel([partial(chain.run_to, sweep=sweep) for chain in behind])

    @contextmanager
    def rewinding_on_failure(self) -> Iterator[None]:
        """If the `with` block fails or is interrupted, rewind any chains that are ahead to the slowest one's sweep."""
        try:
            yield
        except BaseException:
            last = min(chain.position.sweep for chain in self)
            with progress.watching(lambda *_: None):  # this part cannot be cancelled
                self._chains = [chain.rewound(sweep=last) if chain.position.sweep > last else chain for chain in self]
            raise

    def change_parameters(self, changes: Mapping[str, Any]) -> None:
        """Apply a change of parameters, keeping the chains' states where that is possible.

        Usually a new segment of the history begins, so that earlier draws are kept apart from later ones. The run
        restarts if a parameter cannot be changed during a run, and a one-pass (trial-by-trial) run is repeated up to
        the same position under the new values. No segment is begun if the draws do not depend on the parameters, or if
        nothing has yet happened in the present one.
        """
        setup = self.setup.changed(changes)
        controls = [setup.params.specs()[name].control for name in setup.params.differences(self.setup.params)]
        if not controls:
            return
        *earlier, last = self.segments
        keeps_state = all(control.live for control in controls)
        if not keeps_state or self.algorithm.one_pass or (last.is_empty and not earlier):
            restarted = ChainSet(setup)
            if keeps_state:
                restarted[0].run_to(self.position.decisions)
            self.resume(restarted.segments, restarted, setup.burn)
        elif any(control.sampled_under for control in controls) and not last.is_empty:
            # Heated replicas begin afresh, since their temperatures were tuned for the old parameters.
            algorithm = setup.algorithm()
            starts = [replace(chain.checkpoint(), replicas=None) for chain in self]
            self.begin_segment(setup, [Chain.starting_at(algorithm, start) for start in starts])
        elif last.is_empty and earlier[-1].params == setup.params:  # it was changed back before any decision was made
            self.resume(earlier, burn=setup.burn)
        else:
            self.resume([*earlier, replace(last, setup=setup)], burn=setup.burn)

    def begin_segment(self, setup: Setup, chains: Sequence[Chain]) -> None:
        """After a change or an intervention, begin a new stretch of the run's history with this set-up and chains.

        Any burn-in that the user chose is dropped, since it was chosen for the draws of the stretch that has ended.
        """
        self.resume([*self.segments_to_keep(), Segment(setup, tuple(chain.history for chain in chains))], chains)

    def segments_to_keep(self) -> list[Segment]:
        """Return the run's history as it is kept once another segment begins, which is thinned to fit in memory."""
        return thinned_to_budget(self.segments)

    def go_back_to(self, position: int) -> None:
        """Go back to the end of sweep number `position` or, in a one-pass run, to that number of decisions."""
        if self.algorithm.one_pass:
            self.rewind(decisions=min(position, self.position.decisions))
        else:
            self.rewind(sweep=min(position, self.position.sweep))

    def rewind(self, decisions: int = UNLIMITED, sweep: int = UNLIMITED) -> None:
        """Take the shown chain back to this many decisions or sweeps, undoing any changes that were made later.

        The other chains go back to the start of the sweep that the shown chain is then in.
        """
        earlier = list(self.segments)
        while len(earlier) > 1 and earlier[-1].is_undone_by(self.shown, decisions, sweep):
            earlier.pop()
        segment = earlier.pop()
        is_same_segment = len(earlier) == len(self._earlier_segments)
        chains = list(self) if is_same_segment else self._resumed_chains(segment)
        shown = chains[self.shown].rewound(decisions, sweep)
        chains[self.shown] = shown

        def follow(index: int) -> None:
            chains[index] = chains[index].rewound(sweep=shown.position.sweep)

        others = [index for index in range(len(chains)) if index != self.shown]
        ahead = [index for index in others if chains[index].position.sweep > shown.position.sweep or sweep != UNLIMITED]
        progress.run_in_parallel([partial(follow, index) for index in ahead])
        has_same_draws = is_same_segment and shown.position.sweep == self.position.sweep and not self.algorithm.one_pass
        cached = (self.summaries, self.diagnosed) if has_same_draws else ({}, {})
        self.resume([*earlier, segment], chains, self.setup.burn)
        self.summaries, self.diagnosed = cached
        self.bring_all_to(self.position.sweep)  # before an anchor the replay differs, and may end in a later sweep
        if self._earlier_segments and any(
            chain.history.forced_choices and chain.position == chain.history.start for chain in self
        ):
            # Another chain is now back before the choice that was forced on it, so that segment is undone too.
            here = self.position.decisions
            self.resume(self._earlier_segments, burn=self.setup.burn)
            self.forward(here - self.position.decisions)

    def restart(self, setup: Setup, as_saved: bool = False) -> None:
        """Start new chains, each with its own random stream from the set-up's seed. A one-pass algorithm gets just one.

        Raises the algorithm's `reason_to_refuse`, if it has one, unless `as_saved` is set.
        """
        if setup.estimated_from is not None:
            setup = replace(setup, estimated_from=None)
        algorithm = setup.algorithm()
        if algorithm.reason_to_refuse and not as_saved:
            raise algorithm.reason_to_refuse
        seeds = np.random.SeedSequence(setup.seed).spawn(1 if algorithm.one_pass else setup.chains)
        chains = [Chain.seeded(algorithm, seed) for seed in seeds]
        self.resume([Segment(setup, tuple(chain.history for chain in chains))], chains, setup.burn)

    def resume(self, segments: Sequence[Segment], chains: Iterable[Chain] = (), burn: int | None = None) -> None:
        """Go on from the end of this history, with this burn-in, in place of the present one.

        `chains` are those of the last segment, if they have already been built. Cached results are cleared.
        """
        last = segments[-1]
        self._chains = list(chains) or self._resumed_chains(last)
        self.setup = last.setup if last.setup.burn == burn else replace(last.setup, burn=burn)
        self._earlier_segments = tuple(segments[:-1])
        self._edit = last.edit
        self.shown = min(self.shown, len(self._chains) - 1)
        self.summaries = {}
        self.diagnosed = {}
        self.seconds_per_sweep = None

    def _resumed_chains(self, segment: Segment) -> list[Chain]:
        """Return chains that go on from the end of `segment`, with the present algorithm if that is the same."""

        def built_from(setup: Setup) -> tuple[object, ...]:
            return setup.model, setup.params, setup.data, setup.inputs, setup.estimated_from

        is_same = bool(self._chains) and built_from(segment.setup) == built_from(self.setup)
        algorithm = self.algorithm if is_same else segment.setup.algorithm()
        return [Chain(algorithm, history) for history in segment.chains]
