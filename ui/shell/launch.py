"""Opening the window."""

import gc
import os
import signal
import sys
from pathlib import Path
from typing import Any

from cogsim.ui.shell.system import check_system


def launch(path: Path | None) -> int:
    check_system()
    gc.disable()  # imports make many objects and no garbage
    from pyqtgraph.util.garbage_collector import GarbageCollector
    from PySide6.QtCore import QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    from cogsim.ui.shell.start.page import wanted_at_the_start
    from cogsim.ui.shell.window import Window

    def explain_failure(kind: QtMsgType, context: Any, message: str) -> None:
        print(message, file=sys.stderr, flush=True)
        if kind == QtMsgType.QtFatalMsg:  # Qt would abort on return
            print(
                "cogsim: The window cannot open on this display. 'cogsim run' needs none.", file=sys.stderr, flush=True
            )
            os._exit(2)

    qInstallMessageHandler(explain_failure)
    application = QApplication(["cogsim"])
    qInstallMessageHandler(None)
    application.setDesktopFileName("cogsim")  # or a Wayland desktop would know the window as Python's
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.setswitchinterval(0.0002)  # every call into Qt gives up the GIL, and would wait this long to get it back
    collector = GarbageCollector(interval=2.0)  # collecting on another thread crashes when it frees a Qt object
    window = Window()
    sys.excepthook = window.report_fault
    window.show()
    gc.freeze()
    if path:
        window.open_paths([path])
    elif wanted_at_the_start():
        window.show_start_page()
    code = application.exec()
    collector.timer.stop()
    return code
