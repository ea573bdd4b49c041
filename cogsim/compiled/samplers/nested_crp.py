"""Collapsed Gibbs sampling of a tree of topics under the nested CRP (Blei, Griffiths & Jordan 2010).

Each document has a path from the root to a leaf. At a node that m other documents pass through, it follows them to a
child that has m_c of them with probability m_c / (m + γ), or begins a new branch with probability γ / (m + γ). Each
node has a topic. Each token has a level, and its word comes from the topic at that level of its document's path.

A sweep draws each document's path (`choose_path`), each token's level (`choose_levels`) and the parent of each subtree
(`move_subtree`). It then proposes to split or merge leaves (`split_or_merge`), and resamples any hyperparameters that
are learnt. models/structures/nested_crp_sampler.py builds the state and explains each decision.
"""

from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.clusters import UNASSIGNED
from cogsim.compiled.likelihoods.topics import Topics
from cogsim.compiled.moves import split_merge
from cogsim.compiled.moves.slice_sampling import SliceSampler, resample_hyperparameter
from cogsim.compiled.moves.split_merge import NO_CLUSTER, free_slot
from cogsim.compiled.priors.crp import CRP, UNCOUNTED
from cogsim.compiled.runtime.decision_record import DECISIONS, EXTRA, Cursor, DecisionRecord, random_index
from cogsim.compiled.runtime.elementary import lgamma, log
from cogsim.compiled.runtime.fast_logs import quick_exp, quick_log
from cogsim.compiled.runtime.jit import entry_point, hot, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import clear, copy
from cogsim.compiled.runtime.sweep_loop import (
    COUNT_TRACE,
    FIRST_HYPERPARAMETER_TRACE,
    LIKELIHOOD,
    LOG_JOINT_TRACE,
    run_sweeps,
)

PATH, LEVEL, MOVE_SUBTREE, SPLIT_MERGE, LEARN = range(5)  # the moves of a sweep
LEVEL_PRIOR, TREE_PRIOR = LIKELIHOOD + 1, LIKELIHOOD + 2  # the other terms of the log joint
ROOT = 0  # the root's slot. Its level is 0 too
FIRST_MOVABLE_LEVEL = 2  # a node above this level has no choice of parent
STOP, GO_ON = range(2)  # the columns of NestedCRPState.sticks
LOG_PRIOR, LOG_FIT = range(2)  # the columns of NestedCRPState.path_scores
WORDS, EARLIER_USES = range(2)  # the rows of NestedCRPState.bags
STARTS, ENDS = range(2)  # the rows of NestedCRPState.bag_bounds


class Documents(NamedTuple):
    """Which tokens belong to which document. The tokens are numbered document after document."""

    first_token: np.ndarray  # of each document, and then the total
    token_documents: np.ndarray  # each token's document


