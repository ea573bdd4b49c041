"""Priors over which items own which features: the Indian buffet process (IBP), and two that relate the items.

In all three, each feature has a rate π, and the columns z of the matrix Z are a Poisson process with the intensity

    α f(z),   where   f(z) = ∫ P(z | π) dπ / π.

A matrix with the columns z₁, z₂, …, of which Kₕ have the same pattern h, therefore has the probability

    P(Z) = exp(−α Λ) · ∏ₖ α f(zₖ) / ∏ₕ Kₕ!,   where   Λ = ∫ P(z ≠ 0 | π) dπ / π.

The priors differ only in P(z | π):

- In the IBP (ibp.py), each item owns the feature with probability π. When m of the N items own it,
  f = (N − m)! (m − 1)! / N!, and Λ is the harmonic number H_N. `log_intensities` applies one α for each of the K
  features, which makes α^K, and `log_ownership_prior` exp(−α H_N). The two-parameter IBP has β (1 − π)^(β − 1) dπ / π
  in place of dπ / π.
- On a tree (Miller, Griffiths & Jordan 2008), the items are the leaves. The feature is gained along an edge of length t
  with probability 1 − (1 − π)ᵗ, and is never lost.
- In groups (Thibaux & Jordan 2007), the items are partitioned by a CRP. Each group has its own probability of owning
  the feature, which is drawn from Beta(c π, c (1 − π)).

For a tree and for groups, the integrals are computed by quadrature on a grid of values of π.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.priors import partition
from cogsim.compiled.priors.crp import CRP, UNCOUNTED
from cogsim.compiled.priors.ibp import REASSIGN_GROUP, Ownership, log_column_factor
from cogsim.compiled.runtime.decision_record import LOG_FIT, LOG_WEIGHT, DecisionRecord
from cogsim.compiled.runtime.elementary import exp, expm1, lgamma, log, sqrt
from cogsim.compiled.runtime.jit import hot, with_methods
from cogsim.compiled.runtime.linear_algebra import clear
from cogsim.compiled.runtime.named_values import placeholder_record

IBP, TREE, GROUPS = range(3)  # the kinds of prior
UNUSED_CRP = CRP(placeholder_record("alpha"))  # for the priors that have no groups
EMPTY_COLUMN = -1  # stands for a column of zeros, in place of a feature's id
NO_ITEM = -1  # says that no item's cell is to be replaced
NO_GROUP = -1  # the group of an item that is being reassigned


@with_methods
class FeaturePrior(NamedTuple):
    """A prior over the feature matrix Z: the IBP, the IBP on a tree, or the IBP with groups of items.

    The module's docstring has the formulas. One class serves all three, so that numba compiles the sampler only once,
    and the arrays that a kind does not use are empty. `ibp_prior`, `tree_prior` and `grouped_prior` build them.
    """

    kind: int  # IBP, TREE or GROUPS
    hyperparameters: np.record  # beta: the concentration of the two-parameter IBP. It is 1 for a tree and for groups
    total_intensity: float  # Λ of a tree. It is 0 otherwise, since Λ then changes with β or with the groups
    pi_grid: np.ndarray  # the quadrature's values of π, which are symmetric about ½
    log_grid_weights: np.ndarray  # the log of each value's weight in an integral over dπ / π
    # A tree's nodes are numbered with the items first, children before their parents, and the root last.
    parents: np.ndarray  # the parent of each node but the root
    not_gained: np.ndarray  # nodes × grid: (1 − π)ᵗ for the edge above the node
    # The next seven describe groups.
    cohesion: float  # c
    log_rising_factorials: np.ndarray  # count × grid: log [Γ(c π + count) / Γ(c π)]
    group_prior: CRP
    label_prior: float  # β, of the symmetric Dirichlet prior on each group's distribution over labels
    labels: np.ndarray  # each item's label, or -1 if it has none
    label_count: int  # how many different labels there can be
    assignment: np.ndarray  # each item's group
    # The rest is scratch, which `evaluate_column` fills for one column of Z.
    group_sizes: np.ndarray
    group_owner_counts: np.ndarray  # how many of each group's members own the feature
    log_column_given_pi: np.ndarray  # log P(z | π) at each value of the grid
    # nodes × grid: P(the cells of the items under the node | the node lacks the feature).
    subtree_probability: np.ndarray
    all_own: np.ndarray  # whether all the items under each node own the feature

    @hot
    def ownership_probability(self, ownership: Ownership, item: int, k: int) -> float:
        """The prior probability that the item owns feature k, given the rest of that column of Z.

        Under the IBP it is m / (N − 1 + β), where m of the other items own the feature. At least one of them must.
        """
        if self.kind == IBP:
            other_owners = ownership.owner_counts[k] - ownership.z[item, k]
            return float(other_owners / (len(ownership.z) - 1 + self.hyperparameters.beta))
        return 1 / (
            1 + exp(self.log_column_intensity(ownership, k, item, 0) - self.log_column_intensity(ownership, k, item, 1))
        )

    @hot
    def singleton_intensity(self, ownership: Ownership, item: int) -> float:
        """The prior mean of the number of features that only this item owns, divided by α."""
        if self.kind == IBP:
            return float(self.hyperparameters.beta / (len(ownership.z) - 1 + self.hyperparameters.beta))
        return exp(self.log_column_intensity(ownership, EMPTY_COLUMN, item, 1))

    def log_intensities(self, ownership: Ownership, columns: np.ndarray, alpha: float) -> float:
        """The log of the factors that the features in `columns` give to the prior P(Z), which is Σₖ log α f(zₖ).

        In the IBP, f = (N − m)! (m − 1)! / N! when m of the N items own the feature. Features with no owner are
        skipped.
        """
        total = 0.0
        for k in columns:
            if ownership.owner_counts[k]:
                if self.kind == IBP:
                    beta = self.hyperparameters.beta
                    log_intensity = log_column_factor(ownership.owner_counts[k], len(ownership.z), beta)
                else:
                    log_intensity = self.log_column_intensity(ownership, k, NO_ITEM, 0)
                total += log(alpha) + log_intensity
        return total

    def log_ownership_prior(self, ownership: Ownership, slots: np.ndarray, alpha: float) -> float:
        """The log prior probability of the whole feature matrix, with `slots` as scratch space.

            log P(Z) = Σₖ log α f(zₖ) − log ∏ₕ Kₕ! − α Λ

        In the IBP, f = (N − mₖ)! (mₖ − 1)! / N! when mₖ of the N items own feature k, and Kₕ counts identical columns.
        Λ is the harmonic number H_N. ibp.py has the two-parameter forms.
        """
        features = slots[: ownership.list_features(slots)]
        total = self.log_intensities(ownership, features, alpha)
        for k in features:
            total -= log(ownership.count_copies_up_to(k))
        total_intensity = self.total_intensity
        if self.kind == IBP:
            for earlier in range(len(ownership.z)):
                total_intensity += self.hyperparameters.beta / (self.hyperparameters.beta + earlier)
        if self.kind == GROUPS:  # integrate 1 − P(z = 0 | π)
            self.evaluate_column(ownership, EMPTY_COLUMN, NO_ITEM, 0)
            for point in range(len(self.log_column_given_pi)):
                total_intensity -= exp(self.log_grid_weights[point]) * expm1(self.log_column_given_pi[point])
        return total - alpha * total_intensity

    def log_column_intensity(self, ownership: Ownership, k: int, item: int, value: int) -> float:
        """log f(z) = log ∫ P(z | π) dπ / π, where z is column k of Z with `value` in place of the item's cell.

        k may be EMPTY_COLUMN, and the item may be NO_ITEM. It is only for a tree or for groups.
        """
        self.evaluate_column(ownership, k, item, value)
        return self.log_integral_over_pi(0)

    def log_integral_over_pi(self, power: int) -> float:
        """log ∫ π^power P(z | π) dπ / π, over a feature's rate π. The power is 0 or 1.

        z is the column of the feature matrix that was last given to `evaluate_column`.
        """
        largest = -math.inf
        for point in range(len(self.log_column_given_pi)):
            largest = max(largest, self.log_column_given_pi[point] + self.log_grid_weights[point])
        total = 0.0
        for point in range(len(self.log_column_given_pi)):
            pi_to_power = self.pi_grid[point] if power else 1.0
            total += exp(self.log_column_given_pi[point] + self.log_grid_weights[point] - largest) * pi_to_power
        return largest + log(total)

    def evaluate_column(self, ownership: Ownership, k: int, item: int, value: int) -> None:
        """Fill `log_column_given_pi` with log P(z | π), where z is column k with `value` in place of the item's cell.

        k may be EMPTY_COLUMN, and the item may be NO_ITEM. With groups, it also counts each group's members and owners,
        leaving out any item that is in no group.
        """
        clear(self.group_sizes)
        clear(self.group_owner_counts)
        for row in range(len(ownership.z)):
            cell = 0
            if row == item:
                cell = value
            elif k != EMPTY_COLUMN:
                cell = ownership.z[row, k]
            if self.kind == TREE:
                self.all_own[row] = cell
            elif self.assignment[row] >= 0:
                self.group_sizes[self.assignment[row]] += 1
                self.group_owner_counts[self.assignment[row]] += cell
        if self.kind == TREE:
            self.evaluate_on_tree(len(ownership.z))
            return
        clear(self.log_column_given_pi)
        for group, size in enumerate(self.group_sizes):
            if size:  # a beta-binomial factor. The grid is symmetric, so reading it backwards gives 1 − π
                log_owning = self.log_rising_factorials[self.group_owner_counts[group]]
                log_lacking = self.log_rising_factorials[size - self.group_owner_counts[group]]
                log_normaliser = lgamma(self.cohesion + size) - lgamma(self.cohesion)
                for point in range(len(log_owning)):
                    self.log_column_given_pi[point] += (
                        log_owning[point] + log_lacking[len(log_owning) - 1 - point] - log_normaliser
                    )

    def evaluate_on_tree(self, items: int) -> None:
        """Fill `log_column_given_pi` with log P(z | π) on a tree, by Felsenstein's pruning from the leaves to the root.

        The column z must be in the first `items` entries of `all_own`. A feature that is gained is never lost.
        """
        for node in range(len(self.subtree_probability)):
            is_internal = node >= items
            if is_internal:
                self.all_own[node] = True  # until a child is found for which it is false
            initial = 1.0 if is_internal or not self.all_own[node] else 0.0
            for point in range(len(self.log_column_given_pi)):
                self.subtree_probability[node, point] = initial
        for node, parent in enumerate(self.parents):
            self.all_own[parent] &= self.all_own[node]
            if_gained = 1.0 if self.all_own[node] else 0.0  # P(the cells under the node | it has the feature)
            for point in range(len(self.log_column_given_pi)):
                not_gained = self.not_gained[node, point]
                self.subtree_probability[parent, point] *= (
                    not_gained * self.subtree_probability[node, point] + (1 - not_gained) * if_gained
                )
        for point in range(len(self.log_column_given_pi)):
            self.log_column_given_pi[point] = log(max(self.subtree_probability[-1, point], 1e-300))

    def log_label_predictive(self, item: int, group: int, before: int) -> float:
        """log P(the item's label | the labels of the group's members in the first `before` rows), or 0 if it has none.

        The probability is (members with the same label + β) / (labelled members + β · the number of possible labels).
        """
        if self.labels[item] < 0:
            return 0.0
        alike, labelled = 0, 0
        for row in range(before):
            if self.assignment[row] == group and self.labels[row] >= 0:
                labelled += 1
                if self.labels[row] == self.labels[item]:
                    alike += 1
        return log((alike + self.label_prior) / (labelled + self.label_count * self.label_prior))

    def log_groups_and_labels(self) -> float:
        """log P(the partition of the items into groups, and their labels). It is 0 for a prior that has no groups."""
        total = 0.0
        clear(self.group_sizes)
        for item, group in enumerate(self.assignment):
            log_prior = partition.log_predictive(self.group_prior, self.group_sizes[group], item, UNCOUNTED)
            total += log_prior + self.log_label_predictive(item, group, item)
            self.group_sizes[group] += 1
        return total

    def reassign_group(
        self, ownership: Ownership, item: int, alpha: float, record: DecisionRecord, rng: np.random.Generator
    ) -> None:
        """Draw one item's group by Gibbs sampling, in proportion to the CRP's prior × P(its features and label).

        In a group of n others, m of which own a feature, the item owns that feature with probability

            (c E[π | the other items] + m) / (c + n).

        The number of features that only it owns is Poisson, with the rate α c / (c + n) · ∫ P(no other owner | π) dπ.
        """
        old = self.assignment[item]
        items = len(ownership.z)
        c = self.cohesion
        self.assignment[item] = NO_GROUP
        self.evaluate_column(ownership, EMPTY_COLUMN, NO_ITEM, 0)
        rate_numerator = alpha * c * exp(self.log_integral_over_pi(1))
        free_group = 0
        while self.group_sizes[free_group]:
            free_group += 1
        singletons = 0
        for k in range(ownership.top[0]):
            if ownership.is_only_owner(item, k):
                singletons += 1

        # Offer each group, with the probability of the item's singletons and its label.
        options = 0
        for group in range(items + 1):  # the last stands for a new group
            if self.group_sizes[group] or group == items:
                rate = rate_numerator / (c + self.group_sizes[group])
                log_poisson = singletons * log(rate) - rate - lgamma(singletons + 1)
                log_fit = log_poisson + self.log_label_predictive(item, group, items)
                log_prior = partition.log_predictive(self.group_prior, self.group_sizes[group], items - 1, UNCOUNTED)
                record.offer(options, group, log_prior, log_fit)
                options += 1

        # Multiply in the probability of its owning or lacking each feature that another item owns.
        for k in range(ownership.top[0]):
            if ownership.owner_counts[k] > ownership.z[item, k]:
                self.evaluate_column(ownership, k, NO_ITEM, 0)
                mean_pi = exp(self.log_integral_over_pi(1) - self.log_integral_over_pi(0))
                for option, group in enumerate(record.ids[:options]):
                    owning = c * mean_pi + self.group_owner_counts[group]
                    lacking = c * (1 - mean_pi) + self.group_sizes[group] - self.group_owner_counts[group]
                    log_fit = log((owning if ownership.z[item, k] else lacking) / (owning + lacking))
                    record.table[option, LOG_FIT] += log_fit
                    record.table[option, LOG_WEIGHT] += log_fit

        # an item that was alone keeps its group's id.
        record.ids[options - 1] = free_group if self.group_sizes[old] else old
        record.step.move = REASSIGN_GROUP
        record.step.item = item
        record.step.previous = old
        self.assignment[item] = record.ids[record.choose(options, rng)]


def ibp_prior() -> FeaturePrior:
    """The Indian buffet process with β = 1. The fields that only a tree or groups need are left empty."""
    no_floats, no_integers, no_matrix = np.zeros(0), np.zeros(0, dtype=np.int64), np.zeros((0, 0))
    return FeaturePrior(
        kind=IBP,
        hyperparameters=placeholder_record("beta"),
        total_intensity=0.0,
        pi_grid=no_floats,
        log_grid_weights=no_floats,
        parents=no_integers,
        not_gained=no_matrix,
        cohesion=1.0,
        log_rising_factorials=no_matrix,
        group_prior=UNUSED_CRP,
        label_prior=1.0,
        labels=no_integers,
        label_count=1,
        assignment=no_integers,
        group_sizes=no_integers,
        group_owner_counts=no_integers,
        log_column_given_pi=no_floats,
        subtree_probability=no_matrix,
        all_own=np.zeros(0, dtype=bool),
    )


def ibp_with_grid(items: int) -> FeaturePrior:
    """The IBP with a grid for integrating over a feature's rate π, on which the other two priors are built.

    The grid is that of the trapezoid rule in τ, where logit π = 2 sinh τ. The relative error in f is below 1e-8.
    """
    step = min(0.1, 0.6 / sqrt(items))
    tau = step * np.arange(-int(3.5 / step), int(3.5 / step) + 1)
    pi = 1 / (1 + np.exp(-2 * np.sinh(tau)))
    log_weights = np.log(2 * step * np.cosh(tau) * pi[::-1])  # dπ / π = 2 cosh τ (1 − π) dτ
    return ibp_prior()._replace(pi_grid=pi, log_grid_weights=log_weights, log_column_given_pi=np.zeros(len(tau)))


def tree_prior(items: int, parents: np.ndarray, lengths: np.ndarray) -> FeaturePrior:
    """The prior under which the items are the leaves of a tree, and features are gained along its edges.

    `parents` and `lengths` give the parent of each node but the root, and the length of the edge to that parent.
    """
    from scipy.special import digamma

    base = ibp_with_grid(items)
    nodes = len(parents) + 1
    return base._replace(
        kind=TREE,
        total_intensity=float(digamma(lengths.sum() + 1) + np.euler_gamma),
        parents=parents.astype(np.int64),
        not_gained=base.pi_grid[::-1] ** lengths[:, None],
        subtree_probability=np.zeros((nodes, len(base.pi_grid))),
        all_own=np.zeros(nodes, dtype=bool),
    )


def grouped_prior(
    assignment: np.ndarray, cohesion: float, group_prior: CRP, labels: np.ndarray, levels: int, label_prior: float
) -> FeaturePrior:
    """The prior under which each group of items owns each feature with its own probability, Beta(c π, c (1 − π)).

    `assignment` is each item's group, and `cohesion` is c. `labels` is each item's label, from 0 to `levels` − 1, or -1
    if it has none. Each group has its own distribution over the labels, with a Dirichlet(`label_prior`) prior.
    """
    items = len(assignment)
    base = ibp_with_grid(items)
    log_factors = np.log(cohesion * base.pi_grid + np.arange(items)[:, None])
    return base._replace(
        kind=GROUPS,
        cohesion=cohesion,
        log_rising_factorials=np.vstack([np.zeros(len(base.pi_grid)), log_factors.cumsum(0)]),
        group_prior=group_prior,
        label_prior=label_prior,
        labels=labels.astype(np.int64),
        label_count=levels,
        assignment=assignment.astype(np.int64),
        group_sizes=np.zeros(items + 1, dtype=np.int64),
        group_owner_counts=np.zeros(items + 1, dtype=np.int64),
    )
