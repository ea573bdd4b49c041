"""The editor in which a relation's matrix is painted with the mouse."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
from PySide6.QtCore import QEvent, QObject, QRect, QSize, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QWidget

from cogsim.data.columns import Column
from cogsim.data.domains import choices, relations
from cogsim.data.table import Table
from cogsim.engine.setup import Setup
from cogsim.figures.short_names import shortened
from cogsim.ui.editors.cells import CellEditor, CellTableModel, DataRole, ModelIndex
from cogsim.ui.editors.choices import next_numbered_name
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.widgets import tooltip

FILL_COLOUR = (90, 111, 168)  # RGB; drawn partly transparent, it suits both the light and the dark theme
MAX_CELL_SIZE = 30  # pixels
HEADING_HEIGHT = 46  # pixels
SCROLL_BAR_WIDTH = 18  # pixels


class ShadedMatrixModel(CellTableModel):
    """A Qt table model that shades positive cells, prints counts above 1, and marks missing cells with '?'."""

    def data(self, index: ModelIndex, role: int = DataRole.DisplayRole) -> Any:
        value = self.table.values[index.row(), index.column()]
        if role == DataRole.DisplayRole:
            if np.isnan(value):
                return "?"
            return super().data(index, role) if value > 1 else ""
        if role == DataRole.BackgroundRole:
            opacity = 130 if value > 1 else 230  # paler behind a printed count
            return QColor(*FILL_COLOUR, opacity) if value > 0 else None
        return Qt.AlignmentFlag.AlignCenter if role == DataRole.TextAlignmentRole else super().data(index, role)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DataRole.DisplayRole) -> Any:
        name = super().headerData(section, orientation)
        return tooltip(name or "") if role == DataRole.ToolTipRole else super().headerData(section, orientation, role)


class RotatedHeader(QHeaderView):
    """A table header that writes the columns' names vertically, shortened to fit, so that columns can be narrow."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Horizontal, parent)
        self.setSectionsClickable(True)

    def sizeHint(self) -> QSize:
        return QSize(0, HEADING_HEIGHT)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        name = self.model().headerData(section, self.orientation()) or ""
        painter.translate(rect.left(), rect.bottom() - 2)
        painter.rotate(-90)
        painter.setPen(self.palette().text().color())
        if painter.fontMetrics().horizontalAdvance(name) > rect.height() - 2:
            letters = int((rect.height() - 2) / painter.fontMetrics().horizontalAdvance("0"))
            name = shortened(name, letters, cast(ShadedMatrixModel, self.model()).table.column_names)
        painter.drawText(QRect(0, 0, rect.height(), rect.width()), Qt.AlignmentFlag.AlignVCenter, name)


class MatrixEditor(CellEditor):
    """An editor in which dragging paints, clears or hides a block of a relation's cells.

    If the rows and the columns are the same entities, adding, removing or renaming one does the same to the other.
    """

    title = "Paint the matrix"
    caption = "Drag to paint or clear a block; right-drag to hide. Type counts."
    table_model_class = ShadedMatrixModel
    has_roles = False
    kind = "relations"

    def __init__(self, stimuli: StimulusDocument) -> None:
        super().__init__(stimuli)
        self._paint_value: float | None = None  # the value that the current drag writes, or None between drags
        self._start_cell = np.zeros(2)  # the row and column at which the drag began
        self._unpainted = self.table  # the table as it was before the drag
        headings = RotatedHeader(self.grid)
        self.grid.setHorizontalHeader(headings)
        headings.sectionDoubleClicked.connect(self._rename_column)
        self.grid.setEditTriggers(QAbstractItemView.EditTrigger.AnyKeyPressed)
        self.grid.setAccessibleName("Matrix")
        font = self.grid.font()
        font.setPointSizeF(0.85 * font.pointSizeF())
        self.grid.setFont(font)
        self.grid.viewport().installEventFilter(self)
        stimuli.changed.connect(self._fit_cells)

    @staticmethod
    def suits(setup: Setup) -> bool:
        """Return whether the stimuli are a relation that is given as a matrix, rather than as a list of links."""
        return setup.kind == "relations" and not relations.is_list(setup.data)

    def _fit_cells(self) -> None:
        """Size the cells so that the matrix fills the view, keeping them legible and at most `MAX_CELL_SIZE`."""
        viewport = self.grid.maximumViewportSize()
        min_size = self.grid.fontMetrics().height() + 2
        column_header = self.grid.horizontalHeader()
        row_header = self.grid.verticalHeader()
        for header, length in ((column_header, viewport.width() - SCROLL_BAR_WIDTH), (row_header, viewport.height())):
            header.setMinimumSectionSize(min_size)
            header.setDefaultSectionSize(int(np.clip(length // max(header.count(), 1), min_size, MAX_CELL_SIZE)))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Paint the block of cells that the mouse drags over, and refit the cells when the view is resized."""
        if event.type() == QEvent.Type.Resize:
            self._fit_cells()
        if not isinstance(event, QMouseEvent):
            return False
        index = self.grid.indexAt(event.position().toPoint())
        hiding = event.button() == Qt.MouseButton.RightButton
        cell = np.array([index.row(), index.column()])
        if event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick) and index.isValid():
            self._start_cell = cell
            self._unpainted = self.table
            value = self.table.values[tuple(cell)]
            self.grid.setCurrentIndex(index)
            if hiding or not (self.table.values > 1).any():  # a click among counts only chooses where to type
                self._paint_value = np.nan if hiding else float(value != 1)
        if self._paint_value is None:
            return False
        if event.type() == QEvent.Type.MouseButtonRelease:
            self._paint_value = None
            self.grid.clearSelection()
            self._stimuli.commit("paint")
        elif index.isValid():
            rows, columns = map(slice, np.minimum(cell, self._start_cell), np.maximum(cell, self._start_cell) + 1)
            painted = self._unpainted.with_cells(rows, columns, self._paint_value)
            if not np.array_equal(painted.values, self.table.values, equal_nan=True):
                self._stimuli.preview(painted)
        return True

    def _add(self, row: bool, column: bool) -> None:
        """Add a row or a column of zeros. A matrix whose rows and columns are the same entities gets both."""
        table = self.table.with_row_names
        if choices.rows_match_columns(table):
            row = column = True
        name = next_numbered_name("new", table.names if row else table.column_names)
        cells = np.pad(table.values, ((0, int(row)), (0, int(column))))
        columns = (*table.columns, Column(name, "categorical")) if column else table.columns
        names = (*table.names, name) if row else table.names
        self._commit("add to the matrix", replace(table, values=cells, columns=columns, names=names))

    def _add_row(self) -> None:
        self._add(row=True, column=False)

    def _add_column(self) -> None:
        self._add(row=False, column=True)

    def _commit(self, description: str, table: Table) -> None:
        old = self.table
        if choices.rows_match_columns(old) and old.names == old.column_names and table.names != table.column_names:
            table = mirrored(old, table)
        super()._commit(description, table)


def mirrored(old: Table, new: Table) -> Table:
    """Return a square matrix in which an edit to the rows is repeated on the columns, or the other way round.

    `old` is the matrix before the edit, and `new` is the matrix after some rows, or some columns, were removed or
    renamed.
    """
    names = new.column_names if new.names == old.names else new.names
    if len(new) != len(new.columns):
        removed = [index for index, name in enumerate(old.names) if name not in names]
        return old.without_rows(removed).without_columns(removed)
    columns = tuple(replace(column, name=name) for column, name in zip(new.columns, names, strict=True))
    return replace(new, columns=columns, names=names)
