"""Editing the stimuli of a run that is under way."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import betaln, gammaln

import cogsim
from cogsim.data.origin import MADE_IN_COGSIM
from cogsim.engine.replay import change_log
from cogsim.engine.reporting.methods_paragraph import methods
from cogsim.engine.reporting.script import script
from cogsim.engine.run import Run
from cogsim.errors import InputError
from tests.engine.cases import CASES
from tests.harness.cases import long_except
from tests.harness.enumeration import assert_samples_from
from tests.harness.runs import assert_same_run, example_run, finished

POINTS = np.random.default_rng(3).normal(size=(30, 2)) + np.repeat([[0, 0], [9, 0], [0, 9]], 10, axis=0)
CHAINS = [name for name, setup in CASES.items() if not setup.algorithm().one_pass]
ONE_OF_EACH_SAMPLER = {type(CASES[name].algorithm()): name for name in reversed(CHAINS)}


def assignments(run):
    return np.array([chain.checkpoint().latent_state["assignment"] for chain in run.chains])


def swept_points(data=POINTS, **settings):
    run = cogsim.start("mixture", data, **settings)
    run.sweep(20)
    return run


def partitions_of(count):
    partitions = [(0,)]
    for _ in range(count - 1):
        partitions = [(*each, cluster) for each in partitions for cluster in range(max(each) + 2)]
    return partitions


def in_order_of_appearance(assignment):
    ids = {}
    return tuple(ids.setdefault(each, len(ids)) for each in assignment.tolist())


def test_draws_after_an_edit_are_from_the_exact_posterior_of_the_edited_data():
    before = np.array([[1, 1, 1, 1], [1, 1, 1, 1], [1, 1, 1, 1], [1, 1, 1, 0], [1, 1, 0, 1]])
    after = np.array([[1, 1, 1, 1], [0, 0, 0, 0], [0, 0, 0, 1], [1, 1, 1, 0]])
    run = cogsim.start("mixture", before, alpha=1, beta=1)
    run.sweep(30_000)  # so many that any of them would show, if they were counted
    run.edit(after)
    run.sweep(6000)

    def log_joint(partition):
        clusters = [after[np.equal(partition, cluster)] for cluster in set(partition)]
        return sum(gammaln(len(each)) + betaln(1 + each.sum(0), 1 + (1 - each).sum(0)).sum() for each in clusters)

    sample = run.summary(burn=0).sample
    assert sample.offset == 30_000
    chains = [list(map(in_order_of_appearance, draws)) for draws in sample.draws["assignment"]]
    assert_samples_from(chains, {partition: log_joint(partition) for partition in partitions_of(4)})


def test_there_is_nothing_to_summarise_straight_after_an_edit():
    run = swept_points()
    run.edit(POINTS[:-1])
    with pytest.raises(InputError, match="nothing to summarise"):
        run.summary()


def test_items_keep_their_clusters_and_a_new_one_joins_its_nearest():
    run = swept_points()
    before = assignments(run)
    run.edit(np.vstack([POINTS, POINTS[12] + 0.001]))
    assert run.position.sweep == 20
    np.testing.assert_array_equal(assignments(run), before[:, [*range(30), 12]])


def test_items_are_matched_by_name_and_otherwise_by_position():
    named = replace(cogsim.read(POINTS), names=tuple(f"point {row}" for row in range(30)))
    kept = np.array([25, 3, 14, 7, 29, 0, 11, 18, 22, 5])
    by_name, by_position, as_told = swept_points(named), swept_points(), swept_points()
    before = assignments(by_name)
    assert before.max() < len(kept)  # so that no cluster needs another id
    by_name.edit(named.with_rows(kept))
    by_position.edit(POINTS[kept])
    as_told.edit(POINTS[kept], rows=kept)
    np.testing.assert_array_equal(assignments(by_name), before[:, kept])
    np.testing.assert_array_equal(assignments(as_told), before[:, kept])
    np.testing.assert_array_equal(assignments(by_position), before[:, :10])


def test_going_back_undoes_an_edit():
    run = swept_points()
    run.edit(POINTS[:20])
    run.sweep(3)
    run.chains.go_back_to(19)
    untouched = cogsim.start("mixture", POINTS)
    untouched.sweep(19)
    assert len(run.setup.data) == 30
    assert_same_run(run, untouched)


def test_an_edit_that_is_refused_changes_nothing():
    run, untouched = swept_points(sigma0=(1, 1)), swept_points(sigma0=(1, 1))
    with pytest.raises(InputError, match="sigma0 lists 2 numbers"):
        run.edit(np.column_stack([POINTS, POINTS[:, 0] ** 2]))
    with pytest.raises(InputError, match="rows must be a whole number from -1 to 29"):
        run.edit(POINTS[:2], rows=[0, 30])
    assert_same_run(run, untouched)


def test_a_drag_keeps_the_estimated_prior_until_it_ends_and_is_logged_once():
    run = swept_points()
    first_widths = np.divide(run.chains.resolved_params()["sigma0"], POINTS.std(0))
    moved = POINTS.copy()
    for x in (20, 30, 40):
        moved[0, 0] = x
        run.edit(moved, keep_estimates=True)
        run.sweep(2)
    assert np.divide(run.chains.resolved_params()["sigma0"], moved.std(0)) == pytest.approx(first_widths)
    run.edit(moved)
    assert run.chains.resolved_params() == cogsim.start("mixture", moved).chains.resolved_params()
    (logged,) = change_log(run.chains.segments)
    assert logged.position.sweep == 20
    assert "after sweep 20 we changed 1 row of the stimuli, which changed the estimate of sigma0" in methods(run)


def edited_run(data):
    """Return a run with every kind of edit, some in the middle of a sweep and some with nothing between them."""
    run = swept_points(data)
    run.step()
    run.edit(data.with_cells(0, 0, 5.0), keep_estimates=True)
    run.step()
    run.edit(data.with_cells(0, 0, 7.0))
    run.set(alpha=2)
    run.sweep(2)
    without_one = run.setup.data.without_rows([4])
    run.edit(without_one, rows=np.delete(np.arange(30), 4))
    run.edit(without_one.with_new_rows(np.array([[4.0, np.nan]])))
    run.sweep(6)
    return run


def test_edits_are_saved_and_are_repeated_by_a_recipe_and_by_a_script(tmp_path):
    run = edited_run(replace(cogsim.read(POINTS), origin=MADE_IN_COGSIM))
    run.save(tmp_path / "elsewhere.zip")
    run.figure("clusters").save(tmp_path / "figure.svg")
    scripted = {}
    exec(script(run), scripted)
    for again in (cogsim.load(tmp_path / "elsewhere.zip"), cogsim.load(tmp_path / "figure.svg"), scripted["run"]):
        assert_same_run(again, run)
        assert again.setup.data.digest == run.setup.data.digest
        again.chains.go_back_to(10)
        np.testing.assert_array_equal(again.setup.data.values, POINTS)


def test_private_stimuli_stay_out_of_a_figure_both_before_and_after_an_edit(tmp_path):
    from cogsim.studies.rebuilding.saved_recipe import read_recipe, table_entries

    run = edited_run(replace(cogsim.read(POINTS), names=tuple(f"patient {row}" for row in range(30))))
    run.figure("count").save(tmp_path / "figure.pdf")
    recipe = read_recipe(tmp_path / "figure.pdf")
    assert len(table_entries(recipe)) == 4 and all("digest" in table for table in table_entries(recipe))
    assert "patient" not in str(recipe) and "changed_values" not in str(recipe)
    with pytest.raises(InputError, match="The data were left out"):
        cogsim.load(tmp_path / "figure.pdf")
    run.save(tmp_path / "work.cogsim")
    assert_same_run(cogsim.load(tmp_path / "figure.pdf"), run)


@pytest.mark.parametrize("name", long_except(CHAINS, *ONE_OF_EACH_SAMPLER.values()))
def test_every_markov_chain_goes_on_after_rows_are_deleted_added_and_changed(name, tmp_path):
    setup = CASES[name]
    data = setup.data.with_row_names if setup.model.stimuli in ("relations", "pairs") else setup.data
    if len(data) == 1:  # an unbroken stream of speech
        data = data.with_rows([0, 0])
    fewer = data.without_rows([1])
    if data.row_names == data.column_names:
        fewer = fewer.without_columns([1])
    run = Run(replace(setup, data=data))
    run.sweep(3)
    run.step()
    edits_made = 0
    for edited in (fewer, data, replace(data, values=data.values[[1, 0, *range(2, len(data))]])):
        try:
            algorithm = replace(setup, data=edited).algorithm()
        except InputError:
            continue  # such as a further table that must have the same rows
        if setup.model.name == "irm" and len(algorithm.entity_types) != len(run.algorithm.entity_types):
            continue  # two columns no longer name the same people, so no state can be carried over
        run.edit(edited)
        run.sweep(2)
        edits_made += 1
    assert edits_made and run.position.sweep == 3 + 2 * edits_made, "it restarted"
    assert np.isfinite(run.unchecked_summary.sample.traces["log_joint"]).all()
    run.save(tmp_path / "run.cogsim")
    reopened = cogsim.load(tmp_path / "run.cogsim")
    for each in (run, reopened):
        each.chains.go_back_to(4)
        each.sweep(1)
        for view in each.setup.views:
            each.figure(view.name)
    assert_same_run(reopened, run)


@pytest.mark.parametrize(
    ("model", "example", "kept"),
    [
        ("features", "shapes", lambda state: state["ownership"]),
        ("irm", "purchases", lambda state: state["assignment"]),
        ("crosscat", "crossed", lambda state: state["partitions"].T),
        ("nested-crp", "animals", lambda state: state["paths"]),
    ],
)
def test_the_other_items_keep_their_state_when_the_last_is_deleted(model, example, kept):
    run = example_run(model, example)
    run.sweep(5)
    before = kept(run.chain.checkpoint().latent_state)
    run.edit(run.setup.data.without_rows([len(run.setup.data) - 1]))
    after = kept(run.chain.checkpoint().latent_state)
    np.testing.assert_array_equal(after, before[:-1])


def test_utterances_that_are_spelt_as_before_keep_their_boundaries():
    run = cogsim.start("segmentation", ["the dog ran", "the cat ran", "a dog sat"])
    run.sweep(5)
    before = run.chain.checkpoint().latent_state["boundaries"]
    run.edit(["hi", "the dog ran", "a dog sat"])
    assert run.chain.checkpoint().latent_state["boundaries"].tolist() == [0, *before[:8], *before[16:]]


@pytest.mark.parametrize("algorithm", ["local-map", "particle", "exact"])
def test_a_learner_goes_on_from_the_first_trial_that_changed(algorithm):
    trials = np.random.default_rng(1).integers(0, 2, (9, 4))
    changed = trials.copy()
    changed[5] = 1 - changed[5]
    run = finished("mixture", trials, algorithm=algorithm)
    run.edit(changed)
    assert run.position.decisions == 5 and not run.finished
    run.sweep()
    assert_same_run(run, finished("mixture", changed, algorithm=algorithm))


def test_a_learner_keeps_the_choices_that_were_forced_before_the_change():
    trials = np.array([[0, 0, 0], [0, 0, 0], [1, 1, 1], [0, 0, 1], [1, 1, 0]])
    run = cogsim.start("mixture", trials, algorithm="local-map")
    run.step()
    run.step(choose=1)
    run.step()
    run.step(choose=0)
    run.edit(np.vstack([trials[:3], [[1, 0, 1]]]))
    assert run.position.decisions == 3 and run.chain.history.forced_choices == {1: 1}


def test_an_edit_that_comes_to_nothing_keeps_the_draws():
    run = swept_points()
    run.edit(POINTS.copy())
    run.edit(POINTS + 1, keep_estimates=True)
    run.edit(POINTS)
    assert_same_run(run, swept_points())


def test_including_edited_data_in_a_figure_warns_that_deleted_rows_go_in_too(tmp_path):
    run = swept_points()
    run.edit(POINTS[:-1])
    with pytest.warns(UserWarning, match="rows that you deleted"):
        run.figure("clusters").save(tmp_path / "figure.svg", data=True)
    assert_same_run(cogsim.load(tmp_path / "figure.svg"), run)
