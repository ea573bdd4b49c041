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
the weights (`sample_weights`). Last it proposes to split or merge topics (`split_or_merge_topics`).
models/hierarchy/sampler.py builds the state and explains each decision.

With C categories, nodes 0 to C - 1 are the categories, the next C are slots for superclasses, and the last is the root.
"""

from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.topics import Topics
from cogsim.compiled.moves.slice_sampling import SliceSampler, resample_hyperparameter
from cogsim.compiled.moves.split_merge import free_slot, record_proposal
from cogsim.compiled.moves.topic_allocation import TopicAllocation
from cogsim.compiled.priors import partition
from cogsim.compiled.priors.crp import CRP, UNCOUNTED, draw_table_count
from cogsim.compiled.priors.partition import count_clusters
from cogsim.compiled.runtime.decision_record import Cursor, DecisionRecord, random_index
from cogsim.compiled.runtime.elementary import exp, lgamma, log, log1p
from cogsim.compiled.runtime.fast_logs import quick_exp, quick_log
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
REASSIGN, CATEGORY_TABLES, CHOOSE_SUPERCLASS, SUPERCLASS_TABLES, LEARN, SAMPLE_WEIGHTS, SPLIT_MERGE = range(7)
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
    first_token: np.ndarray  # of each object, and last the number of tokens
    allocation: TopicAllocation  # this and the next two are scratch for a proposal to split or merge topics
    side_tables: np.ndarray  # nodes × sides: roughly how many customers each node would have on each side
    side_weights: np.ndarray  # nodes × sides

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
        elif move == SPLIT_MERGE:
            split_or_merge_topics(self, record, rng)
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
            log_alpha = log(self.object_prior.weight_of_new_cluster(UNCOUNTED, UNCOUNTED))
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
def log_rising_factorial(start: float, count: float) -> float:
    """Return the log of start · (start + 1) ⋯ (start + count − 1), which is Γ(start + count) / Γ(start)."""
    return lgamma(start + count) - lgamma(start) if count else 0.0


@subroutine
def log_gamma_draw(shape: float, rng: np.random.Generator) -> float:
    """Return the log of a draw from Gamma(shape, 1). With a small shape, the draw itself would underflow to 0.

    It uses the fact that a draw from Gamma(shape + 1, 1), times U^(1 / shape) for a uniform U, has this distribution.
    """
    return log(rng.standard_gamma(shape + 1)) + log(1 - rng.random()) / max(shape, MIN_WEIGHT)


@subroutine
def divide_weight(
    weight: float, first_shape: float, second_shape: float, rng: np.random.Generator
) -> tuple[float, float]:
    """Return the two parts of a weight, of which the first has a share drawn from Beta(first_shape, second_shape)."""
    # The odds of a beta variable are the ratio of two gamma variables.
    log_odds = log_gamma_draw(first_shape, rng) - log_gamma_draw(second_shape, rng)
    log_odds = min(max(log_odds, -MAX_LOG_ODDS), MAX_LOG_ODDS)
    return max(weight / (1 + exp(-log_odds)), MIN_WEIGHT), max(weight / (1 + exp(log_odds)), MIN_WEIGHT)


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
    power = record.likelihood_power
    # Logs are slow, and are needed only if the call may end here, for want of slots or because it was asked to.
    is_explained = record.is_last_decision() or top + 3 > len(topics.sizes)
    options, total = 0, 0.0
    for k in range(top + 1):  # the last is empty, and stands for a new topic
        if topics.sizes[k] or k == top:
            category_weight = state.weights[category, k] if k < top else state.unused_weights[category]
            prior = (state.object_topic_counts[item, k] + alpha * category_weight) * normaliser
            fit = topics.word_probability(token, k)
            if power != 1:
                fit = quick_exp(power * quick_log(fit))
            total += prior * fit
            record.ids[options], record.weights[options] = k, total
            if is_explained:
                record.offer(options, k, quick_log(prior), quick_log(fit))
            options += 1
    record.ids[options - 1] = free_slot(topics.sizes) if topics.sizes[old] else old
    new = record.ids[record.choose_by_cumulative_weights(options, rng)]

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
        state.weights[node, k], state.unused_weights[node] = divide_weight(
            state.unused_weights[node], topic_shape, unused_shape, rng
        )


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
            weights[k] = exp(weights[k] - highest) if state.topics.sizes[k] else 0.0
            total += weights[k]
        unused = exp(log_unused - highest)
        total += unused
        state.unused_weights[node] = max(unused / total, MIN_WEIGHT)
        for k in range(state.top[0]):
            weights[k] = max(weights[k] / total, MIN_WEIGHT) if state.topics.sizes[k] else 0.0


@subroutine
def split_or_merge_topics(state: CategoryHierarchyState, record: DecisionRecord, rng: np.random.Generator) -> None:
    """Draw two tokens. Propose to split their topic if they share one, and otherwise to merge their topics.

    A split divides the topic's tokens, and every node's weight on it, between two sides. A merge adds them up. The
    counts of tables play no part, since each sweep draws them afresh before it uses them.
    """
    topics, allocation, assignment = state.topics, state.allocation, state.assignment
    count = list_tokens_of_two_topics(state, rng)
    first, second = assignment[allocation.members[0]], assignment[allocation.members[1]]
    is_split = first == second
    log_allocation = allocation.allocate_members(assignment, count, topics.hyperparameters.eta, rng)
    for node in range(len(state.weights)):
        state.side_weights[node, 0] = state.weights[node, first]
        state.side_weights[node, 1] = 0.0 if is_split else state.weights[node, second]
    estimate_side_tables(state)

    # This and the log fit are of the split against the merge, whichever is proposed. The weights' proposal density is
    # counted with their prior, since most of the two cancel.
    log_prior = divide_weights(state, is_split, rng)
    alpha = state.object_prior.hyperparameters.alpha
    for item, category in enumerate(state.categories):
        first_start, second_start = alpha * state.side_weights[category, 0], alpha * state.side_weights[category, 1]
        log_prior += log_two_sides(first_start, second_start, first_start + second_start, allocation.by_document[item])
    eta = topics.hyperparameters.eta
    mass = len(allocation.by_word) * eta
    log_fit = -log_two_sides(mass, mass, mass, allocation.sizes)
    for word in range(len(allocation.by_word)):
        log_fit += log_two_sides(eta, eta, eta, allocation.by_word[word])

    sign = 1.0 if is_split else -1.0
    other = free_slot(topics.sizes) if is_split else second
    record_proposal(record, SPLIT_MERGE, allocation.members, is_split, first, other)
    if not record.accept(sign * log_prior, sign * record.likelihood_power * log_fit, -sign * log_allocation, rng):
        return
    old, new = (first, other) if is_split else (other, first)
    for member in range(count):
        if allocation.shares[member]:
            token = allocation.members[member]
            assignment[token] = new
            for k, change in ((old, -1), (new, 1)):
                topics.add_or_remove(token, k, change)
                state.object_topic_counts[state.token_objects[token], k] += change
    for node in range(len(state.weights)):
        first_weight, second_weight = state.side_weights[node, 0], state.side_weights[node, 1]
        state.weights[node, first] = first_weight if is_split else first_weight + second_weight
        state.weights[node, other] = second_weight if is_split else 0.0
        state.customers[node, other] = state.tables[node, other] = 0  # a checkpoint may leave out an empty topic's
    state.top[0] = max(state.top[0], other + 1)


@subroutine
def list_tokens_of_two_topics(state: CategoryHierarchyState, rng: np.random.Generator) -> int:
    """Draw two anchors, list them and then the other tokens of their topics as members, and return how many there are.

    Half of the time the anchors are from one object, since topics that occur together are the likeliest to be one.
    """
    assignment, members = state.assignment, state.allocation.members
    first = random_index(len(assignment), rng)
    item = state.token_objects[first]
    start, end = state.first_token[item], state.first_token[item + 1]
    if rng.random() < 0.5 or end - start == 1:
        start, end = 0, len(assignment)
    second = start + random_index(end - start - 1, rng)
    second += second >= first
    members[0], members[1] = first, second
    count = 2
    for token, k in enumerate(assignment):
        if (k == assignment[first] or k == assignment[second]) and token != first and token != second:
            members[count] = token
            count += 1
    return count


@subroutine
def log_two_sides(first_start: float, second_start: float, merged_start: float, counts: np.ndarray) -> float:
    """Return the log of the two sides' rising factorials, for these two `counts`, over that of their total."""
    apart = log_rising_factorial(first_start, counts[0]) + log_rising_factorial(second_start, counts[1])
    return apart - log_rising_factorial(merged_start, counts[0] + counts[1])


