"""Sharing the tokens of one topic between two, as a split-merge move on topics proposes.

Allocating them one by one from nothing would settle each word's side by the luck of its first token. So, as in Jain &
Neal (2004), the proposal is one scan of Gibbs sampling from a *launch state* that already fits. In that state each
token has a share in both sides, found by sorting whole words and then by averaging in place of sampling. It
depends only on which tokens there are, and not on how they are now divided, so it is the same for a split and for the
merge that would undo it.
"""

from typing import NamedTuple

import numpy as np

from cogsim.compiled.moves.split_merge import AT_RANDOM, allocate_item
from cogsim.compiled.runtime.elementary import log
from cogsim.compiled.runtime.jit import hot, with_methods
from cogsim.compiled.runtime.linear_algebra import clear

ROUNDS_BY_WORD, ROUNDS_BY_TOKEN = 4, 1  # in finding the launch state
DOCUMENT_PSEUDOCOUNT = 1.0  # imagined tokens of each document on each side


@with_methods
class TopicAllocation(NamedTuple):
    """Scratch space for dividing some tokens between two sides, 0 and 1. Counts are fractional until the last scan."""

    words: np.ndarray  # each token's word
    documents: np.ndarray  # each token's document
    members: np.ndarray  # the tokens to be divided. The first is the anchor of side 0, and the second that of side 1
    shares: np.ndarray  # for each of those, its share in side 1
    by_word: np.ndarray  # words × sides: the number of tokens
    by_document: np.ndarray  # documents × sides
    sizes: np.ndarray  # for each side
    word_leanings: np.ndarray  # for each word, how much more typical of side 1 than of side 0 its documents are
    repeats: np.ndarray  # for each member, how many members are the same word in the same document, itself included

    @hot
    def count_member(self, member: int, sign: float) -> None:
        """Add a member's shares to the counts of both sides (+1), or take them away (-1)."""
        token, share = self.members[member], self.shares[member]
        for side in range(2):
            amount = sign * (share if side else 1 - share)
            self.by_word[self.words[token], side] += amount
            self.by_document[self.documents[token], side] += amount
            self.sizes[side] += amount

    @hot
    def weight_of_side(self, member: int, side: int, eta: float) -> float:
        """Return how well a side suits a member that has been taken out of the counts."""
        token = self.members[member]
        in_document = self.by_document[self.documents[token], side] + DOCUMENT_PSEUDOCOUNT
        of_word = max(self.by_word[self.words[token], side], 0.0) + eta  # rounding may leave a count just below 0
        return float(in_document * of_word / (self.sizes[side] + len(self.by_word) * eta))

    def count_members(self, count: int) -> None:
        clear(self.by_word)
        clear(self.by_document)
        clear(self.sizes)
        for member in range(count):
            self.count_member(member, 1.0)

    def count_repeats(self, count: int) -> None:
        """Fill `repeats`. It counts only neighbours, which is enough if each document's words are sorted."""
        start = 0
        for end in range(1, count + 1):
            token, following = self.members[start], self.members[min(end, count - 1)]
            is_repeat = (
                self.words[token] == self.words[following] and self.documents[token] == self.documents[following]
            )
            if end == count or not is_repeat:
                for member in range(start, end):
                    self.repeats[member] = end - start
                start = end

    def sort_words(self, count: int) -> None:
        """Put each word wholly on the side that its documents are more typical of. The anchors' words stay."""
        clear(self.word_leanings)
        share_of_all = self.sizes[1] / (self.sizes[0] + self.sizes[1])
        for member, token in enumerate(self.members[:count]):
            first, second = self.by_document[self.documents[token], 0], self.by_document[self.documents[token], 1]
            of_own_word = self.repeats[member] * (self.shares[member] - share_of_all)  # which would hold it in place
            self.word_leanings[self.words[token]] += second - share_of_all * (first + second) - of_own_word
        self.word_leanings[self.words[self.members[0]]] = -1.0
        self.word_leanings[self.words[self.members[1]]] = 1.0
        for member in range(2, count):
            self.shares[member] = self.word_leanings[self.words[self.members[member]]] > 0
        self.count_members(count)

    def launch(self, count: int, eta: float) -> None:
        """Find the launch state for the first `count` members. Each anchor's word begins on the anchor's side."""
        first_word, second_word = self.words[self.members[0]], self.words[self.members[1]]
        for member in range(count):
            word = self.words[self.members[member]]
            self.shares[member] = 0.5 - 0.5 * (word == first_word) + 0.5 * (word == second_word)
        self.shares[0], self.shares[1] = 0.0, 1.0
        self.count_members(count)
        self.count_repeats(count)
        for _ in range(ROUNDS_BY_WORD):
            self.sort_words(count)
        for _ in range(ROUNDS_BY_TOKEN):
            for member in range(2, count):
                self.count_member(member, -1.0)
                first, second = self.weight_of_side(member, 0, eta), self.weight_of_side(member, 1, eta)
                self.shares[member] = second / (first + second)
                self.count_member(member, 1.0)

    def allocate_members(self, assignment: np.ndarray, count: int, eta: float, rng: np.random.Generator) -> float:
        """Put each of the first `count` members wholly on one side, and return the log probability of that allocation.

        If the anchors share a topic in `assignment`, the sides are drawn. If not, they are the members' present topics.
        """
        second_topic = assignment[self.members[1]]
        is_split = assignment[self.members[0]] == second_topic
        self.launch(count, eta)
        log_allocation = 0.0
        for member in range(2, count):
            self.count_member(member, -1.0)
            log_odds = log(self.weight_of_side(member, 1, eta) / self.weight_of_side(member, 0, eta))
            wanted = AT_RANDOM if is_split else int(assignment[self.members[member]] == second_topic)
            side, log_probability = allocate_item(log_odds, wanted, rng)
            self.shares[member] = side
            self.count_member(member, 1.0)
            log_allocation += log_probability
        self.count_members(count)  # which makes every count a whole number again
        return log_allocation


def empty_allocation(words: np.ndarray, documents: np.ndarray, vocabulary: int, document_count: int) -> TopicAllocation:
    """Return the scratch space for tokens with these words and documents."""
    return TopicAllocation(
        words=words,
        documents=documents,
        members=np.zeros(len(words), dtype=np.int64),
        shares=np.zeros(len(words)),
        by_word=np.zeros((vocabulary, 2)),
        by_document=np.zeros((document_count, 2)),
        sizes=np.zeros(2),
        word_leanings=np.zeros(vocabulary),
        repeats=np.zeros(len(words)),
    )
