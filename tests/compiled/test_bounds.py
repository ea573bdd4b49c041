"""Every kernel, with numba checking each index. These tests need NUMBA_BOUNDSCHECK=1.

Unchecked, an index that is out of range reads or writes some other array's memory, and may go unnoticed. Checked, it
raises IndexError. So most of these tests only have to run the kernels, on the occasions when that is likeliest.
"""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pytest

import cogsim
from cogsim import compiled
from cogsim.compiled.runtime.jit import entry_point, hot, inlined, subroutine, with_methods
from cogsim.data.reading import as_table
from cogsim.data.table import from_images
from cogsim.engine.examples import examples
from cogsim.engine.protocol import UNLIMITED
from cogsim.engine.response_rules import RULES
from cogsim.engine.run import Run
from cogsim.models import REGISTRY
from cogsim.studies.cross_validation import with_rows_held_out
from tests.compiled.modules import compiled_modules
from tests.engine.cases import CASES, first_of_each_kind
from tests.harness.compiling import WITH_COMPILED_CODE
from tests.harness.geweke import restored, swept
from tests.models.reference.feature_worlds import labelled
from tests.models.reference.mixture import table
from tests.models.reference.worlds import WORLDS
from tests.studies.simulated_people import categoriser, fitted, ratings

pytestmark = pytest.mark.bounds


@subroutine
def read_in_a_part(values, index):
    return values[index]


@inlined
def read_in_an_inner_part(values, index):
    return values[index]


@with_methods
class Row(NamedTuple):
    values: np.ndarray

    def read_in_a_method(self, index):
        return self.values[index]

    @hot
    def read_in_a_hot_method(self, index):
        return self.values[index]


PLACES = ("kernel", "part", "inner", "method", "hot method")


@entry_point
def read(row, index, place):
    if place == 0:
        return row.values[index]
    if place == 1:
        return read_in_a_part(row.values, index)
    if place == 2:
        return read_in_an_inner_part(row.values, index)
    if place == 3:
        return row.read_in_a_method(index)
    return row.read_in_a_hot_method(index)


@pytest.mark.parametrize("place", range(len(PLACES)), ids=PLACES)
def test_an_index_out_of_range_raises(place):
    row = Row(np.arange(10.0)[:3])  # there is memory beyond it, so with no checks this fails and does not crash
    assert read(row, 2, place) == 2
    with pytest.raises(IndexError):
        read(row, 3, place)


@pytest.mark.parametrize("name", WORLDS)
def test_a_samplers_own_kernel_is_checked_and_not_an_unchecked_one_from_the_cache(name):
    world, rng = WORLDS[name], np.random.default_rng(1)
    latent = world.prior(rng)
    algorithm, state = restored(world, latent, world.data(latent, rng))
    record = compiled.runtime.decision_record.blank_record(UNLIMITED, 1, None, algorithm.max_options(state), traces=50)
    with pytest.raises(IndexError):
        algorithm.advance_compiled(state, record._replace(table=record.table[:0]), rng)  # with no room for any option


@pytest.mark.parametrize("name", WORLDS)
def test_sweeps_from_draws_of_the_prior_stay_in_range(name):
    """The worlds have split-merge moves, learnt hyperparameters and missing cells."""
    world, rng = WORLDS[name], np.random.default_rng(1)
    for _ in range(200):
        latent = world.prior(rng)
        swept(world, latent, world.data(latent, rng), 5, rng)


def work_out_every_result(run):
    summary = run.summary()
    for key in summary:
        summary[key]


def setups_with_kernels():
    """Every example as it comes, and every choice of algorithm and likelihood on a few rows with missing cells."""
    setups = {name: CASES[name] for name in sorted(first_of_each_kind())}
    for model in REGISTRY.values():
        setups |= {f"{model.name}-{name}": example.setup() for name, example in examples(model).items()}
    setups["mixture-held-out-in-place"] = with_rows_held_out(setups["mixture-lapses"], np.array([0, 30, 59]))
    with_kernels = (*WITH_COMPILED_CODE, "partition-prior")
    return {name: replace(setup, chains=1) for name, setup in setups.items() if setup.model.name in with_kernels}


SETUPS = setups_with_kernels()


def predicted_shape(run):
    """Return the numbers of trials and of options in a learner's predictions."""
    summary = run.summary()
    return len(run.algorithm.data), len(summary["responses"]) if "responses" in summary else 1


@cache
def run_and_look_at(name):
    run = Run(SETUPS[name])
    for _ in range(3):
        run.step()
    run.sweep(4)
    work_out_every_result(run)
    for view in run.setup.views:
        run.figure(view.name)
    if run.algorithm.one_pass:
        run.algorithm.exact_draws(run.chain.current.state, np.random.default_rng(1), 10)
    if predictor := run.algorithm.trial_predictor():
        predictor.predict(predictor.values[None], np.empty((1, *predicted_shape(run))))


@pytest.mark.parametrize("name", SETUPS)
def test_every_example_and_algorithm_stays_in_range(name):
    run_and_look_at(name)


@cache
def fit_with_gaps(rule):
    people = ratings(0.2, 0.4) if rule in ("identity", "linear") else categoriser([2.0, 1.0], trials=40)
    people.loc[[0, len(people) - 1], "response"] = None
    people["condition"] = np.arange(len(people)) % 2
    models = None if "outcome" in people else {"GCM": {"model": "exemplar", "fit": {"sensitivity": [0.1, 10]}}}
    assert not fitted(people, models, {"method": "bayes", "draws": 20, "folds": 2}, rule=rule).failures


