"""Small parts that panels share. Every label is plain text, so a user's names are never read as markup."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from html import escape
from typing import Any

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import (
    QAction,
    QEnterEvent,
    QFontMetrics,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QBoxLayout,
    QComboBox,
    QDialog,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QSizePolicy,
    QSpinBox,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from cogsim.ui.shell.keys import natively

STRETCH = None
USUAL_PANELS = QSize(80, 70)  # pixels: a dock at the side, and bars above and below


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setProperty("role", role)
    made.setWordWrap(wrap)
    return made


def say(widget: QLabel, text: str) -> None:
    """A label with nothing to say takes no room."""
    widget.setText(text)
    widget.setVisible(bool(text))


def tip(text: str) -> str:
    """As rich text, which Qt wraps."""
    return f"<p>{escape(natively(text))}</p>"


def plain_entry(text: str) -> str:
    """For a menu or a button, which would take & for the mark of a key."""
    return text.replace("&", "&&")


def copy_text(text: str) -> None:
    QGuiApplication.clipboard().setText(text)


def restyle(widget: QWidget, name: str, value: Any) -> None:
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def chip(text: str, help_text: str, clicked: Callable[[], object] | None = None) -> QToolButton:
    made = QToolButton()
    made.setText(text)
    made.setToolTip(help_text and tip(help_text))
    made.setProperty("role", "chip")
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if clicked:
        made.clicked.connect(lambda: clicked())
    return made


def menu_chip(text: str, help_text: str, menu: QMenu) -> QToolButton:
    made = chip(f"{text} ▾", help_text)
    made.setAccessibleName(text or help_text)
    made.clicked.connect(lambda: menu.popup(made.mapToGlobal(made.rect().bottomLeft())))
    return made


def add_action(
    menu: QMenu, text: str, do: Callable[[], object], shortcut: QKeySequence.StandardKey | str = ""
) -> QAction:
    action = menu.addAction(text)
    action.setMenuRole(QAction.MenuRole.NoRole)  # or macOS would move one that begins with "About" or "Setup"
    action.setShortcut(QKeySequence(shortcut))
    action.triggered.connect(lambda: do())
    return action


def new_action(parent: QWidget, text: str, shortcut: QKeySequence.StandardKey | str, help_text: str) -> QAction:
    """One that has a button as well as its place in a menu."""
    action = QAction(text, parent)
    action.setShortcut(QKeySequence(shortcut))
    action.setIconText(text.replace("&", "").removesuffix("…"))
    action.setToolTip(f"{help_text} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")
    return action


def on_wayland() -> bool:
    return QGuiApplication.platformName().startswith("wayland")


def room_for(window: QWidget) -> QSize:
    """The screen, less the desktop's panels. Wayland does not tell of those, so there they are allowed for."""
    room = window.screen().availableGeometry().size()
    return room - USUAL_PANELS if on_wayland() else room


def bring_up(window: QWidget) -> None:
    """A further window, nearly as large as the screen the first time."""
    if not window.testAttribute(Qt.WidgetAttribute.WA_Resized):
        room = room_for(window)
        window.resize(min(1240, room.width() - 60), min(760, room.height() - 60))
    window.show()
    window.raise_()
    window.activateWindow()


def number(name: str, limits: tuple[int, int], unit: str = "", value: int = 0) -> QSpinBox:
    box = QSpinBox()
    box.setRange(*limits)
    box.setValue(value)
    box.setSuffix(unit)
    box.setAccessibleName(name)
    return box


def row(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = 4) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, margin, spacing)


def column(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = 4) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, margin, spacing)


def _filled(box: QBoxLayout, parts: tuple[QWidget | QLayout | None, ...], margin: int, spacing: int) -> QBoxLayout:
    box.setContentsMargins(margin, margin, margin, margin)
    box.setSpacing(spacing)
    for part in parts:
        if part is STRETCH:
            box.addStretch()
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box


@contextmanager
def silently(widget: QWidget) -> Iterator[None]:
    """Show a value without it looking like the user's doing."""
    was_blocked = widget.blockSignals(True)
    try:
        yield
    finally:
        widget.blockSignals(was_blocked)


def show_number(box: QSpinBox, value: int, most: int | None = None) -> None:
    """Unless it is being typed in. Given what it already holds, Qt would still lay out and repaint."""
    with silently(box):
        if most is not None and most != box.maximum():
            box.setMaximum(most)
        if not box.hasFocus() and min(value, box.maximum()) != box.value():
            box.setValue(min(value, box.maximum()))


class FormDialog(QDialog):
    """Modal, and Enter in a field only confirms the field."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setModal(True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        typing = isinstance(self.focusWidget(), QAbstractSpinBox | QLineEdit | QComboBox)
        if not typing or event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)


class OneLine(QLabel):
    """Cuts its text short rather than widen its parent, so new text need not lay the window out again."""

    def __init__(self, role: str = "") -> None:
        super().__init__()
        self._text = ""
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def text(self) -> str:
        return self._text

    def setText(self, text: str) -> None:
        if text != self._text:
            self._text = text
            self.setAccessibleName(text)
            self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def enterEvent(self, event: QEnterEvent) -> None:
        self.setToolTip(tip(self._text) * (self.fontMetrics().horizontalAdvance(self._text) > self.width()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
            painter.drawText(self.rect(), self.alignment(), text)


def within(text: str, room: QRect, metrics: QFontMetrics) -> str:
    """Less as many last words as do not fit, when it is wrapped."""
    while " " in text and metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, text).height() > room.height():
        text = f"{text.rpartition(' ')[0].rstrip(',.:;')}…"
    return text


class Caption(OneLine):
    """It takes a second line if its usual text needs one. What stands in for that, as on hovering, moves nothing."""

    def __init__(self) -> None:
        super().__init__("muted")
        self._usual, self._lines = "", 1

    def show_text(self, passing: str, usual: str) -> None:
        self.setText(passing or usual)
        if usual != self._usual:
            self._usual = usual
            self.resizeEvent()

    def resizeEvent(self, event: QResizeEvent | None = None) -> None:
        if (lines := 1 + (self.fontMetrics().horizontalAdvance(self._usual) > self.width())) != self._lines:
            self._lines = lines
            self.updateGeometry()

    def sizeHint(self) -> QSize:
        return QSize(0, self._lines * self.fontMetrics().lineSpacing() + 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._lines == 1:
            return super().paintEvent(event)
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.TextFlag.TextWordWrap, within(self._text, self.rect(), self.fontMetrics()))


class Choice(QComboBox):
    """Can be narrower than its longest entry, and does not change when the wheel scrolls past it."""

    def __init__(self, name: str, characters: int = 8) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(characters)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def offer(self, entries: Mapping[str, str], key: str) -> None:
        """Titles by their keys, without it looking like the user's doing. Failing the key, the first is chosen."""
        with silently(self):
            if list(entries.items()) != [(self.itemData(at), self.itemText(at)) for at in range(self.count())]:
                self.clear()
                for each, title in entries.items():
                    self.addItem(title, each)
            self.setCurrentIndex(max(self.findData(key), 0))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 30)
        super().showPopup()


def splitter(orientation: Qt.Orientation, sizes: dict[QWidget, int], grows: int | None = None) -> QSplitter:
    made = QSplitter(orientation)
    for widget in sizes:
        made.addWidget(widget)
    if grows is not None:
        made.setStretchFactor(grows, 1)
    made.setChildrenCollapsible(False)
    made.setSizes(list(sizes.values()))
    return made
