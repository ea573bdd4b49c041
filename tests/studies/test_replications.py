import numpy as np
import pytest

from cogsim.analysis.partitions import adjusted_rand
from cogsim.figures.export.save_figure import render
from cogsim.figures.page import PageSettings
from cogsim.studies.replications import GALLERY
from cogsim.studies.replications.replication import above, all_near, below, near, ordered
from tests.harness.cases import long_except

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
)


@pytest.mark.parametrize("name", long_except(list(GALLERY), *QUICK))
def test_a_replication_holds_and_says_where_its_numbers_come_from(name):
    replication = GALLERY[name]
    figures, checks = replication.findings()
    assert checks and [check for check in checks if not check.holds] == []
    assert replication.citation and replication.parameters()
    assert any(word in replication.source for word in ("published", "digitised", "computed"))
    assert 1 <= len(figures) <= 3 and render(figures[-1], "svg", PageSettings())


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
