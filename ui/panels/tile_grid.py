"""A grid of tiles, as on the start page and in the gallery of replications."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea, QWidget

from cogsim.ui.panels.tile import MARGIN, THUMBNAIL_SIZE, Pictured, Tile
from cogsim.ui.shell.theme import Theme
from cogsim.ui.widgets import label

Key = Qt.Key
GAP = 8  # pixels between tiles


class TileGrid(QScrollArea):
    """A scrolling grid of tiles in groups under headings. The arrow keys move among the tiles."""

    chosen = Signal(object)  # the model, example or replication whose tile was clicked
    left_upwards = Signal()  # the Up key was pressed in the top row

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._columns = 0
        self._groups: Mapping[str, Sequence[Pictured]] = {}
        self.rows: list[list[Tile]] = []
        self.headings: dict[str, QWidget] = {}
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @property
    def tiles(self) -> list[Tile]:
        return [tile for row in self.rows for tile in row]

    def show_groups(self, groups: Mapping[str, Sequence[Pictured]]) -> None:
        """Replace the grid's contents with these groups, each of which has a heading and its models or examples."""
        self._groups = groups
        self._columns = self._columns_that_fit()
        self.rows = []
        self.headings = {heading: label(heading, "subject", wrap=True) for heading in groups}
        page = QWidget()
        grid = QGridLayout()
        page.setLayout(grid)
        grid.setContentsMargins(0, 0, GAP, GAP)
        grid.setSpacing(GAP)
        for heading, hits in groups.items():
            self.headings[heading].setContentsMargins(2, GAP, 0, 0)
            grid.addWidget(self.headings[heading], grid.rowCount(), 0, 1, self._columns)
            for first in range(0, len(hits), self._columns):
                self.rows.append([Tile(hit, self._theme) for hit in hits[first : first + self._columns]])
                grid_row = grid.rowCount()
                for column, tile in enumerate(self.rows[-1]):
                    tile.clicked.connect(partial(self._choose, tile.hit))
                    tile.installEventFilter(self)
                    grid.addWidget(tile, grid_row, column)
        for column in range(self._columns):
            grid.setColumnStretch(column, 1)
        grid.setRowStretch(grid.rowCount(), 1)
        if old := self.takeWidget():  # it is deleted later, as one of its tiles may still be handling a click
            old.deleteLater()
        self.setWidget(page)

    def go_to(self, tile: Tile) -> None:
        """Focus a tile, and scroll so that it and any heading just above it are visible."""
        tile.setFocus()
        self.ensureWidgetVisible(tile, 0, 4 * GAP + 2 * self.fontMetrics().height())

    def scroll_to(self, heading: str) -> None:
        self.verticalScrollBar().setValue(self.headings[heading].y())

    def _choose(self, hit: Pictured) -> None:
        self.chosen.emit(hit)

    def _columns_that_fit(self) -> int:
        """Return how many columns of tiles fit in the current width."""
        return max(1, (self.width() - 20) // (THUMBNAIL_SIZE.width() + 2 * MARGIN + GAP))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._columns_that_fit() != self._columns:
            self.show_groups(self._groups)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Make Tab leave the whole grid at once, rather than visit each tile in turn."""
        for tile in self.tiles:
            tile.setFocusPolicy(Qt.FocusPolicy.StrongFocus if tile.hasFocus() else Qt.FocusPolicy.ClickFocus)
        return super().focusNextPrevChild(forwards)

    def eventFilter(self, tile: QObject, event: QEvent) -> bool:
        """Move among the tiles with the arrow keys, and choose one with Enter."""
        if not (isinstance(tile, Tile) and isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress):
            return super().eventFilter(tile, event)
        row = next(index for index, each in enumerate(self.rows) if tile in each)
        if along := {Key.Key_Left: -1, Key.Key_Right: 1}.get(Key(event.key())):
            self.go_to(self.tiles[min(max(self.tiles.index(tile) + along, 0), len(self.tiles) - 1)])
        elif event.key() == Key.Key_Up and row == 0:
            self.left_upwards.emit()
        elif down := {Key.Key_Up: -1, Key.Key_Down: 1}.get(Key(event.key())):
            other = self.rows[min(row + down, len(self.rows) - 1)]
            self.go_to(other[min(self.rows[row].index(tile), len(other) - 1)])
        elif event.key() in (Key.Key_Return, Key.Key_Enter):
            tile.click()
        else:
            return False
        return True
