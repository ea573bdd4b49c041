"""Scoring how well a model predicts stimuli that it has not seen. What is held out depends on the kind of stimuli."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from cogsim.analysis.log_weights import log_sum_exp
from cogsim.data.domains import choices, relations
from cogsim.data.domains.trials.conditioning import Trials
from cogsim.engine.protocol import TEXT_STIMULI
from cogsim.engine.setup import Setup
from cogsim.engine.summary import Summary
from cogsim.errors import InputError
from cogsim.parts.column_kinds import modelled_kinds


@dataclass(frozen=True)
class AveragedSummary:
    """The results of several learners, read like those of one.

    A result is the mean over the learners. One whose name begins "log_" is the log of the mean of their probabilities.
    """

    summaries: Sequence[Summary]

    def __contains__(self, key: str) -> bool:
        return key in self.summaries[0]

    def __getitem__(self, key: str) -> Any:
        values = [summary[key] for summary in self.summaries]
        if isinstance(values[0], dict):
            return {name: np.mean([each[name] for each in values], 0) for name in values[0]}
        if key.startswith("log_"):
            return log_sum_exp(np.array(values), 0) - np.log(len(values))
        return np.mean(values, 0)


Summarise = Callable[[Setup], AveragedSummary]  # runs a set-up's learners, and returns their results


class Scoring(NamedTuple):
    """How one kind of stimuli is cross-validated: what can be held out, and how the predictions of it are scored."""

    score: str  # the score's name; a higher score is better
    units: np.ndarray  # the indices of all that can be held out: rows, cells or pairs
    scores: Callable[[Setup, np.ndarray, Summarise], np.ndarray]  # scores some units, after training on the others


def scoring_of(setup: Setup) -> Scoring:
    """Return how a model is cross-validated on its stimuli. Raise InputError if it cannot predict held-out ones."""
    model, data = setup.model, setup.data
    if model.stimuli == "none":
        raise InputError(f"{model.name} is a prior alone, so it has no stimuli to predict.")
    if model.stimuli == "pairs":
        wins = choices.wins_in(choices.as_choice_matrix(data))
        return Scoring("log probability of a pair's counts", np.argwhere(np.triu(wins + wins.T, 1)), score_pairs)
    if model.stimuli == "relations":
        relation = schema_in(setup).relations[0]
        score = "log probability of a cell" if relation.binary else "−(error in a count)²"
        return Scoring(score, np.flatnonzero(~np.isnan(relation.cells)), score_cells)
    if setup.kind in TEXT_STIMULI:
        raise InputError(f"{model.name} gives no probability of unseen text. Compare its results in a simulation.")
    if model.stimuli == "trials":
        return Scoring("−(error in the outcome)²", np.flatnonzero(~np.isnan(Trials(data).y)), score_trials)
    if model.training_range:
        return Scoring("−(error in y)²", np.flatnonzero(~np.isnan(data.values[:, outcome_column(setup)])), score_points)
    if (label := label_column(setup)) is not None:
        return Scoring("log probability of a label", np.flatnonzero(~np.isnan(data.values[:, label])), score_labels)
    return Scoring("log probability of a row", np.arange(len(data)), score_rows)


def columns_with_likelihood(setup: Setup) -> list[int]:
    """Return the indices of the columns that the model gives a likelihood. A column of time has none."""
    return [index for index, kind in enumerate(modelled_kinds(setup.data, setup.params)) if kind != "time"]


def columns_scored(setup: Setup) -> tuple[str, ...]:
    """Return the headings of the columns whose probability a held-out row's score is.

    It is empty if what is scored is not whole rows.
    """
    if scoring_of(setup).scores is not score_rows:
        return ()
    return tuple(setup.data.column_names[index] for index in columns_with_likelihood(setup))


def outcome_column(setup: Setup) -> int:
    """Return the index of the column that holds a function's y: the one with the role "outcome", or else the last."""
    return next((index for index, column in enumerate(setup.data.columns) if column.role == "outcome"), -1)


def label_column(setup: Setup) -> int | None:
    """Return the index of the column that the model takes as category labels, or None if it takes none."""
    if setup.model.stimuli == "images":  # such a model has no use for a label
        return None
    if setup.model.stimuli in ("categories", "labelled images", "objects"):
        return setup.data.with_inferred_label().label
    return setup.data.label


