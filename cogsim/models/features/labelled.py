"""What the models of labelled objects' features share."""

from typing import Any

import numpy as np

from cogsim.data.table import Table
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result
from cogsim.errors import InputError
from cogsim.models.base.labelling import find_label_column, without_label
from cogsim.models.features.gibbs import GibbsFeatures

MOST_ITEMS = 2000  # a sweep's time grows faster than their number
GIVE_A_LABEL = "To use a column as one, give it that role (--column NAME=label)."


class LabelledFeatures(GibbsFeatures):
    def __init__(self, data: Table, inputs: Inputs, params: Any) -> None:
        if len(data) > MOST_ITEMS:
            raise InputError(f"This model takes up to {MOST_ITEMS:,} items, and {data.source} has {len(data):,}.")
        self.labels, self.levels = np.full(len(data), -1), list[str]()
        if (label := find_label_column(data)) is not None:
            self.labels = data.codes(label)[0].astype(np.int64)
            self.levels = [data.columns[label].text(level) for level in data.levels(label)]
            self.levels = self.levels or list(data.columns[label].levels[:2])  # none has been given yet
        super().__init__(without_label(data), inputs, params)
        self.notes += [f"There are no labels. {GIVE_A_LABEL}"] * (label is None)

    def start(self, rng: np.random.Generator) -> Arrays:
        """From features that were found without the labels."""
        core = self.after_pilot(np.arange(len(self.data)), rng)
        return self.opening(core["ownership"]) | core

    def predictions(self, chances: Any) -> dict[str, Result]:
        """`chances` gives items × levels."""
        rows, columns = (self.noun, self.data.row_names), ("P", self.levels)
        result = Result(lambda: dict(zip(self.levels, chances().T, strict=True)), rows, columns)
        return {"predictions": result} if self.levels else {}
