"""Ignoring a library's warnings on one thread.

`warnings.catch_warnings` swaps the filters of the whole process. While it lasts it hides other threads' warnings, and
two that overlap can leave every warning hidden for good.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, cast

_is_silenced = ContextVar("is_silenced", default=False)


class MatchingWhereSilenced(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return _is_silenced.get()


class Silenced(Warning, metaclass=MatchingWhereSilenced):
    """A filter for this category matches every warning on a thread that is silenced, and none on any other."""


FILTER = ("ignore", None, Silenced, None, 0)


@contextmanager
def ignoring_warnings() -> Iterator[None]:
    token, filters = _is_silenced.set(True), cast(list[Any], warnings.filters)
    filters.insert(0, FILTER)
    try:
        yield
    finally:
        with suppress(ValueError):  # the filters have been reset meanwhile
            filters.remove(FILTER)
        _is_silenced.reset(token)
