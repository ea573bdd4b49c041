"""The linear-Gaussian likelihood of a feature model, in which an item is the sum of its features' images, plus noise.

    X ~ Normal(Z Y, σx²),   Y ~ Normal(0, σy²)

X is items × pixels, Z says which items own which features, and the feature images Y are summed out. Let
M = (ZᵀZ + σx²/σy² I)⁻¹, and let Ȳ = M ZᵀX be the posterior mean of Y, both computed from all the rows but one. If that
row has the shared features z, and s more that it alone owns, then each of its pixels is

    x ~ Normal(z Ȳ, σx² (1 + z M zᵀ) + s σy²).

Sources: Griffiths & Ghahramani (2011); Doshi-Velez & Ghahramani (2009).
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
NO_ROW = -1


@with_methods
class LinearGaussian(NamedTuple):
    """The likelihood X ~ Normal(Z Y, σx²), with the posterior of the feature images Y kept up to date as Z changes.

    The pixels are sorted into groups that are of one modality and are missing from the same rows, and each group has
    its own M. Slots that are empty, or that only the open row owns, hold zeros throughout. `MultimodalLikelihood` calls
    these methods. Any that is also in `FeatureLikelihood` means the same here.
    """

    values: np.ndarray  # all the model's hyperparameters
    index_of: np.ndarray  # for each group, where its sigma_x and sigma_y are among those
    x: np.ndarray  # items × pixels, with 0 where a cell is missing
    seen: np.ndarray  # items × groups: whether the item has the group's pixels
    edges: np.ndarray  # each group's first pixel, followed by the number of pixels
    rows: np.ndarray  # for each group, how many rows have its pixels
    energy: np.ndarray  # for each group, the sum of x²
    gram: np.ndarray  # groups × slots × slots: ZᵀZ
    cross: np.ndarray  # slots × pixels: ZᵀX
    inverse: np.ndarray  # groups × slots × slots: M
    image: np.ndarray  # slots × pixels: Ȳ
    residual: np.ndarray  # x − z Ȳ for the open row
    gain: np.ndarray  # groups × slots: M zᵀ for the open row
    leverage: np.ndarray  # for each group, z M zᵀ for the open row
    root: np.ndarray  # scratch for `whiten_group`, as is the next
    white: np.ndarray

    @hot
    def sigma_x(self, group: int) -> float:
        return float(self.values[self.index_of[group].sigma_x])

    @hot
    def sigma_y(self, group: int) -> float:
        return float(self.values[self.index_of[group].sigma_y])

    def start_over(self, ownership: Ownership) -> None:
        """Work out ZᵀZ, ZᵀX and the posterior of the feature images afresh from Z."""
        clear(self.gram)
        clear(self.inverse)
        clear(self.cross)
        clear(self.image)
        for k in range(ownership.top[0]):
            self.count_column(ownership, k)
        for group in range(len(self.rows)):
            self.solve(ownership, group, NO_ROW)

    def count_column(self, ownership: Ownership, k: int) -> None:
        """Work out feature k's entries in the sufficient statistics ZᵀZ and ZᵀX afresh from Z."""
        top = ownership.top[0]
        clear(self.cross[k])
        for group in range(len(self.rows)):
            clear(self.gram[group, k])
        for item in range(len(self.x)):
            if ownership.z[item, k]:
                add_scaled(self.cross[k], 1.0, self.x[item])
                for group in range(len(self.rows)):
                    if self.seen[item, group]:
                        for j in range(top):
                            self.gram[group, k, j] += ownership.z[item, j]
        for group in range(len(self.rows)):
            for j in range(top):
                self.gram[group, j, k] = self.gram[group, k, j]

    def whiten_group(self, top: int, group: int, into: np.ndarray) -> float:
        """For one group of pixels and the first `top` slots, write L⁻¹ ZᵀX σy/σx to `into`, and return log det L.

        L is the Cholesky factor of I + ZᵀZ σy²/σx², and is left in `cholesky_factor`.
        """
        ratio = self.sigma_y(group) / self.sigma_x(group)
        for k in range(top):
            for j in range(k + 1):
                self.root[k, j] = self.gram[group, k, j] * ratio**2
            self.root[k, k] += 1
            for pixel in range(self.edges[group], self.edges[group + 1]):
                into[k, pixel] = self.cross[k, pixel] * ratio
        log_determinant = cholesky(self.root, top, 1.0)
        solve_lower(self.root, top, into, self.edges[group], self.edges[group + 1])
        return log_determinant

    def solve(self, ownership: Ownership, group: int, left_out: int) -> None:
        """Compute M = (ZᵀZ + σx²/σy² I)⁻¹ and the mean images Ȳ = M ZᵀX for one group of pixels, from ZᵀZ and ZᵀX.

        `left_out` is the row that has been taken out of those statistics, or NO_ROW.
        """
        top = ownership.top[0]
        inverse = self.inverse[group]
        ratio = self.sigma_y(group) / self.sigma_x(group)
        self.whiten_group(top, group, self.image)
        solve_upper(self.root, top, self.image, self.edges[group], self.edges[group + 1])
        for k in range(top):
            for pixel in range(self.edges[group], self.edges[group + 1]):
                self.image[k, pixel] *= ratio
            clear(inverse[k])
            other_owners = ownership.owners[k]
            if left_out != NO_ROW:
                other_owners -= ownership.z[left_out, k]
            if other_owners > 0:
                inverse[k, k] = ratio**2
        solve_lower(self.root, top, inverse, 0, top)
        solve_upper(self.root, top, inverse, 0, top)

    def log_data(self, ownership: Ownership) -> float:
        """The marginal likelihood log p(X | Z), with the feature images summed out. No row may be open.

        A group of D pixels in N rows adds  −D/2 [N log 2πσx² + log det (I + ZᵀZ σy²/σx²)] − tr(XᵀX − XᵀZ Ȳ) / 2σx².
        """
        total = 0.0
        for group in range(len(self.rows)):
            pixels = self.edges[group + 1] - self.edges[group]
            log_determinant = self.whiten_group(ownership.top[0], group, self.white)
            variance = self.sigma_x(group) ** 2
            unexplained = self.energy[group]
            for k in range(ownership.top[0]):
                for value in self.white[k][self.edges[group] : self.edges[group + 1]]:
                    unexplained -= value * value
            total -= pixels * (log_determinant + self.rows[group] / 2 * math.log(2 * math.pi * variance))
            total -= unexplained / (2 * variance)
        return float(total)

    def measure_row(self, ownership: Ownership, item: int) -> None:
        """Compute the `residual`, `gain` and `leverage` of this item, from its features and the present posterior."""
        clear(self.leverage)
        clear(self.gain)
        for pixel in range(len(self.residual)):
            self.residual[pixel] = self.x[item, pixel]
        for k in range(ownership.top[0]):
            if ownership.z[item, k]:
                self.shift_row(ownership, item, k, 1.0)

    @hot
    def shift_row(self, ownership: Ownership, item: int, k: int, sign: float) -> None:
        """Update the open row's `residual`, `gain` and `leverage` as it takes feature k (sign +1) or drops it (-1)."""
        add_scaled(self.residual, -sign, self.image[k])
        for group in range(len(self.rows)):
            self.leverage[group] += 2 * sign * self.gain[group, k] + self.inverse[group, k, k]
            add_scaled(self.gain[group][: ownership.top[0]], sign, self.inverse[group, k])

    def include_row(self, ownership: Ownership, item: int, sign: float) -> None:
        """Add the item's row to the posterior of the feature images (sign +1), or take it out (-1).

        M and Ȳ get a rank-one update by the Sherman-Morrison formula, unless that would lose too much accuracy.
        """
        top = ownership.top[0]
        self.measure_row(ownership, item)
        for k in range(top):
            if ownership.z[item, k]:
                add_scaled(self.cross[k], sign, self.x[item])
        for group in range(len(self.rows)):
            if not self.seen[item, group]:
                continue
            for k in range(top):
                if ownership.z[item, k]:
                    for j in range(top):
                        self.gram[group, k, j] += sign * ownership.z[item, j]
            divisor = 1 + sign * self.leverage[group]
            if not 1 / FRAGILE < divisor < FRAGILE:
                self.solve(ownership, group, item if sign < 0 else NO_ROW)
                continue
            start, stop = self.edges[group], self.edges[group + 1]
            for k in range(top):
                weight = sign * self.gain[group, k] / divisor
                add_scaled(self.image[k][start:stop], weight, self.residual[start:stop])
                add_scaled(self.inverse[group, k][:top], -weight, self.gain[group])

    def open_row(self, ownership: Ownership, item: int) -> None:
        """Take the item's row out of the posterior, and zero the slots of the features that it alone owns."""
        self.include_row(ownership, item, -1.0)
        for k in range(ownership.top[0]):
            if ownership.alone(item, k):
                clear(self.cross[k])
                clear(self.image[k])
                for group in range(len(self.rows)):
                    for j in range(ownership.top[0]):
                        self.inverse[group, k, j] = self.inverse[group, j, k] = 0.0
        self.measure_row(ownership, item)

    @hot
    def log_row(self, ownership: Ownership, item: int, k: int, sign: float, singletons: int) -> float:
        """The log predictive density of the open row if it took feature k (sign +1), dropped it (-1) or stayed (0).

        Each pixel is Normal(z Ȳ, σx² (1 + z M zᵀ) + s σy²), where s, `singletons`, counts the features only it owns.
        """
        total = 0.0
        for group in range(len(self.rows)):
            if self.seen[item, group]:
                start, stop = self.edges[group], self.edges[group + 1]
                residual, image = self.residual[start:stop], self.image[k][start:stop]
                squares = 0.0
                for pixel in range(len(residual)):
                    squares += (residual[pixel] - sign * image[pixel]) ** 2
                leverage_change = sign * (2 * self.gain[group, k] + sign * self.inverse[group, k, k])
                leverage = max(self.leverage[group] + leverage_change, 0.0)
                variance = self.sigma_x(group) ** 2 * (1 + leverage) + singletons * self.sigma_y(group) ** 2
                total -= 0.5 * ((stop - start) * math.log(2 * math.pi * variance) + squares / variance)
        return total

    def close_row(self, ownership: Ownership, item: int) -> None:
        """Put the open row back into the posterior. The features that it alone owns start from their prior."""
        for k in range(ownership.top[0]):
            if ownership.alone(item, k):
                for group in range(len(self.rows)):
                    self.inverse[group, k, k] = (self.sigma_y(group) / self.sigma_x(group)) ** 2
        self.include_row(ownership, item, 1.0)


