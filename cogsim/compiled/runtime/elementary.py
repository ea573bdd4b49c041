"""Elementary functions that give the same bits whether the code that calls them is compiled or interpreted.

Compiled code calls the C library, whose log of 0 is minus infinity. Python's `math` raises an error instead, and has a
log gamma of its own. So code in compiled/ takes these functions from here. That includes `square`, since
the compiler and Python round `x ** 2` differently.
"""

import ctypes
import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, cast

import llvmlite.binding
import numpy as np
from numba.core.registry import cpu_target
from numba.extending import typeof_impl

from cogsim.compiled.runtime.jit import inlined


class CFunction:
    """A function of the C library. To numba it is the function of `math` that has the same name."""

    def __init__(self, in_math: Callable[..., float], argument_count: int = 1) -> None:
        self.in_math = in_math
        self._prototype = ctypes.PYFUNCTYPE(ctypes.c_double, *[ctypes.c_double] * argument_count)

    @cached_property
    def _in_c(self) -> Callable[..., float]:
        """The very function that compiled code is linked to."""
        cpu_target.target_context.codegen()  # this tells LLVM where the C library is
        return self._prototype(llvmlite.binding.address_of_symbol(self.in_math.__name__))

    def __call__(self, *arguments: float) -> float:
        # Dividing by a NumPy float that is 0 raises no error, and nor does it in compiled code.
        return cast(float, np.float64(self._in_c(*arguments)))


@typeof_impl.register(CFunction)
def _as_in_math(function: CFunction, context: Any) -> Any:
    return cpu_target.typing_context.resolve_value_type(function.in_math)


exp = CFunction(math.exp)
expm1 = CFunction(math.expm1)
lgamma = CFunction(math.lgamma)
log = CFunction(math.log)
log1p = CFunction(math.log1p)
raised = CFunction(math.pow, argument_count=2)  # raised(x, y) is x to the power y
sin = CFunction(math.sin)
sqrt = CFunction(math.sqrt)


@inlined
def square(x: float) -> float:
    return x * x
