"""The order in which a learner is shown the rows: in one or more blocks, each of which may be shuffled."""

from typing import Annotated

import numpy as np
from pydantic import Field

from cogsim.data.table import Table
from cogsim.engine.params import Control, Params
from cogsim.errors import InputError

MAX_TRIALS = 10**6


def is_presented_in_trials(params: Params, data: Table) -> bool:
    """Return whether the rows are presented as a sequence of trials, so that blocks and shuffling have an effect.

    Gibbs sampling and exact enumeration of data with no label have no use for trials. But if the rows have been
    repeated or shuffled for another algorithm, they still are, and the user must be able to see and undo that.
    """
    is_reordered = getattr(params, "blocks", 1) > 1 or getattr(params, "shuffle", 0) > 0
    return is_reordered or data.label is not None or getattr(params, "algorithm", "") not in ("gibbs", "exact")


Blocks = Annotated[
    int,
    Field(ge=1, le=10**5),
    Control(
        "blocks", "How many times the rows are shown.", live=False, when=is_presented_in_trials, purpose="counts blocks"
    ),
]
Shuffle = Annotated[
    int,
    Field(ge=0, le=10**9),
    Control(
        "shuffle",
        "0 keeps the rows' order. Any other number picks a random order for each block.",
        when=is_presented_in_trials,
        purpose="seeds order",
    ),
]


def present_in_blocks(data: Table, blocks: int, shuffle: int) -> tuple[np.ndarray, Table]:
    """Repeat the rows for so many blocks, and return the row shown on each trial and a table with a row per trial.

    `shuffle` seeds a random order within each block, and 0 keeps the rows' order. For a single block that is not
    shuffled, the table is `data` itself.
    """
    if len(data) * blocks > MAX_TRIALS and blocks > 1:
        raise InputError(f"That is over {MAX_TRIALS:,} trials. Use fewer blocks.", "blocks")
    if shuffle:  # raw bits never change between NumPy's versions, so a saved run keeps its order
        rows = np.random.PCG64(shuffle).random_raw((blocks, len(data))).argsort(axis=1).ravel()
    else:
        rows = np.tile(np.arange(len(data)), blocks)
    if blocks > 1 or shuffle:
        return rows, data.with_row_names.with_rows(rows)
    return rows, data
