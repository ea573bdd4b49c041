"""The tile that stands for one model or example on the start page, or for one replication in their gallery."""

from pathlib import Path
from typing import Any, Protocol

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QIcon, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from cogsim.resources import FOLDER
from cogsim.ui.shell.theme import SMALL_FONT_SCALE, Theme
from cogsim.ui.widgets import shortened_to_fit, tooltip

THUMBNAIL_SIZE = QSize(180, 76)
MARGIN = 8  # pixels
DESCRIPTION_LINES = 4  # lines of description under the title


class Pictured(Protocol):
    """What a tile stands for, such as a model, an example or a replication."""

    @property
    def title(self) -> str: ...

    @property
    def about(self) -> str: ...

    @property
    def citation(self) -> str: ...

    @property
    def thumbnail(self) -> Path:
        """The file of its picture in the light theme."""


def thumbnail_path(shown: Pictured, dark: bool) -> Path:
    """Return the path of a tile's picture, in the light or the dark theme."""
    return shown.thumbnail.with_stem(f"{shown.thumbnail.stem}-dark") if dark else shown.thumbnail


class Tile(QAbstractButton):
    """A button that shows the picture, title and description of `hit`, which is `Pictured`."""

    def __init__(self, hit: Any, theme: Theme) -> None:
        super().__init__()
        self.hit = hit
        self._theme = theme
        self._icons: dict[bool, QIcon] = {}
        self.setAccessibleName(hit.title)
        self.setAccessibleDescription(hit.about)
        self.setToolTip(tooltip(f"{hit.about} {hit.citation}."))
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def _fonts(self) -> tuple[QFont, QFont]:
        """Return the fonts of the title and of the description."""
        bold = self.font()
        small = self.font()
        bold.setBold(True)
        small.setPointSizeF(SMALL_FONT_SCALE * small.pointSizeF())
        return bold, small

    def sizeHint(self) -> QSize:
        title, line = (QFontMetrics(font).lineSpacing() for font in self._fonts())
        return THUMBNAIL_SIZE + QSize(2 * MARGIN, 2 * MARGIN + 5 + title + DESCRIPTION_LINES * line)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = self._theme.colours
        dark = self._theme.dark
        bold, small = self._fonts()
        if dark not in self._icons:
            path = thumbnail_path(self.hit, dark)
            self._icons[dark] = QIcon(str(path if path.exists() else FOLDER / "icon.svg"))
        inside = self.rect().adjusted(MARGIN, MARGIN, -MARGIN, -MARGIN)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            edge = "accent" if self.hasFocus() or self.underMouse() else "faint"
            painter.setPen(QPen(QColor(colours[edge]), 2 if self.hasFocus() else 1))
            painter.setBrush(QColor(colours["paper"]))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 5, 5)
            self._icons[dark].paint(painter, QRect(inside.topLeft(), QSize(inside.width(), THUMBNAIL_SIZE.height())))
            inside.setTop(inside.top() + THUMBNAIL_SIZE.height() + 4)
            painter.setFont(bold)
            painter.setPen(QColor(colours["ink"]))
            title_area = painter.drawText(inside, Qt.TextFlag.TextWordWrap, self.hit.title)
            inside.setTop(title_area.bottom() + 2)
            painter.setFont(small)
            painter.setPen(QColor(colours["muted"]))
            painter.drawText(
                inside, Qt.TextFlag.TextWordWrap, shortened_to_fit(self.hit.about, inside, painter.fontMetrics())
            )
