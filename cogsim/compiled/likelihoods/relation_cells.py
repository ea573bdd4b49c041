"""The conjugate likelihoods of counts, which are all ratios of rising factorials Γ(b + n) / Γ(b).

`Pooled` scores a block of cells at once, and `Topics` is one categorical column with very many levels.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.clusters import UNSEATED
from cogsim.compiled.runtime.fast_logs import quick_log, times
from cogsim.compiled.runtime.jit import hot, with_methods
from cogsim.compiled.runtime.linear_algebra import clear

MOST_REMEMBERED = 2**17


@with_methods
class Rising(NamedTuple):
    origin: np.ndarray  # one value: b
    remembered: np.ndarray  # by n; NaN until it has been needed under this b

    def rise_from(self, origin: float) -> None:
        if origin != self.origin[0]:
            self.origin[0] = origin
            for n in range(len(self.remembered)):
                self.remembered[n] = math.nan

    @hot
    def log_risen(self, n: int) -> float:
        if n < len(self.remembered) and not math.isnan(self.remembered[n]):
            return float(self.remembered[n])
        value = math.lgamma(self.origin[0] + n) - math.lgamma(self.origin[0])
        if n < len(self.remembered):
            self.remembered[n] = value
        return value


@with_methods
class Pooled(NamedTuple):
    """Cells that share a Beta(β, β) chance of being 1, or a Poisson rate under Gamma(shape, shape / mean)."""

    each: Rising
    both: Rising
    events: Rising

    def use_prior(self, beta: float, shape: float) -> None:
        self.each.rise_from(beta)
        self.both.rise_from(2 * beta)
        self.events.rise_from(shape)

    @hot
    def log_pool(self, cells: int, total: int, mean: float) -> float:
        """Binary cells have no `mean`. That of counts leaves out their factorials, which no partition changes."""
        if not mean:
            return self.each.log_risen(total) + self.each.log_risen(cells - total) - self.both.log_risen(cells)
        shape = self.events.origin[0]
        rate = shape / mean
        return self.events.log_risen(total) - shape * math.log1p(cells / rate) - total * math.log(rate + cells)


def pooled(largest: int) -> Pooled:
    size = min(largest + 1, MOST_REMEMBERED)
    return Pooled(*(Rising(np.zeros(1), np.zeros(size)) for _ in range(3)))


@with_methods
class Topics(NamedTuple):
    """P(word | topic) = (count + η) / (size + vocabulary · η). It stands in for `Clusters`, with tokens as items."""

    prior: np.ndarray  # η comes first
    words: np.ndarray  # of each token
    sizes: np.ndarray
    scales: np.ndarray  # of η, for each topic
    tallies: np.ndarray  # vocabulary × topics

    def renew(self, first: int, count: int) -> None:
        pass  # an empty topic is exactly the prior

    @hot
    def seat(self, item: int, k: int, sign: int) -> None:
        self.sizes[k] += sign
        self.tallies[self.words[item], k] += sign

    @hot
    def refresh(self, k: int) -> None:
        pass

    @hot
    def word_chance(self, item: int, k: int) -> float:
        eta = self.prior[0] * self.scales[k]
        return float((self.tallies[self.words[item], k] + eta) / (self.sizes[k] + len(self.tallies) * eta))

    @hot
    def log_predictive(self, item: int, k: int, filled: bool) -> float:
        return quick_log(self.word_chance(item, k))

    @hot
    def log_bag(self, words: np.ndarray, repeats: np.ndarray, k: int) -> float:
        """Of several tokens in turn. `repeats` counts each one's word among those before it."""
        eta, logs, product = self.prior[0] * self.scales[k], 0.0, 1.0
        for place in range(len(words)):
            logs, product = times(logs, product, self.tallies[words[place], k] + repeats[place] + eta)
        total = self.sizes[k] + len(self.tallies) * eta
        return logs + quick_log(product) + math.lgamma(total) - math.lgamma(total + len(words))

    def log_likelihood(self) -> float:
        total = 0.0
        for k in range(len(self.sizes)):
            if self.sizes[k]:
                eta, used = self.prior[0] * self.scales[k], 0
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
            if assignment[item] != UNSEATED:
                self.seat(item, assignment[item], 1)
                top = max(top, assignment[item] + 1)
        return top


def empty_topics(words: np.ndarray, vocabulary: int, prior: np.ndarray, capacity: int) -> Topics:
    tallies = np.zeros((vocabulary, capacity), dtype=np.int32)
    return Topics(prior, words, np.zeros(capacity, dtype=np.int64), np.ones(capacity), tallies)
