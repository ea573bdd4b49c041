"""What a replication consists of, and the helpers with which replications set up runs and check their results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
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
from cogsim.engine.storage.result_sums import ResultSums, sums_of
from cogsim.errors import InputError
from cogsim.figures import Figure
from cogsim.figures.composition import Composition, composition_of_views
from cogsim.fitting.learners import LearnerSimulator
from cogsim.fitting.measures import Measure, take_measurement
from cogsim.resources import FOLDER, published
from cogsim.studies.figure_sources import ReplicationFigures
from cogsim.studies.simulation import Simulation
from cogsim.studies.study import Cell
from cogsim.studies.workers import PROGRESS_LABEL, Failure, compute_pieces

Key = TypeVar("Key")
Runs = Mapping[str, Setup]


class Check(NamedTuple):
    """One comparison of a replication's result (`ours`) with its `target`. `what` describes it, and `holds` is the
    outcome.
    """

    what: str
    target: str
    ours: float | str
    holds: bool

    @property
    def value_text(self) -> str:
        """The replication's result as text, with a number rounded to three significant digits."""
        return as_text(self.ours, 3)


class Findings(NamedTuple):
    """The figures and checks that running a replication gives."""

    figures: Sequence[Figure]
    checks: Sequence[Check]

    def result_sums(self) -> ResultSums:
        """Return a few sums of each check's value, which are saved with a figure to check a rebuilt one against."""
        return {f"check {number}": sums_of(check.ours) for number, check in enumerate(self.checks, 1)}


@dataclass(frozen=True)
class Replication:
    """A published result, the runs of cogsim's models that reproduce it, and the analysis of those runs."""

    name: str  # also the name of its entry in `published.toml`
    title: str
    about: str  # what is run, and where that departs from the paper
    runs: Callable[[], Runs]  # gives the set-ups by their labels; the user can open each one and step through it
    analyse: Callable[[Runs], Findings]  # runs those set-ups, and makes the figures and checks

    @property
    def citation(self) -> str:
        return str(published(self.name)["citation"])

    @property
    def thumbnail(self) -> Path:
        return FOLDER / "thumbnails" / f"replication-{self.name}.png"

    @property
    def source(self) -> str:
        """A statement of where the published numbers that are used come from."""
        return str(published(self.name)["source"])

    @on_one_thread()
    def findings(self) -> Findings:
        """Run the replication, and return its figures and checks."""
        progress.report(PROGRESS_LABEL)
        return self.analyse(self.runs())

    def figure_source(self, figures: Sequence[Figure], sums: ResultSums) -> ReplicationFigures:
        """Return its figures in the form that the panels of an exported figure refer to."""
        numbered = {str(number): figure for number, figure in enumerate(figures, 1)}
        return ReplicationFigures(self.name, self.title, numbered, sums, f"A replication of {self.citation}")

    def composition(self, found: Findings) -> Composition:
        """Return all its figures as the panels of one."""
        source = self.figure_source(found.figures, found.result_sums())
        return replace(composition_of_views(source, list(source.views)), title=f"{self.title}: {self.citation}")

    def setups(self) -> Runs:
        """Return the replication's set-ups for opening in the window, with their data marked as bundled examples."""
        return {name: setup.with_origin(EXAMPLE) for name, setup in self.runs().items()}

    def parameters(self) -> list[str]:
        """Return a line for each distinct model and settings among the runs, listing the parameters that have an
        effect.
        """
        return list(dict.fromkeys(map(describe_parameters, self.runs().values())))


def describe_parameters(setup: Setup) -> str:
    """Return a model's name and the parameters that have an effect in this set-up, as in "mixture: alpha=1, beta=1"."""
    return (
        f"{setup.model.name}: "
        f"{', '.join(f'{name}={as_text(value)}' for name, value in setup.params_in_effect().items())}"
    )


def set_up(model: str, data: Table, test: Table | None = None, /, **params: Any) -> Setup:
    """Return a set-up of the named model on these data, with any test rows and parameters."""
    declared = models.find(model)
    return Setup(declared, data, declared.params.parse(params), {} if test is None else {"test": test})


