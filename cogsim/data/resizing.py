"""Resizing images, without losing the thin strokes of binary ones."""

import numpy as np


def resized(image: np.ndarray, size: tuple[int, int], binary: bool = False) -> np.ndarray:
    """Return the image resized to `size`, a width and a height. Each new pixel is the mean of those that it covers.

    A `binary` image stays 0 and 1, and keeps its thin strokes. The rarer of its two values counts as ink. A new pixel
    is inked if it has at least half as much ink as the fullest of its neighbours, and at least half as much as a line
    one pixel wide would give it.
    """
    from PIL import Image
    from scipy.ndimage import maximum_filter

    if image.ndim == 3:
        return np.dstack([resized(image[..., channel], size, binary) for channel in range(3)])
    if size == image.shape[::-1]:
        return image
    means = np.asarray(Image.fromarray(image.astype(np.float32)).resize(size, Image.Resampling.BOX), dtype=float)
    if not binary:
        return means
    ink_is_one = np.count_nonzero(image == 1) <= np.count_nonzero(image == 0)
    cover = np.nan_to_num(means if ink_is_one else 1 - means)
    if not cover.any():
        return means
    thinnest_line = min(size[0] / image.shape[1], size[1] / image.shape[0], cover.max())
    is_inked = cover >= np.maximum(maximum_filter(cover, size=3), thinnest_line) / 2
    return np.where(np.isnan(means), np.nan, is_inked == ink_is_one)
