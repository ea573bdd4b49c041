"""Long work reports that it is alive; whoever is watching may show that, or cancel it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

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
