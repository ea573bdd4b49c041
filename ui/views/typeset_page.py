"""A page of Markdown, whose equations matplotlib renders on a background thread."""

import re
import threading

from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QImage, QTextCursor, QTextDocument
from PySide6.QtWidgets import QFrame, QTextBrowser

from cogsim.ui.shell.theme import Theme

EQUATION = re.compile(r"^\$\$(.+)\$\$$", re.MULTILINE)


class TypesetPage(QTextBrowser):
    """Shows Markdown in which an equation stands alone on its line. Each appears as "…" until its image is ready."""

    _typeset = Signal(object)  # carries rendered equations from their thread to the window's

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__()
        self._theme = theme
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAcceptDrops(False)
        self.setOpenLinks(False)
        self.setAccessibleName(name)
        self.document().setIndentWidth(16)
        self.document().setDocumentMargin(1)
        self.text = ""
        self._typesetting = False
        self._equations: dict[tuple[str, str], QImage] = {}  # by TeX source and colour; empty until rendered
        self._threads: list[threading.Thread] = []
        self._typeset.connect(self._store_equations)
        theme.changed.connect(self._fill)

    def show_text(self, text: str, typeset: bool = True) -> None:
        """Show this Markdown. With `typeset=False` no more equations are rendered, and matplotlib is not loaded."""
        is_new = text != self.text
        if is_new or (typeset and not self._typesetting):
            self.text, self._typesetting = text, typeset
            self._fill()
        if is_new:
            self.verticalScrollBar().setValue(0)

    def finish(self) -> None:
        """Wait for the threads that are rendering equations to end."""
        for thread in self._threads:
            thread.join()

    def _fill(self) -> None:
        """Fill the page with the text and the equations that are ready, and start rendering the others."""
        text = self.text
        ink = self._theme.colours["ink"]
        document = self.document()
        keys = [(tex, ink) for tex in EQUATION.findall(text)]
        scrolled = self.verticalScrollBar().value()
        wanted = [key for key in keys if self._typesetting and key not in self._equations]
        self._equations |= dict.fromkeys(wanted, QImage())
        links = iter(
            "…" if self._equations.get(key, QImage()).isNull() else f"![equation](equation:{index})"
            for index, key in enumerate(keys)
        )
        document.setMarkdown(EQUATION.sub(lambda _: next(links), text))
        for index, key in enumerate(keys):
            document.addResource(
                QTextDocument.ResourceType.ImageResource, QUrl(f"equation:{index}"), self._equations.get(key, QImage())
            )
        document.markContentsDirty(0, document.characterCount())
        self.moveCursor(QTextCursor.MoveOperation.Start)
        self.verticalScrollBar().setValue(scrolled)
        if wanted:
            self._threads.append(
                threading.Thread(target=self._render_equations, args=(wanted, self.devicePixelRatioF()))
            )
            self._threads[-1].start()

    def _render_equations(self, wanted: list[tuple[str, str]], density: float) -> None:
        """Render equations, each given as its TeX source and colour, to PNG images on a background thread."""
        from cogsim.figures.export.rendering import render_equation

        self._typeset.emit({key: (render_equation(*key, dpi=96 * density), density) for key in wanted})

    def _store_equations(self, typeset: dict[tuple[str, str], tuple[bytes, float]]) -> None:
        """Store the equations that have been rendered, and redraw the page with them."""
        for key, (png, density) in typeset.items():
            self._equations[key] = QImage.fromData(png)
            self._equations[key].setDevicePixelRatio(density)
        self._fill()
