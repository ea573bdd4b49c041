"""The associative models' compiled predictors and latent values, against runs and against plain NumPy."""

import numpy as np
import pandas
import pytest

import cogsim
from cogsim.data.domains.notations import NOTATIONS
from tests.harness.runs import finished

RANDOM = np.random.default_rng(1)
CUES = RANDOM.integers(3, size=(60, 3)) / 2
OUTCOMES = np.where(RANDOM.random(60) < 0.15, np.nan, RANDOM.random(60))
GROUPS = RANDOM.choice(["one", "two", "three"], 60)  # their trials are interleaved
TRIALS = cogsim.read(
    pandas.DataFrame(CUES, columns=list("ABC")).assign(group=GROUPS, outcome=OUTCOMES),
    columns=dict.fromkeys("ABC", "stimulus"),
)


def rescorla_wagner(cues, outcomes, rate, extinction_rate=None, initial_weight=0):
    weights = np.full(3, initial_weight)
    for x, y in zip(cues, outcomes, strict=True):
        own_rate = extinction_rate if extinction_rate is not None and y < weights @ x else rate
        gain = np.zeros(3) if np.isnan(y) else own_rate * x
        yield {"weight": weights, "gain": gain}
        weights = weights + gain * np.nan_to_num(y - weights @ x)


def kalman(cues, outcomes, prior_variance, noise_variance, diffusion, initial_weight):
    weights, covariance = np.full(3, initial_weight), prior_variance * np.eye(3)
    for x, y in zip(cues, outcomes, strict=True):
        gain = np.zeros(3) if np.isnan(y) else covariance @ x / (x @ covariance @ x + noise_variance)
        yield {"weight": weights, "gain": gain, "weight_sd": np.sqrt(np.diag(covariance))}
        weights = weights + gain * np.nan_to_num(y - weights @ x)
        covariance = covariance - np.outer(gain, x @ covariance) + diffusion * np.eye(3)


def mackintosh(cues, outcomes, rate, attention_rate, associability, initial_weight, outcome_scale):
    weights, attention = np.full(3, initial_weight), np.full(3, associability)
    for x, y in zip(cues, outcomes, strict=True):
        yield {"weight": weights, "gain": rate * attention * x * ~np.isnan(y), "associability": attention}
        if not np.isnan(y):
            own = weights * x
            advantage = (abs(y - (own.sum() - own)) - abs(y - own)) / outcome_scale
            weights = weights + rate * attention * x * (y - own)
            attention = np.clip(attention + (x != 0) * attention_rate * advantage, 0.1, 1)


def pearce_hall(cues, outcomes, rate, attention_rate, associability, initial_weight, outcome_scale):
    weights, attention = np.full(3, initial_weight), np.full(3, associability)
    for x, y in zip(cues, outcomes, strict=True):
        yield {"weight": weights, "gain": rate * attention * x * ~np.isnan(y), "associability": attention}
        if not np.isnan(y):
            error = y - weights @ x
            weights = weights + rate * attention * x * error
            attention = attention + (x != 0) * attention_rate * (abs(error) / outcome_scale - attention)


ATTENTION = {"rate": 0.4, "attention_rate": 0.6, "associability": 0.7, "initial_weight": 0.2, "outcome_scale": 0.8}
CASES = [
    ("mackintosh", mackintosh, ATTENTION),
    ("pearce-hall", pearce_hall, ATTENTION),
    ("rescorla-wagner", rescorla_wagner, {"rate": 0.35}),
    ("rescorla-wagner", rescorla_wagner, {"rate": 0.35, "extinction_rate": 0.1, "initial_weight": 0.4}),
    ("kalman", kalman, {"prior_variance": 2.0, "noise_variance": 0.3, "diffusion": 0.05, "initial_weight": -0.2}),
]


def predictions_at(run, *changes):
    """Ask a run's predictor, in one call, for the predictions under each of these changes of its parameters."""
    predictor = run.algorithm.trial_predictor()
    values = np.tile(predictor.values, (len(changes), 1))
    for row, change in zip(values, changes, strict=True):
        for name, value in change.items():
            row[predictor.places_of(name)] = value
    predictions = np.empty((len(changes), len(run.setup.data), 1))
    predictor.predict(values, predictions)
    return predictions[:, :, 0]


@pytest.mark.parametrize(("model", "reference", "params"), CASES)
def test_predictions_and_latent_values_follow_the_equations_in_each_group(model, reference, params):
    run = finished(model, TRIALS, **params)
    latent = run.algorithm.latent_values(run.chain.current.state)
    for group in set(GROUPS):
        rows = np.flatnonzero(group == GROUPS)
        for row, expected in zip(rows, reference(CUES[rows], OUTCOMES[rows], **params), strict=True):
            assert run.summary()["predictions"][row] == pytest.approx(expected["weight"] @ CUES[row], abs=1e-12)
            by_name = {f"{name}: {cue}": expected[name][index] for name in expected for index, cue in enumerate("ABC")}
            assert {name: values[row] for name, values in latent.items()} == pytest.approx(by_name, abs=1e-12)


@pytest.mark.parametrize(("model", "params"), [(model, params) for model, _, params in CASES])
def test_the_predictor_gives_the_very_numbers_of_a_run(model, params):
    default = finished(model, TRIALS)
    changed, unchanged = predictions_at(default, params, {})
    np.testing.assert_array_equal(changed, finished(model, TRIALS, **params).summary()["predictions"])
    np.testing.assert_array_equal(unchanged, default.summary()["predictions"])


@pytest.mark.parametrize("design", [TRIALS, NOTATIONS["trials"].parse("one: 9 A+\ntwo: 3 ABC+; test ABCDE")])
def test_the_predictor_gives_nan_at_just_those_rates_that_a_run_refuses(design):
    rates = np.linspace(0.1, 2, 20)
    all_predictions = predictions_at(finished("rescorla-wagner", design), *({"rate": rate} for rate in rates))
    is_refused = np.isnan(all_predictions).all(1)
    assert is_refused.any() and not is_refused.all()
    for rate, predictions in zip(rates[~is_refused], all_predictions[~is_refused], strict=True):
        np.testing.assert_array_equal(
            predictions, finished("rescorla-wagner", design, rate=rate).summary()["predictions"]
        )
    for rate in rates[is_refused]:
        with pytest.raises(cogsim.InputError, match="stable"):
            cogsim.start("rescorla-wagner", design, rate=rate)


def test_an_unstable_extinction_rate_is_refused_by_its_own_name():
    with pytest.raises(cogsim.InputError, match=r"extinction_rate = 0\.9 .* just below 0\.666") as refusal:
        cogsim.start("rescorla-wagner", NOTATIONS["trials"].parse("9 ABC+; 9 ABC-"), extinction_rate=0.9)
    assert refusal.value.parameter == "extinction_rate"


def test_extinction_from_the_initial_weight_is_not_taken_for_divergence():
    run = finished("rescorla-wagner", NOTATIONS["trials"].parse("AB-; 5 C-"), rate=1, initial_weight=0.5)
    np.testing.assert_array_equal(run.summary()["predictions"], [1, 0.5, 0, 0, 0, 0])


def test_a_model_of_hidden_causes_has_no_predictor():
    run = finished("memory-modification", NOTATIONS["trials"].parse("3 A+"))
    assert run.algorithm.trial_predictor() is None
