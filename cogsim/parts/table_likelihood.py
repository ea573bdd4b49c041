"""The likelihood of a whole table given a partition of its rows, whatever the kinds of its columns."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np

from cogsim import compiled, progress
from cogsim.data.table import Table
from cogsim.errors import InputError, plural
from cogsim.parts.column_likelihoods import AllColumns, EncodedRows
from cogsim.parts.column_priors import ColumnKind, ColumnPriors
from cogsim.parts.gaussian_prior_search import PriorEstimator, estimate_prior_without_imputing
from cogsim.parts.hyperparameters import HyperparameterValues
from cogsim.parts.partition_priors import DeclaredPrior

NO_PLACES = np.empty(0, dtype=np.int64)
MAX_COLUMNS_OF_FREE_ROWS = 10
ROWS_PER_CALL = 10**6  # of compiled code, between chances to cancel


class TableLikelihood(AllColumns):
    """p(table | partition) is a product over clusters and kinds of column, with the clusters' parameters summed out.

    `params` are a model's parameters, among which are those of `ColumnPriors`. `estimator` gives the values of any
    that are set to 'estimate'.
    """

    def __init__(
        self, data: Table, params: object, estimator: PriorEstimator = estimate_prior_without_imputing
    ) -> None:
        super().__init__(data, ColumnPriors.among(params), estimator)
        self.hyperparameters = tuple(each for kind in self.kinds for each in kind.hyperparameters)

    @cached_property
    def encoded(self) -> EncodedRows:
        return self.encode()

    @property
    def work_per_prediction(self) -> float:
        """Roughly the steps of arithmetic that it takes to predict one row from one cluster."""
        continuous = int(self.gaussian.used.sum())
        of_continuous = 60 + 5 * continuous**2 + continuous**3 / 20 if self.gaussian.correlated else 12 * continuous
        return 50 + 1.5 * (len(self.modelled) - continuous) + of_continuous + 40 * len(self.counts.columns)

    @property
    def has_many_columns(self) -> bool:
        """Whether a row says so much about its cluster that it can seldom move alone, and a chain may get stuck."""
        return len(self.modelled) > MAX_COLUMNS_OF_FREE_ROWS

    def kind_of(self, column: int) -> ColumnKind:
        return next(kind for kind in self.kinds if column in kind.columns)

    def check_for_algorithm_without_sampling(self, algorithm: str, params: Any, may_learn: str = "") -> None:
        """Raise InputError for settings that need a Markov chain: learnt parameters or sampled missing cells.

        `algorithm` is the name for the message, and `may_learn` is any one parameter that it can learn all the same.
        """
        if self.gaussian.needs_sampling:
            raise InputError(
                f"{algorithm} cannot sum out missing cells under covariance={self.gaussian.covariance}. Use diagonal.",
                "covariance",
            )
        refuse_learning(algorithm, params, self.data, may_learn)

    def log_predictive(
        self,
        queries: np.ndarray,
        prior: DeclaredPrior,
        partitions: np.ndarray,
        draws: Mapping[str, np.ndarray],
        copies: np.ndarray | None = None,
        places: np.ndarray = NO_PLACES,
    ) -> np.ndarray:
        """The log posterior predictive probability of each row of `queries`, averaged over these `partitions`.

        The partitions may cover only the data's first rows. `draws` has each hyperparameter's value for each partition.
        `copies` says how often each partition was drawn. Any `places` are the empty rows that the queries stand for.
        """
        hyperparameters = (*self.hyperparameters, *prior.hyperparameters)
        values = HyperparameterValues(hyperparameters)
        drawn_values = np.stack([draws[each.name] for each in hyperparameters], axis=-1)
        capacity = partitions.max(initial=0) + 2
        clusters = self.empty_clusters(self.encode(queries), values, capacity)
        module = compiled.samplers.mixture_predictive
        if len(places):
            ordered = prior.compiled_if_ordered(values)
            order = compiled.priors.ordered_partitions.with_empty_caches(ordered, True, len(self.data), capacity)
            add_predictions = partial(module.add_predictions_in_places, order, places.astype(np.int64))
        else:
            add_predictions = partial(module.add_partition_predictions, prior.compiled_for_items_in_order(values))
        weights = np.ones(len(partitions)) if copies is None else copies
        log_weights, total = np.log(weights / weights.sum()), np.full(len(queries), -np.inf)
        rows_per_partition = len(self.data) + 8 * len(queries) + (len(self.data) ** 2 // 8 if len(places) else 0)
        batch_size = 1 + ROWS_PER_CALL // rows_per_partition
        for start in range(0, len(partitions), batch_size):
            progress.report("Predicting", start, len(partitions))
            batch = slice(start, start + batch_size)
            add_predictions(
                clusters,
                values.array,
                np.array(partitions[batch], np.int64, order="C"),
                np.array(drawn_values[batch], order="C"),
                log_weights[batch],
                len(self.data),
                total,
            )
        return total

    def replicate(
        self, assignment: np.ndarray, values: Mapping[str, Any], rng: np.random.Generator, given_data: bool = True
    ) -> np.ndarray:
        """New data with this partition and these hyperparameters, from the posterior predictive or else the prior's."""
        cells = self.data.values.copy()
        for cluster in np.unique(assignment):
            members = np.flatnonzero(assignment == cluster)
            for kind in self.kinds:
                kind.replicate(cells, members, members if given_data else members[:0], values, rng)
        return cells

    def resolved(self, values: Mapping[str, float], learnt: Mapping[str, float] | None = None) -> dict[str, Any]:
        """Return, by name, the `learnt` hyperparameters and the numbers actually used for parameters left as 'auto'."""
        found = {name: value for name, value in (learnt or {}).items() if name != self.gaussian.sigma0_factor.name}
        for kind in self.kinds:
            found |= kind.resolved(values)
        return found

    def notes(self) -> list[str]:
        """Sentences for the user about how the data were treated, such as constant columns and missing cells."""
        notes = [note for kind in reversed(self.kinds) for note in kind.notes()]
        if missing := int(np.isnan(self.data.values[:, self.modelled]).sum()):
            how = "sampled with the clusters" if self.gaussian.needs_sampling else "summed out"
            notes.append(f"{plural(missing, 'missing cell')}: {how}.")
        return notes


def refuse_learning(algorithm: str, params: Any, data: Table, may_learn: str = "") -> None:
    """Raise InputError if a number that has an effect is set to 'learn', which an algorithm with no chain cannot do."""
    for name, spec in params.specs().items():
        is_learnt = getattr(params, name) == "learn" and spec.kind != "choice"
        if is_learnt and name != may_learn and spec.control.when(params, data):
            raise InputError(f"{algorithm} cannot learn {name}. Give it a number, or use gibbs.", name)
