"""The main window, which lays out the panels and connects them to the worker thread."""

from collections.abc import Sequence
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QBoxLayout, QMainWindow, QMessageBox, QStackedWidget, QWidget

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
from cogsim.ui.shell.figure_reopening import FigureReopener
from cogsim.ui.shell.interventions import Debugger
from cogsim.ui.shell.keys import Confirming, TabbedKeys, natively
from cogsim.ui.shell.menus import WindowMenus
from cogsim.ui.shell.opening import Opener
from cogsim.ui.shell.presenting import Presenter
from cogsim.ui.shell.sharing import Sharing
from cogsim.ui.shell.start.page import StartPage
from cogsim.ui.shell.theme import Theme
from cogsim.ui.shell.worker import Worker
from cogsim.ui.widgets import column, on_wayland, room_for, splitter

if TYPE_CHECKING:  # these are slow to import, so they are loaded only when they are needed
    from cogsim.ui.dialogs.branches import Branches
    from cogsim.ui.studies.replications import Gallery
    from cogsim.ui.studies.window import Studies

SIDEBAR = 228  # pixels
ASIDE = 315  # pixels
WIDTH = 1500  # pixels
HEIGHT = 920  # pixels
LEAST_WIDTH = 1100  # pixels
TITLE_BAR = 30  # pixels


