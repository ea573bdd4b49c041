"""Naming a moment of a run, returning to it, and exporting it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QInputDialog, QMenu, QWidget

from cogsim.session.snapshot import RunState, Snapshot
from cogsim.session.workbench import Workbench
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.panels.transport import Transport
from cogsim.ui.shell.worker import Worker
from cogsim.ui.widgets import add_action, escape_ampersands


class Moments(QObject):
    """Carries out what the user asks of named moments. `export_figure` opens the export dialog on the current run."""

    announced = Signal(str)  # a message for the status bar
    changed = Signal()  # a moment was named or deleted, so there is work to save

    def __init__(
        self,
        window: QWidget,
        worker: Worker,
        stimuli: StimulusDocument,
        transport: Transport,
        export_figure: Callable[[], None],
    ) -> None:
        super().__init__(window)
        self._window = window
        self._worker = worker
        self._stimuli = stimuli
        self._transport = transport
        self._export_figure = export_figure
        self._run: RunState | None = None

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._run = snapshot.run

    def ask_for_name(self) -> None:
        """Pause, ask what to call the present moment, and keep it under that name."""
        if self._run is None:
            return
        self._transport.play(False)
        suggestion = f"moment {len(self._run.moments) + 1}"
        typed, accepted = QInputDialog.getText(self._window, "Name this moment", "Its name", text=suggestion)
        if not (accepted and (name := typed.strip())):
            return

        def keep(work: Workbench) -> str:
            work.workspace.run_tree.name_moment(work.workspace.active_run, name)
            return f"'{name}' is marked on the timeline. Click its dot to return to it."

        self._stimuli.make_undoable("name a moment")
        self._worker.submit(keep, done=self.announced.emit)
        self.changed.emit()

    def return_to(self, name: str, then: Callable[[], None] = lambda: None) -> None:
        """Take the run to a named moment, from which it can go forward again, and call `then` once it is there."""

        def go(work: Workbench) -> None:
            work.workspaces[work.model] = work.workspace.at_moment(name)

        self._transport.play(False)
        self._worker.submit(go, done=lambda _: then())
        self._transport.moved.emit()

    def delete(self, name: str) -> None:
        self._stimuli.make_undoable("delete a moment")
        self._worker.submit(lambda work: work.workspace.run_tree.remove(name))
        self.changed.emit()

    def add_entries(self, menu: QMenu) -> None:
        """Fill the menu of moments: one entry returns to each, and two submenus export and delete them."""
        add_action(menu, "Name this moment…", self.ask_for_name).setEnabled(self._run is not None)
        names = self._run.moments if self._run else []
        if names:
            menu.addSeparator()
            for name in names:
                add_action(menu, f"Return to {escape_ampersands(name)}", partial(self.return_to, name))
            menu.addSeparator()
            exporting, deleting = menu.addMenu("Export a figure of"), menu.addMenu("Delete")
            for name in names:
                add_action(exporting, escape_ampersands(name), partial(self.return_to, name, self._export_figure))
                add_action(deleting, escape_ampersands(name), partial(self.delete, name))
