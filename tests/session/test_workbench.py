from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cogsim import progress
from cogsim.engine.run import Run
from cogsim.engine.storage import project
from cogsim.engine.variations import transfer_setup
from cogsim.errors import InputError
from cogsim.models import find
from cogsim.session.faults import InternalError
from cogsim.session.workbench import Workbench, reason_for_refusal
from cogsim.session.workspace import StartCancelled
from tests.harness.runs import assert_same_run
from tests.session.helpers import CLOUDS, force_another_choice, points, small_mixture, started


def test_a_model_opens_on_its_first_example_with_steps_left_to_make() -> None:
    work = Workbench(find("coin"))
    assert work.workspace.run is None and len(work.workspace.setup.data) > 0
    with pytest.raises(InputError, match="still compiling"):
        work.workspace.active_run.step()
    work.workspace.start()
    assert work.workspace.active_run.position.decisions == 0
    work.switch(find("rescorla-wagner"))
    work.workspace.start()
    assert work.workspace.active_run.position.decisions == 10 and work.workspace.is_as_opened


def test_the_seed_that_an_example_opens_with_does_not_pass_to_other_stimuli() -> None:
    work = Workbench(find("mixture"))
    assert work.workspace.setup.seed == 4
    work.replace_workspace(work.model, True, {"data": points()})
    assert work.workspace.setup.seed == 1


def test_a_search_waits_to_be_played() -> None:
    assert started("forms").workspace.active_run.position.decisions == 0


def test_stimuli_that_are_refused_are_kept_until_an_edit_mends_them() -> None:
    workspace = small_mixture().workspace
    workspace.edit(points(CLOUDS[:0]))
    workspace.start()
    assert workspace.run is None and "no stimuli" in str(workspace.problem)
    assert workspace.setup.data.column_names == ("x", "y")
    workspace.edit(points())
    workspace.start()
    assert workspace.problem is None and len(workspace.active_run.algorithm.data) == 6


@pytest.mark.parametrize(
    ("error", "recorded"), [(ZeroDivisionError, InternalError), (progress.Cancelled, StartCancelled)]
)
def test_a_failed_start_is_recorded_and_is_not_repeated_until_asked(error: type, recorded: type) -> None:
    coin, attempts = find("coin"), []

    def fail_once(*arguments):
        attempts.append(arguments)
        if len(attempts) == 1:
            raise error
        return coin.build(*arguments)

    workspace = Workbench(replace(coin, build=fail_once)).workspace
    workspace.start()
    workspace.start()
    assert isinstance(workspace.problem, recorded) and len(attempts) == 1
    workspace.clear_problem()
    workspace.start()
    assert workspace.run and not workspace.problem


def test_a_finished_learner_is_finished_again_after_a_change_and_an_unfinished_one_is_not() -> None:
    workspace = started("prototype").workspace
    fewer = workspace.setup.data.with_rows(np.arange(len(workspace.setup.data) - 1))
    workspace.edit(fewer)
    workspace.start()
    assert workspace.active_run.finished and workspace.active_run.position.decisions == len(fewer)
    workspace.set({"blocks": 2})
    assert workspace.active_run.finished and workspace.active_run.position.decisions == 2 * len(fewer)
    workspace.back()
    workspace.edit(fewer)
    workspace.start()
    assert workspace.active_run.position.decisions == 2 * len(fewer) - 1


def test_a_live_parameter_and_the_burn_in_change_without_a_restart() -> None:
    workspace = small_mixture(sweeps=4).workspace
    workspace.set({"alpha": 3.0})
    workspace.set_burn(1)
    assert (dict(workspace.setup.params)["alpha"], workspace.setup.burn, workspace.active_run.position.sweep) == (
        3,
        1,
        4,
    )


def test_each_model_keeps_its_own_work_and_is_offered_stimuli_that_it_can_take() -> None:
    work = small_mixture(sweeps=2)
    run = work.workspace.active_run
    work.switch(find("crosscat"))
    assert work.offered_setup is run.setup
    work.switch(find("mixture"))
    assert work.workspace.active_run is run
    work.switch(find("coin"))
    assert work.offered_setup is None


def test_a_selected_stimulus_is_found_in_every_block() -> None:
    work = started("prototype")
    work.workspace.set({"blocks": 2})
    work.selected = 3
    assert work.selected_rows() == [3, 3 + len(work.workspace.setup.data)]
    work.show_selected = True
    assert work.scene().row_in_view == 3


def test_a_project_restores_every_run_and_a_parameter_cannot_discard_one_that_has_yet_to_resume(tmp_path: Path) -> None:
    work = small_mixture(sweeps=2)
    work.workspace.active_run.step()
    force_another_choice(work)
    work.workspace_of(find("coin"))
    project.write(file := tmp_path / "work.cogsim", work.project())

    again = Workbench(find("kalman"))
    again.open(project.read(file, find), file)
    assert again.model is find("mixture") and {model.name for model in again.workspaces} == {"mixture", "coin"}
    assert again.workspace.run_tree.names == ["run 2", "run 1"]
    with pytest.raises(InputError):
        again.workspace.set({"alpha": 3.0})
    again.workspace.start()
    assert_same_run(again.workspace.active_run, work.workspace.active_run)


@pytest.mark.parametrize(("sweeps", "names"), [(0, ["run 1"]), (1, ["run 2", "run 1"])])
def test_an_added_run_displaces_only_a_run_that_has_done_nothing(sweeps: int, names: list[str]) -> None:
    work = small_mixture(sweeps)
    work.add_run(project.ProjectEntry(replace(work.workspace.setup, seed=7)))
    assert work.workspace.setup.seed == 7 and work.workspace.run_tree.names == names


def test_a_changed_run_becomes_a_branch_of_the_original_which_is_not_added_twice() -> None:
    work = small_mixture()
    run = Run(work.workspace.setup)
    run.sweep(2)
    original = project.entry_of(run.chains)
    for alpha in (2.0, 3.0):
        work.add_as_branch(original, project.ProjectEntry(run.setup.changed({"alpha": alpha})))
        work.workspace.start()
        work.workspace.active_run.sweep()
    tree = [(entry.lineage.name, entry.lineage.parent) for entry in work.workspace.entries()]
    assert tree == [("run 2", ""), ("run 3", "run 2"), ("run 4", "run 2")]


def test_new_stimuli_begin_a_new_tree() -> None:
    work = small_mixture(sweeps=1)
    work.workspace.run_tree.branch(work.workspace.active_run)
    work.replace_workspace(work.model, False, {"data": points(CLOUDS[:4])})
    assert work.workspace.run_tree.names == ["run 1"] and len(work.workspace.setup.data) == 4


def test_a_refusal_gives_the_models_reason() -> None:
    assert reason_for_refusal(find("mixture"), points()) is None
    assert "takes no stimuli" in str(reason_for_refusal(find("partition-prior"), points()))


def test_only_a_model_of_the_same_family_inherits_further_inputs() -> None:
    setup = replace(Workbench(find("prototype")).workspace.setup, inputs={"test": points()})
    related, unrelated = (transfer_setup(setup, find(name)) for name in ("exemplar", "crosscat"))
    assert related.inputs.keys() == {"test"} and not unrelated.inputs
    assert np.array_equal(related.data.values, setup.data.values, equal_nan=True)
    assert unrelated.params == find("crosscat").params()
