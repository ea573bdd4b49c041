"""The mixture as a learner that assigns each item once, in order: the particle filter, and local MAP.

A particle is one partition of the items so far. For each new item xₙ, the particle filter (Sanborn, Griffiths & Navarro
2010) does three things:

1. It weights each particle by  Σₖ P(zₙ = k | earlier z) · p(xₙ | cluster k's items)  (`weigh_particles`).
2. It resamples the particles in proportion to their weights (moves/resampling.py).
3. It lets each particle draw the item's cluster, in proportion to the terms of that sum (`choose_cluster`).

If the family of the prior is unknown, it is summed out: a particle weighs each family by how well that explains its
partition so far.

Local MAP (Anderson 1991) has a single particle, which takes the most probable cluster instead of drawing one.
models/clusters/sequential.py builds the state and explains each decision. local_map_predictions.py calls the same
functions for a fit.

The terms of the sum are kept as probabilities, since their logs would take most of the time. Where they might
underflow, all those of one item are divided by the largest.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.clusters import Clusters
from cogsim.compiled.moves.resampling import resample_systematically
from cogsim.compiled.priors.partition import EitherPrior
from cogsim.compiled.runtime.decision_record import DECISIONS, DecisionRecord
from cogsim.compiled.runtime.elementary import log
from cogsim.compiled.runtime.fast_logs import quick_exp, quick_log
from cogsim.compiled.runtime.jit import entry_point, inlined, subroutine
from cogsim.compiled.runtime.linear_algebra import copy

TIE_TOLERANCE = 1e-9  # of clusters whose probabilities differ by less than this share, local MAP takes the oldest
NO_LABEL = -1  # in place of the level of an item's label, if it has none
MAX_COLUMNS_WITHOUT_LOGS = 12  # the probability of this many categorical cells cannot underflow, whatever β is
MAX_LOG_RATIO = 700.0  # a term whose log is this far below the largest underflows to 0
# The columns of `Particles.cluster_beliefs`: the mean number of clusters before the item, and the probability that it
# belongs to a new one, given its features and then given its label too.
CLUSTER_COUNT, NEW_GIVEN_FEATURES, NEW_GIVEN_LABEL = range(3)


class Particles(NamedTuple):
    """The state of the particle filter: each particle's partition of the items so far, and its clusters' statistics.

    `clusters` holds the cells of every item, followed by those of every item with its label missing. Every particle has
    the same number of slots in it, and particle p's cluster k is in slot p · slots + k.
    """

    prior: EitherPrior
    is_local_map: bool  # whether the most probable cluster is taken, instead of a random one
    assignment: np.ndarray  # particles × items; clusters are numbered by first appearance
    item_labels: np.ndarray  # each item's label, as the index of a level, or NO_LABEL
    # The categorical likelihood's code for each level of the label, and then for their total. Empty if there is none.
    label_codes: np.ndarray
    cluster_counts: np.ndarray  # how many clusters each particle has. This and the rest are caches
    # particles × families: P(the family of prior | the particle's partition). It has no columns if the family is known.
    family_probabilities: np.ndarray
    # particles × slots: in proportion to P(the present item's cluster | the particle's partition) · p(item | cluster).
    cluster_weights: np.ndarray
    label_weights: np.ndarray  # on the same scale, the present item's probability with each level of the label
    clusters: Clusters


class FilterHistory(NamedTuple):
    """What the particle filter, or local MAP, notes down as it goes."""

    weights: np.ndarray  # each particle's normalised weight at the last item, before resampling
    ancestors: np.ndarray  # for each particle, the one that it was copied from at the last resampling
    log_predictives: np.ndarray  # for each item, log p(the item | the items before it)
    # items × levels: log p(the item's features, with that label | the items before it).
    log_predictives_by_label: np.ndarray
    cluster_beliefs: np.ndarray  # for each item: CLUSTER_COUNT, NEW_GIVEN_FEATURES and NEW_GIVEN_LABEL


@entry_point
def filter_items(
    particles: Particles,
    history: FilterHistory,
    first: int,
    caches_are_blank: bool,
    record: DecisionRecord,
    rng: np.random.Generator,
) -> None:
    """Run the particle filter on as many items as `record` asks for, from item `first` on.

    For each item it weights the particles, resamples them, and assigns the item to a cluster in each. It returns early,
    between items, if a particle needs more slots. The record is left with a single particle's last choice, and with the
    mean number of clusters after each item as its first trace. Any further traces are the families' mean probabilities.
    """
    particle_count = len(particles.cluster_counts)
    if caches_are_blank:
        recount_clusters(particles, first)
    for item in range(first, first + record.decisions):
        if needs_more_slots(particles):
            return
        weigh_particles(particles, history, item)
        if particle_count == 1 and record.is_last_decision():
            record_options(particles, item, record)
        if not particles.is_local_map:
            resample_systematically(history.weights, history.ancestors, rng)
            for particle in range(particle_count):
                if history.ancestors[particle] != particle:
                    copy_ancestor(particles, particle, history.ancestors[particle], item)
        for particle in range(particle_count):
            assign_item(particles, particle, item, choose_cluster(particles, particle, record, rng))
        traces = record.traces[record.made[DECISIONS]]
        for particle in range(particle_count):
            traces[0] += particles.cluster_counts[particle] / particle_count
            for family, probability in enumerate(particles.family_probabilities[particle]):
                traces[1 + family] += probability / particle_count
        record.made[DECISIONS] += 1


@subroutine
def forget_items(particles: Particles, particle: int) -> None:
    """Put a particle in the state that it has before the first item."""
    particles.cluster_counts[particle] = 0
    family_count = particles.family_probabilities.shape[1]
    for family in range(family_count):
        particles.family_probabilities[particle, family] = 1 / family_count
    particles.clusters.reset_to_prior(particle * particles.cluster_weights.shape[1], 1)


@subroutine
def recount_clusters(particles: Particles, seen: int) -> None:
    """Fill the caches from each particle's assignment of the first `seen` items."""
    for particle in range(len(particles.cluster_counts)):
        forget_items(particles, particle)
        for item in range(seen):
            assign_item(particles, particle, item, particles.assignment[particle, item])


