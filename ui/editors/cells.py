"""The editor that shows stimuli as a table of cells. The other table editors are built on it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QPersistentModelIndex, QPoint, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QInputDialog, QMenu, QTableView, QWidget

from cogsim.data.cells import with_column_edited
from cogsim.data.columns import Column
from cogsim.data.io.formats.clipboard import as_clipboard_text, pasted_into
from cogsim.data.table import Table
from cogsim.errors import InputError
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.editors.wrapping_row import WrappingRow
from cogsim.ui.shell.keys import RUN_KEYS
from cogsim.ui.widgets import (
    add_action,
    column,
    copy_text,
    label,
    menu_button,
    select_only,
    set_text_or_hide,
    small_button,
    tooltip,
)

ModelIndex = QModelIndex | QPersistentModelIndex
ButtonSpecs = tuple[tuple[str, str, Callable[[], None]], ...]  # each button's text, tooltip and action
ROOT_INDEX = QModelIndex()
DataRole = Qt.ItemDataRole
COPY, PASTE = QKeySequence.StandardKey.Copy, QKeySequence.StandardKey.Paste
ROLES = {
    "continuous": "Continuous",
    "categorical": "Categorical",
    "label": "Label (category)",
    "outcome": "Outcome (y)",
}


class CellTableModel(QAbstractTableModel):
    """A Qt table model that shows a `Table`. It reports what is typed through a signal, and changes nothing itself."""

    typed = Signal(int, int, str)  # the row, the column and the new text

    def __init__(self, table: Table, parent: QWidget) -> None:
        super().__init__(parent)
        self.table = table

    def show_table(self, table: Table) -> None:
        if table.values.shape != self.table.values.shape:
            self.beginResetModel()
            self.table = table
            self.endResetModel()
        else:  # a change of layout keeps the selection, which a reset would clear
            self.layoutAboutToBeChanged.emit()
            self.table = table
            self.layoutChanged.emit()

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return len(self.table)

    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return len(self.table.columns)

    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def data(self, index: ModelIndex, role: int = DataRole.DisplayRole) -> Any:
        if role in (DataRole.DisplayRole, DataRole.EditRole):
            return self.table.text(index.row(), index.column())
        if role == DataRole.TextAlignmentRole and not self.table.columns[index.column()].levels:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DataRole.DisplayRole) -> Any:
        is_column = orientation == Qt.Orientation.Horizontal
        names = self.table.columns if is_column else self.table.row_names
        if role == DataRole.DisplayRole and section < len(names):
            return self.table.columns[section].name if is_column else self.table.row_names[section]
        if role == DataRole.ToolTipRole and is_column and type(self) is CellTableModel:
            return tooltip(
                f"{self.table.columns[section].role_or_kind.title()}. Right-click to change; double-click to rename."
            )
        return None

    def setData(self, index: ModelIndex, value: Any, role: int = DataRole.EditRole) -> bool:
        if value != self.data(index):
            self.typed.emit(index.row(), index.column(), value)
        return True


class CellTableView(QTableView):
    """A table view that reports Delete, Copy and Paste through signals."""

    cleared = Signal()
    copied = Signal()
    pasted = Signal()

    def event(self, event: QEvent) -> bool:
        """Keep Space, Left, Right and (if a cell is current) Paste from triggering the window's shortcuts."""
        pressed = event if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride else None
        if pressed and (pressed.key() in RUN_KEYS or (pressed.matches(PASTE) and self.currentIndex().isValid())):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.cleared.emit()
        elif event.matches(COPY):
            self.copied.emit()
        elif event.matches(PASTE):
            self.pasted.emit()
        else:
            super().keyPressEvent(event)


