"""The Gibbs sampler of `features`, checked against the exact posterior over every small Z and on planted parts."""

import math
from collections import Counter
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from scipy.special import betaln, logsumexp, softmax

import cogsim
from tests.harness.cases import long_except
from tests.harness.enumeration import assert_samples_from
from tests.harness.runs import finished
from tests.models.reference.mixture import by_quadrature

GREY = np.array([[1.4, 1.1, np.nan, 0.1], [0.2, 2.3, 1.9, np.nan], [-0.3, 1.2, 1.6, 0.2]])
BINARY = np.array([[1, 1, 0, np.nan, 0], [1, 1, 1, 1, 0], [0, np.nan, 1, 1, 0]])
GAUSSIAN = {"alpha": 0.6, "sigma_x": 0.6, "sigma_y": 1.1}
NOISY_OR = {"alpha": 0.6, "likelihood": "noisy-or", "efficacy": 0.8, "leak": 0.1, "phi": 0.35}
HISTORIES = list(product((0, 1), repeat=3))[1:]


def log_ibp(columns, alpha, beta=1.0):
    """The IBP's log P(Z), for a Z of three rows that is given as a tuple of its columns."""
    total = len(columns) * math.log(alpha * beta) - alpha * sum(beta / (beta + earlier) for earlier in range(3))
    total -= sum(math.lgamma(copies + 1) for copies in Counter(columns).values())
    return total + sum(betaln(sum(c), 3 - sum(c) + beta) for c in columns)


def log_gaussian(z, x, sigma_x, sigma_y):
    covariance, total = sigma_y**2 * z @ z.T + sigma_x**2 * np.eye(len(z)), 0.0
    for pixel, seen in zip(x.T, ~np.isnan(x.T), strict=True):
        part = covariance[np.ix_(seen, seen)]
        total -= (np.linalg.slogdet(2 * np.pi * part)[1] + pixel[seen] @ np.linalg.solve(part, pixel[seen])) / 2
    return total


def log_noisy_or(z, x, efficacy, leak, phi, likelihood):
    patterns = np.arange(2 ** z.shape[1])[:, None] >> np.arange(z.shape[1]) & 1
    off = ((1 - leak) * (1 - efficacy) ** (patterns @ z.T))[:, :, None]
    fits = np.where(np.isnan(x), 1.0, np.where(x == 1, 1 - off, off)).prod(1)
    return np.log(np.where(patterns, phi, 1 - phi).prod(1) @ fits).sum()


def log_joints(x, alpha, max_features=8, beta=1.0, **params):
    """The log joint of every Z that has three rows and up to `max_features` features. More are negligible here."""
    log_fit = log_noisy_or if "likelihood" in params else log_gaussian
    return {
        columns: log_ibp(columns, alpha, beta) + log_fit(np.reshape(columns, (-1, 3)).T, x, **params)
        for count in range(max_features + 1)
        for columns in combinations_with_replacement(HISTORIES, count)
    }


def sampled(x, sweeps=25_000, chains=2, **params):
    """Run the sampler, untempered. Return each chain's draws of Z, as sorted tuples of columns, and the summary."""
    run = cogsim.start("features", x, chains=chains, temperatures=1, **params)
    run.sweep(sweeps + 100)
    summary = run.summary(burn=100)
    draws = summary.sample.draws["ownership"].transpose(0, 1, 3, 2).tolist()
    return [[tuple(sorted(tuple(c) for c in z if any(c))) for z in chain] for chain in draws], summary


@pytest.mark.parametrize("split_merge", long_except([0, 40], 0))
@pytest.mark.parametrize(("x", "params"), [(GREY, GAUSSIAN), (BINARY, NOISY_OR)], ids=["linear-gaussian", "noisy-or"])
def test_gibbs_samples_the_enumerated_posterior(x, params, split_merge):
    assert_samples_from(sampled(x, split_merge=split_merge, residual_moves=0, **params)[0], log_joints(x, **params))


@pytest.mark.parametrize("params", long_except({"grey": GAUSSIAN, "binary": NOISY_OR}, "grey"))
def test_the_two_parameter_ibp_is_right_under_both_algorithms(params):
    x = GREY if params is GAUSSIAN else BINARY
    exact = log_joints(x, beta=4.0, **params)
    chains, summary = sampled(x, beta=4.0, **params)
    assert_samples_from(chains, exact)
    if params is GAUSSIAN:  # under noisy-OR, the log joint has the features' images in it too
        assert summary.sample.traces["log_joint"][0, -1] == pytest.approx(exact[chains[0][-1]])
    filtered = finished("features", x, algorithm="particle", particles=4000, beta=4.0, **params).summary()
    of_one_parameter = logsumexp(list(log_joints(x, **params).values()))
    assert filtered["log_evidence"] == pytest.approx(logsumexp(list(exact.values())), abs=0.06)
    assert filtered["log_evidence"] != pytest.approx(of_one_parameter, abs=0.12)


