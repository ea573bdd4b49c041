"""Stepping, going back, changing parameters and summarising, through `Run`."""

import time
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cogsim
from cogsim import progress
from cogsim.engine import history, series
from cogsim.engine.examples import find_example
from cogsim.engine.playback import sweep_briefly
from cogsim.engine.run import Run
from cogsim.models import find
from cogsim.models.base import markov_chain
from tests.harness.runs import assert_same_run, fingerprint

LIVE = {"mixture": ("three-clouds", "alpha"), "features": ("shapes", "alpha"), "gp": ("wave", "lengthscale")}


def example(model="mixture", **changes):
    return Run(replace(find_example(find(model), LIVE[model][0]).setup(), **{"chains": 2} | changes))


def steps(run, count):
    for _ in range(count):
        run.step()


@pytest.mark.parametrize("model", LIVE)
def test_a_winding_road_with_a_live_change_ends_where_the_straight_one_does(model, tmp_path):
    change, lead = {LIVE[model][1]: 2.5}, 0 if model == "gp" else 3
    direct, winding = example(model), example(model)
    direct.sweep(lead)
    direct.chains.forward(5)
    direct.set(**change)
    direct.sweep(4)

    winding.sweep(lead)
    steps(winding, 9)
    winding.back(4)
    winding.set(**{LIVE[model][1]: 7.0})
    winding.set(**change)
    steps(winding, 6)
    winding.save(tmp_path / "mid.cogsim")
    winding = cogsim.load(tmp_path / "mid.cogsim")
    winding.back(3)
    winding.sweep(1)
    winding.sweep(3)
    assert_same_run(winding, direct)
    for key, value in direct.summary().items():
        np.testing.assert_allclose(winding.summary()[key], value, rtol=1e-9)


MOVES = st.one_of(
    st.tuples(st.sampled_from(["forward", "back"]), st.integers(1, 90)),
    st.tuples(st.sampled_from(["sweep", "go_to"]), st.integers(0, 3)),
    st.tuples(st.just("show_chain"), st.integers(0, 1)),
    st.tuples(st.just("set"), st.sampled_from([{"alpha": 1}, {"alpha": 30}, {"alpha": "learn"}, {"split_merge": 0}])),
    st.tuples(st.sampled_from(["reopen", "force"]), st.none()),
)


@settings(max_examples=60)
@given(model=st.sampled_from(["mixture", "features"]), moves=st.lists(MOVES, max_size=12))
def test_any_sequence_of_moves_can_be_replayed(model, moves, tmp_path_factory):
    """Whatever was done, the current state is the one that the recorded history leads to."""
    run, path = example(model), tmp_path_factory.mktemp("moves") / "run.cogsim"
    for move, argument in moves:
        if move == "set":
            run.set(**argument)
        elif move == "reopen":
            run.save(path)
            run = cogsim.load(path)
        elif move == "force":
            run.sweep()
            run.step(choose=0)
        elif move == "forward":
            run.chains.forward(argument)
        elif move == "go_to":
            run.chains.go_back_to(argument)
        else:
            getattr(run, move)(argument)
        assert len({chain.position.sweep for chain in run.chains}) == 1
    for chain in run.chains:
        start = replace(chain.history, checkpoints=chain.history.checkpoints[:1], final_state=None)
        assert type(chain)(chain.algorithm, start).checkpoint().same_as(chain.checkpoint())


def test_a_live_change_keeps_the_state_and_starts_a_new_range_of_draws():
    run = example(burn=15)
    run.sweep(20)
    before = run.chain.checkpoint()
    run.set(alpha=50)
    assert (run.chain.checkpoint().latent_state["assignment"] == before.latent_state["assignment"]).all()
    with pytest.raises(cogsim.InputError, match="Run more sweeps"):
        run.summary()
    run.sweep(10)
    assert run.summary().sample.sweeps.tolist() == [26, 27, 28, 29, 30]
    assert run.summary(burn=0).sample.sweeps[0] == 21
    assert (run.summary(burn=0).sample.traces["alpha"] == 50).all()


def test_going_back_past_a_change_undoes_it():
    run, untouched = example(), example()
    run.sweep(2)
    run.set(alpha=9)
    run.step()
    run.back(1)
    assert run.setup.params.alpha == 9
    run.back(1)
    assert run.setup.params.alpha == 1
    run.sweep(3)
    untouched.sweep(4)
    assert_same_run(run, untouched)


def test_changing_the_algorithm_restarts_and_a_refused_change_changes_nothing():
    run = example()
    run.sweep(3)
    before = fingerprint(run)
    for change in ({"alpha": -1}, {"alhpa": 2}, {"algorithm": "exact"}, {"sigma0": [1, 2, 3]}):
        with pytest.raises(cogsim.InputError):
            run.set(**change)
    assert fingerprint(run) == before
    run.set(covariance="full")
    assert run.position.decisions == 0


def test_other_chains_wait_at_the_start_of_the_sweep_on_show():
    run = example(chains=3)
    steps(run, 45)
    assert [chain.position[1:] for chain in run.chains] == [(1, 4), (1, 0), (1, 0)]
    run.back(5)
    assert [chain.position[1:] for chain in run.chains] == [(0, 40), (0, 0), (0, 0)]
    run.sweep(1)
    assert [chain.position[1:] for chain in run.chains] == [(1, 0)] * 3


