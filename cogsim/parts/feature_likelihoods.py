"""The likelihoods of the feature models, in NumPy, for checking data, summarising draws and weighing particles.

A *modality* is one table of observations of the items, such as how they look or how they feel. Each has a likelihood of
its own, given the matrix Z of which items own which features. Its columns are called pixels, whatever they hold. The
Gibbs sampler uses compiled versions of the same likelihoods, which are in compiled/likelihoods/.

An argument called `draws` maps names, such as "ownership" and "sigma_x", to arrays whose first axis runs over the
draws. A draw may cover only the first rows of the data, as a particle does.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Protocol

import numpy as np

from cogsim.data.scaling import root_mean_square
from cogsim.data.table import Table
from cogsim.engine.series import Arrays
from cogsim.errors import InputError
from cogsim.parts.hyperparameters import Hyperparameter

MAX_SCALE_RATIO = 1e6  # between σx, σy and the size of the data. Beyond it, the noise is lost in rounding


class FeatureLikelihoodSettings(Protocol):
    """The parameters of a model that its feature likelihoods read. Each is a number, or a word such as 'learn'."""

    @property
    def sigma_x(self) -> float | str: ...

    @property
    def sigma_y(self) -> float | str: ...

    @property
    def efficacy(self) -> float | str: ...

    @property
    def leak(self) -> float | str: ...

    @property
    def phi(self) -> float | str: ...


class ModalityLikelihood(Protocol):
    """One modality's data X, with its likelihood given the feature matrix Z and the features' images Y."""

    data: Table
    cells: np.ndarray  # X: items × pixels, with NaN where a cell is missing
    hyperparameters: tuple[Hyperparameter, ...]

    def background_level(self) -> float:
        """Return a baseline value that most of the data share, if it is large enough to hide the features, or 0."""

    def images(self, draws: Arrays) -> np.ndarray:
        """Return the feature images Y, or their posterior mean if they are summed out, as draws × features × pixels."""

    def expected_cells(self, draws: Arrays, summed_images: np.ndarray) -> np.ndarray:
        """Return the mean of each cell of X, given the product Z Y. Both are draws × items × pixels."""

    def simulate_data(self, draw: Arrays, rng: np.random.Generator) -> np.ndarray:
        """Simulate a new X, of items × pixels, from one draw of the posterior."""

    def log_row_likelihoods(
        self, draws: Arrays, owned: np.ndarray, x: np.ndarray, new_counts: np.ndarray
    ) -> np.ndarray:
        """Return the log likelihood of one more row `x`, for several choices of the features that it owns.

        `owned` is draws × choices × features, and says which of a draw's features the row owns in each choice. Each of
        `new_counts` is a number of new features that the row also has, whose images are summed out. The result is
        draws × choices × new counts.
        """


class LinearGaussianModality(ModalityLikelihood):
    """A real-valued modality, in which an item is the sum of its features' images, plus noise.

        X ~ Normal(Z Y, σx²),   Y ~ Normal(0, σy²),   with Y summed out

    Source: Griffiths & Ghahramani (2011). `params` sets σx and σy. `key` is the name of the input that holds a further
    modality, and is empty for the stimuli.
    """

    def __init__(self, data: Table, params: FeatureLikelihoodSettings, key: str = "") -> None:
        self.data = data
        self.cells = data.numbers("a feature model")
        self.sigma_x, self.sigma_y = gaussian_hyperparameters(data, params, key)
        self.hyperparameters = (self.sigma_x, self.sigma_y)

    @cached_property
    def pixel_groups(self) -> list[np.ndarray]:
        """The indices of the pixels, divided into groups that are missing from the same rows."""
        groups: dict[bytes, list[int]] = {}
        for pixel, is_missing in enumerate(np.isnan(self.cells.T)):
            groups.setdefault(is_missing.tobytes(), []).append(pixel)
        return [np.array(pixels) for pixels in groups.values()]

    def background_level(self) -> float:
        """Return the median of the cells if it is large compared with their spread about it, and otherwise 0."""
        observed = self.cells[~np.isnan(self.cells)]
        median = float(np.median(observed)) if observed.size else 0.0
        spread = root_mean_square(observed[:, None] - median)[0]
        return median if 0 < spread < 1.5 * abs(median) else 0.0

    def image_posteriors(self, draws: Arrays) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Yield the posterior of the feature images in each draw, for one group of pixels at a time.

        It yields the group's pixels, the matrices M⁻¹ = ZᵀZ + σx²/σy² I, and the mean images Ȳ = M ZᵀX. Only the rows
        that have the group's pixels count. The posterior covariance of a pixel's values across the features is σx² M.
        """
        z_transposed = draws["ownership"].transpose(0, 2, 1).astype(float)
        _, features, rows = z_transposed.shape
        ridge = (draws[self.sigma_x.name] / draws[self.sigma_y.name])[:, None, None] ** 2 * np.eye(features)
        for pixels in self.pixel_groups:
            x = self.cells[:rows, pixels]
            gram = (z_transposed * ~np.isnan(x[:, 0])) @ z_transposed.transpose(0, 2, 1) + ridge
            yield pixels, gram, np.linalg.solve(gram, z_transposed @ np.nan_to_num(x))

    def images(self, draws: Arrays) -> np.ndarray:
        """Return the posterior mean of the feature images given each draw's Z, as draws × features × pixels."""
        draw_count, _, features = draws["ownership"].shape
        means = np.zeros((draw_count, features, self.cells.shape[1]))
        for pixels, _, mean in self.image_posteriors(draws):
            means[:, :, pixels] = mean
        return means

    def expected_cells(self, draws: Arrays, summed_images: np.ndarray) -> np.ndarray:
        return summed_images

    def simulate_data(self, draw: Arrays, rng: np.random.Generator) -> np.ndarray:
        """Simulate new data, by drawing the feature images Y from their posterior given Z, and then X given both."""
        sigma_x = draw[self.sigma_x.name]
        images = np.zeros((draw["ownership"].shape[1], self.cells.shape[1]))
        for pixels, (gram,), (mean,) in self.image_posteriors(as_batch_of_one(draw)):
            deviations = np.linalg.solve(np.linalg.cholesky(gram).T, rng.standard_normal(mean.shape))
            images[:, pixels] = mean + sigma_x * deviations
        return np.asarray(rng.normal(draw["ownership"] @ images, sigma_x))

    def log_row_likelihoods(
        self, draws: Arrays, owned: np.ndarray, x: np.ndarray, new_counts: np.ndarray
    ) -> np.ndarray:
        # With the old features z and s new ones, each pixel is Normal(z Ȳ, σx² (1 + z M zᵀ) + s σy²).
        noise_variance = draws[self.sigma_x.name][:, None, None] ** 2
        image_variance = draws[self.sigma_y.name][:, None, None] ** 2
        total = np.zeros((*owned.shape[:2], len(new_counts)))
        for pixels, gram, mean in self.image_posteriors(draws):
            observed = ~np.isnan(x[pixels])
            if observed.any():
                squares = ((x[pixels][observed] - owned @ mean[:, :, observed]) ** 2).sum(2, keepdims=True)
                leverage = (owned @ np.linalg.inv(gram) * owned).sum(2, keepdims=True)
                variance = noise_variance * (1 + leverage) + image_variance * new_counts
                total -= 0.5 * (observed.sum() * np.log(2 * np.pi * variance) + squares / variance)
        return total


