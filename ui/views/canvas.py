"""The widget that draws one figure on screen and reports what the mouse does over it."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QSizeF, Qt, Signal
from PySide6.QtGui import QGuiApplication, QMouseEvent
from PySide6.QtWidgets import QFrame

from cogsim.figures import Figure, Line, Mark, hit_testing
from cogsim.figures.highlighting import Highlight, highlighted, with_curve_in_front
from cogsim.figures.hit_testing import XY
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.axes import ColourBar, NamedAxis
from cogsim.ui.views.marks import MarksItem

REPORTS_KEPT = 200  # how many of the limits that the user has panned or zoomed through are remembered
MARGINS = (2, 5, 6, 0)  # left, top, right and bottom, in pixels
USUAL_BOTTOM_AXIS_HEIGHT = 34  # pixels: a first guess, which is used until the bottom axis has been laid out


class Canvas(pg.GraphicsView):
    """A widget that draws a figure, with its axes and colour bar.

    While `drawing_mode` is on, the left button makes strokes, which are reported in the figure's units. Otherwise it
    pans. The whole plot is magnified by the theme's zoom, so everything within it is measured in pixels at a zoom of 1.
    """

    pressed = Signal(float, float)
    dragged = Signal(float, float)
    released = Signal()
    hovered = Signal(str)  # a description of what is under the mouse, or ""
    item_hovered = Signal(object)  # the row of the data that is under the mouse, or None
    limits_changed = Signal(object, object)  # the x and y limits that the user has moved to; None for the figure's own
    menu_wanted = Signal(QPoint)  # the user has clicked with the right button, at this point on the screen
    _plot: pg.PlotItem | None = None  # pyqtgraph resizes the view before the plot has been made

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.theme = theme
        self.figure: Figure | None = None
        self.drawing_mode = self.stroking = False
        self._is_waiting_to_enter = False  # a stroke that starts outside the axes begins where it enters them
        self.selected = np.empty(0, dtype=int)
        self.highlight = Highlight()
        self._overlay: Sequence[Mark] = ()
        self._pointer: XY | None = None
        self._curve: Line | None = None  # the one that is under the pointer
        self._limits: tuple[XY, XY] | None = None
        self._empty_drawing_limits: XY | None = None  # the x limits of the last drawing that was empty
        self._reported: deque[XY | None] = deque(maxlen=2 * REPORTS_KEPT)
        self._axes_laid_out_for: object = None  # what the axes were last laid out for
        self._axes = {side: NamedAxis(side) for side in ("bottom", "left")}
        self._colour_bar = ColourBar()
        self._plot = pg.PlotItem(axisItems=self._axes, enableMenu=False)
        self._plot.hideButtons()
        self._plot.layout.addItem(self._colour_bar, 2, 3)
        self._plot.layout.setContentsMargins(*MARGINS)
        self.view_box = self._plot.getViewBox()
        self.view_box.disableAutoRange()
        # The marks clip themselves.
        self.view_box.setFlag(self.view_box.GraphicsItemFlag.ItemClipsChildrenToShape, False)
        self._marks = MarksItem(theme.palette)
        self.view_box.addItem(self._marks, ignoreBounds=True)
        self.addItem(self._plot)
        self.setAntialiasing(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        whole_pixels = all(screen.devicePixelRatio().is_integer() for screen in QGuiApplication.screens())
        # At a fractional screen scale, an opaque viewport would keep stale pixels at its edges.
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent, whole_pixels)
        self.setAcceptDrops(False)  # files dropped here are for the window
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumSize(60, 40)
        self.view_box.sigRangeChangedManually.connect(self._report_limits)
        theme.changed.connect(self._restyle)
        self._restyle()

    def show_figure(self, figure: Figure) -> None:
        self.figure = figure
        self.setAccessibleName(figure.title or self.accessibleName())
        self.setAccessibleDescription(figure.caption)
        self._update_marks()
        if not self.stroking:  # the axes must not move during a stroke
            self._update_axes(figure)
        if self._pointer:
            self._emit_hovered()

    def show_selection(self, items: np.ndarray) -> None:
        """Highlight the points, or other parts of the figure, that stand for these stimuli."""
        if not np.array_equal(items, self.selected):
            self.selected = items
            self._update_marks()

    def show_highlight(self, highlight: Highlight) -> None:
        """Highlight what one option of a decision stands for."""
        self.highlight = highlight
        self._update_marks()

    def show_overlay(self, marks: Sequence[Mark]) -> None:
        """Draw these temporary points, lines or shapes on top of the figure, in place of any earlier ones."""
        self._overlay = marks
        self._update_marks()

    def _update_marks(self) -> None:
        if self.figure:
            self._curve = self._pointer and hit_testing.curve_at(self.figure, self._pointer, self.pixel_size())
            figure = with_curve_in_front(self.figure, self._curve)
            figure = highlighted(highlighted(figure, self.highlight), Highlight(self.selected))
            self._marks.show_marks([*figure.drawable_marks, *self._overlay], self.theme.palette)

    def pixel_size(self) -> XY:
        """Return the width and height of one pixel, in the figure's units."""
        width, height = self.view_box.viewPixelSize()
        return abs(width) * self.theme.zoom, abs(height) * self.theme.zoom

    def _update_axes(self, figure: Figure) -> None:
        """Set up the axes and the colour bar for a figure. The user's zoom is kept unless its limits have changed."""
        if figure.canvas and all(mark.empty for mark in figure.marks):
            # Room is kept for a colour bar, which may appear with the first point and must not shift that point.
            self._empty_drawing_limits = figure.x.limits
        self._colour_bar.show_key(figure.colour_key, self.theme.palette, figure.x.limits == self._empty_drawing_limits)
        self._lay_out_axes(figure)
        zoomable = figure.canvas is not None
        movable_axes = [zoomable and axis.ticks is None for axis in (figure.x, figure.y)]
        if movable_axes != self.view_box.mouseEnabled():
            self.view_box.setMouseEnabled(*movable_axes)
        if (figure.x.limits, figure.y.limits) != self._limits:
            self._limits = figure.x.limits, figure.y.limits
            self.view_box.setAspectLocked(figure.square)
            self.view_box.invertY(figure.y.limits[0] > figure.y.limits[1])
            # A figure that was drawn for limits that the user has panned through must not pull the view back to them.
            movable = [axis.limits for axis in (figure.x, figure.y) if zoomable and axis.ticks is None]
            if not (movable and all(limits in self._reported for limits in movable)):
                self._reported.clear()
                self._reset_view()

    def _report_limits(self) -> None:
        """Emit the limits to which the user has panned or zoomed, so that the figure can be drawn again for them."""
        ranges = zip(self.view_box.viewRange(), self.view_box.mouseEnabled(), strict=True)
        limits = [(float(low), float(high)) if moves else None for (low, high), moves in ranges]
        self._reported += limits
        self.limits_changed.emit(*limits)

    def _lay_out_axes(self, figure: Figure) -> None:
        """Lay out the tick labels of both axes, unless nothing that they depend on has changed.

        Each axis takes room from the other, so the left axis is planned again once the bottom's height is known.
        """
        width, height = self.width() / self.theme.zoom, self.height() / self.theme.zoom
        inner_width = width - MARGINS[0] - MARGINS[2] - self._colour_bar.maximumWidth()
        inner_height = height - MARGINS[1] - MARGINS[3]
        wanted = (figure.x, figure.y, (inner_width, inner_height), self.theme.palette)
        if wanted == self._axes_laid_out_for:
            return
        self._axes_laid_out_for = wanted
        bottom = self._axes["bottom"]
        left = self._axes["left"]
        left_width = left.plan(figure.y, inner_height - USUAL_BOTTOM_AXIS_HEIGHT, width)
        bottom_height = bottom.plan(figure.x, inner_width - left_width, height)
        left_width = left.plan(figure.y, inner_height - bottom_height, width)
        left.show_axis(figure.y, left_width, self.theme.palette)
        bottom.show_axis(figure.x, bottom_height, self.theme.palette)

    def _emit_hovered(self) -> None:
        """Emit `hovered` with a description of what is under the mouse, or with "" if the mouse is elsewhere."""
        curve = self.figure and self._pointer and hit_testing.curve_at(self.figure, self._pointer, self.pixel_size())
        if curve is not self._curve:
            self._update_marks()
        if self.figure and self._pointer:
            self.hovered.emit(hit_testing.hover_text(self.figure, self._pointer, self.pixel_size()))
            self.item_hovered.emit(hit_testing.item_at(self.figure, self._pointer, self.pixel_size()))
        else:
            self.hovered.emit("")
            self.item_hovered.emit(None)

    def _reset_view(self) -> None:
        """Undo any panning and zooming, so that the view shows the figure's own limits."""
        if self._limits:
            self.view_box.setRange(xRange=sorted(self._limits[0]), yRange=sorted(self._limits[1]), padding=0)

    def _restyle(self) -> None:
        self.setBackground(self.theme.palette.colour("paper"))
        self.resizeEvent(None)
        if self.figure:
            self.show_figure(self.figure)

    def figure_point(self, event: QMouseEvent) -> XY:
        """Return the mouse's position in the figure's units, clamped to the limits of the axes."""
        point = self.mapToScene(event.position().toPoint())
        (left, right), (low, high) = self.view_box.viewRange()
        point = self.view_box.mapSceneToView(point)
        return min(max(point.x(), left), right), min(max(point.y(), low), high)

    def inside(self, event: QMouseEvent) -> bool:
        """Return whether the mouse is within the axes."""
        return self.view_box.sceneBoundingRect().contains(self.mapToScene(event.position().toPoint()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.drawing_mode and event.button() == Qt.MouseButton.LeftButton:
            self.stroking = True
            self._is_waiting_to_enter = not self.inside(event)
            self._pointer = None
            self._emit_hovered()
            if not self._is_waiting_to_enter:
                self.pressed.emit(*self.figure_point(event))
        elif event.button() == Qt.MouseButton.RightButton:
            self.menu_wanted.emit(event.globalPosition().toPoint())
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.drawing_mode:
            self.mousePressEvent(event)
        else:
            self._reset_view()
            if any(self.view_box.mouseEnabled()):
                self.limits_changed.emit(None, None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.stroking:
            if not self._is_waiting_to_enter:
                self.dragged.emit(*self.figure_point(event))
            elif self.inside(event):
                self._is_waiting_to_enter = False
                self.pressed.emit(*self.figure_point(event))
            return
        super().mouseMoveEvent(event)
        self._pointer = self.figure_point(event) if self.inside(event) else None
        self._emit_hovered()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.stroking and event.button() == Qt.MouseButton.LeftButton:
            self.stroking = False
            if not self._is_waiting_to_enter:
                self.released.emit()
        else:
            super().mouseReleaseEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self._emit_hovered()
        super().leaveEvent(event)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if self._plot is None:
            return
        self._plot.setScale(self.theme.zoom)
        self._plot.resize(QSizeF(self.width() / self.theme.zoom, self.height() / self.theme.zoom))
        if self.figure:
            self._lay_out_axes(self.figure)
            if self.figure.square:
                self._reset_view()  # with its aspect locked, a view only ever grows
