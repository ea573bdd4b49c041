"""Opening stimuli: from files, the clipboard, an example or another model."""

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
from cogsim.data.reading import Source
from cogsim.data.table import Table
from cogsim.engine.examples import Example, examples
from cogsim.engine.protocol import Model
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.recent_files import remember_data
from cogsim.session.compatible_models import fitting, given_to, place, role_for
from cogsim.session.importing.attempt import Attempt, Holds, attempt, in_words
from cogsim.session.importing.first_reading import as_relation, first_look
from cogsim.session.workbench import Workbench, brought_over, refusal
from cogsim.ui.dialogs.files import ask_for_folder, ask_what_to_open
from cogsim.ui.dialogs.importing.dialog import HOLDINGS, ImportDialog
from cogsim.ui.editors.generator import GeneratorDialog
from cogsim.ui.editors.stimuli import BLANK, Stimuli
from cogsim.ui.panels.status import Banner
from cogsim.ui.shell.settings import remembered_columns
from cogsim.ui.shell.theme import Theme
from cogsim.ui.shell.worker import Worker


class Opener(QObject):
    opened = Signal(bool)  # whether the stimuli are the user's own
    responses_opened = Signal(object)  # an Attempt, whose table is of what people did rather than of stimuli
    fitted = Signal(object)  # a Fitting, for the user to choose from

    def __init__(self, window: QWidget, worker: Worker, stimuli: Stimuli, banner: Banner, theme: Theme) -> None:
        super().__init__(window)
        self._window, self._worker, self._stimuli, self._banner = window, worker, stimuli, banner
        self.dialog = ImportDialog(worker, theme, window)
        self._role = ""  # of the further input that is being opened, if it is one
        self._last: Attempt | None = None
        self.undecided = False  # whether the user has no model in mind, and so is asked which is to have a file
        self._settled: Attempt | None = None
        self.generators: dict[str, GeneratorDialog] = {}
        self.dialog.settled.connect(self._use)

    def choose_files(self) -> None:
        """With the import dialog, whether or not the reading is in doubt."""
        if paths := ask_what_to_open(self._window, "Import stimuli", reading.SUFFIXES):
            self.open(Source(paths), ask=True)

    def choose_folder(self) -> None:
        if folder := ask_for_folder(self._window, "Open a folder of images, or of a table for each participant"):
            self.open(Source([folder]))

    def choose_input(self, role: str) -> None:
        for path in ask_what_to_open(self._window, f"Open the {input_name(role)}", reading.SUFFIXES)[:1]:
            self.open(Source([path]), role=role)

    def paste(self) -> None:
        clipboard = QGuiApplication.clipboard().mimeData()
        files = [Path(url.toLocalFile()) for url in clipboard.urls() if url.isLocalFile()] if clipboard else []
        if files or (clipboard and clipboard.text().strip()):
            self.open(Source(files, clipboard.text()))
        else:
            self._banner.tell(InputError("There are no cells on the clipboard. Copy some from a spreadsheet."))

    def read_again(self) -> None:
        if self._last:
            self.ask_about(self._last.source, self._last.options, self._last.holds)
        else:
            self.choose_files()

    def ask_about(self, source: Source, given: Mapping[str, Any], holds: Holds) -> None:
        """In the import dialog, beginning from these choices."""
        self._role = ""
        self._worker.play(False)
        self._worker.submit(lambda work: attempt(source, given, holds, work.model.takes_text), done=self.dialog.open_on)

    def open(self, source: Source, ask: bool = False, role: str = "") -> None:
        def consider(first: Attempt) -> None:
            self._role = role
            if first.problem and not first.adjustable:
                self._banner.tell(first.problem)
            elif ask or first.in_doubt:
                self.dialog.open_on(first, ("stimuli",) if role else tuple(HOLDINGS))
            else:
                self._use(first)

        def read(work: Workbench) -> Attempt:
            if role:
                return attempt(source, {})
            by_folder = work.model.stimuli == "objects" and any(path.is_dir() for path in source.paths)
            kind = "" if self.undecided else work.model.stimuli
            wants_text = bool(kind) and work.model.takes_text
            usual = {"folders": True} if by_folder else {}
            first = first_look(source, usual, remembered, wants_text=wants_text, wants_trials=kind == "trials")
            return as_relation(first) if kind == "relations" and not ask else first

        remembered = remembered_columns()
        self._worker.play(False)
        self._worker.submit(read, done=consider)

    def open_example(self, example: Example) -> None:
        def take(setup: Setup) -> None:
            self.open_setup("open an example", setup, setup.model.opens_finished)

        self._worker.submit(lambda work: example.setup(), done=take)

    def open_setup(self, description: str, setup: Setup, finish: bool = False) -> None:
        """Stimuli that can be had again, and so need no saving."""
        self._worker.play(False)
        self._worker.submit(lambda work: work.switch(setup.model))
        self._stimuli.replace(description, setup, finish)
        self._banner.hide()
        self.opened.emit(False)

    def ask_to_generate(self, name: str) -> None:
        if name not in self.generators:
            self.generators[name] = GeneratorDialog(GENERATORS[name], self._window)
            self.generators[name].accepted.connect(partial(self._generate, name))
        self.generators[name].show()

    def _generate(self, name: str) -> None:
        def take(setup: Setup) -> None:
            self.open_setup("generate stimuli", setup, finish=True)

        options = self.generators[name].options()
        self._worker.submit(lambda work: generated(name, options, work.model), done=take)

    def drop_input(self, role: str) -> None:
        def drop(work: Workbench) -> None:
            others = {name: table for name, table in work.bench.setup.inputs.items() if name != role}
            work.bench.restart(work.bench.finished, inputs=others)

        self._stimuli.make_undoable(f"drop the {input_name(role)}")
        self._worker.submit(drop)
        self.opened.emit(True)

    def take_offer(self) -> None:
        def take(setup: Setup | None) -> None:
            if setup:
                self._take(setup)
                self._banner.hide()

        self._worker.submit(lambda work: work.offer and brought_over(work.offer, work.model), done=take)

    def hand_over(self) -> None:
        views = self._worker.views

        def onward(work: Workbench) -> Setup | None:
            if not (handover := work.model.handover):
                return None
            model, (data, inputs, params) = (
                models.find(handover.model),
                handover.make(work.bench.setup, work.scene(), views),
            )
            is_private = any(table.origin.is_private for table in work.bench.setup.tables)
            setup = Setup(model, data, model.params.parse(params), inputs)
            return setup.with_origin(Origin() if is_private else MADE_IN_COGSIM)

        def take(setup: Setup | None) -> None:
            if setup:
                self.open_setup("take another model's result", setup, finish=True)
                self.opened.emit(True)

        self._worker.submit(onward, done=take)

    def list_fitting(self, table: Table | None = None) -> None:
        """For these stimuli, or else those that are open."""
        self._worker.submit(
            lambda work: fitting(work.bench.setup.data if table is None else table), done=self.fitted.emit
        )

    def give_to(self, model: Model, table: Table) -> None:
        """One that has these stimuli already keeps its parameters and its runs."""

        def give(work: Workbench) -> Setup | None:
            setup = given_to(model, table, work)
            return None if work.bench.setup.data is table else setup

        self._worker.submit(give, done=lambda setup: self._placed((setup, "")) if setup else None)

    def _use(self, settled: Attempt) -> None:
        remember_data(settled.report.origin.paths)
        if settled.is_of_responses:
            self._last = settled
            self.responses_opened.emit(settled)
            return
        table, self._settled = settled.table, settled
        assert table is not None

        def added(news: str) -> None:
            self._banner.tell(news)
            self.opened.emit(True)

        def route(role: str) -> None:
            if role:
                self._stimuli.make_undoable(f"open the {input_name(role)}")
                self._worker.submit(partial(add_input, role, table), done=added)
            elif self.undecided:
                self.list_fitting(table)
            else:
                self._worker.submit(
                    partial(place, table, settled.holds == "trials"), done=self._placed, failed=self._tell
                )

        self._worker.submit(lambda work: self._role or role_for(table, work.model), done=route)

    def _placed(self, placed: tuple[Setup, str]) -> None:
        (setup, why), settled = placed, self._settled
        self._take(setup)
        self._banner.hide()
        if settled and settled.table is not None and (table := setup.data) is setup.model.stimuli_in(settled.table):
            slips = [doubt for doubt in table.doubts() if doubt not in settled.report.doubts][:2]
            self._tell(" ".join([f"Opened {table.source}: {in_words(table)}.", *slips, why]).strip())

    def _tell(self, news: str | InputError) -> None:
        assert self._settled is not None
        list_fitting = partial(self.list_fitting, self._settled.table)
        self._last = self._settled
        self._banner.tell(news, {"Models that fit…": list_fitting, "Read it another way…": self.read_again})

    def _take(self, setup: Setup) -> None:
        self._stimuli.replace("open stimuli", setup, finish=True)
        self.opened.emit(True)


