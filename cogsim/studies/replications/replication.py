"""What a replication is: some runs, and what is found from them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cogsim import models, progress
from cogsim.analysis.blas import on_one_thread
from cogsim.data.columns import Column
from cogsim.data.origin import EXAMPLE
from cogsim.data.table import Table
from cogsim.engine.examples import find_example
from cogsim.engine.params import as_text
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup
from cogsim.engine.storage import recipe
from cogsim.engine.storage.result_sums import Sketches, sketch
from cogsim.errors import InputError
from cogsim.figures import Figure
from cogsim.figures.export.savable import SavableFigure, SavablePlate, savable
from cogsim.figures.figure import Plate
from cogsim.fitting.learners import Schooling
from cogsim.fitting.measures import Measure, measured
from cogsim.resources import published
from cogsim.studies.simulation import Simulation
from cogsim.studies.study import Cell
from cogsim.studies.workers import TASK, Failure, carried_out

Key = TypeVar("Key")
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

    def sketches(self) -> Sketches:
        return {f"check {number}": sketch(check.ours) for number, check in enumerate(self.checks, 1)}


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

    @on_one_thread()
    def findings(self) -> Findings:
        progress.report(TASK)
        return self.find(self.runs())

    def exported(self, found: Findings, panel: int | None = None) -> SavableFigure | SavablePlate:
        """One panel or all, with a recipe that names the replication."""
        figure = Plate(f"{self.title}: {self.citation}", found.figures) if panel is None else found.figures[panel]
        contents = {"replication": self.name, "panel": panel, "results": found.sketches()}
        return savable(figure, recipe.Recipe(lambda _: contents))

    def setups(self) -> Runs:
        """To open in the window."""
        return {name: setup.with_origin(EXAMPLE) for name, setup in self.runs().items()}

    def parameters(self) -> list[str]:
        """Those that have an effect, for each distinct learner."""
        return list(dict.fromkeys(map(in_force, self.runs().values())))


def in_force(setup: Setup) -> str:
    return f"{setup.model.name}: {', '.join(f'{name}={as_text(value)}' for name, value in setup.in_force().items())}"


def set_up(model: str, data: Table, test: Table | None = None, /, **params: Any) -> Setup:
    declared = models.find(model)
    return Setup(declared, data, declared.params.parse(params), {} if test is None else {"test": test})


def example(model: str, name: str) -> Setup:
    return find_example(models.find(model), name).setup()


def finished(setup: Setup) -> Run:
    run = Run(setup)
    run.sweep()
    return run


def simulated(
    runs: Mapping[Key, Setup], measure: str | Measure, learners: int = 1, workers: int = 1, **schooling: Any
) -> dict[Key, np.ndarray]:
    """As a study, with a cell for each run. Each gives learners × rows × columns."""
    cells = [Cell({}, setup, {}) for setup in runs.values()]
    measures = {"found": partial(measured, measure) if isinstance(measure, str) else measure}
    plan, found = Simulation(cells, measures, learners, Schooling(**schooling)), {}
    for name, each in zip(runs, plan.gathered(carried_out(plan, workers)), strict=True):
        if isinstance(each, Failure):
            raise InputError(each.message)
        found[name] = each["found"].values
    return found


def in_turn(runs: Runs, sweeps: int = 1) -> dict[str, Run]:
    """For the few runs whose own views are drawn."""
    done: dict[str, Run] = {}
    for name, setup in runs.items():
        progress.report(TASK, len(done), len(runs))
        done[name] = Run(setup)
        done[name].sweep(sweeps)
    return done


def binary_items(patterns: str, source: str = "the test items") -> Table:
    """From '110 011'."""
    names = patterns.split()
    columns = tuple(Column(f"dimension {index + 1}", "categorical") for index in range(len(names[0])))
    return Table(np.array([list(map(float, name)) for name in names]), columns, tuple(names), source=source)


def labelled_items(categories: Mapping[str, str], source: str) -> Table:
    items = binary_items(" ".join(categories.values()), source)
    labels = np.repeat(np.arange(len(categories)), [len(members.split()) for members in categories.values()])
    return items.with_new_column(Column("category", "categorical", "label", tuple(categories))).with_cells(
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