def test_a_chain_does_not_depend_on_how_many_others_there_are():
    alone, among = example(chains=1), example(chains=3)
    alone.sweep(30)
    among.sweep(30)
    assert alone.chain.checkpoint().same_as(among.chain.checkpoint())
    assert not among.chains[1].checkpoint().same_as(among.chain.checkpoint())


def test_a_forced_choice_is_taken_replayed_and_undone():
    run, free = example(), example()
    run.sweep(5)
    free.sweep(5)
    new = len(free.step().options) - 1
    assert run.step(choose=new).chosen == new != free.decision.chosen
    forced = fingerprint(run)
    run.sweep(2)
    assert run.summary(burn=0).sample.sweeps.tolist() == [6, 7]
    run.back(run.position.decisions - free.position.decisions)
    assert fingerprint(run) == forced
    run.back(1)
    run.step()
    assert_same_run(run, free)
    with pytest.raises(cogsim.InputError, match="choose must be one of 0"):
        run.step(choose=99)
    with pytest.raises(cogsim.InputError, match="has no options to choose from"):
        example("gp").step(choose=0)


def test_a_change_that_removes_the_rest_of_a_sweep_ends_it():
    run = example()
    steps(run, 40)
    run.set(split_merge=0)
    assert run.step().subject == "End the sweep"
    assert run.position[1:] == (1, 0)


@pytest.mark.parametrize("model", ["mixture", "features"])
def test_growing_the_arrays_changes_no_bit(model, monkeypatch):
    def crowded():
        run = example(model)
        run.sweep(1)
        run.set(**{"alpha": 3000} if model == "mixture" else {"alpha": 30, "sigma_y": 0.02})
        run.sweep(3)
        return run

    grown = crowded()
    assert grown.chain.current.state.capacity > markov_chain.MIN_CAPACITY
    monkeypatch.setattr(markov_chain, "MIN_CAPACITY", 256)
    assert_same_run(grown, crowded())


def test_thinning_depends_on_sweep_numbers_alone(monkeypatch):
    monkeypatch.setattr(series, "SERIES_BUDGET", 1)
    monkeypatch.setattr(history, "MAX_CHECKPOINTS", 10)
    whole, pieces = example(), example()
    whole.sweep(200)
    for _ in range(36):
        pieces.sweep(7)
    assert len(pieces.chain.history.checkpoints) == 10
    pieces.chains.go_back_to(100)
    pieces.sweep(100)
    assert_same_run(whole, pieces)
    assert whole.summary().sample.sweeps.tolist() == list(range(104, 201, 4))


def test_cancelling_leaves_a_run_that_can_go_on():
    def cancel_later(task, done, total):
        if done:
            raise progress.Cancelled

    run, untouched = example(), example()
    with progress.watching(cancel_later), pytest.raises(progress.Cancelled):
        run.sweep(200)
    assert 0 < run.position.sweep < 200
    run.sweep(200 - run.position.sweep)
    untouched.sweep(200)
    assert_same_run(run, untouched)


def test_a_summary_is_not_changed_by_later_steps():
    for model, key in (("mixture", "k_posterior"), ("gp", "mean")):
        run, stopped = example(model), example(model)
        for each in (run, stopped):
            each.sweep(10) if model == "mixture" else steps(each, 4)
        early = run.summary()
        run.sweep(10)
        np.testing.assert_array_equal(early[key], stopped.summary()[key])


@pytest.mark.parametrize("call", [lambda r: r.sweep(-1), lambda r: r.back(1.5), lambda r: r.figure("nope")])
def test_bad_arguments_are_input_errors(call):
    with pytest.raises(cogsim.InputError):
        call(example())


def test_a_chain_that_fails_out_of_sight_stops_the_one_that_waits_for_it(monkeypatch):
    run, looks = cogsim.start("mixture", [[0.1], [0.3], [4.0]], chains=2), []
    run.sweep(20_000)
    monkeypatch.setattr(run.chains[1], "run_to", lambda sweep: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        sweep_briefly(run.chains, watch=lambda ahead: looks.append(time.sleep(0.01)) or len(looks) < 500)
    assert len(looks) < 500
    assert [chain.position.sweep for chain in run.chains] == [20_000] * 2


def test_a_summary_taken_while_a_chain_lags_is_not_kept_once_it_has_caught_up():
    run, level = (cogsim.start("mixture", [[0.1], [0.3], [4.0]], chains=2) for _ in range(2))
    run.sweep(10)
    run.chain.run_to(sweep=11)
    assert run.summary().sample.traces["clusters"].shape == (2, 5)
    run.chains[1].run_to(sweep=11)
    level.sweep(11)
    np.testing.assert_array_equal(run.summary().sample.traces["clusters"], level.summary().sample.traces["clusters"])


def test_after_a_change_the_first_look_does_not_wait_for_sweeps_at_the_old_pace():
    run, looks = cogsim.start("mixture", [[0.1], [0.3], [4.0]], chains=1), []
    run.sweep(20_000)
    run.set(split_merge=300)
    sweep_briefly(run.chains, watch=lambda ahead: looks.append(run.position.sweep))
    assert looks == [20_001]


def test_a_parameter_that_only_a_further_relation_needs_is_in_force():
    binary, counts = [[0, 1, 1], [1, 0, 0], [1, 1, 0]], [[0, 4, 2], [3, 0, 0], [1, 7, 0]]
    assert "mean" not in cogsim.start("irm", binary).setup.params_in_effect()
    assert "mean" in cogsim.start("irm", binary, inputs={"relation": counts}).setup.params_in_effect()
