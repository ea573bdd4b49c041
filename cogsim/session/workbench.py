"""The work that is open in the window: a workspace of stimuli, settings and runs for each model that has been used.

Only the window's worker thread touches it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cogsim.data.table import Table
from cogsim.engine.examples import examples
from cogsim.engine.protocol import Algorithm, Inputs, Model, Scene
from cogsim.engine.replay import is_same_history
from cogsim.engine.scenes import exported_figure, scene_of
from cogsim.engine.setup import Setup
from cogsim.engine.storage.project import Project, ProjectEntry, RunLineage
from cogsim.errors import InputError, Question
from cogsim.figures import Figure
from cogsim.figures.figure import MultiPanelFigure
from cogsim.session.run_tree import RunTree
from cogsim.session.workspace import Workspace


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
        parent = next((each for each in kept if is_same_history(each.segments, original.segments)), None)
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
