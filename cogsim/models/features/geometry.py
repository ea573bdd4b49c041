"""The ways that a feature can be placed in an image. Poses are about the centre, and shifts wrap round the edges."""

from typing import NamedTuple

import numpy as np


class Geometry(NamedTuple):
    """The fields are those of `kernels.placing.Stage`."""

    source: np.ndarray
    moved: np.ndarray
    unscaled: int

    @classmethod
    def of(cls, shape: tuple[int, int], shifts: bool, turns: bool, sizes: int) -> "Geometry":
        sides, cells = np.array(shape), np.argwhere(np.ones(shape))
        offsets, sources = cells if shifts else cells[:1], []
        for size in range(1, sizes + 1):
            enlarged = flat((cells - sides // 2) // size + sides // 2, sides).reshape(shape)
            sources += [np.rot90(enlarged, turn).ravel() for turn in range(4 if turns else 1)]
        moved = np.array([flat(cells + offset, sides) for offset in offsets], dtype=np.int16)
        return cls(np.array(sources, dtype=np.int16), moved, len(sources) // sizes)

    @property
    def placements(self) -> int:
        return len(self.source) * len(self.moved)

    def placed(self, pictures: np.ndarray, placements: np.ndarray) -> np.ndarray:
        """One picture, or one for each, at these placements."""
        pose, shift = np.divmod(placements, len(self.moved))
        posed = np.take_along_axis(np.atleast_2d(pictures), self.source[pose], axis=1)
        placed = np.empty_like(posed)
        np.put_along_axis(placed, self.moved[shift], posed, axis=1)
        return placed

    def compensated(self, placements: np.ndarray, roll: tuple[int, ...], shape: tuple[int, int]) -> np.ndarray:
        """The unscaled placements that leave a picture where it was, once it has been rolled within its frame."""
        (down, across), (turn, shift) = roll, np.divmod(placements, len(self.moved))
        back = flat(-np.array([(down, across), (-across, down), (-down, -across), (across, -down)]), np.array(shape))
        return np.asarray(turn * len(self.moved) + self.moved[back[turn], shift])


def flat(cells: np.ndarray, sides: np.ndarray) -> np.ndarray:
    return np.asarray(cells % sides @ [sides[1], 1])


def centred(mask: np.ndarray) -> tuple[int, ...]:
    """The roll along each axis that leaves the widest margin round a picture that wraps, if it leaves any."""
    rolls = []
    for ink in (mask.sum(1), mask.sum(0)):
        distances = (np.arange(len(ink)) - (len(ink) - 1) / 2) ** 2
        sprawling = np.count_nonzero(ink) > 2 / 3 * len(ink)
        rolls.append(0 if sprawling else int(np.argmin([np.roll(ink, roll) @ distances for roll in range(len(ink))])))
    return tuple(rolls)
