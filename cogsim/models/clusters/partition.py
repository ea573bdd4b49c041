"""What the views of partitions need from an algorithm, so that the mixture and other models can share those views."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from cogsim.analysis import partitions
from cogsim.data.table import Table
from cogsim.engine.protocol import Scene
from cogsim.parts.hyperparameters import HyperparameterValues

if TYPE_CHECKING:
    from cogsim.compiled.priors.partition import PartitionPrior

# The most draws × items from which the co-assignment view works out its order of the items.
MAX_ASSIGNMENTS_FOR_SORTING = 16_000


@dataclass(frozen=True)
class Partition:
    """One partition for a view to draw, of all the items or of those that a learner has seen so far."""

    assignment: np.ndarray  # each item's cluster
    caption: str
    prior: "PartitionPrior | None" = None  # for a view of which cluster the next item would join
    values: HyperparameterValues | None = None  # the hyperparameters, for a view of what each cluster predicts
    imputed: np.ndarray | None = None  # the continuous cells, if the sampler has imputed those that are missing
    # P(the next item joins each cluster), if there is no `prior` to give it.
    joining_probabilities: np.ndarray | None = None

    def probability_of_joining(self, clusters: np.ndarray) -> np.ndarray:
        """Return the prior probability that one more item joins each of these clusters and, last, a new one."""
        sizes = np.bincount(self.assignment)
        if self.joining_probabilities is not None:
            of_new_cluster = max(1 - self.joining_probabilities[np.flatnonzero(sizes)].sum(), 0)
            return np.asarray(np.r_[self.joining_probabilities[clusters], of_new_cluster])
        assert self.prior is not None
        items, in_use = len(self.assignment), np.count_nonzero(sizes)
        of_old_clusters = [
            self.prior.weight_in_order(int(sizes[k]), k, self.assignment, items) for k in map(int, clusters)
        ]
        weights = np.array([*of_old_clusters, self.prior.weight_of_new_cluster(items, in_use)])
        return np.asarray(weights / self.prior.total_weight(items, in_use))


class ShowsPartition(Protocol):
    """An algorithm that can give a view one partition of its data to draw."""

    data: Table

    def partition_to_draw(self, scene: Scene[Any, Any]) -> Partition:
        """Return the partition to plot: the current sample or, if there is none, a point estimate."""


class InfersPartitions(ShowsPartition, Protocol):
    """An algorithm that infers a posterior over partitions, and so can be drawn by the co-assignment view."""

    one_pass: bool

    def coassignment_of(self, scene: Scene[Any, Any], items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return P(same cluster) for each pair of these items, and one partition of them that sums up the posterior.

        It is chosen to minimise the expected variation of information or, in exact inference, Binder loss.
        """


class SampledPartitionsMixin(ABC):
    """A mixin that gives views the partitions of a Markov chain whose draws hold each item's "assignment"."""

    @abstractmethod
    def partition_to_draw(self, scene: Scene[Any, Any]) -> Partition:
        """Return the chain's current partition, for a view to draw."""

    def partitions(self, scene: Scene[Any, Any]) -> np.ndarray:
        """Return the sampled partitions as draws × items or, if no draw has been kept yet, just the current one."""
        if scene.summary:
            return scene.summary.sample.pooled("assignment")
        return self.partition_to_draw(scene).assignment[None]

    def coassignment_of(self, scene: Scene[Any, Any], items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return how often each pair of these items shares a cluster, and one partition that sums up the draws.

        That partition is chosen to minimise the expected variation of information.
        """
        return coassignment_in_draws(self.partitions(scene)[:, items])


def coassignment_in_draws(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the co-assignment matrix of some sampled partitions (draws × items), and a partition to sort it by.

    The partition is chosen to minimise the expected variation of information. For speed it uses only some of the draws.
    """
    enough_to_sort_by = partitions.evenly_spaced(draws, MAX_ASSIGNMENTS_FOR_SORTING // max(draws.shape[1], 1))
    return partitions.coassignment(draws), partitions.point_estimate(enough_to_sort_by)
