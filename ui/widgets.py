"""Small widgets and layout helpers that the panels and dialogs share.

Every label is plain text, so a name in the user's data is never read as markup.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from html import escape
from typing import Any, Literal

from PySide6.QtCore import QItemSelectionModel, QRect, QSize, Qt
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
    QAbstractItemView,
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

from cogsim.ui.shell.keys import with_native_shortcuts

STRETCH = None  # among the parts of a `row` or `column`, an empty space that takes up the spare room
DESKTOP_PANELS_SIZE = QSize(80, 70)  # pixels: a dock at the side, and bars above and below


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """Return a plain-text label.

    Its `role`, such as 'heading', 'muted' or 'problem', chooses its style in the theme.
    """
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    return widget


def set_text_or_hide(widget: QLabel, text: str) -> None:
    """Set a label's text, and hide the label if the text is empty, so that it takes no room."""
    widget.setText(text)
    widget.setVisible(bool(text))


def tooltip(text: str) -> str:
    """Return a tooltip's text as rich text, which Qt wraps, with its shortcuts written as this system writes them."""
    return f"<p>{escape(with_native_shortcuts(text))}</p>"


def escape_ampersands(text: str) -> str:
    """Return text for a menu or button with each & doubled, as Qt takes a single & to mark a shortcut key."""
    return text.replace("&", "&&")


def copy_text(text: str) -> None:
    """Put text on the clipboard."""
    QGuiApplication.clipboard().setText(text)


def restyle(widget: QWidget, name: str, value: Any) -> None:
    """Set a property of a widget and, if its value changed, apply the style sheet to the widget again."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def small_button(text: str, help_text: str, clicked: Callable[[], object] | None = None) -> QToolButton:
    """Return a small button with a tooltip. Clicking it calls `clicked`, and does not take the keyboard focus."""
    button = QToolButton()
    button.setText(text)
    button.setToolTip(tooltip(help_text) if help_text else "")
    button.setProperty("role", "chip")
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if clicked:
        button.clicked.connect(lambda: clicked())
    return button


def menu_button(text: str, help_text: str, menu: QMenu) -> QToolButton:
    """Return a small button that opens a menu below itself."""
    button = small_button(f"{text} ▾", help_text)
    button.setAccessibleName(text or help_text)
    button.clicked.connect(lambda: menu.popup(button.mapToGlobal(button.rect().bottomLeft())))
    return button


def add_action(
    menu: QMenu, text: str, do: Callable[[], object], shortcut: QKeySequence.StandardKey | str = ""
) -> QAction:
    """Add an entry to a menu that calls `do` with no arguments, and return its action."""
    action = menu.addAction(text)
    action.setMenuRole(QAction.MenuRole.NoRole)  # otherwise macOS moves entries that begin "About" or "Setup"
    action.setShortcut(QKeySequence(shortcut))
    action.triggered.connect(lambda: do())
    return action


def empty_menu(menu: QMenu) -> None:
    """Remove a menu's entries, and delete the submenus that were made for them."""
    menu.clear()
    for submenu in menu.findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly):
        submenu.deleteLater()


def on_wayland() -> bool:
    return QGuiApplication.platformName().startswith("wayland")


def available_screen_size(window: QWidget) -> QSize:
    """Return the size of a window's screen, less the desktop's docks and bars.

    Wayland does not report those, so there a typical size is subtracted for them.
    """
    size = window.screen().availableGeometry().size()
    return size - DESKTOP_PANELS_SIZE if on_wayland() else size


def show_window(window: QWidget) -> None:
    """Show a secondary window and raise it to the front. The first time, it is made nearly as large as the screen."""
    if not window.testAttribute(Qt.WidgetAttribute.WA_Resized):
        room = available_screen_size(window)
        window.resize(min(1240, room.width() - 60), min(760, room.height() - 60))
    window.show()
    window.raise_()
    window.activateWindow()


def spin_box(name: str, limits: tuple[int, int], unit: str = "", value: int = 0) -> QSpinBox:
    """Return a spin box for an integer within `limits`. `name` is what a screen reader calls it."""
    box = QSpinBox()
    box.setRange(*limits)
    box.setValue(value)
    box.setSuffix(unit)
    box.setAccessibleName(name)
    return box


def row(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = 4) -> QBoxLayout:
    """Return a layout that places widgets and layouts side by side. `STRETCH` stands for an expanding space."""
    return _fill_layout(QHBoxLayout(), parts, margin, spacing)


def column(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = 4) -> QBoxLayout:
    """Return a layout that places widgets and layouts one above another. `STRETCH` stands for an expanding space."""
    return _fill_layout(QVBoxLayout(), parts, margin, spacing)


