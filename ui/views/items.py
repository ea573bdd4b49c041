"""A graphics item for each kind of mark. They are kept between frames and updated in place."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QTransform
from PySide6.QtWidgets import QGraphicsPathItem

from cogsim.figures import Figure, Line, Mark, Matrix, Points, Shapes, Text
from cogsim.figures.palette import Palette

SYMBOLS = {"circle": "o", "square": "s", "triangle": "t1", "diamond": "d", "pentagon": "p"}
PIXELS_A_POINT = 1.3
SMALLEST_FONT = 6.5
Align = Qt.AlignmentFlag
BOXES = {  # a box about the point, and where in it the text sits
    "centre": (QRectF(-300, -20, 600, 40), Align.AlignCenter),
    "left": (QRectF(-612, -20, 600, 40), Align.AlignRight | Align.AlignVCenter),
    "right": (QRectF(12, -20, 600, 40), Align.AlignLeft | Align.AlignVCenter),
    "above": (QRectF(-300, -41, 600, 40), Align.AlignHCenter | Align.AlignBottom),
    "below": (QRectF(-300, 1, 600, 40), Align.AlignHCenter | Align.AlignTop),
}


@lru_cache(maxsize=512)
def point_style(colour: str, paper: str, hollow: bool, rimmed: bool) -> dict[str, Any]:
    """The same objects each time, or pyqtgraph draws its symbols afresh for every frame."""
    if hollow:
        return {"pen": pg.mkPen(colour, width=1.5), "brush": pg.mkBrush(None)}
    return {"pen": pg.mkPen(paper, width=0.6) if rimmed else pg.mkPen(None), "brush": pg.mkBrush(colour)}


class PointsItem(pg.ScatterPlotItem):
    def show_mark(self, mark: Points, palette: Palette) -> None:
        style = point_style(palette.colour(mark.tone), palette.colour("paper"), mark.hollow, mark.size > 4)
        symbol, size = SYMBOLS[palette.symbol(mark.tone)], PIXELS_A_POINT * round(2 * mark.size) / 2
        self.setData(x=mark.x, y=mark.y, symbol=symbol, size=size, antialias=True, **style)


class LineItem(pg.PlotCurveItem):
    def show_mark(self, mark: Line, palette: Palette) -> None:
        style = Qt.PenStyle.DashLine if mark.dashed else Qt.PenStyle.SolidLine
        pen = pg.mkPen(palette.colour(mark.tone), width=mark.width, style=style)
        pen.setCapStyle(Qt.PenCapStyle.RoundCap if mark.width > 1 else Qt.PenCapStyle.FlatCap)
        self.setSegmentedLineMode("on" if mark.width > 1 else "off")  # a wide path is very slow to stroke
        self.setData(mark.x.astype(float), mark.y.astype(float), pen=pen, connect="finite", antialias=True)


class ShapesItem(QGraphicsPathItem):
    def show_mark(self, mark: Shapes, palette: Palette) -> None:
        closed = np.concatenate([mark.outlines, mark.outlines[:, :1]], axis=1).astype(float)
        joined = np.ones(closed.shape[:2], dtype=np.int32)
        joined[:, -1] = 0
        self.setPath(pg.arrayToQPath(closed[..., 0].ravel(), closed[..., 1].ravel(), joined.ravel()))
        fill = QColor(palette.colour(mark.tone))
        self.setPen(pg.mkPen(fill if mark.edge else None))
        fill.setAlphaF(mark.opacity)
        self.setBrush(fill)


class MatrixItem(pg.ImageItem):
    def show_mark(self, mark: Matrix, palette: Palette) -> None:
        left, right, first, last = mark.edges
        self.setImage(palette.pixels(mark), autoLevels=False, axisOrder="row-major")
        self.setRect(QRectF(left, first, right - left, last - first))


class TextItem(pg.GraphicsObject):
    """All of a mark's labels in one item: pyqtgraph's own costs a text document for each."""

    def show_mark(self, mark: Text, palette: Palette) -> None:
        self.mark, self.colour = mark, QColor(palette.colour(mark.tone))
        self.paper = QColor(palette.colour("paper"))
        self.update()

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def paint(self, painter: QPainter, *details: Any) -> None:
        mark, to_screen, font = self.mark, painter.transform(), QFont()
        size = mark.font_size(abs(to_screen.m11()), abs(to_screen.m22()), 12)
        if size < SMALLEST_FONT:
            return
        font.setPixelSize(round(size))
        font.setBold(mark.backed)
        painter.setTransform(QTransform())
        painter.setFont(font)
        painter.setPen(self.colour)
        box, alignment = BOXES[mark.anchor]
        for x, y, text in zip(mark.x.tolist(), mark.y.tolist(), mark.texts, strict=True):
            if np.isfinite(x + y):
                place = box.translated(to_screen.map(QPointF(x, y)))
                if mark.backed:
                    painter.fillRect(painter.boundingRect(place, alignment, text).adjusted(-2, 0, 2, 0), self.paper)
                painter.drawText(place, alignment, text)


ITEMS: dict[type[Mark], Any] = {
    Points: PointsItem,
    Line: LineItem,
    Shapes: ShapesItem,
    Matrix: MatrixItem,
    Text: TextItem,
}


def layers(figure: Figure) -> Iterator[Mark]:
    """The marks that have anything to show. Points are split by colour, which is 25 times as fast to draw."""
    for mark in figure.drawn:
        if isinstance(mark, Points):
            yield from (replace(mark, x=x, y=y, tone=tone, groups=None) for tone, x, y in mark.by_tone() if len(x))
        elif not mark.empty:
            yield mark
