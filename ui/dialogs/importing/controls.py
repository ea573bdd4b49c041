"""The import dialog's controls for how a file is read, such as its encoding, separator and header rows."""

import re
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from cogsim.data.io.options import SEPARATORS
from cogsim.data.io.report import ReadReport
from cogsim.ui.widgets import DropDown, signals_blocked, tooltip

ENCODINGS = {
    "Unicode (UTF-8)": "utf-8",
    "Unicode (UTF-16)": "utf-16",
    "Western (Windows)": "cp1252",
    "Western (old Mac)": "mac_roman",
    "Central European": "cp1250",
    "Cyrillic": "cp1251",
    "Greek": "cp1253",
    "Turkish": "cp1254",
    "Hebrew": "cp1255",
    "Arabic": "cp1256",
    "Baltic": "cp1257",
    "Japanese": "cp932",
    "Chinese, simplified": "gb18030",
    "Chinese, traditional": "cp950",
    "Korean": "cp949",
}
# For each option that has a fixed drop-down list: the text and the value of each entry.
OPTION_CHOICES: dict[str, dict[str, str]] = {
    "hidden": {"leave them out": "false", "include them": "true"},
    "encoding": ENCODINGS,
    "separator": SEPARATORS,
    "decimal": {"point (1.5)": ".", "comma (1,5)": ","},
}
# Each option's title and tooltip.
OPTION_LABELS = {
    "files": ("Files", "Which of the folder's files to read."),
    "hidden": ("Hidden cells", "What to do with rows and columns that are hidden in the sheet."),
    "sheet": ("Sheet", "The sheet that holds the table."),
    "variable": ("Variable", "Type several, joined by commas, to read them side by side."),
    "encoding": ("Encoding", "Change this if letters are not as they were typed."),
    "lines": ("Running text, not a table", "One document or utterance a line."),
    "separator": ("Separator", "What stands between cells."),
    "decimal": ("Decimal mark", "The other mark may then group thousands."),
    "skip": ("Lines to skip", "Titles and empty lines above the table."),
    "header": ("Header rows", "Rows of headings, as the file has them."),
    "footer": ("Footer rows", "Rows at the foot that are not data, such as means."),
    "transpose": ("Items are columns (transpose)", "The file has one column for each item, and one row a feature."),
    "missing": ("Also missing", "Codes for a missing value, beyond an empty cell, NA, NaN, null and the like."),
    "colour": ("Keep the colours", "Three columns for each pixel, in place of one grey level."),
    "folders": ("Label by folder", "Each image's category is the folder that it is in."),
    "invert": ("Invert black and white", "Features explain the white, so invert dark ink on paper."),
    "size": ("Resize to", "A side, or a width and height, in pixels. Each new pixel is the mean of those it covers."),
    "threshold": ("Threshold", "Pixels above this become 1 and the rest 0. Thin strokes then survive resizing."),
}
# The options that are typed as text, with an example of each.
TYPED_OPTION_EXAMPLES = {"missing": "-99, 999", "size": "24, or 32x24", "files": "*.csv"}
NO_THRESHOLD = -0.05  # the spin box's lowest value, which it shows as "none"


