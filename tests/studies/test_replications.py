from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from cogsim.analysis.partitions import adjusted_rand
from cogsim.figures.page import PageSettings
from cogsim.resources import published
from cogsim.studies.replications import GALLERY
from cogsim.studies.replications.functions import TRUE_FUNCTIONS, error_against_people, predicted_function
from cogsim.studies.replications.learning import dot_errors
from cogsim.studies.replications.replication import above, all_near, below, finished_run, near, ordered
from cogsim.ui.studies.replications import MAX_FIGURES
from tests.harness.cases import long_except
from tests.harness.figures import rendered

QUICK = (
    "anderson",
    "sanborn",
    "five-four",
    "dots",
    "limits",
    "rectangles",
    "number-game",
    "extrapolation",
    "smith-minda",
    "shepard",
)


@pytest.mark.parametrize("name", long_except(list(GALLERY), *QUICK))
def test_a_replication_holds_and_says_where_its_numbers_come_from(name):
    replication = GALLERY[name]
    figures, checks = replication.findings()
    assert checks and [check for check in checks if not check.holds] == []
    assert replication.citation and replication.parameters()
    assert any(word in replication.source for word in ("published", "digitised", "computed"))
    assert 1 <= len(figures) <= MAX_FIGURES and rendered(figures[-1], "svg", PageSettings())


def assert_no_nudge_fits_better(misfit, values, bounds=None):
    best = misfit(values)
    for (name, value), factor in product(values.items(), (0.9, 1.1)):
        low, high = bounds[name] if bounds else (0, np.inf)
        if low <= factor * value <= high:
            assert misfit(values | {name: factor * value}) > best * (1 - 1e-4), (name, factor)


def with_params(setup, values):
    return replace(setup, params=setup.params.changed(values))


@pytest.mark.parametrize("model", ["exemplar", "prototype"])
def test_the_sensitivities_of_five_four_are_at_a_least_squares_fit(model):
    setup = GALLERY["five-four"].runs()[model]

    def misfit(by_dimension):
        run = finished_run(with_params(setup, {"sensitivity": list(by_dimension.values())}))
        return np.linalg.norm(run.summary()["predictions"]["A"] - published("five-four")["answers"])

    assert_no_nudge_fits_better(misfit, dict(enumerate(setup.params.sensitivity)))


@pytest.mark.parametrize("model", ["exemplar", "prototype"])
def test_the_sensitivity_of_dots_is_at_a_least_squares_fit(model):
    setup, people = GALLERY["dots"].runs()[model], published("dots")["errors"]

    def misfit(values):
        return np.linalg.norm(
            [errors - people[kind] for kind, errors in dot_errors(with_params(setup, values)).items()]
        )

    assert_no_nudge_fits_better(misfit, {"sensitivity": setup.params.sensitivity})


@pytest.mark.parametrize("left_out", TRUE_FUNCTIONS)
def test_the_parameters_for_a_function_that_is_left_out_are_at_a_fit_to_the_other_two(left_out):
    runs, paper = GALLERY["extrapolation"].runs(), published("extrapolation")

    def misfit(values):
        others = [name for name in TRUE_FUNCTIONS if name != left_out]
        curves = {name: predicted_function(with_params(runs[name], values)) for name in others}
        return np.linalg.norm([error_against_people(name, curve) for name, curve in curves.items()])

    assert_no_nudge_fits_better(misfit, paper["fitted_without"][left_out], paper["bounds"])


def test_each_kind_of_check_can_fail():
    values = {"a": 1, "b": 3, "c": 2, "d": 4}
    assert ordered("", values, "a < b, c < d").holds
    for check in (
        ordered("", values, "a < b < c"),
        ordered("", values | {"c": 4}, "a < b, c < d"),
        near("", 0.58, 0.63, 0.04),
        above("", np.nan, 0),
        below("", np.nan, 0),
        all_near("", [1, 2], [1, 2.1], 0.01),
    ):
        assert check.holds is False


def test_the_adjusted_rand_index_matches_hubert_and_arabies_formula():
    assert adjusted_rand(np.array([0, 0, 1, 1]), np.array([0, 0, 1, 2])) == pytest.approx(4 / 7)
    assert adjusted_rand(np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])) == pytest.approx(-0.5)