def example(model: str, name: str) -> Setup:
    """Return the set-up of one of a model's bundled examples."""
    return find_example(models.find(model), name).setup()


def finished_run(setup: Setup) -> Run:
    """Return a run of the set-up after one sweep, which takes a one-pass algorithm to its end."""
    run = Run(setup)
    run.sweep()
    return run


def simulate_measure(
    runs: Mapping[Key, Setup], measure: str | Measure, learners: int = 1, workers: int = 1, **simulator_options: Any
) -> dict[Key, np.ndarray]:
    """Simulate learners on each set-up, as a study would, and return one result of theirs as learners × rows × columns.

    `measure` is the result's name or a function of a learner. `simulator_options` are the fields of `LearnerSimulator`.
    """
    cells = [Cell({}, setup, {}) for setup in runs.values()]
    measures = {"found": partial(take_measurement, measure) if isinstance(measure, str) else measure}
    plan = Simulation(cells, measures, learners, LearnerSimulator(**simulator_options))
    values = {}
    for name, outcome in zip(runs, plan.gather_by_cell(compute_pieces(plan, workers)), strict=True):
        if isinstance(outcome, Failure):
            raise InputError(outcome.message)
        values[name] = outcome["found"].values
    return values


def run_each(runs: Runs, sweeps: int = 1) -> dict[str, Run]:
    """Run each set-up for this many sweeps in this process, and return the runs, so that their figures can be drawn."""
    done: dict[str, Run] = {}
    for name, setup in runs.items():
        progress.report(PROGRESS_LABEL, len(done), len(runs))
        done[name] = Run(setup)
        done[name].sweep(sweeps)
    return done


def binary_items(patterns: str, source: str = "the test items") -> Table:
    """Return a table of items with binary features, from patterns such as "110 011", which also name them."""
    names = patterns.split()
    columns = tuple(Column(f"dimension {index + 1}", "categorical") for index in range(len(names[0])))
    return Table(np.array([list(map(float, name)) for name in names]), columns, tuple(names), source=source)


def labelled_items(categories: Mapping[str, str], source: str) -> Table:
    """Return a table of binary items with a column of category labels, from a mapping such as {"A": "110 011"}."""
    items = binary_items(" ".join(categories.values()), source)
    labels = np.repeat(np.arange(len(categories)), [len(members.split()) for members in categories.values()])
    return items.with_new_column(Column("category", "categorical", "label", tuple(categories))).with_cells(
        slice(None), -1, labels
    )


def alpha_for(coupling: float) -> float:
    """Return the CRP's concentration α = (1 − c) / c that is equivalent to Anderson's coupling probability c."""
    return (1 - coupling) / coupling


def near(what: str, ours: Any, target: float, tolerance: float) -> Check:
    """Return a check that our value is within `tolerance` of `target`. `what` describes the value."""
    return Check(what, f"{target:g} ± {tolerance:g}", float(ours), bool(abs(ours - target) <= tolerance))


def above(what: str, ours: Any, bound: float) -> Check:
    """Return a check that our value is greater than `bound`. `what` describes the value."""
    return Check(what, f"above {bound:g}", float(ours), bool(ours > bound))


def below(what: str, ours: Any, bound: float) -> Check:
    """Return a check that our value is less than `bound`. `what` describes the value."""
    return Check(what, f"below {bound:g}", float(ours), bool(ours < bound))


def all_near(what: str, ours: Any, targets: Any, tolerance: float) -> Check:
    """Return a check that every one of our values is less than `tolerance` from its target."""
    return below(f"{what}: the largest difference", np.abs(np.subtract(ours, targets)).max(), tolerance)


def ordered(what: str, values: Mapping[str, Any], order: str) -> Check:
    """Return a check that the named values are in an `order` written like "I < II, III < IV".

    Names that are separated by commas may be in any order among themselves.
    """
    tiers = [[values[name] for name in tier.split(", ")] for tier in order.split(" < ")]
    ours = "; ".join(", ".join(f"{value:.3g}" for value in tier) for tier in tiers)
    return Check(what, order, ours, all(max(low) < min(high) for low, high in pairwise(tiers)))
