"""The mixture as a learner that assigns each item once, in order: the particle filter, and local MAP.

A particle is one partition of the items so far. For each new item xₙ, the particle filter (Sanborn, Griffiths & Navarro
2010) does three things:

1. It weights each particle by  Σₖ P(zₙ = k | earlier z) · p(xₙ | cluster k's items)  (`weigh_particles`).
2. It resamples the particles in proportion to their weights (moves/resampling.py).
3. It lets each particle draw the item's cluster, in proportion to the terms of that sum (`choose_cluster`).

If the family of the prior is unknown, it is summed out: a particle weighs each family by how well that explains its
partition so far.

Local MAP (Anderson 1991) has a single particle, which takes the most probable cluster instead of drawing one.
models/clusters/sequential.py builds the state and explains each decision.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.clusters import Clusters
from cogsim.compiled.moves.resampling import resample_systematically
from cogsim.compiled.priors.partition import EitherPrior
from cogsim.compiled.runtime.decision_record import DECISIONS, LOG_WEIGHT, DecisionRecord
from cogsim.compiled.runtime.elementary import exp, log
from cogsim.compiled.runtime.fast_logs import log_add, quick_log
from cogsim.compiled.runtime.jit import entry_point, inlined, subroutine
from cogsim.compiled.runtime.linear_algebra import copy

TIE_TOLERANCE = 1e-9  # of clusters whose log probabilities differ by less than this, local MAP takes the oldest
NO_LABEL = -1  # in place of the level of an item's label, if it has none


class Particles(NamedTuple):
    """The state of the particle filter: each particle's partition of the items so far, and its clusters' statistics.

    `clusters` holds the cells of every item, followed by those of every item with each possible label in turn. Every
    particle has the same number of slots in it, and particle p's cluster k is in slot p · slots + k.
    """

    prior: EitherPrior
    is_local_map: bool  # whether the most probable cluster is taken, instead of a random one
    assignment: np.ndarray  # particles × items; clusters are numbered by first appearance
    weights: np.ndarray  # each particle's normalised weight at the last item, before resampling
    ancestors: np.ndarray  # for each particle, the one that it was copied from at the last resampling
    log_predictives: np.ndarray  # for each item, log p(the item | the items before it)
    # items × levels: log p(the item's features, with that label | the items before it).
    log_predictives_by_label: np.ndarray
    item_labels: np.ndarray  # each item's label, as the index of a level, or NO_LABEL
    cluster_counts: np.ndarray  # how many clusters each particle has. This and the next three are caches
    # particles × families: P(the family of prior | the particle's partition). It has no columns if the family is known.
    family_probabilities: np.ndarray
    last_log_fits: np.ndarray  # particles × slots: log p(the last item | that cluster's earlier items)
    clusters: Clusters


@entry_point
def filter_items(
    particles: Particles, first: int, caches_are_blank: bool, record: DecisionRecord, rng: np.random.Generator
) -> None:
    """Run the particle filter on as many items as `record` asks for, from item `first` on.

    For each item it weights the particles, resamples them, and assigns the item to a cluster in each. It returns early,
    between items, if a particle needs more slots. The record is left with the last particle's choice, and with the mean
    number of clusters after each item as its first trace. Any further traces are the families' mean probabilities.
    """
    particle_count, slots = particles.last_log_fits.shape
    if caches_are_blank:
        for particle in range(particle_count):
            particles.clusters.reset_to_prior(particle * slots, 1)
            for item in range(first):
                assign_item(particles, particle, item, particles.assignment[particle, item])
    for item in range(first, first + record.decisions):
        for cluster_count in particles.cluster_counts:
            if cluster_count + 2 > slots:
                return
        weigh_particles(particles, item)
        resample_systematically(particles.weights, particles.ancestors, rng)
        for particle in range(particle_count):
            if particles.ancestors[particle] != particle:
                copy_ancestor(particles, particle, item)
        for particle in range(particle_count):
            assign_item(particles, particle, item, choose_cluster(particles, particle, item, record, rng))
        traces = record.traces[record.made[DECISIONS]]
        for particle in range(particle_count):
            traces[0] += particles.cluster_counts[particle] / particle_count
            for family, probability in enumerate(particles.family_probabilities[particle]):
                traces[1 + family] += probability / particle_count
        record.made[DECISIONS] += 1


@inlined
def log_prior_of_cluster(particles: Particles, particle: int, item: int, k: int) -> float:
    """Return log P(the item joins cluster k | this particle's partition of the earlier items).

    Under the CRP, after n items, the probability is nₖ / (n + α) for a cluster of size nₖ, and α / (n + α) for the
    empty slot that stands for a new cluster.
    """
    if item == 0:
        return 0.0
    if particles.family_probabilities.shape[1]:
        return log(prior_over_families(particles, particle, item, k, False))
    return quick_log(prior_of_cluster(particles, particle, item, k))


@subroutine
def prior_over_families(particles: Particles, particle: int, item: int, k: int, has_joined: bool) -> float:
    """Return Σ P(family | the particle's partition) · P(the item joins cluster k | family), over the families of prior.

    If the item `has_joined` that cluster, the families' probabilities are also updated by Bayes' rule.
    """
    probabilities, total = particles.family_probabilities[particle], 0.0
    for family in range(len(probabilities)):
        particles.prior.selected[0] = family
        term = probabilities[family] * prior_of_cluster(particles, particle, item, k)
        total += term
        if has_joined:
            probabilities[family] = term
    if has_joined:
        for family in range(len(probabilities)):
            probabilities[family] = max(probabilities[family] / total, 1e-200)  # so that later items can revive it
    return float(total)


@inlined
def prior_of_cluster(particles: Particles, particle: int, item: int, k: int) -> float:
    """Return P(the item joins cluster k | this particle's partition), under the family of prior that is selected."""
    size = particles.clusters.sizes[particle * particles.last_log_fits.shape[1] + k]
    cluster_count = particles.cluster_counts[particle]
    if size:
        weight = particles.prior.weight_in_order(size, k, particles.assignment[particle], item)
    else:
        weight = particles.prior.weight_of_new_cluster(item, cluster_count)
    return weight / particles.prior.total_weight(item, cluster_count)


@inlined
def weigh_particles(particles: Particles, item: int) -> None:
    """Set each particle's weight in proportion to the probability that it gives to the new item.

        weight ∝ Σₖ P(z = k | the particle's partition) · p(item | cluster k's items)

    The sum includes a new cluster. Its mean over the particles is stored as the item's predictive probability. So is
    that of the item with each possible label, from which the learner's response is computed.
    """
    particle_count, slots = particles.last_log_fits.shape
    item_count, level_count = particles.log_predictives_by_label.shape
    log_equal_weight = -log(particle_count)
    label = particles.item_labels[item]
    first_level = NO_LABEL if label == NO_LABEL else 0  # an item with no label is also scored as it is
    log_by_label = particles.log_predictives_by_label[item]
    for level in range(level_count):
        log_by_label[level] = -math.inf
    log_total = -math.inf
    for particle in range(particle_count):
        log_weight = -math.inf
        for k in range(particles.cluster_counts[particle] + 1):
            log_weighted_prior = log_equal_weight + log_prior_of_cluster(particles, particle, item, k)
            slot = particle * slots + k
            for level in range(first_level, level_count):
                row = item if level < 0 else item_count + item * level_count + level
                log_fit = particles.clusters.log_predictive(row, slot, False)
                if level == label:
                    particles.last_log_fits[particle, k] = log_fit
                    log_weight = log_add(log_weight, log_weighted_prior + log_fit)
                if level >= 0:
                    log_by_label[level] = log_add(log_by_label[level], log_weighted_prior + log_fit)
        particles.weights[particle] = log_weight  # it stays a log until it is normalised, below
        log_total = log_add(log_total, log_weight)
    if not math.isfinite(log_total):
        raise FloatingPointError("no particle has a finite weight")
    particles.log_predictives[item] = log_total
    for particle in range(particle_count):
        particles.weights[particle] = exp(particles.weights[particle] - log_total)


@subroutine
def copy_ancestor(particles: Particles, particle: int, item: int) -> None:
    """Overwrite a particle that resampling dropped with its ancestor's clusters of the items before `item`."""
    ancestor = particles.ancestors[particle]
    slots = particles.last_log_fits.shape[1]
    particles.cluster_counts[particle] = particles.cluster_counts[ancestor]
    for k in range(particles.cluster_counts[ancestor] + 1):
        particles.clusters.copy_cluster(ancestor * slots + k, particle * slots + k)
        particles.last_log_fits[particle, k] = particles.last_log_fits[ancestor, k]
    copy(particles.family_probabilities[particle], particles.family_probabilities[ancestor])
    for earlier in range(item):
        particles.assignment[particle, earlier] = particles.assignment[ancestor, earlier]


@inlined
def choose_cluster(
    particles: Particles, particle: int, item: int, record: DecisionRecord, rng: np.random.Generator
) -> int:
    """Return the cluster that this particle chooses for the new item. The last option is a new cluster.

        P(z = k | item, earlier z) ∝ P(z = k | earlier z) · p(item | cluster k's items)

    The particle filter draws k from this posterior. Local MAP (Anderson 1991) takes the k that maximises it, and the
    oldest cluster on a tie.
    """
    options = particles.cluster_counts[particle] + 1
    for k in range(options):
        record.offer(k, k, log_prior_of_cluster(particles, particle, item, k), particles.last_log_fits[particle, k])
    chosen = record.choose(options, rng)
    if particles.is_local_map and record.forced < 0:
        chosen = 0
        for k in range(options):
            if record.table[k, LOG_WEIGHT] > record.table[chosen, LOG_WEIGHT] + TIE_TOLERANCE:
                chosen = k
        record.step.chosen = chosen
    return chosen


@subroutine
def assign_item(particles: Particles, particle: int, item: int, k: int) -> None:
    """Add the item to this particle's cluster k. If k is new, the next cluster is emptied to stand for a new one."""
    slot = particle * particles.last_log_fits.shape[1] + k
    if particles.family_probabilities.shape[1]:
        prior_over_families(particles, particle, item, k, True)
    particles.assignment[particle, item] = k
    particles.clusters.add_item(item, slot)
    if k == particles.cluster_counts[particle]:
        particles.cluster_counts[particle] += 1
        particles.clusters.reset_to_prior(slot + 1, 1)
