"""Showing a run: gathering what its figures are drawn from, describing its position, and exporting its figures."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from cogsim.engine.chain_set import ChainSet
from cogsim.engine.convergence import convergence_of
from cogsim.engine.posterior import caption_of_state, summary_if_any
from cogsim.engine.protocol import ModelView, Scene
from cogsim.engine.storage import recipe
from cogsim.engine.storage.project import entry_of
from cogsim.engine.summary import Summary
from cogsim.figures.export.savable import SavableFigure, SavableMultiPanelFigure, savable
from cogsim.figures.figure import MAX_PANELS, Figure, combine_panels, on_shared_axes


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
    return Scene(chains.algorithm, chain.current.state, summarise, decision, caption_of_state(chains, alone))


def figure_with_caveat(view: ModelView, scene: Scene[Any, Any], caveat: Callable[[], str]) -> tuple[Figure, bool]:
    """Draw a view, and say whether it pooled the chains' draws. If it used any draws, its caption gets `caveat()`."""
    is_of_posterior = False

    def summarise() -> Summary | None:
        nonlocal is_of_posterior
        is_of_posterior = scene.summary is not None
        return scene.summary

    figure = view.figure(replace(scene, summarise=summarise))
    return with_caveat(figure, caveat()) if is_of_posterior else figure, is_of_posterior and view.pools_chains


def with_caveat(figure: Figure, caveat: str) -> Figure:
    """Return the figure with these words, if there are any, at the start of its caption, where they are never cut."""
    return replace(figure, caption=". ".join(filter(None, [caveat, figure.caption]))) if caveat else figure


def describe_position(chains: ChainSet) -> str:
    """Say which decision the shown chain makes next, such as 'sweep 3, item 17 of 18'."""
    cursor = chains.shown_chain.describe_next_decision()
    return cursor if chains.algorithm.one_pass else f"sweep {chains.position.sweep + 1:,}, {cursor}"


def exported_figure(
    chains: ChainSet,
    views: Sequence[str],
    columns: int = 0,
    burn: int | None = None,
    row_in_view: int = 0,
    by_chain: bool | None = None,
) -> SavableFigure | SavableMultiPanelFigure:
    """Draw the model's figures named in `views` as one, from all the draws, with the record needed to remake it.

    Several are laid out in `columns` columns, where 0 chooses automatically. `row_in_view` is the row of the data to
    keep in sight, in figures that have room for only some rows. With `by_chain`, a view of the posterior gets a panel
    for each chain. By default that happens if the chains are too far apart to be pooled, and the panels will fit.
    """
    scene = replace(scene_of(chains, burn=burn), row_in_view=row_in_view)
    convergence = partial(convergence_of, chains, burn)
    drawn = [figure_with_caveat(chains.setup.view(name), scene, lambda: convergence().caveat) for name in views]
    if by_chain is None:
        panel_count = sum(len(chains) if is_of_posterior else 1 for _, is_of_posterior in drawn)
        by_chain = len(views) < panel_count <= MAX_PANELS and convergence().forbids_pooling
    panels = []
    for name, (figure, is_of_posterior) in zip(views, drawn, strict=True):
        if by_chain and is_of_posterior:
            scenes = (scene_of(chains, burn=burn, alone=chain) for chain in range(len(chains)))
            of_each = [chains.setup.view(name).figure(replace(each, row_in_view=row_in_view)) for each in scenes]
            panels += [with_caveat(panel, convergence().caveat) for panel in on_shared_axes(of_each)]
        else:
            panels.append(figure)
    entry = entry_of(chains)
    if burn is not None:
        entry = replace(entry, setup=replace(entry.setup, burn=burn))
    layout = {"views": list(views), "columns": columns, "near": int(row_in_view), "by_chain": by_chain}
    return savable(
        combine_panels(panels, columns), recipe.recipe_of_run(entry, chains.algorithm, scene.summary, layout)
    )
