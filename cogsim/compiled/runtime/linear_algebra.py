"""Linear algebra on small dense arrays, done in place. At this size, loops compile and run faster than np.linalg."""

import numpy as np

from cogsim.compiled.runtime.elementary import log, sqrt
from cogsim.compiled.runtime.jit import subroutine


@subroutine
def cholesky(matrix: np.ndarray, size: int, min_squared_pivot: float) -> float:
    """Overwrite the lower triangle of `matrix[:size, :size]` with its Cholesky factor L, and return log det L.

    The square of each of L's diagonal entries is kept at `min_squared_pivot` or above. Callers add a prior to the
    matrix's diagonal, so only rounding error could take it lower.
    """
    log_determinant = 0.0
    for i in range(size):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = rest / matrix[j, j] if j < i else sqrt(max(rest, min_squared_pivot))
        log_determinant += log(matrix[i, i])
    return log_determinant


@subroutine
def add_scaled(target: np.ndarray, scale: float, source: np.ndarray) -> None:
    """Do `target += scale * source` for two vectors, without allocating memory."""
    for index in range(len(target)):
        target[index] += scale * source[index]


@subroutine
def solve_lower(root: np.ndarray, size: int, rows: np.ndarray, start: int, stop: int) -> None:
    """Overwrite `rows[:size, start:stop]` with L⁻¹ times it, where L is the lower triangle of `root[:size, :size]`."""
    for i in range(size):
        row = rows[i][start:stop]
        for j in range(i):
            if root[i, j] != 0:
                add_scaled(row, -root[i, j], rows[j][start:stop])
        for column in range(len(row)):
            row[column] /= root[i, i]


@subroutine
def solve_upper(root: np.ndarray, size: int, rows: np.ndarray, start: int, stop: int) -> None:
    """Overwrite `rows[:size, start:stop]` with L⁻ᵀ times it, where L is the lower triangle of `root[:size, :size]`."""
    for i in range(size - 1, -1, -1):
        row = rows[i][start:stop]
        for j in range(i + 1, size):
            if root[j, i] != 0:
                add_scaled(row, -root[j, i], rows[j][start:stop])
        for column in range(len(row)):
            row[column] /= root[i, i]


@subroutine
def copy(target: np.ndarray, source: np.ndarray) -> None:
    """Fill `target` with the first entries of `source`, without allocating memory."""
    for index in range(target.size):
        target.flat[index] = source.flat[index]


@subroutine
def clear(values: np.ndarray) -> None:
    """Set every entry of an array to zero."""
    for index in range(values.size):
        values.flat[index] = 0


@subroutine
def as_matrix(memory: np.ndarray, rows: int, columns: int) -> tuple[np.ndarray]:
    """Return a view of the first rows × columns entries of `memory`, as a matrix of that shape.

    The view comes in a tuple, since numba cannot return a bare view while reference counting is off.
    """
    return (memory.reshape(memory.size)[: rows * columns].reshape(rows, columns),)
