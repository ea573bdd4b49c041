"""Saving a copy of unsaved work automatically, and finding the copies that were left behind by a crash."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from secrets import token_hex
from time import monotonic, thread_time

from platformdirs import user_state_path
from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from cogsim import progress
from cogsim.engine.storage import project
from cogsim.errors import InputError
from cogsim.files import ensure_folder, replacing
from cogsim.output_folder import PROJECT_SUFFIX
from cogsim.session.faults import InternalError
from cogsim.session.workbench import Workbench
from cogsim.ui.shell.worker import Worker

DELAY = 1.0  # seconds between a change and its autosave
DELAY_WHILE_PLAYING = 20.0  # seconds
MAX_TIME_FRACTION = 0.05  # the largest fraction of the time that may be spent on autosaving
COPY_NAME = f"work{PROJECT_SUFFIX}"
NOTE_NAME = "about.txt"


def home() -> Path:
    """Return the folder that holds the autosave folders of all of this user's windows."""
    return user_state_path("cogsim", appauthor=False) / "autosave"


class AutosaveFolder:
    """The folder that holds one window's autosaved project.

    A lock file marks it as in use. The lock ends when its process does, so a folder that can be locked by another
    window was left behind by a crash.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.copy = folder / COPY_NAME
        self._lock = QLockFile(str(folder / "lock"))
        self._lock.setStaleLockTime(0)  # the lock never expires just because it is old

    @property
    def description(self) -> str:
        """A description of the saved copy for the user: its model, its stimuli, and when it was written."""
        when = datetime.fromtimestamp(self.copy.stat().st_mtime).strftime("%d %B at %H:%M").lstrip("0")
        note = self.folder / NOTE_NAME
        return f"{note.read_text('utf-8', 'replace')}, {when}" if note.exists() else when

    def write_project(self, work: project.Project) -> None:
        """Write the project into this folder, with a short note that names its model and stimuli."""
        ensure_folder(self.folder)
        self.claim()
        project.write(self.copy, work)
        setup = work.entries[work.active].setup
        with replacing(self.folder / NOTE_NAME) as note:
            note.write_text(f"{setup.model.title} on {setup.data.source}", "utf-8", "replace")

    def claim(self) -> bool:
        """Try to lock the folder for this window, and return whether this window now holds the lock."""
        return self._lock.isLocked() or self._lock.tryLock(0)

    def release(self) -> None:
        self._lock.unlock()

    def remove(self) -> None:
        self.release()
        shutil.rmtree(self.folder, ignore_errors=True)


def abandoned_folders() -> list[AutosaveFolder]:
    """Lock and return the autosave folders that belong to no open window, with the newest first."""
    folders = [AutosaveFolder(copy.parent) for copy in home().glob(f"*/{COPY_NAME}")]
    abandoned: list[AutosaveFolder] = [folder for folder in folders if folder.claim()]
    return sorted(abandoned, key=lambda folder: -folder.copy.stat().st_mtime)


class Autosave(QObject):
    """Writes a copy of the project shortly after each change, so that a crash loses little work.

    A run's recorded history is never modified, so it can be written on a separate thread while the run goes on.
    """

    failed = Signal(InputError)

    def __init__(self, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self._worker = worker
        self._folder = AutosaveFolder(home() / token_hex(6))
        self._writer = ThreadPoolExecutor(1, "cogsim autosave", progress.lower_thread_priority)
        self._next_write_at = 0.0  # the earliest time for the next write, by the monotonic clock
        self._writing = False
        self._warned = False  # whether the user has been told of a failure since the last successful write
        self._latest: project.Project | None = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._request_project)

    def note_change(self, playing: bool = False) -> None:
        """Schedule an autosave, unless an earlier one is already due. The delay is longer while a run is playing."""
        wait = round(1000 * (DELAY_WHILE_PLAYING if playing else DELAY))
        if not self._timer.isActive() or self._timer.remainingTime() > wait:
            self._timer.start(wait)

    def adopt(self, restored: AutosaveFolder) -> None:
        """Take over the folder from which work was just restored, so that the work is never without a saved copy."""
        self.forget()
        self._writer.submit(self._use_folder, restored)

    def forget(self) -> None:
        """Delete the autosaved copy and cancel any pending one, as the work has been saved or discarded."""
        self._timer.stop()
        self._latest = None
        self._writer.submit(lambda: self._folder.remove())

    def finish(self) -> None:
        """Delete the autosaved copy, and wait for the writing thread to end."""
        self.forget()
        self._writer.shutdown()

    def _use_folder(self, folder: AutosaveFolder) -> None:
        self._folder = folder

    def _request_project(self) -> None:
        """Ask the worker for the project to save, or put that off if the last write was too recent."""
        wait = DELAY if self._writing else self._next_write_at - monotonic()
        if wait > 0:
            self._timer.start(round(1000 * wait))
        else:
            self._worker.submit(self._collect_project, quiet=True)

    def _collect_project(self, work: Workbench) -> None:
        """Collect the project on the worker's thread, and pass it to the writing thread."""
        self._latest = work.project()
        self._writer.submit(self._write)

    def _write(self) -> None:
        """Write the latest project, on the writing thread. Of a series of failures, only the first is reported."""
        latest = self._latest
        self._latest = None
        began = thread_time()
        if latest is None:
            return
        self._writing = True
        try:
            self._folder.write_project(latest)
            self._warned = False
        except BaseException as error:
            if not self._warned:
                self._warned = True
                if isinstance(error, InputError):
                    self.failed.emit(InputError(f"Autosave failed, so save by hand. {error}"))
                else:
                    self.failed.emit(InternalError(error))
        self._next_write_at = monotonic() + (thread_time() - began) / MAX_TIME_FRACTION
        self._writing = False
