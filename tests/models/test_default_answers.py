"""With no setting changed, the models find the structure that is plainly in generated data."""

import numpy as np
import pytest

import cogsim
from cogsim.analysis.partitions import adjusted_rand
from cogsim.engine.reporting.methods_paragraph import methods
from cogsim.engine.reporting.run_report import report
from tests.harness.runs import assert_same_run, finished
from tests.models.reference.mixture import table
from tests.models.reference.structures import matrix


def around(centres, size, rng, covariance=None):
    """Draw `size` rows around each centre, in random order. Return them with each one's cluster."""
    centres = np.array(centres, dtype=float)
    clusters = rng.permutation(np.repeat(np.arange(len(centres)), size))
    root = np.eye(centres.shape[1]) if covariance is None else np.linalg.cholesky(covariance)
    return centres[clusters] + rng.standard_normal((len(clusters), len(root))) @ root.T, clusters


def in_a_row(count, columns):
    return 10 * np.arange(count)[:, None] * np.eye(columns)[0]


def correlated(columns, correlation):
    return correlation + (1 - correlation) * np.eye(columns)


def from_factors(columns, rng):
    loadings = 0.7 * rng.standard_normal((columns, 3))
    return loadings @ loadings.T + 0.5 * np.eye(columns)


def with_gaps(problem, rng):
    x, clusters = problem
    return np.where(rng.random(x.shape) < 0.12, np.nan, x), clusters


def as_ratings(problem):
    x, clusters = problem
    return np.clip(np.round(x + 3), 1, 5), clusters


def rounded(problem):
    x, clusters = problem
    return np.round(2 * x), clusters


def with_stray_value(problem):
    x, clusters = problem
    x[0, 0], clusters[0] = 999, clusters.max() + 1
    return x, clusters


GRID = [(10 * across, 10 * down) for across in range(4) for down in range(4)]
PROBLEMS = {
    "a row": lambda rng: around(in_a_row(6, 1), 15, rng),
    "a row beside noise": lambda rng: around(in_a_row(4, 5), 20, rng),
    "a grid": lambda rng: around(GRID, 15, rng),
    "a tilted cloud": lambda rng: around(np.zeros((1, 2)), 200, rng, correlated(2, 0.95)),
    "streaks": lambda rng: around([(0, 0), (1.5, -1.5), (3, -3)], 60, rng, correlated(2, 0.97)),
    "a cloud in 30 columns": lambda rng: around(np.zeros((1, 30)), 100, rng, correlated(30, 0.3)),
    "noise in 50 columns": lambda rng: around(np.zeros((1, 50)), 80, rng),
    "clusters in 200 columns": lambda rng: around(rng.standard_normal((3, 200)), 20, rng),
    "correlated in 30 columns": lambda rng: around(2 * rng.standard_normal((3, 30)), 30, rng, from_factors(30, rng)),
    "a cloud with gaps": lambda rng: with_gaps(around(np.zeros((1, 6)), 150, rng, correlated(6, 0.8)), rng),
    "clusters with gaps": lambda rng: with_gaps(around(4 * rng.standard_normal((3, 12)), 30, rng), rng),
    "whole numbers": lambda rng: rounded(around(in_a_row(6, 1), 50, rng)),
    "a stray value": lambda rng: with_stray_value(around(3 * rng.standard_normal((3, 8)), 30, rng)),
    "ratings": lambda rng: as_ratings(around(np.zeros((1, 12)), 200, rng, correlated(12, 0.4))),
}


def swept(model, data, sweeps=200, **params):
    run = cogsim.start(model, data, chains=2, **params)
    run.sweep(sweeps)
    return run


def assert_has_groups(found, planted):
    if planted.any():
        assert adjusted_rand(found, planted) > 0.95
    else:
        assert np.bincount(found).max() > 0.97 * len(found)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_the_mixture_finds_planted_clusters_and_no_others(problem):
    x, planted = PROBLEMS[problem](np.random.default_rng(1))
    assert_has_groups(swept("mixture", x).summary()["partition"], planted)


@pytest.mark.parametrize("problem", ["a row", "a tilted cloud"])
def test_the_priors_of_the_first_release_get_these_wrong(problem):
    x, planted = PROBLEMS[problem](np.random.default_rng(1))
    run = swept("mixture", x, sigma0="auto", covariance="diagonal")
    with pytest.raises(AssertionError):
        assert_has_groups(run.summary()["partition"], planted)


@pytest.mark.parametrize("algorithm", ["exact", "particle", "local-map"])
def test_an_algorithm_that_cannot_learn_finds_clusters_and_reports_the_prior_that_it_used(algorithm):
    x, planted = around(in_a_row(3, 1) * [1, 1], 5, np.random.default_rng(1))
    run = finished("mixture", x, algorithm=algorithm)
    assert_has_groups(run.summary()["partition"], planted)
    used = report(run)["params"]
    assert "estimate" not in used.values()
    again = finished("mixture", x, **used)
    np.testing.assert_allclose(again.summary()["coassignment"], run.summary()["coassignment"], atol=1e-9)
    assert "estimated from the data" in methods(run)


@pytest.mark.parametrize("settings", [{"algorithm": "particle"}, {"inputs": {"test": np.zeros((1, 6))}}])
def test_missing_cells_are_not_refused_where_they_cannot_be_sampled(settings):
    x, _ = PROBLEMS["a cloud with gaps"](np.random.default_rng(1))
    run = cogsim.start("mixture", x, **settings)
    run.sweep(4)
    assert report(run)["params"]["covariance"] == "diagonal"
    assert any("cut into pieces" in note for note in report(run)["notes"])


