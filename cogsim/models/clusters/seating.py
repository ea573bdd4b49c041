"""What the mixture's views ask of any of its algorithms."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cogsim.data.table import Table
from cogsim.engine.protocol import Scene
from cogsim.models.clusters.likelihood import Likelihood


@dataclass(frozen=True)
class Seating:
    """One partition, of all the items or of the first few."""

    assignment: np.ndarray
    alpha: float
    prior: np.ndarray  # the likelihood's hyperparameters
    caption: str
    filled: np.ndarray | None = None  # the continuous cells, where the state fills in those that are missing


class Partitioner(Protocol):
    data: Table
    likelihood: Likelihood
    one_pass: bool

    def seating(self, scene: Scene) -> Seating:
        """The current sample or, where there is none, the best partition."""

    def together(self, scene: Scene, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The co-assignment of just these items, and their best partition."""
