"""A study of kind "simulate", which runs many learners in each combination of condition, model and parameters.

Such a combination is a *cell*. A *measure* is a result that is recorded from each learner, such as a learning curve.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from cogsim.analysis.uncertainty import mean_interval
from cogsim.engine.convergence import RHAT_COLUMN, convergence_of, largest_rhat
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
    """The work of a simulation: its combinations of settings, the results to record, and how many learners to run."""

    cells: Sequence[Cell]
    measures: Mapping[str, Measure]  # the name "" stands for each model's default measure
    learners: int
    simulator: LearnerSimulator
    repeats_identical_learners: bool = False  # as cogsim 0.1.0 did, for the studies that it saved

    @classmethod
    def of(cls, study: Study) -> "Simulation":
        """Plan the simulation that a study declares."""
        declared, cells = study.declared, study.cells()
        measures = {name: partial(measure_in_blocks, name, declared.block) for name in declared.measures or [""]}
        simulator = LearnerSimulator(declared.orders, declared.sweeps, declared.seed)
        return cls(cells, measures, declared.learners, simulator, study.first_release_defaults)

    def learners_in(self, cell: Cell) -> int:
        """Return how many learners are run in one combination of condition, model and parameters.

        With orders = "all", there is one for each order of its stimuli. If nothing is left to chance, one is enough.
        """
        if self.simulator.orders == "all":
            return count_of_orders(len(cell.base.data))
        are_identical = self.simulator.orders == "given" and cell.leaves_nothing_to_chance
        return 1 if are_identical and not self.repeats_identical_learners else self.learners

    @cached_property
    def pieces(self) -> list[tuple[int, range]]:
        """The independent batches of work, each as the index of a combination of settings and a range of learners."""
        counts = [self.learners_in(cell) for cell in self.cells]
        size = int(np.clip(sum(counts) // TARGET_PIECE_COUNT, 1, MAX_LEARNERS_PER_PIECE))
        return [
            (cell, range(first, min(first + size, count + 1)))
            for cell, count in enumerate(counts)
            for first in range(1, count + 1, size)
        ]

    def cost_group(self, piece: tuple[int, range]) -> tuple[int, int]:
        """Batches take about as long as one another if they have the same settings and as many learners."""
        cell_index, learner_numbers = piece
        return cell_index, len(learner_numbers)

    def compute(self, piece: tuple[int, range]) -> dict[str, Any]:
        """Run one batch of learners, and return each recorded result by name, in a form that JSON can hold.

        Under "measures" it lists the fields of each `Measurement`, whose values are learners × rows × columns. Under
        "rhats" it has each learner's largest R-hat, which is None if it has no Markov chain.
        """
        cell_index, learner_numbers = piece
        cell = self.cells[cell_index]
        measurements = defaultdict(list)
        rhats = []
        for learner in self.simulator.simulate_learners(cell.setup, learner_numbers):
            rhats.append(convergence_of(learner.run.chains).rhat)
            for name, measure in self.measures.items():
                key = name or default_measure(learner.run)
                measurement = measure(learner)
                measurements[key].append(measurement)
                if measurement.values.size * self.learners_in(cell) * len(self.cells) > MAX_VALUES:
                    raise InputError(
                        f"{key} would give over {MAX_VALUES:,} numbers. Pick a row, or use fewer learners."
                    )
        stacks = {name: stack_measurements(each) for name, each in measurements.items()}
        fields = {name: [each.values.tolist(), each.rows, each.columns, each.along] for name, each in stacks.items()}
        return {"measures": fields, "rhats": rhats}

    def gather_by_cell(self, done: Sequence[Any]) -> list[CellMeasurements | Failure]:
        """Join the batches of learners in `done` into the results of each combination of settings.

        A combination in which any batch failed gets a Failure instead.
        """
        by_cell = defaultdict(list)
        for (cell, _), result in zip(self.pieces, done, strict=True):
            by_cell[cell].append(result)
        return [join_pieces(by_cell[cell]) for cell in range(len(self.cells))]

    def output_names(self) -> OutputNames:
        measures = [name for name in self.measures if name] or self._default_measures()
        return OutputNames(["means", "learners"], possible_figure_names(measures))

    def _default_measures(self) -> list[str]:
        """Return the names of the results that are recorded if the study names none.

        They are found by starting a run for each model, condition and algorithm.
        """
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
        """Make the simulation's tables and figures from `done`, the results or Failure of each batch of learners."""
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
        elif self.learners > 1:
            caption = "One learner, since nothing is left to chance"
        figures = draw_sweep_figures(
            [(self.cells[number - 1], measures) for number, measures in by_cell.items()], caption
        )
        rhats: defaultdict[int, list[float | None]] = defaultdict(list)
        for (cell_index, _), result in zip(self.pieces, done, strict=True):
            if cell_index + 1 in by_cell:
                rhats[cell_index + 1] += result["rhats"]
        return Results(
            self.tables(by_cell, rhats), figures, failures, self.setup_of, len(self.cells), self.simulator.sweeps
        )

    def setup_of(self, cell: int, learner: int) -> Setup:
        """Return one simulated learner's set-up in the combination of settings numbered `cell`. Both count from 1."""
        return self.simulator.setup(self.cells[cell - 1].setup, learner)[0]

    def tables(
        self, by_cell: Mapping[int, CellMeasurements], rhats: Mapping[int, Sequence[float | None]]
    ) -> dict[str, Tidy]:
        """Return the table "learners", with a row for every value measured, and "means", which averages over them.

        `rhats` has each learner's R-hat. If any is defined, both tables end with that column, and a mean has the worst.
        """
        has_chains = any(map(any, rhats.values()))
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
                if has_chains:
                    learners[RHAT_COLUMN] += [rhat for rhat in rhats[number] for _ in range(size)]
                    means[RHAT_COLUMN] += [largest_rhat(rhats[number])] * size
        return {"means": dict(means), "learners": dict(learners)}


def join_pieces(pieces: Sequence[Any]) -> CellMeasurements | Failure:
    """Join the batches of simulated learners for one combination of settings into one array for each result.

    If a batch failed, return the first failure.
    """
    for piece in pieces:
        if isinstance(piece, Failure):
            return piece

    def from_json(values: list[Any], rows: list[Any], columns: list[Any], along: str) -> Measurement:
        return Measurement(np.reshape(values, (len(values), len(rows), len(columns))), rows, columns, along)

    return {
        name: stack_measurements([from_json(*piece["measures"][name]) for piece in pieces])
        for name in pieces[0]["measures"]
    }
