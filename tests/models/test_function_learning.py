from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax

import cogsim
from cogsim.studies.replications.functions import TRUE_FUNCTIONS
from cogsim.studies.replications.replication import example, finished_run

RNG = np.random.default_rng(0)
X = RNG.uniform(-2, 3, 25)
POINTS, TEST = np.column_stack([X, np.sin(2 * X) + RNG.normal(0, 0.2, 25)]), np.linspace(-2.5, 3.5, 13)
HELD = {"amplitude": 1.3, "lengthscale": 0.9, "noise": 0.2, "mean": 0.4, "period": 2.5, "offset": 1.7, "centre": 0.3}
DISPLAY = {"x_low": 0, "x_high": 100, "y_low": 0, "y_high": 100}


def summary_of(model, points=POINTS, test=TEST, **params):
    run = cogsim.start(model, points, inputs={"test": test}, **params)
    run.sweep()
    return run.summary()


@pytest.mark.parametrize(
    ("kernel", "basis"),
    [
        ("polynomial", {"basis": "polynomial"}),
        ("rbf", {"basis": "radial", "size": 60}),
        ("periodic", {"basis": "fourier", "size": 41}),
        ("rbf * periodic + linear", {"basis": "eigen", "size": 200}),
    ],
)
def test_regression_equals_the_gp_with_the_matching_kernel(kernel, basis):
    ours, theirs = (
        summary_of(m, kernel=kernel, degree=4, **HELD, **more) for m, more in (("regression", basis), ("gp", {}))
    )
    for key in ("mean", "sd", "log_evidence"):
        np.testing.assert_allclose(ours[key], theirs[key], rtol=0, atol=1e-8)


def test_the_weights_are_the_chapters():
    summary, design = summary_of("regression", degree=1, **HELD), np.column_stack([np.ones(25), X - 0.3])
    covariance = np.linalg.inv(np.diag(1 / (1.3**2 * np.array([1.7, 1]))) + design.T @ design / 0.2**2)
    np.testing.assert_allclose(summary["weights_covariance"], covariance)
    np.testing.assert_allclose(summary["weights"], covariance @ design.T @ (POINTS[:, 1] - 0.4) / 0.2**2)


def test_more_eigenfunctions_rebuild_the_gp_better():
    whole = summary_of("gp", **HELD)["mean"]
    errors = [
        np.abs(summary_of("regression", basis="eigen", size=n, **HELD)["mean"] - whole).max() for n in (3, 8, 14, 20)
    ]
    assert errors == sorted(errors, reverse=True) and errors[0] > 0.1 and errors[-1] < 1e-4


@pytest.mark.parametrize("model", ["gp", "regression", "function-learner", "alm", "pole"])
def test_points_outside_the_training_range_change_nothing(model):
    params = HELD if model in ("gp", "regression") else {"x_low": -3, "x_high": 4, "y_low": -2, "y_high": 2}
    marked = summary_of(model, train_from=-1, train_to=2, **params)
    np.testing.assert_allclose(marked["mean"], summary_of(model, POINTS[(X >= -1) & (X <= 2)], **params)["mean"])
    assert np.isfinite(summary_of(model, train_from=7)["mean"]).all()


def test_the_learner_weighs_its_kernels_by_their_evidence():
    x, test = np.array([0.2, 0.5, 0.55, 0.9]), np.array([0.0, 0.7])
    y, both = np.array([0.4, 0.6, 0.5, 0.45]), np.r_[x, test]
    products = np.outer(both, both)
    kernels = [0.11 * (1 + products)] * 2 + [0.11 * (1 + products + products**2)]
    kernels.append(0.5**2 * np.exp(-(np.subtract.outer(both, both) ** 2) / (2 * 0.56**2)))
    logs, means = np.log(np.array([8, 1, 2, 3]) / 14), []
    for index, (kernel, mean) in enumerate(zip(kernels, (both, 1 - both, 0 * both, 0 * both), strict=True)):
        covariance = kernel[:4, :4] + 0.1**2 * np.eye(4)
        logs[index] += stats.multivariate_normal.logpdf(100 * y, 100 * mean[:4], 100**2 * covariance)
        means.append(mean[4:] + kernel[4:, :4] @ np.linalg.solve(covariance, y - mean[:4]))
    params = {"noise": 0.1, "quadratic": 2, "radial": 3, "amplitude": 0.5, **DISPLAY}
    summary = summary_of("function-learner", 100 * np.column_stack([x, y]), 100 * test, **params)
    np.testing.assert_allclose(list(summary["kernel_posterior"].values()), softmax(logs))
    np.testing.assert_allclose(summary["mean"], 100 * softmax(logs) @ means)
    assert summary["log_evidence"] == pytest.approx(logsumexp(logs))


