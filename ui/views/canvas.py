"""A figure on screen."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QSizeF, Qt, Signal
from PySide6.QtGui import QGuiApplication, QMouseEvent
from PySide6.QtWidgets import QFrame

from cogsim.figures import Figure, Mark, probe
from cogsim.figures.pointing import with_selection
from cogsim.figures.probe import Pair
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.axes import ColourKey, NamedAxis
from cogsim.ui.views.marks import Marks

MARGINS = (2, 5, 6, 0)
USUAL_BOTTOM = 34


class Canvas(pg.GraphicsView):
    """While `grabbing`, the left button draws strokes, reported in the figure's units. Otherwise it pans.

    The whole plot is magnified by the theme's zoom, so everything within it is measured in pixels at a zoom of 1.
    """

    pressed = Signal(float, float)
    dragged = Signal(float, float)
    released = Signal()
    hovered = Signal(str)
    _plot: pg.PlotItem | None = None  # pyqtgraph resizes the view before there is one

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.theme = theme
        self.figure: Figure | None = None
        self.grabbing = self.stroking = False
        self.selected = np.empty(0, dtype=int)
        self._overlay: Sequence[Mark] = ()
        self._pointer: Pair | None = None
        self._limits: tuple[Pair, Pair] | None = None
        self._blank_page: Pair | None = None
        self._lettered: object = None
        self._axes, self._key = {side: NamedAxis(side) for side in ("bottom", "left")}, ColourKey()
        self._plot = pg.PlotItem(axisItems=self._axes, enableMenu=False)
        self._plot.hideButtons()
        self._plot.layout.addItem(self._key, 2, 3)
        self._plot.layout.setContentsMargins(*MARGINS)
        self.box = self._plot.getViewBox()
        self.box.disableAutoRange()
        self.box.setFlag(self.box.GraphicsItemFlag.ItemClipsChildrenToShape, False)  # the marks clip themselves
        self._marks = Marks(theme.palette)
        self.box.addItem(self._marks, ignoreBounds=True)
        self.addItem(self._plot)
        self.setAntialiasing(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        whole_pixels = all(screen.devicePixelRatio().is_integer() for screen in QGuiApplication.screens())
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent, whole_pixels)  # or its edges keep dirt
        self.setAcceptDrops(False)  # files dropped here are for the window
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumSize(60, 40)
        theme.changed.connect(self._restyle)
        self._restyle()

    def show_figure(self, figure: Figure) -> None:
        self.figure = figure
        self.setAccessibleName(figure.title or self.accessibleName())
        self.setAccessibleDescription(figure.caption)
        self._paint()
        if not self.stroking:  # the ground must not move under the pen
            self._frame(figure)
        if self._pointer:
            self._describe()

    def show_selection(self, items: np.ndarray) -> None:
        if not np.array_equal(items, self.selected):
            self.selected = items
            self._paint()

    def show_overlay(self, marks: Sequence[Mark]) -> None:
        self._overlay = marks
        self._paint()

    def _paint(self) -> None:
        if self.figure:
            self._marks.show_marks(
                [*with_selection(self.figure, self.selected).drawn, *self._overlay], self.theme.palette
            )

    def pixel(self) -> Pair:
        width, height = self.box.viewPixelSize()
        return abs(width) * self.theme.zoom, abs(height) * self.theme.zoom

    def _frame(self, figure: Figure) -> None:
        if figure.canvas and all(mark.empty for mark in figure.marks):
            self._blank_page = figure.x.limits  # its first point may bring a key, which must not move the point
        self._key.show_key(figure.colour_key, self.theme.palette, figure.x.limits == self._blank_page)
        self._letter_axes(figure)
        zoomable = figure.canvas is not None
        self.box.setMouseEnabled(zoomable and figure.x.ticks is None, zoomable and figure.y.ticks is None)
        if (figure.x.limits, figure.y.limits) != self._limits:
            self._limits = figure.x.limits, figure.y.limits
            self.box.setAspectLocked(figure.square)
            self.box.invertY(figure.y.limits[0] > figure.y.limits[1])
            self._fit()

    def _letter_axes(self, figure: Figure) -> None:
        """Each axis takes room from the other, so the left is planned again once the bottom is known."""
        width, height = self.width() / self.theme.zoom, self.height() / self.theme.zoom
        inner = width - MARGINS[0] - MARGINS[2] - self._key.maximumWidth(), height - MARGINS[1] - MARGINS[3]
        if (wanted := (figure.x, figure.y, inner, self.theme.palette)) != self._lettered:
            self._lettered, bottom, left = wanted, self._axes["bottom"], self._axes["left"]
            below = bottom.plan(figure.x, inner[0] - left.plan(figure.y, inner[1] - USUAL_BOTTOM, width), height)
            left.show_axis(figure.y, left.plan(figure.y, inner[1] - below, width), self.theme.palette)
            bottom.show_axis(figure.x, below, self.theme.palette)

    def _describe(self) -> None:
        self.hovered.emit(
            probe.describe(self.figure, self._pointer, self.pixel()) if self.figure and self._pointer else ""
        )

    def _fit(self) -> None:
        if self._limits:
            self.box.setRange(xRange=sorted(self._limits[0]), yRange=sorted(self._limits[1]), padding=0)

    def _restyle(self) -> None:
        self.setBackground(self.theme.palette.colour("paper"))
        self.resizeEvent(None)
        if self.figure:
            self.show_figure(self.figure)

    def place(self, event: QMouseEvent) -> Pair:
        """Held within the axes."""
        point, ((left, right), (low, high)) = self.mapToScene(event.position().toPoint()), self.box.viewRange()
        point = self.box.mapSceneToView(point)
        return min(max(point.x(), left), right), min(max(point.y(), low), high)

    def inside(self, event: QMouseEvent) -> bool:
        return self.box.sceneBoundingRect().contains(self.mapToScene(event.position().toPoint()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.grabbing and event.button() == Qt.MouseButton.LeftButton and self.inside(event):
            self.stroking, self._pointer = True, None
            self._describe()
            self.pressed.emit(*self.place(event))
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.grabbing:
            self.mousePressEvent(event)
        else:
            self._fit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.stroking:
            self.dragged.emit(*self.place(event))
            return
        super().mouseMoveEvent(event)
        self._pointer = self.place(event) if self.inside(event) else None
        self._describe()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.stroking and event.button() == Qt.MouseButton.LeftButton:
            self.stroking = False
            self.released.emit()
        else:
            super().mouseReleaseEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self._describe()
        super().leaveEvent(event)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if self._plot is None:
            return
        self._plot.setScale(self.theme.zoom)
        self._plot.resize(QSizeF(self.width() / self.theme.zoom, self.height() / self.theme.zoom))
        if self.figure:
            self._letter_axes(self.figure)
            if self.figure.square:
                self._fit()  # with its aspect locked, a view only ever grows
