"""The board on screen: columns of panes, which follow the model's `Board` and pass the user's changes back to it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QSplitter, QWidget

from cogsim.board.panel import MAX_PANELS, Board, Panel
from cogsim.engine.protocol import Model
from cogsim.figures.highlighting import Highlight
from cogsim.session.snapshot import Snapshot
from cogsim.session.workbench import Workbench
from cogsim.ui.board import panel_menus
from cogsim.ui.board.comparing import Comparisons
from cogsim.ui.board.default_board import DECISION, TEXT_PANELS, default_board, entries_for, with_views_that_apply
from cogsim.ui.board.pane import Pane
from cogsim.ui.editors.points import PointTools
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.shell.interventions import Interventions
from cogsim.ui.shell.theme import Theme
from cogsim.ui.shell.worker import Worker
from cogsim.ui.widgets import add_action, empty_menu

MAX_PANES_IN_SIDE_COLUMN = 3  # when a panel is added beyond this many, it begins a new column
SIZE_UNITS = 10_000  # what the sizes that are given to a splitter add up to


class BoardView(QSplitter):
    """The panes in the middle of the window. `text_widgets` are the window's own panels, such as the decision, by key.

    `board` is what is on screen: the model's own board or else the default, with any views that do not apply replaced.
    """

    changed = Signal()  # the user has changed the board
    figure_wanted = Signal(Panel)  # the user wants a panel added to the figure
    shown = Signal()  # the panes have been brought up to date
    item_hovered = Signal(object)  # the row of the data that the mouse is on in a plot, or None

    def __init__(
        self,
        theme: Theme,
        worker: Worker,
        tools: PointTools,
        stimuli: StimulusDocument,
        interventions: Interventions,
        text_widgets: Mapping[str, QWidget],
    ) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._make_pane = partial(Pane, theme, tools, stimuli, interventions)
        self._worker, self._tools, self._text_widgets = worker, tools, text_widgets
        self.comparisons = Comparisons(worker, stimuli, interventions, self)
        self.snapshot: Snapshot | None = None
        self.board = Board(((Panel(""),),))
        self.entries: Mapping[str, str] = {}
        self._all_panes: list[Pane] = []  # spare ones are hidden and kept, and so are spare columns
        self._columns: list[QSplitter] = []
        self._arranged_for: object = None
        self._laid_out: object = None
        self._to_put_first: tuple[Model, Sequence[Panel]] | None = None
        self._presented: tuple[int, bool] | None = None  # while presenting: how many views, and whether the decision
        self.setChildrenCollapsible(False)
        self.splitterMoved.connect(self._remember_sizes)
        tools.noise.visibleChanged.connect(self._place_tool_buttons)
        self._lay_out()

    @property
    def panes(self) -> list[Pane]:
        """A pane for each panel of the board, column by column."""
        return self._all_panes[: len(self.board)]

    @property
    def visible_panes(self) -> list[Pane]:
        """The panes that are visible. If one is enlarged, it is the only one."""
        if enlarged := [pane for pane in self.panes if pane.enlarge.isChecked()]:
            return enlarged[:1]
        if self._presented is None:
            return self.panes
        count, with_decision = self._presented
        is_usual_board = not (self.snapshot and self.snapshot.board)
        first = [pane for pane in self.panes if pane.key not in TEXT_PANELS][: count if is_usual_board else None]
        return [pane for pane in self.panes if pane in first or (with_decision and pane.key == DECISION)] or self.panes

    @property
    def main_pane(self) -> Pane | None:
        """The first visible pane that shows a view which follows the run."""
        return next((pane for pane in self.visible_panes if pane.shows_view and not pane.panel.pin), None)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        earlier, self.snapshot = self.snapshot, snapshot
        setup = snapshot.setup
        if earlier and earlier.setup.model is not setup.model:
            self.show_all_panes()
        if snapshot.serial == self._worker.serial or not self.entries:  # an older one would undo the latest changes
            entries = entries_for(setup)
            arranged_for = setup.model, tuple(entries), setup.data.source, snapshot.board
            if arranged_for != self._arranged_for:
                self._arranged_for, self.entries = arranged_for, entries
                board = snapshot.board or default_board(setup, self.window().width())
                self._show_board(with_views_that_apply(board, setup))
            if self._to_put_first and self._to_put_first[0] is setup.model:
                (_, panels), self._to_put_first = self._to_put_first, None
                self.put_first(panels)
        self.refresh()

    def refresh(self) -> None:
        """Show each visible panel as it is in the latest snapshot."""
        if snapshot := self.snapshot:
            for pane in self.visible_panes:
                pane.show_drawn(snapshot.panels.get(pane.panel), snapshot.setup, self.comparisons.selected_in(pane))
            self._place_tool_buttons()
            self.shown.emit()

    def show_highlight(self, highlight: Highlight) -> None:
        """Highlight what one option of the main run's decision stands for, in every plot of that run."""
        for pane in self.panes:
            pane.canvas.show_highlight(highlight if pane.shows_main_run else Highlight())

    def change(self, board: Board) -> None:
        """Make this the board of the current model, on screen and in the project."""
        if self.snapshot is None:
            return
        model = self.snapshot.setup.model

        def keep(work: Workbench) -> None:
            work.boards[model] = board

        self._show_board(board, ask_worker=False)
        self._worker.submit(keep, "board")
        self.refresh()
        self.changed.emit()

    def change_panel(self, pane: Pane, panel: Panel) -> None:
        """Put another panel in a pane. The decision and the notes can be in only one, so they swap places."""
        board, index = self.board, self.panes.index(pane)
        views = [each.view for each in board]
        if panel.view in TEXT_PANELS and panel.view in views:
            self.change(board.swapped(index, views.index(panel.view)))
        else:
            self.change(board.with_panel(index, panel))

    def add_panel(self, panel: Panel) -> None:
        """Add a panel at the foot of the shortest column beside the first, or else in a new column."""
        shape = self.board.shape
        if len(self.board) >= MAX_PANELS:
            return
        if len(shape) == 1 or min(shape[1:]) >= MAX_PANES_IN_SIDE_COLUMN:
            self.change(self.board.with_added(panel, len(self.board) - 1, "beside"))
        else:
            shortest = shape.index(min(shape[1:]), 1)
            self.change(self.board.with_added(panel, sum(shape[: shortest + 1]) - 1, "below"))

    def reveal(self, key: str) -> None:
        """Make sure that a view or editor is visible, by putting it in the last plain panel if it is not."""
        if key in self.entries and not any(pane.key == key and not pane.panel.pin for pane in self.visible_panes):
            replaceable = [pane for pane in self.visible_panes if pane.key not in TEXT_PANELS and pane.shows_main_run]
            if replaceable:
                self.change_panel(replaceable[-1], Panel(key))
            else:
                self.visible_panes[0].enlarge.setChecked(False)
                self.add_panel(Panel(key))

    def go_to(self, key: str) -> None:
        """Make a view or editor visible and, if it is an editor, give it the keyboard focus."""
        self.reveal(key)
        for pane in self.visible_panes:
            if pane.key == key and key in pane.editors:
                pane.editors[key].setFocus()

    def put_first(self, panels: Sequence[Panel]) -> None:
        """Show these panels in the board's first places for views, and add any that do not fit there."""
        places = [index for index, panel in enumerate(self.board) if panel.view not in TEXT_PANELS and not panel.pin]
        for index, panel in zip(places, panels, strict=False):
            self.change(self.board.with_panel(index, panel))
        for panel in panels[len(places) :]:
            self.add_panel(panel)

    def put_first_for(self, model: Model, panels: Sequence[Panel]) -> None:
        """As `put_first`, as soon as this model's board is on screen."""
        self._to_put_first = model, panels

    def put_first_afresh(self, model: Model, panels: Sequence[Panel]) -> None:
        """As `put_first_for`, after ending any comparison, which the new panels would otherwise be shown beside."""

        def end_comparisons(work: Workbench) -> None:
            if board := work.boards.get(model):
                work.boards[model] = board.with_each(lambda panel: panel if panel.pin else Panel(panel.view))

        self._worker.submit(end_comparisons)
        self.put_first_for(model, panels)

    def reset(self) -> None:
        """Give the current model the default board again."""
        self._arranged_for = None
        self._worker.submit(lambda work: work.boards.pop(work.model, None))
        self.changed.emit()

    def take_focus(self) -> None:
        """Take the keyboard focus away from any control, so that Space and the arrows play and step the run."""
        self.setFocus()

    def present(self, views: int | None, with_decision: bool = False) -> None:
        """Show only the views and editors, without their buttons, and the decision if it is wanted.

        Of a board that the user has not arranged, only the first `views` are shown. None shows everything again.
        """
        self._presented = None if views is None else (views, with_decision)
        if with_decision and DECISION not in [panel.view for panel in self.board]:
            self.add_panel(Panel(DECISION))
        self._update_visibility()

    def toggle_enlarged(self) -> None:
        """Enlarge the first pane to fill the board or, if a pane is enlarged, show all the panes again."""
        self.visible_panes[0].enlarge.toggle()

    def show_all_panes(self) -> None:
        for pane in self.panes:
            pane.enlarge.setChecked(False)

    def _show_board(self, board: Board, ask_worker: bool = True) -> None:
        if board.shape != self.board.shape:
            self.show_all_panes()
        self.board = board
        self._lay_out()
        for pane, panel in zip(self.panes, board, strict=True):
            pane.set_panel(panel, self.entries, self._text_widgets)
        self._update_visibility(ask_worker)

    def _lay_out(self) -> None:
        """Put the panes in their columns, unless they are there already."""
        shape = self.board.shape
        if shape == tuple(len(self._panes_in(column)) for column in self._columns if self._panes_in(column)):
            return
        while len(self._all_panes) < sum(shape):
            self._all_panes.append(self._new_pane())
        while len(self._columns) < len(shape):
            self._columns.append(QSplitter(Qt.Orientation.Vertical))
            self._columns[-1].setChildrenCollapsible(False)
            self._columns[-1].splitterMoved.connect(self._remember_sizes)
            self.addWidget(self._columns[-1])
        for index, pane in enumerate(self.panes):
            column, row = self.board.place_of(index)
            self._columns[column].insertWidget(row, pane)
        for spare in self._all_panes[sum(shape) :]:
            spare.setParent(self.window())

    def _panes_in(self, column: QSplitter) -> list[Pane]:
        return [pane for pane in self._all_panes if pane.parent() is column]

    def _new_pane(self) -> Pane:
        pane = self._make_pane()
        pane.choice.setAccessibleName(f"View in panel {len(self._all_panes) + 1}")
        pane.changed.connect(partial(self.change_panel, pane))
        pane.item_hovered.connect(self.item_hovered)
        pane.enlarge.toggled.connect(lambda: self._update_visibility())
        pane.menu.aboutToShow.connect(partial(self._fill_menu, pane))
        pane.across_menu.aboutToShow.connect(partial(self.add_factors, pane.across_menu, pane))
        self.comparisons.connect_pane(pane)
        return pane

    def add_factors(self, menu: QMenu, pane: Pane | None = None) -> None:
        """Fill a menu with what a pane's panel, or else the main one, can be shown across."""
        menu.clear()
        if self.snapshot and (pane := pane or self.main_pane):
            panel_menus.add_factors(menu, pane.panel, self.snapshot, partial(self.comparisons.toggle, pane=pane))

    def _fill_menu(self, pane: Pane) -> None:
        empty_menu(pane.menu)
        self.comparisons.add_run_actions(pane.menu, pane)
        if figure := pane.figure:
            panel_menus.add_view_options(pane.menu, pane, figure)
            add_action(pane.menu, "Add it to the figure", lambda: self.figure_wanted.emit(pane.panel))
        panel_menus.add_layout_actions(pane.menu, self, self.panes.index(pane))

    def _update_visibility(self, ask_worker: bool = True) -> None:
        """Show and hide the panes, give them their sizes, and tell the worker which panels to draw."""
        visible = self.visible_panes
        for pane in self._all_panes:
            pane.setVisible(pane in visible)
            pane.present(self._presented is not None)
        for column in self._columns:
            column.setVisible(any(pane in visible for pane in self._panes_in(column)))
        wanted_sizes = self.board.shape, self.board.widths, self.board.heights, self._presented
        if wanted_sizes != self._laid_out:
            self._laid_out = wanted_sizes
            self._apply_sizes()
        panels = [pane.panel for pane in visible if pane.shows_view]
        if panels != list(self._worker.panels) and ask_worker:
            self._worker.show_panels(panels)
            self.refresh()
        self._worker.panels = panels

    def _apply_sizes(self) -> None:
        shape = self.board.shape
        usual_widths = [2, *(1 for _ in shape[1:])] if len(shape) != 3 or shape[1] > 1 else [3, 3, 2]
        widths = self.board.widths if len(self.board.widths) == len(shape) else usual_widths
        is_usual_board = not (self.snapshot and self.snapshot.board)
        self.setSizes(scaled([1] * len(shape) if self._presented and is_usual_board else widths))
        for index, count in enumerate(shape):
            saved = self.board.heights[index] if index < len(self.board.heights) else ()
            heights = saved if len(saved) == count else [1] * count
            self._columns[index].setSizes(scaled(heights))

    def _remember_sizes(self) -> None:
        """Keep the sizes that the user has dragged the panes to, if all the panes are showing."""
        if self.visible_panes == self.panes:
            shape = self.board.shape
            heights = tuple(tuple(self._columns[index].sizes()) for index in range(len(shape)))
            board = replace(self.board, widths=tuple(self.sizes()[: len(shape)]), heights=heights)
            self._laid_out = shape, board.widths, board.heights, self._presented
            self.change(board)

    def _place_tool_buttons(self) -> None:
        """Show the drawing tools' buttons on the first pane that can be drawn on. The tools work on all such panes."""
        first = next((pane for pane in self.visible_panes if pane.figure and pane.figure.canvas), None)
        self._tools.setEnabled(first is not None)
        self._tools.show_tools_for_model()
        for pane in self.panes:
            for button in pane.tool_buttons.values():
                button.setVisible(pane is first and button.defaultAction().isVisible())


def scaled(sizes: Sequence[int]) -> list[int]:
    """Return sizes in the same proportions, and so large that a splitter keeps to those whatever its minimum sizes."""
    return [max(SIZE_UNITS * size // max(sum(sizes), 1), 1) for size in sizes]
