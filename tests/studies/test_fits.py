"""The likelihoods here are written again, without cogsim. Every response is simulated."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import cogsim
from cogsim import compiled
from cogsim.compiled.runtime.interpreter import interpret
from cogsim.engine.response_rules import RULES
from cogsim.studies.study import find_study
from cogsim.studies.tidy import rows_of
from tests.studies.simulated_people import RESCORLA, expectations, fitted, ratings


def values_of(found, parameter):
    return [row["value"] for row in rows_of(found.tables["parameters"]) if row["parameter"] == parameter]


def best_line(answers, participants=1):
    def cost(rate):
        x = np.tile(expectations(rate), participants)
        errors = answers - np.polyval(np.polyfit(x, answers, 1), x)
        return -stats.norm.logpdf(errors, scale=errors.std()).sum()

    return optimize.minimize_scalar(cost, bounds=(0.01, 0.9))


def test_each_participant_and_the_group_get_the_maximum_likelihood():
    table = ratings(0.1, 0.4)
    for by, parts in (("participant", [own for _, own in table.groupby("participant")]), ("group", [table])):
        found = fitted(table, by=by)
        for part, fit, rate in zip(parts, rows_of(found.tables["fits"]), values_of(found, "rate"), strict=True):
            best = best_line(part["response"].to_numpy(), len(part) // 60)
            assert (rate, fit["log_likelihood"]) == pytest.approx((best.x, -best.fun), abs=2e-3)
            assert (fit["aic"], fit["bic"]) == pytest.approx(2 * best.fun + 4 * np.array([2, np.log(len(part))]), 1e-4)
    assert found.run(1).setup.params.rate == rate


def test_choices_with_gaps_get_the_maximum_likelihood():
    table = ratings(0.3)
    chosen = np.random.default_rng(3).random(60) < special.expit(6 * expectations(0.3) - 3)
    table["response"] = np.where(chosen, "yes", "no")
    table.loc[[0, 17], "response"] = None
    kept = np.delete(np.arange(60), [0, 17])

    def cost(point):
        return -stats.bernoulli.logpmf(chosen, special.expit(point[1] * expectations(point[0]) + point[2]))[kept].sum()

    best, found = optimize.minimize(cost, [0.3, 6, -3], bounds=[(0.01, 0.9), (0, 50), (-50, 50)]), fitted(table)
    assert (found.tables["fits"]["responses"], found.tables["fits"]["rule"]) == ([58], ["logistic"])
    assert found.tables["fits"]["log_likelihood"][0] == pytest.approx(-best.fun, abs=2e-3)


def test_mean_responses_are_matched_by_condition():
    conditions = {"long": {"text": "9 A+; test A"}, "short": {"text": "2 A+; test A"}}
    rows = [(name, n + 1, 1 - 0.75**n) for name, count in (("short", 3), ("long", 10)) for n in range(count)]
    table = pd.DataFrame(rows, columns=["condition", "trial", "response"])
    fields = {"kind": "fit", **RESCORLA, "conditions": conditions, "responses": {"data": table, "rule": "identity"}}
    assert values_of(cogsim.study(fields, workers=1), "rate") == pytest.approx([0.25], abs=1e-3)


def test_a_comparison_has_paired_errors_and_checks():
    slow = {"model": "rescorla-wagner", "params": {"rate": 0.02}}
    found = fitted(ratings(0.3, 0.4, 0.5), {"RW": RESCORLA, "slow": slow})
    fits = pd.DataFrame(found.tables["fits"])
    for row in rows_of(found.tables["comparison"]):
        own, best = (fits[fits["model"] == name][row["criterion"]].to_numpy() for name in (row["model"], "RW"))
        gaps = own - best
        assert (row["difference"], row["difference_se"]) == pytest.approx((gaps.sum(), 3 * stats.sem(gaps)))
        assert row["best_for"] == 3 * (row["model"] == "RW")
    assert (fits["held_out"] < fits["log_likelihood"]).all()
    checks = pd.DataFrame(found.tables["checks"])
    misses = (~checks["observed"].between(checks["low"], checks["high"])).groupby(checks["model"]).sum()
    assert misses["RW"] <= stats.binom.ppf(0.99, 10, 0.05) < misses["slow"]  # of ten 95% intervals


def test_a_random_models_objective_is_steady():
    from cogsim.studies.fits.fit_study import FitPlan
    from cogsim.studies.fits.participants import predictor_of
    from cogsim.studies.study import Study

    learner = {"model": "latent-cause", "params": {"particles": 1}, "fit": {"alpha": [0.1, 10]}}
    study = Study.load({"kind": "fit", **learner, "learners": 3, "responses": {"data": ratings(0.3)}}, None)
    fit = predictor_of(study, "latent-cause", FitPlan.of(study).subjects["p0"])
    first, far, near = (fit.predict({"alpha": alpha}) for alpha in (1, 5, 1 + 1e-9))
    np.testing.assert_allclose(first, near, atol=1e-6)
    assert np.abs(first - far).max() > 0.01


@pytest.mark.parametrize("name", ["matching", "lapse", "luce", "logistic"])
def test_a_rule_simulates_what_it_scores(name):
    rule, predicted = RULES[name], np.tile([0.1, 0.3, 0.6], (20_000, 1))
    chances = np.exp(rule.log_likelihoods(predicted[:3], np.arange(3), rule.defaults))
    counts = np.bincount(rule.simulate(predicted, rule.defaults, np.random.default_rng(1))[0].astype(int))
    assert stats.chisquare(counts, 20_000 * chances).pvalue > 1e-4


@pytest.mark.parametrize("slips", [1, 6, 30])
@pytest.mark.parametrize("confidence", [0.7, 0.99, 0.99999])
@pytest.mark.parametrize("name", ["lapse", "luce", "logistic"])
def test_a_rule_fits_a_confident_model_and_a_participant_who_slips(name, confidence, slips):
    """Each of these rules can give the predicted option any probability, so the best is the share of such choices."""
    rule, predicted = RULES[name], np.tile([[confidence], [1 - confidence]], (100, 1))
    answers = np.tile([1, 0], 100)
    answers[: 2 * slips] = 1 - answers[: 2 * slips]
    share = min(1 - slips / 100, confidence if name == "lapse" else 1)  # lapses can only make a choice less certain
    found = rule.log_likelihoods(predicted, answers, rule.fit(predicted, answers)).sum()
    assert found == pytest.approx(2 * (100 - slips) * np.log(share) + 2 * slips * np.log(1 - share), abs=1e-3)


def test_one_choice_that_the_model_rules_out_does_not_flatten_the_rule_for_the_others():
    predicted, answers = np.r_[np.full(200, 0.6), 0.0][:, None], np.r_[np.zeros(20), np.ones(181)]
    assert RULES["luce"].fit(predicted, answers)["exponent"] == pytest.approx(np.log(9) / np.log(1.5), rel=1e-4)


def test_a_rules_parameter_is_reported_at_its_bound_only_for_the_participant_who_never_slips():
    sizes = np.tile([0, 1], 20)
    answers = {"careful": sizes, "careless": np.where(np.arange(40) % 5 == 4, 1 - sizes, sizes)}
    table = pd.concat(
        pd.DataFrame({"participant": who, "size": sizes, "category": sizes, "response": answered})
        for who, answered in answers.items()
    )
    table.loc[[0, 1], "response"] = np.nan  # the model cannot know either category until it has met both
    found = fitted(
        table.reset_index(drop=True), {"exemplar": {"model": "exemplar", "params": {"sensitivity": 6}}}, rule="lapse"
    )
    rows = rows_of(found.tables["parameters"])
    assert {row["participant"]: row["at_bound"] for row in rows} == {"careful": True, "careless": False}
    assert "1 fit ended at a bound of 'lapse'." in found.notes


@pytest.mark.long
@pytest.mark.parametrize(
    ("example", "model"), [("conditioning-recovery", "Rescorla-Wagner"), ("category-recovery", "exemplar")]
)
def test_thirty_participants_are_recovered_and_their_model_is_picked(example, model):
    tables = cogsim.study(find_study(example)).tables
    assert tables["parameters"]["model"].count(model) == 30
    assert tables["recovery"]["r"][tables["recovery"]["model"].index(model)] > 0.9
    assert all(min(r["aic"], r["bic"]) > 15 for r in rows_of(tables["confusion"]) if r["model"] == r["generated_by"])


def test_a_predictive_check_narrows_with_more_participants():
    found = fitted(ratings(*[0.3] * 9), rule="linear")
    checks, noise = pd.DataFrame(found.tables["checks"]), np.sqrt(np.mean(np.square(values_of(found, "noise"))))
    assert (checks["high"] - checks["low"]).mean() == pytest.approx(2 * 1.96 * noise / np.sqrt(9 * 6), rel=0.1)


def test_a_participants_own_trials_are_met_once_and_in_order():
    rng = np.random.default_rng(4)
    table = pd.DataFrame({"size": rng.random(40), "response": rng.choice(["A", "B"], 40)})
    table["category"] = np.where(table["size"] > 0.5, "A", "B")
    held = {"once": {}, "again": {"blocks": 3, "shuffle": 2}}
    found = fitted(table, {name: {"model": "exemplar", "params": params} for name, params in held.items()})
    assert len(found.tables["fits"]["aic"]) == 2 and len(set(found.tables["fits"]["aic"])) == 1
    with pytest.raises(cogsim.InputError, match="Set its algorithm to particle"):
        fitted(table, {"gibbs": {"model": "mixture"}})


def test_a_groups_errors_are_over_its_participants():
    table = ratings(0.2, 0.3, 0.4, 0.6)
    table = pd.concat([table.assign(condition="a"), table.assign(condition="b")], ignore_index=True)
    held = {name: {"model": "rescorla-wagner", "params": {"rate": rate}} for name, rate in (("a", 0.3), ("b", 0.1))}
    found = fitted(table.assign(response=table["response"] / 10), held, by="group", rule="identity")
    answers, noises = table["response"].to_numpy().reshape(2, 4, 60) / 10, values_of(found, "noise")
    logs = [
        stats.norm.logpdf(answers, expectations(r), sd).sum((0, 2)) for r, sd in zip((0.3, 0.1), noises, strict=True)
    ]
    assert found.tables["comparison"]["difference_se"][1] == pytest.approx(4 * stats.sem(2 * (logs[0] - logs[1])))


def test_responses_that_go_against_the_predictions_are_noted():
    table = ratings(0.3)
    for sign in (1, -1):
        assert ("go against" in " ".join(fitted(table.assign(response=sign * table["response"])).notes)) == (sign < 0)


@pytest.mark.parametrize("name", RULES)
def test_a_rule_gives_the_same_bits_while_it_is_interpreted(name, monkeypatch):
    rng, rule = np.random.default_rng(5), RULES[name]
    predicted = rng.dirichlet([1, 1, 1], 30)[:, : 1 if rule.form == "linear" else 3]
    (answers,) = rule.simulate(predicted, rule.defaults, rng)

    def fit():
        values = rule.fit(predicted, answers)
        return values, rule.log_likelihoods(predicted, answers, values).tolist()

    by_machine_code = fit()
    for entry_point in ("fit_rule", "sum_log_likelihoods", "choice_probabilities"):
        function = getattr(compiled.response_rules, entry_point).py_func
        monkeypatch.setattr(compiled.response_rules, entry_point, partial(interpret, function))
    assert fit() == by_machine_code
