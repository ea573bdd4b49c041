"""Planting a bug in a compiled sampler, to show that a test would catch it."""

from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context

import numba

from cogsim import compiled
from cogsim.compiled.runtime import jit


def run_with_slip(test, sampler, replaced, slip):
    """Call `test()` with the compiled function or method that is named `replaced` exchanged for `slip`.

    `sampler` names the module whose `advance` is compiled again. That happens in a process of its own and with no
    cache on disk, so that no other test can meet the bug. Whatever the test raises is raised here.
    """
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(plant_and_run, test, sampler, replaced, slip).result()


def plant_and_run(test, sampler, replaced, slip):
    module_name, _, name = replaced.rpartition(".")
    if module_name.rpartition(".")[2][0].isupper():  # a method
        module_name, _, class_name = module_name.rpartition(".")
        owner = getattr(import_module(f"cogsim.compiled.{module_name}"), class_name)
        jit._methods[name][owner] = slip
    else:
        home = import_module(f"cogsim.compiled.{module_name}")
        assert hasattr(home, name)
        setattr(home, name, jit.subroutine(slip))
    module = getattr(compiled.samplers, sampler)
    module.advance = numba.njit(module.advance.py_func, error_model="numpy")
    test()
