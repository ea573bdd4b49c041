"""Progress reports and cancellation for long computations.

A computation calls `report` from time to time. That calls the current watcher, a function which may show the progress,
or raise `Cancelled` to stop the computation.
"""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

Watcher = Callable[[str, int, int], None]  # called with the task's name, the steps done and the total steps

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


class Cancelled(Exception):
    """Raised by a watcher to stop the work that it watches."""


def report(task: str = "", done: int = 0, total: int = 0) -> None:
    """Tell the current watcher, if any, that `done` of the `total` steps of `task` are finished.

    The watcher may raise `Cancelled`, so call this only where it is safe to stop. A total of 0 means that the total is
    unknown, and an empty task means that the previous one is still going on.
    """
    if watcher := _watcher.get():
        watcher(task, done, total)


def current_watcher() -> Watcher:
    """Return the watcher that this thread's reports now go to, or else one that ignores them."""
    return _watcher.get() or (lambda task, done, total: None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Send every progress report that this thread makes within the block to `watcher`."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def cancelling_when(condition: Callable[[], bool]) -> Watcher:
    """Return a watcher that passes reports to the current one, but cancels the work once `condition()` is true."""
    watcher = current_watcher()

    def watch(task: str, done: int, total: int) -> None:
        if condition():
            raise Cancelled
        watcher(task, done, total)

    return watch


def hiding_subtasks() -> Watcher:
    """Return a watcher that hides the progress of subtasks from the current watcher, which can still cancel them."""
    watcher = current_watcher()
    return lambda *_: watcher("", 0, 0)


def lower_thread_priority() -> None:
    """Lower the calling thread's priority for the rest of its life, so that other threads run first (Linux only)."""
    if sys.platform == "linux":  # elsewhere it would slow the whole process
        os.nice(10)


def run_in_parallel(jobs: Sequence[Callable[[], object]]) -> None:
    """Run each job on its own thread, reporting to the caller's watcher, and wait for all of them.

    If one job fails, or Ctrl-C is pressed, the others are cancelled.
    """
    if len(jobs) < 2:
        for job in jobs:
            job()
        return
    stopped = Event()
    watch = cancelling_when(stopped.is_set)

    def run(job: Callable[[], object]) -> None:
        with watching(watch):
            job()

    with ThreadPoolExecutor(len(jobs)) as threads:
        try:
            for future in as_completed([threads.submit(run, job) for job in jobs]):
                future.result()
        finally:
            stopped.set()
