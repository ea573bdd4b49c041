"""A figure with its title, caption and key, or the reason that there is none."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from cogsim.errors import InputError
from cogsim.figures import Figure
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.canvas import Canvas
from cogsim.ui.views.legend import Legend
from cogsim.ui.widgets import Caption, OneLine, column, label, row, say


class Card(QFrame):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.title, self.caption, self.words = OneLine("heading"), Caption(), label(wrap=True)
        self.canvas, self.legend, self.header = Canvas(theme), Legend(theme), row(self.title)
        self.words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.words.hide()
        self.header.setStretch(0, 1)
        layout = column(self.header, self.caption, self.canvas, self.words, self.legend, margin=6, spacing=2)
        layout.setStretch(2, 1)
        layout.setStretch(3, 1)
        self.setLayout(layout)
        self._figure: Figure | None = None
        self.canvas.hovered.connect(self._hovered)

    def show_content(self, content: Figure | str | InputError, title: str = "") -> None:
        figure = self._figure = content if isinstance(content, Figure) else None
        self.canvas.setVisible(figure is not None)
        say(self.words, "" if figure else str(content))
        if figure and figure is not self.canvas.figure:
            self.canvas.show_figure(figure)
        self.title.setText(title or (figure.title if figure else ""))
        self.legend.show_key(figure)
        self._hovered("")

    def _hovered(self, text: str) -> None:
        self.caption.show_text(text, self._figure.caption if self._figure else "")
