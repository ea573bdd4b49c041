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
from cogsim.engine.params import ParameterSpec, as_text
from cogsim.engine.reporting.run_report import as_plain_json
from cogsim.errors import InputError, validated
from cogsim.fitting.priors import default_prior
from cogsim.fitting.search_space import FITTABLE_KINDS, default_bounds, uses_log_scale
from cogsim.studies.declaration import ParameterGrid
from cogsim.ui.widgets import signals_blocked, tooltip

NUMBER = r"([-+]?[0-9]*\.?[0-9]+(?:e[-+]?[0-9]+)?)"
# Matches "0.1 to 10" and "0.1 to 10 in 5 log steps". Its groups are the two ends, the number of steps, and "log".
RANGE_PATTERN = re.compile(
    rf"{NUMBER}\s*(?:to|\.\.|–)\s*{NUMBER}(?:\s*in\s*([0-9]+)\s*(log)?\s*(?:steps)?)?", re.IGNORECASE
)
COMMA = re.compile(r",(?![^\[(]*[\])])")  # matches a comma that is not within brackets
VARY_HINT = "Tick a parameter to vary it, over values such as 0.1, 1, 10 or 0.1 to 10 in 5 log steps."
FOR_EACH = re.compile(r"\s*each$", re.IGNORECASE)  # after bounds, it fits a parameter as a list
FIT_HINT = (
    "Tick a parameter to fit it, between bounds such as 0.01 to 1, or 0.1 to 10 each to give every feature its own."
)
LIST_HELP = " To fit a number for each column, write its bounds like 0.1 to 10 each."
PRIOR_HELP = (
    "The prior, which is cut off at the bounds: uniform, log-uniform, normal(mean, sd), lognormal(mean of the log, sd "
    "of the log), beta(a, b) or gamma(shape, rate). In a hierarchical fit it is the prior of the group's median."
)
PRIOR_COLUMN = 2
WORDS_ROLE = Qt.ItemDataRole.UserRole  # where a cell stores the words that its parameter can take
CHECKED, UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class WordChoiceDelegate(QStyledItemDelegate):
    """Edits a table cell with a drop-down list if its parameter takes words, and otherwise as plain text."""

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Any) -> QWidget:
        if not (words := index.data(WORDS_ROLE)):
            return super().createEditor(parent, option, index)
        editor = QComboBox(parent, editable=True)
        editor.addItems(words)
        editor.activated.connect(lambda: self.commitData.emit(editor))
        return editor


