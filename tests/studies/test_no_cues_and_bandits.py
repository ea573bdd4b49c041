"""Trials with no cue are fitted, and bandit tasks are refused. Every response is simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cogsim
from cogsim.data.domains.trials.questions import ColumnsInDoubt
from cogsim.data.reading import DataSource
from cogsim.session.importing.attempt import try_reading
from cogsim.session.importing.first_reading import read_and_guess
from tests.harness.runs import finished
from tests.studies.test_response_columns import EXEMPLAR, ROWS, categories, conditioning, fit, pasted

ASSOCIATIVE_MODELS = ("rescorla-wagner", "kalman", "mackintosh", "pearce-hall")
RECORDS = ["estimate_after", "truth", "change"]


def delta_rule(outcomes, rate):
    """Return the estimate before each outcome, and after the last."""
    estimates = [0.5]
    for outcome in outcomes:
        estimates.append(estimates[-1] + rate * (outcome - estimates[-1]))
    return np.array(estimates)


def predictions_of_a_number():
    """Two people predict a number whose mean jumps every ten trials, in three sessions that each start afresh."""
    rng, sessions = np.random.default_rng(1), []
    for participant, session in np.ndindex(2, 3):
        truth = np.repeat(rng.uniform(0.1, 0.9, 4), 10)
        outcomes = rng.normal(truth, 0.05)
        estimates = rng.normal(delta_rule(outcomes, 0.6), 0.02)
        columns = {"participant": f"p{participant}", "session": session + 1, "trial": np.arange(1, 41)}
        columns |= {"outcome": outcomes, "response": estimates[:-1], "estimate_after": estimates[1:]}
        sessions.append(pd.DataFrame(columns | {"truth": truth, "change": (np.arange(40) % 10 == 0) * 1}))
    return pd.concat(sessions, ignore_index=True)


@pytest.mark.parametrize("records", [RECORDS, [], ["estimate_after"], ["truth"], ["truth", "change"]], ids=str)
def test_the_sessions_and_the_experimenters_records_are_asked_about_with_the_right_suggestions(records):
    table = predictions_of_a_number().drop(columns=[name for name in RECORDS if name not in records])
    with pytest.raises(ColumnsInDoubt) as question:
        fit(table)
    assert pasted(question.value) == {"columns": {"session": "condition", **dict.fromkeys(records, "ignore")}}
    attempt = try_reading(DataSource.of(table), {}, "conditioning")
    assert attempt.is_usable and "3 conditions" in attempt.summary and "no cues" in attempt.summary


def test_the_likelihood_without_cues_is_that_of_a_delta_rule_that_starts_afresh_in_each_session():
    table = predictions_of_a_number()
    read = {"columns": {"session": "condition", **dict.fromkeys(RECORDS, "ignore")}}
    model = {"model": "rescorla-wagner", "params": {"rate": 0.55, "initial_weight": 0.5}}
    found = fit(table, model, read=read, rule="identity").tables["fits"]["log_likelihood"][0]
    own = table[table.participant == "p0"]
    expected = np.concatenate([delta_rule(each.outcome, 0.55)[:-1] for _, each in own.groupby("session")])
    errors = own.response - expected
    assert found == pytest.approx(stats.norm.logpdf(errors, scale=np.sqrt(np.mean(errors**2))).sum())


@pytest.mark.parametrize("model", ASSOCIATIVE_MODELS)
def test_a_run_without_cues_is_one_with_a_cue_that_is_always_there(model):
    trials = pd.DataFrame({"outcome": [0.3, 0.5, 0.4, 0.9]})
    run = finished(model, trials)
    np.testing.assert_array_equal(run.summary()["weights"], finished(model, trials.assign(A=1)).summary()["weights"])
    assert any("No column is a cue" in note for note in run.algorithm.notes)


def test_the_window_does_not_take_a_graded_outcome_for_a_response():
    trials = predictions_of_a_number()[["participant", "trial", "outcome"]]
    assert read_and_guess(DataSource.of(trials), {}, {}, wants_trials=True).holds == "trials"


def bandit(arms):
    rng = np.random.default_rng(1)
    chosen = rng.integers(len(arms), size=ROWS)
    rewards = rng.binomial(1, np.linspace(0.2, 0.8, len(arms))[chosen])
    return categories()[["participant", "trial"]].assign(response=np.array(arms)[chosen], reward=rewards)


BANDITS = {
    "two named arms": bandit(["left", "right"]),
    "arms 0 and 1": bandit([0, 1]),
    "four numbered arms": bandit([1, 2, 3, 4]),
    "the choice copied as the cue": bandit(["A", "B"]).assign(cue=lambda t: t.response),
    "one person's choice copied": bandit(["A", "B"]).assign(cue=lambda t: t.response)[:40],
    "a copy under other names": bandit([1, 2]).assign(cue=lambda t: t.response.map({1: "red", 2: "blue"})),
}


@pytest.mark.parametrize("table", BANDITS.values(), ids=BANDITS)
def test_a_bandit_is_refused_by_a_study_and_by_the_import_dialog(table):
    with pytest.raises(cogsim.InputError, match=r"Bandit tasks.* are outside these models"):
        fit(table)
    assert "Bandit tasks" in str(try_reading(DataSource.of(table), {}, "conditioning").problem)


def test_so_is_a_response_that_is_declared_a_stimulus():
    with pytest.raises(cogsim.InputError, match="Bandit tasks"):
        fit(bandit([0, 1]), stimuli=["response"])


def test_so_is_a_run_on_a_bandits_rewards():
    with pytest.raises(cogsim.InputError, match="Bandit tasks"):
        cogsim.start("kalman", bandit(["left", "right"]))


ALWAYS_RIGHT = conditioning().assign(outcome=lambda t: (t.cue == "A") * 1, response=lambda t: t.outcome)
RIGHT_BY_ONE_FEATURE = categories().assign(category=lambda t: t.a, response=lambda t: t.a)
NOT_BANDITS = {
    "always right": (ALWAYS_RIGHT, {}),
    "always right about a cue of 1 and 0": (ALWAYS_RIGHT.assign(A=ALWAYS_RIGHT.outcome).drop(columns="cue"), {}),
    "always right about categories": (RIGHT_BY_ONE_FEATURE, {"model": EXEMPLAR, "stimuli": list("abc")}),
    "one person who always predicts the likelier outcome": (
        conditioning().assign(response=lambda t: (t.cue == "A") * 1)[:40],
        {},
    ),
    "ratings that are declared so": (bandit([1, 2, 3, 4]), {"read": {"columns": {"response": "continuous"}}}),
}


@pytest.mark.parametrize(("table", "keys"), NOT_BANDITS.values(), ids=NOT_BANDITS)
def test_these_are_not_bandits(table, keys):
    assert np.isfinite(fit(table, **keys).tables["fits"]["log_likelihood"]).all()
