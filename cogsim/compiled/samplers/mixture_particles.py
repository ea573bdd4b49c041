"""A mixture that places each item once (Anderson 1991; Sanborn, Griffiths & Navarro 2010).

A particle is a partition of the items so far. Its weight is the chance that it gave the new item, Σₖ prior · fit.
Particles are resampled by weight, and each then draws the item's cluster. Local MAP is one that takes the best.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.clusters import Clusters
from cogsim.compiled.moves.resampling import resample
from cogsim.compiled.priors.partition import PartitionPrior
from cogsim.compiled.runtime.decision_record import CHANCE, DECISIONS, DecisionRecord
from cogsim.compiled.runtime.fast_logs import log_add, quick_log
from cogsim.compiled.runtime.jit import entry_point, inlined, subroutine

TIE = 1e-9  # in logs; of options that differ by less, local MAP takes the oldest


class Swarm(NamedTuple):
    prior: PartitionPrior
    greedy: bool
    assignment: np.ndarray  # particles × items; clusters are numbered by first appearance
    shares: np.ndarray  # each particle's weight at the last item, before resampling
    parents: np.ndarray
    log_predictives: np.ndarray  # of each item, given those before it
    log_queries: np.ndarray  # items × levels: likewise, of the item with each label
    given: np.ndarray  # each item's label, as a level, or -1
    counts: np.ndarray  # of each particle's clusters; this and the rest are caches
    fits: np.ndarray  # particles × room: of the last item
    clusters: Clusters  # particle p's cluster k is in slot p · room + k


@entry_point
def take_in(swarm: Swarm, first: int, blank: bool, record: DecisionRecord, rng: np.random.Generator) -> None:
    """Returns early, between items, when it needs more room. The record is left with the last particle's choice."""
    particles, room = swarm.fits.shape
    if blank:
        for particle in range(particles):
            swarm.clusters.reset_to_prior(particle * room, 1)
            for item in range(first):
                place(swarm, particle, item, swarm.assignment[particle, item])
    for item in range(first, first + record.decisions):
        for count in swarm.counts:
            if count + 2 > room:
                return
        weigh(swarm, item)
        resample(swarm.shares, swarm.parents, rng)
        for particle in range(particles):
            if swarm.parents[particle] != particle:
                inherit(swarm, particle, item)
        for particle in range(particles):
            place(swarm, particle, item, choose(swarm, particle, item, record, rng))
        for count in swarm.counts:
            record.traces[record.made[DECISIONS], 0] += count / particles
        record.made[DECISIONS] += 1


@inlined
def log_prior(swarm: Swarm, particle: int, item: int, k: int) -> float:
    if item == 0:
        return 0.0
    size = swarm.clusters.sizes[particle * swarm.fits.shape[1] + k]
    prior, clusters = swarm.prior, swarm.counts[particle]
    if size:
        weight = prior.weight_in_order(size, k, swarm.assignment[particle], item)
    else:
        weight = prior.weight_of_new_cluster(clusters)
    return quick_log(weight / prior.total_weight(item, clusters))


@inlined
def weigh(swarm: Swarm, item: int) -> None:
    (particles, room), (items, levels), total = swarm.fits.shape, swarm.log_queries.shape, -math.inf
    log_share, queries, given = -math.log(particles), swarm.log_queries[item], swarm.given[item]
    for level in range(levels):
        queries[level] = -math.inf
    for particle in range(particles):
        log_weight = -math.inf
        for k in range(swarm.counts[particle] + 1):
            prior, slot = log_share + log_prior(swarm, particle, item, k), particle * room + k
            for level in range(-1 if given < 0 else 0, levels):  # the item as it is, and then with each label
                fit = swarm.clusters.log_predictive(item if level < 0 else items + item * levels + level, slot, False)
                if level == given:
                    swarm.fits[particle, k], log_weight = fit, log_add(log_weight, prior + fit)
                if level >= 0:
                    queries[level] = log_add(queries[level], prior + fit)
        swarm.shares[particle], total = log_weight, log_add(total, log_weight)
    if not math.isfinite(total):
        raise FloatingPointError("no particle has a finite weight")
    swarm.log_predictives[item] = total
    for particle in range(particles):
        swarm.shares[particle] = math.exp(swarm.shares[particle] - total)


@subroutine
def inherit(swarm: Swarm, particle: int, item: int) -> None:
    parent, room = swarm.parents[particle], swarm.fits.shape[1]
    swarm.counts[particle] = swarm.counts[parent]
    for k in range(swarm.counts[parent] + 1):
        swarm.clusters.copy_cluster(parent * room + k, particle * room + k)
        swarm.fits[particle, k] = swarm.fits[parent, k]
    for earlier in range(item):
        swarm.assignment[particle, earlier] = swarm.assignment[parent, earlier]


@inlined
def choose(swarm: Swarm, particle: int, item: int, record: DecisionRecord, rng: np.random.Generator) -> int:
    options = swarm.counts[particle] + 1
    for k in range(options):
        record.offer(k, k, log_prior(swarm, particle, item, k), swarm.fits[particle, k])
    chosen = record.choose(options, rng)
    if swarm.greedy and record.forced < 0:
        chosen = 0
        for k in range(options):
            if record.table[k, CHANCE] > record.table[chosen, CHANCE] + TIE:
                chosen = k
        record.step.chosen = chosen
    return chosen


@subroutine
def place(swarm: Swarm, particle: int, item: int, k: int) -> None:
    slot = particle * swarm.fits.shape[1] + k
    swarm.assignment[particle, item] = k
    swarm.clusters.add_item(item, slot)
    if k == swarm.counts[particle]:
        swarm.counts[particle] += 1
        swarm.clusters.reset_to_prior(slot + 1, 1)
