"""Continuous columns, with each cluster's mean and variance summed out.

After n items with mean x̄ and scatter S about it,

    κ = κ₀ + n,   ν = ν₀ + n,   μ = (κ₀ μ₀ + n x̄) / κ,   Ψ = ν₀ σ₀² + S + (κ₀ n / κ)(x̄ − μ₀)(x̄ − μ₀)ᵀ,

and the next item is Student's t with ν degrees of freedom, centre μ and squared scale Ψ (κ + 1) / (κ ν).
Means and scatters follow Welford, which stays accurate far from zero.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.runtime.fast_logs import SAFE, quick_log, times
from cogsim.compiled.runtime.jit import hot, part, with_methods
from cogsim.compiled.runtime.linear_algebra import cholesky, clear

BETA, KAPPA0, NU0, SIGMA0 = range(4)  # the prior's values; SIGMA0 multiplies each column's own
LOG_PI = math.log(math.pi)
# One column of one cluster. The precision is κ / (Ψ (κ + 1)).
COLUMN = np.dtype(
    (np.record, [(name, float) for name in ("n", "average", "scatter", "centre", "precision")]), align=True
)


@part
def log_t_constant(nu: float, dimensions: float) -> float:
    return math.lgamma((nu + dimensions) / 2) - math.lgamma(nu / 2) - dimensions / 2 * LOG_PI


@with_methods
class Diagonal(NamedTuple):
    """Independent columns. A missing cell leaves its column's statistics alone."""

    x: np.ndarray  # items × columns; NaN is missing
    mu0: np.ndarray
    sigma0: np.ndarray
    columns: np.ndarray  # clusters × columns
    gaps: np.ndarray  # each cluster's missing cells
    constant: np.ndarray  # of the log density of a cluster that has none
    t_constants: np.ndarray  # by n, once it has been needed under this ν₀

    def empty(self, k: int) -> None:
        for d in range(len(self.mu0)):
            own = self.columns[k, d]
            own.n = own.average = own.scatter = 0.0
        self.gaps[k] = 0

    @hot
    def duplicate(self, k: int, to: int) -> None:
        for d in range(len(self.mu0)):
            self.columns[to, d] = self.columns[k, d]
        self.gaps[to], self.constant[to] = self.gaps[k], self.constant[k]

    @hot
    def tally(self, item: int, k: int, sign: int) -> None:
        for d in range(len(self.mu0)):
            x, own = self.x[item, d], self.columns[k, d]
            if math.isnan(x):
                self.gaps[k] += sign
                continue
            n, before = own.n + sign, x - own.average
            mean = own.average + sign * before / n if n else 0.0
            scatter = max(own.scatter + sign * before * (x - mean), 0.0) if n > 1 else 0.0
            own.n, own.average, own.scatter = n, mean, scatter

    @hot
    def psi(self, k: int, d: int, prior: np.ndarray) -> float:
        own, kappa0 = self.columns[k, d], prior[KAPPA0]
        shift = kappa0 * own.n * (1 / (kappa0 + own.n)) * (own.average - self.mu0[d]) ** 2
        return float(prior[NU0] * (prior[SIGMA0] * self.sigma0[d]) ** 2 + own.scatter + shift)

    @hot
    def t_constant(self, n: float, prior: np.ndarray) -> float:
        if not self.t_constants[int(n)]:
            self.t_constants[int(n)] = log_t_constant(prior[NU0] + n, 1.0)
        return float(self.t_constants[int(n)])

    @hot
    def predict_next(self, k: int, prior: np.ndarray) -> None:
        logs, product = len(self.mu0) * 2 * self.t_constant(self.columns[k, 0].n, prior), 1.0
        for d in range(len(self.mu0)):
            own = self.columns[k, d]
            kappa = prior[KAPPA0] + own.n
            centre = (prior[KAPPA0] * self.mu0[d] + own.n * own.average) * (1 / kappa)
            own.centre, own.precision = centre, kappa / (self.psi(k, d, prior) * (kappa + 1))
            logs, product = times(logs, product, own.precision)
        self.constant[k] = (logs + quick_log(product)) / 2

    @hot
    def log_t(self, item: int, k: int, prior: np.ndarray) -> float:
        """With no gaps every column has the same power, so one log serves them all."""
        product = 1.0
        for d in range(len(self.mu0)):
            own = self.columns[k, d]
            product *= 1 + own.precision * (self.x[item, d] - own.centre) ** 2
        if product < SAFE and not self.gaps[k]:  # the product is NaN if the item has a gap
            return float(self.constant[k] - (prior[NU0] + self.columns[k, 0].n + 1) / 2 * quick_log(product))
        total, logs, product = 0.0, 0.0, 1.0
        for d in range(len(self.mu0)):
            x, own = self.x[item, d], self.columns[k, d]
            if not math.isnan(x):
                power = (prior[NU0] + own.n + 1) / 2
                total += self.t_constant(own.n, prior) - power * math.log(1 + own.precision * (x - own.centre) ** 2)
                logs, product = times(logs, product, own.precision)
        return total + (logs + quick_log(product)) / 2

    def log_evidence(self, k: int, prior: np.ndarray) -> float:
        total, n, constant, kappa0, nu0 = 0.0, 0.0, 0.0, prior[KAPPA0], prior[NU0]
        for d in range(len(self.mu0)):
            if self.columns[k, d].n != n:  # only gaps make columns differ
                n = self.columns[k, d].n
                constant = log_t_constant(nu0, n) + 0.5 * math.log(kappa0 / (kappa0 + n))
            if n:
                total += constant + nu0 / 2 * quick_log(nu0 * (prior[SIGMA0] * self.sigma0[d]) ** 2)
                total -= (nu0 + n) / 2 * quick_log(self.psi(k, d, prior))
        return total


