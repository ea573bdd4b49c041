"""Clusters of rows with mixed columns: the one set of conjugate likelihoods.

A cluster lives in a numbered slot, and an empty slot predicts as the prior does.
"""

from typing import NamedTuple, cast

import numpy as np

from cogsim.compiled.likelihoods.dirichlet_categorical import Categorical, categorical
from cogsim.compiled.likelihoods.normal_inv_chi_squared import BETA, Diagonal, Full, diagonal, full
from cogsim.compiled.runtime.jit import hot, kernel, with_methods
from cogsim.compiled.runtime.linear_algebra import clear

UNSEATED = -1


@with_methods
class Uncorrelated(NamedTuple):
    """In place of `Full` for a model that never has correlated columns, so that their code is not compiled."""

    mu0: np.ndarray  # empty

    def empty(self, k: int) -> None:
        pass

    def tally_jointly(self, item: int, k: int, sign: int) -> None:
        pass

    def predict_jointly(self, k: int, prior: np.ndarray) -> None:
        pass

    def log_joint_t(self, item: int, k: int, prior: np.ndarray, filled: bool) -> float:
        return 0.0

    def impute(self, item: int, k: int, prior: np.ndarray, rng: np.random.Generator) -> None:
        pass

    def log_evidence(self, k: int, prior: np.ndarray) -> float:
        return 0.0


@with_methods
class Clusters(NamedTuple):
    prior: np.ndarray  # β, κ₀, ν₀ and the factor on σ₀ come first
    log_unit: np.ndarray  # for each item, what turns a standardised density into one in the data's units
    sizes: np.ndarray
    discrete: Categorical
    separate: Diagonal  # a column is in this or the next, never both
    joint: Full

    def vacate(self, k: int) -> None:
        self.sizes[k] = 0
        self.discrete.empty(k)
        self.separate.empty(k)
        self.joint.empty(k)

    def renew(self, first: int, count: int) -> None:
        for k in range(first, first + count):
            self.vacate(k)
            self.refresh(k)

    @hot
    def copy_slot(self, k: int, to: int) -> None:
        """All but the size, and the correlated columns, which change whenever an item's gaps are filled afresh."""
        self.discrete.duplicate(k, to)
        self.separate.duplicate(k, to)

    @hot
    def seat(self, item: int, k: int, sign: int) -> None:
        """Add the item (+1) or take it away (-1). Call `refresh` before predicting."""
        self.sizes[k] += sign
        if self.sizes[k] == 0:
            self.vacate(k)  # exactly, leaving no rounding behind
            return
        self.discrete.tally(item, k, sign)
        self.separate.tally(item, k, sign)
        if len(self.joint.mu0):
            self.joint.tally_jointly(item, k, sign)

    @hot
    def refresh(self, k: int) -> None:
        if len(self.discrete.mass):
            self.discrete.total_up(k, self.prior[BETA])
        if len(self.separate.mu0):
            self.separate.predict_next(k, self.prior)
        if len(self.joint.mu0):
            self.joint.predict_jointly(k, self.prior)

    @hot
    def log_predictive(self, item: int, k: int, filled: bool) -> float:
        """log p(item | the cluster's items). `filled` counts cells that the state has filled in."""
        total = self.log_unit[item]
        if len(self.discrete.mass):
            total += self.discrete.log_chance(item, k)
        if len(self.separate.mu0):
            total += self.separate.log_t(item, k, self.prior)
        if len(self.joint.mu0):
            total += self.joint.log_joint_t(item, k, self.prior, filled)
        return float(total)

    def clone(self, k: int, to: int) -> None:
        self.sizes[to] = self.sizes[k]
        self.copy_slot(k, to)
        self.joint.copy_jointly(k, to)

    def admit(self, item: int, k: int) -> None:
        """This and the next are for loops that can spare a call, and so need not compile their own copies."""
        self.seat(item, k, 1)
        self.refresh(k)

    def log_fit(self, item: int, k: int) -> float:
        return self.log_predictive(item, k, False)

    def log_marginal(self, k: int) -> float:
        """log p(the cluster's items), in standardised units."""
        total = self.discrete.log_counts(k, self.prior[BETA]) + self.separate.log_evidence(k, self.prior)
        return total + self.joint.log_evidence(k, self.prior) if len(self.joint.mu0) else total

    def log_likelihood(self) -> float:
        total = 0.0
        for k in range(len(self.sizes)):
            if self.sizes[k]:
                total += self.log_marginal(k)
        return total

    def rebuild(self, assignment: np.ndarray) -> int:
        """Returns the slot after the last in use. It is empty, and those above it are left as scratch."""
        top = 0
        for k in assignment:
            top = max(top, k + 1)
        clear(self.separate.t_constants)
        clear(self.sizes)
        for k in range(top + 1):
            self.vacate(k)
        for item in range(len(assignment)):
            if assignment[item] != UNSEATED:
                self.seat(item, assignment[item], 1)
        for k in range(top + 1):
            self.refresh(k)
        return top


@kernel
def fill(clusters: Clusters, assignment: np.ndarray) -> None:
    clusters.rebuild(assignment)


class Cells(NamedTuple):
    """The data, as the likelihoods take them."""

    codes: np.ndarray
    mass: np.ndarray
    x: np.ndarray
    mu0: np.ndarray
    sigma0: np.ndarray
    log_unit: np.ndarray
    correlated: bool

    def rows(self, kept: np.ndarray) -> "Cells":
        return self._replace(codes=self.codes.take(kept, 0), x=self.x.take(kept, 0), log_unit=self.log_unit[kept])


def empty_clusters(cells: Cells, prior: np.ndarray, capacity: int) -> Clusters:
    apart, joint = (slice(0), slice(None)) if cells.correlated else (slice(None), slice(0))
    return Clusters(
        prior,
        cells.log_unit,
        np.zeros(capacity, dtype=np.int64),
        categorical(cells.codes, cells.mass, capacity),
        diagonal(cells.x[:, apart], cells.mu0[apart], cells.sigma0[apart], capacity),
        full(cells.x[:, joint], cells.mu0[joint], cells.sigma0[joint], capacity),
    )


def uncorrelated_clusters(cells: Cells, prior: np.ndarray, capacity: int) -> Clusters:
    return empty_clusters(cells, prior, capacity)._replace(joint=cast(Full, Uncorrelated(np.empty(0))))
