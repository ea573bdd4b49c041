"""The editor in which the user draws the graph that a model reasons over."""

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
from cogsim.figures import Figure, Mark, hit_testing
from cogsim.models.drawing import networks
from cogsim.ui.editors.choices import next_numbered_name
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.canvas import Canvas
from cogsim.ui.widgets import column, label, row, set_text_or_hide, small_button

TOOLS = {
    "Draw": "Click to add a thing. Drag to join two. Click one to rename it: with no name it is a junction.",
    "Move": "Drag a thing or a junction.",
    "Erase": "Click a thing, a junction or an edge. The arguments that name a thing go with it.",
}
HINT = "Name or length"


class NameOrLengthField(QLineEdit):
    """The text field for the selected node's name or the selected edge's length.

    It gets the keyboard focus after every stroke. So until the user types in it, it leaves Ctrl shortcuts such as Undo
    to the window.
    """

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            control_held = event.modifiers() & Qt.KeyboardModifier.ControlModifier
            if event.type() == QEvent.Type.ShortcutOverride and control_held and not self.isModified():
                return False
            if event.type() == QEvent.Type.KeyPress and event.key() == Qt.Key.Key_Escape:
                self.clearFocus()
        return super().event(event)


class GraphEditor(QWidget):
    """An editor for the model's 'graph' input, with tools to draw, move and erase nodes and edges.

    A node is either a named thing, which the premises and conclusions of inductive arguments can mention, or an unnamed
    junction.
    """

    title = "Draw the graph"
    caption = "Click to add a thing. Drag to join two."

    def __init__(self, stimuli: StimulusDocument, theme: Theme) -> None:
        super().__init__()
        self._stimuli = stimuli
        self.graph = graphs.blank_graph()
        # At most one node or one edge is selected.
        self._selected_node: int | None = None
        self._selected_edge: int | None = None
        self._shown_table: Table | None = None
        self._pointer = np.zeros(2)  # where the mouse is, in the figure's units
        self.canvas = Canvas(theme)
        self.field = NameOrLengthField()
        self.problem = label(role="problem", wrap=True)
        self.canvas.drawing_mode = True
        self.tools = {name: small_button(name, help_text) for name, help_text in TOOLS.items()}
        group = QButtonGroup(self)
        self.arrows = small_button(
            "Arrows",
            "Make it a food web, whose edges run from prey to predator and have no length.",
            self._toggle_food_web,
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
        self.field.editingFinished.connect(self._apply_field)
        stimuli.changed.connect(self._load_graph)
        self._load_graph()

    def _load_graph(self) -> None:
        """Read the graph from the model's inputs if it has changed there, and redraw it."""
        table = self._stimuli.inputs.get("graph")
        if table is not self._shown_table:
            self._shown_table = table
            self._selected_node = None
            self._selected_edge = None
            try:
                graph = graphs.blank_graph() if table is None else graphs.graph_in(table)
            except InputError:  # the main window reports the problem
                graph = graphs.blank_graph()
            self.graph = replace(graph, positions=networks.node_positions(graph), source="your graph")
        self._redraw()

    def _redraw(self) -> None:
        """Draw the graph with its selection highlighted, and put the selection's name or length in the text field."""
        graph = self.graph
        node = self._selected_node
        edge = self._selected_edge
        marks: list[Mark] = networks.graph_marks(graph, graph.positions, graph.food_web)
        marks.append(
            networks.dots_at(graph.positions[graph.is_object], size=0.75 * networks.dot_size(graph), tone="accent")
        )
        if node is not None:
            marks.append(networks.dots_at(graph.positions[[node]], size=15, hollow=True, tone="alert"))
        if edge is not None:
            marks.append(networks.line_through(graph.positions[graph.edges[edge]], width=3, tone="alert"))
        self.canvas.show_figure(Figure(self.title, *networks.AXES, marks))
        self.arrows.setChecked(graph.food_web)
        self.problem.hide()
        self.field.setEnabled(node is not None or (edge is not None and not graph.food_web))
        self.field.setPlaceholderText(HINT)
        if node is not None:
            self.field.setText(graph.names[node])
        elif edge is not None:
            self.field.setText(f"{graph.lengths[edge]:.4g}")
        else:
            self.field.setText("")

    def _preview_graph(self, graph: Graph, table: Table | None = None) -> None:
        """Give the model this graph as part of an edit still in progress. Any `table` replaces the stimuli."""
        earlier = self._stimuli.inputs.get("graph")
        origin = MADE_IN_COGSIM if earlier is None else Origin(earlier.origin.kind)
        self.graph = graph
        self._shown_table = replace(graph.as_table(), origin=origin)
        table = self._stimuli.table if table is None else table
        self._stimuli.preview(table, {**self._stimuli.inputs, "graph": self._shown_table})

    def _node_at(self, point: np.ndarray) -> int | None:
        """Return the index of the node at a point of the figure, or None if no node is near it."""
        return nearest((self.graph.positions - point) / self.canvas.pixel_size())

    def _edge_at(self, point: np.ndarray) -> int | None:
        """Return the index of the edge at a point of the figure, or None if no edge is near it."""
        starts, ends = (self.graph.positions[self.graph.edges.T] - point) / self.canvas.pixel_size()
        # The fraction of the way along each edge at which it comes closest to the point.
        fraction = -(starts * (ends - starts)).sum(1) / np.maximum(np.square(ends - starts).sum(1), 1e-9)
        return nearest(starts + fraction.clip(0, 1)[:, None] * (ends - starts))

    def _graph_with_new_node(self, point: np.ndarray) -> tuple[Graph, int]:
        """Return a copy of the graph that has a new node at this point, and that node's index."""
        return self.graph.with_node(next_numbered_name("thing", self.graph.names), point.round(3).tolist()), len(
            self.graph.names
        )

    def _press(self, x: float, y: float) -> None:
        """Begin a stroke: select or erase what is under the mouse, or add a node where there is nothing."""
        self._apply_field()
        self._pointer = np.array([x, y])
        graph = self.graph
        node = self._node_at(self._pointer)
        edge = self._edge_at(self._pointer) if node is None else None
        self._selected_node, self._selected_edge = (None, None) if self.tools["Erase"].isChecked() else (node, edge)
        if self.tools["Erase"].isChecked() and node is not None:
            self._preview_graph(
                graph.without_node(node), arguments.with_thing_renamed(self._stimuli.table, graph.names[node], "")
            )
        elif self.tools["Erase"].isChecked() and edge is not None:
            self._preview_graph(graph.with_edges(np.arange(len(graph.edges)) != edge))
        elif self.tools["Draw"].isChecked() and node is None and edge is None:
            graph, self._selected_node = self._graph_with_new_node(self._pointer)
            self._preview_graph(graph)
        self._redraw()

    def _drag(self, x: float, y: float) -> None:
        """Move the selected node, or show a dashed line from it to the mouse."""
        self._pointer = np.array([x, y])
        if self._selected_node is not None and self.tools["Move"].isChecked():
            places = self.graph.positions.copy()
            places[self._selected_node] = self._pointer.round(3)
            self._preview_graph(replace(self.graph, positions=places))
        elif self._selected_node is not None:
            self.canvas.show_overlay(
                [
                    networks.line_through(
                        np.array([self.graph.positions[self._selected_node], self._pointer]), dashed=True
                    )
                ]
            )

    def _release(self) -> None:
        """End a stroke. With the Draw tool, join the node where it began to the node, old or new, where it ends."""
        self.canvas.show_overlay([])
        first, second = self._selected_node, self._node_at(self._pointer)
        if first is not None and second != first and self.tools["Draw"].isChecked():
            graph, self._selected_node = (
                self._graph_with_new_node(self._pointer) if second is None else (self.graph, second)
            )
            length = float(np.median(graph.lengths)) if len(graph.edges) else 1.0
            self._preview_graph(graph.with_edge(first, self._selected_node, length))
        self._stimuli.commit("edit the graph")
        self._redraw()
        self.field.setFocus()
        self.field.selectAll()

    def _toggle_food_web(self) -> None:
        self._preview_graph(replace(self.graph, food_web=self.arrows.isChecked()))
        self._stimuli.commit("edit the graph")

    def _apply_field(self) -> None:
        """Apply any newly typed text as the selected node's name or the selected edge's length."""
        if self.field.isModified():
            self.field.setModified(False)
            try:
                if self._selected_node is not None:
                    self._rename(self._selected_node)
                else:
                    self._set_edge_length()
            except InputError as error:
                set_text_or_hide(self.problem, str(error))
            self._stimuli.commit("edit the graph")

    def _rename(self, node: int) -> None:
        """Give a node the typed name, in the graph and in the inductive arguments that mention it.

        An empty name makes it a junction, which is a node that stands for no named thing.
        """
        names = self.graph.names
        typed = " ".join(self.field.text().split())
        if typed != names[node] and typed in names:
            raise InputError(f"There is already a '{typed}'.")
        name = typed or next(name for number in count(1) if (name := f"junction {number}") not in names)
        graph = replace(self.graph, names=(*names[:node], name, *names[node + 1 :]))
        self._preview_graph(graph, arguments.with_thing_renamed(self._stimuli.table, names[node], typed))

    def _set_edge_length(self) -> None:
        """Give the selected edge the typed length, or raise `InputError` if that is not a usable number."""
        length, valid = self.locale().toDouble(self.field.text())
        if not (valid and graphs.MIN_EDGE_LENGTH <= length <= 1 / graphs.MIN_EDGE_LENGTH):
            raise InputError("A length is a number above 0.")
        lengths = np.where(np.arange(len(self.graph.edges)) == self._selected_edge, length, self.graph.lengths)
        self._preview_graph(replace(self.graph, lengths=lengths))


def nearest(offsets: np.ndarray) -> int | None:
    """Return the index of the shortest offset (x and y, in pixels), or None if none is within the mouse's reach."""
    distances = np.linalg.norm(offsets, axis=1)
    return int(distances.argmin()) if distances.min(initial=np.inf) <= hit_testing.HOVER_RADIUS else None
