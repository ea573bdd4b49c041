"""The panel that frames one figure on screen."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from cogsim.errors import InputError
from cogsim.figures import Figure
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.canvas import Canvas
from cogsim.ui.views.legend import Legend
from cogsim.ui.widgets import Caption, ElidedLabel, column, label, row, set_text_or_hide


class FigureCard(QFrame):
    """A panel that shows a figure with its title, caption and legend, or a message that says why there is none."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.title = ElidedLabel("heading")
        self.caption = Caption()
        self.words = label(wrap=True)
        self.canvas = Canvas(theme)
        self.legend = Legend(theme)
        self.header = row(self.title)
        self.words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.words.hide()
        self.header.setStretch(0, 1)
        layout = column(self.header, self.caption, self.canvas, self.words, self.legend, margin=6, spacing=2)
        layout.setStretch(2, 1)
        layout.setStretch(3, 1)
        self.setLayout(layout)
        self._figure: Figure | None = None
        self._is_bare = False
        self.canvas.hovered.connect(self._hovered)

    def show_content(self, content: Figure | str | InputError, title: str = "", is_bare: bool = False) -> None:
        """Show a figure, or a message or error in its place. A `title`, if given, replaces the figure's own.

        A figure that `is_bare` has no caption or legend, because it shares those with others.
        """
        self._is_bare = is_bare
        figure = self._figure = content if isinstance(content, Figure) else None
        self.canvas.setVisible(figure is not None)
        set_text_or_hide(self.words, "" if figure else str(content))
        if figure and figure is not self.canvas.figure:
            self.canvas.show_figure(figure)
        self.title.setText(title or (figure.title if figure else ""))
        self.legend.show_key(None if is_bare else figure)
        self._hovered("")

    def _hovered(self, text: str) -> None:
        """Show what is under the mouse in place of the caption, or the caption again if `text` is empty."""
        self.caption.show_text(text, self._figure.caption if self._figure and not self._is_bare else "")
