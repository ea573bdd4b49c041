"""Geweke's (2004) test of any sampler: sweeping and redrawing the data in turn must leave the prior as it is."""

from dataclasses import replace

import numpy as np

from cogsim.engine import tempering
from cogsim.engine.protocol import UNLIMITED, Request

BATCHES = 40
HEATING_STEP = 0.8  # the replica raises the likelihood to the power 0.45
LIMIT = 4.5  # standard errors


def assert_keeps_prior(world, iterations, sweeps=1, seed=1):
    """Each iteration draws data and then makes `sweeps` sweeps.

    A world has four methods, which know nothing of the sampler's arithmetic:

    prior(rng) -> latent, a dict of the core's arrays and numbers; data(latent, rng) -> data;
    sampler(latent, data) -> (algorithm, core); and statistics(latent, data) -> dict of numbers.

    If the latent state leaves nothing about the data to chance, the world sets `latent_fixes_data`.
    """
    compare = from_fresh_draws if getattr(world, "latent_fixes_data", False) else along_one_chain
    for name, found, wanted, error in compare(world, iterations, sweeps, np.random.default_rng(seed)):
        score = (found - wanted) / error
        assert abs(score) < LIMIT, f"{name} is {found:.3f}, not {wanted:.3f}: {score:.1f} standard errors"


def assert_exchange_keeps_prior(world, iterations, seed=1):
    """The same for parallel tempering, from fresh draws. The chain's only move is to exchange with a heated replica.

    The replica starts from the chain's state, and so needs the sweeps before the exchange to reach its own
    distribution. If a move ignored its heat, or the exchange weighed the wrong likelihood, the fit would be biased.
    """
    rng = np.random.default_rng(seed)
    drawn, exchanged = [], []
    for _ in range(iterations):
        latent = world.prior(rng)
        data = world.data(latent, rng)
        algorithm, state = restored(world, latent, data)
        algorithm.temperatures, algorithm.sweep_work = 2, 1
        drawn.append(world.statistics(latent, data) | {"log likelihood": algorithm.log_likelihood(state)})
        replicas = replace(tempering.copies_of(algorithm, state), steps=np.array([HEATING_STEP]))
        states = [state, *tempering.restored(algorithm, replicas)]
        state = tempering.exchange(algorithm, states, replicas, rng, Request(UNLIMITED, 1)).states[0]
        after = world.statistics(algorithm.latent_state(state), data)
        exchanged.append(after | {"log likelihood": algorithm.log_likelihood(state)})
    assert_unchanged_on_average(drawn, exchanged)


def assert_move_keeps_prior(world, move, repeats, iterations, seed=1):
    """The same for sweeps that make only one move, `repeats` times, since a sweep's other moves would hide its bias."""
    rng = np.random.default_rng(seed)
    drawn, moved = [], []
    for _ in range(iterations):
        latent = world.prior(rng)
        data = world.data(latent, rng)
        algorithm, state = restored(world, latent, data)
        drawn.append(world.statistics(latent, data))
        finished = 0
        while not finished:
            plan = state.compiled.cursor.plan  # enlarging the state resets it
            plan[move] = repeats or plan[move]
            plan[np.arange(len(plan)) != move] = 0
            finished = algorithm.advance(state, rng, Request(UNLIMITED, 1)).sweeps
        moved.append(world.statistics(algorithm.latent_state(state), data))
    assert_unchanged_on_average(drawn, moved)


def assert_unchanged_on_average(drawn, moved):
    changed = np.any([np.abs(after - before) > 1e-9 for _, before, after in by_statistic(drawn, moved)], axis=0)
    assert np.mean(changed) > 0.05, "too few changes for this comparison to mean anything"
    for name, before, after in by_statistic(drawn, moved):
        changes = after - before
        score = changes.mean() / max(changes.std(ddof=1) / np.sqrt(len(changes)), 1e-12)
        assert abs(score) < LIMIT, f"{name} is {after.mean():.3f}, not {before.mean():.3f}: {score:.1f} standard errors"


def along_one_chain(world, iterations, sweeps, rng):
    """Yields each statistic's name, its mean along the chain, its mean under the prior and their difference's error."""
    forward, chained = [], []
    for _ in range(iterations):
        latent = world.prior(rng)
        forward.append(world.statistics(latent, world.data(latent, rng)))
    for _ in range(iterations):
        data = world.data(latent, rng)
        latent = swept(world, latent, data, sweeps, rng)
        chained.append(world.statistics(latent, data))
    for name, independent, dependent in by_statistic(forward, chained):
        batches = dependent[: iterations // BATCHES * BATCHES].reshape(BATCHES, -1).mean(1)
        error = np.sqrt(independent.var() / iterations + batches.var(ddof=1) / BATCHES)
        assert error < 0.15 * independent.std(), f"{name} mixes too slowly for this comparison to mean anything"
        yield name, dependent.mean(), independent.mean(), error


def from_fresh_draws(world, iterations, sweeps, rng):
    """The same, where one chain would keep its first data for ever. Each iteration starts from a draw of the prior."""
    drawn, sampled = [], []
    for _ in range(iterations):
        latent = world.prior(rng)
        data = world.data(latent, rng)
        drawn.append(world.statistics(latent, data))
        sampled.append(world.statistics(swept(world, latent, data, sweeps, rng), data))
    for name, before, after in by_statistic(drawn, sampled):
        changes = after - before
        assert changes.std() > 0.15 * before.std(), f"{name} mixes too slowly for this comparison to mean anything"
        yield name, after.mean(), before.mean(), changes.std(ddof=1) / np.sqrt(iterations)


def swept(world, latent, data, sweeps, rng):
    algorithm, state = restored(world, latent, data)
    while sweeps:
        sweeps -= algorithm.advance(state, rng, Request(UNLIMITED, sweeps)).sweeps
    return algorithm.latent_state(state)


def restored(world, latent, data):
    """The world's algorithm, and its state."""
    algorithm, core = world.sampler(latent, data)
    return algorithm, algorithm.restore({name: np.asarray(value) for name, value in core.items()})


def by_statistic(first, second):
    for name in first[0]:
        yield name, np.array([each[name] for each in first], float), np.array([each[name] for each in second], float)
