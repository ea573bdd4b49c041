"""BLAS sums in another order on several threads, and a result must not depend on the machine's cores.

The limit on its threads belongs to the whole process, so one piece of work cannot have many while another has one.
All of cogsim's arithmetic therefore has one. The user's own limit comes back when the last piece of work ends.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any


class SharedLimit:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._first: Any = None  # which remembers the limits from before

    def acquire(self) -> None:
        with self._lock:
            limit = libraries().limit(limits=1)  # by every thread, as some libraries keep a limit for each
            if not self._holders:
                self._first = limit
            self._holders += 1

    def release(self) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._first.restore_original_limits()


_limit, _this_thread = SharedLimit(), threading.local()


@cache
def libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    import_module("scipy.linalg")  # which has a BLAS of its own
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def on_one_thread() -> Iterator[None]:
    """As a context or as a decorator. It may be nested, and entered by several threads at once."""
    if getattr(_this_thread, "is_limited", False):
        yield
        return
    _limit.acquire()
    _this_thread.is_limited = True
    try:
        yield
    finally:
        _this_thread.is_limited = False
        _limit.release()
