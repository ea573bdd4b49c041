"""Keyboard handling: which widget gets Space and the arrow keys, and how shortcuts are written on this system."""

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

Key = Qt.Key
EventType = QEvent.Type
SHORTCUT = re.compile(r"\b(?:(?:Ctrl|Shift|Alt)\+)+(?:Left|Right|Up|Down|F\d+|[A-Z0-9])\b")
CONTROLS = QAbstractButton | QComboBox | QAbstractSlider | QAbstractItemView
RUN_KEYS = (Key.Key_Space, Key.Key_Left, Key.Key_Right)  # the keys that play, go back and step


def with_native_shortcuts(text: str) -> str:
    """Return the text with each shortcut in it written as this system writes it. On a Mac, Ctrl+Z becomes ⌘Z."""
    return SHORTCUT.sub(lambda keys: QKeySequence(keys[0]).toString(QKeySequence.SequenceFormat.NativeText), text)


class TabFocusFilter(QObject):
    """Lets a control that was reached with Tab have Space and the left and right arrows.

    Those keys are otherwise shortcuts that play and step the run. They return to the run when the user presses Esc or
    clicks another control.
    """

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._tabbing = False
        self._tabbed_control: QWidget | None = None  # the control that was reached with Tab
        window.installEventFilter(self)  # a control that ignores a ShortcutOverride event passes it up to the window
        QApplication.instance().focusChanged.connect(self._note_focus_change)  # type: ignore[union-attr]

    def _note_focus_change(self, old: QWidget | None, new: QWidget | None) -> None:
        """When the focus moves, remember the newly focused control if it was reached with Tab."""
        if new and new.window() is self._window and (self._tabbing or new is not self._tabbed_control):
            self._tabbed_control = new if self._tabbing and isinstance(new, CONTROLS) else None
        self._tabbing = False

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != EventType.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        self._tabbing = event.key() in (Key.Key_Tab, Key.Key_Backtab)
        if self._tabbed_control is None or self._tabbed_control is not QApplication.focusWidget():
            return False
        if event.key() == Key.Key_Escape:
            self._tabbed_control.clearFocus()
            self._tabbed_control = None
        elif event.key() in RUN_KEYS:
            event.accept()
            return True
        return False


class CommitTypingFilter(QObject):
    """Commits a value that is still being typed, before a click or a shortcut takes effect.

    A field commits its value when it loses the focus, but shortcuts and most buttons do not take the focus. This filter
    therefore clears it for them. It acts only on fields inside `containers`.
    """

    def __init__(self, window: QWidget, containers: Sequence[QWidget]) -> None:
        super().__init__(window)
        self._window = window
        self._containers = containers
        for each in (window, *window.findChildren(QAction)):
            each.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == EventType.Show and watched is self._window:
            self._window.windowHandle().installEventFilter(self)  # the handle sees a click before any widget does
        elif event.type() in (EventType.Shortcut, EventType.MouseButtonPress) and (box := self._field_being_edited()):
            click = box.mapFromGlobal(event.globalPosition().toPoint()) if isinstance(event, QMouseEvent) else None
            if click is None or not box.rect().contains(click):
                box.clearFocus()
        return False

    def _field_being_edited(self) -> QWidget | None:
        """Return the focused field if it holds uncommitted typing and is in one of the containers, or else None."""
        box = self._window.focusWidget()
        edit = box.findChild(QLineEdit) if isinstance(box, QComboBox | QAbstractSpinBox) else box
        typed = isinstance(edit, QLineEdit) and edit.isModified()
        if box and typed and any(container.isAncestorOf(box) for container in self._containers):
            return box
        return None