def with_rows_held_out(setup: Setup, rows: np.ndarray) -> Setup:
    """Return the set-up with these rows moved from its training data to its table of test items.

    The rows keep their names, by which the data of any other modality are matched with them. If the prior depends on
    the items' order, the rows stay where they are with their cells emptied, and are predicted in those places.
    """
    data = setup.data.with_row_names
    if setup.model.parts and setup.model.parts.depends_on_order(setup.params):
        data = replace(data, names=tuple(f"row {row + 1}" for row in range(len(data))))  # no two may be alike
        training = data.with_cells(rows[:, None], columns_with_likelihood(setup), np.nan)
    else:
        training = data.without_rows(rows)
    return replace(setup, data=training, inputs={**setup.inputs, "test": data.with_rows(rows)})


def score_pairs(setup: Setup, pairs: np.ndarray, summarise: Summarise) -> np.ndarray:
    """Hide the choices between these pairs of options, and return their log predictive probability, pair by pair."""
    counts = choices.as_choice_matrix(setup.data)
    first, second = pairs.T
    training = counts.with_cells(np.r_[first, second], np.r_[second, first], np.nan)
    summary = summarise(replace(setup, data=training, inputs={**setup.inputs, "held-out": counts}))
    return np.asarray(summary["log_predictive"][first, second])


def schema_in(setup: Setup) -> relations.Schema:
    """Return the relations that a relational model reads from its stimuli and its other input tables."""
    assert setup.model.schema_of is not None
    return setup.model.schema_of(setup.data, setup.inputs, setup.params)


def score_cells(setup: Setup, cells: np.ndarray, summarise: Summarise) -> np.ndarray:
    """Hide these cells of the first relation, given as flat indices, and score the prediction of each.

    The score is the log probability of a binary cell, or minus the squared error of a count.
    """
    schema = schema_in(setup)
    relation = schema.relations[0]
    training = relation.cells.copy()
    training.flat[cells] = np.nan
    summary = summarise(replace(setup, data=schema.as_original_table(replace(relation, cells=training))))
    predicted, observed = summary["predictions"].flat[cells], relation.cells.flat[cells]
    if relation.binary:
        return np.asarray(np.log(np.where(observed, predicted, 1 - predicted)))
    return np.asarray(-((predicted - observed) ** 2))


def score_trials(setup: Setup, rows: np.ndarray, summarise: Summarise) -> np.ndarray:
    """Return minus the squared error in the predicted outcome of each of these conditioning trials.

    Every trial is predicted before its outcome is seen, so none needs to be hidden.
    """
    return np.asarray(-((summarise(setup)["predictions"] - Trials(setup.data).y)[rows] ** 2))


def score_points(setup: Setup, rows: np.ndarray, summarise: Summarise) -> np.ndarray:
    """Hold out these points of a function, and return minus the squared error in the predicted y of each."""
    predicted = summarise(with_rows_held_out(setup, rows))["mean"]
    return np.asarray(-((predicted - setup.data.values[rows, outcome_column(setup)]) ** 2))


def score_labels(setup: Setup, rows: np.ndarray, summarise: Summarise) -> np.ndarray:
    """Hide the category labels of these rows, and return the log probability that the model gives to each."""
    label = label_column(setup)
    assert label is not None
    if "test" in setup.model.inputs:
        summary = summarise(with_rows_held_out(setup, rows))
        prediction_rows = np.arange(len(rows))
    else:
        summary = summarise(replace(setup, data=setup.data.with_cells(rows, label, np.nan)))
        prediction_rows = rows
    if "predictions" not in summary or not isinstance(probabilities := summary["predictions"], dict):
        raise InputError(f"{setup.model.name} does not predict labels.")
    labels = [setup.data.text(row, label) for row in rows]
    if unseen := set(labels) - probabilities.keys():
        raise InputError(f"Every '{min(unseen)}' fell in one fold, so that it could not be learnt. Use more folds.")
    with np.errstate(divide="ignore"):
        return np.log([probabilities[text][row] for text, row in zip(labels, prediction_rows, strict=True)])


def score_rows(setup: Setup, rows: np.ndarray, summarise: Summarise) -> np.ndarray:
    """Hold out these rows, and return the log predictive probability of each, given the rows that remain.

    For a model that takes no test rows, this is log p(remaining rows and that row) − log p(remaining rows).
    """
    if "test" in setup.model.inputs:
        summary = summarise(with_rows_held_out(setup, rows))
        if "log_predictive" in summary:
            return np.asarray(summary["log_predictive"])
    else:
        summary = summarise(replace(setup, data=setup.data.without_rows(rows)))
        if "log_evidence" in summary:
            with_each_row = (setup.data.without_rows(rows[rows != row]) for row in rows)
            log_joints = np.array([summarise(replace(setup, data=data))["log_evidence"] for data in with_each_row])
            return log_joints - summary["log_evidence"]
    raise InputError(f"{setup.model.name} gives no probability of an unseen row here, so it cannot be scored on one.")
