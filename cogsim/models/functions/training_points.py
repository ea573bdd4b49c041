"""What every function-learning model does with its data: it finds the inputs and y, the training points and test rows.

A *row* is a row of the data, in the order of presentation. A *training point* is a row that has a y and lies within the
training range. The other rows are predicted, but nothing is learnt from them.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Annotated, Any

import numpy as np

from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Auto, Control
from cogsim.engine.protocol import Algorithm, Coordinates, Inputs
from cogsim.engine.summary import Result
from cogsim.errors import InputError, plural, quoted_list
from cogsim.models.base import decisions
from cogsim.models.base.one_pass import OnePass, State
from cogsim.models.base.presentation import present_in_blocks
from cogsim.models.base.query_rows import match_test_columns

MAX_POINTS = 10_000  # the kernel matrix of this many points takes 800 MB
TEST_INPUT = {"test": "rows of inputs to predict at; without it, the data's own"}
TRAINING_RANGE_PARAMS = ("train_from", "train_to")
# A function of x that returns the predictive mean and standard deviation at each x.
FunctionPredictor = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
# A function of x and counts that returns the predictive mean at each x[i], given the first counts[i] training points.
SequentialPredictor = Callable[[np.ndarray, np.ndarray], np.ndarray]
TRAIN_FROM_CONTROL = Control("train from", "Points at a lower x are held out. 'auto' is no limit.")
TRAIN_TO_CONTROL = Control("train to", "Points at a higher x are held out. 'auto' is no limit.")
TrainFrom = Annotated[float | Auto, TRAIN_FROM_CONTROL]
TrainTo = Annotated[float | Auto, TRAIN_TO_CONTROL]


class FunctionAlgorithm(Algorithm[State]):
    """The base of every algorithm that finds how y depends on x.

    `x` (points × inputs) and `y` hold the training points, and `training_rows` says which rows of `data` they are.
    `test` holds the inputs to predict at. `stimuli` is the table as it was given, before any repeating or shuffling.
    """

    name: str  # the model's name, for error messages
    source_rows: np.ndarray
    one_input = True  # False if the model accepts several input columns
    axis_limits: tuple[tuple[float, float] | None, ...] = (None, None)  # for plots of x and y, if the model sets them

    def __init__(self, data: Table, inputs: Inputs, params: Any) -> None:
        super().__init__(data, inputs, params)
        self.params = params
        self.stimuli = data
        self.source_rows, self.data = present_in_blocks(
            data, getattr(params, "blocks", 1), getattr(params, "shuffle", 0)
        )
        cells = self.data.numbers(self.name)
        self.output_column, self.input_columns = self._choose_columns(cells)
        if len(cells) > MAX_POINTS:
            raise InputError(
                f"{self.name} takes up to {MAX_POINTS:,} points, and {data.source} has {len(cells):,}. "
                "Use a sample of them, or average repeated x values."
            )
        rows_with_y = np.flatnonzero(~np.isnan(cells[:, self.output_column]))
        x = require_inputs(self.data, rows_with_y, self.input_columns)
        low, high = self.training_range()
        inside = (low <= x[:, 0]) & (x[:, 0] <= high)
        self.training_rows = rows_with_y[inside]
        self.held_out_rows = rows_with_y[~inside]
        self.x = x[inside]
        self.y = cells[self.training_rows, self.output_column]
        self.test, self.test_names = self._test_rows(inputs.get("test"))
        for count, why in (
            (len(cells) - len(rows_with_y), "with no y"),
            (len(self.held_out_rows), "outside the training range"),
        ):
            if count:
                self.notes.append(f"{plural(count, 'row')} {why}: predicted, not learnt from.")

    def _choose_columns(self, cells: np.ndarray) -> tuple[int, list[int]]:
        """Return the index of the column that holds y, and the indices of the input columns.

        y is the column that is declared to be the 'outcome', or else the last that is not declared a 'stimulus', or
        else the last of all. The other columns are inputs, unless they are empty.
        """
        columns = self.data.columns
        wanted = "one column of x" if self.one_input else "one or more columns of inputs"
        outcomes = [index for index, column in enumerate(columns) if column.role == "outcome"]
        non_stimuli = [index for index, column in enumerate(columns) if column.role != "stimulus"]
        if outcomes:
            output = outcomes[0]
        elif non_stimuli:
            output = non_stimuli[-1]
        else:
            output = len(columns) - 1
        others = [index for index in range(len(columns)) if index != output]
        inputs = [index for index in others if not np.isnan(cells[:, index]).all()] or others
        if not inputs or len(outcomes) > 1 or (self.one_input and len(inputs) > 1):
            found = f"{self.data.source} has {quoted_list(self.data.column_names)}"
            raise InputError(f"{self.name} needs {wanted} and then one of y, but {found}.")
        if empty := [columns[index].name for index in others if index not in inputs]:
            self.notes.append(f"Empty, and so not an input: {quoted_list(empty)}.")
        return output, inputs

    def coordinates(self) -> Coordinates:
        return {"test_row": self.test_names}

    def training_range(self) -> tuple[float, float]:
        """Return the lowest and highest values of the first input that are trained on. An open end is ±∞."""
        low = -np.inf if self.params.train_from == "auto" else self.params.train_from
        high = np.inf if self.params.train_to == "auto" else self.params.train_to
        if low > high:
            raise InputError(f"train_from ({low:g}) must not be above train_to ({high:g}).", "train_from")
        return low, high

    def _test_rows(self, test: Table | None) -> tuple[np.ndarray, tuple[str, ...]]:
        """Return the inputs to predict at, and their row names. Without a `test` table, they are the data's own."""
        if test is None:
            return np.array(self.stimuli.values[:, self.input_columns], order="C"), self.stimuli.row_names
        test = match_test_columns(test, self.data, self.input_columns, self.notes)
        return require_inputs(test, np.arange(len(test)), list(range(len(self.input_columns)))), test.row_names

    def points_learnt_from(self, state: State) -> int:
        """Return how many of the training points, counted from the first, this state has learnt from."""
        return len(self.y)

    def results_at_test_rows(self, predict: FunctionPredictor) -> dict[str, Result]:
        """Return the results 'mean' and 'sd', which `predict` computes at the test rows when they are first needed.

        If the trials were repeated or shuffled, the result 'presented' gives the stimulus of each trial.
        """
        predicted = cache(lambda: predict(self.test))
        axis = ("row", self.test_names)
        results = {"mean": Result(lambda: predicted()[0], axis), "sd": Result(lambda: predicted()[1], axis)}
        if self.data is not self.stimuli:
            results["presented"] = Result(self.source_rows.copy, ("trial", 1))
        return results

    def noisy_data_sets(self, functions: np.ndarray, sd: float, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Yield a copy of the data for each row of `functions`, whose training y is that row plus Gaussian noise."""
        return (
            self.data.with_cells(self.training_rows, self.output_column, y).values for y in rng.normal(functions, sd)
        )


class FunctionLearningAlgorithm(FunctionAlgorithm[State], OnePass[State]):
    """The base of the algorithms that learn a function by taking in one (x, y) point at a time."""

    noun = "point"

    def points_learnt_from(self, state: State) -> int:
        return self.training_points_in(state.seen)

    def training_points_in(self, row_count: int) -> int:
        """Return how many of the first `row_count` rows of the data are training points."""
        return int(np.searchsorted(self.training_rows, row_count))

    def trace_by_row(self, by_point: np.ndarray, first: int, last: int) -> np.ndarray:
        """Return a quantity's value after each row of the data from `first` up to, but not including, `last`.

        `by_point` holds its values after 0, 1, 2… training points. A row that is not trained on repeats the last value.
        """
        return by_point[np.searchsorted(self.training_rows, np.arange(first, last) + 1)]

    def decision_subject(self, row: int) -> str:
        """Return the heading shown to the user for the step that learns from this row: 'Take in' and the row's name."""
        return f"Take in {self.data.item(row, 'point')}"

    def explain_skipped_row(self, row: int) -> Decision:
        """Explain to the user that this row is skipped, because it has no y or is outside the training range."""
        why = "is outside the training range" if row in self.held_out_rows else "has no y"
        return decisions.explain_without_options(
            self.decision_subject(row), f"It {why}, so nothing changes.", items=(row,)
        )

    def responses_before_feedback(self, seen: int, predict: SequentialPredictor) -> dict[str, Result]:
        """Return the result 'responses': the mean prediction on each of the first `seen` trials, before feedback."""
        x = np.array(self.data.values[:seen, self.input_columns], order="C")
        counts = np.searchsorted(self.training_rows, range(seen))
        return {"responses": Result(lambda: predict(x, counts), ("trial", self.data.row_names), foreseen=True)}

    def allocate_draws(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Prepare to sample `count` functions at the test rows, which are the inputs to predict at.

        Return a mask of the rows that have no missing input, and an array of NaN (`count` × test rows) to be filled.
        """
        if len(self.test) > MAX_POINTS:
            raise InputError(
                f"Functions are drawn at up to {MAX_POINTS:,} test rows, not {len(self.test):,}. Use fewer."
            )
        return ~np.isnan(self.test).any(1), np.full((count, len(self.test)), np.nan)


def predict_sequentially(predictors: Iterator[FunctionPredictor], x: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return the predictive mean at each `x[i]`, from the learner as it was after `counts[i]` training points.

    `predictors` yields the learner's prediction function after 0, 1, 2… training points.
    """
    means = np.empty(len(x))
    for count, predict in zip(range(counts.max(initial=-1) + 1), predictors, strict=False):
        means[counts == count] = predict(x[counts == count])[0]
    return means


def require_inputs(table: Table, rows: np.ndarray, columns: list[int]) -> np.ndarray:
    """Return the table's cells in these rows and input columns, or raise `InputError` naming the first empty one."""
    cells = np.array(table.values[rows][:, columns], order="C")
    missing = np.argwhere(np.isnan(cells))
    if len(missing):
        row, column = missing[0]
        raise InputError(f"{table.cell_name(rows[row], columns[column])} is empty, but it is an input. Fill it in.")
    return cells
