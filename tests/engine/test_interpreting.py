"""The fifth law: interpreted and compiled code give the same bits, in every algorithm of every model."""

import ast
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numba.core.registry import CPUDispatcher

import cogsim
from cogsim import compiled
from cogsim.compiled.runtime.dispatcher import EntryPoint
from cogsim.compiled.runtime.interpreter import interpret, is_interpreting, ways_to_restore
from cogsim.engine import tempering
from cogsim.engine.examples import examples
from cogsim.engine.run import Run
from cogsim.models import REGISTRY
from cogsim.models.base.markov_chain import Sampler
from cogsim.models.features.particles import FeatureParticleFilter
from tests.compiled.modules import compiled_modules
from tests.engine.cases import CASES, first_of_each_kind
from tests.harness.compiling import WITH_COMPILED_CODE
from tests.models.reference.mixture import table

SMALL = {name: setup for name, setup in CASES.items() if setup.model.name in WITH_COMPILED_CODE}
EXAMPLES = {f"{name}-{each.name}": each for name in WITH_COMPILED_CODE for each in examples(REGISTRY[name]).values()}


def bits_of(value, name="arguments"):
    """Yield the name and the bytes of everything in the arguments that a call could change, scratch space included."""
    if isinstance(value, tuple):
        for field, part in zip(getattr(value, "_fields", range(len(value))), value, strict=True):
            yield from bits_of(part, f"{name}.{field}")
    elif isinstance(value, np.random.Generator):
        yield name, value.bit_generator.state
    elif isinstance(value, np.ndarray) and value.dtype == float:  # the sign of a NaN is left to the processor
        yield name, np.where(np.isnan(value), np.nan, value).tobytes()
    elif isinstance(value, np.ndarray | np.void):
        yield name, value.tobytes()


@pytest.fixture
def compared(monkeypatch):
    """Makes each call of an entry point both ways, from the same state. It is the set of those that were called."""
    called = set()

    def both_ways(entry_point, *arguments):
        if is_interpreting.get():
            return entry_point.py_func(*arguments)
        restorers = list(ways_to_restore(arguments))
        interpreted = interpret(entry_point.py_func, *arguments)
        after_interpreting = dict(bits_of(arguments))
        for restore in restorers:
            restore()
        result = CPUDispatcher.__call__(entry_point, *arguments)
        assert [name for name, bits in bits_of(arguments) if bits != after_interpreting[name]] == []
        assert repr(interpreted) == repr(result)
        called.add(entry_point)
        return result

    def compiled_pilot(*arguments, run_pilot=Sampler.run_pilot):
        """A pilot is hundreds of ordinary sweeps, which would take minutes to interpret."""
        with monkeypatch.context() as patched:
            patched.setattr(EntryPoint, "__call__", CPUDispatcher.__call__)
            return run_pilot(*arguments)

    monkeypatch.setattr(EntryPoint, "__call__", both_ways, raising=False)
    monkeypatch.setattr(Sampler, "run_pilot", compiled_pilot)
    monkeypatch.setattr(tempering, "sweeps_between_exchanges", lambda algorithm: 1)
    return called


def run_and_summarise(setup, sweeps):
    run = Run(replace(setup, chains=1))
    run.step()
    run.sweep(sweeps)
    summary = run.summary()
    for key in summary:
        summary[key]
    if run.algorithm.one_pass:
        run.algorithm.exact_draws(run.chain.current.state, np.random.default_rng(1), 10)
    return run


@pytest.mark.parametrize("model", WITH_COMPILED_CODE)
def test_a_sweep_of_each_model_gives_the_same_bits_when_interpreted(model, compared):
    run_and_summarise(next(setup for setup in SMALL.values() if setup.model.name == model), sweeps=1)
    assert compared


@pytest.mark.long
@pytest.mark.parametrize("name", sorted(first_of_each_kind() & SMALL.keys()))
def test_so_does_every_algorithm_with_its_heated_replicas_missing_cells_and_hyperparameters(name, compared):
    run = run_and_summarise(SMALL[name], sweeps=3)
    assert compared or isinstance(run.algorithm, FeatureParticleFilter)  # that one is NumPy throughout


@pytest.mark.long
@pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)
def test_every_example_and_its_views_do_too(example, compared):
    """Two temperatures, and two sweeps for each trial of a learner, reach the same code as the usual numbers."""
    setup = example.setup()
    fewer = {name: 2 for name in ("samples", "temperatures") if name in setup.params.specs()}
    if setup.model.name == "mixture" and np.isnan(setup.data.values).any():
        del fewer["temperatures"]  # a chain that samples missing cells cannot be heated
    run = run_and_summarise(setup.changed(fewer), sweeps=1)
    for view in run.setup.views:
        run.figure(view.name)
    assert compared


@pytest.mark.parametrize("name", sorted(REGISTRY.keys() - WITH_COMPILED_CODE))
def test_the_other_models_call_no_compiled_code_or_only_what_agrees(name, compared):
    setup = next(setup for setup in CASES.values() if setup.model.name == name)
    assert run_and_summarise(setup, sweeps=1).position.decisions


@pytest.mark.parametrize("settings", [{"prior": "learn", "beta_label": 0.5}, {"column_kinds": "c0=count"}], ids=str)
def test_local_maps_predictions_for_a_fit_give_the_same_bits(settings, compared):
    stimuli = table(("categorical", [0, 1, 1, 0, 1]), ("categorical", [0, 1, np.nan, 1, 1]))
    run = cogsim.start("mixture", stimuli.with_labels("kind", list("ABBAB")), algorithm="local-map", **settings)
    predictor = run.algorithm.trial_predictor()
    predictor.predict(np.outer([1, 0.7, -1], predictor.values), np.zeros((3, 5, 2)))
    assert compared == {compiled.samplers.local_map_predictions.predict_labels}


def test_a_difference_in_the_last_bit_would_be_noticed(compared, monkeypatch):
    elementary = compiled.runtime.elementary
    monkeypatch.setattr(elementary.lgamma, "_in_c", elementary.lgamma.in_math)  # Python's own log gamma
    with pytest.raises(AssertionError, match="arguments"):
        run_and_summarise(EXAMPLES["mixture-three-clouds"].setup(), sweeps=2)


def test_compiled_code_takes_its_arithmetic_from_the_functions_that_agree():
    """The tests above would miss a slip in a branch that they do not reach."""
    exact = {"isnan", "isfinite", "ceil", "inf", "nan", "pi"}
    slips = []
    for module in compiled_modules():
        functions = [each for each in ast.walk(ast.parse(Path(module.__file__).read_bytes())) if is_function(each)]
        for node in (node for function in functions for node in ast.walk(function)):
            uses_math = isinstance(node, ast.Attribute) and ast.unparse(node.value) == "math" and node.attr not in exact
            squares = isinstance(node, ast.BinOp) and ast.unparse(node).endswith((" ** 2", " ** (-2)"))
            if uses_math or squares:
                slips.append(f"{module.__name__}: {ast.unparse(node)}")
    assert slips == []


def is_function(node):
    return isinstance(node, ast.FunctionDef)
