"""Extreme inputs: huge or tiny units, constant and empty columns, odd shapes, bad parameters and kernel expressions."""

import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cogsim
from cogsim.engine.convergence import Convergence
from cogsim.engine.reporting import run_report
from cogsim.engine.run import Run
from cogsim.figures.page import PageSettings
from cogsim.models import REGISTRY
from cogsim.models.functions.kernel_expression import KERNEL_ARGUMENTS, parse_kernel
from tests.harness.cases import long_except
from tests.harness.figures import rendered

RNG = np.random.default_rng(0)
CLOUDS = (RNG.normal(size=(10, 3)) + 3 * (np.arange(10) % 2)[:, None]).round(3)
CLOUDS[4, 1] = np.nan
MIXTURES = {"gibbs": {}, "exact": {"algorithm": "exact"}, "full": {"covariance": "full"}, "learn": {"sigma0": "learn"}}


def summary(model, data, sweeps=100, **params):
    run = cogsim.start(model, data, chains=2, **params)
    run.sweep(sweeps)
    return run.summary()


@pytest.mark.parametrize("params", MIXTURES.values(), ids=MIXTURES)
@pytest.mark.parametrize(("scale", "shift"), [(1000, 0), (1e-150, 0), (1e-300, 0), (1e200, 0), (1, 1e9)])
def test_a_columns_units_do_not_change_a_default_mixture(tmp_path, params, scale, shift):
    np.savetxt(tmp_path / "a.csv", CLOUDS * [1, scale, 1] + [0, shift, 0], delimiter=",")
    plain, changed = (summary("mixture", data, **params) for data in (CLOUDS, tmp_path / "a.csv"))
    np.testing.assert_allclose(changed["coassignment"], plain["coassignment"], atol=1e-6 if shift else 1e-12)
    if "log_evidence" in plain:
        assert changed["log_evidence"] == pytest.approx(plain["log_evidence"] - 9 * math.log(scale), abs=1e-5)


@pytest.mark.parametrize("params", MIXTURES.values(), ids=MIXTURES)
@pytest.mark.parametrize("value", [np.nan, 60.0, 0.1])
def test_an_empty_or_constant_column_adds_nothing_to_a_default_mixture(params, value):
    run = cogsim.start("mixture", np.c_[np.full(10, value), CLOUDS], chains=2, **params)
    run.sweep(100)
    np.testing.assert_allclose(run.summary()["coassignment"], summary("mixture", CLOUDS, **params)["coassignment"])
    assert ("'column 1'" in " ".join(run_report.notes(run, Convergence()))) == (value == value)


def test_a_constant_column_survives_live_changes_and_a_rerun_of_the_reported_parameters(tmp_path):
    data = np.c_[np.where(np.arange(10) % 2, 0.1 + 0.2, 0.3), np.ones(10), CLOUDS]
    run = cogsim.start("mixture", data, chains=2, covariance="full")
    run.sweep(100)
    report = run_report.report(run)
    assert "sigma0 from: 'column 1'" in report["notes"][2] and "fewer clusters: 'column 2'" in report["notes"][3]
    np.testing.assert_allclose(
        summary("mixture", data, **report["params"])["k_posterior"], run.summary()["k_posterior"]
    )
    for width in (1.0, "auto"):
        run.set(sigma0=width)
        run.sweep(3)
    run.save(tmp_path / "a.cogsim")
    assert cogsim.load(tmp_path / "a.cogsim").position.sweep == 106


def test_a_constant_column_counts_once_its_width_is_given():
    """In one cluster, two equal values have the t density of the first, times that of the second given the first."""
    from scipy.stats import t

    held = {"mu0": 0.0, "kappa0": 1.0, "nu0": 3.0, "sigma0": 2.0, "algorithm": "exact"}
    without, with_it = (summary("mixture", rows, **held) for rows in ([[0.5], [1.7]], [[0.5, 5], [1.7, 5]]))
    gain = t.pdf(5, 4, 2.5, math.sqrt((3 * 4 + 25 / 2) / 4 * 1.5)) / t.pdf(5, 3, 0, 2 * math.sqrt(2))
    odds = [each["k_posterior"][1] / each["k_posterior"][2] for each in (without, with_it)]
    assert odds[1] == pytest.approx(odds[0] * gain)


