"""Painting many points quickly, by copying their symbols' pixels into an image with NumPy.

Qt takes ten times as long to draw the points one by one.
"""

import math
from functools import lru_cache

import numpy as np
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPen, QTransform

from cogsim.figures import Points
from cogsim.figures.palette import Palette

# pyqtgraph's code for each symbol.
SYMBOL_CODES = {"circle": "o", "square": "s", "triangle": "t1", "diamond": "d", "pentagon": "p"}
PIXELS_PER_POINT = 1.3  # a mark's size is given in typographic points
MAX_MERGING_SIZE = 4  # overlapping symbols up to this size merge; larger ones cover each other in the order given
MIN_OPACITY = 24  # out of 255; a symbol's fainter pixels are left out


@lru_cache(maxsize=128)
def symbol_pixels(symbol: str, size: float, outline_width: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the row, column and opacity of each pixel of a symbol, the faintest first.

    Rows and columns are offsets from the symbol's centre. If `outline_width` is 0, the symbol is solid.
    """
    radius = math.ceil((size + outline_width) / 2)
    image = QImage(2 * radius, 2 * radius, QImage.Format.Format_Alpha8)
    image.fill(0)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        outline = QTransform(size, 0, 0, size, radius, radius).map(Symbols[SYMBOL_CODES[symbol]])
        if outline_width:
            painter.strokePath(outline, QPen(Qt.GlobalColor.black, outline_width))
        else:
            painter.fillPath(outline, Qt.GlobalColor.black)
    opacity = np.frombuffer(image.constBits(), np.uint8).reshape(2 * radius, -1)[:, : 2 * radius].astype(np.uint32)
    rows, columns = np.nonzero(opacity >= MIN_OPACITY)
    order = np.argsort(opacity[rows, columns], kind="stable")
    return rows[order] - radius, columns[order] - radius, opacity[rows, columns][order]


def paint_points(
    painter: QPainter, mark: Points, x: np.ndarray, y: np.ndarray, palette: Palette, frame: QRectF, ratio: float
) -> None:
    """Paint those of a scatter plot's points that lie within `frame`, as one image.

    `x`, `y` and `frame` are in the painter's units, each of which is `ratio` physical pixels of the screen.
    """
    size = ratio * PIXELS_PER_POINT * round(2 * mark.size) / 2
    outline_width = ratio * 1.5 if mark.hollow else 0.0
    bounds = frame.adjusted(-1, -1, 1, 1)
    inside = (x >= bounds.left()) & (x <= bounds.right()) & (y >= bounds.top()) & (y <= bounds.bottom())
    if not inside.any():
        return
    visible = slice(None) if inside.all() else inside
    column, row = (np.rint(ratio * coordinate[visible]).astype(int) for coordinate in (x, y))
    margin = math.ceil((size + outline_width) / 2)
    left, top = int(column.min()) - margin, int(row.min()) - margin
    width, height = int(column.max()) + margin - left, int(row.max()) + margin - top
    centres = (row - top) * width + column - left
    pixels = np.zeros(width * height, np.uint32)
    groups = np.zeros(len(centres), int) if mark.groups is None else mark.groups[visible]
    tones = [mark.tone] if mark.groups is None else list(range(groups.max() + 1))
    colours = np.array([int(palette.colour(tone)[1:], 16) for tone in tones], np.uint32)[groups]
    symbols = [palette.symbol(tone) for tone in tones]
    for symbol in (distinct := dict.fromkeys(symbols)):
        rows, columns, opacity = symbol_pixels(symbol, size, outline_width)
        with_symbol = slice(None) if len(distinct) == 1 else np.flatnonzero(np.equal(symbols, symbol)[groups])
        pixel_indices = (rows * width + columns)[:, None] + centres[with_symbol]
        pixel_colours = (opacity << 24)[:, None] | colours[with_symbol]
        if mark.size > MAX_MERGING_SIZE:
            pixel_indices = pixel_indices.T
            pixel_colours = pixel_colours.T
        pixels[pixel_indices.ravel()] = pixel_colours.ravel()
    image = QImage(pixels.data, width, height, QImage.Format.Format_ARGB32)
    painter.drawImage(QRectF(left / ratio, top / ratio, width / ratio, height / ratio), image)
