"""Rounding, and Monte Carlo error after rounding, are told apart from a real difference."""

import os
import platform
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import cogsim
from cogsim.engine.storage.agreement import agreement
from cogsim.engine.storage.result_sums import sums_of
from cogsim.studies import running
from cogsim.studies.rebuilding.rebuild import rebuild
from tests.engine.test_run import example
from tests.harness.runs import example_run
from tests.studies.test_rebuilding import with_recipe


def figure_of(run, sweeps, tmp_path):
    run.sweep(sweeps)
    run.figure(run.setup.views[0].name).save(tmp_path / "a.svg", data=True)
    return tmp_path / "a.svg"


def as_if_from_elsewhere(path):
    with_recipe(path, lambda contents: contents.update(arithmetic="another"))
    return rebuild(path, {})


def scale_results(path, factor):
    def scale(contents):
        for sums in contents["results"].values():
            sums[2:] = [factor * each for each in sums[2:]]

    with_recipe(path, scale)


def test_a_small_gap_is_rounding_only_if_the_arithmetic_differs(tmp_path):
    scale_results(path := figure_of(example_run("gp", "seasons"), 1, tmp_path), 1 + 2e-5)
    assert rebuild(path, {}).agreement.kind == "none"
    assert "apart from rounding" in as_if_from_elsewhere(path).verdict
    cogsim.load(path)  # which does not warn
    scale_results(path, 1.01)
    assert "mean" in rebuild(path, {}).differing


@pytest.mark.parametrize("seed", [20, 21, 22])
def test_a_chain_that_went_another_way_is_within_monte_carlo_error_only_if_the_arithmetic_differs(seed, tmp_path):
    with_recipe(path := figure_of(example(), 200, tmp_path), lambda contents: contents["run"].update(seed=seed))
    assert rebuild(path, {}).agreement.kind == "none"
    assert "within Monte Carlo error" in as_if_from_elsewhere(path).verdict


def test_another_prior_is_a_real_difference_on_any_processor(tmp_path):
    with_recipe(path := figure_of(example(), 200, tmp_path), lambda contents: contents["run"]["params"].update(alpha=3))
    assert "coassignment" in as_if_from_elsewhere(path).differing


def test_a_graph_whose_junctions_are_renumbered_matches_but_one_with_other_lengths_does_not(tmp_path):
    run = cogsim.start("forms", np.repeat([[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1]], [2, 5], axis=0), forms="partition")
    path = figure_of(run, 1, tmp_path)
    swap = {"junction 1": "junction 2", "junction 2": "junction 1"}
    renumbered = [[swap.get(cell, cell) for cell in edge] for edge in run.summary()["graph"]]
    with_recipe(path, lambda contents: contents["results"].update(graph=sums_of(renumbered)))
    assert rebuild(path, {}).differing == ["graph"]
    assert as_if_from_elsewhere(path).agreement.kind == "rounding"
    with_recipe(path, lambda contents: contents["run"]["params"].update(length=0.1))
    assert "scores" in rebuild(path, {}).differing


def test_a_studys_other_learners_are_within_monte_carlo_error(tmp_path, monkeypatch):
    study = {"model": "mixture", "example": "three-clouds", "learners": 4, "sweeps": 20, "measures": ["clusters"]}
    next(iter(cogsim.study(study, workers=1).figures.values())).save(path := tmp_path / "a.svg")
    monkeypatch.setattr(running, "run_study", partial(running.run_study, workers=1))  # workers are slow to start
    with_recipe(path, lambda contents: contents["study"].update(seed=50))
    assert as_if_from_elsewhere(path).agreement.kind == "Monte Carlo error"
    with_recipe(path, lambda contents: contents["study"]["models"]["mixture"]["params"].update(alpha=30))
    assert rebuild(path, {}).agreement.kind == "none"


@pytest.mark.long
@pytest.mark.skipif(platform.machine() != "x86_64", reason="the other processor is an old Intel one")
@pytest.mark.parametrize(
    ("model", "name"),
    [
        *(("aspects", "paris-rome"), ("gp", "seasons"), ("forms", "animals"), ("forms", "grid")),
        *(("matrix-grammar", name) for name in ("dynamics", "features", "low-rank")),
    ],
)
def test_a_figure_matches_with_the_blas_of_another_processor(model, name, tmp_path):
    command = [sys.executable, "-m", "cogsim", "rebuild", figure_of(example_run(model, name), 60, tmp_path)]
    said = subprocess.check_output(command, env=os.environ | {"OPENBLAS_CORETYPE": "Sandybridge"}, text=True)
    assert said.splitlines()[-1].startswith("The results match")


def test_a_smooth_curve_that_has_moved_is_a_difference():
    places = np.arange(200)
    first, second = ({"density": sums_of(np.exp(-(((places - centre) / 12) ** 2)))} for centre in (60, 140))
    assert agreement(first, second, is_same_arithmetic=True).differing == ["density"]
