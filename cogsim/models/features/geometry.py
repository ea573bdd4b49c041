"""The ways in which a transformed feature can be placed in an image.

A placement is a *pose*, which turns and enlarges the feature about the image's centre, followed by a shift, which wraps
round the edges. Its number is the pose × the number of shifts + the shift. Pictures are flattened, row by row.
"""

from typing import NamedTuple

import numpy as np


class PlacementGeometry(NamedTuple):
    """Tables of where each allowed turn, enlargement and shift of a feature takes each pixel.

    `TransformedLikelihood` has the same fields.
    """

    pose_sources: np.ndarray  # poses × pixels: which of the feature's pixels each pixel of a pose shows
    shift_targets: np.ndarray  # shifts × pixels: where in the image each pixel of a pose lands
    unscaled_poses: int  # how many poses, from the first, are at the feature's own size

    @classmethod
    def for_images(cls, shape: tuple[int, int], shifts: bool, turns: bool, sizes: int) -> "PlacementGeometry":
        """Build the tables for images of this shape: with any shift, with quarter turns, and at 1 to `sizes` times."""
        sides = np.array(shape)
        cells = np.argwhere(np.ones(shape))  # the row and column of each pixel
        centre = sides // 2
        sources = []
        for size in range(1, sizes + 1):
            enlarged = flat_index((cells - centre) // size + centre, sides).reshape(shape)
            sources += [np.rot90(enlarged, turn).ravel() for turn in range(4 if turns else 1)]
        offsets = cells if shifts else cells[:1]
        targets = [flat_index(cells + offset, sides) for offset in offsets]
        return cls(np.array(sources, dtype=np.int16), np.array(targets, dtype=np.int16), len(sources) // sizes)

    @property
    def placement_count(self) -> int:
        return len(self.pose_sources) * len(self.shift_targets)

    def place(self, pictures: np.ndarray, placements: np.ndarray) -> np.ndarray:
        """Return the image that results from turning, enlarging and shifting a feature as each of `placements` says.

        `pictures` is one feature's picture for them all, or one for each.
        """
        pose, shift = np.divmod(placements, len(self.shift_targets))
        posed = np.take_along_axis(np.atleast_2d(pictures), self.pose_sources[pose], axis=1)
        placed = np.empty_like(posed)
        np.put_along_axis(placed, self.shift_targets[shift], posed, axis=1)
        return placed

    def placements_after_roll(
        self, placements: np.ndarray, roll: tuple[int, ...], shape: tuple[int, int]
    ) -> np.ndarray:
        """Return the placements (turns and shifts) that keep a feature where it was in each image, after it is rolled.

        `roll` is how many pixels the feature's picture has moved down and across within its own frame, wrapping at the
        edges. The given `placements` must not enlarge it.
        """
        down, across = roll
        turn, shift = np.divmod(placements, len(self.shift_targets))
        roll_at_each_turn = np.array([(down, across), (-across, down), (-down, -across), (across, -down)])
        undoing_shifts = flat_index(-roll_at_each_turn, np.array(shape))
        return np.asarray(turn * len(self.shift_targets) + self.shift_targets[undoing_shifts[turn], shift])


def flat_index(cells: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Turn (row, column) pairs into indices in a flattened image of this height and width, wrapping at the edges."""
    return np.asarray(cells % sides @ [sides[1], 1])


def centring_roll(mask: np.ndarray) -> tuple[int, ...]:
    """Return how far to roll a mask, down and across, to bring the pixels that it covers nearest to the centre.

    Along an axis where it spans over two thirds of the frame, no position is clearly best, and the roll is 0.
    """
    rolls = []
    for covered in (mask.sum(1), mask.sum(0)):
        length = len(covered)
        if np.count_nonzero(covered) > 2 / 3 * length:
            rolls.append(0)
        else:
            squared_distances = (np.arange(length) - (length - 1) / 2) ** 2
            rolls.append(int(np.argmin([np.roll(covered, roll) @ squared_distances for roll in range(length)])))
    return tuple(rolls)
