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
from cogsim.compiled.runtime.elementary import log, square
from cogsim.compiled.runtime.jit import hot, with_methods
from cogsim.compiled.runtime.linear_algebra import add_scaled, cholesky, clear, solve_lower, solve_upper
from cogsim.compiled.runtime.named_values import index_records

MAX_ACCURACY_LOSS = 1e4  # a rank-one update that would lose this factor in accuracy is replaced by a fresh solve
NO_ROW = -1


@with_methods
class LinearGaussian(NamedTuple):
    """The likelihood X ~ Normal(Z Y, σx²), with the posterior of the feature images Y kept up to date as Z changes.

    The pixels are sorted into groups that are of one modality and are missing from the same rows, and each group has
    its own M. Slots that are empty, or that only the open row owns, hold zeros throughout. `MultimodalLikelihood` calls
    these methods. Any that is also in `FeatureLikelihood` means the same here.
    """

    hyperparameter_values: np.ndarray  # all the model's hyperparameters
    index_of: np.ndarray  # for each group, where its sigma_x and sigma_y are among those
    x: np.ndarray  # items × pixels, with 0 where a cell is missing
    observed: np.ndarray  # items × groups: whether the item has the group's pixels
    group_edges: np.ndarray  # each group's first pixel, followed by the number of pixels
    row_counts: np.ndarray  # for each group, how many rows have its pixels
    sum_of_squares: np.ndarray  # for each group, the sum of x²
    gram: np.ndarray  # groups × slots × slots: ZᵀZ
    cross_product: np.ndarray  # slots × pixels: ZᵀX
    inverse: np.ndarray  # groups × slots × slots: M
    mean_images: np.ndarray  # slots × pixels: Ȳ
    residual: np.ndarray  # x − z Ȳ for the open row
    gain: np.ndarray  # groups × slots: M zᵀ for the open row
    leverage: np.ndarray  # for each group, z M zᵀ for the open row
    cholesky_factor: np.ndarray  # scratch for `whiten_group`, as is the next
    whitened: np.ndarray

    @hot
    def sigma_x(self, group: int) -> float:
        return float(self.hyperparameter_values[self.index_of[group].sigma_x])

    @hot
    def sigma_y(self, group: int) -> float:
        return float(self.hyperparameter_values[self.index_of[group].sigma_y])

    def rebuild_from_ownership(self, ownership: Ownership) -> None:
        """Work out ZᵀZ, ZᵀX and the posterior of the feature images afresh from Z."""
        clear(self.gram)
        clear(self.inverse)
        clear(self.cross_product)
        clear(self.mean_images)
        for k in range(ownership.top[0]):
            self.recount_feature(ownership, k)
        for group in range(len(self.row_counts)):
            self.solve_group(ownership, group, NO_ROW)

    def recount_feature(self, ownership: Ownership, k: int) -> None:
        """Work out feature k's entries in the sufficient statistics ZᵀZ and ZᵀX afresh from Z."""
        top = ownership.top[0]
        clear(self.cross_product[k])
        for group in range(len(self.row_counts)):
            clear(self.gram[group, k])
        for item in range(len(self.x)):
            if ownership.z[item, k]:
                add_scaled(self.cross_product[k], 1.0, self.x[item])
                for group in range(len(self.row_counts)):
                    if self.observed[item, group]:
                        for j in range(top):
                            self.gram[group, k, j] += ownership.z[item, j]
        for group in range(len(self.row_counts)):
            for j in range(top):
                self.gram[group, j, k] = self.gram[group, k, j]

    def whiten_group(self, top: int, group: int, into: np.ndarray) -> float:
        """For one group of pixels and the first `top` features, write L⁻¹ ZᵀX σy/σx to `into`, and return log det L.

        L is the Cholesky factor of I + ZᵀZ σy²/σx², and is left in `cholesky_factor`. The marginal likelihood and the
        posterior of the feature images are computed from these.
        """
        ratio = self.sigma_y(group) / self.sigma_x(group)
        for k in range(top):
            for j in range(k + 1):
                self.cholesky_factor[k, j] = self.gram[group, k, j] * square(ratio)
            self.cholesky_factor[k, k] += 1
            for pixel in range(self.group_edges[group], self.group_edges[group + 1]):
                into[k, pixel] = self.cross_product[k, pixel] * ratio
        log_determinant = cholesky(self.cholesky_factor, top, 1.0)
        solve_lower(self.cholesky_factor, top, into, self.group_edges[group], self.group_edges[group + 1])
        return log_determinant

    def solve_group(self, ownership: Ownership, group: int, left_out: int) -> None:
        """Compute M = (ZᵀZ + σx²/σy² I)⁻¹ and the mean images Ȳ = M ZᵀX for one group of pixels, from ZᵀZ and ZᵀX.

        `left_out` is the row that has been taken out of those statistics, or NO_ROW.
        """
        top = ownership.top[0]
        inverse = self.inverse[group]
        ratio = self.sigma_y(group) / self.sigma_x(group)
        self.whiten_group(top, group, self.mean_images)
        solve_upper(self.cholesky_factor, top, self.mean_images, self.group_edges[group], self.group_edges[group + 1])
        for k in range(top):
            for pixel in range(self.group_edges[group], self.group_edges[group + 1]):
                self.mean_images[k, pixel] *= ratio
            clear(inverse[k])
            other_owners = ownership.owner_counts[k]
            if left_out != NO_ROW:
                other_owners -= ownership.z[left_out, k]
            if other_owners > 0:
                inverse[k, k] = square(ratio)
        solve_lower(self.cholesky_factor, top, inverse, 0, top)
        solve_upper(self.cholesky_factor, top, inverse, 0, top)

    def log_data_likelihood(self, ownership: Ownership) -> float:
        """The marginal likelihood log p(X | Z), with the feature images summed out. No row may be mid-resampling.

        A group of D pixels in N rows adds −D/2 [N log 2πσx² + log det (I + ZᵀZ σy²/σx²)] − tr(XᵀX − XᵀZ Ȳ) / 2σx².
        """
        total = 0.0
        for group in range(len(self.row_counts)):
            pixels = self.group_edges[group + 1] - self.group_edges[group]
            log_determinant = self.whiten_group(ownership.top[0], group, self.whitened)
            variance = square(self.sigma_x(group))
            unexplained = self.sum_of_squares[group]
            for k in range(ownership.top[0]):
                for value in self.whitened[k][self.group_edges[group] : self.group_edges[group + 1]]:
                    unexplained -= value * value
            total -= pixels * (log_determinant + self.row_counts[group] / 2 * log(2 * math.pi * variance))
            total -= unexplained / (2 * variance)
        return float(total)

    def predict_row(self, ownership: Ownership, item: int) -> None:
        """Compute the terms of this item's predictive density, from its row z of Z and the feature images' posterior.

        They are the `residual` x − z Ȳ, the `gain` M zᵀ and the `leverage` z M zᵀ. Ȳ is the images' posterior mean, and
        σx² M is their covariance.
        """
        clear(self.leverage)
        clear(self.gain)
        for pixel in range(len(self.residual)):
            self.residual[pixel] = self.x[item, pixel]
        for k in range(ownership.top[0]):
            if ownership.z[item, k]:
                self.take_or_drop(ownership, item, k, 1.0)

    @hot
    def take_or_drop(self, ownership: Ownership, item: int, k: int, sign: float) -> None:
        """Update the prediction of the item being resampled, as it takes feature k (sign +1) or drops it (-1).

        The prediction is kept in `residual`, `gain` and `leverage`, which `predict_row` defines.
        """
        add_scaled(self.residual, -sign, self.mean_images[k])
        for group in range(len(self.row_counts)):
            self.leverage[group] += 2 * sign * self.gain[group, k] + self.inverse[group, k, k]
            add_scaled(self.gain[group][: ownership.top[0]], sign, self.inverse[group, k])

    def add_or_remove_row(self, ownership: Ownership, item: int, sign: float) -> None:
        """Add the item's row to the posterior of the feature images (sign +1), or take it out (-1).

        M and Ȳ get a rank-one update by the Sherman-Morrison formula, unless that would lose too much accuracy.
        """
        top = ownership.top[0]
        self.predict_row(ownership, item)
        for k in range(top):
            if ownership.z[item, k]:
                add_scaled(self.cross_product[k], sign, self.x[item])
        for group in range(len(self.row_counts)):
            if not self.observed[item, group]:
                continue
            for k in range(top):
                if ownership.z[item, k]:
                    for j in range(top):
                        self.gram[group, k, j] += sign * ownership.z[item, j]
            divisor = 1 + sign * self.leverage[group]
            if not 1 / MAX_ACCURACY_LOSS < divisor < MAX_ACCURACY_LOSS:
                self.solve_group(ownership, group, item if sign < 0 else NO_ROW)
                continue
            start, stop = self.group_edges[group], self.group_edges[group + 1]
            for k in range(top):
                weight = sign * self.gain[group, k] / divisor
                add_scaled(self.mean_images[k][start:stop], weight, self.residual[start:stop])
                add_scaled(self.inverse[group, k][:top], -weight, self.gain[group])

    def open_row(self, ownership: Ownership, item: int) -> None:
        """Prepare to resample the item's row of Z, by taking the item out of the posterior of the feature images.

        The entries for the features that it alone owns are set to zero.
        """
        self.add_or_remove_row(ownership, item, -1.0)
        for k in range(ownership.top[0]):
            if ownership.is_only_owner(item, k):
                clear(self.cross_product[k])
                clear(self.mean_images[k])
                for group in range(len(self.row_counts)):
                    for j in range(ownership.top[0]):
                        self.inverse[group, k, j] = self.inverse[group, j, k] = 0.0
        self.predict_row(ownership, item)

    @hot
    def log_row_likelihood(self, ownership: Ownership, item: int, k: int, sign: float, singletons: int) -> float:
        """The log predictive density of the item being resampled, if it took feature k (sign +1) or dropped it (-1).

        Sign 0 leaves it as it is. Each pixel is Normal(z Ȳ, σx² (1 + z M zᵀ) + s σy²), where s, `singletons`, counts
        the features only it owns.
        """
        total = 0.0
        for group in range(len(self.row_counts)):
            if self.observed[item, group]:
                start, stop = self.group_edges[group], self.group_edges[group + 1]
                residual, image = self.residual[start:stop], self.mean_images[k][start:stop]
                squares = 0.0
                for pixel in range(len(residual)):
                    squares += square(residual[pixel] - sign * image[pixel])
                leverage_change = sign * (2 * self.gain[group, k] + sign * self.inverse[group, k, k])
                leverage = max(self.leverage[group] + leverage_change, 0.0)
                variance = square(self.sigma_x(group)) * (1 + leverage) + singletons * square(self.sigma_y(group))
                total -= 0.5 * ((stop - start) * log(2 * math.pi * variance) + squares / variance)
        return total

    def close_row(self, ownership: Ownership, item: int) -> None:
        """Put the item back into the posterior of the feature images, once its row of Z has been resampled.

        The features that it alone owns start from their prior.
        """
        for k in range(ownership.top[0]):
            if ownership.is_only_owner(item, k):
                for group in range(len(self.row_counts)):
                    self.inverse[group, k, k] = square(self.sigma_y(group) / self.sigma_x(group))
        self.add_or_remove_row(ownership, item, 1.0)


