"""The window on different desktops, above all Wayland, which does not tell a program how large its panels are."""

import os
import shutil
import subprocess
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

import cogsim
from cogsim.ui.shell import system_libraries
from cogsim.ui.shell.window import Window

PANEL, TITLE_BAR = 32, 33  # pixels, as weston and Qt draw them
LAUNCH = """
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from cogsim.ui.shell import launch, window

def measure_and_leave(shown):
    print(QApplication.desktopFileName(), shown.frameGeometry().width(), shown.frameGeometry().height())
    shown.leave()

window.Window.showEvent = lambda shown, event: QTimer.singleShot(2000, lambda: measure_and_leave(shown))
launch.launch(None)
"""


@pytest.fixture
def as_on_wayland(monkeypatch):
    monkeypatch.setattr(QGuiApplication, "platformName", lambda: "wayland")


@pytest.fixture
def own_desktop(tmp_path):
    return os.environ | {name: str(tmp_path) for name in ("XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME")}


def launched(environment):
    return subprocess.run([sys.executable, "-c", LAUNCH], env=environment, capture_output=True, text=True, timeout=120)


def test_on_a_small_wayland_screen_the_windows_leave_room_for_the_panels(as_on_wayland, user):
    untouched = Window()  # the user's has been resized
    try:
        assert untouched.isMaximized()
        for window in (untouched, untouched.notes_window, user.open_studies()):
            assert window.height() + TITLE_BAR + 2 * PANEL <= window.screen().size().height()
    finally:
        untouched.leave()
        untouched.deleteLater()


def test_the_type_is_of_its_usual_size_again_after_presenting(user):
    parts = (user.window.board.panes[0].caption, user.window.sidebar.draw, user.window.model_menu)
    usual = [part.font().pointSizeF() for part in parts]
    user.key(Qt.Key.Key_F5)
    user.key(Qt.Key.Key_Escape)
    assert [part.font().pointSizeF() for part in parts] == usual


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it would use the settings of whoever runs the tests")
def test_the_desktop_knows_the_window_as_cogsim(own_desktop):
    assert launched(own_desktop).stdout.startswith("cogsim ")


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("weston"), reason="needs weston")
def test_under_weston_the_window_fills_the_screen_below_the_panel(own_desktop, tmp_path, qtbot):
    options = ["--backend=headless-backend.so", "--use-pixman", "--no-config", "--width=1366", "--height=768"]
    with subprocess.Popen(["weston", *options, "--socket=screen"], env=own_desktop) as weston:
        try:
            qtbot.waitUntil((tmp_path / "screen").exists, timeout=30_000)
            ran = launched(
                own_desktop | {"WAYLAND_DISPLAY": "screen", "QT_QPA_PLATFORM": "wayland", "WAYLAND_DEBUG": "client"}
            )
        finally:
            weston.terminate()
    assert ran.stdout.split()[-2:] == ["1366", str(768 - PANEL)]
    assert 'set_app_id("cogsim")' in ran.stderr


def test_missing_wayland_libraries_are_named_unless_x11_can_stand_in(monkeypatch):
    monkeypatch.setattr(system_libraries.sys, "platform", "linux")
    monkeypatch.setattr(system_libraries, "loads", lambda library: library != "libwayland-cursor.so.0")
    for environment in ({"WAYLAND_DISPLAY": "wayland-0"}, {"QT_QPA_PLATFORM": "wayland", "DISPLAY": ":0"}):
        with pytest.raises(cogsim.InputError, match="apt-get install libwayland-cursor0\n"):
            system_libraries.check_system(environment)
    system_libraries.check_system({"WAYLAND_DISPLAY": "wayland-0", "DISPLAY": ":0"})
