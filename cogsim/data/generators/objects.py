"""Images of objects made of a bar and some of six parts, after Austerweil & Griffiths (2011).

The shapes of the parts are cogsim's own.
"""

from dataclasses import replace
from itertools import combinations

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.table import Table, from_images

GeneratedStimuli = tuple[Table, dict[str, Table]]  # the stimuli, and any further inputs by name, such as "test"
PARTS_DRAWING = """
11111.2...2...3..
1...1.22.22..333.
1...1..222..33333
11111...2.....3..
..1.....2.....3..
#################
..4.....5.....6..
.444..55555...6..
44.44.5.5.5...666
.444..5.5.5.6...6
..4...5.5.5.66666
"""
# Each object is written as six digits, with 1 for a part that it has.
CORRELATED = ("110001", "011100", "101010", "000111")
UNSEEN = ("001110", "100011", "010101", "111000")  # the complements of those; the paper's own four are not known
PART_COLOURS = np.array([[9, 2, 2], [2, 8, 2], [2, 4, 10], [9, 8, 1], [9, 2, 9], [1, 8, 9]]) / 10
TOUCH_SENSORS = 12


def masks_from_drawing(drawing: str, letters: str) -> np.ndarray:
    """Return a binary image for each of `letters`, with 1 wherever that character stands in a drawing made of text.

    White space separates the drawing's rows. The result is letters × height × width.
    """
    cells = np.array([list(line) for line in drawing.split()])
    return np.array([cells == letter for letter in letters], dtype=float)


BAR = masks_from_drawing(PARTS_DRAWING, "#")[0]
PARTS = masks_from_drawing(PARTS_DRAWING, "123456")


def with_pixels_flipped(pixels: np.ndarray, percent: float, rng: np.random.Generator) -> np.ndarray:
    """Return binary images in which each pixel has been flipped with probability `percent` / 100."""
    return np.abs(pixels - (rng.random(pixels.shape) < percent / 100))


def object_images(owned: np.ndarray, noise: float, rng: np.random.Generator, source: str) -> Table:
    """Return a table of images, one for each row of `owned`, a binary matrix of objects × parts.

    `noise` is the percentage of pixels to flip. Each image is named for its parts, as in 110001.
    """
    names = ["".join(map(str, row)) for row in owned.astype(int)]
    return from_images(with_pixels_flipped(BAR + np.tensordot(owned, PARTS, 1), noise, rng), names, source)


def ownership_matrix(combinations: list[str] | tuple[str, ...]) -> np.ndarray:
    """Turn strings such as "110001" into a binary matrix of objects × parts."""
    return np.array([list(map(int, each)) for each in combinations])


def part_objects(design: str, noise: float = 0, seed: int = 1) -> GeneratedStimuli:
    """Generate sixteen images of objects with three of six parts each, and four unseen objects to test.

    The "correlated" design repeats four objects four times. In the "independent" design all sixteen differ.
    """
    rng = np.random.default_rng(seed)
    triples = ["".join("1" if part in chosen else "0" for part in range(6)) for chosen in combinations(range(6), 3)]
    shown = CORRELATED * 4 if design == "correlated" else [triple for triple in triples if triple not in UNSEEN]
    data = object_images(rng.permutation(ownership_matrix(shown)), noise, rng, f"the {design} set")
    return data, {"test": object_images(ownership_matrix(UNSEEN), 0, rng, "the unseen objects")}


def random_objects(design: str, count: int = 40, noise: float = 2, seed: int = 1) -> GeneratedStimuli:
    """Generate `count` images of objects, each having each of six parts with probability 1/2.

    The design is "plain", "colour", "touch" (the objects are also felt by sensors), "categories" (an object's category
    changes the probabilities of three parts) or "rule" (its label is "yes" if it has the first part and not the fifth).
    Every fifth object's label or touch data are missing.
    """
    rng = np.random.default_rng(seed)
    categories = rng.integers(0, 2, count)
    probabilities = np.full((count, 6), 0.5)
    hidden = np.arange(count) % 5 == 4
    if design == "categories":
        probabilities[:, [0, 2, 4]] = np.abs(categories[:, None] - [0.95, 0.05, 0.95])
    owned = rng.random(probabilities.shape) < probabilities
    data = replace(object_images(owned, noise, rng, "the objects"), names=tuple(str(row + 1) for row in range(count)))
    if design == "colour":
        pixels = np.einsum("ik,kyx,kc->iyxc", owned, PARTS, PART_COLOURS) + rng.normal(
            0, noise / 20, (count, *BAR.shape, 3)
        )
        return from_images(pixels.round(3), data.names, data.source), {}
    if design == "touch":
        felt = owned @ rng.normal(size=(6, TOUCH_SENSORS)) + rng.normal(0, 0.3, (count, TOUCH_SENSORS))
        sensors = tuple(Column(f"sensor {index + 1}") for index in range(TOUCH_SENSORS))
        touch = Table(np.where(hidden[:, None], np.nan, felt.round(3)), sensors, data.names, source="touch")
        return data, {"modality": touch}
    if design == "plain":
        return data, {}
    labels: np.ndarray
    if design == "categories":
        labels, levels = categories, ("A", "B")
    else:
        labels, levels = owned[:, 0] & ~owned[:, 4], ("no", "yes")
    labelled = data.with_new_column(Column("category", "categorical", "label", levels))
    return labelled.with_cells(slice(None), -1, np.where(hidden, np.nan, labels)), {}
