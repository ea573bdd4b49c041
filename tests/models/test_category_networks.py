"""ALCOVE and SUSTAIN."""

import numpy as np
import pandas as pd
import pytest

import cogsim
from tests.harness.runs import finished
from tests.models.reference import category_learners

# Four blocks of Shepard's type IV. The expected values are P(A) on every fourth trial, and the final attention.
ITEMS = (
    "001 111 000 101 100 110 010 011 101 111 110 100 010 000 011 001 "
    "100 001 000 111 110 101 010 001 000 110 011 100 011 111 010 101"
)
X = np.array([list(map(int, item)) for item in ITEMS.split()])
LABELS = np.array(["AB".index(label) for label in "ABABABABBBBAAABAAAABBBAAABBABBAB"])
# These two were computed by slpALCOVE in catlearn 1.1 (Wills et al.), which starts the variant's attention at .33.
CATLEARN_ORIGINAL = (
    [0.50697671, 0.51798969, 0.51505438, 0.54753563, 0.33166594, 0.68105861, 0.65673411, 0.32836687],
    [0.7010080096, 0.676536625, 0.7501264961],
)
CATLEARN_VARIANT = (
    [0.54648006, 0.66286062, 0.5073997, 0.53651403, 0.11591167, 0.7748461, 0.66969656, 0.20842257],
    [0.3219566951, 0.1482218921, 0.5298214128],
)
# This was computed by a separate implementation of the rules in Gureckis's program, NYUCCL/sustain_python.
AUTHORS_RULE = (
    [0.40574503, 0.53432377, 0.56633374, 0.67561424, 0.3172448, 0.42434459, 0.65478386, 0.24179945],
    [3.954464, 2.922953356, 3.791113409],
)
FAST_ALCOVE = {"sensitivity": 5.8219, "determinism": 1.9539, "attention_rate": 0.9856, "weight_rate": 0.0754}


def trials_of(x, labels):
    return pd.DataFrame(x, columns=list("abc")).assign(category=np.array(["A", "B", "C", None])[labels])


def latent_values(run):
    return run.algorithm.latent_values(run.chain.current.state)


@pytest.mark.parametrize(
    ("model", "params", "expected"), [("alcove", FAST_ALCOVE, CATLEARN_ORIGINAL), ("sustain", {}, AUTHORS_RULE)]
)
def test_the_networks_match_other_programs(model, params, expected):
    summary = finished(model, trials_of(X, LABELS), **params).summary()
    np.testing.assert_allclose(summary["responses"]["A"][3::4], expected[0], atol=1e-8)
    np.testing.assert_allclose(summary["attention"], expected[1], atol=1e-8)


def test_the_variant_differs_from_catlearns_only_in_starting_at_a_third():
    params = {"sensitivity": 6.33, "background_noise": 0.011, "attention_rate": 0.409, "weight_rate": 0.179}
    responses, attention = category_learners.alcove_variant(X, LABELS, *params.values(), first_attention=0.33)
    np.testing.assert_allclose(responses[3::4, 0], CATLEARN_VARIANT[0], atol=1e-8)
    np.testing.assert_allclose(attention, CATLEARN_VARIANT[1], atol=1e-8)

    responses, attention = category_learners.alcove_variant(X, LABELS, *params.values(), first_attention=1 / 3)
    summary = finished("alcove", trials_of(X, LABELS), variant="nosofsky", **params).summary()
    np.testing.assert_allclose(summary["responses"]["A"], responses[:, 0])
    np.testing.assert_allclose(summary["attention"], attention)


def test_sustain_follows_its_equations_with_three_levels_and_three_unreliable_labels():
    rng = np.random.default_rng(1)
    codes = rng.integers(3, size=(120, 3))
    labels = np.where(rng.random(120) < 0.8, codes[:, 0], rng.integers(3, size=120))
    params = {"attentional_focus": 2.5, "cluster_competition": 4.0, "determinism": 6.0, "learning_rate": 0.2}
    summary = finished("sustain", trials_of(np.array(list("xyz"))[codes], labels), **params).summary()
    responses, tunings, clusters = category_learners.sustain(codes, labels, *params.values())
    np.testing.assert_allclose(summary["responses"]["C"], responses[:, 2])
    np.testing.assert_allclose(summary["attention"], tunings)
    assert summary["clusters"] == clusters


def test_alcove_puts_any_two_levels_one_apart():
    trials = pd.DataFrame({"coat": ["fur", "skin", "scales", "fur"], "category": list("ABBA")})
    second = finished("alcove", trials, sensitivity=1.5, weight_rate=0.1).summary()["responses"]["A"][1]
    output = 0.1 * (2 * np.exp(-1.5) + np.exp(-3))  # through the nodes for fur and skin, and that for scales
    assert second == pytest.approx(1 / (1 + np.exp(-2 * 2 * output)))


@pytest.mark.parametrize(("model", "params"), [("alcove", FAST_ALCOVE), ("sustain", {})])
def test_the_units_of_a_continuous_feature_do_not_matter(model, params):
    binary, measured = (finished(model, trials_of(x, LABELS), **params) for x in (X, X * [400, 0.01, 2] + 7.5))
    np.testing.assert_allclose(measured.summary()["responses"]["A"], binary.summary()["responses"]["A"])