@with_methods
class NestedCRPState(NamedTuple):
    """Each document's path through the tree and each token's level, with their priors and the nodes' topics.

    It is a `ChainState` (runtime/sweep_loop.py) and a `MovesOneItemAtATime` (moves/split_merge.py). Those protocols
    say what its methods do. In a split or merge, the items are `moving_documents` and the clusters are leaves.
    """

    # Documents × depth: the nodes on each path. A node's id is its slot. A document's path is UNASSIGNED, and its words
    # are in no topic, until the first decision about it.
    paths: np.ndarray
    levels: np.ndarray  # each token's level
    documents: Documents
    topics: Topics  # one for each node. The last slot stays empty, and stands for a new node
    # Depth × 2: the stick-breaking prior of the levels. In each document, a token that reaches a level stops there with
    # a probability that is Beta(weight · sticks[level, STOP], weight · sticks[level, GO_ON]).
    sticks: np.ndarray
    level_eta_scales: np.ndarray  # what the topics of each level multiply η by
    level_prior: np.record  # has that `weight`, which says how closely each document follows `sticks`
    prior: CRP  # divides the documents that pass through a node among its children
    slice_sampler: SliceSampler
    cursor: Cursor
    is_counted: np.ndarray  # one value: whether the next four fields, and the topics, have been filled in
    node_sizes: np.ndarray  # the number of documents that pass through each node
    parents: np.ndarray  # of each node
    node_levels: np.ndarray
    level_counts: np.ndarray  # documents × depth: the number of tokens
    path_scores: np.ndarray  # scratch from here on: the log prior and log likelihood of the path down to each node
    node_seen: np.ndarray  # a mark for each node
    moving_documents: np.ndarray  # the documents that the present move is about
    moving_leaves: np.ndarray  # their leaves, before a split-merge proposal
    members: np.ndarray  # this and the next are for a split-merge proposal
    sides: np.ndarray
    bags: np.ndarray  # 2 × tokens: the moving words, by level, and how often each has come earlier in its level
    bag_bounds: np.ndarray  # 2 × (depth + 1): where each level's words start and end in `bags`
    bag_word_counts: np.ndarray  # depth × vocabulary, for use while the bags are filled. It is left all 0
    log_fit_of_new_nodes: np.ndarray  # by level: the log likelihood of the bags from there down, if their nodes are new

    def fill_caches(self) -> None:
        """On the first call, count the tokens at each level, and each node's documents and words.

        The counts are whole numbers, which gather no rounding error, so they never have to be counted again.
        """
        if not self.is_counted[0]:
            for token, level in enumerate(self.levels):
                self.level_counts[self.documents.token_documents[token], level] += 1
            depth = self.paths.shape[1]
            for document in range(len(self.paths)):
                self.add_or_remove_on_path(document, depth, 1)
            self.topics.eta_scales[ROOT] = self.level_eta_scales[0]
            self.is_counted[0] = 1

    @hot
    def has_room(self) -> bool:
        """Return whether the arrays have room for a whole path of new nodes, so that any new branch will fit."""
        documents_in_last_slots = 0
        for from_end in range(1, self.paths.shape[1] + 1):
            documents_in_last_slots += self.node_sizes[-from_end]
        return not documents_in_last_slots

    @hot
    def decide(self, move: int, index: int, record: DecisionRecord, rng: np.random.Generator) -> int:
        if move == LEVEL:
            choose_levels(self, index, record, rng)
        elif move == PATH:
            old_leaf = self.paths[index, -1]
            self.moving_documents[0] = index
            choose_path(self, 1, self.paths.shape[1], record, rng)
            record.step.move = PATH
            record.step.item = index
            record.step.previous = old_leaf
            record.step.cluster = self.paths[index, -1]
        elif move == MOVE_SUBTREE:
            return move_subtree(self, index, record, rng)
        elif move == SPLIT_MERGE:
            split_or_merge(self, record, rng)
        else:
            resample_hyperparameter(self, index, move, record, rng)
        return 1

    def add_or_remove_on_path(self, document: int, length: int, sign: int) -> None:
        """Add a document and its words to the first `length` nodes of its path (+1), or take them away (-1).

        It also notes the parent, the level and the η of every node on the path. A document with no path is skipped.
        """
        path = self.paths[document]
        if path[0] == UNASSIGNED:
            return
        for level, node in enumerate(path):
            if level < length:
                self.node_sizes[node] += sign
            self.parents[node] = path[max(level - 1, 0)]
            self.node_levels[node] = level
            self.topics.eta_scales[node] = self.level_eta_scales[level]
        for token in range(self.documents.first_token[document], self.documents.first_token[document + 1]):
            # A deeper token adds 0. That is for speed, as a branch on the tokens' levels would be unpredictable.
            self.topics.add_or_remove(token, path[self.levels[token]], sign * (self.levels[token] < length))

    def add_or_remove_at_leaf(self, member: int, leaf: int, sign: int) -> None:
        """Add the document `moving_documents[member]`, and its words of the last level, to a leaf (+1).

        With a sign of -1, take them away. The rest of the document's path is not changed.
        """
        document = self.moving_documents[member]
        leaf_level = self.paths.shape[1] - 1
        self.paths[document, leaf_level] = leaf
        self.parents[leaf] = self.paths[document, leaf_level - 1]
        self.node_levels[leaf] = leaf_level
        self.node_sizes[leaf] += sign
        for token in range(self.documents.first_token[document], self.documents.first_token[document + 1]):
            # A token of another level adds 0. That is for speed, as a branch would be unpredictable.
            self.topics.add_or_remove(token, leaf, sign * (self.levels[token] == leaf_level))

    def take_member(self, member: int, k: int) -> None:
        if k != NO_CLUSTER:
            self.add_or_remove_at_leaf(member, k, -1)
        self.fill_bags(self.moving_documents[member : member + 1])

    def log_predictive_of_member(self, k: int) -> float:
        leaf_level = self.paths.shape[1] - 1
        return self.log_predictive_at_level(leaf_level, k)

    def assign_member(self, member: int, k: int) -> None:
        self.add_or_remove_at_leaf(member, k, 1)

    def fill_bags(self, documents: np.ndarray) -> None:
        """Sort the words of these documents into one bag for each level, for `log_predictive_at_level` to score."""
        starts, ends = self.bag_bounds[STARTS], self.bag_bounds[ENDS]
        depth = self.paths.shape[1]
        for level in range(depth):
            ends[level] = starts[level]  # each bag begins empty
            starts[level + 1] = starts[level]
            for document in documents:
                starts[level + 1] += self.level_counts[document, level]
        for document in documents:
            for token in range(self.documents.first_token[document], self.documents.first_token[document + 1]):
                level, word = self.levels[token], self.topics.words[token]
                index = np.uint64(ends[level])  # an unsigned index spares numba its test for a negative one
                self.bags[WORDS, index], self.bags[EARLIER_USES, index] = word, self.bag_word_counts[level, word]
                self.bag_word_counts[level, word] += 1
                ends[level] += 1
        for level in range(depth):
            for word in self.bags[WORDS][starts[level] : ends[level]]:
                self.bag_word_counts[level, word] = 0

    @hot
    def log_predictive_at_level(self, level: int, node: int) -> float:
        """Return log P(the words at this level | the node's topic), for the documents last given to `fill_bags`."""
        start, end = self.bag_bounds[STARTS, level], self.bag_bounds[ENDS, level]
        if end <= start:
            return 0.0
        return self.topics.log_predictive_of_bag(self.bags[WORDS][start:end], self.bags[EARLIER_USES][start:end], node)

    def log_joint_term(self, term: int) -> float:
        if term == LIKELIHOOD:
            return self.topics.log_likelihood()
        if term == TREE_PRIOR:
            return log_prior_of_tree(self)
        return log_prior_of_levels(self)

    def close_sweep(self, trace: np.ndarray, draws: tuple[np.ndarray, np.ndarray], sweep: int) -> None:
        """Record a finished sweep: the documents' paths and the tokens' levels go into `draws`.

        The trace gets the number of leaves, the log joint, and then the hyperparameters.
        """
        drawn_paths, drawn_levels = draws
        copy(drawn_paths[sweep], self.paths)
        copy(drawn_levels[sweep], self.levels)
        leaf_level = self.paths.shape[1] - 1
        leaves = 0
        for node, size in enumerate(self.node_sizes):
            if size > 0 and self.node_levels[node] == leaf_level:
                leaves += 1
        trace[COUNT_TRACE] = leaves
        for term in range(LIKELIHOOD, TREE_PRIOR + 1):
            trace[LOG_JOINT_TRACE] += self.log_joint_term(term)
        self.slice_sampler.write_values(trace[FIRST_HYPERPARAMETER_TRACE:])


