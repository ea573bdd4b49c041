"""Going back and forth along a run, which keeps its future until something is changed."""

import pytest

from cogsim.engine.reporting.timeline import timeline_of
from cogsim.engine.run import Run
from cogsim.errors import InputError
from tests.harness.runs import assert_same_run
from tests.session.helpers import CLOUDS, force_another_choice, points, reopened, saved_run, small_mixture


def eventful():
    """Return a workbench after 20 sweeps with a change of α, an edit and a forced choice, and a copy of its run."""
    work = small_mixture(sweeps=4)
    workspace, run = work.workspace, work.workspace.active_run
    workspace.set({"alpha": 5})
    run.sweep(4)
    run.step()
    workspace.edit(points(CLOUDS[1:]))
    run.sweep(4)
    run.step(choose=0)
    run.until("sweep", 20)
    return work, run.branch()


def test_scrubbing_shows_each_moment_as_it_was_and_returns_to_the_same_end():
    work, end = eventful()
    workspace = work.workspace
    for sweep, alpha, items in ((2, 1, 6), (15, 5, 5), (0, 1, 6), (6, 5, 6), (99, 5, 5)):
        workspace.go_to(sweep)
        workspace.run_tree.branch_if_diverged(workspace.run)
        setup = workspace.setup
        assert (workspace.run.position.sweep, setup.params.alpha, len(setup.data)) == (min(sweep, 20), alpha, items)
    assert_same_run(workspace.run, end)
    assert workspace.run_tree.names == ["run 1"] and not workspace.run_tree.future


@pytest.mark.parametrize("move", [Run.step, Run.sweep, lambda run: run.sweep(9), lambda run: run.chains.forward(5)])
def test_going_forward_in_any_way_makes_the_changes_again(move):
    work, end = eventful()
    workspace = work.workspace
    workspace.go_to(2)
    while workspace.run.position.sweep < 20:
        workspace.go_forward(move)
    end.chains.forward(workspace.run.position.decisions - end.position.decisions)
    assert_same_run(workspace.run, end)
    assert workspace.run_tree.names == ["run 1"]


def test_running_until_an_event_makes_the_changes_on_the_way():
    work, end = eventful()
    work.workspace.go_to(1)
    assert work.workspace.run_until("sweep", 20)
    assert_same_run(work.workspace.run, end)


def test_a_learner_makes_its_forced_choices_again():
    work = small_mixture()
    workspace = work.workspace
    workspace.set({"algorithm": "local-map"})
    workspace.run.chains.forward(2)
    force_another_choice(work)
    workspace.run.sweep()
    end = workspace.run.branch()
    workspace.go_to(0)
    workspace.go_forward(Run.sweep)
    assert_same_run(workspace.run, end)
    assert workspace.run.chain.history.forced_choices


def test_only_a_change_forks_the_run():
    work, end = eventful()
    workspace = work.workspace
    workspace.go_to(6)
    workspace.run_tree.branch_if_diverged(workspace.run)
    workspace.set({"alpha": 0.1})
    workspace.run_tree.branch_if_diverged(workspace.run)
    assert (workspace.run_tree.lineage.parent, workspace.run_tree.lineage.position.sweep) == ("run 1", 6)
    assert_same_run(saved_run(workspace, "run 1"), end)


def test_the_timeline_shows_the_future_and_a_mark_for_each_change():
    work, _ = eventful()
    work.workspace.go_to(2)
    shown = timeline_of(work.workspace.run, 100, work.workspace.run_tree.future)
    assert (shown.now, shown.furthest, shown.positions[-1]) == (2, 20, 20)
    assert [(mark.position, mark.kind) for mark in shown.marks] == [(4, "parameters"), (8, "edit"), (12, "by hand")]


@pytest.mark.parametrize("sweep", [2, 6, 10, 15])
def test_the_future_is_saved(sweep, tmp_path):
    work, end = eventful()
    work.workspace.go_to(sweep)
    again = reopened(work, tmp_path / "work.cogsim").workspace
    assert again.run.position.sweep == sweep
    again.go_to(20)
    assert_same_run(again.run, end)


def test_a_named_moment_is_before_a_change_that_was_made_at_the_same_place(tmp_path):
    work = small_mixture(sweeps=3)
    workspace = work.workspace
    before = workspace.run.branch()
    workspace.run_tree.name_moment(workspace.run, "before")
    with pytest.raises(InputError, match="already"):
        workspace.run_tree.name_moment(workspace.run, "before")
    workspace.edit(points(CLOUDS[:-1]))
    workspace.run.sweep(2)
    end = workspace.run.branch()

    there = reopened(work, tmp_path / "work.cogsim").workspace.at_moment("before")
    there.start()
    assert_same_run(there.run, before)
    assert [moment.name for moment in there.run_tree.moments_along(there.run)] == ["before"]
    there.go_forward(lambda run: run.sweep(2))
    assert_same_run(there.run, end)
    assert not there.run_tree.branches


def test_returning_to_a_moment_that_no_run_passes_through_keeps_the_present_run():
    workspace = small_mixture(sweeps=3).workspace
    workspace.run_tree.name_moment(workspace.run, "first try")
    workspace.restart(seed=2)
    workspace.start()
    assert not workspace.run_tree.moments_along(workspace.run)
    there = workspace.at_moment("first try")
    assert there.setup.seed == 1 and [branch.setup.seed for branch in there.run_tree.branches] == [2]


@pytest.mark.parametrize(("sweep", "rows"), [(0, 5), (3, 0)], ids=["at the start", "refused"])
def test_an_edit_that_restarts_the_run_keeps_its_future_as_a_branch(sweep, rows):
    work, end = eventful()
    work.workspace.go_to(sweep)
    work.workspace.edit(points(CLOUDS[:rows]))
    assert_same_run(saved_run(work.workspace, "run 1"), end)
