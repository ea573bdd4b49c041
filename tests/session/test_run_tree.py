from cogsim.engine.storage.project import ProjectEntry, RunLineage
from cogsim.models import find
from cogsim.session.run_tree import RunTree
from cogsim.session.workbench import Workbench
from tests.harness.runs import assert_same_run
from tests.session.helpers import force_another_choice, saved_run, small_mixture


def entries(*lineages: RunLineage) -> list[ProjectEntry]:
    setup = Workbench(find("coin")).workspace.setup
    return [ProjectEntry(setup, lineage=lineage) for lineage in lineages]


def test_going_back_and_retracing_the_same_steps_makes_no_branch() -> None:
    workspace = small_mixture(sweeps=1).workspace
    for move in [workspace.back] * 2 + [workspace.active_run.step] * 4:
        move()
        workspace.run_tree.branch_if_diverged(workspace.run)
    assert workspace.run_tree.names == ["run 1"]


def test_changing_course_keeps_the_whole_old_history_as_the_parent() -> None:
    work = small_mixture(sweeps=2)
    before = work.workspace.active_run.branch()
    work.workspace.active_run.chains.forward(3)
    end = work.workspace.active_run.branch()
    work.workspace.back()
    work.workspace.back()
    force_another_choice(work)
    assert work.workspace.run_tree.lineage == RunLineage("run 2", "run 1", before.position)
    assert_same_run(saved_run(work.workspace, "run 1"), end)


def test_a_restart_after_going_back_makes_no_branch() -> None:
    workspace = small_mixture(sweeps=1).workspace
    workspace.back()
    workspace.restart(seed=2)
    workspace.start()
    workspace.run_tree.branch_if_diverged(workspace.run)
    assert workspace.run_tree.names == ["run 1"]


def test_another_run_can_be_made_current_and_the_one_that_was_is_kept() -> None:
    workspace = small_mixture(sweeps=1).workspace
    workspace.run_tree.branch(workspace.active_run)
    workspace.active_run.sweep(2)
    assert workspace.with_current_run("run 2") is workspace
    other = workspace.with_current_run("run 1")
    other.start()
    assert other.run_tree.names == ["run 1", "run 2"]
    assert (other.active_run.position.sweep, saved_run(other, "run 2").position.sweep) == (1, 3)


def test_the_branches_of_a_removed_run_pass_to_its_parent() -> None:
    others = entries(RunLineage("run 1"), RunLineage("run 2", "run 1"), RunLineage("run 3", "run 2"))
    tree = RunTree(RunLineage("run 4", "run 2"), others)
    tree.remove("no such run")
    tree.remove("run 2")
    assert [entry.lineage for entry in tree.others] == [RunLineage("run 1"), RunLineage("run 3", "run 1")]
    assert tree.lineage == RunLineage("run 4", "run 1")


def test_runs_that_share_a_name_are_renamed() -> None:
    tree = RunTree(RunLineage(), entries(RunLineage(), RunLineage("mine"), RunLineage()))
    assert tree.names == ["run 1", "run 2", "mine", "run 3"]
    assert tree.new_name() == "run 4"
