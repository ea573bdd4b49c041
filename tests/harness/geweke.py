"""Geweke's (2004) test of any sampler: sweeping and redrawing the data in turn must leave the prior as it is."""

import numpy as np

from cogsim.engine.protocol import UNLIMITED, Request

BATCHES = 40
LIMIT = 4.5  # standard errors


def assert_keeps_prior(world, iterations, seed=1):
    """A world has four methods, which know nothing of the sampler's arithmetic:

    prior(rng) -> latent, a dict of the core's arrays and numbers; data(latent, rng) -> data;
    sampler(latent, data) -> (algorithm, core); and statistics(latent, data) -> dict of numbers.
    """
    rng = np.random.default_rng(seed)
    forward, chained = [], []
    for _ in range(iterations):
        latent = world.prior(rng)
        forward.append(world.statistics(latent, world.data(latent, rng)))
    for _ in range(iterations):
        data = world.data(latent, rng)
        algorithm, core = world.sampler(latent, data)
        state = algorithm.restore({name: np.asarray(value) for name, value in core.items()})
        while not algorithm.advance(state, rng, Request(UNLIMITED, 1)).sweeps:
            pass
        latent = algorithm.core(state)
        chained.append(world.statistics(latent, data))
    for name in forward[0]:
        independent, dependent = (np.array([each[name] for each in side], float) for side in (forward, chained))
        batches = dependent[: iterations // BATCHES * BATCHES].reshape(BATCHES, -1).mean(1)
        error = np.sqrt(independent.var() / iterations + batches.var(ddof=1) / BATCHES)
        assert error < 0.15 * independent.std(), f"{name} mixes too slowly for this comparison to mean anything"
        score = (dependent.mean() - independent.mean()) / error
        assert abs(score) < LIMIT, (
            f"{name} is {dependent.mean():.3f}, not {independent.mean():.3f}: {score:.1f} standard errors"
        )
