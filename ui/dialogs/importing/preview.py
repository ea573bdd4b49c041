"""The import dialog's preview: the first rows of a file, under headings that say how each column will be used."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QColor, QFont
from PySide6.QtWidgets import QTableView, QWidget

from cogsim.data.cells import is_missing, is_word, numeric_missing_codes, to_number, to_text
from cogsim.data.io.options import ReadOptions
from cogsim.data.io.report import ROWS_SHOWN, TablePreview
from cogsim.data.io.tabulating import NON_DATA_ROLES
from cogsim.figures.short_names import shortened
from cogsim.session.importing.option_changes import ColumnSelection
from cogsim.ui.editors.cells import ROOT_INDEX, DataRole, ModelIndex
from cogsim.ui.shell.theme import Theme
from cogsim.ui.widgets import column, label, select_only, signals_blocked, tooltip

MAX_CELL_LENGTH = 200  # characters
MAX_HEADING_LENGTH = 24  # characters
MAX_WIDENED_COLUMNS = 1000  # only this many columns are widened to fit their headings


class ExcerptModel(QAbstractTableModel):
    """A Qt table model of a file's first rows, below any lines that come before the data.

    Cells that are not used are grey, dropped rows are struck out, and missing or unreadable cells are shaded.
    """

    def __init__(self, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent)
        self._theme = theme
        self.excerpt = TablePreview(np.empty((0, 0)), ())
        self.above: Sequence[tuple[str, Sequence[str]]] = ()  # the lines before the data: a label and the cells of each
        self.missing: Sequence[str] = ()
        self.codes: Mapping[str, Mapping[str, str]] = {}
        self.suggested_headings: Collection[str] = ()  # the headings whose roles are only suggested
        self.rows = np.empty(0, dtype=int)  # the indices of the excerpt's rows that are shown

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return len(self.above) + len(self.rows)

    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return len(self.excerpt.headings) or max((len(cells) for _, cells in self.above), default=0)

    def data(self, index: ModelIndex, role: int = DataRole.DisplayRole) -> Any:
        data_row = index.row() - len(self.above)
        column_index = index.column()
        colours = self._theme.colours
        # A negative `data_row` is one of the lines before the data.
        cells = self.above[index.row()][1] if data_row < 0 else self.excerpt.cells[self.rows[data_row]]
        text = to_text(cells[column_index]) if column_index < len(cells) else ""
        is_dropped = data_row >= 0 and self.excerpt.kept is not None and not self.excerpt.kept[self.rows[data_row]]
        unused = data_row < 0 or is_dropped or self.excerpt.roles.get(column_index) == "ignore"
        if role == DataRole.DisplayRole:
            meaning = self.codes.get(self.excerpt.headings[column_index], {}).get(text) if data_row >= 0 else None
            shown = " ".join(text[:MAX_CELL_LENGTH].split())
            return shown if meaning is None else f"{shown} → {meaning or 'NA'}"
        if role == DataRole.ToolTipRole and text:
            return tooltip(text[:MAX_CELL_LENGTH])
        if role == DataRole.ForegroundRole and unused and self.excerpt.headings:
            return QColor(colours["muted"])
        if role == DataRole.FontRole and unused and self.excerpt.headings:
            font = QFont()
            font.setItalic(data_row < 0)
            font.setStrikeOut(is_dropped)
            return font
        if (
            role == DataRole.BackgroundRole
            and not unused
            and self.excerpt.roles.get(column_index) not in NON_DATA_ROLES
        ):
            if is_missing(text) or text in self.missing or to_number(text) in numeric_missing_codes(self.missing):
                return QColor(colours["gap"])
            if column_index in self.excerpt.problems and is_word(text):
                return QColor(colours["alarm"])
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DataRole.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return self._row_heading(section) if role == DataRole.DisplayRole else None
        excerpt = self.excerpt
        if section >= len(excerpt.headings):
            return super().headerData(section, orientation, role)
        name = excerpt.headings[section]
        problem = excerpt.problems.get(section)
        missing = excerpt.missing.get(section)
        if role == DataRole.DisplayRole:
            return self._column_heading(section)
        if role == DataRole.ForegroundRole and (problem or name in self.suggested_headings):
            return QColor(self._theme.colours["problem" if problem else "accent"])
        if role == DataRole.ToolTipRole:
            return tooltip(problem or (f"{name}: {missing:,} missing" if missing else name))
        return None

    def _row_heading(self, section: int) -> str | int | None:
        """Return a row's name or line number or, for a line before the data, its label."""
        excerpt = self.excerpt
        data_row = section - len(self.above)
        if data_row >= len(self.rows):
            return None
        if data_row < 0:
            return self.above[section][0]
        if excerpt.names:
            return shortened(excerpt.names[self.rows[data_row]], among=excerpt.names[:ROWS_SHOWN])
        return int(self.rows[data_row] + 1 if excerpt.lines is None else excerpt.lines[self.rows[data_row]])

    def _column_heading(self, section: int) -> str:
        """Return a column's name, its role (such as response) and its kind of values (such as count), on three lines.

        A role that is only suggested ends in '?'.
        """
        excerpt = self.excerpt
        name = excerpt.headings[section]
        column_role = excerpt.roles.get(section) or ("no role" if excerpt.kinds.get(section) == "time" else "unused")
        if name in self.suggested_headings:
            column_role += "?"
        if excerpt.problems.get(section):
            kind = "unreadable"
        elif column_role.startswith(NON_DATA_ROLES):
            kind = " "
        else:
            kind = excerpt.kinds.get(section, " ")
        heading = " ".join(shortened(name, MAX_HEADING_LENGTH, excerpt.headings).split())
        return f"{heading}\n{column_role}\n{kind}"


