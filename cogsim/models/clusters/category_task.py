"""The task that every category learner faces: the label column, the order of the trials, and the test rows."""

import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, Protocol

import numpy as np

from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.data.table import Table
from cogsim.engine.protocol import Inputs, Scene
from cogsim.engine.summary import Result
from cogsim.errors import InputError, quoted_list
from cogsim.models.base.presentation import present_in_blocks
from cogsim.models.base.query_rows import match_test_columns
from cogsim.parts.column_kinds import reason_against_kind

MAX_PATTERN_COLUMNS = 8  # a test row with at most this many columns may be named after its cells, as in "1011"


class PresentationParams(Protocol):
    """The two parameters that say how many times the rows are shown, and in what order."""

    @property
    def blocks(self) -> int: ...

    @property
    def shuffle(self) -> int: ...


class CategoryTask:
    """A category-learning task: the trials in the order that a learner meets them, their labels, and any test rows.

    It also turns a learner's probabilities into results, such as predictions and a learning curve. If the data have no
    label column, `levels` is empty and the results about labels are left out.
    """

    def __init__(self, data: Table, inputs: Inputs, params: PresentationParams | None, notes: list[str]) -> None:
        """With no `params`, each row is shown once, in the data's order. Remarks for the user are added to `notes`."""
        self.label = data.label  # the index of the label column, or None
        blocks, shuffle = (1, 0) if params is None else (params.blocks, params.shuffle)
        # `presented` is the row of the data that is shown on each trial, and `trials` is a table of those rows.
        self.presented, self.trials = present_in_blocks(data, blocks, shuffle)
        self.is_reordered = self.trials is not data
        if self.is_reordered:
            notes.append("Each showing of a row counts as an item. The summary 'presented' gives their order.")
        if len(labels := [column.name for column in data.columns if column.role == "label"]) > 1:
            notes.append(
                f"Of the labels {quoted_list(labels)}, only the first is predicted. The rest help to predict it."
            )
        self.features = [  # the other columns, apart from any time
            index for index, column in enumerate(data.columns) if index != self.label and column.modelled_as != "time"
        ]
        self.levels = [] if self.label is None else data.levels(self.label)  # the label's value for each category
        self.names = [data.columns[self.label or 0].text(level) for level in self.levels]  # each category's name
        self.test, self.test_names = self._test_rows(inputs.get("test"), data, notes)
        self.trials_per_block = self._choose_block_length(data, blocks)

    def _choose_block_length(self, data: Table, blocks: int) -> int:
        """Return how many trials each point of the learning curve averages over, which is usually the number of rows.

        A file that is shown only once may itself be a long list of trials. If it repeats its stimuli, a block is as
        long as the list of distinct ones, and otherwise it is a tenth of the file.
        """
        if not self.levels or blocks != 1:
            return len(data)
        distinct = len(np.unique(np.nan_to_num(data.values[:, [*self.features, self.label or 0]]), axis=0))
        if distinct <= len(data) / 2:
            return distinct
        return math.ceil(len(data) / 10)

    def _test_rows(self, test: Table | None, data: Table, notes: list[str]) -> tuple[np.ndarray, tuple[str, ...]]:
        """Return the test rows, in the data's columns and codes and with their labels missing, and a name for each."""
        if test is None:
            return np.empty((0, len(data.columns))), ()
        if self.label is not None and not self.levels:
            raise InputError(f"The label column '{data.columns[self.label].name}' is empty: there is nothing to learn.")
        test = match_test_columns(test, data, self.features, notes)
        for test_column, data_column in enumerate(self.features):
            if data.columns[data_column].is_categorical:
                is_unknown = ~np.isin(test.values[:, test_column], data.levels(data_column))
                for row in np.flatnonzero(is_unknown).tolist():
                    if text := test.text(row, test_column):  # a missing cell has no text, and is allowed
                        cell = test.cell_name(row, test_column)
                        raise InputError(f"{cell} holds {text}, but the data have no such level.")
            elif reason := data.columns[data_column].kind == "count" and reason_against_kind(
                test, test_column, "count"
            ):
                raise InputError(reason)
        rows = np.full((len(test), len(data.columns)), np.nan)
        rows[:, self.features] = test.values
        return rows, test.names or pattern_names(test)

    @cached_property
    def test_places(self) -> np.ndarray:
        """If each test row bears the name of a trial with only empty cells, those trials' indices. Otherwise none."""
        modelled = [*self.features, *([] if self.label is None else [self.label])]
        empty = np.flatnonzero(np.isnan(self.trials.values[:, modelled]).all(1)).tolist()
        by_name = {self.trials.row_names[trial]: trial for trial in empty}
        has_all = by_name.keys() >= set(self.test_names)
        return np.array([by_name[name] for name in self.test_names] if has_all else [], dtype=np.int64)

    def with_each_label(self, rows: np.ndarray) -> np.ndarray:
        """Return the rows with each one repeated once for every category, and that category put in its label column."""
        queries = np.repeat(rows, len(self.levels), axis=0)
        queries[:, self.label or 0] = np.tile(self.levels, len(rows))
        return queries

    def test_results(self, log_predictive: Callable[[np.ndarray], np.ndarray]) -> dict[str, Result]:
        """Return the results for any test rows x: "predictions" of the category c, and "log_predictive", or log p(x).

            P(c | x) = p(x, c) / p(x),   p(x) = Σ p(x, c′) over the categories c′

        `log_predictive` is the model's function that gives log p(x, c) for each of some whole rows, given the data.
        """
        if not len(self.test):
            return {}
        queries = self.with_each_label(self.test) if self.levels else self.test
        log_joints = cache(lambda: log_predictive(queries).reshape(len(self.test), -1))  # test rows × categories
        log_density = Result(lambda: np.logaddexp.reduce(log_joints(), axis=1), ("row", self.test_names))
        return self.predictions(lambda: normalise_log_weights(log_joints())) | {"log_predictive": log_density}

    def predictions(self, probabilities: Callable[[], np.ndarray]) -> dict[str, Result]:
        """Return the result "predictions", if there are labels and test rows.

        `probabilities()` gives P(category | test row), as test rows × categories.
        """
        if not (self.levels and len(self.test)):
            return {}
        result = Result(lambda: self.by_category(probabilities()), ("row", self.test_names), ("P", self.names))
        return {"predictions": result}

    def trial_results(self, responses: Callable[[], np.ndarray]) -> dict[str, Result]:
        """Return the results of learning trial by trial: the order of the trials, the responses and the learning curve.

        `responses()` gives trials × categories: the probability of each label, just before the true one was shown.
        """
        results = self.order_results()
        if self.levels:
            probabilities = cache(responses)
            trials = ("item", self.trials.row_names)
            results["responses"] = Result(
                lambda: self.by_category(probabilities()), trials, ("P", self.names), foreseen=True
            )
            results["learning_curve"] = Result(lambda: self.learning_curve(probabilities()), ("block", 1))
            results["block_trials"] = Result(lambda: self.trials_per_block)
        return results

    def order_results(self) -> dict[str, Result]:
        """Return the result "presented", which is the row shown on each trial, if rows were repeated or shuffled."""
        return {"presented": Result(lambda: self.presented.copy(), ("trial", 1))} if self.is_reordered else {}

    def by_category(self, probabilities: np.ndarray) -> dict[str, np.ndarray]:
        """Split an array of rows × categories into its columns, each under the name of its category."""
        return dict(zip(self.names, probabilities.T, strict=True))

    def error_probabilities(self, responses: np.ndarray, first: int = 0) -> np.ndarray:
        """Return the probability of giving a wrong label on each trial, or NaN if the trial had no feedback.

        `responses` is trials × categories, for the trials from `first` on.
        """
        true_labels = self.trials.values[first : first + len(responses), self.label or 0, None]
        is_wrong = true_labels != self.levels
        return np.where(np.isnan(true_labels[:, 0]), np.nan, (responses * is_wrong).sum(1))

    def learning_curve(self, responses: np.ndarray) -> np.ndarray:
        """Return the mean probability of error in each block, given the responses so far as trials × categories.

        A block that is under way is averaged over the trials that it has had.
        """
        errors = self.error_probabilities(responses)
        blocks = np.arange(len(errors)) // self.trials_per_block
        has_feedback = ~np.isnan(errors)
        with np.errstate(invalid="ignore"):
            return np.bincount(blocks, np.where(has_feedback, errors, 0)) / np.bincount(blocks, has_feedback)

    def describe_response(self, row: int, probabilities: np.ndarray) -> str:
        """Return a sentence, after a space, that says what probability the learner gave this trial's true category.

        For a trial with no label it reports the likeliest category. If the data have no labels, the sentence is empty.
        """
        if self.label is None or not self.levels:
            return ""
        true_label = self.trials.values[row, self.label]
        level = int(np.argmax(probabilities)) if np.isnan(true_label) else self.levels.index(true_label)
        return f" Before any feedback, P({self.names[level]}) was {probabilities[level]:.3g}."


class CategoryLearner(Protocol):
    """The interface that an algorithm needs for its category predictions and its learning curve to be plotted."""

    task: CategoryTask
    component_noun: str


class GenerativeCategoryLearner(CategoryLearner, Protocol):
    """A learner of categories that models the joint probability of a row's features and label, as a mixture does."""

    data: Table
    one_pass: bool

    def predict_in_scene(self, scene: Scene[Any, Any], queries: np.ndarray) -> np.ndarray:
        """Return log p(query | the data) for each new row in `queries`, label included.

        `scene` is the run at the moment being drawn, and must already have results to summarise.
        """


def pattern_names(table: Table) -> tuple[str, ...]:
    """Return a name for each row that spells out its cells, such as "1011", as papers on categorisation do.

    That needs a few categorical columns whose levels are single characters. Otherwise the usual row names are returned.
    """
    if len(table.columns) <= MAX_PATTERN_COLUMNS and all(column.is_categorical for column in table.columns):
        texts = [[table.text(row, index) or "?" for index in range(len(table.columns))] for row in range(len(table))]
        if all(len(text) == 1 for row in texts for text in row):
            return tuple(map("".join, texts))
    return table.row_names
