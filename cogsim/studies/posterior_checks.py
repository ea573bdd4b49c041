"""Posterior predictive checks, which compare statistics of the data with those of replicated data."""

from itertools import chain, islice
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.data.table import Table
from cogsim.engine.run import Run
from cogsim.silencing import ignoring_warnings

REPLICATED_DATA_SETS = 200
DATA_SETS_EXAMINED = 5  # how many of the replicated data sets are examined to see which columns the model generates
MAX_SEPARATE_COLUMNS = 3  # up to this many columns are checked one by one; with more, the mean of each row is checked
MAX_CORRELATED_COLUMNS = 300  # with more columns than this, their correlations are not checked


def posterior_predictive_checks(run: Run) -> list[dict[str, Any]]:
    """Return a row for each statistic of a finished run's data, comparing it with the posterior predictive.

    A row has the observed value, the central 95% interval of the replicated values, and p = P(replicated > observed),
    in which a tie counts as a half. There are no rows for a model that cannot generate data.
    """
    data = run.algorithm.data
    rng = np.random.default_rng(run.setup.seed)
    draws = run.algorithm.posterior_predictive(run.chain.current.state, run.unchecked_summary.sample, rng)
    replicated = (np.where(np.isnan(data.values), np.nan, cells) for cells in islice(draws, REPLICATED_DATA_SETS))
    first_few = list(islice(replicated, DATA_SETS_EXAMINED))
    if not first_few:
        return []
    modelled = modelled_columns(data, first_few)
    replicated_statistics = []
    for cells in chain(first_few, replicated):
        progress.report()
        replicated_statistics.append(statistics(data, cells, modelled))
    rows = []
    for name, observed in statistics(data, data.values, modelled).items():
        values = np.array([each[name] for each in replicated_statistics if np.isfinite(each[name])])
        if np.isfinite(observed) and len(values) > REPLICATED_DATA_SETS / 2:
            tied = np.isclose(values, observed, 1e-9, 0)
            low, high = np.quantile(values, (0.025, 0.975)).tolist()
            p = float(np.mean(np.where(tied, 0.5, values > observed)))
            rows.append({"statistic": name, "observed": observed, "low": low, "high": high, "p": p})
    return rows


def modelled_columns(data: Table, replicated: list[np.ndarray]) -> np.ndarray:
    """Return the indices of the columns to check: those that differ between the data and the replicated data.

    A function's x, for example, is given and never differs. If no column differs, the label is checked, as a confident
    classifier reproduces even that. If there is no label either, or many columns differ, all the columns are checked.
    """
    differing = np.flatnonzero(np.any([np.nan_to_num(cells - data.values).any(0) for cells in replicated], 0))
    if not len(differing) and data.label is not None:
        return np.array([data.label])
    return differing if 0 < len(differing) <= MAX_SEPARATE_COLUMNS else np.arange(len(data.columns))


def statistics(data: Table, cells: np.ndarray, modelled: np.ndarray) -> dict[str, float]:
    """Return the test statistics, by name, of the `modelled` columns of `cells`, which has the layout of `data`.

    They are the mean and the lag-1 autocorrelation, with the sd, skew and kurtosis for continuous values. These are of
    each column if there are few, and otherwise of the rows' means. Several columns also give their mean |correlation|.
    """
    cells = cells[:, modelled]
    by_name = {}
    with ignoring_warnings(), np.errstate(all="ignore"):  # an undefined statistic is NaN, and is left out later
        if len(modelled) <= MAX_SEPARATE_COLUMNS:
            columns = [data.columns[index] for index in modelled]
            series = [(each.name, each.is_categorical, values) for each, values in zip(columns, cells.T, strict=True)]
        else:
            series = [("rows", False, np.nanmean(cells, 1))]
        for name, is_categorical, values in series:
            values = values[~np.isnan(values)]
            suffix = f" of {name}" if len(modelled) > 1 else ""
            z_scores = (values - values.mean()) / values.std()
            by_name[f"mean{suffix}"] = values.mean()
            if not is_categorical:
                by_name[f"sd{suffix}"] = values.std()
                by_name[f"skew{suffix}"] = np.mean(z_scores**3)
                by_name[f"kurtosis{suffix}"] = np.mean(z_scores**4)
            by_name[f"lag-1 r{suffix}"] = np.mean(z_scores[1:] * z_scores[:-1])
        if 1 < len(modelled) <= MAX_CORRELATED_COLUMNS:
            z_scores = np.nan_to_num((cells - np.nanmean(cells, 0)) / np.nanstd(cells, 0))
            correlations = z_scores.T @ z_scores / len(cells)
            by_name["mean |r|"] = np.abs(correlations)[np.triu_indices(len(modelled), 1)].mean()
    return {name: float(value) for name, value in by_name.items()}
