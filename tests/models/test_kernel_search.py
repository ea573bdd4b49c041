import numpy as np
import pytest
from scipy import optimize, stats

import cogsim
from cogsim import progress
from cogsim.engine.scenes import scene_of
from cogsim.errors import InputError
from cogsim.models.functions.kernel_descriptions import Units, describe_part
from cogsim.models.functions.kernel_fitting import KernelFitter, with_values
from cogsim.models.functions.kernel_grammar import (
    BaseKernel,
    Product,
    Sum,
    formula_of,
    moves_from,
    multiplied_out,
    parameter_count,
)
from cogsim.models.functions.kernel_search_state import state_from_arrays

RNG = np.random.default_rng(0)
X = RNG.uniform(0, 10, 60)
Y = 0.8 * X + np.sin(2 * np.pi * X / 1.7) + 0.15 * RNG.standard_normal(60)
TEST = np.linspace(-2, 13, 9)
LIN, SE = BaseKernel("Lin", (0.7, 0.4, 3.0)), BaseKernel("SE", (1.2, 2.0))
RQ, PER = BaseKernel("RQ", (0.5, 0.8, 1.5)), BaseKernel("Per", (0.9, 1.1, 1.7))
NESTED = Sum((RQ, Product((PER, Sum((LIN, SE))))))


def searched(x, y, test=None, **params):
    inputs = {} if test is None else {"test": test}
    run = cogsim.start("kernel-search", np.column_stack([x, y]), inputs=inputs, **params)
    run.sweep()
    return run


@pytest.fixture(scope="module")
def run():
    return searched(X, Y, test=TEST[:, None])


def linear(a, b, amplitude, offset, centre):
    return amplitude**2 * (offset + np.outer(a - centre, b - centre))


def periodic(a, b, amplitude, lengthscale, period):
    return amplitude**2 * np.exp(-2 * np.sin(np.pi * (a[:, None] - b) / period) ** 2 / lengthscale**2)


def nested_log_evidence(values):
    """The log evidence under `NESTED`, whose values are followed by the noise, at the best prior mean."""
    squares = (X[:, None] - X) ** 2
    rq = values[0] ** 2 * (1 + squares / (2 * values[2] * values[1] ** 2)) ** -values[2]
    se = values[9] ** 2 * np.exp(-squares / (2 * values[10] ** 2))
    kernel = rq + periodic(X, X, *values[3:6]) * (linear(X, X, *values[6:9]) + se)
    covariance = kernel + values[11] ** 2 * np.eye(len(X))
    weights = np.linalg.solve(covariance, np.ones(len(X)))
    return stats.multivariate_normal(cov=covariance).logpdf(Y - np.average(Y, weights=weights))


def fitted_parts(run):
    """The fitted Lin and Per as functions, read from the expression in the summary."""
    names = {
        kernel.__name__: lambda kernel=kernel, **values: (kernel, list(values.values()))
        for kernel in (linear, periodic)
    }
    return [eval(term, names) for term in run.summary()["expression"].split(" + ")]


def test_the_evidence_of_a_nested_kernel_and_its_gradient_match_scipy():
    fitter = KernelFitter(X[:, None].copy(), Y, 0.1)
    values = np.array([*RQ.values, *PER.values, *LIN.values, *SE.values, 0.3])
    assert with_values(NESTED, values[:-1].tolist()) == NESTED
    posterior = fitter.posterior(NESTED, 0.3)
    assert posterior.log_evidence == pytest.approx(nested_log_evidence(values))
    ranges = [fitter.range_of(base, name) for base in (RQ, PER, LIN, SE) for name in base.parameter_names]
    units = np.r_[[each.step for each in ranges], 1] * np.where(np.arange(12) == 8, 1, values)  # 8 is the centre
    slopes = [(nested_log_evidence(values + h) - nested_log_evidence(values - h)) / 2e-5 for h in np.diag(1e-5 * units)]
    np.testing.assert_allclose(fitter.gradient_and_curvature(NESTED, posterior)[0], slopes, rtol=1e-3, atol=1e-3)


def test_the_moves_reach_every_subexpression():
    formulas = {formula_of(move.kernel) for move in moves_from(Sum((SE, PER)))}
    added = {"Lin + SE + Per", "SE + SE + Per", "SE + RQ + Per", "SE + Per + Per"}
    whole = {f"{name} × (SE + Per)" for name in ("Lin", "SE", "RQ", "Per")}
    of_se = {"Per + Lin × SE", "Per + SE × RQ", "Per + SE × Per"}
    of_per = {f"SE + {name} × Per" for name in ("Lin", "SE", "RQ", "Per")}
    swapped = {"Lin + Per", "RQ + Per", "Per + Per", "Lin + SE", "SE + SE", "SE + RQ", "SE + Per"}
    assert formulas == added | whole | of_se | of_per | swapped | {"SE", "Per"}
    assert {"Per × (Lin + SE)", "Lin + Per"} <= {formula_of(move.kernel) for move in moves_from(Product((SE, PER)))}


