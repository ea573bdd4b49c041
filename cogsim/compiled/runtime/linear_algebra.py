"""Small dense linear algebra in place. Scalar loops compile and run faster here than np.linalg."""

import math

import numpy as np

from cogsim.compiled.runtime.jit import subroutine


@subroutine
def cholesky(matrix: np.ndarray, size: int, least: float) -> float:
    """Overwrite the lower triangle with its factor L, and return log det L.

    Callers add a prior to the diagonal, so no squared pivot is below `least` but by rounding.
    """
    log_determinant = 0.0
    for i in range(size):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = rest / matrix[j, j] if j < i else math.sqrt(max(rest, least))
        log_determinant += math.log(matrix[i, i])
    return log_determinant


@subroutine
def add_scaled(target: np.ndarray, scale: float, source: np.ndarray) -> None:
    for index in range(len(target)):
        target[index] += scale * source[index]


@subroutine
def solve_lower(root: np.ndarray, size: int, rows: np.ndarray, start: int, stop: int) -> None:
    """rows ← L⁻¹ rows, in the columns from start to stop."""
    for i in range(size):
        row = rows[i][start:stop]
        for j in range(i):
            if root[i, j] != 0:
                add_scaled(row, -root[i, j], rows[j][start:stop])
        for column in range(len(row)):
            row[column] /= root[i, i]


@subroutine
def solve_upper(root: np.ndarray, size: int, rows: np.ndarray, start: int, stop: int) -> None:
    """rows ← L⁻ᵀ rows, in the columns from start to stop."""
    for i in range(size - 1, -1, -1):
        row = rows[i][start:stop]
        for j in range(i + 1, size):
            if root[j, i] != 0:
                add_scaled(row, -root[j, i], rows[j][start:stop])
        for column in range(len(row)):
            row[column] /= root[i, i]


@subroutine
def copy(target: np.ndarray, source: np.ndarray) -> None:
    for index in range(target.size):
        target.flat[index] = source.flat[index]


@subroutine
def clear(values: np.ndarray) -> None:
    for index in range(values.size):
        values.flat[index] = 0


@subroutine
def as_matrix(memory: np.ndarray, rows: int, columns: int) -> tuple[np.ndarray]:
    """The start of an array, seen as a matrix of this shape.

    It comes in a tuple, since numba cannot return a bare view while reference counting is off.
    """
    return (memory.reshape(memory.size)[: rows * columns].reshape(rows, columns),)