@entry_point
def advance(
    state: NestedCRPState, record: DecisionRecord, draws: tuple[np.ndarray, np.ndarray], rng: np.random.Generator
) -> None:
    """Run the sampler for as many steps or sweeps as `record` asks for.

    After each sweep, the documents' paths through the tree and the tokens' levels are copied into `draws`.
    """
    run_sweeps(state, record, draws, rng)


@subroutine
def log_prior_of_tree(state: NestedCRPState) -> float:
    """Return the log probability of all the documents' paths under the nested CRP.

    A node with m documents gives a factor γ Γ(m) unless it is the root, and Γ(γ) / Γ(γ + m) unless it is a leaf.
    """
    prior = state.prior
    leaf_level = state.paths.shape[1] - 1
    total = 0.0
    for node, size in enumerate(state.node_sizes):
        if size and node != ROOT:
            total += log(prior.weight_of_new_cluster(UNCOUNTED, UNCOUNTED)) + prior.log_size_factor(size)
        if size and state.node_levels[node] < leaf_level:
            total += prior.log_count_factor(0, size)
    return total


@subroutine
def log_prior_of_levels(state: NestedCRPState) -> float:
    """Return the log probability of all the tokens' levels, with each document's stick-breaking weights summed out.

    Each document and each level but the last give a factor B(a + its tokens there, b + its deeper tokens) / B(a, b),
    where Beta(a, b) is the prior probability of stopping at that level.
    """
    weight = state.level_prior.weight
    total = 0.0
    for level in range(state.paths.shape[1] - 1):
        stop, go_on = weight * state.sticks[level, STOP], weight * state.sticks[level, GO_ON]
        total -= len(state.paths) * log_beta(stop, go_on)
        for counts in state.level_counts:
            deeper = 0
            for count in counts[level + 1 :]:
                deeper += count
            total += log_beta(stop + counts[level], go_on + deeper)
    return total


