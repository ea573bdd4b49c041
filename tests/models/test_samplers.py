"""A short test and a long one of every Markov chain, and the proof that the short ones can fail."""

import math
from dataclasses import replace
from functools import partial
from inspect import isabstract

import numpy as np
import pytest

import cogsim
from cogsim import compiled
from cogsim.engine import tempering
from cogsim.models.base.markov_chain import Sampler
from tests.engine.cases import CASES
from tests.harness.enumeration import assert_samples_from
from tests.harness.geweke import assert_exchange_keeps_prior, assert_keeps_prior, assert_move_keeps_prior
from tests.harness.slips import run_with_slip
from tests.models.reference import feature_worlds
from tests.models.reference.mixture import log_joints, relabelled, table
from tests.models.reference.worlds import WORLDS

SHORT = {"iterations": 6000, "sweeps": 5}  # a sweep costs far less than building a sampler for new data
LONG = {"mixture": 60_000, "features": 80_000}  # iterations; the other models have 40,000
EXCHANGES = 2000
POINTS = np.array([-1.3, 0.2, 1.9, 2.4, -0.4])


def short_geweke_test(name):
    assert_keeps_prior(WORLDS[name], **SHORT)


def density_run():
    return cogsim.start("density", POINTS, chains=2, alpha=0.8, sigma0=0.9)


def short_enumeration_test():
    run = density_run()
    run.sweep(15_100)
    draws = run.summary(burn=100).sample.draws["assignment"]
    exact = log_joints(table(("continuous", POINTS)), alpha=0.8, mu0=POINTS.mean(), kappa0=0.1, nu0=4.0, sigma0=0.9)
    assert_samples_from([list(map(relabelled, chain.tolist())) for chain in draws], exact)


@pytest.mark.samplers
@pytest.mark.parametrize("name", WORLDS)
def test_a_sampler_passes_a_short_geweke_test(name):
    short_geweke_test(name)


@pytest.mark.long
@pytest.mark.parametrize("name", WORLDS)
def test_a_sampler_passes_a_long_geweke_test(name):
    assert_keeps_prior(WORLDS[name], LONG.get(name.split("-")[0], 40_000))


def geweke_test_of_move_alone(name, iterations):
    """The type-based move of segmentation, or the splits and merges of features or topics, with no other between."""
    if name.startswith("segmentation"):
        assert_move_keeps_prior(WORLDS[name], compiled.samplers.segmentation.WHOLE_TYPE, 0, 2 * iterations)
    elif name.startswith("category-hierarchy"):
        assert_move_keeps_prior(WORLDS[name], compiled.samplers.category_hierarchy.SPLIT_MERGE, 60, iterations)
    else:
        assert_move_keeps_prior(WORLDS[name], compiled.priors.ibp.SPLIT_MERGE, 60, iterations)


@pytest.mark.long
@pytest.mark.parametrize(
    "name",
    [
        *sorted(feature_worlds.WORLDS.keys() - {"aspects"}),
        *(name for name in WORLDS if name.startswith(("segmentation", "category-hierarchy"))),
    ],
)
def test_a_move_on_whole_features_topics_or_types_passes_a_geweke_test_alone(name):
    geweke_test_of_move_alone(name, 30_000)


def can_be_heated(world):
    rng = np.random.default_rng(1)
    latent = world.prior(rng)
    return "filled" not in world.sampler(latent, world.data(latent, rng))[1]


def heated_worlds():
    """Yield the worlds that can be heated. The first of each model is a short test, and the others are long ones."""
    models = set()
    for name, world in WORLDS.items():
        if can_be_heated(world):
            yield pytest.param(name, marks=pytest.mark.long if world.model in models else pytest.mark.samplers)
            models.add(world.model)


@pytest.mark.parametrize("name", list(heated_worlds()))
def test_exchanging_with_a_heated_replica_passes_a_geweke_test(name):
    assert_exchange_keeps_prior(WORLDS[name], EXCHANGES)


@pytest.mark.samplers
def test_geweke_catches_a_replica_that_ignores_its_heat(monkeypatch):
    run_heated = tempering.run_heated
    monkeypatch.setattr(
        tempering, "run_heated", lambda *given: run_heated(*given[:3], replace(given[3], likelihood_power=1.0))
    )
    with pytest.raises(AssertionError, match="standard errors"):
        assert_exchange_keeps_prior(WORLDS["mixture-diagonal"], EXCHANGES)