@pytest.mark.parametrize("problem", ["a grid", "streaks", "clusters with gaps", "ratings"])
def test_units_and_order_leave_the_estimated_prior_alone_and_blocks_only_weigh_it(problem):
    rng = np.random.default_rng(1)
    x, _ = PROBLEMS[problem](rng)
    units = 10 ** rng.uniform(-3, 3, x.shape[1])
    plain, changed = (
        report(swept("mixture", each, 2, **params))["params"]
        for each, params in ((x, {}), ((rng.permutation(x) + 50) * units, {"blocks": 3, "shuffle": 2}))
    )
    np.testing.assert_allclose(changed["sigma0"], units * plain["sigma0"], rtol=1e-6)
    assert changed["kappa0"] == pytest.approx(plain["kappa0"], rel=1e-6)
    assert (changed["nu0"], changed["covariance"]) == (3 * plain["nu0"], plain["covariance"])


def test_a_learner_and_its_predictions_have_one_prior_over_several_blocks():
    x, _ = PROBLEMS["streaks"](np.random.default_rng(1))
    run = finished("mixture", x, algorithm="local-map", blocks=2)
    of_predictions = run.algorithm.likelihood.gaussian.estimated
    assert (
        run.algorithm.values["nu0"] == of_predictions.nu0 == report(swept("mixture", x, 2, blocks=2))["params"]["nu0"]
    )


@pytest.mark.parametrize("sigma0", ["auto", "learn", 2.0])
def test_a_width_that_is_not_estimated_has_the_usual_weights(sigma0):
    x, _ = PROBLEMS["a row beside noise"](np.random.default_rng(1))
    used = report(swept("mixture", x, 2, sigma0=sigma0))["params"]
    assert (used["nu0"], used["kappa0"]) == (4, 0.1)


def test_the_density_falls_between_bumps_in_a_row():
    centres = in_a_row(10, 1)
    x, _ = around(centres, 15, np.random.default_rng(1))
    density = swept("density", x, inputs={"test": np.vstack([centres, centres[1:] - 5])}).summary()["mixture"]
    assert density[:10].min() > 10 * density[10:].max()


def test_crosscat_finds_two_views_of_clusters_that_lie_in_rows():
    rng = np.random.default_rng(1)
    views = [around(in_a_row(4, 1) * [1, 1], 20, rng)[0] for _ in range(2)]
    dependence = swept("crosscat", np.hstack(views)).summary()["dependence"]
    np.testing.assert_allclose(dependence, np.kron(np.eye(2), np.ones((2, 2))), atol=0.1)


def test_the_hdp_finds_clusters_in_a_row():
    x, planted = around(in_a_row(4, 1), 20, np.random.default_rng(1))
    data = table(("continuous", x[:, 0]), ("categorical", planted % 2))
    assert_has_groups(swept("hdp", cogsim.read(data, columns={"c1": "label"})).summary()["partition"], planted)


def with_faint_parts(count, rng):
    """Draw 150 images from two plain parts and `count` faint ones."""
    parts = np.kron(np.diag([1, 1, *[0.3] * count]), np.ones(18))
    ownership = rng.random((150, len(parts))) < 0.5
    return np.pad(ownership @ parts, ((0, 0), (0, 50))) + 0.2 * rng.standard_normal((150, parts.shape[1] + 50))


def test_faint_parts_are_found_by_moves_from_residuals_and_not_without():
    x = with_faint_parts(3, np.random.default_rng(1))
    assert swept("features", x, 400).summary()["k_posterior"][5] > 0.9
    assert swept("features", x, 400, residual_moves=0).summary()["k_posterior"][5:].sum() < 0.1


def test_moves_from_residuals_can_be_stepped_explained_and_taken_back():
    x = with_faint_parts(1, np.random.default_rng(1))[:20]
    straight, stepped = (cogsim.start("features", x, chains=1, residual_moves=1) for _ in range(2))
    straight.sweep(30)
    stepped.sweep(18)
    subjects = {sweep: [] for sweep in range(18, 30)}
    while (sweep := stepped.position.sweep) < 30:
        subjects[sweep].append(stepped.step().subject)
    assert_same_run(straight, stepped)
    assert any("residuals" in subject for subject in subjects[19])  # the move still waits
    assert any("what is unexplained" in subject for sweep in range(20, 30) for subject in subjects[sweep])
    stepped.back(700)
    stepped.until("sweep", 30)
    assert_same_run(straight, stepped)


@pytest.mark.parametrize("rate", [0.2, 0.5])
def test_noisy_or_takes_coin_flips_for_its_leak(rate):
    flips = (np.random.default_rng(1).random((40, 30)) < rate).astype(float)
    summary = swept("features", flips, 400, likelihood="noisy-or").summary()
    expected_by_the_prior = (1 / np.arange(1, 41)).sum()  # features that explain nothing are not quite ruled out
    assert summary.sample.traces["features"].mean() < expected_by_the_prior
    assert summary["leak"] == pytest.approx(rate, abs=0.05)


def test_the_irm_gives_a_network_one_partition_and_other_square_tables_two():
    rng = np.random.default_rng(1)
    groups, names = np.arange(24) % 3, [f"p{index}" for index in range(24)]
    links = (rng.random((24, 24)) < np.where(groups[:, None] == groups, 0.9, 0.1)).astype(float)
    network = swept("irm", matrix(links[:, ::-1], names, names[::-1]))
    assert report(network)["params"]["same_type"] is True
    assert_has_groups(network.summary()["row_partition"], groups)
    other = swept("irm", matrix(links, names, [f"q{index}" for index in range(24)]), 2)
    assert report(other)["params"]["same_type"] is False
