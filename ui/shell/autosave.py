"""Keeping a copy of unsaved work, and finding the copies that a crash left behind."""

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
from cogsim.files import made_folder, replacing
from cogsim.session.faults import Fault
from cogsim.session.workbench import Workbench
from cogsim.ui.shell.worker import Worker

DELAY, DELAY_WHILE_PLAYING = 1.0, 20.0  # seconds from a change to its copy
SHARE = 0.05  # of the time, at most, goes on writing
COPY, NOTE = f"work{project.SUFFIX}", "about.txt"


def home() -> Path:
    return user_state_path("cogsim", appauthor=False) / "autosave"


class Locker:
    """One window's folder. Its lock lapses when the process dies."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.copy = folder, folder / COPY
        self._lock = QLockFile(str(folder / "lock"))
        self._lock.setStaleLockTime(0)  # never by age

    @property
    def about(self) -> str:
        """What the copy holds, and when it was made."""
        when = datetime.fromtimestamp(self.copy.stat().st_mtime).strftime("%d %B at %H:%M").lstrip("0")
        note = self.folder / NOTE
        return f"{note.read_text('utf-8', 'replace')}, {when}" if note.exists() else when

    def keep(self, work: project.Project) -> None:
        made_folder(self.folder)
        self.claim()
        project.write(self.copy, work)
        setup = work.entries[work.active].setup
        with replacing(self.folder / NOTE) as note:
            note.write_text(f"{setup.model.title} on {setup.data.source}", "utf-8", "replace")

    def claim(self) -> bool:
        return self._lock.isLocked() or self._lock.tryLock(0)

    def release(self) -> None:
        self._lock.unlock()

    def remove(self) -> None:
        self.release()
        shutil.rmtree(self.folder, ignore_errors=True)


def left_behind() -> list[Locker]:
    """The newest first. Those of windows that are open are not among them."""
    lockers = [Locker(copy.parent) for copy in home().glob(f"*/{COPY}")]
    return sorted(filter(Locker.claim, lockers), key=lambda locker: -locker.copy.stat().st_mtime)


class Autosave(QObject):
    """Histories never change, so they are written on a thread of their own while the run goes on."""

    failed = Signal(InputError)

    def __init__(self, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self._worker, self._locker = worker, Locker(home() / token_hex(6))
        self._writer = ThreadPoolExecutor(1, "cogsim autosave", progress.give_way)
        self._rested_at, self._writing, self._warned = 0.0, False, False
        self._latest: project.Project | None = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._when_due)

    def note_change(self, playing: bool = False) -> None:
        wait = round(1000 * (DELAY_WHILE_PLAYING if playing else DELAY))
        if not self._timer.isActive() or self._timer.remainingTime() > wait:
            self._timer.start(wait)

    def adopt(self, restored: Locker) -> None:
        """Its copy is this window's from now on, so there is no moment without one."""
        self.forget()
        self._writer.submit(setattr, self, "_locker", restored)

    def forget(self) -> None:
        """The work is saved, or the user has let it go."""
        self._timer.stop()
        self._latest = None
        self._writer.submit(lambda: self._locker.remove())

    def finish(self) -> None:
        self.forget()
        self._writer.shutdown()

    def _when_due(self) -> None:
        rest = DELAY if self._writing else self._rested_at - monotonic()
        if rest > 0:
            self._timer.start(round(1000 * rest))
        else:
            self._worker.submit(self._take, quiet=True)

    def _take(self, work: Workbench) -> None:
        self._latest = work.project()
        self._writer.submit(self._write)

    def _write(self) -> None:
        latest, self._latest, began = self._latest, None, thread_time()
        if latest is None:
            return
        self._writing = True
        try:
            self._locker.keep(latest)
            self._warned = False
        except BaseException as error:
            if not self._warned:
                self._warned, known = True, isinstance(error, InputError)
                self.failed.emit(InputError(f"Autosave failed, so save by hand. {error}") if known else Fault(error))
        self._rested_at, self._writing = monotonic() + (thread_time() - began) / SHARE, False
