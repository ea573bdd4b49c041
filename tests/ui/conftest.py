"""The `user` fixture, which opens the main window and works it as a person would."""

import gc
from contextlib import contextmanager

import pytest
from PySide6.QtCore import QPoint, QPointF, QSettings, Qt, QTimer
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu

from cogsim.models import find
from cogsim.ui.editors import editor_key
from cogsim.ui.shell import autosave
from cogsim.ui.shell.window import Window

LEFT = Qt.MouseButton.LeftButton


def position_on(canvas, x, y):
    """Return the pixel of the canvas at which the figure's point (x, y) is drawn."""
    return canvas.mapFromScene(canvas.view_box.mapViewToScene(QPointF(x, y)))


class User:
    """A simulated user, who works the window with mouse and key events only, and waits for it to answer each."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window
        self.clicks = 0

    @property
    def snapshot(self):
        return self.window.snapshot

    @property
    def data(self):
        return self.snapshot.setup.data

    @property
    def main_pane(self):
        return self.window.board.panes[0]

    @property
    def side_pane(self):
        """The small pane under the decision."""
        return self.window.board.panes[-1]

    def pane(self, key):
        """Return the pane that shows this view or editor, after choosing it in the View menu if none does."""
        self.window.board.reveal(key)
        self.wait()
        return next(pane for pane in self.window.board.visible_panes if pane.key == key)

    def editor(self, kind):
        return self.pane(editor_key(kind)).editors[editor_key(kind)]

    def pick(self, menu, *texts):
        """Click the entry with this text in a menu that is open. Several texts lead through its submenus."""
        for text in texts:
            self.qtbot.waitUntil(menu.isVisible)
            (action,) = (each for each in menu.actions() if each.text().strip().startswith(text))
            assert action.isEnabled()
            self.qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
            self.clicks += 1
            menu = next((each for each in menu.findChildren(QMenu) if each.menuAction() is action), None)
        self.refocus()

    def wait(self, condition=lambda: True):
        """Wait until the window shows the result of every command that was sent, and `condition` holds."""

        def answered():
            shot = self.snapshot
            whole = shot is not None and (shot.playing or not shot.lagging)
            is_drawn = "editor" not in vars(self.window.figures) or self.figures.link.is_up_to_date
            return whole and is_drawn and shot.serial == self.window.worker.serial and bool(condition())

        self.qtbot.waitUntil(answered, timeout=60_000)

    def key(self, key, modifier=Qt.KeyboardModifier.NoModifier, times=1):
        for _ in range(times):
            self.qtbot.keyClick(self.window.focusWidget() or self.window, key, modifier)
            self.wait()

    def click(self, widget, position=None, button=LEFT):
        assert widget.isVisible() and widget.isEnabled()
        self.qtbot.waitUntil(lambda: not widget.size().isEmpty())  # one that has just appeared is not laid out yet
        self.qtbot.mouseClick(widget, button, pos=position or widget.rect().center())
        self.clicks += 1
        self.wait()

    def press(self, name):
        """Click the toolbar's button with this name, such as "Step"."""
        self.click(self.window.transport.widgetForAction(self.window.transport.moves[name]))

    def drag(self, widget, *path, button=LEFT, pause=0):
        self.qtbot.mousePress(widget, button, pos=path[0])
        for position in path:
            self.qtbot.mouseMove(widget, position)
            self.qtbot.wait(pause)
        self.qtbot.mouseRelease(widget, button, pos=path[-1])
        self.wait()

    def stroke(self, *places, canvas=None, pause=0):
        """Drag through these places, given in the figure's own units, on `canvas` or else in the first pane."""
        canvas = canvas or self.window.board.panes[0].canvas
        self.drag(canvas.viewport(), *(position_on(canvas, *place) for place in places), pause=pause)

    def take_tool(self, name):
        if self.window.tools.active_tool != name:
            self.click(self.window.board.panes[0].tool_buttons[name])

    def choose_model(self, name):
        model, menu = find(name), self.window.model_menu
        family = menu.families[model.family]
        family.popup(self.window.mapToGlobal(QPoint(0, 0)))
        self.click(family, family.actionGeometry(menu.entries[model]).center())
        self.refocus()
        self.wait(lambda: self.snapshot.run and all(each.figures for each in self.snapshot.panels.values()))

    def choose(self, combo, text):
        """Pick the entry with this text from a drop-down list."""
        self.qtbot.mouseClick(combo, LEFT)
        self.clicks += 2  # one opens the list, and one would pick the entry
        wanted = combo.findText(text)
        assert wanted >= 0
        for _ in range(combo.count()):
            if steps := wanted - combo.view().currentIndex().row():
                self.qtbot.keyClick(combo.view(), Qt.Key.Key_Down if steps > 0 else Qt.Key.Key_Up)
        self.qtbot.keyClick(combo.view(), Qt.Key.Key_Return)
        self.refocus(combo.window())

    def refocus(self, window=None):
        """Give the keyboard back to a window after a popup or dialog, as a window manager would."""
        top = QApplication.activeModalWidget() or window or self.window
        top.activateWindow()
        self.qtbot.waitUntil(top.isActiveWindow)
        self.wait()

    def type(self, edit, text):
        self.click(edit)
        self.qtbot.keyClick(edit, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
        self.qtbot.keyClicks(edit, text)
        self.qtbot.keyClick(edit, Qt.Key.Key_Return)
        self.wait()

    def slide(self, name, pixels):
        """Drag the slider of the parameter `name` to the right by this many pixels."""
        slider = self.window.sidebar.form.fields[name].slider
        start = QPoint(round(slider.width() * slider.value() / slider.maximum()), slider.height() // 2)
        self.drag(slider, start, start + QPoint(pixels // 2, 0), start + QPoint(pixels, 0))

    def play_until(self, condition):
        self.key(Qt.Key.Key_Space)
        self.wait(condition)
        if self.snapshot.playing:
            self.key(Qt.Key.Key_Space)
        self.wait(lambda: not self.snapshot.playing)

    def open_studies(self):
        self.key(Qt.Key.Key_T, Qt.KeyboardModifier.ControlModifier)
        self.wait(lambda: self.window.studies.form.models.count())
        return self.window.studies

    def run_study(self):
        studies = self.window.studies
        self.click(studies.run_button)
        self.wait(lambda: studies.outcome.results or studies.banner.isVisible())
        return studies.outcome.results

    def answering_file_dialog(self, path, action):
        """Call `action`, and answer the file dialog that it opens with `path`."""

        def answer():
            dialog = QApplication.activeModalWidget()
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
            dialog.accept()

        QTimer.singleShot(0, answer)
        action()

    @property
    def figures(self):
        """The figure editor."""
        return self.window.figures.editor

    def focus_figures(self):
        """Wait for the figure editor to open, and give it the keyboard, as a window manager would."""
        self.wait(lambda: self.figures.isVisible() and self.figures.link.shown)
        self.refocus(self.figures)
        return self.figures

    def begin_figure(self, view=None):
        self.key(Qt.Key.Key_E, Qt.KeyboardModifier.ControlModifier)
        editor = self.focus_figures()
        if view:
            self.choose(editor.panel_form.view, view)
        return editor

    def save_figure(self, path):
        self.answering_file_dialog(path, lambda: self.click(self.figures.saving.save))
        self.wait(lambda: self.figures.banner.text.text().startswith(f"Exported {path}"))

    def leave_figures(self):
        self.figures.close()
        self.refocus()

    def export(self, view, path):
        self.begin_figure(view)
        self.save_figure(path)
        self.leave_figures()


@contextmanager
def opened_window(qtbot):
    """Open a main window, yield its `User` once the first run has started, and close it afterwards."""
    window = Window()
    window.resize(1366, 740)
    window.show()
    user = User(qtbot, window)
    try:
        user.refocus()
        user.wait(lambda: user.snapshot.run)
        yield user
    finally:
        window.leave()
        window.deleteLater()
        qtbot.wait(1)


@pytest.fixture
def user(qtbot, capfd, tmp_path, monkeypatch):
    monkeypatch.setattr("cogsim.studies.workers.cores", lambda: 1)
    monkeypatch.setattr(autosave, "home", lambda: tmp_path / "autosave")
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path))
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    gc.disable()  # as in the product, only the window's thread may collect
    with opened_window(qtbot) as user:
        yield user
    gc.collect()
    gc.enable()
    assert "Traceback" not in capfd.readouterr().err
