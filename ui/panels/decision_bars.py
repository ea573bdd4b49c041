"""A decision's numbers as bars: a row for each option, and a column for each term, such as the prior."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from cogsim.engine.decision import Decision, format_number, tied_with
from cogsim.engine.reporting.arithmetic import columns_with_bars, heading_of
from cogsim.figures import Matrix
from cogsim.figures.marks import Tone
from cogsim.ui.shell.theme import SMALL_FONT_SCALE, Theme

Align = Qt.AlignmentFlag
MAX_ROWS = 8  # of more options than this, the most probable are drawn, and the table has them all
MAX_NAME_SHARE = 0.36  # of the width, for the options' names
PICTURE_SHARE = 0.24  # likewise, for their pictures
MIN_COLUMN_LETTERS = 8  # columns share the width by the lengths of their headings, but none counts as shorter
PROBABILITIES = ("prior", "posterior", "chance", "response")  # a bar of one of these columns is full at 1
BAYES_SIGNS = {1: "×", 2: "→"}  # before the likelihood and before the posterior


class DecisionBars(QWidget):
    """Draws the bars, in the colours of the options' clusters or features, and reports the option under the mouse."""

    clicked = Signal(int)
    pointed_at = Signal(object)  # the index of an option, or None

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.decision: Decision | None = None
        self.rows: list[int] = []  # the options that are drawn
        self.lit: Sequence[int] = ()  # those that are highlighted
        self._pointed: int | None = None
        self.setMouseTracking(True)
        self.setAccessibleName("Options of this decision, as bars")

    @property
    def _row_height(self) -> int:
        return self.fontMetrics().height() + round(4 * self._theme.zoom)

    def show_decision(self, decision: Decision) -> None:
        self.decision = decision
        self.rows = options_to_draw(decision)
        has_more = len(self.rows) < len(decision.options)
        self.setFixedHeight(self._row_height * (1 + len(self.rows) + has_more))
        self.setAccessibleDescription(str(decision))
        self.update()

    def light_up(self, options: Sequence[int]) -> None:
        self.lit = options
        self.update()

    def row_of(self, option: int) -> QRectF:
        return QRectF(0, self._row_height * (1 + self.rows.index(option)), self.width(), self._row_height)

    def _option_at(self, event: QMouseEvent) -> int | None:
        return next((option for option in self.rows if self.row_of(option).contains(event.position())), None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (option := self._option_at(event)) != self._pointed:
            self._pointed = option
            self.pointed_at.emit(option)

    def leaveEvent(self, event: QEvent) -> None:
        self._pointed = None
        self.pointed_at.emit(None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (option := self._option_at(event)) is not None:
            self.clicked.emit(option)

    def paintEvent(self, event: QPaintEvent) -> None:
        if (decision := self.decision) is None:
            return
        names = {option: name_with_marks(decision, option) for option in self.rows}
        widest = max(map(self.fontMetrics().horizontalAdvance, names.values())) + self._row_height / 2
        name_width = PICTURE_SHARE * self.width() if decision.pictures else min(widest, MAX_NAME_SHARE * self.width())
        columns = columns_with_bars(decision)
        lengths = np.array([max(len(heading_with_sign(decision, column)), MIN_COLUMN_LETTERS) for column in columns])
        widths = (self.width() - name_width) * lengths / lengths.sum()
        with QPainter(self) as painter:
            for option, name in names.items():
                self._paint_name(painter, decision, option, name, name_width)
            small = QFont(self.font())
            small.setPointSizeF(small.pointSizeF() * SMALL_FONT_SCALE)
            painter.setFont(small)
            for column, left, width in zip(columns, name_width + widths.cumsum() - widths, widths, strict=True):
                self._paint_column(painter, decision, column, left, width)
            if left_out := len(decision.options) - len(self.rows):
                foot = QRectF(2, self.height() - self._row_height, self.width(), self._row_height)
                painter.setPen(QColor(self._theme.colours["muted"]))
                painter.drawText(foot, Align.AlignVCenter, f"and {left_out:,} more in the table")

    def _paint_name(self, painter: QPainter, decision: Decision, option: int, name: str, width: float) -> None:
        """Paint a row's background, and the option's picture or else its name."""
        row, colours = self.row_of(option), self._theme.colours
        if option == decision.chosen:
            painter.fillRect(row, QColor(colours["tint"]))
        if option in self.lit:
            painter.setPen(QColor(colours["ink"]))
            painter.drawRect(row.adjusted(0, 0, -1, -1))
        box = QRectF(2, row.top() + 2, width - 6, row.height() - 4)
        if option < len(decision.pictures) and decision.pictures[option].size:
            pixels = np.ascontiguousarray(self._theme.palette.pixels(Matrix(decision.pictures[option], "ids")))
            painter.drawImage(box, QImage(pixels.data, pixels.shape[1], len(pixels), QImage.Format.Format_RGBA8888))
        else:
            painter.setPen(QColor(colours["ink"]))
            text = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, int(box.width()) + 2)
            painter.drawText(box, Align.AlignVCenter | Qt.TextFlag.TextDontClip, text)

    def _paint_column(self, painter: QPainter, decision: Decision, column: int, left: float, width: float) -> None:
        """Paint one term's heading, and its bar and number for each option. Negative values reach to the left."""
        name, values = decision.columns[column], decision.table[:, column]
        heading = heading_with_sign(decision, column)
        painter.setPen(QColor(self._theme.colours["muted"]))
        painter.drawText(
            QRectF(left, 0, width, self._row_height), Align.AlignVCenter | Qt.TextFlag.TextDontClip, heading
        )
        finite = np.nan_to_num(values[self.rows], posinf=0, neginf=0)
        low, high = min(finite.min(), 0), max(finite.max(), 1 if name in PROBABILITIES else 0)
        is_whole = bool((values == values.round()).all())
        for option, value in zip(self.rows, finite, strict=True):
            row = self.row_of(option)
            track = QRectF(left, row.top() + 2, width - 5, row.height() - 4)
            start, end = ((each - low) / ((high - low) or 1) * track.width() for each in sorted((0, value)))
            group: Tone | None = decision.groups[option] if decision.groups else "accent"
            colour = QColor(self._theme.palette.colour("muted" if group is None else group))
            colour.setAlphaF(0.08)
            painter.fillRect(track, colour)
            colour.setAlphaF(0.6)  # pale enough for the number to be read on it
            painter.fillRect(QRectF(left + start, track.top(), end - start, track.height()), colour)
            painter.setPen(QColor(self._theme.colours["ink"]))
            number = format_number(values[option], is_whole)
            painter.drawText(track.adjusted(0, -2, -2, 2), Align.AlignRight | Align.AlignVCenter, number)


def heading_with_sign(decision: Decision, column: int) -> str:
    sign = BAYES_SIGNS.get(column, "") if decision.is_bayes_rule else ""
    return f"{sign} {heading_of(decision.columns[column]).removeprefix('relative ')}".strip()


def options_to_draw(decision: Decision) -> list[int]:
    """Return the indices of all the options or, if they are many, of the chosen one, the last and the most probable."""
    count = len(decision.options)
    if count <= MAX_ROWS:
        return list(range(count))
    size = np.abs(decision.table[:, 2 if decision.is_bayes_rule else columns_with_bars(decision)[-1]])
    # The last option is often a new cluster, so it is kept as well as the chosen one.
    size[[count - 1, count - 1 if decision.chosen is None else decision.chosen]] = np.inf
    return sorted(np.argsort(-size, kind="stable")[: MAX_ROWS - 1].tolist())


def name_with_marks(decision: Decision, option: int) -> str:
    """Return an option's name, with a tick if it was chosen, and a note if it ties for the most probable."""
    name = f"{decision.options[option]} ✓" if option == decision.chosen else decision.options[option]
    if decision.is_bayes_rule:
        posterior = decision.table[:, 2]
        if int(posterior.argmax()) in (tied := [option, *tied_with(posterior, option)]) and len(tied) > 1:
            return f"{name} (tie)"
    return name
