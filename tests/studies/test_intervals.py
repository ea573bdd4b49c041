"""Profile intervals against SciPy's optimisers, what the data cannot tell apart, and held and listed parameters."""

import numpy as np
import pytest
from scipy import optimize, special, stats

import cogsim
from tests.studies.simulated_people import (
    RESCORLA,
    categoriser,
    choices,
    exemplar_chances,
    expectations,
    fitted,
    frame,
    ratings,
)

FALL = stats.chi2.ppf(0.95, 1) / 2


def assert_profile_intervals(found, cost, bounds):
    """Each end is where the best cost with that parameter held has risen by FALL, or is a bound where it has not."""
    rows = frame(found, "parameters")
    lowest = optimize.minimize(cost, rows["value"], bounds=bounds).fun
    assert found.tables["fits"]["log_likelihood"][0] == pytest.approx(-lowest, abs=2e-3)
    for index, row in rows.iterrows():
        for end in (row["low"], row["high"]):
            held = [(end, end) if place == index else limits for place, limits in enumerate(bounds)]
            rise = optimize.minimize(cost, rows["value"], bounds=held).fun - lowest
            assert rise < FALL if end in bounds[index] else rise == pytest.approx(FALL, abs=0.05)


@pytest.mark.parametrize("noise", [0.5, 5])
@pytest.mark.parametrize("free", [{}, {"initial_weight": [-1, 1]}])
def test_ratings_get_profile_intervals(noise, free):
    table = ratings(0.2, noise=noise)

    def cost(point):
        *model, intercept, slope, sd = point
        return -stats.norm.logpdf(table["response"], intercept + slope * expectations(*model), sd).sum()

    found = fitted(table, {"RW": RESCORLA | {"fit": RESCORLA["fit"] | free}})
    assert_profile_intervals(
        found, cost, [(0.01, 0.9), *map(tuple, free.values()), (None, None), (None, None), (0.01, None)]
    )


def test_yes_or_no_gets_profile_intervals():
    table = choices(0.3)

    def cost(point):
        return -special.log_expit((2 * table["response"] - 1) * (point[1] * expectations(point[0]) + point[2])).sum()

    assert_profile_intervals(fitted(table), cost, [(0.01, 0.9), (0, 50), (-50, 50)])


@pytest.mark.parametrize("bounds", [{"each": [0.1, 10]}, [[0.1, 10], [0.1, 10]]])
def test_attention_to_each_dimension_is_fitted_with_intervals(bounds):
    table = categoriser([3.0, 1.0])
    features, labels = table[["shape", "colour"]].to_numpy(), (table["category"] == "B").to_numpy() * 1

    def cost(point):
        chances = (1 - point[2]) * exemplar_chances(features, labels, point[:2]) + point[2] / 2
        return -np.log(np.maximum(np.where(table["response"] == "B", chances, 1 - chances), 1e-9)).sum()

    found = fitted(table, {"GCM": {"model": "exemplar", "fit": {"sensitivity": bounds}}})
    assert found.tables["parameters"]["parameter"] == ["sensitivity: shape", "sensitivity: colour", "lapse"]
    assert_profile_intervals(found, cost, [(0.1, 10), (0.1, 10), (0, 1)])
    assert list(found.run(1).setup.params.sensitivity) == found.tables["parameters"]["value"][:2]
    assert "each column" in found.methods


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        ({"sensitivity": [[0.1, 10]] * 3}, "lists 3 numbers, but it applies to 2"),
        ({"determinism": {"each": [1, 2]}}, "not a list"),
        ({"sensitivity": {"each": [0, 2]}}, "the lower bound of sensitivity is not a possible value"),
    ],
)
def test_bounds_for_a_list_must_suit_the_parameter(fit, message):
    with pytest.raises(cogsim.InputError, match=message):
        fitted(categoriser([1.0, 1.0]), {"GCM": {"model": "exemplar", "fit": fit}})


@pytest.mark.parametrize("seed", range(6))
def test_the_maximum_and_the_intervals_take_in_every_peak(seed):
    """Responses that are only noise give the rate several peaks, at which the slope may have either sign."""
    table = ratings(0.2).assign(response=np.random.default_rng(seed).normal(size=60))
    rates, slopes = np.geomspace(0.01, 0.9, 600), np.linspace(-20, 20, 4001)
    x, y = expectations(rates), table["response"].to_numpy() - table["response"].mean()
    x -= x.mean(1, keepdims=True)
    squares = y @ y - 2 * np.outer(x @ y, slopes) + np.outer(np.square(x).sum(1), slopes**2)
    log_likelihoods = -30 * (np.log(2 * np.pi * squares / 60) + 1)
    is_plausible = log_likelihoods > log_likelihoods.max() - FALL
    found = fitted(table)
    rows = frame(found, "parameters").set_index("parameter")[["low", "high"]]
    assert found.tables["fits"]["log_likelihood"][0] == pytest.approx(log_likelihoods.max(), abs=0.005)
    assert rows.loc["rate"].tolist() == pytest.approx(rates[is_plausible.any(1)][[0, -1]], rel=0.03)
    assert rows.loc["slope"].tolist() == pytest.approx(slopes[is_plausible.any(0)][[0, -1]], abs=0.05)


