"""The import dialog's panel for the selected columns."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from cogsim.data.cells import as_texts, is_missing, is_number, to_number
from cogsim.data.io.options import ReadOptions
from cogsim.data.io.recoding import spellings_of
from cogsim.data.io.report import TablePreview
from cogsim.errors import plural
from cogsim.session.importing.option_changes import ColumnSelection
from cogsim.ui.widgets import (
    STRETCH,
    DropDown,
    ElidedLabel,
    column,
    label,
    row,
    set_text_or_hide,
    signals_blocked,
    small_button,
    tooltip,
)

ROLE_TITLES = {
    "stimulus": "Stimulus (a feature or a cue)",
    "participant": "Participant",
    "condition": "Condition (a fresh learner each)",
    "item": "Item",
    "label": "Label (the right category)",
    "outcome": "Outcome (US, or y)",
    "response": "Response",
    "name": "Names of the rows",
    "ignore": "Ignore",
}
KIND_TITLES = {
    "continuous": "Continuous (a quantity)",
    "categorical": "Categorical (values are names)",
    "count": "Count",
    "identifier": "Identifier (kept as typed)",
    "time": "Time (when the row happened)",
    "text": "Text",
}
MAX_LISTED_VALUES = 500  # a column with more distinct values than this does not have them listed
MISSING = "NA"  # what the user types for a code that means "no value"
# The list of values has three columns: the value, how many rows have it, and what it means.
VALUE_COLUMN = 0
MEANING_COLUMN = 2
CHECKED, UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class ColumnPanel(QWidget):
    """A panel in which the user says what the selected columns are for, such as the response, and what values they
    hold.

    For a single column, the user can also choose which values to keep, say what its codes mean, split it into features,
    or sort the rows by it. Each choice is reported through a signal.
    """

    role_chosen = Signal(str)
    kind_chosen = Signal(str)
    rows_chosen = Signal(list, list)  # the values to keep, and those to drop
    codes_chosen = Signal(object)  # a dict of meanings by code; if it were declared as one, Qt would sort its keys
    split_chosen = Signal(bool)
    sort_chosen = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        self.heading = ElidedLabel("subject")
        self.about = label(role="muted", wrap=True)
        self.role = DropDown("Role of the selected columns")
        self.kind = DropDown("Kind of the selected columns")
        self.split = QCheckBox("Split into features, as 011 into 0, 1, 1")
        self.split.setToolTip(tooltip("Each character becomes a column, or each word of a cell such as red_large."))
        self.sort = QCheckBox("Put the rows in this column's order")
        self.values = QTableWidget(0, 3)
        self._values_help = label(role="muted", wrap=True)
        self.keep_selected = small_button(
            "Keep only the selected", "Select values in the list first.", self._keep_selected
        )
        self.keep_all = small_button("Keep all", "", lambda: self.rows_chosen.emit(self._listed_values, []))
        self._listed_values: list[str] = []  # the distinct values that are listed
        # The cells and the heading that the list was made from.
        self._listed_cells: np.ndarray | None = None
        self._listed_heading = ""
        self._lay_out()
        self.role.activated.connect(lambda: self.role_chosen.emit(self.role.currentData()))
        self.kind.activated.connect(lambda: self.kind_chosen.emit(self.kind.currentData()))
        self.split.clicked.connect(self.split_chosen)
        self.sort.clicked.connect(self.sort_chosen)
        self.values.itemChanged.connect(self._edited)

    def _lay_out(self) -> None:
        self.values.setAccessibleName("The column's values")
        self.values.setHorizontalHeaderLabels(["Keep", "Rows", "Read as"])
        self.values.verticalHeader().hide()
        self.values.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.values.setTabKeyNavigation(False)
        self.values.setWordWrap(False)
        self.values.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        header = self.values.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(MEANING_COLUMN, QHeaderView.ResizeMode.Fixed)
        header.resizeSection(MEANING_COLUMN, self.fontMetrics().horizontalAdvance("Read as") + 30)
        header.setHighlightSections(False)
        self._form = QFormLayout()
        self._values_section = QWidget()
        self._form.addRow("Role", self.role)
        self._form.addRow("Kind", self.kind)
        self._values_section.setLayout(column(self.values, row(self.keep_selected, self.keep_all, STRETCH)))
        title = label("SELECTED COLUMN", "heading")
        layout = column(
            title,
            self.heading,
            self._form,
            self.about,
            self.split,
            self.sort,
            self._values_help,
            self._values_section,
            STRETCH,
        )
        layout.setStretchFactor(self._values_section, 100)
        self.setLayout(layout)
        self.setFixedWidth(self.split.sizeHint().width() + 40)

    def show_selection(
        self,
        selection: ColumnSelection,
        roles: Sequence[str],
        options: ReadOptions,
        remarks: Mapping[str, str],
        stays_a_column: bool,
    ) -> None:
        """Show the settings of the selected columns, and offer these `roles` (stimulus, response, …) for them.

        `remarks` maps headings to notes about their columns. `stays_a_column` is false for a column that transposing
        will turn into a row, which can be given only a role.
        """
        excerpt, columns = selection
        is_single = len(columns) == 1
        self.heading.setText(selection.headings[0] if is_single else plural(len(columns), "column"))
        offer_with_common_value(
            self.role, {role: ROLE_TITLES[role] for role in roles}, [excerpt.roles.get(index) for index in columns]
        )
        offer_with_common_value(self.kind, KIND_TITLES, [excerpt.kinds.get(index) for index in columns])
        self._form.setRowVisible(self.kind, stays_a_column)
        set_text_or_hide(
            self.about, excerpt.problems.get(columns[0], remarks.get(selection.headings[0], "")) if is_single else ""
        )
        self.split.setVisible(is_single and stays_a_column)
        self.split.setChecked(is_single and selection.headings[0] in options.split)
        self.sort.setVisible(is_single and stays_a_column)
        self.sort.setChecked(is_single and selection.headings[0] in options.sort)
        if is_single and stays_a_column:
            self._show_values(excerpt, columns[0], options)
        else:
            self._values_help.hide()
            self._values_section.hide()

    def _show_values(self, excerpt: TablePreview, index: int, options: ReadOptions) -> None:
        """List one column's distinct values, with a tick on those that are kept and the meaning of each code."""
        heading = excerpt.headings[index]
        if self._listed_cells is not excerpt.cells or self._listed_heading != heading:
            self._listed_cells, self._listed_heading = excerpt.cells, heading
            self._list_values(Counter(as_texts(excerpt.cells[:, index])))
        self._values_section.setVisible(bool(self._listed_values))
        self._values_help.show()

        def spellings(values: Sequence[str]) -> set[str]:
            return {text for value in values for text in spellings_of(value, self._listed_values)}

        kept = spellings(options.keep.get(heading, self._listed_values)) - spellings(options.drop.get(heading, ()))
        meanings = {
            text: meaning or MISSING
            for code, meaning in options.codes.get(heading, {}).items()
            for text in spellings([code])
        }
        with signals_blocked(self.values):
            for position, text in enumerate(self._listed_values):
                self._cell(position, VALUE_COLUMN).setCheckState(CHECKED if text in kept else UNCHECKED)
                if self.values.state() != QTableWidget.State.EditingState or position != self.values.currentRow():
                    self._cell(position, MEANING_COLUMN).setText(meanings.get(text, ""))

    def _list_values(self, counts: Counter[str]) -> None:
        """Rebuild the list from each value's count, or say that there are too many values to list."""
        few_enough = len(counts) <= MAX_LISTED_VALUES
        self._listed_values = sorted(counts, key=numbers_first) if few_enough else []
        instructions = f"Untick a value to drop its rows. Type beside a code what it means, or {MISSING} for no value."
        self._values_help.setText(
            instructions if few_enough else f"It has {len(counts):,} different values, too many to list."
        )
        with signals_blocked(self.values):
            self.values.setRowCount(0)
            self.values.setRowCount(len(self._listed_values))
            for position, text in enumerate(self._listed_values):
                value = QTableWidgetItem(" ".join(text[:80].split()) or "(empty)")
                count = QTableWidgetItem(f"{counts[text]:,}")
                value.setFlags(
                    Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsUserCheckable
                )
                value.setToolTip(tooltip(text[:200]))
                count.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
                count.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                for column_index, item in enumerate((value, count, QTableWidgetItem())):
                    self.values.setItem(position, column_index, item)

    def _cell(self, row_index: int, column_index: int) -> QTableWidgetItem:
        item = self.values.item(row_index, column_index)
        assert item is not None
        return item

    def _edited(self, item: QTableWidgetItem) -> None:
        """Report the user's change to the list: either which values are ticked, or what the codes mean."""
        if item.column() == VALUE_COLUMN:
            self._keep(
                {
                    position
                    for position in range(len(self._listed_values))
                    if self._cell(position, VALUE_COLUMN).checkState() == CHECKED
                }
            )
            return
        typed = {
            text: self._cell(position, MEANING_COLUMN).text().strip()
            for position, text in enumerate(self._listed_values)
        }
        self.codes_chosen.emit(
            {text: "" if is_missing(meaning) else meaning for text, meaning in typed.items() if meaning}
        )

    def _keep_selected(self) -> None:
        if positions := {index.row() for index in self.values.selectedIndexes()}:
            self._keep(positions)

    def _keep(self, positions: set[int]) -> None:
        """Report that the values at these positions in the list are to be kept, and all the others dropped."""
        kept = [text for position, text in enumerate(self._listed_values) if position in positions]
        self.rows_chosen.emit(
            kept, [text for position, text in enumerate(self._listed_values) if position not in positions]
        )


def offer_with_common_value(choice: DropDown, titles: Mapping[str, str], current_keys: Sequence[Any]) -> None:
    """Fill a drop-down list, and select the entry that the selected columns have in common, or none if they differ.

    `current_keys` holds each selected column's present setting, such as 'response' or 'categorical'.
    """
    choice.offer(titles, current_keys[0])
    if len(set(current_keys)) > 1 or current_keys[0] not in titles:
        choice.setCurrentIndex(-1)


def numbers_first(text: str) -> tuple[bool, float, str]:
    """Return a sort key that puts numbers first, in numerical order, and then other text, alphabetically."""
    if is_number(text):
        return False, to_number(text) or 0, text
    return True, 0, text