@inlined
def needs_more_slots(particles: Particles) -> bool:
    """Return whether some particle lacks the room to open a cluster and still have an empty one."""
    most_clusters = 0
    for cluster_count in particles.cluster_counts:
        most_clusters = max(most_clusters, cluster_count)
    return bool(most_clusters + 2 > particles.cluster_weights.shape[1])


@inlined
def fill_priors(particles: Particles, particle: int, item: int, priors: np.ndarray) -> None:
    """Set `priors[k]` to P(the item joins cluster k | this particle's partition of the earlier items).

    Under the CRP, after n items, the probability is nₖ / (n + α) for a cluster of size nₖ, and α / (n + α) for the
    empty slot that stands for a new cluster.
    """
    cluster_count = particles.cluster_counts[particle]
    if particles.family_probabilities.shape[1]:
        for k in range(cluster_count + 1):
            priors[k] = prior_over_families(particles, particle, item, k, False)
    else:
        inverse_total = 1 / particles.prior.total_weight(item, cluster_count)
        for k in range(cluster_count + 1):
            priors[k] = prior_weight(particles, particle, item, k) * inverse_total


@subroutine
def prior_over_families(particles: Particles, particle: int, item: int, k: int, has_joined: bool) -> float:
    """Return Σ P(family | the particle's partition) · P(the item joins cluster k | family), over the families of prior.

    If the item `has_joined` that cluster, the families' probabilities are also updated by Bayes' rule.
    """
    probabilities, total = particles.family_probabilities[particle], 0.0
    for family in range(len(probabilities)):
        particles.prior.selected[0] = family
        total_weight = particles.prior.total_weight(item, particles.cluster_counts[particle])
        term = probabilities[family] * (prior_weight(particles, particle, item, k) / total_weight)
        total += term
        if has_joined:
            probabilities[family] = term
    if has_joined:
        for family in range(len(probabilities)):
            probabilities[family] = max(probabilities[family] / total, 1e-200)  # so that later items can revive it
    return float(total)


@inlined
def prior_weight(particles: Particles, particle: int, item: int, k: int) -> float:
    """Return the unnormalised prior probability that the item joins cluster k, under the family that is selected."""
    cluster_count = particles.cluster_counts[particle]
    if k == cluster_count:
        return particles.prior.weight_of_new_cluster(item, cluster_count)
    size = particles.clusters.sizes[particle * particles.cluster_weights.shape[1] + k]
    return particles.prior.weight_in_order(size, k, particles.assignment[particle], item)


