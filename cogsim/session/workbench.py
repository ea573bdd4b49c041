"""The work that is open in the window: a workspace of stimuli, settings and runs for each model that has been used.

Only the window's worker thread touches it.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.data.domains.notations import NOTATIONS
from cogsim.data.matching import rows_after_editing_by_hand
from cogsim.data.table import Table
from cogsim.engine.edits import edit_stimuli
from cogsim.engine.examples import examples
from cogsim.engine.protocol import Algorithm, Inputs, Model, Scene
from cogsim.engine.reopening import checked_run_from_entry, run_from_entry
from cogsim.engine.replay import is_continuation_of
from cogsim.engine.run import Run
from cogsim.engine.scenes import describe_position, exported_figure, scene_of
from cogsim.engine.setup import Setup
from cogsim.engine.storage.project import Project, ProjectEntry, RunLineage, entry_of
from cogsim.errors import InputError, Question
from cogsim.figures import Figure
from cogsim.figures.figure import MultiPanelFigure
from cogsim.session.faults import InternalError
from cogsim.session.run_tree import RunTree


class StartCancelled(InputError):
    """The error that is recorded as the reason why there is no run, when the user cancelled it as it was starting."""


class Workspace:
    """One model's stimuli and settings, its current run, and the tree of its other runs.

    `run` is None until `start` succeeds, as it is while the model's code compiles, or while the model cannot take the
    stimuli, in which case `problem` says why. The stimuli and settings are kept in the meantime.

    `entry` is the run to resume or the setup to start from, and `file` is any project file that it was read from. With
    `finish`, a one-pass run is taken to its end as soon as it starts. `others` are the model's other runs.
    """

    def __init__(
        self, entry: ProjectEntry, file: Path | None = None, finish: bool = False, others: Sequence[ProjectEntry] = ()
    ) -> None:
        self._pending = entry  # what `start` will make the run from
        self._file = file
        self.run_tree = RunTree(entry.lineage, others)
        self.run: Run | None = None
        self.problem: InputError | None = None
        self._finish = finish

    @property
    def setup(self) -> Setup:
        return self.run.setup if self.run else self._pending.setup

    @property
    def active_run(self) -> Run:
        """The current run. If there is none, this raises an InputError that says why."""
        if self.run is None:
            raise self.problem or InputError("The sampler is still compiling. This happens once.")
        return self.run

    @property
    def finished(self) -> bool:
        """Whether the run has reached its end or, if it has not started yet, is to be taken there when it starts."""
        return self.run.finished if self.run else self._finish

    def entries(self) -> list[ProjectEntry]:
        """Return all of this model's runs in the form in which a project saves them, with the current run last."""
        return [*self.run_tree.others, replace(self._entry(), lineage=self.run_tree.lineage)]

    def with_current_run(self, name: str) -> "Workspace":
        """Return this model's set of runs with the named one made current, or `self` if no other run has that name."""
        chosen = self.run_tree.find_run(name)
        if chosen is None:
            return self
        return Workspace(chosen, self._file, others=[entry for entry in self.entries() if entry is not chosen])

    def copy_of_run(self, name: str) -> Run:
        """Return an independent copy of the run that has this name, or of the current run if no other has it."""
        entry = self.run_tree.find_run(name) or self._entry()
        return checked_run_from_entry(entry, self._file) if self._file else run_from_entry(entry)

    def back(self) -> None:
        """Take back one decision, remembering the history so that it becomes a branch if the run then differs."""
        self.run_tree.before_going_back(self.active_run)
        self.active_run.back()

    def force(self, option: int) -> None:
        """Take back the last decision, and make it again with this option forced."""
        self.back()
        self.run_tree.branch_if_diverged(self.run)
        self.active_run.step(option)

    def _entry(self) -> ProjectEntry:
        """Return the current run in the form that a project file saves, or the run that is waiting to start if there is
        none.
        """
        if self.run is None:
            return self._pending
        try:
            return entry_of(self.run.chains)
        except Exception:  # a model that cannot rebuild its state must not stand in the way of a save
            return ProjectEntry(self.run.setup, self.run.chains.segments, self.run.chains.shown)

    def start(self) -> None:
        """Start or resume the run, unless it exists or has already failed to start. A failure goes in `problem`."""
        if not (self.run or self.problem):
            with self._recording_problems():
                run = checked_run_from_entry(self._pending, self._file) if self._file else run_from_entry(self._pending)
                describe_position(run.chains)  # this builds the state, so that any failure to do so happens here
                if self._finish and finishes_quickly(run):
                    run.sweep()
                self.run = run

    def recover(self) -> None:
        """Make sure that the run has a usable state, which is rebuilt from its history if a command has failed.

        If the rebuilding fails too, `problem` is set, and the run's whole history is put aside to be started again.
        """
        if run := self.run:
            with self._recording_problems():
                describe_position(run.chains)
            if self.problem:
                self._pending = ProjectEntry(run.setup, run.chains.segments, run.chains.shown)
                self._finish = False
                self.run = None

    def clear_problem(self) -> None:
        """Forget the error that stopped the run from starting, so that the next call of `start` tries again."""
        self.problem = None

    @contextmanager
    def _recording_problems(self) -> Iterator[None]:
        """Catch any exception and keep it in `problem`, so that later commands do not each try again and fail."""
        try:
            yield
        except InputError as problem:
            self.problem = problem
        except progress.Cancelled:
            self.problem = StartCancelled("Starting the model was cancelled.")
        except BaseException as error:
            self.problem = InternalError(error)

    def restart(self, finish: bool = False, **changes: Any) -> None:
        """Discard the current run, so that `start` begins a new one with these fields of the setup changed.

        With `finish`, a one-pass run will be taken straight to its end. The other runs in the tree are kept.
        """
        self._pending = ProjectEntry(replace(self.setup, **changes))
        self._finish = finish
        self.run = self.problem = None
        self.run_tree.forget_old_history()

    def edit(self, data: Table, inputs: Inputs | None = None, is_unfinished: bool = False) -> None:
        """Go on with edited stimuli and, if they are given, edited other input tables, such as test rows.

        A one-pass run is taken straight to its end if it had finished before, or if its stimuli are typed as text.
        `is_unfinished` says that more of the same edit will follow, as during a drag, so speed matters most.
        """
        setup = self.setup
        finish = self.finished or setup.model.stimuli in NOTATIONS
        if data is setup.data and inputs in (None, setup.inputs) and setup.estimated_from is None:
            return
        if self.run and self.run.position.decisions:
            with suppress(InputError):  # the run then restarts, and says why the model cannot take these stimuli
                rows = rows_after_editing_by_hand(data, setup.data)
                edit_stimuli(self.run.chains, data, inputs, rows, keep_estimates=is_unfinished)
                if finish and finishes_quickly(self.run):
                    self.run.sweep()
                return
        self.restart(finish, data=data, inputs=setup.inputs if inputs is None else inputs)

    def set(self, changes: Mapping[str, Any]) -> None:
        """Change some of the model's parameters. A one-pass run that had finished is taken to its end again."""
        if self.run or self._pending.segments:  # if a saved run has yet to resume, this raises instead of discarding it
            finished = self.active_run.finished
            self.active_run.set(**changes)
            if finished and finishes_quickly(self.active_run):
                self.active_run.sweep()
        else:
            self.restart(self._finish, params=self.setup.params.changed(changes))

    def set_burn(self, burn: int | None) -> None:
        """Set the burn-in, in sweeps, or None for the first half of the run, without restarting the run."""
        if self.run:
            self.run.chains.setup = replace(self.run.setup, burn=burn)
        else:
            self._pending = replace(self._pending, setup=replace(self.setup, burn=burn))


