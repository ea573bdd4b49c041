"""Each response must meet its own prediction, however the table is laid out. Every response is simulated."""

import numpy as np
import pandas as pd
import pytest

import cogsim
from cogsim.models import find
from cogsim.studies.study import find_study
from tests.harness.runs import finished
from tests.studies.simulated_people import OUTCOMES, RESCORLA, expectations, fitted
from tests.studies.test_fits import values_of

EXEMPLAR = {"model": "exemplar", "fit": {"sensitivity": [0.2, 10]}}
SHEPARD = cogsim.read(find_study("shepard").parent / "shepard_IV.csv", columns={"category": "label"})
RNG = np.random.default_rng(1)
X, Y = RNG.uniform(0, 10, 12), np.where(np.arange(12) % 4 == 3, np.nan, RNG.uniform(2, 8, 12))
DISPLAY = {"x_low": 0, "x_high": 10, "y_low": 0, "y_high": 10}
HELD = {"mean": 5, "amplitude": 2, "lengthscale": 3, "noise": 0.5}


@pytest.mark.parametrize(
    ("model", "params"),
    [
        ("gp", HELD),
        ("regression", HELD | {"basis": "polynomial", "centre": 5, "offset": 1}),
        *((name, DISPLAY) for name in ("function-learner", "alm", "pole")),
    ],
)
def test_a_function_learner_responds_as_it_stood_before_the_trial(model, params):
    run, stepped = cogsim.start(model, np.column_stack([X, Y]), **params), []
    for trial in range(len(X)):
        stepped.append(run.summary()["mean"][trial])
        run.step()
    np.testing.assert_allclose(run.summary()["responses"], stepped, rtol=1e-8)


@pytest.mark.parametrize(
    ("model", "params"),
    [
        *((name, {}) for name in ("coin", "exemplar", "prototype", "rescorla-wagner", "kalman", "latent-cause")),
        ("multiple-causes", {"samples": 20}),
        *(("mixture", {"algorithm": name}) for name in ("particle", "local-map", "exact")),
    ],
)
def test_feedback_changes_only_the_responses_after_it(model, params):
    def foreseen(feedback):
        last = {"name": "outcome", "discrete": True, "purpose": "label" if find(model).family == "Categories" else ""}
        cues = [] if model == "coin" else [{"name": "A", "discrete": True}]
        rows = [[cue] * len(cues) + [y] for cue, y in ((0, 0), (1, 1), (1, 1), (1, feedback), (1, 0))]
        table = {"columns": [*cues, last], "rows": rows}
        summary = finished(model, table, **params).summary()
        (key,) = (key for key, result in summary.results.items() if result.foreseen)
        return pd.DataFrame(summary[key]).to_numpy()[:, 0]

    assert np.isclose(foreseen(0), foreseen(1), rtol=1e-9).tolist() == [True] * 4 + [False]


def test_a_function_learner_is_fitted_trial_by_trial():
    answers = finished("gp", np.column_stack([X, Y]), **HELD).summary()["responses"]
    learner = {"model": "gp", "params": HELD, "fit": {"lengthscale": [0.3, 20]}}
    found = fitted(pd.DataFrame({"stimulus": X, "y": Y, "response": answers}), {"gp": learner}, rule="identity")
    assert values_of(found, "lengthscale") == pytest.approx([3], rel=0.01)


def by_condition(table, **params):
    fields = {"kind": "fit", **EXEMPLAR, "params": params, "data": SHEPARD}
    return cogsim.study(fields | {"responses": {"data": table, "rule": "identity", "level": "A"}}, workers=1)


def test_blocks_keep_the_order_of_the_trials():
    chances = finished("exemplar", SHEPARD, sensitivity=2, blocks=6).summary()["responses"]["A"]
    found = by_condition(pd.DataFrame({"response": chances}), blocks=6)
    assert values_of(found, "sensitivity") == pytest.approx([2], rel=0.01)
    fields = {"model": "exemplar", "params": {"sensitivity": 2, "blocks": 6}, "data": SHEPARD, "learners": 1}
    means = cogsim.study(fields | {"measures": ["responses: A"], "block": 12}, workers=1).tables["means"]["mean"]
    assert means == pytest.approx(chances.reshape(-1, 12).mean(1))


