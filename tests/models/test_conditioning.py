from itertools import product
from math import comb

import numpy as np
import pandas
import pandas as pd
import pytest
from scipy.special import logsumexp, softmax

import cogsim
from cogsim.data.domains.notations import NOTATIONS
from cogsim.data.domains.trials.design_notation import parse
from cogsim.engine.reporting import run_report
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup
from cogsim.models import find
from tests.harness.runs import finished
from tests.models.reference.mixture import log_block, partitions, table

DESIGN = parse("2 A+; AB-; test B; B+; test AB")
X, Y = DESIGN.values[:, 1:-1], DESIGN.values[:, -1]


def predictions(model, data=DESIGN, **settings):
    return finished(model, data, **settings).summary()["predictions"]


def test_rescorla_wagner_blocks_as_its_closed_form_says():
    found = predictions("rescorla-wagner", parse("6 A+; 9 AB+; test B"), rate=0.3)
    np.testing.assert_allclose(found[:6], 1 - 0.7 ** np.arange(6))
    assert found[-1] == pytest.approx(0.7**6 * (1 - 0.4**9) / 2)


def test_the_kalman_filter_equals_conditioning_one_large_gaussian():
    summary = finished("kalman", DESIGN, prior_variance=0.7, noise_variance=0.4, diffusion=0.2).summary()
    spread = 0.7 + 0.2 * np.minimum.outer(*[np.arange(len(Y))] * 2)
    for trial in range(len(Y)):
        for upto, key in ((trial, "predictions"), (trial + 1, "weights")):
            seen = np.flatnonzero(~np.isnan(Y[:upto]))
            across = X[seen].T * spread[trial, seen]
            gain = across @ np.linalg.inv((spread * (X @ X.T))[np.ix_(seen, seen)] + 0.4 * np.eye(len(seen)))
            np.testing.assert_allclose(
                summary[key][trial], gain @ Y[seen] @ X[trial] if upto == trial else gain @ Y[seen], atol=1e-12
            )
        np.testing.assert_allclose(summary["weights_sd"][trial] ** 2, spread[trial, trial] - np.diag(gain @ across.T))


def by_enumeration(log_evidence, x=X, y=Y):
    """Each outcome's chance, from the evidence of the trials so far with it and without."""
    cells = np.column_stack([x, y])
    return [
        softmax([log_evidence(np.vstack([cells[:trial], [*x[trial], outcome]])) for outcome in (0, 1)])[1]
        for trial in range(len(y))
    ]


def one_cause(stickiness):
    def log_prior(labels):
        masses = [
            (labels[:n].count(k) + stickiness * (k == labels[n - 1])) or 0.6 for n, k in list(enumerate(labels))[1:]
        ]
        return np.log(masses).sum()

    def log_evidence(cells):
        data = table(*(("categorical", column) for column in cells.T))
        return logsumexp(
            [
                log_prior(labels) + sum(log_block(data, np.flatnonzero(np.equal(labels, k)), 0.5) for k in set(labels))
                for labels in partitions(len(cells))
            ]
        )

    return by_enumeration(log_evidence)


@pytest.mark.parametrize(
    ("algorithm", "stickiness", "tolerance"),
    [("exact", 0, 1e-10), ("gibbs", 0, 0.006), ("particle", 0, 0.004), ("particle", 3, 0.004)],
)
def test_latent_cause_matches_enumeration(algorithm, stickiness, tolerance):
    settings = {"algorithm": algorithm, "stickiness": stickiness, "particles": 50_000, "samples": 20_000}
    np.testing.assert_allclose(
        predictions("latent-cause", alpha=0.6, beta=0.5, **settings), one_cause(stickiness), atol=tolerance
    )


