"""Long work reports that it is alive; whoever is watching may show that, or cancel it."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

Watcher = Callable[[str, int, int], None]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


class Cancelled(Exception):
    """Raised by a watcher to stop the work that it watches."""


def report(task: str = "", done: int = 0, total: int = 0) -> None:
    """Call wherever it is safe to be cancelled. A total of 0 is unknown; no task means still the same one."""
    if watcher := _watcher.get():
        watcher(task, done, total)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def cancelling_once(condition: Callable[[], bool]) -> Watcher:
    """The present watcher, with one more reason to cancel."""
    watcher = _watcher.get()

    def watch(task: str, done: int, total: int) -> None:
        if condition():
            raise Cancelled
        if watcher:
            watcher(task, done, total)

    return watch


def keeping_to_itself() -> Watcher:
    """The present watcher, which can still cancel, but is not told of lesser tasks."""
    watcher = _watcher.get()
    return lambda *_: watcher("", 0, 0) if watcher else None


def give_way() -> None:
    """Let other threads have the cores before this one, for the rest of its life."""
    if sys.platform == "linux":  # elsewhere it would slow the whole process
        os.nice(10)


def side_by_side(jobs: Sequence[Callable[[], object]]) -> None:
    """Run jobs on threads, under this one's watcher. If one fails, or Ctrl-C is pressed, the others are cancelled."""
    if len(jobs) < 2:
        for job in jobs:
            job()
        return
    stopped = Event()
    watch = cancelling_once(stopped.is_set)

    def run(job: Callable[[], object]) -> None:
        with watching(watch):
            job()

    with ThreadPoolExecutor(len(jobs)) as threads:
        try:
            for future in as_completed([threads.submit(run, job) for job in jobs]):
                future.result()
        finally:
            stopped.set()