SHAPES = {
    "one row": CLOUDS[:1],
    "one column": CLOUDS[:, :1],
    "one cell": CLOUDS[:1, :1],
    "a constant column": np.c_[np.full(10, 5.0), CLOUDS[:, 0]],
    "an empty column": np.c_[np.full(10, np.nan), CLOUDS[:, [0, 2]]],
    "duplicate rows": np.repeat(CLOUDS[:2], 3, axis=0),
    "all rows alike": np.full((4, 2), 2.5),
    "more columns than rows": RNG.normal(size=(3, 30)),
}


@pytest.mark.parametrize("data", long_except(SHAPES, "more columns than rows"))
@pytest.mark.parametrize("model", ["mixture", "features", "gp"])
def test_odd_shapes_give_finite_results_and_every_view(model, data):
    if model == "gp" and data.shape[1] == 1:
        with pytest.raises(cogsim.InputError, match="inputs and then one of y"):
            cogsim.start("gp", data)
        return
    run = cogsim.start(model, data, chains=2)
    run.sweep(20)
    assert "null" not in json.dumps(run_report.report(run)["summary"], allow_nan=False)
    figures = [run.figure(view.name) for view in run.setup.views]
    assert all(np.isfinite([*each.x.limits, *each.y.limits]).all() for each in figures)
    assert rendered(figures[0], "svg", PageSettings()).startswith(b"<?xml")


@pytest.mark.parametrize("model", REGISTRY)
def test_any_model_refuses_odd_shapes_or_draws_them(model):
    for data in SHAPES.values():
        try:
            run = cogsim.start(model, data, chains=1)
        except cogsim.InputError:
            continue
        run.sweep(2)
        json.dumps(run_report.report(run), allow_nan=False)
        figures = [run.figure(view.name) for view in run.setup.views]
        assert all(np.isfinite([*each.x.limits, *each.y.limits]).all() for each in figures)


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
@pytest.mark.parametrize("shape", [name for name, data in SHAPES.items() if len(data) <= 6])
def test_on_odd_shapes_gibbs_gives_the_exact_mixture(shape, covariance):
    exact = summary("mixture", SHAPES[shape], algorithm="exact", covariance=covariance)
    sampled = summary("mixture", SHAPES[shape], 8000, covariance=covariance, temperatures=1)
    np.testing.assert_allclose(sampled["coassignment"], exact["coassignment"], atol=0.03)


def assert_moments(counts, mean, variance):
    """Assert that a chain's counts have this mean and variance, to within 4.5 standard errors found by batch means."""
    for values, wanted in ((counts, mean), ((counts - mean) ** 2, variance)):
        batches = values.reshape(40, -1).mean(1)
        assert abs(batches.mean() - wanted) < 4.5 * batches.std(ddof=1) / math.sqrt(40) < 0.7 * wanted


@pytest.mark.parametrize(("alpha", "sweeps"), [(0.01, 40_000), (1, 2000), (200, 400)])
def test_with_every_cell_missing_the_mixture_gives_its_prior(tmp_path, alpha, sweeps):
    items = 500 if alpha > 1 else 12
    (tmp_path / "a.csv").write_text("x,y\n" + ",\n" * items)
    opens = alpha / (alpha + np.arange(items))
    counts = summary("mixture", tmp_path / "a.csv", sweeps, alpha=alpha).sample.traces["clusters"]
    assert_moments(counts, opens.sum(), (opens * (1 - opens)).sum())


@pytest.mark.parametrize("likelihood", ["linear-gaussian", "noisy-or"])
@pytest.mark.parametrize(
    ("alpha", "sweeps"), [(0.01, 40_000), (1, 2000), pytest.param(200, 600, marks=pytest.mark.long)]
)
def test_with_every_cell_missing_the_features_are_the_priors(likelihood, alpha, sweeps):
    settings = {"alpha": alpha, "likelihood": likelihood, "split_merge": 1, "temperatures": 1}
    found = summary("features", np.full((2, 1), np.nan), sweeps, **settings)
    assert_moments(found.sample.traces["features"], 1.5 * alpha, 1.5 * alpha)


