"""Gibbs sampling of topics that are shared down a tree of Dirichlet processes (Salakhutdinov et al. 2012).

An object is a bag of tokens, each of which is one occurrence of a part and has a topic. Each node of the tree has
weights on the topics, which follow those of the node above it:

    root ~ stick-breaking(γ),   superclass ~ DP(α₃, root),   category ~ DP(α₂, superclass),   object ~ DP(α₁, category)

A CRP groups the categories into superclasses. The sampler uses direct assignment (Teh, Jordan, Beal & Blei 2006): the
weights of the root, the superclasses and the categories are sampled, and those of an object are integrated out. Each
node is a Chinese restaurant, whose tables are the customers of the node above. Given the numbers of those tables, a
category can change its superclass.

A sweep draws each token's topic (`reassign`), the tables of the objects and categories (`sample_table_counts`), each
category's superclass (`choose_superclass`), the tables of the superclasses, any hyperparameters that are learnt, and
last the weights (`sample_weights`). models/hierarchy/sampler.py builds the state and explains each decision.

With C categories, nodes 0 to C - 1 are the categories, the next C are slots for superclasses, and the last is the root.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.topics import Topics
from cogsim.compiled.moves.slice_sampling import SliceSampler, resample_hyperparameter
from cogsim.compiled.moves.split_merge import free_slot
from cogsim.compiled.priors import partition
from cogsim.compiled.priors.crp import CRP, UNCOUNTED, draw_table_count
from cogsim.compiled.priors.partition import count_clusters
from cogsim.compiled.runtime.decision_record import Cursor, DecisionRecord
from cogsim.compiled.runtime.fast_logs import quick_log
from cogsim.compiled.runtime.jit import entry_point, hot, inlined, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import clear, copy
from cogsim.compiled.runtime.sweep_loop import (
    COUNT_TRACE,
    FIRST_HYPERPARAMETER_TRACE,
    LIKELIHOOD,
    LOG_JOINT_TRACE,
    run_sweeps,
)

# The moves of a sweep.
REASSIGN, CATEGORY_TABLES, CHOOSE_SUPERCLASS, SUPERCLASS_TABLES, LEARN, SAMPLE_WEIGHTS = range(6)
# The terms of the log joint, after the likelihood.
OBJECT_PRIOR, CATEGORY_PRIOR, SUPERCLASS_PRIOR, ROOT_PRIOR, TREE_PRIOR = range(LIKELIHOOD + 1, LIKELIHOOD + 6)
ROOT = -1  # the root's row in any array by node
TOPIC_COUNT_TRACE = -1  # the last entry of a sweep's trace
MIN_WEIGHT = 1e-100  # so that a weight's log, and the gamma draws whose shapes depend on it, stay finite
MAX_LOG_ODDS = 700.0  # so that their exponential stays finite


@with_methods
class CategoryHierarchyState(NamedTuple):
    """Each token's topic and each category's superclass, with every node's weights, customers and tables.

    It is a `ChainState`, and runtime/sweep_loop.py says what the methods of one do.
    """

    assignment: np.ndarray  # each token's topic. A topic's id is its slot
    token_objects: np.ndarray  # each token's object
    categories: np.ndarray  # each object's category
    parents: np.ndarray  # the node above each category: a superclass or, if the model has none, the root
    weights: np.ndarray  # nodes × topics
    unused_weights: np.ndarray  # each node's total weight on all the topics that are not in use
    customers: np.ndarray  # nodes × topics: the number of tables that the node's children have with that topic
    tables: np.ndarray  # nodes × topics: the number of tables that those customers sit at
    topics: Topics
    object_prior: CRP  # these four are the Dirichlet processes at each level, with concentrations α₁, α₂, α₃ and γ
    category_prior: CRP
    superclass_prior: CRP
    root_prior: CRP
    tree_prior: CRP  # divides the categories among the superclasses, with concentration α
    slice_sampler: SliceSampler
    cursor: Cursor
    top: np.ndarray  # one value: this slot for a topic is empty, and those above it are not in use
    object_topic_counts: np.ndarray  # objects × topics: the number of tokens
    object_sizes: np.ndarray  # each object's number of tokens
    child_counts: np.ndarray  # for each node, the number of categories that are directly below it

    def fill_caches(self) -> None:
        if self.top[0] == 0:
            self.top[0] = self.topics.rebuild(self.assignment)
            for token, k in enumerate(self.assignment):
                self.object_topic_counts[self.token_objects[token], k] += 1
            for parent in self.parents:
                self.child_counts[parent] += 1

    @hot
    def has_room(self) -> bool:
        return bool(self.top[0] + 2 <= len(self.topics.sizes))

    @hot
    def decide(self, move: int, index: int, record: DecisionRecord, rng: np.random.Generator) -> int:
        if move == REASSIGN:
            reassign(self, index, record, rng)
        elif move == CHOOSE_SUPERCLASS:
            choose_superclass(self, index, record, rng)
        elif move == LEARN:
            resample_hyperparameter(self, index, move, record, rng)
        elif move == SAMPLE_WEIGHTS:
            sample_weights(self, rng)
            record.step.move = move
        else:
            record.step.move = move
            record.step.count = sample_table_counts(self, move, rng)
        return 1

    def log_joint_term(self, term: int) -> float:
        """Return one term of the log joint of the tokens and the table counts, with the weights summed out.

        The terms for the objects, categories and superclasses keep only what depends on their level's concentration
        α, which is a factor α^tables · Γ(α) / Γ(α + customers) for each restaurant.
        """
        category_count = len(self.parents)
        if term == LIKELIHOOD:
            return self.topics.log_likelihood()
        if term == TREE_PRIOR:
            return partition.log_probability(self.tree_prior, self.child_counts[category_count:ROOT])
        if term == ROOT_PRIOR:
            return partition.log_probability(self.root_prior, self.customers[ROOT])
        total = 0.0
        if term == OBJECT_PRIOR:
            for size in self.object_sizes:
                total += self.object_prior.log_count_factor(0, size)
            log_alpha = math.log(self.object_prior.weight_of_new_cluster(UNCOUNTED, UNCOUNTED))
            for category in range(category_count):  # a category's customers are its objects' tables
                total += sum_of(self.customers[category]) * log_alpha
            return total
        first_node = category_count if term == SUPERCLASS_PRIOR else 0
        prior = self.superclass_prior if term == SUPERCLASS_PRIOR else self.category_prior
        for node in range(first_node, first_node + category_count):
            total += prior.log_count_factor(sum_of(self.tables[node]), sum_of(self.customers[node]))
        return total

    def close_sweep(self, trace: np.ndarray, draws: tuple[np.ndarray, np.ndarray, np.ndarray], sweep: int) -> None:
        """Record a finished sweep: the tokens' topics, and the categories' parents and weights, go into `draws`.

        The trace gets the number of superclasses, the log joint given the weights, the hyperparameters, and last the
        number of topics.
        """
        drawn_topics, drawn_parents, drawn_weights = draws
        category_count = len(self.parents)
        copy(drawn_topics[sweep], self.assignment)
        copy(drawn_parents[sweep], self.parents)
        for category in range(category_count):
            copy(drawn_weights[sweep, category], self.weights[category])
        trace[COUNT_TRACE] = count_clusters(self.child_counts[category_count : 2 * category_count])

        log_joint = self.log_joint_term(LIKELIHOOD) + self.log_joint_term(TREE_PRIOR)
        alpha = self.object_prior.hyperparameters.alpha
        for item, category in enumerate(self.categories):  # add log P(the object's topics | its category's weights)
            log_joint += self.object_prior.log_count_factor(0, self.object_sizes[item])
            for k in range(self.top[0]):
                log_joint += log_rising_factorial(alpha * self.weights[category, k], self.object_topic_counts[item, k])
        trace[LOG_JOINT_TRACE] = log_joint
        self.slice_sampler.write_values(trace[FIRST_HYPERPARAMETER_TRACE:])
        trace[TOPIC_COUNT_TRACE] = count_clusters(self.topics.sizes)

    def node_above(self, node: int) -> int:
        """Return the parent of a category's node. For a superclass, and for the root itself, return the root."""
        root = len(self.unused_weights) - 1
        return int(self.parents[node] if node < len(self.parents) else root)

    def concentration_of(self, node: int) -> float:
        """Return the concentration of a node's Dirichlet process, which says how closely it follows the node above.

        It is α₂ for a category, α₃ for a superclass, and 0 for an unused superclass, which has no category.
        """
        if node < len(self.parents):
            return float(self.category_prior.hyperparameters.alpha)
        return float(self.superclass_prior.hyperparameters.alpha if self.child_counts[node] else 0.0)


