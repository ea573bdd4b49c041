"""Covariance functions as sums of products.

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

from cogsim.compiled.runtime.fast_logs import quick_exp
from cogsim.compiled.runtime.jit import entry_point, inlined, subroutine
from cogsim.compiled.runtime.linear_algebra import clear

RBF, MATERN, RATIONAL_QUADRATIC, PERIODIC, POLYNOMIAL = range(5)
FARTHEST = 100.0


class Factors(NamedTuple):
    """One row for each factor, those of a product side by side."""

    kind: np.ndarray
    ends_term: np.ndarray
    amplitude: np.ndarray
    shape: np.ndarray  # Matérn's ν, the rational quadratic's α, or the degree
    offset: np.ndarray
    lengthscale: np.ndarray  # factors × inputs, as is the next
    location: np.ndarray  # the period, or the centre c


@inlined
def decay(x: float) -> float:
    """e⁻ˣ, but 0 once it is far beneath rounding: LAPACK is slow on products that underflow."""
    return 0.0 if x > FARTHEST else quick_exp(-x)


@inlined
def multiply_by_factor(
    factors: Factors, f: int, a: np.ndarray, others: np.ndarray, total: np.ndarray, product: np.ndarray
) -> None:
    """For one point against many at once, so that the kind of factor is asked only once. `total` is scratch."""
    kind, shape, count = factors.kind[f], factors.shape[f], len(total)
    clear(total)
    for d in range(len(a)):
        reach, location, b = 1 / factors.lengthscale[f, d], factors.location[f, d], others[:, d]
        if kind == POLYNOMIAL:
            for j in range(count):
                total[j] += (a[d] - location) * (b[j] - location)
        elif kind == PERIODIC:
            for j in range(count):
                total[j] += (2 * math.sin(math.pi * (a[d] - b[j]) / location) * reach) ** 2
        else:
            for j in range(count):
                total[j] += ((a[d] - b[j]) * reach) ** 2
    if kind == POLYNOMIAL:
        for j in range(count):
            product[j] *= (factors.offset[f] + total[j]) ** int(shape)
    elif kind == RATIONAL_QUADRATIC:
        for j in range(count):
            product[j] *= decay(shape * math.log1p(total[j] / (2 * shape)))
    elif kind == MATERN:
        for j in range(count):
            r = math.sqrt(2 * shape * total[j])
            product[j] *= (1 + (r if shape > 1 else 0.0) + (r * r / 3 if shape > 2 else 0.0)) * decay(r)
    else:
        for j in range(count):
            product[j] *= decay(total[j] / 2)


@subroutine
def fill_row(factors: Factors, a: np.ndarray, others: np.ndarray, out: np.ndarray, scratch: np.ndarray) -> None:
    """out[j] ← k(a, others[j]). `scratch` has two rows."""
    count, scale = len(others), 1.0
    total, product = scratch[0][:count], scratch[1][:count]
    for j in range(count):
        out[j], product[j] = 0.0, 1.0
    for f in range(len(factors.kind)):
        multiply_by_factor(factors, f, a, others, total, product)
        scale *= factors.amplitude[f] ** 2
        if factors.ends_term[f]:
            for j in range(count):
                out[j], product[j] = out[j] + scale * product[j], 1.0
            scale = 1.0


@entry_point
def fill_matrix(
    factors: Factors, rows: np.ndarray, columns: np.ndarray, lower: bool, out: np.ndarray, scratch: np.ndarray
) -> None:
    """`out` may be larger than is needed."""
    for i in range(len(rows)):
        fill_row(factors, rows[i], columns[: i + 1 if lower else len(columns)], out[i], scratch)


@entry_point
def fill_diagonal(factors: Factors, points: np.ndarray, out: np.ndarray, scratch: np.ndarray) -> None:
    for i in range(len(points)):
        fill_row(factors, points[i], points[i : i + 1], out[i : i + 1], scratch)


@entry_point
def evidence_change(
    above: Factors, below: Factors, x: np.ndarray, weights: np.ndarray, inverse: np.ndarray, scratch: np.ndarray
) -> float:
    """½ Σᵢⱼ (w wᵀ − K⁻¹)ᵢⱼ ΔKᵢⱼ between two nearby kernels, where w = K⁻¹ y. `scratch` has four rows."""
    total, high, low = 0.0, scratch[2], scratch[3]
    for i in range(len(x)):
        fill_row(above, x[i], x[: i + 1], high, scratch)
        fill_row(below, x[i], x[: i + 1], low, scratch)
        high[i], low[i] = high[i] / 2, low[i] / 2  # only the diagonal has no twin in the upper triangle
        for j in range(i + 1):
            total += (weights[i] * weights[j] - inverse[i, j]) * (high[j] - low[j])
    return total
