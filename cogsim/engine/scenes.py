"""Showing a run: what its views may look at, where it stands, and its figures for export."""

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
    chains: ChainSet, most: int | None = None, decision: bool = False, burn: int | None = None
) -> Scene[Any, Any]:
    """`most` limits the draws behind the summary. `decision` lets views point at the last decision."""
    shown, summarise = chains.on_show, partial(summary_if_any, chains, burn, most)
    state = shown.live.state
    return Scene(chains.algorithm, state, summarise, shown.decision if decision else None, caption_of_state(chains))


def whereabouts(chains: ChainSet) -> str:
    """Which decision comes next, such as 'sweep 3, item 17 of 18'."""
    cursor = chains.algorithm.next_up(chains.on_show.live.state)
    return cursor if chains.algorithm.one_pass else f"sweep {chains.place.sweep + 1:,}, {cursor}"


def exported_figure(
    chains: ChainSet, views: Sequence[str], columns: int = 0, burn: int | None = None, near: int = 0
) -> SavableFigure | SavablePlate:
    """The views as one figure with its recipe, drawn from all the draws. `near` is the row to keep in sight."""
    scene, entry = replace(scene_of(chains, burn=burn), near=near), entry_of(chains)
    if burn is not None:
        entry = replace(entry, setup=replace(entry.setup, burn=burn))
    figure = composed([chains.setup.view(name).figure(scene) for name in views], columns)
    layout = {"views": list(views), "columns": columns, "near": int(near)}
    return savable(figure, recipe.of_run(entry, chains.algorithm, scene.summary, layout))
