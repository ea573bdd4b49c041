"""The keyboard: who gets the keys that drive the run, and what shortcuts are called on this system."""

import re
from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QWidget,
)

Key, Kind = Qt.Key, QEvent.Type
SHORTCUT = re.compile(r"\b(?:(?:Ctrl|Shift|Alt)\+)+(?:Left|Right|Up|Down|F\d+|[A-Z0-9])\b")
CONTROLS = QAbstractButton | QComboBox | QAbstractSlider | QAbstractItemView
DRIVING = (Key.Key_Space, Key.Key_Left, Key.Key_Right)


def natively(text: str) -> str:
    """With each shortcut as this system writes it: Ctrl+Z is ⌘Z on a Mac."""
    return SHORTCUT.sub(lambda keys: QKeySequence(keys[0]).toString(QKeySequence.SequenceFormat.NativeText), text)


class TabbedKeys(QObject):
    """Space and the arrows drive the run, but a control that was reached with Tab keeps them until Esc or a click."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window, self._tabbing = window, False
        self._keeper: QWidget | None = None
        window.installEventFilter(self)  # a key's offer to override a shortcut rises from the control to the window
        QApplication.instance().focusChanged.connect(self._follow)  # type: ignore[union-attr]

    def _follow(self, old: QWidget | None, new: QWidget | None) -> None:
        if new and new.window() is self._window and (self._tabbing or new is not self._keeper):
            self._keeper = new if self._tabbing and isinstance(new, CONTROLS) else None
        self._tabbing = False

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != Kind.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        self._tabbing = event.key() in (Key.Key_Tab, Key.Key_Backtab)
        if self._keeper is None or self._keeper is not QApplication.focusWidget():
            return False
        if event.key() == Key.Key_Escape:
            self._keeper.clearFocus()
            self._keeper = None
        elif event.key() in DRIVING:
            event.accept()
            return True
        return False


class Confirming(QObject):
    """Most buttons take no focus, and nor do shortcuts. Before either acts, what is being typed is taken in."""

    def __init__(self, window: QWidget, places: Sequence[QWidget]) -> None:
        super().__init__(window)
        self._window, self._places = window, places
        for each in (window, *window.findChildren(QAction)):
            each.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == Kind.Show and watched is self._window:
            self._window.windowHandle().installEventFilter(self)  # it sees a click before any widget does
        elif event.type() in (Kind.Shortcut, Kind.MouseButtonPress) and (box := self._typed_in()):
            place = box.mapFromGlobal(event.globalPosition().toPoint()) if isinstance(event, QMouseEvent) else None
            if place is None or not box.rect().contains(place):
                box.clearFocus()
        return False

    def _typed_in(self) -> QWidget | None:
        box = self._window.focusWidget()
        edit = box.findChild(QLineEdit) if isinstance(box, QComboBox | QAbstractSpinBox) else box
        typed = isinstance(edit, QLineEdit) and edit.isModified()
        return box if box and typed and any(place.isAncestorOf(box) for place in self._places) else None
