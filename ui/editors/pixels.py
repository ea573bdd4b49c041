"""The editor in which images are painted pixel by pixel, beside a list of thumbnails of all the images."""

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
from cogsim.ui.editors.cells import ROOT_INDEX, DataRole, ModelIndex
from cogsim.ui.editors.stimuli import NEW_LABEL_COLUMN, StimulusDocument
from cogsim.ui.editors.wrapping_row import WrappingRow
from cogsim.ui.widgets import DropDown, column, row, signals_blocked, small_button, tooltip

THUMBNAIL_SIZE = 36  # pixels
IMAGE_SIZES = (6, 8, 12, 16, 24, 32)  # the sides of the square sizes that images can be resized to
MISSING_COLOUR = (120, 140, 200, 255)


class ThumbnailModel(QAbstractListModel):
    """A Qt list model of the images in a table. Each thumbnail is made only when it scrolls into view."""

    def __init__(self, side: int, parent: QWidget) -> None:
        super().__init__(parent)
        self._side = side
        self.pixels = np.empty((0, 1, 1))
        self.names: tuple[str, ...] = ()
        self.limits = (0.0, 1.0)

    def show_table(self, table: Table) -> None:
        """Show the table's rows as images, named with their labels. A table that holds no images shows nothing."""
        shape = table.picture_shape
        values = table.values[:, : table.pixel_count]
        count = len(table) if shape else 0
        count_changed = count != len(self.pixels)
        if count_changed:
            self.beginResetModel()
        else:
            self.layoutAboutToBeChanged.emit()
        self.pixels = table.as_pictures(values) if shape else np.empty((0, 1, 1))
        self.names = table.row_names
        if shape and table.pixel_count < len(table.columns):
            self.names = tuple(f"{name} {table.text(row, -1) or '?'}" for row, name in enumerate(self.names))
        self.limits = float(np.nanmin(values, initial=0)), float(np.nanmax(values, initial=1))
        if count_changed:
            self.endResetModel()
        else:
            self.layoutChanged.emit()

    def image(self, index: int) -> QImage:
        """Return one image at its own size, with its missing pixels in `MISSING_COLOUR`."""
        colours = LIGHT.pixels(Matrix(self.pixels[index], "grey" if self.pixels.ndim == 3 else "colour", self.limits))
        colours[colours[..., 3] == 0] = MISSING_COLOUR
        height, width = colours.shape[:2]
        return QImage(colours.tobytes(), width, height, 4 * width, QImage.Format.Format_RGBA8888).copy()

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return len(self.pixels)

    def data(self, index: ModelIndex, role: int = DataRole.DisplayRole) -> Any:
        if role == DataRole.DecorationRole:
            return self._thumbnail(index.row())
        name = self.names[index.row()]
        if role == DataRole.DisplayRole:
            return name
        return tooltip(name) if role == DataRole.ToolTipRole else None

    def _thumbnail(self, index: int) -> QIcon:
        # An image that shrinks is smoothed, or its thin strokes would fall between the thumbnail's pixels.
        shrinks = max(self.pixels.shape[1:3]) > self._side
        mode = Qt.TransformationMode.SmoothTransformation if shrinks else Qt.TransformationMode.FastTransformation
        small = self.image(index).scaled(self._side, self._side, Qt.AspectRatioMode.KeepAspectRatio, mode)
        with QPainter(small) as painter:  # a border keeps white pixels at the edge apart from the background
            painter.setPen(QColor(128, 128, 128))
            painter.drawRect(small.rect().adjusted(0, 0, -1, -1))
        icon = QIcon(QPixmap.fromImage(small))
        icon.addPixmap(QPixmap.fromImage(small), QIcon.Mode.Selected)  # otherwise Qt would tint it when selected
        return icon


class ThumbnailList(QListView):
    """A scrolling grid of thumbnails, each `side` pixels across."""

    def __init__(self, side: int) -> None:
        super().__init__()
        self.pictures = ThumbnailModel(side, self)
        self.setModel(self.pictures)
        self.setAccessibleName("Images")
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setUniformItemSizes(True)
        self.setIconSize(QSize(side, side))
        self.setGridSize(QSize(side + 10, side + 20))
        self.setTextElideMode(Qt.TextElideMode.ElideLeft)


class PaintArea(QWidget):
    """A widget that shows one image enlarged, and reports mouse strokes in the image's own pixels."""

    stroke_moved = Signal(QPointF, QPointF, bool)  # a movement's start and end in image pixels, and whether it erases
    stroke_ended = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()
        self._last_position = QPointF()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(60, 60)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setAccessibleName("Image to paint")

    def image_rect(self) -> QRectF:
        """Return the rectangle in which the image is drawn: centred, and as large as fits."""
        fitted = self.image.size().scaled(self.size() - QSize(2, 2), Qt.AspectRatioMode.KeepAspectRatio)
        margins = QPointF(self.width() - fitted.width(), self.height() - fitted.height())
        return QRectF(margins * 0.5, fitted.toSizeF())

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.image.isNull():
            return
        frame = self.image_rect()
        cell = frame.width() / self.image.width()
        with QPainter(self) as painter:
            painter.drawImage(frame, self.image)
            painter.setPen(QColor(128, 128, 128, 110))
            painter.drawRect(frame)
            if cell < 6:  # the pixels are too small for grid lines
                return
            for x in range(self.image.width() + 1):
                painter.drawLine(frame.topLeft() + QPointF(x * cell, 0), frame.bottomLeft() + QPointF(x * cell, 0))
            for y in range(self.image.height() + 1):
                painter.drawLine(frame.topLeft() + QPointF(0, y * cell), frame.topRight() + QPointF(0, y * cell))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last_position = event.position()
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self.image.isNull():
            frame = self.image_rect()
            scale = self.image.width() / frame.width()
            start, end = ((point - frame.topLeft()) * scale for point in (self._last_position, event.position()))
            self._last_position = event.position()
            self.stroke_moved.emit(start, end, bool(event.buttons() & Qt.MouseButton.RightButton))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.stroke_ended.emit()