def test_a_shared_factor_is_counted_once_and_multiplied_into_each_part():
    assert parameter_count(NESTED) == 3 + 4 + 3 + 2 - 1
    assert multiplied_out(NESTED) == [(RQ,), (LIN, PER), (SE, PER)]


def test_a_line_plus_a_wave_is_found_and_described(run):
    summary = run.summary()
    assert summary["kernel"] == "Lin + Per"
    assert summary["periods"] == pytest.approx([1.7], rel=0.01)
    line, wave = summary["parts"].values()
    assert float(line.removeprefix("A straight line that rises by ").split()[0]) == pytest.approx(0.8, abs=0.02)
    assert wave == f"A pattern that repeats with a period of {summary['periods'][0]:.3g}."


def test_the_bic_is_at_the_optimum_that_scipy_finds(run):
    (_, line), (_, wave) = fitted_parts(run)

    def bic(values):
        covariance = linear(X, X, *values[:3]) + periodic(X, X, *values[3:6]) + values[6] ** 2 * np.eye(len(X))
        return -2 * stats.multivariate_normal(cov=covariance).logpdf(Y - values[7]) + 7 * np.log(len(X))

    values = np.r_[line, wave, run.summary()["noise"], run.summary()["prior_mean"]]
    assert run.summary()["bic"] == pytest.approx(bic(values), abs=1e-3)
    best = optimize.minimize(lambda shift: bic(values * np.exp(shift)), np.zeros(8), bounds=[(-1, 1)] * 8)
    assert best.fun > run.summary()["bic"] - 0.5


def test_the_parts_match_the_formulas_and_sum_to_the_whole(run):
    summary, parts = run.summary(), fitted_parts(run)
    inverse = np.linalg.inv(sum(kernel(X, X, *values) for kernel, values in parts) + summary["noise"] ** 2 * np.eye(60))
    for index, (kernel, values) in enumerate(parts):
        across = kernel(TEST, X, *values)
        variance = np.diag(kernel(TEST, TEST, *values) - across @ inverse @ across.T)
        np.testing.assert_allclose(
            summary["part_means"][:, index], across @ inverse @ (Y - summary["prior_mean"]), atol=1e-4
        )
        np.testing.assert_allclose(summary["part_sds"][:, index], np.sqrt(variance), atol=1e-4)
    np.testing.assert_allclose(summary["part_means"].sum(1) + summary["prior_mean"], summary["mean"], atol=1e-8)


@pytest.mark.parametrize(("x_scale", "x_shift", "y_scale", "y_shift"), [(365.25, 2000, 1e-3, 7), (1e-60, 0, 1e80, 0)])
def test_units_and_the_order_of_the_rows_change_nothing(run, x_scale, x_shift, y_scale, y_shift):
    x, y, test = X[::-1] * x_scale + x_shift, Y[::-1] * y_scale + y_shift, TEST[:, None] * x_scale + x_shift
    plain, changed = run.summary(), searched(x, y, test=test).summary()
    assert changed["kernel"] == plain["kernel"]
    assert changed["bic"] == pytest.approx(plain["bic"] + 2 * 60 * np.log(y_scale))
    np.testing.assert_allclose(changed["periods"] / x_scale, plain["periods"])
    np.testing.assert_allclose((changed["mean"] - y_shift) / y_scale, plain["mean"], atol=1e-6)


def test_gp_gives_the_same_predictions_with_the_kernel_that_is_handed_over():
    run = searched(X, X * np.sin(2 * np.pi * X / 1.7) + Y, test=TEST[:, None], train_to=9)
    assert "×" in run.summary()["kernel"]
    data, inputs, params = run.setup.model.handover.make(run.setup, scene_of(run.chains), [])
    process = cogsim.start("gp", data, inputs=inputs, **params)
    process.sweep()
    for name in ("mean", "sd"):
        np.testing.assert_allclose(process.summary()[name], run.summary()[name], atol=1e-4)


def test_a_step_ranks_its_candidates_and_another_can_be_forced():
    run = cogsim.start("kernel-search", np.column_stack([X, Y]))
    decision = run.step()
    assert sorted(decision.options[:-1]) == ["Lin", "Per", "RQ", "SE"] and decision.options[-1] == "stop at noise alone"
    assert decision.chosen == decision.table[:, 0].argmin() == 0
    assert f"{decision.options[0]} was kept" in decision.outcome
    run.back(1)
    run.step(choose=2)
    assert run.step().subject == f"Improve on {decision.options[2]}"


def test_a_cancelled_step_leaves_the_search_where_it_was(run):
    other, reports = cogsim.start("kernel-search", np.column_stack([X, Y])), iter(range(10**6))
    other.step()
    with pytest.raises(progress.Cancelled), progress.watching(progress.cancelling_when(lambda: next(reports) == 50)):
        other.step()
    assert other.position.decisions == 1
    other.sweep()
    assert other.summary()["expression"] == run.summary()["expression"]


