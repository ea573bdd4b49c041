"""Images as bags of parts. A part is one of a few shapes of patch, in one of a few regions of the image."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cogsim.data.table import Table
from cogsim.errors import InputError
from cogsim.silencing import ignoring_warnings

SIDE, MOST_PATCHES = 28, 20_000  # larger images are shrunk to this; of those that the shapes are learnt from
CONTRAST = 0.2  # of the images' range; a patch with less in its middle is blank


@dataclass(frozen=True, eq=False)
class Codebook:
    shapes: np.ndarray  # shapes × side × side
    regions: int  # along each axis
    spread: float  # of the images' pixels

    @property
    def names(self) -> tuple[str, ...]:
        places = np.ndindex(self.regions, self.regions, len(self.shapes))
        return tuple(f"shape {shape + 1} at {row + 1},{column + 1}" for row, column, shape in places)

    def bags(self, images: Table) -> np.ndarray:
        """Images × parts."""
        return self.counted(len(images), *patches_in(images, self.spread))

    def counted(self, images: int, owners: np.ndarray, places: np.ndarray, patches: np.ndarray) -> np.ndarray:
        from scipy.cluster.vq import vq

        region = np.ravel_multi_index(tuple((places * self.regions).astype(int).T), (self.regions,) * 2)
        shape = vq(patches, self.shapes.reshape(len(self.shapes), -1))[0] if len(patches) else region
        bags = np.zeros((images, len(self.names)), int)
        np.add.at(bags, (owners, region * len(self.shapes) + shape), 1)
        return bags

    def pictures(self, weights: np.ndarray) -> np.ndarray:
        """For each row of weights on parts, every region's mean shape, faded by its weight."""
        side, own = self.shapes.shape[1], weights.reshape(len(weights), self.regions, self.regions, -1)
        mixed = np.einsum("tijs,syx->tiyjx", own, np.abs(self.shapes - np.median(self.shapes)))
        mixed = mixed.reshape(len(weights), self.regions * side, -1)
        return np.asarray(mixed / np.maximum(mixed.max((1, 2), keepdims=True), 1e-300))


def is_pictured(data: Table) -> bool:
    """Counts whose columns are merely numbered can look like a square image."""
    return bool(data.image_shape or (data.picture_shape and data.column_names[0].startswith("pixel")))


def patches_in(images: Table, spread: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each one's image, its place from 0 to 1, and its pixels. One that is blank, or has a gap, is left out."""
    from scipy.ndimage import uniform_filter

    pixels = images.as_pictures(images.values)
    pixels = pixels.mean(3) if images.in_colour else pixels
    if (shrink := round(max(pixels.shape[1:]) / SIDE)) > 1:
        pixels = np.pad(pixels, ((0, 0), *((0, -size % shrink) for size in pixels.shape[1:])), "edge")
        pixels = pixels.reshape(len(pixels), pixels.shape[1] // shrink, shrink, -1, shrink).mean((2, 4))
    reach, stride = (3, 2) if max(pixels.shape[1:]) > SIDE / 2 else (1, 1)
    padded = np.pad(pixels, ((0, 0), (reach, reach), (reach, reach)), "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (2 * reach + 1,) * 2, (1, 2))[:, ::stride, ::stride]
    middle = windows[..., reach - 1 : reach + 2, reach - 1 : reach + 2]
    kept = (np.ptp(middle, axis=(3, 4)) > CONTRAST * spread) & ~np.isnan(windows).any((3, 4))
    owners, *places = np.nonzero(kept)
    patches = uniform_filter(windows[kept], (1, stride, stride)).reshape(len(owners), (2 * reach + 1) ** 2)
    return owners, (np.transpose(places) + 0.5) / kept.shape[1:], patches


@lru_cache(maxsize=2)
def codebook_of(images: Table, shapes: int, regions: int) -> tuple[Codebook, np.ndarray]:
    """With their bags. By k-means, from a fixed start, so that the same images always have the same parts."""
    from scipy.cluster.vq import kmeans2

    pixels = images.values[:, : images.pixel_count]
    spread = float(np.fmax.reduce(pixels, None) - np.fmin.reduce(pixels, None))
    owners, places, patches = patches_in(images, spread)
    if not len(patches):
        raise InputError(f"The images of {images.source} are blank, so they have no parts.")
    some = patches[:: 1 + len(patches) // MOST_PATCHES]
    with ignoring_warnings():  # of a shape that ends up unused
        centres = kmeans2(some, min(shapes, len(np.unique(some, axis=0))), 20, minit="++", seed=0)[0]
    side = round(patches.shape[1] ** 0.5)
    codebook = Codebook(centres.reshape(-1, side, side), regions, spread)
    return codebook, codebook.counted(len(images), owners, places, patches)
