"""How kernels are compiled.

Kernels never allocate: Python hands them every array, scratch space included. That lets numba's
reference counting be switched off, which otherwise costs more than the arithmetic. A kernel itself still
counts, so a part may return arrays only to another part: a kernel would free what it never owned.
"""

from collections.abc import Callable
from functools import wraps
from inspect import isfunction
from typing import Any, TypeVar, cast

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.types.containers import BaseNamedTuple
from numba.extending import overload_method, register_jitable

from cogsim.compiled.runtime.disk_cache import DiskCache

Function = TypeVar("Function", bound=Callable[..., Any])
Record = TypeVar("Record", bound=type)


class Unbuilt(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class PartCompiler(Compiler):
    """A part only ever runs within a kernel. numba would also optimise and build it alone, with all that it calls."""

    def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
        super().__init__(typing, target, Unbuilt(target.codegen(), "part"), *rest)
        self.state.targetctx = self.state.targetctx.subtarget()
        self.state.targetctx.get_executable = lambda *_: [].copy  # never called, but it must be a distinct builtin


# No fastmath: log weights need minus infinity, and results must repeat bit for bit.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "pipeline_class": PartCompiler}

_methods: dict[str, dict[type, Callable[..., Any]]] = {}
_hot: set[str] = set()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = DiskCache(function)
    return cast(Function, compiled)


def part(function: Function) -> Function:
    """Let kernels call a function. Called from Python it stays plain Python."""
    return cast(Function, register_jitable(**OPTIONS)(function))


def inner(function: Function) -> Function:
    """A part that an inner loop calls, and so is inlined."""
    return cast(Function, register_jitable(**OPTIONS, forceinline=True)(function))


def hot(method: Function) -> Function:
    """Inline a method of an inner loop. A call copies the whole record; but inlining everything compiles slowly."""
    _hot.add(method.__name__)
    return method


def with_methods(record: Record) -> Record:
    """Let kernels call a NamedTuple's methods; classes that share method names are interchangeable.

    No two such classes may share a name, and no method may share one with any record's field.
    """
    for name, method in vars(record).items():
        if isfunction(method) and not name.startswith("_"):
            if name not in _methods:
                _methods[name] = {}
                _dispatch_by_class(name, method)
            _methods[name][record] = method
    return record


def _dispatch_by_class(name: str, pattern: Callable[..., Any]) -> None:
    @overload_method(BaseNamedTuple, name, strict=False, jit_options=OPTIONS | {"forceinline": name in _hot})
    @wraps(pattern)  # numba reads the arguments' names from this
    def select(self: Any, *arguments: Any) -> Callable[..., Any] | None:
        return _methods[name].get(self.instance_class)