@entry_point
def advance(
    state: CategoryHierarchyState,
    record: DecisionRecord,
    draws: tuple[np.ndarray, np.ndarray, np.ndarray],
    rng: np.random.Generator,
) -> None:
    """Run the sampler for as many steps or sweeps as `record` asks for.

    After each sweep, the tokens' topics and the categories' superclasses and topic weights are copied into `draws`.
    """
    run_sweeps(state, record, draws, rng)


@subroutine
def sum_of(counts: np.ndarray) -> int:
    total = 0
    for count in counts:
        total += count
    return total


@subroutine
def log_rising_factorial(start: float, count: int) -> float:
    """Return the log of start · (start + 1) ⋯ (start + count − 1), which is Γ(start + count) / Γ(start)."""
    return math.lgamma(start + count) - math.lgamma(start) if count else 0.0


@subroutine
def log_gamma_draw(shape: float, rng: np.random.Generator) -> float:
    """Return the log of a draw from Gamma(shape, 1). With a small shape, the draw itself would underflow to 0.

    It uses the fact that a draw from Gamma(shape + 1, 1), times U^(1 / shape) for a uniform U, has this distribution.
    """
    return math.log(rng.standard_gamma(shape + 1)) + math.log(1 - rng.random()) / max(shape, MIN_WEIGHT)


