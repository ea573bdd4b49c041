"""Drawing the graph that a model reasons over."""

from dataclasses import replace
from itertools import count

import numpy as np
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QButtonGroup, QLineEdit, QWidget

from cogsim.data.domains import arguments, graphs
from cogsim.data.domains.graphs import Graph
from cogsim.data.origin import MADE_IN_COGSIM, Origin
from cogsim.data.table import Table
from cogsim.errors import InputError
from cogsim.figures import Figure, Mark, probe
from cogsim.models.drawing import networks
from cogsim.ui.editors.choices import unused
from cogsim.ui.editors.stimuli import Stimuli
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.canvas import Canvas
from cogsim.ui.widgets import chip, column, label, row, say

TOOLS = {
    "Draw": "Click to add a thing. Drag to join two. Click one to rename it: with no name it is a junction.",
    "Move": "Drag a thing or a junction.",
    "Erase": "Click a thing, a junction or an edge. The arguments that name a thing go with it.",
}
HINT = "Name or length"


class Field(QLineEdit):
    """It takes the keyboard after every stroke, so until it is typed in it leaves Undo and the like to the window."""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            commanding = event.modifiers() & Qt.KeyboardModifier.ControlModifier
            if event.type() == QEvent.Type.ShortcutOverride and commanding and not self.isModified():
                return False
            if event.type() == QEvent.Type.KeyPress and event.key() == Qt.Key.Key_Escape:
                self.clearFocus()
        return super().event(event)


