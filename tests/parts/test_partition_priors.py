"""The interface of a prior over partitions allows what the CRP alone would not show."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

import cogsim
from cogsim.compiled.priors import partition
from cogsim.models.clusters import gibbs, sequential
from cogsim.parts.partition_priors import ChineseRestaurantProcess, StickyProcess, concentration
from tests.harness.enumeration import assert_samples_from
from tests.harness.runs import finished
from tests.models.reference.mixture import log_joints, relabelled, table
from tests.parts.finite_mixtures import DeclaredFiniteMixtures, finite_mixtures, log_crp_probability, log_ratio_to_crp  # noqa: F401

POINTS = [-1.3, 0.2, 1.9, 2.4, -0.4]
PARAMS = {"alpha": 0.8, "mu0": 0.5, "kappa0": 0.1, "nu0": 4.0, "sigma0": 0.9}
ALPHA = concentration("alpha", "α", 0.8)


def joints_under_finite_mixtures(points):
    under_crp = log_joints(table(("continuous", points)), **PARAMS)
    return {each: log_joint + log_ratio_to_crp(each, PARAMS["alpha"]) for each, log_joint in under_crp.items()}


def k_posterior_of(joints):
    return np.bincount([len(set(each)) for each in joints], softmax(list(joints.values())))


def test_the_crps_closed_forms_are_the_products_of_its_weights():
    prior = ChineseRestaurantProcess(ALPHA).compiled_alone()
    for each in log_joints(table(("continuous", POINTS)), **PARAMS):
        expected = log_crp_probability(each, 0.8)
        assert partition.log_probability(prior, np.bincount(each)) == pytest.approx(expected)
    split, merged = log_crp_probability([0, 0, 1, 1, 1], 0.8), log_crp_probability([0] * 5, 0.8)
    assert prior.log_split_odds(2, 3, 5, 1) == pytest.approx(split - merged)
    before, after = log_crp_probability([0, 0, 1], 0.8), log_crp_probability([0, 0, 1, 0, 0], 0.8)
    assert prior.log_predictive_block(2, 3, 2) == pytest.approx(after - before)


def test_a_prior_that_is_not_exchangeable_sees_the_order_and_works_only_with_algorithms_that_keep_it():
    sticky = StickyProcess(ALPHA, 2.0)
    prior = sticky.compiled_for_items_in_order()
    assert prior.weight_in_order(2, 0, np.array([1, 0, 0]), 3) == 4
    assert prior.weight_in_order(2, 0, np.array([0, 0, 1]), 3) == 2
    assert prior.total_weight(3, 2) == pytest.approx(3 + 0.8 + 2)
    suited = [each for each in ("gibbs", "exact", "local-map", "particle") if sticky.works_with(each)]
    assert suited == ["local-map", "particle"]


@pytest.mark.samplers
@pytest.mark.usefixtures("finite_mixtures")
def test_the_mixtures_algorithms_are_right_under_a_prior_whose_weights_depend_on_the_numbers_of_items_and_clusters():
    data, joints = table(("continuous", POINTS)), joints_under_finite_mixtures(POINTS)
    under_crp = log_joints(data, **PARAMS)
    assert np.abs(k_posterior_of(joints) - k_posterior_of(under_crp)).max() > 0.2
    log_evidence = logsumexp(list(joints.values()))
    log_predictive = logsumexp(list(joints_under_finite_mixtures([*POINTS, 1.0]).values())) - log_evidence
    inputs = {"test": table(("continuous", [1.0]))}

    exact = finished("mixture", data, algorithm="exact", inputs=inputs, **PARAMS).summary()
    np.testing.assert_allclose(exact["k_posterior"], k_posterior_of(joints), atol=1e-10)
    assert (exact["log_evidence"], exact["log_predictive"][0]) == pytest.approx((log_evidence, log_predictive))

    filtered = finished("mixture", data, algorithm="particle", particles=20_000, **PARAMS).summary()
    assert filtered["log_evidence"] == pytest.approx(log_evidence, abs=0.02)

    run = cogsim.start("mixture", data, chains=2, split_merge=5, inputs=inputs, **PARAMS)
    run.sweep(15_100)
    summary = run.summary(burn=100)
    assert_samples_from([list(map(relabelled, chain.tolist())) for chain in summary.sample.draws["assignment"]], joints)
    assert summary["log_predictive"][0] == pytest.approx(log_predictive, abs=0.02)


def test_the_mixture_predicts_and_draws_under_a_prior_that_is_not_exchangeable_but_refuses_gibbs(monkeypatch):
    for module in (gibbs, sequential):
        monkeypatch.setattr(module, "prior_of", lambda params: StickyProcess(ALPHA, 2.0))
    data, inputs = table(("continuous", POINTS[:1])), {"test": table(("continuous", [1.0]))}
    run = finished("mixture", data, algorithm="local-map", inputs=inputs, **PARAMS)
    assert run.figure("clusters").marks

    # With one item so far, the next joins it with the weight 1 + 2, against 0.8. The CRP has 1 against 0.8.
    joints = log_joints(table(("continuous", [POINTS[0], 1.0])), **PARAMS)
    reweighted = [joints[0, 0] + np.log(3 * 1.8 / 3.8), joints[0, 1] + np.log(1.8 / 3.8)]
    expected = logsumexp(reweighted) - log_joints(data, **PARAMS)[0,]
    assert run.summary()["log_predictive"][0] == pytest.approx(expected)
    with pytest.raises(cogsim.InputError, match="order of the items matters"):
        cogsim.start("mixture", data, **PARAMS).step()


@pytest.mark.usefixtures("finite_mixtures")
def test_exact_refuses_to_learn_a_hyperparameter_that_it_cannot_integrate_out():
    with pytest.raises(cogsim.InputError, match="cannot learn"):
        DeclaredFiniteMixtures(concentration("alpha", "α", "learn")).log_count_factors(5)
