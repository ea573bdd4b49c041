"""The strip under a pane's heading that says what its runs differ in, and how they are arranged."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QLineEdit, QWidget

from cogsim.board.drawing import DrawnPanel
from cogsim.board.factors import factor_title, values_as_text
from cogsim.board.panel import MAX_FACTORS, Factor, Panel
from cogsim.engine.setup import Setup
from cogsim.ui.widgets import column, label, row, set_text_or_hide, small_button, tooltip

MIN_WIDTH_FOR_ONE_ROW = 440  # pixels
ARRANGEMENT_BUTTONS = {
    "side by side": ("Side by side", "Give each run a plot of its own"),
    "overlaid": ("Overlay", "Draw all the runs in one plot, each in its own colour"),
    "difference": ("Difference", "Show how each run differs from the first"),
}


class FactorField(QWidget):
    """The name of one factor, a box in which its values can be retyped, and a button that removes it."""

    def __init__(self) -> None:
        super().__init__()
        self.factor = Factor("")
        self.name = label(role="muted")
        self.values = QLineEdit()
        self.remove = small_button("×", "Stop comparing these values")
        self.remove.setAccessibleName("Stop comparing these values")
        self.values.setAcceptDrops(False)  # files dropped here are for the window
        self.values.setMinimumWidth(50)
        self.values.setAccessibleName("Values to compare")
        self.values.setToolTip(
            tooltip("The values to compare, with commas between them. Type others, and press Enter.")
        )
        self.values.returnPressed.connect(self.values.clearFocus)  # so that Space and the arrows drive the run again
        layout = row(self.name, self.values, self.remove, spacing=3)
        layout.setStretch(1, 1)
        layout.addStretch()
        self.setLayout(layout)

    def show_factor(self, factor: Factor, setup: Setup) -> None:
        if factor != self.factor:
            self.factor = factor
            self.values.setText(values_as_text(factor))
            self.values.setCursorPosition(0)
        title = factor_title(factor.name, setup)
        self.name.setText(f"across {title}")
        self.values.setAccessibleName(f"Values of {title}")
        self.values.setVisible(bool(factor.values))


class AcrossBar(QWidget):
    """A `FactorField` for each of a panel's factors, with the buttons that choose how its runs are arranged."""

    values_typed = Signal(object, str)  # a factor, and the text of its new values
    factor_removed = Signal(str)  # its name
    arrangement_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.fields = [FactorField() for _ in range(MAX_FACTORS)]
        self.arrangements = {
            name: small_button(text, help_text, partial(self.arrangement_chosen.emit, name))
            for name, (text, help_text) in ARRANGEMENT_BUTTONS.items()
        }
        self.is_wanted = True  # False while presenting
        self.problem = label(role="problem", wrap=True)
        self.problem.hide()
        for button in self.arrangements.values():
            button.setCheckable(True)
        for field in self.fields:
            field.values.editingFinished.connect(partial(self._send_typed_values, field))
            field.remove.clicked.connect(lambda _, field=field: self.factor_removed.emit(field.factor.name))
        self._first_row = row(self.fields[0], row(*self.arrangements.values(), spacing=2), spacing=2)
        self._first_row.setStretch(0, 1)
        self.setLayout(column(self._first_row, *self.fields[1:], self.problem, spacing=2))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a narrow pane, put the buttons under the first factor instead of beside it."""
        directions = QBoxLayout.Direction
        is_narrow = self.width() < MIN_WIDTH_FOR_ONE_ROW
        self._first_row.setDirection(directions.TopToBottom if is_narrow else directions.LeftToRight)

    def show_panel(self, panel: Panel, drawn: DrawnPanel, setup: Setup) -> None:
        self.setVisible(bool(panel.across) and self.is_wanted)
        if panel.across != tuple(field.factor for field in self.fields[: len(panel.across)]):
            self.problem.hide()
        for index, field in enumerate(self.fields):
            field.setVisible(index < len(panel.across))
            if index < len(panel.across):
                field.show_factor(panel.across[index], setup)
        for name, button in self.arrangements.items():
            button.setVisible(name in drawn.arrangements and len(drawn.arrangements) > 1)
            button.setChecked(name == drawn.arrangement)

    def refuse(self, message: str) -> None:
        """Say why the values that were typed cannot be used. They stay in their box, to be corrected."""
        set_text_or_hide(self.problem, message)

    def _send_typed_values(self, field: FactorField) -> None:
        if field.values.isModified():
            field.values.setModified(False)
            self.problem.hide()
            self.values_typed.emit(field.factor, field.values.text())
