"""The dialog in which the user types the limits of a view's axes."""

import math

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from cogsim.figures import Axis, Figure
from cogsim.figures.view_options import Limits
from cogsim.ui.widgets import column, label, row, set_text_or_hide


def has_scale(axis: Axis) -> bool:
    """Return whether an axis shows plain numbers, so that limits can be typed for it."""
    return bool(axis.label.strip()) and all(text == f"{position:g}" for position, text in axis.ticks or ())


class LimitsDialog(QDialog):
    """Asks for the lowest and highest value of each axis that has a scale. The answers are then in `limits`."""

    def __init__(self, figure: Figure, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Limits of the axes")
        self.setModal(True)
        self.limits: list[Limits | None] = [None, None]
        self.boxes: dict[int, list[QLineEdit]] = {}
        self.problem = label(role="problem", wrap=True)
        form = QFormLayout()
        for index, axis in enumerate((figure.x, figure.y)):
            if has_scale(axis):
                low, high = self.boxes[index] = [QLineEdit(f"{end:.4g}") for end in sorted(axis.limits)]
                low.setAccessibleName(f"Lowest {axis.label}")
                high.setAccessibleName(f"Highest {axis.label}")
                form.addRow(label(axis.label), row(low, label("to"), high))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self._accept_if_valid)
        buttons.rejected.connect(self.reject)
        self.problem.hide()
        self.setLayout(column(form, self.problem, buttons, margin=12, spacing=10))

    def _accept_if_valid(self) -> None:
        for index, boxes in self.boxes.items():
            try:
                low, high = (float(box.text()) for box in boxes)
            except ValueError:
                low = high = math.nan
            if not 0 < high - low < math.inf:
                set_text_or_hide(self.problem, "Each axis needs two numbers, with the lower one first.")
                return
            self.limits[index] = low, high
        self.accept()