class Pixels(NamedTuple):
    """Real-valued data, with the pixels sorted into groups. Each field is the one of that name in `LinearGaussian`."""

    index_of: np.ndarray
    x: np.ndarray
    seen: np.ndarray
    edges: np.ndarray


def grouped(groups: Sequence[tuple[Mapping[str, int], np.ndarray]], items: int) -> Pixels:
    """Lay groups of pixels side by side, leaving out any group that is missing from every row.

    Each group is given as the indices of its sigma_x and sigma_y among the hyperparameters, and its cells, which are
    items × pixels. Within a group, all the pixels must be missing (NaN) from the same rows.
    """
    groups = [(indices, cells) for indices, cells in groups if not np.isnan(cells[:, 0]).all()]
    x = np.hstack([np.empty((items, 0)), *(cells for _, cells in groups)])
    edges = np.cumsum([0, *(cells.shape[1] for _, cells in groups)], dtype=np.int64)
    return Pixels(
        index_of=index_records([indices for indices, _ in groups], "sigma_x", "sigma_y"),
        x=np.array(np.nan_to_num(x), order="C"),
        seen=np.array(~np.isnan(x[:, edges[:-1]]), order="C"),
        edges=edges,
    )


def blank(pixels: Pixels, hyperparameter_values: np.ndarray, capacity: int) -> LinearGaussian:
    """The linear-Gaussian likelihood of these pixels, with empty slots for `capacity` features."""
    groups, width = pixels.seen.shape[1], pixels.x.shape[1]
    return LinearGaussian(
        values=hyperparameter_values,
        index_of=pixels.index_of,
        x=pixels.x,
        seen=pixels.seen,
        edges=pixels.edges,
        rows=pixels.seen.sum(0, dtype=float),
        energy=np.add.reduceat(np.einsum("ij,ij->j", pixels.x, pixels.x), pixels.edges[:-1]),
        gram=np.zeros((groups, capacity, capacity)),
        cross=np.zeros((capacity, width)),
        inverse=np.zeros((groups, capacity, capacity)),
        image=np.zeros((capacity, width)),
        residual=np.zeros(width),
        gain=np.zeros((groups, capacity)),
        leverage=np.zeros(groups),
        root=np.zeros((capacity, capacity)),
        white=np.zeros((capacity, width)),
    )
