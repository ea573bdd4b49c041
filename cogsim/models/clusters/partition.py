"""What the mixture's views ask of any of its algorithms."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from cogsim.analysis import partitions
from cogsim.data.table import Table
from cogsim.engine.protocol import Scene
from cogsim.models.clusters.labels import Task
from cogsim.parts.hyperparameters import HyperparameterValues
from cogsim.parts.table_likelihood import TableLikelihood

if TYPE_CHECKING:
    from cogsim.compiled.priors.partition import ExchangeablePrior

SORTING_LABELS = 16_000  # draws × items, behind the order of the co-assignment view


@dataclass(frozen=True)
class Partition:
    """One partition, of all the items or of the first few."""

    assignment: np.ndarray
    caption: str
    prior: "ExchangeablePrior | None" = None  # for a view of the next item's cluster
    values: HyperparameterValues | None = None  # for a view of what each cluster predicts
    filled: np.ndarray | None = None  # the continuous cells, where the state fills in those that are missing
    chances: np.ndarray | None = None  # of the next item's joining each cluster, where no `prior` gives them

    def probability_of_joining(self, clusters: np.ndarray) -> np.ndarray:
        """The prior probability that one more item joins each of these clusters and, last, a new one."""
        sizes = np.bincount(self.assignment)
        if self.chances is not None:
            return np.asarray(np.r_[self.chances[clusters], max(1 - self.chances[np.flatnonzero(sizes)].sum(), 0)])
        assert self.prior is not None
        in_use = np.count_nonzero(sizes)
        weights = np.r_[self.prior.weight_of_old_cluster(sizes[clusters]), self.prior.weight_of_new_cluster(in_use)]
        return np.asarray(weights / self.prior.total_weight(sizes.sum(), in_use))


class Partitioner(Protocol):
    data: Table
    task: Task
    likelihood: TableLikelihood
    one_pass: bool

    def partition_on_show(self, scene: Scene) -> Partition:
        """The current sample or, where there is none, the best partition."""

    def log_joint(self, scene: Scene, queries: np.ndarray) -> np.ndarray:
        """The log chance of each further row. The scene has a summary."""

    def together(self, scene: Scene, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The co-assignment of just these items, and their best partition."""


class Seated(ABC):
    """A Markov chain whose draws have each item's `assignment`."""

    @abstractmethod
    def partition_on_show(self, scene: Scene) -> Partition: ...

    def partitions(self, scene: Scene) -> np.ndarray:
        return (
            scene.summary.sample.pooled("assignment")
            if scene.summary
            else self.partition_on_show(scene).assignment[None]
        )

    def together(self, scene: Scene, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return together_in(self.partitions(scene)[:, items])


def together_in(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    enough_to_sort_by = partitions.evenly_spaced(draws, SORTING_LABELS // max(draws.shape[1], 1))
    return partitions.coassignment(draws), partitions.point_estimate(enough_to_sort_by)
