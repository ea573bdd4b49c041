"""Tests of the models that learn to learn: overhypotheses, hypothesis spaces and the category hierarchy."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy import integrate, special, stats

import cogsim
from cogsim.analysis.partitions import adjusted_rand, relabel_by_first_appearance
from cogsim.data.columns import Column
from cogsim.data.generators import planted
from cogsim.data.table import Table
from cogsim.engine.reporting.export import posterior_draws
from cogsim.engine.run import Run
from cogsim.engine.scenes import scene_of
from cogsim.engine.setup import Setup
from cogsim.models import find
from cogsim.models.hierarchy.recognition import log_bag_probabilities
from tests.harness.cases import long_except
from tests.harness.enumeration import assert_samples_from
from tests.harness.runs import example_run


def finished(model, data, sweeps=1, **options):
    run = cogsim.start(model, data, **options)
    run.sweep(sweeps)
    return run


@pytest.mark.parametrize(("mean", "evenness"), [(1.0, 1.0), (4.0, 2.0)])
def test_overhypotheses_match_numerical_integration(mean, evenness):
    counts = np.array([[5, 1, 0], [0, 7, 2], [3, 3, 3], [0, 0, 0], [1, 0, 0]])
    nodes, masses = np.polynomial.legendre.leggauss(24)
    (u, v), logs = np.meshgrid((nodes + 1) / 2, (nodes + 1) / 2), np.linspace(-14, 6, 300)
    b, a = np.stack([u, (1 - u) * v, (1 - u) * (1 - v)], -1).reshape(-1, 3), np.exp(logs)[:, None, None]
    weights = (np.outer(masses, masses) / 4 * (1 - u)).ravel() * stats.dirichlet([evenness] * 3).pdf(b.T)
    weights = weights * (stats.expon(scale=mean).pdf(a) * a * (logs[1] - logs[0]))[..., 0]
    for bag in counts:
        weights = weights * special.poch(a * b, bag).prod(2) / special.poch(a[..., 0], bag.sum())

    def expected(values):
        return (weights[..., None] * values).sum((0, 1)) / weights.sum()

    run = finished("overhypotheses", counts, mean=mean, evenness=evenness)
    found = run.summary()
    assert (found["log_evidence"], found["a"]) == pytest.approx((np.log(weights.sum()), expected(a)[0]), rel=1e-7)
    assert found["predictions"] == pytest.approx(
        np.array([expected((bag + a * b) / (bag.sum() + a)) for bag in counts])
    )
    assert found["after_one"] == pytest.approx(expected(b * (1 + a * b) / (1 + a)) / expected(b))
    draws = posterior_draws(run, 1500)[0]
    for drawn, wanted in ((draws["a"][0], found["a"]), (draws["b"][0], found["new_bag"])):
        assert (np.abs(drawn.mean(0) - wanted) < 4.5 * stats.sem(drawn)).all()


def test_one_marble_is_decisive_after_uniform_bags_and_not_after_mixed_ones():
    runs = [example_run("overhypotheses", name) for name in ("uniform", "mixed")]
    uniform, mixed = (run.sweep() or run.summary()["predictions"][-1, 0] for run in runs)
    assert uniform > 0.95 and 0.5 < mixed < 0.7


def test_bags_known_by_number_are_not_a_colour():
    found = finished("overhypotheses", [["bag", "red", "blue"], [1, 4, 0], [2, 0, 4]]).summary()
    assert found["new_bag"] == pytest.approx([0.5, 0.5])


def test_concepts_may_be_known_by_number():
    data = planted.rectangle_concepts("along the axes", 4, 4, 1)[0]
    numbered = finished("hypothesis-spaces", [["x", "y", "concept"], *data.values.tolist()])
    assert numbered.summary()["spaces"] == finished("hypothesis-spaces", data).summary()["spaces"]


def test_hypothesis_spaces_match_numerical_integration():
    concepts, place, sigma = [[(0, 0), (2, 0.4), (1, 0.9)], [(5, 5), (5.3, 3)]], (6, 4), 0.8
    angles = np.linspace(0, np.pi / 2, 91)

    def fits(points, n):
        def side(r):
            return integrate.quad(lambda s: (s - r) * s**-n * stats.gamma._pdf(s / sigma, 2) / sigma, r, np.inf)[0]

        turned = np.outer(np.array(points) @ (1, 1j), np.exp(-1j * angles))
        found = np.array(
            [side(x) * side(y) for x, y in zip(np.ptp(turned.real, 0), np.ptp(turned.imag, 0), strict=True)]
        )
        return np.array([found[0], integrate.trapezoid(found, angles) / angles[-1]])

    first = fits(concepts[0], 3) * (0.3, 0.7)
    joint, with_place = first * fits(concepts[1], 2), first * fits([*concepts[1], place], 2)
    data = Table(np.concatenate(concepts), (Column("x"), Column("y"))).with_labels("concept", list("AAABB"))
    found = finished("hypothesis-spaces", data, axes=0.3, sigma=sigma, inputs={"test": [place]}).summary()
    assert list(found["spaces"].values()) == pytest.approx(joint / joint.sum(), abs=1e-3)
    assert found["predictions"] == pytest.approx([with_place.sum() / joint.sum()], abs=1e-3)


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize(("design", "norm"), [("along the axes", 1), ("at any angle", 2)])
def test_generalisation_from_one_example_is_a_diamond_or_round(design, norm, seed):
    ways = np.column_stack([np.cos(turns := np.linspace(0, 6, 13)), np.sin(turns)])
    places = 5 + 0.6 * ways / np.linalg.norm(ways, norm, 1, True)
    found = finished(
        "hypothesis-spaces", planted.rectangle_concepts(design, 8, 6, seed)[0], inputs={"test": places}
    ).summary()
    assert np.ptp(found["predictions"]) < 0.005 and 0.1 < found["predictions"][0] < 0.9
    assert found["roundness"] == pytest.approx(2 ** (0.5 - 1 / norm), abs=0.01)


BAGS, CATEGORIES = np.array([[2, 0], [1, 0], [0, 1], [0, 1]]), (0, 0, 1, 2)
TINY = Table(BAGS, (Column("a"), Column("b"))).with_labels("category", ["ABC"[at] for at in CATEGORIES])
HELD = {"alpha_object": 2.0, "alpha_category": 3.0, "alpha_superclass": 0.5, "gamma": 1.5, "eta": 0.3, "alpha": 0.8}
# Unsigned Stirling numbers of the first kind: [n, m] counts the ways to seat n customers round m tables.
CYCLES = np.array([np.pad(np.poly(-np.arange(n))[::-1] if n else [1], (0, 5 - n)) for n in range(6)])


def partitions_of(count):
    return [
        each
        for each in product(range(count), repeat=count)
        if tuple(relabel_by_first_appearance(np.array(each))) == each
    ]


def crp(sizes, alpha):
    """Return the CRP's probability of a partition whose clusters have these sizes."""
    return alpha ** len(sizes) * special.gamma(sizes).prod() / special.poch(alpha, sum(sizes))


