"""Whether a saved run hangs together. Checksums catch a damaged disk; this catches a file that was rewritten."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from cogsim.data.columns import KINDS, ROLES
from cogsim.data.table import Table
from cogsim.engine.history import History, Segment
from cogsim.engine.protocol import Algorithm
from cogsim.engine.series import Series
from cogsim.engine.setup import Setup


def require(holds: Any, part: str) -> None:
    if not holds:
        raise ValueError(f"there is a fault in its {part}")


def all_of(kind: Any, values: Iterable[Any]) -> bool:
    return all(isinstance(value, kind) for value in values)


def check_run(setup: Setup, legs: Sequence[Segment], shown: int) -> None:
    """A model checks its own cores as it restores them."""
    for table in setup.tables:
        check_table(table)
    chains = len(legs[0].chains) if legs else setup.chains
    require(type(shown) is int and 0 <= shown < chains and chains in (1, setup.chains), "chains")
    for leg in legs:
        require(len(leg.chains) == chains and len({chain.end.sweep for chain in leg.chains}) == 1, "chains")
        for history in leg.chains:
            check_history(history)
    for before, leg in pairwise(legs):
        require([chain.end for chain in before.chains] == [chain.start for chain in leg.chains], "changes")


def check_table(table: Table) -> None:
    doubts, shape = table.reading.get("doubts", []), table.image_shape
    require(
        isinstance(doubts, list) and all_of(str, (*table.names, *table.column_names, table.source, *doubts)), "names"
    )
    require(shape is None or (all_of(int, shape) and len(shape) == 2 and min(shape) > 0), "image size")
    require(shape is None or table.pixel_count / (shape[0] * shape[1]) in (1, 3), "image size")
    for column, values in zip(table.columns, table.values.T, strict=True):
        require(
            column.role in ("", *ROLES) and column.kind in KINDS and isinstance(column.kind_is_declared, bool),
            "columns",
        )
        require(column.span is None or (len(column.span) == 2 and 0 < column.span[1] - column.span[0] < np.inf), "axes")
        if column.levels:
            known = np.isin(values[~np.isnan(values)], np.arange(len(column.levels))).all()
            require(known and all_of(str, column.levels), "levels")


def check_history(history: History) -> None:
    checkpoints = (*history.checkpoints, *filter(None, [history.saved]))
    places = [*(checkpoint.place for checkpoint in history.checkpoints), history.end]
    require(history.checkpoints and all(all_of(int, place) and min(place) >= 0 for place in places), "places")
    require(all(a.decisions <= b.decisions and a.sweep <= b.sweep for a, b in pairwise(places)), "places")
    require(all(place.sweep + place.step <= place.decisions for place in places), "places")
    require(history.saved is None or history.saved.place == history.end, "places")
    for at, verb, arguments, said in history.interventions:
        fits = len(arguments) == {"choose": 1, "move": 2, "flip": 2}.get(verb) and isinstance(said, str)
        require(fits and all(type(number) is int and number >= 0 for number in (at, *arguments)), "interventions")
    for checkpoint in checkpoints:
        checkpoint.rng()
        require(checkpoint.core.keys() == checkpoints[0].core.keys() and checkpoint.anchor in (True, False), "states")
        require(all(array.dtype.kind in "biuf" for array in checkpoint.core.values()), "states")
    for series in (history.traces, history.draws):
        check_series(series)


def check_series(series: Series) -> None:
    require(type(series.capacity) is int and 0 < series.capacity < 2**62, "draws")
    for numbers, arrays in series.blocks:
        require(numbers.dtype.kind == "i" and numbers.ndim == 1 and (np.diff(numbers, prepend=0) > 0).all(), "draws")
        require(arrays and all(a.dtype.kind in "biuf" and len(a) == len(numbers) for a in arrays.values()), "draws")


def check_records(history: History, algorithm: Algorithm[Any]) -> None:
    """Traces and draws have the axes and the ranges that the algorithm declares."""
    for _, arrays in (*history.traces.blocks, *history.draws.blocks):
        for name in arrays.keys() & algorithm.ranges.keys():
            low, high = algorithm.ranges[name]
            require(((low <= arrays[name]) & (arrays[name] <= high)).all(), "draws")
    for _, traces in history.traces.blocks:
        require(all(trace.ndim == 1 for trace in traces.values()), "traces")
    for _, draws in history.draws.blocks:
        for name, array in draws.items():
            axes = dict(zip(("draw", *algorithm.dimensions.get(name, ())), array.shape, strict=True))
            require(axes.get("item", len(algorithm.data)) == len(algorithm.data), "draws")
