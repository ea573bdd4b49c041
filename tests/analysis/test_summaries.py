"""Summaries of sampled partitions, convergence diagnostics and intervals for means."""

import numpy as np
import pytest
from scipy import stats

from cogsim.analysis.diagnostics import diagnose
from cogsim.analysis.partitions import coassignment, point_estimate
from cogsim.analysis.uncertainty import mean_interval
from tests.models.reference.mixture import partitions


def entropy(*labellings):
    shares = np.unique(np.column_stack(labellings), axis=0, return_counts=True)[1] / len(labellings[0])
    return -shares @ np.log(shares)


def test_the_point_estimate_has_the_least_expected_variation_of_information():
    rng = np.random.default_rng(0)
    draws = np.where(rng.random((30, 6)) < 0.3, rng.integers(0, 4, (30, 6)), [2, 2, 0, 0, 0, 3])
    losses = {p: sum(2 * entropy(p, d) - entropy(p) - entropy(d) for d in draws) for p in partitions(6)}
    assert tuple(point_estimate(draws)) == min(losses, key=losses.get)
    np.testing.assert_allclose(coassignment(draws), (draws[:, :, None] == draws[:, None]).mean(0))


def test_undefined_diagnostics_are_none_and_disagreement_shows():
    noise = np.random.default_rng(0).normal(size=(2, 500))
    assert diagnose(np.ones((2, 500))) == (None, None, [1, 1])
    assert diagnose(np.where(noise > 2, np.nan, noise)) == (None, None, [])
    assert diagnose(noise[:1]).rhat < 1.02 < 1.5 < diagnose(noise[:1] + np.linspace(0, 9, 500)).rhat
    assert 300 < diagnose(noise[:1]).ess < 700
    assert diagnose(noise).rhat < 1.02 < 1.5 < diagnose(noise + np.array([[0], [5]])).rhat
    assert diagnose(np.repeat([[3.0], [4.0]], 500, axis=1)).rhat > 1.5


def test_chains_that_differ_only_by_rounding_agree():
    log_joints = -1617.6 - (np.random.default_rng(0).random((4, 500)) < 0.25)
    rounded_differently = log_joints + np.array([[0], [2e-13], [0], [-5e-13]])
    assert diagnose(rounded_differently)[:2] == pytest.approx(diagnose(log_joints)[:2])


def test_equal_values_have_no_error():
    found = mean_interval(np.array([[0.1, 1], [0.1, 2], [0.1, 6], [np.nan, np.nan]]))
    assert (found.mean.tolist(), found.se[0], found.low[0]) == ([0.1, 3], 0, 0.1)
    np.testing.assert_allclose((found.low[1], found.high[1]), stats.ttest_1samp([1, 2, 6], 0).confidence_interval())
