"""The dialog that asks for the options of a generator of stimuli."""

from typing import Any

from PySide6.QtWidgets import QDialogButtonBox, QFormLayout, QSpinBox, QWidget

from cogsim.data.generators.catalogue import GeneratorOption, StimulusGenerator
from cogsim.ui.widgets import DropDown, FormDialog, column, label, spin_box


class GeneratorDialog(FormDialog):
    """A form with one control for each option of a generator of stimuli."""

    def __init__(self, generator: StimulusGenerator, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Generate: {generator.title}")
        self.controls = {name: control_for(option) for name, option in generator.options.items()}
        form = QFormLayout()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        for widget in self.controls.values():
            form.addRow(widget.accessibleName(), widget)
        self.generate = buttons.addButton("Generate", QDialogButtonBox.ButtonRole.AcceptRole)
        self.setLayout(column(label(generator.about, "muted", wrap=True), form, buttons, margin=12, spacing=10))
        self.setMinimumWidth(360)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

    def options(self) -> dict[str, Any]:
        """Return the value that is chosen for each option, by the option's name."""
        return {
            name: control.value() if isinstance(control, QSpinBox) else control.currentData()
            for name, control in self.controls.items()
        }


def control_for(option: GeneratorOption) -> QSpinBox | DropDown:
    """Return a spin box for an option that takes a range of integers, and otherwise a drop-down list."""
    if isinstance(option.values, range):
        return spin_box(option.label, (option.values[0], option.values[-1]), value=option.default)
    choice = DropDown(option.label)
    for text, value in option.values.items():
        choice.addItem(text, value)
    choice.setCurrentIndex(choice.findData(option.default))
    return choice
