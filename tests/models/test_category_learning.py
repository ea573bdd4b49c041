"""Category learning: local MAP, the particle filter, predicted labels, exemplars, prototypes and density estimates."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax

import cogsim
from cogsim.data.generators import dots
from cogsim.engine.protocol import Request
from cogsim.models.clusters.bias_variance import GRID, bias_and_variance
from cogsim.models.clusters.density import DENSITY
from cogsim.models.clusters.density_estimates import DensityParams
from tests.harness.enumeration import assert_samples_from
from tests.harness.runs import finished
from tests.models.reference.mixture import log_block, log_joints, relabelled, table
from tests.models.test_mixture import FLAG, GAPPY, PRIOR, PROBLEMS, X

LABELLED = table(X, GAPPY, FLAG).with_inferred_label()
TEST = np.array([[0.4, 0.2], [2.0, np.nan]])


def evidence(data):
    return logsumexp(list(log_joints(data, **PRIOR).values()))


@pytest.fixture(scope="module")
def ratios():
    """Return test rows × labels: the log evidence with that row and label added, less the log evidence without."""
    return np.array(
        [[evidence(LABELLED.with_new_rows(np.array([[*row, y]]))) for y in (0, 1)] for row in TEST]
    ) - evidence(LABELLED)


@pytest.mark.parametrize("problem", ["categorical", "mixed with gaps", "full"])
def test_particles_approach_the_enumerated_posterior(problem):
    data, params = PROBLEMS[problem]
    runs = [finished("mixture", data, seed=seed, algorithm="particle", particles=2000, **params) for seed in range(25)]
    drawn = np.concatenate([run.chain.checkpoint().latent_state["assignment"] for run in runs])
    joints = log_joints(data, **params)
    assert_samples_from([list(map(tuple, drawn.tolist()))], joints)  # each batch of draws is one whole filter
    found = [run.summary()["log_evidence"] for run in runs]
    assert np.mean(found) == pytest.approx(logsumexp(list(joints.values())), abs=0.005)


def conditionals(data, labels):
    """Return the log joint of each way to extend the partition `labels` by the next item, ignoring all later items."""
    joints = log_joints(data.with_cells(slice(len(labels) + 1, None), slice(None), np.nan), **PRIOR)
    options = [(*labels, k) for k in range(max(labels, default=-1) + 2)]
    return {start: logsumexp([v for whole, v in joints.items() if whole[: len(start)] == start]) for start in options}


def test_local_map_takes_each_best_conditional():
    data, labels = table(X, FLAG), ()
    run = cogsim.start("mixture", data, algorithm="local-map", **PRIOR)
    while decision := run.step():
        options = conditionals(data, labels)
        np.testing.assert_allclose(decision.table[:, 2], softmax(list(options.values())))
        labels = max(options, key=options.get)
    assert tuple(run.summary()["partition"]) == labels


def test_one_particle_samples_the_product_of_its_conditionals():
    data, chances = table(("categorical", [1, 0, 1, 1]), ("categorical", [1, 1, 0, 1])), {(): 0.0}
    for _ in range(4):
        grown = {labels: conditionals(data, labels) for labels in chances}
        chances = {
            new: chances[old] + v - logsumexp(list(of.values())) for old, of in grown.items() for new, v in of.items()
        }
    algorithm, rng = (
        cogsim.start("mixture", data, algorithm="particle", particles=1, **PRIOR).algorithm,
        np.random.default_rng(1),
    )
    drawn = []
    for _ in range(6000):
        state = algorithm.restore(algorithm.start(rng))
        algorithm.advance(state, rng, Request(4, 1))
        drawn.append(relabelled(algorithm.latent_state(state)["assignment"][0].tolist()))
    assert_samples_from([drawn], chances)


@pytest.mark.parametrize(("algorithm", "tolerance"), [("exact", 1e-10), ("gibbs", 0.01), ("particle", 0.01)])
def test_predictions_are_ratios_of_evidences(ratios, algorithm, tolerance):
    run = cogsim.start("mixture", LABELLED, inputs={"test": TEST}, algorithm=algorithm, particles=50_000, **PRIOR)
    run.sweep(10_000)
    np.testing.assert_allclose(run.summary()["predictions"]["1"], softmax(ratios, 1)[:, 1], atol=tolerance)
    np.testing.assert_allclose(run.summary()["log_predictive"], logsumexp(ratios, 1), atol=tolerance)


@pytest.mark.parametrize(("algorithm", "tolerance"), [("exact", 1e-10), ("particle", 0.01)])
def test_a_response_knows_the_features_of_its_trial_but_not_the_label(algorithm, tolerance):
    summary = finished("mixture", LABELLED, algorithm=algorithm, particles=50_000, **PRIOR).summary()
    for row in range(2, 5):
        so_far = LABELLED.with_rows(np.arange(row + 1))
        expected = softmax([evidence(so_far.with_cells(row, -1, y)) for y in (0, 1)])
        assert summary["responses"]["1"][row] == pytest.approx(expected[1], abs=tolerance)


def test_a_label_has_its_own_beta():
    data = table(("categorical", [1, 1, 0]), ("categorical", [1, 1, 1])).with_inferred_label()
    found = finished("mixture", data, algorithm="exact", alpha=1e-12, beta=0.7, beta_label=0.05).summary()
    columns = data.without_columns([1]), data.without_columns([0])
    expected = log_block(columns[0], (0, 1, 2), 0.7) + log_block(columns[1], (0, 1, 2), 0.05)
    assert found["log_evidence"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "params"), [("mixture", {"algorithm": "local-map", **PRIOR}), ("exemplar", {"sensitivity": 1})]
)
def test_shuffled_blocks_equal_the_same_trials_in_a_file(model, params):
    blocked = finished(model, LABELLED, blocks=3, shuffle=7, **params).summary()
    assert (np.sort(blocked["presented"].reshape(3, 5)) == np.arange(5)).all()
    trials = LABELLED.with_rows(blocked["presented"])
    chances = finished(model, trials, **params).summary()["responses"]["1"]
    np.testing.assert_allclose(blocked["responses"]["1"], chances)
    np.testing.assert_allclose(
        blocked["learning_curve"], np.nanmean(np.abs(trials.values[:, -1] - chances).reshape(3, 5), 1)
    )


ANIMALS = pd.DataFrame({"size": [1.0, 2.5, 4.0, 5.0], "coat": ["fur", "fur", "skin", "scales"], "kind": list("aabb")})
PROBE = {"test": pd.DataFrame({"coat": ["skin"], "size": [3.0]})}


@pytest.mark.parametrize(("order", "distance"), [(1, "city-block"), (2, "euclidean")])
@pytest.mark.parametrize(("power", "gradient"), [(1, "exponential"), (2, "gaussian")])
def test_exemplars_and_prototypes_follow_their_formulas(order, distance, power, gradient):
    def similarity(size, mismatch):
        return np.exp(-(np.linalg.norm([0.8 * (size - 3), 1.5 * mismatch], order) ** power))

    supports = {
        "exemplar": (similarity(1, 1) + similarity(2.5, 1), similarity(4, 0) + similarity(5, 1)),
        "prototype": (similarity(1.75, 1), similarity(4.5, 0.5)),
    }
    for model, (a, b) in supports.items():
        run = finished(
            model, ANIMALS, inputs=PROBE, sensitivity=[0.8, 1.5], determinism=2, distance=distance, gradient=gradient
        )
        assert run.summary()["predictions"]["a"][0] == pytest.approx(a**2 / (a**2 + b**2))


def test_a_test_row_with_a_level_that_was_never_seen_is_named():
    with pytest.raises(cogsim.InputError, match="row 1 of column 'coat' holds 'feathers'"):
        cogsim.start("exemplar", ANIMALS, inputs={"test": pd.DataFrame({"size": [1.0], "coat": ["feathers"]})})


def test_the_three_densities_match_scipy_and_the_exact_mixture():
    x, at = np.array(X[1]), np.array([-1.0, 0.7, 3.0])
    run = cogsim.start("density", x, inputs={"test": at}, bandwidth=0.4, sigma0=0.6)
    run.sweep(10_000)
    exact = finished("mixture", x, inputs={"test": at}, algorithm="exact", sigma0=0.6).summary()["log_predictive"]
    np.testing.assert_allclose(run.summary()["gaussian"], stats.norm(*stats.norm.fit(x)).pdf(at))
    np.testing.assert_allclose(run.summary()["kernel"], stats.gaussian_kde(x, 0.4 / x.std(ddof=1))(at))
    np.testing.assert_allclose(run.summary()["mixture"], np.exp(exact), rtol=0.015)


def test_only_the_gaussian_keeps_its_bias_and_every_variance_falls():
    few, many = (bias_and_variance(DENSITY, DensityParams(), size) for size in (15, 500))
    truth = 0.4 * stats.norm(-2, 0.6).pdf(GRID) + 0.6 * stats.norm(1.5, 1).pdf(GRID)
    best = stats.norm(0.1, np.sqrt(0.4 * 4.36 + 0.6 * 3.25 - 0.01)).pdf(GRID)
    assert many[0, 0] == pytest.approx(np.trapezoid((best - truth) ** 2, GRID), rel=0.03)
    assert (many[1:, 0] < few[1:, 0] / 2).all() and (many[:, 1] < few[:, 1] / 4).all()


@pytest.mark.parametrize("bits", dots.RING_PROBABILITIES)
def test_a_distorted_dot_lands_in_each_ring_as_published(bits):
    training, test = dots.dot_patterns(bits, categories=2, each=500)
    prototype = test.values[test.names.index("A prototype"), :-1]
    moves = (training.values[training.values[:, -1] == 0, :-1] - prototype).reshape(-1, 2)
    shares = np.bincount(np.abs(moves).max(1).astype(int), minlength=5) / len(moves)
    np.testing.assert_allclose(shares, dots.RING_PROBABILITIES[bits], atol=0.025)
    assert np.abs(moves.mean(0)).max() < 0.15 and 1 <= training.values[:, :-1].min() <= training.values.max() <= 30


@pytest.mark.parametrize("shape", [{}, {"distance": "euclidean", "gradient": "gaussian"}])
def test_an_exemplars_missing_cell_is_summed_out(shape):
    def chances(ys):
        rows = pd.DataFrame({"x": [0.5, 2.0, 1.1], "y": ys, "kind": list("abb")})
        run = finished("exemplar", rows, inputs={"test": [[0.2, 0.4]]}, sensitivity=0.7, **shape)
        return run.summary()["predictions"]["b"][0] / run.summary()["predictions"]["a"][0]

    assert chances([0.1, 1.5, np.nan]) == pytest.approx((chances([0.1, 1.5, 0.1]) + chances([0.1, 1.5, 1.5])) / 2)


def test_two_sizes_are_still_sizes():
    run = finished("exemplar", pd.DataFrame({"size": [10, 50], "kind": list("ab")}), inputs={"test": [20]})
    assert run.summary()["predictions"]["a"][0] == pytest.approx(softmax([-10 / 20, -30 / 20])[0])


def test_a_test_column_is_never_taken_for_another_that_the_data_name():
    rows = pd.DataFrame({"a": [0.5, 2.0], "b": [1.5, 0.3], "kind": [0, 1]})
    with pytest.raises(cogsim.InputError, match=r"need the columns a, b; .* has 'a' and 'kind'"):
        cogsim.start("exemplar", rows, inputs={"test": rows[["a", "kind"]]})
    turned = finished("exemplar", rows, inputs={"test": rows[["b", "a"]].rename(columns={"a": "A"})})
    assert turned.summary()["predictions"]["1"][1] > 0.5


def test_a_shuffle_is_the_same_in_every_release():
    presented = finished("exemplar", LABELLED, blocks=2, shuffle=1).summary()["presented"]
    assert presented.tolist() == [2, 4, 0, 3, 1, 4, 2, 0, 3, 1]


@pytest.mark.parametrize("params", [{}, *({"algorithm": name} for name in ("exact", "particle", "gibbs"))])
def test_the_map_of_categories_shows_the_predictions(params):
    data = table(X, ("continuous", [0.3, 1.1, -0.7, 0.2, 2.0]), FLAG).with_inferred_label()
    model, view = ("mixture", "categories") if params else ("exemplar", "stimuli")
    run = cogsim.start(model, data, **params)
    run.sweep(20)
    figure = run.figure(view)
    shading = figure.marks[0]
    (left, right, low, high), (rows, columns) = shading.extent, shading.values.shape
    probe = [[left + (right - left) * 3.5 / columns, low + (high - low) * 30.5 / rows]]
    run = cogsim.start(model, data, inputs={"test": probe}, **params)
    run.sweep(20)
    predictions = {category: each[0] for category, each in run.summary()["predictions"].items()}
    assert shading.hover_values[30, 3] == pytest.approx(max(predictions.values()))
    tones = {mark.label: mark.tone for mark in figure.legend}
    assert int(shading.values[30, 3]) == tones[max(predictions, key=predictions.get)]
    assert set(np.unique(shading.values.astype(int))) == {tones[category] for category in predictions}


def test_the_bandwidth_trades_bias_for_variance_and_leaves_the_draws_alone():
    narrow, wide = (bias_and_variance(DENSITY, DensityParams(), 15, widening)[1] for widening in (0.3, 2))
    assert narrow[0] < wide[0] and narrow[1] > wide[1]
    run = cogsim.start("density", X[1])
    run.sweep(20)
    before = dict(run.summary())
    run.set(bandwidth=0.05)
    assert (run.summary()["mixture"] == before["mixture"]).all() and (run.summary()["kernel"] > before["kernel"]).all()
