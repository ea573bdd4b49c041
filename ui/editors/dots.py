"""Asking for a set of generated dot patterns."""

from PySide6.QtWidgets import QDialogButtonBox, QFormLayout, QWidget

from cogsim.data import dots
from cogsim.data.table import Table
from cogsim.ui.widgets import Choice, FormDialog, column, label, number

ABOUT = (
    "Each category has a random prototype of nine dots, and is learnt from distortions of it. The test rows are an old "
    "pattern, the prototype, and a new distortion at each level (Peterson, Meagher, Chait & Gillie 1973)."
)


class DotsDialog(FormDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Generate dot patterns")
        self.bits = Choice("Distortion")
        for bits in dots.RINGS:
            self.bits.addItem(f"{bits:g} bit{'s' * (bits > 1)} a dot", bits)
        self.bits.setCurrentIndex(self.bits.findData(5.0))
        self.categories = number("Categories", (2, dots.MOST_CATEGORIES), value=4)
        self.each, self.seed = number("Patterns of each", (1, 500), value=3), number("Seed", (0, 10**6), value=1)
        form, buttons = QFormLayout(), QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        for widget in (self.bits, self.categories, self.each, self.seed):
            form.addRow(widget.accessibleName(), widget)
        self.generate = buttons.addButton("Generate", QDialogButtonBox.ButtonRole.AcceptRole)
        self.setLayout(column(label(ABOUT, "muted", wrap=True), form, buttons, margin=12, spacing=10))
        self.setMinimumWidth(360)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

    def patterns(self) -> tuple[Table, Table]:
        return dots.dot_patterns(self.bits.currentData(), self.categories.value(), self.each.value(), self.seed.value())
