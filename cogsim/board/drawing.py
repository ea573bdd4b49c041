"""Drawing a panel: one figure for each of its runs, with shared axes and matched colours, or all of them in one."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cogsim.analysis.blas import on_one_thread
from cogsim.board.factors import factor_title
from cogsim.board.panel import BRANCH, Condition, Panel
from cogsim.board.runs import PanelRun
from cogsim.engine.chain_set import ChainSet
from cogsim.engine.convergence import Convergence
from cogsim.engine.decision import Decision
from cogsim.engine.params import changes_in_words
from cogsim.engine.posterior import summary_if_any
from cogsim.engine.protocol import ModelView, Scene
from cogsim.engine.scenes import figure_with_caveat, scene_of
from cogsim.engine.setup import Setup
from cogsim.engine.summary import Summary
from cogsim.errors import InputError
from cogsim.figures import Figure, comparing
from cogsim.figures.arranging import Arrangement, arrange, merged_caption
from cogsim.figures.layers import Layers


@dataclass(frozen=True)
class DrawnRun:
    """What a panel shows of one run."""

    condition: Condition
    label: str
    content: Figure | BaseException  # an error says why there is no figure
    decision: Decision | None = None  # its last, with the colours that the figure gives its clusters


@dataclass(frozen=True)
class DrawnPanel:
    """All that a panel shows. If its runs are overlaid, `overlay` is shown in place of their own figures."""

    runs: Sequence[DrawnRun]
    overlay: Figure | None = None
    arrangement: Arrangement = "side by side"  # the one that was used
    arrangements: tuple[Arrangement, ...] = ()  # those that are possible, if there is a choice
    layers: tuple[str, ...] = ()  # the names of those that can be hidden, including any that are
    columns: int = 0  # of the grid of runs; 0 if any number will do
    note: str = ""  # says what was held for all the runs, if anything was

    @property
    def figures(self) -> list[Figure]:
        """The figures that are to be shown."""
        return [self.overlay] if self.overlay else [run.content for run in self.runs if isinstance(run.content, Figure)]


@dataclass(frozen=True)
class DrawingSettings:
    """How fully runs are drawn, which differs between the screen and an exported figure."""

    judge: Callable[[ChainSet], Convergence]  # gives a run's diagnostics. It is called only for a view of the posterior
    max_draws: Callable[[ChainSet], int | None] = lambda chains: None
    with_decision: bool = False
    row_in_view: int = 0
    is_fleeting: bool = False  # see `Scene`


@on_one_thread()
def draw_panel(panel: Panel, runs: Sequence[PanelRun], leader: ChainSet, settings: DrawingSettings) -> DrawnPanel:
    """Draw each of a panel's runs, and arrange them as it asks. An error in drawing one run becomes its content."""
    drawn = [draw_run(panel, run, leader, settings) for run in runs]
    places = [index for index, run in enumerate(drawn) if isinstance(run.content, Figure)]
    figures = [run.content for run in drawn if isinstance(run.content, Figure)]
    layers = tuple(dict.fromkeys(name for figure in figures for name in Layers(figure).named))
    arranged = arrange(figures, [drawn[place].label for place in places], panel.arrangement)
    for place, figure, label, colours in zip(places, arranged.figures, arranged.labels, arranged.colours, strict=True):
        decision = recoloured_decision(drawn[place].decision, colours)
        drawn[place] = DrawnRun(drawn[place].condition, label, panel.options.applied_to(figure), decision)
    overlay = arranged.overlay and replace(panel.options.applied_to(arranged.overlay), caption=caption_of_all(drawn))
    first_values = {run.condition[0] for run in runs} if len(panel.across) > 1 else ()
    note = held_for_all(panel, runs, leader.setup)
    return DrawnPanel(drawn, overlay, arranged.arrangement, arranged.possible, layers, len(first_values), note)


