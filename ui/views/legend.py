"""The key under a figure on screen."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from cogsim.figures import Figure, Line, Mark, Points
from cogsim.figures.palette import Palette
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.axes import FONT_PIXELS
from cogsim.ui.widgets import say


class Legend(QLabel):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._figure: Figure | None = None
        self.setProperty("role", "muted")
        self.setWordWrap(True)
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        theme.changed.connect(self._restyle)

    def show_key(self, figure: Figure | None) -> None:
        self._figure = figure
        entries = " &nbsp; ".join(entry(mark, self._theme.palette) for mark in (figure.legend if figure else ()))
        entries = entries or "&nbsp;" * bool(figure and figure.canvas)  # or the first entry would move a drawing
        say(self, entries and f"<span style='font-size: {round(FONT_PIXELS * self._theme.zoom)}px'>{entries}</span>")

    def _restyle(self) -> None:
        self.show_key(self._figure)


def entry(mark: Mark, palette: Palette) -> str:
    if isinstance(mark, Points):
        glyph, opacity = "○" if mark.hollow else "●", 1.0
    elif isinstance(mark, Line):
        glyph, opacity = "╌╌" if mark.dashed else "━━", 1.0
    else:
        glyph, opacity = "■", max(getattr(mark, "opacity", 1.0), 0.35)
    colour = f"#{round(255 * opacity):02x}{palette.colour(mark.tone)[1:]}"
    return f"<span style='color: {colour}'>{glyph}</span>&nbsp;{escape(mark.label).replace(' ', '&nbsp;')}"
