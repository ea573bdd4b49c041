from cogsim.engine.storage.project import Entry, Lineage
from cogsim.models import find
from cogsim.session.run_tree import Family
from cogsim.session.workbench import Workbench
from tests.harness.runs import assert_same_run
from tests.session.helpers import force_another_choice, small_mixture


def entries(*lineages: Lineage) -> list[Entry]:
    setup = Workbench(find("coin")).bench.setup
    return [Entry(setup, lineage=lineage) for lineage in lineages]


def test_going_back_and_retracing_the_same_steps_makes_no_branch() -> None:
    workspace = small_mixture(sweeps=1).bench
    for move in [workspace.back] * 2 + [workspace.running.step] * 4:
        move()
        workspace.family.settle(workspace.run)
    assert workspace.family.names == ["run 1"]


def test_changing_course_keeps_the_whole_old_history_as_the_parent() -> None:
    work = small_mixture(sweeps=2)
    before = work.bench.running.branch()
    work.bench.running.chains.forward(3)
    end = work.bench.running.branch()
    work.bench.back()
    work.bench.back()
    force_another_choice(work)
    assert work.bench.family.lineage == Lineage("run 2", "run 1", before.place)
    assert_same_run(work.bench.reopened("run 1"), end)


def test_a_restart_after_going_back_makes_no_branch() -> None:
    workspace = small_mixture(sweeps=1).bench
    workspace.back()
    workspace.restart(seed=2)
    workspace.start()
    workspace.family.settle(workspace.run)
    assert workspace.family.names == ["run 1"]


def test_another_run_can_be_made_current_and_the_one_that_was_is_kept() -> None:
    workspace = small_mixture(sweeps=1).bench
    workspace.family.branch(workspace.running)
    workspace.running.sweep(2)
    assert workspace.with_in_hand("run 2") is workspace
    other = workspace.with_in_hand("run 1")
    other.start()
    assert other.family.names == ["run 1", "run 2"]
    assert (other.running.place.sweep, other.reopened("run 2").place.sweep) == (1, 3)


def test_the_branches_of_a_removed_run_pass_to_its_parent() -> None:
    others = entries(Lineage("run 1"), Lineage("run 2", "run 1"), Lineage("run 3", "run 2"))
    tree = Family(Lineage("run 4", "run 2"), others)
    tree.remove("no such run")
    tree.remove("run 2")
    assert [entry.lineage for entry in tree.others] == [Lineage("run 1"), Lineage("run 3", "run 1")]
    assert tree.lineage == Lineage("run 4", "run 1")


def test_runs_that_share_a_name_are_renamed() -> None:
    tree = Family(Lineage(), entries(Lineage(), Lineage("mine"), Lineage()))
    assert tree.names == ["run 1", "run 2", "mine", "run 3"]
    assert tree.new_name() == "run 4"
