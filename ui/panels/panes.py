"""The four panes in the middle of the window, each of which can show any view or editor."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import cycle

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QSplitter, QStackedWidget, QToolButton, QWidget

from cogsim.engine.examples import examples
from cogsim.engine.protocol import Model
from cogsim.figures import Figure
from cogsim.session.faults import InternalError
from cogsim.session.snapshot import DRAWING, Content, Snapshot
from cogsim.ui.editors import CELL_EDITOR_KEY, EDITORS, editor_key
from cogsim.ui.editors.points import PointEditor, PointTools
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.panels.item_dragging import ItemMouseHandler
from cogsim.ui.shell.interventions import Interventions
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.canvas import Canvas
from cogsim.ui.views.legend import Legend
from cogsim.ui.widgets import STRETCH, Caption, DropDown, column, copy_text, label, row, small_button


class Pane(QFrame):
    """One pane, which has a list to choose a view or editor from, a caption, and the view or editor itself."""

    chosen = Signal()  # the user picked another view or editor for this pane

    def __init__(self, theme: Theme, tools: PointTools, stimuli: StimulusDocument, debugger: Interventions) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._stimuli = stimuli
        self.choice = DropDown("View", 15)
        self.canvas = Canvas(theme)
        self.caption = Caption()
        self.enlarge = small_button("Enlarge", "Show only this pane")
        self.enlarge.setCheckable(True)
        self.editors: dict[str, QWidget] = {}
        actions = {**tools.by_name, "Noise": tools.noise, "Label": tools.label}
        self.tool_buttons = {name: QToolButton() for name in actions}
        for name, button in self.tool_buttons.items():
            button.setDefaultAction(actions[name])
            button.setProperty("role", "chip")
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.message = label(wrap=True)
        self._legend = Legend(theme)
        self._stack = QStackedWidget()
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setEnabled(False)
        self.details = small_button(
            "Copy details", "Copy what went wrong, for a report", lambda: copy_text(self._details)
        )
        self._message_page = QWidget()
        self._details = ""
        self._message_page.setLayout(column(STRETCH, self.message, row(STRETCH, self.details, STRETCH), STRETCH))
        self._stack.addWidget(self._message_page)
        self._stack.addWidget(self.canvas)
        self._points = PointEditor(self.canvas, tools, stimuli)
        self._hover = ""
        lower = [self.tool_buttons[name] for name in ("Noise", "Curve", "Range")]  # the header has no room for more
        upper = [button for button in self.tool_buttons.values() if button not in lower]
        header = row(self.choice, STRETCH, *upper, self.enlarge, spacing=2)
        under = row(self.caption, *lower, spacing=2)
        under.setStretch(0, 1)
        layout = column(header, under, self._stack, self._legend, margin=5, spacing=2)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.setMinimumSize(200, 140)
        self.choice.activated.connect(self.chosen)
        self.canvas.hovered.connect(self._show_caption)
        ItemMouseHandler(self.canvas, debugger, stimuli).hint_changed.connect(self._show_caption)

    @property
    def key(self) -> str:
        """The name of the view, or the key of the editor, that is chosen in this pane."""
        return self.choice.currentData() or ""

    @property
    def figure(self) -> Figure | None:
        """The figure that the pane is showing, or None if it is showing an editor or a message."""
        return self.canvas.figure if self._stack.currentWidget() is self.canvas else None

    def show_content(self, content: Content) -> None:
        """Show a figure, or the reason why there is none. A pane that is set to an editor shows that instead."""
        try:
            self._show(content)
        except Exception as error:  # an error in one view must not stop the other panes from being drawn
            self._show_message(InternalError(error, "in this view"))

    def _show_message(self, words: str | InternalError) -> None:
        """Show a message in place of the view. For an unexpected error, add a button that copies its details."""
        self.message.setText(str(words))
        self._details = words.details if isinstance(words, InternalError) else ""
        self.details.setVisible(bool(self._details))
        self._stack.setCurrentWidget(self._message_page)

    def _show(self, content: Content) -> None:
        if self.key in EDITORS:
            if self.key not in self.editors:
                self.editors[self.key] = EDITORS[self.key].make(self._stimuli, self.canvas.theme)
                self._stack.addWidget(self.editors[self.key])
            self._stack.setCurrentWidget(self.editors[self.key])
        elif not isinstance(content, Figure):
            self._show_message(content)
        else:
            self._stack.setCurrentWidget(self.canvas)
            if content is not self.canvas.figure:
                self.canvas.show_figure(content)
                self._points.refresh()
        if not self.canvas.stroking:
            self._legend.show_key(self.figure)
        self._show_caption(self._hover)

    def _show_caption(self, text: str) -> None:
        """Show `text`, which describes what is under the mouse, as the caption. If it is empty, show the usual one."""
        self._hover = text
        if self.key in EDITORS:
            usual = EDITORS[self.key].caption
        elif self.figure:
            usual = self.figure.caption
        else:
            usual = ""
        self.caption.show_text(text, usual)


def default_order(model: Model, kind: str, entries: dict[str, str], source: str) -> list[str]:
    """Return the keys of the available views and editors (`entries`) in the order in which they fill the panes.

    The editors for this kind of stimuli and for the model's background knowledge, such as a graph, are moved to their
    preferred panes. If the stimuli are the example whose title is `source`, the views that the example names come
    first.
    """
    order = list(entries)

    def move(key: str, index: int) -> None:
        order.remove(key)
        order.insert(index, key)

    if editor := EDITORS.get(editor_key(kind)):
        # If that editor cannot show these stimuli, the table of cells takes its place.
        move(editor_key(kind) if editor_key(kind) in entries else CELL_EDITOR_KEY, editor.pane)
    for key in map(editor_key, model.background):
        if key in entries:
            move(key, EDITORS[key].pane)
    for example in examples(model).values():
        if example.title == source:
            order.sort(key=lambda key: [*example.views, key].index(key))
    return order


class Panes(QSplitter):
    """The two-by-two grid of panes.

    For each model it remembers the views that the user chose, and shows them as long as they apply. The other panes are
    filled in the model's default order.
    """

    views_changed = Signal(list)  # the keys of the views and editors that are now visible

    def __init__(self, theme: Theme, tools: PointTools, stimuli: StimulusDocument, debugger: Interventions) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self.panes = [Pane(theme, tools, stimuli, debugger) for _ in range(4)]
        self._rows = [QSplitter(), QSplitter()]
        self._tools = tools
        self._interventions = debugger
        self._count = len(self.panes)  # how many views and editors there are to show
        self._max_visible = len(self.panes)  # a limit on the visible panes, which is lowered while presenting
        self._choices = defaultdict[Model, dict[Pane, str]](dict)
        self._arranged_for: tuple[Model, tuple[str, ...], str] | None = None
        self._snapshot: Snapshot | None = None
        for index, pane in enumerate(self.panes):
            self._rows[index // 2].addWidget(pane)
            pane.chosen.connect(partial(self._remember_choice, pane))
            pane.enlarge.toggled.connect(self._update_visibility)
            pane.choice.setAccessibleName(f"View in pane {index + 1}")
            pane.show_content("Opening…")
        for splitter in (*self._rows, self):
            splitter.setChildrenCollapsible(False)
        for splitter in self._rows:
            self.addWidget(splitter)
            splitter.setSizes([5500, 4500])
        self.setSizes([5400, 4600])
        tools.noise.visibleChanged.connect(self._place_tool_buttons)
        self._place_tool_buttons()

    @property
    def visible_panes(self) -> list[Pane]:
        """The panes that are visible. If one is enlarged, it is the only one."""
        for pane in self.panes:
            if pane.enlarge.isChecked():
                return [pane]
        return self.panes[: min(self._count, self._max_visible)]

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        model = snapshot.setup.model
        source = snapshot.setup.data.source
        entries = {view.name: view.title for view in snapshot.views}
        entries |= {key: editor.title for key, editor in EDITORS.items() if editor.suits(snapshot.setup)}
        if (model, tuple(entries), source) != self._arranged_for:
            self._arrange(model, snapshot.setup.kind, entries, source)
        selected = self._interventions.selected_rows
        for pane in self.visible_panes:
            pane.canvas.show_selection(selected)
            pane.show_content(snapshot.figures.get(pane.key, DRAWING))
        self._place_tool_buttons()

    def reveal(self, key: str) -> None:
        """Make sure that a view or editor is visible, by putting it in the last pane if no pane is showing it."""
        if (
            key not in [pane.key for pane in self.visible_panes]
            and (index := self.visible_panes[-1].choice.findData(key)) >= 0
        ):
            self.visible_panes[-1].choice.setCurrentIndex(index)
            self._remember_choice(self.visible_panes[-1])

    def prefer(self, model: Model, views: Sequence[str]) -> None:
        """Put these views in the first panes, from the next time that the window is updated for this model."""
        self._choices[model] = dict(zip(self.panes, views, strict=False))
        self._arranged_for = None

    def go_to(self, key: str) -> None:
        """Make a view or editor visible and, if it is an editor, give it the keyboard focus."""
        self.reveal(key)
        for pane in self.visible_panes:
            if pane.key == key and key in pane.editors:
                pane.editors[key].setFocus()

    def take_focus(self) -> None:
        """Take the keyboard focus away from any control, so that Space and the arrows play and step the run."""
        self.setFocus()

    def show_at_most(self, count: int) -> None:
        if count != self._max_visible:
            self._max_visible = count
            self._update_visibility()

    def toggle_enlarged(self) -> None:
        """Enlarge the first pane to fill the grid or, if a pane is enlarged, show all the panes again."""
        self.visible_panes[0].enlarge.toggle()

    def _arrange(self, model: Model, kind: str, entries: dict[str, str], source: str) -> None:
        """Offer the views and editors in `entries` in every pane, and choose the one that each pane shows."""
        usual = default_order(model, kind, entries, source)
        self._arranged_for = (model, tuple(entries), source)
        self._count = len(entries)
        chosen = {pane: key for pane, key in self._choices[model].items() if key in entries}
        others = cycle([key for key in usual if key not in chosen.values()] or usual)
        for pane in self.panes:
            pane.choice.offer(entries, chosen.get(pane) or next(others))
        self._update_visibility()

    def _remember_choice(self, pane: Pane) -> None:
        """Remember, for the current model, what the user has chosen to show in this pane."""
        if self._arranged_for:
            self._choices[self._arranged_for[0]][pane] = pane.key
        self._update_visibility()

    def _update_visibility(self) -> None:
        """Show and hide the panes after a change, redraw them, and report which views are now visible."""
        for index, pane in enumerate(self.panes):
            pane.setVisible(pane in self.visible_panes)
            row_index = index // 2
            panes_in_row = self.panes[2 * row_index : 2 * row_index + 2]
            self._rows[row_index].setVisible(any(each in self.visible_panes for each in panes_in_row))
        if self._snapshot:
            self.show_snapshot(self._snapshot)
        self.views_changed.emit([pane.key for pane in self.visible_panes])

    def _place_tool_buttons(self) -> None:
        """Show the drawing tools' buttons on the first pane that can be drawn on. The tools work on all such panes."""
        first = next((pane for pane in self.visible_panes if pane.figure and pane.figure.canvas), None)
        self._tools.setEnabled(first is not None)
        self._tools.show_tools_for_model()
        for pane in self.panes:
            for button in pane.tool_buttons.values():
                button.setVisible(pane is first and button.defaultAction().isVisible())