class FilePreview(QWidget):
    """A titled table of a file's first rows, in which the user selects whole columns."""

    selected = Signal()

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__()
        self.rows = ExcerptModel(theme, self)
        self.grid = QTableView()
        self.title = label(role="heading")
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

    def selection(self) -> ColumnSelection:
        """Return the part of the file that is shown, with the indices of its selected columns."""
        spans = self.grid.selectionModel().selection()
        columns = {index for span in spans for index in range(span.left(), span.right() + 1)}  # type: ignore[attr-defined]
        return ColumnSelection(
            self.rows.excerpt, sorted(index for index in columns if index < len(self.rows.excerpt.headings))
        )

    def select(self, index: int) -> None:
        """Select the column at this index, and scroll to it."""
        select_only(self.grid, 0, index, "column")
        self.grid.scrollTo(self.rows.index(0, index))

    def show_excerpt(
        self,
        title: str,
        excerpt: TablePreview,
        above: Sequence[tuple[str, Sequence[str]]],
        options: ReadOptions,
        suggested_headings: Collection[str] = (),
    ) -> None:
        """Show an excerpt of a file, keeping the selection, the current column and the scroll position.

        `above` holds the lines before the data, each as a label and its cells. `suggested_headings` names the columns
        whose roles (stimulus, response, …) are only suggested.
        """
        scroll_position = self.grid.horizontalScrollBar().value()
        current = self.grid.currentIndex().column()
        selected = self.selection().headings
        selection_model = self.grid.selectionModel()
        with signals_blocked(self):
            self.rows.beginResetModel()
            self.rows.excerpt = excerpt
            self.rows.above = above
            self.rows.suggested_headings = suggested_headings
            self.rows.missing = options.missing
            self.rows.codes = options.codes
            self.rows.rows = rows_to_show(excerpt)
            self.rows.endResetModel()
            self.grid.clearSpans()
            for index, (_, cells) in enumerate(above):
                if len(cells) == 1 and self.rows.columnCount() > 1:
                    self.grid.setSpan(index, 0, 1, self.rows.columnCount())
            for index in [position for position, heading in enumerate(excerpt.headings) if heading in selected] or [0]:
                whole_column = QItemSelection(
                    self.rows.index(0, index), self.rows.index(self.rows.rowCount() - 1, index)
                )
                selection_model.select(whole_column, QItemSelectionModel.SelectionFlag.Select)
            selection_model.setCurrentIndex(
                self.rows.index(0, max(current, 0)), QItemSelectionModel.SelectionFlag.NoUpdate
            )
        default_width = self.grid.horizontalHeader().defaultSectionSize()
        for index, heading in enumerate(excerpt.headings[:MAX_WIDENED_COLUMNS]):
            width = self.fontMetrics().horizontalAdvance(shortened(heading, MAX_HEADING_LENGTH)) + 16
            self.grid.setColumnWidth(index, max(default_width, width))
        self.title.setText(title)
        self.grid.horizontalScrollBar().setValue(scroll_position)


def rows_to_show(excerpt: TablePreview) -> np.ndarray:
    """Return the indices of the excerpt's rows to preview, which are normally the first ones.

    If all of those are dropped, three of them are shown, followed by the first rows that are kept.
    """
    first = np.arange(min(len(excerpt.cells), ROWS_SHOWN))
    if excerpt.kept is None or excerpt.kept[first].any():
        return first
    return np.r_[first[:3], np.flatnonzero(excerpt.kept)[:ROWS_SHOWN]]
