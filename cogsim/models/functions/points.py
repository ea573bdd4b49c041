"""What all learners of functions share: inputs and y, the training range, and the rows to predict at."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Annotated, Any

import numpy as np

from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Auto, Control
from cogsim.engine.protocol import Coordinates, Inputs
from cogsim.engine.summary import Result
from cogsim.errors import InputError, listed, plural
from cogsim.models.base import decisions
from cogsim.models.base.one_pass import OnePass, State
from cogsim.models.base.presentation import presented
from cogsim.models.base.query_rows import matched

MOST_POINTS = 10_000  # a kernel matrix alone is then 800 MB
TEST_ROWS = {"test": "rows of inputs to predict at; without it, the data's own"}
RANGE = ("train_from", "train_to")
Predict = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # the mean and sd at each x
Forecast = Callable[[np.ndarray, np.ndarray], np.ndarray]  # the mean at each x, after only so many points
TrainFrom = Annotated[float | Auto, Control("train from", "Points at a lower x are held out. 'auto' is no limit.")]
TrainTo = Annotated[float | Auto, Control("train to", "Points at a higher x are held out. 'auto' is no limit.")]


class FromPoints(OnePass[State]):
    noun = "point"
    name: str  # of the model
    presented: np.ndarray
    one_input = True
    spans: tuple[tuple[float, float] | None, ...] = (None, None)  # of x and y, where the model has its own

    def __init__(self, data: Table, inputs: Inputs, params: Any) -> None:
        super().__init__(data, inputs, params)
        self.params, self.stimuli = params, data
        self.presented, self.data = presented(data, getattr(params, "blocks", 1), getattr(params, "shuffle", 0))
        cells = self.data.numbers(self.name)
        self.output, self.inputs = self._columns(cells)
        if len(cells) > MOST_POINTS:
            raise InputError(
                f"{self.name} takes up to {MOST_POINTS:,} points, and {data.source} has {len(cells):,}. "
                "Use a sample of them, or average repeated x values."
            )
        known = np.flatnonzero(~np.isnan(cells[:, self.output]))
        x, (low, high) = complete(self.data, known, self.inputs), self.training_range()
        inside = (low <= x[:, 0]) & (x[:, 0] <= high)
        self.rows, self.held_out = known[inside], known[~inside]
        self.x, self.y = x[inside], cells[self.rows, self.output]
        self.test, self.test_names = self._test_rows(inputs.get("test"))
        for count, why in ((len(cells) - len(known), "with no y"), (len(self.held_out), "outside the training range")):
            self.notes += [f"{plural(count, 'row')} {why}: predicted, not learnt from."] * bool(count)

    def _columns(self, cells: np.ndarray) -> tuple[int, list[int]]:
        columns, wanted = self.data.columns, "one column of x" if self.one_input else "one or more columns of inputs"
        outcomes = [index for index, column in enumerate(columns) if column.role == "outcome"]
        free = [index for index, column in enumerate(columns) if column.role != "stimulus"]
        output = outcomes[0] if outcomes else free[-1] if free else len(columns) - 1
        others = [index for index in range(len(columns)) if index != output]
        inputs = [index for index in others if not np.isnan(cells[:, index]).all()] or others
        if not inputs or len(outcomes) > 1 or (self.one_input and len(inputs) > 1):
            found = f"{self.data.source} has {listed(self.data.column_names)}"
            raise InputError(f"{self.name} needs {wanted} and then one of y, but {found}.")
        if empty := [columns[index].name for index in others if index not in inputs]:
            self.notes.append(f"Empty, and so not an input: {listed(empty)}.")
        return output, inputs

    def coordinates(self) -> Coordinates:
        return {"test_row": self.test_names}

    def training_range(self) -> tuple[float, float]:
        """Of the first input."""
        low, high = self.params.train_from, self.params.train_to
        low, high = -np.inf if low == "auto" else low, np.inf if high == "auto" else high
        if low > high:
            raise InputError(f"train_from ({low:g}) must not be above train_to ({high:g}).", "train_from")
        return low, high

    def _test_rows(self, test: Table | None) -> tuple[np.ndarray, tuple[str, ...]]:
        if test is None:
            return np.array(self.stimuli.values[:, self.inputs], order="C"), self.stimuli.row_names
        test = matched(test, self.data, self.inputs, self.notes)
        return complete(test, np.arange(len(test)), list(range(len(self.inputs)))), test.row_names

    def points_in(self, rows: int) -> int:
        return int(np.searchsorted(self.rows, rows))

    def by_row(self, by_point: np.ndarray, first: int, last: int) -> np.ndarray:
        """A trace for these rows, from its values after 0, 1, 2… points."""
        return by_point[np.searchsorted(self.rows, np.arange(first, last) + 1)]

    def subject(self, row: int) -> str:
        return f"Take in {self.data.item(row, 'point')}"

    def passed_over(self, row: int) -> Decision:
        why = "is outside the training range" if row in self.held_out else "has no y"
        return decisions.idle(self.subject(row), f"It {why}, so nothing changes.", items=(row,))

    def at_test_rows(self, predict: Predict) -> dict[str, Result]:
        predicted, rows = cache(lambda: predict(self.test)), ("row", self.test_names)
        order = {} if self.data is self.stimuli else {"presented": Result(self.presented.copy, ("trial", 1))}
        return {"mean": Result(lambda: predicted()[0], rows), "sd": Result(lambda: predicted()[1], rows), **order}

    def before_feedback(self, seen: int, forecast: Forecast) -> dict[str, Result]:
        x, counts = np.array(self.data.values[:seen, self.inputs], order="C"), np.searchsorted(self.rows, range(seen))
        return {"responses": Result(lambda: forecast(x, counts), ("trial", self.data.row_names), foreseen=True)}

    def with_noise(self, functions: np.ndarray, sd: float, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """The data, with each function's noisy values in place of the y that was learnt from."""
        return (self.data.with_cells(self.rows, self.output, y).values for y in rng.normal(functions, sd))

    def room_for_draws(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Which test rows have every input, and a blank array of draws × test rows."""
        if len(self.test) > MOST_POINTS:
            raise InputError(
                f"Functions are drawn at up to {MOST_POINTS:,} test rows, not {len(self.test):,}. Use fewer."
            )
        return ~np.isnan(self.test).any(1), np.full((count, len(self.test)), np.nan)


def in_stages(stages: Iterator[Predict], x: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A forecast, from the learner as it was after 0, 1, 2… points."""
    means = np.empty(len(x))
    for count, predict in zip(range(counts.max(initial=-1) + 1), stages, strict=False):
        means[counts == count] = predict(x[counts == count])[0]
    return means


def complete(table: Table, rows: np.ndarray, columns: list[int]) -> np.ndarray:
    cells = np.array(table.values[rows][:, columns], order="C")
    for row, column in np.argwhere(np.isnan(cells))[:1]:
        raise InputError(f"{table.cell_name(rows[row], columns[column])} is empty, but it is an input. Fill it in.")
    return cells
