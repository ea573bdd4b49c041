"""Runs that differ from another in one thing, and keep pace with it."""

from functools import partial

import numpy as np
import pytest

import cogsim
from cogsim.engine.following import DEFAULT_SWEEPS, Follower
from cogsim.engine.retracing import go_along
from cogsim.engine.run import Run
from cogsim.engine.variations import varied
from cogsim.errors import InputError
from tests.harness.runs import assert_same_run, finished

POINTS = np.random.default_rng(0).normal(size=(9, 2)) + np.repeat([[0, 0], [6, 0], [0, 6]], 3, axis=0)


def with_a_history(**settings):
    run = cogsim.start("mixture", POINTS, **settings)
    run.sweep(5)
    run.step()
    run.set(sigma0=2)
    run.sweep(3)
    run.edit(POINTS[:-1])
    run.sweep(4)
    run.chains.forward(3)
    return run


@pytest.mark.parametrize(("name", "values"), [("alpha", np.array([0.1, 1, 10])), ("seed", range(3, 5))])
def test_each_run_is_what_it_would_have_been_with_its_value_from_the_start(name, values):
    run = with_a_history()
    runs = run.across(name, values)
    assert isinstance(runs, list) and len(runs) == len(values)
    for value, each in zip(values, runs, strict=True):
        assert_same_run(each, with_a_history(**{name: value}))
    runs[0].sweep(2)
    assert_same_run(run, with_a_history())


def test_a_change_of_the_varied_parameter_is_not_passed_on():
    run, expected = cogsim.start("mixture", POINTS), cogsim.start("mixture", POINTS, alpha=3)
    run.sweep(4)
    run.set(alpha=0.5)
    run.sweep(4)
    expected.sweep(8)
    assert_same_run(run.across("alpha", [3])[0], expected)


def test_a_follower_goes_back_and_forth_with_its_leader_and_through_a_fork():
    leader, line = with_a_history(), with_a_history().chains.segments
    expected = with_a_history(alpha=3)
    expected_line = expected.chains.segments
    follower = Follower(partial(varied, name="alpha", value=3, values=()))

    def assert_follows():
        while not follower.follow(leader.chains, seconds=0):  # each call does as little as it can
            pass
        assert_same_run(Run(follower.chains.setup, follower.chains.segments), expected)

    assert_follows()
    for sweep in (2, 10, 8, 0, 6, 7):
        go_along(leader.chains, line, sweep=sweep)
        go_along(expected.chains, expected_line, sweep=sweep)
        assert_follows()
    for change in (Run.step, lambda run: run.set(kappa0=1), Run.sweep, Run.back, lambda run: run.edit(POINTS[2:])):
        for run in (leader, expected):
            change(run)
        assert_follows()


def test_learners_are_brought_to_the_same_trial_and_a_chain_is_run_beside_one_that_has_finished():
    run = cogsim.start("mixture", POINTS, algorithm="local-map", shuffle=2)
    run.chains.forward(4)
    one_particle, exact = run.across("algorithm", ["particle with particles=1", "exact"])
    assert one_particle.setup.params.particles == 1 and one_particle.position.decisions == exact.position.decisions == 4
    np.testing.assert_array_equal(one_particle.algorithm.stimulus_rows, run.algorithm.stimulus_rows)
    run.sweep()
    exact, gibbs = run.across("algorithm", ["exact", "gibbs"])
    assert exact.finished and gibbs.position.sweep == DEFAULT_SWEEPS
    assert_same_run(
        with_a_history().across("algorithm", ["exact"])[0],
        finished("mixture", POINTS[:-1], algorithm="exact", sigma0=2),
    )


def correlated_with_gaps():
    cells = np.random.default_rng(0).normal(size=(12, 1)) + np.random.default_rng(1).normal(0, 0.05, (12, 3))
    cells[0, 0] = np.nan
    return cells


@pytest.mark.parametrize(
    ("data", "settings"),
    [(POINTS, {"alpha": "learn", "sigma0": "learn"}), (correlated_with_gaps(), {})],
    ids=["learnt", "missing cells"],
)
def test_across_algorithms_one_prior_is_held_for_all(data, settings):
    run = cogsim.start("mixture", data, **settings)
    run.sweep(3000)
    gibbs, exact = run.across("algorithm", ["gibbs", "exact"])
    assert gibbs.setup.params.differences(run.setup.params), "the two algorithms should have needed help to agree"
    assert gibbs.setup.params.differences(exact.setup.params) == {"algorithm": "gibbs"}
    np.testing.assert_allclose(gibbs.summary()["coassignment"], exact.summary()["coassignment"], atol=0.05)


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [("alfa", [1], "Did you mean 'alpha'"), ("alpha", [-1], "alpha must be"), ("alpha", 3, "a list of values")],
)
def test_bad_arguments_are_refused_by_name(name, values, message):
    with pytest.raises(InputError, match=message):
        cogsim.start("mixture", POINTS).across(name, values)


def test_where_a_follower_stands_does_not_depend_on_how_it_got_there():
    leader = cogsim.start("mixture", POINTS, split_merge=12)
    vary = partial(varied, name="split_merge", value=1, values=())  # so that its sweeps are shorter
    kept = Follower(vary)
    moves = [partial(Run.sweep, sweeps=4), Run.back, Run.step, Run.step, partial(Run.show_chain, index=1), Run.step]
    for move in moves:
        move(leader)
        fresh = Follower(vary)
        for follower in (kept, fresh):
            follower.follow(leader.chains)
        assert kept.chains.shown_chain.checkpoint().same_as(fresh.chains.shown_chain.checkpoint())