def test_the_limits_on_rounds_and_points_are_reported():
    run = searched(X, Y, rounds=1, points=40)
    assert run.position.decisions == 1 and "limit on rounds" in run.algorithm.warnings(scene_of(run.chains).state)[0]
    assert "random 40 of the 60 points" in run.algorithm.notes[0]
    assert len(run.algorithm.posterior(scene_of(run.chains).state.best).x) == 60


NOISE = RNG.standard_normal(60)
MONTHS = np.arange(60.0)


@pytest.mark.parametrize(
    ("x", "y", "kernel"),
    [
        pytest.param(X, 3 - 2 * X + NOISE, "Lin", id="line"),
        pytest.param(X, 3 - 2 * X, "Lin", id="line without noise"),
        pytest.param(X, NOISE, "noise alone", id="noise"),
        pytest.param(X, np.exp(-((X - 4) ** 2) / 4) + 0.05 * NOISE, "SE", id="bump"),
        pytest.param(MONTHS, np.sin(2 * np.pi * MONTHS / 12) + 0.2 * NOISE, "Per", id="evenly spaced"),
        pytest.param(MONTHS % 5, MONTHS % 5 + 0.3 * NOISE, "Lin", id="repeated x"),
        pytest.param(X, np.full(60, 2.0), "noise alone", id="constant y"),
        pytest.param(np.ones(60), Y, "noise alone", id="constant x"),
        pytest.param(X[:1], Y[:1], "noise alone", id="one point"),
        pytest.param(X[:3], Y[:3], "noise alone", id="three points"),
        pytest.param(X[:5], Y[:5], "Lin", id="five points"),
    ],
)
def test_simple_data_get_a_simple_kernel(x, y, kernel):
    run = searched(x, y)
    assert run.summary()["kernel"] == kernel
    assert np.isfinite(run.summary()["mean"]).all()
    for view in run.setup.views:
        assert np.isfinite(view.draw(scene_of(run.chains)).y.limits).all()


def test_two_inputs_are_refused():
    with pytest.raises(InputError, match="kernel-search needs one column of x and then one of y"):
        cogsim.start("kernel-search", np.column_stack([X, NOISE, Y]))


@pytest.mark.parametrize(
    ("part", "sentence"),
    [
        ((SE,), "A smooth function that varies over about 20 units of day."),
        ((LIN, LIN), "A parabola."),
        ((SE, PER), "A pattern that repeats with a period of 17, whose shape changes over about 20 units of day."),
        (
            (LIN, SE),
            "A smooth function that varies over about 20 units of day, whose swings grow on either side of day = 130.",
        ),
        ((LIN.changed({"centre": 20}), PER), "A pattern that repeats with a period of 17, whose swings shrink as day "),
        ((SE.changed({"lengthscale": 0.05}),), "Variation that differs from each x to the next"),
    ],
)
def test_sentences_are_in_the_units_of_the_data(part, sentence):
    assert describe_part(part, Units(100, 10, 0, 1), "day", X, 0.0).startswith(sentence)


@pytest.mark.parametrize("damage", [lambda rows: rows[:-1], lambda rows: rows + 0.5, lambda rows: rows * [1, 1, -1, 1]])
def test_a_damaged_kernel_is_refused(run, damage):
    arrays = run.algorithm.latent_state(scene_of(run.chains).state)
    assert state_from_arrays(arrays).path == scene_of(run.chains).state.path
    with pytest.raises(InputError, match="damaged"):
        state_from_arrays(arrays | {"kernels": damage(arrays["kernels"])})


def linear_times_periodic(seed):
    """Draw 300 points from a Lin × Per Gaussian process, with ten times as much variance in it as in the noise."""
    rng = np.random.default_rng(seed)
    x, period = rng.uniform(0, 10, 300), rng.uniform(0.5, 2.5)
    covariance = linear(x, x, 1, 1, rng.uniform(0, 10)) * periodic(x, x, 1, 1, period)
    signal = np.linalg.cholesky(covariance + 1e-8 * np.eye(300)) @ rng.standard_normal(300)
    return x, signal + rng.normal(0, signal.std() / np.sqrt(10), 300), period


@pytest.mark.long
@pytest.mark.parametrize("seeds", [range(10), range(10, 20)], ids=["seeds 0 to 9", "seeds 10 to 19"])
def test_linear_times_periodic_is_recovered(seeds):
    recovered = 0
    for seed in seeds:
        x, y, period = linear_times_periodic(seed)
        summary = searched(x, y).summary()
        recovered += summary["kernel"] == "Lin × Per" and summary["periods"][0] == pytest.approx(period, rel=0.03)
    assert recovered >= 8


@pytest.mark.long
def test_mauna_loa_has_a_period_of_one_year(real_data):
    run = cogsim.start("kernel-search", real_data / "tables/mauna_loa.csv")
    run.sweep()
    assert run.summary()["periods"] == pytest.approx([1.0], abs=0.01)
