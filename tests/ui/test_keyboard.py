"""Everything can be reached by keyboard, and has a name that a screen reader can say."""

from collections import Counter

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAccessible, QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QSlider,
    QTextEdit,
    QToolBar,
    QWidget,
)

from cogsim.data.generators.catalogue import GENERATORS
from cogsim.ui.editors import EDITORS
from cogsim.ui.shell.keys import with_native_shortcuts

Key, Modifier = Qt.Key, Qt.KeyboardModifier
COMPOUND = QComboBox | QAbstractSpinBox | QLineEdit | QAbstractItemView
CONTROLS = COMPOUND | QAbstractButton | QSlider | QPlainTextEdit | QTextEdit


def controls_of(window):
    """Return the window's controls, without the inner widgets from which Qt builds its own controls."""

    def within_another(widget):
        return (parent := widget.parentWidget()) and (isinstance(parent, COMPOUND) or within_another(parent))

    return [
        each
        for each in window.findChildren(QWidget)
        if isinstance(each, CONTROLS)
        and not (isinstance(each, QHeaderView) or within_another(each) or each.objectName().startswith("qt_"))
        and not each.inherits("CloseButton")
    ]


def with_every_part_made(user):
    """Make every part of the window that is otherwise made on first use, and return the window."""
    window = user.window
    window.start_page.bring_up()
    assert window.studies
    window.studies.form.models.add_family()
    for key, editor in EDITORS.items():
        window.board.panes[0].editors[key] = made = editor.make(window.stimuli, window.theme)
        made.setParent(window)
    for name in GENERATORS:
        window.opener.ask_to_generate(name)
        window.opener.generators[name].hide()
    return window


def described(widget):
    return f"{type(widget).__name__} in {type(widget.parentWidget()).__name__} ({widget.toolTip()})"


def test_every_control_has_a_name_and_a_way_in_by_keyboard(user):
    window = with_every_part_made(user)
    controls = controls_of(window)
    assert len(controls) > 200
    named = {each: QAccessible.queryAccessibleInterface(each).text(QAccessible.Text.Name) for each in controls}
    named |= {each: each.accessibleName() for each in controls if isinstance(each, QComboBox)}  # or it is its value
    assert [described(each) for each in controls if not any(map(str.isalnum, named[each])) and each.isEnabled()] == []

    def has_a_key(each):
        in_a_menu = isinstance(each.parentWidget(), QToolBar) and getattr(each, "defaultAction", lambda: None)()
        return each.focusPolicy() & Qt.FocusPolicy.TabFocus or in_a_menu

    clicks_only = [each for each in controls if not has_a_key(each)]
    assert [named[each] for each in clicks_only if named[each] != "Options of this decision"] == []  # Run ▸ Force


def test_no_two_actions_of_the_window_share_a_key(user):
    keys = Counter(key.toString() for action in set(user.window.actions()) for key in action.shortcuts())
    assert len(keys) > 25 and max(keys.values()) == 1
    taken_by_macos = {"Ctrl+M", "Ctrl+H", "Ctrl+W", "Ctrl+Space", "Ctrl+Up", "Ctrl+Down", "Ctrl+Left", "Ctrl+Right"}
    assert taken_by_macos.isdisjoint(
        key.toString() for each in user.window.findChildren(QAction) for key in each.shortcuts()
    )


def tab_to(user, widget):
    for _ in range(80):
        if QApplication.focusWidget() is widget:
            return
        user.qtbot.keyClick(QApplication.focusWidget() or user.window, Key.Key_Tab)
    raise AssertionError(f"Tab never reached {described(widget)}")


def test_a_control_reached_by_tab_keeps_space_and_the_arrows_until_escape(user):
    field = user.window.sidebar.form.fields["alpha"]
    tab_to(user, field.slider)
    user.key(Key.Key_Right, times=2)
    assert user.snapshot.setup.params.alpha > 1 and user.snapshot.run.at_start
    tab_to(user, field.words["learn"])
    user.key(Key.Key_Space)
    assert user.snapshot.setup.params.alpha == "learn" and not user.snapshot.playing
    user.key(Key.Key_Escape)
    user.key(Key.Key_Right)
    assert not user.snapshot.run.at_start


def test_items_are_selected_and_the_run_taken_back_without_a_mouse(user):
    user.key(Key.Key_Right, Modifier.ShiftModifier, times=3)
    user.key(Key.Key_Down, Modifier.AltModifier, times=2)
    assert user.snapshot.run.selected == "item 2"

    def answer():
        dialog = QApplication.activeModalWidget()
        dialog.setIntValue(1)
        dialog.accept()

    QTimer.singleShot(0, answer)
    user.key(Key.Key_J, Modifier.ControlModifier)
    assert user.snapshot.run.sweep == 1


def test_messages_keep_their_words_round_a_shortcut(qapp):
    assert (
        with_native_shortcuts("Ctrl+Shift+B compares A+B, and Ctrl+Z undoes it.")
        == "Ctrl+Shift+B compares A+B, and Ctrl+Z undoes it."
    )


@pytest.mark.parametrize("by", ["button", "shortcut"])
def test_a_value_that_is_still_being_typed_is_taken_before_any_action(user, qtbot, by):
    window, edit = user.window, user.window.sidebar.form.fields["alpha"].edit
    user.click(edit)
    edit.selectAll()
    qtbot.keyClicks(edit, "7.5")
    if by == "button":
        sweep = window.transport.widgetForAction(window.transport.moves["Sweep"])
        QTest.mouseClick(
            window.windowHandle(), Qt.MouseButton.LeftButton, pos=sweep.mapTo(window, sweep.rect().center())
        )
    else:
        user.key(Qt.Key.Key_E, Qt.KeyboardModifier.ControlModifier)
    user.wait()
    assert user.snapshot.setup.params.alpha == 7.5
    assert user.snapshot.run.sweep == 1 if by == "button" else user.figures.isVisible()