class NoisyOrModality(ModalityLikelihood):
    """A binary modality, in which any of an item's features can turn a pixel on.

        P(x = 1) = 1 − (1 − ε)(1 − λ)^(Z Y),   Y ~ Bernoulli(φ)

    Source: Wood, Griffiths & Ghahramani (2006). `params` sets the efficacy λ, the leak ε and the density φ. `key` is
    the name of the input that holds a further modality, and is empty for the stimuli. A draw keeps the feature images
    of all the binary modalities side by side, and this one's begin at `first_pixel`.
    """

    def __init__(self, data: Table, params: FeatureLikelihoodSettings, key: str = "", first_pixel: int = 0) -> None:
        self.data = data
        self.cells = data.numbers("a feature model")
        check_binary(data)
        self.pixel_span = slice(first_pixel, first_pixel + len(data.columns))
        self.phi = density_hyperparameter(params, key)
        self.hyperparameters = (
            for_modality(Hyperparameter("efficacy", "λ", params.efficacy, 0.95, "logit-normal", 1.5), key),
            for_modality(Hyperparameter("leak", "ε", params.leak, 0.02, "logit-normal", 1.5), key),
            self.phi,
        )

    def background_level(self) -> float:
        return 0.0

    def images(self, draws: Arrays) -> np.ndarray:
        return draws["images"][:, :, self.pixel_span].astype(float)

    def log_probability_off(self, draws: Arrays, causes: np.ndarray | int, unknown: np.ndarray | int = 0) -> np.ndarray:
        """Return log P(a pixel is 0) = log [(1 − ε) (1 − λ)^causes (1 − λ φ)^unknown], under each draw's ε, λ and φ.

        `causes` features cover the pixel, and `unknown` more have their images summed out. Both must broadcast against
        an array with three axes, of which the first runs over the draws.
        """
        efficacy, leak, phi = (draws[each.name][:, None, None] for each in self.hyperparameters)
        return np.log1p(-leak) + causes * np.log1p(-efficacy) + unknown * np.log1p(-efficacy * phi)

    def expected_cells(self, draws: Arrays, summed_images: np.ndarray) -> np.ndarray:
        return -np.expm1(self.log_probability_off(draws, summed_images))

    def simulate_data(self, draw: Arrays, rng: np.random.Generator) -> np.ndarray:
        draws = as_batch_of_one(draw)
        return rng.binomial(1, self.expected_cells(draws, draws["ownership"] @ self.images(draws))[0])

    def log_row_likelihoods(
        self, draws: Arrays, owned: np.ndarray, x: np.ndarray, new_counts: np.ndarray
    ) -> np.ndarray:
        causes = owned.astype(np.float32) @ self.images(draws).astype(np.float32)
        return self.log_likelihoods_given_causes(draws, causes, x, new_counts)

    def log_likelihoods_given_causes(
        self, draws: Arrays, causes: np.ndarray, x: np.ndarray, new_counts: np.ndarray
    ) -> np.ndarray:
        """Return the log probability of one more row `x`, given how many of its old features cover each pixel.

        `causes` holds those numbers, as draws × choices × pixels. Each of `new_counts` is a number of new features that
        the row also has, whose images are summed out. The result is draws × choices × new counts.
        """
        causes_where_off, causes_where_on = causes[:, :, x == 0], causes[:, :, x == 1]
        # log P(0) is linear in the number of causes, so the pixels that are off need only their mean number.
        off_count = causes_where_off.shape[2]
        mean_causes = causes_where_off.sum(2, keepdims=True, dtype=float) / max(off_count, 1)
        total = off_count * self.log_probability_off(draws, mean_causes, new_counts)
        for count in range(int(causes_where_on.max(initial=0)) + 1):
            log_on = np.log(-np.expm1(self.log_probability_off(draws, count, new_counts)))
            total += (causes_where_on == count).sum(2, keepdims=True) * log_on
        return total

    def new_image_probabilities(
        self, draws: Arrays, causes: np.ndarray, x: np.ndarray, to_come: np.ndarray
    ) -> np.ndarray:
        """Return the posterior probability that each pixel is on in the image of a new feature that only row `x` owns.

        `causes` counts the row's other features that cover each pixel. It is draws × pixels, as is the result. In each
        draw the row has `to_come` more new features, whose images are summed out.
        """
        log_off_without, log_off_with = (
            self.log_probability_off(draws, causes[:, None] + added, to_come[:, None, None])[:, 0] for added in (0, 1)
        )
        likelihood_ratio = np.select(
            [x == 1, x == 0],
            [np.expm1(log_off_with) / np.expm1(log_off_without), np.exp(log_off_with - log_off_without)],
            default=1,  # for a missing pixel
        )
        phi = draws[self.phi.name][:, None]
        return phi * likelihood_ratio / (1 - phi + phi * likelihood_ratio)


