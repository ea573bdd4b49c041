"""A relation's matrix, painted with the mouse."""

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
from cogsim.ui.editors.cells import CellEditor, Cells, Data, Index
from cogsim.ui.editors.choices import unused
from cogsim.ui.editors.stimuli import Stimuli
from cogsim.ui.widgets import tip

INK = (90, 111, 168)  # with some transparency, it suits both themes
LARGEST_SIDE, HEADING_HEIGHT, SCROLL_BAR = 30, 46, 18


class Shaded(Cells):
    def data(self, index: Index, role: int = Data.DisplayRole) -> Any:
        value = self.table.values[index.row(), index.column()]
        if role == Data.DisplayRole:
            return "?" if np.isnan(value) else super().data(index, role) if value > 1 else ""
        if role == Data.BackgroundRole:
            return QColor(*INK, 130 if value > 1 else 230) if value > 0 else None
        return Qt.AlignmentFlag.AlignCenter if role == Data.TextAlignmentRole else super().data(index, role)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Data.DisplayRole) -> Any:
        name = super().headerData(section, orientation)
        return tip(name or "") if role == Data.ToolTipRole else super().headerData(section, orientation, role)


class Upright(QHeaderView):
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
            name = shortened(name, letters, cast(Shaded, self.model()).table.column_names)
        painter.drawText(QRect(0, 0, rect.height(), rect.width()), Qt.AlignmentFlag.AlignVCenter, name)


class MatrixEditor(CellEditor):
    """Where rows and columns are the same things, what is done to one is done to the other."""

    title = "Paint the matrix"
    caption = "Drag to paint or clear a block; right-drag to hide. Type counts."
    cells, has_roles, kind = Shaded, False, "relations"

    def __init__(self, stimuli: Stimuli) -> None:
        super().__init__(stimuli)
        self._ink: float | None = None
        self._corner, self._unpainted = np.zeros(2), self.table
        self.grid.setHorizontalHeader(headings := Upright(self.grid))
        headings.sectionDoubleClicked.connect(self._rename_column)
        self.grid.setEditTriggers(QAbstractItemView.EditTrigger.AnyKeyPressed)
        self.grid.setAccessibleName("Matrix")
        font = self.grid.font()
        font.setPointSizeF(0.85 * font.pointSizeF())
        self.grid.setFont(font)
        self.grid.viewport().installEventFilter(self)
        stimuli.changed.connect(self._fit)

    @staticmethod
    def suits(setup: Setup) -> bool:
        return setup.kind == "relations" and not relations.is_list(setup.data)

    def _fit(self) -> None:
        room, least = self.grid.maximumViewportSize(), self.grid.fontMetrics().height() + 2
        across, down = self.grid.horizontalHeader(), self.grid.verticalHeader()
        for header, length in ((across, room.width() - SCROLL_BAR), (down, room.height())):
            header.setMinimumSectionSize(least)
            header.setDefaultSectionSize(int(np.clip(length // max(header.count(), 1), least, LARGEST_SIDE)))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._fit()
        if not isinstance(event, QMouseEvent):
            return False
        index, hiding = self.grid.indexAt(event.position().toPoint()), event.button() == Qt.MouseButton.RightButton
        cell = np.array([index.row(), index.column()])
        if event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick) and index.isValid():
            value, self._corner, self._unpainted = self.table.values[tuple(cell)], cell, self.table
            self.grid.setCurrentIndex(index)
            if hiding or not (self.table.values > 1).any():  # a click among counts only chooses where to type
                self._ink = np.nan if hiding else float(value != 1)
        if self._ink is None:
            return False
        if event.type() == QEvent.Type.MouseButtonRelease:
            self._ink = None
            self.grid.clearSelection()
            self._stimuli.commit("paint")
        elif index.isValid():
            rows, columns = map(slice, np.minimum(cell, self._corner), np.maximum(cell, self._corner) + 1)
            painted = self._unpainted.with_cells(rows, columns, self._ink)
            if not np.array_equal(painted.values, self.table.values, equal_nan=True):
                self._stimuli.preview(painted)
        return True

    def _add(self, row: bool, column: bool) -> None:
        table = self.table.named
        row, column = (row, column) if not choices.is_pairs(table) else (True, True)
        name = unused("new", table.names if row else table.column_names)
        cells, columns = (
            np.pad(table.values, ((0, int(row)), (0, int(column)))),
            (Column(name, "categorical"),) * column,
        )
        self._commit(
            "add to the matrix",
            replace(table, values=cells, columns=table.columns + columns, names=table.names + (name,) * row),
        )

    def _add_row(self) -> None:
        self._add(True, False)

    def _add_column(self) -> None:
        self._add(False, True)

    def _commit(self, description: str, table: Table) -> None:
        old = self.table
        if choices.is_pairs(old) and old.names == old.column_names and table.names != table.column_names:
            table = mirrored(old, table)
        super()._commit(description, table)


def mirrored(old: Table, new: Table) -> Table:
    """After rows, or columns, of a square matrix were removed or renamed."""
    names = new.column_names if new.names == old.names else new.names
    if len(new) != len(new.columns):
        gone = [at for at, name in enumerate(old.names) if name not in names]
        return old.without_rows(gone).without_columns(gone)
    columns = tuple(replace(column, name=name) for column, name in zip(new.columns, names, strict=True))
    return replace(new, columns=columns, names=names)
