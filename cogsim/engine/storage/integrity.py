"""Checks that a saved run is consistent, each of which raises ValueError if it is not.

The zip file's checksums catch damage on disk. These checks catch a file whose contents were edited.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from cogsim.data.columns import KINDS, ROLES
from cogsim.data.table import Table
from cogsim.engine.history import History, Segment
from cogsim.engine.protocol import Algorithm
from cogsim.engine.series import Arrays, Series
from cogsim.engine.setup import Setup


def require(condition: Any, part: str) -> None:
    """Raise ValueError unless the condition holds. `part` names the part of the saved file that is at fault."""
    if not condition:
        raise ValueError(f"there is a fault in its {part}")


def all_instances_of(kind: Any, values: Iterable[Any]) -> bool:
    return all(isinstance(value, kind) for value in values)


def check_run(setup: Setup, segments: Sequence[Segment], shown: int) -> None:
    """Check a saved run's tables and histories, and that each stretch between changes starts where the last one ended.

    The values in the latent states are not checked here: each model checks its own as it restores them.
    """
    for table in {table for each in (setup, *(segment.setup for segment in segments)) for table in each.tables}:
        check_table(table)
    chains = len(segments[0].chains) if segments else setup.chains
    require(type(shown) is int and 0 <= shown < chains and chains in (1, setup.chains), "chains")
    for segment in segments:
        require(len(segment.chains) == chains and len({chain.end.sweep for chain in segment.chains}) == 1, "chains")
        for history in segment.chains:
            check_history(history)
    for before, segment in pairwise(segments):
        require([chain.end for chain in before.chains] == [chain.start for chain in segment.chains], "changes")
        if segment.edit:
            rows, said = segment.edit
            require(rows.dtype.kind == "i" and rows.shape == (len(segment.setup.data),), "edits")
            require(((rows >= -1) & (rows < len(before.setup.data))).all() and isinstance(said, str), "edits")
    require(not (segments and segments[0].edit), "edits")


def check_table(table: Table) -> None:
    """Check that a saved table's names, image size, columns and levels are of valid types and fit its values."""
    doubts = table.reading.get("doubts", [])
    shape = table.image_shape
    require(
        isinstance(doubts, list) and all_instances_of(str, (*table.names, *table.column_names, table.source, *doubts)),
        "names",
    )
    require(shape is None or (all_instances_of(int, shape) and len(shape) == 2 and min(shape) > 0), "image size")
    require(shape is None or table.pixel_count / (shape[0] * shape[1]) in (1, 3), "image size")
    for column, values in zip(table.columns, table.values.T, strict=True):
        require(
            column.role in ("", *ROLES) and column.kind in KINDS and isinstance(column.kind_is_declared, bool),
            "columns",
        )
        require(column.span is None or (len(column.span) == 2 and 0 < column.span[1] - column.span[0] < np.inf), "axes")
        if column.levels:
            known = np.isin(values[~np.isnan(values)], np.arange(len(column.levels))).all()
            require(known and all_instances_of(str, column.levels), "levels")


def check_history(history: History) -> None:
    """Check that a saved chain's positions are in order, and that its interventions and arrays are well formed."""
    checkpoints = (*history.checkpoints, *filter(None, [history.final_state]))
    positions = [*(checkpoint.position for checkpoint in history.checkpoints), history.end]
    require(
        history.checkpoints and all(all_instances_of(int, position) and min(position) >= 0 for position in positions),
        "places",
    )
    require(all(a.decisions <= b.decisions and a.sweep <= b.sweep for a, b in pairwise(positions)), "places")
    require(all(position.sweep + position.step <= position.decisions for position in positions), "places")
    require(history.final_state is None or history.final_state.position == history.end, "places")
    for at, verb, arguments, said in history.interventions:
        is_well_formed = len(arguments) == {"choose": 1, "move": 2, "flip": 2}.get(verb) and isinstance(said, str)
        require(
            is_well_formed and all(type(number) is int and number >= 0 for number in (at, *arguments)), "interventions"
        )
    for checkpoint in checkpoints:
        checkpoint.rng()  # raises if the generator's state is invalid
        require(checkpoint.is_anchor in (True, False), "states")
        for latent_state in checkpoint.all_latent_states:
            require(names_of_variables(latent_state) == names_of_variables(checkpoints[0].latent_state), "states")
            require(all(array.dtype.kind in "biuf" for array in latent_state.values()), "states")
        if replicas := checkpoint.replicas:
            require(replicas.steps.dtype.kind == "f" and type(replicas.exchanges) is int, "heated replicas")
    for series in (history.traces, history.draws):
        check_series(series)


def names_of_variables(latent_state: Arrays) -> set[str]:
    """Return the names of a state's arrays, apart from single numbers, which are hyperparameters.

    After a change of prior, a history begins from a state that has the hyperparameters of the earlier prior.
    """
    return {name for name, array in latent_state.items() if array.ndim}


def check_series(series: Series) -> None:
    """Check that saved traces or draws have increasing numbers, and numeric arrays with an entry for each."""
    require(type(series.capacity) is int and 0 < series.capacity < 2**62, "draws")
    for numbers, arrays in series.blocks:
        require(numbers.dtype.kind == "i" and numbers.ndim == 1 and (np.diff(numbers, prepend=0) > 0).all(), "draws")
        require(arrays and all(a.dtype.kind in "biuf" and len(a) == len(numbers) for a in arrays.values()), "draws")


def check_records(history: History, algorithm: Algorithm[Any]) -> None:
    """Check that a saved chain's traces and draws have the axes and the ranges that the algorithm declares."""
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
