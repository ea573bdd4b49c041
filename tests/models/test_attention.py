"""The models of Mackintosh and of Pearce and Hall: reference numbers, their known effects, and unusual outcomes."""

import numpy as np
import pandas
import pytest

import cogsim
from cogsim.data.domains.trials.design_notation import parse
from cogsim.engine.examples import find_example
from cogsim.models import find
from tests.harness.runs import finished

MODELS = ("mackintosh", "pearce-hall")


def test_mackintosh_gives_the_numbers_of_catlearn():
    """They were computed by slpMack75, in version 1.1 of the R package catlearn."""
    run = finished("mackintosh", parse("4 A+; 4 AB+; 2 A-"), rate=0.3, attention_rate=0.1, associability=0.3)
    summary = run.summary()
    np.testing.assert_allclose(summary["predictions"][:5], [0, 0.09, 0.1719, 0.24866487, 0.3221882718], atol=1e-9)
    np.testing.assert_allclose(summary["predictions"][-2:], [0.592468826, 0.5081538046], atol=1e-9)
    np.testing.assert_allclose(summary["weights"][-1], [0.4448697239, 0.2710776492], atol=1e-9)
    np.testing.assert_allclose(summary["associability"][-1], [0.3643088077, 0.1766854163], atol=1e-9)


def test_with_fixed_attention_pearce_hall_is_rescorla_wagner():
    design = parse("4 A+; 4 AB+; test B; 3 A-")
    hybrid = finished("pearce-hall", design, rate=0.6, attention_rate=0, associability=0.5)
    plain = finished("rescorla-wagner", design, rate=0.3)
    np.testing.assert_allclose(hybrid.summary()["predictions"], plain.summary()["predictions"])


@pytest.mark.parametrize(
    ("model", "example", "lower_test"),
    [
        ("mackintosh", "learned-predictiveness", 1),
        ("mackintosh", "relative-validity", 0),
        ("mackintosh", "blocking", 0),
        ("pearce-hall", "latent-inhibition", 0),
        ("pearce-hall", "negative-transfer", 0),
    ],
)
def test_each_example_shows_its_effect_only_if_attention_changes(model, example, lower_test):
    def effect(**params):
        run = finished(model, find_example(find(model), example).setup().data, **params)
        tests = run.summary()["predictions"][np.isnan(run.algorithm.trials.y)]
        return tests[1 - lower_test] - tests[lower_test]

    assert effect() > 0.2
    assert effect(attention_rate=0) < 0.01


def trials_with_outcome(size):
    return pandas.DataFrame({"cue": ["A", "AB", "B", "AB"] * 5, "outcome": size * np.array([1, 1, 0, 0.5] * 5)})


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("size", [100, -7])
def test_the_outcomes_units_change_only_the_predictions_units(model, size):
    in_units, in_proportions = finished(model, trials_with_outcome(size)), finished(model, trials_with_outcome(1))
    np.testing.assert_allclose(in_units.summary()["predictions"], size * in_proportions.summary()["predictions"])
    assert in_units.chains.resolved_params() == {"outcome_scale": abs(size)}


@pytest.mark.parametrize(
    ("model", "trials", "params", "advice"),
    [
        ("pearce-hall", trials_with_outcome(100), {"outcome_scale": 1}, "raise outcome_scale to 100"),
        ("pearce-hall", parse("20 ABCD+"), {"rate": 0.9}, "Lower the rate"),
        ("mackintosh", pandas.DataFrame({"A": [3.5, 0.0] * 9, "outcome": 1}), {"rate": 0.9}, "scale the cues"),
    ],
)
def test_learning_that_diverges_is_refused_with_a_way_out(model, trials, params, advice):
    with pytest.raises(cogsim.InputError, match=advice):
        cogsim.start(model, trials, **params)


def test_many_cues_that_each_predict_the_whole_outcome_are_not_taken_for_divergence():
    run = finished("mackintosh", parse("200 ABCDEFGHIJKL+"), rate=1)
    assert run.summary()["predictions"][-1] == pytest.approx(12)


def test_a_decision_shows_how_associability_changed():
    run = cogsim.start("mackintosh", parse("A+; AB+"), rate=0.4, attention_rate=0.5, associability=0.5)
    run.step()
    decision = run.step()
    assert decision.outcome.endswith("Associability rose for A, and fell for B.")
    assert decision.columns == ("weight", "gain", "after", "α", "next α")
    np.testing.assert_allclose(decision.table, [[0.2, 0.2, 0.36, 0.5, 0.6], [0, 0.2, 0.2, 0.5, 0.4]])
