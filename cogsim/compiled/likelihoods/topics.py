"""The likelihood of words under topics, for the nested CRP, the hierarchical DP and the category hierarchy.

A topic is a distribution over the words of a vocabulary. A token is one occurrence of a word in a document.
"""

from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.clusters import UNASSIGNED
from cogsim.compiled.runtime.elementary import lgamma
from cogsim.compiled.runtime.fast_logs import multiply_product, quick_log
from cogsim.compiled.runtime.jit import hot, with_methods
from cogsim.compiled.runtime.linear_algebra import clear


@with_methods
class Topics(NamedTuple):
    """Each topic has a symmetric Dirichlet(η) prior over V words, and is summed out, so that only counts are kept.

        P(word w | topic k) = (nₖw + η) / (nₖ + V η),

    where topic k has nₖ tokens, of which nₖw are the word w. Source: Blei, Griffiths & Jordan (2010).
    A sampler can use this class in place of `Clusters`, with tokens as the items and topics as the clusters.
    """

    hyperparameters: np.record  # has the field eta
    words: np.ndarray  # each token's word, as an index into the vocabulary
    sizes: np.ndarray  # each topic's number of tokens, nₖ
    eta_scales: np.ndarray  # what each topic multiplies η by; the nested CRP may give each level its own η
    word_counts: np.ndarray  # vocabulary × topics: nₖw

    def reset_to_prior(self, first: int, count: int) -> None:
        """Do nothing, since an empty topic already predicts exactly as the prior does. `Clusters` needs this call."""

    @hot
    def add_or_remove(self, item: int, k: int, sign: int) -> None:
        """Add the token `item` to topic k's counts (+1), or take it away (-1)."""
        self.sizes[k] += sign
        self.word_counts[self.words[item], k] += sign

    @hot
    def refresh_predictive(self, k: int) -> None:
        """Do nothing, since a topic predicts straight from its counts. `Clusters` needs this call."""

    @hot
    def word_probability(self, token: int, k: int) -> float:
        """Return P(the token's word | the tokens that are in topic k)."""
        eta = self.hyperparameters.eta * self.eta_scales[k]
        vocabulary = len(self.word_counts)
        return float((self.word_counts[self.words[token], k] + eta) / (self.sizes[k] + vocabulary * eta))

    @hot
    def log_predictive(self, item: int, k: int, with_imputed: bool) -> float:
        """Return log P(the word of the token `item` | topic k). No word is missing, so `with_imputed` is ignored."""
        return quick_log(self.word_probability(item, k))

    @hot
    def log_predictive_of_bag(self, words: np.ndarray, earlier_uses: np.ndarray, k: int) -> float:
        """Return log P(all these words | topic k), predicting each as if those before it had joined the topic.

        `earlier_uses[i]` is the number of times that `words[i]` occurs in `words[:i]`. No count is changed.
        """
        eta = self.hyperparameters.eta * self.eta_scales[k]
        logs, product = 0.0, 1.0  # the product of the numerators is exp(logs) · product
        for index in range(len(words)):
            logs, product = multiply_product(
                logs, product, self.word_counts[words[index], k] + earlier_uses[index] + eta
            )
        denominator = self.sizes[k] + len(self.word_counts) * eta
        return logs + quick_log(product) + lgamma(denominator) - lgamma(denominator + len(words))

    def log_likelihood(self) -> float:
        """Return log P(all the words | their topics). A topic's factor is Γ(Vη) / Γ(Vη + nₖ) · ∏ Γ(nₖw + η) / Γ(η)."""
        vocabulary = len(self.word_counts)
        total = 0.0
        for k in range(len(self.sizes)):
            if self.sizes[k]:
                eta = self.hyperparameters.eta * self.eta_scales[k]
                words_used = 0
                for word in range(vocabulary):
                    if self.word_counts[word, k]:
                        total += lgamma(self.word_counts[word, k] + eta)
                        words_used += 1
                mass = vocabulary * eta
                total += lgamma(mass) - lgamma(mass + self.sizes[k]) - words_used * lgamma(eta)
        return total

    def rebuild(self, assignment: np.ndarray) -> int:
        """Recount the topics' words from each token's topic, and return the number after the highest topic in use."""
        clear(self.sizes)
        clear(self.word_counts)
        top = 0
        for token in range(len(assignment)):
            if assignment[token] != UNASSIGNED:
                self.add_or_remove(token, assignment[token], 1)
                top = max(top, assignment[token] + 1)
        return top


def empty_topics(words: np.ndarray, vocabulary: int, hyperparameters: np.record, capacity: int) -> Topics:
    """Return `capacity` empty topics, for tokens whose `words` are indices into a vocabulary of this size."""
    return Topics(
        hyperparameters=hyperparameters,
        words=words,
        sizes=np.zeros(capacity, dtype=np.int64),
        eta_scales=np.ones(capacity),
        word_counts=np.zeros((vocabulary, capacity), dtype=np.int32),
    )
