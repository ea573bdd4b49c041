"""One pane of the board, which shows a panel: a view of one or several runs, an editor, the decision or the notes."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QMenu, QSizePolicy, QStackedWidget, QToolButton, QWidget

from cogsim.board.drawing import DrawnPanel, DrawnRun, caption_of_all
from cogsim.board.panel import Condition, Panel
from cogsim.data.matching import is_same_table
from cogsim.engine.setup import Setup
from cogsim.figures import Figure
from cogsim.figures.view_options import Limits
from cogsim.session.snapshot import DRAWING, panel_saying
from cogsim.ui.board.across_bar import AcrossBar
from cogsim.ui.board.default_board import TEXT_PANELS
from cogsim.ui.board.item_dragging import ItemMouseHandler
from cogsim.ui.board.run_grid import RunCell, RunGrid
from cogsim.ui.editors import EDITORS
from cogsim.ui.editors.points import PointEditor, PointTools
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.shell.interventions import Interventions
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.canvas import Canvas
from cogsim.ui.views.legend import Legend
from cogsim.ui.widgets import Caption, DropDown, column, label, menu_button, row, small_button

MIN_WIDTH_FOR_WORDS = 330  # pixels; in a narrower pane, Enlarge is a symbol


class Pane(QFrame):
    """A frame with a list to choose what it shows, the buttons that act on it, a caption, and the panel itself.

    It changes nothing by itself. It emits `changed` with the panel as the user wants it, and the board does the rest.
    """

    changed = Signal(Panel)
    run_clicked = Signal(object)  # the condition of one of its runs
    run_adopted = Signal(object)  # likewise
    item_hovered = Signal(object)  # the row of the data that the mouse is on, or None

    def __init__(
        self, theme: Theme, tools: PointTools, stimuli: StimulusDocument, interventions: Interventions
    ) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._theme, self._tools, self._stimuli, self._interventions = theme, tools, stimuli, interventions
        self.panel = Panel("")
        self.drawn = panel_saying("Opening…")
        self.choice = DropDown("View", 15)
        self.across_menu, self.menu = QMenu(self), QMenu(self)
        self.across = menu_button(
            "Across", "Show this view for several runs that differ in one thing", self.across_menu
        )
        self.pin = small_button("Pin", "Keep this panel as it is now, while the run goes on")
        self.enlarge = small_button("Enlarge", "Show only this panel")
        self.more = menu_button("", "This view's options, and adding, moving or closing a panel", self.menu)
        self.across_bar = AcrossBar()
        self.caption = Caption()
        self.editors: dict[str, QWidget] = {}
        actions = {**tools.by_name, "Noise": tools.noise, "Label": tools.label}
        self.tool_buttons = {name: QToolButton() for name in actions}
        for name, button in self.tool_buttons.items():
            button.setDefaultAction(actions[name])
            button.setProperty("role", "chip")
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._point_editors: list[PointEditor] = []
        self.grid = RunGrid(theme, self._equip)
        self._legend = Legend(theme)
        self._stack = QStackedWidget()
        self._header = QWidget()
        self._title = label(role="run")  # in place of the header, while presenting
        self._title.setContentsMargins(0, 0, 8, 0)
        self._hover = ""
        self._about_pin = ""
        self._lay_out()
        self.choice.activated.connect(self._choose_view)
        self.across_bar.arrangement_chosen.connect(
            lambda name: self.changed.emit(replace(self.panel, arrangement=name))
        )
        self.across_bar.factor_removed.connect(lambda name: self.changed.emit(self.panel.without_factor(name)))

    def _lay_out(self) -> None:
        self.more.setText("⋯")
        self.enlarge.setAccessibleName("Enlarge")
        for button in (self.pin, self.enlarge):
            button.setCheckable(True)
        self.choice.setMinimumWidth(70)
        self._stack.addWidget(self.grid)
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.across_bar.hide()
        self._header.setLayout(row(self.choice, None, self.across, self.pin, self.enlarge, self.more, spacing=2))
        self._title.hide()
        under = row(self._title, self.caption, *self.tool_buttons.values(), spacing=2)
        under.setStretch(1, 1)
        layout = column(self._header, self.across_bar, under, self._stack, self._legend, margin=5, spacing=2)
        layout.setStretch(3, 1)
        self.setLayout(layout)
        self.setMinimumSize(250, 110)

    def _equip(self, cell: RunCell) -> None:
        """Give a new cell's plot the drawing tools, the selecting and dragging of items, and the pane's menu."""
        canvas = cell.canvas
        self._point_editors.append(PointEditor(canvas, self._tools, self._stimuli))
        mouse = ItemMouseHandler(canvas, self._interventions, self._stimuli, lambda: self.shows_main_run)
        mouse.hint_changed.connect(self._show_caption)
        canvas.hovered.connect(self._show_caption)
        canvas.item_hovered.connect(self.item_hovered)
        canvas.limits_changed.connect(self._set_limits)
        canvas.menu_wanted.connect(partial(self._pop_up_menu, cell))
        cell.clicked.connect(lambda: self.run_clicked.emit(cell.condition) if cell.condition else None)
        cell.adopt.clicked.connect(lambda: self.run_adopted.emit(cell.condition))

    @property
    def key(self) -> str:
        """The name of the view, or the key of the editor or text, that this pane shows."""
        return self.panel.view

    @property
    def shows_view(self) -> bool:
        return self.key not in EDITORS and self.key not in TEXT_PANELS

    @property
    def shows_main_run(self) -> bool:
        return not (self.panel.across or self.panel.pin)

    @property
    def canvas(self) -> Canvas:
        """The plot of the pane's first run."""
        return self.grid.cells[0].canvas

    @property
    def figure(self) -> Figure | None:
        """The first figure that the pane is showing, or None if it has none."""
        return next(filter(None, (cell.figure for cell in self.grid.cells)), None) if self.shows_view else None

    def set_panel(self, panel: Panel, entries: Mapping[str, str], text_widgets: Mapping[str, QWidget]) -> None:
        """Show this panel from now on. `entries` are all that could be chosen, and `text_widgets` the window's own."""
        if panel.view != self.panel.view:
            self.drawn = panel_saying(DRAWING)
        self.panel = panel
        self.choice.offer(entries if panel.view in entries else {**entries, panel.view: panel.view}, panel.view)
        self._title.setText("" if self.key in TEXT_PANELS else self.choice.currentText())
        if self.key in EDITORS and self.key not in self.editors:
            self.editors[self.key] = EDITORS[self.key].make(self._stimuli, self._theme)
        shown = {**self.editors, **text_widgets}.get(self.key, self.grid)
        if self._stack.indexOf(shown) < 0:
            self._stack.addWidget(shown)
        self._stack.setCurrentWidget(shown)
        self.pin.setChecked(panel.pin is not None)
        self.pin.setText("Pinned" if panel.pin else "Pin")
        for button in (self.across, self.pin):
            button.setVisible(self.shows_view)
        self.caption.setVisible(self.key not in TEXT_PANELS)

    def present(self, is_presenting: bool) -> None:
        """While presenting, give the room of the list and the buttons to the plot."""
        self._header.setVisible(not is_presenting)
        self._title.setVisible(is_presenting and bool(self._title.text()))
        self.across_bar.is_wanted = not is_presenting

    def show_drawn(self, drawn: DrawnPanel | None, setup: Setup, selected: Condition | None) -> None:
        """Show the panel as the worker has drawn it. With None, which means not yet, it stays as it was."""
        self.drawn = drawn = drawn or self.drawn
        self.across_bar.show_panel(self.panel, drawn, setup)
        pinned = self.panel.pin.entry.setup.data if self.panel.pin else setup.data
        self._about_pin = "" if is_same_table(pinned, setup.data) else f"Pinned on other stimuli: {pinned.source}"
        if self.shows_view:
            runs = [DrawnRun((), "", drawn.overlay)] if drawn.overlay else drawn.runs
            items = self._interventions.selected_rows
            self.grid.show_runs(
                runs, 0 if drawn.overlay else drawn.columns, selected, items[: 0 if self.panel.pin else None]
            )
            for editor in self._point_editors:
                editor.refresh()
        if not any(cell.canvas.stroking for cell in self.grid.cells):
            self._legend.show_key(figure_with_longest_legend(drawn) if self.shows_view else None)
        self._show_caption(self._hover)

    def _show_caption(self, text: str) -> None:
        """Show `text`, which describes what is under the mouse, as the caption. If it is empty, show the usual one."""
        self._hover = text
        if self.key in EDITORS:
            usual = EDITORS[self.key].caption
        elif self.figure:
            with_figures = [run for run in self.drawn.runs if isinstance(run.content, Figure)]
            caption = self.drawn.overlay.caption if self.drawn.overlay else caption_of_all(with_figures)
            usual = ". ".join(filter(None, [self._about_pin, self.drawn.note, caption]))
        else:
            usual = ""
        self.caption.show_text(text, usual)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.enlarge.setText("⤢" if self.width() < MIN_WIDTH_FOR_WORDS * self._theme.zoom else "Enlarge")

    def _choose_view(self) -> None:
        """Show what was chosen in the list, for the same runs and at the same moment if it is another view."""
        key = self.choice.currentData()
        if key == self.key:  # this makes the choice the user's own, which then stays
            self.changed.emit(self.panel)
        elif key in EDITORS or key in TEXT_PANELS:
            self.changed.emit(Panel(key))
        else:
            self.changed.emit(Panel(key, self.panel.across, pin=self.panel.pin))

    def _set_limits(self, x_limits: Limits | None, y_limits: Limits | None) -> None:
        self.changed.emit(
            replace(self.panel, options=replace(self.panel.options, x_limits=x_limits, y_limits=y_limits))
        )

    def _pop_up_menu(self, cell: RunCell, where: QPoint) -> None:
        cell.clicked.emit()
        self.menu.popup(where)


def figure_with_longest_legend(drawn: DrawnPanel) -> Figure | None:
    return max(drawn.figures, key=lambda figure: sum(bool(mark.label) for mark in figure.marks), default=None)