class PixelEditor(QWidget):
    """An editor for painting, adding, labelling, inverting and resizing the images that are the stimuli."""

    title = "Paint images"
    caption = "The left button paints, and the right erases."

    def __init__(self, stimuli: StimulusDocument) -> None:
        super().__init__()
        self.paint_area = PaintArea()
        self.thumbnails = ThumbnailList(THUMBNAIL_SIZE)
        self._size_choice = DropDown("Image size", 5)
        self._stimuli = stimuli
        self._pictures = self.thumbnails.pictures
        self._current = 0
        self.buttons = {
            text: small_button(text, help_text, action)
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
        above = row(self.paint_area, self.thumbnails)
        above.setStretch(0, 1)
        above.setStretch(1, 1)
        self.setLayout(column(above, WrappingRow(*self.buttons.values(), self._size_choice)))
        self.paint_area.stroke_moved.connect(self._paint)
        self.paint_area.stroke_ended.connect(lambda: stimuli.commit("paint"))
        self.thumbnails.selectionModel().currentChanged.connect(lambda index, _: self._select(index.row()))
        self.thumbnails.pressed.connect(lambda index: stimuli.select(index.row()))
        stimuli.selection_changed.connect(self._follow_selection)
        self._size_choice.activated.connect(self._resize_all)
        stimuli.changed.connect(self._show_stimuli)
        self._show_stimuli()

    @staticmethod
    def suits(table: Table) -> bool:
        return table.picture_shape is not None

    def _show_stimuli(self) -> None:
        """Update the thumbnails, the Label button and the list of sizes from the stimuli."""
        self._pictures.show_table(self._stimuli.table)
        shape = self._pictures.pixels.shape[1:3]
        table = self._stimuli.table
        self.buttons["Label"].setVisible(
            self._stimuli.kind == "labelled images" or table.pixel_count < len(table.columns)
        )
        with signals_blocked(self._size_choice):
            self._size_choice.clear()
            for height, width in sorted({shape, *((side, side) for side in IMAGE_SIZES)}):
                self._size_choice.addItem(f"{width} × {height}", QSize(width, height))
            self._size_choice.setCurrentText(f"{shape[1]} × {shape[0]}")
        self._select(self._current)

    def _follow_selection(self, selected_row: int | None) -> None:
        if selected_row is not None:
            self._select(selected_row)

    def _select(self, index: int) -> None:
        """Make this image the one that is painted. An index that is out of range selects the nearest image."""
        count = self._pictures.rowCount()
        self._current = max(0, min(index, count - 1))
        self.paint_area.image = self._pictures.image(self._current) if count else QImage()
        self.paint_area.update()
        self.buttons["Copy"].setEnabled(count > 0)
        self.buttons["Delete"].setEnabled(count > 0)
        if count and self.thumbnails.currentIndex().row() != self._current:
            self.thumbnails.setCurrentIndex(self._pictures.index(self._current))

    def _paint(self, start: QPointF, end: QPointF, erase: bool) -> None:
        """Paint or erase a line in the current image. The brush is wider in larger images."""
        before = self._pictures.pixels[self._current]
        image = before.copy()
        radius = max(before.shape) // 40
        brightest = self._pictures.limits[1]
        white = brightest if brightest > 2 else 1.0  # pixels may run up to 255, say, rather than to 1
        ink = 0.0 if erase or self.buttons["Eraser"].isChecked() else white
        steps = 2 + int(2 * (end - start).manhattanLength())
        for x, y in np.floor(np.linspace([start.x(), start.y()], [end.x(), end.y()], steps)).astype(int):
            if 0 <= y < image.shape[0] and 0 <= x < image.shape[1]:
                image[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1] = ink
        if not np.array_equal(image, before, equal_nan=True):
            self._stimuli.preview(self._stimuli.table.with_cells(self._current, slice(image.size), image.ravel()))

    def _add(self, description: str, copy: bool) -> None:
        """Add a copy of the current image, or a blank image with no label, and select it."""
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
        """Give the current image the next label, or none after the last. A label column is added if there is none."""
        table = self._stimuli.table
        if table.pixel_count == len(table.columns):
            table = replace(table.with_new_column(NEW_LABEL_COLUMN), image_shape=table.picture_shape)
        if len(table):
            levels = list(range(len(table.columns[-1].levels)) or table.levels(-1))
            current_label = table.values[self._current, -1]
            next_index = levels.index(current_label) + 1 if current_label in levels else 0
            next_label = [*levels, np.nan][next_index]
            self._stimuli.commit("label an image", table.with_cells(self._current, -1, next_label))

    def _resize_all(self) -> None:
        """Resize every image to the chosen size. Binary images stay binary, and labels are kept."""
        size = self._size_choice.currentData()
        table = self._stimuli.table
        pixels = self._pictures.pixels
        if (size.height(), size.width()) != pixels.shape[1:3]:
            binary = bool(np.isin(pixels[~np.isnan(pixels)], (0, 1)).all())
            images = [resized(image, (size.width(), size.height()), binary) for image in pixels]
            shape = (len(pixels), size.height(), size.width(), *pixels.shape[3:])
            new_table = from_images(np.reshape(images, shape), table.names, table.source)
            cells = np.hstack([new_table.values, table.values[:, table.pixel_count :]])
            columns = (*new_table.columns, *table.columns[table.pixel_count :])
            self._stimuli.commit(
                "resize the images", replace(new_table, values=cells, columns=columns, reading=table.reading)
            )
