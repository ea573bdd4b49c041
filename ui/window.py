"""The main window: it lays the panels out and joins them to the worker."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QMainWindow, QWidget

from cogsim import models
from cogsim.data import reading
from cogsim.engine import project
from cogsim.engine.protocol import Model
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.figures import carrying
from cogsim.resources import FOLDER
from cogsim.ui.bench import NotStarted, Workbench
from cogsim.ui.debugging import Debugger
from cogsim.ui.decision_panel import DecisionPanel
from cogsim.ui.documents import Documents
from cogsim.ui.editors import EDITORS, key_for
from cogsim.ui.editors.points import PointTools
from cogsim.ui.editors.stimuli import BLANK, Stimuli
from cogsim.ui.export_dialog import ExportDialog
from cogsim.ui.faults import Fault
from cogsim.ui.files import ask_what_to_open
from cogsim.ui.gallery import Gallery
from cogsim.ui.menus import build_menus
from cogsim.ui.notes import Notes
from cogsim.ui.opening import Opener
from cogsim.ui.panes import Panes
from cogsim.ui.sharing import Sharing
from cogsim.ui.sidebar import Sidebar
from cogsim.ui.snapshot import Snapshot
from cogsim.ui.status import Banner, Status
from cogsim.ui.theme import Theme
from cogsim.ui.timeline import TimelinePanel
from cogsim.ui.transport import Transport
from cogsim.ui.widgets import column, splitter
from cogsim.ui.worker import Worker

if TYPE_CHECKING:
    from cogsim.ui.branches import Branches
    from cogsim.ui.studies.window import Studies


class Window(QMainWindow):
    faulted = Signal(InputError)
    leaving = Signal()

    def __init__(self) -> None:
        super().__init__()
        everything = list(models.REGISTRY.values())
        self.model = everything[0]
        self.snapshot: Snapshot | None = None
        self._leaving = False
        self.theme, self.worker = Theme(self), Worker(everything)
        self.stimuli = Stimuli(self.worker, self)
        self.tools = PointTools(self.stimuli, self)
        self.documents = Documents(self, self.worker, self.stimuli)
        self.export = self._action("&Export figure…", "Ctrl+E", "Save or copy views, or animate the run")
        self.export.setIconText("Export")
        self.replications = self._action("&Replications…", "Ctrl+G", "Each model beside its published result")
        self.show_branches = self._action("B&ranches…", "Ctrl+Shift+B", "The tree of runs, and any two side by side")
        self.show_studies = self._action("&Studies…", "Ctrl+T", "Sweep parameters, simulate learners, fit and compare")
        self.export_dialog, self.gallery = ExportDialog(self.worker, self), Gallery(self.worker, self.theme, self)
        self.transport, self.sidebar = (
            Transport(self.worker, self.theme, [self.show_branches, self.show_studies, self.replications, self.export]),
            Sidebar(everything),
        )
        self.debugger, self.sharing = (
            Debugger(self, self.worker, self.stimuli, self.transport, self.theme),
            Sharing(self),
        )
        self.transport.add_menu("Until", "Run until something happens", self.debugger.until)
        self.panes, self.timeline = (
            Panes(self.theme, self.tools, self.stimuli, self.debugger),
            TimelinePanel(self.theme),
        )
        self.decision, self.notes = DecisionPanel(self.theme), Notes(self.theme)
        self.large_notes = Notes(self.theme)
        self.large_notes.setParent(self, Qt.WindowType.Window)
        self.large_notes.setWindowTitle("Notes")
        self.large_notes.resize(640, 660)
        self.banner, self.status = Banner(), Status(self.worker)
        self.opener = Opener(self, self.worker, self.stimuli, self.banner, self.theme)
        self._lay_out()
        self._connect()
        build_menus(self)
        self._restyle()
        self.worker.views = [view.name for view in self.model.views]
        self.worker.start()

    @cached_property
    def branches(self) -> "Branches":
        """This window and the next are made when first wanted, so that they do not slow the start."""
        from cogsim.ui.branches import Branches

        branches = Branches(self.worker, self.theme, self)
        branches.branching.connect(self.debugger.branch)
        branches.taken_up.connect(self.debugger.take_up)
        branches.removed.connect(self.debugger.remove)
        self.worker.snapshot_taken.connect(lambda snapshot: None if snapshot.playing else branches.refresh())
        return branches

    @cached_property
    def studies(self) -> "Studies":
        from cogsim.ui.studies.window import Studies

        studies = Studies(self.worker, self.theme, self)
        studies.run_chosen.connect(self._open_cell)
        self.leaving.connect(studies.background.finish)
        return studies

    def _action(self, text: str, shortcut: str, help_text: str) -> QAction:
        action = QAction(text, self)
        action.setShortcut(shortcut)
        action.setIconText(text.replace("&", "").removesuffix("…"))
        action.setToolTip(f"{help_text} ({shortcut})")
        return action

    def _lay_out(self) -> None:
        below = QWidget()
        below.setLayout(column(self.debugger.card, self.notes))
        right = splitter(Qt.Orientation.Vertical, {self.decision: 315, below: 225})
        middle = splitter(Qt.Orientation.Horizontal, {self.panes: 800, right: 315}, grows=0)
        work, whole = QWidget(), QWidget()
        layout = column(self.documents.recovery, self.banner, middle, self.timeline)
        layout.setStretch(2, 1)
        work.setLayout(layout)
        layout = column(splitter(Qt.Orientation.Horizontal, {self.sidebar: 228, work: 1120}, grows=1))
        layout.setContentsMargins(6, 2, 6, 0)
        whole.setLayout(layout)
        self.setCentralWidget(whole)
        self.addToolBar(self.transport)
        self.setStatusBar(self.status)
        self.setWindowIcon(QIcon(str(FOLDER / "icon.svg")))
        self.setAcceptDrops(True)
        room = self.screen().availableGeometry()
        self.resize(min(1500, max(room.width(), 1100)), min(920, room.height() - 30))
        self.panes.panes[0].canvas.setFocus()

    def _connect(self) -> None:
        self.worker.snapshot_taken.connect(self._show_snapshot)
        self.worker.failed.connect(self._tell)
        for problems in (self.documents.autosave.failed, self.faulted):  # from another thread, or from within a paint
            problems.connect(self._tell, Qt.ConnectionType.QueuedConnection)
        self.theme.changed.connect(self._restyle)
        self.panes.views_changed.connect(self.worker.show_views)
        self.sidebar.model_chosen.connect(self.switch_model)
        self.sidebar.example_chosen.connect(self.opener.open_example)
        self.sidebar.draw.clicked.connect(self.start_drawing)
        self.sidebar.open.clicked.connect(self.choose_files)
        self.sidebar.offer.clicked.connect(self.opener.take_offer)
        self.sidebar.onward.clicked.connect(self.opener.hand_over)
        self.sidebar.form.changed.connect(lambda name, value: self._set_parameters({name: value}))
        self.tools.range_marked.connect(self._set_parameters)
        self.timeline.grabbed.connect(self.transport.begin_drag)
        self.timeline.scrubbed.connect(self.transport.drag_to)
        self.timeline.burn_chosen.connect(lambda burn: self.worker.submit(lambda work: work.bench.set_burn(burn)))
        self.transport.moved.connect(self.banner.hide)
        self.transport.moved.connect(lambda: self.stimuli.select(self.stimuli.selected, turn=False))
        self.decision.option_chosen.connect(self.debugger.force)
        self.debugger.announced.connect(self.status.announce)
        self.debugger.changed.connect(lambda: self.documents.note_change(own=True))
        self.show_branches.triggered.connect(lambda: self.branches.bring_up())
        self.show_branches.triggered.connect(lambda: self.transport.play(False))
        self.show_studies.triggered.connect(lambda: self.studies.bring_up())
        self.leaving.connect(self.gallery.background.finish)
        self.documents.announced.connect(self.status.announce)
        self.documents.opened.connect(self._start_afresh)
        self.opener.opened.connect(self.documents.note_change)
        self.opener.opened.connect(self.tools.put_down)
        self.timeline.burn_chosen.connect(lambda: self.documents.note_change())
        self.stimuli.announced.connect(self.status.announce)
        self.stimuli.undone.connect(self.banner.hide)
        self.transport.moved.connect(lambda: self.documents.note_move(self.transport.playing))
        self.transport.discarding.connect(self.stimuli.make_undoable)
        self.export.triggered.connect(self._export_figure)
        self.replications.triggered.connect(self.gallery.bring_up)
        self.gallery.run_chosen.connect(self._open_replication)
        for dialog in (self.export_dialog, self.gallery.export_dialog):
            dialog.announced.connect(self.status.announce)

    def switch_model(self, model: Model) -> None:
        self.transport.play(False)
        self._start_afresh()
        self.worker.submit(lambda work: work.switch(model))

    def start_drawing(self) -> None:
        if self.model.stimuli not in BLANK:
            return
        self.transport.play(False)
        self.banner.hide()
        blank = self.stimuli.start_drawing(self.model, self.snapshot.setup.params if self.snapshot else None)
        if (editor := key_for(blank.kind)) in EDITORS:
            self.panes.reveal(editor)
            self.panes.focus_on(editor)
        else:
            self.panes.reveal(blank.views[0].name)
            self.tools.by_name["Add"].setChecked(True)

    def open_notes(self) -> None:
        """In a window of their own, with room to read."""
        self.large_notes.show_model(self.model)
        self.large_notes.show()
        self.large_notes.raise_()

    def choose_files(self) -> None:
        self.open_paths(
            ask_what_to_open(
                self,
                "Open stimuli, a project, a figure or a study",
                (project.SUFFIX, ".pdf", ".svg", ".toml", *reading.SUFFIXES),
            )
        )

    def open_paths(self, paths: Sequence[Path]) -> None:
        if len(paths) == 1 and paths[0].suffix.lower() == project.SUFFIX:
            self.documents.open(paths[0])
        elif len(paths) == 1 and paths[0].suffix.lower() == ".toml":
            self.studies.open(paths[0])
        elif len(paths) == 1 and carrying.is_exported(paths[0]):
            self.sharing.open_figure(paths[0])
        elif paths:
            self.opener.open(reading.Source(paths))

    def report_fault(self, kind: type[BaseException], error: BaseException, traceback: object) -> None:
        """As `sys.excepthook`, for whatever is raised in a slot or a paint."""
        self.faulted.emit(Fault(error))

    def _tell(self, problem: InputError) -> None:
        if self.banner.isHidden() or self.banner.text.text() != str(problem):  # a failing paint would tell it for ever
            self.banner.tell(problem)

    def _start_afresh(self) -> None:
        self.tools.put_down()
        self.banner.hide()

    def _set_parameters(self, changes: dict[str, Any]) -> None:
        name = next(iter(changes))

        def change(work: Workbench) -> None:
            if self.worker.playing and work.bench.run:
                work.bench.run.level()
            work.bench.set(changes)

        def refused(error: InputError) -> None:
            self.sidebar.form.refuse(name, str(error))

        self.sidebar.form.clear_problem()
        self.documents.note_change(own=True)
        if not self.model.params.specs()[name].control.live:
            self.stimuli.make_undoable(f"change the {name}")
        self.worker.submit(change, f"set {name}", failed=refused)

    def _export_figure(self) -> None:
        self.transport.play(False)
        shown = [pane for pane in self.panes.on_show if pane.figure]
        chosen = next((pane for pane in shown if pane.isAncestorOf(self.focusWidget())), shown[0] if shown else None)
        titles = {view.name: view.title for view in (self.snapshot.views if self.snapshot else ())}
        self.export_dialog.open_on(titles, [pane.key for pane in (*filter(None, [chosen]), *shown)], Workbench.figure)

    def _open_cell(self, setup: Setup, sweeps: int) -> None:
        self._start_afresh()
        self.stimuli.add_run("open a study's run", project.Entry(setup))
        self.documents.note_change()
        self.worker.submit(lambda work: work.bench.running.sweep(sweeps))
        self.studies.hide()
        self.activateWindow()
        self.status.announce(
            "This is the study's run. Ctrl+T returns to the study, and Ctrl+Shift+B shows your other runs."
        )

    def _open_replication(self, setup: Setup) -> None:
        self.opener.open_setup("open a replication", setup)
        self.gallery.hide()
        self.activateWindow()
        self.status.announce("Step or Play. Ctrl+G returns to the replications, and Ctrl+Z to this model's stimuli.")

    def _show_snapshot(self, snapshot: Snapshot) -> None:
        before, self.snapshot, self.model = self.snapshot, snapshot, snapshot.setup.model
        if snapshot.serial == self.worker.serial:  # an older one would undo what the user has done since
            self.stimuli.follow(snapshot.setup)
            self.sidebar.show_snapshot(snapshot)
            self.transport.show_snapshot(snapshot)
        for panel in (self.debugger, self.panes, self.decision, self.timeline, self.status):
            panel.show_snapshot(snapshot)
        self.notes.setVisible(self.debugger.card.isHidden())
        if snapshot.playing or (before and before.playing):
            self.documents.note_change(playing=snapshot.playing)
        self.notes.show_model(self.model, typeset=bool(snapshot.run or snapshot.compiling or snapshot.problem))
        self.export.setEnabled(snapshot.run is not None)
        if snapshot.problem is not (before and before.problem):
            if snapshot.problem and len(snapshot.setup.data):
                again = {"Try again": lambda: self.worker.submit(lambda work: work.bench.try_again())}
                self.banner.tell(snapshot.problem, again if isinstance(snapshot.problem, Fault | NotStarted) else {})
            elif before and before.problem:
                self.banner.hide()

    def _restyle(self) -> None:
        self.setStyleSheet(self.theme.sheet)
        if self.snapshot:
            self._show_snapshot(self.snapshot)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        self.open_paths([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.isWindowModified() and not self._leaving:
            event.ignore()
            self.documents.once_safe(self.leave)
            event.setAccepted(self._leaving)
        else:
            self.leave()

    def leave(self) -> None:
        """Close, whatever is unsaved."""
        if not self._leaving:
            self._leaving = True
            self.worker.stop()
            self.documents.finish()
            self.leaving.emit()
            self.notes.finish()
            self.large_notes.finish()
            self.close()
