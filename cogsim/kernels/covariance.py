"""Covariance functions as sums of products, and growing a Cholesky factor by a point.

With r² = Σ ((x − x′) / ℓ)², each factor is amplitude² times:

    rbf                  exp(−r² / 2)
    matern               exp(−r), (1 + √3 r) exp(−√3 r), or (1 + √5 r + 5 r² / 3) exp(−√5 r)
    rational-quadratic   (1 + r² / (2 α))^−α
    periodic             exp(−2 Σ sin²(π (x − x′) / period) / ℓ²)
    polynomial, linear   (offset + Σ (x − c)(x′ − c))^degree
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.kernels.jit import kernel, part

RBF, MATERN, RATIONAL_QUADRATIC, PERIODIC, POLYNOMIAL = range(5)


class Factors(NamedTuple):
    """One row for each factor, those of a product side by side."""

    kind: np.ndarray
    ends_term: np.ndarray
    amplitude: np.ndarray
    shape: np.ndarray  # Matérn's ν, the rational quadratic's α, or the degree
    offset: np.ndarray
    lengthscale: np.ndarray  # factors × inputs, as is the next
    location: np.ndarray  # the period, or the centre c


@part
def factor(factors: Factors, f: int, a: np.ndarray, b: np.ndarray) -> float:
    kind, shape, total = factors.kind[f], factors.shape[f], 0.0
    for d in range(len(a)):
        scale, location = factors.lengthscale[f, d], factors.location[f, d]
        if kind == POLYNOMIAL:
            total += (a[d] - location) * (b[d] - location)
        elif kind == PERIODIC:
            total += (2 * math.sin(math.pi * (a[d] - b[d]) / location) / scale) ** 2
        else:
            total += ((a[d] - b[d]) / scale) ** 2
    if kind == POLYNOMIAL:
        return float((factors.offset[f] + total) ** int(shape))
    if kind == RATIONAL_QUADRATIC:
        return math.exp(-shape * math.log1p(total / (2 * shape)))
    if kind == MATERN:
        r = math.sqrt(2 * shape * total)
        return (1 + (r if shape > 1 else 0.0) + (r * r / 3 if shape > 2 else 0.0)) * math.exp(-r)
    return math.exp(-total / 2)


@part
def covariance(factors: Factors, a: np.ndarray, b: np.ndarray) -> float:
    total, product = 0.0, 1.0
    for f in range(len(factors.kind)):
        product *= factors.amplitude[f] ** 2 * factor(factors, f, a, b)
        if factors.ends_term[f]:
            total, product = total + product, 1.0
    return total


@kernel
def fill_matrix(factors: Factors, rows: np.ndarray, columns: np.ndarray, symmetric: bool, out: np.ndarray) -> None:
    for i in range(len(rows)):
        for j in range(i + 1 if symmetric else len(columns)):
            out[i, j] = covariance(factors, rows[i], columns[j])
            if symmetric:
                out[j, i] = out[i, j]


@kernel
def fill_diagonal(factors: Factors, points: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(points)):
        out[i] = covariance(factors, points[i], points[i])


@kernel
def extend(
    factors: Factors, x: np.ndarray, y: np.ndarray, variance: float, root: np.ndarray, white: np.ndarray, n: int
) -> None:
    """Add row n to L, where L Lᵀ = K + variance · I, and to white = L⁻¹ y."""
    row, left, error = root[n], covariance(factors, x[n], x[n]), y[n]
    for j in range(n):
        rest, earlier = covariance(factors, x[n], x[j]), root[j]
        for k in range(j):
            rest -= row[k] * earlier[k]
        row[j] = rest / earlier[j]
        left -= row[j] ** 2
        error -= row[j] * white[j]
    row[n] = math.sqrt(max(left, 0.0) + variance)
    white[n] = error / row[n]