class GroupedPixels(NamedTuple):
    """Real-valued data, with the pixels sorted into groups that are of one modality and missing from the same rows.

    Each field is the one of that name in `LinearGaussian`.
    """

    index_of: np.ndarray
    x: np.ndarray
    observed: np.ndarray
    group_edges: np.ndarray


def group_pixels(groups: Sequence[tuple[Mapping[str, int], np.ndarray]], items: int) -> GroupedPixels:
    """Lay groups of pixels side by side, leaving out any group that is missing from every row.

    Each group is given as the indices of its sigma_x and sigma_y among the hyperparameters, and its cells, which are
    items × pixels. Within a group, all the pixels must be missing (NaN) from the same rows.
    """
    groups = [(indices, cells) for indices, cells in groups if not np.isnan(cells[:, 0]).all()]
    x = np.hstack([np.empty((items, 0)), *(cells for _, cells in groups)])
    edges = np.cumsum([0, *(cells.shape[1] for _, cells in groups)], dtype=np.int64)
    return GroupedPixels(
        index_of=index_records([indices for indices, _ in groups], "sigma_x", "sigma_y"),
        x=np.array(np.nan_to_num(x), order="C"),
        observed=np.array(~np.isnan(x[:, edges[:-1]]), order="C"),
        group_edges=edges,
    )


def with_no_features(pixels: GroupedPixels, hyperparameter_values: np.ndarray, capacity: int) -> LinearGaussian:
    """The linear-Gaussian likelihood of these pixels, with no features yet but with room for `capacity` of them."""
    groups, width = pixels.observed.shape[1], pixels.x.shape[1]
    return LinearGaussian(
        hyperparameter_values=hyperparameter_values,
        index_of=pixels.index_of,
        x=pixels.x,
        observed=pixels.observed,
        group_edges=pixels.group_edges,
        row_counts=pixels.observed.sum(0, dtype=float),
        sum_of_squares=np.add.reduceat(np.einsum("ij,ij->j", pixels.x, pixels.x), pixels.group_edges[:-1]),
        gram=np.zeros((groups, capacity, capacity)),
        cross_product=np.zeros((capacity, width)),
        inverse=np.zeros((groups, capacity, capacity)),
        mean_images=np.zeros((capacity, width)),
        residual=np.zeros(width),
        gain=np.zeros((groups, capacity)),
        leverage=np.zeros(groups),
        cholesky_factor=np.zeros((capacity, capacity)),
        whitened=np.zeros((capacity, width)),
    )
