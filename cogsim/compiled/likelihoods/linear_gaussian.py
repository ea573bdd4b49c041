"""X ~ N(Z Y, σx²) with Y ~ N(0, σy²) summed out (Griffiths & Ghahramani 2011; Doshi-Velez & Ghahramani 2009).

With M = (ZᵀZ + σx²/σy² I)⁻¹ and Ȳ = M ZᵀX from the other rows, a row with the shared features z and s of its own is

    x ~ N(z Ȳ, σx² (1 + z M zᵀ) + s σy²).

Pixels are sorted into groups that are of one modality and missing from the same rows, and each group has its own M.
Slots that are empty, or owned only by the open row, hold zeros throughout.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cogsim.compiled.priors.ibp import Ownership
from cogsim.compiled.runtime.jit import hot, with_methods
from cogsim.compiled.runtime.linear_algebra import add_scaled, cholesky, clear, solve_lower, solve_upper
from cogsim.compiled.runtime.named_values import index_records

FRAGILE = 1e4  # a rank-one update that would lose this factor in accuracy is replaced by a fresh solve


@with_methods
class LinearGaussian(NamedTuple):
    values: np.ndarray  # all the model's hyperparameters
    index_of: np.ndarray  # for each group, where its sigma_x and sigma_y are among those
    x: np.ndarray  # items × pixels, 0 where missing
    seen: np.ndarray  # items × groups
    edges: np.ndarray  # group g is the pixels from edges[g] to edges[g + 1]
    rows: np.ndarray  # for each group, how many rows have it
    energy: np.ndarray  # and the sum of its x²
    gram: np.ndarray  # groups × slots × slots: ZᵀZ
    cross: np.ndarray  # slots × pixels: ZᵀX
    inverse: np.ndarray  # M
    image: np.ndarray  # Ȳ
    residual: np.ndarray  # of the open row: x − z Ȳ,
    gain: np.ndarray  # groups × slots: M zᵀ,
    leverage: np.ndarray  # and z M zᵀ
    root: np.ndarray  # scratch, as is the next
    white: np.ndarray

    @hot
    def sigma_x(self, g: int) -> float:
        return float(self.values[self.index_of[g].sigma_x])

    @hot
    def sigma_y(self, g: int) -> float:
        return float(self.values[self.index_of[g].sigma_y])

    def start_over(self, own: Ownership) -> None:
        clear(self.gram)
        clear(self.inverse)
        clear(self.cross)
        clear(self.image)
        for k in range(own.top[0]):
            self.count_column(own, k)
        for g in range(len(self.rows)):
            self.solve(own, g, -1)

    def count_column(self, own: Ownership, k: int) -> None:
        top = own.top[0]
        clear(self.cross[k])
        for g in range(len(self.rows)):
            clear(self.gram[g, k])
        for item in range(len(self.x)):
            if own.z[item, k]:
                add_scaled(self.cross[k], 1.0, self.x[item])
                for g in range(len(self.rows)):
                    if self.seen[item, g]:
                        for j in range(top):
                            self.gram[g, k, j] += own.z[item, j]
        for g in range(len(self.rows)):
            for j in range(top):
                self.gram[g, j, k] = self.gram[g, k, j]

    def whiten_group(self, top: int, g: int, into: np.ndarray) -> float:
        """into ← L⁻¹ ZᵀX σy/σx, where L Lᵀ = I + ZᵀZ σy²/σx². Returns log det L."""
        ratio = self.sigma_y(g) / self.sigma_x(g)
        for k in range(top):
            for j in range(k + 1):
                self.root[k, j] = self.gram[g, k, j] * ratio**2 + (j == k)
            for pixel in range(self.edges[g], self.edges[g + 1]):
                into[k, pixel] = self.cross[k, pixel] * ratio
        log_root = cholesky(self.root, top, 1.0)
        solve_lower(self.root, top, into, self.edges[g], self.edges[g + 1])
        return log_root

    def solve(self, own: Ownership, g: int, left_out: int) -> None:
        """M and Ȳ for one group, from the counts."""
        top, inverse, ratio = own.top[0], self.inverse[g], self.sigma_y(g) / self.sigma_x(g)
        self.whiten_group(top, g, self.image)
        solve_upper(self.root, top, self.image, self.edges[g], self.edges[g + 1])
        for k in range(top):
            for pixel in range(self.edges[g], self.edges[g + 1]):
                self.image[k, pixel] *= ratio
            clear(inverse[k])
            if own.owners[k] > (own.z[left_out, k] if left_out >= 0 else 0):
                inverse[k, k] = ratio**2
        solve_lower(self.root, top, inverse, 0, top)
        solve_upper(self.root, top, inverse, 0, top)

    def log_data(self, own: Ownership) -> float:
        """log p(X | Z). No row may be open."""
        total = 0.0
        for g in range(len(self.rows)):
            pixels, unexplained = self.edges[g + 1] - self.edges[g], self.energy[g]
            log_root, variance = self.whiten_group(own.top[0], g, self.white), self.sigma_x(g) ** 2
            for k in range(own.top[0]):
                for value in self.white[k][self.edges[g] : self.edges[g + 1]]:
                    unexplained -= value * value
            total -= pixels * (log_root + self.rows[g] / 2 * math.log(2 * math.pi * variance))
            total -= unexplained / (2 * variance)
        return float(total)

    def measure_row(self, own: Ownership, item: int) -> None:
        clear(self.leverage)
        clear(self.gain)
        for pixel in range(len(self.residual)):
            self.residual[pixel] = self.x[item, pixel]
        for k in range(own.top[0]):
            if own.z[item, k]:
                self.shift_row(own, item, k, 1.0)

    @hot
    def shift_row(self, own: Ownership, item: int, k: int, sign: float) -> None:
        """The open row takes feature k (+1) or drops it (-1)."""
        add_scaled(self.residual, -sign, self.image[k])
        for g in range(len(self.rows)):
            self.leverage[g] += 2 * sign * self.gain[g, k] + self.inverse[g, k, k]
            add_scaled(self.gain[g][: own.top[0]], sign, self.inverse[g, k])

    def include_row(self, own: Ownership, item: int, sign: float) -> None:
        """Put the row into the posterior (+1) or take it out (-1), by Sherman and Morrison's formula."""
        top = own.top[0]
        self.measure_row(own, item)
        for k in range(top):
            if own.z[item, k]:
                add_scaled(self.cross[k], sign, self.x[item])
        for g in range(len(self.rows)):
            if not self.seen[item, g]:
                continue
            for k in range(top):
                if own.z[item, k]:
                    for j in range(top):
                        self.gram[g, k, j] += sign * own.z[item, j]
            divisor = 1 + sign * self.leverage[g]
            if not 1 / FRAGILE < divisor < FRAGILE:
                self.solve(own, g, item if sign < 0 else -1)
                continue
            start, stop = self.edges[g], self.edges[g + 1]
            for k in range(top):
                weight = sign * self.gain[g, k] / divisor
                add_scaled(self.image[k][start:stop], weight, self.residual[start:stop])
                add_scaled(self.inverse[g, k][:top], -weight, self.gain[g])

    def open_row(self, own: Ownership, item: int) -> None:
        self.include_row(own, item, -1.0)
        for k in range(own.top[0]):
            if own.alone(item, k):
                clear(self.cross[k])
                clear(self.image[k])
                for g in range(len(self.rows)):
                    for j in range(own.top[0]):
                        self.inverse[g, k, j] = self.inverse[g, j, k] = 0.0
        self.measure_row(own, item)

    @hot
    def log_row(self, own: Ownership, item: int, k: int, sign: float, singles: int) -> float:
        """The open row's fit if it took feature k (+1), dropped it (-1) or stayed as it is (0)."""
        total = 0.0
        for g in range(len(self.rows)):
            if self.seen[item, g]:
                start, stop, squares = self.edges[g], self.edges[g + 1], 0.0
                residual, image = self.residual[start:stop], self.image[k][start:stop]
                for pixel in range(len(residual)):
                    squares += (residual[pixel] - sign * image[pixel]) ** 2
                leverage = max(self.leverage[g] + sign * (2 * self.gain[g, k] + sign * self.inverse[g, k, k]), 0.0)
                variance = self.sigma_x(g) ** 2 * (1 + leverage) + singles * self.sigma_y(g) ** 2
                total -= 0.5 * ((stop - start) * math.log(2 * math.pi * variance) + squares / variance)
        return total

    def close_row(self, own: Ownership, item: int) -> None:
        for k in range(own.top[0]):
            for g in range(len(self.rows) if own.alone(item, k) else 0):
                self.inverse[g, k, k] = (self.sigma_y(g) / self.sigma_x(g)) ** 2
        self.include_row(own, item, 1.0)


