"""Running the functions in compiled/ as plain Python, with the same results as their machine code gives.

That is some hundred times slower, but it needs no wait for the compiler, and a debugger can stop in it.
"""

import ctypes
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy as np

is_interpreting: ContextVar[bool] = ContextVar("is_interpreting", default=False)  # in this thread


class NarrowIntegers(np.ndarray):
    """A view of an array of small integers, whose entries are read as 64-bit integers, as compiled code reads them.

    NumPy would otherwise add two 8-bit counts in 8 bits.
    """

    def __getitem__(self, index: Any) -> Any:
        value = super().__getitem__(index)
        return value if isinstance(value, np.ndarray) else np.int64(value)


class Truths(np.ndarray):
    """A view of an array of booleans, whose entries add up as 0 and 1. NumPy would otherwise take + to mean "or"."""

    def __getitem__(self, index: Any) -> Any:
        value = super().__getitem__(index)
        return value if isinstance(value, np.ndarray) else bool(value)


def as_compiled_code_sees(value: Any) -> Any:
    """Return an argument in a form that shares its memory, and whose arithmetic is that of compiled code."""
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(as_compiled_code_sees, value))
    if isinstance(value, np.ndarray):
        if value.dtype.kind == "b":
            return value.view(Truths)
        return value.view(NarrowIntegers) if value.dtype.kind in "iu" and value.itemsize < 8 else value
    if isinstance(value, float):
        return np.float64(value)  # division by it gives infinity, not an error
    return np.int64(value) if isinstance(value, int | np.integer) and not isinstance(value, bool) else value


def interpret(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call the Python function of an entry point, and return what its compiled code would."""
    token = is_interpreting.set(True)
    try:
        with np.errstate(all="ignore"):
            result = function(*map(as_compiled_code_sees, arguments))
    finally:
        is_interpreting.reset(token)
    return result.item() if isinstance(result, np.generic) else result


def ways_to_restore(value: Any) -> Iterator[Callable[[], None]]:
    """Yield a function for each part of an argument that can be changed, which puts back what that part now holds."""
    if isinstance(value, tuple):
        for part in value:
            yield from ways_to_restore(part)
    elif isinstance(value, np.random.Generator):
        yield partial(setattr, value.bit_generator, "state", value.bit_generator.state)
    elif isinstance(value, np.ndarray) and value.flags.writeable:
        yield partial(np.copyto, value, value.copy())
    elif isinstance(value, np.void) and value.flags.writeable:
        for name in value.dtype.names or ():
            yield partial(value.__setitem__, name, value[name])


class InterpretedCall:
    """One call of an entry point, which is interpreted on a thread of its own so that it can be given up half-way."""

    def __init__(self, function: Callable[..., Any], arguments: Sequence[Any]) -> None:
        self.has_answer = threading.Event()  # it is never set if the call fails in a way that compiled code might not
        self._result: Any = None
        self._error: FloatingPointError | None = None
        self._restorers = list(ways_to_restore(tuple(arguments)))
        self._may_be_interrupted = threading.Lock()  # guards `_is_running`
        self._is_running = True
        self._thread = threading.Thread(target=self._run, args=(function, arguments), daemon=True)
        self._thread.start()

    def _run(self, function: Callable[..., Any], arguments: Sequence[Any]) -> None:
        try:
            with suppress(Exception):
                try:
                    self._result = interpret(function, *arguments)
                except FloatingPointError as error:  # the samplers raise this themselves
                    self._error = error
                self.has_answer.set()
            with self._may_be_interrupted:
                self._is_running = False
        except SystemExit:  # raised by `give_up`
            pass

    def answer(self) -> Any:
        """Return what the function returned, or raise what it raised."""
        if self._error:
            raise self._error
        return self._result

    def give_up(self) -> None:
        """Stop the call, and leave its arguments as they were before it began."""
        with self._may_be_interrupted:
            if self._is_running:
                thread = ctypes.c_ulong(self._thread.ident or 0)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(SystemExit))
        self._thread.join()
        for restore in self._restorers:
            restore()