def name_in_modality(key: str, name: str) -> str:
    """Return the name of one modality's result or hyperparameter, such as 'modality_2_sigma_x'.

    `key` is the name of the modality's input, such as 'modality 2'. For the stimuli it is empty, and adds nothing.
    """
    return f"{key} {name}".strip().replace(" ", "_")


def for_modality(hyperparameter: Hyperparameter, key: str) -> Hyperparameter:
    """Return the hyperparameter with a modality's key in its name and symbol, to tell it from those of the others."""
    symbol = f"{hyperparameter.symbol} of {key}" if key else hyperparameter.symbol
    return replace(
        hyperparameter, name=name_in_modality(key, hyperparameter.name), symbol=symbol, argument=hyperparameter.name
    )


def gaussian_hyperparameters(
    data: Table, params: FeatureLikelihoodSettings, key: str = ""
) -> tuple[Hyperparameter, Hyperparameter]:
    """Return σx and σy, the standard deviations of the noise and of the feature images, for the modality with this key.

    Their priors are centred on the data's root mean square. Values that are far out of scale raise an `InputError`.
    """
    size = float(root_mean_square(data.values.reshape(-1, 1))[0]) or 1.0
    if not 1e-100 < size < 1e100:
        raise InputError(f"The values in {data.source} are around {size:.0e}. Rescale them to be nearer 1.")
    sigma_x = for_modality(Hyperparameter("sigma_x", "σx", params.sigma_x, size, spread=2.0), key)
    sigma_y = for_modality(Hyperparameter("sigma_y", "σy", params.sigma_y, size), key)
    noise, strength = sigma_x.first_value, sigma_y.first_value
    for name, ratio in (("sigma_x", noise / size), ("sigma_y", strength / size), ("sigma_x", noise / strength)):
        if not 1 / MAX_SCALE_RATIO <= ratio <= MAX_SCALE_RATIO:
            raise InputError(f"{name} is over a million times out of scale with the data ({size:.3g}) or σy.", name)
    return sigma_x, sigma_y


def density_hyperparameter(params: FeatureLikelihoodSettings, key: str = "") -> Hyperparameter:
    """Return φ, the prior probability that a pixel of a binary feature image is on, for the modality with this key."""
    return for_modality(Hyperparameter("phi", "φ", params.phi, 0.25, "logit-normal", 1.5), key)


def non_binary_cells(cells: np.ndarray) -> np.ndarray:
    """Return the row and column of each cell that is not 0, 1 or missing."""
    return np.argwhere(~np.isnan(cells) & (cells != 0) & (cells != 1))


def check_binary(data: Table) -> None:
    """Raise an `InputError` that names the first cell that is not 0, 1 or missing, if there is one."""
    offending = non_binary_cells(data.numbers("a feature model"))
    if len(offending):
        row, column = offending[0]
        raise InputError(
            f"{data.cell_name(row, column)} holds {data.text(row, column)}, but noisy-or takes only 0 and 1. "
            "Use the other likelihood, or read the images with a threshold.",
            "likelihood",
        )


def as_batch_of_one(draw: Arrays) -> Arrays:
    """Give each array of one draw a first axis of length 1, for a function that takes many draws."""
    return {name: np.asarray(array)[None] for name, array in draw.items()}
