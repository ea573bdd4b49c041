"""The first rows of a file, under headings that say what each column was taken for."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QItemSelectionModel, QPoint, Qt, Signal
from PySide6.QtGui import QColor, QFont
from PySide6.QtWidgets import QMenu, QTableView, QWidget

from cogsim.data.cells import is_missing, is_word, numeric_codes, to_number, to_text
from cogsim.data.io.grid import LEFT_OUT
from cogsim.data.io.report import Excerpt
from cogsim.figures.figure import shortened
from cogsim.ui.editors.cells import ROOT, Data, Index
from cogsim.ui.theme import Theme
from cogsim.ui.widgets import STRETCH, chip, column, label, row, tip

ROLE_TITLES = {
    "item": "An item",
    "continuous": "Continuous",
    "categorical": "Categorical",
    "label": "Label (a category to learn)",
    "outcome": "Outcome (y)",
    "name": "Names",
    "ignore": "Ignore",
}
LONGEST_CELL = 200  # characters


class Rows(QAbstractTableModel):
    def __init__(self, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent)
        self._theme = theme
        self.excerpt = Excerpt(np.empty((0, 0)), ())
        self.above: Sequence[tuple[str, Sequence[str]]] = ()  # lines that are not data, and what each is
        self.missing: Sequence[str] = ()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.above) + len(self.excerpt.cells)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.excerpt.headings) or max((len(cells) for _, cells in self.above), default=0)

    def data(self, index: Index, role: int = Data.DisplayRole) -> Any:
        at, of, colours = index.row() - len(self.above), index.column(), self._theme.colours
        cells = self.above[index.row()][1] if at < 0 else self.excerpt.cells[at]
        text = to_text(cells[of]) if of < len(cells) else ""
        unused = at < 0 or self.excerpt.roles.get(of) == "ignore"
        if role == Data.DisplayRole:
            return " ".join(text[:LONGEST_CELL].split())
        if role == Data.ToolTipRole and text:
            return tip(text[:LONGEST_CELL])
        if role == Data.ForegroundRole and unused and self.excerpt.headings:
            return QColor(colours["muted"])
        if role == Data.FontRole and unused and self.excerpt.headings:
            font = QFont()
            font.setItalic(at < 0)
            font.setStrikeOut(at >= 0)
            return font
        if role == Data.BackgroundRole and at >= 0 and self.excerpt.roles.get(of) not in LEFT_OUT:
            if is_missing(text) or text in self.missing or to_number(text) in numeric_codes(self.missing):
                return QColor(colours["gap"])
            if of in self.excerpt.problems and is_word(text):
                return QColor(colours["alarm"])
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Data.DisplayRole) -> Any:
        excerpt = self.excerpt
        if orientation == Qt.Orientation.Vertical:
            at = section - len(self.above)
            if role != Data.DisplayRole or at >= len(excerpt.cells):
                return None
            return self.above[section][0] if at < 0 else shortened(excerpt.names[at]) if excerpt.names else at + 1
        if section >= len(excerpt.headings):
            return super().headerData(section, orientation, role)
        name, problem, missing = excerpt.headings[section], excerpt.problems.get(section), excerpt.missing.get(section)
        if role == Data.DisplayRole:
            state = "cannot be read" if problem else f"{missing:,} missing" if missing else " "
            return f"{shortened(' '.join(name.split()), 15)}\n{excerpt.roles.get(section, 'choose')} ▾\n{state}"
        if role == Data.ForegroundRole and problem:
            return QColor(self._theme.colours["problem"])
        return tip(problem or name) if role == Data.ToolTipRole else None


class Preview(QWidget):
    role_chosen = Signal(list, str)  # for these headings

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__()
        self.rows, self.grid, self.title = Rows(theme, self), QTableView(), label(role="heading")
        self.roles = chip("Role of the selected columns ▾", "Select cells in several columns to change them together.")
        self.menu = QMenu(self)
        self.grid.setModel(self.rows)
        self.grid.setAccessibleName(name)
        self.grid.setAccessibleDescription("The menu key offers roles for the selected columns.")
        self.roles.setAccessibleName(f"{name}: role of the selected columns")
        self.grid.setWordWrap(False)
        self.grid.setTabKeyNavigation(False)
        self.grid.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.grid.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        headings = self.grid.horizontalHeader()
        headings.setDefaultSectionSize(self.fontMetrics().horizontalAdvance("cannot be read") + 26)
        headings.setHighlightSections(False)
        self.setLayout(column(row(self.title, STRETCH, self.roles), self.grid))
        headings.sectionClicked.connect(self._offer_below)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.grid.customContextMenuRequested.connect(lambda _: self._offer_below(self.grid.currentIndex().column()))
        self.roles.clicked.connect(lambda: self._offer_roles(self.roles.mapToGlobal(self.roles.rect().bottomLeft())))

    def show_excerpt(
        self, title: str, excerpt: Excerpt, above: Sequence[tuple[str, Sequence[str]]], missing: Sequence[str]
    ) -> None:
        scrolled, current = self.grid.horizontalScrollBar().value(), self.grid.currentIndex().column()
        self.rows.beginResetModel()
        self.rows.excerpt, self.rows.above, self.rows.missing = excerpt, above, missing
        self.rows.endResetModel()
        self.grid.clearSpans()
        for index, (_, cells) in enumerate(above):
            if len(cells) == 1 and self.rows.columnCount() > 1:
                self.grid.setSpan(index, 0, 1, self.rows.columnCount())
        self.grid.selectionModel().setCurrentIndex(  # so that the keyboard keeps its place
            self.rows.index(len(above), current), QItemSelectionModel.SelectionFlag.NoUpdate
        )
        self.title.setText(title)
        self.roles.setVisible(bool(excerpt.offered))
        self.grid.horizontalScrollBar().setValue(scrolled)
        for index in list(excerpt.problems)[:1]:
            self.grid.scrollTo(self.rows.index(0, index))

    def _offer_below(self, index: int) -> None:
        headings = self.grid.horizontalHeader()
        self._offer_roles(headings.mapToGlobal(QPoint(headings.sectionViewportPosition(index), headings.height())))

    def _offer_roles(self, where: QPoint) -> None:
        excerpt = self.rows.excerpt
        selected = sorted(
            {index.column() for index in self.grid.selectedIndexes() or [self.grid.currentIndex()]} - {-1}
        )
        if not excerpt.offered:
            return
        self.menu.clear()
        if not selected:
            self.menu.addAction("Select a column first").setEnabled(False)
        for role in [role for role in ROLE_TITLES if role in excerpt.offered and selected]:
            action = self.menu.addAction(ROLE_TITLES[role])
            action.setCheckable(True)
            action.setChecked(all(excerpt.roles.get(index) == role for index in selected))
            headings = [excerpt.headings[index] for index in selected]
            action.triggered.connect(lambda _, role=role, headings=headings: self.role_chosen.emit(headings, role))
        self.menu.popup(where)
