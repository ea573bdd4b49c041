"""Heated replicas: that they free a stuck chain, can be stepped and turned off, and are saved with the run."""

import math

import numpy as np
import pytest

import cogsim
from cogsim.engine.reporting.methods_paragraph import methods
from cogsim.engine.tempering import EXCHANGE, STAY
from tests.harness.runs import assert_same_run, example_run, fingerprint, run_with_two_modes


def run_at_an_exchange(**settings):
    """Return a run whose next decision is its fifth exchange with a heated replica."""
    run = run_with_two_modes(**settings)
    for _ in range(5):
        assert run.until("exchange")
    run.back()
    return run


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_chain_stays_in_one_of_two_modes_unless_it_is_tempered(seed):
    exact = run_with_two_modes(algorithm="exact")
    exact.sweep()
    errors = {}
    for temperatures in (1, "auto"):
        run = run_with_two_modes(seed=seed, chains=1, temperatures=temperatures)
        run.sweep(10_000)
        errors[temperatures] = np.abs(run.summary(burn=1000)["coassignment"] - exact.summary()["coassignment"]).max()
    assert errors[1] > 0.45 and errors["auto"] < 0.15


def test_a_chain_does_not_depend_on_the_other_chains():
    few, many = run_with_two_modes(chains=1), run_with_two_modes(chains=3)
    few.sweep(200)
    many.sweep(200)
    assert few.chain.checkpoint().same_as(many.chain.checkpoint())


def test_an_exchange_is_one_decision_that_is_explained_and_can_be_taken_back():
    run = run_at_an_exchange()
    assert "exchange with a heated replica" in repr(run)
    before = fingerprint(run)
    decision = run.step()
    assert decision.options == ("stay", "exchange")
    log_fit, chance = decision.table[EXCHANGE]
    coolest_power = math.exp(-run.chain.history.checkpoints[-1].replicas.steps[0])
    assert chance == pytest.approx(min(1, math.exp((1 - coolest_power) * log_fit)))
    run.back()
    assert fingerprint(run) == before


@pytest.mark.parametrize("choice", [STAY, EXCHANGE])
def test_an_exchange_can_be_forced(choice):
    run = example_run("mixture", "three-clouds")
    run.set(temperatures=4)
    assert not run.until("exchange", sweeps=1)
    assert any(run.until("exchange") and 0.01 < run.decision.table[EXCHANGE, 1] < 0.99 for _ in range(50))
    run.back()
    assert run.step(choose=choice).chosen == choice


def test_one_temperature_turns_the_replicas_off_during_a_run_and_more_turn_them_on_again():
    run = run_at_an_exchange()
    assert "parallel tempering" in methods(run)
    sweep = run.position.sweep
    run.set(temperatures=1)
    assert run.position.sweep == sweep and "item" in run.step().subject.lower()
    run.sweep(50)
    assert run.chain.checkpoint().replicas is None and "tempering" not in methods(run)
    run.set(temperatures=3)
    run.sweep(50)
    assert len(run.chain.checkpoint().replicas.latent_states) == 2


def test_a_saved_run_goes_on_with_the_replicas_that_it_had(tmp_path):
    run = run_at_an_exchange()
    run.step()
    run.save(tmp_path / "heated.cogsim")
    opened = cogsim.load(tmp_path / "heated.cogsim")
    for each in (run, opened):
        each.sweep(100)
    assert_same_run(run, opened)
