"""A pixel painter, with a strip of all the images."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QImage, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QListView, QSizePolicy, QWidget

from cogsim.data.resizing import resized
from cogsim.data.table import Table, from_images
from cogsim.figures import Matrix
from cogsim.figures.palette import LIGHT
from cogsim.ui.editors.cells import ROOT, Data, Index
from cogsim.ui.editors.stimuli import NEW_LABEL, Stimuli
from cogsim.ui.widgets import STRETCH, Choice, chip, column, row, silently, tip

THUMBNAIL = 36
SIDES = (6, 8, 12, 16, 24, 32)
MISSING_COLOUR = (120, 140, 200, 255)


class Pictures(QAbstractListModel):
    """Thumbnails are made as they scroll into view."""

    def __init__(self, side: int, parent: QWidget) -> None:
        super().__init__(parent)
        self._side = side
        self.pixels = np.empty((0, 1, 1))
        self.names: tuple[str, ...] = ()
        self.limits = (0.0, 1.0)

    def show_table(self, table: Table) -> None:
        shape, values = table.picture_shape, table.values[:, : table.pixel_count]
        resized = (len(table) if shape else 0) != len(self.pixels)
        (self.beginResetModel if resized else self.layoutAboutToBeChanged.emit)()
        self.pixels, self.names = table.as_pictures(values) if shape else np.empty((0, 1, 1)), table.row_names
        if shape and table.pixel_count < len(table.columns):
            self.names = tuple(f"{name} {table.text(row, -1) or '?'}" for row, name in enumerate(self.names))
        self.limits = float(np.nanmin(values, initial=0)), float(np.nanmax(values, initial=1))
        (self.endResetModel if resized else self.layoutChanged.emit)()

    def image(self, index: int) -> QImage:
        colours = LIGHT.pixels(Matrix(self.pixels[index], "grey" if self.pixels.ndim == 3 else "colour", self.limits))
        colours[colours[..., 3] == 0] = MISSING_COLOUR
        height, width = colours.shape[:2]
        return QImage(colours.tobytes(), width, height, 4 * width, QImage.Format.Format_RGBA8888).copy()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.pixels)

    def data(self, index: Index, role: int = Data.DisplayRole) -> Any:
        if role == Data.DecorationRole:
            shrinks = max(self.pixels.shape[1:3]) > self._side  # thin strokes would fall between the pixels
            how = Qt.TransformationMode.SmoothTransformation if shrinks else Qt.TransformationMode.FastTransformation
            small = self.image(index.row()).scaled(self._side, self._side, Qt.AspectRatioMode.KeepAspectRatio, how)
            with QPainter(small) as painter:  # or white paint at an edge would run into the page
                painter.setPen(QColor(128, 128, 128))
                painter.drawRect(small.rect().adjusted(0, 0, -1, -1))
            icon = QIcon(QPixmap.fromImage(small))
            icon.addPixmap(QPixmap.fromImage(small), QIcon.Mode.Selected)  # or Qt would tint it
            return icon
        name = self.names[index.row()]
        return name if role == Data.DisplayRole else tip(name) if role == Data.ToolTipRole else None


class Strip(QListView):
    def __init__(self, side: int) -> None:
        super().__init__()
        self.pictures = Pictures(side, self)
        self.setModel(self.pictures)
        self.setAccessibleName("Images")
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setUniformItemSizes(True)
        self.setIconSize(QSize(side, side))
        self.setGridSize(QSize(side + 10, side + 20))
        self.setTextElideMode(Qt.TextElideMode.ElideLeft)


class Easel(QWidget):
    touched = Signal(QPointF, QPointF, bool)  # from, to (in pixels of the image), and whether to erase
    lifted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()
        self._last = QPointF()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(60, 60)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setAccessibleName("Image to paint")

    def frame(self) -> QRectF:
        fitted = self.image.size().scaled(self.size() - QSize(2, 2), Qt.AspectRatioMode.KeepAspectRatio)
        margins = QPointF(self.width() - fitted.width(), self.height() - fitted.height())
        return QRectF(margins * 0.5, fitted.toSizeF())

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.image.isNull():
            return
        frame = self.frame()
        cell = frame.width() / self.image.width()
        with QPainter(self) as painter:
            painter.drawImage(frame, self.image)
            painter.setPen(QColor(128, 128, 128, 110))
            painter.drawRect(frame)
            for x in range(self.image.width() + 1 if cell >= 6 else 0):
                painter.drawLine(frame.topLeft() + QPointF(x * cell, 0), frame.bottomLeft() + QPointF(x * cell, 0))
            for y in range(self.image.height() + 1 if cell >= 6 else 0):
                painter.drawLine(frame.topLeft() + QPointF(0, y * cell), frame.topRight() + QPointF(0, y * cell))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last = event.position()
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self.image.isNull():
            frame = self.frame()
            scale = self.image.width() / frame.width()
            start, end = ((point - frame.topLeft()) * scale for point in (self._last, event.position()))
            self._last = event.position()
            self.touched.emit(start, end, bool(event.buttons() & Qt.MouseButton.RightButton))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.lifted.emit()


class PixelEditor(QWidget):
    title = "Paint images"
    caption = "The left button paints, and the right erases."

    def __init__(self, stimuli: Stimuli) -> None:
        super().__init__()
        self.easel, self.strip, self._size = Easel(), Strip(THUMBNAIL), Choice("Image size", 5)
        self._stimuli, self._pictures, self._current = stimuli, self.strip.pictures, 0
        self.buttons = {
            text: chip(text, help_text, action)
            for text, help_text, action in (
                ("New", "Add a blank image", lambda: self._add("add an image", copy=False)),
                ("Copy", "Add a copy of this image", lambda: self._add("copy an image", copy=True)),
                ("Delete", "Remove this image", self._delete),
                ("Invert", "Swap black and white in every image. Features explain the white.", self._invert),
                ("Eraser", "Make the left button erase", None),
                ("Label", "Give this image the next label, or none", self._relabel),
            )
        }
        self.buttons["Eraser"].setCheckable(True)
        above = row(self.easel, self.strip)
        above.setStretch(0, 1)
        above.setStretch(1, 1)
        self.setLayout(column(above, row(*self.buttons.values(), STRETCH, self._size)))
        self.easel.touched.connect(self._paint)
        self.easel.lifted.connect(lambda: stimuli.commit("paint"))
        self.strip.selectionModel().currentChanged.connect(lambda index, _: self._select(index.row()))
        self.strip.pressed.connect(lambda index: stimuli.select(index.row()))
        stimuli.selection_changed.connect(lambda chosen: None if chosen is None else self._select(chosen))
        self._size.activated.connect(self._resize_all)
        stimuli.changed.connect(self._follow)
        self._follow()

    @staticmethod
    def suits(table: Table) -> bool:
        return table.picture_shape is not None

    def _follow(self) -> None:
        self._pictures.show_table(self._stimuli.table)
        shape, table = self._pictures.pixels.shape[1:3], self._stimuli.table
        self.buttons["Label"].setVisible(
            self._stimuli.kind == "labelled images" or table.pixel_count < len(table.columns)
        )
        with silently(self._size):
            self._size.clear()
            for height, width in sorted({shape, *((side, side) for side in SIDES)}):
                self._size.addItem(f"{width} × {height}", QSize(width, height))
            self._size.setCurrentText(f"{shape[1]} × {shape[0]}")
        self._select(self._current)

    def _select(self, index: int) -> None:
        count = self._pictures.rowCount()
        self._current = max(0, min(index, count - 1))
        self.easel.image = self._pictures.image(self._current) if count else QImage()
        self.easel.update()
        self.buttons["Copy"].setEnabled(count > 0)
        self.buttons["Delete"].setEnabled(count > 0)
        if count and self.strip.currentIndex().row() != self._current:
            self.strip.setCurrentIndex(self._pictures.index(self._current))

    def _paint(self, start: QPointF, end: QPointF, erase: bool) -> None:
        before = self._pictures.pixels[self._current]
        image, radius, brightest = before.copy(), max(before.shape) // 40, self._pictures.limits[1]
        ink = 0.0 if erase or self.buttons["Eraser"].isChecked() else brightest if brightest > 2 else 1.0
        steps = 2 + int(2 * (end - start).manhattanLength())
        for x, y in np.floor(np.linspace([start.x(), start.y()], [end.x(), end.y()], steps)).astype(int):
            if 0 <= y < image.shape[0] and 0 <= x < image.shape[1]:
                image[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1] = ink
        if not np.array_equal(image, before, equal_nan=True):
            self._stimuli.preview(self._stimuli.table.with_cells(self._current, slice(image.size), image.ravel()))

    def _add(self, description: str, copy: bool) -> None:
        table = self._stimuli.table
        pixels = table.values[[self._current]] if copy else np.zeros((1, len(table.columns)))
        if not copy:
            pixels[:, table.pixel_count :] = np.nan
        self._current = len(table)
        self._stimuli.commit(description, table.with_new_rows(pixels))

    def _delete(self) -> None:
        self._stimuli.commit("delete an image", self._stimuli.table.without_rows([self._current]))

    def _invert(self) -> None:
        table = self._stimuli.table
        pixels = slice(table.pixel_count)
        inverted = table.with_cells(slice(None), pixels, sum(self._pictures.limits) - table.values[:, pixels])
        self._stimuli.commit("invert the images", inverted)

    def _relabel(self) -> None:
        table = self._stimuli.table
        if table.pixel_count == len(table.columns):
            table = replace(table.with_new_column(NEW_LABEL), image_shape=table.picture_shape)
        if len(table):
            levels, now = [*(range(len(table.columns[-1].levels)) or table.levels(-1))], table.values[self._current, -1]
            following = [*levels, np.nan][levels.index(now) + 1 if now in levels else 0]
            self._stimuli.commit("label an image", table.with_cells(self._current, -1, following))

    def _resize_all(self) -> None:
        size, table, pixels = self._size.currentData(), self._stimuli.table, self._pictures.pixels
        if (size.height(), size.width()) != pixels.shape[1:3]:
            binary = bool(np.isin(pixels[~np.isnan(pixels)], (0, 1)).all())
            images = [resized(image, (size.width(), size.height()), binary) for image in pixels]
            shape = (len(pixels), size.height(), size.width(), *pixels.shape[3:])
            smaller = from_images(np.reshape(images, shape), table.names, table.source)
            cells = np.hstack([smaller.values, table.values[:, table.pixel_count :]])
            named = (*smaller.columns, *table.columns[table.pixel_count :])
            self._stimuli.commit(
                "resize the images", replace(smaller, values=cells, columns=named, reading=table.reading)
            )
