"""The kernel, or covariance function, of a Gaussian process: k(x, x′), which is a sum of products of factors.

With r² = Σ ((x − x′) / ℓ)², summed over the inputs, each factor is amplitude² times:

    rbf                  exp(−r² / 2)
    matern               exp(−r), (1 + √3 r) exp(−√3 r), or (1 + √5 r + 5 r² / 3) exp(−√5 r), for ν = 1/2, 3/2 or 5/2
    rational-quadratic   (1 + r² / (2 α))^−α
    periodic             exp(−2 Σ sin²(π (x − x′) / period) / ℓ²)
    polynomial, linear   (offset + Σ (x − c)(x′ − c))^degree

In the rbf kernel of the chapter (Austerweil, Gershman, Tenenbaum & Griffiths), θ₁ is the amplitude and θ₂ is √2 ℓ,
where ℓ is the lengthscale.

`multiply_by_factor` computes these formulas. models/functions/gp_posterior.py does the regression that uses them.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.runtime.elementary import log1p, raised, sin, sqrt, square
from cogsim.compiled.runtime.fast_logs import quick_exp
from cogsim.compiled.runtime.jit import entry_point, inlined, subroutine
from cogsim.compiled.runtime.linear_algebra import clear

RBF, MATERN, RATIONAL_QUADRATIC, PERIODIC, POLYNOMIAL = range(5)  # the kinds of factor
MAX_EXPONENT = 100.0  # e to minus anything larger is taken to be 0


class Factors(NamedTuple):
    """A kernel that is a sum of products, as arrays with an entry for each factor. A product's factors are adjacent."""

    kind: np.ndarray  # RBF, MATERN and so on
    ends_term: np.ndarray  # whether it is the last factor of its product
    amplitude: np.ndarray
    shape: np.ndarray  # Matérn's ν, the rational quadratic's α, or the polynomial's degree
    offset: np.ndarray  # of a polynomial
    lengthscale: np.ndarray  # factors × inputs: ℓ
    location: np.ndarray  # factors × inputs: the period, or a polynomial's centre c


@inlined
def exp_of_minus(x: float) -> float:
    """Return e⁻ˣ, or 0 once that is far below rounding error, since LAPACK is slow on products that underflow."""
    return 0.0 if x > MAX_EXPONENT else quick_exp(-x)


@inlined
def multiply_by_factor(
    factors: Factors, index: int, point: np.ndarray, others: np.ndarray, sums: np.ndarray, product: np.ndarray
) -> None:
    """Multiply each `product[j]` by the kernel's factor number `index`, evaluated between `point` and `others[j]`.

    For the radial basis function that is exp(−r² / 2), and the module's docstring has the other formulas. The amplitude
    is left out. `sums` is scratch space. Many points are done at once so that the kind of factor is tested only once.
    """
    kind = factors.kind[index]
    shape = factors.shape[index]
    count = len(sums)
    clear(sums)
    for d in range(len(point)):  # first, the sum over the inputs that is in each formula, such as r²
        inverse_lengthscale = 1 / factors.lengthscale[index, d]
        location = factors.location[index, d]
        column = others[:, d]
        if kind == POLYNOMIAL:
            for j in range(count):
                sums[j] += (point[d] - location) * (column[j] - location)
        elif kind == PERIODIC:
            for j in range(count):
                sums[j] += square(2 * sin(math.pi * (point[d] - column[j]) / location) * inverse_lengthscale)
        else:
            for j in range(count):
                sums[j] += square((point[d] - column[j]) * inverse_lengthscale)
    if kind == POLYNOMIAL:
        for j in range(count):
            product[j] *= raised(factors.offset[index] + sums[j], shape)
    elif kind == RATIONAL_QUADRATIC:
        for j in range(count):
            product[j] *= exp_of_minus(shape * log1p(sums[j] / (2 * shape)))
    elif kind == MATERN:
        for j in range(count):
            scaled_r = sqrt(2 * shape * sums[j])  # √(2ν) r
            linear_term = scaled_r if shape > 1 else 0.0
            quadratic_term = scaled_r * scaled_r / 3 if shape > 2 else 0.0
            product[j] *= (1 + linear_term + quadratic_term) * exp_of_minus(scaled_r)
    else:  # RBF or PERIODIC
        for j in range(count):
            product[j] *= exp_of_minus(sums[j] / 2)


@subroutine
def fill_row(factors: Factors, point: np.ndarray, others: np.ndarray, out: np.ndarray, scratch: np.ndarray) -> None:
    """Set each `out[j]` to the kernel's value k(point, others[j]). `scratch` needs two rows as long as `others`."""
    count = len(others)
    sums, product = scratch[0][:count], scratch[1][:count]
    for j in range(count):
        out[j] = 0.0
        product[j] = 1.0
    scale = 1.0  # the product of the squared amplitudes in this term so far
    for index in range(len(factors.kind)):
        multiply_by_factor(factors, index, point, others, sums, product)
        scale *= square(factors.amplitude[index])
        if factors.ends_term[index]:
            for j in range(count):
                out[j] += scale * product[j]
                product[j] = 1.0
            scale = 1.0


@entry_point
def fill_matrix(
    factors: Factors, rows: np.ndarray, columns: np.ndarray, lower_only: bool, out: np.ndarray, scratch: np.ndarray
) -> None:
    """Set `out[i, j]` to the kernel's value k(rows[i], columns[j]), for every j or, with `lower_only`, for j ≤ i.

    `out` may be larger than is needed. `scratch` needs two rows as long as `columns`.
    """
    for i in range(len(rows)):
        fill_row(factors, rows[i], columns[: i + 1 if lower_only else len(columns)], out[i], scratch)


@entry_point
def fill_diagonal(factors: Factors, points: np.ndarray, out: np.ndarray, scratch: np.ndarray) -> None:
    """Set `out[i]` to k(points[i], points[i]), the prior variance of the function at that point."""
    for i in range(len(points)):
        fill_row(factors, points[i], points[i : i + 1], out[i : i + 1], scratch)


@entry_point
def log_evidence_change(
    above: Factors, below: Factors, x: np.ndarray, weights: np.ndarray, inverse: np.ndarray, scratch: np.ndarray
) -> float:
    """Return the change in log evidence, to first order, from the kernel `below` to the nearby kernel `above`.

        ½ Σᵢⱼ (w wᵀ − K⁻¹)ᵢⱼ ΔKᵢⱼ

    ΔK is the difference between their matrices at the points `x`. `weights` is w = K⁻¹ y, and `inverse` holds the lower
    triangle of K⁻¹. `scratch` needs four rows as long as `x`.
    """
    total = 0.0
    row_above, row_below = scratch[2], scratch[3]
    for i in range(len(x)):
        fill_row(above, x[i], x[: i + 1], row_above, scratch)
        fill_row(below, x[i], x[: i + 1], row_below, scratch)
        # Each entry below the diagonal also stands for its mirror image, which cancels the ½. The diagonal keeps it.
        row_above[i] /= 2
        row_below[i] /= 2
        for j in range(i + 1):
            total += (weights[i] * weights[j] - inverse[i, j]) * (row_above[j] - row_below[j])
    return total
