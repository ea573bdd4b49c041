"""A study of kind "simulate", which runs many learners in each cell and takes some measures of each learner."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from cogsim.analysis.uncertainty import mean_interval
from cogsim.engine.reporting.run_report import with_first_results
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup
from cogsim.errors import InputError, plural
from cogsim.fitting.learners import LearnerSimulator, count_of_orders
from cogsim.fitting.measures import Measure, Measurement, default_measure, measure_in_blocks, stack_measurements
from cogsim.studies.results import OutputNames, Results
from cogsim.studies.study import Cell, Study
from cogsim.studies.sweep_figures import draw_sweep_figures, possible_figure_names
from cogsim.studies.tidy import Tidy
from cogsim.studies.workers import Failure

TARGET_PIECE_COUNT = 100  # the work is cut into about this many pieces
MAX_LEARNERS_PER_PIECE = 100
MAX_VALUES = 10**7  # the most numbers that one measure may give, over all cells and learners
CellMeasurements = dict[str, Measurement]  # a cell's measures by name, each of learners × rows × columns


@dataclass(frozen=True)
class Simulation:
    """The plan of a simulation: its cells, what to measure in them, and how many learners to run in each."""

    cells: Sequence[Cell]
    measures: Mapping[str, Measure]  # the name "" stands for each model's default measure
    learners: int
    simulator: LearnerSimulator

    @classmethod
    def of(cls, study: Study) -> "Simulation":
        """Plan the simulation that a study declares."""
        declared, cells = study.declared, study.cells()
        measures = {name: partial(measure_in_blocks, name, declared.block) for name in declared.measures or [""]}
        return cls(
            cells, measures, declared.learners, LearnerSimulator(declared.orders, declared.sweeps, declared.seed)
        )

    def learners_in(self, cell: Cell) -> int:
        """Return how many learners are run in a cell. With orders = "all", there is one for each order of its rows."""
        return count_of_orders(len(cell.base.data)) if self.simulator.orders == "all" else self.learners

    @cached_property
    def pieces(self) -> list[tuple[int, range]]:
        """The independent pieces of work. Each is a cell's index and a range of its learners' numbers."""
        counts = [self.learners_in(cell) for cell in self.cells]
        size = int(np.clip(sum(counts) // TARGET_PIECE_COUNT, 1, MAX_LEARNERS_PER_PIECE))
        return [
            (cell, range(first, min(first + size, count + 1)))
            for cell, count in enumerate(counts)
            for first in range(1, count + 1, size)
        ]

    def compute(self, piece: tuple[int, range]) -> dict[str, Any]:
        """Run one piece's learners. For each measure, return the fields of their stacked `Measurement` as JSON."""
        cell_index, learner_numbers = piece
        cell = self.cells[cell_index]
        measurements = defaultdict(list)
        for learner in self.simulator.simulate_learners(cell.setup, learner_numbers):
            for name, measure in self.measures.items():
                key = name or default_measure(learner.run)
                measurement = measure(learner)
                measurements[key].append(measurement)
                if measurement.values.size * self.learners_in(cell) * len(self.cells) > MAX_VALUES:
                    raise InputError(
                        f"{name} would give over {MAX_VALUES:,} numbers. Pick a row, or use fewer learners."
                    )
        stacks = {name: stack_measurements(each) for name, each in measurements.items()}
        return {name: [stack.values.tolist(), stack.rows, stack.columns, stack.along] for name, stack in stacks.items()}

    def gather_by_cell(self, done: Sequence[Any]) -> list[CellMeasurements | Failure]:
        """Join what the pieces returned (`done`) into each cell's measures, or into its Failure if any piece failed."""
        by_cell = defaultdict(list)
        for (cell, _), result in zip(self.pieces, done, strict=True):
            by_cell[cell].append(result)
        return [join_pieces(by_cell[cell]) for cell in range(len(self.cells))]

    def output_names(self) -> OutputNames:
        measures = [name for name in self.measures if name] or self._default_measures()
        return OutputNames(["means", "learners"], possible_figure_names(measures))

    def _default_measures(self) -> list[str]:
        """Return the names of the default measures, found by starting a run for each model, condition and algorithm."""
        representatives = {}
        for cell in self.cells:
            choice = cell.base.params.spec_for("chooses algorithm")
            representatives[cell.base, cell.changes.get(choice.name) if choice else None] = cell
        names = []
        for cell in representatives.values():
            with suppress(InputError):  # that cell will fail when the study runs
                names.append(default_measure(with_first_results(Run(cell.setup))))
        return list(dict.fromkeys(names))

    def results(self, done: Sequence[Any]) -> Results:
        """Make the simulation's tables and figures from what each piece returned."""
        by_cell: dict[int, CellMeasurements] = {}
        failures = []
        for number, (cell, outcome) in enumerate(zip(self.cells, self.gather_by_cell(done), strict=True), 1):
            if isinstance(outcome, Failure):
                failures.append({"cell": number, **cell.labels, "error": outcome.message})
            else:
                by_cell[number] = outcome
        count = max(map(self.learners_in, self.cells))
        caption = f"Mean of {plural(count, 'learner')}"
        if count > 1:
            caption += ", with 95% intervals"
        figures = draw_sweep_figures(
            [(self.cells[number - 1], measures) for number, measures in by_cell.items()], caption
        )
        return Results(self.tables(by_cell), figures, failures, self.setup_of, len(self.cells), self.simulator.sweeps)

    def setup_of(self, cell: int, learner: int) -> Setup:
        """Return the set-up of one learner in one cell. Both count from 1."""
        return self.simulator.setup(self.cells[cell - 1].setup, learner)[0]

    def tables(self, by_cell: Mapping[int, CellMeasurements]) -> dict[str, Tidy]:
        """Return the table "learners", with a row for every value measured, and "means", which averages over them."""
        factors = dict.fromkeys(name for cell in self.cells for name in cell.labels)
        means: defaultdict[str, list[Any]] = defaultdict(list)
        learners: defaultdict[str, list[Any]] = defaultdict(list)
        for number, measures in by_cell.items():
            labels = {"cell": number} | {name: self.cells[number - 1].labels.get(name) for name in factors}
            for measure, (values, rows, columns, _) in measures.items():
                count = len(values)
                size = len(rows) * len(columns)
                entries = {"row": [row for row in rows for _ in columns], "column": list(columns) * len(rows)}
                keys = {name: [label] * size for name, label in (labels | {"measure": measure}).items()} | entries
                for name, column in keys.items():
                    means[name] += column
                    learners[name] += column * count
                for name, column in mean_interval(values.reshape(count, size))._asdict().items():
                    means[name] += column.tolist()
                learners["learner"] += np.repeat(np.arange(1, count + 1), size).tolist()
                learners["value"] += values.ravel().tolist()
        return {"means": dict(means), "learners": dict(learners)}


def join_pieces(pieces: Sequence[Any]) -> CellMeasurements | Failure:
    """Stack the learners from all the pieces of one cell, for each measure. If a piece failed, return its Failure."""
    for piece in pieces:
        if isinstance(piece, Failure):
            return piece

    def from_json(values: list[Any], rows: list[Any], columns: list[Any], along: str) -> Measurement:
        return Measurement(np.reshape(values, (len(values), len(rows), len(columns))), rows, columns, along)

    return {name: stack_measurements([from_json(*piece[name]) for piece in pieces]) for name in pieces[0]}
