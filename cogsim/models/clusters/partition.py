"""What the mixture's views ask of any of its algorithms."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cogsim.analysis import partitions
from cogsim.data.table import Table
from cogsim.engine.protocol import Scene
from cogsim.models.clusters.labels import Task
from cogsim.parts.column_likelihoods import Likelihood

SORTING_LABELS = 16_000  # draws × items, behind the order of the co-assignment view


@dataclass(frozen=True)
class Seating:
    """One partition, of all the items or of the first few."""

    assignment: np.ndarray
    alpha: float
    prior: np.ndarray  # the likelihood's hyperparameters
    caption: str
    filled: np.ndarray | None = None  # the continuous cells, where the state fills in those that are missing
    chances: np.ndarray | None = None  # of the next item's joining each cluster, where they are not the CRP's


class Partitioner(Protocol):
    data: Table
    task: Task
    likelihood: Likelihood
    one_pass: bool

    def seating(self, scene: Scene) -> Seating:
        """The current sample or, where there is none, the best partition."""

    def log_joint(self, scene: Scene, queries: np.ndarray) -> np.ndarray:
        """The log chance of each further row. The scene has a summary."""

    def together(self, scene: Scene, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The co-assignment of just these items, and their best partition."""


class Seated(ABC):
    """A Markov chain whose draws have each item's `assignment`."""

    @abstractmethod
    def seating(self, scene: Scene) -> Seating: ...

    def partitions(self, scene: Scene) -> np.ndarray:
        return scene.summary.sample.pooled("assignment") if scene.summary else self.seating(scene).assignment[None]

    def together(self, scene: Scene, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return together_in(self.partitions(scene)[:, items])


def together_in(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    enough_to_sort_by = partitions.spread(draws, SORTING_LABELS // max(draws.shape[1], 1))
    return partitions.coassignment(draws), partitions.point_estimate(enough_to_sort_by)
