"""Objects made of a bar and some of six parts, after Austerweil & Griffiths (2011). The parts are cogsim's own."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.table import Table, from_images

Made = tuple[Table, dict[str, Table]]  # stimuli, and further inputs
SHEET = """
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
CORRELATED = ("110001", "011100", "101010", "000111")
UNSEEN = ("001110", "100011", "010101", "111000")  # their opposites; the paper's own four are not known
HUES = np.array([[9, 2, 2], [2, 8, 2], [2, 4, 10], [9, 8, 1], [9, 2, 9], [1, 8, 9]]) / 10
TOUCH_SENSORS = 12


def drawn(sheet: str, letters: str) -> np.ndarray:
    """letters × height × width: where each stands in the sheet."""
    cells = np.array([list(line) for line in sheet.split()])
    return np.array([cells == letter for letter in letters], dtype=float)


BAR, PARTS = drawn(SHEET, "#")[0], drawn(SHEET, "123456")


def speckled(pixels: np.ndarray, percent: float, rng: np.random.Generator) -> np.ndarray:
    return np.abs(pixels - (rng.random(pixels.shape) < percent / 100))


def objects(owned: np.ndarray, noise: float, rng: np.random.Generator, source: str) -> Table:
    """Each is named for its parts."""
    names = ["".join(map(str, row)) for row in owned.astype(int)]
    return from_images(speckled(BAR + np.tensordot(owned, PARTS, 1), noise, rng), names, source)


def as_rows(combinations: list[str] | tuple[str, ...]) -> np.ndarray:
    return np.array([list(map(int, each)) for each in combinations])


def part_objects(design: str, noise: float = 0, seed: int = 1) -> Made:
    """Sixteen objects of three parts each, and the four that neither set has."""
    rng, every = (
        np.random.default_rng(seed),
        ["".join("01"[k in held] for k in range(6)) for held in combinations(range(6), 3)],
    )
    shown = CORRELATED * 4 if design == "correlated" else [each for each in every if each not in UNSEEN]
    data = objects(rng.permutation(as_rows(shown)), noise, rng, f"the {design} set")
    return data, {"test": objects(as_rows(UNSEEN), 0, rng, "the unseen objects")}


def random_objects(design: str, count: int = 40, noise: float = 2, seed: int = 1) -> Made:
    """Each part is there half the time, unless a category decides it. A fifth of any labels, or touches, are hidden."""
    rng = np.random.default_rng(seed)
    kinds, chances, hidden = rng.integers(0, 2, count), np.full((count, 6), 0.5), np.arange(count) % 5 == 4
    if design == "categories":
        chances[:, [0, 2, 4]] = np.abs(kinds[:, None] - [0.95, 0.05, 0.95])
    owned = rng.random(chances.shape) < chances
    data = replace(objects(owned, noise, rng, "the objects"), names=tuple(str(row + 1) for row in range(count)))
    if design == "colour":
        pixels = np.einsum("ik,kyx,kc->iyxc", owned, PARTS, HUES) + rng.normal(0, noise / 20, (count, *BAR.shape, 3))
        return from_images(pixels.round(3), data.names, data.source), {}
    if design == "touch":
        felt = owned @ rng.normal(size=(6, TOUCH_SENSORS)) + rng.normal(0, 0.3, (count, TOUCH_SENSORS))
        sensors = tuple(Column(f"sensor {index + 1}") for index in range(TOUCH_SENSORS))
        return data, {
            "modality": Table(np.where(hidden[:, None], np.nan, felt.round(3)), sensors, data.names, source="touch")
        }
    if design == "plain":
        return data, {}
    labels, levels = (kinds, ("A", "B")) if design == "categories" else (owned[:, 0] & ~owned[:, 4], ("no", "yes"))
    labelled = data.with_new_column(Column("category", "categorical", "label", levels))
    return labelled.with_cells(slice(None), -1, np.where(hidden, np.nan, labels)), {}
