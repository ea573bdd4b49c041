"""What the likelihoods of all the kinds of column share: their priors' parameters, and the methods that each has."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from cogsim.data.table import Table
from cogsim.parts.hyperparameters import Hyperparameter

# Given a number for each row, it gives draws × missing cells: their sum over the observed rows of each cell's cluster.
SumInCluster = Callable[[np.ndarray], np.ndarray]
Moments = tuple[np.ndarray, np.ndarray]  # a mean and a standard deviation for each row


class ColumnPriors(NamedTuple):
    """The parameters of the priors on the columns. docs/models/categories.md describes each, under `mixture`."""

    beta: float | str = 1.0
    beta_label: float | str = "auto"
    sigma0: float | tuple[float, ...] | str = "auto"
    nu0: float | str = "auto"
    mu0: float | tuple[float, ...] | str = "auto"
    kappa0: float | str = "auto"
    covariance: str = "diagonal"
    count_shape: float | str = 1.0
    count_mean: float | tuple[float, ...] | str = "auto"

    @classmethod
    def among(cls, params: object) -> "ColumnPriors":
        """Collect the column priors' parameters from a model's `params`, with the defaults for any that it lacks."""
        return cls(**{name: getattr(params, name) for name in cls._fields if hasattr(params, name)})


class ColumnKind(Protocol):
    """The likelihood of all of a table's columns of one kind, such as the categorical ones."""

    columns: list[int]  # their indices in the table
    hyperparameters: tuple[Hyperparameter, ...]

    def replicate(
        self,
        cells: np.ndarray,
        members: np.ndarray,
        given: np.ndarray,
        values: Mapping[str, Any],
        rng: np.random.Generator,
    ) -> None:
        """Simulate new data for one cluster, and write them in its rows of `cells`, which are `members`.

        The cluster's parameters are first drawn given the hyperparameters `values` and the data's rows `given`. Those
        are its members for a posterior predictive check, and none for a draw from the prior.
        """

    def imputed_headings(self, column: int) -> list[str]:
        """The headings of the estimates that `impute` returns for this column: its name, or one for each level."""

    def impute(self, column: int, summed: SumInCluster, draws: Mapping[str, np.ndarray]) -> list[Moments]:
        """Estimate a column's missing cells. Return each row's posterior mean and SD, for each of `imputed_headings`.

        An observed cell keeps its value. `summed` adds up a number per row over the observed rows of each missing
        cell's cluster, in each draw, and `draws` has the hyperparameters.
        """

    def resolved(self, values: Mapping[str, float]) -> dict[str, Any]:
        """Return, by name, the numbers actually used for the priors' parameters that the user left as 'auto'."""

    def notes(self) -> list[str]:
        """Sentences for the user about how these columns were treated, such as that a constant one was left out."""


def indices_among(columns: list[int], table: Table) -> np.ndarray:
    """For each column of the table, its index in `columns`, or -1."""
    indices = np.full(len(table.columns), -1, dtype=np.int64)
    indices[columns] = np.arange(len(columns))
    return indices


def constant_columns(data: Table) -> np.ndarray:
    """Return a mask of the columns that repeat one value while others vary. Such a column favours a single cluster."""
    low, high = np.fmin.reduce(data.values), np.fmax.reduce(data.values)
    varying = high / 2 - low / 2 > 2 * np.spacing(np.abs(np.nan_to_num(high)))  # by more than rounding
    any_varies = varying[[column.modelled_as != "time" for column in data.columns]].any()
    return np.asarray(~varying & ((~np.isnan(data.values)).sum(0) > 1) & any_varies)