@pytest.mark.parametrize("stepping", [False, True])
@pytest.mark.parametrize("noise", [0, 1e-12, 1e-7])
@pytest.mark.parametrize("kernel", KERNEL_ARGUMENTS)
def test_repeated_x_without_noise_pins_the_function_and_no_variance_is_negative(kernel, noise, stepping):
    x = np.repeat([0.0, 0.3], 20)
    test = {"test": np.r_[0, 0.3, np.linspace(-1, 1, 50)]}
    held = {"amplitude": 1, "lengthscale": 1, "period": 1, "mean": 0}
    run = cogsim.start("gp", np.c_[x, 1 + x], inputs=test, kernel=kernel, noise=noise, **held)
    while stepping and (decision := run.step()):
        assert np.isfinite(decision.table).all() and (decision.table[:, 1] >= 0).all()
    run.sweep()
    mean, sd = run.summary()["mean"], run.summary()["sd"]
    np.testing.assert_allclose([*mean[:2], *sd[:2]], [1, 1.3, 0, 0], atol=1e-5)
    assert (sd >= 0).all()
    assert ("jitter" in " ".join(run_report.notes(run, Convergence()))) == (
        run.chain.current.state.prior.noise_variance > noise**2
    )


SIGNED = {"initial_weight", "mu0", "mean", "centre", "train_from", "train_to", "x_low", "x_high", "y_low", "y_high"}
NAMES_IN_THE_DATA = {"offer", "category", "slices"}


@pytest.mark.parametrize("model", REGISTRY.values(), ids=REGISTRY)
def test_a_bad_parameter_is_refused_by_name_before_any_kernel_runs(model, monkeypatch):
    monkeypatch.setattr(Run, "__init__", lambda *_: pytest.fail("a run was started"))
    for name in model.params.specs().keys() - NAMES_IN_THE_DATA:
        bad_values = [math.nan, math.inf, "-inf", "1e999", "[1, NaN]", "laern", None]
        if "true" not in model.params.specs()[name].words:
            bad_values.append(True)
        if name not in SIGNED:
            bad_values.append(-1)
        for value in bad_values:
            with pytest.raises(cogsim.InputError, match=name) as refusal:
                cogsim.start(model.name, CLOUDS, **{name: value})
            assert refusal.value.parameter == name
        with pytest.raises(cogsim.InputError, match=f"Did you mean '{name}'"):
            cogsim.start(model.name, CLOUDS, **{f"{name}_": 1})


FACTORS = st.sampled_from(sorted(KERNEL_ARGUMENTS)).flatmap(
    lambda name: st.tuples(
        st.just(name),
        st.dictionaries(st.sampled_from(sorted({*KERNEL_ARGUMENTS[name]} - {"nu", "degree"})), st.floats(0.2, 5)),
    )
)


@given(st.lists(st.lists(FACTORS, min_size=1, max_size=3), min_size=1, max_size=3), st.sampled_from(["", " ", "\n"]))
def test_a_kernel_expression_is_parsed_as_written_and_can_be_written_out_again(terms, gap):
    def written(name, given):
        return f"{name}({f',{gap}'.join(f'{key}{gap}={value!r}' for key, value in given.items())})" if given else name

    text = f"{gap}+{gap}".join(f"*{gap}".join(written(*factor) for factor in term) for term in terms)
    wanted = [(*factor, index == len(term) - 1) for term in terms for index, factor in enumerate(term)]
    for factor, (name, arguments, last) in zip(parse_kernel(text), wanted, strict=True):
        assert (factor.name, factor.ends_term) == (name, last)
        assert {key: float(factor.arguments[key]) for key in arguments} == arguments
    held = {"amplitude": 1.5, "lengthscale": 2, "period": 3, "noise": 0.5}
    run = cogsim.start("gp", CLOUDS[:, [0, 2]], kernel=text, **held)
    run.sweep()
    again = summary("gp", CLOUDS[:, [0, 2]], **run_report.report(run)["params"])
    assert again["log_evidence"] == pytest.approx(run.summary()["log_evidence"], rel=1e-9)


PIECES = [
    *"()+*=,-.[]'\0 1",
    "rbf",
    "linear",
    "amplitude",
    "nan",
    "1e999",
    "9**9**9",
    "__import__",
    "exit()",
    "lambda:",
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*PIECES, "rbf(lengthscale="]), max_size=10).map("".join) | st.text(max_size=12))
def test_any_text_is_a_kernel_or_a_refusal(text):
    try:
        params = REGISTRY["gp"].params.parse({"kernel": text})
    except cogsim.InputError as error:
        assert error.parameter == "kernel"
    else:
        assert all(factor.name in KERNEL_ARGUMENTS for factor in parse_kernel(params.kernel))
