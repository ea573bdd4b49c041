import csv

import numpy as np
import pytest
from scipy import stats

import cogsim
from cogsim.figures import Points
from cogsim.studies.study import find_study
from cogsim.studies.tidy import rows_of

ITEMS = [[1, 1, 1], [1, 1, 0], [0, 0, 1], [0, 0, 0]]
ONE_PARTICLE = {"model": "mixture", "params": {"algorithm": "particle", "particles": 1}, "data": ITEMS}


def study(**fields):
    return cogsim.study(fields, workers=1)


def test_a_sweep_gives_the_closed_form_and_each_cell_opens_as_its_run():
    found = study(model="rescorla-wagner", text="6 A+", learners=1, block=2, vary={"rate": [0.1, 0.5]})
    for row in rows_of(found.tables["means"]):
        trials = 2 * row["row"] - np.array([2, 1])
        assert row["mean"] == pytest.approx(np.mean(1 - (1 - row["rate"]) ** trials))
    assert found.run(2).summary()["predictions"][1] == pytest.approx(0.5)
    assert len(found.tables["means"]["mean"]) == 6


def test_learners_differ_and_their_interval_is_students():
    found = study(**ONE_PARTICLE, learners=30, orders="shuffled", measures=["clusters"])
    (row,), values = rows_of(found.tables["means"]), found.tables["learners"]["value"]
    assert len(set(values)) > 1
    assert (row["low"], row["high"]) == pytest.approx(stats.t.interval(0.95, 29, np.mean(values), stats.sem(values)))
    assert [len(set(found.run(1, n).summary()["partition"])) for n in range(1, 31)] == values


def test_results_go_by_item_whatever_the_order():
    exact = cogsim.start("mixture", ITEMS, algorithm="exact")
    exact.sweep()
    found = study(model="mixture", params={"algorithm": "exact"}, data=ITEMS, orders="all", measures=["coassignment"])
    values = np.reshape(found.tables["learners"]["value"], (24, 4, 4))
    np.testing.assert_allclose(values, np.broadcast_to(exact.summary()["coassignment"], values.shape))
    assert len({found.run(1, n).setup.data.values.tobytes() for n in range(1, 25)}) == 24


def test_one_failed_cell_is_reported_and_spares_the_rest(tmp_path):
    found = study(**ONE_PARTICLE, learners=2, measures=["clusters"], vary={"alpha": [1, -1, 2]})
    assert found.tables["means"]["alpha"] == [1, 2]
    found.save(tmp_path, "svg")
    (failure,) = csv.DictReader((tmp_path / "failures.csv").read_text("utf-8-sig").splitlines())
    assert (failure["cell"], "alpha" in failure["error"]) == ("2", True)


@pytest.mark.long
def test_a_heat_map_reopens_and_takes_a_change(tmp_path):
    from cogsim.studies.rebuilding.rebuild import rebuild

    found = study(**ONE_PARTICLE, learners=3, measures=["clusters"], vary={"alpha": [0.1, 9], "beta": [0.1, 1, 2]})
    next(iter(found.figures.values())).save(tmp_path / "a.svg", data=True)
    assert any(figure.colour_key for figure in found.figures.values())
    rebuilt = rebuild(tmp_path / "a.svg", {})
    assert (rebuilt.parts[0].results.report(), rebuilt.differing) == (found.report(), [])
    assert rebuild(tmp_path / "a.svg", {"beta": 2}).parts[0].results.cells == 2


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"lerners": 3}, "lerners"),
        ({"vary": {"alpah": [1]}}, "alpha"),
        ({"vary": {"alpha": {"from": 0, "to": 1, "steps": 3, "log": True}}}, "above 0"),
        ({"measures": ["nothing"]}, "coassignment"),
        ({"data": "absent.csv"}, "absent.csv"),
        ({"kind": "fit"}, "responses"),
    ],
)
def test_a_slip_in_a_study_is_named(fields, words):
    with pytest.raises(cogsim.InputError, match=words):
        study(**ONE_PARTICLE | fields)


@pytest.mark.long
def test_a_thousand_learners_find_shepards_types_in_order():
    means = rows_of(cogsim.study(find_study("shepard")).tables["means"])
    errors = {}
    for row in means:
        errors[row["condition"]] = errors.get(row["condition"], 0) + row["mean"]
    assert {row["n"] for row in means} == {1000}
    assert (min(errors, key=errors.get), max(errors, key=errors.get)) == ("type I", "type VI")


def test_scores_that_learners_rank_differently_are_averaged_by_name():
    params = {"levels": 1, "splits": 1}
    found = cogsim.study({"model": "matrix-grammar", "example": "noise", "params": params, "learners": 3}, workers=1)
    runs = [found.run(1, learner).summary()["scores"] for learner in (1, 2, 3)]
    means = dict(zip(found.tables["means"]["row"], found.tables["means"]["mean"], strict=True))
    assert len({tuple(scores) for scores in runs}) > 1
    assert means == pytest.approx({name: np.mean([scores[name] for scores in runs]) for name in runs[0]})


@pytest.mark.parametrize("text", ["2 A+; test A", "more: 2 A+; test A\nless: 1 A+; test A"])
def test_an_axis_is_named_by_the_model_that_varies_it_and_a_level_line_says_why(text):
    varied = {"model": "latent-cause", "params": {"particles": 1}, "vary": {"alpha": [0.5, 1]}}
    held = {"model": "multiple-causes", "params": {"samples": 10}}
    found = study(text=text, learners=1, models={"varied": varied, "held": held})
    tests = [figure for name, figure in found.figures.items() if "test" in name]
    assert [figure.x.label for figure in tests] == ["concentration α", "concentration α: not varied here"][: len(tests)]
    assert ["not varied" in figure.text for figure in tests] == [False, True][-len(tests) :]
    dots = sum(len(mark.x) for figure in tests for mark in figure.marks if isinstance(mark, Points))
    assert dots == 2 * text.count("test")  # only what was computed


@pytest.mark.parametrize(("orders", "certain"), [("given", 1), ("shuffled", 3)])
def test_a_model_that_leaves_nothing_to_chance_is_run_once(orders, certain):
    learners = {"model": "mixture", "example": "particles", "vary": {"algorithm": ["local-map", "particle"]}}
    found = cogsim.study(learners | {"learners": 3, "orders": orders, "measures": ["clusters"]}, workers=1)
    table = found.tables["learners"]
    counts = [
        max(n for n, cell in zip(table["learner"], table["cell"], strict=True) if cell == each) for each in (1, 2)
    ]
    assert counts == [certain, 3]
    assert ("or one of a deterministic model" in found.methods) == (certain == 1)
