from dataclasses import replace

import numpy as np

from cogsim.engine.run import Run
from cogsim.figures import Figure
from cogsim.models import find
from cogsim.session.run_pair import RunChoice, RunPair, list_runs, matching_rows, setup_differences, setup_for_choice
from cogsim.session.workbench import Workbench
from tests.harness.runs import assert_same_run
from tests.session.helpers import CLOUDS, force_another_choice, points, small_mixture, started


def branched() -> Workbench:
    """Return a workbench in which run 2 left run 1 by a forced choice in sweep 3, and went on to finish sweep 4."""
    work = small_mixture(sweeps=2)
    work.workspace.active_run.step()
    force_another_choice(work)
    work.workspace.active_run.sweep(2)
    return work


def test_the_list_tells_where_each_run_branched_and_what_was_done_in_it() -> None:
    first, second = list_runs(branched())[:2]
    assert (first.name, first.is_current, first.log) == ("run 1", False, ("Now in sweep 3.",))
    assert (second.name, second.is_current, second.parent, second.about) == ("run 2", True, "run 1", "forced")
    assert (second.log[0], second.log[-1]) == ("Branched from run 1 after sweep 2.", "Now after sweep 4.")


def test_the_list_offers_the_other_algorithms_and_only_models_that_can_take_the_stimuli() -> None:
    work = small_mixture()
    new = [each for each in list_runs(work) if not each.name]
    algorithms = {each.algorithm for each in new if each.model is work.model}
    assert {"particle", "exact"} <= algorithms and "gibbs" not in algorithms
    assert find("density") not in [each.model for each in new]  # it takes one column
    setup = setup_for_choice(work.workspace.setup, RunChoice(work.model, "", algorithm="particle"))
    assert setup.params.differences(work.workspace.setup.params) == {"algorithm": "particle"}


def test_a_model_with_one_algorithm_is_offered_only_its_relatives() -> None:
    new = [each for each in list_runs(started("kalman")) if not each.name]
    assert find("rescorla-wagner") in [each.model for each in new]
    assert all(each.model.family == "Conditioning" and not each.algorithm for each in new)


def test_two_chains_start_where_the_shorter_ends_and_moving_them_leaves_the_originals() -> None:
    work = branched()
    original = work.workspace.active_run.branch()
    pair = RunPair(work, list_runs(work)[:2])
    assert [(side.run.position.sweep, side.run.position.step) for side in pair.sides] == [(2, 1), (2, 1)]
    for side in pair.sides:
        side.step(-5)  # to before the forced choice, which must be made again on the way forward
        side.go_to(4, 0)
    assert_same_run(pair.sides[1].run, original)
    assert_same_run(work.workspace.active_run, original)


def test_a_new_learner_is_brought_to_the_same_trial() -> None:
    work = started("kalman")
    work.workspace.active_run.back(3)
    trials = len(work.workspace.setup.data)
    pair = RunPair(work, [list_runs(work)[0], RunChoice(find("rescorla-wagner"), "")])
    assert [side.run.position.decisions for side in pair.sides] == [trials - 3] * 2
    pair.sides[1].sweep()
    assert [side.run.finished for side in pair.sides] == [False, True]


def test_a_new_learner_beside_a_chain_is_taken_to_its_end() -> None:
    work = small_mixture(sweeps=2)
    chain, learner = RunPair(work, [list_runs(work)[0], RunChoice(work.model, "", algorithm="particle")]).sides
    assert chain.run.position.sweep == 2 and learner.run.finished


def test_each_side_is_drawn_and_says_what_only_it_has() -> None:
    work = branched()
    first_view, second_view = (view.name for view in work.workspace.setup.views[:2])
    plain, forced = RunPair(work, list_runs(work)[:2]).snapshots([second_view, "no such view"])
    assert (plain.view, forced.view) == (second_view, first_view)
    assert isinstance(plain.content, Figure) and isinstance(forced.content, Figure)
    assert not plain.differences and forced.differences
    assert plain.status.startswith("Next: sweep 3")


def test_differences_name_the_parameters_the_seed_and_the_stimuli() -> None:
    setup = small_mixture().workspace.setup
    other = replace(setup.changed({"alpha": 2.0}), seed=3, data=points(CLOUDS + 1))
    assert setup_differences(other, setup) == "α = 2, seed 3, other stimuli"
    assert setup_differences(replace(setup, data=points(CLOUDS.copy())), setup) == ""


def test_rows_are_matched_across_different_orders_of_the_same_stimuli() -> None:
    setup = started("prototype").workspace.setup
    first, second = (Run(setup.changed({"shuffle": seed})) for seed in (1, 2))
    rows = matching_rows(first, second)
    assert not np.array_equal(first.algorithm.stimulus_rows, second.algorithm.stimulus_rows)
    assert np.array_equal(first.algorithm.stimulus_rows, second.algorithm.stimulus_rows[rows])
    assert matching_rows(first, Run(setup.changed({"blocks": 2}))) is None
