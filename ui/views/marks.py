"""Painting a figure's marks (points, lines, shapes, matrices and text) on screen."""

import sys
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
from cogsim.ui.views.point_images import paint_points

MIN_FONT_PIXELS = 6.5  # pixels; smaller text is left out
POINT_OVERHANG = 10  # pixels that points may reach beyond the axes, so that a point on the edge is drawn whole
TEXT_TOO_SMALL = "enlarge for labels"
Align = Qt.AlignmentFlag
TEXT_BOXES = {  # for each anchor: a box relative to the text's position, and the text's alignment in that box
    "centre": (QRectF(-300, -20, 600, 40), Align.AlignCenter),
    "left": (QRectF(-612, -20, 600, 40), Align.AlignRight | Align.AlignVCenter),
    "right": (QRectF(12, -20, 600, 40), Align.AlignLeft | Align.AlignVCenter),
    "above": (QRectF(-300, -41, 600, 40), Align.AlignHCenter | Align.AlignBottom),
    "below": (QRectF(-300, 1, 600, 40), Align.AlignHCenter | Align.AlignTop),
}


def overhang(mark: Mark) -> float:
    """Return how many pixels a part of a figure, such as a line or a set of points, may be painted beyond the axes."""
    if isinstance(mark, Points):
        return POINT_OVERHANG
    if isinstance(mark, Line):
        return mark.width / 2
    return 0


class MarksItem(pg.GraphicsObject):
    """One graphics item that paints all of a figure's points, lines, shapes, matrices and text.

    A separate item for each of them would cost more than the painting does.
    """

    def __init__(self, palette: Palette) -> None:
        super().__init__()
        self._marks: Sequence[Mark] = ()
        self._palette = palette
        self._frame = QRectF()
        self._bounds = QRectF()

    def show_marks(self, marks: Sequence[Mark], palette: Palette) -> None:
        self._marks = [mark for mark in marks if not mark.empty]
        self._palette = palette
        self.update()

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()
        frame = self._frame = self.viewRect() or QRectF()
        box = self.getViewBox()
        x, y = (
            POINT_OVERHANG * frame.width() / max(box.width(), 1),
            POINT_OVERHANG * frame.height() / max(box.height(), 1),
        )
        self._bounds = frame.adjusted(-x, -y, x, y)

    def boundingRect(self) -> QRectF:
        return self._bounds

    def paint(self, painter: QPainter, *details: Any) -> None:
        mark_painter = MarkPainter(painter, self._palette, self._frame, self.topLevelItem().scale())
        clipped_at = None
        for mark in self._marks:
            if (margin := overhang(mark)) != clipped_at:
                painter.setClipRect(mark_painter.frame.adjusted(-margin, -margin, margin, margin))
                clipped_at = margin
            try:
                PAINTERS[type(mark)](mark_painter, mark)
            except Exception as error:  # PySide can crash on an error that leaves a graphics item's `paint`
                sys.excepthook(type(error), error, error.__traceback__)
        if mark_painter.text_left_out:
            mark_painter.footnote(TEXT_TOO_SMALL)


