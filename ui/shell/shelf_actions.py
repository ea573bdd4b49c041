"""What the user can do with the project's sets of stimuli: open, duplicate, rename or remove one."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QInputDialog, QMenu, QWidget

from cogsim.session.shelf import StimulusSet
from cogsim.session.snapshot import Snapshot
from cogsim.session.workbench import Workbench
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.shell.worker import Worker
from cogsim.ui.widgets import add_action


class ShelfActions(QObject):
    """Sends the worker the user's changes to the shelf. Each can be undone."""

    changed = Signal()  # there is work to save
    announced = Signal(str)  # a message for the status bar

    def __init__(self, window: QWidget, worker: Worker, stimuli: StimulusDocument) -> None:
        super().__init__(window)
        self._window, self._worker, self._stimuli = window, worker, stimuli
        self._snapshot: Snapshot | None = None

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    @property
    def open_set(self) -> StimulusSet | None:
        """The set that is on screen, or None if that is an example as it came."""
        return next((each for each in self._snapshot.stimulus_sets if each.is_open), None) if self._snapshot else None

    def take(self, chosen: StimulusSet) -> None:
        if not chosen.is_open:
            self._submit("open stimuli from the shelf", lambda work: work.take_from_shelf(chosen))

    def add_entries(self, menu: QMenu) -> None:
        """Fill the menu of what can be done to the stimuli that are open."""
        has_stimuli = bool(self._snapshot and self._snapshot.setup.data.columns)
        add_action(menu, "Duplicate them", self._duplicate).setEnabled(has_stimuli)
        add_action(menu, "Rename them…", self._ask_for_name).setEnabled(has_stimuli)
        add_action(menu, "Remove them from the project", self._discard).setEnabled(self.open_set is not None)

    def _duplicate(self) -> None:
        self._submit("duplicate the stimuli", Workbench.duplicate_stimuli)
        self.announced.emit("This is the copy. The list of stimuli takes you back to the original.")

    def _discard(self) -> None:
        self._submit("remove the stimuli", Workbench.discard_stimuli)
        self.announced.emit(
            "Removed them, with their runs. A figure of them keeps its own copy. Ctrl+Z brings them back."
        )

    def _ask_for_name(self) -> None:
        assert self._snapshot is not None
        present = self.open_set.name if self.open_set else self._snapshot.setup.data.source
        typed, accepted = QInputDialog.getText(self._window, "Rename the stimuli", "Their name", text=present)
        if accepted and (name := typed.strip()):
            self._submit("rename the stimuli", lambda work: work.rename_stimuli(name))

    def _submit(self, description: str, do: Callable[[Workbench], None]) -> None:
        self._stimuli.pending_text_wanted.emit()
        self._worker.play(False)
        self._stimuli.make_undoable(description)
        self._stimuli.select(None)
        self._worker.submit(do)
        self.changed.emit()
