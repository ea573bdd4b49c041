"""The order in which a learner meets the rows: block after block, shuffled or not."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from cogsim.data.table import Table
from cogsim.engine.params import Control
from cogsim.errors import InputError

MOST_TRIALS = 10**6


def in_order(params: Any, data: Any) -> bool:
    return data.label is not None or getattr(params, "algorithm", "") not in ("gibbs", "exact")


Blocks = Annotated[
    int,
    Field(ge=1, le=10**5),
    Control("blocks", "How many times the rows are shown.", live=False, when=in_order, purpose="counts blocks"),
]
Shuffle = Annotated[
    int,
    Field(ge=0, le=10**9),
    Control(
        "shuffle",
        "0 keeps the rows' order. Any other number picks a random order for each block.",
        when=in_order,
        purpose="seeds order",
    ),
]


def presented(data: Table, blocks: int, shuffle: int) -> tuple[np.ndarray, Table]:
    """Each trial's row, and the table of trials. That is `data` itself where it is shown once, as it stands."""
    if len(data) * blocks > MOST_TRIALS and blocks > 1:
        raise InputError(f"That is over {MOST_TRIALS:,} trials. Use fewer blocks.", "blocks")
    if shuffle:  # raw bits never change between NumPy's versions, so a saved run keeps its order
        rows = np.random.PCG64(shuffle).random_raw((blocks, len(data))).argsort(axis=1).ravel()
    else:
        rows = np.tile(np.arange(len(data)), blocks)
    return rows, data.named.with_rows(rows) if blocks > 1 or shuffle else data
