"""Opening stimuli from files, the clipboard, an example, a generator or another model."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from cogsim import models
from cogsim.data import reading
from cogsim.data.generators.catalogue import GENERATORS
from cogsim.data.origin import MADE_IN_COGSIM, Origin
from cogsim.data.reading import DataSource
from cogsim.data.table import Table
from cogsim.engine.examples import Example, examples
from cogsim.engine.protocol import Model
from cogsim.engine.setup import Setup
from cogsim.engine.variations import transfer_setup
from cogsim.errors import InputError
from cogsim.recent_files import remember_data
from cogsim.session.compatible_models import (
    choose_model_for,
    find_compatible_models,
    input_role_for,
    switch_with_stimuli,
)
from cogsim.session.importing.attempt import ReadAttempt, TableContents, describe_table, try_reading
from cogsim.session.importing.first_reading import as_relation, read_and_guess
from cogsim.session.workbench import Workbench, reason_for_refusal
from cogsim.ui.dialogs.files import ask_for_folder, ask_what_to_open
from cogsim.ui.dialogs.importing.dialog import TABLE_CONTENTS, ImportDialog
from cogsim.ui.editors.generator import GeneratorDialog
from cogsim.ui.editors.stimuli import BLANK_STIMULI, StimulusDocument
from cogsim.ui.panels.status import Banner
from cogsim.ui.shell.settings import remembered_columns
from cogsim.ui.shell.theme import Theme
from cogsim.ui.shell.worker import Worker


class StimulusOpener(QObject):
    """Brings stimuli and further inputs, such as test rows, into the workbench.

    The worker reads the data. If the reading is in doubt, the import dialog asks the user. The table then goes to the
    current model, or to another that suits it.
    """

    opened = Signal(bool)  # stimuli or inputs have changed; True if they are the user's own, and so need saving
    responses_opened = Signal(object)  # carries a file that was read and holds people's responses, not stimuli
    # This carries the models that can take some stimuli, for the user to choose from.
    compatible_models_found = Signal(object)

    def __init__(
        self, window: QWidget, worker: Worker, stimuli: StimulusDocument, banner: Banner, theme: Theme
    ) -> None:
        super().__init__(window)
        self._window = window
        self._worker = worker
        self._stimuli = stimuli
        self._banner = banner
        self.dialog = ImportDialog(worker, theme, window)
        self._role = ""  # the role of the further input that is being opened, or "" for stimuli
        self._last_reading: ReadAttempt | None = None  # the reading that "Read the last file another way" starts from
        self.asks_for_model = False  # True on the start page, where the user is asked which model should get a file
        self._accepted_reading: ReadAttempt | None = None  # the last reading of stimuli that was accepted
        self.generators: dict[str, GeneratorDialog] = {}
        self.dialog.import_accepted.connect(self._use_reading)

    def choose_files(self) -> None:
        """Ask for files, and open them in the import dialog even if there is no doubt about how to read them."""
        if paths := ask_what_to_open(self._window, "Import stimuli", reading.SUFFIXES):
            self.open(DataSource(paths), ask=True)

    def choose_folder(self) -> None:
        """Ask for a folder of images or tables, and open it as stimuli."""
        if folder := ask_for_folder(self._window, "Open a folder of images, or of a table for each participant"):
            self.open(DataSource([folder]))

    def choose_input(self, role: str) -> None:
        """Ask for a file, and open it as a table that the model takes besides its stimuli. `role` says which, as "test"
        does.
        """
        if paths := ask_what_to_open(self._window, f"Open the {input_name(role)}", reading.SUFFIXES):
            self.open(DataSource([paths[0]]), role=role)

    def paste(self) -> None:
        """Open the cells or files that are on the clipboard as new stimuli."""
        clipboard = QGuiApplication.clipboard().mimeData()
        files = [Path(url.toLocalFile()) for url in clipboard.urls() if url.isLocalFile()] if clipboard else []
        if files or (clipboard and clipboard.text().strip()):
            self.open(DataSource(files, clipboard.text()))
        else:
            self._banner.tell(InputError("There are no cells on the clipboard. Copy some from a spreadsheet."))

    def read_again(self) -> None:
        """Show the last file in the import dialog, to be read differently. If there is none, ask for one."""
        if self._last_reading:
            self.ask_about(self._last_reading.source, self._last_reading.options, self._last_reading.holds)
        else:
            self.choose_files()

    def ask_about(self, source: DataSource, given: Mapping[str, Any], holds: TableContents) -> None:
        """Show `source` in the import dialog, starting from the reading options `given` and the kind of contents
        `holds`.
        """
        self._role = ""
        self._worker.play(False)
        self._worker.submit(
            lambda work: try_reading(source, given, holds, work.model.takes_text), done=self.dialog.open_on
        )

    def open(self, source: DataSource, ask: bool = False, role: str = "") -> None:
        """Read `source` as stimuli, or as another of the model's input tables if `role` names one, such as "test".

        The import dialog appears if `ask` is true or the reading is in doubt. Otherwise the data are used at once.
        """

        def use_or_ask(first: ReadAttempt) -> None:
            self._role = role
            if first.problem and not first.adjustable:
                self._banner.tell(first.problem)
            elif ask or first.needs_review:
                self.dialog.open_on(first, ("stimuli",) if role else tuple(TABLE_CONTENTS))
            else:
                self._use_reading(first)

        def read(work: Workbench) -> ReadAttempt:
            if role:
                return try_reading(source, {})
            kind = "" if self.asks_for_model else work.model.stimuli
            wants_text = bool(kind) and work.model.takes_text
            defaults = {}
            if work.model.stimuli == "objects" and any(path.is_dir() for path in source.paths):
                defaults["folders"] = True
            first = read_and_guess(source, defaults, remembered, wants_text=wants_text, wants_trials=kind == "trials")
            return as_relation(first) if kind == "relations" and not ask else first

        remembered = remembered_columns()
        self._worker.play(False)
        self._worker.submit(read, done=use_or_ask)

    def open_example(self, example: Example) -> None:
        self._worker.submit(lambda work: example.setup(), done=partial(self.open_setup, "open an example"))

    def open_setup(self, description: str, setup: Setup, finish: bool = False) -> None:
        """Switch to the setup's model, and replace its stimuli and parameters with the setup's.

        This is for stimuli that can be made again, such as an example's, so they do not count as unsaved work.
        `description` names the undo step, and `finish` runs a one-pass model to its end.
        """
        self._worker.play(False)
        self._worker.submit(lambda work: work.switch(setup.model))
        self._stimuli.replace(description, setup, finish)
        self._banner.hide()
        self.opened.emit(False)

    def ask_to_generate(self, name: str) -> None:
        """Show the dialog of options for the generator of stimuli that has this name."""
        if name not in self.generators:
            self.generators[name] = GeneratorDialog(GENERATORS[name], self._window)
            self.generators[name].accepted.connect(partial(self._generate, name))
        self.generators[name].show()

    def _generate(self, name: str) -> None:
        """Make stimuli with the options in this generator's dialog, and open them."""

        def take(setup: Setup) -> None:
            self.open_setup("generate stimuli", setup, finish=True)

        options = self.generators[name].options()
        self._worker.submit(lambda work: generated_setup(name, options, work.model), done=take)

    def drop_input(self, role: str) -> None:
        """Remove the model's extra input table that `role` names, such as "test", and restart the run without it."""

        def drop(work: Workbench) -> None:
            others = {name: table for name, table in work.workspace.setup.inputs.items() if name != role}
            work.workspace.restart(work.workspace.finished, inputs=others)

        self._stimuli.make_undoable(f"drop the {input_name(role)}")
        self._worker.submit(drop)
        self.opened.emit(True)

    def use_last_models_stimuli(self) -> None:
        """Give the current model the stimuli of the model that was open before it, if it can take them."""

        def take(setup: Setup | None) -> None:
            if setup:
                self._replace_stimuli(setup)
                self._banner.hide()

        self._worker.submit(
            lambda work: work.offered_setup and transfer_setup(work.offered_setup, work.model), done=take
        )

    def hand_over(self) -> None:
        """Open the current model's result as the input of the model that it declares in `handover`.

        For example, a graph that one model has discovered goes to the model that reasons over graphs. The result is
        private if any of the data behind it were.
        """
        views = [panel.view for panel in self._worker.panels]

        def make_setup(work: Workbench) -> Setup | None:
            if not (handover := work.model.handover):
                return None
            model = models.find(handover.model)
            data, inputs, params = handover.make(work.workspace.setup, work.scene(), views)
            is_private = any(table.origin.is_private for table in work.workspace.setup.tables)
            setup = Setup(model, data, model.params.parse(params), inputs)
            return setup.with_origin(Origin() if is_private else MADE_IN_COGSIM)

        def take(setup: Setup | None) -> None:
            if setup:
                self.open_setup("take another model's result", setup, finish=True)
                self.opened.emit(True)

        self._worker.submit(make_setup, done=take)

    def list_compatible_models(self, table: Table | None = None) -> None:
        """Find the models that can take `table`, or else the current stimuli, and have the start page list them."""
        self._worker.submit(
            lambda work: find_compatible_models(work.workspace.setup.data if table is None else table),
            done=self.compatible_models_found.emit,
        )

    def give_to_model(self, model: Model, table: Table) -> None:
        """Switch to `model` and give it these stimuli. If it has them already, it keeps its parameters and runs."""

        def give(work: Workbench) -> Setup | None:
            setup = switch_with_stimuli(model, table, work)
            return None if work.workspace.setup.data is table else setup

        def take(setup: Setup | None) -> None:
            if setup:
                self._open_with_model((setup, ""))

        self._worker.submit(give, done=take)

    def _use_reading(self, settled: ReadAttempt) -> None:
        """Send a table that has been read to where it belongs.

        People's responses go to the window of studies, and an extra input, such as a graph or test rows, goes to the
        current model. Stimuli go to a model that suits them or, on the start page, bring up the list of such models.
        """
        remember_data(settled.report.origin.paths)
        if settled.is_of_responses:
            self._last_reading = settled
            self.responses_opened.emit(settled)
            return
        table = settled.table
        self._accepted_reading = settled
        assert table is not None

        def added(news: str) -> None:
            self._banner.tell(news)
            self.opened.emit(True)

        def route(role: str) -> None:
            if role:
                self._stimuli.make_undoable(f"open the {input_name(role)}")
                self._worker.submit(partial(add_input, role, table), done=added)
            elif self.asks_for_model:
                self.list_compatible_models(table)
            else:
                self._worker.submit(
                    partial(choose_model_for, table, settled.holds == "trials"),
                    done=self._open_with_model,
                    failed=self._show_file_message,
                )

        self._worker.submit(lambda work: self._role or input_role_for(table, work.model), done=route)

    def _open_with_model(self, placed: tuple[Setup, str]) -> None:
        """Open the stimuli with the model that was chosen for them, and say in the banner what was read.

        `placed` holds the new setup, and a sentence that says why the model was changed, if it was.
        """
        setup, why = placed
        settled = self._accepted_reading
        self._replace_stimuli(setup)
        self._banner.hide()
        if settled and settled.table is not None and (table := setup.data) is setup.model.stimuli_in(settled.table):
            doubts = [doubt for doubt in table.doubts() if doubt not in settled.report.doubts][:2]
            self._show_file_message(
                " ".join([f"Opened {table.source}: {describe_table(table)}.", *doubts, why]).strip()
            )

    def _show_file_message(self, news: str | InputError) -> None:
        """Show a message about the last file, with buttons to list the models that fit it and to read it again."""
        assert self._accepted_reading is not None
        list_fitting = partial(self.list_compatible_models, self._accepted_reading.table)
        self._last_reading = self._accepted_reading
        self._banner.tell(news, {"Models that fit…": list_fitting, "Read it another way…": self.read_again})

    def _replace_stimuli(self, setup: Setup) -> None:
        """Replace the stimuli and parameters with those in `setup`, and count that as unsaved work."""
        self._stimuli.replace("open stimuli", setup, finish=True)
        self.opened.emit(True)