@inlined
def reassign(state: CategoryHierarchyState, token: int, record: DecisionRecord, rng: np.random.Generator) -> None:
    """The Gibbs step for one token's topic.

        P(topic k | the rest) ∝ (the object's other tokens in k + α₁ · its category's weight on k) · P(the part | k)

    For a new topic, the weight is the category's total weight on all the topics that are not in use.
    """
    topics = state.topics
    item = state.token_objects[token]
    category = state.categories[item]
    old = state.assignment[token]
    top = state.top[0]
    alpha = state.object_prior.hyperparameters.alpha
    topics.add_or_remove(token, old, -1)
    state.object_topic_counts[item, old] -= 1
    if not topics.sizes[old]:  # the topic has gone out of use
        for node in range(len(state.unused_weights)):
            state.unused_weights[node] += state.weights[node, old]
            state.weights[node, old] = 0.0

    normaliser = 1 / state.object_prior.total_weight(state.object_sizes[item] - 1, UNCOUNTED)
    options = 0
    for k in range(top + 1):  # the last is empty, and stands for a new topic
        if topics.sizes[k] or k == top:
            category_weight = state.weights[category, k] if k < top else state.unused_weights[category]
            weight = state.object_topic_counts[item, k] + alpha * category_weight
            log_fit = record.likelihood_power * topics.log_predictive(token, k, False)
            record.offer(options, k, quick_log(weight * normaliser), log_fit)
            options += 1
    record.ids[options - 1] = free_slot(topics.sizes) if topics.sizes[old] else old
    new = record.ids[record.choose(options, rng)]

    state.assignment[token] = new
    if not topics.sizes[new]:
        break_sticks(state, new, category, rng)
    topics.add_or_remove(token, new, 1)
    state.object_topic_counts[item, new] += 1
    state.top[0] = max(top, new + 1)
    record.step.move = REASSIGN
    record.step.item = token
    record.step.previous = old


@subroutine
def break_sticks(state: CategoryHierarchyState, k: int, category: int, rng: np.random.Generator) -> None:
    """Give the new topic k a share of each node's unused weight, when a token of this category has just chosen it.

    The root's share is Beta(1, γ). Each node below draws its share from Beta(α · the weight on k of the node above,
    α · the unused weight of the node above), where α is its concentration. The token's own category and superclass have
    seen the topic once, which adds 1 to their first parameter.
    """
    root = len(state.unused_weights) - 1
    for node in range(root, -1, -1):
        if node == root:
            topic_shape = 1.0
            unused_shape = state.root_prior.hyperparameters.alpha
        else:
            above = state.node_above(node)
            concentration = state.concentration_of(node)
            topic_shape = concentration * state.weights[above, k]
            if node == category or node == state.parents[category]:
                topic_shape += 1
            unused_shape = concentration * state.unused_weights[above]
        # The odds of a beta variable are the ratio of two gamma variables.
        log_odds = log_gamma_draw(topic_shape, rng) - log_gamma_draw(unused_shape, rng)
        log_odds = min(max(log_odds, -MAX_LOG_ODDS), MAX_LOG_ODDS)
        state.weights[node, k] = max(state.unused_weights[node] / (1 + math.exp(-log_odds)), MIN_WEIGHT)
        state.unused_weights[node] = max(state.unused_weights[node] / (1 + math.exp(log_odds)), MIN_WEIGHT)


