"""Items under the mouse, in any view: a click selects, a drag moves to another cluster, a double click flips."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent

from cogsim.figures import Line, probe
from cogsim.figures.probe import Pair
from cogsim.ui.editors.stimuli import Stimuli
from cogsim.ui.views.canvas import Canvas

if TYPE_CHECKING:
    from cogsim.ui.shell.interventions import Debugger

SLOP = 5  # pixels, within which a press and a release are a click
Kind = QEvent.Type


class ItemHandler(QObject):
    """It stands aside while a drawing tool is in hand."""

    told = Signal(str)

    def __init__(self, canvas: Canvas, debugger: "Debugger", stimuli: Stimuli) -> None:
        super().__init__(canvas)
        self._canvas, self._debugger, self._stimuli = canvas, debugger, stimuli
        self._item: int | None = None
        self._pressed: tuple[QPointF, Pair] | None = None
        canvas.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent) or self._canvas.grabbing or not self._canvas.figure:
            return False
        if event.type() in (Kind.MouseButtonPress, Kind.MouseButtonDblClick):
            return self._canvas.inside(event) and self._press(event)
        if self._pressed is None:
            return False
        (point, start), place = self._pressed, self._canvas.place(event)
        moved = (event.position() - point).manhattanLength() > SLOP
        carried = self._item if moved and self._canvas.figure.live and self._debugger.by_hand == "move" else None
        cluster = (
            None if carried is None else probe.group_near(self._canvas.figure, place, self._canvas.pixel(), carried)
        )
        if event.type() == Kind.MouseButtonRelease:
            self._pressed = None
            self._canvas.show_overlay([])
            self.told.emit("")
            if carried is not None and self._canvas.inside(event):
                self._debugger.alter(carried, cluster)
            elif self._item is None and not moved:
                self._debugger.select(None)
        elif carried is not None:
            x, y = np.transpose([start, place])
            self._canvas.show_overlay([Line(x, y, 3, tone="muted" if cluster is None else cluster)])
            self.told.emit(f"Let go to move it to {'a new cluster' if cluster is None else f'cluster {cluster + 1}'}")
        return self._item is not None

    def _press(self, event: QMouseEvent) -> bool:
        figure, place = self._canvas.figure, self._canvas.place(event)
        assert figure is not None
        if event.button() == Qt.MouseButton.LeftButton and (edit := probe.edit_at(figure, place, self._canvas.pixel())):
            if len(edited := edit(self._stimuli.table)) > len(self._stimuli.table):
                self._stimuli.select(None)  # so that the new row, the last, comes into sight
            self._stimuli.commit("a click in the view", edited)
            return True
        item, part = probe.item_at(figure, place, self._canvas.pixel()), probe.part_at(figure, place)
        if item is not None:
            self._canvas.setFocus()
            self._debugger.select(item)
        if event.button() == Qt.MouseButton.RightButton and item is not None:
            self._debugger.offer_menu(event.globalPosition().toPoint())
        elif event.type() == Kind.MouseButtonDblClick and item is not None and part is not None:
            self._debugger.alter(item, part)
        elif event.button() == Qt.MouseButton.LeftButton:
            self._item, self._pressed = item, (event.position(), place)
        return item is not None
