"""The form for a panel's layers: which are shown, and the colour, marker and line of each."""

import re
from dataclasses import replace
from typing import Any, get_args

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from cogsim.figures.layers import Layers
from cogsim.figures.marks import Line, Matrix, Points, Shapes
from cogsim.figures.palette import PRINT
from cogsim.figures.plots import LEGEND
from cogsim.figures.style import LinePattern, Marker
from cogsim.session.figure_edits import with_style_for_all
from cogsim.ui.figures.forms import AS_DRAWN, LIST_HEIGHT, FigureForm, colour_button, number_box, show_value, swatch
from cogsim.ui.figures.link import FigureLink
from cogsim.ui.figures.words import WordsField
from cogsim.ui.widgets import STRETCH, DropDown, label, row, signals_blocked, small_button


class LayersForm(FigureForm):
    def __init__(self, link: FigureLink) -> None:
        super().__init__(link)
        self.layers = QListWidget()
        self.layers.setAccessibleName("Layers")
        self.layers.setFixedHeight(LIST_HEIGHT)
        self.colour = colour_button(self, lambda colour: self._restyle(colour=colour), self._present_colour)
        self.marker, self.line = DropDown("Marker"), DropDown("Line")
        self.marker_size = number_box("Marker size", (0, 40), " pt", 0.5, lambda size: self._restyle(size=size))
        self.line_width = number_box("Line width", (0, 20), " pt", 0.25, lambda width: self._restyle(width=width))
        for box in (self.marker_size, self.line_width):
            box.setSpecialValueText("automatic")
        self.entry = WordsField("In the legend", self._rewrite_entry)
        self.for_all = small_button(
            "Do the same in every panel", "Copy these choices to the layers of the same names", self._copy_to_all
        )
        self._rows = {
            "colour": row(self.colour, STRETCH),
            "marker": row(self.marker, self.marker_size),
            "line": row(self.line, self.line_width),
        }
        self.form.addRow(label("Untick a layer to hide it, or select it to change its look.", "muted", wrap=True))
        self.form.addRow(self.layers)
        for name, layout in self._rows.items():
            self.form.addRow(name.capitalize(), layout)
        self.form.addRow("Legend", self.entry)
        self.form.addRow(row(self.for_all, STRETCH))
        self.layers.itemChanged.connect(self._show_or_hide)
        self.layers.currentRowChanged.connect(self._show_layer)
        self.marker.activated.connect(lambda: self._restyle(marker=self.marker.currentData()))
        self.line.activated.connect(lambda: self._restyle(line=self.line.currentData()))

    @property
    def _layer(self) -> str:
        return self.layers.currentItem().text() if self.layers.currentItem() else ""

    def show_figure(self) -> None:
        assert self.link.shown is not None
        panel, figure = self.link.panel, self.link.plot.unedited
        marks = Layers(figure).with_their_marks
        groups = sorted(
            (name for name in marks if re.fullmatch(r"group \d+", name)), key=lambda name: (len(name), name)
        )
        names = [
            *(name for name in marks if name not in groups),
            *groups,
            *([LEGEND] if figure.legend and LEGEND not in marks else []),
        ]
        with signals_blocked(self.layers):
            if names != [self.layers.item(index).text() for index in range(self.layers.count())]:
                current = self._layer
                self.layers.clear()
                self.layers.addItems(names)
                self.layers.setCurrentRow(names.index(current) if current in names else 0)
            for index, name in enumerate(names):
                item = self.layers.item(index)
                item.setCheckState(Qt.CheckState.Unchecked if name in panel.options.hidden else Qt.CheckState.Checked)
                tones = {tone for mark, tone in marks.get(name, ()) if not isinstance(mark, Matrix)}
                item.setIcon(
                    swatch(panel.style.of_layer(name).colour or (PRINT.colour(*tones) if len(tones) == 1 else ""))
                )
        self.for_all.setVisible(len(self.link.shown.composition.panels) > 1)
        self._show_layer()

    def _show_layer(self) -> None:
        name, style = self._layer, self.link.panel.style
        chosen = style.of_layer(name)
        marks = [mark for mark, _ in Layers(self.link.plot.unedited).with_their_marks.get(name, ())]
        has_lines = any(isinstance(mark, Line) for mark in marks)
        self.form.setRowVisible(self._rows["colour"], any(not isinstance(mark, Matrix) for mark in marks))
        self.form.setRowVisible(self._rows["marker"], any(isinstance(mark, Points) for mark in marks))
        self.form.setRowVisible(
            self._rows["line"], has_lines or any(isinstance(mark, Shapes) and mark.edge for mark in marks)
        )
        self.form.setRowVisible(self.entry, any(mark.label == name and not isinstance(mark, Matrix) for mark in marks))
        self.line.setEnabled(has_lines)
        self.marker.offer({each: each or AS_DRAWN for each in get_args(Marker)}, chosen.marker)
        self.line.offer({each: each or AS_DRAWN for each in get_args(LinePattern)}, chosen.line)
        show_value(self.marker_size, chosen.size, self.link.is_up_to_date)
        show_value(self.line_width, chosen.width, self.link.is_up_to_date)
        self.entry.edit.show_text(dict(style.legend).get(name, name))

    def _show_or_hide(self, item: QListWidgetItem) -> None:
        name = item.text()
        self.link.edit_panel(
            "hide or show a layer", lambda panel: replace(panel, options=panel.options.with_layer_toggled(name))
        )

    def _restyle(self, **changes: Any) -> None:
        name, is_gradual = self._layer, bool(changes.keys() & {"size", "width"})
        self.link.edit_style(
            f"change the {', '.join(changes)} of {name}", lambda style: style.with_layer(name, **changes), is_gradual
        )

    def _present_colour(self) -> str:
        return self.link.panel.style.of_layer(self._layer).colour

    def _rewrite_entry(self, text: str) -> None:
        name = self._layer
        self.link.edit_style("rewrite the legend", lambda style: style.with_legend_entry(name, text))

    def _copy_to_all(self) -> None:
        index = self.link.selected
        self.link.edit("restyle every panel", lambda figure: with_style_for_all(figure, index))