class ReadOptionControls(QWidget):
    """A form with a control for each reading option. Until the user changes a control, it shows what was guessed."""

    chosen = Signal(str, object)  # an option's name and its new value, or None to unset it

    def __init__(self) -> None:
        super().__init__()
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self.by_name: dict[str, Any] = {name: self._make_control(name) for name in OPTION_LABELS}
        for name, control in self.by_name.items():
            title, help_text = OPTION_LABELS[name]
            control.setAccessibleName(title)
            control.setAccessibleDescription(help_text)
            control.setToolTip(tooltip(help_text))
            if isinstance(control, QCheckBox):
                self._form.addRow(control)
            else:
                self._form.addRow(title, control)
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("Decimal mark  Western (Windows)") + 60)

    def show_report(self, report: ReadReport, given: dict[str, Any]) -> None:
        """Show the options that apply to the file, each with the value that the user has `given` or else the guess."""
        values = report.found | given
        if "hidden" in values:
            values["hidden"] = str(values["hidden"]).lower()
        for name, control in self.by_name.items():
            self._form.setRowVisible(control, name in report.applicable or name in given)
            with signals_blocked(control):
                if isinstance(control, QComboBox):
                    entries = OPTION_CHOICES.get(name) or {choice: choice for choice in report.choices}
                    if name == "sheet" and len(entries) > 1:
                        entries["all with like headings"] = "*"
                    show_entries(control, entries, "utf-8" if values.get(name) == "ascii" else values.get(name))
                elif isinstance(control, QCheckBox):
                    control.setChecked(bool(values.get(name)))
                elif isinstance(control, QLineEdit):
                    if not control.hasFocus():
                        typed = given.get(name, "")
                        control.setText(typed if isinstance(typed, str) else ", ".join(map(str, np.ravel(typed))))
                else:
                    control.setValue(control.minimum() if values.get(name) is None else values[name])

    def _make_control(self, name: str) -> QWidget:
        """Return a new control for the named option, which emits `chosen` when the user changes it."""
        if name in ("lines", "transpose", "colour", "folders", "invert"):
            box = QCheckBox(OPTION_LABELS[name][0])
            box.toggled.connect(lambda on: self.chosen.emit(name, on))
            return box
        if name in TYPED_OPTION_EXAMPLES:
            edit = QLineEdit(placeholderText=f"such as {TYPED_OPTION_EXAMPLES[name]}")
            edit.textEdited.connect(lambda text: self.chosen.emit(name, text.strip() or None))
            return edit
        if name == "threshold":
            level = QDoubleSpinBox(minimum=NO_THRESHOLD, maximum=65535, singleStep=0.05)
            level.setSpecialValueText("none")
            level.setKeyboardTracking(False)
            level.valueChanged.connect(lambda value: self.chosen.emit(name, value if value >= 0 else None))
            return level
        if name in ("skip", "header", "footer"):
            count = QSpinBox(minimum=-1, maximum=9999)
            count.setSpecialValueText("not set")
            count.valueChanged.connect(lambda value: self.chosen.emit(name, value if value >= 0 else None))
            return count
        choice = DropDown(name)
        if name == "variable":
            typed = QLineEdit()

            def emit_if_modified() -> None:
                if typed.isModified():
                    self.chosen.emit(name, typed.text() or None)

            choice.setLineEdit(typed)
            choice.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
            typed.editingFinished.connect(emit_if_modified)
        choice.setPlaceholderText("choose")
        choice.activated.connect(lambda index: self.chosen.emit(name, choice.itemData(index) or choice.itemText(index)))
        return choice


def show_entries(choice: QComboBox, entries: dict[str, str], value: str | None) -> None:
    """Fill a drop-down list from `entries`, which maps texts to values, and select `value`, adding it if it is new."""
    if value is not None and value not in entries.values():
        entries = entries | {value: value}
    if list(entries) != [choice.itemText(index) for index in range(choice.count())]:
        choice.clear()
        for text, entry_value in entries.items():
            choice.addItem(text, entry_value)
    choice.setCurrentIndex(choice.findData(value, flags=Qt.MatchFlag.MatchExactly | Qt.MatchFlag.MatchCaseSensitive))


def in_the_dialogs_terms(message: str) -> str:
    """Reword a message from reading a file so that it points to the dialog's controls, not to typed options."""

    def control(option: str) -> str:
        return (
            f"'{OPTION_LABELS[option][0]}', at the left"
            if option in OPTION_LABELS
            else "the selected column, at the right"
        )

    message = re.sub(r"\(option (\w+)\)", lambda found: f"(see {control(found[1])})", message)
    message = re.sub(r"Read it with (\w+)=.*", lambda found: f"Answer under {control(found[1])}.", message)
    codes = r"(: read them|, read them|, read it) with codes = .*"
    message = re.sub(codes, ", click the column and type under 'Read as', with NA for none.", message)
    return message.replace(', with "" for no response', "")
