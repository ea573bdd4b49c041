"""Exporting panels as one figure, with the recipe from which it can be made again."""

from collections.abc import Sequence
from dataclasses import replace

from cogsim.board.drawing import DrawingSettings, draw_panel
from cogsim.board.panel import BRANCH, Panel
from cogsim.board.runs import BoardRuns, MainRun
from cogsim.board.storage import panel_to_json
from cogsim.engine.convergence import convergence_of
from cogsim.engine.posterior import summary_if_any
from cogsim.engine.scenes import exported_figure
from cogsim.engine.storage.project import entry_of
from cogsim.engine.storage.recipe import recipe_of_run
from cogsim.errors import InputError
from cogsim.figures import Figure
from cogsim.figures.export.savable import SavableFigure, SavableMultiPanelFigure, savable
from cogsim.figures.figure import combine_panels


def exported_panels(
    panels: Sequence[Panel], main: MainRun, board_runs: BoardRuns, columns: int = 0, row_in_view: int = 0
) -> SavableFigure | SavableMultiPanelFigure:
    """Draw panels from all their draws as one figure, in which each run that stands by itself is lettered.

    The figure has a recipe if all its runs follow from one: that is, unless it shows branches or several moments.
    """
    if all(panel.is_plain for panel in panels):
        return exported_figure(main.chains, [panel.view for panel in panels], columns, row_in_view=row_in_view)
    board_runs.follow(panels, main)
    settings = DrawingSettings(convergence_of, row_in_view=row_in_view)
    figures: list[Figure] = []
    for panel in panels:
        drawn = draw_panel(panel, board_runs.runs_of(panel, main), board_runs.leader_of(panel, main), settings)
        for run in drawn.runs:
            if isinstance(run.content, InputError) and run.label:
                raise InputError(f"{run.label} cannot be drawn. {run.content}")
            if isinstance(run.content, BaseException):
                raise run.content
        labels = [""] if drawn.overlay else [run.label for run in drawn.runs]
        for label, figure in zip(labels, drawn.figures, strict=True):
            caption = ". ".join(filter(None, [figure.caption, drawn.note]))
            figures.append(replace(figure, title=label or figure.title, caption=caption))
    combined = combine_panels(figures, columns)
    shows_branches = any(factor.name == BRANCH for panel in panels for factor in panel.across)
    if shows_branches or len({panel.pin for panel in panels}) > 1:
        return savable(combined)
    leader = board_runs.leader_of(panels[0], main)
    described = [panel_to_json(replace(panel, pin=None)) for panel in panels]
    layout = {"views": [panel.view for panel in panels], "panels": described, "columns": columns, "near": row_in_view}
    return savable(combined, recipe_of_run(entry_of(leader), leader.algorithm, summary_if_any(leader), layout))