class Workbench:
    """All the work in one window: the stimuli, settings and runs of each model used, and which model is shown."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.projects_opened = 0  # counts the projects opened, so that one is never saved to the file of another
        self.workspaces: dict[Model, Workspace] = {}
        self.selected: int | None = None  # the row of the stimuli that the user has selected
        # whether views that show one page of rows show the selected one, until the run moves.
        self.show_selected = False
        self.offered_setup: Setup | None = None  # the previous model's setup, if the present model can take its stimuli

    @property
    def workspace(self) -> Workspace:
        """The stimuli, settings and runs of the model that is being shown."""
        return self.workspace_of(self.model)

    def workspace_of(self, model: Model) -> Workspace:
        """Return a model's stimuli, settings and runs. A model that has not been used yet starts with its first
        example.
        """
        if model not in self.workspaces:
            first = next(iter(examples(model).values()))
            self.workspaces[model] = Workspace(ProjectEntry(first.setup()), finish=model.opens_finished)
        return self.workspaces[model]

    def scene(
        self, max_draws: int | None = None, decision: bool = False, alone: bool = False
    ) -> Scene[Algorithm[Any], Any]:
        """Return the current run's state and results, in the form that views draw from.

        `max_draws` limits how many posterior draws are summarised, and `decision` lets views point at the last
        decision. The row that is kept in sight is the one that the user has just selected, or else that of the last
        decision. With `alone`, the results are those of the shown chain by itself.
        """
        run = self.workspace.active_run
        concerned = run.decision.items if run.decision and (run.position.step or run.finished) else ()
        return scene_of(run.chains, max_draws, decision, alone=run.chains.shown if alone else None).scrolled_to(
            self.selected_rows() if self.show_selected else concerned
        )

    def selected_rows(self) -> list[int]:
        """Return the rows of the algorithm's data that show the selected stimulus, one for each time it is shown."""
        return np.flatnonzero(self.workspace.active_run.algorithm.stimulus_rows == self.selected).tolist()

    def figure(self, views: Sequence[str], columns: int) -> Figure | MultiPanelFigure:
        """Return these views of the current run as one figure for export, showing the same rows as the screen does."""
        return exported_figure(self.workspace.active_run.chains, views, columns, row_in_view=self.scene().row_in_view)

    def replace_workspace(self, model: Model, finish: bool, changes: Mapping[str, Any]) -> None:
        """Discard all of a model's runs, and begin again with `changes` made to its stimuli, parameters or other
        settings.

        This is for wholly new stimuli. With `finish`, a one-pass run will be taken straight to its end.
        """
        self.workspaces[model] = Workspace(
            ProjectEntry(replace(self.workspace_of(model).setup, **changes)), finish=finish
        )

    def add_run(self, entry: ProjectEntry) -> None:
        """Switch to a run's model and make that run the current one, as when it is opened from a study or a figure.

        The model's earlier runs stay in its tree, unless there was only one and it had made no decision.
        """
        model = entry.setup.model
        old = self.workspaces.get(model)
        others = []
        lineage = RunLineage()
        if old and (old.run_tree.others or (old.run and old.run.position.decisions)):
            others = old.entries()
            lineage = RunLineage(old.run_tree.new_name())
        self.switch(model)
        self.workspaces[model] = Workspace(replace(entry, lineage=lineage), others=others)

    def add_as_branch(self, original: ProjectEntry, changed: ProjectEntry) -> None:
        """Make `changed` the current run, as a branch from the start of `original`, which is also put in the tree.

        The model's other runs are kept, except for a current run that has done nothing. If one of them is the same as
        `original`, it serves as the parent.
        """
        self.switch(original.setup.model)
        *others, current = self.workspace.entries()
        kept = list(others)
        # A change of parameters that no decision followed is not worth keeping.
        segments = tuple(segment for segment in current.segments if not segment.is_empty)
        if segments:
            kept.append(replace(current, segments=segments, setup=replace(segments[-1].setup, burn=current.setup.burn)))
        tree = RunTree(current.lineage, others)  # used only to find names that are free
        parent = next(
            (each for each in kept if is_continuation_of(each, original) and is_continuation_of(original, each)), None
        )
        if parent is None:
            parent = replace(original, lineage=RunLineage(tree.new_name()))
            kept.append(parent)
            tree.others += (parent,)
        lineage = RunLineage(tree.new_name(), parent.lineage.name)
        self.workspaces[self.model] = Workspace(replace(changed, lineage=lineage), others=kept)

    def tables(self) -> list[Table]:
        """Return the stimuli and the other input tables, such as test rows, of every run, before and after edits."""
        entries = [entry for workspace in self.workspaces.values() for entry in workspace.entries()]
        return list(dict.fromkeys(table for entry in entries for table in entry.tables))

    def switch(self, model: Model) -> None:
        """Show another model. If it can take the previous model's stimuli, they are offered to the user for it."""
        if model is not self.model:
            previous = self.workspace.setup
            self.model = model
            self.offered_setup = (
                None if reason_for_refusal(model, previous.data) or not len(previous.data) else previous
            )

    def project(self) -> Project:
        """Return every run of every model as a project to be saved, with the run on screen as its active one."""
        entries = [entry for workspace in self.workspaces.values() for entry in workspace.entries()]
        active = max(index for index, entry in enumerate(entries) if entry.setup.model is self.model)
        return Project(entries, active)

    def open(self, project: Project, file: Path) -> None:
        """Replace all the work with the runs of a project, which was read from `file`."""
        active = project.entries[project.active]
        current_runs = {entry.setup.model: entry for entry in (*project.entries, active)}  # each model's last
        self.model = active.setup.model
        self.offered_setup = None
        self.projects_opened += 1
        self.workspaces = {}
        for model, current in current_runs.items():
            others = [entry for entry in project.entries if entry.setup.model is model and entry is not current]
            self.workspaces[model] = Workspace(current, file, others=others)