@inlined
def needs_logs(clusters: Clusters) -> bool:
    """Return whether an item's probability in a cluster has to be computed as a log, since it might underflow."""
    return clusters.has_numeric_columns() or clusters.categorical.column_count > MAX_COLUMNS_WITHOUT_LOGS


@inlined
def weigh_clusters_by_features(particles: Particles, item: int) -> float:
    """Set `cluster_weights` in proportion to  P(z = k | the particle's partition) · p(the item's features | cluster k).

    Returns the log of the number that they have all been divided by.
    """
    particle_count, slots = particles.cluster_weights.shape
    clusters = particles.clusters
    row = particles.assignment.shape[1] + item  # the item without its label
    largest_log = -math.inf
    for particle in range(particle_count):
        weights = particles.cluster_weights[particle]
        fill_priors(particles, particle, item, weights)
        if needs_logs(clusters):
            for k in range(particles.cluster_counts[particle] + 1):
                weights[k] = quick_log(weights[k]) + clusters.log_predictive(row, particle * slots + k, False)
                largest_log = max(largest_log, weights[k])
        else:
            for k in range(particles.cluster_counts[particle] + 1):
                weights[k] *= clusters.categorical.predictive(row, particle * slots + k)
    if not needs_logs(clusters):
        return 0.0
    for particle in range(particle_count):
        weights = particles.cluster_weights[particle]
        for k in range(particles.cluster_counts[particle] + 1):
            log_ratio = weights[k] - largest_log
            if log_ratio > -MAX_LOG_RATIO:
                weights[k] = quick_exp(log_ratio)
            else:
                weights[k] = math.nan if math.isnan(log_ratio) else 0.0
    return largest_log


@inlined
def weigh_labels(particles: Particles, item: int) -> None:
    """Predict the item's label from its features, and then multiply `cluster_weights` by the true label's probability.

        label_weights[level] = Σ cluster_weights[k] · P(level | cluster k),   over the particles and their clusters

    The learner's response is in proportion to these (Anderson 1991).
    """
    particle_count, slots = particles.cluster_weights.shape
    level_count = len(particles.label_weights)
    if not level_count:
        return
    counts, codes = particles.clusters.categorical.posterior_counts, particles.label_codes
    label, total_code = particles.item_labels[item], codes[level_count]
    true_code = total_code if label == NO_LABEL else codes[label]
    for level in range(level_count):
        particles.label_weights[level] = 0.0
    for particle in range(particle_count):
        for k in range(particles.cluster_counts[particle] + 1):
            of_cluster = counts[particle * slots + k]
            weight_per_count = particles.cluster_weights[particle, k] / of_cluster[total_code]
            for level in range(level_count):
                particles.label_weights[level] += weight_per_count * of_cluster[codes[level]]
            particles.cluster_weights[particle, k] = weight_per_count * of_cluster[true_code]


@inlined
def sum_cluster_weights(particles: Particles, totals: np.ndarray) -> tuple[float, float]:
    """Put each particle's sum of `cluster_weights` in `totals`. Return their sum, and the new clusters' share of it."""
    total, of_new_clusters = 0.0, 0.0
    for particle, cluster_count in enumerate(particles.cluster_counts):
        of_particle = 0.0
        for k in range(cluster_count + 1):
            of_particle += particles.cluster_weights[particle, k]
        totals[particle] = of_particle
        total += of_particle
        of_new_clusters += particles.cluster_weights[particle, cluster_count]
    if not 0 < total < math.inf:
        raise FloatingPointError("no particle has a finite weight")
    return total, of_new_clusters / total


