"""Saving, opening, recovering and exporting the project, and keeping track of whether it has unsaved work."""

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
from cogsim.output_folder import PROJECT_SUFFIX
from cogsim.session.workbench import Workbench
from cogsim.ui.dialogs.files import ask_for_folder, ask_where_to_save
from cogsim.ui.dialogs.output_folders import write_into
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.panels.status import Banner
from cogsim.ui.shell import autosave
from cogsim.ui.shell.settings import remember_path
from cogsim.ui.shell.worker import Worker

Button = QMessageBox.StandardButton
LONG_RUN_SECONDS = 60.0  # seconds of playing, after which a run counts as the user's own work


class ProjectFile(QObject):
    """Manages the project's file, the window's title and its mark for unsaved work, and recovery after a crash.

    This class shows the dialogs, and the worker does the reading and writing.
    """

    announced = Signal(str)  # a message for the status bar
    opened = Signal()  # a project has been opened or restored

    def __init__(self, window: QWidget, worker: Worker, stimuli: StimulusDocument) -> None:
        super().__init__(window)
        self._window = window
        self._worker = worker
        self._stimuli = stimuli
        self.autosave = autosave.Autosave(worker, self)
        self.recovery = Banner()
        self.path: Path | None = None
        self._last_name = f"untitled{PROJECT_SUFFIX}"
        self._has_own_work = False  # whether the project holds the user's own work, and not just an example
        self._change_count = 0  # a count, which shows whether anything changed while a save was under way
        self._opened_count = 0  # a count of the projects opened, so that one is never saved to another's file
        self._playing_since = perf_counter()  # when the current spell of playing began
        self._abandoned_folders = autosave.abandoned_folders()
        stimuli.edited.connect(lambda: self.note_change(own=True))
        self._set_file(None)
        self._offer_recovery()

    def note_change(self, own: bool = False, playing: bool = False) -> None:
        """Record that the project has changed, and schedule an autosave.

        `own` says that the change is the user's own work, such as an edit. Closing asks about saving only if the
        project holds such work, has a file, or has been played for a long time. A brief look at an example does not
        count.
        """
        if not playing:
            self._playing_since = perf_counter()
        if own or perf_counter() - self._playing_since > LONG_RUN_SECONDS:
            self._has_own_work = True
        self._change_count += 1
        if (
            self._has_own_work != self._window.isWindowModified()
        ):  # setting it redraws the title, so avoid that in every frame
            self._window.setWindowModified(self._has_own_work)
        self.autosave.note_change(playing)

    def note_move(self, playing: bool) -> None:
        """Record that the user has stepped, played or gone back. This restarts the clock by which a run that plays for
        long enough comes to count as unsaved work.
        """
        self._playing_since = perf_counter()
        self.note_change(playing=playing)

    def open(self, path: Path) -> None:
        """Open a project file, after asking about unsaved work. A missing file is taken off the recent list."""

        def opened() -> None:
            self._set_file(path)
            self.autosave.forget()

        if not path.exists():
            remember_path(path, keep=False)
        self._open(path, opened)

    def save(self, ask: bool = False, then: Callable[[], object] | None = None) -> None:
        """Save the project, asking for a file name if it has none or if `ask` is true.

        If `then` is given, it is called once the save has succeeded.
        """
        path = self.path
        if ask or path is None:
            path = ask_where_to_save(self._window, "Save the project", self._last_name, "cogsim project")
        if path is None:
            return
        changes = self._change_count
        opened = self._opened_count

        def write(work: Workbench) -> None:
            if work.projects_opened != opened:
                raise InputError(f"{path.name} was left as it was, since another project had just been opened.")
            project.write(path, work.project())

        def saved(_: None) -> None:
            self._window.setEnabled(True)
            self._set_file(path)
            if changes == self._change_count:
                self.autosave.forget()
            else:
                self.note_change()
            self.announced.emit(f"Saved {path}")
            if then:
                then()

        def refused(problem: InputError) -> None:
            self._window.setEnabled(True)
            self._worker.failed.emit(problem)

        # `then` closes or replaces the project, which would lose any edit that was made during the save.
        self._window.setEnabled(then is None)
        self._worker.submit(write, done=saved, failed=refused)

    def export_stimuli(self, role: str = "stimuli") -> None:
        """Ask for a file name, and write the stimuli, or the other input table that `role` names (such as "test"), as
        CSV.
        """
        if path := ask_where_to_save(self._window, "Export the stimuli", f"{role}.csv", "CSV"):
            self._export(
                lambda work: write_table(path, work.workspace.setup.inputs.get(role, work.workspace.setup.data)), path
            )

    def export_summaries(self) -> None:
        """Ask for a folder, and write the current run's results into it as CSV files."""
        if folder := ask_for_folder(self._window, "Choose a folder for the CSV files"):
            write_into(
                folder,
                lambda work: export.summary_files(work.workspace.active_run),
                self._window,
                self._worker,
                done=lambda: self.announced.emit(f"Exported to {folder}"),
                failed=self._worker.failed.emit,
            )

    def export_draws(self) -> None:
        """Ask for a file name, and write the current run's posterior draws as NetCDF."""
        if path := ask_where_to_save(self._window, "Export the draws", "draws.nc", "NetCDF"):
            self._export(lambda work: export.write_draws(work.workspace.active_run, path), path)

    def ask_to_save_then(self, proceed: Callable[[], object]) -> None:
        """Call `proceed` once any unsaved work has been saved or discarded. If the user cancels, it is not called."""
        answer = Button.Discard
        if self._window.isWindowModified():
            question = "There is work that is not saved. Save the project first?"
            buttons = Button.Save | Button.Discard | Button.Cancel
            box = QMessageBox(QMessageBox.Icon.Question, "cogsim", question, buttons, self._window)
            answer = Button(box.exec())
            box.deleteLater()
        if answer == Button.Save:
            self.save(then=proceed)
        elif answer == Button.Discard:
            proceed()

    def finish(self) -> None:
        """Stop autosaving as the window closes. Work from a crash that the user neither restored nor deleted is offered
        again at the next start.
        """
        self.autosave.finish()
        for folder in self._abandoned_folders:
            folder.release()

    def _export(self, write: Callable[[Workbench], None], path: Path) -> None:
        self._worker.submit(write, done=lambda _: self.announced.emit(f"Exported to {path}"))

    def _open(self, path: Path, then: Callable[[], None]) -> None:
        """Replace the current work with the project at `path`, after asking about unsaved work. Then call `then`."""

        def opened(_: None) -> None:
            self._opened_count += 1
            self._stimuli.clear_history()
            then()
            self.opened.emit()

        def read() -> None:
            self._worker.play(False)
            self._worker.submit(lambda work: work.open(project.read(path, models.find), path), done=opened)

        self.ask_to_save_then(read)

    def _offer_recovery(self) -> None:
        """Show a banner that offers to restore the newest work left by a crash, or hide it if there is none."""
        if not self._abandoned_folders:
            self.recovery.hide()
            return
        folder = self._abandoned_folders[0]

        def restored() -> None:
            self._set_file(None)
            self.autosave.adopt(folder)
            self.note_change(own=True)
            offer_next()

        def discard() -> None:
            folder.remove()
            offer_next()

        def offer_next() -> None:
            self._abandoned_folders = [each for each in self._abandoned_folders if each is not folder]
            self._offer_recovery()

        actions = {"Restore it": lambda: self._open(folder.copy, restored), "Delete it": discard}
        self.recovery.tell(
            f"cogsim did not close properly. Your unsaved work was kept: {folder.description}.", actions, "Later"
        )

    def forget_file(self) -> None:
        """Forget the project's file when runs that it holds are discarded, so that Save asks before writing over it."""
        unsaved = self._window.isWindowModified()
        self._set_file(None)
        self.note_change(own=unsaved)

    def _set_file(self, path: Path | None) -> None:
        """Record `path` as the project's file, show its name in the title, and clear the mark for unsaved work."""
        self.path = path
        self._has_own_work = path is not None
        if path:
            remember_path(path)
            self._last_name = path.name
            name = path.name.replace("[*]", "[*][*]")  # Qt shows its mark for unsaved work in place of a single [*]
            self._window.setWindowTitle(f"{name}[*] – cogsim")
        else:
            self._window.setWindowTitle("cogsim[*]")
        self._window.setWindowModified(False)