@pytest.mark.long
def test_the_ibps_concentration_is_learnt():
    logs = np.linspace(-7, 3, 21)
    exact, mean = by_quadrature(lambda beta: log_joints(GREY, beta=beta, **GAUSSIAN), np.exp(logs), logs - np.exp(logs))
    chains, summary = sampled(GREY, beta="learn", **GAUSSIAN)
    assert_samples_from(chains, exact)
    assert summary["beta"] == pytest.approx(mean, rel=0.04)


def test_moves_from_residuals_keep_the_enumerated_posterior():
    assert_samples_from(sampled(GREY, split_merge=0, residual_moves=1, **GAUSSIAN)[0], log_joints(GREY, **GAUSSIAN))


@pytest.mark.long
def test_low_noise_stays_exact_where_rank_one_updates_would_not():
    x, params = np.array([[1.0], [np.nan], [2.2]]), {"alpha": 0.6, "sigma_x": 1e-4, "sigma_y": 1.0}
    assert_samples_from(sampled(x, **params)[0], log_joints(x, **params))


@pytest.mark.long
@pytest.mark.parametrize(("name", "spread"), [("sigma_x", 2.0), ("sigma_y", 1.0)])
def test_a_learnt_sigma_matches_quadrature(name, spread):
    units, size = np.linspace(-3.4, 3.4, 35), np.sqrt(np.nanmean(GREY**2))
    values = size * np.exp(spread * units)
    joints, mean = by_quadrature(lambda v: log_joints(GREY, **GAUSSIAN | {name: v}), values, -(units**2) / 2)
    chains, summary = sampled(GREY, 60_000, 4, **GAUSSIAN | {name: "learn"})
    assert_samples_from(chains, joints)
    assert summary[name] == pytest.approx(mean, rel=0.02)


@pytest.mark.long
def test_summaries_match_enumeration():
    joints = log_joints(GREY, **GAUSSIAN)
    chances, matrices = softmax(list(joints.values())), [np.reshape(columns, (-1, 3)).T for columns in joints]
    shared = np.array([z @ z.T for z in matrices])
    rebuilt = np.zeros(GREY.shape)
    for pixel, seen in enumerate(~np.isnan(GREY.T)):
        signal = GAUSSIAN["sigma_y"] ** 2 * shared[:, :, seen]
        weights = np.linalg.solve(signal[:, seen] + GAUSSIAN["sigma_x"] ** 2 * np.eye(seen.sum()), GREY[seen, pixel])
        rebuilt[:, pixel] = np.einsum("s,sij,sj->i", chances, signal, weights)
    (chain, _), summary = sampled(GREY, **GAUSSIAN)
    np.testing.assert_allclose(summary["shared_features"], np.tensordot(chances, shared, 1), atol=0.03)
    np.testing.assert_allclose(summary["reconstruction"], rebuilt, atol=0.02)
    assert tuple(sorted(map(tuple, summary["ownership"].T.tolist()))) == max(joints, key=joints.get)
    np.testing.assert_allclose(summary.sample.traces["log_joint"][0, :50], [joints[z] for z in chain[:50]])


@pytest.mark.parametrize("likelihood", ["linear-gaussian", pytest.param("noisy-or", marks=pytest.mark.long)])
def test_with_nothing_observed_the_answer_is_the_prior_and_features_are_not_capped(likelihood):
    run = cogsim.start("features", np.full((4, 3), np.nan), chains=2, likelihood=likelihood)
    run.sweep(2)
    run.set(alpha=40)
    run.sweep(1500)
    assert run.summary().sample.traces["features"].mean() == pytest.approx(40 * (1 + 1 / 2 + 1 / 3 + 1 / 4), rel=0.03)


@pytest.mark.parametrize("items", [30, 200])
@pytest.mark.parametrize("shade", [lambda x: x + 5, lambda x: 1 - x], ids=["raised", "dark on light"])
def test_parts_are_found_on_a_background(shade, items):
    rng, parts = np.random.default_rng(0), np.kron(np.eye(3, 5), np.ones(6))
    run = cogsim.start("features", shade((rng.random((items, 3)) < 0.4) @ parts + rng.normal(0, 0.15, (items, 30))))
    run.sweep(100)
    assert len(run.summary()["images"]) == 4
    assert np.abs(np.corrcoef(parts, run.summary()["images"])[:3, 3:]).max(1).min() > 0.95


def test_noisy_or_names_a_grey_cell():
    with pytest.raises(cogsim.InputError, match=r"row 1 of column 'column 1' holds 1\.4"):
        cogsim.start("features", GREY, likelihood="noisy-or")


@pytest.mark.long
@pytest.mark.parametrize(("chains", "sweeps"), [(1, 100), (4, 1000)])
def test_the_planted_blocks_are_found_in_nine_of_ten_seeds(real_data, chains, sweeps):
    data, planted = (cogsim.read(real_data / "images" / name) for name in ("blocks.csv", "blocks_features.csv"))
    found = 0
    for seed in range(1, 11):
        run = cogsim.start("features", data, seed=seed, chains=chains)
        run.sweep(sweeps)
        images = run.summary()["images"]
        found += len(images) <= 5 and np.corrcoef(planted.values, images)[:4, 4:].max(1).min() > 0.95
    assert found >= 9
