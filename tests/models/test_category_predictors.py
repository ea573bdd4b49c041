"""The compiled learners of categories as a fit calls them, and the exemplar model's forgetting and background noise."""

import numpy as np
import pandas as pd
import pytest

import cogsim
from cogsim.models import REGISTRY
from cogsim.models.clusters.supervised_learner import SupervisedLearner
from tests.harness.runs import finished
from tests.models.reference import category_learners

LEARNERS = [
    name
    for name, model in REGISTRY.items()
    if isinstance(model.build, type) and issubclass(model.build, SupervisedLearner)
]
CHOICES = {
    "exemplar": {"distance": "euclidean"},
    "prototype": {"gradient": "gaussian"},
    "alcove": {"variant": "nosofsky"},
    "sustain": {"unlabelled": "learn"},
}


def mixed_trials(share_missing):
    """Return trials that repeat some stimuli, with three categories, and a feature of each kind."""
    rng = np.random.default_rng(1)
    columns = {"size": [0.2, 1.1, 3.5], "coat": ["fur", "skin", "scales"], "tail": [0, 1], "category": list("ABC")}
    trials = pd.DataFrame({name: rng.choice(values, 50) for name, values in columns.items()})
    return trials.mask(rng.random(trials.shape) < share_missing)


def responses_of(run):
    return np.column_stack(list(run.summary()["responses"].values()))


@pytest.mark.parametrize("share_missing", [0, 0.15])
@pytest.mark.parametrize("has_choices", [False, True])
@pytest.mark.parametrize("model", LEARNERS)
def test_the_predictor_gives_what_a_run_does_at_any_values(model, has_choices, share_missing):
    trials, choices = mixed_trials(share_missing), CHOICES[model] if has_choices else {}
    predictor = cogsim.start(model, trials, **choices).algorithm.trial_predictor()
    values = np.random.default_rng(2).uniform(0.01, 1, (4, len(predictor.values)))
    if model == "alcove":
        values[:, predictor.places_of("weight_rate")] /= 10
    predictions = np.empty((4, len(trials), 3))
    predictor.predict(values, predictions)
    for row, found in zip(values, predictions, strict=True):
        params = {
            name: row[predictor.places_of(name)].reshape(np.shape(present))
            for name, present in predictor.parameters.items()
        }
        run = cogsim.start(model, trials, **choices, **params)
        while run.step():
            run.summary()["responses"]  # so that they are computed a trial at a time
        np.testing.assert_array_equal(found, responses_of(run))


@pytest.mark.parametrize("model", LEARNERS)
def test_values_that_the_model_refuses_give_nan_and_spare_the_other_sets(model):
    run = finished(model, mixed_trials(0))
    predictor = run.algorithm.trial_predictor()
    count = len(predictor.values)
    values = np.vstack([np.where(np.eye(count), -1.0, predictor.values), predictor.values])
    predictions = np.zeros((count + 1, 50, 3))
    predictor.predict(values, predictions)
    assert np.isnan(predictions[:-1]).all()
    np.testing.assert_array_equal(predictions[-1], responses_of(run))


@pytest.mark.parametrize("model", LEARNERS)
def test_a_test_row_gets_the_response_that_it_would_as_the_next_trial(model):
    trials = mixed_trials(0.1)
    trials.loc[49, "category"] = np.nan
    extra = {"forgetting": 0.2, "background_noise": 0.3} if model == "exemplar" else {}
    run = cogsim.start(model, trials, inputs={"test": trials.iloc[[3, 7, 49], :3]}, **extra)
    for _ in range(49):
        run.step()
    predicted = [each[2] for each in run.summary()["predictions"].values()]
    np.testing.assert_allclose(run.step().table[:, 1], predicted)


@pytest.mark.parametrize("model", ["exemplar", "prototype"])
def test_the_latent_similarities_are_those_that_give_the_responses(model):
    run = finished(model, mixed_trials(0))
    latent = run.algorithm.latent_values(run.chain.current.state)
    assert latent["total_similarity"][0] == 0
    shares = latent["similarity: B"][1:] / latent["total_similarity"][1:]
    np.testing.assert_allclose(shares, run.summary()["responses"]["B"][1:])


@pytest.mark.parametrize("distinct", [5, 700], ids=["repeated stimuli", "too many stimuli to keep"])
@pytest.mark.parametrize(
    ("scale", "determinism", "forgetting", "background_noise"),
    [(1, 1.7, 0.1, 0.8), (1, 1, 0, 2), (3000, 0.001, 0.1, 1e-300), (1, 0.002, 200, 1e-300)],
    ids=["usual", "noise alone", "similarity underflows", "memory underflows"],
)
def test_forgetting_and_background_noise_follow_their_formula(
    distinct, scale, determinism, forgetting, background_noise
):
    rng = np.random.default_rng(3)
    count = max(60, distinct + 20)
    x = rng.random((distinct, 2))[np.arange(count) % distinct]
    labels = rng.choice([-1, 0, 1], count, p=[0.1, 0.45, 0.45])
    trials = pd.DataFrame({"x": x[:, 0], "y": x[:, 1], "category": np.array(["A", "B", None])[labels]})
    params = {"determinism": determinism, "forgetting": forgetting, "background_noise": background_noise}
    sensitivity = scale * np.array([2.0, 0.5])
    found = finished("exemplar", trials, sensitivity=sensitivity, **params).summary()["responses"]["A"]
    np.testing.assert_allclose(found, category_learners.exemplar(x, labels, sensitivity, **params)[:, 0])


def test_the_similarity_view_shows_each_distinct_exemplar_once():
    items = pd.DataFrame({"a": [0, 1, 1], "b": [0, 0, 1], "category": list("ABA")})
    matrix = finished("exemplar", items, blocks=3, sensitivity=[1, 2]).figure("similarity").marks[0]
    np.testing.assert_allclose(-np.log(matrix.values), [[0, 1, 3], [3, 2, 0], [1, 0, 2]])
