"""Presentation mode, for lectures: the window fills the screen, with large type, the views and one small toolbar."""

from collections.abc import Mapping
from typing import Protocol

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QFontMetrics, QScreen, QShortcut
from PySide6.QtWidgets import QMenuBar, QSizePolicy, QToolBar, QWidget

from cogsim.engine.examples import examples
from cogsim.session.snapshot import Snapshot
from cogsim.ui.board.board_view import BoardView
from cogsim.ui.lessons.taking import LessonPlayer
from cogsim.ui.panels.model_chooser import ExampleChoice, ModelMenu
from cogsim.ui.panels.sidebar import Sidebar
from cogsim.ui.panels.status import StatusBar
from cogsim.ui.panels.timeline import TimelinePanel
from cogsim.ui.panels.transport import Transport
from cogsim.ui.shell.interventions import Interventions
from cogsim.ui.shell.keys import with_native_shortcuts
from cogsim.ui.shell.theme import Theme
from cogsim.ui.shell.worker import Worker
from cogsim.ui.widgets import escape_ampersands, label, menu_button, small_button

UNMAGNIFIED_SCREEN = QSize(854, 480)  # type is magnified until the screen holds what one of this size holds unmagnified
WAITING_TEXT = "Step (→) makes one decision, and Space plays."
FINISHED_TEXT = "The run has ended. Ctrl+R starts it again."


class PresentableWindow(Protocol):
    """The parts and methods of the main window that presentation mode hides, resizes or uses."""

    worker: Worker
    theme: Theme
    model_menu: ModelMenu
    transport: Transport
    sidebar: Sidebar
    board: BoardView
    timeline: TimelinePanel
    status: StatusBar
    interventions: Interventions
    lessons: LessonPlayer

    def show_workbench(self) -> None: ...

    def set_sidebar_width(self, zoom: float) -> None: ...

    def menuBar(self) -> QMenuBar: ...

    def screen(self) -> QScreen: ...

    def fontMetrics(self) -> QFontMetrics: ...

    def windowState(self) -> Qt.WindowState: ...

    def setWindowState(self, state: Qt.WindowState, /) -> None: ...


def commentary(snapshot: Snapshot) -> str:
    """Return the line of text that is shown under the views while presenting.

    It tells the last decision. Before any has been made, it says what the example is for or which keys to press.
    """
    run = snapshot.run
    if run is None:
        return ""
    if decision := run.decision:
        subject = decision.subject
        if subject and not subject.endswith((".", "?")):
            subject += "."
        text = f"{subject} {decision.outcome}"
        return f"{text} {with_native_shortcuts(FINISHED_TEXT)}" if run.finished else text
    if snapshot.playing:
        return "Playing. Space pauses."
    if run.finished:
        return with_native_shortcuts(FINISHED_TEXT)
    if run.at_start:
        for example in examples(snapshot.setup.model).values():
            if example.title == snapshot.setup.data.source:
                return example.about
    return WAITING_TEXT


class Presenter(QToolBar):
    """The toolbar that is shown while presenting. It also switches the window into and out of presentation mode.

    It holds the choice of model and example, the buttons that move the run, and two buttons that bring back the
    parameters and the decision's table. `actions` are the window's actions, by their names in the table of actions.
    """

    def __init__(self, window: PresentableWindow, actions: Mapping[str, QAction]) -> None:
        super().__init__("Presenting")
        self._window = window
        self.action = actions["present"]
        self._state_before = Qt.WindowState.WindowNoState  # restored when presenting ends
        self._zoom = 1.0
        self.setMovable(False)
        self.toggleViewAction().setVisible(False)
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        self.model = menu_button("", "Choose the model", window.model_menu)
        self.examples = ExampleChoice(19)
        self.examples.setMinimumWidth(60)  # it shrinks to make room for a model's long title
        self.panels = {
            "Parameters": small_button("Parameters", "Show the parameters at the left", self._arrange),
            "Arithmetic": small_button("Arithmetic", "Show the last decision's equation and bars", self._arrange),
        }
        for button in self.panels.values():
            button.setCheckable(True)
        self.commentary_label = label(wrap=True)  # the commentary, which the window places under the views
        self.commentary_label.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
        leave = actions["leave presenting"]
        self.leave = small_button(leave.iconText(), leave.toolTip(), self.action.trigger)
        spacers = [QWidget(), QWidget()]
        for spacer in spacers:
            spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        for widget in (self.model, self.examples, spacers[0]):
            self.addWidget(widget)
        self.addActions(list(window.transport.moves.values()))
        for widget in (spacers[1], *self.panels.values(), self.leave):
            self.addWidget(widget)
        for action in (leave, actions["clicker step"], actions["clicker back"]):
            QShortcut(action.shortcut(), self).activated.connect(action.trigger)  # active only while this bar is shown
        self.hide()
        self.commentary_label.hide()

    @property
    def presenting(self) -> bool:
        return self.action.isChecked()

    def show_snapshot(self, snapshot: Snapshot) -> None:
        if self.presenting:
            self.model.setText(f"{escape_ampersands(snapshot.setup.model.title)} ▾")
            self.examples.show_snapshot(snapshot)

    def show_commentary(self, snapshot: Snapshot, main_label: str) -> None:
        """Show the line under the views. `main_label` is what to call the main run, if the board shows others too."""
        if self.presenting:
            is_named = main_label and snapshot.run and snapshot.run.decision
            self.commentary_label.setText(f"{main_label}: {commentary(snapshot)}" if is_named else commentary(snapshot))

    def cancel_or_leave(self) -> None:
        """Answer the Esc key: cancel slow work if any is under way, as at other times, and else stop presenting."""
        if self._window.status.busy:
            self._window.worker.cancel()
        else:
            self.action.trigger()

    def apply_mode(self) -> None:
        """Put the window into presentation mode if the Present action is checked, and take it out if not."""
        window = self._window
        if self.presenting:
            self._state_before = window.windowState()
            screen = window.screen().size()
            zoom = min(screen.width() / UNMAGNIFIED_SCREEN.width(), screen.height() / UNMAGNIFIED_SCREEN.height())
            self._zoom = max(1.0, zoom)
            state = self._state_before | Qt.WindowState.WindowFullScreen
        else:
            self._zoom = 1.0
            state = self._state_before
        window.show_workbench()
        self._arrange()
        window.theme.magnify(self._zoom)
        two_lines = round(2 * self._zoom * window.fontMetrics().lineSpacing()) + 6
        self.commentary_label.setFixedHeight(two_lines)  # so that the views stay still when the commentary changes
        window.setWindowState(state)

    def _arrange(self) -> None:
        """Show or hide each part of the window, according to whether presentation mode is on.

        While it is, the Parameters button shows the sidebar, and the Arithmetic button shows the last decision's
        numbers.
        """
        window = self._window
        presenting = self.presenting
        show_parameters = not presenting or self.panels["Parameters"].isChecked()
        show_arithmetic = not presenting or self.panels["Arithmetic"].isChecked()
        for widget in (window.menuBar(), window.transport, window.timeline, window.status):
            widget.setVisible(not presenting)
        window.sidebar.show_only_parameters(presenting)
        window.interventions.shows_card = not presenting
        window.lessons.bar.present(presenting)
        if not presenting:
            window.board.present(None)
        else:
            window.board.present(1 if show_parameters or show_arithmetic else 2, show_arithmetic)
        self.setVisible(presenting)
        self.commentary_label.setVisible(presenting and not show_arithmetic)
        window.sidebar.setVisible(show_parameters)
        window.set_sidebar_width(self._zoom)
        window.board.take_focus()
