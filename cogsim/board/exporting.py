"""Turning the board's panels into those of an exported figure, which keep the moment that they show."""

from collections.abc import Sequence
from dataclasses import replace

from cogsim.board.drawing import view_for
from cogsim.board.panel import Panel
from cogsim.board.runs import BoardRuns, MainRun, PanelRun
from cogsim.engine.chain_set import ChainSet
from cogsim.engine.run_moment import RunMoment
from cogsim.errors import InputError
from cogsim.figures.composition import Composition, FigurePanel, Shown, panels_of_view
from cogsim.figures.plots import panels_comparing


def composition_of_panels(
    panels: Sequence[Panel], main: MainRun, board_runs: BoardRuns, row_in_view: int = 0
) -> Composition:
    """Return these panels as one figure, in which each run that stands by itself is lettered."""
    board_runs.follow(panels, main)
    figure_panels: list[FigurePanel] = []
    for panel in panels:
        leader = board_runs.leader_of(panel, main)
        if panel.across:
            shown = [shown_of(run, panel, leader) for run in board_runs.runs_of(panel, main)]
            like = FigurePanel(tuple(shown), options=panel.options, row_in_view=row_in_view)
            figure_panels += panels_comparing(shown, panel.arrangement, like)
        else:
            of_view = panels_of_view(RunMoment(leader), panel.view, row_in_view)
            figure_panels += [replace(each, options=panel.options) for each in of_view]
    is_grid = len(panels) == 1 and len(panels[0].across) > 1 and len(figure_panels) > 1
    columns = len(board_runs.factors_of(panels[0], main)[0].values) if is_grid else 0
    compares = len(panels) == 1 and len(figure_panels) > 1
    return Composition(tuple(figure_panels), columns, share_x=compares, share_y=compares)


def shown_of(run: PanelRun, panel: Panel, leader: ChainSet) -> Shown:
    """Return one of a panel's runs as it now stands. As on the board, chains that are far apart are not pooled."""
    if run.chains is None:
        raise InputError(f"{run.label} cannot be drawn. {run.problem}")
    moment, view = RunMoment(run.chains), view_for(panel.view, run.chains.setup, leader.setup).name
    is_split = run.alone is None and len(moment.chains_to_show(view)) > 1
    return Shown(moment, view, run.label.replace(" (the main run)", ""), run.chains.shown if is_split else run.alone)
