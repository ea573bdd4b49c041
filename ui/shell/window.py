"""The main window: it lays the panels out and joins them to the worker."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QKeySequence
from PySide6.QtWidgets import QBoxLayout, QMainWindow, QStackedWidget, QWidget

from cogsim import models
from cogsim.data import reading
from cogsim.data.table import Table
from cogsim.engine.playback import finish_sweep
from cogsim.engine.protocol import Model
from cogsim.engine.setup import Setup
from cogsim.engine.storage import project
from cogsim.errors import InputError
from cogsim.figures.export import embed_recipe
from cogsim.resources import FOLDER
from cogsim.session.compatible_models import Fitting
from cogsim.session.faults import Fault
from cogsim.session.importing.attempt import Attempt
from cogsim.session.model_search import Hit
from cogsim.session.snapshot import Snapshot
from cogsim.session.workbench import Workbench
from cogsim.ui.dialogs.export import ExportDialog
from cogsim.ui.dialogs.files import ask_what_to_open
from cogsim.ui.editors import EDITORS, key_for
from cogsim.ui.editors.points import PointTools
from cogsim.ui.editors.stimuli import BLANK, Stimuli
from cogsim.ui.panels.decision import DecisionPanel
from cogsim.ui.panels.model_chooser import ModelMenu
from cogsim.ui.panels.notes import Notes
from cogsim.ui.panels.panes import Panes
from cogsim.ui.panels.sidebar import Sidebar
from cogsim.ui.panels.start_problems import tell_with_remedies
from cogsim.ui.panels.status import Banner, Status
from cogsim.ui.panels.timeline import TimelinePanel
from cogsim.ui.panels.transport import Transport
from cogsim.ui.shell.documents import Documents
from cogsim.ui.shell.interventions import Debugger
from cogsim.ui.shell.keys import Confirming, TabbedKeys, natively
from cogsim.ui.shell.menus import build_menus
from cogsim.ui.shell.opening import Opener
from cogsim.ui.shell.presenting import Presenter
from cogsim.ui.shell.sharing import Sharing
from cogsim.ui.shell.start.page import StartPage
from cogsim.ui.shell.theme import Theme
from cogsim.ui.shell.worker import Worker
from cogsim.ui.widgets import column, new_action, on_wayland, room_for, splitter

if TYPE_CHECKING:
    from cogsim.ui.dialogs.branches import Branches
    from cogsim.ui.studies.replications import Gallery
    from cogsim.ui.studies.window import Studies

SIDEBAR, ASIDE = 228, 315  # pixels
WIDTH, HEIGHT, LEAST_WIDTH, TITLE_BAR = 1500, 920, 1100, 30  # pixels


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
        self.export = new_action(self, "&Export figure…", "Ctrl+E", "Save or copy views, or animate the run")
        self.export.setIconText("Export")
        self.open = new_action(self, "&Open…", QKeySequence.StandardKey.Open, "Stimuli, a project, a figure or a study")
        self.open.setIconText("Open a file")
        self.replications = new_action(self, "&Replications…", "Ctrl+G", "Each model beside its published result")
        self.show_branches = new_action(self, "B&ranches…", "Ctrl+Shift+B", "The tree of runs, and two side by side")
        self.show_studies = new_action(self, "&Studies…", "Ctrl+T", "Sweep parameters, simulate, fit and compare")
        self.show_start = new_action(self, "S&tart page", "Ctrl+K", "All the models, with pictures and a search")
        self.present = new_action(self, "&Present", "F5", "The whole screen, large type and only the views")
        self.model_menu = ModelMenu("&Model", self)
        self.export_dialog = ExportDialog(self.worker, self)
        others = [self.show_branches, self.show_studies, self.present, self.export]
        self.transport = Transport(self.worker, self.theme, others)
        self.sidebar = Sidebar(self.model_menu, self.show_start)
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
        self.large_notes.resize(640, min(660, room_for(self).height() - 2 * TITLE_BAR))
        self.banner, self.status = Banner(), Status(self.worker)
        self.opener = Opener(self, self.worker, self.stimuli, self.banner, self.theme)
        self.presenter = Presenter(self, self.present)
        TabbedKeys(self)
        self._lay_out()
        self._connect()
        build_menus(self)
        Confirming(self, [self.workbench, self.transport])
        self._restyle()
        self.worker.views = [view.name for view in self.model.views]
        self.worker.start()

    @cached_property
    def start_page(self) -> StartPage:
        """This and the next three are made when first wanted, so that they do not slow the start."""
        page = StartPage(self.theme, [self.open, self.replications, self.show_studies])
        self.pages.addWidget(page)
        page.chosen.connect(self._take_hit)
        page.project_chosen.connect(self.documents.open)
        page.left.connect(self.show_workbench)
        return page

    @cached_property
    def branches(self) -> "Branches":
        from cogsim.ui.dialogs.branches import Branches

        branches = Branches(self.worker, self.theme, self)
        branches.branching.connect(self.debugger.branch)
        branches.taken_up.connect(self.debugger.take_up)
        branches.removed.connect(self.debugger.remove)
        self.worker.snapshot_taken.connect(lambda snapshot: None if snapshot.playing else branches.refresh())
        return branches

    @cached_property
    def gallery(self) -> "Gallery":
        from cogsim.ui.studies.replications import Gallery

        gallery = Gallery(self.worker, self.theme, self)
        gallery.run_chosen.connect(self._open_replication)
        gallery.export_dialog.announced.connect(self.status.announce)
        self.leaving.connect(gallery.background.finish)
        return gallery

    @cached_property
    def studies(self) -> "Studies":
        from cogsim.ui.studies.window import Studies

        studies = Studies(self.worker, self.theme, self)
        studies.run_chosen.connect(self._open_cell)
        self.leaving.connect(studies.finish)
        return studies

    def _lay_out(self) -> None:
        self.reading, self._messages, work, self.workbench = QWidget(), QWidget(), QWidget(), QWidget()
        self.reading.setLayout(column(self.debugger.card, self.notes))
        self._messages.setLayout(column(self.documents.recovery, self.banner))
        self.aside = splitter(Qt.Orientation.Vertical, {self.decision: 315, self.reading: 225})
        self._middle = splitter(Qt.Orientation.Horizontal, {self.panes: 800, self.aside: ASIDE}, grows=0)
        self._work = column(self._messages, self._middle, self.presenter.words, self.timeline)
        self._work.setStretchFactor(self._middle, 1)
        work.setLayout(self._work)
        self._whole = splitter(Qt.Orientation.Horizontal, {self.sidebar: SIDEBAR, work: 1120}, grows=1)
        self.workbench.setLayout(layout := column(self._whole))
        layout.setContentsMargins(6, 0, 6, 0)
        self.pages = QStackedWidget()
        self.pages.addWidget(self.workbench)
        self.setCentralWidget(self.pages)
        self.addToolBar(self.transport)
        self.addToolBar(self.presenter)
        self.setStatusBar(self.status)
        self.setWindowIcon(QIcon(str(FOLDER / "icon.svg")))
        self.setAcceptDrops(True)
        self._fit_the_screen()
        self.panes.panes[0].canvas.setFocus()

    def _fit_the_screen(self) -> None:
        room = room_for(self)
        self.resize(min(WIDTH, max(room.width(), LEAST_WIDTH)), min(HEIGHT, room.height() - TITLE_BAR))
        if on_wayland() and (self.width() < WIDTH or self.height() < HEIGHT):
            self.setWindowState(Qt.WindowState.WindowMaximized)  # only the desktop knows how much room there really is

    def share_width(self, zoom: float) -> None:
        left, right = round(zoom * SIDEBAR), round(zoom * ASIDE)
        self._whole.setSizes([left, self.width() - left])
        self._middle.setSizes([self.width() - left * self.sidebar.isVisible() - right, right])

    def show_start_page(self, fitting: Fitting | None = None) -> None:
        self.transport.play(False)
        self._turn_to(self.start_page, self.start_page.main)
        self.start_page.bring_up(fitting)

    def show_workbench(self) -> None:
        if self.pages.currentWidget() is not self.workbench:
            self._turn_to(self.workbench, self._work)
            self.panes.take_keys()

    def _turn_to(self, page: QWidget, messages_in: QBoxLayout) -> None:
        working = page is self.workbench
        self.opener.undecided = not working
        self.pages.setCurrentWidget(page)
        messages_in.insertWidget(0, self._messages)
        self.transport.setVisible(working and not self.presenter.presenting)
        self.presenter.setVisible(working and self.presenter.presenting)
        self.status.notes.setVisible(working)

    def _take_hit(self, hit: Hit, stimuli: Table | None) -> None:
        self.show_workbench()
        if stimuli is not None:
            self.opener.give_to(hit.model, stimuli)
        else:
            self.opener.open_example(hit.example) if hit.example else self.switch_model(hit.model)

    def _connect(self) -> None:
        self.worker.snapshot_taken.connect(self._show_snapshot)
        self.worker.failed.connect(self._tell)
        for problems in (self.documents.autosave.failed, self.faulted):  # from another thread, or from within a paint
            problems.connect(self._tell, Qt.ConnectionType.QueuedConnection)
        self.theme.changed.connect(self._restyle)
        self.panes.views_changed.connect(self.worker.show_views)
        self.model_menu.chosen.connect(self.switch_model)
        self.sidebar.examples.chosen.connect(self.opener.open_example)
        self.open.triggered.connect(self.choose_files)
        self.show_start.triggered.connect(lambda: self.show_start_page())
        self.opener.responses_opened.connect(self._fit_responses)
        self.sidebar.compare.clicked.connect(lambda: self.studies.compare_family())
        self.opener.fitted.connect(self.show_start_page)
        for begun in (self.stimuli.replaced, self.stimuli.run_added, self.stimuli.undone, self.transport.moved):
            begun.connect(self.show_workbench)
        self.transport.moving.connect(self.stimuli.wanted)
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
        self.replications.triggered.connect(lambda: self.gallery.bring_up())
        self.export_dialog.announced.connect(self.status.announce)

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
            self.panes.go_to(editor)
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
        elif len(paths) == 1 and embed_recipe.is_exported(paths[0]):
            self.sharing.open_figure(paths[0])
        elif paths:
            self.opener.open(reading.Source(paths))

    def report_fault(self, kind: type[BaseException], error: BaseException, traceback: object) -> None:
        """As `sys.excepthook`, for whatever is raised in a slot or a paint."""
        self.faulted.emit(Fault(error))

    def _tell(self, problem: InputError) -> None:
        """Not twice, or a failing paint would tell it for ever."""
        if self.banner.isHidden() or self.banner.text.text() != natively(str(problem)):
            self.banner.tell(problem)

    def _start_afresh(self) -> None:
        self.tools.put_down()
        self.banner.hide()
        self.show_workbench()

    def _set_parameters(self, changes: dict[str, Any]) -> None:
        name = next(iter(changes))
        control = self.model.params.specs()[name].control

        def change(work: Workbench) -> bool:
            if (run := work.bench.run) and self.worker.playing:
                finish_sweep(run.chains)
            begun = bool(run and run.place.decisions)
            work.bench.set(changes)
            return bool(run and begun and not run.place.decisions)

        def restarted(it_did: bool) -> None:
            if it_did:
                self.status.announce(f"Changing '{control.label}' restarted the run. Ctrl+Z brings it back.")

        def refused(error: InputError) -> None:
            self.sidebar.form.refuse(name, str(error))

        self.sidebar.form.clear_problem()
        self.documents.note_change(own=True)
        if not control.live:
            self.stimuli.make_undoable(f"change the {control.label}")
        self.worker.submit(change, f"set {name}", restarted, refused)

    def _export_figure(self) -> None:
        self.transport.play(False)
        shown = [pane for pane in self.panes.on_show if pane.figure]
        chosen = next((pane for pane in shown if pane.isAncestorOf(self.focusWidget())), shown[0] if shown else None)
        titles = {view.name: view.title for view in (self.snapshot.views if self.snapshot else ())}
        self.export_dialog.open_on(titles, [pane.key for pane in (*filter(None, [chosen]), *shown)], Workbench.figure)

    def _fit_responses(self, responses: Attempt) -> None:
        self.studies.fit_responses(responses)
        news = f"{responses.source.name} holds people's responses, so it was opened in Studies, to fit models to."
        self.banner.tell(news, {"Read it another way…": self.opener.read_again})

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
        for panel in (self.debugger, self.panes, self.decision, self.timeline, self.status, self.presenter):
            panel.show_snapshot(snapshot)
        self.notes.setVisible(self.debugger.card.isHidden())
        if snapshot.playing or (before and before.playing):
            self.documents.note_change(playing=snapshot.playing)
        self.notes.show_model(self.model, typeset=bool(snapshot.run or snapshot.compiling or snapshot.problem))
        self.export.setEnabled(snapshot.run is not None)
        if snapshot.problem is not (before and before.problem):
            if snapshot.problem and len(snapshot.setup.data):
                stimuli = reading.Source(data=snapshot.setup.data)
                tell_with_remedies(
                    self.banner,
                    snapshot.problem,
                    ask_about_columns=partial(self.opener.ask_about, stimuli, {}, "trials"),
                    set_parameters=self._set_parameters,
                    try_again=lambda: self.worker.submit(lambda work: work.bench.try_again()),
                )
            elif before and before.problem:
                self.banner.hide()

    def _restyle(self) -> None:
        for part in (self.workbench, self.presenter, self.model_menu):
            part.setStyleSheet(self.theme.magnified)
        self.setStyleSheet(self.theme.sheet)  # last, or Qt 6.9 would keep the large type after presenting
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
