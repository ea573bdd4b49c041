"""The window of studies: a form on the left, and what it found on the right."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from time import strftime
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QMenu, QProgressBar, QPushButton, QWidget

from cogsim.data import reading
from cogsim.data.domains.trials.questions import ColumnsInDoubt
from cogsim.data.io.formats.inline_tables import written_out
from cogsim.data.table import Table
from cogsim.engine.posterior import summary_if_any
from cogsim.engine.setup import Setup
from cogsim.errors import InputError, listed, plural
from cogsim.figures.figure import Figure, Plate
from cogsim.recent_files import remember_data
from cogsim.session.importing.attempt import Attempt, attempt
from cogsim.session.importing.first_reading import first_look
from cogsim.session.response_tables import Glance, attempt_on, glance_at, holds_responses, responses_in
from cogsim.session.study_files import condition_of, last_study, remember, study_of, with_paths, write_study
from cogsim.session.workbench import Workbench
from cogsim.studies.fits.suggested_models import rivals_of
from cogsim.studies.results import Results
from cogsim.studies.running import run_study
from cogsim.studies.study import Study, example_studies, fields_in
from cogsim.studies.tidy import grouped, rows_of
from cogsim.studies.workers import TASK
from cogsim.ui.dialogs.export import ExportDialog
from cogsim.ui.dialogs.files import ask_for_folder, ask_what_to_open, ask_where_to_save
from cogsim.ui.dialogs.importing.dialog import ImportDialog
from cogsim.ui.dialogs.output_folders import write_into
from cogsim.ui.panels.status import Banner
from cogsim.ui.shell.background import Background
from cogsim.ui.shell.settings import remembered_columns
from cogsim.ui.shell.theme import Theme
from cogsim.ui.shell.worker import Worker
from cogsim.ui.studies.form import QUESTIONS, StudyForm
from cogsim.ui.studies.outcome import WELCOME, Outcome
from cogsim.ui.widgets import STRETCH, add_action, bring_up, chip, column, copy_text, menu_chip, plain_entry, row, tip

READY = "These models can respond to these trials one by one. Check what is free, then press Run."
FEW_LEARNERS = 4  # for a first comparison, which should not take long
RESPONSE_HOLDINGS = ("conditioning", "categories", "functions", "items")
MOST_KEPT = 8  # studies' results


class Studies(QWidget):
    run_chosen = Signal(Setup, int)  # and its sweeps

    def __init__(self, worker: Worker, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Studies")
        self._worker = worker
        self._seen: Table | None = None  # the workbench's stimuli, when this window last looked
        self._begun = self._overtaken = False  # the latter, if the form was replaced while a study ran
        self._ran: dict[str, Any] = {}  # the fields behind the results on show
        self.form, self.outcome, self.banner = StudyForm(), Outcome(theme), Banner()
        self.background, self.export_dialog = Background(TASK, self), ExportDialog(worker, self)
        self.glancing = Background(TASK, self)
        self.import_dialog, self.examples = ImportDialog(worker, theme, self), QMenu(self)
        self.earlier = QMenu(self)
        self._earlier = menu_chip("Earlier", "The last few studies, with their results", self.earlier)
        if last_study().exists():
            add_action(self.earlier, "The last study, to run again or resume", partial(self.open, last_study()))
        if self.earlier.isEmpty():
            self._earlier.hide()
        self.go, self.scheduler, self._bar = QPushButton("Run"), QLineEdit(), QProgressBar()
        self.go.setShortcut("Ctrl+Return")
        self.scheduler.setPlaceholderText("Dask scheduler (optional)")
        self.scheduler.setAccessibleName("Dask scheduler")
        self.scheduler.setToolTip(tip("Leave it empty, or give a Dask scheduler's address, such as tcp://host:8786."))
        self._bar.setAccessibleName("Progress")
        self._bar.hide()
        for path in example_studies().values():
            add_action(self.examples, fields_in(path)["title"], partial(self.open, path))
        self.save = chip("Save…", "Write this study's file, which 'cogsim study' runs too", self._save)
        files = row(
            chip("From the workbench", "Start again from its model, parameters and stimuli", self.start_afresh),
            menu_chip("Examples", "", self.examples),
            STRETCH,
            chip("Open…", "Open a study's file", self._choose_file),
            self.save,
        )
        left = QWidget()
        left.setLayout(column(files, self.form, row(self.go, self.scheduler, self._earlier), spacing=6))
        left.setFixedWidth(430)
        right = column(self.banner, self._bar, self.outcome)
        right.setStretch(2, 1)
        self.setLayout(row(left, right, margin=8, spacing=10))
        self._connect()

    def _connect(self) -> None:
        self.go.clicked.connect(lambda: self._cancel() if self.background.busy else self.run())
        self.background.progressed.connect(self._show_progress)
        self.form.conditions.stimuli_wanted.connect(partial(self._from_workbench, self._add_stimuli))
        self.form.responses_wanted.connect(self._choose_responses)
        self.import_dialog.settled.connect(self._take_responses)
        self.form.folder_wanted.connect(self._choose_folder)
        self.form.columns_wanted.connect(self._ask_about_columns)
        self.outcome.run_chosen.connect(self._open_run)
        self.outcome.export.clicked.connect(self._export)
        self.outcome.methods.clicked.connect(self._copy_methods)
        self.outcome.save.clicked.connect(self._save_results)
        self.outcome.recover.clicked.connect(self._recover)
        self.export_dialog.announced.connect(self.banner.tell)

    def finish(self) -> None:
        for each in (self.background, self.glancing):
            each.finish()

    def bring_up(self) -> None:
        self._from_workbench(partial(self._offer_stimuli, self._seen) if self._begun else self._start_from)
        bring_up(self)

    def start_afresh(self) -> None:
        self._from_workbench(self._start_from)

    def compare_family(self) -> None:
        """Set the workbench's model beside the others of its family, on its stimuli."""

        def begin(setup: Setup) -> None:
            self._start_from(setup)
            if not holds_responses(setup.data):
                self.glancing.start(partial(rivals_of, setup), partial(compare, setup), self.banner.tell)

        def compare(setup: Setup, rivals: list[str]) -> None:
            if not rivals:
                self.banner.tell("No other model of its family predicts these stimuli. Tick a parameter to vary it.")
                return
            # A design is for seeing what each model does, and other stimuli for seeing which predicts them.
            fields, kind = study_of(setup), "simulate" if setup.kind == "trials" else "compare"
            fields["models"] |= {name: {"model": name} for name in rivals}
            self._show_fields(fields | {"kind": kind, "learners": FEW_LEARNERS}, Path())
            self.run()

        self._from_workbench(begin)
        bring_up(self)

    def fit_responses(self, settled: Attempt) -> None:
        """Begin a fit to a file that has been read, with the models that suit it."""

        def begin(setup: Setup) -> None:
            self._start_fit(setup)
            self._take_responses(settled)

        self._from_workbench(begin)
        bring_up(self)

    def open(self, path: Path) -> None:
        self._guarded(lambda: self._show_fields(fields_in(path), path.parent))
        bring_up(self)

    def show_rebuilt(self, study: Study, results: Results, figures: Sequence[str], news: str) -> None:
        tables = {key: written_out(table, float("nan")) for key, table in study.tables.items()}
        self._show_fields(with_paths(study.declared.model_dump(exclude_defaults=True), tables.__getitem__), Path())
        self._take_results(self.form.fields(), results, figures)
        self.banner.tell(news)
        bring_up(self)

    def run(self) -> None:
        def begin() -> None:
            def job() -> Results:
                remember(fields)
                return run_study(Study.load(fields, Path()), scheduler=scheduler)

            fields, scheduler = self.form.fields(), self.scheduler.text().strip() or None
            self._overtaken = False
            self.outcome.show_results(None, f"{TASK}…")
            self._show_progress("", 0, 0)
            self.background.start(job, partial(self._take_results, fields), self._stopped)

        self.go.setFocus()  # which takes in a cell that is being typed in
        self._guarded(begin)

    def _guarded(self, do: Callable[[], None]) -> None:
        self.banner.hide()
        try:
            do()
        except InputError as problem:
            self.banner.tell(problem)

    def _from_workbench(self, use: Callable[[Setup], None]) -> None:
        def take(setup: Setup) -> None:
            self._seen = setup.data
            self._guarded(partial(use, setup))

        self._worker.submit(lambda work: work.bench.setup, done=take, failed=self.banner.tell, quiet=True)

    def _offer_measures(self) -> None:
        """Those of the workbench's model, which has none while its sampler compiles."""

        def look(work: Workbench) -> list[str]:
            copy = work.bench.running.branch() if work.bench.run else None
            if copy and not summary_if_any(copy.chains):
                copy.sweep(2)
            return [*copy.algorithm.traces, *(summary_if_any(copy.chains) or ())] if copy else []

        self._worker.submit(look, done=self.form.offer_measures, failed=self.banner.tell, quiet=True)

    def _start_from(self, setup: Setup) -> None:
        if holds_responses(setup.data):
            self._start_fit(setup)
            self._open_responses(reading.Source(data=setup.data))
        else:
            self._show_fields(study_of(setup), Path())
            self._clear()
            self._offer_measures()

    def _start_fit(self, setup: Setup) -> None:
        self._show_fields({"kind": "fit", "model": setup.model.name}, Path())
        self._clear()

    def _clear(self) -> None:
        """Results beside the form would pass for its own."""
        if not self.background.busy:
            self.outcome.show_results(None)

    def _offer_stimuli(self, seen: Table | None, setup: Setup) -> None:
        """A study keeps the stimuli that it was given, which is easily forgotten after editing a design."""

        def replace_stimuli() -> None:
            self.form.conditions.show_conditions({setup.data.source: condition_of(setup)})
            self.banner.hide()

        if seen is not None and setup.data is not seen and len(setup.data):
            swap = {} if self.form.conditions.isHidden() else {"Use them here": replace_stimuli}
            self.banner.tell("The workbench has other stimuli now.", swap | {"Start again from it": self.start_afresh})

    def _add_stimuli(self, setup: Setup) -> None:
        if not len(setup.data):
            raise InputError("The workbench has no stimuli.")
        self.form.conditions.add(setup.data.source, condition_of(setup))

    def _show_fields(self, fields: dict[str, Any], folder: Path) -> None:
        self.form.show_fields(fields, folder)
        self.glancing.cancel()
        self.go.setEnabled(True)
        self._begun, self._overtaken = True, self.background.busy

    def _choose_file(self) -> None:
        for path in ask_what_to_open(self, "Open a study", [".toml"])[:1]:
            self.open(path)

    def _choose_responses(self) -> None:
        if paths := ask_what_to_open(self, "Open the responses", reading.SUFFIXES):
            self._open_responses(reading.Source(paths))

    def _choose_folder(self) -> None:
        if folder := ask_for_folder(self, "Open a folder with a file for each participant"):
            self._open_responses(reading.Source([folder]))

    def _open_responses(self, source: reading.Source) -> None:
        def read() -> Attempt:
            first = first_look(source, {}, remembered, wants_responses=True)
            if task is None or first.recalled_from:
                return first
            return attempt(source, first.given, task, cells=first.cells)

        remembered, task = remembered_columns(), self.form.task()
        self._look_at(read, always_ask=False)

    def _ask_about_columns(self) -> None:
        if "data" in (fields := self.form.responses):
            self._look_at(partial(attempt_on, fields, self.form.task()), always_ask=True)

    def _look_at(self, read: Callable[[], Attempt], always_ask: bool) -> None:
        def consider(first: Attempt) -> None:
            self.banner.hide()
            if first.problem and not first.adjustable:
                self.banner.tell(first.problem)
            elif always_ask or first.in_doubt:
                self.import_dialog.open_on(first, RESPONSE_HOLDINGS)
            else:
                self._take_responses(first)

        self.banner.tell("Reading the responses…")
        self.glancing.start(read, consider, self.banner.tell)

    def _take_responses(self, settled: Attempt) -> None:
        def take(glance: Glance) -> None:
            self.form.take_responses(responses_in(settled), glance, lists_stimuli=settled.holds == "items")
            self._clear()
            self._ready(READY if glance.learners else WELCOME)

        def refuse(problem: InputError) -> None:
            self._ready(WELCOME)
            self.banner.tell(problem)

        remember_data(settled.report.origin.paths)
        self.banner.hide()
        self._ready("Reading the responses, and trying each model on them…")
        self.go.setEnabled(self.background.busy)
        self.glancing.start(partial(glance_at, settled), take, refuse)

    def _ready(self, words: str) -> None:
        self.go.setEnabled(True)
        self.go.setFocus()
        if not self.outcome.results and not self.background.busy:
            self.outcome.show_results(None, words)

    def _save(self) -> None:
        def save() -> None:
            fields = self.form.fields()
            if path := ask_where_to_save(self, "Save the study", "study.toml", "Study"):
                write_study(fields, path)
                self.banner.tell(f"Saved {path}. The command 'cogsim study' runs it too.")

        self.go.setFocus()
        self._guarded(save)

    def _show_progress(self, task: str, done: int, total: int) -> None:
        if self.background.busy or not task:
            self._bar.setRange(0, total)
            self._bar.setValue(done)
            self._bar.setFormat(f"{task}: %p%")
            self._bar.show()
            self.go.setText("Cancel")
            self.go.setShortcut("Esc")

    def _cancel(self) -> None:
        self.background.cancel()
        self._stopped("Cancelled. If you run the same study again, it goes on from here.")

    def _stopped(self, why: InputError | str = "") -> None:
        self._bar.hide()
        self.go.setText("Run")
        self.go.setShortcut("Ctrl+Return")
        if why:
            self.outcome.show_results(None, "No results." + " Those from before are under Earlier." * bool(self._ran))
            if isinstance(why, ColumnsInDoubt) and "data" in self.form.responses:
                self.banner.tell(InputError(why.brief), {"Columns…": self._ask_about_columns})
            else:
                self.banner.tell(why)

    def _take_results(self, fields: dict[str, Any], results: Results, figures: Sequence[str] = ()) -> None:
        """The next study must not cost the user these."""

        def bring_back() -> None:
            self.banner.hide()
            self._show_fields(fields, Path())
            self._show_results(fields, results)

        name = f"{strftime('%H:%M:%S')}  {results.title}: {QUESTIONS[fields['kind']]}"
        add_action(self.earlier, plain_entry(name), bring_back)
        for action in self.earlier.actions()[:-MOST_KEPT]:
            self.earlier.removeAction(action)
            action.deleteLater()
        self._earlier.show()
        if not self.form.measures.count() and fields["kind"] == "simulate":
            self._offer_measures()
        if self._overtaken:
            self.banner.tell("These results are of the study before the one at the left.", {"Its form": bring_back})
        self._show_results(fields, results, figures)

    def _show_results(self, fields: dict[str, Any], results: Results, figures: Sequence[str] = ()) -> None:
        self.background.cancel()
        self._stopped()
        self._ran = fields
        self.outcome.show_results(results, figures=figures, named=fields.get("name_participants", False))
        self.outcome.recover.setVisible(fields["kind"] == "fit")
        if failed := results.failures:
            whose = listed(list(grouped(failed, "model")))
            said = f"{plural(len(failed), 'cell')} of {whose} failed, as the table Failures shows. {failed[0]['error']}"
            self.banner.tell(InputError(said))

    def _recover(self) -> None:
        """The simulated participants respond as noisily as the median one did."""
        assert self.outcome.results is not None
        rows = [row for row in rows_of(self.outcome.results.tables["parameters"]) if row["of"] == "rule"]
        usual = {
            name: median(r["value"] for r in rows if r["parameter"] == name) for name in {r["parameter"] for r in rows}
        }
        responses = self._ran["responses"] | {
            "rule": self.outcome.results.tables["fits"]["rule"][0],
            "rule_params": usual,
        }
        self._show_fields(self._ran | {"kind": "recover", "responses": responses}, Path())
        self.run()

    def _open_run(self, cell: int, learner: int) -> None:
        def open_run(results: Results) -> None:
            self._seen = (setup := results.setup_of(cell, learner)).data
            self.run_chosen.emit(setup, results.sweeps)

        if results := self.outcome.results:
            self._guarded(partial(open_run, results))

    def _export(self) -> None:
        def draw(work: Workbench, keys: Sequence[str], columns: int) -> Figure | Plate:
            assert results is not None
            return results.exported([name for key in keys for name in sets[key]], columns if keys[1:] else 0)

        sets, shown = self.outcome.sets, self.outcome.figures.currentData()
        if results := self.outcome.results:
            self.export_dialog.open_on(self.outcome.titles, [shown], draw, results.exported(sets[shown]).page)

    def _copy_methods(self) -> None:
        if results := self.outcome.results:
            copy_text(results.methods)
            self.banner.tell("The paragraph of methods is on the clipboard.")

    def _save_results(self) -> None:
        if (results := self.outcome.results) and (folder := ask_for_folder(self, "Choose a folder for the results")):
            news = f"Saved the tables, the figures and methods.txt in {folder}. No figure holds your data files."
            if results.with_participants_named:
                named = "The tables and figures" if self.outcome.names.isChecked() else "Only the tables"
                news += f" {named} name the participants."
            write_into(
                folder,
                lambda work: results.writers("pdf", None),
                self,
                self._worker,
                done=lambda: self.banner.tell(news),
                failed=self.banner.tell,
                inputs=results.files,
            )
            self.banner.tell("Saving…")
