"""How well a model predicts data that it has not seen. What is held out depends on the kind of stimuli."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from cogsim.analysis.logs import log_sum
from cogsim.data.domains import choices, relations
from cogsim.data.domains.trials.conditioning import Trials
from cogsim.engine.protocol import TEXTS
from cogsim.engine.setup import Setup
from cogsim.engine.summary import Summary
from cogsim.errors import InputError


@dataclass(frozen=True)
class Averaged:
    """Several learners' results as one: the mean of each prediction, or the log of the mean of each chance."""

    summaries: Sequence[Summary]

    def __contains__(self, key: str) -> bool:
        return key in self.summaries[0]

    def __getitem__(self, key: str) -> Any:
        found = [summary[key] for summary in self.summaries]
        if isinstance(found[0], dict):
            return {name: np.mean([each[name] for each in found], 0) for name in found[0]}
        return log_sum(np.array(found), 0) - np.log(len(found)) if key.startswith("log_") else np.mean(found, 0)


Summarise = Callable[[Setup], Averaged]


class Scoring(NamedTuple):
    score: str  # higher is better
    units: np.ndarray  # what can be held out
    scores: Callable[[Setup, np.ndarray, Summarise], np.ndarray]  # of some units, given the others


def scoring_of(setup: Setup) -> Scoring:
    model, data = setup.model, setup.data
    if model.stimuli == "none":
        raise InputError(f"{model.name} is a prior alone, so it has no stimuli to predict.")
    if model.stimuli == "pairs":
        wins = choices.wins_in(choices.square(data))
        return Scoring("log probability of a pair's counts", np.argwhere(np.triu(wins + wins.T, 1)), of_pairs)
    if model.stimuli == "relations":
        relation = schema_in(setup).relations[0]
        score = "log probability of a cell" if relation.binary else "−(error in a count)²"
        return Scoring(score, np.flatnonzero(~np.isnan(relation.cells)), of_cells)
    if setup.kind in TEXTS:
        raise InputError(f"{model.name} gives no probability of unseen text. Compare its results in a simulation.")
    if model.stimuli == "trials":
        return Scoring("−(error in the outcome)²", np.flatnonzero(~np.isnan(Trials(data).y)), of_trials)
    if model.training_range:
        return Scoring("−(error in y)²", np.flatnonzero(~np.isnan(data.values[:, outcome_in(setup)])), of_points)
    if (label := label_in(setup)) is not None:
        return Scoring("log probability of a label", np.flatnonzero(~np.isnan(data.values[:, label])), of_labels)
    return Scoring("log probability of a row", np.arange(len(data)), of_rows)


def outcome_in(setup: Setup) -> int:
    return next((index for index, column in enumerate(setup.data.columns) if column.role == "outcome"), -1)


def label_in(setup: Setup) -> int | None:
    if setup.model.stimuli == "images":  # it has no use for one
        return None
    return (
        setup.data.labelled() if setup.model.stimuli in ("categories", "labelled images", "objects") else setup.data
    ).label


def tested_on(setup: Setup, rows: np.ndarray) -> Setup:
    """Rows keep their names, by which any other modality finds them."""
    data = setup.data.named
    return replace(setup, data=data.without_rows(rows), inputs={**setup.inputs, "test": data.with_rows(rows)})


def of_pairs(setup: Setup, pairs: np.ndarray, summarise: Summarise) -> np.ndarray:
    counts, (first, second) = choices.square(setup.data), pairs.T
    rest = counts.with_cells(np.r_[first, second], np.r_[second, first], np.nan)
    found = summarise(replace(setup, data=rest, inputs={**setup.inputs, "held-out": counts}))
    return np.asarray(found["log_predictive"][first, second])


def schema_in(setup: Setup) -> relations.Schema:
    assert setup.model.schema_of is not None
    return setup.model.schema_of(setup.data, setup.inputs, setup.params)


def of_cells(setup: Setup, cells: np.ndarray, summarise: Summarise) -> np.ndarray:
    schema = schema_in(setup)
    relation, rest = schema.relations[0], schema.relations[0].cells.copy()
    rest.flat[cells] = np.nan
    found = summarise(replace(setup, data=schema.written(replace(relation, cells=rest))))["predictions"].flat[cells]
    seen = relation.cells.flat[cells]
    return np.asarray(np.log(np.where(seen, found, 1 - found)) if relation.binary else -((found - seen) ** 2))


def of_trials(setup: Setup, rows: np.ndarray, summarise: Summarise) -> np.ndarray:
    """Each is predicted before its outcome is seen, so none need be taken away."""
    return np.asarray(-((summarise(setup)["predictions"] - Trials(setup.data).y)[rows] ** 2))


def of_points(setup: Setup, rows: np.ndarray, summarise: Summarise) -> np.ndarray:
    return np.asarray(-((summarise(tested_on(setup, rows))["mean"] - setup.data.values[rows, outcome_in(setup)]) ** 2))


def of_labels(setup: Setup, rows: np.ndarray, summarise: Summarise) -> np.ndarray:
    label, tested = label_in(setup), "test" in setup.model.inputs
    assert label is not None
    hidden = tested_on(setup, rows) if tested else replace(setup, data=setup.data.with_cells(rows, label, np.nan))
    if "predictions" not in (found := summarise(hidden)) or not isinstance(chances := found["predictions"], dict):
        raise InputError(f"{setup.model.name} does not predict labels.")
    texts = [setup.data.text(row, label) for row in rows]
    if unseen := set(texts) - chances.keys():
        raise InputError(f"Every '{min(unseen)}' fell in one fold, so that it could not be learnt. Use more folds.")
    with np.errstate(divide="ignore"):
        return np.log([chances[text][at] for text, at in zip(texts, range(len(rows)) if tested else rows, strict=True)])


def of_rows(setup: Setup, rows: np.ndarray, summarise: Summarise) -> np.ndarray:
    """A model that takes no test rows gives the evidence with each, over the evidence without."""
    if "test" in setup.model.inputs:
        if "log_predictive" in (found := summarise(tested_on(setup, rows))):
            return np.asarray(found["log_predictive"])
    elif "log_evidence" in (found := summarise(replace(setup, data=setup.data.without_rows(rows)))):
        with_each = (setup.data.without_rows(rows[rows != row]) for row in rows)
        return (
            np.array([summarise(replace(setup, data=data))["log_evidence"] for data in with_each])
            - found["log_evidence"]
        )
    raise InputError(f"{setup.model.name} gives no probability of an unseen row here, so it cannot be scored on one.")
