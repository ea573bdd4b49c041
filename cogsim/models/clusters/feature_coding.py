"""How the exemplar and prototype models, ALCOVE and SUSTAIN turn a stimulus's features into a point in space."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cogsim.data.columns import NUMERIC_KINDS
from cogsim.data.table import Table


class FeatureCoding:
    """Codes stimuli as points, in a space in which any two levels of a categorical feature are 1 apart.

    A continuous feature has one axis. So has a feature with two levels, which lie at 0 and 1. A feature with more has
    an axis for each level, with 1 on the stimulus's own and 0 on the others. An average of points, such as a prototype,
    therefore holds the share of each level.

    A stimulus's difference from another point on a feature is measured along just one axis, its *own axis*. For a
    feature with many levels that is its level's axis, so that the difference is the share that has any other level.
    """

    def __init__(self, data: Table, features: Sequence[int], rescales: bool) -> None:
        """`features` are indices of columns. With `rescales`, each continuous one runs from 0 to 1 in these data."""
        self.features = features
        self.names = [data.columns[index].name for index in features]
        self.levels = {index: data.levels(index) for index in features if data.columns[index].is_categorical}
        self.axis_names: list[str] = []
        self._origins_and_units = {}
        for index in features:
            column = data.columns[index]
            if levels := self.levels.get(index):
                texts = [column.text(level) for level in levels_with_axes(levels)]
                self.axis_names += [column.name] if texts == ["1"] else [f"{column.name} = {text}" for text in texts]
            else:
                self.axis_names.append(column.name)
                self._origins_and_units[index] = lowest_and_range(data.values[:, index]) if rescales else (0.0, 1.0)

    @property
    def has_continuous_features(self) -> bool:
        return len(self.levels) < len(self.features)

    def coded(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return whole rows of the data as points (rows × axes), and their own axes (rows × features).

        A missing cell is NaN on all of its feature's axes.
        """
        blocks = []
        own_axes = np.empty((len(rows), len(self.features)), np.uint32)
        first_axis = 0
        for feature, index in enumerate(self.features):
            cells = rows[:, [index]]
            if levels := self.levels.get(index):
                block = np.where(np.isnan(cells), np.nan, cells == levels_with_axes(levels))
            else:
                origin, unit = self._origins_and_units[index]
                block = (cells - origin) / unit
            blocks.append(block)
            own_axes[:, feature] = first_axis + block.argmax(1)
            first_axis += block.shape[1]
        return np.ascontiguousarray(np.hstack(blocks)), own_axes


def levels_with_axes(levels: list[float]) -> list[float]:
    """Return the levels of a categorical feature that have an axis. Of two, the first needs none."""
    return levels[1:] if len(levels) == 2 else levels


def lowest_and_range(cells: np.ndarray) -> tuple[float, float]:
    """Return a column's lowest value and its range, which is taken as 1 if the column does not vary."""
    known = cells[~np.isnan(cells)]
    return (float(known.min()), float(np.ptp(known)) or 1.0) if len(known) else (0.0, 1.0)


def has_continuous_columns(data: Table) -> bool:
    """Return whether any column of the stimuli is taken as a measurement, and not as levels."""
    return any(column.modelled_as in NUMERIC_KINDS for column in with_numbers_as_continuous(data).columns)


def with_numbers_as_continuous(data: Table) -> Table:
    """Return the table with a feature made continuous if it was guessed to be categorical for having only two values.

    This applies only to numbers. Sizes of 10 and 50 are read as two levels, but a distance needs them as numbers.
    Columns of 0 and 1 are left alone.
    """
    for index, column in enumerate(data.columns):
        is_feature = column.kind == "categorical" and column.role in ("", "stimulus")
        was_guessed = is_feature and not (column.levels or column.kind_is_declared) and len(data.levels(index)) <= 2
        if was_guessed and data.levels(index) != [0, 1]:
            data = data.with_column(index, replace(column, kind="continuous"))
    return data
