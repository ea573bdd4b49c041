import numpy as np
import pytest
from scipy import special, stats

import cogsim
from cogsim.engine.reporting import run_report
from cogsim.engine.reporting.export import posterior_draws
from cogsim.models.functions.hyperparameter_learning import HyperparameterObjective

RNG = np.random.default_rng(0)
X, TEST = RNG.uniform(0, 4, (12, 2)), RNG.uniform(-1, 5, (5, 2))
Y = np.sin(X[:, 0]) + 0.3 * X[:, 1] + 0.1 * RNG.standard_normal(12)
HELD = {"amplitude": 1.3, "lengthscale": 0.9, "noise": 0.2, "mean": 0.4, "period": 1.7, "centre": 0, "offset": 1}
MAUNA_LOA = (
    "rbf(amplitude=66, lengthscale=67) + rbf(amplitude=2.4, lengthscale=90) * periodic(period=1, lengthscale=1.3)"
    " + rational-quadratic(amplitude=0.66, lengthscale=1.2, alpha=0.78) + rbf(amplitude=0.18, lengthscale=0.134)"
)


def distance(a, b, scale=0.9):
    return np.linalg.norm((a[:, None] - b) / scale, axis=2)


def rbf(a, b, scale=0.9):
    return np.exp(-(distance(a, b, scale) ** 2) / 2)


def matern(nu):
    def kernel(a, b):
        r = np.sqrt(2 * nu) * np.maximum(distance(a, b), 1e-13)
        return 2 ** (1 - nu) / special.gamma(nu) * r**nu * special.kv(nu, r)

    return kernel


def periodic(a, b):
    return np.exp(-2 * (np.sin(np.pi * (a[:, None] - b) / 1.7) ** 2).sum(2) / 0.9**2)


KERNELS = {  # each is multiplied by the amplitude squared
    "rbf": rbf,
    "rbf(lengthscale=[0.5, 3])": lambda a, b: rbf(a, b, np.array([0.5, 3])),
    "matern(nu=0.5)": matern(0.5),
    "Matern(nu=1.5)": matern(1.5),
    "matern": matern(2.5),
    "rational-quadratic(alpha=0.7)": lambda a, b: (1 + distance(a, b) ** 2 / 1.4) ** -0.7,
    "periodic": periodic,
    "linear": lambda a, b: 1 + a @ b.T,
    "polynomial(degree=3, offset=0.5, centre=2)": lambda a, b: (0.5 + (a - 2) @ (b - 2).T) ** 3,
    "rbf * periodic + linear": lambda a, b: rbf(a, b) * periodic(a, b) + 1 + a @ b.T,
    "rbf * periodic(amplitude=2.6)": lambda a, b: 4 * rbf(a, b) * periodic(a, b),
}


def fitted(x=X, y=Y, test=TEST, **params):
    run = cogsim.start("gp", np.column_stack([x, y]), inputs={"test": test}, **params)
    run.sweep()
    return run


@pytest.mark.parametrize("kernel", KERNELS)
def test_sweeping_and_stepping_both_equal_the_closed_form(kernel):
    def k(a, b):
        return 1.3**2 * KERNELS[kernel](a, b)

    covariance = k(X, X) + 0.2**2 * np.eye(12)
    weights = np.linalg.solve(covariance, k(X, TEST)).T
    run = fitted(kernel=kernel, **HELD)
    swept = run.summary()
    run.back(12)
    while run.step():
        pass
    for summary in (swept, run.summary()):
        np.testing.assert_allclose(summary["mean"], 0.4 + weights @ (Y - 0.4), rtol=1e-7)
        np.testing.assert_allclose(summary["sd"] ** 2, np.diag(k(TEST, TEST) - weights @ k(X, TEST)), rtol=1e-7)
        assert summary["log_evidence"] == pytest.approx(stats.multivariate_normal(cov=covariance).logpdf(Y - 0.4))


@pytest.mark.parametrize("kernel", ["linear", "polynomial"])
def test_by_default_a_line_is_found_far_from_the_origin(kernel):
    x = np.linspace(1950, 2000, 30)
    run = fitted(x, 2 * x + np.random.default_rng(1).normal(0, 1, 30), np.array([1950.0, 2000.0]), kernel=kernel)
    np.testing.assert_allclose(run.summary()["mean"], [3900, 4000], atol=2)


def test_a_step_shows_the_prediction_before_and_after():
    run = cogsim.start("gp", np.column_stack([X, Y]), **HELD)
    for _ in range(6):
        run.step()
    before, decision, after = run.summary(), run.step(), run.summary()
    expected = [[before["mean"][6], before["sd"][6]], [Y[6], 0.2], [after["mean"][6], after["sd"][6]]]
    np.testing.assert_allclose(decision.table, expected)


