"""Starting the Qt application and opening the main window."""

import gc
import os
import signal
import sys
from pathlib import Path
from typing import Any

from cogsim.ui.shell.system_libraries import check_system


def launch(path: Path | None) -> int:
    """Open the main window, on the file or folder `path` if there is one, and return the exit code once it closes."""
    check_system()
    gc.disable()  # importing creates many objects but no garbage, so collecting would only slow the start
    from pyqtgraph.util.garbage_collector import GarbageCollector
    from PySide6.QtCore import QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    from cogsim.ui.shell.start.page import opens_on_start_page
    from cogsim.ui.shell.window import Window

    def explain_failure(kind: QtMsgType, context: Any, message: str) -> None:
        print(message, file=sys.stderr, flush=True)
        if kind == QtMsgType.QtFatalMsg:  # Qt would abort the process as soon as this handler returned
            print(
                "cogsim: The window cannot open on this display. 'cogsim run' needs none.", file=sys.stderr, flush=True
            )
            os._exit(2)

    qInstallMessageHandler(explain_failure)
    application = QApplication(["cogsim"])
    qInstallMessageHandler(None)
    application.setDesktopFileName("cogsim")  # or a Wayland desktop would label the window as Python
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Every call into Qt releases Python's global interpreter lock, and may wait this many seconds to get it back.
    sys.setswitchinterval(0.0002)
    # Garbage is collected only on this thread, because freeing a Qt object on another thread crashes.
    collector = GarbageCollector(interval=2.0)
    window = Window()
    sys.excepthook = window.report_fault
    window.show()
    gc.freeze()
    if path:
        window.open_paths([path])
    elif opens_on_start_page():
        window.show_start_page()
    code = application.exec()
    collector.timer.stop()
    return code