def several_causes(cells, alpha=0.8, efficacy=0.7, leak=0.05, phi=0.4):
    """Exactly, for any number of causes. Those with each pattern of trials and links are a Poisson count, so the chance
    that a set of cells all stay off has a closed form; inclusion and exclusion gives the cells that are on.
    """
    trials, total = len(cells), 0.0
    patterns = np.array(list(product((0, 1), repeat=trials))[1:])
    rates = alpha * np.array([1 / (m * comb(trials, m)) for m in patterns.sum(1)])
    on = np.argwhere(cells == 1)
    for chosen in product((False, True), repeat=len(on)):
        off = cells == 0
        off[tuple(on[list(chosen)].T)] = True
        spared = (1 - phi + phi * (1 - efficacy) ** (patterns @ off)).prod(1)
        total += (-1) ** sum(chosen) * (1 - leak) ** off.sum() * np.exp(rates @ (spared - 1))
    return np.log(total)


@pytest.mark.long
def test_multiple_causes_match_a_closed_form():
    found = predictions("multiple-causes", alpha=0.8, efficacy=0.7, leak=0.05, phi=0.4, samples=20_000)
    np.testing.assert_allclose(found, by_enumeration(several_causes), atol=0.012)


@pytest.mark.parametrize(
    ("model", "params"), [("rescorla-wagner", {}), ("kalman", {}), ("latent-cause", {"algorithm": "exact"})]
)
def test_groups_learn_apart_even_when_their_rows_are_mixed(model, params):
    both = parse("one: 2 A+; 2 AB-; test B\ntwo: 3 B+; AB+; test A")
    mixed = np.arange(10).reshape(2, 5).T.ravel()
    apart = np.concatenate([predictions(model, both.with_rows(rows), **params) for rows in np.arange(10).reshape(2, 5)])
    np.testing.assert_allclose(predictions(model, both.with_rows(mixed), **params), apart[mixed])


@pytest.mark.parametrize(
    "columns",
    [
        {"trial": [1, 2, 3, 4], "A": 1, "B": [0, 1, 1, 0], "context": list("XXYZ")},
        {"block": [1, 1, 2, 3], "subject": 7, "A": 1, "B": [0, 1, 1, 0], "context": [1, 1, 2, 3]},
        {"A": "yes", "B": ["no", "Yes", "yes", "no"], "room": list("XXYZ"), "outcome": ["yes", "yes", "no", None]},
        {"cue": ["A", "AB", "B A", "A"], "context": list("XXYZ")},
    ],
)
def test_a_table_as_a_lab_keeps_it_equals_the_shorthand(columns):
    trials = pd.DataFrame(columns | {"outcome": columns.get("outcome", [1, 1, 0, np.nan])})
    np.testing.assert_allclose(
        predictions("kalman", trials), predictions("kalman", parse("A+, AB+ in X; AB- in Y; test A in Z"))
    )


def test_contexts_that_all_differ_are_not_mistaken_for_names():
    trials = pd.DataFrame({"context": ["home", "lab"], "A": 1, "outcome": [1, 0]})
    assert predictions("rescorla-wagner", trials, rate=0.5).tolist() == [0, 0.5]
    assert cogsim.start("kalman", trials).algorithm.trials.trial_types == ["A+ in home", "A- in lab"]


@pytest.mark.parametrize(
    ("model", "columns", "said"),
    [
        ("kalman", {"A": [1, 0], "y": [1, 0]}, "called 'outcome'"),
        ("kalman", {"A": [1, np.nan], "outcome": [1, 0]}, "row 2 of column 'A' is empty"),
        ("latent-cause", {"A": [1, 0.5], "outcome": [1, 0]}, "row 2 of column 'A' holds 0.5"),
    ],
)
def test_trials_that_cannot_be_used_are_named(model, columns, said):
    with pytest.raises(cogsim.InputError, match=said):
        cogsim.start(model, pd.DataFrame(columns))


