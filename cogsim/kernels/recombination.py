"""Metropolis-Hastings moves on whole features, for the modes that single cells cannot leave.

Each flips a block of Z, some rows by some columns, and is undone by flipping it again.

- Extract: some of the rows that own all of 0, 1 or 2 *hosts* give them up for a new feature.
- Dissolve, its reverse: a feature's owners, who have none of the hosts, take them in its place.
- Exchange: a feature's owners flip their ownership of another, which turns "has A" into "lacks A".

The columns of Z are a Poisson process with intensity α (N − m)! (m − 1)! / N!, so these are birth and death moves.
"""

import math

import numpy as np

from cogsim.kernels.ibp import Ownership
from cogsim.kernels.jit import part
from cogsim.kernels.linear_gaussian import LinearGaussian
from cogsim.kernels.noisy_or import NoisyOr
from cogsim.kernels.tape import OPTIONS, Tape, below, shuffle

EXTRACT, DISSOLVE, EXCHANGE = range(3)
MOST_HOSTS = 2
NOBODY = -1


@part
def recombine(
    own: Ownership,
    likelihood: LinearGaussian | NoisyOr,
    alpha: float,
    slots: np.ndarray,
    items: np.ndarray,
    move: int,
    tape: Tape,
    rng: np.random.Generator,
) -> None:
    """On the way, slots[0] becomes the feature that the move is about, and the hosts follow it."""
    kind, features = below(3, rng), own.in_use(slots)
    hosts = 1 if kind == EXCHANGE else below(MOST_HOSTS + 1, rng)
    if kind == EXTRACT:
        slots[features] = slots[0]
        slots[0] = own.lowest_free()
        features += 1
    tape.last[OPTIONS] = 0
    tape.note(move, kind, NOBODY, NOBODY, NOBODY)
    if hosts >= features:
        return
    if kind == EXTRACT:
        shuffle(slots[1:], features - 1, hosts, rng)
    else:
        shuffle(slots, features, hosts + 1, rng)
    tape.note(move, kind, slots[0], slots[1] if hosts else NOBODY, slots[2] if hosts > 1 else NOBODY)

    involved = slots[: hosts + 1]
    count, log_proposal = choose_rows(own, kind, involved, features, items, rng)
    if count == 0:
        return
    rows, flipped = items[:count], slots[int(kind == EXCHANGE) : hosts + 1]
    likelihood.lift(own, involved)
    log_prior, log_fit = -log_intensities(own, flipped, alpha), -likelihood.log_columns(own, involved, False)
    flip(own, rows, flipped)
    log_prior += log_intensities(own, flipped, alpha)
    log_fit += likelihood.log_columns(own, involved, True)
    accepted = tape.accept(log_prior, log_fit, log_proposal, rng)
    if not accepted:
        flip(own, rows, flipped)
    likelihood.settle(own, involved, not accepted, rng)


@part
def choose_rows(
    own: Ownership, kind: int, involved: np.ndarray, features: int, items: np.ndarray, rng: np.random.Generator
) -> tuple[int, float]:
    """List the rows to flip. Returns how many (0 if the move cannot be made) and log q(back) − log q(forth).

    `features` counts the extracted or dissolved one. Hosts are as likely either way, and cancel.
    """
    count, hosting, overlap = 0, 0, 0
    for item in range(len(own.z)):
        held = 0
        for k in involved[1:]:
            held += own.z[item, k]
        has_all = held == len(involved) - 1
        if has_all if kind == EXTRACT else own.z[item, involved[0]] == 1:
            items[count] = item
            count += 1
            overlap += held
        elif has_all:
            hosting += 1
    if kind == EXCHANGE:
        identical = overlap == count == own.owners[involved[1]]  # the other would vanish, with no way back
        return 0 if identical else count, 0.0
    if kind == DISSOLVE:
        return 0 if overlap else count, log_subset(hosting + count, count) + math.log(features)
    if count == 0:
        return 0, 0.0
    size = 1 + below(count, rng)
    shuffle(items, count, size, rng)
    for k in involved[1:]:
        if own.owners[k] == size:
            return 0, 0.0
    return size, -log_subset(count, size) - math.log(features)


@part
def log_subset(pool: int, size: int) -> float:
    """A size that is uniform from 1 up, then any subset of that size."""
    return math.lgamma(size + 1) + math.lgamma(pool - size + 1) - math.lgamma(pool + 1) - math.log(pool)


@part
def log_intensities(own: Ownership, columns: np.ndarray, alpha: float) -> float:
    total = 0.0
    for k in columns:
        total += own.log_intensity(k, alpha)
    return total


@part
def flip(own: Ownership, rows: np.ndarray, columns: np.ndarray) -> None:
    for item in rows:
        for k in columns:
            own.toggle(item, k)
