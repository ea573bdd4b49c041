"""The particle filter, further modalities, test rows, the Ising prior and shifted features, against exact answers."""

import math
from itertools import combinations_with_replacement, product

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp, softmax

import cogsim
from cogsim.data.table import from_images
from cogsim.models.features.geometry import PlacementGeometry
from cogsim.models.features.gibbs import GibbsFeatures
from cogsim.parts import ising_prior
from tests.harness.enumeration import assert_samples_from
from tests.models.test_features import BINARY, GAUSSIAN, GREY, NOISY_OR, log_gaussian, log_joints, log_noisy_or, sampled

RATES = {name: value for name, value in NOISY_OR.items() if name != "alpha"}
both_likelihoods = pytest.mark.parametrize(
    ("x", "params"), [(GREY, GAUSSIAN), (BINARY, NOISY_OR)], ids=["grey", "binary"]
)


def as_matrix(columns, items=3):
    return np.reshape(columns, (-1, items)).T


def assert_particles_match(summary, joints):
    chances, matrices = softmax(list(joints.values())), list(map(as_matrix, joints))
    counts = np.bincount(list(map(len, joints)), chances)
    np.testing.assert_allclose(summary["k_posterior"][:5], counts[:5], atol=0.015)
    shared = np.tensordot(chances, [z @ z.T for z in matrices], 1)
    np.testing.assert_allclose(summary["shared_features"], shared, atol=0.04)
    assert summary["log_evidence"] == pytest.approx(logsumexp(list(joints.values())), abs=0.03)


@pytest.mark.parametrize(("x", "params"), [pytest.param(GREY, GAUSSIAN, marks=pytest.mark.long), (BINARY, NOISY_OR)])
def test_particles_match_enumeration(x, params):
    run = cogsim.start("features", x, algorithm="particle", particles=20_000, **params)
    run.sweep()
    assert_particles_match(run.summary(), log_joints(x, max_features=7, **params))


@pytest.mark.long
def test_several_modalities_match_enumeration():
    grey, binary, params = GREY[::-1, :2], BINARY[::-1, 1:], GAUSSIAN | RATES | {"likelihood": "linear-gaussian"}
    joints = {
        columns: log
        + log_gaussian(as_matrix(columns), grey, 0.6, 1.1)
        + sum(log_noisy_or(as_matrix(columns), each, **RATES) for each in (BINARY, binary))
        for columns, log in log_joints(GREY, **GAUSSIAN).items()
    }
    inputs = {"modality": [BINARY, grey, binary]}
    assert_samples_from(sampled(GREY, inputs=inputs, **params)[0], joints)
    run = cogsim.start("features", GREY, inputs=inputs, algorithm="particle", particles=500_000, **params)
    run.sweep()
    assert_particles_match(run.summary(), joints)


def test_each_modality_learns_its_own_noise_and_rows_are_matched_by_name(tmp_path):
    rng = np.random.default_rng(0)
    z = rng.random((30, 2)) < 0.5
    for name, noise, rows in (("seen", 0.1, range(30)), ("felt", 0.5, range(28, -1, -1))):
        cells = z @ np.kron(np.eye(2), np.full(6, 2)) + rng.normal(0, noise, (30, 12))
        lines = [f"id,{','.join('abcdefghijkl')}", *(f"o{row},{','.join(map(str, cells[row]))}" for row in rows)]
        (tmp_path / f"{name}.csv").write_text("\n".join(lines))
    run = cogsim.start("features", tmp_path / "seen.csv", inputs={"modality": tmp_path / "felt.csv"})
    run.sweep(100)
    assert (run.summary()["sigma_x"], run.summary()["modality_sigma_x"]) == pytest.approx((0.1, 0.5), rel=0.15)
    np.testing.assert_allclose(run.summary()["modality_reconstruction"], np.repeat(2 * z, 6, axis=1), atol=0.7)
    with pytest.raises(cogsim.InputError, match="has 3 rows"):
        cogsim.start("features", tmp_path / "seen.csv", inputs={"modality": GREY})


