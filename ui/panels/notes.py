"""The panel that shows a model's notes, whose equations matplotlib renders on a background thread."""

import re
import threading

from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QImage, QShowEvent, QTextCursor, QTextDocument
from PySide6.QtWidgets import QFrame, QTextBrowser

from cogsim.engine.examples import notes_page
from cogsim.engine.protocol import Model
from cogsim.lessons.demonstration import LINK_SCHEME
from cogsim.ui.shell.theme import Theme
from cogsim.ui.widgets import column

EQUATION = re.compile(r"^\$\$(.+)\$\$$", re.MULTILINE)


class NotesPanel(QFrame):
    """Shows the Markdown notes of a model. Each equation appears as "…" until its image is ready."""

    link_chosen = Signal(str, object)  # the link to a thing to try, and the model whose notes it is in
    _typeset = Signal(object)  # carries rendered equations from their thread to the window's

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.page = QTextBrowser()
        self._theme = theme
        self.page.setFrameShape(QFrame.Shape.NoFrame)
        self.page.setAcceptDrops(False)
        self.page.setOpenLinks(False)
        self.page.anchorClicked.connect(self._follow)
        self.page.setAccessibleName("Notes")
        self.page.document().setIndentWidth(16)
        self.page.document().setDocumentMargin(1)
        self.setLayout(column(self.page, margin=3))
        self._model: Model | None = None
        self._may_typeset = self._typesetting = False
        self._equations: dict[tuple[str, str], QImage] = {}  # by TeX source and colour; empty until rendered
        self._threads: list[threading.Thread] = []
        self._typeset.connect(self._store_equations)
        theme.changed.connect(self._fill_page)

    def showEvent(self, event: QShowEvent) -> None:
        if self._model and self._may_typeset:
            self.show_model(self._model)

    def show_model(self, model: Model, typeset: bool = True) -> None:
        """Show this model's notes. Their equations are rendered once the panel is visible.

        That loads matplotlib, which would slow a model that is starting. Pass `typeset=False` to leave them until a
        later call.
        """
        self._may_typeset = typeset
        typeset = typeset and self.isVisible()
        is_new_model = model is not self._model
        if is_new_model or (typeset and not self._typesetting):
            self._model = model
            self._typesetting = typeset
            self._fill_page()
        if is_new_model:
            self.page.verticalScrollBar().setValue(0)

    def _follow(self, url: QUrl) -> None:
        if (link := url.toString(QUrl.ComponentFormattingOption.FullyEncoded)).startswith(LINK_SCHEME):
            self.link_chosen.emit(link, self._model)

    def finish(self) -> None:
        """Wait for the threads that are rendering equations to end."""
        for thread in self._threads:
            thread.join()

    def _fill_page(self) -> None:
        """Fill the page with the notes and the equations that are ready, and start rendering the others."""
        if self._model is None:
            return
        text = notes_page(self._model)
        ink = self._theme.colours["ink"]
        document = self.page.document()
        keys = [(tex, ink) for tex in EQUATION.findall(text)]
        scrolled = self.page.verticalScrollBar().value()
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
        self.page.moveCursor(QTextCursor.MoveOperation.Start)
        self.page.verticalScrollBar().setValue(scrolled)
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
        self._fill_page()
