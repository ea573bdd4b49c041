"""Dot patterns: random prototypes of nine dots, and distortions of them (Peterson, Meagher, Chait & Gillie 1973)."""

from collections.abc import Sequence

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.table import Table
from cogsim.errors import InputError

DOT_COUNT = 9
GRID_SIDE = 30
# For each level of distortion, in bits per dot: the published probabilities that a dot stays in its cell, and that it
# moves to each of the four square rings of cells around it.
RING_PROBABILITIES = {
    1.0: (0.880, 0.100, 0.015, 0.004, 0.001),
    3.0: (0.590, 0.200, 0.160, 0.030, 0.020),
    5.0: (0.200, 0.300, 0.400, 0.050, 0.050),
    7.7: (0.000, 0.240, 0.160, 0.300, 0.300),
}
MAX_MOVE = 4  # cells, along each axis
MOVES = np.argwhere(np.ones((2 * MAX_MOVE + 1,) * 2)) - MAX_MOVE  # every possible (x, y) displacement of a dot
COLUMNS = tuple(Column(f"{axis}{dot + 1}") for dot in range(DOT_COUNT) for axis in "xy")
MAX_CATEGORIES = 26


def distorted(pattern: np.ndarray, bits: float, rng: np.random.Generator) -> np.ndarray:
    """Return a pattern (dots × 2 coordinates) with each dot moved at random, at a distortion of `bits` per dot.

    Dots lie on a grid. Each picks a square ring of grid points around it, with the published probabilities for that
    level of distortion, and then moves to a uniformly chosen point of that ring.
    """
    ring = np.abs(MOVES).max(1)
    probabilities = np.take(RING_PROBABILITIES[bits], ring) / np.bincount(ring)[ring]
    return pattern + MOVES[rng.choice(len(MOVES), DOT_COUNT, p=probabilities)]


def dot_patterns(bits: float, categories: int = 4, each: int = 3, seed: int = 1) -> tuple[Table, Table]:
    """Return a table of training patterns in random order, and a table of test patterns.

    Each category has a random prototype, and `each` training patterns that distort it by `bits` per dot. Its test
    patterns are one training pattern, the prototype, and a new distortion at every level. Prototypes keep clear of the
    edge, so that no distortion leaves the grid.
    """
    if bits not in RING_PROBABILITIES:
        raise InputError(f"Dots are distorted by 1, 3, 5 or 7.7 bits, not {bits:g}.")
    rng = np.random.default_rng(seed)
    inner = GRID_SIDE - 2 * MAX_MOVE  # the side of the square that holds the prototypes' dots
    letters = tuple(chr(ord("A") + category) for category in range(categories))
    training: dict[str, np.ndarray] = {}
    test: dict[str, np.ndarray] = {}
    for letter in letters:
        prototype = 1 + MAX_MOVE + np.column_stack(np.divmod(rng.choice(inner**2, DOT_COUNT, replace=False), inner))
        training |= {f"{letter}{number + 1}": distorted(prototype, bits, rng) for number in range(each)}
        test |= {f"{letter} old": training[f"{letter}1"], f"{letter} prototype": prototype}
        test |= {f"{letter} new {level:g}": distorted(prototype, level, rng) for level in RING_PROBABILITIES}
    shown = pattern_table(training, letters, "the training patterns")
    return shown.with_rows(rng.permutation(len(shown))), pattern_table(test, letters, "the test patterns")


def pattern_table(patterns: dict[str, np.ndarray], letters: Sequence[str], source: str) -> Table:
    """Return a table of named dot patterns, each labelled with the category whose letter begins its name."""
    values = [[*pattern.ravel(), letters.index(name[0])] for name, pattern in patterns.items()]
    label = Column("category", "categorical", "label", tuple(letters))
    return Table(np.array(values), (*COLUMNS, label), tuple(patterns), source=source)
