"""Local MAP's compiled predictor gives what a run does, and the latent values are what the formulas say."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cogsim
from cogsim.data.domains.trials import design_notation
from tests.benchmarks.bare_loops import local_map_log_likelihood
from tests.benchmarks.fit_workloads import category_trials
from tests.harness.runs import finished
from tests.models.reference.mixture import table

TRIALS = 40
RANGES = {
    "alpha": (0.05, 20),
    "discount": (0.05, 0.9),
    "components": (1.5, 30),
    "gamma": (0.1, 10),
    "stickiness": (0.1, 50),
    "decay": (0.1, 3),
    "beta": (0.02, 5),
    "beta_label": (0.02, 5),
    "count_shape": (0.1, 10),
    "sigma0": (0.5, 10),
    "nu0": (0.5, 20),
    "kappa0": (0.01, 5),
}


def stimuli(*kinds, gaps=0.1):
    """Return trials with columns of these kinds and a label of three levels. A share `gaps` of cells is missing."""
    rng = np.random.default_rng(1)
    draws = {
        "categorical": lambda: rng.integers(3, size=TRIALS),
        "count": lambda: rng.poisson(3, size=TRIALS),
        "continuous": lambda: rng.normal(10, 4, size=TRIALS),
    }
    columns = [(kind, np.where(rng.random(TRIALS) < gaps, np.nan, draws[kind]())) for kind in (*kinds, "categorical")]
    data = table(*columns)
    return replace(data, columns=(*data.columns[:-1], data.columns[-1].as_label()))


def predicted(predictor, rows, shape):
    predictions = np.full((len(rows), *shape), -1.0)
    predictor.predict(np.array(rows, float), predictions)
    return predictions


def random_rows(predictor):
    rng = np.random.default_rng(2)
    return [[np.exp(rng.uniform(*np.log(RANGES[name]))) for name in predictor.parameters] for _ in range(4)]


def responses_of(run):
    return np.column_stack(list(run.summary()["responses"].values()))


FEW = stimuli("categorical", "categorical", "categorical")
CASES = {
    "crp": (FEW, {}, "alpha beta"),
    "pitman-yor": (FEW, {"prior": "pitman-yor"}, "alpha discount beta"),
    "finite": (FEW, {"prior": "finite"}, "components gamma beta"),
    "sticky": (FEW, {"prior": "sticky"}, "alpha stickiness beta"),
    "sticky from 0": (FEW, {"prior": "sticky", "stickiness": 0}, "alpha stickiness beta"),
    "temporal": (FEW, {"prior": "temporal"}, "alpha decay beta"),
    "learnt family": (FEW, {"prior": "learn"}, "alpha discount components gamma beta"),
    "label's own weight": (FEW, {"beta_label": 0.3, "blocks": 2, "shuffle": 3}, "alpha beta beta_label"),
    "many columns": (stimuli(*["categorical"] * 20), {}, "alpha beta"),
    "counts": (stimuli("count", "categorical"), {}, "alpha beta count_shape"),
    "estimated width": (stimuli("continuous", "continuous", gaps=0), {}, "alpha beta nu0 kappa0"),
    "independent": (
        stimuli("continuous", "continuous", "count"),
        {"sigma0": 2.0, "covariance": "diagonal"},
        "alpha beta count_shape sigma0 nu0 kappa0",
    ),
    "correlated": (
        stimuli("continuous", "continuous", gaps=0),
        {"sigma0": 2.0, "covariance": "full"},
        "alpha beta sigma0 nu0 kappa0",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_predictor_gives_what_a_run_does_at_other_values(name):
    data, settings, varied = CASES[name]
    settings = {"algorithm": "local-map", **settings}
    run = cogsim.start("mixture", data, **settings)
    predictor = run.algorithm.trial_predictor()
    assert set(predictor.parameters) == set(varied.split())
    rows = [predictor.values, *random_rows(predictor)]
    predictions = predicted(predictor, rows, (len(run.algorithm.data), 3))
    for row, found in zip(rows, predictions, strict=True):
        expected = finished("mixture", data, **settings | dict(zip(predictor.parameters, row, strict=True)))
        np.testing.assert_allclose(found, responses_of(expected), rtol=1e-11)
    run.sweep()  # the predictor has left the algorithm as it was
    np.testing.assert_allclose(predictions[0], responses_of(run), rtol=1e-11)


def test_the_predictor_makes_room_for_as_many_clusters_as_trials():
    settings = {"algorithm": "local-map", "blocks": 3}
    predictor = cogsim.start("mixture", FEW, **settings).algorithm.trial_predictor()
    run = finished("mixture", FEW, alpha=1e6, **settings)
    assert run.summary()["partition"].max() > 100
    found = predicted(predictor, [[1, 1], [1e6, 1]], (3 * TRIALS, 3))[1]
    np.testing.assert_allclose(found, responses_of(run), rtol=1e-11)


@pytest.mark.parametrize(
    ("prior", "values"),
    [
        ("crp", {"alpha": 0}),
        ("crp", {"beta": -1}),
        ("crp", {"alpha": np.nan}),
        ("pitman-yor", {"alpha": -0.6}),
        ("pitman-yor", {"discount": 1}),
        ("finite", {"components": 1}),
        ("temporal", {"decay": 11}),
    ],
    ids=str,
)
def test_values_that_the_model_refuses_give_nan_and_spare_the_other_rows(prior, values):
    settings = {"algorithm": "local-map", "prior": prior}
    with pytest.raises(cogsim.InputError):
        cogsim.start("mixture", FEW, **settings, **values)
    run = finished("mixture", FEW, **settings)
    predictor = run.algorithm.trial_predictor()
    refused, usual = predicted(predictor, [[*(predictor.parameters | values).values()], predictor.values], (TRIALS, 3))
    assert np.isnan(refused).all()
    np.testing.assert_allclose(usual, responses_of(run), rtol=1e-11)


def test_arrays_of_the_wrong_shape_never_reach_the_compiled_code():
    predictor = cogsim.start("mixture", FEW, algorithm="local-map").algorithm.trial_predictor()
    with pytest.raises(ValueError, match="shape"):
        predicted(predictor, [predictor.values], (TRIALS - 1, 3))


def test_there_is_no_predictor_with_chance_or_without_labels():
    assert cogsim.start("mixture", FEW, algorithm="particle", particles=1).algorithm.trial_predictor() is None
    assert cogsim.start("mixture", FEW.values, algorithm="local-map").algorithm.trial_predictor() is None


@pytest.mark.parametrize(("alpha", "beta"), [(1.0, 1.0), (3.0, 0.1), (0.2, 0.5)])
def test_the_benchmarks_bare_loop_agrees(alpha, beta):
    features, labels, responses = category_trials()
    data = table(*(("categorical", column) for column in features.T)).with_labels("kind", ["AB"[y] for y in labels])
    algorithm = cogsim.start("mixture", data, algorithm="local-map").algorithm
    (found,) = predicted(algorithm.trial_predictor(), [[alpha, beta]], (len(labels), 2))
    found = found[:, [algorithm.task.names.index(name) for name in "AB"]]
    p_label = np.empty(len(labels))
    log_likelihood = local_map_log_likelihood.py_func(features, labels, responses, alpha, beta, 0.0, p_label)
    np.testing.assert_allclose(found[:, 1], p_label, rtol=1e-12)
    assert np.log(found[np.arange(len(labels)), responses]).sum() == pytest.approx(log_likelihood, rel=1e-12)


def latent_values_of(run):
    return run.algorithm.latent_values(run.chain.current.state)


def test_latent_values_are_those_of_andersons_formulas():
    alpha, beta, cells = 2.0, 0.3, FEW.values
    run = finished("mixture", FEW, algorithm="local-map", alpha=alpha, beta=beta)
    partition, found = run.summary()["partition"], latent_values_of(run)
    for trial, row in enumerate(cells):
        clusters = [cells[:trial][partition[:trial] == k] for k in np.unique(partition[:trial])] + [cells[:0]]
        priors = np.array([len(each) or alpha for each in clusters]) / (trial + alpha)
        fits = np.array([((each == row).sum(0) + beta) / ((each >= 0).sum(0) + 3 * beta) for each in clusters])
        fits[:, np.isnan(row)] = 1
        before, after = priors * fits[:, :-1].prod(1), priors * fits.prod(1)
        expected = {
            "clusters": len(clusters) - 1,
            "p_new_cluster": before[-1] / before.sum(),
            "stimulus_surprise": -np.log(before.sum()),
            "p_new_cluster_after_feedback": after[-1] / after.sum(),
            "feedback_surprise": np.nan if np.isnan(row[-1]) else -np.log(after.sum() / before.sum()),
        }
        assert {name: values[trial] for name, values in found.items()} == pytest.approx(expected, nan_ok=True)


ONE_GROUP = "5 (A+, B-); wait 3; 6 AB-; test A"
INTERLEAVED_GROUPS = {"group": list("abbabaab"), "A": [1, 1, 0, 1, 0, 1, 1, 1], "outcome": [1, 0, 1, 1, 1, 0, 0, 1]}


@pytest.mark.parametrize("design", [ONE_GROUP, INTERLEAVED_GROUPS], ids=["one group", "two groups"])
@pytest.mark.parametrize(("prior", "varied"), [("sticky", "stickiness"), ("temporal", "decay")])
def test_the_latent_cause_predictor_gives_what_a_run_does(design, prior, varied):
    data = design_notation.parse(design) if isinstance(design, str) else pd.DataFrame(design)
    settings = {"algorithm": "local-map", "prior": prior}
    algorithm = cogsim.start("latent-cause", data, **settings).algorithm
    predictor = algorithm.trial_predictor()
    assert set(predictor.parameters) == {"alpha", "beta", varied}
    rows = random_rows(predictor)
    for row, found in zip(rows, predicted(predictor, rows, (len(algorithm.data), 1)), strict=True):
        run = finished("latent-cause", data, **settings, **dict(zip(predictor.parameters, row, strict=True)))
        np.testing.assert_allclose(found[:, 0], run.summary()["predictions"], rtol=1e-11)


@pytest.mark.parametrize("algorithm", ["local-map", "particle"])
def test_the_surprise_at_an_outcome_is_minus_the_log_of_its_probability(algorithm):
    run = finished("latent-cause", pd.DataFrame(INTERLEAVED_GROUPS), algorithm=algorithm)
    expected, found = run.summary()["predictions"], latent_values_of(run)
    of_outcomes = np.where(INTERLEAVED_GROUPS["outcome"], expected, 1 - expected)
    np.testing.assert_allclose(found["feedback_surprise"], -np.log(of_outcomes))
    assert found["causes"][:4].tolist() == [0, 0, 1, 1]
    assert (run.algorithm.trial_predictor() is None) == (algorithm == "particle")


def test_the_particle_filters_latent_values_are_as_they_were_at_the_time(tmp_path):
    run = cogsim.start("mixture", FEW, algorithm="particle", particles=50, chains=1)
    counts, births = [0.0], []
    for trial in range(TRIALS):
        run.step()
        partitions = run.chain.current.state.particles.assignment
        counts.append(np.mean(partitions.max(1) + 1))
        births.append(np.mean(partitions[:, trial] > partitions[:, :trial].max(1, initial=-1)))
    run.save(tmp_path / "run.cogsim")
    found = latent_values_of(cogsim.load(tmp_path / "run.cogsim"))
    np.testing.assert_allclose(found["clusters"], counts[:-1])
    expected_births = found["p_new_cluster_after_feedback"].sum()
    assert abs(sum(births) - expected_births) < 4 * np.sqrt(expected_births / 50)  # a bound on their standard error


def test_thousands_of_columns_do_not_underflow():
    cells = np.random.default_rng(1).integers(2, size=(2, 2000))[[0, 1, 0, 1]]
    data = table(*(("categorical", column) for column in cells.T)).with_labels("kind", list("ABAB"))
    run = finished("mixture", data, algorithm="local-map")
    np.testing.assert_allclose(responses_of(run)[2:], [[2 / 3, 1 / 3], [1 / 3, 2 / 3]])
