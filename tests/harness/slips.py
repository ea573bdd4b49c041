"""Planting a bug in a compiled sampler, to show that a test would catch it."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numba

from cogsim import compiled
from cogsim.compiled.runtime.jit import subroutine


def run_with_slip(test, sampler, replaced, slip):
    """Call `test()` with the part named `replaced`, such as 'crp.log_seat', exchanged for the function `slip`.

    `sampler` names the module whose `advance` is compiled again. That happens in a process of its own and with no
    cache on disk, so that no other test can meet the bug. Whatever the test raises is raised here.
    """
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(plant_and_run, test, sampler, replaced, slip).result()


def plant_and_run(test, sampler, replaced, slip):
    home, name = replaced.split(".")
    assert hasattr(getattr(compiled, home), name)
    setattr(getattr(compiled, home), name, subroutine(slip))
    module = getattr(compiled, sampler)
    module.advance = numba.njit(module.advance.py_func, error_model="numpy")
    test()
