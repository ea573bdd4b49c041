"""Systematic resampling, which every particle filter in cogsim uses."""

import math

import numpy as np

from cogsim.compiled.runtime.jit import subroutine


@subroutine
def resample_systematically(weights: np.ndarray, ancestors: np.ndarray, rng: np.random.Generator) -> None:
    """Resample N particles by their normalised `weights`, and write in `ancestors` which one each becomes a copy of.

    A particle of weight w gets N · w copies, rounded up or down, and one uniform number decides all the roundings. A
    particle that survives is its own ancestor, so only those that got no copies need to be overwritten.
    """
    count = len(weights)
    offset = rng.random()
    # First, each entry of `ancestors` is set to minus that particle's number of copies.
    expected_so_far = 0.0
    copies_before = 0
    for particle in range(count):
        expected_so_far += count * weights[particle]
        copies_so_far = count if particle == count - 1 else min(count, math.ceil(expected_so_far - offset))
        ancestors[particle] = copies_before - copies_so_far
        copies_before = copies_so_far
    # Then each further copy takes the place of a particle that has none, whose entry becomes 1 + its ancestor.
    vacant = 0
    for particle in range(count):
        while ancestors[particle] < -1:
            while ancestors[vacant] != 0:
                vacant += 1
            ancestors[vacant] = particle + 1
            ancestors[particle] += 1
    for particle in range(count):
        ancestors[particle] = particle if ancestors[particle] < 0 else ancestors[particle] - 1