class CellEditor(QWidget):
    """A spreadsheet-like editor of the stimuli, in which every change is one undoable edit.

    A subclass can edit another table by overriding `table` and `_commit`.
    """

    title = "Edit cells"
    caption = "Type or paste to change cells. An empty cell is missing."
    table_model_class: type[CellTableModel] = CellTableModel
    has_roles = True  # whether the menu offers to change a column's role
    kind = ""  # the kind of stimuli that the editor shows, or "" for every kind

    def __init__(self, stimuli: StimulusDocument) -> None:
        super().__init__()
        self._stimuli = stimuli
        self._table_model = self.table_model_class(self.table, self)
        self.grid = CellTableView()
        self.problem = label(role="problem", wrap=True)
        self.grid.setModel(self._table_model)
        self.grid.setAccessibleName("Cells")
        self.grid.setTabKeyNavigation(False)  # otherwise Tab could never leave the table
        self.problem.hide()
        headings = self.grid.horizontalHeader()
        names = self.grid.verticalHeader()
        headings.setDefaultSectionSize(84)
        headings.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        names.setDefaultSectionSize(self.fontMetrics().height() + 6)
        names.setMaximumWidth(120)
        headings.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        headings.customContextMenuRequested.connect(self._show_column_menu)
        headings.sectionDoubleClicked.connect(self._rename_column)
        names.sectionDoubleClicked.connect(self._rename_row)
        self.buttons = {text: small_button(text, help_text, action) for text, help_text, action in self._buttons()}
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        more = menu_button("More", "Rename this row or column, or change the column's role", self.menu)
        self.setLayout(column(self.grid, self.problem, WrappingRow(*self.buttons.values(), more)))
        self.setFocusProxy(self.grid)
        self._table_model.typed.connect(self._edit_cell)
        self.grid.pressed.connect(lambda index: stimuli.select(index.row()))
        stimuli.selection_changed.connect(self._follow_selection)
        self.grid.cleared.connect(self._clear)
        self.grid.copied.connect(self._copy)
        self.grid.pasted.connect(self._paste)
        stimuli.changed.connect(self._show_stimuli)

    @property
    def table(self) -> Table:
        return self._stimuli.table

    def _commit(self, description: str, table: Table) -> None:
        """Store the edited table as one undo step, which has this description."""
        self._stimuli.commit(description, table)

    def _buttons(self) -> ButtonSpecs:
        """Return the text, tooltip and action of each button under the table."""
        return (
            ("+ Row", "Add an empty row", self._add_row),
            ("+ Column", "Add an empty column", self._add_column),
            ("− Rows", "Remove the selected rows", self._remove_rows),
            ("− Columns", "Remove the selected columns", self._remove_columns),
        )

    def _show_stimuli(self) -> None:
        self.problem.hide()
        if self.kind in ("", self._stimuli.kind):
            self._table_model.show_table(self.table)

    def _edit(self, description: str, change: Callable[[Table], Table]) -> None:
        """Apply `change` to the table as one undo step, or show why the change is refused."""
        self._run_showing_errors(lambda: self._commit(description, change(self.table)))

    def _edit_cell(self, row_index: int, column_index: int, text: str) -> None:
        self._edit("edit a cell", lambda table: with_column_edited(table, column_index, {row_index: text}))

    def _run_showing_errors(self, change: Callable[[], None]) -> None:
        """Call `change`, and show under the table any `InputError` that it raises."""
        try:
            change()
        except InputError as error:
            set_text_or_hide(self.problem, str(error))

    def _selected_cells(self) -> np.ndarray:
        """Return a 2 × N array that holds the row indices and then the column indices of the N selected cells."""
        return np.array([(index.row(), index.column()) for index in self.grid.selectedIndexes()], int).reshape(-1, 2).T

    def _follow_selection(self, selected_row: int | None) -> None:
        """Select the row of the stimulus that was selected in another view."""
        if selected_row is not None and selected_row != self.grid.currentIndex().row():
            select_only(self.grid, selected_row, max(self.grid.columnAt(0), 0), "row")

    def _clear(self) -> None:
        rows, columns = self._selected_cells()
        if rows.size:
            self._edit("clear cells", lambda table: table.with_cells(rows, columns, np.nan))

    def _copy(self) -> None:
        rows, columns = self._selected_cells()
        if rows.size:
            copy_text(as_clipboard_text(self.table, np.unique(rows).tolist(), np.unique(columns).tolist()))

    def _paste(self) -> None:
        text = QGuiApplication.clipboard().text()
        rows, columns = self._selected_cells()
        if text and rows.size:
            self._edit("paste cells", lambda table: pasted_into(table, text, int(rows.min()), int(columns.min())))

    def _add_row(self) -> None:
        self._edit("add a row", lambda table: table.with_new_rows(np.full((1, len(table.columns)), np.nan)))
        select_only(self.grid, self._table_model.rowCount() - 1, 0, "cell")
        self.grid.setFocus()

    def _add_column(self) -> None:
        self._edit("add a column", lambda table: table.with_new_column(Column(f"column {len(table.columns) + 1}")))

    def _remove_rows(self) -> None:
        self._remove("rows", self._selected_cells()[0], Table.without_rows)

    def _remove_columns(self) -> None:
        self._remove("columns", self._selected_cells()[1], Table.without_columns)

    def _remove(self, noun: str, selected: np.ndarray, without: Callable[[Table, Any], Table]) -> None:
        """Remove the selected rows or columns by calling `without`, or ask the user to select some."""
        if selected.size:
            self._edit(f"remove {noun}", lambda table: without(table, np.unique(selected)))
        else:
            set_text_or_hide(self.problem, f"Select the {noun} to remove.")

    def _ask_name(self, noun: str, old: str) -> str:
        """Ask the user for a new name, and return it, or "" if they cancel."""
        name, accepted = QInputDialog.getText(self, f"Rename the {noun}", "Name", text=old)
        return name.strip() if accepted else ""

    def _rename_column(self, index: int) -> None:
        old = self.table.columns[index]
        if name := self._ask_name("column", old.name):
            self._edit("rename a column", lambda table: table.with_column(index, replace(old, name=name)))

    def _rename_row(self, index: int) -> None:
        if name := self._ask_name("row", self.table.row_names[index]):
            self._edit("rename a row", lambda table: table.with_name(index, name))

    def _show_column_menu(self, position: QPoint) -> None:
        if (index := self.grid.horizontalHeader().logicalIndexAt(position)) >= 0:
            select_only(self.grid, max(self.grid.rowAt(0), 0), index, "column")
            self.menu.popup(self.grid.horizontalHeader().mapToGlobal(position))

    def _fill_menu(self) -> None:
        """Fill the menu with the actions for the current cell's row and column."""
        row_index = max(self.grid.currentIndex().row(), 0)
        column_index = max(self.grid.currentIndex().column(), 0)
        self.menu.clear()
        rename_row = add_action(self.menu, "Rename the row…", partial(self._rename_row, row_index))
        rename_row.setEnabled(row_index < len(self.table))
        if column_index >= len(self.table.columns):
            return
        add_action(self.menu, "Rename the column…", partial(self._rename_column, column_index))
        self.menu.addSeparator()
        if self.has_roles:
            for role, text in ROLES.items():
                action = add_action(self.menu, text, partial(self._give_role, column_index, role))
                action.setCheckable(True)
                action.setChecked(self.table.columns[column_index].role_or_kind == role)

    def _give_role(self, index: int, role: str) -> None:
        self._edit("change a role", lambda table: with_column_edited(table, index, {}, role))
