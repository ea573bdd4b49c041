"""The import dialog can be worked with the keyboard alone."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication

from tests.ui.test_window import Key, drop


def test_the_import_dialog_is_worked_by_keyboard_alone(user, tmp_path):
    def press(*keys):
        for key in keys:
            QTest.keyClick(QApplication.activePopupWidget() or dialog.focusWidget(), key)

    (tmp_path / "a.csv").write_text("x,item_id,y\n1.5,101,2\n2.5,102,3\n3.5,103,5\n", "utf-8")
    drop(user, tmp_path / "a.csv")
    user.refocus()
    dialog, visited = user.window.opener.dialog, []
    controls, panel = [each for each in dialog.controls.by_name.values() if each.isVisible()], dialog.panel
    assert "'item_id' was taken as a measurement" in dialog.accessibleDescription()
    of_column = [panel.role, panel.kind, panel.split, panel.sort, panel.values, panel.keep_selected, panel.keep_all]
    expected = [dialog.holds, *controls, dialog.file_preview.grid, *of_column, dialog.remarks, dialog.confirm]
    for _ in range(len(expected) + 1):
        press(Key.Key_Tab)
        visited.append(dialog.focusWidget())
    assert visited[1:] == expected and visited[0].text() == "Cancel"
    assert all(each.accessibleName() or isinstance(each, QAbstractButton) for each in visited)

    dialog.file_preview.grid.setFocus()
    press(Key.Key_Right, Key.Key_Tab, Key.Key_End)
    user.wait(lambda: dialog.file_preview.rows.excerpt.roles[1] == "ignore")
    press(Key.Key_Backtab, Key.Key_Right, *[Key.Key_Tab] * 5, Key.Key_Space)
    user.wait(lambda: dialog.summary.text().startswith("2 rows"))
    press(*[Key.Key_Tab] * 4, Key.Key_Return)
    user.wait(lambda: user.data.column_names == ("x", "y"))
    assert user.data.values.tolist() == [[2.5, 3], [3.5, 5]]


def test_the_first_column_is_selected_even_if_ctrl_is_still_held_as_the_dialog_opens(user, tmp_path):
    (tmp_path / "a.csv").write_text("x,item_id,y\n1.5,101,2\n2.5,102,3\n3.5,103,5\n", "utf-8")
    QTest.keyPress(user.window.windowHandle(), Key.Key_Control, Qt.KeyboardModifier.ControlModifier)
    user.window.open_paths([tmp_path / "a.csv"])
    dialog = user.window.opener.dialog
    user.wait(dialog.isVisible)
    was_held = QApplication.keyboardModifiers() == Qt.KeyboardModifier.ControlModifier
    QTest.keyRelease(dialog.windowHandle(), Key.Key_Control)
    assert was_held and dialog.file_preview.selection().headings == ["x"] and dialog.panel.isVisible()
