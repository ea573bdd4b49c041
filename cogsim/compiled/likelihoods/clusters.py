"""The likelihood of a partition of rows with mixed columns: the product of a likelihood for each kind of column."""

from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.column import ColumnStore
from cogsim.compiled.likelihoods.dirichlet_categorical import DirichletCategorical
from cogsim.compiled.likelihoods.gamma_poisson import GammaPoisson
from cogsim.compiled.likelihoods.normal_inv_chi_squared import NormalInvChiSquared
from cogsim.compiled.likelihoods.normal_inv_wishart import NormalInvWishart
from cogsim.compiled.runtime.jit import entry_point, hot, with_methods
from cogsim.compiled.runtime.linear_algebra import clear

UNASSIGNED = -1  # in place of the cluster of an item that has none yet


@with_methods
class Clusters(NamedTuple):
    """The size and sufficient statistics of every cluster. A cluster lives in a numbered slot, `k`.

        p(row | cluster) = the product, over the kinds of column, of p(its cells of that kind | cluster)

    Each of the last four fields is a `ColumnLikelihood`. A kind that the table lacks is there all the same, with no
    columns, so that one compiled sampler serves every table.
    """

    # For each item, the part of its log likelihood that is the same in every cluster: the Jacobian that turns the
    # density of standardised cells into the data's units, and the factor 1 / x! of each count.
    log_constants: np.ndarray
    sizes: np.ndarray
    categorical: DirichletCategorical
    poisson: GammaPoisson
    independent: NormalInvChiSquared  # the continuous columns are all in this, or all in the next
    correlated: NormalInvWishart  # or NoCorrelatedColumns

    @hot
    def has_numeric_columns(self) -> bool:
        """Whether there are any columns of counts, or continuous ones."""
        return self.poisson.column_count + self.independent.column_count + self.correlated.column_count > 0

    def empty_cluster(self, k: int) -> None:
        self.sizes[k] = 0
        self.categorical.clear_statistics(k)
        if self.poisson.column_count:
            self.poisson.clear_statistics(k)
        self.independent.clear_statistics(k)
        self.correlated.clear_statistics(k)

    def reset_to_prior(self, first: int, count: int) -> None:
        """Empty the `count` clusters that are numbered from `first` on, so that they predict as the prior does."""
        for k in range(first, first + count):
            self.empty_cluster(k)
            self.refresh_predictive(k)

    @hot
    def copy_statistics(self, k: int, to: int) -> None:
        """Copy cluster k's statistics to cluster `to`, apart from its size and those of any correlated columns."""
        self.categorical.copy_statistics(k, to)
        if self.poisson.column_count:
            self.poisson.copy_statistics(k, to)
        self.independent.copy_statistics(k, to)

    def copy_cluster(self, k: int, to: int) -> None:
        self.sizes[to] = self.sizes[k]
        self.copy_statistics(k, to)
        self.correlated.copy_statistics(k, to)

    @hot
    def add_or_remove(self, item: int, k: int, sign: int) -> None:
        """Add the item to cluster k (+1) or take it away (-1). Call `refresh_predictive` before predicting."""
        self.sizes[k] += sign
        if self.sizes[k] == 0:
            self.empty_cluster(k)  # which leaves no rounding error behind
            return
        self.categorical.add_or_remove(item, k, sign)
        if self.poisson.column_count:
            self.poisson.add_or_remove(item, k, sign)
        self.independent.add_or_remove(item, k, sign)
        if self.correlated.column_count:
            self.correlated.add_or_remove(item, k, sign)

    @hot
    def refresh_predictive(self, k: int) -> None:
        if self.categorical.column_count:
            self.categorical.refresh_predictive(k)
        if self.poisson.column_count:
            self.poisson.refresh_predictive(k)
        if self.independent.column_count:
            self.independent.refresh_predictive(k)
        if self.correlated.column_count:
            self.correlated.refresh_predictive(k)

    @hot
    def log_predictive(self, item: int, k: int, with_imputed: bool) -> float:
        """log p(item | cluster k's items). `with_imputed` includes the values sampled for the item's missing cells."""
        total = self.log_constants[item]
        if self.categorical.column_count:
            total += self.categorical.log_predictive(item, k, with_imputed)
        if self.poisson.column_count:
            total += self.poisson.log_predictive(item, k, with_imputed)
        if self.independent.column_count:
            total += self.independent.log_predictive(item, k, with_imputed)
        if self.correlated.column_count:
            total += self.correlated.log_predictive(item, k, with_imputed)
        return float(total)

    def add_item(self, item: int, k: int) -> None:
        """Add an item and refresh the cluster's predictions. It is not inlined, so its callers compile fast."""
        self.add_or_remove(item, k, 1)
        self.refresh_predictive(k)

    def log_predictive_of_observed(self, item: int, k: int) -> float:
        """log p(the item's observed cells | cluster k's items). It is not inlined, so its callers compile fast."""
        return self.log_predictive(item, k, False)

    def log_marginal(self, k: int) -> float:
        """The marginal likelihood, log p(cluster k's items), without the items' `log_constants`."""
        total = self.categorical.log_marginal(k) + self.independent.log_marginal(k)
        if self.poisson.column_count:
            total += self.poisson.log_marginal(k)
        if self.correlated.column_count:
            total += self.correlated.log_marginal(k)
        return total

    def log_likelihood(self) -> float:
        """log p(all the items | their partition), without the items' `log_constants`."""
        total = 0.0
        for k in range(len(self.sizes)):
            if self.sizes[k]:
                total += self.log_marginal(k)
        return total

    def log_likelihood_of(self, partition: np.ndarray) -> float:
        """log p(all the items | `partition`), which gives each item's cluster, without their `log_constants`.

        It overwrites the clusters' statistics with those of that partition. Correlated columns are not counted.
        """
        top, total = 0, 0.0
        for item in range(len(partition)):
            top = max(top, partition[item] + 1)
        for k in range(top):
            self.empty_cluster(k)
        if self.categorical.column_count:
            self.categorical.add_all(partition, top)
        if self.poisson.column_count:
            for item, k in enumerate(partition):
                self.poisson.add_or_remove(item, k, 1)
        if self.independent.column_count:
            for item, k in enumerate(partition):
                self.independent.add_or_remove(item, k, 1)
        for k in range(top):
            total += self.log_marginal(k)
        return total

    def total_log_constant(self) -> float:
        """The sum of the items' `log_constants`, which completes their log likelihood."""
        total = 0.0
        if self.has_numeric_columns():
            for log_constant in self.log_constants:
                total += log_constant
        return total

    def forget_cached_terms(self) -> None:
        """Clear the cached normalising constants of Student's t. Call this after hyperparameters change."""
        clear(self.independent.log_t_constants)

    def rebuild(self, assignment: np.ndarray) -> int:
        """Recount every cluster's statistics from `assignment`, which gives each item's cluster.

        Returns the number after the highest cluster in use. The cluster of that number is left empty.
        """
        top = 0
        for k in assignment:
            top = max(top, k + 1)
        self.forget_cached_terms()
        clear(self.sizes)
        for k in range(top + 1):
            self.empty_cluster(k)
        for item in range(len(assignment)):
            if assignment[item] != UNASSIGNED:
                self.add_or_remove(item, assignment[item], 1)
        for k in range(top + 1):
            self.refresh_predictive(k)
        return top


