"""What surrounds a figure on screen: axes that can show names, and the key to a matrix's colours."""

from html import escape
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QLinearGradient, QPainter

from cogsim.figures import Axis, Matrix
from cogsim.figures.figure import shortened
from cogsim.figures.palette import Palette

FONT_PIXELS = 11
LONGEST_UPRIGHT = 11  # characters; more would squeeze a small pane flat
Align = Qt.AlignmentFlag


def small_font() -> QFont:
    font = QFont()
    font.setPixelSize(FONT_PIXELS)
    return font


class NamedAxis(pg.AxisItem):
    def __init__(self, side: str) -> None:
        self.spec = Axis("", (0, 1))
        self._shown: tuple[Axis, Palette] | None = None
        super().__init__(side)
        self.enableAutoSIPrefix(False)
        self.setStyle(
            tickFont=small_font(), tickLength=4, maxTickLevel=0, tickTextOffset=2, hideOverlappingLabels=False
        )

    @property
    def upright(self) -> bool:
        return self.orientation == "bottom" and self.spec.upright_within(self.geometry().width(), FONT_PIXELS)

    def show_axis(self, spec: Axis, palette: Palette) -> None:
        if (spec, palette) == self._shown:
            return
        before, self.spec, self._shown = self._shown, spec, (spec, palette)
        self.setVisible(bool(spec.label))
        if before is None or (before[0].label, before[1]) != (spec.label, palette):
            self.setPen(palette.colour("muted"))
            self.setTextPen(palette.colour("ink"))
            self.setLabel(escape(shortened(spec.label, 48)), color=palette.colour("ink"), **{"font-size": "11px"})
            self.resizeEvent()  # centres the label
        self.fit_ticks()

    def resizeEvent(self, event: Any = None) -> None:
        super().resizeEvent(event)
        if event is not None:
            self.fit_ticks()
            self.setCacheMode(self.CacheMode.NoCache)  # or Qt keeps an edge of the old picture
            self.setCacheMode(self.CacheMode.DeviceCoordinateCache)

    def fit_ticks(self) -> None:
        bottom, resize = self.orientation == "bottom", self.setHeight if self.orientation == "bottom" else self.setWidth
        ticks = None
        if self.spec.ticks is not None:
            length = self.geometry().width() if bottom else self.geometry().height()
            ticks = list(self.spec.ticks_within(length, FONT_PIXELS, bottom and not self.upright))
        if ticks is not None and self.upright:
            ticks = [(place, shortened(text, LONGEST_UPRIGHT)) for place, text in ticks]
        self.setTicks(None if ticks is None else [ticks])
        metrics = QFontMetricsF(small_font())
        if not self.spec.label:
            resize(0)
        elif bottom and not self.upright:
            resize(2 * metrics.height() + 8)
        else:
            texts = [text for _, text in ticks] if ticks is not None else self._numbers()
            # In steps, so that the plot does not jiggle as labels change.
            resize(metrics.height() + 10 + 8 * -(-max(map(metrics.horizontalAdvance, texts), default=0) // 8))

    def _numbers(self) -> list[str]:
        spacing, values = self.tickValues(*sorted(self.spec.limits), self.geometry().height())[0]
        return self.tickStrings(values, 1.0, spacing)

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        """One level of round numbers, as many as there is room for."""
        if high == low:
            return []
        room = self.geometry().width() / 60 if self.orientation == "bottom" else self.geometry().height() / 28
        wanted = abs(high - low) / max(4.0, room)
        power = 10.0 ** int(f"{wanted:e}".split("e")[1])
        return [(next(step * power for step in (1, 2, 5, 10) if step * power >= 0.8 * wanted), 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [f"{round(value / spacing) * spacing + 0:.12g}" for value in values]

    def drawPicture(self, painter: QPainter, line: Any, ticks: Any, texts: Any) -> None:
        super().drawPicture(painter, line, ticks, [] if self.upright else texts)
        if self.upright:
            painter.setClipping(False)
            painter.rotate(-90)
            low, high = self.range
            for place, text in self._tickLevels[0]:
                x = (place - low) / (high - low) * self.geometry().width()
                painter.drawText(QRectF(-306, x - 10, 300, 20), Align.AlignRight | Align.AlignVCenter, text)


class ColourKey(pg.GraphicsWidget):
    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[Matrix, Palette] | None = None
        self.setFixedWidth(8)

    def show_key(self, matrix: Matrix | None, palette: Palette) -> None:
        if matrix or self._shown:
            self._shown = (matrix, palette) if matrix else None
            self.setFixedWidth(44 if matrix else 8)
            self.update()

    def paint(self, painter: QPainter, *details: Any) -> None:
        if self._shown is None:
            return
        (matrix, palette), height = self._shown, self.size().height()
        bar = QRectF(12, 18, 9, height - 36)
        shades = QLinearGradient(bar.bottomLeft(), bar.topLeft())
        for index, colour in enumerate(palette.ramp(matrix.scale)[::15]):
            shades.setColorAt(index / 17, QColor(*colour.tolist()))
        painter.setPen(QColor(palette.colour("faint")))
        painter.setBrush(shades)
        painter.drawRect(bar)
        painter.setPen(QColor(palette.colour("ink")))
        painter.setFont(small_font())
        for value, top in zip(matrix.limits, (bar.bottom() + 1, 1), strict=True):
            text = f"{value:z.2g}" if abs(value) < 10 else f"{value:.0f}" if abs(value) < 1e5 else f"{value:.0e}"
            painter.drawText(QRectF(4, top, 40, 16), Align.AlignLeft, text.center(5))
        painter.translate(QPointF(24, height))
        painter.rotate(-90)
        text = painter.fontMetrics().elidedText(matrix.label, Qt.TextElideMode.ElideRight, int(height) - 24)
        painter.drawText(QRectF(0, 0, height, 16), Align.AlignCenter, text)
