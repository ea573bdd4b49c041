"""Topics: distributions over words, each under a symmetric Dirichlet prior."""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.clusters import UNASSIGNED
from cogsim.compiled.runtime.fast_logs import quick_log, times
from cogsim.compiled.runtime.jit import hot, with_methods
from cogsim.compiled.runtime.linear_algebra import clear


@with_methods
class Topics(NamedTuple):
    """P(word | topic) = (count + η) / (size + vocabulary · η). It stands in for `Clusters`, with tokens as items."""

    hyperparameters: np.record  # eta
    words: np.ndarray  # of each token
    sizes: np.ndarray
    scales: np.ndarray  # of η, for each topic
    tallies: np.ndarray  # vocabulary × topics

    def reset_to_prior(self, first: int, count: int) -> None:
        pass  # an empty topic is exactly the prior

    @hot
    def add_or_remove(self, item: int, k: int, sign: int) -> None:
        self.sizes[k] += sign
        self.tallies[self.words[item], k] += sign

    @hot
    def refresh_predictive(self, k: int) -> None:
        pass

    @hot
    def word_chance(self, item: int, k: int) -> float:
        eta = self.hyperparameters.eta * self.scales[k]
        return float((self.tallies[self.words[item], k] + eta) / (self.sizes[k] + len(self.tallies) * eta))

    @hot
    def log_predictive(self, item: int, k: int, with_imputed: bool) -> float:
        return quick_log(self.word_chance(item, k))

    @hot
    def log_bag(self, words: np.ndarray, repeats: np.ndarray, k: int) -> float:
        """Of several tokens in turn. `repeats` counts each one's word among those before it."""
        eta, logs, product = self.hyperparameters.eta * self.scales[k], 0.0, 1.0
        for place in range(len(words)):
            logs, product = times(logs, product, self.tallies[words[place], k] + repeats[place] + eta)
        total = self.sizes[k] + len(self.tallies) * eta
        return logs + quick_log(product) + math.lgamma(total) - math.lgamma(total + len(words))

    def log_likelihood(self) -> float:
        total = 0.0
        for k in range(len(self.sizes)):
            if self.sizes[k]:
                eta, used = self.hyperparameters.eta * self.scales[k], 0
                for word in range(len(self.tallies)):
                    if self.tallies[word, k]:
                        total += math.lgamma(self.tallies[word, k] + eta)
                        used += 1
                mass = len(self.tallies) * eta
                total += math.lgamma(mass) - math.lgamma(mass + self.sizes[k]) - used * math.lgamma(eta)
        return total

    def rebuild(self, assignment: np.ndarray) -> int:
        clear(self.sizes)
        clear(self.tallies)
        top = 0
        for item in range(len(assignment)):
            if assignment[item] != UNASSIGNED:
                self.add_or_remove(item, assignment[item], 1)
                top = max(top, assignment[item] + 1)
        return top


def empty_topics(words: np.ndarray, vocabulary: int, hyperparameters: np.record, capacity: int) -> Topics:
    tallies = np.zeros((vocabulary, capacity), dtype=np.int32)
    return Topics(hyperparameters, words, np.zeros(capacity, dtype=np.int64), np.ones(capacity), tallies)