@inlined
def weigh_particles(particles: Particles, history: FilterHistory, item: int) -> None:
    """Set each particle's weight in proportion to the probability that it gives to the new item.

        weight ∝ Σₖ P(z = k | the particle's partition) · p(item | cluster k's items)

    The sum includes a new cluster. Its mean over the particles is stored as the item's predictive probability. So is
    that of the item with each possible label, from which the learner's response is computed.
    """
    particle_count = len(history.weights)
    beliefs = history.cluster_beliefs[item]
    log_scale = weigh_clusters_by_features(particles, item) - log(particle_count)
    _, beliefs[NEW_GIVEN_FEATURES] = sum_cluster_weights(particles, history.weights)
    weigh_labels(particles, item)
    total, beliefs[NEW_GIVEN_LABEL] = sum_cluster_weights(particles, history.weights)
    history.log_predictives[item] = log_scale + log(total)
    for level, weight in enumerate(particles.label_weights):
        history.log_predictives_by_label[item, level] = log_scale + log(weight)
    cluster_count = 0
    for particle in range(particle_count):
        history.weights[particle] /= total
        cluster_count += particles.cluster_counts[particle]
    beliefs[CLUSTER_COUNT] = cluster_count / particle_count


@subroutine
def record_options(particles: Particles, item: int, record: DecisionRecord) -> None:
    """Write a single particle's log prior and log likelihood of each cluster into the record, to explain its choice."""
    fill_priors(particles, 0, item, record.weights)
    for k in range(particles.cluster_counts[0] + 1):
        particles.clusters.refresh_predictive(k)  # `assign_item` may have left its logs out of date
        record.offer(k, k, quick_log(record.weights[k]), particles.clusters.log_predictive_of_observed(item, k))


@subroutine
def copy_ancestor(particles: Particles, particle: int, ancestor: int, item: int) -> None:
    """Overwrite a particle that resampling dropped with its ancestor's clusters of the items before `item`."""
    slots = particles.cluster_weights.shape[1]
    particles.cluster_counts[particle] = particles.cluster_counts[ancestor]
    for k in range(particles.cluster_counts[ancestor] + 1):
        particles.clusters.copy_cluster(ancestor * slots + k, particle * slots + k)
        particles.cluster_weights[particle, k] = particles.cluster_weights[ancestor, k]
    copy(particles.family_probabilities[particle], particles.family_probabilities[ancestor])
    for earlier in range(item):
        particles.assignment[particle, earlier] = particles.assignment[ancestor, earlier]


@inlined
def choose_cluster(particles: Particles, particle: int, record: DecisionRecord, rng: np.random.Generator) -> int:
    """Return the cluster that this particle chooses for the new item. The last option is a new cluster.

        P(z = k | item, earlier z) ∝ P(z = k | earlier z) · p(item | cluster k's items)

    The particle filter draws k from this posterior. Local MAP (Anderson 1991) takes the k that maximises it.
    """
    options = particles.cluster_counts[particle] + 1
    if particles.is_local_map:
        chosen = record.forced if 0 <= record.forced < options else most_probable_cluster(particles, particle)
        record.step.options = options
        record.step.chosen = chosen
        return chosen
    cumulative_weight = 0.0
    for k in range(options):
        cumulative_weight += particles.cluster_weights[particle, k]
        record.weights[k] = cumulative_weight
    return record.choose_by_cumulative_weights(options, rng)


@inlined
def most_probable_cluster(particles: Particles, particle: int) -> int:
    """Return the cluster that has this particle's largest weight for the new item, or the oldest of any that tie."""
    chosen, weight_to_beat = 0, 0.0
    for k in range(particles.cluster_counts[particle] + 1):
        weight = particles.cluster_weights[particle, k]
        if weight > weight_to_beat:
            chosen, weight_to_beat = k, weight * (1 + TIE_TOLERANCE)
    return chosen


@inlined
def assign_item(particles: Particles, particle: int, item: int, k: int) -> None:
    """Add the item to this particle's cluster k. If k is new, the next cluster is emptied to stand for a new one."""
    slot = particle * particles.cluster_weights.shape[1] + k
    if particles.family_probabilities.shape[1]:
        prior_over_families(particles, particle, item, k, True)
    particles.assignment[particle, item] = k
    if needs_logs(particles.clusters):
        particles.clusters.add_or_remove(item, slot, 1)
        particles.clusters.refresh_predictive(slot)
    else:
        particles.clusters.sizes[slot] += 1
        particles.clusters.categorical.add_without_logs(item, slot)
    if k == particles.cluster_counts[particle]:
        particles.cluster_counts[particle] += 1
        particles.clusters.reset_to_prior(slot + 1, 1)