def chance_up(guests, levels, gamma):
    """Return the prior probability of the customers' topics, summed over the numbers of tables at every level.

    `guests` counts customers, as nodes × topics. Each of the `levels` above is given by its α and each node's parent.
    """
    if not levels:
        return crp(guests[0], gamma)
    (alpha, parents), total = levels[0], 0.0
    for tables in product(*(range(min(n, 1), n + 1) for n in guests.ravel())):
        above = np.zeros((max(parents) + 1, guests.shape[1]), int)
        np.add.at(above, list(parents), np.reshape(tables, guests.shape))
        total += CYCLES[guests.ravel(), tables].prod() * alpha ** sum(tables) * chance_up(above, levels[1:], gamma)
    return total / np.prod([special.poch(alpha, n) for n in guests.sum(1)], 0)


def hierarchy_weights(tree, alpha_object, alpha_category, alpha_superclass, gamma, eta, alpha):
    """Return the joint probability of BAGS with each partition of its tokens (topics) and categories (superclasses)."""
    (owners, words), found = np.divmod(np.arange(BAGS.size).repeat(BAGS.ravel()), 2), {}
    for topics, supers in product(partitions_of(5), partitions_of(3) if tree else [(0, 0, 0)]):
        guests, tallies = np.zeros((4, max(topics) + 1), int), np.zeros((max(topics) + 1, 2))
        np.add.at(guests, (owners, topics), 1)
        np.add.at(tallies, (topics, words), 1)
        levels = [(alpha_object, CATEGORIES), (alpha_category, supers)]
        if tree:
            levels.append((alpha_superclass, [0] * (max(supers) + 1)))
        fit = np.prod(
            [special.poch(eta, a) * special.poch(eta, b) / special.poch(2 * eta, a + b) for a, b in tallies], 0
        )
        found[topics, supers] = (
            chance_up(guests, levels, gamma) * fit * (crp(np.bincount(supers), alpha) if tree else 1)
        )
    return found


