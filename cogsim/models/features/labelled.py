"""The base class of the feature models that also explain the objects' labels: by categories, or by a rule."""

from collections.abc import Callable

import numpy as np

from cogsim.data.table import Table
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result
from cogsim.errors import InputError
from cogsim.models.base.labelling import find_label_column, without_label
from cogsim.models.features.gibbs import GibbsFeatures
from cogsim.models.features.params import BaseFeatureParams

MAX_ITEMS = 2000  # the time that a sweep takes grows faster than the number of items
HOW_TO_GIVE_A_LABEL = "To use a column as one, give it that role (--column NAME=label)."


class LabelledFeatures(GibbsFeatures):
    """A Markov chain over the latent features of objects, any of which may have a label."""

    def __init__(self, data: Table, inputs: Inputs, params: BaseFeatureParams) -> None:
        if len(data) > MAX_ITEMS:
            raise InputError(f"This model takes up to {MAX_ITEMS:,} items, and {data.source} has {len(data):,}.")
        self.levels: list[str] = []  # the names of the different labels
        self.labels = np.full(len(data), -1)  # each item's label, as an index into those, or -1 if it has none
        column = find_label_column(data)
        if column is not None:
            self.labels = data.codes(column)[0].astype(np.int64)
            self.levels = [data.columns[column].text(level) for level in data.levels(column)]
            if not self.levels:  # no item has been labelled yet
                self.levels = list(data.columns[column].levels[:2])
        super().__init__(without_label(data), inputs, params)
        if column is None:
            self.notes.append(f"There are no labels. {HOW_TO_GIVE_A_LABEL}")

    def start(self, rng: np.random.Generator) -> Arrays:
        """Start from the features that a short run finds without using the labels."""
        found = self.pilot_state(np.arange(len(self.data)), rng)
        return self.initial_state(found["ownership"]) | found

    def prediction_results(self, probabilities: Callable[[], np.ndarray]) -> dict[str, Result]:
        """Return the result "predictions", or no result if there are no labels.

        `probabilities` computes each item's probability of having each label, as items × labels.
        """
        if not self.levels:
            return {}

        def by_label() -> dict[str, np.ndarray]:
            return dict(zip(self.levels, probabilities().T, strict=True))

        return {"predictions": Result(by_label, (self.noun, self.data.row_names), ("P", self.levels))}
