"""What the search asks of any kind of data."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cogsim import progress
from cogsim.models.forms.shapes import Form, Shape

PARTS = ("likelihood", "length prior", "Laplace term", "structure prior")
CELLS_AT_ONCE = 10**6


class Fit(NamedTuple):
    shape: Shape
    parts: np.ndarray  # of its log score
    values: np.ndarray  # the log weights of the objects' edges and of the nodes', and last log σ
    directed: bool = False  # of a relation: whether its links run one way,
    within: bool = False  # and whether it holds within a cluster

    @property
    def score(self) -> float:
        return float(self.parts.sum())

    @property
    def lengths(self) -> np.ndarray:
        """Of the objects' edges, and then the nodes'."""
        return np.exp(-self.values[:-1])

    @property
    def sigma(self) -> float:
        return float(np.exp(self.values[-1]))


class Batch(NamedTuple):
    """Shapes of one size."""

    places: list[int]  # among all the shapes
    owner: np.ndarray
    edges: np.ndarray
    origin: np.ndarray


class Evidence(ABC):
    unlike: np.ndarray  # objects × objects

    def __init__(self, cost: float) -> None:
        self.cost = cost

    @abstractmethod
    def around(self, form: Form, fit: Fit | None) -> "Vicinity":
        """With no fit, nothing is known of the graphs that will be tried."""


class Vicinity(ABC):
    """Scores the graphs that are made of one."""

    apart: np.ndarray | None = None  # of all objects and then all nodes, where it can tell
    exact = False  # whether screening gives the very score

    @abstractmethod
    def screened(self, shapes: Sequence[Shape]) -> np.ndarray:
        """Cheap scores."""

    @abstractmethod
    def fitted(self, shape: Shape, needed: float = -np.inf) -> Fit:
        """It may give up on one that cannot reach the score that is needed."""

    def best_of(self, shapes: Sequence[Shape]) -> Fit:
        """By its cheap score."""
        return self.fitted(shapes[int(self.screened(shapes).argmax())])


def batches(shapes: Sequence[Shape]) -> Iterator[Batch]:
    groups = defaultdict(list)
    for place, shape in enumerate(shapes):
        groups[shape.nodes, len(shape.edges)].append(place)
    for (nodes, _), places in groups.items():
        size = 1 + CELLS_AT_ONCE // (nodes * (nodes + len(shapes[0].owner)))
        for some in (places[start : start + size] for start in range(0, len(places), size)):
            progress.report()
            yield Batch(some, *(np.array([shapes[place][field] for place in some]) for field in range(3)))


def as_new(shape: Shape) -> Shape:
    """Its own origin."""
    return shape._replace(origin=np.arange(shape.nodes))