@pytest.mark.parametrize("tree", [True, False])
def test_the_hierarchy_samples_its_posterior(tree):
    draws = finished("category-hierarchy", TINY, 8000, tree=tree, **HELD).summary(burn=100).sample.draws
    canonical = cache(lambda labels: tuple(relabel_by_first_appearance(np.array(labels)).tolist()))
    chains = [
        [(canonical(tuple(a)), canonical(tuple(b))) for a, b in zip(topics.tolist(), supers.tolist(), strict=True)]
        for topics, supers in zip(draws["token_topics"], draws["superclass"], strict=True)
    ]
    assert_samples_from(chains, {state: np.log(weight) for state, weight in hierarchy_weights(tree, **HELD).items()})


@pytest.mark.parametrize("name", long_except(list(HELD), "alpha_category"))
def test_the_hierarchy_learns_each_hyperparameter_under_its_prior(name):
    run = finished("category-hierarchy", TINY, 10_000, temperatures=1, **HELD | {name: "learn"})
    hyper = next(each for each in run.algorithm.hyperparameters if each.name == name)
    logs = np.linspace(-14, 4, 400) if name == "alpha" else hyper.centre + np.linspace(-3.5, 3.5, 400)
    prior = np.exp(logs - np.exp(logs)) if name == "alpha" else stats.norm(hyper.centre).pdf(logs)
    posterior = prior * sum(hierarchy_weights(True, **HELD | {name: np.exp(logs)}).values())
    means = np.log(run.summary(burn=0).sample.traces[name]).reshape(40, -1).mean(1)
    assert abs(means.mean() - logs @ posterior / posterior.sum()) < 4.5 * stats.sem(means) < 0.08


def test_a_bags_chance_is_exact_for_two_parts_and_close_for_six():
    rng = np.random.default_rng(1)
    topics, pulls, words = rng.dirichlet([0.5] * 4, 3), rng.gamma(2, size=(2, 3)), np.array([0, 2, 2, 1, 3, 0])
    for size, slack in ((2, 1e-12), (6, 0.05)):
        exact = sum(
            topics[z, words[:size]].prod()
            * special.poch(pulls, np.bincount(z, minlength=3)).prod(1)
            / special.poch(pulls.sum(1), size)
            for z in product(range(3), repeat=size)
        )
        padded = np.where(np.arange(6) < size, words, -1)
        assert log_bag_probabilities(padded[None], topics, pulls)[0] == pytest.approx(np.log(exact), abs=slack)


@pytest.mark.parametrize("seed", long_except(range(1, 6), 1))
def test_planted_superclasses_come_back_and_help_a_category_of_one_example(seed):
    (data, inputs), scores = planted.superclasses(3, 4, 6, seed), {}
    for tree in (False, True):
        found = finished("category-hierarchy", data, 300, inputs=inputs, tree=tree, seed=seed).summary()
        scores[tree] = np.mean([np.log(found["predictions"][inputs["test"].text(row, -1)][row]) for row in range(30)])
    assert adjusted_rand(found["partition"], np.array([ord(name[0]) for name in found["predictions"]])) > 0.9
    assert scores[True] > scores[False]


def test_the_features_that_were_found_become_parts():
    from cogsim.data.generators import objects as made

    data = made.random_objects(design="categories", count=30, noise=1, seed=1)[0]
    run = finished("features", data, 30, likelihood="noisy-or", chains=1)
    parts, inputs, params = find("features").handover.make(run.setup, scene_of(run.chains), ())
    (onward := Run(Setup(model := find("category-hierarchy"), parts, model.params(**params), inputs))).sweep(4)
    objects, owned, unlabelled = onward.algorithm.objects, run.summary()["ownership"], np.isnan(data.values[:, -1])
    assert np.array_equal(objects.bags, owned[~unlabelled]) and np.array_equal(objects.test_bags, owned[unlabelled])
    assert objects.names == list(data.columns[-1].levels)


@pytest.mark.long
def test_omniglot_is_learnt_from_one_drawing(real_data):
    """Each alphabet's six characters take turns, two at a time, to be the new ones."""
    images, rows = cogsim.read(real_data / "images/omniglot", folders=True, invert=True), np.arange(300)
    assert len(images.levels(images.label)) == 30
    found = {True: [], False: []}
    for turn, tree in product(range(3), found):
        new = rows // 20 % 3 == turn
        known, test = images.with_rows(rows[~new | (rows % 10 == 0)]), images.with_rows(rows[new & (rows % 10 > 0)])
        found[tree].append(
            finished("category-hierarchy", known, 600, inputs={"test": test}, tree=tree).summary()["accuracy"]
        )
    means = {
        tree: {name: np.mean([each[name] for each in own]).round(3) for name in own[0]} for tree, own in found.items()
    }
    print(means)
    assert all(own["model"] > 2 * own["chance"] for own in means.values())
