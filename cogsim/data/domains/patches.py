"""Describes images as bags of parts, so that a model of documents can take them as it takes bags of words.

Small patches are cut from each image and matched to the nearest of a few prototype shapes. A part is one of those
shapes in one of a few regions of the image.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cogsim.data.table import Table
from cogsim.errors import InputError
from cogsim.silencing import ignoring_warnings

IMAGE_SIDE = 28  # larger images are shrunk to about this many pixels a side
MAX_PATCHES = 20_000  # the shapes are learnt from at most this many patches
MIN_CONTRAST = 0.2  # a patch is blank unless its middle varies by more than this fraction of the images' range


@dataclass(frozen=True, eq=False)
class Codebook:
    """The vocabulary of image parts: each prototype shape of patch, in each cell of a grid of regions."""

    shapes: np.ndarray  # shapes × side × side
    regions: int  # the number of regions along each axis of an image
    pixel_range: float  # the brightest pixel minus the darkest, in the images that the shapes were learnt from

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each part, such as 'shape 3 at 1,2', which gives its region's row and column."""
        parts = np.ndindex(self.regions, self.regions, len(self.shapes))
        return tuple(f"shape {shape + 1} at {row + 1},{column + 1}" for row, column, shape in parts)

    def bags(self, images: Table) -> np.ndarray:
        """Return how often each part occurs in each image, as images × parts."""
        return self.count_parts(len(images), *patches_in(images, self.pixel_range))

    def count_parts(
        self, image_count: int, image_indices: np.ndarray, positions: np.ndarray, patches: np.ndarray
    ) -> np.ndarray:
        """Match each patch to its nearest shape and its region, and return the counts as images × parts.

        The last three arguments are what `patches_in` returns.
        """
        from scipy.cluster.vq import vq

        region = np.ravel_multi_index(tuple((positions * self.regions).astype(int).T), (self.regions,) * 2)
        shape = vq(patches, self.shapes.reshape(len(self.shapes), -1))[0] if len(patches) else region
        bags = np.zeros((image_count, len(self.names)), int)
        np.add.at(bags, (image_indices, region * len(self.shapes) + shape), 1)
        return bags

    def pictures(self, weights: np.ndarray) -> np.ndarray:
        """Return a picture for each row of weights on the parts, such as a topic, scaled to a maximum of 1.

        Each region of the picture shows the weighted sum of its shapes, so a region with little weight is faint.
        """
        side = self.shapes.shape[1]
        by_region = weights.reshape(len(weights), self.regions, self.regions, -1)
        mixed = np.einsum("tijs,syx->tiyjx", by_region, np.abs(self.shapes - np.median(self.shapes)))
        mixed = mixed.reshape(len(weights), self.regions * side, -1)
        return np.asarray(mixed / np.maximum(mixed.max((1, 2), keepdims=True), 1e-300))


def holds_images(data: Table) -> bool:
    """True if the table's rows are certainly images: it was read from images, or its columns are named as pixels.

    `picture_shape` alone is not enough, because counts whose columns are merely numbered can look like a square image.
    """
    return bool(data.image_shape or (data.picture_shape and data.column_names[0].startswith("pixel")))


def patches_in(images: Table, pixel_range: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut the images into overlapping patches, and return each patch's image, position (from 0 to 1) and pixels.

    A patch is left out if it has a missing pixel, or is nearly uniform compared with `pixel_range`.
    """
    from scipy.ndimage import uniform_filter

    pixels = images.as_pictures(images.values)
    if images.in_colour:
        pixels = pixels.mean(3)
    if (shrink := round(max(pixels.shape[1:]) / IMAGE_SIDE)) > 1:
        pixels = np.pad(pixels, ((0, 0), *((0, -size % shrink) for size in pixels.shape[1:])), "edge")
        pixels = pixels.reshape(len(pixels), pixels.shape[1] // shrink, shrink, -1, shrink).mean((2, 4))
    radius, stride = (3, 2) if max(pixels.shape[1:]) > IMAGE_SIDE / 2 else (1, 1)
    padded = np.pad(pixels, ((0, 0), (radius, radius), (radius, radius)), "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (2 * radius + 1,) * 2, (1, 2))[:, ::stride, ::stride]
    middle = windows[..., radius - 1 : radius + 2, radius - 1 : radius + 2]
    kept = (np.ptp(middle, axis=(3, 4)) > MIN_CONTRAST * pixel_range) & ~np.isnan(windows).any((3, 4))
    image_indices, *positions = np.nonzero(kept)
    patches = uniform_filter(windows[kept], (1, stride, stride)).reshape(len(image_indices), (2 * radius + 1) ** 2)
    return image_indices, (np.transpose(positions) + 0.5) / kept.shape[1:], patches


@lru_cache(maxsize=2)
def codebook_of(images: Table, shapes: int, regions: int) -> tuple[Codebook, np.ndarray]:
    """Learn a codebook from the images, and return it with the count of each part in each image.

    Up to `shapes` prototype shapes are found by k-means, with a fixed seed so that the same images always have the same
    parts. Each image is divided into `regions` × `regions` cells.
    """
    from scipy.cluster.vq import kmeans2

    pixels = images.values[:, : images.pixel_count]
    pixel_range = float(np.fmax.reduce(pixels, None) - np.fmin.reduce(pixels, None))
    image_indices, positions, patches = patches_in(images, pixel_range)
    if not len(patches):
        raise InputError(f"The images of {images.source} are blank, so they have no parts.")
    sample = patches[:: 1 + len(patches) // MAX_PATCHES]
    with ignoring_warnings():  # k-means warns when a shape ends up with no patches
        centres = kmeans2(sample, min(shapes, len(np.unique(sample, axis=0))), 20, minit="++", seed=0)[0]
    side = round(patches.shape[1] ** 0.5)
    codebook = Codebook(centres.reshape(-1, side, side), regions, pixel_range)
    return codebook, codebook.count_parts(len(images), image_indices, positions, patches)
