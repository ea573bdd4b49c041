"""The parts around a figure on screen: axes whose ticks can be names, and the colour bar of a matrix."""

import math
from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QLinearGradient, QPainter

from cogsim.figures import Axis, Matrix
from cogsim.figures.figure import round_step
from cogsim.figures.palette import Palette
from cogsim.figures.tick_labels import TickLabels, fit_x_labels, fit_y_labels

FONT_PIXELS = 11
TICK_FONT_SIZES = (FONT_PIXELS, 10, 9, 8)  # the font sizes to try for tick labels, largest first
Align = Qt.AlignmentFlag


def small_font(pixels: float = FONT_PIXELS) -> QFont:
    font = QFont()
    font.setPixelSize(round(pixels))
    return font


class NamedAxis(pg.AxisItem):
    """The bottom or left axis of a plot. Its ticks are round numbers, or names that are laid out to fit."""

    def __init__(self, side: str) -> None:
        self._is_bottom = side == "bottom"
        self._length = 0.0
        self._tick_layout = TickLabels((), FONT_PIXELS)
        self._shown_label: tuple[str, Palette] | None = None
        super().__init__(side)
        self.enableAutoSIPrefix(False)
        self.setStyle(tickLength=4, maxTickLevel=0, tickTextOffset=2, hideOverlappingLabels=False)

    def plan(self, spec: Axis, length: float, across: float) -> float:
        """Lay out the tick labels, and return how thick the axis must be to hold them and its title.

        `length` is the axis's length, and `across` is the plot's size at right angles to it. All are in pixels.
        """
        self._length = length
        lay_out = fit_x_labels if self._is_bottom else fit_y_labels
        self._tick_layout = lay_out(spec, length, across, TICK_FONT_SIZES)
        ticks, size, upright = self._tick_layout
        metrics = QFontMetricsF(small_font(size))
        texts = [text for _, text in ticks]
        title_height = QFontMetricsF(small_font()).height() + 8 if spec.label.strip() else 5
        if not spec.label:
            return 0
        if self._is_bottom and not upright:
            lines = 2 if any("\n" in text for text in texts) else 1
            return title_height + metrics.height() * lines
        if spec.ticks is None:
            spacing, values = self.tickValues(*sorted(spec.limits), length)[0]
            texts = self.tickStrings(values, 1.0, spacing)
        widest = max(map(metrics.horizontalAdvance, texts), default=0)
        # The width is rounded up to a multiple of 8, so that the plot does not jiggle as the labels change.
        return title_height + 2 + 8 * -(-widest // 8)

    def show_axis(self, spec: Axis, thickness: float, palette: Palette) -> None:
        """Show the axis, `thickness` pixels across, with the tick labels that the last call of `plan` laid out."""
        self.setVisible(bool(spec.label))
        label = QFontMetricsF(small_font()).elidedText(spec.label, Qt.TextElideMode.ElideMiddle, self._length + 14)
        if (label, palette) != self._shown_label:
            self._shown_label = label, palette
            self.setPen(palette.colour("muted"))
            self.setTextPen(palette.colour("ink"))
            self.setLabel(escape(label), color=palette.colour("ink"), **{"font-size": f"{FONT_PIXELS}px"})
            self.resizeEvent()  # centres the label
        self.setTickFont(small_font(self._tick_layout.size))
        self.setTicks(None if spec.ticks is None else [list(self._tick_layout.ticks)])
        if self._is_bottom:
            self.setHeight(thickness)
        else:
            self.setWidth(thickness)

    def resizeEvent(self, event: Any = None) -> None:
        super().resizeEvent(event)
        if event is not None:
            self.setCacheMode(self.CacheMode.NoCache)  # otherwise Qt's cache keeps an edge of the old picture
            self.setCacheMode(self.CacheMode.DeviceCoordinateCache)

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        """Return a single, round spacing for the ticks, which gives as many ticks as there is room for."""
        count = max(4.0, self._length / (60 if self._is_bottom else 28))
        return [] if high == low else [(round_step(0.8 * abs(high - low) / count), 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [f"{round(value / spacing) * spacing + 0:.12g}" for value in values]

    def drawPicture(self, painter: QPainter, line: Any, ticks: Any, texts: Any) -> None:
        """Draw the axis. Vertical tick labels are drawn here, and all others by pyqtgraph."""
        super().drawPicture(painter, line, ticks, [] if self._tick_layout.rotated else texts)
        if self._tick_layout.rotated:
            painter.setClipping(False)
            painter.rotate(-90)
            low, high = self.range
            for position, text in self._tick_layout.ticks:
                x = (position - low) / (high - low) * self.geometry().width()
                painter.drawText(QRectF(-606, x - 10, 600, 20), Align.AlignRight | Align.AlignVCenter, text)


def colour_bar_ticks(limits: tuple[float, float], length: float) -> list[tuple[float, str]]:
    """Return the values and texts of as many round numbers between the limits as fit on a bar of this many pixels."""
    low, high = limits
    if not high > low:
        return [(low, f"{low:z.3g}")]
    step = round_step((high - low) / max(2.0, min(length / 30, 5.0)))
    values = step * np.arange(np.ceil(low / step - 1e-6), np.floor(high / step + 1e-6) + 1)
    return [(value, f"{value:z.4g}") for value in (values.tolist() if len(values) > 1 else limits)]


class ColourBar(pg.GraphicsWidget):
    """The bar beside a matrix that shows which colour stands for which value."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[Matrix, Palette] | None = None
        self._width = 8.0
        self.setFixedWidth(self._width)

    def show_key(self, matrix: Matrix | None, palette: Palette, keep_room: bool) -> None:
        """Show the colour scale of `matrix`, or nothing if it is None. `keep_room` reserves the bar's width anyway."""
        width = 8.0
        if matrix or keep_room:
            texts = [text for _, text in colour_bar_ticks(matrix.limits, math.inf)] if matrix else []
            width = 42 + max(map(QFontMetricsF(small_font()).horizontalAdvance, [*texts, "0.25"]))
        if width != self._width:
            self._width = width
            self.setFixedWidth(width)
        if matrix or self._shown:
            self._shown = (matrix, palette) if matrix else None
            self.update()

    def paint(self, painter: QPainter, *details: Any) -> None:
        if self._shown is None:
            return
        matrix, palette = self._shown
        height = self.size().height()
        bar = QRectF(12, 8, 9, height - 16)
        gradient = QLinearGradient(bar.bottomLeft(), bar.topLeft())
        for index, colour in enumerate(palette.ramp(matrix.scale)[::15]):
            gradient.setColorAt(index / 17, QColor(*colour.tolist()))
        painter.setPen(QColor(palette.colour("faint")))
        painter.setBrush(gradient)
        painter.drawRect(bar)
        painter.setPen(QColor(palette.colour("ink")))
        painter.setFont(small_font())
        low, high = matrix.limits
        for value, text in colour_bar_ticks(matrix.limits, bar.height()):
            y = bar.bottom() - bar.height() * (value - low) / ((high - low) or 1)
            painter.drawLine(QPointF(bar.right(), y), QPointF(bar.right() + 2, y))
            painter.drawText(QRectF(bar.right() + 4, y - 8, 60, 16), Align.AlignLeft | Align.AlignVCenter, text)
        painter.translate(QPointF(self.size().width() - 14, height))
        painter.rotate(-90)
        text = painter.fontMetrics().elidedText(matrix.label, Qt.TextElideMode.ElideRight, int(bar.height()))
        painter.drawText(QRectF(0, 0, height, 16), Align.AlignCenter, text)
