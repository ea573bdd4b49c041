"""The work that is open: for each model, its stimuli, settings and run. Only the worker touches it. No Qt."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from cogsim import progress
from cogsim.data.notations import NOTATIONS
from cogsim.data.table import Table
from cogsim.engine.examples import examples
from cogsim.engine.project import Entry, Project
from cogsim.engine.protocol import Inputs, Model, Scene
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.figures import Figure
from cogsim.ui.faults import Fault


class NotStarted(InputError):
    pass


class Bench:
    """There is no run while kernels compile, or while the model cannot take the stimuli. The stimuli stay."""

    def __init__(self, entry: Entry, file: Path | None = None, finish: bool = False) -> None:
        self._waiting, self._file = entry, file
        self.run: Run | None = None
        self.problem: InputError | None = None
        self._finish = finish

    @property
    def setup(self) -> Setup:
        return self.run.setup if self.run else self._waiting.setup

    @property
    def running(self) -> Run:
        if self.run is None:
            raise self.problem or InputError("The sampler is still compiling. This happens once.")
        return self.run

    @property
    def finished(self) -> bool:
        """Or will be, once it starts."""
        return self.run.finished if self.run else self._finish

    def entry(self) -> Entry:
        if self.run is None:
            return self._waiting
        try:
            return self.run.entry()
        except Exception:  # a model that cannot rebuild its state must not stand in the way of a save
            return Entry(self.run.setup, self.run.legs, self.run.shown)

    def start(self) -> None:
        if not (self.run or self.problem):
            with self._or_a_problem():
                run = Run.from_file(self._waiting, self._file) if self._file else Run.reopened(self._waiting)
                run.whereabouts()  # a state that cannot be built shows itself here
                run.sweep(int(self._finish and run.algorithm.one_pass))
                self.run = run

    def steady(self) -> None:
        """After a failure the state is rebuilt. If that fails too, the run waits, whole, to be tried again."""
        if run := self.run:
            with self._or_a_problem():
                run.whereabouts()
            if self.problem:
                self._waiting, self._finish, self.run = Entry(run.setup, run.legs, run.shown), False, None

    def try_again(self) -> None:
        self.problem = None

    @contextmanager
    def _or_a_problem(self) -> Iterator[None]:
        """Left unrecorded, every later command would try again and fail."""
        try:
            yield
        except InputError as problem:
            self.problem = problem
        except progress.Cancelled:
            self.problem = NotStarted("Starting the model was cancelled.")
        except Exception as error:
            self.problem = Fault(error)

    def restart(self, finish: bool = False, **changes: Any) -> None:
        """From the beginning, with these fields of the setup changed. `finish` takes a one-pass run to its end."""
        self._waiting, self._finish = Entry(replace(self.setup, **changes)), finish
        self.run = self.problem = None

    def edit(self, data: Table, inputs: Inputs | None = None) -> None:
        """A finished fit follows the edit at once, and what is typed in is always taken in."""
        finish = self.finished or self.setup.model.stimuli in NOTATIONS
        self.restart(finish, data=data, inputs=self.setup.inputs if inputs is None else inputs)

    def set(self, changes: Mapping[str, Any]) -> None:
        if self.run or self._waiting.legs:  # a run that waits is not to be thrown away by a slider
            finished = self.running.finished
            self.running.set(**changes)
            self.running.sweep(int(finished and self.running.algorithm.one_pass))
        else:
            self.restart(self._finish, params=self.setup.params.changed(changes))

    def set_burn(self, burn: int | None) -> None:
        if self.run:
            self.run.setup = replace(self.run.setup, burn=burn)
        else:
            self._waiting = replace(self._waiting, setup=replace(self.setup, burn=burn))


class Workbench:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.opened = 0  # how many projects, so that one is never saved to another's file
        self.benches: dict[Model, Bench] = {}
        self.selected: int | None = None  # the row picked in an editor, until the run moves
        self._aside: list[Entry] = []  # further runs of a model in the open project, kept so that a save loses none
        self.offer: Setup | None = None  # the last model's, if this one can take its stimuli

    @property
    def bench(self) -> Bench:
        return self.bench_of(self.model)

    def bench_of(self, model: Model) -> Bench:
        if model not in self.benches:
            first = next(iter(examples(model).values()))
            self.benches[model] = Bench(Entry(first.setup()), finish=model.opens_finished)
        return self.benches[model]

    def scene(self, most: int | None = None, decision: bool = False) -> Scene:
        run = self.bench.running
        scene, concerned = run.scene(most, decision), run.decision.items if run.decision and run.place.step else ()
        return replace(scene, near=next(iter(concerned), 0) if self.selected is None else self.selected)

    def figure(self, name: str) -> Figure:
        """For export: the rows that are on screen, from all the draws, with nothing pointed at."""
        return self.bench.setup.view(name).draw(self.scene())

    def switch(self, model: Model) -> None:
        if model is not self.model:
            last, self.model = self.bench.setup, model
            self.offer = None if refusal(model, last.data) or not len(last.data) else last

    def project(self) -> Project:
        entries = [bench.entry() for bench in self.benches.values()]
        return Project([*entries, *self._aside], list(self.benches).index(self.model))

    def open(self, project: Project, file: Path) -> None:
        active = project.entries[project.active]
        shown = {entry.setup.model: entry for entry in (*project.entries, active)}
        self.model, self.offer, self.opened = active.setup.model, None, self.opened + 1
        self.benches = {model: Bench(entry, file) for model, entry in shown.items()}
        self._aside = [entry for entry in project.entries if entry is not shown[entry.setup.model]]


def refusal(model: Model, data: Table) -> InputError | None:
    """Why the model cannot take these stimuli with its default parameters."""
    try:
        Setup(model, data, model.params()).algorithm()
    except InputError as error:
        return error
    return None