def _fill_layout(box: QBoxLayout, parts: tuple[QWidget | QLayout | None, ...], margin: int, spacing: int) -> QBoxLayout:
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
def signals_blocked(widget: QWidget) -> Iterator[None]:
    """Block a widget's signals in a `with` block, so that the program's changes are not taken for the user's."""
    was_blocked = widget.blockSignals(True)
    try:
        yield
    finally:
        widget.blockSignals(was_blocked)


def select_only(view: QAbstractItemView, row: int, column: int, whole: Literal["cell", "row", "column"]) -> None:
    """Make this cell the current one, and select just it, or its whole row or column.

    The view's own methods would toggle or extend the selection if the user happened to be holding Ctrl or Shift.
    """
    flags = QItemSelectionModel.SelectionFlag
    extent = {"cell": flags.NoUpdate, "row": flags.Rows, "column": flags.Columns}[whole]
    view.selectionModel().setCurrentIndex(view.model().index(row, column), flags.ClearAndSelect | extent)


def show_number(box: QSpinBox, value: int, maximum: int | None = None) -> None:
    """Set a spin box's value, and its maximum if one is given, without emitting signals.

    The value is left alone while the user is typing in the box. Nothing is set that is already right, because Qt would
    still lay out and repaint.
    """
    with signals_blocked(box):
        if maximum is not None and maximum != box.maximum():
            box.setMaximum(maximum)
        if not box.hasFocus() and min(value, box.maximum()) != box.value():
            box.setValue(min(value, box.maximum()))


class FormDialog(QDialog):
    """A modal dialog in which pressing Enter in a field confirms only that field, and does not close the dialog."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setModal(True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        typing = isinstance(self.focusWidget(), QAbstractSpinBox | QLineEdit | QComboBox)
        if not typing or event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)


class ElidedLabel(QLabel):
    """A one-line label that cuts its text short rather than widen its parent.

    New text therefore never makes the window lay itself out again. If the text is cut, a tooltip shows all of it.
    """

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
        is_cut_short = self.fontMetrics().horizontalAdvance(self._text) > self.width()
        self.setToolTip(tooltip(self._text) if is_cut_short else "")

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
            painter.drawText(self.rect(), self.alignment(), text)


def shortened_to_fit(text: str, rect: QRect, metrics: QFontMetrics) -> str:
    """Return the text, with an ellipsis in place of any last words that do not fit in `rect` when it is wrapped."""
    while " " in text and metrics.boundingRect(rect, Qt.TextFlag.TextWordWrap, text).height() > rect.height():
        text = f"{text.rpartition(' ')[0].rstrip(',.:;')}…"
    return text


class Caption(ElidedLabel):
    """A figure's caption, which takes a second line if its usual text needs one.

    Temporary text, such as a description of what is under the mouse, never changes its height.
    """

    def __init__(self) -> None:
        super().__init__("muted")
        self._usual = ""
        self._lines = 1

    def show_text(self, temporary: str, usual: str) -> None:
        """Show the `temporary` text, or the `usual` text if that is empty. Only the usual text sets the height."""
        self.setText(temporary or usual)
        if usual != self._usual:
            self._usual = usual
            self.resizeEvent()

    def resizeEvent(self, event: QResizeEvent | None = None) -> None:
        lines = 2 if self.fontMetrics().horizontalAdvance(self._usual) > self.width() else 1
        if lines != self._lines:
            self._lines = lines
            self.updateGeometry()

    def sizeHint(self) -> QSize:
        return QSize(0, self._lines * self.fontMetrics().lineSpacing() + 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._lines == 1:
            return super().paintEvent(event)
        with QPainter(self) as painter:
            painter.drawText(
                self.rect(), Qt.TextFlag.TextWordWrap, shortened_to_fit(self._text, self.rect(), self.fontMetrics())
            )


class DropDown(QComboBox):
    """A drop-down list that can be narrower than its longest entry, and that ignores the mouse wheel."""

    def __init__(self, name: str, characters: int = 8) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(characters)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def offer(self, entries: Mapping[str, str], key: str) -> None:
        """Fill the list from `entries`, which maps keys to titles, and select `key`, without emitting signals.

        If there is no such key, the first entry is selected.
        """
        with signals_blocked(self):
            if list(entries.items()) != [(self.itemData(index), self.itemText(index)) for index in range(self.count())]:
                self.clear()
                for entry_key, title in entries.items():
                    self.addItem(title, entry_key)
            self.setCurrentIndex(max(self.findData(key), 0))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 30)
        super().showPopup()


def splitter(orientation: Qt.Orientation, sizes: dict[QWidget, int], grows: int | None = None) -> QSplitter:
    """Return a splitter that holds these widgets at these sizes.

    `grows` is the index of the one that gets extra room.
    """
    result = QSplitter(orientation)
    for widget in sizes:
        result.addWidget(widget)
    if grows is not None:
        result.setStretchFactor(grows, 1)
    result.setChildrenCollapsible(False)
    result.setSizes(list(sizes.values()))
    return result
