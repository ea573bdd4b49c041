"""The work that is open: for each model, its stimuli, settings and run. Only the worker touches it. No Qt."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.data.domains.notations import NOTATIONS
from cogsim.data.table import Table
from cogsim.engine.examples import examples
from cogsim.engine.protocol import Inputs, Model, Scene
from cogsim.engine.reopening import reopened, reopened_from_file
from cogsim.engine.replay import covers
from cogsim.engine.run import Run
from cogsim.engine.scenes import exported_figure, scene_of, whereabouts
from cogsim.engine.setup import Setup
from cogsim.engine.storage.project import Entry, Lineage, Project, entry_of
from cogsim.errors import InputError, Question
from cogsim.figures import Figure
from cogsim.figures.figure import Plate
from cogsim.session.faults import Fault
from cogsim.session.run_tree import Family


class NotStarted(InputError):
    pass


class Bench:
    """There is no run while kernels compile, or while the model cannot take the stimuli. The stimuli stay."""

    def __init__(
        self, entry: Entry, file: Path | None = None, finish: bool = False, others: Sequence[Entry] = ()
    ) -> None:
        self._waiting, self._file = entry, file
        self.family = Family(entry.lineage, others)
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

    def entries(self) -> list[Entry]:
        """Its branches, and last the run in hand."""
        return [*self.family.others, replace(self._entry(), lineage=self.family.lineage)]

    def with_in_hand(self, name: str) -> "Bench":
        entries, chosen = self.entries(), self.family.named(name)
        return Bench(chosen, self._file, others=[each for each in entries if each is not chosen]) if chosen else self

    def reopened(self, name: str) -> Run:
        """A copy of one of its runs."""
        entry = self.family.named(name) or self._entry()
        return reopened_from_file(entry, self._file) if self._file else reopened(entry)

    def back(self) -> None:
        self.family.before_going_back(self.running)
        self.running.back()

    def force(self, option: int) -> None:
        """Make the last decision again, another way."""
        self.back()
        self.family.settle(self.run)
        self.running.step(option)

    def _entry(self) -> Entry:
        if self.run is None:
            return self._waiting
        try:
            return entry_of(self.run.chains)
        except Exception:  # a model that cannot rebuild its state must not stand in the way of a save
            return Entry(self.run.setup, self.run.chains.segments, self.run.chains.shown)

    def start(self) -> None:
        if not (self.run or self.problem):
            with self._or_a_problem():
                run = reopened_from_file(self._waiting, self._file) if self._file else reopened(self._waiting)
                whereabouts(run.chains)  # a state that cannot be built shows itself here
                run.sweep(int(self._finish and follows_at_once(run)))
                self.run = run

    def steady(self) -> None:
        """After a failure the state is rebuilt. If that fails too, the run waits, whole, to be tried again."""
        if run := self.run:
            with self._or_a_problem():
                whereabouts(run.chains)
            if self.problem:
                self._waiting, self._finish, self.run = (
                    Entry(run.setup, run.chains.segments, run.chains.shown),
                    False,
                    None,
                )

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
        except BaseException as error:
            self.problem = Fault(error)

    def restart(self, finish: bool = False, **changes: Any) -> None:
        """From the beginning, with these fields of the setup changed. `finish` takes a one-pass run to its end."""
        self._waiting, self._finish = Entry(replace(self.setup, **changes)), finish
        self.run = self.problem = None
        self.family.forget_line()

    def edit(self, data: Table, inputs: Inputs | None = None) -> None:
        """A finished fit follows the edit at once, and what is typed in is always taken in."""
        finish = self.finished or self.setup.model.stimuli in NOTATIONS
        self.restart(finish, data=data, inputs=self.setup.inputs if inputs is None else inputs)

    def set(self, changes: Mapping[str, Any]) -> None:
        if self.run or self._waiting.legs:  # a run that waits is not to be thrown away by a slider
            finished = self.running.finished
            self.running.set(**changes)
            self.running.sweep(int(finished and follows_at_once(self.running)))
        else:
            self.restart(self._finish, params=self.setup.params.changed(changes))

    def set_burn(self, burn: int | None) -> None:
        if self.run:
            self.run.chains.setup = replace(self.run.setup, burn=burn)
        else:
            self._waiting = replace(self._waiting, setup=replace(self.setup, burn=burn))


class Workbench:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.opened = 0  # how many projects, so that one is never saved to another's file
        self.benches: dict[Model, Bench] = {}
        self.selected: int | None = None  # a row of the stimuli
        self.turned = False  # whether views with room for only some rows have turned to it, until the run moves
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
        concerned = run.decision.items if run.decision and (run.place.step or run.finished) else ()
        return scene_of(run.chains, most, decision).turned_to(self.selected_rows() if self.turned else concerned)

    def selected_rows(self) -> list[int]:
        return np.flatnonzero(self.bench.running.algorithm.stimulus_rows == self.selected).tolist()

    def figure(self, views: Sequence[str], columns: int) -> Figure | Plate:
        """For export, with the rows that are on screen."""
        return exported_figure(self.bench.running.chains, views, columns, near=self.scene().near)

    def replace(self, model: Model, finish: bool, changes: Mapping[str, Any]) -> None:
        """Other stimuli are other work, with no branches yet."""
        self.benches[model] = Bench(Entry(replace(self.bench_of(model).setup, **changes)), finish=finish)

    def add(self, entry: Entry) -> None:
        """A run from a study or a figure is taken in hand. Those that were there stay in the tree."""
        model = entry.setup.model
        old = self.benches.get(model)
        others = old.entries() if old and (old.family.others or (old.run and old.run.place.decisions)) else []
        lineage = Lineage(old.family.new_name()) if old and others else Lineage()
        self.switch(model)
        self.benches[model] = Bench(replace(entry, lineage=lineage), others=others)

    def set_beside(self, original: Entry, changed: Entry) -> None:
        """The changed run is taken in hand, as a branch of the original from its start. No run that differs is lost."""
        self.switch(original.setup.model)
        *others, here = self.bench.entries()
        moved = tuple(leg for leg in here.legs if not leg.untouched)  # a change that nothing followed is not a run
        kept = [
            *others,
            *[replace(here, legs=moved, setup=replace(here.setup, params=leg.params)) for leg in moved[-1:]],
        ]
        names = Family(here.lineage, others)
        if not (parent := next((each for each in kept if covers(each, original) and covers(original, each)), None)):
            parent = replace(original, lineage=Lineage(names.new_name()))
            kept.append(parent)
            names.others += (parent,)
        lineage = Lineage(names.new_name(), parent.lineage.name)
        self.benches[self.model] = Bench(replace(changed, lineage=lineage), others=kept)

    def tables(self) -> list[Table]:
        return [table for each in self.benches.values() for table in each.setup.tables]

    def switch(self, model: Model) -> None:
        if model is not self.model:
            last, self.model = self.bench.setup, model
            self.offer = None if refusal(model, last.data) or not len(last.data) else last

    def project(self) -> Project:
        entries = [entry for bench in self.benches.values() for entry in bench.entries()]
        return Project(entries, max(at for at, entry in enumerate(entries) if entry.setup.model is self.model))

    def open(self, project: Project, file: Path) -> None:
        active = project.entries[project.active]
        shown = {entry.setup.model: entry for entry in (*project.entries, active)}
        self.model, self.offer, self.opened = active.setup.model, None, self.opened + 1
        self.benches = {
            model: Bench(entry, file, others=[e for e in project.entries if e.setup.model is model and e is not entry])
            for model, entry in shown.items()
        }


def follows_at_once(run: Run) -> bool:
    """A search can take minutes, so it waits to be played."""
    return run.algorithm.one_pass and run.algorithm.length is not None


def refusal(model: Model, data: Table, inputs: Inputs | None = None) -> InputError | None:
    """Why the model cannot take these stimuli with its default parameters."""
    try:
        Setup(model, data, model.params(), inputs or {}).algorithm()
    except Question as question:  # the model can take them, once the user has picked one of the answers
        return None if question.answers else question
    except InputError as error:
        return error
    return None


def brought_over(offer: Setup, model: Model) -> Setup:
    """A model of the same family gets the further inputs and the training range; one with like parameters, those."""
    alike = model.family == offer.model.family
    inputs = {role: table for role, table in offer.inputs.items() if alike and model.role_of(role) in model.inputs}
    marked = {name: getattr(offer.params, name) for name in model.training_range or () if alike}
    params = offer.params if model.params is offer.model.params else model.params.parse(marked)
    return Setup(model, offer.data, params, inputs)
