"""Importing compiled modules only when they are used. Declaring a model then does not import numba, which is slow."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType


def importing_on_first_use(package: str) -> Callable[[str], ModuleType]:
    """A `__getattr__` for the package, so that `compiled.priors.crp` imports that module when it is first named."""

    def module_named(name: str) -> ModuleType:
        if not find_spec(f"{package}.{name}"):
            raise AttributeError(name)
        return import_module(f"{package}.{name}")

    return module_named
