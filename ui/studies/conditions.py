"""The list of a study's conditions, each of which is a named set of stimuli."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from cogsim.data import reading
from cogsim.errors import InputError
from cogsim.session.shelf import unused_name
from cogsim.ui.dialogs.files import ask_what_to_open
from cogsim.ui.widgets import STRETCH, column, label, row, small_button, tooltip

FIELDS_INDEX_ROLE = Qt.ItemDataRole.UserRole  # where an entry of the list stores the index of its condition's fields


class ConditionList(QWidget):
    """A list in which a study's conditions are added, renamed and removed."""

    stimuli_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._fields: list[dict[str, Any]] = []  # each condition's fields, in the order of adding
        self.names = QListWidget()
        self.names.setAccessibleName("Conditions")
        self.names.setFixedHeight(3 * self.fontMetrics().height() + 10)
        self.names.setToolTip(tooltip("Each is a condition. Double-click to rename it."))
        own = small_button(
            "Add the main window's", "Add the main window's stimuli, as one more condition", self.stimuli_wanted.emit
        )
        files = small_button("Add files…", "Add files of stimuli, each as a condition", self._add_files)
        remove = small_button("Remove", "", lambda: self.names.takeItem(max(self.names.currentRow(), 0)))
        remove.setAccessibleName("Remove this condition")
        self.setLayout(column(row(label("STIMULI", "heading"), STRETCH, own, files, remove), self.names, spacing=2))

    def show_conditions(self, conditions: Mapping[str, dict[str, Any]]) -> None:
        self.names.clear()
        self._fields = []
        for name, fields in conditions.items():
            self.add(name, fields)

    def add(self, name: str, fields: dict[str, Any]) -> None:
        """Add a condition, given as its entry in a study's file. If its name is taken, a number is appended to it."""
        item = QListWidgetItem(unused_name(name or "the stimuli", [each.text() for each in self._items()]), self.names)
        item.setData(FIELDS_INDEX_ROLE, len(self._fields))
        item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        self._fields.append(fields)

    def fields(self) -> dict[str, dict[str, Any]]:
        """Return each condition's entry for a study's file, by name, or raise `InputError` if two share a name."""
        by_name = {item.text(): self._fields[item.data(FIELDS_INDEX_ROLE)] for item in self._items()}
        if len(by_name) < self.names.count():
            raise InputError("Two conditions have the same name. Double-click one to rename it.")
        return by_name

    def _items(self) -> list[QListWidgetItem]:
        return [self.names.item(index) for index in range(self.names.count())]

    def _add_files(self) -> None:
        for path in ask_what_to_open(self, "Add stimuli", reading.SUFFIXES):
            self.add(path.stem, {"data": path})
