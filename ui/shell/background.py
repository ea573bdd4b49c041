"""Running a long job, such as a study, on its own thread, so that the main window's run can still be used."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QObject, Signal

from cogsim import progress
from cogsim.errors import InputError
from cogsim.session.faults import InternalError


class BackgroundRunner(QObject):
    """Runs one job at a time on a background thread. Starting another job cancels the one under way.

    Only the job's progress reports whose task name begins with `task` are passed on by the `progressed` signal.
    """

    progressed = Signal(str, int, int)  # the task's name, the amount done, and the total
    _ended = Signal(object)

    def __init__(self, task: str, parent: QObject) -> None:
        super().__init__(parent)
        self._task = task
        self._thread = ThreadPoolExecutor(1, "cogsim background")
        self._current_job: object = None  # the job whose result is awaited; any other job stops at its next report
        self._ended.connect(self._deliver_result)

    @property
    def busy(self) -> bool:
        return self._current_job is not None

    def start(self, job: Callable[[], Any], done: Callable[[Any], None], failed: Callable[[InputError], None]) -> None:
        """Run `job` in the background. Then, on the window's thread, call `done` with its result or `failed` with its
        error. Neither is called if the job is cancelled.
        """

        def watch(task: str, count: int, total: int) -> None:
            if self._current_job is not job:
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
                self._ended.emit((job, failed, error if isinstance(error, InputError) else InternalError(error)))

        self._current_job = job
        self._thread.submit(work)

    def cancel(self) -> None:
        self._current_job = None

    def finish(self) -> None:
        """Cancel the current job, and wait for the thread to end."""
        self.cancel()
        self._thread.shutdown()

    def _deliver_result(self, ended: tuple[object, Callable[[Any], None], Any]) -> None:
        """Pass a finished job's result or error to its callback, unless the job has been cancelled meanwhile."""
        job, callback, result = ended
        if job is self._current_job:
            self._current_job = None
            callback(result)
