"""Responses as labs keep them, the models that are suggested for them, and the methods. All are simulated."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import cogsim
from cogsim.engine.examples import examples
from cogsim.engine.posterior import burn_in
from cogsim.fitting.response_columns import ResponseColumns, read_responses
from cogsim.models import find
from cogsim.session.importing.first_reading import looks_like_responses
from cogsim.studies.declaration import Responses
from cogsim.studies.fits.fit_comparison import verdict
from cogsim.studies.fits.suggested_models import models_for_responses, rivals_of
from cogsim.studies.tidy import tidy
from tests.studies.simulated_people import ratings

EXEMPLAR = {"exemplar": {"model": "exemplar", "fit": {"sensitivity": [0.1, 10]}}}


def categorisers(count, blocks):
    """Exemplar learners of Shepard's type II."""
    rng, items, rows = np.random.default_rng(1), np.array(list(product([0, 1], repeat=3))), []
    for person in range(1, count + 1):
        met = items[np.concatenate([rng.permutation(8) for _ in range(blocks)])]
        in_a = met[:, 0] != met[:, 1]
        for trial, (shape, colour, size) in enumerate(met):
            alike = np.exp(-3.0 * np.abs(met[:trial] - met[trial]).sum(1))
            says_a = rng.random() < (alike @ in_a[:trial] + 0.001) / (alike.sum() + 0.002)
            stimulus = {"Shape": ["disc", "box"][shape], "Colour": ["red", "blue"][colour], "Size": 1 + size}
            answer = {"Category": "BA"[int(in_a[trial])], "Response": "BA"[int(says_a)], "RT": rng.integers(400, 900)}
            rows.append({"Subject": f"S{person}", "Trial": trial + 1, **stimulus, **answer})
    return pd.DataFrame(rows)


def fit_of(data, **responses):
    return cogsim.study(
        {"kind": "fit", "starts": 1, "models": EXEMPLAR, "responses": {"data": data, **responses}}, workers=1
    )


def workbook(path, sheets):
    with pd.ExcelWriter(path) as book:
        for name, sheet in sheets.items():
            sheet.to_excel(book, sheet_name=name, index=False)
    return path


@pytest.mark.parametrize("dropped", [["Subject"], []])
def test_a_sheet_for_each_participant_fits_as_one_long_sheet_does(tmp_path, dropped):
    long = categorisers(2, blocks=2)
    first, second = (rows.drop(columns=dropped) for _, rows in long.groupby("Subject"))
    sheets = {"Notes": pd.DataFrame({"about": ["a pilot"]}), "S1": first, "S2": second[second.columns[::-1]]}
    found = fit_of(workbook(tmp_path / "people.xlsx", sheets))
    assert found.tables["fits"] == fit_of(workbook(tmp_path / "long.xlsx", {"all": long})).tables["fits"]
    assert "sheet 'Notes' (other headings)" in " ".join(found.notes)
    assert fit_of(tmp_path / "people.xlsx", read={"sheet": "S2"}).tables["fits"]["responses"] == [16]


def test_a_participants_sheet_with_other_headings_is_not_dropped_in_silence(tmp_path):
    rows = categorisers(1, blocks=2).drop(columns="Subject")
    with pytest.raises(cogsim.InputError, match="'S1' and 'S2' differ in the columns 'Color' and 'Colour'"):
        fit_of(workbook(tmp_path / "people.xlsx", {"S1": rows, "S2": rows.rename(columns={"Colour": "Color"})}))


