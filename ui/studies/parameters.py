"""The table of one model's parameters in a study. Each is fixed, varied over some values, or fitted between bounds."""

import re
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from cogsim import models
from cogsim.engine.params import Spec, as_text
from cogsim.engine.reporting.run_report import plain
from cogsim.errors import InputError, validated
from cogsim.fitting.optimiser import FITTED, is_wide, usual_bounds
from cogsim.studies.declaration import Grid
from cogsim.ui.widgets import silently, tip

NUMBER = r"([-+]?[0-9]*\.?[0-9]+(?:e[-+]?[0-9]+)?)"
# Matches "0.1 to 10" and "0.1 to 10 in 5 log steps". Its groups are the two ends, the number of steps, and "log".
SPAN = re.compile(rf"{NUMBER}\s*(?:to|\.\.|–)\s*{NUMBER}(?:\s*in\s*([0-9]+)\s*(log)?\s*(?:steps)?)?", re.IGNORECASE)
COMMA = re.compile(r",(?![^\[(]*[\])])")  # matches a comma that is not within brackets
VARY_HINT = "Tick a parameter to vary it, over values such as 0.1, 1, 10 or 0.1 to 10 in 5 log steps."
FIT_HINT = "Tick a parameter to fit it, between bounds such as 0.01 to 1."
WORDS = Qt.ItemDataRole.UserRole  # where a cell stores the words that its parameter can take
CHECKED, UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class Offering(QStyledItemDelegate):
    """Edits a table cell with a drop-down list if its parameter takes words, and otherwise as plain text."""

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Any) -> QWidget:
        if not (words := index.data(WORDS)):
            return super().createEditor(parent, option, index)
        editor = QComboBox(parent, editable=True)
        editor.addItems(words)
        editor.activated.connect(lambda: self.commitData.emit(editor))
        return editor


