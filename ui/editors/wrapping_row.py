"""A row of controls that goes on to another line when its panel is narrow, so that no button's text is cut short."""

from PySide6.QtCore import QEvent, QPoint, QRect, QSize
from PySide6.QtWidgets import QSizePolicy, QWidget

GAP = 2  # pixels


class WrappingRow(QWidget):
    """Places its widgets from left to right, each at the size that it asks for. Hidden ones take no room."""

    def __init__(self, *widgets: QWidget) -> None:
        super().__init__()
        self._widgets = widgets
        for widget in widgets:
            widget.setParent(self)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def _places(self) -> dict[QWidget, QRect]:
        shown = [widget for widget in self._widgets if widget.isVisibleTo(self)]
        line_height = max((widget.sizeHint().height() for widget in shown), default=0)
        places, corner = {}, QPoint(0, 0)
        for widget in shown:
            width = widget.sizeHint().width()
            if corner.x() and corner.x() + width > self.width():
                corner = QPoint(0, corner.y() + line_height + GAP)
            places[widget] = QRect(corner, QSize(width, line_height))
            corner = corner + QPoint(width + GAP, 0)
        return places

    def sizeHint(self) -> QSize:
        return QSize(0, max((place.bottom() + 1 for place in self._places().values()), default=0))

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):  # the second comes when a widget changes
            for widget, place in self._places().items():
                widget.setGeometry(place)
            self.updateGeometry()
        return super().event(event)
