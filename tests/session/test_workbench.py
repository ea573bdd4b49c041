from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cogsim import progress
from cogsim.engine.run import Run
from cogsim.engine.storage import project
from cogsim.errors import InputError
from cogsim.models import find
from cogsim.session.faults import Fault
from cogsim.session.workbench import NotStarted, Workbench, brought_over, refusal
from tests.harness.runs import assert_same_run
from tests.session.helpers import CLOUDS, force_another_choice, points, small_mixture, started


def test_a_model_opens_on_its_first_example_and_a_quick_one_is_taken_to_its_end() -> None:
    work = Workbench(find("coin"))
    assert work.bench.run is None and len(work.bench.setup.data) > 0
    with pytest.raises(InputError, match="still compiling"):
        work.bench.running.step()
    work.bench.start()
    assert work.bench.running.finished


def test_a_search_waits_to_be_played() -> None:
    assert started("forms").bench.running.place.decisions == 0


def test_stimuli_that_are_refused_are_kept_until_an_edit_mends_them() -> None:
    workspace = small_mixture().bench
    workspace.edit(points(CLOUDS[:0]))
    workspace.start()
    assert workspace.run is None and "no stimuli" in str(workspace.problem)
    assert workspace.setup.data.column_names == ("x", "y")
    workspace.edit(points())
    workspace.start()
    assert workspace.problem is None and len(workspace.running.algorithm.data) == 6


@pytest.mark.parametrize(("error", "recorded"), [(ZeroDivisionError, Fault), (progress.Cancelled, NotStarted)])
def test_a_failed_start_is_recorded_and_is_not_repeated_until_asked(error: type, recorded: type) -> None:
    coin, attempts = find("coin"), []

    def fail_once(*arguments):
        attempts.append(arguments)
        if len(attempts) == 1:
            raise error
        return coin.build(*arguments)

    workspace = Workbench(replace(coin, build=fail_once)).bench
    workspace.start()
    workspace.start()
    assert isinstance(workspace.problem, recorded) and len(attempts) == 1
    workspace.try_again()
    workspace.start()
    assert workspace.running.finished


def test_a_finished_learner_is_finished_again_after_a_change_and_an_unfinished_one_is_not() -> None:
    workspace = started("prototype").bench
    fewer = workspace.setup.data.with_rows(np.arange(len(workspace.setup.data) - 1))
    workspace.edit(fewer)
    workspace.start()
    assert workspace.running.finished and workspace.running.place.decisions == len(fewer)
    workspace.set({"blocks": 2})
    assert workspace.running.finished and workspace.running.place.decisions == 2 * len(fewer)
    workspace.back()
    workspace.edit(fewer)
    workspace.start()
    assert workspace.running.place.decisions == 0


def test_a_live_parameter_and_the_burn_in_change_without_a_restart() -> None:
    workspace = small_mixture(sweeps=4).bench
    workspace.set({"alpha": 3.0})
    workspace.set_burn(1)
    assert (dict(workspace.setup.params)["alpha"], workspace.setup.burn, workspace.running.place.sweep) == (3, 1, 4)


def test_each_model_keeps_its_own_work_and_is_offered_stimuli_that_it_can_take() -> None:
    work = small_mixture(sweeps=2)
    run = work.bench.running
    work.switch(find("crosscat"))
    assert work.offer is run.setup
    work.switch(find("mixture"))
    assert work.bench.running is run
    work.switch(find("coin"))
    assert work.offer is None


def test_a_selected_stimulus_is_found_in_every_block() -> None:
    work = started("prototype")
    work.bench.set({"blocks": 2})
    work.selected = 3
    assert work.selected_rows() == [3, 3 + len(work.bench.setup.data)]
    work.turned = True
    assert work.scene().near == 3


def test_a_project_restores_every_run_and_a_parameter_cannot_discard_one_that_has_yet_to_resume(tmp_path: Path) -> None:
    work = small_mixture(sweeps=2)
    work.bench.running.step()
    force_another_choice(work)
    work.bench_of(find("coin"))
    project.write(file := tmp_path / "work.cogsim", work.project())

    again = Workbench(find("kalman"))
    again.open(project.read(file, find), file)
    assert again.model is find("mixture") and {model.name for model in again.benches} == {"mixture", "coin"}
    assert again.bench.family.names == ["run 2", "run 1"]
    with pytest.raises(InputError):
        again.bench.set({"alpha": 3.0})
    again.bench.start()
    assert_same_run(again.bench.running, work.bench.running)


@pytest.mark.parametrize(("sweeps", "names"), [(0, ["run 1"]), (1, ["run 2", "run 1"])])
def test_an_added_run_displaces_only_a_run_that_has_done_nothing(sweeps: int, names: list[str]) -> None:
    work = small_mixture(sweeps)
    work.add(project.Entry(replace(work.bench.setup, seed=7)))
    assert work.bench.setup.seed == 7 and work.bench.family.names == names


def test_a_changed_run_becomes_a_branch_of_the_original_which_is_not_added_twice() -> None:
    work = small_mixture()
    run = Run(work.bench.setup)
    run.sweep(2)
    original = project.entry_of(run.chains)
    for alpha in (2.0, 3.0):
        work.set_beside(original, project.Entry(run.setup.changed({"alpha": alpha})))
        work.bench.start()
        work.bench.running.sweep()
    tree = [(entry.lineage.name, entry.lineage.parent) for entry in work.bench.entries()]
    assert tree == [("run 2", ""), ("run 3", "run 2"), ("run 4", "run 2")]


def test_new_stimuli_begin_a_new_tree() -> None:
    work = small_mixture(sweeps=1)
    work.bench.family.branch(work.bench.running)
    work.replace(work.model, False, {"data": points(CLOUDS[:4])})
    assert work.bench.family.names == ["run 1"] and len(work.bench.setup.data) == 4


def test_a_refusal_gives_the_models_reason() -> None:
    assert refusal(find("mixture"), points()) is None
    assert "takes no stimuli" in str(refusal(find("partition-prior"), points()))


def test_only_a_model_of_the_same_family_inherits_further_inputs() -> None:
    setup = replace(Workbench(find("prototype")).bench.setup, inputs={"test": points()})
    related, unrelated = (brought_over(setup, find(name)) for name in ("exemplar", "crosscat"))
    assert related.inputs.keys() == {"test"} and not unrelated.inputs
    assert np.array_equal(related.data.values, setup.data.values, equal_nan=True)
    assert unrelated.params == find("crosscat").params()
