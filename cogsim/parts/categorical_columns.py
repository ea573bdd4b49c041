"""The likelihood of a table's categorical columns. compiled/likelihoods/dirichlet_categorical.py has its arithmetic."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cogsim import compiled
from cogsim.data.table import Table
from cogsim.errors import InputError, quoted_list
from cogsim.parts.column_priors import ColumnPriors, Moments, SumInCluster, constant_columns, indices_among
from cogsim.parts.hyperparameters import Hyperparameter


class CategoricalColumns:
    """P(level | cluster) = (the level's count + β) / (the cluster's count + levels · β), as in Anderson (1991).

    `priors.beta` is β, the prior count of each level. `priors.beta_label` may give the label column a β of its own.
    """

    def __init__(self, data: Table, priors: ColumnPriors) -> None:
        self.data, self.priors = data, priors
        self.columns = [index for index, column in enumerate(data.columns) if column.modelled_as == "categorical"]
        self.hyperparameters: tuple[Hyperparameter, ...] = (Hyperparameter("beta", "β", priors.beta, 1.0),)
        self._label_multiple = 1.0  # of β
        if isinstance(priors.beta_label, float) and data.label is not None:
            if priors.beta == "learn":
                raise InputError(
                    "beta cannot be learnt while beta_label is held. Make that 'auto', or hold both.", "beta"
                )
            self._label_multiple = priors.beta_label / float(priors.beta)

    def _multiple_of_beta(self, column: int) -> float:
        return self._label_multiple if self.data.columns[column].role == "label" else 1.0

    def with_a_value(self, table: Table) -> list[int]:
        """The indices of the categorical columns that have at least one observed cell in `table`."""
        is_empty = np.isnan(table.values).all(0)
        return [column for column in self.columns if not is_empty[column]]

    def encode(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        """Code the categorical cells as `DirichletCategorical` takes them, and return its `codes` and `prior_counts`.

        A code is an index for a cell's column and level, and its prior count is a multiple of β. `table` has the data,
        followed by any rows to be predicted.
        """
        columns = self.with_a_value(table)
        coded = [table.codes(column) for column in columns]
        level_counts = [count for _, count in coded]
        first_codes = np.cumsum([0, *level_counts])
        codes = np.empty((len(columns), len(table)), dtype=np.uint32)
        for index, (levels, _) in enumerate(coded):
            codes[index] = np.where(levels < 0, first_codes[-1] + index, first_codes[index] + levels)
        multiples = list(map(self._multiple_of_beta, columns))
        prior_counts = np.concatenate([np.repeat(multiples, level_counts), np.multiply(multiples, level_counts)])
        return np.array(codes.T, order="C"), prior_counts

    def codes_of_column(self, table: Table, column: int) -> np.ndarray:
        """Return the codes that `encode` gives to each of a column's levels, followed by the code of their total."""
        columns = self.with_a_value(table)
        first_codes = np.cumsum([0, *(len(table.levels(each)) for each in columns)])
        index = columns.index(column)
        return np.array([*range(first_codes[index], first_codes[index + 1]), first_codes[-1] + index], dtype=np.uint32)

    def store(self, table: Table) -> "compiled.likelihoods.dirichlet_categorical.CategoricalStore":
        columns = self.with_a_value(table)
        levels, level_counts = np.empty((len(columns), len(table)), dtype=np.uint32), np.empty(len(columns), np.int64)
        for index, column in enumerate(columns):
            codes, level_counts[index] = table.codes(column)
            levels[index] = np.where(codes < 0, level_counts[index], codes)
        store = compiled.likelihoods.dirichlet_categorical.CategoricalStore
        return store(indices_among(columns, table), level_counts, levels)

    def replicate(
        self,
        cells: np.ndarray,
        members: np.ndarray,
        given: np.ndarray,
        values: Mapping[str, Any],
        rng: np.random.Generator,
    ) -> None:
        for column in self.columns:
            if levels := self.data.levels(column):
                counts = (self.data.values[given, column, None] == levels).sum(0)
                probabilities = rng.dirichlet(values["beta"] * self._multiple_of_beta(column) + counts)
                cells[members, column] = rng.choice(levels, len(members), p=probabilities)

    def _imputed_levels(self, column: int) -> list[float]:
        """The levels whose probability is reported for a missing cell: all, or only 1 for a column of 0 and 1."""
        levels = self.data.levels(column)
        return levels if self.data.columns[column].levels or levels != [0, 1] else levels[1:]

    def imputed_headings(self, column: int) -> list[str]:
        described, levels = self.data.columns[column], self._imputed_levels(column)
        if levels != self.data.levels(column):
            return [described.name]
        return [f"{described.name} = {described.text(level)}" for level in levels]

    def impute(self, column: int, summed: SumInCluster, draws: Mapping[str, np.ndarray]) -> list[Moments]:
        cells, beta, moments = self.data.values[:, column], draws["beta"][:, None], []
        denominators = summed(np.ones(len(cells))) + len(self.data.levels(column)) * beta
        for level in self._imputed_levels(column):
            probability = (cells == level).astype(float)
            probability[np.isnan(cells)] = ((summed(probability) + beta) / denominators).mean(0)
            moments.append((probability, np.sqrt(probability * (1 - probability))))
        return moments

    def resolved(self, values: Mapping[str, float]) -> dict[str, Any]:
        if self.data.label is not None and self.priors.beta_label == "auto" and self.priors.beta != "learn":
            return {"beta_label": self.priors.beta}
        return {}

    def notes(self) -> list[str]:
        is_constant = constant_columns(self.data)
        constant = [column for column in self.columns if is_constant[column] and self.data.codes(column)[1] > 1]
        if not constant:
            return []
        names = quoted_list([self.data.columns[column].name for column in constant])
        return [f"Only 0 or only 1, which as a binary column favours fewer clusters: {names}."]