class Pixels(NamedTuple):
    """The data, sorted into groups."""

    index_of: np.ndarray
    x: np.ndarray
    seen: np.ndarray
    edges: np.ndarray


def grouped(groups: Sequence[tuple[Mapping[str, int], np.ndarray]], items: int) -> Pixels:
    """From where each group's hyperparameters are in `values`, and its cells. Pixels that no row has are left out."""
    groups = [(place, cells) for place, cells in groups if not np.isnan(cells[:, 0]).all()]
    x = np.hstack([np.empty((items, 0)), *(cells for _, cells in groups)])
    edges = np.cumsum([0, *(cells.shape[1] for _, cells in groups)], dtype=np.int64)
    index_of = index_records([indices for indices, _ in groups], "sigma_x", "sigma_y")
    seen = ~np.isnan(x[:, edges[:-1]])
    return Pixels(index_of, np.array(np.nan_to_num(x), order="C"), np.array(seen, order="C"), edges)


def blank(pixels: Pixels, values: np.ndarray, capacity: int) -> LinearGaussian:
    groups, width = pixels.seen.shape[1], pixels.x.shape[1]
    energy = np.add.reduceat(np.einsum("ij,ij->j", pixels.x, pixels.x), pixels.edges[:-1])
    data = pixels.index_of, pixels.x, pixels.seen, pixels.edges, pixels.seen.sum(0, dtype=float), energy
    (gram, inverse), (cross, image, white) = np.zeros((2, groups, capacity, capacity)), np.zeros((3, capacity, width))
    row = np.zeros(width), np.zeros((groups, capacity)), np.zeros(groups)
    return LinearGaussian(values, *data, gram, cross, inverse, image, *row, np.zeros((capacity, capacity)), white)