def test_alcove_can_take_coordinates_as_they_are():
    doubled = finished("alcove", trials_of(2.0 * X, LABELS), scaling="none", sensitivity=2)
    binary = finished("alcove", trials_of(X, LABELS), sensitivity=4)
    np.testing.assert_allclose(doubled.summary()["responses"]["A"], binary.summary()["responses"]["A"])


@pytest.mark.parametrize(("model", "params"), [("alcove", FAST_ALCOVE), ("sustain", {})])
def test_trials_without_labels_change_nothing_even_if_their_stimuli_are_new(model, params):
    is_training = X.sum(1) < 3
    with_tests = finished(model, trials_of(X, np.where(is_training, LABELS, -1)), **params).summary()
    without = finished(model, trials_of(X[is_training], LABELS[is_training]), **params).summary()
    np.testing.assert_allclose(with_tests["responses"]["A"][is_training], without["responses"]["A"])


def test_sustain_leaves_out_a_feature_that_is_always_missing():
    trials = trials_of(X, LABELS)
    with_gaps = pd.concat([trials.assign(c=np.nan), trials.assign(category=None)], ignore_index=True)
    found = finished("sustain", with_gaps).summary()["responses"]["A"]
    without = finished("sustain", with_gaps.drop(columns="c")).summary()["responses"]["A"]
    np.testing.assert_allclose(found, without)


def test_a_missing_cell_adds_nothing_to_alcoves_distance():
    trials = pd.DataFrame({"a": [0, 1, 0], "b": [0, 1, np.nan], "category": ["A", None, "B"]})
    outputs = latent_values(finished("alcove", trials, sensitivity=2, weight_rate=0.1))["output: A"]
    np.testing.assert_allclose(outputs, [0, 0.1 * (np.exp(-2) + np.exp(-1)), 0.2])


@pytest.mark.parametrize(("threshold", "clusters"), [(0.36, 1), (0.37, 2)])
def test_without_a_label_sustain_recruits_if_the_activation_is_below_the_threshold(threshold, clusters):
    """The second item differs from the first on every feature, so its activation is exp(−1), or 0.368."""
    trials = trials_of([[0, 0, 0], [1, 1, 1], [0, 0, 0], [1, 1, 1]], [-1, -1, 0, 1])
    run = finished("sustain", trials, unlabelled="learn", threshold=threshold, learning_rate=0)
    latent = latent_values(run)
    assert latent["winner_activation"][1] == pytest.approx(np.exp(-1))
    assert latent["clusters"].tolist() == [0, 1, clusters, clusters]  # a cluster takes the first label that it meets
    assert run.summary()["clusters"] == 2


@pytest.mark.parametrize(("model", "params"), [("alcove", FAST_ALCOVE), ("sustain", {})])
def test_latent_attention_is_from_before_each_trials_feedback(model, params):
    run = cogsim.start(model, trials_of(X, LABELS), **params)
    for _ in range(10):
        run.step()
    after_ten = run.summary()["attention"]
    run.sweep()
    latent = latent_values(run)
    assert [latent[f"attention: {name}"][10] for name in "abc"] == after_ten.tolist()
    assert {len(values) for values in latent.values()} == {len(X)}


def test_sustain_explains_each_recruitment_and_draws_the_clusters():
    run = cogsim.start("sustain", trials_of(X, LABELS))
    outcomes = [run.step().outcome for _ in X]
    assert ["is recruited" in outcome for outcome in outcomes] == latent_values(run)[
        "recruited_after_feedback"
    ].tolist()
    assert "The item is in B, but that cluster stands for A, so cluster 2 is recruited" in outcomes[1]
    assert run.figure("clusters").marks[0].values.shape == (7, 3)


def test_outputs_that_swing_far_past_their_targets_are_refused_before_they_overflow():
    """With every node fully active, each correction multiplies the error by 1 − 8 × the weight rate."""
    settings = {"sensitivity": 1e-9, "attention_rate": 0}
    alternating = trials_of(np.array(list(np.ndindex(2, 2, 2))), np.arange(8) % 2)
    finished("alcove", alternating, weight_rate=0.15, **settings)
    with pytest.raises(cogsim.InputError, match="swing far past"):
        finished("alcove", alternating, weight_rate=0.3, **settings)


def test_unstable_rates_are_refused_and_leave_the_run_as_it_was():
    run = cogsim.start("alcove", trials_of(X, LABELS), sensitivity=0.1, attention_rate=0)
    run.step()
    with pytest.raises(cogsim.InputError, match=r"unstable .* Lower weight_rate"):
        run.set(weight_rate=5)
    assert run.step() and run.setup.params.weight_rate == 0.03

    predictor = run.algorithm.trial_predictor()
    values = predictor.values
    values[predictor.places_of("weight_rate")] = 5
    predictions = np.zeros((1, len(X), 2))
    predictor.predict(values[None], predictions)
    assert np.isnan(predictions).all()
