"""The table of trials, split checks, the baseline, selection and recovery, against a few lines without cogsim."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import cogsim
from cogsim.analysis.model_selection import select_models
from cogsim.data.reading import DataSource
from cogsim.studies.rebuilding.rebuild import rebuild
from cogsim.studies.rebuilding.withheld_data import OfferedData
from tests.studies.simulated_people import (
    OUTCOMES,
    RESCORLA,
    categoriser,
    exemplar_chances,
    expectations,
    fitted,
    frame,
    ratings,
)

SLOW = {"model": "rescorla-wagner", "params": {"rate": 0.02}}


def test_trials_has_the_prediction_error_and_weight_on_every_trial():
    table = ratings(0.2, 0.4)
    table.loc[[0, 70], "response"] = np.nan
    found = fitted(table, {"RW": RESCORLA, "slow": SLOW})
    trials, parameters = frame(found, "trials"), frame(found, "parameters")
    assert len(trials) == 2 * 2 * 60
    for (cell, name), own in trials.groupby(["cell", "participant"]):
        values = {"rate": 0.02} | dict(parameters.query(f"cell == {cell}")[["parameter", "value"]].to_numpy())
        predicted, answers = expectations(values["rate"]), table.query(f"participant == '{name}'")["response"]
        mean = values["intercept"] + values["slope"] * predicted
        wanted = [np.arange(1, 61), predicted, predicted, OUTCOMES - predicted, answers, mean]
        headings = ["trial", "prediction", "weight: A", "error", "response", "expected_response"]
        np.testing.assert_allclose(own[headings].to_numpy(float).T, wanted, atol=1e-12)
        np.testing.assert_allclose(own["log_likelihood"], stats.norm.logpdf(answers, mean, values["noise"]))


def test_trials_has_each_categorys_probability_and_conditions_start_afresh():
    table = categoriser([2.0, 2.0], 80).assign(condition=np.repeat(["first", "second"], 40))
    table.loc[[3, 50], "response"] = None
    found = fitted(table, {"GCM": {"model": "exemplar", "fit": {"sensitivity": [0.1, 10]}}})
    trials, (sensitivity, _) = frame(found, "trials"), found.tables["parameters"]["value"]
    labels = (table["category"] == "B").to_numpy() * 1
    parts = zip(np.split(table[["shape", "colour"]].to_numpy(), 2), np.split(labels, 2), strict=True)
    chances = np.concatenate([exemplar_chances(*part, [sensitivity] * 2) for part in parts])
    np.testing.assert_allclose(trials["prediction: B"], chances, atol=1e-12)
    np.testing.assert_allclose(trials["error"], np.abs(labels - chances), atol=1e-12)
    assert trials["response"].fillna("").tolist() == table["response"].fillna("").tolist()
    assert [mark.label for mark in found.figures["check"].legend] == ["GCM", "responses"]
    answered = trials.dropna(subset="response")
    np.testing.assert_allclose(answered["residual"], (answered["response"] == "A") - answered["expected_response"])
    line = next(mark for mark in found.figures["calibration"].legend if mark.label == "GCM")
    in_bins = np.array_split(answered.sort_values("expected_response", kind="stable")["response"].to_numpy() == "A", 10)
    assert line.y == pytest.approx([each.mean() for each in in_bins])
    assert trials["condition"].tolist() == table["condition"].tolist()
    assert trials["log_likelihood"].sum() == pytest.approx(found.tables["fits"]["log_likelihood"][0])


@pytest.mark.parametrize(
    ("model", "table", "column", "wanted"),
    [
        (
            "coin",
            pd.DataFrame({"flip": [1, 1, 0, 1, 0], "response": [0.5, 0.7, 0.7, 0.6, 0.65]}),
            "mean_after_feedback",
            [2 / 3, 3 / 4, 3 / 5, 4 / 6, 4 / 7],
        ),
        ("memory-modification", ratings(0.2)[:5], "causes", [0, 1, 1, 1, 1]),
    ],
)
def test_a_model_that_is_fitted_through_its_run_has_latent_values_too(model, table, column, wanted):
    assert fitted(table, {model: {"model": model}}).tables["trials"][column] == pytest.approx(wanted)


@pytest.mark.parametrize("read", [{}, {"columns": {"Phase": "ignore"}}])
def test_a_check_is_split_by_a_column_that_the_models_are_not_shown(read, tmp_path):
    table = ratings(0.2, 0.4).assign(Phase=np.tile(np.repeat(["early", "late"], 30), 2), age=30)
    table.to_csv(tmp_path / "people.csv", index=False)
    whole = fitted(tmp_path / "people.csv", stimuli=["A"])
    found = fitted(tmp_path / "people.csv", stimuli=["A"], check_by=["phase"], read=read)
    checks = frame(found, "checks")
    assert found.tables["fits"] == whole.tables["fits"]
    assert checks.query("split == ''").drop(columns="split").to_dict("list") == whole.tables["checks"]
    means = table.groupby(["Phase", np.tile(np.arange(60) // 6 + 1, 2)])["response"].mean()
    parts = checks.query("split != ''")
    assert list(zip(parts["split"], parts["bin"], strict=True)) == [(f"Phase = {a}", str(b)) for a, b in means.index]
    assert parts["observed"].tolist() == pytest.approx(means.tolist())
    assert found.figures["split-check-2"].title == "Check: Phase = late"
    assert frame(found, "trials")["Phase"].tolist() == table["Phase"].tolist()
    found.figures["split-check-1"].save(tmp_path / "check.svg")
    assert rebuild(tmp_path / "check.svg", {}, OfferedData([DataSource([tmp_path / "people.csv"])])).differing == []


@pytest.mark.parametrize(
    ("heading", "message"), [("response", "would give 60 parts"), ("phase", "column of the responses")]
)
def test_a_check_cannot_be_split_by_just_anything(heading, message):
    with pytest.raises(cogsim.InputError, match=message):
        fitted(ratings(0.2), check_by=[heading])


def test_a_participant_may_choose_a_category_that_only_others_met():
    whole = categoriser([2.0, 2.0], 40).assign(participant="first")
    whole.loc[:5, ["category", "response"]] = "C"
    lacking = categoriser([2.0, 2.0], 40).assign(participant="second")
    lacking.loc[7, "response"] = "C"
    found = fitted(pd.concat([whole, lacking], ignore_index=True), {"GCM": {"model": "exemplar"}})
    slip = frame(found, "trials").query("participant == 'second'").iloc[7]
    assert not found.failures and slip["prediction: C"] == 0
    assert np.exp(slip["log_likelihood"]) == pytest.approx(found.tables["parameters"]["value"][1] / 3)


def test_the_baseline_of_ratings_is_a_constant_mean_and_stays_out_of_the_other_tables():
    table = ratings(0.2, 0.3, 0.4)
    found = fitted(table, {"RW": RESCORLA, "slow": SLOW})
    bics = [
        2 * np.log(60) - 2 * stats.norm.logpdf(own, own.mean(), own.std()).sum()
        for own in table["response"].to_numpy().reshape(3, 60)
    ]
    gains = bics - frame(found, "fits").query("model == 'RW'")["bic"].to_numpy()
    (row,) = frame(found, "baseline").query("model == 'RW' and criterion == 'bic'").itertuples()
    assert (row.baseline_total, row.gain, row.gain_se) == pytest.approx((sum(bics), gains.sum(), 3 * stats.sem(gains)))
    assert all(set(each["model"]) == {"RW", "slow"} for each in found.tables.values())
    evidence = -frame(found, "fits")["bic"].to_numpy().reshape(3, 2) / 2
    assert found.tables["selection"]["protected_exceedance"] == pytest.approx(
        select_models(evidence).protected_exceedance
    )
    assert "Dirichlet prior of 1" in found.notes[0] and "Dirichlet prior of 1" in found.methods


def test_the_best_of_bad_models_is_said_to_be_no_better_than_learning_nothing():
    rng, names = np.random.default_rng(6), np.array(["A", "B", "C"])
    table = pd.DataFrame(
        {
            "size": rng.random(90),
            "category": rng.choice(names, 90),
            "response": rng.choice(names, 90, p=[0.7, 0.2, 0.1]),
        }
    )
    found = fitted(table, {name: {"model": name} for name in ("exemplar", "prototype")})
    counts = table["response"].value_counts().to_numpy()
    (row,) = frame(found, "baseline").query("model == 'exemplar' and criterion == 'aic'").itertuples()
    assert row.baseline_total == pytest.approx(4 - 2 * special.xlogy(counts, counts / 90).sum(), abs=0.01)
    assert "No model clearly beats a baseline that learns nothing" in found.notes[0]


def test_recovery_simulates_on_the_scale_and_with_the_noise_of_the_real_responses():
    table = ratings(0.1, 0.2, 0.4, noise=1.5)
    medians = frame(fitted(table), "parameters").query("of == 'rule'").groupby("parameter")["value"].median()
    found = fitted(table, study={"kind": "recover", "participants": 12})
    assert frame(found, "rules").iloc[0][medians.index].tolist() == pytest.approx(medians.tolist())
    per_response = np.mean(found.tables["fits"]["log_likelihood"]) / 60
    assert per_response == pytest.approx(-stats.norm(scale=medians["noise"]).entropy(), abs=0.15)
    stated = fitted(table, study={"kind": "recover", "participants": 3}, rule_params={"noise": 4})
    assert frame(stated, "rules").iloc[0][["noise", "slope"]].tolist() == pytest.approx([4, medians["slope"]])
