"""Typing a figure's words, with a palette of Greek letters, subscripts and signs. They are all plain characters."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QLineEdit, QMenu, QToolButton, QWidget, QWidgetAction

from cogsim.ui.widgets import STRETCH, column, label, row, small_button

SYMBOL_ROWS = (
    "αβγδεζηθικλμνξπρσ",
    "τυφχψωΓΔΘΛΞΠΣΦΨΩℓ",
    "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₙₜₓ₊",
    "ₐₑₕₗₘₒₚᵣₛᵤᵥ₋⁴⁵⁺ᵀ√",
    "⁰¹²³⁻ⁿ±×−≈≤≥∞→∝°′",
)


class SymbolPalette(QWidget):
    """A grid of buttons, each of which types its character."""

    def __init__(self, type_character: Callable[[str], None]) -> None:
        super().__init__()
        self.buttons: dict[str, QToolButton] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        for line, symbols in enumerate(SYMBOL_ROWS):
            for place, symbol in enumerate(symbols):
                button = self.buttons[symbol] = QToolButton()
                button.setText(symbol)
                button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
                button.setFixedSize(24, 24)
                button.setStyleSheet("padding: 0")
                button.clicked.connect(lambda _=False, symbol=symbol: type_character(symbol))
                grid.addWidget(button, line, place)


class TextField(QLineEdit):
    """A field that reports its text when the user has changed it and presses Enter or leaves."""

    entered = Signal(str)

    def __init__(self, name: str, placeholder: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setPlaceholderText(placeholder)
        self.editingFinished.connect(self._report)

    def _report(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.entered.emit(self.text())

    def show_text(self, text: str) -> None:
        """Show this text, unless the user is in the middle of typing."""
        if not self.isModified() and text != self.text():
            self.setText(text)
            self.setCursorPosition(0)


class WordsField(QWidget):
    """A `TextField`, with a button beside it that opens the palette."""

    def __init__(self, name: str, entered: Callable[[str], object]) -> None:
        super().__init__()
        self.edit = TextField(name)
        self.edit.entered.connect(entered)
        self._menu: QMenu | None = None
        button = small_button("α", "Greek letters, subscripts and signs", self._open_palette)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(row(self.edit, button, spacing=2))

    def _open_palette(self) -> None:
        if self._menu is None:
            self._menu = QMenu(self.edit)
            action = QWidgetAction(self._menu)
            action.setDefaultWidget(SymbolPalette(self.edit.insert))
            self._menu.addAction(action)
        self.edit.setFocus()
        self._menu.popup(self.mapToGlobal(QPoint(0, self.height())))


class WordsEditor(QFrame):
    """The box that opens on the page, beside a text that has been clicked."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setProperty("role", "notice")
        self.edit = QLineEdit()
        self.edit.setAccessibleName("Words")
        self.heading = label(role="muted")
        self.symbols = SymbolPalette(self.edit.insert)
        self.reset = small_button("", "", lambda: self._finish(None))
        self.done = small_button("Done", "Keep these words (Enter). Esc leaves them as they were", self.commit)
        self._keep: Callable[[str | None], None] | None = None
        self._first_text = ""
        self.setLayout(column(row(self.heading, STRETCH, self.reset, self.done), self.edit, self.symbols, margin=6))
        self.edit.returnPressed.connect(self.commit)
        self.hide()

    def open(self, heading: str, text: str, reset_text: str, keep: Callable[[str | None], None]) -> None:
        """Open on a text. `keep` is called with the new one, or with None if the button `reset_text` is clicked."""
        self.heading.setText(heading)
        self.reset.setText(reset_text)
        self.edit.setText(text)
        self._first_text, self._keep = text, keep
        self.adjustSize()
        self.show()
        self.raise_()
        self.edit.setFocus()
        self.edit.selectAll()

    def commit(self) -> None:
        """Close, and keep the words if they have been changed."""
        if self.edit.text() == self._first_text:
            self._keep = None
        self._finish(self.edit.text())

    def cancel(self) -> None:
        self._keep = None
        self.hide()

    def _finish(self, text: str | None) -> None:
        keep = self._keep
        self.cancel()
        if keep:
            keep(text)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.cancel()
