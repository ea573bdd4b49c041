"""Limits BLAS, the linear algebra library under NumPy and SciPy, to one thread while cogsim computes.

On several threads BLAS adds numbers in a different order, and a result must not depend on the machine's cores. The
limit belongs to the whole process, so one computation cannot use many threads while another uses one. All of cogsim's
arithmetic therefore uses one. The user's own limit is restored when the last computation ends.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any


class BlasThreadLimit:
    """Counts the threads that need BLAS limited to one thread, and restores the old limits when none is left."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._first_limiter: Any = None  # the first threadpoolctl limiter, which remembers the original limits

    def acquire(self) -> None:
        """Limit BLAS to one thread, until a matching call of `release`."""
        with self._lock:
            # Every thread sets the limit, because some libraries keep a separate one for each thread.
            limit = blas_libraries().limit(limits=1)
            if not self._holders:
                self._first_limiter = limit
            self._holders += 1

    def release(self) -> None:
        """End this thread's hold on the limit, and restore the original limits if no other thread holds it."""
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._first_limiter.restore_original_limits()


_limit = BlasThreadLimit()
_this_thread = threading.local()


@cache
def blas_libraries() -> Any:
    """Return a threadpoolctl controller for the BLAS libraries that NumPy and SciPy have loaded."""
    from threadpoolctl import ThreadpoolController

    import_module("scipy.linalg")  # SciPy has its own copy of BLAS, which must be loaded to be found
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def on_one_thread() -> Iterator[None]:
    """Limit BLAS to one thread within a `with` block or a decorated function, so that results are reproducible.

    It may be nested, and entered by several threads at once.
    """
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
