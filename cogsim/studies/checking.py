"""Posterior predictive checks: statistics of the data beside those of data replicated from the posterior."""

from itertools import chain, islice
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.data.table import Table
from cogsim.engine.run import Run
from cogsim.silencing import ignoring_warnings

REPLICAS, LOOKED_AT = 200, 5  # the latter, to see which columns they change
FEW_COLUMNS = 3  # are checked one by one; of more, each row's mean is
MOST_CORRELATED = 300  # columns


def checks_of(run: Run) -> list[dict[str, Any]]:
    """None, for a model that cannot make data. Ties count a half toward p."""
    data, rng = run.algorithm.data, np.random.default_rng(run.setup.seed)
    made = run.algorithm.replicas(run.chain.live.state, run.summary().sample, rng)
    replicas = (np.where(np.isnan(data.values), np.nan, cells) for cells in islice(made, REPLICAS))
    if not (first := list(islice(replicas, LOOKED_AT))):
        return []
    modelled, found, rows = modelled_in(data, first), [], []
    for cells in chain(first, replicas):
        progress.report()
        found.append(statistics(data, cells, modelled))
    for name, observed in statistics(data, data.values, modelled).items():
        values = np.array([each[name] for each in found if np.isfinite(each[name])])
        if np.isfinite(observed) and len(values) > REPLICAS / 2:
            tied, (low, high) = np.isclose(values, observed, 1e-9, 0), np.quantile(values, (0.025, 0.975)).tolist()
            p = float(np.mean(np.where(tied, 0.5, values > observed)))
            rows.append({"statistic": name, "observed": observed, "low": low, "high": high, "p": p})
    return rows


def modelled_in(data: Table, replicas: list[np.ndarray]) -> np.ndarray:
    """The columns that a model makes. A function's x is given, and a sure classifier repeats even the labels."""
    varying = np.flatnonzero(np.any([np.nan_to_num(cells - data.values).any(0) for cells in replicas], 0))
    if not len(varying) and data.label is not None:
        return np.array([data.label])
    return varying if 0 < len(varying) <= FEW_COLUMNS else np.arange(len(data.columns))


def statistics(data: Table, cells: np.ndarray, modelled: np.ndarray) -> dict[str, float]:
    found, cells = {}, cells[:, modelled]
    with ignoring_warnings(), np.errstate(all="ignore"):  # a statistic that is undefined is left out
        columns = [data.columns[index] for index in modelled]
        series = [(column.name, column.is_categorical, values) for column, values in zip(columns, cells.T, strict=True)]
        for name, discrete, values in series if len(series) <= FEW_COLUMNS else [("rows", False, np.nanmean(cells, 1))]:
            values, of = values[~np.isnan(values)], f" of {name}" * (len(modelled) > 1)
            scores = (values - values.mean()) / values.std()
            found[f"mean{of}"] = values.mean()
            if not discrete:
                found |= {f"sd{of}": values.std(), f"skew{of}": np.mean(scores**3), f"kurtosis{of}": np.mean(scores**4)}
            found[f"lag-1 r{of}"] = np.mean(scores[1:] * scores[:-1])
        if 1 < len(modelled) <= MOST_CORRELATED:
            scores = np.nan_to_num((cells - np.nanmean(cells, 0)) / np.nanstd(cells, 0))
            found["mean |r|"] = np.abs(scores.T @ scores / len(cells))[np.triu_indices(len(modelled), 1)].mean()
    return {name: float(value) for name, value in found.items()}