@with_methods
class Full(NamedTuple):
    """Correlated columns under Inv-Wishart(ν₀ + D − 1, ν₀ σ₀² I). Missing cells are part of the state."""

    x: np.ndarray  # items × columns, with the missing cells filled in
    missing: np.ndarray
    mu0: np.ndarray
    sigma0: np.ndarray
    n: np.ndarray  # clusters
    mean: np.ndarray  # clusters × columns
    scatter: np.ndarray  # clusters × columns × columns
    centre: np.ndarray
    root: np.ndarray  # the Cholesky factor of Ψ (κ + 1) / κ
    constant: np.ndarray
    order: np.ndarray  # scratch from here on: the columns, those that an item has first
    spare_root: np.ndarray
    white: np.ndarray

    def empty(self, k: int) -> None:
        self.n[k] = 0
        clear(self.mean[k])
        clear(self.scatter[k])

    def copy_jointly(self, k: int, to: int) -> None:
        self.n[to], self.constant[to] = self.n[k], self.constant[k]
        for d in range(len(self.mu0)):
            self.mean[to, d], self.centre[to, d] = self.mean[k, d], self.centre[k, d]
            for e in range(len(self.mu0)):
                self.scatter[to, d, e], self.root[to, d, e] = self.scatter[k, d, e], self.root[k, d, e]

    def tally_jointly(self, item: int, k: int, sign: int) -> None:
        n = self.n[k] + sign
        self.n[k] = n
        for d in range(len(self.mu0)):
            self.white[d] = self.x[item, d] - self.mean[k, d]
            self.mean[k, d] += sign * self.white[d] / max(n, 1)
        weight = sign * (n - sign) / max(n, 1)
        for d in range(len(self.mu0)):
            for e in range(len(self.mu0)):
                self.scatter[k, d, e] += weight * self.white[d] * self.white[e]

    def factor(self, k: int, prior: np.ndarray, inflate: float, root: np.ndarray) -> float:
        """Cholesky of `inflate` · Ψ, with the columns in `order`. Returns its log determinant."""
        shrink, least = prior[KAPPA0] * self.n[k] / (prior[KAPPA0] + self.n[k]), math.inf
        for i, d in enumerate(self.order):
            for j in range(i + 1):
                e = self.order[j]
                shift = shrink * (self.mean[k, d] - self.mu0[d]) * (self.mean[k, e] - self.mu0[e])
                root[i, j] = inflate * (self.scatter[k, d, e] + shift)
            own = inflate * prior[NU0] * (prior[SIGMA0] * self.sigma0[d]) ** 2
            root[i, i] += own
            least = min(least, own)
        return cholesky(root, len(self.order), least)

    def sort_columns(self, item: int) -> int:
        """Put the item's observed columns first, and count them. Item -1 has them all."""
        observed, end = 0, len(self.order)
        for d in range(len(self.order)):
            if item >= 0 and self.missing[item, d]:
                end -= 1
                self.order[end] = d
            else:
                self.order[observed] = d
                observed += 1
        return observed

    def predict_jointly(self, k: int, prior: np.ndarray) -> None:
        n, kappa = self.n[k], prior[KAPPA0] + self.n[k]
        for d in range(self.sort_columns(-1)):
            self.centre[k, d] = (prior[KAPPA0] * self.mu0[d] + n * self.mean[k, d]) / kappa
        log_root = self.factor(k, prior, (kappa + 1) / kappa, self.root[k])
        self.constant[k] = log_t_constant(prior[NU0] + n, float(len(self.order))) - log_root

    def whiten(self, item: int, k: int, root: np.ndarray, count: int) -> float:
        """white ← L⁻¹ (x − μ) for the first `count` columns in `order`. Returns its squared length."""
        length = 0.0
        for i in range(count):
            rest = self.x[item, self.order[i]] - self.centre[k, self.order[i]]
            for j in range(i):
                rest -= root[i, j] * self.white[j]
            self.white[i] = rest / root[i, i]
            length += self.white[i] ** 2
        return length

    def log_joint_t(self, item: int, k: int, prior: np.ndarray, filled: bool) -> float:
        """Of the item's observed cells alone or, if `filled`, with the others as they now stand."""
        count, nu = self.sort_columns(-1 if filled else item), prior[NU0] + self.n[k]
        if count == len(self.order):
            return float(self.constant[k] - (nu + count) / 2 * math.log(1 + self.whiten(item, k, self.root[k], count)))
        self.factor(k, prior, 1 + 1 / (prior[KAPPA0] + self.n[k]), self.spare_root)
        total = log_t_constant(nu, float(count))
        for i in range(count):
            total -= math.log(self.spare_root[i, i])
        return float(total - (nu + count) / 2 * math.log(1 + self.whiten(item, k, self.spare_root, count)))

    def impute(self, item: int, k: int, prior: np.ndarray, rng: np.random.Generator) -> None:
        """Draw the item's missing cells given its others. The item must not be in the statistics."""
        count = self.sort_columns(item)
        if count == len(self.order):
            return
        self.factor(k, prior, 1 + 1 / (prior[KAPPA0] + self.n[k]), self.spare_root)
        chi_squared = 2 * rng.standard_gamma((prior[NU0] + self.n[k] + count) / 2)
        stretch = math.sqrt((1 + self.whiten(item, k, self.spare_root, count)) / chi_squared)
        for i in range(count, len(self.order)):
            self.white[i] = stretch * rng.standard_normal()
            value = self.centre[k, self.order[i]]
            for j in range(i + 1):
                value += self.spare_root[i, j] * self.white[j]
            self.x[item, self.order[i]] = value

    def log_evidence(self, k: int, prior: np.ndarray) -> float:
        columns, n, kappa0, nu0 = self.sort_columns(-1), self.n[k], prior[KAPPA0], prior[NU0]
        total = -(nu0 + columns - 1 + n) * self.factor(k, prior, 1.0, self.spare_root)
        for d in range(columns):
            total += log_t_constant(nu0 + d, n) + 0.5 * math.log(kappa0 / (kappa0 + n))
            total += (nu0 + columns - 1) / 2 * math.log(nu0 * (prior[SIGMA0] * self.sigma0[d]) ** 2)
        return float(total)


def diagonal(x: np.ndarray, mu0: np.ndarray, sigma0: np.ndarray, capacity: int) -> Diagonal:
    columns, (gaps, constant) = np.zeros((capacity, len(mu0)), dtype=COLUMN), np.zeros((2, capacity))
    return Diagonal(np.ascontiguousarray(x), mu0, sigma0, columns, gaps, constant, np.zeros(len(x) + 1))


def full(x: np.ndarray, mu0: np.ndarray, sigma0: np.ndarray, capacity: int) -> Full:
    columns, missing = len(mu0), np.isnan(x)
    (n, constant), (mean, centre) = np.zeros((2, capacity)), np.zeros((2, capacity, columns))
    scatter, root = np.zeros((2, capacity, columns, columns))
    scratch = np.arange(columns, dtype=np.int64), np.zeros((columns, columns)), np.zeros(columns)
    return Full(np.where(missing, 0.0, x), missing, mu0, sigma0, n, mean, scatter, centre, root, constant, *scratch)
