"""Priors on which items share a feature. The columns of Z are a Poisson process, with the intensity

    α f(z),   f(z) = ∫ P(z | π) dπ / π.

- Plain: each item owns the feature with probability π. This is the IBP, and f = (N − m)! (m − 1)! / N!.
- A tree (Miller, Griffiths & Jordan 2008): it is gained along an edge of length t with probability 1 − (1 − π)ᵗ.
- Groups, from a CRP: each has its own probability, Beta(c π, c (1 − π)) (Thibaux & Jordan 2007).
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.priors import partition
from cogsim.compiled.priors.crp import CRP, UNCOUNTED
from cogsim.compiled.priors.ibp import RESEAT, Ownership, log_column
from cogsim.compiled.runtime.decision_record import CHANCE, FIT, DecisionRecord
from cogsim.compiled.runtime.jit import hot, with_methods
from cogsim.compiled.runtime.linear_algebra import clear
from cogsim.compiled.runtime.named_values import placeholder_record

PLAIN, TREE, GROUPS = range(3)
UNUSED_CRP = CRP(placeholder_record("alpha"))  # for the priors that have no groups


@with_methods
class Sharing(NamedTuple):
    kind: int
    length: float  # ∫ P(z ≠ 0 | π) dπ / π, where that is fixed
    chances: np.ndarray  # the quadrature's values of π, symmetric about ½,
    log_masses: np.ndarray  # and its weights for dπ / π
    parents: np.ndarray  # of each node of a tree: the items first, children before parents, and the root left out
    kept_off: np.ndarray  # nodes × chances: (1 − π)ᵗ along the edge above
    cohesion: float  # c
    log_rising: np.ndarray  # count × chances: log Γ(c π + count) / Γ(c π)
    group_prior: CRP
    label_prior: float
    labels: np.ndarray  # of each item, or -1
    levels: int
    assignment: np.ndarray
    sizes: np.ndarray  # of each group; this and the rest are scratch
    counts: np.ndarray
    logs: np.ndarray  # log P(z | π)
    below: np.ndarray  # nodes × chances: P(the items under it | it lacks the feature)
    all_own: np.ndarray  # whether they all own it

    @hot
    def share(self, own: Ownership, item: int, k: int) -> float:
        """P(zᵢₖ = 1 | the rest of the column), which has another owner."""
        if self.kind == PLAIN:
            return float((own.owners[k] - own.z[item, k]) / len(own.z))
        return 1 / (1 + math.exp(self.log_f(own, k, item, 0) - self.log_f(own, k, item, 1)))

    @hot
    def lone_rate(self, own: Ownership, item: int) -> float:
        """f of the column that has only this item."""
        return 1 / len(own.z) if self.kind == PLAIN else math.exp(self.log_f(own, -1, item, 1))

    def log_intensities(self, own: Ownership, columns: np.ndarray, alpha: float) -> float:
        """These features' factors in the prior; an empty slot has none."""
        total = 0.0
        for k in columns:
            if own.owners[k]:
                plain = self.kind == PLAIN
                total += math.log(alpha) + (
                    log_column(own.owners[k], len(own.z)) if plain else self.log_f(own, k, -1, 0)
                )
        return total

    def log_ownership(self, own: Ownership, slots: np.ndarray, alpha: float) -> float:
        used, length = slots[: own.in_use(slots)], self.length
        total = self.log_intensities(own, used, alpha)
        for k in used:
            total -= math.log(own.copies_up_to(k))
        if self.kind == GROUPS:
            self.given_chances(own, -1, -1, 0)
            for q in range(len(self.logs)):
                length -= math.exp(self.log_masses[q]) * math.expm1(self.logs[q])
        return total - alpha * length

    def log_f(self, own: Ownership, k: int, item: int, value: int) -> float:
        self.given_chances(own, k, item, value)
        return self.log_integral(0)

    def log_integral(self, power: int) -> float:
        """log ∫ πᵖ P(z | π) dπ / π."""
        largest, total = -math.inf, 0.0
        for q in range(len(self.logs)):
            largest = max(largest, self.logs[q] + self.log_masses[q])
        for q in range(len(self.logs)):
            total += math.exp(self.logs[q] + self.log_masses[q] - largest) * (self.chances[q] if power else 1.0)
        return largest + math.log(total)

    def given_chances(self, own: Ownership, k: int, item: int, value: int) -> None:
        """logs ← log P(z | π) for column k, or an empty one if k is -1, with `value` in place of this item's cell."""
        clear(self.sizes)
        clear(self.counts)
        for row in range(len(own.z)):
            cell = value if row == item else own.z[row, k] if k >= 0 else 0
            if self.kind == TREE:
                self.all_own[row] = cell
            elif self.assignment[row] >= 0:
                self.sizes[self.assignment[row]] += 1
                self.counts[self.assignment[row]] += cell
        if self.kind == TREE:
            self.prune(len(own.z))
            return
        clear(self.logs)
        for g, size in enumerate(self.sizes):
            if size:
                on, off = self.log_rising[self.counts[g]], self.log_rising[size - self.counts[g]]
                whole = math.lgamma(self.cohesion + size) - math.lgamma(self.cohesion)
                for q in range(len(on)):
                    self.logs[q] += on[q] + off[len(on) - 1 - q] - whole

    def prune(self, items: int) -> None:
        """Felsenstein's recursion. A feature that is gained is never lost."""
        for node in range(len(self.below)):
            self.all_own[node] |= node >= items
            for q in range(len(self.logs)):
                self.below[node, q] = node >= items or not self.all_own[node]
        for node, parent in enumerate(self.parents):
            self.all_own[parent] &= self.all_own[node]
            for q in range(len(self.logs)):
                kept = self.kept_off[node, q]
                self.below[parent, q] *= kept * self.below[node, q] + (1 - kept) * self.all_own[node]
        for q in range(len(self.logs)):
            self.logs[q] = math.log(max(self.below[-1, q], 1e-300))

    def log_label(self, item: int, g: int, before: int) -> float:
        """The chance of this item's label, from those of the group's members among the first rows."""
        alike, labelled = 0, 0
        for row in range(before):
            if self.assignment[row] == g and self.labels[row] >= 0:
                labelled += 1
                alike += self.labels[row] == self.labels[item]
        chance = (alike + self.label_prior) / (labelled + self.levels * self.label_prior)
        return math.log(chance) if self.labels[item] >= 0 else 0.0

    def log_grouping(self) -> float:
        """Of the partition and the labels."""
        total = 0.0
        clear(self.sizes)
        for item, g in enumerate(self.assignment):
            total += partition.log_predictive(self.group_prior, self.sizes[g], item, UNCOUNTED) + self.log_label(
                item, g, item
            )
            self.sizes[g] += 1
        return total

    def reseat(self, own: Ownership, item: int, alpha: float, record: DecisionRecord, rng: np.random.Generator) -> None:
        """In a group of n with m owners, it owns a feature with probability (c E[π | the others] + m) / (c + n).

        Its own features are Poisson, with the rate α c / (c + n) · ∫ P(no other owns it | π) dπ.
        """
        old, items, options, c = self.assignment[item], len(own.z), 0, self.cohesion
        self.assignment[item] = -1
        self.given_chances(own, -1, -1, 0)
        unseen, fresh, singles = alpha * c * math.exp(self.log_integral(1)), 0, 0
        while self.sizes[fresh]:
            fresh += 1
        for k in range(own.top[0]):
            singles += own.alone(item, k)
        for g in range(items + 1):  # the last stands for a new group
            if self.sizes[g] or g == items:
                rate = unseen / (c + self.sizes[g])
                log_fit = singles * math.log(rate) - rate - math.lgamma(singles + 1) + self.log_label(item, g, items)
                record.offer(
                    options, g, partition.log_predictive(self.group_prior, self.sizes[g], items - 1, UNCOUNTED), log_fit
                )
                options += 1
        for k in range(own.top[0]):
            if own.owners[k] > own.z[item, k]:
                self.given_chances(own, k, -1, 0)
                mean = math.exp(self.log_integral(1) - self.log_integral(0))
                for option, g in enumerate(record.ids[:options]):
                    on, off = c * mean + self.counts[g], c * (1 - mean) + self.sizes[g] - self.counts[g]
                    log_fit = math.log((on if own.z[item, k] else off) / (on + off))
                    record.table[option, FIT] += log_fit
                    record.table[option, CHANCE] += log_fit
        record.ids[options - 1] = fresh if self.sizes[old] else old
        record.step.move = RESEAT
        record.step.item = item
        record.step.previous = old
        self.assignment[item] = record.ids[record.choose(options, rng)]


