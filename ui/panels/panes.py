"""The middle of the window: four panes, each showing any view or editor."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import cycle

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QSplitter, QStackedWidget, QToolButton, QWidget

from cogsim.engine.examples import examples
from cogsim.engine.protocol import Model
from cogsim.figures import Figure
from cogsim.session.faults import Fault
from cogsim.session.snapshot import DRAWING, Content, Snapshot
from cogsim.ui.editors import CELLS, EDITORS, key_for
from cogsim.ui.editors.points import PointEditor, PointTools
from cogsim.ui.editors.stimuli import Stimuli
from cogsim.ui.panels.item_dragging import ItemHandler
from cogsim.ui.shell.interventions import Debugger
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.canvas import Canvas
from cogsim.ui.views.legend import Legend
from cogsim.ui.widgets import STRETCH, Caption, Choice, chip, column, copy_text, label, row


class Pane(QFrame):
    chosen = Signal()

    def __init__(self, theme: Theme, tools: PointTools, stimuli: Stimuli, debugger: Debugger) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._stimuli = stimuli
        self.choice, self.canvas, self.caption = Choice("View", 15), Canvas(theme), Caption()
        self.enlarge = chip("Enlarge", "Show only this pane")
        self.enlarge.setCheckable(True)
        self.editors: dict[str, QWidget] = {}
        actions = {**tools.by_name, "Noise": tools.noise, "Label": tools.label}
        self.tool_buttons = {name: QToolButton() for name in actions}
        for name, button in self.tool_buttons.items():
            button.setDefaultAction(actions[name])
            button.setProperty("role", "chip")
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.message, self._legend, self._stack = label(wrap=True), Legend(theme), QStackedWidget()
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setEnabled(False)
        self.details = chip("Copy details", "Copy what went wrong, for a report", lambda: copy_text(self._details))
        self._words, self._details = QWidget(), ""
        self._words.setLayout(column(STRETCH, self.message, row(STRETCH, self.details, STRETCH), STRETCH))
        self._stack.addWidget(self._words)
        self._stack.addWidget(self.canvas)
        self._points, self._hover = PointEditor(self.canvas, tools, stimuli), ""
        lower = [self.tool_buttons[name] for name in ("Noise", "Curve", "Range")]  # the header has no room for more
        upper = [button for button in self.tool_buttons.values() if button not in lower]
        header, under = row(self.choice, STRETCH, *upper, self.enlarge, spacing=2), row(self.caption, *lower, spacing=2)
        under.setStretch(0, 1)
        layout = column(header, under, self._stack, self._legend, margin=5, spacing=2)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.setMinimumSize(200, 140)
        self.choice.activated.connect(self.chosen)
        self.canvas.hovered.connect(self._hovered)
        ItemHandler(self.canvas, debugger, stimuli).told.connect(self._hovered)

    @property
    def key(self) -> str:
        return self.choice.currentData() or ""

    @property
    def figure(self) -> Figure | None:
        return self.canvas.figure if self._stack.currentWidget() is self.canvas else None

    def show_content(self, content: Content) -> None:
        try:
            self._show(content)
        except Exception as error:  # one broken view must not take the others with it
            self._show_words(Fault(error, "in this view"))

    def _show_words(self, words: str | Fault) -> None:
        self.message.setText(str(words))
        self._details = words.details if isinstance(words, Fault) else ""
        self.details.setVisible(bool(self._details))
        self._stack.setCurrentWidget(self._words)

    def _show(self, content: Content) -> None:
        if self.key in EDITORS:
            if self.key not in self.editors:
                self.editors[self.key] = EDITORS[self.key].make(self._stimuli, self.canvas.theme)
                self._stack.addWidget(self.editors[self.key])
            self._stack.setCurrentWidget(self.editors[self.key])
        elif not isinstance(content, Figure):
            self._show_words(content)
        else:
            self._stack.setCurrentWidget(self.canvas)
            if content is not self.canvas.figure:
                self.canvas.show_figure(content)
                self._points.refresh()
        if not self.canvas.stroking:
            self._legend.show_key(self.figure)
        self._hovered(self._hover)

    def _hovered(self, text: str) -> None:
        self._hover = text
        usual = EDITORS[self.key].caption if self.key in EDITORS else self.figure.caption if self.figure else ""
        self.caption.show_text(text, usual)


class Panes(QSplitter):
    """Each model keeps the views that were chosen for it, as long as they apply. The other panes follow its order."""

    views_changed = Signal(list)

    def __init__(self, theme: Theme, tools: PointTools, stimuli: Stimuli, debugger: Debugger) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self.panes = [Pane(theme, tools, stimuli, debugger) for _ in range(4)]
        self._rows = [QSplitter(), QSplitter()]
        self._tools, self._debugger = tools, debugger
        self._count = self._most = len(self.panes)
        self._choices = defaultdict[Model, dict[Pane, str]](dict)
        self._arranged_for: tuple[Model, tuple[str, ...], str] | None = None
        self._snapshot: Snapshot | None = None
        for index, pane in enumerate(self.panes):
            self._rows[index // 2].addWidget(pane)
            pane.chosen.connect(partial(self._keep_choice, pane))
            pane.enlarge.toggled.connect(self._rearranged)
            pane.choice.setAccessibleName(f"View in pane {index + 1}")
            pane.show_content("Opening…")
        for splitter in (*self._rows, self):
            splitter.setChildrenCollapsible(False)
        for splitter in self._rows:
            self.addWidget(splitter)
            splitter.setSizes([5500, 4500])
        self.setSizes([5400, 4600])
        tools.noise.visibleChanged.connect(self._share_tools)
        self._share_tools()

    @property
    def on_show(self) -> list[Pane]:
        return [pane for pane in self.panes if pane.enlarge.isChecked()][:1] or self.panes[
            : min(self._count, self._most)
        ]

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._snapshot, model, source = snapshot, snapshot.setup.model, snapshot.setup.data.source
        entries = {view.name: view.title for view in snapshot.views}
        entries |= {key: editor.title for key, editor in EDITORS.items() if editor.suits(snapshot.setup)}
        if (model, tuple(entries), source) != self._arranged_for:
            self._arrange(model, snapshot.setup.kind, entries, source)
        selected = self._debugger.rows
        for pane in self.on_show:
            pane.canvas.show_selection(selected)
            pane.show_content(snapshot.figures.get(pane.key, DRAWING))
        self._share_tools()

    def reveal(self, key: str) -> None:
        """Bring a view or editor into sight, in the last pane if none has it."""
        if key not in [pane.key for pane in self.on_show] and (index := self.on_show[-1].choice.findData(key)) >= 0:
            self.on_show[-1].choice.setCurrentIndex(index)
            self._keep_choice(self.on_show[-1])

    def prefer(self, model: Model, views: Sequence[str]) -> None:
        """Show these first, from the model's next snapshot on."""
        self._choices[model], self._arranged_for = dict(zip(self.panes, views, strict=False)), None

    def go_to(self, key: str) -> None:
        """Reveal it and, if it is an editor, give it the keyboard."""
        self.reveal(key)
        for pane in self.on_show:
            if pane.key == key and key in pane.editors:
                pane.editors[key].setFocus()

    def take_keys(self) -> None:
        """So that Space and the arrows drive the run."""
        self.setFocus()

    def show_at_most(self, count: int) -> None:
        if count != self._most:
            self._most = count
            self._rearranged()

    def toggle_enlarged(self) -> None:
        self.on_show[0].enlarge.toggle()

    def _arrange(self, model: Model, kind: str, entries: dict[str, str], source: str) -> None:
        usual, own = list(entries), EDITORS.get(key_for(kind))
        if own:  # stimuli that it does not suit have their cells there instead
            editor = next(key for key in (key_for(kind), CELLS) if key in entries)
            usual.insert(own.place, usual.pop(usual.index(editor)))
        for key in (key for key in map(key_for, model.background) if key in entries):
            usual.insert(EDITORS[key].place, usual.pop(usual.index(key)))
        for example in (each for each in examples(model).values() if each.title == source):
            usual.sort(key=lambda key: [*example.views, key].index(key))
        self._arranged_for, self._count = (model, tuple(entries), source), len(entries)
        chosen = {pane: key for pane, key in self._choices[model].items() if key in entries}
        others = cycle([key for key in usual if key not in chosen.values()] or usual)
        for pane in self.panes:
            pane.choice.offer(entries, chosen.get(pane) or next(others))
        self._rearranged()

    def _keep_choice(self, pane: Pane) -> None:
        if self._arranged_for:
            self._choices[self._arranged_for[0]][pane] = pane.key
        self._rearranged()

    def _rearranged(self) -> None:
        for index, pane in enumerate(self.panes):
            pane.setVisible(pane in self.on_show)
            self._rows[index // 2].setVisible(any(each in self.on_show for each in self.panes[index // 2 * 2 :][:2]))
        if self._snapshot:
            self.show_snapshot(self._snapshot)
        self.views_changed.emit([pane.key for pane in self.on_show])

    def _share_tools(self) -> None:
        """The tools work on every pane that can be drawn on, and their buttons sit on the first."""
        first = next((pane for pane in self.on_show if pane.figure and pane.figure.canvas), None)
        self._tools.setEnabled(first is not None)
        self._tools.suit_the_model()
        for pane in self.panes:
            for button in pane.tool_buttons.values():
                button.setVisible(pane is first and button.defaultAction().isVisible())
