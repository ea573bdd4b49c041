"""Using the mouse on the items in a view: selecting one, dragging it to another cluster, or flipping its features."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent

from cogsim.figures import Line, hit_testing
from cogsim.figures.hit_testing import XY
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.shell.interventions import Interventions
from cogsim.ui.views.canvas import Canvas

CLICK_TOLERANCE = 5  # pixels; a press and a release that are no further apart than this count as a click
EventType = QEvent.Type


class ItemMouseHandler(QObject):
    """Turns mouse events on a view into changes to the run by hand, except while a drawing tool is in use.

    A click selects an item, a right click opens its menu, a drag moves it to another cluster, and a double click flips
    one of its features.
    """

    hint_changed = Signal(str)  # a hint for the pane's caption during a drag, or "" when the drag ends

    def __init__(
        self,
        canvas: Canvas,
        interventions: Interventions,
        stimuli: StimulusDocument,
        is_of_main_run: Callable[[], bool],
    ) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self._interventions = interventions
        self._is_of_main_run = is_of_main_run
        self._stimuli = stimuli
        self._item: int | None = None  # the item on which the button was pressed
        self._pressed: tuple[QPointF, XY] | None = None  # where, in pixels and in the figure's units
        canvas.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent) or self._canvas.drawing_mode or not self._canvas.figure:
            return False
        if event.type() in (EventType.MouseButtonPress, EventType.MouseButtonDblClick):
            return self._canvas.inside(event) and self._press(event)
        if self._pressed is None:
            return False
        pressed_pixel, start = self._pressed
        position = self._canvas.figure_point(event)
        moved = (event.position() - pressed_pixel).manhattanLength() > CLICK_TOLERANCE
        carried = None  # the item that is being dragged
        cluster = None  # the cluster that it is over, or None for a new one
        if self._item is not None and moved and self._canvas.figure.draggable and self._interventions.by_hand == "move":
            carried = self._item
            cluster = hit_testing.cluster_near(self._canvas.figure, position, self._canvas.pixel_size(), carried)
        if event.type() == EventType.MouseButtonRelease:
            self._pressed = None
            self._canvas.show_overlay([])
            self.hint_changed.emit("")
            if carried is not None and self._canvas.inside(event):
                self._interventions.alter(carried, cluster)
            elif self._item is None and not moved:
                self._interventions.select(None)
            return self._item is not None and self._is_of_main_run()  # otherwise the click also selects the run
        elif carried is not None:
            x, y = np.transpose([start, position])
            self._canvas.show_overlay([Line(x, y, 3, tone="muted" if cluster is None else cluster)])
            destination = "a new cluster" if cluster is None else f"cluster {cluster + 1}"
            self.hint_changed.emit(f"Let go to move it to {destination}")
        return self._item is not None

    def _press(self, event: QMouseEvent) -> bool:
        """Handle the press of a mouse button, and return whether it was on an item or edited the stimuli."""
        figure = self._canvas.figure
        position = self._canvas.figure_point(event)
        assert figure is not None
        if event.button() == Qt.MouseButton.LeftButton and (
            edit := hit_testing.edit_at(figure, position, self._canvas.pixel_size())
        ):
            edited = edit(self._stimuli.table)
            if len(edited) > len(self._stimuli.table):
                self._stimuli.select(None)  # so that the views show the new row, which is the last
            self._stimuli.commit("a click in the view", edited)
            return True
        item = hit_testing.item_at(figure, position, self._canvas.pixel_size())
        part = hit_testing.feature_at(figure, position)
        if item is not None:
            self._canvas.setFocus()
            self._interventions.select(item)
        if event.button() == Qt.MouseButton.RightButton and item is not None:
            self._interventions.pop_up_item_menu(event.globalPosition().toPoint())
        elif (
            event.type() == EventType.MouseButtonDblClick
            and item is not None
            and part is not None
            and self._is_of_main_run()
        ):
            self._interventions.alter(item, part)
        elif event.button() == Qt.MouseButton.LeftButton:
            self._item = item
            self._pressed = (event.position(), position)
        return item is not None
