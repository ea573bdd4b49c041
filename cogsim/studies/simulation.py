"""Sweeps over parameters, and simulated learners: many runs in each cell, with some measures of each."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from cogsim.analysis.uncertainty import interval
from cogsim.engine.reporting.run_report import with_first_results
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup
from cogsim.errors import InputError, plural
from cogsim.fitting.learners import Schooling, count_of_orders
from cogsim.fitting.measures import Measure, Reading, in_blocks, stacked, usual_measure
from cogsim.studies.results import OutputNames, Results
from cogsim.studies.study import Cell, Study
from cogsim.studies.sweep_figures import figures_of, possible_figure_names
from cogsim.studies.tidy import Tidy
from cogsim.studies.workers import Failure

PIECES, MOST_IN_A_PIECE = 100, 100  # a study is cut into about this many, of at most this many learners
MOST_VALUES = 10**7
Found = dict[str, Reading]  # a cell's measures, each of learners × rows × columns


@dataclass(frozen=True)
class Simulation:
    cells: Sequence[Cell]
    measures: Mapping[str, Measure]
    learners: int
    schooling: Schooling

    @classmethod
    def of(cls, study: Study) -> "Simulation":
        declared, cells = study.declared, study.cells()
        measures = {name: partial(in_blocks, name, declared.block) for name in declared.measures or [""]}
        return cls(cells, measures, declared.learners, Schooling(declared.orders, declared.sweeps, declared.seed))

    def learners_in(self, cell: Cell) -> int:
        return count_of_orders(len(cell.base.data)) if self.schooling.orders == "all" else self.learners

    @cached_property
    def pieces(self) -> list[tuple[int, range]]:
        counts = [self.learners_in(cell) for cell in self.cells]
        size = int(np.clip(sum(counts) // PIECES, 1, MOST_IN_A_PIECE))
        return [
            (cell, range(first, min(first + size, count + 1)))
            for cell, count in enumerate(counts)
            for first in range(1, count + 1, size)
        ]

    def compute(self, piece: tuple[int, range]) -> dict[str, Any]:
        cell, found = self.cells[piece[0]], defaultdict(list)
        for learnt in self.schooling.all_taught(cell.setup, piece[1]):
            for name, measure in self.measures.items():
                found[name or usual_measure(learnt.run)].append(reading := measure(learnt))
                if reading.values.size * self.learners_in(cell) * len(self.cells) > MOST_VALUES:
                    raise InputError(
                        f"{name} would give over {MOST_VALUES:,} numbers. Pick a row, or use fewer learners."
                    )
        stacks = {name: stacked(each) for name, each in found.items()}
        return {name: [each.values.tolist(), *each[1:]] for name, each in stacks.items()}

    def gathered(self, done: Sequence[Any]) -> list[Found | Failure]:
        by_cell = defaultdict(list)
        for (cell, _), result in zip(self.pieces, done, strict=True):
            by_cell[cell].append(result)
        return [joined(by_cell[cell]) for cell in range(len(self.cells))]

    def output_names(self) -> OutputNames:
        measures = [name for name in self.measures if name] or self._usual_measures()
        return OutputNames(["means", "learners"], possible_figure_names(measures))

    def _usual_measures(self) -> list[str]:
        """Found from the very start of a run, in one cell of each model, condition and algorithm."""
        kinds = {(cell.base, cell.changes.get("algorithm")): cell for cell in self.cells}
        found = []
        for cell in kinds.values():
            with suppress(InputError):  # that cell will fail
                found.append(usual_measure(with_first_results(Run(cell.setup))))
        return list(dict.fromkeys(found))

    def results(self, done: Sequence[Any]) -> Results:
        gathered = self.gathered(done)
        found = {number: each for number, each in enumerate(gathered, 1) if not isinstance(each, Failure)}
        failures = [
            {"cell": number, **cell.labels, "error": each.message}
            for number, (cell, each) in enumerate(zip(self.cells, gathered, strict=True), 1)
            if isinstance(each, Failure)
        ]
        count = max(map(self.learners_in, self.cells))
        caption = f"Mean of {plural(count, 'learner')}{', with 95% intervals' * (count > 1)}"
        figures = figures_of([(self.cells[number - 1], each) for number, each in found.items()], caption)
        return Results(self.tables(found), figures, failures, self.setup_of, len(self.cells), self.schooling.sweeps)

    def setup_of(self, cell: int, learner: int) -> Setup:
        return self.schooling.setup(self.cells[cell - 1].setup, learner)[0]

    def tables(self, found: Mapping[int, Found]) -> dict[str, Tidy]:
        factors = dict.fromkeys(name for cell in self.cells for name in cell.labels)
        means, learners = defaultdict[str, list[Any]](list), defaultdict[str, list[Any]](list)
        for number, measures in found.items():
            labels = {"cell": number} | {name: self.cells[number - 1].labels.get(name) for name in factors}
            for measure, (values, rows, columns, _) in measures.items():
                count, size = len(values), len(rows) * len(columns)
                entries = {"row": [row for row in rows for _ in columns], "column": list(columns) * len(rows)}
                keys = {name: [label] * size for name, label in (labels | {"measure": measure}).items()} | entries
                for name, column in keys.items():
                    means[name] += column
                    learners[name] += column * count
                for name, column in interval(values.reshape(count, size))._asdict().items():
                    means[name] += column.tolist()
                learners["learner"] += np.repeat(np.arange(1, count + 1), size).tolist()
                learners["value"] += values.ravel().tolist()
        return {"means": dict(means), "learners": dict(learners)}


def joined(pieces: Sequence[Any]) -> Found | Failure:
    for piece in pieces:
        if isinstance(piece, Failure):
            return piece

    def reading(values: list[Any], rows: list[Any], columns: list[Any], along: str) -> Reading:
        return Reading(np.reshape(values, (len(values), len(rows), len(columns))), rows, columns, along)

    return {name: stacked([reading(*piece[name]) for piece in pieces]) for name in pieces[0]}
