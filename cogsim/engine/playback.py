"""Running many sweeps in short stretches, so that the work can report its progress, be watched and be cancelled."""

import math
from collections.abc import Callable
from functools import partial
from threading import Event
from time import perf_counter

from cogsim import progress
from cogsim.engine.chain import Chain
from cogsim.engine.chain_set import ChainSet
from cogsim.engine.protocol import UNLIMITED

STRETCH_SECONDS = 0.5  # between reports of progress, at each of which the chains wait for the slowest
FRAME_SECONDS = 0.024  # between looks at a run that is being watched

# It is told whether the chain on show is ahead of the others, and so has time to spare. It returns whether to go on.
Watcher = Callable[[bool], bool]


def run_sweeps(chains: ChainSet, sweeps: int) -> None:
    """Run every chain on. A sweep under way counts as the first."""
    start = chains.place.sweep
    while chains.place.sweep < start + sweeps and not chains.on_show.finished:
        progress.report("Sweeping", chains.place.sweep - start, sweeps)
        # The last sweep is made by itself, so that Back has little to replay.
        sweep_briefly(chains, start + sweeps - chains.place.sweep - 1)


def finish_sweep(chains: ChainSet) -> None:
    """Finish any sweep under way, so that a change finds all chains at the same place."""
    if not chains.algorithm.one_pass and any(chain.place.step for chain in chains):
        run_sweeps(chains, 1)


def sweep_briefly(chains: ChainSet, most: int = UNLIMITED, watch: Watcher | None = None) -> None:
    """Make as many sweeps as fit in one stretch of time, and at least one.

    `watch` may look at the chain on show every so often, while the other chains carry on.
    """
    began, start = perf_counter(), chains.place.sweep
    seconds_per_sweep = chains.seconds_per_sweep or FRAME_SECONDS
    target = start + max(1, min(most, int(STRETCH_SECONDS / seconds_per_sweep)))
    if watch:
        target = sweep_while_watched(chains, target, watch, FRAME_SECONDS / seconds_per_sweep)
    chains.bring_all_to(target)
    measured = (perf_counter() - began) / max(1, chains.place.sweep - start)
    chains.seconds_per_sweep = max(measured, seconds_per_sweep / 8)


def sweep_while_watched(chains: ChainSet, target: int, watch: Watcher, sweeps_per_frame: float) -> int:
    """Run towards the target until `watch` says to stop. Returns the sweep that the foremost chain reached."""
    shown, stop = chains.on_show, Event()
    others = [chain for chain in chains if chain is not shown]

    def run_shown_chain() -> None:
        """It slows down when it is ahead. Otherwise it would have nothing to show while the others caught up."""
        while shown.place.sweep < target and not (shown.finished or stop.is_set()):
            lead = shown.place.sweep - min(chain.place.sweep for chain in chains)
            shown.go_on(sweeps_per_frame if lead < 2 * sweeps_per_frame + 1 else sweeps_per_frame / 3, target)
            if not watch(any(chain.place.sweep < shown.place.sweep for chain in others)):
                stop.set()

    def run_other_chain(chain: Chain) -> None:
        progress.give_way()
        while chain.place.sweep < target and not stop.is_set():
            chain.reach(sweep=min(target, chain.place.sweep + math.ceil(2 * sweeps_per_frame)))

    with chains.staying_together():
        progress.side_by_side([run_shown_chain, *(partial(run_other_chain, chain) for chain in others)])
    return max(chain.place.sweep + 1 if chain.place.step else chain.place.sweep for chain in chains)