def plain(items: int) -> Sharing:
    none, numbers, grid = np.zeros(0), np.zeros(0, dtype=np.int64), np.zeros((0, 0))
    length = float(np.sum(1 / np.arange(1, items + 1)))
    fixed = none, none, numbers, grid, 1.0, grid, UNUSED_CRP, 1.0, numbers, 1
    return Sharing(PLAIN, length, *fixed, numbers, numbers, numbers, none, grid, np.zeros(0, dtype=bool))


def by_quadrature(items: int) -> Sharing:
    """The trapezoid rule in τ, where logit π = 2 sinh τ. Its error is under 1e-8 of f."""
    step = min(0.1, 0.6 / math.sqrt(items))
    along = step * np.arange(-int(3.5 / step), int(3.5 / step) + 1)
    chances = 1 / (1 + np.exp(-2 * np.sinh(along)))
    log_masses = np.log(2 * step * np.cosh(along) * chances[::-1])
    return plain(items)._replace(chances=chances, log_masses=log_masses, logs=np.zeros(len(along)))


def on_tree(items: int, parents: np.ndarray, lengths: np.ndarray) -> Sharing:
    from scipy.special import digamma

    base, nodes = by_quadrature(items), len(parents) + 1
    return base._replace(
        kind=TREE,
        length=float(digamma(lengths.sum() + 1) + np.euler_gamma),
        parents=parents.astype(np.int64),
        kept_off=base.chances[::-1] ** lengths[:, None],
        below=np.zeros((nodes, len(base.chances))),
        all_own=np.zeros(nodes, dtype=bool),
    )


def in_groups(
    assignment: np.ndarray, cohesion: float, group_prior: CRP, labels: np.ndarray, levels: int, label_prior: float
) -> Sharing:
    base, items = by_quadrature(len(assignment)), len(assignment)
    steps = np.log(cohesion * base.chances + np.arange(items)[:, None])
    return base._replace(
        kind=GROUPS,
        length=0.0,
        cohesion=cohesion,
        log_rising=np.vstack([np.zeros(len(base.chances)), steps.cumsum(0)]),
        group_prior=group_prior,
        label_prior=label_prior,
        labels=labels.astype(np.int64),
        levels=levels,
        assignment=assignment.astype(np.int64),
        sizes=np.zeros(items + 1, dtype=np.int64),
        counts=np.zeros(items + 1, dtype=np.int64),
    )
