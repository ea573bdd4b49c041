"""Basis functions of one input, with a prior on their weights to match a kernel: k(x, x′) = Σ sⱼ² φⱼ(x) φⱼ(x′)."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cogsim.models.functions.posterior import Prior

Domain = tuple[float, float]
BUMPS_A_LENGTH = 2.5  # any closer, and their sum would differ from the integral only by rounding
NODES = 300
SMALLEST_EIGENVALUE = 1e-14  # as a share of the largest


class Basis(NamedTuple):
    names: Sequence[str]
    sds: np.ndarray
    at: Callable[[np.ndarray], np.ndarray]  # from points × 1 to points × functions


def polynomial(prior: Prior, size: int, domain: Domain) -> Basis:
    """The binomial expansion of (offset + (x − c)(x′ − c))ᵈ, which is exact."""
    factors, degree = prior.factors, int(prior.factors.shape[0])
    powers, centre = np.arange(degree + 1), factors.location[0, 0]
    variances = np.array([math.comb(degree, power) * factors.offset[0] ** (degree - power) for power in powers])
    names = ["constant", "x", *(f"x^{power}" for power in powers[2:])]
    return Basis(names, factors.amplitude[0] * np.sqrt(variances), lambda x: (x - centre) ** powers)


def radial(prior: Prior, size: int, domain: Domain) -> Basis:
    """Bumps exp(−(x − cⱼ)² / ℓ²). They crowd in as there are more, and then spread outward, to give rbf."""
    length, width = prior.factors.lengthscale[0, 0], domain[1] - domain[0]
    spacing = max(width / size, length / BUMPS_A_LENGTH)
    centres = sum(domain) / 2 + spacing * (np.arange(size) - (size - 1) / 2)
    sd = prior.factors.amplitude[0] * math.sqrt(spacing / (length * math.sqrt(math.pi / 2)))
    return Basis(
        [f"at {at:.3g}" for at in centres], np.full(size, sd), lambda x: np.exp(-(((x - centres) / length) ** 2))
    )


def fourier(prior: Prior, size: int, domain: Domain) -> Basis:
    """The periodic kernel's series: with z = 1/ℓ², harmonic k has the variance 2 e⁻ᶻ Iₖ(z), and the constant half."""
    from scipy.special import ive

    factors, index = prior.factors, np.arange(size)
    harmonics, sine = (index + 1) // 2, (index > 0) & (index % 2 == 0)
    variances = (1 + (index > 0)) * ive(harmonics, factors.lengthscale[0, 0] ** -2)
    names = ["constant", *(f"{'sin' if odd else 'cos'} {k}" for k, odd in zip(harmonics[1:], sine[1:], strict=True))]
    rates = 2 * np.pi * harmonics / factors.location[0, 0]
    return Basis(names, factors.amplitude[0] * np.sqrt(variances), lambda x: np.cos(rates * x - sine * np.pi / 2))


def eigen(prior: Prior, size: int, domain: Domain) -> Basis:
    """λ φ(x) = the mean over the domain of k(x, x′) φ(x′), by Gauss-Legendre quadrature (Nyström's method)."""
    units, masses = np.polynomial.legendre.leggauss(NODES)
    nodes, roots = np.interp(units, (-1, 1), domain)[:, None], np.sqrt(masses / 2)[:, None]
    values, vectors = np.linalg.eigh(roots * prior.between(nodes) * roots.T)
    count = int(np.clip((values > SMALLEST_EIGENVALUE * values[-1]).sum(), 1, size))
    values, vectors = values[::-1][:count], vectors[:, ::-1][:, :count]
    first = np.argmax(np.abs(vectors) > 0.1 * np.abs(vectors).max(0), axis=0)  # a sign is arbitrary, so fix it
    blend = roots * vectors * np.sign(vectors[first, np.arange(count)]) / values
    return Basis([f"φ{k + 1}" for k in range(count)], np.sqrt(values), lambda x: prior.between(x, nodes) @ blend)


BASES = {"polynomial": polynomial, "radial": radial, "fourier": fourier, "eigen": eigen}
