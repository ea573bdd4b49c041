"""What the exemplar and prototype models, ALCOVE and SUSTAIN share: their data, their results and how they are run."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cogsim.data.table import Table
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.engine.trial_predictor import TrialPredictor
from cogsim.errors import InputError
from cogsim.models.base.one_pass import OnePassState, StatelessOnePass
from cogsim.models.clusters.category_task import CategoryTask
from cogsim.models.clusters.feature_coding import FeatureCoding, with_numbers_as_continuous


class Trials(NamedTuple):
    """A sequence of trials, in the form that the compiled learners take (see compiled/learners/categorising.py)."""

    points: np.ndarray  # stimuli × axes
    own_axes: np.ndarray  # stimuli × features
    shown: np.ndarray  # the stimulus of each trial
    # Each trial's category, or -1 if it has no label. Stimuli that are shown after the last are only classified.
    categories: np.ndarray

    def up_to(self, last: int) -> "Trials":
        """Return the first so many trials."""
        return self._replace(shown=self.shown[:last], categories=self.categories[:last])

    def followed_by(self, points: np.ndarray, own_axes: np.ndarray) -> "Trials":
        """Return these trials and then some further stimuli, which are to be classified without any learning."""
        shown = np.concatenate([self.shown, len(self.points) + np.arange(len(points))])
        return Trials(np.vstack([self.points, points]), np.vstack([self.own_axes, own_axes]), shown, self.categories)


class CompiledCall(NamedTuple):
    """A learner's compiled code, bound to some trials and to arrays of its own."""

    predict: Callable[[np.ndarray, np.ndarray], None]  # as in `TrialPredictor`
    arrays: Arrays  # by name, what `predict` writes besides its predictions


class SupervisedLearner(StatelessOnePass):
    """A deterministic learner that classifies each item, and then learns from the item's label.

    A subclass binds its compiled code to a sequence of trials. Stepping, test rows, views and fits all go through that.
    """

    max_trials: int

    def __init__(self, data: Table, inputs: Inputs, params: Any, rescales: bool = False) -> None:
        """With `rescales`, each continuous feature is divided by its range."""
        super().__init__(data, inputs, params)
        if data.label is None:
            data = data.with_inferred_label()
            if data.label is not None:
                self.notes.append(f"The last column, '{data.columns[-1].name}', is taken as the label.")
        self.stimuli = data = with_numbers_as_continuous(data)  # each row once, whereas `self.data` has each trial
        self.task = CategoryTask(data, inputs, params, self.notes)
        self.data = self.task.trials
        self.source_rows = self.task.presented
        if self.task.label is None or not self.task.levels or not self.task.features:
            raise InputError(f"{data.source} needs features, and categories in a column with the role 'label'.")
        if len(self.data) > self.max_trials:
            raise InputError(f"This model takes up to {self.max_trials:,} trials, not {len(self.data):,}.", "blocks")

        self.category = self.data.codes(self.task.label)[0].astype(np.int64)  # of each trial, or -1 if it has no label
        self.coding = FeatureCoding(data, self.task.features, rescales)
        self.has_missing_cells = bool(np.isnan(data.values[:, self.task.features]).any())
        if rescales and self.coding.has_continuous_features:
            self.notes.append("Each continuous column is divided by its range in the data.")
        self.traces = {"error": "P(error)"}

    @cached_property
    def trials(self) -> Trials:
        """All the trials, with a stimulus that is repeated coded only once."""
        first_trials, shown = distinct_rows(self.data.values[:, self.task.features])
        return Trials(*self.coding.coded(self.data.values[first_trials]), shown, self.category)

    @property
    @abstractmethod
    def numeric_params(self) -> dict[str, float | np.ndarray]:
        """The values of the parameters that the compiled code takes, by name, in the order in which it takes them."""

    @abstractmethod
    def bind(self, trials: Trials) -> CompiledCall:
        """Return the learner's compiled code, ready to run through these trials at any values of the parameters."""

    @abstractmethod
    def responses(self, first: int, last: int) -> np.ndarray:
        """Return trials × categories: each label's probability before feedback, on trials `first` to `last` − 1."""

    @abstractmethod
    def category_probabilities(self, rows: np.ndarray, seen: int) -> np.ndarray:
        """Return the probability of putting each of these whole rows in each category, after `seen` trials."""

    def run_through(self, trials: Trials, responses: int) -> Arrays:
        """Run through the trials at the present parameters, and return the arrays that the compiled code wrote.

        They include "responses", the probability of each category on the last so many trials.
        """
        call = self.bind(trials)
        predictions = np.empty((1, responses, len(self.task.levels)))
        call.predict(TrialPredictor(self.numeric_params, call.predict).values[None], predictions)
        return {**call.arrays, "responses": predictions[0]}

    def trials_with_probes(self, rows: np.ndarray, seen: int) -> Trials:
        """Return the first `seen` trials, followed by these whole rows as items to be classified."""
        return self.trials.up_to(seen).followed_by(*self.coding.coded(rows))

    def trial_predictor(self) -> TrialPredictor:
        return TrialPredictor(self.numeric_params, self.bind(self.trials).predict)

    def traces_for_rows(self, first: int, last: int) -> Arrays:
        return {"error": self.task.error_probabilities(self.responses(first, last), first)}

    def summarise(self, state: OnePassState, sample: Sample) -> Mapping[str, Result]:
        seen = state.seen
        predictions = self.task.predictions(lambda: self.category_probabilities(self.task.test, seen))
        return predictions | self.task.trial_results(lambda: self.responses(0, seen))

    def posterior_predictive(
        self, state: OnePassState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Yield copies of the trials in which each label is drawn from the learner's present response to that item."""
        probabilities = self.category_probabilities(self.data.values, state.seen)
        while True:
            labels = np.take(self.task.levels, rng.multinomial(1, probabilities).argmax(1))
            yield self.data.with_cells(slice(None), self.task.label, labels).values


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct rows in the order in which they first appear. Missing cells count as equal.

    Return the index of each one's first appearance, and the number of every row.
    """
    comparable = np.where(np.isnan(rows), np.inf, rows)
    _, first_appearances, sorted_numbers = np.unique(comparable, axis=0, return_index=True, return_inverse=True)
    order = np.argsort(first_appearances)
    return first_appearances[order], np.argsort(order)[sorted_numbers.ravel()].astype(np.int64)
