"""Moving a run back and forth along a history that it has already made, with every change in its place."""

from collections.abc import Sequence

from cogsim.engine.chain_set import ChainSet
from cogsim.engine.history import Segment
from cogsim.engine.playback import run_sweeps
from cogsim.engine.protocol import UNLIMITED
from cogsim.engine.replay import is_continuation_of


def go_along(chains: ChainSet, line: Sequence[Segment], decisions: int = UNLIMITED, sweep: int = UNLIMITED) -> None:
    """Put the chains where the history `line` was after this many decisions of the shown chain, or this many sweeps.

    Beyond the end of that history they go on as it would have. With neither number they go to its very end. Parameters
    that the draws do not depend on stay as they are now.
    """
    specs = chains.setup.params.specs()
    for_display = {name: value for name, value in chains.setup.params if not specs[name].control.sampled_under}
    kept = list(line)
    while len(kept) > 1 and kept[-1].is_undone_by(chains.shown, decisions, sweep):
        kept.pop()
    chains.resume(kept, burn=chains.setup.burn)
    end = chains.position
    if decisions < end.decisions or sweep <= end.sweep:
        chains.rewind(decisions, sweep)
    elif sweep != UNLIMITED:
        run_sweeps(chains, sweep - end.sweep)
    elif decisions != UNLIMITED:
        chains.forward(decisions - end.decisions)
    if for_display:
        chains.change_parameters(for_display)


def next_change_in(line: Sequence[Segment], chains: ChainSet) -> Segment | None:
    """Return the segment of a longer history that begins with the next change, for chains that are retracing it."""
    reached = len(chains.segments)
    return line[reached] if reached < len(line) else None


def repeat_missed_changes(chains: ChainSet, line: Sequence[Segment]) -> None:
    """If chains that are retracing a history have reached or passed a change in it, make it have happened to them."""
    position = chains.position
    following = next_change_in(line, chains)
    if following is None and is_continuation_of(chains.segments, line):
        return
    has_reached_change = following is not None and not following.is_undone_by(
        chains.shown, position.decisions, UNLIMITED
    )
    if has_reached_change or not is_continuation_of(line, chains.segments):
        if (
            position.step
            or chains.algorithm.one_pass
            or (following and position == following.chains[chains.shown].start)
        ):
            go_along(chains, line, decisions=position.decisions)
        else:  # a change can alter the number of decisions in a sweep
            go_along(chains, line, sweep=position.sweep)