@subroutine
def sample_table_counts(state: CategoryHierarchyState, move: int, rng: np.random.Generator) -> int:
    """Draw how many tables each restaurant has with each topic, and count them as customers of the node above.

    The move CATEGORY_TABLES does this for the objects and then the categories, and SUPERCLASS_TABLES does it for the
    superclasses. A topic's customers follow a CRP, whose concentration is the restaurant's own times the topic's
    weight in the node above. Returns the total number of tables of the categories, or of the superclasses.
    """
    category_count = len(state.parents)
    clear(state.customers[ROOT])
    if move == CATEGORY_TABLES:
        clear(state.customers)
        clear(state.tables)
        for item, category in enumerate(state.categories):
            for k in range(state.top[0]):
                alpha = state.object_prior.hyperparameters.alpha * state.weights[category, k]
                state.customers[category, k] += draw_table_count(state.object_topic_counts[item, k], alpha, rng)
    first_node = 0 if move == CATEGORY_TABLES else category_count
    total = 0
    for node in range(first_node, first_node + category_count):
        above = state.node_above(node)
        for k in range(state.top[0]):
            alpha = state.concentration_of(node) * state.weights[above, k]
            tables = draw_table_count(state.customers[node, k], alpha, rng)
            state.tables[node, k] = tables
            state.customers[above, k] += tables
            total += tables
    return total


@subroutine
def choose_superclass(
    state: CategoryHierarchyState, category: int, record: DecisionRecord, rng: np.random.Generator
) -> None:
    """The Gibbs step for one category's superclass, with the superclasses' weights summed out.

        P(superclass s | the rest) ∝ (s's other categories, or α if it is new) · P(the category's tables' topics | s)

    The second factor is a Dirichlet-multinomial. Its parameter for a topic is α₃ times the root's weight on the topic,
    plus the tables that the other categories of s have with it.
    """
    category_count = len(state.parents)
    first_superclass, root = category_count, 2 * category_count
    old = state.parents[category]
    own_tables = state.tables[category]
    table_count = sum_of(own_tables)
    concentration = state.superclass_prior.hyperparameters.alpha
    add_or_remove_category(state, category, -1)
    was_alone = not state.child_counts[old]
    empty_node = old if was_alone else first_superclass + free_slot(state.child_counts[first_superclass:])
    options = 0
    for slot in range(first_superclass, root + 1):  # the superclasses in use, and last the new one
        is_new = slot == root
        node = empty_node if is_new else slot
        if state.child_counts[node] or is_new:
            log_fit = -log_rising_factorial(concentration + sum_of(state.customers[node]), table_count)
            for k in range(state.top[0]):
                parameter = concentration * state.weights[ROOT, k] + state.customers[node, k]
                log_fit += log_rising_factorial(parameter, own_tables[k])
            size = state.child_counts[node]
            log_prior = partition.log_predictive(state.tree_prior, size, category_count - 1, UNCOUNTED)
            record.offer(options, node - first_superclass, log_prior, log_fit)
            options += 1
    state.parents[category] = first_superclass + record.ids[record.choose(options, rng)]
    add_or_remove_category(state, category, 1)
    record.step.move = CHOOSE_SUPERCLASS
    record.step.item = category
    record.step.previous = old - first_superclass
    record.step.count = table_count


@subroutine
def add_or_remove_category(state: CategoryHierarchyState, category: int, sign: int) -> None:
    """Add a category to its superclass's counts (+1), or take it away (-1).

    It counts as one child, and its tables in the Chinese restaurant franchise count as the superclass's customers.
    """
    parent = state.parents[category]
    state.child_counts[parent] += sign
    for k in range(state.top[0]):
        state.customers[parent, k] += sign * state.tables[category, k]


@subroutine
def sample_weights(state: CategoryHierarchyState, rng: np.random.Generator) -> None:
    """Draw every node's weights on the topics from their Dirichlet posterior, from the root down.

    A topic's parameter is its number of customers at the node, plus the node's concentration times its weight in the
    node above. The topics that are not in use are taken together, and have no customers. The root has no node above,
    so its parameters are the numbers of customers, and γ for the unused topics.
    """
    root = len(state.unused_weights) - 1
    for node in range(root, -1, -1):
        above = state.node_above(node)
        if node == root:
            concentration = 0.0
            unused_shape = state.root_prior.hyperparameters.alpha
        else:
            concentration = state.concentration_of(node)
            unused_shape = concentration * state.unused_weights[above]
        # A Dirichlet draw is a set of gamma draws divided by their sum. `weights` holds their logs at first.
        weights = state.weights[node]
        log_unused = log_gamma_draw(unused_shape, rng)
        highest = log_unused
        for k in range(state.top[0]):
            if state.topics.sizes[k]:
                weights[k] = log_gamma_draw(state.customers[node, k] + concentration * state.weights[above, k], rng)
                highest = max(highest, weights[k])
        total = 0.0
        for k in range(state.top[0]):
            weights[k] = math.exp(weights[k] - highest) if state.topics.sizes[k] else 0.0
            total += weights[k]
        unused = math.exp(log_unused - highest)
        total += unused
        state.unused_weights[node] = max(unused / total, MIN_WEIGHT)
        for k in range(state.top[0]):
            weights[k] = max(weights[k] / total, MIN_WEIGHT) if state.topics.sizes[k] else 0.0