@subroutine
def log_beta(a: float, b: float) -> float:
    """Return the log of the beta function, B(a, b) = Γ(a) Γ(b) / Γ(a + b)."""
    return lgamma(a) + lgamma(b) - lgamma(a + b)


@subroutine
def choose_levels(state: NestedCRPState, first_token: int, record: DecisionRecord, rng: np.random.Generator) -> None:
    """The Gibbs step for a token's level in the tree.

        P(level l | the rest) ∝ P(l | the levels of the document's other tokens) · P(its word | the path's topic at l)

    For speed, the document's later tokens are sampled in the same call, for as many decisions as `record` asks for.
    """
    topics, weight = state.topics, state.level_prior.weight
    document = state.documents.token_documents[first_token]
    path, level_counts = state.paths[document], state.level_counts[document]
    start, end = state.documents.first_token[document], state.documents.first_token[document + 1]
    decisions_left = record.decisions - record.made[DECISIONS]
    last_token = first_token + min(end - first_token, decisions_left) - 1
    for token in range(first_token, last_token + 1):
        old = state.levels[token]
        topics.add_or_remove(token, path[old], -1)
        level_counts[old] -= 1
        deeper = end - start - 1  # the number of the document's other tokens that are below the level
        reaching = 1.0  # the prior probability that the token gets as far as the level
        total = 0.0
        for level in range(len(path)):
            deeper -= level_counts[level]
            stop = weight * state.sticks[level, STOP] + level_counts[level]
            go_on = weight * state.sticks[level, GO_ON] + deeper
            reaching /= stop + go_on
            prior, fit = reaching * stop, topics.word_probability(token, path[level])
            if record.likelihood_power != 1:
                fit = quick_exp(record.likelihood_power * quick_log(fit))
            total += prior * fit
            record.weights[level] = total
            reaching *= go_on
            if token == last_token:  # the logs only explain a decision, and only the last one can be shown
                record.offer(level, path[level], quick_log(prior), quick_log(fit))
        new = record.choose_by_cumulative_weights(len(path), rng)
        state.levels[token] = new
        topics.add_or_remove(token, path[new], 1)
        level_counts[new] += 1
    record.step.move = LEVEL
    record.step.item = last_token
    record.step.previous = old
    record.count_extra_decisions(last_token - first_token, state.cursor)


@subroutine
def move_subtree(state: NestedCRPState, index: int, record: DecisionRecord, rng: np.random.Generator) -> int:
    """The Gibbs step for a node's parent. The node moves with all its documents, and with the subtree below it.

    If documents only moved one at a time, two nodes that have the same words would never become one.

    `index` runs through the documents once for each level, and each node has its turn at its first document. This
    returns how far the cursor must move to reach the next node's turn.
    """
    document_count = len(state.paths)
    level = FIRST_MOVABLE_LEVEL + index // document_count
    first_document = index % document_count
    subtree = state.paths[first_document, level]
    old_parent = state.parents[subtree]
    next_turn = document_count
    count = 0
    clear(state.node_seen)
    for document in range(document_count):
        node = state.paths[document, level]
        if node == subtree:
            state.moving_documents[count] = document
            count += 1
        if document > first_document and not state.node_seen[node]:
            next_turn = min(next_turn, document)
        state.node_seen[node] = 1
    choose_path(state, count, level, record, rng)
    record.step.move = MOVE_SUBTREE
    record.step.item = subtree
    record.step.previous = old_parent
    record.step.cluster = state.parents[subtree]
    record.step.level = level
    return next_turn - first_document