def finishes_quickly(run: Run) -> bool:
    """Return whether a run is quick enough to be taken to its end without being asked.

    That holds for a one-pass algorithm over the rows, but not for a search, which can take minutes.
    """
    return run.algorithm.one_pass and run.algorithm.length is not None


def reason_for_refusal(model: Model, data: Table, inputs: Inputs | None = None) -> InputError | None:
    """Return the error that says why a model with its default parameters cannot take these stimuli, or None."""
    try:
        Setup(model, data, model.params(), inputs or {}).algorithm()
    except Question as question:  # the model can take them, once the user has picked one of the answers
        return None if question.answers else question
    except InputError as error:
        return error
    return None


def transfer_setup(original: Setup, model: Model) -> Setup:
    """Return the settings for running `model` on the stimuli that another model has in `original`.

    A model of the same family also gets the other input tables that it can use, such as test rows, and the range of x
    that is used for training. A model with the same class of parameters gets all their values. Any other parameter has
    its default.
    """
    inputs = {}
    training_range = {}
    if model.family == original.model.family:
        inputs = {role: table for role, table in original.inputs.items() if model.role_of(role) in model.inputs}
        training_range = {name: getattr(original.params, name) for name in model.training_range or ()}
    params = original.params if model.params is original.model.params else model.params.parse(training_range)
    return Setup(model, original.data, params, inputs)
