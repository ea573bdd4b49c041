"""Ignoring a library's warnings on one thread only.

`warnings.catch_warnings` swaps the filters of the whole process. While it lasts it hides other threads' warnings, and
two uses that overlap can leave every warning hidden permanently.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, cast

_is_silenced = ContextVar("is_silenced", default=False)


class MatchesOnSilencedThreads(type):
    """A metaclass that makes `issubclass(anything, cls)` true on a silenced thread, and false on any other."""

    def __subclasscheck__(cls, category: type) -> bool:
        return _is_silenced.get()


class SilencedWarning(Warning, metaclass=MatchesOnSilencedThreads):
    """A warning category whose filter matches every warning on a silenced thread, and none on any other thread."""


FILTER = ("ignore", None, SilencedWarning, None, 0)


@contextmanager
def ignoring_warnings() -> Iterator[None]:
    """Ignore every warning that this thread raises within the block. Other threads are not affected."""
    token = _is_silenced.set(True)
    filters = cast(list[Any], warnings.filters)
    filters.insert(0, FILTER)
    try:
        yield
    finally:
        with suppress(ValueError):  # the filters have been reset meanwhile
            filters.remove(FILTER)
        _is_silenced.reset(token)