class MarkPainter:
    """Paints a figure's points, lines, shapes, matrices and text during one repaint, with a method for each.

    It works in the plot's pixels, each of which is `density` physical pixels of the screen across.
    """

    def __init__(self, painter: QPainter, palette: Palette, bounds: QRectF, zoom: float) -> None:
        transform = painter.transform() * QTransform.fromScale(1 / zoom, 1 / zoom)
        self.painter = painter
        self.palette = palette
        self.frame = transform.mapRect(bounds)
        self.scale = (transform.m11(), transform.m22())
        self.origin = (transform.dx(), transform.dy())
        self.density = zoom * painter.device().devicePixelRatioF()
        self.text_left_out = False  # whether any text was too small to draw
        painter.setTransform(QTransform.fromScale(zoom, zoom))

    def to_pixels(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Convert coordinates from the figure's units to the plot's pixels."""
        return self.origin[0] + self.scale[0] * x, self.origin[1] + self.scale[1] * y

    def colour(self, mark: Mark) -> QColor:
        return QColor(self.palette.colour(mark.tone))

    def points(self, mark: Points) -> None:
        paint_points(self.painter, mark, *self.to_pixels(mark.x, mark.y), self.palette, self.frame, self.density)

    def line(self, mark: Line) -> None:
        """Paint a line. Qt strokes a path wider than a pixel very slowly, so a wide solid line is drawn in pieces."""
        x, y = self.to_pixels(mark.x, mark.y)
        style = Qt.PenStyle.DashLine if mark.dashed else Qt.PenStyle.SolidLine
        cap = Qt.PenCapStyle.FlatCap if mark.dashed or mark.width <= 1 else Qt.PenCapStyle.RoundCap
        self.painter.setPen(QPen(self.colour(mark), mark.width, style, cap))
        if mark.dashed or mark.width * self.density <= 1:
            is_finite = np.isfinite(x + y)
            count = np.count_nonzero(is_finite)
            if count and is_finite[:count].all():  # one stroke, which is far quicker to hand to Qt than a path
                polygon = pg.functions.create_qpolygonf(count)
                corners = pg.functions.ndarray_from_qpolygonf(polygon)
                corners[:, 0], corners[:, 1] = x[:count], y[:count]
                self.painter.drawPolyline(polygon)
            else:
                self.painter.setBrush(Qt.BrushStyle.NoBrush)
                self.painter.drawPath(pg.arrayToQPath(x, y, "finite"))
        else:
            ends = np.column_stack([x[:-1], y[:-1], x[1:], y[1:]])
            self.painter.drawLines([QLineF(*segment) for segment in ends[np.isfinite(ends).all(1)].tolist()])

    def shapes(self, mark: Shapes) -> None:
        """Paint a set of polygons as a single filled path."""
        closed = np.concatenate([mark.outlines, mark.outlines[:, :1]], axis=1)
        fill = self.colour(mark)
        joined = np.ones(closed.shape[:2], dtype=np.int32)
        joined[:, -1] = 0
        self.painter.setPen(QPen(fill) if mark.edge else Qt.PenStyle.NoPen)
        fill.setAlphaF(mark.opacity)
        self.painter.setBrush(fill)
        self.painter.drawPath(pg.arrayToQPath(*self.to_pixels(*closed.reshape(-1, 2).T), joined.ravel()))

    def matrix(self, mark: Matrix) -> None:
        """Paint a matrix as an image.

        Each pixel shows the nearest cell, so colours are computed only for those cells.
        """
        (left, right), (first, last) = self.to_pixels(*np.reshape(mark.edges, (2, 2)))
        frame = self.frame
        ratio = self.density
        top_pixel, rows = cells_at_pixels(first * ratio, last * ratio, len(mark.values), frame.bottom() * ratio)
        left_pixel, columns = cells_at_pixels(left * ratio, right * ratio, mark.values.shape[1], frame.right() * ratio)
        if len(rows) and len(columns):
            (rows, row_of_pixel), (columns, column_of_pixel) = (
                np.unique(each, return_inverse=True) for each in (rows, columns)
            )
            cells = self.palette.pixels(replace(mark, values=mark.values[np.ix_(rows, columns)]))
            pixels = np.ascontiguousarray(cells).view(np.uint32)[..., 0].take(column_of_pixel, 1).take(row_of_pixel, 0)
            image = QImage(pixels.data, len(column_of_pixel), len(row_of_pixel), QImage.Format.Format_RGBA8888)
            self.painter.drawImage(
                QRectF(left_pixel / ratio, top_pixel / ratio, len(column_of_pixel) / ratio, len(row_of_pixel) / ratio),
                image,
            )

    def text(self, mark: Text) -> None:
        """Paint a set of text labels, shifting inwards any that the axes would cut off.

        Text that is too small is skipped.
        """
        size = mark.font_size(abs(self.scale[0]), abs(self.scale[1]), 12)
        painter = self.painter
        if size < MIN_FONT_PIXELS:
            self.text_left_out = True
            return
        font = small_font(size)
        font.setBold(mark.has_background)
        painter.setFont(font)
        painter.setPen(self.colour(mark))
        box, alignment = TEXT_BOXES[mark.anchor]
        frame = self.frame
        for x, y, text in zip(*self.to_pixels(mark.x, mark.y), mark.texts, strict=True):
            if not np.isfinite(x + y):
                continue
            text_box = box.translated(QPointF(x, y))
            if mark.has_background or min(x - frame.left(), frame.right() - x) < size * (len(text) + 1):
                patch = painter.boundingRect(text_box, alignment, text).adjusted(-2, 0, 2, 0)
                if frame.contains(x, y):  # a name or number that was cut off could be misread as another
                    shift = max(frame.left() - patch.left(), min(frame.right() - patch.right(), 0))
                    text_box = text_box.translated(shift, 0)
                    patch = patch.translated(shift, 0)
                if mark.has_background:
                    self._fill_background(patch, 0.7)  # translucent, so that marks behind the text still show
            painter.drawText(text_box, alignment, text)

    def footnote(self, text: str) -> None:
        """Write a small note in the bottom right corner of the plot."""
        corner = Align.AlignRight | Align.AlignBottom
        self.painter.setFont(small_font(9))
        self.painter.setPen(QColor(self.palette.colour("muted")))
        self._fill_background(self.painter.boundingRect(self.frame, corner, text).adjusted(-3, -1, 0, 0), 1.0)
        self.painter.drawText(self.frame, corner, text)

    def _fill_background(self, patch: QRectF, opacity: float) -> None:
        paper = QColor(self.palette.colour("paper"))
        paper.setAlphaF(opacity)
        self.painter.fillRect(patch, paper)


def cells_at_pixels(start: float, end: float, count: int, visible_end: float) -> tuple[int, np.ndarray]:
    """Return the first visible pixel along one axis of a matrix, and the cell's index at each pixel from there on.

    The matrix's `count` cells run from pixel `start` to pixel `end`. Pixels from 0 to `visible_end` are visible.
    """
    low, high = np.clip(sorted((start, end)), 0, visible_end).round().astype(int).tolist()
    fraction = (np.arange(low, high) + 0.5 - start) / (end - start)
    return low, np.clip(fraction * count, 0, count - 1).astype(int)


PAINTERS: dict[type[Mark], Callable[[MarkPainter, Any], None]] = {
    Points: MarkPainter.points,
    Line: MarkPainter.line,
    Shapes: MarkPainter.shapes,
    Matrix: MarkPainter.matrix,
    Text: MarkPainter.text,
}
