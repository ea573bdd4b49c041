"""BLAS sums in another order on several threads, and a result must not depend on the machine's cores."""

from importlib import import_module
from typing import Any


def on_one_thread() -> Any:
    """From now on or, as a context, until it ends."""
    from threadpoolctl import threadpool_limits

    import_module("scipy.linalg")  # which has a BLAS of its own
    return threadpool_limits(1)