class ParameterTable(QTableWidget):
    """A table with a row for each of a model's parameters.

    An unticked row's text is the parameter's fixed value. A ticked row's text is the values to vary it over or, if
    `fitting` is true, the bounds to fit it between. A third column, when shown, has its prior.
    """

    def __init__(self, fields: dict[str, Any], fitting: bool) -> None:
        super().__init__(0, 3)
        self.declared = models.find(fields["model"])
        self._fitting = fitting
        self._specs = list(self.declared.params.specs().values())
        self._given_params = fields.get("params", {})
        self._stated_priors: dict[str, str] = dict(fields.get("priors", {}))
        self._fixed_texts = [as_text(self._given_params.get(spec.name, spec.default), 15) for spec in self._specs]
        self.setAccessibleName(f"Parameters of {self.declared.title}")
        self.setHorizontalHeaderLabels(["parameter", "value or bounds", "prior"])
        self.setRowCount(len(self._specs))
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.hide()
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        for column in (1, PRIOR_COLUMN):
            self.horizontalHeader().setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
        self.setColumnHidden(PRIOR_COLUMN, True)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)  # otherwise Tab would never leave the table
        self.setItemDelegate(WordChoiceDelegate(self))
        self.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        for row, spec in enumerate(self._specs):
            values_or_bounds = fields.get("fit" if fitting else "vary", {}).get(spec.name)
            name = QTableWidgetItem(f"{spec.name} ({spec.control.symbol})".removesuffix(" ()"))
            name.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsUserCheckable)
            name.setCheckState(UNCHECKED if values_or_bounds is None else CHECKED)
            value = QTableWidgetItem(
                self._fixed_texts[row] if values_or_bounds is None else range_text(values_or_bounds, fitting)
            )
            value.setData(WORDS_ROLE, list(spec.words or spec.control.suggestions))
            help_text = f"{spec.control.label.capitalize()}. {spec.control.help} It takes {spec.expected}."
            for column, item in enumerate((name, value)):
                item.setToolTip(tooltip(help_text + LIST_HELP if spec.takes_list else help_text))
                self.setItem(row, column, item)
            self.setItem(row, PRIOR_COLUMN, QTableWidgetItem())
            self.cell(row, PRIOR_COLUMN).setToolTip(tooltip(PRIOR_HELP))
            self._show_prior(row)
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
                if fitting and self._specs[row].kind not in FITTABLE_KINDS:
                    self.cell(row, 0).setCheckState(UNCHECKED)
                self._edited(self.cell(row, 0))

    def show_priors(self, shown: bool) -> None:
        self.setColumnHidden(PRIOR_COLUMN, not shown)
        self.horizontalHeader().setVisible(shown)

    def _show_prior(self, row: int) -> None:
        """Show a fitted parameter's prior: the one that the user stated, or else the default for its bounds."""
        is_fitted = self._fitting and self.cell(row, 0).checkState() == CHECKED
        span = RANGE_PATTERN.search(self.cell(row, 1).text())
        default = default_prior(float(span[1]), float(span[2])) if span else ""
        item = self.cell(row, PRIOR_COLUMN)
        item.setText(self._stated_priors.get(self._specs[row].name, default) if is_fitted else "")
        editable = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsEditable
        item.setFlags(editable if is_fitted else Qt.ItemFlag.ItemIsEnabled)

    def _edited(self, item: QTableWidgetItem) -> None:
        """Keep a row's tick and text consistent: ticking suggests values, and typing a range or a list ticks it."""
        row = item.row()
        ticked = self.cell(row, 0).checkState() == CHECKED
        with signals_blocked(self):
            if item.column() == 0:
                text = (
                    suggested_range_text(self._specs[row], self._fixed_texts[row], self._fitting)
                    if ticked
                    else self._fixed_texts[row]
                )
                self.cell(row, 1).setText(text)
            elif item.column() == PRIOR_COLUMN:
                self._stated_priors[self._specs[row].name] = item.text().strip()
                self._stated_priors = {name: text for name, text in self._stated_priors.items() if text}
            elif RANGE_PATTERN.fullmatch(FOR_EACH.sub("", item.text().strip())) or (
                COMMA.search(item.text()) and self._specs[row].kind != "text"
            ):
                self.cell(row, 0).setCheckState(CHECKED)
            elif not ticked:
                self._fixed_texts[row] = item.text()
            self._show_prior(row)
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
                free[spec.name] = self._parse_range(spec, text)
            elif (value := self._parse_value(spec, text)) != as_plain_json(
                spec.default
            ) or spec.name in self._given_params:
                fixed[spec.name] = value
        fields = {"model": self.declared.name, "params": fixed, "fit" if self._fitting else "vary": free}
        if not self.isColumnHidden(PRIOR_COLUMN):
            fields["priors"] = {name: text for name, text in self._stated_priors.items() if name in free}
        return {key: value for key, value in fields.items() if value}

    def _parse_value(self, spec: ParameterSpec, text: str) -> Any:
        """Return the value that `text` gives a parameter, in the form that a study's file stores."""
        ticked = self.ticked
        # The other fixed values are given too, since what α may be depends on the prior.
        others = {
            each.name: self.cell(row, 1).text().strip() for row, each in enumerate(self._specs) if row not in ticked
        }
        return as_plain_json(getattr(self.declared.params.parse(others | {spec.name: text.strip()}), spec.name))

    def _parse_range(self, spec: ParameterSpec, text: str) -> Any:
        """Parse a ticked row's text into bounds when fitting, and otherwise into a grid or a list of values."""
        if self._fitting:
            return parse_bounds(spec.name, text)
        if span := RANGE_PATTERN.fullmatch(text):
            return {"from": float(span[1]), "to": float(span[2]), "steps": int(span[3] or 5), "log": bool(span[4])}
        return [self._parse_value(spec, part) for part in COMMA.split(text)]


def parse_bounds(name: str, text: str) -> Any:
    """Parse "0.1 to 10" into a pair of bounds, "0.1 to 10 each" into those of a list, or "0 to 1, 0 to 2" to pairs."""
    pairs = []
    for part in FOR_EACH.sub("", text).split(","):
        span = RANGE_PATTERN.fullmatch(part.strip())
        if not span or span[3]:
            raise InputError(f"Write the bounds of {name} like '0.01 to 1', not '{text}'.")
        pairs.append([float(span[1]), float(span[2])])
    if len(pairs) > 1:
        return pairs
    return {"each": pairs[0]} if FOR_EACH.search(text) else pairs[0]


def range_text(values: Any, fitting: bool) -> str:
    """Return a parameter's grid, list of values or fitting bounds as the text that the table shows."""
    if fitting and isinstance(values, dict):
        return f"{range_text(values['each'], fitting)} each"
    if fitting and isinstance(values[0], list | tuple):
        return ", ".join(range_text(pair, fitting) for pair in values)
    if isinstance(values, dict):
        grid = validated(ParameterGrid, values, "the values to vary")
        steps = "log steps" if grid.log else "steps"
        return f"{grid.first:.15g} to {grid.to:.15g} in {grid.steps} {steps}"
    separator = " to " if fitting else ", "
    return separator.join(as_text(value, 15) for value in values)


def suggested_range_text(spec: ParameterSpec, fixed_text: str, fitting: bool) -> str:
    """Return the text to suggest for a parameter that was just ticked: bounds if `fitting`, and otherwise values.

    `fixed_text` is the value that the parameter had until then.
    """
    if spec.kind in ("choice", "text"):
        return ", ".join(spec.words or spec.control.suggestions) or fixed_text
    if spec.kind == "integer":
        values = sorted({int(min(max(value, spec.bounds[0]), spec.bounds[1])) for value in (1, 10, 100)})
        return f"{values[0]} to {values[-1]}" if fitting else ", ".join(map(str, values))
    low, high = default_bounds(spec, float(fixed_text) if re.fullmatch(NUMBER, fixed_text) else 1.0)
    if fitting:
        return f"{low:g} to {high:g}"
    steps = "log steps" if uses_log_scale(low, high) else "steps"
    return f"{low:g} to {high:g} in 5 {steps}"
