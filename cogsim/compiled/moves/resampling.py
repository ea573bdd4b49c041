"""The one particle resampler."""

import math

import numpy as np

from cogsim.compiled.runtime.jit import subroutine


@subroutine
def resample(shares: np.ndarray, parents: np.ndarray, rng: np.random.Generator) -> None:
    """Systematic: each particle gets its expected number of copies, rounded up or down.

    A survivor is its own parent, so only the places of those that died need be written over.
    """
    count, mark, total, given = len(shares), rng.random(), 0.0, 0
    for particle in range(count):  # first, minus each one's number of copies
        total += count * shares[particle]
        due = count if particle == count - 1 else min(count, math.ceil(total - mark))
        parents[particle], given = given - due, due
    vacant = 0
    for particle in range(count):
        while parents[particle] < -1:
            while parents[vacant] != 0:
                vacant += 1
            parents[vacant] = particle + 1
            parents[particle] += 1
    for particle in range(count):
        parents[particle] = particle if parents[particle] < 0 else parents[particle] - 1
