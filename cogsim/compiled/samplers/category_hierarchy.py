"""Topics shared down a tree of Dirichlet processes: root, superclass, category, object (Salakhutdinov et al. 2012).

The root's, superclasses' and categories' weights are sampled, and an object's are integrated out (Teh et al. 2006,
direct assignment). A node's tables are its parent's guests. Given those, a category can change its superclass.
Nodes are numbered: the categories, as many slots for superclasses, and the root.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.topics import Topics
from cogsim.compiled.moves.slice_sampling import LIKELIHOOD, SliceSampler, resample_hyperparameter
from cogsim.compiled.moves.split_merge import free_slot
from cogsim.compiled.priors import partition
from cogsim.compiled.priors.crp import CRP, UNCOUNTED
from cogsim.compiled.runtime.decision_record import Cursor, DecisionRecord
from cogsim.compiled.runtime.fast_logs import quick_log
from cogsim.compiled.runtime.jit import entry_point, hot, inlined, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import clear, copy
from cogsim.compiled.runtime.sweep_loop import COUNT_TRACE, FIRST_HYPERPARAMETER_TRACE, LOG_JOINT_TRACE, sweep_on

RESEAT, COUNT, PLACE, COUNT_ABOVE, LEARN, WEIGH = range(6)
# The terms of the log joint, after the likelihood.
OBJECT_PRIOR, CATEGORY_PRIOR, SUPERCLASS_PRIOR, ROOT_PRIOR, TREE_PRIOR = range(LIKELIHOOD + 1, LIKELIHOOD + 6)
LEAST = 1e-100  # of a weight, so that its log and its children's shapes stay finite


@with_methods
class Lineage(NamedTuple):
    assignment: np.ndarray  # each token's topic
    owners: np.ndarray  # each token's object
    categories: np.ndarray  # each object's
    parents: np.ndarray  # each category's node above: a superclass or, with no tree, the root
    weights: np.ndarray  # nodes × topics
    spare: np.ndarray  # each node's weight on all the topics that are not in use
    guests: np.ndarray  # nodes × topics
    tables: np.ndarray
    topics: Topics
    object_prior: CRP  # these four are the Dirichlet processes at each level, with concentrations α₁, α₂, α₃ and γ
    category_prior: CRP
    superclass_prior: CRP
    root_prior: CRP
    tree_prior: CRP  # of the categories among the superclasses
    slice_sampler: SliceSampler
    cursor: Cursor
    top: np.ndarray  # one value: this slot is empty, and those above it are not in use
    bags: np.ndarray  # objects × topics
    lengths: np.ndarray  # of the objects
    children: np.ndarray  # of each node

    def fill_caches(self) -> None:
        if self.top[0] == 0:
            self.top[0] = self.topics.rebuild(self.assignment)
            for token, k in enumerate(self.assignment):
                self.bags[self.owners[token], k] += 1
            for parent in self.parents:
                self.children[parent] += 1

    @hot
    def has_room(self) -> bool:
        return bool(self.top[0] + 2 <= len(self.topics.sizes))

    @hot
    def decide(self, move: int, index: int, record: DecisionRecord, rng: np.random.Generator) -> int:
        if move == RESEAT:
            reseat(self, index, record, rng)
        elif move == PLACE:
            place(self, index, record, rng)
        elif move == LEARN:
            resample_hyperparameter(self, index, move, record, rng)
        elif move == WEIGH:
            weigh(self, rng)
            record.step.move = move
        else:
            record.step.move = move
            record.step.count = count_tables(self, move, rng)
        return 1

    def log_joint_term(self, term: int) -> float:
        count, total = len(self.parents), 0.0
        if term == LIKELIHOOD:
            return self.topics.log_likelihood()
        if term == TREE_PRIOR:
            return partition.log_probability(self.tree_prior, self.children[count:-1])
        if term == ROOT_PRIOR:
            return partition.log_probability(self.root_prior, self.guests[-1])
        if term == OBJECT_PRIOR:
            for length in self.lengths:
                total += self.object_prior.log_count_factor(0, length)
            for category in range(count):  # a category's guests are its objects' tables
                total += added(self.guests[category]) * math.log(self.object_prior.weight_of_new_cluster(UNCOUNTED))
            return total
        first = count if term == SUPERCLASS_PRIOR else 0
        prior = self.superclass_prior if term == SUPERCLASS_PRIOR else self.category_prior
        for node in range(first, first + count):
            total += prior.log_count_factor(added(self.tables[node]), added(self.guests[node]))
        return total

    def close_sweep(self, trace: np.ndarray, draws: tuple[np.ndarray, np.ndarray, np.ndarray], sweep: int) -> None:
        """The trace is the superclasses, the log joint given the weights, the hyperparameters, and the topics."""
        count, alpha = len(self.parents), self.object_prior.hyperparameters.alpha
        copy(draws[0][sweep], self.assignment)
        copy(draws[1][sweep], self.parents)
        for category in range(count):
            copy(draws[2][sweep, category], self.weights[category])
            trace[COUNT_TRACE] += self.children[count + category] > 0
        trace[LOG_JOINT_TRACE] = self.log_joint_term(LIKELIHOOD) + self.log_joint_term(TREE_PRIOR)
        for item, category in enumerate(self.categories):
            trace[LOG_JOINT_TRACE] += self.object_prior.log_count_factor(0, self.lengths[item])
            for k in range(self.top[0]):
                trace[LOG_JOINT_TRACE] += log_risen(alpha * self.weights[category, k], self.bags[item, k])
        self.slice_sampler.write_values(trace[FIRST_HYPERPARAMETER_TRACE:])
        for size in self.topics.sizes:
            trace[-1] += size > 0

    def node_above(self, node: int) -> int:
        return int(self.parents[node] if node < len(self.parents) else len(self.spare) - 1)

    def loyalty_of(self, node: int) -> float:
        """Its concentration about the weights above it; 0 for a superclass that has no category."""
        if node < len(self.parents):
            return float(self.category_prior.hyperparameters.alpha)
        return float(self.superclass_prior.hyperparameters.alpha if self.children[node] else 0.0)


@entry_point
def advance(
    state: Lineage, record: DecisionRecord, draws: tuple[np.ndarray, np.ndarray, np.ndarray], rng: np.random.Generator
) -> None:
    sweep_on(state, record, draws, rng)


@subroutine
def added(counts: np.ndarray) -> int:
    total = 0
    for count in counts:
        total += count
    return total


@subroutine
def log_risen(origin: float, count: int) -> float:
    return math.lgamma(origin + count) - math.lgamma(origin) if count else 0.0


@subroutine
def log_gamma_draw(shape: float, rng: np.random.Generator) -> float:
    """With a small shape, the draw itself would be 0."""
    return math.log(rng.standard_gamma(shape + 1)) + math.log(1 - rng.random()) / max(shape, LEAST)


@inlined
def reseat(state: Lineage, token: int, record: DecisionRecord, rng: np.random.Generator) -> None:
    """P(topic k | the rest) ∝ (the object's other parts in k + α · its category's weight on k) · p(part | k)."""
    topics, item, old, top, options = state.topics, state.owners[token], state.assignment[token], state.top[0], 0
    category, alpha = state.categories[item], state.object_prior.hyperparameters.alpha
    topics.add_or_remove(token, old, -1)
    state.bags[item, old] -= 1
    if not topics.sizes[old]:
        for node in range(len(state.spare)):
            state.spare[node] += state.weights[node, old]
            state.weights[node, old] = 0.0
    share = 1 / state.object_prior.total_weight(state.lengths[item] - 1, UNCOUNTED)
    for k in range(top + 1):
        if topics.sizes[k] or k == top:
            pull = state.bags[item, k] + alpha * (state.weights[category, k] if k < top else state.spare[category])
            record.offer(options, k, quick_log(pull * share), topics.log_predictive(token, k, False))
            options += 1
    record.ids[options - 1] = free_slot(topics.sizes) if topics.sizes[old] else old
    new = state.assignment[token] = record.ids[record.choose(options, rng)]
    if not topics.sizes[new]:
        break_off(state, new, category, rng)
    topics.add_or_remove(token, new, 1)
    state.bags[item, new] += 1
    state.top[0] = max(top, new + 1)
    record.step.move = RESEAT
    record.step.item = token
    record.step.previous = old


@subroutine
def break_off(state: Lineage, k: int, category: int, rng: np.random.Generator) -> None:
    """A new topic's share of each node's spare weight. Those above the token have seen it once."""
    root = len(state.spare) - 1
    for node in range(root, -1, -1):
        taken, left = 1.0, state.root_prior.hyperparameters.alpha
        if node < root:
            above, loyalty = state.node_above(node), state.loyalty_of(node)
            taken = loyalty * state.weights[above, k] + (node == category or node == state.parents[category])
            left = loyalty * state.spare[above]
        odds = min(max(log_gamma_draw(taken, rng) - log_gamma_draw(left, rng), -700.0), 700.0)
        state.weights[node, k] = max(state.spare[node] / (1 + math.exp(-odds)), LEAST)
        state.spare[node] = max(state.spare[node] / (1 + math.exp(odds)), LEAST)


@subroutine
def tables_for(guests: int, alpha: float, rng: np.random.Generator) -> int:
    tables = min(guests, 1)
    for seated in range(1, guests):
        tables += rng.random() * (alpha + seated) < alpha
    return int(tables)


@subroutine
def count_tables(state: Lineage, move: int, rng: np.random.Generator) -> int:
    """Those of the objects and the categories, or else of the superclasses. Returns how many the last have."""
    count, total = len(state.parents), 0
    clear(state.guests[-1])
    if move == COUNT:
        clear(state.guests)
        clear(state.tables)
        for item, category in enumerate(state.categories):
            for k in range(state.top[0]):
                pull = state.object_prior.hyperparameters.alpha * state.weights[category, k]
                state.guests[category, k] += tables_for(state.bags[item, k], pull, rng)
    first = 0 if move == COUNT else count
    for node in range(first, first + count):
        above = state.node_above(node)
        for k in range(state.top[0]):
            tables = tables_for(state.guests[node, k], state.loyalty_of(node) * state.weights[above, k], rng)
            state.tables[node, k] = tables
            state.guests[above, k] += tables
            total += tables
    return total


@subroutine
def place(state: Lineage, category: int, record: DecisionRecord, rng: np.random.Generator) -> None:
    """P(superclass | the rest) ∝ its categories, or α, times the chance that its guests order as these tables did."""
    count, old, own, options = len(state.parents), state.parents[category], state.tables[category], 0
    loyalty, orders = state.superclass_prior.hyperparameters.alpha, added(own)
    adopt(state, category, -1)
    fresh = count + free_slot(state.children[count:]) if state.children[old] else old
    for turn in range(count, 2 * count + 1):
        node = turn if turn < 2 * count else fresh
        if state.children[node] or turn == 2 * count:
            log_fit = -log_risen(loyalty + added(state.guests[node]), orders)
            for k in range(state.top[0]):
                log_fit += log_risen(loyalty * state.weights[-1, k] + state.guests[node, k], own[k])
            log_prior = partition.log_predictive(state.tree_prior, state.children[node], count - 1, UNCOUNTED)
            record.offer(options, node - count, log_prior, log_fit)
            options += 1
    state.parents[category] = count + record.ids[record.choose(options, rng)]
    adopt(state, category, 1)
    record.step.move = PLACE
    record.step.item = category
    record.step.previous = old - count
    record.step.count = orders


@subroutine
def adopt(state: Lineage, category: int, sign: int) -> None:
    parent = state.parents[category]
    state.children[parent] += sign
    for k in range(state.top[0]):
        state.guests[parent, k] += sign * state.tables[category, k]


@subroutine
def weigh(state: Lineage, rng: np.random.Generator) -> None:
    """From the root down, each node's weights are Dirichlet: its guests, plus its share of those above."""
    root = len(state.spare) - 1
    for node in range(root, -1, -1):
        above, own, total = state.node_above(node), state.weights[node], 0.0
        loyalty = state.loyalty_of(node) if node < root else 0.0
        highest = spare = log_gamma_draw(
            loyalty * state.spare[above] if node < root else state.root_prior.hyperparameters.alpha, rng
        )
        for k in range(state.top[0]):
            if state.topics.sizes[k]:
                own[k] = log_gamma_draw(state.guests[node, k] + loyalty * state.weights[above, k], rng)
                highest = max(highest, own[k])
        for k in range(state.top[0]):
            own[k] = math.exp(own[k] - highest) if state.topics.sizes[k] else 0.0
            total += own[k]
        total += math.exp(spare - highest)
        state.spare[node] = max(math.exp(spare - highest) / total, LEAST)
        for k in range(state.top[0]):
            own[k] = max(own[k] / total, LEAST) if state.topics.sizes[k] else 0.0