def test_an_estimate_that_is_stopped_by_unstable_values_is_at_a_bound():
    """With a cue of strength 2, rates above 0.5 are refused. These ratings swing as those of a higher rate would."""
    table = ratings(2.02).assign(A=2)
    found = fitted(table, {"RW": RESCORLA | {"fit": {"rate": [0.1, 1]}}}, read={"columns": {"A": "continuous"}})
    rate = frame(found, "parameters").iloc[0]
    assert rate["at_bound"] and [rate["value"], rate["high"]] == pytest.approx([0.5, 0.5], abs=0.002)


def test_a_held_value_of_the_rule_is_used_and_not_counted():
    table = ratings(0.2, noise=2)

    def cost(point):
        return -stats.norm.logpdf(table["response"], point[1] + 9 * expectations(point[0]), 1.5).sum()

    found = fitted(table, hold={"slope": 9, "noise": 1.5})
    assert found.tables["fits"]["free"] == [2] and "'slope' held at 9" in found.methods
    assert_profile_intervals(found, cost, [(0.01, 0.9), (None, None)])


@pytest.mark.parametrize(("hold", "message"), [({"lapse": 0.1}, "rule 'linear'"), ({"noise": 0}, "above 0")])
def test_a_held_value_must_be_one_that_the_rule_can_have(hold, message):
    with pytest.raises(cogsim.InputError, match=message):
        fitted(ratings(0.2), hold=hold)


@pytest.mark.parametrize("study", [{}, {"method": "bayes", "draws": 100}])
def test_only_the_ratios_of_the_kalman_filters_variances_are_known(study):
    run = cogsim.start("kalman", ratings(0.2)[["A", "outcome"]], diffusion=0.05)
    run.sweep()
    table = ratings(0.2).assign(response=np.random.default_rng(5).normal(run.summary()["predictions"], 0.02))
    names = ["prior_variance", "noise_variance", "diffusion"]
    models = {
        "three": {"model": "kalman", "fit": dict.fromkeys(names, (0.001, 100))},
        "two": {"model": "kalman", "fit": dict.fromkeys(names[::2], (0.001, 100))},
    }
    found = fitted(table, models, study)
    trading = frame(found, "parameters").query("trades_off_with != ''")
    assert list(zip(trading["model"], trading["parameter"], strict=True)) == [("three", name) for name in names]
    assert "In 'three', the data cannot tell 'prior_variance', 'noise_variance' and 'diffusion' apart" in " ".join(
        found.notes
    )


def test_the_monte_carlo_error_is_the_spread_of_the_likelihood_over_seeds():
    table, learner = ratings(0.3)[:30], {"model": "latent-cause", "params": {"particles": 2}}
    rule = {"rule": "linear", "hold": {"intercept": 0, "slope": 10, "noise": 2}}
    fits = [
        frame(fitted(table, {"LC": learner}, {"learners": 2, "seed": seed}, **rule), "fits") for seed in range(1, 13)
    ]
    spread = np.std([fit["log_likelihood"][0] for fit in fits], ddof=1)
    reported = np.sqrt(np.mean([fit["monte_carlo_error"][0] ** 2 for fit in fits]))
    assert stats.f.ppf(0.001, 11, 108) < (spread / reported) ** 2 < stats.f.ppf(0.999, 11, 108)
    assert "monte_carlo_error" not in fitted(table).tables["fits"]


@pytest.mark.long
@pytest.mark.parametrize("method", ["ml", "bayes", "hierarchical"])
@pytest.mark.parametrize("task", ["conditioning", "categories"])
def test_intervals_cover_the_truth_for_200_simulated_people(task, method):
    if task == "conditioning":
        trials = {"data": ratings(0.2)[["A", "outcome"]]}
        fields = RESCORLA | trials | {"responses": {"rule": "linear", "rule_params": {"noise": 0.2}}}
    else:
        trials = {"data": categoriser([1.0, 1.0]).drop(columns="response")}
        fields = {
            "model": "exemplar",
            "fit": {"sensitivity": [0.5, 5]},
            "responses": {"rule_params": {"lapse": 0.1}},
        } | trials
    tables = cogsim.study({"kind": "recover", "participants": 200, "method": method, **fields}).tables
    rows = tables["parameters"]
    covered = [low <= true <= high for low, true, high in zip(rows["low"], rows["true"], rows["high"], strict=True)]
    print(task, method, np.mean(covered))
    assert len(covered) == 200 and 0.9 <= np.mean(covered) <= 0.99
    assert tables["recovery"]["coverage"] == [pytest.approx(np.mean(covered))]
