"""How cogsim's inner loops are compiled by numba, and the decorators that mark them.

- `entry_point` marks a function that Python calls.
- `subroutine` marks a function that only compiled code calls, and `inlined` one that an inner loop calls.
- `with_methods` marks a NamedTuple of arrays whose methods compiled code may call, and `hot` a method to inline.

Compiled code never allocates: Python hands it every array, scratch space included. That lets numba's reference
counting be switched off, which otherwise costs more than the arithmetic. An entry point still counts references, so a
subroutine may return arrays only to another subroutine: an entry point would free what it never owned.

The same code also runs as plain Python, and must then give the same bits. So it takes its logs, exponentials and
squares from elementary.py, and sums in a loop.
"""

from collections.abc import Callable
from functools import partial, wraps
from inspect import isfunction
from typing import Any, TypeVar, cast

from numba.core import config
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.types.containers import BaseNamedTuple
from numba.extending import overload_method, register_jitable

from cogsim.compiled.runtime.dispatcher import EntryPoint
from cogsim.compiled.runtime.interpreter import interpret

Function = TypeVar("Function", bound=Callable[..., Any])
Record = TypeVar("Record", bound=type)


class UnbuiltLibrary(JITCodeLibrary):
    """numba's container for a function's code, without the last steps that optimise it and make machine code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class SubroutineCompiler(Compiler):
    """Compiles a subroutine or a method only as far as its entry point needs.

    numba would also build each one alone, with all that it calls, and so take three times as long.
    """

    def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
        super().__init__(typing, target, UnbuiltLibrary(target.codegen(), "subroutine"), *rest)
        self.state.targetctx = self.state.targetctx.subtarget()
        self.state.targetctx.get_executable = lambda *_: [].copy  # never called, but it must be a distinct builtin

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        if function in _hot_methods:
            self.state.flags.forceinline = True
        return super().compile_extra(function)


# There is no fastmath, since log weights need minus infinity, and results must repeat bit for bit.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "pipeline_class": SubroutineCompiler}

_methods: dict[str, dict[type, Callable[..., Any]]] = {}  # by their name, and then by their class
_hot_methods: set[Callable[..., Any]] = set()


def entry_point(function: Function) -> Function:
    """Compile a function that Python calls, and interpret it meanwhile. With NUMBA_DISABLE_JIT=1, only interpret it."""
    if config.DISABLE_JIT:
        return cast(Function, wraps(function)(partial(interpret, function)))
    return cast(Function, EntryPoint(function))


def subroutine(function: Function) -> Function:
    """Let compiled code call a function. When Python calls it, it runs as plain Python."""
    return cast(Function, register_jitable(**OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Like `subroutine`, but its code is copied into each caller, which saves an inner loop the cost of a call."""
    return cast(Function, register_jitable(**OPTIONS, forceinline=True)(function))


def hot(method: Function) -> Function:
    """Inline this one method of this one class.

    A call copies the whole NamedTuple, which an inner loop cannot afford. But to inline every method compiles slowly.
    """
    _hot_methods.add(method)
    return method


def with_methods(record: Record) -> Record:
    """Let compiled code call a NamedTuple's methods. Classes that have the same methods can stand in for one another.

    numba imposes three rules: no two such classes share a name, no method shares a name with a field of any of them,
    and methods that share a name take the same number of arguments.
    """
    for name, method in vars(record).items():
        if isfunction(method) and not name.startswith("_"):
            if name not in _methods:
                _methods[name] = {}
                _dispatch_by_class(name, method)
            _methods[name][record] = method
    return record


def _dispatch_by_class(name: str, first_method: Callable[..., Any]) -> None:
    """Teach numba to find the method of this name in the class of the NamedTuple that it is called on."""

    @overload_method(BaseNamedTuple, name, strict=False, jit_options=OPTIONS | {"forceinline": False})
    @wraps(first_method)  # numba reads the arguments from this
    def select(self: Any, *arguments: Any) -> Callable[..., Any] | None:
        return _methods[name].get(self.instance_class)
