"""The coordinates in draws.nc say what each place along an axis stands for."""

import numpy as np
import pytest
import xarray

from cogsim.engine.reporting.export import write_draws
from cogsim.engine.run import Run
from tests.engine.cases import CASES
from tests.harness.cases import long_except
from tests.harness.runs import example_run, finished
from tests.studies.test_rebuilding import ONE_FOR_EACH_MODEL

# Slots, which the draws refer to by these numbers, and places in a text.
COUNTED_FROM_0 = {"chain", "feature", "aspect", "term", "view", "cluster", "topic", "level", "token", "place"}


def posterior_of(run, tmp_path):
    write_draws(run, tmp_path / "draws.nc")
    return xarray.load_dataset(tmp_path / "draws.nc", group="posterior", engine="h5netcdf")


def test_the_number_games_examples_are_always_members(tmp_path):
    run = finished("number-game", [16, 8, 2, 64])
    chances = posterior_of(run, tmp_path)["members"].mean(("chain", "draw"))
    assert chances.sel(number=[16, 8, 2, 64]).values.tolist() == [1, 1, 1, 1]
    assert chances.sel(number=[1, 100]).size == 2 and chances.sel(number=63) < 0.01


def test_a_rectangles_edges_lie_outside_the_examples_on_each_named_dimension(tmp_path):
    rows = {"columns": [{"name": "size"}, {"name": "weight"}], "rows": [[1, 100], [2, 130], [3, 110]]}
    low = posterior_of(finished("rectangle", rows), tmp_path)["low"]
    assert low.sel(dimension="size").max() <= 1 < low.sel(dimension="weight").max() <= 100


def test_a_gps_draws_at_a_named_test_row_have_that_rows_mean(tmp_path):
    test = {"columns": [{"name": "x"}], "names": ["far", "near"], "rows": [[9], [1]]}
    run = finished("gp", [[0, 0], [1, 5], [2, 0]], inputs={"test": test}, lengthscale=0.5, amplitude=3, noise=0.01)
    assert posterior_of(run, tmp_path)["f"].sel(test_row="near").mean() == pytest.approx(5, abs=0.05)


def test_given_aspects_have_their_names(tmp_path):
    (run := example_run("aspects", "paris-rome")).sweep(200)
    weights = posterior_of(run, tmp_path)["weights"]
    assert weights["aspect"].values.tolist() == list(run.summary().results["weights"].rows[1])
    np.testing.assert_allclose(
        (weights / weights.sum("aspect")).mean(("chain", "draw")), run.summary()["weight_shares"]
    )


WITH_DRAWS = {name: setup for name, setup in CASES.items() if setup.algorithm().dimensions}


@pytest.mark.parametrize("setup", long_except(WITH_DRAWS, *WITH_DRAWS.keys() & ONE_FOR_EACH_MODEL.values()))
def test_every_axis_has_a_label_for_each_place_or_is_known_to_count_from_0(setup, tmp_path):
    (run := Run(setup)).sweep(4)
    posterior, labelled = posterior_of(run, tmp_path), run.algorithm.coordinates()
    for axis in posterior.sizes.keys() - {"draw"}:
        if axis in labelled:
            assert posterior[axis].values.tolist() == list(labelled[axis])
        else:
            assert axis in COUNTED_FROM_0
