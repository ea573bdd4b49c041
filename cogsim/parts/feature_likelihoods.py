"""The likelihood of one modality. Arrays of draws have the axes draw, item or feature, and so on.

A draw may be of only the first rows.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from cogsim.data.scaling import root_mean_square
from cogsim.data.table import Table
from cogsim.engine.series import Arrays
from cogsim.errors import InputError
from cogsim.parts.hyperparameters import Hyperparameter

WIDEST_RATIO = 1e6  # between σx, σy and the data; beyond it the noise is lost in rounding


def prefixed(key: str, name: str) -> str:
    """What a result or hyperparameter is called for a further modality. The stimuli's key is empty."""
    return f"{key} {name}".strip().replace(" ", "_")


def of_modality(name: str, symbol: str, key: str, *prior: Any, **more: Any) -> Hyperparameter:
    """A hyperparameter of one modality's likelihood, named so that it can be told from those of the others."""
    hyperparameter = Hyperparameter(prefixed(key, name), f"{symbol} of {key}" if key else symbol, *prior, **more)
    return replace(hyperparameter, argument=name)


def sigmas(data: Table, params: Any, key: str = "") -> tuple[Hyperparameter, ...]:
    size = float(root_mean_square(data.values.reshape(-1, 1))[0]) or 1.0
    if not 1e-100 < size < 1e100:
        raise InputError(f"The values in {data.source} are around {size:.0e}. Rescale them to be nearer 1.")
    hyperparameters = (
        of_modality("sigma_x", "σx", key, params.sigma_x, size, spread=2.0),
        of_modality("sigma_y", "σy", key, params.sigma_y, size),
    )
    noise, strength = (hyper.first_value for hyper in hyperparameters)
    for name, ratio in (("sigma_x", noise / size), ("sigma_y", strength / size), ("sigma_x", noise / strength)):
        if not 1 / WIDEST_RATIO <= ratio <= WIDEST_RATIO:
            raise InputError(f"{name} is over a million times out of scale with the data ({size:.3g}) or σy.", name)
    return hyperparameters


def density(params: Any, key: str = "") -> Hyperparameter:
    return of_modality("phi", "φ", key, params.phi, 0.25, "logit-normal", 1.5)


def not_binary(cells: np.ndarray) -> np.ndarray:
    return np.argwhere(~np.isnan(cells) & (cells != 0) & (cells != 1))


class LinearGaussian:
    def __init__(self, data: Table, params: Any, key: str = "") -> None:
        self.data, self.cells, self.hyperparameters = data, data.numbers("a feature model"), sigmas(data, params, key)

    @cached_property
    def groups(self) -> list[np.ndarray]:
        """The pixels that are missing from the same rows."""
        groups: dict[bytes, list[int]] = {}
        for pixel, gaps in enumerate(np.isnan(self.cells.T)):
            groups.setdefault(gaps.tobytes(), []).append(pixel)
        return [np.array(pixels) for pixels in groups.values()]

    def background(self) -> float:
        """The level that most cells sit at, if it is large beside what varies; otherwise 0."""
        seen = self.cells[~np.isnan(self.cells)]
        level = float(np.median(seen)) if seen.size else 0.0
        return level if 0 < root_mean_square(seen[:, None] - level)[0] < 1.5 * abs(level) else 0.0

    def posteriors(self, draws: Arrays) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each group, its pixels, M⁻¹ = ZᵀZ + σx²/σy² I, and Ȳ = M ZᵀX, from the rows that have it."""
        transposed, (noise, strength) = draws["ownership"].transpose(0, 2, 1).astype(float), self.hyperparameters
        ridge = (draws[noise.name] / draws[strength.name])[:, None, None] ** 2 * np.eye(transposed.shape[1])
        for pixels in self.groups:
            x = self.cells[: transposed.shape[2], pixels]
            gram = (transposed * ~np.isnan(x[:, 0])) @ transposed.transpose(0, 2, 1) + ridge
            yield pixels, gram, np.linalg.solve(gram, transposed @ np.nan_to_num(x))

    def images(self, draws: Arrays) -> np.ndarray:
        """The mean of Y given Z."""
        means = np.zeros((*draws["ownership"].shape[::2], self.cells.shape[1]))
        for pixels, _, mean in self.posteriors(draws):
            means[:, :, pixels] = mean
        return means

    def expected(self, draws: Arrays, counts: np.ndarray) -> np.ndarray:
        """The mean of X, from Z Y."""
        return counts

    def replica(self, draw: Arrays, rng: np.random.Generator) -> np.ndarray:
        """Y is drawn given Z, and then X given both."""
        noise, images = draw[self.hyperparameters[0].name], np.zeros((draw["ownership"].shape[1], self.cells.shape[1]))
        for pixels, (gram,), (mean,) in self.posteriors(alone(draw)):
            scatter = np.linalg.solve(np.linalg.cholesky(gram).T, rng.standard_normal(mean.shape))
            images[:, pixels] = mean + noise * scatter
        return np.asarray(rng.normal(draw["ownership"] @ images, noise))

    def log_fits(self, draws: Arrays, owned: np.ndarray, x: np.ndarray, new: np.ndarray) -> np.ndarray:
        """Of one more row x, as draws × ways × new: with each way of owning a draw's features, and so many new ones."""
        total = np.zeros((*owned.shape[:2], len(new)))
        noise, strength = (draws[hyper.name][:, None, None] ** 2 for hyper in self.hyperparameters)
        for pixels, gram, mean in self.posteriors(draws):
            if (seen := ~np.isnan(x[pixels])).any():
                squares = ((x[pixels][seen] - owned @ mean[:, :, seen]) ** 2).sum(2, keepdims=True)
                leverage = (owned @ np.linalg.inv(gram) * owned).sum(2, keepdims=True)
                variance = noise * (1 + leverage) + strength * new
                total -= 0.5 * (seen.sum() * np.log(2 * np.pi * variance) + squares / variance)
        return total


