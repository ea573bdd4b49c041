"""The rules that numba imposes on the methods of NamedTuples, and what is inlined."""

from inspect import isclass, signature
from typing import NamedTuple

import numba
import pytest

from cogsim.compiled.runtime import jit
from tests.compiled.modules import compiled_modules


def named_tuples():
    found = {each for module in compiled_modules() for each in vars(module).values() if isclass(each)}
    return [each for each in found if hasattr(each, "_fields")]


def test_no_field_has_the_name_of_any_method():
    """Which of the two numba takes depends on what happened to be compiled or loaded first."""
    assert len(named_tuples()) > 20
    assert not [(each.__name__, name) for each in named_tuples() for name in each._fields if name in jit._methods]


def test_methods_of_one_name_take_the_same_number_of_arguments():
    """numba reads the arguments from whichever of them was imported first."""
    compiled_modules()
    counts = {name: {len(signature(each).parameters) for each in own.values()} for name, own in jit._methods.items()}
    assert [name for name, found in counts.items() if len(found) > 1] == []


@jit.with_methods
class DeclaredFirstAndCold(NamedTuple):
    number: float

    def doubled_in_a_test(self):
        return 2 * self.number


@jit.with_methods
class DeclaredSecondAndHot(NamedTuple):
    number: float

    @jit.hot
    def doubled_in_a_test(self):
        return 2 * self.number


@jit.with_methods
class DeclaredThirdAndCold(NamedTuple):
    number: float

    def doubled_in_a_test(self):
        return 2 * self.number


@pytest.mark.parametrize("kind", [DeclaredFirstAndCold, DeclaredSecondAndHot, DeclaredThirdAndCold])
def test_a_method_is_inlined_if_it_is_itself_hot_whatever_else_has_its_name(kind, monkeypatch):
    attributes, add_module = [], jit.UnbuiltLibrary.add_ir_module

    def note_attributes(library, module):
        own = [each for each in module.functions if kind.__name__ in each.name and each.name.startswith("_ZN5tests")]
        attributes.extend(set(each.attributes) for each in own if each.blocks)
        add_module(library, module)

    monkeypatch.setattr(jit.UnbuiltLibrary, "add_ir_module", note_attributes)
    assert numba.njit(lambda record: record.doubled_in_a_test())(kind(1.5)) == 3
    assert attributes and all(("alwaysinline" in each) == (kind is DeclaredSecondAndHot) for each in attributes)
