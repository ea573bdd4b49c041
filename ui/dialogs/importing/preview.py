"""The first rows of a file, under headings that say what each column was taken for."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QColor, QFont
from PySide6.QtWidgets import QTableView, QWidget

from cogsim.data.cells import is_missing, is_word, numeric_codes, to_number, to_text
from cogsim.data.io.options import Options
from cogsim.data.io.report import ROWS_SHOWN, Excerpt
from cogsim.data.io.tabulating import LEFT_OUT
from cogsim.figures.short_names import shortened
from cogsim.session.importing.option_changes import Selection
from cogsim.ui.editors.cells import ROOT, Data, Index
from cogsim.ui.shell.theme import Theme
from cogsim.ui.widgets import column, label, silently, tip

LONGEST_CELL, LONGEST_HEADING = 200, 24  # characters
MOST_WIDENED = 1000  # columns, to fit their headings


class Rows(QAbstractTableModel):
    def __init__(self, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent)
        self._theme = theme
        self.excerpt = Excerpt(np.empty((0, 0)), ())
        self.above: Sequence[tuple[str, Sequence[str]]] = ()  # lines that are not data, and what each is
        self.missing: Sequence[str] = ()
        self.codes: Mapping[str, Mapping[str, str]] = {}
        self.asked: Collection[str] = ()  # the headings whose roles are only suggested
        self.rows = np.empty(0, dtype=int)  # those of the excerpt that are shown

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.above) + len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.excerpt.headings) or max((len(cells) for _, cells in self.above), default=0)

    def data(self, index: Index, role: int = Data.DisplayRole) -> Any:
        at, of, colours = index.row() - len(self.above), index.column(), self._theme.colours
        cells = self.above[index.row()][1] if at < 0 else self.excerpt.cells[self.rows[at]]
        text = to_text(cells[of]) if of < len(cells) else ""
        is_dropped = at >= 0 and self.excerpt.kept is not None and not self.excerpt.kept[self.rows[at]]
        unused = at < 0 or is_dropped or self.excerpt.roles.get(of) == "ignore"
        if role == Data.DisplayRole:
            meaning = self.codes.get(self.excerpt.headings[of], {}).get(text) if at >= 0 else None
            return " ".join(text[:LONGEST_CELL].split()) + ("" if meaning is None else f" → {meaning or 'NA'}")
        if role == Data.ToolTipRole and text:
            return tip(text[:LONGEST_CELL])
        if role == Data.ForegroundRole and unused and self.excerpt.headings:
            return QColor(colours["muted"])
        if role == Data.FontRole and unused and self.excerpt.headings:
            font = QFont()
            font.setItalic(at < 0)
            font.setStrikeOut(is_dropped)
            return font
        if role == Data.BackgroundRole and not unused and self.excerpt.roles.get(of) not in LEFT_OUT:
            if is_missing(text) or text in self.missing or to_number(text) in numeric_codes(self.missing):
                return QColor(colours["gap"])
            if of in self.excerpt.problems and is_word(text):
                return QColor(colours["alarm"])
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Data.DisplayRole) -> Any:
        excerpt = self.excerpt
        if orientation == Qt.Orientation.Vertical:
            at = section - len(self.above)
            if role != Data.DisplayRole or at >= len(self.rows):
                return None
            if at < 0:
                return self.above[section][0]
            if excerpt.names:
                return shortened(excerpt.names[self.rows[at]], among=excerpt.names[:ROWS_SHOWN])
            return int(self.rows[at] + 1 if excerpt.lines is None else excerpt.lines[self.rows[at]])
        if section >= len(excerpt.headings):
            return super().headerData(section, orientation, role)
        name, problem, missing = excerpt.headings[section], excerpt.problems.get(section), excerpt.missing.get(section)
        if role == Data.DisplayRole:
            taken_for = f"{excerpt.roles.get(section) or 'unused'}{'?' if name in self.asked else ''}"
            kind = (
                "unreadable" if problem else " " if taken_for.startswith(LEFT_OUT) else excerpt.kinds.get(section, " ")
            )
            heading = " ".join(shortened(name, LONGEST_HEADING, excerpt.headings).split())
            return f"{heading}\n{taken_for}\n{kind}"
        if role == Data.ForegroundRole and (problem or name in self.asked):
            return QColor(self._theme.colours["problem" if problem else "accent"])
        if role == Data.ToolTipRole:
            return tip(problem or (f"{name}: {missing:,} missing" if missing else name))
        return None


class Preview(QWidget):
    selected = Signal()

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__()
        self.rows, self.grid, self.title = Rows(theme, self), QTableView(), label(role="heading")
        self.grid.setModel(self.rows)
        self.grid.setAccessibleName(name)
        self.grid.setAccessibleDescription("The arrow keys select a column, and Tab goes on to its role and kind.")
        self.grid.setWordWrap(False)
        self.grid.setTabKeyNavigation(False)
        self.grid.setSelectionBehavior(QTableView.SelectionBehavior.SelectColumns)
        self.grid.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.grid.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        self.grid.verticalHeader().setHighlightSections(False)
        headings = self.grid.horizontalHeader()
        headings.setDefaultSectionSize(self.fontMetrics().horizontalAdvance("participant?") + 20)
        headings.setHighlightSections(False)
        self.setLayout(column(self.title, self.grid))
        self.grid.selectionModel().selectionChanged.connect(lambda: self.selected.emit())
        headings.sectionPressed.connect(lambda: self.selected.emit())

    def selection(self) -> Selection:
        spans = self.grid.selectionModel().selection()
        columns = {index for span in spans for index in range(span.left(), span.right() + 1)}  # type: ignore[attr-defined]
        return Selection(
            self.rows.excerpt, sorted(index for index in columns if index < len(self.rows.excerpt.headings))
        )

    def select(self, index: int) -> None:
        self.grid.setCurrentIndex(self.rows.index(0, index))
        self.grid.scrollTo(self.rows.index(0, index))

    def show_excerpt(
        self,
        title: str,
        excerpt: Excerpt,
        above: Sequence[tuple[str, Sequence[str]]],
        options: Options,
        asked: Collection[str] = (),
    ) -> None:
        """The selection stays, and so does the keyboard's place."""
        scrolled, current = self.grid.horizontalScrollBar().value(), self.grid.currentIndex().column()
        selected, selecting = self.selection().headings, self.grid.selectionModel()
        with silently(self):
            self.rows.beginResetModel()
            self.rows.excerpt, self.rows.above, self.rows.asked = excerpt, above, asked
            self.rows.missing, self.rows.codes = options.missing, options.codes
            self.rows.rows = rows_to_show(excerpt)
            self.rows.endResetModel()
            self.grid.clearSpans()
            for index, (_, cells) in enumerate(above):
                if len(cells) == 1 and self.rows.columnCount() > 1:
                    self.grid.setSpan(index, 0, 1, self.rows.columnCount())
            for index in [at for at, heading in enumerate(excerpt.headings) if heading in selected] or [0]:
                whole = QItemSelection(self.rows.index(0, index), self.rows.index(self.rows.rowCount() - 1, index))
                selecting.select(whole, QItemSelectionModel.SelectionFlag.Select)
            selecting.setCurrentIndex(self.rows.index(0, max(current, 0)), QItemSelectionModel.SelectionFlag.NoUpdate)
        usual = self.grid.horizontalHeader().defaultSectionSize()
        for index, heading in enumerate(excerpt.headings[:MOST_WIDENED]):
            width = self.fontMetrics().horizontalAdvance(shortened(heading, LONGEST_HEADING)) + 16
            self.grid.setColumnWidth(index, max(usual, width))
        self.title.setText(title)
        self.grid.horizontalScrollBar().setValue(scrolled)


def rows_to_show(excerpt: Excerpt) -> np.ndarray:
    """The first, and the first that are kept if those come later."""
    first = np.arange(min(len(excerpt.cells), ROWS_SHOWN))
    if excerpt.kept is None or excerpt.kept[first].any():
        return first
    return np.r_[first[:3], np.flatnonzero(excerpt.kept)[:ROWS_SHOWN]]
