"""Opening the export dialog on the board's panels."""

from collections.abc import Sequence

from cogsim.board.drawing import panel_title
from cogsim.board.panel import Panel
from cogsim.engine.setup import Setup
from cogsim.figures.figure import Figure, MultiPanelFigure
from cogsim.session.workbench import Workbench
from cogsim.ui.board.board_view import BoardView
from cogsim.ui.dialogs.export import ExportDialog


def export_from_board(dialog: ExportDialog, board: BoardView, setup: Setup) -> None:
    """Offer the panels that are on screen, beginning with the one that has the focus, and then every plain view."""
    panes = [pane for pane in board.visible_panes if pane.figure]
    panes.sort(key=lambda pane: not pane.isAncestorOf(board.window().focusWidget()))
    keys = [pane.key if pane.panel.is_plain else f"{pane.key}-{board.panes.index(pane) + 1}" for pane in panes]
    panels = {key: pane.panel for key, pane in zip(keys, panes, strict=True) if not pane.panel.is_plain}
    titles = {key: f"Panel {key.rpartition('-')[2]}: {panel_title(panel, setup)}" for key, panel in panels.items()}
    panels |= {view.name: Panel(view.name) for view in setup.views}
    titles |= {view.name: view.title for view in setup.views}

    def draw(work: Workbench, chosen: Sequence[str], columns: int) -> Figure | MultiPanelFigure:
        return work.figure([panels[key] for key in chosen], columns)

    if panes and (count := len(panes[0].grid.cells)) > 1:
        dialog.columns.setValue(panes[0].drawn.columns or (2 if count in (2, 4) else 3))
    dialog.open_on(titles, keys, draw, animated=[view.name for view in setup.views])
