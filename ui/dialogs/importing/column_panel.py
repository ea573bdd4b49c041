"""The selected column: its role and kind, which of its values to keep, what they mean, and whether to split it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from cogsim.data.cells import as_texts, is_missing, is_number, to_number
from cogsim.data.io.options import Options
from cogsim.data.io.recoding import spellings_of
from cogsim.data.io.report import Excerpt
from cogsim.errors import plural
from cogsim.session.importing.option_changes import Selection
from cogsim.ui.widgets import STRETCH, Choice, OneLine, chip, column, label, row, say, silently, tip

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
    "time": "Time",
    "text": "Text",
}
MOST_VALUES = 500  # that are listed
MISSING = "NA"  # what the user types for a code that means "no value"
VALUE, MEANING = 0, 2  # columns of the list of values
CHECKED, UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class ColumnPanel(QWidget):
    role_chosen = Signal(str)
    kind_chosen = Signal(str)
    rows_chosen = Signal(list, list)  # the values to keep, and those to drop
    codes_chosen = Signal(object)  # a dict; Qt would sort its keys
    split_chosen = Signal(bool)
    sort_chosen = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        self.heading, self.about = OneLine("subject"), label(role="muted", wrap=True)
        self.role, self.kind = Choice("Role of the selected columns"), Choice("Kind of the selected columns")
        self.split = QCheckBox("Split into features, as 011 into 0, 1, 1")
        self.split.setToolTip(tip("Each character becomes a column, or each word of a cell such as red_large."))
        self.sort = QCheckBox("Put the rows in this column's order")
        self.values, self._values_help = QTableWidget(0, 3), label(role="muted", wrap=True)
        self.keep_selected = chip("Keep only the selected", "Select values in the list first.", self._keep_selected)
        self.keep_all = chip("Keep all", "", lambda: self.rows_chosen.emit(self._texts, []))
        self._texts: list[str] = []
        self._listed: tuple[int, str] | None = None  # which cells and column the list is of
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
        header.setSectionResizeMode(MEANING, QHeaderView.ResizeMode.Fixed)
        header.resizeSection(MEANING, self.fontMetrics().horizontalAdvance("Read as") + 30)
        header.setHighlightSections(False)
        self._form, self._listing = QFormLayout(), QWidget()
        self._form.addRow("Role", self.role)
        self._form.addRow("Kind", self.kind)
        self._listing.setLayout(column(self.values, row(self.keep_selected, self.keep_all, STRETCH)))
        title = label("SELECTED COLUMN", "heading")
        layout = column(
            title,
            self.heading,
            self._form,
            self.about,
            self.split,
            self.sort,
            self._values_help,
            self._listing,
            STRETCH,
        )
        layout.setStretchFactor(self._listing, 100)
        self.setLayout(layout)
        self.setFixedWidth(self.split.sizeHint().width() + 40)

    def show_selection(
        self, selection: Selection, roles: Sequence[str], options: Options, remarks: Mapping[str, str], has_cells: bool
    ) -> None:
        """`remarks` are by heading. A column that is to become a row has only a role, and not `has_cells`."""
        excerpt, columns = selection
        is_one = len(columns) == 1
        self.heading.setText(selection.headings[0] if is_one else plural(len(columns), "column"))
        offer(self.role, {role: ROLE_TITLES[role] for role in roles}, [excerpt.roles.get(at) for at in columns])
        offer(self.kind, KIND_TITLES, [excerpt.kinds.get(at) for at in columns])
        self._form.setRowVisible(self.kind, has_cells)
        self.kind.setEnabled(any(excerpt.roles.get(at) not in ("name", "ignore") for at in columns))
        say(self.about, excerpt.problems.get(columns[0], remarks.get(selection.headings[0], "")) if is_one else "")
        self.split.setVisible(is_one and has_cells)
        self.split.setChecked(is_one and selection.headings[0] in options.split)
        self.sort.setVisible(is_one and has_cells)
        self.sort.setChecked(is_one and selection.headings[0] in options.sort)
        if is_one and has_cells:
            self._show_values(excerpt, columns[0], options)
        else:
            self._values_help.hide()
            self._listing.hide()

    def _show_values(self, excerpt: Excerpt, index: int, options: Options) -> None:
        heading = excerpt.headings[index]
        if self._listed != (id(excerpt.cells), heading):
            self._listed = id(excerpt.cells), heading
            self._list_values(Counter(as_texts(excerpt.cells[:, index])))
        self._listing.setVisible(bool(self._texts))
        self._values_help.show()

        def spelt(values: Sequence[str]) -> set[str]:
            return {text for value in values for text in spellings_of(value, self._texts)}

        kept = spelt(options.keep.get(heading, self._texts)) - spelt(options.drop.get(heading, ()))
        meanings = {
            text: each or MISSING for code, each in options.codes.get(heading, {}).items() for text in spelt([code])
        }
        with silently(self.values):
            for place, text in enumerate(self._texts):
                self._cell(place, VALUE).setCheckState(CHECKED if text in kept else UNCHECKED)
                if self.values.state() != QTableWidget.State.EditingState or place != self.values.currentRow():
                    self._cell(place, MEANING).setText(meanings.get(text, ""))

    def _list_values(self, counts: Counter[str]) -> None:
        are_few = len(counts) <= MOST_VALUES
        self._texts = sorted(counts, key=in_natural_order) if are_few else []
        how = f"Untick a value to drop its rows. Type beside a code what it means, or {MISSING} for no value."
        self._values_help.setText(how if are_few else f"It has {len(counts):,} different values, too many to list.")
        with silently(self.values):
            self.values.setRowCount(0)
            self.values.setRowCount(len(self._texts))
            for place, text in enumerate(self._texts):
                value, count = (
                    QTableWidgetItem(" ".join(text[:80].split()) or "(empty)"),
                    QTableWidgetItem(f"{counts[text]:,}"),
                )
                value.setFlags(
                    Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsUserCheckable
                )
                value.setToolTip(tip(text[:200]))
                count.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
                count.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                for at, item in enumerate((value, count, QTableWidgetItem())):
                    self.values.setItem(place, at, item)

    def _cell(self, place: int, at: int) -> QTableWidgetItem:
        item = self.values.item(place, at)
        assert item is not None
        return item

    def _edited(self, item: QTableWidgetItem) -> None:
        if item.column() == VALUE:
            self._keep({place for place in range(len(self._texts)) if self._cell(place, VALUE).checkState() == CHECKED})
            return
        typed = {text: self._cell(place, MEANING).text().strip() for place, text in enumerate(self._texts)}
        self.codes_chosen.emit(
            {text: "" if is_missing(meaning) else meaning for text, meaning in typed.items() if meaning}
        )

    def _keep_selected(self) -> None:
        if places := {index.row() for index in self.values.selectedIndexes()}:
            self._keep(places)

    def _keep(self, places: set[int]) -> None:
        kept = [text for place, text in enumerate(self._texts) if place in places]
        self.rows_chosen.emit(kept, [text for place, text in enumerate(self._texts) if place not in places])


def offer(choice: Choice, titles: Mapping[str, str], present: Sequence[Any]) -> None:
    """It shows the selected columns' own entry, if they share one."""
    choice.offer(titles, present[0])
    if len(set(present)) > 1 or present[0] not in titles:
        choice.setCurrentIndex(-1)


def in_natural_order(text: str) -> tuple[bool, float, str]:
    return not is_number(text), (to_number(text) or 0) if is_number(text) else 0, text
