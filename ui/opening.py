"""Opening stimuli: from files, the clipboard, an example or another model."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from cogsim import models
from cogsim.data import reading
from cogsim.data.notations import NOTATIONS
from cogsim.data.reading import Source
from cogsim.data.table import Table
from cogsim.data.trials import is_design
from cogsim.engine.examples import Example, examples
from cogsim.engine.protocol import Model
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.ui.bench import Workbench, refusal
from cogsim.ui.editors.dots import DotsDialog
from cogsim.ui.editors.stimuli import Stimuli
from cogsim.ui.files import ask_for_folder, ask_what_to_open
from cogsim.ui.importing.attempt import Attempt, attempt, in_words
from cogsim.ui.importing.dialog import ImportDialog
from cogsim.ui.status import Banner
from cogsim.ui.theme import Theme
from cogsim.ui.worker import Worker


class Opener(QObject):
    opened = Signal(bool)  # whether the stimuli are the user's own

    def __init__(self, window: QWidget, worker: Worker, stimuli: Stimuli, banner: Banner, theme: Theme) -> None:
        super().__init__(window)
        self._window, self._worker, self._stimuli, self._banner = window, worker, stimuli, banner
        self.dialog = ImportDialog(worker, theme, window)
        self._role = ""  # of the further input that is being opened, if it is one
        self._last: tuple[Source, dict[str, object]] | None = None
        self.dots = DotsDialog(window)
        self.dialog.settled.connect(self._use)
        self.dots.accepted.connect(self._open_dots)

    def choose_files(self) -> None:
        """With the import dialog, whether or not the reading is in doubt."""
        if paths := ask_what_to_open(self._window, "Import stimuli", reading.SUFFIXES):
            self.open(Source(paths), ask=True)

    def choose_images(self) -> None:
        if folder := ask_for_folder(self._window, "Open a folder of images"):
            self.open(Source([folder]))

    def choose_input(self, role: str) -> None:
        for path in ask_what_to_open(self._window, f"Open {role} rows", reading.SUFFIXES)[:1]:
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
            self.open(self._last[0], True, given=self._last[1])
        else:
            self.choose_files()

    def open(self, source: Source, ask: bool = False, role: str = "", given: dict[str, object] | None = None) -> None:
        def consider(first: Attempt) -> None:
            self._role = role
            if first.problem and not first.adjustable:
                self._banner.tell(first.problem)
            elif ask or first.in_doubt:
                self.dialog.open_on(first)
            else:
                self._use(first)

        self._worker.play(False)
        self._worker.submit(lambda work: attempt(source, given or {}), done=consider)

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

    def _open_dots(self) -> None:
        """With the parameters of the model's own example of them."""

        def set_up(work: Workbench) -> Setup:
            learners = [model for model in models.REGISTRY.values() if model.stimuli == "categories"]
            everything = (each for model in (work.model, *learners) for each in examples(model).values())
            return replace(next(each for each in everything if each.dots).setup(), data=data, inputs={"test": test})

        data, test = self.dots.patterns()
        self._worker.submit(set_up, done=lambda setup: self.open_setup("generate dot patterns", setup, finish=True))

    def drop_input(self, role: str) -> None:
        def drop(work: Workbench) -> None:
            others = {name: table for name, table in work.bench.setup.inputs.items() if name != role}
            work.bench.restart(work.bench.finished, inputs=others)

        self._stimuli.make_undoable(f"drop the {role} rows")
        self._worker.submit(drop)
        self.opened.emit(True)

    def take_offer(self) -> None:
        def take(setup: Setup | None) -> None:
            if setup:
                self._take(setup)
                self._banner.hide()

        self._worker.submit(lambda work: work.offer and brought_over(work.offer, work.model), done=take)

    def _use(self, settled: Attempt) -> None:
        table = settled.table
        assert table is not None

        def take(placed: tuple[Model, str]) -> None:
            self._take(Setup(placed[0], table, placed[0].params()))
            slips = [doubt for doubt in table.doubts() if doubt not in settled.account.doubts][:2]
            news = " ".join([f"Opened {table.source}: {in_words(table)}.", *slips, placed[1]]).strip()
            tell(news)

        def tell(news: str | InputError) -> None:
            self._last = settled.source, dict(settled.given)
            self._banner.tell(news, {"Read it another way…": self.read_again})

        def added(news: str) -> None:
            self._banner.tell(news)
            self.opened.emit(True)

        if self._role:
            self._worker.submit(partial(add_input, self._role, table), done=added)
        else:
            self._worker.submit(partial(place, table), done=take, failed=tell)

    def _take(self, setup: Setup) -> None:
        self._stimuli.replace("open stimuli", setup, finish=True)
        self.opened.emit(True)


def brought_over(offer: Setup, model: Model) -> Setup:
    """A model of the same family gets the test rows too, and one with the same parameters gets those."""
    alike = model.family == offer.model.family
    inputs = {role: table for role, table in offer.inputs.items() if alike and role in model.inputs}
    return Setup(model, offer.data, offer.params if model.params is offer.model.params else model.params(), inputs)


def place(data: Table, work: Workbench) -> tuple[Model, str]:
    """Stay with the present model if it suits the stimuli. Otherwise switch to one that does, and say why."""
    present = work.model
    kind = "images" if data.picture_shape else "trials" if is_design(data) else ""
    candidates = sorted([present, *models.REGISTRY.values()], key=lambda model: bool(kind) and model.stimuli != kind)
    if present.stimuli in NOTATIONS and not kind:  # it was surely meant for this one, and the mixture takes anything
        candidates = [present]
    model = next((model for model in candidates if not refusal(model, data)), None)
    if model is None:
        raise refusal(present, data) or InputError("No model can take these stimuli.")
    work.switch(model)
    reason = f"It is one for {kind}." if model.stimuli == kind else refusal(present, data)
    return model, "" if model is present else f"The model is now {model.title}. {reason} Ctrl+Z restores its stimuli."


def add_input(role: str, table: Table, work: Workbench) -> str:
    setup = work.bench.setup
    inputs = {**setup.inputs, role: table}
    Setup(setup.model, setup.data, setup.params, inputs).algorithm()  # a file that does not fit changes nothing
    work.bench.restart(finish=True, inputs=inputs)
    return f"Summaries now use {table.source} as the {role} rows."