class NoisyOr:
    def __init__(self, data: Table, params: Any, key: str = "", first: int = 0) -> None:
        self.data, self.cells = data, data.numbers("a feature model")
        self.span = slice(first, first + len(data.columns))  # of the binary images, which are kept side by side
        for row, column in not_binary(self.cells)[:1]:
            raise InputError(
                f"{data.cell_name(row, column)} holds {data.text(row, column)}, but noisy-or takes only 0 and 1. "
                "Use the other likelihood, or read the images with a threshold.",
                "likelihood",
            )
        self.hyperparameters: tuple[Hyperparameter, ...] = (
            of_modality("efficacy", "λ", key, params.efficacy, 0.95, "logit-normal", 1.5),
            of_modality("leak", "ε", key, params.leak, 0.02, "logit-normal", 1.5),
            density(params, key),
        )

    def background(self) -> float:
        return 0.0

    def images(self, draws: Arrays) -> np.ndarray:
        return draws["images"][:, :, self.span].astype(float)

    def log_off(self, draws: Arrays, causes: Any, unknown: Any = 0) -> np.ndarray:
        """Under this many features, and so many more whose images are summed out. Both have three axes, or none."""
        efficacy, leak, phi = (draws[hyper.name][:, None, None] for hyper in self.hyperparameters)
        return np.log1p(-leak) + causes * np.log1p(-efficacy) + unknown * np.log1p(-efficacy * phi)

    def expected(self, draws: Arrays, counts: np.ndarray) -> np.ndarray:
        return -np.expm1(self.log_off(draws, counts))

    def replica(self, draw: Arrays, rng: np.random.Generator) -> np.ndarray:
        draws = alone(draw)
        return rng.binomial(1, self.expected(draws, draws["ownership"] @ self.images(draws))[0])

    def log_fits(self, draws: Arrays, owned: np.ndarray, x: np.ndarray, new: np.ndarray) -> np.ndarray:
        return self.log_fits_under(draws, owned.astype(np.float32) @ self.images(draws).astype(np.float32), x, new)

    def log_fits_under(self, draws: Arrays, causes: np.ndarray, x: np.ndarray, new: np.ndarray) -> np.ndarray:
        """`causes` is draws × ways × pixels."""
        off, on = causes[:, :, x == 0], causes[:, :, x == 1]
        mean_causes = off.sum(2, keepdims=True, dtype=float) / max(off.shape[2], 1)
        total = off.shape[2] * self.log_off(draws, mean_causes, new)
        for count in range(int(on.max(initial=0)) + 1):
            total += (on == count).sum(2, keepdims=True) * np.log(-np.expm1(self.log_off(draws, count, new)))
        return total

    def fresh_image(self, draws: Arrays, causes: np.ndarray, x: np.ndarray, to_come: np.ndarray) -> np.ndarray:
        """The chance of each pixel of a feature that only this row owns, with those of more to come summed out."""
        logs = [self.log_off(draws, causes[:, None] + more, to_come[:, None, None])[:, 0] for more in (0, 1)]
        ratio = np.where(x == 1, np.expm1(logs[1]) / np.expm1(logs[0]), np.where(x == 0, np.exp(logs[1] - logs[0]), 1))
        phi = draws[self.hyperparameters[-1].name][:, None]
        return phi * ratio / (1 - phi + phi * ratio)


Likelihood = LinearGaussian | NoisyOr


def alone(draw: Arrays) -> Arrays:
    """As draws, of which it is the only one."""
    return {name: np.asarray(array)[None] for name, array in draw.items()}
