"""What a replication is: some runs, and what is found from them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cogsim import models, progress
from cogsim.data.table import Column, Table
from cogsim.engine.examples import find_example
from cogsim.engine.params import as_text
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup
from cogsim.engine.summary import Summary
from cogsim.figures import Figure
from cogsim.figures.figure import Plate
from cogsim.resources import published

Piece = TypeVar("Piece")
TASK = "Running the replication"
Runs = Mapping[str, Setup]


class Check(NamedTuple):
    what: str
    target: str
    ours: float | str
    holds: bool

    @property
    def shown(self) -> str:
        return as_text(self.ours, 3)


class Findings(NamedTuple):
    figures: Sequence[Figure]
    checks: Sequence[Check]


@dataclass(frozen=True)
class Replication:
    name: str  # also of its entry in `published.toml`
    title: str
    about: str  # what is run, and where that departs from the paper
    runs: Callable[[], Runs]  # by what to call them; each can be opened and stepped
    find: Callable[[Runs], Findings]

    @property
    def citation(self) -> str:
        return str(published(self.name)["citation"])

    @property
    def source(self) -> str:
        return str(published(self.name)["source"])

    def findings(self) -> Findings:
        progress.report(TASK)
        return self.find(self.runs())

    def plate(self, found: Findings) -> Plate:
        return Plate(f"{self.title}: {self.citation}", found.figures)

    def parameters(self) -> list[str]:
        """Those that have an effect, for each distinct learner."""
        return list(dict.fromkeys(map(in_force, self.runs().values())))


def in_force(setup: Setup) -> str:
    names = [name for name, spec in setup.params.specs().items() if spec.control.when(setup.params, setup.data)]
    return f"{setup.model.name}: {', '.join(f'{name}={as_text(getattr(setup.params, name))}' for name in names)}"


def set_up(model: str, data: Table, test: Table | None = None, /, **params: Any) -> Setup:
    declared = models.find(model)
    return Setup(declared, data, declared.params.parse(params), {} if test is None else {"test": test})


def example(model: str, name: str) -> Setup:
    return find_example(models.find(model), name).setup()


def sampled(setup: Setup, sweeps: int) -> Summary:
    run = Run(setup)
    run.sweep(sweeps)
    return run.summary()


def finished(setup: Setup) -> Run:
    run = Run(setup)
    run.sweep()
    return run


def counted(work: Sequence[Piece]) -> Iterator[Piece]:
    for done, piece in enumerate(work):
        progress.report(TASK, done, len(work))
        yield piece


def learners(setup: Setup, count: int) -> Iterator[Run]:
    """Each with its own seed and, if the trials are shuffled, its own order."""
    for learner in counted(range(1, count + 1)):
        order = {"shuffle": learner} if getattr(setup.params, "shuffle", 0) else {}
        yield finished(replace(setup, seed=learner, params=setup.params.model_copy(update=order)))


def binary_items(patterns: str, source: str = "the test items") -> Table:
    """From '110 011'."""
    names = patterns.split()
    columns = tuple(Column(f"dimension {index + 1}", True) for index in range(len(names[0])))
    return Table(np.array([list(map(float, name)) for name in names]), columns, tuple(names), source=source)


def labelled_items(categories: Mapping[str, str], source: str) -> Table:
    items = binary_items(" ".join(categories.values()), source)
    labels = np.repeat(np.arange(len(categories)), [len(members.split()) for members in categories.values()])
    return items.with_new_column(Column("category", True, "label", tuple(categories))).with_cells(
        slice(None), -1, labels
    )


def alpha_for(coupling: float) -> float:
    return (1 - coupling) / coupling


def near(what: str, ours: Any, target: float, tolerance: float) -> Check:
    return Check(what, f"{target:g} ± {tolerance:g}", float(ours), bool(abs(ours - target) <= tolerance))


def above(what: str, ours: Any, bound: float) -> Check:
    return Check(what, f"above {bound:g}", float(ours), bool(ours > bound))


def below(what: str, ours: Any, bound: float) -> Check:
    return Check(what, f"below {bound:g}", float(ours), bool(ours < bound))


def agreeing(what: str, ours: Any, targets: Any, tolerance: float) -> Check:
    return below(f"{what}: the largest difference", np.abs(np.subtract(ours, targets)).max(), tolerance)


def ordered(what: str, values: Mapping[str, Any], order: str) -> Check:
    """`order` is written like 'I < II, III < IV'."""
    tiers = [[values[name] for name in tier.split(", ")] for tier in order.split(" < ")]
    ours = "; ".join(", ".join(f"{value:.3g}" for value in tier) for tier in tiers)
    return Check(what, order, ours, all(max(low) < min(high) for low, high in pairwise(tiers)))
