"""Points, stamped into an image by NumPy. Qt takes ten times as long to draw them one by one."""

import math
from functools import lru_cache

import numpy as np
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPen, QTransform

from cogsim.figures import Points
from cogsim.figures.palette import Palette

OUTLINES = {"circle": "o", "square": "s", "triangle": "t1", "diamond": "d", "pentagon": "p"}
PIXELS_A_POINT = 1.3
LARGEST_IN_A_CROWD = 4  # points; larger ones cover each other in turn, and smaller ones run together
FAINTEST = 24  # of 255


@lru_cache(maxsize=128)
def stamp(symbol: str, size: float, ring: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, column and opacity of each pixel of a symbol, the faintest first. A ring of no width is solid."""
    reach = math.ceil((size + ring) / 2)
    image = QImage(2 * reach, 2 * reach, QImage.Format.Format_Alpha8)
    image.fill(0)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        outline = QTransform(size, 0, 0, size, reach, reach).map(Symbols[OUTLINES[symbol]])
        if ring:
            painter.strokePath(outline, QPen(Qt.GlobalColor.black, ring))
        else:
            painter.fillPath(outline, Qt.GlobalColor.black)
    opacity = np.frombuffer(image.constBits(), np.uint8).reshape(2 * reach, -1)[:, : 2 * reach].astype(np.uint32)
    rows, columns = np.nonzero(opacity >= FAINTEST)
    order = np.argsort(opacity[rows, columns], kind="stable")
    return rows[order] - reach, columns[order] - reach, opacity[rows, columns][order]


def paint_points(
    painter: QPainter, mark: Points, x: np.ndarray, y: np.ndarray, palette: Palette, frame: QRectF, ratio: float
) -> None:
    """x, y and the frame are in the painter's units, each of which is `ratio` of the screen's pixels."""
    size, ring = ratio * PIXELS_A_POINT * round(2 * mark.size) / 2, ratio * 1.5 * mark.hollow
    room = frame.adjusted(-1, -1, 1, 1)
    inside = (x >= room.left()) & (x <= room.right()) & (y >= room.top()) & (y <= room.bottom())
    if not inside.any():
        return
    seen = slice(None) if inside.all() else inside
    column, row = (np.rint(ratio * place[seen]).astype(int) for place in (x, y))
    margin = math.ceil((size + ring) / 2)
    left, top = int(column.min()) - margin, int(row.min()) - margin
    width, height = int(column.max()) + margin - left, int(row.max()) + margin - top
    centres, pixels = (row - top) * width + column - left, np.zeros(width * height, np.uint32)
    groups = np.zeros(len(centres), int) if mark.groups is None else mark.groups[seen]
    tones = [mark.tone] if mark.groups is None else list(range(groups.max() + 1))
    colours = np.array([int(palette.colour(tone)[1:], 16) for tone in tones], np.uint32)[groups]
    symbols = np.array([palette.symbol(tone) for tone in tones])
    for symbol in dict.fromkeys(symbols.tolist()):
        rows, columns, opacity = stamp(symbol, size, ring)
        these = slice(None) if (symbols == symbol).all() else np.flatnonzero((symbols == symbol)[groups])
        places, shades = (rows * width + columns)[:, None] + centres[these], (opacity << 24)[:, None] | colours[these]
        if mark.size > LARGEST_IN_A_CROWD:
            places, shades = places.T, shades.T
        pixels[places.ravel()] = shades.ravel()
    image = QImage(pixels.data, width, height, QImage.Format.Format_ARGB32)
    painter.drawImage(QRectF(left / ratio, top / ratio, width / ratio, height / ratio), image)
