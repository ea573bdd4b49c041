"""One model of a study, as a table: each parameter is held, varied over some values, or fitted between bounds."""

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
SPAN = re.compile(rf"{NUMBER}\s*(?:to|\.\.|–)\s*{NUMBER}(?:\s*in\s*([0-9]+)\s*(log)?\s*(?:steps)?)?", re.IGNORECASE)
COMMA = re.compile(r",(?![^\[(]*[\])])")  # outside brackets
HINTS = {
    False: "Tick a parameter to vary it, over values such as 0.1, 1, 10 or 0.1 to 10 in 5 log steps.",
    True: "Tick a parameter to fit it, between bounds such as 0.01 to 1.",
}
WORDS = Qt.ItemDataRole.UserRole
CHECKED, UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class Offering(QStyledItemDelegate):
    """A parameter that takes words offers them while it is edited."""

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Any) -> QWidget:
        if not (words := index.data(WORDS)):
            return super().createEditor(parent, option, index)
        editor = QComboBox(parent, editable=True)
        editor.addItems(words)
        editor.activated.connect(lambda: self.commitData.emit(editor))
        return editor


class ParameterTable(QTableWidget):
    """A row's one text is its value or, once it is ticked, its values or bounds."""

    def __init__(self, fields: dict[str, Any], fitting: bool) -> None:
        super().__init__(0, 2)
        self.declared, self._fitting = models.find(fields["model"]), fitting
        self._specs, self._given = list(self.declared.params.specs().values()), fields.get("params", {})
        self._held = [as_text(self._given.get(spec.name, spec.default), 15) for spec in self._specs]
        self.setAccessibleName(f"Parameters of {self.declared.title}")
        self.setRowCount(len(self._specs))
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.hide()
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setStretchLastSection(True)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)  # or Tab would never leave it
        self.setItemDelegate(Offering(self))
        self.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        for row, spec in enumerate(self._specs):
            ranging = fields.get("fit" if fitting else "vary", {}).get(spec.name)
            name = QTableWidgetItem(f"{spec.name} ({spec.control.symbol})".removesuffix(" ()"))
            name.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsUserCheckable)
            name.setCheckState(UNCHECKED if ranging is None else CHECKED)
            value = QTableWidgetItem(self._held[row] if ranging is None else in_words(ranging, fitting))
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
        return [row for row in range(self.rowCount()) if self.cell(row, 0).checkState() == CHECKED]

    def set_fitting(self, fitting: bool) -> None:
        if fitting != self._fitting:
            self._fitting = fitting
            for row in self.ticked:
                if fitting and self._specs[row].kind not in FITTED:
                    self.cell(row, 0).setCheckState(UNCHECKED)
                self._edited(self.cell(row, 0))

    def _edited(self, item: QTableWidgetItem) -> None:
        """A tick suggests values, and typing several ticks the row."""
        row, ticked = item.row(), self.cell(item.row(), 0).checkState() == CHECKED
        with silently(self):
            if item.column() == 0:
                self.cell(row, 1).setText(
                    suggested(self._specs[row], self._held[row], self._fitting) if ticked else self._held[row]
                )
            elif SPAN.fullmatch(item.text().strip()) or (COMMA.search(item.text()) and self._specs[row].kind != "text"):
                self.cell(row, 0).setCheckState(CHECKED)
            elif not ticked:
                self._held[row] = item.text()
        self.viewport().update()

    def fields(self) -> dict[str, Any]:
        held, ranging = dict[str, Any](), dict[str, Any]()
        for row, spec in enumerate(self._specs):
            text = self.cell(row, 1).text().strip()
            if self.cell(row, 0).checkState() == CHECKED:
                ranging[spec.name] = self._range(spec, text)
            elif (value := self._value(spec, text)) != plain(spec.default) or spec.name in self._given:
                held[spec.name] = value
        fields = {"model": self.declared.name, "params": held, "fit" if self._fitting else "vary": ranging}
        return {key: value for key, value in fields.items() if value}

    def _value(self, spec: Spec, text: str) -> Any:
        return plain(getattr(self.declared.params.parse({spec.name: text.strip()}), spec.name))

    def _range(self, spec: Spec, text: str) -> Any:
        span = SPAN.fullmatch(text)
        if self._fitting:
            if not span or span[3]:
                raise InputError(f"Write the bounds of {spec.name} like '0.01 to 1', not '{text}'.")
            return [float(span[1]), float(span[2])]
        if span:
            return {"from": float(span[1]), "to": float(span[2]), "steps": int(span[3] or 5), "log": bool(span[4])}
        return [self._value(spec, part) for part in COMMA.split(text)]


def in_words(ranging: Any, fitting: bool) -> str:
    if isinstance(ranging, dict):
        grid = validated(Grid, ranging, "the values to vary")
        return f"{grid.first:.15g} to {grid.to:.15g} in {grid.steps}{' log' * grid.log} steps"
    return (" to " if fitting else ", ").join(as_text(value, 15) for value in ranging)


def suggested(spec: Spec, held: str, fitting: bool) -> str:
    if spec.kind in ("choice", "text"):
        return ", ".join(spec.words or spec.control.suggestions) or held
    if spec.kind == "integer":
        values = sorted({int(min(max(value, spec.bounds[0]), spec.bounds[1])) for value in (1, 10, 100)})
        return f"{values[0]} to {values[-1]}" if fitting else ", ".join(map(str, values))
    low, high = usual_bounds(spec, float(held) if re.fullmatch(NUMBER, held) else 1.0)
    return f"{low:g} to {high:g}" + ("" if fitting else f" in 5{' log' * is_wide(low, high)} steps")
