"""Cholesky factorisation and triangular solves for large matrices, done in place.

A matrix may be the first rows and columns of a larger square array. SciPy's own LAPACK is called directly, since its
Python wrappers would copy the matrix and hold the GIL. A lower triangle that is stored by rows is an upper one to
Fortran, which is why the calls pass "U".
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address

SCALARS: dict[type, Any] = {int: np.intc, float: float, str: "S1"}  # the NumPy type in which Fortran takes each


@cache
def find_routine(library: str, name: str, argument_count: int) -> Any:
    """Return a callable for the Fortran routine of this name in SciPy's "lapack" or "blas" library."""
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * argument_count)(address)


def call_routine(library: str, name: str, *arguments: Any) -> None:
    """Call a LAPACK or BLAS routine. Fortran takes every argument by address, so each scalar is put in an array."""
    arrays = [each if isinstance(each, np.ndarray) else np.array(each, SCALARS[type(each)]) for each in arguments]
    find_routine(library, name, len(arrays))(*(each.ctypes.data for each in arrays))


def leading_dimension(square: np.ndarray) -> int:
    """Return how many numbers apart the rows of a square matrix are in memory, which LAPACK needs to know."""
    assert square.dtype == float and square.shape[0] == square.shape[1] and square.strides[1] == square.itemsize
    return square.strides[0] // square.itemsize


def factorise_cholesky(lower: np.ndarray) -> bool:
    """Overwrite the lower triangle of a symmetric matrix A with its Cholesky factor L, for which L Lᵀ = A.

    Return whether that succeeded, which it does if A is positive definite.
    """
    failed = np.zeros(1, np.intc)
    if len(lower):
        call_routine("lapack", "dpotrf", "U", len(lower), lower, leading_dimension(lower), failed)
    return not failed[0]


def invert_from_cholesky(cholesky: np.ndarray) -> None:
    """Overwrite the Cholesky factor L of a matrix with the lower triangle of that matrix's inverse, (L Lᵀ)⁻¹."""
    call_routine("lapack", "dpotri", "U", len(cholesky), cholesky, leading_dimension(cholesky), np.zeros(1, np.intc))


def solve_triangular(cholesky: np.ndarray, rows: np.ndarray, transposed: bool = False) -> np.ndarray:
    """Overwrite each of `rows` with L⁻¹ row or, if `transposed`, with L⁻ᵀ row, and return the same array.

    L is the lower triangular matrix `cholesky`. `rows` may also be a single vector.
    """
    assert rows.dtype == float and rows.flags.c_contiguous and rows.shape[-1] == len(cholesky)
    size = len(cholesky)
    form = "N" if transposed else "T"  # Fortran already sees L as its transpose
    if rows.size and rows.size == size:
        call_routine("blas", "dtrsv", "U", form, "N", size, cholesky, leading_dimension(cholesky), rows, 1)
    elif rows.size:
        call_routine(
            "blas",
            "dtrsm",
            "L",
            "U",
            form,
            "N",
            size,
            len(rows),
            1.0,
            cholesky,
            leading_dimension(cholesky),
            rows,
            size,
        )
    return rows
