"""The stimuli of local MAP and the particle filter, in the form that their compiled code takes."""

from functools import cached_property, lru_cache

import numpy as np

from cogsim.data.table import Table
from cogsim.models.clusters.params import MixtureParams
from cogsim.parts.column_likelihoods import EncodedRows
from cogsim.parts.gaussian_prior_scores import GaussianPrior
from cogsim.parts.gaussian_prior_search import estimate_prior_without_imputing
from cogsim.parts.table_likelihood import TableLikelihood


class EncodedStimuli:
    """The stimuli's likelihood, labels and values as encoded for compiled code. None depends on the trials' order."""

    def __init__(self, data: Table, params: MixtureParams) -> None:
        def estimate_from_all_blocks(x: np.ndarray, covariance: str) -> GaussianPrior:
            return estimate_prior_without_imputing(np.tile(x, (params.blocks, 1)), covariance)

        self.data = data
        self.likelihood = TableLikelihood(data, params, estimate_from_all_blocks)
        self.likelihood.check_for_algorithm_without_sampling(params.algorithm, params)
        self.notes = self.likelihood.notes()
        self._levels = [] if data.label is None else data.levels(data.label)
        # Each row's label, as the index of a level, or -1 if it has none.
        self.item_labels = np.full(len(data), -1) if data.label is None else data.codes(data.label)[0].astype(np.int64)

    @cached_property
    def _queries(self) -> np.ndarray:
        """Every row with its label missing. Then comes a row with each label, so that all the labels get codes."""
        if not self._levels:
            return self.data.values
        queries = np.vstack([self.data.values, np.repeat(self.data.values[:1], len(self._levels), axis=0)])
        queries[:, self.data.label] = [np.nan] * len(self.data) + self._levels
        return queries

    @cached_property
    def _cells(self) -> EncodedRows:
        return self.likelihood.encode(self._queries)

    def cells_of_trials(self, rows: np.ndarray) -> EncodedRows:
        """Return the cells of trials that show these rows, followed by the same with their labels missing."""
        return self._cells.rows(np.concatenate([rows, len(self.data) + rows]))

    @cached_property
    def label_codes(self) -> np.ndarray:
        """The code of each level of the label that is predicted, and then of their total. Empty if there is none."""
        if self.data.label is None or not self._levels:
            return np.empty(0, dtype=np.uint32)
        return self.likelihood.categorical.codes_of_column(self.likelihood.followed_by(self._queries), self.data.label)

    def label_prior_counts(self) -> np.ndarray:
        """Return each code's prior count in units of `beta_label`, which is 0 unless its column is a label."""
        table, categorical = self.likelihood.followed_by(self._queries), self.likelihood.categorical
        prior_counts = np.zeros(len(self._cells.prior_counts))
        for column in categorical.with_a_value(table):
            if table.columns[column].role == "label":
                *of_levels, of_total = categorical.codes_of_column(table, column)
                prior_counts[of_levels] = 1
                prior_counts[of_total] = len(of_levels)
        return prior_counts


# A study simulates thousands of learners who differ only in the order of their trials, so they share this work.
shared_stimuli = lru_cache(maxsize=1)(EncodedStimuli)
