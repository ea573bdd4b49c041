"""The project: whether it is saved, and saving, reopening, recovering and exporting it."""

from collections.abc import Callable
from pathlib import Path
from time import perf_counter

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from cogsim import models
from cogsim.data.io.writing import write_table
from cogsim.engine.reporting import export
from cogsim.engine.storage import project
from cogsim.errors import InputError
from cogsim.session.workbench import Workbench
from cogsim.ui.dialogs.files import ask_for_folder, ask_where_to_save
from cogsim.ui.dialogs.output_folders import write_into
from cogsim.ui.editors.stimuli import Stimuli
from cogsim.ui.panels.status import Banner
from cogsim.ui.shell import autosave
from cogsim.ui.shell.settings import remember
from cogsim.ui.shell.worker import Worker

Button = QMessageBox.StandardButton
LONG_RUN = 60.0  # seconds of playing


class Documents(QObject):
    """The dialogs are asked here; the worker does the reading and writing."""

    announced = Signal(str)
    opened = Signal()

    def __init__(self, window: QWidget, worker: Worker, stimuli: Stimuli) -> None:
        super().__init__(window)
        self._window, self._worker, self._stimuli = window, worker, stimuli
        self.autosave, self.recovery = autosave.Autosave(worker, self), Banner()
        self.path: Path | None = None
        self._last_name = f"untitled{project.SUFFIX}"
        self._own, self._changes, self._opened = False, 0, 0
        self._last_at_rest = perf_counter()
        self._left_behind = autosave.left_behind()
        stimuli.edited.connect(lambda: self.note_change(own=True))
        stimuli.replaced.connect(self._let_go_of_file)
        self._name_window(None)
        self._offer_recovery()

    def note_change(self, own: bool = False, playing: bool = False) -> None:
        """A short look at an example is autosaved, but not asked about. Once anything is the user's own, all is."""
        self._last_at_rest = self._last_at_rest if playing else perf_counter()
        self._own |= own or perf_counter() - self._last_at_rest > LONG_RUN
        self._changes += 1
        if self._own != self._window.isWindowModified():  # or the title would be redrawn with every frame
            self._window.setWindowModified(self._own)
        self.autosave.note_change(playing)

    def note_move(self, playing: bool) -> None:
        self._last_at_rest = perf_counter()
        self.note_change(playing=playing)

    def open(self, path: Path) -> None:
        def opened() -> None:
            self._name_window(path)
            self.autosave.forget()

        if not path.exists():
            remember(path, keep=False)
        self._open(path, opened)

    def save(self, ask: bool = False, then: Callable[[], object] | None = None) -> None:
        path = self.path
        if ask or path is None:
            path = ask_where_to_save(self._window, "Save the project", self._last_name, "cogsim project")
        if path is None:
            return
        changes, opened = self._changes, self._opened

        def write(work: Workbench) -> None:
            if work.opened != opened:
                raise InputError(f"{path.name} was left as it was, since another project had just been opened.")
            project.write(path, work.project())

        def saved(_: None) -> None:
            self._window.setEnabled(True)
            self._name_window(path)
            self.autosave.forget() if changes == self._changes else self.note_change()
            self.announced.emit(f"Saved {path}")
            if then:
                then()

        def refused(problem: InputError) -> None:
            self._window.setEnabled(True)
            self._worker.failed.emit(problem)

        self._window.setEnabled(then is None)  # what follows would throw away anything done meanwhile
        self._worker.submit(write, done=saved, failed=refused)

    def export_stimuli(self, role: str = "stimuli") -> None:
        if path := ask_where_to_save(self._window, "Export the stimuli", f"{role}.csv", "CSV"):
            self._export(lambda work: write_table(path, work.bench.setup.inputs.get(role, work.bench.setup.data)), path)

    def export_summaries(self) -> None:
        if folder := ask_for_folder(self._window, "Choose a folder for the CSV files"):
            write_into(
                folder,
                lambda work: export.summary_files(work.bench.running),
                self._window,
                self._worker,
                done=lambda: self.announced.emit(f"Exported to {folder}"),
                failed=self._worker.failed.emit,
            )

    def export_draws(self) -> None:
        if path := ask_where_to_save(self._window, "Export the draws", "draws.nc", "NetCDF"):
            self._export(lambda work: export.write_draws(work.bench.running, path), path)

    def once_safe(self, go_on: Callable[[], object]) -> None:
        answer = Button.Discard
        if self._window.isWindowModified():
            question = "There is work that is not saved. Save the project first?"
            buttons = Button.Save | Button.Discard | Button.Cancel
            box = QMessageBox(QMessageBox.Icon.Question, "cogsim", question, buttons, self._window)
            answer = Button(box.exec())
            box.deleteLater()
        if answer == Button.Save:
            self.save(then=go_on)
        elif answer == Button.Discard:
            go_on()

    def finish(self) -> None:
        """Work that was neither restored nor discarded is offered again next time."""
        self.autosave.finish()
        for locker in self._left_behind:
            locker.release()

    def _export(self, write: Callable[[Workbench], None], path: Path) -> None:
        self._worker.submit(write, done=lambda _: self.announced.emit(f"Exported to {path}"))

    def _open(self, path: Path, then: Callable[[], None]) -> None:
        def opened(_: None) -> None:
            self._opened += 1
            self._stimuli.forget()
            then()
            self.opened.emit()

        def read() -> None:
            self._worker.play(False)
            self._worker.submit(lambda work: work.open(project.read(path, models.find), path), done=opened)

        self.once_safe(read)

    def _offer_recovery(self) -> None:
        if not self._left_behind:
            self.recovery.hide()
            return
        locker = self._left_behind[0]

        def restored() -> None:
            self._name_window(None)
            self.autosave.adopt(locker)
            self.note_change(own=True)
            offer_next()

        def discard() -> None:
            locker.remove()
            offer_next()

        def offer_next() -> None:
            self._left_behind = [each for each in self._left_behind if each is not locker]
            self._offer_recovery()

        actions = {"Restore it": lambda: self._open(locker.copy, restored), "Delete it": discard}
        self.recovery.tell(
            f"cogsim did not close properly. Your unsaved work was kept: {locker.about}.", actions, "Later"
        )

    def _let_go_of_file(self) -> None:
        """Other stimuli are other work, so Save must not write them over the open project without asking."""
        unsaved = self._window.isWindowModified()
        self._name_window(None)
        self.note_change(own=unsaved)

    def _name_window(self, path: Path | None) -> None:
        self.path, self._own = path, path is not None
        if path:
            remember(path)
        self._last_name = path.name if path else self._last_name
        self._window.setWindowTitle(f"{path.name.replace('[*]', '[*][*]')}[*] – cogsim" if path else "cogsim[*]")
        self._window.setWindowModified(False)
