"""Designs that say how much time passes, and the two models that use it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import cogsim
from cogsim.data.domains.trials import design_notation
from cogsim.data.domains.trials.conditioning import Trials
from tests.harness.runs import example_run, finished
from tests.models.reference.mixture import table
from tests.models.reference.partition_priors import log_joints
from tests.parts.test_partition_priors import evidence

REFERENCE = Path(__file__).parents[3] / "shared" / "reference" / "latent_cause_time.json"


def test_waits_and_spacing_give_each_trials_time_and_are_written_back():
    text = "a: 2 A+ every 0.5; wait 24; 2 (A-, B-) every 3; test A\nb: A+; wait 2.5; test A"
    design = design_notation.parse(text)
    assert Trials(design).times.tolist() == [0, 0.5, 24.5, 27.5, 30.5, 33.5, 34.5, 0, 2.5]
    assert Trials(design).cues == ["A", "B"] and design_notation.write(design) == text
    assert Trials(design_notation.parse("3 A+; test A")).times is None


def test_any_increasing_times_can_be_written_as_shorthand():
    rng = np.random.default_rng(1)
    design = design_notation.parse("5 (A+, B-); wait 2; 6 A-; test A")
    for _ in range(20):
        times = rng.choice([1, 1, 1, 0.25, 7], len(design)).cumsum()
        text = design_notation.write(design.with_cells(slice(None), design.column_names.index("time"), times))
        np.testing.assert_allclose(np.diff(Trials(design_notation.parse(text)).times), np.diff(times))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("wait 3; A+", "between two phases"),
        ("A+; wait 3", "between two phases"),
        ("A+; wait 0; A+", "must be from"),
        ("A+; wait 2 days; A+", "with no unit"),
        ("time+; wait 2; A+", "cannot be a cue"),
    ],
)
def test_a_time_that_makes_no_sense_is_refused(text, reason):
    with pytest.raises(cogsim.InputError, match=reason):
        design_notation.parse(text)


def test_memory_modification_gives_what_the_authors_program_does():
    run = example_run("memory-modification", "reminder")
    run.sweep()
    expected, response, causes = (
        run.summary()[key].reshape(3, -1) for key in ("predictions", "conditioned_response", "causes")
    )
    np.testing.assert_allclose(expected[:2, -1], [0.04375930005, 0.005022497099], rtol=1e-8)
    np.testing.assert_allclose(response[:, -2:], [[0.204, 0.991], [0.033, 0.067], [0.048, 0.847]], atol=5e-4)
    assert (causes.max(1) + 1).tolist() == [2, 1, 2]


@pytest.mark.skipif(not REFERENCE.exists(), reason="the authors' program's numbers are not at hand")
def test_memory_modification_matches_that_program_on_every_trial():
    for design in json.loads(REFERENCE.read_text())["memory_modification"]["designs"].values():
        columns = {"A": np.ones(len(design["times"])), "outcome": design["outcomes"], "when": design["times"]}
        summary = finished(
            "memory-modification", cogsim.read(pd.DataFrame(columns), columns={"when": "time"})
        ).summary()
        np.testing.assert_allclose(summary["predictions"], design["expected"], atol=1e-9)
        np.testing.assert_allclose(summary["conditioned_response"], design["response"], atol=1e-9)
        assert (summary["causes"] + 1).tolist() == design["causes"]


@pytest.mark.parametrize(("algorithm", "tolerance"), [("exact", 1e-9), ("particle", 0.01), ("gibbs", 0.015)])
def test_the_latent_cause_model_reads_the_designs_times_under_the_temporal_prior(algorithm, tolerance):
    design = design_notation.parse("2 A+ every 0.5; wait 6; A-; B-; wait 30; test A")
    of_prior = {"prior": "temporal", "alpha": 0.2, "decay": 1.5}

    def log_evidence(outcome):
        cues = [("categorical", each) for each in ([1, 1, 1, 0, 1], [0, 0, 0, 1, 0], [1, 1, 0, 0, outcome])]
        return evidence(log_joints(table(*cues, ("time", [0, 0.5, 6.5, 7.5, 37.5])), of_prior, {"beta": 0.5}))

    run = finished("latent-cause", design, algorithm=algorithm, particles=20_000, samples=8000, beta=0.5, **of_prior)
    assert run.summary()["predictions"][-1] == pytest.approx(
        softmax([log_evidence(0), log_evidence(1)])[1], abs=tolerance
    )


def test_a_model_that_ignores_time_says_so_and_is_not_changed_by_it():
    timed, plain = (finished("rescorla-wagner", design_notation.parse(each)) for each in ("A+; wait 9; A+", "2 A+"))
    np.testing.assert_array_equal(timed.summary()["predictions"], plain.summary()["predictions"])
    assert [note for note in timed.algorithm.notes if note not in plain.algorithm.notes] == [
        "As it is set, this model takes no account of the time between trials."
    ]


def test_trials_that_leave_no_time_for_an_update_are_reported():
    crowded, spaced = (
        cogsim.start("memory-modification", design_notation.parse(f"4 A+ every {gap}; test A every {gap}"))
        for gap in (0.4, 0.5)
    )
    assert any("Nothing is learnt from 4 trials" in note for note in crowded.algorithm.notes)
    assert not any("Nothing is learnt" in note for note in spaced.algorithm.notes)
