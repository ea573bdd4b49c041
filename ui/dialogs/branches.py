"""The window of branches: the tree of runs, and any two of them side by side."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction, QHideEvent
from PySide6.QtWidgets import QListWidget, QPushButton, QToolBar, QTreeWidget, QTreeWidgetItem, QWidget

from cogsim.errors import InputError
from cogsim.session.run_pair import Half, Listed, Pair, Side, listing
from cogsim.session.workbench import Workbench
from cogsim.ui.panels.decision import DecisionPanel
from cogsim.ui.shell.keys import TabbedKeys
from cogsim.ui.shell.theme import Theme
from cogsim.ui.shell.worker import Worker
from cogsim.ui.views.card import Card
from cogsim.ui.widgets import Choice, OneLine, bring_up, column, label, new_action, row, say, silently, tip

PLAY_MILLISECONDS = 250
LISTED = Qt.ItemDataRole.UserRole


class Column(QWidget):
    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__()
        self.run, self.view = Choice(f"{name} run", 16), Choice(f"{name} view", 14)
        self.card, self.decision = Card(theme), DecisionPanel(theme, forcing=False)
        self.particular, self._whereabouts = label(role="problem", wrap=True), OneLine("muted")
        self.particular.setFixedHeight(2 * self.fontMetrics().height() + 2)  # so that the two figures stay level
        self.particular.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.decision.setFixedHeight(250)
        layout = column(
            row(self.run, self.view), self._whereabouts, self.particular, self.card, self.decision, spacing=3
        )
        layout.setStretch(3, 1)
        self.setLayout(layout)

    def show_half(self, half: Half) -> None:
        self.view.offer(half.views, half.view)
        self.card.show_content(half.content)
        self.decision.show_decision(half.decision, "None here", "Step makes one decision on each side.")
        self._whereabouts.setText(half.whereabouts)
        self.particular.setText(half.particular and f"Only here: {half.particular}")
        self.particular.setToolTip(tip(half.particular))


class Branches(QWidget):
    branching = Signal()
    taken_up = Signal(object)  # these two carry a Listed
    removed = Signal(object)

    def __init__(self, worker: Worker, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Branches")
        self._worker, self._listed, self._waiting = worker, list[Listed](), 0
        self._pair: Pair | None = None  # the worker's
        self._views = ["", ""]
        self.halves: list[Half] = []
        self.tree, self.log, self.problem = QTreeWidget(), QListWidget(), label(role="problem", wrap=True)
        self.tree.setAccessibleName("Runs")
        self.tree.setHeaderHidden(True)
        self.tree.setIndentation(12)
        self.log.setAccessibleName("What was done in this run")
        self.log.setWordWrap(True)
        self.log.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.branch, self.open, self.remove = (QPushButton(text) for text in ("Branch here", "Open", "Delete"))
        self.branch.setToolTip(tip("Keep the workbench's run as it is, and go on with a copy."))
        self.open.setToolTip(tip("Take this run up in the workbench. The one there now stays in the tree."))
        self.columns = [Column(theme, "Left"), Column(theme, "Right")]
        self._playing, bar = QTimer(self, interval=PLAY_MILLISECONDS), QToolBar()
        self.moves = {
            name: self._action(bar, name, shortcut, do)
            for name, shortcut, do in (
                ("To the start", "Home", lambda: self._move(lambda side: side.go_to(None, 0))),
                ("Back", "Left", lambda: self._move(lambda side: side.step(-1))),
                ("Step", "Right", self._step),
                ("Sweep", "Shift+Right", lambda: self._move(Side.sweep)),
                ("Play", "Space", lambda: self._play(not self._playing.isActive())),
            )
        }
        bar.addWidget(label("   Both sides move. They are copies, so the runs stay as they are.", "muted"))
        runs = QWidget()
        buttons = row(self.branch, self.open, self.remove)
        runs.setLayout(column(label("RUNS", "heading"), self.tree, buttons, label("ITS LOG", "heading"), self.log))
        runs.setFixedWidth(270)
        both = row(*self.columns, spacing=8)
        right = column(bar, self.problem, both)
        for layout, index in ((both, 0), (both, 1), (right, 2)):
            layout.setStretch(index, 1)
        self.setLayout(row(runs, right, margin=8, spacing=8))
        TabbedKeys(self)
        self.problem.hide()
        self.tree.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # or it would keep the arrow keys
        self.tree.itemSelectionChanged.connect(self._show_log)
        self.tree.itemDoubleClicked.connect(self.open.click)
        self.branch.clicked.connect(self.branching)
        self.open.clicked.connect(lambda: self.taken_up.emit(self.selected))
        self.remove.clicked.connect(lambda: self.removed.emit(self.selected))
        self._playing.timeout.connect(lambda: None if self._waiting else self._step())
        for index, each in enumerate(self.columns):
            each.run.activated.connect(self._pair_up)
            each.view.activated.connect(lambda _, index=index: self._choose_view(index))

    @property
    def selected(self) -> Listed | None:
        rows = [item.data(0, LISTED) for item in self.tree.selectedItems()]
        return self._listed[rows[0]] if rows else None

    def bring_up(self, view: str = "") -> None:
        self._listed, self._views = [], [view, view] if view else self._views
        bring_up(self)
        self.refresh()

    def refresh(self) -> None:
        if self.isVisible():
            self._worker.submit(listing, "branches", self._show_listing, quiet=True)

    def _show_listing(self, listed: list[Listed]) -> None:
        if listed == self._listed:
            return
        before = [each.run.currentData() for each in self.columns]
        was_in_hand = [each.key for each in self._listed if each.in_hand]
        self._listed = listed
        self._fill_tree()
        titles, ours = (
            {" ".join(each.key): each.title for each in listed},
            next(each for each in listed if each.in_hand),
        )
        kin = [each for each in listed if each.model is ours.model and each.name and each is not ours]
        other = next((each for each in kin if each.name == ours.parent), kin[-1] if kin else None)
        usual = (other, ours) if other else (ours, next((each for each in listed if not each.name), ours))
        for each, earlier, default in zip(self.columns, before, usual, strict=True):
            each.run.offer(
                titles, earlier if earlier in titles and was_in_hand == [ours.key] else " ".join(default.key)
            )
        self._pair_up()

    def _fill_tree(self) -> None:
        items = {
            each.key: QTreeWidgetItem([f"{each.name}: {each.about}".removesuffix(": ")])
            for each in self._listed
            if each.name
        }
        with silently(self.tree):
            self.tree.clear()
            roots = {
                model: QTreeWidgetItem(self.tree, [model.title])
                for model in dict.fromkeys(e.model for e in self._listed if e.name)
            }
            for place, each in sorted(enumerate(self._listed), key=lambda pair: (len(pair[1].name), pair[1].name)):
                if item := items.get(each.key):
                    parent = items.get((each.model.name, each.parent, ""))
                    (parent if parent and parent.treeWidget() else roots[each.model]).addChild(item)
                    font = item.font(0)
                    font.setBold(each.in_hand)
                    item.setFont(0, font)
                    item.setData(0, LISTED, place)
                    item.setToolTip(0, tip(f"{item.text(0)}{'. It is in the workbench.' * each.in_hand}"))
                    item.setSelected(each.in_hand)
            for root in roots.values():
                root.setFlags(Qt.ItemFlag.ItemIsEnabled)
        self.tree.expandAll()
        self._show_log()

    def _show_log(self) -> None:
        selected = self.selected
        self.log.clear()
        self.log.addItems(selected.log if selected else ())
        self.open.setEnabled(bool(selected and not selected.in_hand))
        last = selected and [each for each in self._listed if each.model is selected.model and each.name][-1]
        self.remove.setEnabled(selected is not last)  # each model's last is the one on its bench

    def _pair_up(self) -> None:
        chosen = [self._listed[each.run.currentIndex()] for each in self.columns]
        self._submit(lambda work: setattr(self, "_pair", Pair(work, chosen)))
        self.setFocus()

    def _choose_view(self, index: int) -> None:
        """The other side follows, if it has that view."""
        name, other = self.columns[index].view.currentData(), self.columns[1 - index].view
        self._views[index], self._views[1 - index] = name, name if other.findData(name) >= 0 else other.currentData()
        self._submit(lambda work: None)
        self.setFocus()

    def _step(self) -> None:
        self._move(lambda side: side.step(1))

    def _move(self, move: Callable[[Side], None]) -> None:
        def move_both(work: Workbench) -> None:
            for side in self._pair.sides if self._pair else ():
                move(side)

        self._submit(move_both)

    def _submit(self, do: Callable[[Workbench], object]) -> None:
        def work_out(work: Workbench) -> list[Half]:
            do(work)
            return self._pair.pictured(views) if self._pair else []

        views, self._waiting = self._views[:], 1
        self._worker.submit(work_out, done=self._show_halves, failed=self._refuse, quiet=True)

    def _show_halves(self, halves: list[Half]) -> None:
        self.halves, self._waiting = halves, 0
        self.problem.hide()
        for each, half in zip(self.columns, halves, strict=False):
            each.show_half(half)
        if all(half.finished for half in halves):
            self._play(False)

    def _refuse(self, problem: InputError) -> None:
        self._waiting = 0
        self._play(False)
        say(self.problem, str(problem))

    def _play(self, playing: bool) -> None:
        self._waiting = 0
        self._playing.start() if playing else self._playing.stop()
        self.moves["Play"].setIconText("Pause" if playing else "Play")

    def _action(self, bar: QToolBar, name: str, shortcut: str, do: Callable[[], None]) -> QAction:
        bar.addAction(action := new_action(self, name, shortcut, name))
        action.triggered.connect(lambda: do())
        bar.widgetForAction(action).setProperty("role", "chip")
        return action

    def hideEvent(self, event: QHideEvent) -> None:
        self._play(False)
        if not event.spontaneous():  # closed, rather than minimised
            self._worker.submit(lambda work: setattr(self, "_pair", None), quiet=True)
