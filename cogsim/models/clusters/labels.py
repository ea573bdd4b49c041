"""Learning categories: the label column, the test rows, and the order in which items are shown."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.data.table import Table
from cogsim.engine.protocol import Inputs
from cogsim.engine.summary import Result
from cogsim.errors import InputError, quoted_list
from cogsim.models.base.presentation import present_in_blocks
from cogsim.models.base.query_rows import match_test_columns

LONGEST_PATTERN = 8  # columns


class Task:
    """`trials` is the data's rows as the learner meets them: block after block, shuffled or not."""

    def __init__(self, data: Table, inputs: Inputs, params: Any, notes: list[str]) -> None:
        """With no `params`, the rows are met once, as they stand."""
        self.items, self.label = len(data), data.label
        blocks, shuffle = (1, 0) if params is None else (params.blocks, params.shuffle)
        self.presented, self.trials = present_in_blocks(data, blocks, shuffle)
        self.reordered = self.trials is not data
        if self.reordered:
            notes.append("Each showing of a row counts as an item. The summary 'presented' gives their order.")
        if len(labels := [column.name for column in data.columns if column.role == "label"]) > 1:
            notes.append(
                f"Of the labels {quoted_list(labels)}, only the first is predicted. The rest help to predict it."
            )
        self.features = [index for index in range(len(data.columns)) if index != self.label]
        self.levels = [] if self.label is None else data.levels(self.label)
        self.names = [data.columns[self.label or 0].text(level) for level in self.levels]
        self.test, self.test_names = self._test_rows(inputs.get("test"), data, notes)
        # Where the file is itself a long list of trials, a block is as long as the list of its distinct stimuli.
        distinct = len(np.unique(np.nan_to_num(data.values), axis=0)) if self.levels and blocks == 1 else 0
        self.block = (distinct if 0 < distinct <= len(data) / 2 else -(-len(data) // 10)) if distinct else len(data)

    def _test_rows(self, test: Table | None, data: Table, notes: list[str]) -> tuple[np.ndarray, tuple[str, ...]]:
        if test is None:
            return np.empty((0, len(data.columns))), ()
        if self.label is not None and not self.levels:
            raise InputError(f"The label column '{data.columns[self.label].name}' is empty: there is nothing to learn.")
        test = match_test_columns(test, data, self.features, notes)
        for place, index in enumerate(self.features):
            if data.columns[index].is_categorical:
                for row in np.flatnonzero(~np.isin(test.values[:, place], data.levels(index))).tolist():
                    if text := test.text(row, place):
                        raise InputError(f"{test.cell_name(row, place)} holds {text}, but the data have no such level.")
        rows = np.full((len(test), len(data.columns)), np.nan)
        rows[:, self.features] = test.values
        return rows, test.names or patterns(test)

    def with_each_label(self, rows: np.ndarray) -> np.ndarray:
        """Each row, once for each level."""
        queries = np.repeat(rows, len(self.levels), axis=0)
        queries[:, self.label or 0] = np.tile(self.levels, len(rows))
        return queries

    def test_results(self, log_joint: Callable[[np.ndarray], np.ndarray]) -> dict[str, Result]:
        """`log_joint` gives the log chance of whole rows, given the data."""
        if not len(self.test):
            return {}
        queries, rows = self.with_each_label(self.test) if self.levels else self.test, ("row", self.test_names)
        found = cache(lambda: log_joint(queries).reshape(len(self.test), -1))
        density = {"log_predictive": Result(lambda: np.logaddexp.reduce(found(), axis=1), rows)}
        return self.predictions(lambda: normalise_log_weights(found())) | density

    def predictions(self, chances: Callable[[], np.ndarray]) -> dict[str, Result]:
        if not (self.levels and len(self.test)):
            return {}
        return {"predictions": Result(lambda: self.by_level(chances()), ("row", self.test_names), ("P", self.names))}

    def trial_results(self, seen: int, responses: Callable[[], np.ndarray]) -> dict[str, Result]:
        """`responses` is trials × levels: each label's chance before it was seen."""
        results, chances, trials = self.order(), cache(responses), ("item", self.trials.row_names)
        if self.levels:
            results["responses"] = Result(lambda: self.by_level(chances()), trials, ("P", self.names), foreseen=True)
            results["learning_curve"] = Result(lambda: self.curve(chances()), ("block", 1))
            results["block_trials"] = Result(lambda: self.block)
        return results

    def order(self) -> dict[str, Result]:
        return {"presented": Result(lambda: self.presented.copy(), ("trial", 1))} if self.reordered else {}

    def by_level(self, chances: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(self.names, chances.T, strict=True))

    def errors(self, responses: np.ndarray, first: int = 0) -> np.ndarray:
        """On each trial, the chance of giving a wrong label. NaN where there was no feedback."""
        given = self.trials.values[first : first + len(responses), self.label or 0, None]
        return np.where(np.isnan(given[:, 0]), np.nan, (responses * (given != self.levels)).sum(1))

    def curve(self, responses: np.ndarray) -> np.ndarray:
        """The mean error in each block. One that is under way counts the trials so far."""
        errors = self.errors(responses)
        blocks, scored = np.arange(len(errors)) // self.block, ~np.isnan(errors)
        with np.errstate(invalid="ignore"):
            return np.bincount(blocks, np.where(scored, errors, 0)) / np.bincount(blocks, scored)

    def said(self, row: int, chances: np.ndarray) -> str:
        """A sentence on the response to a trial."""
        if self.label is None or not self.levels:
            return ""
        given = self.trials.values[row, self.label]
        level = int(np.argmax(chances)) if np.isnan(given) else self.levels.index(given)
        return f" Before any feedback, P({self.names[level]}) was {chances[level]:.3g}."


def patterns(table: Table) -> tuple[str, ...]:
    """Rows of a few one-letter cells are called as the field calls them: 1011."""
    if len(table.columns) <= LONGEST_PATTERN and all(column.is_categorical for column in table.columns):
        texts = [[table.text(row, at) or "?" for at in range(len(table.columns))] for row in range(len(table))]
        if all(len(text) == 1 for row in texts for text in row):
            return tuple(map("".join, texts))
    return table.row_names
