"""Code that only large data reach: pilot runs, long products, and the fast logs of the inner loops."""

import tracemalloc

import numba
import numpy as np
import pytest

import cogsim
from cogsim.compiled.runtime.fast_logs import log_add, quick_exp, quick_log
from cogsim.models.functions import hyperparameter_learning
from tests.benchmarks.workloads import MIXTURES, adjusted_rand
from tests.harness.cases import long_except
from tests.harness.runs import assert_same_run
from tests.models.reference.mixture import log_block, table


def test_logs_are_added_to_rounding():
    gaps = np.r_[np.linspace(-60, 60, 4001), -np.inf, -800, 800]
    added = numba.vectorize(lambda first, second: log_add(first, second))
    for first in (0.0, -1e4, -np.inf):
        np.testing.assert_allclose(added(first, gaps), np.logaddexp(first, gaps), rtol=1e-15, atol=1e-15)


def test_the_quick_log_and_exp_are_right_to_rounding():
    rng = np.random.default_rng(0)
    x = np.r_[10 ** rng.uniform(-300, 300, 10**5), rng.uniform(0.5, 2, 10**5), 1 + np.arange(257) / 256]
    np.testing.assert_allclose(numba.vectorize(lambda x: quick_log(x))(x), np.log(x), rtol=1e-15, atol=1e-15)
    x = np.r_[0.0, -rng.uniform(0, 40, 10**5), -(10 ** rng.uniform(-20, 0, 1000))]
    np.testing.assert_allclose(numba.vectorize(lambda x: quick_exp(x))(x), np.exp(x), rtol=1e-14)


@pytest.mark.long
@pytest.mark.parametrize("kind", ["categorical", "continuous"])
@pytest.mark.parametrize("gaps", long_except([0, 0.1], 0.1))
def test_a_fit_over_hundreds_of_columns_neither_overflows_nor_drifts(kind, gaps):
    rng, prior = np.random.default_rng(1), {"beta": 0.01, "mu0": 0.0, "kappa0": 0.3, "nu0": 3.0, "sigma0": 0.01}
    cells = rng.permuted(np.tile(np.arange(6.0) % 3, (403, 1)), axis=1)
    noise = rng.random((403, 6))
    if kind == "continuous":
        cells += noise
    cells[:, 1:3][rng.random((403, 2)) < gaps] = np.nan
    data = table(*((kind, column) for column in cells))
    run = cogsim.start("mixture", data, chains=1, **prior)
    for item in range(3):  # one complete item, and the two with missing cells
        before, decision = run.chain.checkpoint().latent_state["assignment"], run.step()
        others = [tuple(i for i in range(len(data)) if i != item and before[i] == k) for k in decision.groups]
        fits = [log_block(data, (*rest, item), **prior) - log_block(data, rest, **prior) for rest in others]
        priors = np.log([len(rest) or 1.0 for rest in others]) - np.log(len(data))
        np.testing.assert_allclose(decision.log_probabilities, priors + fits, rtol=1e-10)


@pytest.mark.parametrize("name", MIXTURES)
def test_chains_find_the_clusters_among_many_items_and_go_back_to_their_start(name):
    data, truth = MIXTURES[name](4000)
    run = cogsim.start("mixture", data)
    run.sweep(20)
    assert adjusted_rand(run.summary()["partition"], truth) > 0.95
    run.back(run.position.decisions)
    assert_same_run(run, cogsim.start("mixture", data))


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
@pytest.mark.parametrize("learnt", [["sigma0"], ["alpha", "beta", "kappa0", "nu0", "sigma0"]])
def test_a_pilot_start_learns_hyperparameters_among_mixed_columns_with_gaps(learnt, covariance):
    data, truth = MIXTURES["2 continuous"](2100)
    data[::50, 0] = np.nan
    mixed = table(("continuous", data[:, 0]), ("continuous", data[:, 1]), ("categorical", truth % 2.0))
    run = cogsim.start("mixture", mixed, chains=1, covariance=covariance, **dict.fromkeys(learnt, "learn"))
    run.sweep(40)
    assert adjusted_rand(run.summary()["partition"], truth) > 0.9
    assert run.summary()["sigma0_factor"] < 0.5


def test_nothing_item_by_item_is_built_unless_it_is_asked_for():
    run = cogsim.start("mixture", MIXTURES["2 continuous"](20_000)[0], chains=1)
    tracemalloc.start()
    try:
        run.sweep(10)
        assert len(run.summary()["partition"]) == 20_000
        assert all(run.figure(view.name).title for view in run.setup.views)
        assert tracemalloc.get_traced_memory()[1] < 20_000**2 / 4
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("frequency", long_except([1, 12, 60], 12))
def test_learning_from_a_sample_first_reaches_the_peak_that_all_the_points_give(frequency, monkeypatch):
    rng = np.random.default_rng(2)
    x = rng.uniform(0, 10, 700)
    data, evidences = np.column_stack([x, np.sin(frequency * x) + 0.3 * rng.standard_normal(700)]), []
    for most in (hyperparameter_learning.MAX_POINTS_WITHOUT_PILOT, len(data)):
        monkeypatch.setattr(hyperparameter_learning, "MAX_POINTS_WITHOUT_PILOT", most)
        run = cogsim.start("gp", data)
        run.sweep()
        evidences.append(run.summary()["log_evidence"])
    assert evidences[0] == pytest.approx(evidences[1], abs=0.05)