class ParameterTable(QTableWidget):
    """A table with a row for each of a model's parameters.

    An unticked row's text is the parameter's fixed value. A ticked row's text is the values to vary it over or, if
    `fitting` is true, the bounds to fit it between.
    """

    def __init__(self, fields: dict[str, Any], fitting: bool) -> None:
        super().__init__(0, 2)
        self.declared = models.find(fields["model"])
        self._fitting = fitting
        self._specs = list(self.declared.params.specs().values())
        self._given = fields.get("params", {})
        self._held = [as_text(self._given.get(spec.name, spec.default), 15) for spec in self._specs]
        self.setAccessibleName(f"Parameters of {self.declared.title}")
        self.setRowCount(len(self._specs))
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.hide()
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setStretchLastSection(True)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)  # otherwise Tab would never leave the table
        self.setItemDelegate(Offering(self))
        self.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        for row, spec in enumerate(self._specs):
            values_or_bounds = fields.get("fit" if fitting else "vary", {}).get(spec.name)
            name = QTableWidgetItem(f"{spec.name} ({spec.control.symbol})".removesuffix(" ()"))
            name.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsUserCheckable)
            name.setCheckState(UNCHECKED if values_or_bounds is None else CHECKED)
            value = QTableWidgetItem(
                self._held[row] if values_or_bounds is None else in_words(values_or_bounds, fitting)
            )
            value.setData(WORDS, list(spec.words or spec.control.suggestions))
            for column, item in enumerate((name, value)):
                item.setToolTip(
                    tip(f"{spec.control.label.capitalize()}. {spec.control.help} It takes {spec.expected}.")
                )
                self.setItem(row, column, item)
        self.itemChanged.connect(self._edited)

    def cell(self, row: int, column: int) -> QTableWidgetItem:
        item = self.item(row, column)
        assert item is not None
        return item

    @property
    def ticked(self) -> list[int]:
        """The rows of the parameters that are varied or fitted."""
        return [row for row in range(self.rowCount()) if self.cell(row, 0).checkState() == CHECKED]

    def set_fitting(self, fitting: bool) -> None:
        """Switch between fitting and varying.

        Ticked rows get new suggestions, or are unticked if they cannot be fitted.
        """
        if fitting != self._fitting:
            self._fitting = fitting
            for row in self.ticked:
                if fitting and self._specs[row].kind not in FITTED:
                    self.cell(row, 0).setCheckState(UNCHECKED)
                self._edited(self.cell(row, 0))

    def _edited(self, item: QTableWidgetItem) -> None:
        """Keep a row's tick and text consistent: ticking suggests values, and typing a range or a list ticks it."""
        row = item.row()
        ticked = self.cell(row, 0).checkState() == CHECKED
        with silently(self):
            if item.column() == 0:
                text = suggested(self._specs[row], self._held[row], self._fitting) if ticked else self._held[row]
                self.cell(row, 1).setText(text)
            elif SPAN.fullmatch(item.text().strip()) or (COMMA.search(item.text()) and self._specs[row].kind != "text"):
                self.cell(row, 0).setCheckState(CHECKED)
            elif not ticked:
                self._held[row] = item.text()
        self.viewport().update()

    def fields(self) -> dict[str, Any]:
        """Return the model's entry in a study's file: its name, its fixed parameters, and those to vary or fit.

        A fixed parameter at its default is left out, unless the study had stated it.
        """
        fixed = dict[str, Any]()
        free = dict[str, Any]()
        for row, spec in enumerate(self._specs):
            text = self.cell(row, 1).text().strip()
            if self.cell(row, 0).checkState() == CHECKED:
                free[spec.name] = self._range(spec, text)
            elif (value := self._value(spec, text)) != plain(spec.default) or spec.name in self._given:
                fixed[spec.name] = value
        fields = {"model": self.declared.name, "params": fixed, "fit" if self._fitting else "vary": free}
        return {key: value for key, value in fields.items() if value}

    def _value(self, spec: Spec, text: str) -> Any:
        """Return the value that `text` gives a parameter, in the form that a study's file stores."""
        return plain(getattr(self.declared.params.parse({spec.name: text.strip()}), spec.name))

    def _range(self, spec: Spec, text: str) -> Any:
        """Parse a ticked row's text into two bounds when fitting, and otherwise into a grid or a list of values."""
        span = SPAN.fullmatch(text)
        if self._fitting:
            if not span or span[3]:
                raise InputError(f"Write the bounds of {spec.name} like '0.01 to 1', not '{text}'.")
            return [float(span[1]), float(span[2])]
        if span:
            return {"from": float(span[1]), "to": float(span[2]), "steps": int(span[3] or 5), "log": bool(span[4])}
        return [self._value(spec, part) for part in COMMA.split(text)]


def in_words(values: Any, fitting: bool) -> str:
    """Return a parameter's grid, list of values or fitting bounds as the text that the table shows."""
    if isinstance(values, dict):
        grid = validated(Grid, values, "the values to vary")
        steps = "log steps" if grid.log else "steps"
        return f"{grid.first:.15g} to {grid.to:.15g} in {grid.steps} {steps}"
    separator = " to " if fitting else ", "
    return separator.join(as_text(value, 15) for value in values)


def suggested(spec: Spec, fixed_text: str, fitting: bool) -> str:
    """Return the text to suggest for a parameter that was just ticked: bounds if `fitting`, and otherwise values.

    `fixed_text` is the value that the parameter had until then.
    """
    if spec.kind in ("choice", "text"):
        return ", ".join(spec.words or spec.control.suggestions) or fixed_text
    if spec.kind == "integer":
        values = sorted({int(min(max(value, spec.bounds[0]), spec.bounds[1])) for value in (1, 10, 100)})
        return f"{values[0]} to {values[-1]}" if fitting else ", ".join(map(str, values))
    low, high = usual_bounds(spec, float(fixed_text) if re.fullmatch(NUMBER, fixed_text) else 1.0)
    if fitting:
        return f"{low:g} to {high:g}"
    steps = "log steps" if is_wide(low, high) else "steps"
    return f"{low:g} to {high:g} in 5 {steps}"