def test_trials_with_no_feedback_are_left_out_of_the_share_correct():
    table = categorisers(1, blocks=5)
    table.loc[37:, "Category"], table.loc[0, "Response"] = None, None
    found = fit_of(table)
    checks, right = found.tables["checks"], table["Category"] == table["Response"]
    assert set(checks["score"]) == {"share correct"}
    assert checks["observed"] == pytest.approx(right[1:37].groupby(np.arange(1, 37) // 4).mean().tolist())
    assert "1 row had no response" in found.methods


@pytest.mark.parametrize(("error", "doubted"), [(26.5, True), (0.5, False)])
def test_the_verdict_says_when_held_out_responses_do_not_bear_it_out(error, doubted):
    rows = [
        ("bic", "a", 0, 0, 0),
        ("bic", "b", 191, 191, 30),
        ("held_out", "a", 0, 0, 0),
        ("held_out", "b", -2, -2, error),
    ]
    keys = ("criterion", "model", "total", "difference", "difference_se")
    said = verdict({"comparison": tidy(dict(zip(keys, row, strict=True), best_for=1) for row in rows)})
    assert ("'b' is not clearly behind: 2.0 (standard error 26.5)" in said) == doubted


def test_responses_are_told_from_stimuli():
    headings = list(categorisers(1, blocks=1))
    assert looks_like_responses(headings) and looks_like_responses([each for each in headings if each != "Subject"])
    assert not looks_like_responses([each for each in headings if each != "Response"])
    assert not looks_like_responses(["Elapsed time", "response"]) and not looks_like_responses(
        ["id", "dose", "response"]
    )


@pytest.mark.parametrize(
    ("table", "free"),
    [
        (
            categorisers(1, blocks=3),
            {
                "mixture": "alpha",
                "prototype": "sensitivity",
                "exemplar": "sensitivity",
                "alcove": "sensitivity",
                "sustain": "attentional_focus",
            },
        ),
        (
            ratings(0.2),
            {
                "rescorla-wagner": "rate",
                "kalman": "prior_variance",
                "mackintosh": "rate",
                "pearce-hall": "rate",
                "latent-cause": "alpha",
            },
        ),
    ],
)
def test_the_models_that_are_suggested_can_be_fitted_as_they_stand(table, free):
    task = "conditioning" if "outcome" in table else "categories"
    found = models_for_responses(ResponseColumns(read_responses(table, Responses(), task)), task)
    assert {name: next(iter(each["fit"])) for name, each in found.items()} == free
    fields = {"kind": "fit", "starts": 1, "folds": 0, "models": found, "responses": {"data": table}}
    assert cogsim.study(fields, workers=1).tables["fits"]["model"] == list(free)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"learners": 3, "vary": {"rate": [0.1, 0.4]}}, ["one deterministic learner", "η varied over 0.1, 0.4"]),
        ({"learners": 3, "orders": "shuffled"}, ["3 learners per cell", "95%"]),
        ({"kind": "compare", "folds": 2, "params": {"rate": 0.3}}, ["learning rate η = 0.3", "in 2 folds"]),
        (
            {"kind": "recover", "participants": 3, "starts": 1, "fit": {"rate": [0.1, 0.5]}, "seed": 7},
            ["3 participants", "η free between 0.1 and 0.5", "noise = 0.1", "from 1 point or more", "seed was 7"],
        ),
    ],
)
def test_the_methods_say_what_was_done(fields, said):
    methods = cogsim.study({"model": "rescorla-wagner", "text": "6 A+; 6 A-", **fields}, workers=1).methods
    assert [words for words in [*said, "Rescorla & Wagner (1972)", "6 A+; 6 A-"] if words not in methods] == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_study_is_read_as_notepad_saves_it(tmp_path, encoding):
    text = 'title = "α"\r\nmodel = "rescorla-wagner"\r\ntext = "2 A+"\r\nlearners = 1\r\n'
    (tmp_path / "study.toml").write_bytes(text.encode(encoding))
    assert cogsim.study(tmp_path / "study.toml", workers=1).title == "α"


def test_the_methods_tell_of_each_algorithm_that_was_varied():
    vary = {"algorithm": ["local-map", "gibbs", "exact"]}
    fields = {
        "model": "mixture",
        "data": [[0], [1]],
        "vary": vary,
        "learners": 1,
        "sweeps": 4,
        "measures": ["clusters"],
    }
    methods = cogsim.study(fields, workers=1).methods
    assert (
        "local MAP" in methods
        and "Gibbs sampling" in methods
        and "1 chain of 4 sweeps, of which the first 2 were" in methods
    )


@pytest.mark.parametrize(
    ("model", "rivals"),
    [("exemplar", ["mixture", "prototype", "alcove", "sustain"]), ("mixture", []), ("number-game", []), ("forms", [])],
)
def test_rivals_predict_the_same_thing(model, rivals):
    assert rivals_of(next(iter(examples(find(model)).values())).setup()) == rivals


@pytest.mark.parametrize(
    ("orders", "said"),
    [("all", "over all 24 orders"), ("shuffled", "3 learners, each given the stimuli in a random"), ("given", "")],
)
def test_the_methods_of_a_fit_say_what_its_predictions_were_averaged_over(orders, said):
    items = pd.DataFrame({"x": [0, 0, 1, 1], "y": [0, 1, 0, 1], "category": list("AABB")}, index=list("pqrs"))
    answers = pd.DataFrame({"item": list("pqrs") * 2, "response": list("AABBABBB")})
    fields = {"kind": "fit", "model": "exemplar", "data": items, "responses": {"data": answers}, "learners": 3}
    methods = cogsim.study(fields | {"orders": orders}, workers=1).methods
    assert said in methods and ("predictions were the mean" in methods) == bool(said)


@pytest.mark.parametrize(("cooling", "dropped"), [(2, 4), (6, 6)])
def test_the_methods_count_annealing_as_discarded(cooling, dropped):
    fields = {"model": "segmentation", "text": "abab\nab", "params": {"cooling": cooling}, "sweeps": 8, "learners": 1}
    found = cogsim.study(fields, workers=1)
    assert burn_in(found.run(1).chains) == dropped and f"the first {dropped} were discarded" in found.methods


def test_a_model_that_foresees_no_trial_names_its_results():
    table = pd.DataFrame({"x": [0.1, 0.5, 0.9], "y": [0.3, 0.2, 0.8], "response": [0.2, 0.4, 0.7]})
    with pytest.raises(cogsim.InputError, match=r"name as the responses' 'measure'.*Its results are .*'extent'"):
        cogsim.study(
            {"kind": "fit", "model": "rectangle", "responses": {"data": table, "stimuli": ["x", "y"]}}, workers=1
        )
