"""The work that is open in the window: a workspace of stimuli, settings and runs for each model that has been used.

Only the window's worker thread touches it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cogsim import models
from cogsim.board.exporting import composition_of_panels
from cogsim.board.panel import Board, Condition, Panel, Pin
from cogsim.board.runs import BoardRuns, MainRun, branch_named
from cogsim.board.storage import board_from_json, board_to_json
from cogsim.data.matching import is_same_table
from cogsim.data.table import Table
from cogsim.engine import named_models
from cogsim.engine.examples import first_example
from cogsim.engine.named_models import NamedModel
from cogsim.engine.protocol import Algorithm, Inputs, Model, Scene
from cogsim.engine.replay import is_same_history
from cogsim.engine.scenes import scene_of
from cogsim.engine.setup import Setup
from cogsim.engine.storage.project import (
    Project,
    ProjectEntry,
    RunLineage,
    entry_of,
    naming_file_in_errors,
    treating_errors_as_damage,
)
from cogsim.engine.variations import transfer_setup
from cogsim.errors import InputError, Question
from cogsim.figures.composition import Composition
from cogsim.session.figures import Figures
from cogsim.session.lent_board import LentBoard
from cogsim.session.run_tree import RunTree
from cogsim.session.shelf import StimulusSet, listed_sets, unused_name
from cogsim.session.workspace import Workspace
from cogsim.studies.rebuilding.project_figures import figures_from_json, figures_to_json


class Workbench:
    """All the work in one window: the stimuli, settings and runs of each model used, and which model is shown."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.projects_opened = 0  # counts the projects opened, so that one is never saved to the file of another
        self.workspaces: dict[Model, Workspace] = {}  # the stimuli that each model has open, with their runs
        self.put_aside: dict[Model, tuple[Workspace, ...]] = {}  # the other stimuli that it has had; these never change
        self.boards: dict[Model, Board] = {}  # of the models whose panels the user has changed
        self.named_models: dict[Model, tuple[NamedModel, ...]] = {}  # the compositions of parts that the user has named
        self._lent_boards: dict[Model, LentBoard] = {}
        self._lent_stimuli: dict[Model, tuple[str, Table]] = {}  # the name and the table of those that were last lent
        self.board_runs = BoardRuns()
        self.figures = Figures()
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
            first = first_example(model)
            self.workspaces[model] = Workspace(ProjectEntry(first.opening_setup()), steps=first.opening_steps)
        return self.workspaces[model]

    @property
    def main_run(self) -> MainRun:
        """The current run, as the board's panels need it. If there is none, this raises an InputError that says why."""
        tree = self.workspace.run_tree
        return MainRun(self.workspace.active_run.chains, tree.lineage.name, tree.branches)

    def row_in_view(self) -> int:
        """Return the row that views keep in sight: the one just selected, or else that of the last decision."""
        run = self.workspace.active_run
        concerned = run.decision.items if run.decision and (run.position.step or run.finished) else ()
        return int(next(iter(self.selected_rows() if self.show_selected else concerned), 0))

    def scene(self) -> Scene[Algorithm[Any], Any]:
        """Return the current run's state and results, in the form that views draw from."""
        return scene_of(self.workspace.active_run.chains).scrolled_to([self.row_in_view()])

    def selected_rows(self) -> list[int]:
        """Return the rows of the algorithm's data that show the selected stimulus, one for each time it is shown."""
        return np.flatnonzero(self.workspace.active_run.algorithm.stimulus_rows == self.selected).tolist()

    def composition(self, panels: Sequence[Panel]) -> Composition:
        """Return these panels as one figure for export, showing the same rows as the screen does."""
        return composition_of_panels(panels, self.main_run, self.board_runs, self.row_in_view())

    def pin(self, panel: Panel) -> Pin:
        """Return the present moment, for a panel to be kept at."""
        pin = Pin(entry_of(self.workspace.active_run.chains))
        self.board_runs.pin(panel, pin, self.main_run)
        return pin

    def adopt(self, panel: Panel, condition: Condition) -> None:
        """Make one of a panel's runs the main run. The run that was the main one is kept, as a branch."""
        main = self.main_run
        self.board_runs.follow([panel], main)
        run = next((run for run in self.board_runs.runs_of(panel, main) if run.condition == condition), None)
        if run is None or run.chains is None:
            raise InputError("That run is not ready to become the main run.")
        if branch := branch_named(condition, main):
            self.workspaces[self.model] = self.workspace.with_current_run(branch.lineage.name)
        elif run.chains is main.chains:
            main.chains.shown = main.chains.shown if run.alone is None else run.alone
        else:
            entry = replace(entry_of(run.chains), stimuli_name=self.workspace.stimuli_name)
            self.add_run(entry if run.alone is None else replace(entry, shown=run.alone))

    def name_composition(self, name: str) -> None:
        """Keep the current model's parts and parameters under this name, in place of any that had it."""
        named = NamedModel.of(name, self.workspace.setup.params)
        by_name = {each.name: each for each in (*self.named_models.get(self.model, ()), named)}
        self.named_models[self.model] = tuple(by_name.values())

    def forget_composition(self, name: str) -> None:
        kept = tuple(each for each in self.named_models.get(self.model, ()) if each.name != name)
        self.named_models[self.model] = kept

    def stimulus_sets(self) -> list[StimulusSet]:
        """Return the user's own sets of stimuli, whichever models they were used with."""
        return listed_sets(self._all_workspaces(), self.workspace)

    def _all_workspaces(self) -> list[Workspace]:
        """Return every set of stimuli with its runs: those that are put aside, and then each model's open one."""
        return [*(each for of_model in self.put_aside.values() for each in of_model), *self.workspaces.values()]

    def _put_in_place(self, workspace: Workspace) -> None:
        """Give a model these stimuli and runs. Those that it had go on the shelf, unless they are of no value.

        That is so of an empty drawing and of an example as it came, if no moment of their runs has been named.
        """
        model = workspace.setup.model
        old = self.workspaces.get(model)
        aside = self.put_aside.get(model, ())
        if old and ((old.stimuli_name and len(old.setup.data)) or old.run_tree.moments):
            shelved = old.copy()
            name = old.stimuli_name or f"{old.setup.data.source}, with moments"
            shelved.stimuli_name = unused_name(name, [each.stimuli_name for each in aside])
            aside += (shelved,)
        self.put_aside[model] = aside
        self.workspaces[model] = workspace
        if model in self.boards:  # the limits that suited the old stimuli could hide the new ones
            self.boards[model] = self.boards[model].with_each(Panel.without_limits)
        self._make_name_unique(workspace)

    def _make_name_unique(self, workspace: Workspace) -> None:
        """Number the name of these stimuli if others have it. Another model's may, if they are the same stimuli."""
        model = workspace.setup.model
        if workspace.stimuli_name:
            others = [
                each.stimuli_name
                for each in self._all_workspaces()
                if each is not workspace
                and (each.setup.model is model or not is_same_table(each.setup.data, workspace.setup.data))
            ]
            workspace.stimuli_name = unused_name(workspace.stimuli_name, others)

    def edit(self, model: Model, data: Table, inputs: Inputs | None = None, is_unfinished: bool = False) -> None:
        """Edit a model's stimuli, as `Workspace.edit` does. An example that is edited gets a name on the shelf."""
        workspace = self.workspace_of(model)
        workspace.edit(data, inputs, is_unfinished)
        if not workspace.stimuli_name:
            workspace.stimuli_name = f"{data.source}, edited"
            self._make_name_unique(workspace)

    def replace_workspace(self, model: Model, finish: bool, changes: Mapping[str, Any]) -> None:
        """Give a model wholly new stimuli, by making `changes` to the fields of its set-up, and begin a new run.

        With `finish`, a one-pass run will be taken straight to its end.
        """
        earlier = self.workspace_of(model).setup
        setup = replace(earlier, **changes)
        if earlier.data.origin.kind == "example" and earlier.seed == first_example(model).opening_seed:
            setup = replace(setup, seed=Setup.seed)  # the usual one, so that a program gives what the window does
        holders = (each for each in self._all_workspaces() if each.setup.data is setup.data)
        name = next((each.stimuli_name for each in holders), "")
        self._put_in_place(Workspace(ProjectEntry(setup, stimuli_name=name), finish=finish))

    def open_demonstration(self, entry: ProjectEntry) -> None:
        """Switch to the model of a lesson's page or a thing to try, and give it that run and its stimuli."""
        workspace = Workspace(entry)
        if workspace.stimuli_name:
            workspace.stimuli_name += ", from a lesson"
        self._lend(workspace)

    def open_participant(self, entry: ProjectEntry) -> None:
        """Switch to a run of a fitted model, with its participant's responses on the board.

        The first trial is taken, so that there is a decision to see.
        """
        model = entry.setup.model
        self._lend(Workspace(entry, steps=1))
        if model in self.boards:  # the usual board already has that panel
            self.boards[model] = self.boards[model].with_participant_panel()

    def _lend(self, workspace: Workspace) -> None:
        """Switch to the model of these stimuli and runs, which are one of a series, such as a lesson's pages.

        The stimuli of the one before are not put on the shelf unless the user has changed them or named a moment.
        """
        model = workspace.setup.model
        self.switch(model)
        old = self.workspaces.get(model)
        if old and (old.stimuli_name, old.setup.data) == self._lent_stimuli.get(model) and not old.run_tree.moments:
            del self.workspaces[model]
        self._put_in_place(workspace)
        self._lent_stimuli[model] = workspace.stimuli_name, workspace.setup.data

    def borrow_board(self, model: Model, board: Board | None) -> None:
        """Give a model a lesson's board, or with None its usual one. The user's own is still the one that is saved."""
        self._lent_boards[model] = LentBoard(self._boards_to_save().get(model), board)
        self.set_board(model, board)

    def set_board(self, model: Model, board: Board | None) -> None:
        """Give a model this board, or with None its usual one."""
        self.boards.pop(model, None)
        if board:
            self.boards[model] = board

    def restore_own_boards(self) -> None:
        self.boards = self._boards_to_save()
        self._lent_boards = {}

    def _boards_to_save(self) -> dict[Model, Board]:
        own = {model: lent.own_board_with_pins(self.boards.get(model)) for model, lent in self._lent_boards.items()}
        return {model: board for model, board in (self.boards | own).items() if board}

    def take_from_shelf(self, chosen: StimulusSet) -> None:
        """Give the current model a set of stimuli. If it has had them before, their runs come back too."""
        found = [each for each in self._all_workspaces() if (each.stimuli_name, each.setup.model) == chosen[:2]]
        if not found or found[0] is self.workspace:
            return
        if chosen.model is self.model:
            self.put_aside[self.model] = tuple(each for each in self.put_aside[self.model] if each is not found[0])
            self._put_in_place(found[0].copy())
            return
        setup = transfer_setup(found[0].setup, self.model)
        if reason := reason_for_refusal(self.model, setup.data, setup.inputs):
            raise InputError(f"{self.model.title} cannot take '{chosen.name}'. {reason}")
        self._put_in_place(Workspace(ProjectEntry(setup, stimuli_name=chosen.name), finish=True))

    def duplicate_stimuli(self) -> None:
        """Put the open stimuli on the shelf, and go on with a copy of them and of the current run."""
        workspace = self.workspace
        name = f"{workspace.stimuli_name or workspace.setup.data.source}, copy"
        copied = replace(workspace.entries()[-1], lineage=RunLineage(), future=(), stimuli_name=name)
        self._put_in_place(Workspace(copied))

    def rename_stimuli(self, name: str) -> None:
        """Give the open stimuli a name. An example that is given one stays on the shelf from then on."""
        if name in [each.stimuli_name for each in self._all_workspaces() if each is not self.workspace]:
            raise InputError(f"There are already stimuli called '{name}'. Choose another name.")
        self.workspace.stimuli_name = name

    def discard_stimuli(self) -> None:
        """Drop the open stimuli and their runs. The model goes back to its first example."""
        self.workspaces.pop(self.model, None)

    def add_run(self, entry: ProjectEntry) -> None:
        """Switch to a run's model and make that run the current one, as when it is opened from a study or a figure.

        If the model had other stimuli of the user's own, they go on the shelf with their runs. Otherwise its earlier
        runs stay in its tree, unless there was only one and it had made no decision.
        """
        model = entry.setup.model
        old = self.workspaces.get(model)
        self.switch(model)
        if old is None or (old.stimuli_name and not has_same_stimuli_and_responses(old.setup, entry.setup)):
            self._put_in_place(Workspace(replace(entry, lineage=RunLineage())))
            return
        *others, current = old.entries()
        lineage = RunLineage()
        if others or current.future or any(segment.has_moved for segment in current.segments):
            others.append(current)
            lineage = RunLineage(old.run_tree.new_name())
        name = old.stimuli_name or entry.stimuli_name
        self.workspaces[model] = Workspace(replace(entry, lineage=lineage, stimuli_name=name), others=others)
        self._make_name_unique(self.workspace)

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
        parent = next((each for each in kept if is_same_history(each.segments, original.segments)), None)
        if parent is None:
            parent = replace(original, lineage=RunLineage(tree.new_name()))
            kept.append(parent)
            tree.others += (parent,)
        lineage = RunLineage(tree.new_name(), parent.lineage.name)
        self.workspaces[self.model] = Workspace(
            replace(changed, lineage=lineage, stimuli_name=current.stimuli_name), others=kept
        )

    def tables(self) -> list[Table]:
        """Return the stimuli and the other input tables, such as test rows, of every run and every figure."""
        entries = [entry for workspace in self._all_workspaces() for entry in workspace.entries()]
        holders: list[ProjectEntry | Composition] = [*entries, *self.figures.by_name.values()]
        return list(dict.fromkeys(table for holder in holders for table in holder.tables))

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
        shown = self.workspace
        entries = [entry for workspace in self._all_workspaces() for entry in workspace.entries()]
        active = max(index for index, entry in enumerate(entries) if entry.setup.model is shown.setup.model)
        boards = {model.name: board_to_json(board) for model, board in self._boards_to_save().items()}
        compositions = {model.name: named_models.to_json(named) for model, named in self.named_models.items() if named}
        return Project(entries, active, boards, figures_to_json(self.figures.kept), compositions)

    def open(self, project: Project, file: Path) -> None:
        """Replace all the work with that of a project, which was read from `file`."""
        with naming_file_in_errors(file), treating_errors_as_damage():
            boards = {models.find(name): board_from_json(board) for name, board in project.boards.items()}
            saved = {models.find(name): named for name, named in project.compositions.items()}
            compositions = {model: named_models.from_json(named, model.params) for model, named in saved.items()}
            self.boards, self.figures = boards, Figures(figures_from_json(project.figures))
        self.named_models = compositions
        self._lent_boards, self._lent_stimuli = {}, {}
        active = project.entries[project.active]
        runs_by_stimuli: dict[tuple[Model, str], list[ProjectEntry]] = {}
        for entry in (*(each for each in project.entries if each is not active), active):
            key = entry.setup.model, entry.stimuli_name
            runs_by_stimuli[key] = [*runs_by_stimuli.pop(key, ()), entry]
        self.model = active.setup.model
        self.offered_setup = None
        self.projects_opened += 1
        self.workspaces, self.put_aside = {}, {}
        for (model, _), (*others, current) in runs_by_stimuli.items():  # a model's last stimuli are its open ones
            if model in self.workspaces:
                self.put_aside[model] = (*self.put_aside.get(model, ()), self.workspaces[model])
            self.workspaces[model] = Workspace(current, file, others=others)


def has_same_stimuli_and_responses(setup: Setup, other: Setup) -> bool:
    """Return whether two runs are on the same stimuli and, if they have a participant, on the same responses."""
    digests = {each.participant and each.participant.responses.digest for each in (setup, other)}
    return len(digests) == 1 and is_same_table(setup.data, other.data)


def reason_for_refusal(model: Model, data: Table, inputs: Inputs | None = None) -> InputError | None:
    """Return the error that says why a model with its default parameters cannot take these stimuli, or None."""
    try:
        Setup(model, data, model.params(), inputs or {}).algorithm()
    except Question as question:  # the model can take them, once the user has picked one of the answers
        return None if question.answers else question
    except InputError as error:
        return error
    return None