@subroutine
def choose_path(
    state: NestedCRPState, count: int, length: int, record: DecisionRecord, rng: np.random.Generator
) -> None:
    """The Gibbs step for a path. It draws the first `length` nodes that the first `count` moving documents share.

        P(path | the rest) ∝ P(they all take it | the other paths) · ∏ over levels P(their words there | its topic)

    Each node in use in those levels is one option. The path goes down to that node and, if it is then still shorter
    than `length`, goes on through new nodes. Any nodes of the documents' paths below `length` stay as they are.
    """
    documents = state.moving_documents[:count]
    node_sizes, scores, prior = state.node_sizes, state.path_scores, state.prior
    path = state.paths[documents[0]]
    empty_slot = len(node_sizes) - 1
    # The prior runs down to this level. A subtree's top node is included, as a new child of the path's last node.
    last_level = min(length, len(path) - 1)
    for document in documents:
        state.add_or_remove_on_path(document, length, -1)
    state.fill_bags(documents)

    log_fit_of_new_nodes = state.log_fit_of_new_nodes
    log_fit_of_new_nodes[length] = 0.0
    for level in range(length - 1, 0, -1):
        state.topics.eta_scales[empty_slot] = state.level_eta_scales[level]
        log_fit_of_new_nodes[level] = log_fit_of_new_nodes[level + 1] + state.log_predictive_at_level(level, empty_slot)

    options = 0
    for level in range(length):  # from the root down, so that a node's scores can build on its parent's
        is_root = level == 0
        for node in range(ROOT + 1 if is_root else empty_slot):
            if is_root or (node_sizes[node] and state.node_levels[node] == level):
                parent = state.parents[node]
                log_prior = 0.0
                log_fit = state.log_predictive_at_level(level, node)
                if not is_root:
                    log_step = prior.log_predictive_block(node_sizes[node], node_sizes[parent], count)
                    log_prior = scores[parent, LOG_PRIOR] + log_step
                    log_fit += scores[parent, LOG_FIT]
                scores[node, LOG_PRIOR], scores[node, LOG_FIT] = log_prior, log_fit
                others = node_sizes[node]
                for _ in range(level, last_level):  # the documents choose a new child at each level from here down
                    log_prior += prior.log_predictive_block(0, others, count)
                    others = 0  # a new node has no other documents
                log_fit += log_fit_of_new_nodes[level + 1]
                record.offer(options, node, log_prior, record.likelihood_power * log_fit)
                record.table[options, EXTRA] = parent
                options += 1

    route_path_through(state, path[:length], record.ids[record.choose(options, rng)])
    for document in documents:
        copy(state.paths[document][:length], path[:length])
        state.add_or_remove_on_path(document, length, 1)


@subroutine
def route_path_through(state: NestedCRPState, path: np.ndarray, node: int) -> None:
    """Rewrite `path` so that it goes from the root to this node, and from there on through new nodes.

    Where the old path had a node that no other document uses, the new node at that level takes over its id.
    """
    node_sizes = state.node_sizes
    fork_level = state.node_levels[node]
    for level in range(fork_level, -1, -1):
        path[level] = node
        node = state.parents[node]
    # Each new node's slot is marked with a size of 1, so that `free_slot` passes over it, until all have been found.
    for level in range(fork_level + 1, len(path)):
        if path[level] == UNASSIGNED or node_sizes[path[level]]:
            path[level] = UNASSIGNED
        else:
            node_sizes[path[level]] = 1
    for level in range(fork_level + 1, len(path)):
        if path[level] == UNASSIGNED:
            path[level] = 1 + free_slot(node_sizes[1:])  # never the root's slot, even if the tree is empty
            node_sizes[path[level]] = 1
    for level in range(fork_level + 1, len(path)):
        node_sizes[path[level]] = 0


@subroutine
def split_or_merge(state: NestedCRPState, record: DecisionRecord, rng: np.random.Generator) -> None:
    """Propose to split a leaf or to merge two, among the leaves that share a parent with a randomly drawn document's.

    If that parent has no other document, nothing is proposed, and the decision is recorded as having no options.
    """
    documents, leaves = state.moving_documents, state.moving_leaves
    leaf_level = state.paths.shape[1] - 1
    parent = state.paths[random_index(len(state.paths), rng), leaf_level - 1]
    count = 0
    for document in range(len(state.paths)):
        if state.paths[document, leaf_level - 1] == parent:
            documents[count] = document
            leaves[count] = state.paths[document, leaf_level]
            count += 1
    if count < 2:
        record.step.move = SPLIT_MERGE
        record.step.item = documents[0]
        record.step.second_item = documents[0]
        record.step.options = 0
        return
    new_leaf = free_slot(state.node_sizes)  # the slot that a split would take
    state.topics.eta_scales[new_leaf] = state.level_eta_scales[leaf_level]
    split_merge.split_or_merge(state, leaves[:count], state.node_sizes, state.prior, SPLIT_MERGE, record, rng)
    # The two anchors were recorded by their positions among these documents.
    record.step.item, record.step.second_item = documents[state.members[0]], documents[state.members[1]]
