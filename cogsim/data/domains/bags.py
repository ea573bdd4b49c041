"""Blank tables of counts."""

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.table import Table


def blank_bags() -> Table:
    return Table(np.zeros((4, 2)), (Column("blue"), Column("orange")), source="your bags")


def blank_objects() -> Table:
    columns = (
        *(Column(f"part {at + 1}") for at in range(4)),
        Column("category", "categorical", "label", ("A", "B", "C", "D")),
    )
    return Table(np.column_stack([np.eye(4), np.arange(4)]), columns, source="your objects")
