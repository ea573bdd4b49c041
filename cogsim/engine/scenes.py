"""Showing a run: the scene that its views draw from, its position in words, and its figures for export."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from cogsim.engine.chain_set import ChainSet
from cogsim.engine.posterior import caption_of_state, summary_if_any
from cogsim.engine.protocol import Scene
from cogsim.engine.storage import recipe
from cogsim.engine.storage.project import entry_of
from cogsim.figures.export.savable import SavableFigure, SavablePlate, savable
from cogsim.figures.figure import composed


def scene_of(
    chains: ChainSet, max_draws: int | None = None, decision: bool = False, burn: int | None = None
) -> Scene[Any, Any]:
    """Return the scene that views draw from, for the chain that is shown.

    `max_draws` limits the draws from each chain that the summary uses, and `burn` overrides the run's burn-in. With
    `with_decision`, the scene includes the last decision, so that views can point it out.
    """
    shown = chains.on_show
    summarise = partial(summary_if_any, chains, burn, max_draws)
    state = shown.live.state
    return Scene(chains.algorithm, state, summarise, shown.decision if decision else None, caption_of_state(chains))


def whereabouts(chains: ChainSet) -> str:
    """Say which decision the shown chain makes next, such as 'sweep 3, item 17 of 18'."""
    cursor = chains.algorithm.next_up(chains.on_show.live.state)
    return cursor if chains.algorithm.one_pass else f"sweep {chains.place.sweep + 1:,}, {cursor}"


def exported_figure(
    chains: ChainSet, views: Sequence[str], columns: int = 0, burn: int | None = None, near: int = 0
) -> SavableFigure | SavablePlate:
    """Draw the named views from all the draws, as one figure that can be saved with the recipe that remakes it.

    Several views are laid out in `columns` columns, where 0 chooses automatically. `row_in_view` is the row of the data
    to keep in sight, in views that have room for only some rows.
    """
    scene = replace(scene_of(chains, burn=burn), near=near)
    entry = entry_of(chains)
    if burn is not None:
        entry = replace(entry, setup=replace(entry.setup, burn=burn))
    figure = composed([chains.setup.view(name).figure(scene) for name in views], columns)
    layout = {"views": list(views), "columns": columns, "near": int(near)}
    return savable(figure, recipe.of_run(entry, chains.algorithm, scene.summary, layout))