@entry_point
def fill(clusters: Clusters, assignment: np.ndarray) -> None:
    """Recount every cluster's statistics from each item's cluster, so that Python can do so at compiled speed."""
    clusters.rebuild(assignment)


@with_methods
class ColumnSubsets(NamedTuple):
    """A table from which `Clusters` can be made for any subset of the columns, one subset at a time."""

    memory: Clusters  # of all the columns. Every subset reuses its arrays
    categorical: ColumnStore[DirichletCategorical]
    poisson: ColumnStore[GammaPoisson]
    independent: ColumnStore[NormalInvChiSquared]

    def clusters_for(self, columns: np.ndarray) -> Clusters:
        """Return the `Clusters` for these columns, copying no data. They must be the columns last given to `load`."""
        memory = self.memory
        return Clusters(
            memory.log_constants,
            memory.sizes,
            self.categorical.arrange(memory.categorical, columns),
            self.poisson.arrange(memory.poisson, columns),
            self.independent.arrange(memory.independent, columns),
            memory.correlated,
        )

    def load(self, columns: np.ndarray) -> Clusters:
        """Copy these columns' data into the shared arrays, and return `Clusters` whose statistics are yet to count."""
        clusters = self.clusters_for(columns)
        clear(clusters.log_constants)
        self.categorical.load_cells(clusters.categorical, columns, clusters.log_constants)
        self.poisson.load_cells(clusters.poisson, columns, clusters.log_constants)
        self.independent.load_cells(clusters.independent, columns, clusters.log_constants)
        return clusters