def input_name(key: str) -> str:
    """Return the words that menus and messages use for an extra input table, such as "test rows" for "test"."""
    return {"test": "test rows", "held-out": "held-out counts"}.get(key, key)


def generated_setup(name: str, options: dict[str, Any], present: Model) -> Setup:
    """Run the generator `name` with these options, and return a setup for the stimuli that it makes.

    The model and parameters come from an example that uses the same generator. An example with the same design is
    preferred, and then one of the `present` model.
    """
    all_examples = (each for model in (present, *models.REGISTRY.values()) for each in examples(model).values())
    alike = [each for each in all_examples if each.generator == name]
    example = max(alike, key=lambda each: each.options.get("design") == options.get("design"))
    data, inputs = GENERATORS[name].make(**options)
    return Setup(example.model, data, example.model.params.parse(example.params), inputs).with_origin(MADE_IN_COGSIM)


def add_input(role: str, table: Table, work: Workbench) -> str:
    """Give the current model `table` as the extra input that `role` names, restart the run, and return a message for
    the user.

    Background knowledge, such as a graph, may be opened before the stimuli that go with it, so it is accepted even if
    it does not fit the current ones. If those are only an example's, they are replaced with blank ones.
    """
    setup = work.workspace.setup
    inputs = setup.model.with_input(setup.inputs, role, table)
    data = setup.data
    if role not in setup.model.background:
        Setup(setup.model, data, setup.params, inputs).algorithm()  # raises, before any change, if it does not fit
    elif reason_for_refusal(setup.model, data, inputs) and data.source in [
        each.title for each in examples(setup.model).values()
    ]:
        data = replace(BLANK_STIMULI[setup.kind](), origin=MADE_IN_COGSIM)
    work.workspace.restart(finish=True, data=data, inputs=inputs)
    article = "a" if role in setup.model.repeatable else "the"
    return f"The model now uses {table.source} as {article} {input_name(role)}."