@pytest.mark.samplers
def test_density_samples_the_enumerated_posterior():
    """It cannot take Geweke's test. Its prior is always centred on the data's mean, so no data can be drawn from it."""
    short_enumeration_test()


def kinds_of(family):
    """The classes in cogsim that descend from this one and have no descendants of their own."""
    children = [child for child in family.__subclasses__() if child.__module__.startswith("cogsim.")]
    if not children:
        return set() if isabstract(family) else {family}
    return set().union(*map(kinds_of, children))


def test_every_markov_chain_has_a_short_test():
    rng, tested = np.random.default_rng(1), {("density", type(density_run().algorithm))}
    for world in WORLDS.values():
        latent = world.prior(rng)
        algorithm, _ = world.sampler(latent, world.data(latent, rng))
        tested.add((world.model, type(algorithm)))
    algorithms = [(setup.model.name, setup.algorithm()) for setup in CASES.values()]
    chains = {(name, type(algorithm)) for name, algorithm in algorithms if not algorithm.one_pass}
    assert chains == tested, "add a world to tests/models/reference/worlds.py"
    # A one-pass learner may run a chain within it, as multiple-causes does.
    assert kinds_of(Sampler) <= {kind for _, kind in tested}, "add a world to tests/models/reference/worlds.py"


def seat_that_counts_the_item_in_its_cluster(prior, size, others, clusters):
    alpha = prior.weight_of_new_cluster(others, clusters)
    return math.log((size + 1 if size else alpha) / (others + alpha))


def split_that_forgets_the_sizes(self, first, second, items, clusters):
    return math.log(self.hyperparameters.alpha)


def allocation_that_seems_certain(log_odds, side, rng):
    if side < 0:
        side = int(rng.random() * (1 + math.exp(-log_odds)) < 1)
    return side, 0.0


def choice_that_never_quite_cools(log_odds, coolness, record, rng):
    return record.choose_by_log_odds(0.8 * log_odds, rng)


@pytest.mark.samplers
def test_enumeration_catches_a_sampler_that_counts_the_item_in_its_cluster():
    with pytest.raises(AssertionError, match="standard errors"):
        run_with_slip(
            short_enumeration_test,
            "mixture_gibbs",
            "priors.partition.log_predictive",
            seat_that_counts_the_item_in_its_cluster,
        )


@pytest.mark.samplers
def test_geweke_catches_a_sampler_that_forgets_the_sizes_in_a_splits_prior():
    test = partial(short_geweke_test, "mixture-diagonal")
    with pytest.raises(AssertionError, match="standard errors"):
        run_with_slip(test, "mixture_gibbs", "priors.crp.CRP.log_split_odds", split_that_forgets_the_sizes)


@pytest.mark.long
def test_geweke_catches_a_move_from_residuals_that_forgets_how_it_chose_the_owners():
    test = partial(short_geweke_test, "features-linear-gaussian")
    with pytest.raises(AssertionError, match="standard errors"):
        run_with_slip(
            test, "feature_gibbs", "likelihoods.linear_gaussian_residuals.allocate_item", allocation_that_seems_certain
        )


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "sampler", "module"),
    [
        ("segmentation-bigram", "segmentation", "samplers.segmentation"),
        ("category-hierarchy-tree", "category_hierarchy", "moves.topic_allocation"),
        ("placed-noisy-or", "feature_gibbs", "moves.placed_features"),
    ],
)
def test_geweke_catches_a_lone_move_that_forgets_how_it_chose(name, sampler, module):
    with pytest.raises(AssertionError, match="standard errors"):
        test = partial(geweke_test_of_move_alone, name, 3000)
        run_with_slip(test, sampler, f"{module}.allocate_item", allocation_that_seems_certain)


@pytest.mark.samplers
def test_geweke_from_fresh_draws_catches_a_sampler_that_never_quite_cools():
    test = partial(short_geweke_test, "segmentation-unigram")
    with pytest.raises(AssertionError, match="standard errors"):
        run_with_slip(test, "segmentation", "likelihoods.lexicons.annealed_choice", choice_that_never_quite_cools)


@pytest.mark.samplers
def test_geweke_from_fresh_draws_refuses_a_sampler_that_stands_still():
    with pytest.raises(AssertionError, match="mixes too slowly"):
        assert_keeps_prior(WORLDS["segmentation-unigram"], SHORT["iterations"], sweeps=0)
