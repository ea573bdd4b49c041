"""The nested CRP as a model of documents (Blei, Griffiths & Jordan 2010): a path for each, and a level for each word.

Every node is a CRP over the documents that pass through it, whose tables are its children.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.clusters import UNASSIGNED
from cogsim.compiled.likelihoods.topics import Topics
from cogsim.compiled.moves import split_merge
from cogsim.compiled.moves.slice_sampling import LIKELIHOOD, SliceSampler, resample_hyperparameter
from cogsim.compiled.moves.split_merge import NO_CLUSTER, free_slot
from cogsim.compiled.priors.crp import CRP, UNCOUNTED
from cogsim.compiled.runtime.decision_record import (
    DECISIONS,
    EXTRA,
    Cursor,
    DecisionRecord,
    random_index,
)
from cogsim.compiled.runtime.fast_logs import quick_log
from cogsim.compiled.runtime.jit import entry_point, hot, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import clear, copy
from cogsim.compiled.runtime.sweep_loop import COUNT_TRACE, FIRST_HYPERPARAMETER_TRACE, LOG_JOINT_TRACE, sweep_on

PATH, LEVEL, GRAFT, SPLIT_MERGE, LEARN = range(5)
LEVEL_PRIOR, TREE_PRIOR = LIKELIHOOD + 1, LIKELIHOOD + 2  # the other terms of the log joint
ROOT = 0
STOP, GO_ON = range(2)


class Documents(NamedTuple):
    first_token: np.ndarray  # of each, and one more
    owners: np.ndarray  # of each token


@with_methods
class Tree(NamedTuple):
    paths: np.ndarray  # documents × depth; a node's slot is its id. A document enters at its first turn
    levels: np.ndarray  # of each token
    documents: Documents
    topics: Topics  # the last slot stays empty
    sticks: (
        np.ndarray
    )  # depth × 2: at each level a word stops with a chance that is Beta(`level_prior.weight` times these)
    etas: np.ndarray  # each level's, as a multiple of η
    level_prior: np.record  # weight: how closely each document follows `sticks`
    prior: CRP  # of the children of each node
    slice_sampler: SliceSampler
    cursor: Cursor
    built: np.ndarray  # one value. The caches are whole numbers, so they are never rebuilt
    passing: np.ndarray  # the documents through each node
    parents: np.ndarray
    depths: np.ndarray
    at_level: np.ndarray  # documents × depth: tokens
    scores: np.ndarray  # scratch from here on: nodes × (prior, fit)
    met: np.ndarray  # by node
    party: np.ndarray  # the documents that move together
    leaves: np.ndarray  # theirs
    members: np.ndarray
    sides: np.ndarray
    bags: np.ndarray  # 2 × tokens: their words by level, and how often each has come before
    bounds: np.ndarray  # where each level's bag begins, then where it is being filled
    repeats: np.ndarray  # depth × vocabulary
    afresh: np.ndarray  # by level: the fit of new nodes from there down

    def fill_caches(self) -> None:
        if not self.built[0]:
            for token, level in enumerate(self.levels):
                self.at_level[self.documents.owners[token], level] += 1
            for document in range(len(self.paths)):
                self.travel(document, len(self.etas), 1)
            self.topics.scales[ROOT], self.built[0] = self.etas[0], 1

    @hot
    def has_room(self) -> bool:
        """Births take the lowest free slots, so there are enough while the last few are free."""
        taken = 0
        for back in range(1, len(self.etas) + 1):
            taken += self.passing[-back]
        return not taken

    @hot
    def decide(self, move: int, index: int, record: DecisionRecord, rng: np.random.Generator) -> int:
        if move == LEVEL:
            choose_levels(self, index, record, rng)
        elif move == PATH:
            self.party[0], old = index, self.paths[index, -1]
            choose_path(self, 1, len(self.etas), record, rng)
            record.step.move = PATH
            record.step.item = index
            record.step.previous = old
            record.step.cluster = self.paths[index, -1]
        elif move == GRAFT:
            return graft(self, index, record, rng)
        elif move == SPLIT_MERGE:
            split_or_merge(self, record, rng)
        else:
            resample_hyperparameter(self, index, move, record, rng)
        return 1

    def travel(self, document: int, reach: int, sign: int) -> None:
        """Put a document on the first `reach` nodes of its path (+1), or take it off them (-1)."""
        path = self.paths[document]
        if path[0] == UNASSIGNED:
            return
        for level, node in enumerate(path):
            self.passing[node] += sign * (level < reach)
            self.parents[node], self.depths[node] = path[max(level - 1, 0)], level
            self.topics.scales[node] = self.etas[level]
        for token in range(self.documents.first_token[document], self.documents.first_token[document + 1]):
            self.topics.add_or_remove(token, path[self.levels[token]], sign * (self.levels[token] < reach))

    def hang(self, member: int, leaf: int, sign: int) -> None:
        """The same, for the leaf alone of one of the party."""
        document, last = self.party[member], len(self.etas) - 1
        self.paths[document, last], self.parents[leaf], self.depths[leaf] = leaf, self.paths[document, last - 1], last
        self.passing[leaf] += sign
        for token in range(self.documents.first_token[document], self.documents.first_token[document + 1]):
            self.topics.add_or_remove(token, leaf, sign * (self.levels[token] == last))

    def take_member(self, member: int, k: int) -> None:
        if k != NO_CLUSTER:
            self.hang(member, k, -1)
        self.fill_bags(self.party[member : member + 1])

    def log_predictive_of_member(self, k: int) -> float:
        return self.log_at(len(self.etas) - 1, k)

    def assign_member(self, member: int, k: int) -> None:
        self.hang(member, k, 1)

    def fill_bags(self, party: np.ndarray) -> None:
        starts, ends, depth = self.bounds[0], self.bounds[1], len(self.etas)
        for level in range(depth):
            ends[level] = starts[level + 1] = starts[level]
            for document in party:
                starts[level + 1] += self.at_level[document, level]
        for document in party:
            for token in range(self.documents.first_token[document], self.documents.first_token[document + 1]):
                level, word = self.levels[token], self.topics.words[token]
                place = np.uint64(ends[level])
                self.bags[0, place], self.bags[1, place] = word, self.repeats[level, word]
                self.repeats[level, word] += 1
                ends[level] += 1
        for level in range(depth):
            for word in self.bags[0][starts[level] : ends[level]]:
                self.repeats[level, word] = 0

    @hot
    def log_at(self, level: int, node: int) -> float:
        start, end = self.bounds[0, level], self.bounds[1, level]
        return self.topics.log_bag(self.bags[0][start:end], self.bags[1][start:end], node) if end > start else 0.0

    def log_joint_term(self, term: int) -> float:
        prior, weight, total = self.prior, self.level_prior.weight, 0.0
        if term == LIKELIHOOD:
            return self.topics.log_likelihood()
        if term == TREE_PRIOR:
            for node, passing in enumerate(self.passing):
                if passing and node != ROOT:
                    total += math.log(prior.weight_of_new_cluster(UNCOUNTED)) + prior.log_size_factor(passing)
                if passing and self.depths[node] < len(self.etas) - 1:
                    total += prior.log_count_factor(0, passing)
            return total
        for level in range(len(self.etas) - 1):
            stop, go_on = weight * self.sticks[level, STOP], weight * self.sticks[level, GO_ON]
            total -= len(self.paths) * log_beta(stop, go_on)
            for tokens in self.at_level:
                deeper = 0
                for count in tokens[level + 1 :]:
                    deeper += count
                total += log_beta(stop + tokens[level], go_on + deeper)
        return total

    def close_sweep(self, trace: np.ndarray, draws: tuple[np.ndarray, np.ndarray], sweep: int) -> None:
        """The trace is the number of leaves, the log joint, then the hyperparameters."""
        copy(draws[0][sweep], self.paths)
        copy(draws[1][sweep], self.levels)
        for node, passing in enumerate(self.passing):
            trace[COUNT_TRACE] += passing > 0 and self.depths[node] == len(self.etas) - 1
        for term in range(LIKELIHOOD, TREE_PRIOR + 1):
            trace[LOG_JOINT_TRACE] += self.log_joint_term(term)
        self.slice_sampler.write_values(trace[FIRST_HYPERPARAMETER_TRACE:])


@entry_point
def advance(
    state: Tree, record: DecisionRecord, draws: tuple[np.ndarray, np.ndarray], rng: np.random.Generator
) -> None:
    sweep_on(state, record, draws, rng)


@subroutine
def log_beta(first: float, second: float) -> float:
    return math.lgamma(first) + math.lgamma(second) - math.lgamma(first + second)


@subroutine
def choose_levels(state: Tree, first: int, record: DecisionRecord, rng: np.random.Generator) -> None:
    """P(level l | the rest) ∝ P(l | the document's other levels) · p(word | the topic at l on its path).

    The rest of the document's tokens go with the first, as far as the call reaches.
    """
    document, weight, topics = state.documents.owners[first], state.level_prior.weight, state.topics
    path, at_level = state.paths[document], state.at_level[document]
    start, end = state.documents.first_token[document], state.documents.first_token[document + 1]
    last = first + min(end - first, record.decisions - record.made[DECISIONS]) - 1
    for token in range(first, last + 1):
        old, deeper, reaching, total = state.levels[token], end - start - 1, 1.0, 0.0
        topics.add_or_remove(token, path[old], -1)
        at_level[old] -= 1
        for level in range(len(path)):
            deeper -= at_level[level]
            stop = weight * state.sticks[level, STOP] + at_level[level]
            go_on = weight * state.sticks[level, GO_ON] + deeper
            reaching /= stop + go_on
            prior, fit = reaching * stop, topics.word_chance(token, path[level])
            record.weights[level] = total = total + prior * fit
            reaching *= go_on
            if token == last:  # a call may end here, and the logs are only for show
                record.offer(level, path[level], quick_log(prior), quick_log(fit))
        new = state.levels[token] = record.pick(len(path), rng)
        topics.add_or_remove(token, path[new], 1)
        at_level[new] += 1
    record.step.move = LEVEL
    record.step.item = last
    record.step.previous = old
    record.count_in(last - first, state.cursor)


@subroutine
def graft(state: Tree, index: int, record: DecisionRecord, rng: np.random.Generator) -> int:
    """A whole branch chooses its parent. One document at a time, two nodes with the same words would never fuse.

    Level by level, each branch has its turn with its first document. Returns how far it is to the next.
    """
    level, first, count = 2 + index // len(state.paths), index % len(state.paths), 0
    branch, following = state.paths[first, level], len(state.paths)
    old = state.parents[branch]
    clear(state.met)
    for document in range(len(state.paths)):
        node = state.paths[document, level]
        if node == branch:
            state.party[count] = document
            count += 1
        if document > first and not state.met[node]:
            following = min(following, document)
        state.met[node] = 1
    choose_path(state, count, level, record, rng)
    record.step.move = GRAFT
    record.step.item = branch
    record.step.previous = old
    record.step.cluster = state.parents[branch]
    record.step.level = level
    return following - first


@subroutine
def choose_path(state: Tree, count: int, reach: int, record: DecisionRecord, rng: np.random.Generator) -> None:
    """The first `reach` nodes of the party's path. Each node in use is an option: to end there, or to branch there."""
    party, passing, scores, prior = state.party[:count], state.passing, state.scores, state.prior
    path, empty, options = state.paths[party[0]], len(passing) - 1, 0
    last = min(reach, len(path) - 1)  # the deepest level at which the party chooses a table
    for document in party:
        state.travel(document, reach, -1)
    state.fill_bags(party)
    state.afresh[reach] = 0.0
    for level in range(reach - 1, 0, -1):
        state.topics.scales[empty] = state.etas[level]
        state.afresh[level] = state.afresh[level + 1] + state.log_at(level, empty)
    for level in range(reach):
        for node in range(empty if level else 1):
            if not level or (passing[node] and state.depths[node] == level):
                parent, log_prior, log_fit = state.parents[node], 0.0, state.log_at(level, node)
                if level:
                    log_prior = scores[parent, 0] + prior.log_predictive_block(passing[node], passing[parent], count)
                    log_fit += scores[parent, 1]
                scores[node, 0], scores[node, 1] = log_prior, log_fit
                for deeper in range(level, last):
                    log_prior += prior.log_predictive_block(0, passing[node] * (deeper == level), count)
                record.offer(options, node, log_prior, log_fit + state.afresh[level + 1])
                record.table[options, EXTRA] = parent
                options += 1
    branch_off(state, path[:reach], record.ids[record.choose(options, rng)])
    for document in party:
        copy(state.paths[document][:reach], path[:reach])
        state.travel(document, reach, 1)


@subroutine
def branch_off(state: Tree, path: np.ndarray, node: int) -> None:
    """Lead the path to this node, and on through new ones. Those that it had to itself keep their ids."""
    passing, fork = state.passing, state.depths[node]
    for level in range(fork, -1, -1):
        path[level], node = node, state.parents[node]
    for level in range(fork + 1, len(path)):
        if path[level] == UNASSIGNED or passing[path[level]]:
            path[level] = UNASSIGNED
        else:
            passing[path[level]] = 1  # until all are found
    for level in range(fork + 1, len(path)):
        if path[level] == UNASSIGNED:
            path[level] = 1 + free_slot(passing[1:])
            passing[path[level]] = 1
    for level in range(fork + 1, len(path)):
        passing[path[level]] = 0


@subroutine
def split_or_merge(state: Tree, record: DecisionRecord, rng: np.random.Generator) -> None:
    """Among the leaves of one parent."""
    party, leaves, members, passing, last = state.party, state.leaves, state.members, state.passing, len(state.etas) - 1
    parent, count = state.paths[random_index(len(state.paths), rng), last - 1], 0
    for document in range(len(state.paths)):
        if state.paths[document, last - 1] == parent:
            party[count], leaves[count] = document, state.paths[document, last]
            count += 1
    if count < 2:
        record.step.move = SPLIT_MERGE
        record.step.item = party[0]
        record.step.second_item = party[0]
        record.step.options = 0
        return
    state.topics.scales[free_slot(passing)] = state.etas[last]
    split_merge.split_or_merge(state, leaves[:count], passing, state.prior, SPLIT_MERGE, record, rng)
    record.step.item, record.step.second_item = party[members[0]], party[members[1]]