@subroutine
def estimate_side_tables(state: CategoryHierarchyState) -> None:
    """Fill `side_tables` from the objects up. The estimates only guide a proposal, and so need not be right."""
    clear(state.side_tables)
    for item, category in enumerate(state.categories):
        add_side_tables(state, category, state.object_prior.hyperparameters.alpha, state.allocation.by_document[item])
    for node in range(len(state.weights) - 1):
        add_side_tables(state, state.node_above(node), state.concentration_of(node), state.side_tables[node])


@subroutine
def add_side_tables(state: CategoryHierarchyState, above: int, concentration: float, customers: np.ndarray) -> None:
    """Count, at the node above, about as many tables as one restaurant's customers on each side would sit at.

    It uses only the sum of the sides' weights, which a split and the merge that would undo it have in common.
    """
    total = customers[0] + customers[1]
    if total:
        alpha = concentration * (state.side_weights[above, 0] + state.side_weights[above, 1])
        tables = 1 + alpha * log1p((total - 1) / (alpha + 0.5))
        for side in range(2):
            if customers[side]:
                state.side_tables[above, side] += max(1.0, tables * customers[side] / total)


@subroutine
def divide_weights(state: CategoryHierarchyState, is_split: bool, rng: np.random.Generator) -> float:
    """Divide each node's weight between the sides. Return the log of that division's prior over its proposal density.

    Under the prior, side 0's share f at a node is Beta(a, b), where a and b are the node's concentration times the
    sides' weights in the node above. The proposal adds the node's `side_tables` to those. At the root, the prior
    density of having two topics in place of one is γ / (f (1 − f)). For a merge, `side_weights` are already divided.
    """
    root = len(state.weights) - 1
    log_ratio = 0.0
    for node in range(root, -1, -1):
        weights, tables = state.side_weights[node], state.side_tables[node]
        if node == root:
            first_shape = second_shape = 0.0
            log_ratio += log(state.root_prior.hyperparameters.alpha)
            log_ratio += lgamma(tables[0]) + lgamma(tables[1]) - lgamma(tables[0] + tables[1])
        else:
            above, concentration = state.side_weights[state.node_above(node)], state.concentration_of(node)
            first_shape, second_shape = concentration * above[0], concentration * above[1]
            log_ratio += log_two_sides(first_shape, second_shape, first_shape + second_shape, tables)
        total = weights[0] + weights[1]
        if is_split:
            weights[0], weights[1] = divide_weight(total, first_shape + tables[0], second_shape + tables[1], rng)
        for side in range(2):
            log_ratio -= tables[side] * log(weights[side] / total)
    return log_ratio
