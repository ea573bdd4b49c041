"""BLAS sums in another order on several threads, and a result must not depend on the machine's cores."""

from functools import cache
from importlib import import_module
from typing import Any


def on_one_thread() -> Any:
    """From now on or, as a context, until it ends."""
    return libraries().limit(limits=1)


@cache
def libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    import_module("scipy.linalg")  # which has a BLAS of its own
    return ThreadpoolController()
