"""The Python side of the feature likelihoods. Arrays of draws have the axes draw, item or feature, and so on."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from cogsim import kernels
from cogsim.data.scaling import root_mean_square
from cogsim.data.table import Table
from cogsim.engine.series import Arrays
from cogsim.errors import InputError
from cogsim.models.features.params import FeatureParams
from cogsim.models.hyperparameters import Hyper

WIDEST_RATIO = 1e6  # between σx, σy and the data; beyond it the noise is lost in rounding


class Likelihood(Protocol):
    hypers: Sequence[Hyper]
    keeps_images: bool  # whether Y is part of the state, or summed out

    def first_images(self, features: int, rng: np.random.Generator) -> Arrays: ...

    def background(self) -> float:
        """The level that most cells sit at, if it is large beside what varies; otherwise 0."""

    def allocate(self, core: Arrays, values: np.ndarray, capacity: int) -> Any: ...

    def images(self, draws: Arrays) -> np.ndarray:
        """Y, or its mean given Z."""

    def expected(self, draws: Arrays, counts: np.ndarray) -> np.ndarray:
        """The mean of X, from Z Y."""


class LinearGaussian:
    keeps_images = False

    def __init__(self, data: Table, params: FeatureParams) -> None:
        self.cells = data.numbers("features")
        size = float(root_mean_square(self.cells.reshape(-1, 1))[0]) or 1.0
        if not 1e-100 < size < 1e100:
            raise InputError(f"The values in {data.source} are around {size:.0e}. Rescale them to be nearer 1.")
        self.hypers: Sequence[Hyper] = (
            Hyper("sigma_x", "σx", params.sigma_x, size, spread=2.0),
            Hyper("sigma_y", "σy", params.sigma_y, size),
        )
        noise, strength = (hyper.first_value for hyper in self.hypers)
        for name, ratio in (("sigma_x", noise / size), ("sigma_y", strength / size), ("sigma_x", noise / strength)):
            if not 1 / WIDEST_RATIO <= ratio <= WIDEST_RATIO:
                raise InputError(f"{name} is over a million times out of scale with the data ({size:.3g}) or σy.", name)

    @cached_property
    def pixels(self) -> "kernels.linear_gaussian.Pixels":
        return kernels.linear_gaussian.grouped(self.cells)

    def first_images(self, features: int, rng: np.random.Generator) -> Arrays:
        return {}

    def background(self) -> float:
        seen = self.cells[~np.isnan(self.cells)]
        level = float(np.median(seen)) if seen.size else 0.0
        return level if 0 < root_mean_square(seen[:, None] - level)[0] < 1.5 * abs(level) else 0.0

    def allocate(self, core: Arrays, values: np.ndarray, capacity: int) -> Any:
        return kernels.linear_gaussian.blank(self.pixels, values, capacity)

    def images(self, draws: Arrays) -> np.ndarray:
        """(ZᵀZ + σx²/σy² I)⁻¹ ZᵀX, from the rows that have each pixel."""
        pixels, features = self.pixels, draws["ownership"].shape[2]
        transposed = draws["ownership"].transpose(0, 2, 1).astype(float)
        ridge = (draws["sigma_x"] / draws["sigma_y"])[:, None, None] ** 2 * np.eye(features)
        cross, means = transposed @ pixels.x, np.zeros((len(transposed), features, self.cells.shape[1]))
        for seen, start, stop in zip(pixels.seen.T, pixels.edges[:-1], pixels.edges[1:], strict=True):
            gram = (transposed * seen) @ transposed.transpose(0, 2, 1)
            means[:, :, pixels.order[start:stop]] = np.linalg.solve(gram + ridge, cross[:, :, start:stop])
        return means

    def expected(self, draws: Arrays, counts: np.ndarray) -> np.ndarray:
        return counts


class NoisyOr:
    keeps_images = True

    def __init__(self, data: Table, params: FeatureParams) -> None:
        self.cells = data.numbers("features")
        for row, column in np.argwhere(~np.isnan(self.cells) & (self.cells != 0) & (self.cells != 1))[:1]:
            raise InputError(
                f"{data.cell_name(row, column)} holds {data.text(row, column)}, but noisy-or takes only 0 and 1. "
                f"Use likelihood=linear-gaussian.",
                "likelihood",
            )
        self.hypers: Sequence[Hyper] = (
            Hyper("efficacy", "λ", params.efficacy, 0.95, "logit-normal", 1.5),
            Hyper("leak", "ε", params.leak, 0.02, "logit-normal", 1.5),
            Hyper("phi", "φ", params.phi, 0.25, "logit-normal", 1.5),
        )

    def first_images(self, features: int, rng: np.random.Generator) -> Arrays:
        return {"images": (rng.random((features, self.cells.shape[1])) < self.hypers[-1].first_value).astype(np.uint8)}

    def background(self) -> float:
        return 0.0

    def allocate(self, core: Arrays, values: np.ndarray, capacity: int) -> Any:
        likelihood = kernels.noisy_or.blank(self.cells, values, capacity)
        likelihood.image[: len(core["images"])] = core["images"] > 0
        return likelihood

    def images(self, draws: Arrays) -> np.ndarray:
        return draws["images"].astype(float)

    def expected(self, draws: Arrays, counts: np.ndarray) -> np.ndarray:
        return 1 - (1 - draws["leak"][:, None, None]) * (1 - draws["efficacy"][:, None, None]) ** counts


LIKELIHOODS: dict[str, type[LinearGaussian] | type[NoisyOr]] = {"linear-gaussian": LinearGaussian, "noisy-or": NoisyOr}
