"""The preview of a figure's page, on which the user clicks words to rewrite them, drags panels and places notes."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QApplication, QWidget

from cogsim.figures.figure import Axis
from cogsim.figures.palette import LIGHT
from cogsim.figures.style import Annotation, AnnotationKind
from cogsim.session.figure_edits import with_legend_text, with_words
from cogsim.ui.figures.link import FigureLink
from cogsim.ui.figures.words import WordsEditor

if TYPE_CHECKING:
    from cogsim.figures.export.rendering import Target
    from cogsim.figures.export.typesetting import Box

Cursor = Qt.CursorShape
MARGIN = 14  # pixels around the page
REACH = 2.5  # how near to a text or a line a click must be, in printer's points
HEADINGS = {
    "title": "Title",
    "caption": "Subtitle",
    "xlabel": "Label of the horizontal axis",
    "ylabel": "Label of the vertical axis",
    "keylabel": "Label of the colour bar",
}


class PageView(QWidget):
    """Shows the page in its middle. While `tool` is set, a click or a drag on a plot adds that kind of annotation."""

    tool_used = Signal()

    def __init__(self, link: FigureLink, window: QWidget) -> None:
        super().__init__()
        self._link = link
        self.tool: AnnotationKind | None = None
        self.words = WordsEditor(window)
        self._image = QImage()
        self._hovered: Target | None = None
        self._pressed_at: QPointF | None = None
        self._dragged_to: QPointF | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setAccessibleName("Preview")
        link.changed.connect(self._show_figure)

    def _show_figure(self) -> None:
        self._image, self._hovered = QImage(), None
        if shown := self._link.shown:
            rows, columns, _ = shown.preview.pixels.shape
            self._image = QImage(shown.preview.pixels.data, columns, rows, QImage.Format.Format_RGBA8888).copy()
            self._image.setDevicePixelRatio(self.devicePixelRatioF())
        self.setMinimumSize((self._image.deviceIndependentSize() + QSizeF(2 * MARGIN, 2 * MARGIN)).toSize())
        self.update()

    @property
    def page_rect(self) -> QRectF:
        size = self._image.deviceIndependentSize()
        return QRectF(QPointF((self.width() - size.width()) // 2, (self.height() - size.height()) // 2), size)

    @property
    def _pixels_per_point(self) -> float:
        return self._link.shown.dpi / 72 / self.devicePixelRatioF() if self._link.shown else 1.0

    def rect_of(self, box: "Box") -> QRectF:
        """Return where a box of the page lies in this widget."""
        return QRectF(*(self._pixels_per_point * each for each in box)).translated(self.page_rect.topLeft())

    def _on_page(self, position: QPointF) -> tuple[float, float]:
        point = position - self.page_rect.topLeft()
        return point.x() / self._pixels_per_point, point.y() / self._pixels_per_point

    def _target_at(self, position: QPointF) -> "Target | None":
        targets = self._link.shown.preview.targets if self._link.shown and not self.tool else ()
        near = [each for each in targets if each.box.contains(*self._on_page(position), REACH)]
        return min(
            near,
            key=lambda each: (not each.box.contains(*self._on_page(position)), each.box.width * each.box.height),
            default=None,
        )

    def _panel_at(self, position: QPointF) -> int | None:
        cells = self._link.shown.preview.cells if self._link.shown else ()
        return next((index for index, cell in enumerate(cells) if cell.contains(*self._on_page(position), REACH)), None)

    def _in_data_units(self, position: QPointF, panel: int) -> tuple[float, float]:
        assert self._link.shown is not None
        preview = self._link.shown.preview
        box, figure, (x, y) = preview.axes[panel], preview.plots[panel].figure, self._on_page(position)
        return rounded_value(figure.x, (x - box.left) / box.width), rounded_value(
            figure.y, (box.bottom - y) / box.height
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self._link.shown
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().mid())
            if shown is None:
                return
            painter.drawImage(self.page_rect.topLeft(), self._image)
            accent, cells = QColor(LIGHT.colour("accent")), shown.preview.cells
            painter.setPen(QPen(accent, 1, Qt.PenStyle.DotLine))
            if len(cells) > 1:
                painter.drawRect(self.rect_of(cells[self._link.selected]).adjusted(0, 0, -1, -1))
            painter.setPen(QPen(accent, 1))
            accent.setAlpha(40)
            painter.setBrush(accent)
            if self._hovered and not self._dragged_to:
                painter.drawRect(self.rect_of(self._hovered.box).adjusted(-2, -2, 2, 2))
            if self._pressed_at and self._dragged_to:
                target = self._target_at(self._pressed_at)
                if self.tool:
                    painter.drawLine(QLineF(self._pressed_at, self._dragged_to))
                elif target and target.role == "annotation":
                    painter.drawRect(self.rect_of(target.box).translated(self._dragged_to - self._pressed_at))
                elif (panel := self._panel_at(self._dragged_to)) is not None and len(cells) > 1:
                    painter.drawRect(self.rect_of(cells[panel]))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.words.commit()
        if event.button() == Qt.MouseButton.LeftButton and self._link.shown:
            self._pressed_at = event.position()
            if (panel := self._panel_at(event.position())) is not None:
                self._link.select(panel)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position()
        if self._pressed_at and (position - self._pressed_at).manhattanLength() >= QApplication.startDragDistance():
            self._dragged_to = position
        self._hovered = self._target_at(position)
        over_text = Cursor.SizeAllCursor if self._hovered and self._hovered.role == "annotation" else Cursor.IBeamCursor
        self.setCursor(Cursor.CrossCursor if self.tool else over_text if self._hovered else Cursor.ArrowCursor)
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._hovered = None
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        start, end = self._pressed_at, self._dragged_to and event.position()
        self._pressed_at = self._dragged_to = None
        self.update()
        if start is None:
            return
        target, panel = self._target_at(start), self._panel_at(start)
        if self.tool and panel is not None:
            self._add_annotation(self.tool, panel, start, end)
        elif target and not end:
            self._rewrite(target)
        elif end and target and target.role == "annotation":
            self._move_annotation(target, start, end)
        elif end and panel is not None and (new_place := self._panel_at(end)) not in (None, panel):
            self._link.edit(
                "move a panel", lambda figure: figure.with_panel_moved(panel, new_place or 0), selects=new_place
            )

    def _add_annotation(self, kind: AnnotationKind, panel: int, start: QPointF, end: QPointF | None) -> None:
        """Add an annotation, and ask for its words. An arrow that was only clicked points there from above."""
        if kind == "arrow" and end is None:
            start, end = start + QPointF(28, -28), start
        (x, y), (to_x, to_y) = self._in_data_units(start, panel), self._in_data_units(end or start, panel)
        annotation = Annotation(kind=kind, x=x, y=y, text="Note" if kind == "note" else "")
        if kind == "arrow":
            annotation = annotation.changed(to_x=to_x, to_y=to_y)
        index = len(self._link.panel.style.annotations)
        self._link.edit_style(f"add the {kind}", lambda style: style.with_annotation(index, annotation))
        self.tool_used.emit()
        self._rewrite_annotation(panel, index, annotation)
        self._place_words(QRectF(start, end or start).normalized().adjusted(0, -10, 0, 10))

    def _move_annotation(self, target: "Target", start: QPointF, end: QPointF) -> None:
        """Move an annotation with the mouse. Of an arrow, only the end that is nearer to where it was grasped moves."""
        assert self._link.shown is not None and target.panel is not None
        index, preview = int(target.key), self._link.shown.preview
        annotation = self._link.shown.composition.panels[target.panel].style.annotations[index]
        figure, box = preview.plots[target.panel].figure, self.rect_of(preview.axes[target.panel])

        def position_of(names: tuple[str, str]) -> QPointF:
            x, y = (getattr(annotation, name) for name in names)
            return box.bottomLeft() + QPointF(
                box.width() * figure.x.share_along(x), -box.height() * figure.y.share_along(y)
            )

        ends = [("x", "y"), ("to_x", "to_y")] if annotation.kind == "arrow" else [("x", "y")]
        names = min(ends, key=lambda each: (position_of(each) - start).manhattanLength())
        place = self._in_data_units(position_of(names) + end - start, target.panel)
        moved = annotation.changed(**dict(zip(names, place, strict=True)))
        self._link.select(target.panel)
        self._link.edit_style(f"move the {annotation.kind}", lambda style: style.with_annotation(index, moved))

    def _rewrite(self, target: "Target") -> None:
        """Open the box for words on the text that was clicked."""
        link, panel, role = self._link, target.panel, target.role
        assert link.shown is not None
        composition = link.shown.composition
        if role == "legend":
            self._rewrite_legend_entry(str(target.key), panel)
        elif panel is None:

            def keep_title(text: str | None) -> None:
                link.edit("rewrite the title", lambda figure: replace(figure, title=text or ""))

            self.words.open("Title of the figure", composition.title, "Remove", keep_title)
        elif role == "annotation":
            self._rewrite_annotation(
                panel, int(target.key), composition.panels[panel].style.annotations[int(target.key)]
            )
        else:

            def keep(text: str | None) -> None:
                link.edit("rewrite words", lambda figure: with_words(figure, panel, role, text))

            self.words.open(HEADINGS[role], link.shown.preview.plots[panel].words[role], "Reset", keep)
        self._place_words(self.rect_of(target.box))

    def _rewrite_legend_entry(self, old: str, panel: int | None) -> None:
        """Rewrite an entry of one panel's legend, or of the shared one. Empty words drop it."""

        def keep(text: str | None) -> None:
            self._link.edit("rewrite the legend", lambda figure: with_legend_text(figure, panel, old, text))

        self.words.open("Entry of the legend", old, "Reset", keep)

    def _rewrite_annotation(self, panel: int, index: int, annotation: Annotation) -> None:
        def keep(text: str | None) -> None:
            is_removed = text is None or (annotation.kind == "note" and not text)
            new = None if is_removed else annotation.changed(text=text)
            description = f"{'remove' if is_removed else 'rewrite'} the {annotation.kind}"
            self._link.edit(
                description, lambda figure: figure.with_styles([panel], lambda style: style.with_annotation(index, new))
            )

        self.words.open(f"Words of the {annotation.kind}", annotation.text, "Remove", keep)

    def _place_words(self, beside: QRectF) -> None:
        """Put the box for words under a part of the page or, if there is no room, above it."""
        window, size = self.window(), self.words.size()
        below, above = (self.mapTo(window, QPointF(beside.center().x(), y)) for y in (beside.bottom(), beside.top()))
        left = max(min(below.x() - size.width() / 2, window.width() - size.width() - 4), 4)
        fits_below = below.y() + size.height() + 8 < window.height()
        self.words.move(round(left), round(below.y() + 6 if fits_below else above.y() - size.height() - 6))


def rounded_value(axis: Axis, share: float) -> float:
    """Return the value this far along an axis, or at its end, with no more digits than a mouse can point to."""
    share = min(max(share, 0.0), 1.0)
    precision = abs(axis.value_at(share + 0.01) - axis.value_at(share))
    return round(axis.value_at(share), -math.floor(math.log10(precision))) + 0.0
