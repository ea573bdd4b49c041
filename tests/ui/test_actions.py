"""The table of actions agrees with the window's menus and with the manual, and gives no key to two actions."""

from collections import Counter
from threading import Event

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence

from cogsim import progress
from cogsim.ui.shell.actions import ACTIONS, NO_MENU, ActionRow, SubmenuRow
from tests.generated import keys_table
from tests.generated.keys_table import keys_of

IN_MENUS = [row for menu, rows in ACTIONS.items() if menu != NO_MENU for row in rows]


def spelled_by_qt(rows):
    """Return the rows' keys in one spelling, in which Shift+Ctrl+S and Ctrl+Shift+S are the same."""
    return [QKeySequence(key).toString() for row in rows for key in keys_of(row)]


def repeated(values):
    return [value for value, count in Counter(values).items() if count > 1]


def test_the_manuals_table_of_keys_is_up_to_date():
    assert keys_table.PAGE.read_text(encoding="utf-8") == keys_table.updated_page(), "python -m tests.generated keys"


def test_no_two_actions_that_work_at_the_same_time_share_a_key(qapp):
    assert repeated(spelled_by_qt(IN_MENUS)) == []
    for situation in {row.when for row in ACTIONS[NO_MENU]}:
        assert situation, "a key that is in no menu must say when it works"
        keys = spelled_by_qt([*IN_MENUS, *(row for row in ACTIONS[NO_MENU] if row.when == situation)])
        assert repeated(keys) == []
        assert all(keys), "Qt does not know one of the keys"


def test_no_two_rows_share_a_name():
    rows = [*IN_MENUS, *ACTIONS[NO_MENU]]
    assert repeated(row.name for row in rows if isinstance(row, ActionRow | SubmenuRow)) == []


def test_the_menus_have_the_keys_of_the_table_and_no_others(user):
    in_window = {key.toString() for action in user.window.actions() for key in action.shortcuts()}
    systems_undo_keys = {key.toString() for key in QKeySequence.keyBindings(QKeySequence.StandardKey.Undo)}
    assert in_window == {*spelled_by_qt(IN_MENUS), *systems_undo_keys}


def test_escape_cancels_work_that_is_showing_its_progress(user):
    def endless(work):
        while not Event().wait(0.01):
            progress.report("Counting")

    user.window.worker.submit(endless)
    user.qtbot.waitUntil(user.window.status.cancel.isVisible)
    user.key(Qt.Key.Key_Escape)
    user.wait(user.window.status.cancel.isHidden)


def test_no_two_entries_of_a_menu_share_their_letter():
    for menu, rows in ACTIONS.items():
        letters = [row.text.partition("&")[2][0].lower() for row in rows if row and "&" in row.text]
        assert len(letters) == len(set(letters)), menu