@pytest.mark.parametrize("rule", RULES)
def test_a_fit_stays_in_range(rule):
    fit_with_gaps(rule)


def test_those_call_every_kernel():
    for name in SETUPS:
        run_and_look_at(name)
    fit_with_gaps("lapse")
    modules = compiled_modules()
    found = [each for module in modules for each in vars(module).values() if hasattr(each, "py_func")]
    assert len(found) > 20
    assert [each for each in found if not each.signatures] == []


def with_gaps(cells):
    return np.where(np.random.default_rng(1).random(cells.shape) < 0.15, np.nan, cells)


def mixed(rows):
    rng = np.random.default_rng(2)
    continuous = [("continuous", column) for column in with_gaps(rng.normal(size=(2, rows)))]
    return table(*continuous, ("categorical", with_gaps(rng.integers(3, size=rows))))


def bits(*shape):
    return with_gaps(np.random.default_rng(3).integers(2, size=shape))


KINDS = list("AB" * 20)
DOCUMENTS = [f"w{n} w{n // 2} w{n // 4}" for n in range(40)]
LABELLED = labelled(bits(8, 4), [0, 1, np.nan, 1, 0, 0, 1, 1])
PICTURES = from_images(bits(6, 3, 3))
CHOICES = examples(REGISTRY["latent-aspects"])["celebrities-tree"].setup()
# The model, its data, the concentrations that are raised to make it grow, and any other settings.
GROWING = {
    "mixture-diagonal": ("mixture", mixed(40), ["alpha"], {"split_merge": 10}),
    "mixture-full": ("mixture", mixed(40), ["alpha"], {"split_merge": 10, "covariance": "full"}),
    "features-linear-gaussian": ("features", bits(8, 4), ["alpha"], {"likelihood": "linear-gaussian"}),
    "features-noisy-or": ("features", bits(8, 4), ["alpha"], {"likelihood": "noisy-or"}),
    "features-ising": ("features", PICTURES, ["alpha"], {"likelihood": "noisy-or", "proximity": 0.5, "phi": 0.3}),
    "features-modalities": ("features", bits(8, 4), ["alpha"], {"inputs": {"modality": bits(8, 3)}}),
    "category-features": ("category-features", LABELLED, ["alpha", "concentration"], {}),
    "feature-rules": ("feature-rules", LABELLED, ["alpha"], {"sigma_x": 1.0}),
    "transformed-noisy-or": ("transformed-features", PICTURES, ["alpha"], {"turns": "quarter", "sizes": 2}),
    "transformed-occlusion": ("transformed-features", PICTURES, ["alpha"], {"likelihood": "occlusion"}),
    "latent-aspects-plain": ("latent-aspects", CHOICES.data, ["alpha"], {}),
    "latent-aspects-tree": ("latent-aspects", CHOICES.data, ["alpha"], {"inputs": CHOICES.inputs}),
    "irm": ("irm", bits(40, 30), ["alpha"], {"split_merge": 10}),
    "crosscat": ("crosscat", bits(20, 40), ["alpha", "alpha_views"], {"split_merge": 10}),
    "nested-crp": ("nested-crp", DOCUMENTS, ["gamma"], {"split_merge": 10, "depth": 4}),
    "hdp-topics": ("hdp", DOCUMENTS, ["alpha", "gamma"], {}),
    "hdp-clusters": ("hdp", mixed(40).with_labels("kind", KINDS), ["alpha", "gamma"], {}),
    "category-hierarchy": (
        "category-hierarchy",
        as_table(bits(40, 6)).with_labels("kind", list("ABCD" * 10)),
        ["alpha", "gamma", "alpha_object", "alpha_category", "alpha_superclass"],
        {},
    ),
}


@pytest.mark.parametrize("name", GROWING)
def test_a_chain_stays_in_range_as_it_fills_its_slots_and_grows(name):
    model, data, concentrations, settings = GROWING[name]
    run = cogsim.start(model, data, chains=1, **settings, **dict.fromkeys(concentrations, 0.5))
    run.sweep(3)
    slots = run.chain.current.state.capacity
    run.set(**dict.fromkeys(concentrations, 100.0))
    run.sweep(30)
    assert run.chain.current.state.capacity > slots
    work_out_every_result(run)


@pytest.mark.parametrize("settings", [{"algorithm": "local-map"}, {"algorithm": "particle", "particles": 10}], ids=str)
def test_particles_stay_in_range_as_they_fill_their_slots_and_grow(settings):
    run = cogsim.start("mixture", mixed(60), alpha=1000.0, **settings)
    slots = run.chain.current.state.particles.cluster_weights.shape[1]
    run.sweep()
    assert run.chain.current.state.particles.cluster_weights.shape[1] > slots
    work_out_every_result(run)


@pytest.mark.parametrize(("model", "rows"), [("mixture", 2100), ("crosscat", 120)])
def test_a_pilot_start_stays_in_range(model, rows):
    """With so many rows, a chain starts from a run on some of them, and the others have no cluster at first."""
    run = cogsim.start(model, mixed(rows), chains=1)
    run.sweep(2)
