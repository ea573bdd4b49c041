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
from cogsim.data.literal import written_out
from cogsim.engine.export import made_folder
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.studies.results import Results
from cogsim.studies.running import run_study
from cogsim.studies.study import Study, example_studies, fields_in
from cogsim.studies.tidy import rows_of
from cogsim.studies.workers import TASK
from cogsim.ui.background import Background
from cogsim.ui.bench import Workbench
from cogsim.ui.export_dialog import ExportDialog
from cogsim.ui.files import ask_for_folder, ask_what_to_open, ask_where_to_save
from cogsim.ui.importing.attempt import Attempt, attempt
from cogsim.ui.importing.dialog import ImportDialog
from cogsim.ui.status import Banner
from cogsim.ui.studies.files import condition_of, last_study, remember, study_of, with_paths, write_study
from cogsim.ui.studies.form import QUESTIONS, StudyForm
from cogsim.ui.studies.outcome import Outcome
from cogsim.ui.theme import Theme
from cogsim.ui.widgets import STRETCH, add_action, bring_up, chip, column, menu_chip, row, tip
from cogsim.ui.worker import Worker

MOST_KEPT = 8  # studies' results


class Studies(QWidget):
    run_chosen = Signal(Setup, int)  # and its sweeps

    def __init__(self, worker: Worker, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Studies")
        self._worker, self._begun = worker, False
        self._ran: dict[str, Any] = {}  # the fields behind the results on show
        self.form, self.outcome, self.banner = StudyForm(), Outcome(theme), Banner()
        self.background, self.export_dialog = Background(TASK, self), ExportDialog(worker, self)
        self.import_dialog, self.examples = ImportDialog(worker, theme, self), QMenu(self)
        self.earlier = QMenu(self)
        self._earlier = menu_chip("Earlier", "The last few studies, with their results", self.earlier)
        if last_study().exists():
            add_action(self.earlier, "The last study, to run again or resume", partial(self.open, last_study()))
        if self.earlier.isEmpty():
            self._earlier.hide()
        self.go, self.scheduler, self._bar = QPushButton("Run"), QLineEdit(), QProgressBar()
        self.go.setShortcut("Ctrl+Return")
        self.scheduler.setPlaceholderText("here, or at a Dask address")
        self.scheduler.setAccessibleName("Dask scheduler")
        self.scheduler.setToolTip(tip("Leave it empty, or give a Dask scheduler's address, such as tcp://host:8786."))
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
        left.setFixedWidth(400)
        right = column(self.banner, self._bar, self.outcome)
        right.setStretch(2, 1)
        self.setLayout(row(left, right, margin=8, spacing=10))
        self._connect()

    def _connect(self) -> None:
        self.go.clicked.connect(lambda: self._cancel() if self.background.busy else self.run())
        self.background.progressed.connect(self._show_progress)
        self.form.stimuli_wanted.connect(partial(self._from_workbench, self._add_stimuli))
        self.form.responses_wanted.connect(self._choose_responses)
        self.import_dialog.settled.connect(self._take_responses)
        self.outcome.run_chosen.connect(self._open_run)
        self.outcome.export.clicked.connect(self._export)
        self.outcome.save.clicked.connect(self._save_tables)
        self.outcome.recover.clicked.connect(self._recover)
        self.export_dialog.announced.connect(self.banner.tell)

    def bring_up(self) -> None:
        if not self._begun:
            self.start_afresh()
        elif not self.form.measures.count():  # the sampler was still compiling
            self._from_workbench()
        bring_up(self)

    def start_afresh(self) -> None:
        self._from_workbench(lambda setup: self._show_fields(study_of(setup), Path()))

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

    def _from_workbench(self, use: Callable[[Setup], None] | None = None) -> None:
        """It also offers that model's measures."""

        def look(work: Workbench) -> tuple[Setup, list[str]]:
            copy = work.bench.running.branch() if work.bench.run else None
            if copy and not copy.summary_if_any():
                copy.sweep(2)
            return work.bench.setup, [*copy.algorithm.traces, *(copy.summary_if_any() or ())] if copy else []

        def take(found: tuple[Setup, list[str]]) -> None:
            if use:
                self._guarded(partial(use, found[0]))
            self.form.offer_measures(found[1])

        self._worker.submit(look, done=take, failed=self.banner.tell, quiet=True)

    def _add_stimuli(self, setup: Setup) -> None:
        if not len(setup.data):
            raise InputError("The workbench has no stimuli.")
        self.form.add_condition(setup.data.source, condition_of(setup))

    def _show_fields(self, fields: dict[str, Any], folder: Path) -> None:
        self.form.show_fields(fields, folder)
        self._begun = True

    def _choose_file(self) -> None:
        for path in ask_what_to_open(self, "Open a study", [".toml"])[:1]:
            self.open(path)

    def _choose_responses(self) -> None:
        def consider(first: Attempt) -> None:
            if first.problem and not first.adjustable:
                self.banner.tell(first.problem)
            elif first.problem or first.account.choices[1:]:
                self.import_dialog.open_on(first)
            else:
                self._take_responses(first)

        for path in ask_what_to_open(self, "Open the responses", reading.SUFFIXES)[:1]:
            source = reading.Source([path])
            self._worker.submit(lambda work, source=source: attempt(source, {}), done=consider, quiet=True)  # type: ignore[misc]

    def _take_responses(self, settled: Attempt) -> None:
        assert settled.table is not None
        options = {name: value for name, value in settled.given.items() if value not in (None, {}, ())}
        headings = [*filter(None, [settled.table.names_heading]), *settled.table.column_names]
        self.form.take_responses({"data": settled.source.paths[0], "read": options}, headings)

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
            self.banner.tell(why)

    def _take_results(self, fields: dict[str, Any], results: Results, figures: Sequence[str] = ()) -> None:
        """The next study must not cost the user these."""

        def bring_back() -> None:
            self._show_fields(fields, Path())
            self._show_results(fields, results)

        name = f"{strftime('%H:%M:%S')}  {results.title}: {QUESTIONS[fields['kind']]}"
        add_action(self.earlier, name.replace("&", "&&"), bring_back)
        for action in self.earlier.actions()[:-MOST_KEPT]:
            self.earlier.removeAction(action)
            action.deleteLater()
        self._earlier.show()
        if not self.form.measures.count():
            self._from_workbench()
        self._show_results(fields, results, figures)

    def _show_results(self, fields: dict[str, Any], results: Results, figures: Sequence[str] = ()) -> None:
        self.background.cancel()
        self._stopped()
        self._ran = fields
        self.outcome.show_results(results, figures=figures)
        self.outcome.recover.setVisible(fields["kind"] == "fit")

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
        if results := self.outcome.results:
            self._guarded(lambda: self.run_chosen.emit(results.setup_of(cell, learner), results.sweeps))

    def _export(self) -> None:
        if results := self.outcome.results:
            titles, shown = (
                {name: each.title for name, each in results.figures.items()},
                self.outcome.figures.currentData(),
            )
            self.export_dialog.open_on(titles, [shown], lambda _, names, columns: results.exported(names, columns))

    def _save_tables(self) -> None:
        if (results := self.outcome.results) and (folder := ask_for_folder(self, "Choose a folder for the CSV files")):
            news = f"Saved the tables in {folder}"
            write = lambda work: results.save_tables(made_folder(folder))  # noqa: E731
            self._worker.submit(write, done=lambda _: self.banner.tell(news), failed=self.banner.tell, quiet=True)
