"""Small workbenches, built as the window's worker builds them."""

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.table import Table
from cogsim.engine.reopening import run_from_entry
from cogsim.engine.storage import project
from cogsim.models import find
from cogsim.session.workbench import Workbench

CLOUDS = np.array([[0.0, 0.1], [0.2, 0.0], [0.1, 0.3], [5.0, 5.1], [5.2, 5.0], [5.1, 5.3]])


def points(values: np.ndarray = CLOUDS) -> Table:
    return Table(values, tuple(Column(name) for name in "xyzw"[: values.shape[1]]))


def started(model: str) -> Workbench:
    """Return a workbench whose run has been started on the model's first example, and finished if that is quick."""
    work = Workbench(find(model))
    work.workspace.start()
    work.workspace.finish_if_as_opened()
    return work


def small_mixture(sweeps: int = 0) -> Workbench:
    """Return a workbench with one Markov chain on six points, which has run for this many sweeps."""
    work = Workbench(find("mixture"))
    work.workspace.restart(data=points(), params=work.model.params(), seed=1, chains=1)
    work.workspace.start()
    work.workspace.active_run.sweep(sweeps)
    return work


def force_another_choice(work: Workbench) -> None:
    """Make the last decision again with a different option, and update the run tree as the worker does."""
    decision = work.workspace.active_run.decision
    assert decision is not None and decision.chosen is not None
    work.workspace.force((decision.chosen + 1) % len(decision.options))
    work.workspace.run_tree.branch_if_diverged(work.workspace.run)


def saved_run(workspace, name):
    """Return a copy of one of a workspace's other runs."""
    return run_from_entry(workspace.run_tree.find_run(name))


def reopened(work, path):
    project.write(path, work.project())
    again = Workbench(work.model)
    again.open(project.read(path, find), path)
    again.workspace.start()
    return again