def test_a_column_of_measurements_is_not_silently_a_cue():
    trials = pd.DataFrame({"A": [1, 1, 0], "latency": [0.3, 0.9, 0.4], "outcome": [1, 1, 0]})
    with pytest.raises(cogsim.InputError, match="--column latency=ignore"):
        cogsim.start("kalman", trials)
    run = cogsim.start("kalman", cogsim.read(trials, columns={"latency": "stimulus"}))
    assert "strength: 'latency'." in " ".join(run.algorithm.notes)


def design(text):
    return NOTATIONS["trials"].parse(text)


@pytest.mark.parametrize(
    ("text", "largest"), [("30 ABC+ in X", 0.5), ("one: 9 A+\ntwo: 30 ABC+; test ABCDE", 0.666), ("30 AB+", 1)]
)
def test_a_rate_that_would_diverge_is_refused_with_the_largest_stable_one(text, largest):
    with pytest.raises(cogsim.InputError, match=rf"rate = .* stable .* is just below {largest}:") as refusal:
        cogsim.start("rescorla-wagner", design(text), rate=1.01 * largest)
    assert refusal.value.parameter == "rate"
    run = finished("rescorla-wagner", design(text), rate=largest)
    assert np.abs(run.summary()["predictions"]).max() <= 2 + 1e-9
    with pytest.raises(cogsim.InputError, match="stable"):
        run.set(rate=1.01 * largest)


def test_at_the_limit_a_rate_is_refused_if_the_predictions_run_away():
    trials = pandas.DataFrame({"A": 1, "B": 1, "C": 1, "D": 1, "outcome": [1, 0] * 100})
    with pytest.raises(cogsim.InputError, match=r"just below 0\.5"):
        cogsim.start("rescorla-wagner", trials, rate=0.5)


def test_a_few_extreme_trials_among_continuous_cues_do_not_refuse_a_rate_that_converges():
    cues = np.random.default_rng(1).standard_normal((200, 3))
    trials = pandas.DataFrame(cues, columns=list("ABC")).assign(outcome=cues @ [1, -1, 0.5])
    table = cogsim.read(trials, columns=dict.fromkeys("ABC", "stimulus"))
    assert 0.2 * np.square(cues).sum(1).max() > 2
    np.testing.assert_allclose(finished("rescorla-wagner", table, rate=0.2).summary()["weights"][-1], [1, -1, 0.5])
    with pytest.raises(cogsim.InputError, match="stable"):
        cogsim.start("rescorla-wagner", table, rate=1.2)


def test_a_run_that_was_saved_with_such_a_rate_still_opens_and_says_so(tmp_path):
    model = find("rescorla-wagner")
    (run := Run(Setup(model, design("30 ABC+ in X"), model.params(rate=0.6)), as_saved=True)).sweep()
    run.save(tmp_path / "a.cogsim")
    reopened = run_report.report(cogsim.load(tmp_path / "a.cogsim"))
    assert reopened["summary"]["weights"][-1][0] == pytest.approx(-6050, abs=1)
    assert "not to be trusted" in reopened["notes"][0]


def test_in_a_sweep_or_a_fit_such_a_rate_is_only_a_bad_point():
    study = {"model": "rescorla-wagner", "learners": 1}
    swept = cogsim.study(study | {"text": "30 ABC+ in X", "vary": {"rate": [0.4, 0.6]}}, workers=1)
    assert [each["rate"] for each in swept.failures] == [0.6] and set(swept.tables["means"]["rate"]) == {0.4}
    expected = 1 - (1 - 4 * 0.46) ** np.arange(30)
    noise = np.random.default_rng(1).normal(0, 0.01, 30)
    trials = pandas.DataFrame({"A": 1, "B": 1, "C": 1, "D": 1, "outcome": 1, "response": expected + noise})
    responses = {"data": trials, "rule": "identity"}
    fit = cogsim.study(study | {"kind": "fit", "fit": {"rate": [0.1, 2]}, "responses": responses}, workers=1)
    assert not fit.failures and fit.tables["parameters"]["value"][0] == pytest.approx(0.46, abs=0.005)