class Window(QMainWindow):
    """The application's main window, which shows either the start page or the workbench.

    It holds no run itself. It sends commands to `worker`, whose thread owns the runs, and passes each `Snapshot` that
    comes back to its panels. `model` and `snapshot` are the latest that it was sent. Its menus and keys are declared in
    `actions.py`.
    """

    faulted = Signal(InputError)  # an unexpected error was raised on the window's own thread
    leaving = Signal()  # the window is closing, so background work must end

    def __init__(self) -> None:
        super().__init__()
        all_models = list(models.REGISTRY.values())
        self.model = all_models[0]
        self.snapshot: Snapshot | None = None
        self._leaving = False
        self.theme = Theme(self)
        self.worker = Worker(all_models)
        self.stimuli = Stimuli(self.worker, self)
        self.tools = PointTools(self.stimuli, self)
        self.documents = Documents(self, self.worker, self.stimuli)
        self.menus = WindowMenus(owner=self, window=self)
        actions = self.menus.actions
        self.model_menu = ModelMenu(self)
        self.export_dialog = ExportDialog(self.worker, self)
        self.transport = Transport(self.worker, self.theme, actions)
        self.transport.add_menu("Until", self.menus.submenus["run until"])
        self.sidebar = Sidebar(self.model_menu, actions)
        item_menu = self.menus.submenus["selected item"]
        self.debugger = Debugger(self, self.worker, self.stimuli, self.transport, self.theme, item_menu)
        self.panes = Panes(self.theme, self.tools, self.stimuli, self.debugger)
        self.timeline = TimelinePanel(self.theme)
        self.decision = DecisionPanel(self.theme)
        self.notes = Notes(self.theme)
        self.large_notes = Notes(self.theme)
        self.large_notes.setParent(self, Qt.WindowType.Window)
        self.large_notes.setWindowTitle("Notes")
        self.large_notes.resize(640, min(660, room_for(self).height() - 2 * TITLE_BAR))
        self.banner = Banner()
        self.status = Status(self.worker, actions["cancel"])
        self.opener = Opener(self, self.worker, self.stimuli, self.banner, self.theme)
        self.sharing = Sharing(self, self.worker, self.transport, self.panes, self.status)
        self.figure_reopener = FigureReopener(self, dialog_parent=self, rerun_action=actions["rerun figure"])
        self.presenter = Presenter(self, actions)
        TabbedKeys(self)
        self._lay_out()
        self._connect()
        self.menus.fill_menu_bar()
        Confirming(self, [self.workbench, self.transport])
        self._restyle()
        self.worker.views = [view.name for view in self.model.views]
        self.worker.start()

    @cached_property
    def start_page(self) -> StartPage:
        """The start page. It is made on first use, so that it does not slow the program's start."""
        page = StartPage(self.theme, [self.menus.actions[name] for name in ("open", "replications", "studies")])
        self.pages.addWidget(page)
        page.chosen.connect(self._take_hit)
        page.project_chosen.connect(self.documents.open)
        page.left.connect(self.show_workbench)
        return page

    @cached_property
    def branches(self) -> "Branches":
        """The window that shows the tree of runs and compares two of them. It is made on first use."""
        from cogsim.ui.dialogs.branches import Branches

        def refresh_unless_playing(snapshot: Snapshot) -> None:
            if not snapshot.playing:
                branches.refresh()

        branches = Branches(self.worker, self.theme, self)
        branches.branching.connect(self.debugger.branch)
        branches.taken_up.connect(self.debugger.take_up)
        branches.removed.connect(self.debugger.remove)
        self.worker.snapshot_taken.connect(refresh_unless_playing)
        return branches

    @cached_property
    def gallery(self) -> "Gallery":
        """The window that shows replications of published results. It is made on first use."""
        from cogsim.ui.studies.replications import Gallery

        gallery = Gallery(self.worker, self.theme, self)
        gallery.run_chosen.connect(self._open_replication)
        gallery.export_dialog.announced.connect(self.status.announce)
        self.leaving.connect(gallery.background.finish)
        return gallery

    @cached_property
    def studies(self) -> "Studies":
        """The window in which studies are set up and run. It is made on first use."""
        from cogsim.ui.studies.window import Studies

        studies = Studies(self.worker, self.theme, self)
        studies.run_chosen.connect(self._open_cell)
        self.leaving.connect(studies.finish)
        return studies

    def _lay_out(self) -> None:
        """Arrange the panels: the sidebar at the left, the panes in the middle, the decision and the notes at the
        right, and the timeline below.
        """
        self.notes_area = QWidget()
        self._messages = QWidget()
        work = QWidget()
        self.workbench = QWidget()
        self.notes_area.setLayout(column(self.debugger.card, self.notes))
        self._messages.setLayout(column(self.documents.recovery, self.banner))
        self.right_column = splitter(Qt.Orientation.Vertical, {self.decision: 315, self.notes_area: 225})
        self._middle = splitter(Qt.Orientation.Horizontal, {self.panes: 800, self.right_column: ASIDE}, grows=0)
        self._work = column(self._messages, self._middle, self.presenter.words, self.timeline)
        self._work.setStretchFactor(self._middle, 1)
        work.setLayout(self._work)
        self._whole = splitter(Qt.Orientation.Horizontal, {self.sidebar: SIDEBAR, work: 1120}, grows=1)
        layout = column(self._whole)
        self.workbench.setLayout(layout)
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
        """Give the window its usual size, or a smaller one if the screen has no room for that."""
        room = room_for(self)
        self.resize(min(WIDTH, max(room.width(), LEAST_WIDTH)), min(HEIGHT, room.height() - TITLE_BAR))
        if on_wayland() and (self.width() < WIDTH or self.height() < HEIGHT):
            self.setWindowState(Qt.WindowState.WindowMaximized)  # only the desktop knows the size of its panels

    def set_column_widths(self, zoom: float) -> None:
        """Set the sidebar and the right column to `zoom` times their usual widths. The panes get the rest."""
        left = round(zoom * SIDEBAR)
        right = round(zoom * ASIDE)
        self._whole.setSizes([left, self.width() - left])
        panes_width = self.width() - right
        if self.sidebar.isVisible():
            panes_width -= left
        self._middle.setSizes([panes_width, right])

    def show_start_page(self, fitting: Fitting | None = None) -> None:
        """Pause the run and show the start page, with all the models or only those that fit some stimuli."""
        self.transport.play(False)
        self._turn_to(self.start_page, self.start_page.main)
        self.start_page.bring_up(fitting)

    def show_workbench(self) -> None:
        """Leave the start page, if it is showing, for the page with the sidebar and the views."""
        if self.pages.currentWidget() is not self.workbench:
            self._turn_to(self.workbench, self._work)
            self.panes.take_keys()

    def _turn_to(self, page: QWidget, messages_in: QBoxLayout) -> None:
        """Show the start page or the workbench, and move the message banners into its layout `messages_in`."""
        working = page is self.workbench
        self.opener.undecided = not working
        self.pages.setCurrentWidget(page)
        messages_in.insertWidget(0, self._messages)
        self.transport.setVisible(working and not self.presenter.presenting)
        self.presenter.setVisible(working and self.presenter.presenting)
        self.status.notes.setVisible(working)

    def _take_hit(self, hit: Hit, stimuli: Table | None) -> None:
        """Open the model or example that was chosen on the start page. If it was chosen for some `stimuli`, give them
        to the model.
        """
        self.show_workbench()
        if stimuli is not None:
            self.opener.give_to(hit.model, stimuli)
        elif hit.example:
            self.opener.open_example(hit.example)
        else:
            self.switch_model(hit.model)

    def _connect(self) -> None:
        """Connect the signals of the window's parts to one another."""
        self.worker.snapshot_taken.connect(self._show_snapshot)
        self.worker.failed.connect(self._tell)
        # These are queued because they come from another thread, or while a widget is being painted.
        for signal in (self.documents.autosave.failed, self.faulted):
            signal.connect(self._tell, Qt.ConnectionType.QueuedConnection)
        self.theme.changed.connect(self._restyle)
        self.panes.views_changed.connect(self.worker.show_views)
        self.model_menu.chosen.connect(self.switch_model)
        self.sidebar.examples.chosen.connect(self.opener.open_example)
        self.presenter.examples.chosen.connect(self.opener.open_example)
        self.opener.responses_opened.connect(self._fit_responses)
        self.opener.fitted.connect(self.show_start_page)
        for signal in (self.stimuli.replaced, self.stimuli.run_added, self.stimuli.undone, self.transport.moved):
            signal.connect(self.show_workbench)
        self.transport.moving.connect(self.stimuli.wanted)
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
        self.documents.announced.connect(self.status.announce)
        self.documents.opened.connect(self._start_afresh)
        self.opener.opened.connect(self.documents.note_change)
        self.opener.opened.connect(self.tools.put_down)
        self.timeline.burn_chosen.connect(lambda: self.documents.note_change())
        self.stimuli.announced.connect(self.status.announce)
        self.stimuli.undone.connect(self.banner.hide)
        self.transport.moved.connect(lambda: self.documents.note_move(self.transport.playing))
        self.transport.discarding.connect(self.stimuli.make_undoable)
        self.export_dialog.announced.connect(self.status.announce)

    def switch_model(self, model: Model) -> None:
        """Pause, and make `model` the current one. Each model keeps its own stimuli and run."""
        self.transport.play(False)
        self._start_afresh()
        self.worker.submit(lambda work: work.switch(model))

    def start_drawing(self) -> None:
        """Replace the stimuli with blank ones, and bring up the editor or drawing tool that suits them."""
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
        """Show the current model's notes in a separate, larger window."""
        self.large_notes.show_model(self.model)
        self.large_notes.show()
        self.large_notes.raise_()

    def open_branches(self) -> None:
        """Show the window of branches, and pause the run."""
        self.branches.bring_up()
        self.transport.play(False)

    def open_studies(self) -> None:
        self.studies.bring_up()

    def open_replications(self) -> None:
        self.gallery.bring_up()

    def compare_models(self) -> None:
        """Run the current model and the others of its family on the current stimuli, in the window of studies."""
        self.studies.compare_family()

    def show_about(self) -> None:
        text = f"cogsim {version('cogsim')}\nA workbench for Bayesian models of cognition."
        QMessageBox.about(self, "About cogsim", text)

    def ask_how_far_back(self) -> None:
        """If there is a run, ask the user for an earlier sweep or observation, and go back to it."""
        if self.snapshot and self.snapshot.run:
            timeline = self.snapshot.run.timeline
            self.transport.ask_how_far_back(int(timeline.now), timeline.unit)

    def choose_files(self) -> None:
        """Ask the user for files, and open them."""
        suffixes = (project.SUFFIX, ".pdf", ".svg", ".toml", *reading.SUFFIXES)
        self.open_paths(ask_what_to_open(self, "Open stimuli, a project, a figure or a study", suffixes))

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Open these files as a project, a study, an exported figure or stimuli, according to what they are."""
        if len(paths) == 1 and paths[0].suffix.lower() == project.SUFFIX:
            self.documents.open(paths[0])
        elif len(paths) == 1 and paths[0].suffix.lower() == ".toml":
            self.studies.open(paths[0])
        elif len(paths) == 1 and embed_recipe.is_exported(paths[0]):
            self.figure_reopener.open_figure(paths[0])
        elif paths:
            self.opener.open(reading.Source(paths))

    def report_fault(self, kind: type[BaseException], error: BaseException, traceback: object) -> None:
        """Show an unexpected error in the banner. This is installed as `sys.excepthook`, so it receives the errors that
        are raised in Qt's slots and paint events.
        """
        self.faulted.emit(Fault(error))

    def _tell(self, problem: InputError) -> None:
        """Show a problem in the banner, unless it is already there.

        Showing it repaints the window, so without that check an error in painting would be reported endlessly.
        """
        if self.banner.isHidden() or self.banner.text.text() != natively(str(problem)):
            self.banner.tell(problem)

    def _start_afresh(self) -> None:
        """Prepare for another run: deselect the drawing tool, hide the banner and show the workbench."""
        self.tools.put_down()
        self.banner.hide()
        self.show_workbench()

    def _set_parameters(self, changes: dict[str, Any]) -> None:
        """Send new values of parameters to the worker. If they are refused, the reason appears beside the first one."""
        name = next(iter(changes))
        control = self.model.params.specs()[name].control

        def change(work: Workbench) -> bool:
            """Apply the changes, and return whether that restarted a run that had begun."""
            if (run := work.bench.run) and self.worker.playing:
                finish_sweep(run.chains)
            begun = bool(run and run.place.decisions)
            work.bench.set(changes)
            return bool(run and begun and not run.place.decisions)

        def announce_restart(restarted: bool) -> None:
            if restarted:
                self.status.announce(f"Changing '{control.label}' restarted the run. Ctrl+Z brings it back.")

        def refused(error: InputError) -> None:
            self.sidebar.form.refuse(name, str(error))

        self.sidebar.form.clear_problem()
        self.documents.note_change(own=True)
        if not control.live:
            self.stimuli.make_undoable(f"change the {control.label}")
        self.worker.submit(change, f"set {name}", announce_restart, refused)

    def export_figure(self) -> None:
        """Pause, and open the export dialog on the views that are on screen, beginning with the one that has focus."""
        self.transport.play(False)
        panes = [pane for pane in self.panes.on_show if pane.figure]
        views = [pane.key for pane in panes]
        if panes:
            focused = next((pane for pane in panes if pane.isAncestorOf(self.focusWidget())), panes[0])
            views.insert(0, focused.key)
        titles = {view.name: view.title for view in self.snapshot.views} if self.snapshot else {}
        self.export_dialog.open_on(titles, views, Workbench.figure)

    def _fit_responses(self, responses: Attempt) -> None:
        """Open a table of people's responses in the window of studies, where models can be fitted to it."""
        self.studies.fit_responses(responses)
        news = f"{responses.source.name} holds people's responses, so it was opened in Studies, to fit models to."
        self.banner.tell(news, {"Read it another way…": self.opener.read_again})

    def _open_cell(self, setup: Setup, sweeps: int) -> None:
        """Open one of a study's runs in the workbench, and advance it by the study's number of sweeps."""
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
        """Open one of a replication's runs in the workbench, ready to be stepped through."""
        self.opener.open_setup("open a replication", setup)
        self.gallery.hide()
        self.activateWindow()
        self.status.announce("Step or Play. Ctrl+G returns to the replications, and Ctrl+Z to this model's stimuli.")

    def _show_snapshot(self, snapshot: Snapshot) -> None:
        """Update every panel from the worker's latest snapshot."""
        before = self.snapshot
        self.snapshot = snapshot
        self.model = snapshot.setup.model
        if snapshot.serial == self.worker.serial:  # an older snapshot would overwrite the user's latest changes
            self.stimuli.follow(snapshot.setup)
            self.sidebar.show_snapshot(snapshot)
            self.transport.show_snapshot(snapshot)
        for panel in (self.debugger, self.panes, self.decision, self.timeline, self.status, self.presenter):
            panel.show_snapshot(snapshot)
        self.notes.setVisible(self.debugger.card.isHidden())
        if snapshot.playing or (before and before.playing):
            self.documents.note_change(playing=snapshot.playing)
        self.notes.show_model(self.model, typeset=bool(snapshot.run or snapshot.compiling or snapshot.problem))
        self.menus.actions["export figure"].setEnabled(snapshot.run is not None)
        earlier_problem = before.problem if before else None
        if snapshot.problem is not earlier_problem:
            if snapshot.problem and len(snapshot.setup.data):
                self._show_start_problem(snapshot.problem, snapshot.setup.data)
            elif earlier_problem:
                self.banner.hide()

    def _show_start_problem(self, problem: InputError, stimuli: Table) -> None:
        """Say in the banner why the model cannot start on these stimuli, with a button for each remedy."""
        tell_with_remedies(
            self.banner,
            problem,
            ask_about_columns=partial(self.opener.ask_about, reading.Source(data=stimuli), {}, "trials"),
            set_parameters=self._set_parameters,
            try_again=lambda: self.worker.submit(lambda work: work.bench.try_again()),
        )

    def _restyle(self) -> None:
        """Apply the theme's colours and magnification, and redraw the panels."""
        for part in (self.workbench, self.presenter, self.model_menu):
            part.setStyleSheet(self.theme.magnified)
        self.setStyleSheet(self.theme.sheet)  # this comes last, or Qt 6.9 keeps the large type after presenting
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
        """Stop the background threads and close the window, without asking about unsaved work."""
        if not self._leaving:
            self._leaving = True
            self.worker.stop()
            self.documents.finish()
            self.leaving.emit()
            self.notes.finish()
            self.large_notes.finish()
            self.close()
