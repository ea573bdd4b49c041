"""Asking for a set of generated stimuli."""

from typing import Any

from PySide6.QtWidgets import QDialogButtonBox, QFormLayout, QSpinBox, QWidget

from cogsim.data.generators.catalogue import Generator, Option
from cogsim.ui.widgets import Choice, FormDialog, column, label, number


class GeneratorDialog(FormDialog):
    def __init__(self, generator: Generator, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Generate: {generator.title}")
        self.controls = {name: control_for(option) for name, option in generator.options.items()}
        form, buttons = QFormLayout(), QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        for widget in self.controls.values():
            form.addRow(widget.accessibleName(), widget)
        self.generate = buttons.addButton("Generate", QDialogButtonBox.ButtonRole.AcceptRole)
        self.setLayout(column(label(generator.about, "muted", wrap=True), form, buttons, margin=12, spacing=10))
        self.setMinimumWidth(360)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

    def options(self) -> dict[str, Any]:
        return {name: w.value() if isinstance(w, QSpinBox) else w.currentData() for name, w in self.controls.items()}


def control_for(option: Option) -> QSpinBox | Choice:
    if isinstance(option.values, range):
        return number(option.label, (option.values[0], option.values[-1]), value=option.default)
    choice = Choice(option.label)
    for text, value in option.values.items():
        choice.addItem(text, value)
    choice.setCurrentIndex(choice.findData(option.default))
    return choice
