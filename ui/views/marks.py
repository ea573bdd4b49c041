"""A figure's marks on screen. One item paints them all, as an item for each would cost more than the painting."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QTransform

from cogsim.figures import Line, Mark, Matrix, Points, Shapes, Text
from cogsim.figures.palette import Palette
from cogsim.ui.views.axes import small_font
from cogsim.ui.views.stamping import paint_points

SMALLEST_FONT = 6.5
POINTS_OVER = 10  # pixels beyond the frame, so that a point on its edge is whole
TOO_SMALL = "enlarge for labels"
Align = Qt.AlignmentFlag
BOXES = {  # a box about the point, and where in it the text sits
    "centre": (QRectF(-300, -20, 600, 40), Align.AlignCenter),
    "left": (QRectF(-612, -20, 600, 40), Align.AlignRight | Align.AlignVCenter),
    "right": (QRectF(12, -20, 600, 40), Align.AlignLeft | Align.AlignVCenter),
    "above": (QRectF(-300, -41, 600, 40), Align.AlignHCenter | Align.AlignBottom),
    "below": (QRectF(-300, 1, 600, 40), Align.AlignHCenter | Align.AlignTop),
}


class Marks(pg.GraphicsObject):
    def __init__(self, palette: Palette) -> None:
        super().__init__()
        self._marks: Sequence[Mark] = ()
        self._palette, self._frame, self._bounds = palette, QRectF(), QRectF()

    def show_marks(self, marks: Sequence[Mark], palette: Palette) -> None:
        self._marks, self._palette = [mark for mark in marks if not mark.empty], palette
        self.update()

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()
        frame = self._frame = self.viewRect() or QRectF()
        box = self.getViewBox()
        x, y = POINTS_OVER * frame.width() / max(box.width(), 1), POINTS_OVER * frame.height() / max(box.height(), 1)
        self._bounds = frame.adjusted(-x, -y, x, y)

    def boundingRect(self) -> QRectF:
        return self._bounds

    def paint(self, painter: QPainter, *details: Any) -> None:
        sheet = Sheet(painter, self._palette, self._frame, self.topLevelItem().scale())
        for mark in self._marks:
            over = POINTS_OVER if isinstance(mark, Points) else mark.width / 2 if isinstance(mark, Line) else 0
            painter.setClipRect(sheet.frame.adjusted(-over, -over, over, over))
            PAINTERS[type(mark)](sheet, mark)
        if sheet.left_out:
            sheet.footnote(TOO_SMALL)


class Sheet:
    """Paints in the plot's pixels, each of which is `density` of the screen's own."""

    def __init__(self, painter: QPainter, palette: Palette, bounds: QRectF, zoom: float) -> None:
        change = painter.transform() * QTransform.fromScale(1 / zoom, 1 / zoom)
        self.painter, self.palette, self.frame = painter, palette, change.mapRect(bounds)
        self.scale, self.origin = (change.m11(), change.m22()), (change.dx(), change.dy())
        self.density = zoom * painter.device().devicePixelRatioF()
        self.left_out = False  # some text, for being too small
        painter.setTransform(QTransform.fromScale(zoom, zoom))

    def placed(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.origin[0] + self.scale[0] * x, self.origin[1] + self.scale[1] * y

    def colour(self, mark: Mark) -> QColor:
        return QColor(self.palette.colour(mark.tone))

    def points(self, mark: Points) -> None:
        paint_points(self.painter, mark, *self.placed(mark.x, mark.y), self.palette, self.frame, self.density)

    def line(self, mark: Line) -> None:
        """A path that is wider than a pixel is very slow to stroke, so it goes piece by piece unless it has dashes."""
        (x, y), style = self.placed(mark.x, mark.y), Qt.PenStyle.DashLine if mark.dashed else Qt.PenStyle.SolidLine
        cap = Qt.PenCapStyle.FlatCap if mark.dashed or mark.width <= 1 else Qt.PenCapStyle.RoundCap
        self.painter.setPen(QPen(self.colour(mark), mark.width, style, cap))
        if mark.dashed or mark.width * self.density <= 1:
            self.painter.setBrush(Qt.BrushStyle.NoBrush)
            self.painter.drawPath(pg.arrayToQPath(x, y, "finite"))
        else:
            ends = np.column_stack([x[:-1], y[:-1], x[1:], y[1:]])
            self.painter.drawLines([QLineF(*each) for each in ends[np.isfinite(ends).all(1)].tolist()])

    def shapes(self, mark: Shapes) -> None:
        closed, fill = np.concatenate([mark.outlines, mark.outlines[:, :1]], axis=1), self.colour(mark)
        joined = np.ones(closed.shape[:2], dtype=np.int32)
        joined[:, -1] = 0
        self.painter.setPen(QPen(fill) if mark.edge else Qt.PenStyle.NoPen)
        fill.setAlphaF(mark.opacity)
        self.painter.setBrush(fill)
        self.painter.drawPath(pg.arrayToQPath(*self.placed(*closed.reshape(-1, 2).T), joined.ravel()))

    def matrix(self, mark: Matrix) -> None:
        """Each pixel takes the nearest cell, so only those cells are coloured."""
        (left, right), (first, last) = self.placed(*np.reshape(mark.edges, (2, 2)))
        room, ratio = self.frame, self.density
        top, rows = cells_under(first * ratio, last * ratio, len(mark.values), room.bottom() * ratio)
        side, columns = cells_under(left * ratio, right * ratio, mark.values.shape[1], room.right() * ratio)
        if len(rows) and len(columns):
            (rows, down), (columns, across) = (np.unique(each, return_inverse=True) for each in (rows, columns))
            cells = self.palette.pixels(replace(mark, values=mark.values[np.ix_(rows, columns)]))
            pixels = np.ascontiguousarray(cells).view(np.uint32)[..., 0].take(across, 1).take(down, 0)
            image = QImage(pixels.data, len(across), len(down), QImage.Format.Format_RGBA8888)
            self.painter.drawImage(QRectF(side / ratio, top / ratio, len(across) / ratio, len(down) / ratio), image)

    def text(self, mark: Text) -> None:
        size, painter = mark.font_size(abs(self.scale[0]), abs(self.scale[1]), 12), self.painter
        if size < SMALLEST_FONT:
            self.left_out = True
            return
        font = small_font(size)
        font.setBold(mark.backed)
        painter.setFont(font)
        painter.setPen(self.colour(mark))
        (box, alignment), frame = BOXES[mark.anchor], self.frame
        for x, y, text in zip(*self.placed(mark.x, mark.y), mark.texts, strict=True):
            if not np.isfinite(x + y):
                continue
            place = box.translated(QPointF(x, y))
            if mark.backed or min(x - frame.left(), frame.right() - x) < size * (len(text) + 1):
                patch = painter.boundingRect(place, alignment, text).adjusted(-2, 0, 2, 0)
                if frame.contains(x, y):  # cut off by the frame, a name or number would read as another
                    shift = max(frame.left() - patch.left(), min(frame.right() - patch.right(), 0))
                    place, patch = place.translated(shift, 0), patch.translated(shift, 0)
                if mark.backed:
                    self._back(patch, 0.7)  # any marks there still show
            painter.drawText(place, alignment, text)

    def footnote(self, text: str) -> None:
        corner = Align.AlignRight | Align.AlignBottom
        self.painter.setFont(small_font(9))
        self.painter.setPen(QColor(self.palette.colour("muted")))
        self._back(self.painter.boundingRect(self.frame, corner, text).adjusted(-3, -1, 0, 0), 1.0)
        self.painter.drawText(self.frame, corner, text)

    def _back(self, patch: QRectF, opacity: float) -> None:
        paper = QColor(self.palette.colour("paper"))
        paper.setAlphaF(opacity)
        self.painter.fillRect(patch, paper)


def cells_under(start: float, end: float, count: int, room: float) -> tuple[int, np.ndarray]:
    """Along one axis: the first pixel of a matrix that is in sight, and the cell at each pixel from there."""
    low, high = np.clip(sorted((start, end)), 0, room).round().astype(int).tolist()
    along = (np.arange(low, high) + 0.5 - start) / (end - start)
    return low, np.clip(along * count, 0, count - 1).astype(int)


PAINTERS: dict[type[Mark], Callable[[Sheet, Any], None]] = {
    Points: Sheet.points,
    Line: Sheet.line,
    Shapes: Sheet.shapes,
    Matrix: Sheet.matrix,
    Text: Sheet.text,
}
