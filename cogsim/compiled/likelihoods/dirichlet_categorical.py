"""The likelihood of categorical columns."""

from typing import NamedTuple

import numpy as np

from cogsim.compiled.runtime.elementary import lgamma
from cogsim.compiled.runtime.fast_logs import multiply_product, quick_log
from cogsim.compiled.runtime.jit import hot, inlined, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import as_matrix, clear

FACTORS_PER_CHECK = 8  # so many are multiplied before the product is checked for overflow
TABULATED_COUNTS = 25  # for larger counts, two calls of lgamma are quicker than a table of rising factorials


@with_methods
class DirichletCategorical(NamedTuple):
    """Each column's levels have their own probabilities in each cluster, under a symmetric Dirichlet(β) prior.

        P(x = level | cluster) = (the cluster's count of that level + β) / (its count of any level + levels · β)

    Source: Anderson (1991). With two levels this is the beta-Bernoulli model. It is a `ColumnLikelihood`.

    A cluster's row of `counts` has an entry for each level of each column, and then one for each column's total. A
    cell's code is the index of its level there. A missing cell's code is that of the total, so its probability is 1.
    """

    hyperparameters: np.ndarray  # one record: beta
    column_count: int
    codes: np.ndarray  # items × columns
    total_codes: np.ndarray  # for each column, where its total is in a row of counts
    prior_counts: np.ndarray  # in units of β: usually 1 for a level, and the sum of its levels' for a total
    counts: np.ndarray  # clusters × codes
    posterior_counts: np.ndarray  # the counts plus the prior counts
    log_denominators: np.ndarray  # for each cluster, summed over the columns
    log_rising_factorials: np.ndarray  # scratch

    def clear_statistics(self, k: int) -> None:
        clear(self.counts[k])

    @hot
    def copy_statistics(self, k: int, to: int) -> None:
        for code in range(len(self.prior_counts)):
            self.counts[to, code] = self.counts[k, code]
        for code in range(len(self.prior_counts)):
            self.posterior_counts[to, code] = self.posterior_counts[k, code]
        self.log_denominators[to] = self.log_denominators[k]

    @hot
    def add_or_remove(self, item: int, k: int, sign: int) -> None:
        codes, counts = self.codes[item], self.counts[k]
        for column in range(len(codes)):
            if codes[column] != self.total_codes[column]:
                counts[codes[column]] += sign
                counts[self.total_codes[column]] += sign

    def add_all(self, partition: np.ndarray, top: int) -> None:
        """Add every item to the counts of its cluster in `partition`, more quickly than one item at a time.

        The clusters are numbered below `top`, and must start empty.
        """
        for column in range(len(self.total_codes)):
            for item in range(len(partition)):
                self.counts[np.uint64(partition[item]), self.codes[item, column]] += 1
        for counts in self.counts[:top]:  # so far each column's total holds its number of missing cells
            cells = 0.0
            for count in counts:
                cells += count
            for total in self.total_codes:
                counts[total] = cells / len(self.total_codes) - counts[total]

    @hot
    def refresh_predictive(self, k: int) -> None:
        beta = self.hyperparameters[0].beta
        for code in range(len(self.prior_counts)):
            self.posterior_counts[k, code] = self.counts[k, code] + self.prior_counts[code] * beta
        self.log_denominators[k] = log_product(self.posterior_counts[k], self.total_codes)

    @hot
    def log_predictive(self, item: int, k: int, with_imputed: bool) -> float:
        return float(log_product(self.posterior_counts[k], self.codes[item]) - self.log_denominators[k])

    @hot
    def predictive(self, item: int, k: int) -> float:
        """P(the item's cells | cluster k's items). It takes no log, and so may underflow if there are many columns."""
        codes, counts = self.codes[item], self.posterior_counts[k]
        numerator, denominator = 1.0, 1.0
        for column in range(len(codes)):
            numerator *= counts[codes[column]]
            denominator *= counts[self.total_codes[column]]
        return numerator / denominator

    @hot
    def add_without_logs(self, item: int, k: int) -> None:
        """Add the item to cluster k, so that `predictive` is up to date. `log_predictive` is not, until a refresh."""
        beta = self.hyperparameters[0].beta
        codes, counts, posterior_counts = self.codes[item], self.counts[k], self.posterior_counts[k]
        for column in range(len(codes)):
            level, total = codes[column], self.total_codes[column]
            if level != total:
                counts[level] += 1
                counts[total] += 1
                posterior_counts[level] = counts[level] + self.prior_counts[level] * beta
                posterior_counts[total] = counts[total] + self.prior_counts[total] * beta

    def log_marginal(self, k: int) -> float:
        """The log marginal likelihood of cluster k's categorical cells, which has this factor for each column:

        ∏ over its levels of Γ(count + β) / Γ(β),  divided by  Γ(total + levels · β) / Γ(levels · β)
        """
        beta, table = self.hyperparameters[0].beta, self.log_rising_factorials
        levels = len(self.prior_counts) - len(self.total_codes)
        log_numerator = sum_log_rising_factorials(self.counts[k][:levels], self.prior_counts[:levels], beta, table)
        log_denominator = sum_log_rising_factorials(self.counts[k][levels:], self.prior_counts[levels:], beta, table)
        return log_numerator - log_denominator