def test_exported_draws_have_the_posteriors_moments():
    run = fitted(**HELD)
    draws, summary = posterior_draws(run)[0]["f"][0], run.summary()
    assert np.abs((draws.mean(0) - summary["mean"]) / summary["sd"]).max() < 4 / np.sqrt(len(draws))
    np.testing.assert_allclose(draws.std(0), summary["sd"], rtol=0.1)


def test_learning_finds_the_peak_of_evidence_times_prior():
    x, held = X[:, :1], {"amplitude": 1.0, "noise": 0.4, "test": TEST[:, :1]}
    grid = x.std() * np.exp(np.linspace(-3, 3, 241))
    scores = [fitted(x, lengthscale=v, **held).summary()["log_evidence"] - np.log(v / x.std()) ** 2 / 8 for v in grid]
    learnt = run_report.report(fitted(x, lengthscale="learn", **held))["params"]["lengthscale"]
    assert learnt == pytest.approx(grid[np.argmax(scores)], rel=0.03)


@pytest.mark.parametrize(
    ("points", "slope", "frequency", "noise", "irrelevant_inputs"),
    [(130, 10, 6, 0.1, 0), (130, 100, 3, 0.1, 0), (130, 1, 3, 0.2, 1), (1000, 10, 60, 0.1, 0)],
)
def test_a_wiggle_on_a_trend_is_not_taken_for_noise(points, slope, frequency, noise, irrelevant_inputs):
    rng = np.random.default_rng(5)
    x = rng.uniform(0, 10, (points, 1 + irrelevant_inputs))
    y = slope * x[:, 0] + np.sin(frequency * x[:, 0]) + noise * rng.standard_normal(points)
    assert run_report.report(fitted(x, y, x[:1]))["params"]["noise"] == pytest.approx(noise, rel=0.25)


def test_the_gradient_matches_finite_differences():
    objective = HyperparameterObjective(
        fitted(kernel="rq(alpha=learn) * periodic + linear(offset=learn)", mean="learn").algorithm.hyperparameters
    )
    position = np.linspace(-0.3, 0.3, len(objective.entries))
    nudges = 1e-6 * np.eye(len(position))
    slopes = [(objective(position + nudge)[0] - objective(position - nudge)[0]) / 2e-6 for nudge in nudges]
    np.testing.assert_allclose(objective(position)[1], slopes, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("kernel", ["rbf", "periodic + linear", "matern(lengthscale=2) * rbf"])
def test_the_resolved_parameters_give_the_same_answer(kernel):
    run = fitted(kernel=kernel)
    again = fitted(**run_report.report(run)["params"])
    np.testing.assert_allclose(again.summary()["mean"], run.summary()["mean"], rtol=1e-9)


def test_repeated_inputs_without_noise_report_their_jitter():
    run = fitted(np.array([1.0, 1.0, 2.0]), np.array([0.5, 0.5, 1.0]), np.array([1.0, 2.0]), **HELD | {"noise": 0})
    np.testing.assert_allclose(run.summary()["mean"], [0.5, 1.0], atol=1e-6)
    assert (run.summary()["sd"] < 1e-5).all()
    assert any("jitter" in note for note in run_report.report(run)["notes"])


def test_a_row_without_y_is_summed_out_and_a_missing_input_is_named():
    gappy = fitted(y=np.where(np.arange(12) == 3, np.nan, Y), **HELD).summary()
    np.testing.assert_allclose(gappy["mean"], fitted(np.delete(X, 3, 0), np.delete(Y, 3), **HELD).summary()["mean"])
    with pytest.raises(cogsim.InputError, match="row 2 of column 'column 1' is empty"):
        fitted(np.array([1.0, np.nan]), np.array([1.0, 2.0]))


@pytest.mark.parametrize(
    ("kernel", "named"),
    [
        ("rfb", "'rbf'"),
        ("rbf(lenghtscale=1)", "'lengthscale'"),
        ("rbf(lengthscale=-1)", "lengthscale must be"),
        ("rbf(2)", "name each argument"),
        ("rbf * (linear + rbf)", "sum of products"),
        ("rbf +", "Cannot read"),
        ("", "Cannot read"),
        ("rbf(lengthscale=1+1)", "lengthscale must be"),
        ("exit()", "no kernel called 'exit'"),
    ],
)
def test_a_bad_kernel_is_refused_by_name(kernel, named):
    with pytest.raises(cogsim.InputError, match=named):
        fitted(kernel=kernel)


def test_mauna_loa_has_the_known_evidence(real_data):
    run = cogsim.start("gp", real_data / "tables/mauna_loa.csv", kernel=MAUNA_LOA, noise=0.19)
    run.sweep()
    assert run.summary()["log_evidence"] == pytest.approx(-108.63, abs=0.1)
