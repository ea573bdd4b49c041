"""Presenting: the whole screen, large type, and only the views, with a bar that is enough to give a lecture from."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QShortcut
from PySide6.QtWidgets import QSizePolicy, QToolBar, QWidget

from cogsim.engine.examples import examples
from cogsim.session.snapshot import Snapshot
from cogsim.ui.panels.model_chooser import ExampleChoice
from cogsim.ui.shell.keys import natively
from cogsim.ui.widgets import chip, label, menu_chip, plain_entry

if TYPE_CHECKING:
    from cogsim.ui.shell.window import Window

PLAIN_SCREEN = QSize(854, 480)  # whatever the screen, it holds as much as this would at the usual size
WAITING = "Step (→) makes one decision, and Space plays."
OVER = "That is all: Ctrl+R restarts."


def commentary(snapshot: Snapshot) -> str:
    """What just happened or, before anything has, what the example is for."""
    run, setup = snapshot.run, snapshot.setup
    if run is None:
        return ""
    if decision := run.decision:
        told = f"{decision.subject}{'.' * (decision.subject[-1:] not in '.?')} {decision.outcome}"
        return f"{told} {natively(OVER)}" if run.finished else told
    if snapshot.playing:
        return "Playing. Space pauses."
    about = [each.about for each in examples(setup.model).values() if run.at_start and each.title == setup.data.source]
    return natively(OVER) if run.finished else next(iter(about), WAITING)


class Presenter(QToolBar):
    def __init__(self, window: "Window", action: QAction) -> None:
        super().__init__("Presenting")
        self._window, self.action = window, action
        self._before, self._zoom = Qt.WindowState.WindowNoState, 1.0
        self.setMovable(False)
        self.toggleViewAction().setVisible(False)
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        self.model, self.examples = menu_chip("", "Choose the model", window.model_menu), ExampleChoice(19)
        self.panels = {
            text: chip(text, help_text, self._arrange)
            for text, help_text in (
                ("Parameters", "Show them at the left"),
                ("Arithmetic", "Show the decision's table"),
            )
        }
        self.words = label(wrap=True)  # the window places it under the views
        self.words.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
        self.leave = chip("Leave", "Stop presenting (Esc)", action.trigger)
        gaps = [QWidget(), QWidget()]
        for gap in gaps:
            gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.examples.setMinimumWidth(60)  # it gives way to a model's long title
        for widget in (self.model, self.examples, gaps[0]):
            self.addWidget(widget)
        self.addActions(list(window.transport.moves.values()))
        for widget in (gaps[1], *self.panels.values(), self.leave):
            self.addWidget(widget)
        for button in self.panels.values():
            button.setCheckable(True)
        moves = window.transport.moves  # a lecturer's clicker sends the page keys
        keys: dict[str, Callable[[], None]] = {"Esc": self._escape, "PgDown": moves["Step"].trigger}
        for key, do in (keys | {"PgUp": moves["Back"].trigger}).items():
            QShortcut(key, self).activated.connect(do)
        self.examples.chosen.connect(window.opener.open_example)
        action.setCheckable(True)
        action.toggled.connect(self._present)
        self.hide()
        self.words.hide()

    @property
    def presenting(self) -> bool:
        return self.action.isChecked()

    def show_snapshot(self, snapshot: Snapshot) -> None:
        if self.presenting:
            self.model.setText(f"{plain_entry(snapshot.setup.model.title)} ▾")
            self.examples.show_setup(snapshot.setup)
            self.words.setText(commentary(snapshot))

    def _escape(self) -> None:
        """Work under way is cancelled first, as it is at any other time."""
        self._window.worker.cancel() if self._window.status.busy else self.action.trigger()

    def _present(self, on: bool) -> None:
        window = self._window
        self._before = window.windowState() if on else self._before
        room = window.screen().size()
        self._zoom = max(1.0, on * min(room.width() / PLAIN_SCREEN.width(), room.height() / PLAIN_SCREEN.height()))
        window.show_workbench()
        self._arrange()
        window.theme.magnify(self._zoom)
        two_lines = round(2 * self._zoom * window.fontMetrics().lineSpacing()) + 6
        self.words.setFixedHeight(two_lines)  # so that the views keep still
        window.setWindowState(self._before | Qt.WindowState.WindowFullScreen if on else self._before)

    def _arrange(self) -> None:
        window, on = self._window, self.presenting
        parameters, arithmetic = (not on or button.isChecked() for button in self.panels.values())
        for widget in (window.menuBar(), window.transport, window.timeline, window.status, window.reading):
            widget.setVisible(not on)
        window.sidebar.show_only_parameters(on)
        window.panes.show_at_most(4 if not on else 1 if parameters or arithmetic else 2)
        shown = {self: on, self.words: on and not arithmetic, window.sidebar: parameters, window.aside: arithmetic}
        for widget, visible in shown.items():
            widget.setVisible(visible)
        window.share_width(self._zoom)
        window.panes.take_keys()