def test_means_by_item_are_after_training():
    summary = finished("exemplar", SHEPARD, sensitivity=1.5, inputs={"test": SHEPARD}).summary()
    table = pd.DataFrame({"item": summary.results["predictions"].rows[1], "response": summary["predictions"]["A"]})
    assert values_of(by_condition(table[::-1]), "sensitivity") == pytest.approx([1.5], rel=0.01)


@pytest.mark.parametrize("more", [{"context": "X"}, {"trial": range(60)}, {"phase": [1] * 30 + [2] * 30}])
def test_other_columns_do_not_displace_the_cues(more):
    table = pd.DataFrame({"stimulus": "A", "outcome": OUTCOMES * 1, "response": expectations(0.2), **more})
    cues = 1 + ("context" in more)
    assert values_of(fitted(table, rule="identity"), "rate") == pytest.approx([0.2 / cues], rel=0.01)


def categories(codes):
    rng = np.random.default_rng(2)
    size = rng.random(60)
    said = np.digitize(size + rng.normal(0, 0.2, 60), [0.33, 0.67])
    return pd.DataFrame({"size": size, "category": codes[np.digitize(size, [0.33, 0.67])], "response": codes[said]})


def test_categories_may_be_numbers_and_items_may_have_names():
    letters, digits = categories(np.array(list("ABC"))), categories(np.arange(1, 4))
    tables = letters, digits, letters.assign(item=[f"picture {row % 59}" for row in range(60)])
    scores = [fitted(table, {"exemplar": EXEMPLAR}).tables["fits"]["log_likelihood"][0] for table in tables]
    assert scores == pytest.approx([scores[0]] * 3)


def test_doubtful_columns_are_noted():
    table = categories(np.array(list("ABC")))
    keys = table["category"].map({"A": "f", "B": "g", "C": "h"})
    notes = fitted(table.assign(key=keys), {"exemplar": EXEMPLAR}, stimuli=["size", "key"]).notes
    assert "'key' gives the label away" in " ".join(notes)
    table["shape"] = ["Round", *["round", "square"] * 29, "square"]
    assert "count as different levels" in " ".join(
        fitted(table, {"exemplar": EXEMPLAR}, stimuli=["size", "shape"]).notes
    )


def test_a_level_is_one_of_two_responses():
    said = np.random.default_rng(3).random(60) < expectations(0.3)
    table = pd.DataFrame({"A": 1, "outcome": OUTCOMES * 1, "response": np.where(said, "sick", "well")})
    assert fitted(table, level="Sick").tables["fits"] == fitted(table.assign(response=said * 1)).tables["fits"]
    with pytest.raises(cogsim.InputError, match="no level called 'ill'"):
        fitted(table, level="ill")
    table.loc[3, "response"] = "timeout"
    with pytest.raises(cogsim.InputError, match="timeout"):
        fitted(table, level="sick")


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({**RESCORLA, "text": "9 A+"}, 'kind = "fit"'),
        ({"kind": "recover", "model": "mixture", "data": SHEPARD, "fit": {"kappa0": [1, 2]}}, "kappa0 has no effect"),
        ({"model": "coin", "params": {"a": 2}, "conditions": {"x": {"text": "H", "params": {"a": 3}}}}, "Keep one"),
    ],
)
def test_what_would_be_ignored_is_refused(fields, complaint):
    with pytest.raises(cogsim.InputError, match=complaint):
        cogsim.study(fields, workers=1)


def test_a_figure_of_a_fit_carries_only_the_columns_that_were_used(tmp_path):
    from cogsim.studies.rebuilding.rebuild import rebuild

    table = categories(np.array(list("ABC"))).assign(postcode="ZZ1")
    fitted(table, {"exemplar": EXEMPLAR}, stimuli=["size"]).figures["check"].save(tmp_path / "check.svg", data=True)
    rebuilt = rebuild(tmp_path / "check.svg", {})
    assert [each.column_names for each in rebuilt.composition.tables] == [("size", "category", "response")]
    assert not rebuilt.differing and not any(each.reading for each in rebuilt.composition.tables)
