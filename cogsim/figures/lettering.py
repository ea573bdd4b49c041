"""How an axis's ticks are written in the room that it has. Lengths are measured as the type is."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from cogsim.figures.figure import Axis, Ticks
from cogsim.figures.short_names import shortened_apart

LETTER, LINE = 0.63, 1.15  # the width of one, and the height of the other, in type of size 1
DEPTH = 0.3  # of a figure, which names may take from its axes
FEWEST_LETTERS = 6


class Lettering(NamedTuple):
    ticks: Ticks
    size: float
    upright: bool = False


def stacked(axis: Axis, length: float, across: float, sizes: Sequence[float]) -> Lettering:
    """One above another, in a figure that is `across` wide. All names in smaller type are better than every other."""
    ticks, gap = axis.ticks or (), spacing(axis, length)
    size = next((size for size in sizes if axis.named and LINE * size <= gap), sizes[0])
    longest = max(FEWEST_LETTERS, int(DEPTH * across / (0.55 * size))) if axis.named else 99
    return Lettering(with_short_names(ticks, longest)[:: math.ceil(LINE * size / gap)], size)


def side_by_side(axis: Axis, length: float, across: float, sizes: Sequence[float]) -> Lettering:
    """Along the bottom. Names take two lines, smaller type or stand upright, as they must. Numbers are thinned."""
    ticks, gap = axis.ticks or (), spacing(axis, length)
    may_stand = axis.named and any(len(text) > 2 for _, text in ticks)
    folded = [(at, in_two_lines(text)) for at, text in ticks]
    for size in sizes[: 2 if may_stand else None if axis.named else 1]:
        for each in (ticks, folded):
            if size * widest(each) <= gap:
                return Lettering(each, size)
    if not may_stand:
        return Lettering(ticks[:: math.ceil(sizes[0] * widest(ticks) / gap)], sizes[0])
    if gap < DEPTH * across:
        return stacked(axis, length, across, sizes)._replace(upright=True)
    longest = max(FEWEST_LETTERS, int(gap / (LETTER * sizes[0])) - 1)
    return Lettering(with_short_names(ticks, longest), sizes[0])


def with_short_names(ticks: Ticks, longest: int) -> Ticks:
    names = shortened_apart((text for _, text in ticks), longest)
    return [(at, name) for (at, _), name in zip(ticks, names, strict=True)]


def spacing(axis: Axis, length: float) -> float:
    """Between the closest ticks."""
    whole = abs(axis.limits[1] - axis.limits[0])
    closest = min((abs(second - first) for (first, _), (second, _) in pairwise(axis.ticks or ())), default=whole)
    return max(length * closest / whole, 1e-9)


def widest(ticks: Ticks) -> float:
    """The spacing that keeps neighbours apart."""
    letters = [max(map(len, text.split("\n"))) for _, text in ticks]
    return LETTER * max((sum(pair) / 2 for pair in pairwise(letters)), default=sum(letters)) + 0.6


def in_two_lines(text: str) -> str:
    """Broken at the space nearest its middle."""
    spaces = [at for at, letter in enumerate(text) if letter == " "]
    at = min(spaces, key=lambda at: abs(2 * at + 1 - len(text)), default=None)
    return text if at is None else f"{text[:at]}\n{text[at + 1 :]}"
