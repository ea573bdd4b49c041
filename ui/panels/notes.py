"""The panel that shows a model's notes."""

from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from cogsim.engine.examples import notes_page
from cogsim.engine.protocol import Model
from cogsim.lessons.demonstration import LINK_SCHEME
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.typeset_page import TypesetPage
from cogsim.ui.widgets import column


class NotesPanel(QFrame):
    """Shows the Markdown notes of a model, whose links are things to try."""

    link_chosen = Signal(str, object)  # the link to a thing to try, and the model whose notes it is in

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.page = TypesetPage(theme, "Notes")
        self.page.anchorClicked.connect(self._follow)
        self.setLayout(column(self.page, margin=3))
        self._model: Model | None = None
        self._may_typeset = False

    def showEvent(self, event: QShowEvent) -> None:
        if self._model and self._may_typeset:
            self.show_model(self._model)

    def show_model(self, model: Model, typeset: bool = True) -> None:
        """Show this model's notes. Their equations are rendered once the panel is visible.

        That loads matplotlib, which would slow a model that is starting. Pass `typeset=False` to leave them until a
        later call.
        """
        text = self.page.text if model is self._model else notes_page(model)
        self._model, self._may_typeset = model, typeset
        self.page.show_text(text, typeset and self.isVisible())

    def _follow(self, url: QUrl) -> None:
        if (link := url.toString(QUrl.ComponentFormattingOption.FullyEncoded)).startswith(LINK_SCHEME):
            self.link_chosen.emit(link, self._model)
