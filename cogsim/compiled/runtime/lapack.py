"""Large triangular algebra in place, on the first rows and columns of a square array.

SciPy's own LAPACK is called directly: its wrappers would copy the matrix, and hold the GIL. A lower triangle stored
by rows is Fortran's upper one.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address

SCALARS: dict[type, Any] = {int: np.intc, float: float, str: "S1"}


@cache
def routine(library: str, name: str, arguments: int) -> Any:
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * arguments)(address)


def call(library: str, name: str, *arguments: Any) -> None:
    """Fortran takes everything by address."""
    held = [each if isinstance(each, np.ndarray) else np.array(each, SCALARS[type(each)]) for each in arguments]
    routine(library, name, len(held))(*(each.ctypes.data for each in held))


def stride(square: np.ndarray) -> int:
    assert square.dtype == float and square.shape[0] == square.shape[1] and square.strides[1] == square.itemsize
    return square.strides[0] // square.itemsize


def factor(lower: np.ndarray) -> bool:
    """A ← L, where L Lᵀ = A. Returns whether A was positive definite."""
    failed = np.zeros(1, np.intc)
    if len(lower):
        call("lapack", "dpotrf", "U", len(lower), lower, stride(lower), failed)
    return not failed[0]


def invert(root: np.ndarray) -> None:
    """L ← the lower triangle of (L Lᵀ)⁻¹."""
    call("lapack", "dpotri", "U", len(root), root, stride(root), np.zeros(1, np.intc))


def solve(root: np.ndarray, rows: np.ndarray, transposed: bool = False) -> np.ndarray:
    """Each row ← L⁻¹ row, or L⁻ᵀ row. Returns the same array."""
    assert rows.dtype == float and rows.flags.c_contiguous and rows.shape[-1] == len(root)
    size, form = len(root), "N" if transposed else "T"
    if rows.size and rows.size == size:
        call("blas", "dtrsv", "U", form, "N", size, root, stride(root), rows, 1)
    elif rows.size:
        call("blas", "dtrsm", "L", "U", form, "N", size, len(rows), 1.0, root, stride(root), rows, size)
    return rows
