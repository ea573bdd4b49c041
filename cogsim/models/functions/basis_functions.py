"""Basis functions φⱼ of one input, each with the prior on its weight that makes regression match a kernel.

If weight j has the prior standard deviation sⱼ, the regression is a Gaussian process with the kernel

    k(x, x′) = Σ sⱼ² φⱼ(x) φⱼ(x′).

Each basis is built from the Gaussian process `prior` to match, the number of functions `size`, and the `domain` of x.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cogsim.models.functions.gp_posterior import GaussianProcessPrior

Domain = tuple[float, float]
# At this density a sum over Gaussian bumps equals the integral over them to rounding, so closer bumps add nothing.
MAX_BUMPS_PER_LENGTHSCALE = 2.5
QUADRATURE_NODES = 300
MIN_RELATIVE_EIGENVALUE = 1e-14  # as a fraction of the largest eigenvalue; smaller ones are lost in rounding


class Basis(NamedTuple):
    """A set of basis functions, with their names and the prior standard deviations of their weights."""

    names: Sequence[str]
    prior_sds: np.ndarray
    design_matrix: Callable[
        [np.ndarray], np.ndarray
    ]  # maps inputs (points × 1) to the functions' values (points × functions)


def polynomial_basis(prior: GaussianProcessPrior, size: int, domain: Domain) -> Basis:
    """Return the basis 1, (x − c), …, (x − c)ᵈ, which matches the kernel θ₁² (offset + (x − c)(x′ − c))ᵈ exactly.

    The weights' variances are the terms of the kernel's binomial expansion. The degree d comes from the kernel of
    `prior`, and `size` and `domain` are not used.
    """
    factors = prior.factors
    degree = int(prior.factors.shape[0])
    powers = np.arange(degree + 1)
    centre = factors.location[0, 0]
    variances = np.array([math.comb(degree, power) * factors.offset[0] ** (degree - power) for power in powers])
    names = ["constant", "x", *(f"x^{power}" for power in powers[2:])]
    return Basis(names, factors.amplitude[0] * np.sqrt(variances), lambda x: (x - centre) ** powers)


def radial_basis(prior: GaussianProcessPrior, size: int, domain: Domain) -> Basis:
    """Return `size` evenly spaced Gaussian bumps, φⱼ(x) = exp(−(x − cⱼ)² / ℓ²), which approach the rbf kernel.

    As `size` grows, the bumps first get closer together within `domain`, and then extend beyond it.
    """
    lengthscale = prior.factors.lengthscale[0, 0]
    width = domain[1] - domain[0]
    spacing = max(width / size, lengthscale / MAX_BUMPS_PER_LENGTHSCALE)
    centres = sum(domain) / 2 + spacing * (np.arange(size) - (size - 1) / 2)
    sd = prior.factors.amplitude[0] * math.sqrt(spacing / (lengthscale * math.sqrt(math.pi / 2)))
    return Basis(
        [f"at {centre:.3g}" for centre in centres],
        np.full(size, sd),
        lambda x: np.exp(-(((x - centres) / lengthscale) ** 2)),
    )


def fourier_basis(prior: GaussianProcessPrior, size: int, domain: Domain) -> Basis:
    """Return the first `size` terms of the periodic kernel's Fourier series: a constant, then cosines and sines.

    With z = 1 / ℓ², the weights of harmonic k have the variance 2 θ₁² e⁻ᶻ Iₖ(z), where Iₖ is the modified Bessel
    function. The constant's variance is half of that formula at k = 0.
    """
    from scipy.special import ive

    factors = prior.factors
    index = np.arange(size)
    harmonics = (index + 1) // 2
    is_sine = (index > 0) & (index % 2 == 0)
    variances = np.where(index > 0, 2, 1) * ive(harmonics, factors.lengthscale[0, 0] ** -2)
    names = [
        "constant",
        *(f"{'sin' if sine else 'cos'} {k}" for k, sine in zip(harmonics[1:], is_sine[1:], strict=True)),
    ]
    frequencies = 2 * np.pi * harmonics / factors.location[0, 0]
    return Basis(
        names, factors.amplitude[0] * np.sqrt(variances), lambda x: np.cos(frequencies * x - is_sine * np.pi / 2)
    )


def mercer_eigenfunction_basis(prior: GaussianProcessPrior, size: int, domain: Domain) -> Basis:
    """Return the first `size` eigenfunctions φⱼ of the prior's kernel, with the eigenvalues λⱼ as prior variances.

        k(x, x′) = Σ λⱼ φⱼ(x) φⱼ(x′)   (Mercer's theorem)

    An eigenfunction satisfies λ φ(x) = the mean of k(x, x′) φ(x′) over the x′ in `domain`. This is solved by
    Gauss-Legendre quadrature (Nyström's method). Eigenfunctions whose eigenvalues are lost in rounding are left out.
    """
    unit_nodes, weights = np.polynomial.legendre.leggauss(QUADRATURE_NODES)
    nodes = np.interp(unit_nodes, (-1, 1), domain)[:, None]
    root_weights = np.sqrt(weights / 2)[:, None]
    eigenvalues, vectors = np.linalg.eigh(root_weights * prior.kernel_matrix(nodes) * root_weights.T)
    count = int(np.clip((eigenvalues > MIN_RELATIVE_EIGENVALUE * eigenvalues[-1]).sum(), 1, size))
    eigenvalues = eigenvalues[::-1][:count]
    vectors = vectors[:, ::-1][:, :count]
    # An eigenvector's sign is arbitrary, so its first sizeable entry is made positive.
    first_sizeable = np.argmax(np.abs(vectors) > 0.1 * np.abs(vectors).max(0), axis=0)
    coefficients = root_weights * vectors * np.sign(vectors[first_sizeable, np.arange(count)]) / eigenvalues
    names = [f"φ{k + 1}" for k in range(count)]
    return Basis(names, np.sqrt(eigenvalues), lambda x: prior.kernel_matrix(x, nodes) @ coefficients)


BASES = {
    "polynomial": polynomial_basis,
    "radial": radial_basis,
    "fourier": fourier_basis,
    "eigen": mercer_eigenfunction_basis,
}
