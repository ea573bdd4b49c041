"""The legend under a figure on screen."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from cogsim.figures import Figure, Line, Mark, Points
from cogsim.figures.palette import Palette
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.axes import FONT_PIXELS
from cogsim.ui.widgets import set_text_or_hide


class Legend(QLabel):
    """A figure's legend, which lists its labelled points, lines and shapes, each beside a symbol in its colour."""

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
        """Show the figure's legend, or hide the label if there is nothing to list."""
        self._figure = figure
        entries = ""
        if figure:
            entries = " &nbsp; ".join(legend_entry(mark, self._theme.palette) for mark in figure.legend)
            if not entries and figure.canvas:
                entries = "&nbsp;"  # keep an empty line, so that the first entry does not shift a drawing
        font_size = round(FONT_PIXELS * self._theme.zoom)
        set_text_or_hide(self, f"<span style='font-size: {font_size}px'>{entries}</span>" if entries else "")

    def _restyle(self) -> None:
        self.show_key(self._figure)


def legend_entry(mark: Mark, palette: Palette) -> str:
    """Return the HTML for one entry in a legend, such as a line or a set of points: a coloured symbol and its label."""
    if isinstance(mark, Points):
        glyph = "○" if mark.hollow else "●"
        opacity = 1.0
    elif isinstance(mark, Line):
        glyph = "╌╌" if mark.dashed else "━━"
        opacity = 1.0
    else:
        glyph = "■"
        opacity = max(getattr(mark, "opacity", 1.0), 0.35)
    colour = f"#{round(255 * opacity):02x}{palette.colour(mark.tone)[1:]}"
    return f"<span style='color: {colour}'>{glyph}</span>&nbsp;{escape(mark.label).replace(' ', '&nbsp;')}"
