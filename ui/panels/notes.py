"""A model's notes page, with its equations set by matplotlib away from the window's thread."""

import re
import threading

from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QImage, QTextCursor, QTextDocument
from PySide6.QtWidgets import QFrame, QTextBrowser

from cogsim.engine.examples import notes_page
from cogsim.engine.protocol import Model
from cogsim.ui.shell.theme import Theme
from cogsim.ui.widgets import column, label

EQUATION = re.compile(r"^\$\$(.+)\$\$$", re.MULTILINE)


class Notes(QFrame):
    _typeset = Signal(object)

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.page, self._theme = QTextBrowser(), theme
        self.page.setFrameShape(QFrame.Shape.NoFrame)
        self.page.setAcceptDrops(False)
        self.page.setAccessibleName("Notes")
        self.page.document().setIndentWidth(16)
        self.page.document().setDocumentMargin(1)
        self.setLayout(column(label("NOTES", "heading"), self.page, margin=8))
        self._model: Model | None = None
        self._typesetting = False
        self._equations: dict[tuple[str, str], QImage] = {}
        self._threads: list[threading.Thread] = []
        self._typeset.connect(self._take)
        theme.changed.connect(self._write)

    def show_model(self, model: Model, typeset: bool = True) -> None:
        """Loading matplotlib would hold up a model that is starting, so the equations can be left for later."""
        other = model is not self._model
        if other or typeset > self._typesetting:
            self._model, self._typesetting = model, typeset
            self._write()
        if other:
            self.page.verticalScrollBar().setValue(0)

    def finish(self) -> None:
        for thread in self._threads:
            thread.join()

    def _write(self) -> None:
        if self._model is None:
            return
        text, ink, document = notes_page(self._model), self._theme.colours["ink"], self.page.document()
        keys, scrolled = [(tex, ink) for tex in EQUATION.findall(text)], self.page.verticalScrollBar().value()
        wanted = [key for key in keys if self._typesetting and key not in self._equations]
        self._equations |= dict.fromkeys(wanted, QImage())
        links = iter(
            f"![equation](equation:{index})" if not self._equations.get(key, QImage()).isNull() else "…"
            for index, key in enumerate(keys)
        )
        document.setMarkdown(EQUATION.sub(lambda _: next(links), text))
        for index, key in enumerate(keys):
            document.addResource(
                QTextDocument.ResourceType.ImageResource, QUrl(f"equation:{index}"), self._equations.get(key, QImage())
            )
        document.markContentsDirty(0, document.characterCount())
        self.page.moveCursor(QTextCursor.MoveOperation.Start)
        self.page.verticalScrollBar().setValue(scrolled)
        if wanted:
            self._threads.append(threading.Thread(target=self._set, args=(wanted, self.devicePixelRatioF())))
            self._threads[-1].start()

    def _set(self, wanted: list[tuple[str, str]], density: float) -> None:
        from cogsim.figures.export.save_figure import equation

        self._typeset.emit({key: (equation(*key, dpi=96 * density), density) for key in wanted})

    def _take(self, typeset: dict[tuple[str, str], tuple[bytes, float]]) -> None:
        for key, (png, density) in typeset.items():
            self._equations[key] = QImage.fromData(png)
            self._equations[key].setDevicePixelRatio(density)
        self._write()