def log_two_rows(x, alpha, log_fit, max_features=6):
    """The log joint of two rows `x` with each Z of up to `max_features` features, under the IBP, by Z's columns."""
    logs = []
    for count in range(max_features + 1):
        for columns in combinations_with_replacement([(0, 1), (1, 0), (1, 1)], count):
            copies = sum(math.lgamma(columns.count(each) + 1) for each in set(columns))
            logs.append(
                (columns, count * math.log(alpha / 2) - 1.5 * alpha - copies + log_fit(as_matrix(columns, 2), x))
            )
    return dict(logs)


@pytest.mark.long
@both_likelihoods
def test_the_probability_of_a_test_row_is_a_ratio_of_evidences(x, params):
    rest = {name: value for name, value in params.items() if name != "alpha"}
    two = log_two_rows(x[:2], 0.6, lambda z, x: (log_noisy_or if "leak" in rest else log_gaussian)(z, x, **rest))
    exact = logsumexp(list(log_joints(x, max_features=7, **params).values())) - logsumexp(list(two.values()))
    run = cogsim.start("features", x[:2], inputs={"test": x[2:]}, **params)
    run.sweep(2000)
    assert run.summary()["log_predictive"][0] == pytest.approx(exact, abs=0.06)


def ising_weights(height, width, phi, proximity):
    pictures = np.array(list(product((0, 1), repeat=height * width)))
    edges = sum(np.abs(np.diff(pictures.reshape(-1, height, width), axis=axis)).sum((1, 2)) for axis in (1, 2))
    return pictures, np.where(pictures, phi, 1 - phi).prod(1) * np.exp(-proximity * edges)


def test_the_ising_normaliser_is_the_sum_over_images_and_extends_to_wide_ones(monkeypatch):
    for shape in ((3, 4), (4, 3), (1, 5)):
        assert ising_prior.log_normaliser(*shape, 0.3, 0.9) == pytest.approx(
            np.log(ising_weights(*shape, 0.3, 0.9)[1].sum())
        )
    wide = ising_prior.log_normaliser(16, 17, 0.3, 0.9)
    monkeypatch.setattr(ising_prior, "MAX_EXACT_WIDTH", 16)
    assert ising_prior.log_normaliser.__wrapped__(16, 17, 0.3, 0.9) == pytest.approx(wide, abs=1e-5)


def log_over_pictures(z, x, pictures, weights):
    """The noisy-OR log P(x | z), summed over how each feature looks.

    `pictures` is kinds × items × pixels: each way that a feature can look in each item. `weights` is their prior.
    """
    off, prior = np.full((1, *x.shape), 1 - RATES["leak"]), np.ones(1)
    for column in z.T:
        off = (off[:, None] * (1 - RATES["efficacy"]) ** (pictures * column[:, None])).reshape(-1, *x.shape)
        prior = np.outer(prior, weights / weights.sum()).ravel()
    return np.log(prior @ np.where(x == 1, 1 - off, off).prod((1, 2)))


def columns_sampled(run, sweeps):
    run.sweep(sweeps + 100)
    draws = run.summary(burn=100).sample.draws["ownership"].transpose(0, 1, 3, 2).tolist()
    return [[tuple(sorted(tuple(c) for c in z if any(c))) for z in chain] for chain in draws]


def test_the_ising_prior_matches_enumeration():
    x, (pictures, weights) = np.array([[1, 1, 1, 0], [1, 1, 0, 1.0]]), ising_weights(2, 2, 0.35, 1.2)
    exact = log_two_rows(x, 0.3, lambda z, x: log_over_pictures(z, x, pictures[:, None], weights), max_features=4)
    images = from_images(x.reshape(2, 2, 2))
    run = cogsim.start("features", images, chains=2, alpha=0.3, proximity=1.2, temperatures=1, **RATES)
    assert_samples_from(columns_sampled(run, 15_000), exact)


