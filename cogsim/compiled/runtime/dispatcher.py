"""Choosing how to run each call of an entry point, so that nobody waits for the compiler to take a first step.

Machine code is used if this process or the cache on disk has it. If not, another process compiles it, and calls are
interpreted until that is done. Both give the same bits, so no result depends on when that happens.
"""

import os
import pickle
import subprocess
import threading
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from numba.core.registry import CPUDispatcher

from cogsim import progress
from cogsim.compiled.runtime import compiler_process
from cogsim.compiled.runtime.disk_cache import DiskCache
from cogsim.compiled.runtime.interpreter import InterpretedCall, is_interpreting

WAIT_FOR_COMPILER = "COGSIM_WAIT_FOR_COMPILER"  # an environment variable. If it is 1, nothing is interpreted
POLL_SECONDS = 0.05
SLOW_CALL_SECONDS = 0.5  # an interpreted call that takes longer than this reports that it is waiting for the compiler


class EntryPoint(CPUDispatcher):
    """A function that Python calls and numba compiles, once for each signature (the types of its arguments)."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, targetoptions={"nopython": True, "nogil": True, "error_model": "numpy"})
        self._cache = DiskCache(function)
        self._compilers: dict[Any, subprocess.Popen[bytes] | None] = {}  # by signature; None if it could not be started
        self._starting_a_compiler = threading.Lock()

    def _compile_for_args(self, *arguments: Any) -> Callable[..., Any]:
        """Return what to call with these arguments. numba asks only when it has no machine code for their types."""
        if is_interpreting.get():  # one entry point is calling another, whose machine code will be part of the first's
            return self.py_func
        signature = tuple(self.typeof_pyval(argument) for argument in arguments)
        compiler = self._compiler_of(signature)
        if compiler and compiler.poll() is None:
            return partial(self._interpret_until_compiled, compiler)
        # This loads the cached code. If the other process left none, it compiles here, where any error can be seen.
        return super()._compile_for_args(*arguments)

    def _compiler_of(self, signature: Any) -> "subprocess.Popen[bytes] | None":
        """Return the process that compiles this signature, starting it if need be, or None if there is to be none."""
        with self._starting_a_compiler:
            if signature not in self._compilers:
                cache_file = self._cache.file_of(signature, self.targetctx.codegen())
                if os.environ.get(WAIT_FOR_COMPILER) == "1" or os.access(cache_file, os.F_OK):
                    return None
                try:
                    process = compiler_process.start(self.__module__, self.__name__, signature, cache_file)
                except (OSError, pickle.PicklingError):
                    process = None
                self._compilers[signature] = process
            return self._compilers[signature]

    def _interpret_until_compiled(self, compiler: "subprocess.Popen[bytes]", *arguments: Any) -> Any:
        """Interpret a call. If the compiler finishes first, or Python cannot do it, begin again with machine code."""
        call = InterpretedCall(self.py_func, arguments)
        slow_at = perf_counter() + SLOW_CALL_SECONDS
        try:
            while not call.has_answer.wait(POLL_SECONDS) and compiler.poll() is None:
                if perf_counter() > slow_at:
                    progress.report(compiler_process.COMPILING)
        except BaseException:  # it was cancelled, or Ctrl-C was pressed
            call.give_up()
            raise
        if call.has_answer.is_set():
            return call.answer()
        call.give_up()
        return self(*arguments)


def with_leading_arguments(function: Callable[..., Any], *leading: Any) -> Callable[..., Any]:
    """Like `partial`, for an entry point that is called very often and whose remaining arguments are all arrays.

    On every call numba works out the type of each argument, which for a model's whole state can take longer than the
    call itself. Here that is done once for the leading arguments.
    """
    machine_code: dict[Any, Callable[..., Any]] = {}  # by the types of the arrays

    def call(*arrays: np.ndarray) -> Any:
        types = tuple([(array.dtype, array.ndim, array.flags.num) for array in arrays])
        if known := machine_code.get(types):
            return known(*leading, *arrays)
        result = function(*leading, *arrays)
        if isinstance(function, EntryPoint) and function.overloads:
            signature = tuple(function.typeof_pyval(argument) for argument in (*leading, *arrays))
            if signature in function.overloads:  # it is not there while the call is being interpreted
                machine_code[types] = function.overloads[signature].entry_point
        return result

    return call
