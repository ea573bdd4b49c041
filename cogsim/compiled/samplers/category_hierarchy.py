"""Topics shared down a tree of Dirichlet processes: root, superclass, category, object (Salakhutdinov et al. 2012).

The root's, superclasses' and categories' weights are sampled, and an object's are integrated out (Teh et al. 2006,
direct assignment). A node's tables are its parent's guests. Given those, a category can change its superclass.
Nodes are numbered: the categories, as many slots for superclasses, and the root.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.relation_cells import Topics
from cogsim.compiled.moves.slice_sampling import Hyperparameters, learn
from cogsim.compiled.moves.split_merge import free_slot
from cogsim.compiled.priors import crp
from cogsim.compiled.runtime.decision_record import Cursor, Tape
from cogsim.compiled.runtime.fast_logs import quick_log
from cogsim.compiled.runtime.jit import hot, inner, kernel, part, with_methods
from cogsim.compiled.runtime.linear_algebra import clear, copy
from cogsim.compiled.runtime.sweep_loop import sweep_on

RESEAT, COUNT, PLACE, COUNT_ABOVE, LEARN, WEIGH = range(6)
ETA, OBJECT, CATEGORY, SUPERCLASS, GAMMA, ALPHA = range(6)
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
    hyper: Hyperparameters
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
    def decide(self, move: int, index: int, tape: Tape, rng: np.random.Generator) -> int:
        if move == RESEAT:
            reseat(self, index, tape, rng)
        elif move == PLACE:
            place(self, index, tape, rng)
        elif move == LEARN:
            learn(self, index, move, tape, rng)
        elif move == WEIGH:
            weigh(self, rng)
            tape.note(move, 0, 0, 0, 0)
        else:
            tape.note(move, count_tables(self, move, rng), 0, 0, 0)
        return 1

    def log_fit_of(self, index: int) -> float:
        value, count, total = self.hyper.values[index], len(self.parents), 0.0
        if index == ETA:
            return self.topics.log_likelihood()
        if index == ALPHA:
            return crp.log_partition(self.children[count:-1], value)
        if index == GAMMA:
            return crp.log_partition(self.guests[-1], value)
        if index == OBJECT:
            for length in self.lengths:
                total += crp.log_scale(0, length, value)
        first = count if index == SUPERCLASS else 0
        for node in range(first, first + count):
            guests, tables = added(self.guests[node]), added(self.tables[node])
            total += guests * math.log(value) if index == OBJECT else crp.log_scale(tables, guests, value)
        return total

    def close_sweep(self, trace: np.ndarray, draws: tuple[np.ndarray, np.ndarray, np.ndarray], sweep: int) -> None:
        """The trace is the superclasses, the log joint given the weights, the hyperparameters, and the topics."""
        count, alpha = len(self.parents), self.hyper.values[OBJECT]
        copy(draws[0][sweep], self.assignment)
        copy(draws[1][sweep], self.parents)
        for category in range(count):
            copy(draws[2][sweep, category], self.weights[category])
            trace[0] += self.children[count + category] > 0
        trace[1] = self.log_fit_of(ETA) + self.log_fit_of(ALPHA)
        for item, category in enumerate(self.categories):
            trace[1] += crp.log_scale(0, self.lengths[item], alpha)
            for k in range(self.top[0]):
                trace[1] += log_risen(alpha * self.weights[category, k], self.bags[item, k])
        self.hyper.write_values(trace[2:])
        for size in self.topics.sizes:
            trace[-1] += size > 0

    def node_above(self, node: int) -> int:
        return int(self.parents[node] if node < len(self.parents) else len(self.spare) - 1)

    def loyalty_of(self, node: int) -> float:
        """Its concentration about the weights above it; 0 for a superclass that has no category."""
        if node < len(self.parents):
            return float(self.hyper.values[CATEGORY])
        return float(self.hyper.values[SUPERCLASS] if self.children[node] else 0.0)


@kernel
def advance(
    state: Lineage, tape: Tape, draws: tuple[np.ndarray, np.ndarray, np.ndarray], rng: np.random.Generator
) -> None:
    sweep_on(state, tape, draws, rng)


@part
def added(counts: np.ndarray) -> int:
    total = 0
    for count in counts:
        total += count
    return total


@part
def log_risen(origin: float, count: int) -> float:
    return math.lgamma(origin + count) - math.lgamma(origin) if count else 0.0


@part
def log_gamma_draw(shape: float, rng: np.random.Generator) -> float:
    """With a small shape, the draw itself would be 0."""
    return math.log(rng.standard_gamma(shape + 1)) + math.log(1 - rng.random()) / max(shape, LEAST)


@inner
def reseat(state: Lineage, token: int, tape: Tape, rng: np.random.Generator) -> None:
    """P(topic k | the rest) ∝ (the object's other parts in k + α · its category's weight on k) · p(part | k)."""
    topics, item, old, top, options = state.topics, state.owners[token], state.assignment[token], state.top[0], 0
    category, alpha = state.categories[item], state.hyper.values[OBJECT]
    topics.seat(token, old, -1)
    state.bags[item, old] -= 1
    if not topics.sizes[old]:
        for node in range(len(state.spare)):
            state.spare[node] += state.weights[node, old]
            state.weights[node, old] = 0.0
    share = 1 / (state.lengths[item] - 1 + alpha)
    for k in range(top + 1):
        if topics.sizes[k] or k == top:
            pull = state.bags[item, k] + alpha * (state.weights[category, k] if k < top else state.spare[category])
            tape.offer(options, k, quick_log(pull * share), topics.log_predictive(token, k, False))
            options += 1
    tape.ids[options - 1] = free_slot(topics.sizes) if topics.sizes[old] else old
    new = state.assignment[token] = tape.ids[tape.choose(options, rng)]
    if not topics.sizes[new]:
        break_off(state, new, category, rng)
    topics.seat(token, new, 1)
    state.bags[item, new] += 1
    state.top[0] = max(top, new + 1)
    tape.note(RESEAT, token, old, 0, 0)


@part
def break_off(state: Lineage, k: int, category: int, rng: np.random.Generator) -> None:
    """A new topic's share of each node's spare weight. Those above the token have seen it once."""
    root = len(state.spare) - 1
    for node in range(root, -1, -1):
        taken, left = 1.0, state.hyper.values[GAMMA]
        if node < root:
            above, loyalty = state.node_above(node), state.loyalty_of(node)
            taken = loyalty * state.weights[above, k] + (node == category or node == state.parents[category])
            left = loyalty * state.spare[above]
        odds = min(max(log_gamma_draw(taken, rng) - log_gamma_draw(left, rng), -700.0), 700.0)
        state.weights[node, k] = max(state.spare[node] / (1 + math.exp(-odds)), LEAST)
        state.spare[node] = max(state.spare[node] / (1 + math.exp(odds)), LEAST)


@part
def tables_for(guests: int, alpha: float, rng: np.random.Generator) -> int:
    tables = min(guests, 1)
    for seated in range(1, guests):
        tables += rng.random() * (alpha + seated) < alpha
    return int(tables)


@part
def count_tables(state: Lineage, move: int, rng: np.random.Generator) -> int:
    """Those of the objects and the categories, or else of the superclasses. Returns how many the last have."""
    count, total = len(state.parents), 0
    clear(state.guests[-1])
    if move == COUNT:
        clear(state.guests)
        clear(state.tables)
        for item, category in enumerate(state.categories):
            for k in range(state.top[0]):
                pull = state.hyper.values[OBJECT] * state.weights[category, k]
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


@part
def place(state: Lineage, category: int, tape: Tape, rng: np.random.Generator) -> None:
    """P(superclass | the rest) ∝ its categories, or α, times the chance that its guests order as these tables did."""
    count, old, own, options = len(state.parents), state.parents[category], state.tables[category], 0
    loyalty, orders = state.hyper.values[SUPERCLASS], added(own)
    adopt(state, category, -1)
    fresh = count + free_slot(state.children[count:]) if state.children[old] else old
    for turn in range(count, 2 * count + 1):
        node = turn if turn < 2 * count else fresh
        if state.children[node] or turn == 2 * count:
            log_fit = -log_risen(loyalty + added(state.guests[node]), orders)
            for k in range(state.top[0]):
                log_fit += log_risen(loyalty * state.weights[-1, k] + state.guests[node, k], own[k])
            log_prior = crp.log_seat(state.children[node], count - 1, state.hyper.values[ALPHA])
            tape.offer(options, node - count, log_prior, log_fit)
            options += 1
    state.parents[category] = count + tape.ids[tape.choose(options, rng)]
    adopt(state, category, 1)
    tape.note(PLACE, category, old - count, orders, 0)


@part
def adopt(state: Lineage, category: int, sign: int) -> None:
    parent = state.parents[category]
    state.children[parent] += sign
    for k in range(state.top[0]):
        state.guests[parent, k] += sign * state.tables[category, k]


@part
def weigh(state: Lineage, rng: np.random.Generator) -> None:
    """From the root down, each node's weights are Dirichlet: its guests, plus its share of those above."""
    root = len(state.spare) - 1
    for node in range(root, -1, -1):
        above, own, total = state.node_above(node), state.weights[node], 0.0
        loyalty = state.loyalty_of(node) if node < root else 0.0
        highest = spare = log_gamma_draw(
            loyalty * state.spare[above] if node < root else state.hyper.values[GAMMA], rng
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