def draw_run(panel: Panel, run: PanelRun, leader: ChainSet, settings: DrawingSettings) -> DrawnRun:
    if run.chains is None:
        assert run.problem is not None
        return DrawnRun(run.condition, run.label, run.problem)
    chains = run.chains
    try:
        view = view_for(panel.view, chains.setup, leader.setup)
        scene = scene_for(view, chains, run.alone, settings)
        figure, _ = figure_with_caveat(
            view, replace(scene, options=panel.options), lambda: settings.judge(chains).caveat
        )
        if chains is not leader and (rows := matching_rows(chains, leader)) is not None:
            figure = comparing.with_items_renumbered(figure, rows)
    except BaseException as error:  # one broken view must not take the others with it
        return DrawnRun(run.condition, run.label, error)
    if panel.across or panel.pin:  # items can be moved by hand only in the main run, as it now stands
        has_present_stimuli = panel.pin is None and BRANCH not in dict(run.condition)
        figure = replace(figure, draggable=False, canvas=figure.canvas if has_present_stimuli else None)
    return DrawnRun(run.condition, run.label, figure, scene.decision)


def scene_for(view: ModelView, chains: ChainSet, alone: int | None, settings: DrawingSettings) -> Scene[Any, Any]:
    """Return what a view draws from. If the chains are too far apart to pool, it has the shown one's results."""
    max_draws = settings.max_draws(chains)

    def summarise() -> Summary | None:
        is_split = alone is None and view.pools_chains and settings.judge(chains).forbids_pooling
        return summary_if_any(chains, None, max_draws, chains.shown if is_split else alone)

    scene = scene_of(chains, max_draws, settings.with_decision, alone=alone)
    row_in_view = min(settings.row_in_view, max(len(chains.algorithm.data) - 1, 0))
    return replace(scene, summarise=summarise, row_in_view=row_in_view, is_fleeting=settings.is_fleeting)


def view_for(name: str, setup: Setup, leaders_setup: Setup) -> ModelView:
    """Return the view with this name. Another model that has none shows its first instead."""
    if setup.model is leaders_setup.model:
        return setup.view(name)
    with suppress(InputError):
        return setup.view(name)
    return setup.views[0]


def matching_rows(chains: ChainSet, leader: ChainSet) -> np.ndarray | None:
    """Return, for each of a run's rows, the row at which the leader meets the same stimulus, if the orders differ."""
    ours, theirs = chains.algorithm.stimulus_rows, leader.algorithm.stimulus_rows
    if np.array_equal(ours, theirs) or not np.array_equal(np.sort(ours), np.sort(theirs)):
        return None
    return np.argsort(theirs, kind="stable")[np.argsort(ours, kind="stable").argsort()]


def recoloured_decision(decision: Decision | None, colours: dict[int, int]) -> Decision | None:
    if decision is None or not (decision.groups and colours):
        return decision
    return replace(
        decision, groups=tuple(each if each is None else colours.get(each, each) for each in decision.groups)
    )


def caption_of_all(runs: Sequence[DrawnRun]) -> str:
    """Return one caption for several runs, which also says why any of them has no figure."""
    captions = [run.content.caption if isinstance(run.content, Figure) else str(run.content) for run in runs]
    return merged_caption(captions, [run.label for run in runs])


def held_for_all(panel: Panel, runs: Sequence[PanelRun], setup: Setup) -> str:
    """Say which parameters were given one value for all the algorithms that a panel compares, if any were."""
    spec = setup.params.spec_for("chooses algorithm")
    varied_names = [factor.name for factor in panel.across]
    started = [run.chains.setup for run in runs if run.chains and run.chains.setup.model is setup.model]
    if not (spec and spec.name in varied_names and started):
        return ""
    held = {
        name: value
        for name, value in started[0].params.differences(setup.params).items()
        if name not in varied_names and isinstance(dict(setup.params)[name], str)
    }
    return f"Held for all: {changes_in_words(setup.params.changed(held), setup.params)}" if held else ""


def panel_title(panel: Panel, setup: Setup) -> str:
    """Return a title such as 'Clusters, across α and seeds'."""
    title = next((view.title for view in setup.all_views if view.name == panel.view), panel.view)
    if panel.across:
        title += f", across {' and '.join(factor_title(factor.name, setup) for factor in panel.across)}"
    return f"{title} (pinned)" if panel.pin else title