def input_name(key: str) -> str:
    return {"test": "test rows", "held-out": "held-out counts"}.get(key, key)


def generated(name: str, options: dict[str, Any], present: Model) -> Setup:
    """For the model, and with the parameters, of the example that is most like it."""
    everything = (each for model in (present, *models.REGISTRY.values()) for each in examples(model).values())
    alike = [each for each in everything if each.generator == name]
    example = max(alike, key=lambda each: each.options.get("design") == options.get("design"))
    data, inputs = GENERATORS[name].make(**options)
    return Setup(example.model, data, example.model.params.parse(example.params), inputs).with_origin(MADE_IN_COGSIM)


def add_input(role: str, table: Table, work: Workbench) -> str:
    setup = work.bench.setup
    inputs = setup.model.with_input(setup.inputs, role, table)
    data = setup.data
    if role not in setup.model.background:  # which may well come before the stimuli that it suits
        Setup(setup.model, data, setup.params, inputs).algorithm()  # a file that does not fit changes nothing
    elif refusal(setup.model, data, inputs) and data.source in [each.title for each in examples(setup.model).values()]:
        data = replace(BLANK[setup.kind](), origin=MADE_IN_COGSIM)
    work.bench.restart(finish=True, data=data, inputs=inputs)
    return (
        f"The model now uses {table.source} as {'a' if role in setup.model.repeatable else 'the'} {input_name(role)}."
    )
