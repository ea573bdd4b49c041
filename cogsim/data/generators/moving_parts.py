"""Images whose parts change position: three shapes, and the two bars of Austerweil & Griffiths (2010)."""

import numpy as np

from cogsim.data.generators.objects import GeneratedStimuli, masks_from_drawing, with_pixels_flipped
from cogsim.data.table import from_images

SHAPES = masks_from_drawing("111.2...3.. 1.1.2...333 111.222..3.", "123")
SHADES = (1.0, 0.65, 0.35)  # from front to back
IMAGE_SIDE = 12
BARS_SIZE = (7, 12)
GAP = 3
# Each image of bars is given by the columns in which they stand.
UNITIZED = [(left, left + GAP) for left in (0, 1, 2, 3, 5, 6, 7, 8)]
SEPARATE = [(2, 5), (0, 2), (1, 7), (3, 8), (4, 11), (6, 10), (0, 9), (5, 9)]
TEST_BARS = {
    "seen both": (2, 5),
    "seen unit": (6, 9),
    "seen sep": (1, 7),
    "new unit": (4, 7),
    "new sep": (3, 10),
    "1 bar": (6,),
    "unit + 1": (1, 4, 9),
    "3 bars": (1, 6, 8),
}


def placed_shapes(design: str, count: int = 60, noise: float = 1, seed: int = 1) -> GeneratedStimuli:
    """Generate `count` images, in which each of three shapes appears with probability 2/3, anywhere that it fits.

    With the design "shifts" the shapes only move. With "turns" they are also rotated, with "sizes" they may be doubled,
    and with "occlusion" they are larger and in shades of grey, so that one can hide another.
    """
    rng = np.random.default_rng(seed)
    pixels = np.zeros((count, IMAGE_SIDE, IMAGE_SIDE))
    for image in pixels:
        for mask, shade in zip(SHAPES[::-1], SHADES[::-1], strict=True):
            shape = mask[:, mask.any(0)]
            if design == "turns":
                shape = np.rot90(shape, int(rng.integers(4)))
            elif design == "sizes":
                scale = rng.integers(1, 3)
                shape = np.kron(shape, np.ones((scale, scale)))
            elif design == "occlusion":
                shape = np.kron(shape, np.ones((2, 2)))[:5, :5]
            top, left = rng.integers(0, IMAGE_SIDE + 1 - len(shape), 2)
            if rng.random() < 2 / 3:
                region = image[top : top + len(shape), left : left + len(shape)]
                region[shape > 0] = shade if design == "occlusion" else 1
    grey = (pixels + rng.normal(0, noise / 20, pixels.shape)).round(3)
    return from_images(
        grey if design == "occlusion" else with_pixels_flipped(pixels, noise, rng), source="the placed shapes"
    ), {}


def bars_image(columns: tuple[int, ...]) -> np.ndarray:
    """Return a binary image with a line along its top and its bottom, and a vertical bar in each of these columns."""
    image = np.zeros(BARS_SIZE)
    image[[0, -1]] = image[:, list(columns)] = 1
    return image


def two_bars(design: str) -> GeneratedStimuli:
    """Generate eight training images of two vertical bars, and nine test images (Austerweil & Griffiths 2010).

    The gap between the bars is fixed in the "unitized" design, and varies in the "separate" one. The bars' positions
    are cogsim's own.
    """
    shown = np.array([bars_image(bars) for bars in (UNITIZED if design == "unitized" else SEPARATE)])
    probes = [*map(bars_image, TEST_BARS.values()), np.maximum(bars_image(()), np.eye(*BARS_SIZE, 2))]
    test = from_images(np.array(probes), [*TEST_BARS, "diagonal"], "the test images")
    return from_images(shown, source=f"the {design} set"), {"test": test}
