"""Describing the current run to other people, as a Python script or as a paragraph for a paper's methods."""

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QWidget

from cogsim.engine.reporting.methods_paragraph import methods
from cogsim.engine.reporting.script import script
from cogsim.ui.board.board_view import BoardView
from cogsim.ui.panels.status import StatusBar
from cogsim.ui.panels.transport import Transport
from cogsim.ui.shell.worker import Worker
from cogsim.ui.widgets import column, copy_text, label


class MethodsDialog(QDialog):
    """A dialog in which the user can edit and copy a paragraph that describes the run's methods."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Methods")
        self.text = QPlainTextEdit()
        self.text.setAccessibleName("Methods")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.copy = buttons.addButton("Copy", QDialogButtonBox.ButtonRole.AcceptRole)
        advice = label("A draft for your paper. Edit it here, or after copying.", "muted")
        self.setLayout(column(advice, self.text, buttons, margin=12))
        self.resize(620, 380)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.accepted.connect(lambda: copy_text(self.text.toPlainText()))

    def open_on(self, paragraph: str) -> None:
        """Show the dialog with this paragraph in it."""
        self.text.setPlainText(paragraph)
        self.show()


class MethodsAndScripts:
    """Carries out the File menu's "Copy as Python" and "Methods" for the current run."""

    def __init__(
        self, window: QWidget, worker: Worker, transport: Transport, board: BoardView, status: StatusBar
    ) -> None:
        self._worker = worker
        self._transport = transport
        self._board = board
        self._status = status
        self.methods = MethodsDialog(window)

    def copy_as_python(self) -> None:
        """Put on the clipboard a script that repeats the current run and draws the views that are on screen."""

        def copy(text: str) -> None:
            copy_text(text)
            self._status.announce("Copied a script that makes this run again, with its data.")

        views = list(
            dict.fromkeys(pane.key for pane in self._board.visible_panes if pane.figure and not pane.panel.pin)
        )
        self._worker.submit(lambda work: script(work.workspace.active_run, views), done=copy)

    def show_methods(self) -> None:
        """Pause the run, and open a dialog with a paragraph that describes its methods."""
        self._transport.play(False)
        self._worker.submit(lambda work: methods(work.workspace.active_run), done=self.methods.open_on)
