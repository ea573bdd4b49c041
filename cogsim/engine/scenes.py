"""Showing a run: gathering what its figures are drawn from, and describing its position."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from cogsim.engine.chain_set import ChainSet
from cogsim.engine.playback import run_sweeps
from cogsim.engine.posterior import caption_of_state, summary_if_any
from cogsim.engine.protocol import ModelView, Scene
from cogsim.engine.setup import Setup
from cogsim.engine.summary import Summary
from cogsim.figures.figure import Figure


def scene_of(
    chains: ChainSet,
    max_draws: int | None = None,
    with_decision: bool = False,
    burn: int | None = None,
    alone: int | None = None,
) -> Scene[Any, Any]:
    """Return what figures are drawn from: the displayed chain's current state, and the run's results.

    `max_draws` limits the draws from each chain that the results use, and `burn` overrides the run's burn-in. With
    `with_decision`, the last step of inference is included, so that figures can point it out. `alone` is the index of
    a chain whose state and results are to be shown with no others.
    """
    chain = chains.shown_chain if alone is None else chains[alone]
    summarise = partial(summary_if_any, chains, burn, max_draws, alone)
    decision = chain.decision if with_decision else None
    caption, at_end = caption_of_state(chains, alone), partial(summary_at_end, chains.setup)
    return Scene(chains.algorithm, chain.current.state, summarise, decision, caption, summarise_at_end=at_end)


@lru_cache(maxsize=16)  # each run on the board may ask at every step
def summary_at_end(setup: Setup) -> Summary | None:
    """Return the results of a new run that has been taken to its end, or None if it is a Markov chain."""
    chains = ChainSet(setup)
    if not chains.algorithm.one_pass:
        return None
    run_sweeps(chains, 1)
    return summary_if_any(chains)


def figure_with_caveat(
    view: ModelView, scene: Scene[Any, Any], caveat: Callable[[], str]
) -> tuple[Figure, Summary | None]:
    """Draw a view, and return it with the summary that it used, if any. If it did, its caption gets `caveat()`."""
    used = None

    def summarise() -> Summary | None:
        nonlocal used
        used = scene.summary
        return used

    figure = view.figure(replace(scene, summarise=summarise))
    return figure if used is None else with_caveat(figure, caveat()), used


def with_caveat(figure: Figure, caveat: str) -> Figure:
    """Return the figure with these words, if there are any, at the start of its caption, where they are never cut."""
    return replace(figure, caption=". ".join(filter(None, [caveat, figure.caption]))) if caveat else figure


def describe_position(chains: ChainSet) -> str:
    """Say which decision the shown chain makes next, such as 'sweep 3, item 17 of 18'."""
    cursor = chains.shown_chain.describe_next_decision()
    return cursor if chains.algorithm.one_pass else f"sweep {chains.position.sweep + 1:,}, {cursor}"
