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
from cogsim.board.panel import COMPOSITION, Panel
from cogsim.data import reading
from cogsim.data.table import Table
from cogsim.engine.playback import finish_sweep
from cogsim.engine.protocol import Model
from cogsim.errors import InputError
from cogsim.figures.export import embed_recipe
from cogsim.lessons.lesson import LESSON_SUFFIX
from cogsim.output_folder import PROJECT_SUFFIX
from cogsim.resources import FOLDER
from cogsim.session.compatible_models import CompatibleModels
from cogsim.session.faults import InternalError
from cogsim.session.model_search import SearchHit
from cogsim.session.snapshot import Snapshot
from cogsim.session.workbench import Workbench
from cogsim.ui.board.board_view import BoardView
from cogsim.ui.board.default_board import DECISION, NOTES
from cogsim.ui.composer.composer import Composer
from cogsim.ui.dialogs.files import ask_what_to_open
from cogsim.ui.editors import EDITORS, editor_key
from cogsim.ui.editors.points import PointTools
from cogsim.ui.editors.stimuli import BLANK_STIMULI, StimulusDocument
from cogsim.ui.lessons.demonstrating import Demonstrator
from cogsim.ui.lessons.lesson_bar import LessonBar
from cogsim.ui.lessons.making import LessonMaker
from cogsim.ui.lessons.taking import LessonPlayer
from cogsim.ui.panels.decision import DecisionPanel
from cogsim.ui.panels.model_chooser import ModelMenu
from cogsim.ui.panels.notes import NotesPanel
from cogsim.ui.panels.sidebar import Sidebar
from cogsim.ui.panels.start_problems import tell_with_remedies
from cogsim.ui.panels.status import Banner, StatusBar
from cogsim.ui.panels.timeline import TimelinePanel
from cogsim.ui.panels.transport import Transport
from cogsim.ui.shell.figure_making import FigureMaking
from cogsim.ui.shell.figure_reopening import FigureReopener
from cogsim.ui.shell.interventions import Interventions
from cogsim.ui.shell.keys import CommitTypingFilter, TabFocusFilter, with_native_shortcuts
from cogsim.ui.shell.menus import WindowMenus
from cogsim.ui.shell.methods_and_scripts import MethodsAndScripts
from cogsim.ui.shell.moments import Moments
from cogsim.ui.shell.opening import StimulusOpener
from cogsim.ui.shell.presenting import Presenter
from cogsim.ui.shell.project_file import ProjectFile
from cogsim.ui.shell.shelf_actions import ShelfActions
from cogsim.ui.shell.start.page import StartPage
from cogsim.ui.shell.study_runs import StudyRuns
from cogsim.ui.shell.theme import Theme
from cogsim.ui.shell.worker import Worker
from cogsim.ui.widgets import available_screen_size, column, on_wayland, row, splitter

if TYPE_CHECKING:  # these are slow to import, so they are loaded only when they are needed
    from cogsim.ui.studies.replications import ReplicationsWindow
    from cogsim.ui.studies.window import StudiesWindow

SIDEBAR_WIDTH = 228  # pixels
WIDTH = 1500  # pixels
HEIGHT = 920  # pixels
MIN_WIDTH = 1100  # pixels
TITLE_BAR_HEIGHT = 30  # pixels


