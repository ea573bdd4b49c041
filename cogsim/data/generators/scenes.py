"""Images whose parts move about: three shapes, and the two bars of Austerweil & Griffiths (2010)."""

import numpy as np

from cogsim.data.generators.objects import Made, drawn, speckled
from cogsim.data.table import from_images

SHAPES = drawn("111.2...3.. 1.1.2...333 111.222..3.", "123")
SHADES = (1.0, 0.65, 0.35)  # from front to back
SIDE = 12
BARS_SIZE, GAP = (7, 12), 3
UNITIZED = [(left, left + GAP) for left in (0, 1, 2, 3, 5, 6, 7, 8)]
SEPARATE = [(2, 5), (0, 2), (1, 7), (3, 8), (4, 11), (6, 10), (0, 9), (5, 9)]
PROBES = {
    "seen both": (2, 5),
    "seen unit": (6, 9),
    "seen sep": (1, 7),
    "new unit": (4, 7),
    "new sep": (3, 10),
    "1 bar": (6,),
    "unit + 1": (1, 4, 9),
    "3 bars": (1, 6, 8),
}


def placed_shapes(design: str, count: int = 60, noise: float = 1, seed: int = 1) -> Made:
    """Each shape is in an image with probability 2/3, anywhere that it fits."""
    rng, pixels = np.random.default_rng(seed), np.zeros((count, SIDE, SIDE))
    for image in pixels:
        for whole, shade in zip(SHAPES[::-1], SHADES[::-1], strict=True):
            shape = whole[:, whole.any(0)]
            shape = np.rot90(shape, int(rng.integers(4)) if design == "turns" else 0)
            shape = np.kron(shape, np.ones((rng.integers(1, 3) if design == "sizes" else 1,) * 2))
            if design == "occlusion":
                shape = np.kron(shape, np.ones((2, 2)))[:5, :5]
            top, left = rng.integers(0, SIDE + 1 - len(shape), 2)
            if rng.random() < 2 / 3:
                image[top : top + len(shape), left : left + len(shape)][shape > 0] = (
                    shade if design == "occlusion" else 1
                )
    grey = (pixels + rng.normal(0, noise / 20, pixels.shape)).round(3)
    return from_images(grey if design == "occlusion" else speckled(pixels, noise, rng), source="the placed shapes"), {}


def between_rails(columns: tuple[int, ...]) -> np.ndarray:
    image = np.zeros(BARS_SIZE)
    image[[0, -1]] = image[:, list(columns)] = 1
    return image


def two_bars(design: str) -> Made:
    """Eight images, with the bars at a fixed gap or not, and nine to test. The places are cogsim's own."""
    shown = np.array([between_rails(bars) for bars in (UNITIZED if design == "unitized" else SEPARATE)])
    probes = [*map(between_rails, PROBES.values()), np.maximum(between_rails(()), np.eye(*BARS_SIZE, 2))]
    test = from_images(np.array(probes), [*PROBES, "diagonal"], "the test images")
    return from_images(shown, source=f"the {design} set"), {"test": test}
