"""The Studies window, in which a study is declared and run and its results are shown."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from time import strftime
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QMenu, QProgressBar, QPushButton, QWidget

from cogsim.data import reading
from cogsim.data.domains.trials.questions import ColumnsInDoubt
from cogsim.data.io.formats.inline_tables import to_inline_table
from cogsim.data.table import Table
from cogsim.engine.posterior import summary_if_any
from cogsim.engine.setup import Setup
from cogsim.errors import InputError, plural, quoted_list
from cogsim.recent_files import remember_data
from cogsim.session.importing.attempt import ReadAttempt
from cogsim.session.response_tables import (
    ResponsesOverview,
    holds_responses,
    overview_of_responses,
    responses_section,
)
from cogsim.session.study_files import (
    condition_of,
    last_study_file,
    learners_of,
    map_tables,
    save_as_last_study,
    study_of,
    write_study,
)
from cogsim.session.workbench import Workbench
from cogsim.studies.fits.suggested_models import rivals_of
from cogsim.studies.results import Results
from cogsim.studies.running import run_study
from cogsim.studies.study import Study, example_studies, read_study_fields
from cogsim.studies.tidy import group_rows
from cogsim.studies.workers import PROGRESS_LABEL
from cogsim.ui.dialogs.files import ask_for_folder, ask_what_to_open, ask_where_to_save
from cogsim.ui.dialogs.importing.dialog import ImportDialog
from cogsim.ui.dialogs.output_folders import write_into
from cogsim.ui.panels.status import Banner
from cogsim.ui.shell.background import BackgroundRunner
from cogsim.ui.shell.theme import Theme
from cogsim.ui.shell.worker import Worker
from cogsim.ui.studies.form import QUESTIONS, StudyForm
from cogsim.ui.studies.responses_reading import ResponsesReader
from cogsim.ui.studies.results_panel import WELCOME_MESSAGE, ResultsPanel
from cogsim.ui.studies.run_opening import RunOpener
from cogsim.ui.widgets import (
    STRETCH,
    add_action,
    column,
    copy_text,
    escape_ampersands,
    menu_button,
    row,
    show_window,
    small_button,
    tooltip,
)

READY_MESSAGE = (
    "These models can respond to these trials one by one. Check which parameters are fitted, then press Run."
)
SLOW_RECOVERY_MESSAGE = (
    "Press Run to simulate people from each model, and fit every model to them. By this method that is slow: maximum "
    "likelihood is far quicker. The fit stays under Earlier."
)
FEW_LEARNERS = 4  # for a first comparison, which should not take long
MAX_EARLIER_STUDIES = 8  # how many earlier studies keep their results in the Earlier menu


class StudiesWindow(QWidget):
    """A window with a study's form on the left and its results on the right. Studies run in the background."""

    def __init__(self, worker: Worker, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Studies")
        self._worker = worker
        self._last_seen_stimuli: Table | None = None  # the workbench's stimuli, when this window last looked
        self._form_filled = False  # whether the form has ever been filled
        self._form_replaced = False  # whether the form was replaced while a study was running
        self._results_fields: dict[str, Any] = {}  # the fields of the study whose results were last shown
        self.form = StudyForm()
        self.outcome = ResultsPanel(theme)
        self.banner = Banner()
        self.background = BackgroundRunner(PROGRESS_LABEL, self)
        # This one reads responses, and finds the models that suit a study.
        self.preparation = BackgroundRunner(PROGRESS_LABEL, self)
        self.run_opener = RunOpener(self.banner, self)
        self.import_dialog = ImportDialog(worker, theme, self)
        self._responses_reader = ResponsesReader(self.form, self.import_dialog, self.banner, self.preparation, self)
        self.examples = QMenu(self)
        self.earlier_menu = QMenu(self)
        self._earlier_button = menu_button("Earlier", "The last few studies, with their results", self.earlier_menu)
        if last_study_file().exists():
            add_action(
                self.earlier_menu, "The last study, to run again or resume", partial(self.open, last_study_file())
            )
        if self.earlier_menu.isEmpty():
            self._earlier_button.hide()
        self.run_button = QPushButton("Run")
        self.scheduler = QLineEdit()
        self._progress_bar = QProgressBar()
        self.run_button.setShortcut("Ctrl+Return")
        self.scheduler.setPlaceholderText("Address of the Dask scheduler")
        self.scheduler.hide()
        self.on_cluster = small_button("On a cluster…", "Run the study on a Dask cluster, and not on this computer")
        self.on_cluster.setCheckable(True)
        self.on_cluster.toggled.connect(self.scheduler.setVisible)
        if find_spec("distributed") is None:  # it is an optional extra, which only those with a cluster install
            self.on_cluster.hide()
        self.scheduler.setAccessibleName("Dask scheduler")
        self.scheduler.setToolTip(tooltip("The scheduler's address, such as tcp://host:8786."))
        self._progress_bar.setAccessibleName("Progress")
        self._progress_bar.hide()
        for path in example_studies().values():
            add_action(self.examples, read_study_fields(path)["title"], partial(self.open, path))
        self.save = small_button("Save…", "Write this study's file, which 'cogsim study' runs too", self._save)
        files = row(
            small_button("From the workbench", "Start again from its model, parameters and stimuli", self.start_afresh),
            menu_button("Examples", "", self.examples),
            STRETCH,
            small_button("Open…", "Open a study's file", self._choose_file),
            self.save,
        )
        left = QWidget()
        left.setLayout(
            column(
                files, self.form, row(self.run_button, self.on_cluster, self.scheduler, self._earlier_button), spacing=6
            )
        )
        left.setFixedWidth(430)
        right = column(self.banner, self._progress_bar, self.outcome)
        right.setStretch(2, 1)
        self.setLayout(row(left, right, margin=8, spacing=10))
        self._connect()

    def _connect(self) -> None:
        self.run_button.clicked.connect(self._run_or_cancel)
        self.background.progressed.connect(self._show_progress)
        self.form.conditions.stimuli_wanted.connect(partial(self._with_workbench_setup, self._add_stimuli))
        self._responses_reader.accepted.connect(self._use_responses)
        self.outcome.run_chosen.connect(self.run_opener.open)
        self.run_opener.stimuli_sent.connect(self._note_stimuli_as_seen)
        self.outcome.methods.clicked.connect(self._copy_methods)
        self.outcome.save.clicked.connect(self._save_results)
        self.outcome.recover.clicked.connect(self._recover)

    def finish(self) -> None:
        """End the window's background tasks, before the application closes."""
        for each in (self.background, self.preparation, self.run_opener.background):
            each.finish()

    def bring_up(self) -> None:
        """Show the window. At first its form is filled from the main window; later, any new stimuli are offered."""
        self._with_workbench_setup(
            partial(self._offer_stimuli, self._last_seen_stimuli) if self._form_filled else self._start_from
        )
        show_window(self)

    def start_afresh(self) -> None:
        """Fill the form again from the main window's model, parameters and stimuli."""
        self._with_workbench_setup(self._start_from)

    def compare_family(self) -> None:
        """Run a study that compares the main window's model with the others of its family, on the same stimuli."""

        def begin(setup: Setup) -> None:
            self._start_from(setup)
            if not holds_responses(setup.data):
                self.preparation.start(partial(rivals_of, setup), partial(compare, setup), self.banner.tell)

        def compare(setup: Setup, rivals: list[str]) -> None:
            if not rivals:
                self.banner.tell("No other model of its family predicts these stimuli. Tick a parameter to vary it.")
                return
            # A conditioning design is simulated, to see what each model does. For other stimuli, the study asks which
            # model predicts them best.
            fields = study_of(setup)
            kind = "simulate" if setup.kind == "trials" else "compare"
            fields["models"] |= {name: {"model": name} for name in rivals}
            self._show_fields(fields | {"kind": kind, "learners": FEW_LEARNERS}, Path())
            self.run()

        self._with_workbench_setup(begin)
        show_window(self)

    def compare_compositions(self) -> None:
        """Fill the form with the compositions that the main window's model has, on its stimuli."""

        def begin(setup: Setup) -> None:
            named = {
                name: each for name, each in self.form.models.compositions.items() if each["model"] == setup.model.name
            }
            self._start_from(setup)
            if not holds_responses(setup.data):
                kind = "simulate" if setup.kind == "trials" or len(named) < 2 else "compare"
                self._show_fields(study_of(setup) | {"models": named, "kind": kind, "learners": FEW_LEARNERS}, Path())

        self._with_workbench_setup(begin)
        show_window(self)

    def fit_responses(self, accepted: ReadAttempt) -> None:
        """Set up a fit to a file of responses that has been read, with the models that suit it, and show the window."""

        def begin(setup: Setup) -> None:
            self._start_fit(setup)
            self._use_responses(accepted)

        self._with_workbench_setup(begin)
        show_window(self)

    def open(self, path: Path) -> None:
        """Fill the form from a study's file, and show the window."""
        self._run_showing_errors(lambda: self._show_fields(read_study_fields(path), path.parent))
        show_window(self)

    def show_rebuilt(self, study: Study, results: Results, figures: Sequence[str], message: str) -> None:
        """Show the form and results of a study that was rebuilt from an exported figure, opening on `figures`."""
        tables = {key: to_inline_table(table, float("nan")) for key, table in study.tables.items()}
        self._show_fields(map_tables(study.declared.model_dump(exclude_defaults=True), tables.__getitem__), Path())
        self._keep_and_show_results(self.form.fields(), results, figures)
        self.banner.tell(message)
        show_window(self)

    def run(self) -> None:
        """Start the study that the form declares, in the background, or show what is wrong with the form."""

        def begin() -> None:
            def job() -> Results:
                save_as_last_study(fields)
                return run_study(Study.load(fields, Path()), scheduler=scheduler)

            fields = self.form.fields()
            scheduler = (self.scheduler.text().strip() if self.on_cluster.isChecked() else "") or None
            self._form_replaced = False
            self.outcome.show_results(None, f"{PROGRESS_LABEL}…")
            self._show_progress("", 0, 0)
            self.background.start(job, partial(self._keep_and_show_results, fields), self._stopped)

        self.run_button.setFocus()  # moving the focus commits any cell that is being edited
        self._run_showing_errors(begin)

    def _run_showing_errors(self, do: Callable[[], None]) -> None:
        """Call `do`, and show in the banner any `InputError` that it raises."""
        self.banner.hide()
        try:
            do()
        except InputError as problem:
            self.banner.tell(problem)

    def _with_workbench_setup(self, use: Callable[[Setup], None]) -> None:
        """Fetch the main window's model, stimuli and parameters from the worker thread, and pass them to `use` on
        arrival.
        """

        def fetch(work: Workbench) -> tuple[Setup, dict[str, dict[str, Any]]]:
            return work.workspace.setup, learners_of(work.named_models)

        def take(fetched: tuple[Setup, dict[str, dict[str, Any]]]) -> None:
            setup, self.form.models.compositions = fetched
            self._last_seen_stimuli = setup.data
            self._run_showing_errors(partial(use, setup))

        self._worker.submit(fetch, done=take, failed=self.banner.tell, quiet=True)

    def _offer_measures(self) -> None:
        """List in the form what a study could record from the main window's model: its traces and its summary results.

        The list is empty while the model's sampler compiles.
        """

        def measure_names(work: Workbench) -> list[str]:
            if not work.workspace.run:
                return []
            copy = work.workspace.active_run.branch()
            if not summary_if_any(copy.chains):
                copy.sweep(2)
            return [*copy.algorithm.traces, *(summary_if_any(copy.chains) or ())]

        self._worker.submit(measure_names, done=self.form.offer_measures, failed=self.banner.tell, quiet=True)

    def _start_from(self, setup: Setup) -> None:
        """Fill the form from a model, its parameters and its data: as a fit if the data are people's responses, and
        otherwise as a study of that model.
        """
        if holds_responses(setup.data):
            self._start_fit(setup)
            self._responses_reader.open(reading.DataSource(data=setup.data))
        else:
            self._show_fields(study_of(setup), Path())
            self._clear_results()
            self._offer_measures()

    def _start_fit(self, setup: Setup) -> None:
        self._show_fields({"kind": "fit", "model": setup.model.name}, Path())
        self._clear_results()

    def _clear_results(self) -> None:
        """Clear the results, unless a study is running, so that they are not mistaken for those of the new form."""
        if not self.background.busy:
            self.outcome.show_results(None)

    def _offer_stimuli(self, seen: Table | None, setup: Setup) -> None:
        """Offer to use the main window's stimuli, if they are no longer the ones that were last `seen`.

        A study keeps the stimuli that it was given, which is easily forgotten after editing a design.
        """

        def replace_stimuli() -> None:
            self.form.conditions.show_conditions({setup.data.source: condition_of(setup)})
            self.banner.hide()

        if seen is not None and setup.data is not seen and len(setup.data):
            actions = {} if self.form.conditions.isHidden() else {"Use them here": replace_stimuli}
            self.banner.tell(
                "The workbench has other stimuli now.", actions | {"Start again from it": self.start_afresh}
            )

    def _add_stimuli(self, setup: Setup) -> None:
        if not len(setup.data):
            raise InputError("The workbench has no stimuli.")
        self.form.conditions.add(setup.data.source, condition_of(setup))

    def _show_fields(self, fields: dict[str, Any], folder: Path) -> None:
        """Fill the form with another study, and cancel any preparation that was under way for the last one."""
        self.form.show_fields(fields, folder)
        self.preparation.cancel()
        self.run_button.setEnabled(True)
        self._form_filled = True
        self._form_replaced = self.background.busy

    def _choose_file(self) -> None:
        if paths := ask_what_to_open(self, "Open a study", [".toml"]):
            self.open(paths[0])

    def _use_responses(self, accepted: ReadAttempt) -> None:
        """Find in the background which models suit these responses, and then put both into the form."""

        def take(glance: ResponsesOverview) -> None:
            self.form.take_responses(responses_section(accepted), glance, lists_stimuli=accepted.holds == "items")
            self._clear_results()
            self._enable_run(READY_MESSAGE if glance.learners else WELCOME_MESSAGE)

        def show_problem(problem: InputError) -> None:
            self._enable_run(WELCOME_MESSAGE)
            self.banner.tell(problem)

        remember_data(accepted.report.origin.paths)
        self.banner.hide()
        self._enable_run("Reading the responses, and trying each model on them…")
        self.run_button.setEnabled(self.background.busy)
        self.preparation.start(partial(overview_of_responses, accepted), take, show_problem)

    def _enable_run(self, message: str) -> None:
        """Enable and focus the Run button, and show `message` if there are no results and no study is running."""
        self.run_button.setEnabled(True)
        self.run_button.setFocus()
        if not self.outcome.results and not self.background.busy:
            self.outcome.show_results(None, message)

    def _save(self) -> None:
        def save() -> None:
            fields = self.form.fields()
            if path := ask_where_to_save(self, "Save the study", "study.toml", "Study"):
                write_study(fields, path)
                self.banner.tell(f"Saved {path}. The command 'cogsim study' runs it too.")

        self.run_button.setFocus()
        self._run_showing_errors(save)

    def _show_progress(self, task: str, done: int, total: int) -> None:
        if self.background.busy or not task:
            self._progress_bar.setRange(0, total)
            self._progress_bar.setValue(done)
            self._progress_bar.setFormat(f"{task}: %p%")
            self._progress_bar.show()
            self.run_button.setText("Cancel")
            self.run_button.setShortcut("Esc")

    def _run_or_cancel(self) -> None:
        if self.background.busy:
            self._cancel()
        else:
            self.run()

    def _cancel(self) -> None:
        self.background.cancel()
        self._stopped("Cancelled. If you run the same study again, it goes on from here.")

    def _stopped(self, why: InputError | str = "") -> None:
        """Return the controls to their idle state. If the study did not finish, `why` is the reason to show."""
        self._progress_bar.hide()
        self.run_button.setText("Run")
        self.run_button.setShortcut("Ctrl+Return")
        if why:
            message = "No results. Those from before are under Earlier." if self._results_fields else "No results."
            self.outcome.show_results(None, message)
            if isinstance(why, ColumnsInDoubt) and "data" in self.form.responses:
                self.banner.tell(InputError(why.brief), {"Columns…": self._responses_reader.ask_about_columns})
            else:
                self.banner.tell(why)

    def _keep_and_show_results(self, fields: dict[str, Any], results: Results, figures: Sequence[str] = ()) -> None:
        """Show a study's results, and add them to the Earlier menu so that running another study does not lose them."""

        def bring_back() -> None:
            self.banner.hide()
            self._show_fields(fields, Path())
            self._show_results(fields, results)

        name = f"{strftime('%H:%M:%S')}  {results.title}: {QUESTIONS[fields['kind']]}"
        add_action(self.earlier_menu, escape_ampersands(name), bring_back)
        for action in self.earlier_menu.actions()[:-MAX_EARLIER_STUDIES]:
            self.earlier_menu.removeAction(action)
            action.deleteLater()
        self._earlier_button.show()
        if not self.form.measures.count() and fields["kind"] == "simulate":
            self._offer_measures()
        if self._form_replaced:
            self.banner.tell("These results are of the study before the one at the left.", {"Its form": bring_back})
        self._show_results(fields, results, figures)

    def _show_results(self, fields: dict[str, Any], results: Results, figures: Sequence[str] = ()) -> None:
        self.background.cancel()
        self._stopped()
        self._results_fields = fields
        self.outcome.show_results(results, figures=figures, named=fields.get("name_participants", False))
        self.outcome.recover.setVisible(fields["kind"] == "fit")
        if failed := results.failures:
            model_names = quoted_list(list(group_rows(failed, "model")))
            message = f"{plural(len(failed), 'cell')} of {model_names} failed, as the table Failures shows."
            self.banner.tell(InputError(f"{message} {failed[0]['error']}"))

    def _recover(self) -> None:
        """Run a recovery study of the fit that is shown, whose participants respond as the median real one did."""
        self._show_fields(self._results_fields | {"kind": "recover"}, Path())
        if self.form.fit_options.samples_posteriors:
            self.banner.tell(SLOW_RECOVERY_MESSAGE)
        else:
            self.run()

    def _note_stimuli_as_seen(self, stimuli: Table) -> None:
        self._last_seen_stimuli = stimuli

    def _copy_methods(self) -> None:
        if results := self.outcome.results:
            copy_text(results.methods)
            self.banner.tell("The paragraph of methods is on the clipboard.")

    def _save_results(self) -> None:
        """Ask for a folder, and write the results' tables, figures and paragraph of methods into it."""
        if (results := self.outcome.results) and (folder := ask_for_folder(self, "Choose a folder for the results")):
            message = f"Saved the tables, figures, methods and notes in {folder}. No figure holds your data files."
            if results.with_participants_named:
                named = "The tables and figures" if self.outcome.names.isChecked() else "Only the tables"
                message += f" {named} name the participants."
            write_into(
                folder,
                lambda work: results.writers("pdf", None),
                self,
                self._worker,
                done=lambda: self.banner.tell(message),
                failed=self.banner.tell,
                inputs=results.files,
            )
            self.banner.tell("Saving…")
