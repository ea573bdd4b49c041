"""Showing a run: gathering what its figures are drawn from, describing its position, and exporting its figures."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from cogsim.engine.chain_set import ChainSet
from cogsim.engine.posterior import caption_of_state, summary_if_any
from cogsim.engine.protocol import Scene
from cogsim.engine.storage import recipe
from cogsim.engine.storage.project import entry_of
from cogsim.figures.export.savable import SavableFigure, SavableMultiPanelFigure, savable
from cogsim.figures.figure import combine_panels


def scene_of(
    chains: ChainSet, max_draws: int | None = None, with_decision: bool = False, burn: int | None = None
) -> Scene[Any, Any]:
    """Return what figures are drawn from: the displayed chain's current state, and the run's results.

    `max_draws` limits the draws from each chain that the results use, and `burn` overrides the run's burn-in. With
    `with_decision`, the last step of inference is included, so that figures can point it out.
    """
    shown = chains.shown_chain
    summarise = partial(summary_if_any, chains, burn, max_draws)
    state = shown.current.state
    return Scene(
        chains.algorithm, state, summarise, shown.decision if with_decision else None, caption_of_state(chains)
    )


def describe_position(chains: ChainSet) -> str:
    """Say which decision the shown chain makes next, such as 'sweep 3, item 17 of 18'."""
    cursor = chains.algorithm.describe_next_decision(chains.shown_chain.current.state)
    return cursor if chains.algorithm.one_pass else f"sweep {chains.position.sweep + 1:,}, {cursor}"


def exported_figure(
    chains: ChainSet, views: Sequence[str], columns: int = 0, burn: int | None = None, row_in_view: int = 0
) -> SavableFigure | SavableMultiPanelFigure:
    """Draw the model's figures named in `views` as one, from all the draws, with the record needed to remake it.

    Several are laid out in `columns` columns, where 0 chooses automatically. `row_in_view` is the row of the data to
    keep in sight, in figures that have room for only some rows.
    """
    scene = replace(scene_of(chains, burn=burn), row_in_view=row_in_view)
    entry = entry_of(chains)
    if burn is not None:
        entry = replace(entry, setup=replace(entry.setup, burn=burn))
    figure = combine_panels([chains.setup.view(name).figure(scene) for name in views], columns)
    layout = {"views": list(views), "columns": columns, "near": int(row_in_view)}
    return savable(figure, recipe.recipe_of_run(entry, chains.algorithm, scene.summary, layout))
