"""Placing the texts that lie inside a panel, such as the names of items, so that they keep clear of one another."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cogsim.figures.export.page_layout import PanelLayout
from cogsim.figures.export.typesetting import Block, Box, Typesetter
from cogsim.figures.marks import Text

MIN_FONT_SIZE = 1.0  # the least that can be set. A text that small is drawn all the same, and is objected to
# For each anchor, the direction from the point to the text, with y downwards, and the gap in font sizes.
ANCHORS = {
    "centre": (0, 0, 0),
    "left": (-1, 0, 0.7),
    "right": (1, 0, 0.7),
    "above": (0, -1, 0.05),
    "below": (0, 1, 0.05),
}
# Where else a name may go, in order of preference, if its own place is taken.
OTHER_PLACES = [(x, y, 0.4) for x, y in ((1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (1, 1), (-1, -1), (-1, 1))]


class InnerText(NamedTuple):
    mark: Text
    point: tuple[float, float]  # in the axes' units
    offset: tuple[float, float]  # of the text's centre from that point, in printer's points, with y upwards
    block: Block


def point_on_page(x: float, y: float, layout: PanelLayout) -> tuple[float, float]:
    figure, axes = layout.parts.figure, layout.axes
    return axes.left + axes.width * figure.x.share_along(x), axes.bottom - axes.height * figure.y.share_along(y)


def placed_texts(layout: PanelLayout, type_: Typesetter) -> Iterator[InnerText]:
    """Yield every text of a panel. One that stands beside its point goes to another side if that avoids a collision."""
    figure, axes, cell = layout.parts.figure, layout.axes, layout.cell
    units = axes.width / np.ptp(figure.x.limits), axes.height / np.ptp(figure.y.limits)
    marks = [mark for mark in figure.marks if isinstance(mark, Text)]
    taken = np.full((sum(len(mark.texts) for mark in marks), 4), np.nan)  # left, top, right and bottom
    count = 0
    for mark in sorted(marks, key=can_move):
        size = max(size_that_fits(mark, units, type_), MIN_FONT_SIZE)
        for x, y, text in zip(mark.x.tolist(), mark.y.tolist(), mark.texts, strict=True):
            if not (text and np.isfinite(x + y)):
                continue
            block = type_.block(text, size, mark.has_background)
            point = point_on_page(x, y, layout)
            places = [ANCHORS[mark.anchor], *(OTHER_PLACES if can_move(mark) else ())]
            boxes = (box_beside(point, block, place, cell) for place in places)
            box = min(boxes, key=lambda box: overlap(box, taken[:count])) if len(places) > 1 else next(boxes)
            taken[count] = box.left, box.top + 0.1 * size, box.right, box.bottom - 0.1 * size
            count += 1
            yield InnerText(mark, (x, y), (box.centre[0] - point[0], point[1] - box.centre[1]), block)


def can_move(mark: Text) -> bool:
    return mark.anchor != "centre" and mark.max_size is None


def size_that_fits(mark: Text, units: tuple[float, float], type_: Typesetter) -> float:
    """Return the font size, up to the figure's own, at which each of a mark's texts fits the room that it has."""
    if mark.max_size is None:
        return type_.size
    widest = max((type_.block(text, 1, mark.has_background).width for text in mark.texts), default=0)
    return float(min(type_.size, mark.max_size[0] * units[0] / (widest or 1), mark.max_size[1] * units[1]))


def box_beside(point: tuple[float, float], block: Block, place: tuple[int, int, float], cell: Box) -> Box:
    """Return the box of a text on one side of a point, moved if need be to keep it within the panel's width."""
    across, down, gap = place
    left = point[0] + across * (gap * block.size + block.width / 2) - block.width / 2
    top = point[1] + down * (gap * block.size + block.height / 2) - block.height / 2
    return Box(max(min(left, cell.right - 1 - block.width), cell.left + 1), top, block.width, block.height)


def overlap(box: Box, others: np.ndarray) -> float:
    """Return the area that a box shares with these others."""
    widths = np.minimum(box.right, others[:, 2]) - np.maximum(box.left, others[:, 0])
    heights = np.minimum(box.bottom, others[:, 3]) - np.maximum(box.top, others[:, 1])
    return float(widths.clip(0) @ heights.clip(0))
