from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton

from tests.ui.test_window import Key, drop


def test_the_import_dialog_is_worked_by_keyboard_alone(user, tmp_path):
    def press(*keys):
        for key in keys:
            QTest.keyClick(QApplication.activePopupWidget() or dialog.focusWidget(), key)

    (tmp_path / "a.csv").write_text("x,subject,y\n1.5,101,2\n2.5,102,3\n3.5,103,5\n", "utf-8")
    drop(user, tmp_path / "a.csv")
    user.refocus()
    dialog, visited = user.window.opener.dialog, []
    controls, preview = [each for each in dialog.controls.by_name.values() if each.isVisible()], dialog.in_file
    assert "'subject' was taken as a measurement" in dialog.accessibleDescription()
    for _ in range(len(controls) + 4):
        press(Key.Key_Tab)
        visited.append(dialog.focusWidget())
    assert visited[1:] == [*controls, preview.grid, preview.roles, dialog.confirm] and visited[0].text() == "Cancel"
    assert all(each.accessibleName() or isinstance(each, QPushButton) for each in visited)

    press(Key.Key_Backtab, Key.Key_Backtab, Key.Key_Right)
    QApplication.sendEvent(preview.grid, QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, QPoint(), QPoint()))
    press(Key.Key_Up, Key.Key_Return)
    user.refocus()
    user.wait(lambda: preview.rows.excerpt.roles[1] == "ignore")
    press(Key.Key_Right, Key.Key_Tab)
    QTest.keyClick(preview.roles, Key.Key_Space, Qt.KeyboardModifier.NoModifier)
    press(Key.Key_Up, Key.Key_Return)
    user.refocus()
    user.wait(lambda: preview.rows.excerpt.roles[2] == "ignore")
    press(Key.Key_Return)
    user.wait(lambda: user.data.column_names == ("x",))