@inlined
def log_product(factors: np.ndarray, codes: np.ndarray) -> float:
    """The log of the product of `factors[codes]`, with one log in place of one for each factor."""
    batches, logs, product = len(codes) // FACTORS_PER_CHECK, 0.0, 1.0
    for batch in range(batches):
        batch_product = 1.0
        for offset in range(FACTORS_PER_CHECK):
            # numba checks a signed index for counting from the end, and need not check an unsigned one.
            batch_product *= factors[codes[np.uint64(FACTORS_PER_CHECK * batch + offset)]]
        logs, product = multiply_product(logs, product, batch_product)
    for code in codes[FACTORS_PER_CHECK * batches :]:
        logs, product = multiply_product(logs, product, factors[code])
    return logs + quick_log(product)


@subroutine
def sum_log_rising_factorials(counts: np.ndarray, prior_counts: np.ndarray, beta: float, table: np.ndarray) -> float:
    """The sum of log Γ(n + b) / Γ(b) over the counts n, where b is the count's prior count times β.

    `table` is scratch space. It holds these terms for small n, for as long as successive counts have the same b.
    """
    total, b, tabulated = 0.0, 0.0, 0
    for code in range(len(counts)):
        if prior_counts[code] * beta != b:
            b, tabulated = prior_counts[code] * beta, 0
        n = int(counts[code])
        while tabulated < n < len(table):
            table[tabulated + 1] = table[tabulated] + quick_log(b + tabulated)
            tabulated += 1
        total += table[n] if n < len(table) else lgamma(b + n) - lgamma(b)
    return total


@with_methods
class CategoricalStore(NamedTuple):
    """A table's categorical columns, kept one by one so that CrossCat can load any subset. It is a `ColumnStore`."""

    index_of: np.ndarray  # for each column of the table, its index among the categorical ones, or -1
    level_counts: np.ndarray  # of each categorical column
    levels: np.ndarray  # columns × items: each cell's level or, if it is missing, the number of levels

    def arrange(self, memory: DirichletCategorical, columns: np.ndarray) -> DirichletCategorical:
        column_count, code_count = 0, 0
        for column in columns:
            if self.index_of[column] >= 0:
                column_count += 1
                code_count += self.level_counts[self.index_of[column]] + 1
        items, slots = len(memory.codes), len(memory.counts)
        return DirichletCategorical(
            memory.hyperparameters,
            column_count,
            as_matrix(memory.codes, items, column_count)[0],
            memory.total_codes[:column_count],
            memory.prior_counts[:code_count],
            as_matrix(memory.counts, slots, code_count)[0],
            as_matrix(memory.posterior_counts, slots, code_count)[0],
            memory.log_denominators,
            memory.log_rising_factorials,
        )

    def load_cells(self, arranged: DirichletCategorical, columns: np.ndarray, log_constants: np.ndarray) -> None:
        first_code, loaded = 0, 0
        for column in columns:
            index = self.index_of[column]
            if index >= 0:
                level_count = self.level_counts[index]
                total_code = len(arranged.prior_counts) - arranged.column_count + loaded
                arranged.total_codes[loaded] = total_code
                arranged.prior_counts[total_code] = level_count
                for level in range(level_count):
                    arranged.prior_counts[first_code + level] = 1.0
                for item, level in enumerate(self.levels[index]):
                    arranged.codes[item, loaded] = first_code + level if level < level_count else total_code
                first_code += level_count
                loaded += 1


def with_empty_clusters(
    hyperparameters: np.ndarray, codes: np.ndarray, prior_counts: np.ndarray, capacity: int
) -> DirichletCategorical:
    """Return the Dirichlet-categorical likelihood of the coded data `codes`, with `capacity` clusters, all empty."""
    column_count, code_count = codes.shape[1], len(prior_counts)
    return DirichletCategorical(
        hyperparameters,
        column_count,
        codes,
        total_codes=np.arange(code_count - column_count, code_count, dtype=codes.dtype),
        prior_counts=prior_counts,
        counts=np.zeros((capacity, code_count)),
        posterior_counts=np.zeros((capacity, code_count)),
        log_denominators=np.zeros(capacity),
        log_rising_factorials=np.zeros(TABULATED_COUNTS),
    )