def shifted_pictures(items):
    """Every mask of 1 × 2 pixels, at every combination of shifts in the items, and the prior weight of each."""
    masks = [np.array(mask) for mask in product((0, 1), repeat=2)]
    kinds = [(mask, shifts) for mask in masks for shifts in product((0, 1), repeat=items)]
    weights = np.array([np.where(mask, 0.35, 0.65).prod() for mask, _ in kinds])
    return np.array([[np.roll(mask, shift) for shift in shifts] for mask, shifts in kinds]), weights


def test_shifted_features_and_their_test_rows_match_enumeration():
    x, (pictures, weights) = np.array([[1, 0], [0, 1.0]]), shifted_pictures(2)
    exact = log_two_rows(x, 0.3, lambda z, x: log_over_pictures(z, x, pictures, weights), max_features=4)
    run = cogsim.start("transformed-features", x[:, None], chains=2, alpha=0.3, split_merge=2, **RATES)
    assert_samples_from(columns_sampled(run, 15_000), exact)
    every_image = np.array(list(product((0, 1.0), repeat=2)))[:, None]
    run = cogsim.start("transformed-features", x[:, None], inputs={"test": every_image}, alpha=0.3, **RATES)
    run.sweep(100)
    chances = np.exp(run.summary()["log_predictive"])
    assert chances.sum() == pytest.approx(1) and chances[1] == pytest.approx(chances[2])


def test_centring_a_picture_leaves_it_where_it_was_in_every_image():
    geometry, picture = PlacementGeometry.for_images((5, 5), True, True, 2), np.arange(25).reshape(5, 5)
    unscaled = np.arange(100)
    rolled = geometry.place(
        np.roll(picture, (1, 2), (0, 1)).ravel(), geometry.placements_after_roll(unscaled, (1, 2), (5, 5))
    )
    np.testing.assert_array_equal(rolled, geometry.place(picture.ravel(), unscaled))


@pytest.mark.parametrize(
    ("model", "data", "params", "words"),
    [
        ("features", BINARY[None], {"likelihood": "noisy-or", "proximity": 1, "phi": "learn"}, "phi must be held"),
        ("features", BINARY[None], {"likelihood": "noisy-or", "proximity": 1, "algorithm": "particle"}, "no Ising"),
        ("transformed-features", BINARY, {}, "grey or binary images"),
        ("transformed-features", BINARY[None], {"turns": "quarter"}, "square images"),
        ("feature-rules", BINARY, {}, "needs a label with two levels"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(model, data, params, words):
    with pytest.raises(cogsim.InputError, match=words):
        cogsim.start(model, data, **params)


def test_a_label_is_never_a_pixel_and_repeated_names_are_not_paired_by_place():
    frame = pd.DataFrame(np.eye(3), columns=list("abc"), index=["cup", "cup", "box"]).assign(label=[0, 0, 1])
    felt = pd.DataFrame({"weight": [9.5, 1.5]}, index=["box", "cup"])
    plain = cogsim.start("features", frame, inputs={"modality": felt}).algorithm
    assert isinstance(plain, GibbsFeatures)
    assert plain.data.column_names == tuple("abc") and "The label 'label' is not used." in plain.notes
    assert plain.modalities.by_key["modality"].cells.ravel().tolist() == [1.5, 1.5, 9.5]
    assert cogsim.start("category-features", frame).algorithm.labels.tolist() == [0, 0, 1]
    with pytest.raises(cogsim.InputError, match="are called 'cup'"):
        cogsim.start("features", frame, inputs={"modality": felt.iloc[[0, 1, 1]]})


def test_a_modality_keeps_its_likelihood_in_the_pilot_on_half_the_rows():
    counts = np.where(np.arange(40) == 0, 2, np.arange(40) % 2)
    run = cogsim.start("features", np.eye(40, 3), chains=8, likelihood="noisy-or", inputs={"modality": counts})
    run.sweep(2)
    assert "modality_sigma_x" in run.summary()