class GraphEditor(QWidget):
    title = "Draw the graph"
    caption = "Click to add a thing. Drag to join two."

    def __init__(self, stimuli: Stimuli, theme: Theme) -> None:
        super().__init__()
        self._stimuli, self.graph = stimuli, graphs.blank_graph()
        self._node: int | None = None  # the one that is chosen, or else
        self._edge: int | None = None
        self._shown: Table | None = None
        self._pen = np.zeros(2)
        self.canvas, self.field, self.problem = Canvas(theme), Field(), label(role="problem", wrap=True)
        self.canvas.grabbing = True
        self.tools, group = {name: chip(name, help_text) for name, help_text in TOOLS.items()}, QButtonGroup(self)
        self.arrows = chip(
            "Arrows", "Make it a food web, whose edges run from prey to predator and have no length.", self._turn_arrows
        )
        self.arrows.setCheckable(True)
        for button in self.tools.values():
            button.setCheckable(True)
            group.addButton(button)
        self.tools["Draw"].setChecked(True)
        self.field.setAccessibleName(HINT)
        self.setLayout(column(self.canvas, self.problem, row(*self.tools.values(), self.arrows, self.field, spacing=2)))
        self.canvas.pressed.connect(self._press)
        self.canvas.dragged.connect(self._drag)
        self.canvas.released.connect(self._release)
        self.field.editingFinished.connect(self._take_field)
        stimuli.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        table = self._stimuli.inputs.get("graph")
        if table is not self._shown:
            self._shown, self._node, self._edge = table, None, None
            try:
                graph = graphs.blank_graph() if table is None else graphs.graph_in(table)
            except InputError:  # the window tells of it
                graph = graphs.blank_graph()
            self.graph = replace(graph, places=networks.laid_out(graph), source="your graph")
        self._show()

    def _show(self) -> None:
        graph, node, edge = self.graph, self._node, self._edge
        marks: list[Mark] = networks.skeleton(graph, graph.places, graph.food_web)
        marks.append(networks.dots(graph.places[graph.things], size=0.75 * networks.dot_size(graph), tone="accent"))
        if node is not None:
            marks.append(networks.dots(graph.places[[node]], size=15, hollow=True, tone="alert"))
        if edge is not None:
            marks.append(networks.path(graph.places[graph.edges[edge]], width=3, tone="alert"))
        self.canvas.show_figure(Figure(self.title, *networks.AXES, marks))
        self.arrows.setChecked(graph.food_web)
        self.problem.hide()
        self.field.setEnabled(node is not None or (edge is not None and not graph.food_web))
        self.field.setPlaceholderText(HINT)
        self.field.setText(
            graph.names[node] if node is not None else "" if edge is None else f"{graph.lengths[edge]:.4g}"
        )

    def _change(self, graph: Graph, table: Table | None = None) -> None:
        earlier = self._stimuli.inputs.get("graph")
        origin = MADE_IN_COGSIM if earlier is None else Origin(earlier.origin.kind)
        self.graph, self._shown = graph, replace(graph.as_table(), origin=origin)
        table = self._stimuli.table if table is None else table
        self._stimuli.preview(table, {**self._stimuli.inputs, "graph": self._shown})

    def _node_at(self, place: np.ndarray) -> int | None:
        return nearest((self.graph.places - place) / self.canvas.pixel())

    def _edge_at(self, place: np.ndarray) -> int | None:
        starts, ends = (self.graph.places[self.graph.edges.T] - place) / self.canvas.pixel()
        along = -(starts * (ends - starts)).sum(1) / np.maximum(np.square(ends - starts).sum(1), 1e-9)
        return nearest(starts + along.clip(0, 1)[:, None] * (ends - starts))

    def _added(self, place: np.ndarray) -> tuple[Graph, int]:
        return self.graph.with_node(unused("thing", self.graph.names), place.round(3).tolist()), len(self.graph.names)

    def _press(self, x: float, y: float) -> None:
        self._take_field()
        self._pen, graph = np.array([x, y]), self.graph
        node = self._node_at(self._pen)
        edge = self._edge_at(self._pen) if node is None else None
        self._node, self._edge = (None, None) if self.tools["Erase"].isChecked() else (node, edge)
        if self.tools["Erase"].isChecked() and node is not None:
            self._change(graph.without_node(node), arguments.renamed(self._stimuli.table, graph.names[node], ""))
        elif self.tools["Erase"].isChecked() and edge is not None:
            self._change(graph.with_edges(np.arange(len(graph.edges)) != edge))
        elif self.tools["Draw"].isChecked() and node is None and edge is None:
            graph, self._node = self._added(self._pen)
            self._change(graph)
        self._show()

    def _drag(self, x: float, y: float) -> None:
        self._pen = np.array([x, y])
        if self._node is not None and self.tools["Move"].isChecked():
            places = self.graph.places.copy()
            places[self._node] = self._pen.round(3)
            self._change(replace(self.graph, places=places))
        elif self._node is not None:
            self.canvas.show_overlay([networks.path(np.array([self.graph.places[self._node], self._pen]), dashed=True)])

    def _release(self) -> None:
        self.canvas.show_overlay([])
        first, second = self._node, self._node_at(self._pen)
        if first is not None and second != first and self.tools["Draw"].isChecked():
            graph, self._node = self._added(self._pen) if second is None else (self.graph, second)
            self._change(
                graph.with_edge(first, self._node, float(np.median(graph.lengths)) if len(graph.edges) else 1.0)
            )
        self._stimuli.commit("edit the graph")
        self._show()
        self.field.setFocus()
        self.field.selectAll()

    def _turn_arrows(self) -> None:
        self._change(replace(self.graph, food_web=self.arrows.isChecked()))
        self._stimuli.commit("edit the graph")

    def _take_field(self) -> None:
        if self.field.isModified():
            self.field.setModified(False)
            try:
                self._rename(self._node) if self._node is not None else self._stretch()
            except InputError as error:
                say(self.problem, str(error))
            self._stimuli.commit("edit the graph")

    def _rename(self, node: int) -> None:
        names, typed = self.graph.names, " ".join(self.field.text().split())
        if typed != names[node] and typed in names:
            raise InputError(f"There is already a '{typed}'.")
        name = typed or next(name for number in count(1) if (name := f"junction {number}") not in names)
        graph = replace(self.graph, names=(*names[:node], name, *names[node + 1 :]))
        self._change(graph, arguments.renamed(self._stimuli.table, names[node], typed))

    def _stretch(self) -> None:
        length, valid = self.locale().toDouble(self.field.text())
        if not (valid and graphs.SHORTEST <= length <= 1 / graphs.SHORTEST):
            raise InputError("A length is a number above 0.")
        lengths = np.where(np.arange(len(self.graph.edges)) == self._edge, length, self.graph.lengths)
        self._change(replace(self.graph, lengths=lengths))


def nearest(offsets: np.ndarray) -> int | None:
    """Of those within reach, in pixels."""
    distances = np.linalg.norm(offsets, axis=1)
    return int(distances.argmin()) if distances.min(initial=np.inf) <= probe.NEAR else None
