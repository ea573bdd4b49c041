"""Opening, saving and exporting. The dialogs are asked here; the worker does the reading and writing."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from cogsim import models
from cogsim.data import images, reading
from cogsim.data.table import Table
from cogsim.engine import export, project
from cogsim.engine.examples import Example
from cogsim.engine.protocol import Model
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.ui.bench import Workbench, refusal
from cogsim.ui.editors.stimuli import Stimuli
from cogsim.ui.files import ask_for_folder, ask_what_to_open, ask_where_to_save
from cogsim.ui.worker import Worker

Button = QMessageBox.StandardButton


class Documents(QObject):
    announced = Signal(str)
    opened = Signal(str)  # with the reason for any switch of model

    def __init__(self, window: QWidget, worker: Worker, stimuli: Stimuli) -> None:
        super().__init__(window)
        self._window, self._worker, self._stimuli = window, worker, stimuli
        self.path: Path | None = None
        self._own = False
        stimuli.edited.connect(self._note_edit)
        self._name_window(None)

    def choose_files(self) -> None:
        self.open_paths(
            ask_what_to_open(self._window, "Open stimuli or a project", (project.SUFFIX, *reading.SUFFIXES))
        )

    def choose_images(self) -> None:
        if folder := ask_for_folder(self._window, "Open a folder of images"):
            self.open_paths([folder])

    def choose_input(self, role: str) -> None:
        for path in ask_what_to_open(self._window, f"Open {role} rows", reading.SUFFIXES)[:1]:
            self._worker.submit(partial(add_input, role, path), done=self.announced.emit)

    def open_paths(self, paths: Sequence[Path]) -> None:
        if len(paths) == 1 and paths[0].suffix.lower() == project.SUFFIX:
            self.once_safe(lambda: self._open_project(paths[0]))
        elif paths:
            self._worker.play(False)
            self._worker.submit(lambda work: place(work, read_stimuli(paths)), done=self._take_stimuli)

    def open_example(self, example: Example) -> None:
        def take(setup: Setup) -> None:
            self._stimuli.replace("open an example", setup.model, setup.data, setup.params)
            self.opened.emit("")
            self.note_change()

        self._worker.submit(lambda work: example.setup(), done=take)

    def take_offer(self) -> None:
        self._worker.submit(lambda work: work.offer and (work.model, work.offer.data, ""), done=self._take_stimuli)

    def note_change(self) -> None:
        """Playing with an example is not work to be saved. Once stimuli or a project are the user's own, all is."""
        self._window.setWindowModified(self._own)

    def save(self, ask: bool = False, then: Callable[[], object] | None = None) -> None:
        path = self.path
        if ask or path is None:
            name = path.name if path else f"untitled{project.SUFFIX}"
            path = ask_where_to_save(self._window, "Save the project", name, "cogsim project")
        if path is None:
            return

        def saved(_: None) -> None:
            self._name_window(path)
            self.announced.emit(f"Saved {path}")
            if then:
                then()

        self._worker.submit(lambda work: project.write(path, work.project()), done=saved)

    def export_summaries(self) -> None:
        if folder := ask_for_folder(self._window, "Choose a folder for the CSV files"):
            self._export(lambda work: export.write_summaries(work.bench.running, folder), folder)

    def export_draws(self) -> None:
        if path := ask_where_to_save(self._window, "Export the draws", "draws.nc", "NetCDF"):
            self._export(lambda work: export.write_draws(work.bench.running, path), path)

    def once_safe(self, go_on: Callable[[], object]) -> None:
        answer = Button.Discard
        if self._window.isWindowModified():
            question = "There is work that is not saved. Save the project first?"
            buttons = Button.Save | Button.Discard | Button.Cancel
            box = QMessageBox(QMessageBox.Icon.Question, "cogsim", question, buttons, self._window)
            answer = Button(box.exec())
            box.deleteLater()
        if answer == Button.Save:
            self.save(then=go_on)
        elif answer == Button.Discard:
            go_on()

    def _export(self, write: Callable[[Workbench], None], path: Path) -> None:
        self._worker.submit(write, done=lambda _: self.announced.emit(f"Exported to {path}"))

    def _open_project(self, path: Path) -> None:
        def opened(_: None) -> None:
            self._stimuli.forget()
            self._name_window(path)
            self.opened.emit("")

        self._worker.play(False)
        self._worker.submit(lambda work: work.open(project.read(path, models.find)), done=opened)

    def _take_stimuli(self, placed: tuple[Model, Table, str] | None) -> None:
        if placed:
            model, data, explanation = placed
            self._stimuli.replace("open stimuli", model, data, model.params(), finish=True)
            self.opened.emit(explanation)
            self._own = True

    def _note_edit(self) -> None:
        self._own = True
        self.note_change()

    def _name_window(self, path: Path | None) -> None:
        self.path, self._own = path, path is not None
        self._window.setWindowTitle(f"{path.name}[*] – cogsim" if path else "cogsim[*]")
        self._window.setWindowModified(False)


def read_stimuli(paths: Sequence[Path]) -> Table:
    if len(paths) == 1:
        return reading.read(paths[0])
    if any(path.suffix.lower() not in images.SUFFIXES for path in paths):
        raise InputError("Several files can be opened together only if all are images. Open the others one at a time.")
    return images.read_images(paths, f"{len(paths)} images")


def place(work: Workbench, data: Table) -> tuple[Model, Table, str]:
    """Stay with the present model if it suits the stimuli. Otherwise switch to one that does, and say why."""
    present = work.model
    candidates = sorted(
        [present, *models.REGISTRY.values()], key=lambda model: bool(data.picture_shape) and model.stimuli != "images"
    )
    model = next((model for model in candidates if not refusal(model, data)), None)
    if model is None:
        raise refusal(present, data) or InputError("No model can take these stimuli.")
    work.switch(model)
    reason = "It holds images." if data.picture_shape else refusal(present, data)
    return model, data, "" if model is present else f"{data.source} was opened in {model.title}. {reason}"


def add_input(role: str, path: Path, work: Workbench) -> str:
    setup = work.bench.setup
    inputs = {**setup.inputs, role: reading.read(path)}
    Setup(setup.model, setup.data, setup.params, inputs).algorithm()  # a file that does not fit changes nothing
    work.bench.restart(finish=True, inputs=inputs)
    return f"Summaries now use {path.name} as the {role} rows."
