"""Long work on a thread of its own, so that the workbench stays free."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QObject, Signal

from cogsim import progress
from cogsim.errors import InputError
from cogsim.session.faults import Fault


class Background(QObject):
    """One job at a time: starting another cancels it."""

    progressed = Signal(str, int, int)
    _ended = Signal(object)

    def __init__(self, task: str, parent: QObject) -> None:
        super().__init__(parent)
        self._task, self._thread = task, ThreadPoolExecutor(1, "cogsim background")
        self._wanted: object = None
        self._ended.connect(self._call)

    @property
    def busy(self) -> bool:
        return self._wanted is not None

    def start(self, job: Callable[[], Any], done: Callable[[Any], None], failed: Callable[[InputError], None]) -> None:
        def watch(task: str, count: int, total: int) -> None:
            if self._wanted is not job:
                raise progress.Cancelled
            if task.startswith(self._task):
                self.progressed.emit(task, count, total)

        def work() -> None:
            try:
                with progress.watching(watch):
                    progress.report()
                    self._ended.emit((job, done, job()))
            except progress.Cancelled:
                pass
            except BaseException as error:
                self._ended.emit((job, failed, error if isinstance(error, InputError) else Fault(error)))

        self._wanted = job
        self._thread.submit(work)

    def cancel(self) -> None:
        self._wanted = None

    def finish(self) -> None:
        self.cancel()
        self._thread.shutdown()

    def _call(self, ended: tuple[object, Callable[[Any], None], Any]) -> None:
        job, callback, result = ended
        if job is self._wanted:
            self._wanted = None
            callback(result)