@pytest.mark.parametrize("function", TRUE_FUNCTIONS)
def test_one_set_of_parameters_extrapolates_as_people_do(real_data, function):
    people = pd.read_csv(real_data / "people" / "delosh_1997_extrapolation.csv").query("function == @function")
    setup = example("function-learner", function)
    assert setup.params == example("function-learner", "linear").params
    theirs = np.interp(setup.inputs["test"].values[:, 0], people.x, people.human_mean)
    assert len(theirs) == 45 and np.sqrt(np.mean((finished_run(setup).summary()["mean"] - theirs) ** 2)) < 12


@pytest.mark.long
@pytest.mark.parametrize("start", ["rising", "falling", "valley", "random"])
def test_iterated_learning_drifts_to_the_rising_line(start):
    """To the prior, which gives it .88, in nine generations."""
    x = np.linspace(1, 100, 50)
    y = {"rising": x, "falling": 100 - x, "valley": 50.5 + 49.5 * np.cos(x / (5 * np.pi))}.get(
        start, RNG.permutation(x)
    )
    run = cogsim.start("function-learner", np.column_stack([x, y]), **DISPLAY)
    run.sweep()
    chains = []
    for lineage in range(200):
        run.set(lineage=lineage)
        chains.append(run.summary()["iterated"][:, 0])
    rising = np.mean(chains, axis=0)
    assert rising[-1] == pytest.approx(8 / 9.11, abs=0.12) and (start != "falling" or rising[0] < 0.01)


def test_alm_follows_the_delta_rule():
    points, units = np.array([[20, 70], [24, 40.0]]), np.arange(101.0)
    weights, gamma = np.zeros((101, 101)), 0.02

    def activity(x):
        return np.exp(-gamma * (x - units) ** 2) / np.linalg.norm(np.exp(-gamma * (x - units) ** 2))

    for x, y in points:
        weights += 0.3 * np.outer(activity(x), np.exp(-gamma * (y - units) ** 2) - activity(x) @ weights)
    outputs = np.maximum(activity(30) @ weights, 0)
    found = summary_of("alm", points, [30.5, 30], gamma=gamma, rate=0.3, **DISPLAY)["mean"][1]
    assert found == pytest.approx(outputs @ units / outputs.sum())


def test_alm_levels_off_and_exam_extends_in_a_line():
    setup, at = example("alm", "linear"), np.array([0, 10, 20, 50, 80, 90, 100.0])
    answers = {
        response: summary_of("alm", setup.data, at, **dict(setup.params) | {"response": response})["mean"]
        for response in ("alm", "exam")
    }
    outer = [0, 1, 4, 5]
    assert answers["alm"][3] == pytest.approx(140, abs=3) and np.abs(np.diff(answers["alm"])[outer] / 10).max() < 0.2
    slopes = np.diff(answers["exam"])[outer] / 10
    assert (
        slopes.min() > 1.3
        and slopes[0] == pytest.approx(slopes[1], rel=0.05)
        and slopes[2] == pytest.approx(slopes[3], rel=0.05)
    )


@pytest.mark.parametrize("order", [1, 2, 3])
def test_pole_answers_bimodally_between_two_segments(order):
    setup = example("pole", "segments")
    setup = replace(setup, params=setup.params.changed({"shuffle": order}))
    inside, between = summary_of("pole", setup.data, [20.5, 50], **dict(setup.params))["answers"][:, 1:-1]
    assert inside[57:65].sum() > 0.95
    assert min(between[5:16].sum(), between[85:96].sum()) > 0.2 and between[30:71].sum() < 0.15


def test_poles_gate_moves_toward_the_lines_that_answered_well():
    ends = np.array([(left, right) for right in np.linspace(-1, 2, 31) for left in np.linspace(-1, 2, 31)])
    logs, heights = -np.linalg.norm(ends - (0, 1), axis=1), ends @ [0.7, 0.3]
    gate, credit = softmax(logs), softmax(logs - (heights - 0.8) ** 2 / (2 * 0.03**2))
    after = softmax(logs + 3 * (credit - gate) / np.maximum(credit, gate).max())
    assert summary_of("pole", [[30, 80.0]], [30.0], **DISPLAY)["mean"][0] == pytest.approx(100 * after @ heights)


@pytest.mark.parametrize("model", ["gp", "regression", "function-learner", "alm", "pole"])
def test_a_held_out_y_moves_nothing_that_is_set_from_the_data(model):
    wild = np.where((X > 2)[:, None] & [False, True], 50, POINTS)
    np.testing.assert_array_equal(*(summary_of(model, points, train_to=2)["mean"] for points in (POINTS, wild)))


def test_poles_answers_off_the_display_are_counted():
    np.testing.assert_allclose(summary_of("pole", test=[-40.0, 0.5])["answers"].sum(1), 1)