class Window(QMainWindow):
    """The application's main window, which shows either the start page or the page on which a model is run.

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
        self.worker = Worker(all_models[0])
        self.stimuli = StimulusDocument(self.worker, self)
        self.tools = PointTools(self.stimuli, self)
        self.project_file = ProjectFile(self, self.worker, self.stimuli)
        self.menus = WindowMenus(owner=self, window=self)
        actions = self.menus.actions
        self.model_menu = ModelMenu(self)
        self.figures = FigureMaking(self, self)
        self.transport = Transport(self.worker, self.theme, actions)
        self.transport.add_menu("Until", self.menus.submenus["run until"])
        self.composer = Composer(self.worker, self.theme)
        self.sidebar = Sidebar(self.model_menu, self.composer, self.menus.submenus, actions)
        item_menu = self.menus.submenus["selected item"]
        self.interventions = Interventions(self, self.worker, self.stimuli, self.transport, self.theme, item_menu)
        self.moments = Moments(self, self.worker, self.stimuli, self.transport, self.figures.begin)
        self.timeline = TimelinePanel(self.theme, self.menus.submenus["moments"])
        self.decision = DecisionPanel(self.theme)
        self.notes = NotesPanel(self.theme)
        text_panels = {DECISION: self.decision, NOTES: self.notes}
        self.board = BoardView(self.theme, self.worker, self.tools, self.stimuli, self.interventions, text_panels)
        self.shelf = ShelfActions(self, self.worker, self.stimuli)
        self.notes_window = NotesPanel(self.theme)
        self.notes_window.setParent(self, Qt.WindowType.Window)
        self.notes_window.setWindowTitle("Notes")
        self.notes_window.resize(640, min(660, available_screen_size(self).height() - 2 * TITLE_BAR_HEIGHT))
        self.banner = Banner()
        self.status = StatusBar(self.worker, actions["cancel"])
        self.opener = StimulusOpener(self, self.worker, self.stimuli, self.banner, self.theme)
        self.methods_and_scripts = MethodsAndScripts(self, self.worker, self.transport, self.board, self.status)
        self.figure_reopener = FigureReopener(self, dialog_parent=self, rerun_action=actions["rerun figure"])
        self._study_runs = StudyRuns(self)
        self.demonstrator = Demonstrator(self)
        self.lessons = LessonPlayer(self, self.demonstrator, LessonBar(self.menus.submenus["lessons"]))
        self.lesson_maker = LessonMaker(self, self.lessons)
        self.presenter = Presenter(self, actions)
        TabFocusFilter(self)
        self._lay_out()
        self._connect()
        self.menus.fill_menu_bar()
        CommitTypingFilter(self, [self.workbench, self.transport])
        self._restyle()
        self.worker.panels = [Panel(view.name) for view in self.model.views]
        self.worker.start()

    @cached_property
    def start_page(self) -> StartPage:
        """The start page. It is made on first use, so that it does not slow the program's start."""
        page = StartPage(self.theme, [self.menus.actions[name] for name in ("open", "replications", "studies")])
        page.add_lessons(self.menus.submenus["lessons"], self.lessons.open)
        self.pages.addWidget(page)
        page.chosen.connect(self._open_start_page_choice)
        page.project_chosen.connect(self.project_file.open)
        page.left.connect(self.show_workbench)
        return page

    @cached_property
    def gallery(self) -> "ReplicationsWindow":
        """The window that shows replications of published results. It is made on first use."""
        from cogsim.ui.studies.replications import ReplicationsWindow

        gallery = ReplicationsWindow(self.theme, self)
        gallery.run_chosen.connect(self._study_runs.open_replication)
        gallery.figure_chosen.connect(self.figures.take)
        self.leaving.connect(gallery.background.finish)
        return gallery

    @cached_property
    def studies(self) -> "StudiesWindow":
        """The window in which studies are set up and run. It is made on first use."""
        from cogsim.ui.studies.window import StudiesWindow

        studies = StudiesWindow(self.worker, self.theme, self)
        studies.run_opener.run_chosen.connect(self._study_runs.open_run)
        studies.run_opener.participant_chosen.connect(self._study_runs.open_participant)
        studies.outcome.figure_chosen.connect(self.figures.take)
        self.leaving.connect(studies.finish)
        return studies

    def _lay_out(self) -> None:
        """Put the sidebar at the left, and the board to the right of it with the timeline below."""
        self.sidebar.add_at_foot(self.interventions.card)
        self._messages = QWidget()
        work = QWidget()
        self.workbench: QWidget = QWidget()
        self._messages.setLayout(column(self.project_file.recovery, self.banner))
        self._work_layout = column(
            self.lessons.bar, self._messages, self.board, self.presenter.commentary_label, self.timeline
        )
        self._work_layout.setStretchFactor(self.board, 1)
        work.setLayout(row(self.composer.description, self._work_layout))
        self._outer_splitter = splitter(Qt.Orientation.Horizontal, {self.sidebar: SIDEBAR_WIDTH, work: 1120}, grows=1)
        layout = column(self._outer_splitter)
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
        self.board.panes[0].canvas.setFocus()

    def _fit_the_screen(self) -> None:
        """Give the window its usual size, or a smaller one if the screen has no room for that."""
        room = available_screen_size(self)
        self.resize(min(WIDTH, max(room.width(), MIN_WIDTH)), min(HEIGHT, room.height() - TITLE_BAR_HEIGHT))
        if on_wayland() and (self.width() < WIDTH or self.height() < HEIGHT):
            self.setWindowState(Qt.WindowState.WindowMaximized)  # only the desktop knows the size of its panels

    def set_sidebar_width(self, zoom: float) -> None:
        """Set the sidebar to `zoom` times its usual width. The board gets the rest."""
        left = round(zoom * SIDEBAR_WIDTH)
        self._outer_splitter.setSizes([left, self.width() - left])

    def show_start_page(self, fitting: CompatibleModels | None = None) -> None:
        """Pause the run and show the start page, with all the models or only those that fit some stimuli."""
        self.transport.play(False)
        self._show_page(self.start_page, self.start_page.main)
        self.start_page.bring_up(fitting)

    def show_workbench(self) -> None:
        """Leave the start page, if it is showing, for the page with the sidebar and the views."""
        if self.pages.currentWidget() is not self.workbench:
            self._show_page(self.workbench, self._work_layout)
            self.board.take_focus()

    def _show_page(self, page: QWidget, messages_in: QBoxLayout) -> None:
        """Show the start page or the page on which a model is run, and move the message banners into its layout
        `messages_in`.
        """
        working = page is self.workbench
        self.opener.asks_for_model = not working
        self.pages.setCurrentWidget(page)
        # They go below a lesson's words, so that its buttons do not move when one appears.
        messages_in.insertWidget(messages_in.indexOf(self.lessons.bar) + 1, self._messages)
        self.transport.setVisible(working and not self.presenter.presenting)
        self.presenter.setVisible(working and self.presenter.presenting)
        self.status.show_notes(working)

    def _open_start_page_choice(self, hit: SearchHit, stimuli: Table | None) -> None:
        """Open the model or example that was chosen on the start page. If it was chosen for some `stimuli`, give them
        to the model.
        """
        self.show_workbench()
        if stimuli is not None:
            self.opener.give_to_model(hit.model, stimuli)
        elif hit.example:
            self.opener.open_example(hit.example)
        else:
            self.switch_model(hit.model)

    def _connect(self) -> None:
        """Connect the signals of the window's parts to one another."""
        self.worker.snapshot_taken.connect(self._show_snapshot)
        self.worker.failed.connect(self._show_problem)
        # These are queued because they come from another thread, or while a widget is being painted.
        for signal in (self.project_file.autosave.failed, self.faulted):
            signal.connect(self._show_problem, Qt.ConnectionType.QueuedConnection)
        self.theme.changed.connect(self._restyle)
        self.board.changed.connect(self.project_file.note_change)
        self.board.shown.connect(self._show_what_is_compared)
        self.board.comparisons.announced.connect(self.status.announce)
        self.sidebar.form.across_clicked.connect(self.board.comparisons.toggle)
        self.sidebar.examples.set_chosen.connect(self.shelf.take)
        self.presenter.examples.set_chosen.connect(self.shelf.take)
        self.shelf.announced.connect(self.status.announce)
        self.shelf.changed.connect(lambda: self.project_file.note_change(own=True))
        self.shelf.changed.connect(self.prepare_for_another_run)
        self.stimuli.replaced.connect(self._forget_file_unless_shelved)
        self.model_menu.chosen.connect(self.switch_model)
        self.sidebar.examples.chosen.connect(self.opener.open_example)
        self.presenter.examples.chosen.connect(self.opener.open_example)
        self.opener.responses_opened.connect(self._study_runs.fit_responses)
        self.opener.compatible_models_found.connect(self.show_start_page)
        for signal in (self.stimuli.replaced, self.stimuli.run_added, self.stimuli.undone, self.transport.moved):
            signal.connect(self.show_workbench)
        self.transport.moving.connect(self.stimuli.pending_text_wanted)
        self.sidebar.offer.clicked.connect(self.opener.use_last_models_stimuli)
        self.sidebar.handover_button.clicked.connect(self.opener.hand_over)
        self.sidebar.form.changed.connect(lambda name, value: self._set_parameters({name: value}))
        self.composer.parameters_changed.connect(self._set_parameters)
        self.composer.across_wanted.connect(partial(self.board.comparisons.show_across, COMPOSITION))
        self.composer.study_wanted.connect(lambda: self.studies.compare_compositions())
        self.composer.changed.connect(lambda: self.project_file.note_change(own=True))
        self.tools.range_marked.connect(self._set_parameters)
        self.timeline.dragged_to.connect(self.transport.go_to)
        self.timeline.moment_chosen.connect(self.moments.return_to)
        self.moments.announced.connect(self.status.announce)
        self.moments.changed.connect(lambda: self.project_file.note_change(own=True))
        self.timeline.burn_chosen.connect(lambda burn: self.worker.submit(lambda work: work.workspace.set_burn(burn)))
        self.transport.moved.connect(self.banner.hide)
        self.transport.moved.connect(lambda: self.stimuli.select(self.stimuli.selected, turn=False))
        self.decision.option_chosen.connect(self.interventions.force)
        self.decision.highlight_changed.connect(self.board.show_highlight)
        self.board.item_hovered.connect(self.decision.point_at_item)
        for page in (self.notes, self.notes_window, self.decision):
            page.link_chosen.connect(lambda: self.lessons.close())  # its words would no longer suit the board
            page.link_chosen.connect(self.demonstrator.try_link)
        self.notes_window.link_chosen.connect(self.activateWindow)
        self.transport.stepped_past_end.connect(self._offer_to_start_again)
        self.interventions.announced.connect(self.status.announce)
        self.worker.settling_ended.connect(self.status.announce)
        self.interventions.changed.connect(lambda: self.project_file.note_change(own=True))
        self.project_file.announced.connect(self.status.announce)
        self.project_file.opened.connect(self.prepare_for_another_run)
        self.opener.opened.connect(self.project_file.note_change)
        self.opener.opened.connect(self.tools.deselect)
        self.timeline.burn_chosen.connect(lambda: self.project_file.note_change())
        self.stimuli.announced.connect(self.status.announce)
        self.stimuli.undone.connect(self.banner.hide)
        self.transport.moved.connect(lambda: self.project_file.note_move(self.transport.playing))
        self.transport.discarding.connect(self.stimuli.make_undoable)
        self.board.figure_wanted.connect(self.figures.add)

    def switch_model(self, model: Model) -> None:
        """Pause, and make `model` the current one. Each model keeps its own stimuli and run."""
        self.transport.play(False)
        self.prepare_for_another_run()
        self.worker.submit(lambda work: work.switch(model))

    def start_drawing(self) -> None:
        """Replace the stimuli with blank ones, and bring up the editor or drawing tool that suits them."""
        if self.model.stimuli not in BLANK_STIMULI:
            return
        self.transport.play(False)
        self.banner.hide()
        blank = self.stimuli.start_drawing(self.model, self.snapshot.setup.params if self.snapshot else None)
        if (editor := editor_key(blank.kind)) in EDITORS:
            self.board.go_to(editor)
        else:
            self.board.reveal(blank.views[0].name)
            self.tools.by_name["Add"].setChecked(True)

    def open_notes(self) -> None:
        """Show the current model's notes in a separate, larger window."""
        self.notes_window.show_model(self.model)
        self.notes_window.show()
        self.notes_window.raise_()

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

    def ask_where_to_go(self) -> None:
        """If there is a run, ask the user for a sweep or observation that it has been to, and go there."""
        if self.snapshot and self.snapshot.run:
            self.transport.ask_where_to_go(self.snapshot.run.timeline)

    def choose_files(self) -> None:
        """Ask the user for files, and open them."""
        suffixes = (PROJECT_SUFFIX, LESSON_SUFFIX, ".pdf", ".svg", ".toml", *reading.SUFFIXES)
        self.open_paths(ask_what_to_open(self, "Open stimuli, a project, a figure or a study", suffixes))

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Open these files as a project, a study, an exported figure or stimuli, according to what they are."""
        if len(paths) == 1 and paths[0].suffix.lower() == PROJECT_SUFFIX:
            self.project_file.open(paths[0])
        elif len(paths) == 1 and paths[0].suffix.lower() == LESSON_SUFFIX:
            self.lessons.open(paths[0])
        elif len(paths) == 1 and paths[0].suffix.lower() == ".toml":
            self.studies.open(paths[0])
        elif len(paths) == 1 and embed_recipe.is_exported_figure(paths[0]):
            self.figure_reopener.open_figure(paths[0])
        elif paths:
            self.opener.open(reading.DataSource(paths))

    def report_fault(self, kind: type[BaseException], error: BaseException, traceback: object) -> None:
        """Show an unexpected error in the banner. This is installed as `sys.excepthook`, so it receives the errors that
        are raised in Qt's slots and paint events.
        """
        self.faulted.emit(InternalError(error))

    def _show_problem(self, problem: InputError) -> None:
        """Show a problem in the banner, unless it is already there.

        Showing it repaints the window, so without that check an error in painting would be reported endlessly.
        """
        if self.banner.isHidden() or self.banner.text.text() != with_native_shortcuts(str(problem)):
            self.banner.tell(problem)

    def _offer_to_start_again(self) -> None:
        if self.snapshot and self.snapshot.run:
            message = f"The run has ended ({self.snapshot.run.whereabouts}), so there is no step left to make."
            self.banner.tell(message, {"Start again": self.transport.restart})

    def prepare_for_another_run(self) -> None:
        """Prepare for another run: deselect the drawing tool, hide the banner and leave the start page."""
        self.tools.deselect()
        self.banner.hide()
        self.show_workbench()

    def _set_parameters(self, changes: dict[str, Any]) -> None:
        """Send new values of parameters to the worker. If they are refused, the reason appears in the sidebar."""
        specs = self.model.params.specs()
        name = next((name for name in changes if not specs[name].control.live), next(iter(changes)))
        control = specs[name].control

        def change(work: Workbench) -> bool:
            """Apply the changes, and return whether that restarted a run that had begun."""
            if (run := work.workspace.run) and self.worker.playing:
                finish_sweep(run.chains)
            begun = bool(run and run.position.decisions)
            work.workspace.set(changes)
            return bool(run and begun and not run.position.decisions)

        def announce_restart(restarted: bool) -> None:
            if restarted:
                self.status.announce(f"Changing '{control.label}' restarted the run. Ctrl+Z brings it back.")

        def refused(error: InputError) -> None:
            self.sidebar.refuse(name, str(error))

        self.sidebar.form.clear_problem()
        self.project_file.note_change(own=True)
        if not control.live:
            self.stimuli.make_undoable(f"change the {control.label}")
        self.worker.submit(change, f"set {', '.join(changes)}", announce_restart, refused)

    def _show_snapshot(self, snapshot: Snapshot) -> None:
        """Update every panel from the latest copy of the run's state and figures that the worker thread has sent."""
        before = self.snapshot
        self.snapshot = snapshot
        self.model = snapshot.setup.model
        if snapshot.serial == self.worker.serial:  # an older snapshot would overwrite the user's latest changes
            self.stimuli.follow(snapshot.setup)
            self.sidebar.show_snapshot(snapshot)
            self.transport.show_snapshot(snapshot)
        for panel in (
            self.interventions,
            self.board,
            self.timeline,
            self.moments,
            self.shelf,
            self.status,
            self.presenter,
            self.demonstrator,
        ):
            panel.show_snapshot(snapshot)
        if snapshot.playing or (before and before.playing):
            self.project_file.note_change(playing=snapshot.playing)
        self.notes.show_model(self.model, typeset=bool(snapshot.run or snapshot.compiling or snapshot.problem))
        self.menus.actions["compose"].setEnabled(self.model.parts is not None)
        for name in ("export figure", "add to figure"):
            self.menus.actions[name].setEnabled(snapshot.run is not None)
        earlier_problem = before.problem if before else None
        if snapshot.problem is not earlier_problem:
            if snapshot.problem and len(snapshot.setup.data):
                self._show_start_problem(snapshot.problem, snapshot.setup.data)
            elif earlier_problem:
                self.banner.hide()

    def _show_what_is_compared(self) -> None:
        """Show the decision of the run that is selected on the board, and mark the parameters that are compared."""
        main = self.board.main_pane
        self.sidebar.form.show_compared([factor.name for factor in main.panel.across] if main else ())
        if self.snapshot:
            self.decision.offers_things_to_try = self.lessons.lesson is None
            comparisons = self.board.comparisons
            self.decision.show_snapshot(self.snapshot, comparisons.selected_run, comparisons.main_run_label)
            self.presenter.show_commentary(self.snapshot, comparisons.main_run_label)

    def _forget_file_unless_shelved(self) -> None:
        """When other stimuli are opened in place of an example, its runs are discarded, so Save should ask where."""
        if self.shelf.open_set is None:
            self.project_file.forget_file()

    def _show_start_problem(self, problem: InputError, stimuli: Table) -> None:
        """Say in the banner why the model cannot start on these stimuli, with a button for each remedy."""
        tell_with_remedies(
            self.banner,
            problem,
            ask_about_columns=partial(self.opener.ask_about, reading.DataSource(data=stimuli), {}, "trials"),
            set_parameters=self._set_parameters,
            try_again=lambda: self.worker.submit(lambda work: work.workspace.clear_problem()),
        )

    def _restyle(self) -> None:
        """Apply the theme's colours and magnification, and redraw the panels."""
        for part in (self.workbench, self.presenter, self.model_menu):
            part.setStyleSheet(self.theme.magnified_style_sheet)
        self.setStyleSheet(self.theme.style_sheet)  # this comes last, or Qt 6.9 keeps the large type after presenting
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
            self.project_file.ask_to_save_then(self.leave)
            event.setAccepted(self._leaving)
        else:
            self.leave()

    def leave(self) -> None:
        """Stop the background threads and close the window, without asking about unsaved work."""
        if not self._leaving:
            self._leaving = True
            self.worker.stop()
            self.project_file.finish()
            self.leaving.emit()
            for page in (self.notes.page, self.notes_window.page, self.composer.description.equations):
                page.finish()
            self.close()
