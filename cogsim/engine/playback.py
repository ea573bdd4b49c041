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

# A function that looks at a run while it plays, and returns whether to go on. Its argument says whether the shown chain
# is ahead of the others, and so has time to spare.
Watcher = Callable[[bool], bool]


def run_sweeps(chains: ChainSet, sweeps: int) -> None:
    """Run every chain for this many more sweeps. A sweep that is under way counts as the first."""
    start = chains.position.sweep
    while chains.position.sweep < start + sweeps and not chains.shown_chain.finished:
        progress.report("Sweeping", chains.position.sweep - start, sweeps)
        # The last sweep is made by itself, so that going back a step has little to replay.
        sweep_briefly(chains, start + sweeps - chains.position.sweep - 1)


def finish_sweep(chains: ChainSet) -> None:
    """Finish any sweep that is under way, so that a change finds all the chains at the same position."""
    if not chains.algorithm.one_pass and any(chain.position.step for chain in chains):
        run_sweeps(chains, 1)


def sweep_briefly(
    chains: ChainSet, max_sweeps: int = UNLIMITED, watch: Watcher | None = None, seconds: float = STRETCH_SECONDS
) -> None:
    """Make as many sweeps as fit in about this many `seconds`: at least one, and otherwise at most `max_sweeps`.

    `watch` is called every so often to look at the shown chain, while the other chains carry on.
    """
    began = perf_counter()
    start = chains.position.sweep
    seconds_per_sweep = chains.seconds_per_sweep or FRAME_SECONDS
    target = start + max(1, min(max_sweeps, int(seconds / seconds_per_sweep)))
    if watch:
        target = sweep_while_watched(chains, target, watch, FRAME_SECONDS / seconds_per_sweep)
    chains.bring_all_to(target)
    measured = (perf_counter() - began) / max(1, chains.position.sweep - start)
    chains.seconds_per_sweep = max(measured, seconds_per_sweep / 8)


def sweep_while_watched(chains: ChainSet, target: int, watch: Watcher, sweeps_per_frame: float) -> int:
    """Run all the chains towards sweep `target` while one is animated, until `watch` returns False.

    `watch` is called once for each frame of the animation. Returns the sweep that the leading chain has reached or is
    in, to which the caller must bring the others.
    """
    shown = chains.shown_chain
    stop = Event()
    others = [chain for chain in chains if chain is not shown]

    def run_shown_chain() -> None:
        """Run the shown chain, more slowly when it is ahead, so that it does not stand still while others catch up."""
        while shown.position.sweep < target and not (shown.finished or stop.is_set()):
            lead = shown.position.sweep - min(chain.position.sweep for chain in chains)
            shown.run_about(sweeps_per_frame if lead < 2 * sweeps_per_frame + 1 else sweeps_per_frame / 3, target)
            if not watch(any(chain.position.sweep < shown.position.sweep for chain in others)):
                stop.set()

    def run_other_chain(chain: Chain) -> None:
        progress.lower_thread_priority()
        while chain.position.sweep < target and not stop.is_set():
            chain.run_to(sweep=min(target, chain.position.sweep + math.ceil(2 * sweeps_per_frame)))

    with chains.rewinding_on_failure():
        progress.run_in_parallel([run_shown_chain, *(partial(run_other_chain, chain) for chain in others)])
    return max(chain.position.sweep + 1 if chain.position.step else chain.position.sweep for chain in chains)
